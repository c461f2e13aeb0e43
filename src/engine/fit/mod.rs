//! Fits of a compiled model to its data: the best fit, its errors, and the seeds of conditional fits.
//!
//! [`FittedModel`] is the place to start. It holds the solutions of the free fit, and everything else here takes one.

mod best;
mod confined;
mod constant;
mod dof;
mod errors;
mod feasible;
pub mod figures;
mod fix;
mod flat;
mod function;
mod limit;
mod no_solution;
mod propagation;
mod pulls;
mod rank;
mod refit;
mod scales;
mod seeds;
mod singular;
mod spectra;
mod summary;
mod tuning;
mod zeros;

pub use best::FittedModel;
pub use confined::is_confined;
pub use constant::constant_value;
pub use dof::{are_tied, degrees_of_freedom};
pub use feasible::{Bracketing, fit_feasible};
pub use fix::read_fix;
pub use flat::follows_flat_direction;
pub use function::Chi2Function;
pub use limit::{are_undefined, limit_at};
pub use no_solution::{no_solution, random_points};
pub use pulls::pulls;
pub use rank::{flat_parameters, rank};
pub use refit::SearchDepth;
pub use scales::{interest, scale, variables_of};
pub use seeds::{Seed, region_sample, seeds};
pub use singular::{across_singularities, vanishing_moduli};
pub use spectra::spectra;
pub use summary::{is_arbitrary, summary};
pub use tuning::spread_sample;
