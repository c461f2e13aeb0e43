//! Scans, hypotheses and figures, from a config and from arguments.

use serde_json::json;

use super::*;
use crate::stats::DEFAULT_LEVELS;

/// Reads a scan with the given keys, which stand on line 2.
fn scan(keys: &str) -> Result<ScanSpec, Vec<Problem>> {
    Ok(read(&format!("scans:\n  s: {{{keys}}}"))?.scans["s"].clone())
}

#[test]
fn keys_are_shared_out_between_the_axes() {
    let spec = scan("over: [a, b], range: [null, [0, 2]], points: 11, levels: [0.9, 95%, 2 sigma]").unwrap();
    let axes = json!([
        {"name": "a", "range": null, "points": 11, "at": null},
        {"name": "b", "range": ["0", "2"], "points": 11, "at": null},
    ]);
    assert_eq!(json(&spec.axes), axes);
    assert_close(&spec.levels, &[0.9, 0.95, DEFAULT_LEVELS[1]]);
    for keys in ["over: a, at: 3", "over: [a], at: [3]", "over: a, at: [[3]]"] {
        assert_eq!(json(&scan(keys).unwrap().axes[0].at), json!(["3"]));
    }
}

#[test]
fn keys_that_make_no_sense_are_refused() {
    for (keys, words) in [
        ("points: 3", "needs the key `over`"),
        ("over: [a, a]", "must differ"),
        ("over: [a, b, c]", "one or two"),
        ("over: [a, b], range: [0, 1]", "for each"),
        ("over: a, at: [1], points: 3", "cannot go with"),
        ("over: a, at: []", "empty"),
        ("over: a, points: 1", "at least 2"),
        ("over: a, levels: [68]", "between 0 and 1"),
        ("over: a, method: plugn, toys: 5", "did you mean `plugin`"),
        ("over: a, method: plugin, toys: 0", "at least 1"),
        ("over: a, toys: 100", "needs a method"),
        ("over: a, precision: 0.1", "needs a method"),
        ("over: a, method: plugin, beta: 0.01", "berger_boos"),
        ("over: a, background: 0", "cls"),
        ("over: [a, b], method: cls", "one name"),
        ("over: [a, b], flat_prior: 0.9", "one name"),
        ("over: a, only: [m]", "unknown measurement"),
    ] {
        assert_refused(scan(keys), 2, words);
    }
    assert_refused(read("hypotheses:\n  h: {fix: {a: 0}, method: cls}"), 2, "needs a scan");
    assert_refused(read("hypotheses:\n  h: {fix: {}}"), 2, "`fix`");
    assert_refused(
        read("scans: {a: {over: a}, b: {over: b}}\nfigures: {f: {scans: [a, b]}}"),
        2,
        "same names",
    );
}

#[test]
fn arguments_override_an_entry() {
    let base = scan("over: a, range: [0, 1], points: 5, method: plugin, toys: 1e4, precision: 0.1").unwrap();
    let amend = |base, keys| scan_spec(&Config::default(), Some(base), &keys);
    let listed =
        amend(&base, json!({"at": [0.5, "pi"], "method": "wilks", "seed": u64::MAX, "toys": null})).unwrap();
    assert_eq!(
        json(&listed.axes),
        json!([{"name": "a", "range": null, "points": null, "at": ["0.5", "pi"]}])
    );
    let Calibration { toys, seed, .. } = listed.calibration;
    assert_eq!((listed.precision, toys, seed), (None, Some(10_000), Some(u64::MAX)));
    assert!(amend(&listed, json!({"points": 3})).unwrap().axes[0].at.is_none());
    assert!(amend(&base, json!({"piont": 3})).unwrap_err().to_string().contains("did you mean `points`"));

    let written =
        hypothesis_spec(&HypothesisSpec::default(), &json!({"fix": {"a": 1, "b": 2}, "dof": 1})).unwrap();
    let overridden = hypothesis_spec(&written, &json!({"fix": {"b": "0.1 * 3"}})).unwrap();
    assert_eq!(
        (json(&overridden.fix), overridden.calibration.dof),
        (json!([["a", "1"], ["b", "0.1 * 3"]]), Some(1))
    );
}
