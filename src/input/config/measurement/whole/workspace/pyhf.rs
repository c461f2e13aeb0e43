//! The JSON of a pyhf workspace, version 1.0.0.
//!
//! The types mirror pyhf's schema, so their fields have its names. Serde's messages show users the names of
//! the types too. Other files write them with `pyhf::`, since flavfit has a `Channel` and a `Measurement` of
//! its own.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::patches;
use crate::config::place::{Place, TextFile};
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::error::Problem;

/// A whole workspace: the model, the data, and the settings of one or more fits.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub channels: Vec<Channel>,
    pub observations: Vec<Observation>,
    pub measurements: Vec<Measurement>,
    pub version: String,
}

/// One histogram of the model, which is the sum of its samples.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Channel {
    pub name: String,
    pub samples: Vec<Sample>,
}

/// The contribution of one process to a channel.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub name: String,
    /// The nominal content of each bin.
    pub data: Vec<f64>,
    pub modifiers: Vec<Modifier>,
}

/// One way in which parameters change a sample. Modifiers of one name share their parameters.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Modifier {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ModifierKind,
    /// The numbers of the modifier, whose form depends on its kind.
    pub data: Json,
}

/// The kinds of modifier that HistFactory has.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModifierKind {
    /// A correlated shift of all bins, between the histograms for −1σ and +1σ.
    Histosys,
    /// The luminosity, which is a factor on the sample with a Gaussian constraint.
    Lumi,
    /// A free factor on the sample.
    Normfactor,
    /// A factor on the sample, between those for −1σ and +1σ.
    Normsys,
    /// A free factor on each bin.
    Shapefactor,
    /// A factor on each bin of one sample, with a Poisson constraint.
    Shapesys,
    /// A factor on each bin with a Gaussian constraint, which the samples of a channel share.
    Staterror,
}

/// The data of a `normsys`: the factors at −1σ and at +1σ.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Factors {
    pub lo: f64,
    pub hi: f64,
}

/// The data of a `histosys`: the contents of the bins at −1σ and at +1σ.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variations {
    pub lo_data: Vec<f64>,
    pub hi_data: Vec<f64>,
}

/// The observed counts in the bins of the channel with this name.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    pub name: String,
    pub data: Vec<f64>,
}

/// What pyhf calls a measurement: a named set of settings for a fit.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measurement {
    pub name: String,
    pub config: Settings,
}

/// The settings of one fit.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The parameter of interest. The schema requires it, but a config chooses its own scans.
    #[serde(rename = "poi")]
    _poi: String,
    pub parameters: Vec<Setting>,
}

/// What replaces the defaults for the parameters of one modifier. Each list has an entry for every parameter.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// The name of the modifier.
    pub name: String,
    /// The starting values.
    pub inits: Option<Vec<f64>>,
    pub bounds: Option<Vec<[f64; 2]>>,
    /// The observed values of the constraints.
    pub auxdata: Option<Vec<f64>>,
    /// The means of Poisson constraints, for a parameter of 1.
    pub factors: Option<Vec<f64>>,
    /// The widths of Gaussian constraints.
    pub sigmas: Option<Vec<f64>>,
    pub fixed: Option<bool>,
}

/// The file of a workspace, as messages speak of it.
pub struct WorkspaceFile {
    /// Where the config names it.
    pub place: Place,
    source: Arc<TextFile>,
    /// Whether patches have changed it, so that its lines no longer hold what a pointer leads to.
    is_patched: bool,
}

impl WorkspaceFile {
    /// A problem at a JSON `pointer` such as `/channels/0/name`.
    pub fn problem_at(&self, pointer: &str, message: impl fmt::Display) -> Problem {
        let position = if pointer.is_empty() { "its top" } else { pointer };
        let text = format!("in the workspace {}, at {position}: {message}", quoted(&self.source.name));
        let place =
            if self.is_patched { self.place.clone() } else { self.source.at(self.offset_of(pointer)) };
        place.problem(text.replace(char::is_control, " "))
    }

    /// The byte at which the value under a `pointer` starts, or else the last one on the way there.
    fn offset_of(&self, pointer: &str) -> usize {
        let text = self.source.text.as_str();
        let mut value = text;
        for step in pointer.split('/').skip(1) {
            let in_map =
                || serde_json::from_str::<IndexMap<String, &RawValue>>(value).ok()?.swap_remove(step);
            let in_list = || {
                serde_json::from_str::<Vec<&RawValue>>(value).ok()?.get(step.parse::<usize>().ok()?).copied()
            };
            let Some(inner) = in_map().or_else(in_list) else { break };
            value = inner.get();
        }
        value.as_ptr().addr() - text.as_ptr().addr()
    }

    /// Reads a part of the workspace. Its `pointer` is only worked out for a message.
    pub fn deserialize<'de, T: DeserializeOwned>(
        &self,
        json: impl Deserializer<'de, Error = serde_json::Error>,
        pointer: &dyn Fn() -> String,
    ) -> Read<T> {
        serde_path_to_error::deserialize(json).map_err(|error| {
            let mut pointer = pointer();
            for step in error.path() {
                pointer += &format!("/{}", step.to_string().trim_matches(['[', ']']));
            }
            let cause = error.inner();
            let mut message = cause.to_string();
            // The pointer locates a value, while only the parser knows where the syntax fails.
            if cause.is_data() {
                message =
                    message.replace(&format!(" at line {} column {}", cause.line(), cause.column()), "");
            }
            self.problem_at(&pointer, message).help("see pyhf's schema of a workspace")
        })
    }
}

/// Reads the workspace that `node` names, with the `patches` applied in their order.
pub fn read(
    reader: &ConfigReader,
    node: &ConfigNode,
    patches: &[ConfigNode],
) -> Read<(Document, WorkspaceFile)> {
    let source = reader.open(node)?;
    let text = &mut serde_json::Deserializer::from_str(&source.text);
    let mut file = WorkspaceFile { place: node.place.clone(), source: source.clone(), is_patched: false };
    if patches.is_empty() {
        return Ok((file.deserialize(text, &String::new)?, file));
    }
    let patched = patches::apply(reader, &file.deserialize(text, &String::new)?, patches)?;
    file.is_patched = true;
    Ok((file.deserialize(patched, &String::new)?, file))
}

/// The little that tells a workspace from a config, and names its parameter of interest.
#[derive(Deserialize)]
struct WorkspaceOutline {
    #[serde(rename = "channels")]
    _channels: IgnoredAny,
    #[serde(default)]
    measurements: Json,
}

/// The parameter of interest of the first measurement, if `text` is a workspace and no config. It may be
/// empty.
pub fn parameter_of_interest(text: &str) -> Option<String> {
    let outline: WorkspaceOutline = serde_json::from_str(text).ok()?;
    Some(outline.measurements[0]["config"]["poi"].as_str().unwrap_or_default().to_owned())
}
