//! A tabulated likelihood: Δχ² as a spline of one prediction.

use flavfit_input::config::{Datum, Measurement};

use super::distribution::{Claim, Distribution, Observation, Sampler, Summand, one_for_each};
use super::shift::ShiftedToys;
use crate::formula::{Expr, Graph, Lowered, Lowerer, Spline, Unary};

/// A point touches a gap if it is within this share of the curve's width.
const TOUCHING: f64 = 1e-3;

/// The distribution of one value whose Δχ² is given as a table.
#[derive(Debug)]
struct LikelihoodCurve {
    at: Vec<f64>,
    delta_chi2: Vec<f64>,
    /// The first and the last point of the table.
    ends: [f64; 2],
    /// The distance from the lowest point at which Δχ² has risen by 1.
    width: f64,
    gaps: Vec<[f64; 2]>,
    toys: ShiftedToys,
}

/// Claims each likelihood curve of a measurement.
pub fn read(lowerer: &mut Lowerer, _: &str, measurement: &Measurement) -> Lowered<Vec<Claim>> {
    let config = lowerer.config;
    one_for_each(lowerer, measurement, |datum| {
        let Datum::Curve { at, delta_chi2, gaps } = datum else { return None };
        let ends = [at[0], at[at.len() - 1]];
        let width = width(at, delta_chi2, datum.central()).unwrap_or(ends[1] - ends[0]);
        let lowest = delta_chi2.iter().copied().fold(f64::INFINITY, f64::min);
        let toys = ShiftedToys::new(config, delta_chi2[0].min(delta_chi2[at.len() - 1]) - lowest);
        Some(LikelihoodCurve {
            at: at.clone(),
            delta_chi2: delta_chi2.clone(),
            ends,
            width,
            gaps: gaps.clone(),
            toys,
        })
    })
}

/// The width of the parabola through the `lowest` point and the one whose rise is nearest to 1. A flat table has none.
fn width(at: &[f64], delta_chi2: &[f64], lowest: f64) -> Option<f64> {
    let floor = delta_chi2.iter().copied().fold(f64::INFINITY, f64::min);
    let rises =
        at.iter().zip(delta_chi2).map(|(x, y)| (x - lowest, y - floor)).filter(|(_, rise)| *rise > 0.0);
    let (distance, rise) = rises.min_by(|(_, a), (_, b)| a.ln().abs().total_cmp(&b.ln().abs()))?;
    Some(distance.abs() / rise.sqrt())
}

impl LikelihoodCurve {
    /// The interpolation. That of an angle goes on round the circle, if the table lacks no more than one step of it.
    fn spline(&self, period: Option<f64>) -> Spline {
        let Some(period) =
            period.filter(|period| self.closes(*period) && self.ends[1] - self.ends[0] < *period)
        else {
            return Spline::new(&self.at, &self.delta_chi2);
        };
        let at: Vec<f64> =
            [-period, 0.0, period].iter().flat_map(|turn| self.at.iter().map(move |x| x + turn)).collect();
        Spline::new(&at, &self.delta_chi2.repeat(3))
    }
}

impl Distribution for LikelihoodCurve {
    /// The datum is the lowest point, and moving it shifts the whole curve.
    fn summands(&self, graph: &mut Graph, values: &[Observation]) -> Vec<Summand> {
        let Observation { mean, datum, value: lowest, period, .. } = values[0];
        let middle = 0.5 * (self.ends[0] + self.ends[1]);
        let offset = graph.add(mean, -Expr::of(datum));
        let from_middle = graph.add(offset, Expr::constant(lowest - middle));
        let from_middle = period.map_or(from_middle, |period| graph.wrap(from_middle, period));
        let argument = graph.add(from_middle, Expr::constant(middle));
        let index = graph.spline(self.spline(period));
        let [value, slope, curvature] =
            [0, 1, 2].map(|order| graph.apply(Unary::Spline { index, order }, argument));
        let weight = Expr::constant(self.width.powi(-2));
        let second_order = graph.add(curvature.times(0.5), -weight);
        vec![Summand { argument, value, gradient: slope.times(0.5), weight, second_order }]
    }

    fn sampler(&self, means: &[f64]) -> Result<Box<dyn Sampler + '_>, &'static str> {
        self.toys.sampler(means, [[self.width, 0.0], [0.0, 0.0]])
    }

    fn errors(&self, _: usize, _: f64) -> [f64; 2] {
        [self.width; 2]
    }

    fn project(&self, measurement: &mut Measurement, index: usize, predicted: f64, factor: f64) {
        let datum = &mut measurement.values[index].datum;
        let lowest = datum.central();
        if let Datum::Curve { at, gaps, .. } = datum {
            for x in at.iter_mut().chain(gaps.iter_mut().flatten()) {
                *x = predicted + factor * (*x - lowest);
            }
        }
    }

    fn has_gap_at(&self, predictions: &[f64]) -> bool {
        let slack = TOUCHING * self.width;
        self.gaps.iter().any(|[low, high]| (low - slack..=high + slack).contains(&predictions[0]))
    }

    fn closes(&self, period: f64) -> bool {
        let longest_step = self.at.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
        period - (self.ends[1] - self.ends[0]) < (1.0 + TOUCHING) * longest_step
    }

    fn valid_range(&self, _: usize) -> Option<[f64; 2]> {
        Some(self.ends)
    }
}
