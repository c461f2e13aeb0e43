//! Other algorithms for a fit that did not converge.
//!
//! Newton's method stalls where χ² has a kink or the model ends. Restarts from nearby points and the minimisers of
//! `second_opinion.rs`, which need no derivatives, either get further or show that the point is a minimum after all.

use argmin::core::{Error, Executor, IterState, KV, Problem, Solver, State, TerminationReason};

use super::fits::Cost;
use super::minimum::{Minimum, Status};
use super::options::{FitOptions, NEGLIGIBLE, SIGNIFICANT};
use super::second_opinion::descend;
use super::starts::perturbed;
use crate::formula::LANES;
use crate::random::{Key, Stream};

/// A fit that still gains after so many rounds is running off.
const ROUNDS: u64 = 12;

/// A point counts as a minimum once a whole round gains less than this share of 1 plus its misfit.
const SETTLED: f64 = 1e-5;

/// The lowest point that can be reached from `stuck`; converged, unless it was still falling at the end.
pub fn rescue(cost: Cost, stuck: &Minimum) -> Minimum {
    let solver = Restarts { rng: Key::new(0).with_values(cost.tested).stream() };
    let run = Executor::new(cost, solver)
        .configure(|state| state.param(stuck.clone()).cost(stuck.chi2).max_iters(ROUNDS))
        .timer(false)
        .run();
    run.ok().and_then(|mut result| result.state.take_param()).unwrap_or_else(|| stuck.clone())
}

/// An argmin solver, each of whose iterations is a batch of damped Newton fits from around the best point, then a descent without derivatives.
struct Restarts {
    rng: Stream,
}

/// The state of that solver, whose parameter is the best point so far.
type RescueState = IterState<Minimum, (), (), (), (), f64>;

impl<'a> Solver<Cost<'a>, RescueState> for Restarts {
    fn name(&self) -> &str {
        "Levenberg–Marquardt with restarts"
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<Cost<'a>>,
        mut state: RescueState,
    ) -> Result<(RescueState, Option<KV>), Error> {
        let (Some(cost), Some(mut best)) = (problem.problem, state.take_param()) else {
            return Err(Error::msg("no start"));
        };
        let chi2_before = best.chi2;
        let widths = cost.widths(&best.point);
        // One start is the point itself, and the others lie at half a width, a quarter, and so on.
        let sizes = (0..LANES).map(|lane| if lane == 0 { 0.0 } else { 0.5_f64.powi(lane as i32) });
        let starts: Vec<_> =
            sizes.map(|size| perturbed(cost.objective, &best.point, &widths, size, &mut self.rng)).collect();
        // With constraints, the steps count for each of many stages.
        let steps = if cost.objective.constraints.is_empty() { 1000 } else { 100 };
        let ends = cost.fit_from(starts, FitOptions { steps, ..FitOptions::WARM });
        // To gain nothing shows a minimum only if some fit came back to it.
        if ends.iter().all(|end| end.chi2 > chi2_before + SIGNIFICANT)
            && !cost.objective.constraints.is_empty()
        {
            let reason = TerminationReason::SolverExit("no restart came back".into());
            return Ok((state.param(best).terminate_with(reason), None));
        }
        // A fit that converged is worth more than one that is lower by a rounding error.
        let credited_chi2 =
            |minimum: &Minimum| minimum.chi2 - if minimum.is_converged() { NEGLIGIBLE } else { 0.0 };
        for end in ends {
            if credited_chi2(&end) < credited_chi2(&best) {
                best = end;
            }
        }
        if !best.is_converged() {
            best = descend(cost, &best);
        }
        if best.is_converged() || chi2_before - best.chi2 < SETTLED * (1.0 + cost.objective.misfit(best.chi2))
        {
            best.status = Status::Converged;
            state = state.terminate_with(TerminationReason::SolverConverged);
        }
        Ok((state.cost(best.chi2).param(best), None))
    }
}
