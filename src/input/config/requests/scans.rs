//! Reads a scan: its one or two axes, their grids, and the measurements that it uses.

use indexmap::IndexSet;

use super::calibration::{admit_key, calibration, precision};
use super::lists::{levels, not_empty};
use crate::config::data::Config;
use crate::config::limits::{self, exceeded};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::specs::{AxisSpec, ScanSpec};
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::{keys, names, settings};

/// Lays the keys of `node` over `base`. The keys `only` and `drop` choose among `measurements`.
pub fn scan(
    reader: &ConfigReader,
    node: &ConfigNode,
    base: ScanSpec,
    measurements: &[&str],
) -> Read<ScanSpec> {
    let fields = reader.fields(node, &keys::SCAN)?;
    let mut spec = ScanSpec {
        calibration: calibration(&fields, base.calibration),
        levels: fields.read("levels", levels).unwrap_or(base.levels),
        precision: None,
        background: fields.read("background", ConfigNode::formula).or(base.background),
        flat_prior: fields.read("flat_prior", ConfigNode::probability).or(base.flat_prior),
        only: fields.read("only", |node| chosen(not_empty(node)?, measurements)).or(base.only),
        drop: fields.read("drop", |node| chosen(node, measurements)).unwrap_or(base.drop),
        label: fields.read("label", ConfigNode::string).or(base.label),
        theory_errors: fields.read("theory_errors", settings::theory_errors).or(base.theory_errors),
        axes: axes(&fields, base.axes)?,
        place: base.place,
    };
    let method = spec.calibration.method();
    spec.precision = precision(&fields, &spec.calibration, base.precision);
    if !admit_key(&fields, "background", method) {
        spec.background = None;
    }
    if spec.axes.len() == 2 {
        fields.refuse(&["precision", "flat_prior"], "needs a scan over one name");
        spec.precision = None;
        spec.flat_prior = None;
        if method.gives_upper_limits() {
            let place = fields.get("method").map_or(fields.place, |node| &node.place);
            let word = method.word();
            let message = format!("the method `{word}` gives upper limits, so it needs a scan over one name");
            return Err(place.problem(message));
        }
    }
    Ok(spec)
}

/// The `measurements` that fit any of the patterns in `node`, each once.
fn chosen(node: &ConfigNode, measurements: &[&str]) -> Read<Vec<String>> {
    let matches = node.each(|item| names::select(item.text()?, &item.place, "measurement", measurements))?;
    let distinct: IndexSet<&str> = matches.into_iter().flatten().collect();
    Ok(distinct.into_iter().map(String::from).collect())
}

/// Refuses grids whose fits would not fit in memory.
pub fn check_grids<'s>(config: &Config, scans: impl IntoIterator<Item = &'s ScanSpec>) -> Read<()> {
    let mut all_points = 0_usize;
    for scan in scans {
        let check = |things: &str, count: usize, limit: usize| {
            if count <= limit {
                return Ok(());
            }
            let problem = scan.place.problem(exceeded(things, limit));
            Err(problem.help("use fewer `points`; edges are found between them"))
        };
        let points = scan.axes.iter().map(|axis| axis.size(scan.axes.len())).fold(1, usize::saturating_mul);
        all_points = all_points.saturating_add(points);
        let profiled_values = all_points.saturating_mul(config.parameters.len());
        check("grid points", points, limits::GRID_POINTS)?;
        check("grid points in all scans", all_points, limits::ALL_GRID_POINTS)?;
        check("grid points times parameters", profiled_values, limits::PROFILED_VALUES)?;
    }
    Ok(())
}

/// Lays the keys `over`, `range`, `points` and `at` over the axes in `base`.
fn axes(fields: &Fields<'_>, base: Vec<AxisSpec>) -> Read<Vec<AxisSpec>> {
    let mut axes = match fields.get("over") {
        Some(over) => named_axes(over, &base)?,
        None if base.is_empty() => {
            return Err(fields.missing("over").help("name what to scan, as in `over: phi3`"));
        }
        None => base,
    };
    let ranges = by_axis(fields, "range", AxisValue::List, axes.len())?;
    let counts = by_axis(fields, "points", AxisValue::Scalar, axes.len())?;
    let listed_points = by_axis(fields, "at", AxisValue::List, axes.len())?;
    for (index, axis) in axes.iter_mut().enumerate() {
        if let Some(at) = listed_points[index] {
            if ranges[index].is_some() || counts[index].is_some() {
                return Err(at.problem("`at` lists the points, so it cannot go with `range` or `points`"));
            }
            axis.at = Some(not_empty(at)?.each(ConfigNode::formula)?);
            axis.range = None;
            axis.points = None;
        }
        if let Some(range) = ranges[index] {
            axis.range = Some(range.two_formulas()?);
            axis.at = None;
        }
        if let Some(count) = counts[index] {
            axis.points = Some(usize::try_from(count.whole(2)?).unwrap_or(usize::MAX));
            axis.at = None;
        }
    }
    Ok(axes)
}

/// An axis for each name in `over`. One that `base` has keeps its grid.
fn named_axes(over: &ConfigNode, base: &[AxisSpec]) -> Read<Vec<AxisSpec>> {
    let names = over.each(ConfigNode::formula)?;
    if let Some(number) = names.iter().find(|name| name.text.starts_with(|c: char| c.is_ascii_digit())) {
        let problem = over.problem(format!("{} is not a name to scan", quoted(&number.text)));
        // On the command line, a stray number is most likely the second value of some flag.
        return Err(problem.help(match over.place.key() {
            Some(_) => "join the values of one flag with commas, as in `--levels 0.68,0.95`",
            None => "name the formula under `quantities`",
        }));
    }
    match &names[..] {
        [x, y] if x.text == y.text => return Err(over.problem("the two names of a scan must differ")),
        [_] | [_, _] => {}
        _ => return Err(over.expected("one or two names")),
    }
    let mut axes = Vec::new();
    for name in names {
        let known = base.iter().find(|axis| axis.name.text == name.text).cloned();
        axes.push(known.unwrap_or(AxisSpec { name, ..AxisSpec::default() }));
    }
    Ok(axes)
}

/// What a key holds for one axis.
#[derive(Clone, Copy, PartialEq)]
enum AxisValue {
    Scalar,
    List,
}

/// The part of `key` that belongs to each of so many axes. An absent key, or a blank in its list, leaves an axis alone.
fn by_axis<'a>(
    fields: &Fields<'a>,
    key: &str,
    value: AxisValue,
    axis_count: usize,
) -> Read<Vec<Option<&'a ConfigNode>>> {
    let Some(node) = fields.get(key) else { return Ok(vec![None; axis_count]) };
    let items = node.items();
    let suits_one_axis = |item: &ConfigNode| item.is_blank() || item.is_list() == (value == AxisValue::List);
    if node.is_list() && items.len() == axis_count && items.iter().all(suits_one_axis) {
        return Ok(items.iter().map(|item| if item.is_blank() { None } else { Some(item) }).collect());
    }
    // A lone number of points holds for both axes of a plane.
    if axis_count == 1 || (value == AxisValue::Scalar && !node.is_list()) {
        return Ok(vec![Some(node); axis_count]);
    }
    let help = match (node.place.key(), value) {
        (Some(_), _) => "give it once for each name, in their order",
        (None, AxisValue::List) => "write it as `[[0, 180], [0, 1]]`",
        (None, AxisValue::Scalar) => "write it as `[181, 101]`",
    };
    Err(node.problem(format!("a scan over two names needs `{key}` for each")).help(help))
}
