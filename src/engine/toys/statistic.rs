//! The test statistic of each fitted toy of a block, and their counts.

use super::block::ToyBlock;
use super::counts::{ToyCounts, bin};
use super::fitter::{CONDITIONAL, FREE};
use super::job::Background;
use super::sampling::Proposal;
use super::signal::{FittedSignal, SignalFits};
use super::weights::{WeightSums, Weights};
use crate::minimize::{FitOptions, Fits};

impl ToyBlock<'_, '_> {
    /// The toys that have at least the tested signal. Each needs a third fit, with no signal, to tell which way the
    /// signal lies at its own values of the nuisance parameters.
    fn with_more_signal(&mut self, background: &Background) -> Vec<usize> {
        let mut chosen = self.select(|toy| self.delta_chi2(toy).is_finite() && self.delta_chi2(toy) > 0.0);
        if self.job.tested[0] == background.value {
            return chosen;
        }
        let mut fits = Fits::new(self.fitter.objectives[CONDITIONAL]);
        for &toy in &chosen {
            fits.push(&background.point, self.toys.data(toy), &[background.value]);
        }
        fits.run_in(&mut self.memory.batches[CONDITIONAL], FitOptions::TOY);
        let three_fits = |(fit, &toy): (usize, &usize)| {
            // A count rules out a background of zero, which then has no fit.
            let (no_signal, chi2) = match fits.outcome(fit).chi2 {
                chi2 if chi2.is_finite() => (fits.point(fit), chi2),
                _ => (&background.point[..], f64::INFINITY),
            };
            SignalFits {
                points: [no_signal, self.point(CONDITIONAL, toy), self.point(FREE, toy)],
                rise_from_no_signal: self.chi2[CONDITIONAL][toy] - chi2,
            }
        };
        let all_fits: Vec<_> = chosen.iter().enumerate().map(three_fits).collect();
        let mut signals = self.fitter.fitted_signals(&all_fits, &self.job.known[CONDITIONAL][0]).into_iter();
        chosen.retain(|_| signals.next() == Some(FittedSignal::AtLeastTested));
        chosen
    }

    /// The toys with no conditional fit because they have events where the tested hypothesis allows none.
    fn impossible(&self) -> Vec<usize> {
        let mut chosen = self.select(|toy| self.delta_chi2(toy) == f64::INFINITY);
        if !chosen.is_empty() {
            let means = self.fitter.means(&[&self.job.known[CONDITIONAL][0]]).swap_remove(0);
            let expects_none = |place: usize| {
                self.fitter.model.observations[place].distribution.is_discrete() && means[place] == 0.0
            };
            chosen.retain(|&toy| {
                let counts = &self.toys.data(toy).values;
                (0..counts.len()).any(|place| counts[place] > 0.0 && expects_none(place))
            });
        }
        chosen
    }

    /// The test statistic of each toy, which is NaN for one that failed.
    pub fn statistics(&mut self) -> Vec<f64> {
        let job = self.job;
        let mut statistics = self.chi2[CONDITIONAL].clone();
        for (toy, statistic) in statistics.iter_mut().enumerate() {
            let delta_chi2 = self.delta_chi2(toy);
            *statistic = if delta_chi2.is_finite() { delta_chi2.max(0.0) } else { f64::NAN };
        }
        if let Some(background) = &job.background {
            for toy in self.with_more_signal(background) {
                statistics[toy] = 0.0;
            }
            for toy in self.impossible() {
                statistics[toy] = f64::INFINITY;
            }
        }
        // A toy that repeats the data ties with them, whatever its fits found.
        if self.fitter.model.properties.is_discrete() {
            for toy in self.select(|toy| self.is_repeat(toy)) {
                statistics[toy] = job.observed;
            }
        }
        statistics
    }

    /// Whether a toy has exactly the data that it is compared with.
    fn is_repeat(&self, toy: usize) -> bool {
        self.toys.data(toy) == self.fitter.data_of(self.job)
    }

    /// Counts the toys of this block. Weighted toys come with their `proposal`.
    pub fn count(&mut self, proposal: Option<&Proposal>) -> ToyCounts {
        let statistics = self.statistics();
        let mut counts = ToyCounts::default();
        for &statistic in &statistics {
            counts.count(statistic, self.least_extreme);
        }
        let mut over = Vec::new();
        if self.job.counts_sides {
            over = self.extreme_over_tested(&statistics);
            counts.by_side = [counts.above - over.len() as u64, over.len() as u64];
        }
        if let Some(proposal) = proposal {
            let mut weights = Weights::new(proposal);
            if self.job.keeps_histogram {
                weights.histogram.resize(counts.histogram.len(), WeightSums::default());
            }
            self.add_weights(&mut weights, &statistics, &over);
            counts.weights = Some(weights);
        }
        counts
    }

    /// The extreme toys whose free fit lies over the tested value, in rising order.
    fn extreme_over_tested(&self, statistics: &[f64]) -> Vec<usize> {
        let job = self.job;
        let free_point =
            |&toy: &usize| if self.is_repeat(toy) { &job.known[FREE][0] } else { self.point(FREE, toy) };
        let mut extreme = self.select(|toy| statistics[toy] >= self.least_extreme);
        let points: Vec<&[f64]> = extreme.iter().map(free_point).collect();
        let mut estimates = self.fitter.estimator.evaluate_all(&points).into_iter();
        extreme.retain(|_| estimates.next().is_some_and(|estimate| estimate[0] > job.tested[0]));
        extreme
    }

    /// Adds the weight of each toy that was fitted. `over` lists those that are known to lie over the tested value.
    fn add_weights(&self, weights: &mut Weights, statistics: &[f64], over: &[usize]) {
        for (toy, (weighted, &statistic)) in self.toys.weighted.iter().zip(statistics).enumerate() {
            let stratum = &mut weights.strata[weighted.stratum];
            // The other toys of a sample stand in for one that failed, but the other outcomes of a sum cannot.
            stratum.valid += u64::from(weights.is_exact || !statistic.is_nan());
            if statistic.is_nan() {
                continue;
            }
            let sums = WeightSums::of(weighted.weight);
            if statistic >= self.least_extreme {
                stratum.above[usize::from(over.binary_search(&toy).is_ok())].add(&sums);
            }
            if let Some(bin) = weights.histogram.get_mut(bin(statistic)) {
                bin.add(&sums);
            }
        }
    }
}
