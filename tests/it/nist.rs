//! NIST's 27 certified non-linear fits, as configs, from both published starts.

use flavfit::record::Solution;
use flavfit::{Analysis, Edits};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::common::{by_wilks, shared};

fn numbers(line: &str) -> Vec<f64> {
    line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

/// The config of a problem, with the certified residual standard deviation as every value's error, and the
/// rows of its parameters.
fn problem(name: &str, start: usize) -> (String, Vec<Vec<f64>>) {
    let text = std::fs::read_to_string(shared().join(format!("data/nist/{name}.dat"))).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let model = lines.iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let model = model.skip_while(|line| !line.starts_with("y =") && !line.starts_with("log[y] ="));
    let model = model.take_while(|line| !line.is_empty()).collect::<String>();
    let (response, formula) = model.strip_suffix("+ e").unwrap().split_once(" =").unwrap();
    let formula = formula.replace('[', "(").replace(']', ")").replace("arctan", "atan");
    // The row of a parameter has two starts, the certified value and its error.
    let certified: Vec<Vec<f64>> =
        lines[40..].iter().map(|line| numbers(line)).take_while(|row| row.len() == 4).collect();
    let scatter = numbers(lines.iter().find(|line| line.starts_with("Residual Standard")).unwrap())[0];

    let rows = lines[60..].iter().map(|line| numbers(line)).filter(|row| !row.is_empty());
    let values = rows.zip(0..).map(|(row, k)| {
        let variables = if row.len() == 2 { json!({"x": row[1]}) } else { json!({"x1": row[1], "x2": row[2]}) };
        let value = if response == "y" { row[0] } else { row[0].ln() };
        json!({"name": format!("y{k}"), "formula": formula, "variables": variables, "value": value, "errors": [scatter]})
    });
    let parameters =
        certified.iter().zip(1..).map(|(row, k)| (format!("b{k}"), json!({"start": row[start]})));
    let config = json!({"parameters": Value::from_iter(parameters), "measurements": {"nist": {"values": Vec::from_iter(values)}}});
    (config.to_string(), certified)
}

fn names() -> Vec<String> {
    let paths =
        std::fs::read_dir(shared().join("data/nist")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> =
        paths.filter_map(|file| Some(file.to_str()?.strip_suffix(".dat")?.into())).collect();
    names.sort();
    assert_eq!(names.len(), 27);
    names
}

fn best_fit(config: &str, asimov: bool) -> Solution {
    let edits = Edits { asimov, ..by_wilks() };
    Analysis::from_yaml(config, "nist", &edits).unwrap().fit().unwrap().fit.unwrap().solutions.swap_remove(0)
}

/// The digits to which the worst of these agrees with a column of the certified rows; 0 if one is missing.
fn digits(ours: &IndexMap<String, f64>, certified: &[Vec<f64>], column: usize) -> f64 {
    let deviation = |(row, k): (&Vec<f64>, usize)| {
        let ours = ours.get(&format!("b{k}")).filter(|ours| ours.is_finite());
        ours.map_or(1.0, |ours| (ours / row[column] - 1.0).abs())
    };
    -certified.iter().zip(1..).map(deviation).fold(1e-11, f64::max).log10()
}

/// NIST's standard deviations come from JᵀJ, and ours from the full Hessian. The two are the same for Asimov
/// data at the best fit, whose residuals vanish.
#[track_caller]
fn assert_certified_errors(names: &[impl AsRef<str>]) {
    let mut too_inexact = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let (config, certified) = problem(name, 1);
        let errors = best_fit(&config, true).errors;
        let digits = digits(&errors, &certified, 3);
        println!("{name}: errors to {digits:.1} digits");
        let right: Vec<_> = certified.iter().map(|row| row[3]).collect();
        if digits < 6.0 {
            too_inexact.push(format!("{name}: {errors:?}, not {right:?}"));
        }
    }
    assert!(too_inexact.is_empty(), "{too_inexact:#?}");
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_fits_reach_the_certified_values_from_both_starts() {
    let mut too_inexact = Vec::new();
    for name in names() {
        for start in [0, 1] {
            let (config, certified) = problem(&name, start);
            let best = best_fit(&config, false);
            let values = digits(&best.values, &certified, 2);
            let errors = digits(&best.errors, &certified, 3);
            println!("{name}, start {}: values to {values:.1} digits", start + 1);
            // With the real data, the model's curvature changes the errors, but not their order of magnitude.
            if values < 6.0 || errors < 0.3 {
                too_inexact.push((name.clone(), start));
            }
        }
    }
    assert_eq!(too_inexact, []);
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_errors_are_the_certified_standard_deviations() {
    assert_certified_errors(&names());
}
