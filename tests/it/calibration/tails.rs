//! Tails with parts that no plain toy points to, and few events that many others hide.

use flavfit::Record;
use statrs::distribution::{Binomial, ChiSquared, ContinuousCDF, Discrete, DiscreteCDF, Normal, Poisson};

use super::{ask, sigma_of};
use crate::common::{assert_close, assert_warns, folder_with, run, run_line};

/// Two counts in any of three bins are as extreme, so p is 3 × 0.002² / 2, to first order in that mean.
#[test]
fn every_part_of_a_tail_of_rare_counts_is_summed() {
    assert_close(ask("test tail_of_rare_counts.yaml none").hypotheses[0].p_value.unwrap(), 6e-6, 6e-8);
}

/// The truth is from quadrature.
#[test]
fn weighted_toys_find_a_second_branch() {
    for seed in 1..=3 {
        let line = format!("test tail_with_second_branch.yaml --fix t=0 --method plugin --seed {seed}");
        assert_close(ask(&line).hypotheses[0].p_value.unwrap(), 9.87e-7, 1.8e-7);
    }
}

/// Δχ² is (|y| − 0.5)² for data at y, and the toys lie around 0.5. So a small part of p is in the mirror tail, beyond −3σ.
#[test]
fn stratified_toys_find_a_mirror_tail() {
    let exact = Normal::standard().sf(2.0) + Normal::standard().sf(3.0);
    for seed in 1..=10 {
        let record = run(&format!(
            "parameters: {{x: {{range: [-10, 10]}}}}\nquantities: {{q: x^2}}\nsettings: {{seed: {seed}}}
measurements: {{m: {{values: {{x: 2.5 ± 1}}}}}}\nhypotheses: {{low: {{fix: {{q: 0.25}}}}}}"
        ));
        assert_close(record.hypotheses[0].p_value.unwrap(), exact, 5e-4);
    }
}

/// The toys that prefer the mirror solution hold over a third of p, although Wilks' theorem describes all others. Quadrature
/// gives 2.175σ, and the theorem 2.36σ.
#[test]
fn a_check_does_not_pass_over_a_rare_branch() {
    let record = run("parameters: {t: {range: [-6, 6]}}\nhypotheses: {near: {fix: {t: 1.5599999999999996}}}
measurements: {data: {values: {0.81159 * t^2: 3.8693 ± 1, 0.90414 * t: 3.3614 ± 1}}}");
    assert_close(record.hypotheses[0].sigma.unwrap(), 2.175, 0.05);
}

/// The truth is from a grid search of 300,000 toys. Wilks' theorem gives 3.2σ.
#[test]
fn a_bump_is_looked_for_everywhere() {
    assert_close(sigma_of("test bump.yaml --fix A=0 --sides 1"), 2.055, 0.07);
}

#[test]
fn a_control_region_does_not_hide_few_events() {
    let record = ask("scan few_events_beside_control.json mu --method asymptotic_cls --levels 95%");
    assert_warns(&record, "few");
}

/// Each of three means lies at its bound, where it takes up the noise of half of the toys. So χ² is a binomial mixture.
#[test]
fn the_tail_of_a_goodness_of_fit_takes_in_what_bounds_leave() {
    let row = |k: usize| format!("      - {{name: v{k}, formula: 'm[{}]', value: -2.8 ± 1}}\n", k / 3);
    let rows: String = (0..9).map(row).collect();
    let chi2 = 9.0 * 2.8 * 2.8;
    let part = |at_bound: u64| {
        Binomial::new(0.5, 3).unwrap().pmf(at_bound)
            * ChiSquared::new(6.0 + at_bound as f64).unwrap().sf(chi2)
    };
    let exact: f64 = (0..=3).map(part).sum();
    for seed in 1..=4 {
        let record = run(&format!(
            "parameters: {{m: {{size: 3, range: [0, 50]}}}}\nsettings: {{seed: {seed}}}\nmeasurements:\n  a:\n    values:\n{rows}"
        ));
        assert_close(record.fit.unwrap().p_value.unwrap() / exact, 1.0, 0.35);
    }
}

/// The truth is from a sum over all outcomes. The χ² distribution gives 2.0e-7.
#[test]
fn the_goodness_of_fit_of_sparse_counts_has_its_tail() {
    let row =
        |k: usize| format!("      - {{name: n{k}, formula: mean, count: {}}}\n", if k == 1 { 11 } else { 0 });
    let rows: String = (0..6).map(row).collect();
    let record =
        run(&format!("parameters: {{mean: {{range: [0, 60]}}}}\nmeasurements:\n  a:\n    values:\n{rows}"));
    assert_close(record.fit.unwrap().p_value.unwrap(), 9.6e-9, 2.5e-9);
}

/// Events have no weighted toys. With a known shape only their number matters, so p is a Poisson tail: 3.58σ for five
/// events over 0.5, where Wilks' theorem gives 3.75σ.
#[test]
fn the_tail_of_few_events_is_that_of_plain_toys() {
    let dir = folder_with(
        "parameters: {s: {range: [0, 50]}}\nhypotheses: {none: {fix: {s: 0}, sides: 1}}
measurements: {m: {events: x.csv, observables: {x: [0, 1]}, components: {all: {yield: s + 0.5, shape: 1}}}}",
    );
    std::fs::write(dir.path().join("x.csv"), "x\n0.1\n0.3\n0.5\n0.7\n0.9\n").unwrap();
    let test = &run_line(&dir, "test my.yaml").json()["hypotheses"]["none"];
    assert_eq!(test["calibration"], "toys");
    assert_close(test["p_value"].as_f64().unwrap() / Poisson::new(0.5).unwrap().sf(4), 1.0, 0.25);
}

/// With a known shape, the p-values are sums over the number of events. For seven, they jump from 0.017 to 0.09 at 2.58.
#[test]
fn the_curve_of_few_events_keeps_the_step_at_its_edge() {
    let dir = folder_with(
        "parameters: {s: {range: [0, 50]}}\nscans: {s: {over: s, levels: [90%, 2 sigma]}}
measurements: {m: {events: x.csv, observables: {x: [0, 1]}, components: {all: {yield: s, shape: 1}}}}",
    );
    std::fs::write(dir.path().join("x.csv"), "x\n0.1\n0.2\n0.3\n0.4\n0.5\n0.7\n0.9\n").unwrap();
    let record: Record = serde_json::from_value(run_line(&dir, "run my.yaml").json()).unwrap();
    let scan = &record.scans[0];
    assert_close(scan.intervals[1].ranges[0].low, 2.58, 0.03);
    assert_close(scan.p_value[10].unwrap(), Poisson::new(2.5).unwrap().sf(6), 0.004);
    assert!(record.warnings.is_empty(), "{:?}", record.warnings);
}
