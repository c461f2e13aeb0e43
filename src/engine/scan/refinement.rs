//! Where a line crosses the levels of √Δχ², and which points it needs so that those edges do not depend on its grid.
//!
//! An edge is the root of √Δχ² − level, yet this file does not call Brent's method. That asks for one value at a time,
//! and each value here is a fit. Several fits share a batch of lanes and cost little more than one, so every round adds
//! several points around each edge, for all edges at once. The points also stay on the line and are drawn.

use flavfit_input::error::Result;
use flavfit_input::results::Range;

use super::axis::linspace;
use super::interval::{Edge, ranges_between};
use super::line::{CONSTRAINT_RESOLUTION, Line};
use super::profiler::Profiler;

/// The most rounds of a rough refinement, which a jump of the profile would never end.
const ROUGH_ROUNDS: usize = 5;

/// The end of what can be reached is placed to this share of the window.
const BOUNDARY: f64 = 1e-7;

/// One round of refinement aims to shrink a bracket by this.
const SHRINK: f64 = 0.01;

/// Figures show a profile up to this √Δχ².
const DRAWN: f64 = 3.5;

/// A figure shows a corner where a straight piece may be off by this in √Δχ².
const VISIBLE_BEND: f64 = 0.1;

/// The precision in √Δχ², and so in standard deviations, to which an edge is bracketed.
const EDGE_PRECISION: f64 = 1e-3;

/// The most rounds of one refinement, which is more than halving takes to use up the digits of a double.
const ROUNDS: usize = 60;

/// Refinement stops at this many points beyond the grid's own.
const EXTRA_POINTS: usize = 20_000;

/// Refining a profile that its grid shows well takes fewer new points than this.
const POINTS_PER_LEVEL: usize = 20;

/// One point of the curve of √Δχ².
#[derive(Clone, Copy)]
struct Height {
    at: f64,
    /// √Δχ², which is NaN where the point cannot be reached.
    root: f64,
}

impl Line {
    /// Adds points where √Δχ² crosses one of `levels`, might cross it unseen, or bends too fast to be drawn.
    pub fn refine(&mut self, profiler: &Profiler, chi2_min: f64, levels: &[f64]) -> Result<()> {
        let points_before = self.points.len();
        self.subdivide(profiler, chi2_min, levels, EXTRA_POINTS)?;
        // So many new points show detail that the first random starts passed over, and that may hold other local minima.
        if self.points.len() > points_before + POINTS_PER_LEVEL * levels.len() && !self.is_unresolved {
            let layout = self.layout();
            profiler.explore(&mut self.points, &layout)?;
            self.subdivide(profiler, chi2_min, levels, EXTRA_POINTS)?;
        }
        Ok(())
    }

    /// Adds rounds of points until no gap wants any more, or it has added the `most_points`.
    pub(super) fn subdivide(
        &mut self,
        profiler: &Profiler,
        chi2_min: f64,
        levels: &[f64],
        most_points: usize,
    ) -> Result<()> {
        let resolution = self.resolution;
        self.fill_gaps(profiler, chi2_min, most_points, |curve, gap| {
            wanted_in_gap(curve, gap, levels, resolution)
        })
    }

    /// Places each end of what can be reached at which √Δχ² is below `top`. [`Self::refine`] places only those that its levels or
    /// a figure need.
    pub fn place_boundaries(&mut self, profiler: &Profiler, chi2_min: f64, top: f64) -> Result<()> {
        let resolution = self.resolution;
        self.fill_gaps(profiler, chi2_min, EXTRA_POINTS, |curve, gap| {
            let is_boundary = curve[gap - 1].root.is_nan() != curve[gap].root.is_nan();
            if is_boundary { wanted_at_boundary(curve, gap, top, resolution) } else { Vec::new() }
        })
    }

    /// Adds the values that are `wanted_in` each gap of the curve, round by round, up to the `most_points`.
    fn fill_gaps(
        &mut self,
        profiler: &Profiler,
        chi2_min: f64,
        most_points: usize,
        wanted_in: impl Fn(&[Height], usize) -> Vec<f64>,
    ) -> Result<()> {
        let most_points = self.points.len() + most_points;
        for _ in 0..ROUNDS {
            let curve = self.heights(chi2_min);
            let mut wanted: Vec<f64> = (1..curve.len()).flat_map(|gap| wanted_in(&curve, gap)).collect();
            wanted.retain(|&value| self.point(value).tested[0] != value);
            self.is_unresolved |= !wanted.is_empty() && self.points.len() > most_points;
            if wanted.is_empty() || self.is_unresolved {
                break;
            }
            self.insert(profiler, &wanted)?;
        }
        Ok(())
    }

    /// Adds points until no two neighbours lie on either side of more than one of the `rungs` in √Δχ², or are as close as
    /// they can be. Unlike [`Self::refine`], it places no crossing exactly.
    pub fn roughly_resolve(&mut self, profiler: &Profiler, chi2_min: f64, rungs: &[f64]) -> Result<()> {
        for _ in 0..ROUGH_ROUNDS {
            let mut places = Vec::new();
            for pair in self.heights(chi2_min).windows(2) {
                let is_between = |rung: &&f64| (pair[0].root - **rung) * (pair[1].root - **rung) < 0.0;
                let between: Vec<&f64> = rungs.iter().filter(is_between).collect();
                if between.len() > 1 {
                    places.extend(between.into_iter().map(|&rung| crossing(pair[0], pair[1], rung)));
                }
            }
            if places.is_empty() {
                break;
            }
            self.insert(profiler, &places)?;
        }
        Ok(())
    }

    fn heights(&self, chi2_min: f64) -> Vec<Height> {
        self.roots(chi2_min).into_iter().map(|(at, root)| Height { at, root }).collect()
    }

    /// The ranges in which √Δχ² is at most `level`.
    pub fn ranges(&self, chi2_min: f64, level: f64) -> Vec<Range> {
        let curve = self.heights(chi2_min);
        let is_inside = |point: &Height| point.root <= level;
        let limit_at = |end: Option<&Height>| end.filter(|end| is_inside(end)).map(|end| Edge::limit(end.at));
        let mut edges = Vec::new();
        edges.extend(limit_at(curve.first()));
        for pair in curve.windows(2).filter(|pair| is_inside(&pair[0]) != is_inside(&pair[1])) {
            edges.push(if pair[0].root.is_nan() {
                Edge::limit(pair[1].at)
            } else if pair[1].root.is_nan() {
                Edge::limit(pair[0].at)
            } else {
                Edge { at: crossing(pair[0], pair[1], level), at_limit: false, error: None }
            });
        }
        edges.extend(limit_at(curve.last()));
        // Right at a boundary, whether a constraint is met within its tolerance is chance.
        let mut ranges = ranges_between(&edges);
        ranges.dedup_by(|next, kept| {
            let gap = next.low - kept.high;
            let adjoins = gap < self.resolution
                && ((kept.high_at_limit && next.low_at_limit)
                    || gap < CONSTRAINT_RESOLUTION * next.low.abs());
            if adjoins {
                kept.high = next.high;
                kept.high_at_limit = next.high_at_limit;
            }
            adjoins
        });
        ranges
    }
}

/// The linear interpolation of the root of √Δχ² − `level` between two points.
fn crossing(left: Height, right: Height, level: f64) -> f64 {
    left.at + (right.at - left.at) * (level - left.root) / (right.root - left.root)
}

/// The values to add in the gap between point number `gap` and the one before.
fn wanted_in_gap(curve: &[Height], gap: usize, levels: &[f64], resolution: f64) -> Vec<f64> {
    let left = curve[gap - 1];
    let right = curve[gap];
    let width = right.at - left.at;
    let size = left.at.abs() + right.at.abs();
    if width <= 1e-14 * size {
        return Vec::new();
    }
    let top = levels.iter().copied().fold(DRAWN, f64::max);
    if left.root.is_nan() || right.root.is_nan() {
        return wanted_at_boundary(curve, gap, top, resolution);
    }
    // Within the tolerance of a constraint, differences between fits are chance, and more points would only follow that.
    if width < resolution.min(CONSTRAINT_RESOLUTION * size) {
        return Vec::new();
    }
    let low = left.root.min(right.root);
    let high = left.root.max(right.root);
    let spans_decades = !(SHRINK..=1.0 / SHRINK).contains(&(left.at / right.at)) && left.at * right.at > 0.0;
    let middle = if spans_decades { left.at * (right.at / left.at).sqrt() } else { left.at + 0.5 * width };
    let mut wanted = Vec::new();
    for &level in levels {
        if low <= level && level < high && high - low > EDGE_PRECISION {
            // Two points close around the estimate shrink the bracket a hundredfold; the middle halves it at worst.
            let estimate = crossing(left, right, level);
            let values = [estimate - 0.5 * SHRINK * width, estimate + 0.5 * SHRINK * width, middle];
            wanted.extend(values.into_iter().filter(|&value| left.at < value && value < right.at));
        }
    }
    // A peak or a dip hidden in this gap would change the slope at both of its ends.
    let slope = |gap: usize| (curve[gap].root - curve[gap - 1].root) / (curve[gap].at - curve[gap - 1].at);
    let adjoining = [gap - 1, gap + 1].into_iter().filter(|other| (1..curve.len()).contains(other));
    let kinks = adjoining.map(|other| (slope(other) - slope(gap)).abs());
    let uncertainty = width * kinks.reduce(f64::min).unwrap_or(0.0);
    let may_cross = uncertainty > EDGE_PRECISION
        && levels.iter().any(|&level| low - uncertainty < level && level < high + uncertainty);
    let looks_angular = uncertainty > VISIBLE_BEND && low - uncertainty < top;
    if width > SHRINK * BOUNDARY * window_width(curve).min(size) && (may_cross || looks_angular) {
        wanted.push(middle);
    }
    wanted
}

/// The values to add in a gap that holds the end of what can be reached, if √Δχ² there is below `top`.
fn wanted_at_boundary(curve: &[Height], gap: usize, top: f64, resolution: f64) -> Vec<f64> {
    let left = curve[gap - 1];
    let right = curve[gap];
    let (reached, beyond, further_in) = if right.root.is_nan() {
        (left, right, curve.get(gap.wrapping_sub(2)))
    } else {
        (right, left, curve.get(gap + 1))
    };
    let width = right.at - left.at;
    let window = window_width(curve);
    let is_settled = reached.at.abs() < resolution
        && further_in.is_some_and(|inner| (inner.root - reached.root).abs() < EDGE_PRECISION);
    let scale = if reached.at == 0.0 { window } else { window.min(reached.at.abs()) };
    let matters =
        reached.root < top && !(is_settled && width < BOUNDARY * window) && width > BOUNDARY * scale;
    if !matters {
        return Vec::new();
    }
    let mut wanted = linspace(left.at, right.at, 9);
    // The end may lie many orders of magnitude nearer to zero, or at zero itself.
    if beyond.at == 0.0 {
        wanted.push(SHRINK * SHRINK * reached.at);
    }
    if left.at < 0.0 && 0.0 < right.at {
        wanted.push(0.0);
    }
    wanted
}

fn window_width(curve: &[Height]) -> f64 {
    curve[curve.len() - 1].at - curve[0].at
}
