//! The summary of how the toys of one scan or hypothesis went, and the warnings that follow from it.

use flavfit_input::config::Calibration;
use flavfit_input::results::{Distribution, ToySummary};
use flavfit_input::warning::{Code, Warnings};

use super::methods::{Evaluated, PValue};
use crate::likelihood::ParameterOfInterest;
use crate::toys::ToyCounts;

/// Toys that are in doubt get a warning once they could move a p-value by this share of its Monte Carlo error.
const NOTICEABLE: f64 = 0.5;

/// The least effective number of toys beyond the data that gets no warning. Below it a few weights decide p, and its
/// error is often too small.
pub const FEWEST_EFFECTIVE: f64 = 100.0;

/// Few effective toys do not matter at a point whose p-value is below this share of the smallest that a level needs.
const FAR_OUT: f64 = 0.1;

/// A bin of a stored distribution merges this many bins of the toys' histogram: a tenth of a standard deviation.
const MERGED_BINS: usize = 5;

/// The running totals of the toys at all points that are complete.
pub struct Bookkeeping {
    summary: ToySummary,
    /// Whether toys that could not be fitted could move some p-value.
    failed_matter: bool,
    /// Whether toys whose Δχ² was still moving could move some p-value.
    unsettled_matter: bool,
    /// The least effective number of toys beyond the data, among the shifted ensembles that matter.
    fewest_effective: f64,
}

impl Bookkeeping {
    pub fn new(options: &Calibration, seed: u64) -> Self {
        let summary = ToySummary {
            per_point: options.toys(),
            toy_fits: options.toy_fits.unwrap_or_default(),
            seed,
            summed: true,
            ..ToySummary::default()
        };
        Self { summary, failed_matter: false, unsettled_matter: false, fewest_effective: f64::INFINITY }
    }

    /// Adds the toys of one point. P-values below `smallest_p` need not be known well.
    pub fn record(&mut self, evaluated: &Evaluated, smallest_p: f64) {
        for counts in &evaluated.counts {
            self.summary.total += counts.toys;
            self.summary.failed += counts.failed;
            self.summary.audited += counts.audited;
            self.summary.missed += counts.missed;
            self.summary.miscounted += counts.miscounted;
            self.summary.unsettled += counts.unsettled;

            let noticeable_toys = NOTICEABLE * error_in_toys(counts, smallest_p);
            self.failed_matter |= counts.failed as f64 > noticeable_toys;
            self.unsettled_matter |= counts.unsettled as f64 > noticeable_toys;

            self.summary.summed &= counts.weights.as_ref().is_some_and(|weights| weights.is_exact);
            if let Some(weights) = &counts.weights
                && counts.above > 0
                && weights.is_by_importance()
            {
                let tail = weights.above();
                if tail.value > FAR_OUT * smallest_p {
                    self.fewest_effective = self.fewest_effective.min(tail.effective);
                }
            }
        }
    }

    /// Withholds the warning of few effective toys, for a caller that adds toys wherever those matter.
    pub fn excuse_few_effective(&mut self) {
        self.fewest_effective = f64::INFINITY;
    }

    /// Gives the warnings, and returns the summary with the toys' distributions at the points `shown`.
    pub fn finish(
        self,
        interest: &[ParameterOfInterest],
        shown: &[&Evaluated],
        warnings: &mut Warnings,
    ) -> ToySummary {
        self.warn(warnings);
        let mut summary = self.summary;
        summary.summed &= summary.total > 0;
        if summary.audited > 0 {
            summary.miss_rate = Some(summary.missed as f64 / summary.audited as f64);
        }
        let lesser = |least: Option<f64>, value: f64| Some(least.map_or(value, |least| least.min(value)));
        for Evaluated { point, counts, .. } in shown {
            // The first ensemble is the one that is drawn at the conditional fit.
            let counts = &counts[0];
            if let Some(weights) = &counts.weights
                && counts.above > 0
                && !weights.is_exact
                && let Some(p_value) = PValue::of_toys(counts)
            {
                summary.effective_toys = lesser(summary.effective_toys, p_value.effective_toys);
                summary.effective_beyond = lesser(summary.effective_beyond, weights.above().effective);
            }
            let names = interest.iter().map(|parameter| parameter.name.clone());
            summary.distributions.push(Distribution {
                at: names.zip(point.tested.iter().copied()).collect(),
                observed: point.statistic,
                ..distribution(counts)
            });
        }
        summary
    }

    fn warn(&self, warnings: &mut Warnings) {
        let ToySummary { total, failed, audited, missed, unsettled, .. } = self.summary;
        if self.failed_matter {
            let message = format!(
                "{failed} of {total} toys could not be fitted, even when retried, \
                 and count towards no p-value"
            );
            warnings.add(Code::ToysFailed, message);
        }
        if self.unsettled_matter {
            let message = format!(
                "the Δχ² of {unsettled} of the toys near the observed one was still moving in their closest fit, so \
                 they may be counted on the wrong side; give the parameters finite ranges that hold no pole"
            );
            warnings.add(Code::ToysUnsettled, message);
        }
        if (ToyCounts { audited, missed, ..ToyCounts::default() }).fails_audit() {
            let message = format!(
                "the audit found a lower minimum in {missed} of {audited} toys, \
                 so the p-values may be biased; more toys of `plugin` get better starts"
            );
            warnings.add(Code::ToysMissedMinimum, message);
        }
        if self.fewest_effective < FEWEST_EFFECTIVE {
            let message = format!(
                "the weighted toys beyond the data are worth only {:.0} equal ones, \
                 so the error of p may be too small; run more toys",
                self.fewest_effective.floor()
            );
            warnings.add(Code::FewEffectiveToys, message);
        }
    }
}

/// The Monte Carlo error of an ensemble's p-value as a number of toys, but at least that of a p-value of `smallest_p`.
/// With weights, each such toy is taken to have the mean weight of those beyond the data.
fn error_in_toys(counts: &ToyCounts, smallest_p: f64) -> f64 {
    let beyond = counts.above as f64;
    match &counts.weights {
        Some(weights) if counts.above > 0 => {
            let tail = weights.above();
            beyond * tail.error / tail.value * (smallest_p / tail.value).max(1.0).sqrt()
        }
        _ => beyond.max(smallest_p * counts.toys as f64).sqrt(),
    }
}

/// The histogram of an ensemble's Δχ².
///
/// The `counts` of weighted toys are their weights, scaled to the number of toys. So they have the true shape, and a
/// reader who knows nothing of weights is not misled.
fn distribution(toys: &ToyCounts) -> Distribution {
    let (edges, mut counts) = toys.binned(MERGED_BINS);
    let (weights, weight_errors) = toys.binned_weights(MERGED_BINS).unwrap_or_default();
    let toys_per_weight = toys.valid() as f64 / weights.iter().sum::<f64>();
    // The running sum is rounded, and not each bin, so that the counts add up to the number of toys.
    let mut weight_so_far = 0.0;
    let mut count_so_far = 0;
    for (count, weight) in counts.iter_mut().zip(&weights) {
        weight_so_far += weight;
        *count = ((toys_per_weight * weight_so_far).round() as u64).saturating_sub(count_so_far);
        count_so_far += *count;
    }
    Distribution { edges, counts, weights, weight_errors, ..Distribution::default() }
}
