//! Headings, titles and names that say something else than the config does.

use super::{best, fit_files};
use crate::common::{Ran, assert_close, assert_says};

/// Fits one measurement, which may name the file `d.csv`.
fn fit(parameters: &str, measurement: &str, file: &str) -> Ran {
    let config = format!("parameters: {{{parameters}}}\nmeasurements: {{m: {{{measurement}}}}}");
    fit_files(&[("my.yaml", config.as_str()), ("d.csv", file)])
}

#[track_caller]
fn assert_gives(ran: &Ran, name: &str, expected: [f64; 2]) {
    for (found, expected) in best(&ran.json(), name).into_iter().zip(expected) {
        assert_close(found, expected, 1e-3 * expected.abs());
    }
}

#[test]
fn a_table_whose_errors_are_no_plain_errors_is_refused() {
    for (file, cause) in [
        ("value,err [permille]\n10,50\n", "permille"),
        ("value,err [ppm]\n10,50\n", "ppm"),
        ("value,err (95% CL)\n10,0.98\n", "95% CL"),
        ("value,err/value\n10,0.05\n", "err/value"),
        ("value,err^2\n10,0.25\n", "err^2"),
        ("All errors in percent\nvalue,err\n200,5\n", "shares of the values"),
        ("# stat in GeV, syst in MeV\nvalue,stat,syst\n1,0.3,200\n", "another unit"),
        ("# errors are 95% CL\nvalue,err\n10,0.98\n", "another level"),
        ("# syst is in percent\nvalue,stat,syst\n10,0.3,2\n", "shares of the values"),
        ("value,stat,syst (E-02)\n10,0.3,20\n", "E-02"),
        ("value,stat,syst/value\n10,0.3,0.02\n", "`syst [fraction]`"),
        ("value,stat,syst,exp_err\n10,0.3,0.4,0.5\n", "the total of the others"),
        ("value,stat,syst,err,theory_err\n10,0.3,0.4,0.5,0.2\n", "the total of the others"),
        ("experiment,value,err\nA,10,1\nB,12,1\nAverage,11,0.71\n", "a total or an average"),
        ("name,value,err\nA,10,1\nB,12,1\nAverage,11,0.71\n", "a total or an average"),
    ] {
        assert_says(&fit("x: {}", "table: d.csv, formula: x", file), 2, cause);
    }
    assert_says(&fit("x: {}", "values: {x: 1 ± 0.3 (stat) ± 0.4 (syst) ± 0.5 (total)}", ""), 2, "`total`");
}

#[test]
fn a_budget_or_a_matrix_on_another_scale_is_refused() {
    let with_budget = "errors: [stat], values: {a: 200 ± 3, b: 50 ± 3}, budget: {file: d.csv}";
    for (file, cause) in [
        ("source [permille],a,b\nt,30,10\np,40,20\n", "d.csv:1:1"),
        ("source,a,b\nt [fraction],0.03,0.01\np [fraction],0.04,0.02\n", "d.csv:2:1"),
        (
            "\\caption{Errors (in \\%).}\n\\begin{tabular}{lcc}\nsource & a & b \\\\\nt & 3 & 1 \\\\\n\\end{tabular}\n",
            "speaks of percent",
        ),
        ("Relative uncertainties\nsource,a,b\nt,3,1\np,4,2\n", "scaled or relative"),
        ("Uncertainties in units of 10^-2\nsource,a,b\nt,300,100\np,400,200\n", "`scale`"),
        ("source,a,b\nt,3,1\np,4,2\nStatistical,3,3\n", "Statistical"),
    ] {
        assert_says(&fit("a: {}, b: {}", with_budget, file), 2, cause);
    }
    let uneven = with_budget.replace("50 ± 3", "50 ± 2");
    assert_says(
        &fit("a: {}, b: {}", &uneven, "source,a,b\nSample size,3,2\nt,1,1\n"),
        2,
        "may be the error `stat`",
    );
    let correlated = |file: &str| {
        fit(
            "a: {}",
            "errors: [stat, syst], formula: a, values: [{name: e, value: 1 ± 3 ± 4}, {name: mu, value: 1 ± 3 ± 4}], correlation: d.csv",
            file,
        )
    };
    assert_says(&correlated("# Statistical correlations\n1,.2\n.2,1\n"), 2, "one kind of error");
    assert_says(&correlated("# Correlation matrix for (mu, e)\n1,.2\n.2,1\n"), 2, "another order");
    assert_gives(&correlated(",,0\ne,e,1\ne,mu,.2\nmu,e,.2\nmu,mu,1\n"), "a", [1.0, 15_f64.sqrt()]);

    let with = |covariance: &str, file: &str| {
        fit("a: {}, b: {}", &format!("values: {{a: 1, b: 2}}, covariance: {covariance}"), file)
    };
    assert_says(&with("d.csv", "Correlation matrix\n1,.2\n.2,1\n"), 2, "`correlation`");
    let published = "#: name: t\ni,j,Covariance [10^{-4}]\n1,1,100\n1,2,20\n2,1,20\n2,2,250\n";
    assert_says(&with("{hepdata: d.csv}", published), 2, "has a factor");
    assert_says(&with("d.csv", "# inverse covariance\n4,1\n1,9\n"), 2, "an inverse");
    for file in [
        "# multiplied by 10000\n100,20\n20,250\n",
        "Covariance (x 1e-4)\n100,20\n20,250\n",
        "cov [1e-4],a,b\na,100,20\nb,20,250\n",
    ] {
        assert_says(&with("d.csv", file), 2, "`scale`");
        assert_gives(&with("{file: d.csv, scale: 1e-4}", file), "a", [1.0, 0.1]);
    }
}

#[test]
fn no_budget_or_covariance_counts_an_error_twice_or_misses_a_scale() {
    let table = "name,value,stat_err,syst\na,10,3,5\nb,10,4,5\n";
    let with = |keys: &str| fit("x: {}", &format!("formula: x, {keys}"), table);
    let covariance = "covariance: {stat: [[9, 0], [0, 16]]}";
    assert_says(&with(&format!("table: d.csv, {covariance}")), 2, "the error `stat_err` of the values again");
    let expected = [10.0, (1.0 / 34.0 + 1.0 / 41.0_f64).powf(-0.5)];
    assert_gives(&with(&format!("table: {{file: d.csv, ignore: [stat_err]}}, {covariance}")), "x", expected);
    let budget = "budget: {sources: {tracks: [3, 3], pid: [4, 4]}}";
    assert_says(&with(&format!("table: d.csv, {budget}")), 2, "the error `syst` of the values again");
    assert_gives(&with(&format!("table: {{file: d.csv, ignore: [syst]}}, {budget}")), "x", expected);
    for (keys, kind) in [(budget, "budget"), ("covariance: {lumi: [[1, 0], [0, 1]]}", "covariance")] {
        assert_says(
            &with(&format!("table: {{file: d.csv, scale: 0.01}}, {keys}")),
            2,
            &format!("does not reach this {kind}"),
        );
    }
}

#[test]
fn the_units_and_the_numbers_of_a_table_bind_its_other_files() {
    let with = |keys: &str, table: &str, other: &str| {
        let config = format!("parameters: {{x: {{}}}}\nmeasurements: {{m: {{formula: x, {keys}}}}}");
        fit_files(&[("my.yaml", config.as_str()), ("d.csv", table), ("o.csv", other)])
    };
    let renamed = "table: {file: d.csv, columns: {value: 1}}";
    assert_says(&with(renamed, "tau (ps),error (fs)\n1.5,20\n", ""), 2, "in another unit");
    let in_gev = "value [GeV],stat [GeV]\n5.279,0.004\n";
    let budget = "source [MeV],d_1\ntracks,3\n";
    assert_says(&with("table: d.csv, budget: {file: o.csv}", in_gev, budget), 2, "another unit");
    let covariance = "# Covariance [MeV^2]\n4,1\n1,4\n";
    let bare = "value [GeV]\n5.279\n5.281\n";
    assert_says(&with("table: d.csv, covariance: o.csv", bare, covariance), 2, "another unit");
    assert_gives(
        &with("table: d.csv, covariance: {file: o.csv, scale: 1e-6}", bare, covariance),
        "x",
        [5.28, 2.5e-6_f64.sqrt()],
    );

    let numbered = "bin,1,2\n1,1,0\n2,0,4\n";
    assert_says(
        &with("table: d.csv, covariance: o.csv", "bin,value\n2,6\n1,1\n", numbered),
        2,
        "may count the values",
    );
    assert_gives(
        &with("table: d.csv, covariance: o.csv", "name,value\n2,6\n1,1\n", numbered),
        "x",
        [2.0, 0.8_f64.sqrt()],
    );
}

#[test]
fn an_angle_whose_unit_does_not_fit_its_name_is_refused() {
    let in_degrees = "g: {range: [0, 180], unit: deg}";
    for (parameters, measurement, file, cause) in [
        (
            in_degrees,
            "table: d.csv, formula: g",
            "value [rad],err [rad]\n1.15,0.06\n",
            "its file says radians",
        ),
        (in_degrees, "table: d.csv, formula: g", "value,err,unit\n1.15,0.06,rad\n", "its file says radians"),
        (
            "g: {range: [0, 3.14]}",
            "table: d.csv, formula: g",
            "value [deg],err [deg]\n2.5,0.6\n",
            "not in degrees",
        ),
        (in_degrees, "table: d.csv, formula: g", "value [mrad],err [mrad]\n39,22\n", "not in milliradians"),
        (in_degrees, "values: {g/deg: 65 ± 4 deg}", "", "already in degrees"),
        ("g: {range: [0, 180]}", "values: {g: 65 ± 4 deg}", "", "taken for radians"),
        ("g: {range: [-200, 200], unit: mrad}", "values: {g: -0.04 ± 0.02 rad}", "", "taken for radians"),
    ] {
        assert_says(&fit(parameters, measurement, file), 2, cause);
    }
    let settled =
        fit(in_degrees, "table: {file: d.csv, unit: rad}, formula: g", "value [rad],err [rad]\n1.15,0.06\n");
    let scaled = "table: {file: d.csv, unit: rad, scale: 1e-3}, formula: 2*g";
    assert_gives(
        &fit(in_degrees, scaled, "value [mrad],err [mrad]\n300,20\n"),
        "g",
        [0.15_f64.to_degrees(), 0.01_f64.to_degrees()],
    );
    assert_gives(&settled, "g", [1.15_f64.to_degrees(), 0.06_f64.to_degrees()]);
}

#[test]
fn a_phase_and_a_sum_with_a_periodic_name_wrap_in_any_unit() {
    let config = |quantity: &str, value: &str| {
        let config = format!(
            "parameters: {{g: {{range: [0, 180], unit: deg}}, d: {{range: [0, 360], unit: deg, periodic: true}}}}
quantities: {{q: {quantity}}}
measurements: {{m: {{values: {{g: 66 ± 3, q: {value}}}}}}}"
        );
        fit_files(&[("my.yaml", config)])
    };
    for (quantity, value) in [
        ("{formula: d - g, unit: deg}", "-100 ± 4"),
        ("(d - g)/deg", "-100 ± 4"),
        ("{formula: arg(exp(i*(d - g))), unit: deg}", "260 ± 4"),
    ] {
        assert_gives(&config(quantity, value), "d", [326.0, 5.0]);
    }
}

/// The example of D'Agostini, Nucl. Instrum. Meth. A 346 (1994) 306, whose average lies below both values.
#[test]
fn a_shared_normalisation_is_biased_only_on_request() {
    let with = |[first, second]: [&str; 2], rest: &str| {
        let values =
            format!("[{{name: a, value: 8.0 ± 0.16 ± {first}}}, {{name: b, value: 8.5 ± 0.17 ± {second}}}]");
        fit("x: {}", &format!("formula: x, errors: [stat, n], values: {values}, {rest}"), "")
    };
    for joined in ["shared: [n]", "correlation: {n: full}"] {
        assert_says(&with(["0.8", "0.85"], joined), 2, "Peelle");
        assert_close(best(&with(["10% rel"; 2], joined).json(), "x")[0], 8.2349, 1e-3);
        for errors in [["0.8", "0.85"], ["10% rel"; 2]] {
            assert_gives(&with(errors, &format!("{joined}, absolute: [n]")), "x", [7.874, 0.814]);
        }
    }
}
