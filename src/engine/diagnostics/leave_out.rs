//! Fits with some data left out: leave-one-out pulls and indirect predictions.
//!
//! A leave-one-out pull is a likelihood ratio test of some data against all the others: χ² falls by Δχ² when they are
//! left out, with as many degrees of freedom as the fit loses. An indirect prediction is the profile of a name in the
//! fit without its direct measurements.

use flavfit_input::config::Config;
use flavfit_input::error::Result;
use flavfit_input::results::{Indirect, LeaveOneOut, Range};
use flavfit_input::stats::{chi2_ln_sf, sigma_of_ln_p};
use flavfit_input::warning::{Code, Warnings, listed};
use indexmap::IndexSet;

use super::parallel::map_with_progress;
use super::prediction::CheckedPrediction;
use crate::fit::{FittedModel, SearchDepth, pulls};
use crate::inference::BiasedFit;
use crate::likelihood::Measured;
use crate::minimize::TOY_MISS;

/// The values of a longer measurement are not left out one by one. Each would cost a fit of all the others, and very
/// many have next to no leverage on it.
const MOST_VALUES: usize = 5_000;

/// The leave-one-out fits that are repeated with a full search. If any then ends lower, all are.
const AUDITED: usize = 3;

/// The fit without the values that `is_removed` picks. The others keep their errors and correlations.
fn fit_without(
    fitted: &FittedModel,
    depth: SearchDepth,
    is_removed: impl Fn(&Measured) -> bool,
) -> Result<FittedModel> {
    let entries = fitted.compiled.measured();
    let remove = |config: &mut Config| {
        for (name, measurement) in &mut config.measurements {
            let kept = entries.iter().filter(|entry| entry.measurement_name == name && !is_removed(entry));
            let rows: Vec<usize> = kept.map(|entry| entry.row).collect();
            measurement.values = rows.iter().map(|&row| measurement.values[row].clone()).collect();
            if let Some(correlation) = &mut measurement.total_correlation {
                *correlation = correlation.select(&rows);
            }
            for source in &mut measurement.errors {
                source.retain(&rows);
            }
        }
        config.measurements.retain(|_, measurement| !measurement.values.is_empty());
    };
    let removed = entries.iter().filter(|entry| is_removed(entry));
    let changed = fitted.model().parameters_of(removed.map(|entry| entry.observation.mean));
    fitted.revision(fitted.compiled.edited(remove)?, &changed, depth)
}

/// The data that one leave-one-out fit does without.
struct Omission<'m> {
    measurement: &'m str,
    /// The one value that is left out, or None for the whole measurement.
    row: Option<usize>,
}

impl Omission<'_> {
    fn covers(&self, entry: &Measured) -> bool {
        entry.measurement_name == self.measurement && self.row.is_none_or(|row| row == entry.row)
    }
}

/// The leave-one-out pull of each measurement, followed by those of its values.
pub fn leave_one_out(fitted: &FittedModel, warnings: &mut Warnings) -> Result<Vec<LeaveOneOut>> {
    let entries = fitted.compiled.measured();
    let omissions = omissions(fitted, &entries, warnings);
    let ndof = generic_ndof(fitted);
    let biased_fit = BiasedFit::replacing_wilks(fitted);
    let test = |omission: &Omission, depth: SearchDepth| {
        let rest = fit_without(fitted, depth, |entry| omission.covers(entry))?;
        let delta_chi2 = (fitted.chi2() - rest.chi2()).max(0.0);
        let dof = ndof.saturating_sub(generic_ndof(&rest));
        let ln_p = if dof == 0 {
            None
        } else if let Some(biased_fit) = &biased_fit {
            let omitted = entries.iter().filter(|entry| omission.covers(entry));
            biased_fit.ln_p_of_data(omitted.map(|entry| entry.index), delta_chi2)
        } else {
            Some(chi2_ln_sf(delta_chi2, dof as u32))
        };
        let values = &fitted.compiled.config.measurements[omission.measurement].values;
        let pull = LeaveOneOut {
            measurement: omission.measurement.to_owned(),
            name: omission.row.map(|row| values[row].name.clone()),
            delta_chi2,
            dof,
            sigma: ln_p.map(sigma_of_ln_p),
        };
        Ok((pull, rest.best().is_converged()))
    };
    let test_all = |depth: SearchDepth| {
        map_with_progress(&fitted.control, "leave-one-out pulls", &omissions, |omission| {
            test(omission, depth)
        })
    };
    let mut tests = test_all(SearchDepth::LowestOnly)?;
    // The data with the largest pulls move the fit furthest, so a short search is most likely to fail without them.
    let mut by_pull: Vec<usize> = (0..tests.len()).collect();
    by_pull.sort_by(|&a, &b| tests[b].0.delta_chi2.total_cmp(&tests[a].0.delta_chi2));
    for index in by_pull.into_iter().take(AUDITED) {
        let (audit, _) = test(&omissions[index], SearchDepth::Full)?;
        if audit.delta_chi2 > tests[index].0.delta_chi2 + TOY_MISS {
            tests = test_all(SearchDepth::Full)?;
            break;
        }
    }

    let stalled = tests.iter().filter(|(_, converged)| !converged);
    let stalled = stalled.map(|(pull, _)| pull.name.as_deref().unwrap_or(&pull.measurement));
    warnings.about(Code::NotConverged, stalled, |names| {
        format!("the fit without {names} did not converge, so its leave-one-out pull may be too small")
    });
    Ok(tests.into_iter().map(|(pull, _)| pull).collect())
}

/// Lists what to leave out in turn, and warns of the data that get no pull.
fn omissions<'m>(
    fitted: &FittedModel,
    entries: &[Measured<'m>],
    warnings: &mut Warnings,
) -> Vec<Omission<'m>> {
    let terms = fitted.model().terms.iter();
    let without_deviance: Vec<&str> =
        terms.filter(|term| !term.properties().is_deviance).map(|term| term.block().name.as_str()).collect();
    if !without_deviance.is_empty() {
        let names = listed(without_deviance.iter().copied());
        warnings.note(format!(
            "The events of {names} have no χ² of their own, and so no leave-one-out pull; `flavfit compare` tests them."
        ));
    }
    let measurements = fitted.compiled.config.measurements.iter();
    let too_long = measurements.filter(|(_, measurement)| measurement.values.len() > MOST_VALUES);
    let too_long = listed(too_long.map(|(name, _)| name.as_str()));
    if !too_long.is_empty() {
        warnings.note(format!(
            "The values of {too_long} are too many to be left out one by one; see their ordinary pulls."
        ));
    }

    let mut omissions = Vec::new();
    for values in entries.chunk_by(|a, b| a.measurement_name == b.measurement_name) {
        let measurement = values[0].measurement_name;
        if without_deviance.contains(&measurement) {
            continue;
        }
        omissions.push(Omission { measurement, row: None });
        if (2..=MOST_VALUES).contains(&values.len()) {
            let separable = values.iter().filter(|entry| entry.can_be_left_out());
            omissions.extend(separable.map(|entry| Omission { measurement, row: Some(entry.row) }));
        }
    }
    omissions
}

/// The measured values less the directions that they fix. A term that is no deviance counts as enough values to fix
/// any.
fn generic_ndof(fitted: &FittedModel) -> usize {
    let uncounted =
        if fitted.model().properties.is_deviance { 0 } else { fitted.compiled.config.parameters.len() };
    (fitted.independent_values() + uncounted).saturating_sub(fitted.generic_rank())
}

/// The indirect predictions of those `names` that are measured directly. With no names, it gives all that are.
pub fn indirect_predictions(
    fitted: &FittedModel,
    names: &[String],
    warnings: &mut Warnings,
) -> Result<Vec<Indirect>> {
    let measured: IndexSet<&str> = fitted.compiled.measured().iter().filter_map(directly_measured).collect();
    let varies = |name: &str| {
        fitted.model().variables().get(name).is_some_and(|variable| variable.expr.value().is_none())
    };
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let chosen: Vec<&str> = measured.into_iter().filter(|name| varies(name) && is_wanted(name)).collect();

    let predict = |name: &&str| indirect_prediction(fitted, name);
    let mut predictions = Vec::new();
    for (prediction, its_warnings) in
        map_with_progress(&fitted.control, "indirect predictions", &chosen, predict)?
    {
        predictions.push(prediction);
        warnings.append(its_warnings);
    }
    Ok(predictions)
}

/// The text of what a value measures, if the fit can do without that value.
fn directly_measured<'m>(entry: &Measured<'m>) -> Option<&'m str> {
    entry.can_be_left_out().then(|| entry.value.prediction.text.trim())
}

/// What the other data say of `name`, beside its direct measurements.
fn indirect_prediction(fitted: &FittedModel, name: &str) -> Result<(Indirect, Warnings)> {
    let is_direct = |entry: &Measured| directly_measured(entry) == Some(name);
    let rest = fit_without(fitted, SearchDepth::AllSolutions, is_direct)?;
    let CheckedPrediction { mut prediction, mut warnings } = CheckedPrediction::new(&rest, name, &[])?;
    // That the other data may say nothing about it is the answer here.
    warnings.remove(Code::UnusedParameter);
    if !prediction.is_constant() && prediction.intervals[0].ranges.iter().any(Range::is_open) {
        prediction.value = None;
    }
    let entries = fitted.compiled.measured();
    let direct =
        entries.iter().zip(pulls(fitted)).filter(|(entry, _)| is_direct(entry)).map(|(_, pull)| pull);
    let indirect = Indirect { name: name.to_owned(), direct: direct.collect(), prediction };
    Ok((indirect, warnings.of(&format!("indirect prediction of `{name}`"))))
}
