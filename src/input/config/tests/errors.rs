//! Error sources, matrices, budgets, counts and curves.

use super::*;
use crate::stats::p_of_sigma;

/// Three values with their errors, on line 3 of a config.
const THREE_VALUES: &str = "values: {a: 1 ± 0.1, b: 2 ± 0.2, c: 3 ± 0.3}\n";
/// A correlation matrix of three values, row by row.
const CORRELATIONS: [f64; 9] = [1.0, 0.1, 0.2, 0.1, 1.0, 0.3, 0.2, 0.3, 1.0];

#[test]
fn every_shape_gives_the_same_matrix() {
    let correlation = |shape: &str, file| {
        clean(&format!("{THREE_VALUES}correlation: {shape}"), &[("m.csv", file)])
            .total_correlation
            .unwrap()
            .matrix
    };
    for shape in [
        "[[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]]",
        "[[1, 0.1, 0.2], [1, 0.3], [1]]",
        "[[1], [0.1, 1], [0.2, 0.3, 1]]",
        "[[100, 10, 20], [100, 30], [100]]",
        "[[c, a, 20%], [a, b, 0.1], [b, c, 0.3]]",
        "{matrix: [[10, 1, 2], [10, 3], [10]], scale: 0.1}",
    ] {
        assert_close(&correlation(shape, ""), &CORRELATIONS);
    }
    for file in [
        "1,0.1,0.2\n0.1,1,0.3\n0.2,0.3,1",
        "1 0.1 0.2\n  1   0.3\n      1\n",
        "Table 3, 2023\n\n;A;B;C\nA;1;0,1;0,2\nB;;1;0,3\nC;;;1\n",
        "Table 3,2023\n,c,a,b\na,0.2,1,0.1\nb,0.3,0.1,1\nc,1,0.2,0.3",
        "c,a,b\n1,,\n0.2,1,\n0.3,0.1,1\n",
        "bin,1,2,3\n1,1,0.1,0.2\n2,0.1,1,0.3\n3,0.2,0.3,1",
        "first,second,rho\na,b,0.1\na,c,0.2\nb,c,0.3",
    ] {
        assert_close(&correlation("m.csv", file), &CORRELATIONS);
    }
    // Labels that name no value are read in order too, but only the config's word makes that safe.
    let foreign = "x\t1\ny\t0.1\t1\nz\t0.2\t0.3\t1";
    assert_close(&correlation("{file: m.csv, order: values}", foreign), &CORRELATIONS);
    let (measurement, warnings) =
        measured(&format!("{THREE_VALUES}correlation: m.csv"), &[("m.csv", foreign)]).unwrap();
    assert_close(&measurement.total_correlation.unwrap().matrix, &CORRELATIONS);
    assert_one(&warnings, 1, "`x`, `y`, `z`, are not the names");
    assert_close(&correlation("-0.2", ""), &[1.0, -0.2, -0.2, -0.2, 1.0, -0.2, -0.2, -0.2, 1.0]);
}

#[test]
fn faulty_matrices_are_refused() {
    let with =
        |keys: &str| measured(&format!("{THREE_VALUES}{keys}"), &[("m.csv", "a,b,d\n1,0,0\n0,1,0\n0,0,1")]);
    for (keys, words) in [
        ("correlation: [[1, 0.1], [1]]", "has 2 rows, but the measurement has 3"),
        ("correlation: [[1, 0.1, 0.2], [1], [1]]", "row 2 of this matrix has 1 elements, but needs 2"),
        (
            "correlation: [[1, 0.1, 0], [0.7, 1, 0], [0, 0, 1]]",
            "row 2, column 1 is 0.7, but row 1, column 2 is 0.1",
        ),
        ("correlation: [[1, 1.2, 0], [1, 0], [1]]", "outside [-1, 1]"),
        ("correlation: [[1, 0, 0], [0.5, 0], [1]]", "diagonal"),
        ("correlation: [[a, d, 0.5]]", "unknown value `d`"),
        ("correlation: [[a, b, 0.5], [a, b, 0.6]]", "also given"),
        ("correlation: 2", "in [-1, 1]"),
        ("correlation: {stat: 0.5}", "unknown error `stat`"),
        ("covariance: [[1, 0, 0], [-1, 0], [1]]", "variance of `b` is negative"),
    ] {
        assert_refused(with(keys), 4, words);
    }
    assert_refused(with("correlation: m.csv"), 1, "`c`");
    let (rounded, warnings) = with("correlation: [[1, 0.123, 0], [0.124, 1, 0], [0, 0, 1]]").unwrap();
    assert_close([&rounded.total_correlation.unwrap().matrix[(0, 1)]], &[0.1235]);
    assert_one(&warnings, 4, "rounding");
}

#[test]
fn a_covariance_becomes_errors_and_a_correlation() {
    let covariance = "{matrix: [[1, 0.2, 0.6], [4, 1.8], [9]], scale: 0.01}";
    for values in ["values: {a: 1, b: 2, c: 3}\n", THREE_VALUES] {
        let [source] = &clean(&format!("{values}covariance: {covariance}"), &[]).errors[..] else { panic!() };
        assert_close(&source.plus, &[0.1, 0.2, 0.3]);
        assert_close(&matrix(source), &CORRELATIONS);
    }
    let beside = format!("{THREE_VALUES}covariance: {{syst: {covariance}}}");
    assert_eq!(clean(&format!("{beside}\nerrors: [stat]"), &[]).errors.len(), 2);
    assert_one(&measured(&beside, &[]).unwrap().1, 4, "the error `error` of the values again");
    let (_, warnings) =
        measured(&format!("{THREE_VALUES}covariance: [[1, 0, 0], [4, 0], [9]]"), &[]).unwrap();
    assert_one(&warnings, 4, "replaces the errors");
}

#[test]
fn each_source_gets_its_role() {
    let measurement = clean(
        "errors: [stat, theory, lumi, norm, shift, part]\nrfit: theory\nshared: {lumi: belle_lumi}
correlation: {norm: full, shift: 1, part: 0.5}\nasymmetry: barlow\nrepair: nearest\nvalues:
  a: 10 +2 -1 ± 3 ± 2% rel ± 1% rel ± 0.5 ± 10% rel
  b:
    value: -20
    errors: {theory: 0, stat: {plus: 4, minus: -3}, lumi: -2%, norm: 3%, shift: {up: -0.6, down: 0.7}, part: 10%}",
        &[],
    );
    let [stat, theory, lumi, norm, shift, part] = &measurement.errors[..] else { panic!() };
    assert_eq!((&stat.plus, &stat.minus), (&vec![2.0, 4.0], &vec![1.0, 3.0]));
    assert!(matches!((&stat.role, &theory.role), (Role::Gaussian(None), Role::Rfit)));
    let shared = |name: &str| json(&Role::Shared { nuisance: name.into(), relative: true });
    assert_eq!((json(&lumi.role), &lumi.plus), (shared("belle_lumi"), &vec![0.02, -0.02]));
    assert_eq!((json(&norm.role), &norm.plus), (shared("m.norm"), &vec![0.01, 0.03]));
    assert_eq!((&shift.plus, &shift.minus, matrix(shift)[(0, 1)]), (&vec![0.5, 0.7], &vec![0.5, 0.6], -1.0));
    assert_eq!((&part.plus, matrix(part)[(0, 1)]), (&vec![1.0, 2.0], 0.5));
    assert_eq!((measurement.asymmetry, measurement.repair), (Asymmetry::Barlow, Repair::Nearest));
}

#[test]
fn labels_outrank_order() {
    let measurement =
        clean("errors: [stat, syst]\nvalues: {a: 1 ± 2 (syst) ± 3 (stat), b: 1 ± 4 (syst) ± 5}", &[]);
    assert_eq!(measurement.errors[0].plus, [3.0, 5.0]);
}

#[test]
fn faulty_values_and_roles_are_refused() {
    for (keys, words) in [
        ("errors: [stat, syst]\nvalues: {a: 1 ± 1}", "`errors` names 2"),
        ("errors: [stat]\nvalues: {a: 1 ± 1 (sys)}", "unknown error `sys`"),
        ("\nvalues: {a: {value: 1, errors: [-1]}}", "negative"),
        ("\nvalues: {a: {count: -1}}", "at least 0"),
        ("\nvalues: {a: {count: 2 ± 1}}", "number of events"),
        ("\nvalues: {a: {count: 2, errors: [1]}}", "goes with `value`"),
        ("\nvalues: {a: {count: 2, value: 1 ± 1}}", "cannot go with"),
        ("\nvalues: [{name: a, count: 1}, {name: a, count: 2}]", "two values are called"),
        ("\nvalues: {}", "no values"),
        ("values: {a: 1 ± 1, b: {count: 2}}\ncorrelation: 0.5", "cannot be correlated"),
        ("shared: error\ncorrelation: {error: full}\nvalues: {a: 1 ± 1, b: 1 ± 1}", "two roles"),
        ("shared: error\nvalues: {a: 1 ± 1, b: 1 ± 1% rel}", "relative"),
        ("budget: {sources: {s: 1}, correlated: s}\ncorrelation: 0.5\nvalues: {a: 1 ± 1}", "has its own"),
        ("\nvalues: {a: {curve: {at: [0, 1, 1], delta_chi2: [1, 0, 2]}}}", "not a function"),
        ("\nvalues: {a: {curve: {at: [0, 1], delta_chi2: [1, -1]}}}", "below zero"),
        ("\nvalues: {a: {curve: {at: [0, 1, 2], p_value: [0, 1, 0]}}}", "at least two points"),
    ] {
        assert_refused(measured(keys, &[]), 4, words);
    }
    let count_with_budget = "values: {a: {count: 2}}\nbudget: {sources: {s: 1}}";
    assert_refused(measured(count_with_budget, &[]), 3, "cannot have an error");
}

#[test]
fn a_budget_reads_alike_inline_and_from_a_file_either_way_round() {
    let values = "values: {a: 100 ± 1, b: 200 ± 1}\n";
    let inline = "sources: {tags: 0.5, fit: {b: 1.5}, pid: [1.0, 2.0]}, correlated: tags, total: [1.1, 2.5]";
    let expected = clean(&format!("{values}budget: {{percent: true, {inline}}}"), &[]);
    assert_eq!((&expected.errors[1].plus, &expected.errors[2].plus), (&vec![0.005; 2], &vec![0.0, 3.0]));
    for file in [
        "Budget (%)\nSource;B;A;Correlation\ntags;0,5;0,5;Full\nfit;1,5;–\npid;2;1;none\nTotal (%);2,5;1,1",
        "a,b,source,correlation,note\n0.5,0.5,tags,1,see text\n,1.5,fit\n1,2,pid",
        "mode,tags,fit,pid,total\na,0.5,,1.0,1.1\nb,0.5,1.5,2.0,2.5\ncorrelation,1,0,0",
    ] {
        let from_file = clean(&format!("{values}budget: {{percent: true, file: b.csv}}"), &[("b.csv", file)]);
        assert_eq!(json(&from_file), json(&expected));
    }
    let (_, warnings) =
        measured(&format!("{values}budget: {{{}}}", inline.replace("2.5", "2.8")), &[]).unwrap();
    assert_one(&warnings, 4, "total for `b` is 2.800e0, but its sources add in quadrature to 2.550e0");
}

#[test]
fn curves_come_from_lists_files_and_results() {
    let [p_1_sigma, p_2_sigma] = [1.0, 2.0].map(p_of_sigma);
    let result = serde_json::json!({"format": 1, "variables": {"g": {"unit": "deg"}}, "scans": {
        "wilks": {"over": ["g"], "method": "wilks", "axes": [[1, 2, 3]], "delta_chi2": [4, 0, 1]},
        "toys": {"over": ["g"], "method": "plugin", "axes": [[0, 1, 2, 3]], "p_value": [0.001, p_2_sigma, 1, p_1_sigma],
                 "p_value_is_bound": [true, false, false, false]},
    }})
    .to_string();
    let table = format!("g;1-CL\n1;{}\n2;1\n3;{}", p_2_sigma, p_1_sigma).replace('.', ",");
    for (curve, angle, warning_count) in [
        ("{at: [3, 2, 1], delta_chi2: [1, 0, 4]}", None, 0),
        ("c.csv", None, 0),
        ("{file: result.json, scan: wilks}", Some(AngleUnit::Degrees), 0),
        ("{file: result.json, scan: toys}", Some(AngleUnit::Degrees), 1),
    ] {
        let files = [("result.json", result.as_str()), ("c.csv", table.as_str())];
        let (measurement, warnings) =
            measured(&format!("values: {{g: {{curve: {curve}}}}}"), &files).unwrap();
        let Datum::Curve { at, delta_chi2, .. } = &measurement.values[0].datum else { panic!() };
        assert_eq!(
            (at, measurement.values[0].angle, warnings.len()),
            (&vec![1.0, 2.0, 3.0], angle, warning_count)
        );
        assert_close(delta_chi2, &[4.0, 0.0, 1.0]);
    }
}
