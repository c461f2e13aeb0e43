//! The check of a scan over two names, and its contours if toys must give them.
//!
//! Toys run on the contours, wherever the map of the offsets is still uncertain. The contours are then traced anew through
//! Wilks' significance plus that map, as finely as Wilks' own.

use std::mem;

use flavfit_input::config::Calibration;
use flavfit_input::error::Result;
use flavfit_input::results::Scan;
use flavfit_input::stats::{chi2_of_p, p_of_sigma};
use flavfit_input::warning::{Code, Warnings};
use rayon::prelude::*;

use super::check::{Check, check, listed_points};
use super::line_places::{CHECKED_BEYOND, highest_level};
use super::offsets::{KnownOffset, Location, NEAR_BEST_FIT, OffsetMap, layered_distance};
use super::outlines::{Frame, well_spread};
use super::probe::{AGREEMENT, PRECISION, Probe};
use super::prober::Prober;
use crate::fit::FittedModel;
use crate::inference::methods::PValue;
use crate::inference::verdict::Verdict;
use crate::runner::Context;
use crate::scan::{Profile, ScanPoint};

/// The distance between the points of a check, in standard deviations.
const CHECK_SPACING: f64 = 1.5;
/// The most points of a check on the contours.
const MOST_CHECKED: usize = 32;

/// Toys could make a region of a local minimum up to this many standard deviations beyond the highest level.
const NEW_REGION: f64 = 0.7;
/// Further than this beyond the highest level, the offset no longer follows the significance.
const MAPPED_BEYOND: f64 = 1.5;

/// The Monte Carlo error of each point. The map averages several, and so is more precise.
const POINT_PRECISION: f64 = 0.03;
/// A contour gets more toys where the error of the map is over this.
const MAP_PRECISION: f64 = 0.03;
/// The points of one round lie this share of the map's range apart.
const ROUND_SPACING: f64 = 0.15;

/// Toys test the map on each traced contour, wherever that is further than this from them, in standard deviations.
const UNTESTED: f64 = 0.8;

/// The times that the contours are traced, beside those of Wilks' theorem. The most serve a map that fails its tests.
const TRACINGS: usize = 2;
const MOST_TRACINGS: usize = 4;
/// The most rounds of further points on each tracing.
const ROUNDS: usize = 2;

/// The most points with toys in a plane. A costly model has fewer, but no fewer than twice those of a check.
const MOST_POINTS: usize = 320;

/// Checks the contours that Wilks' theorem gave in `scan`, and replaces them and the p-values if toys differ.
pub fn calibrate(
    context: Context,
    profile: &Profile,
    options: &Calibration,
    scan: &mut Scan,
    warnings: &mut Warnings,
) -> Result<Verdict> {
    let plane = Layout::new(context.fitted, profile);
    let decisive = plane.decisive_points();
    let mut points: Vec<&ScanPoint> = decisive.iter().collect();
    points.extend(listed_points(profile));
    if points.is_empty() {
        points.extend(profile.points().iter().min_by(|a, b| a.lowest_chi2().total_cmp(&b.lowest_chi2())));
    }
    let is_near_bound = plane.has_contour_on_bound();
    let Check { verdict, prober } = check(context, profile, options, &points, is_near_bound, warnings)?;
    let Some(mut prober) = prober else { return Ok(verdict) };
    if verdict == Verdict::Toys {
        plane.replace_by_toys(&mut prober, scan, warnings)?;
    }
    scan.toys = prober.finish(warnings);
    Ok(verdict)
}

/// A plane, with the coordinates in which its offsets are mapped.
struct Layout<'p> {
    fitted: &'p FittedModel,
    profile: &'p Profile,
    frame: Frame,
    /// The candidates for toys on its seams.
    seams: Vec<(ScanPoint, f64)>,
}

impl<'p> Layout<'p> {
    fn new(fitted: &'p FittedModel, profile: &'p Profile) -> Self {
        let mut layout = Self { fitted, profile, frame: Frame::new(profile), seams: Vec::new() };
        layout.seams = layout.candidates(&layout.frame.along_seams());
        layout
    }

    /// The significance of a point by Wilks' theorem; none without a fit.
    fn wilks(&self, point: &ScanPoint) -> Option<f64> {
        Some(PValue::asymptotic(point.delta_chi2(self.profile.chi2_min)?, self.profile.dof).sigma())
    }

    fn location(&self, at: &[f64], wilks: f64) -> Location {
        self.frame.location(at, wilks.min(highest_level(self.profile) + MAPPED_BEYOND))
    }

    /// The fitted points at some `places`, each with its significance by Wilks' theorem.
    fn candidates(&self, places: &[[f64; 2]]) -> Vec<(ScanPoint, f64)> {
        let points = self.profile.points_at(self.fitted, places);
        let with_wilks = |point: ScanPoint| self.wilks(&point).map(|wilks| (point, wilks));
        points.into_iter().filter_map(with_wilks).filter(|&(_, wilks)| wilks > 0.1 * NEAR_BEST_FIT).collect()
    }

    /// Up to `most` of the `candidates`, at least `spacing` apart.
    fn spread(&self, candidates: &[&(ScanPoint, f64)], spacing: f64, most: usize) -> Vec<ScanPoint> {
        let locations: Vec<Location> =
            candidates.iter().map(|(point, wilks)| self.location(&point.tested, *wilks)).collect();
        well_spread(&locations, spacing, most).into_iter().map(|index| candidates[index].0.clone()).collect()
    }

    /// The points of the check: some on the contours and the seams, and each local minimum that toys could take in or leave
    /// out.
    fn decisive_points(&self) -> Vec<ScanPoint> {
        let profile = self.profile;
        let candidates = self.candidates(&self.frame.along_contours(&profile.contours));
        let mut points = self.spread(&candidates.iter().collect::<Vec<_>>(), CHECK_SPACING, MOST_CHECKED);
        let within_grid = |at: &[f64; 2]| {
            (0..2).all(|axis| {
                let grid = &profile.grids[axis];
                grid.iter().any(|&value| value <= at[axis]) && grid.iter().any(|&value| value >= at[axis])
            })
        };
        let solutions: Vec<[f64; 2]> =
            profile.seeds.iter().map(|seed| [seed.at[0], seed.at[1]]).filter(within_grid).collect();
        let could_matter = NEAR_BEST_FIT..highest_level(profile) + NEW_REGION;
        let mut minima = profile.points_at(self.fitted, &solutions);
        minima.retain(|point| self.wilks(point).is_some_and(|wilks| could_matter.contains(&wilks)));
        points.extend(minima.into_iter().take(MOST_CHECKED / 4));
        let on_seams: Vec<_> =
            self.seams.iter().filter(|(_, wilks)| *wilks < highest_level(profile) + CHECKED_BEYOND).collect();
        points.extend(self.spread(&on_seams, CHECK_SPACING, MOST_CHECKED / 4));
        points
    }

    /// Whether a bound of a scanned name, and not just the border of the window, cuts a contour.
    fn has_contour_on_bound(&self) -> bool {
        let is_on_bound = |at: &[f64; 2]| {
            let domains = self.profile.axes.iter().map(|axis| axis.variable.domain);
            domains.zip(at).any(|(domain, &value)| !domain.periodic && domain.on_bound(value))
        };
        self.profile.contours.iter().flat_map(|contour| &contour.polygons).flatten().any(is_on_bound)
    }

    fn map(&self, prober: &Prober) -> OffsetMap {
        let known = |probe: &Probe| KnownOffset::of(probe, self.location(probe.tested(), probe.wilks));
        OffsetMap::new(&prober.probes.iter().filter_map(known).collect::<Vec<_>>(), false)
    }

    /// The significance of a point by the `map`; none without a fit.
    fn significance(&self, map: &OffsetMap, point: &ScanPoint) -> Option<f64> {
        let wilks = self.wilks(point)?;
        Some(map.significance(self.location(&point.tested, wilks), wilks))
    }

    /// Up to `most` of the `candidates` that have no toys near them. The map's own error cannot show what it has missed there.
    fn untested(&self, candidates: &[(ScanPoint, f64)], prober: &Prober, most: usize) -> Vec<ScanPoint> {
        let probed: Vec<Location> =
            prober.probes.iter().map(|probe| self.location(probe.tested(), probe.wilks)).collect();
        let is_untested = |(point, wilks): &&(ScanPoint, f64)| {
            let location = self.location(&point.tested, *wilks);
            probed.iter().all(|&probe| layered_distance(probe, location) > UNTESTED)
        };
        self.spread(&candidates.iter().filter(is_untested).collect::<Vec<_>>(), 2.0 * UNTESTED, most)
    }

    /// Whether the toys of a `probe` clearly differ from what the `map` has expected of them.
    fn contradicts(&self, probe: &Probe, map: &OffsetMap) -> bool {
        let expected = map.significance(self.location(probe.tested(), probe.wilks), probe.wilks);
        probe.resolved().is_some_and(|toys| (toys.sigma - expected).abs() > AGREEMENT + 2.0 * toys.error)
    }

    /// Maps the offsets along the contours, and writes the contours and the p-values that follow from them.
    fn replace_by_toys(&self, prober: &mut Prober, scan: &mut Scan, warnings: &mut Warnings) -> Result<()> {
        let profile = self.profile;
        let most_points =
            ((prober.budget / prober.first_toys()) as usize).clamp(2 * MOST_CHECKED, MOST_POINTS);
        prober.lift_budget();
        let listed = listed_points(profile);
        let is_listed = |probe: &Probe| listed.iter().any(|point| point.tested[..] == *probe.tested());
        let wanted_error = |probe: &Probe| Some(if is_listed(probe) { PRECISION } else { POINT_PRECISION });
        prober.sharpen(wanted_error, warnings)?;
        let mut probe = |prober: &mut Prober, points: &[ScanPoint]| {
            let tests = points.iter().filter_map(|point| prober.calculator.observed_at(point)).collect();
            let added = prober.add(tests, prober.first_toys() / 2, warnings)?;
            prober.sharpen(wanted_error, warnings).map(|()| added)
        };

        let mut map = self.map(prober);
        let mut contours = profile.contours.clone();
        let mut is_unresolved = false;
        for tracing in 1..=MOST_TRACINGS {
            let mut candidates = self.candidates(&self.frame.along_contours(&contours));
            let room = |prober: &Prober| {
                (most_points * tracing.min(TRACINGS) / TRACINGS).saturating_sub(prober.probes.len())
            };
            let mut has_failed = false;
            if tracing > 1 {
                let untested = self.untested(&candidates, prober, room(prober));
                let added = probe(prober, &untested)?;
                has_failed = prober.probes[added].iter().any(|probe| self.contradicts(probe, &map));
                map = self.map(prober);
            }
            let could_matter = |(point, _): &&(ScanPoint, f64)| {
                self.significance(&map, point)
                    .is_some_and(|sigma| sigma < highest_level(profile) + CHECKED_BEYOND)
            };
            candidates.extend(self.seams.iter().filter(could_matter).cloned());
            for _ in 0..ROUNDS {
                let is_uncertain = |(point, wilks): &&(ScanPoint, f64)| {
                    map.error(self.location(&point.tested, *wilks), *wilks) > MAP_PRECISION
                };
                let uncertain: Vec<_> = candidates.par_iter().filter(is_uncertain).collect();
                let points = self.spread(&uncertain, ROUND_SPACING * map.kernel.range, room(prober));
                if points.is_empty() {
                    break;
                }
                probe(prober, &points)?;
                map = self.map(prober);
            }
            let root = |point: &ScanPoint| {
                let significance = self.significance(&map, point);
                significance.map_or(f64::NAN, |sigma| chi2_of_p(p_of_sigma(sigma), profile.dof).sqrt())
            };
            (contours, is_unresolved) = profile.contours_by(self.fitted, &root)?;
            if tracing >= TRACINGS && !has_failed {
                break;
            }
        }
        if is_unresolved && !profile.is_unresolved {
            warnings
                .add(Code::Unresolved, "the p-values on its contours miss their level; narrow the `range`");
        }
        scan.wilks_contours = mem::replace(&mut scan.contours, contours);

        let alone: Vec<&Probe> =
            prober.probes.iter().filter(|probe| probe.resolved().is_some() && is_listed(probe)).collect();
        // Far outside the contours the map is only extrapolated, so its p-values get no error.
        let mapped = highest_level(profile) + NEW_REGION;
        scan.p_value_error = vec![None; scan.p_value.len()];
        let rows = scan.p_value.par_iter_mut().zip(&mut scan.p_value_error).zip(profile.grid_points());
        rows.for_each(|((p_value, error), point)| {
            if let Some(probe) = alone.iter().find(|probe| *probe.tested() == point.tested[..]) {
                (*p_value, *error) = probe.evaluated.p_value.map(|p| (p.value, p.error)).unzip();
            } else if let Some(wilks) = self.wilks(point) {
                let (p, p_error) = map.p_value(self.location(&point.tested, wilks), wilks);
                (*p_value, *error) = (Some(p), (wilks <= mapped).then_some(p_error));
            }
        });
        Ok(())
    }
}
