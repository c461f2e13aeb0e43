//! Applies the section `predicted_by`, which gives measured values another prediction and leaves their data alone.

use super::Config;
use super::include::SectionEntry;
use super::names::matches;
use super::syntax::node::{Read, unknown};
use crate::error::Problem;

/// Replaces the prediction of each value that an entry names, as `measurement` or as `measurement.value`.
///
/// `known` has every measurement, whether or not it is used, since an entry may name one that is left out.
pub fn apply(entry: &SectionEntry, known: &[&str], config: &mut Config) -> Read<()> {
    let pattern = &entry.name;
    let formula = entry.pair.value.formula()?;
    let mut has_replaced = false;
    for (name, measurement) in &mut config.measurements {
        let is_meant = |value: &str| matches(pattern, name) || matches(pattern, &format!("{name}.{value}"));
        for value in measurement.values.iter_mut().filter(|value| is_meant(&value.name)) {
            if measurement.events.is_some() || measurement.kind_data.is_some() {
                let problem =
                    entry.pair.place.problem("a whole likelihood, such as that of events or of a workspace, has no one prediction to replace");
                return Err(problem.help("define one of its parameters anew, as a quantity"));
            }
            let former = std::mem::replace(&mut value.prediction, formula.clone());
            value.replaced.get_or_insert(former);
            has_replaced = true;
        }
    }
    let mut left_out = known.iter().filter(|name| !config.measurements.contains_key(**name));
    if has_replaced || left_out.any(|name| concerns(pattern, name)) {
        return Ok(());
    }
    Err(unknown_target(entry, known, config))
}

/// Whether a pattern names a measurement, or a value of it.
fn concerns(pattern: &str, measurement: &str) -> bool {
    matches(pattern, measurement)
        || pattern.strip_prefix(measurement).is_some_and(|rest| rest.starts_with('.'))
}

/// The problem that an entry names no value.
fn unknown_target(entry: &SectionEntry, known: &[&str], config: &Config) -> Problem {
    /// How many values of one measurement may be suggested, since a table can have a million.
    const SUGGESTED_VALUES: usize = 100;
    let mut targets: Vec<String> = known.iter().map(|&name| name.to_owned()).collect();
    for (name, measurement) in &config.measurements {
        let values = measurement.values.iter().take(SUGGESTED_VALUES);
        targets.extend(values.map(|value| format!("{name}.{}", value.name)));
    }
    let what = "measurement or `measurement.value`";
    unknown(&entry.pair.place, what, &entry.name, targets.iter().map(String::as_str))
}
