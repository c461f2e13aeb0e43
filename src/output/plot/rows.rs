//! Charts with a named row for each item, and the intervals and measured values that are drawn in such rows.

use flavfit_input::results::{Figure, Interval};

use super::axis::Axis;
use super::chart::{Chart, FrameHeight, LegendEntry};
use super::geometry::{Path, rectangle};
use super::layers::{Layer, draw_reference_lines, interval_edges, reference_marks};
use super::style::{BLACK, BLUE, Look, MarkerShape, Pen, SMALL_SIZE, WHITE, mix};
use super::typeset::TextLine;
use crate::text::number::{self, ValueWithErrors};
use crate::text::{BestFits, Text};

/// The greatest height of all rows together, in points, which still fits on a page.
const TALLEST: f64 = 640.0;
/// The room for the ticks above the first row and below the last, in points.
const TICK_ROOM: f64 = 4.0;
/// More confidence levels than this cannot be told apart in one picture.
pub const MOST_LEVELS: usize = 8;

/// An empty chart with rows at y = 0, 1, 2 and so on, each `pitch` points high, or as high as their names need.
pub fn empty_chart(x: Axis, names: Vec<Text>, pitch: f64) -> Chart {
    let needed_heights = names.iter().map(|name| TextLine::whole(x.font, name, SMALL_SIZE).height() + 1.5);
    let pitch = needed_heights.fold(pitch, f64::max);
    let height = (pitch * names.len() as f64).min(TALLEST) + 2.0 * TICK_ROOM;
    let mut y = Axis::rows(names);
    let [bottom, top] = y.ends;
    y.ends = [bottom + TICK_ROOM / pitch, top - TICK_ROOM / pitch];
    let wide = y.widen();
    Chart { height: FrameHeight::Points(height), wide, ..Chart::new(x, y) }
}

/// The lower and the upper end of a value's error bar.
pub fn error_bar(ValueWithErrors { value, plus, minus }: ValueWithErrors) -> [f64; 2] {
    [value - minus, value + plus]
}

/// Draws a value and its error bar in a row, and quotes them beside it, followed by `footnote`.
pub fn draw_value(chart: &mut Chart, row: usize, measured: ValueWithErrors, look: Look, footnote: &str) {
    let y = row as f64;
    chart.draw(vec![error_bar(measured).map(|x| [x, y]).to_vec()], Look { marker: None, ..look });
    chart.draw(vec![vec![[measured.value, y]]], Look { pen: None, ..look });
    chart.write_beside(y, number::quoted(measured.value, measured.plus, measured.minus, None) + footnote);
}

/// Whether two confidence levels are written alike, and so count as one.
fn is_same_level(a: f64, b: f64) -> bool {
    number::level(a) == number::level(b)
}

/// The distinct levels of some intervals, rising.
pub fn distinct_levels<'a>(intervals: impl IntoIterator<Item = &'a Interval>) -> Vec<f64> {
    let mut levels: Vec<_> = intervals.into_iter().map(|interval| interval.level).collect();
    levels.sort_by(f64::total_cmp);
    levels.dedup_by(|a, b| is_same_level(*a, *b));
    levels.truncate(MOST_LEVELS);
    levels
}

/// Draws one row's intervals, the narrowest darkest, and the best fits in them. `levels` are those of all rows.
pub fn draw_intervals(
    chart: &mut Chart,
    row: usize,
    intervals: &[Interval],
    levels: &[f64],
    best_fits: &BestFits,
) {
    let y = row as f64;
    let shade_steps = (levels.len().max(2) - 1) as f64;
    for (index, &level) in levels.iter().enumerate().rev() {
        let look = Look::fill(mix(WHITE, BLUE, 0.7 - 0.45 * index as f64 / shade_steps), 1.0);
        let at_level = intervals.iter().filter(|interval| is_same_level(interval.level, level));
        let ranges = at_level.flat_map(|interval| &interval.ranges);
        chart.draw(
            ranges.map(|range| rectangle([range.low, y - 0.22], [range.high, y + 0.22])).collect(),
            look,
        );
        let name = number::level(level) + " CL";
        if chart.legend.iter().all(|entry| entry.text != name) {
            chart.legend.insert(0, LegendEntry::new(look, name));
        }
    }
    let ranges = intervals.iter().flat_map(|interval| &interval.ranges);
    let dots = ranges.clone().filter_map(|range| Some([best_fits.mark(range)?, y])).collect();
    chart.draw(vec![dots], Look::marker(MarkerShape::Dot, BLACK, 1.3));
    let plateaus: Vec<_> =
        ranges.flat_map(|range| &range.plateaus).map(|ends| ends.map(|end| [end, y]).to_vec()).collect();
    if !plateaus.is_empty() {
        chart.draw(plateaus, Look::line(Pen::solid(BLACK, 1.3)));
    }
    let strokes = strokes_at_limits(intervals, y);
    if !strokes.is_empty() {
        chart.draw(strokes, Look::line(Pen::solid(BLACK, 0.9)));
        chart.note = "strokes mark bounds, or ends of scans".into();
    }
}

/// A short vertical line at each edge where an interval is cut off by a bound or by the end of its scan.
fn strokes_at_limits(intervals: &[Interval], y: f64) -> Vec<Path> {
    let stroke = |x: f64| vec![[x, y - 0.36], [x, y + 0.36]];
    let mut strokes = Vec::new();
    for range in intervals.iter().flat_map(|interval| &interval.ranges) {
        if range.low_at_limit {
            strokes.push(stroke(range.low));
        }
        if range.high_at_limit {
            strokes.push(stroke(range.high));
        }
    }
    strokes
}

/// The chart of the intervals of several scans, one above another.
pub fn intervals(layers: &[Layer], figure: &Figure) -> Chart {
    let Some(first_layer) = layers.first() else { return Chart::default() };
    let name = first_layer.name(0);
    let edges = layers.iter().flat_map(|layer| interval_edges(&layer.scan.intervals));
    let marks = reference_marks(layers, 0, figure).into_iter().map(|mark| mark.value);
    let mut x = Axis::of_variable(first_layer.record, name, edges.chain(marks), 0.08);
    if layers.iter().any(|layer| layer.name(0) != name) {
        x.title = "Value".into();
    }
    let mut chart = empty_chart(x, layers.iter().map(|layer| layer.label.clone()).collect(), 18.0);
    let levels = distinct_levels(layers.iter().flat_map(|layer| &layer.scan.intervals));
    for (row, layer) in layers.iter().enumerate() {
        let intervals = &layer.scan.intervals;
        let best_fits = layer.best_fits();
        chart.series(layer.key, BLUE, |chart| draw_intervals(chart, row, intervals, &levels, &best_fits));
        if let Some(result) = intervals.iter().find_map(|interval| best_fits.quote(interval, None)) {
            chart.write_beside(row as f64, result);
        }
    }
    draw_reference_lines(&mut chart, layers, figure);
    chart
}
