//! A table of two variables as bicubic Hermite patches, one for each cell, with a continuous gradient.
//!
//! The slopes at the nodes are those of parabolas, limited as by Huynh, SIAM J. Numer. Anal. 30 (1993) 57, so a
//! quadratic is exact, and a kink or a cliff makes no ripple beside it.

use flavfit_input::config::Grid;

/// The matrix that turns the two values and then the two slopes at the ends of [0, 1] into the coefficients
/// of a cubic.
const HERMITE: [[f64; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [-3.0, 3.0, -2.0, -1.0], [2.0, -2.0, 1.0, 1.0]];

/// A cubic is monotone if neither end's slope exceeds this multiple of its secant's.
const MONOTONE_SLOPE_RATIO: f64 = 3.0;

/// Beside an extremum, Huynh allows this multiple of the slope that the parabolas on both sides agree on.
const EXTREMUM_SLOPE_RATIO: f64 = 1.5;

/// A patch may dip this many times as deep as a parabola with the least curvature at its corners.
const DIP_ALLOWANCE: f64 = 2.0;

/// A dip in Δχ² that is this shallow is left alone.
const NEGLIGIBLE_DIP: f64 = 0.005;

/// A patch is looked at in so many steps along each side.
const PROBES: usize = 8;

/// The most rounds in which dips are lifted. Each changes the neighbours of a patch too, but ever less.
const MOST_LIFTS: usize = 20;

/// The ridge of the least-squares step in [`Patches::put_minimum_at`]. It keeps a point next to a node from asking for
/// huge slopes.
const RIDGE: f64 = 1e-3;

/// The values and the slopes of a patch, in units of its cell. Along each axis come the values at the two ends, and then
/// the slopes there.
type CornerData = [[f64; 4]; 4];

/// A cell, by the indices of its lowest corner.
pub type Cell = [usize; 2];

/// What the patches round one node have in common.
#[derive(Debug, Clone, Copy)]
struct PatchNode {
    value: f64,
    /// The derivatives by the first variable, by the second, and by both.
    derivatives: [f64; 3],
}

#[derive(Debug, Clone)]
pub struct Patches {
    pub axes: [Vec<f64>; 2],
    /// The last axis runs fastest.
    nodes: Vec<PatchNode>,
}

impl Patches {
    pub fn new(grid: &Grid) -> Self {
        let axes = [grid.axes[0].clone(), grid.axes[1].clone()];
        let along = |axis: usize, values: &[f64]| derivative_along(&axes, axis, values, limited_slope);
        let by_first = along(0, &grid.values);
        let by_second = along(1, &grid.values);
        let twists = along(1, &by_first).into_iter().zip(along(0, &by_second)).map(|(a, b)| minmod(a, b));
        let node = |(index, twist): (usize, f64)| PatchNode {
            value: grid.values[index],
            derivatives: [by_first[index], by_second[index], twist],
        };
        Self { nodes: twists.enumerate().map(node).collect(), axes }
    }

    /// All cells, with the last axis running fastest.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let columns = self.axes[1].len() - 1;
        (0..self.axes[0].len() - 1).flat_map(move |row| (0..columns).map(move |column| [row, column]))
    }

    /// The nodes at the four corners of a cell.
    pub fn corners(&self, [row, column]: Cell) -> [usize; 4] {
        let length = self.axes[1].len();
        let first = row * length + column;
        [first, first + 1, first + length, first + length + 1]
    }

    pub fn widths(&self, cell: Cell) -> [f64; 2] {
        [0, 1].map(|axis| self.axes[axis][cell[axis] + 1] - self.axes[axis][cell[axis]])
    }

    /// The cell that is nearest to a point, and the share of each of its widths that lies below the point.
    pub fn locate(&self, point: [f64; 2]) -> (Cell, [f64; 2]) {
        let cell = [0, 1].map(|axis| {
            let knots = &self.axes[axis];
            knots.partition_point(|knot| *knot <= point[axis]).clamp(1, knots.len() - 1) - 1
        });
        let widths = self.widths(cell);
        (
            cell,
            [0, 1].map(|axis| ((point[axis] - self.axes[axis][cell[axis]]) / widths[axis]).clamp(0.0, 1.0)),
        )
    }

    /// Each derivative at the corners of a cell: its node, its index there, its place in the [`CornerData`], and the
    /// factor that takes it to the units of the cell.
    fn derivatives_of(&self, cell: Cell) -> impl Iterator<Item = (usize, usize, [usize; 2], f64)> + use<> {
        let [width, height] = self.widths(cell);
        self.corners(cell).into_iter().enumerate().flat_map(move |(corner, node)| {
            let [i, j] = [corner / 2, corner % 2];
            [
                (node, 0, [i + 2, j], width),
                (node, 1, [i, j + 2], height),
                (node, 2, [i + 2, j + 2], width * height),
            ]
        })
    }

    /// The patch that a cell would have if all derivatives were zero. It stays between its corners.
    fn terraced(&self, cell: Cell) -> CornerData {
        let [a, b, c, d] = self.corners(cell).map(|node| self.nodes[node].value);
        [[a, b, 0.0, 0.0], [c, d, 0.0, 0.0], [0.0; 4], [0.0; 4]]
    }

    fn corner_data(&self, cell: Cell) -> CornerData {
        let mut data = self.terraced(cell);
        for (node, derivative, [i, j], factor) in self.derivatives_of(cell) {
            data[i][j] = factor * self.nodes[node].derivatives[derivative];
        }
        data
    }

    /// The coefficients cᵢⱼ of a cell's polynomial Σ cᵢⱼ uⁱ vʲ, where u and v run from 0 to 1 across it.
    pub fn coefficients(&self, cell: Cell) -> [[f64; 4]; 4] {
        let data = self.corner_data(cell);
        HERMITE.map(|of_u| HERMITE.map(|of_v| combined(&data, of_u, of_v)))
    }

    /// The interpolation at a point. Beyond the table it is the nearest value.
    pub fn value_at(&self, point: [f64; 2]) -> f64 {
        let (cell, [u, v]) = self.locate(point);
        combined(&self.corner_data(cell), basis(u), basis(v))
    }

    /// Makes the interpolation and its gradient vanish at `point`, by the least change to the derivatives of its cell.
    pub fn put_minimum_at(&mut self, point: [f64; 2]) {
        let (cell, [u, v]) = self.locate(point);
        let conditions = [(basis(u), basis(v)), (basis_slope(u), basis(v)), (basis(u), basis_slope(v))];
        let weights = |[i, j]: [usize; 2]| conditions.map(|(of_u, of_v)| of_u[i] * of_v[j]);
        let data = self.corner_data(cell);
        let residuals = conditions.map(|(of_u, of_v)| -combined(&data, of_u, of_v));
        let mut gram = [[RIDGE, 0.0, 0.0], [0.0, RIDGE, 0.0], [0.0, 0.0, RIDGE]];
        for (_, _, place, _) in self.derivatives_of(cell) {
            let weights = weights(place);
            for (row, weight) in gram.iter_mut().zip(weights) {
                *row = [0, 1, 2].map(|column| row[column] + weight * weights[column]);
            }
        }
        let multipliers = solve_three(gram, residuals);
        for (node, derivative, place, factor) in self.derivatives_of(cell) {
            self.nodes[node].derivatives[derivative] += dot(weights(place), multipliers) / factor;
        }
    }

    /// Flattens each patch that dips below `floor`, or further below its lowest corner than the slope there and the
    /// curvature at all corners explain.
    pub fn lift_dips(&mut self, floor: f64) {
        let values: Vec<f64> = self.nodes.iter().map(|node| node.value).collect();
        let curvatures = [0, 1].map(|axis| derivative_along(&self.axes, axis, &values, half_curvature));
        let floor_of = |cell: Cell| {
            let (corners, widths) = (self.corners(cell), self.widths(cell));
            let least = |numbers: &[f64]| corners.iter().map(|&node| numbers[node]).fold(f64::MAX, f64::min);
            let sag = |axis: usize| 0.25 * least(&curvatures[axis]).max(0.0) * widths[axis].powi(2);
            let lowest = least(&values);
            let corner = corners.iter().position(|&node| values[node] == lowest).unwrap_or(0);
            // A convex function lies above its tangent plane.
            let descent = |axis: usize| {
                let outwards = if [corner / 2, corner % 2][axis] == 0 { -1.0 } else { 1.0 };
                (outwards * self.nodes[corners[corner]].derivatives[axis] * widths[axis]).max(0.0)
            };
            let deepest = (DIP_ALLOWANCE * (sag(0) + sag(1))).min(descent(0) + descent(1));
            (lowest - deepest).max(floor.min(lowest))
        };
        let floors: Vec<f64> = self.cells().map(floor_of).collect();
        for _ in 0..MOST_LIFTS {
            let mut factors = vec![1.0_f64; self.nodes.len()];
            for (cell, &floor) in self.cells().zip(&floors) {
                let factor = self.factor_to_stay_above(cell, floor);
                for node in self.corners(cell) {
                    factors[node] = factors[node].min(factor);
                }
            }
            if factors.iter().all(|factor| *factor == 1.0) {
                return;
            }
            for (node, factor) in self.nodes.iter_mut().zip(factors) {
                node.derivatives = node.derivatives.map(|derivative| factor * derivative);
            }
        }
    }

    /// The factor on all derivatives of a cell that brings its patch up to `floor`, which is not above any corner.
    fn factor_to_stay_above(&self, cell: Cell, floor: f64) -> f64 {
        let data = self.corner_data(cell);
        // A patch lies above the lowest of its Bézier control points.
        let third = 1.0 / 3.0;
        let bezier =
            [[1.0, 0.0, 0.0, 0.0], [1.0, 0.0, third, 0.0], [0.0, 1.0, 0.0, -third], [0.0, 1.0, 0.0, 0.0]];
        if bezier.iter().all(|&of_u| bezier.iter().all(|&of_v| combined(&data, of_u, of_v) >= floor)) {
            return 1.0;
        }
        let terraced = self.terraced(cell);
        let probes = (0..=PROBES).map(|step| basis(step as f64 / PROBES as f64));
        let mut factor = 1.0_f64;
        for (of_u, of_v) in probes.clone().flat_map(|of_u| probes.clone().map(move |of_v| (of_u, of_v))) {
            let height = combined(&data, of_u, of_v);
            if height < floor - NEGLIGIBLE_DIP {
                let without_slopes = combined(&terraced, of_u, of_v);
                factor = factor.min((without_slopes - floor) / (without_slopes - height));
            }
        }
        factor
    }
}

/// The weights of the two values and the two slopes of a cubic, at the share `t` of its width.
fn basis(t: f64) -> [f64; 4] {
    [0, 1, 2, 3]
        .map(|end| HERMITE[0][end] + t * (HERMITE[1][end] + t * (HERMITE[2][end] + t * HERMITE[3][end])))
}

/// The derivatives of those weights by `t`.
fn basis_slope(t: f64) -> [f64; 4] {
    [0, 1, 2, 3].map(|end| HERMITE[1][end] + t * (2.0 * HERMITE[2][end] + 3.0 * t * HERMITE[3][end]))
}

/// The sum of the corner data, with a weight for each row and for each column.
fn combined(data: &CornerData, of_u: [f64; 4], of_v: [f64; 4]) -> f64 {
    dot(of_u, data.map(|row| dot(row, of_v)))
}

fn dot<const N: usize>(left: [f64; N], right: [f64; N]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The solution of three linear equations, by Cramer's rule.
fn solve_three(rows: [[f64; 3]; 3], right_side: [f64; 3]) -> [f64; 3] {
    let cross = |a: [f64; 3], b: [f64; 3]| {
        [0, 1, 2].map(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3])
    };
    let cofactors = [0, 1, 2].map(|k| cross(rows[(k + 1) % 3], rows[(k + 2) % 3]));
    let determinant = dot(rows[0], cofactors[0]);
    [0, 1, 2].map(|unknown| dot(cofactors.map(|row| row[unknown]), right_side) / determinant)
}

/// The one of two numbers that is nearer to zero, or zero if their signs differ.
fn minmod(a: f64, b: f64) -> f64 {
    a.clamp(b.min(0.0), b.max(0.0))
}

/// One line of a table: its knots, and the value at each.
struct GridLine<'l> {
    knots: &'l [f64],
    value_at: &'l dyn Fn(usize) -> f64,
}

impl GridLine<'_> {
    fn secant(&self, cell: usize) -> f64 {
        ((self.value_at)(cell + 1) - (self.value_at)(cell)) / (self.knots[cell + 1] - self.knots[cell])
    }
}

/// What `rule` gives at each node for its line along an `axis`.
fn derivative_along(
    axes: &[Vec<f64>; 2],
    axis: usize,
    values: &[f64],
    rule: fn(&GridLine, usize) -> f64,
) -> Vec<f64> {
    let stride = if axis == 0 { axes[1].len() } else { 1 };
    let at_node = |node: usize| {
        let knot = node / stride % axes[axis].len();
        let value_at = |other: usize| values[node - knot * stride + other * stride];
        rule(&GridLine { knots: &axes[axis], value_at: &value_at }, knot)
    };
    (0..values.len()).map(at_node).collect()
}

/// Half the second derivative of the parabola through the three points nearest to a `knot`.
fn half_curvature(line: &GridLine, knot: usize) -> f64 {
    let knots = line.knots;
    if knots.len() < 3 {
        return 0.0;
    }
    let middle = knot.clamp(1, knots.len() - 2);
    (line.secant(middle) - line.secant(middle - 1)) / (knots[middle + 1] - knots[middle - 1])
}

/// The slope at a `knot`: that of the parabola through the nearest three points, within Huynh's limit M3.
fn limited_slope(line: &GridLine, knot: usize) -> f64 {
    let knots = line.knots;
    // The slope at the knot of a parabola across the cell that it shares with `other`.
    let slope_with = |other: usize, curvature: f64| {
        line.secant(knot.min(other)) + curvature * (knots[knot] - knots[other])
    };
    let cautious =
        |other: usize| slope_with(other, minmod(half_curvature(line, knot), half_curvature(line, other)));
    if knot == 0 || knot == knots.len() - 1 {
        // The two nearest parabolas lie on one side. The lesser curvature is the safer, and one that falls towards the
        // end, as that of an exponential does, falls on.
        let [inner, next] = if knot == 0 { [1, 2] } else { [knot - 1, knot.saturating_sub(2)] };
        let [nearer, further] = [inner, next].map(|other| half_curvature(line, other));
        let lesser = minmod(nearer, further);
        return slope_with(inner, if lesser == 0.0 { 0.0 } else { lesser * (lesser / further) });
    }
    let agreed = minmod(cautious(knot - 1), cautious(knot + 1));
    if agreed == 0.0 {
        return 0.0;
    }
    let monotone = MONOTONE_SLOPE_RATIO * minmod(line.secant(knot - 1), line.secant(knot)).abs();
    let limit = monotone.max(EXTREMUM_SLOPE_RATIO * agreed.abs());
    minmod(slope_with(knot - 1, half_curvature(line, knot)), limit.copysign(agreed))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tabulated(xs: &[f64], ys: &[f64], function: impl Fn(f64, f64) -> f64) -> Patches {
        let values =
            xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y))).map(|(x, y)| function(x, y)).collect();
        Patches::new(&Grid { axes: vec![xs.to_vec(), ys.to_vec()], values })
    }

    fn fine_grid() -> impl Iterator<Item = [f64; 2]> {
        (0..=80).flat_map(|i| (0..=80).map(move |j| [f64::from(i) / 20.0 - 2.0, f64::from(j) / 20.0 - 2.0]))
    }

    #[test]
    fn a_quadratic_is_exact_with_its_minimum_between_uneven_nodes() {
        let quadratic =
            |x: f64, y: f64| 9.0 * (x - 0.3).powi(2) - 11.0 * (x - 0.3) * (y + 0.2) + 4.0 * (y + 0.2).powi(2);
        let mut patches = tabulated(&[-2.0, -1.2, 0.0, 0.7, 2.0], &[-2.0, -0.5, 0.4, 2.0], quadratic);
        patches.lift_dips(f64::NEG_INFINITY);
        for [x, y] in fine_grid() {
            assert!((patches.value_at([x, y]) - quadratic(x, y)).abs() < 1e-11);
        }
    }

    #[test]
    fn no_wall_makes_a_dip_beside_it() {
        let knots: Vec<f64> = (0..9).map(|step| 0.5 * f64::from(step) - 2.0).collect();
        let walls: [fn(f64) -> f64; 3] =
            [|t| if t > 0.0 { 1e4 } else { 0.0 }, |t| 1e3 * t.max(0.0).powi(2), |t| (12.0 * t).exp()];
        for wall in walls {
            for slant in [0.0, 0.4, 1.0] {
                let mut patches = tabulated(&knots, &knots, |x, y| x * x + y * y + wall(x + slant * y - 0.8));
                patches.lift_dips(f64::NEG_INFINITY);
                // Within one cell, the parabola sags by 0.125, of which twice is allowed.
                assert!(
                    fine_grid()
                        .all(|[x, y]| patches.value_at([x, y]) > (x.hypot(y) - 0.71).max(0.0).powi(2) - 0.26)
                );
            }
        }
    }

    #[test]
    fn a_minimum_can_be_put_between_the_nodes_and_leaves_them_alone() {
        let knots = [-2.0, -1.0, 0.0, 1.0, 2.0];
        let quartic = |x: f64, y: f64| ((x - 0.4).powi(2) + (y - 0.6).powi(2) + 1.0).powi(2) - 1.0;
        let mut patches = tabulated(&knots, &knots, quartic);
        assert!(patches.value_at([0.4, 0.6]).abs() > 0.3);
        patches.put_minimum_at([0.4, 0.6]);
        assert!(patches.value_at([0.4, 0.6]).abs() < 0.05);
        assert_eq!(patches.value_at([1.0, 0.0]), quartic(1.0, 0.0));
    }
}
