//! The record of the inputs, as they were understood.

use flavfit_input::config::{AngleUnit, Config, Role, TheoryErrors, Value};
use flavfit_input::results::{Input, InputError, InputValue, Variable, VariableKind};
use indexmap::IndexMap;

use super::correlations::strongest_correlations;
use crate::formula::Kind;
use crate::likelihood::{CompiledModel, Measured, approximations};

/// The remarks that every result of this model carries.
pub fn notes(compiled: &CompiledModel) -> Vec<String> {
    compiled.notes.iter().cloned().chain(approximations(&compiled.config)).collect()
}

/// The record of every parameter and quantity: what part it has in the fit, and how to show it.
pub fn variables(compiled: &CompiledModel) -> IndexMap<String, Variable> {
    let CompiledModel { config, model, objective, .. } = compiled;
    let mut records = IndexMap::new();
    for (name, variable) in model.variables() {
        let display = match config.parameters.get(name) {
            Some(parameter) => &parameter.display,
            None => &config.quantities[name].display,
        };
        let is_fitted = || objective.free.iter().any(|&k| model.parameters[k].input == variable.expr.node);
        let kind = match variable.kind {
            Kind::Parameter { .. } if is_fitted() => VariableKind::Free,
            Kind::Parameter { .. } => VariableKind::Unused,
            Kind::Fixed => VariableKind::Fixed,
            Kind::Quantity => VariableKind::Quantity,
        };
        let period = variable.domain.periodic.then_some([variable.domain.low, variable.domain.high]);
        let record = Variable { kind, label: display.label.clone(), unit: display.unit.clone(), period };
        records.insert(name.clone(), record);
    }
    records
}

/// The record of every measurement, with its values, their errors and their correlations.
pub fn inputs(compiled: &CompiledModel) -> IndexMap<String, Input> {
    let mut inputs = IndexMap::<String, Input>::new();
    for entry in compiled.measured() {
        let name = entry.measurement_name.to_owned();
        let input = inputs.entry(name).or_insert_with(|| input_without_values(compiled, &entry));
        input.values.push(input_value(&compiled.config, &entry));
    }
    inputs
}

/// The record of the measurement that `entry` belongs to, with its values still to be added.
fn input_without_values(compiled: &CompiledModel, entry: &Measured) -> Input {
    let measurement = entry.measurement;
    let correlations = strongest_correlations(measurement);
    let term = entry.observation.origin.and_then(|origin| compiled.model.term_of(origin.measurement));
    Input {
        source: measurement.source.clone(),
        label: measurement.label.clone(),
        values: Vec::new(),
        correlations: correlations.pairs,
        weaker_correlations: correlations.left_out,
        layouts: measurement.layouts.clone(),
        events: term.and_then(|term| term.selection().cloned()),
    }
}

/// The record of one measured value. A limit is recorded as it was stated, with its confidence level.
fn input_value(config: &Config, entry: &Measured) -> InputValue {
    let value = entry.value;
    let limit = value.datum.limit();
    let errors = entry.errors_by_source().filter(|&(_, plus, minus)| plus != 0.0 || minus != 0.0);
    let errors = errors.map(|(source, plus, minus)| InputError {
        source: source.name.clone(),
        plus,
        minus,
        rfit: source.theory.is_some() && config.settings.theory_errors() == TheoryErrors::Rfit,
        theory: source.theory.is_some(),
        shared: matches!(source.role, Role::Shared { .. }),
    });
    InputValue {
        name: value.name.clone(),
        label: value.label.clone(),
        formula: value.prediction.text.clone(),
        kind: value.datum.kind(),
        value: limit.map_or(entry.observation.value, |(bound, _)| bound),
        level: limit.map(|(_, level)| level),
        period: value.period,
        unit: unit_of(config, value),
        errors: errors.collect(),
    }
}

/// The unit of a value: that of its angle, or else that of the parameter or quantity that it measures directly.
fn unit_of(config: &Config, value: &Value) -> Option<String> {
    match value.angle {
        Some(AngleUnit::Degrees) => Some("deg".to_owned()),
        Some(AngleUnit::Radians) => Some("rad".to_owned()),
        Some(AngleUnit::Milliradians) => Some("mrad".to_owned()),
        None => {
            let name = value.replaced.as_ref().unwrap_or(&value.prediction).text.trim();
            match config.parameters.get(name) {
                Some(parameter) => parameter.display.unit.clone(),
                None => config.quantities.get(name)?.display.unit.clone(),
            }
        }
    }
}
