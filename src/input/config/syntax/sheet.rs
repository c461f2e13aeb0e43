//! Turns delimited text or the rows of a LaTeX table into lines of located cells, and helps to read those.

use std::sync::Arc;

use super::delimited::{self, DecimalMarks, DelimitedRow, Habits};
use super::node::{ConfigNode, NodeKind, Read, quoted};
use super::{latex, number};
use crate::config::limits::{self, exceeded};
use crate::config::place::TextFile;
use crate::symbols::GREEK;

/// The cells of one line, up to the last that holds anything.
pub type SheetLine = Vec<ConfigNode>;

/// The cells of a file.
pub struct Sheet {
    /// The lines of the table, without blank lines, comments and blank columns on the left. There is at least one.
    pub lines: Vec<SheetLine>,
    pub comments: Vec<SheetComment>,
    /// The lines of a LaTeX file that are no rows, such as its caption.
    pub captions: Vec<ConfigNode>,
    /// Whether the file has the `#:` lines with which HEPData describes a table.
    pub is_hepdata: bool,
}

/// A comment of a file, which may hold its headings or the order of its rows.
pub struct SheetComment {
    /// The number of the table's lines that stand above the comment.
    pub lines_above: usize,
    /// The cells of the comment, without its `#`.
    pub cells: SheetLine,
}

/// Reads the cells of a file, whatever its separator and its decimal mark.
pub fn parse(file: &Arc<TextFile>) -> Read<Sheet> {
    let text = &file.text;
    if text.bytes().filter(|byte| b",;\t|&\n".contains(byte)).count() > limits::CELLS {
        return Err(file.at(0).problem(exceeded("cells of a table", limits::CELLS)));
    }
    let mut sheet =
        Sheet { lines: Vec::new(), comments: Vec::new(), captions: Vec::new(), is_hepdata: is_hepdata(text) };
    let separator = if sheet.is_hepdata {
        sheet.add_delimited(file, &without_description(text), Habits::HepData)?
    } else if latex::is_table(text) {
        sheet.lines = latex::rows(file)?.into_iter().map(trimmed).filter(|line| !line.is_empty()).collect();
        sheet.captions = latex::captions(file);
        b'&'
    } else {
        sheet.add_delimited(file, text, Habits::Any)?
    };
    if sheet.lines.is_empty() {
        return Err(file.at(0).problem("this table is empty"));
    }
    sheet.remove_left_margin();
    // HEPData writes decimal points, and its labels may hold commas.
    let is_as_downloaded = sheet.is_hepdata && separator == b',';
    if !is_as_downloaded {
        sheet.settle_decimal_marks(separator)?;
    }
    Ok(sheet)
}

impl Sheet {
    /// The cells of the comments and captions, and of the first `title_count` lines.
    pub fn remarks(&self, title_count: usize) -> impl Iterator<Item = &ConfigNode> {
        self.comments
            .iter()
            .map(|comment| &comment.cells)
            .chain(&self.lines[..title_count])
            .flatten()
            .chain(&self.captions)
    }

    /// Adds the lines and comments of `text`, whose offsets are those of `file`, and returns its separator.
    fn add_delimited(&mut self, file: &Arc<TextFile>, text: &str, habits: Habits) -> Read<u8> {
        let (mut rows, dialect) = delimited::rows_of_text(text, habits);
        let invalid = |error| file.at(0).problem(format!("this is not valid CSV: {error}"));
        let mut room = limits::CELLS;
        while let Some(row) = rows.next_row().map_err(invalid)? {
            let from_row = text[row.offset..].trim_start_matches('\n');
            let start = text.len() - from_row.len();
            // A quotation mark that is never closed makes one cell of the rest of the file.
            let last_cell = row.texts().last().unwrap_or_default();
            if last_cell.trim_end().contains('\n') && text.ends_with(&*last_cell) {
                return Err(file.at(start).problem("a quotation mark in this row is never closed"));
            }
            let line = located_cells(file, row, start, dialect.separator, room)?;
            room -= line.len();
            if is_comment(&line, from_row)? {
                let cells = without_comment_mark(line);
                self.comments.push(SheetComment { lines_above: self.lines.len(), cells });
            } else if !line.is_empty() {
                self.lines.push(line);
            }
        }
        Ok(dialect.separator)
    }

    /// Removes the columns on the left that are blank in every line of several cells.
    fn remove_left_margin(&mut self) {
        let has_several_cells = |line: &&SheetLine| line.iter().filter(|cell| !cell.is_blank()).count() > 1;
        let indent = |line: &SheetLine| line.iter().take_while(|cell| cell.is_blank()).count();
        let margin = self.lines.iter().filter(has_several_cells).map(indent).min().unwrap_or(0);
        for line in &mut self.lines {
            if line.len() > margin {
                line.drain(..margin);
            }
        }
    }

    /// Turns decimal commas into points, where the number or the rest of the file leaves no doubt.
    fn settle_decimal_marks(&mut self, separator: u8) -> Read<()> {
        let marks =
            DecimalMarks::proven_by(self.lines.iter().flatten().filter_map(ConfigNode::as_text), separator);
        for cell in self.lines.iter_mut().flatten() {
            match marks.with_points(cell.as_text().unwrap_or("")) {
                Ok(None) => {}
                Ok(Some(text)) => cell.kind = NodeKind::Text(text),
                Err(doubtful) => {
                    let number = quoted(doubtful);
                    let message =
                        format!("in this file the point in {number} could mark decimals or thousands");
                    let help = "use one decimal mark throughout, and no thousands separator";
                    return Err(cell.problem(message).help(help));
                }
            }
        }
        Ok(())
    }
}

/// The cells of a row that begins at the byte `start` of `file`. More than `room` cells are refused.
fn located_cells(
    file: &Arc<TextFile>,
    row: &DelimitedRow,
    start: usize,
    separator: u8,
    room: usize,
) -> Read<SheetLine> {
    let mut line = SheetLine::new();
    let mut offset = start;
    for field in row.texts() {
        let text = unquoted(&field);
        let is_padding = text.is_empty() && separator == b' ';
        if !is_padding {
            let indent = field.len() - field.trim_start().len();
            line.push(ConfigNode::cell(&number::plain_exponent(text), file.at(offset + indent)));
        }
        offset += field.len() + 1;
        if line.len() > room {
            return Err(file.at(offset).problem(exceeded("cells of a table", limits::CELLS)));
        }
    }
    Ok(trimmed(line))
}

/// The text of a cell without its spaces, and without the quotation marks that CSV keeps after a space.
fn unquoted(field: &str) -> &str {
    let text = field.trim();
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).trim()
}

/// A line without the blank cells at its end.
fn trimmed(mut line: SheetLine) -> SheetLine {
    while line.last().is_some_and(ConfigNode::is_blank) {
        line.pop();
    }
    line
}

/// Whether a text has the `#:` lines with which HEPData describes a table.
pub fn is_hepdata(text: &str) -> bool {
    text.lines().any(|line| metadata(line).is_some())
}

/// The text after the `#:` of one of HEPData's lines.
pub fn metadata(line: &str) -> Option<&str> {
    line.trim_start_matches('"').strip_prefix("#: ")
}

/// A HEPData table with spaces in place of its `#:` lines, so that all offsets stay the same.
///
/// Those lines are not quoted as CSV is, and a description may run over several lines, up to `data_file`.
fn without_description(text: &str) -> String {
    let description_has_end = text.contains("#: data_file:");
    let mut is_in_description = false;
    let mut lines = Vec::new();
    for line in text.split('\n') {
        let entry = metadata(line);
        if let Some(entry) = entry {
            is_in_description = description_has_end && entry.starts_with("description:");
        }
        lines.push(if entry.is_some() || is_in_description { " ".repeat(line.len()) } else { line.into() });
    }
    lines.join("\n")
}

/// Whether a line is a comment. `written` is the text of the file from that line on.
///
/// A `#` also starts ROOT's labels and a spreadsheet's `#N/A` or `#REF!`, whose rows must not vanish.
fn is_comment(line: &[ConfigNode], written: &str) -> Read<bool> {
    let Some(after_mark) = line.first().and_then(|cell| cell.as_text()?.strip_prefix('#')) else {
        return Ok(false);
    };
    if is_spreadsheet_error(after_mark) {
        return Ok(false);
    }
    if !line[1..].iter().any(starts_like_number) {
        return Ok(true);
    }
    let is_quoted = written.trim_start_matches(' ').starts_with('"');
    let word = after_mark.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("");
    let is_root_markup = !word.is_empty() && after_mark.contains('{');
    if is_quoted || is_root_markup {
        return Ok(false);
    }
    if starts_with_greek_letter(word) {
        let message =
            format!("{} could be a ROOT label, or start a comment", quoted(&format!("#{after_mark}")));
        let help = "put quotation marks round a label, or a space after the `#` of a comment";
        return Err(line[0].problem(message).help(help));
    }
    Ok(true)
}

/// Whether the text after a `#` makes one of a spreadsheet's errors, such as `#N/A` or `#REF!`.
pub fn is_spreadsheet_error(after_mark: &str) -> bool {
    matches!(after_mark, "N/A" | "NV") || (after_mark.ends_with(['!', '?']) && !after_mark.contains(' '))
}

/// Whether a word is the name of a Greek letter, up to any capital within it, as `pi` and `DeltaE` are.
fn starts_with_greek_letter(word: &str) -> bool {
    let inner_capital = word.char_indices().skip(1).find(|(_, letter)| letter.is_uppercase());
    let symbol = inner_capital.map_or(word, |(position, _)| &word[..position]);
    GREEK.iter().any(|(_, name)| name.eq_ignore_ascii_case(symbol))
}

/// The cells of a comment without its `#`.
fn without_comment_mark(mut comment: SheetLine) -> SheetLine {
    let text = comment[0].as_text().unwrap_or("").trim_start_matches('#').trim();
    if text.is_empty() {
        comment.remove(0);
    } else {
        comment[0] = ConfigNode::cell(text, comment[0].place.clone());
    }
    comment
}

/// Whether a cell is blank, or holds a dash that says the same.
pub fn is_missing(cell: &ConfigNode) -> bool {
    const DASHES: [&str; 7] = ["", "-", "--", "---", "...", "…", "···"];
    cell.is_blank() || cell.as_text().is_some_and(|text| DASHES.contains(&number::plain_minus(text).as_str()))
}

/// A heading or a name, without the differences of case and spacing that spreadsheets and typing bring.
pub fn fold(text: &str) -> String {
    text.to_lowercase().split([' ', '_', '\n']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// The index of `name` among `names`: as written, or else the only one that differs just in case and spaces.
pub fn position(names: &[&str], name: &str) -> Option<usize> {
    if let Some(exact) = names.iter().position(|known| *known == name) {
        return Some(exact);
    }
    let folded = fold(name);
    let squeezed = name.replace(' ', "");
    let is_alike = |known: &str| fold(known) == folded || known.replace(' ', "") == squeezed;
    let mut alike = (0..names.len()).filter(|&index| is_alike(names[index]));
    match (alike.next(), alike.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}

/// The texts of a line's cells.
pub fn texts(line: &[ConfigNode]) -> Vec<&str> {
    line.iter().map(|cell| cell.as_text().unwrap_or("")).collect()
}

/// The cell in a column, which is blank past the end of the line.
pub fn cell(line: &[ConfigNode], column: usize) -> ConfigNode {
    match line.get(column) {
        Some(cell) => cell.clone(),
        None => ConfigNode::cell("", line.last().map(|last| last.place.clone()).unwrap_or_default()),
    }
}

/// Whether a cell is a number, or a value with its errors.
pub fn starts_like_number(cell: &ConfigNode) -> bool {
    const BEFORE_DIGITS: [char; 9] = ['+', '-', '−', '±', '.', '(', '<', '>', ' '];
    let text = cell.as_text().unwrap_or("");
    text.trim_start_matches(BEFORE_DIGITS).starts_with(|c: char| c.is_ascii_digit())
}

/// The words of a comment as cells, since it may be separated in another way than the rows below it.
pub fn words(comment: &[ConfigNode]) -> SheetLine {
    let pieces = match comment {
        [only] => {
            let texts = only.as_text().unwrap_or("").split([' ', ',', ';', '\t']);
            texts
                .filter(|text| !text.is_empty())
                .map(|text| ConfigNode::cell(text, only.place.clone()))
                .collect()
        }
        _ => comment.to_vec(),
    };
    let mut words = SheetLine::new();
    for piece in pieces {
        // A unit, as in `x [GeV]`, belongs to the word before it.
        if let Some(unit) = piece.as_text().filter(|text| text.starts_with('[') && text.ends_with(']'))
            && let Some(ConfigNode { kind: NodeKind::Text(name), .. }) = words.last_mut()
            && !name.starts_with('[')
        {
            *name += &format!(" {unit}");
        } else {
            words.push(piece);
        }
    }
    words
}
