//! Decides which two columns of a table are a likelihood curve.

use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::measurement::tables::units;
use crate::config::measurement::tabulated::columns::{
    HeightColumn, axis_candidates, best_heights, no_heights,
};
use crate::config::reader::Fields;
use crate::config::syntax::node::{Read, listed, quoted};
use crate::config::syntax::{latex, sheet};
use crate::error::Problem;

/// The columns of a curve.
pub struct CurveColumns {
    /// The column with the values of the prediction.
    pub at: usize,
    pub height: HeightColumn,
    /// The further columns that have as good a claim to be the heights.
    pub other_heights: Vec<HeightColumn>,
}

/// Finds the columns of the curve for the formula `prediction`.
pub fn find(fields: &Fields<'_>, table: &HeadedTable, prediction: &str) -> Read<CurveColumns> {
    let heights = best_heights(table, headed::renames(fields)?);
    let Some((&height, other_heights)) = heights.split_first() else {
        return Err(no_heights(&table.headings[0]));
    };
    let at = find_axis(table, height.column, prediction)?;
    Ok(CurveColumns { at, height, other_heights: other_heights.to_vec() })
}

/// Finds the column with the values of the prediction.
///
/// A column called `at` is taken first. Otherwise a column's name or its position may tell, provided that they do not disagree.
fn find_axis(table: &HeadedTable, height_column: usize, prediction: &str) -> Read<usize> {
    let candidates = axis_candidates(table);
    let plain_name = |&column: &usize| latex::plain(units::without_unit(&table.names[column]));
    let plain_names: Vec<_> = candidates.iter().map(plain_name).collect();
    let plain_names: Vec<_> = plain_names.iter().map(String::as_str).collect();
    let column_called = |name: &str| sheet::position(&plain_names, name).map(|index| candidates[index]);
    if let Some(column) = column_called("at") {
        return Ok(column);
    }

    let by_position = match candidates[..] {
        [only] => Some(only),
        // A scan's own file has its axis before the curve, and the profiled parameters after it.
        [before, after, ..]
            if before < height_column && height_column < after && !table.is_counter(before) =>
        {
            Some(before)
        }
        _ => None,
    };
    match (column_called(&latex::plain(prediction)), by_position) {
        (Some(column), None) | (None, Some(column)) => Ok(column),
        (Some(by_name), Some(by_position)) if by_name == by_position => Ok(by_name),
        _ => Err(unclear_axis(table, &candidates, prediction)),
    }
}

/// The problem that several of the `candidates` could be the axis, or that there is none.
fn unclear_axis(table: &HeadedTable, candidates: &[usize], prediction: &str) -> Problem {
    let cause = if candidates.is_empty() {
        "an unnamed one that counts the rows is only an index".into()
    } else {
        format!(
            "it could be any of {}",
            listed(candidates.iter().map(|&column| table.names[column].as_str()))
        )
    };
    let message = format!("it is not clear which column of this curve is {}: {cause}", quoted(prediction));
    table.headings[0].problem(message).help("name it by heading or by number, as in `columns: {at: 1}`")
}
