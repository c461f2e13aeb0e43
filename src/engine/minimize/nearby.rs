//! A search of one round, for data that differ little from some whose minima are known.

use super::fits::Cost;
use super::minimum::{Minimum, Point, by_chi2};
use super::options::FitOptions;
use super::rescue::rescue;
use super::search::drop_rounding_limited;
use super::second_opinion::{has_way_down, second_opinion};
use super::starts::random;
use super::sweep::{likely_starts, valleys};
use crate::formula::LANES;
use crate::likelihood::Convexity;
use crate::random::Key;

/// The lowest minimum from the `known` ones, from a batch of random starts if those are cheap, and then from the dips
/// and the mirror images of the lowest. There is none if no fit from a known minimum converges.
pub fn lowest_nearby<'k>(cost: Cost, known: impl Iterator<Item = &'k Point>, key: Key) -> Option<Minimum> {
    let objective = cost.objective;
    let rescued =
        |end: Minimum| if end.is_converged() || !end.chi2.is_finite() { end } else { rescue(cost, &end) };
    let ends = cost.fit_from(known, FitOptions::WARM).into_iter().map(rescued);
    let mut lowest = ends.filter(Minimum::is_converged).min_by(by_chi2)?;
    if objective.convexity >= Convexity::Convex {
        return Some(lowest);
    }
    if !objective.is_costly() {
        let rng = &mut key.stream();
        let starts = (0..LANES).map(|_| random(objective, &lowest.point, rng).into()).collect();
        lowest = lower_from(cost, starts, lowest);
    }
    lowest = lower_from(cost, likely_starts(cost, &lowest, &valleys(cost, &lowest)), lowest);
    Some(if has_way_down(cost, &lowest) { second_opinion(cost, &lowest).unwrap_or(lowest) } else { lowest })
}

/// The lowest minimum from `starts` if it is below the `known` one, and else that.
fn lower_from(cost: Cost, starts: Vec<Point>, known: Minimum) -> Minimum {
    let mut ends =
        cost.fit_from(starts, FitOptions { steps: FitOptions::TOY_SEARCH.steps, ..FitOptions::COLD });
    ends.retain(|end| end.is_converged() && cost.objective.is_lower(end.chi2, known.chi2));
    if !ends.is_empty() {
        drop_rounding_limited(cost, &mut ends, Some(&known), 0);
    }
    ends.into_iter().min_by(by_chi2).unwrap_or(known)
}
