//! Quantities that have one value wherever the data allow the parameters to be, and so have no profile.

use super::best::FittedModel;
use super::seeds::region_sample;
use crate::formula::Variable;
use crate::formula::integration::ACCURACY;

/// The Δχ² within which an integral must stay the same.
const ALLOWED: f64 = 9.0;

/// An integral that moves by less than this share of its value shows only the error of its rule.
const RULE_NOISE: f64 = 10.0 * ACCURACY;

/// The value of `variable`, if it depends on no parameter, or if it holds an integral and changes no more than the
/// error of that explains. The area of a normalised shape is such a one, and a profile would follow that error.
pub fn constant_value(fitted: &FittedModel, variable: Variable) -> Option<f64> {
    if let Some(value) = variable.expr.value() {
        return Some(variable.domain.wrap(value));
    }
    let model = fitted.model();
    let nodes = model.graph().nodes_of(variable.expr);
    let mut sums = model.scope.integrals.iter().flat_map(|integral| &integral.sums);
    let is_fitted = |k: &usize| fitted.compiled.objective.free.contains(k);
    if !sums.any(|sum| nodes.contains(sum)) || !model.parameters_of([variable.expr]).iter().all(is_fitted) {
        return None;
    }
    let mut values = model.evaluator(&[variable.expr]).evaluate_all(&fitted.surroundings()).concat();
    let sample = region_sample(fitted, variable, ALLOWED);
    values.extend(
        sample.iter().filter(|seed| seed.minimum.chi2 < fitted.chi2() + ALLOWED).map(|seed| seed.at[0]),
    );
    let best = values[0];
    values.iter().all(|value| (value - best).abs() < RULE_NOISE * best.abs()).then_some(best)
}
