//! A profile in two dimensions, refined near its contours.

use flavfit_input::error::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::contour::Field;
use super::layout::PlaneLayout;
use super::point::ScanPoint;
use super::profiler::Profiler;
use crate::fit::Seed;
use crate::minimize::FitOptions;

/// A value of the field that stands for a region too thin to hold one is set to this share of the level.
const JUST_INSIDE: f64 = 0.9;

/// The rows of one band of the grid.
const BAND: usize = 16;

/// Cells are halved until each axis has this many, which is about a pixel of a figure.
const FINE_CELLS: usize = 500;

/// The fewest cells along an axis with which a grid can say where it is too coarse.
const COARSE_CELLS: usize = 24;

/// The finest field holds no more values than this.
const FIELD_SIZE: usize = 4_000_000;

/// The index that stands for no point, where a field's value was only interpolated.
const NOT_FITTED: u32 = u32::MAX;

/// What the contours of a plane are levels of.
#[derive(Clone, Copy)]
pub struct Gauge<'g> {
    /// The χ² of the best fit.
    pub chi2_min: f64,
    /// √Δχ² at a point, or the value of that which would have its p-value by Wilks' theorem. It is NaN without a fit.
    pub root: &'g (dyn Fn(&ScanPoint) -> f64 + Sync),
}

impl Gauge<'_> {
    fn roots(self, points: &[ScanPoint]) -> Vec<f64> {
        points.par_iter().map(self.root).collect()
    }
}

/// The profile of χ² over two names.
pub struct Plane {
    /// The grid, its last axis running fastest; after refinement, the added points follow.
    pub points: Vec<ScanPoint>,

    /// The values along each axis, in rising order.
    axes: [Vec<f64>; 2],
}

impl Plane {
    /// Fits the grid of these `axes`. The `errors` are about one standard deviation along each.
    pub fn new(profiler: &Profiler, axes: [Vec<f64>; 2], errors: &[f64]) -> Result<Self> {
        let columns = axes[1].len();
        let point = |index: usize| ScanPoint::new(&[axes[0][index / columns], axes[1][index % columns]]);
        // With room for the points that refinement adds, which spares a copy of all.
        let mut points = Vec::with_capacity(axes[0].len() * columns * 9 / 8);
        points.par_extend((0..axes[0].len() * columns).into_par_iter().map(point));
        // Each band is filled on its own, within one core's cache, and then its borders cross over.
        let bands = points.par_chunks_mut(BAND * columns).zip(axes[0].par_chunks(BAND));
        bands.try_for_each(|(band, rows)| {
            profiler.start(band, &PlaneLayout(&[rows.to_vec(), axes[1].clone()]))
        })?;
        let borders =
            (BAND..axes[0].len()).step_by(BAND).flat_map(|row| (row - 1) * columns..(row + 1) * columns);
        profiler.spread_from(&mut points, &PlaneLayout(&axes), borders.collect())?;
        profiler.explore(&mut points, &PlaneLayout(&axes))?;
        profiler.take_limits(&mut points, &PlaneLayout(&axes), errors);
        Ok(Self { points, axes })
    }

    /// A copy with the points of the grid alone.
    pub fn unrefined(&self) -> Self {
        Self {
            points: self.points[..self.axes[0].len() * self.axes[1].len()].to_vec(),
            axes: self.axes.clone(),
        }
    }

    /// √Δχ² at other places.
    pub fn roots_at(&self, profiler: &Profiler, places: &[[f64; 2]], gauge: Gauge) -> Vec<f64> {
        gauge.roots(&self.points_at(profiler, places))
    }

    /// The points at other places, each fitted afresh from the grid and the solutions around it.
    pub fn points_at(&self, profiler: &Profiler, places: &[[f64; 2]]) -> Vec<ScanPoint> {
        let grid = Field { axes: self.axes.clone(), values: Vec::new() };
        let mut points: Vec<_> = places.iter().map(|at| ScanPoint::new(at)).collect();
        profiler.round(&mut points, &Vec::from_iter(0..places.len()), FitOptions::WARM, |n, _, queue| {
            let corners = grid.corners_around(&places[n]);
            for corner in corners.into_iter().flatten() {
                queue.follow_low(&self.points[corner]);
            }
            for seed in profiler.seeds.iter().filter(|seed| grid.corners_around(&seed.at) == corners) {
                queue.start(&seed.minimum.point);
            }
        });
        points
    }

    /// √Δχ² on a much finer grid: fitted wherever interpolation might misplace one of `levels`.
    pub fn refine(&mut self, profiler: &Profiler, gauge: Gauge, levels: &[f64]) -> Result<Field> {
        let mut field = Field { axes: self.axes.clone(), values: gauge.roots(&self.points) };
        let fewest = self.axes.iter().map(|axis| axis.len() - 1).min().unwrap_or(0);
        let halvings = (0..)
            .take_while(|&k| {
                fewest > 0 && fewest << k < FINE_CELLS && field.values.len() << (2 * k + 2) <= FIELD_SIZE
            })
            .count();
        // The place among the points of each value of the field, and the cells that may still need dividing.
        let mut indices: Vec<u32> = (0..self.points.len() as u32).collect();
        let mut cells: Vec<[usize; 2]> = (0..self.axes[0].len() - 1)
            .flat_map(|i| (0..self.axes[1].len() - 1).map(move |j| [i, j]))
            .collect();
        for halving in 0..halvings {
            let finer = (1 << (halvings - halving)) as f64;
            let is_coarse = fewest << halving < COARSE_CELLS;
            let has_seed = |cell| profiler.seeds.iter().any(|seed| field.holds(cell, &seed.at));
            cells = cells
                .into_par_iter()
                .filter(|&cell| is_coarse || has_seed(cell) || needs_refining(&field, cell, levels, finer))
                .collect();

            let mut fine = field.halved();
            let mut fine_indices = halved_indices(&indices, &field, &fine);
            // A thin tail can run on through cells whose corners show nothing of it, so it is followed.
            let mut divided: FxHashSet<_> = cells.iter().copied().collect();
            let mut done = 0;
            while done < cells.len() {
                let added =
                    self.divide(profiler, &field, &cells[done..], &mut fine, &mut fine_indices, gauge)?;
                done = cells.len();
                let entered = added.into_iter().flat_map(|place| entered_cells(&field, &fine, place, levels));
                cells.extend(entered.filter(|&cell| divided.insert(cell)));
            }
            field = fine;
            indices = fine_indices;
            cells = cells
                .iter()
                .flat_map(|&[i, j]| (0..4).map(move |k| [2 * i + k / 2, 2 * j + k % 2]))
                .collect();
        }
        mark_solutions(&mut field, profiler.seeds, gauge.chi2_min, levels);
        self.bridge(profiler, &mut field, &indices, gauge, levels);
        Ok(field)
    }

    /// Fits the values of the `fine` field that lie in `cells` of the `coarse` one. Gives the places that are new.
    fn divide(
        &mut self,
        profiler: &Profiler,
        coarse: &Field,
        cells: &[[usize; 2]],
        fine: &mut Field,
        indices: &mut [u32],
        gauge: Gauge,
    ) -> Result<Vec<usize>> {
        profiler.fitted.control.check()?;
        let columns = fine.axes[1].len();
        let places = |[i, j]: [usize; 2]| (0..9).map(move |k| (2 * i + k / 3) * columns + 2 * j + k % 3);
        let first = self.points.len();
        // The place in the fine field and the coarse cell of each new point.
        let mut added = Vec::new();
        for &cell in cells {
            for place in places(cell) {
                if indices[place] == NOT_FITTED {
                    indices[place] = self.points.len() as u32;
                    self.points.push(ScanPoint::new(&[
                        fine.axes[0][place / columns],
                        fine.axes[1][place % columns],
                    ]));
                    added.push((place, cell));
                }
            }
        }
        let tested: Vec<usize> = (first..self.points.len()).collect();
        profiler.round(&mut self.points, &tested, FitOptions::WARM, |point, points, queue| {
            let cell = added[point - first].1;
            let known = places(cell).map(|place| indices[place] as usize).filter(|&index| index < first);
            for index in known {
                queue.follow_low(&points[index]);
            }
            for seed in profiler.seeds.iter().filter(|seed| coarse.holds(cell, &seed.at)) {
                queue.start(&seed.minimum.point);
            }
        });
        profiler.rescue_failed(&mut self.points[first..])?;
        for ((place, _), root) in added.iter().zip(gauge.roots(&self.points[first..])) {
            fine.values[*place] = root;
        }
        Ok(added.into_iter().map(|(place, _)| place).collect())
    }

    /// Joins up a band that is thinner than a cell, which passes between the field's values and would be drawn as islands.
    /// Where a fit at the minimum across such a band is inside a level, the nearest value is put just inside too.
    fn bridge(&self, profiler: &Profiler, field: &mut Field, indices: &[u32], gauge: Gauge, levels: &[f64]) {
        let columns = field.axes[1].len();
        let minima_in = |(row, indices): (usize, &[u32])| {
            let mut minima = Vec::new();
            for column in (0..columns).filter(|&column| indices[column] != NOT_FITTED) {
                for axis in 0..2 {
                    if let Some(at) = hidden_minimum(field, [row, column], axis, levels) {
                        minima.push((row * columns + column, at));
                    }
                }
            }
            minima
        };
        let minima: Vec<(usize, [f64; 2])> =
            indices.par_chunks(columns).enumerate().flat_map_iter(minima_in).collect();
        let mut points: Vec<ScanPoint> = minima.iter().map(|(_, at)| ScanPoint::new(at)).collect();
        profiler.round(&mut points, &Vec::from_iter(0..minima.len()), FitOptions::WARM, |point, _, queue| {
            queue.follow_low(&self.points[indices[minima[point].0] as usize]);
        });
        for ((place, _), root) in minima.iter().zip(gauge.roots(&points)) {
            for level in levels.iter().filter(|&&level| root < level) {
                field.values[*place] = field.values[*place].min(JUST_INSIDE * level);
            }
        }
    }
}

/// Makes a dot of the region around a solution that holds no value of the field, so that it gets a closer look.
fn mark_solutions(field: &mut Field, seeds: &[Seed], chi2_min: f64, levels: &[f64]) {
    for seed in seeds {
        let Some(corners) = field.corners_around(&seed.at) else { continue };
        for level in levels.iter().filter(|&&level| seed.minimum.chi2 - chi2_min < level * level) {
            if !corners.iter().any(|&place| field.values[place] <= *level) {
                field.values[corners[0]] = JUST_INSIDE * level;
            }
        }
    }
}

/// The points behind the values of the `fine` field, from the `indices` of those behind the `coarse` one.
fn halved_indices(indices: &[u32], coarse: &Field, fine: &Field) -> Vec<u32> {
    let mut fine_indices = vec![0; fine.values.len()];
    let row_pairs = fine_indices.par_chunks_mut(2 * fine.axes[1].len());
    row_pairs.zip(indices.par_chunks(coarse.axes[1].len())).for_each(|(rows, coarse_row)| {
        rows.fill(NOT_FITTED);
        for (index, &point) in rows.iter_mut().step_by(2).zip(coarse_row) {
            *index = point;
        }
    });
    fine_indices
}

/// Whether interpolating across a cell could put a contour off by a good part of a cell `finer` times as small.
fn needs_refining(field: &Field, [i, j]: [usize; 2], levels: &[f64], finer: f64) -> bool {
    let [rows, columns] = field.axes.each_ref().map(Vec::len);
    let at = |row: usize, column: usize| {
        if row < rows && column < columns { field.values[row * columns + column] } else { f64::NAN }
    };
    let mut low = f64::INFINITY;
    let mut high = 0.0_f64;
    // The largest second difference at a corner.
    let mut curvature = 0.0_f64;
    let mut has_gap = false;
    for (row, column) in [(i, j), (i, j + 1), (i + 1, j), (i + 1, j + 1)] {
        let value = at(row, column);
        low = low.min(value);
        high = high.max(value);
        has_gap |= value.is_nan();
        curvature =
            curvature.max((at(row.wrapping_sub(1), column) + at(row + 1, column) - 2.0 * value).abs());
        curvature =
            curvature.max((at(row, column.wrapping_sub(1)) + at(row, column + 1) - 2.0 * value).abs());
    }
    let near = |level: &f64| low - curvature < *level && (has_gap || *level < high + curvature);
    levels.iter().any(near) && (has_gap || curvature * finer > 2.0 * (high - low))
}

/// The cells of the `coarse` field around a place of the `fine` one, whose corners all lie across a level from it.
fn entered_cells<'f>(
    coarse: &'f Field,
    fine: &Field,
    place: usize,
    levels: &'f [f64],
) -> impl Iterator<Item = [usize; 2]> + 'f {
    let value = fine.values[place];
    let columns = coarse.axes[1].len();
    let at = [place / fine.axes[1].len(), place % fine.axes[1].len()];
    let [rows, sides] =
        [0, 1].map(|k| at[k].saturating_sub(1) / 2..(at[k] / 2 + 1).min(coarse.axes[k].len() - 1));
    rows.flat_map(move |i| sides.clone().map(move |j| [i, j])).filter(move |[i, j]| {
        let corners = [0, 1, columns, columns + 1].map(|offset| coarse.values[i * columns + j + offset]);
        levels.iter().any(|&level| corners.iter().all(|&corner| (corner <= level) != (value <= level)))
    })
}

/// The lowest point of a parabola in Δχ² through a value and its neighbours along `axis`, if it is near that
/// value and may be inside a level that the value is not.
fn hidden_minimum(field: &Field, corner: [usize; 2], axis: usize, levels: &[f64]) -> Option<[f64; 2]> {
    let k = corner[axis];
    let line = &field.axes[axis];
    let columns = field.axes[1].len();
    if k == 0 || k + 1 == line.len() {
        return None;
    }
    let place = corner[0] * columns + corner[1];
    let stride = if axis == 0 { columns } else { 1 };
    let [before, here, after] =
        [place - stride, place, place + stride].map(|place| field.values[place].powi(2));
    if !(here < before && here <= after) {
        return None;
    }
    let shift = 0.5 * (before - after) / (before + after - 2.0 * here);
    let depth = 0.25 * (before - after) * shift;
    let mut at = [0, 1].map(|axis| field.axes[axis][corner[axis]]);
    at[axis] += shift * if shift > 0.0 { line[k + 1] - line[k] } else { line[k] - line[k - 1] };
    levels.iter().any(|level| (here - 2.0 * depth..here).contains(&(level * level))).then_some(at)
}
