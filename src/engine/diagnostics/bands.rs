//! Confidence bands of a function along its variable.
//!
//! The function's value at each point is a quantity with a profile of its own, so a band covers point by point.

use std::sync::Arc;

use flavfit_input::config::{BandSpec, Function};
use flavfit_input::error::Result;
use flavfit_input::results::{Band, Prediction};
use flavfit_input::stats::DEFAULT_LEVELS;
use flavfit_input::warning::{Code, Warnings, four_digits};

use super::parallel::map_with_progress;
use super::prediction::CheckedPrediction;
use crate::fit::FittedModel;
use crate::formula::{Lowered, Lowerer};
use crate::scan::linspace;

/// The name under which a band's formula becomes a function.
const FUNCTION: &str = "_band";

/// Checks the range and the formula of a band, and gives the values of its variable.
pub fn read_band(lowerer: &mut Lowerer, spec: &BandSpec) -> Lowered<Vec<f64>> {
    // Both ends are read before a failure counts, so that their problems are reported at once.
    let [low, high] = spec.range.each_ref().map(|end| lowerer.number(end, false));
    let low = low?;
    let high = high?;
    lowerer.range(&spec.over, &spec.range, false)?;
    lowerer.real(&spec.formula, &[(spec.over.clone(), low)])?;
    Ok(linspace(low, high, spec.points))
}

/// Computes the band that `spec` asks for.
pub fn band(fitted: &FittedModel, spec: &BandSpec, warnings: &mut Warnings) -> Result<Band> {
    let (positions, _) = fitted.compiled.read(|lowerer| read_band(lowerer, spec))?;
    let levels = if spec.levels.is_empty() { DEFAULT_LEVELS.to_vec() } else { spec.levels.clone() };
    let calls: Vec<String> = positions.iter().map(|position| format!("{FUNCTION}({position:e})")).collect();
    let fitted = with_calls(fitted, spec, &calls)?;
    let predict = |call: &String| CheckedPrediction::new(&fitted, call, &levels);
    let points = map_with_progress(&fitted.control, "band", &calls, predict)?;
    warn_of_points(&spec.over, &positions, &points, warnings);

    let mut low = Vec::new();
    let mut high = Vec::new();
    for level in 0..levels.len() {
        let (lows, highs) = points.iter().map(|point| outer_edges(&point.prediction, level)).unzip();
        low.push(lows);
        high.push(highs);
    }
    Ok(Band {
        formula: spec.formula.text.clone(),
        over: spec.over.clone(),
        label: spec.label.clone(),
        central: points.iter().map(|point| only_best_value(&point.prediction)).collect(),
        low,
        high,
        at: positions,
        levels,
    })
}

/// The value of a `prediction`, unless others fit as well on a plateau.
fn only_best_value(prediction: &Prediction) -> Option<f64> {
    let mut ranges = prediction.intervals.iter().flat_map(|interval| &interval.ranges);
    if ranges.all(|range| range.plateaus.is_empty()) { prediction.value } else { None }
}

/// The fit with the band's formula as a function, and with each of the `calls` of that function as a quantity.
fn with_calls(fitted: &FittedModel, spec: &BandSpec, calls: &[String]) -> Result<FittedModel> {
    let mut compiled = (*fitted.compiled).clone();
    let function = Function { arguments: vec![(spec.over.clone(), None)], body: spec.formula.clone() };
    compiled.config.functions.insert(FUNCTION.into(), function);
    let quantities: Vec<&String> = calls.iter().collect();
    let mut extended = fitted.clone();
    extended.compiled = Arc::new(compiled.with_quantities(&quantities)?);
    extended.tuned()
}

/// Adds the warnings about the `points` of a band, which lie at these `positions` of its `variable`.
fn warn_of_points(variable: &str, positions: &[f64], points: &[CheckedPrediction], warnings: &mut Warnings) {
    // The points mostly share their warnings, so the first that has any speaks for all.
    let has_warnings = |point: &CheckedPrediction| !point.warnings.is_empty();
    if let Some(index) = points.iter().position(has_warnings) {
        let count = points.iter().filter(|point| has_warnings(point)).count();
        let subject =
            format!("at {count} of its points, first at {variable} = {}", four_digits(positions[index]));
        warnings.append(points[index].warnings.clone().of(&subject));
    }
    let mut intervals = points.iter().flat_map(|point| &point.prediction.intervals);
    if intervals.any(|interval| interval.ranges.len() > 1) {
        warnings.add(Code::Unresolved, "some of its intervals have gaps, which the band covers");
    }
}

/// The lowest and the highest edge of the interval with the index `level`. A prediction that is open has neither.
fn outer_edges(prediction: &Prediction, level: usize) -> (Option<f64>, Option<f64>) {
    let Some(interval) = prediction.intervals.get(level) else { return (prediction.value, prediction.value) };
    if prediction.is_open() && !prediction.is_constant() {
        return (None, None);
    }
    (interval.ranges.first().map(|range| range.low), interval.ranges.last().map(|range| range.high))
}
