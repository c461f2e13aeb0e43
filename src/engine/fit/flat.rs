//! Which names have arbitrary values at a solution, because they can move at no cost in χ².
//!
//! The flat directions of the curvature show most of them. They miss a name that is stationary there, and a plateau that
//! begins right at the solution. So fits also start from around it, and show which names they do not bring back.

use super::errors::Verified;
use crate::formula::{LANES, Program, Variable};
use crate::likelihood::Model;
use crate::minimize::starts::{beside, perturbed, reach};
use crate::minimize::{Cost, Curvature, FitOptions, MODEST, Minimum, Point};
use crate::random::Key;

/// A name moves along a flat direction unless the parts of its change cancel to this share.
const UNCANCELLED: f64 = 1e-3;

/// A fit has not brought a name back if this share of the largest displacement is left.
const LEFT_OVER: f64 = 0.02;

/// The shares of their reach by which parameters move along a plateau. The last suits only theory ranges, which are
/// narrow. With others it could lead to another solution.
const FAR_SHARES: [f64; 3] = [0.02, 0.2, 1.0];

/// The share of a value that rounding may change.
const ROUNDING: f64 = 1e-9;

/// Fits that started around one solution.
#[derive(Debug, Clone, Default)]
pub struct Excursions {
    starts: Vec<Vec<f64>>,
    /// The ends that are as low as the solution.
    level_ends: Vec<Point>,
}

impl Excursions {
    /// Makes the fits, if anything suggests that χ² may have a plateau at the `solution`.
    pub(super) fn new(
        model: &Model,
        cost: Cost,
        solution: &Minimum,
        curvature: &Curvature,
        by_profile: &Verified,
    ) -> Self {
        if curvature.flat.is_empty() && by_profile.on_plateau.is_empty() && !model.has_theory_ranges() {
            return Self::default();
        }
        let widths = cost.widths(&solution.point);
        let rng = &mut Key::new(0).with_text("excursions").stream();
        let start = |_| perturbed(cost.objective, &solution.point, &widths, MODEST, rng);
        let starts: Vec<Vec<f64>> = (0..LANES).map(start).collect();
        let options = FitOptions { tolerance: 1e-12, ..FitOptions::RELAX };
        let mut ends = cost.fit_from(&starts, options);
        ends.extend(cost.fit_from(by_profile.on_plateau.iter().map(|(_, point)| point), options));
        // Within theory ranges no profile has been followed, so each parameter is also pushed aside and held there.
        if model.has_theory_ranges() {
            let parameters =
                model.config_parameters().map(|(k, _)| k).filter(|k| cost.objective.free.contains(k));
            let pushed =
                parameters.flat_map(|k| pushed_aside(cost, &solution.point, curvature, k, widths[k]));
            let ordinary = beside(cost.objective, &solution.point, &widths, rng);
            let start = |(k, value): (usize, f64)| {
                let mut start = Point::from_slice(&ordinary);
                start[k] = value;
                (k, start)
            };
            ends.extend(cost.profile_from(&pushed.map(start).collect::<Vec<_>>(), options));
        }
        let level = |ends: Vec<Minimum>| {
            let is_level =
                |end: &Minimum| end.is_converged() && cost.objective.same_chi2(end.chi2, solution.chi2);
            ends.into_iter().filter(is_level).map(|end| end.point)
        };
        let mut level_ends: Vec<Point> = level(ends).collect();

        // Some names change only far along a plateau. The ways to those ends lead along it too.
        let way_to = |end: &Point| {
            let domains = cost.objective.domains.iter().zip(&solution.point).zip(end);
            domains.map(|((domain, &from), &to)| domain.difference(from, to)).collect()
        };
        let is_real = |way: &Vec<f64>| {
            way.iter().zip(&widths).any(|(shift, width)| shift.abs() > LEFT_OVER * MODEST * width)
        };
        let ways = level_ends.iter().map(way_to).filter(is_real).take(2);
        let directions: Vec<Vec<f64>> = ways.chain(curvature.flat.iter().cloned()).take(LANES).collect();
        let shares = if model.has_theory_ranges() { &FAR_SHARES[..] } else { &FAR_SHARES[..2] };
        let far_starts = directions.iter().flat_map(|step| far_along(cost, &solution.point, step, shares));
        level_ends.extend(level(cost.fit_from(far_starts, options)));
        Self { starts, level_ends }
    }

    /// Says of each of the `variables`, which `program` evaluates, whether some fit left it away from its value at
    /// `point`.
    pub(super) fn strays(&self, program: &Program, variables: &[Variable], point: &[f64]) -> Vec<bool> {
        let values = program.evaluate(point);
        let at_starts = program.evaluate_all(&self.starts);
        let at_ends = program.evaluate_all(&self.level_ends);
        let strays = |(index, variable): (usize, &Variable)| {
            let furthest = |others: &[Vec<f64>]| {
                let changes =
                    others.iter().map(|other| variable.domain.difference(values[index], other[index]));
                changes.map(f64::abs).fold(0.0, f64::max)
            };
            furthest(&at_ends) > LEFT_OVER * furthest(&at_starts) + ROUNDING * values[index].abs()
        };
        variables.iter().enumerate().map(strays).collect()
    }
}

/// Starts on either side of `point` along a flat `step`, at these `shares` of the reach of the parameters.
fn far_along(cost: Cost, point: &Point, step: &[f64], shares: &[f64]) -> Vec<Point> {
    let domains = &cost.objective.domains;
    let of_reach = (0..point.len()).map(|k| step[k].abs() / reach(domains[k], point[k]));
    let to_reach = of_reach.fold(f64::MIN_POSITIVE, f64::max).recip();
    let start = |share: f64| {
        (0..point.len()).map(|k| domains[k].fit(point[k] + share * to_reach * step[k])).collect()
    };
    shares.iter().flat_map(|&share| [-share, share]).map(start).collect()
}

/// A `parameter` of this `width`, with the values a modest share of its error below and above its value at `point`.
fn pushed_aside(
    cost: Cost,
    point: &Point,
    curvature: &Curvature,
    parameter: usize,
    width: f64,
) -> [(usize, f64); 2] {
    let domain = cost.objective.domains[parameter];
    let error = curvature.error(parameter);
    let step = MODEST * error.max(width).min(reach(domain, point[parameter]));
    [-step, step].map(|shift| (parameter, domain.fit(point[parameter] + shift)))
}

/// Whether a name with this `gradient` changes along any flat direction of the `curvature`.
pub fn follows_flat_direction(curvature: &Curvature, gradient: &[f64]) -> bool {
    let parts = |step: &Vec<f64>| step.iter().zip(gradient).map(|(shift, slope)| shift * slope).collect();
    let change = |parts: &Vec<f64>| parts.iter().sum::<f64>().abs();
    let error = curvature.steps.iter().map(|step| change(&parts(step))).fold(0.0, f64::hypot);
    curvature.flat.iter().map(parts).any(|parts: Vec<f64>| {
        change(&parts) > UNCANCELLED * (parts.iter().map(|part| part.abs()).sum::<f64>() + error)
    })
}
