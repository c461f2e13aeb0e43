//! Parameters that the rank of a Jacobian takes for free, although they cannot absorb a fluctuation of the data.
//!
//! A coherence factor between 0.95 and 1, or the phase of a 2% term, has a direction of its own to first order. But its
//! range ends long before it has moved the predictions by their errors, so it takes no degree of freedom.

use super::best::FittedModel;
use crate::formula::Expr;
use crate::minimize::Point;
use crate::minimize::starts::reach;

/// A parameter has room if it can move the predictions by this many standard deviations from end to end. Most of its
/// values are then too far from both ends for a fluctuation to reach one.
const ROOM: f64 = 10.0;

/// The steps to each side double so many times. The middle one is a width, or the whole range if that is shorter.
const DOUBLINGS: i32 = 32;

/// Whether a `parameter` of this `width` is kept from moving the predictions far, by its range, by inequalities, or by
/// the form of the formulas. It moves alone from the best fit, or with any one other that an equality ties to it.
pub fn is_confined(fitted: &FittedModel, parameter: usize, width: f64) -> bool {
    let model = fitted.model();
    let equalities = model.constraints.iter().filter(|constraint| constraint.requirement.is_equality);
    let residuals: Vec<Expr> = equalities.map(|constraint| constraint.requirement.residual).collect();
    let mut directions = vec![vec![(parameter, 1.0)]];
    for gradient in model.gradients(&residuals, &[&fitted.best().point]).swap_remove(0) {
        for other in (0..gradient.len()).filter(|&other| other != parameter) {
            let slope = -gradient[parameter] / gradient[other];
            if slope.is_normal() {
                directions.push(vec![(parameter, 1.0), (other, slope)]);
            }
        }
    }
    directions.iter().all(|direction| {
        let distances = [-1.0, 1.0].map(|sign| furthest_distance(fitted, direction, sign * width));
        distances[0] + distances[1] < ROOM
    })
}

/// The most standard deviations by which the predictions move along a `direction`, which lists some parameters with their
/// slopes. The first of those leads, in steps that are multiples of its signed `width`, as far as it is allowed to go.
fn furthest_distance(fitted: &FittedModel, direction: &[(usize, f64)], width: f64) -> f64 {
    let objective = &fitted.compiled.objective;
    let best = &fitted.best().point;
    let (leader, _) = direction[0];
    let domain = objective.domains[leader];
    let unit = width.abs().min(reach(domain, best[leader]));
    let longest = if domain.periodic { 0.5 * domain.width() } else { f64::INFINITY };
    let moved = |power: i32| {
        let wanted = (unit * 2_f64.powi(power - DOUBLINGS / 2)).min(longest).copysign(width);
        let step = if domain.periodic { wanted } else { domain.fit(best[leader] + wanted) - best[leader] };
        let mut point = best.clone();
        for &(parameter, slope) in direction {
            point[parameter] = objective.domains[parameter].fit(best[parameter] + slope * step);
        }
        point
    };
    let points: Vec<Point> = (0..DOUBLINGS).map(moved).collect();
    let mut values = objective.values(fitted.data(), &[]);
    let residuals = values.residuals_at(&points);
    let is_allowed = |residuals: &Vec<f64>| {
        let mut stated = objective.stated.clone();
        stated.all(|index| objective.constraints[index].is_equality() || residuals[index] <= 0.0)
    };
    let chi2 = values.chi2_at(&points);
    let allowed = chi2.iter().zip(&residuals).filter(|(_, residuals)| is_allowed(residuals));
    allowed.map(|(chi2, _)| (chi2 - fitted.chi2()).sqrt()).fold(0.0, f64::max)
}
