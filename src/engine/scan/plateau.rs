//! The plateaus of a profile: stretches in which every value fits as well as the best.
//!
//! Theory ranges make them, and so do flat directions that end at bounds. A fit stops anywhere on one, so its ends are
//! the result. Beyond an end √Δχ² rises in a straight line, and its crossings of two low levels lead back to that end.

use flavfit_input::error::Result;
use flavfit_input::results::Range;

use super::interval::join_across_period;
use super::line::Line;
use super::profiler::Profiler;
use crate::formula::Domain;

/// The two levels of √Δχ², of which the second is twice the first. They lie far above the tolerance of a fit.
const LEVELS: [f64; 2] = [0.005, 0.01];

/// A rise of √Δχ² by less than this does not divide a plateau. Fits that converge slowly leave such ripples.
const RIPPLE: f64 = 0.05;

/// The most points that are added to find the ends, of which ripples would take any number.
const MOST_POINTS: usize = 200;

/// A plateau keeps at least this share of the width that it has at the lower level. A parabola keeps none of it, and a
/// fourth power 59%.
const KEPT_WIDTH: f64 = 0.8;

/// The ends of each plateau of `line`, whose name has this `domain`.
pub fn plateaus(line: &Line, profiler: &Profiler, domain: Domain) -> Result<Vec<[f64; 2]>> {
    let chi2_min = profiler.fitted.chi2();
    let mut line = line.clone();
    line.subdivide(profiler, chi2_min, &LEVELS, MOST_POINTS)?;
    let ranges = |level: f64| join_across_period(line.ranges(chi2_min, level), domain);
    let [narrow, wide] = LEVELS.map(ranges);
    let plateau = |stretch: &Range| {
        let [inner, outer] = [hull(&narrow, stretch)?, hull(&wide, stretch)?];
        let [low, high] = [0, 1].map(|end| 2.0 * inner[end] - outer[end]);
        let is_wide = high - low > KEPT_WIDTH * (inner[1] - inner[0]) && high - low > line.resolution;
        is_wide.then_some([low, high])
    };
    Ok(ranges(RIPPLE).iter().filter_map(plateau).collect())
}

/// The outermost edges of those `ranges` that lie within a `stretch`, if any do.
fn hull(ranges: &[Range], stretch: &Range) -> Option<[f64; 2]> {
    let inside = || ranges.iter().filter(|range| stretch.low <= range.low && range.high <= stretch.high);
    Some([inside().next()?.low, inside().next_back()?.high])
}
