//! Pulls, error budgets, indirect predictions and projections, against closed forms.

use flavfit::record::{Diagnostics, LeaveOneOut};
use flavfit::{Analysis, Edits, Keys, Record};

use crate::common::{
    analysis, assert_close, assert_notes, assert_ranges, assert_warns, by_wilks, refusal, run,
};

/// Three values of x, as (value, stat, syst), and the config that averages them.
const VALUES: [(f64, f64, f64); 3] = [(1.0, 0.3, 0.4), (4.0, 1.2, 0.5), (0.5, 0.6, 0.8)];
const AVERAGE: &str = "
parameters:
  x: {range: [-20, 20]}
measurements:
  a: {errors: [stat, syst], values: {x: 1.0 ± 0.3 ± 0.4}}
  b: {errors: [stat, syst], values: {x: 4.0 ± 1.2 ± 0.5}}
  c: {errors: [stat, syst], values: {x: 0.5 ± 0.6 ± 0.8}}
scans:
  x: {over: x, range: [-5, 5], points: 11, levels: [1 sigma]}
";

/// The weighted mean of values with errors, and its error.
fn weighted_mean(values: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (sum, weight) = values.fold((0.0, 0.0), |(sum, weight), (x, error)| {
        (sum + x / (error * error), weight + 1.0 / (error * error))
    });
    (sum / weight, weight.sqrt().recip())
}

/// The values of `VALUES`, each with its two errors added in quadrature.
fn with_total_errors() -> [(f64, f64); 3] {
    VALUES.map(|(x, stat, syst)| (x, stat.hypot(syst)))
}

fn diagnose(yaml: &str, names: &[&str]) -> (Record, Diagnostics) {
    let record = analysis(yaml).diagnose(names).unwrap();
    let diagnostics = record.diagnostics.clone().unwrap();
    (record, diagnostics)
}

/// The pull of a whole measurement against the rest, or of the value `name` in it.
fn left_out<'a>(diagnostics: &'a Diagnostics, measurement: &str, name: Option<&str>) -> &'a LeaveOneOut {
    let is_it = |pull: &&LeaveOneOut| pull.measurement == measurement && pull.name.as_deref() == name;
    diagnostics.leave_one_out.iter().find(is_it).unwrap()
}

#[test]
fn an_average_has_the_textbook_pulls_and_budget() {
    let (record, diagnostics) = diagnose(AVERAGE, &[]);
    let fit = record.fit.unwrap();
    let budget = &diagnostics.budgets["x"];
    let (best, error) = weighted_mean(with_total_errors().into_iter());
    for (n, (name, (x, sigma))) in ["a", "b", "c"].into_iter().zip(with_total_errors()).enumerate() {
        assert_close(fit.pulls[n].pull, (x - best) / sigma, 1e-6);
        assert_close(fit.chi2_by_measurement[n].chi2, ((x - best) / sigma).powi(2), 1e-6);
        let (rest, spread) = weighted_mean(with_total_errors().into_iter().filter(|other| other.0 != x));
        assert_close(
            left_out(&diagnostics, name, None).sigma.unwrap(),
            (x - rest).abs() / sigma.hypot(spread),
            1e-5,
        );
        assert_close(budget.by_measurement[name], error * error / sigma, 1e-6);
    }
    let weights = with_total_errors().map(|(_, sigma)| (error / sigma).powi(2));
    let part = |errors: [f64; 3]| errors.iter().zip(weights).fold(0.0, |sum: f64, (e, w)| sum.hypot(e * w));
    assert_close(budget.by_source["stat"], part(VALUES.map(|value| value.1)), 1e-6);
    assert_close(budget.by_source["syst"], part(VALUES.map(|value| value.2)), 1e-6);
    assert_close(budget.total, error, 1e-6);
    assert!(budget.parabolic && diagnostics.indirect[0].prediction.value.is_none());
    assert_eq!(record.warnings, [""; 0]);
}

/// A line through four points at t = 0 to 3, whose `syst` is one common offset, stated in the given way.
fn line(offset: &str) -> String {
    format!(
        "
parameters:
  a: {{range: [-20, 20]}}
  b: {{range: [-20, 20]}}
measurements:
  points:
    errors: [stat, syst]
    {offset}
    values:
      - {{name: y0, formula: a, value: 1.1 ± 0.2 ± 0.3}}
      - {{name: y1, formula: a + b, value: 2.7 ± 0.2 ± 0.3}}
      - {{name: y2, formula: a + 2 * b, value: 5.3 ± 0.2 ± 0.3}}
      - {{name: y3, formula: a + 3 * b, value: 6.9 ± 0.2 ± 0.3}}
"
    )
}

#[test]
fn a_common_offset_moves_the_intercept_alone_however_it_is_stated() {
    // Least squares give a = 1 and b = 2. The leverage of a point is 1/4 + (t − 1.5)²/5.
    let residuals = [0.1, -0.3, 0.3, -0.1];
    let leverages = [0.7, 0.3, 0.3, 0.7];
    let stat_a = 0.2 * 0.7_f64.sqrt();
    let stat_b = 0.2 / 5_f64.sqrt();
    for offset in ["correlation: {syst: full}", "shared: [syst]"] {
        let (record, diagnostics) = diagnose(&line(offset), &[]);
        for (name, stat, syst) in [("a", stat_a, 0.3), ("b", stat_b, 0.0)] {
            assert_close(diagnostics.budgets[name].by_source["stat"], stat, 1e-5);
            assert_close(diagnostics.budgets[name].by_source["syst"], syst, 1e-5);
        }
        for (n, (residual, leverage)) in residuals.into_iter().zip(leverages).enumerate() {
            let pull = left_out(&diagnostics, "points", Some(&format!("y{n}")));
            assert_close(pull.delta_chi2, residual * residual / (0.04 * (1.0 - leverage)), 1e-5);
            assert_eq!(pull.dof, 1);
        }
        let whole = left_out(&diagnostics, "points", None);
        assert_close(whole.delta_chi2, 0.2 / 0.04, 1e-5);
        assert_eq!(whole.dof, 2);
        let correlation = record.fit.unwrap().correlation.unwrap().matrix[0][1];
        assert_close(correlation, -1.5 * stat_b / stat_a.hypot(0.3), 1e-6);
    }
}

#[test]
fn the_parts_of_a_budget_add_up_under_one_total_correlation() {
    let (_, diagnostics) = diagnose(
        "
parameters:
  x: {range: [-20, 20]}
measurements:
  pair:
    errors: [stat, syst]
    values:
      - {name: first, formula: x, value: 1 ± 0.3 ± 0.4}
      - {name: second, formula: x, value: 2 ± 1.2 ± 0.5}
    correlation: 0.6
",
        &["x"],
    );
    let budget = &diagnostics.budgets["x"];
    // The variance of the best linear average of two values with the total errors s1 and s2, correlated by rho.
    let s1 = 0.5_f64;
    let s2 = 1.3_f64;
    let rho = 0.6;
    let variance = (s1 * s2).powi(2) * (1.0 - rho * rho) / (s1 * s1 + s2 * s2 - 2.0 * rho * s1 * s2);
    assert_close(budget.total, variance.sqrt(), 1e-6);
    assert_close(budget.by_source.values().map(|part| part * part.abs()).sum(), variance, 1e-6);
}

const SUM: &str = "
parameters:
  x: {range: [-20, 20]}
  y: {range: [-20, 20]}
  z: {range: [-20, 20]}
measurements:
  x: {values: {x: 1 ± 0.5}}
  y: {values: {y: 2 ± 0.3}}
  sum: {values: {x + y: 5 ± 0.4}}
  z: {values: {z: 7 ± 1}}
";

#[test]
fn an_indirect_prediction_uses_all_but_the_direct_value() {
    let (_, diagnostics) = diagnose(SUM, &["x"]);
    let [indirect] = &diagnostics.indirect[..] else { panic!("{:?}", diagnostics.indirect) };
    assert_eq!((indirect.name.as_str(), indirect.direct[0].measured), ("x", 1.0));
    assert_ranges(&indirect.prediction.intervals[0].ranges, &[[2.5, 3.5]], 1e-5);
    assert_close(left_out(&diagnostics, "x", None).sigma.unwrap(), 2.0 / 0.5_f64.hypot(0.5), 1e-5);
    // Nothing else bears on z, so its value cannot be tested.
    assert_eq!((left_out(&diagnostics, "z", None).dof, left_out(&diagnostics, "z", None).sigma), (0, None));
}

#[test]
fn a_direct_value_in_radians_is_compared_in_the_degrees_of_its_name() {
    let (record, _) = diagnose(
        "
parameters:
  phi: {range: [0, 90], unit: deg}
measurements:
  direct: {values: {phi: 0.5 ± 0.05 rad}}
  other: {values: {sin(phi): 0.5 ± 0.01}}
",
        &["phi"],
    );
    let tables = record.to_markdown();
    assert!(tables.contains("| 28.6 ± 2.9 | 68.3% |") && tables.contains("| 30.0 ± 0.7 |"), "{tables}");
}

#[test]
fn profiled_parameters_follow_the_regression_line() {
    let record = analysis(SUM).scan(&["x"], &Keys::new().set("at", [-1, 0, 2, 5])).unwrap();
    let scan = &record.scans["x"];
    for (x, y) in scan.axes[0].iter().zip(&scan.profiled["y"]) {
        assert_close(y.unwrap(), weighted_mean([(2.0, 0.3), (5.0 - x, 0.4)].into_iter()).0, 1e-6);
    }
}

#[test]
fn a_profiled_parameter_stays_on_one_of_two_mirror_images() {
    let record = run("
parameters:
  x: {range: [-3, 3]}
  y: {range: [-5, 5]}
measurements:
  m: {values: {x: 0 ± 1, y^2 - x: 4 ± 0.1}}
scans:
  x: {over: x, points: 61}
");
    let scan = &record.scans["x"];
    let sign = record.fit.as_ref().unwrap().solutions[0].values["y"].signum();
    for (x, y) in scan.axes[0].iter().zip(&scan.profiled["y"]) {
        assert_close(y.unwrap(), sign * (4.0 + x).sqrt(), 1e-4);
    }
}

#[test]
fn a_budget_says_where_it_is_only_a_guide() {
    let config = |value: &str| format!("parameters: {{x: {{range: [0, 9]}}}}\nmeasurements: {{m: {value}}}");
    let (record, diagnostics) = diagnose(&config("{values: {x^2: 1 ± 0.8}}"), &["x"]);
    assert_close(diagnostics.budgets["x"].total, 0.4, 1e-4);
    assert_warns(&record, "not the parabola");

    let (record, diagnostics) = diagnose(&config("{values: {x: -1 ± 1}}"), &["x"]);
    assert!(diagnostics.budgets.is_empty());
    assert_warns(&record, "no error budget of `x`");

    let theory = "{errors: [stat, theory], rfit: [theory], values: {x: 4 ± 0.3 ± 0.4}}";
    let (record, diagnostics) = diagnose(&config(theory), &["x"]);
    assert_close(diagnostics.budgets["x"].by_source["theory"], 0.4, 1e-6);
    assert_warns(&record, "takes them as Gaussian");
}

#[test]
fn a_projection_scales_the_errors_that_it_names_round_the_chosen_point() {
    let today = weighted_mean(with_total_errors().into_iter()).0;
    for (projection, truth, stat, syst) in [
        ("{}", today, [1.0; 3], [1.0; 3]),
        ("{luminosity: 4, at: {x: -2}}", -2.0, [0.5; 3], [1.0; 3]),
        ("{luminosity: 4, scale: {syst: 0.5, b: 0.2, c.syst: 0}}", today, [0.5, 0.1, 0.5], [0.5, 0.1, 0.0]),
    ] {
        let record = run(&format!("{AVERAGE}projection: {projection}"));
        let errors = (0..3).map(|n| (truth, (stat[n] * VALUES[n].1).hypot(syst[n] * VALUES[n].2)));
        let error = weighted_mean(errors).1;
        assert_ranges(&record.scans["x"].intervals[0].ranges, &[[truth - error, truth + error]], 1e-5);
        assert!(record.projected && record.fit.unwrap().chi2 < 1e-9);
    }
}

#[test]
fn a_projection_leaves_a_shared_error_unshifted() {
    let config = line("shared: [syst]") + "  direct: {values: {a: 2 ± 0.3}}\n";
    let [today, projected] = [config.clone(), config + "projection: {}"].map(|yaml| run(&yaml).fit.unwrap());
    assert!(today.chi2_by_measurement.iter().any(|share| share.name == "syst" && share.chi2 > 1.0));
    assert!(projected.chi2 < 1e-9);
    assert_close(projected.solutions[0].values["a"], today.solutions[0].values["a"], 1e-6);
}

#[test]
fn counts_and_limits_sharpen_with_the_root_of_the_luminosity() {
    let record = run("
parameters:
  mean: {range: [0, 500]}
  rare: {range: [-10, 10]}
measurements:
  counted: {values: {mean: {count: 25}}}
  search: {values: {rare: < 1.959964 @ 95% CL}}
projection: {luminosity: 16}
");
    let best = &record.fit.unwrap().solutions[0];
    assert_close(best.values["mean"], 25.0, 1e-4);
    assert_close(best.errors["mean"], 5.0 / 4.0, 1e-4);
    assert_close(best.errors["rare"], 1.0 / 4.0, 1e-5);
}

#[test]
fn a_projection_that_cannot_be_meant_is_refused() {
    for (projection, cause) in [
        ("{scale: {sist: 0.5}}", "did you mean `syst`"),
        ("{scale: {stat: -1}}", "negative"),
        ("{scale: {a: 0}}", "zero"),
        ("{luminosity: 0}", "positive"),
        ("{at: {x: 30}}", "range"),
    ] {
        let message = refusal(&format!("{AVERAGE}projection: {projection}"));
        assert!(message.contains(cause), "{message}");
    }
    let unnamed = AVERAGE.replace("[stat, syst]", "[first, second]") + "projection: {luminosity: 4}";
    assert!(refusal(&unnamed).contains("none of its errors is named `stat`"));
    assert_notes(
        &run(&unnamed.replace("[first, second]", "[syst, theory]")),
        "The luminosity leaves `a`, `b`, `c` unchanged",
    );
}

#[test]
fn projecting_d_to_pipi_gives_the_future_config() {
    let factors = [("pipi_asymmetry_pm", "0.00007 / 0.00061"), ("pipi_asymmetry_00", "0.0009 / 0.0064")];
    let scale = factors.map(|(key, factor)| (key.into(), factor.into())).into();
    let edits = Edits { scale, ..by_wilks() };
    let both =
        [Analysis::load_with("d_to_pipi", &edits), Analysis::load_with("d_to_pipi_future", &by_wilks())]
            .map(Result::unwrap);
    let [projected, future] = both
        .each_ref()
        .map(|analysis| analysis.predict(&["r_pm", "r_00", "delta_pm"], &Keys::new()).unwrap().predictions);
    for (ours, stated) in projected.values().zip(future.values()) {
        for (ours, stated) in ours.intervals.iter().zip(&stated.intervals) {
            let edges: Vec<_> = stated.ranges.iter().map(|range| [range.low, range.high]).collect();
            assert_ranges(&ours.ranges, &edges, 1e-3);
        }
    }
    let [projected, future] = both.map(|analysis| analysis.test(None, &Keys::new()).unwrap().hypotheses);
    assert!(future["r_pm_1"].sigma.unwrap() > 5.0);
    for (name, stated) in &future {
        assert_close(projected[name].sigma.unwrap(), stated.sigma.unwrap(), 1e-3);
    }
}
