//! Compiles an objective: holds the parameters of interest, orders the free ones, and picks their derivatives.

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use flavfit_input::error::Result;

use super::function::Objective;
use super::summed::Summed;
use crate::formula::{Expr, Id, Program, Variable};
use crate::likelihood::constraint::{Constraint, Scales};
use crate::likelihood::derivatives::{Derivatives, Entry};
use crate::likelihood::distributions::Convexity;
use crate::likelihood::model::Model;
use crate::likelihood::sparsity::Sparsity;

/// Penalties weigh more than the data, and so magnify rounding by about this.
const PENALTY_ROUNDING: f64 = 10.0;

/// χ² with the penalties that hold its constraints, as the merit function of an augmented Lagrangian.
struct Merit {
    derivatives: Arc<Derivatives>,
    inputs: Vec<Id>,
    /// The parameter that is simply set to the tested value of each parameter of interest, if there is one.
    fixed: Vec<Option<usize>>,
    constraints: Vec<Constraint>,
    /// Which of those are the config's own.
    stated: Range<usize>,
}

impl Objective {
    /// `chi2` has the derivatives of the model's χ², and `interest` the parameters of interest, if there are any.
    pub fn new(model: &Model, chi2: &Arc<Derivatives>, interest: &[(Variable, Scales)]) -> Result<Self> {
        let merit = Merit::new(model, chi2, interest)?;
        let (free, sparsity) = merit.free_parameters(model, interest);
        let positions = positions_in(&free, model.parameters.len());
        let all_sums = model.terms.iter().flat_map(|term| term.sums());
        let summed = all_sums.map(|sums| Summed::new(sums, &positions, &sparsity)).collect();

        let held =
            || interest.iter().zip(&merit.fixed).filter(|(_, fixed)| fixed.is_none()).map(|(held, _)| held);
        let held_variables: Vec<Variable> = held().map(|(variable, _)| *variable).collect();
        let held_rounding = held().map(|(_, scales)| 2.0 * f64::EPSILON * scales.value / scales.error);
        let magnification = if merit.constraints.is_empty() { 1.0 } else { PENALTY_ROUNDING };
        Ok(Self {
            program: merit.compile(chi2, &free, &positions, &sparsity),
            summed,
            graph_places: model.graph_places(),
            convexity: model.convexity(&free, &held_variables),
            groups: groups(model, chi2, &positions),
            rounding: held_rounding.fold(model.rounding(), f64::hypot) * magnification,
            free,
            domains: model.parameters.iter().map(|parameter| parameter.domain).collect(),
            starts: model.parameters.iter().map(|parameter| parameter.start).collect(),
            start_spreads: model.parameters.iter().map(|parameter| parameter.start_spread).collect(),
            fixed: merit.fixed,
            constraints: merit.constraints,
            stated: merit.stated,
            sparsity,
            data_len: model.observations.len(),
            properties: model.properties,
            conditioning: None,
            derivatives: merit.derivatives,
            inputs: merit.inputs,
            chi2: chi2.total(Entry::Merit),
            jacobian: Arc::default(),
            value_program: Arc::default(),
        })
    }

    /// The χ² of the saturated model, which fits any data exactly: zero, with nothing to vary. `self` holds nothing.
    #[must_use]
    pub fn saturated(&self) -> Self {
        let inputs = self.inputs[..self.row_len()].to_vec();
        Self {
            program: Program::compile(&self.derivatives.graph, &inputs, &[], &[Expr::ZERO; 2]),
            free: Vec::new(),
            constraints: Vec::new(),
            stated: 0..0,
            sparsity: Sparsity::by_minimum_degree(0, iter::empty()).1,
            convexity: Convexity::Quadratic,
            groups: Vec::new(),
            conditioning: None,
            summed: Vec::new(),
            inputs,
            chi2: Expr::ZERO,
            jacobian: Arc::default(),
            value_program: Arc::default(),
            ..self.clone()
        }
    }
}

impl Merit {
    fn new(model: &Model, chi2: &Arc<Derivatives>, interest: &[(Variable, Scales)]) -> Result<Self> {
        let mut derivatives = chi2.clone();
        let mut inputs = model.inputs();
        let mut constraints: Vec<Constraint> =
            model.exact.iter().map(|exact| Constraint::exact(exact.residual, exact.scale)).collect();
        let stated = constraints.len()..constraints.len() + model.constraints.len();
        constraints.extend(model.constraints.iter().map(Constraint::stated));
        let mut fixed = Vec::new();
        let jumps = if interest.is_empty() { Vec::new() } else { model.measured_jumps() };
        for (index, &(variable, scales)) in interest.iter().enumerate() {
            // A parameter is simply set, unless another parameter of interest has done so or its period differs.
            let parameter = model.parameter(variable.expr).filter(|&parameter| {
                model.parameters[parameter].domain.period() == variable.domain.period()
                    && !fixed.contains(&Some(parameter))
            });
            fixed.push(parameter);
            if parameter.is_some() {
                inputs.push(Program::UNREAD);
            } else {
                let graph = &mut Arc::make_mut(&mut derivatives).graph;
                let tested = graph.input(false);
                inputs.push(tested);
                constraints.extend(Constraint::holding(
                    graph,
                    variable,
                    scales,
                    index,
                    Expr::of(tested),
                    &jumps,
                ));
            }
        }
        let held = || interest.iter().zip(&fixed).filter(|(_, fixed)| fixed.is_none()).map(|(held, _)| held);
        if let Some((_, scales)) = held().next() {
            for (test, scale) in jumps.into_iter().zip(scales.measured_jumps) {
                let mut choices = held().flat_map(|(variable, _)| model.graph().choices(variable.expr));
                if !choices.any(|choice| model.graph().are_same_test(choice, test)) {
                    let graph = &mut Arc::make_mut(&mut derivatives).graph;
                    constraints.push(Constraint::beside_jump(graph, test, scale));
                }
            }
        }
        if !constraints.is_empty() {
            let derivatives = Arc::make_mut(&mut derivatives);
            let (penalties, controls): (Vec<_>, Vec<_>) =
                constraints.iter_mut().map(|constraint| constraint.penalty(&mut derivatives.graph)).unzip();
            inputs.extend(controls.concat());
            derivatives.add(model, [&penalties[..]])?;
        }
        Ok(Self { derivatives, inputs, fixed, constraints, stated })
    }

    /// The parameters that vary, in the order that keeps the Cholesky factor sparse, and its pattern in that order.
    fn free_parameters(&self, model: &Model, interest: &[(Variable, Scales)]) -> (Vec<usize>, Sparsity) {
        let all_sums: Vec<_> = model.terms.iter().flat_map(|term| term.sums()).collect();
        let means = model.observations.iter().map(|observation| observation.mean);
        let summed = all_sums
            .iter()
            .flat_map(|sums| sums.parameters())
            .map(|&index| Expr::of(model.parameters[index].input));
        let held = interest.iter().map(|(variable, _)| variable.expr);
        let mut free = model.parameters_of(means.chain(model.constrained()).chain(summed).chain(held));
        free.retain(|&parameter| !self.fixed.contains(&Some(parameter)));

        let pairs_in_graph = self.derivatives.totals.keys().filter_map(|entry| match *entry {
            Entry::GaussNewton(a, b) | Entry::SecondOrder(a, b) => Some((a, b)),
            Entry::Merit | Entry::Gradient(_) => None,
        });
        let pairs = pairs_in_graph.chain(all_sums.iter().flat_map(|sums| sums.pairs()));
        let positions = positions_in(&free, model.parameters.len());
        let free_pairs = pairs.filter_map(|(a, b)| positions[a].zip(positions[b]));
        let (order, sparsity) = Sparsity::by_minimum_degree(free.len(), free_pairs);
        (order.into_iter().map(|position| free[position]).collect(), sparsity)
    }

    /// The program, whose outputs are in the order of `Outputs`.
    fn compile(
        &self,
        chi2: &Derivatives,
        free: &[usize],
        positions: &[Option<usize>],
        sparsity: &Sparsity,
    ) -> Program {
        let merit = &self.derivatives;
        let pairs = || {
            sparsity.entries().map(|(row, column)| (free[row].max(free[column]), free[row].min(free[column])))
        };
        let mut outputs = vec![merit.total(Entry::Merit), chi2.total(Entry::Merit)];
        outputs.extend(self.constraints.iter().map(|constraint| constraint.residual));
        outputs.extend(free.iter().map(|&parameter| merit.total(Entry::Gradient(parameter))));
        outputs.extend(pairs().map(|(a, b)| merit.total(Entry::GaussNewton(a, b))));
        outputs.extend(pairs().map(|(a, b)| merit.total(Entry::SecondOrder(a, b))));

        let is_wanted = |entry: Entry| match entry {
            Entry::Merit => true,
            Entry::Gradient(parameter) => positions[parameter].is_some(),
            Entry::GaussNewton(a, b) | Entry::SecondOrder(a, b) => {
                positions[a].is_some() && positions[b].is_some()
            }
        };
        let wanted_of = |stage: &Vec<(Entry, Expr)>| {
            stage.iter().filter(|(entry, _)| is_wanted(*entry)).map(|(_, total)| *total).collect()
        };
        let stages: Vec<Vec<Expr>> = merit.stages.iter().map(wanted_of).collect();
        Program::compile(&merit.graph, &self.inputs, &stages, &outputs)
    }
}

/// The position in `free` of each of so many `parameters`, if it is there.
fn positions_in(free: &[usize], parameters: usize) -> Vec<Option<usize>> {
    let mut positions = vec![None; parameters];
    for (position, &parameter) in free.iter().enumerate() {
        positions[parameter] = Some(position);
    }
    positions
}

/// The free parameters of each term, in rising order.
fn groups(model: &Model, chi2: &Derivatives, positions: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    for (term, stage) in model.terms.iter().zip(&chi2.stages) {
        let mut group = Vec::new();
        for (entry, _) in stage {
            if let Entry::Gradient(parameter) = *entry {
                group.push(parameter);
            }
        }
        for sums in term.sums() {
            group.extend(sums.parameters());
        }
        group.retain(|&parameter| positions[parameter].is_some());
        group.sort_unstable();
        group.dedup();
        groups.push(group);
    }
    groups
}
