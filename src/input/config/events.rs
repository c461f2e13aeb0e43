//! Measurements of unbinned events, and templates, as plain data.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::cuts::Cut;
use super::datum::Grid;
use super::place::{Formula, Place};

/// The column with which `generate` marks events whose observables are already computed, and whose cuts are applied.
pub const GENERATED_COLUMN: &str = "flavfit_generated";

/// A measurement of unbinned events: the events, and the model that describes them.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Events {
    pub source: EventSource,
    pub observables: Vec<Observable>,
    pub components: Vec<Component>,
    /// The columns that split the events into samples. A column of text comes with its labels, which
    /// formulas see as 0, 1, ….
    pub categories: IndexMap<String, Vec<String>>,
    /// The events of each sample, by the name of its value.
    #[serde(skip)]
    pub selected: IndexMap<String, Arc<EventList>>,
    #[serde(skip)]
    pub selection: Selection,
}

/// Where some events come from: a file, or a simulation.
#[derive(Debug, Clone, Default, Serialize)]
pub struct EventSource {
    /// The SHA-256 digest of the file.
    pub sha256: String,
    pub tree: Option<String>,
    #[serde(skip)]
    pub table: Option<Arc<EventTable>>,
    pub cuts: Vec<Cut>,
    /// The true values at which the events are drawn, if they are simulated and come from no file.
    pub simulate: Option<Vec<(Formula, Formula)>>,
    /// The seed of the simulation.
    pub seed: u64,
    #[serde(skip)]
    pub place: Place,
}

/// A variable of the events whose distribution is described.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Observable {
    pub name: String,
    /// The observable as a formula of the file's columns.
    pub formula: Formula,
    pub range: [Formula; 2],
    #[serde(skip)]
    pub label: Option<String>,
    #[serde(skip)]
    pub unit: Option<String>,
    #[serde(skip)]
    pub bins: Option<usize>,
}

/// One part of the model of the events, such as a signal or a background.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Component {
    pub name: String,
    /// The yield of the component.
    pub size: Formula,
    pub shape: Formula,
    #[serde(skip)]
    pub label: Option<String>,
}

/// A shape from a simulated sample.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Template {
    pub source: EventSource,
    /// The one or two observables that the shape depends on.
    pub observables: Vec<Observable>,
    /// A factor on the bandwidth of the kernel.
    pub smoothing: f64,
    #[serde(skip)]
    pub density: Option<Arc<Grid>>,
}

/// The columns of an event file that a config uses.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EventTable {
    /// The name of the file in messages.
    pub name: String,
    pub sha256: String,
    /// The columns by name, of which there is at least one.
    #[serde(with = "bits")]
    pub columns: IndexMap<String, Arc<Vec<f64>>>,
    /// The rows of a text file that do not stand on the line after the previous row, each with its line.
    pub lines: Vec<(usize, u64)>,
    /// The labels that the numbers in each column of text stand for.
    #[serde(default)]
    pub labels: IndexMap<String, Vec<String>>,
    /// Whether it has the [`GENERATED_COLUMN`].
    #[serde(default)]
    pub is_generated: bool,
    /// The tables of the single files, if it joins several.
    #[serde(skip)]
    pub parts: Vec<Arc<EventTable>>,
}

impl EventTable {
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where a row is, for a message.
    pub fn describe(&self, mut row: usize) -> String {
        for part in &self.parts {
            if row < part.len() {
                return part.describe(row);
            }
            row -= part.len();
        }
        match self.lines.iter().rfind(|(known_row, _)| *known_row <= row) {
            Some((known_row, line)) => format!("line {} of {}", line + (row - known_row) as u64, self.name),
            None => format!("entry {row} of {}", self.name),
        }
    }
}

/// Serialises columns as the bits of their numbers, since JSON has no NaN.
mod bits {
    use std::sync::Arc;

    use indexmap::IndexMap;
    use serde::{Deserialize, Deserializer, Serializer};

    type NamedColumns = IndexMap<String, Arc<Vec<f64>>>;

    pub fn serialize<S: Serializer>(columns: &NamedColumns, serializer: S) -> Result<S::Ok, S::Error> {
        let to_bits = |column: &[f64]| -> Vec<u64> { column.iter().copied().map(f64::to_bits).collect() };
        serializer.collect_map(columns.iter().map(|(name, column)| (name, to_bits(column))))
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(deserializer: D) -> Result<NamedColumns, D::Error> {
        let from_bits = |column: Vec<u64>| Arc::new(column.into_iter().map(f64::from_bits).collect());
        let columns = IndexMap::<String, Vec<u64>>::deserialize(deserializer)?;
        Ok(columns.into_iter().map(|(name, column)| (name, from_bits(column))).collect())
    }
}

/// The events of one sample.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EventList {
    /// One column for each observable.
    pub columns: Vec<Arc<Vec<f64>>>,
    /// The number of events that each row of Asimov data stands for.
    pub weights: Option<Vec<f64>>,
    /// The row of each event in its file. The list is empty if the events are all the rows of the file, or
    /// come from no file.
    pub rows: Vec<u32>,
}

impl EventList {
    pub fn new(columns: Vec<Vec<f64>>) -> Self {
        Self { columns: columns.into_iter().map(Arc::new).collect(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Which file some events came from, and what became of its rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Selection {
    /// The name of the file. It is empty for simulated events.
    pub file: String,
    /// The SHA-256 digest of the file's bytes.
    pub sha256: String,
    /// The number of rows in the file.
    pub read: usize,
    /// The number of rows that fail a cut.
    pub failed_cuts: usize,
    /// The number of rows that pass the cuts, but lie outside the ranges.
    pub outside: usize,
    /// The number of rows that are fitted.
    pub fitted: usize,
}

/// An event file, as a stored config refers to it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EventFile {
    /// The path as the user typed it, from the folder in which the run began. A record has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    pub sha256: String,
    /// The size of the file, by which a search for it passes over most others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The columns that were read from the file, by the request. They stay in memory, and are never stored.
    #[serde(skip)]
    pub tables: IndexMap<String, Arc<EventTable>>,
}

impl PartialEq for EventFile {
    fn eq(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
    }
}
