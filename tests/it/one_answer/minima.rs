//! Minima that derivatives, subsamples and few starts would miss.

use super::{UPPER_EDGE, assert_gives, number, record};
use crate::common::{assert_close, run_wilks};

#[test]
fn a_hypothesis_at_a_root_of_zero_is_its_scan_point() {
    let expected = (4.0_f64 / 0.45).powi(2) + 1.0;
    assert_gives("test root_at_zero.yaml no_x --method wilks", "hypotheses/*/delta_chi2", expected, 1e-3);
    assert_gives(
        "scan root_at_zero.yaml x12 --at 0,0.004 --method wilks",
        "scans/*/delta_chi2/0",
        expected,
        1e-3,
    );
}

/// χ² is 8102.33 there, and 8280.61 at the other line.
#[test]
fn a_line_that_a_subsample_hides_is_found_in_all_rows() {
    assert_gives("fit line_in_long_table.yaml", "fit/solutions/0/values/m", 88.45, 0.05);
}

/// SciPy finds this minimum, and another at 0.23 that is higher by 0.17.
#[test]
fn shapes_that_vary_one_way_only_give_a_workspace_more_starts() {
    assert_gives("fit one_sided_shapes.json", "fit/solutions/0/values/mu", 0.679, 0.01);
}

/// A grid search of 20,000 data sets gives this bias.
#[test]
fn the_fits_of_a_closure_test_find_bumps_elsewhere() {
    assert_gives("closure closure_of_bump.yaml m --experiments 2000", "closure/names/m/bias/0", 17.9, 2.5);
}

#[test]
fn the_smaller_of_two_values_has_the_interval_of_that_one() {
    assert_gives("scan panic.yaml q --method wilks", UPPER_EDGE, 1.05 + 0.1, 1e-3);
    assert_gives(
        "predict panic.yaml min(a,b) --method wilks",
        "predictions/*/intervals/0/ranges/0/high",
        1.05 + 0.1,
        1e-3,
    );
}

#[test]
fn both_sides_of_a_jump_are_in_the_interval() {
    // Below the jump, `a` must have moved from 1.23 ± 0.6 to 1, which leaves less of Δχ² = 1 for `b`.
    let half_width = 0.1 * (1.0 - (0.23_f64 / 0.6).powi(2)).sqrt();
    let record = record("scan jump.yaml q --method wilks");
    assert_eq!(record["scans"]["q"]["intervals"][0]["ranges"].as_array().unwrap().len(), 2);
    let edges =
        [("0/low", 0.18 - half_width), ("0/high", 0.18 + half_width), ("1/low", 1.08), ("1/high", 1.28)];
    for (edge, expected) in edges {
        assert_close(number(&record, &format!("scans/q/intervals/0/ranges/{edge}")), expected, 2e-4);
    }
}

/// The measured value jumps where the held one does, so the fit must not have one on each side.
#[test]
fn a_fit_on_a_jump_has_the_chi2_of_its_own_side() {
    let record = run_wilks(
        "
parameters: {x: {range: [-5, 5]}, r: {range: [0, 5]}}
quantities: {q: 'if(x < 0.75, r, -r)'}
measurements: {m: {values: {x: 0 ± 1, q: 2 ± 0.2}}}
hypotheses: {point: {fix: {q: -2}}}
scans: {q: {over: q, range: [-4, 4]}}",
    );
    assert_close(record.hypotheses["point"].delta_chi2.unwrap(), 20.0 * 20.0 + 0.75 * 0.75, 1e-3);
    assert_eq!(record.scans["q"].intervals[0].ranges.len(), 1);
}

/// The lowest χ² is at m = 1, on the upper side: 0.5² + 4² + 1², against 0.75 at the best fit.
#[test]
fn a_held_quantity_finds_its_minimum_on_a_measured_jump() {
    let record = run_wilks(
        "
parameters: {m: {range: [0, 2]}, g: {range: [0, 2]}}
quantities: {rate: 'if(m < 1, g, 2 * g)', product: m * g}
measurements: {m: {values: {m: 1.05 ± 0.1, g: 1 ± 0.1, rate: 1.1 ± 0.1}}}
hypotheses: {point: {fix: {product: 0.6}}}",
    );
    assert_close(record.hypotheses["point"].delta_chi2.unwrap(), 16.5, 2e-3);
}

/// With x12 = 0, x is a root of zero for any y12, and only the pulls of x and of the sine are left.
#[test]
fn a_root_that_stays_zero_is_no_rounding() {
    for seed in 1..=3 {
        let record = run_wilks(&format!(
            "
parameters: {{x12: {{range: [0, 0.02]}}, y12: {{range: [0, 0.02]}}, phi: {{range: [-180, 180], unit: deg, periodic: true}}}}
quantities:
  D: sqrt((x12^2 + y12^2)^2 - 4 * x12^2 * y12^2 * sin(phi)^2)
  x: sqrt((x12^2 - y12^2 + D) / 2)
  y: sign(cos(phi)) * sqrt((y12^2 - x12^2 + D) / 2)
measurements: {{m: {{values: {{x: 0.005 ± 0.001, y: 0.0009 ± 0.001, x12 * sin(phi): 0.0014 ± 0.001}}}}}}
hypotheses: {{point: {{fix: {{x12: 0}}}}}}
settings: {{seed: {seed}}}"
        ));
        assert_close(record.hypotheses["point"].delta_chi2.unwrap(), 25.0 + 1.4 * 1.4, 1e-3);
    }
}

/// The maximum turns where the third value jumps. The lowest fit with a = 0.5 is linear, and gives 5.227.
#[test]
fn a_kink_of_the_held_quantity_may_be_a_jump_of_a_measured_one() {
    let record = run_wilks(
        "
parameters: {a: {range: [-2, 2]}, b: {range: [-2, 2]}, c: {range: [-2, 2]}}
quantities: {q: 'max(a, b)'}
measurements:
  m:
    values:
      max(abs(a), abs(b)) + c: 0.6018 ± 0.1
      min(a, c) - b: 0.1349 ± 0.15
      if(a > b, a + c, 0.5 * b - c): -0.05043 ± 0.1
      a + b: 0.01358 ± 0.3
hypotheses: {point: {fix: {q: 0.5}}}",
    );
    assert_close(record.hypotheses["point"].delta_chi2.unwrap(), 5.227, 2e-3);
}

/// The best fit has R = 0, and negative values of `b` take it off that bound. The same model in √R is smooth.
#[test]
fn a_profile_leaves_a_root_of_zero() {
    let [by_square, by_root] = [["sqrt(p)", "p"], ["p", "p^2"]].map(|[root, square]| {
        run_wilks(&format!(
            "
parameters: {{p: {{range: [0, 1]}}, b: {{range: [-1, 1]}}}}
measurements: {{m: {{values: {{{root} * b: -0.089 ± 0.05, {square}: 0.014 ± 0.02, b: 0.38 ± 0.3}}}}}}
scans: {{b: {{over: b}}}}"
        ))
    });
    for record in [by_square, by_root] {
        assert_close(record.scans["b"].intervals[1].ranges[0].low, -0.427, 1e-3);
        assert_eq!(record.fit.unwrap().ndof, 1);
    }
}
