//! HistFactory workspaces against pyhf and closed forms, likelihood maps, and asymptotic CLs.

use std::fs;

use flavfit::{Analysis, Keys, Record};
use serde_json::{Value, json};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::common::{analysis, assert_close, assert_ranges, by_wilks, run, run_wilks, shared};

/// One bin with 10 μ signal events, and a background of 50 that 100 auxiliary events measure.
fn on_off() -> Value {
    json!({
    "channels": [{"name": "bin", "samples": [
        {"name": "signal", "data": [10.0], "modifiers": [{"name": "mu", "type": "normfactor", "data": null}]},
        {"name": "rest", "data": [50.0], "modifiers": [{"name": "rest", "type": "shapesys", "data": [5.0]}]}
    ]}],
    "observations": [{"name": "bin", "data": [70.0]}],
    "measurements": [{"name": "only", "config": {"poi": "mu", "parameters": []}}],
    "version": "1.0.0"
    })
}

/// Runs a config beside these files.
fn beside(config: &str, files: &[(&str, String)]) -> Result<Record, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files.iter().chain([&("a.yaml", config.to_owned())]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Analysis::load(folder.path().join("a.yaml"))
        .and_then(|analysis| analysis.run())
        .map_err(|error| error.to_string())
}

#[test]
fn an_on_off_workspace_has_the_significance_of_li_and_ma() {
    let config = "measurements: {w: {workspace: w.json}}\nhypotheses:\n  wilks: {fix: {mu: 0}}\n  toys: {fix: {mu: 0}, method: plugin, toys: 4000, sides: 1}";
    let record = beside(config, &[("w.json", on_off().to_string())]).unwrap();
    let expected = 2.0 * (70.0 * (3.0_f64 * 70.0 / 170.0).ln() + 100.0 * (1.5_f64 * 100.0 / 170.0).ln());
    assert_close(record.fit.unwrap().solutions[0].values["mu"], 2.0, 1e-4);
    assert_close(record.hypotheses["wilks"].delta_chi2.unwrap(), expected, 1e-5);
    // With no toys of the auxiliary count, this would be 2.7σ.
    assert_close(record.hypotheses["toys"].sigma.unwrap(), expected.sqrt(), 0.15);
}

#[test]
fn a_formula_replaces_a_parameter_and_a_patch_the_data() {
    let config = "parameters: {C: {range: [0, 9]}}\nquantities: {mu: C^2}\nmeasurements: {w: {workspace: {file: w.json, patch: p.json}}}";
    let patch = json!([{"op": "replace", "path": "/observations/0/data/0", "value": 140}]);
    let record = beside(config, &[("w.json", on_off().to_string()), ("p.json", patch.to_string())]).unwrap();
    assert_close(record.fit.unwrap().solutions[0].values["C"], 3.0, 1e-4);
}

#[test]
fn a_faulty_workspace_is_refused_with_its_path() {
    for (path, value) in [
        ("/channels/0/samples/1/data", json!([50, 1])),
        ("/channels/0/samples/1/data/0", json!(-60)),
        ("/channels/0/samples/1/modifiers/0/type", json!("shape")),
        ("/channels/0/samples/1/modifiers/0/data", json!(null)),
        ("/observations/0/data", json!([])),
    ] {
        let mut workspace = on_off();
        *workspace.pointer_mut(path).unwrap() = value;
        let message = beside("measurements: {w: {workspace: w.json}}", &[("w.json", workspace.to_string())])
            .unwrap_err();
        assert!(message.contains(path), "{message}");
    }
    let files = [
        ("w.json", on_off().to_string()),
        ("p.json", json!([{"op": "remove", "path": "/channels/3"}]).to_string()),
    ];
    assert!(
        beside("measurements: {w: {workspace: {file: w.json, patch: p.json}}}", &files)
            .unwrap_err()
            .contains("/channels/3")
    );
}

#[test]
fn asymptotic_cls_of_a_gaussian_is_a_ratio_of_its_tails() {
    let config = "parameters: {mu: {range: [0, 20]}}\nmeasurements: {m: {values: {mu: 0.5 ± 1}}}";
    let keys = Keys::new()
        .set("method", "asymptotic_cls")
        .set("range", [0, 6])
        .set("points", 13)
        .set("levels", "95%");
    let scan = &analysis(config).scan(&["mu"], &keys).unwrap().scans[0];
    let normal = Normal::standard();
    assert_close(scan.p_value[4].unwrap(), normal.sf(1.5) / normal.cdf(0.5), 1e-5);
    assert_close(
        scan.intervals[0].ranges[0].high,
        0.5 + normal.inverse_cdf(1.0 - 0.05 * normal.cdf(0.5)),
        2e-3,
    );
    for band in &scan.expected {
        let n = f64::from(band.sigma);
        assert_close(band.limits[0].unwrap(), n + normal.inverse_cdf(1.0 - 0.05 * normal.cdf(n)), 3e-3);
    }
}

#[test]
fn a_map_of_a_gaussian_fits_as_that_gaussian_does_and_has_labelled_toys() {
    let row = |k: i32| {
        let u = f64::from(k % 41 - 20) * 0.4;
        let v = f64::from(k / 41 - 20) * 0.4;
        format!("{},{},{}\n", 1.0 + u, 2.0 + v, (u * u - u * v + v * v) / 0.75)
    };
    let files = [(
        "map.csv",
        String::from_iter(["a,b,delta_chi2\n".to_owned()].into_iter().chain((0..41 * 41).map(row))),
    )];
    let config = |entry: &str| {
        format!(
            "parameters: {{a: {{range: [-6, 8]}}, b: {{range: [-5, 9]}}}}\nscans: {{a: {{over: a}}}}\nmeasurements:\n  other: {{values: {{b: 0 ± 1}}}}\n  map: {entry}\n"
        )
    };
    let exact = run(&config("{values: {a: 1 ± 1, b: 2 ± 1}, correlation: 0.5}"));
    let mapped = config("{surface: {of: [a, b], file: map.csv}}");
    let range = &exact.scans[0].intervals[0].ranges[0];
    assert_ranges(
        &beside(&mapped, &files).unwrap().scans[0].intervals[0].ranges,
        &[[range.low, range.high]],
        2e-3,
    );
    let with_toys =
        format!("{mapped}hypotheses: {{h: {{fix: {{a: {}}}, method: plugin, toys: 3000}}}}\n", range.high);
    assert!(beside(&with_toys, &files).unwrap_err().contains("approximate_toys"));
    let record = beside(&format!("{with_toys}settings: {{approximate_toys: true}}"), &files).unwrap();
    assert_close(record.hypotheses[0].p_value.unwrap(), 0.3173, 0.03);
    assert!(record.notes.iter().any(|text| text.contains("Gaussian of its own width")), "{:?}", record.notes);
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_workspaces_give_the_answers_of_pyhf() {
    let folder = shared().join("data/workspaces");
    let number = |value: &Value| value.as_f64().unwrap();
    let files: Vec<_> =
        fs::read_dir(folder.join("pyhf_results")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 6);
    for file in files {
        println!("{file:?}");
        let pyhf: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let analysis = Analysis::load(folder.join(pyhf["workspace"].as_str().unwrap())).unwrap();
        let poi = pyhf["poi"].as_str().unwrap();
        let profile = pyhf["profile"].as_array().unwrap();
        let at: Vec<_> = profile.iter().map(|point| number(&point["poi"])).collect();
        let record = analysis.scan(&[poi], &Keys::new().set("at", at).set("method", "wilks")).unwrap();
        // For one workspace pyhf's best fit is only the second minimum. Its own likelihood confirms our first, at
        // −2 ln L = 26.5638 against 28.0331. Its profile holds if counted from there, but its limits do not.
        let is_second = pyhf["workspace"] == "histfactory_histosys.json";
        let solutions = &record.fit.as_ref().unwrap().solutions;
        let theirs = &solutions[usize::from(is_second)];
        let offset = theirs.chi2 - solutions[0].chi2;
        assert_close(offset, if is_second { 28.0331 - 26.5638 } else { 0.0 }, 2e-4);
        for (ours, point) in record.scans[0].delta_chi2.iter().zip(profile) {
            assert_close(ours.unwrap() - offset, number(&point["delta_twice_nll"]), 0.005);
        }
        assert_close(theirs.values[poi], number(&pyhf["poi_best"]), 2e-3);
        if is_second || pyhf["cls"].is_null() {
            continue;
        }
        let keys = Keys::new()
            .set("method", "asymptotic_cls")
            .set("levels", "95%")
            .set("range", &pyhf["poi_bounds"]);
        let scan = &analysis.scan(&[poi], &keys.set("points", 31)).unwrap().scans[0];
        let at_one = scan.axes[0].iter().position(|x| (x - 1.0).abs() < 1e-9).unwrap();
        let limits = &pyhf["upper_limit_95"];
        assert_close(scan.p_value[at_one].unwrap(), number(&pyhf["cls"]["observed"]), 1e-3);
        assert_close(scan.intervals[0].ranges.last().unwrap().high / number(&limits["observed"]), 1.0, 2e-3);
        assert_eq!(scan.expected.len(), 5);
        for (n, band) in scan.expected.iter().enumerate() {
            assert_close(
                band.p_value[at_one].unwrap(),
                number(&pyhf["cls"]["expected_m2_m1_0_p1_p2"][n]),
                1e-3,
            );
            assert_close(band.limits[0].unwrap() / number(&limits["expected_m2_m1_0_p1_p2"][n]), 1.0, 2e-3);
        }
    }
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_belle_ii_finds_its_evidence_for_b_to_k_nu_nu() {
    let analysis =
        Analysis::load_with(shared().join("data/workspaces/belle2_knunu.json"), &by_wilks()).unwrap();
    let interval = analysis.predict(&["mu"], &Keys::new()).unwrap().predictions[0].intervals[0].clone();
    assert_ranges(&interval.ranges, &[[3.273, 5.948]], 2e-3);
    let test = analysis.test(None, &Keys::new().set("fix", json!({"mu": 0})).set("sides", 1)).unwrap();
    assert_close(test.hypotheses[0].sigma.unwrap(), 3.46, 0.005);
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_a_patch_gives_the_patched_workspace() {
    let file = |end: &str| shared().join(format!("data/workspaces/atlas_sbottom_A.{end}"));
    let [background, patch, whole] = ["bkgonly.json", "patch_1300_205_60.json", "json"].map(file);
    let [patched, whole] =
        [format!("{{file: {background:?}, patch: {patch:?}}}"), format!("{whole:?}")].map(|entry| {
            run_wilks(&format!(
                "measurements: {{w: {{workspace: {entry}}}}}\nhypotheses: {{h: {{fix: {{mu_SIG: 1}}}}}}"
            ))
            .hypotheses[0]
                .delta_chi2
                .unwrap()
        });
    assert_close(patched, 1.9357, 0.005);
    assert_close(patched, whole, 1e-6);
}
