//! Starts in minima that are too narrow for random starts to find.
//!
//! The mass of a narrow line, or a frequency, has a valley in χ² at every bump of the data and a plateau between. A
//! random start seldom falls into the deepest. But the valley of any one minimum shows how narrow they are, and χ² along
//! that parameter, in steps of that size, is a matched filter: it dips wherever the data hold a like feature.

use super::fits::Cost;
use super::minimum::{Minimum, Point};
use super::starts::reach;
use crate::formula::{Domain, LANES};

/// Each rung of a ladder lies this many times as far from the minimum as the last.
const RUNG_RATIO: f64 = 4.0;

/// The most rungs, which lead to 10⁷ widths.
const MOST_RUNGS: usize = 12;

/// χ² has levelled off if its rise grows by less than this from rung to rung. A straight slope gives 4, and a parabola 16.
const LEVELLED: f64 = 2.5;

/// Random starts find a valley that takes fewer steps than this to sweep.
const FEWEST_STEPS: usize = 24;

/// The most steps of a sweep for each entry of the Jacobian. Few data cannot hold very many separate features.
const STEPS_PER_ENTRY: usize = 32;

/// The most work of a sweep, as its steps times the size of the problem. It takes some tenths of a second.
const MOST_WORK: usize = 400_000_000;

/// A mirror image is worth a fit if χ² there is below this share of what the parabola of the minimum gives.
const BELOW_PARABOLA: f64 = 0.5;

/// A parameter along which χ² has a narrow valley.
#[derive(Debug, Clone, Copy)]
pub struct Valley {
    parameter: usize,
    /// The values that a sweep covers.
    span: Domain,
    steps: usize,
}

/// A walk from a minimum along one parameter, with the others fixed.
struct Ladder {
    parameter: usize,
    /// The offset of the next rung from the minimum.
    offset: f64,
    /// The highest rise of χ² so far.
    rise: f64,
}

/// The narrow valleys of `minimum`. A parameter that an auxiliary measurement holds near its centre has none.
pub fn valleys(cost: Cost, minimum: &Minimum) -> Vec<Valley> {
    let objective = cost.objective;
    let widths = cost.widths(&minimum.point);
    let span_of = |k: usize| span(objective.domains[k], minimum.point[k]);
    let is_held = |k: usize| objective.start_spreads[k].is_some_and(|spread| spread > 0.0);
    let mut ladders = Vec::new();
    for &parameter in &objective.free {
        if !is_held(parameter) && span_of(parameter).width() > 0.5 * FEWEST_STEPS as f64 * widths[parameter] {
            ladders.extend([-1.0, 1.0].map(|sign| Ladder {
                parameter,
                offset: sign * widths[parameter],
                rise: 0.0,
            }));
        }
    }
    let mut values = objective.values(cost.data, cost.tested);
    let mut valleys: Vec<Valley> = Vec::new();
    for _ in 0..MOST_RUNGS {
        ladders.retain(|&Ladder { parameter, offset, .. }| {
            let span = span_of(parameter);
            span.contains(minimum.point[parameter] + offset)
                && offset.abs() < span.width()
                && valleys.iter().all(|valley| valley.parameter != parameter)
        });
        let rung = |ladder: &Ladder| {
            with_value(cost, minimum, ladder.parameter, minimum.point[ladder.parameter] + ladder.offset)
        };
        let mut chi2 = values.chi2_at(&ladders.iter().map(rung).collect::<Vec<_>>()).into_iter();
        ladders.retain_mut(|ladder| {
            let parameter = ladder.parameter;
            let rise = chi2.next().unwrap_or(f64::NAN) - minimum.chi2;
            if rise < LEVELLED * ladder.rise {
                // The parabola reaches the level of the plateau about two widths of the feature away.
                let step = 0.5 * widths[parameter] * rise.max(ladder.rise).max(1.0).sqrt();
                let span = span_of(parameter);
                valleys.push(Valley { parameter, span, steps: (span.width() / step) as usize });
                return false;
            }
            ladder.rise = rise;
            ladder.offset *= RUNG_RATIO;
            rise.is_finite()
        });
    }
    valleys.dedup_by_key(|valley| valley.parameter);
    valleys.retain(|valley| valley.steps >= FEWEST_STEPS);
    valleys
}

/// The values of a parameter that are worth a sweep: its range, or its reach to each side of `value` where that is open.
fn span(domain: Domain, value: f64) -> Domain {
    if domain.width().is_finite() {
        return domain;
    }
    let reach = reach(domain, value);
    Domain::between(domain.fit(value - reach), domain.fit(value + reach))
}

/// Starts at the lowest dips of χ² along each of the `valleys`, with the other parameters as `minimum` has them.
pub fn dips(cost: Cost, minimum: &Minimum, valleys: &[Valley]) -> Vec<Point> {
    let size = cost.objective.size();
    let most_steps = (STEPS_PER_ENTRY * size).min(MOST_WORK / size);
    let mut starts = Vec::new();
    let can_be_swept =
        |valley: &&Valley| valley.steps <= most_steps && cost.objective.free.contains(&valley.parameter);
    for &Valley { parameter, span, steps } in valleys.iter().filter(can_be_swept) {
        let value_at = |step: usize| span.low + span.width() * step as f64 / steps as f64;
        let point_at = |step: usize| with_value(cost, minimum, parameter, value_at(step));
        let points: Vec<Point> = (0..=steps).map(point_at).collect();
        let chi2 = cost.objective.chi2_at(&points, cost.data, cost.tested);
        let is_dip = |&step: &usize| {
            let is_own = (value_at(step) - minimum.point[parameter]).abs() < span.width() / steps as f64;
            let beside = [step.wrapping_sub(1), step + 1].map(|other| chi2.get(other));
            !is_own && chi2[step].is_finite() && beside.into_iter().flatten().all(|other| chi2[step] < *other)
        };
        let mut dips: Vec<usize> = (0..=steps).filter(is_dip).collect();
        dips.sort_by(|&a, &b| chi2[a].total_cmp(&chi2[b]));
        starts.extend(dips.into_iter().take(LANES).map(point_at));
    }
    starts
}

/// Starts at the mirror image of each constrained parameter about its centre, wherever χ² is far lower than its parabola.
///
/// Searches take such a parameter to act nearly linearly, and so draw few starts. One whose two variations go the same
/// way does not, and has a minimum on each side.
pub fn mirror_images(cost: Cost, minimum: &Minimum) -> Vec<Point> {
    let objective = cost.objective;
    let is_constrained = |k: &&usize| objective.start_spreads[**k].is_some_and(|spread| spread > 0.0);
    let constrained: Vec<usize> = objective.free.iter().filter(is_constrained).copied().collect();
    if constrained.is_empty() {
        return Vec::new();
    }
    let widths = cost.widths(&minimum.point);
    let mut images = Vec::new();
    let mut parabolas = Vec::new();
    for k in constrained {
        let value = minimum.point[k];
        let image = with_value(cost, minimum, k, 2.0 * objective.starts[k].unwrap_or(value) - value);
        let parabola = ((image[k] - value) / widths[k]).powi(2);
        if parabola > 1.0 {
            images.push(image);
            parabolas.push(parabola);
        }
    }
    let chi2 = objective.chi2_at(&images, cost.data, cost.tested);
    let mut is_low =
        chi2.iter().zip(parabolas).map(|(chi2, parabola)| chi2 - minimum.chi2 < BELOW_PARABOLA * parabola);
    images.retain(|_| is_low.next() == Some(true));
    images
}

/// The starts that the mirror images of `minimum` give, and its dips along some `valleys`.
pub fn likely_starts(cost: Cost, minimum: &Minimum, valleys: &[Valley]) -> Vec<Point> {
    let mut starts = dips(cost, minimum, valleys);
    starts.extend(mirror_images(cost, minimum));
    starts
}

/// The point of `minimum` with one parameter changed, within its domain.
fn with_value(cost: Cost, minimum: &Minimum, parameter: usize, value: f64) -> Point {
    let mut point = minimum.point.clone();
    point[parameter] = cost.objective.domains[parameter].fit(value);
    point
}
