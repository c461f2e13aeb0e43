//! The default method against exact answers, and what it promises of its work.
//!
//! The configs of `tests/cases/calibration/` come with values that were calculated independently.

mod closed_forms;
mod generator;
mod papers;
mod tails;
mod words;

use std::path::Path;

use flavfit::Record;

use crate::common::{flavfit, words as arguments_of};

/// The record of a command `line` on the files of the cases, or on a shipped config.
#[track_caller]
fn ask(line: &str) -> Record {
    let out = tempfile::tempdir().unwrap();
    let mut arguments = arguments_of(line);
    arguments.extend(["--out", out.path().to_str().unwrap()]);
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/calibration");
    serde_json::from_value(flavfit(&cases, &arguments).json()).unwrap()
}

/// The significance of the first hypothesis of a command.
#[track_caller]
fn sigma_of(line: &str) -> f64 {
    ask(line).hypotheses[0].sigma.unwrap()
}
