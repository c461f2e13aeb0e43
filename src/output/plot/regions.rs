//! Pictures of two-dimensional scans: filled confidence regions, alone or overlaid.

use flavfit_input::results::{Contour, Figure, PointStatus, Scan};

use super::chart::{Chart, FrameHeight, LegendEntry, MarkRole, NamedAngle, RegionTag};
use super::geometry::{Path, Point};
use super::layers::{Layer, reference_marks, window};
use super::options::OutputOptions;
use super::profile::dof;
use super::style::{
    BLACK, BLUE, CRIMSON, Colour, DASHED, DOTTED, GREY, Look, MarkerShape, Pen, SOLID, WHITE, mix,
    series_colour,
};
use super::toys::effort_of;
use crate::record::Record;
use crate::text::{Calibrated, Text, number};

/// The fewest regions that are taken as constraints, with their combination last.
const FEWEST_WITH_COMBINATION: usize = 4;
/// More regions than this leave no room for their names among them.
const MOST_TAGS: usize = 16;
/// The legend's name for the stars.
const BEST_FIT: &str = "Best fit";

impl Record {
    /// Whether a scan is only one of the bands round an outline, and so no result by itself.
    pub(crate) fn is_band(&self, key: &str) -> bool {
        self.figures.values().any(|figure| {
            let Some((_combination, bands)) = figure.scans.split_last() else { return false };
            figure.scans.len() >= FEWEST_WITH_COMBINATION
                && !figure.outline.is_empty()
                && bands.iter().any(|band| band == key)
        })
    }
}

/// The chart of one scan: opaque regions that darken inwards, with the Monte Carlo error of their edges.
pub fn single(layer: &Layer, options: &OutputOptions) -> Chart {
    let mut chart = empty_chart(std::slice::from_ref(layer), &Figure::default(), options);
    let contours = widest_first(layer.scan);
    chart.series(layer.key, BLUE, |chart| {
        for (index, contour) in contours.iter().enumerate() {
            let is_innermost = index + 1 == contours.len();
            let pen = Pen::solid(BLUE, 0.7).dashed(if is_innermost { SOLID } else { DASHED });
            let depth = (index + 1) as f64 / contours.len() as f64;
            let look = Look::fill(mix(WHITE, BLUE, 0.6 * depth * depth.sqrt()), 1.0).edged(pen);
            let rings = closed_rings(layer, &contour.polygons);
            chart.show_as(MarkRole::Subject, rings, look, number::level(contour.level) + " CL");
        }
        chart.legend.reverse();
        draw_best_fits(chart, layer, BLUE);
    });
    let wilks_rings =
        closed_rings(layer, layer.scan.wilks_contours.iter().flat_map(|contour| &contour.polygons));
    if layer.scan.automatic && !wilks_rings.is_empty() {
        chart.show_as(
            MarkRole::Detail,
            wilks_rings,
            Look::line(Pen::solid(BLACK, 0.45).dashed(DOTTED)),
            "Wilks",
        );
    }
    let error_rings = contours.iter().flat_map(|contour| contour.inner.iter().chain(&contour.outer));
    let error_rings = closed_rings(layer, error_rings);
    if !error_rings.is_empty() {
        let look = Look::line(Pen::solid(BLACK, 0.35).dashed(DOTTED));
        chart.show_as(MarkRole::Detail, error_rings, look, "MC error");
    }
    draw_failed_points(&mut chart, layer);
    chart.note = calibration(layer.scan);
    chart
}

/// The chart of several scans of one plane, translucent, with an outline such as the unitarity triangle.
pub fn overlay(layers: &[Layer], figure: &Figure, options: &OutputOptions) -> Chart {
    let mut chart = empty_chart(layers, figure, options);
    // The note describes most of the layers, and the legend the others.
    let usual = usual_description(layers);
    let mut tagged: Vec<&Scan> = Vec::new();
    let (constraints, combination) = match layers.split_last() {
        Some((last, others)) if layers.len() >= FEWEST_WITH_COMBINATION => (others, Some(last)),
        _ => (layers, None),
    };
    for (index, layer) in constraints.iter().enumerate() {
        let is_usual = |other: &Layer| description(other.scan) == usual && are_alike(layer.scan, other.scan);
        if combination.is_some() && layers.len() <= MOST_TAGS && layers.iter().any(is_usual) {
            draw_tagged_band(&mut chart, layer, series_colour(index), layer.label.clone());
            tagged.push(layer.scan);
            continue;
        }
        let name = legend_name(layer, layers, &usual);
        let pen = Pen::series(index, 0.8);
        chart.series(layer.key, pen.colour, |chart| {
            show_regions(chart, layer, translucent(pen), name);
            if combination.is_none() && figure.outline.is_empty() {
                draw_best_fits(chart, layer, pen.colour);
            }
        });
    }
    draw_outline(&mut chart, figure);
    if let Some(layer) = combination {
        let look = Look::fill(CRIMSON, 0.7).edged(Pen::solid(BLACK, 0.5));
        chart.series(layer.key, CRIMSON, |chart| {
            show_regions(chart, layer, look, legend_name(layer, layers, &usual));
            if figure.outline.is_empty() {
                draw_best_fits(chart, layer, CRIMSON);
            }
        });
    }
    if layers.len() > 1 {
        // One entry stands for the best fits of all layers.
        for entry in chart.legend.iter_mut().filter(|entry| entry.text == BEST_FIT.into()) {
            entry.look = star(BLACK);
        }
    }
    for layer in layers {
        draw_failed_points(&mut chart, layer);
    }
    draw_reference_marks(&mut chart, layers, figure);
    let is_true_of_all = layers.iter().all(|layer| description(layer.scan) == usual);
    chart.note = if is_true_of_all || chart.tags.is_empty() {
        usual
    } else {
        Text::from("bands: ") + description_of_all(&tagged)
    };
    chart
}

fn empty_chart(layers: &[Layer], figure: &Figure, options: &OutputOptions) -> Chart {
    let x = window(layers, 0, figure, options);
    let y = window(layers, 1, figure, options);
    Chart { height: FrameHeight::Points(165.0), ..Chart::new(x, y) }
}

/// How a scan's levels were turned into contours.
fn calibration(scan: &Scan) -> Text {
    scan.calibration() + detail_of_method(scan)
}

fn detail_of_method(scan: &Scan) -> String {
    match scan.requested_toys() {
        Some(toys) if scan.method.uses_toys() => format!(", {}", effort_of(toys)),
        None if scan.method.uses_toys() => String::new(),
        _ => format!(", {} dof", dof(scan)),
    }
}

/// A scan's levels, and how they were turned into contours.
pub fn description(scan: &Scan) -> Text {
    description_of_all(&[scan])
}

/// Whether two scans have the same description, but for what `auto` has found of each.
fn are_alike(one: &Scan, other: &Scan) -> bool {
    description(one) == description(other)
        || (one.automatic && other.automatic && one.levels() == other.levels() && dof(one) == dof(other))
}

/// The description of some `scans` that are alike. It names each way in which any was calibrated.
fn description_of_all(scans: &[&Scan]) -> Text {
    let mut ways: Vec<Text> = Vec::new();
    for way in scans.iter().map(|scan| scan.calibration()) {
        if !ways.contains(&way) {
            ways.push(way);
        }
    }
    let levels = Text::join(scans[0].levels().into_iter().map(number::level), ", ");
    levels + " CL; " + Text::join(ways, " or ") + detail_of_method(scans[0])
}

/// The description that most layers have; of equally common ones, the first.
fn usual_description(layers: &[Layer]) -> Text {
    let descriptions: Vec<_> = layers.iter().map(|layer| description(layer.scan)).collect();
    let uses = |text: &&Text| descriptions.iter().filter(|other| other == text).count();
    descriptions.iter().rev().max_by_key(uses).cloned().unwrap_or_default()
}

/// A layer's label, followed by what sets its description apart from the `usual` one.
fn legend_name(layer: &Layer, layers: &[Layer], usual: &Text) -> Text {
    let scan = layer.scan;
    if description(scan) == *usual {
        return layer.label.clone();
    }
    let levels_agree = layers.iter().all(|other| other.scan.levels() == scan.levels());
    let difference = if levels_agree { calibration(scan) } else { description(scan) };
    layer.label.clone() + " (" + difference + ")"
}

/// The look of a region through which others can be seen.
fn translucent(edge: Pen) -> Look {
    Look::fill(edge.colour, 0.24).edged(edge)
}

fn star(colour: Colour) -> Look {
    Look::marker(MarkerShape::Star, colour, 3.2)
}

/// Draws a constraint that carries its name, and so needs no dashes to be told apart in grey.
fn draw_tagged_band(chart: &mut Chart, layer: &Layer, colour: Colour, name: Text) {
    let look = translucent(Pen::solid(colour, 0.4));
    chart.series(layer.key, colour, |chart| {
        let first_mark = chart.marks.len();
        draw_regions(chart, layer, look);
        chart.tags.push(RegionTag { marks: first_mark..chart.marks.len(), text: name, look });
    });
}

/// Draws a layer's regions, and names them in the legend.
fn show_regions(chart: &mut Chart, layer: &Layer, look: Look, name: Text) {
    draw_regions(chart, layer, look);
    chart.legend.push(LegendEntry::new(look, name));
}

/// Fills each of a layer's regions, so that the inner ones are darker. Only the widest has the full edge of `look`.
fn draw_regions(chart: &mut Chart, layer: &Layer, look: Look) {
    let inner_look = Look { pen: look.pen.map(|pen| Pen::solid(pen.colour, 0.4 * pen.width)), ..look };
    for (index, contour) in widest_first(layer.scan).into_iter().enumerate() {
        let rings = closed_rings(layer, &contour.polygons);
        chart.draw_as(MarkRole::Subject, rings, if index == 0 { look } else { inner_look });
    }
}

/// Draws the figure's outline, if it has one, and names its angles.
fn draw_outline(chart: &mut Chart, Figure { outline, angles, .. }: &Figure) {
    let Some(start) = outline.first() else { return };
    let ring = outline.iter().chain([start]).copied().collect();
    chart.draw(vec![ring], Look::line(Pen::solid(BLACK, 0.8)));
    let count = outline.len();
    for (index, (corner, label)) in outline.iter().zip(angles).enumerate() {
        let neighbours = [outline[(index + count - 1) % count], outline[(index + 1) % count]];
        chart.angles.push(NamedAngle { corner: *corner, neighbours, text: Text::label(label) });
    }
    // Equal scales keep the angles true, unless the frame would get too flat or too tall.
    let [width, height] = [&chart.x, &chart.y].map(|axis| axis.ends[1] - axis.ends[0]);
    if (0.3..=1.5).contains(&(height / width)) {
        chart.height = FrameHeight::OfWidth(height / width);
    }
}

/// Draws each of the figure's marks as a point. They are black until the three shapes are used up.
fn draw_reference_marks(chart: &mut Chart, layers: &[Layer], figure: &Figure) {
    let along_x = reference_marks(layers, 0, figure);
    let along_y = reference_marks(layers, 1, figure);
    for (index, (x, y)) in along_x.iter().zip(along_y).enumerate() {
        let colour = if index < 3 { BLACK } else { series_colour(index / 3) };
        let look = Look::marker(MarkerShape::series(index), colour, 2.0);
        chart.show(vec![vec![[x.value, y.value]]], look, Text::label(x.label));
    }
}

fn widest_first(scan: &Scan) -> Vec<&Contour> {
    let mut contours: Vec<_> = scan.contours.iter().collect();
    contours.sort_by(|a, b| b.level.total_cmp(&a.level));
    contours
}

/// A layer's polygons as the picture has them, each ending on its first corner.
fn closed_rings<'p>(layer: &Layer, polygons: impl IntoIterator<Item = &'p Path>) -> Vec<Path> {
    let close = |corners: &Path| corners.iter().chain(corners.first()).map(|at| layer.orient(*at)).collect();
    polygons.into_iter().map(close).collect()
}

/// Marks the best fits that lie in the frame. A constraint that is a band has none that means anything.
fn draw_best_fits(chart: &mut Chart, layer: &Layer, colour: Colour) {
    let is_in_frame =
        |[x, y]: &Point| (0.0..=1.0).contains(&chart.x.share(*x)) && (0.0..=1.0).contains(&chart.y.share(*y));
    let best_fits = layer.scan.best.iter().filter_map(|best| Some(layer.orient(*best.first_chunk()?)));
    let points = best_fits.filter(is_in_frame).collect();
    show_points_once(chart, MarkRole::Detail, points, star(colour), BEST_FIT);
}

fn draw_failed_points(chart: &mut Chart, layer: &Layer) {
    let [xs, ys] = &layer.scan.axes[..] else { return };
    let grid = xs.iter().flat_map(|x| ys.iter().map(|y| layer.orient([*x, *y])));
    let failed = grid.zip(&layer.scan.status).filter(|(_, status)| **status == PointStatus::Failed);
    let points = failed.map(|(point, _)| point).collect();
    show_points_once(
        chart,
        MarkRole::Context,
        points,
        Look::marker(MarkerShape::Square, GREY, 0.7),
        "Fit failed",
    );
}

/// Draws points if there are any, with one entry in the legend for all layers.
fn show_points_once(chart: &mut Chart, role: MarkRole, points: Path, look: Look, name: &str) {
    if !points.is_empty() {
        chart.legend.retain(|entry| entry.text != name.into());
        chart.show_as(role, vec![points], look, name);
    }
}
