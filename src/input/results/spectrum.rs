//! Spectra: data against their fit along one variable, and how they are found among measured values.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::fit::Pull;
use crate::config::{Config, Datum, Value, words};
use crate::stats::poisson_deviance;

/// The fewest values that make a spectrum.
const FEWEST_VALUES: usize = 3;
/// The most points of a spectrum. The neighbouring rows of a longer table are averaged.
const MOST_POINTS: usize = 400;
/// The pairs of endings by which two variables are known as the lower and the upper edge of a bin.
const EDGE_ENDINGS: [[&str; 2]; 5] =
    [["_low", "_high"], ["_lo", "_hi"], ["_min", "_max"], ["low", "high"], ["lo", "hi"]];

/// Data against their fit, along one variable.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Spectrum {
    /// The measurement that the data belong to.
    pub measurement: String,
    /// The name of the variable.
    pub variable: String,
    /// The TeX-style label of the variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The unit of the variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Which part of the measurement this is, if another spectrum has their sum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// The channel, if the data are those of a workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    /// The variable at each point, rising.
    pub at: Vec<f64>,
    /// The lower edge of each bin; empty without bins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub low: Vec<f64>,
    /// The upper edge of each bin; empty without bins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub high: Vec<f64>,
    /// Whether the data are numbers of events.
    pub counts: bool,
    /// How many rows of a long table each point averages, as if they were uncorrelated.
    pub rows_per_point: usize,
    /// The data.
    pub measured: Vec<f64>,
    /// The errors that the pulls use.
    pub error: Vec<f64>,
    /// The predictions at the best fit.
    pub predicted: Vec<f64>,
    /// (measured − predicted)/error, or for events the signed root of the Poisson deviance.
    pub pull: Vec<f64>,
    /// The points of a smooth curve of the fit, if there is one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub curve_at: Vec<f64>,
    /// The heights of the smooth curve, in the unit of the data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<f64>,
    /// The parts of the fit, at the points of the curve, or else by bin.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub components: IndexMap<String, Vec<f64>>,
    /// Pearson's test of these bins, if they hold unbinned events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goodness: Option<BinnedGoodness>,
}

/// Pearson's test of binned events, with sparse bins joined.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct BinnedGoodness {
    /// Pearson's χ².
    pub chi2: f64,
    /// The number of bins after joining.
    pub bins: usize,
    /// The bounds on the p-value after an unbinned fit (Chernoff and Lehmann): with every parameter counted,
    /// and with none.
    pub p_value: [f64; 2],
}

impl Spectrum {
    /// Adds a bin with this count and this mean.
    #[doc(hidden)]
    pub fn add_count(&mut self, [low, high]: [f64; 2], count: f64, mean: f64) {
        let mean = mean.max(f64::MIN_POSITIVE);
        let deviance = poisson_deviance(count, mean);
        self.at.push(0.5 * (low + high));
        self.low.push(low);
        self.high.push(high);
        self.measured.push(count);
        self.predicted.push(mean);
        self.error.push(mean.sqrt());
        self.pull.push(deviance.max(0.0).sqrt().copysign(count - mean));
    }

    /// Whether the lengths of all the lists agree, as they may not in a damaged file.
    #[doc(hidden)]
    pub fn is_whole(&self) -> bool {
        let points = self.at.len();
        let curve_points = self.curve_at.len();
        let component_points = if curve_points > 0 { curve_points } else { points };
        [&self.measured, &self.error, &self.predicted, &self.pull].iter().all(|list| list.len() == points)
            && self.low.len() == self.high.len()
            && (self.low.is_empty() || self.low.len() == points)
            && self.curve.len() == curve_points
            && self.components.values().all(|component| component.len() == component_points)
    }
}

/// A spectrum that was found among the values of a config.
pub struct ValueSpectrum<'c> {
    /// The key of the spectrum in the record.
    pub name: String,
    pub spectrum: Spectrum,
    /// The first of its values, whose formula predicts them all.
    pub first_value: &'c Value,
}

/// A measured value with its pull at the best fit.
struct FittedValue<'c, 'p> {
    value: &'c Value,
    pull: &'p Pull,
}

/// The variable that tells the values of a spectrum apart, and where each lies along it.
struct SpectrumAxis {
    variable: String,
    positions: Vec<AxisPosition>,
}

/// Where one value lies along the variable of its spectrum. The edges are NaN if it has no bin.
#[derive(Clone, Copy)]
struct AxisPosition {
    centre: f64,
    low: f64,
    high: f64,
}

/// Finds the spectra in `config`: sets of values of one measurement that share a formula and differ in a
/// variable. `pulls` are those of the best fit, in the order of the config.
pub fn of_values<'c>(config: &'c Config, pulls: &[Pull]) -> Vec<ValueSpectrum<'c>> {
    let mut spectra: Vec<ValueSpectrum> = Vec::new();
    for pulls in pulls.chunk_by(|a, b| a.measurement == b.measurement) {
        let measurement_name = &pulls[0].measurement;
        let Some(measurement) = config.measurements.get(measurement_name) else { continue };
        if measurement.values.len() != pulls.len() {
            continue;
        }
        for group in groups_by_formula(&measurement.values, pulls) {
            let values: Vec<_> = group.iter().map(|fitted| fitted.value).collect();
            let Some(axis) = published_axis(&values).or_else(|| axis_of_variables(&values)) else { continue };
            let first_value = values[0];
            let mut name = format!("{measurement_name}_{}", axis.variable);
            if spectra.iter().any(|earlier| earlier.name == name) {
                name = format!("{name}_{}", first_value.name);
            }
            let spectrum = Spectrum {
                measurement: measurement_name.clone(),
                variable: axis.variable,
                counts: values.iter().all(|value| matches!(value.datum, Datum::Count(_))),
                ..averaged_points(&axis.positions, &group)
            };
            spectra.push(ValueSpectrum { name, spectrum, first_value });
        }
    }
    spectra
}

/// The groups of values that may be a spectrum: enough of them, with one formula and one published variable.
fn groups_by_formula<'c, 'p>(values: &'c [Value], pulls: &'p [Pull]) -> Vec<Vec<FittedValue<'c, 'p>>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (value, pull) in values.iter().zip(pulls) {
        let is_point = matches!(value.datum, Datum::Central(_) | Datum::Count(_));
        let has_variable = value.abscissa.is_some() || !value.variables.is_empty();
        if is_point && has_variable {
            let key = (&value.prediction.text, published_variable(value));
            groups.entry(key).or_default().push(FittedValue { value, pull });
        }
    }
    groups.into_values().filter(|group| group.len() >= FEWEST_VALUES).collect()
}

/// The name of the independent variable that a HEPData table gave for this value.
fn published_variable(value: &Value) -> Option<&str> {
    let (name, _) = value.abscissa.as_deref()?;
    Some(name)
}

/// The axis that a HEPData table gave, if the values differ along it.
fn published_axis(values: &[&Value]) -> Option<SpectrumAxis> {
    let position = |value: &Value| {
        let (_, [centre, low, high]) = *value.abscissa.as_deref()?;
        Some(AxisPosition { centre, low, high })
    };
    axis_if_varying(published_variable(values[0])?, values, position)
}

/// The axis along the first of the formula's variables in which the values differ. The number of the row
/// comes last, as it says least.
fn axis_of_variables(values: &[&Value]) -> Option<SpectrumAxis> {
    let first_value = values[0];
    let is_used = |name: &&str| words(&first_value.prediction.text).any(|word| word == *name);
    let mut names: Vec<_> =
        first_value.variables.iter().map(|(name, _)| name.as_str()).filter(is_used).collect();
    names.sort_by_key(|name| *name == "row");
    names.into_iter().find_map(|name| axis_along(name, values))
}

/// The axis along the variable `name`. It has bins if the values also have a pair of edges, as `q2_low` and
/// `q2_high` are for `q2`, or if `name` is itself one of such a pair.
fn axis_along(name: &str, values: &[&Value]) -> Option<SpectrumAxis> {
    for [low_ending, high_ending] in EDGE_ENDINGS {
        let stem = name.strip_suffix(low_ending).or(name.strip_suffix(high_ending)).unwrap_or(name);
        let low_name = format!("{stem}{low_ending}");
        let high_name = format!("{stem}{high_ending}");
        let bin = |value: &Value| {
            let low = value.variable(&low_name)?;
            let high = value.variable(&high_name)?;
            Some(AxisPosition { centre: 0.5 * (low + high), low, high })
        };
        if bin(values[0]).is_some() {
            return axis_if_varying(if stem.is_empty() { "x" } else { stem }, values, bin);
        }
    }
    let point =
        |value: &Value| Some(AxisPosition { centre: value.variable(name)?, low: f64::NAN, high: f64::NAN });
    axis_if_varying(name, values, point)
}

/// An axis, if every value has a position on it and they are not all the same.
fn axis_if_varying(
    variable: &str,
    values: &[&Value],
    position: impl Fn(&Value) -> Option<AxisPosition>,
) -> Option<SpectrumAxis> {
    let positions: Vec<_> = values.iter().map(|value| position(value)).collect::<Option<_>>()?;
    let varies = positions.iter().any(|position| position.centre != positions[0].centre);
    varies.then(|| SpectrumAxis { variable: variable.to_owned(), positions })
}

/// The points of a spectrum in rising order, with neighbours averaged if there are over [`MOST_POINTS`].
fn averaged_points(positions: &[AxisPosition], values: &[FittedValue]) -> Spectrum {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| positions[a].centre.total_cmp(&positions[b].centre));
    let has_bins = positions.iter().all(|at| [at.centre, at.low, at.high].iter().all(|x| x.is_finite()));
    let mut spectrum = Spectrum { rows_per_point: values.len().div_ceil(MOST_POINTS), ..Spectrum::default() };
    for rows in order.chunks(spectrum.rows_per_point) {
        let count = rows.len() as f64;
        let mean =
            |number: fn(&Pull) -> f64| rows.iter().map(|&row| number(values[row].pull)).sum::<f64>() / count;
        spectrum.at.push(rows.iter().map(|&row| positions[row].centre).sum::<f64>() / count);
        if has_bins {
            spectrum.low.push(positions[rows[0]].low);
            spectrum.high.push(positions[rows[rows.len() - 1]].high);
        }
        spectrum.measured.push(mean(|pull| pull.measured));
        spectrum.predicted.push(mean(|pull| pull.predicted));
        spectrum.error.push((mean(|pull| pull.error.powi(2)) / count).sqrt());
        spectrum.pull.push(mean(|pull| pull.pull) * count.sqrt());
    }
    spectrum
}
