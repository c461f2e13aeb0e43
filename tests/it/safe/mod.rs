//! Default settings lose no work, join no names by chance, and fit no input that could mean two things.

mod doubts;
mod earlier;
mod event_files;
mod maps;
mod names;
mod samples;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Ran, run_line};

/// A new folder that holds these files.
fn folder<B: AsRef<[u8]>>(files: &[(&str, B)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// Fits the first of these files, with Wilks' method.
fn fit_files<B: AsRef<[u8]>>(files: &[(&str, B)]) -> Ran {
    run_line(&folder(files), &format!("run {} --method wilks", files[0].0))
}

/// The best value of a name in a record, and its error.
#[track_caller]
fn best(record: &Value, name: &str) -> [f64; 2] {
    ["values", "errors"].map(|field| record["fit"]["solutions"][0][field][name].as_f64().unwrap_or(f64::NAN))
}
