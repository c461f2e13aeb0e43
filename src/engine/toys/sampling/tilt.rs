//! Importance sampling for the goodness of fit of counts: each data set is favoured by exp(θ χ² / 2), with the χ² of its
//! truth. That widens Gaussian noise, and gives a small count the rare large values that make up its tail.

use flavfit_input::roots::find_root;
use flavfit_input::stats::poisson_deviance;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::outcomes::ln_poisson;
use super::proposal::{Drawn, PLAIN_SHARE, dot, draw_count, fill_normal};
use crate::likelihood::Generator;
use crate::random::Stream;

/// A count is favoured until its deviance alone exceeds the whole excess of the data by this much.
const BEYOND_EXCESS: f64 = 30.0;

/// The most values of all counts together. Counts that have more are large, and follow the χ² distribution.
const MOST_VALUES: usize = 1_000_000;

/// At θ = 1 the favour would cancel the fall of the likelihood.
const STRONGEST: f64 = 0.999;

/// The noise along each fitted parameter is widened to no purpose. A tilt must keep this share of its worth despite that.
const LEAST_EFFICIENCY: f64 = 0.01;

/// A mixture of the true distribution and of the tilted one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tilt {
    theta: f64,
    /// How many entries of the noise are normals. The others are counts.
    normals: usize,
    counts: Vec<TiltedCount>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct TiltedCount {
    mean: f64,
    lowest: f64,
    /// The running sum of the probability times the favour, from the `lowest` value on.
    cumulative: Vec<f64>,
}

/// The values of one count that are favoured.
struct Support {
    mean: f64,
    lowest: f64,
    /// The deviance and the logarithm of the probability of each value.
    values: Vec<(f64, f64)>,
}

impl Support {
    /// The values around a `mean` up to the `largest` deviance; none if they are more than there is `room` for.
    fn new(mean: f64, largest: f64, room: usize) -> Option<Self> {
        let is_favoured = |count: &f64| *count >= 0.0 && poisson_deviance(*count, mean) <= largest;
        let reach =
            |step: f64| (1..=room).map(|k| mean.floor() + step * k as f64).take_while(is_favoured).count();
        let [below, above] = [-1.0, 1.0].map(reach);
        let lowest = mean.floor() - below as f64;
        let counts = (0..=below + above).map(|k| lowest + k as f64);
        let values = counts.map(|count| (poisson_deviance(count, mean), ln_poisson(count, mean)));
        (below + above < room).then(|| Self { mean, lowest, values: values.collect() })
    }

    /// The deviance of each value, and its probability times its favour.
    fn favoured(&self, theta: f64) -> impl Iterator<Item = (f64, f64)> {
        self.values
            .iter()
            .map(move |&(deviance, ln_chance)| (deviance, libm::exp(ln_chance + 0.5 * theta * deviance)))
    }

    fn mean_deviance(&self, theta: f64) -> f64 {
        let add = |[sum, total]: [f64; 2], (deviance, weight)| [sum + deviance * weight, total + weight];
        let [sum, total] = self.favoured(theta).fold([0.0; 2], add);
        sum / total
    }

    fn tilted(&self, theta: f64) -> TiltedCount {
        let running = |sum: &mut f64, (_, weight): (f64, f64)| {
            *sum += weight;
            Some(*sum)
        };
        let cumulative = self.favoured(theta).scan(0.0, running).collect();
        TiltedCount { mean: self.mean, lowest: self.lowest, cumulative }
    }
}

impl TiltedCount {
    fn total(&self) -> f64 {
        self.cumulative[self.cumulative.len() - 1]
    }

    fn draw(&self, rng: &mut Stream) -> f64 {
        let target = self.total() * rng.random::<f64>();
        self.lowest + self.cumulative.partition_point(|&sum| sum < target) as f64
    }

    /// The logarithm of the tilted probability of a `count` over its true one.
    fn ln_ratio(&self, count: f64, theta: f64) -> f64 {
        if (self.lowest..self.lowest + self.cumulative.len() as f64).contains(&count) {
            0.5 * theta * poisson_deviance(count, self.mean) - libm::log(self.total())
        } else {
            f64::NEG_INFINITY
        }
    }
}

impl Tilt {
    /// The tilt that raises the `usual` χ² of a toy's fit to the `wanted` one, if there is one that serves a fit with so
    /// many `parameters`.
    pub fn new(generator: &Generator, usual: f64, wanted: f64, parameters: usize) -> Option<Self> {
        let normals = generator.normals;
        let mut room = MOST_VALUES;
        let mut supports = Vec::new();
        for &mean in &generator.expected[normals..] {
            let support = Support::new(mean, wanted - usual + BEYOND_EXCESS, room)?;
            room -= support.values.len();
            supports.push(support);
        }
        let mean_chi2 = |theta: f64| {
            normals as f64 / (1.0 - theta)
                + supports.iter().map(|count| count.mean_deviance(theta)).sum::<f64>()
        };
        let target = mean_chi2(0.0) * wanted / usual;
        let theta = find_root([0.0, STRONGEST], 1e-3, |theta| mean_chi2(theta) - target)?.root();
        // A normal number whose variance is 1 / (1 − θ) is worth √(1 − θ²) of a plain one.
        let efficiency = (1.0 - theta * theta).powf(0.5 * parameters as f64);
        let counts = supports.iter().map(|support| support.tilted(theta)).collect();
        (efficiency >= LEAST_EFFICIENCY).then_some(Self { theta, normals, counts })
    }

    pub fn draw(&self, rng: &mut Stream, noise: &mut [f64]) -> Drawn<'_> {
        let is_plain = rng.random_bool(PLAIN_SHARE);
        let width = (1.0 - self.theta).sqrt().recip();
        let (normals, counts) = noise.split_at_mut(self.normals);
        fill_normal(rng, normals);
        for normal in normals.iter_mut().filter(|_| !is_plain) {
            *normal *= width;
        }
        let mut ln_ratio = 0.5 * self.theta * dot(normals, normals) - self.normals as f64 * libm::log(width);
        for (count, tilted) in counts.iter_mut().zip(&self.counts) {
            *count = if is_plain { draw_count(rng, tilted.mean) } else { tilted.draw(rng) };
            ln_ratio += tilted.ln_ratio(*count, self.theta);
        }
        Drawn { weight: (PLAIN_SHARE + (1.0 - PLAIN_SHARE) * libm::exp(ln_ratio)).recip(), start: None }
    }
}
