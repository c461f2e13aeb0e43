//! The values of names at the solutions, with zero for one that vanishes as far as the fit can tell.
//!
//! A fit places a minimum only to some tiny share of a standard deviation. Where a square or a root vanishes there, what
//! is left of it would pass for a small measured value.

use super::best::FittedModel;
use crate::formula::{Kind, Program, Variable};
use crate::minimize::starts::reach;

/// The share of a parameter's width within which a polished minimum is placed, generously.
const PRECISION: f64 = 1e-8;

/// A step that is longer by this factor makes a quantity that rises from zero far larger, even if it rises as a fourth
/// root. One that jumps stays the same.
const LONGER: f64 = 1e6;
const LEAST_GROWTH: f64 = 10.0;

/// The values at the minimum `point` of the `variables`, which `program` evaluates.
pub(super) fn values_at_minimum(
    fitted: &FittedModel,
    program: &Program,
    variables: &[Variable],
    point: &[f64],
) -> Vec<f64> {
    let mut values = program.evaluate(point);
    let precision = |parameter: usize| {
        let domain = fitted.compiled.objective.domains[parameter];
        PRECISION * fitted.curvature.width(parameter).min(reach(domain, point[parameter]))
    };
    let quantities = variables.iter().filter(|variable| variable.kind == Kind::Quantity);
    let mut neighbours = Vec::new();
    for parameter in fitted.model().parameters_of(quantities.map(|quantity| quantity.expr)) {
        let domain = fitted.compiled.objective.domains[parameter];
        let step = precision(parameter);
        for shift in [-step, -LONGER * step, step, LONGER * step] {
            let mut neighbour = point.to_vec();
            neighbour[parameter] = domain.fit(point[parameter] + shift);
            neighbours.push(neighbour);
        }
    }
    let around = program.evaluate_all(&neighbours);
    for (index, (value, variable)) in values.iter_mut().zip(variables).enumerate() {
        let rises_from_zero = |pair: &[Vec<f64>]| {
            let [near, far] = [pair[0][index].abs(), pair[1][index].abs()];
            2.0 * value.abs() < near && LEAST_GROWTH * near < far
        };
        let is_zero = match fitted.model().parameter(variable.expr) {
            Some(parameter) => 2.0 * value.abs() < precision(parameter) && variable.domain.contains(0.0),
            None => around.chunks(2).any(rises_from_zero),
        };
        *value = variable.domain.wrap(if is_zero { 0.0 } else { *value });
    }
    values
}
