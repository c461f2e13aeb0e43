//! Forest plots: the measurements of one name, with their errors as published, against their average.

use flavfit_input::results::{Fit, Pull, VariableKind};

use super::axis::Axis;
use super::rows;
use super::sketch::Sketch;
use super::style::{BLACK, BLUE, Colour, Look, MarkerShape, Pen};
use crate::record::Record;
use crate::text::Text;
use crate::text::number::{self, ValueWithErrors};
use crate::text::reconciled::{reconciled, with_errors};

/// A fit of more free parameters is no mere average, and has a forest plot only with a scale factor.
const MOST_PARAMETERS: usize = 2;
/// More measurements than this do not fit on a page.
const MOST_ROWS: usize = 60;

/// The figure of each name that the fit averages.
pub fn sketches(record: &Record, fit: &Fit) -> Vec<Sketch> {
    let free_variables = record.variables.iter().filter(|(_, variable)| variable.kind == VariableKind::Free);
    let free_names: Vec<_> = free_variables.map(|(name, _)| name).collect();
    let is_plain_average = record.averages.is_empty() && free_names.len() <= MOST_PARAMETERS;
    let names = if is_plain_average { free_names } else { record.averages.keys().collect() };
    names.into_iter().filter_map(|name| sketch(record, fit, name)).collect()
}

fn sketch(record: &Record, fit: &Fit, name: &str) -> Option<Sketch> {
    let pulls = direct_measurements(record, fit, name);
    if !(2..=MOST_ROWS).contains(&pulls.len()) {
        return None;
    }
    let scaled = record.averages.get(name);
    let scale_factor = scaled.map_or(1.0, |average| average.scale_factor.max(1.0));
    let symmetric = |value: f64, error: f64| ValueWithErrors { value, plus: error, minus: error };
    let average = match scaled {
        Some(average) => symmetric(average.mean, scale_factor * average.error),
        None => with_errors(reconciled(record, fit).first()?, name)?,
    };
    // The record holds the errors that the fit used, which include the scale factor.
    let as_published = |pull: &&Pull| {
        let ValueWithErrors { value, plus, minus } = record.direct(name, pull);
        ValueWithErrors { value, plus: plus / scale_factor, minus: minus / scale_factor }
    };
    let measured: Vec<_> = pulls.iter().map(as_published).collect();

    let x = Axis::of_variable(
        record,
        name,
        measured.iter().chain([&average]).flat_map(|row| rows::error_bar(*row)),
        0.06,
    );
    let mut chart = rows::empty_chart(x, row_names(record, &pulls), 15.0);
    chart.series("average", BLUE, |chart| {
        let [low, high] = rows::error_bar(average);
        chart.draw(vec![chart.vertical_strip(low, high)], Look::fill(BLUE, 0.2));
        rows::draw_value(chart, pulls.len(), average, point_with_bar(MarkerShape::Diamond, BLUE), "");
    });
    chart.series("data", BLACK, |chart| {
        for (row, (value, pull)) in measured.iter().zip(&pulls).enumerate() {
            let key = [pull.measurement.clone(), pull.name.clone()];
            let is_left_out = scaled.is_some_and(|average| average.left_out.contains(&key));
            let footnote = if is_left_out { " †" } else { "" };
            rows::draw_value(chart, row, *value, point_with_bar(MarkerShape::Dot, BLACK), footnote);
        }
    });
    if let Some(average) = scaled {
        let footnote = if average.left_out.is_empty() { "" } else { "; † too imprecise to enter it" };
        chart.caveat = Text::from("scale factor ") + number::fixed(scale_factor, 2) + footnote;
    }
    let caption = Text::from("The measurements of ") + record.symbol(name) + ", and their average";
    Some(Sketch::of_result(format!("forest_{name}"), caption, chart))
}

fn point_with_bar(shape: MarkerShape, colour: Colour) -> Look {
    Look::marker(shape, colour, 1.8).edged(Pen::solid(colour, 0.8))
}

/// The pulls of the values that measure `name` itself. A fit lists its pulls in the order of the inputs.
fn direct_measurements<'a>(record: &Record, fit: &'a Fit, name: &str) -> Vec<&'a Pull> {
    let values = record.measurements.values().flat_map(|input| &input.values);
    values
        .zip(&fit.pulls)
        .filter(|(value, _)| value.kind.has_errors() && value.formula.replace(' ', "") == name)
        .map(|(_, pull)| pull)
        .collect()
}

/// The name of each measurement, or of the value if its measurement has several rows, and then that of the average.
fn row_names(record: &Record, pulls: &[&Pull]) -> Vec<Text> {
    let mut names = Vec::new();
    for pull in pulls {
        let rows_of_measurement = pulls.iter().filter(|other| other.measurement == pull.measurement).count();
        names.push(if rows_of_measurement == 1 {
            record.measurement_label(&pull.measurement)
        } else {
            record.value_label(&pull.measurement, &pull.name)
        });
    }
    names.push("Average".into());
    names
}
