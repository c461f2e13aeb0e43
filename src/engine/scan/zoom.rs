//! Checks each outline of a contour by fresh fits on it, and scans again in a smaller window where that fails.

use flavfit_input::error::Result;
use flavfit_input::results::Contour;
use flavfit_input::stats::chi2_threshold;

use super::axis::linspace;
use super::contour::Field;
use super::plane::{Gauge, Plane};
use super::profiler::Profiler;
use crate::formula::Domain;

/// The vertices of an outline that are fitted.
const VERTICES: usize = 32;

/// An outline with a quarter of its vertices off by this in √Δχ² is worth a closer look; its area is off by a few percent.
const CLOSER: f64 = 0.03;

/// An outline that is still off by this after any closer look gets a warning.
const WRONG: f64 = 0.1;

/// An outline with less than this many cells across shows nothing of its true shape.
const THIN: f64 = 2.0;

/// The grid of a closer look, along each axis.
const POINTS: usize = 33;

/// The most closer looks for one level. Each costs less than the usual plane.
const LOOKS: usize = 64;

/// A range along each axis.
type Rectangle = [Domain; 2];

/// The vertices of a closed polygon.
type Outline = Vec<[f64; 2]>;

/// How far √Δχ² is from its level at the fitted vertices of an outline.
struct OutlineMiss {
    upper_quartile: f64,
    worst: f64,
}

/// The checks of the contours of one plane.
pub struct Zoom<'z> {
    pub profiler: Profiler<'z>,
    pub gauge: Gauge<'z>,
    /// About one standard deviation along each axis.
    pub errors: &'z [f64],
    /// Whether an outline failed its check, and could not be mended.
    pub is_unresolved: bool,
}

impl Zoom<'_> {
    /// Refines a `plane`, and gives its field with the contour of each of the `levels`, for so many degrees of freedom.
    pub fn contours(&mut self, plane: &mut Plane, levels: &[f64], dof: u32) -> Result<(Field, Vec<Contour>)> {
        let roots: Vec<f64> = levels.iter().map(|&level| chi2_threshold(level, dof).sqrt()).collect();
        let field = plane.refine(&self.profiler, self.gauge, &roots)?;
        let contours =
            levels.iter().zip(roots).map(|(&level, root)| self.contour(plane, &field, level, root));
        let contours = contours.collect::<Result<_>>()?;
        Ok((field, contours))
    }

    /// The contour of the confidence `level`, at which √Δχ² is `root`.
    fn contour(&mut self, plane: &Plane, field: &Field, level: f64, root: f64) -> Result<Contour> {
        let mut contour = Contour { level, ..field.region(root) };
        if field.axes.iter().all(|axis| axis.len() > 1) {
            let polygons = std::mem::take(&mut contour.polygons);
            let mut looks_left = LOOKS;
            contour.polygons =
                self.checked(plane, field, polygons, root, window_of(field), &mut looks_left)?;
            contour.at_limit &= contour.polygons.iter().flatten().any(|at| !is_free(field, at));
        }
        Ok(contour)
    }

    /// The `pending` outlines of `field`, with those that fail their check replaced by the outlines of a closer look.
    /// `whole` is the window of the scan, and `looks` counts down the closer looks that are left.
    fn checked(
        &mut self,
        plane: &Plane,
        field: &Field,
        mut pending: Vec<Outline>,
        root: f64,
        whole: Rectangle,
        looks: &mut usize,
    ) -> Result<Vec<Outline>> {
        let window = window_of(field);
        let mut done = Vec::new();
        let cell = [0, 1].map(|k| window[k].width() / (field.axes[k].len() - 1) as f64);
        let has_wide = pending.iter().any(|outline| thickness(outline, cell) >= THIN);
        pending.reverse();
        while let Some(outline) = pending.pop() {
            let OutlineMiss { upper_quartile: miss, worst } = self.miss(plane, field, &outline, root);
            let is_thin = thickness(&outline, cell) < THIN;
            let CloserLook { window: mut closer, has_solution } = self.closer(&outline, cell, root, whole);
            // The tip of a wide region's tail breaks into specks, each of which is within a cell of the truth.
            if is_thin && has_wide && !has_solution {
                done.push(outline);
                continue;
            }
            let is_smaller = (0..2).any(|k| closer[k].width() < 0.5 * window[k].width());
            // A band across the window may narrow to a point, where no closer look helps.
            let is_closed = outline.iter().all(|at| is_free(field, at));
            let is_suspect =
                is_thin || (is_closed && (miss > CLOSER || worst > WRONG)) || (has_solution && miss > WRONG);
            let mut replacement = None;
            while is_suspect && is_smaller && *looks > 0 && replacement.is_none() {
                *looks -= 1;
                // Any other outline that it cuts must be taken in whole.
                let others = pending
                    .iter()
                    .chain(&done)
                    .filter(|other: &&Outline| other.iter().any(|at| holds(closer, at)));
                closer = others.flatten().fold(closer, |closer, at| including(closer, *at, cell, whole));
                let mut plane = Plane::new(
                    &self.profiler,
                    closer.map(|side| linspace(side.low, side.high, POINTS)),
                    self.errors,
                )?;
                let field = plane.refine(&self.profiler, self.gauge, &[root])?;
                let outlines = field.region(root).polygons;
                match widened(closer, &outlines, whole) {
                    Some(wider) => closer = wider,
                    None => replacement = Some(self.checked(&plane, &field, outlines, root, whole, looks)?),
                }
            }
            if let Some(replacement) = replacement {
                let is_elsewhere = |other: &Outline| !other.iter().any(|at| holds(closer, at));
                pending.retain(is_elsewhere);
                done.retain(is_elsewhere);
                done.extend(replacement);
            } else {
                // Along a band that is some cells wide, even a large miss in √Δχ² is under a cell.
                self.is_unresolved |= miss > WRONG && (is_thin || (is_closed && has_solution));
                done.push(outline);
            }
        }
        Ok(done)
    }

    /// Fits some vertices of an outline, and measures how far √Δχ² is from `root` there.
    fn miss(&self, plane: &Plane, field: &Field, outline: &Outline, root: f64) -> OutlineMiss {
        let places: Vec<_> = outline
            .iter()
            .copied()
            .step_by(outline.len().div_ceil(VERTICES))
            .filter(|at| is_free(field, at))
            .collect();
        let misses = plane
            .roots_at(&self.profiler, &places, self.gauge)
            .into_iter()
            .map(|fitted| (fitted - root).abs());
        let mut misses: Vec<_> = misses.filter(|miss| !miss.is_nan()).collect();
        misses.sort_by(f64::total_cmp);
        OutlineMiss {
            upper_quartile: misses.get(3 * misses.len() / 4).copied().unwrap_or(0.0),
            worst: misses.last().copied().unwrap_or(0.0),
        }
    }

    /// A window around an outline. Along an axis on which the field shows nothing of it, its solutions' errors serve.
    fn closer(&self, outline: &Outline, cell: [f64; 2], root: f64, whole: Rectangle) -> CloserLook {
        let around = |places: &mut dyn Iterator<Item = [f64; 2]>, margin: [f64; 2]| {
            places.fold([Domain::between(f64::INFINITY, f64::NEG_INFINITY); 2], |window, at| {
                including(window, at, margin, whole)
            })
        };
        let drawn = around(&mut outline.iter().copied(), cell.map(|cell| 2.0 * cell));
        let good =
            self.profiler.seeds.iter().filter(|seed| seed.minimum.chi2 < self.gauge.chi2_min + root * root);
        let mut inside = good.map(|seed| [seed.at[0], seed.at[1]]).filter(|at| holds(drawn, at));
        let expected = around(&mut inside, [0, 1].map(|k| 1.5 * root * self.errors[k]));
        let has_solution = expected[0].width() > 0.0;
        let side = |axis: usize| {
            if has_solution && drawn[axis].width() < 7.0 * cell[axis] { expected[axis] } else { drawn[axis] }
        };
        CloserLook { window: [0, 1].map(side), has_solution }
    }
}

/// Where to look again at one outline.
struct CloserLook {
    window: Rectangle,
    /// Whether a solution of the fit lies there.
    has_solution: bool,
}

/// A larger window, if a border of `window` that is not one of the `whole` scan cuts one of its `outlines`.
fn widened(window: Rectangle, outlines: &[Outline], whole: Rectangle) -> Option<Rectangle> {
    let is_cut = |axis: usize| {
        let mut borders =
            [window[axis].low, window[axis].high].into_iter().filter(|&end| !whole[axis].on_bound(end));
        borders.any(|end| outlines.iter().flatten().any(|at| at[axis] == end))
    };
    let growth = [0, 1].map(|axis| if is_cut(axis) { 1.5 * window[axis].width() } else { 0.0 });
    if growth == [0.0; 2] {
        return None;
    }
    Some([0, 1].map(|axis| {
        Domain::between(
            whole[axis].fit(window[axis].low - growth[axis]),
            whole[axis].fit(window[axis].high + growth[axis]),
        )
    }))
}

fn window_of(field: &Field) -> Rectangle {
    field.axes.each_ref().map(|axis| Domain::between(axis[0], axis[axis.len() - 1]))
}

/// Whether neither the border nor a boundary has placed this vertex.
fn is_free(field: &Field, at: &[f64; 2]) -> bool {
    let window = window_of(field);
    let is_reached = |corners: [usize; 4]| corners.iter().all(|&corner| !field.values[corner].is_nan());
    (0..2).all(|k| !window[k].on_bound(at[k])) && field.corners_around(at).is_some_and(is_reached)
}

fn holds(window: Rectangle, at: &[f64; 2]) -> bool {
    (0..2).all(|k| window[k].contains(at[k]))
}

/// The `window` grown to hold a `margin` around the point `at`, but not beyond the `whole` scan.
fn including(window: Rectangle, at: [f64; 2], margin: [f64; 2], whole: Rectangle) -> Rectangle {
    [0, 1].map(|k| {
        Domain::between(
            window[k].low.min(whole[k].fit(at[k] - margin[k])),
            window[k].high.max(whole[k].fit(at[k] + margin[k])),
        )
    })
}

/// Twice the area over the perimeter, in cells.
fn thickness(outline: &Outline, cell: [f64; 2]) -> f64 {
    let in_cells = |at: [f64; 2]| [0, 1].map(|k| (at[k] - outline[0][k]) / cell[k]);
    let mut area = 0.0;
    let mut perimeter = 0.0_f64;
    for side in outline.windows(2) {
        let from = in_cells(side[0]);
        let to = in_cells(side[1]);
        // The shoelace formula, which gives twice the area.
        area = area + from[0] * to[1] - to[0] * from[1];
        perimeter += (to[0] - from[0]).hypot(to[1] - from[1]);
    }
    f64::abs(area) / perimeter.max(f64::MIN_POSITIVE)
}
