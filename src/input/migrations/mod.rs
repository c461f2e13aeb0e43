//! Opens what earlier versions of flavfit stored. No other module knows of those versions.
//!
//! | stored by | what differs | mended by |
//! |---|---|---|
//! | up to 0.3 | Toys of some kinds may be wrong. | running them again, after [`are_faulty`] or [`could_miss_tails`] |
//! | 0.1 and 0.2 | A result has no spectra. | [`missing_spectra`] |
//! | up to 0.3 | A result does not say what it is mainly about. | [`missing_focus`] |
//! | up to 0.3 | A config or its edits may hold `gaussian_theory`. | [`upgrade_bundle`] |
//! | up to 0.3 | A checkpoint has format 1. | [`upgrade_checkpoint`] |
//!
//! A result keeps its config as it was written, since that is the evidence of what was run. The config is upgraded
//! only where it is read again.

mod bundles;
mod checkpoints;
mod results;
mod toys;

pub use bundles::upgrade_bundle;
pub use checkpoints::upgrade_checkpoint;
pub use results::{missing_focus, missing_spectra};
pub use toys::{ToyKind, are_faulty, could_miss_tails};
