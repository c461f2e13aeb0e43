//! Decides how a delimited text is written: the rows at its start vote on the separator.

use std::io;

use super::rows::{DelimitedRow, RowReader};
use crate::config::syntax::encoding::tidy;
use crate::config::syntax::number;

/// How many rows at the start of a table vote on its separator.
const VOTING_ROWS: usize = 200;

/// What may be assumed of a file before it is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Habits {
    /// A table as people type or save it. It may have title rows, and columns that are lined up by spaces.
    Any,
    /// A table from HEPData, whose labels may hold bars and spaces.
    HepData,
}

impl Habits {
    /// The separators that may take the place of the comma, the likeliest first.
    fn rivals_of_the_comma(self) -> &'static [u8] {
        match self {
            Self::Any => b"\t;|",
            Self::HepData => b"\t;",
        }
    }
}

/// How one file is written.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The byte between two cells. A space means that runs of spaces line the columns up.
    pub separator: u8,
    has_crlf: bool,
}

impl Dialect {
    /// The dialect of the file that begins with `start`.
    pub(super) fn detect(start: &str, habits: Habits) -> Self {
        Self { separator: separator(start, habits), has_crlf: has_crlf(start) }
    }

    /// All the dialects that the file which begins with `start` could have, with the one that its rows vote for first.
    pub fn candidates(start: &str) -> impl Iterator<Item = Self> {
        let voted = Self { separator: separator(&tidy(start), Habits::Any), has_crlf: has_crlf(start) };
        let others = b",\t;| ".iter().filter(move |&&other| other != voted.separator);
        [voted].into_iter().chain(others.map(move |&separator| Self { separator, ..voted }))
    }

    /// The rows of a text in this dialect. They may differ in their number of cells.
    pub fn rows<R: io::Read>(self, text: R) -> RowReader<R> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.separator);
        RowReader::new(builder.from_reader(text), self.has_crlf, self.separator == b' ')
    }
}

fn has_crlf(start: &str) -> bool {
    start.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'))
}

/// The separator that splits most rows. A rival needs only half the votes of the comma, which may be a decimal mark.
fn separator(start: &str, habits: Habits) -> u8 {
    let comma_votes = votes(start, b',');
    // Where commas split several rows, one row alone, such as a title, cannot outvote them.
    let fewest_votes = if comma_votes > 1 { 2 } else { 1 };
    for &rival in habits.rivals_of_the_comma() {
        let rival_votes = votes(start, rival);
        if rival_votes >= fewest_votes && 2 * rival_votes >= comma_votes {
            return rival;
        }
    }
    if habits == Habits::Any && is_lined_up(start, comma_votes) { b' ' } else { b',' }
}

/// The number of rows at the start of a file that `separator` splits.
fn votes(start: &str, separator: u8) -> usize {
    let mut rows = Dialect { separator, has_crlf: false }.rows(start.as_bytes());
    let mut voters = 0;
    let mut votes = 0;
    while voters < VOTING_ROWS
        && let Ok(Some(row)) = rows.next_row()
    {
        let is_comment = row.texts().next().is_some_and(|cell| cell.starts_with('#'));
        if !is_comment {
            voters += 1;
            votes += usize::from(filled_cells(row) > 1);
        }
    }
    votes
}

fn filled_cells(row: &DelimitedRow) -> usize {
    row.texts().filter(|cell| !cell.trim().is_empty()).count()
}

/// Whether spaces part the columns of a table. With a `±` in it, they part a value from its error instead.
fn is_lined_up(text: &str, comma_votes: usize) -> bool {
    let is_voter = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let lines: Vec<&str> = text.lines().filter(is_voter).take(VOTING_ROWS).collect();
    let fewest_votes = if lines.len() > 1 { 2 } else { 1 };
    (comma_votes == 0 || lines.iter().all(|line| has_only_decimal_commas(line)))
        && votes(text, b' ') >= fewest_votes
        && !text.contains('±')
}

/// Whether every comma of a line is the decimal mark of one of several words, as in `0,5 1,5`.
fn has_only_decimal_commas(line: &str) -> bool {
    if !line.contains(',') {
        return true;
    }
    let is_number =
        |word: &str| number::has_inner_comma(word) && number::parse(&word.replace(',', ".")).is_some();
    line.trim().contains(' ') && line.split(' ').filter(|word| word.contains(',')).all(is_number)
}
