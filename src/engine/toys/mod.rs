//! Pseudo-experiments: drawing them, fitting them, and tallying what the fits found.
//!
//! Each kind of work on toys is a [`ToyTask`]: `test.rs`, `agreement.rs` and `closure.rs`. The runner decides which toys
//! of a task run where, and keeps their tallies.

mod agreement;
mod block;
mod closure;
mod counts;
mod depth;
mod draw;
mod experiments;
mod fitter;
mod job;
mod learning;
mod local_scale;
mod moves;
mod pilot;
mod precision;
mod preparation;
mod run;
mod sampling;
mod signal;
mod statistic;
mod sum;
mod tail;
mod task;
mod test;
mod weights;

pub use agreement::AgreementToys;
pub use closure::{ClosureToys, Recovered};
pub use counts::ToyCounts;
pub use depth::Depth;
pub use experiments::{Experiment, ExperimentSearch, Experiments, Searched, check_experiments};
pub use fitter::{CONDITIONAL, FREE, ToyFitter};
pub use job::{Background, Job};
pub use pilot::FURTHEST_SIGMAS;
pub use precision::least_delta_chi2;
pub use sampling::PLAIN_SHARE;
pub use signal::{FittedSignal, SignalFits};
pub use task::{Series, Tally, ToyRange, ToyRows, ToyTask};
pub use test::TestToys;
pub use weights::Tail;
