//! Reads columns of events from delimited text, in one pass and without holding the text.

use std::io;

use sha2::{Digest, Sha256};

use super::layout::{self, EventLayout};
use super::wanted::{FileColumns, Labels, Wanted, truth};
use crate::config::limits::{self, exceeded};
use crate::config::syntax::delimited::{DecimalMarks, DelimitedRow, TextStream};
use crate::config::syntax::encoding::{SAVE_AS_UTF8, tidy};
use crate::config::syntax::node::quoted;
use crate::config::syntax::{number, sheet};

/// What pandas, R and spreadsheets write for a missing number, beside nothing and `nan`.
const MISSING: [&str; 6] = ["na", "<na>", "n/a", "#n/a", "null", "none"];

/// The first bytes of formats that are no text, each with the way to its events.
const BINARY_FORMATS: [(&[u8], &str); 2] = [
    (
        b"\x93NUMPY",
        "it is an array of numpy, and not text; give the array to the Python package, or use `savetxt`",
    ),
    (
        b"PK\x03\x04",
        "it is a workbook or an archive, and not text; save the sheet as CSV, or compress it with gzip",
    ),
];

/// Reads the wanted columns from a text that names them, or says why it cannot be read.
pub fn read(bytes: impl io::Read, wanted: &Wanted) -> Result<FileColumns, String> {
    let mut digest = Sha256::new();
    let stream =
        TextStream::open(Digesting { bytes, digest: &mut digest }).map_err(|error| error.to_string())?;
    check_is_text(stream.start())?;
    let layout = layout::find(&String::from_utf8_lossy(stream.start()), wanted)?;
    let mut rows = stream.rows(layout.dialect);
    let mut rows_to_skip = layout.rows_above;
    let mut events = GrowingEvents::new(layout, wanted)?;
    while let Some(row) = rows.next_row().map_err(|error| error.to_string())? {
        if rows_to_skip > 0 {
            rows_to_skip -= 1;
        } else {
            events.add(row)?;
        }
    }
    drop(rows);
    events.finish(format!("{:x}", digest.finalize()))
}

fn check_is_text(start: &[u8]) -> Result<(), String> {
    if let Some((_, reason)) = BINARY_FORMATS.iter().find(|(signature, _)| start.starts_with(signature)) {
        return Err(reason.to_string());
    }
    match start.iter().position(|byte| *byte == 0) {
        Some(offset) => {
            Err(not_utf8(1 + start[..offset].iter().filter(|byte| **byte == b'\n').count() as u64))
        }
        None => Ok(()),
    }
}

fn not_utf8(line: u64) -> String {
    format!("line {line} is not UTF-8 text; {SAVE_AS_UTF8}")
}

/// The events of a file while it is read.
struct GrowingEvents<'w> {
    headings: Vec<String>,
    columns: Vec<GrowingColumn<'w>>,
    numbers: NumberReader,
    count: usize,
    /// See [`FileColumns::lines`].
    lines: Vec<(usize, u64)>,
    next_line: u64,
}

/// A wanted column while its file is read.
struct GrowingColumn<'w> {
    /// The position among the cells of a row.
    index: usize,
    name: &'w str,
    /// The labels of a column of text. A column of numbers has none.
    labels: Option<Labels>,
    values: Vec<f64>,
}

impl<'w> GrowingEvents<'w> {
    fn new(EventLayout { headings, marks, .. }: EventLayout, wanted: &'w Wanted) -> Result<Self, String> {
        let mut columns = Vec::new();
        for (name, index) in wanted.find(&headings) {
            if headings[index + 1..].contains(&headings[index]) {
                return Err(format!("it has two columns {}", quoted(&headings[index])));
            }
            let labels = wanted.labels.get(name).map(|named| Labels::new(named));
            columns.push(GrowingColumn { index, name, labels, values: Vec::new() });
        }
        let numbers = NumberReader { marks, doubtful: [None, None] };
        Ok(Self { headings, columns, numbers, count: 0, lines: Vec::new(), next_line: 0 })
    }

    /// Adds the event of a row, unless the row is blank, a comment or the headings again.
    #[inline]
    fn add(&mut self, row: &DelimitedRow) -> Result<(), String> {
        if row.has_open_quote() {
            return Err(format!(
                "a quotation mark below line {} is never closed",
                self.next_line.saturating_sub(1)
            ));
        }
        let is_usual = row.width() == self.headings.len() && !matches!(row.trimmed(0), [] | [b'#', ..]);
        if !is_usual && !self.is_event(row)? {
            return Ok(());
        }
        if self.count == limits::EVENTS {
            return Err(exceeded("events", limits::EVENTS));
        }
        for column in &mut self.columns {
            let cell = str::from_utf8(row.trimmed(column.index)).map_err(|_| not_utf8(row.line))?;
            let value = match &mut column.labels {
                Some(labels) => Some(labels.code(cell.trim_matches('"'))),
                None => self.numbers.read(cell, row.line),
            };
            let Some(value) = value else {
                let cause = no_number(cell, column.name, row.line);
                return if self.drop_if_headings(row) { Ok(()) } else { Err(cause) };
            };
            column.values.push(value);
        }
        if row.line != self.next_line {
            self.lines.push((self.count, row.line));
        }
        self.count += 1;
        self.next_line = row.line + 1;
        Ok(())
    }

    /// Whether a row is an event, though it starts with a blank or a `#`, or has another width than the headings.
    #[cold]
    fn is_event(&self, row: &DelimitedRow) -> Result<bool, String> {
        let width = self.headings.len();
        let cells: Vec<String> = row.texts().map(|text| tidy(&text).trim().to_owned()).collect();
        let fits = cells.len() >= width && cells[width..].iter().all(String::is_empty);
        if cells.iter().all(String::is_empty) {
            // pandas writes `""` for the missing entry of a lone column.
            return Ok(width == 1 && row.width() == 1 && row.texts().all(|text| text.is_empty()));
        }
        if let Some(after_mark) = cells[0].strip_prefix('#').filter(|text| !sheet::is_spreadsheet_error(text))
        {
            if cells.iter().any(|cell| cell.contains('\n')) {
                return Err(format!("a quotation mark in a comment runs on to line {}", row.line));
            }
            let words: Vec<&str> = cells
                .iter()
                .flat_map(|cell| cell.split(['#', ' ', ',', ';', '\t']))
                .filter(|word| !word.is_empty())
                .collect();
            if words.len() == width
                && words != self.headings
                && self.headings.iter().all(|heading| words.contains(&heading.as_str()))
            {
                return Err(format!(
                    "line {} heads the columns in another order; name the joined files in a list",
                    row.line
                ));
            }
            let first_column = self.columns.first().filter(|column| column.index == 0);
            return match first_column {
                _ if !fits || after_mark.is_empty() || after_mark.starts_with('#') => Ok(false),
                Some(column) => Ok(column.labels.is_some() && !after_mark.starts_with(' ')),
                None if !cells[1..].iter().any(|cell| number::parse(cell).is_some())
                    && after_mark.starts_with(' ') =>
                {
                    Ok(false)
                }
                None => Err(format!(
                    "line {} could be a comment or an event; start a comment with `##`, or take the `#` out of the entry",
                    row.line
                )),
            };
        }
        if !fits {
            let help =
                if cells.len() > width { "; a decimal comma needs semicolons between the cells" } else { "" };
            return Err(format!("line {} has {} cells under {width} headings{help}", row.line, cells.len()));
        }
        Ok(true)
    }

    /// Takes back what was read of a row if it repeats the headings, as where files were joined. Says whether it does.
    #[cold]
    fn drop_if_headings(&mut self, row: &DelimitedRow) -> bool {
        let is_headings =
            row.texts().zip(&self.headings).all(|(text, heading)| tidy(&text).trim() == heading);
        for column in &mut self.columns {
            column.values.truncate(self.count);
        }
        is_headings
    }

    fn finish(self, sha256: String) -> Result<FileColumns, String> {
        self.numbers.check_doubtful()?;
        let mut file =
            FileColumns { headings: self.headings, sha256, lines: self.lines, ..FileColumns::default() };
        for GrowingColumn { name, labels, values, .. } in self.columns {
            file.columns.insert(name.to_owned(), values);
            file.labels.extend(labels.map(|labels| (name.to_owned(), labels)));
        }
        Ok(file)
    }
}

fn no_number(cell: &str, column: &str, line: u64) -> String {
    let help = if number::has_inner_comma(cell) {
        number::COMMA_HELP
    } else {
        "a column may hold text if it is among the `categories`, or if a cut compares it with text in quotation marks"
    };
    format!("line {line} has {} under {}, which is no number; {help}", quoted(cell), quoted(column))
}

/// Reads the numbers of one file. The last comma or point of each is taken as its decimal mark, and whether the file
/// bears that out is known only at its end.
struct NumberReader {
    marks: DecimalMarks,
    /// The first number with a comma, and the first with a point, that could also part thousands. Each has its line.
    doubtful: [Option<(String, u64)>; 2],
}

impl NumberReader {
    #[inline]
    fn read(&mut self, cell: &str, line: u64) -> Option<f64> {
        // The standard parser is much the faster, and reads nearly every cell.
        if self.marks.has_only_points()
            && let Ok(number) = cell.parse()
        {
            return Some(number);
        }
        self.read_unusual(cell, line)
    }

    fn read_unusual(&mut self, cell: &str, line: u64) -> Option<f64> {
        if let Some(mark) = self.marks.observe(cell) {
            self.doubtful[usize::from(mark == '.')].get_or_insert_with(|| (cell.to_owned(), line));
        }
        if let Ok(number) = cell.replacen(',', ".", 1).parse() {
            return Some(number);
        }
        if let Some(truth) = truth(cell) {
            return Some(f64::from(u8::from(truth)));
        }
        let tidied = tidy(cell);
        let text = tidied.trim().trim_matches('"').trim();
        if text != cell {
            return self.read_unusual(text, line);
        }
        if text.is_empty() || MISSING.contains(&text.to_lowercase().as_str()) {
            return Some(f64::NAN);
        }
        let with_points = self.marks.with_points(text).ok().flatten().unwrap_or_else(|| text.to_owned());
        number::parse(&with_points.replacen(',', ".", 1))
    }

    /// Refuses a number whose mark the whole file has left in doubt.
    fn check_doubtful(&self) -> Result<(), String> {
        for (cell, line) in self.doubtful.iter().flatten() {
            if !self
                .marks
                .with_points(cell)
                .is_ok_and(|rewritten| rewritten.is_none_or(|text| !text.contains(',')))
            {
                return Err(format!(
                    "line {line} has {}, whose mark could part decimals or thousands; \
                     write a decimal point, with commas between the cells",
                    quoted(cell)
                ));
            }
        }
        Ok(())
    }
}

/// A reader that takes the digest of the bytes that pass through it.
struct Digesting<'a, R> {
    bytes: R,
    digest: &'a mut Sha256,
}

impl<R: io::Read> io::Read for Digesting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.digest.update(&buffer[..count]);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::*;

    fn read_x_and_flavour(bytes: &[u8]) -> Result<FileColumns, String> {
        let labels = IndexMap::from([("flavour".to_owned(), vec!["e".to_owned(), "µ".to_owned()])]);
        read(bytes, &Wanted { needed: vec!["x".into(), "flavour".into()], labels, ..Wanted::default() })
    }

    #[test]
    fn only_the_wanted_columns_are_read() {
        let file = read_x_and_flavour(b"x,note,flavour\n1.5,caf\xE9,\xC2\xB5\n\n2D+1,,e\n3,,tau\n").unwrap();
        assert_eq!(file.headings, ["x", "note", "flavour"]);
        assert_eq!(file.columns["x"], [1.5, 20.0, 3.0]);
        assert_eq!(file.columns["flavour"], [1.0, 0.0, 2.0]);
        assert_eq!(file.lines, [(0, 2), (1, 4)]);
    }

    #[test]
    fn rows_know_their_lines_past_blank_lines_and_comments() {
        let text = "\n # a note\nx,flavour\n1,e\n\n# an \"open quote\n3,e\n5,e";
        for text in [text.to_owned(), format!("{text}\n"), text.replace('\n', "\r\n")] {
            assert_eq!(read_x_and_flavour(text.as_bytes()).unwrap().lines, [(0, 4), (1, 7)], "{text:?}");
        }
    }

    #[test]
    fn the_headings_decide_the_separator() {
        for text in [
            "x,flavour,tags\n1,e,a;b\n2,e,c;d\n",
            "\tx\tflavour\n0\t1\te\n1\t2\te\n",
            "flavour;m, fitted;x\ne;5;1\ne;6;2\n",
        ] {
            assert_eq!(read_x_and_flavour(text.as_bytes()).unwrap().columns["x"], [1.0, 2.0], "{text}");
        }
    }

    #[test]
    fn a_label_in_another_encoding_is_refused_and_not_taken_for_an_unknown_one() {
        let unmarked_utf16: Vec<u8> = "x,flavour\n1,e\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, line) in [(&b"x,flavour\n1,e\n2,\xB5\n"[..], 3), (&unmarked_utf16, 1)] {
            let cause = read_x_and_flavour(bytes).err().unwrap();
            assert!(cause.starts_with(&format!("line {line} is not UTF-8 text; save")), "{cause}");
        }
    }
}
