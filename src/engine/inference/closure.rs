//! Closure tests: the bias, the pulls and the coverage of fits to data sets that are simulated at a known point.

use flavfit_input::config::Formula;
use flavfit_input::error::{Problem, Result};
use flavfit_input::results::{Closure, Recovery};
use flavfit_input::warning::Warnings;
use indexmap::IndexMap;

use super::generate::truth;
use crate::fit::{FittedModel, follows_flat_direction, interest, is_arbitrary};
use crate::likelihood::Predictor;
use crate::minimize::{Cost, Curvature};
use crate::random::Key;
use crate::runner::Runner;
use crate::toys::{ClosureToys, Depth, Experiments, Recovered, ToyTask};

/// The two pulls of a fit agree within this factor, or within a difference that is too small to matter.
const AGREEMENT: f64 = 1.25;
const SMALL_PULL: f64 = 0.1;

/// If they disagree in more than this share of the fits, the curvature is no guide to a name.
const IRREGULAR_SHARE: f64 = 0.02;

/// Fits so many data sets that are drawn with the values `at`, and says how well they recover each of `names`.
pub fn closure(
    fitted: &FittedModel,
    runner: &Runner,
    names: &[String],
    at: &[(Formula, Formula)],
    count: u64,
    warnings: &mut Warnings,
) -> Result<Closure> {
    let compiled = &fitted.compiled;
    let task = ClosureToys::from_recipe(
        compiled.clone(),
        names.iter().map(|name| interest(fitted, name)).collect(),
    )?;
    let truth = truth(fitted, at)?;
    let true_values = task.values_at(&truth);
    // The χ² of the data there shows whether stored toys were drawn at the same point. The data may rule it out.
    let chi2 = compiled.objective.chi2_at(&[&truth], fitted.data(), &[])[0];
    let observed = if chi2.is_finite() { chi2 } else { 0.0 };
    let mut on_plateau = have_plateaus(fitted, names, &truth);
    // The best fit may lie at the end of a plateau, where only its profile shows that.
    if at.is_empty() {
        for (has_plateau, name) in on_plateau.iter_mut().zip(names) {
            *has_plateau |= is_arbitrary(fitted, &[name]);
        }
    }
    let key = Key::new(compiled.config.settings.seed).with_text("closure");
    let experiments = Experiments { key, count, truth, observed, depth: Depth::default() };
    let Some(tally) = runner.run_experiments(&task, experiments, "closure", &fitted.control, warnings)?
    else {
        return Ok(Closure::default());
    };
    if tally.rows.len() < 2 {
        return Err(Problem::new("fewer than two data sets could be fitted")
            .help("raise `--experiments`")
            .into());
    }
    let mut recoveries = IndexMap::new();
    for (index, name) in names.iter().enumerate() {
        let fits: Vec<Recovered> = tally.rows.values().map(|row| Recovered::from_row(row, index)).collect();
        let true_value = fitted.model().variables()[name].domain.wrap(true_values[index]);
        let recovery = recovery(true_value, &fits, on_plateau[index]);
        recoveries.insert(name.clone(), recovery);
    }
    Ok(Closure { experiments: count, failed: tally.counts.failed, names: recoveries })
}

/// Says of each of the `names` whether data that lie at the predictions of the `truth` leave its value arbitrary.
fn have_plateaus(fitted: &FittedModel, names: &[String], truth: &[f64]) -> Vec<bool> {
    let model = fitted.model();
    let mut data = fitted.data().clone();
    data.values.copy_from_slice(&Predictor::of_means(model).evaluate(truth));
    let curvature = Curvature::at(Cost { data: &data, ..fitted.free_cost() }, truth);
    let exprs: Vec<_> = names.iter().map(|name| model.variables()[name].expr).collect();
    let gradients = model.gradients(&exprs, &[truth]).swap_remove(0);
    // A square at zero is flat at just that point, and has no plateau.
    let may_have_plateau = model.has_theory_ranges() || !fitted.curvature.flat.is_empty();
    gradients
        .iter()
        .map(|gradient| may_have_plateau && follows_flat_direction(&curvature, gradient))
        .collect()
}

/// Whether the curvature gives the error of one `fit`, as far as the profile at the truth shows.
fn is_parabolic(fit: &Recovered) -> bool {
    let [parabolic, profile] = [fit.parabolic_pull(), fit.profile_pull()].map(f64::abs);
    parabolic.is_finite() && parabolic.max(profile) < AGREEMENT * parabolic.min(profile) + SMALL_PULL
}

fn recovery(truth: f64, fits: &[Recovered], has_plateau: bool) -> Recovery {
    let deviations: Vec<f64> = fits.iter().map(|fit| fit.deviation).collect();
    let irregular = fits.iter().filter(|fit| !is_parabolic(fit)).count();
    let pulls_from_profile = has_plateau || irregular as f64 > IRREGULAR_SHARE * fits.len() as f64;
    let pull = |fit: &Recovered| {
        if pulls_from_profile || !is_parabolic(fit) { fit.profile_pull() } else { fit.parabolic_pull() }
    };
    let pulls: Vec<f64> = fits.iter().map(pull).filter(|pull| pull.is_finite()).collect();
    let pull_moments = Moments::of(&pulls);
    let total = fits.len() as f64;
    let covered = fits.iter().filter(|fit| fit.covers()).count() as f64 / total;
    Recovery {
        truth,
        bias: Moments::of(&deviations).mean,
        pull_mean: pull_moments.mean,
        pull_width: pull_moments.width,
        coverage: [covered, (covered * (1.0 - covered) / total).sqrt()],
        pulls,
        has_plateau,
        pulls_from_profile,
    }
}

/// The mean and the standard deviation of a sample, each with its error. That of the width assumes a Gaussian.
struct Moments {
    mean: [f64; 2],
    width: [f64; 2],
}

impl Moments {
    fn of(values: &[f64]) -> Self {
        let count = values.len().max(2) as f64;
        let mean = values.iter().sum::<f64>() / count;
        let width = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
        Self { mean: [mean, width / count.sqrt()], width: [width, width / (2.0 * (count - 1.0)).sqrt()] }
    }
}
