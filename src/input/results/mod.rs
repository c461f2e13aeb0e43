//! The parts of a record, and the writing of files.
//!
//! The classes of Python's `flavfit.record` are generated from these types and their doc comments. After a
//! change, run `python python/generate_record.py`, which also explains the `x-shape` marks.

pub mod earlier;
pub mod files;
mod fit;
mod record;
mod scan;
pub mod spectrum;
pub mod studies;

pub use fit::*;
pub use record::*;
pub use scan::*;
pub use spectrum::{BinnedGoodness, Spectrum};
pub use studies::*;

pub use crate::versions::{FORMAT, VERSION};
