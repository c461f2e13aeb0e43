//! Records, checkpoints and exports outlive whatever takes their paths.

use std::fs;

use flavfit::Record;
use tempfile::TempDir;

use crate::common::{assert_says, flavfit, folder_with, rewrite, run_line};

const CONFIG: &str =
    "parameters: {x: {range: [0, 9]}}\nmeasurements: {m: {values: {x: 1 ± 1}}}\nscans: {x: {over: x}}";

fn test(dir: &TempDir, arguments: &str) -> crate::common::Ran {
    let ran = run_line(dir, &format!("test my.yaml --method plugin {arguments}"));
    assert_eq!(ran.status, 0, "{}", ran.err);
    ran
}

/// The names in the folder of earlier files, sorted.
fn earlier(dir: &TempDir) -> Vec<String> {
    let entries = dir.path().join("scans/my/earlier").read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn only_the_same_question_with_as_many_toys_replaces_a_result() {
    let dir = folder_with(CONFIG);
    for arguments in ["--toys 200", "--toys 200", "--toys 400", "--toys 3000 --resume"] {
        test(&dir, &format!("--fix x=2 {arguments}"));
        assert_eq!(earlier(&dir), [""; 0], "{arguments}");
    }
    let path = |name: &str| dir.path().join("scans/my").join(name);
    let before = ["test.json", "test_checkpoint.json"].map(|name| fs::read(path(name)).unwrap());
    assert!(
        test(&dir, "--fix x=2 --toys 100")
            .err
            .contains("Kept the earlier result as scans/my/earlier/test.1.json")
    );
    assert_eq!(
        ["earlier/test.1.json", "earlier/test_checkpoint.1.json"].map(|name| fs::read(path(name)).unwrap()),
        before
    );
    let toys_in = |name: &str| Record::load(path(name)).unwrap().hypotheses[0].toys.as_ref().unwrap().total;
    assert_eq!([toys_in("test.json"), toys_in("earlier/test.1.json")], [100, 3000]);

    for (number, arguments) in (2..).zip(["--fix x=3 --toys 500", "--fix x=3 --toys 500 --seed 2"]) {
        test(&dir, arguments);
        assert_eq!(earlier(&dir).len(), 2 * number);
    }
    // The kept toys go on, and the run that has all of them takes their place.
    let resumed = test(&dir, "--fix x=2 --toys 4000 --resume");
    assert!(
        resumed.err.contains("Resumed 3000 toys from scans/my/earlier/test_checkpoint.1.json"),
        "{}",
        resumed.err
    );
    assert!(!earlier(&dir).contains(&"test_checkpoint.1.json".to_owned()));
}

#[test]
fn toys_that_only_some_points_or_no_record_show_are_kept() {
    let dir = folder_with(
        &CONFIG
            .replace("{x: {range: [0, 9]}}", "{x: {range: [0, 9]}, y: {}}")
            .replace("x: 1 ± 1", "x: 1 ± 1, y: 1 ± 1, x*y: 1 ± 1"),
    );
    for toys in [100, 50] {
        run_line(&dir, &format!("coverage my.yaml x --at x=1,y=1 --experiments 10 --toys {toys}")).json();
    }
    assert_eq!(earlier(&dir), ["coverage_x.1.json", "coverage_x_checkpoint.1.json"]);
}

#[test]
fn a_result_of_an_edited_config_is_kept_for_every_command() {
    let dir = folder_with(CONFIG);
    let lines = ["run my.yaml", "fit my.yaml", "predict my.yaml x", "diagnose my.yaml"];
    for config in [CONFIG.to_owned(), CONFIG.replace("1 ± 1", "2 ± 1")] {
        fs::write(dir.path().join("my.yaml"), config).unwrap();
        for line in lines {
            run_line(&dir, line).json();
        }
    }
    assert_eq!(earlier(&dir).len(), lines.len());
    for name in earlier(&dir) {
        let kept = Record::load(dir.path().join("scans/my/earlier").join(name)).unwrap();
        assert_eq!(kept.measurements["m"].values[0].value, 1.0);
    }
}

#[test]
fn toys_of_a_version_that_got_them_wrong_are_run_again() {
    let counting = "parameters: {s: {range: [0, 30]}}\nmeasurements: {m: {values: {s + 1: {count: 3}}}}";
    for (config, fixed, version, are_run_again) in
        [(counting, "s=1", "0.1.0", true), (counting, "s=1", "0.3.0", false), (CONFIG, "x=2", "0.1.0", false)]
    {
        let dir = folder_with(config);
        let line = format!("--fix {fixed} --toys 1000 --resume");
        let fresh = test(&dir, &line).json();
        let checkpoint = dir.path().join("scans/my/test_checkpoint.json");
        rewrite(&checkpoint, |checkpoint| {
            for job in checkpoint["ledger"].as_object_mut().unwrap().values_mut() {
                job["versions"] = serde_json::json!([version]);
            }
        });
        let resumed = test(&dir, &line).json();
        assert_eq!(resumed["hypotheses"], fresh["hypotheses"]);
        assert_eq!(
            resumed["notes"].to_string().contains("stored toys were run again"),
            are_run_again,
            "{fixed} in {version}"
        );
    }
}

#[test]
fn a_shard_that_is_replaced_does_not_spoil_the_merge() {
    let dir = folder_with(CONFIG);
    for arguments in ["--seed 2 --shard 1/2", "--shard 1/2", "--shard 2/2"] {
        test(&dir, &format!("--fix x=2 --toys 200 {arguments}"));
    }
    assert_eq!(earlier(&dir), ["test_shard_1_of_2.1.json"]);
    assert_says(&run_line(&dir, "merge scans"), 0, "Merged 200 toys");
}

#[test]
fn an_export_keeps_other_tables_and_the_users_edits() {
    let dir = folder_with(CONFIG);
    run_line(&dir, "run my.yaml").json();
    run_line(&dir, "fit my.yaml").json();
    let export = |stem: &str| flavfit(dir.path(), &["export", &format!("scans/my/{stem}.json")]);
    let files_in = |folder: &str| {
        let entries = dir.path().join("scans/my").join(folder).read_dir().unwrap().flatten();
        let mut files: Vec<_> =
            entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect();
        files.sort();
        files
    };
    for _ in 0..2 {
        assert_eq!((export("result").status, earlier(&dir).len()), (0, 0));
    }
    let of_run = files_in("hepdata");
    assert_eq!(export("fit").status, 0);
    assert_eq!(files_in("earlier/hepdata.1"), of_run);
    assert!(files_in("hepdata").len() < of_run.len());

    let submission = dir.path().join("scans/my/hepdata/submission.yaml");
    fs::write(&submission, fs::read_to_string(&submission).unwrap().replace("Global fit", "Our fit"))
        .unwrap();
    let edited = files_in("hepdata");
    assert_eq!(export("fit").status, 0);
    assert_says(&export("result"), 2, "has been edited");
    assert_eq!(files_in("hepdata"), edited);
}

/// The config's events come through a pipe that never ends, so no step of the work could notice the signal by itself.
#[cfg(unix)]
#[test]
fn a_signal_ends_work_that_never_looks_up() {
    use std::process::{Command, Stdio};

    let events = "{events: e.csv, observables: {x: [0, 1]}, components: {a: {yield: N, shape: '1'}}}";
    let dir = folder_with(&format!("parameters: {{N: {{}}}}\nmeasurements: {{m: {events}}}"));
    let pipe = dir.path().join("e.csv");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let child =
        crate::common::command(dir.path(), &["fit", "my.yaml"]).stderr(Stdio::piped()).spawn().unwrap();
    // Opening the pipe waits until the command is reading it.
    let _writer = fs::File::options().write(true).open(&pipe).unwrap();
    assert!(
        Command::new("sh").args(["-c", &format!("kill -s TERM {}", child.id())]).status().unwrap().success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), String::from_utf8(output.stderr).unwrap().trim()),
        (Some(1), "error: interrupted")
    );
}
