//! Reasons not to trust a fit of unbinned events, and reasons why one has no solution.

use flavfit_input::config::{Events, Place};
use flavfit_input::error::Problem;
use flavfit_input::warning::{Code, Warnings, four_digits};

use super::sample::Sample;

/// The error of an area matters if it could move −2 ln L by this.
const NOTABLE_SHIFT: f64 = 0.05;

/// The points at which a density is looked at for negative values.
const PROBES: f64 = 4096.0;

/// A value is negative, and not just rounded, if it lies this share of the largest one below zero.
const NEGATIVE_SHARE: f64 = 1e-8;

/// The first so many events of a sample say whether a shape has an area.
const TRIAL_EVENTS: usize = 64;

/// Warns of numerical areas that are not accurate enough for the number of events.
pub fn check_areas(sample: &Sample, point: &[f64], warnings: &mut Warnings) {
    for (formula, error) in sample.density.area_errors(point) {
        if 2.0 * error * sample.count.datum.central() > NOTABLE_SHIFT {
            let message = format!(
                "the area of a shape has a relative error of {error:.0e}, too large for so many events"
            );
            let problem = formula.place.problem(message).help("narrow the ranges, or use a named shape");
            warnings.add(Code::InaccurateIntegral, problem.one_line());
        }
    }
}

/// Warns where a shape of the measurement `name` is negative, and refuses a whole density that is.
pub fn check_signs(name: &str, events: &Events, sample: &Sample, point: &[f64], warnings: &mut Warnings) {
    let probes = even_grid(&sample.density.ranges);
    let first_negative = |values: Vec<f64>| {
        let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(*value));
        let probe = values.iter().position(|value| *value < -NEGATIVE_SHARE * largest)?;
        let coordinates = events.observables.iter().zip(&probes);
        let coordinates = coordinates
            .map(|(observable, column)| format!("{} = {}", observable.name, four_digits(column[probe])));
        Some(coordinates.collect::<Vec<_>>().join(", "))
    };
    let mut density = sample.density.at(point);
    for (index, component) in events.components.iter().enumerate() {
        if let Some(at) = first_negative(density.shape_of(index, &probes)) {
            let message = format!(
                "the shape of the component `{}` of `{name}` is negative at {at}, so its yield is no number of events; bound its parameters",
                component.name
            );
            warnings.add(Code::NegativeDensity, message);
        }
    }
    if let Some(at) = first_negative(density.relative(&probes)) {
        let message = format!(
            "the fitted density of `{name}` is negative at {at}, where there is no event, so the fit is not valid"
        );
        let help = "give the yields and the shapes' parameters a `range` that keeps it positive";
        warnings.refuse(events.source.place.problem(message).help(help));
    }
}

/// About `PROBES` points that fill the ranges evenly, ends included, as a column for each observable.
fn even_grid(ranges: &[[f64; 2]]) -> Vec<Vec<f64>> {
    let per_axis = PROBES.powf(1.0 / ranges.len() as f64).round() as usize;
    let column = |(&[low, high], axis): (&[f64; 2], u32)| {
        let coordinate = |probe: usize| {
            let step = probe / per_axis.pow(axis) % per_axis;
            (low + (high - low) * step as f64 / (per_axis - 1) as f64).min(high)
        };
        (0..per_axis.pow(ranges.len() as u32)).map(coordinate).collect()
    };
    ranges.iter().zip(0..).map(column).collect()
}

/// The problem of a component whose shape can be normalised at none of `points`.
pub fn shape_without_area(events: &Events, sample: &Sample, points: &[Vec<f64>]) -> Option<Problem> {
    if sample.observed.is_empty() {
        return None;
    }
    let trials = sample.observed.len().min(TRIAL_EVENTS);
    let columns: Vec<&[f64]> = sample.observed.columns.iter().map(|column| &column[..trials]).collect();
    let has_area = |component: usize| {
        let is_defined_at = |point: &Vec<f64>| {
            sample.density.at(point).shape_of(component, &columns).iter().any(|x| x.is_finite())
        };
        points.iter().any(is_defined_at)
    };
    let component =
        &events.components[(0..events.components.len()).find(|&component| !has_area(component))?];
    let message =
        format!("the shape of the component `{}` cannot be normalised at any point tried", component.name);
    let help = "look for a pole, for the root or logarithm of a negative number, or for a shape that is zero all over the ranges";
    Some(component.shape.place.problem(message).help(help))
}

/// The problem of an event that has no positive density, even at the one of `points` where the fewest have none.
pub fn event_without_density(
    events: &Events,
    sample: &Sample,
    points: &[Vec<f64>],
    place: &Place,
) -> Option<Problem> {
    let columns: Vec<&[f64]> = sample.observed.columns.iter().map(|column| column.as_slice()).collect();
    let failures = |point: &Vec<f64>| -> Vec<usize> {
        let density = sample.density.at(point).relative(&columns);
        (0..density.len()).filter(|&event| !(density[event].is_finite() && density[event] > 0.0)).collect()
    };
    let event = *points.iter().map(failures).min_by_key(Vec::len)?.first()?;
    let row = sample.observed.rows.get(event).map_or(event, |&row| row as usize);
    let which = events.source.table.as_ref().map_or("a simulated event".into(), |table| table.describe(row));
    let message = format!(
        "the density is zero, negative or undefined for {which}, even at the best of the points tried"
    );
    Some(place.problem(message).help("add a component that covers it, or narrow the ranges"))
}
