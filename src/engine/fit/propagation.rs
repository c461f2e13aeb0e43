//! Linear propagation of the fit's covariance to parameters and quantities, wherever that is a fair guide.
//!
//! This is the delta method: a variable with the gradient g has the variance gᵀVg.

use super::errors::{CLOSE_SIGMAS, Verified};
use crate::formula::{Kind, Program, Variable};
use crate::likelihood::Model;
use crate::minimize::Curvature;

/// A sum has cancelled if it is below this share of its parts: far above rounding, and far below any real effect.
const CANCELLED: f64 = 1e-7;

/// A quantity is linear if its second difference over the close steps is below this share of its error.
const LINEAR_BEND: f64 = 0.01;

/// The most, in its errors, that a quantity may move where Δχ² is at most 1.
const FURTHEST_REACH: f64 = 1.25;

/// The propagation of the covariance at one solution to the variables that one program evaluates.
pub(super) struct ErrorPropagation<'p> {
    model: &'p Model,
    curvature: &'p Curvature,
    verified: &'p Verified,
    /// The values of the variables a short way down and then up each independent step of the covariance.
    nearby_values: Vec<Vec<f64>>,
    /// Their values at the ends of the profile intervals of the parameters, where Δχ² is at most 1.
    end_values: Vec<Vec<f64>>,
}

/// A parameter or a quantity at a solution, to first order.
pub(super) struct LinearisedVariable<'e> {
    /// The place of the variable among the program's outputs.
    pub index: usize,
    pub variable: Variable,
    pub value: f64,
    /// The derivative by each parameter of the model.
    pub gradient: &'e [f64],
}

impl<'p> ErrorPropagation<'p> {
    /// Prepares the propagation at the solution `point`, to the outputs of `program`.
    pub fn new(
        model: &'p Model,
        point: &[f64],
        curvature: &'p Curvature,
        verified: &'p Verified,
        program: &Program,
    ) -> Self {
        let mut nearby = Vec::<Vec<f64>>::new();
        for step in &curvature.steps {
            for sigmas in [-CLOSE_SIGMAS, CLOSE_SIGMAS] {
                nearby.push(point.iter().zip(step).map(|(value, shift)| value + sigmas * shift).collect());
            }
        }
        Self {
            model,
            curvature,
            verified,
            nearby_values: program.evaluate_all(&nearby),
            end_values: program.evaluate_all(&verified.ends),
        }
    }

    /// The symmetric error of a variable. None where the data do not fix it, or where a linear error would mislead.
    pub fn error(&self, linearised: &LinearisedVariable) -> Option<f64> {
        let gradient = linearised.gradient;
        let parameters: Vec<usize> = (0..gradient.len()).filter(|&k| gradient[k] != 0.0).collect();
        // What each parameter adds to the variable's change along a step.
        let parts = |step: &'p Vec<f64>| parameters.iter().map(move |&k| step[k] * gradient[k]);
        let change = |step: &'p Vec<f64>| parts(step).sum::<f64>();
        let Curvature { steps, flat, inward, .. } = self.curvature;
        let error = steps.iter().map(change).fold(0.0, f64::hypot);

        // Along a flat direction, the parts of its change must cancel, or be nothing beside its error.
        let is_fixed_by_data = flat.iter().all(|step| {
            let size: f64 = parts(step).map(f64::abs).sum();
            change(step).abs() <= CANCELLED * (size + error)
        });
        // What a constraint fixes has no error.
        let is_held_by_constraint = !self.model.constraints.is_empty()
            && error < CANCELLED * steps.iter().chain(inward).flat_map(parts).fold(0.0, f64::hypot);
        let is_parabolic = !parameters.iter().any(|k| self.verified.not_parabolic.contains(k));
        let is_guide = linearised.value.is_finite()
            && error.is_normal()
            && is_fixed_by_data
            && !is_held_by_constraint
            && is_parabolic
            && self.is_linear(linearised, error)
            && !self.is_contradicted(linearised, error);
        is_guide.then_some(error)
    }

    /// Whether a quantity reaches further than its `error` says, as it does when a parameter leaves a bound. Or its error
    /// depends on a parameter that has no effect here, as a phase has none at a modulus of zero.
    fn is_contradicted(&self, linearised: &LinearisedVariable, error: f64) -> bool {
        let &LinearisedVariable { index, variable, value, gradient } = linearised;
        let is_too_far = |values: &Vec<f64>| {
            variable.domain.difference(value, values[index]).abs() > FURTHEST_REACH * error
        };
        let is_idle = |&k: &usize| gradient[k] == 0.0 && self.curvature.is_flat(k);
        variable.kind == Kind::Quantity
            && (self.end_values.iter().any(is_too_far)
                || self.model.parameters_of([variable.expr]).iter().any(is_idle))
    }

    /// Whether a variable follows its gradient. Near a stationary point or a pole, a quantity does not.
    fn is_linear(&self, linearised: &LinearisedVariable, error: f64) -> bool {
        let &LinearisedVariable { index, variable, value, .. } = linearised;
        if variable.kind != Kind::Quantity {
            return true;
        }
        let offset = |values: &[f64]| variable.domain.difference(value, values[index]);
        let second_differences = self.nearby_values.chunks(2).map(|pair| offset(&pair[0]) + offset(&pair[1]));
        let bend = second_differences.fold(0.0, f64::hypot);
        let rounding = 8.0 * f64::EPSILON * value.abs() * self.nearby_values.len() as f64;
        bend <= LINEAR_BEND * error + rounding
    }
}
