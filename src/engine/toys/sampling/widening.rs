//! Importance sampling for many degrees of freedom: the noise is widened in the directions that they span.
//!
//! The tail then surrounds the origin in so many dimensions that no set of shifts covers it.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::proposal::{Drawn, PLAIN_SHARE, fill_normal};
use super::subspace::Subspace;
use crate::random::Stream;

/// Far out, the toys beyond a value of χ² exceed it by this much on average.
pub const MEAN_EXCESS: f64 = 2.0;

/// A mixture of the true distribution and of one that is wider by `factor` in a `subspace`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Widening {
    subspace: Subspace,
    factor: f64,
}

impl Widening {
    /// The widening of Gaussian noise that makes a typical toy as extreme as those beyond the `observed` Δχ².
    pub fn new(subspace: Subspace, observed: f64) -> Self {
        Self { factor: ((observed + MEAN_EXCESS) / subspace.dimensions as f64).sqrt().max(1.0), subspace }
    }

    pub fn draw(&self, rng: &mut Stream, noise: &mut [f64]) -> Drawn<'_> {
        let factor = if rng.random_bool(PLAIN_SHARE) { 1.0 } else { self.factor };
        fill_normal(rng, noise);
        self.subspace.stretch(noise, factor);
        let ln_ratio = 0.5 * self.subspace.squared_length(noise) * (1.0 - self.factor.powi(-2))
            - self.subspace.dimensions as f64 * libm::log(self.factor);
        Drawn { weight: (PLAIN_SHARE + (1.0 - PLAIN_SHARE) * libm::exp(ln_ratio)).recip(), start: None }
    }
}
