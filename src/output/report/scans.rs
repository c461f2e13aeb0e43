//! Tables of the points of scans, and what all tables of scans share.

use flavfit_input::config::Method;
use flavfit_input::results::{PointStatus, Scan};

use super::significance::{bounded_p_value, delta_chi2_cell, estimated_p_value};
use super::table::{Align, NO_NUMBER, Table, cells, entry};
use crate::record::Record;
use crate::text::{Calibrated, Text, number};

/// The most listed points of one scan that a table shows.
const MOST_LISTED: usize = 40;
/// The number of evenly spaced points at which the profiled parameters are shown.
const PROFILED_POINTS: usize = 7;
/// The note under a table that shows only some points.
const SEE_CSV: &str = "The scan's CSV file holds every point.";

/// The scans over so many names, each with its key in the record.
pub fn scans_of_dimension(record: &Record, dimension: usize) -> impl Iterator<Item = (&String, &Scan)> {
    record.scans.iter().filter(move |(_, scan)| scan.over.len() == dimension)
}

/// The names that a scan is over, with its label or its `key` if that says more.
pub fn subject(record: &Record, key: &str, scan: &Scan) -> Text {
    let names = Text::join(scan.over.iter().map(|name| record.symbol_and_unit(name)), ", ");
    let key_says_more = key != scan.over.join("_");
    match &scan.label {
        Some(label) if key_says_more => names + " (" + Text::either(key, Text::label(label)) + ")",
        Some(label) => names + " (" + Text::label(label) + ")",
        None if key_says_more => names + format!(" ({key})"),
        None => names,
    }
}

/// The method of a scan, with the degrees of freedom of Wilks' theorem where a reader could be in doubt.
pub fn method(scan: &Scan) -> Text {
    let names_dof = scan.method == Method::Wilks && scan.dof > 0 && (scan.over.len() > 1 || scan.dof > 1);
    if names_dof { scan.calibration() + format!(", {} dof", scan.dof) } else { scan.calibration() }
}

/// Adds a note if no toys vouch for the scan, and one if the fit failed at some of its points.
pub fn note_doubts(table: &mut Table, key: &str, scan: &Scan) {
    if let Some(caveat) = scan.caveat(key) {
        table.note(caveat);
    }
    let failed = scan.status.iter().filter(|status| **status == PointStatus::Failed).count();
    if failed > 0 {
        table.note(format!("In {key}, the fit failed at {failed} of {} points.", scan.status.len()));
    }
}

/// The p-values of the scans over one name whose points were listed.
pub fn listed_points(record: &Record) -> Table {
    let mut table = Table::new("Listed points", &["name", "method", ">at", ">Δχ²", ">p"]);
    for (key, scan) in scans_of_dimension(record, 1).filter(|(_, scan)| scan.listed) {
        let mut subject = subject(record, key, scan);
        let mut method = method(scan);
        for (point, &at) in scan.axes.iter().flatten().enumerate().take(MOST_LISTED) {
            let status = scan.status.get(point).copied().unwrap_or_default();
            let delta_chi2 = delta_chi2_cell(status, entry(&scan.delta_chi2, point));
            let p_value = match entry(&scan.p_value, point) {
                Some(p) if scan.is_bound_at(point) => bounded_p_value(p),
                Some(p) => estimated_p_value(p, entry(&scan.p_value_error, point), None),
                None => Text::default(),
            };
            table.row(cells![
                std::mem::take(&mut subject),
                std::mem::take(&mut method),
                number::short(at, 6),
                delta_chi2,
                p_value
            ]);
        }
        if scan.p_value.len() > MOST_LISTED {
            table.note(SEE_CSV);
        }
    }
    table
}

/// A table for each scan over one name, of the other parameters at a few of its points.
pub fn profiled(record: &Record) -> impl Iterator<Item = Table> {
    scans_of_dimension(record, 1).filter_map(|(key, scan)| profiled_along(record, key, scan))
}

fn profiled_along(record: &Record, key: &str, scan: &Scan) -> Option<Table> {
    let grid = scan.axes.first()?;
    if grid.is_empty() || scan.profiled.is_empty() {
        return None;
    }
    let mut points: Vec<_> =
        (0..PROFILED_POINTS).map(|step| step * (grid.len() - 1) / (PROFILED_POINTS - 1)).collect();
    points.dedup();

    let scanned_name = &scan.over[0];
    let mut table = Table::new(Text::from("Profiled parameters along ") + subject(record, key, scan), &[]);
    table.column(record.symbol_and_unit(scanned_name), Align::Left);
    for &point in &points {
        table.column(number::short(grid[point], 4), Align::Right);
    }
    let at_points = |values: &[Option<f64>]| -> Vec<Text> {
        let cell = |value: Option<f64>| value.map_or_else(|| NO_NUMBER.into(), |x| number::significant(x, 3));
        points.iter().map(|&point| cell(entry(values, point))).collect()
    };
    table.named_row("Δχ²", at_points(&scan.delta_chi2));
    for (name, values) in scan.profiled.iter().filter(|(name, _)| *name != scanned_name) {
        table.named_row(record.symbol_and_unit(name), at_points(values));
    }
    table.note(SEE_CSV);
    Some(table)
}
