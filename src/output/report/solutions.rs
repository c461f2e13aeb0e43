//! Tables of the solutions of the global fit: a row for each name, and a column for each local minimum.

use flavfit_input::results::{Fit, Range, Solution, SplitError, VariableKind};
use indexmap::IndexSet;

use super::fit::many_nuisances;
use super::table::{Align, Detail, Table, counted};
use crate::record::Record;
use crate::text::number::{self, Rounding};
use crate::text::reconciled::reconciled;
use crate::text::{Text, plateaus};

/// The solutions that stand side by side in one table.
const SOLUTIONS_PER_TABLE: usize = 4;
/// The most quantities that a summary lists if it has other results to show.
const FEW_QUANTITIES: usize = 12;
/// The share of a name's largest error below which a value or an error is zero but for rounding.
const ROUNDING_OF_ZERO: f64 = 1e-12;
/// The share of a quantity's value below which its error is zero but for rounding.
const ROUNDING_OF_CONSTANT: f64 = 1e-11;

/// What a table says if it shows a plateau.
pub const PLATEAU_NOTE: &str = "Every value on a plateau fits equally well.";

/// The tables of the solutions. A summary has only the first, and may leave out some names.
pub fn tables(record: &Record, fit: &Fit, detail: Detail) -> Vec<Table> {
    let solutions = reconciled(record, fit);
    let mut names: IndexSet<_> = solutions.iter().flat_map(|solution| solution.values.keys()).collect();
    let is_quantity = |name: &str| kind_of(record, name) == VariableKind::Quantity;
    let quantities = names.iter().filter(|name| is_quantity(name)).count();

    let is_summary = detail == Detail::Summary;
    let has_predictions = !record.predictions.is_empty();
    let has_other_results =
        !(record.scans.is_empty() && record.hypotheses.is_empty() && record.coverage.is_empty());
    let hides_quantities =
        is_summary && (has_predictions || (has_other_results && quantities > FEW_QUANTITIES));
    let hidden_nuisances = if is_summary { many_nuisances(record, fit) } else { Vec::new() };
    names.retain(|name| !(hidden_nuisances.contains(name) || (hides_quantities && is_quantity(name))));

    let shown = if is_summary { solutions.len().min(SOLUTIONS_PER_TABLE) } else { solutions.len() };
    let mut tables = Vec::new();
    for (page, on_page) in solutions[..shown].chunks(SOLUTIONS_PER_TABLE).enumerate() {
        let mut table = table_without_names(record, fit, page, on_page);
        for name in &names {
            let errors = solutions.iter().filter_map(|solution| solution.errors.get(*name));
            let largest_error = errors.fold(0.0, |largest, error| error.max(largest));
            let cell = |solution| value_cell(solution, name, kind_of(record, name), largest_error);
            table.named_row(record.symbol_and_unit(name), on_page.iter().map(cell));
        }
        add_notes(&mut table, on_page, hidden_nuisances.len());
        tables.push(table);
    }

    let mut left_out = Vec::new();
    if shown < solutions.len() {
        left_out.push(counted(solutions.len() - shown, "more solution"));
    }
    if hides_quantities && !has_predictions {
        left_out.push(format!("{quantities} quantities"));
    }
    if let Some(table) = tables.first_mut()
        && !left_out.is_empty()
    {
        table.note(format!("Not shown: {}. See the report, or `flavfit fit`.", left_out.join(" and ")));
    }
    tables
}

fn kind_of(record: &Record, name: &str) -> VariableKind {
    record.variables.get(name).map_or(VariableKind::Free, |variable| variable.kind)
}

/// The start of table number `page`: its title, a column for each of its `solutions`, and how good they are.
fn table_without_names(record: &Record, fit: &Fit, page: usize, solutions: &[Solution]) -> Table {
    let has_several = fit.solutions.len() > 1;
    let title = match page {
        0 if has_several => "Solutions",
        0 if record.measurements.is_empty() => "Values",
        0 => "Best fit",
        _ => "Further solutions",
    };
    let mut table = Table::new(title, &["name"]);
    if has_several {
        for column in 1..=solutions.len() {
            table.column((page * SOLUTIONS_PER_TABLE + column).to_string(), Align::Left);
        }
        table.named_row("Δχ²", solutions.iter().map(|solution| number::fixed(solution.chi2 - fit.chi2, 3)));
    } else {
        table.column("value", Align::Left);
    }
    if solutions.iter().any(|solution| !solution.converged) {
        let answer = |solution: &Solution| Text::from(if solution.converged { "yes" } else { "no" });
        table.named_row("converged", solutions.iter().map(answer));
    }
    table
}

/// Explains the kinds of error that these solutions show.
fn add_notes(table: &mut Table, solutions: &[Solution], hidden_nuisances: usize) {
    if solutions.iter().any(|solution| !solution.errors.is_empty()) {
        table.note("Errors come from the curvature at each minimum; scans give the intervals.");
    }
    if hidden_nuisances > 0 {
        table.note(format!("The report also lists {hidden_nuisances} nuisance parameters."));
    }
    let mut split_errors = solutions.iter().flat_map(|solution| solution.split_errors.values());
    if split_errors.any(|error| error.theory > 0.0) {
        table.note("Of two errors, the first is statistical and the second from theory.");
    }
    let intervals = || solutions.iter().flat_map(|solution| solution.intervals.values());
    if intervals().any(|range| !range.plateaus.is_empty()) {
        table.note(PLATEAU_NOTE);
    }
    if intervals().any(|range| range.plateaus.is_empty()) {
        table.note(
            "Where the curvature is no guide, the best fit has its 1σ profile interval instead; \
             * marks a limit.",
        );
    }
}

/// The value of `name` in one solution, with its errors or its interval. `largest_error` is the largest error
/// that the name has in any solution.
fn value_cell(solution: &Solution, name: &String, kind: VariableKind, largest_error: f64) -> Text {
    let Some(&value) = solution.values.get(name) else { return "undefined".into() };
    if let Some(range) = solution.intervals.get(name).filter(|range| !range.plateaus.is_empty()) {
        return plateaus(range, Rounding::of_ranges([range].into_iter()));
    }
    if solution.is_arbitrary(name) && !solution.intervals.contains_key(name) {
        return "undetermined".into();
    }
    let remark = match kind {
        VariableKind::Fixed => " (fixed)",
        VariableKind::Unused => " (unused)",
        _ if solution.at_bound.contains(name) => " (at bound)",
        _ => "",
    };
    if let Some(range) = solution.intervals.get(name) {
        return with_interval(value, range) + remark;
    }
    if let Some(&error) = solution.split_errors.get(name).filter(|error| error.theory > 0.0) {
        return with_split_error(value, error) + remark;
    }
    // What is zero but for rounding, as sin 180° is, would otherwise pass for a tiny measured value.
    let without_noise = |x: f64| if x.abs() < ROUNDING_OF_ZERO * largest_error { 0.0 } else { x };
    let value = without_noise(value);
    let mut error = without_noise(solution.errors.get(name).copied().unwrap_or(0.0));
    // So would the error of a ratio in which the parameters cancel.
    if kind == VariableKind::Quantity && error < ROUNDING_OF_CONSTANT * value.abs() {
        error = 0.0;
    }
    number::measured(value, error, error, None) + remark
}

/// A value with its 1σ interval: as errors if both edges are real, and otherwise as `value in [low, high*]`.
fn with_interval(value: f64, range: &Range) -> Text {
    if !range.reaches_limit() {
        return number::measured(value, range.high - value, value - range.low, None);
    }
    // The last digit is set by the distance to the real edge, or else by the whole width.
    let below = if range.low_at_limit { 0.0 } else { value - range.low };
    let above = if range.high_at_limit { 0.0 } else { range.high - value };
    let scale = number::smallest([below, above]).unwrap_or(range.high - range.low);
    let last_place = number::place(scale, 2);
    let write = |x: f64| Rounding::new(&[x, 10_f64.powi(last_place + 1)], last_place).number(x);
    write(value) + " in " + number::bracketed_edges(range, write)
}

/// A value ± statistical ± theory, with two digits of the larger error.
pub fn with_split_error(value: f64, error: SplitError) -> Text {
    let SplitError { statistical, theory, theory_sides, .. } = error;
    let [below, above] = theory_sides.unwrap_or([theory; 2]);
    let larger = statistical.max(theory);
    let rounding = Rounding::new(&[value, larger], number::place(larger, 2));
    let errors = rounding.errors(statistical, statistical) + rounding.errors(above, below);
    rounding.enclose(rounding.digits(value) + errors, None)
}
