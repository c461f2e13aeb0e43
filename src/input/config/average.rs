//! The PDG's scale factor, from the section "Averages and fits" of the Review of Particle Physics.
//!
//! Where m values of one quantity disagree, their errors are multiplied by S = √(χ²/(m − 1)), with χ² taken about
//! their weighted mean.

use indexmap::IndexMap;

use super::averaged::{AveragedValues, PublishedValue, ValueWithErrors};
use super::reader::ConfigReader;
use super::syntax::node::{Read, quoted};
use super::{Average, Config, Datum, Measurement, Role, Value};

/// A value counts towards the factor if its error is below this times √n times the error of the mean of all n.
/// A less precise one would lower S, while it hardly moves the mean.
const PRECISION_CUT: f64 = 3.0;
/// How often the mean is found anew. Asymmetric errors depend on the mean, so it is the limit of an iteration.
const ITERATIONS: usize = 200;

/// Finds the factor for each formula that several values measure, and inflates their errors by it.
pub fn apply(reader: &ConfigReader, config: &mut Config) {
    let groups = values_by_formula(config);
    if groups.is_empty() {
        let message = "`scale_factor: pdg` needs an average, but no two values have the same prediction";
        reader.report(config.place.problem(message).help("remove the setting"));
    }
    for (formula, members) in groups {
        if reader.keep(check_members(config, &formula, &members)).is_some() {
            let values = members.iter().map(|member| member.as_published(config)).collect();
            config.averaged.insert(formula, AveragedValues { values, factor: 1.0 });
        }
    }
    config.average_again();
}

impl Config {
    /// Gives each average the scale factor of those of its values whose measurements are left.
    pub fn average_again(&mut self) {
        self.averages.clear();
        let mut factors = IndexMap::new();
        for (formula, averaged) in &self.averaged {
            let is_left = |value: &&PublishedValue| self.measurements.contains_key(&value.measurement);
            let left: Vec<&PublishedValue> = averaged.values.iter().filter(is_left).collect();
            if left.len() > 1 {
                let average = average(&left);
                factors.insert(formula.clone(), average.scale_factor.max(1.0));
                self.averages.insert(formula.clone(), average);
            }
        }
        self.set_scale_factors(&factors);
    }

    /// The factor that the errors of each average have, by its formula.
    pub fn scale_factors(&self) -> IndexMap<String, f64> {
        self.averaged.iter().map(|(formula, averaged)| (formula.clone(), averaged.factor)).collect()
    }

    /// Gives the errors of each average one of these `factors`, or else none.
    pub fn set_scale_factors(&mut self, factors: &IndexMap<String, f64>) {
        for (formula, averaged) in &mut self.averaged {
            let factor = factors.get(formula).copied().unwrap_or(1.0);
            let change = factor / averaged.factor;
            averaged.factor = factor;
            for value in &averaged.values {
                let Some(measurement) = self.measurements.get_mut(&value.measurement) else { continue };
                for source in &mut measurement.errors {
                    source.plus[value.row] *= change;
                    source.minus[value.row] *= change;
                }
            }
        }
    }
}

/// The position in a config of one value of an average.
#[derive(Clone, Copy)]
struct ValuePosition {
    measurement: usize,
    row: usize,
}

impl ValuePosition {
    fn value(self, config: &Config) -> &Value {
        &config.measurements[self.measurement].values[self.row]
    }

    /// The value with all its errors added in quadrature.
    fn as_published(self, config: &Config) -> PublishedValue {
        let value = self.value(config);
        let mut bar = ValueWithErrors { central: value.datum.central(), plus: 0.0, minus: 0.0 };
        for source in &config.measurements[self.measurement].errors {
            bar.plus = bar.plus.hypot(source.plus[self.row]);
            bar.minus = bar.minus.hypot(source.minus[self.row]);
        }
        let measurement = config.measurements.keys()[self.measurement].clone();
        PublishedValue { measurement, row: self.row, name: value.name.clone(), bar }
    }
}

/// The central values that share their prediction with another, by that formula without its spaces.
fn values_by_formula(config: &Config) -> IndexMap<String, Vec<ValuePosition>> {
    let mut groups: IndexMap<String, Vec<ValuePosition>> = IndexMap::new();
    for (index, measurement) in config.measurements.values().enumerate() {
        for (row, value) in measurement.values.iter().enumerate() {
            if matches!(value.datum, Datum::Central(_)) && value.variables.is_empty() {
                let formula = value.prediction.text.split_whitespace().collect();
                groups.entry(formula).or_default().push(ValuePosition { measurement: index, row });
            }
        }
    }
    groups.retain(|_, members| members.len() > 1);
    groups
}

/// Refuses the first value for which a plain weighted mean would be wrong.
fn check_members(config: &Config, formula: &str, members: &[ValuePosition]) -> Read<()> {
    let is_periodic = config.parameters.get(formula).is_some_and(|parameter| parameter.display.periodic);
    let first_unit = members[0].value(config).angle;
    for member in members {
        let value = member.value(config);
        let fault = if !is_independent(&config.measurements[member.measurement], member.row) {
            "has a correlated, shared or theory error"
        } else if is_periodic || value.period.is_some() {
            "is periodic"
        } else if value.angle != first_unit {
            "is written in another unit than the first"
        } else {
            continue;
        };
        let formula = quoted(formula);
        let message = format!(
            "the PDG's scale factor is for plain, independent values, but this one of {formula} {fault}"
        );
        let help = "fit without `scale_factor`, and judge the agreement by the goodness of fit";
        return Err(value.place.problem(message).help(help));
    }
    Ok(())
}

/// Whether all the errors of a value are Gaussian, and correlated with no other value.
fn is_independent(measurement: &Measurement, row: usize) -> bool {
    let other_rows = || (0..measurement.values.len()).filter(|&other| other != row);
    if let Some(total) = &measurement.total_correlation
        && other_rows().any(|other| total.matrix[[row, other]] != 0.0)
    {
        return false;
    }
    let mut sources =
        measurement.errors.iter().filter(|source| source.plus[row] != 0.0 || source.minus[row] != 0.0);
    sources.all(|source| match &source.role {
        _ if source.theory.is_some() => false,
        Role::Gaussian(None) => true,
        Role::Gaussian(Some(correlation)) => other_rows().all(|other| correlation.at(row, other) == 0.0),
        _ => false,
    })
}

impl ValueWithErrors {
    /// The error towards `mean`. It runs linearly from the lower to the upper one as the mean crosses the error bar.
    fn error_at(&self, mean: f64) -> f64 {
        let share_of_bar = (mean - self.central + self.minus) / (self.plus + self.minus);
        self.minus + (self.plus - self.minus) * share_of_bar.clamp(0.0, 1.0)
    }
}

/// The weighted mean of some values, and its error.
fn weighted_mean(values: &[ValueWithErrors]) -> (f64, f64) {
    let mut mean = values[0].central;
    let mut error = 0.0;
    for _ in 0..ITERATIONS {
        let weights: Vec<f64> = values.iter().map(|value| value.error_at(mean).powi(-2)).collect();
        let total_weight: f64 = weights.iter().sum();
        let weighted_sum: f64 =
            values.iter().zip(weights).map(|(value, weight)| value.central * weight).sum();
        mean = weighted_sum / total_weight;
        error = total_weight.sqrt().recip();
    }
    (mean, error)
}

/// The mean of a group of values, with the scale factor from those that are precise enough to count.
fn average(members: &[&PublishedValue]) -> Average {
    let values: Vec<ValueWithErrors> = members.iter().map(|member| member.bar).collect();
    let (mean, error) = weighted_mean(&values);
    let largest_error = PRECISION_CUT * (values.len() as f64).sqrt() * error;
    let mut pulls = Vec::new();
    let mut left_out = Vec::new();
    for (member, value) in members.iter().zip(&values) {
        if value.error_at(mean) < largest_error {
            pulls.push((value.central - mean) / value.error_at(mean));
        } else {
            left_out.push([member.measurement.clone(), member.name.clone()]);
        }
    }
    let chi2: f64 = pulls.iter().map(|pull| pull.powi(2)).sum();
    let scale_factor = if pulls.len() > 1 { (chi2 / (pulls.len() - 1) as f64).sqrt() } else { 1.0 };
    Average { mean, error, scale_factor, chi2, values: values.len(), left_out }
}
