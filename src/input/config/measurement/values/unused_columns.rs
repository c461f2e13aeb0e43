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

/// Whether a column is headed like `bin_low`, or like `q2_max` beside a variable `q2`.
fn describes_bins(table: &HeadedTable, column: usize) -> bool {
    let words_of = |column: usize| words(units::without_unit(&table.names[column]));
    let (bin_words, stem): (Vec<String>, Vec<String>) =
        words_of(column).into_iter().partition(|word| BIN_WORDS.contains(&word.as_str()));
    if bin_words.is_empty() {
        return false;
    }
    if stem.is_empty() {
        // `low` and `high` alone may be the two sides of an error.
        return bin_words.iter().any(|word| word == "bin" || word == "edge");
    }
    let is_about_stem = |other: usize| words_of(other).starts_with(&stem);
    (0..table.width()).any(|other| table.is_variable(other) && is_about_stem(other))
}
