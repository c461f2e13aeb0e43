//! Judges the columns of numbers that a table of values gives no role. Any of them may be an error.

use crate::config::measurement::tables::headed::HeadedTable;
use crate::config::measurement::tables::units;
use crate::config::measurement::tables::vocabulary::words;
use crate::config::reader::ConfigReader;
use crate::warning::Code;

/// The words that make a column part of the description of a bin.
const BIN_WORDS: [&str; 15] = [
    "bin", "edge", "low", "high", "lo", "hi", "lower", "upper", "min", "max", "left", "right", "center",
    "centre", "width",
];

/// Doubts each unused column that could hold an error, and notes the others.
///
/// None can if the measurement `names_its_errors`.
pub fn check(reader: &ConfigReader, table: &HeadedTable, names_its_errors: bool) {
    let is_harmless =
        |&column: &usize| names_its_errors || table.is_counter(column) || describes_bins(table, column);
    let (harmless, doubtful): (Vec<usize>, Vec<usize>) =
        table.unused_columns().into_iter().partition(is_harmless);
    if let Some(note) = table.unused(&harmless) {
        reader.note(note);
    }
    if let Some(problem) = table.unused(&doubtful) {
        let help =
            "name the errors under the measurement's `errors`, or list these under the table's `ignore`";
        reader.doubt(Code::UnusedInput, problem.help(help));
    }
}

/// The words of a column's heading that describe a bin, and the others, which name its variable.
fn split_heading(table: &HeadedTable, column: usize) -> (Vec<String>, Vec<String>) {
    words(units::without_unit(&table.names[column]))
        .into_iter()
        .partition(|word| BIN_WORDS.contains(&word.as_str()))
}

/// Whether a column is headed like `bin_low`, or like `q2_max` beside a variable `q2`, or is one of a group of one name
/// whose numbers show that they are bins.
fn describes_bins(table: &HeadedTable, column: usize) -> bool {
    let (bin_words, stem) = split_heading(table, column);
    if stem.is_empty() && bin_words.iter().any(|word| word == "bin" || word == "edge") {
        return true;
    }
    let group: Vec<usize> =
        (0..table.width()).filter(|&other| split_heading(table, other).1 == stem).collect();
    let numbers =
        |column: &usize| table.cells(*column).map(|cell| cell.number().ok()).collect::<Option<Vec<f64>>>();
    let columns: Vec<Vec<f64>> = group.iter().filter_map(numbers).collect();
    // Some bin starts where the one before has ended, as the two sides of an error would not.
    let adjoin = |low: &Vec<f64>, high: &Vec<f64>| {
        low.iter().zip(high).all(|(low, high)| low < high)
            && low.iter().skip(1).zip(high).any(|(low, high)| low == high)
    };
    let has_edges = columns.iter().any(|low| columns.iter().any(|high| adjoin(low, high)));
    has_edges
        || (!bin_words.is_empty() && !stem.is_empty() && group.iter().any(|&other| table.is_variable(other)))
}
