//! Checks of inputs and of results, and what drives a fit: leave-one-out pulls, budgets and indirect predictions.

mod angles;
mod approximations;
mod bands;
mod best_fit;
mod budget;
mod conditional;
mod correlations;
mod description;
mod edges;
mod impacts;
mod inputs;
mod leave_out;
mod luminosity;
mod parallel;
mod peelle;
mod prediction;
mod unconstrained;

pub use bands::{band, read_band};
pub use best_fit::{check_fit, check_terms_and_spectra};
pub use budget::budgets;
pub use conditional::{check_hypothesis, check_profile, check_wilks};
pub use description::{inputs, notes, variables};
pub use impacts::impacts;
pub use inputs::check_inputs;
pub use leave_out::{indirect_predictions, leave_one_out};
pub use luminosity::projections;
pub use prediction::CheckedPrediction;
pub use unconstrained::check_unconstrained;
