//! The total correlation of a measurement: built from its sources, checked, and factorised.

use flavfit_input::config::limits::{MATRIX_ELEMENTS, exceeded};
use flavfit_input::config::{Correlation, ErrorSource, Measurement, Place, Repair, Role, SourceCorrelation};
use flavfit_input::error::Problem;
use flavfit_input::findings::Findings;
use flavfit_input::warning::Code;
use ndarray::{Array2, ArrayView1};

use super::factor::{Factor, LowRank};
use super::singular::{Eigensystem, SINGULAR};
use crate::linalg::{cholesky, eigen, exceeds};

/// Fully correlated sources stay out of a matrix if there are this many values for each.
const VALUES_PER_SOURCE: usize = 16;

/// The smallest eigenvalue that a repair leaves: about what rounding to three decimals can hide.
const REPAIRED: f64 = 1e-3;

/// A repair ends once the diagonal is this near to 1, or else after `MOST_PROJECTIONS`.
const REPAIR_TOLERANCE: f64 = 1e-9;
const MOST_PROJECTIONS: usize = 200;

/// One source may well be singular, so its matrix is faulty only with an eigenvalue below this.
const INDEFINITE: f64 = -1e-8;

/// A message names up to so many rows of a faulty direction, if they have `NAMED_SHARE` of its largest entry.
const NAMED_ROWS: usize = 3;
const NAMED_SHARE: f64 = 0.3;

/// The advice for a singular matrix.
const DROP_NULL: &str = "if the values obey a constraint, as those of a normalised spectrum do, give the measurement `repair: drop_null`";

/// A source of errors whose own correlation matrix has a negative eigenvalue.
struct IndefiniteSource<'m> {
    name: &'m str,
    place: &'m Place,
    eigenvalue: f64,
}

/// What is done with a total correlation that is not clearly positive definite.
enum Remedy {
    /// The matrix is used as it stands.
    Keep,
    /// Only the eigenvectors of this factor enter χ².
    DropNull(Factor),
    /// A repaired matrix takes its place.
    Replace(Array2<f64>),
}

/// The factor of the total correlation among `rows` of the measurement `name`.
pub fn factorise(
    name: &str,
    measurement: &Measurement,
    rows: &[usize],
    findings: &mut Findings,
) -> Result<Factor, Problem> {
    let correlated = measurement.correlated_sources();
    let stated = measurement.total_correlation.as_ref().map(|total| &total.place);
    let Some(first_place) = stated.or(correlated.first().map(|(_, correlation)| correlation.place())) else {
        return Ok(Factor::Cholesky((0..rows.len()).map(|row| vec![(row, 1.0)]).collect()));
    };
    let is_large = rows.len().pow(2) > MATRIX_ELEMENTS;
    if stated.is_none()
        && (rows.len() >= VALUES_PER_SOURCE * correlated.len() || is_large)
        && let Some(factor) = low_rank(measurement, rows)
    {
        return Ok(Factor::LowRank(factor));
    }
    if is_large {
        let help =
            "so many values can have fully correlated errors only if each has an uncorrelated error too";
        return Err(first_place.problem(exceeded("matrix elements", MATRIX_ELEMENTS)).help(help));
    }

    let mut total = total_correlation(measurement, rows);
    let mut indefinite = indefinite_sources(&correlated);
    if let Some(modes) = Eigensystem::if_doubtful(&total, &total_rounding(measurement, rows)) {
        let place = indefinite.first().map_or(first_place, |source| source.place);
        let fault = place.problem(fault(name, measurement, rows, &modes));
        match remedy(measurement, &total, &modes, fault, findings)? {
            Remedy::Keep => {}
            Remedy::DropNull(factor) => return Ok(factor),
            Remedy::Replace(repaired) => {
                total = repaired;
                // The warning of the repair stands for those of the sources.
                indefinite.clear();
            }
        }
    }
    for IndefiniteSource { name: source, place, eigenvalue } in indefinite {
        let message = format!(
            "the `{source}` correlation of `{name}` is not positive definite (eigenvalue {eigenvalue:.2e}); \
             the total covariance is sound, and is used as it stands"
        );
        findings.warn(Code::IndefiniteCovariance, place.problem(message));
    }
    let factor = cholesky(&total)
        .ok_or_else(|| first_place.problem(format!("cannot factorise the covariance of `{name}`")))?;
    let nonzero =
        |row: ArrayView1<f64>| row.iter().copied().enumerate().filter(|(_, entry)| *entry != 0.0).collect();
    Ok(Factor::Cholesky(factor.rows().into_iter().map(nonzero).collect()))
}

fn indefinite_sources<'m>(correlated: &[(&'m str, &'m SourceCorrelation)]) -> Vec<IndefiniteSource<'m>> {
    let mut indefinite = Vec::new();
    for &(name, correlation) in correlated {
        if let SourceCorrelation::Matrix(correlation) = correlation
            && !exceeds(&correlation.matrix, INDEFINITE)
            && let Some((eigenvalues, _)) = eigen(&correlation.matrix)
        {
            indefinite.push(IndefiniteSource { name, place: &correlation.place, eigenvalue: eigenvalues[0] });
        }
    }
    indefinite
}

/// Chooses the remedy that the measurement allows for a `total` correlation with these `modes`, and says so. If it
/// allows none, the `fault` is the error.
fn remedy(
    measurement: &Measurement,
    total: &Array2<f64>,
    modes: &Eigensystem,
    fault: Problem,
    findings: &mut Findings,
) -> Result<Remedy, Problem> {
    let followed_by =
        |outcome: &str| Problem { message: format!("{}. {outcome}", fault.message), ..fault.clone() };
    let is_sound = modes.values[0] > SINGULAR;
    let is_indefinite = modes.negative().is_some();
    // The nearest valid matrix is singular, and a sum rule has no variance that a floor could stand for.
    let is_normalised = measurement.repair == Repair::Nearest && !is_sound && modes.is_sum_rule();
    if (measurement.repair == Repair::DropNull || is_normalised) && !is_indefinite {
        let null = modes.null();
        let size = total.nrows();
        let why = if is_normalised {
            "It fixes a sum of all the values, so as with `repair: drop_null`"
        } else {
            "As asked"
        };
        let outcome = format!("{why}, χ² and ndof drop the null directions, {} of {size}", null.len());
        findings.note(followed_by(&outcome));
        let kept = (0..size).filter(|mode| !null.contains(mode));
        let kept = kept.map(|mode| (modes.values[mode].sqrt(), modes.vectors.column(mode).to_vec()));
        return Ok(Remedy::DropNull(Factor::Modes(kept.collect())));
    }
    if is_sound {
        if measurement.repair == Repair::Keep {
            findings.note(followed_by("As asked, it is used as it stands"));
        } else {
            let help = format!("{DROP_NULL}; if the entries are exact, give it `repair: keep`");
            findings.doubt(
                Code::SingularCovariance,
                followed_by("The result would rest on that rounding").help(help),
            );
        }
        return Ok(Remedy::Keep);
    }
    if measurement.repair == Repair::Nearest {
        let repaired = nearest_correlation(total);
        let change = (&repaired - total).fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
        if is_indefinite {
            let outcome = format!("It was repaired as asked, which moved correlations by up to {change:.3}");
            findings.warn(Code::IndefiniteCovariance, followed_by(&outcome));
        } else {
            let problem =
                followed_by("`repair: nearest` would give a null direction a large, arbitrary weight");
            findings.doubt(Code::SingularCovariance, problem.help(format!("{DROP_NULL} instead")));
        }
        return Ok(Remedy::Replace(repaired));
    }
    let help = if is_indefinite {
        "check those rows for a typo or a wrong order; \
         if the matrix is as published, add `repair: nearest` to the measurement"
            .to_owned()
    } else {
        format!(
            "{DROP_NULL}, which drops the null directions; \
             otherwise look for a repeated value, or give more digits"
        )
    };
    Err(fault.help(help))
}

/// The mean of the two errors that a source gives one row.
fn mean_error(source: &ErrorSource, row: usize) -> f64 {
    0.5 * (source.plus[row] + source.minus[row])
}

/// The factor of uncorrelated and fully correlated sources, if there are no others and the first make it sound.
fn low_rank(measurement: &Measurement, rows: &[usize]) -> Option<LowRank> {
    let mut uncorrelated = vec![0.0_f64; rows.len()];
    let mut common: Vec<Vec<f64>> = Vec::new();
    for source in &measurement.errors {
        match &source.role {
            Role::Gaussian(None) => {
                for (error, &row) in uncorrelated.iter_mut().zip(rows) {
                    *error = error.hypot(mean_error(source, row));
                }
            }
            Role::Gaussian(Some(SourceCorrelation::Full { signs, .. })) => {
                common.push(rows.iter().map(|&row| mean_error(source, row) * signs[row]).collect());
            }
            Role::Gaussian(Some(SourceCorrelation::Matrix(_))) => return None,
            Role::Rfit | Role::External | Role::Shared { .. } => {}
        }
    }
    // The share of each variance that is uncorrelated. An upper limit has no error source, so all of its variance is.
    let mut shares = vec![1.0; rows.len()];
    for (position, error) in uncorrelated.into_iter().enumerate() {
        let total = common.iter().fold(error, |total, column| total.hypot(column[position]));
        if total > 0.0 {
            shares[position] = (error / total).powi(2);
            for column in &mut common {
                column[position] /= total;
            }
        }
    }
    // No eigenvalue is below the smallest of these shares.
    shares.iter().all(|&share| share > SINGULAR).then(|| LowRank::new(&shares, &common))
}

/// What is wrong with the total covariance, and in which rows.
fn fault(name: &str, measurement: &Measurement, rows: &[usize], modes: &Eigensystem) -> String {
    let worst = modes.negative().or(modes.null().first().copied()).unwrap_or(0);
    let eigenvalue = modes.values[worst];
    let sizes = modes.vectors.column(worst).mapv(f64::abs);
    let mut by_size: Vec<usize> = (0..rows.len()).collect();
    by_size.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let mut involved = Vec::new();
    for &position in by_size.iter().take(NAMED_ROWS) {
        if sizes[position] > NAMED_SHARE * sizes[by_size[0]] {
            let row = rows[position];
            involved.push(format!("{} (`{}`)", row + 1, measurement.values[row].name));
        }
    }
    let (verdict, eigenvalue) = match modes.negative() {
        Some(_) => ("is not positive definite", format!("{eigenvalue:.2e}")),
        None if eigenvalue.abs() <= SINGULAR => ("is singular", "0".into()),
        None => ("is singular to within the rounding of its entries", format!("{eigenvalue:.2e}")),
    };
    format!(
        "the total covariance of `{name}` {verdict}: its correlation has the eigenvalue {eigenvalue}, mostly in rows {}",
        involved.join(", ")
    )
}

/// The most by which the rounding of the printed matrices can have moved each element of the total correlation.
fn total_rounding(measurement: &Measurement, rows: &[usize]) -> Array2<f64> {
    let mut sum = Array2::zeros((rows.len(), rows.len()));
    if let Some(total) = &measurement.total_correlation {
        return total.select(rows).rounding.unwrap_or(sum);
    }
    let totals = summed_covariance(measurement, rows).diag().mapv(f64::sqrt);
    for source in &measurement.errors {
        let Role::Gaussian(Some(SourceCorrelation::Matrix(Correlation { rounding: Some(rounding), .. }))) =
            &source.role
        else {
            continue;
        };
        let share =
            |position: usize| mean_error(source, rows[position]) / totals[position].max(f64::MIN_POSITIVE);
        for ((a, b), entry) in sum.indexed_iter_mut() {
            *entry += share(a) * share(b) * rounding[[rows[a], rows[b]]];
        }
    }
    sum
}

/// The correlation of the summed Gaussian errors among `rows`, as it was given.
pub fn total_correlation(measurement: &Measurement, rows: &[usize]) -> Array2<f64> {
    let Some(stated) = &measurement.total_correlation else {
        return normalised(summed_covariance(measurement, rows));
    };
    // A stated matrix leaves out the theory errors, which stay independent when they are taken as Gaussian.
    let gaussian = || measurement.errors.iter().filter(|source| matches!(source.role, Role::Gaussian(_)));
    let stated_share = |&row: &usize| {
        let add = |total: f64, source: &ErrorSource| total.hypot(source.plus[row] + source.minus[row]);
        let without_theory = gaussian().filter(|source| source.theory.is_none()).fold(f64::MIN_POSITIVE, add);
        without_theory / gaussian().fold(f64::MIN_POSITIVE, add)
    };
    let shares: Vec<f64> = rows.iter().map(stated_share).collect();
    Array2::from_shape_fn((rows.len(), rows.len()), |(a, b)| {
        let dilution = if a == b { 1.0 } else { shares[a] * shares[b] };
        stated.matrix[[rows[a], rows[b]]] * dilution
    })
}

/// The covariance from the mean errors of the Gaussian sources.
fn summed_covariance(measurement: &Measurement, rows: &[usize]) -> Array2<f64> {
    let mut covariance = Array2::zeros((rows.len(), rows.len()));
    for source in &measurement.errors {
        let correlation = match &source.role {
            Role::Gaussian(correlation) => correlation.as_ref(),
            _ => continue,
        };
        let error = |position: usize| mean_error(source, rows[position]);
        for ((a, b), entry) in covariance.indexed_iter_mut() {
            let rho = correlation.map_or(f64::from(a == b), |correlation| correlation.at(rows[a], rows[b]));
            *entry += error(a) * error(b) * rho;
        }
    }
    covariance
}

/// The correlation matrix of a covariance.
fn normalised(covariance: Array2<f64>) -> Array2<f64> {
    let errors = covariance.diag().mapv(f64::sqrt);
    // An upper limit has no error source, and is correlated with nothing.
    let entry = |a: usize, b: usize| {
        if covariance[[a, b]] == 0.0 { 0.0 } else { covariance[[a, b]] / errors[a] / errors[b] }
    };
    Array2::from_shape_fn(covariance.dim(), |(a, b)| if a == b { 1.0 } else { entry(a, b) })
}

/// The nearest sound correlation matrix, by Higham's alternating projections (IMA J. Numer. Anal. 22, 329).
fn nearest_correlation(matrix: &Array2<f64>) -> Array2<f64> {
    let mut unit_diagonal = matrix.clone();
    let mut sound = matrix.clone();
    let mut correction = Array2::zeros(matrix.dim());
    for _ in 0..MOST_PROJECTIONS {
        let shifted = &unit_diagonal - &correction;
        let Some((values, vectors)) = eigen(&shifted) else { break };
        sound = (&vectors * &values.mapv(|value| value.max(REPAIRED))).dot(&vectors.t());
        correction = &sound - &shifted;
        unit_diagonal.assign(&sound);
        unit_diagonal.diag_mut().fill(1.0);
        if sound.diag().iter().all(|entry| (entry - 1.0).abs() < REPAIR_TOLERANCE) {
            break;
        }
    }
    normalised(sound)
}
