//! The files in `tests/cases/safe/`. Each is refused with its cause, and gives the right result once that is settled.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::best;
use crate::common::{assert_close, assert_says, run_line};

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/safe")
}

fn copy_of_cases() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for entry in cases().read_dir().unwrap().flatten() {
        fs::copy(entry.path(), dir.path().join(entry.file_name())).unwrap();
    }
    dir
}

#[test]
fn doubtful_samples_are_refused_with_their_cause() {
    let dir = copy_of_cases();
    for (arguments, cause) in [
        ("shared_with_workspace.yaml", "`lumi` has the name of a shared error"),
        ("fixed_and_free.yaml", "they fix their parameter `k`"),
        ("names_that_merge.yaml", "`bkg-norm` and `bkg_norm`"),
        ("captured_name.yaml", "`A` has the name of the one that <built-in>/"),
        ("observed_twice.json", "the second observation called `SR`"),
        ("patch_of_another.yaml", "another digest"),
        ("empty_bin.json", "no sample can expect any event"),
        ("singular.yaml", "`repair: drop_null`"),
        ("unmatched_labels.yaml", "`order: values`"),
        ("unused_column.yaml", "not used: `lumi`"),
        ("angle_without_unit.yaml", "end the value with `deg`"),
        ("lost_period.yaml", "its `period`"),
        ("peelle.yaml", "correlation `full`"),
        ("belle_glw.yaml", "no file or shipped config `belle_glw.yaml`"),
        ("category_spelt_twice.yaml", "line 4 of category_spelt_twice.csv has `up`"),
        ("events.yaml --events m=events.npy", "numpy"),
    ] {
        assert_says(&run_line(&dir, &format!("fit {arguments}")), 2, cause);
    }
    assert!(!dir.path().join("scans").exists());
}

#[test]
fn the_key_that_a_refusal_names_gives_the_right_result() {
    let dir = copy_of_cases();
    let apart = "{file: shared_with_workspace.json, rename: {lumi: other}}";
    let joined = "{file: shared_with_workspace.json, shared: [lumi]}";
    for (case, old, new, name, [value, error]) in [
        ("shared_with_workspace", "shared_with_workspace.json", apart, "xs", [100.0, 26_f64.sqrt()]),
        // The free signal strength leaves the luminosity to its constraint, so joining the two changes nothing.
        ("shared_with_workspace", "shared_with_workspace.json", joined, "xs", [100.0, 26_f64.sqrt()]),
        ("angle_without_unit", "± 8", "± 8 deg", "gamma", [65.0, 4.0]),
        (
            "lost_period",
            "178 ± 5 deg",
            "{value: 178 ± 5 deg, period: 180}",
            "g",
            [f64::NAN, (650.0_f64 / 51.0).sqrt()],
        ),
        // The weights 4/13 and 9/13 give 15/13, with the errors 0.3/√13 and 20%.
        ("peelle", "0.99", "full", "s", [15.0 / 13.0, (0.09_f64 / 13.0).sqrt().hypot(3.0 / 13.0)]),
        (
            "unused_column",
            "formula: a*x",
            "formula: a*x, errors: [stat, lumi]",
            "a",
            [2.0, (0.26_f64 / 5.0).sqrt()],
        ),
        (
            "unmatched_labels",
            "unmatched_labels.csv",
            "{file: unmatched_labels.csv, order: [c, a, b]}",
            "s",
            [2.0, 3.8_f64.sqrt()],
        ),
    ] {
        let text = fs::read_to_string(cases().join(format!("{case}.yaml"))).unwrap();
        fs::write(dir.path().join("settled.yaml"), text.replace(old, new)).unwrap();
        let record = run_line(&dir, "fit settled.yaml").json();
        for (found, wanted) in
            best(&record, name).into_iter().zip([value, error]).filter(|(_, wanted)| !wanted.is_nan())
        {
            assert_close(found, wanted, 1e-3);
        }
    }
    let singular = fs::read_to_string(cases().join("singular.yaml")).unwrap() + "    repair: drop_null\n";
    fs::write(dir.path().join("settled.yaml"), singular).unwrap();
    assert_close(best(&run_line(&dir, "fit settled.yaml").json(), "a")[0], 0.79, 0.01);
}

#[test]
fn samples_with_one_meaning_are_fitted() {
    let dir = copy_of_cases();
    let fit = |arguments: &str| run_line(&dir, &format!("fit {arguments}")).json();
    assert_close(best(&fit("negative_sample.json"), "mu")[1], 1300_f64.sqrt() / 20.0, 1e-4);
    assert_close(best(&fit("cut_on_boolean.yaml"), "N")[0], 6.0, 1e-4);
    for map in ["failed_point", "hepdata", "heading", "best_fit_row"] {
        let record = fit(&format!("map_{map}.yaml"));
        for name in ["a", "b"] {
            assert_close(best(&record, name)[0], 1.0, 1e-4);
            assert_close(best(&record, name)[1], 0.5, 1e-4);
        }
    }
    for file in [".csv.gz", "_savetxt.csv", "_spaces.txt", "_comma.csv", "_sep.csv", "_title.csv"] {
        let record = fit(&format!("events.yaml --events m=events{file}"));
        assert_close(best(&record, "N")[0], 8.0, 1e-4);
        assert_close(best(&record, "mean")[0], 5.28, 1e-5);
    }
}
