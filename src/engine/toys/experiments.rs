//! Whole simulated data sets, each fitted to its lowest minimum, for the tasks that need more than one Δχ² of them.

use flavfit_input::error::Result;
use flavfit_input::warning::{Code, Warnings};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::counts::ToyCounts;
use super::depth::Depth;
use super::precision::CAREFUL;
use super::task::{Done, Series, Tally, ToyRange};
use crate::control::Control;
use crate::formula::LANES;
use crate::likelihood::{Convexity, DataSet, Generator, Model, Objective};
use crate::minimize::starts::{mutated, random};
use crate::minimize::{Batch, Cost, FitOptions, Fits, Minimum, Point, TOY_MISS, by_chi2};
use crate::random::Key;

/// The random starts of one data set. With the known minima, they about fill one batch.
const RANDOM_STARTS: usize = 10;

/// Where the Jacobian has more entries than this, the shortcut has no random starts.
const LARGE: usize = 2500;

/// The first so many data sets are audited, and then one in `AUDIT_EVERY`. A large problem has only the latter.
const FIRST_AUDITED: u64 = 32;
const AUDIT_EVERY: u64 = 64;

/// Among up to so many audited data sets, a single miss refutes their search.
const FEW_AUDITED: u64 = 200;

/// A series of simulated data sets.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Experiments {
    /// Names the series, and its random numbers.
    pub key: Key,
    pub count: u64,
    /// The point that they are drawn at.
    pub truth: Point,
    pub observed: f64,
    pub depth: Depth,
}

/// One data set of such a series.
pub struct Experiment {
    pub number: u64,
    /// Names its random numbers.
    pub key: Key,
    pub data: DataSet,
}

/// The search of one data set.
pub struct Searched {
    /// The lowest minimum; none if no fit converged.
    pub minimum: Option<Minimum>,
    pub audit: Audit,
}

/// What a deeper search found, in the few data sets that get one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audit {
    NotAudited,
    Passed,
    /// It led to a lower minimum.
    Missed,
}

impl Series for Experiments {
    fn id(&self) -> Key {
        self.depth.id_of(self.key)
    }

    fn toys(&self) -> u64 {
        self.count
    }

    fn observed(&self) -> f64 {
        self.observed
    }
}

impl Experiment {
    /// The data set with this `number` in the `series` that a key names.
    pub fn draw(generator: &Generator, series: Key, number: u64) -> Self {
        let key = series.with(number);
        Self { number, key, data: generator.data_set(&mut key.stream(), 1.0) }
    }
}

impl Audit {
    pub fn count_in(self, counts: &mut ToyCounts) {
        counts.audited += u64::from(self != Self::NotAudited);
        counts.missed += u64::from(self == Self::Missed);
    }
}

/// Draws the data sets of `ranges` on all threads, and has `tally` fit them a batch at a time.
pub fn run_in_batches(
    model: &Model,
    series: &[Experiments],
    ranges: &[ToyRange],
    control: &Control,
    done: Done,
    tally: &(dyn Fn(&Experiments, &[Experiment]) -> Result<Tally> + Sync),
) -> Result<()> {
    const BATCH: u64 = LANES as u64;
    for range in ranges {
        let series = &series[range.series];
        let generator = Generator::new(model, &series.truth);
        let draw = |number: u64| Experiment::draw(&generator, series.key, number);
        (0..range.count().div_ceil(BATCH)).into_par_iter().try_for_each(|batch| {
            control.check()?;
            let first = range.toys.start + batch * BATCH;
            let toys = first..range.toys.end.min(first + BATCH);
            let experiments: Vec<Experiment> = toys.clone().map(draw).collect();
            done(ToyRange { series: range.series, toys }, tally(series, &experiments)?)
        })?;
    }
    Ok(())
}

/// The search of many data sets for the lowest minimum of one objective.
#[derive(Clone, Copy)]
pub struct ExperimentSearch<'s> {
    pub objective: &'s Objective,
    pub tested: &'s [f64],
    /// The points that every data set starts from. There is at least one.
    pub known: &'s [Point],
    pub depth: Depth,
    pub control: &'s Control,
}

impl ExperimentSearch<'_> {
    /// Searches each data set. `earlier` is empty, or has another search of each, whose minimum is a further start.
    pub fn of_each(self, experiments: &[Experiment], earlier: &[Searched]) -> Result<Vec<Searched>> {
        let starts_of = |index: usize| {
            let of_earlier = earlier.get(index).and_then(|searched| searched.minimum.as_ref());
            of_earlier.map(|minimum| &minimum.point).into_iter().chain(self.known).cloned().collect()
        };
        let starts: Vec<Vec<Point>> = (0..experiments.len()).map(starts_of).collect();
        let by_shortcut = self.by_shortcut(experiments, &starts);
        let each = experiments.par_iter().zip(starts).zip(by_shortcut);
        each.map(|((experiment, starts), minimum)| self.deepened(experiment, starts, minimum)).collect()
    }

    fn is_large(self) -> bool {
        self.objective.size() > LARGE
    }

    /// The lowest minimum of each data set from its `starts` and, in a small problem, from a few random ones.
    fn by_shortcut(self, experiments: &[Experiment], starts: &[Vec<Point>]) -> Vec<Option<Minimum>> {
        let objective = self.objective;
        let has_random =
            objective.convexity == Convexity::Unknown && !self.is_large() && !objective.free.is_empty();
        let random_starts = if has_random { RANDOM_STARTS } else { 0 };
        let mut from_known = Fits::new(objective);
        let mut from_random = Fits::new(objective);
        for (experiment, starts) in experiments.iter().zip(starts) {
            for start in starts {
                from_known.push(start, &experiment.data, self.tested);
            }
            let mut rng = experiment.key.with_text("starts").stream();
            for draw_start in [mutated, random].into_iter().cycle().take(random_starts) {
                from_random.push(
                    &draw_start(objective, &self.known[0], &mut rng),
                    &experiment.data,
                    self.tested,
                );
            }
        }
        let mut batch = Batch::new(objective);
        from_known.run_in(&mut batch, CAREFUL);
        from_random.run_in(&mut batch, FitOptions { tolerance: CAREFUL.tolerance, ..FitOptions::TOY_SEARCH });

        let mut known_ends = from_known.minima();
        let mut random_ends = from_random.minima();
        let conclude = |starts: &Vec<Point>| {
            let nearest = lowest(known_ends.by_ref().take(starts.len()));
            // Of mirror images, the one beside the truth stands.
            below(lowest(random_ends.by_ref().take(random_starts)), nearest.as_ref()).or(nearest)
        };
        starts.iter().map(conclude).collect()
    }

    /// Searches one data set at the depth that all get, and then audits it if its turn has come.
    fn deepened(
        self,
        experiment: &Experiment,
        mut starts: Vec<Point>,
        found: Option<Minimum>,
    ) -> Result<Searched> {
        let cost = Cost { objective: self.objective, data: &experiment.data, tested: self.tested };
        starts.splice(0..0, found.as_ref().map(|minimum| minimum.point.clone()));
        let lower_at = |depth: Depth, known: Option<&Minimum>| -> Result<Option<Minimum>> {
            Ok(below(depth.search(cost, &starts, depth.id_of(experiment.key), self.control)?, known))
        };
        // A fit that did not converge gets other means, whatever the depth.
        let depth = if found.is_none() { self.depth.max(Depth::Swept) } else { self.depth };
        let minimum = lower_at(depth, found.as_ref())?.or(found);

        let number = experiment.number;
        let is_due = number.is_multiple_of(AUDIT_EVERY) || (number < FIRST_AUDITED && !self.is_large());
        let (Some(deeper), true) = (self.depth.deeper(), is_due) else {
            return Ok(Searched { minimum, audit: Audit::NotAudited });
        };
        let lower = lower_at(deeper.max(Depth::Short), minimum.as_ref())?;
        let audit = if lower.is_some() { Audit::Missed } else { Audit::Passed };
        Ok(Searched { minimum: lower.or(minimum), audit })
    }
}

/// The minimum that was `found`, if it is clearly below the `known` one or there is no such.
fn below(found: Option<Minimum>, known: Option<&Minimum>) -> Option<Minimum> {
    found.filter(|found| known.is_none_or(|known| found.chi2 < known.chi2 - TOY_MISS))
}

fn lowest(ends: impl Iterator<Item = Minimum>) -> Option<Minimum> {
    ends.filter(Minimum::is_converged).min_by(by_chi2)
}

impl Depth {
    /// The depth that takes over from this one, if the audit of some experiments has found too many lower minima. So few
    /// are audited that one miss may stand for many.
    pub fn after_audit(self, counts: &ToyCounts) -> Option<Self> {
        let is_refuted = counts.fails_audit() || (counts.missed > 0 && counts.audited <= FEW_AUDITED);
        if is_refuted { self.deeper() } else { None }
    }
}

/// Warns if some experiments could not be fitted.
pub fn check_experiments(counts: &ToyCounts, warnings: &mut Warnings) {
    let ToyCounts { toys, failed, .. } = *counts;
    if failed > 0 {
        warnings.add(
            Code::ToysFailed,
            format!("{failed} of {toys} data sets could not be fitted, and do not count"),
        );
    }
}
