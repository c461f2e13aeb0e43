//! Reasons not to trust the conditional fits of a scan or a hypothesis.

use flavfit_input::config::Calibration;
use flavfit_input::error::Problem;
use flavfit_input::error::Result;
use flavfit_input::results::{Interval, PointStatus};
use flavfit_input::warning::{Code, Warnings, listed};

use super::approximations::check_approximations;
use super::edges::{binding_ranges, check_edges};
use crate::fit::{FittedModel, degrees_of_freedom, flat_parameters};
use crate::likelihood::{MOST_CHOICES, Model, Objective, ParameterOfInterest};
use crate::minimize::{Curvature, MODEST, Minimum, SIGNIFICANT};
use crate::scan::{ConditionalFit, Profile, ScanPoint, held_exprs};

/// The warnings about the profile of a scan, from which these intervals are `quoted`.
pub fn check_profile(fitted: &FittedModel, profile: &Profile, quoted: &[Interval]) -> Warnings {
    let mut warnings = Warnings::default();
    let points = profile.points();
    check_failures(points, &mut warnings);
    check_lowest(fitted, profile, &mut warnings);

    let held = held_exprs(fitted, &profile.interest);
    check_approximations(&fitted.compiled, &held, "an interval", profile.minima_inside(), &mut warnings);

    if let Some(line) = profile.line() {
        check_edges(fitted, profile, line, quoted, &mut warnings);
    } else if profile.is_unresolved {
        let message = "fits on its contours miss their level: the region is thinner than this window can show; \
                       narrow the `range`, or scan combinations that are less correlated";
        warnings.add(Code::Unresolved, message);
    }
    check_floating(fitted, &profile.objective, &mut warnings);
    if points.iter().any(|point| point.status() == PointStatus::Unreachable) {
        check_kinks(fitted.model(), &profile.interest, &mut warnings);
    }
    let variables: Vec<_> = profile.axes.iter().map(|axis| axis.variable).collect();
    check_dof(profile.dof, variables.len(), || degrees_of_freedom(fitted, &variables), &mut warnings);

    let scanned = profile.objective.fixed.iter().flatten();
    warnings.about(Code::UnusedParameter, unused_among(fitted, scanned), |names| {
        format!("no measurement uses {names}, so the data say nothing about it")
    });
    warnings
}

/// Warns of the `points` of a profile at which the fit failed.
fn check_failures(points: &[ScanPoint], warnings: &mut Warnings) {
    let failed: Vec<&ScanPoint> =
        points.iter().filter(|point| point.status() == PointStatus::Failed).collect();
    if let Some(first_failure) = failed.first() {
        let message = format!(
            "the fit failed at {} of {} points, first at {:?}; nothing is known there",
            failed.len(),
            points.len(),
            &first_failure.tested[..]
        );
        warnings.add(Code::FitFailed, message);
    }
}

/// Warns of a profile that has no lowest point, and refuses one whose lowest point is below the best fit.
fn check_lowest(fitted: &FittedModel, profile: &Profile, warnings: &mut Warnings) {
    match profile.lowest() {
        None => warnings.add(Code::Unreachable, "no parameter values reach any of its points"),
        Some(lowest) if lowest.chi2 < fitted.chi2() - SIGNIFICANT => {
            let message = "it reaches a χ² below the best fit's, which no free fit could match, so Δχ² would be too small";
            warnings.refuse(
                Problem::new(message).help("raise `effort`, and look for a singularity of the model there"),
            );
        }
        Some(_) => {}
    }
}

/// The warnings about the conditional `fit` of a hypothesis, whose p-value will come from this `calibration`.
pub fn check_hypothesis(fitted: &FittedModel, fit: &ConditionalFit, calibration: &Calibration) -> Warnings {
    let mut warnings = Warnings::default();
    let dof = calibration.dof.unwrap_or_else(|| fit.dof(fitted));
    check_floating(fitted, &fit.objective, &mut warnings);
    if fit.minima.is_empty() {
        check_kinks(fitted.model(), &fit.interest, &mut warnings);
    }
    check_dof(dof, fit.tested.len(), || fit.dof(fitted), &mut warnings);

    let Some(best) = fit.best() else {
        if fit.status() == PointStatus::Undefined {
            warnings.add(Code::Undefined, "the model has no value at this point, so it has no p-value");
        } else if fit.minima.is_empty() {
            warnings.add(Code::Unreachable, "no parameter values reach this point");
        } else {
            warnings.add(Code::FitFailed, "its fit failed, so it has no p-value");
        }
        return warnings;
    };
    check_approximations(
        &fitted.compiled,
        &held_exprs(fitted, &fit.interest),
        "its fit",
        [best],
        &mut warnings,
    );
    warnings.about(Code::EdgeAtBound, binding_ranges(fitted, &fit.objective, &fit.tested, best), |names| {
        format!("its Δχ² is raised by the range of {names}; if that range is not physical, widen it")
    });
    warnings
}

/// The warnings that the conditions of Wilks' theorem fail at the conditional `fit` of a hypothesis. They matter unless toys
/// vouch for its p-value.
pub fn check_wilks(
    fitted: &FittedModel,
    fit: &ConditionalFit,
    calibration: &Calibration,
) -> Result<Warnings> {
    let mut warnings = Warnings::default();
    if let Some(best) = fit.best()
        && !calibration.uses_toys()
    {
        let dof = calibration.dof.unwrap_or_else(|| fit.dof(fitted));
        // A one-sided test of one name has the same distribution on a plain bound as away from it.
        let allows_bound = calibration.is_one_sided()
            && dof == 1
            && fit.tested.len() == 1
            && !is_at_vertex(fitted, fit, best);
        let on_bound = if allows_bound { Vec::new() } else { tested_on_bound(fitted, fit)? };
        check_regularity(on_bound, without_effect(fitted, fit, best), &mut warnings);
        if (dof as usize) < fit.tested.len() {
            check_end_of_band(fitted, fit, best, &mut warnings);
        }
    }
    Ok(warnings)
}

/// Warns if a request `assumed` a degree of freedom for each of so many `names`, and fewer are `found`.
fn check_dof(assumed: u32, names: usize, found: impl FnOnce() -> u32, warnings: &mut Warnings) {
    if assumed as usize == names
        && let dof = found()
        && dof < assumed
    {
        let message = format!(
            "its names depend on each other, or the data do not fix them all, so Δχ² has only {dof} of its \
             {assumed} degrees of freedom; leave `dof` out"
        );
        warnings.add(Code::DependentNames, message);
    }
}

/// Warns where the conditions of Wilks' theorem fail (S. S. Wilks (1938), doi:10.1214/aoms/1177732360). The tested
/// point must be inside the bounds, and every parameter must have an effect there.
fn check_regularity(on_bound: Vec<&str>, without_effect: Vec<&str>, warnings: &mut Warnings) {
    let mut reasons = Vec::new();
    if !on_bound.is_empty() {
        reasons.push(format!("sits on the bound of {}", listed(on_bound)));
    }
    if !without_effect.is_empty() {
        reasons.push(format!("removes the effect of {}", listed(without_effect)));
    }
    if !reasons.is_empty() {
        let reasons = reasons.join(" and ");
        let message = format!(
            "it {reasons}, so Wilks' theorem does not hold and its significance may be off; use `method: plugin`"
        );
        warnings.add(Code::NotAsymptotic, message);
    }
}

/// Warns if a parameter that can move at no cost has come to the end of its way in the conditional `minimum`. Beyond that
/// end, a band has more degrees of freedom than along its sides.
fn check_end_of_band(fitted: &FittedModel, fit: &ConditionalFit, minimum: &Minimum, warnings: &mut Warnings) {
    let curvature = Curvature::at(fitted.cost(&fit.objective, &fit.tested), &minimum.point);
    let constrained = fitted.model().parameters_of(fitted.model().constrained());
    let has_stopped = |&(k, _): &(usize, &str)| {
        let is_pressed = curvature.inward.iter().any(|step| step[k] != 0.0);
        let is_stationary = !constrained.contains(&k) && curvature.rank(|other| other == k) == 0;
        fit.objective.free.contains(&k) && fitted.curvature.is_flat(k) && (is_pressed || is_stationary)
    };
    let stopped = fitted.model().config_parameters().filter(has_stopped).map(|(_, name)| name);
    warnings.about(Code::NotAsymptotic, stopped, |names| {
        format!(
            "it lies beyond the end of the band that {names} spans, so Wilks' theorem does not hold and its \
             significance may be off; use `method: plugin`"
        )
    });
}

/// Whether the one held name turns at the conditional `minimum`, as a modulus does at zero. Holding it there may fix
/// several parameters at once, or leave others without effect.
fn is_at_vertex(fitted: &FittedModel, fit: &ConditionalFit, minimum: &Minimum) -> bool {
    let model = fitted.model();
    let expr = model.variables()[&fit.interest[0].name].expr;
    let program = model.evaluator(&[expr]);
    let centre = program.evaluate(&minimum.point)[0];
    let mut rise = 0.0_f64;
    let mut bend = 0.0_f64;
    for parameter in model.parameters_of([expr]) {
        let [below, above] = [-MODEST, MODEST].map(|share| {
            let mut point = minimum.point.clone();
            point[parameter] += share * fitted.curvature.width(parameter);
            program.evaluate(&point)[0] - centre
        });
        rise = rise.hypot(above - below);
        bend = bend.hypot(above + below);
    }
    bend > rise
}

/// The parameters of interest whose tested values are at an end of what they can reach.
fn tested_on_bound<'f>(fitted: &FittedModel, fit: &'f ConditionalFit) -> Result<Vec<&'f str>> {
    let mut names = Vec::new();
    for (index, interest) in fit.interest.iter().enumerate() {
        if fit.extreme(fitted, index)?.is_some() {
            names.push(interest.name.as_str());
        }
    }
    Ok(names)
}

/// The parameters that are flat at the conditional `minimum`, but not at the best fit, as a mass is without its signal.
fn without_effect<'f>(fitted: &'f FittedModel, fit: &ConditionalFit, minimum: &Minimum) -> Vec<&'f str> {
    let model = fitted.model();
    // The plateau of a theory range is flat, though its parameters have an effect.
    if model.has_theory_ranges() {
        return Vec::new();
    }
    let curvature = Curvature::at(fitted.cost(&fit.objective, &fit.tested), &minimum.point);
    let flat_at_best_fit = flat_parameters(model, &fitted.curvature);
    let mut flat = flat_parameters(model, &curvature);
    flat.retain(|name| !flat_at_best_fit.contains(name));
    flat
}

/// Warns of parameters that the conditional `objective` varies, though no measurement uses them.
fn check_floating(fitted: &FittedModel, objective: &Objective, warnings: &mut Warnings) {
    warnings.about(Code::UnusedParameter, unused_among(fitted, objective.free.iter()), |names| {
        format!("no measurement uses {names}, which therefore floats freely")
    });
}

/// The names of those `parameters` that no measurement uses.
fn unused_among<'f>(fitted: &'f FittedModel, parameters: impl Iterator<Item = &'f usize>) -> Vec<&'f str> {
    let unused = parameters.filter(|k| !fitted.compiled.objective.free.contains(k));
    unused.map(|&k| fitted.model().parameters[k].name.as_str()).collect()
}

/// Warns that a tested value which no fit reached may only lie behind a kink of a parameter of `interest`, if that has
/// too many to be fitted piece by piece.
fn check_kinks(model: &Model, interest: &[ParameterOfInterest], warnings: &mut Warnings) {
    let choices = |name: &String| model.graph().choices(model.variables()[name].expr).len();
    if interest.iter().any(|interest| choices(&interest.name) > MOST_CHOICES) {
        let message = "a fit can stall on one of its many kinks, so what it could not reach may be reachable \
                       after all";
        warnings.add(Code::NotSmooth, message);
    }
}
