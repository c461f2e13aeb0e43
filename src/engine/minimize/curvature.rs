//! The shape of χ² around a point: its covariance, its flat directions and the rank of its Jacobian.
//!
//! All of it is worked out with each parameter in units of its width. Where JᵀJ is well conditioned, the Cholesky
//! factor of the Hessian is enough. Otherwise `linearised.rs` takes over.

use ndarray::{Array2, ArrayView1};

use super::active_set::{ActiveConstraint, active_set, project};
use super::fits::Cost;
use super::linearised::{Directions, Linearised, submatrix, unit_steps};
use super::options::{FitOptions, ILL_CONDITIONED, MODEST, NO_EFFECT};
use super::starts::reach;
use crate::likelihood::{Conditioning, Objective, Outputs};
use crate::linalg::exceeds;

/// Penalties are this much stiffer than the data, so that a step along a constraint hardly leaves it.
const STIFFNESS: f64 = 1e3;

/// A gradient that points to a minimum more than so many widths away is more than a converged fit leaves on a smooth χ².
const KINK_PULL: f64 = 1e-3;

/// The predictions are steep in a parameter if this share of its reach moves them by their errors.
const STEEP: f64 = 1e-12;

/// The shape of χ² around a point. Each step is a change of the whole point, fixed parameters included.
#[derive(Debug, Clone, Default)]
pub struct Curvature {
    /// Independent steps of one standard deviation: the covariance is the sum of their outer products.
    pub steps: Vec<Vec<f64>>,
    /// Modest steps that cost nothing, to second order.
    pub flat: Vec<Vec<f64>>,
    /// Steps off the bounds and the inequalities that χ² presses against, each of about a standard deviation.
    pub inward: Vec<Vec<f64>>,
    /// Whether χ² still has a gradient here: a kink or the boundary of the model, where curvature gives no error.
    pub is_kink: bool,
    /// The config's inequalities that χ² presses against.
    pub active: Vec<usize>,
    /// How many of the config's equalities are independent.
    pub equalities: usize,
    free: Vec<usize>,
    /// The width of each free parameter, which is zero for one that has no effect.
    widths: Vec<f64>,
    /// The Jacobian, which is needed only if JᵀJ is ill-conditioned.
    linear: Option<Linearised>,
}

/// The two parts of the Hessian by the free parameters, each in units of its width.
struct ScaledHessian {
    gauss_newton: Array2<f64>,
    second_order: Array2<f64>,
    /// The width of each free parameter, which is zero for one that has no effect.
    widths: Vec<f64>,
}

impl ScaledHessian {
    fn new(objective: &Objective, outputs: &Outputs, reaches: &[f64]) -> Self {
        let size = objective.free.len();
        let mut gauss_newton = Array2::zeros((size, size));
        let mut second_order = Array2::zeros((size, size));
        for (at, (row, column)) in objective.sparsity.entries().enumerate() {
            let second = outputs.second_order[at][0];
            for index in [[row, column], [column, row]] {
                gauss_newton[index] = outputs.gauss_newton[at][0];
                second_order[index] = if second.is_finite() { second } else { 0.0 };
            }
        }
        let width_of = |i: usize| {
            let diagonal: f64 = gauss_newton[[i, i]];
            // At a root of zero both parts are huge, and the second would make the first look like nothing.
            let is_steep = diagonal.sqrt() * STEEP * reaches[i] > 1.0;
            let curvature =
                if is_steep { diagonal } else { diagonal.max((diagonal + second_order[[i, i]]).abs()) };
            let width = curvature.sqrt().recip();
            if width.is_normal() && width <= NO_EFFECT * reaches[i] { width } else { 0.0 }
        };
        let widths: Vec<f64> = (0..size).map(width_of).collect();
        for matrix in [&mut gauss_newton, &mut second_order] {
            for ((row, column), entry) in matrix.indexed_iter_mut() {
                *entry = scaled(scaled(*entry, widths[row]), widths[column]);
            }
        }
        Self { gauss_newton, second_order, widths }
    }
}

impl Curvature {
    /// The curvature of `cost` at `point`, which is usually a minimum.
    pub fn at(cost: Cost, point: &[f64]) -> Self {
        let objective = cost.objective;
        let free = &objective.free;
        let mut controls = objective.controls(cost.tested, STIFFNESS);
        let active = active_set(cost, point, &mut controls);
        let is_unconstrained = active.is_empty() && objective.constraints.len() == objective.stated.len();
        let registers = objective.evaluate_with(point, cost.data, cost.tested, &controls);
        let outputs = objective.outputs(&registers);
        let reaches: Vec<f64> = free.iter().map(|&k| reach(objective.domains[k], point[k])).collect();
        let ScaledHessian { gauss_newton, second_order, widths } =
            ScaledHessian::new(objective, &outputs, &reaches);

        // A parameter has no effect, is held by a bound, or moves with the others.
        let mut curvature = Self { free: free.clone(), ..Self::default() };
        let step_alone =
            |i: usize, step: f64| (0..point.len()).map(|k| if k == free[i] { step } else { 0.0 }).collect();
        let mut moving = Vec::new();
        for (i, &parameter) in free.iter().enumerate() {
            let gradient = outputs.gradient[i][0];
            let pull = (gradient * widths[i]).abs();
            let is_on_bound = objective.domains[parameter].on_bound(point[parameter]);
            if widths[i] == 0.0 {
                curvature.flat.push(step_alone(i, MODEST * reaches[i]));
            } else if is_on_bound && pull * pull > FitOptions::COLD.tolerance {
                curvature.inward.push(step_alone(i, widths[i].min(0.5 / gradient.abs()).copysign(gradient)));
            } else {
                moving.push(i);
                curvature.is_kink |= is_unconstrained && pull > KINK_PULL + 10.0 * objective.rounding;
            }
        }

        let directions = if exceeds(&gauss_newton, ILL_CONDITIONED.powi(2)) {
            let hessian = submatrix(&(gauss_newton + second_order), &moving);
            Directions { steps: unit_steps(&hessian), flat: Array2::zeros((moving.len(), 0)) }
        } else {
            let linear = linearise(cost, point, &controls, &widths, second_order);
            curvature.linear.insert(linear).directions(&moving)
        };
        let whole_step = |step: ArrayView1<f64>| whole_step(objective, &moving, &widths, step);
        curvature.steps = directions.steps.columns().into_iter().map(whole_step).collect();
        curvature.flat.extend(directions.flat.columns().into_iter().map(whole_step));
        curvature.project_on(objective, active);
        Self { widths, ..curvature }
    }

    /// Confines the steps to the `active` constraints. The equalities come first, so that those are counted which are
    /// independent of each other.
    fn project_on(&mut self, objective: &Objective, mut active: Vec<ActiveConstraint>) {
        let is_equality = |index: usize| objective.constraints[objective.stated.start + index].is_equality();
        active.sort_by_cached_key(|constraint| !is_equality(constraint.index));
        for ActiveConstraint { index, gradient } in active {
            let across = project(&mut self.steps, &self.free, &gradient);
            if is_equality(index) {
                self.equalities += usize::from(across.is_some());
                // A step off a bound takes along whatever an equality ties to it.
                for step in &mut self.inward {
                    let change: f64 =
                        self.free.iter().zip(&gradient).map(|(&k, slope)| step[k] * slope).sum();
                    add_multiple(step, across.as_deref().unwrap_or_default(), -change);
                }
            } else {
                self.active.push(index);
                self.inward.extend(across.map(|step| step.iter().map(|shift| -shift).collect()));
            }
        }
    }

    /// The error of a `parameter`, with flat directions left out.
    pub fn error(&self, parameter: usize) -> f64 {
        self.steps.iter().map(|step| step[parameter]).fold(0.0, f64::hypot)
    }

    /// The error that a `parameter` would have if all others were fixed. It is zero if it has no effect.
    pub fn width(&self, parameter: usize) -> f64 {
        self.free.iter().position(|&free| free == parameter).map_or(0.0, |place| self.widths[place])
    }

    /// Whether a `parameter` can move at no cost, to second order.
    pub fn is_flat(&self, parameter: usize) -> bool {
        self.flat.iter().any(|step| step[parameter] != 0.0)
    }

    /// The rank of the Jacobian by those free parameters for which `counts` is true.
    pub fn rank(&self, counts: impl Fn(usize) -> bool) -> usize {
        let columns: Vec<usize> = (0..self.free.len()).filter(|&i| counts(self.free[i])).collect();
        self.linear.as_ref().map_or(columns.len(), |linear| linear.split(&columns).measured.ncols())
    }

    /// The conditioning of the problem, if it is so poor that fits near `point` need the Jacobian itself.
    pub fn conditioning(&self, point: &[f64]) -> Option<Conditioning> {
        let linear = self.linear.as_ref()?;
        let columns: Vec<usize> = (0..self.free.len()).collect();
        let smallest_pivot = linear.split(&columns).smallest_pivot;
        let effective = self.free.iter().zip(&self.widths).filter(|(_, width)| **width > 0.0);
        let size_in_widths = effective.map(|(&k, width)| point[k] / width).fold(0.0, f64::hypot);
        let rounding = 2.0 * f64::EPSILON * size_in_widths;
        (smallest_pivot < ILL_CONDITIONED).then_some(Conditioning { smallest_pivot, rounding })
    }

    /// The covariance of every parameter with a linear function that has this `gradient`. Flat directions are left out.
    pub fn covariance_with(&self, gradient: &[f64]) -> Vec<f64> {
        let mut column = vec![0.0; gradient.len()];
        for step in &self.steps {
            let change: f64 = step.iter().zip(gradient).map(|(step, slope)| step * slope).sum();
            add_multiple(&mut column, step, change);
        }
        column
    }

    /// The column of the covariance for one `parameter` of a point with this `length`. Flat directions are left out.
    pub fn covariance_of(&self, parameter: usize, length: usize) -> Vec<f64> {
        let mut column = vec![0.0; length];
        for step in self.steps.iter().filter(|step| step[parameter] != 0.0) {
            add_multiple(&mut column, step, step[parameter]);
        }
        column
    }
}

/// The directions in which those free parameters that `may_move` can leave `point` and change no prediction and no
/// equality, to first order. The point need be no minimum.
pub fn unmeasured_directions(cost: Cost, point: &[f64], may_move: impl Fn(usize) -> bool) -> Vec<Vec<f64>> {
    let objective = cost.objective;
    let free = &objective.free;
    let mut controls = objective.controls(cost.tested, 1.0);
    for (control, constraint) in controls.iter_mut().zip(&objective.constraints) {
        if !constraint.is_equality() {
            *control = [0.0; 2];
        }
    }
    let registers = objective.evaluate_with(point, cost.data, cost.tested, &controls);
    let reaches: Vec<f64> = free.iter().map(|&k| reach(objective.domains[k], point[k])).collect();
    let ScaledHessian { gauss_newton, widths, .. } =
        ScaledHessian::new(objective, &objective.outputs(&registers), &reaches);
    if exceeds(&gauss_newton, ILL_CONDITIONED.powi(2)) {
        return Vec::new();
    }
    let moving: Vec<usize> = (0..free.len()).filter(|&i| may_move(free[i])).collect();
    let linear = linearise(cost, point, &controls, &widths, Array2::zeros(gauss_newton.dim()));
    // A parameter with no effect has no width, and moves alone.
    let units: Vec<f64> =
        widths.iter().zip(reaches).map(|(&width, reach)| if width > 0.0 { width } else { reach }).collect();
    let flat = linear.directions(&moving).flat;
    flat.columns().into_iter().map(|step| whole_step(objective, &moving, &units, step)).collect()
}

/// The change of a whole point, for a step of the `moving` ones among the free parameters that is given in `units`.
fn whole_step(
    objective: &Objective,
    moving: &[usize],
    units: &[f64],
    scaled_step: ArrayView1<f64>,
) -> Vec<f64> {
    let mut step = vec![0.0; objective.domains.len()];
    for (&i, share) in moving.iter().zip(scaled_step) {
        step[objective.free[i]] = share * units[i];
    }
    step
}

fn add_multiple(sums: &mut [f64], step: &[f64], factor: f64) {
    for (sum, entry) in sums.iter_mut().zip(step) {
        *sum += entry * factor;
    }
}

/// A derivative in units of a `width`. It is zero for a parameter without effect, even if the derivative has no value.
fn scaled(derivative: f64, width: f64) -> f64 {
    if width == 0.0 { 0.0 } else { derivative * width }
}

/// The residuals at `point` and their Jacobian, in units of `widths`. The rows of the numerical sums come first.
fn linearise(
    cost: Cost,
    point: &[f64],
    controls: &[[f64; 2]],
    widths: &[f64],
    second_order: Array2<f64>,
) -> Linearised {
    let objective = cost.objective;
    let size = objective.free.len();
    let compiled_rows = objective.jacobian();
    let reduced_rows = objective.reduced_rows(point, cost.data);
    let mut jacobian = Array2::zeros((compiled_rows.rows() + reduced_rows.len(), size));
    let mut residuals = Vec::new();
    for row in reduced_rows {
        for i in 0..size {
            jacobian[[residuals.len(), i]] = scaled(row[i], widths[i]);
        }
        residuals.push(row[size]);
    }
    let registers = objective.run(&compiled_rows.program, point, cost.data, cost.tested, controls);
    compiled_rows.for_each_row(&registers, |residual, entries| {
        for (i, entry) in entries {
            jacobian[[residuals.len(), i]] = scaled(entry[0], widths[i]);
        }
        residuals.push(residual[0]);
    });
    Linearised { jacobian, residuals, second_order }
}
