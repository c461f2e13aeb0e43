//! A second opinion on a minimum, from argmin's minimisers. They share no code with ours, and need no derivative of a
//! formula.
//!
//! Our own fits trust the derivatives. Where those mislead, as at a root of zero or on a kink, a fit can stop far from
//! any minimum and still pass its test of convergence. The simplex is that of J. A. Nelder and R. Mead, Computer
//! Journal 7 (1965) 308. It is of no use in many dimensions, where L-BFGS with finite differences takes its place
//! (D. C. Liu and J. Nocedal, Math. Program. 45 (1989) 503).

use std::cell::Cell;

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::BacktrackingLineSearch;
use argmin::solver::linesearch::condition::ArmijoCondition;
use argmin::solver::neldermead::NelderMead;
use argmin::solver::quasinewton::LBFGS;
use ndarray::Array1;

use super::fits::Cost;
use super::minimum::{Minimum, Status};
use super::neighbourhood::Neighbourhood;
use super::options::{FitOptions, MODEST, SIGNIFICANT};

/// A simplex is of no use in more dimensions than this.
const SIMPLEX_DIMENSIONS: usize = 12;

/// The spread of its corners' χ² at which a simplex ends. It is small, as it understates the distance from the minimum.
const SIMPLEX_SPREAD: f64 = 0.01 * FitOptions::COLD.tolerance;

/// The steps of a simplex that goes all the way down. It converges only linearly, so it needs many.
const SIMPLEX_STEPS: u64 = 2000;

/// The steps for each dimension of a simplex that only looks for a way down.
const LOOKING_STEPS: u64 = 6;

/// The most steps of L-BFGS, and the number that it remembers.
const QUASI_NEWTON_STEPS: u64 = 200;
const REMEMBERED_STEPS: usize = 12;

/// The step of a finite difference, in standard deviations.
const DIFFERENCE: f64 = 1e-3;

/// The length of the gradient, by standard deviations, at which L-BFGS ends. The gain that is left is about its square.
const LEAST_GRADIENT: f64 = 1e-3;

/// A line search gives up after so many evaluations, each at half the step of the last.
const MOST_HALVINGS: u32 = 40;

/// The most rounds of descent, each of which begins with new units and a new simplex.
const ROUNDS: usize = 12;

/// The largest size of a problem that can afford the many evaluations of a simplex on every minimum.
const SMALL: usize = 20_000;

/// A lower minimum near `minimum`, if there is one.
pub fn second_opinion(cost: Cost, minimum: &Minimum) -> Option<Minimum> {
    let neighbourhood = probed(cost, minimum)?;
    if cost.objective.size() <= SMALL && neighbourhood.dimensions() <= SIMPLEX_DIMENSIONS {
        simplex(&neighbourhood, LOOKING_STEPS * neighbourhood.dimensions() as u64);
    }
    let lowest = neighbourhood.lowest();
    refutes(cost, &lowest, minimum).then(|| descend_fully(cost, lowest))
}

/// The minimum that our own fits and argmin's reach from `lowest`, taking turns until neither gains.
pub fn descend_fully(cost: Cost, mut lowest: Minimum) -> Minimum {
    for _ in 0..ROUNDS {
        let before = lowest.chi2;
        // Our own fit may work from here, and is then far quicker.
        let ours = cost.fit_from([&lowest.point], FitOptions::LOCAL).swap_remove(0);
        lowest = descend(cost, if ours.chi2 < lowest.chi2 { &ours } else { &lowest });
        if before - lowest.chi2 < MODEST * SIGNIFICANT {
            return Minimum { status: Status::Converged, ..lowest };
        }
    }
    Minimum { status: Status::StepLimit, ..lowest }
}

/// Whether a short step of any one parameter leads below `minimum`. It is the cheap first part of a second opinion.
pub fn has_way_down(cost: Cost, minimum: &Minimum) -> bool {
    probed(cost, minimum).is_some_and(|neighbourhood| refutes(cost, &neighbourhood.lowest(), minimum))
}

/// The lowest point that one run of argmin's minimiser reaches from `start`. It keeps the status of the start.
pub fn descend(cost: Cost, start: &Minimum) -> Minimum {
    let Some(neighbourhood) = probed(cost, start) else { return start.clone() };
    if neighbourhood.dimensions() <= SIMPLEX_DIMENSIONS {
        simplex(&neighbourhood, SIMPLEX_STEPS);
    } else {
        quasi_newton(&neighbourhood);
    }
    neighbourhood.lowest()
}

/// The neighbourhood of `minimum`, with a probe made each way along each coordinate. There is none if nothing is free.
fn probed<'c>(cost: Cost<'c>, minimum: &Minimum) -> Option<Neighbourhood<'c>> {
    let can_move = !cost.objective.free.is_empty() && minimum.chi2.is_finite();
    can_move.then(|| Neighbourhood::new(cost, minimum))
}

/// Whether `lower` is below `minimum` by more than the tolerance of any fit explains.
fn refutes(cost: Cost, lower: &Minimum, minimum: &Minimum) -> bool {
    let objective = cost.objective;
    lower.chi2 < minimum.chi2 - SIGNIFICANT * (1.0 + SIGNIFICANT * objective.misfit(minimum.chi2))
        && objective.is_lower(lower.chi2, minimum.chi2)
}

/// Runs a simplex from the centre. The neighbourhood keeps the lowest point, so the outcome itself is of no interest.
fn simplex(neighbourhood: &Neighbourhood, steps: u64) {
    let corner =
        |axis: usize| neighbourhood.along(axis, if neighbourhood.is_open_above(axis) { 0.5 } else { -0.5 });
    let mut corners: Vec<Array1<f64>> = (0..neighbourhood.dimensions()).map(corner).collect();
    corners.push(Array1::zeros(neighbourhood.dimensions()));
    if let Ok(solver) = NelderMead::new(corners).with_sd_tolerance(SIMPLEX_SPREAD) {
        let executor = Executor::new(Landscape::new(neighbourhood), solver);
        drop(executor.configure(|state| state.max_iters(steps)).timer(false).run());
    }
}

/// Runs L-BFGS from the centre. It ends in an error once its line search finds no way on, which is no fault here.
fn quasi_newton(neighbourhood: &Neighbourhood) {
    let solver = ArmijoCondition::new(1e-4)
        .and_then(|condition| BacktrackingLineSearch::new(condition).rho(0.5))
        .and_then(|line_search| {
            LBFGS::new(line_search, REMEMBERED_STEPS).with_tolerance_grad(LEAST_GRADIENT)
        });
    if let Ok(solver) = solver {
        let centre = Array1::<f64>::zeros(neighbourhood.dimensions());
        let landscape = Landscape { most_in_a_row: MOST_HALVINGS, ..Landscape::new(neighbourhood) };
        let executor = Executor::new(landscape, solver);
        drop(
            executor.configure(|state| state.param(centre).max_iters(QUASI_NEWTON_STEPS)).timer(false).run(),
        );
    }
}

/// A neighbourhood as argmin's solvers see it.
struct Landscape<'l, 'n> {
    neighbourhood: &'l Neighbourhood<'n>,
    /// The evaluations since the last gradient, and the most that are allowed. argmin's line search has no limit itself.
    in_a_row: Cell<u32>,
    most_in_a_row: u32,
}

impl<'l, 'n> Landscape<'l, 'n> {
    fn new(neighbourhood: &'l Neighbourhood<'n>) -> Self {
        Self { neighbourhood, in_a_row: 0.into(), most_in_a_row: u32::MAX }
    }
}

impl CostFunction for Landscape<'_, '_> {
    type Param = Array1<f64>;
    type Output = f64;

    fn cost(&self, coordinates: &Array1<f64>) -> Result<f64, Error> {
        if self.in_a_row.replace(self.in_a_row.get() + 1) >= self.most_in_a_row {
            return Err(Error::msg("the line search finds no way down"));
        }
        // argmin's simplex cannot take the spread of infinities.
        Ok(self.neighbourhood.chi2_at(std::slice::from_ref(coordinates))[0].min(f64::MAX.sqrt().sqrt()))
    }
}

impl Gradient for Landscape<'_, '_> {
    type Param = Array1<f64>;
    type Gradient = Array1<f64>;

    /// Central differences. A coordinate along which χ² rises both ways, as on a kink or a bound, has no slope.
    fn gradient(&self, coordinates: &Array1<f64>) -> Result<Array1<f64>, Error> {
        self.in_a_row.set(0);
        let dimensions = coordinates.len();
        let mut points = vec![coordinates.clone()];
        for axis in 0..dimensions {
            points.extend(
                [-DIFFERENCE, DIFFERENCE].map(|step| coordinates + self.neighbourhood.along(axis, step)),
            );
        }
        let chi2 = self.neighbourhood.chi2_at(&points);
        let slope = |sides: &[f64]| {
            let [below, above] =
                [sides[0], sides[1]].map(|side| if side.is_finite() { side } else { chi2[0] });
            if below.min(above) < chi2[0] { (above - below) / (2.0 * DIFFERENCE) } else { 0.0 }
        };
        let gradient: Array1<f64> = chi2[1..].chunks(2).map(slope).collect();
        if gradient.iter().all(|slope| slope.is_finite()) {
            Ok(gradient)
        } else {
            Err(Error::msg("no gradient"))
        }
    }
}
