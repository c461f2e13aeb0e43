//! The one runner of all toys. It decides which toys of a task run, here or on remote workers, and keeps their tallies.

mod context;
mod experiments;
mod run;
mod shard;
mod store;
pub mod work_units;

pub use context::Context;
pub use run::{Runner, Saver};
pub use shard::Shard;
pub use store::ToyStore;
pub use work_units::Workers;
