//! Faults of scans, bounds and periods that users of other fitters report, each on a small model.

use flavfit::record::{PointStatus, Scan};

use crate::common::{assert_close, assert_ranges, assert_warns, refusal, run_wilks};

/// Asserts that the χ² at every point of the scan is `chi2` of the scanned value.
fn assert_profile(scan: &Scan, chi2: impl Fn(f64) -> f64, tolerance: f64) {
    for (&x, delta) in scan.axes[0].iter().zip(&scan.delta_chi2) {
        assert_close(delta.unwrap() + scan.chi2_min, chi2(x), tolerance);
    }
}

/// The area inside a closed outline.
fn area(outline: &[[f64; 2]]) -> f64 {
    0.5 * outline.windows(2).map(|pair| pair[0][0] * pair[1][1] - pair[1][0] * pair[0][1]).sum::<f64>()
}

#[test]
fn a_lower_minimum_that_a_scan_finds_is_adopted() {
    // The well is far too narrow for any random start, but lies on the grid.
    let record = run_wilks(
        "
parameters: {x: {range: [0, 10]}}
measurements:
  broad: {values: {x: 3 ± 4}}
  well: {values: {1 - exp(-((x - 7) / 1e-7)^2): 0 ± 0.25}}
scans: {x: {over: x, points: 11}}
hypotheses: {old: {fix: {x: 3}}}",
    );
    assert_close(record.fit.unwrap().chi2, 1.0, 1e-4);
    assert_close(record.scans["x"].delta_chi2[3].unwrap(), 15.0, 1e-4);
    assert_close(record.hypotheses["old"].delta_chi2.unwrap(), 15.0, 1e-4);
    assert!(record.notes.iter().any(|note| note.contains("adopted")));
}

#[test]
fn profiles_of_models_with_many_local_minima_match_a_brute_force_grid() {
    for (waves, tilt, measured) in [(3.0, 0.7, 0.2), (5.0, -1.3, 0.9), (8.0, 2.1, -0.5), (11.0, 0.2, 1.2)] {
        let record = run_wilks(&format!(
            "
parameters: {{x: {{range: [-3, 3]}}, y: {{range: [-2, 2]}}}}
measurements:
  m:
    values:
      sin({waves} * y + x): {measured} ± 0.2
      y^3 + ({tilt}) * x * y: 0.5 ± 0.6
      x * cos(y): 1 ± 0.8
scans: {{x: {{over: x, points: 31}}}}"
        ));
        let chi2 = |x: f64, y: f64| {
            (((waves * y + x).sin() - measured) / 0.2).powi(2)
                + ((y.powi(3) + tilt * x * y - 0.5) / 0.6).powi(2)
                + ((x * y.cos() - 1.0) / 0.8).powi(2)
        };
        let lowest =
            |x| (0..=20_000).map(|k| chi2(x, f64::from(k) * 2e-4 - 2.0)).fold(f64::INFINITY, f64::min);
        assert_profile(&record.scans["x"], lowest, 1e-4);
    }
}

#[test]
fn a_branch_that_exists_only_far_from_the_best_fit_is_followed() {
    // At x = 0 the second minimum, y = 8, does not exist; beyond x ≈ 4 it is the lowest.
    let record = run_wilks(
        "
parameters: {x: {range: [0, 6]}, y: {range: [-10, 10]}}
measurements:
  m: {values: {x * (1 - exp(-(y - 8)^2)): 0 ± 1, y: 0 ± 2}}
scans: {x: {over: x, points: 13}}",
    );
    let chi2 = |x: f64, y: f64| (x * (1.0 - (-(y - 8.0).powi(2)).exp())).powi(2) + (y / 2.0).powi(2);
    let lowest = |x| (0..=10_000).map(|k| chi2(x, f64::from(k) * 1e-3)).fold(f64::INFINITY, f64::min);
    assert_profile(&record.scans["x"], lowest, 1e-4);
}

#[test]
fn the_range_of_a_scan_never_restricts_the_best_fit() {
    let record = run_wilks(
        "
parameters: {x: {range: [-10, 10]}}
measurements: {m: {values: {x: 1 ± 1}}}
scans: {far: {over: x, range: [2.5, 6], points: 8}}",
    );
    // No parameter is left free here, and the grid is evaluated all the same.
    let scan = &record.scans["far"];
    assert_profile(scan, |x| (x - 1.0).powi(2), 1e-9);
    assert_close(scan.chi2_min, 0.0, 1e-12);
    assert_ranges(&scan.intervals[0].ranges, &[], 0.0);
    assert_ranges(&scan.intervals[1].ranges, &[[2.5, 3.0]], 1e-6);
    assert!(scan.intervals[1].ranges[0].low_at_limit && !scan.intervals[1].ranges[0].high_at_limit);
    assert!(record.notes.iter().any(|note| note.contains("good solutions at 1")));
}

#[test]
fn a_fit_leaves_a_bound_if_it_should_and_says_so_if_it_stays() {
    // At r = 0 the phase has no effect, and from this start the gradient presses r against its bound.
    let free = run_wilks(
        "
parameters: {r: {range: [0, 1], start: 0}, d: {range: [0, 360], unit: deg, periodic: true, start: 0}}
measurements: {m: {values: {r * cos(d): -0.3 ± 0.1, r * sin(d): 0 ± 0.1}}}",
    );
    let fit = free.fit.unwrap();
    assert_eq!((fit.solutions.len(), fit.solutions[0].at_bound.len(), free.warnings.len()), (1, 0, 0));
    assert_close(fit.solutions[0].values["r"], 0.3, 1e-9);

    let stuck = run_wilks(
        "
parameters: {x: {range: [0, 5]}}
quantities: {twice: 2 * x}
measurements: {m: {values: {x: -1 ± 1}}}
scans: {x: {over: x}, twice: {over: twice, range: [-1, 6]}}",
    );
    assert_warns(&stuck, "at a bound of `x`");
    for (name, factor) in [("x", 1.0), ("twice", 2.0)] {
        let range = &stuck.scans[name].intervals[0].ranges[0];
        assert_eq!((range.low, range.low_at_limit, range.high_at_limit), (0.0, true, false));
        assert_close(range.high, factor * (2.0_f64.sqrt() - 1.0), 1e-5);
    }
    let beyond = &stuck.scans["twice"];
    assert_eq!(
        (beyond.delta_chi2[0], beyond.p_value[0], beyond.status[0]),
        (None, Some(0.0), PointStatus::Unreachable)
    );
}

#[test]
fn a_minimum_that_is_level_at_its_bound_is_on_it() {
    let record = run_wilks(
        "
parameters: {d: {range: [0, 180], unit: deg}}
measurements: {m: {values: {cos(d): 1.2 ± 0.1}}}",
    );
    assert_eq!(record.fit.unwrap().solutions[0].at_bound, ["d"]);
}

#[test]
fn a_phase_has_no_boundary_and_its_interval_wraps_around_in_one_piece() {
    let record = run_wilks(
        "
parameters: {d: {range: [0, 360], unit: deg, periodic: true, start: 20}}
measurements: {a: {values: {d: 352 ± 10}}, b: {values: {d: 2 ± 10}}}
scans: {d: {over: d, points: 7}}",
    );
    let fit = record.fit.unwrap();
    let error = 50.0_f64.sqrt();
    assert_close(fit.solutions[0].values["d"], 357.0, 1e-8);
    assert_close(fit.chi2, 0.5, 1e-9);
    let ranges = &record.scans["d"].intervals[0].ranges;
    assert_ranges(ranges, &[[357.0 - error, 357.0 + error]], 1e-5);
    assert!(!ranges[0].low_at_limit && !ranges[0].high_at_limit);
}

#[test]
fn a_peak_narrower_than_the_grid_is_not_lost() {
    let record = run_wilks(
        "
parameters: {x: {range: [-100, 100]}}
measurements: {m: {values: {x^2: 1369 ± 0.01}}}
scans: {x: {over: x, points: 4}}",
    );
    let [low, high] = [1368.99, 1369.01].map(f64::sqrt);
    assert_ranges(&record.scans["x"].intervals[0].ranges, &[[-high, -low], [low, high]], 1e-8);
}

/// The scan of an ellipse that is tilted in the plane of x and y, and whose narrow direction has this `width`.
fn plane(width: f64, keys: &str) -> Scan {
    let config = format!(
        "
parameters: {{x: {{range: [-5, 5]}}, y: {{range: [-5, 5]}}}}
measurements: {{m: {{values: {{x - 0.73 * y: 0.1 ± {width}, y: 0.2 ± 1}}}}}}
scans: {{plane: {{over: [x, y], {keys}}}}}"
    );
    run_wilks(&config).scans.swap_remove("plane").unwrap()
}

#[test]
fn a_coarse_grid_leaves_a_thin_ellipse_whole() {
    for width in [0.05, 1e-3, 1e-5] {
        for contour in plane(width, "points: 9").contours {
            assert_eq!((contour.polygons.len(), contour.at_limit), (1, false), "width {width}");
            let top = contour.polygons[0].iter().fold(0.0, |top: f64, corner| top.max(corner[1]));
            assert_close(top, 0.2 + (-2.0 * (1.0 - contour.level).ln()).sqrt(), 0.04);
        }
    }
}

#[test]
fn contours_use_two_degrees_of_freedom_unless_asked() {
    // The thresholds are the Δχ² of 1σ and 2σ. The ellipse's area is π Δχ² times the product of the two errors.
    for (keys, dof, thresholds) in
        [("points: 21", 2, [2.295_749, 6.180_074]), ("points: 21, dof: 1", 1, [1.0, 4.0])]
    {
        let scan = plane(0.5, keys);
        assert_eq!(scan.dof, dof);
        for (contour, threshold) in scan.contours.iter().zip(thresholds) {
            assert_close(area(&contour.polygons[0]) / (std::f64::consts::PI * 0.5 * threshold), 1.0, 0.005);
        }
    }
}

#[test]
fn a_contour_is_clipped_and_marked_at_the_border() {
    let contour = plane(0.5, "range: [[-5, 5], [0.2, 5]], points: 21").contours.swap_remove(0);
    assert!(contour.at_limit);
    assert_close(area(&contour.polygons[0]) / (std::f64::consts::PI * 0.5 * 2.295_749), 0.5, 0.005);
}

#[test]
fn a_flat_direction_is_one_solution_with_a_warning() {
    for formula in ["x + y", "x^2 + y^2", "y - sin(3 * x)"] {
        let record = run_wilks(&format!(
            "
parameters: {{x: {{range: [-3, 3]}}, y: {{range: [-3, 3]}}}}
measurements: {{m: {{values: {{{formula}: 1 ± 0.1}}}}}}"
        ));
        assert_warns(&record, "flat direction");
        assert_eq!(record.fit.unwrap().solutions.len(), 1, "{formula}");
    }
}

#[test]
fn a_model_that_is_undefined_in_part_still_fits() {
    let config = "
parameters: {x: {range: [-100, 2]}}
measurements: {m: {values: {sqrt(x): 1 ± 0.1}}}
scans: {x: {over: x}}";
    assert_ranges(&run_wilks(config).scans["x"].intervals[0].ranges, &[[0.81, 1.21]], 1e-6);
    assert!(refusal(&config.replace("2]", "-1]")).contains("test"));
}

#[test]
fn a_minimum_at_the_edge_of_the_model_gets_no_symmetric_error() {
    let record = run_wilks(
        "
parameters: {x: {range: [-10, 10]}}
measurements: {m: {values: {x + 3: {count: 0}}}}",
    );
    assert_warns(&record, "boundary of the model");
    let best = &record.fit.unwrap().solutions[0];
    assert_close(best.values["x"], -3.0, 1e-5);
    assert!(best.errors.is_empty() && best.converged);
}

#[test]
fn a_fit_that_misses_its_data_warns_even_with_no_degree_of_freedom() {
    let config = "{parameters: {x: {range: [0, 1]}}, measurements: {m: {values: {x: 3 ± 0.1}}}}";
    assert_warns(&run_wilks(config), "describes the data poorly");
}

#[test]
fn the_phase_of_an_amplitude_that_may_vanish_is_profiled_through_zero() {
    // z = (1 ± 1) + (0 ± 1)i. A ray at the angle t passes sin t from it, or else is nearest at its start.
    let record = run_wilks(
        "
parameters: {x: {range: [-9, 9]}, y: {range: [-9, 9]}, d: {range: [-pi, pi], periodic: true}}
quantities:
  turn: {formula: arg(x + i*y), unit: deg, range: [0, 360], periodic: true}
  half_turn: {formula: arg(x + i*y), unit: deg, range: [0, 180], periodic: true}
  plain: {formula: arg(x + i*y), unit: deg}
  relative: {formula: 'arg(polar(2, d)) - arg(x + i*y) + 90*deg', unit: deg, range: [0, 360], periodic: true}
measurements: {m: {values: {x: 1 ± 1, y: 0 ± 1, d: 0 ± 1e-4}}}
scans:
  turn: {over: turn, points: 25}
  half_turn: {over: half_turn, points: 25}
  plain: {over: plain, at: [-170, -40, 100, 200]}
  relative: {over: relative, points: 25}",
    );
    let ray = |t: f64| if t.to_radians().cos() > 0.0 { t.to_radians().sin().powi(2) } else { 1.0 };
    assert_profile(&record.scans["turn"], ray, 2e-4);
    assert_profile(&record.scans["half_turn"], |t| t.to_radians().sin().powi(2), 2e-4);
    assert_profile(&record.scans["relative"], |t| ray(90.0 - t), 2e-4);
    let plain = &record.scans["plain"];
    assert_eq!(plain.status[3], PointStatus::Unreachable);
    for point in 0..3 {
        assert_close(plain.delta_chi2[point].unwrap(), ray(plain.axes[0][point]), 2e-4);
    }
}

#[test]
fn a_phase_at_its_extreme_is_kept_while_another_parameter_is_on_a_bound() {
    let record = run_wilks("
parameters: {a: {range: [0, 2]}, b: {range: [0, 2]}, d: {range: [-pi, pi], periodic: true}, c: {range: [0, 1]}}
quantities: {sum: 'abs(a + polar(b, d))'}
measurements: {m: {values: {a: 1 ± 0.05, b: 0.2 ± 0.05, b * cos(d): -0.1 ± 0.5, c: 2 ± 1}}}
scans: {sum: {over: sum, range: [2, 3], points: 6}}");
    // Out here d = 0 and a + b is the sum, which leaves a linear fit of b.
    let chi2 = |sum: f64| {
        let b = (400.0 * (sum - 1.0) + 400.0 * 0.2 - 4.0 * 0.1) / 804.0;
        400.0 * ((sum - b - 1.0).powi(2) + (b - 0.2).powi(2)) + 4.0 * (b + 0.1).powi(2) + 1.0
    };
    assert_profile(&record.scans["sum"], chi2, 1e-5);
}

#[test]
fn a_measured_phase_cannot_escape_through_a_vanishing_modulus() {
    let record = run_wilks(
        "
parameters: {x: {range: [-2, 2]}, y: {range: [-2, 2]}}
quantities: {angle: {formula: arg(x + i*y), unit: deg, range: [-180, 180], periodic: true}}
measurements: {m: {values: {angle: 0 ± 30, x^2 + y^2: 0.1 ± 0.5}}}
scans: {angle: {over: angle, points: 13}}",
    );
    assert_profile(&record.scans["angle"], |t| (t / 30.0).powi(2), 1e-5);
}
