//! Singular covariances, lower limits and errors on variables, against closed forms.

use flavfit::{Analysis, Edits, Keys};
use serde_json::json;

use super::{best, codes, fit};
use crate::common::{analysis, assert_close, assert_ranges, refusal, run};

/// Three fractions with the covariance of a multinomial of 100 events, and one parameter.
const FRACTIONS: &str =
    "parameters: {p: {}}\nmeasurements:\n  m:\n    values: {p: 0.5, 0.6 * (1 - p): 0.2, 0.4 * (1 - p): 0.3}
    covariance: {matrix: [[25, -10, -15], [16, -6], [21]], scale: 1e-4}\n";

#[test]
fn dropping_a_null_direction_is_leaving_out_any_one_value() {
    let message = refusal(FRACTIONS);
    assert!(message.contains("is singular") && !message.contains("positive definite"), "{message}");
    let analysis = analysis(&format!("{FRACTIONS}    repair: drop_null"));
    let record = analysis.fit().unwrap();
    // χ² is Neyman's, 100 Σ (prediction − value)² / value, which is 200 (p − ½)² + 700/3 (1 − p − 3/7)² + 50/7.
    let weight = 200.0 + 700.0 / 3.0;
    let summary = record.fit.as_ref().unwrap();
    let mean = (100.0 + 400.0 / 3.0) / weight;
    let neyman = |p: f64| {
        200.0 * (p - 0.5).powi(2) + 500.0 * (0.4 - 0.6 * p).powi(2) + (0.1 - 0.4 * p).powi(2) / 0.003
    };
    assert_close(best(&record).values["p"], mean, 1e-7);
    assert_close(best(&record).errors["p"], 1.0 / f64::sqrt(weight), 1e-7);
    assert_close(summary.chi2, neyman(mean), 1e-7);
    assert_eq!((summary.ndof, codes(&record)), (1, vec![]));

    let keys = Keys::new()
        .set("fix", json!({"p": mean + 1.0 / weight.sqrt()}))
        .set("method", "plugin")
        .set("toys", 10_000);
    assert_close(analysis.test(Some("h"), &keys).unwrap().hypotheses["h"].p_value.unwrap(), 0.3173, 0.02);
    assert!(analysis.diagnose(&["p"]).unwrap().diagnostics.is_some());
}

/// Twelve values from three parameters, as a lattice group's synthetic points are, printed to four decimals.
#[test]
fn a_rounded_matrix_of_low_rank_keeps_its_rank() {
    let x = |k: usize| k as f64 / 11.0;
    let covariance = |i: usize, j: usize| (0..3).map(|n| (x(i) * x(j)).powi(n)).sum::<f64>();
    let row = |i| {
        Vec::from_iter(
            (0..12)
                .map(|j| format!("{:.4}", covariance(i, j) / (covariance(i, i) * covariance(j, j)).sqrt())),
        )
    };
    let value = |k| json!({"name": format!("f{k}"), "value": 1.0 + x(k), "errors": covariance(k, k).sqrt(), "variables": {"x": x(k)}});
    let keys = json!({"formula": "a + b*x", "values": Vec::from_iter((0..12).map(value)), "correlation": Vec::from_iter((0..12).map(row)), "repair": "drop_null"});
    let record = run(&json!({"parameters": {"a": {}, "b": {}}, "measurements": {"m": keys}}).to_string());
    assert_eq!(record.fit.as_ref().unwrap().ndof, 1);
    for name in ["a", "b"] {
        assert_close(best(&record).errors[name], 1.0, 2e-3);
    }
}

#[test]
fn a_lower_limit_comes_back_at_its_level() {
    for value in ["'> 0.1 @ 90% CL'", "{lower_limit: 0.1, level: 90%}"] {
        let analysis = analysis(&format!(
            "parameters: {{x: {{range: [-1, 1000]}}}}\nmeasurements: {{m: {{values: {{x: {value}}}}}}}"
        ));
        let record = analysis.scan(&["x"], &Keys::new().set("levels", 0.9).set("range", [-1, 1])).unwrap();
        assert_ranges(&record.scans["x"].intervals[0].ranges, &[[0.1, 1.0]], 1e-5);
        assert!(record.notes.iter().any(|note| note.contains("reciprocal")));
        assert!(analysis.check().unwrap().to_markdown().contains("0.1 at 90% CL"));
    }
}

#[test]
fn errors_on_x_give_demings_regression() {
    let x = [1.0, 2.0, 3.0, 4.0];
    let y = [1.2, 1.7, 3.4, 3.7];
    let rows: String = (0..4).map(|k| format!("{},0.2,{},0.2\n", x[k], y[k])).collect();
    let config =
        "parameters: {a: {}, b: {range: [0, 9]}}\nmeasurements: {m: {table: t.csv, formula: a + b*x}}";
    let record = fit(config, &[("t.csv", format!("x,x_err,value,err\n{rows}").into())]).unwrap();
    // Both x and y have the mean 2.5.
    let moment = |u: [f64; 4], v: [f64; 4]| (0..4).map(|k| (u[k] - 2.5) * (v[k] - 2.5)).sum::<f64>();
    let xx = moment(x, x);
    let xy = moment(x, y);
    let yy = moment(y, y);
    let slope = (yy - xx + (yy - xx).hypot(2.0 * xy)) / (2.0 * xy);
    assert_close(best(&record).values["b"], slope, 1e-6);
    assert_close(
        best(&record).chi2,
        (yy - 2.0 * slope * xy + slope * slope * xx) / (0.04 * (1.0 + slope * slope)),
        1e-6,
    );
    assert_eq!((record.fit.as_ref().unwrap().ndof, codes(&record)), (2, vec![]));
}

#[test]
fn a_star_scales_every_error_once() {
    let edits = Edits { scale: vec![("*".into(), "1.3".into())], ..Edits::default() };
    let yaml = "parameters: {x: {}, n: {range: [1, 999]}}\nmeasurements: {m: {values: {x: 1 ± 3 ± 4}}, c: {values: {n: {count: 100}}}}";
    let record = Analysis::from_yaml(yaml, "test", &edits).unwrap().fit().unwrap();
    assert_close(best(&record).errors["x"], 6.5, 1e-6);
    assert_close(best(&record).errors["n"], 13.0, 1e-4);
}
