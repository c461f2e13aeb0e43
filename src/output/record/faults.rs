//! Finds where the parts of a stored record contradict each other, so that no table or figure meets such a place.

use flavfit_input::config::Style;
use flavfit_input::results::{Coverage, Scan};

use super::Record;

/// The most degrees of freedom: far above any real test, and low enough for the χ² distribution to be quick.
const MAX_DOF: u32 = 10_000;

/// One contradiction in a record.
pub struct RecordFault<'r> {
    /// The nested JSON keys that lead to it.
    pub keys: Vec<&'r str>,
    /// What is wrong, as the rest of a sentence that starts with the keys.
    pub complaint: String,
}

impl<'r> RecordFault<'r> {
    fn new(keys: &[&'r str], complaint: impl Into<String>) -> Self {
        Self { keys: keys.to_vec(), complaint: complaint.into() }
    }

    fn too_many_dof(keys: &[&'r str]) -> Self {
        Self::new(keys, format!("is over the limit of {MAX_DOF}"))
    }
}

/// Every contradiction in a record.
pub fn faults(record: &Record) -> Vec<RecordFault<'_>> {
    let mut faults = Vec::new();
    for (name, scan) in &record.scans {
        faults.extend(scan_faults(name, scan));
    }
    for (name, figure) in &record.figures {
        if figure.scans.iter().any(|scan| !record.scans.contains_key(scan)) {
            faults.push(RecordFault::new(&["figures", name, "scans"], "names a scan that the result lacks"));
        }
    }
    for (name, test) in &record.hypotheses {
        if test.dof > MAX_DOF {
            faults.push(RecordFault::too_many_dof(&["hypotheses", name, "dof"]));
        }
    }
    if let Some(correlation) = record.fit.as_ref().and_then(|fit| fit.correlation.as_ref()) {
        let size = correlation.names.len();
        if correlation.matrix.len() != size || correlation.matrix.iter().any(|row| row.len() != size) {
            faults
                .push(RecordFault::new(&["fit", "correlation", "matrix"], format!("is not {size} × {size}")));
        }
    }
    for (name, spectrum) in &record.spectra {
        if !spectrum.is_whole() {
            faults.push(RecordFault::new(&["spectra", name], "has lists of different lengths"));
        }
    }
    let figure_styles = record.figures.values().map(|figure| &figure.style);
    if !figure_styles.chain(record.styles.values()).chain([&record.style]).all(Style::is_sound) {
        faults.push(RecordFault::new(&["style"], "has a size or a range that cannot be drawn"));
    }
    if !record.coverage.iter().all(has_every_level) {
        faults.push(RecordFault::new(&["coverage"], "lacks a coverage or its error for some level"));
    }
    faults
}

fn has_every_level(study: &Coverage) -> bool {
    study.coverage.len() == study.levels.len() && study.coverage_error.len() == study.levels.len()
}

fn scan_faults<'r>(name: &'r str, scan: &Scan) -> Vec<RecordFault<'r>> {
    let dimension = scan.over.len();
    if !(1..=2).contains(&dimension) || scan.axes.len() != dimension || scan.axes.iter().any(Vec::is_empty) {
        let complaint = "must hold a grid for each of one or two scanned names";
        return vec![RecordFault::new(&["scans", name, "axes"], complaint)];
    }
    let mut faults = wrong_lengths(name, scan);
    if scan.dof > MAX_DOF {
        faults.push(RecordFault::too_many_dof(&["scans", name, "dof"]));
    }
    if !scan.levels().into_iter().all(|level| 0.0 < level && level < 1.0) {
        faults.push(RecordFault::new(&["scans", name, "level"], "must lie between 0 and 1"));
    }
    if scan.p_value.iter().flatten().any(|p| *p < 0.0) {
        faults.push(RecordFault::new(&["scans", name, "p_value"], "holds a negative probability"));
    }
    faults
}

/// The lists of a scan whose lengths do not suit its grid, or each other.
fn wrong_lengths<'r>(name: &'r str, scan: &Scan) -> Vec<RecordFault<'r>> {
    let mut faults = Vec::new();
    let mut check = |key: &'r str, length: usize, wanted: usize| {
        if length != wanted {
            let complaint = format!("has {length} entries where {wanted} belong");
            faults.push(RecordFault::new(&["scans", name, key], complaint));
        }
    };
    let points: usize = scan.axes.iter().map(Vec::len).product();
    check("delta_chi2", scan.delta_chi2.len(), points);
    check("p_value", scan.p_value.len(), points);
    let optional_lists = [
        ("p_value_error", scan.p_value_error.len()),
        ("p_value_is_bound", scan.p_value_is_bound.len()),
        ("status", scan.status.len()),
    ];
    for (key, length) in optional_lists {
        if length > 0 {
            check(key, length, points);
        }
    }
    for values in scan.profiled.values() {
        check("profiled", values.len(), points);
    }
    for quantile in &scan.expected {
        check("expected", quantile.p_value.len(), points);
    }
    for best in &scan.best {
        check("best", best.len(), scan.over.len());
    }
    if let Some(curve) = &scan.curve {
        check("curve", curve.delta_chi2.len(), curve.at.len());
        if !curve.p_value.is_empty() {
            check("curve", curve.p_value.len(), curve.at.len());
        }
    }
    for histogram in scan.toys.iter().flat_map(|toys| &toys.distributions) {
        check("distributions", histogram.edges.len(), histogram.counts.len() + 1);
    }
    faults
}
