//! CLs from toys: the p-value of signal plus background, over the chance that the background alone is as low.
//!
//! T. Junk, Nucl. Instrum. Meth. A 434 (1999) 435; A. L. Read, J. Phys. G 28 (2002) 2693. The ratio keeps a downward
//! fluctuation from excluding a signal to which the data are not sensitive. The statistic is the one-sided Δχ² of
//! `Calculator::test_point`.

use std::ops::RangeInclusive;

use flavfit_input::stats::p_of_sigma;
use flavfit_input::warning::{Code, Warnings};

use super::method::{Ensemble, Evaluated, FEWEST_BEYOND, PValue, PValueMethod, TestPoint};
use super::plugin::Plugin;
use crate::fit::FittedModel;
use crate::likelihood::{Objective, asimov_data};
use crate::minimize::{Cost, Point, lowest_nearby};
use crate::toys::{Background, ToyCounts, ToyFitter};

/// The standard deviations of the background at which expected limits are given.
pub const BANDS: RangeInclusive<i32> = -2..=2;

/// The index of the ensemble that is drawn with the tested signal.
const SIGNAL: usize = 0;

/// The index of the ensemble that is drawn with the background alone.
const BACKGROUND: usize = 1;

/// The index of the ensemble with the tested signal that serves the expected limits, if the model has theory ranges.
const EXPECTED_SIGNAL: usize = 2;

/// The error of a quantile is taken from those this many standard errors to either side. One would often fall in the
/// same bin, or at the same count.
const QUANTILE_REACH: f64 = 2.0;

/// The fewest toys that should be expected beyond the outermost expected limit. Below it, none at all is a
/// likely outcome.
const FEWEST_IN_BAND: f64 = 3.0;

/// The method with two ensembles of toys, one with the tested signal and one without any.
pub struct Cls<'c> {
    pub fitted: &'c FittedModel,
    /// The χ² with the parameter of interest held.
    pub objective: &'c Objective,
}

impl Cls<'_> {
    /// The parameters at which an experiment that saw only the `background` would draw its toys of the signal.
    ///
    /// The distribution of Δχ² hardly depends on a Gaussian nuisance parameter. It does on a bias within its range, which
    /// an excess in the observed data puts at the other end than the background does.
    fn fit_to_background(&self, point: &TestPoint, background: &Background) -> Point {
        let data = asimov_data(self.fitted.model(), &background.point);
        let cost = Cost { objective: self.objective, data: &data, tested: &point.tested };
        let starts = [&background.point, point.conditional_fit()].into_iter();
        lowest_nearby(cost, starts, point.key)
            .map_or_else(|| point.conditional_fit().clone(), |fit| fit.point)
    }

    /// The bin of the histogram from which on this `share` of the `background` toys lie.
    fn quantile_bin(&self, background: &ToyCounts, share: f64) -> Option<usize> {
        let toys = background.valid() as f64;
        let wanted = (share * toys).clamp(1.0, toys.max(1.0));
        let bin = (0..background.histogram.len()).rfind(|&bin| background.beyond(bin) as f64 >= wanted)?;
        // A quantile of discrete data is one of their values. Any other is taken at the nearer end of its bin.
        let from_here = background.beyond(bin) as f64;
        let from_next = background.beyond(bin + 1) as f64;
        let next_is_nearer = bin > 0 && from_next > 0.0 && wanted - from_next < from_here - wanted;
        let is_discrete = self.fitted.model().properties.is_discrete();
        Some(if next_is_nearer && !is_discrete { bin + 1 } else { bin })
    }
}

impl PValueMethod for Cls<'_> {
    fn ensembles(&self, fitter: &ToyFitter, point: &TestPoint) -> Vec<Ensemble> {
        let mut ensembles = Plugin.ensembles(fitter, point);
        if let Some(background) = &point.background {
            ensembles.push(Ensemble {
                truth: background.point.clone(),
                noise: point.key.with_text("background"),
                // The quantiles of the background are read from its counts.
                takes_weights: false,
            });
            if self.fitted.model().has_theory_ranges() {
                let Ensemble { noise, takes_weights, .. } = ensembles[SIGNAL];
                ensembles.push(Ensemble {
                    truth: self.fit_to_background(point, background),
                    noise,
                    takes_weights,
                });
            }
        }
        ensembles
    }

    fn p_value(&self, _: &TestPoint, counts: &[ToyCounts]) -> Option<PValue> {
        Some(ratio(PValue::of_toys(&counts[SIGNAL])?, PValue::of_toys(&counts[BACKGROUND])?, 0.0))
    }

    /// The CLs of data whose statistic lies at a quantile of the background's toys. Its error includes that
    /// of the quantile.
    fn expected(&self, point: &Evaluated, sigma: i32) -> Option<PValue> {
        let signal = point.counts.get(EXPECTED_SIGNAL).or(point.counts.get(SIGNAL))?;
        let background = point.counts.get(BACKGROUND)?;
        let at_quantile = |share: f64, cut_error: f64| {
            let bin = self.quantile_bin(background, share)?;
            Some(ratio(PValue::beyond_bin(signal, bin)?, PValue::beyond_bin(background, bin)?, cut_error))
        };
        let share = beyond_band(sigma);
        let reach = QUANTILE_REACH * (share * (1.0 - share) / background.valid() as f64).sqrt();
        let low = at_quantile(share - reach, 0.0)?.estimate;
        let high = at_quantile(share + reach, 0.0)?.estimate;
        at_quantile(share, (high - low).abs() / (2.0 * QUANTILE_REACH))
    }

    fn check(&self, points: &[&Evaluated], share: f64, warnings: &mut Warnings) {
        let backgrounds = points.iter().map(|point| &point.counts[BACKGROUND]);
        let Some(sparsest) = backgrounds.min_by_key(|counts| counts.above) else { return };
        let toys = sparsest.valid();
        if toys as f64 * share * beyond_band(*BANDS.start()) < FEWEST_IN_BAND {
            let message =
                format!("{toys} toys are too few for the expected limit at −2σ, which is unreliable");
            warnings.add(Code::TooFewToys, message);
        }
        let as_low = sparsest.above;
        if as_low as f64 * share < 0.5 * FEWEST_BEYOND {
            let message = format!(
                "only {as_low} of {toys} toys of the background lie as low as the data, \
                 too few for a reliable limit; run more toys"
            );
            warnings.add(Code::TooFewToys, message);
        }
    }
}

/// The share Φ(`sigma`) of the background's toys that lie beyond the data of a band. More signal-like data have a
/// smaller Δχ², and so more toys beyond them.
pub fn beyond_band(sigma: i32) -> f64 {
    0.5 * p_of_sigma(-f64::from(sigma))
}

/// CLs, the ratio of the tails of the two ensembles, with its Monte Carlo error.
///
/// `cut_error` is the error from where the two tails are cut. It comes from the same toys as the error of the
/// background's tail, and so adds to that linearly.
fn ratio(signal: PValue, background: PValue, cut_error: f64) -> PValue {
    // If no background toy is as extreme as the data, the ratio is unknown, and nothing is excluded.
    let over_background = |p: f64| if background.is_bound { 1.0 } else { (p / background.value).min(1.0) };
    let value = over_background(signal.value);
    let signal_error = value * signal.error / signal.value;
    let background_error = value * background.error / background.value + cut_error;
    let error = signal_error.hypot(background_error);
    let effective_toys = if error > 0.0 && value < 1.0 && !signal.is_bound {
        value * (1.0 - value) / (error * error)
    } else {
        signal.effective_toys * background.value
    };
    PValue {
        estimate: over_background(signal.estimate),
        error,
        is_bound: signal.is_bound || background.is_bound,
        effective_toys,
        toys: signal.toys,
        ..PValue::exact(value)
    }
}
