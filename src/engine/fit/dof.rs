//! The degrees of freedom that several parameters of interest really have.
//!
//! With G their gradients, C those of the config's equalities, and N the directions that no measurement sees, holding
//! them costs rank(G, C) − rank(C) − rank(GN) degrees of freedom. A gradient may vanish at the best fit, or all around
//! it, so the most that any of several points shows counts. Ranks come from a QR decomposition with column pivoting.

use ndarray::{Array2, Axis, Slice};

use super::best::FittedModel;
use crate::formula::{Expr, Variable};
use crate::likelihood::ParameterRole;
use crate::linalg::pivoted_qr;
use crate::minimize::starts::{perturbed, reach};
use crate::minimize::{MODEST, unmeasured_directions};
use crate::random::Key;

/// What is left of a sum that cancels, as a share of its parts: far above rounding, and far below any real effect.
const CANCELLED: f64 = 1e-7;

/// The distances of the random points that are tried, in standard deviations.
const DISTANCES: [f64; 8] = [MODEST, MODEST, MODEST, MODEST, 3.0, 3.0, 3.0, 10.0];

/// The degrees of freedom of Δχ² when the `held` names are fixed. If the data say nothing of any, Δχ² is zero and each
/// counts.
pub fn degrees_of_freedom(fitted: &FittedModel, held: &[Variable]) -> u32 {
    let count = held.len();
    if count < 2 {
        return count as u32;
    }
    let objective = &fitted.compiled.objective;
    let best = &fitted.best().point;
    let widths = fitted.free_cost().widths(best);
    let rng = &mut Key::new(0).stream();
    let around =
        DISTANCES.repeat(2).into_iter().map(|distance| perturbed(objective, best, &widths, distance, rng));
    let allowed = around.filter(|point| objective.chi2_at(&[point], fitted.data(), &[])[0].is_finite());
    let mut most = 0;
    for point in allowed {
        most = most.max(taken_at(fitted, held, &point, &widths));
        if most == count {
            break;
        }
    }
    if most == 0 { count as u32 } else { most as u32 }
}

/// The degrees of freedom that holding some names takes from the model at one `point`, given the `widths` at the best fit.
fn taken_at(fitted: &FittedModel, held: &[Variable], point: &[f64], widths: &[f64]) -> usize {
    let count = held.len();
    let model = fitted.model();
    let objective = &fitted.compiled.objective;
    let best = &fitted.best().point;
    let equalities = model.constraints.iter().filter(|constraint| constraint.requirement.is_equality);
    let mut exprs: Vec<Expr> = held.iter().map(|variable| variable.expr).collect();
    exprs.extend(equalities.map(|constraint| constraint.requirement.residual));
    let gradients = model.gradients(&exprs, &[point]).swap_remove(0);
    // In the natural unit of each parameter, the entries of the gradients can be compared.
    let unit = |k: usize| widths[k].min(reach(objective.domains[k], best[k]));
    let scaled = Array2::from_shape_fn((best.len(), exprs.len()), |(k, expr)| gradients[expr][k] * unit(k));
    let of_equalities = scaled.slice_axis(Axis(1), Slice::from(count..)).to_owned();
    let independent = column_rank(scaled).saturating_sub(column_rank(of_equalities));

    let seen_if = |may_move: &dyn Fn(usize) -> bool| {
        let unseen = unseen_directions(fitted, point, may_move);
        let changes = Array2::from_shape_fn((unseen.len(), count), |(direction, name)| {
            change_along(&unseen[direction], &gradients[name])
        });
        independent.saturating_sub(column_rank(changes))
    };
    // If other parameters can make up for any change of the names, then only their ranges give Δχ² a rise. They rest on
    // those wherever it has one.
    let of_names = model.parameters_of(exprs[..count].iter().copied());
    match seen_if(&|_| true) {
        0 => seen_if(&|k| of_names.contains(&k)),
        seen => seen,
    }
}

/// The directions in which `point` can move and change no prediction, among them that of each unused parameter.
fn unseen_directions(
    fitted: &FittedModel,
    point: &[f64],
    is_movable: &dyn Fn(usize) -> bool,
) -> Vec<Vec<f64>> {
    let model = fitted.model();
    let axis = |parameter: usize| (0..point.len()).map(|k| f64::from(k == parameter)).collect();
    let is_unused = |&k: &usize| !fitted.compiled.objective.free.contains(&k);
    let mut directions: Vec<Vec<f64>> = (0..point.len()).filter(is_unused).map(axis).collect();
    // A theory range makes χ² flat only as far as it reaches, so its bias stays where it is.
    let may_move = |k: usize| {
        is_movable(k) && model.parameters[k].role != ParameterRole::TheoryBias && !model.has_hard_range(k)
    };
    directions.extend(unmeasured_directions(fitted.free_cost(), point, may_move));
    directions
}

/// The change of a function with this `gradient` along a `step`. It is exactly zero if its parts cancel.
fn change_along(step: &[f64], gradient: &[f64]) -> f64 {
    let parts = || step.iter().zip(gradient).map(|(shift, slope)| shift * slope);
    let change: f64 = parts().sum();
    if change.abs() > CANCELLED * parts().map(f64::abs).sum::<f64>() { change } else { 0.0 }
}

/// The numerical rank of a matrix, once each column has been scaled to unit length.
fn column_rank(mut matrix: Array2<f64>) -> usize {
    for mut column in matrix.columns_mut() {
        let length = column.fold(0.0, |length: f64, entry| length.hypot(*entry));
        column.mapv_inplace(|entry| if length.is_normal() { entry / length } else { 0.0 });
    }
    pivoted_qr(&matrix, &[]).r.diag().iter().filter(|pivot| pivot.abs() > CANCELLED).count()
}
