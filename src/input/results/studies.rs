//! The records of bands, comparisons, projections and other studies of a fit.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A function of one variable, with its profile intervals.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Band {
    /// The formula of the function.
    pub formula: String,
    /// The name of the function's variable.
    pub over: String,
    /// A TeX-style label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The values of the variable.
    pub at: Vec<f64>,
    /// The function at the best fit; none where it is undefined or undetermined.
    pub central: Vec<Option<f64>>,
    /// The confidence levels.
    pub levels: Vec<f64>,
    /// The lower edge for each level and each point; none where there is no edge.
    pub low: Vec<Vec<Option<f64>>>,
    /// The upper edge for each level and each point; none where there is no edge.
    pub high: Vec<Vec<Option<f64>>>,
}

/// A p-value from plain toys.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ToyPValue {
    /// The share of toys that are at least as extreme as the data.
    pub p_value: f64,
    /// The Monte Carlo error of the p-value.
    pub p_value_error: f64,
    /// Whether no toy was as extreme as the data, so that `p_value` is an upper bound.
    pub p_value_is_bound: bool,
    /// The toys that were drawn.
    pub toys: u64,
    /// The toys that could not be fitted, and do not count.
    pub failed: u64,
}

/// How well two sets of measurements agree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Comparison {
    /// The measurements of one set.
    pub first: Vec<String>,
    /// The measurements of the other set.
    pub second: Vec<String>,
    /// The lowest χ² of the first set, of the second, and of both together.
    pub chi2: Vec<f64>,
    /// The rise of χ² when both sets must have the same parameters.
    pub delta_chi2: f64,
    /// The number of combinations of parameters that both sets determine.
    pub dof: usize,
    /// The p-value by Wilks' theorem; none with no degree of freedom.
    pub p_value: Option<f64>,
    /// The two-sided significance of `p_value`.
    pub sigma: Option<f64>,
    /// The p-value by toys, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toys: Option<ToyPValue>,
}

/// The 1σ profile errors of one name against luminosity.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Projection {
    /// The measurements that grow; empty for all.
    pub of: Vec<String>,
    /// The factors on the size of the data sets that grow.
    pub luminosity: Vec<f64>,
    /// The name's value at the point of the projection, or the middle of its plateau.
    pub value: f64,
    /// The ends of that plateau, if the name has one at the first factor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plateau: Option<[f64; 2]>,
    /// The upper error for each factor; none if the interval ends at a limit.
    pub plus: Vec<Option<f64>>,
    /// The lower error for each factor; none if the interval ends at a limit.
    pub minus: Vec<Option<f64>>,
}

/// How well fits of simulated data sets return the truth.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Closure {
    /// The data sets that were drawn.
    pub experiments: u64,
    /// The data sets that could not be fitted, and do not count.
    pub failed: u64,
    /// The results for each name.
    pub names: IndexMap<String, Recovery>,
}

/// What a closure test found for one name. Each pair is an estimate and its Monte Carlo error.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Recovery {
    /// The true value.
    pub truth: f64,
    /// The mean of fit − truth.
    pub bias: [f64; 2],
    /// Whether fits stop anywhere on a plateau of the name, which makes that mean arbitrary.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_plateau: bool,
    /// Whether the curvature is no guide to the errors, so that each pull is the signed root of Δχ² at the truth.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pulls_from_profile: bool,
    /// The mean of (fit − truth)/error.
    pub pull_mean: [f64; 2],
    /// The standard deviation of (fit − truth)/error.
    pub pull_width: [f64; 2],
    /// The share of 1σ profile intervals that hold the truth.
    pub coverage: [f64; 2],
    /// The pull of each data set that has one.
    pub pulls: Vec<f64>,
}

/// How the nuisance parameters bear on one name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Impacts {
    /// The value of the name at the best fit.
    pub value: f64,
    /// The error from the curvature.
    pub error: f64,
    /// The error from the curvature with every nuisance parameter fixed.
    pub statistical: f64,
    /// The nuisance parameters, the largest impact first.
    pub nuisances: Vec<Impact>,
    /// The part that fixing each group takes from the error, in quadrature.
    pub groups: IndexMap<String, f64>,
}

/// The impact of one nuisance parameter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Impact {
    /// The name of the nuisance parameter.
    pub name: String,
    /// How far the fit has moved the parameter, in units of its auxiliary measurement's error.
    pub pull: f64,
    /// The parameter's error after the fit, in units of its auxiliary measurement's error.
    pub constraint: f64,
    /// The change of the result when the parameter is held one error of the fit higher; none if that fit
    /// failed.
    pub up: Option<f64>,
    /// The change of the result when the parameter is held one error of the fit lower; none if that fit
    /// failed.
    pub down: Option<f64>,
}
