//! Finds the headings in the start of a file of events, and with them its separator.

use super::wanted::{Wanted, truth};
use crate::config::syntax::delimited::{DecimalMarks, Dialect};
use crate::config::syntax::encoding::tidy;
use crate::config::syntax::number;

/// The most rows at the start of a file that are looked at.
const MOST_ROWS: usize = 1200;

/// How the events of a file are laid out.
pub struct EventLayout {
    pub dialect: Dialect,
    /// The name of each column. It is empty for an index.
    pub headings: Vec<String>,
    /// The number of rows down to the headings, with all titles and comments.
    pub rows_above: usize,
    /// What the first rows prove of the decimal mark.
    pub marks: DecimalMarks,
}

/// One of the first rows of a file.
struct FirstRow {
    cells: Vec<String>,
    line: u64,
}

impl FirstRow {
    fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#')
    }

    fn is_entry(&self) -> bool {
        !self.is_comment() && self.cells.iter().any(|cell| !cell.is_empty())
    }

    fn has_number_in(&self, column: usize) -> bool {
        let is_number =
            |cell: &String| number::parse(&cell.replace(',', ".")).is_some() || truth(cell).is_some();
        self.cells.get(column).is_some_and(is_number)
    }

    fn has_numbers(&self) -> bool {
        self.is_entry() && (0..self.cells.len()).any(|column| self.has_number_in(column))
    }

    /// The ways to read it as headings. Those behind a `#` may be parted in another way than the rows.
    fn as_headings(&self) -> Vec<Vec<String>> {
        let mut cells = self.cells.clone();
        if !self.is_comment() {
            return vec![cells];
        }
        cells[0] = cells[0].trim_start_matches('#').trim().to_owned();
        let words = cells.iter().flat_map(|cell| cell.split([' ', ',', ';', '\t']));
        // A unit, as in `M [GeV]`, is no heading.
        let words =
            words.filter(|word| !word.is_empty() && !word.starts_with('[')).map(String::from).collect();
        vec![words, cells]
    }
}

/// The first rows of a file, as one dialect parts them.
struct FirstRows {
    dialect: Dialect,
    rows: Vec<FirstRow>,
}

/// The layout in which the `start` of a file has the `wanted` columns. If there is none, it is the likeliest one.
pub fn find(start: &str, wanted: &Wanted) -> Result<EventLayout, String> {
    let readings: Vec<FirstRows> =
        Dialect::candidates(start).map(|dialect| FirstRows::of(start, dialect)).collect();
    let has_names = |headings: &[String]| {
        let found = wanted.find(headings);
        !found.is_empty() && wanted.needed.iter().all(|name| found.contains_key(name.as_str()))
    };
    // Headings that the rows do not fit are still the best guide to what is wrong.
    for must_fit in [true, false] {
        for reading in &readings {
            if let Some(layout) = reading.under_headings(&has_names, must_fit) {
                reading.check_titles(&layout, wanted)?;
                return Ok(layout);
            }
        }
    }
    readings[0].without_wanted_headings(wanted)
}

impl FirstRows {
    fn of(start: &str, dialect: Dialect) -> Self {
        let mut reader = dialect.rows(start.as_bytes()).without_padding();
        let mut rows = Vec::new();
        while rows.len() < MOST_ROWS
            && let Ok(Some(row)) = reader.next_row()
        {
            let cells =
                row.texts().map(|text| tidy(&text).trim().trim_matches('"').trim().to_owned()).collect();
            rows.push(FirstRow { cells, line: row.line });
        }
        Self { dialect, rows }
    }

    fn entries_from(&self, index: usize) -> impl Iterator<Item = &FirstRow> {
        self.rows[index..].iter().filter(|row| row.is_entry())
    }

    fn layout(&self, headings: Vec<String>, rows_above: usize) -> EventLayout {
        let cells = self.entries_from(rows_above).flat_map(|row| &row.cells).map(String::as_str);
        let marks = DecimalMarks::proven_by(cells, self.dialect.separator);
        EventLayout { dialect: self.dialect, headings, rows_above, marks }
    }

    /// The layout under the last line that `has_names` before the first entry below such a line.
    fn under_headings(&self, has_names: &dyn Fn(&[String]) -> bool, must_fit: bool) -> Option<EventLayout> {
        let mut found = None;
        for (index, row) in self.rows.iter().enumerate() {
            if row.has_numbers() && found.is_some() {
                break;
            }
            let is_below_plain_headings =
                found.as_ref().is_some_and(|&(_, above): &(_, usize)| !self.rows[above - 1].is_comment());
            if row.is_comment() && is_below_plain_headings {
                continue;
            }
            for headings in row.as_headings().into_iter().filter(|headings| has_names(headings)) {
                match self.fitted(&headings, index + 1) {
                    Some(fitted) => found = Some((fitted, index + 1)),
                    None if !must_fit => found = Some((headings, index + 1)),
                    None => {}
                }
            }
        }
        found.map(|(headings, rows_above)| self.layout(headings, rows_above))
    }

    /// The `headings` with one for each cell of the entries below them, if they can be made so.
    fn fitted(&self, headings: &[String], rows_above: usize) -> Option<Vec<String>> {
        let filled =
            |cells: &[String]| cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let named = &headings[..filled(headings)];
        let all_have = |width: usize| {
            self.entries_from(rows_above).all(|row| (filled(&row.cells)..=row.cells.len()).contains(&width))
        };
        if all_have(named.len()) {
            return Some(named.to_vec());
        }
        // Between spaces, the index that R and pandas put first has no heading to show for it.
        let indices: Option<Vec<u64>> =
            self.entries_from(rows_above).map(|row| row.cells[0].parse().ok()).collect();
        let has_index = self.dialect.separator != b','
            && all_have(named.len() + 1)
            && indices.is_some_and(|indices| indices[0] <= 1 && indices.is_sorted_by(|a, b| a < b));
        has_index.then(|| [&[String::new()], named].concat())
    }

    /// Refuses a title that has numbers just where an event has them.
    fn check_titles(&self, layout: &EventLayout, wanted: &Wanted) -> Result<(), String> {
        let found = wanted.find(&layout.headings);
        let numeric: Vec<usize> = found
            .iter()
            .filter(|(name, _)| !wanted.labels.contains_key(**name))
            .map(|(_, column)| *column)
            .collect();
        let looks_like_event = |row: &&FirstRow| {
            row.is_entry()
                && row.cells.iter().filter(|cell| !cell.is_empty()).count() == layout.headings.len()
                && numeric.iter().all(|&column| row.has_number_in(column))
        };
        match self.rows[..layout.rows_above - 1].iter().find(looks_like_event) {
            Some(row) => Err(format!(
                "line {} looks like an event, but is above the headings; move it, or start it with `# `",
                row.line
            )),
            None => Ok(()),
        }
    }

    /// The layout of a file that lacks some wanted heading. A bare list of numbers holds the one needed column.
    fn without_wanted_headings(&self, wanted: &Wanted) -> Result<EventLayout, String> {
        let first_entry = self.rows.iter().position(FirstRow::has_numbers).unwrap_or(self.rows.len());
        let is_filled = |row: &FirstRow| row.is_entry() || row.is_comment();
        if let Some(index) = self.rows[..first_entry].iter().rposition(is_filled) {
            let readings = self.rows[index].as_headings();
            let fitted = readings.iter().find_map(|headings| self.fitted(headings, index + 1));
            return Ok(self.layout(fitted.unwrap_or_else(|| readings[0].clone()), index + 1));
        }
        match (self.rows.get(first_entry), &wanted.needed[..]) {
            (None, _) => Err("it is empty".into()),
            (Some(row), [only]) if row.cells.len() == 1 => Ok(self.layout(vec![only.clone()], 0)),
            _ => Err(
                "no line names its columns; add one above the events, or give `header` to numpy's `savetxt`"
                    .into(),
            ),
        }
    }
}
