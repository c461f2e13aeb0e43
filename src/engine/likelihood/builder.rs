//! A model while it is being built. Each term adds its parameters, its observations and its events here.

use std::sync::Arc;

use flavfit_input::config::{EventList, Formula, Measurement, Prior, Workspace};
use indexmap::IndexMap;

use super::block::{Block, Group};
use super::distributions::{Count, Distribution, Gaussian, Observation, Origin};
use super::parameter::{Parameter, ParameterRole};
use crate::formula::{Domain, Expr, Kind, Lowerer};

pub struct Builder<'b, 'c> {
    pub lowerer: &'b mut Lowerer<'c>,
    pub parameters: Vec<Parameter>,
    pub observations: Vec<Observation>,
    pub samples: Vec<ObservedSample>,
    pub exact: Vec<ExactResidual>,
    /// The parameter of each shared error and each constraint of a workspace, by its name, in units of its error.
    pub shared: IndexMap<String, Expr>,
    /// The auxiliary measurements that have not yet been made terms.
    pub auxiliaries: Vec<Block>,
}

/// A measurement of the config, as it is handed to each kind of term.
#[derive(Clone, Copy)]
pub struct NamedMeasurement<'m> {
    pub index: usize,
    pub name: &'m str,
    pub measurement: &'m Measurement,
}

/// A list of unbinned events of the observed data set.
#[derive(Debug, Clone)]
pub struct ObservedSample {
    /// The place of their count among the values of a data set.
    pub count_place: usize,
    pub events: Arc<EventList>,
}

/// A difference that must vanish in every fit.
#[derive(Debug, Clone, Copy)]
pub struct ExactResidual {
    pub residual: Expr,
    /// The size of a difference that matters.
    pub scale: f64,
}

impl NamedMeasurement<'_> {
    pub fn origin(&self, row: usize) -> Origin {
        Origin { measurement: self.index, row }
    }

    /// A block for its values, with none in it yet.
    pub fn empty_block(&self) -> Block {
        Block {
            name: self.name.to_owned(),
            measurement: Some(self.index),
            groups: Vec::new(),
            summands: Vec::new(),
        }
    }
}

impl<'b, 'c> Builder<'b, 'c> {
    /// Begins with the free parameters that `lowerer` has read.
    pub fn new(lowerer: &'b mut Lowerer<'c>) -> Self {
        let mut parameters = Vec::new();
        for (name, variable) in &lowerer.scope.variables {
            if let Kind::Parameter { start } = variable.kind {
                parameters.push(Parameter {
                    name: name.clone(),
                    input: variable.expr.node,
                    domain: variable.domain,
                    start,
                    role: ParameterRole::Model,
                    start_spread: None,
                });
            }
        }
        Self {
            lowerer,
            parameters,
            observations: Vec::new(),
            samples: Vec::new(),
            exact: Vec::new(),
            shared: IndexMap::new(),
            auxiliaries: Vec::new(),
        }
    }

    /// Adds a parameter that the config does not define. It starts at zero.
    pub fn add_parameter(&mut self, name: String, domain: Domain, role: ParameterRole) -> Expr {
        let input = self.lowerer.graph().input(false);
        self.parameters.push(Parameter { name, input, domain, start: Some(0.0), role, start_spread: None });
        Expr::of(input)
    }

    /// Narrows the domain of the parameter with this `index` to what it shares with `allowed`, unless that is nothing or
    /// one value. Says whether it did.
    pub fn narrow(&mut self, index: usize, allowed: Domain) -> bool {
        let parameter = &mut self.parameters[index];
        let overlap =
            Domain::between(allowed.low.max(parameter.domain.low), allowed.high.min(parameter.domain.high));
        let overlaps = overlap.width() > 0.0;
        if overlaps {
            parameter.domain = overlap;
            parameter.start = parameter.start.map(|start| overlap.fit(start));
        }
        overlaps
    }

    /// The parameter of a shared systematic, in units of its error. It is made when it is first used, with the auxiliary
    /// measurement 0 ± 1, unless it is a workspace's.
    pub fn nuisance(&mut self, name: &str) -> Expr {
        let measurements = self.lowerer.config.measurements.values();
        for workspace in measurements.filter_map(Measurement::data_of_kind::<Workspace>) {
            let Some(&Some(prior)) = workspace.parameters.get(name) else { continue };
            let formula = Formula { text: name.to_owned(), place: workspace.place.clone() };
            // A faulty definition has been reported, and nothing will be fitted.
            let Ok(modifier) = self.lowerer.real(&formula, &[]) else { break };
            // An error moves its value up, and so the prediction down. A luminosity raises all predictions.
            return -self.constrained(name, prior, modifier.expr);
        }
        if let Some(known) = self.shared.get(name) {
            return *known;
        }
        let theta = self.add_parameter(name.to_owned(), Domain::ALL, ParameterRole::Nuisance);
        self.constrained(name, Prior::STANDARD, theta)
    }

    /// Gives the `parameter` with this `name` its auxiliary measurement, unless it has that already or is fixed.
    /// The result is its distance from its nominal value, in units of its error.
    pub fn constrained(&mut self, name: &str, prior: Prior, parameter: Expr) -> Expr {
        if let Some(known) = self.shared.get(name) {
            return *known;
        }
        if parameter.value().is_none() {
            match prior {
                Prior::Normal { centre, width, .. } => self.add_auxiliary(
                    name,
                    Arc::new(Gaussian::standard()),
                    parameter.times(1.0 / width),
                    centre / width,
                ),
                Prior::Poisson { count, scale } => {
                    self.add_auxiliary(name, Arc::new(Count), parameter.times(scale), count)
                }
            }
        }
        let deviation =
            self.lowerer.graph().add(parameter, Expr::constant(-prior.nominal())).times(1.0 / prior.width());
        self.shared.insert(name.to_owned(), deviation);
        deviation
    }

    /// Adds the auxiliary measurement of the nuisance parameter `name`.
    pub fn add_auxiliary(&mut self, name: &str, distribution: Arc<dyn Distribution>, mean: Expr, value: f64) {
        let mut block =
            Block { name: name.to_owned(), measurement: None, groups: Vec::new(), summands: Vec::new() };
        let observation = Observation::plain(self.lowerer.graph(), distribution.clone(), None, mean, value);
        self.add_values(&mut block, distribution, vec![observation]);
        self.auxiliaries.push(block);
    }

    /// Adds the values of one distribution to a block, with their χ² in the graph.
    pub fn add_values(
        &mut self,
        block: &mut Block,
        distribution: Arc<dyn Distribution>,
        observations: Vec<Observation>,
    ) {
        block.summands.extend(distribution.summands(self.lowerer.graph(), &observations));
        block.groups.push(self.add_group(distribution, observations));
    }

    /// Gives the values of one distribution the next places of a data set, but adds nothing to χ². That suits a term
    /// which has its own `sums`.
    pub fn add_group(
        &mut self,
        distribution: Arc<dyn Distribution>,
        observations: Vec<Observation>,
    ) -> Group {
        let start = self.observations.len();
        self.observations.extend(observations);
        Group { distribution, places: start..self.observations.len() }
    }

    /// Adds a list of observed events, and gives its index among those of a data set.
    pub fn add_events(&mut self, count_place: usize, events: Arc<EventList>) -> usize {
        self.samples.push(ObservedSample { count_place, events });
        self.samples.len() - 1
    }
}
