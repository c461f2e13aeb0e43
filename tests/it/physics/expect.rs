//! Compares results with numbers written as a table prints them, as in `T 2.681; gamma 65.9 +3.7 -3.9`.
//! Each number holds to one unit of its last digit.

use flavfit::Record;
use flavfit::record::Solution;

use super::{ask_with, fit};

fn agrees(ours: f64, printed: &str) -> bool {
    let (digits, power) = printed.split_once('e').unwrap_or((printed, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
    (ours - printed.parse::<f64>().unwrap()).abs() <= 10f64.powi(power.parse::<i32>().unwrap() - decimals)
}

#[track_caller]
pub fn assert_printed(ours: f64, printed: &str) {
    assert!(agrees(ours, printed), "{ours} is not {printed}");
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.split(';').map(|row| row.split_whitespace().collect())
}

/// The rows that this solution does not match. `name value ± error` also checks the parabolic error.
fn mismatches(solution: &Solution, table: &str) -> Vec<String> {
    let mismatch = |row: Vec<&str>| {
        let value = if row[0] == "chi2" { solution.chi2 } else { solution.values[row[0]] };
        let error = solution.errors.get(row[0]).copied().unwrap_or(f64::NAN);
        let matches = match row[1..] {
            [printed] => agrees(value, printed),
            [printed, "±", printed_error] => agrees(value, printed) && agrees(error, printed_error),
            _ => panic!("cannot read {row:?}"),
        };
        (!matches).then(|| format!("{value} ± {error} is not {}", row.join(" ")))
    };
    rows(table).filter_map(mismatch).collect()
}

/// One of the equally best solutions has these values; or any solution, if the table gives its `chi2`.
#[track_caller]
pub fn assert_solution(record: &Record, table: &str) {
    let fit = fit(record);
    let candidates = fit.solutions.iter().filter(|s| table.starts_with("chi2") || s.chi2 < fit.chi2 + 1e-6);
    let nearest = candidates.map(|solution| mismatches(solution, table)).min_by_key(Vec::len).unwrap();
    assert!(nearest.is_empty(), "{}: {nearest:#?}", record.name);
}

/// Asserts the lowest χ², and its degrees of freedom.
#[track_caller]
pub fn assert_goodness(record: &Record, chi2: &str, ndof: usize) {
    assert_printed(fit(record).chi2, chi2);
    assert_eq!(fit(record).ndof, ndof);
}

/// Asserts that `predict` gives each row's `name value +up -down` at 1σ. `config` may hold flags.
#[track_caller]
pub fn assert_profiles(config: &str, table: &str) -> Record {
    assert_profiles_with("", config, table)
}

/// Asserts what [`assert_profiles`] does, in a folder where `own.yaml` holds this text.
#[track_caller]
pub fn assert_profiles_with(yaml: &str, config: &str, table: &str) -> Record {
    let names: Vec<_> = rows(table).map(|row| row[0]).collect();
    let record = ask_with(yaml, &format!("predict {config} {} --method wilks", names.join(" ")));
    for row in rows(table) {
        let prediction = &record.predictions[row[0]];
        let value = prediction.value.unwrap();
        let ranges = &prediction.intervals[0].ranges;
        let piece = ranges.iter().find(|piece| (piece.low..=piece.high).contains(&value)).unwrap();
        let ours = [value, piece.high - value, piece.low - value];
        assert!((0..3).all(|k| agrees(ours[k], row[k + 1])), "{config}: {ours:?} is not {row:?}");
    }
    record
}

/// Asserts the significances in a table whose rows are `hypothesis sigma`.
#[track_caller]
pub fn assert_sigmas(record: &Record, table: &str) {
    for row in rows(table) {
        let sigma = record.hypotheses[row[0]].sigma.unwrap();
        assert!(agrees(sigma, row[1]), "{sigma}σ is not {row:?}");
    }
}
