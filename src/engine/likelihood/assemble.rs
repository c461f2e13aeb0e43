//! Builds the model of a config: a term for each measurement, with the parameters that its errors add.

use std::sync::Arc;

use flavfit_input::config::{Config, Role, TheoryErrors};

use super::builder::{Builder, NamedMeasurement};
use super::data::DataSet;
use super::model::{Model, StatedBound, StatedConstraint};
use super::parameter::{self, ParameterRole};
use super::terms::{self, Term};
use crate::formula::{Degree, Deriver, Domain, Expr, Lowerer, Requirement, Scope};

/// Adds the measurements to the definitions that `lowerer` has read, and leaves any problems with it.
/// The caller moves the lowerer's scope in once it has no more formulas to read.
pub fn assemble(config: &Config, lowerer: &mut Lowerer) -> Model {
    let mut builder = Builder::new(lowerer);
    add_shared_biases(config, &mut builder);
    let (constraints, bounds) = stated_constraints(config, &mut builder);
    let mut terms: Vec<Arc<dyn Term>> = Vec::new();
    for (index, (name, measurement)) in config.measurements.iter().enumerate() {
        let term = terms::read(&mut builder, NamedMeasurement { index, name, measurement });
        terms.extend(builder.auxiliaries.drain(..).map(terms::auxiliary));
        // The problems of a faulty measurement are on the lowerer's list, and the next one may have more.
        terms.extend(term.ok());
    }
    let observed = DataSet {
        values: builder.observations.iter().map(|observation| observation.value).collect(),
        events: builder.samples.iter().map(|sample| sample.events.clone()).collect(),
    };
    Model {
        scope: Scope::default(),
        parameters: builder.parameters,
        observations: builder.observations,
        properties: terms.iter().map(|term| term.properties()).collect(),
        terms,
        constraints,
        bounds,
        observed: Arc::new(observed),
        count_places: builder.samples.iter().map(|sample| sample.count_place).collect(),
        exact: builder.exact,
    }
}

/// Under Rfit, a theory error that several values share is one bias, free within its range.
fn add_shared_biases(config: &Config, builder: &mut Builder) {
    if config.settings.theory_errors() != TheoryErrors::Rfit {
        return;
    }
    let range = config.settings.theory.range();
    for source in config.measurements.values().flat_map(|measurement| &measurement.errors) {
        if let Some(Role::Shared { nuisance, .. }) = &source.theory
            && !builder.shared.contains_key(nuisance)
        {
            let bias = builder.add_parameter(
                nuisance.clone(),
                Domain::between(-range, range),
                ParameterRole::TheoryBias,
            );
            builder.shared.insert(nuisance.clone(), bias);
        }
    }
}

/// The config's constraints, and those that are made bounds instead. A chain of comparisons gives several, which are
/// numbered.
fn stated_constraints(config: &Config, builder: &mut Builder) -> (Vec<StatedConstraint>, Vec<StatedBound>) {
    let mut constraints = Vec::new();
    let mut bounds = Vec::new();
    for (name, formula) in &config.constraints {
        let requirements = builder.lowerer.requirements(formula).unwrap_or_default();
        for (number, &requirement) in (1..).zip(&requirements) {
            let name = if requirements.len() > 1 { format!("{name} #{number}") } else { name.clone() };
            if let Some((parameter, value)) = bound_by(builder, requirement) {
                bounds.push(StatedBound { name, parameter, value });
            } else {
                let scale = config.tuning.constraint_scales.get(&name).copied().unwrap_or(1.0);
                constraints.push(StatedConstraint { name, requirement, scale });
            }
        }
    }
    (constraints, bounds)
}

/// Narrows the domain of a parameter, if a `requirement` is a linear inequality in that alone. Gives the parameter and
/// its bound.
fn bound_by(builder: &mut Builder, requirement: Requirement) -> Option<(usize, f64)> {
    let Requirement { residual, is_equality } = requirement;
    let graph = builder.lowerer.graph();
    let [input] = graph.inputs_of([residual])[..] else { return None };
    if is_equality || graph.degree([residual], &[input]) != Degree::Affine {
        return None;
    }
    let slope = Deriver::new(graph, &[input]).gradient(residual).first()?.1.value()?;
    let at_zero = graph.substitute(residual, &[(input, Expr::ZERO)]).value()?;
    // A bound in degrees has been through radians, which must not leave it a rounding error from the user's number.
    let value = format!("{:.14e}", -at_zero / slope).parse::<f64>().ok()? + 0.0;
    let allowed = if slope > 0.0 {
        Domain::between(f64::NEG_INFINITY, value)
    } else {
        Domain::between(value, f64::INFINITY)
    };
    let parameter = parameter::index_of(&builder.parameters, Expr::of(input))?;
    let is_periodic = builder.parameters[parameter].domain.periodic;
    (value.is_finite() && !is_periodic && builder.narrow(parameter, allowed)).then_some((parameter, value))
}
