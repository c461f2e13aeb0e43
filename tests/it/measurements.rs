//! Every kind of measurement in fits, scans, hypotheses and toys, against closed forms.

use flavfit::record::{Hypothesis, Range};
use flavfit::{Analysis, Edits, Keys, Record};
use serde_json::json;
use statrs::distribution::{ContinuousCDF, Discrete, Normal, Poisson};

use crate::common::{analysis, assert_close, assert_ranges, flavfit, refusal, run};

/// The keys of a value with a statistical error and a theory range.
const RFIT: &str = "errors: [stat, theory], rfit: [theory]";
/// The keys of a value with a theory range alone, which the fit cannot leave.
const HARD: &str = "errors: [theory], rfit: [theory]";

/// Measurements of `x` in [`low`, 30] and of `y`, each given by its keys.
fn config(low: f64, measurements: &[&str]) -> String {
    let entries: String = (0..).zip(measurements).map(|(k, keys)| format!("  m{k}: {{{keys}}}\n")).collect();
    format!("parameters: {{x: {{range: [{low}, 30]}}, y: {{range: [-30, 30]}}}}\nmeasurements:\n{entries}")
}

fn analysis_of(measurements: &[&str]) -> Analysis {
    analysis(&config(-30.0, measurements))
}

fn scan(analysis: &Analysis) -> Record {
    analysis.scan(&["x"], &Keys::new()).unwrap()
}

fn ranges(record: &Record, level: usize) -> &[Range] {
    &record.scans["x"].intervals[level].ranges
}

fn test(analysis: &Analysis, fix: serde_json::Value, keys: Keys) -> Hypothesis {
    analysis.test(Some("h"), &keys.set("fix", fix)).unwrap().hypotheses["h"].clone()
}

fn delta_chi2(analysis: &Analysis, fix: serde_json::Value) -> f64 {
    test(analysis, fix, Keys::new()).delta_chi2.unwrap()
}

/// Toys at `x` must give this p-value, within four of their standard errors.
#[track_caller]
fn assert_toys(analysis: &Analysis, x: f64, p_value: f64) {
    let toys = test(analysis, json!({"x": x}), Keys::new().set("method", "plugin").set("toys", 10_000));
    assert_close(toys.p_value.unwrap(), p_value, 4.0 * (p_value * (1.0 - p_value) / 1e4).sqrt());
    assert_eq!(toys.toys.unwrap().failed, 0);
}

/// The Gaussian probability beyond `z`, on one side.
fn tail(z: f64) -> f64 {
    Normal::standard().sf(z)
}

#[test]
fn ndof_is_the_same_wherever_on_its_plateau_the_fit_ends() {
    for (low, value) in [(0.0, -0.2), (0.0, 0.2), (-30.0, -0.2), (-30.0, 0.2)] {
        let square = format!("{RFIT}, values: {{x^2: {value} ± 0.05 ± 0.3}}");
        let record = run(&config(low, &[&square, "values: {y: 1 ± 1, 2*y: 1 ± 1}"]));
        assert_eq!(record.fit.unwrap().ndof, 1, "{low} {value}");
        assert!(
            record.warning_details.iter().all(|warning| warning.code != "flat_direction"),
            "{:?}",
            record.warnings
        );
    }
}

#[test]
fn a_theory_range_is_one_plateau() {
    let keys = format!("{RFIT}, values: {{x: 0 ± 1 ± 2}}");
    let analysis = analysis_of(&[&keys]);
    let record = scan(&analysis);
    assert_ranges(ranges(&record, 0), &[[-3.0, 3.0]], 1e-5);
    assert_ranges(ranges(&record, 1), &[[-4.0, 4.0]], 1e-5);
    let fit = record.fit.as_ref().unwrap();
    assert!(fit.solutions.len() == 1 && fit.approximate && record.warnings.is_empty());
    assert_close(test(&analysis, json!({"x": 1.9}), Keys::new()).p_value.unwrap(), 1.0, 1e-6);
    assert_close(delta_chi2(&analysis, json!({"x": -5})), 9.0, 1e-6);
    // Toys lie around the end of the range, so only those beyond it, or beyond the far end, count.
    assert_toys(&analysis, 3.0, tail(1.0) + tail(5.0));
    assert_toys(&analysis, 1.0, 1.0);

    let edits = Edits { theory_errors: Some("gaussian".into()), ..Edits::default() };
    let gaussian = scan(&Analysis::from_yaml(&config(-30.0, &[&keys]), "test", &edits).unwrap());
    assert_ranges(ranges(&gaussian, 0), &[[-(5_f64.sqrt()), 5_f64.sqrt()]], 1e-5);
}

#[test]
fn theory_ranges_add_linearly_and_sit_in_correlated_blocks() {
    let two = analysis_of(&["errors: [stat, a, b], rfit: [a, b], values: {x: 0 ± 1 ± 2 +1 -0.5}"]);
    assert_ranges(ranges(&scan(&two), 0), &[[-3.5, 4.0]], 1e-5);
    // At x = 4 and y = 0 the first residual is 2, and the second takes the end of its range, 0.5.
    let block = analysis_of(&[&format!(
        "{RFIT}, values: {{x: 0 ± 1 ± 2, y: 0 ± 1 ± 0.5}}, correlation: {{stat: 0.6}}"
    )]);
    assert_close(delta_chi2(&block, json!({"x": 4, "y": 0})), (4.0 - 2.0 * 0.6 + 0.25) / 0.64, 1e-6);
}

#[test]
fn a_hard_range_cannot_be_left() {
    let bare = format!("{HARD}, values: {{x: 1 ± 2}}");
    let derived = format!("{HARD}, values: {{x + y: 1 ± 2}}");
    let pulled = analysis_of(&[&bare, "values: {x: 5 ± 1}"]);
    let record = scan(&pulled);
    assert_close(record.fit.as_ref().unwrap().chi2, 4.0, 1e-6);
    assert_ranges(ranges(&record, 0), &[[5.0 - 5_f64.sqrt(), 3.0]], 1e-4);
    let outside = test(&pulled, json!({"x": 3.1}), Keys::new());
    assert_eq!((outside.delta_chi2, outside.p_value), (None, Some(0.0)));

    // On the boundary x + y = 3, the two measurements are one of x, at 1.5 ± √½.
    let boundary = analysis_of(&[&derived, "values: {x: 3 ± 1, y: 3 ± 1}"]);
    assert_ranges(ranges(&scan(&boundary), 0), &[[1.5 - 0.5_f64.sqrt(), 1.5 + 0.5_f64.sqrt()]], 1e-4);
    let islands = scan(&analysis_of(&[&format!("{HARD}, values: {{x^2: 5 ± 4}}")]));
    assert_ranges(ranges(&islands, 0), &[[-3.0, -1.0], [1.0, 3.0]], 1e-3);
    // The toys measure x = 2 ± 1 and the range stays; they are as extreme below 2 − √5, or above 5.
    assert_toys(&pulled, 2.0, tail(5_f64.sqrt()) + tail(3.0));
}

#[test]
fn asymmetric_errors_stay_so_when_correlated() {
    let block = "values: {x: 0 +2 -1, y: 1 +0.5 -1.5}, correlation: 0.7";
    for keys in ["values: {x: 0 +2 -1}", "errors: [a, b], values: {x: 0 +1.6 -0.6 +1.2 -0.8}", block] {
        let analysis = analysis_of(&[keys]);
        let record = scan(&analysis);
        assert_close(record.fit.as_ref().unwrap().solutions[0].values["x"], 0.0, 1e-6);
        assert_ranges(ranges(&record, 1), &[[-2.0, 4.0]], 1e-4);
        assert_toys(&analysis, 4.0, 2.0 * tail(2.0));
    }
    // The residuals are +1 and −1.
    assert_close(delta_chi2(&analysis_of(&[block]), json!({"x": 2, "y": -0.5})), (2.0 + 1.4) / 0.51, 1e-5);
    assert_close(delta_chi2(&analysis_of(&[block]), json!({"x": 0, "y": -0.5})), 1.0 / 0.51, 1e-5);
}

#[test]
fn barlows_width_varies() {
    let analysis = analysis_of(&["asymmetry: barlow, values: {x: 0 +2 -1}"]);
    // The roots of x² = 4 (2 + x).
    assert_ranges(ranges(&scan(&analysis), 1), &[[2.0 - 12_f64.sqrt(), 2.0 + 12_f64.sqrt()]], 1e-5);
    assert_toys(&analysis, -1.0, 2.0 * tail(1.0));
    assert_eq!(test(&analysis, json!({"x": -2.5}), Keys::new()).p_value, Some(0.0));
}

#[test]
fn one_covariance_written_five_ways_gives_one_average() {
    let values = |a: &str, b: &str| format!("formula: x, values: [{a}, {b}]");
    let both = values("1 ± 1 ± 2", "2 ± 0.5 ± 1");
    let shared = |value| format!("errors: [stat, lumi], shared: [lumi], values: {{x: {value}}}");
    let ways = [
        vec![format!("errors: [stat, lumi], {both}, correlation: {{lumi: full}}")],
        vec![format!("{both}, correlation: 0.8")],
        vec![format!("{}, covariance: [[5, 2], [1.25]]", values("1", "2"))],
        vec![format!(
            "{}, budget: {{sources: {{lumi: [2, 1]}}, correlated: lumi}}",
            values("1 ± 1", "2 ± 0.5")
        )],
        vec![shared("1 ± 1 ± 2"), shared("2 ± 0.5 ± 1")],
    ];
    // Generalised least squares for V = [[5, 2], [2, 1.25]].
    let mean = 1.0 + 3.0 / 2.25;
    let error = (2.25_f64 / 2.25).sqrt();
    for way in ways {
        let analysis = analysis_of(&Vec::from_iter(way.iter().map(String::as_str)));
        let record = scan(&analysis);
        assert_ranges(ranges(&record, 0), &[[mean - error, mean + error]], 1e-5);
        let fit = record.fit.unwrap();
        assert!((fit.chi2 - 1.0 / 2.25).abs() < 1e-8 && fit.ndof == 1, "{way:?}");
        assert_toys(&analysis, mean + error, 2.0 * tail(1.0));
    }
}

#[test]
fn a_relative_source_scales_the_prediction() {
    // Scaling the measured values would put their average at 7.87, below both.
    let budget = "budget: {percent: true, sources: {norm: 10}, correlated: norm}";
    let record =
        analysis_of(&[&format!("formula: x, values: [8.0 ± 0.16, 8.5 ± 0.16], {budget}")]).fit().unwrap();
    assert_close(record.fit.unwrap().solutions[0].values["x"], 8.25, 1e-6);
}

#[test]
fn a_shared_source_keeps_its_sides_and_its_own_parameter() {
    let lopsided = analysis_of(&["errors: [stat, lumi], shared: [lumi], values: {x: 1 ± 1.2 +1.6 -0.5}"]);
    assert_ranges(ranges(&scan(&lopsided), 0), &[[1.0 - 1.3, 1.0 + 2.0]], 1e-4);
    // The bias of the value `y` and the nuisance of the error `y` are both called `m0.y`.
    let namesakes = "errors: [stat, theory, y], rfit: [theory], correlation: {y: full}, \
                     values: {y: 1 ± 1 ± 3 ± 0, x: 10 ± 0 ± 0 ± 10% rel}";
    assert_ranges(ranges(&scan(&analysis_of(&[namesakes])), 0), &[[10.0 / 1.1, 10.0 / 0.9]], 1e-4);
}

#[test]
fn an_upper_limit_comes_back_and_is_called_approximate() {
    let analysis = analysis(&config(0.0, &["values: {x: < 4 @ 90% CL}"]));
    let record = analysis.scan(&["x"], &Keys::new().set("levels", 0.9).set("flat_prior", 0.9)).unwrap();
    assert_ranges(ranges(&record, 0), &[[0.0, 4.0]], 1e-5);
    assert_close(record.scans["x"].flat_prior_limit.as_ref().unwrap().limit, 4.0, 1e-3);
    assert!(record.notes.iter().any(|note| note.contains("approximation")));
    // At x = 4, the toys below 0 and those above 8 are as extreme as the data.
    assert_toys(&analysis, 4.0, 0.1);
}

#[test]
fn counts_give_the_intervals_of_feldman_and_cousins() {
    for (count, background, interval) in [(0, 0.0_f64, [0.0, 2.44]), (10, 3.0, [2.63, 13.50])] {
        let analysis =
            analysis(&config(0.0, &[&format!("values: {{x + {background}: {{count: {count}}}}}")]));
        let keys = Keys::new().set("method", "plugin").set("toys", 20_000).set("levels", 0.9);
        let keys = keys.set("range", [0, 16]).set("points", 17).set("precision", 0.01);
        assert_ranges(ranges(&analysis.scan(&["x"], &keys).unwrap(), 0), &[interval], 0.04);

        let mean = 1.5 + background;
        let statistic = |n: u64| {
            let ln_likelihood = |mean: f64| if n == 0 { -mean } else { n as f64 * mean.ln() - mean };
            2.0 * (ln_likelihood(background.max(n as f64)) - ln_likelihood(mean))
        };
        assert_close(delta_chi2(&analysis, json!({"x": 1.5})), statistic(count), 1e-6);
        let as_extreme = (0..100).filter(|&n| statistic(n) >= statistic(count));
        assert_toys(&analysis, 1.5, as_extreme.map(|n| Poisson::new(mean).unwrap().pmf(n)).sum());
    }
}

#[test]
fn flat_prior_limits_match_their_integrals() {
    let beyond_zero = |x: f64| x - Normal::standard().inverse_cdf(0.1 * tail(-x));
    for (keys, limit) in [
        ("values: {x: -1 ± 1}", beyond_zero(-1.0)),
        ("values: {x: 2 ± 1}", beyond_zero(2.0)),
        ("values: {x + 3: {count: 0}}", 10_f64.ln()),
        (&format!("{HARD}, values: {{x: 3 ± 2}}"), 4.6),
    ] {
        // The scan's own range does not cut the integral.
        let asked = Keys::new().set("flat_prior", 0.9).set("range", [0, 1]);
        let record = analysis(&config(0.0, &[keys])).scan(&["x"], &asked).unwrap();
        assert_close(record.scans["x"].flat_prior_limit.as_ref().unwrap().limit, limit, 2e-3);
    }
}

#[test]
fn a_curve_combines_like_its_measurement_but_has_no_toys() {
    let at = [-4.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0_f64];
    for table in [
        json!({"at": at, "delta_chi2": at.map(|x| x * x)}),
        json!({"at": at, "p_value": at.map(|x| 2.0 * tail(x.abs()))}),
    ] {
        let analysis = analysis_of(&[&format!("values: {{x: {{curve: {table}}}}}"), "values: {x: 1 ± 1}"]);
        let record = scan(&analysis);
        assert_ranges(ranges(&record, 1), &[[0.5 - 2_f64.sqrt(), 0.5 + 2_f64.sqrt()]], 1e-5);
        assert_eq!(record.warnings, [""; 0]);
        assert_close(delta_chi2(&analysis, json!({"x": 3.5})), 18.0, 1e-5);
        let refusal = analysis.scan(&["x"], &Keys::new().set("method", "plugin")).unwrap_err().to_string();
        assert!(refusal.contains("toys cannot be drawn for `x`: a likelihood curve"), "{refusal}");
    }
}

#[test]
fn what_rests_on_more_than_a_curves_table_is_refused() {
    let short = config(-30.0, &["values: {x: {curve: {at: [-1.5, 0, 1.5], delta_chi2: [2.25, 0, 2.25]}}}"]);
    let narrow = run(&format!("{short}scans: {{narrow: {{over: x, levels: 1 sigma}}}}"));
    assert_ranges(&narrow.scans["narrow"].intervals[0].ranges, &[[-1.0, 1.0]], 1e-4);
    let message =
        refusal(&format!("{short}scans: {{wide: {{over: x}}}}\nhypotheses: {{h: {{fix: {{x: 2}}}}}}"));
    assert!(message.contains("scan `wide`: an interval reaches beyond the table of `x`"), "{message}");
    assert!(message.contains("hypothesis `h`: its fit reaches beyond"), "{message}");
}

#[test]
fn a_curve_finds_its_minimum_between_its_points() {
    let with = |heights: &str| {
        config(-30.0, &[&format!("values: {{x: {{curve: {{at: [-3, -1, 1, 3], delta_chi2: {heights}}}}}}}")])
    };
    // The parabolas x², (x − 0.5)², and the latter less its lowest entry.
    for (heights, centre) in
        [("[9, 1, 1, 9]", 0.0), ("[12.25, 2.25, 0.25, 6.25]", 0.5), ("[12, 2, 0, 6]", 0.5)]
    {
        let record = run(&format!("{}scans: {{x: {{over: x}}}}", with(heights)));
        assert_ranges(&record.scans["x"].intervals[0].ranges, &[[centre - 1.0, centre + 1.0]], 1e-4);
    }
    assert!(refusal(&with("[19, 11, 3, 11]")).contains("the lowest Δχ² of this curve is 3"));
}

#[test]
fn an_earlier_scan_serves_as_a_curve() {
    let dir = tempfile::tempdir().unwrap();
    let angle =
        "parameters: {x: {range: [0, 360], unit: deg, periodic: true}}\nscans: {x: {over: x, points: 721}}\n";
    let edges = |name: &str, value: &str| {
        std::fs::write(dir.path().join(name), format!("{angle}measurements: {{m: {{values: {{{value}}}}}}}"))
            .unwrap();
        assert_eq!(flavfit(dir.path(), &["run", name, "--no-plots", "--quiet"]).err, "");
        Record::load(dir.path().join("scans").join(name)).unwrap()
    };
    let near = 0.6_f64.acos().to_degrees();
    let far = 0.4_f64.acos().to_degrees();
    for (name, value) in [
        ("first", "cos(x): 0.5 ± 0.1"),
        ("json", "x: {curve: scans/first/result.json}"),
        ("csv", "x: {curve: scans/first/x.csv}"),
    ] {
        assert_ranges(ranges(&edges(name, value), 0), &[[near, far], [360.0 - far, 360.0 - near]], 1e-3);
    }
}

#[test]
fn an_error_that_is_only_named_rfit_is_refused() {
    let with = |keys: &str| {
        format!("parameters: {{x: {{}}}}\nmeasurements: {{m: {{values: {{x: 1 ± 1 ± 2}}, {keys}}}}}")
    };
    assert!(refusal(&with("errors: [stat, Rfit]")).contains("add `rfit: [Rfit]`"));
    assert_eq!(analysis(&with("errors: [stat, Rfit], rfit: [Rfit]")).check().unwrap().warnings, [""; 0]);
}

#[test]
fn shared_errors_that_differ_only_in_case_are_refused_whether_or_not_they_are_theory_errors() {
    for theory in [false, true] {
        let measurement = |name: &str| {
            let ranges = if theory { name } else { "" };
            format!("errors: [stat, {name}], shared: [{name}], rfit: [{ranges}], values: {{x: 1 ± 1 ± 0.5}}")
        };
        let message = refusal(&config(-30.0, &[&measurement("model"), &measurement("Model")]));
        assert!(message.contains("the shared errors `Model` and `model` differ only in case"), "{message}");
    }
}

#[test]
fn an_error_in_brackets_counts_the_digits_and_not_their_separators() {
    let record = analysis_of(&["values: {x: 1.000_1(2)}"]).fit().unwrap();
    assert_close(record.fit.unwrap().solutions[0].errors["x"], 2e-4, 1e-12);
}

#[test]
fn a_total_correlation_of_zero_is_the_same_in_percent() {
    let chi2 = |zero: &str| {
        let values = "values: [{formula: x, value: 1 ± 1 ± 0.8}, {formula: x, value: 3 ± 1 ± 0.8}]";
        let keys = format!("errors: [stat, lumi], shared: [lumi], correlation: {zero}, {values}");
        analysis_of(&[&keys]).fit().unwrap().fit.unwrap().chi2
    };
    // The two values are then independent, each with the variance 1.64.
    for zero in ["0", "0%"] {
        assert_close(chi2(zero), 2.0 / 1.64, 1e-6);
    }
}

#[test]
fn the_height_of_a_map_is_never_taken_for_an_axis() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("map.csv");
    let row = |index: i32| {
        let [u, v] = [index / 7, index % 7];
        format!("{u},{v},{}\n", (u - 2).pow(2) + (v - 4).pow(2))
    };
    std::fs::write(&file, format!("u,v,chi2\n{}", (0..49).map(row).collect::<String>())).unwrap();
    let record = run(&format!(
        "parameters: {{chi2: {{range: [0, 6]}}, b: {{range: [0, 6]}}}}
measurements: {{map: {{surface: {{file: {file:?}, of: [chi2, b]}}}}}}"
    ));
    let best = &record.fit.unwrap().solutions[0].values;
    assert_close(best["chi2"], 2.0, 1e-6);
    assert_close(best["b"], 4.0, 1e-6);
}
