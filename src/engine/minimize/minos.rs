//! Where the profile of a parameter has risen by 1, as Minuit's MINOS finds it: outwards from one minimum, by fits
//! with that parameter frozen. All parameters and both sides run in one batch.

use flavfit_input::roots::{Bracket, Knot};

use super::fits::Cost;
use super::minimum::{Minimum, Point};
use super::options::{FitOptions, SIGNIFICANT};
use super::starts::reach;

/// Enough to grow a step over all the decades of a double, and then to narrow it down.
const ROUNDS: usize = 64;

/// A profile that has not risen this many times a parameter's reach away is taken not to rise at all.
const FURTHEST: f64 = 1e6;

/// A step that extrapolates to the end aims this much beyond it, so that a parabola is bracketed at once.
const OVERSHOOT: f64 = 1.01;

/// A rise of √Δχ² by more than this, within a bracket that has closed, is a jump.
const JUMP: f64 = 0.1;

/// A profile is level if χ² stays the same for this share of the way to its end.
const LEVEL_SHARE: f64 = 0.1;

/// One direction of one parameter.
pub struct Ray {
    pub parameter: usize,
    /// The first step from the minimum to try, with the other parameters following.
    pub step: Vec<f64>,
    /// How far it may go, before rounding would take over.
    pub furthest: f64,
}

impl Ray {
    /// The point at `share` of the step, within the bounds.
    pub fn point(&self, cost: Cost, from: &[f64], share: f64) -> Point {
        (0..from.len()).map(|k| cost.objective.domains[k].fit(from[k] + share * self.step[k])).collect()
    }

    /// The furthest distance from `best` that may be tried: to a bound, or half-way round.
    fn limit(&self, cost: Cost, best: &Minimum) -> f64 {
        let domain = cost.objective.domains[self.parameter];
        let value = best.point[self.parameter];
        let step = self.step[self.parameter];
        let room = if step > 0.0 { domain.high - value } else { value - domain.low };
        let furthest = self.furthest.min(FURTHEST * reach(domain, value).max(step.abs()));
        domain.period().map_or(room.min(furthest), |period| 0.5 * period)
    }
}

/// Where a ray ends.
#[derive(Debug, Clone)]
pub struct End {
    /// The distance from the minimum.
    pub distance: f64,
    /// Whether it is a bound or the boundary of the model, or the profile never rises.
    pub at_limit: bool,
    /// Whether χ² stays the same for a good part of the way.
    pub is_level: bool,
    /// The furthest fit that is still within the interval.
    pub point: Point,
}

/// One point of a profile.
#[derive(Clone, Copy)]
struct Probe {
    distance: f64,
    /// √Δχ², which is infinite where the model has no value.
    sigmas: f64,
}

/// The search along one ray.
struct Walk<'r> {
    ray: &'r Ray,
    limit: f64,
    /// The furthest probe with Δχ² below 1, and the point of its fit.
    inside: Probe,
    inside_point: Point,
    /// The nearest probe beyond that.
    outside: Option<Probe>,
    /// The furthest distance at which χ² was still the same.
    level: f64,
    /// The most that the next step may multiply the distance by.
    growth: f64,
    /// The last distance that was fitted again.
    retried: f64,
    /// The bracket that root finding began with, once there is one, and all the probes since.
    first_bracket: Option<Bracket>,
    probes: Vec<Probe>,
    /// The distance to try next; none once the end is found.
    next: Option<f64>,
}

/// The end of each ray, and the lowest fit on the way if that is below `best`.
pub fn minos(cost: Cost, best: &Minimum, rays: &[Ray]) -> (Vec<End>, Option<Minimum>) {
    let mut walks: Vec<Walk> = rays.iter().map(|ray| Walk::new(cost, best, ray)).collect();
    let mut lower: Option<Minimum> = None;
    for round in 0..ROUNDS {
        let open: Vec<(f64, &mut Walk)> =
            walks.iter_mut().filter_map(|walk| Some((walk.next?, walk))).collect();
        if open.is_empty() {
            break;
        }
        let starts: Vec<_> =
            open.iter().flat_map(|(distance, walk)| walk.starts(cost, best, *distance)).collect();
        let fits = cost.profile_from(&starts, FitOptions::CHECK);
        for ((distance, walk), pair) in open.into_iter().zip(fits.chunks(2)) {
            let fit = if pair[1].chi2 < pair[0].chi2 { &pair[1] } else { &pair[0] };
            if fit.chi2 < lower.as_ref().unwrap_or(best).chi2 {
                lower = Some(fit.clone());
            }
            walk.record(cost, best, distance, fit);
            walk.next = walk.next_distance(round);
        }
    }
    (walks.iter().map(Walk::end).collect(), lower)
}

impl Probe {
    /// The probe as a value of the function whose root is the end of the interval.
    fn knot(self) -> Knot {
        Knot { at: self.distance, value: self.sigmas - 1.0 }
    }
}

impl<'r> Walk<'r> {
    fn new(cost: Cost, best: &Minimum, ray: &'r Ray) -> Self {
        let limit = ray.limit(cost, best);
        let first = ray.step[ray.parameter].abs().min(limit);
        Self {
            ray,
            limit,
            inside: Probe { distance: 0.0, sigmas: 0.0 },
            inside_point: best.point.clone(),
            outside: None,
            level: 0.0,
            growth: 2.0,
            retried: 0.0,
            first_bracket: None,
            probes: Vec::new(),
            next: (first > 0.0).then_some(first),
        }
    }

    /// Two starts at this `distance`. In one the other parameters follow the ray, and in the other they stay, since a
    /// straight line may leave a curved model.
    fn starts(&self, cost: Cost, best: &Minimum, distance: f64) -> [(usize, Point); 2] {
        let parameter = self.ray.parameter;
        let step = self.ray.step[parameter];
        let value = cost.objective.domains[parameter].fit(best.point[parameter] + distance.copysign(step));
        let following =
            self.ray.point(cost, &self.inside_point, (distance - self.inside.distance) / step.abs());
        [following, self.inside_point.clone()].map(|mut start| {
            start[parameter] = value;
            (parameter, start)
        })
    }

    fn record(&mut self, cost: Cost, best: &Minimum, distance: f64, fit: &Minimum) {
        let probe = Probe { distance, sigmas: (fit.chi2 - best.chi2).max(0.0).sqrt() };
        self.probes.push(probe);
        if probe.sigmas > 1.0 + SIGNIFICANT {
            self.outside = Some(probe);
            return;
        }
        self.inside = probe;
        self.inside_point = fit.point.clone();
        if !cost.objective.is_lower(best.chi2, fit.chi2) {
            self.level = distance;
        }
    }

    fn next_distance(&mut self, round: usize) -> Option<f64> {
        self.growth = (self.growth * self.growth).min(FURTHEST);
        let near = self.inside.distance;
        if self.inside.sigmas > 1.0 - SIGNIFICANT {
            return None;
        }
        let Some(outside) = self.outside else {
            let factor = (OVERSHOOT / self.inside.sigmas).min(self.growth);
            return (near < self.limit).then(|| (near * factor).min(self.limit));
        };
        let far = outside.distance;
        if far - near < SIGNIFICANT * far {
            // A jump may only mean that a long step lost the minimum, so it is tried once more from close by.
            let is_jump = outside.sigmas.is_finite() && outside.sigmas - self.inside.sigmas > JUMP;
            if !is_jump || self.retried == far {
                return None;
            }
            self.retried = far;
            self.outside = None;
            self.first_bracket = None;
            return Some(far);
        }
        // The end may lie many orders of magnitude nearer, so its scale is found before its digits.
        if near == 0.0 {
            return Some(far / if round < 2 { outside.sigmas.min(self.growth) } else { self.growth });
        }
        if far > 2.0 * near || outside.sigmas.is_infinite() {
            self.first_bracket = None;
            return Some((near * far).sqrt());
        }
        if self.first_bracket.is_none() {
            self.first_bracket = Bracket::new(self.inside.knot(), outside.knot());
            self.probes.clear();
        }
        let known = |distance: f64| {
            self.probes.iter().find(|probe| probe.distance == distance).map(|probe| probe.knot().value)
        };
        self.first_bracket?.next_place(known)
    }

    fn end(&self) -> End {
        let outside = self.outside.filter(|outside| outside.sigmas.is_finite() && self.next.is_none());
        let bracket =
            outside.map(|outside| Bracket { negative: self.inside.knot(), positive: outside.knot() });
        let distance = bracket.map_or(self.inside.distance, |bracket| bracket.interpolated());
        End {
            distance,
            at_limit: outside.is_none() && self.inside.sigmas <= 1.0 - SIGNIFICANT,
            is_level: self.level > LEVEL_SHARE * distance,
            point: self.inside_point.clone(),
        }
    }
}
