//! The errors of a solution from the Hessian, checked against the profile of χ² itself.
//!
//! In Minuit's terms, every parameter gets HESSE's error, and MINOS runs only for those that have none or whose profile
//! departs from its parabola (F. James and M. Roos, Comput. Phys. Commun. 10 (1975) 343).

use flavfit_input::results::Range;

use crate::likelihood::{Model, Objective};
use crate::minimize::starts::reach;
use crate::minimize::{Cost, Curvature, End, FitOptions, MODEST, Minimum, Point, Ray, minos};

/// The profile agrees with an error if √Δχ² is within this factor of the parabola's.
const AGREEMENT: f64 = 1.5;

/// The Hessian describes χ² if the two agree this many standard deviations from the minimum. That is well beyond
/// the rounding of a split error's kink, and too close for any smooth model to depart from its parabola.
pub(super) const CLOSE_SIGMAS: f64 = 0.01;

/// A fit along a constraint finds χ² less closely, so its profile is tried at least this many standard deviations out.
const CONSTRAINED_SIGMAS: f64 = 0.1;

/// Rounding and the tolerance of a fit may each be this share of the rise in χ² that is looked for.
const RISE_ACCURACY: f64 = 0.01;

/// Terms of this many standard deviations still cancel well within the resolution of χ².
const CANCELLING: f64 = 1e7;

/// One standard deviation along a straight ray, the rise of χ² may miss 1 by this and still count as a parabola.
const STRAIGHT_TOLERANCE: f64 = 0.1;

/// The share of the way to an end of a 1σ interval at which a plateau is looked for.
const PLATEAU_SHARE: f64 = 0.05;

/// The rise of χ² that counts as none there. Even a fourth power has risen several hundred times as much.
const PLATEAU_RISE: f64 = 1e-8;

/// How much of the profile is looked at for a solution.
#[derive(Debug, Clone, Copy)]
pub(super) enum ProfileCheck {
    /// Only whether the Hessian describes χ² close to the minimum.
    HessianOnly,
    /// Also the 1σ intervals where errors are missing or no guide. Only a best solution gets these.
    WithIntervals,
}

/// What the profile says about the parameters of the model, which are given by their indices.
#[derive(Debug, Clone, Default)]
pub struct Verified {
    /// The parameters of which the Hessian says nothing: at a kink, or where χ² rises with another power than the
    /// second.
    pub not_parabolic: Vec<usize>,
    /// The 1σ intervals of the parameters whose errors are missing or no guide.
    pub intervals: Vec<(usize, Range)>,
    /// The fits at the ends of those intervals.
    pub ends: Vec<Point>,
    /// The parameters that are flat to second order, but that χ² does fix.
    pub not_flat: Vec<usize>,
    /// The parameters whose profile is level beside the solution, each with a fit on that plateau. The curvature misses a
    /// plateau if the solution lies at its end.
    pub on_plateau: Vec<(usize, Point)>,
    /// A fit on the way that was below the solution.
    pub lower: Option<Minimum>,
}

impl Verified {
    /// Checks the `curvature` at a `solution` against the profile of each free parameter of the config.
    pub(super) fn new(
        model: &Model,
        cost: Cost,
        solution: &Minimum,
        curvature: &Curvature,
        check: ProfileCheck,
    ) -> Self {
        // With theory ranges χ² has a plateau, and no errors are given.
        if model.has_theory_ranges() {
            return Self::default();
        }
        let ParameterRays { with_error: mut suspects, without_error } =
            ParameterRays::new(model, cost, solution, curvature);
        // A quadratic χ² is its own parabola, up to the first bound.
        if cost.objective.is_quadratic() {
            suspects.retain(|ray| meets_bound(cost.objective, &solution.point, ray));
        }
        drop_parabolic(cost, solution, &mut suspects);

        let mut verified = Self::default();
        if let ProfileCheck::WithIntervals = check {
            suspects = disagreeing(cost, solution, suspects, 1.0);
            let rays: Vec<Ray> = suspects.iter().chain(&without_error).flat_map(down_and_up).collect();
            verified.add_intervals(cost, solution, curvature, &rays);
        }
        let not_parabolic = disagreeing(cost, solution, suspects, CLOSE_SIGMAS);
        verified.not_parabolic = not_parabolic.iter().map(|ray| ray.parameter).collect();
        verified
    }

    /// Adds the MINOS interval of each pair of `rays`, of which the first leads down and the second up.
    fn add_intervals(&mut self, cost: Cost, solution: &Minimum, curvature: &Curvature, rays: &[Ray]) {
        let (ends, lower) = minos(cost, solution, rays);
        self.lower = lower;
        for (ray, ends) in rays.iter().step_by(2).zip(ends.chunks(2)) {
            let parameter = ray.parameter;
            if curvature.is_flat(parameter) && ends.iter().any(|end| end.is_level) {
                continue;
            }
            if let Some(point) = ends.iter().find_map(|end| level_towards(cost, solution, parameter, end)) {
                self.on_plateau.push((parameter, point));
                continue;
            }
            if curvature.is_flat(parameter) {
                self.not_flat.push(parameter);
            }
            self.intervals.push((parameter, interval(solution.point[parameter], &ends[0], &ends[1])));
            self.ends.extend(ends.iter().map(|end| end.point.clone()));
        }
    }
}

/// The fit with a `parameter` held a short way from a `solution` towards an `end` of its interval, if χ² is as low there.
fn level_towards(cost: Cost, solution: &Minimum, parameter: usize, end: &End) -> Option<Point> {
    // An interval that a limit cuts short may be so narrow that nothing rises within it.
    if end.at_limit || cost.objective.is_costly() {
        return None;
    }
    let moves = cost.objective.domains.iter().zip(solution.point.iter().zip(&end.point));
    let start =
        moves.map(|(domain, (&from, &to))| domain.fit(from + PLATEAU_SHARE * domain.difference(from, to)));
    let options = FitOptions { tolerance: 0.01 * PLATEAU_RISE, ..FitOptions::CHECK };
    let held = cost.profile_from(&[(parameter, start.collect())], options).swap_remove(0);
    (held.chi2 - solution.chi2 < PLATEAU_RISE).then_some(held.point)
}

/// The interval around the `best` value that ends where its two rays do.
fn interval(best: f64, down: &End, up: &End) -> Range {
    Range {
        low: best - down.distance,
        high: best + up.distance,
        low_at_limit: down.at_limit,
        high_at_limit: up.at_limit,
        best: Some(best),
        ..Range::default()
    }
}

/// A ray from a solution for each free parameter of the config, along which its profile is expected to run.
#[derive(Default)]
struct ParameterRays {
    /// Steps of one standard deviation, with the other parameters following as the covariance says.
    with_error: Vec<Ray>,
    /// Trial steps for the parameters that the Hessian gives no error.
    without_error: Vec<Ray>,
}

impl ParameterRays {
    fn new(model: &Model, cost: Cost, solution: &Minimum, curvature: &Curvature) -> Self {
        let point = &solution.point;
        let widths = cost.widths(point);
        let mut rays = Self::default();
        for (parameter, _) in model.config_parameters().filter(|(k, _)| cost.objective.free.contains(k)) {
            let covariances = curvature.covariance_of(parameter, point.len());
            let variance = covariances[parameter];
            let is_flat = curvature.is_flat(parameter);
            if variance.is_normal() && !is_flat && !curvature.is_kink {
                let step = covariances.iter().map(|covariance| covariance / variance.sqrt()).collect();
                rays.with_error.push(Ray { parameter, step, furthest: f64::INFINITY });
            } else {
                let step = trial_step(cost.objective, point, curvature, parameter);
                // Along a flat direction, terms that cancel grow without end.
                let furthest = if is_flat { CANCELLING * widths[parameter] } else { f64::INFINITY };
                rays.without_error.push(Ray { parameter, step, furthest });
            }
        }
        rays
    }
}

/// A first step for a `parameter` with no error: along a flat direction, off a bound, or else of that parameter alone.
fn trial_step(objective: &Objective, point: &[f64], curvature: &Curvature, parameter: usize) -> Vec<f64> {
    let known = curvature.flat.iter().chain(&curvature.inward).find(|step| step[parameter] != 0.0);
    let mut step = known.cloned().unwrap_or_else(|| vec![0.0; point.len()]);
    if !step[parameter].is_normal() {
        step[parameter] = MODEST * reach(objective.domains[parameter], point[parameter]);
    }
    step
}

/// Whether one step along `ray` from `point`, either way, takes any parameter to a bound.
fn meets_bound(objective: &Objective, point: &[f64], ray: &Ray) -> bool {
    let mut moves = objective.domains.iter().zip(point).zip(&ray.step);
    moves.any(|((domain, value), shift)| domain.on_bound(value - shift) || domain.on_bound(value + shift))
}

/// The two rays along the line of `ray`: first the one that lowers its parameter, then the one that raises it.
fn down_and_up(ray: &Ray) -> [Ray; 2] {
    let up = ray.step[ray.parameter].signum();
    [-up, up].map(|sign| Ray { step: ray.step.iter().map(|shift| sign * shift).collect(), ..*ray })
}

/// Drops the rays along which a costly χ² is the Hessian's parabola even with no parameter fitted. A valley that bent
/// away from a ray would raise χ² along it.
fn drop_parabolic(cost: Cost, solution: &Minimum, rays: &mut Vec<Ray>) {
    let objective = cost.objective;
    if !objective.is_costly() || !objective.constraints.is_empty() {
        return;
    }
    let mut values = objective.values(cost.data, cost.tested);
    rays.retain(|ray| {
        let is_parabolic = |chi2: &f64| (chi2 - solution.chi2 - 1.0).abs() < STRAIGHT_TOLERANCE;
        let ends = [-1.0, 1.0].map(|sigmas| ray.point(cost, &solution.point, sigmas));
        meets_bound(objective, &solution.point, ray) || !values.chi2_at(&ends).iter().all(is_parabolic)
    });
}

/// The rays along which the profile is not the Hessian's parabola, `sigmas` from the solution on either side.
fn disagreeing(cost: Cost, solution: &Minimum, rays: Vec<Ray>, sigmas: f64) -> Vec<Ray> {
    // Rounding must be small beside the rise that is looked for.
    let mut sigmas = sigmas.max((cost.objective.noise(solution.chi2) / RISE_ACCURACY).sqrt().min(1.0));
    if !cost.objective.stated.is_empty() {
        sigmas = sigmas.max(CONSTRAINED_SIGMAS);
    }
    let mut starts = Vec::new();
    for ray in &rays {
        starts
            .extend([-sigmas, sigmas].map(|share| (ray.parameter, ray.point(cost, &solution.point, share))));
    }
    let options = FitOptions { tolerance: RISE_ACCURACY * sigmas * sigmas, ..FitOptions::CHECK };
    let ends = cost.profile_from(&starts, options);

    let agrees = |end: &Minimum| {
        (sigmas / AGREEMENT..=sigmas * AGREEMENT).contains(&(end.chi2 - solution.chi2).sqrt())
    };
    let mut disagreeing = Vec::new();
    for (ray, sides) in rays.into_iter().zip(ends.chunks(2)) {
        // A bound shortens the step. Close to the minimum, the other side then decides.
        let domain = cost.objective.domains[ray.parameter];
        let is_cut = |end: &Minimum| sigmas < 1.0 && domain.on_bound(end.point[ray.parameter]);
        if sides.iter().all(is_cut) || !sides.iter().all(|end| agrees(end) || is_cut(end)) {
            disagreeing.push(ray);
        }
    }
    disagreeing
}
