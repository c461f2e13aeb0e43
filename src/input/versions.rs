//! The versions that a stored file names.

/// The version of the record's layout. Adding an optional field does not change it.
pub const FORMAT: u32 = 1;

/// The version of flavfit.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
