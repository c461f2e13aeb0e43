//! Runs that outlive one process: checkpoints, shards and their merging.

mod checkpoint;
mod identity;
mod long_run;
mod shards;
mod writer;

pub use checkpoint::{Checkpoint, checkpoint_path};
pub use identity::{question, question_with_sizes};
pub use long_run::{LongRun, Outcome};
pub use shards::{ShardSet, find_shards};
