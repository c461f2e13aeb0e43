//! The records of scans, hypothesis tests and coverage studies.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::config::{Method, Sampling, TheoryErrors, ToyFits};
use crate::stats::DEFAULT_LEVELS;

/// A level this close to that of 1σ counts as 1σ, since users write it as 0.683.
const ONE_SIGMA_TOLERANCE: f64 = 1e-3;

/// A profile over one or two names.
///
/// In Rust and in JSON the arrays of a plane are flat, with the last axis running fastest. In Python they have
/// one dimension for each of `axes`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Scan {
    /// The names that were scanned.
    pub over: Vec<String>,
    /// What legends call the scan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// How `p_value`, `intervals` and `contours` were obtained.
    pub method: Method,
    /// What vouches for the intervals or the contours; none in results of earlier versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<CalibrationKind>,
    /// Why no toys vouch for an asymptotic result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_reason: Option<String>,
    /// Whether `auto` chose the method.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
    /// How theory errors were treated, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_errors: Option<TheoryErrors>,
    /// The statistical and the theory part of the error at the best fit. Only a scan in one dimension has
    /// them, and only with theory errors that are no Rfit ranges.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split_error: Option<SplitError>,
    /// Whether it has other measurements than the record's fit, or treats their theory errors otherwise.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_own_fit: bool,
    /// The degrees of freedom of the asymptotic distribution.
    pub dof: u32,
    /// The χ² that `delta_chi2` is measured from.
    pub chi2_min: f64,
    /// The values of the scanned names at each of the equally best solutions. A plateau is given by its middle in a
    /// scan over one name, and is left out of a plane.
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "points")))]
    pub best: Vec<Vec<f64>>,
    /// The lowest value that a lone scanned name can have, if the scan reaches that bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_bound: Option<f64>,
    /// The highest value that it can have, if the scan reaches that bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_bound: Option<f64>,
    /// Whether the request chose the window of each axis, which figures then show whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub range_given: Vec<bool>,
    /// Whether `at` listed the points. A level whose interval they do not show is then left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub listed: bool,
    /// The grid along each axis.
    pub axes: Vec<Vec<f64>>,
    /// Δχ² at each point of the grid; none at a point that is unreachable, or whose fit failed.
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "grid")))]
    pub delta_chi2: Vec<Option<f64>>,
    /// 1−CL or CLs at each point of the grid; none at a point whose fit failed.
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "grid")))]
    pub p_value: Vec<Option<f64>>,
    /// The Monte Carlo error of each p-value; empty without toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "optional grid")))]
    pub p_value_error: Vec<Option<f64>>,
    /// Whether no toy was as extreme as the data at each point, so that the p-value is an upper bound.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "optional grid")))]
    pub p_value_is_bound: Vec<bool>,
    /// How each point's fit ended.
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "optional grid")))]
    pub status: Vec<PointStatus>,
    /// The other parameters at each point.
    #[cfg_attr(feature = "schema", schemars(extend("x-shape" = "grid")))]
    pub profiled: IndexMap<String, Vec<Option<f64>>>,
    /// An interval for each level, if the scan has one dimension.
    pub intervals: Vec<Interval>,
    /// The Wilks profile at the grid and at every point added between, if the scan has one dimension.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub curve: Option<Curve>,
    /// A region for each level, if the scan has two dimensions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contours: Vec<Contour>,
    /// The intervals that Wilks' theorem would give, if the scan has one dimension and used toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wilks_intervals: Vec<Interval>,
    /// The regions that Wilks' theorem would give, if the scan has two dimensions and used toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wilks_contours: Vec<Contour>,
    /// How the toys went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toys: Option<ToySummary>,
    /// The CLs curves to expect with no signal, from −2σ to +2σ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<Expected>,
    /// The Bayesian upper limit, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flat_prior_limit: Option<FlatPriorLimit>,
}

/// What vouches for a p-value or an interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CalibrationKind {
    /// Wilks' theorem is provably exact.
    Exact,
    /// Toys agree with Wilks' theorem, whose numbers are given.
    Checked,
    /// The numbers are those of toys.
    Toys,
    /// No toys vouch for the numbers.
    Asymptotic,
}

/// How the fit at one point ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PointStatus {
    /// The fit converged.
    #[default]
    Ok,
    /// No parameter values reach this point.
    Unreachable,
    /// No fit converged.
    Failed,
    /// The model has no value here, so the data say nothing about this point.
    Undefined,
}

/// A confidence interval: a union of ranges.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Interval {
    /// The confidence level.
    pub level: f64,
    /// The pieces of the interval, in rising order.
    pub ranges: Vec<Range>,
}

/// One piece of an interval. For a periodic name, `high` may lie past the period's end.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Range {
    /// The lower edge.
    pub low: f64,
    /// The upper edge.
    pub high: f64,
    /// Whether `low` is only the end of the scan, or a bound.
    pub low_at_limit: bool,
    /// Whether `high` is only the end of the scan, or a bound.
    pub high_at_limit: bool,
    /// The Monte Carlo error of `low`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub low_error: Option<f64>,
    /// The Monte Carlo error of `high`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub high_error: Option<f64>,
    /// Where the profile is lowest in this piece, if a solution lies in it; on a plateau, the middle of that. No piece
    /// has one if the scan leaves out the best fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best: Option<f64>,
    /// The two ends of each stretch of this piece in which every value fits as well as the best.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plateaus: Vec<[f64; 2]>,
}

impl Range {
    /// Whether both edges are only limits.
    #[doc(hidden)]
    pub fn is_open(&self) -> bool {
        self.low_at_limit && self.high_at_limit
    }

    /// Whether at least one edge is only a limit.
    #[doc(hidden)]
    pub fn reaches_limit(&self) -> bool {
        self.low_at_limit || self.high_at_limit
    }
}

/// A Wilks profile on uneven points, dense where it bends.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Curve {
    /// Rising values of the scanned name.
    pub at: Vec<f64>,
    /// Δχ² at each of those values; none where it is unreachable or the fit failed.
    pub delta_chi2: Vec<Option<f64>>,
    /// 1−CL at each of those values, if `auto` took the numbers from toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub p_value: Vec<Option<f64>>,
}

/// A confidence region in a plane.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Contour {
    /// The confidence level.
    pub level: f64,
    /// Closed outlines with the region on their left: anticlockwise round pieces, clockwise round holes.
    pub polygons: Vec<Vec<[f64; 2]>>,
    /// Whether the border of the scan, or a bound, cuts the region.
    pub at_limit: bool,
    /// The outlines of the region when it shrinks by its Monte Carlo error; empty without toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inner: Vec<Vec<[f64; 2]>>,
    /// The outlines of the region when it grows by its Monte Carlo error; empty without toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outer: Vec<Vec<[f64; 2]>>,
    /// The Monte Carlo error of how far the region reaches along each axis, at its less certain end; none
    /// without toys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extent_errors: Option<[f64; 2]>,
}

/// The bookkeeping of a toy calculation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ToySummary {
    /// The toys asked for at each point. With `auto`, it is the number that each point began with.
    pub per_point: u64,
    /// Whether every p-value is an exact sum over the possible counts. Each of those counts as a toy.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub summed: bool,
    /// All toys that were drawn.
    pub total: u64,
    /// The toys whose fits failed even when retried; they enter no p-value.
    pub failed: u64,
    /// How the toys were fitted.
    pub toy_fits: ToyFits,
    /// How the toys were drawn; none in results from before toys had weights.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    /// The plain toys that would give the same error of p as the weighted ones; the least among `distributions`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effective_toys: Option<f64>,
    /// (Σw)²/Σw² of the weighted toys that are as extreme as the data; the least among `distributions`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effective_beyond: Option<f64>,
    /// The toys that were fitted again with a full search.
    pub audited: u64,
    /// The audited toys in which the full search found a lower minimum, in a fit that could change their count.
    pub missed: u64,
    /// `missed` over `audited`.
    pub miss_rate: Option<f64>,
    /// The toys among `missed` that had been on the wrong side of the observed Δχ².
    pub miscounted: u64,
    /// The toys near the observed Δχ² whose Δχ² was still moving in their closest fit.
    pub unsettled: u64,
    /// The seed of the toys' random numbers.
    pub seed: u64,
    /// The toys' Δχ² at a hypothesis, or at the points nearest to the edges.
    pub distributions: Vec<Distribution>,
}

/// A histogram of the toys' Δχ² at one point.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Distribution {
    /// The parameters of interest, and their tested values.
    pub at: IndexMap<String, f64>,
    /// Δχ² of the data.
    pub observed: f64,
    /// The edges of the bins, which need not be even.
    pub edges: Vec<f64>,
    /// The toys in each bin. For weighted toys these are `weights`, scaled and rounded to add up to the toys.
    pub counts: Vec<u64>,
    /// The sum of the weights in each bin; empty for plain toys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub weights: Vec<f64>,
    /// The root of the sum of the squared weights in each bin.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub weight_errors: Vec<f64>,
}

/// One quantile of the CLs curve when there is no signal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Expected {
    /// The quantile in standard deviations: 0 is the median.
    pub sigma: i32,
    /// CLs at each point of the grid.
    pub p_value: Vec<Option<f64>>,
    /// The upper limit at each level of `intervals`; none if it lies past the scan.
    pub limits: Vec<Option<f64>>,
    /// The Monte Carlo error of each upper limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limit_errors: Vec<Option<f64>>,
    /// The lower limits, if the scan finds any below the background's value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lower_limits: Vec<Option<f64>>,
    /// The Monte Carlo error of each lower limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lower_limit_errors: Vec<Option<f64>>,
}

/// A Bayesian upper limit with a flat prior.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct FlatPriorLimit {
    /// The share of the likelihood below the limit.
    pub level: f64,
    /// The limit.
    pub limit: f64,
}

/// A test of fixed values against the best fit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Hypothesis {
    /// The parameters of interest, and their tested values.
    pub fix: IndexMap<String, f64>,
    /// How the p-value was obtained.
    pub method: Method,
    /// What vouches for the p-value; none in results of earlier versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<CalibrationKind>,
    /// Why no toys vouch for an asymptotic result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_reason: Option<String>,
    /// Whether `auto` chose the method.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
    /// How theory errors were treated, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_errors: Option<TheoryErrors>,
    /// The number of sides, if the request gave it. With 1, `p_value` and `sigma` are one-sided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sides: Option<u8>,
    /// How the fit ended.
    pub status: PointStatus,
    /// The rise of χ² at the tested values; none if they are unreachable, or the fit failed.
    pub delta_chi2: Option<f64>,
    /// The degrees of freedom of the asymptotic distribution.
    pub dof: u32,
    /// The p-value; none if the fit failed.
    pub p_value: Option<f64>,
    /// The logarithm of the p-value, which stays finite where `p_value` underflows.
    pub log10_p: Option<f64>,
    /// The significance: two-sided, unless `sides` is 1.
    pub sigma: Option<f64>,
    /// The Monte Carlo error of the p-value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value_error: Option<f64>,
    /// Whether no toy was as extreme as the data, so that `p_value` is an upper bound and `sigma` a lower one.
    pub p_value_is_bound: bool,
    /// What `sides: 1` gives. Unless that was asked for, it is left out for data that show no signal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_sided: Option<OneSided>,
    /// The parameters at the conditional fit.
    pub profiled: IndexMap<String, f64>,
    /// How the toys went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toys: Option<ToySummary>,
}

/// A discovery test, in which only a signal counts against the hypothesis.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct OneSided {
    /// The chance of at least as strong a signal.
    pub p_value: f64,
    /// The Monte Carlo error of the p-value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value_error: Option<f64>,
    /// Whether no toy had as strong a signal, so that `p_value` is an upper bound and `sigma` a lower one.
    pub p_value_is_bound: bool,
    /// Z = Φ⁻¹(1 − p), but never below zero.
    pub sigma: f64,
}

/// How often one method's intervals hold one true point.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Coverage {
    /// The names whose interval is tested.
    pub over: Vec<String>,
    /// The true values that were named.
    pub truth: IndexMap<String, f64>,
    /// The method that made the intervals.
    pub method: Method,
    /// The data sets that were drawn.
    pub experiments: u64,
    /// The data sets whose fits failed, and which do not count.
    pub failed: u64,
    /// The nominal levels.
    pub levels: Vec<f64>,
    /// The share of intervals that hold the truth, at each level.
    pub coverage: Vec<f64>,
    /// The binomial error of each share.
    pub coverage_error: Vec<f64>,
}

/// A linearised error, as in value ± statistical ± theory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SplitError {
    /// The part from all errors that are no theory errors.
    pub statistical: f64,
    /// The largest shift by biases within the unit ball or cube. If its two sides differ, it is their mean.
    pub theory: f64,
    /// Those sides, below and above, if they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_sides: Option<[f64; 2]>,
    /// The distances to the lower and the upper edge of the 1σ interval, if the treatment has p-values of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<[f64; 2]>,
}

impl CalibrationKind {
    /// The word that a record has for it.
    #[doc(hidden)]
    pub fn word(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Checked => "checked",
            Self::Toys => "toys",
            Self::Asymptotic => "asymptotic",
        }
    }
}

impl Scan {
    /// Whether the p-value at a point of the grid is only an upper bound.
    #[doc(hidden)]
    pub fn is_bound_at(&self, point: usize) -> bool {
        self.p_value_is_bound.get(point) == Some(&true)
    }

    /// The confidence levels of the scan's intervals or contours.
    #[doc(hidden)]
    pub fn levels(&self) -> Vec<f64> {
        let intervals = self.intervals.iter().map(|interval| interval.level);
        intervals.chain(self.contours.iter().map(|contour| contour.level)).collect()
    }

    /// Whether the scan's p-values follow from Δχ² by Wilks' theorem.
    #[doc(hidden)]
    pub fn is_wilks(&self) -> bool {
        self.method == Method::Wilks && !self.theory_errors.is_some_and(TheoryErrors::has_own_p_value)
    }
}

impl Interval {
    /// Whether the interval may be written as a value with errors, which every reader takes for 68.3%.
    #[doc(hidden)]
    pub fn is_one_sigma(&self) -> bool {
        (self.level - DEFAULT_LEVELS[0]).abs() < ONE_SIGMA_TOLERANCE
    }
}
