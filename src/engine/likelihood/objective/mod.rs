//! The function that fits minimise: χ² with any parameters of interest fixed, and its gradient and Hessian.

mod build;
mod function;
mod precision;
mod summed;
mod values;

pub use function::{Conditioning, Objective, Outputs};
pub use precision::RESOLUTION;
pub use values::ValueEvaluator;
