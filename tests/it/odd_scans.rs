//! Scans of quantities that strain the arithmetic or the grid, against closed forms.

use std::f64::consts::FRAC_PI_2;

use flavfit::Record;

use crate::common::{assert_close, assert_ranges, assert_warns, run_wilks};

/// Scans the quantity `q`, which has this formula, with these keys.
fn scan_of(parameters: &str, values: &str, formula: &str, keys: &str) -> Record {
    run_wilks(&format!(
        "
parameters: {{{parameters}}}
quantities: {{q: '{formula}'}}
measurements: {{m: {{values: {{{values}}}}}}}
scans: {{q: {{over: q, {keys}}}}}"
    ))
}

#[track_caller]
fn assert_one_sigma(record: &Record, edges: [f64; 2], tolerance: f64) {
    assert_ranges(&record.scans["q"].intervals[0].ranges, &[edges], tolerance);
}

#[test]
fn a_small_difference_of_precise_values_keeps_its_error() {
    assert_one_sigma(&scan_of("x: {}", "x: 1000000000.5 ± 0.001", "x - 1e9", ""), [0.499, 0.501], 3e-6);
    let masses = scan_of("x: {}, y: {}", "x: 5279.65 ± 0.00001, y: 5279.34 ± 0.00001", "x - y", "");
    assert_one_sigma(&masses, [-1.0, 1.0].map(|sign| 0.31 + sign * 2e-10_f64.sqrt()), 1e-9);
    let alpha = scan_of("x: {}", "x: 137.035999206 ± 0.000000011", "1 / x", "");
    assert_one_sigma(&alpha, [1.0 / 137.035999217, 1.0 / 137.035999195], 1e-15);
}

#[test]
fn an_edge_is_found_many_orders_of_magnitude_below_the_window() {
    let low = |record: Record| record.scans["q"].intervals[0].ranges[0].low;
    assert_close(
        low(scan_of("x: {range: [0, 1]}", "log(x): -20 ± 1", "x", "range: [0, 1]")).ln(),
        -21.0,
        1e-4,
    );
    assert_close(low(scan_of("x: {}", "x: 0 ± 10", "exp(x)", "")).ln(), -10.0, 1e-2);
    let vast = scan_of("x: {}", "x: 0 ± 10", "exp(x)", "range: [0, 1e15]");
    assert_close(vast.scans["q"].intervals[0].ranges[0].high.ln(), 10.0, 1e-2);
    // A scale of new physics that the data push to infinity: (1/L² + 0.5)² = 1.25.
    for range in ["[0, 1e16]", "[0, .inf]"] {
        let record = scan_of(&format!("L: {{range: {range}}}"), "1 / L^2: -0.5 ± 1", "L", "");
        assert_close(low(record), (1.25_f64.sqrt() - 0.5).powf(-0.5), 1e-4);
    }
}

#[test]
fn a_quantity_with_zero_gradient_at_the_best_fit_has_its_own_scale() {
    assert_one_sigma(
        &scan_of("x: {}, y: {}", "x: 0 ± 1e-9, y: 0 ± 1e-9", "x * y", ""),
        [-5e-19, 5e-19],
        1e-22,
    );
    let square = scan_of("c: {range: [0, 10]}", "c: -1 ± 1", "1e-12 * c^2", "");
    assert_one_sigma(&square, [0.0, 1e-12 * (2.0_f64.sqrt() - 1.0).powi(2)], 1e-17);
}

#[test]
fn pieces_beyond_a_discontinuity_are_found() {
    let two_sigma = |values: &str, formula: &str| {
        let record = scan_of("x: {range: [-5, 5]}, y: {}", values, formula, "");
        assert!(record.warnings.is_empty(), "{formula}: {:?}", record.warnings);
        record.scans["q"].intervals[1].ranges.clone()
    };
    // x passes zero at 1.5σ, which leaves √1.75 σ for y.
    let sharp = "x: 0.3 ± 0.2, y: 1 ± 0.0001";
    let y_reach = 1e-4 * 1.75_f64.sqrt();
    let angles = [[-FRAC_PI_2, (-10_f64).atan()], [0.7_f64.recip().atan(), FRAC_PI_2]];
    assert_ranges(&two_sigma(sharp, "atan(y/x)"), &angles, 1e-4);
    assert_ranges(&two_sigma(sharp, "y + x/abs(x)"), &[[-y_reach, y_reach], [1.9998, 2.0002]], 1e-6);
}

#[test]
fn an_interval_through_a_pole_is_two_half_lines() {
    let record = scan_of("x: {range: [-5, 5]}", "x: 0.3 ± 0.2", "tan(x + 1.2)", "");
    let [below, above] = &record.scans["q"].intervals[0].ranges[..] else { panic!("not two pieces") };
    assert!(below.low_at_limit && above.high_at_limit);
    assert_close(below.high, 1.7_f64.tan(), 1e-4);
    assert_close(above.low, 1.3_f64.tan(), 1e-4);
}

#[test]
fn a_pole_just_one_sigma_away_leaves_the_other_edge_in_place() {
    // Fieller: (0.1 + 0.1 q)² < 0.09 + 0.01 q² for q < 4.
    let record = scan_of("x: {}, y: {}", "x: 0.8 ± 0.1, y: -0.1 ± 0.3", "y / (x - 0.7)", "");
    let [range] = &record.scans["q"].intervals[0].ranges[..] else { panic!("not one piece") };
    assert_close(range.high, 4.0, 1e-3);
    assert!(range.low_at_limit);
}

#[test]
fn rounding_makes_no_spurious_edge_for_the_logarithm_of_a_value_near_zero() {
    for (formula, high) in [("log(x)", 0.5_f64.ln()), ("log(x + y - 1)", (0.2 + 0.3_f64.hypot(0.1)).ln())] {
        let record = scan_of("x: {}, y: {}", "x: 0.2 ± 0.3, y: 1 ± 0.1", formula, "");
        let [range] = &record.scans["q"].intervals[0].ranges[..] else { panic!("{formula}: not one piece") };
        assert!(range.low_at_limit && record.warnings.is_empty(), "{range:?} {:?}", record.warnings);
        assert_close(range.high, high, 1e-4);
    }
    let far = scan_of("x: {}, y: {}", "x: 0.2 ± 0.3, y: 1 ± 0.1", "log(x + y - 1)", "range: [-60, 0]");
    assert_warns(&far, "may come from rounding error alone");
}

#[test]
fn a_local_minimum_between_two_points_of_a_wide_window_is_found() {
    let formula = "tan(x) * tan(y) + sin(x) * (x - 0.07) / x";
    let record = scan_of("x: {range: [-5, 5]}, y: {}", "x: -0.51 ± 0.5, y: -0.77 ± 0.03", formula, "");
    let on_ellipse = (0..10_000).map(|k| (f64::from(k) * 1e-3).sin_cos()).map(|(sin, cos)| {
        let x = cos - 0.51;
        let y = 0.06 * sin - 0.77;
        x.tan() * y.tan() + x.sin() * (x - 0.07) / x
    });
    assert_close(record.scans["q"].intervals[1].ranges[0].low, on_ellipse.fold(0.0, f64::min), 1e-4);
}

#[test]
fn a_contour_follows_a_tail_that_is_thinner_than_the_grid() {
    let record = run_wilks(
        "
parameters: {x: {}, y: {}}
quantities: {q: 'atan((x - 0.66) * y)', p: y * x^2}
measurements: {m: {values: {x: 1.49 ± 0.1, y: 0.87 ± 0.1}}}
scans: {s: {over: [q, p], range: [[0.3, 1], [0.8, 3.6]], points: 31}}",
    );
    let outline = record.scans["s"].contours[1].polygons.iter().flatten();
    let radius = 0.1 * 6.180_f64.sqrt();
    let circle = (0..700).map(|k| (0.01 * f64::from(k)).sin_cos());
    let lowest =
        circle.map(|(sin, cos)| (0.87 + radius * sin) * (1.49 + radius * cos).powi(2)).fold(9.0, f64::min);
    // The last 2% of the tail's length are thinner than the finest cells.
    assert_close(outline.map(|point| point[1]).fold(9.0, f64::min), lowest, 0.05);
}

#[test]
fn an_open_window_grows_across_a_wide_plateau() {
    let record = run_wilks(
        "
parameters: {x: {}}
measurements: {m: {errors: [stat, theory], rfit: [theory], values: {x: 0 ± 0.001 ± 100}}}
scans: {q: {over: x}}",
    );
    assert_one_sigma(&record, [-100.001, 100.001], 1e-6);
    // The gradient at the best fit is infinite here, and says nothing about the width.
    assert_one_sigma(&scan_of("x: {range: [0, .inf]}", "sqrt(x): 0 ± 1", "x", ""), [0.0, 1.0], 1e-5);
}

#[test]
fn evenly_spaced_mirror_images_are_not_taken_for_a_flat_direction() {
    let waves = |count: u32| {
        scan_of(
            "a: {range: [0, 2*pi], periodic: true}",
            &format!("sin({count} * a): 0.5 ± 0.01"),
            "a",
            "range: [0, 2*pi]",
        )
    };
    let record = waves(20);
    assert_eq!((record.fit.unwrap().solutions.len(), record.scans["q"].intervals[0].ranges.len()), (40, 40));
    assert_warns(&waves(100), "may be incomplete");
}

#[test]
fn the_larger_of_two_values_is_followed_along_its_kink() {
    // Below zero both values must move, so Δχ² is twice as steep.
    let record = scan_of("x: {}, y: {}", "x: 0 ± 1, y: 0 ± 1", "max(x, y)", "range: [-2, 2]");
    assert_one_sigma(&record, [-(0.5_f64.sqrt()), 1.0], 1e-4);
}

#[test]
fn a_tiny_region_is_found_and_dependent_names_count_once() {
    let record = run_wilks(
        "
parameters: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}
quantities: {twice: 2 * x}
measurements: {m: {values: {x: 0.123 ± 0.0001, y: 0.456 ± 0.0001}}}
scans: {dot: {over: [x, y], points: 11}}
hypotheses: {same: {fix: {x: 0.1, twice: 0.2}}, apart: {fix: {y: 0.1, twice: 0.2}}}",
    );

    assert_eq!((record.hypotheses["same"].dof, record.hypotheses["apart"].dof), (1, 2));
    assert_eq!((record.warnings.len(), record.scans["dot"].contours[0].polygons.len()), (0, 1));
}

#[test]
fn a_far_limit_does_not_round_the_real_edge_away() {
    let tables = scan_of("L: {range: [0, 1e16]}", "1 / L^2: -0.5 ± 1", "L", "range: [0, 1e16]").to_markdown();
    assert!(tables.contains("[1.27, 1"), "{tables}");
}
