//! Importance sampling for a tail: a mixture of shifted distributions, one for each way in which Δχ² can grow.
//!
//! Pilot toys show those ways: both signs of an effect, and every direction that a vanished phase opens up. A shift
//! moves the means of the normals and of the counts, so the log of its density ratio is linear in the noise.

use flavfit_input::roots::find_root;
use flavfit_input::stats::poisson_deviance;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::proposal::{Drawn, PilotToy, add_multiple, dot, draw_count, fill_normal};
use crate::likelihood::Generator;
use crate::minimize::Point;
use crate::random::Stream;

/// The step to a centre is sought within a factor of a million of the one that suits a linear model.
const WIDEST_LOG_FACTOR: f64 = 14.0;
/// The relative precision of that step.
const LOG_FACTOR_TOLERANCE: f64 = 1e-3;

/// Centres within this many standard deviations are made one. That costs under e^0.25 in variance.
const SAME_CENTRE: f64 = 0.5;

/// A centre points a new way if no other lies within this many standard deviations of it.
const NEAR_CENTRE: f64 = 2.5;

/// A shift leaves a count this mean, or this share of a mean below 1, so that it can still be other than zero.
const LEAST_MEAN: f64 = 0.1;

/// One shifted distribution of the mixture.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Centre {
    /// The mean of each entry of the noise.
    pub means: Vec<f64>,
    /// The means in standard deviations, which for a count are 2√mean.
    place: Vec<f64>,
    /// The log of its density over the true one is `slopes` · noise − `offset`.
    slopes: Vec<f64>,
    offset: f64,
    /// The pilot toys that it stands for.
    toys: f64,
    /// The free minimum of the pilot toy that it was made from.
    pub start: Point,
}

impl Centre {
    /// The distance to another centre, in standard deviations.
    pub fn distance(&self, other: &Self) -> f64 {
        self.place.iter().zip(&other.place).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    }
}

/// A mixture of the true distribution and of shifted ones, each in proportion to the pilot toys that it stands for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShiftMixture {
    /// How many entries of the noise are normals. The others are counts.
    normals: usize,
    /// The true mean of each entry of the noise.
    expected: Vec<f64>,
    plain_share: f64,
    centres: Vec<Centre>,
    /// The pilot toys that all the centres stand for.
    toys: f64,
}

impl ShiftMixture {
    /// A mixture with no centres yet. `plain_share` of the toys get no shift.
    pub fn new(generator: &Generator, plain_share: f64) -> Self {
        Self {
            normals: generator.normals,
            expected: generator.expected.clone(),
            plain_share,
            centres: Vec::new(),
            toys: 0.0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.centres.is_empty()
    }

    /// The pilot toys that all the centres stand for.
    pub fn toys(&self) -> f64 {
        self.toys
    }

    /// Adds a centre, which counts as so many pilot `toys`. Says whether no other was near it.
    pub fn add(&mut self, new: Centre, toys: f64) -> bool {
        let distances = self.centres.iter().map(|centre| centre.distance(&new));
        let nearest = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        match nearest {
            Some((index, distance)) if distance < SAME_CENTRE => self.centres[index].toys += toys,
            _ => self.centres.push(Centre { toys, ..new }),
        }
        self.toys += toys;
        nearest.is_none_or(|(_, distance)| distance > NEAR_CENTRE)
    }

    /// The centre at `radius` standard deviations along the direction of `toy`. There is none if that way does not lead
    /// even half as far, as when a small count can only fall to zero.
    pub fn centre(&self, toy: &PilotToy, radius: f64) -> Option<Centre> {
        if !toy.has_direction() {
            return None;
        }
        let true_counts = &self.expected[self.normals..];
        let (normal_direction, count_direction) = toy.direction.split_at(self.normals);
        let shifted_counts = |step: f64| {
            let shifted = move |(&mean, growth): (&f64, &f64)| {
                if mean > 0.0 { (mean + step * growth).max(LEAST_MEAN * mean.min(1.0)) } else { 0.0 }
            };
            true_counts.iter().zip(count_direction).map(shifted)
        };
        // The χ² of the true means, for data at the shifted ones.
        let squared_length = dot(normal_direction, normal_direction);
        let chi2_at = |step: f64| {
            let deviances =
                shifted_counts(step).zip(true_counts).map(|(count, &mean)| poisson_deviance(count, mean));
            step * step * squared_length + deviances.sum::<f64>()
        };
        // The step is sought in its logarithm, around the one that suits a linear model.
        let step_for = |log_factor: f64| radius / toy.sigmas * libm::exp(log_factor);
        let excess = |log_factor: f64| libm::log(chi2_at(step_for(log_factor)) / (radius * radius));
        let root = find_root([-WIDEST_LOG_FACTOR, WIDEST_LOG_FACTOR], LOG_FACTOR_TOLERANCE, excess);
        let step = step_for(root.map_or(WIDEST_LOG_FACTOR, |bracket| bracket.root()));
        if !(0.5..2.0).contains(&(chi2_at(step).sqrt() / radius)) {
            return None;
        }

        let added_counts: f64 = shifted_counts(step).zip(true_counts).map(|(new, mean)| new - mean).sum();
        // The shift of a standard normal is at once its mean, its place and its slope.
        let normal_shifts: Vec<f64> = normal_direction.iter().map(|entry| step * entry).collect();
        let mut centre = Centre {
            means: normal_shifts.clone(),
            place: normal_shifts.clone(),
            slopes: normal_shifts,
            offset: 0.5 * step * step * squared_length + added_counts,
            toys: 0.0,
            start: toy.free.clone(),
        };
        for (new, &mean) in shifted_counts(step).zip(true_counts) {
            centre.means.push(new);
            centre.place.push(2.0 * new.sqrt());
            centre.slopes.push(if mean > 0.0 { libm::log(new / mean) } else { 0.0 });
        }
        Some(centre)
    }

    pub fn draw(&self, rng: &mut Stream, noise: &mut [f64]) -> Drawn<'_> {
        // A draw that runs past the last centre gives a plain toy.
        let mut left = self.toys * rng.random::<f64>() / (1.0 - self.plain_share);
        let chosen = self.centres.iter().find(|centre| {
            left -= centre.toys;
            left < 0.0
        });
        let means = chosen.map_or(&self.expected, |centre| &centre.means);
        let (normals, counts) = noise.split_at_mut(self.normals);
        fill_normal(rng, normals);
        add_multiple(normals, 1.0, means);
        for (count, &mean) in counts.iter_mut().zip(&means[self.normals..]) {
            *count = draw_count(rng, mean);
        }
        // The start is that of the likeliest centre, so that a toy's fits depend on its data alone.
        let mut start = None;
        let mut largest_ln_ratio = 0.0;
        let mut sum = 0.0;
        for centre in &self.centres {
            let ln_ratio = dot(&centre.slopes, noise) - centre.offset;
            sum += centre.toys * libm::exp(ln_ratio);
            if ln_ratio > largest_ln_ratio {
                largest_ln_ratio = ln_ratio;
                start = Some(&centre.start);
            }
        }
        Drawn { weight: (self.plain_share + (1.0 - self.plain_share) * sum / self.toys).recip(), start }
    }
}
