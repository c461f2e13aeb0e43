//! The augmented Lagrangian that holds one fit to its constraints: each stage is a whole minimisation, after which
//! the shifts and weights of the constraints are renewed.
//!
//! A constraint with the residual c adds the penalty (weight · (c + shift))² to χ². Its Lagrange multiplier is then
//! 2 · weight² · (c + shift), so the shift can take over the pull of the data, and c goes to zero at a finite weight.
//! For an outline, see E. G. Birgin and J. M. Martínez, Optim. Methods Softw. 23 (2008) 177.
//!
//! The `controls` are the registers that hold the shift and then the weight of each constraint in turn.

use rand::Rng;

use super::minimum::{Minimum, Status};
use super::options::{SIGNIFICANT, Start};
use super::step::Stepper;
use crate::formula::Lanes;
use crate::likelihood::{Constraint, ConstraintKind, Objective};
use crate::random::Key;

/// The first penalty of a warm start is that of a measurement this many times as precise as the data.
const WARM_STIFFNESS: f64 = 10.0;
/// The stiffnesses from which a random start draws its first.
const RANDOM_STIFFNESSES: [f64; 4] = [10.0, 10.0, 100.0, 1e3];
/// The first stiffness of a retry, which must keep the fit from straying to another minimum again.
const RETRY_STIFFNESS: f64 = 1e4;
/// The barrier of a phase first keeps its modulus above this share of the typical one, and each stage lowers that as much.
const BARRIER: f64 = 0.03;
/// The barrier of a fit which starts near a vanishing modulus on purpose.
const LOW_BARRIER: f64 = BARRIER * BARRIER * BARRIER;
/// A modulus a factor e below the barrier costs about as much as 3σ.
const BARRIER_WEIGHT: f64 = 3.0;
/// A barrier is lowered for as long as it costs more χ² than this, which is well below what would move an edge.
const BARRIER_COST: f64 = 0.1 * SIGNIFICANT;
/// The tolerance grows with χ² up to this, and no further: an absurd point must not pass as feasible.
const LARGE_CHI2: f64 = 1e5;
/// A stage makes enough progress if it leaves no more than this share of the violation.
const ENOUGH_PROGRESS: f64 = 0.05;
/// A constraint is well met if its residual costs less than this share of the tolerance.
const WELL_MET: f64 = 0.01;
/// A weight grows by this at each stage that makes too little progress.
const GROWTH: f64 = 10.0;
/// A penalty of this many times χ² that still leaves a violation shows that the constraint cannot be met.
const HOPELESS: f64 = 1e10;
/// At the last stage, a violation of this many standard deviations counts as none.
const MET: f64 = 1e-8;
/// At the last stage, a fit must in any case have come within this share of the tested value.
const CLOSE: f64 = 1e-3;
/// The share of a divisor's square by which an inequality may be violated, each in units of its scale.
const SHARE_OF_DIVISOR: f64 = 1e-5;
/// A fit gives up once that share has not fallen for so many stages.
const STAGES_IN_PROPORTION: u8 = 2;
/// A penalty within the margin of a jump that is far above what any pull of the data leaves there.
const PRESSED: f64 = 1.0;
/// The most stages: more than the weights can take to grow from the weakest to a hopeless one, twice over.
const STAGES: u8 = 24;

/// Whether a fit runs for the first time, or why it runs again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Attempt {
    #[default]
    First,
    /// It jumped to another minimum.
    Retry,
    /// It tries the other side of the choice that the constraint with this index makes.
    OtherSide(usize),
}

/// What one fit remembers from stage to stage.
#[derive(Debug, Clone, Copy, Default)]
pub struct Lagrangian {
    stages: u8,
    /// The largest violation of a constraint at the last stage, in units of its scale.
    violation: f64,
    /// The summed size of the Lagrange multipliers at the last stage, in the same units.
    multiplier: f64,
    /// The excess at the end of the last stage, and for how many stages in a row only that has kept the fit going.
    excess: f64,
    stages_in_proportion: u8,
    start: Option<AtStart>,
    /// The stiffness of its sides, for as long as they have yet to be chosen.
    unchosen_sides: Option<f64>,
}

/// The state of a fit before its first step.
#[derive(Debug, Clone, Copy)]
struct AtStart {
    chi2: f64,
    violation: f64,
}

/// How well the constraints are met at the end of a stage.
#[derive(Default)]
struct StageEnd {
    /// The sum of the squared, weighted residuals.
    penalty: f64,
    /// What χ² gains on the rest of the way to the tested values, to first order.
    correction: f64,
    /// The largest residual.
    miss: f64,
    /// The largest residual in units of its scale.
    violation: f64,
    /// The summed size of the Lagrange multipliers, in the same units.
    multiplier: f64,
    /// Whether a barrier still keeps a modulus from vanishing.
    is_at_barrier: bool,
    /// Whether the fit lies across a jump from the side that it has chosen, by however little.
    is_across_jump: bool,
    /// The largest violation of an inequality, as a share of the square of the least divisor of a held quantity. An
    /// inequality such as P² ≤ T² vanishes with that square.
    excess: f64,
}

impl Lagrangian {
    /// Sets the first shifts and weights, in one lane of `controls`, for the fit of this `row`.
    #[inline]
    pub fn begin(
        objective: &Objective,
        controls: &mut [Lanes],
        lane: usize,
        row: &[f64],
        start: Start,
        attempt: Attempt,
    ) -> Self {
        let tested = &row[objective.tested_inputs()];
        let mut unchosen_sides = None;
        for (index, constraint) in objective.constraints.iter().enumerate() {
            // A weak penalty lets a fit leave minima that exist only on the constraint, and a wide barrier hides
            // those where a modulus vanishes. So random starts vary both.
            let (stiffness, barrier) = match start {
                Start::Far => {
                    let rng = &mut Key::new(0).with_values(row).stream();
                    let stiffness = RANDOM_STIFFNESSES[rng.random_range(0..RANDOM_STIFFNESSES.len())];
                    (stiffness, BARRIER.powi(1 + i32::from(rng.random_ratio(1, 4))))
                }
                Start::Feasible(stiffness) => (stiffness, LOW_BARRIER),
                _ if attempt == Attempt::Retry => (RETRY_STIFFNESS, LOW_BARRIER),
                _ => (WARM_STIFFNESS, BARRIER),
            };
            let scale = constraint.scale(|k| tested[k]);
            let (shift, weight) = match constraint.kind {
                ConstraintKind::Barrier => (barrier * scale, BARRIER_WEIGHT),
                ConstraintKind::Side => {
                    unchosen_sides = Some(stiffness);
                    (0.0, 0.0)
                }
                _ => (0.0, stiffness / scale),
            };
            controls[2 * index][lane] = shift;
            controls[2 * index + 1][lane] = weight;
        }
        Self { violation: f64::INFINITY, unchosen_sides, ..Self::default() }
    }

    /// Puts the fit on the side of each choice that its start lies on, or on the other if the `attempt` is to try that.
    /// The registers hold an evaluation of the start. Says whether there were any sides to choose.
    pub fn choose_sides(
        &mut self,
        objective: &Objective,
        registers: &mut [Lanes],
        lane: usize,
        attempt: Attempt,
    ) -> bool {
        let Some(stiffness) = self.unchosen_sides.take() else { return false };
        for (index, constraint) in objective.constraints.iter().enumerate() {
            if constraint.kind == ConstraintKind::Side {
                // With no weight, the constraint is that of the positive side.
                let is_negative = objective.outputs(registers).violations[index][lane] > 0.0;
                let sign = if is_negative == (attempt == Attempt::OtherSide(index)) { 1.0 } else { -1.0 };
                registers[objective.row_len() + 2 * index][lane] = constraint.margin;
                registers[objective.row_len() + 2 * index + 1][lane] =
                    sign * stiffness / constraint.first_scale();
            }
        }
        true
    }

    /// Takes in the fit's first evaluation, and ignores later ones.
    pub fn note_start(&mut self, objective: &Objective, registers: &[Lanes], lane: usize) {
        if self.start.is_some() {
            return;
        }
        let outputs = objective.outputs(registers);
        let tested = &registers[objective.tested_inputs()];
        let mut violation = 0.0_f64;
        for (constraint, residual) in objective.constraints.iter().zip(outputs.violations) {
            if !matches!(constraint.kind, ConstraintKind::Barrier | ConstraintKind::Divisor) {
                violation = violation.max(residual[lane].abs() / constraint.scale(|k| tested[k][lane]));
            }
        }
        self.start = Some(AtStart { chi2: outputs.chi2[lane], violation });
    }

    /// Whether χ² has risen by more than the multipliers explain, so that the fit must be in another minimum.
    pub fn has_jumped(&self, chi2: f64) -> bool {
        self.start
            .is_some_and(|start| chi2 - start.chi2 > 3.0 * self.multiplier * start.violation + SIGNIFICANT)
    }

    /// Ends a stage that had this `outcome`. Gives the outcome of the whole fit, or none if it needs another stage.
    pub fn end_stage(
        &mut self,
        stepper: &Stepper,
        registers: &mut [Lanes],
        lane: usize,
        outcome: Minimum<()>,
        tolerance: f64,
    ) -> Option<Minimum<()>> {
        let objective = stepper.objective;
        let (row, controls) = registers.split_at_mut(objective.row_len());
        let tested = &row[objective.tested_inputs()];
        // However small its violation, no fit reaches a negative value of a modulus or a root.
        let is_out_of_reach = |constraint: &Constraint| matches!(constraint.kind, ConstraintKind::NonNegative(k) if tested[k][lane] < 0.0);
        if objective.constraints.iter().any(is_out_of_reach) {
            return Some(Minimum::none(Status::Infeasible));
        }
        let end = assess_and_lower_barriers(stepper, tested, controls, lane);
        self.multiplier = end.multiplier;

        let magnitude = objective.magnitude(outcome.chi2);
        let tolerance = tolerance.max(1e-13) * (1.0 + 0.1 * magnitude.min(LARGE_CHI2))
            + 10.0 * objective.least_noise()
            + 0.01 * objective.noise(outcome.chi2);
        let is_small = end.penalty + 0.01 * end.correction.abs() < tolerance;
        let rests_on_excess = end.excess > SHARE_OF_DIVISOR;
        // A violation that only shrinks along with the divisor is what gives the ratio its value.
        let is_in_proportion = end.excess > ENOUGH_PROGRESS * self.excess && self.excess > SHARE_OF_DIVISOR;
        self.stages_in_proportion =
            if is_small && is_in_proportion { self.stages_in_proportion + 1 } else { 0 };
        if rests_on_excess && self.stages_in_proportion >= STAGES_IN_PROPORTION {
            return Some(Minimum::none(Status::Infeasible));
        }
        self.excess = end.excess;
        let is_met = is_small && !rests_on_excess && !end.is_across_jump;
        let has_succeeded = is_met && !end.is_at_barrier;

        if self.stages == STAGES || end.penalty > HOPELESS * (1.0 + magnitude) {
            // Near a pole, the last digit of a parameter moves a quantity by more than any fixed tolerance.
            let size = tested.iter().fold(0.0, |size: f64, value| size.max(value[lane].abs()));
            let is_close = size == 0.0 || end.miss < CLOSE * size;
            let is_at_last_digit = || size > 0.0 && end.penalty < stepper.rounding_rise(lane);
            let is_nearly_met = end.violation < MET && outcome.is_converged();
            let is_feasible = has_succeeded
                || (is_close
                    && !rests_on_excess
                    && !end.is_across_jump
                    && (is_nearly_met || is_at_last_digit()));
            return Some(if is_feasible { outcome } else { Minimum::none(Status::Infeasible) });
        }
        if has_succeeded {
            return Some(Minimum { chi2: outcome.chi2 + end.correction, ..outcome });
        }

        let is_slow = !is_met && end.violation > ENOUGH_PROGRESS * self.violation;
        self.stages += 1;
        self.violation = end.violation;
        for (index, constraint) in objective.constraints.iter().enumerate() {
            // A constraint that is well met gets no stiffer. At an extreme of a held quantity its weight grows without
            // end, and with a like weight the rounding of any other would swamp χ².
            let residual = stepper.violations[index][lane];
            let [shift, weight] = [2 * index, 2 * index + 1].map(|control| controls[control][lane]);
            // The side of a jump has no multiplier, and only grows stiffer until its margin holds the fit back.
            if constraint.margin > 0.0 {
                controls[2 * index + 1][lane] *=
                    if is_across(residual, shift, weight) { GROWTH } else { 1.0 };
                continue;
            }
            let cost = weight * weight * residual.abs() * (residual.abs() + shift.abs());
            let growth =
                if is_slow && (cost > WELL_MET * tolerance || rests_on_excess) { GROWTH } else { 1.0 };
            // The new shift carries the present multiplier over to the new weight.
            let shift = (shift + residual) / (growth * growth);
            controls[2 * index][lane] = match constraint.kind {
                ConstraintKind::Equality | ConstraintKind::Inequality | ConstraintKind::Side => shift,
                // Shifting a modulus' penalty below zero would put the minimum on its kink.
                ConstraintKind::NonNegative(k) => shift.min(tested[k][lane].max(0.0)),
                ConstraintKind::Barrier | ConstraintKind::Divisor => continue,
            };
            controls[2 * index + 1][lane] *= growth;
        }
        None
    }
}

/// Measures how well one lane meets its constraints, and lowers each barrier that it presses against.
#[inline(always)]
fn assess_and_lower_barriers(
    stepper: &Stepper,
    tested: &[Lanes],
    controls: &mut [Lanes],
    lane: usize,
) -> StageEnd {
    let mut end = StageEnd::default();
    let mut least_divisor = f64::INFINITY;
    let mut excess = 0.0_f64;
    for (index, constraint) in stepper.objective.constraints.iter().enumerate() {
        let residual = stepper.violations[index][lane];
        let shift = controls[2 * index][lane];
        let weight = controls[2 * index + 1][lane];
        if constraint.kind == ConstraintKind::Barrier {
            // The barrier's multiplier is what χ² would gain as the modulus vanishes.
            if 2.0 * weight * weight * residual.abs() > BARRIER_COST {
                controls[2 * index][lane] *= BARRIER;
                end.is_at_barrier = true;
            }
            continue;
        }
        if constraint.margin > 0.0 {
            if !is_across(residual, shift, weight) {
                continue;
            }
            end.is_across_jump = true;
        }
        let scale = constraint.scale(|k| tested[k][lane]);
        match constraint.kind {
            ConstraintKind::Divisor => {
                least_divisor = least_divisor.min(residual.abs() / scale);
                continue;
            }
            ConstraintKind::Inequality | ConstraintKind::Side => excess = excess.max(residual / scale),
            _ => {}
        }
        let multiplier = 2.0 * weight * weight * (residual + shift);
        end.penalty += (weight * residual).powi(2);
        end.correction += multiplier * residual;
        end.miss = end.miss.max(residual.abs());
        end.violation = end.violation.max(residual.abs() / scale);
        end.multiplier += (multiplier * scale).abs();
    }
    end.excess =
        if excess > 0.0 && least_divisor.is_finite() { excess / least_divisor.min(1.0).powi(2) } else { 0.0 };
    end
}

/// Whether a formula makes another choice than the side with this `residual`, `shift` and `weight` does. A test of zero
/// chooses as a negative one. A fit that another constraint presses hard against the jump counts as across it.
fn is_across(residual: f64, shift: f64, weight: f64) -> bool {
    residual > 0.0 || (residual == 0.0 && weight > 0.0) || (weight * (residual + shift)).powi(2) > PRESSED
}
