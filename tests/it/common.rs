//! What the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use flavfit::record::Range;
use flavfit::{Analysis, Edits, Error, Record};
use ndarray::Array2;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// The folder of reference material. Tests that read it are ignored, and named `shared_…` for `.ci/run`.
pub fn shared() -> PathBuf {
    std::env::var_os("FLAVFIT_SHARED")
        .expect("FLAVFIT_SHARED must name the folder of reference material")
        .into()
}

/// The analysis of a config that must load.
pub fn analysis(yaml: &str) -> Analysis {
    Analysis::from_yaml(yaml, "test", &Edits::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// The record of everything that a config asks for.
pub fn run(yaml: &str) -> Record {
    analysis(yaml).run().unwrap_or_else(|error| panic!("{error}"))
}

/// The edits that put Wilks' theorem in the place of the default method. Tests of profiles need them, since their closed
/// forms are levels of Δχ².
pub fn by_wilks() -> Edits {
    let mut edits = Edits::default();
    edits.settings.insert("method".into(), "wilks".into());
    edits
}

/// The analysis of a config that must load, with Wilks' theorem for every request that names no method.
pub fn wilks_analysis(yaml: &str) -> Analysis {
    Analysis::from_yaml(yaml, "test", &by_wilks()).unwrap_or_else(|error| panic!("{error}"))
}

/// The record of everything that such an analysis asks for.
pub fn run_wilks(yaml: &str) -> Record {
    wilks_analysis(yaml).run().unwrap_or_else(|error| panic!("{error}"))
}

/// The message with which loading or running this config is refused as bad input.
#[track_caller]
pub fn refusal(yaml: &str) -> String {
    match Analysis::from_yaml(yaml, "test", &Edits::default()).and_then(|analysis| analysis.run()) {
        Err(error @ Error::Input(_)) => error.to_string(),
        other => panic!("not refused as bad input: {:?}", other.map(|record| record.warnings)),
    }
}

#[track_caller]
pub fn assert_close(ours: f64, expected: f64, tolerance: f64) {
    assert!((ours - expected).abs() <= tolerance, "{ours} is not {expected} ± {tolerance}");
}

#[track_caller]
pub fn assert_ranges(ranges: &[Range], expected: &[[f64; 2]], tolerance: f64) {
    let ours: Vec<[f64; 2]> = ranges.iter().map(|range| [range.low, range.high]).collect();
    let agree = ours.iter().flatten().zip(expected.iter().flatten()).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(agree && ours.len() == expected.len(), "{ours:?} is not {expected:?} ± {tolerance}");
}

#[track_caller]
pub fn assert_warns(record: &Record, words: &str) {
    let is_warned = record.warnings.iter().any(|warning| warning.contains(words));
    assert!(is_warned, "no warning has `{words}`: {:?}", record.warnings);
}

/// Whether a record, as JSON, has a warning with this code.
pub fn has_warning(record: &Value, code: &str) -> bool {
    record["warning_details"].as_array().into_iter().flatten().any(|warning| warning["code"] == code)
}

/// Asserts that `whole` has every field of `part` with the same value. It may have more.
#[track_caller]
pub fn assert_contains(whole: &Value, part: &Value, path: &str) {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            for (key, value) in part {
                let Some(found) = whole.get(key) else { panic!("{path}.{key} is missing") };
                assert_contains(found, value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(whole), Value::Array(part)) if whole.len() == part.len() => {
            for (k, (found, value)) in whole.iter().zip(part).enumerate() {
                assert_contains(found, value, &format!("{path}[{k}]"));
            }
        }
        _ => assert_eq!(whole, part, "{path}"),
    }
}

/// The body of a checkpoint or a shard.
pub fn saved(path: &Path) -> Value {
    serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["checkpoint"].take()
}

/// Changes a saved file, and gives it the checksum that goes with the change.
pub fn rewrite(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let mut checkpoint = file["checkpoint"].take();
    change(&mut checkpoint);
    let body = format!("{checkpoint}}}");
    let checksum: String = Sha256::digest(&body).iter().take(16).map(|byte| format!("{byte:02x}")).collect();
    let format = &file["format"];
    fs::write(path, format!(r#"{{"format":{format},"checksum":"{checksum}","checkpoint":{body}"#)).unwrap();
}

/// Doctors each job of a checkpoint, so that `count` of its least extreme toys lie far beyond the data.
pub fn make_extreme(path: &Path, count: u64) {
    rewrite(path, |checkpoint| {
        for job in checkpoint["ledger"].as_object_mut().unwrap().values_mut() {
            let tally = &mut job["tally"];
            tally["above"] = (tally["above"].as_u64().unwrap() + count).into();
            let histogram = tally["histogram"].as_array_mut().unwrap();
            let mut left_to_move = count;
            for bin in histogram.iter_mut() {
                let toys = bin.as_u64().unwrap();
                let taken = toys.min(left_to_move);
                *bin = (toys - taken).into();
                left_to_move -= taken;
            }
            histogram.push(count.into());
        }
    });
}

pub fn inverse(matrix: &Array2<f64>) -> Array2<f64> {
    let dense =
        nalgebra::DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[[row, column]]);
    let inverse = dense.try_inverse().unwrap();
    Array2::from_shape_fn(matrix.dim(), |index| inverse[index])
}

/// The `flavfit` command, to be run in `dir`.
pub fn command(dir: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flavfit"));
    command.current_dir(dir).args(arguments);
    command
}

/// What a run of the command gave.
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// Runs the `flavfit` command in `dir`, and waits for its end.
pub fn flavfit(dir: &Path, arguments: &[&str]) -> Ran {
    let Output { status, stdout, stderr } = command(dir, arguments).output().unwrap();
    let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: status.code().unwrap_or_else(|| panic!("{status}: {err}")), out, err }
}

/// A new folder that holds this config as `my.yaml`.
pub fn folder_with(config: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my.yaml"), config).unwrap();
    folder
}

/// The arguments of a command line that is to print its record, and to draw nothing.
pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().chain(["--json", "--no-plots"]).collect()
}

/// Runs such a command line in `dir`.
pub fn run_line(dir: &TempDir, line: &str) -> Ran {
    flavfit(dir.path(), &words(line))
}

impl Ran {
    /// The record that a successful command printed with `--json`.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 0, "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }
}

/// All of the record but the command that made it.
#[track_caller]
pub fn numbers(ran: &Ran) -> Value {
    let mut record = ran.json();
    record.as_object_mut().unwrap().remove("command").unwrap();
    record
}

#[track_caller]
pub fn assert_says(ran: &Ran, status: i32, words: &str) {
    assert!(ran.status == status && ran.err.contains(words), "status {}: {}", ran.status, ran.err);
}

#[track_caller]
pub fn assert_notes(record: &Record, words: &str) {
    assert!(
        record.notes.iter().any(|note| note.contains(words)),
        "no note has `{words}`: {:?}",
        record.notes
    );
}
