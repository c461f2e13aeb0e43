//! Runs a queue of fits through the lanes, refilling each lane as its fit ends.
//!
//! Between iterations, and one lane at a time, it also does what is rare: updating constraints, restarting phases, and
//! trying the other sides of a quantity's choices.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::lagrangian::{Attempt, Lagrangian};
use super::minimum::{Minimum, Status};
use super::options::{FitOptions, GOLDEN, NEGLIGIBLE, NO_EFFECT, Start};
use super::step::{Ended, Stepper};
use crate::formula::{Isa, LANES, Lanes, Mask};
use crate::likelihood::{ConstraintKind, DataSet, Objective};

/// The damping of the first step from a start that may be anywhere. It is Marquardt's own choice.
const FIRST_DAMPING: f64 = 1e-2;

/// The fall of χ² that a first step off a saddle aims for: enough to give a gradient, and little enough to stay local.
const FIRST_ESCAPE_GAIN: f64 = 0.1;

/// A fit that stops short of its tolerance has still converged if it could gain only this share of the magnitude of χ².
const NEGLIGIBLE_SHARE: f64 = NEGLIGIBLE * 1e-3;

/// The number of other phases that a fit tries, which is enough to come within 45° of the best one.
const PHASE_RESTARTS: u8 = 4;

/// What a lane knows of its fit, beyond the numbers that the stepper holds.
#[derive(Debug, Clone, Copy, Default)]
struct Lane {
    /// The place of the fit in its list.
    fit: usize,
    attempt: Attempt,
    phase_restarts: u8,
    lagrangian: Lagrangian,
}

/// The working memory for fits of one objective, on one thread.
pub struct Batch<'o> {
    objective: &'o Objective,
    isa: Isa,
    /// The inputs and outputs of the objective's program. The inputs begin with the trial point.
    registers: Vec<Lanes>,
    stepper: Stepper<'o>,
    lanes: [Lane; LANES],
    /// The data set of each fit, if the objective has numerical sums.
    pub(super) data: Vec<Arc<DataSet>>,
    /// Working memory for those sums.
    scratch: Vec<f64>,
}

impl<'o> Batch<'o> {
    pub fn new(objective: &'o Objective) -> Self {
        Self {
            objective,
            isa: Isa::widest(),
            registers: objective.program.registers(),
            stepper: Stepper::new(objective),
            lanes: Default::default(),
            data: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Runs the fit of each of `rows`, which is a start, the data and the tested values, and leaves its end in place of
    /// the start. `frozen` is empty, or names for each fit a free parameter that keeps its start value.
    pub(super) fn run(
        &mut self,
        rows: &mut [f64],
        frozen: &[usize],
        outcomes: &mut [Minimum<()>],
        options: FitOptions,
    ) {
        let count = outcomes.len();
        for unknown in &mut self.stepper.unknowns {
            unknown.frozen = Mask::NONE;
        }
        self.stepper.prefer_jacobian();
        self.run_queue(rows, frozen, outcomes, options, &mut (0..count));
        if self.objective.conditioning.is_some() {
            // Gauss–Newton steps cannot converge where the Jacobian loses rank at the minimum, but Newton's can.
            let unfinished: Vec<usize> = (0..count)
                .filter(|&fit| matches!(outcomes[fit].status, Status::Stalled | Status::StepLimit))
                .collect();
            self.stepper.use_normal_equations();
            let options = FitOptions { start: Start::Close, ..options };
            self.run_queue(rows, frozen, outcomes, options, &mut unfinished.into_iter());
        }
    }

    /// Runs the fits whose places `queue` gives.
    fn run_queue(
        &mut self,
        rows: &mut [f64],
        frozen: &[usize],
        outcomes: &mut [Minimum<()>],
        options: FitOptions,
        mut queue: &mut dyn Iterator<Item = usize>,
    ) {
        let row_len = self.objective.row_len();
        let mut idle = !self.stepper.active;
        loop {
            for lane in idle.lanes() {
                // A fit that cannot be loaded stays infeasible, and the next one takes the lane.
                let loaded = (&mut queue).find(|&fit| {
                    outcomes[fit] = Minimum::none(Status::Infeasible);
                    self.load(lane, fit, &rows[fit * row_len..][..row_len], options, Attempt::First)
                });
                self.stepper.active.set(lane, loaded.is_some());
                if let Some(frozen_parameter) = loaded.and_then(|fit| frozen.get(fit)) {
                    for (unknown, parameter) in self.stepper.unknowns.iter_mut().zip(&self.objective.free) {
                        unknown.frozen.set(lane, parameter == frozen_parameter);
                    }
                }
            }
            if !self.stepper.active.any() {
                return;
            }
            let ended = self.iterate(options);
            idle = ended.lanes;
            for lane in ended.lanes.lanes() {
                let fit = self.lanes[lane].fit;
                let outcome = self.conclude(lane, &ended, options);
                let row = &mut rows[fit * row_len..][..row_len];
                if self.record_and_continue(lane, outcome, row, &mut outcomes[fit], options) {
                    idle.set(lane, false);
                }
            }
        }
    }

    /// Records the `outcome` of a lane in `row` and `best`, which belong to its fit. Then starts the lane again if the
    /// fit needs a retry, another phase or another stage of its constraints, and says whether it did.
    #[inline(always)]
    fn record_and_continue(
        &mut self,
        lane: usize,
        outcome: Option<Minimum<()>>,
        row: &mut [f64],
        best: &mut Minimum<()>,
        options: FitOptions,
    ) -> bool {
        let state = self.lanes[lane];
        // A warm start that jumped to another minimum is tried again, with a stiffer penalty.
        let has_jumped = |outcome: Minimum<()>| {
            outcome.status == Status::Infeasible || state.lagrangian.has_jumped(outcome.chi2)
        };
        let is_retried = matches!(options.start, Start::Near | Start::Close)
            && state.attempt == Attempt::First
            && best.chi2.is_infinite()
            && outcome.is_some_and(|outcome| outcome.status != Status::Undefined && has_jumped(outcome));
        if is_retried {
            // This reads the start from the row, before the end takes its place there.
            self.load(lane, state.fit, row, options, Attempt::Retry);
        }
        // A phase restart or a retry may lead uphill, and then what came before it stands.
        if let Some(outcome) = outcome
            && outcome.chi2 <= best.chi2
        {
            *best = outcome;
            // The other side of a choice is tried from the row, so an end that meets no constraint must not take its place.
            let mut kinds = self.objective.constraints.iter().map(|constraint| constraint.kind);
            if outcome.chi2.is_finite() || kinds.all(|kind| kind != ConstraintKind::Side) {
                self.store(lane, row);
            }
        }
        if is_retried {
            return true;
        }
        let may_restart = options.restart_phases && outcome.is_none_or(|outcome| outcome.chi2.is_finite());
        let goes_on = (may_restart && self.restart_phases(lane)) || outcome.is_none();
        if goes_on {
            for (&parameter, value) in self.objective.free.iter().zip(&self.stepper.point) {
                self.registers[parameter][lane] = value[lane];
            }
            self.restart(lane, FitOptions { start: Start::Close, ..options });
        }
        goes_on || self.try_other_side(lane, row, options)
    }

    /// Starts a lane again from the best point of its fit, which is in `row`, on the other side of the next choice that
    /// a held quantity makes. Says whether one was left.
    #[inline(always)]
    fn try_other_side(&mut self, lane: usize, row: &[f64], options: FitOptions) -> bool {
        let Lane { fit, attempt, .. } = self.lanes[lane];
        let constraints = &self.objective.constraints;
        let first = if let Attempt::OtherSide(index) = attempt { index + 1 } else { 0 };
        let next = (first..constraints.len()).find(|&index| constraints[index].kind == ConstraintKind::Side);
        next.is_some_and(|index| self.load(lane, fit, row, options, Attempt::OtherSide(index)))
    }

    /// Evaluates the trial point of every active lane, and makes one step from it.
    fn iterate(&mut self, options: FitOptions) -> Ended {
        self.objective.program.run(self.isa, &mut self.registers, &self.stepper.active);
        if !self.objective.constraints.is_empty() && self.choose_sides() {
            self.objective.program.run(self.isa, &mut self.registers, &self.stepper.active);
        }
        if self.objective.has_sums() {
            for lane in self.stepper.active.lanes() {
                self.objective.add_sums(
                    &mut self.registers,
                    lane,
                    &self.stepper.data[lane],
                    &mut self.scratch,
                );
            }
        }
        if !self.objective.constraints.is_empty() {
            for lane in (self.stepper.fresh & self.stepper.active).lanes() {
                self.lanes[lane].lagrangian.note_start(self.objective, &self.registers, lane);
            }
        }
        self.isa.run(
            #[inline(always)]
            || self.stepper.iterate(&mut self.registers, &options),
        )
    }

    /// Chooses the sides of the fits that have just begun. Says whether any had some.
    fn choose_sides(&mut self) -> bool {
        let mut has_chosen = false;
        for lane in (self.stepper.fresh & self.stepper.active).lanes() {
            let Lane { lagrangian, attempt, .. } = &mut self.lanes[lane];
            has_chosen |= lagrangian.choose_sides(self.objective, &mut self.registers, lane, *attempt);
        }
        has_chosen
    }

    /// Puts a fit into a lane, unless a tested value lies outside its parameter's bounds. Says whether it did.
    fn load(&mut self, lane: usize, fit: usize, row: &[f64], options: FitOptions, attempt: Attempt) -> bool {
        let objective = self.objective;
        for (register, &value) in self.registers.iter_mut().zip(row) {
            register[lane] = value;
        }
        if let Some(data) = self.data.get(fit) {
            self.stepper.data[lane] = data.clone();
        }
        let tested = &row[objective.tested_inputs()];
        for (fixed, &value) in objective.fixed.iter().zip(tested) {
            if let Some(parameter) = *fixed {
                let domain = objective.domains[parameter];
                if !domain.contains(value) {
                    return false;
                }
                self.registers[parameter][lane] = domain.wrap(value);
            }
        }
        let controls = &mut self.registers[row.len()..];
        let lagrangian = Lagrangian::begin(objective, controls, lane, row, options.start, attempt);
        self.lanes[lane] = Lane { fit, attempt, phase_restarts: 0, lagrangian };
        self.restart(lane, options);
        true
    }

    /// Begins to iterate from the point in the registers.
    fn restart(&mut self, lane: usize, options: FitOptions) {
        let stepper = &mut self.stepper;
        stepper.fresh.set(lane, true);
        // Where JᵀJ only estimates the Hessian, near a minimum it would cost a step.
        let starts_with_newton = options.start == Start::Close
            || (options.start == Start::Near && self.objective.properties.has_noisy_gauss_newton);
        stepper.newton.set(lane, starts_with_newton);
        stepper.damping[lane] =
            if options.start == Start::Far { FIRST_DAMPING } else { stepper.least_damping };
        stepper.escape_gain[lane] = FIRST_ESCAPE_GAIN;
        stepper.steps_left[lane] = f64::from(options.steps);
        stepper.checked_merit[lane] = f64::INFINITY;
        stepper.edm[lane] = f64::INFINITY;
    }

    /// Writes the lowest point of a lane into `row`.
    fn store(&self, lane: usize, row: &mut [f64]) {
        for &parameter in self.objective.fixed.iter().flatten() {
            row[parameter] = self.registers[parameter][lane];
        }
        for (&parameter, value) in self.objective.free.iter().zip(&self.stepper.point) {
            row[parameter] = value[lane];
        }
    }

    /// The outcome of a lane whose iterations have ended, or none if its constraints need another stage.
    fn conclude(&mut self, lane: usize, ended: &Ended, options: FitOptions) -> Option<Minimum<()>> {
        let stepper = &self.stepper;
        if stepper.merit[lane] == f64::INFINITY {
            return Some(Minimum::none(Status::Undefined));
        }
        let edm = stepper.edm[lane];
        let negligible_gain = |merit| {
            NEGLIGIBLE
                + options.tolerance
                + self.objective.noise(merit)
                + NEGLIGIBLE_SHARE * self.objective.magnitude(merit)
        };
        let mut outcome = Minimum { point: (), chi2: stepper.chi2[lane], status: Status::Converged };
        if ended.converged.get(lane) {
            outcome.chi2 -= edm;
        } else if edm > negligible_gain(stepper.merit[lane]) || edm.is_nan() {
            outcome.status = if ended.stalled.get(lane) { Status::Stalled } else { Status::StepLimit };
        }
        if !self.objective.constraints.is_empty() {
            let lagrangian = &mut self.lanes[lane].lagrangian;
            outcome = lagrangian.end_stage(stepper, &mut self.registers, lane, outcome, options.tolerance)?;
        }
        Some(Minimum { chi2: outcome.chi2.max(self.objective.floor()), ..outcome })
    }

    /// Moves the parameters that have no effect while another is on a bound, and says whether there were any. A modulus
    /// on its bound of zero leaves its phase without effect, though another phase may lead downhill.
    fn restart_phases(&mut self, lane: usize) -> bool {
        let objective = self.objective;
        let stepper = &mut self.stepper;
        let earlier_restarts = self.lanes[lane].phase_restarts;
        let domain_of = |i: usize| objective.domains[objective.free[i]];
        if earlier_restarts == PHASE_RESTARTS
            || !stepper.point.iter().enumerate().any(|(i, value)| domain_of(i).on_bound(value[lane]))
        {
            return false;
        }
        self.lanes[lane].phase_restarts += 1;
        let mut has_moved = false;
        for (i, value) in stepper.point.iter_mut().enumerate() {
            let domain = domain_of(i);
            let turn = if domain.width().is_finite() { domain.width() } else { TAU };
            // At a stationary point a parameter has no gradient either, but it does have a second derivative.
            let diagonal = objective.sparsity.diagonal(i);
            let curvature = stepper.gauss_newton[diagonal][lane] + stepper.second_order[diagonal][lane].abs();
            if curvature * turn * turn < NO_EFFECT.powi(-2) {
                // Half a turn flips the sign of an interference; after that, spread by the golden ratio.
                let share = if earlier_restarts == 0 {
                    0.5
                } else {
                    (GOLDEN * f64::from(earlier_restarts) * (i + 1) as f64).fract()
                };
                let turned = value[lane] + share * turn;
                value[lane] = domain.fit(if turned > domain.high { turned - turn } else { turned });
                has_moved = true;
            }
        }
        has_moved
    }
}
