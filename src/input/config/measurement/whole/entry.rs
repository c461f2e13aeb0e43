//! What the reader of a whole likelihood, such as events or a workspace, is given, and what it gives back.

use crate::config::Measurement;
use crate::config::joined_names::BroughtParameter;
use crate::config::reader::Fields;
use crate::config::syntax::node::ConfigNode;

/// An entry under `measurements` that holds a whole likelihood.
pub struct WholeEntry<'a> {
    /// The keys of the measurement.
    pub fields: &'a Fields<'a>,
    /// The files of events, if any, that the user wants in place of those that the measurement names.
    pub event_files: &'a [ConfigNode],
}

/// A measurement, with the parameters that it brings to the config.
#[derive(Default)]
pub struct ReadMeasurement {
    pub measurement: Measurement,
    /// The parameters that the measurement defines itself, as a workspace does.
    pub parameters: Vec<BroughtParameter>,
}

impl From<Measurement> for ReadMeasurement {
    fn from(measurement: Measurement) -> Self {
        Self { measurement, parameters: Vec::new() }
    }
}
