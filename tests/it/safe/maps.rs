//! Likelihood maps and curves with the flaws that published ones have.

use serde_json::Value;

use super::{best, fit_files, folder};
use crate::common::{Ran, assert_close, assert_says, run_line, shared};

const CONFIG: &str = "parameters: {a: {range: [-5, 5]}, b: {range: [-5, 5]}}
measurements: {m: {surface: {of: [a, b], file: map.csv}}}
scans: {a: {over: a}, b: {over: b}}";

/// The Δχ² of a = 0.3 ± 1 and b = −0.2 ± 0.5, with a correlation of 0.6.
fn gaussian(a: f64, b: f64) -> f64 {
    let [u, v] = [a - 0.3, (b + 0.2) / 0.5];
    (u * u - 1.2 * u * v + v * v) / 0.64
}

/// A table of Combine's `deltaNLL` on a grid, in which `flaw` may change each entry or leave its row out.
fn table(flaw: impl Fn(f64, f64, f64) -> Option<f64>) -> String {
    let mut text = "quantileExpected,b,a,deltaNLL\n".to_owned();
    for i in -8..=8 {
        for j in -8..=8 {
            let [a, b] = [0.5 * f64::from(i), 0.25 * f64::from(j)];
            if let Some(height) = flaw(a, b, 0.5 * gaussian(a, b)) {
                text += &format!("{},{b},{a},{height}\n", (-height).exp().min(1.0));
            }
        }
    }
    text
}

fn scan(table: &str) -> Ran {
    fit_files(&[("my.yaml", CONFIG), ("map.csv", table)])
}

fn one_sigma(record: &Value, scan: &str) -> Vec<f64> {
    let ranges = record["scans"][scan]["intervals"][0]["ranges"].as_array().unwrap();
    ranges.iter().flat_map(|range| ["low", "high"].map(|end| range[end].as_f64().unwrap())).collect()
}

#[track_caller]
fn assert_edges(record: &Value, scan: &str, expected: &[f64], tolerance: f64) {
    let edges = one_sigma(record, scan);
    assert_eq!(edges.len(), expected.len(), "{edges:?}");
    for (edge, expected) in edges.into_iter().zip(expected) {
        assert_close(edge, *expected, tolerance);
    }
}

#[test]
fn no_flaw_of_a_table_moves_its_intervals() {
    let is_near = |a: f64, b: f64| (1.0..=1.5).contains(&a) && (0.0..=0.25).contains(&b);
    let at = |point: [f64; 2], mark: Option<f64>| {
        table(|a, b, height| if [a, b] == point { mark } else { Some(height) })
    };
    let tables = [
        table(|_, _, height| Some(height)) + "-1,-0.2,0.3,0\n-1,-0.2,0.3,0\n",
        at([1.5, 0.0], None),
        at([1.5, 0.0], Some(f64::NAN)),
        at([1.5, 0.0], Some(3.0)),
        at([1.5, 0.0], Some(0.5 * gaussian(1.5, 0.0) - 0.3)),
        at([0.5, -0.25], Some(9990.0)),
        at([-3.0, 1.0], Some(0.0)),
        at([4.0, 2.0], Some(-9990.0)),
        table(|a, b, height| Some(if is_near(a, b) { 9990.0 } else { height })),
        table(|a, b, height| Some(if is_near(a, b) { 5000.0 + 1000.0 * (a + b) } else { height })),
        table(|a, _, height| Some(if a == 1.5 { 9999.0 } else { height })),
        // Fits that stalled along a part of a line and along a whole one, and a point that was run again.
        table(|a, b, height| Some(if a == 1.5 && b.abs() <= 0.5 { height + 0.4 } else { height })),
        table(|a, _, height| Some(if a == 1.5 { height + 0.4 } else { height })),
        table(|_, _, height| Some(height)) + "0,0,1.5,9990\n",
        // The empty bins of a histogram, a corner that is forbidden, and a cap.
        table(|a, b, height| Some(if b - a > 3.0 { 0.0 } else { height })),
        table(|a, b, height| (b - a < 3.0).then_some(height)),
        table(|_, _, height| Some(height.min(15.0))),
    ];
    for (index, table) in tables.iter().enumerate() {
        let record = scan(table).json();
        assert_eq!(record["warnings"].as_array().unwrap().len(), 0, "{index}: {}", record["warnings"]);
        assert_edges(&record, "a", &[-0.7, 1.3], 1e-3);
        assert_edges(&record, "b", &[-0.7, 0.3], 1e-3);
    }
}

#[test]
fn a_wall_makes_no_false_minimum() {
    for steepness in [1e2, 1e4, 1e6] {
        let record =
            scan(&table(|a, b, height| Some(height + steepness * (a + b - 3.6).max(0.0).powi(2)))).json();
        assert_close(best(&record, "a")[0], 0.3, 1e-4);
        assert_edges(&record, "a", &[-0.7, 1.3], 1e-3);
    }
}

#[test]
fn what_a_table_does_not_hold_is_refused() {
    assert_says(&scan(&table(|a, _, height| (a < 1.2).then_some(height))), 2, "beyond the table of `a`");
    assert_says(&scan(&table(|a, b, height| (a + b < 0.5).then_some(height))), 2, "a gap in the table");
    let far_off = CONFIG.replace("file: map.csv}}", "file: map.csv}}, n: {values: {a: 3.9 ± 0.2}}");
    let capped = table(|_, _, height| Some(height.min(3.0)));
    assert_says(&fit_files(&[("my.yaml", &far_off), ("map.csv", &capped)]), 2, "a gap in the table");
    let dip = table(|a, b, height| Some(if [a, b] == [-3.0, 1.0] { 0.7 } else { height }));
    assert_says(&scan(&dip), 2, "the height 0.7 at (-3, 1) lies far below");
    assert_says(&scan(&table(|_, _, height| Some(-height))), 2, "below zero");
    let half_named = table(|_, _, height| Some(height)).replace("b,a,", "first,with_a,");
    assert_says(&scan(&half_named), 2, "not clear which");
}

#[test]
fn a_failed_point_of_a_curve_is_bridged() {
    let config = "parameters: {r: {range: [-5, 5]}}\nmeasurements: {m: {values: {r: {curve: c.csv}}}}\nscans: {r: {over: r}}";
    for mark in ["9990", "nan", "0", "-1"] {
        let row = |step: i32| {
            let r = 0.5 * f64::from(step);
            format!(
                "{r},{}\n",
                if step == 4 { mark.to_owned() } else { (0.5 * (r - 0.3) * (r - 0.3)).to_string() }
            )
        };
        let table = format!("r,deltaNLL\n0.3,0\n{}", (-8..=8).map(row).collect::<String>());
        let record = fit_files(&[("my.yaml", config), ("c.csv", &table)]).json();
        assert_edges(&record, "r", &[-0.7, 1.3], 1e-3);
        assert_close(record["scans"]["r"]["intervals"][1]["ranges"][0]["high"].as_f64().unwrap(), 2.3, 1e-3);
    }
}

#[test]
fn a_zero_among_two_minima_is_never_a_third() {
    let config = "parameters: {r: {range: [-5, 5]}}\nmeasurements: {m: {values: {r: {curve: c.csv}}}}\nscans: {r: {over: r}}";
    let two_peaks = |r: f64| {
        -2.0 * ((-0.5 * (r + 1.7).powi(2)).exp() + 0.5 * (-0.5 * (r - 1.7).powi(2)).exp()).ln() + 0.0031
    };
    for failed in -1..=5 {
        let row = |step: i32| {
            let r = 0.5 * f64::from(step);
            format!("{r},{}\n", if step == failed { 0.0 } else { two_peaks(r) })
        };
        let ran = fit_files(&[
            ("my.yaml", config),
            ("c.csv", &format!("r,delta_chi2\n{}", (-10..=10).map(row).collect::<String>())),
        ]);
        if ran.status == 0 {
            assert_edges(&ran.json(), "r", &[-2.7, -0.67], 0.03);
        } else {
            assert_says(&ran, 2, "lies far below");
        }
    }
}

#[test]
fn a_run_of_stalled_points_and_a_low_one_are_left_out_of_a_curve() {
    let config = "parameters: {r: {range: [-4, 4]}}\nmeasurements: {m: {values: {r: {curve: c.csv}}}}\nscans: {r: {over: r}}";
    for (steps_per_sigma, first, offsets) in [
        (10, -6, &[3.5, 4.7][..]),
        (2, 2, &[3.3, 4.5]),
        (4, 3, &[5.1, 4.8, 1.0]),
        (10, 17, &[1.7, 2.9, 5.8, 1.6]),
        (4, 8, &[-0.8]),
        (4, 8, &[-1.5]),
    ] {
        let row = |step: i32| {
            let r = f64::from(step) / f64::from(steps_per_sigma);
            let offset = usize::try_from(step - first).ok().and_then(|index| offsets.get(index));
            format!("{r},{}\n", r * r + offset.unwrap_or(&0.0))
        };
        let rows: String = (-4 * steps_per_sigma..=4 * steps_per_sigma).map(row).collect();
        let record = fit_files(&[("my.yaml", config), ("c.csv", &format!("r,delta_chi2\n{rows}"))]).json();
        assert_edges(&record, "r", &[-1.0, 1.0], 1e-3);
        assert_close(record["scans"]["r"]["intervals"][1]["ranges"][0]["high"].as_f64().unwrap(), 2.0, 1e-3);
    }
}

#[test]
fn a_cusp_is_no_failed_point_and_noise_in_twin_points_bends_nothing() {
    let config = "parameters: {r: {range: [-3, 3]}}\nmeasurements: {m: {values: {r: {curve: c.csv}}}}";
    let delta_chi2 = |rows: &[(f64, f64)], at: f64| {
        let table: String = rows.iter().map(|(r, height)| format!("{r},{height}\n")).collect();
        let dir = folder(&[("my.yaml", config), ("c.csv", &format!("r,delta_chi2\n{table}"))]);
        let record = run_line(&dir, &format!("test my.yaml --method wilks --fix r={at}")).json();
        record["hypotheses"].as_object().unwrap().values().next().unwrap()["delta_chi2"].as_f64().unwrap()
    };
    let grid = |half: i32| (-half..=half).map(move |step| 3.0 * f64::from(step) / f64::from(half));
    let two_solutions = |r: f64| ((r - 1.2) / 0.5).powi(2).min(((r + 0.9) / 0.42).powi(2) + 0.8);
    for half in [10, 15, 20, 30] {
        let rows: Vec<_> = grid(half).map(|r| (r, two_solutions(r))).collect();
        assert_close(delta_chi2(&rows, 0.0), two_solutions(0.0), 1e-6);
    }
    // Steps of 2σ have both minima of this curve between them.
    let quartic = |r: f64| 5.0 * (r * r - 1.0).powi(2);
    let rows: Vec<_> =
        (-7..=7).map(|step| 0.4 * f64::from(step)).map(|r| (r, quartic(r) + 0.3 * (r + 1.0))).collect();
    assert_close(delta_chi2(&rows, 0.992), 0.6, 0.01);
    let poisson = |mean: f64| 2.0 * (mean - 3.4 - 3.4 * (mean / 3.4).ln());
    let rows: Vec<_> =
        (0..9).map(|step| 0.2 * f64::from(2 * step + 1)).map(|r| (r, poisson(5.0 * r))).collect();
    assert_close(delta_chi2(&rows, 0.68), 0.0, 0.005);
    let saturating = |r: f64| 9.0 * (1.0 - (-0.5 * r * r).exp());
    let rows: Vec<_> =
        grid(10).map(|r| (r, saturating(r) + if (r + 0.9).abs() < 0.01 { 2.8 } else { 0.0 })).collect();
    assert_close(delta_chi2(&rows, -0.9), saturating(0.9), 0.03);
    let mut rows: Vec<_> = grid(10).map(|r| (r, r * r)).collect();
    rows.insert(14, (0.903, 0.903 * 0.903 + 0.03));
    assert_close(delta_chi2(&rows, 1.0), 1.0, 1e-6);
}

#[test]
fn a_curve_may_end_in_zeros_and_go_round_a_circle() {
    let scan = |parameter: &str, table: String| {
        let config = format!(
            "parameters: {{r: {parameter}}}\nmeasurements: {{m: {{values: {{r: {{curve: c.csv}}}}}}}}\nscans: {{r: {{over: r}}}}"
        );
        fit_files(&[("my.yaml", config), ("c.csv", table)]).json()
    };
    // The 1−CL of r = ±5 ± 0.5, rounded as toys would give it, is zero between the two solutions.
    let row = |step: i32| {
        let r = 0.1 * f64::from(step);
        format!("{r:.1},{:.4}\n", statrs::function::erf::erfc((r.abs() - 5.0).abs() * 2_f64.sqrt()))
    };
    let record = scan("{range: [-9, 9]}", format!("r,1-CL\n{}", (-90..=90).map(row).collect::<String>()));
    let in_gap = "parameters: {r: {}}\nmeasurements: {m: {values: {r: {curve: {at: [0, 1, 2], p_value: [1, 0, 0.5]}}}}, n: {values: {r: 1 ± 0.01}}}";
    assert_says(&fit_files(&[("my.yaml", in_gap)]), 2, "a gap in the table");
    assert_edges(&record, "r", &[-5.5, -4.5, 4.5, 5.5], 2e-3);

    let row = |step: i32| {
        format!("{},{}\n", 10 * step, 20.0 * (1.0 - f64::from(10 * step - 340).to_radians().cos()))
    };
    let record = scan(
        "{range: [0, 360], unit: deg, periodic: true}",
        format!("r,delta_chi2\n{}", (0..36).map(row).collect::<String>()),
    );
    let error = 0.95_f64.acos().to_degrees();
    assert_edges(&record, "r", &[340.0 - error, 340.0 + error], 0.02);
}

#[test]
fn a_projection_moves_the_minimum_of_a_map_and_not_its_lowest_point() {
    let dir = folder(&[("my.yaml", CONFIG), ("map.csv", &table(|_, _, height| Some(height)))]);
    let record = run_line(&dir, "run my.yaml --method wilks --asimov-at a=0.1,b=0.1").json();
    assert_edges(&record, "a", &[-0.9, 1.1], 2e-3);
    assert_edges(&record, "b", &[-0.4, 0.6], 2e-3);
}

/// The edges are those of SciPy's Clough–Tocher interpolation, which are good to 0.01, or 0.2° for α, and are rounded
/// to 0.01 or 0.1°.
#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_planes_of_cms_give_their_intervals_as_downloaded() {
    let signs = [-1.0, -0.84, 0.84, 1.0];
    for (table, [first, second], ranges, edges, tolerance) in [
        ("figure_10", ["alpha", "mu"], ["-90, 90", "0, 2"], [&[-8.8, 24.0][..], &[0.77, 1.01]], 0.2),
        ("figure_11", ["kappa", "tilde"], ["-2, 2", "-2, 2"], [&signs[..], &[-0.38, 0.37]], 0.01),
        (
            "auxillary_figure_1",
            ["qqH", "ggH"],
            ["-7, 3.5", "-0.9, 5"],
            [&[-2.67, -0.21][..], &[1.38, 2.33]],
            0.01,
        ),
        (
            "auxillary_figure_3",
            ["qqH", "ggH"],
            ["-1.9, 2.9", "-0.9, 2.9"],
            [&[0.31, 1.25][..], &[0.67, 1.19]],
            0.01,
        ),
    ] {
        let file = shared().join(format!("data/maps/{table}.yaml"));
        let config = format!(
            "parameters: {{{first}: {{range: [{}]}}, {second}: {{range: [{}]}}}}
measurements: {{m: {{surface: {{of: [{first}, {second}], file: {file:?}}}}}}}
scans: {{first: {{over: {first}}}, second: {{over: {second}}}}}",
            ranges[0], ranges[1]
        );
        let record = fit_files(&[("my.yaml", config)]).json();
        assert_edges(&record, "first", edges[0], tolerance);
        assert_edges(&record, "second", edges[1], 0.01);
    }
}
