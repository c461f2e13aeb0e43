//! Checks the sources of an error budget against its total.

use super::line::{BudgetLine, BudgetUnits};
use crate::config::Value;
use crate::config::measurement::errors::drafts::SourceDrafts;
use crate::config::measurement::errors::totals;
use crate::config::measurement::row::{ValueRow, ValueRows};
use crate::config::measurement::stated::StatedError;
use crate::config::measurement::tables::units;
use crate::config::measurement::tables::vocabulary::{ErrorCategory, NameMeaning};
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::syntax::{number, sheet};
use crate::warning::Code;

/// The step of the last digit, as a share of the sum, that is assumed if no entry shows one.
const ASSUMED_STEP: f64 = 0.01;

/// The largest step of its last digit, as a share of the total, that a total is allowed. A round one may have
/// lost its zeros.
const COARSEST_TOTAL_STEP: f64 = 0.1;

/// The share of the sum that is allowed for entries which were stored in single precision.
const SINGLE_PRECISION: f64 = 1e-6;

/// Doubts a line that only begins like a total, such as `Total cross-section`, and is not the sum of the
/// others.
pub fn check_name_of_total(
    units: &BudgetUnits<'_>,
    total: &BudgetLine,
    sources: &[BudgetLine],
    rows: &ValueRows,
) {
    if !totals::is_only_total(&total.name) && !is_sum_of_others(units, total, sources, rows) {
        let message =
            format!("{} is named like a total, but is not the sum of the sources", quoted(&total.name));
        let help = "if it is a source, give it another first word; if not, call it `total`";
        units.reader.doubt(Code::UnusedInput, total.place.problem(message).help(help));
    }
}

/// Looks for a source that is the sum of the others, in a budget where no line is called a total.
///
/// Tables put their total first or last. Elsewhere, and among typed sources, the equality is likely chance.
pub fn check_for_hidden_total(
    units: &BudgetUnits<'_>,
    sources: &[BudgetLine],
    is_file: bool,
    rows: &ValueRows,
) {
    let Some(index) = sources.iter().position(|source| is_sum_of_others(units, source, sources, rows)) else {
        return;
    };
    let message = format!("the source {} equals the others in quadrature", quoted(&sources[index].name));
    let help = "if it is their total, call it `total`, or list it under `ignore`; if not, give the budget its `total`";
    let problem = sources[index].place.problem(message).help(help);
    if is_file && (index == 0 || index + 1 == sources.len()) {
        units.reader.doubt(Code::SuspectInput, problem);
    } else {
        units.reader.warn(Code::SuspectInput, problem);
    }
}

/// Doubts a source that may be the statistical error which stands beside the values: it is just called statistical, or
/// it has the same sizes, where those differ between the values.
pub fn check_for_second_statistical_error(
    units: &BudgetUnits<'_>,
    sources: &[BudgetLine],
    drafts: &SourceDrafts,
    rows: &ValueRows,
) {
    let is_statistical = |name: &str| {
        let meaning = NameMeaning::of(units::without_unit(name));
        meaning.category == Some(ErrorCategory::Statistical) && meaning.other_words.is_empty()
    };
    let Some((name, draft)) = drafts.by_name.iter().find(|(name, _)| is_statistical(name)) else { return };
    let has_its_sizes = |source: &BudgetLine| {
        let is_equal = |(index, row): (usize, &ValueRow)| {
            let size = |error: &StatedError| error.absolute(&row.value).plus;
            units.error(&source.cells[index]).is_ok_and(|error| size(&error) == size(&draft.errors[index]))
        };
        draft.errors.iter().any(|error| error.plus != draft.errors[0].plus)
            && rows.kept.iter().enumerate().all(is_equal)
    };
    let is_repetition = |source: &&BudgetLine| {
        source.name != *name && (is_statistical(&source.name) || has_its_sizes(source))
    };
    if let Some(source) = sources.iter().find(is_repetition) {
        let message = format!(
            "{} may be the error {} of the values, and would be added to it",
            quoted(&source.name),
            quoted(name)
        );
        let help = "if the two are one, list it under `ignore`; if not, give it or that error a fuller name, such as `MC statistics`";
        units.reader.doubt(Code::SuspectInput, source.place.problem(message).help(help));
    }
}

/// Whether a line is, for every value, the sum in quadrature of at least two other `sources`.
fn is_sum_of_others(
    units: &BudgetUnits<'_>,
    line: &BudgetLine,
    sources: &[BudgetLine],
    rows: &ValueRows,
) -> bool {
    let is_sum_in_row = |index: usize, row: &ValueRow| {
        let error_of =
            |line: &BudgetLine| units.error(&line.cells[index]).ok().filter(|error| !error.is_zero());
        let parts: Vec<_> =
            sources.iter().filter(|source| source.name != line.name).filter_map(error_of).collect();
        if parts.len() < 2 {
            return false;
        }
        let Some(total) = error_of(line) else { return false };
        let size = |error: &StatedError| error.absolute(&row.value).plus;
        let parts: Vec<_> = parts.iter().collect();
        parts.iter().all(|part| size(part) < size(&total)) && totals::is_sum(row, &total, &parts)
    };
    rows.kept.iter().enumerate().all(|(index, row)| is_sum_in_row(index, row))
}

/// Warns of each entry of the total that the rounding of the printed numbers cannot explain.
pub fn compare_total(
    units: &BudgetUnits<'_>,
    total: &BudgetLine,
    sources: &[BudgetLine],
    rows: &ValueRows,
) -> Read<()> {
    for (index, row) in rows.kept.iter().enumerate() {
        let total_cell = &total.cells[index];
        if sheet::is_missing(total_cell) {
            continue;
        }
        let total_error = units.error(total_cell)?;
        let measure = |cell: &ConfigNode| PrintedSize::of(units, cell, &row.value, &total_error);
        let parts = sources.iter().map(|source| measure(&source.cells[index])).collect::<Read<Vec<_>>>()?;
        let printed = measure(total_cell)?;
        let sum = parts.iter().fold(0.0_f64, |sum, part| sum.hypot(part.size));
        if (printed.size - sum).abs() > rounding_allowance(&printed, &parts, sum) + SINGLE_PRECISION * sum {
            let show = |size: f64| {
                if total_error.relative { format!("{:.2}%", 100.0 * size) } else { format!("{size:.3e}") }
            };
            let message = format!(
                "the budget's total for {} is {}, but its sources add in quadrature to {}",
                rows.quoted_name(index),
                show(printed.size),
                show(sum)
            );
            let help = "the sources are used; check them against the paper";
            units.reader.warn(Code::SuspectInput, total_cell.problem(message).help(help));
        }
    }
    Ok(())
}

/// An entry of a budget in the terms of its total: relative if that is relative, and otherwise absolute.
struct PrintedSize {
    /// The mean of the sizes of the two sides.
    size: f64,
    /// One unit of the last digit, if the entry is a single number other than zero.
    step: Option<f64>,
}

impl PrintedSize {
    fn of(units: &BudgetUnits<'_>, cell: &ConfigNode, value: &Value, total: &StatedError) -> Read<Self> {
        let mut error = units.error(cell)?;
        if error.relative != total.relative {
            error = error.absolute(value);
        }
        let mut size = 0.5 * (error.plus.abs() + error.minus.abs());
        if !error.relative {
            let unit_of_total = StatedError { plus: 1.0, ..total.clone() }.absolute(value).plus;
            size /= unit_of_total;
        }
        let step = cell.as_text().and_then(|text| {
            let written = number::parse(text.trim_end_matches('%')).filter(|&written| written != 0.0)?;
            Some(size * number::last_digit(text) / written.abs())
        });
        Ok(Self { size, step })
    }
}

/// How far rounding can take a `total` from the `sum` in quadrature of its `parts`.
///
/// Each number may be off by half a step. A part xᵢ passes that on to the sum with the factor xᵢ / sum.
fn rounding_allowance(total: &PrintedSize, parts: &[PrintedSize], sum: f64) -> f64 {
    // Spreadsheets drop the zero of 1.0, so the finest number sets the step for all.
    let steps = parts.iter().chain([total]).filter_map(|entry| entry.step);
    let step = steps.reduce(f64::min).unwrap_or(ASSUMED_STEP * sum);
    let total_step = total.step.map_or(step, |shown| shown.min(COARSEST_TOTAL_STEP * total.size).max(step));
    let linear_sum: f64 = parts.iter().map(|part| part.size).sum();
    0.5 * (total_step + step * linear_sum / sum.max(f64::MIN_POSITIVE))
}
