//! How many directions in the space of parameters the data fix, and which parameters they leave free to move.

use crate::likelihood::{Model, ParameterRole};
use crate::minimize::{Cost, Curvature};

/// The share of a flat step that leaves a special point of a plateau, and is short enough to stay on the plateau.
const ALONG_PLATEAU: f64 = 0.1 * 0.1;

/// The rank of the Jacobian of the measured values by the parameters that the config defines, less the number of
/// independent equality constraints.
pub fn rank(model: &Model, curvature: &Curvature) -> usize {
    let has_hard_range = |k: usize| model.has_hard_range(k);
    let fixed_by_curvature =
        curvature.rank(|k| model.parameters[k].role == ParameterRole::Model && !has_hard_range(k));
    let fixed_by_range = (0..model.parameters.len()).filter(|&k| has_hard_range(k)).count();
    fixed_by_curvature.saturating_sub(curvature.equalities) + fixed_by_range
}

/// The larger rank on either side of the `best` point, along the `flat` directions.
///
/// Which point of a plateau is the best fit is chance, and the Jacobian may lose rank at just that one.
pub(super) fn rank_on_plateau(model: &Model, cost: Cost, best: &[f64], flat: &[Vec<f64>]) -> usize {
    let rank_beside = |share: f64| {
        let moved = |k: usize| best[k] + share * flat.iter().map(|step| step[k]).sum::<f64>();
        let point: Vec<f64> = (0..best.len()).map(|k| cost.objective.domains[k].fit(moved(k))).collect();
        rank(model, &Curvature::at(cost, &point))
    };
    rank_beside(-ALONG_PLATEAU).max(rank_beside(ALONG_PLATEAU))
}

/// The names of the config's parameters that can move at no cost.
pub fn flat_parameters<'m>(model: &'m Model, curvature: &Curvature) -> Vec<&'m str> {
    model.config_parameters().filter(|&(k, _)| curvature.is_flat(k)).map(|(_, name)| name).collect()
}
