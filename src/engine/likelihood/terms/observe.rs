//! Makes an observation of a measured value: its mean, its theory range, and its input of the graph.

use std::sync::Arc;

use flavfit_input::config::{ErrorSource, Role};

use super::means::{self, ValuePrediction};
use crate::formula::{Columns, Domain, Expr, Lowered, Variable};
use crate::likelihood::block::Block;
use crate::likelihood::builder::{Builder, ExactResidual, NamedMeasurement};
use crate::likelihood::distributions::{self, Distribution, Observation, TheoryRange};
use crate::likelihood::parameter::{self, ParameterRole};

/// The prediction of one value, before any shared error or theory bias has moved it.
#[derive(Clone, Copy)]
pub struct Predicted {
    /// The prediction with the variables of its row as they are stated.
    pub nominal: ValuePrediction,
    /// The prediction with the variables moved within their errors.
    pub at_true_variables: Expr,
}

/// Where a value stands: in its measurement, and among the values of its distribution.
pub struct Member<'m> {
    pub row: usize,
    pub distribution: &'m Arc<dyn Distribution>,
    pub position: usize,
}

/// The predictions of all values of a measurement. `shared_formula` gives the formula of a row that a table has read
/// already. Every faulty formula is reported, and not only the first.
pub fn predict(
    builder: &mut Builder,
    named: NamedMeasurement,
    shared_formula: impl Fn(usize) -> Option<Variable>,
) -> Lowered<Vec<Predicted>> {
    let values = &named.measurement.values;
    let mut nominal = Vec::with_capacity(values.len());
    for (row, value) in values.iter().enumerate() {
        let formula = shared_formula(row).map_or_else(|| means::formula_of(builder.lowerer, value), Ok);
        nominal.push(formula.and_then(|formula| means::prediction(builder.lowerer, value, formula)));
    }
    let nominal: Vec<ValuePrediction> = nominal.into_iter().collect::<Lowered<_>>()?;
    let mut predicted = Vec::with_capacity(values.len());
    for (value, nominal) in values.iter().zip(nominal) {
        let at_true_variables = if value.variable_errors.is_empty() {
            nominal.expr
        } else {
            means::at_true_variables(builder, named.name, value)?
        };
        predicted.push(Predicted { nominal, at_true_variables });
    }
    Ok(predicted)
}

/// The observation of a value that has a formula of its own.
pub fn observe(
    builder: &mut Builder,
    named: NamedMeasurement,
    member: &Member,
    predicted: Predicted,
) -> Observation {
    let sources = &named.measurement.errors;
    let mean = means::with_shared_errors(
        builder,
        predicted.at_true_variables,
        sources,
        &[member.row],
        &mut Columns::default(),
    );
    observe_with_mean(builder, named, member, predicted.nominal, mean)
}

/// The observation of a value whose `mean` has its shared errors, but no theory bias yet.
pub fn observe_with_mean(
    builder: &mut Builder,
    named: NamedMeasurement,
    member: &Member,
    prediction: ValuePrediction,
    mut mean: Expr,
) -> Observation {
    let value = &named.measurement.values[member.row];
    let central = value.datum.central();
    let reach = builder.lowerer.config.settings.theory.range();
    let theory = theory_range(&named.measurement.errors, member.row, reach);
    let exact_scale = member.distribution.exact_scale();
    let hard_range = Domain::between(central - theory.below, central + theory.above);
    let is_bound =
        exact_scale.is_some() && prediction.period.is_none() && bound_parameter(builder, mean, hard_range);
    if !theory.is_empty() && !is_bound {
        let name = format!("{}.{}", named.name, value.name);
        let bias = builder.add_parameter(
            name,
            Domain::between(-theory.below, theory.above),
            ParameterRole::TheoryBias,
        );
        mean = builder.lowerer.graph().add(mean, -bias);
    }
    // A parameter that is measured directly starts at its measured value.
    if let Some(index) = parameter::index_of(&builder.parameters, prediction.expr) {
        let measured = &mut builder.parameters[index];
        measured.start.get_or_insert(measured.domain.fit(central));
    }
    let observation = Observation {
        origin: Some(named.origin(member.row)),
        distribution: member.distribution.clone(),
        position: member.position,
        datum: builder.lowerer.graph().input(false),
        value: central,
        prediction: prediction.expr,
        mean,
        period: prediction.period,
        theory,
        shares_formula: false,
    };
    if let Some(scale) = exact_scale
        && !is_bound
    {
        let residual = observation.residual(builder.lowerer.graph());
        builder.exact.push(ExactResidual { residual, scale });
    }
    observation
}

/// The block of a measurement whose values all become nodes of the graph, however many they are.
pub fn block_in_graph(builder: &mut Builder, named: NamedMeasurement) -> Lowered<Block> {
    let claims = distributions::read(builder.lowerer, named.name, named.measurement);
    let predicted = predict(builder, named, |_| None)?;
    let mut block = named.empty_block();
    for claim in claims? {
        let mut observations = Vec::new();
        for (position, &row) in claim.rows.iter().enumerate() {
            let member = Member { row, distribution: &claim.distribution, position };
            observations.push(observe(builder, named, &member, predicted[row]));
        }
        builder.add_values(&mut block, claim.distribution, observations);
    }
    Ok(block)
}

/// The Rfit range of one value, for biases of up to `reach` times their errors. Theory errors add linearly.
fn theory_range(sources: &[ErrorSource], row: usize, reach: f64) -> TheoryRange {
    let ranges = || sources.iter().filter(|source| matches!(source.role, Role::Rfit));
    let side = |side: usize| reach * ranges().fold(0.0, |sum, source| sum + source.fitted_sides(row)[side]);
    TheoryRange { below: side(0), above: side(1) }
}

/// If `mean` is a bare parameter, a hard `range` on it is simply a bound, which is far cheaper than a constraint.
/// Says whether it could be made one.
fn bound_parameter(builder: &mut Builder, mean: Expr, range: Domain) -> bool {
    parameter::index_of(&builder.parameters, mean).is_some_and(|index| builder.narrow(index, range))
}
