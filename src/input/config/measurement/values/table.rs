//! Reads the values under `table`: one row for each value, below a line of headings.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::defaults::RowDefaults;
use super::error_columns::ErrorColumns;
use super::error_search::ErrorSearch;
use super::published;
use super::{titles, unused_columns};
use crate::config::measurement::errors::totals;
use crate::config::measurement::hepdata::{self, HepDataTable};
use crate::config::measurement::row::{self, ValueRow, ValueRows};
use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::measurement::tables::{units, vocabulary};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Pair, Read, quoted};
use crate::config::syntax::sheet::{self, Sheet, SheetLine, fold};
use crate::config::{Formula, files, keys, names};
use crate::error::Problem;
use crate::warning::Code;

/// Adds the rows of the file that `node` names, whether that is a plain table or one from HEPData.
pub(super) fn read(
    reader: &ConfigReader,
    node: &ConfigNode,
    defaults: &RowDefaults<'_>,
    rows: &mut ValueRows,
) -> Read<()> {
    let (file, fields) = reader.fields_or(node, &keys::CSV, "file")?;
    let file = file.ok_or_else(|| fields.missing("file"))?;
    let source = reader.open(file)?;
    let renames = headed::renames(&fields)?;
    if hepdata::is_record(&source) {
        return read_as_hepdata(&fields, file, &hepdata::open(&fields, file)?, defaults, rows);
    }
    let sheet = sheet::parse(&source)?;
    let hepdata_table = match layout_of(&sheet, renames)? {
        SheetLayout::HepData(table) => return read_as_hepdata(&fields, file, &table, defaults, rows),
        SheetLayout::Headed(hepdata_table) => hepdata_table,
    };
    let hepdata_keys = ["table", "column", "qualifiers", "variables"];
    fields.refuse(&hepdata_keys, "goes with a HEPData table; see `columns`");

    headed::check_comments(reader, &sheet);
    let table = HeadedTable::find(&sheet, renames, &has_value_heading)?;
    let mut table = table.ok_or_else(|| no_value_heading(&fields, &sheet))?;
    ValueRows::check_count(table.body.len(), &file.place)?;
    table.ignore(&fields, &[])?;

    titles::check(reader, &sheet, &table);
    let mut value_table = ValueTable::new(&fields, file, table, defaults)?;
    let table_rows = value_table.read_rows(&sheet)?;
    value_table.push_rows(table_rows, hepdata_table.as_ref(), rows)?;
    value_table.check_for_total_row();
    unused_columns::check(reader, &value_table.table, !defaults.declared_errors.is_empty());
    reader.layouts.borrow_mut().push(value_table.table.layout(format!("table {}", file.text()?)));
    Ok(())
}

/// What tells which column of a sheet holds the values.
enum SheetLayout {
    /// The order in which HEPData writes its columns.
    HepData(HepDataTable),
    /// The headings, or the key `columns`. If the sheet also reads as a HEPData table, that gives the rows
    /// their bins.
    Headed(Option<HepDataTable>),
}

/// Chooses HEPData's own layout for a file from there, unless the config or the headings name the value's
/// column.
fn layout_of(sheet: &Sheet, renames: &[Pair]) -> Read<SheetLayout> {
    if !sheet.is_hepdata {
        return Ok(SheetLayout::Headed(None));
    }
    let is_headed =
        !renames.is_empty() || sheet.lines.iter().any(|line| has_value_heading(&sheet::texts(line)));
    if !is_headed {
        return hepdata::from_sheet(sheet).map(SheetLayout::HepData);
    }
    Ok(match hepdata::from_sheet(sheet) {
        // A file with several blocks of rows cannot be read under one line of headings.
        Ok(table) if sheet.lines.len() > table.row_count() + 1 => SheetLayout::HepData(table),
        table => SheetLayout::Headed(table.ok()),
    })
}

fn has_value_heading(headings: &[&str]) -> bool {
    headings.iter().any(|heading| is_value_heading(heading) || fold(heading) == "count")
}

/// Whether a heading is `value`, perhaps with a unit.
///
/// Units are not converted, so a column whose unit is a factor counts only if the config renames it.
fn is_value_heading(heading: &str) -> bool {
    let is_scaled =
        units::unit_of(heading).is_some_and(|unit| vocabulary::is_factor(unit) || units::says_percent(unit));
    fold(units::without_unit(heading)) == "value" && !is_scaled
}

/// The problem that no line of the sheet heads a column of values.
fn no_value_heading(fields: &Fields<'_>, sheet: &Sheet) -> Problem {
    let renamed = fields.get("columns").and_then(|columns| columns.get("value")?.as_text());
    let message = format!("no line of this table has the heading {}", quoted(renamed.unwrap_or("value")));
    let help =
        "say which column is the value's, by its heading or its number, as in `columns: {value: rate}`";
    sheet.lines[0][0].problem(message).help(help)
}

/// Adds the rows of a HEPData table that stands under `table`.
///
/// If the config chooses no dependent variable, and all have one heading, it could mean them all. That is a doubt.
fn read_as_hepdata(
    fields: &Fields<'_>,
    file: &ConfigNode,
    table: &HepDataTable,
    defaults: &RowDefaults<'_>,
    rows: &mut ValueRows,
) -> Read<()> {
    fields.refuse(&["columns", "sides"], "does not go with this HEPData table; see `column` and `variables`");
    let dependent_count = table.dependents.len();
    let share_heading = table.dependents.windows(2).all(|pair| pair[0].heading == pair[1].heading);
    let chosen = if !hepdata::has_choice(fields) && share_heading && dependent_count > 1 {
        let message = format!(
            "the {dependent_count} dependent variables of this table would all be fitted by one formula"
        );
        let help = format!("{}; for several, list an entry for each under `hepdata`", table.how_to_choose());
        fields.reader.doubt(Code::SuspectInput, file.problem(message).help(help));
        table.dependents.iter().collect()
    } else {
        vec![table.choose(fields)?]
    };
    published::add_rows(fields, file, table, &chosen, defaults, rows)
}

/// The columns of a table of values that have fixed headings. Any of them may be absent.
struct FixedColumns {
    name: Option<usize>,
    formula: Option<usize>,
    label: Option<usize>,
    value: Option<usize>,
    count: Option<usize>,
    /// A column that names the unit of each value. It is only compared with that of the prediction.
    unit: Option<usize>,
}

impl FixedColumns {
    /// Finds the columns, and gives them their roles.
    fn claim(table: &mut HeadedTable) -> Self {
        let mut columns = Self {
            name: table.claim("name"),
            formula: table.claim("formula"),
            label: table.claim("label"),
            value: table.claim("value"),
            count: table.claim("count"),
            unit: (0..table.width())
                .find(|&column| matches!(fold(&table.names[column]).as_str(), "unit" | "units")),
        };
        if columns.value.is_none() {
            let free_columns = table.free_columns();
            columns.value = free_columns.into_iter().find(|&column| is_value_heading(&table.names[column]));
            if let Some(column) = columns.value {
                table.assign(column, "value");
            }
        }
        columns
    }
}

/// A plain table of values while it is being read.
struct ValueTable<'a> {
    /// The keys under `table`.
    fields: &'a Fields<'a>,
    table: HeadedTable,
    columns: FixedColumns,
    /// The prediction of every row that has none of its own.
    formula: Option<Formula>,
    /// The names under the measurement's `errors`.
    declared_errors: &'a [&'a str],
    /// The start of the names that are made for nameless rows, as in `stem_1`.
    name_stem: String,
    /// Whether the key `rows` keeps each line of the body.
    is_wanted: Vec<bool>,
}

impl<'a> ValueTable<'a> {
    fn new(
        fields: &'a Fields<'a>,
        file: &ConfigNode,
        mut table: HeadedTable,
        defaults: &'a RowDefaults<'a>,
    ) -> Read<Self> {
        let formula = defaults.formula_for(fields)?;
        let name_stem = match fields.get("name") {
            Some(name) => name.string()?,
            None => files::stem(file.text()?),
        };
        let columns = FixedColumns::claim(&mut table);
        let is_wanted = row::wanted_rows(fields, table.body.len())?;
        let declared_errors = &defaults.declared_errors;
        Ok(Self { fields, table, columns, formula, declared_errors, name_stem, is_wanted })
    }

    /// The lines that the key `rows` keeps, each after its number, which counts from 1.
    fn wanted_lines(&self) -> impl Iterator<Item = (usize, &SheetLine)> {
        (1..).zip(&self.table.body).filter(|(number, _)| self.is_wanted[number - 1])
    }

    /// Reads a row from each wanted line, and gives the columns of variables and errors their roles.
    ///
    /// The predictions come first, because they say which columns are variables. Only the others can be
    /// errors.
    fn read_rows(&mut self, sheet: &Sheet) -> Read<Vec<ValueRow>> {
        let reader = self.fields.reader;
        let mut rows = Vec::new();
        let mut variables = VariableColumns::default();
        let table = &self.table;
        let is_shuffled = |column: usize| {
            table.is_counter(column)
                && !table.is_index(column)
                && !table.cells(column).map(|cell| cell.number().ok()).is_sorted()
        };
        let is_renumbered = (0..table.width()).any(is_shuffled);
        let unit_in_file =
            self.columns.value.and_then(|column| units::known_units(table.heading(column)).next());
        for (number, line) in self.wanted_lines() {
            let mut row = ValueRow { is_renumbered, unit_in_file, ..self.start_row(line, number)? };
            variables.add_to(&mut row, line, &self.table, self.declared_errors)?;
            rows.push(row);
        }
        for (&column, variable) in &variables.used {
            self.table.assign(column, format!("{} {variable}", headed::VARIABLE_ROLE));
        }

        let search = ErrorSearch {
            fields: self.fields,
            declared: self.declared_errors,
            value_column: self.columns.value,
            variable_columns: variables.used.keys().copied().collect(),
            is_hepdata: sheet.is_hepdata,
        };
        let errors = search.claim_errors(&mut self.table)?;
        let sound_numbers = reader.flawless(|| {
            for ((_, line), row) in self.wanted_lines().zip(&mut rows) {
                reader.keep(self.read_numbers(row, line, &errors, &variables));
            }
            Ok(())
        });
        if sound_numbers.is_some() {
            let totals = reader.keep(totals::set_aside(&mut rows, self.declared_errors)).unwrap_or_default();
            for total in errors.iter().filter(|error| totals.contains(&error.name)) {
                total.assign_roles(&mut self.table, ": the sum of others, not used");
            }
        }
        Ok(rows)
    }

    /// A row with the prediction, the name and the label of a line, but no numbers yet.
    fn start_row(&self, line: &SheetLine, number: usize) -> Read<ValueRow> {
        let filled_cell = |column: Option<usize>| line.get(column?).filter(|cell| !cell.is_blank());
        let formula_cell = filled_cell(self.columns.formula);
        let name_cell = filled_cell(self.columns.name);
        let prediction = if let Some(cell) = formula_cell {
            cell.formula()?
        } else if let Some(formula) = &self.formula {
            formula.clone()
        } else if let Some(cell) = name_cell {
            cell.formula()?
        } else {
            let help = "give the measurement a `formula`, or the table a column `formula` or `name`";
            return Err(line[0].problem("this row has no prediction").help(help));
        };
        let mut row = ValueRow::new(prediction, &filled_cell(self.columns.value).unwrap_or(&line[0]).place);
        // A nameless row with a formula of its own is named after that later.
        if let Some(cell) = name_cell {
            row.value.name = cell.string()?;
        } else if formula_cell.is_none() {
            row.value.name = format!("{}_{number}", self.name_stem);
        }
        let in_heading = self.columns.value.and_then(|column| units::angle_of(self.table.heading(column)));
        row.value.angle_in_file = filled_cell(self.columns.unit)
            .and_then(ConfigNode::as_text)
            .and_then(units::angle_named)
            .or(in_heading);
        row.value.label = filled_cell(self.columns.label).map(ConfigNode::string).transpose()?;
        Ok(row)
    }

    /// Reads the value or the count of a line into its row, and then the errors.
    fn read_numbers(
        &self,
        row: &mut ValueRow,
        line: &SheetLine,
        errors: &[ErrorColumns],
        variables: &VariableColumns,
    ) -> Read<()> {
        let value = self.columns.value.map(|column| sheet::cell(line, column));
        let count = self.columns.count.map(|column| sheet::cell(line, column));
        match (value, count) {
            (Some(value), None) => row.read_printed(&value)?,
            (None, Some(count)) => row.read_count(&count)?,
            (Some(value), Some(count)) if count.is_blank() => row.read_printed(&value)?,
            (Some(value), Some(count)) if value.is_blank() => row.read_count(&count)?,
            _ => return Err(line[0].problem("this row needs either a value or a count")),
        }
        for columns in errors {
            let Some(error) = columns.read(row, line)? else { continue };
            match columns.variable_column {
                Some(column) => row.add_variable_error(
                    &variables.used[&column],
                    &error,
                    &sheet::cell(line, columns.plus),
                )?,
                None => row.errors.push(error),
            }
        }
        Ok(())
    }

    /// Gives the measurement a slot for every line, and fills those of the wanted lines with the
    /// `table_rows`.
    fn push_rows(
        &self,
        table_rows: Vec<ValueRow>,
        hepdata_table: Option<&HepDataTable>,
        rows: &mut ValueRows,
    ) -> Read<()> {
        let bins = hepdata_table.filter(|table| table.row_count() == self.table.body.len());
        let mut table_rows = table_rows.into_iter();
        for (index, line) in self.table.body.iter().enumerate() {
            let mut row = if self.is_wanted[index] { table_rows.next() } else { None };
            if let Some(row) = &mut row {
                self.fields.reader.keep(row.apply_table_keys(self.fields, index + 1));
            }
            let coordinates = bins.map(|table| table.coordinates(index)).unwrap_or_default();
            rows.push(row, coordinates, &line[0].place)?;
        }
        Ok(())
    }

    /// Doubts a row that is called a total or an average, if one formula predicts all rows.
    fn check_for_total_row(&self) {
        if self.formula.is_none() || self.columns.formula.is_some() {
            return;
        }
        // With no names, the first entry or the label says what a row is.
        let columns = [self.columns.name.or(Some(0)), self.columns.label];
        let mut names = self
            .wanted_lines()
            .flat_map(|(_, line)| columns.into_iter().filter_map(|column| line.get(column?)));
        let is_summary = |name: &str| {
            let words = vocabulary::words(name);
            totals::is_total(name)
                || words
                    .last()
                    .is_some_and(|word| matches!(word.as_str(), "average" | "avg" | "mean" | "combination"))
        };
        if let Some(total) = names.find(|cell| cell.as_text().is_some_and(is_summary)) {
            let problem = total
                .problem("this row looks like a total or an average, but would be fitted like the others");
            let help = "list the others under the table's `rows`, or give it another name";
            self.fields.reader.doubt(Code::SuspectInput, problem.help(help));
        }
    }
}

/// The columns that predictions mention as variables.
#[derive(Default)]
struct VariableColumns {
    /// The column, if any, that each word of the predictions so far could mean. It saves a search for every
    /// row.
    by_word: FxHashMap<String, Option<NamedColumn>>,
    /// The columns that some row uses, each with the word that it goes by.
    used: IndexMap<usize, String>,
}

/// A column, with its heading made into a name that a formula can use.
struct NamedColumn {
    column: usize,
    name: String,
}

impl NamedColumn {
    /// The column that `word` names, exactly or but for case and spaces.
    fn find(table: &HeadedTable, word: &str) -> Option<Self> {
        let names: Vec<_> = table.names.iter().map(|heading| names::from_heading(heading)).collect();
        let texts: Vec<_> = names.iter().map(String::as_str).collect();
        let column = sheet::position(&texts, word)?;
        Some(Self { column, name: names[column].clone() })
    }
}

impl VariableColumns {
    /// Gives a row, as variables, the columns that its prediction mentions and that have no other use.
    fn add_to(
        &mut self,
        row: &mut ValueRow,
        line: &SheetLine,
        table: &HeadedTable,
        declared_errors: &[&str],
    ) -> Read<()> {
        let prediction = row.value.prediction.text.clone();
        for word in names::words(&prediction) {
            let meant = self.by_word.entry(word.into()).or_insert_with(|| NamedColumn::find(table, word));
            let Some(NamedColumn { column, name }) = meant else { continue };
            // If a prediction has both `e` and `E`, the column `E` is only the second.
            let has_other_use = !table.is_free(*column)
                || declared_errors.contains(&word)
                || (name != word && row.uses(name));
            if !has_other_use && row.value.variable(word).is_none() {
                row.add_variable(word, &sheet::cell(line, *column))?;
                self.used.insert(*column, word.into());
            }
        }
        Ok(())
    }
}
