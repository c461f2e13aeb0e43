//! One sample of events as a part of χ²: −2 Σ ln f over its events, for their normalised density f.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use flavfit_input::config::{EventList, Events, Value};
use rand::Rng;

use super::density::Density;
use super::kernel::Points;
use crate::formula::{Expr, Lowered, Lowerer, Observable};
use crate::likelihood::builder::Builder;
use crate::likelihood::data::DataSet;
use crate::likelihood::parameter;
use crate::likelihood::sums::{Sums, THINNING};
use crate::likelihood::totals::Totals;
use crate::random::Key;

/// A subsample keeps at least about so many events of a measurement, and of each of its samples.
const FEWEST_OF_MEASUREMENT: usize = 500;
const FEWEST_OF_SAMPLE: usize = 100;

/// A subsample of Asimov data keeps at least so many nodes, since a few of them may carry most of the weight.
const FEWEST_NODES: usize = 4096;

/// Errors, widths and the next fit all ask for the point where a fit ended, so the sums at this many are remembered.
const REMEMBERED_POINTS: usize = 8;

/// The events of one category of a measurement.
#[derive(Debug, Clone)]
pub struct Sample {
    /// The value of the measurement that is its count. It has the sample's name and its categories.
    pub count: Value,
    /// The place of that count among the values of a data set.
    pub count_place: usize,
    /// The index of its events among the lists of a data set.
    pub list: usize,
    pub density: Arc<Density>,
    /// The number of events of each component.
    pub yields: Vec<Expr>,
    /// The model's parameters that the shape of each component depends on.
    pub shape_parameters: Vec<Vec<usize>>,
    /// The events of the observed data set, or of the subsample that this is.
    pub observed: Arc<EventList>,
    /// How many events each one stands for. It is above 1 only in a subsample.
    thinning: f64,
    /// The fewest events that a subsample of it may have.
    fewest: usize,
    /// The last sums over `observed`.
    remembered: Arc<Mutex<VecDeque<RememberedSum>>>,
}

#[derive(Debug)]
struct RememberedSum {
    /// The values of the density's parameters.
    parameters: Vec<f64>,
    totals: Totals,
}

impl Sample {
    /// The sample whose count is the value `count`, one of so many `samples` of its measurement.
    pub fn new(
        builder: &mut Builder,
        events: &Events,
        observables: &[Observable],
        count: &Value,
        count_place: usize,
        samples: usize,
    ) -> Lowered<Self> {
        let (yields, shapes) = components(builder.lowerer, events, observables, count)?;
        let inputs = parameter::inputs_of(&builder.parameters);
        let density = Density::new(&mut builder.lowerer.scope, &inputs, observables, &yields, &shapes);
        let graph = &builder.lowerer.scope.graph;
        let shape_parameters = shapes.iter().map(|&shape| graph.used_among(&inputs, [shape])).collect();
        let no_events = || Arc::new(EventList::new(vec![Vec::new(); observables.len()]));
        let observed = events.selected.get(&count.name).cloned().unwrap_or_else(no_events);
        Ok(Self {
            count: count.clone(),
            count_place,
            list: builder.add_events(count_place, observed.clone()),
            density: Arc::new(density),
            yields,
            shape_parameters,
            observed,
            thinning: 1.0,
            fewest: (FEWEST_OF_MEASUREMENT / samples).max(FEWEST_OF_SAMPLE),
            remembered: Arc::default(),
        })
    }

    /// −2 Σ ln(V f) over `events`, where V is the volume of the observables.
    pub fn sum_over(&self, events: &EventList, point: &[f64]) -> Totals {
        let columns: Vec<&[f64]> = events.columns.iter().map(|column| column.as_slice()).collect();
        let mut totals =
            self.density.totals(point, Points { columns: &columns, weights: events.weights.as_deref() });
        totals.scale(self.thinning);
        totals
    }

    fn sum_over_observed(&self, point: &[f64]) -> Totals {
        let parameters: Vec<f64> = self.density.parameters.iter().map(|&index| point[index]).collect();
        let remembered = || self.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = remembered().iter().find(|known| known.parameters == parameters) {
            return known.totals.clone();
        }
        let totals = self.sum_over(&self.observed, point);
        let mut remembered = remembered();
        remembered.truncate(REMEMBERED_POINTS - 1);
        remembered.push_front(RememberedSum { parameters, totals: totals.clone() });
        totals
    }

    /// What that sum and the Poisson deviance of so many events lack of the extended likelihood's
    /// 2 Σ N − 2 Σ ln Σ N f (Barlow, Nucl. Instrum. Meth. A297, 496). It depends on no parameter.
    fn constant(&self, count: f64) -> f64 {
        if count > 0.0 { 2.0 * count * (1.0 + (self.density.volume() / count).ln()) } else { 0.0 }
    }
}

/// The yield and the normalised shape of each component, in the categories of the sample with this `count`.
fn components(
    lowerer: &mut Lowerer,
    events: &Events,
    observables: &[Observable],
    count: &Value,
) -> Lowered<(Vec<Expr>, Vec<Expr>)> {
    let mut locals: Vec<_> =
        count.variables.iter().map(|(name, x)| (name.as_str(), Expr::constant(*x))).collect();
    let mut yields = Vec::new();
    for component in &events.components {
        yields.push(lowerer.real_of(&component.size, &locals)?.expr);
    }
    for (observable, (input, _)) in events.observables.iter().zip(observables) {
        locals.push((observable.name.as_str(), Expr::of(*input)));
    }
    let mut shapes = Vec::new();
    for (component, size) in events.components.iter().zip(&yields) {
        // A component that this sample lacks need not have a shape in it.
        let is_absent = *size == Expr::ZERO;
        shapes.push(if is_absent {
            Ok(Expr::ZERO)
        } else {
            lowerer.shape(&component.shape, &locals, observables)
        });
    }
    Ok((yields, shapes.into_iter().collect::<Lowered<_>>()?))
}

impl Sums for Sample {
    fn parameters(&self) -> &[usize] {
        &self.density.parameters
    }

    fn evaluate(&self, point: &[f64], data: &DataSet, _: &mut Vec<f64>) -> Totals {
        let events = &data.events[self.list];
        let mut totals = if Arc::ptr_eq(events, &self.observed) {
            self.sum_over_observed(point)
        } else {
            self.sum_over(events, point)
        };
        *totals.parts_mut().value += self.constant(data.values[self.count_place]);
        totals
    }

    fn chi2(&self, point: &[f64], data: &DataSet, _: &mut Vec<f64>) -> f64 {
        let events = &data.events[self.list];
        let columns: Vec<&[f64]> = events.columns.iter().map(|column| column.as_slice()).collect();
        let sum = self.density.at(point).log_sum(&columns, events.weights.as_deref());
        self.constant(data.values[self.count_place]) - 2.0 * self.thinning * sum
    }

    /// Takes one event at random from every few, since a file may well be sorted.
    fn subsample(&self, data: &mut DataSet) -> Option<Arc<dyn Sums>> {
        let events = &data.events[self.list];
        let count = events.len();
        let fewest = if events.weights.is_some() { FEWEST_NODES } else { self.fewest };
        if count < THINNING * fewest {
            return None;
        }
        let mut rng = Key::new(0).stream();
        let rows: Vec<usize> = (0..count)
            .step_by(THINNING)
            .map(|first| rng.random_range(first..count.min(first + THINNING)))
            .collect();
        let thinned = |column: &[f64]| -> Vec<f64> { rows.iter().map(|&row| column[row]).collect() };
        let columns = events.columns.iter().map(|column| thinned(column)).collect();
        let weights = events.weights.as_deref().map(thinned);
        let observed = Arc::new(EventList { weights, ..EventList::new(columns) });
        data.events[self.list] = observed.clone();
        let thinning = self.thinning * count as f64 / rows.len() as f64;
        Some(Arc::new(Self { observed, thinning, remembered: Arc::default(), ..self.clone() }))
    }

    fn work(&self) -> usize {
        self.density.work(self.observed.len())
    }
}
