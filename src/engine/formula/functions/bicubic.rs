//! A function of two variables from a table, as nodes of the graph.
//!
//! Each cell of the grid has a polynomial Σ cᵢⱼ uⁱ vʲ, where u and v run from 0 to 1 across the cell. The
//! graph looks up the coefficients in a list, so its size does not grow with the table.

use super::patches::Patches;
use crate::formula::graph::spline::Spline;
use crate::formula::graph::{Expr, Graph, Unary};

/// The coefficients of one cell: four powers of u, times four of v.
const COEFFICIENTS_PER_CELL: f64 = 16.0;

/// Where a coordinate lies along one axis of a grid.
struct GridPosition {
    /// The number of the cell that holds it. This has no derivative.
    cell: Expr,
    /// The share of that cell's width that lies below it.
    share: Expr,
}

impl Graph {
    /// The value of the `patches` at a `point`. Beyond their table it is the nearest value.
    pub fn bicubic(&mut self, patches: &Patches, point: [Expr; 2]) -> Expr {
        let GridPosition { cell: row, share: u } = self.locate(&patches.axes[0], point[0]);
        let GridPosition { cell: column, share: v } = self.locate(&patches.axes[1], point[1]);
        let cells_per_row = (patches.axes[1].len() - 1) as f64;
        let cell_start =
            self.add(row.times(COEFFICIENTS_PER_CELL * cells_per_row), column.times(COEFFICIENTS_PER_CELL));
        let coefficients = patches.cells().flat_map(|cell| patches.coefficients(cell)).flatten().collect();
        let look_up = Unary::Spline { index: self.spline(Spline::list(coefficients)), order: 0 };

        // Horner's rule in v, within Horner's rule in u.
        let mut polynomial = Expr::ZERO;
        for power_of_u in (0..4).rev() {
            let mut cubic_in_v = Expr::ZERO;
            for power_of_v in (0..4).rev() {
                let place = self.add(cell_start, Expr::constant(f64::from(4 * power_of_u + power_of_v)));
                let coefficient = self.apply(look_up, place);
                cubic_in_v = self.dot([(cubic_in_v, v), (coefficient, Expr::ONE)]);
            }
            polynomial = self.dot([(polynomial, u), (cubic_in_v, Expr::ONE)]);
        }
        polynomial
    }

    /// The position of a `coordinate` among the `knots` of an axis, after it is moved into their range.
    fn locate(&mut self, knots: &[f64], coordinate: Expr) -> GridPosition {
        let last = knots.len() - 1;
        let coordinate = self.clamp(coordinate, [knots[0], knots[last]].map(Expr::constant));

        // A monotone curve that is k − ½ at knot k rounds to the number of the cell.
        let half_integers: Vec<f64> = (0..knots.len()).map(|knot| knot as f64 - 0.5).collect();
        let unrounded = self.spline_at(Spline::new(knots, &half_integers), coordinate);
        let unrounded = self.clamp(unrounded, [0.0, (last - 1) as f64].map(Expr::constant));
        let cell = self.apply(Unary::Round, unrounded);

        let inverse_widths = knots.windows(2).map(|pair| (pair[1] - pair[0]).recip()).collect();
        let lower_edge = self.spline_at(Spline::list(knots.to_vec()), cell);
        let inverse_width = self.spline_at(Spline::list(inverse_widths), cell);
        let offset = self.add(coordinate, -lower_edge);
        GridPosition { cell, share: self.mul(offset, inverse_width) }
    }
}
