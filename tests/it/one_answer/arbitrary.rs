//! Values that would depend on where a fit happened to stop, and errors that a profile contradicts.

use std::fs;

use flavfit::Keys;

use super::number;
use crate::common::{assert_close, flavfit, folder_with, run_line, run_wilks, wilks_analysis};

/// The sum is measured and `b` has a range, so `a` fits equally well from 2 to 4.
const PLATEAU: &str = "
parameters: {a: {range: [-20, 20]}, b: {range: [1, 3]}}
quantities: {twice: 2 * a, sum: a + b, square: (a - 3)^2}
measurements: {m: {values: {a + b: 5 ± 0.5}}}
scans: {a: {over: a}, plane: {over: [a, b], points: 11}}
";

#[test]
fn a_plateau_is_given_by_its_ends_whatever_the_seed() {
    for seed in 1..4 {
        let record = run_wilks(&format!("{PLATEAU}settings: {{seed: {seed}}}"));
        let scan = &record.scans["a"];
        let range = &scan.intervals[0].ranges[0];
        for (ours, expected) in range.plateaus.concat().into_iter().zip([2.0, 4.0]) {
            assert_close(ours, expected, 2e-3);
        }
        assert_close(range.best.unwrap(), 3.0, 2e-3);
        assert_close(scan.best[0][0], 3.0, 2e-3);
        assert!(record.scans["plane"].best.is_empty());
        assert!(record.to_markdown().contains("plateau \\[2.0"), "{}", record.to_markdown());
    }
}

#[test]
fn a_fit_gives_the_plateau_of_each_name_that_has_one() {
    let best = wilks_analysis(PLATEAU).fit().unwrap().fit.unwrap().solutions.remove(0);
    assert_eq!(best.flat_quantities, ["twice", "square"]);
    for (name, expected) in [("a", [2.0, 4.0]), ("twice", [4.0, 8.0]), ("square", [0.0, 1.0])] {
        assert_close(best.intervals[name].plateaus[0][0], expected[0], 5e-3);
        assert_close(best.intervals[name].plateaus[0][1], expected[1], 5e-3);
    }
    assert_close(best.errors["sum"], 0.5, 1e-6);
}

#[test]
fn a_theory_range_is_a_plateau_and_a_fourth_power_is_none() {
    let config = "
parameters: {x: {range: [-9, 9]}, y: {range: [-9, 9]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: 5 ± 1 ± 2, y^2: 0 ± 1 ± 0}}}
scans: {x: {over: x}, y: {over: y}}";
    let record = run_wilks(config);
    let plateaus = |name: &str| record.scans[name].intervals[0].ranges[0].plateaus.concat();
    assert!(plateaus("y").is_empty());
    assert_close(plateaus("x")[0], 3.0, 2e-3);
    assert_close(plateaus("x")[1], 7.0, 2e-3);
    assert!(record.fit.unwrap().solutions[0].flat.contains(&"x".to_owned()));
}

#[test]
fn a_window_without_the_best_fit_has_none() {
    let record = run_wilks(
        "
parameters: {x: {range: [-3, 3]}}
measurements: {m: {values: {x^2: 1 ± 0.1, x: 1 ± 3}}}
scans: {negative: {over: x, range: [-2, 0]}, whole: {over: x}}",
    );
    assert_eq!(record.scans["negative"].intervals[0].ranges[0].best, None);
    assert_close(record.scans["whole"].intervals[0].ranges[0].best.unwrap(), -1.0, 1e-3);
    assert_eq!(record.to_markdown().matches("local minimum at").count(), 1);
}

#[test]
fn files_hold_no_error_that_a_profile_contradicts() {
    let folder = folder_with(
        "parameters: {x: {range: [0.1, 90]}, y: {}, z: {}}
measurements: {m: {values: {1 / x: 1 ± 0.6, y: 2 ± 0.5, z: 1 ± 2}}}",
    );
    assert_eq!(flavfit(folder.path(), &["fit", "my.yaml", "--no-plots"]).status, 0);
    assert_eq!(flavfit(folder.path(), &["export", "scans/my/fit.json"]).status, 0);
    let covariance = fs::read_to_string(folder.path().join("scans/my/fit_covariance.csv")).unwrap();
    assert_eq!(covariance.lines().next(), Some("name,y,z"));

    let table = fs::read_to_string(folder.path().join("scans/my/hepdata/solutions.yaml")).unwrap();
    let table: serde_json::Value = serde_yaml::from_str(&table).unwrap();
    let errors = &table["dependent_variables"][0]["values"][0]["errors"][0]["asymerror"];
    assert_close(errors["plus"].as_f64().unwrap(), 1.0 / 0.4 - 1.0, 5e-3);
    assert_close(errors["minus"].as_f64().unwrap(), 1.0 / 1.6 - 1.0, 5e-3);
}

/// Off its bound, `s` would add 0.26 to the sum.
#[test]
fn a_quantity_has_no_error_that_leaves_out_a_parameter_on_its_bound() {
    let config = "
parameters: {s: {range: [0, 9]}, b: {}}
quantities: {sum: s + b, twice: 2 * b}
measurements: {m: {values: {s: -0.05 ± 0.3, b: 1 ± 0.02}}}";
    let errors = wilks_analysis(config).fit().unwrap().fit.unwrap().solutions.remove(0).errors;
    assert!(!errors.contains_key("sum"));
    assert_close(errors["twice"], 0.04, 1e-9);
}

/// Only the sum is measured, and the fit stops where the product is at its greatest along that.
#[test]
fn a_quantity_that_is_stationary_at_the_fit_still_has_its_plateau() {
    let analysis = wilks_analysis(
        "parameters: {a: {range: [-2, 2]}, b: {range: [-2, 2]}}
quantities: {product: a * b}
measurements: {m: {values: {a + b: 0.6 ± 0.05}}}",
    );
    let best = analysis.fit().unwrap().fit.unwrap().solutions.remove(0);
    assert!(!best.errors.contains_key("product"));
    assert_close(best.intervals["product"].plateaus[0][0], -1.4 * 2.0, 2e-3);
    let twice = analysis.predict(&["2*a"], &Keys::new()).unwrap().predictions.swap_remove_index(0).unwrap().1;
    assert_close(twice.intervals[0].ranges[0].low, 2.0 * (0.55 - 2.0), 2e-3);
}

#[test]
fn the_scan_of_a_subset_does_not_replace_the_error_of_the_fit() {
    let record = run_wilks(
        "
parameters: {x: {}}
measurements: {precise: {values: {x: 1 ± 0.1}}, rough: {values: {x: 1 ± 0.4}}}
scans: {rough: {over: x, only: [rough]}}",
    );
    assert!(record.to_markdown().contains("1.00 ± 0.10"), "{}", record.to_markdown());
}

const NARROW_PLATEAU: &str = "
parameters: {x: {}, y: {}, h: {range: [-0.01, 0.01]}}
measurements: {m: {values: {x: 1 ± 0.5, y + h: 1 ± 0.5}}}";

#[test]
fn a_closure_test_on_a_narrow_plateau_has_pulls_of_unit_width_and_no_bias() {
    let record = run_line(&folder_with(NARROW_PLATEAU), "closure my.yaml x y --experiments 1000").json();
    let names = &record["closure"]["names"];
    assert_close(names["y"]["pull_width"][0].as_f64().unwrap(), 1.0, 0.08);
    assert_eq!(names["y"]["has_plateau"], true);
    assert!(names["x"]["has_plateau"].is_null());
}

/// With `a` held on its bound the curvature gives `b` a tenth of its error. A signed root of Δχ² is at most Gaussian.
#[test]
fn a_closure_test_takes_no_error_that_leaves_out_a_parameter_on_its_bound() {
    let dir = folder_with(
        "
parameters: {a: {range: [0, 1]}, b: {}}
measurements: {m: {values: {a: 0 ± 0.2, a + b: 1 ± 0.02}}}",
    );
    let record = run_line(&dir, "closure my.yaml b --at a=0.1,b=1 --experiments 1000").json();
    assert_close(record["closure"]["names"]["b"]["pull_width"][0].as_f64().unwrap(), 0.9, 0.1);
}

const THEORY_RANGE: &str = "
parameters: {v: {range: [0, 10]}, f: {range: [0.5, 1.5]}}
measurements:
  rate: {values: {v * f: 4 ± 0.1}}
  lattice: {errors: [theory], rfit: [theory], values: {f: 1 ± 0.1}}";

/// The plateau runs from 4/1.1 to 4/0.9.
#[test]
fn a_projection_gives_the_plateau_and_a_window_does_not_cut_that_of_the_fit() {
    let dir = folder_with(THEORY_RANGE);
    let record = run_line(&dir, "project my.yaml v --factors 1").json();
    for (end, expected) in [4.0 / 1.1, 4.0 / 0.9].into_iter().enumerate() {
        assert_close(record["projections"]["v"]["plateau"][end].as_f64().unwrap(), expected, 1e-3);
    }
    let dir = folder_with(&format!("{THEORY_RANGE}\nscans: {{v: {{over: v, range: [4.2, 6]}}}}"));
    let tables = flavfit(dir.path(), &["run", "my.yaml", "--no-plots"]).out;
    let best_fit = tables.split("Best fit").nth(1).unwrap().split("\n\n").next().unwrap();
    assert!(!best_fit.contains("4.2"), "{best_fit}");
}

#[test]
fn a_name_that_only_a_theory_range_limits_is_predicted_to_lie_in_it() {
    let dir = folder_with(THEORY_RANGE);
    let tables = flavfit(dir.path(), &["predict", "my.yaml", "f", "--no-plots"]).out;
    assert!(tables.contains("[0.900*, 1.100*]"), "{tables}");
}

#[test]
fn a_window_within_the_error_does_not_contradict_it() {
    let dir = folder_with(
        "
parameters: {x: {}}
measurements: {m: {values: {x: 10 ± 2}}}
scans: {x: {over: x, range: [9, 11]}}",
    );
    let tables = flavfit(dir.path(), &["run", "my.yaml", "--no-plots"]).out;
    assert!(tables.contains("10.0 ± 2.0"), "{tables}");
}

/// For x = 0.5 ± 1 and x ≥ 0, a million draws give the signed root of Δχ² a mean of 0.073 and a width of 0.886.
#[test]
fn the_pulls_of_a_closure_test_do_not_depend_on_how_a_bound_is_written() {
    for model in ["parameters: {x: {range: [0, 50]}}", "parameters: {c: {}}\nquantities: {x: c^2}"] {
        let dir = folder_with(&format!("{model}\nmeasurements: {{m: {{values: {{x: 0.5 ± 1}}}}}}"));
        let x = run_line(&dir, "closure my.yaml x --experiments 2000").json()["closure"]["names"]["x"].take();
        assert_close(x["pull_mean"][0].as_f64().unwrap(), 0.073, 0.06);
        assert_close(x["pull_width"][0].as_f64().unwrap(), 0.886, 0.045);
    }
}

/// A fit stops where the cosine is 1, or on the sphere, and no direction is flat there to first order.
#[test]
fn a_fit_at_the_end_of_a_plateau_gives_the_plateau() {
    // The line a + 0.06 b = 0.3 meets a² + b² = 0.75 at these values of a.
    for (model, plateau) in [
        (
            "parameters: {a: {}, b: {range: [0, 360], unit: deg, periodic: true}}
measurements: {m: {values: {a + 0.05 * cos(b): 0.699 ± 0.017}}}",
            [0.649, 0.749],
        ),
        (
            "parameters: {a: {}, b: {}}
constraints: {unitarity: a^2 + b^2 <= 0.75}
measurements: {m: {values: {a + 0.06 * b: 0.3 ± 0.1}}}",
            [0.2503, 0.3475],
        ),
    ] {
        for seed in 1..=3 {
            let record = run_line(&folder_with(model), &format!("fit my.yaml --seed {seed}")).json();
            for (end, expected) in plateau.into_iter().enumerate() {
                assert_close(
                    number(&record, &format!("fit/solutions/0/intervals/a/plateaus/0/{end}")),
                    expected,
                    1e-3,
                );
            }
        }
    }
}

#[test]
fn a_plane_says_that_it_leaves_out_the_best_fit() {
    let dir = folder_with(
        "parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {x^2: 1 ± 0.1, x: -0.1 ± 0.5, y: 1 ± 0.1}}}",
    );
    for (range, is_left_out) in [("0:2", true), ("-2:0", false)] {
        let record =
            run_line(&dir, &format!("scan my.yaml x y --range={range} --range=0:2 --points 11")).json();
        assert_eq!(record["notes"].to_string().contains("leaves out the best fit"), is_left_out, "{range}");
    }
}

#[test]
fn a_flat_prior_limit_names_the_bound_that_cuts_it_off() {
    for (bound, is_cut_off) in [(10, true), (100, false)] {
        let dir = folder_with(&format!(
            "parameters: {{s: {{range: [0, {bound}]}}}}\nmeasurements: {{m: {{values: {{s: 4 ± 4}}}}}}"
        ));
        let record = run_line(&dir, "scan my.yaml s --flat-prior 95%").json();
        assert_eq!(record["warnings"].to_string().contains(&format!("bound of `s` at {bound} ")), is_cut_off);
    }
}

/// The place of the step has no width, and is tiny beside its range.
#[test]
fn a_small_value_without_a_width_is_not_taken_for_zero() {
    let record = run_wilks(
        "
parameters: {t: {range: [0, 1], start: 1.5e-12}, h: {}}
measurements: {m: {values: {'if(1e-12 > t, h, 0)': 0 ± 0.05, 'if(2e-12 > t, h, 0)': 1 ± 0.05}}}",
    );
    assert_close(record.fit.unwrap().solutions[0].values["t"], 1.5e-12, 0.5e-12);
}
