//! Arranges the points of a likelihood map on a grid, and mends its gaps and its failed points.

use crate::config::limits::{self, exceeded};
use crate::config::measurement::tabulated::columns::HeightKind;
use crate::config::measurement::tabulated::failures;
use crate::config::measurement::tabulated::lattice::Lattice;
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::Read;
use crate::config::{Grid, LikelihoodMap, Place};
use crate::warning::four_digits;

/// The fewest points along an axis that can show the curvature of a minimum.
const FEWEST_AXIS_POINTS: usize = 3;

/// Two positions are one if they differ by less than this share of their size, as after storage in single precision.
const SINGLE_PRECISION: f64 = 1e-6;

/// They must also differ by less than this share of the whole axis.
const SHARE_OF_AXIS: f64 = 1e-4;

/// Near zero, sums of doubles leave differences of up to this share of the axis.
const DOUBLE_PRECISION: f64 = 1e-12;

/// Two heights of one point, or of two best fits, are the same if they differ by less than this.
const SAME_HEIGHT: f64 = 0.01;

/// If they differ by this much, the higher is the mark of a fit that failed and was run again.
const MARK_OF_FAILURE: f64 = 5000.0;

/// The most points off the grid that can be best fits, unless they are under a tenth of all.
const MOST_OFF_GRID: usize = 4;

/// One point of a map.
pub struct MapPoint {
    /// The values of the two predictions.
    pub at: [f64; 2],
    /// The height as χ², with any offset. A point whose fit gave no number has none.
    pub chi2: Option<f64>,
    pub place: Place,
}

impl MapPoint {
    fn position(&self) -> String {
        format!("({}, {})", self.at[0], self.at[1])
    }
}

/// The map through the `points` of the file at `place`. The heights of a table are of some `kind`, and may include
/// failed fits. Those of a stored result have no kind, and are taken as they are.
pub fn arrange(
    reader: &ConfigReader,
    mut points: Vec<MapPoint>,
    kind: Option<HeightKind>,
    place: &Place,
) -> Read<LikelihoodMap> {
    for axis in 0..2 {
        unify_positions(&mut points, axis);
    }
    let points = without_repeats(points)?;
    let axes = grid_lines(&points);
    let node_of = |point: &MapPoint| {
        Some(index_of(&axes[0], point.at[0])? * axes[1].len() + index_of(&axes[1], point.at[1])?)
    };
    let (on_grid, off_grid): (Vec<&MapPoint>, Vec<&MapPoint>) =
        points.iter().partition(|point| node_of(point).is_some());
    check_size(&axes, on_grid.len(), &off_grid, place)?;
    let mut point_at = vec![None; axes[0].len() * axes[1].len()];
    for point in on_grid {
        point_at[node_of(point).unwrap_or_default()] = Some(point);
    }
    let heights = point_at.iter().map(|point| (*point)?.chi2).collect();
    let mut lattice = Lattice { axes: axes.to_vec(), heights };

    if let Some(kind) = kind {
        check_sign(&lattice, kind, place)?;
        let located = |node: usize| point_at[node].map(|point| (point.position(), point.place.clone()));
        failures::remove_and_report(reader, &mut lattice, kind, &located)?;
    }
    if !lattice.lowest().is_finite() {
        return Err(place.problem("no point of this map has a finite Δχ²"));
    }
    let lowest = off_grid.iter().filter_map(|point| point.chi2).fold(lattice.lowest(), f64::min);
    let (best_fits, unused): (Vec<&MapPoint>, Vec<&MapPoint>) =
        off_grid.into_iter().partition(|point| point.chi2.is_some_and(|chi2| chi2 < lowest + SAME_HEIGHT));
    if let Some(first) = unused.first() {
        let message = format!("the points off the grid that are no best fit are not used: {}", unused.len());
        reader.note(first.place.problem(message));
    }
    let is_known = close_gaps(reader, &mut lattice, place);
    let values = lattice.rising_into_gaps(lowest);
    let best_fits = best_fits.iter().map(|point| point.at).collect();
    Ok(LikelihoodMap { grid: Grid { axes: lattice.axes, values }, is_known, best_fits, minimum: None })
}

/// Gives the points that lie on one line of the grid, but for rounding, the very same position along this `axis`.
fn unify_positions(points: &mut [MapPoint], axis: usize) {
    points.sort_by(|a, b| a.at[axis].total_cmp(&b.at[axis]));
    let Some((first, last)) = points.first().zip(points.last()) else { return };
    let span = last.at[axis] - first.at[axis];
    let mut line = f64::NEG_INFINITY;
    for point in points {
        // Adding zero turns −0 into 0.
        let position = point.at[axis] + 0.0;
        let tolerance =
            (SINGLE_PRECISION * position.abs()).clamp(DOUBLE_PRECISION * span, SHARE_OF_AXIS * span);
        if position - line > tolerance {
            line = position;
        }
        point.at[axis] = line;
    }
}

/// The points in the order of a grid, each once. Combine repeats its best fit for each job of a scan.
fn without_repeats(mut points: Vec<MapPoint>) -> Read<Vec<MapPoint>> {
    points.sort_by(|a, b| a.at[0].total_cmp(&b.at[0]).then(a.at[1].total_cmp(&b.at[1])));
    let mut distinct: Vec<MapPoint> = Vec::new();
    for point in points {
        let Some(twin) = distinct.last_mut().filter(|earlier| earlier.at == point.at) else {
            distinct.push(point);
            continue;
        };
        match (twin.chi2, point.chi2) {
            (Some(earlier), Some(later))
                if (SAME_HEIGHT..MARK_OF_FAILURE).contains(&(earlier - later).abs()) =>
            {
                let message = format!("this map repeats the point {}, with another height", point.position());
                return Err(point
                    .place
                    .problem(message)
                    .help(format!("keep this row, or that at {}", twin.place)));
            }
            (Some(earlier), Some(later)) => twin.chi2 = Some(earlier.min(later)),
            (None, _) => *twin = point,
            (_, None) => {}
        }
    }
    Ok(distinct)
}

fn index_of(axis: &[f64], position: f64) -> Option<usize> {
    axis.binary_search_by(|line| line.total_cmp(&position)).ok()
}

/// The positions of the grid's lines along each axis. A line has several points, or else is the tip of a map that has
/// lost a corner.
fn grid_lines(points: &[MapPoint]) -> [Vec<f64>; 2] {
    let well_filled = [0, 1].map(|axis| {
        let mut positions: Vec<f64> = points.iter().map(|point| point.at[axis]).collect();
        positions.sort_by(f64::total_cmp);
        let lines = positions.chunk_by(|a, b| a == b).filter(|line| line.len() >= FEWEST_AXIS_POINTS);
        lines.map(|line| line[0]).collect::<Vec<f64>>()
    });
    [0, 1].map(|axis| {
        let mut lines = well_filled[axis].clone();
        let is_tip = |point: &&MapPoint| {
            let lines_below = well_filled[axis].partition_point(|line| *line < point.at[axis]);
            let is_beyond = lines_below == 0 || lines_below == well_filled[axis].len();
            is_beyond && index_of(&well_filled[1 - axis], point.at[1 - axis]).is_some()
        };
        lines.extend(points.iter().filter(is_tip).map(|point| point.at[axis]));
        lines.sort_by(f64::total_cmp);
        lines.dedup();
        lines
    })
}

/// Refuses points that make no grid, or one that is too small or too large.
fn check_size(axes: &[Vec<f64>; 2], on_grid: usize, off_grid: &[&MapPoint], place: &Place) -> Read<()> {
    if off_grid.len() > MOST_OFF_GRID.max(on_grid / 10) {
        let message = format!(
            "{} points of this map lie on no grid, such as {}",
            off_grid.len(),
            off_grid[0].position()
        );
        let help =
            "a map needs a rectangular grid with at least three points along each axis, which may have gaps";
        return Err(off_grid[0].place.problem(message).help(help));
    }
    if axes.iter().any(|axis| axis.len() < FEWEST_AXIS_POINTS) {
        return Err(place.problem("a map needs at least three points along each axis"));
    }
    if axes[0].len() * axes[1].len() > limits::MAP_NODES {
        return Err(place.problem(exceeded("nodes of a map's grid", limits::MAP_NODES)));
    }
    Ok(())
}

/// Refuses differences that are mostly negative. A few may be, where the scan has improved on the first fit.
fn check_sign(lattice: &Lattice, kind: HeightKind, place: &Place) -> Read<()> {
    let heights = || lattice.heights.iter().flatten();
    if kind.is_difference() && 2 * heights().filter(|height| **height < 0.0).count() > heights().count() {
        let message =
            format!("most of this map's Δχ² are below zero, down to {}", four_digits(lattice.lowest()));
        let help =
            "under `columns`, call the column `delta_lnL` if it has that sign, or `chi2` if it has an offset";
        return Err(place.problem(message).help(help));
    }
    Ok(())
}

/// Estimates the missing heights where that is reliable, and says for each node whether it now has one.
fn close_gaps(reader: &ConfigReader, lattice: &mut Lattice, place: &Place) -> Vec<bool> {
    let missing = lattice.missing().len();
    lattice.bridge_gaps();
    let left_open = lattice.missing().len();
    if missing > 0 {
        let nodes = lattice.heights.len();
        let bridged = missing - left_open;
        let message = format!(
            "this map lacks {missing} of the {nodes} points of its grid, of which {bridged} are interpolated"
        );
        reader.note(place.problem(message));
    }
    lattice.extend_rim();
    lattice.heights.iter().map(Option::is_some).collect()
}
