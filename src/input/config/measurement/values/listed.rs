//! Reads the values that are written out in the config, under `values`.
//!
//! An entry is a printed value, such as `1.16 ± 0.08`, or a map with the key of one of the [`VALUE_KINDS`]. A
//! new kind needs one function here, and one line in that list.

use indexmap::IndexSet;

use super::curve;
use super::defaults::RowDefaults;
use crate::config::measurement::row::{ValueRow, ValueRows};
use crate::config::measurement::stated::{PercentMeans, StatedError};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{self, ConfigNode, NodeKind, Read};
use crate::config::{Datum, Formula, Place, keys, names};

/// A kind of listed value, which an entry chooses by having its key.
struct ValueKind {
    key: &'static str,
    companions: &'static [Companion],
    /// The reader of the kind. It is given the keys of the entry, what stands under `key`, and the row to
    /// fill.
    read: fn(&Fields<'_>, &ConfigNode, &mut ValueRow) -> Read<()>,
}

/// All kinds of listed value.
const VALUE_KINDS: &[ValueKind] = &[
    ValueKind { key: "value", companions: &[ERRORS], read: read_value },
    ValueKind { key: "limit", companions: &[LEVEL], read: read_upper_limit },
    ValueKind { key: "lower_limit", companions: &[LEVEL], read: read_lower_limit },
    ValueKind { key: "count", companions: &[], read: read_count },
    ValueKind { key: "curve", companions: &[], read: read_curve },
];

/// A further key that only some kinds take.
#[derive(PartialEq, Eq, Hash)]
struct Companion {
    key: &'static str,
    /// What the other kinds say of it.
    refusal: &'static str,
}

const ERRORS: Companion = Companion {
    key: "errors",
    refusal: "goes with `value`; here, put an uncertain input into the prediction",
};
const LEVEL: Companion = Companion { key: "level", refusal: "goes with `limit`" };

/// One entry under `values`, which may be a list or a map.
struct ListedEntry<'a> {
    /// The key of the entry, if `values` is a map.
    key: Option<&'a str>,
    place: &'a Place,
    node: &'a ConfigNode,
}

/// Adds a row for each entry under `values`. An entry with a problem is reported, and the others are still
/// read.
pub(super) fn read(
    reader: &ConfigReader,
    values: &ConfigNode,
    defaults: &RowDefaults<'_>,
    rows: &mut ValueRows,
) -> Read<()> {
    let entry_count = values.pairs().map_or(values.items().len(), <[_]>::len);
    ValueRows::check_count(entry_count, &values.place)?;
    for entry in entries(values)? {
        let row = reader.keep(read_row(reader, &entry, defaults));
        rows.push(row, Vec::new(), entry.place)?;
    }
    Ok(())
}

fn entries(values: &ConfigNode) -> Read<Vec<ListedEntry<'_>>> {
    if let NodeKind::List(items) = &values.kind {
        return Ok(items.iter().map(|node| ListedEntry { key: None, place: &node.place, node }).collect());
    }
    let pairs = values.pairs()?.iter();
    Ok(pairs
        .map(|pair| ListedEntry { key: Some(&pair.key), place: &pair.place, node: &pair.value })
        .collect())
}

fn read_row(reader: &ConfigReader, entry: &ListedEntry<'_>, defaults: &RowDefaults<'_>) -> Read<ValueRow> {
    let (printed, fields) = reader.fields_or(entry.node, &keys::VALUE, "value")?;
    let name = fields.read("name", ConfigNode::string);
    let prediction = prediction(&fields, defaults, entry.key.or(name.as_deref()), entry.place)?;

    let mut row = ValueRow::new(prediction, &printed.unwrap_or(entry.node).place);
    row.value.name = name.or(entry.key.map(String::from)).unwrap_or_default();
    row.value.label = fields.read("label", ConfigNode::string);
    fields.read("variables", |variables| add_variables(variables, &mut row));
    // The row stays even if its numbers are bad, so that its prediction is checked too.
    if entry.node.is_map() {
        reader.keep(read_by_kind(&fields, &mut row));
    } else {
        reader.keep(row.read_printed(entry.node));
    }
    Ok(row)
}

/// The prediction of an entry: its `formula`, or else the measurement's, or else its name read as a formula.
fn prediction(
    fields: &Fields<'_>,
    defaults: &RowDefaults<'_>,
    name: Option<&str>,
    place: &Place,
) -> Read<Formula> {
    if let Some(formula) = fields.get("formula") {
        formula.formula()
    } else if let Some(formula) = &defaults.formula {
        Ok(formula.clone())
    } else if let Some(name) = name {
        node::formula(name, place)
    } else {
        Err(fields.missing("formula").help("say what this is a measurement of"))
    }
}

fn add_variables(variables: &ConfigNode, row: &mut ValueRow) -> Read<()> {
    for variable in variables.pairs()? {
        names::check(&variable.key, &variable.place)?;
        row.add_variable(&variable.key, &variable.value)?;
    }
    Ok(())
}

/// Fills the row from an entry that is a map, with the reader of the kind whose key it has.
fn read_by_kind(fields: &Fields<'_>, row: &mut ValueRow) -> Read<()> {
    let kind_keys: Vec<_> = VALUE_KINDS.iter().map(|kind| kind.key).collect();
    let given = fields.one_of(&kind_keys)?;
    if let Some(kind) = VALUE_KINDS.iter().find(|kind| kind.key == given.key) {
        (kind.read)(fields, &given.value, row)?;
        let all_companions = VALUE_KINDS.iter().flat_map(|other| other.companions);
        let foreign: IndexSet<_> = all_companions
            .filter(|companion| fields.get(companion.key).is_some() && !kind.companions.contains(companion))
            .collect();
        for companion in foreign {
            fields.refuse(&[companion.key], companion.refusal);
        }
    }
    row.apply_unit_and_period(fields)
}

/// Reads a printed value, and the further errors under `errors`.
fn read_value(fields: &Fields<'_>, printed: &ConfigNode, row: &mut ValueRow) -> Read<()> {
    row.read_printed(printed)?;
    if let Some(errors) = fields.get("errors") {
        row.errors.extend(read_errors(fields.reader, errors, row.percent_means())?);
    }
    Ok(())
}

fn read_upper_limit(fields: &Fields<'_>, limit: &ConfigNode, row: &mut ValueRow) -> Read<()> {
    let level = fields.need("level")?.probability()?;
    row.value.datum = Datum::UpperLimit { limit: limit.positive()?, level, centre: 0.0 };
    Ok(())
}

fn read_lower_limit(fields: &Fields<'_>, limit: &ConfigNode, row: &mut ValueRow) -> Read<()> {
    let level = fields.need("level")?.probability()?;
    row.value.datum = Datum::LowerLimit { limit: limit.positive()?, level, reciprocal: 0.0 };
    Ok(())
}

fn read_count(_: &Fields<'_>, count: &ConfigNode, row: &mut ValueRow) -> Read<()> {
    row.read_count(count)
}

fn read_curve(fields: &Fields<'_>, node: &ConfigNode, row: &mut ValueRow) -> Read<()> {
    let curve = curve::read(fields.reader, node, &row.value.prediction.text)?;
    row.value.datum = curve.datum;
    row.value.angle = curve.angle;
    row.value.angle_in_file = curve.angle_in_file;
    Ok(())
}

/// Reads what stands under a value's `errors`: one error, a list of errors, or a map from names to errors.
fn read_errors(reader: &ConfigReader, errors: &ConfigNode, percent: PercentMeans) -> Read<Vec<StatedError>> {
    let read_error = |node| StatedError::read(reader, node, percent);
    match &errors.kind {
        // A map with a key such as `plus` is one asymmetric error.
        NodeKind::Map(pairs) if !pairs.iter().any(|pair| keys::ERROR.has(&pair.key)) => pairs
            .iter()
            .map(|pair| Ok(StatedError { name: Some(pair.key.clone()), ..read_error(&pair.value)? }))
            .collect(),
        _ => errors.each(read_error),
    }
}
