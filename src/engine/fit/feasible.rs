//! Conditional fits of a derived quantity that start on its constraint.
//!
//! A penalty method can end where the quantity is stationary, as x³ is at 0, and call the values beyond infeasible.
//! But by the intermediate value theorem a continuous quantity takes every value between two that it has, and root
//! finding gives the point.

use flavfit_input::roots::find_root;

use super::best::FittedModel;
use super::seeds::{Seed, allowed_points};
use crate::formula::{Program, Variable};
use crate::likelihood::{DataSet, Objective};
use crate::minimize::{FitOptions, Fits, Minimum, Point, SIGNIFICANT, Start, Status, by_chi2};

/// The stiffnesses of the penalty. Near a stationary point the quantity's own scale is far below that at the best fit,
/// so each is tried.
const STIFFNESSES: [f64; 4] = [1e1, 1e3, 1e5, 1e7];

/// Across a bracket that has closed, the values of a continuous quantity differ by rounding alone, which is far below
/// this share.
const CLOSED: f64 = 1e-9;

/// A stiffer fit must gain this much χ² to replace an earlier one. It is less than the handicap of a fit that has not
/// converged, so that a converged fit wins a tie.
const LEAST_GAIN: f64 = 0.1 * SIGNIFICANT;

/// Finds points at which one quantity has given values.
pub struct Bracketing<'b> {
    fitted: &'b FittedModel,
    variable: Variable,
    /// The program that evaluates the quantity.
    program: Program,
}

impl<'b> Bracketing<'b> {
    pub fn new(fitted: &'b FittedModel, variable: Variable) -> Self {
        Self { fitted, variable, program: fitted.model().evaluator(&[variable.expr]) }
    }

    /// The lowest point with the `tested` value on a few lines between `known` points on either side of it.
    pub fn seed_at(&self, tested: f64, known: &[&Seed]) -> Option<Seed> {
        let seeds_below = self.nearest_and_lowest(tested, known, -1.0);
        let seeds_above = self.nearest_and_lowest(tested, known, 1.0);
        let mut points = Vec::new();
        for below in &seeds_below {
            points.extend(seeds_above.iter().filter_map(|above| self.point_between(below, above, tested)));
        }
        let minimum = allowed_points(self.fitted, points).into_iter().min_by(by_chi2)?;
        Some(Seed { at: vec![tested], minimum })
    }

    /// The seed that is nearest to the `tested` value and the one with the lowest χ², among the `known` ones whose
    /// offset from that value has this `sign`.
    fn nearest_and_lowest<'s>(&self, tested: f64, known: &[&'s Seed], sign: f64) -> Vec<&'s Seed> {
        let offset = |seed: &Seed| self.variable.domain.difference(tested, seed.at[0]);
        let on_this_side = || known.iter().copied().filter(|seed| sign * offset(seed) > 0.0);
        let nearest = on_this_side().min_by(|a, b| offset(a).abs().total_cmp(&offset(b).abs()));
        let lowest = on_this_side().min_by(|a, b| a.minimum.chi2.total_cmp(&b.minimum.chi2));
        [nearest, lowest].into_iter().flatten().collect()
    }

    /// The point with the `tested` value on the straight line from a seed below that value to one above it.
    fn point_between(&self, below: &Seed, above: &Seed, tested: f64) -> Option<Point> {
        let domains = &self.fitted.compiled.objective.domains;
        let offset = |value: f64| self.variable.domain.difference(tested, value);
        let point_at = |share: f64| -> Point {
            let ends = domains.iter().zip(below.minimum.point.iter().zip(&above.minimum.point));
            ends.map(|(domain, (&from, &to))| domain.fit(from + share * domain.difference(from, to)))
                .collect()
        };
        let offset_at = |share: f64| match share {
            0.0 => offset(below.at[0]),
            1.0 => offset(above.at[0]),
            _ => {
                // The line may cross a region where the quantity has no value, and the root lie beyond it.
                let value = self.program.evaluate(&point_at(share))[0];
                offset(if value.is_nan() { below.at[0] } else { value })
            }
        };
        let bracket = find_root([0.0, 1.0], 0.5 * f64::EPSILON, offset_at)?;
        // Across a pole or a jump, the bracket of values does not shrink with that of points.
        let span = offset(above.at[0]) - offset(below.at[0]);
        let gap = bracket.positive.value - bracket.negative.value;
        let has_closed = gap <= CLOSED * span.min(tested.abs().max(CLOSED * span));
        has_closed.then(|| point_at(bracket.negative.at))
    }
}

/// The conditional fit at each tested value of `starts`, from the seed that comes with it. A seed that has that very
/// value stands if no fit gets as low, and then counts as not converged.
pub fn fit_feasible(objective: &Objective, data: &DataSet, starts: &[(f64, &Seed)]) -> Vec<Minimum> {
    let equalities = objective.constraints.iter().filter(|constraint| !constraint.is_aid()).count();
    let mut best: Vec<Minimum> =
        starts.iter().map(|&(tested, seed)| unfitted(objective, equalities, tested, seed)).collect();
    let handicapped =
        |minimum: &Minimum| minimum.chi2 + if minimum.is_converged() { 0.0 } else { SIGNIFICANT };
    let stiffnesses = if equalities == 0 { &STIFFNESSES[..1] } else { &STIFFNESSES[..] };
    for &stiffness in stiffnesses {
        let mut fits = Fits::new(objective);
        for &(tested, seed) in starts {
            fits.push(&seed.minimum.point, data, &[tested]);
        }
        fits.run(FitOptions { start: Start::Feasible(stiffness), ..FitOptions::WARM });
        for (best, end) in best.iter_mut().zip(fits.minima()) {
            if handicapped(&end) < handicapped(best) - LEAST_GAIN {
                *best = end;
            }
        }
    }
    best
}

/// What a `seed` is worth with no fit, as a conditional minimum of an objective with so many `equalities`.
fn unfitted(objective: &Objective, equalities: usize, tested: f64, seed: &Seed) -> Minimum {
    let minimum = seed.minimum.clone();
    // The constraints of hard ranges may not hold at a seed.
    if tested != seed.at[0] || equalities > 1 || !objective.stated.is_empty() {
        Minimum { chi2: f64::INFINITY, ..minimum }
    } else if objective.free.len() == equalities {
        // Nothing is left to minimise.
        Minimum { status: Status::Converged, ..minimum }
    } else {
        Minimum { status: Status::Stalled, ..minimum }
    }
}
