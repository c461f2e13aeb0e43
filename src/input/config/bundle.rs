//! The changes that callers make to a config, and all that is needed to read it again.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::events::{EventFile, EventTable};
use super::keys::{KeyShape, KeySpec, edit_keys};
use crate::error::{Problem, Result};

/// Changes to a config that flags or callers ask for, without editing its file. Start from `default()`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    /// Library names or files to include as well.
    pub add: Vec<String>,
    /// Measurements to leave out.
    pub drop: Vec<String>,
    /// The only measurements to use; empty for all.
    pub only: Vec<String>,
    /// Parameters to fix, or constants to replace, with the value as a formula.
    pub set: Vec<(String, String)>,
    /// How to treat theory errors: `rfit`, `gaussian`, `nuisance`, `adaptive` or `external`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_errors: Option<String>,
    /// The shape that several theory biases lie in: `ball` or `cube`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_volume: Option<String>,
    /// How many times its error a theory bias may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_range: Option<f64>,
    /// Measurements of events, each with a file to take them from. One that has several files stands once for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<(String, String)>,
    /// Whether toys may shift a likelihood curve or map by a Gaussian of its own width.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approximate_toys: bool,
    /// `pdg` to inflate the errors of discrepant averages, or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_factor: Option<String>,
    /// The seed of the searches and of all toys.
    pub seed: Option<u64>,
    /// A factor on the number of random starts.
    pub effort: Option<usize>,
    /// Whether to replace every measured value by its prediction. The next four fields imply this.
    pub asimov: bool,
    /// Names to fix when making the predictions of a projection, with the value as a formula.
    pub asimov_at: Vec<(String, String)>,
    /// The factor on the size of the data set.
    pub luminosity: Option<f64>,
    /// The measurements that the luminosity applies to; empty for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub luminosity_of: Vec<String>,
    /// Factors on errors, keyed by `source`, `measurement` or `measurement.source`.
    pub scale: Vec<(String, String)>,
    /// Changes to those keys of the config's `settings` that have no field above.
    #[doc(hidden)]
    #[serde(flatten)]
    pub settings: Map<String, Value>,
}

impl Edits {
    /// Reads the changes that flags or keyword arguments give by name. A setting that has no field of its own goes
    /// into `settings`.
    #[doc(hidden)]
    pub fn from_keys(given: &Map<String, Value>) -> Result<Self> {
        let mut fields = Map::new();
        for (name, value) in given.iter().filter(|(_, value)| !value.is_null()) {
            let Some(key) = edit_keys().find(|key| key.name == name) else {
                let known: Vec<&str> = edit_keys().map(|key| key.name).collect();
                let help = format!("use {}", known.join(", "));
                return Err(Problem::new(format!("unknown argument `{name}`")).help(help).into());
            };
            fields.insert(name.clone(), as_field(key, value)?);
        }
        serde_json::from_value(fields.into())
            .map_err(|error| Problem::new(format!("cannot use an argument: {error}")).into())
    }
}

/// The value of a key as its field of [`Edits`] holds it: a map becomes pairs of texts, and a lone name a list.
fn as_field(key: &KeySpec, value: &Value) -> Result<Value> {
    let KeyShape::Map(_) = key.shape else { return Ok(key.shape.listed(value.clone())) };
    let Some(entries) = value.as_object() else {
        return Err(Problem::new(format!("`{}` must map names to values", key.name)).into());
    };
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    // Only the events of a measurement may be a list, which is one of files.
    let takes_lists = matches!(key.shape, KeyShape::Map(KeyShape::EventData));
    let mut pairs = Vec::new();
    for (name, value) in entries {
        match value.as_array() {
            Some(items) if takes_lists && !items.is_empty() => {
                pairs.extend(items.iter().map(|item| json!([name, as_text(item)])))
            }
            _ => pairs.push(json!([name, as_text(value)])),
        }
    }
    Ok(pairs.into())
}

/// All that is needed to read a config again with no file system, but for its files of events.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    /// The key in `files` of the config itself.
    pub root: String,
    /// The decoded text of every file that was read, library entries too.
    pub files: IndexMap<String, String>,
    /// The paths and the digests of the files of events, which are too large to be kept.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub event_files: IndexMap<String, EventFile>,
    pub edits: Edits,
}

impl Bundle {
    /// The bundle as a record keeps it, in which the digest alone stands for a file of events.
    pub fn for_record(&self) -> Self {
        let mut bundle = self.clone();
        for file in bundle.event_files.values_mut() {
            *file = EventFile { sha256: file.sha256.clone(), ..EventFile::default() };
        }
        bundle
    }

    /// Takes each file of events from `lender`, if that has one with the same digest.
    pub fn borrow_events(&mut self, lender: &Self) {
        for file in self.event_files.values_mut() {
            // The lender may have read the same events under several names, with other columns each time.
            for twin in lender.event_files.values().filter(|twin| twin.sha256 == file.sha256) {
                file.path.clone_from(&twin.path);
                file.tables.extend(twin.tables.clone());
            }
        }
    }
}

/// A bundle with the events that it has in memory, for a process that cannot read their files. The second field
/// holds the tables of each of the bundle's event files, in their order.
#[derive(Serialize, Deserialize)]
pub struct Portable(Bundle, Vec<IndexMap<String, Arc<EventTable>>>);

impl Portable {
    pub fn new(bundle: &Bundle) -> Self {
        Self(bundle.clone(), bundle.event_files.values().map(|file| file.tables.clone()).collect())
    }

    pub fn into_bundle(self) -> Bundle {
        let Self(mut bundle, tables_by_file) = self;
        for (file, tables) in bundle.event_files.values_mut().zip(tables_by_file) {
            file.tables = tables;
        }
        bundle
    }
}
