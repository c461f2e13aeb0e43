//! Reads a tabulated likelihood: written in the config, in a table, or a scan of an earlier result.
//!
//! Whatever its heights are, a curve becomes Δχ² at rising values of the prediction.

use serde_json::Value as Json;

use super::curve_columns;
use super::curve_points::{self, CurvePoint};
use crate::config::measurement::stored_result::StoredResult;
use crate::config::measurement::tables::headed::HeadedTable;
use crate::config::measurement::tabulated::columns::{self, HeightColumn, HeightKind};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::syntax::sheet::{self, SheetLine};
use crate::config::{AngleUnit, Datum, Place, keys};
use crate::stats;

/// Two columns are the same curve if their p-values differ by less than this at every point.
const P_VALUE_ROUNDING: f64 = 1e-6;

/// A Δχ² whose p-value is lost in [`P_VALUE_ROUNDING`]. It stands for all higher ones, and for infinity.
const FAR_TAIL: f64 = 100.0;

/// The kind of heights that are Δχ² as they stand.
const DELTA_CHI2: HeightKind = HeightKind::DeltaChi2 { factor: 1.0 };

/// A curve that has been read and checked.
pub struct ReadCurve {
    pub datum: Datum,
    /// The unit of the curve's axis, if a stored result says that it is an angle.
    pub angle: Option<AngleUnit>,
    /// That unit, if a table names it.
    pub angle_in_file: Option<AngleUnit>,
}

/// Reads the curve in `node`, which is a function of the formula `prediction`.
pub fn read(reader: &ConfigReader, node: &ConfigNode, prediction: &str) -> Read<ReadCurve> {
    let (file, fields) = reader.fields_or(node, &keys::CURVE, "file")?;
    let Some(file) = file else {
        fields.refuse(&["scan", "columns", "table", "column", "qualifiers"], "goes with `file`");
        let (points, height_kind) = from_lists(&fields)?;
        let datum = curve_points::into_datum(reader, points, Some(height_kind), &node.place)?;
        return Ok(ReadCurve { datum, angle: None, angle_in_file: None });
    };
    fields.refuse(&["at", "delta_chi2", "p_value"], "cannot go with `file`");
    let source = reader.open(file)?;
    if columns::is_result(&source) {
        fields.refuse(&["columns", "table", "column", "qualifiers"], "goes with the `file` of a table");
        let StoredCurve { points, angle } = from_result(&fields, &source.text)?;
        return Ok(ReadCurve {
            datum: curve_points::into_datum(reader, points, None, &node.place)?,
            angle,
            angle_in_file: None,
        });
    }
    fields.refuse(&["scan"], "goes with the `file` of a result");
    from_table(&fields, file, prediction, &node.place)
}

/// Reads a point from two cells.
fn read_point(at: &ConfigNode, height: &ConfigNode, height_kind: HeightKind) -> Read<CurvePoint> {
    CurvePoint::new(at.number()?, columns::read_height(height)?, height_kind, &at.place)
}

/// Reads the points under `at`, with their heights under `delta_chi2` or `p_value`.
fn from_lists(fields: &Fields<'_>) -> Read<(Vec<CurvePoint>, HeightKind)> {
    let positions = fields.need("at")?.list()?;
    let given = fields.one_of(&["delta_chi2", "p_value"])?;
    let height_kind = if given.key == "p_value" { HeightKind::PValue } else { DELTA_CHI2 };
    let heights = given.value.list()?;
    if heights.len() != positions.len() {
        return Err(given.value.expected(&format!("one number for each of the {} in `at`", positions.len())));
    }
    let points = positions.iter().zip(heights).map(|(at, height)| read_point(at, height, height_kind));
    Ok((points.collect::<Read<_>>()?, height_kind))
}

/// Reads the curve of a table, which the config names at `place`.
fn from_table(fields: &Fields<'_>, file: &ConfigNode, prediction: &str, place: &Place) -> Read<ReadCurve> {
    let mut opened = columns::open(fields, file, &["at"])?;
    let columns = curve_columns::find(fields, &opened.table, prediction)?;
    let angle_in_file = opened.take_axis(fields.reader, columns.at, prediction);
    let mut table = opened.table;
    let mut points = read_column(&table, columns.at, columns.height)?;
    let other_curves = columns.other_heights.iter().map(|&height| read_column(&table, columns.at, height));
    let other_curves = other_curves.collect::<Read<Vec<_>>>()?;

    // The file of a scan has both Δχ² and 1−CL. They are one curve, unless toys gave the p-values.
    let agrees = |curve: &Vec<CurvePoint>| {
        let mut differences = p_values(&points).zip(p_values(curve)).map(|(one, other)| one - other);
        differences.all(|difference| difference.abs() < P_VALUE_ROUNDING)
    };
    if !other_curves.iter().all(agrees) {
        let heading = &table.headings[columns.other_heights[0].column];
        let help = "choose one, as in `columns: {p_value: p_value}`; or use result.json";
        return Err(heading.problem("it is not clear which two columns are the curve").help(help));
    }
    for height in &columns.other_heights {
        table.assign(height.column, "the same curve, not used");
    }
    table.assign(columns.height.column, columns.height.kind.role());
    fields.reader.layouts.borrow_mut().push(table.layout(format!("curve {}", file.text()?)));

    // Programs list the best fit first, or join the pieces of a scan as they finish.
    points.sort_by(|a, b| a.at.total_cmp(&b.at));
    points.dedup_by(|a, b| a.at == b.at && a.chi2 == b.chi2);
    let datum = curve_points::into_datum(fields.reader, points, Some(columns.height.kind), place)?;
    Ok(ReadCurve { datum, angle: None, angle_in_file })
}

/// The p-value of each point, for one degree of freedom.
fn p_values(points: &[CurvePoint]) -> impl Iterator<Item = f64> {
    let lowest = points.iter().filter_map(|point| point.chi2).fold(f64::MAX, f64::min);
    let delta_chi2 =
        move |point: &CurvePoint| point.chi2.map_or(FAR_TAIL, |chi2| (chi2 - lowest).min(FAR_TAIL));
    points.iter().map(move |point| stats::chi2_sf(delta_chi2(point), 1))
}

/// Reads one column of heights as χ².
fn read_column(table: &HeadedTable, at_column: usize, height: HeightColumn) -> Read<Vec<CurvePoint>> {
    let in_line = |line: &SheetLine| {
        read_point(&sheet::cell(line, at_column), &sheet::cell(line, height.column), height.kind)
    };
    table.body.iter().map(in_line).collect()
}

/// A scan over one name, as a stored result has it.
struct StoredCurve {
    points: Vec<CurvePoint>,
    angle: Option<AngleUnit>,
}

/// Reads the scan that the key `scan` chooses from the `text` of a result. That key is needed if there are
/// several.
fn from_result(fields: &Fields<'_>, text: &str) -> Read<StoredCurve> {
    let result = StoredResult::parse(fields, text, "curve")?;
    let (name, scan) = result.chosen_scan("scan", |_| true)?;
    let Some([Json::String(scanned_name)]) = scan["over"].as_array().map(Vec::as_slice) else {
        return Err(result.unusable(&format!("the scan {} is not over one name", quoted(name))));
    };
    Ok(StoredCurve {
        points: points_of_scan(&result, scan, fields.place)?,
        angle: result.angle_unit(scanned_name),
    })
}

/// The points of a stored scan: its p-values if toys gave those, and otherwise its Δχ².
fn points_of_scan(result: &StoredResult<'_>, scan: &Json, place: &Place) -> Read<Vec<CurvePoint>> {
    let (positions, heights, height_kind) = match scan["method"].as_str() {
        Some("cls" | "asymptotic_cls") => {
            return Err(result.unusable("CLs is not a likelihood; scan again with `wilks` or `plugin`"));
        }
        Some("plugin" | "berger_boos") => (&scan["axes"][0], &scan["p_value"], HeightKind::PValue),
        _ if scan["curve"].is_object() => (&scan["curve"]["at"], &scan["curve"]["delta_chi2"], DELTA_CHI2),
        _ => (&scan["axes"][0], &scan["delta_chi2"], DELTA_CHI2),
    };
    let damaged = || result.unusable("its scan is damaged");
    let positions = positions.as_array().ok_or_else(damaged)?;
    let heights =
        heights.as_array().filter(|heights| heights.len() == positions.len()).ok_or_else(damaged)?;
    let mut points = Vec::new();
    for (index, position) in positions.iter().enumerate() {
        // Where no toy was as extreme as the data, the p-value is only a bound.
        let is_bound = matches!(height_kind, HeightKind::PValue) && scan["p_value_is_bound"][index] == true;
        let height = if is_bound { None } else { heights[index].as_f64() };
        points.push(CurvePoint::new(position.as_f64().ok_or_else(damaged)?, height, height_kind, place)?);
    }
    Ok(points)
}
