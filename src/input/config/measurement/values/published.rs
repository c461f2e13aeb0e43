//! Reads the values under `hepdata`: one for each row of a published table.

use super::defaults::RowDefaults;
use crate::config::measurement::errors::drafts::check_size;
use crate::config::measurement::errors::totals;
use crate::config::measurement::hepdata::table::{
    DependentEntry, DependentVariable, IndependentEntry, PublishedError,
};
use crate::config::measurement::hepdata::{self, HepDataTable};
use crate::config::measurement::row::{self, Coordinate, ValueRow, ValueRows};
use crate::config::measurement::stated::{PercentMeans, StatedError};
use crate::config::measurement::tables::units;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted};
use crate::config::syntax::sheet;
use crate::config::{Formula, Layout, files, keys, names};

/// Adds the rows of the table that `node` names.
pub(super) fn read(
    reader: &ConfigReader,
    node: &ConfigNode,
    defaults: &RowDefaults<'_>,
    rows: &mut ValueRows,
) -> Read<()> {
    let (file, fields) = reader.fields_or(node, &keys::HEPDATA, "file")?;
    let file = file.ok_or_else(|| fields.missing("file"))?;
    let table = hepdata::open(&fields, file)?;
    add_rows(&fields, file, &table, &[table.choose(&fields)?], defaults, rows)
}

/// Adds the rows of the `chosen` dependent variables of a table, one variable after the other.
pub(super) fn add_rows(
    fields: &Fields<'_>,
    file: &ConfigNode,
    table: &HepDataTable,
    chosen: &[&DependentVariable],
    defaults: &RowDefaults<'_>,
    rows: &mut ValueRows,
) -> Read<()> {
    let values = PublishedValues::new(fields, file, table, chosen, defaults)?;
    let first_new_row = rows.count();
    values.push_rows(rows)?;
    let new_rows = &mut rows.kept[first_new_row..];

    let mut roles = values.variable_roles(new_rows.first());
    roles.extend(drop_unwanted_errors(fields, new_rows, &defaults.declared_errors)?);
    let name = match fields.get("table") {
        Some(table_name) => format!("table {} {}", file.text()?, table_name.text()?),
        None => format!("table {}", file.text()?),
    };
    fields.reader.layouts.borrow_mut().push(Layout { name, roles });
    Ok(())
}

/// The part of a HEPData table that becomes values, with what the config says of it.
struct PublishedValues<'a> {
    /// The keys under `hepdata` or `table`.
    fields: &'a Fields<'a>,
    file: &'a ConfigNode,
    table: &'a HepDataTable,
    chosen: &'a [&'a DependentVariable],
    /// What the prediction calls each independent variable.
    variable_names: Vec<String>,
    /// The prediction of every row.
    formula: Formula,
    /// The start of the values' names, as in `stem_1`.
    name_stem: String,
}

impl<'a> PublishedValues<'a> {
    fn new(
        fields: &'a Fields<'a>,
        file: &'a ConfigNode,
        table: &'a HepDataTable,
        chosen: &'a [&'a DependentVariable],
        defaults: &RowDefaults<'_>,
    ) -> Read<Self> {
        let variable_names = variable_names(fields, table)?;
        let Some(formula) = defaults.formula_for(fields)? else {
            let usable = listed(variable_names.iter().map(String::as_str).chain(["row"]));
            let help = format!("give the prediction of a row, which may use {usable}");
            return Err(fields.missing("formula").help(help));
        };
        let table_name = fields.get("table").map(ConfigNode::text).transpose()?;
        let name_stem = match (fields.get("name"), table_name) {
            (Some(name), _) => name.string()?,
            (None, Some(table_name)) => names::from_heading(table_name),
            (None, None) => files::stem(file.text()?),
        };
        for dependent in chosen {
            table.check_length(dependent)?;
        }
        Ok(Self { fields, file, table, chosen, variable_names, formula, name_stem })
    }

    /// Gives the measurement a slot for every entry, and fills those that are wanted and have a value.
    fn push_rows(&self, rows: &mut ValueRows) -> Read<()> {
        let entries: Vec<_> =
            self.chosen.iter().flat_map(|dependent| dependent.entries.iter().enumerate()).collect();
        ValueRows::check_count(entries.len(), &self.file.place)?;
        let is_wanted = row::wanted_rows(self.fields, entries.len())?;
        let mut numbers_with_no_value = Vec::new();
        for (number, (table_row, entry)) in (1..).zip(entries) {
            let row = if !is_wanted[number - 1] {
                None
            } else if has_value(entry) {
                Some(self.read_row(entry, table_row, number)?)
            } else {
                numbers_with_no_value.push(number.to_string());
                None
            };
            rows.push(row, self.table.coordinates(table_row), &entry.value.place)?;
        }
        if !numbers_with_no_value.is_empty() {
            let file_name = quoted(self.file.text()?);
            let numbers = numbers_with_no_value.join(", ");
            let message = format!("the rows of {file_name} that have no value are left out: {numbers}");
            self.fields.reader.note(self.file.problem(message));
        }
        Ok(())
    }

    /// Reads the entry in one row of the table. Its `number` counts from 1, through all chosen variables.
    fn read_row(&self, entry: &DependentEntry, table_row: usize, number: usize) -> Read<ValueRow> {
        let mut row = ValueRow::new(self.formula.clone(), &entry.value.place);
        row.has_signed_errors = true;
        row.value.angle_in_file = self.chosen.first().and_then(|dependent| dependent.angle);
        row.value.name = format!("{}_{number}", self.name_stem);
        row.read_printed(&entry.value)
            .map_err(|problem| problem.help("leave this row out with `rows`, and enter it under `values`"))?;
        check_size(entry.errors.len(), 1, &entry.value.place)?;
        for error in &entry.errors {
            add_error(&mut row, error)?;
        }
        for (name, variable) in self.variable_names.iter().zip(&self.table.independents) {
            add_variables(&mut row, name, &variable.entries[table_row])?;
        }
        row.apply_table_keys(self.fields, number)?;
        Ok(row)
    }

    /// The role of each variable of the table, for `flavfit check`. Any one row shows what the prediction
    /// uses.
    fn variable_roles(&self, any_row: Option<&ValueRow>) -> Vec<[String; 2]> {
        let mut roles = Vec::new();
        for (variable, name) in self.table.independents.iter().zip(&self.variable_names) {
            let is_used =
                any_row.is_some_and(|row| bin_variable_names(name).iter().any(|name| row.uses(name)));
            let remark = if is_used { "" } else { ", not used" };
            roles.push([variable.heading.clone(), format!("variable {name}{remark}")]);
        }
        for dependent in &self.table.dependents {
            let is_chosen = self.chosen.iter().any(|chosen| std::ptr::eq(*chosen, dependent));
            roles.push([dependent.heading.clone(), if is_chosen { "value" } else { "not used" }.into()]);
        }
        roles
    }
}

/// The names of the independent variables: those under `variables`, or else names made from their headings.
fn variable_names(fields: &Fields<'_>, table: &HepDataTable) -> Read<Vec<String>> {
    let headings = table.independents.iter().map(|variable| variable.heading.as_str());
    let Some(list) = fields.get("variables") else { return Ok(headings.map(names::from_heading).collect()) };
    if list.items().len() != table.independents.len() {
        let problem =
            list.problem(format!("the table has {} independent variables", table.independents.len()));
        return Err(problem.help(format!("give one name to each of: {}", listed(headings))));
    }
    list.each(|item| {
        names::check(item.text()?, &item.place)?;
        item.string()
    })
}

/// Whether an entry is more than a dash, or than a word such as `none` with no errors.
fn has_value(entry: &DependentEntry) -> bool {
    let is_word = entry.value.as_text().is_some_and(|text| !text.contains(|c: char| c.is_ascii_digit()));
    let has_errors =
        entry.errors.iter().any(|error| !sheet::is_missing(&error.plus) && error.plus.number() != Ok(0.0));
    !sheet::is_missing(&entry.value) && (!is_word || has_errors)
}

/// Adds a published error to a row. Its sides are signed shifts, and an empty one is a side that is absent.
fn add_error(row: &mut ValueRow, error: &PublishedError) -> Read<()> {
    let PublishedError { label, plus, minus } = error;
    // Authors space their lists with errors that have neither a label nor a size.
    if label.is_none() && sheet::is_missing(plus) && minus.as_ref().is_none_or(sheet::is_missing) {
        return Ok(());
    }
    let read_shift = |node: &ConfigNode| {
        if sheet::is_missing(node) {
            Ok(StatedError::default())
        } else {
            StatedError::read_symmetric(node, PercentMeans::ShareOfValue)
        }
    };
    let error = match minus {
        Some(minus) => StatedError::from_shifts(read_shift(plus)?, read_shift(minus)?, &plus.place)?,
        None => read_shift(plus)?,
    };
    if label.as_deref().and_then(units::unit_of).is_some_and(units::says_percent)
        && !error.relative
        && !error.is_zero()
    {
        let problem = plus.problem("the label of this error says percent, but the entry does not");
        return Err(problem.help("end each entry with `%`, or take the unit out of the label"));
    }
    let name = label.as_ref().map(|label| unused_error_name(row, label));
    row.errors.push(StatedError { name, ..error });
    Ok(())
}

/// The `label`, or the first of `label_2`, `label_3` and so on that no error of the row has yet.
fn unused_error_name(row: &ValueRow, label: &str) -> String {
    let mut name = label.to_owned();
    let mut number = 1;
    while row.errors.iter().any(|error| error.is_called(&name)) {
        number += 1;
        name = format!("{label}_{number}");
    }
    name
}

/// What a prediction calls the centre, the lower edge and the upper edge of a bin in the variable `name`.
fn bin_variable_names(name: &str) -> [String; 3] {
    [name.into(), format!("{name}_low"), format!("{name}_high")]
}

/// Gives the row those of `name`, `name_low` and `name_high` that its prediction uses.
fn add_variables(row: &mut ValueRow, name: &str, entry: &IndependentEntry) -> Read<()> {
    let centre_and_edges = match entry.coordinate {
        Coordinate::Bin { low, high, centre } => [centre, low, high],
        Coordinate::Point(point) => [point, f64::NAN, f64::NAN],
        Coordinate::Text(_) => [f64::NAN; 3],
    };
    // Figures draw the value against the first variable that has a number.
    if row.value.abscissa.is_none() && centre_and_edges[0].is_finite() {
        row.value.abscissa = Some(Box::new((name.to_owned(), centre_and_edges)));
    }
    for (name, number) in bin_variable_names(name).into_iter().zip(centre_and_edges) {
        if !row.uses(&name) {
            continue;
        }
        if !number.is_finite() || row.value.variable(&name).is_some() {
            let problem =
                entry.place.problem(format!("this row has no single finite value for {}", quoted(&name)));
            return Err(problem.help("leave the row out with `rows`, or name the variables with `variables`"));
        }
        row.value.variables.push((name, number));
    }
    Ok(())
}

/// Takes out the errors that the key `ignore` lists or that are totals, and returns each label with its role.
fn drop_unwanted_errors(
    fields: &Fields<'_>,
    rows: &mut [ValueRow],
    declared: &[&str],
) -> Read<Vec<[String; 2]>> {
    let labels = row::error_names(rows);
    let labels: Vec<_> = labels.iter().map(String::as_str).collect();
    check_size(labels.len(), rows.len(), fields.place)?;
    let mut ignored = Vec::new();
    for item in fields.get("ignore").map_or(&[][..], ConfigNode::items) {
        ignored.extend(names::select(item.text()?, &item.place, "error", &labels)?);
    }
    for row in rows.iter_mut() {
        row.errors.retain(|error| !ignored.iter().any(|label| error.is_called(label)));
    }
    let totals = totals::set_aside(rows, declared)?;
    let role = |label: &str| {
        if ignored.contains(&label) {
            "ignored".into()
        } else if totals.iter().any(|total| total == label) {
            format!("error {label}: the sum of others, not used")
        } else {
            format!("error {label}")
        }
    };
    Ok(labels.iter().map(|&label| [label.into(), role(label)]).collect())
}
