//! Answers one request: all conditional fits first, again whenever one finds a lower minimum, and then the p-values.

use std::sync::Arc;

use indexmap::IndexMap;

use super::request::Request;
use crate::config::{Bundle, Config, Method, ScanSpec};
use crate::diagnostics::{self, check_fit, check_hypothesis, check_profile};
use crate::error::Result;
use crate::fit::{self, ConditionalFit, FittedModel};
use crate::inference::{self, Calculator};
use crate::jobs::{Context, Runner};
use crate::minimize::Minimum;
use crate::results::{Diagnostics, Prediction, Record, Scan};
use crate::scan::Profile;
use crate::warning::{Warnings, four_digits};

/// How often a request starts over from a lower minimum.
const RESTARTS: usize = 5;

/// The fits to all measurements, and then to the subsets that scans use.
type Subsets = IndexMap<Vec<String>, FittedModel>;

/// The conditional fits of a request, in its order.
#[derive(Default)]
struct Conditional {
    /// Each with the index of its subset.
    scans: Vec<(usize, Profile)>,
    hypotheses: Vec<ConditionalFit>,
    predictions: IndexMap<String, Prediction>,
    warnings: Warnings,
}

/// `config` is as it was read, with its figures, whatever data `fitted` has.
pub fn answer(
    request: &Request,
    config: &Config,
    mut fitted: FittedModel,
    bundle: &Bundle,
    runner: &Runner,
) -> Result<Record> {
    // A formula that is to be predicted becomes a quantity, named by its own text.
    let new = Vec::from_iter(
        request.predictions.0.iter().filter(|text| !fitted.model().variables().contains_key(*text)),
    );
    if !new.is_empty() {
        fitted.compiled = Arc::new(fitted.compiled.with_quantities(&new)?);
    }
    let mut record = diagnostics::describe(&fitted.compiled, bundle);
    let mut subsets = Subsets::from([(config.measurements.keys().cloned().collect(), fitted)]);
    let mut restarts = 0;
    let conditional = loop {
        match conditional_fits(request, &mut subsets, restarts < RESTARTS)? {
            Some(conditional) => break conditional,
            None => restarts += 1,
        }
    };
    if restarts > 0 {
        record.notes.push("A profile found a lower minimum than the first search. It was adopted, and all results refer to it.".into());
    }
    let (fitted, mut warnings) = (&subsets[0], subsets[0].compiled.warnings.clone());
    let summary = record.fit.insert(fit::summary(fitted, &mut warnings));
    check_fit(fitted, summary, &mut warnings, &mut record.notes);
    warnings.append(request.warnings.clone());

    for ((name, spec), (subset, profile)) in request.scans.iter().zip(conditional.scans) {
        let task = format!("scan `{name}`");
        let mut outside = Vec::from_iter(profile.solutions_outside().into_iter().map(four_digits));
        outside.dedup();
        if !outside.is_empty() {
            record
                .notes
                .push(format!("The range of {task} leaves out good solutions at {}.", outside.join(", ")));
        }
        let (scan, own) = scan(&subsets[subset], runner, &profile, spec, &task)?;
        record.scans.insert(name.clone(), scan);
        warnings.append(own.of(&task));
    }
    for ((name, spec), fit) in request.hypotheses.iter().zip(&conditional.hypotheses) {
        let (task, mut own) =
            (format!("hypothesis `{name}`"), check_hypothesis(fitted, fit, &spec.calibration));
        let context = Context {
            fitted,
            runner,
            interest: &fit.interest,
            objective: &fit.objective,
            task: task.clone(),
        };
        let calculator = Calculator::new(context, &spec.calibration);
        record
            .hypotheses
            .insert(name.clone(), inference::hypothesis(calculator, fit, spec.precision, &mut own)?);
        warnings.append(own.of(&task));
    }
    record.predictions = conditional.predictions;
    warnings.append(conditional.warnings);
    if request.figures {
        record.figures = fit::figures::figures(config, fitted, &record.scans, &mut warnings)?;
    }
    if let Some(spec) = &request.diagnostics {
        record.diagnostics = Some(Diagnostics {
            budgets: diagnostics::budgets(fitted, &spec.budgets, &mut warnings)?,
            indirect: diagnostics::indirect_predictions(fitted, &spec.indirect, &mut warnings)?,
            leave_one_out: diagnostics::leave_one_out(fitted, &mut warnings)?,
        });
    }
    for spec in &request.coverage {
        let mut own = Warnings::default();
        record.coverage.push(inference::coverage(fitted, runner, spec, &mut own)?);
        warnings.append(own.of("coverage"));
    }
    record.warn(warnings);
    Ok(record)
}

/// Gives none if a lower minimum was adopted, which outdates all that was found.
fn conditional_fits(
    request: &Request,
    subsets: &mut Subsets,
    may_adopt: bool,
) -> Result<Option<Conditional>> {
    let adopts = |fitted: &mut FittedModel, lowest: Option<&Minimum>| {
        lowest.filter(|_| may_adopt).map_or(Ok(false), |lowest| fitted.adopt(lowest))
    };
    let (control, mut found) = (subsets[0].control.clone(), Conditional::default());
    let lower = subsets[0].verified()[0].1.lower.clone();
    if adopts(&mut subsets[0], lower.as_ref())? {
        return Ok(None);
    }
    for (done, spec) in request.scans.values().enumerate() {
        control.report("profiles", done as u64, request.scans.len() as u64)?;
        let subset = subset(subsets, spec)?;
        let profile = Profile::of_spec(&subsets[subset], spec)?;
        if adopts(&mut subsets[subset], profile.lowest())? {
            return Ok(None);
        }
        found.scans.push((subset, profile));
    }
    let fitted = &mut subsets[0];
    for (done, spec) in request.hypotheses.values().enumerate() {
        control.report("hypotheses", done as u64, request.hypotheses.len() as u64)?;
        let fit = ConditionalFit::of_formulas(fitted, &spec.fix)?;
        if adopts(fitted, fit.minima.first())? {
            return Ok(None);
        }
        found.hypotheses.push(fit);
    }
    let (names, levels) = &request.predictions;
    for (done, name) in names.iter().enumerate() {
        control.report("predictions", done as u64, names.len() as u64)?;
        let variable = fitted.model().variables()[name];
        let prediction = if let Some(value) = variable.expr.value() {
            Prediction {
                value: Some(variable.domain.wrap(value)).filter(|value| value.is_finite()),
                intervals: Vec::new(),
            }
        } else {
            let profile = Profile::whole(fitted, name, levels)?;
            if adopts(fitted, profile.lowest())? {
                return Ok(None);
            }
            found.warnings.append(check_profile(fitted, &profile).of(&format!("prediction of `{name}`")));
            profile.prediction(fitted)
        };
        found.predictions.insert(name.clone(), prediction);
    }
    Ok(Some(found))
}

/// The index of the fit to the measurements that a scan uses.
fn subset(subsets: &mut Subsets, spec: &ScanSpec) -> Result<usize> {
    let whole = &subsets[0];
    let names =
        Vec::from_iter(whole.compiled.config.measurements.keys().filter(|name| spec.uses(name)).cloned());
    if let Some(known) = subsets.get_index_of(&names) {
        return Ok(known);
    }
    let fitted = whole.variant(whole.compiled.only(&names)?, false)?;
    Ok(subsets.insert_full(names, fitted).0)
}

fn scan(
    fitted: &FittedModel,
    runner: &Runner,
    profile: &Profile,
    spec: &ScanSpec,
    task: &str,
) -> Result<(Scan, Warnings)> {
    let (mut scan, mut warnings) = (profile.record(fitted), check_profile(fitted, profile));
    scan.label.clone_from(&spec.label);
    scan.range_given = spec.axes.iter().map(|axis| axis.range.is_some() || axis.at.is_some()).collect();
    if let Some(level) = spec.flat_prior {
        scan.flat_prior_limit = inference::flat_prior_limit(fitted, &profile.axes[0], level, &mut warnings)?;
    }
    // The profile is already the answer by Wilks' theorem, with edges found by root finding.
    if spec.calibration.method.unwrap_or_default() != Method::Wilks {
        let (interest, objective) = (&profile.interest, &profile.objective);
        let context = Context { fitted, runner, interest, objective, task: task.to_owned() };
        inference::calibrate(
            Calculator::new(context, &spec.calibration),
            profile,
            spec,
            &mut scan,
            &mut warnings,
        )?;
    }
    // Listed points may miss a region altogether, which does not make it empty.
    scan.listed = spec.axes.iter().any(|axis| axis.at.is_some());
    if scan.listed {
        scan.intervals.retain(|interval| !interval.ranges.is_empty());
        scan.wilks_intervals.retain(|interval| !interval.ranges.is_empty());
        scan.contours.retain(|contour| !contour.polygons.is_empty());
    }
    Ok((scan, warnings))
}
