//! The ellipsoid method, which minimises a convex function that may have kinks, from its gradients alone.
//!
//! An ellipsoid holds the minimum. The gradient at its centre rules out one half, and the next ellipsoid is the smallest
//! that holds the other (N. Z. Shor, Cybernetics 13 (1977) 94).

use ndarray::{Array1, Array2, Axis};

/// The points x with (x − centre)ᵀ shape⁻¹ (x − centre) ≤ 1.
pub struct Ellipsoid {
    pub centre: Array1<f64>,
    shape: Array2<f64>,
}

impl Ellipsoid {
    pub fn ball(dimensions: usize, radius: f64) -> Self {
        Self { centre: Array1::zeros(dimensions), shape: Array2::eye(dimensions) * (radius * radius) }
    }

    /// The most that a linear function with this `gradient` falls from the centre.
    pub fn reach(&self, gradient: &Array1<f64>) -> f64 {
        gradient.dot(&self.shape.dot(gradient)).sqrt()
    }

    /// Rules out the half into which the `gradient` points.
    pub fn cut(&mut self, gradient: &Array1<f64>) {
        let n = self.centre.len() as f64;
        let to_surface = self.shape.dot(gradient) / self.reach(gradient);
        self.centre.scaled_add(-1.0 / (n + 1.0), &to_surface);
        if self.centre.len() == 1 {
            self.shape /= 4.0;
            return;
        }
        let column = to_surface.insert_axis(Axis(1));
        self.shape.scaled_add(-2.0 / (n + 1.0), &column.dot(&column.t()));
        self.shape *= n * n / (n * n - 1.0);
    }
}
