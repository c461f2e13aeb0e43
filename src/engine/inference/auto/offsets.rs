//! A smooth map of how far the toys' significance lies from Wilks', between the points that have toys.
//!
//! It is the posterior of a Gaussian process, also called kriging (Rasmussen and Williams, Gaussian Processes for Machine
//! Learning, 2006, chapter 2). So it averages the noise of neighbouring points, and knows where it needs more of them. The
//! kernel is the one among a few that makes the points likeliest.

use flavfit_input::stats::{p_of_sigma, sigma_error};
use ndarray::{Array1, Array2};

use super::probe::Probe;
use crate::linalg::{cholesky, inverse_of_lower};

/// The ranges of the kernel that are tried, in standard deviations.
const RANGES: [f64; 3] = [2.5, 5.0, LONGEST_RANGE];
pub const LONGEST_RANGE: f64 = 10.0;

/// A rough kernel must lower −2 ln L by this much, so that noise alone does not put kinks into a curve.
const ROUGH_PENALTY: f64 = 10.0;

/// How many times faster a layered offset changes across contours than along them.
const LAYERING: f64 = 4.0;

/// The least spread of the offsets that is assumed, however alike those that are known may be.
const LEAST_SPREAD: f64 = 0.05;

/// The least error of an offset, which allows for detail between the points, and keeps the matrix well conditioned.
const LEAST_ERROR: f64 = 0.01;

/// Below this significance by Wilks' theorem, the offset fades to the zero that it has at the best fit.
pub const NEAR_BEST_FIT: f64 = 0.1;

/// Where a point lies, in coordinates whose unit is about a standard deviation. In a plane, the last is its significance by
/// Wilks' theorem.
pub type Location = [f64; 3];

/// The offset at one point.
#[derive(Clone, Copy)]
pub struct KnownOffset {
    pub location: Location,
    /// The significance by Wilks' theorem.
    pub wilks: f64,
    pub offset: f64,
    pub error: f64,
}

impl KnownOffset {
    /// What a probe at this `location` has found, if it has toys and they have found anything.
    pub fn of(probe: &Probe, location: Location) -> Option<Self> {
        let estimate = probe.resolved().filter(|_| probe.toys() > 0)?;
        Some(Self {
            location,
            wilks: probe.wilks,
            offset: estimate.sigma - probe.wilks,
            error: estimate.error,
        })
    }
}

/// The correlation of the offsets at two locations, which ends at the distance `range`.
#[derive(Default, Clone, Copy)]
pub struct Kernel {
    pub range: f64,
    texture: Texture,
}

/// How the offset may change from place to place.
#[derive(Default, Clone, Copy, PartialEq)]
enum Texture {
    #[default]
    Smooth,
    /// It changes much faster across contours than along them, as it does in a ring.
    Layered,
    /// It has kinks and steps, as with few events.
    Rough,
}

impl Kernel {
    /// Wendland's function of smoothness 0 or 2. Both are positive definite in up to three dimensions.
    fn between(self, from: Location, to: Location) -> f64 {
        let apart =
            if self.texture == Texture::Layered { layered_distance(from, to) } else { distance(from, to) };
        let share = apart / self.range;
        let rest = (1.0 - share).max(0.0);
        if self.texture == Texture::Rough { rest.powi(2) } else { rest.powi(4) * (4.0 * share + 1.0) }
    }
}

#[derive(Default)]
pub struct OffsetMap {
    locations: Vec<Location>,
    /// The offset far from all points.
    mean: f64,
    /// The variance of the offset far from all points.
    variance: f64,
    pub kernel: Kernel,
    /// The inverse of the Cholesky factor of the points' covariance.
    whitening: Array2<f64>,
    /// The factor on the kernel of each point.
    weights: Array1<f64>,
    /// The significance by Wilks' theorem below which the offset fades.
    fades_below: f64,
    /// −2 ln of the likelihood of the known offsets, up to a constant, and with any penalty.
    misfit: f64,
}

impl OffsetMap {
    /// The map through some `known` offsets. With none it is zero everywhere. It is rough if they show that, or if it
    /// `has_steps` that they may be too few to show.
    pub fn new(known: &[KnownOffset], has_steps: bool) -> Self {
        let textures = if has_steps {
            &[Texture::Rough][..]
        } else {
            &[Texture::Smooth, Texture::Layered, Texture::Rough]
        };
        let kernels = textures.iter().flat_map(|&texture| RANGES.map(|range| Kernel { range, texture }));
        let maps = kernels.filter_map(|kernel| Self::with_kernel(known, kernel));
        maps.min_by(|a, b| a.misfit.total_cmp(&b.misfit)).unwrap_or_default()
    }

    fn with_kernel(known: &[KnownOffset], kernel: Kernel) -> Option<Self> {
        let count = known.len();
        let fades_below = known.iter().map(|point| point.wilks.min(NEAR_BEST_FIT)).reduce(f64::min)?;
        let mean = known.iter().map(|point| point.offset).sum::<f64>() / count as f64;
        let residuals: Array1<f64> = known.iter().map(|point| point.offset - mean).collect();
        let variance = (residuals.dot(&residuals) / count as f64).max(LEAST_SPREAD.powi(2));
        let covariance = Array2::from_shape_fn((count, count), |(row, column)| {
            let noise = if row == column { known[row].error.max(LEAST_ERROR).powi(2) } else { 0.0 };
            variance * kernel.between(known[row].location, known[column].location) + noise
        });
        let whitening = inverse_of_lower(&cholesky(&covariance)?)?;
        let whitened = whitening.dot(&residuals);
        Some(Self {
            locations: known.iter().map(|point| point.location).collect(),
            mean,
            variance,
            kernel,
            weights: variance * whitening.t().dot(&whitened),
            fades_below,
            misfit: whitened.dot(&whitened)
                + if kernel.texture == Texture::Rough { ROUGH_PENALTY } else { 0.0 }
                - 2.0 * whitening.diag().iter().map(|entry| entry.ln()).sum::<f64>(),
            whitening,
        })
    }

    /// The significance by toys at a `location` where Wilks' theorem gives `wilks`.
    pub fn significance(&self, location: Location, wilks: f64) -> f64 {
        let pulls = self.locations.iter().zip(&self.weights);
        let offset = self.mean
            + pulls.map(|(&known, weight)| weight * self.kernel.between(known, location)).sum::<f64>();
        (wilks + offset * self.share_of_offset(wilks)).max(0.0)
    }

    /// The standard error of [`Self::significance`].
    pub fn error(&self, location: Location, wilks: f64) -> f64 {
        let covariances: Array1<f64> = self
            .locations
            .iter()
            .map(|&known| self.variance * self.kernel.between(known, location))
            .collect();
        let explained = self.whitening.dot(&covariances);
        (self.variance - explained.dot(&explained)).max(0.0).sqrt() * self.share_of_offset(wilks)
    }

    /// The p-value of the significance at a place, and its error.
    pub fn p_value(&self, location: Location, wilks: f64) -> (f64, f64) {
        let significance = self.significance(location, wilks);
        (p_of_sigma(significance), self.error(location, wilks) / sigma_error(significance, 1.0, 2.0))
    }

    fn share_of_offset(&self, wilks: f64) -> f64 {
        if wilks < self.fades_below { wilks / self.fades_below } else { 1.0 }
    }
}

pub fn distance(from: Location, to: Location) -> f64 {
    from.iter().zip(to).map(|(from, to)| (to - from).powi(2)).sum::<f64>().sqrt()
}

/// The distance in which a change of the significance counts several times over.
pub fn layered_distance(from: Location, to: Location) -> f64 {
    let [from, to] = [from, to].map(|[x, y, significance]| [x, y, LAYERING * significance]);
    distance(from, to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smooth_offset_is_recovered_between_noisy_points() {
        let truth = |at: f64| 0.3 * (0.8 * at).sin();
        let point = |index: u32| {
            let at = 0.4 * f64::from(index);
            let noise = if index.is_multiple_of(2) { 0.02 } else { -0.02 };
            KnownOffset { location: [at, 0.0, 0.0], wilks: 2.0, offset: truth(at) + noise, error: 0.02 }
        };
        let map = OffsetMap::new(&(0..21).map(point).collect::<Vec<_>>(), false);
        for at in [1.0, 2.8, 3.2, 6.1] {
            assert!((map.significance([at, 0.0, 0.0], 2.0) - 2.0 - truth(at)).abs() < 0.012);
            assert!(map.error([at, 0.0, 0.0], 2.0) < 0.02);
        }
        assert!(map.error([30.0, 0.0, 0.0], 2.0) > 0.15 && map.significance([1.0, 0.0, 0.0], 0.0) == 0.0);
    }
}
