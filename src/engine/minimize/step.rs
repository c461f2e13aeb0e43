//! One Levenberg–Marquardt iteration on the Newton or the Gauss–Newton model, in every lane at once.
//!
//! Each iteration evaluates the trial point with all derivatives, keeps it if it is lower, and proposes the
//! next. A lane uses whichever of the two quadratic models predicted its last step better.
//!
//! The step solves (H + damping · scale) · step = −gradient, where H is the Hessian or its Gauss–Newton part JᵀJ. As
//! everywhere in the minimiser, the gradient and H are those of half the merit, which is χ² plus any penalties. The
//! damping follows Fletcher's rule, and its scale for each parameter J. J. Moré, Lecture Notes in Mathematics 630
//! (1978). Bounds are kept by an active set.
//!
//! Lanes cannot branch apart, so a condition here is a mask: `mask.select(a, b)` stands for `if mask { a } else { b }`,
//! and `mask.assign(&mut a, b)` for `if mask { a = b }`.

use std::sync::Arc;

use super::dense::{is_dense, solve_dense};
use super::factor::{Equations, Solved, Unknown};
use super::givens::Givens;
use super::options::{FitOptions, NEGLIGIBLE};
use crate::formula::{Domain, LANES, Lanes, Mask, in_turn};
use crate::likelihood::{DataSet, Objective, Outputs};

/// Damping this small changes no step, but keeps a flat direction solvable.
const UNDAMPED: f64 = 1e-13;

/// The factor on the damping after a poor step. It falls slowly, or the next step but one would be just as poor.
const SLOW_DECREASE: f64 = 0.5;

/// The factor on the damping after a run of good steps, which is Marquardt's.
const FAST_DECREASE: f64 = 0.1;

/// A step is good if it gains this share of what its model promised, and poor below the rest of it (Fletcher).
const GOOD: f64 = 0.75;

/// How often a step is solved again with more parameters in the active set.
const PASSES: usize = 4;

/// The share of the merit's magnitude that the rounding of one evaluation may amount to.
const MERIT_ROUNDING: f64 = 1e-14;

/// A lane keeps its model if that predicted the last gain to within this share.
const WELL_PREDICTED: f64 = 0.05;

/// The factor on the gain that a step off a saddle aims for, after such a step has failed.
const ESCAPE_RETREAT: f64 = 1e-3;

/// The state of every lane's fit.
pub struct Stepper<'o> {
    pub objective: &'o Objective,
    /// The domain of each free parameter.
    domains: Vec<Domain>,
    /// The data set of each lane, if the objective has numerical sums.
    pub data: [Arc<DataSet>; LANES],
    /// The free parameters at the lowest point so far. The fields down to `second_order` belong to that point.
    pub point: Vec<Lanes>,
    pub merit: Lanes,
    pub chi2: Lanes,
    pub violations: Vec<Lanes>,
    pub unknowns: Vec<Unknown>,
    pub gauss_newton: Vec<Lanes>,
    pub second_order: Vec<Lanes>,
    /// Room for the factor L of LDLᵀ.
    lower: Vec<Lanes>,
    /// The solver that takes the place of LDLᵀ and of the Newton model, if it is set.
    givens: Option<Givens<'o>>,
    /// The damping of a step that counts as undamped.
    pub least_damping: f64,

    /// The lanes that hold a fit.
    pub active: Mask,
    /// The lanes whose trial point is a start, to be kept whatever its merit.
    pub fresh: Mask,
    /// The lanes that use the whole Hessian, and not only JᵀJ.
    pub newton: Mask,
    pub damping: Lanes,
    /// What the next good step multiplies the damping by.
    damping_factor: Lanes,
    /// The decrease that a negative-curvature step aims for, to leave a saddle.
    pub escape_gain: Lanes,
    pub steps_left: Lanes,
    /// The merit when the damping was last dropped to test for convergence.
    pub checked_merit: Lanes,
    /// The estimated distance to the minimum, from the last undamped step.
    pub edm: Lanes,
    prediction: StepPrediction,
}

/// What the two quadratic models say about the step to the trial point.
struct StepPrediction {
    /// −gradient · step
    descent: Lanes,
    gauss_newton_gain: Lanes,
    newton_gain: Lanes,
    /// Σ scale · step²
    length: Lanes,
    /// The lanes whose step was lengthened to leave a saddle.
    escapes: Mask,
}

/// The lanes whose fits have ended, and why. One that has neither converged nor stalled is out of steps or undefined.
pub struct Ended {
    pub lanes: Mask,
    pub converged: Mask,
    pub stalled: Mask,
}

impl<'o> Stepper<'o> {
    pub fn new(objective: &'o Objective) -> Self {
        let zero = Lanes::ZERO;
        let none = Mask::NONE;
        let matrix = || vec![zero; objective.sparsity.columns.len()];
        Self {
            objective,
            domains: objective.free.iter().map(|&k| objective.domains[k]).collect(),
            data: Default::default(),
            point: vec![zero; objective.free.len()],
            merit: zero,
            chi2: zero,
            violations: vec![zero; objective.constraints.len()],
            unknowns: vec![Unknown::NEW; objective.free.len()],
            gauss_newton: matrix(),
            second_order: matrix(),
            lower: if is_dense(objective) { Vec::new() } else { matrix() },
            givens: None,
            least_damping: UNDAMPED,
            active: none,
            fresh: none,
            newton: none,
            damping: zero,
            damping_factor: zero,
            escape_gain: zero,
            steps_left: zero,
            checked_merit: zero,
            edm: zero,
            prediction: StepPrediction {
                descent: zero,
                gauss_newton_gain: zero,
                newton_gain: zero,
                length: zero,
                escapes: none,
            },
        }
    }

    /// Takes the steps from the Jacobian itself if the problem is ill-conditioned, and from JᵀJ otherwise.
    pub fn prefer_jacobian(&mut self) {
        let Some(conditioning) = self.objective.conditioning else { return self.use_normal_equations() };
        self.givens = Some(Givens::new(self.objective));
        // Far below the weakest direction that is measured, and far above the rounding along a flat one.
        self.least_damping = (1e-2 * conditioning.smallest_pivot).powi(2).min(UNDAMPED);
    }

    /// Takes the steps from JᵀJ or the Hessian, however the problem is conditioned.
    pub fn use_normal_equations(&mut self) {
        self.givens = None;
        self.least_damping = UNDAMPED;
    }

    /// Takes in the evaluated trial point from `registers`, and leaves the next one there.
    #[inline(always)]
    pub fn iterate(&mut self, registers: &mut [Lanes], options: &FitOptions) -> Ended {
        self.judge(registers);
        let rounding = self.magnitude() * options.relative_tolerance + self.objective.least_noise();
        let tolerance = rounding + options.tolerance;
        let Solved { decrease, escapes } = self.propose(registers, &tolerance);
        let undamped = self.damping.le(self.least_damping);
        undamped.assign(&mut self.edm, decrease);

        // Only an undamped Newton step can tell a minimum from a saddle or a small gradient.
        let small = decrease.le(tolerance) & !escapes;
        let converged = small & undamped & self.newton;
        // A fit that advances slowly along a curved valley has not stalled, however loose its tolerance.
        let least_gain = rounding + options.tolerance.min(NEGLIGIBLE);
        let stalled = small & !undamped & (self.checked_merit - self.merit).le(least_gain);
        (small & !undamped).assign(&mut self.checked_merit, self.merit);
        small.assign(&mut self.damping, self.least_damping);
        self.newton = self.newton | small;
        self.steps_left = self.steps_left - 1.0;
        let hopeless = self.steps_left.le(0.0) | !self.merit.lt(f64::INFINITY);
        Ended { lanes: (converged | stalled | hopeless) & self.active, converged, stalled }
    }

    /// The size of the numbers that add up to each lane's merit, which may itself have either sign.
    #[inline(always)]
    fn magnitude(&self) -> Lanes {
        self.merit.abs().max(self.objective.properties.summed_magnitude)
    }

    /// About what the merit in a lane would rise by if the last few bits of each parameter changed.
    pub fn rounding_rise(&self, lane: usize) -> f64 {
        let diagonal = |i: usize| self.gauss_newton[self.objective.sparsity.diagonal(i)][lane];
        let rise = |(i, value): (usize, &Lanes)| diagonal(i) * (8.0 * f64::EPSILON * value[lane]).powi(2);
        self.point.iter().enumerate().map(rise).sum()
    }

    /// Keeps the trial point where it is lower, and adapts the damping and the model.
    #[inline(always)]
    fn judge(&mut self, registers: &[Lanes]) {
        let objective = self.objective;
        let trial = objective.outputs(registers);
        // This sum is finite only if the merit and its derivatives are. Otherwise the point counts as infinitely high.
        let mut total = trial.merit.abs();
        for (i, gradient) in trial.gradient.iter().enumerate() {
            total += gradient.abs() + trial.gauss_newton[objective.sparsity.diagonal(i)];
        }
        let merit = total.lt(f64::INFINITY).select(*trial.merit, f64::INFINITY);
        let gain = self.merit - merit;
        let noise = self.magnitude() * MERIT_ROUNDING + self.merit.map(|merit| objective.noise(merit));
        let accepted = self.fresh | gain.ge(-noise);

        let last = &self.prediction;
        let promised = self.newton.select(last.newton_gain, last.gauss_newton_gain);
        let good = gain.ge(promised * GOOD - noise) & accepted;
        let poor = gain.lt(promised * (1.0 - GOOD) - noise) | !accepted;
        // Fletcher's rule: damp just enough to shorten the step to the minimum of a parabola along it.
        // The parabola is trusted further if the last step was poor too.
        let most_shortening = self.damping_factor.ge(SLOW_DECREASE).select(1.0 / FAST_DECREASE, 4.0);
        let shortening = (Lanes::splat(2.0) - gain / last.descent).max(2.0).min(most_shortening);
        let raised = self.damping + (shortening - 1.0) * (last.descent.abs() / last.length).max(self.damping);
        let lowered = good.select(self.damping * self.damping_factor, self.damping);
        let damping = poor.select(raised, lowered).max(self.least_damping);
        let hastened = good.select(self.damping_factor * 0.5, self.damping_factor).max(FAST_DECREASE);
        let damping_factor = poor.select(SLOW_DECREASE, hastened);
        self.damping_factor = self.fresh.select(FAST_DECREASE, damping_factor);
        (!self.fresh).assign(&mut self.damping, damping);
        self.escape_gain = self.escape_gain * (last.escapes & poor & !self.fresh).select(ESCAPE_RETREAT, 1.0);

        let newton_better = (gain - last.newton_gain).abs().lt((gain - last.gauss_newton_gain).abs());
        let keeps_model = self.fresh | (gain - promised).abs().le(promised * WELL_PREDICTED + noise);
        // So near a minimum Newton's steps converge fastest, and only they can end the fit.
        let is_near = !self.fresh & good & gain.lt(1.0);
        self.newton = (keeps_model & self.newton) | (!keeps_model & newton_better) | is_near;

        accepted.assign(&mut self.merit, merit);
        self.keep(&accepted, &trial, registers);
        self.fresh = Mask::NONE;
    }

    /// Copies the trial point and its derivatives in the `accepted` lanes, and renews the scale of each parameter.
    #[inline(always)]
    fn keep(&mut self, accepted: &Mask, trial: &Outputs, registers: &[Lanes]) {
        let objective = self.objective;
        accepted.assign(&mut self.chi2, *trial.chi2);
        for (kept, new) in [
            (&mut self.violations, trial.violations),
            (&mut self.gauss_newton, trial.gauss_newton),
            (&mut self.second_order, trial.second_order),
        ] {
            for (kept, new) in kept.iter_mut().zip(new) {
                in_turn();
                accepted.assign(kept, *new);
            }
        }
        let magnitude = self.magnitude();
        for (i, unknown) in self.unknowns.iter_mut().enumerate() {
            accepted.assign(&mut self.point[i], registers[objective.free[i]]);
            accepted.assign(&mut unknown.gradient, trial.gradient[i]);
            // A parameter that is losing its effect keeps some damping, or it would run off (Moré).
            let diagonal = self.gauss_newton[objective.sparsity.diagonal(i)];
            let remembered = self.fresh.select(0.0, unknown.scale * 0.5).min(diagonal * 1e8);
            let within_range = magnitude * (10.0 / self.domains[i].width().powi(2));
            unknown.scale = diagonal.max(remembered).max(within_range).max(1e-250);
        }
    }

    /// Leaves the next trial point in `registers`. Gives the decrease that is left, and where a saddle was found.
    #[inline(always)]
    fn propose(&mut self, registers: &mut [Lanes], tolerance: &Lanes) -> Solved {
        self.begin_active_set();
        let solved = self.solve_within_bounds(registers, tolerance);
        self.move_and_predict(registers, &solved.escapes);
        solved
    }

    /// Holds the parameters that have no effect, are frozen, or are on a bound which the gradient presses them against.
    #[inline(always)]
    fn begin_active_set(&mut self) {
        let sparsity = &self.objective.sparsity;
        for (i, unknown) in self.unknowns.iter_mut().enumerate() {
            let domain = self.domains[i];
            let value = self.point[i];
            let diagonal = sparsity.diagonal(i);
            unknown.in_active_set =
                (self.gauss_newton[diagonal] + self.second_order[diagonal].abs()).le(0.0) | unknown.frozen;
            if !domain.periodic {
                let outward = (value.le(domain.low) & unknown.gradient.gt(0.0))
                    | (value.ge(domain.high) & unknown.gradient.lt(0.0));
                unknown.in_active_set = unknown.in_active_set | outward;
            }
            unknown.step = Lanes::ZERO;
        }
    }

    /// Solves for the step. A parameter that would cross a bound stops there and joins the active set, and the others
    /// are solved for again. The result is that of the first pass, since only it measures the distance to the minimum.
    #[inline(always)]
    fn solve_within_bounds(&mut self, registers: &[Lanes], tolerance: &Lanes) -> Solved {
        let sparsity = &self.objective.sparsity;
        let equations = Equations {
            sparsity,
            gauss_newton: &self.gauss_newton,
            second_order: &self.second_order,
            newton: &self.newton,
        };
        let escape_gain = self.escape_gain * self.magnitude().min(1.0);
        let escape_gain = escape_gain.gt(*tolerance * 4.0).select(escape_gain, 0.0);
        let mut first_pass = Solved { decrease: Lanes::ZERO, escapes: Mask::NONE };
        if let Some(givens) = &mut self.givens {
            givens.linearise(registers, &self.point, &self.data, &self.active);
        }
        for pass in 0..PASSES {
            let solved = match &self.givens {
                Some(givens) => {
                    Solved { decrease: givens.solve(&mut self.unknowns, &self.damping), escapes: Mask::NONE }
                }
                None if is_dense(self.objective) => {
                    solve_dense(&equations, &mut self.unknowns, &self.active, &self.damping, &escape_gain)
                }
                None => equations.solve(&mut self.unknowns, &mut self.lower, &self.damping, &escape_gain),
            };
            if pass == 0 {
                first_pass = solved;
            }
            let mut crossed = Mask::NONE;
            for ((unknown, domain), value) in self.unknowns.iter_mut().zip(&self.domains).zip(&self.point) {
                let Room { down, up } = room(*domain, value);
                let outside = unknown.step.lt(down) | unknown.step.gt(up);
                unknown.step = unknown.step.max(down).min(up);
                unknown.in_active_set = unknown.in_active_set | outside;
                crossed = crossed | outside;
            }
            if !(crossed & self.active).any() {
                break;
            }
        }

        first_pass
    }

    /// Writes the point that the step leads to into `registers`, and notes what each model expects to gain there.
    #[inline(always)]
    fn move_and_predict(&mut self, registers: &mut [Lanes], escapes: &Mask) {
        let sparsity = &self.objective.sparsity;
        let mut descent = Lanes::ZERO;
        let mut length = Lanes::ZERO;
        // Half of stepᵀ · matrix · step, for each of the two parts of the Hessian.
        let mut gauss_newton = Lanes::ZERO;
        let mut second_order = Lanes::ZERO;
        for (i, unknown) in self.unknowns.iter().enumerate() {
            let step = unknown.step;
            descent -= unknown.gradient * step;
            length += unknown.scale * step * step;
            for (total, matrix) in
                [(&mut gauss_newton, &self.gauss_newton), (&mut second_order, &self.second_order)]
            {
                let mut row = matrix[sparsity.diagonal(i)] * step * 0.5;
                for at in sparsity.left(i) {
                    row += matrix[at] * self.unknowns[sparsity.columns[at]].step;
                }
                *total += row * step;
            }
            registers[self.objective.free[i]] = moved(self.domains[i], &self.point[i], &step);
        }
        if let Some(givens) = &self.givens {
            let linear = givens.model(&self.unknowns);
            descent = linear.descent;
            gauss_newton = linear.half_square;
            second_order = Lanes::ZERO;
        }
        let gauss_newton_gain = (descent - gauss_newton) * 2.0;
        self.prediction = StepPrediction {
            descent,
            gauss_newton_gain,
            newton_gain: gauss_newton_gain - second_order * 2.0,
            length,
            escapes: *escapes,
        };
    }
}

/// The most negative and the most positive step that a parameter may take.
struct Room {
    down: Lanes,
    up: Lanes,
}

/// How far a step from `value` may go: to a bound, or a sixth of the way round.
#[inline(always)]
fn room(domain: Domain, value: &Lanes) -> Room {
    if domain.periodic {
        Room { down: Lanes::splat(-domain.width() / 6.0), up: Lanes::splat(domain.width() / 6.0) }
    } else {
        Room { down: Lanes::splat(domain.low) - *value, up: Lanes::splat(domain.high) - *value }
    }
}

/// The value that `step` leads to, within the domain.
#[inline(always)]
fn moved(domain: Domain, value: &Lanes, step: &Lanes) -> Lanes {
    let to = *value + *step;
    if domain.periodic {
        return to
            .lt(domain.low)
            .select(to + domain.width(), to.ge(domain.high).select(to - domain.width(), to));
    }
    // A step to a bound must land on it exactly, whatever the rounding.
    let Room { down, up } = room(domain, value);
    step.le(down).select(domain.low, step.ge(up).select(domain.high, to))
}
