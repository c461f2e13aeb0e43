//! The correlations between the values of a measurement, cut down to as many as a record can show.

use flavfit_input::config::{Measurement, Role, Value, shared_shifts};
use flavfit_input::results::InputCorrelation;
use ndarray::Array2;

use crate::likelihood::{gaussian_errors, total_correlation};

/// The most pairs that are recorded, which is all those of ten values.
const MOST_PAIRS: usize = 45;

/// The most correlated sources that are recorded one by one. With more, only the total correlation is.
const MOST_SOURCES: usize = 3;

/// More values than this have no matrix, only fully correlated sources, and too many pairs to look at.
const MOST_VALUES: usize = 3162;

/// A total correlation is rounded to one part in this, so that a stated zero comes back as exactly zero.
const RESOLUTION: f64 = 1e12;

/// The correlated pairs of one measurement that its record lists.
#[derive(Default)]
pub struct ListedCorrelations {
    /// The strongest pairs, in the order of their values.
    pub pairs: Vec<InputCorrelation>,
    /// How many pairs were too weak to keep, if any were.
    pub left_out: Option<usize>,
}

/// Picks the pairs of values with the largest total correlation.
pub fn strongest_correlations(measurement: &Measurement) -> ListedCorrelations {
    let mut sources = measurement.correlated_sources();
    if sources.is_empty() && measurement.total_correlation.is_none() {
        return ListedCorrelations::default();
    }
    if sources.len() > MOST_SOURCES {
        sources.clear();
    }
    let count = measurement.values.len();
    let rows =
        if count > MOST_VALUES { most_correlated(measurement, MOST_PAIRS + 1) } else { (0..count).collect() };
    // A pair holds two places in `rows`, which also index `total`.
    let total = stated_total(measurement, &rows);
    let is_correlated = |&(i, j): &(usize, usize)| {
        total[(i, j)] != 0.0 || sources.iter().any(|(_, correlation)| correlation.at(rows[i], rows[j]) != 0.0)
    };
    let above_diagonal = total.indexed_iter().map(|(pair, _)| pair).filter(|(i, j)| i < j);
    let mut pairs: Vec<(usize, usize)> = above_diagonal.filter(is_correlated).collect();

    let mut left_out = None;
    if pairs.len() > MOST_PAIRS {
        let unexamined = pairs_among(count) - pairs_among(rows.len());
        left_out = Some(pairs.len() - MOST_PAIRS + unexamined);
        keep_largest(&mut pairs, MOST_PAIRS, |pair| total[pair].abs());
    }
    let record = |(i, j): (usize, usize)| InputCorrelation {
        values: [i, j].map(|place| measurement.values[rows[place]].name.clone()),
        total: total[(i, j)],
        by_source: sources
            .iter()
            .map(|&(name, correlation)| (name.to_owned(), correlation.at(rows[i], rows[j])))
            .collect(),
    };
    ListedCorrelations { pairs: pairs.into_iter().map(record).collect(), left_out }
}

/// The number of pairs among `count` values, of which there is at least one.
fn pairs_among(count: usize) -> usize {
    count * (count - 1) / 2
}

/// Keeps the `count` largest of more `items`, by their `size`, and sorts them. Of equal ones, the earlier stay.
fn keep_largest<T: Ord + Copy>(items: &mut Vec<T>, count: usize, size: impl Fn(T) -> f64) {
    items.select_nth_unstable_by(count, |&a, &b| size(b).total_cmp(&size(a)).then(a.cmp(&b)));
    items.truncate(count);
    items.sort_unstable();
}

/// The rows of the `count` values in whose errors the correlated sources have the largest share.
fn most_correlated(measurement: &Measurement, count: usize) -> Vec<usize> {
    let correlated_share = |row: usize| {
        let sources =
            measurement.errors.iter().filter(|source| matches!(source.role, Role::Gaussian(Some(_))));
        let common = sources.map(|source| source.plus[row] + source.minus[row]).fold(0.0, f64::hypot);
        if common > 0.0 { common / gaussian_errors(measurement, row).iter().sum::<f64>() } else { 0.0 }
    };
    let mut rows: Vec<usize> = (0..measurement.values.len()).collect();
    let shares: Vec<f64> = rows.iter().map(|&row| correlated_share(row)).collect();
    keep_largest(&mut rows, count, |row| shares[row]);
    rows
}

/// The correlation of the summed errors among `rows`. One that the config states is for all rows, and covers the
/// shared errors too.
fn stated_total(measurement: &Measurement, rows: &[usize]) -> Array2<f64> {
    let mut total = total_correlation(measurement, rows);
    let values: Vec<&Value> = measurement.values.iter().collect();
    let shared = shared_shifts(&measurement.errors, &values);
    if measurement.total_correlation.is_none() || shared.is_empty() {
        return total;
    }
    // The matrix is that of the Gaussian errors alone, so the covariance of the shared ones is added back.
    let mean_gaussian_error = |row: usize| 0.5 * gaussian_errors(measurement, row).iter().sum::<f64>();
    let gaussian: Vec<f64> = (0..total.nrows()).map(mean_gaussian_error).collect();
    let shared_covariance =
        |i: usize, j: usize| shared.iter().map(|shifts| shifts[i] * shifts[j]).sum::<f64>();
    let whole_error = |row: usize| (gaussian[row].powi(2) + shared_covariance(row, row)).sqrt();
    let errors: Vec<f64> = (0..total.nrows()).map(whole_error).collect();
    for ((i, j), rho) in total.indexed_iter_mut() {
        if errors[i] * errors[j] > 0.0 {
            let covariance = *rho * gaussian[i] * gaussian[j] + shared_covariance(i, j);
            *rho = (RESOLUTION * covariance / (errors[i] * errors[j])).round() / RESOLUTION;
        }
    }
    total
}
