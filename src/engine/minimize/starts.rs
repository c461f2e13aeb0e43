//! Where fits start when nothing is known: all over the allowed space, or near a known minimum.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::options::MODEST;
use crate::formula::Domain;
use crate::likelihood::Objective;
use crate::random::Stream;

/// The numbers of orders of magnitude over which a start may spread, since ranges are often far wider than the answer.
const DECADES: [f64; 8] = [0.0, 0.0, 2.0, 2.0, 4.0, 4.0, 6.0, 13.0];

/// A range says nothing of a parameter's size if a known minimum has less than this share of its width.
const VAGUE_RANGE: f64 = 1e-3;

/// The point with each parameter at its hint, or else in the middle of its range.
pub fn default_point(objective: &Objective) -> Vec<f64> {
    let middle = |domain: &Domain| match (domain.low.is_finite(), domain.high.is_finite()) {
        (true, true) => domain.low + 0.5 * domain.width(),
        (false, true) => domain.high - 1.0,
        _ => domain.fit(0.0) + 1.0,
    };
    objective
        .domains
        .iter()
        .zip(&objective.starts)
        .map(|(domain, start)| start.unwrap_or_else(|| middle(domain)))
        .collect()
}

/// `base` with every free parameter as near to zero as it can be, or at its hint if its spread around that is known. A
/// linear fit from there has the least rounding.
pub fn origin(objective: &Objective, base: &[f64]) -> Vec<f64> {
    let mut point = base.to_vec();
    for &parameter in &objective.free {
        let centre =
            if objective.start_spreads[parameter].is_some() { objective.starts[parameter] } else { None };
        point[parameter] = objective.domains[parameter].fit(centre.unwrap_or(0.0));
    }
    point
}

/// `base` with every free parameter drawn afresh.
pub fn random(objective: &Objective, base: &[f64], rng: &mut Stream) -> Vec<f64> {
    redraw(objective, base, &objective.free, rng)
}

/// How many of the starts that follow a first minimum are [`mutated`]: half, and up to nine in ten of a large problem.
pub fn share_mutated(objective: &Objective) -> f64 {
    (0.5 + objective.free.len() as f64 / 130.0).min(0.9)
}

/// `base` with a few parameters of one measurement drawn afresh. In a large fit, a wholly random start is
/// unlikely to fall into the right minimum of every measurement at once.
pub fn mutated(objective: &Objective, base: &[f64], rng: &mut Stream) -> Vec<f64> {
    mutated_around(objective, base, &objective.free, rng)
}

/// A [`mutated`] `base`, in which one of `parameters` is among those that are drawn.
pub fn mutated_around(
    objective: &Objective,
    base: &[f64],
    parameters: &[usize],
    rng: &mut Stream,
) -> Vec<f64> {
    let Some(&chosen) = parameters.choose(rng) else { return base.to_vec() };
    let groups: Vec<_> = objective.groups.iter().filter(|group| group.contains(&chosen)).collect();
    let group = groups.choose(rng).map_or(&objective.free, |group| group);
    // Parameters that many measurements share are well determined, so their neighbours move more often.
    let uses = |k: &usize| objective.groups.iter().filter(|group| group.contains(k)).count().max(1);
    let moved: Vec<usize> =
        group.iter().copied().filter(|k| *k == chosen || rng.random_bool(0.8 / uses(k) as f64)).collect();
    redraw(objective, base, &moved, rng)
}

/// `base` moved by about `size` of the `widths`.
pub fn perturbed(
    objective: &Objective,
    base: &[f64],
    widths: &[f64],
    size: f64,
    rng: &mut Stream,
) -> Vec<f64> {
    let mut point = base.to_vec();
    for &k in &objective.free {
        let domain = objective.domains[k];
        let width = widths[k].min(reach(domain, base[k]));
        point[k] = domain.fit(base[k] + size * width * rng.sample::<f64, _>(StandardNormal));
    }
    point
}

/// A random point a modest share of the `widths` from `base`, with no free parameter on a bound. It is special in no
/// way, as `base` may be.
pub fn beside(objective: &Objective, base: &[f64], widths: &[f64], rng: &mut Stream) -> Vec<f64> {
    let mut point = perturbed(objective, base, widths, MODEST, rng);
    for &k in &objective.free {
        let domain = objective.domains[k];
        if domain.on_bound(point[k]) {
            let step = MODEST * widths[k].min(reach(domain, base[k]));
            point[k] += if point[k] - domain.low < domain.high - point[k] { step } else { -step };
        }
    }
    point
}

/// A distance from `value` that is large, but not absurd, for a parameter that the data say nothing about.
pub fn reach(domain: Domain, value: f64) -> f64 {
    if domain.width().is_finite() { domain.width() } else { value.abs().max(1.0) }
}

/// `base` with these `parameters` drawn afresh, all over the same number of orders of magnitude.
fn redraw(objective: &Objective, base: &[f64], parameters: &[usize], rng: &mut Stream) -> Vec<f64> {
    let decades = *DECADES.choose(rng).unwrap_or(&0.0);
    let mut point = base.to_vec();
    for &parameter in parameters {
        let domain = objective.domains[parameter];
        let hint = objective.starts[parameter];
        let origin = domain.fit(0.0);
        let size = base[parameter] - origin;
        let is_range_vague = !domain.periodic && size != 0.0 && size.abs() < VAGUE_RANGE * domain.width();
        point[parameter] = if let Some(spread) = objective.start_spreads[parameter]
            && spread > 0.0
            && let Some(centre) = hint
        {
            domain.fit(centre + spread * rng.sample::<f64, _>(StandardNormal))
        } else if is_range_vague && decades == 0.0 {
            // Where the range says nothing of a parameter's size, a known minimum does.
            domain.fit(draw(Domain::ALL, Some(size), decades, rng) + origin)
        } else {
            draw(domain, hint, decades, rng)
        };
    }
    point
}

/// A random value in `domain`. In a finite range it is uniform, and then shrunk towards zero by up to so many `decades`.
/// In an open range its size is log-uniform around that of the `hint`, whose sign it mostly has.
fn draw(domain: Domain, hint: Option<f64>, decades: f64, rng: &mut Stream) -> f64 {
    let share: f64 = rng.random();
    let origin = domain.fit(0.0);
    if domain.width().is_finite() {
        let uniform = domain.low + share * domain.width();
        let shrink = if domain.periodic { 1.0 } else { libm::exp10(-decades * rng.random::<f64>().powi(2)) };
        return domain.fit(origin + (uniform - origin) * shrink);
    }
    let offset = hint.map(|hint| hint - origin).filter(|offset| *offset != 0.0);
    let factor = libm::exp10((2.0 * share - 1.0) * decades.max(0.7));
    let is_flipped = rng.random_bool(if offset.is_some() { 0.2 } else { 0.5 });
    let step = offset.unwrap_or(1.0) * if is_flipped { -factor } else { factor };
    domain.fit(if domain.contains(origin + step) { origin + step } else { origin - step })
}
