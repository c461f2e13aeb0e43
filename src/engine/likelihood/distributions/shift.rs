//! Approximate toys for a tabulated likelihood: the whole of it moves, by a Gaussian of its own width.

use flavfit_input::config::Config;
use rand::Rng;
use rand_distr::StandardNormal;

use super::distribution::{Noise, Sampler};
use crate::random::Stream;

/// Draws the lowest point of a curve or a map from a Gaussian.
struct ShiftSampler {
    means: Vec<f64>,
    /// The Cholesky factor of the covariance.
    factor: [[f64; 2]; 2],
}

/// A table must rise to this Δχ² on all sides, or most toys that matter would read it beyond its end.
const LEAST_RISE: f64 = 4.0;

/// Whether a tabulated likelihood can have such toys.
#[derive(Debug, Clone, Copy)]
pub enum ShiftedToys {
    NotAskedFor,
    TableTooShort,
    Allowed,
}

impl ShiftedToys {
    /// The choice for a table that has risen by `least_rise` wherever it ends.
    pub fn new(config: &Config, least_rise: f64) -> Self {
        match config.settings.approximate_toys {
            false => Self::NotAskedFor,
            true if least_rise < LEAST_RISE => Self::TableTooShort,
            true => Self::Allowed,
        }
    }

    /// A sampler around one or two `means`, or the reason why there is none.
    pub fn sampler(self, means: &[f64], factor: [[f64; 2]; 2]) -> Result<Box<dyn Sampler>, &'static str> {
        match self {
            Self::NotAskedFor => Err("a likelihood curve or map does not say how its data would vary"),
            Self::TableTooShort => {
                Err("a likelihood curve or map that ends within 2σ of its minimum cannot be shifted")
            }
            Self::Allowed => Ok(Box::new(ShiftSampler { means: means.to_vec(), factor })),
        }
    }
}

impl Sampler for ShiftSampler {
    fn draw(&self, rng: &mut Stream, spread: f64, data: &mut [f64]) {
        let normals: Vec<f64> =
            self.means.iter().map(|_| spread * rng.sample::<f64, _>(StandardNormal)).collect();
        self.colour(&normals, data);
    }

    fn noise(&self) -> Noise {
        Noise::Normals(self.means.len())
    }

    fn colour(&self, normals: &[f64], data: &mut [f64]) {
        for ((datum, mean), row) in data.iter_mut().zip(&self.means).zip(self.factor) {
            *datum = mean + row.iter().zip(normals).map(|(entry, z)| entry * z).sum::<f64>();
        }
    }

    fn whiten(&self, data: &[f64], normals: &mut [f64]) {
        for axis in 0..data.len() {
            let known = if axis > 0 { self.factor[axis][0] * normals[0] } else { 0.0 };
            normals[axis] = (data[axis] - self.means[axis] - known) / self.factor[axis][axis];
        }
    }
}
