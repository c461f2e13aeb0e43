//! Pictures of one-dimensional scans: 1−CL and CLs curves, alone or overlaid.

use flavfit_input::results::{Figure, PointStatus, Scan};

use super::axis::Axis;
use super::chart::{Chart, DeltaChi2Scale, LegendEntry, MarkRole, TextAtHeight};
use super::expected::draw_expected;
use super::geometry::{Path, extent};
use super::layers::{Layer, draw_reference_lines, window};
use super::options::OutputOptions;
use super::profile::{dof, exact_curve, grid, p_value_curve, peaks, wilks_curve};
use super::rows::distinct_levels;
use super::style::{BLACK, BLUE, Colour, DASHED, Look, MarkerShape, Pen, RED};
use super::toys::effort_of;
use crate::text::number::{self, Rounding};
use crate::text::{Calibrated, Text};

/// Fewer toy points than this say too little about the curve between them.
const FEWEST_JOINED: usize = 8;
/// The radius of the marker for a toy point in the legend, and its largest in the frame.
const TOY_RADIUS: f64 = 1.5;
/// An upper bound under this share of the y axis lies on the x axis, and would look no different from a point.
const LOWEST_BOUND: f64 = 0.02;

/// A scan's curve or points in a chart, for the legend to name.
struct DrawnScan {
    /// The sample for the legend.
    look: Look,
    /// The index of the mark with the curve or the points.
    mark: usize,
}

impl DrawnScan {
    fn named(self, name: impl Into<Text>) -> LegendEntry {
        LegendEntry::new(self.look, name).for_mark(self.mark)
    }
}

/// The chart of one scan, with all that its method has to show.
pub fn single(layer: &Layer, options: &OutputOptions) -> Chart {
    let mut chart = empty_chart(std::slice::from_ref(layer), &Figure::default(), options);
    if layer.scan.method.gives_upper_limits() {
        draw_cls(&mut chart, layer);
    } else if layer.scan.method.uses_toys() {
        draw_toys_over_wilks(&mut chart, layer);
    } else {
        draw_exact(&mut chart, layer);
    }
    chart.note = calibration(layer.scan);
    draw_flat_prior_limit(&mut chart, layer);
    if let Some(result) = quoted_result(layer) {
        chart.legend.push(LegendEntry::new(Look::default(), result));
    }
    chart
}

/// Draws the observed CLs over the expected one.
fn draw_cls(chart: &mut Chart, Layer { key, scan, .. }: &Layer) {
    draw_expected(chart, scan);
    chart.series(key, BLACK, |chart| {
        let observed = if scan.toys.is_some() {
            draw_toys(chart, scan, MarkerShape::Dot, Pen::solid(BLACK, 0.9))
        } else {
            draw_tinted(chart, MarkRole::Subject, exact_curve(scan), Pen::solid(BLACK, 1.1), 0.0)
        };
        chart.legend.insert(0, observed.named("Observed"));
    });
}

/// Draws the 1−CL from toys over that of Wilks' theorem.
fn draw_toys_over_wilks(chart: &mut Chart, Layer { key, scan, .. }: &Layer) {
    let wilks = draw_tinted(chart, MarkRole::Detail, wilks_curve(scan), Pen::solid(BLUE, 0.6), 0.2);
    chart.legend.push(wilks.named("Wilks"));
    chart.series(key, RED, |chart| {
        let toys = if scan.automatic {
            draw_tinted(chart, MarkRole::Subject, exact_curve(scan), Pen::solid(RED, 1.1), 0.0)
        } else {
            draw_toys(chart, scan, MarkerShape::Dot, Pen::solid(RED, 0.8))
        };
        chart.legend.insert(0, toys.named(scan.calibration()));
        draw_best_fits(chart, scan, RED);
    });
}

/// Draws the 1−CL of a scan without toys, which needs no entry in the legend.
fn draw_exact(chart: &mut Chart, Layer { key, scan, .. }: &Layer) {
    chart.series(key, BLUE, |chart| {
        draw_tinted(chart, MarkRole::Subject, exact_curve(scan), Pen::solid(BLUE, 1.1), 0.22);
        draw_best_fits(chart, scan, BLUE);
    });
}

fn draw_flat_prior_limit(chart: &mut Chart, layer: &Layer) {
    let Some(flat_prior) = &layer.scan.flat_prior_limit else { return };
    let line = vec![[flat_prior.limit, 0.0], [flat_prior.limit, 0.45]];
    let value = number::significant(flat_prior.limit, 3).followed_by(layer.record.unit_of(layer.name(0)));
    let name = number::level(flat_prior.level) + " limit, flat prior: " + value;
    chart.show(vec![line], Look::line(Pen::solid(BLACK, 0.8).dashed(DASHED)), name);
}

/// The note that says how a scan's p-values were found.
fn calibration(scan: &Scan) -> Text {
    match scan.requested_toys() {
        Some(toys) => effort_of(toys).into(),
        None if dof(scan) > 1 && !scan.method.uses_toys() => {
            scan.calibration() + format!(", {} dof", dof(scan))
        }
        None => scan.calibration(),
    }
}

/// The first interval, if it is of one piece: a value with errors at 1σ, and else a limit or a range.
fn quoted_result(layer: &Layer) -> Option<Text> {
    let symbol = layer.record.symbol(layer.name(0));
    let unit = layer.record.unit_of(layer.name(0));
    let interval = layer.scan.intervals.first()?;
    let has_plateau = interval.ranges.iter().any(|range| !range.plateaus.is_empty());
    if interval.is_one_sigma() && !has_plateau && !layer.scan.method.gives_upper_limits() {
        return Some(symbol + " = " + layer.best_fits().quote(interval, unit)?);
    }
    let [range] = &interval.ranges[..] else { return None };
    let statement = match (range.low_at_limit, range.high_at_limit) {
        (true, true) => return None,
        (true, false) => Text::from(" < ") + number::significant(range.high, 3),
        (false, true) => Text::from(" > ") + number::significant(range.low, 3),
        (false, false) => Text::from(" ∈ ") + Rounding::of_ranges([range].into_iter()).range(range),
    };
    Some(symbol + statement.followed_by(unit) + " at " + number::level(interval.level) + " CL")
}

/// The chart of several scans over one name.
pub fn overlay(layers: &[Layer], figure: &Figure, options: &OutputOptions) -> Chart {
    let mut chart = empty_chart(layers, figure, options);
    // The one scan that uses all of a result's data, among scans of subsets, stands out in black.
    let has_subsets = layers.len() > 2 && layers.iter().filter(|layer| uses_all_data(layer)).count() == 1;
    let opacity = if layers.len() > 4 { 0.08 } else { 0.15 };
    let notes: Vec<_> = layers.iter().map(|layer| calibration(layer.scan)).collect();
    let common_note = notes.first().filter(|first| notes.iter().all(|note| note == *first)).cloned();
    for (index, layer) in layers.iter().enumerate() {
        let scan = layer.scan;
        let stands_out = has_subsets && uses_all_data(layer);
        let pen = if stands_out { Pen::solid(BLACK, 1.1) } else { Pen::series(index, 1.0) };
        let remark = match scan.calibration {
            Some(kind) if scan.automatic && common_note.is_none() => format!(" ({})", kind.word()),
            _ => String::new(),
        };
        chart.series(layer.key, pen.colour, |chart| {
            let drawn = if scan.requested_toys().is_some() {
                draw_toys(chart, scan, MarkerShape::series(index), Pen { width: 0.7, ..pen })
            } else {
                draw_tinted(chart, MarkRole::Subject, exact_curve(scan), pen, opacity)
            };
            chart.legend.push(drawn.named(layer.label.clone() + remark));
            draw_best_fits(chart, scan, pen.colour);
        });
    }
    draw_reference_lines(&mut chart, layers, figure);
    name_bounds_once(&mut chart.legend);
    if let Some(note) = common_note {
        chart.note = note;
    }
    chart
}

/// Whether a scan has the minimum of its record's fit, and so leaves no measurement out.
fn uses_all_data(layer: &Layer) -> bool {
    layer.record.fit.as_ref().is_none_or(|fit| fit.chi2 == layer.scan.chi2_min)
}

/// Keeps one of the scans' entries for upper bounds, and moves it to the end of the legend.
fn name_bounds_once(legend: &mut Vec<LegendEntry>) {
    let is_for_bounds = |entry: &LegendEntry| entry.look.has_marker(MarkerShape::Triangle);
    if let Some(kept) = legend.iter().find(|entry| is_for_bounds(entry)).cloned() {
        legend.retain(|entry| !is_for_bounds(entry));
        legend.push(kept);
    }
}

/// A chart with the axes for these scans, and a line for each level.
fn empty_chart(layers: &[Layer], figure: &Figure, options: &OutputOptions) -> Chart {
    let levels = distinct_levels(layers.iter().flat_map(|layer| &layer.scan.intervals));
    let mut chart = Chart::new(window(layers, 0, figure, options), p_value_axis(layers, &levels, options));
    if layers.iter().any(|layer| layer.scan.status.contains(&PointStatus::Failed)) {
        chart.caveat = "fits failed in the gaps".into();
    }
    chart.delta_chi2 = delta_chi2_scale(layers);
    chart.levels =
        levels.into_iter().map(|level| TextAtHeight { y: 1.0 - level, text: number::level(level) }).collect();
    chart
}

/// The axis of 1−CL or CLs. A logarithmic one reaches under the line of the highest of the rising `levels`.
fn p_value_axis(layers: &[Layer], levels: &[f64], options: &OutputOptions) -> Axis {
    let cls_scans = layers.iter().filter(|layer| layer.scan.method.gives_upper_limits()).count();
    let cls = Text::from("CL") + Text::scripts("s", "");
    let title = if cls_scans == 0 {
        "1 − CL".into()
    } else if cls_scans == layers.len() {
        cls
    } else {
        Text::from("1 − CL or ") + cls
    };
    if !options.log {
        return Axis::linear(title, [0.0, 1.08], 0.0);
    }
    let p_values = layers.iter().flat_map(|layer| layer.scan.p_value.iter().flatten().copied());
    let lowest_p_value = number::smallest(p_values).unwrap_or(1.0).max(1e-5);
    let under_levels = levels.last().map_or(0.01, |level| (1.0 - level) / 3.0);
    Axis::log(title, lowest_p_value.min(under_levels), 2.0)
}

/// How the scans' 1−CL corresponds to Δχ². CLs corresponds to none.
fn delta_chi2_scale(layers: &[Layer]) -> Option<DeltaChi2Scale> {
    if layers.iter().any(|layer| layer.scan.method.gives_upper_limits()) {
        return None;
    }
    let first_dof = dof(layers.first()?.scan);
    let is_fitted = layers.iter().all(|layer| layer.scan.is_wilks() && dof(layer.scan) == first_dof);
    Some(DeltaChi2Scale { dof: if is_fitted { first_dof } else { 1 }, is_fitted })
}

/// Draws a curve, and tints the area under it with this opacity.
fn draw_tinted(chart: &mut Chart, role: MarkRole, curve: Vec<Path>, pen: Pen, opacity: f64) -> DrawnScan {
    let area_under = |stretch: &Path| {
        let [left, right] = extent(stretch.iter().map(|[x, _]| *x)).unwrap_or_default();
        [&stretch[..], &[[right, 0.0], [left, 0.0]]].concat()
    };
    let tint = if opacity > 0.0 { Look::fill(pen.colour, opacity) } else { Look::default() };
    chart.draw_as(MarkRole::Detail, curve.iter().map(area_under).collect(), tint);
    DrawnScan { look: tint.edged(pen), mark: draw_stretches(chart, role, curve, pen) }
}

/// Draws the stretches of a curve, with a dot for one that is a single point. Gives the index of the line's mark.
pub fn draw_stretches(chart: &mut Chart, role: MarkRole, curve: Vec<Path>, pen: Pen) -> usize {
    let (lone_points, lines) = curve.into_iter().partition(|stretch| stretch.len() == 1);
    let line_mark = chart.draw_as(role, lines, Look::line(pen));
    chart.draw_as(MarkRole::Detail, lone_points, Look::marker(MarkerShape::Dot, pen.colour, pen.width));
    line_mark
}

fn draw_best_fits(chart: &mut Chart, scan: &Scan, colour: Colour) {
    // The flat top of the curve shows a plateau, which has no one best value.
    if scan.intervals.iter().flat_map(|interval| &interval.ranges).any(|range| !range.plateaus.is_empty()) {
        return;
    }
    let stars = peaks(scan).into_iter().map(|x| [x, 1.0]).collect();
    chart.draw_as(MarkRole::Detail, vec![stars], Look::marker(MarkerShape::Star, colour, 2.8));
}

/// Draws the toys' p-values with their errors and a line through them, and upper bounds as triangles.
fn draw_toys(chart: &mut Chart, scan: &Scan, shape: MarkerShape, pen: Pen) -> DrawnScan {
    let colour = pen.colour;
    let mut sample = Look::marker(shape, colour, TOY_RADIUS);
    if grid(scan).len() >= FEWEST_JOINED {
        chart.draw_as(MarkRole::Detail, curve_through_toys(scan), Look::line(pen));
        sample = sample.edged(pen);
    }

    let mut points = Vec::new();
    let mut bounds = Vec::new();
    let mut error_bars = Vec::new();
    for (index, (&x, &p_value)) in grid(scan).iter().zip(&scan.p_value).enumerate() {
        let Some(p_value) = p_value else { continue };
        if scan.is_bound_at(index) && chart.y.share(p_value) > LOWEST_BOUND {
            bounds.push([x, p_value]);
            continue;
        }
        points.push([x, p_value]);
        if let Some(Some(error)) = scan.p_value_error.get(index) {
            error_bars.push(vec![[x, p_value - error], [x, p_value + error]]);
        }
    }

    // The markers of a dense grid are smaller, so that they do not touch.
    let radius = (70.0 / grid(scan).len() as f64).clamp(1.05, TOY_RADIUS);
    chart.draw_as(MarkRole::Detail, error_bars, Look::line(Pen::solid(colour, 0.5)));
    let mark = chart.draw_as(MarkRole::Subject, vec![points], Look::marker(shape, colour, radius));
    if !bounds.is_empty() {
        let triangle = |radius| Look::marker(MarkerShape::Triangle, colour, radius);
        let bounds_mark = chart.draw_as(MarkRole::Detail, vec![bounds], triangle(radius));
        chart.legend.push(LegendEntry::new(triangle(TOY_RADIUS), "Upper bound").for_mark(bounds_mark));
    }
    DrawnScan { look: sample, mark }
}

/// A smooth line through the toys' p-values, with a gap at each upper bound.
fn curve_through_toys(scan: &Scan) -> Vec<Path> {
    let measured =
        scan.p_value.iter().enumerate().map(|(index, p)| if scan.is_bound_at(index) { None } else { *p });
    // At a best fit every toy is as extreme as the data, so the line passes through 1 there.
    let peaks = peaks(scan);
    let at_peaks = peaks.iter().map(|_| Some(1.0));
    p_value_curve(&[grid(scan), &peaks].concat(), measured.chain(at_peaks))
}
