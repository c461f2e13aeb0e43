//! Profiles that reach as far as the fit's treatment of theory errors needs, and the predictions that follow.

use flavfit_input::config::{Method, ScanSpec};
use flavfit_input::error::Result;
use flavfit_input::results::Prediction;
use flavfit_input::stats::{DEFAULT_LEVELS, chi2_threshold, sigma_of_ln_p};
use flavfit_input::warning::Warnings;
use rayon::prelude::*;

use super::calculator::Calculator;
use super::scan::calibrate;
use super::theory::BiasedFit;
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
    let is_limit = spec.calibration.method.is_some_and(Method::gives_upper_limits);
    let margin = if is_limit { LIMIT_MARGIN } else { margin(fitted, &axes, &spec.levels)? };
    Profile::new(fitted, axes, &spec.levels, spec.calibration.dof, margin)
}

/// The profile of χ² over all values of one name.
pub fn whole_profile(fitted: &FittedModel, name: &str, levels: &[f64]) -> Result<Profile> {
    let axes = vec![Axis::whole(name, fitted.model().variables()[name])];
    let margin = margin(fitted, &axes, levels)?;
    Profile::new(fitted, axes, levels, None, margin)
}

/// The value and the asymptotic intervals of one name, from its [`whole_profile`].
pub fn prediction(fitted: &FittedModel, profile: &Profile, warnings: &mut Warnings) -> Result<Prediction> {
    let mut prediction = profile.prediction(fitted);
    if let Some(biased) = BiasedFit::replacing_wilks(fitted) {
        prediction.theory_errors = Some(biased.kind());
        let spec = ScanSpec::default();
        let context = Context {
            fitted,
            runner: &Runner::default(),
            interest: &profile.interest,
            objective: &profile.objective,
            task: "prediction".into(),
        };
        let mut scan = profile.record(fitted);
        calibrate(Calculator::new(context, &spec.calibration), profile, &spec, &mut scan, warnings)?;
        prediction.intervals = scan.intervals;
    }
    Ok(prediction)
}
