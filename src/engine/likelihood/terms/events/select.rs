//! Turns a table of events into the samples that are fitted: cuts, observables, ranges and categories.

use std::sync::Arc;

use flavfit_input::config::{
    Config, Cut, Datum, EventList, EventSource, EventTable, Formula, Observable, Selection, Value, quoted,
    words,
};
use flavfit_input::error::Problem;
use flavfit_input::warning::listed;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::columns::TableReader;
use super::template;
use crate::formula::{Lowered, Lowerer, Reported};

/// A template needs at least so many events.
const FEWEST_TEMPLATE_EVENTS: usize = 20;

/// The events of a table that are to be fitted.
struct SelectedEvents {
    /// One sample for each category, or else one in all.
    samples: Vec<EventList>,
    /// What became of the rows.
    selection: Selection,
    /// The range of each observable.
    ranges: Vec<[f64; 2]>,
}

/// The bits of the numbers that name a category.
type CategoryKey = SmallVec<[u64; 4]>;

/// Fills in the templates and the samples of `config`, which is a copy of the one that `lowerer` reads.
pub fn select_events(lowerer: &mut Lowerer, config: &mut Config) {
    fill_templates(lowerer, config);
    fill_samples(lowerer, config);
}

fn fill_templates(lowerer: &mut Lowerer, config: &mut Config) {
    for (name, template) in &mut config.templates {
        let Ok(selected) = select(lowerer, &template.source, &template.observables, &[]) else { continue };
        let columns = &selected.samples[0].columns;
        let count = columns[0].len();
        if count < FEWEST_TEMPLATE_EVENTS {
            let message =
                format!("the template {} has only {count} events within its cuts and ranges", quoted(name));
            let help = format!("it needs at least {FEWEST_TEMPLATE_EVENTS}");
            lowerer.report(template.source.place.problem(message).help(help));
        } else {
            template.density =
                Some(Arc::new(template::density(columns, &selected.ranges, template.smoothing)));
        }
    }
}

fn fill_samples(lowerer: &mut Lowerer, config: &mut Config) {
    for (name, measurement) in &mut config.measurements {
        let Some(events) = measurement.events.as_mut().filter(|events| events.source.table.is_some()) else {
            continue;
        };
        let Ok(SelectedEvents { samples, selection, .. }) =
            select(lowerer, &events.source, &events.observables, &measurement.values)
        else {
            continue;
        };
        let place = &events.source.place;
        let empty =
            measurement.values.iter().zip(&samples).filter(|(_, sample)| sample.columns[0].is_empty());
        let empty = listed(empty.map(|(value, _)| value.name.as_str()));
        if selection.fitted == 0 {
            let Selection { read, failed_cuts, outside, .. } = &selection;
            let message = format!(
                "{} has no events: of {read} rows, {failed_cuts} fail the cuts, \
                 and {outside} lie outside the ranges",
                quoted(name)
            );
            lowerer.report(place.problem(message).help("check the cuts, and the units of the ranges"));
        } else if !empty.is_empty() {
            config.findings.note(place.problem(format!("{} has no events in {empty}", quoted(name))));
        }
        events.selection = selection;
        for (value, sample) in measurement.values.iter_mut().zip(samples) {
            value.datum = Datum::Events(sample.columns[0].len() as f64);
            events.selected.insert(value.name.clone(), Arc::new(sample));
        }
    }
}

/// Sorts the rows of a table that pass the cuts and lie within the ranges into `categories`, if there are any.
fn select(
    lowerer: &mut Lowerer,
    source: &EventSource,
    observables: &[Observable],
    categories: &[Value],
) -> Lowered<SelectedEvents> {
    let table = source.table.as_ref().ok_or(Reported)?;
    let reader = TableReader::new(lowerer, table);
    let mut columns = Vec::new();
    let mut ranges = Vec::new();
    for observable in observables {
        let range = lowerer.range(&observable.name, &observable.range, false)?;
        ranges.push([range.low, range.high]);
        columns.push(reader.values(lowerer, &observable.formula)?);
    }
    let verdicts = reader.joined(lowerer, &source.cuts, false)?;
    let category_variables = categories.first().map_or(&[][..], |value| &value.variables);
    let category_columns: Vec<_> = category_variables.iter().map(|(name, _)| &table.columns[name]).collect();
    let keys = categories.iter().map(|value| category_key(value.variables.iter().map(|&(_, code)| code)));
    let category_of: FxHashMap<CategoryKey, usize> = keys.zip(0..).collect();

    let mut selection = Selection {
        file: table.name.clone(),
        sha256: table.sha256.clone(),
        read: table.len(),
        ..Selection::default()
    };
    let mut rows_by_category = vec![Vec::<u32>::new(); categories.len().max(1)];
    for (row, verdict) in verdicts.into_iter().enumerate() {
        if verdict == Some(false) {
            selection.failed_cuts += 1;
            continue;
        }
        let is_outside =
            |(column, &[low, high]): (&Arc<Vec<f64>>, &[f64; 2])| column[row] < low || column[row] > high;
        if columns.iter().zip(&ranges).any(is_outside) {
            selection.outside += 1;
            continue;
        }
        if verdict.is_none() {
            return Err(lowerer.report(not_a_number(undecided_formula(source, table, row), table, row)));
        }
        if let Some(missing) = columns.iter().position(|column| column[row].is_nan()) {
            return Err(lowerer.report(not_a_number(&observables[missing].formula, table, row)));
        }
        let category = if category_columns.is_empty() {
            Some(&0)
        } else {
            category_of.get(&category_key(category_columns.iter().map(|column| column[row])))
        };
        let category =
            category.ok_or_else(|| lowerer.report(unknown_category(source, table, categories, row)))?;
        rows_by_category[*category].push(row as u32);
    }
    selection.fitted = selection.read - selection.failed_cuts - selection.outside;
    let samples = rows_by_category.into_iter().map(|rows| sample_of(&columns, rows, table.len())).collect();
    Ok(SelectedEvents { samples, selection, ranges })
}

fn category_key(codes: impl Iterator<Item = f64>) -> CategoryKey {
    // Adding zero turns −0 into 0.
    codes.map(|code| (code + 0.0).to_bits()).collect()
}

/// The events in these `rows` of the `columns`. A sample that has all the rows of its table shares their memory.
fn sample_of(columns: &[Arc<Vec<f64>>], rows: Vec<u32>, table_rows: usize) -> EventList {
    if rows.len() == table_rows {
        return EventList { columns: columns.to_vec(), ..EventList::default() };
    }
    let chosen = |column: &Arc<Vec<f64>>| Arc::new(rows.iter().map(|&row| column[row as usize]).collect());
    EventList { columns: columns.iter().map(chosen).collect(), weights: None, rows }
}

fn not_a_number(formula: &Formula, table: &EventTable, row: usize) -> Problem {
    let problem = formula.place.problem(format!(
        "{} is not a number (NaN) for {}",
        quoted(&formula.text),
        table.describe(row)
    ));
    problem.help("mend that row, or leave it out by a cut on another column")
}

/// The part of the cuts that a `row` leaves undecided: the first that names a missing entry, or else the first of all.
fn undecided_formula<'s>(source: &'s EventSource, table: &EventTable, row: usize) -> &'s Formula {
    let is_missing = |word: &str| table.columns.get(word).is_some_and(|column| column[row].is_nan());
    let formulas: Vec<&Formula> = source.cuts.iter().flat_map(Cut::formulas).collect();
    formulas.iter().find(|formula| words(&formula.text).any(is_missing)).unwrap_or(&formulas[0])
}

/// The problem that a `row` is in none of the `categories`.
fn unknown_category(source: &EventSource, table: &EventTable, categories: &[Value], row: usize) -> Problem {
    let is_listed =
        |name: &str| categories.iter().any(|value| value.variable(name) == Some(table.columns[name][row]));
    let mut names = categories[0].variables.iter().map(|(name, _)| name.as_str());
    let name = names.find(|name| !is_listed(name)).unwrap_or(&categories[0].variables[0].0);
    let code = table.columns[name][row];
    let row = table.describe(row);
    if code.is_nan() {
        let problem = source.place.problem(format!("{row} has no entry for the category {}", quoted(name)));
        return problem.help("fill it in, or leave the event out by a cut on another column");
    }
    let label = table.labels.get(name).and_then(|labels| labels.get(code as usize));
    let written = label.map_or_else(|| code.to_string(), |label| format!("'{label}'"));
    let message = format!(
        "{row} has {} for {}, which is not among its categories",
        quoted(written.trim_matches('\'')),
        quoted(name)
    );
    let cut = quoted(&format!("where: {name} != {written}"));
    source
        .place
        .problem(message)
        .help(format!("list it under `categories`, mend the file, or leave it out by {cut}"))
}
