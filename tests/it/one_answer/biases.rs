//! Theory errors whose reach no single tangent shows.

use std::fs;

use flavfit_input::stats::p_of_sigma;

use super::{assert_gives, number, ran, record};
use crate::common::{
    analysis, assert_close, assert_ranges, assert_says, assert_warns, flavfit, folder_with, has_warning, run,
    run_line,
};

/// c² is 5 ± 1 ± 2, so zero is 3σ beyond the furthest bias.
#[test]
fn a_bias_reaches_a_coupling_of_zero() {
    for value in ["0", "1e-9", "0.001"] {
        let line = format!("test theory_stationary.yaml --fix c={value} --theory-errors");
        assert_gives(&format!("{line} external"), "hypotheses/*/p_value", p_of_sigma(3.0), 1e-7);
        let nuisance = 0.5 * (p_of_sigma(3.0) + p_of_sigma(7.0));
        assert_gives(&format!("{line} nuisance"), "hypotheses/*/p_value", nuisance, 1e-7);
    }
}

#[test]
fn a_bias_reaches_a_square_whose_best_fit_is_zero() {
    let record = record("predict theory_square.yaml x --theory-errors external");
    assert_close(number(&record, "predictions/x/intervals/0/ranges/0/high"), 2.0 + 1.0, 1e-3);
    assert!(!has_warning(&record, "unreachable"));
}

#[test]
fn toys_for_the_goodness_of_fit_refuse_fixed_biases() {
    assert_says(&ran("fit theory_toys.yaml --toys 2000 --theory-errors external"), 2, "external");
}

/// The bias takes the value from −1 to 1, where the bound no longer acts.
#[test]
fn the_envelope_of_external_biases_allows_for_a_bound() {
    let record = run("
parameters: {x: {range: [0, 20]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: -1 ± 1 ± 2}}}
settings: {theory_errors: external}
scans: {x: {over: x}}
hypotheses: {three: {fix: {x: 3}}}");
    assert_close(record.hypotheses["three"].sigma.unwrap(), 2.0, 1e-3);
    assert_ranges(&record.scans["x"].intervals[0].ranges, &[[0.0, 2.0]], 5e-3);
}

/// Only a value with a large theory error tells the two signs apart, and its bias allows either.
#[test]
fn a_window_holds_a_solution_that_only_a_bias_allows() {
    let record = run("
parameters: {x: {}}
measurements:
  square: {values: {x^2: 1 ± 0.02}}
  sign: {errors: [stat, theory], rfit: [theory], values: {x: 1 ± 0.1 ± 3}}
settings: {theory_errors: external}
scans: {x: {over: x}}");
    let ranges = &record.scans["x"].intervals[0].ranges;
    assert!(ranges.iter().any(|range| (range.low..range.high).contains(&-1.0)), "{ranges:?}");
}

/// With x − y at 0.1 · d, Δχ² is (d − 0.8)² + 1.2² − d²/2. That is lowest for d = 1.6, where it is 0.8.
#[test]
fn one_bias_moves_a_test_of_two_names() {
    let record = run("
parameters: {x: {}, y: {range: [0, 2]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x - y: 0.44 ± 0.1 ± 0.3, x + y: 0 ± 0.1 ± 0}}}
settings: {theory_errors: external}
hypotheses: {point: {fix: {x: 0.1, y: 0.02}}}");
    assert_close(record.hypotheses["point"].p_value.unwrap(), (-0.4_f64).exp(), 1e-3);
}

/// The biases 0 and 0.3975 make the data agree exactly with the tested value.
#[test]
fn the_envelope_finds_biases_in_another_valley() {
    let record = run("
parameters: {x: {range: [0, 2]}}
measurements:
  m: {errors: [stat, theory], rfit: [theory], values: {1 / (1 + x^2): 0.64 ± 0.1 ± 0.4, sin(2 * x): 0.6 ± 0.1 ± 0.4}}
settings: {theory_errors: external, theory_volume: cube}
hypotheses: {point: {fix: {x: 0.75}}}");
    assert_close(record.hypotheses["point"].p_value.unwrap(), 1.0, 1e-3);
}

/// SciPy finds the lowest Δχ² over the biases at 2.6416σ, where the free fit has two equally good minima.
#[test]
fn the_envelope_ends_on_a_kink() {
    let record = run("
parameters: {x: {range: [-2, 2]}}
measurements:
  m: {errors: [stat, theory], rfit: [theory], values: {cos(2 * x): 0.55 ± 0.1 ± 0.4, x^2 - x: -0.1 ± 0.05 ± 0.4}}
settings: {theory_errors: external}
hypotheses: {point: {fix: {x: 1}}}");
    assert_close(record.hypotheses["point"].sigma.unwrap(), 2.6416, 3e-3);
}

#[test]
fn a_stationary_name_has_no_linear_split_of_its_error() {
    let record = run("
parameters: {g: {range: [-2, 2]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {g^2: -0.3 ± 0.2 ± 0.1}}}
settings: {theory_errors: gaussian}
scans: {g: {over: g}}");
    assert_eq!(record.scans["g"].split_error, None);
    assert!(record.fit.unwrap().solutions[0].split_errors.is_empty());
}

#[test]
fn listed_points_give_the_edges_that_a_range_gives() {
    let record = run("
parameters: {x: {}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: 10 ± 1 ± 2}}}
settings: {theory_errors: external}
scans: {x: {over: x, at: [3, 10, 17]}}");
    assert_ranges(&record.scans["x"].intervals[0].ranges, &[[7.0, 13.0]], 5e-3);
}

#[test]
fn the_envelope_keeps_both_sides_of_every_error() {
    let config = "
parameters: {x: {}, y: {}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: 4.4 ± 0.15 +0.1 -0.3, y: 1 +0.3 -0.2 ± 1}}}
settings: {theory_errors: external}
scans: {x: {over: x}}";
    assert_ranges(&run(config).scans["x"].intervals[0].ranges, &[[3.95, 4.65]], 2e-3);
    let best = analysis(config).fit().unwrap().fit.unwrap().solutions.remove(0);
    assert_ranges(&[best.intervals["y"].clone()], &[[-0.2, 2.3]], 2e-3);
}

/// The square cannot reach −1.5, and the bias takes away 1 of that.
#[test]
fn a_square_on_its_bound_leaves_the_goodness_of_fit_its_degree_of_freedom() {
    let record = run("
parameters: {m: {range: [0, 3]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {m^2: -1.5 ± 1 ± 1}}}
settings: {theory_errors: external}");
    assert_close(record.fit.unwrap().p_value.unwrap(), p_of_sigma(0.5), 1e-4);
}

/// The fit under test rests on the jump. SciPy finds the lowest Δχ² over the biases at 1.398σ.
#[test]
fn the_envelope_is_followed_along_a_jump() {
    let record = run("
parameters: {a: {range: [-4, 4]}, b: {range: [0.05, 4]}, c: {range: [-3, 3]}}
quantities: {q: 'if(a > 1, b + 1, b)'}
measurements:
  biased:
    errors: [stat, theory]
    rfit: [theory]
    values:
      a^2: 1.17531 ± 0.110163 ± 0.0914444
      sqrt(b): 0.961666 ± 0.0876911 ± 0.0800621
      sqrt(a^2 + c^2): 1.17699 ± 0.17516 ± 0.284881
  plain: {values: {c - a: -0.681064 ± 0.154297, a / b: 1.36611 ± 0.167899, c: 0.419709 ± 0.165287}}
settings: {theory_errors: external}
hypotheses: {point: {fix: {q: 0.695}}}");
    assert_close(record.hypotheses["point"].sigma.unwrap(), 1.398, 5e-3);
}

const LOPSIDED: &str = "
parameters: {v: {range: [2, 6]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {v: 4.40 ± 0.15 +0.10 -0.30}}}
hypotheses: {below: {fix: {v: 3.65}}, above: {fix: {v: 4.95}}}
";

/// The truth lies within 4.3 ± 0.2, so each tested value is 3σ beyond the nearest bias.
#[test]
fn each_side_of_a_lopsided_theory_error_counts_for_itself() {
    let record = run(&format!("{LOPSIDED}settings: {{theory_errors: nuisance}}"));
    let expected = 0.5 * (p_of_sigma(3.0) + p_of_sigma(3.0 + 0.4 / 0.15));
    for name in ["below", "above"] {
        assert_close(record.hypotheses[name].p_value.unwrap(), expected, 1e-7);
    }
    assert_close(record.fit.unwrap().pulls[0].pull, 0.0, 1e-9);
}

/// A range of biases is the same whichever of its points is quoted as the value.
#[test]
fn a_lopsided_theory_error_equals_a_symmetric_one_about_its_middle() {
    for (treatment, shared) in
        [("nuisance", "[]"), ("adaptive", "[]"), ("nuisance", "[theory]"), ("external", "[]")]
    {
        let [lopsided, centred] = ["10 ± 0.3 +1.5 -0.5", "10.5 ± 0.3 ± 1"].map(|value| {
            let record = run(&format!(
                "
parameters: {{x: {{}}}}
measurements:
  a: {{errors: [stat, theory], rfit: [theory], shared: {shared}, values: {{x: {value}}}}}
  b: {{values: {{x: 8 ± 0.5}}}}
settings: {{theory_errors: {treatment}}}
hypotheses: {{point: {{fix: {{x: 11}}}}}}"
            ));
            [record.hypotheses["point"].sigma.unwrap(), record.fit.unwrap().p_value.unwrap()]
        });
        assert_close(lopsided[0], centred[0], 1e-4);
        assert_close(lopsided[1], centred[1], 1e-5);
    }
}

/// A bias of 2 takes `y` off its bound, and `x` then follows the sum down to 3.5.
#[test]
fn no_split_error_stands_if_a_bias_frees_a_bound() {
    let dir = folder_with(
        "
parameters: {x: {}, g: {}}
measurements:
  sum: {values: {x + g^2: 5 ± 0.1}}
  part: {errors: [stat, theory], rfit: [theory], values: {g^2: -0.5 ± 0.1 ± 2}}
settings: {theory_errors: external}",
    );
    let best = run_line(&dir, "fit my.yaml").json()["fit"]["solutions"][0].take();
    assert!(best["errors"]["x"].is_null(), "{best}");
    assert_close(best["intervals"]["x"]["low"].as_f64().unwrap(), 3.5 - 0.1 * 2_f64.sqrt(), 5e-3);
}

#[test]
fn no_budget_and_no_impact_leaves_out_an_external_bias() {
    let dir = folder_with(
        "
parameters: {x: {}}
measurements: {m: {errors: [stat, theory, scale], rfit: [theory], shared: [scale], values: {x: 10 ± 1 ± 2 ± 2}}}
settings: {theory_errors: external}",
    );
    let record = run_line(&dir, "diagnose my.yaml x").json();
    assert_close(number(&record, "diagnostics/budgets/x/total"), 3.0, 1e-6);
    assert_says(&run_line(&dir, "impacts my.yaml x"), 2, "--theory-errors gaussian");
}

#[test]
fn a_split_error_keeps_its_sides_in_tables_and_exports() {
    let dir = folder_with(&format!("{LOPSIDED}settings: {{theory_errors: external}}"));
    let fit = flavfit(dir.path(), &["fit", "my.yaml", "--no-plots"]);
    assert!(fit.out.contains("4.40 ± 0.15 +0.10 -0.30"), "{}", fit.out);
    let path = dir.path().join("scans/my/fit.json");
    let total = &run_line(&dir, "fit my.yaml").json()["fit"]["solutions"][0]["split_errors"]["v"]["total"];
    assert_close(total[0].as_f64().unwrap(), 0.45, 1e-6);
    assert_close(total[1].as_f64().unwrap(), 0.25, 1e-6);

    flavfit(dir.path(), &["export", path.to_str().unwrap()]);
    let table = fs::read_to_string(dir.path().join("scans/my/hepdata/solutions.yaml")).unwrap();
    assert!(table.contains("theory") && !table.contains("parabolic"), "{table}");
}

/// The biases widen both errors threefold, so the curvature of the fit is no covariance of the result.
#[test]
fn no_covariance_leaves_out_the_biases() {
    let dir = folder_with(
        "
parameters: {x: {}, y: {}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: 1 ± 1 ± 2, y: 2 ± 1 ± 2}}}
settings: {theory_errors: external}",
    );
    assert!(flavfit(dir.path(), &["fit", "my.yaml", "--no-plots"]).out.contains("1.0 ± 1.0 ± 2.0"));
    assert!(!dir.path().join("scans/my/covariance.csv").exists());
}

/// The band ends where the other coefficient reaches 3, at 2.2, and then come the bias and one or two errors.
#[test]
fn the_warning_of_a_range_names_the_edges_that_are_quoted() {
    let record = run("
parameters: {c9: {range: [-3, 3]}, c10: {range: [-3, 3]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {c9 - c10: -0.8 ± 0.2 ± 0.1}}}
settings: {theory_errors: external}
scans: {c9: {over: c9}}");
    assert_warns(&record, "edge at 2.5 and 2.7");
}

#[test]
fn the_adaptive_treatment_has_no_range_to_set() {
    let record = run(&format!("{LOPSIDED}settings: {{theory_errors: adaptive, theory_range: 2}}"));
    assert_close(record.fit.unwrap().solutions[0].values["v"], 4.3, 1e-9);
}

#[test]
fn asimov_data_are_centred_on_their_truth_under_every_treatment() {
    let dir = folder_with(LOPSIDED);
    for treatment in ["rfit", "nuisance"] {
        let record =
            run_line(&dir, &format!("theory my.yaml v --asimov-at v=4 --theory-errors {treatment}")).json();
        for scan in record["scans"].as_object().unwrap().values() {
            assert_close(number(scan, "best/0/0"), 4.0, 1e-4);
        }
        let low = number(&record, "scans/v_gaussian/intervals/0/ranges/0/low");
        assert_close(low, 4.0 - 0.15_f64.hypot(0.3), 1e-4);
    }
}

/// The background has the bias +0.8 and the signal −0.8, so the median limit is 1.6 + 1.96, whatever the excess is.
#[test]
fn expected_limits_from_toys_keep_a_theory_range() {
    let dir = folder_with(
        "
parameters: {s: {range: [0, 20]}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {s: 3 ± 1 ± 0.8}}}",
    );
    let record =
        run_line(&dir, "scan my.yaml s --range 0:8 --points 17 --method cls --toys 4000 --levels 95%").json();
    assert_close(number(&record, "scans/*/expected/2/limits/0"), 3.56, 0.1);
    assert_says(
        &run_line(&dir, "scan my.yaml s --flat-prior 0.9 --theory-errors external"),
        2,
        "flat priors",
    );
}

/// No bias moves `y`, so its extent is that of Wilks' theorem. The whole region spans few cells of the grid.
#[test]
fn the_contours_of_an_envelope_do_not_depend_on_the_grid() {
    let record = run("
parameters: {x: {range: [0, 3]}, y: {range: [0, 3]}}
measurements:
  a: {errors: [stat, theory], rfit: [theory], values: {x: 1 ± 0.02 ± 0.03}}
  b: {values: {y: 1 ± 0.05}}
settings: {theory_errors: external}
scans: {plane: {over: [x, y], points: 31}}");
    let outline = &record.scans["plane"].contours[0].polygons[0];
    let reach = |axis: usize| outline.iter().map(|corner| corner[axis] - 1.0).fold(0.0, f64::max);
    let root = 2.295_75_f64.sqrt();
    assert_close(reach(0), 0.03 + 0.02 * root, 1e-3);
    assert_close(reach(1), 0.05 * root, 1e-3);
}
