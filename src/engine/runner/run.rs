//! Gets toys done: those that are not stored yet, here or on remote workers, saving progress on the way.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flavfit_input::error::{Error, Problem, Result};
use flavfit_input::warning::Warnings;

use super::shard::{Shard, toys_in};
use super::store::{StoredToys, ToyStore};
use super::work_units::{Order, Workers};
use crate::control::Control;
use crate::random::Key;
use crate::toys::{Series, Tally, ToyRange, ToyTask};

/// Keeps the toys of a run safe while it goes on.
pub trait Saver: Send + Sync {
    /// Is shown all the toys that are done, whenever some have been added.
    fn toys_added(&self, toys: &ToyStore) -> Result<()>;
}

/// By default, all toys run in this process and none is saved.
#[derive(Default)]
pub struct Runner {
    pub shard: Option<Shard>,
    pub workers: Option<Arc<dyn Workers>>,
    pub saver: Option<Arc<dyn Saver>>,
    toys: Mutex<ToyStore>,
    versions_used: Mutex<BTreeSet<String>>,
}

impl Runner {
    /// The toys that are done. Those that are put here before a run are not run again.
    pub fn toys(&self) -> MutexGuard<'_, ToyStore> {
        self.toys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The versions of flavfit whose toys have gone into a result.
    pub fn versions_used(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.versions_used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it runs only a share of the toys, so that no number which rests on them is of any use yet.
    pub fn is_shard(&self) -> bool {
        self.shard.is_some()
    }

    /// Whether some toys of this series are stored.
    pub fn has_begun(&self, series: Key) -> bool {
        self.toys().get(series).is_some()
    }

    /// The tally of each of `series`. A shard has only its own share of them. Progress is reported under `name`.
    pub fn run<T: ToyTask>(
        &self,
        task: &T,
        series: &[T::Series],
        name: &str,
        control: &Control,
        warnings: &mut Warnings,
    ) -> Result<Vec<Tally>> {
        if series.is_empty() {
            return Ok(Vec::new());
        }
        self.discard_stale(series, warnings);
        let wanted = self.wanted(series);
        let missing = self.missing(series, &wanted)?;
        let total = toys_in(&wanted);
        let done = AtomicU64::new(total - toys_in(&missing));
        control.report(name, done.load(Ordering::Relaxed), total)?;
        let add = |new: &ToyStore| {
            let mut toys = self.toys();
            if !toys.merge(new) {
                return Err(Error::Failed("some toys were run twice".into()));
            }
            if let Some(saver) = &self.saver {
                saver.toys_added(&toys)?;
            }
            control.report(name, done.fetch_add(new.total(), Ordering::Relaxed) + new.total(), total)
        };
        match &self.workers {
            Some(workers) if !missing.is_empty() => {
                workers.run(&Order { task, series, ranges: &missing }, &add)?
            }
            _ => task.run(series, &missing, control, &|range, tally| {
                add(&ToyStore::of(&series[range.series], range.toys, tally))
            })?,
        }
        control.check()?;
        if done.into_inner() != total {
            return Err(Error::Failed("the workers did not return all the toys".into()));
        }
        let versions = self.versions_of(series);
        self.versions_used().extend(versions);
        let toys = self.toys();
        Ok(series
            .iter()
            .map(|series| toys.get(series.id()).map(|stored| stored.tally()).unwrap_or_default())
            .collect())
    }

    /// The versions of flavfit that ran the stored toys of these `series`.
    fn versions_of(&self, series: &[impl Series]) -> BTreeSet<String> {
        let toys = self.toys();
        series
            .iter()
            .filter_map(|series| toys.get(series.id()))
            .flat_map(|stored| stored.versions.iter().cloned())
            .collect()
    }

    /// Drops the stored toys of each of the `series` that `is_useless`, and counts them.
    pub(super) fn discard<S: Series>(
        &self,
        series: &[S],
        is_useless: impl Fn(&S, &StoredToys) -> bool,
    ) -> u64 {
        let mut toys = self.toys();
        let mut discarded = 0;
        for series in series {
            if toys.get(series.id()).is_some_and(|stored| is_useless(series, stored)) {
                discarded += toys.remove(series.id()).map_or(0, |stored| stored.counts.toys);
            }
        }
        discarded
    }

    /// Another version may have found another statistic for the data. Toys that were counted against that must run again.
    fn discard_stale(&self, series: &[impl Series], warnings: &mut Warnings) {
        let discarded = self.discard(series, |series, stored| !stored.is_for(series.observed()));
        if discarded > 0 {
            warnings.note(format!(
                "{discarded} stored toys were counted against another Δχ² than the data have now, so they were run again"
            ));
        }
    }

    /// The toys that fall to this process.
    fn wanted(&self, series: &[impl Series]) -> Vec<ToyRange> {
        // Two points of a scan may be the same, and so share their series.
        let mut seen = BTreeSet::new();
        let distinct = series.iter().enumerate().filter(|(_, series)| seen.insert(series.id()));
        let all: Vec<ToyRange> =
            distinct.map(|(index, series)| ToyRange { series: index, toys: 0..series.toys() }).collect();
        match self.shard {
            Some(shard) => shard.share_of(&all),
            None => all,
        }
    }

    /// The parts of `wanted` that are not stored.
    fn missing(&self, series: &[impl Series], wanted: &[ToyRange]) -> Result<Vec<ToyRange>> {
        let toys = self.toys();
        for series in series {
            let stored = toys.extent(series.id());
            let asked = series.toys();
            if stored > asked {
                let message =
                    format!("the checkpoint holds {stored} toys at a point, more than the {asked} asked for");
                return Err(Problem::new(message).help("ask for at least as many, or start afresh").into());
            }
        }
        let mut missing = Vec::new();
        for range in wanted {
            let gaps = toys.missing(series[range.series].id(), range.toys.clone());
            missing.extend(gaps.into_iter().map(|toys| ToyRange { series: range.series, toys }));
        }
        Ok(missing)
    }
}
