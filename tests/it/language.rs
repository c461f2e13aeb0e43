//! Vectors, sums, integrals, choices, constraints and `predicted_by`, against closed forms.

use std::f64::consts::PI;

use flavfit::Keys;

use crate::common::{analysis, assert_close, assert_ranges, flavfit, refusal, run, run_wilks};

/// The value of a formula of x = 2 ± 0.001, and the size of its derivative.
fn at_two(formula: &str) -> (f64, f64) {
    let record = run(&format!(
        "constants: {{c: [3, 5, 7]}}
functions:
  series(a, z): sum(a[n] * z^n, n, 0, size(a) - 1)
parameters: {{x: {{range: [1, 3]}}}}
quantities:
  q: {formula}
measurements: {{m: {{values: {{x: 2 ± 0.001}}}}}}"
    ));
    assert!(record.warnings.is_empty(), "{formula}: {:?}", record.warnings);
    let best = &record.fit.unwrap().solutions[0];
    (best.values["q"], best.errors.get("q").map_or(0.0, |error| error / 0.001))
}

#[test]
fn values_and_derivatives_have_their_closed_forms() {
    // The derivative of erf at 2.
    let erf_slope = 2.0 / PI.sqrt() * (-4.0_f64).exp();
    for (formula, value, slope) in [
        ("series(c, x)", 41.0, 33.0),
        ("product(x + n, n, 0, 2) + sum(n, n, 1, 0)", 24.0, 26.0),
        ("sum(if(n > 0, c[n - 1], x), n, 0, 2)", 10.0, 1.0),
        ("if(x < 1, sqrt(1 - x), log(x - 1))", 0.0, 1.0),
        ("if(1 <= x < 3, x^2, 1/0) * sign(-x)", -4.0, 4.0),
        ("sinh(x) + cosh(x)", 2_f64.exp(), 2_f64.exp()),
        ("tanh(x)", 2_f64.tanh(), 2_f64.cosh().powi(-2)),
        ("im(sinh(i*x))", 2_f64.sin(), 2_f64.cos().abs()),
        ("log10(50*x)", 2.0, 0.5 / 10_f64.ln()),
        ("erf(x) - erfc(x)", 0.990_644_530_037_905_4, 2.0 * erf_slope),
        ("lgamma(x + 2)", 6_f64.ln(), 1.256_117_668_431_800_5),
        ("integral(sqrt(x^2 - t^2), t, -x, x)", 2.0 * PI, 2.0 * PI),
        ("integral(1 / sqrt(t), t, 0, x)", 8_f64.sqrt(), 0.5_f64.sqrt()),
        ("integral(integral(s * t, s, 0, t), t, 0, x)", 2.0, 4.0),
        ("integral(exp(-x * t^2), t, -inf, inf)", (PI / 2.0).sqrt(), 0.25 * (PI / 2.0).sqrt()),
        (
            "integral(0.02 / ((t - x)^2 + 0.02^2), t, 0, 5)",
            150_f64.atan() + 100_f64.atan(),
            0.02 / 4.0004 - 0.02 / 9.0004,
        ),
        ("x * integral(sin(40*t)^2, t, 0, pi)", PI, PI / 2.0),
    ] {
        let ours = at_two(formula);
        assert!((ours.0 - value).abs() < 1e-8 * value.abs().max(1.0), "{formula}: {ours:?}");
        assert!((ours.1 - slope).abs() < 1e-6 * slope.max(1.0), "{formula}: {ours:?}");
    }
}

const SIMPLE: &str = "parameters: {x: {range: [-9, 9]}, a: {size: 2}}
measurements: {m: {values: {x: 2 ± 0.1, 'a[0]': 3 ± 1, 'a[1]': 4 ± 1}}}";

#[test]
fn an_integral_with_a_step_is_exact_or_refused() {
    let (value, slope) = at_two("integral(sign(t - x), t, 0, 5)");
    assert!((value - 1.0).abs() < 1e-8 && (slope - 2.0).abs() < 1e-6, "{value} {slope}");
    let loose = refusal(&format!("{SIMPLE}\nquantities:\n  q: integral(if(exp(t) > x, 1, 0), t, 0, 5)"));
    assert!(loose.contains("has a step that moves"), "{loose}");
    let (kinked, _) = at_two("integral(max(exp(t), x), t, 0, 1)");
    assert!((kinked - (2.0 * 2_f64.ln() + 1_f64.exp() - 2.0)).abs() < 1e-7, "{kinked}");
}

#[test]
fn faults_are_refused_with_their_line() {
    for (section, formula, words) in [
        ("quantities", "a[2]", "out of range"),
        ("quantities", "a[x]", "not constant"),
        ("quantities", "a + 1", "is a vector"),
        ("quantities", "x[0]", "not a vector"),
        ("quantities", "sum(n, n, 0, 1e9)", "limit on terms"),
        ("quantities", "integral(x / t, t, 0, 1)", "does not converge"),
        ("quantities", "integral(x / t, t, -1, 1)", "does not converge"),
        ("constants", "integral(1 / t^2, t, 0, 1)", "does not converge"),
        (
            "quantities",
            "integral(integral(integral(integral(x, s, 0, 1), t, 0, 1), u, 0, 1), v, 0, 1)",
            "limit on integrals",
        ),
        ("quantities", "arcsin(x)", "write `asin`"),
        ("quantities", "arctan2(x, 1)", "write `atan2`"),
        ("quantities", "x > 0", "comparison has no value"),
        ("constraints", "x + 1", "lacks a comparison"),
        ("constraints", "x = 1", "compare with =="),
        ("constraints", "3 <= x <= 1", "no parameter values meet the constraints"),
        ("constraints", "1 > 2", "is false"),
        ("predicted_by", "x", "unknown measurement"),
    ] {
        let message = refusal(&format!("{SIMPLE}\n{section}:\n  q: {formula}"));
        assert!(message.contains(words) && message.contains("test:4:"), "{formula}: {message}");
    }
    assert!(refusal("parameters: {p: {unit: deg}}\nconstraints: {c: p <= 90}").contains("90*deg"));
}

#[test]
fn an_inactive_constraint_changes_nothing() {
    let [with, without] =
        ["constraints: {c: 'a[0]^2 + a[1]^2 <= 900'}", ""].map(|more| run(&format!("{SIMPLE}\n{more}")));
    assert!(with.warnings.is_empty());
    let [with, without] = [with, without].map(|record| record.fit.unwrap());
    assert_eq!(with.ndof, without.ndof);
    for (name, error) in &without.solutions[0].errors {
        assert_close(with.solutions[0].errors[name], *error, 1e-12);
    }
}

/// On the unit circle χ² = 26 − 10 cos(θ − θ̂), so θ has the error 1/√5.
#[test]
fn a_constraint_gives_the_errors_and_intervals_along_it() {
    for (relation, ndof, size) in [("==", 1, 1.0), ("<=", 0, 1.0), ("<=", 0, 1e-20), ("<=", 0, 1e15)] {
        let record = run_wilks(&format!(
            "{SIMPLE}\nconstraints: {{c: '{size:e} * (a[0]^2 + a[1]^2) {relation} {size:e}'}}
quantities: {{angle: 'atan2(a[1], a[0])', r2: 'a[0]^2 + a[1]^2'}}\nscans: {{angle: {{over: angle, range: [0, 2], points: 11}}}}"
        ));
        let fit = record.fit.as_ref().unwrap();
        let angle = 4_f64.atan2(3.0);
        assert_close(fit.chi2, 16.0, 1e-6);
        assert_eq!((fit.ndof, fit.solutions[0].active_constraints.len()), (ndof, 1 - ndof));
        assert_close(fit.solutions[0].errors["a[0]"], 0.8 / 5_f64.sqrt(), 1e-5);
        assert!(!fit.solutions[0].errors.contains_key("r2"));
        assert_ranges(
            &record.scans["angle"].intervals[0].ranges,
            &[[angle - 0.9_f64.acos(), angle + 0.9_f64.acos()]],
            1e-4,
        );
    }
}

/// Feldman and Cousins give 0.81 for a mean that cannot be negative, measured as −1 ± 1.
#[test]
fn toys_obey_an_inequality() {
    let config = "parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {x + y: -1 ± 1, x - y: 0 ± 1}}}
quantities: {s: x + y}\nconstraints: {positive: x + y >= 0}";
    let keys = Keys::new()
        .set("range", [0, 2])
        .set("points", 9)
        .set("levels", [0.9])
        .set("method", "plugin")
        .set("toys", 3000);
    let record = analysis(config).scan(&["s"], &keys).unwrap();
    let range = &record.scans["s"].intervals[0].ranges[0];
    assert_close(range.high, 0.814, 4.0 * range.high_error.unwrap() + 0.002);
}

#[test]
fn a_new_prediction_keeps_the_unit_and_the_period_of_its_data() {
    let dir = tempfile::tempdir().unwrap();
    let base = "parameters: {alpha: {range: [0, 180], unit: deg, periodic: true}}
measurements: {first: {values: {alpha: 175 ± 3}}, second: {values: {alpha: 5 ± 4}}}";
    let shifted = "include: [base.yaml]\nparameters: {shift: {range: [-45, 45], unit: deg}}\npredicted_by: {second.alpha: alpha + shift}";
    for (name, text) in [("base.yaml", base), ("new.yaml", shifted)] {
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    let record = flavfit(dir.path(), &["fit", "new.yaml", "--json", "--no-plots"]).json();
    let best = &record["fit"]["solutions"][0];
    assert_close(best["values"]["shift"].as_f64().unwrap(), 10.0, 1e-6);
    assert_close(best["errors"]["shift"].as_f64().unwrap(), 5.0, 1e-6);
    assert_eq!(flavfit(dir.path(), &["fit", "new.yaml", "--drop", "second", "--no-plots"]).status, 0);
}
