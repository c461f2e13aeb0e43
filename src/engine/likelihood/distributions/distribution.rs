//! What every distribution of measured values can do.

use std::fmt::Debug;
use std::sync::Arc;

use flavfit_input::config::{Datum, Measurement, Role};

use super::factor::Factor;
use crate::formula::{Columns, Expr, Gradient, Graph, Id, Lowered, Lowerer, Products, add_outer_product};
use crate::random::Stream;

/// The distribution of some values of one measurement. Its `row` counts among those values alone.
///
/// It sees only each value's mean, to which the model has applied units and any shared systematics or theory ranges.
pub trait Distribution: Debug + Send + Sync {
    /// The distribution's part of χ²: −2 ln L, less its value where the means equal the data.
    fn summands(&self, graph: &mut Graph, values: &[Observation]) -> Vec<Summand>;

    /// The summand of any one of these `rows`, as if it were correlated with no other, so that a long table needs only
    /// one. What differs between them goes into `columns`. Where each value has a distribution of its own, the first
    /// answers for all of its kind.
    fn row_summand(
        &self,
        _graph: &mut Graph,
        _value: &Observation,
        _rows: &[usize],
        _columns: &mut Columns,
    ) -> Option<Summand> {
        None
    }

    /// Whether [`Distribution::row_summand`] gives a summand.
    fn has_rows(&self) -> bool {
        false
    }

    /// The factor of ρ, if χ² is zᵀρ⁻¹z for a ρ that is not diagonal. The z are the arguments of the rows' summands.
    fn correlation(&self) -> Option<&Arc<Factor>> {
        None
    }

    /// What is known of its χ² as a function of its means.
    fn convexity(&self) -> Convexity {
        Convexity::Unknown
    }

    /// Draws its data around `means`; or else, the reason why they cannot be drawn.
    fn sampler(&self, means: &[f64]) -> Result<Box<dyn Sampler + '_>, &'static str>;

    /// The errors of a value with this mean, downwards and upwards. Pulls and budgets use them.
    fn errors(&self, row: usize, mean: f64) -> [f64; 2];

    /// Makes value `index` of its measurement the Asimov datum for a prediction. Errors that are listed as sources
    /// have been scaled already; any other must change by `factor`.
    fn project(&self, measurement: &mut Measurement, index: usize, predicted: f64, factor: f64);

    /// How many combinations of its values it leaves out, which are therefore no degrees of freedom.
    fn null_directions(&self) -> usize {
        0
    }

    /// If the mean must equal the datum exactly: the size of a difference that matters.
    fn exact_scale(&self) -> Option<f64> {
        None
    }

    /// Whether its data are whole numbers, so that toys tie and p-values jump.
    fn is_discrete(&self) -> bool {
        false
    }

    /// Whether one of its values can be left out of a fit while the others stay.
    fn is_separable(&self) -> bool {
        true
    }

    /// Whether χ² has a value for any datum with this mean.
    fn is_defined_at(&self, mean: f64) -> bool {
        mean.is_finite()
    }

    /// Whether its table goes all the way round an angle with this period.
    fn closes(&self, _period: f64) -> bool {
        false
    }

    /// Whether its table has a gap at these `predictions` of all its values.
    fn has_gap_at(&self, _predictions: &[f64]) -> bool {
        false
    }

    /// The predictions beyond which it is only extrapolated.
    fn valid_range(&self, _row: usize) -> Option<[f64; 2]> {
        None
    }
}

/// What can be shown of the form of χ², from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Convexity {
    Unknown,
    /// Every local minimum is the global one.
    Convex,
    /// The Hessian is also the same everywhere.
    Quadratic,
}

/// Draws the data of one distribution around fixed means.
pub trait Sampler: Send + Sync {
    /// Overwrites the observed data with drawn ones, whose Gaussian noise is `spread` times the true one.
    fn draw(&self, rng: &mut Stream, spread: f64, data: &mut [f64]);

    /// What its data are made from. Weighted toys change the distribution of that.
    fn noise(&self) -> Noise {
        Noise::Other
    }

    /// Writes the data that these normals give. Only a sampler with [`Noise::Normals`] needs it.
    fn colour(&self, _normals: &[f64], _data: &mut [f64]) {}

    /// Writes the normals that give these data, as the inverse of [`Sampler::colour`].
    fn whiten(&self, _data: &[f64], _normals: &mut [f64]) {}
}

/// The random numbers that a sampler makes its data from.
#[derive(Debug, Clone, Copy)]
pub enum Noise {
    /// A number of independent standard normals.
    Normals(usize),
    /// A Poisson count, which is the datum itself.
    Count,
    /// Anything else, which weighted toys draw as plain ones do.
    Other,
}

/// A distribution, with the values of a measurement that follow it.
pub struct Claim {
    pub distribution: Arc<dyn Distribution>,
    /// The rows of those values in their measurement.
    pub rows: Vec<usize>,
}

/// Which value of the config an observation is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// The index of its measurement.
    pub measurement: usize,
    pub row: usize,
}

/// How far below and above a value its prediction may lie at no cost (Rfit).
#[derive(Debug, Clone, Copy, Default)]
pub struct TheoryRange {
    pub below: f64,
    pub above: f64,
}

impl TheoryRange {
    pub fn is_empty(self) -> bool {
        self.below == 0.0 && self.above == 0.0
    }
}

/// One number of the data set.
#[derive(Debug, Clone)]
pub struct Observation {
    /// The value of the config that it is. The auxiliary measurement of a nuisance parameter has none.
    pub origin: Option<Origin>,
    pub distribution: Arc<dyn Distribution>,
    /// The position of this value among the values of its distribution.
    pub position: usize,
    /// The input of the graph that a data set fills.
    pub datum: Id,
    /// The number that was observed.
    pub value: f64,
    pub prediction: Expr,
    /// The prediction, shifted by nuisance parameters and theory biases.
    pub mean: Expr,
    /// The period of the residual, for an angle.
    pub period: Option<f64>,
    pub theory: TheoryRange,
    /// Whether it is a row of a long table. Those share `datum`, `prediction` and `mean`, which then have values only
    /// with the table's columns; a `Predictor` gives them.
    pub(in crate::likelihood) shares_formula: bool,
}

impl Observation {
    /// The change from one value to another, the short way round if it is periodic.
    pub fn difference(&self, from: f64, to: f64) -> f64 {
        let step = to - from;
        self.period.map_or(step, |period| step - period * (step / period).round())
    }

    /// The only value of its distribution, with no shift, period or theory range.
    pub fn plain(
        graph: &mut Graph,
        distribution: Arc<dyn Distribution>,
        origin: Option<Origin>,
        mean: Expr,
        value: f64,
    ) -> Self {
        Self {
            origin,
            distribution,
            position: 0,
            datum: graph.input(false),
            value,
            prediction: mean,
            mean,
            period: None,
            theory: TheoryRange::default(),
            shares_formula: false,
        }
    }

    /// The mean minus the datum, the short way round.
    pub fn residual(&self, graph: &mut Graph) -> Expr {
        let offset = graph.add(self.mean, -Expr::of(self.datum));
        self.period.map_or(offset, |period| graph.wrap(offset, period))
    }

    /// The errors of this value if it has this mean, downwards and upwards.
    pub fn errors(&self, mean: f64) -> [f64; 2] {
        self.distribution.errors(self.position, mean)
    }

    /// Whether the mean must equal the datum in every fit.
    pub fn is_exact(&self) -> bool {
        self.distribution.exact_scale().is_some()
    }
}

/// A function of one argument, with its derivatives by that. The chain rule gives those by the parameters.
#[derive(Debug, Clone, Copy)]
pub struct Summand {
    pub argument: Expr,
    pub value: Expr,
    /// Half the first derivative.
    pub gradient: Expr,
    /// A positive approximation to half the second derivative, for Gauss–Newton steps.
    pub weight: Expr,
    /// Half the second derivative, less `weight`.
    pub second_order: Expr,
}

impl Summand {
    /// The summand `residual`².
    pub fn square(graph: &mut Graph, residual: Expr) -> Self {
        let value = graph.mul(residual, residual);
        Self { argument: residual, value, gradient: residual, weight: Expr::ONE, second_order: Expr::ZERO }
    }

    /// Adds its `second_order` times the outer product of its argument's `gradient` to a lower triangle.
    pub fn add_second_order(
        &self,
        graph: &mut Graph,
        gradient: &Gradient,
        matrix: &mut Products<(usize, usize)>,
    ) {
        if self.second_order != Expr::ZERO {
            let scaled =
                gradient.iter().map(|&(index, x)| (index, graph.mul(self.second_order, x))).collect();
            add_outer_product(gradient, &scaled, matrix);
        }
    }
}

/// The Gaussian errors of value `index` in quadrature, downwards and upwards.
pub fn gaussian_errors(measurement: &Measurement, index: usize) -> [f64; 2] {
    let sources = measurement.errors.iter().filter(|source| matches!(source.role, Role::Gaussian(_)));
    sources.fold([0.0; 2], |[minus, plus], source| {
        let [below, above] = source.fitted_sides(index);
        [minus.hypot(below), plus.hypot(above)]
    })
}

/// A claim on each value whose datum `make` takes. Such a datum has a distribution of its own, and so no Gaussian error.
pub fn one_for_each<T: Distribution + 'static>(
    lowerer: &mut Lowerer,
    measurement: &Measurement,
    make: impl Fn(&Datum) -> Option<T>,
) -> Lowered<Vec<Claim>> {
    let mut claims = Vec::new();
    for (index, value) in measurement.values.iter().enumerate() {
        let Some(distribution) = make(&value.datum) else { continue };
        claims.push(if gaussian_errors(measurement, index) == [0.0; 2] {
            Ok(Claim { distribution: Arc::new(distribution), rows: vec![index] })
        } else {
            let message =
                format!("`{}` is a {}, which takes no Gaussian error", value.name, value.datum.kind().noun());
            Err(lowerer.report(
                value
                    .place
                    .problem(message)
                    .help("make the uncertain input a measured parameter of its prediction"),
            ))
        });
    }
    claims.into_iter().collect()
}
