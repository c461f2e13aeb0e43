//! The proof that Wilks' theorem is exact: a model that is linear, with Gaussian errors, and with its bounds out of reach.
//!
//! Without bounds, Δχ² is then the squared length of a projection of the noise. A bound matters only to toys whose
//! estimate would pass it, so the chance of that limits how far it can move a p-value.

use flavfit_input::stats::ln_normal_tail;

use crate::fit::FittedModel;
use crate::likelihood::{ConstraintKind, Convexity, Objective};

/// The share of a p-value by which bounds may be able to move it. That is under 0.001σ.
const NEGLIGIBLE: f64 = 1e-3;

/// Whether Wilks' theorem holds for a linear model in the fit `conditional`, as long as no bound interferes.
pub fn is_linear(fitted: &FittedModel, conditional: &Objective) -> bool {
    let has_only_equalities = |objective: &Objective| {
        objective.constraints.iter().all(|constraint| constraint.kind == ConstraintKind::Equality)
    };
    let is_affine = |objective: &Objective| objective.convexity >= Convexity::Convex;
    fitted.model().properties.convexity == Convexity::Quadratic
        && [conditional, &fitted.compiled.objective]
            .into_iter()
            .all(|fit| is_affine(fit) && has_only_equalities(fit))
}

/// Whether toys of a linear model at `truth` reach its bounds too seldom to change a p-value of exp(`ln_p`).
pub fn are_bounds_out_of_reach(
    fitted: &FittedModel,
    conditional: &Objective,
    truth: &[f64],
    ln_p: f64,
) -> bool {
    let free = &fitted.compiled.objective.free;
    let curvature = &fitted.curvature;
    let unmeasured = conditional.free.iter().filter(|parameter| !free.contains(parameter));
    let mut share = 0.0;
    for &parameter in free.iter().chain(unmeasured) {
        let domain = conditional.domains[parameter];
        if domain.on_bound(fitted.best().point[parameter]) {
            return false;
        }
        let is_measured = free.contains(&parameter) && !curvature.is_flat(parameter);
        let error = if is_measured { curvature.error(parameter) } else { f64::INFINITY };
        for distance in [truth[parameter] - domain.low, domain.high - truth[parameter]] {
            if distance.is_finite() {
                // Either fit of a toy may pass the bound, and the conditional one has the smaller error.
                share += 2.0 * (ln_normal_tail((distance / error).min(f64::MAX.sqrt())) - ln_p).exp();
            }
        }
    }
    share < NEGLIGIBLE
}
