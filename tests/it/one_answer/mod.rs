//! Small problems that a shortcut, a second code path or a reading of the syntax would get wrong.
//!
//! The configs of `tests/cases/one_answer/` come with values that were calculated independently.

mod arbitrary;
mod biases;
mod bounds;
mod integrals;
mod minima;
mod projections;

use std::path::Path;

use serde_json::Value;

use crate::common::{Ran, assert_close, flavfit, words};

/// Runs a command `line` on the files of the cases.
fn ran(line: &str) -> Ran {
    let out = tempfile::tempdir().unwrap();
    let mut arguments = words(line);
    arguments.extend(["--out", out.path().to_str().unwrap()]);
    flavfit(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/one_answer"), &arguments)
}

/// The record of such a command.
#[track_caller]
fn record(line: &str) -> Value {
    ran(line).json()
}

/// The number at a `path` of a record, in which `*` stands for the first entry of a map.
#[track_caller]
fn number(record: &Value, path: &str) -> f64 {
    let step = |value: &Value, key: &str| match (value, key.parse::<usize>()) {
        (Value::Object(entries), _) if key == "*" => entries.values().next().cloned().unwrap_or_default(),
        (_, Ok(index)) => value[index].clone(),
        _ => value[key].clone(),
    };
    let found = path.split('/').fold(record.clone(), |value, key| step(&value, key));
    found.as_f64().unwrap_or_else(|| panic!("{path} is {found}"))
}

/// The upper edge of the first piece of the first interval of the first scan.
const UPPER_EDGE: &str = "scans/*/intervals/0/ranges/0/high";

#[track_caller]
fn assert_gives(line: &str, path: &str, expected: f64, tolerance: f64) {
    assert_close(number(&record(line), path), expected, tolerance);
}
