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

/// A plateau keeps at least this share of the width that it has at the lower level. A parabola keeps none of it, and a
/// fourth power 59%.
const KEPT_WIDTH: f64 = 0.8;

/// The ends of each plateau of `line`, whose name has this `domain`.
pub fn plateaus(line: &Line, profiler: &Profiler, domain: Domain) -> Result<Vec<[f64; 2]>> {
    let chi2_min = profiler.fitted.chi2();
    let mut line = line.clone();
    line.subdivide(profiler, chi2_min, &LEVELS)?;
    let [narrow, wide] = LEVELS.map(|level| join_across_period(line.ranges(chi2_min, level), domain));
    let plateau = |inner: &Range| {
        let outer = wide.iter().find(|outer| outer.low <= inner.low && inner.high <= outer.high)?;
        let [low, high] = [2.0 * inner.low - outer.low, 2.0 * inner.high - outer.high];
        let is_wide = high - low > KEPT_WIDTH * (inner.high - inner.low) && high - low > line.resolution;
        is_wide.then_some([low, high])
    };
    Ok(narrow.iter().filter_map(plateau).collect())
}
