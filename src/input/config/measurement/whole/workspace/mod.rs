//! Reads a HistFactory workspace (Cranmer et al., CERN-OPEN-2012-016) in pyhf's JSON format.
//!
//! [`pyhf`] parses the file, with its [`patches`]. [`modifiers`] goes through its channels, and gives the modifiers their
//! parameters. [`parameters`] then defines those, with their constraints. The measurement gets one value for
//! each bin.

mod modifiers;
mod parameters;
mod patches;
mod pyhf;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::entry::{ReadMeasurement, WholeEntry};
use crate::config::measurement::row::blank_value;
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted, unknown};
use crate::config::workspace::{BinnedSample, Channel, Workspace};
use crate::config::{Datum, Formula, Measurement, Value, keys};
use modifiers::{ChannelReader, check_bin_count};
pub use parameters::identifier;
use pyhf::WorkspaceFile;
pub use pyhf::parameter_of_interest;

/// Reads a measurement that has the key `workspace`, and the parameters that the workspace defines.
pub(super) fn read(entry: &WholeEntry<'_>) -> Read<ReadMeasurement> {
    let reader = entry.fields.reader;
    let (file, fields) = reader.fields_or(entry.fields.need("workspace")?, &keys::WORKSPACE, "file")?;
    let file = file.ok_or_else(|| fields.missing("file"))?;
    let (document, file) = pyhf::read(reader, file, fields.get("patch").map_or(&[], ConfigNode::items))?;
    let file = &file;
    if document.version != "1.0.0" {
        return Err(file.problem_at("/version", "only version 1.0.0 is known"));
    }
    if document.channels.is_empty() {
        return Err(file.problem_at("/channels", "there is no channel"));
    }
    check_names(file, &document)?;
    let measurement_index = choose_measurement(&fields, file, &document)?;

    let mut channel_reader = ChannelReader::new(file, &document);
    let channels = channel_reader.read_channels()?;
    let defined = parameters::define(&fields, file, &document, measurement_index, &channel_reader.groups)?;
    let mut values = Vec::new();
    for (index, channel) in channels.iter().enumerate() {
        values.extend(observed_bins(file, &document, index, channel)?);
    }
    let workspace =
        Workspace { parameters: defined.priors, channels, luminosity: 1.0, place: file.place.clone() };
    let measurement = Measurement { values, kind_data: Some(Arc::new(workspace)), ..Measurement::default() };
    Ok(ReadMeasurement { measurement, parameters: defined.parameters })
}

/// Refuses two observations, measurements or settings of one name, of which programs take different ones.
fn check_names(file: &WorkspaceFile, document: &pyhf::Document) -> Read<()> {
    let first_repeat = |names: &[&str]| {
        let mut seen = FxHashSet::default();
        names.iter().position(|name| !seen.insert(name.to_string()))
    };
    let check = |pointer: &str, kind: &str, names: Vec<&str>| match first_repeat(&names) {
        Some(index) => {
            let message = format!("this is the second {kind} called {}", quoted(names[index]));
            Err(file.problem_at(&format!("{pointer}/{index}"), message).help("keep one of them"))
        }
        None => Ok(()),
    };
    check(
        "/observations",
        "observation",
        document.observations.iter().map(|entry| entry.name.as_str()).collect(),
    )?;
    check(
        "/measurements",
        "measurement",
        document.measurements.iter().map(|entry| entry.name.as_str()).collect(),
    )?;
    for (index, measurement) in document.measurements.iter().enumerate() {
        let names = measurement.config.parameters.iter().map(|entry| entry.name.as_str()).collect();
        check(&format!("/measurements/{index}/config/parameters"), "setting", names)?;
    }
    Ok(())
}

/// The index of the workspace's measurement that the key `measurement` names, or else of the first.
fn choose_measurement(fields: &Fields<'_>, file: &WorkspaceFile, document: &pyhf::Document) -> Read<usize> {
    let names = || document.measurements.iter().map(|measurement| measurement.name.as_str());
    if let Some(node) = fields.get("measurement") {
        let wanted = node.text()?;
        let index = names().position(|name| name == wanted);
        return index.ok_or_else(|| unknown(&node.place, "measurement of the workspace", wanted, names()));
    }
    if document.measurements.is_empty() {
        return Err(file.problem_at("/measurements", "there is no measurement"));
    }
    if document.measurements.len() > 1 {
        let message = format!(
            "this workspace has the measurements {}, and as in pyhf the first is used",
            listed(names())
        );
        let help = "the key `measurement` chooses another";
        fields.reader.note(file.place.problem(message).help(help));
    }
    Ok(0)
}

/// The observed count in each bin of a channel, as a value.
fn observed_bins(
    file: &WorkspaceFile,
    document: &pyhf::Document,
    channel_index: usize,
    channel: &Channel,
) -> Read<Vec<Value>> {
    let Some(observation) =
        document.observations.iter().position(|observation| observation.name == channel.name)
    else {
        return Err(
            file.problem_at("/observations", format!("the channel {} has none", quoted(&channel.name)))
        );
    };
    let counts = &document.observations[observation].data;
    let pointer = format!("/observations/{observation}/data");
    check_bin_count(counts.len(), channel.samples[0].bins.len(), file, &|| pointer.clone())?;

    let mut values = Vec::new();
    for (bin, &count) in counts.iter().enumerate() {
        if count < 0.0 {
            return Err(file.problem_at(&format!("{pointer}/{bin}"), "a count is negative"));
        }
        // One sample may be negative, as an interference term is, but their sum may not.
        let contents = || channel.samples.iter().map(|sample| sample.bins[bin].nominal);
        let expectation: f64 = contents().sum();
        if expectation < 0.0 {
            let sample = contents().position(|content| content < 0.0).unwrap_or(0);
            let pointer = format!("/channels/{channel_index}/samples/{sample}/data/{bin}");
            return Err(
                file.problem_at(&pointer, format!("the expectation of this bin is negative, {expectation}"))
            );
        }
        let is_empty =
            |sample: &BinnedSample| sample.bins[bin].nominal == 0.0 && sample.bins[bin].shifts.is_empty();
        if count > 0.0 && channel.samples.iter().all(is_empty) {
            let message =
                format!("this bin has a count of {count}, but no sample can expect any event in it");
            let help = "join it to a neighbour, or give a background a small expectation there";
            return Err(file.problem_at(&format!("{pointer}/{bin}"), message).help(help));
        }
        // The prediction of a bin is no formula. This text only stands in for it in reports.
        let prediction = Formula { text: "the sum of its samples".into(), place: file.place.clone() };
        let name = channel.bin_name(bin);
        values.push(Value { name, datum: Datum::Count(count), ..blank_value(prediction, &file.place) });
    }
    Ok(values)
}
