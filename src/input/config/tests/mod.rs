//! Tests of whole configs, and what they share.

mod documented;
mod errors;
mod headings;
mod includes;
mod matrices;
mod public_data;
mod requests;
mod spellings;
mod syntax;
mod tables;

use ndarray::Array2;
use serde_json::Value as Json;
use tempfile::TempDir;

use super::*;
use crate::error::{Error, Problem, Result};

static CONFIGS: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/../../configs");
/// The shipped configs and the library, as the program carries them.
static LIBRARY: library::Library = library::Library(&CONFIGS);

/// The names and the texts of some files, of which the first is the config.
type Texts<'a> = &'a [(&'a str, &'a str)];

/// A temporary folder that holds the files.
fn folder(files: Texts<'_>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// The config that was loaded, or all its problems, whether or not the reading went on past them.
fn outcome(loaded: Result<Loaded>) -> Result<Config, Vec<Problem>> {
    match loaded {
        Ok(loaded) if loaded.problems.is_empty() => Ok(loaded.config),
        Ok(Loaded { problems, .. }) | Err(Error::Input(problems)) => Err(problems),
        Err(other) => panic!("{other}"),
    }
}

/// Reads a config from its files, with the changes that flags would make.
fn edited(files: Texts<'_>, edits: &Edits) -> Result<Config, Vec<Problem>> {
    outcome(load(&folder(files).path().join(files[0].0), edits, LIBRARY))
}

/// Reads a config from its files.
fn read_files(files: Texts<'_>) -> Result<Config, Vec<Problem>> {
    edited(files, &Edits::default())
}

/// Reads a config that names no file of its own.
fn read(text: &str) -> Result<Config, Vec<Problem>> {
    outcome(load_text(text, "test.yaml", &Edits::default(), LIBRARY))
}

/// The doubts, the warnings and the notes of a config, without their codes.
fn findings(config: &Config) -> Vec<Problem> {
    let found = &config.findings;
    let coded = found.doubts.iter().chain(&found.warnings).map(|(_, problem)| problem);
    coded.chain(&found.notes).cloned().collect()
}

/// Reads a config whose one measurement `m` has `keys`, from line 3 on. Gives that measurement and the warnings.
fn measured(keys: &str, files: Texts<'_>) -> Result<(Measurement, Vec<Problem>), Vec<Problem>> {
    let text = format!("measurements:\n  m:\n    {}", keys.replace('\n', "\n    "));
    let config = read_files(&[&[("test.yaml", text.as_str())], files].concat())?;
    Ok((config.measurements["m"].clone(), findings(&config)))
}

/// Reads a measurement as [`measured`] does, and asserts that it raises no problem and no warning.
#[track_caller]
fn clean(keys: &str, files: Texts<'_>) -> Measurement {
    let (measurement, warnings) = measured(keys, files).unwrap();
    assert_eq!(warnings, []);
    measurement
}

fn json(value: &impl serde::Serialize) -> Json {
    serde_json::to_value(value).unwrap()
}

/// Asserts that there is one problem, on `line` (0 for none), whose message or help has `words`.
#[track_caller]
fn assert_one(problems: &[Problem], line: usize, words: &str) {
    let [problem] = problems else { panic!("expected one problem with `{words}`, but found {problems:#?}") };
    assert!(problem.one_line().contains(words), "no `{words}` in {problem}");
    assert_eq!(problem.location.as_ref().map_or(0, |at| at.line), line, "{problem}");
}

/// Asserts that a reading failed with [one problem](assert_one).
#[track_caller]
fn assert_refused<T>(outcome: Result<T, Vec<Problem>>, line: usize, words: &str) {
    assert_one(&outcome.err().unwrap_or_default(), line, words);
}

/// Asserts that two lists of numbers agree but for rounding.
#[track_caller]
fn assert_close<'a>(actual: impl IntoIterator<Item = &'a f64>, expected: &[f64]) {
    let actual: Vec<f64> = actual.into_iter().copied().collect();
    assert_eq!(actual.len(), expected.len(), "{actual:?} is not {expected:?}");
    for (number, reference) in actual.iter().zip(expected) {
        assert!((number - reference).abs() <= 1e-12 * reference.abs(), "{actual:?} is not {expected:?}");
    }
}

/// The central value of each row, or NaN where it has another kind of datum.
fn centrals(measurement: &Measurement) -> Vec<f64> {
    let central = |value: &Value| if let Datum::Central(central) = value.datum { central } else { f64::NAN };
    measurement.values.iter().map(central).collect()
}

/// The correlation matrix of an error source, which must have one.
#[track_caller]
fn matrix(source: &ErrorSource) -> Array2<f64> {
    let Role::Gaussian(Some(correlation)) = &source.role else { panic!("{source:?} has no matrix") };
    Array2::from_shape_fn((source.plus.len(), source.plus.len()), |(i, j)| correlation.at(i, j))
}
