//! The part of a toy's Gaussian noise whose squared length is its Δχ², as far as the model is linear.

use serde::{Deserialize, Serialize};

use super::proposal::{PilotToy, add_multiple, dot};

/// Power iterations for a principal axis. The axes that matter stand far out, and any axis is unbiased.
const ITERATIONS: usize = 12;

/// What the axes leave of a unit direction is only the error of its fits, if its squared length is below this.
const SPANNED: f64 = 1e-4;

/// A unit tangent depends on the earlier ones if they leave less than this of its squared length.
const DEPENDENT: f64 = 1e-9;

/// Some directions in the space of the noise.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Subspace {
    /// Orthonormal vectors.
    axes: Vec<Vec<f64>>,
    /// Whether the subspace is all that lies across the `axes`, and not their span.
    is_across: bool,
    pub dimensions: usize,
}

impl Subspace {
    /// The span of most of the pilot's directions, with up to so many `dimensions`; none if it shows no direction.
    pub fn of_directions(pilot: &[PilotToy], dimensions: usize) -> Option<Self> {
        let axes = principal_axes(pilot, dimensions);
        (!axes.is_empty()).then_some(Self { dimensions: axes.len(), axes, is_across: false })
    }

    /// All of a noise with this `length` that lies across the `tangents` of the model, and that no fit can therefore
    /// take up; none if they span everything. The axes come from the modified Gram–Schmidt process.
    pub fn across(tangents: &[Vec<f64>], length: usize) -> Option<Self> {
        let mut axes: Vec<Vec<f64>> = Vec::new();
        for mut tangent in tangents.iter().filter_map(|tangent| unit_vector(tangent)) {
            for axis in &axes {
                let along = dot(&tangent, axis);
                add_multiple(&mut tangent, -along, axis);
            }
            if dot(&tangent, &tangent) > DEPENDENT {
                axes.extend(unit_vector(&tangent));
            }
        }
        (axes.len() < length).then(|| Self { dimensions: length - axes.len(), axes, is_across: true })
    }

    /// The one axis of a subspace that is a line with a known direction.
    pub fn lone_axis(&self) -> Option<&[f64]> {
        if let ([axis], false) = (&self.axes[..], self.is_across) { Some(axis) } else { None }
    }

    /// The squared length of the part of `noise` that lies in the subspace.
    pub fn squared_length(&self, noise: &[f64]) -> f64 {
        let along_axes: f64 = self.axes.iter().map(|axis| dot(noise, axis).powi(2)).sum();
        if self.is_across { (dot(noise, noise) - along_axes).max(0.0) } else { along_axes }
    }

    /// Multiplies the part of `noise` that lies in the subspace by `factor`.
    pub fn stretch(&self, noise: &mut [f64], factor: f64) {
        let mut on_axes = factor;
        if self.is_across {
            for entry in noise.iter_mut() {
                *entry *= factor;
            }
            on_axes = factor.recip();
        }
        for axis in &self.axes {
            let along = dot(noise, axis);
            add_multiple(noise, (on_axes - 1.0) * along, axis);
        }
    }
}

/// Up to `count` orthonormal vectors that span most of the pilot's directions, by power iteration with deflation.
fn principal_axes(pilot: &[PilotToy], count: usize) -> Vec<Vec<f64>> {
    let usable = pilot.iter().filter(|toy| toy.has_direction());
    let mut directions: Vec<Vec<f64>> = usable.filter_map(|toy| unit_vector(&toy.direction)).collect();
    let mut axes = Vec::new();
    while axes.len() < count
        && let Some(axis) = leading_axis(&directions)
    {
        for direction in &mut directions {
            let along = dot(direction, &axis);
            add_multiple(direction, -along, &axis);
        }
        axes.push(axis);
    }
    axes
}

/// The unit vector that the `directions` lie along most, unless next to nothing is left of them.
fn leading_axis(directions: &[Vec<f64>]) -> Option<Vec<f64>> {
    let unspanned = directions.iter().filter(|direction| dot(direction, direction) > SPANNED);
    let mut axis = unspanned.max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)))?.clone();
    for _ in 0..ITERATIONS {
        let mut next = vec![0.0; axis.len()];
        for direction in directions {
            add_multiple(&mut next, dot(direction, &axis), direction);
        }
        axis = unit_vector(&next)?;
    }
    Some(axis)
}

fn unit_vector(vector: &[f64]) -> Option<Vec<f64>> {
    let length = dot(vector, vector).sqrt();
    length.is_normal().then(|| vector.iter().map(|entry| entry / length).collect())
}
