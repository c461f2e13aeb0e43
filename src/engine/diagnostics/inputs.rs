//! Checks for likely slips in the inputs. They need the formulas compiled, but no fit.

use flavfit_input::config::{ErrorSource, Measurement, Role, TheoryErrors, quoted};
use flavfit_input::error::Problem;
use flavfit_input::findings::Findings;
use flavfit_input::warning::Code;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{angles, peelle};
use crate::likelihood::{CompiledModel, Measured};

/// Adds the findings about the data. Models that are derived from this one inherit them, though their data differ.
pub fn check_inputs(compiled: &mut CompiledModel) {
    let mut findings = Findings::default();
    check_repeated_results(compiled, &mut findings);
    angles::check(compiled, &mut findings);
    peelle::check(compiled, &mut findings);
    for problem in unlisted_theory_ranges(compiled) {
        findings.doubt(Code::SuspectInput, problem);
    }
    if let Some(problem) = missing_measurements(compiled) {
        findings.warn(Code::NoMeasurements, problem);
    }
    findings.add_to(&mut compiled.warnings);
    compiled.config.findings.append(findings.clone());
    compiled.findings.append(findings);
}

/// Warns of parameters with nothing to fit them to. With no free parameter either, a config only computes its
/// quantities.
fn missing_measurements(compiled: &CompiledModel) -> Option<Problem> {
    let has_nothing_to_fit = compiled.config.measurements.is_empty() && !compiled.model.parameters.is_empty();
    has_nothing_to_fit
        .then(|| compiled.config.place.problem("there are no measurements, so nothing is fitted"))
}

/// Finds the Gaussian errors that are called `rfit`, since the name of an error does not make it a theory range.
fn unlisted_theory_ranges(compiled: &CompiledModel) -> Vec<Problem> {
    if compiled.config.settings.theory_errors() == TheoryErrors::Gaussian {
        return Vec::new();
    }
    let is_misnamed = |source: &&ErrorSource| {
        matches!(source.role, Role::Gaussian(_))
            && source.theory.is_none()
            && source.name.eq_ignore_ascii_case("rfit")
    };
    let doubt = |measurement: &Measurement| {
        let name = &measurement.errors.iter().find(is_misnamed)?.name;
        let place = &measurement.values.first()?.place;
        let problem = place.problem(format!("the error `{name}` would be taken as Gaussian"));
        Some(problem.help(format!(
            "for a theory range, add `rfit: [{name}]` to the measurement; otherwise rename it"
        )))
    };
    compiled.config.measurements.values().filter_map(doubt).collect()
}

/// A value that has the prediction, the number and the total error of an earlier one.
struct Repetition<'e> {
    copy: &'e Measured<'e>,
    original: &'e Measured<'e>,
}

/// Remarks on each measurement that repeats earlier values.
///
/// Whoever types two equal values has seen both. A value of the library is out of sight, so its twin is a doubt.
fn check_repeated_results(compiled: &CompiledModel, findings: &mut Findings) {
    let entries = compiled.measured();
    let mut by_fingerprint = FxHashMap::default();
    let mut by_measurement = IndexMap::<&str, Vec<Repetition>>::new();
    for entry in &entries {
        let Some(fingerprint) = entry.fingerprint() else { continue };
        let original = *by_fingerprint.entry(fingerprint).or_insert(entry);
        // The rows of one table may repeat a reading by chance.
        let by_chance =
            original.measurement_name == entry.measurement_name && !entry.value.variables.is_empty();
        if original.index != entry.index && !by_chance {
            by_measurement
                .entry(entry.measurement_name)
                .or_default()
                .push(Repetition { copy: entry, original });
        }
    }
    for repetitions in by_measurement.values() {
        let is_from_library = |repetition: &Repetition| {
            repetition.copy.value.place.is_built_in() || repetition.original.value.place.is_built_in()
        };
        if repetitions.iter().any(is_from_library) {
            findings.doubt(Code::RepeatedValue, describe(repetitions));
        } else {
            findings.warn(Code::RepeatedValue, describe(repetitions));
        }
    }
}

/// Names the first of one measurement's `repetitions`, and counts the others.
fn describe(repetitions: &[Repetition]) -> Problem {
    let Repetition { copy, original } = repetitions[0];
    let named =
        |entry: &Measured| format!("{} in {}", quoted(&entry.value.name), quoted(entry.measurement_name));
    let mut message = format!(
        "{} is identical in value and errors to {} at {}",
        named(copy),
        named(original),
        original.value.place
    );
    if repetitions.len() > 1 {
        message += &format!(", as are {} more values", repetitions.len() - 1);
    }
    copy.value
        .place
        .problem(message)
        .help("if one result is entered twice, delete one, or list its measurement under `remove`")
}
