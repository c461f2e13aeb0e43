//! The largest p-value over all allowed biases, once the fit is linear in them.
//!
//! For one measurement with the errors σ and Δ that lies a distance d from the tested value, the treatments give:
//!
//! | treatment | p-value |
//! |---|---|
//! | a fixed range r | Φ((rΔ − d)/σ) + Φ((−rΔ − d)/σ) |
//! | adaptive | the same, with r equal to the significance of p itself |
//! | external | 2Φ((rΔ − d)/σ), but at most 1 |
//!
//! With several degrees of freedom the worst biases lie on the surface of their volume, and a compass search finds
//! their direction.

use flavfit_input::config::{TheoryErrors, TheoryVolume};
use flavfit_input::results::SplitError;
use flavfit_input::roots::find_root;
use flavfit_input::stats::{chi2_ln_sf, ln_normal_tail, sigma_of_ln_p};
use ndarray::{Array1, Array2, Axis};

use super::closest::closest_biases;
use super::quadratic_form::{LEAST_WIDTH, ln_tail};
use super::tangent::{length, unit};
use crate::linalg::eigen;

/// The steps by which a direction is turned. A maximum is flat, so its value is far more precise than the last.
const TURNS: [f64; 6] = [1.0, 0.5, 0.25, 0.1, 0.04, 0.015];

/// A turn is kept if it gains more than this, so that the search does not follow rounding.
const LEAST_GAIN: f64 = 1e-7;

/// The most single biases whose directions start the search in a cube, where each corner may be a local maximum.
const MOST_BIAS_STARTS: usize = 32;

/// The most times that the adaptive range and the worst direction are found in turn.
const MOST_ALTERNATIONS: usize = 3;

/// The tolerance of a root that is a number of standard deviations.
const SIGMA_TOLERANCE: f64 = 1e-9;

/// How theory errors are treated, and which biases are allowed.
#[derive(Debug, Clone, Copy)]
pub struct Treatment {
    pub kind: TheoryErrors,
    pub volume: TheoryVolume,
    /// The radius of the ball, or half the side of the cube, in units of the theory errors.
    pub range: f64,
}

/// Δχ² as the squared length of a vector whose errors in the fit are independent and 1. The observed vector lies along
/// the first axis.
pub struct Deviation {
    /// How far each bias moves the vector: a row for each degree of freedom, and a column for each bias.
    pub shifts: Array2<f64>,
    /// The mean of the vector at the centre of a volume of range 1.
    pub centre: Array1<f64>,
}

impl Treatment {
    /// The shift that reaches furthest along `direction`, among those of the biases within a volume of range 1.
    fn furthest(self, shifts: &Array2<f64>, direction: &Array1<f64>) -> Array1<f64> {
        let reaches = direction.dot(shifts);
        let biases = if self.volume == TheoryVolume::Cube {
            reaches.mapv(f64::signum)
        } else {
            let norm = length(&reaches).max(f64::MIN_POSITIVE);
            reaches / norm
        };
        shifts.dot(&biases)
    }

    /// The statistical error of one name and its theory error towards the data, in units of its error in the fit.
    pub fn split(self, deviation: &Deviation) -> SplitError {
        // An external bias adds nothing to the errors of the fit. Every other adds its square.
        let theory_variance = if self.kind == TheoryErrors::External {
            0.0
        } else {
            deviation.shifts.mapv(|shift| shift * shift).sum()
        };
        // Gaussian errors add in quadrature, as the biases in a ball do.
        let volume = if self.kind == TheoryErrors::Gaussian { TheoryVolume::Ball } else { self.volume };
        let theory =
            Self { volume, ..self }.furthest(&deviation.shifts, &Array1::ones(1))[0] + deviation.centre[0];
        SplitError { statistical: (1.0 - theory_variance).max(0.0).sqrt(), theory, ..SplitError::default() }
    }

    /// The √Δχ² of one name at which its significance is 1σ.
    pub fn one_sigma_root(self, deviation: &Deviation) -> f64 {
        let excess = |root: f64| sigma_of_ln_p(self.ln_p(deviation, root * root)) - 1.0;
        let ample = 2.0 * (1.0 + self.range.max(1.0) * self.split(deviation).theory.abs());
        find_root([0.0, ample], SIGMA_TOLERANCE, excess).map_or(0.0, |bracket| bracket.root())
    }

    /// The logarithm of the one-sided p-value of one name.
    pub fn one_sided_ln_p(self, deviation: &Deviation, delta_chi2: f64) -> f64 {
        let SplitError { statistical, theory, .. } = self.split(deviation);
        let distance = delta_chi2.sqrt();
        let significance = match self.kind {
            TheoryErrors::Adaptive => distance / (statistical + theory),
            _ => (distance - self.range * theory) / statistical.max(LEAST_WIDTH),
        };
        ln_normal_tail(significance)
    }

    /// The logarithm of the two-sided p-value.
    pub fn ln_p(self, deviation: &Deviation, delta_chi2: f64) -> f64 {
        if self.kind == TheoryErrors::External {
            return self.external_ln_p(deviation, delta_chi2);
        }
        let tail = BiasedTail::new(self, deviation, delta_chi2);
        if self.kind == TheoryErrors::Adaptive { tail.adaptive_ln_p() } else { tail.worst(self.range).value }
    }

    /// The logarithm of the p-value by Wilks' theorem, for the allowed biases that come closest to the data.
    fn external_ln_p(self, deviation: &Deviation, delta_chi2: f64) -> f64 {
        let Deviation { shifts, centre } = deviation;
        let mut observed = centre * -self.range;
        observed[0] += delta_chi2.sqrt();
        let biases = closest_biases(self.volume, self.range, shifts, &observed);
        chi2_ln_sf(length(&(observed - shifts.dot(&biases))).powi(2), shifts.nrows() as u32)
    }
}

/// The chance of exceeding an observed Δχ², as a function of the biases. It is written along axes on which the
/// statistical errors are independent.
struct BiasedTail {
    treatment: Treatment,
    delta_chi2: f64,
    /// How far each bias, a column, moves the mean along each axis.
    shifts: Array2<f64>,
    /// The statistical variance along each axis.
    variances: Vec<f64>,
    /// The directions from which the search for the worst biases starts.
    starts: Vec<Array1<f64>>,
}

impl BiasedTail {
    fn new(treatment: Treatment, deviation: &Deviation, delta_chi2: f64) -> Self {
        let dof = deviation.shifts.nrows();
        let theory_covariance = deviation.shifts.dot(&deviation.shifts.t());
        let (theory_variances, axes) =
            eigen(&theory_covariance).unwrap_or_else(|| (Array1::zeros(dof), Array2::eye(dof)));
        let shifts = axes.t().dot(&deviation.shifts);
        // What the biases leave of the unit variance is statistical.
        let variances = theory_variances.iter().map(|theory| (1.0 - theory).max(0.0)).collect();

        let mut starts: Vec<_> = Array2::eye(dof).axis_iter(Axis(0)).map(|axis| axis.to_owned()).collect();
        if treatment.volume == TheoryVolume::Cube && dof > 1 {
            let single_biases = shifts.columns().into_iter().take(MOST_BIAS_STARTS);
            starts.extend(single_biases.filter_map(|shift| unit(shift.to_owned())));
        }
        Self { treatment, delta_chi2, shifts, variances, starts }
    }

    /// The logarithm of the p-value, for the biases within `range` that reach furthest along `direction`.
    fn ln_p(&self, direction: &Array1<f64>, range: f64) -> f64 {
        let means = self.treatment.furthest(&self.shifts, direction) * range;
        ln_tail(self.delta_chi2, &means.to_vec(), &self.variances)
    }

    /// The direction in which biases within `range` give the largest p-value, and the logarithm of that.
    fn worst(&self, range: f64) -> Summit {
        ascend(self.starts.clone(), &|direction| self.ln_p(direction, range))
    }

    /// The logarithm of the p-value whose significance is the range itself. That range and the worst direction depend
    /// on each other, so they are found in turn.
    fn adaptive_ln_p(&self) -> f64 {
        let unbiased_sigma = sigma_of_ln_p(self.ln_p(&self.starts[0], 0.0));
        let mut range = 0.5 * unbiased_sigma;
        for _ in 0..self.shifts.nrows().min(MOST_ALTERNATIONS) {
            let direction = self.worst(range).direction;
            // With no range the excess is the significance, which is never negative.
            let excess = |range: f64| sigma_of_ln_p(self.ln_p(&direction, range)) - range;
            range = find_root([0.0, unbiased_sigma], SIGMA_TOLERANCE, excess)
                .map_or(unbiased_sigma, |bracket| bracket.root());
        }
        chi2_ln_sf(range * range, 1)
    }
}

/// The unit direction in which a function is largest, and its value there.
struct Summit {
    direction: Array1<f64>,
    value: f64,
}

/// Maximises a function of a unit direction, by a compass search from the best of `starts`.
fn ascend(starts: Vec<Array1<f64>>, function: &dyn Fn(&Array1<f64>) -> f64) -> Summit {
    let evaluated = |direction: Array1<f64>| Summit { value: function(&direction), direction };
    let mut best = starts
        .into_iter()
        .map(evaluated)
        .max_by(|a, b| a.value.total_cmp(&b.value))
        .expect("there is a start");
    let dimensions = best.direction.len();
    if dimensions <= 1 {
        return best;
    }
    for turn in TURNS {
        for axis in 0..dimensions {
            for step in [turn, -turn] {
                while let Some(next) = turned(&best.direction, axis, step).map(evaluated)
                    && next.value > best.value + LEAST_GAIN
                {
                    best = next;
                }
            }
        }
    }
    best
}

/// The unit vector that results from adding `step` to one component of `direction`; none if nothing is left of it.
fn turned(direction: &Array1<f64>, axis: usize, step: f64) -> Option<Array1<f64>> {
    let mut moved = direction.clone();
    moved[axis] += step;
    unit(moved)
}
