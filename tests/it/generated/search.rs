//! A plain multi-start search: numerical derivatives, a change of variables for bounds, and a penalty for the
//! parameter of interest.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::model::{Problem, dot};

/// The random starts of the search at each point of a profile.
const STARTS: usize = 150;
/// The length of every vector. It holds the parameters or the residuals of any problem, and has its last place spare.
const CAPACITY: usize = 12;

type Vector = [f64; CAPACITY];

struct Fit<'p> {
    problem: &'p Problem,
    ranges: Vec<[f64; 2]>,
    tested: f64,
}

/// The lowest χ² with the parameter of interest at `tested`; infinite if no start gets there.
pub fn lowest(problem: &Problem, tested: f64) -> f64 {
    let fit = Fit { problem, ranges: problem.ranges(), tested };
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut ends: Vec<(f64, Vector)> = (0..STARTS)
        .map(|_| fit.descend(std::array::from_fn(|_| rng.random_range(-3.2..3.2)), 100.0, 60))
        .collect();
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    ends.dedup_by(|a, b| (a.0 - b.0).abs() < 1e-4);
    let tightened = ends.into_iter().take(12).filter_map(|(_, angles)| {
        let angles = [1e2, 1e3, 1e4, 1e5, 1e6]
            .into_iter()
            .fold(angles, |from, weight| fit.descend(from, weight, 200).1);
        let point = &fit.point(&angles)[..fit.ranges.len()];
        (problem.offset(point, tested).abs() < 1e-8).then(|| problem.chi2(point))
    });
    tightened.fold(f64::INFINITY, f64::min)
}

impl Fit<'_> {
    /// The parameters that these unbounded variables stand for. A bounded one is its upper bound times sin².
    fn point(&self, angles: &Vector) -> Vector {
        let mut point = *angles;
        for (k, &[low, high]) in self.ranges.iter().enumerate() {
            if low == 0.0 {
                point[k] = high * angles[k].sin().powi(2);
            }
        }
        point
    }

    /// The residuals of the measurements and, in the last place, the penalty for missing the tested value.
    fn residuals(&self, angles: &Vector, weight: f64) -> Vector {
        let point = &self.point(angles)[..self.ranges.len()];
        let mut residuals = [0.0; CAPACITY];
        self.problem.fill_residuals(point, &mut residuals);
        residuals[CAPACITY - 1] = weight * self.problem.offset(point, self.tested);
        residuals
    }

    /// Descends by Levenberg's method, and gives the penalised χ² that it reaches and the variables there.
    fn descend(&self, mut angles: Vector, weight: f64, steps: usize) -> (f64, Vector) {
        let mut residuals = self.residuals(&angles, weight);
        let mut damping = 10.0;
        for _ in 0..steps {
            let column = |k: usize| {
                let mut nudged = angles;
                nudged[k] += 1e-8;
                let there = self.residuals(&nudged, weight);
                std::array::from_fn(|row| (there[row] - residuals[row]) / 1e-8)
            };
            let jacobian: Vec<_> = (0..self.ranges.len()).map(column).collect();
            let before = dot(&residuals, &residuals);
            while damping < 1e16 {
                let step = solve(&jacobian, &residuals, damping);
                let trial = std::array::from_fn(|k| angles[k] - step[k]);
                let there = self.residuals(&trial, weight);
                if dot(&there, &there) < before {
                    angles = trial;
                    residuals = there;
                    damping /= 3.0;
                    break;
                }
                damping *= 4.0;
            }
            if before - dot(&residuals, &residuals) < 1e-8 {
                break;
            }
        }
        (dot(&residuals, &residuals), angles)
    }
}

/// (JᵀJ + damping)⁻¹ Jᵀr, by Gaussian elimination. Tests are not optimised, so it works in place.
fn solve(jacobian: &[Vector], residuals: &Vector, damping: f64) -> Vector {
    let size = jacobian.len();
    // The matrix is symmetric, so only its upper triangle is kept. The right side is in the column after it.
    let mut rows = [[0.0; CAPACITY]; CAPACITY];
    for a in 0..size {
        for b in a..size {
            rows[a][b] = dot(&jacobian[a], &jacobian[b]);
        }
        rows[a][a] += damping;
        rows[a][size] = dot(&jacobian[a], residuals);
    }
    for a in 0..size {
        let pivot_row = rows[a];
        for b in a + 1..size {
            let multiple = pivot_row[b] / pivot_row[a];
            for k in b..size + 1 {
                rows[b][k] -= multiple * pivot_row[k];
            }
        }
    }
    let mut solution = [0.0; CAPACITY];
    for a in (0..size).rev() {
        // The entries of the solution up to this one are still zero.
        solution[a] = (rows[a][size] - dot(&rows[a], &solution)) / rows[a][a];
    }
    solution
}
