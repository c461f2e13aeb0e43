//! The check of a scan over one name, and its intervals and its curve if toys must give them.

use std::mem;

use flavfit_input::config::Calibration;
use flavfit_input::error::Result;
use flavfit_input::results::{Interval, Range, Scan};
use flavfit_input::stats::{chi2_of_p, p_of_sigma, sigma};
use flavfit_input::warning::{Code, Warnings};

use super::check::{Check, check, has_few_at, listed_points};
use super::line_places::{Course, Station, highest_level};
use super::offsets::{KnownOffset, Location, OffsetMap};
use super::probe::{DECISIVE, PRECISION, Probe};
use super::prober::Prober;
use crate::inference::methods::PValue;
use crate::inference::scan::{Crossing, CurveSample, CurveShape, accepted_region, with_gaps};
use crate::inference::verdict::Verdict;
use crate::runner::Context;
use crate::scan::{Line, Profile, rising};

/// Toys follow the curve to this many standard deviations beyond the highest level, and further while they accept it.
const FOLLOWED_BEYOND: f64 = 1.4;
/// Toys at the ceiling must be this far beyond the highest level.
const CLEARLY_OUTSIDE: f64 = 0.3;

/// A bound of the scanned name, or its zero, gets toys up to this significance, whatever the levels are. Readers take a
/// discovery from there, and it is where Wilks' theorem fails most.
const FURTHEST_BOUND: f64 = 8.0;

/// The distance along the curve between points with toys, in standard deviations.
const STEP: f64 = 0.7;
/// The line gets fitted points this far apart in significance, to choose those from.
const RUNG: f64 = 0.2;

/// The Monte Carlo error of a point of the curve that is near no edge.
const CURVE_PRECISION: f64 = 0.03;

/// The Monte Carlo error that shows on which side of a level a point lies, unless it is near.
const ROUGH_PRECISION: f64 = 0.1;

/// A point places an edge if its significance is within this of the level.
const NEAR_LEVEL: f64 = 0.08;
/// So do two points on either side of the level that are this close, in standard deviations, as at a jump.
const NARROW: f64 = 0.03;
/// The same two limits shrink by this factor where counts make the curve a sawtooth.
const FOR_COUNTS: f64 = 0.3;
/// They shrink by this factor where the p-values are exact sums.
const FOR_SUMS: f64 = 0.01;

/// The most rounds of further points. Each at least halves a bracket, after the first few.
const MOST_ROUNDS: usize = 16;
/// The rounds in which a further point goes where the edge is expected, and not to the middle of its bracket.
const TRUSTING_ROUNDS: usize = 3;

/// Sums over up to so many outcomes are made at every point, since their curve has large teeth.
const FEW_OUTCOMES: u64 = 300;
/// A tooth of such a curve can rise back into the interval from this far outside, in standard deviations.
const TOOTH_HEIGHT: f64 = 0.4;
/// The narrowest tooth that is sought, in standard deviations.
const TOOTH_WIDTH: f64 = 0.005;

/// The most points that the map of the offsets goes through.
const MOST_MAPPED: usize = 200;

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

/// The p-values of toys along a line.
struct ToyCurve<'c> {
    prober: Prober<'c>,
    profile: &'c Profile,
    line: Line,
    /// The significance by Wilks' theorem up to which toys follow the curve.
    ceiling: f64,
    /// Whether few events give the curve steps between its points.
    has_steps: bool,
}

impl ToyCurve<'_> {
    fn course(&self) -> Course {
        Course::new(self.profile, &self.line, self.ceiling)
    }

    fn probed(&self) -> Vec<f64> {
        self.prober.probes.iter().map(|probe| probe.tested()[0]).collect()
    }

    /// Whether every p-value is an exact sum, and over few outcomes at that.
    fn has_large_teeth(&self) -> bool {
        self.prober.probes.iter().all(|probe| probe.is_exact() && probe.toys() <= FEW_OUTCOMES)
    }

    /// Runs toys at those of these `places` that have none yet.
    fn probe(&mut self, places: &[f64], warnings: &mut Warnings) -> Result<()> {
        let probed = self.probed();
        let places: Vec<f64> = rising(places).into_iter().filter(|at| !probed.contains(at)).collect();
        let unfitted: Vec<f64> =
            places.iter().copied().filter(|&at| self.line.point(at).tested[0] != at).collect();
        if !unfitted.is_empty() {
            self.line.insert(&self.profile.profiler(self.prober.calculator.context.fitted), &unfitted)?;
        }
        let points = places.iter().filter_map(|&at| self.prober.calculator.observed_at(self.line.point(at)));
        self.prober.add(points.collect(), self.prober.first_toys(), warnings).map(drop)
    }

    /// Spreads toys along the curve, out to where they clearly exclude it. A costly model has them only at its ends.
    fn follow(&mut self, warnings: &mut Warnings) -> Result<()> {
        let highest = highest_level(self.profile);
        let profiler = self.profile.profiler(self.prober.calculator.context.fitted);
        loop {
            let rungs =
                (1..).map(|rung| RUNG * f64::from(rung)).take_while(|&rung| rung < self.ceiling + RUNG);
            let roots: Vec<f64> =
                rungs.map(|rung| chi2_of_p(p_of_sigma(rung), self.profile.dof).sqrt()).collect();
            self.line.roughly_resolve(&profiler, self.profile.chi2_min, &roots)?;
            let course = self.course();
            let places = course.spread(&self.probed(), if self.has_large_teeth() { 0.0 } else { STEP });
            if !self.prober.can_afford(2 * places.len()) {
                return Ok(());
            }
            self.probe(&places, warnings)?;
            let is_inside = |probe: &Probe| probe.resolved().map_or(probe.wilks, |toys| toys.sigma) < highest;
            self.prober.sharpen(|probe| is_inside(probe).then_some(CURVE_PRECISION), warnings)?;

            let is_accepted = |probe: &Probe| {
                (self.ceiling..self.ceiling + 1.0).contains(&probe.wilks)
                    && probe.resolved().is_some_and(|estimate| estimate.sigma < highest + CLEARLY_OUTSIDE)
            };
            if !self.prober.probes.iter().any(is_accepted) {
                return Ok(());
            }
            self.ceiling += 1.0;
        }
    }

    /// Adds points and toys at each edge until it is known to within `PRECISION`, whatever that costs.
    fn locate_edges(&mut self, warnings: &mut Warnings) -> Result<()> {
        self.prober.lift_budget();
        let levels: Vec<f64> = self.profile.levels.iter().map(|level| sigma(1.0 - level)).collect();
        let listed: Vec<f64> = listed_points(self.profile).iter().map(|point| point.tested[0]).collect();
        let wanted_error = |probe: &Probe| {
            let is_near = |level: &f64| match probe.resolved() {
                Some(estimate) => (estimate.sigma - level).abs() < NEAR_LEVEL + estimate.error,
                None => (probe.wilks - level).abs() < CLEARLY_OUTSIDE,
            };
            (levels.iter().any(is_near) || listed.contains(&probe.tested()[0])).then_some(PRECISION)
        };
        for round in 0..MOST_ROUNDS {
            self.prober.sharpen(wanted_error, warnings)?;
            self.resolve_brackets(warnings)?;
            let samples = self.samples();
            let shape = self.shape();
            let mut places = Vec::new();
            for &level in &self.profile.levels {
                let crossings = accepted_region(&samples, 1.0 - level, &shape).crossings;
                places
                    .extend(crossings.iter().filter_map(|crossing| self.next_place(crossing, &shape, round)));
                if self.has_large_teeth() {
                    places.extend(self.places_of_teeth(sigma(1.0 - level)));
                }
            }
            let count = self.prober.probes.len();
            self.probe(&places, warnings)?;
            if self.prober.probes.len() == count {
                break;
            }
        }
        Ok(())
    }

    /// Adds toys at each point beside an edge that has too few to say anything, since the map would stand in for them.
    fn resolve_brackets(&mut self, warnings: &mut Warnings) -> Result<()> {
        let mut tried: Vec<f64> = Vec::new();
        loop {
            let (samples, shape) = (self.samples(), self.shape());
            let crossings = |level: &f64| accepted_region(&samples, 1.0 - level, &shape).crossings;
            let ends: Vec<f64> =
                self.profile.levels.iter().flat_map(crossings).flat_map(|edge| edge.bracket).collect();
            let unresolved = self.prober.probes.iter().filter(|probe| probe.resolved().is_none());
            let due: Vec<f64> = unresolved
                .map(|probe| probe.tested()[0])
                .filter(|at| ends.contains(at) && !tried.contains(at))
                .collect();
            if due.is_empty() {
                return Ok(());
            }
            self.prober
                .sharpen(|probe| due.contains(&probe.tested()[0]).then_some(ROUGH_PRECISION), warnings)?;
            tried.extend(due);
        }
    }

    /// Runs toys at each bound and zero of the scanned name that lies beyond the ceiling, if they can be weighted.
    fn probe_bounds(&mut self, warnings: &mut Warnings) -> Result<()> {
        let course = self.course();
        let bounds = self.profile.bounds(self.prober.calculator.context.fitted).into_iter().flatten();
        let zero = course.stations().find(|station| station.at == 0.0);
        let telling = bounds.filter_map(|bound| course.nearest(bound)).chain(zero);
        let is_due = |station: &&Station| {
            self.prober.has_weights() && (self.ceiling..FURTHEST_BOUND).contains(&station.wilks)
        };
        let places: Vec<f64> = telling.filter(is_due).map(|station| station.at).collect();
        self.probe(&places, warnings)?;
        self.prober.sharpen(|probe| places.contains(&probe.tested()[0]).then_some(CURVE_PRECISION), warnings)
    }

    /// The distance between two tested values, in standard deviations.
    fn sigmas_between(&self, [low, high]: [f64; 2], shape: &CurveShape) -> f64 {
        (shape.guide_at(high) - shape.guide_at(low))
            .abs()
            .max((high - low) / self.profile.interest[0].scales.error)
    }

    /// Where toys must run to place a `crossing` well; none if it is well placed.
    fn next_place(&self, crossing: &Crossing, shape: &CurveShape, round: usize) -> Option<f64> {
        let has_counts = self.prober.calculator.context.fitted.model().properties.is_discrete();
        let strictness = match (shape.is_exact, has_counts) {
            (true, _) => FOR_SUMS,
            (false, true) => FOR_COUNTS,
            (false, false) => 1.0,
        };
        let [below, above] = crossing.beside().map(|at| shape.guide_at(at));
        let error = 0.5 * (above - below).abs();
        if (crossing.nearest_miss < strictness * NEAR_LEVEL && error <= DECISIVE)
            || self.sigmas_between(crossing.bracket, shape) < strictness * NARROW
        {
            return None;
        }
        let [low, high] = crossing.bracket;
        let is_trusted = round < TRUSTING_ROUNDS && low < crossing.at && crossing.at < high;
        let at = if is_trusted { crossing.at } else { 0.5 * (low + high) };
        Some(shape.circle.map_or(at, |circle| circle.wrap(at)))
    }

    /// The middles of the gaps just outside the interval of a `level` that could hide a tooth which rises back into it.
    /// Teeth come from a change of the counts' means, so a gap is as wide as that is.
    fn places_of_teeth(&self, level: f64) -> Vec<f64> {
        let mut probes: Vec<&Probe> = self.prober.probes.iter().collect();
        probes.sort_by(|a, b| a.tested()[0].total_cmp(&b.tested()[0]));
        let is_just_outside = |probe: &&Probe| {
            probe.estimate.is_some_and(|estimate| (level..level + TOOTH_HEIGHT).contains(&estimate.sigma))
        };
        let is_wide = |gap: &&[&Probe]| {
            let fits = [gap[0], gap[1]].map(|probe| &probe.evaluated.point.conditional_fit()[..]);
            let means = self.prober.calculator.fitter.means(&fits);
            // Twice the root of a count has about unit variance.
            let steps = means[0].iter().zip(&means[1]).map(|(from, to)| 2.0 * (to.sqrt() - from.sqrt()));
            steps.fold(0.0, f64::hypot) > TOOTH_WIDTH
        };
        let gaps = probes.windows(2).filter(|gap| gap.iter().all(is_just_outside)).filter(is_wide);
        gaps.map(|gap| 0.5 * (gap[0].tested()[0] + gap[1].tested()[0])).collect()
    }

    fn shape(&self) -> CurveShape {
        let is_exact = self.prober.probes.iter().all(Probe::is_exact);
        // Sums resolve the steps of the curve, which a line through them would miss by far more than its error.
        let is_discrete = self.prober.probes.iter().any(|probe| probe.is_exact() && probe.toys() > 0);
        CurveShape { is_exact, is_discrete, ..CurveShape::beside_wilks(self.profile, &self.line) }
    }

    /// The offsets that toys have found, by their place along the `course`.
    fn known_offsets(&self, course: &Course) -> Vec<KnownOffset> {
        let probes = self.prober.probes.iter().step_by(self.prober.probes.len().div_ceil(MOST_MAPPED));
        probes
            .filter_map(|probe| KnownOffset::of(probe, location(course.nearest(probe.tested()[0])?)))
            .collect()
    }

    /// The p-values that the edges are found from. Where toys say nothing, the map of the offsets stands in: at a probe
    /// beyond their reach, and at each end of a stretch that they have not followed.
    fn samples(&self) -> Vec<CurveSample> {
        let course = self.course();
        let (resolved, unresolved): (Vec<&Probe>, Vec<&Probe>) =
            self.prober.probes.iter().partition(|probe| probe.resolved().is_some());
        let mut samples: Vec<CurveSample> = resolved
            .iter()
            .map(|probe| CurveSample { at: probe.tested()[0], p_value: probe.evaluated.p_value })
            .collect();
        let mut guessed: Vec<f64> = unresolved.iter().map(|probe| probe.tested()[0]).collect();
        guessed.extend(course.spread(&self.probed(), f64::INFINITY));
        let map = OffsetMap::new(&self.known_offsets(&course), self.has_steps);
        for station in guessed.into_iter().filter_map(|at| course.nearest(at)) {
            let significance = map.significance(location(station), station.wilks);
            samples.push(CurveSample {
                at: station.at,
                p_value: Some(PValue::asymptotic(significance.powi(2), 1)),
            });
        }
        with_gaps(samples, &self.line)
    }

    /// Writes the intervals and the curve. The intervals that `scan` had become its `wilks_intervals`.
    fn write(&self, scan: &mut Scan, warnings: &mut Warnings) {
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
    /// for toys beyond the ceiling. The map is only extrapolated there, so its p-values get no error.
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
            Some((p_value, (station.wilks <= self.ceiling).then_some(error)))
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

fn location(station: &Station) -> Location {
    [station.length, 0.0, 0.0]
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
