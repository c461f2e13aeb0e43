//! Reads a tabulated likelihood: written in the config, in a table, or a scan of an earlier result.
//!
//! Whatever its heights are, a curve becomes Δχ² at rising values of the prediction.

use std::sync::Arc;

use serde_json::Value as Json;

use super::curve_columns::{self, HeightColumn, HeightKind};
use crate::config::measurement::hepdata;
use crate::config::measurement::stored_result::StoredResult;
use crate::config::measurement::tables::headed::HeadedTable;
use crate::config::place::TextFile;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::syntax::number;
use crate::config::syntax::sheet::{self, SheetLine};
use crate::config::{AngleUnit, Datum, Place, keys};
use crate::stats;
use crate::warning::Code;

/// How far below zero rounding can take the minimum of a curve.
const MINIMUM_ROUNDING: f64 = 1e-6;

/// Two columns are the same curve if their p-values differ by less than this at every point.
const P_VALUE_ROUNDING: f64 = 1e-6;

/// A Δχ² whose p-value is lost in [`P_VALUE_ROUNDING`]. It stands for all higher ones, and for infinity.
const FAR_TAIL: f64 = 100.0;

/// A table whose lowest Δχ² is above this widens a 1σ interval by more than 2%.
const MISSED_MINIMUM: f64 = 0.04;

/// The kind of heights that are Δχ² as they stand.
const DELTA_CHI2: HeightKind = HeightKind::DeltaChi2 { factor: 1.0 };

/// A curve that has been read and checked.
pub struct ReadCurve {
    pub datum: Datum,
    /// The unit of the curve's axis, if a stored result says that it is an angle.
    pub angle: Option<AngleUnit>,
}

/// Reads the curve in `node`, which is a function of the formula `prediction`.
pub fn read(reader: &ConfigReader, node: &ConfigNode, prediction: &str) -> Read<ReadCurve> {
    let (file, fields) = reader.fields_or(node, &keys::CURVE, "file")?;
    let origin = match file {
        Some(file) => CurveOrigin::of_file(reader, file)?,
        None => CurveOrigin::Config,
    };
    origin.refuse_other_keys(&fields);
    let mut angle = None;
    let points = match origin {
        CurveOrigin::Config => from_lists(&fields)?,
        CurveOrigin::Table { file, source } => {
            from_table(&fields, file, curve_columns::plain_table(&fields, &source)?, prediction)?
        }
        CurveOrigin::HepData { file } => {
            from_table(&fields, file, curve_columns::published_table(&fields, file)?, prediction)?
        }
        CurveOrigin::Result { source } => {
            let scan = from_result(&fields, &source.text)?;
            angle = scan.angle;
            scan.points
        }
    };
    Ok(ReadCurve { datum: into_datum(reader, points, &node.place)?, angle })
}

/// Where the points of a curve are.
enum CurveOrigin<'a> {
    /// Two lists in the config.
    Config,
    /// A table under headings.
    Table { file: &'a ConfigNode, source: Arc<TextFile> },
    /// A HEPData table in any format.
    HepData { file: &'a ConfigNode },
    /// A scan in a stored result.
    Result { source: Arc<TextFile> },
}

impl<'a> CurveOrigin<'a> {
    /// Opens a file, and tells from its text what it is.
    fn of_file(reader: &ConfigReader, file: &'a ConfigNode) -> Read<Self> {
        let source = reader.open(file)?;
        let text = &source.text;
        let is_json = text.trim_start().starts_with('{');
        let is_result = is_json && text.contains("\"format\"") && text.contains("\"scans\"");
        if !is_result && (hepdata::is_record(&source) || sheet::is_hepdata(text)) {
            Ok(Self::HepData { file })
        } else if is_json {
            Ok(Self::Result { source })
        } else {
            Ok(Self::Table { file, source })
        }
    }

    /// Reports the keys that only the other origins take.
    fn refuse_other_keys(&self, fields: &Fields<'_>) {
        if !matches!(self, Self::Result { .. }) {
            fields.refuse(&["scan"], "goes with the `file` of a result");
        }
        if !matches!(self, Self::HepData { .. }) {
            fields.refuse(&["table", "column", "qualifiers"], "goes with the `file` of a HEPData table");
        }
        if !matches!(self, Self::Table { .. } | Self::HepData { .. }) {
            fields.refuse(&["columns"], "goes with the `file` of a table");
        }
        if !matches!(self, Self::Config) {
            fields.refuse(&["at", "delta_chi2", "p_value"], "cannot go with `file`");
        }
    }
}

/// One point of a curve.
struct CurvePoint {
    /// The value of the prediction.
    at: f64,
    /// The height as Δχ². It is infinite where the likelihood is zero or unknown.
    delta_chi2: f64,
    place: Place,
}

impl CurvePoint {
    /// Converts a height to Δχ², or to χ² if it has an offset. A p-value counts as one of a χ² with one
    /// degree of freedom.
    fn new(at: f64, height: Option<f64>, height_kind: HeightKind, place: &Place) -> Read<Self> {
        let delta_chi2 = match (height_kind, height) {
            (_, None) | (HeightKind::PValue, Some(0.0)) => f64::INFINITY,
            (HeightKind::PValue, Some(p_value)) => {
                if !(0.0..=1.0).contains(&p_value) {
                    return Err(place.problem(format!("1−CL is {p_value}, outside [0, 1]")));
                }
                stats::sigma(p_value).powi(2)
            }
            (HeightKind::Chi2 { factor }, Some(height)) => factor * height,
            (HeightKind::DeltaChi2 { factor }, Some(height)) => {
                let delta_chi2 = factor * height;
                if delta_chi2 < -MINIMUM_ROUNDING {
                    let help =
                        "subtract the curve's minimum, or call the column `chi2` or `nll` under `columns`";
                    return Err(place.problem(format!("Δχ² is {delta_chi2}, below zero")).help(help));
                }
                delta_chi2.max(0.0)
            }
        };
        Ok(Self { at, delta_chi2, place: place.clone() })
    }

    /// Reads a point from two cells. A blank or a dash is a height that is not known.
    fn read(at: &ConfigNode, height: &ConfigNode, height_kind: HeightKind) -> Read<Self> {
        let height = if sheet::is_missing(height) {
            None
        } else {
            let parsed = height.as_text().and_then(number::parse_percent);
            Some(parsed.ok_or_else(|| height.expected("a number"))?.value)
        };
        Self::new(at.number()?, height, height_kind, &at.place)
    }

    fn is_known(&self) -> bool {
        self.delta_chi2.is_finite()
    }

    fn p_value(&self) -> f64 {
        stats::chi2_sf(self.delta_chi2.min(FAR_TAIL), 1)
    }
}

/// Reads the points under `at`, with their heights under `delta_chi2` or `p_value`.
fn from_lists(fields: &Fields<'_>) -> Read<Vec<CurvePoint>> {
    let positions = fields.need("at")?.list()?;
    let given = fields.one_of(&["delta_chi2", "p_value"])?;
    let height_kind = if given.key == "p_value" { HeightKind::PValue } else { DELTA_CHI2 };
    let heights = given.value.list()?;
    if heights.len() != positions.len() {
        return Err(given.value.expected(&format!("one number for each of the {} in `at`", positions.len())));
    }
    positions.iter().zip(heights).map(|(at, height)| CurvePoint::read(at, height, height_kind)).collect()
}

/// Reads the points of a table, and sorts them.
fn from_table(
    fields: &Fields<'_>,
    file: &ConfigNode,
    mut table: HeadedTable,
    prediction: &str,
) -> Read<Vec<CurvePoint>> {
    let columns = curve_columns::find(fields, &table, prediction)?;
    let mut points = read_column(&table, columns.at, columns.height)?;
    let other_curves = columns.other_heights.iter().map(|&height| read_column(&table, columns.at, height));
    let other_curves = other_curves.collect::<Read<Vec<_>>>()?;

    // The file of a scan has both Δχ² and 1−CL. They are one curve, unless toys gave the p-values.
    let agrees = |curve: &Vec<CurvePoint>| {
        points
            .iter()
            .zip(curve)
            .all(|(point, other)| (point.p_value() - other.p_value()).abs() < P_VALUE_ROUNDING)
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
    table.assign(columns.at, prediction);
    fields.reader.layouts.borrow_mut().push(table.layout(format!("curve {}", file.text()?)));

    // Programs list the best fit first, or join the pieces of a scan as they finish.
    points.sort_by(|a, b| a.at.total_cmp(&b.at));
    points.dedup_by(|a, b| a.at == b.at && a.delta_chi2 == b.delta_chi2);
    Ok(points)
}

/// Reads one column of heights as Δχ².
fn read_column(table: &HeadedTable, at_column: usize, height: HeightColumn) -> Read<Vec<CurvePoint>> {
    let read_point = |line: &SheetLine| {
        CurvePoint::read(&sheet::cell(line, at_column), &sheet::cell(line, height.column), height.kind)
    };
    let mut points = table.body.iter().map(read_point).collect::<Read<Vec<_>>>()?;
    if matches!(height.kind, HeightKind::Chi2 { .. }) {
        let lowest = points.iter().map(|point| point.delta_chi2).fold(f64::MAX, f64::min);
        for point in &mut points {
            point.delta_chi2 -= lowest;
        }
    }
    Ok(points)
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

/// Checks that the points are a function that can be interpolated, and puts them in rising order.
fn into_datum(reader: &ConfigReader, mut points: Vec<CurvePoint>, place: &Place) -> Read<Datum> {
    if points.first().zip(points.last()).is_some_and(|(first, last)| first.at > last.at) {
        points.reverse();
    }
    if let Some([earlier, later]) = points.windows(2).find(|pair| pair[1].at <= pair[0].at) {
        let message = format!("this curve is not a function: {} follows {}", later.at, earlier.at);
        return Err(later.place.problem(message).help("list each value once, in rising or falling order"));
    }
    let known = known_stretch(reader, &points, place)?;
    let lowest = known.iter().map(|point| point.delta_chi2).fold(f64::INFINITY, f64::min);
    if lowest > MISSED_MINIMUM {
        let message =
            format!("the lowest Δχ² of this curve is {lowest:.3}, and it is not interpolated below that");
        let help = "add the point where Δχ² is 0, or subtract an offset";
        reader.warn(Code::SuspectInput, place.problem(message).help(help));
    }
    let (at, delta_chi2) = known.iter().map(|point| (point.at, point.delta_chi2)).unzip();
    Ok(Datum::Curve { at, delta_chi2 })
}

/// The points without those at either end that have no finite Δχ². No such point may lie between the others.
fn known_stretch<'a>(
    reader: &ConfigReader,
    points: &'a [CurvePoint],
    place: &Place,
) -> Read<&'a [CurvePoint]> {
    let first_known = points.iter().position(CurvePoint::is_known);
    let last_known = points.iter().rposition(CurvePoint::is_known);
    let known = match (first_known, last_known) {
        (Some(first), Some(last)) if first < last => &points[first..=last],
        _ => return Err(place.problem("a curve needs at least two points with a finite Δχ²")),
    };
    if let Some(gap) = known.iter().find(|point| !point.is_known()) {
        let message = format!("this curve has no finite Δχ² at {}, between points that have", gap.at);
        let help = "a gap cannot be interpolated: give Δχ² there, or use one piece of the curve";
        return Err(gap.place.problem(message).help(help));
    }
    let lost_count = points.len() - known.len();
    if lost_count > 0 {
        let low = known[0].at;
        let high = known[known.len() - 1].at;
        let message = format!(
            "this curve is used from {low} to {high}, since {lost_count} points beyond have no finite Δχ²"
        );
        reader.warn(
            Code::UnusedInput,
            place.problem(message).help("check that the fit stays within that range"),
        );
    }
    Ok(known)
}
