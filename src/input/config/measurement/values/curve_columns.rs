//! Decides which two columns of a table are a likelihood curve, and what its heights mean.

use std::sync::Arc;

use crate::config::measurement::hepdata::{self, table::IndependentEntry};
use crate::config::measurement::row::Coordinate;
use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::measurement::tables::units;
use crate::config::place::TextFile;
use crate::config::reader::Fields;
use crate::config::syntax::latex;
use crate::config::syntax::node::{ConfigNode, Pair, Read, listed, quoted};
use crate::config::syntax::sheet::{self, SheetLine};
use crate::error::Problem;

/// The fix for a table in which the curve was not found.
const HOW_TO_NAME: &str = "name the two by heading or by number, as in `columns: {at: 1, delta_chi2: 2}`; \
                           the second may also be `chi2`, `delta_nll`, `nll` or `p_value`";

/// The headings of a column that only counts the points.
const COUNTER_HEADINGS: [&str; 12] =
    ["point", "index", "idx", "id", "i", "row", "entry", "step", "bin", "no", "n", ""];

/// What the heights of a curve are.
#[derive(Clone, Copy)]
pub enum HeightKind {
    /// Δχ² is `factor` times the height.
    DeltaChi2 { factor: f64 },
    /// χ² is `factor` times the height, and its minimum is still to be subtracted.
    Chi2 { factor: f64 },
    /// The height is 1 − CL.
    PValue,
}

impl HeightKind {
    /// What a heading such as `-2 Δ ln L`, `deltaNLL` or `1-CL` says, if it is that of a height.
    fn of_heading(heading: &str) -> Option<Self> {
        let plain = latex::plain(heading)
            .to_lowercase()
            .replace(['*', '(', ')', '·', '×'], "")
            .replace("log", "ln")
            .replace("times", "")
            .replace("cdot", "")
            .replace("likelihood", "l")
            .replace("chisq", "chi2");
        if plain == "-2lnlambda" {
            return Some(Self::DeltaChi2 { factor: 1.0 });
        }
        if matches!(plain.replace('-', "").as_str(), "pvalue" | "1cl") {
            return Some(Self::PValue);
        }
        // The minimum has been subtracted if the heading has a Δ, or divides by the highest likelihood.
        let numerator = plain.strip_suffix("/lmax").or(plain.strip_suffix("/l0"));
        let with_delta = numerator.unwrap_or(&plain).replace("delta-chi", "deltachi");
        let quantity =
            with_delta.replacen("delta", "", 1).replacen("dchi", "chi", 1).replacen("dnll", "nll", 1);
        let is_difference = quantity != with_delta || numerator.is_some();
        let factor = match quantity.as_str() {
            "chi2" | "-2lnl" | "2nll" => 1.0,
            "-lnl" | "nll" => 2.0,
            "lnl" if is_difference => -2.0,
            _ => return None,
        };
        Some(if is_difference { Self::DeltaChi2 { factor } } else { Self::Chi2 { factor } })
    }

    /// How much arithmetic lies between the column and the curve.
    fn conversion_steps(self) -> u8 {
        match self {
            Self::DeltaChi2 { factor: 1.0 } | Self::PValue => 0,
            Self::DeltaChi2 { .. } => 1,
            Self::Chi2 { .. } => 2,
        }
    }

    /// The role of a column with these heights, for `flavfit check`.
    pub fn role(self) -> String {
        let times = |factor: f64| {
            if factor == 1.0 { String::new() } else { format!(", once multiplied by {factor}") }
        };
        match self {
            Self::DeltaChi2 { factor } => format!("Δχ²{}", times(factor)),
            Self::Chi2 { factor } => format!("χ²{}; its lowest is subtracted", times(factor)),
            Self::PValue => "1−CL".into(),
        }
    }
}

/// A column whose name says that it holds the heights of a curve.
#[derive(Clone, Copy)]
pub struct HeightColumn {
    pub column: usize,
    pub kind: HeightKind,
}

/// The columns of a curve.
pub struct CurveColumns {
    /// The column with the values of the prediction.
    pub at: usize,
    pub height: HeightColumn,
    /// The further columns that have as good a claim to be the heights.
    pub other_heights: Vec<HeightColumn>,
}

/// Finds the table of a curve in a text file.
pub fn plain_table(fields: &Fields<'_>, source: &Arc<TextFile>) -> Read<HeadedTable> {
    let renames = checked_renames(fields)?;
    let sheet = sheet::parse(source)?;
    headed::check_comments(fields.reader, &sheet);
    let are_headings =
        |texts: &[&str]| texts.len() > 1 && texts.iter().any(|text| HeightKind::of_heading(text).is_some());
    HeadedTable::find(&sheet, renames, &are_headings)?.ok_or_else(|| no_heights(&sheet.lines[0][0]))
}

/// Makes a table of the independent variables of a HEPData table, and the dependent one that is chosen.
pub fn published_table(fields: &Fields<'_>, file: &ConfigNode) -> Read<HeadedTable> {
    let renames = checked_renames(fields)?;
    let table = hepdata::open(fields, file)?;
    let dependent = table.choose(fields)?;
    let as_cell = |entry: &IndependentEntry| match &entry.coordinate {
        Coordinate::Bin { centre: at, .. } | Coordinate::Point(at) => {
            ConfigNode::cell(&at.to_string(), entry.place.clone())
        }
        Coordinate::Text(text) => ConfigNode::cell(text, entry.place.clone()),
    };
    let line = |row: usize| -> SheetLine {
        let coordinates = table.independents.iter().map(|variable| as_cell(&variable.entries[row]));
        coordinates.chain([dependent.entries[row].value.clone()]).collect()
    };
    let headings = table.independents.iter().map(|variable| &variable.heading).chain([&dependent.heading]);
    let headings = headings.map(|heading| ConfigNode::cell(heading, dependent.place.clone())).collect();
    HeadedTable::new(headings, (0..dependent.entries.len()).map(line).collect(), renames)
}

/// The entries under `columns`, each of which must name the axis or a kind of height.
fn checked_renames<'a>(fields: &Fields<'a>) -> Read<&'a [Pair]> {
    let renames = headed::renames(fields)?;
    for rename in renames {
        if rename.key != "at" && HeightKind::of_heading(&rename.key).is_none() {
            let message = format!("a curve has no use for a column {}", quoted(&rename.key));
            return Err(rename.place.problem(message).help(HOW_TO_NAME));
        }
    }
    Ok(renames)
}

/// The problem that no column holds the heights.
fn no_heights(cell: &ConfigNode) -> Problem {
    cell.problem("this curve has no column headed `delta_chi2` or `p_value`, or the like").help(HOW_TO_NAME)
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

/// The columns of heights that the `renames` name, or else all, and of those the ones that need the least
/// arithmetic.
fn best_heights(table: &HeadedTable, renames: &[Pair]) -> Vec<HeightColumn> {
    let as_height =
        |column: usize| Some(HeightColumn { column, kind: HeightKind::of_heading(&table.names[column])? });
    let mut heights: Vec<_> = (0..table.width()).filter_map(as_height).collect();
    let is_named =
        |height: &HeightColumn| renames.iter().any(|rename| rename.key == table.names[height.column]);
    if heights.iter().any(is_named) {
        heights.retain(is_named);
    }
    // A table with Δχ² may also show what that was computed from.
    let fewest_steps = heights.iter().map(|height| height.kind.conversion_steps()).min();
    heights.retain(|height| Some(height.kind.conversion_steps()) == fewest_steps);
    heights
}

/// The columns of numbers that are neither heights nor an index of the rows.
///
/// An unnamed column of whole numbers may be the axis, but only if it is alone and does not count the rows.
fn axis_candidates(table: &HeadedTable) -> Vec<usize> {
    let is_candidate = |&column: &usize| {
        HeightKind::of_heading(&table.names[column]).is_none() && table.holds_numbers(column)
    };
    let mut candidates: Vec<_> = (0..table.width()).filter(is_candidate).collect();
    let has_rivals = candidates.len() > 1;
    candidates.retain(|&column| !(table.is_index(column) && (has_rivals || table.counts_rows(column))));
    candidates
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

    let is_counter = |column: usize| {
        COUNTER_HEADINGS.contains(&sheet::fold(&table.names[column]).as_str()) && table.counts_rows(column)
    };
    let by_position = match candidates[..] {
        [only] => Some(only),
        // A scan's own file has its axis before the curve, and the profiled parameters after it.
        [before, after, ..] if before < height_column && height_column < after && !is_counter(before) => {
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
