//! Reads the lines of an error budget from a table in a file.
//!
//! The names of the values may head either the columns or the rows. In the second case the table is
//! transposed, so that from then on each row is a source.

use super::line::BudgetLine;
use crate::config::measurement::errors::drafts::check_size;
use crate::config::measurement::errors::totals;
use crate::config::measurement::hepdata;
use crate::config::measurement::row::{ValueRow, ValueRows};
use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::measurement::tables::{labels, units, vocabulary};
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted};
use crate::config::syntax::sheet::{self, Sheet, SheetLine, fold};
use crate::config::{Layout, Place};
use crate::warning::Code;

/// The names of a row that may hold the measured values themselves, and so cannot be taken for a source.
const VALUE_ROW_NAMES: [&str; 4] = ["value", "central", "central_value", "result"];

/// Reads the budget in `file`, whose entries belong to the values in `rows`.
pub fn read(fields: &Fields<'_>, file: &ConfigNode, rows: &ValueRows) -> Read<Vec<BudgetLine>> {
    let reader = fields.reader;
    let source = reader.open(file)?;
    if hepdata::is_record(&source) {
        let problem = file.problem("a budget is a table of sources by values, but this is a HEPData record");
        return Err(problem.help("read it under `hepdata`"));
    }
    let sheet = sheet::parse(&source)?;
    headed::check_comments(reader, &sheet);
    let UprightTable { table, title_count } = find_table(&sheet, rows, &file.place)?;
    check_size(table.body.len(), rows.count(), &table.headings[0].place)?;

    let budget = BudgetTable::new(fields, table, rows)?;
    let lines = budget.read_lines(rows)?;
    check_titles_for_percent(fields, &sheet, title_count, &lines);
    check_for_other_units(fields, &sheet, title_count);
    if fields.get("percent").is_none() {
        units::check_against_values(fields, sheet.remarks(title_count + 1), rows);
    }
    reader.layouts.borrow_mut().push(budget.layout(format!("budget {}", file.text()?)));
    Ok(lines)
}

/// The table of a budget, turned so that the values head its columns.
struct UprightTable {
    table: HeadedTable,
    /// The number of the sheet's lines that stand above the table.
    title_count: usize,
}

/// Finds the table by the names of the values: in a line of headings, or else down the first column.
fn find_table(sheet: &Sheet, rows: &ValueRows, place: &Place) -> Read<UprightTable> {
    let lines = &sheet.lines;
    let are_headings =
        |texts: &[&str]| texts.len() > 1 && find_values(&texts[1..], rows).iter().any(Option::is_some);
    if let Some(table) = HeadedTable::find(sheet, &[], &are_headings)? {
        let title_count = (lines.len() - table.body.len()).saturating_sub(1);
        return Ok(UprightTable { table, title_count });
    }

    let first_column: Vec<_> = lines.iter().map(|line| line[0].as_text().unwrap_or("")).collect();
    let first_value_line = find_values(&first_column, rows).into_iter().flatten().min();
    let Some(first_value_line) = first_value_line.filter(|&index| index > 0) else {
        let problem = lines[0][0].problem("no heading of this budget is the name of a value");
        return Err(problem.help(format!("head its columns with {}", listed(rows.names()))));
    };
    let width = lines[first_value_line].len();
    let names_sources =
        |line: &SheetLine| line.len() >= width && !line[1..].iter().any(sheet::starts_like_number);
    let title_count =
        lines[..first_value_line].iter().rposition(names_sources).unwrap_or(first_value_line - 1);
    let headings = &lines[title_count];
    let body = &lines[title_count + 1..];
    check_size(headings.len().saturating_sub(1), body.len(), place)?;
    let table = HeadedTable::new(headings.clone(), body.to_vec(), &[])?.transposed()?;
    Ok(UprightTable { table, title_count })
}

/// Gives the index among `headings` of each value, if it has one. A heading may add a unit to the value's
/// name.
fn find_values(headings: &[&str], rows: &ValueRows) -> Vec<Option<usize>> {
    let bare_headings: Vec<_> = headings.iter().map(|heading| units::without_unit(heading)).collect();
    let as_written = labels::find_values(headings, rows);
    let without_units = labels::find_values(&bare_headings, rows);
    as_written.into_iter().zip(without_units).map(|(written, bare)| written.or(bare)).collect()
}

/// The table of a budget, with the role of each column settled.
struct BudgetTable<'a> {
    /// The keys under `budget`.
    fields: &'a Fields<'a>,
    table: HeadedTable,
    /// The column of each value.
    value_columns: Vec<usize>,
    /// The column that names the sources.
    name_column: usize,
    correlation_column: Option<usize>,
    /// The names of the rows that the key `ignore` lists.
    ignored_rows: Vec<String>,
}

impl<'a> BudgetTable<'a> {
    /// Gives the columns their roles. Every value needs a column, and every column of numbers needs a role.
    fn new(fields: &'a Fields<'a>, mut table: HeadedTable, rows: &ValueRows) -> Read<Self> {
        let help = format!(
            "its headings are those of the sources' names, `correlation`, and {}; \
             list any other under `ignore`",
            listed(rows.names())
        );
        let mut value_columns = Vec::new();
        for (column, name) in find_values(&table.texts(), rows).into_iter().zip(rows.names()) {
            let Some(column) = column else {
                let message = format!("this budget has no heading {}", quoted(name));
                return Err(table.headings[0].problem(message).help(help));
            };
            table.assign(column, format!("errors of {name}"));
            value_columns.push(column);
        }
        let correlation_column = table.claim("correlation");
        let Some(name_column) = find_name_column(&table) else {
            return Err(table.headings[0].problem("this budget does not name its sources").help(help));
        };
        table.assign(name_column, "names of the sources");

        let row_names: Vec<_> =
            table.cells(name_column).filter_map(ConfigNode::as_text).map(String::from).collect();
        let ignored_rows = table.ignore(fields, &row_names)?;
        if let Some(&column) = table.unused_columns().first() {
            let heading = quoted(&table.names[column]);
            let message = format!("the heading {heading} is repeated, or is not the name of a value");
            return Err(table.headings[column].problem(message).help(help));
        }
        Ok(Self { fields, table, value_columns, name_column, correlation_column, ignored_rows })
    }

    fn is_ignored(&self, row_name: &str) -> bool {
        self.ignored_rows.iter().any(|ignored| ignored == row_name)
    }

    /// Reads each row of the table that is not ignored.
    fn read_lines(&self, rows: &ValueRows) -> Read<Vec<BudgetLine>> {
        let mut lines = Vec::new();
        for line in &self.table.body {
            let name_cell = sheet::cell(line, self.name_column);
            let name = name_cell.as_text().ok_or_else(|| {
                name_cell
                    .expected("the name of a source")
                    .help("if this is a line of units, delete it, and give the budget `percent` or `scale`")
            })?;
            if self.is_ignored(name) {
                continue;
            }
            if VALUE_ROW_NAMES.contains(&fold(units::without_unit(name)).as_str()) {
                let message = format!("{} could be a source, or hold the values themselves", quoted(name));
                return Err(name_cell
                    .problem(message)
                    .help("list it under `ignore`, or give it another name"));
            }
            let mut cells = Vec::new();
            for (&column, row) in self.value_columns.iter().zip(&rows.kept) {
                cells.push(self.entry(line, column, name, row)?);
            }
            let correlation_cell = self.correlation_column.map(|column| sheet::cell(line, column));
            let correlation = correlation_cell.filter(|cell| !sheet::is_missing(cell));
            lines.push(BudgetLine { name: name.into(), place: name_cell.place.clone(), cells, correlation });
        }
        Ok(lines)
    }

    /// The entry of one source for one value, with a `%` added if a heading says percent.
    ///
    /// A unit may stand in three places: above the entry, above the names of the sources, or after its
    /// source's name. The keys `percent` and `scale` overrule them all.
    fn entry(&self, line: &SheetLine, column: usize, source_name: &str, row: &ValueRow) -> Read<ConfigNode> {
        let cell = sheet::cell(line, column);
        let text = match cell.as_text() {
            Some(text) if !sheet::is_missing(&cell) && !text.ends_with('%') => text,
            _ => return Ok(cell),
        };
        let corner = self.table.heading(self.name_column);
        let headings = [self.table.heading(column), corner, source_name];
        let heading_units = || headings.into_iter().filter_map(units::unit_of);

        if self.fields.get("scale").is_none()
            && let Some(factor) = heading_units().find(|unit| vocabulary::is_factor(unit))
        {
            let problem = cell.problem(format!("a heading gives this entry in {}", quoted(factor)));
            return Err(problem.help("give the budget that `scale`, or `scale: 1`"));
        }
        let says_percent = heading_units().any(units::says_percent) || units::says_percent(corner);
        if !says_percent || self.fields.get("percent").is_some() {
            return Ok(cell);
        }
        if row.in_percent {
            let message =
                "the value is in percent too, so this entry could be a share of it, or percentage points";
            let help = "give the budget `percent: true` for shares, or `percent: false` and `scale: 0.01`";
            return Err(cell.problem(message).help(help));
        }
        Ok(ConfigNode::cell(&format!("{text}%"), cell.place.clone()))
    }

    /// The role of each column and then of each row, for `flavfit check`.
    fn layout(&self, name: String) -> Layout {
        let mut layout = self.table.layout(name);
        for row_name in self.table.cells(self.name_column).filter_map(ConfigNode::as_text) {
            let role = if self.is_ignored(row_name) {
                "ignored"
            } else if totals::is_total(row_name) {
                "total, only checked"
            } else {
                "source"
            };
            layout.roles.push([row_name.into(), role.into()]);
        }
        layout
    }
}

/// The free column that names the sources: one headed `source`, or else the first with text, or else the
/// first.
///
/// An index of rows serves only if there is no other.
fn find_name_column(table: &HeadedTable) -> Option<usize> {
    let free_columns = table.free_columns();
    let candidates = || free_columns.iter().copied().filter(|&column| !table.is_index(column));
    let is_headed_source =
        |&column: &usize| matches!(fold(&table.names[column]).as_str(), "source" | "sources");
    let holds_text = |&column: &usize| {
        table.cells(column).any(|cell| !sheet::is_missing(cell) && !sheet::starts_like_number(cell))
    };
    candidates()
        .find(is_headed_source)
        .or_else(|| candidates().find(holds_text))
        .or_else(|| candidates().next())
        .or(free_columns.first().copied())
}

/// Doubts a budget whose title or comment speaks of percent, though nothing else does.
fn check_titles_for_percent(fields: &Fields<'_>, sheet: &Sheet, title_count: usize, lines: &[BudgetLine]) {
    let mut entries = lines.iter().flat_map(|line| &line.cells).filter_map(ConfigNode::as_text);
    if fields.get("percent").is_some() || entries.any(|entry| entry.ends_with('%')) {
        return;
    }
    if let Some(title) =
        sheet.remarks(title_count).find(|cell| cell.as_text().is_some_and(units::says_percent))
    {
        let problem =
            title.problem("this line speaks of percent, but the entries are not marked as percentages");
        fields
            .reader
            .doubt(Code::SuspectInput, problem.help("give the budget `percent: true` or `percent: false`"));
    }
}

/// Doubts a budget whose title, comments or headings give its entries a unit that the config does not speak of.
fn check_for_other_units(fields: &Fields<'_>, sheet: &Sheet, title_count: usize) {
    let has_percent =
        || sheet.lines.iter().flatten().filter_map(ConfigNode::as_text).any(units::says_percent);
    if fields.get("percent").is_some() || fields.get("scale").is_some() {
        return;
    }
    let in_title = sheet.remarks(title_count).find(|cell| cell.as_text().is_some_and(units::says_scaled));
    let in_heading =
        || sheet.lines.iter().flatten().find(|cell| cell.as_text().is_some_and(units::has_scaled_unit));
    if let Some(cell) = in_title.filter(|_| !has_percent()).or_else(in_heading) {
        let help = "give the budget `percent: true` for percentages of the values, or its `scale`, which may be 1; \
                    write any other share in percent";
        fields.reader.doubt(
            Code::SuspectInput,
            cell.problem("this says that the entries are scaled or relative").help(help),
        );
    }
}
