//! How the points of a scan adjoin: in a chain along a line, or in a grid over a plane.

use crate::formula::LANES;

/// The most cells between two points of a grid's lattice.
const LATTICE_SPACING: usize = 10;

/// The arrangement of the points of a scan, each of which is known by its place in their list.
pub trait Layout: Sync {
    /// Calls `visit` with the points that lie up to `reach` steps from `point` along an axis, nearest first.
    fn neighbours(&self, point: usize, reach: usize, visit: impl FnMut(usize));
    /// Evenly spread points, the corners among them.
    fn lattice(&self) -> Vec<usize>;
    /// The point at these tested values, or else the next one up.
    fn nearest(&self, at: &[f64]) -> usize;
}

/// The one point of a hypothesis.
pub struct LonePoint;

impl Layout for LonePoint {
    fn neighbours(&self, _: usize, _: usize, _: impl FnMut(usize)) {}

    fn lattice(&self) -> Vec<usize> {
        vec![0]
    }

    fn nearest(&self, _: &[f64]) -> usize {
        0
    }
}

/// The rising tested values of a line.
pub struct LineLayout(pub Vec<f64>);

impl Layout for LineLayout {
    fn neighbours(&self, point: usize, reach: usize, mut visit: impl FnMut(usize)) {
        for step in 1..=reach {
            if step <= point {
                visit(point - step);
            }
            if point + step < self.0.len() {
                visit(point + step);
            }
        }
    }

    fn lattice(&self) -> Vec<usize> {
        let mut lattice: Vec<usize> =
            (0..LANES).map(|lane| lane * (self.0.len() - 1) / (LANES - 1)).collect();
        lattice.dedup();
        lattice
    }

    fn nearest(&self, at: &[f64]) -> usize {
        place_on(&self.0, at[0])
    }
}

/// The two rising axes of a plane, whose points are listed with the last axis running fastest.
pub struct PlaneLayout<'a>(pub &'a [Vec<f64>; 2]);

impl Layout for PlaneLayout<'_> {
    /// Visits only the next point in each direction, whatever the reach.
    fn neighbours(&self, point: usize, _: usize, mut visit: impl FnMut(usize)) {
        let rows = self.0[0].len();
        let columns = self.0[1].len();
        let row = (point as u32 / columns as u32) as usize;
        let column = (point as u32 % columns as u32) as usize;
        let sides = [
            (row > 0, point.wrapping_sub(columns)),
            (row + 1 < rows, point + columns),
            (column > 0, point.wrapping_sub(1)),
            (column + 1 < columns, point + 1),
        ];
        for (exists, other) in sides {
            if exists {
                visit(other);
            }
        }
    }

    fn lattice(&self) -> Vec<usize> {
        let [rows, columns] = self.0.each_ref().map(|axis| {
            let gaps = (axis.len() - 1).div_ceil(LATTICE_SPACING);
            (0..=gaps).map(|gap| gap * (axis.len() - 1) / gaps.max(1)).collect::<Vec<_>>()
        });
        rows.iter().flat_map(|row| columns.iter().map(move |column| row * self.0[1].len() + column)).collect()
    }

    fn nearest(&self, at: &[f64]) -> usize {
        place_on(&self.0[0], at[0]) * self.0[1].len() + place_on(&self.0[1], at[1])
    }
}

/// The place of `value` on a rising axis, or of the next value up, or else of the last.
fn place_on(axis: &[f64], value: f64) -> usize {
    axis.partition_point(|&other| other < value).min(axis.len() - 1)
}
