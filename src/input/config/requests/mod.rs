//! Reads what a config asks for: scans, hypotheses, bands, figures and a projection.
//!
//! Flags and arguments have the same keys, and pass through the same readers. Each reader therefore lays its keys over
//! a `base`, which is empty for an entry of a config, and is that entry when flags change it.

mod bands;
mod calibration;
mod figures;
mod hypotheses;
mod lists;
mod projections;
mod scans;

use serde_json::{Value, json};

use super::data::Config;
use super::method::Method;
use super::place::Place;
use super::reader::ConfigReader;
use super::settings;
use super::specs::{BandSpec, HypothesisSpec, ScanSpec};
use super::syntax::node::{ConfigNode, Read};
use crate::error::{Error, Result};
pub(super) use bands::band;
pub(super) use figures::figure;
pub(super) use hypotheses::hypothesis;
pub(super) use projections::projection;
pub(super) use scans::{check_grids, scan};

/// A scan from flags or arguments, whose `keys` override those of `base`.
pub fn scan_spec(config: &Config, base: Option<&ScanSpec>, keys: &Value) -> Result<ScanSpec> {
    let measurements: Vec<&str> = config.measurements.keys().map(String::as_str).collect();
    from_arguments(keys, |reader, node| {
        let base = base.cloned().unwrap_or_else(|| ScanSpec::blank(config.settings.method));
        let spec = scan(reader, node, base, &measurements)?;
        check_grids(config, [&spec])?;
        Ok(spec)
    })
}

/// A hypothesis from flags or arguments, whose `keys` override those of `base`.
pub fn hypothesis_spec(base: &HypothesisSpec, keys: &Value) -> Result<HypothesisSpec> {
    from_arguments(keys, |reader, node| hypothesis(reader, node, base.clone()))
}

/// The method that the key `method` of some arguments names, or else that of the settings.
pub fn default_method(config: &Config, keys: &Value) -> Result<Method> {
    match keys.get("method") {
        Some(word) => from_arguments(word, |_, node| settings::method(node)),
        None => Ok(config.settings.method),
    }
}

/// A band from flags or arguments, whose `keys` override those of `base`.
pub fn band_spec(base: Option<&BandSpec>, keys: &Value) -> Result<BandSpec> {
    from_arguments(keys, |reader, node| band(reader, node, base.cloned()))
}

/// Runs one of the readers on keys that come from no file, and fails with every problem that it finds.
fn from_arguments<T>(keys: &Value, read: impl FnOnce(&ConfigReader, &ConfigNode) -> Read<T>) -> Result<T> {
    let reader = ConfigReader::default();
    let no_keys = json!({});
    let node = ConfigNode::from_json(if keys.is_null() { &no_keys } else { keys }, &Place::default());
    reader.flawless(|| read(&reader, &node)).ok_or_else(|| Error::Input(reader.problems.take()))
}
