//! Checks that need all the measurements of a config together.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{self, exceeded};
use super::reader::ConfigReader;
use super::syntax::node::{Read, quoted};
use super::{Config, ErrorSource, Events, Measurement, Place, Role};
use crate::warning::Code;

/// Reports the problems and the warnings of a config that has been read whole.
///
/// Unless it `has_all_measurements`, one that is left out may explain why an error seems to be shared with none.
pub fn run(reader: &ConfigReader, config: &Config, has_all_measurements: bool) {
    for measurement in config.measurements.values() {
        if let Some(events) = &measurement.events {
            refuse_hiding_columns(reader, config, events);
        }
        refuse_hiding_variables(reader, config, measurement);
    }
    check_near_namesakes(reader, config);
    if has_all_measurements {
        check_half_shared_errors(reader, config);
    }
    refuse_idle_theory_treatment(reader, config);
    refuse_partial_theory_errors(reader, config);
}

/// Refuses a config with too many parameters. Theory ranges and shared errors are parameters of the fit too.
pub fn check_parameters(config: &Config) -> Read<()> {
    // The place of each parameter of the fit, so that the problem can point at the first one too many.
    let mut places: Vec<&Place> = config.parameters.values().map(|parameter| &parameter.place).collect();
    let mut nuisances = FxHashSet::default();
    for measurement in config.measurements.values() {
        for (row, value) in measurement.values.iter().enumerate() {
            if has_theory_range(measurement, row) {
                places.push(&value.place);
            }
        }
        for value in &measurement.values {
            places.extend(value.variable_errors.iter().map(|_| &value.place));
        }
        for nuisance in measurement.errors.iter().filter_map(shared_name) {
            if nuisances.insert(nuisance) {
                places.push(&measurement.place);
            }
        }
    }
    let Some(first_too_many) = places.get(limits::PARAMETERS) else { return Ok(()) };
    let help = "each shared error counts as one, and so does each value with a theory range, \
                and each variable with an error";
    Err(first_too_many.problem(exceeded("parameters", limits::PARAMETERS)).help(help))
}

/// Whether a value has a theory error that it shares with no other measurement.
fn has_theory_range(measurement: &Measurement, row: usize) -> bool {
    let is_range = |source: &&ErrorSource| matches!(source.theory, Some(Role::Gaussian(_)));
    measurement.errors.iter().filter(is_range).any(|source| source.plus[row] + source.minus[row] > 0.0)
}

/// The name under which a source is shared, whether it is a theory error or not.
fn shared_name(source: &ErrorSource) -> Option<&String> {
    match source.theory.as_ref().unwrap_or(&source.role) {
        Role::Shared { nuisance, .. } => Some(nuisance),
        _ => None,
    }
}

/// Every error source of a config, with the place of its measurement.
fn sources(config: &Config) -> impl Iterator<Item = (&ErrorSource, &Place)> {
    let measurements = config.measurements.values();
    measurements.flat_map(|measurement| measurement.errors.iter().map(|source| (source, &measurement.place)))
}

/// Refuses a column or an observable that has a name of the config, whose place it would silently take.
fn refuse_hiding_columns(reader: &ConfigReader, config: &Config, events: &Events) {
    let observables = events.observables.iter().map(|observable| &observable.name);
    let columns = events.source.table.iter().flat_map(|table| table.columns.keys());
    for name in observables.chain(columns).filter(|name| config.defines(name)) {
        let name = quoted(name);
        let message =
            format!("{name} is both a column or an observable of these events and a name of the config");
        reader.report(events.source.place.problem(message).help("rename the config's"));
    }
}

/// Refuses the first variable of a table's rows that has a name of the config, whose place it would silently take.
fn refuse_hiding_variables(reader: &ConfigReader, config: &Config, measurement: &Measurement) {
    for value in &measurement.values {
        if let Some((name, _)) = value.variables.iter().find(|(name, _)| config.defines(name)) {
            let message =
                format!("{} is both a variable of these rows and a name of the config", quoted(name));
            let help = "rename one; a table's variables are named by `variables`, `columns` and `index`";
            reader.report(value.prediction.place.problem(message).help(help));
            return;
        }
    }
}

/// Doubts shared errors such as `lumi` and `Lumi`, which would be two independent nuisance parameters.
fn check_near_namesakes(reader: &ConfigReader, config: &Config) {
    let mut first_spellings = FxHashMap::default();
    for (source, place) in sources(config) {
        let Some(nuisance) = shared_name(source) else { continue };
        let first_spelling = *first_spellings.entry(nuisance.to_lowercase()).or_insert(nuisance);
        if first_spelling != nuisance {
            let message = format!(
                "the shared errors {} and {} differ only in case",
                quoted(nuisance),
                quoted(first_spelling)
            );
            let help = "if they are one source, spell them alike; if not, give one another name";
            reader.doubt(Code::SharedErrorName, place.problem(message).help(help));
        }
    }
}

/// Doubts an error that one measurement shares with no other, while a second has a plain error of that name.
fn check_half_shared_errors(reader: &ConfigReader, config: &Config) {
    let mut sharers: IndexMap<&String, Vec<&String>> = IndexMap::new();
    let mut plain_errors: FxHashMap<&String, &Place> = FxHashMap::default();
    for (name, measurement) in &config.measurements {
        for source in &measurement.errors {
            if let Some(nuisance) = shared_name(source) {
                sharers.entry(nuisance).or_default().push(name);
            } else {
                plain_errors.entry(&source.name).or_insert(&measurement.place);
            }
        }
    }
    for (nuisance, measurements) in sharers {
        if let [only] = measurements[..]
            && let Some(place) = plain_errors.get(nuisance)
        {
            let message = format!(
                "{} shares its error {}, but this measurement does not",
                quoted(only),
                quoted(nuisance)
            );
            let help = "if the two have it in common, list it under `shared` here too; if not, give one another name";
            reader.doubt(Code::SharedErrorName, place.problem(message).help(help));
        }
    }
}

/// Refuses a treatment of theory errors that brings its own p-value, where there is no theory error to treat.
fn refuse_idle_theory_treatment(reader: &ConfigReader, config: &Config) {
    if sources(config).any(|(source, _)| source.theory.is_some()) {
        return;
    }
    let in_scans = config.scans.values().map(|scan| (scan.theory_errors, &scan.place));
    let settings = &config.settings.theory;
    for (treatment, place) in in_scans.chain([(settings.theory_errors, &settings.place)]) {
        if let Some(treatment) = treatment
            && treatment.has_own_p_value()
        {
            let message = format!("`theory_errors` is `{}`, but no measurement has one", treatment.word());
            reader.report(
                place.problem(message).help("list a measurement's theory errors under its key `rfit`"),
            );
        }
    }
}

/// Refuses a shared error that is a theory error in some measurements, and not in others.
fn refuse_partial_theory_errors(reader: &ConfigReader, config: &Config) {
    let mut was_theory_at_first = FxHashMap::default();
    for (source, place) in sources(config) {
        let Some(nuisance) = shared_name(source) else { continue };
        let is_theory = source.theory.is_some();
        if *was_theory_at_first.entry(nuisance).or_insert(is_theory) != is_theory {
            let message =
                format!("the shared error {} is a theory error in only some measurements", quoted(nuisance));
            reader.report(place.problem(message).help("list it under `rfit` in all of them, or in none"));
        }
    }
}
