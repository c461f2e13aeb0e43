//! A measured value as both the config and the model have it.

use std::hash::{DefaultHasher, Hash, Hasher};

use flavfit_input::config::{Datum, ErrorSource, Measurement, Role, Value};

use super::distributions::Observation;
use crate::formula::Expr;

/// The number of entries of a likelihood map that tell it from any other.
const COMPARED_ENTRIES: usize = 100;

pub struct Measured<'m> {
    pub measurement_name: &'m str,
    pub measurement: &'m Measurement,
    /// The value's place in its measurement.
    pub row: usize,
    pub value: &'m Value,
    /// The value's place in a data set.
    pub index: usize,
    pub observation: &'m Observation,
}

impl Measured<'_> {
    /// The absolute errors of each source, upwards and downwards.
    pub fn errors_by_source(&self) -> impl Iterator<Item = (&ErrorSource, f64, f64)> {
        self.measurement.errors.iter().map(|source| {
            let is_relative = matches!(source.role, Role::Shared { relative: true, .. });
            let factor = if is_relative { self.observation.value } else { 1.0 };
            (source, (factor * source.plus[self.row]).abs(), (factor * source.minus[self.row]).abs())
        })
    }

    /// Whether all its errors are its measurement's sources. A count or a curve has a width of its own instead.
    pub fn has_listed_errors(&self) -> bool {
        matches!(self.value.datum, Datum::Central(_))
    }

    /// Whether a fit can do without it, and keep the other values of its measurement.
    pub fn can_be_left_out(&self) -> bool {
        self.observation.distribution.is_separable()
    }

    /// Whether the two are measurements of one thing.
    pub fn has_prediction_of(&self, other: &Self) -> bool {
        self.observation.prediction == other.observation.prediction
            && (!self.observation.shares_formula || self.value.variables == other.value.variables)
    }

    /// A text that is equal for two values with the same prediction, value and total error, however those are spelled
    /// or named. None for a count, since equal ones are common by chance.
    pub fn fingerprint(&self) -> Option<String> {
        if self.observation.distribution.is_discrete() {
            return None;
        }
        let numbers = match &self.value.datum {
            Datum::Central(central) => {
                let plus = self.errors_by_source().map(|(_, plus, _)| plus).fold(0.0, f64::hypot);
                let minus = self.errors_by_source().map(|(_, _, minus)| minus).fold(0.0, f64::hypot);
                format!("{central:.9e} {plus:.6e} {minus:.6e}")
            }
            Datum::Surface { map, axis } => {
                format!("{axis} {:?}", map.grid.values.chunks(COMPARED_ENTRIES).next())
            }
            other => format!("{other:?}"),
        };
        // The rows of a long table share one formula, which only their variables tell apart.
        if self.observation.shares_formula && !self.value.variables.is_empty() {
            let mut hasher = DefaultHasher::new();
            self.value.prediction.text.hash(&mut hasher);
            for (_, variable) in &self.value.variables {
                variable.to_bits().hash(&mut hasher);
            }
            return Some(format!("{} {numbers}", hasher.finish()));
        }
        let Expr { factor, node } = self.observation.prediction;
        Some(format!("{factor:.12e} {node} {numbers}"))
    }
}
