//! Yields the rows of delimited text one at a time, each with its place in the file.

use std::borrow::Cow;
use std::io;

/// One row of delimited text, with the quotation marks round its cells taken off.
#[derive(Default)]
pub struct DelimitedRow {
    cells: csv::ByteRecord,
    /// The line on which the row ends, counted from 1.
    pub line: u64,
    /// The byte at which the row above ended. Blank lines may lie between there and this row.
    pub offset: usize,
}

impl DelimitedRow {
    /// The number of cells, which is at least one.
    #[inline]
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The bytes of the cell in a column, without the spaces round them.
    #[inline]
    pub fn trimmed(&self, column: usize) -> &[u8] {
        self.cells[column].trim_ascii()
    }

    /// The text of each cell, with any spaces round it.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.cells.iter().map(String::from_utf8_lossy)
    }

    /// Whether a quotation mark has made one cell of the rest of the text, up to its last line end.
    #[inline]
    pub fn has_open_quote(&self) -> bool {
        self.cells.as_slice().ends_with(b"\n") && self.cells[self.width() - 1].trim_ascii().contains(&b'\n')
    }
}

/// A reader of rows. It lends each in turn from one buffer, so that reading a row allocates nothing.
pub struct RowReader<R> {
    reader: csv::Reader<R>,
    row: DelimitedRow,
    /// Whether lines end in CR LF. The parser then ends a row at the CR, before it has counted the line.
    has_crlf: bool,
    /// Whether spaces line the columns up.
    is_lined_up: bool,
    /// Whether the empty cells between such spaces are dropped.
    drops_padding: bool,
}

impl<R: io::Read> RowReader<R> {
    pub(super) fn new(reader: csv::Reader<R>, has_crlf: bool, is_lined_up: bool) -> Self {
        Self { reader, row: DelimitedRow::default(), has_crlf, is_lined_up, drops_padding: false }
    }

    /// Makes a run of spaces one separator, in a text that is lined up. The widths of cells then tell no offsets.
    pub fn without_padding(self) -> Self {
        Self { drops_padding: self.is_lined_up, ..self }
    }

    /// The next row that is not an empty line, or none at the end.
    #[inline]
    pub fn next_row(&mut self) -> io::Result<Option<&DelimitedRow>> {
        let offset = self.reader.position().byte();
        // The parser does not count a line that ends in CR alone.
        let earliest_line = self.reader.position().line().max(self.row.line + 1);
        if !self.reader.read_byte_record(&mut self.row.cells)? {
            return Ok(None);
        }
        let line_reached = self.reader.position().line();
        let line = if self.has_crlf { line_reached } else { line_reached - 1 };
        // The last row may have no line end to pass.
        self.row.line = line.max(earliest_line);
        let cells = &mut self.row.cells;
        if self.drops_padding && cells.iter().any(<[u8]>::is_empty) && !cells.as_slice().is_empty() {
            *cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        self.row.offset = offset as usize;
        Ok(Some(&self.row))
    }
}
