//! Linear models of any rank, offset and scale, against Gram–Schmidt least squares in double-double arithmetic.

use serde_json::Value;

use super::Case;
use super::double::{Double, dot};
use super::verdict::{CHI2_TOLERANCE, Part, Probes, Verdict, items, number};
use crate::draw::{Draw, UNBOUNDED, evenly, holds, measurement, parameters, span};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// A column is dependent if less than this share of it lies outside the span of others.
const DEPENDENT: f64 = 1e-19;

/// A column is independent if more than this share of it lies outside the span of others. Doubles then still give
/// five digits. A model with a share between this one and `DEPENDENT` is drawn again.
const RESOLVED: f64 = 1e-11;

struct Row {
    formula: String,
    coefficients: Vec<Double>,
    value: f64,
    error: f64,
}

/// Small whole coefficients, with a unit for each parameter, very unequal errors, and often a null space.
pub fn combinations(draw: &mut Draw, has_ranges: bool) -> Case {
    loop {
        let size = draw.whole(2, 5);
        let scale = draw.unit();
        let spread = draw.pick(&[0.5, 3.0, 6.0]);
        let has_units = draw.chance(0.5);
        let units: Vec<f64> = (0..size).map(|_| if has_units { draw.unit() } else { 1.0 }).collect();
        let truth: Vec<f64> = (0..size).map(|_| 3.0 * scale * draw.normal()).collect();
        let mix =
            (size > 2 && draw.chance(0.4)).then(|| [draw.pick(&[-1.0, 1.0, 2.0]), draw.pick(&[0.0, 1.0])]);
        let rows = (0..draw.whole(size - 1, size + 3)).map(|_| {
            let mut whole: Vec<f64> =
                (0..size).map(|_| draw.pick(&[-2.0, -1.0, 0.0, 1.0, 2.0, 3.0])).collect();
            if let Some([first, second]) = mix {
                whole[size - 1] = first * whole[0] + second * whole[1];
            }
            let term = |k: usize| format!("{}*{}*{:e}", whole[k], NAMES[k], units[k]).replace("*1e0", "");
            let terms: Vec<String> = (0..size).filter(|&k| whole[k] != 0.0).map(term).collect();
            let error = scale * draw.decades(-spread, 0.0);
            Row {
                formula: terms.join(" + ").replace("+ -", "- "),
                coefficients: (0..size).map(|k| Double::from(whole[k]) * units[k].into()).collect(),
                value: (0..size).map(|k| whole[k] * truth[k]).sum::<f64>() + error * draw.normal(),
                error,
            }
        });
        if let Some(case) = least_squares(rows.collect(), draw, has_ranges) {
            return case;
        }
    }
}

/// Up to a quartic in plain powers of x, which may be far from zero or in any unit.
pub fn polynomial(draw: &mut Draw, has_ranges: bool) -> Case {
    loop {
        let size = draw.whole(2, 5);
        let scale = draw.unit();
        let spread = draw.pick(&[0.0, 0.5, 3.0]);
        let offset = draw.pick(&[0.0, 100.0, 2000.0, 5280.0]);
        let step = draw.pick(&[0.5, 1.0, 2.0, 5.0, 20.0]);
        let unit = if draw.chance(0.3) { draw.unit() } else { 1.0 };
        let count = if draw.chance(0.15) { size - 1 } else { draw.whole(size, 14) };
        let shape: Vec<f64> = (0..size).map(|_| 10.0 * scale * draw.normal()).collect();
        let rows = (0..count).map(|k| {
            let x = (offset + step * (k + 1) as f64) * unit;
            let t = 2.0 * k as f64 / count as f64 - 1.0;
            let term = |n| if n == 0 { "a".into() } else { format!("{}*{x:e}^{n}", NAMES[n]) };
            let powers = std::iter::successors(Some(Double::from(1.0)), |&power| Some(power * x.into()));
            let error = scale * draw.decades(-spread, 0.0);
            Row {
                formula: (0..size).map(term).collect::<Vec<String>>().join(" + "),
                coefficients: powers.take(size).collect(),
                value: shape.iter().fold(0.0, |sum, c| sum * t + c) + error * draw.normal(),
                error,
            }
        });
        if let Some(case) = least_squares(rows.collect(), draw, has_ranges) {
            return case;
        }
    }
}

/// What is left of a vector outside an orthogonal basis. The second pass removes the rounding of the first.
fn remainder(vector: &[Double], basis: &[Vec<Double>]) -> Vec<Double> {
    basis.iter().chain(basis).fold(vector.to_vec(), |left, axis| {
        let along = dot(&left, axis) / dot(axis, axis);
        left.iter().zip(axis).map(|(&x, &a)| x - along * a).collect()
    })
}

/// An orthogonal basis of the chosen columns, and which of them added to it. None if doubles cannot tell.
fn orthogonalise(columns: &[Vec<Double>], chosen: &[usize]) -> Option<(Vec<Vec<Double>>, Vec<usize>)> {
    let mut basis = Vec::new();
    let mut kept = Vec::new();
    for &k in chosen {
        let left = remainder(&columns[k], &basis);
        let share = (dot(&left, &left).0 / dot(&columns[k], &columns[k]).0).sqrt();
        if share > RESOLVED {
            basis.push(left);
            kept.push(k);
        } else if share.is_nan() || share > DEPENDENT {
            return None;
        }
    }
    Some((basis, kept))
}

/// Judges a fit by the true χ², ndof and `estimates`: each parameter's value and error, or `None` if it is flat.
fn judge_fit(fit: &Value, chi2: f64, ndof: usize, estimates: &[Option<(f64, f64)>], verdict: &mut Verdict) {
    let best = &fit["solutions"][0];
    verdict.close(Part::Fit, "χ²", number(&fit["chi2"]), chi2, CHI2_TOLERANCE);
    verdict.close(Part::Fit, "ndof", number(&fit["ndof"]), ndof as f64, 0.0);
    verdict.close(Part::Fit, "the number of solutions", items(&fit["solutions"]).len() as f64, 1.0, 0.0);
    for (name, estimate) in NAMES.into_iter().zip(estimates) {
        let is_flat = items(&best["flat"]).contains(&name.into());
        let found = &best["errors"][name];
        match *estimate {
            None if is_flat && found.is_null() => (),
            None => verdict.fault(Part::Fit, format!("{name} is flat; marked: {is_flat}, error: {found}")),
            Some(_) if is_flat => verdict.fault(Part::Fit, format!("{name} is measured, but marked flat")),
            Some((value, error)) => {
                verdict.close(Part::Fit, name, number(&best["values"][name]), value, 0.02 * error);
                verdict.close(Part::Fit, &format!("{name}'s error"), number(found), error, 0.01 * error);
            }
        }
    }
}

/// The case that fits these rows, or `None` if doubles cannot resolve its answer.
fn least_squares(rows: Vec<Row>, draw: &mut Draw, has_ranges: bool) -> Option<Case> {
    let indices: Vec<usize> = (0..rows[0].coefficients.len()).collect();
    let column = |&k: &usize| rows.iter().map(|row| row.coefficients[k] / row.error.into()).collect();
    let columns: Vec<Vec<Double>> = indices.iter().map(column).collect();
    let data: Vec<Double> = rows.iter().map(|row| Double::from(row.value) / row.error.into()).collect();
    let (basis, independent) = orthogonalise(&columns, &indices)?;
    let residuals = remainder(&data, &basis);
    let chi2 = dot(&residuals, &residuals).0;
    let ndof = rows.len() - basis.len();

    // Frisch–Waugh–Lovell: a parameter is measured by the part of its column that no other can imitate.
    let estimate = |k: usize, among: &[usize]| {
        let order: Vec<usize> = among.iter().copied().filter(|&other| other != k).chain([k]).collect();
        let (basis, kept) = orthogonalise(&columns, &order)?;
        let unique_part = basis.last()?;
        let is_measured = kept.contains(&k);
        let norm = dot(unique_part, unique_part);
        Some(is_measured.then(|| ((dot(unique_part, &data) / norm).0, norm.0.sqrt().recip())))
    };
    let estimates: Vec<Option<(f64, f64)>> =
        indices.iter().map(|&k| estimate(k, &indices)).collect::<Option<_>>()?;

    // Ranges hold the solution whose dependent parameters are zero, with 20 errors to spare.
    let mut reach = vec![0.0; indices.len()];
    for &k in &independent {
        let (value, error) = estimate(k, &independent)??;
        reach[k] = value.abs() + 20.0 * error;
    }
    let length = |k: usize| dot(&columns[k], &columns[k]).0.sqrt();
    let largest_term = indices.iter().map(|&k| reach[k] * length(k)).fold(0.0, f64::max);
    if largest_term * f64::EPSILON > 1e-4 || rows.iter().any(|row| row.formula.is_empty()) {
        return None;
    }
    let range = |&k: &usize| {
        let reach = if reach[k] > 0.0 { reach[k] } else { largest_term / length(k) };
        if has_ranges { [-reach * draw.decades(0.0, 2.0), reach * draw.decades(0.0, 2.0)] } else { UNBOUNDED }
    };
    let mut ranges: Vec<_> = indices.iter().map(range).collect();

    let measured: Vec<_> = indices.iter().filter_map(|&k| Some((k, estimates[k]?))).collect();
    let scanned = (!measured.is_empty()).then(|| draw.pick(&measured));
    let mut request = String::new();
    let mut window = None;
    if let Some((k, (value, error))) = scanned {
        if has_ranges && draw.chance(0.3) {
            ranges[k][0] = value - error * draw.uniform(1.2, 3.0);
        }
        window = draw.chance(0.3).then(|| [ranges[k][0].max(value - 4.0 * error), value + 6.0 * error]);
        let range = window.map_or(String::new(), |window| format!(", range: {}", span(window)));
        request = format!("scans:\n  profile: {{over: {}, points: 21{range}}}\n", NAMES[k]);
    }
    let values = measurement(rows.into_iter().map(|row| (row.formula, row.value, row.error)));
    let config = parameters(&NAMES, &ranges) + &values + &request;
    Some(Case::new(config, move |record, verdict| {
        judge_fit(&record["fit"], chi2, ndof, &estimates, verdict);
        if let Some((k, (value, error))) = scanned {
            let values = evenly([value - 3.0 * error, value + 3.0 * error], 12).collect();
            let probes = Probes { values, window, period: None, slack: 0.01 * error };
            let profile = |x| if holds(ranges[k], x) { ((x - value) / error).powi(2) } else { f64::INFINITY };
            verdict.wilks(&record["scans"]["profile"], &probes, profile);
        }
    }))
}
