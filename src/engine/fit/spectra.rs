//! The data against the best fit, for every measurement that has a variable or bins.

use flavfit_input::config::{Value, words};
use flavfit_input::results::spectrum::{ValueSpectrum, of_values};
use flavfit_input::results::{Pull, Spectrum};
use indexmap::IndexMap;

use super::best::FittedModel;
use crate::formula::{Expr, Lowerer, Program};

/// The straight pieces of a curve: enough for it to look smooth across a page.
const CURVE_PIECES: usize = 200;

/// The spectra by name: first those of listed values, from their `pulls`, and then those that the terms make.
pub fn spectra(fitted: &FittedModel, pulls: &[Pull]) -> IndexMap<String, Spectrum> {
    let mut spectra = IndexMap::new();
    for ValueSpectrum { name, mut spectrum, first_value } in of_values(&fitted.compiled.config, pulls) {
        let curve = predicted_curve(fitted, &spectrum, first_value).unwrap_or_default();
        spectrum.curve_at = curve.positions;
        spectrum.curve = curve.heights;
        spectra.insert(name, spectrum);
    }
    for term in &fitted.model().terms {
        spectra.extend(term.spectra(&fitted.best().point, fitted.data()));
    }
    spectra
}

/// A prediction at evenly spaced values of its variable, in the unit of the measured values.
#[derive(Default)]
struct PredictedCurve {
    positions: Vec<f64>,
    heights: Vec<f64>,
}

/// The prediction of `value` between the points of its `spectrum`, if it is a finite function of their one variable.
fn predicted_curve(fitted: &FittedModel, spectrum: &Spectrum, value: &Value) -> Option<PredictedCurve> {
    let is_used = |name: &str| words(&value.prediction.text).any(|word| word == name);
    let uses_other_variable =
        value.variables.iter().any(|(name, _)| is_used(name) && *name != spectrum.variable);
    if uses_other_variable || spectrum.variable == "row" || value.angle.is_some() {
        return None;
    }
    // The prediction is read again, with the variable as one more input after the parameters.
    let mut inputs = fitted.model().parameter_inputs();
    let read = |lowerer: &mut Lowerer| {
        let variable = lowerer.graph().input(false);
        let prediction = lowerer.prediction(value, &[(&spectrum.variable, Expr::of(variable))])?;
        Ok((variable, prediction.expr))
    };
    let ((variable, prediction), scope) = fitted.compiled.read(read).ok()?;
    inputs.push(variable);

    let low = spectrum.at[0];
    let high = *spectrum.at.last()?;
    let positions: Vec<f64> =
        (0..=CURVE_PIECES).map(|piece| low + (high - low) * piece as f64 / CURVE_PIECES as f64).collect();
    let best = &fitted.best().point[..];
    let points: Vec<Vec<f64>> = positions.iter().map(|&position| [best, &[position]].concat()).collect();
    let heights = Program::compile(&scope.graph, &inputs, &[], &[prediction]).evaluate_all(&points).concat();
    heights.iter().all(|height| height.is_finite()).then_some(PredictedCurve { positions, heights })
}
