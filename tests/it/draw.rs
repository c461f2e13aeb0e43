//! Random numbers, and the pieces of config that the families share.

use rand::{Rng, SeedableRng};
use rand_distr::{Distribution, Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Span = [f64; 2];

pub const UNBOUNDED: Span = [f64::NEG_INFINITY, f64::INFINITY];

pub struct Draw(Xoshiro256PlusPlus);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    /// A number that is uniform in its logarithm, between these powers of ten.
    pub fn decades(&mut self, low: f64, high: f64) -> f64 {
        10_f64.powf(self.uniform(low, high))
    }

    /// A unit of measure: 1 for half of the draws, and otherwise a power of ten from 1e-15 to 1e15.
    pub fn unit(&mut self) -> f64 {
        if self.chance(0.5) { 1.0 } else { format!("1e{}", self.0.random_range(-15..=15)).parse().unwrap() }
    }

    /// A whole number from `low` to `high`, both included.
    pub fn whole(&mut self, low: usize, high: usize) -> usize {
        self.0.random_range(low..=high)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.whole(0, choices.len() - 1)]
    }

    pub fn normal(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }

    pub fn poisson(&mut self, mean: f64) -> usize {
        Poisson::new(mean).unwrap().sample(&mut self.0) as usize
    }
}

pub fn evenly([low, high]: Span, points: usize) -> impl Iterator<Item = f64> {
    (0..points).map(move |k| (low + (high - low) * k as f64 / (points - 1) as f64).min(high.max(low)))
}

pub fn holds([low, high]: Span, x: f64) -> bool {
    (low..=high).contains(&x)
}

pub fn span([low, high]: Span) -> String {
    format!("[{low:e}, {high:e}]").replace("inf", ".inf")
}

pub fn parameters(names: &[&str], ranges: &[Span]) -> String {
    let line = |(name, &range): (&&str, &Span)| match range {
        UNBOUNDED => format!("  {name}: {{}}\n"),
        _ => format!("  {name}: {{range: {}}}\n", span(range)),
    };
    format!("parameters:\n{}", names.iter().zip(ranges).map(line).collect::<String>())
}

/// One measurement of rows (formula, value, error), with every digit.
pub fn measurement(rows: impl Iterator<Item = (String, f64, f64)>) -> String {
    let line = |(k, (formula, value, error)): (usize, (String, f64, f64))| {
        format!("      - {{name: v{k}, formula: '{formula}', value: {value:e}, errors: [{error:e}]}}\n")
    };
    format!("measurements:\n  data:\n    values:\n{}", rows.enumerate().map(line).collect::<String>())
}
