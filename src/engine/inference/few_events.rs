//! Whether a result rests on too few events for asymptotic formulae.
//!
//! What counts is the events where two fits differ, and not their total, which a control region can make as large as it
//! likes. The statistic that tells the fits apart has the skewness 1/√n of a single count with some mean n, and that n
//! is their effective number.

use crate::fit::FittedModel;
use crate::likelihood::{Need, Predictor, asimov_data};

/// The fewest events with which asymptotic formulae are trusted. Below it, they are off by several percent.
pub const FEWEST_EVENTS: f64 = 10.0;

/// The most by which the mean deviance of a count differs from 1, as long as its mean is not far below 1.
const LARGEST_EXCESS: f64 = 0.2;

/// Whether few events tell the predictions at the point `from` apart from those at the point `to`, or few are expected
/// at `from` altogether.
pub fn has_few_events(fitted: &FittedModel, from: &[f64], to: &[f64]) -> bool {
    let model = fitted.model();
    if !model.properties.has_counts {
        return false;
    }
    let means = Predictor::of_means(model).evaluate_all(&[from, to]);
    let mut total = 0.0;
    let mut variance = 0.0;
    let mut third_cumulant = 0.0;
    for ((observation, &before), &after) in model.observations.iter().zip(&means[0]).zip(&means[1]) {
        let [error, _] = observation.errors(0.5 * (before + after));
        let change = if error > 0.0 { observation.difference(before, after).abs() / error } else { 0.0 };
        variance += change.powi(2);
        if observation.distribution.is_discrete() && observation.origin.is_some() {
            total += before;
            third_cumulant += change.powi(3) / error.max(f64::MIN_POSITIVE);
        }
    }
    let is_few = |skewness: f64| skewness.powi(-2) < FEWEST_EVENTS;
    (total < FEWEST_EVENTS && third_cumulant > 0.0)
        || is_few(third_cumulant / variance.powf(1.5))
        || (!model.properties.is_deviance && is_few(skewness_of_events(fitted, from, to)))
}

/// The skewness where the values of a data set do not show it, as for a peak among unbinned events. It makes the Δχ² of
/// each point on the Asimov data of the other differ, by a third of itself times their mean to the power 3/2.
fn skewness_of_events(fitted: &FittedModel, from: &[f64], to: &[f64]) -> f64 {
    if !fitted.compiled.offers(Need::AsimovData) {
        return 0.0;
    }
    let [forwards, backwards] = [[from, to], [to, from]].map(|points| {
        let chi2 = fitted.compiled.objective.chi2_at(&points, &asimov_data(fitted.model(), points[0]), &[]);
        chi2[1] - chi2[0]
    });
    if !(forwards + backwards).is_finite() {
        return f64::INFINITY;
    }
    3.0 * (forwards - backwards).abs() / (0.5 * (forwards + backwards)).powf(1.5)
}

/// About how many standard deviations sparse counts move the lowest χ² of a fit with `ndof` degrees of freedom. The mean
/// deviance of a count with the mean μ is 1 + 1/(6μ) (D. A. Williams, Biometrika 63 (1976) 33).
pub fn bias_of_sparse_counts(fitted: &FittedModel, ndof: usize) -> f64 {
    let model = fitted.model();
    if !model.properties.has_counts {
        return 0.0;
    }
    let means = Predictor::of_means(model).evaluate(&fitted.best().point);
    let counts = model.observations.iter().zip(means).filter(|(value, _)| value.distribution.is_discrete());
    let excess: f64 = counts.map(|(_, mean)| (6.0 * mean).recip().min(LARGEST_EXCESS)).sum();
    excess / (2.0 * ndof as f64).sqrt()
}
