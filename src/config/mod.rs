//! Files to plain, checked data: includes, value spellings, imports and located errors.

mod archive;
mod audit;
mod average;
mod correlation;
mod data;
mod datum;
mod definitions;
mod edits;
mod files;
mod include;
mod keys;
pub mod library;
pub mod limits;
mod load;
mod measurement;
mod method;
mod names;
mod place;
mod predicted_by;
mod query;
mod reader;
mod requests;
mod schema;
mod settings;
mod specs;
pub mod style;
pub mod styles;
mod syntax;
#[cfg(test)]
mod tests;
mod theory;

pub use correlation::{Correlation, SourceCorrelation};
pub use data::*;
pub use datum::{Datum, InputKind};
pub use files::{is_bare, stem};
pub use load::{Loaded, load, load_bundle, load_text};
pub use method::{Calibration, Method, Sampling, ToyFits, owner_of_key};
pub use names::{matches, naming_help, select, words};
pub use place::Place;
pub use query::Query;
pub use requests::{band_spec, hypothesis_spec, scan_spec};
pub use schema::schema;
pub use style::Style;
pub use syntax::node::quoted;
pub use theory::{TheoryErrors, TheoryVolume};
