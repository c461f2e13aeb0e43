//! Brings back a parameter that has run off towards infinity, as the logarithm of a vanishing rate does.
//!
//! Newton's steps grow without end where χ² levels out. From 10⁵⁰, no later fit or scan could resolve the place where χ² rises.

use super::fits::Cost;
use super::options::NO_EFFECT;
use super::starts::reach;

/// So many halvings take the largest double below any size that a parameter has.
const HALVINGS: i32 = 1100;

/// Halves each unbounded parameter of a minimum that has no effect at `point`, for as long as that changes nothing.
pub fn draw_back(cost: Cost, point: &mut [f64]) {
    let objective = cost.objective;
    let widths = cost.widths(point);
    let has_run_off = |&parameter: &usize| {
        let domain = objective.domains[parameter];
        domain.width().is_infinite() && widths[parameter] > NO_EFFECT * reach(domain, point[parameter])
    };
    let far_out: Vec<usize> = objective.free.iter().copied().filter(has_run_off).collect();
    for parameter in far_out {
        let mut values = objective.values(cost.data, cost.tested);
        let mut outputs_at = |point: &[f64]| (values.chi2_at(&[point]), values.residuals_at(&[point]));
        let origin = objective.domains[parameter].fit(0.0);
        let halved = |times: i32| origin + libm::ldexp(point[parameter] - origin, -times);
        let before = outputs_at(point);
        let mut moved = point.to_vec();
        let halvings: Vec<i32> = (1..=HALVINGS).collect();
        let harmless = halvings.partition_point(|&times| {
            moved[parameter] = halved(times);
            outputs_at(&moved) == before
        });
        // A parameter that never matters has not run off.
        if (1..halvings.len()).contains(&harmless) {
            point[parameter] = halved(halvings[harmless - 1]);
        }
    }
}
