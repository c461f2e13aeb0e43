//! The part of a toy's Gaussian noise whose squared length is its Δχ², as far as the model is linear.

use serde::{Deserialize, Serialize};

use super::proposal::{PilotToy, add_multiple, dot};

/// Power iterations for a principal axis. The axes that matter stand far out, and any axis is unbiased.
const ITERATIONS: usize = 12;

/// What the axes leave of a unit direction is only the error of its fits, if its squared length is below this.
const SPANNED: f64 = 1e-4;

/// A unit tangent depends on the earlier ones if they leave less than this of its squared length.
const DEPENDENT: f64 = 1e-9;

/// A direction has a part in Δχ² if the pilot's fits differ along it by this mean square. One that a bound closes to a fit
/// half of the time has 0.5, and one with less than this holds a few percent of a tail.
const LEAST_POWER: f64 = 0.1;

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
        let usable = pilot.iter().filter(|toy| toy.has_direction());
        let directions = usable.filter_map(|toy| unit_vector(&toy.direction)).collect();
        let axes: Vec<Vec<f64>> = principal_axes(directions).take(dimensions).collect();
        (!axes.is_empty()).then_some(Self { dimensions: axes.len(), axes, is_across: false })
    }

    /// All of a noise with this `length` that lies across the `tangents` of the model, and that no fit can therefore
    /// take up; none if they span everything.
    pub fn across(tangents: &[Vec<f64>], length: usize) -> Option<Self> {
        let axes = orthonormal(tangents);
        (axes.len() < length).then(|| Self { dimensions: length - axes.len(), axes, is_across: true })
    }

    /// The subspace with the further directions along which the fits of the `pilot` differ. Bounds and constraints add
    /// those, since they keep a fit from taking up noise.
    #[must_use]
    pub fn extended_by(mut self, pilot: &[PilotToy]) -> Self {
        let outside = |toy: &PilotToy| {
            let mut along_axes = vec![0.0; toy.direction.len()];
            for axis in &self.axes {
                add_multiple(&mut along_axes, dot(&toy.direction, axis), axis);
            }
            if !self.is_across {
                add_multiple(&mut along_axes, -1.0, &toy.direction);
            }
            along_axes
        };
        let left: Vec<Vec<f64>> = pilot.iter().filter(|toy| toy.has_direction()).map(outside).collect();
        let is_strong = |axis: &Vec<f64>| {
            left.iter().map(|vector| dot(vector, axis).powi(2)).sum::<f64>()
                > LEAST_POWER * pilot.len() as f64
        };
        let mut further: Vec<Vec<f64>> = principal_axes(left.clone()).take_while(is_strong).collect();
        let added = further.len();
        self.dimensions += added;
        if self.is_across {
            further.append(&mut self.axes);
            self.axes = orthonormal(&further).split_off(added);
        } else {
            self.axes.append(&mut further);
        }
        self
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

/// Orthonormal vectors with the span of these `vectors`, by the modified Gram–Schmidt process.
fn orthonormal(vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut axes: Vec<Vec<f64>> = Vec::new();
    for mut vector in vectors.iter().filter_map(|vector| unit_vector(vector)) {
        for axis in &axes {
            let along = dot(&vector, axis);
            add_multiple(&mut vector, -along, axis);
        }
        if dot(&vector, &vector) > DEPENDENT {
            axes.extend(unit_vector(&vector));
        }
    }
    axes
}

/// The orthonormal vectors that span the `directions`, the strongest first, by power iteration with deflation.
fn principal_axes(mut directions: Vec<Vec<f64>>) -> impl Iterator<Item = Vec<f64>> {
    std::iter::from_fn(move || {
        let axis = leading_axis(&directions)?;
        for direction in &mut directions {
            let along = dot(direction, &axis);
            add_multiple(direction, -along, &axis);
        }
        Some(axis)
    })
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
