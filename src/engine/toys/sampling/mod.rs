//! Ways to draw toys where they tell most, each with the weight that undoes that choice.

mod outcomes;
mod proposal;
mod shifts;
mod strata;
mod subspace;
mod widening;

pub use outcomes::Outcomes;
pub use proposal::{PLAIN_SHARE, PilotToy, Proposal};
pub use shifts::{Centre, ShiftMixture};
pub use strata::Strata;
pub use subspace::Subspace;
pub use widening::Widening;
