//! The results, checkpoints and shards of every kind that flavfit 0.3.0 wrote.

use std::fs;
use std::path::PathBuf;

use flavfit::Record;
use flavfit::record::Focus;
use rayon::prelude::*;
use serde_json::Value;
use tempfile::TempDir;

use super::{MIXED, copy, reference, stored};
use crate::common::{Ran, assert_contains, flavfit, has_warning, rewrite, saved};

/// One stored command, and the folder of the files that it wrote.
struct Case {
    folder: String,
    /// The command as it is typed today.
    line: String,
}

/// The cases of one of the lists beside the files.
fn cases(list: &str) -> Vec<Case> {
    let text = fs::read_to_string(reference("0.3").join(list)).unwrap();
    let case = |entry: &str| {
        let (folder, line) = entry.split_once(": ").unwrap();
        Case {
            folder: folder.to_owned(),
            line: line.replace("--gaussian-theory", "--theory-errors gaussian"),
        }
    };
    let cases: Vec<Case> = text.lines().map(case).collect();
    assert!(cases.len() > 10);
    cases
}

impl Case {
    /// The one file of the case whose name passes the test.
    fn file(&self, is_wanted: impl Fn(&str) -> bool) -> PathBuf {
        let mut entries = fs::read_dir(reference("0.3").join(&self.folder)).unwrap().map(Result::unwrap);
        entries.find(|entry| is_wanted(entry.file_name().to_str().unwrap())).unwrap().path()
    }

    fn result_path(&self) -> PathBuf {
        self.file(|name| !name.contains("checkpoint") && !name.contains("shard_"))
    }

    fn result(&self) -> Value {
        stored(self.result_path())
    }

    /// A folder with today's form of the configs, and with the case's files that have these endings in their places.
    fn workplace(&self, endings: &[&str]) -> Workplace {
        let dir = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(reference("0.3")).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                let text = fs::read_to_string(entry.path()).unwrap();
                let upgraded = text.replace("gaussian_theory: true", "theory_errors: gaussian");
                fs::write(dir.path().join(entry.file_name()), upgraded).unwrap();
            }
        }
        let mut copies = Vec::new();
        for ending in endings {
            let original = self.file(|name| name.ends_with(ending));
            let results = dir.path().join("scans").join(saved(&original)["name"].as_str().unwrap());
            let path = results.join(original.file_name().unwrap());
            copy(&original, &path);
            copies.push(path);
        }
        Workplace { dir, copies }
    }

    /// The command, asking for a tenth more toys, or for more data sets.
    fn line_with_more_toys(&self) -> String {
        if self.line.starts_with("coverage") {
            return self.line.replace("--experiments 8", "--experiments 10");
        }
        let toys = toy_summaries(&self.result())[0]["per_point"].as_u64().unwrap();
        let without_toys = self.line.replace(&format!(" --toys {toys}"), "");
        format!("{without_toys} --toys {}", toys + toys / 10)
    }
}

struct Workplace {
    dir: TempDir,
    /// The copies of the stored files.
    copies: Vec<PathBuf>,
}

impl Workplace {
    fn run(&self, line: &str) -> Ran {
        let words: Vec<&str> = line.split(' ').chain(["--json", "--no-plots", "--threads", "1"]).collect();
        let ran = flavfit(self.dir.path(), &words);
        assert_eq!(ran.status, 0, "{line}: {}", ran.err);
        ran
    }
}

/// The scans and then the hypotheses of a record.
fn scans_and_tests(record: &Value) -> impl Iterator<Item = &Value> {
    ["scans", "hypotheses"].into_iter().flat_map(|section| record[section].as_object().unwrap().values())
}

fn toy_summaries(record: &Value) -> Vec<&Value> {
    scans_and_tests(record).filter_map(|part| part.get("toys")).filter(|toys| !toys.is_null()).collect()
}

/// A number, or the numbers of a list.
fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_f64).collect()
}

/// Every p-value and coverage of `record` is that of the stored result, within so many of its Monte Carlo errors.
#[track_caller]
fn assert_agrees(case: &Case, record: &Value, errors_allowed: f64) {
    let released = case.result();
    let mut compared = 0;
    let mut compare = |ours: &Value, theirs: &Value, field: &str| {
        let errors = numbers(&theirs[format!("{field}_error")]);
        let values = numbers(&ours[field]);
        assert_eq!(values.len(), numbers(&theirs[field]).len(), "{}", case.folder);
        for (index, (value, expected)) in values.into_iter().zip(numbers(&theirs[field])).enumerate() {
            let tolerance = 1e-6 * expected + errors_allowed * errors.get(index).unwrap_or(&0.0);
            assert!((value - expected).abs() <= tolerance, "{}: {value} is not {expected}", case.folder);
            compared += 1;
        }
    };
    for (ours, theirs) in scans_and_tests(record).zip(scans_and_tests(&released)) {
        // A scan by Wilks' theorem rests on no stored toy.
        if theirs["method"] != "wilks" {
            compare(ours, theirs, "p_value");
        }
    }
    for (index, theirs) in released["coverage"].as_array().into_iter().flatten().enumerate() {
        compare(&record["coverage"][index], theirs, "coverage");
    }
    assert!(compared > 0, "{}", case.folder);
}

fn has_run_toys_again(record: &Value) -> bool {
    record["notes"].to_string().contains("were run again")
}

/// The record rests on the stored toys alone: any new one would be of another version, and draw a warning.
#[track_caller]
fn assert_no_toy_was_run(case: &Case, record: &Value) {
    let is_old = record["notes"].to_string().contains("The toys were run by flavfit 0.3.0.");
    assert!(is_old && !has_run_toys_again(record), "{}: {}", case.folder, record["warnings"]);
}

#[test]
fn every_result_opens_whole_and_is_plotted_and_exported() {
    let mut every_case = cases("with_toys.txt");
    every_case.extend(cases("without_checkpoints.txt"));
    every_case.par_iter().for_each(|case| {
        let path = case.result_path();
        let record = Record::load(&path).unwrap();
        assert_contains(&serde_json::from_str(&record.to_json()).unwrap(), &case.result(), &case.folder);
        let focus = match case.line.split(' ').next().unwrap() {
            "run" | "check" => None,
            "fit" | "diagnose" => Some(Focus::Fit),
            _ => Some(Focus::Answer),
        };
        assert_eq!(record.focus, focus, "{}", case.folder);

        let dir = tempfile::tempdir().unwrap();
        let drawn = flavfit(dir.path(), &["plot", path.to_str().unwrap(), "--formats", "svg", "-j1"]);
        let exported = flavfit(dir.path(), &["export", path.to_str().unwrap(), "-j1"]);
        let submission = dir.path().join("scans").join(&record.name).join("hepdata/submission.yaml");
        // A check holds nothing to export, and these three hold nothing to draw.
        if case.folder != "check" {
            assert!(exported.status == 0 && submission.is_file(), "{}: {}", case.folder, exported.err);
        }
        let is_undrawn = ["check", "compare", "predict"].contains(&case.folder.as_str());
        let expected = if is_undrawn { "nothing to draw" } else { ".svg" };
        assert!(drawn.err.contains(expected), "{}: {}", case.folder, drawn.err);
    });
}

#[test]
fn every_checkpoint_resumes_to_its_result_and_then_takes_more_toys() {
    cases("with_toys.txt").par_iter().for_each(|case| {
        let workplace = case.workplace(&["checkpoint.json"]);
        let resumed = workplace.run(&format!("{} --resume", case.line)).json();
        // Toys whose audit had failed are run again, with a deeper search.
        if has_warning(&case.result(), "toys_missed_minimum") {
            assert!(!has_warning(&resumed, "toys_missed_minimum"), "{}", case.folder);
        } else if case.folder == "run" {
            // Its requests that name no method get new toys beside the stored ones.
            assert!(has_warning(&resumed, MIXED) && !has_run_toys_again(&resumed));
        } else {
            assert_no_toy_was_run(case, &resumed);
        }
        assert_agrees(case, &resumed, 0.0);

        let extended = workplace.run(&format!("{} --resume", case.line_with_more_toys())).json();
        assert!(has_warning(&extended, MIXED), "{}: {}", case.folder, extended["warnings"]);
        assert_agrees(case, &extended, 3.0);
    });
}

#[test]
fn every_pair_of_shards_merges_to_its_result() {
    cases("with_toys.txt").par_iter().for_each(|case| {
        let workplace = case.workplace(&["shard_1_of_2.json", "shard_2_of_2.json"]);
        // Events are the one thing that a shard does not hold, and the folder that it names is gone.
        for shard in &workplace.copies {
            rewrite(shard, |shard| {
                if let Some(path) = shard.pointer_mut("/config/event_files/events.csv/path") {
                    *path = workplace.dir.path().join("events.csv").to_str().into();
                }
            });
        }
        assert_agrees(case, &workplace.run("merge scans").json(), 0.0);
    });
}

#[test]
fn every_old_shard_merges_with_a_new_one() {
    cases("with_toys.txt").par_iter().for_each(|case| {
        let workplace = case.workplace(&["shard_1_of_2.json"]);
        workplace.run(&format!("{} --shard 2/2", case.line));
        let merged = workplace.run("merge scans").json();
        assert!(has_warning(&merged, MIXED), "{}: {}", case.folder, merged["warnings"]);
        assert_agrees(case, &merged, 4.0);
    });
}

#[test]
fn the_deleted_key_and_flag_get_the_ordinary_errors() {
    let dir = tempfile::tempdir().unwrap();
    let config = reference("0.3/deleted_key.yaml");
    let with_key = flavfit(dir.path(), &["fit", config.to_str().unwrap()]);
    assert!(with_key.status == 2 && with_key.err.contains("unknown setting `gaussian_theory`"));
    assert_eq!(flavfit(dir.path(), &["fit", "belle_glw", "--gaussian-theory"]).status, 2);
}

#[test]
fn an_upgraded_config_that_means_something_else_does_not_resume() {
    let cases = cases("with_toys.txt");
    let case = cases.iter().find(|case| case.folder == "deleted_flag").unwrap();
    let workplace = case.workplace(&["checkpoint.json"]);
    let ran = flavfit(workplace.dir.path(), &["test", "theory.yaml", "one", "--toys", "600", "--resume"]);
    assert!(ran.status == 2 && ran.err.contains("comes from another config"), "{}", ran.err);
}
