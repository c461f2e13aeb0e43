//! The best fits right beside the singularities of a quantity, which are read from its graph.
//!
//! No conditional fit can follow a quantity through a pole or across a jump, as of `atan(y/x)` at x = 0. But the
//! divisor itself is smooth, and a fit can hold it just above zero and just below.

use std::f64::consts::TAU;

use flavfit_input::error::Result;

use super::best::FittedModel;
use super::scales::scale;
use super::seeds::{Seed, as_seeds};
use crate::formula::{Expr, Singularity, Variable};
use crate::likelihood::{Objective, Scales};
use crate::minimize::starts::{mutated, random};
use crate::minimize::{FitOptions, Fits, Minimum, Point, by_chi2};

/// How close the fits come, in standard deviations. That changes √Δχ² by no more than this.
const BESIDE: f64 = 1e-3;

/// A singularity is left alone if the covariance puts it this many times further away than matters.
const SAFETY: f64 = 3.0;

/// The number of phases that are tried around a vanishing modulus.
const PHASES: usize = 16;

/// The most starts of a fit beside a singularity, which fill one batch.
const STARTS: usize = 16;

/// A fit beside a singularity only gives a seed for others, so it is loose and short.
const ROUGH_FIT: FitOptions = FitOptions { steps: 40, ..FitOptions::TOY };

/// Seeds on either side of each pole and jump of `variable`, as far as they lie within `max_delta_chi2`.
pub fn across_singularities(
    fitted: &FittedModel,
    variable: Variable,
    max_delta_chi2: f64,
) -> Result<Vec<Seed>> {
    let mut minima = Vec::new();
    for singularity in fitted.model().graph().singularities(variable.expr) {
        let Singularity::Zero(divisor) = singularity else { continue };
        let Some(scales) = scales_near_zero(fitted, divisor, max_delta_chi2) else { continue };
        let objective = fitted.compiled.conditional_on(&[(Variable::unbounded(divisor), scales)])?;
        let starts: Vec<Point> = fitted.solutions().into_iter().take(STARTS).collect();
        let either_side = [-BESIDE, BESIDE].map(|sigmas| vec![sigmas * scales.error]);
        minima.extend(lowest_at(fitted, &objective, &starts, &either_side));
    }
    Ok(seeds_within(fitted, variable, minima, max_delta_chi2))
}

/// Seeds around each point within `max_delta_chi2` at which the modulus behind a phase of `variable` vanishes. Every
/// value of the phase has the same χ² there.
pub fn vanishing_moduli(fitted: &FittedModel, variable: Variable, max_delta_chi2: f64) -> Result<Vec<Seed>> {
    let mut minima = Vec::new();
    for singularity in fitted.model().graph().singularities(variable.expr) {
        let Singularity::Modulus([re, im]) = singularity else { continue };
        let Some(re_scales) = scales_near_zero(fitted, re, max_delta_chi2) else { continue };
        let Some(im_scales) = scales_near_zero(fitted, im, max_delta_chi2) else { continue };
        let held = [(Variable::unbounded(re), re_scales), (Variable::unbounded(im), im_scales)];
        let objective = fitted.compiled.conditional_on(&held)?;
        let circle = circle_around_zero(BESIDE * re_scales.error.min(im_scales.error));

        // The circle is tiny, so the lowest fit at its first point is a good start for all of them.
        let mut at_first_point =
            lowest_at(fitted, &objective, &varied_starts(fitted, &objective), &circle[..1]);
        at_first_point.retain(|minimum| minimum.chi2 < fitted.chi2() + max_delta_chi2);
        let starts: Vec<Point> = at_first_point.into_iter().map(|minimum| minimum.point).collect();
        minima.extend(lowest_at(fitted, &objective, &starts, &circle));
    }
    Ok(seeds_within(fitted, variable, minima, max_delta_chi2))
}

/// The scales of `expr`, if a solution has it near enough to zero to get there within `max_delta_chi2`.
fn scales_near_zero(fitted: &FittedModel, expr: Expr, max_delta_chi2: f64) -> Option<Scales> {
    let values = fitted.model().evaluator(&[expr]).evaluate_all(&fitted.solutions());
    let error = scale(fitted, Variable::unbounded(expr));
    let is_near = values.iter().any(|value| value[0].abs() < SAFETY * max_delta_chi2.sqrt() * error);
    is_near.then_some(Scales { error, value: values[0][0], ..Scales::default() })
}

/// The real and imaginary parts of evenly spaced points at this `radius`, none of which is on an axis.
fn circle_around_zero(radius: f64) -> Vec<Vec<f64>> {
    let point = |index: usize| {
        let (sin, cos) = (TAU * (index as f64 + 0.5) / PHASES as f64).sin_cos();
        vec![radius * cos, radius * sin]
    };
    (0..PHASES).map(point).collect()
}

/// Starts of which up to half are solutions. The others are mutations of the best fit and random points, in turn.
fn varied_starts(fitted: &FittedModel, objective: &Objective) -> Vec<Point> {
    let best = &fitted.best().point;
    let rng = &mut fitted.options().key.with_text("modulus").stream();
    let mut starts: Vec<Point> = fitted.solutions().into_iter().take(STARTS / 2).collect();
    for draw in 0..STARTS - starts.len() {
        let start = if draw % 2 == 0 { mutated(objective, best, rng) } else { random(objective, best, rng) };
        starts.push(Point::from(start));
    }
    starts
}

/// The lowest fit from any of `starts`, for each set of `tested` values that a fit reaches.
fn lowest_at(
    fitted: &FittedModel,
    objective: &Objective,
    starts: &[Point],
    tested: &[Vec<f64>],
) -> Vec<Minimum> {
    let mut fits = Fits::new(objective);
    for values in tested {
        for start in starts {
            fits.push(start, fitted.data(), values);
        }
    }
    fits.run(ROUGH_FIT);
    let ends: Vec<Minimum> = fits.minima().collect();
    let by_tested_values = ends.chunks(starts.len().max(1));
    let lowest = by_tested_values.filter_map(|ends| ends.iter().min_by(|a, b| by_chi2(a, b)));
    lowest.filter(|end| end.chi2.is_finite()).cloned().collect()
}

/// The seeds of the `minima` that lie within `max_delta_chi2`, and at which `variable` is finite.
fn seeds_within(
    fitted: &FittedModel,
    variable: Variable,
    minima: Vec<Minimum>,
    max_delta_chi2: f64,
) -> Vec<Seed> {
    let mut seeds = as_seeds(fitted, &[variable], minima);
    seeds.retain(|seed| seed.at[0].is_finite() && seed.minimum.chi2 < fitted.chi2() + max_delta_chi2);
    seeds
}
