//! Turns finished fits into the parts of a record: the goodness of fit, a scan, and the test of a hypothesis.

use flavfit_engine::diagnostics::{check_hypothesis, check_profile, check_wilks};
use flavfit_engine::fit::FittedModel;
use flavfit_engine::inference::{self, BiasedFit, Calculator};
use flavfit_engine::runner::{Context, Runner};
use flavfit_engine::scan::{ConditionalFit, Profile};
use flavfit_input::config::{HypothesisSpec, ScanSpec, TheoryErrors};
use flavfit_input::error::Result;
use flavfit_input::results::{CalibrationKind, Fit, Hypothesis, Interval, Range, Scan};
use flavfit_input::stats::chi2_threshold;
use flavfit_input::warning::{Warnings, four_digits};

/// The treatment of theory errors, if the fit has any.
fn treatment(fitted: &FittedModel) -> Option<TheoryErrors> {
    let config = &fitted.compiled.config;
    config.has_theory_errors().then(|| config.settings.theory_errors())
}

/// Splits the errors of each solution into statistics and theory, and lets the goodness of fit allow for the biases.
pub fn allow_for_theory_errors(fitted: &FittedModel, fit: &mut Fit, notes: &mut Vec<String>) -> Result<()> {
    let Some(biased) = BiasedFit::new(fitted) else { return Ok(()) };
    for (solution, minimum) in fit.solutions.iter_mut().zip(&fitted.minima) {
        let parabolic = solution.errors.iter().filter(|(name, _)| !solution.intervals.contains_key(*name));
        let errors: Vec<_> = parabolic.map(|(name, &error)| (name.as_str(), [error; 2])).collect();
        let splits = errors.iter().zip(biased.split_errors(minimum, &errors)?);
        solution.split_errors =
            splits.filter_map(|(&(name, _), split)| Some((name.to_owned(), split?))).collect();
    }
    if !biased.kind().has_own_p_value() {
        return Ok(());
    }
    // The errors of the fit itself leave the biases out or take them for random, so only those that are split stand.
    for solution in &mut fit.solutions {
        solution.errors.retain(|name, _| solution.split_errors.contains_key(name));
        solution.intervals.clear();
    }
    // The fit of `external` knows nothing of the correlations that the biases make.
    if biased.kind() == TheoryErrors::External {
        fit.correlation = None;
    }
    if fit.ndof == 0 {
        return Ok(());
    }
    match biased.ln_p_of_fit(fit.chi2) {
        Some(ln_p) => fit.p_value = Some(ln_p.exp()),
        // The χ² of `external` leaves the theory errors out, so its own p-value would be far too small.
        None if biased.kind() == TheoryErrors::External => {
            fit.p_value = None;
            notes.push(
                "There is no goodness of fit, since its envelope over the biases could not be found.".into(),
            );
        }
        None => {
            fit.approximate = true;
            let note = "With so many degrees of freedom, the goodness of fit is that of the χ² distribution, \
                        and makes no allowance for biases.";
            notes.push(note.into());
        }
    }
    Ok(())
}

/// The record of one scan, with the p-values of its method. Progress reports and warnings call it `task`.
pub fn scan(
    fitted: &FittedModel,
    runner: &Runner,
    profile: &Profile,
    spec: &ScanSpec,
    task: &str,
    all_warnings: &mut Warnings,
) -> Result<Scan> {
    let mut scan = profile.record(fitted);
    let mut warnings = Warnings::default();
    scan.label.clone_from(&spec.label);
    scan.theory_errors = treatment(fitted);
    add_split_error(fitted, &mut scan)?;
    scan.range_given = spec.axes.iter().map(|axis| axis.range.is_some() || axis.at.is_some()).collect();
    if let Some(level) = spec.flat_prior {
        scan.flat_prior_limit = inference::flat_prior_limit(fitted, &profile.axes[0], level, &mut warnings)?;
    }
    inference::calibrate(fitted, runner, profile, spec, task, &mut scan, &mut warnings)?;
    if let Some(wider) = inference::widened(fitted, profile, &scan)? {
        return self::scan(fitted, runner, &wider, spec, task, all_warnings);
    }
    check_limit_within_bound(spec, &scan)?;
    all_warnings.append(check_profile(fitted, profile, &scan.intervals).of(task));
    // Listed points may miss a region altogether, which does not make it empty.
    scan.listed = spec.axes.iter().any(|axis| axis.at.is_some());
    if scan.listed {
        scan.intervals.retain(|interval| !interval.ranges.is_empty());
        scan.wilks_intervals.retain(|interval| !interval.ranges.is_empty());
        scan.contours.retain(|contour| !contour.polygons.is_empty());
        scan.wilks_contours.retain(|contour| !contour.polygons.is_empty());
    }
    all_warnings.append(warnings.of(task));
    Ok(scan)
}

/// Refuses a search for limits that was asked to go past a bound of its name, if that bound has cut off every one.
fn check_limit_within_bound(spec: &ScanSpec, scan: &Scan) -> Result<()> {
    let (Some([_, end]), Some(bound)) = (&spec.axes[0].range, scan.upper_bound) else { return Ok(()) };
    let is_cut_off = |interval: &Interval| matches!(&interval.ranges[..], [range] if range.is_open());
    let passes_bound = scan.axes[0].last().is_some_and(|&last| last > bound);
    if !(scan.method.gives_upper_limits() && passes_bound && scan.intervals.iter().all(is_cut_off)) {
        return Ok(());
    }
    let name = &scan.over[0];
    let message = format!("the limit on `{name}` lies beyond its bound at {}", four_digits(bound));
    let help = format!("widen the `range` of `{name}` under `parameters`, or its `bounds` in a workspace");
    Err(end.place.problem(message).help(help).into())
}

/// Splits the error of a lone scanned name into statistics and theory, if its profile is near a parabola.
fn add_split_error(fitted: &FittedModel, scan: &mut Scan) -> Result<()> {
    let [name] = &scan.over[..] else { return Ok(()) };
    let (Some(biased), Some(interval)) = (BiasedFit::new(fitted), scan.intervals.first()) else {
        return Ok(());
    };
    let sigmas = chi2_threshold(interval.level, scan.dof).sqrt();
    let best_fits = scan.best.concat();
    let domain = fitted.model().variables()[name].domain;
    let errors = |range: &Range| {
        let is_best_fit =
            |best: &f64| best_fits.iter().any(|&other| domain.starting_at(range.low).wrap(other) == *best);
        let best = range.best.filter(|best| is_best_fit(best) && !range.reaches_limit())?;
        Some([best - range.low, range.high - best].map(|side| side / sigmas))
    };
    if let Some(errors) = interval.ranges.iter().find_map(errors) {
        scan.split_error = biased.split_errors(fitted.best(), &[(name, errors)])?.swap_remove(0);
    }
    Ok(())
}

/// The record of one test, with the p-value of its method. Progress reports and warnings call it `task`.
pub fn hypothesis(
    fitted: &FittedModel,
    runner: &Runner,
    fit: &ConditionalFit,
    spec: &HypothesisSpec,
    task: &str,
    all_warnings: &mut Warnings,
) -> Result<Hypothesis> {
    let mut warnings = check_hypothesis(fitted, fit, &spec.calibration);
    let irregularities = check_wilks(fitted, fit, &spec.calibration)?;
    let context =
        Context { fitted, runner, interest: &fit.interest, objective: &fit.objective, task: task.to_owned() };
    let calculator = Calculator::new(context, &spec.calibration);
    let mut test =
        inference::hypothesis(calculator, fit, spec.precision, !irregularities.is_empty(), &mut warnings)?;
    // Where toys have run short of the data, `auto` has said what they found.
    if test.calibration == Some(CalibrationKind::Asymptotic) && test.toys.is_none() {
        warnings.append(irregularities);
    }
    test.theory_errors = treatment(fitted);
    all_warnings.append(warnings.of(task));
    Ok(test)
}
