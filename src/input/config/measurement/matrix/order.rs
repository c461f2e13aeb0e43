//! Finds which row of a matrix belongs to which value.
//!
//! An *order* here is a list with one entry for each value: the index of its row in the matrix. A matrix may
//! have more rows than there are values.

use rustc_hash::FxHashSet;

use crate::config::measurement::hepdata::point_or_text;
use crate::config::measurement::row::{Coordinate, ValueRow, ValueRows};
use crate::config::measurement::tables::labels;
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted, unknown};
use crate::config::syntax::sheet;
use crate::config::{Layout, Place};
use crate::error::Problem;
use crate::warning::Code;

/// What a file says of one row of a matrix: a name, a number, or a bin in each variable.
pub type RowLabel = Vec<Coordinate>;

/// The fix for labels that do not say which row is which.
pub const HOW_TO_SETTLE: &str = "give the matrix `order: values` if its rows follow the values, \
                             or list the value of each row under `order`";

/// How far a label may be from the centre of a bin, as a share of the bin's width, and still mean that bin.
const CENTRE_TOLERANCE: f64 = 1e-9;

/// How a file lays out a matrix.
#[derive(Clone, Copy, PartialEq)]
pub enum MatrixForm {
    /// A block of numbers, whose rows stand in an order.
    Block,
    /// A list with one element on each line, so that the rows have no order of their own.
    List,
}

/// The label that a cell gives: a point if it is a number, and otherwise its text.
pub fn label_of(cell: &ConfigNode) -> RowLabel {
    vec![point_or_text(cell)]
}

/// The label that a text gives, as if it stood in a cell.
pub fn label_of_text(text: &str) -> RowLabel {
    label_of(&ConfigNode::cell(text, Place::default()))
}

/// A label as messages show it.
pub fn shown(label: &RowLabel) -> String {
    let show = |coordinate: &Coordinate| match coordinate {
        Coordinate::Bin { low, high, .. } => format!("{low} to {high}"),
        Coordinate::Point(point) => point.to_string(),
        Coordinate::Text(text) => text.clone(),
    };
    label.iter().map(show).collect::<Vec<_>>().join(", ")
}

/// Whether no two values have the same row.
pub fn is_one_to_one(order: &[usize]) -> bool {
    order.iter().collect::<FxHashSet<_>>().len() == order.len()
}

/// The order for a matrix with no labels. It has a row for each value, or also for those that are left out.
pub fn by_size(size: usize, rows: &ValueRows, place: &Place) -> Read<Vec<usize>> {
    let count = rows.count();
    if size == count {
        return Ok((0..count).collect());
    }
    if size == rows.slots.len() {
        return Ok(rows.kept.iter().map(|row| row.slot).collect());
    }
    let help = if size > count {
        "to use a part of it, label its rows with the values' names, \
         or list the value of each row under `order`"
    } else {
        "give it one row for each value, in their order; a triangle includes its diagonal"
    };
    let message = format!("this matrix has {size} rows, but the measurement has {count} values");
    Err(place.problem(message).help(help))
}

/// Whether the matrix has the key `order`, which overrules all labels.
pub fn is_stated(fields: &Fields<'_>) -> bool {
    fields.get("order").is_some()
}

/// The order that the key `order` gives for a matrix of this `size`, if that key is there.
pub fn as_stated(
    fields: &Fields<'_>,
    size: usize,
    rows: &ValueRows,
    place: &Place,
) -> Read<Option<Vec<usize>>> {
    let Some(node) = fields.get("order") else { return Ok(None) };
    if node.as_text() == Some("values") {
        return by_size(size, rows, place).map(Some);
    }
    let items = node.items();
    if items.len() != size {
        return Err(node.expected(&format!("`values`, or a name for each of the matrix's {size} rows")));
    }
    let texts = sheet::texts(items);
    let row_of_value = labels::find_values(&texts, rows);
    let is_stray = |&row: &usize| !sheet::is_missing(&items[row]) && !row_of_value.contains(&Some(row));
    if let Some(row) = (0..size).find(is_stray) {
        let problem = unknown(&items[row].place, "or repeated value", texts[row], rows.names());
        let help = problem.help.clone().unwrap_or_default();
        return Err(problem.help(format!("write `'-'` for a row that is not used; otherwise, {help}")));
    }
    if let Some(value) = row_of_value.iter().position(Option::is_none) {
        return Err(node.problem(format!("this order has no place for {}", rows.quoted_name(value))));
    }
    Ok(row_of_value.into_iter().collect())
}

/// The order that the labels give, if they are the bins of the values or their names.
pub fn by_bins_or_names(labels: &[RowLabel], rows: &ValueRows, place: &Place) -> Read<Option<Vec<usize>>> {
    let are_numbers = sorted_by_number(labels).is_some();
    // Some of the numbers 1, 2, 3, … could meet a variable by chance, so they are bins only if none is left
    // over.
    let may_be_bins = !are_numbers || by_size(labels.len(), rows, place).is_ok();
    if may_be_bins && let Some(order) = by_bins(labels, rows) {
        return Ok(Some(order));
    }

    let texts: Vec<_> = labels.iter().map(shown).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let names_a_value = |label: &&str| labels::find_values(&[label], rows).iter().any(Option::is_some);
    if let Some(label) = labels::first_repeated(&texts).map(|row| texts[row]).filter(names_a_value) {
        let problem = place.problem(format!("two rows of this matrix have the label {}", quoted(label)));
        return Err(problem.help(HOW_TO_SETTLE));
    }
    let row_of_value = labels::find_values(&texts, rows);
    let Some(unlabelled) = row_of_value.iter().position(Option::is_none) else {
        return Ok(row_of_value.into_iter().collect());
    };
    if are_numbers || row_of_value.iter().all(Option::is_none) {
        return Ok(None);
    }
    let message = format!("no label of this matrix is {}", rows.quoted_name(unlabelled));
    let help = format!("label it with the names of the values, {}; or {HOW_TO_SETTLE}", listed(rows.names()));
    Err(place.problem(message).help(help))
}

/// The order that the labels give, if the bin of each value has exactly one row of its own.
fn by_bins(labels: &[RowLabel], rows: &ValueRows) -> Option<Vec<usize>> {
    let only_row = |value: &ValueRow| {
        let mut fitting = (0..labels.len()).filter(|&row| is_bin_of(&labels[row], &rows.slots[value.slot]));
        match (fitting.next(), fitting.next()) {
            (Some(row), None) => Some(row),
            _ => None,
        }
    };
    let order: Vec<_> = rows.kept.iter().map(only_row).collect::<Option<_>>()?;
    is_one_to_one(&order).then_some(order)
}

/// Whether a label describes the bin of a value that has these `coordinates`.
///
/// The table of values may have further variables, and the matrix may give a bin by its centre.
fn is_bin_of(label: &RowLabel, coordinates: &[Coordinate]) -> bool {
    let is_same = |of_label: &Coordinate, of_value: &Coordinate| match (of_label, of_value) {
        (Coordinate::Bin { low, high, .. }, Coordinate::Bin { low: value_low, high: value_high, .. }) => {
            low == value_low && high == value_high
        }
        (Coordinate::Point(point), Coordinate::Bin { low, high, centre }) => {
            (point - centre).abs() <= CENTRE_TOLERANCE * (high - low) && centre.is_finite()
        }
        _ => of_label == of_value,
    };
    // Each search goes on where the last one stopped, so the variables must come in the same order.
    let mut remaining = coordinates.iter();
    !label.is_empty() && label.iter().all(|of_label| remaining.any(|of_value| is_same(of_label, of_value)))
}

/// The rows sorted by their labels, if those count them: as `3`, `bin 3`, or a bin from 2.5 to 3.5.
pub fn sorted_by_number(labels: &[RowLabel]) -> Option<Vec<usize>> {
    let number = |label: &RowLabel| match &label[..] {
        [Coordinate::Point(point)] => Some(*point),
        [Coordinate::Bin { low, high, .. }] if high - low == 1.0 => Some(low + 0.5),
        [Coordinate::Text(text)] => {
            text.to_lowercase().strip_prefix("bin")?.trim_start_matches([' ', '_']).parse().ok()
        }
        _ => None,
    };
    let ranks = labels::as_indices(labels.iter().map(number))?;
    let mut sorted_rows = vec![0; ranks.len()];
    for (row, rank) in ranks.into_iter().enumerate() {
        sorted_rows[rank] = row;
    }
    Some(sorted_rows)
}

/// The rows in rising order, if their labels are points or bins of one variable that do not overlap.
fn sorted_by_position(labels: &[RowLabel]) -> Option<Vec<usize>> {
    let extent = |label: &RowLabel| match label[..] {
        [Coordinate::Point(point)] => Some(point..point),
        [Coordinate::Bin { low, high, .. }] => Some(low.min(high)..low.max(high)),
        _ => None,
    };
    let extents: Vec<_> = labels.iter().map(extent).collect::<Option<_>>()?;
    let mut sorted_rows: Vec<_> = (0..labels.len()).collect();
    sorted_rows.sort_by(|&a, &b| extents[a].start.total_cmp(&extents[b].start));
    let are_apart = sorted_rows.windows(2).all(|pair| extents[pair[0]].end <= extents[pair[1]].start);
    are_apart.then_some(sorted_rows)
}

/// The order for a matrix with labels: by the key `order`, or else by bins, by names or by numbers.
///
/// Labels that are none of these are a doubt.
pub fn by_labels(
    fields: &Fields<'_>,
    labels: &[RowLabel],
    form: MatrixForm,
    rows: &ValueRows,
    place: &Place,
) -> Read<Vec<usize>> {
    let numbered_rows = sorted_by_number(labels);
    let sorted_rows = match form {
        MatrixForm::List => numbered_rows.clone().or_else(|| sorted_by_position(labels)),
        MatrixForm::Block => None,
    };
    if let Some(order) = as_stated(fields, labels.len(), rows, place)? {
        return Ok(among_sorted(order, sorted_rows.as_deref()));
    }
    if let Some(order) = by_bins_or_names(labels, rows, place)? {
        return Ok(order);
    }
    if numbered_rows.is_some() {
        if rows.kept.iter().any(|row| row.is_renumbered) {
            let problem = place.problem(
                "the numbers of this matrix may count the values, or be those that their table gives them",
            );
            let help =
                "head the table's column of numbers `name` to match them; or give the matrix `order: values`";
            fields.reader.doubt(Code::SuspectInput, problem.help(help));
        }
        return Ok(among_sorted(by_size(labels.len(), rows, place)?, numbered_rows.as_deref()));
    }

    let are_texts = labels.iter().flatten().all(|coordinate| matches!(coordinate, Coordinate::Text(_)));
    let values_have_bins = rows.slots.iter().any(|coordinates| !coordinates.is_empty());
    if values_have_bins && (form == MatrixForm::List || !are_texts) {
        return Err(mismatched_bins(labels, rows, place));
    }
    let order = among_sorted(by_size(labels.len(), rows, place)?, sorted_rows.as_deref());
    // Typed values have no bins. That they rise is only safe to assume if the file and any variable agree.
    let file_rises = sorted_rows.is_some_and(|sorted_rows| sorted_rows.is_sorted());
    let values_rise =
        rows.kept.iter().filter_map(|row| row.value.variables.first()).map(|(_, number)| number).is_sorted();
    if !(file_rises && values_rise) {
        fields.reader.doubt(Code::SuspectInput, unmatched_labels(labels, rows, place));
    }
    Ok(order)
}

/// Turns an order that counts among the `sorted_rows`, if there are such, into one that counts as the file
/// does.
fn among_sorted(order: Vec<usize>, sorted_rows: Option<&[usize]>) -> Vec<usize> {
    match sorted_rows {
        Some(sorted_rows) => order.into_iter().map(|rank| sorted_rows[rank]).collect(),
        None => order,
    }
}

/// The problem that both the values and the matrix have bins, but not the same.
fn mismatched_bins(labels: &[RowLabel], rows: &ValueRows, place: &Place) -> Problem {
    let has_row = |value: &ValueRow| labels.iter().any(|label| is_bin_of(label, &rows.slots[value.slot]));
    let cause = match rows.kept.iter().position(|value| !has_row(value)) {
        Some(value) => format!("none is that of {}", rows.quoted_name(value)),
        None => "several values have the same bin".into(),
    };
    place.problem(format!("the bins of this matrix do not match the values: {cause}")).help(HOW_TO_SETTLE)
}

/// The problem that the labels do not say which row is which.
fn unmatched_labels(labels: &[RowLabel], rows: &ValueRows, place: &Place) -> Problem {
    let labels: Vec<String> = labels.iter().map(shown).collect();
    let message = format!(
        "the labels of this matrix, {}, are not the names of the values, {}",
        listed(labels.iter().map(String::as_str)),
        listed(rows.names())
    );
    place.problem(message).help(HOW_TO_SETTLE)
}

/// The value that each row of a matrix was given, for `flavfit check`. The `labels` may be empty.
pub fn layout(order: &[usize], labels: &[RowLabel], rows: &ValueRows) -> Layout {
    let size = order.iter().map(|row| row + 1).fold(labels.len(), usize::max);
    let mut value_names = vec!["not used"; size];
    for (&row, name) in order.iter().zip(rows.names()) {
        value_names[row] = name;
    }
    let title = |row: usize| labels.get(row).map_or_else(|| format!("row {}", row + 1), shown);
    let roles = (0..size).map(|row| [title(row), value_names[row].into()]).collect();
    Layout { roles, ..Layout::default() }
}
