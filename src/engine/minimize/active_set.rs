//! Which of a config's constraints hold a minimum in place, and with what Lagrange multipliers.

use ndarray::{Array1, Array2};

use super::fits::Cost;
use super::options::{FitOptions, NULL_PIVOT};
use super::starts::reach;
use crate::likelihood::{ConstraintKind, Outputs};
use crate::linalg::eigen;

/// The stiffness of the penalty of an active constraint, which is enough to fix what that constraint alone fixes. The
/// covariance is projected on it exactly afterwards.
const STIFFNESS: f64 = 30.0;

/// An inequality may be active if it is within this share of its scale from its limit.
const NEAR_LIMIT: f64 = 1e-3;

/// The share of its parts that rounding leaves of a sum that cancels.
const CANCELLED: f64 = 1e-9;

/// A constraint of the config that holds a minimum in place.
pub struct ActiveConstraint {
    /// The place among the config's constraints.
    pub index: usize,
    /// The derivative of the constraint by each free parameter, in units of its scale.
    pub gradient: Vec<f64>,
}

/// Finds the active constraints at `point`. Sets `controls`, the shift and the weight of each constraint, so that the
/// merit has the gradient and, along the active ones, the Hessian of the Lagrangian, while the others have no effect.
pub fn active_set(cost: Cost, point: &[f64], controls: &mut [[f64; 2]]) -> Vec<ActiveConstraint> {
    let Cost { objective, data, tested } = cost;
    if objective.stated.is_empty() {
        return Vec::new();
    }
    let scale = |constraint: usize| objective.constraints[constraint].scale(|index| tested[index]);
    // With a shift of its scale, an inequality shows its residual even if that is a little below zero.
    let weightless: Vec<_> = (0..controls.len()).map(|constraint| [scale(constraint), 0.0]).collect();
    let registers = objective.evaluate_with(point, data, tested, &weightless);
    let unpenalised = objective.outputs(&registers);
    let residual = |constraint: usize| unpenalised.violations[constraint][0];

    let may_be_active = |&constraint: &usize| match objective.constraints[constraint].kind {
        ConstraintKind::Inequality => residual(constraint) > -NEAR_LIMIT * scale(constraint),
        _ => !objective.constraints[constraint].is_aid(),
    };
    let candidates: Vec<usize> = (0..controls.len()).filter(may_be_active).collect();
    // A penalty whose weighted residual is 1 adds the gradient of its constraint, in units of the scale, to the merit's.
    let gradient_of = |&constraint: &usize| -> Vec<f64> {
        let mut controls = weightless.clone();
        controls[constraint] = [scale(constraint) - residual(constraint), scale(constraint).recip()];
        let registers = objective.evaluate_with(point, data, tested, &controls);
        let slopes = objective.outputs(&registers).gradient.iter().zip(unpenalised.gradient);
        slopes.map(|(with, without)| with[0] - without[0]).collect()
    };
    let gradients: Vec<Vec<f64>> = candidates.iter().map(gradient_of).collect();
    let multipliers = multipliers(cost, point, &unpenalised, &gradients);

    controls[objective.stated.clone()].fill([0.0; 2]);
    let mut active = Vec::new();
    for ((&constraint, gradient), multiplier) in candidates.iter().zip(gradients).zip(multipliers) {
        let presses = multiplier > FitOptions::COLD.tolerance.sqrt();
        if objective.stated.contains(&constraint)
            && (presses || objective.constraints[constraint].is_equality())
        {
            let shift = multiplier * scale(constraint) / STIFFNESS.powi(2) - residual(constraint);
            controls[constraint] = [shift, STIFFNESS / scale(constraint)];
            active.push(ActiveConstraint { index: constraint - objective.stated.start, gradient });
        }
    }
    active
}

/// The Lagrange multipliers of the constraints with these `gradients`. They are the least-squares estimate: they leave
/// the least gradient of χ², with each parameter in units of its width.
fn multipliers(cost: Cost, point: &[f64], unpenalised: &Outputs, gradients: &[Vec<f64>]) -> Vec<f64> {
    let objective = cost.objective;
    let width_of = |(i, &parameter): (usize, &usize)| {
        let domain = objective.domains[parameter];
        let width = unpenalised.gauss_newton[objective.sparsity.diagonal(i)][0].sqrt().recip();
        if domain.on_bound(point[parameter]) { 0.0 } else { width.min(reach(domain, point[parameter])) }
    };
    let widths: Array1<f64> = objective.free.iter().enumerate().map(width_of).collect();
    let normals =
        Array2::from_shape_fn((gradients.len(), widths.len()), |(row, i)| gradients[row][i] * widths[i]);
    let downhill: Array1<f64> = unpenalised.gradient.iter().map(|slope| -slope[0]).collect();
    let pull = normals.dot(&(downhill * &widths));

    // The constraints need not be independent, so the normal equations are solved with the pseudo-inverse.
    let (values, vectors) = eigen(&normals.dot(&normals.t())).unwrap_or_default();
    let least_value = NULL_PIVOT * values.fold(0.0, |largest: f64, value| largest.max(*value));
    let multiplier = |row: usize| {
        let modes = values.iter().zip(vectors.columns()).filter(|(value, _)| **value > least_value);
        modes.map(|(value, mode)| mode[row] * mode.dot(&pull) / value).sum::<f64>()
    };
    (0..gradients.len()).map(multiplier).collect()
}

/// Takes from the independent `steps` of the `free` parameters all that would leave a constraint with this `gradient`.
/// If there was any, it gives the cheapest step that raises the constraint by 1, in the unit of the gradient.
pub fn project(steps: &mut [Vec<f64>], free: &[usize], gradient: &[f64]) -> Option<Vec<f64>> {
    let parts = |step: &[f64]| -> Vec<f64> {
        free.iter().zip(gradient).map(|(&parameter, slope)| step[parameter] * slope).collect()
    };
    // What each step changes the constraint by.
    let changes: Vec<f64> = steps.iter().map(|step| parts(step).iter().sum()).collect();
    let length = changes.iter().copied().fold(0.0, f64::hypot);
    if length <= CANCELLED * steps.iter().flat_map(|step| parts(step)).fold(0.0, f64::hypot) {
        return None;
    }
    let mut across = vec![0.0; steps[0].len()];
    for &parameter in free {
        let error = |steps: &[Vec<f64>]| steps.iter().map(|step| step[parameter]).fold(0.0, f64::hypot);
        let error_before = error(steps);
        let along: f64 =
            steps.iter().zip(&changes).map(|(step, change)| step[parameter] * change / length).sum();
        across[parameter] = along / length;
        for (step, change) in steps.iter_mut().zip(&changes) {
            step[parameter] -= along * change / length;
        }
        if error(steps) < CANCELLED * error_before {
            for step in steps.iter_mut() {
                step[parameter] = 0.0;
            }
        }
    }
    Some(across)
}
