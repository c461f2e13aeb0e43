//! A table under its headings, and the role of each column. Values, budgets and curves are all read through
//! it.
//!
//! A column gets its role from the config, or from a heading that can mean only one thing. One that has
//! numbers but no role is never passed over in silence.

use std::iter;

use super::labels;
use crate::config::limits::{self, exceeded};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Pair, Read, listed, quoted, unknown};
use crate::config::syntax::number::COMMA_HELP;
use crate::config::syntax::sheet::{self, Sheet, SheetComment, SheetLine, fold};
use crate::config::{Layout, names};
use crate::error::Problem;
use crate::warning::Code;

/// The most lines that are searched for headings, so that a long file with none is refused quickly.
pub const MOST_TITLES: usize = 1000;

/// The word with which the role of a variable's column begins.
pub const VARIABLE_ROLE: &str = "variable";

/// The rows of a table below its line of headings, with the role that each column has been given so far.
pub struct HeadedTable {
    /// The headings as the file has them.
    pub headings: SheetLine,
    /// The name of each column: its heading, unless the key `columns` renames it.
    pub names: Vec<String>,
    /// The rows. There is at least one, and none is longer than the headings.
    pub body: Vec<SheetLine>,
    /// What each column is used for, in the words of `flavfit check`.
    roles: Vec<Option<String>>,
}

/// The entries under `columns`. Each key is a new name, and its value is the heading or the number of a
/// column.
pub fn renames<'a>(fields: &Fields<'a>) -> Read<&'a [Pair]> {
    fields.get("columns").map_or(Ok(&[]), ConfigNode::pairs)
}

/// Doubts the first comment that looks like a row whose name starts with `#`.
pub fn check_comments(reader: &ConfigReader, sheet: &Sheet) {
    for SheetComment { lines_above, cells } in &sheet.comments {
        let Some((first_cell, other_cells)) = cells.split_first() else { continue };
        let after_hash = first_cell.place.text_after().strip_prefix('#');
        let starts_like_name = after_hash.is_some_and(|text| text.starts_with(char::is_alphanumeric));
        if *lines_above > 0 && starts_like_name && other_cells.iter().any(sheet::starts_like_number) {
            let help =
                "if it is a row, put quotation marks round its first cell; if not, a space after the `#`";
            reader.doubt(
                Code::UnusedInput,
                first_cell.problem("this line could be a comment or a row").help(help),
            );
            return;
        }
    }
}

/// The index of the column that `node` gives by its number. A number beyond the `width` can only be a
/// heading.
fn column_by_number(node: &ConfigNode, width: usize) -> Option<usize> {
    node.whole(1).ok().filter(|&number| number <= width as u64).map(|number| number as usize - 1)
}

/// Where a table starts in its sheet.
struct TableStart {
    headings: SheetLine,
    /// The index of the first row among the sheet's lines.
    first_row: usize,
}

/// The ways to find the headings of a sheet.
struct HeadingSearch<'a> {
    sheet: &'a Sheet,
    /// The number of cells in the longest line.
    width: usize,
}

impl HeadingSearch<'_> {
    /// The number of lines that stand above the headings, should those be a comment.
    ///
    /// Only titles may stand there. They have no numbers, and are narrower than the table.
    fn lines_above_comment(&self) -> usize {
        let lines = &self.sheet.lines;
        let first_row = lines.iter().position(|line| line.iter().any(sheet::starts_like_number)).unwrap_or(0);
        let follows_comment = self.sheet.comments.iter().any(|comment| comment.lines_above == first_row);
        let follows_titles = lines[..first_row].iter().all(|line| line.len() != self.width);
        if follows_comment && follows_titles { first_row } else { 0 }
    }

    /// The comments right above the rows that have a word for each column, nearest first.
    fn comments_like_headings(&self) -> impl Iterator<Item = SheetLine> {
        let position = self.lines_above_comment();
        let comments =
            self.sheet.comments.iter().rev().filter(move |comment| comment.lines_above == position);
        comments.map(|comment| sheet::words(&comment.cells)).filter(|words| words.len() == self.width)
    }

    /// Starts at the first line with a number in one of the `columns`. The headings are blank if there are
    /// none.
    fn by_numbered_columns(&self, columns: &[usize]) -> TableStart {
        let lines = &self.sheet.lines;
        let has_cell = |line: &SheetLine, test: fn(&ConfigNode) -> bool| {
            columns.iter().any(|&column| line.get(column).is_some_and(test))
        };
        // A heading such as `-2 Δ ln L` starts like a number too.
        let is_wordy = |cell: &ConfigNode| {
            cell.as_text().is_some_and(|text| {
                !text.contains(['±', '(', '<', '>'])
                    && !text.contains("+-")
                    && !text.contains("pm")
                    && text.chars().filter(|c| c.is_alphabetic()).count() > 1
            })
        };
        let is_row = |line: &SheetLine| {
            let numbers = || line.iter().filter(|cell| sheet::starts_like_number(cell));
            has_cell(line, sheet::starts_like_number)
                && !(numbers().all(is_wordy) && numbers().count() < line.len())
        };
        let first_row = lines.iter().position(is_row).unwrap_or(0);
        let line_above =
            lines[..first_row].last().filter(|line| has_cell(line, |cell| !sheet::is_missing(cell)));
        let headings = line_above
            .cloned()
            .or_else(|| self.comments_like_headings().next())
            .unwrap_or_else(|| vec![ConfigNode::cell("", lines[first_row][0].place.clone()); self.width]);
        TableStart { headings, first_row }
    }

    /// Starts below the first line that `are_headings` accepts, or else below such a comment.
    fn by_headings(&self, are_headings: impl Fn(&SheetLine) -> bool) -> Read<Option<TableStart>> {
        let lines = &self.sheet.lines;
        if let Some(index) = lines.iter().take(MOST_TITLES).position(&are_headings) {
            if let Some(first_row) = lines.get(index + 1) {
                check_titles(&lines[..index], first_row)?;
            }
            return Ok(Some(TableStart { headings: lines[index].clone(), first_row: index + 1 }));
        }
        let comment = self.comments_like_headings().take(MOST_TITLES).find(are_headings);
        Ok(comment.map(|headings| TableStart { headings, first_row: self.lines_above_comment() }))
    }
}

/// Refuses a title that has numbers in just the cells where the first row has them, since it is likely a row
/// too.
fn check_titles(titles: &[SheetLine], first_row: &SheetLine) -> Read<()> {
    let pattern_of = |line: &SheetLine| -> Vec<bool> { line.iter().map(sheet::starts_like_number).collect() };
    let row_pattern = pattern_of(first_row);
    if row_pattern.iter().filter(|&&is_number| is_number).count() < 2 {
        return Ok(());
    }
    if let Some(stray) = titles.iter().find(|title| pattern_of(title) == row_pattern) {
        let problem = stray[0].problem("this line looks like a row, but is above the headings");
        return Err(problem.help("move it below them, or start it with `# ` if it is a remark"));
    }
    Ok(())
}

/// The texts of a line, with the new name in place of each that is among the `renames`.
fn renamed_texts<'a>(line: &'a SheetLine, renames: &'a [Pair]) -> Vec<&'a str> {
    let renamed = |text: &'a str| {
        let is_about_text =
            |rename: &&Pair| rename.value.as_text().is_some_and(|old| fold(old) == fold(text));
        renames.iter().find(is_about_text).map_or(text, |rename| rename.key.as_str())
    };
    sheet::texts(line).into_iter().map(renamed).collect()
}

/// The name of each column, once the `renames` are applied to the `headings`.
fn column_names(headings: &SheetLine, renames: &[Pair]) -> Read<Vec<String>> {
    let texts = sheet::texts(headings);
    let mut names: Vec<String> = texts.iter().map(|&text| text.into()).collect();
    for (index, rename) in renames.iter().enumerate() {
        let heading = rename.value.text()?;
        let column = column_by_number(&rename.value, texts.len())
            .or_else(|| sheet::position(&texts, heading))
            .ok_or_else(|| unknown(&rename.value.place, "column", heading, texts.iter().copied()))?;
        let is_renamed = names[column] != texts[column]
            && renames[..index].iter().any(|earlier| earlier.key == names[column]);
        if is_renamed {
            return Err(rename.value.problem(format!("the column {} is given two names", quoted(heading))));
        }
        names[column].clone_from(&rename.key);
    }
    Ok(names)
}

impl HeadedTable {
    /// Finds the table that starts at the first line whose texts `are_headings` accepts. Lines above are
    /// titles.
    ///
    /// The headings may be a `#` comment, and may be absent if the `renames` give columns by their numbers.
    pub fn find(
        sheet: &Sheet,
        renames: &[Pair],
        are_headings: &dyn Fn(&[&str]) -> bool,
    ) -> Read<Option<Self>> {
        let width = sheet.lines.iter().map(Vec::len).max().unwrap_or(0);
        let search = HeadingSearch { sheet, width };
        let numbered_columns: Vec<_> =
            renames.iter().filter_map(|rename| column_by_number(&rename.value, width)).collect();
        let start = if numbered_columns.is_empty() {
            search.by_headings(|line| are_headings(&renamed_texts(line, renames)))?
        } else {
            Some(search.by_numbered_columns(&numbered_columns))
        };
        let Some(TableStart { headings, first_row }) = start else { return Ok(None) };
        Self::new(headings, sheet.lines[first_row..].to_vec(), renames).map(Some)
    }

    /// Checks the shape of a table, and names its columns. No column has a role yet.
    pub fn new(headings: SheetLine, body: Vec<SheetLine>, renames: &[Pair]) -> Read<Self> {
        let width = headings.len();
        if body.is_empty() {
            return Err(headings[0].problem("there are no rows below these headings"));
        }
        if let Some(extra) = body.iter().find_map(|line| line.get(width)) {
            let problem = extra.problem(format!("this row has more cells than the {width} headings"));
            let help = format!("put quotation marks round a text with commas; in a number, {COMMA_HELP}");
            return Err(problem.help(help));
        }
        if let Some(extra) = headings.get(limits::COLUMNS) {
            return Err(extra.problem(exceeded("columns", limits::COLUMNS)));
        }
        let names = column_names(&headings, renames)?;
        let table = Self { headings, names, body, roles: vec![None; width] };
        if let Some(column) = labels::first_repeated(&table.texts()) {
            let message = format!("two columns have the heading {}", quoted(&table.names[column]));
            return Err(table.headings[column]
                .problem(message)
                .help("rename one, by its number under `columns`"));
        }
        Ok(table)
    }

    /// The table with rows and columns exchanged, so that its first column gives the headings.
    pub fn transposed(&self) -> Read<Self> {
        let as_line = |column: usize| {
            iter::once(&self.headings).chain(&self.body).map(|line| sheet::cell(line, column)).collect()
        };
        Self::new(as_line(0), (1..self.width()).map(as_line).collect(), &[])
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.headings.len()
    }

    /// The names of the columns, borrowed.
    pub fn texts(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    /// The heading that the file gives a column.
    pub fn heading(&self, column: usize) -> &str {
        self.headings[column].as_text().unwrap_or("")
    }

    /// The cells of a column, in the rows that reach it.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &ConfigNode> {
        self.body.iter().filter_map(move |line| line.get(column))
    }

    /// Whether any cell of a column starts like a number.
    pub fn holds_numbers(&self, column: usize) -> bool {
        self.cells(column).any(sheet::starts_like_number)
    }

    /// Whether a column holds 0, 1, 2, … or 1, 2, 3, …, in any order.
    pub fn counts_rows(&self, column: usize) -> bool {
        labels::as_indices(self.body.iter().map(|line| line.get(column)?.number().ok())).is_some()
    }

    /// Whether a column is the unnamed one of whole numbers that pandas and R put first.
    pub fn is_index(&self, column: usize) -> bool {
        let name = &self.names[column];
        let is_unnamed = (column == 0 && name.is_empty()) || name.starts_with("Unnamed: ");
        let has_headings = self.headings.iter().any(|heading| !heading.is_blank());
        is_unnamed && has_headings && self.cells(column).all(|cell| cell.whole(0).is_ok())
    }

    /// Whether a column holds a variable of the predictions.
    pub fn is_variable(&self, column: usize) -> bool {
        self.roles[column].as_ref().is_some_and(|role| role.starts_with(VARIABLE_ROLE))
    }

    /// Whether a column has no role yet.
    pub fn is_free(&self, column: usize) -> bool {
        self.roles[column].is_none()
    }

    /// The columns that have no role yet.
    pub fn free_columns(&self) -> Vec<usize> {
        (0..self.width()).filter(|&column| self.is_free(column)).collect()
    }

    /// The columns that hold numbers, other than an index, but have no role.
    pub fn unused_columns(&self) -> Vec<usize> {
        let mut columns = self.free_columns();
        columns.retain(|&column| self.holds_numbers(column) && !self.is_index(column));
        columns
    }

    /// Gives a column its role, in place of any that it had.
    pub fn assign(&mut self, column: usize, role: impl Into<String>) {
        self.roles[column] = Some(role.into());
    }

    /// Finds the free column with this name, and makes the name its role.
    pub fn claim(&mut self, name: &str) -> Option<usize> {
        let column = sheet::position(&self.texts(), name).filter(|&column| self.is_free(column))?;
        self.assign(column, name);
        Some(column)
    }

    /// Sets aside the columns that the key `ignore` lists, and returns those of the `row_names` that it
    /// lists.
    pub fn ignore(&mut self, fields: &Fields<'_>, row_names: &[String]) -> Read<Vec<String>> {
        let mut ignored_rows = Vec::new();
        for item in fields.get("ignore").map_or(&[][..], ConfigNode::items) {
            let pattern = item.text()?;
            let fits = |name: &str| names::matches(pattern, name) || fold(pattern) == fold(name);
            let mut columns: Vec<_> = (0..self.width()).filter(|&column| fits(&self.names[column])).collect();
            let rows: Vec<_> = row_names.iter().filter(|name| fits(name)).cloned().collect();
            if columns.is_empty() && rows.is_empty() {
                let Some(column) = column_by_number(item, self.width()) else {
                    let known = self.names.iter().chain(row_names).map(String::as_str);
                    return Err(unknown(&item.place, "column", pattern, known));
                };
                columns.push(column);
            }
            for column in columns {
                self.assign(column, "ignored");
            }
            ignored_rows.extend(rows);
        }
        Ok(ignored_rows)
    }

    /// The problem that these `columns` have found no role, if there are any.
    pub fn unused(&self, columns: &[usize]) -> Option<Problem> {
        let titles: Vec<_> = columns.iter().map(|&column| self.title(column)).collect();
        let message = format!("these columns are not used: {}", listed(titles.iter().map(String::as_str)));
        Some(self.headings[*columns.first()?].problem(message))
    }

    /// Whether a column only counts the rows, by its heading and its numbers.
    pub fn is_counter(&self, column: usize) -> bool {
        const HEADINGS: [&str; 12] =
            ["point", "index", "idx", "id", "i", "row", "entry", "step", "bin", "no", "n", ""];
        HEADINGS.contains(&fold(&self.names[column]).as_str()) && self.counts_rows(column)
    }

    /// What messages call a column: its heading, or else its number.
    fn title(&self, column: usize) -> String {
        self.headings[column].as_text().map_or_else(|| format!("column {}", column + 1), String::from)
    }

    /// The role of each column, for `flavfit check`.
    pub fn layout(&self, name: String) -> Layout {
        let role = |column: usize| match &self.roles[column] {
            Some(role) => role.clone(),
            None if self.is_index(column) => "row index, not used".into(),
            None => "not used".into(),
        };
        Layout { name, roles: (0..self.width()).map(|column| [self.title(column), role(column)]).collect() }
    }
}
