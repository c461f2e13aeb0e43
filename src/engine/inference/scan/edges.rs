//! The region in which a sampled p-value curve exceeds α = 1 − level, and the edges of that region.
//!
//! P-values from toys are noisy. A stretch on one side of the level counts only if its points, pooled, are clearly on
//! that side, so noise makes no spurious ranges. `crossing.rs` then places the edge between each two stretches.

use std::ops;

use flavfit_input::results::{PointStatus, Range};
use flavfit_input::stats::sigma;

use super::crossing::{CLEAR, Crossing, LevelSide, NoisyPoint};
use crate::formula::Domain;
use crate::inference::methods::PValue;
use crate::scan::{Edge, Line, Profile, ranges_between, rising};

/// A range is the whole circle if it falls short of it by less than this share, which allows for rounding.
const CIRCLE_TOLERANCE: f64 = 1e-12;

/// A window is a whole period if their widths differ by less than this share, which allows for rounding.
const PERIOD_TOLERANCE: f64 = 1e-9;

/// The p-value at one tested value.
#[derive(Debug, Clone, Copy)]
pub struct CurveSample {
    pub at: f64,
    /// The p-value; none where the tested value cannot be reached.
    pub p_value: Option<PValue>,
}

/// The `samples` by rising value, with one that has no p-value wherever `line` cannot be reached.
pub fn with_gaps(mut samples: Vec<CurveSample>, line: &Line) -> Vec<CurveSample> {
    let gaps = line.points.iter().filter(|point| point.status() == PointStatus::Unreachable);
    samples.extend(gaps.map(|point| CurveSample { at: point.tested[0], p_value: None }));
    samples.sort_by(|a, b| a.at.total_cmp(&b.at));
    samples
}

/// What is known of a p-value curve, beside its samples.
pub struct CurveShape {
    /// A smooth curve that the significance of the samples roughly follows, by rising value. It may be empty.
    pub guide: Vec<GuidePoint>,
    /// The window of the scan, if it is a whole period.
    pub circle: Option<Domain>,
    /// Whether the data are discrete, which makes the p-value jump.
    pub is_discrete: bool,
    /// Whether the p-values have no Monte Carlo error.
    pub is_exact: bool,
}

/// The significance of a guide at one tested value.
pub struct GuidePoint {
    pub at: f64,
    pub sigma: f64,
}

impl CurveShape {
    /// The shape of a curve of smooth, noisy p-values along `line`, which follow those of Wilks' theorem.
    pub fn beside_wilks(profile: &Profile, line: &Line) -> Self {
        let grid = rising(&profile.grids[0]);
        let domain = profile.axes[0].variable.domain;
        let window = Domain { low: grid[0], high: grid[grid.len() - 1], ..domain };
        let is_circle = domain.periodic && (window.width() / domain.width() - 1.0).abs() < PERIOD_TOLERANCE;
        let fitted = line.roots(profile.chi2_min).into_iter().filter(|(_, root)| !root.is_nan());
        let guide_point = |(at, root): (f64, f64)| GuidePoint {
            at,
            sigma: PValue::asymptotic(root * root, profile.dof).sigma(),
        };
        Self {
            guide: fitted.map(guide_point).collect(),
            circle: is_circle.then_some(window),
            is_discrete: false,
            is_exact: false,
        }
    }

    /// The significance of the guide: linear between its points, constant beyond them, and zero if it has none.
    pub fn guide_at(&self, at: f64) -> f64 {
        let at = self.circle.map_or(at, |circle| circle.wrap(at));
        let next = self.guide.partition_point(|point| point.at < at);
        match (self.guide[..next].last(), self.guide.get(next)) {
            (Some(left), Some(right)) => {
                left.sigma + (right.sigma - left.sigma) * (at - left.at) / (right.at - left.at)
            }
            (Some(end), None) | (None, Some(end)) => end.sigma,
            (None, None) => 0.0,
        }
    }
}

/// Two neighbouring samples, one inside an interval and one that cannot be reached. The interval ends between them.
#[derive(Debug, Clone, Copy)]
pub struct OpenEnd {
    pub last_inside: f64,
    pub unreachable: f64,
}

/// The open ends of the region in which the p-value exceeds `alpha`.
pub fn open_ends(samples: &[CurveSample], alpha: f64) -> Vec<OpenEnd> {
    let mut ends = Vec::new();
    for pair in samples.windows(2) {
        for (sample, neighbour) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            if sample.p_value.is_some_and(|p| p.estimate > alpha) && neighbour.p_value.is_none() {
                ends.push(OpenEnd { last_inside: sample.at, unreachable: neighbour.at });
            }
        }
    }
    ends
}

/// The tested values that a level does not exclude.
#[derive(Default)]
pub struct AcceptedRegion {
    pub ranges: Vec<Range>,
    /// The edges at which the curve crosses the level. The other ends of the ranges are ends of the samples.
    pub crossings: Vec<Crossing>,
}

/// The region in which the p-value of rising `samples` exceeds `alpha`.
pub fn accepted_region(samples: &[CurveSample], alpha: f64, shape: &CurveShape) -> AcceptedRegion {
    match shape.circle {
        Some(circle) => region_on_circle(samples, alpha, shape, circle),
        None => region_on_line(samples, alpha, shape),
    }
}

/// Cuts the circle open where the p-value is lowest, so that the end of the period is a point like any other.
fn region_on_circle(
    samples: &[CurveSample],
    alpha: f64,
    shape: &CurveShape,
    circle: Domain,
) -> AcceptedRegion {
    // What cannot be reached ranks below every p-value.
    let height = |index: usize| samples[index].p_value.map_or(-1.0, |p| p.value);
    let Some(cut) = (0..samples.len()).min_by(|&a, &b| height(a).total_cmp(&height(b))) else {
        return AcceptedRegion::default();
    };
    let period = circle.width();
    let mut opened = samples[cut..].to_vec();
    opened.extend(samples[..=cut].iter().map(|sample| CurveSample { at: sample.at + period, ..*sample }));

    let mut region = region_on_line(&opened, alpha, shape);
    for range in &mut region.ranges {
        if range.high - range.low >= (1.0 - CIRCLE_TOLERANCE) * period {
            *range = ranges_between(&[circle.low, circle.high].map(Edge::limit)).remove(0);
        } else if range.low >= circle.high {
            range.low -= period;
            range.high -= period;
        }
    }
    region.ranges.sort_by(|a, b| a.low.total_cmp(&b.low));
    region
}

/// Joins the regions of the runs of samples that lie between unreachable ones.
fn region_on_line(samples: &[CurveSample], alpha: f64, shape: &CurveShape) -> AcceptedRegion {
    let mut region = AcceptedRegion::default();
    for run in samples.split(|sample| sample.p_value.is_none()).filter(|run| !run.is_empty()) {
        let part = if shape.is_exact { exact_region(run, alpha) } else { noisy_region(run, alpha, shape) };
        region.ranges.extend(part.ranges);
        region.crossings.extend(part.crossings);
    }
    region
}

/// The region of a run of exact samples. Each edge interpolates the significance between the samples beside it.
fn exact_region(run: &[CurveSample], alpha: f64) -> AcceptedRegion {
    let beyond_level =
        |sample: &CurveSample| sample.p_value.map_or(f64::NAN, |p| p.sigma().min(f64::MAX) - sigma(alpha));
    let is_inside = |sample: &CurveSample| beyond_level(sample) < 0.0;
    let first = &run[0];
    let last = &run[run.len() - 1];

    let mut edges = Vec::new();
    let mut crossings = Vec::new();
    if is_inside(first) {
        edges.push(Edge::limit(first.at));
    }
    for (left, right) in run.iter().zip(&run[1..]) {
        if is_inside(left) != is_inside(right) {
            let fall = beyond_level(left) - beyond_level(right);
            let at = left.at + (right.at - left.at) * beyond_level(left) / fall;
            edges.push(Edge { at, at_limit: false, error: None });
            let nearest_miss = beyond_level(left).abs().min(beyond_level(right).abs());
            crossings.push(Crossing::exact(at, [left.at, right.at], nearest_miss));
        }
    }
    if is_inside(last) {
        edges.push(Edge::limit(last.at));
    }
    AcceptedRegion { ranges: ranges_between(&edges), crossings }
}

/// The region of a run of samples from toys. It has one edge between each two stretches.
fn noisy_region(run: &[CurveSample], alpha: f64, shape: &CurveShape) -> AcceptedRegion {
    let points: Vec<NoisyPoint> =
        run.iter().filter_map(|sample| Some(NoisyPoint::new(sample.at, sample.p_value?, alpha))).collect();
    let stretches = clear_stretches(&points);
    let is_inside = |stretch: &Stretch| stretch.side == LevelSide::Inside;

    let mut edges: Vec<Edge> = Vec::new();
    let mut crossings = Vec::new();
    if stretches.first().is_some_and(is_inside) {
        edges.push(Edge::limit(points[0].at));
    }
    for pair in stretches.windows(2) {
        let crossing = crossing_between(&points, &pair[0], &pair[1], alpha, shape);
        // Each crossing is fitted alone, but the edges must rise.
        let at = edges.last().map_or(crossing.at, |previous| crossing.at.max(previous.at));
        edges.push(Edge { at, at_limit: false, error: Some(crossing.error) });
        crossings.push(crossing);
    }
    if stretches.last().is_some_and(is_inside) {
        edges.push(Edge::limit(points[points.len() - 1].at));
    }
    AcceptedRegion { ranges: ranges_between(&edges), crossings }
}

/// The crossing between two neighbouring stretches. It is fitted to the points from the last clear one of the
/// stretch `before` to the first clear one of the stretch `after`.
fn crossing_between(
    points: &[NoisyPoint],
    before: &Stretch,
    after: &Stretch,
    alpha: f64,
    shape: &CurveShape,
) -> Crossing {
    let start = first_clear(points, before.indices.clone().rev());
    let end = first_clear(points, after.indices.clone());
    let near = &points[start..=end];
    let turn = after.indices.start - start;
    let crossing = Crossing::smooth(near, turn, sigma(alpha), &|at| shape.guide_at(at));
    if shape.is_discrete { crossing.among_steps(near, before.side) } else { crossing }
}

/// The first of these `indices` whose point is clearly on its side.
///
/// If none is by itself, it is the first by which the points are clear when pooled, since to stop at the nearest would
/// let one fluctuation place the edge.
fn first_clear(points: &[NoisyPoint], mut indices: impl Iterator<Item = usize> + Clone) -> usize {
    if let Some(index) = indices.clone().find(|&index| points[index].is_clear()) {
        return index;
    }
    let mut summed_excess = 0.0;
    for (index, count) in indices.clone().zip(1_u32..) {
        summed_excess += points[index].excess;
        if summed_excess.abs() / f64::from(count).sqrt() > CLEAR {
            return index;
        }
    }
    indices.next().unwrap_or(0)
}

/// Consecutive points that count as lying on one side of the level.
struct Stretch {
    indices: ops::Range<usize>,
    side: LevelSide,
}

impl Stretch {
    /// The standard deviations by which the stretch is on its side: those of its points pooled, or of its best point.
    fn clarity(&self, points: &[NoisyPoint]) -> f64 {
        let members = &points[self.indices.clone()];
        // Where no toy at all is as extreme as the data, a high level leaves no room to be 3σ below it.
        if self.side == LevelSide::Outside && members.iter().any(|point| point.is_bound) {
            return CLEAR;
        }
        let margins = members.iter().map(|point| match self.side {
            LevelSide::Inside => point.excess,
            LevelSide::Outside => -point.excess,
        });
        let pooled = margins.clone().sum::<f64>() / (members.len() as f64).sqrt();
        pooled.max(margins.fold(0.0, f64::max))
    }
}

/// Divides the points into stretches on alternating sides. The least clear one is merged with its neighbours, again
/// and again, until each is clearly on its side or only one is left.
fn clear_stretches(points: &[NoisyPoint]) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for (index, point) in points.iter().enumerate() {
        match stretches.last_mut() {
            Some(last) if last.side == point.side() => last.indices.end = index + 1,
            _ => stretches.push(Stretch { indices: index..index + 1, side: point.side() }),
        }
    }
    while stretches.len() > 1 {
        let clarity = |index: usize| stretches[index].clarity(points);
        let weakest = (0..stretches.len()).min_by(|&a, &b| clarity(a).total_cmp(&clarity(b))).unwrap_or(0);
        if clarity(weakest) >= CLEAR {
            break;
        }
        let merged = weakest.saturating_sub(1)..(weakest + 2).min(stretches.len());
        let indices = stretches[merged.start].indices.start..stretches[merged.end - 1].indices.end;
        let side = stretches[weakest].side.opposite();
        stretches.splice(merged, [Stretch { indices, side }]);
    }
    stretches
}
