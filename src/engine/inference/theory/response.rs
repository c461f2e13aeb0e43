//! How a fit responds to the biases of its data.
//!
//! In whitened data the fit is a projection on the directions in which the parameters move the predictions. So each
//! Δχ² is the squared length of the data's part along a few orthonormal directions, and a bias moves that part. This
//! is exact for a linear model. In any other, the first direction is the secant from the conditional fit to the best
//! one. A tangent would miss a bias that acts only some way off, as it does through a square at zero.

use flavfit_input::config::TheoryErrors;
use flavfit_input::stats::{chi2_ln_sf, ln_normal_tail};
use ndarray::{Array1, Array2, Axis};

use super::supremum::{Deviation, Treatment};
use super::tangent::{CompiledNames, Lineariser, SPANNED, Tangent, length, remainder, unit};
use crate::fit::FittedModel;
use crate::likelihood::{Bias, BiasShift, ErrorSide, biases};
use crate::minimize::{Cost, Point};

/// The most degrees of freedom of a test of data. The search for the worst bias grows with their cube.
const MOST_DOF: usize = 40;

/// The most for an envelope, which needs no such search.
const MOST_DOF_OF_ENVELOPE: usize = 500;

/// A periodic datum is shifted by this share of its period to find its direction, so that the shift does not
/// wrap round.
const SHIFT_OF_PERIOD: f64 = 0.1;

/// A secant shorter than this, in standard deviations, has no direction that the precision of a fit can give.
const SHORTEST_SECANT: f64 = 0.01;

/// A fit with theory errors that are not Rfit ranges.
pub struct BiasedFit<'f> {
    pub(super) fitted: &'f FittedModel,
    pub(super) treatment: Treatment,
    pub(super) biases: Vec<Bias>,
    pub(super) lineariser: Lineariser<'f>,
}

impl<'f> BiasedFit<'f> {
    /// The fit's response to its theory errors; none if it has none, or if they are Rfit ranges.
    pub fn new(fitted: &'f FittedModel) -> Option<Self> {
        let config = &fitted.compiled.config;
        let kind = config.settings.theory_errors();
        if kind == TheoryErrors::Rfit {
            return None;
        }
        let biases = biases(config, fitted.model());
        if biases.is_empty() {
            return None;
        }
        let settings = &config.settings.theory;
        let treatment =
            Treatment { kind, volume: settings.theory_volume.unwrap_or_default(), range: settings.range() };
        Some(Self { fitted, treatment, biases, lineariser: Lineariser::new(fitted) })
    }

    /// The fit's response to its theory errors, if their treatment has p-values of its own in place of Wilks' theorem.
    pub fn replacing_wilks(fitted: &'f FittedModel) -> Option<Self> {
        if fitted.compiled.config.settings.theory_errors().has_own_p_value() {
            Self::new(fitted)
        } else {
            None
        }
    }

    /// The treatment of the theory errors.
    pub fn kind(&self) -> TheoryErrors {
        self.treatment.kind
    }

    /// Prepares parameters or quantities for the other methods of this type.
    pub fn names<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> CompiledNames {
        CompiledNames::new(self.fitted, names)
    }

    /// The logarithm of the p-value of the conditional fit `held`, which holds the `names`. The `known` minima are those
    /// of that fit and of the free one, each lowest first. There is none if the fits of an envelope fail, since that of
    /// the data with no bias would be too small.
    pub fn ln_p(
        &self,
        names: &CompiledNames,
        held: Cost,
        known: [&[Point]; 2],
        dof: usize,
        delta_chi2: f64,
    ) -> Option<f64> {
        if self.treatment.kind == TheoryErrors::External {
            let lowest = self.lowest_delta_chi2(names, held, known, dof)?;
            return Some(chi2_ln_sf(lowest.min(delta_chi2), dof as u32));
        }
        Some(self.treatment.ln_p(&self.deviation_of_names(names, known, dof), delta_chi2))
    }

    /// The logarithm of the one-sided p-value of such a fit that holds one name.
    pub fn one_sided_ln_p(
        &self,
        names: &CompiledNames,
        held: Cost,
        known: [&[Point]; 2],
        delta_chi2: f64,
    ) -> Option<f64> {
        let linear = self.treatment.one_sided_ln_p(&self.deviation_of_names(names, known, 1), delta_chi2);
        if self.treatment.kind != TheoryErrors::External {
            return Some(linear);
        }
        // Once the biases can carry the data past the tested value, Δχ² no longer says how far.
        let root = self.lowest_delta_chi2(names, held, known, 1)?.min(delta_chi2).sqrt();
        Some(if root > SHORTEST_SECANT { ln_normal_tail(root) } else { linear.max(ln_normal_tail(root)) })
    }

    /// The logarithm of the p-value of the whole fit, which has this `chi2`. None if it has too many degrees of freedom,
    /// or none at all.
    pub fn ln_p_of_fit(&self, chi2: f64) -> Option<f64> {
        let places = 0..self.fitted.data().values.len();
        if self.treatment.kind != TheoryErrors::External || !self.fitted.data().events.is_empty() {
            return self.ln_p_of_data(places, chi2);
        }
        let tangent = self.tangent_at_best(&self.names([]));
        let axes = self.axes_of_data(&tangent, places)?;
        Some(chi2_ln_sf(self.lowest_chi2(&tangent, &axes)?.min(chi2), axes.len() as u32))
    }

    /// The logarithm of the p-value of the data at these `places`, if a free shift of each lowers χ² by `delta_chi2`.
    /// None if they have too many degrees of freedom, or none at all.
    pub fn ln_p_of_data(&self, places: impl Iterator<Item = usize>, delta_chi2: f64) -> Option<f64> {
        let best = &self.fitted.best().point;
        let tangent = self.tangent_at_best(&self.names([]));
        let axes = self.axes_of_data(&tangent, places)?;
        let residuals = self.lineariser.residuals(&tangent, best, self.fitted.data());
        let observed = &residuals - remainder(residuals.clone(), &axes);
        Some(self.treatment.ln_p(&self.deviation(&tangent, &axes_around(&observed, &axes)), delta_chi2))
    }

    /// Orthonormal directions in which shifts of the data at these `places` move the residuals, unless there are none
    /// or too many.
    fn axes_of_data(
        &self,
        tangent: &Tangent,
        places: impl Iterator<Item = usize>,
    ) -> Option<Vec<Array1<f64>>> {
        let is_envelope = self.treatment.kind == TheoryErrors::External;
        let most_dof = if is_envelope { MOST_DOF_OF_ENVELOPE } else { MOST_DOF };
        let mut axes: Vec<Array1<f64>> = Vec::new();
        for axis in places.filter_map(|place| self.direction_of_datum(tangent, place)) {
            // A shift counts only as far as neither the parameters nor the other shifts can make it.
            let remainder = remainder(axis, tangent.basis.iter().chain(&axes));
            if length(&remainder) > SPANNED {
                axes.extend(unit(remainder));
            }
            if axes.len() > most_dof {
                return None;
            }
        }
        (!axes.is_empty()).then_some(axes)
    }

    /// A bound on the √Δχ² at which any name reaches a significance of `sigmas`. It lets every bias count in full, in
    /// both fits.
    pub fn largest_root_delta_chi2(&self, sigmas: f64) -> f64 {
        let tangent = self.tangent_at_best(&self.names([]));
        let zeros = vec![0.0; tangent.means.len()];
        let mut reaches = Array1::zeros(zeros.len());
        for bias in &self.biases {
            let mut shifted = zeros.clone();
            for shift in bias {
                let sides = [ErrorSide::LOWER, ErrorSide::UPPER].map(|side| shift.at(&tangent.means, side));
                shifted[shift.place] += if sides[0].abs() > sides[1].abs() { sides[0] } else { sides[1] };
            }
            reaches += &Array1::from(tangent.whitening.between(&zeros, &shifted)).abs();
        }
        let range = if self.treatment.kind == TheoryErrors::Adaptive { sigmas } else { self.treatment.range };
        sigmas + 2.0 * range * length(&reaches)
    }

    fn tangent_at_best(&self, names: &CompiledNames) -> Tangent<'f> {
        let best = &self.fitted.best().point;
        self.lineariser.tangent(best, best, names)
    }

    /// The unit direction in which a shift of one datum moves the whitened data; none if it does not move them.
    fn direction_of_datum(&self, tangent: &Tangent, place: usize) -> Option<Array1<f64>> {
        let zeros = vec![0.0; tangent.means.len()];
        let mut shifted = zeros.clone();
        shifted[place] =
            self.fitted.model().observations[place].period.map_or(1.0, |period| SHIFT_OF_PERIOD * period);
        let mut direction = tangent.whitening.between(&zeros, &shifted);
        direction.resize(tangent.dimensions, 0.0);
        unit(direction.into())
    }

    /// The deviation of the best fit from a conditional one that held the `names`, given the `known` minima of both.
    fn deviation_of_names(&self, names: &CompiledNames, known: [&[Point]; 2], dof: usize) -> Deviation {
        let [held, free] = known;
        let tangent = self.lineariser.tangent(&free[0], &held[0], names);
        let axes = self.axes_of_names(names, &tangent, dof);
        // Equally good solutions predict the same, but events are linearised, and only the nearest shows that.
        let minima = &self.fitted.minima;
        let is_best = |point: &&Point| {
            let is_equal = |chi2: f64| self.fitted.compiled.objective.same_chi2(chi2, self.fitted.chi2());
            *point == &free[0] || minima.iter().any(|known| known.point == **point && is_equal(known.chi2))
        };
        let secants =
            free.iter().filter(is_best).map(|best| self.lineariser.secant(&tangent, &held[0], best));
        let secant = secants.min_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or_default();
        self.deviation(&tangent, &axes_around(&secant, &axes))
    }

    /// One direction of the whitened data for each of the `dof` combinations of the `names` that the data measure. They
    /// are orthonormal. Where the model is stationary at the `tangent`, they are those at the best fit, or else zero.
    pub(super) fn axes_of_names(
        &self,
        names: &CompiledNames,
        tangent: &Tangent,
        dof: usize,
    ) -> Vec<Array1<f64>> {
        let mut axes = tangent.measured_axes(dof);
        if axes.len() < dof {
            axes = self.tangent_at_best(names).measured_axes(dof);
        }
        axes.resize(dof, Array1::zeros(tangent.dimensions));
        axes
    }

    /// The deviation of data that lie along the first of these orthonormal `axes` of the whitened data.
    pub(super) fn deviation(&self, tangent: &Tangent, axes: &[Array1<f64>]) -> Deviation {
        let means = &tangent.means;
        if self.treatment.kind == TheoryErrors::External {
            // As in the envelope, biases count from the middle of each error.
            let middles = self.projected(tangent, axes, |shift| shift.middle(means));
            return Deviation { shifts: self.shifts(tangent, axes), centre: -middles.sum_axis(Axis(1)) };
        }
        let shifts = self.projected(tangent, axes, |shift| shift.at(means, tangent.sides[shift.place]));
        Deviation { shifts, centre: Array1::zeros(axes.len()) }
    }

    /// How far each bias, a column, moves the whitened data along each of the `axes`, a row, by the mean of its sides.
    pub(super) fn shifts(&self, tangent: &Tangent, axes: &[Array1<f64>]) -> Array2<f64> {
        self.projected(tangent, axes, |shift| shift.at(&tangent.means, ErrorSide::Mean))
    }

    /// The move of the whitened data along each of the `axes`, a row, if a bias, a column, changes each of its data by
    /// the `size` of that shift.
    fn projected(
        &self,
        tangent: &Tangent,
        axes: &[Array1<f64>],
        size: impl Fn(&BiasShift) -> f64,
    ) -> Array2<f64> {
        // The derivatives of each component by the values. No bias moves any events.
        let of_values = |axis: &Array1<f64>| axis.iter().take(tangent.means.len()).copied().collect();
        let weights: Vec<_> = axes.iter().map(|axis| tangent.whitening.weights(of_values(axis))).collect();
        Array2::from_shape_fn((axes.len(), self.biases.len()), |(axis, bias)| {
            self.biases[bias].iter().map(|shift| weights[axis][shift.place] * size(shift)).sum()
        })
    }
}

/// As many orthonormal directions as there are `axes`: that of the `secant`, and then those within their span that are
/// at right angles to it.
pub(super) fn axes_around(secant: &Array1<f64>, axes: &[Array1<f64>]) -> Vec<Array1<f64>> {
    if length(secant) < SHORTEST_SECANT {
        return axes.to_vec();
    }
    let mut turned: Vec<_> = unit(secant - remainder(secant.clone(), axes)).into_iter().collect();
    turned.resize(1, axes[0].clone());
    while turned.len() < axes.len() {
        let remainders = axes.iter().map(|axis| remainder(axis.clone(), &turned));
        let longest = remainders.max_by(|a, b| length(a).total_cmp(&length(b)));
        let next = longest.filter(|longest| length(longest) > SPANNED).and_then(unit);
        turned.push(next.unwrap_or_else(|| Array1::zeros(secant.len())));
    }
    turned[0] = secant / length(secant);
    turned
}
