//! Weighted toys against exact tail probabilities.

use flavfit::record::Hypothesis;
use flavfit::{Analysis, Keys, Record};

use crate::common::{analysis, assert_close, assert_warns, flavfit};

/// The probability beyond 5σ on both sides of a Gaussian.
const FIVE_SIGMA: f64 = 5.733e-7;

/// A linear config, and the keys that test whether all its `names` parameters of interest are zero.
///
/// Each is measured twice, so that together they lie `delta_chi2` from zero. Ten more values fix a nuisance parameter
/// that all of them share.
fn linear(names: usize, delta_chi2: f64) -> (String, Keys) {
    let mean = (delta_chi2 / (2 * names) as f64).sqrt();
    let value = |formula: String, value: f64| format!("    - {{formula: {formula}, value: {value} ± 1}}\n");
    let mut yaml = format!(
        "parameters:\n  y: {{}}\n{}measurements:\n  m:\n    values:\n",
        String::from_iter((0..names).map(|k| format!("  x{k}: {{}}\n")))
    );
    for k in 0..names {
        yaml += &(value(format!("x{k} + y"), mean) + &value(format!("x{k} - y"), mean));
    }
    yaml.extend((0..10).map(|k| value("y".into(), 0.1 * f64::from(k) - 0.45)));
    let fix = serde_json::Map::from_iter((0..names).map(|k| (format!("x{k}"), 0.into())));
    (yaml, Keys::new().set("fix", fix).set("method", "plugin"))
}

fn only_hypothesis(record: Record) -> Hypothesis {
    record.hypotheses.into_values().next().unwrap()
}

#[track_caller]
fn assert_p_value(test: &Hypothesis, exact: f64, share: f64) {
    let error = test.p_value_error.unwrap();
    assert!(error < share * exact, "the error {error} is over {share} of {exact}");
    assert_close(test.p_value.unwrap(), exact, 4.0 * error);
}

#[test]
fn five_sigma_to_a_tenth_for_one_to_ten_names() {
    // The Δχ² at which the χ² distribution has the tail of 5σ.
    for (names, delta_chi2) in [(1, 25.0), (2, 28.744), (5, 37.095), (10, 48.193)] {
        let (yaml, keys) = linear(names, delta_chi2);
        let test = only_hypothesis(analysis(&yaml).test(None, &keys.set("toys", 20_000)).unwrap());
        assert_close(test.delta_chi2.unwrap(), delta_chi2, 1e-6);
        assert_p_value(&test, FIVE_SIGMA, 0.1);
        assert!(test.toys.unwrap().effective_beyond.unwrap() > 100.0);
    }
}

#[test]
fn the_errors_are_honest_in_the_tail_and_in_the_centre() {
    for (delta_chi2, exact) in [(25.0, FIVE_SIGMA), (1.0, 0.317_310_5)] {
        let (yaml, keys) = linear(1, delta_chi2);
        let analysis = analysis(&yaml);
        let pulls: Vec<_> = (0..100)
            .map(|seed| {
                let test = only_hypothesis(
                    analysis.test(None, &keys.clone().set("toys", 2000).set("seed", seed)).unwrap(),
                );
                (test.p_value.unwrap() - exact) / test.p_value_error.unwrap()
            })
            .collect();
        assert!(pulls.iter().filter(|pull| pull.abs() < 2.0).count() >= 88, "{pulls:?}");
        assert_close(pulls.iter().sum::<f64>() / 100.0, 0.0, 0.4);
    }
}

#[test]
fn a_count_has_its_poisson_tail() {
    let analysis =
        analysis("parameters: {s: {range: [0, 50]}}\nmeasurements: {m: {values: {s + 1: {count: 10}}}}");
    let keys =
        Keys::new().set("fix", serde_json::json!({"s": 0})).set("method", "plugin").set("toys", 20_000);
    // The Poisson probability of 10 or more events at a mean of 1.
    let exact = 1.114_25e-7;
    assert_close(only_hypothesis(analysis.test(None, &keys).unwrap()).p_value.unwrap(), exact, 1e-12);
    let sampled = analysis.test(None, &keys.set("sampling", "importance")).unwrap();
    assert_p_value(&only_hypothesis(sampled), exact, 0.1);
}

/// The reference is from an independent calculation with 600,000 toys, and agrees with 10⁸ plain ones.
#[test]
fn no_interference_in_glw() {
    let keys = Keys::new().set("method", "plugin").set("toys", 20_000);
    let record = Analysis::load("belle_glw").unwrap().test(Some("no_interference"), &keys).unwrap();
    assert_p_value(&only_hypothesis(record), 7.30e-5, 0.05);
}

#[test]
fn plain_toys_give_only_a_bound_and_few_weighted_ones_a_warning() {
    let (yaml, keys) = linear(1, 25.0);
    let plain = only_hypothesis(
        analysis(&yaml).test(None, &keys.clone().set("sampling", "plain").set("toys", 1000)).unwrap(),
    );
    assert_eq!((plain.p_value, plain.p_value_is_bound), (Some(0.003), true));
    assert_warns(&analysis(&yaml).test(None, &keys.set("toys", 200)).unwrap(), "are worth only");
}

#[test]
fn precision_adds_toys_to_a_hypothesis() {
    let (yaml, keys) = linear(1, 25.0);
    let test =
        only_hypothesis(analysis(&yaml).test(None, &keys.set("toys", 1000).set("precision", 0.002)).unwrap());
    assert!(test.toys.unwrap().total > 10_000);
    assert_close(test.sigma.unwrap(), 5.0, 0.008);
}

#[test]
fn threads_and_shards_change_no_weighted_number() {
    let dir = tempfile::tempdir().unwrap();
    let test = [
        "test",
        "belle_glw",
        "no_interference",
        "--method",
        "plugin",
        "--toys",
        "9000",
        "--no-plots",
        "--json",
    ];
    let with = |more: &[&str]| flavfit(dir.path(), &[&test, more].concat()).json()["hypotheses"].take();
    let whole = with(&["--threads", "1"]);
    assert_eq!(whole, with(&["--threads", "3"]));
    for shard in ["1/3", "2/3", "3/3"] {
        with(&["--shard", shard, "--out", "parts"]);
    }
    assert_eq!(whole, flavfit(dir.path(), &["merge", "parts", "--no-plots", "--json"]).json()["hypotheses"]);
}
