//! The records of a global fit and of its diagnostics.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::scan::{CalibrationKind, Interval, Range, SplitError};
use super::studies::ToyPValue;
use crate::config::{Method, TheoryErrors};

/// A range that is narrower than this share of its upper edge is a single value, but for rounding.
const CONSTANT_WIDTH: f64 = 1e-7;

/// Every solution, and how well the best describes the data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Fit {
    /// The lowest χ².
    pub chi2: f64,
    /// The degrees of freedom: the number of measured values minus the rank of the Jacobian.
    pub ndof: usize,
    /// The goodness of fit; none without degrees of freedom.
    pub p_value: Option<f64>,
    /// The Monte Carlo error of `p_value`, if toys gave that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value_error: Option<f64>,
    /// Whether no toy fitted as badly as the data, so that `p_value` is an upper bound.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub p_value_is_bound: bool,
    /// The tail of the χ² distribution, if toys gave `p_value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wilks_p_value: Option<f64>,
    /// What vouches for `p_value`; none in results of earlier versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<CalibrationKind>,
    /// Why no toys vouch for an asymptotic result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_reason: Option<String>,
    /// Whether `auto` chose the method.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
    /// The goodness of fit by a given number of plain toys, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toys: Option<ToyPValue>,
    /// Whether `chi2` holds the −2 ln L of unbinned events, and so is no goodness of fit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unbinned: bool,
    /// Whether theory ranges make `ndof` and `p_value` approximate.
    pub approximate: bool,
    /// The distinct local minima, best first.
    pub solutions: Vec<Solution>,
    /// How many starts the search tried.
    pub starts: usize,
    /// The measured values against their predictions at the best fit.
    pub pulls: Vec<Pull>,
    /// The share of χ² from each measurement and each shared systematic.
    pub chi2_by_measurement: Vec<Chi2Share>,
    /// The correlations at the best fit, of the parameters that have an error.
    pub correlation: Option<Correlations>,
}

/// One local minimum.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Solution {
    /// The χ² at this minimum.
    pub chi2: f64,
    /// The parameters and the real quantities, but for those that are undefined here.
    pub values: IndexMap<String, f64>,
    /// Parabolic errors, where the curvature gives one. Scans give the true intervals.
    pub errors: IndexMap<String, f64>,
    /// The 1σ profile intervals around a best solution, of the parameters whose errors are missing or no guide.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub intervals: IndexMap<String, Range>,
    /// The parameters that sit on a bound.
    pub at_bound: Vec<String>,
    /// The inequalities among the config's constraints that hold the solution in place.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub active_constraints: Vec<String>,
    /// The statistical and the theory part of each error. A solution has them only if there are theory errors
    /// that are no Rfit ranges.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub split_errors: IndexMap<String, SplitError>,
    /// The parameters that can move at no cost in χ².
    pub flat: Vec<String>,
    /// The quantities that move with those, so that their values are as arbitrary.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flat_quantities: Vec<String>,
    /// Whether the minimiser met its test of convergence.
    pub converged: bool,
}

impl Solution {
    /// Whether other values of `name` fit just as well as the one given.
    #[doc(hidden)]
    pub fn is_arbitrary(&self, name: &str) -> bool {
        self.flat.iter().chain(&self.flat_quantities).any(|flat| flat == name)
    }
}

/// One measured value against its prediction.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Pull {
    /// The measurement that the value belongs to.
    pub measurement: String,
    /// The name of the value within that measurement.
    pub name: String,
    /// The measured value.
    pub measured: f64,
    /// The prediction at the best fit.
    pub predicted: f64,
    /// The total error on the side of the prediction, without theory ranges.
    pub error: f64,
    /// (measured − predicted)/error, beyond any theory range.
    pub pull: f64,
}

/// One measurement's part of χ².
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Chi2Share {
    /// The measurement, or the shared systematic.
    pub name: String,
    /// How many values the measurement holds.
    pub values: usize,
    /// The measurement's χ² at the best fit.
    pub chi2: f64,
}

/// A correlation matrix with the names of its rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Correlations {
    /// The parameters, in order.
    pub names: Vec<String>,
    /// The matrix, row by row.
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "matrix")))]
    pub matrix: Vec<Vec<f64>>,
    /// The curvature error of each parameter, which turns the matrix into a covariance.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<f64>,
}

/// A quantity with its profile intervals.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Prediction {
    /// The value at the best fit, or the middle of its plateau; none if the data leave it undetermined.
    pub value: Option<f64>,
    /// The intervals; empty if the quantity depends on no free parameter.
    pub intervals: Vec<Interval>,
    /// How the intervals were obtained.
    pub method: Method,
    /// What vouches for the intervals; none in results of earlier versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<CalibrationKind>,
    /// Why no toys vouch for an asymptotic result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_reason: Option<String>,
    /// Whether `auto` chose the method.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
    /// The intervals that Wilks' theorem would give, if toys gave the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wilks_intervals: Vec<Interval>,
    /// The treatment of theory errors that gave them, if that took the place of Wilks' theorem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_errors: Option<TheoryErrors>,
}

impl Prediction {
    /// Whether the quantity has one value whatever the parameters are, as a ratio in which they cancel has.
    #[doc(hidden)]
    pub fn is_constant(&self) -> bool {
        let mut ranges = self.intervals.iter().flat_map(|interval| &interval.ranges);
        ranges.all(|range| range.is_open() && range.high - range.low <= CONSTANT_WIDTH * range.high.abs())
    }

    /// Whether no interval has an edge, so that the data say nothing about the quantity.
    #[doc(hidden)]
    pub fn is_open(&self) -> bool {
        self.intervals.iter().all(|interval| matches!(&interval.ranges[..], [only] if only.is_open()))
    }
}

/// What drives a fit, and which input is in tension.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Diagnostics {
    /// The effect of removing each measurement, and each value of those that have several.
    pub leave_one_out: Vec<LeaveOneOut>,
    /// Error budgets by parameter or quantity.
    pub budgets: IndexMap<String, Budget>,
    /// Measured values as the other measurements predict them.
    pub indirect: Vec<Indirect>,
}

/// The drop in the lowest χ² when some data are removed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct LeaveOneOut {
    /// The measurement concerned.
    pub measurement: String,
    /// The one value that was removed; none for the whole measurement.
    pub name: Option<String>,
    /// The drop in χ².
    pub delta_chi2: f64,
    /// The degrees of freedom lost.
    pub dof: usize,
    /// The drop as a significance; none if no degree of freedom is lost.
    pub sigma: Option<f64>,
}

/// The parts of a linearised error, which add in quadrature to the total.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Budget {
    /// The value at the best fit.
    pub value: f64,
    /// The linearised error.
    pub total: f64,
    /// The parts by error source. A negative part takes variance away.
    pub by_source: IndexMap<String, f64>,
    /// The parts by measurement or shared systematic.
    pub by_measurement: IndexMap<String, f64>,
    /// Whether the profile is near enough to a parabola for the total to be the error.
    pub parabolic: bool,
}

/// A measured value beside what the rest of the data predict for it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Indirect {
    /// The parameter or quantity.
    pub name: String,
    /// The direct measurements of the name, each in its own unit. All of them were removed for the
    /// prediction.
    pub direct: Vec<Pull>,
    /// What the remaining data say.
    pub prediction: Prediction,
}
