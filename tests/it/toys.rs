//! Toy-calibrated methods against exact values.

use flavfit::record::Range;
use flavfit::{Analysis, Keys, Record};

use crate::common::{analysis, assert_close, assert_warns, flavfit, refusal, run};

/// A mean that cannot be negative, measured with an error of 1.
fn bounded(measured: f64, scan: &str) -> String {
    format!(
        "
parameters: {{mu: {{range: [0, 20]}}}}
measurements: {{m: {{values: {{mu: {measured} ± 1}}}}}}
scans: {{mu: {{over: mu, range: [0, 5], {scan}}}}}"
    )
}

/// x = 1.5 ± 0.5 once the nuisance parameter is profiled.
const LINEAR: &str = "
parameters: {x: {range: [-5, 8]}, y: {range: [-20, 20]}}
quantities: {twice: 2 * x}
measurements: {m: {values: {x + y: 2.5 ± 0.3, y: 1 ± 0.4}}}
";

fn only_range<'r>(record: &'r Record, scan: &str, level: usize) -> &'r Range {
    let ranges = &record.scans[scan].intervals[level].ranges;
    assert_eq!(ranges.len(), 1, "{ranges:?}");
    &ranges[0]
}

/// An edge must be within four of its own errors of the exact one, which is given to three decimals.
#[track_caller]
fn assert_edge(edge: f64, error: Option<f64>, exact: f64, largest_error: f64) {
    let error = error.unwrap();
    assert!(error <= largest_error, "the error {error} is above {largest_error}");
    assert_close(edge, exact, 4.0 * error + 5e-4);
}

#[test]
fn plugin_gives_the_gaussian_intervals_of_feldman_and_cousins() {
    let keys = "method: plugin, levels: [0.9], points: 11, toys: 5000, precision: 0.004";
    let below = run(&bounded(-1.0, keys));
    let range = only_range(&below, "mu", 0);
    assert_eq!((range.low, range.low_at_limit), (0.0, true));
    assert_edge(range.high, range.high_error, 0.814, 0.004);
    let above = run(&bounded(1.5, keys));
    let range = only_range(&above, "mu", 0);
    assert_edge(range.low, range.low_error, 0.218, 0.004);
    assert_edge(range.high, range.high_error, 3.145, 0.004);
}

#[test]
fn cls_gives_the_gaussian_limits_and_their_expected_bands() {
    for (measured, limit) in [(0.0, 1.960), (-1.0, 1.412)] {
        let record = run(&bounded(measured, "method: cls, levels: [0.95], points: 21, toys: 30000"));
        let range = only_range(&record, "mu", 0);
        assert_edge(range.high, range.high_error, limit, 0.03);
        // Φ⁻¹(1 − 0.05 Φ(N)) + N, for N from −2 to 2.
        let expected = &record.scans["mu"].expected;
        assert_eq!(expected.len(), 5);
        for (band, (exact, tolerance)) in
            expected.iter().zip([(1.052, 0.2), (1.412, 0.08), (1.960, 0.05), (2.727, 0.05), (3.656, 0.07)])
        {
            assert_close(band.limits[0].unwrap(), exact, tolerance);
        }
    }
}

#[test]
fn on_a_linear_model_plugin_equals_wilks_for_parameters_quantities_and_planes() {
    let record = run(&format!(
        "{LINEAR}
scans:
  x: {{over: x, range: [0, 3], points: 31, method: plugin, toys: 4000}}
  twice: {{over: twice, range: [0, 6], points: 13, method: plugin, toys: 4000, toy_fits: local}}
  plane: {{over: [x, y], range: [[0, 3], [0, 2]], points: 5, method: plugin, toys: 4000}}
hypotheses: {{half: {{fix: {{twice: 1}}, method: plugin, toys: 40000, sampling: plain}}}}"
    ));
    for (name, factor) in [("x", 1.0), ("twice", 2.0)] {
        for (level, sigmas) in [1.0, 2.0].into_iter().enumerate() {
            let range = only_range(&record, name, level);
            assert_edge(range.low, range.low_error, factor * (1.5 - 0.5 * sigmas), 0.02 * factor);
            assert_edge(range.high, range.high_error, factor * (1.5 + 0.5 * sigmas), 0.02 * factor);
        }
    }
    let plane = &record.scans["plane"];
    for (delta_chi2, p_value) in plane.delta_chi2.iter().zip(&plane.p_value) {
        let exact = (-0.5 * delta_chi2.unwrap()).exp();
        assert_close(p_value.unwrap(), exact, 4.0 * (exact * (1.0 - exact) / 4000.0).sqrt() + 1e-3);
    }
    assert_eq!(plane.contours.len(), 2);
    let half = &record.hypotheses["half"];
    assert_close(half.p_value.unwrap(), 0.0455, 4.0 * half.p_value_error.unwrap());
    assert_close(half.p_value_error.unwrap(), (0.0455 * 0.9545 / 40000.0_f64).sqrt(), 1e-4);
}

#[test]
fn the_error_of_an_edge_is_its_scatter_between_seeds_and_noise_makes_no_spurious_pieces() {
    let analysis = analysis(LINEAR);
    let pulls = (0..30).flat_map(|seed| {
        let keys = Keys::new().set("range", [0.6, 2.4]).set("points", 61).set("levels", ["1 sigma"]);
        let keys = keys.set("method", "plugin").set("toy_fits", "local").set("toys", 400).set("seed", seed);
        let record = analysis.scan(&["x"], &keys).unwrap();
        let range = only_range(&record, "x", 0);
        [(range.low - 1.0) / range.low_error.unwrap(), (range.high - 2.0) / range.high_error.unwrap()]
    });
    assert_close((pulls.map(|pull| pull * pull).sum::<f64>() / 60.0).sqrt(), 1.0, 0.3);
}

#[test]
fn berger_boos_adds_beta_and_takes_the_least_favourable_nuisance() {
    let p_value = |config: &str, keys: &str| {
        let record = run(&format!("{config}\nhypotheses: {{h: {{fix: {{x: 0.5}}, toys: 20000, {keys}}}}}"));
        record.hypotheses["h"].p_value.unwrap()
    };
    assert_close(p_value(LINEAR, "method: berger_boos, beta: 0.02"), 0.0455 + 0.02, 0.006);
    // x may fall to −w, so how much that bound is felt depends on the true w, here in units of its error.
    let bounded = "
parameters: {s: {range: [0, 30]}, w: {range: [-20, 20]}}
quantities: {x: s - w + 0.5}
measurements: {m: {values: {x: 2.5 ± 1, w: 0.5 ± 0.5}}}";
    let exact = |w: f64| {
        let nodes = || (-600..600).map(|k| 0.01 * (f64::from(k) + 0.5));
        let pairs = nodes().flat_map(|a| nodes().map(move |b| (a, b)));
        let beyond = pairs.filter(|(a, b)| {
            a * a + (w + b).min(0.0).powi(2) - 0.8 * (a + 0.5 * (w + b)).min(0.0).powi(2) >= 4.0
        });
        beyond.map(|(a, b)| 1e-4 * (-0.5 * (a * a + b * b)).exp() / std::f64::consts::TAU).sum::<f64>()
    };
    assert_close(p_value(bounded, "method: plugin"), exact(1.0), 0.004);
    assert_close(p_value(bounded, "method: berger_boos"), exact(0.0) + 0.001, 0.005);
    assert!(exact(0.0) > exact(1.0) + 0.015 && exact(0.0) > exact(1.0 + 3.29));
}

#[test]
fn coverage_is_nominal_on_a_linear_model() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("linear.yaml"), LINEAR).unwrap();
    let command = "coverage linear.yaml x --at x=1,y=2 --experiments 1500 --toys 400 --toy-fits local --json --no-plots";
    let record = flavfit(folder.path(), &command.split(' ').collect::<Vec<_>>()).json();
    let results = record["coverage"].as_array().unwrap();
    assert_eq!([&results[0]["method"], &results[1]["method"]], ["wilks", "plugin"]);
    for result in results {
        for (level, nominal) in [0.6827, 0.9545].into_iter().enumerate() {
            let [coverage, error] =
                ["coverage", "coverage_error"].map(|key| result[key][level].as_f64().unwrap());
            assert_close(coverage, nominal, 4.0 * error);
            assert_close(error, (nominal * (1.0 - nominal) / 1500.0).sqrt(), 0.002);
        }
    }
}

#[test]
fn numbers_are_the_same_for_any_number_of_threads_and_differ_by_seed() {
    let numbers = |threads: usize, seed: u64| {
        let work = || {
            let glw = Analysis::load("belle_glw").unwrap();
            let keys =
                Keys::new().set("points", 7).set("method", "plugin").set("toys", 2500).set("seed", seed);
            serde_json::to_string(&[glw.run().unwrap(), glw.scan(&["r_B"], &keys).unwrap()]).unwrap()
        };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
    };
    let one = numbers(1, 1);
    assert!(one == numbers(2, 1) && one == numbers(7, 1));
    assert!(
        one.replace("\"seed\":1", "") != numbers(2, 2).replace("\"seed\":1", "").replace("\"seed\":2", "")
    );
}

#[test]
fn global_fits_find_the_minima_that_local_ones_miss_and_audit_themselves() {
    // y = ±1 are two local minima, and only with the right one is x measured as in a linear model.
    let p_value = |toy_fits: &str| {
        let mut record = run(&format!(
            "
parameters: {{x: {{range: [-9, 9]}}, y: {{range: [-3, 3]}}}}
measurements: {{m: {{values: {{y^2: 1 ± 0.001, x + y: 2 ± 1}}}}}}
hypotheses: {{h: {{fix: {{x: 0}}, method: plugin, toys: 20000, toy_fits: {toy_fits}}}}}"
        ));
        let test = record.hypotheses.swap_remove("h").unwrap();
        (test.p_value.unwrap(), test.toys.unwrap())
    };
    // Toys read 1 + z. Near y = 1 they are as extreme as the data for |z| > 1; with both minima, z > 1 or z < −3.
    let (local, unaudited) = p_value("local");
    let (global, audit) = p_value("global");
    assert_close(local, 0.3173, 0.012);
    assert_close(global, 0.1587 + 0.0013, 0.01);
    assert!(
        unaudited.miss_rate.is_none() && audit.audited > 200 && audit.miss_rate == Some(0.0),
        "{audit:?}"
    );
}

#[test]
fn toys_whose_fits_stall_on_a_corner_are_retried() {
    // Half of these toys have their minimum on the corner y = 0, where Newton's method cannot converge.
    let record = run("
parameters: {x: {range: [-9, 9]}, y: {range: [-5, 5]}}
measurements: {m: {values: {x: 1 ± 1, abs(y): 0.01 ± 1}}}
hypotheses: {h: {fix: {x: 0}, method: plugin, toys: 1000, toy_fits: local}}");
    let test = &record.hypotheses["h"];
    assert_eq!(test.toys.as_ref().map(|toys| (toys.total, toys.failed)), Some((1000, 0)));
    assert_close(test.p_value.unwrap(), 0.3173, 4.0 * test.p_value_error.unwrap());
}

#[test]
fn too_few_toys_or_points_give_a_warning_or_a_bound() {
    assert_warns(&run(&bounded(1.0, "method: plugin, points: 11, toys: 50")), "too few for the level 95.45%");
    let sparse =
        run(&format!("{LINEAR}\nscans: {{x: {{over: x, at: [0.2, 2.8], method: plugin, toys: 1000}}}}"));
    assert_warns(&sparse, "no point lies between 1 and 2");
    let far = run(&format!(
        "{LINEAR}\nhypotheses: {{h: {{fix: {{x: -3}}, method: plugin, toys: 1000, sampling: plain}}}}"
    ));
    assert_warns(&far, "upper bound");
    assert_eq!((far.hypotheses["h"].p_value, far.hypotheses["h"].p_value_is_bound), (Some(0.003), true));
}

#[test]
fn requests_that_make_no_sense_are_refused() {
    assert!(refusal(&bounded(1.0, "method: plugin, toys: 0")).contains("toys"));
    assert!(refusal(&bounded(1.0, "levels: [1.5]")).contains("level"));
    assert!(refusal(&format!("{LINEAR}\nscans: {{p: {{over: [x, y], method: cls}}}}")).contains("cls"));
    assert!(refusal(&bounded(1.0, "method: berger_boos, beta: 0.1")).contains("beta"));
}

#[test]
fn a_toy_interval_reaches_a_boundary_that_lies_between_two_points() {
    let keys = "method: plugin, levels: [0.9], points: 11, toys: 4000";
    let record = run(&bounded(0.5, keys).replace("[0, 5]", "[-1.3, 5]"));
    let range = only_range(&record, "mu", 0);
    assert_eq!((range.low, range.low_at_limit), (0.0, true));
    assert_edge(range.high, range.high_error, 2.145, 0.04);
}

#[test]
fn a_toy_interval_that_just_crosses_the_seam_is_whole() {
    let analysis = analysis(
        "
parameters: {d: {range: [0, 360], unit: deg, periodic: true}}
measurements: {m: {values: {d: 38.5 ± 20}}}",
    );
    for seed in 0..6 {
        let keys = Keys::new().set("points", 37).set("method", "plugin").set("toys", 1500).set("seed", seed);
        let record = analysis.scan(&["d"], &keys).unwrap();
        let range = only_range(&record, "d", 1);
        let turn = if range.low > 180.0 { 360.0 } else { 0.0 };
        assert_edge(range.low - turn, range.low_error, -1.5, 1.5);
        assert_edge(range.high - turn, range.high_error, 78.5, 1.5);
    }
}

#[test]
fn the_error_of_an_edge_covers_the_jumps_of_a_count() {
    for (points, sampling) in [(6, "plain"), (21, "importance"), (6, "auto"), (21, "auto")] {
        let record = run(&format!(
            "
parameters: {{s: {{range: [0, 60]}}}}
measurements: {{m: {{values: {{s + 3: {{count: 10}}}}}}}}
scans: {{s: {{over: s, range: [0, 20], points: {points}, levels: [0.9], method: plugin, toys: 4000, sampling: {sampling}}}}}"
        ));
        let range = only_range(&record, "s", 0);
        // The interval of Feldman and Cousins for 10 events over a background of 3. A bound at 20 would stop the
        // fits of large toys, and move the upper edge to 13.475.
        assert_edge(range.low, range.low_error, 2.63, 0.2);
        assert_edge(range.high, range.high_error, 13.50, 0.3);
    }
}

#[test]
fn cls_copes_with_coarse_grids_low_data_and_no_background() {
    let keys = "method: cls, levels: [0.95], points: 5, toys: 10000";
    let coarse = run(&bounded(0.0, keys).replace("[0, 5]", "[0, 20]"));
    assert_close(coarse.scans["mu"].expected[3].limits[0].unwrap(), 2.727, 0.1);
    assert_warns(&run(&bounded(-3.0, keys)), "too few for a reliable limit");
    // With no background, CLs is the Poisson sum up to the count, which is 0.05 at 6.296.
    let count = run(&bounded(0.0, keys).replace("0 ± 1", "{count: 2}").replace("[0, 5]", "[0, 12]"));
    let range = only_range(&count, "mu", 0);
    assert_edge(range.high, range.high_error, 6.296, 0.3);
}

#[test]
fn a_coarse_grid_loses_no_piece_gap_or_edge_of_a_toy_interval() {
    let ranges = |range: &str, values: &str, keys: &str| {
        let mut record = run(&format!(
            "
parameters: {{x: {{range: {range}}}}}
measurements: {{m: {{values: {{{values}}}}}}}
scans: {{x: {{over: x, toys: 4000, {keys}}}}}"
        ));
        record.scans.swap_remove("x").unwrap().intervals.pop().unwrap().ranges
    };
    // The mirror at −1 has Δχ² = 4.04, outside the Wilks interval, but toys there give p = 0.08.
    assert_eq!(ranges("[-5, 5]", "x^2: 1 ± 0.01, x: 1.01 ± 1", "method: plugin, points: 10").len(), 2);
    assert_eq!(ranges("[-100, 100]", "x^2: 4 ± 1, x: 0 ± 10", "method: plugin, points: 2").len(), 2);
    let rare = ranges("[0, 1]", "1e9 * x + 3: {count: 10}", "method: plugin, points: 5, levels: [0.9]");
    assert_close(rare[0].high, 13.5e-9, 0.4e-9);
    let high = ranges("[-5, 5]", "x: 0 ± 1", "method: berger_boos, points: 11, levels: [0.997]");
    // The default β of 0.001 leaves 0.002 for the two tails, which lie beyond 3.09σ.
    assert_close(high[0].high, 3.09, 0.3);
}

#[test]
fn toy_contours_on_too_coarse_a_grid_get_a_warning() {
    let config = format!("{LINEAR}\nscans: {{p: {{over: [x, y], points: 3, method: plugin, toys: 300}}}}");
    assert_warns(&run(&config), "too coarse");
}
