//! A measurement of unbinned events as a term: one sample for each combination of its categories.

use std::sync::Arc;

use flavfit_input::config::limits::EVENTS;
use flavfit_input::config::{
    EventList, Events, Formula, GENERATED_COLUMN, Measurement, Observable, Place, Selection, quoted,
};
use flavfit_input::error::Problem;
use flavfit_input::results::Spectrum;
use flavfit_input::warning::Warnings;
use ndarray::{Array1, Array2};
use serde_json::Value as Json;

use super::asimov::asimov_events;
use super::cells::Foam;
use super::sample::Sample;
use super::shape_change::ComponentProbe;
use super::{checks, spectra};
use crate::formula::Lowered;
use crate::likelihood::block::Block;
use crate::likelihood::builder::{Builder, NamedMeasurement};
use crate::likelihood::data::DataSet;
use crate::likelihood::distributions::Convexity;
use crate::likelihood::need::{Need, Refusal};
use crate::likelihood::sums::Sums;
use crate::likelihood::terms::observe::block_in_graph;
use crate::likelihood::terms::term::{
    DataTable, EventDerivatives, EventSampler, Projecting, Properties, ShapeProbe, Term, Yield,
};
use crate::random::Stream;

/// A generous size for −2 ln f of one event in one observable: that of a peak some 10⁵ times narrower than its range.
const MAGNITUDE_PER_OBSERVABLE: f64 = 24.0;

#[derive(Debug)]
struct EventsTerm {
    /// The count of each sample.
    block: Block,
    samples: Vec<Arc<Sample>>,
    /// The measurement as the config describes it.
    events: Events,
    place: Place,
    /// A formula of its shapes in which a parameter moves an edge or a kink.
    moving_edge: Option<Formula>,
}

pub fn read(builder: &mut Builder, named: NamedMeasurement) -> Lowered<Option<Arc<dyn Term>>> {
    let Some(events) = named.measurement.events.as_deref() else { return Ok(None) };
    let block = block_in_graph(builder, named)?;
    let mut observables = Vec::new();
    for observable in &events.observables {
        let range = builder.lowerer.range(&observable.name, &observable.range, false)?;
        observables.push((builder.lowerer.graph().input(range.low >= 0.0), [range.low, range.high]));
    }
    let counts = &named.measurement.values;
    let mut samples = Vec::new();
    for (count, place) in counts.iter().zip(block.places()) {
        samples.push(Arc::new(Sample::new(builder, events, &observables, count, place, counts.len())?));
    }
    let place = named.measurement.place.clone();
    let moving_edge = builder.lowerer.moving_edge.take();
    Ok(Some(Arc::new(EventsTerm { block, samples, events: events.clone(), place, moving_edge })))
}

impl EventsTerm {
    /// The number of observed events. For a projection, that is far more than the nodes that stand for them.
    fn count(&self) -> f64 {
        self.samples.iter().map(|sample| sample.count.datum.central()).sum()
    }
}

impl Term for EventsTerm {
    fn block(&self) -> &Block {
        &self.block
    }

    fn sums(&self) -> Vec<Arc<dyn Sums>> {
        self.samples.iter().map(|sample| sample.clone() as Arc<dyn Sums>).collect()
    }

    fn properties(&self) -> Properties {
        Properties {
            convexity: Convexity::Unknown,
            is_deviance: false,
            has_jacobian: false,
            has_noisy_gauss_newton: true,
            has_counts: true,
            breaks_ties: true,
            summed_magnitude: MAGNITUDE_PER_OBSERVABLE * self.events.observables.len() as f64 * self.count(),
        }
    }

    fn refusal(&self, need: Need) -> Option<Refusal> {
        match need {
            Need::GoodnessOfFit => Some(Refusal::new(
                "the likelihood of unbinned events is no measure of the goodness of fit",
                "see the tests of their projections, which `flavfit fit` gives",
            )),
            Need::WeightedToys => Some(Refusal::new(
                "toys of unbinned events are plain, and cannot be drawn by importance",
                "remove `sampling`",
            )),
            // With enough data, such an edge is known to less than the distance between any fixed nodes.
            Need::AsimovData => self.moving_edge.as_ref().map(|formula| {
                Refusal::new(
                    format!("events have no Asimov data where a parameter moves an edge or a kink, as in {}", quoted(&formula.text)),
                    "fix that parameter, smooth the edge, or use toys: `method: cls` for a limit, and `closure` for errors",
                )
            }),
            Need::Toys if self.count() > EVENTS as f64 => Some(Refusal::new(
                format!("a toy of {} would pass the limit on events, {EVENTS}", quoted(&self.block.name)),
                "use `method: wilks`, or less luminosity",
            )),
            _ => None,
        }
    }

    fn event_samplers(&self, truth: &[f64]) -> Vec<Box<dyn EventSampler>> {
        let sampler = |sample: &Arc<Sample>| -> Box<dyn EventSampler> {
            Box::new(SampleSampler {
                foam: Foam::new(&sample.density, truth),
                count_place: sample.count_place,
            })
        };
        self.samples.iter().map(sampler).collect()
    }

    fn expected_events(&self, truth: &[f64], means: &[f64]) -> Vec<Arc<EventList>> {
        let expected = |sample: &Arc<Sample>| asimov_events(sample, truth, means[sample.count_place]).events;
        self.samples.iter().map(expected).map(Arc::new).collect()
    }

    fn project(&self, projecting: &Projecting, measurement: &mut Measurement) -> Result<(), Problem> {
        projecting.project_values(&self.block, measurement);
        let growth = projecting.growth();
        let mut events = self.events.clone();
        // The projected data have a truth of their own, which later toys must be drawn at.
        if let Some(simulated_truth) = &mut events.source.simulate {
            simulated_truth.clear();
        }
        for component in &mut events.components {
            component.size.text = format!("{growth:e} * ({})", component.size.text);
        }
        for sample in &self.samples {
            let count = growth * projecting.predictions[sample.count_place];
            let asimov = asimov_events(sample, projecting.truth, count);
            if !asimov.is_accurate {
                let message = format!(
                    "the events of {} cannot be replaced by their expectation accurately enough",
                    quoted(&self.block.name)
                );
                let help = "the density must be positive, with no feature far narrower than the ranges; narrow those, or use `events: {simulate: …}` with larger yields";
                return Err(self.place.problem(message).help(help));
            }
            events.selected.insert(sample.count.name.clone(), Arc::new(asimov.events));
        }
        measurement.events = Some(Box::new(events));
        Ok(())
    }

    fn event_derivatives(&self, point: &[f64], data: &DataSet) -> Option<EventDerivatives> {
        let mut gradient = Array1::zeros(point.len());
        let mut information = Array2::zeros((point.len(), point.len()));
        for sample in &self.samples {
            let totals = sample.evaluate(point, data, &mut Vec::new());
            for (row, &first) in sample.parameters().iter().enumerate() {
                gradient[first] += totals.gradient()[row];
                for (column, &second) in sample.parameters().iter().enumerate() {
                    information[[first, second]] += totals.hessian(row, column);
                }
            }
        }
        Some(EventDerivatives { gradient, information })
    }

    fn yields(&self) -> Vec<Yield> {
        let mut yields = Vec::new();
        for sample in &self.samples {
            yields.extend(sample.yields.iter().map(|&expr| Yield { expr, count_place: sample.count_place }));
        }
        yields
    }

    fn shape_probes(&self, parameters: &[usize], reference: &[f64]) -> Vec<Box<dyn ShapeProbe>> {
        let mut probes: Vec<Box<dyn ShapeProbe>> = Vec::new();
        for sample in &self.samples {
            let is_changed = |&component: &usize| {
                sample.shape_parameters[component].iter().any(|parameter| parameters.contains(parameter))
            };
            let components: Vec<usize> = (0..sample.yields.len()).filter(is_changed).collect();
            if !components.is_empty() {
                probes.push(Box::new(ComponentProbe::new(&sample.density, components, reference)));
            }
        }
        probes
    }

    fn spectra(&self, point: &[f64], data: &DataSet) -> Vec<(String, Spectrum)> {
        spectra::spectra(&self.block.name, &self.events, &self.samples, point, data)
    }

    fn check(&self, point: &[f64], warnings: &mut Warnings) {
        for sample in &self.samples {
            checks::check_areas(sample, point, warnings);
            checks::check_signs(&self.block.name, &self.events, sample, point, warnings);
        }
    }

    fn why_undefined(&self, points: &[Vec<f64>]) -> Option<Problem> {
        self.samples.iter().find_map(|sample| {
            checks::shape_without_area(&self.events, sample, points)
                .or_else(|| checks::event_without_density(&self.events, sample, points, &self.place))
        })
    }

    /// The observables and the categories of every event.
    fn columns(&self, data: &DataSet) -> Option<DataTable> {
        let mut columns = DataTable::new();
        for sample in &self.samples {
            let list = &data.events[sample.list];
            for (observable, column) in self.events.observables.iter().zip(&list.columns) {
                columns
                    .entry(observable.name.clone())
                    .or_default()
                    .extend(column.iter().map(|&x| Json::from(x)));
            }
            for (category, code) in &sample.count.variables {
                let label = self.events.categories[category].get(*code as usize);
                let cell = label.map_or_else(|| Json::from(*code), |label| label.as_str().into());
                columns.entry(category.clone()).or_default().extend(std::iter::repeat_n(cell, list.len()));
            }
        }
        // The config would otherwise look for the columns from which these were selected.
        let is_computed = |observable: &Observable| observable.formula.text != observable.name;
        if !self.events.source.cuts.is_empty() || self.events.observables.iter().any(is_computed) {
            columns.insert(GENERATED_COLUMN.to_owned(), vec![1.into(); columns[0].len()]);
        }
        Some(columns)
    }

    fn selection(&self) -> Option<&Selection> {
        Some(&self.events.selection)
    }
}

struct SampleSampler {
    foam: Foam,
    count_place: usize,
}

impl EventSampler for SampleSampler {
    fn draw(&self, values: &[f64], rng: &mut Stream) -> EventList {
        EventList::new(self.foam.draw(values[self.count_place] as usize, rng))
    }
}
