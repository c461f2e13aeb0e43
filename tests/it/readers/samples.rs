//! The files in `tests/cases/inputs/`, each of which is easy to misread or to refuse for a wrong cause.

use std::path::{Path, PathBuf};

use flavfit::{Analysis, Record};
use serde_json::{Value, json};

use super::{best, codes};
use crate::common::{analysis, assert_close, assert_notes, flavfit, shared};

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/inputs")
}

fn outcome(name: &str) -> flavfit::Result<Record> {
    Analysis::load(cases().join(format!("{name}.yaml")))?.fit()
}

#[track_caller]
fn fit(name: &str) -> Record {
    outcome(name).unwrap_or_else(|error| panic!("{error}"))
}

/// The fit of a case that needs no other file, with a change to its text.
fn edited(name: &str, old: &str, new: &str) -> flavfit::Result<Record> {
    let text = std::fs::read_to_string(cases().join(format!("{name}.yaml"))).unwrap();
    assert!(text.contains(old));
    Analysis::from_yaml(&text.replace(old, new), name, &Default::default())?.fit()
}

/// The upper and the lower size of one error of one value.
fn sides(record: &Record, row: usize, error: usize) -> [f64; 2] {
    let error = &record.measurements[0].values[row].errors[error];
    [error.plus, error.minus]
}

#[test]
fn values_and_errors_are_those_of_the_file() {
    for (case, name, value, error) in [
        ("with_total", "m", 10.0, 5.0),
        ("percent_heading", "m", 200.0, 10.0),
        ("hash_row", "B1", 10.0, 3.0_f64.hypot(0.05_f64.sqrt())),
        ("pandas_curve", "a", 12.0, 1.0),
        ("hep_single_file", "r", 4.0, 1.0),
        ("hep_curve", "r", 2.0, 1.0),
        ("nll_curve", "r", 2.0, 1.0),
        ("hash_heading", "k", 10.2 / 5.0, 0.1 / 5_f64.sqrt()),
        ("no_heading", "b", 2.0, 0.2),
        ("real_count", "g", 1.0, 0.4),
    ] {
        let record = fit(case);
        assert_close(best(&record).values[name], value, 1e-5);
        assert_close(best(&record).errors[name], error, 1e-4);
        assert_eq!(record.warnings, [""; 0], "{case}");
    }
    assert_eq!(sides(&fit("low_high"), 0, 0), [2.0, 1.0]);
    let signed = fit("signed_shifts");
    let same = fit("samesign");
    assert_eq!([sides(&signed, 0, 1), sides(&signed, 1, 1)], [[2.0, 0.0], [1.5, 0.0]]);
    assert_eq!([sides(&same, 0, 1), sides(&same, 1, 1)], [[0.7, 0.5], [0.4, 0.6]]);
    let blocks = outcome("two_blocks").unwrap_err().to_string();
    assert!(blocks.contains("`qualifiers` from 1 (value, RE: A); 2 (value, RE: B)"), "{blocks}");
}

#[test]
fn matrices_follow_their_labels() {
    for case in [
        "hash_labels",
        "tex_labels",
        "numbered_pairs",
        "fortran_d",
        "latex_rows",
        "super_labels",
        "comma_typo",
    ] {
        let record = fit(case);
        let [pair] = &record.measurements["m"].correlations[..] else { panic!("{case}") };
        assert_eq!((&pair.values, &record.warnings[..]), (&["b", "c"].map(String::from), &[][..]), "{case}");
        assert_close(pair.total, if case == "latex_rows" { -0.5 } else { 0.5 }, 1e-12);
        for (name, error) in [("a", 0.1), ("b", 0.2), ("c", 0.3)] {
            assert_close(best(&record).errors[name], error, 1e-8);
        }
    }
    let record = fit("bin_order");
    let [pair] = &record.measurements["m"].correlations[..] else { panic!() };
    assert_eq!((pair.values.join(" "), pair.total), ("bin1 bin2".into(), 0.9));
}

#[test]
fn refusals_name_the_real_cause() {
    for (case, cause) in [
        ("theory_col", "such as a prediction"),
        ("root_print", "as ROOT prints it"),
        ("zerotri", "filled with zeros"),
    ] {
        let message = outcome(case).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn check_shows_each_role_and_each_order() {
    let shown =
        |case: &str| flavfit(&cases(), &["check", case]).out.split_whitespace().collect::<Vec<_>>().join(" ");
    for (case, words) in [
        ("low_high.yaml", "value value err_low error err, lower side err_high error err, upper side"),
        ("with_total.yaml", "err_total error err_total: the sum of others, not used"),
        ("pandas_curve.yaml", "column 1 row index, not used x a delta_chi2 Δχ²"),
        ("super_labels.yaml", "c c a a b b d not used"),
        ("bin_order.yaml", "0 to 1 bin1 1 to 2 bin2 2 to 3 bin3"),
        ("fortran_d.yaml", "covariance fortran_d.txt rows 1 to 3 a, b, c"),
        ("hash_row.yaml", "#pi^{0} efficiency source"),
    ] {
        assert!(shown(case).contains(words), "{}", shown(case));
    }
}

#[test]
fn a_stated_total_correlation_stays_the_total() {
    let covariance = "covariance: [[0.005164, -0.000576506], [0.000889]]";
    // The errors of the two values.
    let [a, b] = [0.005164, 0.000889].map(f64::sqrt);
    for (keys, rho) in
        [("correlation: -0.27", -0.27), ("correlation: 0", 0.0), (covariance, -0.000576506 / (a * b))]
    {
        // The error of the sum shows the correlation.
        let record =
            edited("shared_total", "correlation: -0.27", &format!("{keys}\nquantities: {{s: RD + RDs}}"))
                .unwrap();
        assert_close(best(&record).errors["RD"], a, 1e-7);
        assert_close(best(&record).errors["s"], (a * a + b * b + 2.0 * rho * a * b).sqrt(), 1e-7);
        assert_eq!(record.warnings, [""; 0]);
    }
    assert_eq!(fit("shared_total").measurements[0].correlations[0].total, -0.27);
    assert!(edited("shared_total", "-0.27", "-0.9").unwrap_err().to_string().contains("leave no way"));
}

#[test]
fn a_period_that_is_lost_is_noticed_and_can_be_stated() {
    assert!(outcome("half_period").unwrap_err().to_string().contains("`period`, which would be 180"));
    let record = edited("half_period", "84 ± 3 deg", "{value: 84 ± 3 deg, period: 180}").unwrap();
    let mut found: Vec<_> =
        record.fit.as_ref().unwrap().solutions.iter().map(|solution| solution.values["z"].round()).collect();
    found.sort_by(f64::total_cmp);
    assert_eq!((found, codes(&record)), (vec![-96.0, 84.0], vec![]));
    assert_eq!(edited("half_period", "alpha - 0", "2 * alpha").unwrap().warnings, [""; 0]);
}

#[test]
fn a_normalised_spectrum_loses_its_null_direction() {
    for record in [fit("normalised"), edited("normalised", "nearest", "drop_null").unwrap()] {
        assert_close(best(&record).values["b"], 0.3053, 5e-5);
        assert_eq!((record.fit.as_ref().unwrap().ndof, codes(&record)), (0, vec![]));
        assert_notes(&record, "drop the null directions, 1 of");
    }
    let message = edited("normalised", "nearest", "none").unwrap_err().to_string();
    assert!(message.contains("`repair: drop_null`") && !message.contains("nearest"), "{message}");
    // This rounding leaves the eigenvalue just above zero.
    let message = edited("normalised", "-0.56", "-0.55").unwrap_err().to_string();
    assert!(
        message.contains("within the rounding of its entries") && message.contains("`repair: drop_null`"),
        "{message}"
    );
}

#[test]
fn peelles_puzzle_is_refused() {
    for biased in [
        outcome("peelle_near_full"),
        edited("peelle_near_full", "name: second,", "name: second, formula: 0.9*m,"),
    ] {
        assert!(biased.unwrap_err().to_string().contains("Peelle's puzzle"));
    }
    let full = edited("peelle_near_full", "0.999", "full").unwrap();
    assert_close(best(&full).values["m"], 11.25, 1e-5);
    assert!(!codes(&full).contains(&"normalisation_bias"));
}

#[test]
fn errors_from_950_round_up() {
    let out = tempfile::tempdir().unwrap();
    let arguments = ["fit", "rounding.yaml", "--no-plots", "--out", out.path().to_str().unwrap()];
    let text = flavfit(&cases(), &arguments).out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("a 5.1 ± 1.0 b 5.12 ± 0.10") && text.contains("d 5.1 ± 1.0"), "{text}");
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_downloads_of_hepdata_are_read() {
    let file = |name: &str| shared().join("data/hepdata_downloads").join(name);
    let read = |mut keys: Value| {
        keys["formula"] = json!("a");
        let record = analysis(&json!({"parameters": {"a": {}}, "measurements": {"m": keys}}).to_string())
            .check()
            .unwrap();
        record.measurements["m"].clone()
    };
    let belle = |name: &str| {
        let table = |k: usize| json!({"file": file(name), "table": format!("Table {k}")});
        read(json!({"hepdata": ([1, 2, 3, 4].map(table)), "correlation": table(5)}))
    };
    let single = belle("formats/1512299.yaml");
    let zipped = belle("formats/1512299.zip");
    assert_eq!((&single.values, &single.correlations), (&zipped.values, &zipped.correlations));
    assert_eq!(
        (single.values.len(), single.values[0].value, single.correlations[0].total),
        (40, 1.320076, 0.9198639)
    );

    let csv = read(
        json!({"hepdata": {"file": file("formats/Table100.csv"), "qualifiers": {"RE": "NUMUBAR NUCLEON --> MU+ X"}}}),
    );
    assert_eq!((csv.values.len(), csv.values[5].value, csv.values[5].errors[1].minus), (6, 14.381, 2.266));
    let blanks = read(json!({"hepdata": file("formats/HEPData-ins1512776-v2-Table_8.yaml")}));
    assert_eq!((blanks.values.len(), blanks.values[2].errors.len()), (10, 7));

    let centres = read(
        json!({"hepdata": file("cms_ttbar_8tev/Table15.yaml"), "covariance": {"stat": file("cms_ttbar_8tev/Table16.yaml")}}),
    );
    assert_close(centres.correlations[0].by_source["stat"], -2.959 / (2.626_f64 * 7.155).sqrt(), 1e-12);
    let [values, matrix] =
        ["", "_covariance"].map(|end| file(&format!("cms_ttbar_13tev/parton_abs_asym{end}.yaml")));
    let numbered = read(json!({"hepdata": values, "covariance": matrix}));
    assert_close(numbered.values[4].errors[0].plus, 0.01784_f64.hypot(0.02028), 2e-4);
}
