//! Small changes of a data set in units of its errors, with its correlations taken out.

use super::block::Group;
use super::model::Model;

/// A value that must be met exactly counts as one with this share of the error that matters.
const EXACT: f64 = 1e-4;

/// The linear map L⁻¹, for the covariance LLᵀ of the data around given means.
pub struct Whitening<'m> {
    model: &'m Model,
    /// The error of each value of a data set. One that has none counts as infinite, and so carries no weight.
    errors: Vec<f64>,
}

/// Which of the two sides of an asymmetric error counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorSide {
    Lower,
    Upper,
    Mean,
}

impl ErrorSide {
    /// The side that applies to a prediction which lies this `distance` above its datum.
    pub fn facing(distance: f64) -> Self {
        if distance > 0.0 { Self::Upper } else { Self::Lower }
    }

    /// The one of the two `errors`, lower and upper, that counts.
    pub fn of(self, errors: [f64; 2]) -> f64 {
        match self {
            Self::Lower => errors[0],
            Self::Upper => errors[1],
            Self::Mean => 0.5 * (errors[0] + errors[1]),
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
