//! How closely toys are fitted, and when one ties with the data.
//!
//! A toy matters only by the side of the observed Δχ² that it falls on. So most get a loose fit, and those that end
//! near the observed value are refitted until their Δχ² stands still.

use serde::{Deserialize, Serialize};

use crate::likelihood::Objective;
use crate::minimize::FitOptions;

/// The options of a toy that is fitted as closely as the data are.
pub const CAREFUL: FitOptions =
    FitOptions { tolerance: FitOptions::WARM.tolerance, steps: FitOptions::WARM.steps, ..FitOptions::TOY };

/// The options of a toy whose every step is costly. Its χ² is often so near a parabola that the EDM gives the last
/// step.
pub const ROUGH: FitOptions = FitOptions { tolerance: 0.02, ..FitOptions::TOY };

/// How closely all toys of a job are fitted at first.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Closeness {
    Rough,
    Usual,
    Careful,
}

impl Closeness {
    pub fn options(self) -> FitOptions {
        match self {
            Self::Rough => ROUGH,
            Self::Usual => FitOptions::TOY,
            Self::Careful => CAREFUL,
        }
    }
}

/// The tolerances of the refits, in turn: that of the data, and then one that shows whether that was enough.
pub const REFITS: [f64; 2] = [CAREFUL.tolerance, 1e-3 * CAREFUL.tolerance];

/// The widest margin of a tie. Fits with a barrier or on a kink find χ² only to about a third of this.
pub const WIDEST_TIE: f64 = 3e-4;

/// The narrowest margin of a tie: a thousand times the tolerance of a careful fit.
const NARROWEST_TIE: f64 = 1e3 * CAREFUL.tolerance;

/// The margin of a tie as a share of the observed Δχ², between those limits. It moves √Δχ² by 0.05% of itself.
const TIE_SHARE: f64 = 1e-3;

/// The margin by which a toy's Δχ² may lie below the observed one, and still tie with the data.
pub fn tie_margin(objectives: [&Objective; 2], observed: f64) -> f64 {
    if objectives.iter().any(|objective| !objective.constraints.is_empty()) {
        return WIDEST_TIE;
    }
    // A weak signal makes every Δχ² small, and a fixed margin would then make all toys tie.
    (TIE_SHARE * observed).clamp(NARROWEST_TIE, WIDEST_TIE)
}
