//! The sums over toys: how many lie beyond the data, and the histogram of their Δχ².

use serde::{Deserialize, Serialize};

use super::precision::WIDEST_TIE;
use super::weights::{WeightSums, Weights};

/// The histogram's bins are even in √Δχ², this many to the unit. Checkpoints hold such histograms, so it may not
/// change.
const BINS_PER_SIGMA: f64 = 50.0;
/// The most bins. They reach 10σ, where no toy of the tested hypothesis lies. Checkpoints fix this number too.
const BINS: usize = 500;

/// The share of the audited toys that may have missed their minimum. One alone may always have.
const MOST_MISSED: f64 = 0.01;

/// The tally of some toys. It holds only whole numbers, so that sums do not depend on their order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToyCounts {
    pub toys: u64,
    /// The toys that are at least as extreme as the data.
    pub above: u64,
    /// The toys whose fits did not converge.
    pub failed: u64,
    /// The toys that were also given a full search.
    pub audited: u64,
    /// The audited toys in which that search found a lower minimum.
    pub missed: u64,
    /// The missed toys that the audit carried across the observed Δχ².
    #[serde(default, skip_serializing_if = "is_default")]
    pub miscounted: u64,
    /// The toys near the observed Δχ² whose own was still moving in their closest fit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsettled: u64,
    /// The numbers of extreme toys with their free fit below the tested value and over it, if a job asks for them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_side: [u64; 2],
    /// The histogram of the statistic, up to the last bin that is filled.
    pub histogram: Vec<u64>,
    /// If the toys have weights, only these sums give probabilities. The fields above count them as they were drawn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub weights: Option<Weights>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl ToyCounts {
    /// Counts one toy, whose Δχ² is NaN if it failed. From `least_extreme` up, it is as extreme as the data.
    #[inline]
    pub fn count(&mut self, delta_chi2: f64, least_extreme: f64) {
        self.toys += 1;
        if delta_chi2.is_nan() {
            self.failed += 1;
            return;
        }
        self.above += u64::from(delta_chi2 >= least_extreme);
        let bin = bin(delta_chi2);
        if bin >= self.histogram.len() {
            self.histogram.resize(bin + 1, 0);
        }
        self.histogram[bin] += 1;
    }

    /// Counts one toy that has no statistic to compare with the data's.
    pub fn count_fitted(&mut self, is_fitted: bool) {
        self.count(if is_fitted { 0.0 } else { f64::NAN }, f64::INFINITY);
    }

    pub fn add(&mut self, other: &Self) {
        self.toys += other.toys;
        self.above += other.above;
        self.failed += other.failed;
        self.audited += other.audited;
        self.missed += other.missed;
        self.miscounted += other.miscounted;
        self.unsettled += other.unsettled;
        self.by_side = [0, 1].map(|side| self.by_side[side] + other.by_side[side]);
        self.histogram.resize(self.histogram.len().max(other.histogram.len()), 0);
        for (total, count) in self.histogram.iter_mut().zip(&other.histogram) {
            *total += count;
        }
        if let Some(weights) = &other.weights {
            self.weights.get_or_insert_default().add(weights);
        }
    }

    /// Whether the toys of both were drawn in the same way, so that they can be added.
    pub fn goes_with(&self, other: &Self) -> bool {
        let strata = |counts: &Self| counts.weights.as_ref().map(|weights| weights.strata.len());
        self.toys == 0 || other.toys == 0 || strata(self) == strata(other)
    }

    /// The audit of several tallies together, with none of their other counts.
    pub fn audit_of(tallies: &[Self]) -> Self {
        Self {
            audited: tallies.iter().map(|counts| counts.audited).sum(),
            missed: tallies.iter().map(|counts| counts.missed).sum(),
            ..Self::default()
        }
    }

    /// Whether the audit has found lower minima in too many toys for their search to be trusted.
    pub fn fails_audit(&self) -> bool {
        self.missed > 1 && self.missed as f64 > MOST_MISSED * self.audited as f64
    }

    /// The toys that were fitted.
    pub fn valid(&self) -> u64 {
        self.toys - self.failed
    }

    /// The counts for a one-sided test, in which only fits over the tested value are extreme, or only those below.
    /// None if the side of some toys is unknown, since stored toys may lack it.
    pub fn one_sided(&self, is_upward: bool) -> Option<Self> {
        let above = self.by_side[usize::from(is_upward)];
        let mut counts = Self { above, ..self.clone() };
        for stratum in counts.weights.iter_mut().flat_map(|weights| &mut weights.strata) {
            stratum.above[usize::from(!is_upward)] = WeightSums::default();
        }
        (self.by_side[0] + self.by_side[1] == self.above).then_some(counts)
    }

    /// Whether the counts could have come from real toys.
    pub fn is_consistent(&self) -> bool {
        let binned = self.histogram.iter().try_fold(self.failed, |sum, count| sum.checked_add(*count));
        let strata_add_up = |weights: &Weights| {
            weights.strata.iter().try_fold(self.failed, |sum, stratum| sum.checked_add(stratum.valid))
                == Some(self.toys)
        };
        binned == Some(self.toys)
            && self.weights.as_ref().is_none_or(strata_add_up)
            && self.miscounted <= self.missed
            && self.above <= self.valid()
            && self.missed <= self.audited
            && self.audited <= self.toys
            && self.unsettled <= self.toys
            && self.by_side[0].saturating_add(self.by_side[1]) <= self.toys
    }

    /// Whether `above` is what the histogram gives for data with this Δχ², to within a bin either way.
    pub fn could_be_for(&self, observed: f64) -> bool {
        let tie = bin((observed - WIDEST_TIE).max(0.0));
        (self.beyond(tie + 2)..=self.beyond(tie.saturating_sub(1))).contains(&self.above)
    }

    /// The toys in `bin` and above.
    pub fn beyond(&self, bin: usize) -> u64 {
        self.histogram.iter().skip(bin).sum()
    }

    /// The edges in Δχ² and the counts, with `merged` bins made into one.
    pub fn binned(&self, merged: usize) -> (Vec<f64>, Vec<u64>) {
        let counts: Vec<u64> = self.histogram.chunks(merged).map(|bins| bins.iter().sum()).collect();
        let edge = |index: usize| ((index * merged) as f64 / BINS_PER_SIGMA).powi(2);
        ((0..=counts.len()).map(edge).collect(), counts)
    }

    /// The sum of the weights in each bin of [`Self::binned`], and the root of the sum of their squares. Plain toys
    /// have none.
    pub fn binned_weights(&self, merged: usize) -> Option<(Vec<f64>, Vec<f64>)> {
        let totals = self.weights.as_ref()?.histogram.chunks(merged).map(WeightSums::total);
        Some(totals.map(|total| (total.sum, total.squares.sqrt())).unzip())
    }
}

/// The bin of the histogram that a statistic falls into. The last one takes the overflow.
pub(super) fn bin(delta_chi2: f64) -> usize {
    ((delta_chi2.sqrt() * BINS_PER_SIGMA) as usize).min(BINS - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted(values: &[f64]) -> ToyCounts {
        let mut counts = ToyCounts::default();
        for &value in values {
            counts.count(value, 4.0 - WIDEST_TIE);
        }
        counts
    }

    #[test]
    fn ties_count_as_beyond_and_failures_as_neither() {
        let counts = counted(&[0.0, 3.9, 4.0 - 1e-5, 4.0, 1e9, f64::NAN]);
        assert_eq!((counts.toys, counts.valid(), counts.above), (6, 5, 3));
        assert_eq!(counts.binned(50).1, [1, 2, 1, 0, 0, 0, 0, 0, 0, 1]);
        assert!(counts.is_consistent() && !ToyCounts { toys: 7, ..counts }.is_consistent());
    }

    #[test]
    fn sums_do_not_depend_on_how_toys_are_split() {
        let values: Vec<f64> = (0..100).map(|k| f64::from(k * 37 % 100) / 7.0).collect();
        for split in [0, 1, 40, 100] {
            let mut sum = counted(&values[split..]);
            sum.add(&counted(&values[..split]));
            assert_eq!(sum, counted(&values));
        }
    }

    #[test]
    fn counts_against_another_observed_value_are_recognised() {
        let values: Vec<f64> = (0..1000).map(|k| f64::from(k) / 100.0).collect();
        let counts = counted(&values);
        assert_eq!(
            [3.8, 4.0, 4.001, 4.2].map(|observed| counts.could_be_for(observed)),
            [false, true, true, false]
        );
    }
}
