//! The distributions that measured values can have, one to a file. `count.rs` shows how to add one.

mod count;
mod covariance;
mod curve;
mod distribution;
mod factor;
mod gaussian;
mod hard_range;
mod shift;
mod singular;
mod surface;

pub use count::Count;
pub use covariance::total_correlation;
pub use distribution::{
    Claim, Convexity, Distribution, Noise, Observation, Origin, Sampler, Summand, TheoryRange,
    gaussian_errors,
};
pub use factor::Factor;
pub use gaussian::{Gaussian, rounded_abs};
pub(super) use surface::find_minima;

use flavfit_input::config::Measurement;

use crate::formula::{Lowered, Lowerer};

/// Finds the values of one kind in the measurement of this name.
type ClaimReader = fn(&mut Lowerer, &str, &Measurement) -> Lowered<Vec<Claim>>;

/// The reader of every distribution. The values of a measurement take their places in a data set in this order.
const KINDS: &[ClaimReader] = &[gaussian::read, hard_range::read, count::read, curve::read, surface::read];

/// The distributions of all values of the measurement `name`. Every kind reports its problems before any fails.
pub fn read(lowerer: &mut Lowerer, name: &str, measurement: &Measurement) -> Lowered<Vec<Claim>> {
    let by_kind: Vec<_> = KINDS.iter().map(|read| read(lowerer, name, measurement)).collect();
    Ok(by_kind.into_iter().collect::<Lowered<Vec<_>>>()?.into_iter().flatten().collect())
}
