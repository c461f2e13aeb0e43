//! The intervals and the curve that the toys along a line give.

use std::mem;

use flavfit_input::results::{Interval, Range, Scan};
use flavfit_input::stats::sigma;
use flavfit_input::warning::{Code, Warnings};

use super::check::listed_points;
use super::line_places::{Course, Station};
use super::offsets::{KnownOffset, OffsetMap};
use super::probe::Probe;
use super::toy_curve::{MOST_MAPPED, NARROW, NEAR_LEVEL, ToyCurve, location};
use crate::inference::scan::accepted_region;

impl ToyCurve<'_> {
    /// Writes the intervals and the curve. The intervals that `scan` had become its `wilks_intervals`.
    pub fn write(&self, scan: &mut Scan, warnings: &mut Warnings) {
        let fitted = self.prober.calculator.context.fitted;
        let samples = self.samples();
        let shape = self.shape();
        let levels = &self.profile.levels;
        let regions: Vec<_> =
            levels.iter().map(|level| accepted_region(&samples, 1.0 - level, &shape)).collect();
        let mut course = self.course();
        for crossing in regions.iter().flat_map(|region| &region.crossings) {
            if crossing.nearest_miss >= NEAR_LEVEL && self.sigmas_between(crossing.bracket, &shape) < NARROW {
                course.cut_at(0.5 * (crossing.bracket[0] + crossing.bracket[1]));
            }
        }
        let mut known = self.known_offsets(&course);
        let mut intervals: Vec<Interval> = Vec::new();
        for (&level, mut region) in levels.iter().zip(regions) {
            if fitted.model().properties.is_discrete() {
                join_teeth(&mut region.ranges, &course);
            }
            for crossing in &region.crossings {
                let at = shape.circle.map_or(crossing.at, |circle| circle.wrap(crossing.at));
                // The curve passes through the edges, which are known better than any other point of it.
                if crossing.nearest_miss < NEAR_LEVEL {
                    let wilks = shape.guide_at(at);
                    let offset = sigma(1.0 - level) - wilks;
                    let edge =
                        |station| KnownOffset { location: location(station), wilks, offset, error: 0.0 };
                    known.extend(course.nearest(at).filter(|_| known.len() < MOST_MAPPED).map(edge));
                }
                self.check_reach(at, level, warnings);
            }
            intervals.push(self.profile.interval(fitted, &self.line, level, region.ranges));
        }
        [scan.lower_bound, scan.upper_bound] = self.profile.bounds_along(fitted, &self.line);
        scan.wilks_intervals = mem::replace(&mut scan.intervals, intervals);
        self.write_p_values(&course, &OffsetMap::new(&known, self.has_steps), scan);
    }

    /// Warns if the toys nearest to an edge `at` a `level` could not find their p-value.
    fn check_reach(&self, at: f64, level: f64, warnings: &mut Warnings) {
        let distance = |probe: &&Probe| (probe.tested()[0] - at).abs();
        let nearest = self.prober.probes.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        if nearest.is_some_and(|probe| probe.resolved().is_none()) {
            let message = format!(
                "toys do not reach the level of {:.1}σ, so its edges follow the toys nearer in",
                sigma(1.0 - level)
            );
            warnings.add(Code::TooFewToys, message);
        }
    }

    /// Writes the p-values of the grid and of the finer curve. They follow the `map`, but for listed and exact ones, and
    /// for toys beyond the ceiling. The map is only extrapolated there, and where toys have failed, so those p-values get
    /// no error.
    fn write_p_values(&self, course: &Course, map: &OffsetMap, scan: &mut Scan) {
        let listed: Vec<f64> = listed_points(self.profile).iter().map(|point| point.tested[0]).collect();
        let stations: Vec<&Station> = course.stations().collect();
        let stands_alone = |probe: &&Probe| {
            probe.resolved().is_some()
                && (probe.is_exact() || listed.contains(&probe.tested()[0]) || probe.wilks > self.ceiling)
        };
        let alone: Vec<&Probe> = self.prober.probes.iter().filter(stands_alone).collect();
        let p_value_at = |at: f64| {
            if let Some(probe) = alone.iter().find(|probe| probe.tested()[0] == at) {
                return probe.evaluated.p_value.map(|p| (p.value, Some(p.error)));
            }
            let station = stations[stations.binary_search_by(|station| station.at.total_cmp(&at)).ok()?];
            let (p_value, error) = map.p_value(location(station), station.wilks);
            let has_failed = |probe: &Probe| probe.estimate.is_none() && probe.tested()[0] == at;
            let has_toys = station.wilks <= self.ceiling && !self.prober.probes.iter().any(has_failed);
            Some((p_value, has_toys.then_some(error)))
        };
        scan.p_value_error = vec![None; scan.p_value.len()];
        for ((p_value, error), &at) in
            scan.p_value.iter_mut().zip(&mut scan.p_value_error).zip(&self.profile.grids[0])
        {
            if let Some((p, p_error)) = p_value_at(at) {
                (*p_value, *error) = (Some(p), p_error);
            }
        }
        if let Some(curve) = &mut scan.curve {
            let points = self.line.points.iter();
            (curve.at, curve.delta_chi2) =
                points.map(|point| (point.tested[0], point.delta_chi2(self.profile.chi2_min))).unzip();
            curve.p_value = curve.at.iter().map(|&at| p_value_at(at).map(|(p, _)| p)).collect();
        }
    }
}

/// Joins the `ranges` that only the teeth of discrete data divide, as Feldman and Cousins do. A gap stays if the profile
/// itself rises within it.
fn join_teeth(ranges: &mut Vec<Range>, course: &Course) {
    ranges.dedup_by(|next, kept| {
        let at_ends = [kept.high, next.low].into_iter().filter_map(|at| course.nearest(at));
        let highest_end = at_ends.map(|station| station.wilks).fold(0.0, f64::max);
        let mut inside = course.stations().filter(|station| kept.high < station.at && station.at < next.low);
        let is_tooth = !kept.high_at_limit && inside.all(|station| station.wilks <= highest_end + NARROW);
        if is_tooth {
            kept.high = next.high;
            kept.high_at_limit = next.high_at_limit;
            kept.high_error = next.high_error;
        }
        is_tooth
    });
}
