//! Simulated data sets around the predictions at one point.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::data::DataSet;
use super::distributions::{Noise, Sampler};
use super::model::Model;
use super::predictor::Predictor;
use super::terms::EventSampler;
use crate::random::Stream;

/// Draws data sets at one point.
///
/// It can also make their values from *noise* that is drawn elsewhere, as weighted toys need. The noise is first the
/// independent standard normals of all distributions, and then their Poisson counts.
pub struct Generator<'m> {
    model: &'m Model,
    means: Vec<f64>,
    value_samplers: Vec<PlacedSampler<'m>>,
    event_samplers: Vec<Box<dyn EventSampler>>,
    /// How many entries of the noise are normals.
    pub normals: usize,
    /// The mean of each entry of the noise.
    pub expected: Vec<f64>,
}

struct PlacedSampler<'m> {
    sampler: Box<dyn Sampler + 'm>,
    /// The sampler's part of the values of a data set.
    places: Range<usize>,
    /// The sampler's part of the noise.
    noise: Range<usize>,
}

impl<'m> Generator<'m> {
    /// A value that cannot be drawn stays as it was observed, so a study must first check its `Need::Toys`.
    pub fn new(model: &'m Model, truth: &[f64]) -> Self {
        let means = Predictor::of_means(model).evaluate(truth);
        let mut value_samplers = Vec::new();
        for group in model.groups() {
            if let Ok(sampler) = group.distribution.sampler(&means[group.places.clone()]) {
                value_samplers.push(PlacedSampler { sampler, places: group.places.clone(), noise: 0..0 });
            }
        }
        // Random numbers are used in the order of the data set.
        value_samplers.sort_by_key(|placed| placed.places.start);
        let mut expected = Vec::new();
        for placed in &mut value_samplers {
            if let Noise::Normals(count) = placed.sampler.noise() {
                placed.noise = expected.len()..expected.len() + count;
                expected.resize(placed.noise.end, 0.0);
            }
        }
        let normals = expected.len();
        for placed in &mut value_samplers {
            if let Noise::Count = placed.sampler.noise() {
                placed.noise = expected.len()..expected.len() + 1;
                expected.push(means[placed.places.start]);
            }
        }
        let event_samplers = model.terms.iter().flat_map(|term| term.event_samplers(truth)).collect();
        Self { model, means, value_samplers, event_samplers, normals, expected }
    }

    /// Whether the noise has no counts.
    pub fn is_gaussian(&self) -> bool {
        self.normals == self.expected.len()
    }

    /// Whether a data set is nothing but counts, which are then its noise.
    pub fn has_only_counts(&self) -> bool {
        // A measurement of counts alone has an empty group of Gaussian values.
        let is_count =
            |placed: &PlacedSampler| matches!(placed.sampler.noise(), Noise::Count | Noise::Normals(0));
        self.event_samplers.is_empty() && self.value_samplers.iter().all(is_count)
    }

    /// One data set, whose Gaussian noise is `spread` times the true one.
    #[inline]
    pub fn data_set(&self, rng: &mut Stream, spread: f64) -> DataSet {
        let mut data = self.observed_values();
        for placed in &self.value_samplers {
            placed.sampler.draw(rng, spread, &mut data.values[placed.places.clone()]);
        }
        self.draw_events(rng, &mut data);
        data
    }

    /// The data set that this noise gives. Whatever has no part in the noise is drawn as usual.
    #[inline]
    pub fn data_set_of(&self, noise: &[f64], rng: &mut Stream) -> DataSet {
        let mut data = self.observed_values();
        for placed in &self.value_samplers {
            let values = &mut data.values[placed.places.clone()];
            match placed.sampler.noise() {
                Noise::Normals(_) => placed.sampler.colour(&noise[placed.noise.clone()], values),
                Noise::Count => values.copy_from_slice(&noise[placed.noise.clone()]),
                Noise::Other => placed.sampler.draw(rng, 1.0, values),
            }
        }
        self.draw_events(rng, &mut data);
        data
    }

    /// The noise that gives these values of a data set, or as nearly as any does.
    pub fn noise_of(&self, values: &[f64]) -> Vec<f64> {
        // Of the images of an angle, the one nearest to its mean is meant.
        let mut values = values.to_vec();
        for ((value, mean), observation) in values.iter_mut().zip(&self.means).zip(&self.model.observations) {
            if let Some(period) = observation.period {
                *value -= period * ((*value - mean) / period).round();
            }
        }
        let mut noise = self.expected.clone();
        for placed in &self.value_samplers {
            let values = &values[placed.places.clone()];
            match placed.sampler.noise() {
                Noise::Normals(_) => placed.sampler.whiten(values, &mut noise[placed.noise.clone()]),
                Noise::Count => noise[placed.noise.clone()].copy_from_slice(values),
                Noise::Other => {}
            }
        }
        noise
    }

    #[inline]
    fn observed_values(&self) -> DataSet {
        DataSet { values: SmallVec::from_slice(&self.model.observed.values), events: Vec::new() }
    }

    #[inline]
    fn draw_events(&self, rng: &mut Stream, data: &mut DataSet) {
        for sampler in &self.event_samplers {
            data.events.push(Arc::new(sampler.draw(&data.values, rng)));
        }
    }
}

/// The data set that equals its expectation at `truth`, auxiliary measurements included (Cowan, Cranmer, Gross and
/// Vitells, arXiv:1007.1727, section 3.2).
pub fn asimov_data(model: &Model, truth: &[f64]) -> DataSet {
    let means = Predictor::of_means(model).evaluate(truth);
    let events = model.terms.iter().flat_map(|term| term.expected_events(truth, &means)).collect();
    DataSet { values: means.into(), events }
}
