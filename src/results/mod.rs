//! The versioned records, written and read.

pub(crate) mod files;
mod fit;
mod json;
mod record;
mod scan;
pub(crate) mod spectrum;
mod studies;

pub use fit::*;
pub(crate) use json::read as read_stored;
pub use record::*;
pub use scan::*;
pub use spectrum::{BinnedGoodness, Spectrum};
pub use studies::*;
