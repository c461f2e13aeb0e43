//! Small changes of a data set in units of its errors, with its correlations taken out.

use super::block::Group;
use super::model::Model;

/// A value that must be met exactly counts as one with this share of the error that matters.
const EXACT: f64 = 1e-4;

/// A prediction within this many standard deviations of its datum lies on neither side.
const AT_DATUM: f64 = 1e-3;

/// The linear map L⁻¹, for the covariance LLᵀ of the data around given means.
pub struct Whitening<'m> {
    model: &'m Model,
    /// The error of each value of a data set. One that has none counts as infinite, and so carries no weight.
    errors: Vec<f64>,
}

/// Which of the two sides of an asymmetric error counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorSide {
    Mean,
    /// The error that turns a change of a prediction into that of its residual, if this share of the way lies above the
    /// datum.
    Above(f64),
}

impl ErrorSide {
    pub const LOWER: Self = Self::Above(0.0);
    pub const UPPER: Self = Self::Above(1.0);

    /// The side for a prediction that moves between two `distances` above its datum, each in units of the error.
    pub fn along(distances: [f64; 2]) -> Self {
        let way: f64 = distances.iter().map(|distance| distance.abs()).sum();
        let above: f64 = distances.iter().map(|distance| distance.max(0.0)).sum();
        if way > AT_DATUM { Self::Above(above / way) } else { Self::Mean }
    }

    /// The error that counts, given the lower and the upper one.
    pub fn of(self, [lower, upper]: [f64; 2]) -> f64 {
        match self {
            Self::Mean => 0.5 * (lower + upper),
            Self::LOWER => lower,
            Self::UPPER => upper,
            Self::Above(_) if lower == upper => lower,
            Self::Above(share) => lower * upper / (share * lower + (1.0 - share) * upper),
        }
    }
}

impl<'m> Whitening<'m> {
    /// The whitening around these `means`, by one of the `sides` of each error.
    pub fn new(model: &'m Model, means: &[f64], sides: &[ErrorSide]) -> Self {
        let errors = model.observations.iter().zip(means).zip(sides).map(|((observation, &mean), side)| {
            if let Some(scale) = observation.distribution.exact_scale() {
                return EXACT * scale;
            }
            let error = side.of(observation.errors(mean));
            if error > 0.0 { error } else { f64::INFINITY }
        });
        Self { model, errors: errors.collect() }
    }

    /// L⁻¹ times the change from one data set to another.
    pub fn between(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        let change = |(place, error): (usize, &f64)| {
            self.model.observations[place].difference(from[place], to[place]) / error
        };
        let mut changes: Vec<f64> = self.errors.iter().enumerate().map(change).collect();
        for Group { distribution, places } in self.model.groups() {
            if let Some(factor) = distribution.correlation() {
                factor.whiten(&mut changes[places.clone()], places.len());
            }
        }
        changes
    }

    /// L⁻ᵀ times a whitened direction: the derivatives by the data of the component along it.
    pub fn weights(&self, mut direction: Vec<f64>) -> Vec<f64> {
        for Group { distribution, places } in self.model.groups() {
            if let Some(factor) = distribution.correlation() {
                factor.whiten_transposed(&mut direction[places.clone()]);
            }
        }
        direction.iter().zip(&self.errors).map(|(x, error)| x / error).collect()
    }
}
