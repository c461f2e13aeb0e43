//! The density of one sample's events, with the numerical areas that it needs.

use flavfit_input::config::Formula;
use rayon::prelude::*;

use super::area::NumericalArea;
use super::kernel::{Evaluator, Kernel, Points, Summation};
use crate::formula::{Area, Expr, Id, Observable, Scope};
use crate::likelihood::chain::Expansion;
use crate::likelihood::totals::Totals;

/// The events that a thread takes at once. It is fixed, so the sums are the same for any number of threads.
const EVENTS_PER_PART: usize = 8192;

/// The work of an evaluation beside that of its events: the chain rule, and each numerical area in one dimension and
/// in two. `Sums::work` gives the unit.
const CHAIN_WORK: usize = 2000;
const AREA_WORK: [usize; 2] = [10_000, 300_000];

/// However many parameters a density has, each event is differentiated only by a few numbers that they make.
const MOST_WORK_PER_EVENT: usize = 128;

/// A mixture of normalised shapes. Its *variables* are its parameters, and then its numerical areas.
#[derive(Debug)]
pub struct Density {
    /// The model's parameters that it depends on, in rising order.
    pub parameters: Vec<usize>,
    /// The range of each observable.
    pub ranges: Vec<[f64; 2]>,
    components: usize,
    areas: Vec<NumericalArea>,
    kernel: Kernel,
    fixed_work: usize,
}

/// A density at one point of the model. Each method takes a column for each observable, and gives a number a row.
pub struct DensityAt<'d> {
    evaluator: Evaluator<'d>,
    components: usize,
}

impl Density {
    /// `inputs` are those of the model's parameters. Each component has one of the `yields` and one of the `shapes`.
    pub fn new(
        scope: &mut Scope,
        inputs: &[Id],
        observables: &[Observable],
        yields: &[Expr],
        shapes: &[Expr],
    ) -> Self {
        let (observable_inputs, ranges): (Vec<_>, Vec<_>) = observables.iter().copied().unzip();
        let graph = &mut scope.graph;
        let total = graph.sum(yields.iter().copied());
        let shares: Vec<Expr> =
            yields.iter().map(|size| graph.div(size.times(volume_of(&ranges)), total)).collect();
        let parts: Vec<Expr> = shares
            .into_iter()
            .zip(shapes)
            .map(|(share, shape)| graph.scaled_by(*shape, share, observables))
            .collect();
        // `DensityAt` relies on this order.
        let mut functions = vec![graph.sum(parts)];
        functions.extend(yields.iter().zip(shapes).map(|(size, shape)| graph.mul(*size, *shape)));
        functions.extend(shapes);

        let (needed, areas) = needed_inputs(scope, &functions);
        let (parameters, mut variables): (Vec<_>, Vec<_>) =
            inputs.iter().copied().enumerate().filter(|(_, input)| needed.contains(input)).unzip();
        let mut numerical_areas = Vec::new();
        for area in &areas {
            numerical_areas.push(NumericalArea::new(&scope.graph, &variables, area));
            variables.push(area.input);
        }
        Self {
            parameters,
            ranges,
            components: yields.len(),
            areas: numerical_areas,
            kernel: Kernel::new(
                &scope.graph,
                &variables,
                &observable_inputs,
                &functions,
                Summation::Likelihood,
            ),
            fixed_work: CHAIN_WORK + areas.iter().map(|area| AREA_WORK[area.over.len() - 1]).sum::<usize>(),
        }
    }

    pub fn volume(&self) -> f64 {
        volume_of(&self.ranges)
    }

    /// The work of summing it over so many events.
    pub fn work(&self, events: usize) -> usize {
        // An event adds to the two triangles of the Hessian, and to the gradient through each observable.
        let parameters = self.parameters.len();
        let per_event = parameters * (parameters + 1) + parameters * self.ranges.len();
        self.fixed_work + events * per_event.min(MOST_WORK_PER_EVENT)
    }

    /// The variables as functions of the parameters, and the relative error of each area.
    fn variables(&self, point: &[f64]) -> (Expansion, Vec<f64>) {
        let mut variables = Expansion::default();
        for (variable, &parameter) in self.parameters.iter().enumerate() {
            variables.push(point[parameter], [(variable, 1.0)], []);
        }
        let mut errors = Vec::new();
        for area in &self.areas {
            let (totals, error) = area.at(&variables.values);
            let totals = variables.pull_back(&totals, self.parameters.len());
            variables.push(totals.value(), nonzero(totals.gradient()), nonzero(totals.second_order()));
            errors.push(error);
        }
        (variables, errors)
    }

    /// The shape of each numerical area, with the area's relative error at `point`.
    pub fn area_errors(&self, point: &[f64]) -> impl Iterator<Item = (&Formula, f64)> {
        let (_, errors) = self.variables(point);
        self.areas.iter().map(|area| &area.formula).zip(errors)
    }

    pub fn at(&self, point: &[f64]) -> DensityAt<'_> {
        let (variables, _) = self.variables(point);
        let shared = self.kernel.chain.at(&variables.values);
        DensityAt { evaluator: self.kernel.evaluator(&shared.values), components: self.components }
    }

    /// −2 Σ ln(V f) over `events` for the volume V, with its derivatives by the parameters.
    pub fn totals(&self, point: &[f64], events: Points) -> Totals {
        let (variables, _) = self.variables(point);
        let shared = self.kernel.chain.at(&variables.values);
        let count = events.columns[0].len();
        let sum_part = |part: usize| {
            let rows = part * EVENTS_PER_PART..count.min((part + 1) * EVENTS_PER_PART);
            let columns: Vec<&[f64]> = events.columns.iter().map(|column| &column[rows.clone()]).collect();
            let weights = events.weights.map(|weights| &weights[rows]);
            self.kernel.totals(&shared.values, Points { columns: &columns, weights })
        };
        let totals = if count <= EVENTS_PER_PART {
            sum_part(0)
        } else {
            let mut parts: Vec<Totals> =
                (0..count.div_ceil(EVENTS_PER_PART)).into_par_iter().map(sum_part).collect();
            let mut sum = parts.remove(0);
            for part in &parts {
                sum.add(part);
            }
            sum
        };
        let totals = shared.pull_back(&totals, variables.values.len());
        if self.areas.is_empty() { totals } else { variables.pull_back(&totals, self.parameters.len()) }
    }
}

impl DensityAt<'_> {
    /// The density over that of a uniform distribution.
    pub fn relative(&mut self, columns: &[impl AsRef<[f64]>]) -> Vec<f64> {
        self.evaluator.values(0, columns)
    }

    /// The sum of the logarithms of [`Self::relative`], each with its weight if there are any.
    pub fn log_sum(&mut self, columns: &[impl AsRef<[f64]>], weights: Option<&[f64]>) -> f64 {
        self.evaluator.log_sum(columns, weights)
    }

    /// The events of one component in a unit of the observables: its yield times its shape.
    pub fn events_of(&mut self, component: usize, columns: &[impl AsRef<[f64]>]) -> Vec<f64> {
        self.evaluator.values(1 + component, columns)
    }

    /// The normalised shape of one component.
    pub fn shape_of(&mut self, component: usize, columns: &[impl AsRef<[f64]>]) -> Vec<f64> {
        self.evaluator.values(1 + self.components + component, columns)
    }
}

pub fn volume_of(ranges: &[[f64; 2]]) -> f64 {
    ranges.iter().map(|[low, high]| high - low).product()
}

/// The inputs that `functions` depend on, directly or through numerical areas; and those areas, each after the ones
/// that it needs.
fn needed_inputs<'s>(scope: &'s Scope, functions: &[Expr]) -> (Vec<Id>, Vec<&'s Area>) {
    let mut needed = scope.graph.inputs_of(functions.iter().copied());
    let mut areas = Vec::new();
    for area in scope.areas.iter().rev() {
        if needed.contains(&area.input) {
            needed.extend(scope.graph.inputs_of([area.integrand]));
            areas.insert(0, area);
        }
    }
    (needed, areas)
}

fn nonzero(entries: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    entries.iter().copied().enumerate().filter(|(_, entry)| *entry != 0.0)
}
