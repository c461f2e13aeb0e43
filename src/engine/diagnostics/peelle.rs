//! Peelle's puzzle: a correlated error that is a share of the measured values pulls a fit towards zero.
//!
//! See G. D'Agostini, "On the use of the covariance matrix to fit correlated data", Nucl. Instrum. Meth. A 346 (1994)
//! 306. Two signs of it are looked for: an average that lies outside its values, and errors in proportion to the data.

use std::sync::Arc;

use flavfit_input::config::{ErrorSource, Measurement, Repair, Role, matches, quoted};
use flavfit_input::findings::Findings;
use flavfit_input::warning::{Code, four_digits};
use indexmap::IndexMap;
use ndarray::{Array1, aview1};

use crate::likelihood::{CompiledModel, Measured};

/// A bias that is worth a remark, as a share of the correlated error.
const NOTABLE_BIAS: f64 = 0.1;

/// Errors whose shares of their values agree within this ratio were computed from those values.
const ALIKE_RATIO: f64 = 1.02;

/// An average is outside the values only if it misses each by this share, which is more than rounding.
const OUTSIDE_MARGIN: f64 = 1e-6;

/// The bias above which errors that were typed as absolute numbers are in doubt too, in the same unit.
const LARGE_BIAS: f64 = 0.5;

/// How to avoid the bias.
const HELP: &str = "if the error scales with the true value, give its common part in percent, as a source with the \
                    correlation `full`, which then scales the prediction; if it does not, list it under `absolute`";

/// Remarks on each measurement that shows a sign of the bias.
///
/// An error that is a share of the measured values is a doubt if the config says that it is one, or if it does much
/// harm. An average outside its values is right if the errors are absolute, so that sign alone is a warning.
pub fn check(compiled: &CompiledModel, findings: &mut Findings) {
    let all_entries = compiled.measured();
    check_shared_errors(&all_entries, findings);
    for entries in all_entries.chunk_by(|a, b| a.measurement_name == b.measurement_name) {
        let measurement = entries[0].measurement;
        let problem = |sign: String| {
            let name = quoted(entries[0].measurement_name);
            let message = format!("the fit to {name} may be biased towards zero (Peelle's puzzle): {sign}");
            measurement.place.problem(message).help(HELP)
        };
        let outside = average_outside_values(entries);
        let sources = measurement.errors.iter().filter(|source| !is_absolute(measurement, source));
        let biases =
            sources.filter_map(|source| Some((source, bias_of(measurement, source, outside.is_some())?)));
        match biases.max_by(|(_, a), (_, b)| a.total_cmp(b)) {
            Some((source, bias)) if bias > NOTABLE_BIAS || outside.is_some() => {
                let sign = format!(
                    "its correlated error {} is a share of the measured values",
                    quoted(&source.name)
                );
                if source.proportional || bias > LARGE_BIAS || outside.is_some() {
                    findings.doubt(Code::NormalisationBias, problem(sign));
                } else {
                    findings.warn(Code::NormalisationBias, problem(sign));
                }
            }
            _ if measurement.absolute_errors.is_empty() => {
                findings.warnings.extend(outside.map(|sign| (Code::NormalisationBias, problem(sign))));
            }
            _ => {}
        }
    }
}

fn is_absolute(measurement: &Measurement, source: &ErrorSource) -> bool {
    measurement.absolute_errors.iter().any(|pattern| matches(pattern, &source.name))
}

/// Doubts each shared error that was typed as numbers in proportion to its values, if that does harm.
fn check_shared_errors(entries: &[Measured], findings: &mut Findings) {
    let mut by_nuisance = IndexMap::<&str, Vec<(&Measured, &ErrorSource)>>::new();
    for entry in entries.iter().filter(|entry| entry.has_listed_errors()) {
        for source in &entry.measurement.errors {
            if let Role::Shared { nuisance, relative: false } = &source.role
                && source.plus[entry.row] != 0.0
            {
                by_nuisance.entry(nuisance).or_default().push((entry, source));
            }
        }
    }
    for (nuisance, uses) in by_nuisance {
        let shares = || uses.iter().map(|(entry, source)| source.plus[entry.row] / entry.observation.value);
        let spread_of_values = largest_ratio(uses.iter().map(|(entry, _)| entry.observation.value));
        let looks_proportional = largest_ratio(shares()) < ALIKE_RATIO.min(spread_of_values.cbrt());
        if !looks_proportional || uses.iter().any(|(entry, source)| is_absolute(entry.measurement, source)) {
            continue;
        }
        let scale_error = shares().fold(0.0, |largest: f64, share| largest.max(share.abs()));
        let sharers: Vec<&Measured> = uses.iter().map(|(entry, _)| *entry).collect();
        let is_harmful = match chi2_of_average(&sharers) {
            Some(chi2) => chi2 * scale_error > NOTABLE_BIAS,
            None => (sharers.len() - 1) as f64 * scale_error > LARGE_BIAS,
        };
        if is_harmful {
            let message = format!(
                "the fit may be biased towards zero (Peelle's puzzle): the shared error {} is a share of the measured values",
                quoted(nuisance)
            );
            let help = "if it scales with the true value, write it as in `± 10% rel`; if it does not, list it under `absolute`";
            findings.doubt(Code::NormalisationBias, sharers[0].measurement.place.problem(message).help(help));
        }
    }
}

/// The χ² of some values about their mean, by the errors that they do not share, if all measure one thing.
fn chi2_of_average(entries: &[&Measured]) -> Option<f64> {
    if !entries.iter().all(|entry| entry.has_prediction_of(entries[0])) {
        return None;
    }
    let weight = |entry: &Measured| entry.observation.errors(0.0).iter().product::<f64>().recip();
    let total_weight: f64 = entries.iter().map(|entry| weight(entry)).sum();
    let mean =
        entries.iter().map(|entry| weight(entry) * entry.observation.value).sum::<f64>() / total_weight;
    Some(entries.iter().map(|entry| weight(entry) * (entry.observation.value - mean).powi(2)).sum())
}

/// The bias that a correlated `source` causes, if it is a share of the measured values. Two values alone can have
/// equal shares by chance, so they count only if their average `lies_outside` them.
///
/// A common scale error s lowers the fit by about χ²s², which is χ²s of that error. For n values, χ² is about n − 1.
fn bias_of(measurement: &Measurement, source: &ErrorSource, lies_outside: bool) -> Option<f64> {
    let Role::Gaussian(source_correlation) = &source.role else { return None };
    let total_correlation = measurement.total_correlation.as_ref();
    if source_correlation.is_none() && total_correlation.is_none() {
        return None;
    }
    let values: Vec<f64> = measurement.values.iter().map(|value| value.datum.central()).collect();
    let error = |row: usize| 0.5 * (source.plus[row] + source.minus[row]);
    let rows: Vec<usize> = (0..values.len()).filter(|&row| error(row) > 0.0 && values[row] != 0.0).collect();
    let mut relative_errors = Array1::zeros(values.len());
    for &row in &rows {
        relative_errors[row] = error(row) / values[row];
    }
    // Equal shares mean something only if the values themselves differ by clearly more.
    let looks_proportional = (rows.len() > 2 || lies_outside)
        && largest_ratio(rows.iter().map(|&row| relative_errors[row])) < ALIKE_RATIO
        && largest_ratio(rows.iter().map(|&row| values[row])) > ALIKE_RATIO.powi(3);
    if rows.len() < 2 || !(source.proportional || looks_proportional) {
        return None;
    }
    let variance_of_sum = match source_correlation {
        Some(correlation) => correlation.variance(relative_errors.as_slice()?),
        None => relative_errors.dot(&total_correlation?.matrix.dot(&relative_errors)),
    };
    // The square of the common scale error is the mean relative covariance over all pairs of different rows.
    let off_diagonal = variance_of_sum - relative_errors.dot(&relative_errors);
    let count = rows.len() as f64;
    let scale_error = (off_diagonal / (count * (count - 1.0))).max(0.0).sqrt();
    Some((count - 1.0) * scale_error)
}

/// The ratio of the largest magnitude among `numbers` to the smallest.
fn largest_ratio(numbers: impl Iterator<Item = f64> + Clone) -> f64 {
    let magnitudes = numbers.map(f64::abs);
    magnitudes.clone().fold(0.0, f64::max) / magnitudes.fold(f64::INFINITY, f64::min)
}

/// Describes the plainest sign: several values of one prediction, whose average is nearer to zero than any of them.
fn average_outside_values(entries: &[Measured]) -> Option<String> {
    let measurement = entries[0].measurement;
    let has_matrix = |source: &ErrorSource| matches!(source.role, Role::Gaussian(Some(_)));
    let is_correlated = measurement.total_correlation.is_some() || measurement.errors.iter().any(has_matrix);
    let is_periodic = entries[0].observation.period.is_some();
    let is_alike = |entry: &Measured| entry.has_prediction_of(&entries[0]) && entry.has_listed_errors();
    if !is_correlated
        || is_periodic
        || measurement.repair == Repair::DropNull
        || !entries.iter().all(is_alike)
    {
        return None;
    }
    let average = weighted_average(entries)?;
    let first_value = entries[0].observation.value;
    let is_beyond_average = |value: f64| {
        value * first_value > 0.0 && (value - average) * value.signum() > OUTSIDE_MARGIN * value.abs()
    };
    let is_outside = entries.iter().all(|entry| is_beyond_average(entry.observation.value));
    is_outside.then(|| {
        format!("the average of its values, {}, is nearer to zero than any of them", four_digits(average))
    })
}

/// The generalised least-squares average 1ᵀV⁻¹x / 1ᵀV⁻¹1 of the values x, which is also known as BLUE. None unless one
/// correlated distribution covers them all.
fn weighted_average(entries: &[Measured]) -> Option<f64> {
    let distribution = &entries[0].observation.distribution;
    if !entries.iter().all(|entry| Arc::ptr_eq(&entry.observation.distribution, distribution)) {
        return None;
    }
    // The two sides add up to twice the error, and that factor cancels.
    let width = |entry: &Measured| entry.observation.errors(0.0).iter().sum::<f64>();
    let ones = entries.iter().map(|entry| width(entry).recip());
    let values = entries.iter().map(|entry| entry.observation.value / width(entry));
    let mut columns: Vec<f64> = ones.chain(values).collect();
    distribution.correlation()?.whiten(&mut columns, entries.len());
    let (white_ones, white_values) = columns.split_at(entries.len());
    let white_ones = aview1(white_ones);
    Some(white_ones.dot(&aview1(white_values)) / white_ones.dot(&white_ones))
}
