//! What configs mean, how they may be saved, and what `check` says of them.

use flavfit::{Analysis, Record};
use serde_json::{Value, json};

use crate::common::{
    analysis, assert_close, assert_notes, assert_ranges, assert_warns, inverse, refusal, run, run_wilks,
    shared,
};

const ANGLE: &str = "parameters: {d: {range: [0, 360], unit: deg, periodic: true}}\nscans: {d: {over: d}}\n";
const PAIR: &str = "parameters: {x: {range: [-10, 10]}, y: {range: [-10, 10]}}\n";

fn best(record: &Record, name: &str) -> f64 {
    record.fit.as_ref().unwrap().solutions[0].values[name]
}

/// The fit of `config.yaml` among these files.
fn fit_files(files: &[(&str, &[u8])]) -> Record {
    let dir = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(dir.path().join(name), bytes).unwrap();
    }
    Analysis::load(dir.path().join("config.yaml"))
        .and_then(|analysis| analysis.fit())
        .unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn formulas_mean_what_the_manual_says() {
    let cases = [
        ("2^3^2", 512.0),
        ("-2^2", -4.0),
        ("2**-1", 0.5),
        ("8 / 4 / 2 - 1 - 1", -1.0),
        ("e * E * y * n * lambda * null", 720.0),
        ("im((1 + 2*i) / (3 - i))", 0.7),
        ("arg(-1) + abs(polar(2, 1)) + 90*deg - 1.5*pi", 2.0),
        ("rate(i) + rate(kappa=2, B=1)", 8.0),
        ("hides(7) + sin(4)", 18.0),
    ];
    let quantities: String =
        (0..).zip(cases).map(|(k, (formula, _))| format!("  q{k}: {formula}\n")).collect();
    let record = run(&format!(
        "quantities:\n{quantities}constants: {{e: 1, E: 2, y: 3, n: 4, lambda: 5, null: y * E}}
functions:\n  rate(B, kappa=1): 1 + abs2(B) + 2*kappa*re(B)\n  hides(n): n + y\n  sin(a): 2 * a
parameters: {{gamma: {{}}}}\nmeasurements: {{m: {{values: {{gamma: 1 ± 1}}}}}}\nhypotheses: {{null: {{fix: {{gamma: 0.1 * 30}}}}}}"
    ));
    for (k, (_, value)) in (0..).zip(cases) {
        assert_close(best(&record, &format!("q{k}")), value, 1e-12);
    }
    assert_close(record.hypotheses["null"].sigma.unwrap(), 2.0, 1e-9);
}

#[test]
fn angles_convert_and_wrap() {
    let radian = 1_f64.to_degrees();
    let error = 50_f64.sqrt();
    for (values, ranges) in [
        ("{formula: d, values: [355 ± 10, 15 ± 10]}", vec![[365.0 - error, 365.0 + error]]),
        ("{values: {d: -1 ± 0.5 rad}}", vec![[360.0 - 1.5 * radian, 360.0 - 0.5 * radian]]),
        ("{values: {2*d: (-20 ± 10)°}}", vec![[165.0, 175.0], [345.0, 355.0]]),
        ("{values: {d/2: 1 ± 0.25}}", vec![[1.5 * radian, 2.5 * radian]]),
    ] {
        let record = run_wilks(&format!("{ANGLE}measurements: {{m: {values}}}"));
        assert_ranges(&record.scans["d"].intervals[0].ranges, &ranges, 1e-4);
    }
    // Formulas see 370° as 10°.
    let record = run_wilks(&format!(
        "{ANGLE}measurements: {{m: {{values: {{d/2: 5 ± 1 deg}}}}}}\nhypotheses: {{h: {{fix: {{d: 370}}}}}}"
    ));
    assert_close(record.hypotheses["h"].delta_chi2.unwrap(), 0.0, 1e-9);
}

#[test]
fn a_model_that_is_undefined_in_part_still_fits() {
    let record = run(&format!(
        "{PAIR}measurements: {{m: {{values: {{sqrt(x - 9): 0.5 ± 0.1}}}}}}\nscans: {{x: {{over: x}}}}"
    ));
    assert_ranges(&record.scans["x"].intervals[0].ranges, &[[9.16, 9.36]], 1e-5);
    assert_eq!((record.scans["x"].delta_chi2[0], record.scans["x"].p_value[0]), (None, None));
}

#[test]
fn check_gives_each_warning_and_no_other() {
    let sound = "{values: {x: 1 ± 1, y: 2 ± 1}}";
    let indefinite = "values: {x: 1 ± 1 ± 0.1, y: 2 ± 1 ± 0.1, x + y: 3 ± 1 ± 0.1}, errors: [stat, syst]";
    let matrix = "[[1, 0.9, -0.9], [1, 0.9], [1]]";
    let lumi = |value, keys| format!("{{errors: [stat, lumi], values: {{{value}: 1 ± 1 ± 1}}, {keys}}}");
    for (measurements, rest, warning) in [
        (sound.to_owned(), "", None),
        (format!("{{{indefinite}, correlation: {{syst: full}}}}"), "", None),
        ("{values: {x + y: 1 ± 1, x: 2 ± 1}, correlation: [[x+y, x, 0.5]]}".into(), "", None),
        ("{values: {x: 1 ± 1, y: 2 ± 1}, correlation: [[1, 0.3], [0.3000001, 1]]}".into(), "", None),
        (
            format!("{{{indefinite}, correlation: {{syst: {matrix}}}}}"),
            "",
            Some("the total covariance is sound"),
        ),
        (format!("{{{indefinite}, correlation: {matrix}, repair: nearest}}"), "", Some("repaired as asked")),
        (format!("{sound}, n: {{values: {{x: (100 ± 60 ± 80)%}}}}"), "", Some("entered twice")),
        (
            format!("{sound}, n: {{values: {{alias: 1 ± 1}}}}"),
            "quantities: {alias: x}",
            Some("entered twice"),
        ),
        (format!("{sound}, n: {{values: {{x: 1 ± 1.1}}}}"), "", None),
        ("{values: {x: 1 ± 1}}".into(), "", Some("no measurement uses `y`")),
        ("{values: {x * y: 1 ± 1, 2*x*y: 3 ± 1}}".into(), "", Some("`x`, `y` unconstrained")),
        (
            "{values: {x: 1, y: 2}, budget: {sources: {a: 0.3, b: 0.4}, total: [0.5, 0.7]}}".into(),
            "",
            Some("total for `y`"),
        ),
        (format!("{}, n: {}", lumi("x", "shared: lumi"), lumi("y", "shared: lumi")), "", None),
        ("{values: {x: 1 ± 1, arg(x + i*y)/deg: 65 ± 4}}".into(), "", None),
        (
            sound.into(),
            "constants: {b: acos(0)*180/pi}\nquantities: {q: {formula: x, unit: deg, range: [0, b]}}",
            None,
        ),
    ] {
        let record = analysis(&format!("{PAIR}measurements: {{m: {measurements}}}\n{rest}")).check().unwrap();
        assert!(
            record.warnings.len() == warning.iter().len() && record.fit.is_none(),
            "{measurements}: {:?}",
            record.warnings
        );
        if let Some(warning) = warning {
            assert_warns(&record, warning);
        }
    }
    assert_warns(&run(PAIR), "there are no measurements");
    let half_shared = format!("{}, n: {}", lumi("x", "shared: lumi"), lumi("y", ""));
    let from_pi = "constants: {a: pi/2, b: a}
quantities: {q: {formula: x, unit: deg, range: [0, b]}}";
    for (start, measurements, rest, cause) in [
        (PAIR, half_shared.as_str(), "", "list it under `shared` here too"),
        (PAIR, "{values: {x: 1 ± 1, arg(x + i*y): 65 ± 4}}", "", "end the value with `deg`"),
        (PAIR, sound, from_pi, "`pi`"),
        (ANGLE, "{values: {2*d: 130 ± 8}}", "", "look like degrees"),
        (ANGLE, "{values: {2*d: 3 ± 0.5}}", "", "look like degrees"),
    ] {
        let message = refusal(&format!(
            "{start}measurements: {{m: {measurements}}}
{rest}"
        ));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn files_as_people_save_them_give_the_clean_fit() {
    let config = format!(
        "{PAIR}measurements:\n  m:\n    table: t.csv\n    formula: x + y*t\n    correlation: c.csv\n"
    );
    let table = "name,t,value,stat\na,0,1.164,0.5\nb,1,2.5,0.25\n";
    let matrix = ",a,b\na,1,0.25\nb,0.25,1\n";
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Save; 3] =
        [&|text| text.into(), &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), &utf16];
    let mut cases = Vec::from(ways.map(|save| [save(&config), save(table), save(matrix)]));
    let german = |text: &str| {
        format!("Tabelle 1\n\n{}", text.replace(',', " ; ").replace('.', ",").replace("value", "Value"))
    };
    cases.push([config.clone(), german(table), german(matrix)].map(Vec::from));
    for matrix in [
        "b,a,name\n0.25,1,a\n1,0.25,b",
        "name,b,a,note\nb,1,0.25,seen\na,0.25,1,seen",
        ",b,a\na,0.25,1,seen\nb,1,0.25,seen",
    ] {
        cases.push([&*config, table, matrix].map(Vec::from));
    }
    for [config, table, matrix] in cases {
        let record = fit_files(&[("config.yaml", &config), ("t.csv", &table), ("c.csv", &matrix)]);
        assert_close(best(&record, "y"), 2.5 - 1.164, 1e-8);
        assert_close(record.fit.unwrap().solutions[0].errors["y"], 0.5, 1e-8);
        assert_eq!(record.warnings, [""; 0]);
    }
}

#[test]
fn hepdata_percentages_follow_the_sign_of_their_value() {
    let table = "independent_variables: []\ndependent_variables:\n- header: {name: A}\n  values:
  - {value: -5, errors: [{asymerror: {plus: 20%, minus: -10%}}]}\n  - {value: NaN}";
    let config = format!("{PAIR}measurements: {{m: {{hepdata: t.yaml, formula: x}}}}");
    let record = fit_files(&[("config.yaml", config.as_bytes()), ("t.yaml", table.as_bytes())]);
    let error = &record.measurements["m"].values[0].errors[0];
    assert_eq!((error.plus, error.minus), (0.5, 1.0));
    assert_notes(&record, "no value are left out: 2");
}

/// The entries of the first column of a HEPData table.
fn column(path: &std::path::Path) -> Vec<Value> {
    let table: Value = serde_yaml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    table["dependent_variables"][0]["values"].as_array().unwrap().clone()
}

/// Belle's 40 bins are four measurements of one width, if every bin but the last of each table is free.
#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_belles_forty_bins_give_the_average_of_their_four_sums() {
    let root = shared();
    let file = |k: usize| root.join(format!("data/hepdata/belle_ins1512299/d0{k}-x01-y01.yaml"));
    let bins: Vec<Value> = (1..=4).flat_map(|k| column(&file(k))).collect();
    let correlation = column(&file(5));
    let number = |value: &Value| value.as_f64().unwrap();
    let error = |k: usize| number(&bins[k]["errors"][0]["symerror"]);
    // Generalised least squares. The first column holds the four sums, and the second their design, which is all ones.
    let mut sums = ndarray::Array2::<f64>::ones((4, 2));
    let mut covariance = ndarray::Array2::<f64>::zeros((4, 4));
    sums.column_mut(0).fill(0.0);
    for a in 0..40 {
        sums[[a / 10, 0]] += number(&bins[a]["value"]);
        for b in 0..40 {
            covariance[[a / 10, b / 10]] += error(a) * error(b) * number(&correlation[40 * a + b]["value"]);
        }
    }
    let products = sums.t().dot(&inverse(&covariance).dot(&sums));
    let mean = products[[0, 1]] / products[[1, 1]];
    let variance = 1.0 / products[[1, 1]];

    let mut parameters = json!({"width": {}});
    let table = |k: usize| {
        let bin = |n: usize| format!("bin{k}_{n}");
        for n in 1..10 {
            parameters[bin(n)] = json!({});
        }
        let terms: String =
            (1..10).map(|n| format!(" + {} * (is(row, {n}) - is(row, 10))", bin(n))).collect();
        json!({"file": file(k), "formula": format!("width * is(row, 10){terms}")})
    };
    let tables: Vec<Value> = (1..=4).map(table).collect();
    let measurement = json!({"hepdata": tables, "correlation": file(5)});
    let functions = json!({"is(a, b)": "max(0, 1 - abs(a - b))"});
    let record = run(
        &json!({"parameters": parameters, "functions": functions, "measurements": {"belle": measurement}})
            .to_string(),
    );
    let fit = record.fit.as_ref().unwrap();
    println!("{mean} ± {}, χ² = {}", variance.sqrt(), fit.chi2);
    assert_close(best(&record, "width"), mean, 1e-4);
    assert_close(fit.solutions[0].errors["width"], variance.sqrt(), 1e-4);
    assert_close(fit.chi2, products[[0, 0]] - mean * products[[0, 1]], 1e-3);
    assert_eq!(fit.ndof, 3);
}

#[test]
fn a_shipped_config_does_not_stand_in_for_a_missing_file() {
    assert_eq!(Analysis::load("belle_glw").unwrap().check().unwrap().warnings, [""; 0]);
    assert!(
        Analysis::load("belle_glw.yaml").err().unwrap().to_string().contains("did you mean `belle_glw`?")
    );
    assert!(refusal("include: [belle_glw.yaml]").contains("write `<built-in>/belle_glw.yaml`"));
    assert_eq!(analysis("include: [<built-in>/belle_glw.yaml]").check().unwrap().measurements.len(), 1);
}
