//! A likelihood map: Δχ² as a bicubic function of two predictions.

use std::sync::Arc;

use flavfit_input::config::{Config, Datum, Grid, LikelihoodMap, Measurement};

use super::distribution::{Claim, Distribution, Observation, Sampler, Summand};
use super::shift::ShiftedToys;
use crate::formula::{Deriver, Expr, Graph, Lowered, Lowerer, Patches, Unary};

/// The search for the lowest value halves its grid this many times.
const REFINEMENTS: i32 = 24;

/// The grid of that search reaches this many steps to each side of the lowest point so far.
const SEARCH_STEPS: i32 = 8;

/// A peak that falls within one cell still gets a width, of this share of the cell.
const LEAST_WIDTH: f64 = 0.01;

/// A summand that only carries a second derivative has next to no weight.
const WEIGHTLESS: f64 = 1e-30;

/// A listed best fit is already on the interpolation if its Δχ² there is within this of zero, and of the lowest nearby.
const SAME_MINIMUM: f64 = 0.01;

/// A point touches the cells that lie within this share of its own cell's widths.
const TOUCHING: f64 = 1e-3;

/// The joint distribution of two values whose Δχ² is given on a grid.
#[derive(Debug)]
struct Surface {
    map: Arc<LikelihoodMap>,
    patches: Patches,
    /// The lowest value of the interpolation.
    floor: f64,
    /// The Cholesky factor of the covariance of exp(−Δχ²/2).
    factor: [[f64; 2]; 2],
    toys: ShiftedToys,
}

/// Claims the two values of a measurement that is a likelihood map.
pub fn read(lowerer: &mut Lowerer, _: &str, measurement: &Measurement) -> Lowered<Vec<Claim>> {
    let Some(Datum::Surface { map, .. }) = measurement.values.first().map(|value| &value.datum) else {
        return Ok(Vec::new());
    };
    let patches = interpolate(map);
    let surface = Surface {
        map: map.clone(),
        floor: patches.value_at(lowest_near(&patches, map.lowest())),
        patches,
        factor: covariance_factor(&map.grid),
        toys: ShiftedToys::new(lowerer.config, lowest_on_rim(map)),
    };
    Ok(vec![Claim { distribution: Arc::new(surface), rows: vec![0, 1] }])
}

/// Gives each map of the config its minimum. Toys and projections move that point, so it is the datum.
pub fn find_minima(config: &mut Config) {
    for measurement in config.measurements.values_mut() {
        let Some(Datum::Surface { map, .. }) = measurement.values.first().map(|value| &value.datum) else {
            continue;
        };
        let minimum = Some(lowest_near(&interpolate(map), map.lowest()));
        let with_minimum = Arc::new(LikelihoodMap { minimum, ..LikelihoodMap::clone(map) });
        for (axis, value) in measurement.values.iter_mut().enumerate() {
            value.datum = Datum::Surface { map: with_minimum.clone(), axis };
        }
    }
}

/// The interpolation of a map. It passes through the best fits that are listed beside the grid, and never below them.
fn interpolate(map: &LikelihoodMap) -> Patches {
    let mut patches = Patches::new(&map.grid);
    for &best_fit in &map.best_fits {
        let is_inside = |axis: usize| {
            patches.axes[axis][0] <= best_fit[axis] && Some(&best_fit[axis]) <= patches.axes[axis].last()
        };
        let height = patches.value_at(best_fit);
        let is_missed =
            height.abs().max(height - patches.value_at(lowest_near(&patches, best_fit))) > SAME_MINIMUM;
        if is_inside(0) && is_inside(1) && is_missed {
            patches.put_minimum_at(best_fit);
        }
    }
    // With no such row, the heights may be counted from the lowest node, and the true minimum may lie below that.
    patches.lift_dips(if map.best_fits.is_empty() { f64::NEG_INFINITY } else { -SAME_MINIMUM });
    patches
}

/// The lowest point of the interpolation near `centre`, by ever finer grids. It may be below all points of the table.
fn lowest_near(patches: &Patches, mut centre: [f64; 2]) -> [f64; 2] {
    let widths = patches.widths(patches.locate(centre).0);
    let mut lowest = patches.value_at(centre);
    for round in 0..REFINEMENTS {
        let steps = widths.map(|width| 0.5_f64.powi(round + 2) * width);
        let start = centre;
        for i in -SEARCH_STEPS..=SEARCH_STEPS {
            for j in -SEARCH_STEPS..=SEARCH_STEPS {
                let point = [start[0] + f64::from(i) * steps[0], start[1] + f64::from(j) * steps[1]];
                let height = patches.value_at(point);
                if height < lowest {
                    centre = point;
                    lowest = height;
                }
            }
        }
    }
    // Beyond the table the interpolation is its nearest value.
    [0, 1].map(|axis| {
        centre[axis].clamp(patches.axes[axis][0], patches.axes[axis][patches.axes[axis].len() - 1])
    })
}

/// The lowest Δχ² at which the table ends: on the border of its grid, or in a gap.
fn lowest_on_rim(map: &LikelihoodMap) -> f64 {
    let Grid { axes, values } = &map.grid;
    let is_on_rim = |node: &usize| {
        let indices = [node / axes[1].len(), node % axes[1].len()];
        !map.is_known[*node]
            || indices.iter().zip(axes).any(|(&index, axis)| index == 0 || index + 1 == axis.len())
    };
    (0..values.len()).filter(is_on_rim).map(|node| values[node]).fold(f64::INFINITY, f64::min)
}

/// The distance between the two neighbours of a point along an axis. At an end, the point itself stands for one.
fn cell_width(axis: &[f64], index: usize) -> f64 {
    axis[(index + 1).min(axis.len() - 1)] - axis[index.saturating_sub(1)]
}

/// The mean of a function over the grid, with the weight exp(−Δχ²/2).
fn weighted_mean(grid: &Grid, function: impl Fn([f64; 2]) -> f64) -> f64 {
    let xs = &grid.axes[0];
    let ys = &grid.axes[1];
    let mut total_weight = 0.0;
    let mut sum = 0.0;
    for (index, delta_chi2) in grid.values.iter().enumerate() {
        let i = index / ys.len();
        let j = index % ys.len();
        let weight = cell_width(xs, i) * cell_width(ys, j) * (-0.5 * delta_chi2).exp();
        total_weight += weight;
        sum += weight * function([xs[i], ys[j]]);
    }
    sum / total_weight
}

/// The Cholesky factor of the covariance of exp(−Δχ²/2).
fn covariance_factor(grid: &Grid) -> [[f64; 2]; 2] {
    let centre = [0, 1].map(|axis| weighted_mean(grid, |point| point[axis]));
    let covariance =
        |a: usize, b: usize| weighted_mean(grid, |point| (point[a] - centre[a]) * (point[b] - centre[b]));
    let least_variance = |axis: usize| (LEAST_WIDTH * cell_width(&grid.axes[axis], 0)).powi(2);
    let first = covariance(0, 0).max(least_variance(0)).sqrt();
    let mixed = covariance(0, 1) / first;
    let second = (covariance(1, 1) - mixed * mixed).max(least_variance(1)).sqrt();
    [[first, 0.0], [mixed, second]]
}

impl Surface {
    /// Δχ² at the whitened offsets u and v from the lowest point of the table.
    fn height(&self, graph: &mut Graph, u: Expr, v: Expr) -> Expr {
        let [[a, _], [b, c]] = self.factor;
        let lowest = self.map.lowest();
        let point = [
            graph.add(u.times(a), Expr::constant(lowest[0])),
            graph.sum([u.times(b), v.times(c), Expr::constant(lowest[1])]),
        ];
        let mut parts = vec![graph.bicubic(&self.patches, point), Expr::constant(-self.floor)];
        // Beyond the table it goes on rising.
        for (axis, at) in self.patches.axes.iter().enumerate() {
            let inside = graph.clamp(point[axis], [at[0], at[at.len() - 1]].map(Expr::constant));
            let beyond = graph.add(point[axis], -inside).times(1.0 / self.errors(axis, 0.0)[0]);
            parts.extend([graph.mul(beyond, beyond), graph.apply(Unary::Abs, beyond).times(2.0)]);
        }
        graph.sum(parts)
    }

    /// How far the mean of a `value` lies from the lowest point. An angle wraps round the middle of the table.
    fn offset(&self, graph: &mut Graph, value: &Observation, axis: usize) -> Expr {
        let offset = graph.add(value.mean, -Expr::of(value.datum));
        let Some(period) = value.period else { return offset };
        let knots = &self.patches.axes[axis];
        let to_middle = 0.5 * (knots[0] + knots[knots.len() - 1]) - value.value;
        let from_middle = graph.add(offset, Expr::constant(-to_middle));
        let wrapped = graph.wrap(from_middle, period);
        graph.add(wrapped, Expr::constant(to_middle))
    }
}

impl Distribution for Surface {
    /// The data are the lowest point, and moving them shifts the whole map. Its arguments are whitened offsets u and v,
    /// so that JᵀJ is the curvature of the Gaussian with the same covariance.
    ///
    /// A summand has only one argument. So one summand in u and one in v each carry half the value, and a third in
    /// u + v carries the mixed derivative, whose part on the diagonal the first two take back.
    fn summands(&self, graph: &mut Graph, values: &[Observation]) -> Vec<Summand> {
        // The derivatives are taken by two inputs, which the offsets then replace.
        let stand_ins = [graph.input(false), graph.input(false)];
        let half = self.height(graph, Expr::of(stand_ins[0]), Expr::of(stand_ins[1])).times(0.5);
        let mut deriver = Deriver::new(graph, &stand_ins);
        let mut derivative = |function: Expr, axis: usize| {
            let entry = deriver.gradient(function).into_iter().find(|&(variable, _)| variable == axis);
            entry.map_or(Expr::ZERO, |(_, derivative)| derivative)
        };
        let [du, dv] = [0, 1].map(|axis| derivative(half, axis));
        let expansion = [half, du, dv, derivative(du, 0), derivative(dv, 1), derivative(du, 1)];

        let [[a, _], [b, c]] = self.factor;
        let [x, y] = [0, 1].map(|axis| self.offset(graph, &values[axis], axis));
        let u = x.times(1.0 / a);
        let v = graph.add(y.times(1.0 / c), x.times(-b / (a * c)));
        let [half, du, dv, duu, dvv, duv] =
            expansion.map(|expr| graph.substitute(expr, &[(stand_ins[0], u), (stand_ins[1], v)]));
        let mut along = |argument, gradient, curvature| Summand {
            argument,
            value: half,
            gradient,
            weight: Expr::ONE,
            second_order: graph.sum([curvature, -duv, -Expr::ONE]),
        };
        let along_u = along(u, du, duu);
        let along_v = along(v, dv, dvv);
        let mixed = Summand {
            argument: graph.sum([u, v]),
            value: Expr::ZERO,
            gradient: Expr::ZERO,
            weight: Expr::constant(WEIGHTLESS),
            second_order: duv,
        };
        vec![along_u, along_v, mixed]
    }

    fn sampler(&self, means: &[f64]) -> Result<Box<dyn Sampler + '_>, &'static str> {
        self.toys.sampler(means, self.factor)
    }

    fn errors(&self, row: usize, _: f64) -> [f64; 2] {
        [self.factor[row][0].hypot(self.factor[row][1]); 2]
    }

    fn project(&self, measurement: &mut Measurement, index: usize, predicted: f64, factor: f64) {
        let lowest = self.map.lowest()[index];
        for value in &mut measurement.values {
            if let Datum::Surface { map, .. } = &mut value.datum {
                let LikelihoodMap { grid, best_fits, minimum, .. } = Arc::make_mut(map);
                for x in grid.axes[index]
                    .iter_mut()
                    .chain(best_fits.iter_mut().chain(minimum).map(|point| &mut point[index]))
                {
                    *x = predicted + factor * (*x - lowest);
                }
            }
        }
    }

    fn is_separable(&self) -> bool {
        false
    }

    fn valid_range(&self, row: usize) -> Option<[f64; 2]> {
        Some([self.patches.axes[row][0], *self.patches.axes[row].last()?])
    }

    fn has_gap_at(&self, predictions: &[f64]) -> bool {
        let &[x, y] = predictions else { return false };
        let [width, height] = self.patches.widths(self.patches.locate([x, y]).0);
        let around = [-TOUCHING, TOUCHING]
            .into_iter()
            .flat_map(|i| [-TOUCHING, TOUCHING].map(|j| [x + i * width, y + j * height]));
        around
            .flat_map(|point| self.patches.corners(self.patches.locate(point).0))
            .any(|node| !self.map.is_known[node])
    }
}
