//! The check of a scan over one name. If toys must give its result, `toy_curve` runs them and `line_result` writes it.

use flavfit_input::config::Calibration;
use flavfit_input::error::Result;
use flavfit_input::results::Scan;
use flavfit_input::warning::Warnings;

use super::check::{Check, check, has_few_at, listed_points};
use super::line_places::{Course, highest_level};
use super::toy_curve::{FOLLOWED_BEYOND, ToyCurve};
use crate::inference::verdict::Verdict;
use crate::runner::Context;
use crate::scan::{Line, Profile, rising};

/// Checks the intervals that Wilks' theorem gave in `scan`, and replaces them and the p-values if toys differ.
pub fn calibrate(
    context: Context,
    profile: &Profile,
    line: &Line,
    options: &Calibration,
    scan: &mut Scan,
    warnings: &mut Warnings,
) -> Result<Verdict> {
    let course = Course::for_check(profile, line);
    let mut places = course.decisive(profile, line);
    places.extend(listed_points(profile).iter().map(|point| point.tested[0]));
    let points: Vec<_> = rising(&places).into_iter().map(|at| line.point(at)).collect();
    let fitted = context.fitted;
    let bounds = profile.bounds(fitted);
    let is_near_bound = bounds
        .into_iter()
        .flatten()
        .any(|bound| course.nearest(bound).is_some_and(|end| end.wilks < course.ceiling));
    let Check { mut verdict, prober } = check(context, profile, options, &points, is_near_bound, warnings)?;
    let Some(prober) = prober else { return Ok(verdict) };
    let ceiling = highest_level(profile) + FOLLOWED_BEYOND;
    let mut curve = ToyCurve { prober, profile, line: line.clone(), ceiling, has_steps: false };
    // Along a tooth p hardly changes, so sums that agree at Wilks' edge may yet cross the level far from it.
    if verdict == Verdict::Checked && curve.has_large_teeth() {
        verdict = Verdict::Toys;
    }
    if verdict == Verdict::Toys {
        curve.has_steps = curve.prober.probes.iter().any(|probe| has_few_at(fitted, &probe.evaluated.point));
        curve.follow(warnings)?;
        curve.locate_edges(warnings)?;
        curve.probe_bounds(warnings)?;
        curve.write(scan, warnings);
    }
    scan.toys = curve.prober.finish(warnings);
    Ok(verdict)
}
