//! Checks the sources that a budget or a covariance adds to the errors beside the values.
//!
//! Such a source may only repeat one of those errors, or be in the unit that a table had before its `scale`.

use super::covariance::{DIAGONAL_TOLERANCE, summed_error};
use super::drafts::{SourceDraft, SourceDrafts};
use super::matrix_entry::MatrixEntry;
use crate::config::Place;
use crate::config::measurement::row::ValueRows;
use crate::config::measurement::tables::vocabulary::{ErrorCategory, NameMeaning};
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{ConfigNode, quoted};
use crate::warning::Code;

/// With fewer values, a budget may well add up to an error of no stated kind by chance.
const FEWEST_VALUES_FOR_UNNAMED: usize = 3;

/// Doubts a budget that only breaks down a systematic error beside the values, or lacks their scale.
pub fn check_budget(reader: &ConfigReader, budget: &ConfigNode, drafts: &SourceDrafts, rows: &ValueRows) {
    let sources: Vec<&SourceDraft> = drafts.by_name.values().filter(|draft| draft.place.is_some()).collect();
    if sources.iter().flat_map(|source| &source.errors).any(|error| !error.relative && !error.is_zero()) {
        check_scale(reader, budget, "budget", rows);
    }
    let could_be_total = |category: Option<ErrorCategory>| match category {
        Some(category) => category == ErrorCategory::Systematic,
        None => rows.count() >= FEWEST_VALUES_FOR_UNNAMED,
    };
    let is_repeated = |error: &GeneralError<'_>| {
        could_be_total(error.category) && are_equal(&[error.draft], &sources, rows)
    };
    if let Some(error) =
        general_errors(drafts).iter().find(|error| is_repeated(error)).filter(|_| sources.len() > 1)
    {
        doubt_repetition(reader, &budget.place, "budget", error.name);
    }
}

/// Doubts each of the `added` covariances that lacks the scale of the values, and one that repeats their errors.
pub fn check_covariances(
    reader: &ConfigReader,
    added: &[MatrixEntry<'_>],
    drafts: &SourceDrafts,
    rows: &ValueRows,
) {
    for entry in added {
        check_scale(reader, entry.node, "covariance", rows);
    }
    let errors = general_errors(drafts);
    let named: Vec<(&MatrixEntry<'_>, &SourceDraft)> =
        added.iter().filter_map(|entry| Some((entry, drafts.by_name.get(entry.source?)?))).collect();
    let all: Vec<&SourceDraft> = named.iter().map(|(_, draft)| *draft).collect();
    for (entry, draft) in named {
        let category = entry.source.and_then(|name| NameMeaning::of(name).category);
        let is_repeated = |error: &&GeneralError<'_>| match error.category {
            Some(_) => error.category == category && are_equal(&[error.draft], &[draft], rows),
            None => are_equal(&[error.draft], &[draft], rows) || are_equal(&[error.draft], &all, rows),
        };
        if let Some(error) = errors.iter().find(is_repeated) {
            return doubt_repetition(reader, entry.place, "covariance", error.name);
        }
    }
}

/// An error beside the values whose name gives at most its kind, as `error` and `Syst.` do.
struct GeneralError<'d> {
    name: &'d str,
    category: Option<ErrorCategory>,
    draft: &'d SourceDraft,
}

fn general_errors(drafts: &SourceDrafts) -> Vec<GeneralError<'_>> {
    let mut errors = Vec::new();
    for (name, draft) in drafts.by_name.iter().filter(|(_, draft)| draft.place.is_none()) {
        let NameMeaning { category, other_words, .. } = NameMeaning::of(name);
        if other_words.iter().all(|word| word.parse::<u32>().is_ok()) {
            errors.push(GeneralError { name, category, draft });
        }
    }
    errors
}

/// Whether two sets of sources add up to the same error for every value.
fn are_equal(first: &[&SourceDraft], second: &[&SourceDraft], rows: &ValueRows) -> bool {
    (0..rows.count()).all(|index| {
        let [first, second] =
            [first, second].map(|sources| summed_error(sources.iter().copied(), rows, index));
        (first / second - 1.0).abs() < DIAGONAL_TOLERANCE
    })
}

fn doubt_repetition(reader: &ConfigReader, place: &Place, kind: &str, error: &str) {
    let message = format!(
        "this {kind} gives the error {} of the values again, and would be added to it",
        quoted(error)
    );
    let help =
        "if they are one, delete that error or list it under `ignore`; if not, name it after its cause";
    reader.doubt(Code::SuspectInput, place.problem(message).help(help));
}

fn check_scale(reader: &ConfigReader, node: &ConfigNode, kind: &str, rows: &ValueRows) {
    if node.get("scale").is_none() && rows.kept.iter().any(|row| row.is_rescaled) {
        let problem = node.problem(format!("the table's `scale` does not reach this {kind}"));
        let help =
            format!("give the {kind} its own `scale`, which may be 1; that of a covariance is the square");
        reader.doubt(Code::SuspectInput, problem.help(help));
    }
}
