//! The window of a scan whose range is open.
//!
//! The window ends at the least and the greatest value that the name has within a level of Δχ² (Neale and Miller).
//! At each, the profile crosses that level. So conditional fits go outwards from the extreme allowed points that are
//! known, in steps that double, and then close in on the crossing.

use flavfit_input::error::Result;

use super::axis::{Axis, linspace};
use super::line::Line;
use super::point::ScanPoint;
use super::profiler::Profiler;
use crate::fit::{FittedModel, Seed, interest};
use crate::formula::Domain;
use crate::likelihood::Objective;
use crate::minimize::starts::reach;

/// Steps end at 2^40 times the first, where little is left of a double's digits.
const DOUBLINGS: i32 = 40;

/// The doublings of one round. A profile that has settled for as many has reached its asymptote.
const PER_ROUND: usize = 4;

/// Two rounds divide the step that holds a crossing, each into so many parts.
const PARTS: usize = 8;

/// A profile that never reaches the level is shown until it is this close to its asymptote, in Δχ².
const ASYMPTOTE: f64 = 0.01;

/// A parameter whose width has shrunk to this share of its usual one has only a few digits left to be fitted with.
const ROUNDING_WIDTH: f64 = 1e-12;

impl Axis {
    /// The values to visit, and any fits that finding them took. An open end is closed where Δχ² has passed `top`.
    /// `seeds` begin with the solutions, and `roots` are √Δχ² at the levels.
    pub fn grid(
        &self,
        fitted: &FittedModel,
        seeds: &[Seed],
        roots: &[f64],
        top: f64,
    ) -> Result<(Vec<f64>, Vec<Seed>)> {
        if let Some(at) = &self.at {
            return Ok((at.clone(), Vec::new()));
        }
        if self.window.width().is_finite() {
            return Ok((linspace(self.window.low, self.window.high, self.points), Vec::new()));
        }
        let scanned = interest(fitted, &self.name);
        let objective = fitted.compiled.conditional(std::slice::from_ref(&scanned))?;
        let usual_step = 0.25 * top.sqrt() * scanned.scales.error;
        let mut profiler = Profiler::new(fitted, &objective, seeds).along(self.variable);
        profiler.low_enough = fitted.chi2() + top;
        let good =
            seeds.iter().filter(|seed| seed.minimum.chi2 < fitted.chi2() + top && seed.at[0].is_finite());
        let values: Vec<_> = good.map(|seed| self.window.fit(seed.at[0])).collect();
        let mut sides = [(-1.0, f64::min as fn(f64, f64) -> f64), (1.0, f64::max)].map(|(sign, outer)| {
            let from = values.iter().copied().reduce(outer).unwrap_or(self.window.fit(0.0));
            // From beside a pole, the first step must be large enough to change the value.
            let spread = (from - values.first().unwrap_or(&from)).abs();
            let step = sign * usual_step.max(0.25 * spread).max(4.0 * f64::EPSILON * from.abs());
            EndSearch {
                fitted,
                objective: &objective,
                limits: self.window,
                top,
                roots,
                from,
                step,
                doublings: 0,
                closings: 0,
            }
        });
        let mut line = Line::at(
            &profiler,
            &[values, sides[0].ladder(), sides[1].ladder(), vec![sides[0].from]].concat(),
        )?;
        loop {
            let wanted = sides.each_mut().map(|side| side.next(&line)).concat();
            if wanted.is_empty() {
                break;
            }
            line.insert(&profiler, &wanted)?;
        }
        let [low, high] = sides.map(|side| side.end(&line));
        let Domain { low, high, .. } = rounded(Domain::between(low, high), self.window);
        Ok((linspace(low, high, self.points), line.seeds()))
    }
}

/// The search for one end.
struct EndSearch<'s> {
    fitted: &'s FittedModel,
    objective: &'s Objective,
    limits: Domain,
    top: f64,
    roots: &'s [f64],
    /// The outermost value that is known to be within the level.
    from: f64,
    /// The first step, with its sign.
    step: f64,
    /// How many steps have been taken outwards.
    doublings: i32,
    /// How many rounds have closed in on the crossing.
    closings: u8,
}

impl EndSearch<'_> {
    /// The next few values outwards, each twice as far as the last.
    fn ladder(&mut self) -> Vec<f64> {
        let done = self.doublings;
        self.doublings = DOUBLINGS.min(done + PER_ROUND as i32);
        (done..self.doublings)
            .map(|power| self.limits.fit(self.from + self.step * 2_f64.powi(power)))
            .collect()
    }

    /// The points from the start outwards as far as they are within the level, and the first that is not.
    fn walk<'l>(&self, line: &'l Line) -> (Vec<&'l ScanPoint>, Option<&'l ScanPoint>) {
        let is_on_side = |point: &&ScanPoint| (point.tested[0] - self.from) * self.step.signum() >= 0.0;
        let mut points: Vec<_> = line.points.iter().filter(is_on_side).collect();
        if self.step < 0.0 {
            points.reverse();
        }
        let is_inside = |point: &&&ScanPoint| {
            point.lowest_chi2() < self.fitted.chi2() + self.top && !self.is_rounding(point)
        };
        let count = 1 + points.iter().skip(1).take_while(is_inside).count();
        let beyond = points.get(count).copied();
        points.truncate(count);
        (points, beyond)
    }

    fn is_at_limit(&self, point: &ScanPoint) -> bool {
        point.tested[0] == if self.step < 0.0 { self.limits.low } else { self.limits.high }
    }

    fn is_rounding(&self, point: &ScanPoint) -> bool {
        is_rounding_limited(self.fitted, self.objective, point)
    }

    /// The first of `inside` from which the profile stays at its last value.
    fn settled(&self, inside: &[&ScanPoint]) -> usize {
        let delta = |point: &ScanPoint| (point.lowest_chi2() - self.fitted.chi2()).max(0.0);
        let last = inside.last().map_or(0.0, |last| delta(last));
        let is_settled = |point: &&&ScanPoint| {
            (delta(point) - last).abs() < ASYMPTOTE
                && self.roots.iter().all(|root| (delta(point) <= root * root) == (last <= root * root))
        };
        inside.len() - inside.iter().rev().take_while(is_settled).count()
    }

    /// Whether the profile has risen to a value below the level, and stayed there. A plateau may yet end.
    fn has_asymptote(&self, inside: &[&ScanPoint]) -> bool {
        // Nothing has settled if the last point has no fit.
        let Some(first) = inside.get(self.settled(inside)) else { return false };
        let distance = |point: &ScanPoint| (point.tested[0] - self.from).abs();
        inside.last().is_some_and(|last| {
            self.objective.is_lower(self.fitted.chi2(), first.lowest_chi2())
                && distance(last) >= 2_f64.powi(PER_ROUND as i32) * distance(first).max(self.step.abs())
        })
    }

    /// The values to fit in the next round. There are none once this end is known.
    fn next(&mut self, line: &Line) -> Vec<f64> {
        match self.walk(line) {
            (inside, _) if self.has_asymptote(&inside) => Vec::new(),
            (inside, None) if inside.last().is_none_or(|last| !self.is_at_limit(last)) => self.ladder(),
            (inside, Some(beyond)) if self.closings < 2 => {
                self.closings += 1;
                linspace(inside[inside.len() - 1].tested[0], beyond.tested[0], PARTS + 1)
            }
            _ => Vec::new(),
        }
    }

    /// The end of the window: past the crossing, at a limit, or where the profile has settled.
    fn end(&self, line: &Line) -> f64 {
        let (inside, beyond) = self.walk(line);
        let Some(last) = inside.last() else { return self.limits.fit(self.from + self.step) };
        let settled = inside[self.settled(&inside).max(PER_ROUND).min(inside.len() - 1)].tested[0];
        match beyond {
            _ if self.has_asymptote(&inside) => settled,
            Some(beyond) if !self.is_rounding(beyond) && !self.is_rounding(last) => beyond.tested[0],
            None if self.is_at_limit(last) => last.tested[0],
            _ => settled,
        }
    }
}

/// The `window` widened to round numbers, within `limits`.
fn rounded(window: Domain, limits: Domain) -> Domain {
    let exponent = (0.2 * window.width()).log10().floor();
    // Parsing the decimal gives the double that prints shortest. Adding zero turns −0 into 0.
    let round = |value: f64, direction: fn(f64) -> f64| {
        let decimal = format!("{}e{exponent}", direction(value / libm::exp10(exponent)));
        decimal.parse().map_or(value, |rounded: f64| limits.fit(rounded + 0.0))
    };
    Domain::between(round(window.low, f64::floor), round(window.high, f64::ceil))
}

/// Whether the parameters of interest are so steep at `point` that rounding may decide its χ², as a logarithm is near zero.
pub fn is_rounding_limited(fitted: &FittedModel, objective: &Objective, point: &ScanPoint) -> bool {
    let Some(lowest) = point.lowest() else { return false };
    if objective.constraints.is_empty() {
        return false;
    }
    let best = &fitted.best().point;
    let widths_at_best = fitted.free_cost().widths(best);
    let widths_here = fitted.cost(objective, &point.tested).widths(&lowest.point);
    let usual_width = |k: usize| widths_at_best[k].min(reach(objective.domains[k], best[k]));
    objective.free.iter().any(|&k| widths_here[k] < ROUNDING_WIDTH * usual_width(k))
}
