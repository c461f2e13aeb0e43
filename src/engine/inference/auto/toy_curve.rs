//! The toys along a line once they give its result: where they run, and the p-values that they leave.

use flavfit_input::error::Result;
use flavfit_input::stats::{chi2_of_p, p_of_sigma, sigma};
use flavfit_input::warning::Warnings;

use super::check::listed_points;
use super::line_places::{Course, Station, highest_level};
use super::offsets::{KnownOffset, Location, OffsetMap};
use super::probe::{DECISIVE, PRECISION, Probe};
use super::prober::Prober;
use crate::inference::methods::PValue;
use crate::inference::scan::{Crossing, CurveSample, CurveShape, NoisyPoint, accepted_region, with_gaps};
use crate::scan::{Line, Profile, rising};

/// Toys follow the curve to this many standard deviations beyond the highest level, and further while they accept it.
pub const FOLLOWED_BEYOND: f64 = 1.4;
/// Toys at the ceiling must be this far beyond the highest level.
const CLEARLY_OUTSIDE: f64 = 0.3;

/// A bound of the scanned name, or its zero, gets toys up to this significance, whatever the levels are. Readers take a
/// discovery from there, and it is where Wilks' theorem fails most.
const FURTHEST_BOUND: f64 = 8.0;

/// The distance along the curve between points with toys, in standard deviations.
const STEP: f64 = 0.7;
/// That distance where the profile runs flat close to a level.
const FLAT_STEP: f64 = 0.2;
/// The line gets fitted points this far apart in significance, to choose those from.
const RUNG: f64 = 0.2;

/// The Monte Carlo error of a point of the curve that is near no edge.
const CURVE_PRECISION: f64 = 0.03;

/// The Monte Carlo error that shows on which side of a level a point lies, unless it is near.
const ROUGH_PRECISION: f64 = 0.1;

/// A point places an edge if its significance is within this of the level.
pub const NEAR_LEVEL: f64 = 0.08;
/// So do two points on either side of the level that are this close, in standard deviations, as at a jump.
pub const NARROW: f64 = 0.03;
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
pub const MOST_MAPPED: usize = 200;

/// The p-values of toys along a line.
pub struct ToyCurve<'c> {
    pub prober: Prober<'c>,
    pub profile: &'c Profile,
    pub line: Line,
    /// The significance by Wilks' theorem up to which toys follow the curve.
    pub ceiling: f64,
    /// Whether few events give the curve steps between its points.
    pub has_steps: bool,
}

impl ToyCurve<'_> {
    pub fn course(&self) -> Course {
        Course::new(self.profile, &self.line, self.ceiling)
    }

    fn probed(&self) -> Vec<f64> {
        self.prober.probes.iter().map(|probe| probe.tested()[0]).collect()
    }

    /// Whether every p-value is an exact sum, and over few outcomes at that.
    pub fn has_large_teeth(&self) -> bool {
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
    pub fn follow(&mut self, warnings: &mut Warnings) -> Result<()> {
        let highest = highest_level(self.profile);
        let profiler = self.profile.profiler(self.prober.calculator.context.fitted);
        loop {
            let rungs =
                (1..).map(|rung| RUNG * f64::from(rung)).take_while(|&rung| rung < self.ceiling + RUNG);
            let roots: Vec<f64> =
                rungs.map(|rung| chi2_of_p(p_of_sigma(rung), self.profile.dof).sqrt()).collect();
            self.line.place_boundaries(&profiler, self.profile.chi2_min, roots[roots.len() - 1])?;
            self.line.roughly_resolve(&profiler, self.profile.chi2_min, &roots)?;
            let course = self.course();
            let probed = self.probed();
            let mut places = course.spread(&probed, if self.has_large_teeth() { 0.0 } else { STEP });
            places.extend(course.turns().into_iter().filter(|at| !probed.contains(at)));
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
    pub fn locate_edges(&mut self, warnings: &mut Warnings) -> Result<()> {
        self.prober.lift_budget();
        let profile = self.profile;
        let levels: Vec<f64> = profile.levels.iter().map(|level| sigma(1.0 - level)).collect();
        let listed: Vec<f64> = listed_points(self.profile).iter().map(|point| point.tested[0]).collect();
        let wanted_error = |probe: &Probe| {
            let is_near = |level: &f64| match probe.resolved() {
                Some(estimate) => (estimate.sigma - level).abs() < NEAR_LEVEL + estimate.error,
                None => (probe.wilks - level).abs() < CLEARLY_OUTSIDE,
            };
            if levels.iter().any(is_near) || listed.contains(&probe.tested()[0]) {
                return Some(PRECISION);
            }
            // A gap or an island whose points are not clearly on their side would be taken for noise.
            let (error, p_value) = (probe.resolved()?.error, probe.evaluated.p_value?);
            let is_clear = |level: &f64| NoisyPoint::new(probe.tested()[0], p_value, 1.0 - level).is_clear();
            (!profile.levels.iter().all(is_clear)).then_some(PRECISION.max(0.5 * error))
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
                places.extend(self.places_along(sigma(1.0 - level)));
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
    pub fn probe_bounds(&mut self, warnings: &mut Warnings) -> Result<()> {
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
    pub fn sigmas_between(&self, [low, high]: [f64; 2], shape: &CurveShape) -> f64 {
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

    /// Further places wherever the profile runs flat close to a `level`, since the toys' curve could cross that unseen.
    fn places_along(&self, level: f64) -> Vec<f64> {
        let course = self.course();
        let station_of = |probe: &Probe| course.nearest(probe.tested()[0]);
        let is_close = |probe: &&Probe| {
            probe.resolved().is_some_and(|toys| (toys.sigma - level).abs() < CLEARLY_OUTSIDE)
        };
        let close: Vec<&Station> =
            self.prober.probes.iter().filter(is_close).filter_map(station_of).collect();
        let mut taken: Vec<f64> =
            self.prober.probes.iter().filter_map(|probe| Some(station_of(probe)?.length)).collect();
        let mut places = Vec::new();
        for station in course.stations() {
            let is_level_with = |other: &&Station| {
                (other.length - station.length).abs() < STEP
                    && (other.wilks - station.wilks).abs() < 0.5 * FLAT_STEP
            };
            if close.iter().any(is_level_with)
                && taken.iter().all(|length| (length - station.length).abs() > FLAT_STEP)
            {
                taken.push(station.length);
                places.push(station.at);
            }
        }
        places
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

    pub fn shape(&self) -> CurveShape {
        let is_exact = self.prober.probes.iter().all(Probe::is_exact);
        // Sums resolve the steps of the curve, which a line through them would miss by far more than its error.
        let is_discrete = self.prober.probes.iter().any(|probe| probe.is_exact() && probe.toys() > 0);
        CurveShape { is_exact, is_discrete, ..CurveShape::beside_wilks(self.profile, &self.line) }
    }

    /// The offsets that toys have found, by their place along the `course`.
    pub fn known_offsets(&self, course: &Course) -> Vec<KnownOffset> {
        let probes = self.prober.probes.iter().step_by(self.prober.probes.len().div_ceil(MOST_MAPPED));
        probes
            .filter_map(|probe| KnownOffset::of(probe, location(course.nearest(probe.tested()[0])?)))
            .collect()
    }

    /// The p-values that the edges are found from. Where toys say nothing, the map of the offsets stands in: at a probe
    /// beyond their reach, and at each end of a stretch that they have not followed.
    pub fn samples(&self) -> Vec<CurveSample> {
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
}

/// Where a station lies for the map of the offsets.
pub fn location(station: &Station) -> Location {
    [station.length, 0.0, 0.0]
}
