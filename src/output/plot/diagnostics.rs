//! Pictures of what drives a fit: pulls, shares of χ², error budgets and indirect predictions.

use std::collections::HashMap;

use flavfit_input::results::{Budget, Diagnostics, Fit, Indirect};

use super::axis::Axis;
use super::bars::{Bar, BarFigure, axis_from_zero};
use super::chart::{Chart, LegendEntry};
use super::layers::interval_edges;
use super::rows;
use super::sketch::Sketch;
use super::style::{GREY, Look, MarkerShape, Pen, RED};
use crate::record::Record;
use crate::text::Text;
use crate::text::number::{self, Rounding};

/// The most pages of pulls, or of shares of χ², in a record with diagnostics. A plain run has one.
const MOST_PAGES: usize = 12;
/// A pull of more standard deviations than this is drawn in another colour.
const TENSION: f64 = 2.0;
/// Under this χ² the data are fitted exactly, as a projection's are, and every pull is zero.
const EXACT_FIT_CHI2: f64 = 1e-6;

/// Names the measured values in a figure: by their labels, after that of the measurement where there could be doubt.
struct ValueNamer<'a> {
    record: &'a Record,
    /// How many of the fit's values have each label.
    uses: HashMap<String, usize>,
    /// Whether so many labels are in doubt that all get their measurement, to look alike.
    qualifies_all: bool,
}

impl<'a> ValueNamer<'a> {
    fn new(record: &'a Record, fit: &Fit) -> Self {
        let mut uses = HashMap::new();
        for pull in &fit.pulls {
            *uses.entry(record.value_label(&pull.measurement, &pull.name).unicode()).or_default() += 1;
        }
        let namer = Self { record, uses, qualifies_all: false };
        let in_doubt = fit.pulls.iter().filter(|pull| !namer.is_clear(&pull.measurement, &pull.name)).count();
        Self { qualifies_all: 3 * in_doubt >= fit.pulls.len(), ..namer }
    }

    /// Whether a value's label tells by itself which value is meant.
    fn is_clear(&self, measurement: &str, name: &str) -> bool {
        let label = self.record.value_label(measurement, name).unicode();
        let is_unique = self.uses.get(&label).is_none_or(|uses| *uses <= 1);
        let has_label = self.record.input_value(measurement, name).is_some_and(|value| value.label.is_some());
        is_unique && (has_label || self.record.variables.contains_key(name))
    }

    fn name(&self, measurement: &str, name: &str) -> Text {
        let qualifier = self.record.measurement_label(measurement);
        let label = self.record.value_label(measurement, name);
        let adds_nothing = self.record.measurements.len() < 2 || qualifier.unicode() == label.unicode();
        let stands_alone = !self.qualifies_all && self.is_clear(measurement, name);
        if adds_nothing || stands_alone { label } else { qualifier + ": " + label }
    }
}

/// The figures of how well a fit describes each value and each measurement.
pub fn of_fit(record: &Record, fit: &Fit) -> Vec<Sketch> {
    if fit.chi2 < EXACT_FIT_CHI2 || fit.unbinned {
        return Vec::new();
    }
    let namer = ValueNamer::new(record, fit);
    let most_pages = if record.diagnostics.is_some() { MOST_PAGES } else { 1 };
    let mut sketches = pulls(fit, &namer, most_pages);
    if fit.chi2_by_measurement.len() > 1 {
        sketches.extend(chi2_shares(record, fit, most_pages));
    }
    if let Some(diagnostics) = &record.diagnostics {
        sketches.extend(leave_one_out(record, diagnostics, &namer));
    }
    sketches
}

/// Tints what lies within one and two standard deviations.
fn shade_sigmas(chart: &mut Chart) {
    for sigma in [2.0, 1.0] {
        chart.draw(vec![chart.vertical_strip(-sigma, sigma)], Look::fill(GREY, 0.1));
    }
}

fn pulls(fit: &Fit, namer: &ValueNamer, most_pages: usize) -> Vec<Sketch> {
    let bars = fit.pulls.iter().map(|pull| Bar::new(namer.name(&pull.measurement, &pull.name), pull.pull));
    let figure = BarFigure {
        name: "pulls".into(),
        caption: "Pulls at the best fit".into(),
        bars: bars.collect(),
        most_pages,
        alarm: Some(TENSION),
    };
    let symmetric_axis = |pulls: &[f64]| {
        let reach = pulls.iter().map(|pull| 1.1 * pull.abs()).fold(2.5, f64::max);
        Axis::linear("(measured − fit) / σ", [-reach, reach], 0.0)
    };
    figure.sketches(symmetric_axis, shade_sigmas)
}

fn chi2_shares(record: &Record, fit: &Fit, most_pages: usize) -> Vec<Sketch> {
    let bars = fit.chi2_by_measurement.iter().map(|share| Bar {
        name: record.measurement_label(&share.name),
        value: share.chi2,
        remark: number::fixed(share.chi2, 1) + format!(" / {}", share.values),
    });
    let figure = BarFigure {
        name: "chi2".into(),
        caption: "χ² by measurement".into(),
        bars: bars.collect(),
        most_pages,
        alarm: None,
    };
    figure
        .sketches(|shares| axis_from_zero("χ²", shares), |chart| chart.note = "χ² / number of values".into())
}

/// The leave-one-out pulls of single values, and of whole measurements where that is a different list.
fn leave_one_out(record: &Record, diagnostics: &Diagnostics, namer: &ValueNamer) -> Vec<Sketch> {
    let mut of_values = Vec::new();
    let mut of_measurements = Vec::new();
    for pull in &diagnostics.leave_one_out {
        let Some(sigma) = pull.sigma else { continue };
        if let Some(name) = record.left_out(pull) {
            of_values.push(Bar::new(namer.name(&pull.measurement, name), sigma));
        }
        if pull.name.is_none() {
            of_measurements.push(Bar::new(record.measurement_label(&pull.measurement), sigma));
        }
    }
    let mut sketches = leave_one_out_page("leave_one_out", "single values", of_values);
    if of_measurements.len() > 1 && diagnostics.leave_one_out.iter().any(|pull| pull.name.is_some()) {
        sketches.extend(leave_one_out_page(
            "leave_one_out_by_measurement",
            "whole measurements",
            of_measurements,
        ));
    }
    sketches
}

fn leave_one_out_page(name: &str, what_is_left_out: &str, mut bars: Vec<Bar>) -> Vec<Sketch> {
    bars.sort_by(|a, b| b.value.total_cmp(&a.value));
    let caption = format!("Leave-one-out pulls of {what_is_left_out}").into();
    let figure = BarFigure { name: name.into(), caption, bars, most_pages: 1, alarm: Some(TENSION) };
    // The axis always reaches past the shading at 2σ.
    let axis = |pulls: &[f64]| axis_from_zero("Leave-one-out pull [σ]", &[pulls, &[2.3]].concat());
    figure.sketches(axis, shade_sigmas)
}

/// The figures of the error budgets and of the indirect predictions.
pub fn of_diagnostics(record: &Record, diagnostics: &Diagnostics) -> Vec<Sketch> {
    let mut sketches = Vec::new();
    for (name, budget) in &diagnostics.budgets {
        sketches.extend(budget_splits(record, name, budget));
    }
    for comparison in diagnostics.indirect.iter().filter(|indirect| !indirect.prediction.is_open()) {
        sketches.push(indirect(record, comparison));
    }
    sketches
}

/// The figures of one error budget. A split into one part shows nothing, and is drawn only if it is all there is.
fn budget_splits(record: &Record, name: &str, budget: &Budget) -> Vec<Sketch> {
    let rounding = Rounding::new(&[budget.total], number::place(budget.total, 3));
    let title = (Text::from("Error on ") + record.symbol(name)).with_unit(record.unit_of(name));
    let axis = |parts: &[f64]| axis_from_zero(title.clone(), &[parts, &[budget.total]].concat());
    let show_total = |chart: &mut Chart| {
        let label = Text::from("Total in quadrature: ") + rounding.number(budget.total);
        chart.show(chart.vertical(budget.total), Look::line(Pen::solid(RED, 1.0)), label);
        if !budget.parabolic {
            chart.note = "linearised; the profile differs".into();
        }
    };
    let split_by = |kind: &str, mut bars: Vec<Bar>| {
        bars.sort_by(|a, b| b.value.abs().total_cmp(&a.value.abs()));
        let caption = Text::from("Error budget of ") + record.symbol(name) + format!(" by {kind}");
        let figure =
            BarFigure { name: format!("budget_{name}_by_{kind}"), caption, bars, most_pages: 1, alarm: None };
        figure.sketches(axis, show_total)
    };
    let bar = |name: Text, error: f64| Bar { name, value: error, remark: rounding.number(error) };

    let mut sketches = Vec::new();
    let has_several_measurements = budget.by_measurement.len() > 1;
    if budget.by_source.len() > 1 || !has_several_measurements {
        let bars = budget.by_source.iter().map(|(source, error)| bar(source.into(), *error));
        sketches.extend(split_by("source", bars.collect()));
    }
    if has_several_measurements {
        let bars =
            budget.by_measurement.iter().map(|(key, error)| bar(record.measurement_label(key), *error));
        sketches.extend(split_by("measurement", bars.collect()));
    }
    sketches
}

/// The figure of what the other data predict for a quantity, above its direct measurements.
fn indirect(record: &Record, Indirect { name, prediction, direct, .. }: &Indirect) -> Sketch {
    let intervals = &prediction.intervals;
    let measured: Vec<_> = direct.iter().map(|pull| record.direct(name, pull)).collect();
    let values_in_view =
        measured.iter().flat_map(|value| rows::error_bar(*value)).chain(interval_edges(intervals));
    let x = Axis::of_variable(record, name, values_in_view, 0.08);
    let mut row_names = vec![Text::from("Indirect")];
    row_names.extend(direct.iter().map(|pull| record.measurement_label(&pull.measurement)));
    let mut chart = rows::empty_chart(x, row_names, 18.0);

    let best_fits = record.best_fits(name, Vec::new());
    rows::draw_intervals(&mut chart, 0, intervals, &rows::distinct_levels(intervals), &best_fits);
    if let Some(result) = intervals.iter().find_map(|interval| best_fits.quote(interval, None)) {
        chart.write_beside(0.0, result);
    }

    let look = Look::marker(MarkerShape::Square, RED, 1.8).edged(Pen::solid(RED, 1.0));
    for (index, value) in measured.into_iter().enumerate() {
        rows::draw_value(&mut chart, index + 1, value, look, "");
    }
    chart.legend.push(LegendEntry::new(look, "Measured"));
    let caption = record.symbol(name) + " as measured, and as the other data predict it";
    Sketch::new(format!("indirect_{name}"), caption, chart)
}
