//! Small, ordinary models that strain the arithmetic: overflow, rank, kinks, stationary points and tiny regions.
//!
//! The configs of `tests/cases/numerics/` come with values that were calculated independently.

use std::f64::consts::PI;

use flavfit::record::{Contour, PointStatus, Range, Solution};
use flavfit::{Analysis, Edits, Keys, Record};
use serde_json::json;

use crate::common::{assert_close, assert_ranges, assert_warns, by_wilks, run_wilks, wilks_analysis};

fn case_with(name: &str, edits: &Edits) -> Analysis {
    Analysis::load_with(format!("{}/tests/cases/numerics/{name}.yaml", env!("CARGO_MANIFEST_DIR")), edits)
        .unwrap()
}

fn case(name: &str) -> Analysis {
    case_with(name, &by_wilks())
}

fn codes(record: &Record) -> Vec<&str> {
    record.warning_details.iter().map(|warning| warning.code.as_str()).collect()
}

/// The one solution of a case, and its ndof.
fn only_solution(name: &str) -> (Solution, usize) {
    let mut fit = case(name).fit().unwrap().fit.unwrap();
    assert!(fit.solutions.len() == 1 && fit.solutions[0].converged, "{:?}", fit.solutions);
    (fit.solutions.remove(0), fit.ndof)
}

fn delta_chi2(analysis: &Analysis, name: &str, value: f64) -> f64 {
    let record = analysis.test(Some("t"), &Keys::new().set("fix", json!({name: value}))).unwrap();
    record.hypotheses["t"].delta_chi2.unwrap_or_else(|| panic!("{:?}", record.warnings))
}

/// The ranges at 1σ and 2σ, which must come with no warning.
fn predicted(analysis: &Analysis, name: &str) -> [Vec<Range>; 2] {
    let record = analysis.predict(&[name], &Keys::new()).unwrap();
    assert!(record.warnings.is_empty(), "{:?}", record.warnings);
    [0, 1].map(|level| record.predictions[name].intervals[level].ranges.clone())
}

fn area(contour: &Contour) -> f64 {
    let enclosed_by = |outline: &Vec<[f64; 2]>| {
        let from_first = |at: [f64; 2]| [at[0] - outline[0][0], at[1] - outline[0][1]];
        let sides = outline.windows(2).map(|side| (from_first(side[0]), from_first(side[1])));
        sides.map(|(a, b)| 0.5 * (a[0] * b[1] - b[0] * a[1])).sum::<f64>()
    };
    contour.polygons.iter().map(enclosed_by).sum()
}

#[test]
fn overflow_inside_a_finite_formula_excludes_nothing() {
    let turn_on = case("turn_on");
    assert_close(turn_on.fit().unwrap().fit.unwrap().chi2, 3.0, 1e-6);
    assert_close(delta_chi2(&turn_on, "w", 0.002), 0.0, 1e-6);
    // Each of these is 1 to the last digit at x = 2000, where its exponentials are far beyond a double.
    for formula in [
        "exp(x) / (1 + exp(x))",
        "log(1 + exp(x)) / x",
        "exp(-x) / (exp(-x) + exp(-2*x))",
        "exp(-exp(-x)) + exp(-exp(x))",
    ] {
        let config = format!(
            "parameters: {{x: {{}}, a: {{}}}}\nmeasurements: {{m: {{values: {{'a * ({formula})': 2 ± 1, a: 0 ± 1, x: 1990 ± 10}}}}}}"
        );
        let analysis = wilks_analysis(&config);
        assert_close(analysis.fit().unwrap().fit.unwrap().solutions[0].errors["a"], 0.5_f64.sqrt(), 1e-9);
        assert_close(delta_chi2(&analysis, "x", 2000.0), 1.0, 1e-8);
    }
}

#[test]
fn a_formula_with_a_limit_has_that_limit() {
    let config = "parameters: {x: {range: [-1, 1]}}\nmeasurements: {m: {values: {sin(x)/x: 0.9 ± 0.1, x: 0.3 ± 0.5}}}\nscans: {x: {over: x, points: 21}}\nhypotheses: {zero: {fix: {x: 0}}}";
    let record = run_wilks(config);
    let scan = &record.scans["x"];
    // At x = 0, where sin(x)/x is 1, the pulls are 1 and 0.6.
    let at_zero = 1.0 + 0.36;
    assert_close(scan.chi2_min + scan.delta_chi2[10].unwrap(), at_zero, 1e-4);
    assert_close(scan.chi2_min + record.hypotheses["zero"].delta_chi2.unwrap(), at_zero, 1e-4);
    assert_eq!(scan.intervals[1].ranges.len(), 1);
}

#[test]
fn a_point_with_no_value_is_not_excluded() {
    let record = run_wilks(
        "parameters: {x: {}}\nmeasurements: {m: {values: {sqrt(x): 1 ± 1}}}\nscans: {x: {over: x, range: [-1, 10]}}\nhypotheses: {below: {fix: {x: -1}}}",
    );
    let test = &record.hypotheses["below"];
    let scan = &record.scans["x"];
    assert_eq!(
        [(test.status, test.p_value), (scan.status[0], scan.p_value[0])],
        [(PointStatus::Undefined, None); 2]
    );
    assert_warns(&record, "scan `x`: an interval ends near");
    assert_warns(&record, "hypothesis `below`: the model has no value");
}

#[test]
fn flat_parameters_get_no_error_and_the_others_their_own() {
    let (missed, _) = only_solution("flat_missed");
    assert_eq!((missed.flat.join(""), missed.errors.len()), ("abc".into(), 1));
    // The first value twice, plus the third, is 3d.
    assert_close(missed.values["d"], 1.0, 1e-6);
    assert_close(missed.errors["d"], 0.002_f64.hypot(1.0) / 3.0, 1e-6);
    let (scales, _) = only_solution("flat_scales");
    assert!(scales.flat.len() == 3 && scales.errors.is_empty());
    assert!(scales.intervals.values().all(|range| !range.plateaus.is_empty()));
}

#[test]
fn a_polynomial_far_from_its_origin_has_one_solution_and_its_errors() {
    let (cubic, ndof) = only_solution("offset_cubic");
    assert_eq!(ndof, 4);
    // 0.1 over the length of the cubic's orthogonal polynomial on eight points 10 apart: 1000 · 1.5 · √264.
    assert_close(cubic.errors["d"] * 1500.0 * 264_f64.sqrt() / 0.1, 1.0, 1e-5);
    let (slow, _) = only_solution("offset_hang");
    assert_close(slow.values["d"], 8.98e-4, 0.005e-4);
    assert_close(slow.errors["d"], 1.59e-4, 0.005e-4);

    let value = cubic.values["d"];
    let error = cubic.errors["d"];
    assert_ranges(&predicted(&case("offset_cubic"), "d")[0], &[[value - error, value + error]], 1e-3 * error);
    let keys = Keys::new().set("fix", json!({"d": value + error})).set("method", "plugin").set("toys", 2000);
    let test = &case("offset_cubic").test(Some("t"), &keys).unwrap().hypotheses["t"];
    // The model is linear, so one error from the best fit has the Gaussian p-value of 1σ.
    assert_close(test.p_value.unwrap(), 0.3173, 4.0 * test.p_value_error.unwrap());
}

#[test]
fn a_rate_of_any_scale_is_found() {
    let (best, _) = only_solution("tiny_rate");
    assert_close(best.chi2, 0.50, 0.005);
    assert_close(best.values["k"], 3.83e-15, 0.005e-15);
}

#[test]
fn where_curvature_says_nothing_the_profile_gives_the_interval() {
    // (√x + 0.1)² = 0.01 + 0.04 at the end of the second.
    for (name, edges) in [
        ("quartic", [-1.0, 1.0]),
        ("sqrt_error", [0.0, (0.05_f64.sqrt() - 0.1).powi(2)]),
        ("corner_error", [0.9, 1.5]),
    ] {
        let (best, _) = only_solution(name);
        assert!(!best.errors.contains_key("x") && best.flat.is_empty(), "{name}: {best:?}");
        assert_ranges(&[best.intervals["x"].clone()], &[edges], 2e-3 * (edges[1] - edges[0]));
    }
    let tables = case("corner_error").fit().unwrap().to_markdown();
    assert!(tables.contains("1.00\u{200a}<sup>+0.50</sup><sub>−0.10</sub>"), "{tables}");
}

#[test]
fn stalls_on_a_gentle_slope_are_no_solutions() {
    assert_close(only_solution("shared_runaway").0.errors["x"], 3.0, 1e-3);
}

#[test]
fn a_name_that_the_data_do_not_fix_is_no_degree_of_freedom() {
    let edits = Edits { drop: vec!["b".into()], ..by_wilks() };
    let record = case_with("unused_dof", &edits).test(None, &Keys::new()).unwrap();
    assert_eq!(record.hypotheses["sm"].dof, 1);
    assert_close(record.hypotheses["sm"].sigma.unwrap(), 2.0, 1e-6);
    assert!(case("unused_dof").run().unwrap().warnings.is_empty());
}

#[test]
fn an_edge_that_a_nuisance_parameters_range_sets_is_named() {
    let record = case("nuisance_bound").run().unwrap();
    assert_eq!(codes(&record), ["edge_at_bound"]);
    assert_warns(&record, "11.98");
    assert_warns(&record, "the range of `b`");
}

#[test]
fn a_quantity_is_followed_through_its_stationary_points() {
    assert_ranges(&predicted(&case("square_slivers"), "B")[1], &[[0.0, 3.3]], 1e-5);
    let cube = case("cube_gap");
    for q in [3e-5_f64, 1e-9, 1e-3, -1e-7] {
        assert_close(delta_chi2(&cube, "q", q), ((q.cbrt() + 0.83) / 0.45).powi(2), 2e-3);
    }
    assert_ranges(&predicted(&cube, "q")[1], &[[(-1.73_f64).powi(3), 0.07_f64.powi(3)]], 1e-5);
}

#[test]
fn a_phase_with_no_range_gives_the_image_of_its_ellipse() {
    for (ranges, sigmas) in predicted(&case("predict_hang"), "q").iter().zip([1.0, 2.0]) {
        let values = (0..10_000).map(|k| (f64::from(k) * 1e-3).sin_cos()).map(|(sin, cos)| {
            let x = -0.63 + 0.24 * sigmas * cos;
            let y = 0.93 + 0.61 * sigmas * sin;
            1.0 + x * x + 2.0 * x * y.cos()
        });
        assert_ranges(ranges, &[[values.clone().fold(9.0, f64::min), values.fold(0.0, f64::max)]], 1e-4);
    }
}

#[test]
fn the_amplitudes_of_two_exponentials_have_the_same_intervals() {
    let analysis = case("two_exp");
    let [first, second] = ["a1", "a2"].map(|name| predicted(&analysis, name));
    for (ours, mirrored) in first.iter().zip(&second) {
        assert_eq!(ours.len(), 2);
        assert_ranges(ours, &Vec::from_iter(mirrored.iter().map(|range| [range.low, range.high])), 1e-2);
    }
}

#[test]
fn small_and_thin_regions_have_their_area() {
    let plane = |name: &str| {
        let record = case(name).scan(&["x", "y"], &Keys::new()).unwrap();
        assert!(record.warnings.is_empty(), "{:?}", record.warnings);
        record.scans["x_y"].contours.clone()
    };
    for ((islands, thin), threshold) in
        plane("small_islands").iter().zip(plane("thin_misplaced")).zip([2.2957, 6.1801])
    {
        // Two circles of width 0.01 at the best fit, and two that lie 0.4 higher.
        assert_close(area(islands) / (2.0 * PI * 1e-4 * (2.0 * threshold - 0.4)), 1.0, 0.02);
        assert_close(area(&thin) / (PI * threshold * 0.4e-9 * 2.0 * (1.0_f64 - 0.81).sqrt()), 1.0, 0.02);
        assert!(!thin.at_limit);
    }
}

#[test]
fn a_region_too_thin_for_any_grid_gets_a_warning() {
    let config = "parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {x + y: 0 ± 1e-5, x - y: 0 ± 1}}}\nscans: {s: {over: [x, y], range: [[-2, 2], [-2.1, 2]]}}";
    assert_eq!(codes(&run_wilks(config)), ["unresolved"]);
}

#[test]
fn a_minimum_close_beside_a_plateau_is_followed_to_the_bound() {
    let record = case("one_point_on_the_rise").run().unwrap();
    let range = &record.scans["profile"].intervals[0].ranges[0];
    assert_eq!((range.low, range.low_at_limit), (1e-4, true));
}

#[test]
fn an_error_far_beyond_the_range_is_not_given() {
    let best = &case("no_point_on_the_rise").fit().unwrap().fit.unwrap().solutions[0];
    assert_eq!(Vec::from_iter(best.errors.keys()), ["h"]);
    // The mean of the seven values on the plateau.
    assert_close(best.errors["h"], 0.044_129_457 / 7_f64.sqrt(), 1e-5);
}
