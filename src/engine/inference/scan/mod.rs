//! The p-values, intervals and contours of a scan, by any method that needs more than Wilks' theorem.
//!
//! A confidence interval is the set of values whose p-value exceeds α = 1 − level. The steps to find it are:
//!
//! 1. The method is evaluated on the grid and at the points of `extra_points.rs`. `curve.rs` keeps the results.
//! 2. Points are added at the edges, by `exact_roots.rs` without toys and by `refinement.rs` with them.
//! 3. `intervals.rs` writes the intervals, whose edges come from `edges.rs` and `crossing.rs`.
//!
//! A scan over two names has its toys on its grid alone, and `contours.rs` does the rest.

mod contours;
mod crossing;
mod curve;
mod edges;
mod exact_roots;
mod extra_points;
mod intervals;
mod refinement;

use std::mem;

use flavfit_input::config::ScanSpec;
use flavfit_input::error::Result;
use flavfit_input::results::Scan;
use flavfit_input::warning::Warnings;

use super::calculator::Calculator;
use crate::scan::{Line, Profile};
use contours::{contours, exact_contours};
pub(super) use crossing::{Crossing, NoisyPoint};
use curve::{PValueCurve, PlannedPoint};
pub(super) use edges::{CurveSample, CurveShape, accepted_region, with_gaps};
use extra_points::extra_points;

/// Replaces the p-values, intervals and contours that Wilks' theorem gave in `scan` by those of the
/// calculator's method.
pub fn apply_method(
    mut calculator: Calculator,
    profile: &Profile,
    spec: &ScanSpec,
    scan: &mut Scan,
    warnings: &mut Warnings,
) -> Result<()> {
    let background = calculator.background(spec)?;
    calculator.set_levels(&profile.levels, &spec.place)?;
    calculator.keeps_histograms = profile.line().is_some();

    let mut line = profile.line().cloned();
    let planned = first_points(&calculator, profile, line.as_mut())?;
    let mut curve = PValueCurve::new(calculator, profile, background);
    curve.add(&planned, warnings)?;
    curve.write_grid(scan);

    match line {
        Some(mut line) => {
            locate_edges(&mut curve, &mut line, spec.precision, warnings)?;
            curve.write_intervals(&line, scan, warnings);
        }
        None => write_contours(curve, scan, warnings)?,
    }
    Ok(())
}

/// The points that are known before any p-value is: the grid, and the extra points of a line. Only toys keep to
/// listed points, since any others cost too little to do without.
fn first_points<'p>(
    calculator: &Calculator,
    profile: &'p Profile,
    line: Option<&'p mut Line>,
) -> Result<Vec<PlannedPoint<'p>>> {
    let toys = calculator.options.toys();
    let mut planned = Vec::new();
    for point in profile.grid_points() {
        planned.push(PlannedPoint { point, key: calculator.key.with_values(&point.tested), toys });
    }
    if let Some(line) = line
        && (profile.axes[0].is_even() || !calculator.options.uses_toys())
    {
        let key = calculator.key.with_text("edge").with_values(&profile.grids[0]);
        let places = extra_points(calculator.context.fitted, profile, line, calculator.kind())?;
        for (at, number) in places.into_iter().zip(0..) {
            planned.push(PlannedPoint { point: line.point(at), key: key.with(number), toys });
        }
    }
    Ok(planned)
}

/// Adds points to `curve` and `line` until the edges of the intervals are well placed.
fn locate_edges(
    curve: &mut PValueCurve,
    line: &mut Line,
    precision: Option<f64>,
    warnings: &mut Warnings,
) -> Result<()> {
    curve.take_boundaries_from(line);
    // Where toys go next depends on all that came before, so shards leave that to their merge.
    let is_shard = curve.calculator.context.runner.is_shard();
    let uses_toys = curve.calculator.options.uses_toys();
    let wants_only_listed_points = uses_toys && precision.is_none() && !curve.profile.axes[0].is_even();
    if is_shard || wants_only_listed_points {
        return Ok(());
    }
    if uses_toys { curve.refine_edges(line, precision, warnings) } else { curve.find_roots(line, warnings) }
}

/// Writes the contours of a scan over two names, and the summary of its toys.
fn write_contours(curve: PValueCurve, scan: &mut Scan, warnings: &mut Warnings) -> Result<()> {
    if curve.calculator.options.uses_toys() {
        scan.wilks_contours =
            mem::replace(&mut scan.contours, contours(curve.profile, &curve.points, warnings));
    } else {
        scan.contours = exact_contours(&curve, warnings)?;
    }
    scan.toys = curve.calculator.finish(&[], warnings);
    Ok(())
}
