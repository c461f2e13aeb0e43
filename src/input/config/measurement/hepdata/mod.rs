//! Reads HEPData's tables as they are downloaded (Maguire, Heinrich and Watt, arXiv:1704.05473).
//!
//! [`record`] finds the chosen table in a file, a submission or an archive. [`tree`] reads YAML and JSON, and
//! [`csv`] reads CSV. Every format becomes one [`HepDataTable`], from which values, matrices and curves are
//! taken.

mod csv;
mod record;
pub mod table;
mod tree;

pub use csv::from_sheet;
pub use record::{is_record, open};
pub use table::{HepDataTable, has_choice, point_or_text};
