//! The model to first order around one point, in whitened data.
//!
//! Whitened data have independent errors of 1. Central differences give the directions in which the parameters move
//! the predictions there, and the modified Gram–Schmidt process makes those directions orthonormal.

use ndarray::{Array1, Array2, Axis};

use super::events::WhitenedEvents;
use crate::fit::FittedModel;
use crate::formula::{Program, Variable};
use crate::likelihood::{DataSet, ErrorSide, Observation, Predictor, Whitening};
use crate::linalg::eigen;
use crate::minimize::MODEST;
use crate::minimize::starts::reach;

/// The share of a standard deviation over which derivatives are taken.
const STEP: f64 = 1e-3;

/// A direction counts as spanned by others if less than this share of it is left: a hundred times the error of the
/// derivatives.
pub const SPANNED: f64 = 1e-4;

/// A name moves along a flat direction if it changes by this many times what the remainder of that direction explains.
const CLEARLY_MOVED: f64 = 10.0;

/// Some parameters or quantities, ready to be evaluated.
pub struct CompiledNames {
    variables: Vec<Variable>,
    program: Program,
}

impl CompiledNames {
    pub fn new<'n>(fitted: &FittedModel, names: impl IntoIterator<Item = &'n str>) -> Self {
        let model = fitted.model();
        let variables: Vec<Variable> = names.into_iter().map(|name| model.variables()[name]).collect();
        let expressions: Vec<_> = variables.iter().map(|variable| variable.expr).collect();
        Self { program: model.evaluator(&expressions), variables }
    }

    /// The change of each name from one set of their values to another, the short way round if it is periodic.
    fn differences(&self, from: &[f64], to: &[f64]) -> Array1<f64> {
        let variables = self.variables.iter().enumerate();
        variables.map(|(index, variable)| variable.domain.difference(from[index], to[index])).collect()
    }
}

/// What it takes to linearise one fitted model around any point.
pub struct Lineariser<'f> {
    fitted: &'f FittedModel,
    /// Gives the mean of each datum at a point.
    predictor: Predictor,
    /// Independent changes of a point, one for each direction in which it can move.
    steps: Vec<Vec<f64>>,
    events: WhitenedEvents,
}

/// The model near one point.
pub struct Tangent<'f> {
    /// The mean of each datum at the point.
    pub means: Vec<f64>,
    /// The side of each datum's error that the whitening uses.
    pub sides: Vec<ErrorSide>,
    pub whitening: Whitening<'f>,
    /// The length of the whitened data, which are the values and then what stands for any events.
    pub dimensions: usize,
    /// Orthonormal directions in the whitened data, or zeros for a flat direction.
    pub basis: Vec<Array1<f64>>,
    /// How far a unit step along each direction, a column, moves each name, a row.
    pub slopes: Array2<f64>,
}

impl<'f> Lineariser<'f> {
    pub fn new(fitted: &'f FittedModel) -> Self {
        let curvature = &fitted.curvature;
        let objective = &fitted.compiled.objective;
        let best = &fitted.best().point;
        let mut steps: Vec<Vec<f64>> =
            curvature.steps.iter().chain(&curvature.inward).chain(&curvature.flat).cloned().collect();
        // A parameter that the fit does not use may still move a name.
        for unused in (0..best.len()).filter(|parameter| !objective.free.contains(parameter)) {
            let mut step = vec![0.0; best.len()];
            step[unused] = MODEST * reach(objective.domains[unused], best[unused]);
            steps.push(step);
        }
        let events = WhitenedEvents::new(fitted, &steps);
        Self { fitted, predictor: Predictor::of_means(fitted.model()), steps, events }
    }

    /// The model near `point`, with the slopes of these `names`. Each asymmetric error is the one that χ² uses on the way
    /// there from a `solution`.
    pub fn tangent(&self, solution: &[f64], point: &[f64], names: &CompiledNames) -> Tangent<'f> {
        let ends = self.predictor.evaluate_all(&[solution, point]);
        let side = |(place, observation): (usize, &Observation)| {
            let datum = self.fitted.data().values[place];
            let error = ErrorSide::Mean.of(observation.errors(datum));
            ErrorSide::along([0, 1].map(|end| observation.difference(datum, ends[end][place]) / error))
        };
        let sides: Vec<ErrorSide> = self.fitted.model().observations.iter().enumerate().map(side).collect();
        let either_side =
            |step: &Vec<f64>| [-0.5 * STEP, 0.5 * STEP].map(|size| self.moved(point, step, size, names));
        let neighbours: Vec<Vec<f64>> = self.steps.iter().flat_map(either_side).collect();
        let means = ends[1].clone();
        let neighbour_values = names.program.evaluate_all(&neighbours);
        let neighbour_means = self.predictor.evaluate_all(&neighbours);

        let mut tangent = Tangent {
            whitening: Whitening::new(self.fitted.model(), &means, &sides),
            sides,
            dimensions: means.len() + self.events.residuals.len(),
            means,
            basis: Vec::new(),
            slopes: Array2::zeros((names.variables.len(), self.steps.len())),
        };
        for low in (0..neighbours.len()).step_by(2) {
            let high = low + 1;
            let mut direction = tangent.whitening.between(&neighbour_means[low], &neighbour_means[high]);
            direction.extend(self.events_between(&neighbours[low], &neighbours[high]));
            tangent.add_direction(
                direction.into(),
                names.differences(&neighbour_values[low], &neighbour_values[high]),
            );
        }
        tangent
    }

    /// The whitened `data` less their predictions at `point`, with the errors that the `tangent` has.
    pub fn residuals(&self, tangent: &Tangent, point: &[f64], data: &DataSet) -> Array1<f64> {
        let mut residuals = tangent.whitening.between(&self.predictor.evaluate(point), &data.values);
        residuals.extend(&self.events.residuals + self.events_between(point, &self.fitted.best().point));
        residuals.into()
    }

    /// The whitened change of the predictions from one point to another, with the errors that the `tangent` has.
    pub fn secant(&self, tangent: &Tangent, from: &[f64], to: &[f64]) -> Array1<f64> {
        let means = self.predictor.evaluate_all(&[from.to_vec(), to.to_vec()]);
        let mut secant = tangent.whitening.between(&means[0], &means[1]);
        secant.extend(self.events_between(from, to));
        secant.into()
    }

    /// The change of what stands for the events from one point to another, the short way round for any phase.
    fn events_between(&self, from: &[f64], to: &[f64]) -> Array1<f64> {
        let domains = &self.fitted.compiled.objective.domains;
        let change = |k: usize| domains[k].difference(from[k], to[k]);
        self.events.after(&(0..from.len()).map(change).collect())
    }

    /// The point that lies `size` times a `step` from `point`. It passes a bound only if the model and the `names` have
    /// values there. A difference on one side alone would take a square at zero for a slope.
    fn moved(&self, point: &[f64], step: &[f64], size: f64, names: &CompiledNames) -> Vec<f64> {
        let unbounded: Vec<f64> = point.iter().zip(step).map(|(value, shift)| value + size * shift).collect();
        let domains = self.fitted.compiled.objective.domains.iter();
        let bounded: Vec<f64> = domains
            .zip(&unbounded)
            .map(|(domain, &value)| if domain.periodic { value } else { domain.fit(value) })
            .collect();
        let has_values = || {
            let values = [self.predictor.evaluate(&unbounded), names.program.evaluate(&unbounded)];
            values.iter().flatten().all(|value| value.is_finite())
        };
        if bounded != unbounded && has_values() { unbounded } else { bounded }
    }
}

impl Tangent<'_> {
    /// Takes one step of Gram–Schmidt, for a change of the parameters that moves the whitened predictions by
    /// `direction` and the names by `slope`. Whatever is done to the direction is done to the slope too.
    fn add_direction(&mut self, mut direction: Array1<f64>, mut slope: Array1<f64>) {
        let least_length = SPANNED * length(&direction).max(STEP);
        for (index, earlier) in self.basis.iter().enumerate() {
            let overlap = earlier.dot(&direction);
            direction.scaled_add(-overlap, earlier);
            slope.scaled_add(-overlap, &self.slopes.column(index));
        }
        let remainder = length(&direction);
        if remainder > least_length {
            direction /= remainder;
            slope /= remainder;
        } else {
            // A name that moves along a flat direction has a huge error.
            direction.fill(0.0);
            for (change, earlier_slopes) in slope.iter_mut().zip(self.slopes.rows()) {
                let noise = CLEARLY_MOVED * least_length * earlier_slopes.dot(&earlier_slopes).sqrt();
                *change = if change.abs() > noise { *change / least_length / SPANNED } else { 0.0 };
            }
        }
        self.slopes.column_mut(self.basis.len()).assign(&slope);
        self.basis.push(direction);
    }

    /// Orthonormal directions of the whitened data that measure `count` combinations of the names. There are fewer if
    /// the data do not follow some combination here.
    pub fn measured_axes(&self, count: usize) -> Vec<Array1<f64>> {
        let mut slopes = self.slopes.clone();
        if count < slopes.nrows()
            && let Some(combinations) = self.measured_combinations(count)
        {
            slopes = combinations.dot(&slopes);
        }
        // Gram–Schmidt turns the names into combinations whose errors are independent and 1.
        let mut unit_slopes: Vec<Array1<f64>> = Vec::new();
        for row in slopes.rows() {
            unit_slopes.extend(unit(remainder(row.to_owned(), &unit_slopes)));
        }
        let axes = unit_slopes.iter().map(|shares| self.combined(shares));
        // What is missing from the length of an axis lies along flat directions.
        axes.filter(|axis| length(axis) > 1.0 - SPANNED).collect()
    }

    /// The coefficients of `count` combinations of the names that the data measure, one combination to a row.
    ///
    /// They are eigenvectors of the names' correlation matrix. Those with the least variance vanish identically if the
    /// names depend on each other, and those with the most lie along any flat directions. The measured ones are between.
    fn measured_combinations(&self, count: usize) -> Option<Array2<f64>> {
        let flat_steps: Vec<usize> =
            (0..self.basis.len()).filter(|&step| length(&self.basis[step]) == 0.0).collect();
        let (flat_variances, _) = eigen(&correlation(&self.slopes.select(Axis(1), &flat_steps)))?;
        let flat = flat_variances.iter().filter(|&&variance| variance > SPANNED * SPANNED).count();

        let (_, modes) = eigen(&correlation(&self.slopes))?;
        let end = (self.slopes.nrows() - flat).max(count);
        let measured = modes.slice_axis(Axis(1), (end - count..end).into());
        Some(&measured.t() / &row_lengths(&self.slopes))
    }

    /// The direction in the whitened data that has these `shares` of the basis.
    pub fn combined(&self, shares: &Array1<f64>) -> Array1<f64> {
        let mut sum = Array1::zeros(self.dimensions);
        for (direction, &share) in self.basis.iter().zip(shares) {
            sum.scaled_add(share, direction);
        }
        sum
    }
}

/// The length of each row of a matrix, or 1 for a row of zeros, so that it can be divided by.
fn row_lengths(matrix: &Array2<f64>) -> Array1<f64> {
    let lengths = matrix.rows().into_iter().map(|row| length(&row.to_owned()));
    lengths.map(|length| if length > 0.0 { length } else { 1.0 }).collect()
}

/// The correlation matrix of names that have these `slopes`, one name to a row.
fn correlation(slopes: &Array2<f64>) -> Array2<f64> {
    let unit_rows = slopes / &row_lengths(slopes).insert_axis(Axis(1));
    unit_rows.dot(&unit_rows.t())
}

/// The Euclidean length of a vector.
pub fn length(vector: &Array1<f64>) -> f64 {
    vector.dot(vector).sqrt()
}

/// What is left of a `vector` once its parts along some orthonormal `axes` are taken out.
pub fn remainder<'a>(
    mut vector: Array1<f64>,
    axes: impl IntoIterator<Item = &'a Array1<f64>>,
) -> Array1<f64> {
    for axis in axes {
        vector.scaled_add(-axis.dot(&vector), axis);
    }
    vector
}

/// The vector scaled to length 1; none if its length is zero or not finite.
pub fn unit(vector: Array1<f64>) -> Option<Array1<f64>> {
    let norm = length(&vector);
    if norm.is_normal() { Some(vector / norm) } else { None }
}
