//! Profiles that reach as far as the fit's treatment of theory errors needs, and the scans and predictions that follow.

use flavfit_input::config::{Calibration, Method, ScanSpec};
use flavfit_input::error::Result;
use flavfit_input::results::{Prediction, Scan};
use flavfit_input::stats::{DEFAULT_LEVELS, chi2_threshold, sigma_of_ln_p};
use flavfit_input::warning::Warnings;
use rayon::prelude::*;

use super::auto;
use super::calculator::Calculator;
use super::scan::apply_method;
use super::theory::BiasedFit;
use super::verdict::Verdict;
use crate::fit::{FittedModel, are_tied, constant_value};
use crate::minimize::Point;
use crate::runner::{Context, Runner};
use crate::scan::{Axis, MARGIN, Profile, ScanPoint, read_axes};

/// The margin in Δχ² of a scan for upper limits. It is wide, since expected limits lie far beyond the observed one.
const LIMIT_MARGIN: f64 = 5.0 * MARGIN;

/// Points of a pilot scan that lie closer than this share of its width, and within a standard deviation, count as one.
const CROWDED: f64 = 0.005;

/// Another pilot scan is made if the last has shrunk the margin by more than this factor.
const SHRINKAGE: f64 = 8.0;

/// The distance in Δχ² beyond the highest level to which a window reaches, if it is found from the profile.
///
/// Theory errors that are biases move an edge to a higher Δχ² than Wilks' theorem gives it, so they widen the margin. A
/// pilot scan of each axis, which reaches as far as any bias could, shows by how much.
fn margin(fitted: &FittedModel, axes: &[Axis], levels: &[f64]) -> Result<f64> {
    let Some(biased) = BiasedFit::replacing_wilks(fitted) else { return Ok(MARGIN) };
    let highest_level = levels.iter().copied().reduce(f64::max).unwrap_or(DEFAULT_LEVELS[1]);
    let sigmas = chi2_threshold(highest_level, axes.len() as u32).sqrt();
    let mut reach = biased.largest_root_delta_chi2(sigmas).powi(2);
    loop {
        let mut needed = sigmas * sigmas;
        for axis in axes {
            let whole = vec![Axis::whole(&axis.name, axis.variable)];
            let pilot = Profile::new(fitted, whole, levels, None, MARGIN + reach)?;
            needed = needed.max(highest_allowed(&biased, fitted, &pilot, sigmas).min(reach));
        }
        if SHRINKAGE * needed >= reach {
            return Ok(MARGIN + 2.0 * needed);
        }
        reach = 2.0 * needed;
    }
}

/// The highest Δχ² of a `pilot` scan at any point that is within `sigmas`, or beside such a point.
fn highest_allowed(biased: &BiasedFit, fitted: &FittedModel, pilot: &Profile, sigmas: f64) -> f64 {
    let names = biased.names([pilot.axes[0].name.as_str()]);
    let solutions = fitted.solutions();
    let judged = |point: &ScanPoint| {
        let delta_chi2 = point.delta_chi2(pilot.chi2_min)?;
        let branches: Vec<Point> = point.branches.iter().map(|branch| branch.minimum.point.clone()).collect();
        let held = fitted.cost(&pilot.objective, &point.tested);
        let ln_p = biased.ln_p(&names, held, [&branches, &solutions], 1, delta_chi2)?;
        Some((delta_chi2, sigma_of_ln_p(ln_p) < sigmas))
    };
    // Refinement crowds points at boundaries, where one tells as much as all.
    let mut spaced: Vec<&ScanPoint> = pilot.points().iter().filter(|point| point.best().is_some()).collect();
    let width =
        spaced.last().zip(spaced.first()).map_or(0.0, |(last, first)| last.tested[0] - first.tested[0]);
    spaced.dedup_by(|next, kept| {
        let rise = next.root(pilot.chi2_min) - kept.root(pilot.chi2_min);
        next.tested[0] - kept.tested[0] < CROWDED * width && rise.abs() < 1.0
    });
    let points: Vec<(f64, bool)> = spaced.into_par_iter().filter_map(judged).collect();
    let pairs = points.windows(2).filter(|pair| pair.iter().any(|&(_, is_allowed)| is_allowed));
    pairs.flatten().map(|&(delta_chi2, _)| delta_chi2).fold(0.0, f64::max)
}

/// The profile of χ² that a scan asks for.
pub fn scan_profile(fitted: &FittedModel, spec: &ScanSpec) -> Result<Profile> {
    let (axes, _) = fitted.compiled.read(|lowerer| read_axes(lowerer, spec))?;
    for (axis, written) in axes.iter().zip(&spec.axes) {
        if constant_value(fitted, axis.variable).is_some() {
            let message = format!("`{}` changes by less than the error of its integral", axis.name);
            return Err(written.name.place.problem(message).help("`predict` gives its value").into());
        }
    }
    if let [x, y] = &axes[..]
        && (x.is_even() || y.is_even())
        && are_tied(fitted, [x.variable, y.variable])
    {
        let message = format!(
            "`{}` and `{}` determine each other, so their region is a line with no area",
            x.name, y.name
        );
        return Err(spec.place.problem(message).help("scan one of them alone").into());
    }
    let is_limit = spec.calibration.method().gives_upper_limits();
    let margin = if is_limit { LIMIT_MARGIN } else { margin(fitted, &axes, &spec.levels)? };
    Profile::new(fitted, axes, &spec.levels, spec.calibration.dof, margin)
}

/// The profile of χ² over all values of one name.
pub fn whole_profile(fitted: &FittedModel, name: &str, levels: &[f64]) -> Result<Profile> {
    let axes = vec![Axis::whole(name, fitted.model().variables()[name])];
    let margin = margin(fitted, &axes, levels)?;
    Profile::new(fitted, axes, levels, None, margin)
}

/// The `profile` over a wider window, if the toys that gave its `scan` accept points at which an open window would end.
pub fn widened(fitted: &FittedModel, profile: &Profile, scan: &Scan) -> Result<Option<Profile>> {
    if !(scan.automatic && scan.method.uses_toys() && profile.axes.iter().any(Axis::is_open)) {
        return Ok(None);
    }
    let least_p = 1.0 - profile.levels.iter().copied().fold(0.0, f64::max);
    let accepted = profile.grid_points().into_iter().zip(&scan.p_value).filter(|(_, p)| **p > Some(least_p));
    let highest = accepted.filter_map(|(point, _)| point.delta_chi2(profile.chi2_min)).fold(0.0, f64::max);
    if highest < profile.top {
        return Ok(None);
    }
    let margin = 2.0 * highest - profile.widest_threshold();
    let wider = Profile::new(fitted, profile.axes.clone(), &profile.levels, Some(profile.dof), margin)?;
    Ok((wider.grids != profile.grids).then_some(wider))
}

/// Gives `scan`, which has the numbers of Wilks' theorem for `profile`, those of the method in `spec`. Progress reports call
/// that work `task`.
pub fn calibrate(
    fitted: &FittedModel,
    runner: &Runner,
    profile: &Profile,
    spec: &ScanSpec,
    task: &str,
    scan: &mut Scan,
    warnings: &mut Warnings,
) -> Result<()> {
    let context = Context {
        fitted,
        runner,
        interest: &profile.interest,
        objective: &profile.objective,
        task: task.to_owned(),
    };
    let method = spec.calibration.method();
    // The profile is already the answer by Wilks' theorem, with edges found by root finding.
    if !matches!(method, Method::Auto | Method::Wilks) || BiasedFit::replacing_wilks(fitted).is_some() {
        apply_method(Calculator::new(context.clone(), &spec.calibration), profile, spec, scan, warnings)?;
    }
    let verdict = match method {
        Method::Auto => auto::scan(context, profile, &spec.calibration, scan, warnings)?,
        _ => Verdict::of_method(method),
    };
    scan.method = verdict.method_given(method);
    scan.automatic = method == Method::Auto;
    (scan.calibration, scan.calibration_reason) = verdict.into_fields();
    Ok(())
}

/// The value and the intervals of one name by a `method`, from its [`whole_profile`].
pub fn prediction(
    fitted: &FittedModel,
    runner: &Runner,
    profile: &Profile,
    method: Method,
    warnings: &mut Warnings,
) -> Result<Prediction> {
    let theory_errors = BiasedFit::replacing_wilks(fitted).map(|biased| biased.kind());
    let prediction = Prediction { theory_errors, ..profile.prediction(fitted) };
    let spec = ScanSpec { calibration: Calibration::by_default(method), ..ScanSpec::default() };
    let task = format!("prediction of `{}`", profile.axes[0].name);
    let p_value = vec![None; profile.grids[0].len()];
    let mut scan = Scan { intervals: prediction.intervals.clone(), p_value, ..Scan::default() };
    let mut of_method = Warnings::default();
    calibrate(fitted, runner, profile, &spec, &task, &mut scan, &mut of_method)?;
    if let Some(wider) = widened(fitted, profile, &scan)? {
        return self::prediction(fitted, runner, &wider, method, warnings);
    }
    warnings.append(of_method);
    Ok(Prediction {
        intervals: scan.intervals,
        method: scan.method,
        calibration: scan.calibration,
        calibration_reason: scan.calibration_reason,
        automatic: scan.automatic,
        wilks_intervals: if scan.method.uses_toys() { scan.wilks_intervals } else { Vec::new() },
        ..prediction
    })
}
