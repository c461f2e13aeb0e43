//! Long tables and dense blocks, whose rows are summed numerically, against the normal equations and against the
//! same values in short measurements.

use flavfit::record::Fit;
use flavfit::{Analysis, Keys, Record};
use ndarray::{Array1, Array2};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{assert_close, inverse};

fn normals(seed: u64) -> impl FnMut() -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || rng.sample(StandardNormal)
}

/// Loads a table of these rows, cut into measurements of `piece_length` rows that all have these `keys`.
fn load(parameters: &str, keys: &str, heading: &str, rows: &[String], piece_length: usize) -> Analysis {
    let dir = tempfile::tempdir().unwrap();
    let mut yaml = format!("parameters: {{{parameters}}}\nmeasurements:\n");
    for (k, part) in rows.chunks(piece_length).enumerate() {
        std::fs::write(dir.path().join(format!("{k}.csv")), format!("{heading}\n{}\n", part.join("\n")))
            .unwrap();
        yaml += &format!("  m{k}: {{table: {k}.csv, {keys}}}\n");
    }
    std::fs::write(dir.path().join("c.yaml"), yaml).unwrap();
    Analysis::load(dir.path().join("c.yaml")).unwrap_or_else(|error| panic!("{error}"))
}

/// Asserts that the fit solves the normal equations. The data's covariance is 1 + uuᵀ, where u is the `common`
/// error, and the Sherman–Morrison formula inverts it.
fn assert_least_squares(fit: &Fit, design: &Array2<f64>, data: &Array1<f64>, common: &Array1<f64>) {
    let share = 1.0 / (1.0 + common.dot(common));
    let along = design.t().dot(common);
    let outer = Array2::from_shape_fn((along.len(), along.len()), |(a, b)| share * along[a] * along[b]);
    let covariance = inverse(&(design.t().dot(design) - outer));
    let best = covariance.dot(&(design.t().dot(data) - &along * (share * common.dot(data))));
    let residuals = data - &design.dot(&best);
    assert_close(fit.chi2, residuals.dot(&residuals) - share * common.dot(&residuals).powi(2), 1e-6);
    assert_eq!(fit.ndof, data.len() - best.len());
    for (k, best) in best.iter().enumerate() {
        let error = covariance[[k, k]].sqrt();
        assert_close(fit.solutions[0].values[k], *best, 1e-6 * error);
        assert_close(fit.solutions[0].errors[k], error, 1e-6 * error);
    }
}

#[test]
fn a_long_line_with_a_fully_correlated_error_and_without() {
    let mut normal = normals(1);
    let x = Array1::linspace(0.0, 5.0, 6000);
    let data = x.mapv(|x| 1.0 + 2.0 * x + normal());
    let design = Array2::from_shape_fn((6000, 2), |(row, k)| x[row].powi(k as i32));
    for size in [0.0, 0.1] {
        let common = x.mapv(|x| size * (1.0 + x * x));
        let rows: Vec<_> = (0..x.len()).map(|k| format!("{},{},1,{}", x[k], data[k], common[k])).collect();
        let analysis = load(
            "a: {}, b: {}",
            "formula: a + b*x, correlation: {syst: full}",
            "x,value,stat,syst",
            &rows,
            6000,
        );
        let fit = analysis.fit().unwrap().fit.unwrap();
        assert_least_squares(&fit, &design, &data, &common);
        assert!(fit.starts < 5, "a linear fit needs no search");
    }
}

#[test]
fn a_dense_linear_fit() {
    let mut normal = normals(2);
    let design = Array2::from_shape_simple_fn((240, 120), &mut normal);
    let data = Array1::from_shape_simple_fn(240, normal);
    let per_parameter =
        |item: &dyn Fn(usize) -> String, between: &str| Vec::from_iter((0..120).map(item)).join(between);
    let rows: Vec<_> = (0..240)
        .map(|row| format!("{},{},1", per_parameter(&|k| design[[row, k]].to_string(), ","), data[row]))
        .collect();
    let formula = per_parameter(&|k| format!("p{k}*x{k}"), " + ");
    let heading = per_parameter(&|k| format!("x{k}"), ",") + ",value,stat";
    let analysis = load(
        &per_parameter(&|k| format!("p{k}: {{}}"), ", "),
        &format!("formula: {formula}"),
        &heading,
        &rows,
        240,
    );
    assert_least_squares(&analysis.fit().unwrap().fit.unwrap(), &design, &data, &Array1::zeros(240));
}

#[test]
fn a_long_table_agrees_with_its_short_pieces() {
    let mut normal = normals(3);
    let x = Array1::<f64>::linspace(0.0, 10.0, 2400);
    let wave = x
        .iter()
        .map(|x| format!("{x},{},0.1,0.12", 3.0 * (-x / 2.5).exp() * (1.3 * x).cos() + 0.1 * normal()));
    let counts = x
        .iter()
        .enumerate()
        .map(|(k, x)| format!("{x},{}", (9.0 * (-x / 2.5).exp() + (k % 3) as f64).floor()));
    let parameters = "a: {range: [0.1, 20]}, tau: {range: [0.1, 10]}, w: {range: [0.1, 3]}";
    for (formula, heading, rows) in [
        ("a*exp(-x/tau)*cos(w*x)", "x,value,stat_plus,stat_minus", Vec::from_iter(wave)),
        ("a*exp(-x/tau) + w", "x,count", Vec::from_iter(counts)),
    ] {
        let scan = |piece_length| {
            let analysis = load(parameters, &format!("formula: {formula}"), heading, &rows, piece_length);
            analysis
                .scan(&["tau"], &Keys::new().set("range", [2.0, 3.2]).set("points", 7).set("method", "wilks"))
                .unwrap()
        };
        let numbers = |record: Record| {
            let fit = record.fit.unwrap();
            let range = &record.scans["tau"].intervals[0].ranges[0];
            [
                fit.chi2,
                fit.solutions[0].values["w"],
                fit.solutions[0].errors["a"],
                fit.pulls[700].pull,
                range.low,
                range.high,
            ]
        };
        for (long, short) in numbers(scan(2400)).into_iter().zip(numbers(scan(300))) {
            assert_close(long, short, 1e-5);
        }
    }
}
