//! The parts of a record that describe its inputs and its figures.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::config::{InputKind, Layout, Selection, Style};

/// What a record is mainly about, if that is less than all it holds. It decides the tables that a terminal shows,
/// and whether the figures of the fit are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    /// The fit itself, which is shown in full.
    Fit,
    /// The answer to one question, such as a scan. The fit is only its background.
    Answer,
}

/// How a parameter or a quantity is shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Variable {
    /// The part that the name plays in the fit.
    pub kind: VariableKind,
    /// A TeX-style label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The unit: `deg`, or any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The two ends of one period, if the name is periodic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<[f64; 2]>,
}

/// The part that a name plays in the fit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum VariableKind {
    /// A parameter that the fit varies.
    #[default]
    Free,
    /// A parameter with a fixed value.
    Fixed,
    /// A parameter that no measurement uses.
    Unused,
    /// A function of the parameters.
    Quantity,
}

/// One measurement, as it was understood.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Input {
    /// Where the measurement was published.
    pub source: Option<String>,
    /// A TeX-style label.
    pub label: Option<String>,
    /// The measured values, in order.
    pub values: Vec<InputValue>,
    /// The pairs of values that are correlated; of more than 45 pairs, the strongest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub correlations: Vec<InputCorrelation>,
    /// How many weaker pairs `correlations` leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weaker_correlations: Option<usize>,
    /// Where the unbinned events came from, if the measurement has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Selection>,
    /// How each table and matrix of the measurement was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layouts: Vec<Layout>,
}

/// The correlation of two values of one measurement.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct InputCorrelation {
    /// The names of the two values.
    pub values: [String; 2],
    /// The correlation of the summed errors before any repair, without theory ranges. It includes shared
    /// errors only if the config states it.
    pub total: f64,
    /// The correlation within each error source that has a matrix, if at most three have one.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_source: IndexMap<String, f64>,
}

/// One measured value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct InputValue {
    /// The name of the value within its measurement.
    pub name: String,
    /// A TeX-style label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The formula that predicts the value.
    pub formula: String,
    /// The kind of term that the value adds to χ².
    pub kind: InputKind,
    /// The central value, the limit, the count, or where the curve is lowest.
    pub value: f64,
    /// The confidence level of a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<f64>,
    /// The period of the value, if the config states one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// The unit of the value and its errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The absolute errors, one for each source.
    pub errors: Vec<InputError>,
}

/// One error of a measured value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct InputError {
    /// The name of the error's source, such as `stat`.
    pub source: String,
    /// The upward error.
    pub plus: f64,
    /// The downward error.
    pub minus: f64,
    /// Whether the error is a theory range.
    pub rfit: bool,
    /// Whether the error is a theory error, however that was treated.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub theory: bool,
    /// Whether a nuisance parameter drives the error, together with those of other values.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

/// Several scans in one picture.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Figure {
    /// The scans, drawn in this order.
    pub scans: Vec<String>,
    /// Whether to compare intervals as bars, in place of curves.
    pub intervals: bool,
    /// Whether 1−CL is on a logarithmic axis.
    pub log: bool,
    /// The corners of a closed outline, such as the unitarity triangle.
    pub outline: Vec<[f64; 2]>,
    /// A TeX-style label for the angle at each corner.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub angles: Vec<String>,
    /// Reference points by their TeX-style labels, each with a coordinate for every scanned name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub marks: IndexMap<String, Vec<f64>>,
    /// Changes to the look of the figure. With no `scans`, they are for the picture of the same name.
    #[serde(skip_serializing_if = "Style::is_plain")]
    #[cfg_attr(feature = "schema", schemars(with = "IndexMap<String, serde_json::Value>"))]
    pub style: Style,
}
