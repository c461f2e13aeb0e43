//! The one reader of delimited text, such as CSV. It serves tables and events alike.
//!
//! A file's [`Dialect`] is decided from its start, and [`RowReader`] then yields one row at a time, so a
//! [`TextStream`] of events is never held as text. [`DecimalMarks`] tells decimal commas from thousands separators.

mod decimal;
mod dialect;
mod rows;
mod stream;

pub use decimal::DecimalMarks;
pub use dialect::{Dialect, Habits};
pub use rows::{DelimitedRow, RowReader};
pub use stream::TextStream;

/// The rows of a text that is in memory, with its comments among them, and the dialect that it is written in.
pub fn rows_of_text(text: &str, habits: Habits) -> (RowReader<&[u8]>, Dialect) {
    let dialect = Dialect::detect(text, habits);
    (dialect.rows(text.as_bytes()), dialect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_rows_decide_the_separator_of_a_table() {
        for (text, separator) in [
            ("Rates; 2023\nx,y\n1,2\n3,4", b','),
            ("Rates, 2023\nx;y\n1,5;2\n3;4,5", b';'),
            ("x|y\n1|2", b'|'),
            ("x y\n1,5 2\n3 4,5", b' '),
            ("value\n1 ± 2\n3 ± 4", b','),
        ] {
            assert_eq!(rows_of_text(text, Habits::Any).1.separator, separator, "{text}");
        }
    }
}
