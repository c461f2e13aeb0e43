//! How many directions in the space of parameters the data fix, and which parameters they leave free to move.

use crate::likelihood::{Model, ParameterRole};
use crate::minimize::Curvature;

/// The rank of the Jacobian of the measured values by the parameters that the config defines, less the number of
/// independent equality constraints.
pub fn rank(model: &Model, curvature: &Curvature) -> usize {
    rank_without(model, curvature, &[])
}

/// The [`rank`] if the parameters with the `held` names did not move.
pub fn rank_without(model: &Model, curvature: &Curvature, held: &[&str]) -> usize {
    let has_hard_range = |k: usize| model.has_hard_range(k);
    let fixed_by_curvature = curvature.rank(|k| {
        let parameter = &model.parameters[k];
        parameter.role == ParameterRole::Model
            && !has_hard_range(k)
            && !held.contains(&parameter.name.as_str())
    });
    let fixed_by_range = (0..model.parameters.len()).filter(|&k| has_hard_range(k)).count();
    fixed_by_curvature.saturating_sub(curvature.equalities) + fixed_by_range
}

/// The names of the config's parameters that can move at no cost.
pub fn flat_parameters<'m>(model: &'m Model, curvature: &Curvature) -> Vec<&'m str> {
    model.config_parameters().filter(|&(k, _)| curvature.is_flat(k)).map(|(_, name)| name).collect()
}
