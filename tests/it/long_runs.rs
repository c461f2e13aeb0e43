//! Shards, merging, checkpoints and resuming give the numbers of one process, or say why they cannot.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{assert_says, folder_with, has_warning, numbers, rewrite, run_line, words};

/// A config with each toy method, a plane, a subset of the measurements, and toys that the merge has to add.
const CONFIG: &str = "
parameters:
  mu: {range: [0, 10]}
  b: {range: [0, 10]}
measurements:
  sum: {values: {mu + b: 3.5 ± 1}}
  control: {values: {b: 2 ± 0.5}}
  other: {values: {mu * b: 2 ± 2}}
scans:
  plugin: {over: mu, range: [0, 5], points: 6, method: plugin, toys: 2500, precision: 0.05}
  cls: {over: mu, range: [0, 5], points: 4, method: cls, toys: 300, drop: other}
  plane: {over: [mu, b], range: [[0, 5], [1, 3]], points: 3, method: plugin, toys: 300}
hypotheses:
  none: {fix: {mu: 0}, method: berger_boos, toys: 200}
";

const SCAN: &str = "scan my.yaml mu --at 0.5,2,3 --method plugin --toys 700";
const CHECKPOINT: &str = "scans/my/scan_mu_checkpoint.json";

#[track_caller]
fn run_shards(dir: &TempDir, line: &str, indices: &[u32], count: u32) {
    for index in indices {
        run_line(dir, &format!("{line} --shard {index}/{count}")).json();
    }
}

#[test]
fn merged_shards_give_the_numbers_of_one_process() {
    let coverage = "coverage my.yaml mu --at mu=1 --experiments 20 --toys 100";
    let few = "test my.yaml --fix mu=1 --method plugin --toys 2";
    for (line, count) in [("run my.yaml", 3), (coverage, 2), (few, 5), (&format!("{SCAN} --luminosity 4"), 2)]
    {
        let dir = folder_with(CONFIG);
        let whole = numbers(&run_line(&dir, &format!("{line} --out whole --threads 2")));
        // As on a cluster with no shared disk: each job has its own folder, and the merge has no config.
        for index in 1..=count {
            run_shards(&dir, &format!("{line} --out jobs/{index} --threads 1"), &[index], count);
        }
        fs::remove_file(dir.path().join("my.yaml")).unwrap();
        assert_eq!(numbers(&run_line(&dir, "merge jobs")), whole, "{line}");
    }
}

#[test]
fn shards_do_equal_shares_and_the_merge_does_none() {
    let dir = folder_with(CONFIG);
    run_shards(&dir, SCAN, &[1, 2, 3, 4], 4);
    for index in 1..=4 {
        let again = run_line(&dir, &format!("{SCAN} --shard {index}/4 --resume"));
        assert_says(&again, 0, "Resumed 525 toys");
    }
    assert_says(&run_line(&dir, "merge scans/my"), 0, "Merged 2100 toys from 4 shards.");
    assert!(dir.path().join("scans/my/scan_mu.json").is_file());

    let more = SCAN.replace("700", "900");
    let resumed = run_line(&dir, &format!("{more} --resume"));
    assert_says(&resumed, 0, "Resumed 2100 toys");
    assert_eq!(numbers(&resumed), numbers(&run_line(&dir, &format!("{more} --out whole"))));
}

#[test]
fn shards_that_cut_their_shares_elsewhere_still_merge() {
    let dir = folder_with(CONFIG);
    run_shards(&dir, SCAN, &[1, 2], 2);
    // The second shard's half of the middle point now overlaps the first's by a toy.
    rewrite(&dir.path().join("scans/my/scan_mu_shard_2_of_2.json"), |shard| {
        let mut points = shard["ledger"].as_object_mut().unwrap().values_mut();
        let shared = points.find(|counts| counts["done"][0]["start"] == 350).unwrap();
        shared["done"][0] = serde_json::json!({"start": 349, "end": 699});
    });
    let merged = run_line(&dir, "merge .");
    assert_says(&merged, 0, "ran 350 more here");
    assert_eq!(numbers(&merged), numbers(&run_line(&dir, &format!("{SCAN} --out whole"))));
}

#[test]
fn a_merge_names_missing_and_duplicate_shards() {
    let dir = folder_with(CONFIG);
    assert_says(&run_line(&dir, "merge ."), 2, "there is no shard beneath");
    assert_says(&run_line(&dir, "merge nowhere"), 2, "cannot read the folder nowhere");
    run_shards(&dir, SCAN, &[1, 3], 4);
    assert_says(&run_line(&dir, "merge ."), 2, "missing shards of `my`: 2/4, 4/4");
    run_shards(&dir, SCAN, &[2, 4], 4);
    run_shards(&dir, &format!("{SCAN} --out again"), &[3], 4);
    assert_says(&run_line(&dir, "merge ."), 2, "scan_mu_shard_3_of_4.json is a duplicate of");
    assert!(!dir.path().join("scans/my/scan_mu.json").exists());
    for shard in ["0/4", "5/4", "1/0", "1", "a/b"] {
        assert_says(&run_line(&dir, &format!("{SCAN} --shard {shard}")), 2, "K from 1 to N");
    }
}

#[test]
fn a_merge_refuses_the_odd_shard() {
    let dir = folder_with(CONFIG);
    let odd = "scan_mu_shard_1_of_3.json";
    let path = |name: &str| dir.path().join("scans/my").join(name);
    let refuses = |fault: &str| {
        assert_says(&run_line(&dir, "merge ."), 2, &format!("{odd} {fault}"));
        fs::remove_file(path(odd)).unwrap();
    };
    run_shards(&dir, SCAN, &[2, 3], 3);
    for (line, fault) in [
        (format!("{SCAN} --seed 7"), "has the seed 7, not 1"),
        (format!("{SCAN} --drop other"), "comes from another config"),
        (SCAN.replace("700", "800"), "is a share of another number of toys"),
    ] {
        run_shards(&dir, &line, &[1], 3);
        refuses(fault);
    }
    fs::write(dir.path().join("my.yaml"), CONFIG.replace("3.5 ± 1", "3.6 ± 1")).unwrap();
    run_shards(&dir, SCAN, &[1], 3);
    refuses("comes from another config");

    // A comment is no change.
    fs::write(dir.path().join("my.yaml"), format!("# A remark.\r\n{CONFIG}")).unwrap();
    run_shards(&dir, SCAN, &[1], 3);
    let whole = fs::read(path(odd)).unwrap();
    rewrite(&path(odd), |shard| shard["finished"] = false.into());
    refuses("is unfinished");
    fs::write(path(odd), &whole[..whole.len() / 2]).unwrap();
    refuses("is truncated or damaged");

    fs::write(path(odd), &whole).unwrap();
    fs::write(path(&format!("._{odd}")), [0, 5, 22, 7]).unwrap();
    run_line(&dir, "merge .").json();
}

#[test]
fn shards_of_several_versions_merge_with_a_warning() {
    let dir = folder_with(CONFIG);
    run_shards(&dir, SCAN, &[1, 2, 3], 3);
    let same_version = run_line(&dir, "merge .").json();
    assert!(!has_warning(&same_version, "mixed_versions"));
    for index in 1..=3 {
        let path = dir.path().join(format!("scans/my/scan_mu_shard_{index}_of_3.json"));
        rewrite(&path, |shard| {
            for job in shard["ledger"].as_object_mut().unwrap().values_mut() {
                job["versions"] = serde_json::json!(["0.0.1"]);
            }
        });
        let merged = run_line(&dir, "merge .").json();
        assert_eq!(merged["scans"], same_version["scans"]);
        // With the third, all toys are of one version again.
        assert_eq!(has_warning(&merged, "mixed_versions"), index < 3, "{}", merged["warnings"]);
    }
}

#[test]
fn resuming_adds_toys_to_a_finished_run() {
    let dir = folder_with(CONFIG);
    assert_says(&run_line(&dir, "run my.yaml --toys 150 --resume"), 0, "began anew");
    let resumed = run_line(&dir, "run my.yaml --toys 400 --resume");
    assert_says(&resumed, 0, "Resumed");
    assert_eq!(numbers(&resumed), numbers(&run_line(&dir, "run my.yaml --toys 400 --out whole")));
    assert_says(&run_line(&dir, "run my.yaml --toys 300 --resume"), 2, "more than the 300 asked for");
}

#[test]
fn saved_toys_are_used_and_not_run_again() {
    let dir = folder_with(CONFIG);
    let test = "test my.yaml --fix mu=1 --method plugin --toys 500 --sampling plain";
    run_line(&dir, test).json();
    rewrite(&dir.path().join("scans/my/test_checkpoint.json"), |checkpoint| {
        let counts = checkpoint["ledger"].as_object_mut().unwrap().values_mut().next().unwrap();
        counts["tally"]["above"] = 5.into();
    });
    let resumed = run_line(&dir, &format!("{} --resume", test.replace("500", "5e2"))).json();
    assert_eq!(resumed["hypotheses"]["mu=1"]["p_value"], 0.01);
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_and_kept() {
    let dir = folder_with(CONFIG);
    let path = dir.path().join(CHECKPOINT);
    let result = dir.path().join("scans/my/scan_mu.json");
    run_line(&dir, SCAN).json();
    let whole = fs::read_to_string(&path).unwrap();
    let first_result = fs::read(&result).unwrap();
    let refuses = |flags: &str, fault: &str| {
        let before = fs::read(&path).unwrap();
        assert_says(
            &run_line(&dir, &format!("{SCAN} --resume {flags}")),
            2,
            &format!("checkpoint.json {fault}"),
        );
        assert_eq!((fs::read(&path).unwrap(), &fs::read(&result).unwrap()), (before, &first_result));
    };
    refuses("--seed 2", "has the seed 1, not 2");
    refuses("--drop other", "comes from another config");
    refuses("--toy-fits local", "comes from another config");
    for (text, fault) in [
        ("", "is truncated"),
        (&whole[..whole.len() - 3], "is truncated"),
        (&whole.replace("\"failed\":", "\"failed\":1"), "is truncated or damaged: its checksum"),
        (&whole.replacen("\"format\":2", "\"format\":3", 1), "has format 3"),
        ("{\"format\": 1}", "is not a checkpoint"),
    ] {
        fs::write(&path, text).unwrap();
        refuses("", fault);
    }
    assert_says(&run_line(&dir, SCAN), 0, "kept in");
    assert_eq!(
        fs::read_to_string(
            path.with_file_name("earlier").join(path.with_extension("1.json").file_name().unwrap())
        )
        .unwrap(),
        "{\"format\": 1}"
    );
}

#[cfg(unix)]
mod signals {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;
    use crate::common::{assert_says, command, numbers, saved};

    const ENDLESS: &str = "scan belle_glw phi3 --at 10,20 --method plugin --toys 1000000000";
    const PROGRESS: &str = "scans/belle_glw/scan_phi3_checkpoint.json";

    /// Sends the signal as soon as the run has saved new toys. Gives its status and its standard error.
    fn interrupt(dir: &TempDir, line: &str, signal: &str) -> (Option<i32>, String) {
        let progress = || fs::read(dir.path().join(PROGRESS)).ok();
        let before = progress();
        let mut child = command(dir.path(), &words(line)).stderr(Stdio::piped()).spawn().unwrap();
        while progress() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let kill = format!("kill -s {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    /// One number from the saved toy counts of each point.
    fn saved_per_point(dir: &TempDir, number: fn(&Value) -> &Value) -> Vec<u64> {
        let checkpoint = saved(&dir.path().join(PROGRESS));
        checkpoint["ledger"]
            .as_object()
            .unwrap()
            .values()
            .map(|counts| number(counts).as_u64().unwrap())
            .collect()
    }

    #[test]
    fn a_killed_run_resumes_to_the_numbers_of_an_unbroken_one() {
        let dir = folder_with(CONFIG);
        assert_eq!(interrupt(&dir, &format!("{ENDLESS} --threads 1"), "KILL").0, None);
        let done = saved_per_point(&dir, |counts| &counts["done"][0]["end"])[0];
        let line = ENDLESS.replace("1000000000", &(done + 777).to_string());
        let resumed = run_line(&dir, &format!("{line} --resume"));
        assert_says(&resumed, 0, &format!("Resumed {done} toys"));
        assert_eq!(numbers(&resumed), numbers(&run_line(&dir, &format!("{line} --out whole"))));
    }

    /// Whether SIGHUP ends a process here, which it does not under `nohup`. Only on Linux can flavfit tell.
    fn hangs_up() -> bool {
        cfg!(target_os = "linux")
            && !Command::new("sh").args(["-c", "kill -s HUP $$"]).status().unwrap().success()
    }

    #[test]
    fn ctrl_c_and_sigterm_save_and_stop() {
        let dir = folder_with(CONFIG);
        let mut before = 0;
        for signal in ["INT", "TERM", "XCPU", "USR2"].into_iter().chain(hangs_up().then_some("HUP")) {
            let (status, said) = interrupt(&dir, &format!("{ENDLESS} --threads 1 --resume"), signal);
            let toys: u64 = saved_per_point(&dir, |counts| &counts["tally"]["toys"]).iter().sum();
            assert!(status == Some(1) && said.contains(&format!("Saved {toys} toys")), "{status:?}: {said}");
            assert!(toys > before && (before == 0 || said.contains(&format!("Resumed {before} toys"))));
            before = toys;
        }
        // Forgetting `--resume` costs nothing that was saved.
        let unfinished = fs::read(dir.path().join(PROGRESS)).unwrap();
        assert_says(&run_line(&dir, &ENDLESS.replace("1000000000", "100")), 0, "not resumed");
        assert_eq!(
            fs::read(dir.path().join("scans/belle_glw/earlier/scan_phi3_checkpoint.1.json")).unwrap(),
            unfinished
        );
    }

    /// A limit on the size of files fails each write half-way, as a full disk does.
    #[test]
    fn a_full_disk_is_an_error_that_loses_nothing() {
        let dir = folder_with(CONFIG);
        let short = ENDLESS.replace("1000000000", "100");
        run_line(&dir, &short).json();
        let files = || {
            let entries = fs::read_dir(dir.path().join("scans/belle_glw")).unwrap();
            let read = |path: std::path::PathBuf| (fs::read(&path).unwrap(), path);
            std::collections::BTreeSet::from_iter(entries.map(|entry| read(entry.unwrap().path())))
        };
        let before = files();
        for line in [format!("{ENDLESS} -j 1 --resume"), format!("{short} --shard 1/2"), short] {
            let mut limited = Command::new("sh");
            limited.args(["-c", "ulimit -f 1 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_flavfit")]);
            let output = limited.args(words(&line)).current_dir(dir.path()).output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert!(
                output.status.code() == Some(1) && said.contains("error: cannot write"),
                "{line}: {said}"
            );
            assert!(files() == before, "{line}");
        }
    }
}
