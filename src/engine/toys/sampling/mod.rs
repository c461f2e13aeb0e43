//! Ways to draw toys where they tell most, each with the weight that undoes that choice.

mod outcomes;
mod proposal;
mod shifts;
mod strata;
mod subspace;
mod tilt;
mod widening;

use serde::{Deserialize, Serialize};

use crate::random::Stream;
pub use outcomes::Outcomes;
use proposal::Drawn;
pub use proposal::{PLAIN_SHARE, PilotToy};
pub use shifts::{Centre, ShiftMixture};
pub use strata::Strata;
pub use subspace::Subspace;
pub use tilt::Tilt;
pub use widening::{MEAN_EXCESS, Widening};

/// A distribution of a generator's noise that toys are drawn from in place of the true one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Proposal {
    Strata(Strata),
    Shifts(ShiftMixture),
    Widening(Widening),
    Tilt(Tilt),
    Outcomes(Outcomes),
}

impl Proposal {
    /// The number of its strata, which toys take in turn.
    pub fn strata(&self) -> usize {
        if let Self::Strata(strata) = self { strata.count() } else { 1 }
    }

    /// Whether it is stratified along a line that the pilot strays from.
    pub fn is_curved(&self) -> bool {
        matches!(self, Self::Strata(strata) if strata.is_curved)
    }

    /// Overwrites `noise` with that of the toy with this `number`, which falls to this `stratum`.
    pub fn draw(&self, number: u64, stratum: usize, rng: &mut Stream, noise: &mut [f64]) -> Drawn<'_> {
        match self {
            Self::Strata(strata) => strata.draw(stratum, rng, noise),
            Self::Shifts(shifts) => shifts.draw(rng, noise),
            Self::Widening(widening) => widening.draw(rng, noise),
            Self::Tilt(tilt) => tilt.draw(rng, noise),
            Self::Outcomes(outcomes) => outcomes.draw(number, noise),
        }
    }
}
