//! A value with no Gaussian error. Its prediction must equal it, once theory ranges and shared errors have shifted that.

use std::sync::Arc;

use flavfit_input::config::{Datum, ErrorSource, Measurement, Role};

use super::distribution::{Claim, Convexity, Distribution, Observation, Sampler, Summand, gaussian_errors};
use crate::formula::{Graph, Lowered, Lowerer};
use crate::random::Stream;

/// The distribution of a value that adds nothing to χ², but is a constraint on every fit.
#[derive(Debug)]
struct HardRange {
    /// The sum of its other errors on both sides, which is the size of a difference that matters.
    width: f64,
}

/// Claims each value of a measurement that has no Gaussian error.
pub fn read(lowerer: &mut Lowerer, _: &str, measurement: &Measurement) -> Lowered<Vec<Claim>> {
    let mut claims = Vec::new();
    for (index, value) in measurement.values.iter().enumerate() {
        let Datum::Central(central) = &value.datum else { continue };
        if gaussian_errors(measurement, index) != [0.0; 2] {
            continue;
        }
        let size = |source: &ErrorSource| {
            let relative = matches!(source.role, Role::Shared { relative: true, .. });
            let unit = if relative { central.abs() } else { 1.0 };
            (source.plus[index].abs() + source.minus[index].abs()) * unit
        };
        let width: f64 = measurement.errors.iter().map(size).sum();
        claims.push(if width > 0.0 {
            Ok(Claim { distribution: Arc::new(HardRange { width }), rows: vec![index] })
        } else {
            let problem = value.place.problem(format!("`{}` has a total error of zero", value.name));
            Err(lowerer.report(
                problem.help("give it an error; an exact value is a constant, or a `fixed` parameter"),
            ))
        });
    }
    claims.into_iter().collect()
}

/// A sampler that leaves the observed datum in place.
struct Unchanged;

impl Sampler for Unchanged {
    fn draw(&self, _: &mut Stream, _: f64, _: &mut [f64]) {}
}

impl Distribution for HardRange {
    fn summands(&self, _: &mut Graph, _: &[Observation]) -> Vec<Summand> {
        Vec::new()
    }

    /// In toys the range stays where it is.
    fn sampler(&self, _: &[f64]) -> Result<Box<dyn Sampler + '_>, &'static str> {
        Ok(Box::new(Unchanged))
    }

    fn errors(&self, _: usize, _: f64) -> [f64; 2] {
        [0.0; 2]
    }

    fn project(&self, measurement: &mut Measurement, index: usize, predicted: f64, _factor: f64) {
        measurement.values[index].datum = Datum::Central(predicted);
    }

    fn convexity(&self) -> Convexity {
        Convexity::Convex
    }

    fn exact_scale(&self) -> Option<f64> {
        Some(self.width)
    }
}
