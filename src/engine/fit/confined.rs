//! Parameters that the rank of a Jacobian takes for free, although they cannot absorb a fluctuation of the data.
//!
//! A coherence factor between 0.95 and 1, or the phase of a 2% term, has a direction of its own to first order. But its
//! range ends long before it has moved the predictions by their errors, so it takes no degree of freedom.

use super::best::FittedModel;
use crate::minimize::Point;
use crate::minimize::starts::reach;

/// A parameter has room if it can move the predictions by this many standard deviations from end to end. Most of its
/// values are then too far from both ends for a fluctuation to reach one.
const ROOM: f64 = 10.0;

/// The steps to each side double so many times. The middle one is a width, or the whole range if that is shorter.
const DOUBLINGS: i32 = 32;

/// Whether a `parameter` of this `width` is kept from moving the predictions far, by its range, by inequalities, or by
/// the form of the formulas. The other parameters stay at the best fit.
pub fn is_confined(fitted: &FittedModel, parameter: usize, width: f64) -> bool {
    let objective = &fitted.compiled.objective;
    let best = &fitted.best().point;
    let domain = objective.domains[parameter];
    let unit = width.min(reach(domain, best[parameter]));
    let longest = if domain.periodic { 0.5 * domain.width() } else { f64::INFINITY };
    let mut values = objective.values(fitted.data(), &[]);
    let mut distance_towards = |sign: f64| {
        let moved = |power: i32| {
            let mut point = best.clone();
            let step = unit * 2_f64.powi(power - DOUBLINGS / 2);
            point[parameter] = domain.fit(best[parameter] + sign * step.min(longest));
            point
        };
        let points: Vec<Point> = (0..DOUBLINGS).map(moved).collect();
        let residuals = values.residuals_at(&points);
        let is_allowed = |residuals: &Vec<f64>| {
            let mut stated = objective.stated.clone();
            stated.all(|index| objective.constraints[index].is_equality() || residuals[index] <= 0.0)
        };
        let chi2 = values.chi2_at(&points);
        let allowed = chi2.iter().zip(&residuals).filter(|(_, residuals)| is_allowed(residuals));
        allowed.map(|(chi2, _)| (chi2 - fitted.chi2()).sqrt()).fold(0.0, f64::max)
    };
    distance_towards(-1.0) + distance_towards(1.0) < ROOM
}
