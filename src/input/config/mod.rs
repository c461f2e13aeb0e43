//! Turns the files of a config into plain, checked data, in which every piece knows where it was written.
//!
//! `load` is the way in. `files` finds the texts, `syntax` makes trees and tables of them, `include` merges the
//! trees, and `sections` has each entry read. A `ConfigReader` collects the problems on the way, to list
//! them all at once.

mod archive;
mod audit;
mod average;
mod averaged;
mod bundle;
mod correlation;
mod cuts;
mod data;
mod datum;
mod definitions;
mod dict_paths;
mod edits;
pub mod event_files;
mod events;
mod file_names;
mod files;
mod fingerprint;
mod include;
mod joined_names;
pub mod keys;
mod kind_data;
pub mod library;
pub mod limits;
mod load;
mod measurement;
mod method;
mod names;
mod place;
mod predicted_by;
mod reader;
mod requests;
mod schema;
mod sections;
mod settings;
mod specs;
pub mod style;
pub mod styles;
mod syntax;
#[cfg(test)]
mod tests;
mod theory;
mod workspace;

pub use bundle::{Bundle, Edits, Portable};
pub use correlation::{Correlation, SourceCorrelation};
pub use cuts::Cut;
pub use data::*;
pub use datum::{Datum, Grid, InputKind, LikelihoodMap};
pub use events::{EventList, EventSource, EventTable, Events, GENERATED_COLUMN, Observable, Selection};
pub use files::{is_bare, stem};
pub use fingerprint::Fingerprint;
pub use kind_data::KindData;
pub use load::{Loaded, load, load_bundle, load_dict, load_text};
pub use measurement::whole;
pub use method::{Calibration, Method, Sampling, ToyFits, owner_of_key};
pub use names::{from_heading, matches, naming_help, select, words};
pub use place::{Formula, Place};
pub use requests::{band_spec, default_method, hypothesis_spec, scan_spec};
pub use schema::schema;
pub use specs::{AxisSpec, BandSpec, FigureSpec, HypothesisSpec, ProjectionSpec, ScanSpec};
pub use style::Style;
pub use syntax::node::{quoted, unknown};
pub use theory::{TheoryErrors, TheoryVolume};
pub use workspace::{Bin, BinnedSample, Prior, Workspace};
