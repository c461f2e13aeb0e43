//! Every command with toys can be shared out and resumed, and a run is known by what is read from its config.

use std::fs;

use serde_json::Value;
use tempfile::tempdir;

use crate::common::{assert_says, folder_with, numbers, rewrite, run_line, saved};

const CONFIG: &str = "
parameters:
  mu: {range: [0, 10]}
  b: {range: [0, 10]}
measurements:
  sum: {values: {mu + b: 3.5 ± 1}}
  control: {values: {b: 2 ± 0.5}}
  other: {values: {mu * b: 2 ± 2, mu: 2.5 ± 1}}
";

/// The commands that fit whole data sets, each up to the number of those.
const STUDIES: [&str; 3] =
    ["closure my.yaml mu --at mu=2 --experiments", "compare my.yaml other --toys", "fit my.yaml --toys"];

const TEST: &str = "test my.yaml --fix mu=1 --method plugin --toys 100";
const TEST_CHECKPOINT: &str = "scans/my/test_checkpoint.json";

#[test]
fn the_shards_of_a_study_merge_to_the_numbers_of_one_process() {
    for study in STUDIES {
        let dir = folder_with(CONFIG);
        let whole = numbers(&run_line(&dir, &format!("{study} 90 --out whole")));
        for index in 1..=3 {
            run_line(&dir, &format!("{study} 90 --shard {index}/3 --out jobs")).json();
        }
        let merged = run_line(&dir, "merge jobs");
        assert_says(&merged, 0, "Merged 90 toys from 3 shards.");
        assert_eq!(numbers(&merged), whole, "{study}");
    }
}

#[test]
fn a_resumed_study_adds_data_sets_and_gives_the_numbers_of_an_unbroken_one() {
    for study in STUDIES {
        let dir = folder_with(CONFIG);
        run_line(&dir, &format!("{study} 50")).json();
        let resumed = run_line(&dir, &format!("{study} 90 --resume"));
        assert_says(&resumed, 0, "Resumed 50 toys");
        assert_eq!(
            numbers(&resumed),
            numbers(&run_line(&dir, &format!("{study} 90 --out whole"))),
            "{study}"
        );
        assert_says(&run_line(&dir, &format!("{study} 60 --resume")), 2, "more than the 60 asked for");
        assert_says(&run_line(&dir, &format!("{study} 90 --resume --drop control")), 2, "another config");
    }
}

#[test]
fn a_shard_of_work_without_toys_says_so() {
    assert_says(&run_line(&folder_with(CONFIG), "fit my.yaml --shard 1/2"), 0, "nothing here asks for toys");
}

#[test]
fn a_config_in_other_words_resumes_and_one_with_another_number_does_not() {
    let dir = folder_with(CONFIG);
    run_line(&dir, TEST).json();
    let reworded = format!("# A remark.\n{}settings: {{theory_errors: rfit}}", CONFIG.replace('±', "+-"));
    fs::write(dir.path().join("my.yaml"), reworded).unwrap();
    assert_says(&run_line(&dir, &format!("{TEST} --resume")), 0, "Resumed 100 toys");
    fs::write(dir.path().join("my.yaml"), CONFIG.replace("2 ± 0.5", "2 ± 0.51")).unwrap();
    assert_says(&run_line(&dir, &format!("{TEST} --resume")), 2, "comes from another config");
}

#[test]
fn toys_of_a_version_that_read_other_numbers_are_refused() {
    let dir = folder_with(CONFIG);
    let misread = |checkpoint: &mut Value| checkpoint["fingerprint"]["digest"] = "of other numbers".into();
    run_line(&dir, TEST).json();
    rewrite(&dir.path().join(TEST_CHECKPOINT), misread);
    assert_says(&run_line(&dir, &format!("{TEST} --resume")), 2, "this flavfit reads the config of");

    // The digest of another recipe says nothing.
    rewrite(&dir.path().join(TEST_CHECKPOINT), |checkpoint| checkpoint["fingerprint"]["recipe"] = 0.into());
    assert_says(&run_line(&dir, &format!("{TEST} --resume")), 0, "Resumed 100 toys");

    for index in 1..=2 {
        run_line(&dir, &format!("{TEST} --shard {index}/2")).json();
    }
    rewrite(&dir.path().join("scans/my/test_shard_2_of_2.json"), misread);
    assert_says(&run_line(&dir, "merge ."), 2, "test_shard_2_of_2.json otherwise than flavfit");
}

/// A change to the recipe without a new version would refuse every stored run.
#[test]
fn the_fingerprint_of_a_config_changes_only_with_its_recipe() {
    let dir = folder_with(CONFIG);
    run_line(&dir, TEST).json();
    let expected = serde_json::json!({"recipe": 1, "digest": "6882ea6467050316ea6331929ea4bf284839ef9a0e2cd79ba4ccf7a360f10acc"});
    assert_eq!(saved(&dir.path().join(TEST_CHECKPOINT))["fingerprint"], expected);
}

#[test]
fn events_are_known_by_their_digest_wherever_their_file_lies() {
    let dir = tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(dir.path().join(name), text).unwrap();
    let config = "
parameters: {N: {range: [0, 50]}, tau: {range: [0.2, 9]}}
measurements:
  decays: {events: old.csv, observables: {t: [0, 10]}, components: {all: {yield: N, shape: exp(-t/tau)}}}
";
    let line = "test my.yaml --fix tau=1 --method plugin --toys 20 --resume";
    write("my.yaml", config);
    write("old.csv", "t\n0.3\n1.2\n0.7\n2.9\n1.6\n0.1\n");
    run_line(&dir, line).json();

    fs::rename(dir.path().join("old.csv"), dir.path().join("new.csv")).unwrap();
    write("my.yaml", &config.replace("old.csv", "new.csv"));
    assert_says(&run_line(&dir, line), 0, "Resumed 20 toys");
    write("new.csv", "t\n0.3\n1.2\n0.7\n2.9\n1.6\n0.2\n");
    assert_says(&run_line(&dir, line), 2, "comes from another config");
}
