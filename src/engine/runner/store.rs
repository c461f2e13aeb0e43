//! Which toys of which jobs are done, and their counts: what checkpoints and shards hold.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use flavfit_input::results::VERSION;
use serde::{Deserialize, Serialize};

use crate::minimize::SIGNIFICANT;
use crate::random::Key;
use crate::toys::{Series, Tally, ToyCounts, ToyRows};

/// Toy numbers stay below this, which is as many weights as their sums can hold.
const TOY_NUMBER_LIMIT: u64 = 1 << 48;

/// The toys that are done, by the id of their series.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToyStore(BTreeMap<Key, StoredToys>);

/// The toys of one job.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredToys {
    /// The ranges of toy numbers that are done, in rising order and with gaps between them.
    done: Vec<Range<u64>>,
    #[serde(rename = "tally")]
    pub counts: ToyCounts,
    #[serde(default, skip_serializing_if = "ToyRows::is_empty")]
    rows: ToyRows,
    /// The versions of flavfit that ran them.
    pub versions: BTreeSet<String>,
    /// The test statistic of the data that they were counted against. Stored toys may lack it.
    #[serde(default)]
    observed: Option<f64>,
}

impl StoredToys {
    pub fn tally(&self) -> Tally {
        Tally { counts: self.counts.clone(), rows: self.rows.clone() }
    }

    /// Whether they were counted against this test statistic, as well as fits can tell.
    pub fn is_for(&self, observed: f64) -> bool {
        match self.observed {
            Some(stored) => (stored - observed).abs() < SIGNIFICANT,
            None => self.counts.could_be_for(observed),
        }
    }
}

impl ToyStore {
    /// Some toys of one job, which were run just now.
    pub fn of(series: &impl Series, toys: Range<u64>, tally: Tally) -> Self {
        let stored = StoredToys {
            done: vec![toys],
            counts: tally.counts,
            rows: tally.rows,
            versions: [VERSION.to_owned()].into(),
            observed: Some(series.observed()),
        };
        Self([(series.id(), stored)].into())
    }

    pub fn get(&self, job: Key) -> Option<&StoredToys> {
        self.0.get(&job)
    }

    pub fn remove(&mut self, job: Key) -> Option<StoredToys> {
        self.0.remove(&job)
    }

    /// One past the last toy of the job that is done.
    pub fn extent(&self, job: Key) -> u64 {
        self.get(job).and_then(|stored| stored.done.last()).map_or(0, |last| last.end)
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(|stored| stored.counts.toys).sum()
    }

    /// Whether it has at least as many toys as `other` in each of its jobs.
    pub fn covers(&self, other: &Self) -> bool {
        other
            .0
            .iter()
            .all(|(job, theirs)| self.get(*job).is_some_and(|ours| ours.counts.toys >= theirs.counts.toys))
    }

    /// The parts of `wanted` that are not done.
    pub fn missing(&self, job: Key, wanted: Range<u64>) -> Vec<Range<u64>> {
        let done = self.get(job).map_or(&[][..], |stored| &stored.done);
        let starts = [0].into_iter().chain(done.iter().map(|range| range.end));
        let gaps = starts.zip(done.iter().map(|range| range.start).chain([u64::MAX]));
        gaps.map(|(start, end)| start.max(wanted.start)..end.min(wanted.end))
            .filter(|gap| !gap.is_empty())
            .collect()
    }

    /// Adds each job of `other` that has no toy in common with this store, and was counted against the same
    /// test statistic. Says whether that was all of them.
    pub fn merge(&mut self, other: &Self) -> bool {
        let mut added_all = true;
        for (&job, new) in &other.0 {
            added_all &= self.add(job, new);
        }
        added_all
    }

    /// Adds the toys of one job, unless they overlap or disagree with those that are stored. Says whether it did.
    fn add(&mut self, job: Key, new: &StoredToys) -> bool {
        if new.done.iter().any(|range| self.missing(job, range.clone()) != [range.clone()]) {
            return false;
        }
        let stored = self.0.entry(job).or_default();
        let agrees = |a: &StoredToys, b: &StoredToys| a.observed.is_none_or(|observed| b.is_for(observed));
        if !(agrees(stored, new) && agrees(new, stored) && stored.counts.goes_with(&new.counts)) {
            return false;
        }
        stored.counts.add(&new.counts);
        stored.rows.extend(new.rows.iter().map(|(&toy, row)| (toy, row.clone())));
        stored.observed = stored.observed.or(new.observed);
        stored.versions.extend(new.versions.iter().cloned());
        stored.done.extend_from_slice(&new.done);
        stored.done.sort_by_key(|range| range.start);
        stored.done.dedup_by(|next, kept| {
            let adjoins = kept.end == next.start;
            if adjoins {
                kept.end = next.end;
            }
            adjoins
        });
        true
    }

    /// Whether the toy numbers and the counts agree, as they must in a file that is whole.
    pub fn is_consistent(&self) -> bool {
        self.0.values().all(|StoredToys { done, counts, rows, .. }| {
            let ordered = done.iter().all(|range| range.start < range.end && range.end < TOY_NUMBER_LIMIT)
                && done.windows(2).all(|pair| pair[0].end < pair[1].start);
            ordered
                && counts.is_consistent()
                && (rows.is_empty() || rows.len() as u64 == counts.valid())
                && done.iter().map(|range| range.end - range.start).sum::<u64>() == counts.toys
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toys_add_up_in_any_order_but_never_twice() {
        let job = Key::new(1);
        let part = |toys: Range<u64>| {
            let mut counts = ToyCounts::default();
            for toy in toys.clone() {
                counts.count(toy as f64, 20.0);
            }
            ToyStore([(job, StoredToys { done: vec![toys], counts, ..StoredToys::default() })].into())
        };
        let mut store = part(25..30);
        assert!(store.merge(&part(0..10)) && !store.merge(&part(9..12)));
        assert_eq!(store.missing(job, 5..40), [10..25, 30..40]);
        assert!(store.merge(&part(10..25)) && store.is_consistent());
        assert_eq!(store, part(0..30));
    }
}
