//! Seeds: allowed points of the model, with the values that the parameters of interest have there.
//!
//! A seed's χ² is an upper bound on the profile at its values. So it serves as a start for conditional fits, and as a
//! check of them that needs no minimiser.

use rand::Rng;
use rand_distr::StandardNormal;

use super::best::FittedModel;
use super::zeros::values_at_minimum;
use crate::formula::{Expr, Variable};
use crate::minimize::starts::random;
use crate::minimize::{Minimum, Point, Status};
use crate::random::Stream;

/// The points of a sample: 16 batches, which cost less than one fit of as many starts.
const SAMPLE_SIZE: usize = 256;

/// One in this many points of a sample is drawn from all over the ranges, to meet regions that hold no solution.
const FAR_POINT_EVERY: usize = 8;

/// An allowed point of the model, placed on the axes of a scan.
#[derive(Debug, Clone)]
pub struct Seed {
    /// The values of the parameters of interest at the point.
    pub at: Vec<f64>,
    /// The point and its χ². It counts as stalled if no fit led to it.
    pub minimum: Minimum,
}

/// Places `minima` on the axes of `variables`.
pub(super) fn as_seeds(fitted: &FittedModel, variables: &[Variable], minima: Vec<Minimum>) -> Vec<Seed> {
    let exprs: Vec<Expr> = variables.iter().map(|variable| variable.expr).collect();
    let points: Vec<&Point> = minima.iter().map(|minimum| &minimum.point).collect();
    let values = fitted.model().evaluator(&exprs).evaluate_all(&points);
    let seed = |(minimum, values): (Minimum, Vec<f64>)| Seed {
        at: values.iter().zip(variables).map(|(&value, variable)| variable.domain.wrap(value)).collect(),
        minimum,
    };
    minima.into_iter().zip(values).map(seed).collect()
}

/// One seed for each solution of the free fit, best first.
pub fn seeds(fitted: &FittedModel, variables: &[Variable]) -> Vec<Seed> {
    let exprs: Vec<Expr> = variables.iter().map(|variable| variable.expr).collect();
    let program = fitted.model().evaluator(&exprs);
    let seed = |minimum: &Minimum| Seed {
        at: values_at_minimum(fitted, &program, variables, &minimum.point),
        minimum: minimum.clone(),
    };
    fitted.minima.iter().map(seed).collect()
}

/// The `points` at which χ² is finite, each with that χ² and marked as unfitted.
pub(super) fn allowed_points(fitted: &FittedModel, points: Vec<Point>) -> Vec<Minimum> {
    let chi2 = fitted.compiled.objective.chi2_at(&points, fitted.data(), &[]);
    let allowed = points.into_iter().zip(chi2).filter(|(_, chi2)| chi2.is_finite());
    allowed.map(|(point, chi2)| Minimum { point, chi2, status: Status::Stalled }).collect()
}

/// Random seeds around the solutions, out to about `max_delta_chi2`, and a few from all over the ranges.
pub fn region_sample(fitted: &FittedModel, variable: Variable, max_delta_chi2: f64) -> Vec<Seed> {
    let objective = &fitted.compiled.objective;
    // A random point would meet no equality, such as that of a hard range.
    if objective.constraints.iter().any(|constraint| constraint.is_equality()) {
        return Vec::new();
    }
    let ellipsoid = ErrorEllipsoid::new(fitted, variable);
    let centres: Vec<&Minimum> =
        fitted.minima.iter().filter(|minimum| minimum.chi2 - fitted.chi2() < max_delta_chi2).collect();
    let rng = &mut fitted.options().key.with_text("sample").stream();
    let mut points = Vec::<Point>::new();
    for draw in 0..SAMPLE_SIZE {
        // Half the points belong to the best fit, and the solutions take turns at the others.
        let centre = &centres[if draw % 2 == 0 { 0 } else { draw / 2 % centres.len() }].point;
        if draw % FAR_POINT_EVERY == FAR_POINT_EVERY - 1 {
            points.push(random(objective, centre, rng).into());
        } else {
            let point = ellipsoid.draw(centre, max_delta_chi2.sqrt(), rng);
            points.push(point.iter().zip(&objective.domains).map(|(&x, domain)| domain.fit(x)).collect());
        }
    }
    if !objective.constraints.is_empty() {
        let mut residuals = objective.values(fitted.data(), &[]).residuals_at(&points).into_iter();
        points.retain(|_| residuals.next().unwrap_or_default().iter().all(|residual| *residual <= 0.0));
    }
    let mut seeds = as_seeds(fitted, &[variable], allowed_points(fitted, points));
    seeds.retain(|seed| seed.at[0].is_finite());
    seeds
}

/// The error ellipsoid of the best fit, from which to draw points that move one variable. The parameters of that
/// variable move at random, and the others follow them as the covariance says.
struct ErrorEllipsoid<'f> {
    /// The independent steps that span it, with those off bounds and along flat directions.
    steps: Vec<&'f Vec<f64>>,
    /// The parameters that the variable depends on.
    parameters: Vec<usize>,
    /// The error of each of those parameters.
    errors: Vec<f64>,
}

impl<'f> ErrorEllipsoid<'f> {
    fn new(fitted: &'f FittedModel, variable: Variable) -> Self {
        let curvature = &fitted.curvature;
        let steps: Vec<_> = curvature.steps.iter().chain(&curvature.inward).chain(&curvature.flat).collect();
        let parameters = fitted.model().parameters_of([variable.expr]);
        let error = |&k: &usize| steps.iter().map(|step| step[k]).fold(0.0, f64::hypot);
        let errors = parameters.iter().map(error).collect();
        Self { steps, parameters, errors }
    }

    /// A point in a random direction from `centre`, at a distance that is uniform up to `sigmas`.
    fn draw(&self, centre: &Point, sigmas: f64, rng: &mut Stream) -> Point {
        // A random force pulls on each parameter, and each step gives way by the work that the forces do along it.
        let force =
            |&error: &f64| if error > 0.0 { rng.sample::<f64, _>(StandardNormal) / error } else { 0.0 };
        let forces: Vec<f64> = self.errors.iter().map(force).collect();
        let work =
            |step: &[f64]| self.parameters.iter().zip(&forces).map(|(&k, force)| step[k] * force).sum();
        let weights: Vec<f64> = self.steps.iter().map(|step| work(step)).collect();

        let length = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::hypot);
        let radius = rng.random::<f64>() * sigmas / length;
        let mut point = centre.clone();
        for (step, weight) in self.steps.iter().zip(weights) {
            for (value, shift) in point.iter_mut().zip(*step) {
                *value += radius * weight * shift;
            }
        }
        point
    }
}
