//! Smooth 1−CL curves through the points of a scan.
//!
//! A curve is interpolated in a variable that is linear in the scanned value for a Gaussian: √Δχ², or the
//! significance of a p-value. The interpolant is the monotone piecewise cubic of Fritsch and Butland,
//! SIAM J. Sci. Stat. Comput. 5 (1984) 300, which never overshoots its points.

use flavfit_input::results::{Interval, Scan};
use flavfit_input::stats::{chi2_sf, p_of_sigma, sigma};

use super::geometry::{Path, Point, extent, ring_between};

/// Under this √Δχ², a point is a best fit, where the root has a corner.
const CORNER: f64 = 0.01;
/// Past this many standard deviations, no axis shows a curve.
const FARTHEST_SIGMA: f64 = 8.0;
/// The straight pieces that draw a change of one standard deviation.
const PIECES_PER_SIGMA: f64 = 40.0;
/// The fewest straight pieces that draw a whole curve.
const FEWEST_PIECES: f64 = 300.0;
/// The most straight pieces between two points of a scan.
const MOST_PIECES_PER_STEP: u32 = 200;
/// A curve of more points than this looks smooth as it is.
const MOST_POINTS_TO_REFINE: usize = 20_000;

/// The grid of a scan along its first name.
pub fn grid(scan: &Scan) -> &[f64] {
    scan.axes.first().map_or(&[], Vec::as_slice)
}

/// The degrees of freedom, which a record from elsewhere may leave out.
pub fn dof(scan: &Scan) -> u32 {
    if scan.dof > 0 { scan.dof } else { scan.over.len().max(1) as u32 }
}

/// Whether a value lies between the ends of a scan's grid.
fn grid_spans(scan: &Scan, x: f64) -> bool {
    let [low, high] = extent(grid(scan).iter().copied()).unwrap_or_default();
    (low..=high).contains(&x)
}

/// The best fits within a scan, where 1−CL is 1. CLs has no such place.
pub fn peaks(scan: &Scan) -> Vec<f64> {
    if scan.method.gives_upper_limits() {
        return Vec::new();
    }
    let best_fits = scan.best.iter().filter_map(|best| best.first().copied());
    best_fits.filter(|x| grid_spans(scan, *x)).collect()
}

/// The unbroken stretches of a curve, by rising x. A missing value leaves a gap.
pub fn stretches(xs: &[f64], ys: impl IntoIterator<Item = Option<f64>>) -> Vec<Path> {
    let mut points: Vec<Point> = xs.iter().zip(ys).map(|(x, y)| [*x, y.unwrap_or(f64::NAN)]).collect();
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    points.dedup_by(|a, b| a[0] == b[0]);
    points.split(|[_, y]| !y.is_finite()).filter(|stretch| !stretch.is_empty()).map(Vec::from).collect()
}

/// The rings round a band, which has a gap wherever either edge is missing. `curve` joins the heights of an edge.
pub fn band_rings(
    lower: &[Option<f64>],
    upper: &[Option<f64>],
    curve: impl Fn(Vec<Option<f64>>) -> Vec<Path>,
) -> Vec<Path> {
    let where_both_exist = |edge: &[Option<f64>], opposite: &[Option<f64>]| {
        edge.iter().zip(opposite).map(|(height, opposite)| opposite.and(*height)).collect()
    };
    let lower_stretches = curve(where_both_exist(lower, upper));
    let upper_stretches = curve(where_both_exist(upper, lower));
    lower_stretches
        .into_iter()
        .zip(upper_stretches)
        .map(|(lower, upper)| ring_between(lower, upper))
        .collect()
}

/// The curve of a scan whose p-values are smooth, by the scan's method.
pub fn exact_curve(scan: &Scan) -> Vec<Path> {
    if scan.is_wilks() {
        return wilks_curve(scan);
    }
    if let Some(finer) = scan.curve.as_ref().filter(|finer| !finer.p_value.is_empty()) {
        return p_value_curve(&finer.at, finer.p_value.iter().copied());
    }
    // Besides the grid, the curve is known exactly at the edges of the intervals and at the peaks.
    let mut points: Vec<_> = grid(scan).iter().copied().zip(scan.p_value.iter().copied()).collect();
    for interval in &scan.intervals {
        let edges = level_crossings(interval).into_iter().filter(|x| grid_spans(scan, *x));
        points.extend(edges.map(|x| (x, Some(1.0 - interval.level))));
    }
    points.extend(peaks(scan).into_iter().map(|x| (x, Some(1.0))));
    let (xs, p_values): (Vec<_>, Vec<_>) = points.into_iter().unzip();
    p_value_curve(&xs, p_values)
}

/// The edges of an interval at which the curve crosses its level, as it does not at a bound or a scan's end.
fn level_crossings(interval: &Interval) -> Vec<f64> {
    let mut crossings = Vec::new();
    for range in &interval.ranges {
        if !range.low_at_limit {
            crossings.push(range.low);
        }
        if !range.high_at_limit {
            crossings.push(range.high);
        }
    }
    crossings
}

/// The asymptotic 1−CL of Wilks' theorem, interpolated in √Δχ².
pub fn wilks_curve(scan: &Scan) -> Vec<Path> {
    let root = |delta_chi2: &Option<f64>| delta_chi2.map(|delta_chi2| delta_chi2.max(0.0).sqrt());
    let roots = match &scan.curve {
        Some(finer) => stretches(&finer.at, finer.delta_chi2.iter().map(root)),
        None => stretches(grid(scan), scan.delta_chi2.iter().map(root)),
    };
    smooth(&roots, |root| chi2_sf(root * root, dof(scan)))
}

/// A curve through p-values, such as those from toys, interpolated in their significance.
pub fn p_value_curve(xs: &[f64], p_values: impl IntoIterator<Item = Option<f64>>) -> Vec<Path> {
    let significances = p_values.into_iter().map(|p_value| p_value.map(|p| sigma(p).min(FARTHEST_SIGMA)));
    smooth(&stretches(xs, significances), p_of_sigma)
}

/// Refines each stretch, and then turns its heights into p-values.
fn smooth(stretches: &[Path], p_value_of: impl Fn(f64) -> f64) -> Vec<Path> {
    let smooth_stretch =
        |stretch: &Path| refine(stretch).into_iter().map(|[x, height]| [x, p_value_of(height)]).collect();
    stretches.iter().map(smooth_stretch).collect()
}

/// Adds points on the monotone cubic, where the curve can be seen. Heights are in standard deviations.
fn refine(points: &[Point]) -> Path {
    let mut refined = Vec::new();
    for (index, pair) in points.windows(2).enumerate() {
        let [x, y] = pair[0];
        let width = pair[1][0] - x;
        let rise = pair[1][1] - y;
        // The cubic is the chord plus a bulge, set by how far the slope at each end exceeds the chord's.
        let excess_at = |point: usize| inner_slope(points, point).unwrap_or(rise / width) * width - rise;
        let start_excess = excess_at(index);
        let end_excess = excess_at(index + 1);
        let pieces = pieces_between(pair[0], pair[1], points);
        refined.push(pair[0]);
        for piece in 1..pieces {
            let t = f64::from(piece) / f64::from(pieces);
            let bulge = t * (1.0 - t) * ((1.0 - t) * start_excess - t * end_excess);
            refined.push([x + t * width, y + t * rise + bulge]);
        }
    }
    refined.extend(points.last());
    refined
}

/// The slope at a point: a weighted harmonic mean of the chords to its neighbours, and zero at an extremum.
/// An end of the curve has none, and nor has the corner at a best fit.
fn inner_slope(points: &[Point], index: usize) -> Option<f64> {
    let [x, y] = points[index];
    let [previous_x, previous_y] = *points.get(index.checked_sub(1)?)?;
    let [next_x, next_y] = *points.get(index + 1)?;
    if y < CORNER {
        return None;
    }
    let left_width = x - previous_x;
    let right_width = next_x - x;
    let left_slope = (y - previous_y) / left_width;
    let right_slope = (next_y - y) / right_width;
    let left_weight = 2.0 * right_width + left_width;
    let right_weight = right_width + 2.0 * left_width;
    let mean = (left_weight + right_weight) / (left_weight / left_slope + right_weight / right_slope);
    Some(if left_slope * right_slope > 0.0 { mean } else { 0.0 })
}

/// The number of straight pieces that draw the step between two neighbouring points of `curve`.
fn pieces_between(from: Point, to: Point, curve: &[Point]) -> u32 {
    if from[1].min(to[1]) >= FARTHEST_SIGMA || curve.len() > MOST_POINTS_TO_REFINE {
        return 1;
    }
    let share_of_width = (to[0] - from[0]) / (curve[curve.len() - 1][0] - curve[0][0]);
    let wanted = (PIECES_PER_SIGMA * (to[1] - from[1]).abs()).max(FEWEST_PIECES * share_of_width);
    (wanted.ceil() as u32).clamp(1, MOST_PIECES_PER_STEP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gaussian_on_a_coarse_grid_is_drawn_exactly_and_a_failed_point_leaves_a_gap() {
        let axis = vec![-4.0, -1.5, 0.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let delta_chi2 = axis.iter().map(|x| (*x != 4.0).then_some(x * x)).collect();
        let curve = wilks_curve(&Scan { axes: vec![axis], delta_chi2, dof: 1, ..Scan::default() });
        let ends: Vec<_> =
            curve.iter().map(|stretch| [stretch[0][0], stretch[stretch.len() - 1][0]]).collect();
        assert_eq!(ends, [[-4.0, 3.0], [5.0, 6.0]]);
        assert!(curve[0].len() > 200);
        assert!(curve.concat().iter().all(|[x, p_value]| (p_value - p_of_sigma(x.abs())).abs() < 1e-9));
    }
}
