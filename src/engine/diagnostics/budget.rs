//! Error budgets: the linearised error of a result, split by error source and by measurement.
//!
//! The gradient of χ² by the parameters θ vanishes at the best fit, whatever the data x are. By the implicit function
//! theorem the fit therefore follows the data as dθ/dx = −H⁻¹ ∂²χ²/∂θ∂x, where H is the Hessian. If g is the
//! derivative of a result by the data, a source with the covariance V adds gVgᵀ to the variance of that result.

use flavfit_input::config::{ErrorSource, Role, TheoryErrors};
use flavfit_input::error::Result;
use flavfit_input::results::Budget;
use flavfit_input::stats::DEFAULT_LEVELS;
use flavfit_input::warning::{Code, Warnings};
use indexmap::IndexMap;
use ndarray::aview1;

use super::parallel::map_with_progress;
use crate::fit::{FittedModel, SearchDepth, summary};
use crate::inference::{BiasedFit, whole_profile};
use crate::likelihood::{Measured, MixedDerivative, Model, total_correlation};

/// How far each side of the 1σ interval may differ from the linearised error, as a share of it.
const PARABOLIC_TOLERANCE: f64 = 0.15;

/// The budgets of those of `names` that have a linearised error.
pub fn budgets(
    fitted: &FittedModel,
    names: &[String],
    warnings: &mut Warnings,
) -> Result<IndexMap<String, Budget>> {
    // Inside a theory range a result does not follow the data, and has no derivative by them. Nor has a fixed
    // bias a variance.
    let has_biases = fitted.model().has_theory_ranges() || BiasedFit::replacing_wilks(fitted).is_some();
    let fitted = if has_biases && !names.is_empty() {
        &with_gaussian_theory_errors(fitted, warnings)?
    } else {
        fitted
    };
    let best = summary(fitted, &mut Warnings::default()).solutions.swap_remove(0);
    let (with_error, without_error): (Vec<&str>, Vec<&str>) =
        names.iter().map(String::as_str).partition(|name| best.errors.contains_key(*name));
    let mixed_derivatives = if with_error.is_empty() {
        Vec::new()
    } else {
        fitted.compiled.objective.data_derivatives(&fitted.best().point, fitted.data())
    };
    let named_budget = |&name: &&str| Ok((name.to_owned(), budget(fitted, name, &mixed_derivatives)?));
    let budgets: IndexMap<String, Budget> =
        map_with_progress(&fitted.control, "error budgets", &with_error, named_budget)?.into_iter().collect();

    warnings.about(Code::NoBudget, without_error, |names| {
        format!(
            "there is no error budget of {names}: a value at a bound, or one that the data do not fix, has no \
             linearised error"
        )
    });
    let skewed = budgets.iter().filter(|(_, budget)| !budget.parabolic).map(|(name, _)| name.as_str());
    warnings.about(Code::ApproximateBudget, skewed, |names| {
        format!(
            "an error budget is a linearisation, and only a guide for {names}: the profile is not the parabola \
             that it implies"
        )
    });
    Ok(budgets)
}

/// Fits again with the theory ranges taken as Gaussian errors, and warns of that.
fn with_gaussian_theory_errors(fitted: &FittedModel, warnings: &mut Warnings) -> Result<FittedModel> {
    let compiled = fitted
        .compiled
        .edited(|config| config.settings.theory.theory_errors = Some(TheoryErrors::Gaussian))?;
    let refitted = fitted.variant(compiled, SearchDepth::LowestOnly)?;
    let message = "theory ranges have no variance, so the error budgets are those of a fit that takes them as \
                   Gaussian errors";
    warnings.add(Code::ApproximateBudget, message);
    Ok(refitted)
}

/// The budget of one result, with a check of its total against the 1σ interval of the profile.
fn budget(fitted: &FittedModel, name: &str, mixed_derivatives: &[MixedDerivative]) -> Result<Budget> {
    let model = fitted.model();
    let best = &fitted.best().point;
    let variable = model.variables()[name];
    let gradient = &model.gradients(&[variable.expr], &[best])[0][0];
    let covariances = fitted.curvature.covariance_with(gradient);
    let response = DataResponse::new(model, &covariances, mixed_derivatives);

    let mut variances = VarianceShares::default();
    for entries in fitted.compiled.measured().chunk_by(|a, b| a.measurement_name == b.measurement_name) {
        variances.add_sources(entries, &response);
        variances.add_unlisted_errors(entries, &response);
    }
    variances.add_auxiliaries(model, &response);
    for term in &model.terms {
        if let Some(events) = term.event_derivatives(best, fitted.data()) {
            // By the information identity, the variance of the score is the curvature of −ln L.
            let variance = events.information.dot(&aview1(&covariances)).dot(&aview1(&covariances));
            variances.add("events", &term.block().name, variance);
        }
    }
    let total = variances.by_measurement.values().sum::<f64>().max(0.0).sqrt();

    let profile = whole_profile(fitted, name, &DEFAULT_LEVELS[..1])?;
    let value = profile.seeds[0].at[0];
    let ranges = profile.wilks_intervals(fitted).swap_remove(0).ranges;
    let is_one_error_away =
        |edge: f64| (variable.domain.difference(value, edge).abs() / total - 1.0).abs() < PARABOLIC_TOLERANCE;
    Ok(Budget {
        value,
        total,
        by_source: signed_roots(variances.by_source),
        by_measurement: signed_roots(variances.by_measurement),
        parabolic: ranges.iter().any(|range| is_one_error_away(range.low) && is_one_error_away(range.high)),
    })
}

/// Turns variances into errors. A share of a variance can be negative, and its root keeps that sign.
fn signed_roots(variances: IndexMap<String, f64>) -> IndexMap<String, f64> {
    variances.into_iter().map(|(name, variance)| (name, variance.abs().sqrt().copysign(variance))).collect()
}

/// How one result follows the data. Both lists are by the place of a datum in a data set.
struct DataResponse {
    /// The error by which toys would smear each datum, as the mean of its two sides. It is zero for a hard range.
    errors: Vec<f64>,
    /// The change of the result when each datum rises by its error.
    effects: Vec<f64>,
}

impl DataResponse {
    /// Applies the implicit function theorem to a result that has these `covariances` with the parameters.
    fn new(model: &Model, covariances: &[f64], mixed_derivatives: &[MixedDerivative]) -> Self {
        let sides = model.observations.iter().map(|observation| observation.errors(observation.value));
        let errors: Vec<f64> = sides.map(|[minus, plus]| 0.5 * (minus + plus)).collect();
        let mut effects = vec![0.0; errors.len()];
        for &MixedDerivative { parameter, place, value } in mixed_derivatives {
            if covariances[parameter] != 0.0 && errors[place] > 0.0 {
                effects[place] -= covariances[parameter] * value * errors[place];
            }
        }
        Self { errors, effects }
    }

    /// The error of one `source` on a value, as a share of that value's whole error.
    fn share(&self, source: &ErrorSource, entry: &Measured) -> f64 {
        let error = self.errors[entry.index];
        if error > 0.0 { 0.5 * (source.plus[entry.row] + source.minus[entry.row]) / error } else { 0.0 }
    }
}

/// The variance of one result, split in two ways that have the same sum.
#[derive(Default)]
struct VarianceShares {
    by_source: IndexMap<String, f64>,
    by_measurement: IndexMap<String, f64>,
}

impl VarianceShares {
    fn add(&mut self, source: &str, measurement: &str, variance: f64) {
        *self.by_source.entry(source.to_owned()).or_default() += variance;
        *self.by_measurement.entry(measurement.to_owned()).or_default() += variance;
    }

    /// Adds each Gaussian source of the measurement whose values are `entries`.
    fn add_sources(&mut self, entries: &[Measured], response: &DataResponse) {
        let measurement = entries[0].measurement;
        let effect =
            |entry: &Measured| if entry.has_listed_errors() { response.effects[entry.index] } else { 0.0 };
        let effects: Vec<f64> = entries.iter().map(effect).collect();
        // One matrix for the total says nothing of its sources, so each row's part is split as its variance is.
        let row_parts = measurement.total_correlation.is_some().then(|| {
            let rows: Vec<usize> = (0..entries.len()).collect();
            total_correlation(measurement, &rows).dot(&aview1(&effects)) * aview1(&effects)
        });
        for source in &measurement.errors {
            let Role::Gaussian(correlation) = &source.role else { continue };
            let shares = entries.iter().map(|entry| response.share(source, entry));
            let variance = if let Some(row_parts) = &row_parts {
                row_parts.iter().zip(shares).map(|(part, share)| part * share.powi(2)).sum()
            } else {
                let shifts: Vec<f64> =
                    effects.iter().zip(shares).map(|(effect, share)| effect * share).collect();
                match correlation {
                    Some(correlation) => correlation.variance(&shifts),
                    None => shifts.iter().map(|shift| shift * shift).sum(),
                }
            };
            self.add(&source.name, entries[0].measurement_name, variance);
        }
    }

    /// Adds the `entries` that have a width of their own, such as counts, under the name of their kind.
    fn add_unlisted_errors(&mut self, entries: &[Measured], response: &DataResponse) {
        for entry in entries.iter().filter(|entry| !entry.has_listed_errors()) {
            let kind = format!("{}s", entry.value.datum.kind().noun());
            self.add(&kind, entry.measurement_name, response.effects[entry.index].powi(2));
        }
    }

    /// Adds the auxiliary measurement of each nuisance parameter, under the name of that parameter.
    fn add_auxiliaries(&mut self, model: &Model, response: &DataResponse) {
        for (observation, effect) in model.observations.iter().zip(&response.effects) {
            if observation.origin.is_some() {
                continue;
            }
            let measured = observation.prediction.node;
            if let Some(nuisance) = model.parameters.iter().find(|parameter| parameter.input == measured) {
                self.add(&nuisance.name, &nuisance.name, effect * effect);
            }
        }
    }
}
