//! The allowed biases whose effect comes closest to a given vector: least squares within a ball or a cube.

use flavfit_input::config::TheoryVolume;
use flavfit_input::roots::find_root;
use ndarray::{Array1, Array2};

use super::tangent::length;
use crate::linalg::eigen;
use crate::minimize::NULL_PIVOT;

/// The most sweeps of coordinate descent, and the change of the effect in one sweep at which it ends.
const MOST_SWEEPS: usize = 2000;
const SETTLED: f64 = 1e-10;

/// The damping of a ridge regression is sought within so many e-folds below the largest that can be needed.
const DAMPING_SPAN: f64 = 40.0;

/// The biases within a `volume` of this `range` for which `shifts` times them is closest to `target`.
pub fn closest_biases(
    volume: TheoryVolume,
    range: f64,
    shifts: &Array2<f64>,
    target: &Array1<f64>,
) -> Array1<f64> {
    match volume {
        TheoryVolume::Ball => within_ball(range, shifts, target),
        TheoryVolume::Cube => within_cube(range, shifts, target),
    }
}

/// Ridge regression, with the least damping that keeps the biases within the `radius`.
fn within_ball(radius: f64, shifts: &Array2<f64>, target: &Array1<f64>) -> Array1<f64> {
    let ample_damping = length(&target.dot(shifts)) / radius;
    let Some((variances, axes)) = eigen(&shifts.dot(&shifts.t())).filter(|_| ample_damping.is_normal())
    else {
        return Array1::zeros(shifts.ncols());
    };
    // No bias moves along an axis without variance, and with little damping its rounding would swamp the others.
    let least_variance = NULL_PIVOT * variances.fold(0.0, |largest, variance| variance.max(largest));
    let along_axes = target.dot(&axes) * variances.mapv(|variance| f64::from(variance > least_variance));
    let biases = |e_folds: f64| {
        let damped = variances.mapv(|variance| variance.max(0.0) + ample_damping * (-e_folds).exp());
        axes.dot(&(&along_axes / damped)).dot(shifts)
    };
    let excess = |e_folds: f64| length(&biases(e_folds)) - radius;
    let on_surface = find_root([-1.0, DAMPING_SPAN], SETTLED, excess).map(|bracket| bracket.root());
    biases(on_surface.unwrap_or(DAMPING_SPAN))
}

/// Coordinate descent, with each bias kept within ± `half_side`.
fn within_cube(half_side: f64, shifts: &Array2<f64>, target: &Array1<f64>) -> Array1<f64> {
    let mut biases = Array1::<f64>::zeros(shifts.ncols());
    let mut rest = target.clone();
    for _ in 0..MOST_SWEEPS {
        let before = rest.clone();
        for (bias, shift) in biases.iter_mut().zip(shifts.columns()) {
            let step = shift.dot(&rest) / shift.dot(&shift);
            if step.is_finite() {
                let moved = (*bias + step).clamp(-half_side, half_side);
                rest.scaled_add(*bias - moved, &shift);
                *bias = moved;
            }
        }
        if length(&(before - &rest)) < SETTLED {
            break;
        }
    }
    biases
}
