//! Gaussian values, symmetric or not, whitened by a factor of their correlation.

use std::sync::Arc;

use flavfit_input::config::{Asymmetry, Datum, Measurement};
use flavfit_input::stats::chi2_threshold;
use rand::Rng;
use rand_distr::StandardNormal;

use super::covariance::factorise;
use super::distribution::{
    Claim, Convexity, Distribution, Noise, Observation, Sampler, Summand, gaussian_errors,
};
use super::factor::Factor;
use crate::formula::{Columns, Expr, Graph, Lowered, Lowerer, Unary};
use crate::random::Stream;

/// The variance of Barlow's form is never taken as less than this share of its value at the measurement.
const LEAST_VARIANCE: f64 = 1e-12;

/// All the Gaussian values of one measurement: zᵀρ⁻¹z, with z in standard deviations.
#[derive(Debug)]
pub struct Gaussian {
    widths: Vec<Width>,
    factor: Arc<Factor>,
    is_correlated: bool,
}

/// Claims all the values of a measurement that have a Gaussian error or are limits, as one joint distribution.
pub fn read(lowerer: &mut Lowerer, name: &str, measurement: &Measurement) -> Lowered<Vec<Claim>> {
    let mut rows = Vec::new();
    let mut widths = Vec::new();
    for (index, value) in measurement.values.iter().enumerate() {
        let [minus, plus] = match (&value.datum, gaussian_errors(measurement, index)) {
            (&Datum::UpperLimit { limit, level, .. }, errors) => {
                errors.map(|error| limit_error(limit, level).hypot(error))
            }
            (&Datum::LowerLimit { limit, level, .. }, _) => [limit_error(1.0 / limit, level); 2],
            (Datum::Central(_), errors) if errors != [0.0; 2] => errors,
            _ => continue,
        };
        rows.push(index);
        widths.push(if minus > 0.0 && plus > 0.0 {
            Ok(Width { plus, minus, asymmetry: measurement.asymmetry })
        } else {
            let problem =
                value.place.problem(format!("`{}` has a total error of zero on one side", value.name));
            Err(lowerer.report(
                problem.help("give that side an error; a physical limit belongs in a parameter's `range`"),
            ))
        });
    }
    let widths = widths.into_iter().collect::<Lowered<_>>()?;
    let factor = factorise(name, measurement, &rows, &mut lowerer.findings)
        .map_err(|problem| lowerer.report(problem))?;
    let is_correlated = !matches!(&factor, Factor::Cholesky(rows) if rows.iter().all(|row| row.len() == 1));
    Ok(vec![Claim {
        distribution: Arc::new(Gaussian { widths, factor: Arc::new(factor), is_correlated }),
        rows,
    }])
}

/// An upper limit enters as a Gaussian at zero, whose half-normal quantile at `level` is the limit.
fn limit_error(limit: f64, level: f64) -> f64 {
    limit / chi2_threshold(level, 1).sqrt()
}

impl Gaussian {
    /// One value with the error 1.
    pub fn standard() -> Self {
        let width = Width { plus: 1.0, minus: 1.0, asymmetry: Asymmetry::Split };
        Self {
            widths: vec![width],
            factor: Arc::new(Factor::Cholesky(vec![vec![(0, 1.0)]])),
            is_correlated: false,
        }
    }

    /// The residual of any of these `rows` in standard deviations.
    fn standardised(
        &self,
        graph: &mut Graph,
        value: &Observation,
        rows: &[usize],
        columns: &mut Columns,
    ) -> Expr {
        // The prediction lies this far above the measurement.
        let distance = value.residual(graph);
        let widths = || rows.iter().map(|&row| self.widths[row]);
        let mut column = |graph: &mut Graph, entry: fn(f64, f64) -> f64| {
            columns.add(graph, widths().map(|width| entry(width.plus, width.minus)))
        };
        if widths().all(|width| width.plus == width.minus) {
            let inverse = column(graph, |plus, _| 1.0 / plus);
            return graph.mul(distance, inverse);
        }
        if self.widths[rows[0]].asymmetry == Asymmetry::Barlow {
            // The variance is linear in the distance (Barlow, arXiv:physics/0406120). Where it runs out, χ² rises
            // steeply, but its gradient still leads a fit back.
            let variance = column(graph, |plus, minus| plus * minus);
            let skew = column(graph, |plus, minus| plus - minus);
            let least = variance.times(LEAST_VARIANCE);
            let spare = graph.dot([(variance, Expr::ONE), (-least, Expr::ONE), (distance, skew)]);
            let spare = graph.select(spare, spare, Expr::ZERO);
            let variance = graph.add(spare, least);
            let width = graph.apply(Unary::Sqrt, variance);
            return graph.div(distance, width);
        }
        // A split error divides by `plus` on one side and by `minus` on the other, which is linear in the distance and
        // in its size.
        let size = if self.is_correlated {
            let width = column(graph, f64::min);
            rounded_abs(graph, distance, width)
        } else {
            graph.apply(Unary::Abs, distance)
        };
        let mean = column(graph, |plus, minus| 0.5 / plus + 0.5 / minus);
        let skew = column(graph, |plus, minus| 0.5 / plus - 0.5 / minus);
        graph.dot([(distance, mean), (size, skew)])
    }
}

impl Distribution for Gaussian {
    fn summands(&self, graph: &mut Graph, values: &[Observation]) -> Vec<Summand> {
        let z = |graph: &mut Graph, position: usize| {
            self.standardised(graph, &values[position], &[position], &mut Columns::default())
        };
        self.factor
            .whiten_nodes(graph, z)
            .into_iter()
            .map(|residual| Summand::square(graph, residual))
            .collect()
    }

    fn row_summand(
        &self,
        graph: &mut Graph,
        value: &Observation,
        rows: &[usize],
        columns: &mut Columns,
    ) -> Option<Summand> {
        let z = self.standardised(graph, value, rows, columns);
        Some(Summand::square(graph, z))
    }

    fn has_rows(&self) -> bool {
        true
    }

    fn correlation(&self) -> Option<&Arc<Factor>> {
        self.is_correlated.then_some(&self.factor)
    }

    /// The square of a split residual is convex, but a correlated sum of such residuals need not be.
    fn convexity(&self) -> Convexity {
        let convexity = |width: &Width| match width.asymmetry {
            _ if width.plus == width.minus => Convexity::Quadratic,
            Asymmetry::Split if !self.is_correlated => Convexity::Convex,
            _ => Convexity::Unknown,
        };
        self.widths.iter().map(convexity).min().unwrap_or(Convexity::Quadratic)
    }

    fn sampler(&self, means: &[f64]) -> Result<Box<dyn Sampler + '_>, &'static str> {
        Ok(Box::new(GaussianSampler { gaussian: self, means: means.to_vec() }))
    }

    fn null_directions(&self) -> usize {
        if let Factor::Modes(modes) = &*self.factor { self.widths.len() - modes.len() } else { 0 }
    }

    fn errors(&self, row: usize, _: f64) -> [f64; 2] {
        [self.widths[row].minus, self.widths[row].plus]
    }

    /// A limit keeps the error that it stands for, and its Gaussian moves from zero to the prediction.
    fn project(&self, measurement: &mut Measurement, index: usize, predicted: f64, factor: f64) {
        match &mut measurement.values[index].datum {
            Datum::UpperLimit { limit, centre, .. } => {
                *limit *= factor;
                *centre = predicted;
            }
            Datum::LowerLimit { limit, reciprocal, .. } => {
                *limit /= factor;
                *reciprocal = predicted;
            }
            datum => *datum = Datum::Central(predicted),
        }
    }
}

/// Draws the values of a [`Gaussian`] around fixed means.
struct GaussianSampler<'t> {
    gaussian: &'t Gaussian,
    means: Vec<f64>,
}

impl GaussianSampler<'_> {
    /// Writes the data that follow from independent standard normals, which `normal` gives one after another.
    #[inline]
    fn fill(&self, mut normal: impl FnMut() -> f64, data: &mut [f64]) {
        let datum =
            |position: usize, z: f64| self.means[position] - self.gaussian.widths[position].distance(z);
        match &*self.gaussian.factor {
            Factor::Cholesky(rows) => {
                data.fill_with(normal);
                // From the last row up, so that the rows above still hold their independent normals.
                for (position, row) in rows.iter().enumerate().rev() {
                    data[position] =
                        datum(position, row.iter().map(|&(column, entry)| entry * data[column]).sum());
                }
            }
            Factor::LowRank(factor) => {
                data.fill_with(normal);
                factor.correlate(data);
                for (position, z) in data.iter_mut().enumerate() {
                    *z = datum(position, *z);
                }
            }
            Factor::Modes(modes) => {
                data.fill(0.0);
                for (root, vector) in modes {
                    let size = root * normal();
                    for (z, entry) in data.iter_mut().zip(vector) {
                        *z += size * entry;
                    }
                }
                for (position, z) in data.iter_mut().enumerate() {
                    *z = datum(position, *z);
                }
            }
        }
    }
}

impl Sampler for GaussianSampler<'_> {
    fn draw(&self, rng: &mut Stream, spread: f64, data: &mut [f64]) {
        self.fill(|| spread * rng.sample::<f64, _>(StandardNormal), data);
    }

    fn noise(&self) -> Noise {
        Noise::Normals(self.means.len() - self.gaussian.null_directions())
    }

    fn colour(&self, normals: &[f64], data: &mut [f64]) {
        let mut normals = normals.iter().copied();
        self.fill(|| normals.next().unwrap_or_default(), data);
    }

    fn whiten(&self, data: &[f64], normals: &mut [f64]) {
        let residual = |position: usize| {
            self.gaussian.widths[position].deviations(self.means[position] - data[position])
        };
        let mut z: Vec<f64> = (0..data.len()).map(residual).collect();
        if self.gaussian.is_correlated {
            self.gaussian.factor.whiten(&mut z, data.len());
        }
        normals.copy_from_slice(&z[..normals.len()]);
    }
}

/// Where a split error is correlated or shared, χ² has a kink at zero, on which a fit would stall. It is rounded
/// off over this many standard deviations.
const KINK: f64 = 1e-3;

/// |x| with its kink rounded off, for an `x` of standard deviation `width`. It is still zero at zero.
pub fn rounded_abs(graph: &mut Graph, x: Expr, width: Expr) -> Expr {
    let square = graph.mul(x, x);
    let kink = graph.mul(width.times(KINK), width.times(KINK));
    let padded = graph.add(square, kink);
    let root = graph.apply(Unary::Sqrt, padded);
    graph.div(square, root)
}

/// The total Gaussian error of one value, on each side.
#[derive(Debug, Clone, Copy)]
struct Width {
    plus: f64,
    minus: f64,
    asymmetry: Asymmetry,
}

impl Width {
    /// The residual in standard deviations, for a prediction that lies `distance` above the measurement.
    fn deviations(self, distance: f64) -> f64 {
        let Self { plus, minus, asymmetry } = self;
        match asymmetry {
            Asymmetry::Split => distance / if distance > 0.0 { plus } else { minus },
            Asymmetry::Barlow => {
                distance
                    / (plus * minus + distance * (plus - minus)).max(LEAST_VARIANCE * plus * minus).sqrt()
            }
        }
    }

    /// How far a prediction lies above the measurement if the residual is `z` standard deviations.
    #[inline]
    fn distance(self, z: f64) -> f64 {
        match self.asymmetry {
            Asymmetry::Split => z * if z > 0.0 { self.plus } else { self.minus },
            Asymmetry::Barlow => {
                let skew = z * (self.plus - self.minus);
                0.5 * z * (skew + (skew * skew + 4.0 * self.plus * self.minus).sqrt())
            }
        }
    }
}
