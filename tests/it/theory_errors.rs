//! The treatments of theory errors, against an independent calculation from their definitions.

use flavfit::{Keys, Record};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::json;

use crate::common::{analysis, assert_close, refusal, run};

/// The settings of a treatment such as `adaptive`, `nuisance cube` or `nuisance 2`, where 2 is the theory range.
fn settings(treatment: &str) -> String {
    let (kind, more) = treatment.split_once(' ').unwrap_or((treatment, "ball"));
    format!(
        "\nsettings: {{theory_errors: {kind}, theory_{}: {more}}}",
        if more == "2" { "range" } else { "volume" }
    )
}

/// A measurement of x with these values, each with a statistical and a theory error.
fn average(values: &str, keys: &str) -> String {
    format!(
        "parameters: {{x: {{}}}}\nmeasurements:\n  m: {{formula: x, errors: [stat, theory], rfit: theory, values: [{values}], {keys}}}"
    )
}

const TWO_PARAMETERS: &str = "parameters: {a: {}, b: {}}
quantities: {s: a + b}
measurements:
  m:
    errors: [stat, t1, t2, t3]
    rfit: [t1, t2, t3]
    values:
      a:     1.0 ± 0.2 ± 0.3 ± 0 ± 0
      b:     2.0 ± 0.3 ± 0 ± 0.2 ± 0
      a + b: 3.9 ± 0.2 ± 0 ± 0.2 ± 0.4
      a - b: -0.6 ± 0.4 ± 0 ± 0 ± 0
    correlation: {stat: [[a, b, 0.5]], t2: full}";

fn scanned(config: &str, name: &str, sigmas: &[u8]) -> Record {
    let levels: Vec<_> = sigmas.iter().map(|sigma| format!("{sigma} sigma")).collect();
    analysis(config).scan(&[name], &Keys::new().set("levels", levels).set("points", 21)).unwrap()
}

#[track_caller]
fn assert_half_widths(record: &Record, expected: &[f64]) {
    let intervals = &record.scans[0].intervals;
    assert!(record.warnings.is_empty() && intervals.len() == expected.len(), "{:?}", record.warnings);
    for (interval, expected) in intervals.iter().zip(expected) {
        assert_close(0.5 * (interval.ranges[0].high - interval.ranges[0].low), *expected, 1.5e-4);
    }
}

#[test]
fn one_measurement() {
    for (treatment, value, widths) in [
        ("nuisance", "0 ± 0.316228 ± 0.948683", [1.0990, 1.4832, 1.8285, 2.4870]),
        ("adaptive", "0 ± 0.707107 ± 0.707107", [1.0558, 2.6093, 4.0886, 6.9754]),
        ("external", "0 ± 0.957826 ± 0.287348", [1.2452, 2.2030, 3.1608, 5.0765]),
        ("adaptive", "0 ± 0 ± 1", [1.0, 2.0, 3.0, 5.0]),
    ] {
        assert_half_widths(
            &scanned(&(average(value, "") + &settings(treatment)), "x", &[1, 2, 3, 5]),
            &widths,
        );
    }
    for (value, sigmas) in [
        ("288 ± 63 ± 49", [3.6085, 3.9622, 3.2202, 2.7058, 3.7937]),
        ("50 ± 1 ± 1", [35.3553, 49.0141, 48.0144, 25.0138, 49.0]),
    ] {
        for (treatment, sigma) in
            ["gaussian", "nuisance", "nuisance 2", "adaptive", "external"].into_iter().zip(sigmas)
        {
            let record =
                run(&(average(value, "") + &settings(treatment) + "\nhypotheses: {zero: {fix: {x: 0}}}"));
            assert_close(record.hypotheses[0].sigma.unwrap(), sigma, 1e-4);
        }
    }
}

#[test]
fn an_average() {
    for (treatment, keys, [value, statistical, theory], widths) in [
        ("nuisance", "", [11.0, 0.6872, 0.6009], [0.9508, 1.7644, 2.5130, 3.9438]),
        ("adaptive cube", "", [11.0, 0.6872, 0.8333], [1.1634, 2.8281, 4.4119, 7.5096]),
        ("external", "", [12.4, 0.4472, 1.2042], [1.6514, 2.0986, 2.5458, 3.4402]),
        ("external cube", "", [12.4, 0.4472, 1.3], [1.7472, 2.1944, 2.6416, 3.5361]),
        ("nuisance cube", "shared: theory", [10.6667, 0.7857, 0.7222], [1.1169, 2.0518, 2.9083, 4.5443]),
        (
            "adaptive",
            "correlation: {theory: [[1, 1], [1, 1]]}",
            [10.6667, 0.7857, 0.7222],
            [1.1169, 2.7723, 4.3525, 7.4331],
        ),
    ] {
        let record = scanned(
            &(average("10 ± 1 ± 0.5, 13 ± 0.5 ± 1.5", keys) + &settings(treatment)),
            "x",
            &[1, 2, 3, 5],
        );
        let best = &record.fit.as_ref().unwrap().solutions[0];
        assert_close(best.values["x"], value, 1e-4);
        assert_close(best.split_errors["x"].statistical, statistical, 1e-4);
        assert_close(best.split_errors["x"].theory, theory, 1e-4);
        let intervals = &record.scans[0].intervals;
        for (interval, width) in intervals.iter().zip(widths) {
            assert_close(interval.ranges[0].high, value + width, 2e-4);
        }
    }
}

#[test]
fn two_parameters_under_every_treatment_at_once() {
    let keys = Keys::new().set("levels", ["1 sigma", "3 sigma"]).set("points", 21);
    let record =
        analysis(&(TWO_PARAMETERS.to_owned() + &settings("rfit cube"))).theory(&["a"], &keys).unwrap();
    assert_close(record.fit.as_ref().unwrap().chi2, 0.1739, 1e-4);
    for (scan, level, high) in [
        ("a_gaussian", 0, 1.3790 + 0.2358),
        ("a_nuisance", 1, 1.3790 + 0.6988),
        ("a_adaptive", 1, 1.3790 + 1.3128),
        ("a_external", 0, 1.3425 + 0.1257 + 0.3214),
        ("a_rfit", 0, 1.5167),
        ("a_rfit", 1, 1.9047),
    ] {
        assert_close(record.scans[scan].intervals[level].ranges[0].high, high, 2e-4);
    }
    assert!(record.figures[0].scans.len() == 5 && record.to_markdown().contains("Adaptive nuisance"));
    assert_half_widths(
        &scanned(&(TWO_PARAMETERS.to_owned() + &settings("nuisance")), "s", &[1, 3]),
        &[0.4330, 0.9185],
    );
}

#[test]
fn pulls_and_points_in_a_plane() {
    for (treatment, pull, point) in [
        ("gaussian", 1.2406, 3.589),
        ("nuisance", 1.2064, 4.171),
        ("adaptive", 1.1194, 2.861),
        ("nuisance cube", 0.8988, 3.843),
        ("adaptive cube", 0.9491, 2.034),
    ] {
        let analysis = analysis(&(TWO_PARAMETERS.to_owned() + &settings(treatment)));
        assert_close(
            analysis.diagnose(&["a"]).unwrap().diagnostics.unwrap().leave_one_out[3].sigma.unwrap(),
            pull,
            1e-4,
        );
        let test = analysis.test(None, &Keys::new().set("fix", json!({"a": 0.5, "b": 1.5}))).unwrap();
        assert_close(test.hypotheses[0].sigma.unwrap(), point, 1e-3);
        let plane = analysis
            .scan(&["a", "b"], &Keys::new().set("range", [[0.5, 2.5], [1.5, 3.5]]).set("points", 5))
            .unwrap();
        assert_close(plane.scans[0].p_value[0].unwrap() / test.hypotheses[0].p_value.unwrap(), 1.0, 1e-4);
    }
}

#[test]
fn two_names_with_one_degree_of_freedom_are_tested_as_their_measured_combination() {
    // Both configs measure s = 4 ± √2 ± √1.01, so p = Φ((√1.01 − 4)/√2) + Φ((−√1.01 − 4)/√2) at s = 0.
    let dependent = "parameters: {a: {}, b: {}}\nquantities: {s: a + b, t: 3e-6 * (a + b)}\nmeasurements:
  m: {errors: [stat, theory], rfit: theory, values: {a: 3 ± 1 ± 1, b: 1 ± 1 ± 0.1}}";
    let flat = "parameters: {a: {}, b: {}}\nmeasurements:
  m: {errors: [stat, theory], rfit: theory, values: {a + b: 4 ± 1.41421356 ± 1.00498756}}";
    for (config, fix) in [(dependent, json!({"s": 0, "t": 0})), (flat, json!({"a": 2, "b": -2}))] {
        let analysis = analysis(&(config.to_owned() + &settings("nuisance")));
        let test = analysis.test(None, &Keys::new().set("fix", fix).set("dof", 1)).unwrap();
        assert_close(test.hypotheses[0].p_value.unwrap(), 0.017297, 1e-6);
    }
}

#[test]
fn a_stated_total_correlation_leaves_out_the_theory_errors() {
    let chi2 = |keys| {
        run(&(average("10 ± 1 ± 0.5, 13 ± 0.5 ± 1.5", keys) + &settings("gaussian"))).fit.unwrap().chi2
    };
    // The values differ by 3. The variance of that is 0.75 from the statistical errors, and 2.5 from theory.
    for keys in ["correlation: 0.5", "correlation: {stat: 0.5}"] {
        assert_close(chi2(keys), 9.0 / 3.25, 1e-9);
    }
}

/// A ratio of a tenth's precision, with each bias at the edge of the cube that moves it most.
#[test]
fn a_non_linear_fit_covers_with_its_biases_at_their_worst() {
    let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let experiments = 600;
    for (treatment, sign) in [("nuisance cube", 1.0), ("nuisance cube", -1.0), ("external cube", 1.0)] {
        let mut covered = [0.0; 2];
        for _ in 0..experiments {
            let mut measure =
                |mean: f64, bias: f64| mean + 0.1 * (bias + rng.sample::<f64, _>(StandardNormal));
            let u = measure(2.0, sign);
            let v = measure(1.0, -sign);
            let config = format!(
                "parameters: {{r: {{range: [0, 9]}}, v: {{range: [0.1, 3]}}}}\nhypotheses: {{truth: {{fix: {{r: 2}}}}}}
measurements: {{m: {{errors: [stat, theory], rfit: theory, values: {{r * v^2: {u} ± 0.1 ± 0.1, v: {v} ± 0.1 ± 0.1}}}}}}"
            );
            let sigma = run(&(config + &settings(treatment))).hypotheses[0].sigma.unwrap();
            for (share, level) in covered.iter_mut().zip([1.0, 2.0]) {
                *share += f64::from(sigma < level) / f64::from(experiments);
            }
        }
        println!("{treatment}, {sign}: {covered:?}");
        for (covered, nominal) in covered.into_iter().zip([0.6827, 0.9545]) {
            let error = (nominal * (1.0 - nominal) / f64::from(experiments)).sqrt();
            assert!(covered > nominal - 3.0 * error, "{treatment}: {covered}");
            assert!(
                covered < nominal + 3.0 * error || treatment.starts_with("external"),
                "{treatment}: {covered}"
            );
        }
    }
}

#[test]
fn what_cannot_be_treated_is_refused_with_its_line() {
    for (config, words) in [
        (
            "parameters: {x: {}}\nmeasurements:\n  m: {values: {x: 1 ± 1}}".to_owned()
                + &settings("adaptive"),
            "test:4:",
        ),
        (average("1 ± 0 ± 1", "") + &settings("external"), "only theory errors"),
        (average("1 ± 1 ± 1, 2 ± 1 ± 1", "correlation: {theory: 0.5}"), "named sources"),
        (
            average("1 ± 1 ± 1", "") + &settings("nuisance") + "\nscans: {x: {over: x, method: plugin}}",
            "no toys",
        ),
        (
            average("1 ± 1 ± 1", "") + &settings("nuisance") + "\nhypotheses: {h: {fix: {x: 0}, dof: 2}}",
            "one degree of freedom for each name",
        ),
    ] {
        assert!(refusal(&config).contains(words), "{}", refusal(&config));
    }
}

/// The events of a peak with a known width say of its mean just what their average with its error does.
#[test]
fn events_count_as_the_gaussian_value_that_they_amount_to() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("events.csv");
    std::fs::write(&file, "M\n1.2\n2.1\n2.9\n3.8\n").unwrap();
    let events = format!(
        "{{events: {file:?}, observables: {{M: [-30, 30]}}, components: {{peak: {{yield: 4, shape: 'gaussian(M, x, 1)'}}}}}}"
    );
    for treatment in ["gaussian", "nuisance", "adaptive", "external"] {
        let [ours, expected] = [events.as_str(), "{values: {x: 2.5 ± 0.5}}"].map(|measurement| {
            let analysis = analysis(&format!(
                "parameters: {{x: {{range: [-5, 9]}}, k: {{range: [0, 5]}}}}
quantities: {{product: k * x}}
measurements:
  mass: {measurement}
  other: {{errors: [stat, theory], rfit: [theory], values: {{x: 1 ± 0.3 ± 0.6, k: 2 ± 0.1 ± 0.2}}}}
hypotheses: {{far: {{fix: {{product: 8}}}}}}
settings: {{theory_errors: {treatment}}}"
            ));
            let record = analysis.ask("run", &Keys::new().set("diagnose", true)).unwrap();
            let split = &record.fit.as_ref().unwrap().solutions[0].split_errors["product"];
            let pulls = &record.diagnostics.as_ref().unwrap().leave_one_out;
            let pull =
                pulls.iter().find(|pull| pull.measurement == "other" && pull.name.as_deref() == Some("x"));
            [
                split.statistical,
                split.theory,
                record.hypotheses["far"].sigma.unwrap(),
                pull.unwrap().sigma.unwrap(),
            ]
        });
        for (ours, expected) in ours.into_iter().zip(expected) {
            assert_close(ours, expected, 1e-4);
        }
    }
}
