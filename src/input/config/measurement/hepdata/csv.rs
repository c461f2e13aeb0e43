//! Reads a HEPData table from the site's CSV, which has a block of rows for each dependent variable.
//!
//! A block has its qualifiers in `#:` lines, and then headings such as
//! `PT, PT LOW, PT HIGH, SIG, stat +, stat -`. The independent variables come first, each with or without the
//! edges of its bins. The dependent variable follows, and then a pair of columns for each of its errors.

use super::table::{
    self, DependentEntry, DependentVariable, HepDataTable, IndependentEntry, IndependentVariable,
    PublishedError, Qualifier, without_unit,
};
use crate::config::limits::{self, exceeded};
use crate::config::measurement::tables::units;
use crate::config::syntax::node::{ConfigNode, Read};
use crate::config::syntax::number;
use crate::config::syntax::sheet::{self, Sheet, SheetLine};

/// The characters that may separate cells, once a spreadsheet has saved the file again.
const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// The characters with which a spreadsheet pads a line that is otherwise empty or short.
const PADDING: [char; 5] = [',', ';', '\t', ' ', '"'];

/// Reads all blocks of a sheet into one table. They must have the same rows.
pub fn from_sheet(sheet: &Sheet) -> Read<HepDataTable> {
    let top_cell = &sheet.lines[0][0];
    let mut blocks = sheet.lines.chunk_by(|_, line| !starts_block(line, top_cell));
    let mut table = read_block(blocks.next().ok_or_else(|| top_cell.problem("this table is empty"))?)?;
    for lines in blocks {
        let block = read_block(lines)?;
        let has_same_rows = block.row_count() == table.row_count()
            && (0..table.row_count()).all(|row| block.coordinates(row) == table.coordinates(row));
        if !has_same_rows {
            let problem = block.dependents[0].place.problem("this block has other rows than the first");
            return Err(problem.help("keep each table in a file of its own"));
        }
        table.dependents.extend(block.dependents);
    }
    Ok(table)
}

/// Whether a line holds the headings of a block.
///
/// Those are all text and follow a gap, or else they begin with the same text as the file's `top_cell`.
fn starts_block(line: &SheetLine, top_cell: &ConfigNode) -> bool {
    let is_gap = |text: &str| text.trim_matches(PADDING).is_empty() || sheet::metadata(text).is_some();
    let follows_gap = texts_above(line).next().is_none_or(is_gap);
    let is_data = |cell: &ConfigNode| cell.number().is_ok() || sheet::is_missing(cell);
    let repeats_top_cell =
        line[0].as_text() == top_cell.as_text() && !line[0].is_blank() && line[0].number().is_err();
    (follows_gap && !line.iter().any(is_data)) || repeats_top_cell
}

/// The lines of the file above this one, as they are written, nearest first.
fn texts_above(line: &SheetLine) -> impl Iterator<Item = &str> {
    line[0].place.text_before().rsplit('\n').skip(1)
}

/// Reads the lines such as `#: SQRT(S) [GeV],8000` that stand right above the headings.
fn qualifiers_above(headings: &SheetLine) -> Vec<Qualifier> {
    let mut qualifiers: Vec<_> =
        texts_above(headings).map_while(sheet::metadata).filter_map(qualifier).collect();
    qualifiers.reverse();
    qualifiers
}

/// Splits a qualifier at its first separator outside brackets. A line such as `name: Table 1` is no
/// qualifier.
fn qualifier(text: &str) -> Option<Qualifier> {
    let mut bracket_depth = 0;
    let (name, value) = text.split_once(|c: char| {
        bracket_depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        bracket_depth <= 0 && SEPARATORS.contains(&c)
    })?;
    let name = without_unit(name.trim_matches(PADDING));
    if name.contains(": ") {
        return None;
    }
    Some(Qualifier { name: name.into(), value: value.trim_matches(PADDING).into() })
}

/// Reads one line of headings and the rows below it.
fn read_block(lines: &[SheetLine]) -> Read<HepDataTable> {
    let block = CsvBlock::new(&lines[0], &lines[1..])?;
    let first_error = (0..block.width()).find(|&column| block.error_label(column).is_some());
    let first_dependent = first_error.unwrap_or(block.width()) - 1;

    let mut table = HepDataTable::default();
    let mut column = 0;
    while column < first_dependent {
        if column + 2 < first_dependent && block.has_bin_edges(column) {
            table.independents.push(block.independent_variable(column, binned_entry)?);
            column += 3;
        } else {
            table.independents.push(block.independent_variable(column, unbinned_entry)?);
            column += 1;
        }
    }
    while column < block.width() {
        let errors = block.errors_after(column);
        table.dependents.push(block.dependent_variable(column, &errors));
        column += 1 + 2 * errors.len();
    }
    if let [only] = &mut table.dependents[..] {
        only.qualifiers = qualifiers_above(block.headings);
    }
    Ok(table)
}

/// The entry of an independent variable that has just this `column`.
fn unbinned_entry(line: &SheetLine, column: usize) -> Read<IndependentEntry> {
    let cell = sheet::cell(line, column);
    Ok(IndependentEntry { coordinate: table::point_or_text(&cell), place: cell.place })
}

/// The entry of an independent variable whose `column` is followed by two edges. Equal edges mean a point.
fn binned_entry(line: &SheetLine, column: usize) -> Read<IndependentEntry> {
    let low = sheet::cell(line, column + 1);
    let high = sheet::cell(line, column + 2);
    if low.as_text() == high.as_text() {
        return unbinned_entry(line, column);
    }
    let centre = sheet::cell(line, column);
    Ok(IndependentEntry { coordinate: table::bin(&low, &high, Some(&centre))?, place: centre.place })
}

/// The two columns of one error.
struct ShiftColumns<'a> {
    label: &'a str,
    /// The column of the shift `+`. That of the shift `-` is the next.
    plus: usize,
}

/// The lines of one block.
struct CsvBlock<'a> {
    headings: &'a SheetLine,
    /// The heading of each column as text, with plain minus signs.
    names: Vec<String>,
    body: &'a [SheetLine],
}

impl<'a> CsvBlock<'a> {
    /// Checks the shape of a block.
    fn new(headings: &'a SheetLine, body: &'a [SheetLine]) -> Read<Self> {
        let Some(first_row) = body.first() else {
            return Err(headings[0].problem("there are no rows below these headings"));
        };
        // A dependent variable may have an empty heading.
        let width = first_row.len().clamp(headings.len(), headings.len() + 1);
        if let Some(extra) = body.iter().find_map(|line| line.get(width)) {
            return Err(extra.problem(format!("this row has more cells than the {width} headings")));
        }
        if width > limits::COLUMNS {
            return Err(headings[0].problem(exceeded("columns", limits::COLUMNS)));
        }
        if width * body.len() > limits::ITEMS {
            return Err(headings[0].problem(exceeded("items in a file", limits::ITEMS)));
        }
        let mut names: Vec<_> = sheet::texts(headings).into_iter().map(number::plain_minus).collect();
        names.resize(width, String::new());
        Ok(Self { headings, names, body })
    }

    fn width(&self) -> usize {
        self.names.len()
    }

    /// Whether the two columns after this one are headed as the edges of its bins.
    fn has_bin_edges(&self, column: usize) -> bool {
        let is_edge = |offset: usize, word: &str| {
            self.names[column + offset].eq_ignore_ascii_case(format!("{} {word}", self.names[column]).trim())
        };
        is_edge(1, "LOW") && is_edge(2, "HIGH")
    }

    /// The label of an error, if this column and the next are headed `label +` and `label -`.
    fn error_label(&self, column: usize) -> Option<&str> {
        let label = self.names[column].strip_suffix('+')?;
        let is_pair = self.names.get(column + 1)?.strip_suffix('-') == Some(label);
        let sign_stands_apart = label.is_empty() || label.ends_with(' ');
        (column > 0 && is_pair && sign_stands_apart).then_some(label.trim())
    }

    /// The errors whose columns follow that of a dependent variable.
    fn errors_after(&self, column: usize) -> Vec<ShiftColumns<'_>> {
        let plus_columns = (column + 1..self.width()).step_by(2);
        plus_columns.map_while(|plus| Some(ShiftColumns { label: self.error_label(plus)?, plus })).collect()
    }

    fn independent_variable(
        &self,
        column: usize,
        read_entry: fn(&SheetLine, usize) -> Read<IndependentEntry>,
    ) -> Read<IndependentVariable> {
        let entries = self.body.iter().map(|line| read_entry(line, column)).collect::<Read<_>>()?;
        Ok(IndependentVariable {
            heading: without_unit(&self.names[column]).into(),
            angle: units::angle_of(&self.names[column]),
            entries,
        })
    }

    fn dependent_variable(&self, column: usize, errors: &[ShiftColumns<'_>]) -> DependentVariable {
        // Rows with one unlabelled error use the columns `error`, and rows with several use `error_1` and so
        // on.
        let has_label = |label: &str| errors.iter().any(|error| error.label == label);
        let rows_differ_in_unlabelled = has_label("error") && has_label("error_1");
        let read_error = |line: &SheetLine, columns: &ShiftColumns<'_>| {
            let label = table::authors_label(columns.label);
            let plus = sheet::cell(line, columns.plus);
            let minus = sheet::cell(line, columns.plus + 1);
            // Zeros fill the columns of errors that only other rows have.
            let is_zero = plus.as_text() == Some("0") && minus.as_text() == Some("0");
            if is_zero && (label.is_some() || rows_differ_in_unlabelled) {
                return None;
            }
            Some(PublishedError { label, plus, minus: Some(minus) })
        };
        let read_entry = |line: &SheetLine| DependentEntry {
            value: sheet::cell(line, column),
            errors: errors.iter().filter_map(|columns| read_error(line, columns)).collect(),
        };
        DependentVariable {
            heading: without_unit(&self.names[column]).into(),
            angle: units::angle_of(&self.names[column]),
            has_factor: units::says_scaled(&self.names[column]),
            qualifiers: Vec::new(),
            entries: self.body.iter().map(read_entry).collect(),
            place: sheet::cell(self.headings, column).place,
        }
    }
}
