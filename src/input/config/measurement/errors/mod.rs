//! Sorts the errors of a measurement into sources, and gives each source its part in the χ².
//!
//! A source starts as a [draft](drafts), from the errors [beside the values](beside_values) or from a
//! [`budget`]. The keys `rfit`, `shared`, `correlation` and [`covariance`] then change the drafts, in that
//! order. At last each draft is [finished](finish) as an [`ErrorSource`].

mod additions;
mod beside_values;
mod budget;
mod covariance;
pub mod drafts;
mod finish;
mod matrix_entry;
pub mod totals;
mod whole_error;

use super::matrix;
use super::row::ValueRows;
use super::tie::Tie;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, NodeKind, Read, quoted};
use crate::config::syntax::number;
use crate::config::{Correlation, ErrorSource, names};
pub use beside_values::declared_names;
use drafts::{SourceDraft, SourceDrafts};
use matrix_entry::{MatrixEntry, matrix_entries};

/// The errors of a measurement, as the fit uses them.
pub struct SortedErrors {
    pub sources: Vec<ErrorSource>,
    /// The correlation of the summed Gaussian errors, if the config gives that in place of one for each
    /// source.
    pub total_correlation: Option<Correlation>,
    /// The patterns that the key `absolute` lists.
    pub absolute_errors: Vec<String>,
}

/// Reads the errors of the measurement with these `fields`, whose values are the `rows`.
pub fn read(fields: &Fields<'_>, measurement_name: &str, rows: &ValueRows) -> Read<SortedErrors> {
    let reader = fields.reader;
    let mut drafts = beside_values::collect(fields, &rows.kept)?;
    if let Some(node) = fields.get("budget") {
        budget::read(reader, node, rows, &mut drafts)?;
        additions::check_budget(reader, node, &drafts, rows);
    }
    totals::check_for_typed_total(reader, &rows.kept);
    let absolute_errors = make_absolute(fields, rows, &mut drafts)?;
    if let Some(node) = fields.get("rfit") {
        reader.keep(drafts.mark_theory(node));
    }
    if let Some(node) = fields.get("shared") {
        apply_shared(reader, node, &mut drafts)?;
    }
    let total_correlation = apply_correlations(fields, rows, &mut drafts)?;
    let mut added = matrix_entries(fields, "covariance");
    added.retain(|entry| {
        entry.source.map_or(drafts.by_name.is_empty(), |name| !drafts.by_name.contains_key(name))
    });
    for entry in matrix_entries(fields, "covariance") {
        covariance::apply(reader, &entry, rows, &mut drafts)?;
    }
    additions::check_covariances(reader, &added, &drafts, rows);
    if let Some(total) = &total_correlation {
        check_only_correlation(total, &drafts)?;
        check_only_central_values(total, rows)?;
    }
    check_rows_have_errors(reader, &drafts, rows);

    let mut sources = Vec::new();
    for (name, draft) in drafts.by_name {
        sources.push(finish::finish(reader, measurement_name, name, draft, rows)?);
    }
    let total_correlation =
        total_correlation.map(|total| whole_error::without_shared(total, &sources, rows)).transpose()?;
    Ok(SortedErrors { sources, total_correlation, absolute_errors })
}

/// Reports the problems of the matrices of a measurement whose values have problems of their own.
pub fn check_matrices(fields: &Fields<'_>, rows: &ValueRows) {
    let reader = fields.reader;
    for entry in matrix_entries(fields, "correlation") {
        reader.keep(matrix::read_correlation(reader, entry.source, entry.node, rows));
    }
    for entry in matrix_entries(fields, "covariance") {
        reader.keep(matrix::read_covariance(reader, entry.source, entry.node, rows));
    }
}

/// Applies the key `absolute`, which makes any share one of the measured value, and gives the patterns that it lists. A
/// covariance is always absolute, and is named by `*` or by its own key.
fn make_absolute(fields: &Fields<'_>, rows: &ValueRows, drafts: &mut SourceDrafts) -> Read<Vec<String>> {
    let mut patterns = Vec::new();
    for item in fields.get("absolute").map_or(&[][..], ConfigNode::items) {
        let pattern = item.text()?;
        if fields.get("covariance").is_none() {
            names::select(
                pattern,
                &item.place,
                "error",
                &drafts.by_name.keys().map(String::as_str).collect::<Vec<_>>(),
            )?;
        }
        for (_, draft) in drafts.by_name.iter_mut().filter(|(name, _)| names::matches(pattern, name)) {
            for (error, row) in draft.errors.iter_mut().zip(&rows.kept) {
                *error = row.absolute(error);
            }
        }
        patterns.push(pattern.to_owned());
    }
    Ok(patterns)
}

/// Applies the key `shared`. A map names the nuisance parameter of each error, and a list names it after the
/// error.
fn apply_shared(reader: &ConfigReader, shared: &ConfigNode, drafts: &mut SourceDrafts) -> Read<()> {
    if let NodeKind::Map(pairs) = &shared.kind {
        for pair in pairs {
            let nuisance = pair.value.string()?;
            drafts.tie(&pair.key, &pair.place, |_| Tie::Shared(nuisance.clone()))?;
        }
    } else {
        reader.keep(drafts.share_listed(shared));
    }
    Ok(())
}

/// Gives each source its entry under `correlation`, and returns the correlation of the total error if that is
/// given.
fn apply_correlations(
    fields: &Fields<'_>,
    rows: &ValueRows,
    drafts: &mut SourceDrafts,
) -> Read<Option<Correlation>> {
    let reader = fields.reader;
    let mut total_correlation = None;
    for entry in matrix_entries(fields, "correlation") {
        let tie = reader.keep(matrix::read_correlation(reader, entry.source, entry.node, rows));
        match (entry.source, tie) {
            (Some(source), _)
                if source.eq_ignore_ascii_case("total") && !drafts.by_name.contains_key(source) =>
            {
                let help = "the correlation of the total error takes no name, as in `correlation: -0.27`; \
                            give either that, or those of the single errors";
                reader.report(entry.place.problem(format!("unknown error {}", quoted(source))).help(help));
            }
            (Some(source), Some(tie)) => {
                reader.keep(drafts.tie(source, entry.place, |_| tie.clone()));
            }
            (None, Some(tie)) => total_correlation = total_matrix(fields, &entry, tie, rows)?,
            (_, None) => {}
        }
    }
    Ok(total_correlation)
}

/// The matrix of a correlation that is given for the total error, unless there is no need for one.
fn total_matrix(
    fields: &Fields<'_>,
    entry: &MatrixEntry<'_>,
    tie: Tie,
    rows: &ValueRows,
) -> Read<Option<Correlation>> {
    let is_number = entry.node.as_text().and_then(number::parse_percent).is_some();
    let rho = match tie {
        Tie::Matrix(correlation) => return Ok(Some(correlation)),
        Tie::Full => 1.0,
        // A stated zero is a total too, which a shared error must not change.
        Tie::Independent if fields.get("shared").is_some() && is_number => 0.0,
        Tie::Independent | Tie::Shared(_) => return Ok(None),
    };
    matrix::uniform(fields.reader, rho, rows, entry.place).map(Some)
}

/// Refuses a correlation of the total error beside one of a single source.
fn check_only_correlation(total: &Correlation, drafts: &SourceDrafts) -> Read<()> {
    let is_correlated = |draft: &SourceDraft| match draft.tie {
        // A fully correlated theory error becomes a shared one.
        Tie::Full => !draft.is_theory,
        Tie::Matrix(_) => true,
        Tie::Independent | Tie::Shared(_) => false,
    };
    if let Some((name, _)) = drafts.by_name.iter().find(|(_, draft)| is_correlated(draft)) {
        let message = format!("this is the correlation of the total error, but {} has its own", quoted(name));
        let help = "put this matrix under the name of the error that it is for";
        return Err(total.place.problem(message).help(help));
    }
    Ok(())
}

/// Refuses a correlation that involves anything but central values.
fn check_only_central_values(correlation: &Correlation, rows: &ValueRows) -> Read<()> {
    for (index, row) in rows.kept.iter().enumerate() {
        // The diagonal accounts for one element that is not zero.
        let is_correlated = || correlation.matrix.row(index).iter().filter(|&&rho| rho != 0.0).count() > 1;
        if !row.is_central() && is_correlated() {
            let name = rows.quoted_name(index);
            let message =
                format!("{name} is a {}, so it cannot be correlated", row.value.datum.kind().noun());
            return Err(correlation.place.problem(message));
        }
    }
    Ok(())
}

/// Reports each central value that has no error, and each other kind of value that has one.
fn check_rows_have_errors(reader: &ConfigReader, drafts: &SourceDrafts, rows: &ValueRows) {
    for (index, row) in rows.kept.iter().enumerate() {
        let has_error = drafts.by_name.values().any(|draft| !draft.errors[index].is_zero());
        let report = |fault: &str, help: &str| {
            reader.report(row.value.place.problem(format!("{} {fault}", rows.quoted_name(index))).help(help));
        };
        if row.is_central() && !has_error && row.errors.is_empty() {
            let help = "add one, as in `1.16 ± 0.08`; events go under `count`, \
                        and an exact number under `constants`";
            report("has no error", help);
        } else if !row.is_central() && has_error {
            let help = "make the uncertain input a measured parameter of its prediction";
            report(&format!("is a {}, so it cannot have an error", row.value.datum.kind().noun()), help);
        }
    }
}
