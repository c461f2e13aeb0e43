//! Whether toys can check a request at all, and the check of the points that decide a scan.

use flavfit_input::config::Calibration;
use flavfit_input::error::Result;
use flavfit_input::warning::Warnings;

use super::exact::{are_bounds_out_of_reach, is_linear};
use super::line_places::highest_level;
use super::prober::{BEYOND_REACH, Prober, too_costly};
use crate::fit::{FittedModel, degrees_of_freedom, variables_of};
use crate::inference::few_events::has_few_events;
use crate::inference::methods::{PValue, TestPoint};
use crate::inference::theory::BiasedFit;
use crate::inference::verdict::Verdict;
use crate::likelihood::{Need, Observation};
use crate::minimize::Minimum;
use crate::runner::Context;
use crate::scan::{Profile, ScanPoint};
use crate::toys::least_delta_chi2;

/// The most listed points of a scan that each get toys of their own. More are treated as a grid.
const MOST_LISTED: usize = 64;

/// The verdict where the model or the request leaves nothing for toys to check.
pub fn ruled_out_by_model(context: &Context, options: &Calibration) -> Option<Verdict> {
    let fitted = context.fitted;
    let found_dof = || degrees_of_freedom(fitted, &variables_of(fitted, context.interest));
    let reason = if let Some(biased) = BiasedFit::replacing_wilks(fitted) {
        format!("`theory_errors: {}` defines its own p-value", biased.kind().word())
    } else if fitted.model().has_theory_ranges() {
        "Rfit ranges define their own p-value".to_owned()
    } else if fitted.compiled.config.scale_factors().values().any(|&factor| factor > 1.0) {
        "a scale factor has taken its errors from these very data".to_owned()
    } else if fitted.model().observations.iter().any(is_tabulated) {
        "a likelihood curve or map does not say how its data would vary".to_owned()
    } else if let Some(refusal) = fitted.compiled.first_refusal(Need::Toys) {
        refusal.reason
    } else if let Some(dof) = options.dof.filter(|&dof| dof != found_dof()) {
        format!("`dof: {dof}` asks for a χ² distribution that is not the fit's own")
    } else {
        return None;
    };
    Some(Verdict::Asymptotic(reason))
}

/// Whether a value is that of a likelihood curve or map. Its toys, if it has any, are no better than Wilks' theorem: they take
/// it for a Gaussian, and go beyond its table.
fn is_tabulated(observation: &Observation) -> bool {
    observation.distribution.valid_range(observation.position).is_some()
}

/// The verdict where no toys are to run. Each round of them depends on the last, so a shard leaves all to its merge.
pub fn ruled_out(context: &Context, options: &Calibration) -> Option<Verdict> {
    if context.runner.is_shard() {
        return Some(Verdict::Asymptotic("the merge of the shards runs the toys".into()));
    }
    ruled_out_by_model(context, options)
}

/// The outcome of the check of a scan.
pub struct Check<'c> {
    pub verdict: Verdict,
    /// The toys, if any ran.
    pub prober: Option<Prober<'c>>,
}

/// Checks Wilks' theorem at the `points` that decide a scan. It is known to fail if the scan `is_near_bound`.
pub fn check<'c>(
    context: Context<'c>,
    profile: &Profile,
    options: &Calibration,
    points: &[&ScanPoint],
    is_near_bound: bool,
    warnings: &mut Warnings,
) -> Result<Check<'c>> {
    let Context { fitted, objective, .. } = context;
    let without_toys = |verdict| Ok(Check { verdict, prober: None });
    let least = least_delta_chi2(objective);
    let fits = points.iter().filter_map(|point| point.best());
    let mut telling = fits.filter(|fit| fit.chi2 - profile.chi2_min >= least).peekable();
    let is_unbounded = |fit: &Minimum| {
        let ln_p = PValue::asymptotic(fit.chi2 - profile.chi2_min, profile.dof).ln;
        are_bounds_out_of_reach(fitted, objective, &fit.point, ln_p)
    };
    if telling.peek().is_none() || (is_linear(fitted, objective) && telling.all(is_unbounded)) {
        return without_toys(Verdict::Exact);
    }

    let mut prober = Prober::new(context, options, profile.dof);
    let mut tests: Vec<TestPoint> =
        points.iter().filter_map(|point| prober.calculator.observed_at(point)).collect();
    tests.retain(|test| prober.wilks(test) <= prober.reach());
    let toyed = tests.iter().filter(|test| test.statistic >= least);
    let count = toyed.clone().count();
    if count == 0 {
        return without_toys(Verdict::Asymptotic(BEYOND_REACH.into()));
    }
    if prober.may_run_short(count) && (is_near_bound || toyed.clone().any(|test| has_few_at(fitted, test))) {
        prober.lift_budget();
    }
    if !prober.can_afford(count) {
        return without_toys(too_costly(f64::INFINITY));
    }
    prober.add(tests, prober.first_toys(), warnings)?;
    let mut verdict = prober.verdict(warnings)?;
    if verdict == Verdict::Checked && highest_level(profile) > prober.reach() {
        verdict =
            Verdict::Asymptotic(format!("at its highest level {BEYOND_REACH}, which confirm the others"));
    }
    Ok(Check { verdict, prober: Some(prober) })
}

/// Whether few events tell a tested `point` from the best fit.
pub fn has_few_at(fitted: &FittedModel, point: &TestPoint) -> bool {
    has_few_events(fitted, point.conditional_fit(), &fitted.best().point)
}

/// The points of a scan whose p-values are results themselves, since `at` lists them.
pub fn listed_points(profile: &Profile) -> Vec<&ScanPoint> {
    let is_listed = profile.axes.iter().all(|axis| !axis.is_even());
    let count: usize = profile.grids.iter().map(Vec::len).product();
    if is_listed && count <= MOST_LISTED { profile.grid_points() } else { Vec::new() }
}
