//! A bump of height `t` anywhere in a row of Gaussian bins, whose p-values come from toys with a grid search.

use std::env;

use super::{Layout, Problem, Reference};
use crate::draw::{Draw, evenly, measurement};

/// The bump at one place: its values from the `first` bin on, as far as they matter.
struct Shape {
    first: usize,
    values: Vec<f64>,
    norm: f64,
}

struct Bump {
    width: f64,
    data: Vec<f64>,
}

impl Shape {
    /// The component of `data` along the shape.
    fn project(&self, data: &[f64]) -> f64 {
        let mut sum = 0.0;
        for index in 0..self.values.len() {
            sum += self.values[index] * data[self.first + index];
        }
        sum / self.norm
    }

    fn add_to(&self, data: &mut [f64], height: f64) {
        for (bin, value) in data[self.first..].iter_mut().zip(&self.values) {
            *bin += height * value;
        }
    }
}

/// The Δχ² of `data` at the height `t`, and the shape of the fit that holds it.
fn fit<'s>(shapes: &'s [Shape], data: &[f64], t: f64) -> (f64, &'s Shape) {
    let mut free_gain = 0.0_f64;
    let mut held = (f64::NEG_INFINITY, &shapes[0]);
    for shape in shapes {
        let along = shape.project(data);
        free_gain = free_gain.max(along * along.abs());
        let gain = t * shape.norm * (2.0 * along - t * shape.norm);
        if gain > held.0 {
            held = (gain, shape);
        }
    }
    (free_gain - held.0, held.1)
}

fn reference_toys() -> usize {
    env::var("FLAVFIT_REFERENCE_TOYS").map_or(20_000, |text| text.parse().unwrap())
}

impl Bump {
    fn shape(&self, centre: f64) -> Shape {
        let pull = |bin: usize| (bin as f64 - centre) / self.width;
        let bins: Vec<usize> = (0..self.data.len()).filter(|&bin| pull(bin).abs() < 4.5).collect();
        let values: Vec<f64> = bins.iter().map(|&bin| (-0.5 * pull(bin).powi(2)).exp()).collect();
        Shape { first: bins[0], norm: values.iter().map(|value| value * value).sum::<f64>().sqrt(), values }
    }

    /// The shapes at so many places within each width.
    fn shapes(&self, per_width: f64) -> Vec<Shape> {
        let last = (self.data.len() - 1) as f64;
        evenly([0.0, last], (per_width * last / self.width) as usize + 2)
            .map(|centre| self.shape(centre))
            .collect()
    }

    fn noise(&self, draw: &mut Draw) -> Vec<f64> {
        self.data.iter().map(|_| draw.normal()).collect()
    }

    /// Shifts of the noise of this `length`: a bump at each place, and as many up and down the `truth`.
    fn shifts(&self, truth: &Shape, length: f64) -> Vec<Vec<f64>> {
        let shift = |shape: &Shape, sign: f64| {
            let mut shift = vec![0.0; self.data.len()];
            shape.add_to(&mut shift, sign * length / shape.norm);
            shift
        };
        let shifts = |shape: &Shape| [shift(shape, 1.0), shift(truth, 1.0), shift(truth, -1.0)];
        self.shapes(2.0).iter().flat_map(shifts).collect()
    }

    /// The p-value of no bump, by importance sampling from bumps as significant as the data's at all places.
    fn p_value_of_none(&self) -> f64 {
        let observed = self.delta_chi2(0.0).sqrt();
        let shapes = self.shapes(16.0);
        let mut draw = Draw::new(1);
        let toys = (reference_toys() / 10).max(10_000);
        let mut sum = 0.0;
        for shape in shapes.iter().cycle().take(toys) {
            let mut data = self.noise(&mut draw);
            shape.add_to(&mut data, observed / shape.norm);
            let projections: Vec<f64> = shapes.iter().map(|shape| shape.project(&data)).collect();
            if projections.iter().any(|&along| along >= observed) {
                let ratios = projections.iter().map(|along| (observed * (along - 0.5 * observed)).exp());
                sum += shapes.len() as f64 / ratios.sum::<f64>();
            }
        }
        sum / toys as f64
    }
}

impl Problem for Bump {
    fn model(&self) -> String {
        let formula = |bin: usize| format!("t*exp(-0.5*(({bin} - m)/{})^2)", self.width);
        let rows = self.data.iter().enumerate().map(|(bin, &value)| (formula(bin), value, 1.0));
        let last = self.data.len() - 1;
        format!("parameters: {{t: {{range: [0, 40]}}, m: {{range: [0, {last}]}}}}\n{}", measurement(rows))
    }

    fn layout(&self) -> Layout {
        Layout { window: [0.0, 8.0], is_periodic: false, unit: 0.6, reference: Reference::Toys }
    }

    fn delta_chi2(&self, t: f64) -> f64 {
        fit(&self.shapes(64.0), &self.data, t).0.max(0.0)
    }

    /// A tail comes from toys whose noise is shifted along the true shape, or that have a second bump anywhere.
    fn p_value(&self, t: f64) -> f64 {
        let finest = self.shapes(64.0);
        let (observed, truth) = fit(&finest, &self.data, t);
        if observed < 1e-6 {
            return 1.0;
        } else if t == 0.0 {
            return self.p_value_of_none();
        }
        let is_tail = observed > 7.0;
        let shapes = self.shapes(if is_tail { 16.0 } else { 5.0 });
        let shifts =
            if is_tail { self.shifts(truth, observed.sqrt()) } else { vec![vec![0.0; self.data.len()]] };
        let toys = if is_tail { (reference_toys() / 5).max(20_000) } else { reference_toys() };
        let mut draw = Draw::new(1);
        let mut sum = 0.0;
        for shift in shifts.iter().cycle().take(toys) {
            let noise: Vec<f64> = shift.iter().map(|shift| shift + draw.normal()).collect();
            let mut data = noise.clone();
            truth.add_to(&mut data, t);
            if fit(&shapes, &data, t).0 >= observed {
                let ratio = |shift: &Vec<f64>| {
                    shift.iter().zip(&noise).map(|(s, z)| s * (z - 0.5 * s)).sum::<f64>().exp()
                };
                sum += shifts.len() as f64 / shifts.iter().map(ratio).sum::<f64>();
            }
        }
        sum / toys as f64
    }
}

pub fn look_elsewhere(draw: &mut Draw) -> Box<dyn Problem> {
    let mut bump = Bump { width: draw.uniform(0.7, 1.5), data: vec![0.0; draw.whole(8, 20)] };
    let shape = bump.shape(draw.uniform(0.0, (bump.data.len() - 1) as f64));
    bump.data = bump.noise(draw);
    shape.add_to(&mut bump.data, draw.uniform(0.0, 4.5) / shape.norm);
    Box::new(bump)
}
