//! A function's value, gradient and curvature at one point, as numbers.

/// A pivot of JᵀJ below this share of its diagonal entry is rounding.
const NULL_PIVOT: f64 = 1e-12;

/// A sum over rows, events or bins, with its derivatives by some variables.
///
/// For a part of χ², the derivatives are those of χ²/2, and the Hessian is split into the Gauss–Newton matrix JᵀJ and
/// the rest. Each matrix is a lower triangle, stored row by row.
#[derive(Debug, Clone)]
pub struct Totals {
    variables: usize,
    /// The value, the gradient, JᵀJ and any second-order part, one after another.
    numbers: Vec<f64>,
}

/// The parts of [`Totals`], to be written at the same time.
pub struct TotalsMut<'t> {
    pub value: &'t mut f64,
    pub gradient: &'t mut [f64],
    pub gauss_newton: &'t mut [f64],
    pub second_order: &'t mut [f64],
}

impl Totals {
    pub fn zeros(variables: usize) -> Self {
        Self { variables, numbers: vec![0.0; 1 + variables + 2 * triangular(variables, 0)] }
    }

    /// Zeros for a function whose Hessian is just JᵀJ, which therefore has no second-order part.
    pub fn linear_zeros(variables: usize) -> Self {
        Self { variables, numbers: vec![0.0; 1 + variables + triangular(variables, 0)] }
    }

    pub fn value(&self) -> f64 {
        self.numbers[0]
    }

    pub fn gradient(&self) -> &[f64] {
        &self.numbers[1..=self.variables]
    }

    pub fn gauss_newton(&self) -> &[f64] {
        &self.numbers[1 + self.variables..][..triangular(self.variables, 0)]
    }

    /// What the Hessian has beyond JᵀJ. It is empty if there is no such part.
    pub fn second_order(&self) -> &[f64] {
        &self.numbers[1 + self.variables + triangular(self.variables, 0)..]
    }

    pub fn parts_mut(&mut self) -> TotalsMut<'_> {
        let (value, derivatives) = self.numbers.split_at_mut(1);
        let (gradient, matrices) = derivatives.split_at_mut(self.variables);
        let (gauss_newton, second_order) = matrices.split_at_mut(triangular(self.variables, 0));
        TotalsMut { value: &mut value[0], gradient, gauss_newton, second_order }
    }

    /// All the parts one after another, for a program whose outputs are added to them by index.
    pub fn packed_mut(&mut self) -> &mut [f64] {
        &mut self.numbers
    }

    pub fn add(&mut self, other: &Self) {
        for (sum, part) in self.numbers.iter_mut().zip(&other.numbers) {
            *sum += part;
        }
    }

    pub fn scale(&mut self, factor: f64) {
        for number in &mut self.numbers {
            *number *= factor;
        }
    }

    /// The entry of the whole Hessian for two variables, in either order.
    pub fn hessian(&self, first: usize, second: usize) -> f64 {
        let place = triangular(first.max(second), first.min(second));
        self.gauss_newton()[place] + self.second_order().get(place).unwrap_or(&0.0)
    }

    /// The least-squares problem with this gradient and this JᵀJ, in as many rows as it has variables: the upper
    /// Cholesky factor R of JᵀJ, each row followed by its residual. A direction that JᵀJ lacks gets a row of zeros.
    pub fn least_squares_rows(&self) -> Vec<Vec<f64>> {
        let gauss_newton = self.gauss_newton();
        let first_row = |row: usize| {
            let entry =
                |column: usize| if column < row { 0.0 } else { gauss_newton[triangular(column, row)] };
            (0..self.variables).map(entry).chain([self.gradient()[row]]).collect()
        };
        let mut rows: Vec<Vec<f64>> = (0..self.variables).map(first_row).collect();
        for pivot in 0..self.variables {
            let (done, below) = rows.split_at_mut(pivot + 1);
            let pivot_row = &mut done[pivot];
            let is_null = pivot_row[pivot] <= NULL_PIVOT * gauss_newton[triangular(pivot, pivot)];
            let inverse =
                if is_null || pivot_row[pivot].is_nan() { 0.0 } else { pivot_row[pivot].sqrt().recip() };
            for entry in pivot_row.iter_mut() {
                *entry *= inverse;
            }
            for (index, row) in (pivot + 1..).zip(below) {
                for (entry, above) in row[index..].iter_mut().zip(&pivot_row[index..]) {
                    *entry -= pivot_row[index] * above;
                }
            }
        }
        rows
    }
}

/// The place of an entry in a lower triangle that is stored row by row. With `column` zero, that is also the length of
/// a triangle of `row` rows.
pub fn triangular(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// Pairs each of `items` with itself and with those before it, in the order of a lower triangle.
pub fn pairs_of(items: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    let with_earlier = move |(position, &later): (usize, &usize)| {
        items[..=position].iter().map(move |&earlier| (later, earlier))
    };
    items.iter().enumerate().flat_map(with_earlier)
}
