//! Scans, bands, projections and the covariance as CSV files, with every digit.

use flavfit_input::results::{Band, CalibrationKind, Correlations, Fit, PointStatus, Projection, Scan};
use indexmap::IndexMap;
use serde_json::Value;

use super::table::entry;
use crate::record::Record;
use crate::text::printable;
use crate::text::reconciled::{parabolic_error, reconciled};

/// The name and the bytes of each CSV file of a record.
pub fn files(record: &Record) -> Vec<(&str, Vec<u8>)> {
    let mut files = Vec::new();
    for (name, scan) in &record.scans {
        files.push((name.as_str(), of_scan(scan)));
    }
    for (name, band) in &record.bands {
        files.push((name, of_band(band)));
    }
    for (name, projection) in &record.projections {
        files.push((name, of_projection(projection)));
    }
    if let Some(covariance) = record.fit.as_ref().and_then(|fit| of_covariance(record, fit)) {
        files.push(("covariance", covariance));
    }
    files
}

/// A CSV file from named columns of numbers and text, all of one length.
pub fn of_cells(columns: &IndexMap<String, Vec<Value>>) -> Vec<u8> {
    let row_count = columns.first().map_or(0, |(_, column)| column.len());
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => escape_formula(text),
        number => number.to_string(),
    };
    let rows = (0..row_count).map(|row| columns.values().map(|column| cell(&column[row])).collect());
    write(columns.keys().map(String::as_str), rows)
}

/// The value of each scanned name at every point of the grid, on which the last name runs fastest.
pub fn coordinates(scan: &Scan) -> Vec<Vec<Option<f64>>> {
    let points: usize = scan.axes.iter().map(Vec::len).product();
    let column = |(dimension, axis): (usize, &Vec<f64>)| {
        let stride: usize = scan.axes[dimension + 1..].iter().map(Vec::len).product();
        (0..points).map(|point| Some(axis[point / stride % axis.len()])).collect()
    };
    scan.axes.iter().enumerate().map(column).collect()
}

/// A scan, with one row for each point.
pub fn of_scan(scan: &Scan) -> Vec<u8> {
    let coordinates = coordinates(scan);
    let columns = number_columns(scan, &coordinates);
    let has_bounds = !scan.p_value_is_bound.is_empty();
    let mut headers: Vec<_> = columns.iter().map(|(name, _)| name.as_str()).collect();
    if has_bounds {
        headers.push("p_value_is_bound");
    }
    headers.push("status");
    let calibration = scan.calibration.filter(|_| scan.automatic);
    if calibration.is_some() {
        headers.push("calibration");
    }

    // The rows are written directly, since they need no quoting and a plane has many.
    let mut bytes = write(headers, []);
    let mut digits = ryu::Buffer::new();
    for point in 0..scan.p_value.len() {
        for (_, numbers) in &columns {
            if let Some(number) = entry(numbers, point) {
                bytes.extend_from_slice(digits.format(number).as_bytes());
            }
            bytes.push(b',');
        }
        if has_bounds {
            let is_bound = scan.is_bound_at(point);
            bytes.extend_from_slice(if is_bound { b"true," } else { b"false," });
        }
        let status = scan.status.get(point).copied().unwrap_or_default();
        bytes.extend_from_slice(match status {
            PointStatus::Ok => b"ok",
            PointStatus::Unreachable => b"unreachable",
            PointStatus::Failed => b"failed",
            PointStatus::Undefined => b"undefined",
        });
        if let Some(kind) = calibration {
            let is_extrapolated = kind == CalibrationKind::Toys
                && status == PointStatus::Ok
                && entry(&scan.p_value_error, point).is_none();
            bytes.push(b',');
            bytes.extend_from_slice(
                if is_extrapolated { CalibrationKind::Asymptotic } else { kind }.word().as_bytes(),
            );
        }
        bytes.push(b'\n');
    }
    bytes
}

/// The header and the entries of each column of numbers in a scan's file.
fn number_columns<'s>(
    scan: &'s Scan,
    coordinates: &'s [Vec<Option<f64>>],
) -> Vec<(String, &'s Vec<Option<f64>>)> {
    let mut columns: Vec<_> = scan.over.iter().cloned().zip(coordinates).collect();
    let results = [
        ("delta_chi2", &scan.delta_chi2),
        ("p_value", &scan.p_value),
        ("p_value_error", &scan.p_value_error),
    ];
    for (name, numbers) in results {
        if !numbers.is_empty() {
            columns.push((name.to_owned(), numbers));
        }
    }
    for quantile in &scan.expected {
        columns.push((format!("expected_{:+}sigma", quantile.sigma), &quantile.p_value));
    }
    for (name, numbers) in &scan.profiled {
        if !scan.over.contains(name) {
            columns.push((name.clone(), numbers));
        }
    }
    columns
}

fn of_band(band: &Band) -> Vec<u8> {
    let points = band.at.len();
    let mut columns = IndexMap::new();
    // The variable must not take the heading of another column.
    let heading = if band.over == "central" { "at" } else { &band.over };
    columns.insert(heading.to_owned(), band.at.iter().map(|&at| Value::from(at)).collect());
    columns.insert("central".into(), padded_cells(&band.central, points));
    for ((level, low), high) in band.levels.iter().zip(&band.low).zip(&band.high) {
        columns.insert(format!("low_{level:.4}"), padded_cells(low, points));
        columns.insert(format!("high_{level:.4}"), padded_cells(high, points));
    }
    of_cells(&columns)
}

fn of_projection(projection: &Projection) -> Vec<u8> {
    let factors = &projection.luminosity;
    of_cells(&IndexMap::from([
        ("luminosity".into(), factors.iter().map(|&factor| Value::from(factor)).collect()),
        ("plus".into(), padded_cells(&projection.plus, factors.len())),
        ("minus".into(), padded_cells(&projection.minus, factors.len())),
    ]))
}

/// A column of `length` cells, which are empty where `numbers` has none.
fn padded_cells(numbers: &[Option<f64>], length: usize) -> Vec<Value> {
    (0..length).map(|row| entry(numbers, row).into()).collect()
}

/// The covariance of the parameters at the best fit, with their names before its rows and above its columns.
/// A parameter whose profile contradicts its error is left out. There is none if no parameter is left, or for a result
/// that stored the correlations without the errors.
fn of_covariance(record: &Record, fit: &Fit) -> Option<Vec<u8>> {
    let Correlations { names, matrix, errors } = fit.correlation.as_ref()?;
    let best = reconciled(record, fit).into_iter().next()?;
    let kept: Vec<usize> =
        (0..names.len()).filter(|&k| parabolic_error(&best, &names[k]).is_some()).collect();
    if errors.len() != names.len() || kept.is_empty() {
        return None;
    }
    let row = |&row: &usize| {
        let entries = kept.iter().map(|&column| matrix[row][column] * (errors[row] * errors[column]));
        [escape_formula(&names[row])].into_iter().chain(entries.map(|entry| format!("{entry:e}"))).collect()
    };
    let rows: Vec<Vec<String>> = kept.iter().map(row).collect();
    Some(write(["name"].into_iter().chain(kept.iter().map(|&k| names[k].as_str())), rows))
}

/// A CSV file with these headers and rows, quoted where they need it.
fn write<'h>(
    headers: impl IntoIterator<Item = &'h str>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<u8> {
    // Only a record that was built by hand can have rows of different lengths, and they are written as they are.
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    writer.write_record(headers.into_iter().map(escape_formula)).expect("memory takes every byte");
    for row in rows {
        writer.write_record(row).expect("memory takes every byte");
    }
    writer.into_inner().expect("memory takes every byte")
}

/// Keeps a user's text as text. Spreadsheets run a cell that starts like a formula, unless an apostrophe comes
/// first.
fn escape_formula(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
