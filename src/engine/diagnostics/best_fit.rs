//! Reasons not to trust the best fit.

use flavfit_input::results::{Fit, Solution, Spectrum};
use flavfit_input::stats::chi2_sf;
use flavfit_input::warning::{Code, Warnings, listed};
use indexmap::IndexMap;

use super::approximations::check_approximations;
use crate::fit::FittedModel;

/// A goodness of fit is poor if its p-value is below this, which a right model hardly ever gives.
const POOR_P_VALUE: f64 = 1e-4;

/// Adds the warnings about a fit, given its record `fit`. A plateau that theory ranges explain gets only a note.
pub fn check_fit(fitted: &FittedModel, fit: &Fit, warnings: &mut Warnings, notes: &mut Vec<String>) {
    let best = &fit.solutions[0];
    check_search(fitted, best, warnings);
    check_bounds(best, warnings);
    check_flat_directions(fitted, best, warnings, notes);
    let quantities: Vec<_> = fitted.model().variables().values().map(|variable| variable.expr).collect();
    check_approximations(&fitted.compiled, &quantities, "the best fit", [fitted.best()], warnings);
    check_goodness(fit, warnings);
}

/// Warns of a search that did not end in a smooth minimum, or that may have missed solutions.
fn check_search(fitted: &FittedModel, best: &Solution, warnings: &mut Warnings) {
    if !best.converged {
        let message = "the best fit did not converge: χ² was still falling, so a parameter may be running off; \
                       give it a `range`";
        warnings.add(Code::NotConverged, message);
    } else if fitted.curvature.is_kink {
        let message = "the best fit is on a kink of χ² or on the boundary of the model, so its values have no \
                       symmetric errors; scan them";
        warnings.add(Code::NotSmooth, message);
    }
    if fitted.is_incomplete {
        let message = "new minima were still appearing, or there are too many to keep, so the list of solutions \
                       may be incomplete; raise `effort`, or narrow `solution_window`";
        warnings.add(Code::SolutionsIncomplete, message);
    }
}

/// Warns of a best fit on the bound of a parameter, or on the boundary of a constraint.
fn check_bounds(best: &Solution, warnings: &mut Warnings) {
    warnings.about(Code::AtBound, best.at_bound.iter().map(String::as_str), |names| {
        format!(
            "the best fit is at a bound of {names}, where its errors are approximate; take intervals from a scan"
        )
    });
    warnings.about(Code::AtBound, best.active_constraints.iter().map(String::as_str), |names| {
        format!(
            "the best fit is on the boundary of {names}, and its errors are those along that; take \
             intervals from a scan"
        )
    });
}

/// Tells of the parameters that can move at no cost. If the Jacobian has full rank, theory ranges are the only cause.
fn check_flat_directions(
    fitted: &FittedModel,
    best: &Solution,
    warnings: &mut Warnings,
    notes: &mut Vec<String>,
) {
    if best.flat.is_empty() {
        return;
    }
    let model = fitted.model();
    let flat = listed(best.flat.iter().map(String::as_str));
    let varied =
        model.config_parameters().filter(|(k, _)| fitted.compiled.objective.free.contains(k)).count();
    if model.has_theory_ranges() && fitted.rank == varied {
        notes.push(format!(
            "Within the theory ranges the minimum is a plateau, so the best values of {flat} are not unique."
        ));
    } else {
        let message = format!(
            "χ² has a flat direction at the best fit: the data do not fix {flat}, whose values are arbitrary \
             along it"
        );
        warnings.add(Code::FlatDirection, message);
    }
}

/// Warns of a χ² that is far too large for its degrees of freedom.
fn check_goodness(fit: &Fit, warnings: &mut Warnings) {
    let Fit { chi2, ndof, .. } = *fit;
    // With no degree of freedom χ² should be zero, so a large one is at least as bad as with one.
    if !fit.unbinned && fit.p_value.unwrap_or_else(|| chi2_sf(chi2, 1)) < POOR_P_VALUE {
        let message = format!(
            "the model describes the data poorly (χ² = {chi2:.1} with ndof = {ndof}), so the intervals may mean \
             little"
        );
        warnings.add(Code::PoorFit, message);
    }
}

/// Adds the terms' own reasons not to trust the best fit, and warns of `spectra` that it describes poorly.
pub fn check_terms_and_spectra(
    fitted: &FittedModel,
    spectra: &IndexMap<String, Spectrum>,
    warnings: &mut Warnings,
) {
    for term in &fitted.model().terms {
        term.check(&fitted.best().point, warnings);
    }
    // The p-value of a projection is only known to lie between two bounds, and even the upper one must be poor.
    let is_poor = |spectrum: &Spectrum| {
        spectrum.goodness.as_ref().is_some_and(|goodness| goodness.p_value[1] < POOR_P_VALUE)
    };
    let poor = spectra.iter().filter(|(_, spectrum)| is_poor(spectrum)).map(|(name, _)| name.as_str());
    warnings.about(Code::PoorFit, poor, |names| {
        format!("the fit describes the projection {names} poorly, so the intervals may mean little")
    });
}
