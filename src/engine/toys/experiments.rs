//! Whole simulated data sets, each fitted to its lowest minimum, for the tasks that need more than one Δχ² of them.

use flavfit_input::error::Result;
use flavfit_input::warning::{Code, Warnings};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::counts::ToyCounts;
use super::task::{Done, Series, Tally, ToyRange};
use crate::control::Control;
use crate::formula::LANES;
use crate::likelihood::{Convexity, DataSet, Generator, Model, Objective};
use crate::minimize::starts::{mutated, random};
use crate::minimize::{Batch, FitOptions, Fits, Minimum, Point, TOY_MISS, by_chi2};
use crate::random::Key;

/// The random starts of one data set. With the known minima, they about fill one batch.
const RANDOM_STARTS: usize = 10;

/// Where the Jacobian has more entries than this, only one data set in `AUDIT_EVERY` gets random starts.
const LARGE: usize = 2500;
const AUDIT_EVERY: u64 = 64;

/// The steps of a fit from a random start, in a small problem and in a large one.
const SMALL_PROBLEM_STEPS: u32 = 150;
const LARGE_PROBLEM_STEPS: u32 = 30;

/// Experiments stand for observed data, so they are fitted more closely than the toys of a test.
const CLOSE: FitOptions = FitOptions { tolerance: 1e-6, steps: 300, ..FitOptions::TOY };

/// A series of simulated data sets.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Experiments {
    /// Names the series, and its random numbers.
    pub key: Key,
    pub count: u64,
    /// The point that they are drawn at.
    pub truth: Point,
    pub observed: f64,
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

/// What random starts found, in a problem so large that only a few data sets get them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audit {
    NotAudited,
    Passed,
    /// Random starts led to a lower minimum than the known ones did.
    Missed,
}

impl Series for Experiments {
    fn id(&self) -> Key {
        self.key
    }

    fn toys(&self) -> u64 {
        self.count
    }

    fn observed(&self) -> f64 {
        self.observed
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
    tally: &(dyn Fn(&Experiments, &[Experiment]) -> Tally + Sync),
) -> Result<()> {
    const BATCH: u64 = LANES as u64;
    for range in ranges {
        let series = &series[range.series];
        let generator = Generator::new(model, &series.truth);
        let draw = |number: u64| {
            let key = series.key.with(number);
            Experiment { number, key, data: generator.data_set(&mut key.stream(), 1.0) }
        };
        (0..range.count().div_ceil(BATCH)).into_par_iter().try_for_each(|batch| {
            control.check()?;
            let first = range.toys.start + batch * BATCH;
            let toys = first..range.toys.end.min(first + BATCH);
            let experiments: Vec<Experiment> = toys.clone().map(draw).collect();
            done(ToyRange { series: range.series, toys }, tally(series, &experiments))
        })?;
    }
    Ok(())
}

/// Searches each data set for its lowest minimum, from the `known` points and from random ones.
pub fn search_each(objective: &Objective, known: &[Point], experiments: &[Experiment]) -> Vec<Searched> {
    let is_large = objective.size() > LARGE;
    let gets_random_starts = |experiment: &Experiment| {
        objective.convexity == Convexity::Unknown
            && (!is_large || experiment.number.is_multiple_of(AUDIT_EVERY))
    };
    let mut from_known = Fits::new(objective);
    let mut from_random = Fits::new(objective);
    for experiment in experiments {
        for start in known {
            from_known.push(start, &experiment.data, &[]);
        }
        if gets_random_starts(experiment) {
            let mut rng = experiment.key.with_text("starts").stream();
            for draw_start in [mutated, random].into_iter().cycle().take(RANDOM_STARTS) {
                from_random.push(&draw_start(objective, &known[0], &mut rng), &experiment.data, &[]);
            }
        }
    }
    let mut batch = Batch::new(objective);
    from_known.run_in(&mut batch, CLOSE);
    let steps = if is_large { LARGE_PROBLEM_STEPS } else { SMALL_PROBLEM_STEPS };
    from_random
        .run_in(&mut batch, FitOptions { tolerance: CLOSE.tolerance, steps, ..FitOptions::TOY_SEARCH });

    let mut known_ends = from_known.minima();
    let mut random_ends = from_random.minima();
    let conclude = |experiment: &Experiment| {
        let nearest = lowest(known_ends.by_ref().take(known.len()));
        if !gets_random_starts(experiment) {
            return Searched { minimum: nearest, audit: Audit::NotAudited };
        }
        let to_beat = nearest.as_ref().map_or(f64::INFINITY, |minimum| minimum.chi2) - TOY_MISS;
        let lower = lowest(random_ends.by_ref().take(RANDOM_STARTS)).filter(|minimum| minimum.chi2 < to_beat);
        let audit = match (is_large, &lower) {
            (false, _) => Audit::NotAudited,
            (true, None) => Audit::Passed,
            (true, Some(_)) => Audit::Missed,
        };
        Searched { minimum: lower.or(nearest), audit }
    };
    experiments.iter().map(conclude).collect()
}

fn lowest(ends: impl Iterator<Item = Minimum>) -> Option<Minimum> {
    ends.filter(Minimum::is_converged).min_by(by_chi2)
}

/// Warns if the audit of some experiments found lower minima, or if some of them could not be fitted.
pub fn check_experiments(counts: &ToyCounts, warnings: &mut Warnings) {
    let ToyCounts { toys, failed, audited, missed, .. } = *counts;
    if missed > 0 {
        let message = format!(
            "random starts found a lower minimum in {missed} of the {audited} data sets that had them, so others may have missed theirs"
        );
        warnings.add(Code::ToysMissedMinimum, message);
    }
    if failed > 0 {
        warnings.add(
            Code::ToysFailed,
            format!("{failed} of {toys} data sets could not be fitted, and do not count"),
        );
    }
}
