//! Jumps from one local minimum of a toy to another.

use serde::{Deserialize, Serialize};

use crate::likelihood::Objective;
use crate::minimize::{FitOptions, Point};

/// A problem with more entries in its Jacobian than this is large, as for the search.
const LARGE_PROBLEM: usize = 2500;

/// A good move leads below the toy's own minimum within this many steps.
const MOVE_STEPS: u32 = 6;

/// The options of a trial fit, which in a large problem gets only so many `steps`. It goes on only if it is then below
/// the toy's minimum.
pub fn cut_short(objective: &Objective, options: FitOptions, steps: u32) -> FitOptions {
    if objective.size() > LARGE_PROBLEM { FitOptions { steps, ..options } } else { options }
}

/// New values for some parameters. The others stay as the toy's own fit has them, so the fit from there is short,
/// and moves in different parts of a large model combine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Move(Vec<(usize, f64)>);

impl Move {
    /// The move of those free parameters that differ by more than their `widths`, if any does.
    pub fn between(objective: &Objective, from: &[f64], to: &[f64], widths: &[f64]) -> Option<Self> {
        let mut changes = Vec::new();
        for &parameter in &objective.free {
            let distance = objective.domains[parameter].difference(from[parameter], to[parameter]).abs();
            if distance > widths[parameter] {
                changes.push((parameter, to[parameter]));
            }
        }
        (!changes.is_empty()).then_some(Self(changes))
    }

    /// The options of a fit from where a move leads. A good move needs only a few steps.
    pub fn options(objective: &Objective, options: FitOptions) -> FitOptions {
        cut_short(objective, options, MOVE_STEPS)
    }

    /// The move of all free parameters to their values at `point`.
    pub fn to(objective: &Objective, point: &[f64]) -> Self {
        Self(objective.free.iter().map(|&parameter| (parameter, point[parameter])).collect())
    }

    /// Whether it leaves most of the point alone, and so is worth trying again from a new minimum.
    pub fn is_partial(&self, objective: &Objective) -> bool {
        2 * self.0.len() < objective.free.len()
    }

    /// Makes `start` the point that this move leads to from the point `from`.
    pub fn apply(&self, from: &[f64], start: &mut Point) {
        start.clear();
        start.extend_from_slice(from);
        for &(parameter, value) in &self.0 {
            start[parameter] = value;
        }
    }
}

/// What the pilot toys have taught about global fits.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Learnt {
    /// The moves of the conditional fit and of the free one.
    pub moves: [Vec<Move>; 2],
    /// Whether only the fit that could carry a toy across the observed Δχ² tries its moves.
    pub is_selective: bool,
    /// Whether a lower free minimum has been seen on the other side of the tested value, in a job that counts sides.
    pub changes_side: bool,
}
