//! Reads a measurement that consists of values: listed in the config, in a table, or in a HEPData record.

mod curve;
mod curve_columns;
mod curve_minima;
mod curve_points;
mod defaults;
mod error_columns;
mod error_search;
mod listed;
mod published;
mod table;
mod titles;
mod unused_columns;

use super::row::{PLACEHOLDER, ValueRows};
use super::{errors, whole};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Pair, Read};
use crate::config::{ErrorSource, Measurement, Value, keys};
use defaults::RowDefaults;

/// Reads the measurement in `entry`. One with problems keeps only its predictions, so that those can still be
/// checked.
pub fn read(reader: &ConfigReader, entry: &Pair) -> Measurement {
    let mut rows = ValueRows::default();
    let measurement = reader.flawless(|| read_keys(reader, entry, &mut rows));
    let values = rows.kept.into_iter().map(|row| row.value);
    let layouts = reader.layouts.take();
    let place = entry.place.clone();
    if let Some(measurement) = measurement {
        return Measurement { values: values.collect(), layouts, place, ..measurement };
    }
    let values: Vec<_> = values.map(|value| Value { datum: PLACEHOLDER, angle: None, ..value }).collect();
    let unit_errors = ErrorSource::gaussian("error", vec![1.0; values.len()]);
    Measurement { values, errors: vec![unit_errors], place, ..Measurement::default() }
}

/// Reads the values into `rows`, where they outlast a problem, and returns the rest of the measurement.
fn read_keys(reader: &ConfigReader, entry: &Pair, rows: &mut ValueRows) -> Read<Measurement> {
    let fields = reader.fields(&entry.value, &keys::MEASUREMENT)?;
    whole::refuse_companions(&fields);

    let mut reached_last_row = false;
    let sound_rows = reader.flawless(|| {
        read_rows(&fields, rows)?;
        reached_last_row = true;
        Ok(())
    });
    rows.settle_names(reader);

    let repair = fields.read("repair", |node| node.choice("repair", keys::REPAIRS)).unwrap_or_default();
    let source = fields.read("source", ConfigNode::string);
    let label = fields.read("label", ConfigNode::string);
    let asymmetry =
        fields.read("asymmetry", |node| node.choice("asymmetry", keys::ASYMMETRIES)).unwrap_or_default();
    let mut measurement = Measurement { source, label, asymmetry, repair, ..Measurement::default() };

    if sound_rows.is_some() {
        let sorted = errors::read(&fields, &entry.key, rows)?;
        measurement.absolute_errors = sorted.absolute_errors;
        measurement.errors = sorted.sources;
        measurement.total_correlation = sorted.total_correlation;
    } else if reached_last_row && rows.count() == rows.slots.len() {
        // No value is missing, so what is wrong with a matrix is a problem of its own.
        errors::check_matrices(&fields, rows);
    }
    Ok(measurement)
}

/// Reads whichever of the keys `values`, `table` and `hepdata` is given.
fn read_rows(fields: &Fields<'_>, rows: &mut ValueRows) -> Read<()> {
    let reader = fields.reader;
    let given = fields.one_of(&["values", "table", "hepdata"])?;
    let defaults = RowDefaults {
        formula: fields.get("formula").map(ConfigNode::formula).transpose()?,
        declared_errors: errors::declared_names(fields)?,
    };
    match given.key.as_str() {
        "values" => listed::read(reader, &given.value, &defaults, rows)?,
        "table" => table::read(reader, &given.value, &defaults, rows)?,
        _ => {
            for node in given.value.items() {
                published::read(reader, node, &defaults, rows)?;
            }
        }
    }
    // A listed value that was not kept has reported a problem of its own.
    let has_listed_values = given.key == "values" && !rows.slots.is_empty();
    if rows.kept.is_empty() && !has_listed_values {
        return Err(given.place.problem("this measurement has no values"));
    }
    Ok(())
}
