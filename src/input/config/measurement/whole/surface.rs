//! Reads a likelihood map in two dimensions: from a table, or from a plane of an earlier result.
//!
//! The measurement gets two values, one for each axis, which share the grid of Δχ².

use std::sync::Arc;

use serde_json::Value as Json;

use super::entry::{ReadMeasurement, WholeEntry};
use crate::config::measurement::row::blank_value;
use crate::config::measurement::stored_result::StoredResult;
use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::place::TextFile;
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::syntax::sheet::{self, fold};
use crate::config::{AngleUnit, Datum, Formula, Grid, Measurement, Value, keys};

/// The headings that the heights of a map may have, each with its factor to χ².
const HEIGHT_HEADINGS: [(&str, f64); 4] =
    [("delta_chi2", 1.0), ("chi2", 1.0), ("delta_nll", 2.0), ("nll", 2.0)];

/// The fewest points along an axis that can show the curvature of a minimum.
const FEWEST_AXIS_POINTS: usize = 3;

/// One point of a map.
struct MapPoint {
    /// The values of the two predictions.
    at: [f64; 2],
    /// The height as χ², with any offset.
    chi2: f64,
}

/// The points of a map in any order, as its file has them.
struct MapPoints {
    points: Vec<MapPoint>,
    /// The unit of each axis, if the file says that it is an angle.
    angles: [Option<AngleUnit>; 2],
}

/// Reads a measurement that has the key `surface`.
pub(super) fn read(entry: &WholeEntry<'_>) -> Read<ReadMeasurement> {
    let reader = entry.fields.reader;
    let fields = reader.fields(entry.fields.need("surface")?, &keys::SURFACE)?;
    let predictions = fields.need("of")?.two_formulas()?;
    let file = fields.need("file")?;
    let source = reader.open(file)?;
    let MapPoints { points, angles } = if source.text.trim_start().starts_with('{') {
        from_result(&fields, &source.text, &predictions)?
    } else {
        from_table(&fields, &source, &predictions)?
    };
    let grid = Arc::new(on_grid(points, file)?);
    if predictions[0].text == predictions[1].text {
        return Err(fields.need("of")?.expected("two different predictions"));
    }
    let value_of_axis = |axis: usize| Value {
        name: predictions[axis].text.clone(),
        angle: angles[axis],
        datum: Datum::Surface { grid: grid.clone(), axis },
        ..blank_value(predictions[axis].clone(), &predictions[axis].place)
    };
    Ok(Measurement { values: vec![value_of_axis(0), value_of_axis(1)], ..Measurement::default() }.into())
}

/// The factor that turns a column into χ², if its name is that of a height.
fn factor_to_chi2(name: &str) -> Option<f64> {
    let name = fold(name);
    HEIGHT_HEADINGS.iter().find(|(heading, _)| *heading == name).map(|&(_, factor)| factor)
}

/// Reads a table that has one point in each row.
fn from_table(fields: &Fields<'_>, source: &Arc<TextFile>, predictions: &[Formula; 2]) -> Read<MapPoints> {
    fields.refuse(&["scan"], "goes with the `file` of a result");
    let no_heights = || {
        let problem = source.at(0).problem("this table has no column of Δχ²");
        problem.help("head it `delta_chi2` or `nll`, or name it under `columns`")
    };
    let are_headings = |names: &[&str]| names.iter().any(|name| factor_to_chi2(name).is_some());
    let table = HeadedTable::find(&sheet::parse(source)?, headed::renames(fields)?, &are_headings)?;
    let mut table = table.ok_or_else(no_heights)?;
    let heights = (0..table.width()).find_map(|column| Some((column, factor_to_chi2(&table.names[column])?)));
    let (height_column, factor) = heights.ok_or_else(no_heights)?;
    let [x_column, y_column] = find_axes(&table, height_column, predictions)?;

    table.assign(x_column, &predictions[0].text);
    table.assign(y_column, &predictions[1].text);
    table.assign(height_column, if factor == 1.0 { "Δχ²" } else { "−ln L" });
    fields.reader.layouts.borrow_mut().push(table.layout(format!("surface {}", source.name)));

    let mut points = Vec::new();
    for line in &table.body {
        let number_in = |column: usize| sheet::cell(line, column).number();
        let at = [number_in(x_column)?, number_in(y_column)?];
        points.push(MapPoint { at, chi2: factor * number_in(height_column)? });
    }
    Ok(MapPoints { points, angles: [None; 2] })
}

/// Finds the column of each axis: by its prediction, by the name `x` or `y`, or else as the one that is left.
fn find_axes(table: &HeadedTable, height_column: usize, predictions: &[Formula; 2]) -> Read<[usize; 2]> {
    let other_columns: Vec<_> = (0..table.width()).filter(|&column| column != height_column).collect();
    let column_called =
        |wanted: &str| other_columns.iter().copied().find(|&column| table.names[column] == wanted);
    let x_column = column_called(&predictions[0].text).or(column_called("x"));
    let y_column = column_called(&predictions[1].text).or(column_called("y"));
    match (x_column, y_column, &other_columns[..]) {
        (Some(x), Some(y), _) | (None, None, &[x, y]) => Ok([x, y]),
        (Some(x), None, &[left, right]) => Ok([x, left + right - x]),
        (None, Some(y), &[left, right]) => Ok([left + right - y, y]),
        _ => {
            let problem = table.headings[0].problem("it is not clear which two columns are the axes");
            Err(problem.help("name them, as in `columns: {x: B_s, y: B_d}`"))
        }
    }
}

/// Reads the plane that the key `scan` chooses from the `text` of a result. That key is needed if there are
/// several.
fn from_result(fields: &Fields<'_>, text: &str, predictions: &[Formula; 2]) -> Read<MapPoints> {
    fields.refuse(&["columns"], "goes with the `file` of a table");
    let result = StoredResult::parse(fields, text, "map")?;
    let (name, scan) = result.chosen_scan("plane", |scan| scan["over"][1].is_string())?;

    let numbers = |list: &Json| {
        let numbers =
            list.as_array().and_then(|items| items.iter().map(Json::as_f64).collect::<Option<Vec<_>>>());
        numbers.ok_or_else(|| {
            let problem = result.unusable(&format!("the plane {} has points with no Δχ²", quoted(name)));
            problem.help("scan a window that every fit reaches")
        })
    };
    let outer_axis = numbers(&scan["axes"][0])?;
    let inner_axis = numbers(&scan["axes"][1])?;
    let heights = numbers(&scan["delta_chi2"])?;
    let positions = outer_axis.iter().flat_map(|&outer| inner_axis.iter().map(move |&inner| [outer, inner]));
    let mut points: Vec<_> = positions.zip(heights).map(|(at, chi2)| MapPoint { at, chi2 }).collect();
    let mut angles = [0, 1].map(|axis| result.angle_unit(scan["over"][axis].as_str().unwrap_or_default()));

    let axes_are_exchanged = scan["over"][0] == predictions[1].text || scan["over"][1] == predictions[0].text;
    if axes_are_exchanged {
        angles.reverse();
        for point in &mut points {
            point.at.reverse();
        }
    }
    Ok(MapPoints { points, angles })
}

/// Arranges the points as a rectangular grid, and subtracts the lowest χ².
fn on_grid(mut points: Vec<MapPoint>, file: &ConfigNode) -> Read<Grid> {
    // Adding zero turns −0 into 0, which would otherwise sort apart.
    let compare_along =
        |axis: usize, a: &MapPoint, b: &MapPoint| (a.at[axis] + 0.0).total_cmp(&(b.at[axis] + 0.0));
    points.sort_by(|a, b| compare_along(0, a, b).then(compare_along(1, a, b)));
    let x_axis = distinct_positions(&points, 0);
    let y_axis = distinct_positions(&points, 1);
    check_each_point_once(&points, &x_axis, &y_axis, file)?;
    if x_axis.len().min(y_axis.len()) < FEWEST_AXIS_POINTS {
        return Err(file.problem("a map needs at least three points along each axis"));
    }
    let lowest = points.iter().map(|point| point.chi2).fold(f64::INFINITY, f64::min);
    Ok(Grid { axes: vec![x_axis, y_axis], values: points.iter().map(|point| point.chi2 - lowest).collect() })
}

/// The positions that the points have along one axis, each once and in rising order.
fn distinct_positions(points: &[MapPoint], axis: usize) -> Vec<f64> {
    let mut positions: Vec<_> = points.iter().map(|point| point.at[axis]).collect();
    positions.sort_by(f64::total_cmp);
    positions.dedup();
    positions
}

/// Refuses sorted points unless they are just those of the grid that the two axes span.
fn check_each_point_once(points: &[MapPoint], x_axis: &[f64], y_axis: &[f64], file: &ConfigNode) -> Read<()> {
    let refuse = |fault: &str, [x, y]: [f64; 2]| {
        let problem = file.problem(format!("this map {fault} the point ({x}, {y})"));
        Err(problem.help("list each point of a rectangular grid once"))
    };
    let mut given_points = points.iter().map(|point| point.at);
    for grid_point in x_axis.iter().flat_map(|&x| y_axis.iter().map(move |&y| [x, y])) {
        match given_points.next() {
            Some(given) if given == grid_point => {}
            Some(given) if given < grid_point => return refuse("repeats", given),
            _ => return refuse("lacks", grid_point),
        }
    }
    given_points.next().map_or(Ok(()), |given| refuse("repeats", given))
}
