//! Each result says what vouches for it, and no way of running it changes a number.

use flavfit::record::CalibrationKind::{Asymptotic, Checked, Exact, Toys};
use flavfit::{OutputOptions, Record};

use crate::common::{assert_close, assert_says, folder_with, numbers, run, run_line};

const REQUESTS: &str = "
scans: {x: {over: x, points: 9}, plane: {over: [x, y], points: 9}}
hypotheses:
  near: {fix: {x: 0}}";

/// A model in which `x` has this `range`, with these `values`.
fn config(range: &str, values: &str) -> String {
    format!(
        "parameters: {{x: {{{range}}}, y: {{}}}}\nmeasurements: {{m: {{values: {{{values}}}}}}}{REQUESTS}"
    )
}

fn linear() -> String {
    config("", "x: 1 ± 1, y: 0 ± 1, x + y: 2 ± 1")
}

fn nearly_linear() -> String {
    config("", "x + 0.002 * x^2: 1 ± 1, y: 0 ± 1, x + y: 2 ± 1")
}

fn bounded() -> String {
    config("range: [0, 9]", "x: 1 ± 1, y: 0 ± 1, x + y: 2 ± 1")
}

fn toys_of(record: &Record) -> u64 {
    let of_scans = record.scans.values().filter_map(|scan| scan.toys.as_ref());
    of_scans
        .chain(record.hypotheses.values().filter_map(|test| test.toys.as_ref()))
        .map(|toys| toys.total)
        .sum()
}

#[test]
fn every_table_and_figure_has_the_word_of_its_result() {
    for (config, kind, word) in
        [(linear(), Exact, "(exact)"), (nearly_linear(), Checked, "(checked)"), (bounded(), Toys, "Toys")]
    {
        let record = run(&config);
        assert!(record.scans.values().all(|scan| scan.calibration == Some(kind)), "{word}");
        assert_eq!(record.hypotheses["near"].calibration, Some(kind));
        assert_eq!(toys_of(&record) == 0, kind == Exact);
        assert!(record.warnings.is_empty(), "{:?}", record.warnings);
        for text in [record.to_markdown(), record.to_latex(), record.to_html()] {
            assert!(text.contains(word), "{word}: {text}");
        }
        let pictures = record.pictures(&OutputOptions::default());
        let of_scans: Vec<_> =
            pictures.iter().filter(|picture| ["x", "plane"].contains(&&*picture.name)).collect();
        assert!(of_scans.len() == 2 && of_scans.iter().all(|picture| picture.svg().contains(word)), "{word}");
    }
}

#[test]
fn checked_numbers_have_no_noise() {
    let model = nearly_linear();
    let [checked, wilks] =
        ["auto", "wilks"].map(|method| run(&format!("{model}\nsettings: {{method: {method}}}")));
    assert_eq!(checked.scans["x"].p_value, wilks.scans["x"].p_value);
    assert_eq!(checked.hypotheses["near"].p_value, wilks.hypotheses["near"].p_value);
    assert_eq!(toys_of(&wilks), 0);
}

#[test]
fn a_point_beyond_the_reach_of_toys_says_how_far_they_confirm_it() {
    let record = run(&config("", "x + 0.0001 * x^2: 30 ± 1, y: 0 ± 1"));
    let test = &record.hypotheses["near"];
    assert_eq!(test.calibration, Some(Asymptotic));
    assert_close(test.sigma.unwrap(), 30.0, 1e-6);
    assert!(record.to_markdown().contains("confirm Wilks' theorem at 5.0σ"), "{}", record.to_markdown());
}

#[test]
fn rfit_keeps_its_own_p_value() {
    let record = run("parameters: {x: {range: [0, 9]}}\nhypotheses: {none: {fix: {x: 0}}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: 3 ± 1 ± 1}}}");
    assert_eq!((record.hypotheses[0].calibration, toys_of(&record)), (Some(Asymptotic), 0));
    assert_close(record.hypotheses[0].sigma.unwrap(), 2.0, 1e-6);
}

#[test]
fn threads_shards_and_restarts_change_no_number() {
    let dir = folder_with(&format!("{}\n  asked: {{fix: {{x: 3}}, method: plugin, toys: 500}}", bounded()));
    let whole = numbers(&run_line(&dir, "run my.yaml --threads 1"));
    assert_eq!(whole["scans"]["x"]["calibration"], "toys");
    assert_eq!(numbers(&run_line(&dir, "run my.yaml --threads 3 --out threads")), whole);

    let resumed = run_line(&dir, "run my.yaml --resume");
    assert_says(&resumed, 0, "Resumed");
    assert_eq!(numbers(&resumed), whole);

    for shard in ["1/2", "2/2"] {
        run_line(&dir, &format!("run my.yaml --shard {shard} --out jobs")).json();
    }
    assert_eq!(numbers(&run_line(&dir, "merge jobs")), whole);
}
