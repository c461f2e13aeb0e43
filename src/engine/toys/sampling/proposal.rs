//! What every way of drawing weighted toys is made from, and what it gives.

use rand::Rng;
use rand_distr::{Distribution, Poisson, StandardNormal};

use crate::minimize::Point;
use crate::random::Stream;

/// At least this share of every proposal is the true distribution. So no weight exceeds its reciprocal, however
/// misleading the pilot was (Hesterberg's defensive mixture).
pub const PLAIN_SHARE: f64 = 0.2;

/// The fits of a pilot toy give a direction if they differ by over this many standard deviations.
const LEAST_SIGMAS: f64 = 0.2;

/// What a proposal says of the noise that it has drawn.
pub struct Drawn<'p> {
    /// The true density over that of the proposal.
    pub weight: f64,
    /// The free minimum of a pilot toy that lay the same way.
    pub start: Option<&'p Point>,
}

/// What the fits of one pilot toy found.
#[derive(Clone)]
pub struct PilotToy {
    /// The noise that gives its data.
    pub noise: Vec<f64>,
    /// The root of its test statistic.
    pub sigmas: f64,
    /// The predictions of its free fit less those of its conditional fit, as noise. Δχ² grows fastest this way.
    pub direction: Vec<f64>,
    /// The distance between the predictions of its two fits, in standard deviations.
    pub separation: f64,
    /// The point of its free minimum.
    pub free: Point,
}

impl PilotToy {
    /// Whether its two fits differ by enough to give a direction.
    pub fn has_direction(&self) -> bool {
        self.sigmas > LEAST_SIGMAS && self.direction.iter().all(|entry| entry.is_finite())
    }

    /// How far its data must move along its direction for Δχ² to reach `target`, if its two fits stay where they are.
    pub fn distance_to(&self, target: f64) -> f64 {
        (target - self.sigmas * self.sigmas) / (2.0 * self.separation)
    }
}

/// The scalar product, summed entry by entry. Stored toys rest on that order, which `linalg::dot` does not keep.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn add_multiple(to: &mut [f64], factor: f64, vector: &[f64]) {
    for (to, entry) in to.iter_mut().zip(vector) {
        *to += factor * entry;
    }
}

pub fn fill_normal(rng: &mut Stream, noise: &mut [f64]) {
    noise.fill_with(|| rng.sample(StandardNormal));
}

/// A Poisson count with this `mean`, which may be zero.
pub fn draw_count(rng: &mut Stream, mean: f64) -> f64 {
    Poisson::new(mean).map_or(mean, |poisson| poisson.sample(rng))
}
