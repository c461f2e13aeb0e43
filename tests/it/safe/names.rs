//! The names that workspaces bring, and the messages about them.

use serde_json::{Value, json};

use super::{best, fit_files};
use crate::common::{assert_close, assert_says};

/// A workspace of one bin, in which `mu` scales 20 events of signal, and the `modifier` acts on 100 of background.
fn workspace(count: f64, modifier: &Value, settings: &Value) -> Value {
    json!({"version": "1.0.0", "observations": [{"name": "c", "data": [count]}],
        "channels": [{"name": "c", "samples": [
            {"name": "s", "data": [20], "modifiers": [{"name": "mu", "type": "normfactor", "data": null}]},
            {"name": "b", "data": [100], "modifiers": [modifier]}]}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": settings}}]})
}

fn stat_error() -> Value {
    json!({"name": "stat", "type": "staterror", "data": [10]})
}

#[test]
fn the_errors_of_bins_are_joined_only_on_request() {
    let text = workspace(120.0, &stat_error(), &json!([])).to_string();
    let with = |keys: &str| {
        let config = format!(
            "measurements: {{a: {{workspace: {{file: w.json, {keys}}}}}, b: {{workspace: {{file: w.json, {keys}}}}}}}"
        );
        fit_files(&[("my.yaml", &config), ("w.json", &text)])
    };
    assert_says(&with(""), 2, "statistical error of their bins called `stat`");
    assert_close(best(&with("shared: [stat]").json(), "mu")[1], (60.0_f64 + 100.0).sqrt() / 20.0, 1e-4);
    let apart = "measurements: {a: {workspace: w.json}, b: {workspace: {file: w.json, rename: {'*': 'b_*', mu: mu}}}}";
    let record = fit_files(&[("my.yaml", apart), ("w.json", &text)]).json();
    assert_close(best(&record, "mu")[1], (220.0_f64 / 2.0).sqrt() / 20.0, 1e-4);
    assert!(record["notes"].to_string().contains("in common: `mu`."));
}

#[test]
fn a_shared_error_follows_a_workspaces_parameter_in_either_order() {
    let lumi = json!({"name": "lumi", "type": "lumi", "data": null});
    let settings = json!([{"name": "lumi", "auxdata": [1], "sigmas": [0.1]}, {"name": "mu", "fixed": true, "inits": [0]}]);
    let text = workspace(100.0, &lumi, &settings).to_string();
    let search = "search: {workspace: {file: w.json, shared: [lumi]}}";
    let other = "other: {errors: [stat, lumi], shared: [lumi], values: {xs: 100 ± 1 ± 10}}";
    for order in [[search, other], [other, search]] {
        let config = format!("parameters: {{xs: {{}}}}\nmeasurements: {{{}}}", order.join(", "));
        let [value, error] = best(&fit_files(&[("my.yaml", &config), ("w.json", &text)]).json(), "xs");
        // The 100 counts know the luminosity as well as its constraint does, which halves its variance.
        assert_close(value, 100.0, 1e-4);
        assert_close(error, 51_f64.sqrt(), 1e-4);
    }
}

#[test]
fn a_common_luminosity_does_not_average_down() {
    let sample = json!({"name": "s", "data": [5e3], "modifiers": [
        {"name": "mu", "type": "normfactor", "data": null}, {"name": "lumi", "type": "lumi", "data": null}]});
    let text = json!({"version": "1.0.0", "channels": [{"name": "r", "samples": [sample]}],
        "observations": [{"name": "r", "data": [1e4]}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": [{"name": "lumi", "auxdata": [2], "sigmas": [0.1]}]}}]});
    let config = "measurements:
  search: {workspace: {file: w.json, shared: [lumi]}}
  other: {errors: [stat, lumi], shared: [lumi], values: {mu: 1 ± 0.01 ± 5% rel}}";
    let record = fit_files(&[("my.yaml", config), ("w.json", &text.to_string())]).json();
    assert_close(best(&record, "mu")[0], 1.0, 1e-5);
    assert_close(best(&record, "mu")[1], 0.05_f64.hypot(0.01 / 2_f64.sqrt()), 1e-5);
}

#[test]
fn workspaces_that_disagree_need_a_definition() {
    let factor = json!({"name": "k", "type": "normfactor", "data": null});
    let plain = workspace(120.0, &factor, &json!([])).to_string();
    let narrow = workspace(120.0, &factor, &json!([{"name": "k", "bounds": [[0.5, 1.5]]}])).to_string();
    let both = "measurements: {a: {workspace: a.json}, b: {workspace: b.json}}";
    let with = |config: &str| fit_files(&[("my.yaml", config), ("a.json", &plain), ("b.json", &narrow)]);
    assert_says(&with(both), 2, "give different bounds to their parameter `k`");
    let record = with(&format!("parameters: {{k: {{fixed: 1}}}}\n{both}")).json();
    assert_close(best(&record, "mu")[1], 60_f64.sqrt() / 20.0, 1e-4);
}

#[test]
fn a_constraint_does_not_capture_a_measured_parameter() {
    let text = workspace(
        120.0,
        &json!({"name": "f", "type": "normsys", "data": {"hi": 1.1, "lo": 0.9}}),
        &json!([]),
    );
    let config = "parameters: {f: {}}\nmeasurements: {a: {workspace: w.json}, b: {values: {f: 190 ± 2}}}";
    assert_says(
        &fit_files(&[("my.yaml", config), ("w.json", &text.to_string())]),
        2,
        "and would constrain it",
    );
}

#[test]
fn a_patch_set_applies_to_the_workspace_with_its_digest() {
    let text = r#"{"version": "1.0.0", "observations": [{"name": "c", "data": [120.0]}],
        "channels": [{"name": "c", "samples": [{"name": "b", "data": [1e2], "modifiers": []}]}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": []}}]}"#;
    let signal =
        json!({"name": "s", "data": [10], "modifiers": [{"name": "mu", "type": "normfactor", "data": null}]});
    let config = "measurements: {m: {workspace: {file: w.json, patch: {file: set.json, name: p}}}}";
    // Python's hashlib gives these for pyhf's `json.dumps` of the workspace.
    for digests in [
        json!({"sha256": "c389c1646860282513d680eda1a182f0c8fb1275942619d8a0ee75780a20143b"}),
        json!({"md5": "89f80057dc3804807c9f87019893c185"}),
    ] {
        let patch = json!({"metadata": {"name": "p"}, "patch": [{"op": "add", "path": "/channels/0/samples/0", "value": signal}]});
        let set = json!({"metadata": {"digests": digests}, "patches": [patch]}).to_string();
        let with = |text: &str| fit_files(&[("my.yaml", config), ("w.json", text), ("set.json", &set)]);
        assert_close(best(&with(text).json(), "mu")[0], 2.0, 1e-5);
        assert_says(&with(&text.replace("120.0", "121.0")), 2, "another digest");
    }
}

#[test]
fn a_bare_workspace_is_blamed_at_its_own_line() {
    let text = format!("{:#}", workspace(-1.0, &stat_error(), &json!([])));
    let line = 1 + text.lines().position(|line| line.contains("-1.0")).unwrap();
    assert_says(&fit_files(&[("w.json", &text)]), 2, &format!("w.json:{line}:9: in the workspace"));
}
