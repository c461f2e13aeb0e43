//! The degrees of freedom that several parameters of interest really have.
//!
//! With G their gradients, C those of the config's equalities, and N the directions that no measurement sees and that
//! have room to be followed, holding them costs rank(G, C) − rank(C) − rank(GN) degrees of freedom. A gradient may
//! vanish at the best fit, or all around it, so the most that any of several points shows counts. Ranks come from a QR
//! decomposition with column pivoting.

use std::cell::OnceCell;

use ndarray::{Array2, Axis, Slice};

use super::best::FittedModel;
use super::confined::is_confined;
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
    let names = HeldNames::new(fitted, held);
    let mut most = 0;
    for point in names.trial_points() {
        most = most.max(names.taken_at(&point));
        if most == count {
            break;
        }
    }
    if most == 0 { count as u32 } else { most as u32 }
}

/// Whether two names both vary, but each is a function of the other, so that they reach only a curve in their plane.
pub fn are_tied(fitted: &FittedModel, pair: [Variable; 2]) -> bool {
    let highest_rank = |held: &[Variable]| {
        let names = HeldNames::new(fitted, held);
        names.trial_points().map(|point| names.independent(&names.gradients_at(&point))).max()
    };
    [&pair[..], &pair[..1], &pair[1..]].into_iter().all(|held| highest_rank(held) == Some(1))
}

/// Some names that a fit holds.
struct HeldNames<'n> {
    fitted: &'n FittedModel,
    count: usize,
    /// The names, and then the residuals of the config's equalities.
    exprs: Vec<Expr>,
    /// The parameters that the names depend on.
    parameters: Vec<usize>,
    /// The width of each parameter at the best fit.
    widths: Vec<f64>,
    /// Whether each parameter has no room to move, once that has been asked.
    confined: Vec<OnceCell<bool>>,
}

impl<'n> HeldNames<'n> {
    fn new(fitted: &'n FittedModel, held: &[Variable]) -> Self {
        let model = fitted.model();
        let mut exprs: Vec<Expr> = held.iter().map(|variable| variable.expr).collect();
        let parameters = model.parameters_of(exprs.iter().copied());
        let equalities = model.constraints.iter().filter(|constraint| constraint.requirement.is_equality);
        exprs.extend(equalities.map(|constraint| constraint.requirement.residual));
        let widths = fitted.free_cost().widths(&fitted.best().point);
        let confined = vec![OnceCell::new(); widths.len()];
        Self { fitted, count: held.len(), exprs, parameters, widths, confined }
    }

    /// Random points around the best fit at which χ² has a value.
    fn trial_points(&self) -> impl Iterator<Item = Vec<f64>> {
        let objective = &self.fitted.compiled.objective;
        let best = &self.fitted.best().point;
        let mut rng = Key::new(0).stream();
        let at_distance = move |distance| perturbed(objective, best, &self.widths, distance, &mut rng);
        let around = DISTANCES.repeat(2).into_iter().map(at_distance);
        around.filter(|point| objective.chi2_at(&[point], self.fitted.data(), &[])[0].is_finite())
    }

    fn gradients_at(&self, point: &[f64]) -> Vec<Vec<f64>> {
        self.fitted.model().gradients(&self.exprs, &[point]).swap_remove(0)
    }

    /// How many of the names are independent of each other and of the equalities, where they have these `gradients`.
    fn independent(&self, gradients: &[Vec<f64>]) -> usize {
        let best = &self.fitted.best().point;
        // In the natural unit of each parameter, the entries of the gradients can be compared.
        let unit = |k: usize| self.widths[k].min(reach(self.fitted.compiled.objective.domains[k], best[k]));
        let scaled =
            Array2::from_shape_fn((best.len(), gradients.len()), |(k, expr)| gradients[expr][k] * unit(k));
        let of_equalities = scaled.slice_axis(Axis(1), Slice::from(self.count..)).to_owned();
        column_rank(scaled).saturating_sub(column_rank(of_equalities))
    }

    /// The degrees of freedom that holding the names takes from the model at one `point`.
    fn taken_at(&self, point: &[f64]) -> usize {
        let gradients = self.gradients_at(point);
        let independent = self.independent(&gradients);
        let seen_if = |may_move: &dyn Fn(usize) -> bool| {
            let unseen = self.unseen_directions(point, may_move);
            let changes = Array2::from_shape_fn((unseen.len(), self.count), |(direction, name)| {
                change_along(&unseen[direction], &gradients[name])
            });
            independent.saturating_sub(column_rank(changes))
        };
        if seen_if(&|_| true) == independent {
            return independent;
        }
        // If other parameters can make up for any change of the names, then only their ranges give Δχ² a rise. They rest on
        // those wherever it has one.
        match seen_if(&|k| self.has_room(k)) {
            0 => seen_if(&|k| self.parameters.contains(&k)),
            seen => seen,
        }
    }

    /// Whether a flat direction can go far by moving a `parameter`.
    fn has_room(&self, parameter: usize) -> bool {
        let is_confined = || {
            *self.confined[parameter]
                .get_or_init(|| is_confined(self.fitted, parameter, self.widths[parameter]))
        };
        // The place of a step has no derivative, and is measured all the same.
        let has_derivative_at =
            |point: Vec<f64>| self.fitted.free_cost().widths(&point)[parameter].is_finite();
        if self.parameters.contains(&parameter) && !self.trial_points().any(has_derivative_at) {
            return is_confined();
        }
        // The ranges of the names themselves only cut a band short, and leave its Δχ² as it is.
        let is_held = self.parameters.len() <= self.count && self.parameters.contains(&parameter);
        is_held || !is_confined()
    }

    /// The directions in which `point` can move and change no prediction, among them that of each unused parameter.
    fn unseen_directions(&self, point: &[f64], is_movable: &dyn Fn(usize) -> bool) -> Vec<Vec<f64>> {
        let model = self.fitted.model();
        let axis = |parameter: usize| (0..point.len()).map(|k| f64::from(k == parameter)).collect();
        let is_unused = |&k: &usize| !self.fitted.compiled.objective.free.contains(&k);
        let mut directions: Vec<Vec<f64>> = (0..point.len()).filter(is_unused).map(axis).collect();
        // A theory range makes χ² flat only as far as it reaches, so its bias stays where it is.
        let may_move = |k: usize| {
            model.parameters[k].role != ParameterRole::TheoryBias && !model.has_hard_range(k) && is_movable(k)
        };
        directions.extend(unmeasured_directions(self.fitted.free_cost(), point, may_move));
        directions
    }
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
