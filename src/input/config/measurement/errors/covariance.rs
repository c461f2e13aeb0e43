//! Makes a source of error from a covariance matrix.
//!
//! A covariance takes the place of the errors that it describes. Under a name, it describes the source of
//! that name. With no name, it describes all errors beside the values that are neither theory errors nor
//! shared.

use indexmap::IndexMap;

use super::drafts::{SourceDraft, SourceDrafts};
use super::matrix_entry::MatrixEntry;
use super::{finish, whole_error};
use crate::config::measurement::matrix::{self, SplitCovariance};
use crate::config::measurement::row::ValueRows;
use crate::config::measurement::stated::StatedError;
use crate::config::measurement::tie::Tie;
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{Read, quoted};
use crate::config::{ErrorSource, Place};
use crate::warning::Code;

/// How far, as a fraction, a covariance's diagonal may be from the printed errors and still be them.
pub(super) const DIAGONAL_TOLERANCE: f64 = 0.05;

/// A diagonal is taken to include the shared errors if adding them leaves less than this share of its
/// distance from the printed errors.
const CLEARLY_CLOSER: f64 = 0.5;

/// Reads the covariance of an `entry`, and puts it in place of the drafts that it describes.
pub(super) fn apply(
    reader: &ConfigReader,
    entry: &MatrixEntry<'_>,
    rows: &ValueRows,
    drafts: &mut SourceDrafts,
) -> Read<()> {
    let mut covariance = matrix::read_covariance(reader, entry.source, entry.node, rows)?;
    let replaced = take_described(entry, drafts)?;
    if entry.source.is_none() && includes_shared(&covariance.sigmas, &replaced, drafts, rows) {
        covariance = without_shared(reader, covariance, drafts, rows)?;
    }
    check_diagonal(reader, &covariance.sigmas, &replaced, rows, entry.place);

    let symmetric = |sigma: f64| StatedError { plus: sigma, minus: sigma, ..StatedError::default() };
    let draft = SourceDraft {
        errors: covariance.sigmas.into_iter().map(symmetric).collect(),
        tie: Tie::Matrix(covariance.correlation),
        is_theory: replaced.iter().any(|draft| draft.is_theory),
        place: Some(entry.place.clone()),
    };
    drafts.add(entry.source.unwrap_or("total"), draft, entry.place)
}

/// Takes out of the `drafts` those that a covariance describes.
fn take_described(entry: &MatrixEntry<'_>, drafts: &mut SourceDrafts) -> Read<Vec<SourceDraft>> {
    let is_described = |name: &str, draft: &SourceDraft| match entry.source {
        Some(source) => name == source,
        None => draft.place.is_none() && !draft.is_theory && !draft.is_shared(),
    };
    let (described, others): (IndexMap<_, _>, _) =
        drafts.by_name.drain(..).partition(|(name, draft)| is_described(name, draft));
    drafts.by_name = others;
    if let Some((name, _)) = described.iter().find(|(_, draft)| draft.is_tied()) {
        let message = format!("this covariance describes the error {}, which has another role", quoted(name));
        return Err(entry.place.problem(message).help("give an error either a correlation or a covariance"));
    }
    Ok(described.into_values().collect())
}

/// Whether a source is a shared experimental error, which a published covariance may include.
fn is_shared_experimental(draft: &SourceDraft) -> bool {
    draft.is_shared() && !draft.is_theory
}

/// The sum in quadrature of the errors that some sources give one value, each as the mean of its two sides.
pub(super) fn summed_error<'a>(
    sources: impl IntoIterator<Item = &'a SourceDraft>,
    rows: &ValueRows,
    index: usize,
) -> f64 {
    let errors = sources.into_iter().map(|draft| draft.errors[index].absolute(&rows.kept[index].value));
    errors.fold(0.0_f64, |sum, error| sum.hypot(0.5 * (error.plus + error.minus)))
}

/// The sum in quadrature of the shared experimental errors of one value.
fn shared_error(drafts: &SourceDrafts, rows: &ValueRows, index: usize) -> f64 {
    summed_error(drafts.by_name.values().filter(|draft| is_shared_experimental(draft)), rows, index)
}

/// Whether a diagonal shows the shared errors as well as the `replaced` ones, so that they would count twice.
fn includes_shared(
    sigmas: &[f64],
    replaced: &[SourceDraft],
    drafts: &SourceDrafts,
    rows: &ValueRows,
) -> bool {
    let mut gap_with_shared = 0.0;
    let mut gap_without_shared = 0.0;
    for (index, sigma) in sigmas.iter().enumerate() {
        let printed = summed_error(replaced, rows, index);
        if printed > 0.0 {
            gap_with_shared += (sigma / printed.hypot(shared_error(drafts, rows, index)) - 1.0).abs();
            gap_without_shared += (sigma / printed - 1.0).abs();
        }
    }
    gap_with_shared < CLEARLY_CLOSER * gap_without_shared
}

/// Takes the shared errors out of a covariance that includes them.
fn without_shared(
    reader: &ConfigReader,
    covariance: SplitCovariance,
    drafts: &SourceDrafts,
    rows: &ValueRows,
) -> Read<SplitCovariance> {
    let mut sources = Vec::new();
    for (name, draft) in drafts.by_name.iter().filter(|(_, draft)| is_shared_experimental(draft)) {
        sources.push(finish::finish(reader, "", name.clone(), draft.clone(), rows)?);
    }
    let unshared_sigma = |index: usize| {
        let variance = covariance.sigmas[index].powi(2) - shared_error(drafts, rows, index).powi(2);
        variance.max(0.0).sqrt()
    };
    let sigmas: Vec<_> = (0..covariance.sigmas.len()).map(unshared_sigma).collect();
    sources.push(ErrorSource::gaussian("", sigmas.clone()));
    let correlation = whole_error::without_shared(covariance.correlation, &sources, rows)?;
    Ok(SplitCovariance { sigmas, correlation })
}

/// Doubts the side of a printed error that is furthest from the diagonal that replaces it, if that is far.
fn check_diagonal(
    reader: &ConfigReader,
    sigmas: &[f64],
    replaced: &[SourceDraft],
    rows: &ValueRows,
    place: &Place,
) {
    let mut widest_gap = DIAGONAL_TOLERANCE;
    let mut furthest = None;
    for (index, row) in rows.kept.iter().enumerate() {
        let errors = || replaced.iter().map(|draft| draft.errors[index].absolute(&row.value));
        let plus = errors().fold(0.0_f64, |sum, error| sum.hypot(error.plus));
        let minus = errors().fold(0.0_f64, |sum, error| sum.hypot(error.minus));
        for printed in [plus, minus] {
            let gap = (sigmas[index] / printed - 1.0).abs();
            if printed > 0.0 && gap > widest_gap {
                widest_gap = gap;
                furthest = Some((index, printed));
            }
        }
    }
    if let Some((index, printed)) = furthest {
        let name = rows.quoted_name(index);
        let sigma = sigmas[index];
        let message = format!(
            "this covariance replaces the errors of the values, \
             but gives {name} {sigma:.3e} in place of {printed:.3e}"
        );
        let help = "check its units (see `scale`); to add it to the errors, put it under a name of its own; \
                    if it is meant to replace them, delete them or list them under `ignore`";
        reader.doubt(Code::SuspectInput, place.problem(message).help(help));
    }
}
