//! The results, checkpoints and shards that flavfit 0.1.0 wrote.

use std::fs;

use flavfit::Record;
use serde_json::Value;
use tempfile::TempDir;

use super::{MIXED, copy, reference, stored};
use crate::common::{
    analysis, assert_close, assert_contains, assert_ranges, flavfit, has_warning, make_extreme, rewrite,
};

// Each pair is the name of a stored file, and the path at which a run expects it.
const CHECKPOINT: (&str, &str) = ("glw/checkpoint.json", "scans/glw/checkpoint.json");
const SHARDS: [(&str, &str); 2] = [
    ("glw/shards/shard_1_of_2.json", "scans/glw/shard_1_of_2.json"),
    ("glw/shards/shard_2_of_2.json", "scans/glw/shard_2_of_2.json"),
];

/// A folder with the configs, and with a copy of each of these stored files at its new path.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (from, to) in files.iter().chain(&[("glw/glw.yaml", "glw.yaml"), ("average.yaml", "average.yaml")]) {
        copy(&reference(from), &dir.path().join(to));
    }
    dir
}

#[track_caller]
fn run(dir: &TempDir, line: &str) -> Value {
    let words: Vec<&str> = line.split(' ').chain(["--json", "--no-plots"]).collect();
    flavfit(dir.path(), &words).json()
}

fn phi3(record: &Value, field: &str) -> [f64; 3] {
    serde_json::from_value(record["scans"]["phi3"][field].clone()).unwrap()
}

/// The p-values are those of the stored result, within its Monte Carlo errors.
#[track_caller]
fn assert_agrees(record: &Value) {
    let released = stored("glw/result.json");
    for (point, p_value) in phi3(record, "p_value").into_iter().enumerate() {
        assert_close(
            p_value,
            phi3(&released, "p_value")[point],
            4.0 * phi3(&released, "p_value_error")[point],
        );
    }
}

#[test]
fn a_stored_result_opens_and_is_drawn() {
    let path = reference("result.json");
    let record = Record::load(&path).unwrap();
    assert_close(record.fit.as_ref().unwrap().chi2, 4.0, 1e-9);
    assert_ranges(&record.scans["x"].intervals[0].ranges, &[[1.12, 1.60]], 1e-6);
    // x = 1 lies 1.5σ from the mean.
    let test = &record.hypotheses["one"];
    assert_close(test.p_value.unwrap(), 0.1336, 3.0 * test.p_value_error.unwrap());

    let dir = tempfile::tempdir().unwrap();
    let drawn = flavfit(dir.path(), &["plot", path.to_str().unwrap(), "--formats", "svg"]);
    assert!(drawn.status == 0 && dir.path().join("plots/average/x.svg").is_file(), "{}", drawn.err);
}

#[test]
fn stored_results_lose_no_field_when_they_are_read() {
    for name in ["result.json", "glw/result.json", "glw/diagnosed.json"] {
        let written = Record::load(reference(name)).unwrap().to_json();
        assert_contains(&serde_json::from_str(&written).unwrap(), &stored(name), name);
    }
}

#[test]
fn a_result_without_spectra_gets_them_from_its_config_and_its_pulls() {
    let config = "
parameters: {a: {range: [0, 9]}}
measurements:
  line:
    formula: a * x
    values:
      - {name: one, value: 2.1 ± 0.1, variables: {x: 1}}
      - {name: two, value: 3.9 ± 0.1, variables: {x: 2}}
      - {name: three, value: 6.0 ± 0.1, variables: {x: 3}}
";
    let mut old = analysis(config).fit().unwrap();
    old.version = "0.2.0".to_owned();
    old.spectra.clear();
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("result.json"), old.to_json()).unwrap();
    let spectrum = &Record::load(dir.path()).unwrap().spectra[0];
    assert_eq!(spectrum.at, [1.0, 2.0, 3.0]);
    assert_eq!(spectrum.measured, [2.1, 3.9, 6.0]);
    // The slope of least squares is Σxy/Σx².
    assert_close(spectrum.predicted[0], 27.9 / 14.0, 1e-9);
}

#[test]
fn the_released_results_are_plotted_and_exported() {
    for (file, name, scan) in
        [("glw/result.json", "glw", "phi3"), ("glw/diagnosed.json", "d_to_eta_limit_count", "B_KSKS_eta")]
    {
        let dir = folder(&[(file, "result.json")]);
        for command in ["plot", "export"] {
            let ran = flavfit(dir.path(), &[command, "result.json"]);
            assert_eq!(ran.status, 0, "{command} {file}: {}", ran.err);
        }
        for (format, mark) in [("svg", "<svg"), ("png", "PNG"), ("pdf", "%PDF")] {
            let figure = fs::read(dir.path().join(format!("plots/{name}/{scan}.{format}"))).unwrap();
            assert!(String::from_utf8_lossy(&figure).contains(mark), "{file}: {format}");
        }
        let submission = fs::read_to_string(dir.path().join(format!("scans/{name}/hepdata/submission.yaml")));
        assert!(submission.unwrap().contains(scan), "{file}");
    }
}

#[test]
fn the_earliest_checkpoint_resumes_to_its_result() {
    let dir = folder(&[("checkpoint.json", "scans/average/checkpoint.json")]);
    let p_value = |record: &Value| record["hypotheses"]["one"]["p_value"].as_f64().unwrap();
    assert_eq!(p_value(&run(&dir, "run average.yaml --resume")), p_value(&stored("result.json")));

    // New toys could give the same p-value, but not a doctored one.
    let dir = folder(&[("checkpoint.json", "scans/average/checkpoint.json")]);
    make_extreme(&dir.path().join("scans/average/checkpoint.json"), 100);
    let added = 100.0 / stored("result.json")["hypotheses"]["one"]["toys"]["total"].as_f64().unwrap();
    assert_close(
        p_value(&run(&dir, "run average.yaml --resume")),
        p_value(&stored("result.json")) + added,
        1e-12,
    );
}

#[test]
fn stored_toys_that_were_counted_against_other_data_are_run_again() {
    let dir = folder(&[CHECKPOINT]);
    rewrite(&dir.path().join(CHECKPOINT.1), |checkpoint| {
        for job in checkpoint["ledger"].as_object_mut().unwrap().values_mut() {
            job["tally"]["above"] = 9000.into();
        }
    });
    let resumed = run(&dir, "run glw.yaml --resume");
    assert_agrees(&resumed);
    assert!(resumed["notes"].to_string().contains("so they were run again") && !has_warning(&resumed, MIXED));
}

#[test]
fn the_released_checkpoint_resumes_and_keeps_its_toys() {
    let line = "run glw.yaml --resume --toys 30000";
    let resumed = run(&folder(&[CHECKPOINT]), line);
    assert_agrees(&resumed);
    assert_eq!(resumed["scans"]["phi3"]["toys"]["total"], 90_000);

    // 300 more extreme toys among the stored ones raise each p-value by 300 in 30,000.
    let dir = folder(&[CHECKPOINT]);
    make_extreme(&dir.path().join(CHECKPOINT.1), 300);
    for (doctored, plain) in phi3(&run(&dir, line), "p_value").into_iter().zip(phi3(&resumed, "p_value")) {
        assert_close(doctored - plain, 0.01, 1e-12);
    }
}

#[test]
fn the_released_shards_merge_to_the_released_result() {
    let merged = run(&folder(&SHARDS), "merge scans");
    let released = stored("glw/result.json");
    assert_eq!(phi3(&merged, "p_value"), phi3(&released, "p_value"));
    for field in ["total", "audited"] {
        assert_eq!(merged["scans"]["phi3"]["toys"][field], released["scans"]["phi3"]["toys"][field]);
    }
    assert!(!has_warning(&merged, MIXED), "all its toys are of one version");
}

#[test]
fn a_resumed_run_warns_once_it_mixes_toys_of_two_versions() {
    let dir = folder(&[CHECKPOINT]);
    let unchanged = run(&dir, "run glw.yaml --resume");
    assert_eq!(phi3(&unchanged, "p_value"), phi3(&stored("glw/result.json"), "p_value"));
    assert!(!has_warning(&unchanged, MIXED), "no toy was added");
    // The checkpoint is saved anew each time, and must remember where its toys came from.
    for toys in [20_100, 20_100, 20_200] {
        let resumed = run(&dir, &format!("run glw.yaml --resume --toys {toys}"));
        assert!(has_warning(&resumed, MIXED), "{toys} toys: {}", resumed["warnings"]);
    }
}

#[test]
fn a_run_resumed_by_its_own_version_has_no_such_warning() {
    let dir = folder(&[]);
    for toys in [100, 200] {
        assert!(!has_warning(&run(&dir, &format!("run glw.yaml --resume --toys {toys}")), MIXED));
    }
}

#[test]
fn a_released_shard_merges_with_a_new_one_and_warns() {
    // The first shard has all toys of the first point, and the second all of the last.
    for (old, new, point) in [(SHARDS[0], "2/2", 0), (SHARDS[1], "1/2", 2)] {
        let dir = folder(&[old]);
        run(&dir, &format!("run glw.yaml --shard {new}"));
        let merged = run(&dir, "merge scans");
        assert_agrees(&merged);
        assert_eq!(phi3(&merged, "p_value")[point], phi3(&stored("glw/result.json"), "p_value")[point]);
        assert_eq!(merged["scans"]["phi3"]["toys"]["total"], 60_000);
        assert!(has_warning(&merged, MIXED), "{}", merged["warnings"]);
    }
}
