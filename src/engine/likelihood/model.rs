//! The statistical model of a config: its parameters, its observations and the terms that join them.

use std::sync::Arc;

use indexmap::IndexMap;

use super::block::Group;
use super::builder::ExactResidual;
use super::data::DataSet;
use super::distributions::{Convexity, Observation};
use super::parameter::{self, Parameter, ParameterRole};
use super::terms::{Properties, Term};
use crate::formula::{Degree, Deriver, Expr, Graph, Id, Program, Requirement, Scope, Variable};

/// Beside a held quantity, up to so many jumps of the measured predictions are fitted piece by piece too.
pub const MOST_MEASURED_JUMPS: usize = 2;

/// A *point* of the model holds one value for each of its parameters, in order.
#[derive(Debug, Clone)]
pub struct Model {
    pub scope: Scope,
    /// The config's parameters that are not fixed, then those that its errors add.
    pub parameters: Vec<Parameter>,
    /// A data set holds one value for each of these, in order.
    pub observations: Vec<Observation>,
    /// χ² is their sum.
    pub terms: Vec<Arc<dyn Term>>,
    /// The properties of that sum.
    pub properties: Properties,
    pub constraints: Vec<StatedConstraint>,
    /// The config's constraints that have become bounds of parameters.
    pub bounds: Vec<StatedBound>,
    pub observed: Arc<DataSet>,
    /// The place among the values of a data set of the count of each list of events.
    pub(super) count_places: Vec<usize>,
    pub(super) exact: Vec<ExactResidual>,
}

/// One comparison among the constraints of a config.
#[derive(Debug, Clone)]
pub struct StatedConstraint {
    pub name: String,
    pub requirement: Requirement,
    /// The size of a residual that matters.
    pub scale: f64,
}

/// An inequality of a config that limits one parameter, and so acts as its range would.
#[derive(Debug, Clone)]
pub struct StatedBound {
    pub name: String,
    pub parameter: usize,
    pub value: f64,
}

impl Model {
    /// The indices and names of the parameters that the config defines.
    pub fn config_parameters(&self) -> impl Iterator<Item = (usize, &str)> {
        self.parameters_with(ParameterRole::Model)
    }

    /// The indices and names of the parameters that an auxiliary measurement constrains.
    pub fn nuisances(&self) -> impl Iterator<Item = (usize, &str)> {
        self.parameters_with(ParameterRole::Nuisance)
    }

    fn parameters_with(&self, role: ParameterRole) -> impl Iterator<Item = (usize, &str)> {
        let chosen = self.parameters.iter().enumerate().filter(move |(_, parameter)| parameter.role == role);
        chosen.map(|(index, parameter)| (index, parameter.name.as_str()))
    }

    /// The name of each nuisance parameter, with the place in a data set of its auxiliary measurement.
    pub fn auxiliaries(&self) -> impl Iterator<Item = (&str, usize)> {
        let blocks = self.terms.iter().map(|term| term.block()).filter(|block| block.measurement.is_none());
        blocks.flat_map(|block| block.places().map(|place| (block.name.as_str(), place)))
    }

    /// The term of the measurement with this index in the config.
    pub fn term_of(&self, measurement: usize) -> Option<&dyn Term> {
        self.terms.iter().map(|term| &**term).find(|term| term.block().measurement == Some(measurement))
    }

    /// The groups of values of all terms.
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.terms.iter().flat_map(|term| &term.block().groups)
    }

    /// The index of the parameter that `expr` is, if it is a bare one.
    pub fn parameter(&self, expr: Expr) -> Option<usize> {
        parameter::index_of(&self.parameters, expr)
    }

    pub fn graph(&self) -> &Graph {
        &self.scope.graph
    }

    pub fn variables(&self) -> &IndexMap<String, Variable> {
        &self.scope.variables
    }

    pub fn has_theory_ranges(&self) -> bool {
        self.observations.iter().any(|observation| !observation.theory.is_empty())
            || self.parameters.iter().any(|parameter| parameter.role == ParameterRole::TheoryBias)
    }

    /// Whether a `parameter` has a hard range. That has become its bounds, but still counts as a measurement of it.
    pub fn has_hard_range(&self, parameter: usize) -> bool {
        let bare = Expr::of(self.parameters[parameter].input);
        self.observations.iter().any(|observation| observation.is_exact() && observation.prediction == bare)
    }

    /// The tests at which the predictions of listed values may jump, unless there are too many to fit piece by piece.
    pub fn measured_jumps(&self) -> Vec<Id> {
        let listed = || self.observations.iter().filter(|observation| !observation.shares_formula);
        let mut jumps = self.graph().jumps(listed().map(|observation| observation.prediction));
        let not_periodic = listed().filter(|observation| observation.period.is_none());
        jumps.extend(self.graph().branch_cuts(not_periodic.map(|observation| observation.prediction)));
        let parameters = self.parameter_inputs();
        let is_of_parameters = |&test: &Id| {
            self.graph().inputs_of([Expr::of(test)]).iter().all(|input| parameters.contains(input))
        };
        if jumps.len() > MOST_MEASURED_JUMPS {
            Vec::new()
        } else {
            jumps.into_iter().filter(is_of_parameters).collect()
        }
    }

    /// The indices of the parameters that any of `exprs` depends on.
    pub fn parameters_of(&self, exprs: impl IntoIterator<Item = Expr>) -> Vec<usize> {
        self.graph().used_among(&self.parameter_inputs(), exprs)
    }

    /// The parameters that `expr` depends on, and all that a chain of constraints or hard ranges joins to them.
    pub fn parameters_tied_to(&self, expr: Expr) -> Vec<usize> {
        let residuals = self.constrained().chain(self.exact.iter().map(|exact| exact.residual));
        let mut links: Vec<Vec<usize>> = residuals.map(|residual| self.parameters_of([residual])).collect();
        let mut tied = self.parameters_of([expr]);
        while let Some(next) =
            links.iter().position(|link| link.iter().any(|parameter| tied.contains(parameter)))
        {
            tied.extend(links.swap_remove(next));
        }
        tied.sort_unstable();
        tied.dedup();
        tied
    }

    /// The length of the rounding error of the standardised residuals.
    pub(super) fn rounding(&self) -> f64 {
        let in_errors = self.observations.iter().map(|observation| {
            let [minus, plus] = observation.errors(observation.value);
            if minus.min(plus) > 0.0 { observation.value / minus.min(plus) } else { 0.0 }
        });
        2.0 * f64::EPSILON * in_errors.fold(0.0, f64::hypot)
    }

    /// The input of the graph that stands for each parameter.
    pub fn parameter_inputs(&self) -> Vec<Id> {
        parameter::inputs_of(&self.parameters)
    }

    /// The places in a data set of the values that are inputs of the graph: all but the rows of long tables.
    pub(super) fn graph_places(&self) -> Vec<usize> {
        (0..self.observations.len()).filter(|&place| !self.observations[place].shares_formula).collect()
    }

    /// The inputs of the graph that a point and those values fill, in that order.
    pub(super) fn inputs(&self) -> Vec<Id> {
        let data = self.graph_places().into_iter().map(|place| self.observations[place].datum);
        self.parameter_inputs().into_iter().chain(data).collect()
    }

    /// What the graph shows of χ² as a function of the `free` parameters, with these quantities `held`.
    pub(super) fn convexity(&self, free: &[usize], held: &[Variable]) -> Convexity {
        let wraps = free.iter().any(|&index| self.parameters[index].domain.periodic)
            || held.iter().any(|variable| variable.domain.periodic)
            || self.observations.iter().any(|observation| observation.period.is_some());
        let means = self.observations.iter().map(|observation| observation.mean);
        let exprs = means.chain(held.iter().map(|variable| variable.expr)).chain(self.constrained());
        let inputs: Vec<Id> = free.iter().map(|&index| self.parameters[index].input).collect();
        if wraps || self.graph().degree(exprs, &inputs) > Degree::Affine {
            return Convexity::Unknown;
        }
        let with_constraints =
            if self.constraints.is_empty() { Convexity::Quadratic } else { Convexity::Convex };
        self.properties.convexity.min(with_constraints)
    }

    /// The names of the inequalities that hold `point` in place: those that are bounds, and then the `active` others.
    pub fn constraints_holding(&self, point: &[f64], active: &[usize]) -> Vec<String> {
        let bounds = self.bounds.iter().filter(|bound| point[bound.parameter] == bound.value);
        let others = active.iter().map(|&index| &self.constraints[index].name);
        bounds.map(|bound| &bound.name).chain(others).cloned().collect()
    }

    /// The residuals of the config's constraints.
    pub fn constrained(&self) -> impl Iterator<Item = Expr> {
        self.constraints.iter().map(|constraint| constraint.requirement.residual)
    }

    /// A program from a point to the values of `exprs`.
    pub fn evaluator(&self, exprs: &[Expr]) -> Program {
        Program::compile(self.graph(), &self.parameter_inputs(), &[], exprs)
    }

    /// The exact gradient of each of `exprs` at each of `points`, by point first, with an entry for every parameter.
    pub fn gradients(&self, exprs: &[Expr], points: &[impl AsRef<[f64]>]) -> Vec<Vec<Vec<f64>>> {
        let mut graph = self.graph().clone();
        let inputs = self.parameter_inputs();
        let mut deriver = Deriver::new(&mut graph, &inputs);
        let sparse: Vec<_> = exprs.iter().map(|&expr| deriver.gradient(expr)).collect();
        let outputs: Vec<Expr> = sparse.iter().flatten().map(|&(_, entry)| entry).collect();
        let dense = |values: Vec<f64>| {
            let mut values = values.into_iter();
            let mut gradients = vec![vec![0.0; inputs.len()]; exprs.len()];
            for (gradient, entries) in gradients.iter_mut().zip(&sparse) {
                for (&(parameter, _), value) in entries.iter().zip(&mut values) {
                    gradient[parameter] = value;
                }
            }
            gradients
        };
        Program::compile(&graph, &inputs, &[], &outputs).evaluate_all(points).into_iter().map(dense).collect()
    }

    /// The χ² of each term at `point`, for the observed data.
    pub fn chi2_by_term(&self, point: &[f64]) -> Vec<f64> {
        let summands: Vec<Expr> =
            self.terms.iter().flat_map(|term| &term.block().summands).map(|summand| summand.value).collect();
        let data = self.graph_places().into_iter().map(|place| self.observed.values[place]);
        let inputs: Vec<f64> = point.iter().copied().chain(data).collect();
        let mut summands =
            Program::compile(self.graph(), &self.inputs(), &[], &summands).evaluate(&inputs).into_iter();
        let chi2_of = |term: &Arc<dyn Term>| {
            let in_graph = summands.by_ref().take(term.block().summands.len());
            let summed =
                term.sums().into_iter().map(|sums| sums.chi2(point, &self.observed, &mut Vec::new()));
            in_graph.chain(summed).fold(0.0, |sum, part| sum + part)
        };
        self.terms.iter().map(chi2_of).collect()
    }
}
