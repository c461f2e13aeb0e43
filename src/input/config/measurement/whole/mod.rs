//! The kinds of measurement that hold a whole likelihood under one key, and the reading that they share.
//!
//! To add a kind, write its reader in this folder, and list it in [`WHOLE_KINDS`]. The engine can name a type of its
//! data if the module is public.

mod entry;
mod event_source;
pub(in crate::config) mod events;
mod surface;
mod surface_grid;
pub(in crate::config) mod workspace;

pub(in crate::config) use entry::ReadMeasurement;
use entry::WholeEntry;

use crate::config::keys;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Pair, Read};

/// A kind of measurement that holds a whole likelihood under one key.
pub(super) struct WholeKind {
    key: &'static str,
    /// The further keys of the measurement that only this kind takes.
    companions: &'static [&'static str],
    /// The reader of the kind. It leaves the [`COMMON_KEYS`] to its caller.
    read: fn(&WholeEntry<'_>) -> Read<ReadMeasurement>,
}

/// The kinds of measurement that are no list of values with errors.
const WHOLE_KINDS: &[WholeKind] = &[
    WholeKind { key: "events", companions: &["observables", "components", "categories"], read: events::read },
    WholeKind { key: "workspace", companions: &[], read: workspace::read },
    WholeKind { key: "surface", companions: &[], read: surface::read },
];

/// The keys that every kind of measurement takes.
const COMMON_KEYS: [&str; 2] = ["source", "label"];

/// The kind whose key stands in `entry`. A measurement of values has none.
pub(super) fn kind_of(entry: &Pair) -> Option<&'static WholeKind> {
    WHOLE_KINDS.iter().find(|kind| entry.value.get(kind.key).is_some())
}

/// Runs the reader of a `kind`, and does what all kinds have in common.
pub(super) fn read(
    reader: &ConfigReader,
    kind: &WholeKind,
    entry: &Pair,
    event_files: &[ConfigNode],
) -> Read<ReadMeasurement> {
    let fields = reader.fields(&entry.value, &keys::MEASUREMENT)?;
    let is_taken =
        |key: &&str| *key == kind.key || COMMON_KEYS.contains(key) || kind.companions.contains(key);
    let foreign_keys: Vec<_> =
        keys::MEASUREMENT.keys().map(|key| key.name).filter(|key| !is_taken(key)).collect();
    fields.refuse(&foreign_keys, &format!("cannot go with `{}`", kind.key));

    let ReadMeasurement { mut measurement, parameters } =
        (kind.read)(&WholeEntry { fields: &fields, event_files })?;
    measurement.source = fields.read("source", ConfigNode::string);
    measurement.label = fields.read("label", ConfigNode::string);
    measurement.layouts = reader.layouts.take();
    measurement.place = entry.place.clone();
    Ok(ReadMeasurement { measurement, parameters })
}

/// Reports the keys of a measurement of values that only go with one of the [`WHOLE_KINDS`].
pub(super) fn refuse_companions(fields: &Fields<'_>) {
    for kind in WHOLE_KINDS {
        fields.refuse(kind.companions, &format!("goes with `{}`", kind.key));
    }
}
