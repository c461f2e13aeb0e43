//! The check that the averages of a scale factor, which are found by the text of each formula, are whole.

use flavfit_input::config::{Config, Datum, Value, quoted};
use flavfit_input::error::Problem;
use rustc_hash::FxHashMap;

use super::model::Model;
use crate::formula::Id;

/// The problem of the first value that measures the same as an earlier one, or a multiple of it, but is written otherwise.
/// A scale factor would leave it out.
pub fn value_outside_its_average(config: &Config, model: &Model) -> Option<Problem> {
    if config.averaged.is_empty() {
        return None;
    }
    let mut first_values = FxHashMap::<Id, &Value>::default();
    for observation in model.observations.iter().filter(|observation| !observation.shares_formula) {
        let Some(origin) = observation.origin else { continue };
        let value = &config.measurements[origin.measurement].values[origin.row];
        let is_plain = matches!(value.datum, Datum::Central(_)) && value.variables.is_empty();
        if !is_plain || observation.prediction.value().is_some() {
            continue;
        }
        let first = *first_values.entry(observation.prediction.node).or_insert(value);
        let spelling = |value: &Value| value.prediction.text.split_whitespace().collect::<String>();
        if spelling(value) != spelling(first) {
            let [this, earlier] = [value, first].map(|value| quoted(&value.prediction.text));
            let message =
                format!("{this} measures the same as {earlier}, but the scale factor would not average them");
            return Some(value.place.problem(message).help(format!("write it as a value of {earlier}")));
        }
    }
    None
}
