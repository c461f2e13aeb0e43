//! Tested values that the data rule out, although a fit comes within its tolerance of them.

use super::point::ScanPoint;
use super::profiler::Profiler;
use crate::fit::FittedModel;
use crate::likelihood::{Constraint, Objective};
use crate::minimize::Minimum;

/// A parameter is just short of a bound if it has come all but this share of the way from the best fit.
const JUST_SHORT: f64 = 1e-6;

impl Profiler<'_> {
    /// Takes from the `points` every such fit, which leaves them unreachable.
    pub fn drop_impossible(&self, points: &mut [ScanPoint]) {
        if self.objective.constraints.iter().any(Constraint::is_equality) {
            for ScanPoint { tested, branches } in points {
                branches.retain(|branch| {
                    !is_ruled_out_at_bound(self.fitted, self.objective, tested, &branch.minimum)
                });
            }
        }
    }
}

/// Whether a fit owes its finite χ² to the tolerance of its equalities, as it does for an asymmetry of 1 with a count on
/// each side. It then ends just short of a bound at which they are better met, and at which the data are impossible.
fn is_ruled_out_at_bound(fitted: &FittedModel, objective: &Objective, tested: &[f64], fit: &Minimum) -> bool {
    let mut at_bound = fit.point.clone();
    for &parameter in &objective.free {
        let domain = objective.domains[parameter];
        let [value, best] = [fit.point[parameter], fitted.best().point[parameter]];
        let is_near = |bound: &f64| (value - bound).abs() < JUST_SHORT * (best - bound).abs();
        at_bound[parameter] = [domain.low, domain.high].into_iter().find(is_near).unwrap_or(value);
    }
    if at_bound == fit.point {
        return false;
    }
    let mut values = objective.values(&fitted.model().observed, tested);
    let miss = |residuals: &Vec<f64>| -> f64 {
        let of_equalities = objective.constraints.iter().zip(residuals).filter(|(of, _)| of.is_equality());
        of_equalities.map(|(equality, residual)| (residual / equality.first_scale()).abs()).sum()
    };
    let misses: Vec<f64> = values.residuals_at(&[&fit.point, &at_bound]).iter().map(miss).collect();
    let is_better_met = misses[1] < misses[0] || misses[1] == 0.0;
    is_better_met && values.chi2_at(&[&at_bound])[0] == f64::INFINITY
}
