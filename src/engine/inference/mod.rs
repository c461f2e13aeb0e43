//! The statistics: p-values from Δχ², and the intervals, significances and coverage that follow from them.
//!
//! `methods/` holds the ways to get one p-value, and the [`Calculator`] runs the toys that a method needs. `scan/`
//! turns the p-values of a scan into intervals or contours, `hypothesis.rs` tests a single point, and `coverage.rs`
//! tests a method on simulated data. `auto/` has toys check Wilks' theorem, and take its place where it fails.
//! `theory/` gives the p-values for theory errors that are fixed biases.

mod agreement;
mod auto;
mod bookkeeping;
mod calculator;
mod closure;
mod coverage;
mod few_events;
mod flat_prior;
mod generate;
mod hypothesis;
pub mod methods;
mod needs;
mod profiles;
pub mod projection;
mod scan;
mod theory;
mod verdict;

pub use agreement::{compare, goodness};
pub use auto::calibrate_goodness;
pub use calculator::Calculator;
pub use closure::closure;
pub use coverage::{CoverageSpec, coverage};
pub use flat_prior::flat_prior_limit;
pub use generate::{Tables, generate};
pub use hypothesis::hypothesis;
pub use needs::Demand;
pub use profiles::{calibrate, prediction, scan_profile, whole_profile, widened};
pub use scan::apply_method;
pub use theory::BiasedFit;
