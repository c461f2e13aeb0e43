//! The result of a command, as `result.json` stores it. Numbers are in the units that users write.

mod faults;
mod json;

use flavfit_input::config::{Average, Bundle, Style};
use flavfit_input::results::{
    Band, Closure, Comparison, Coverage, Diagnostics, Figure, Fit, Focus, Hypothesis, Impacts, Input,
    Prediction, Projection, Scan, Spectrum, Variable,
};
use flavfit_input::warning::{Warning, Warnings};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Everything that one command found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Record {
    /// The version of this layout.
    pub format: u32,
    /// The version of flavfit that made the record.
    pub version: String,
    /// The config's name, which also names the output folders.
    pub name: String,
    /// The config's title.
    pub title: Option<String>,
    /// The experiment's label for figures.
    pub experiment: Option<String>,
    /// The seed of the searches, and of toys that have none of their own.
    pub seed: u64,
    /// Whether the data are a projection's, and not measured.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub projected: bool,
    /// What the record is mainly about; absent if all its parts count alike, as after `run`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focus: Option<Focus>,
    /// Reasons not to trust a number in this record.
    pub warnings: Vec<String>,
    /// The warnings, each with its code. Results of flavfit 0.1 have none.
    pub warning_details: Vec<Warning>,
    /// Remarks that are no warnings, such as an approximation that the input asked for.
    pub notes: Vec<String>,
    /// The parameters and the real quantities.
    pub variables: IndexMap<String, Variable>,
    /// The measurements that were used.
    pub measurements: IndexMap<String, Input>,
    /// The global fit; absent after a mere check.
    pub fit: Option<Fit>,
    /// Scans by name.
    pub scans: IndexMap<String, Scan>,
    /// Hypothesis tests by name.
    pub hypotheses: IndexMap<String, Hypothesis>,
    /// Predicted quantities by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub predictions: IndexMap<String, Prediction>,
    /// Functions of a variable, by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub bands: IndexMap<String, Band>,
    /// Data against their fit, by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub spectra: IndexMap<String, Spectrum>,
    /// Averages with the PDG's scale factor, by the formula that they measure.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub averages: IndexMap<String, Average>,
    /// The agreement of two sets of measurements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// Errors against luminosity, by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub projections: IndexMap<String, Projection>,
    /// A closure test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closure: Option<Closure>,
    /// The impacts of nuisance parameters, by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub impacts: IndexMap<String, Impacts>,
    /// What drives the fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Diagnostics>,
    /// Coverage studies, one for each true point and method.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
    /// Pictures that combine scans.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub figures: IndexMap<String, Figure>,
    /// The style of every figure.
    #[serde(skip_serializing_if = "Style::is_plain")]
    #[cfg_attr(feature = "schema", schemars(with = "IndexMap<String, serde_json::Value>"))]
    pub style: Style,
    /// The config's named styles.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "IndexMap<String, serde_json::Value>"))]
    pub styles: IndexMap<String, Style>,
    /// The command that made this record, one argument an item.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// The command and its keys, but for those that say how many toys to run where the record shows that.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub question: String,
    /// The text of every input file, and the flags that changed them.
    #[doc(hidden)]
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub config: Bundle,
}

impl Record {
    /// Adds the warnings and the notes that the record does not have yet.
    #[doc(hidden)]
    pub fn warn(&mut self, warnings: Warnings) {
        for note in warnings.notes() {
            if !self.notes.contains(note) {
                self.notes.push(note.clone());
            }
        }
        for warning in warnings.into_vec() {
            if !self.warnings.contains(&warning.message) {
                self.warnings.push(warning.message.clone());
                self.warning_details.push(warning);
            }
        }
    }
}
