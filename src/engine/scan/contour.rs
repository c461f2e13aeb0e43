//! The outlines of the region in which a field lies below a level, by marching squares: the two-dimensional case of
//! W. Lorensen and H. E. Cline, Computer Graphics 21 (1987) 163. The Douglas–Peucker algorithm then thins them.

use std::collections::BTreeMap;

use flavfit_input::results::Contour;
use rayon::prelude::*;

/// A simplified outline stays within the root of this from the traced one, in cells.
const SQUARED_TOLERANCE: f64 = 1e-3;

/// Values on a grid, the last axis running fastest. NaN marks what cannot be reached.
#[derive(Debug, Clone)]
pub struct Field {
    pub axes: [Vec<f64>; 2],
    pub values: Vec<f64>,
}

/// Indices into a field that has one more row and column of NaN all round, which closes every outline.
type Corner = [usize; 2];

/// The side of a cell that an outline crosses, between a corner inside the region and one outside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CellSide {
    inner: Corner,
    outer: Corner,
}

impl Field {
    /// The field at twice the resolution, interpolated linearly.
    pub fn halved(&self) -> Self {
        let halve = |axis: &Vec<f64>| {
            (0..2 * axis.len() - 1).map(|k| 0.5 * (axis[k / 2] + axis[k.div_ceil(2)])).collect::<Vec<_>>()
        };
        let axes = self.axes.each_ref().map(halve);
        let columns = self.axes[1].len();
        let mut values = vec![0.0; axes[0].len() * axes[1].len()];
        values.par_chunks_mut(axes[1].len()).enumerate().for_each(|(i, row)| {
            let [below, above] = [i / 2, i.div_ceil(2)].map(|k| &self.values[k * columns..][..columns]);
            for (j, value) in row.iter_mut().enumerate() {
                *value =
                    0.25 * ((below[j / 2] + above[j / 2]) + (below[j.div_ceil(2)] + above[j.div_ceil(2)]));
            }
        });
        Self { axes, values }
    }

    /// Whether the point `at` lies in this `cell`, which is known by its lowest corner.
    pub fn holds(&self, cell: [usize; 2], at: &[f64]) -> bool {
        (0..2).all(|k| (self.axes[k][cell[k]]..=self.axes[k][cell[k] + 1]).contains(&at[k]))
    }

    /// The places of the values around a point, if the field holds it.
    pub fn corners_around(&self, at: &[f64]) -> Option<[usize; 4]> {
        let [row, column] =
            [0, 1].map(|k| self.axes[k].windows(2).position(|cell| (cell[0]..=cell[1]).contains(&at[k])));
        let columns = self.axes[1].len();
        let lowest_corner = row? * columns + column?;
        Some([0, 1, columns, columns + 1].map(|offset| lowest_corner + offset))
    }

    fn value(&self, [i, j]: Corner) -> f64 {
        let inside = (1..=self.axes[0].len()).contains(&i) && (1..=self.axes[1].len()).contains(&j);
        if inside { self.values[(i - 1) * self.axes[1].len() + j - 1] } else { f64::NAN }
    }

    /// The contour of each confidence level: the region where the field is below the level's `threshold`.
    pub fn contours(&self, levels: &[f64], threshold: impl Fn(f64) -> f64 + Sync) -> Vec<Contour> {
        (0..levels.len())
            .into_par_iter()
            .map(|k| Contour { level: levels[k], ..self.region(threshold(levels[k])) })
            .collect::<Vec<_>>()
    }

    /// The outlines of the region where the field is at most `level`.
    pub(super) fn region(&self, level: f64) -> Contour {
        let columns = self.axes[1].len();
        let rows = (0..=self.axes[0].len()).into_par_iter().flat_map_iter(|i| {
            // For each column, a bit for each of the two rows that is inside there.
            let mut inside = vec![0_u8; columns + 2];
            for (bit, row) in
                [(1, i.wrapping_sub(1)), (2, i)].into_iter().filter(|(_, row)| *row < self.axes[0].len())
            {
                for (bits, &value) in inside[1..].iter_mut().zip(&self.values[row * columns..][..columns]) {
                    *bits |= if value <= level { bit } else { 0 };
                }
            }
            let mixed = inside.windows(2).enumerate().filter(|(_, cell)| !matches!(cell, [0, 0] | [3, 3]));
            mixed.flat_map(|(j, _)| self.segments([i, j], level)).collect::<Vec<_>>()
        });
        // Each piece leads from the side where it enters a cell to the side where the next piece begins.
        let mut segments: BTreeMap<CellSide, CellSide> = rows.collect::<Vec<_>>().into_iter().collect();
        let mut region = Contour {
            at_limit: segments.keys().any(|side| self.value(side.outer).is_nan()),
            ..Contour::default()
        };
        while let Some((first, mut next)) = segments.pop_first() {
            let mut outline = vec![self.crossing(first, level)];
            while let Some(after) = segments.remove(&next) {
                outline.push(self.crossing(next, level));
                next = after;
            }
            outline.push(outline[0]);
            let mut kept = vec![outline[0]];
            simplify(&outline, &mut kept);
            // A region far smaller than a cell is simplified to nothing.
            let kept = if kept.len() > 3 { kept } else { outline };
            if kept.len() > 3 {
                region.polygons.push(
                    kept.into_iter().map(|point| [0, 1].map(|k| position(&self.axes[k], point[k]))).collect(),
                );
            }
        }
        region
    }

    /// The pieces of outline in one cell, each from the side where it enters to the side where it leaves.
    fn segments(&self, [i, j]: Corner, level: f64) -> Vec<(CellSide, CellSide)> {
        let corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
        let inside = |k: usize| self.value(corners[k % 4]) <= level;
        let entries = (0..4).filter(|&k| inside(k) && !inside(k + 1));
        let segment = |k: usize| {
            // Taking the nearest exit joins opposite corners, as a thin diagonal band needs.
            let exit = (k + 1..k + 4).find(|&m| !inside(m) && inside(m + 1))?;
            let entry = CellSide { inner: corners[k], outer: corners[(k + 1) % 4] };
            Some((entry, CellSide { inner: corners[(exit + 1) % 4], outer: corners[exit % 4] }))
        };
        entries.filter_map(segment).collect()
    }

    /// Where the outline crosses a side, in units of cells, by linear interpolation.
    fn crossing(&self, side: CellSide, level: f64) -> [f64; 2] {
        let CellSide { inner, outer } = side;
        let share = (level - self.value(inner)) / (self.value(outer) - self.value(inner));
        let share = if share.is_nan() { 0.0 } else { share };
        [0, 1].map(|k| inner[k] as f64 - 1.0 + share * (outer[k] as f64 - inner[k] as f64))
    }
}

/// The value that lies so many `cells` along an axis.
fn position(axis: &[f64], cells: f64) -> f64 {
    let k = cells as usize;
    axis.get(k + 1).map_or(axis[k], |next| axis[k] + (next - axis[k]) * (cells - k as f64))
}

/// Appends the points of `path`, after its first, that keep it within a small part of a cell (Douglas–Peucker).
fn simplify(path: &[[f64; 2]], kept: &mut Vec<[f64; 2]>) {
    let mut pending = vec![path];
    while let Some(path) = pending.pop() {
        let start = path[0];
        let end = path[path.len() - 1];
        let dx = end[0] - start[0];
        let dy = end[1] - start[1];
        let squared_distance = |point: [f64; 2]| {
            let [x, y] = [0, 1].map(|axis| point[axis] - start[axis]);
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy).max(1e-30)).clamp(0.0, 1.0);
            (x - along * dx).powi(2) + (y - along * dy).powi(2)
        };
        let distances = (1..path.len() - 1).map(|vertex| (vertex, squared_distance(path[vertex])));
        match distances.max_by(|(_, a), (_, b)| a.total_cmp(b)) {
            Some((furthest, square)) if square > SQUARED_TOLERANCE => {
                pending.extend([&path[furthest..], &path[..=furthest]])
            }
            _ => kept.push(end),
        }
    }
}
