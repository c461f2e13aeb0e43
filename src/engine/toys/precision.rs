//! How closely toys are fitted, and when one ties with the data.
//!
//! A toy matters only by the side of the observed Δχ² that it falls on. So most get a loose fit, and those that end
//! near the observed value are refitted until their Δχ² stands still.

use serde::{Deserialize, Serialize};

use crate::likelihood::{Constraint, Objective, RESOLUTION};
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

/// The margin of a tie as a share of the observed Δχ², where nothing calls for a wider one. It moves √Δχ² by 0.05% of itself.
const TIE_SHARE: f64 = 1e-3;

/// The largest share of the observed Δχ² that a margin may be. Beside a bound or with a weak signal, many toys have as small
/// a Δχ² as the data, and a fixed margin would make them all tie.
const LARGEST_TIE_SHARE: f64 = 0.01;

/// The smallest Δχ² that fits with a `conditional` objective can tell from zero. Data with less are at their best fit, so
/// every toy is as extreme as they are.
pub fn least_delta_chi2(conditional: &Objective) -> f64 {
    if conditional.constraints.iter().any(Constraint::is_aid) { WIDEST_TIE / 3.0 } else { RESOLUTION }
}

/// The margin by which a toy's Δχ² may lie below the observed one, and still tie with the data. The `conditional`
/// objective has every constraint of the free one.
pub fn tie_margin(conditional: &Objective, observed: f64) -> f64 {
    if observed < least_delta_chi2(conditional) {
        return WIDEST_TIE;
    }
    let has_constraints = !conditional.constraints.is_empty();
    let margin =
        if has_constraints { WIDEST_TIE } else { (TIE_SHARE * observed).clamp(RESOLUTION, WIDEST_TIE) };
    margin.min(LARGEST_TIE_SHARE * observed)
}
