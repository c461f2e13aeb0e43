//! How well data agree with their fit, by toys, and how well two sets of measurements agree with each other.

use flavfit_input::error::{Problem, Result};
use flavfit_input::results::{Comparison, ToyPValue};
use flavfit_input::warning::{Code, Warnings};
use indexmap::IndexMap;

use super::calculator::KNOWN_MINIMA;
use super::methods::PValue;
use crate::fit::{FittedModel, SearchDepth, is_confined};
use crate::minimize::Point;
use crate::random::Key;
use crate::runner::Runner;
use crate::toys::{AgreementToys, Depth, Experiments, Tally};

/// The share of toys of the best fit whose lowest χ² is at least that of the data.
pub fn goodness(
    fitted: &FittedModel,
    runner: &Runner,
    toys: u64,
    warnings: &mut Warnings,
) -> Result<ToyPValue> {
    by_toys(fitted, &[], runner, toys, "goodness of fit", warnings)
}

/// The parameter goodness of fit of Maltoni and Schwetz (hep-ph/0304176): Δχ² = χ²(both) − χ²(first) − χ²(second), with
/// a degree of freedom for each combination of parameters that both sets determine. The `sets` must not overlap.
pub fn compare(
    fitted: &FittedModel,
    runner: &Runner,
    sets: &[Vec<String>; 2],
    toys: Option<u64>,
    warnings: &mut Warnings,
) -> Result<Comparison> {
    let fit = |compiled| fitted.variant(compiled, SearchDepth::AllSolutions)?.tuned();
    // A scale factor would hide the very disagreement that is to be measured.
    let both = fit(fitted.compiled.edited(|config| {
        config.measurements.retain(|name, _| sets.iter().any(|set| set.contains(name)));
        config.set_scale_factors(&IndexMap::new());
    })?)?;
    let parts = [fit(both.compiled.part(&sets[0])?)?, fit(both.compiled.part(&sets[1])?)?];
    let [first, second] = &parts;
    let delta_chi2 = (both.chi2() - first.chi2() - second.chi2()).max(0.0);
    let dof = common_directions(first, second, &both);
    if toys.is_none() {
        check_wilks(first, second, &both, warnings);
    }
    if [first, second, &both].iter().any(|fit| !fit.best().is_converged()) {
        warnings.add(Code::NotConverged, "a fit of the comparison did not converge, so its Δχ² may be wrong");
    }
    let wilks = (dof > 0).then(|| PValue::asymptotic(delta_chi2, dof as u32));
    Ok(Comparison {
        first: sets[0].clone(),
        second: sets[1].clone(),
        chi2: vec![first.chi2(), second.chi2(), both.chi2()],
        delta_chi2,
        dof,
        p_value: wilks.map(|p| p.value),
        sigma: wilks.map(PValue::sigma),
        toys: toys.map(|toys| by_toys(&both, &parts, runner, toys, "comparison", warnings)).transpose()?,
    })
}

/// The number of combinations of parameters that the `first` set and the `second` both determine. A parameter that has
/// no room to move cannot reconcile them.
fn common_directions(first: &FittedModel, second: &FittedModel, both: &FittedModel) -> usize {
    let without = |held: &[&str]| {
        let [first, second, both] = [first, second, both].map(|fit| fit.generic_rank_without(held));
        (first + second).saturating_sub(both)
    };
    let widths = both.free_cost().widths(&both.best().point);
    let mut confined = Vec::new();
    let mut most = without(&[]);
    for (parameter, name) in both.model().config_parameters() {
        if both.compiled.objective.free.contains(&parameter)
            && is_confined(both, parameter, widths[parameter])
        {
            confined.push(name);
            // One that both sets measure is still a direction in which they can differ.
            match without(&confined) {
                count if count >= most => most = count,
                _ => confined.truncate(confined.len() - 1),
            }
        }
    }
    most
}

/// Warns where Wilks' theorem does not hold for a comparison.
fn check_wilks(first: &FittedModel, second: &FittedModel, both: &FittedModel, warnings: &mut Warnings) {
    let is_in_second = |name: &&str| second.model().nuisances().any(|(_, other)| other == *name);
    let common_errors = first.model().nuisances().map(|(_, name)| name).filter(is_in_second);
    warnings.about(Code::NotAsymptotic, common_errors, |names| {
        format!("both sets have the error {names}, so Wilks' theorem does not hold for their comparison; use `--toys`")
    });
    let is_bounded = |fit: &FittedModel| {
        let model = fit.model();
        let is_on_bound =
            |(index, _): (usize, &str)| model.parameters[index].domain.on_bound(fit.best().point[index]);
        model.has_theory_ranges()
            || !fit.curvature.active.is_empty()
            || model.config_parameters().any(is_on_bound)
    };
    if [first, second, both].into_iter().any(is_bounded) {
        let message = "a fit of the comparison is at a bound or has theory errors, so Wilks' theorem is approximate; use `--toys`";
        warnings.add(Code::NotAsymptotic, message);
    }
}

/// The p-value of the lowest χ² of `whole`, less those of its `parts`. Messages call the study `name`.
fn by_toys(
    whole: &FittedModel,
    parts: &[FittedModel],
    runner: &Runner,
    toys: u64,
    name: &str,
    warnings: &mut Warnings,
) -> Result<ToyPValue> {
    let known_minima = |fit: &FittedModel| fit.solutions().into_iter().take(KNOWN_MINIMA);
    let mut task = AgreementToys::new(whole.compiled.clone(), known_minima(whole).collect());
    for part in parts {
        // The toys are drawn at the best fit of the whole, so that comes first.
        let truth = whole.carried_to(&part.compiled).into_iter().take(1);
        let starts: Vec<Point> = truth.chain(known_minima(part)).collect();
        task.add_part(part.compiled.clone(), starts);
    }
    let experiments = Experiments {
        key: Key::new(whole.compiled.config.settings.seed).with_text(name),
        count: toys,
        truth: whole.best().point.clone(),
        observed: parts.iter().fold(whole.chi2(), |rest, part| rest - part.chi2()),
        depth: Depth::default(),
    };
    let Some(Tally { counts, .. }) =
        runner.run_experiments(&task, experiments, name, &whole.control, warnings)?
    else {
        return Ok(ToyPValue::default());
    };
    let p = PValue::binomial(counts.above, counts.valid())
        .ok_or_else(|| Problem::new(format!("no toy of the {name} could be fitted")))?;
    if p.is_bound {
        let message = format!(
            "none of {toys} toys of the {name} is as extreme as the data, so the p-value is only an upper bound"
        );
        warnings.add(Code::TooFewToys, message);
    }
    Ok(ToyPValue {
        p_value: p.value,
        p_value_error: p.error,
        p_value_is_bound: p.is_bound,
        toys,
        failed: counts.failed,
    })
}
