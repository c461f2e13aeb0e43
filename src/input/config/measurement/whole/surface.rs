//! Reads a likelihood map in two dimensions: from a table, or from a plane of an earlier result.
//!
//! The measurement gets two values, one for each axis, which share the map.

use std::sync::Arc;

use serde_json::Value as Json;

use super::entry::{ReadMeasurement, WholeEntry};
use super::surface_grid::{self, MapPoint};
use crate::config::measurement::row::blank_value;
use crate::config::measurement::stored_result::StoredResult;
use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::measurement::tables::units;
use crate::config::measurement::tabulated::columns::{self, HeightColumn, HeightKind};
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted};
use crate::config::syntax::{latex, sheet};
use crate::config::{AngleUnit, Datum, Formula, Measurement, Value, keys};

/// The names that the key `columns` may give the two axes, beside those of their predictions.
const AXIS_NAMES: [&str; 2] = ["x", "y"];

/// The points of a map in any order, as its file has them.
struct MapPoints {
    points: Vec<MapPoint>,
    /// What the heights of a table were.
    height_kind: Option<HeightKind>,
    /// The unit of each axis, if the file says that it is an angle.
    angles: [Option<AngleUnit>; 2],
}

/// Reads a measurement that has the key `surface`.
pub(super) fn read(entry: &WholeEntry<'_>) -> Read<ReadMeasurement> {
    let reader = entry.fields.reader;
    let fields = reader.fields(entry.fields.need("surface")?, &keys::SURFACE)?;
    let predictions = fields.need("of")?.two_formulas()?;
    if predictions[0].text == predictions[1].text {
        return Err(fields.need("of")?.expected("two different predictions"));
    }
    let file = fields.need("file")?;
    let source = reader.open(file)?;
    let MapPoints { points, height_kind, angles } = if columns::is_result(&source) {
        from_result(&fields, &source.text, &predictions)?
    } else {
        from_table(&fields, file, &predictions)?
    };
    let map = Arc::new(surface_grid::arrange(reader, points, height_kind, &file.place)?);
    let value_of_axis = |axis: usize| Value {
        name: predictions[axis].text.clone(),
        // Only a stored result is known to mean its unit as flavfit does.
        angle: if height_kind.is_none() { angles[axis] } else { None },
        angle_in_file: angles[axis],
        datum: Datum::Surface { map: map.clone(), axis },
        ..blank_value(predictions[axis].clone(), &predictions[axis].place)
    };
    Ok(Measurement { values: vec![value_of_axis(0), value_of_axis(1)], ..Measurement::default() }.into())
}

/// Reads a table that has one point in each row.
fn from_table(fields: &Fields<'_>, file: &ConfigNode, predictions: &[Formula; 2]) -> Read<MapPoints> {
    fields.refuse(&["scan"], "goes with the `file` of a result");
    let [first, second] = [&predictions[0].text, &predictions[1].text];
    let mut opened = columns::open(fields, file, &[AXIS_NAMES[0], AXIS_NAMES[1], first, second])?;
    let (height, factor) = find_heights(fields, &opened.table)?;
    let [x_column, y_column] = find_axes(&opened.table, predictions)?;
    let angles =
        [opened.take_axis(fields.reader, x_column, first), opened.take_axis(fields.reader, y_column, second)];
    let mut table = opened.table;
    table.assign(height.column, height.kind.role());
    fields.reader.layouts.borrow_mut().push(table.layout(format!("surface {}", file.text()?)));

    let mut points = Vec::new();
    for line in &table.body {
        let at = [sheet::cell(line, x_column).number()?, sheet::cell(line, y_column).number()?];
        let chi2 = columns::read_height(&sheet::cell(line, height.column))?.map(|height| factor * height);
        points.push(MapPoint { at, chi2, place: line[0].place.clone() });
    }
    Ok(MapPoints { points, height_kind: Some(height.kind), angles })
}

/// The column of the heights, and the factor that turns them into χ².
fn find_heights(fields: &Fields<'_>, table: &HeadedTable) -> Read<(HeightColumn, f64)> {
    let all = columns::best_heights(table, headed::renames(fields)?);
    let with_factor = |height: &HeightColumn| match height.kind {
        HeightKind::DeltaChi2 { factor } | HeightKind::Chi2 { factor } => Some((*height, factor)),
        HeightKind::PValue => None,
    };
    match (&all.iter().filter_map(with_factor).collect::<Vec<_>>()[..], all.first()) {
        ([only], _) => Ok(*only),
        ([], None) => Err(columns::no_heights(&table.headings[0])),
        ([], Some(p_values)) => {
            let problem =
                table.headings[p_values.column].problem("1−CL over a plane does not say what its Δχ² is");
            Err(problem.help("give Δχ², which is −2 ln(1−CL) for two degrees of freedom"))
        }
        ([_, (second, _), ..], _) => {
            let problem =
                table.headings[second.column].problem("several columns could be the heights of this map");
            Err(problem.help("choose one by its number, as in `columns: {delta_chi2: 3}`"))
        }
    }
}

/// Finds the column of each axis: by its prediction, by the name `x` or `y`, or else by its position.
fn find_axes(table: &HeadedTable, predictions: &[Formula; 2]) -> Read<[usize; 2]> {
    let plain = |text: &str| latex::plain(units::without_unit(text));
    let varies = |&column: &usize| {
        table
            .cells(column)
            .any(|cell| cell.as_text() != table.body[0].get(column).and_then(ConfigNode::as_text))
    };
    let mut candidates = columns::axis_candidates(table);
    candidates.retain(|column| varies(column) && !table.is_counter(*column));
    let headings: Vec<String> = candidates.iter().map(|&column| plain(&table.names[column])).collect();
    let headings: Vec<&str> = headings.iter().map(String::as_str).collect();
    let names = [0, 1].map(|axis| plain(&predictions[axis].text));

    let by_name = [0, 1].map(|axis| sheet::position(&headings, &names[axis]));
    // With `of: [y, x]` the columns of those names are taken by their predictions.
    let by_role = |axis: usize| {
        sheet::position(&headings, AXIS_NAMES[axis]).filter(|index| !by_name.contains(&Some(*index)))
    };
    let indices = match ([0, 1].map(|axis| by_name[axis].or(by_role(axis))), &headings[..]) {
        ([Some(x), Some(y)], _) if x != y => Some([x, y]),
        ([Some(x), None], [_, _]) => Some([x, 1 - x]),
        ([None, Some(y)], [_, _]) => Some([1 - y, y]),
        ([None, None], &[left, right]) => by_likeness(&names, [left, right]),
        _ => None,
    };
    indices.map(|indices| indices.map(|index| candidates[index])).ok_or_else(|| {
        let message = format!(
            "it is not clear which of the columns {} are {} and {}",
            listed(candidates.iter().map(|&column| table.heading(column))),
            quoted(&predictions[0].text),
            quoted(&predictions[1].text)
        );
        table.headings[0]
            .problem(message)
            .help("name them by heading or by number, as in `columns: {x: 1, y: 2}`")
    })
}

/// The order of two `headings` that are not the `names`, but may hold them, as `$\mu_{ggH}$` holds `ggH`.
///
/// They keep their order unless both speak against it. If only one does, there is no telling.
fn by_likeness(names: &[String; 2], headings: [&str; 2]) -> Option<[usize; 2]> {
    let is_like = |name: &str, heading: &str| {
        let [name, heading] = [name, heading].map(str::to_lowercase);
        !heading.is_empty() && (heading.contains(&name) || name.contains(&heading))
    };
    let is_exchanged =
        |axis: usize| is_like(&names[axis], headings[1 - axis]) && !is_like(&names[axis], headings[axis]);
    match [is_exchanged(0), is_exchanged(1)] {
        [false, false] => Some([0, 1]),
        [true, true] => Some([1, 0]),
        _ => None,
    }
}

/// Reads the plane that the key `scan` chooses from the `text` of a result. That key is needed if there are
/// several.
fn from_result(fields: &Fields<'_>, text: &str, predictions: &[Formula; 2]) -> Read<MapPoints> {
    fields.refuse(&["columns", "table", "column", "qualifiers"], "goes with the `file` of a table");
    let result = StoredResult::parse(fields, text, "map")?;
    let (name, scan) = result.chosen_scan("plane", |scan| scan["over"][1].is_string())?;

    let damaged = || result.unusable(&format!("the plane {} is damaged", quoted(name)));
    let numbers = |list: &Json| -> Option<Vec<f64>> { list.as_array()?.iter().map(Json::as_f64).collect() };
    let outer_axis = numbers(&scan["axes"][0]).ok_or_else(damaged)?;
    let inner_axis = numbers(&scan["axes"][1]).ok_or_else(damaged)?;
    let heights = scan["delta_chi2"].as_array().ok_or_else(damaged)?;
    let positions = outer_axis.iter().flat_map(|&outer| inner_axis.iter().map(move |&inner| [outer, inner]));
    let point =
        |(at, height): ([f64; 2], &Json)| MapPoint { at, chi2: height.as_f64(), place: fields.place.clone() };
    let mut points: Vec<_> = positions.zip(heights).map(point).collect();
    let mut angles = [0, 1].map(|axis| result.angle_unit(scan["over"][axis].as_str().unwrap_or_default()));

    let axes_are_exchanged = scan["over"][0] == predictions[1].text || scan["over"][1] == predictions[0].text;
    if axes_are_exchanged {
        angles.reverse();
        for point in &mut points {
            point.at.reverse();
        }
    }
    Ok(MapPoints { points, height_kind: None, angles })
}
