//! A Poisson count n with the mean μ.
//!
//! Its χ² is the deviance 2(μ − n + n ln(n/μ)) (Baker and Cousins, Nucl. Instrum. Meth. 221, 437). The graph that is
//! built here is the differentiable form of `stats::poisson_deviance`, and the two must agree.
//!
//! This file is the example to copy for a new distribution, and docs/architecture.md has the steps. Besides `read`,
//! only `summands`, `sampler`, `errors` and `project` are required. The other methods have defaults, and are
//! overridden here only where a count differs from those.

use flavfit_input::config::{Datum, Measurement, Role};
use rand_distr::{Distribution as _, Poisson};

use super::distribution::{
    Claim, Convexity, Distribution, Noise, Observation, Sampler, Summand, one_for_each,
};
use crate::formula::{Columns, Expr, Graph, Lowered, Lowerer, Unary};
use crate::random::Stream;

/// The distribution of one count. It holds nothing, since the count is in the data set and its mean is in the model.
#[derive(Debug)]
pub struct Count;

/// Claims each count of a measurement, as a value that is independent of all others.
pub fn read(lowerer: &mut Lowerer, _name: &str, measurement: &Measurement) -> Lowered<Vec<Claim>> {
    one_for_each(lowerer, measurement, |datum| match datum {
        Datum::Count(_) | Datum::Events(_) => Some(Count),
        _ => None,
    })
}

/// The deviance of one count as a function of its mean.
///
/// The count is an input of the graph and not a constant, so that one program serves the data and every toy. For that
/// reason each case is chosen by `graph.select(test, a, b)`, which is `a` where `test` is positive, and `b` elsewhere.
fn deviance(graph: &mut Graph, observation: &Observation) -> Summand {
    let mean = observation.mean;
    let count = Expr::of(observation.datum);

    // Everything that holds n/μ vanishes at n = 0, even where μ = 0.
    let raw_ratio = graph.div(count, mean);
    let log_ratio = graph.apply(Unary::Log, raw_ratio);
    let raw_log_part = graph.mul(count, log_ratio);
    let log_part = graph.select(count, raw_log_part, Expr::ZERO);
    let ratio = graph.select(count, raw_ratio, Expr::ZERO);

    // A negative mean has no likelihood, and NaN makes a fit step back from it.
    let deviance = graph.sum([mean, -count, log_part]).times(2.0);
    let value = graph.select(-mean, Expr::constant(f64::NAN), deviance);

    // Half the second derivative is n/μ². At n = 0 that vanishes, but Gauss–Newton steps need some positive weight.
    // They get 1/(μ + 1), which the second-order part takes back, so that the Hessian stays exact.
    let curvature = graph.div(ratio, mean);
    let mean_plus_one = graph.add(mean, Expr::ONE);
    let weight_at_zero = graph.div(Expr::ONE, mean_plus_one);
    Summand {
        argument: mean,
        value,
        // Half the first derivative is 1 − n/μ.
        gradient: graph.add(Expr::ONE, -ratio),
        weight: graph.select(count, curvature, weight_at_zero),
        second_order: graph.select(count, Expr::ZERO, -weight_at_zero),
    }
}

impl Distribution for Count {
    fn summands(&self, graph: &mut Graph, values: &[Observation]) -> Vec<Summand> {
        vec![deviance(graph, &values[0])]
    }

    /// Counts differ only in their data and their means, so one summand serves a long table with no further column.
    fn row_summand(
        &self,
        graph: &mut Graph,
        value: &Observation,
        _rows: &[usize],
        _columns: &mut Columns,
    ) -> Option<Summand> {
        Some(deviance(graph, value))
    }

    fn has_rows(&self) -> bool {
        true
    }

    fn convexity(&self) -> Convexity {
        Convexity::Convex
    }

    fn sampler(&self, means: &[f64]) -> Result<Box<dyn Sampler + '_>, &'static str> {
        let mean = means[0];
        Ok(Box::new(CountSampler { mean, poisson: Poisson::new(mean).ok() }))
    }

    /// The standard deviation of a count is √μ.
    fn errors(&self, _row: usize, mean: f64) -> [f64; 2] {
        [mean.max(0.0).sqrt(); 2]
    }

    /// A smaller relative error means more events. The count, its prediction and its absolute shared errors all grow.
    fn project(&self, measurement: &mut Measurement, index: usize, predicted: f64, factor: f64) {
        let growth = factor.powi(-2);
        let value = &mut measurement.values[index];
        if let Datum::Count(count) | Datum::Events(count) = &mut value.datum {
            *count = growth * predicted;
        }
        value.prediction.text = format!("{growth:e} * ({})", value.prediction.text);
        for source in &mut measurement.errors {
            if matches!(source.role, Role::Shared { relative: false, .. }) {
                source.plus[index] *= growth;
                source.minus[index] *= growth;
            }
        }
    }

    fn is_discrete(&self) -> bool {
        true
    }

    fn is_defined_at(&self, mean: f64) -> bool {
        mean.is_finite() && mean > 0.0
    }
}

/// Draws a count around a fixed mean.
struct CountSampler {
    mean: f64,
    /// A mean of zero has no distribution, and always gives the count zero.
    poisson: Option<Poisson<f64>>,
}

impl Sampler for CountSampler {
    /// A count has no Gaussian noise, so the spread has no effect on it.
    fn draw(&self, rng: &mut Stream, _spread: f64, data: &mut [f64]) {
        data[0] = self.poisson.map_or(self.mean, |poisson| poisson.sample(rng));
    }

    fn noise(&self) -> Noise {
        Noise::Count
    }
}
