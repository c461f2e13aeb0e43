//! Theory errors as fixed, unknown biases.
//!
//! The treatments are after J. Charles, S. Descotes-Genon, V. Niess and L. Vale Silva, Eur. Phys. J. C 77 (2017) 214,
//! arXiv:1611.04768. A p-value is the largest over all biases in a ball or a cube, and is found in four steps:
//!
//! 1. `tangent.rs` linearises the model around a fit, with any events as `events.rs` gives them.
//! 2. `response.rs` writes Δχ² as the squared length of a short vector, and finds how each bias moves that vector.
//! 3. `supremum.rs` searches for the biases that give the largest p-value.
//! 4. `quadratic_form.rs` gives the p-value for any one choice of them.
//!
//! The treatment `external` needs no distribution, so `envelope.rs` makes it exact by fits. Their steps come from
//! `closest.rs`, or at a kink from `ellipsoid.rs`. `split.rs` gives the statistical and the theory part of an error.

mod closest;
mod ellipsoid;
mod envelope;
mod events;
mod quadratic_form;
mod response;
mod split;
mod supremum;
mod tangent;

pub use response::BiasedFit;
pub use tangent::CompiledNames;
