//! The last stage of a search: its minima to full precision, each once, and in an order that makes sense.

use std::cmp::Ordering;
use std::iter::once;
use std::ops::Range;

use super::curvature::Curvature;
use super::distinct::is_level_between;
use super::fits::Cost;
use super::minimum::{Minimum, Point, by_chi2};
use super::options::{FitOptions, SAME_POINT};
use super::run_off::draw_back;
use super::starts::reach;
use crate::formula::LANES;
use crate::likelihood::Objective;

/// A slope is followed over this many powers of ten, below and above the distance from the best fit.
const DECADES: i32 = 4;

/// A parameter this close to a bound, in its own widths, is on it.
const ON_BOUND: f64 = 1e-6;

/// The steps that may take a minimum inside its inequalities, as powers of ten times a standard deviation. Even the
/// longest is within the precision of a fit.
const INSIDE_STEPS: Range<i32> = -14..-8;

/// One χ² is far more precise than another if it has less than this share of its rounding error.
const FAR_MORE_PRECISE: f64 = 0.1;

/// Points of one plateau agree to this share of a width in every parameter that is not flat.
const SAME_PLATEAU: f64 = 0.1;

/// Polished minima tie if they differ by no more than this share of the magnitude of χ², plus [`TIE_NEAR_ZERO`].
const TIE_SHARE: f64 = 1e-10;

/// The difference within which minima tie where the data fit exactly.
const TIE_NEAR_ZERO: f64 = 1e-18;

/// The distinct `minima` to full precision, lowest first. Of equally good ones, the nearest to the config's hints leads.
pub fn polished(cost: Cost, minima: &[Minimum]) -> Vec<Minimum> {
    let objective = cost.objective;
    let mut minima = improved(cost, minima, FitOptions::polish(objective));
    // The last digits matter for ill-conditioned least squares, and are not worth a costly evaluation.
    if !objective.is_costly() {
        minima = improved(cost, &minima, FitOptions::LAST_DIGITS);
    }
    for minimum in &mut minima {
        draw_back(cost, &mut minimum.point);
        snap_to_bounds(cost, &mut minimum.point);
        step_inside(cost, &mut minimum.point);
    }
    discount_rounding(cost, &mut minima);
    minima.sort_by(by_chi2);

    // Fits that stopped at different places of one shallow minimum have now met.
    let mut distinct: Vec<Minimum> = Vec::new();
    for minimum in minima {
        let is_same = |known: &Minimum| {
            objective.same_chi2(known.chi2, minimum.chi2) && is_level_between(cost, known, &minimum)
        };
        if !distinct.iter().any(is_same) {
            distinct.push(minimum);
        }
    }
    let levels = distinct.chunk_by(|a, b| objective.same_chi2(a.chi2, b.chi2));
    let mut solutions: Vec<Minimum> = levels.flat_map(|level| one_for_each_plateau(cost, level)).collect();

    let is_tie = |a: &Minimum, b: &Minimum| {
        b.chi2 - a.chi2 <= TIE_SHARE * objective.magnitude(a.chi2) + TIE_NEAR_ZERO + objective.noise(a.chi2)
    };
    for tied in solutions.chunk_by_mut(is_tie) {
        sort_by_precedence(objective, tied);
    }
    solutions
}

/// Drops the solutions, but for the best, that are only stalls on a slope too gentle for Newton's method: one that
/// falls all the way to a far bound or to infinity, or back to a better solution.
pub fn without_stalls(cost: Cost, mut minima: Vec<Minimum>) -> Vec<Minimum> {
    let Some(best) = minima.first().cloned() else { return minima };
    minima.retain(|minimum| {
        !(cost.objective.is_lower(best.chi2, minimum.chi2) && is_stall(cost, minimum, &best))
    });
    minima
}

/// Whether `minimum` is on a slope of the profile of some parameter that the data there hardly tell from its `best` value.
fn is_stall(cost: Cost, minimum: &Minimum, best: &Minimum) -> bool {
    let objective = cost.objective;
    let curvature = Curvature::at(cost, &minimum.point);
    objective.free.iter().any(|&parameter| {
        let offset = minimum.point[parameter] - best.point[parameter];
        let error = curvature.error(parameter);
        let is_loose = error > offset.abs() || curvature.is_flat(parameter);
        !objective.domains[parameter].periodic && is_loose && is_on_slope(cost, minimum, parameter, offset)
    })
}

/// Whether the profile of `parameter` never rises from `minimum`, either towards the best fit or away from it. The
/// parameter lies at this `offset` from its best value.
fn is_on_slope(cost: Cost, minimum: &Minimum, parameter: usize, offset: f64) -> bool {
    let objective = cost.objective;
    let domain = objective.domains[parameter];
    let value = minimum.point[parameter];
    // The profile at these powers of ten times the offset, counted from the minimum.
    let profile = |powers: Range<i32>, sign: f64| {
        let start = |power: i32| {
            let mut point = minimum.point.clone();
            point[parameter] = domain.fit(value + sign * 10_f64.powi(power) * offset);
            (parameter, point)
        };
        cost.profile_from(&powers.map(start).collect::<Vec<_>>(), FitOptions::CHECK)
    };
    let inwards = profile(-DECADES..1, -1.0);
    let outwards = profile(-DECADES..DECADES, 1.0);
    let never_rises = |ends: &[Minimum]| ends.iter().all(|end| !objective.is_lower(minimum.chi2, end.chi2));
    let runs_off = never_rises(&outwards) && !domain.on_bound(value);
    // Along a flat direction, χ² would be the same at the best fit's value too.
    let is_flat = objective.same_chi2(inwards[inwards.len() - 1].chi2, minimum.chi2);
    (never_rises(&inwards) || runs_off) && !is_flat
}

/// Orders equally good solutions by their [`precedence`].
pub fn sort_by_precedence(objective: &Objective, tied: &mut [Minimum]) {
    tied.sort_by(|a, b| {
        let keys = precedence(objective, &a.point).zip(precedence(objective, &b.point));
        keys.map(|(a, b)| a.total_cmp(&b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
}

/// Gives a minimum the χ² of a far more precise one, if rounding alone may have put it below that.
fn discount_rounding(cost: Cost, minima: &mut [Minimum]) {
    struct RoundedChi2 {
        chi2: f64,
        error: f64,
    }
    let with_error = |minimum: &Minimum| RoundedChi2 {
        chi2: minimum.chi2,
        error: minimum.rounding_error(cost.objective, &cost.widths(&minimum.point)).min(1.0),
    };
    let values: Vec<RoundedChi2> = minima.iter().map(with_error).collect();
    for (minimum, &RoundedChi2 { chi2, error }) in minima.iter_mut().zip(&values) {
        let rivals = values.iter().filter(|rival| {
            rival.error < FAR_MORE_PRECISE * error && (chi2..chi2 + error).contains(&rival.chi2)
        });
        if let Some(rival) = rivals.min_by(|a, b| (a.chi2 + a.error).total_cmp(&(b.chi2 + b.error))) {
            minimum.chi2 = rival.chi2;
        }
    }
}

/// The solutions of one `level` of χ², where those that differ only along their flat directions count as one if there
/// are many. In many dimensions, the links of `distinct.rs` cannot map out all of a plateau.
fn one_for_each_plateau(cost: Cost, level: &[Minimum]) -> Vec<Minimum> {
    let objective = cost.objective;
    if level.len() <= 2 || Curvature::at(cost, &level[0].point).flat.is_empty() {
        return level.to_vec();
    }
    let flat: Vec<Vec<f64>> =
        level.iter().take(LANES / 2).flat_map(|minimum| Curvature::at(cost, &minimum.point).flat).collect();
    let determined: Vec<usize> =
        objective.free.iter().copied().filter(|&k| flat.iter().all(|step| step[k] == 0.0)).collect();
    let widths = cost.widths(&level[0].point);
    let mut kept: Vec<Minimum> = Vec::new();
    for minimum in level {
        let agrees = |known: &Minimum| {
            let gap = |k: usize| objective.domains[k].difference(known.point[k], minimum.point[k]).abs();
            determined.iter().all(|&k| gap(k) < SAME_PLATEAU * widths[k])
        };
        if !kept.iter().any(agrees) {
            kept.push(minimum.clone());
        }
    }
    // A few are more likely mirror images of one minimum.
    if level.len() <= 4 * kept.len() { level.to_vec() } else { kept }
}

/// Fits on from each minimum, and keeps the old one where that makes it worse.
fn improved(cost: Cost, minima: &[Minimum], options: FitOptions) -> Vec<Minimum> {
    let ends = cost.fit_from(minima.iter().map(|minimum| &minimum.point), options);
    let better = |(old, new): (&Minimum, Minimum)| {
        let status = if old.is_converged() { old.status } else { new.status };
        let is_no_worse = new.chi2 <= old.chi2 || cost.objective.same_chi2(new.chi2, old.chi2);
        if is_no_worse { Minimum { status, ..new } } else { old.clone() }
    };
    minima.iter().zip(ends).map(better).collect()
}

/// Puts each parameter that is very near a bound on it. Where χ² is level at a bound, a fit only approaches it.
fn snap_to_bounds(cost: Cost, point: &mut [f64]) {
    let widths = cost.widths(point);
    for &parameter in &cost.objective.free {
        let domain = cost.objective.domains[parameter];
        if domain.periodic {
            continue;
        }
        let value = point[parameter];
        let is_near =
            |bound: &f64| (value - bound).abs() < ON_BOUND * widths[parameter].min(reach(domain, value));
        let Some(bound) = [domain.low, domain.high].into_iter().find(is_near) else { continue };
        // The place of a step has no width to say how near it is, and only χ² shows that it must stay.
        let chi2_at = |point: &[f64]| cost.objective.chi2_at(&[point], cost.data, cost.tested)[0];
        let chi2_before = (widths[parameter].is_infinite() && bound != value).then(|| chi2_at(point));
        let is_met_before = bound != value && meets_equalities(cost, point);
        point[parameter] = bound;
        if chi2_before.is_some_and(|before| cost.objective.is_lower(before, chi2_at(point)))
            || (is_met_before && !meets_equalities(cost, point))
        {
            point[parameter] = value;
        }
    }
}

/// Whether `point` meets every equality. A held fraction does not once its parts vanish, however small they were before.
fn meets_equalities(cost: Cost, point: &[f64]) -> bool {
    let constraints = &cost.objective.constraints;
    if constraints.is_empty() {
        return true;
    }
    let residuals = cost.objective.values(cost.data, cost.tested).residuals_at(&[point]).swap_remove(0);
    let mut equalities = constraints.iter().zip(residuals).filter(|(constraint, _)| constraint.is_equality());
    equalities.all(|(equality, residual)| residual.abs() < SAME_POINT * equality.scale(|k| cost.tested[k]))
}

/// Moves a point that lies on the boundary of some inequalities to just inside. A fit ends on either side by chance, and
/// outside a quantity such as √(1 − a² − b²) has no value.
fn step_inside(cost: Cost, point: &mut Point) {
    let objective = cost.objective;
    let inequalities: Vec<usize> =
        objective.stated.clone().filter(|&index| !objective.constraints[index].is_equality()).collect();
    if inequalities.is_empty() {
        return;
    }
    let mut steps = Curvature::at(cost, point).inward;
    steps.retain(|step| (0..step.len()).all(|k| step[k] == 0.0 || !objective.domains[k].on_bound(point[k])));
    let moved = |sigmas: f64| -> Point {
        (0..point.len()).map(|k| point[k] + sigmas * steps.iter().map(|step| step[k]).sum::<f64>()).collect()
    };
    let sizes: Vec<f64> = INSIDE_STEPS.map(|power| 10_f64.powi(power)).collect();
    // A quantity rounds otherwise than the constraint does, so half the step must be enough.
    let halfway: Vec<Point> = sizes.iter().map(|size| moved(0.5 * size)).collect();
    let residuals = objective.values(cost.data, cost.tested).residuals_at(&halfway);
    let is_inside = |residuals: &Vec<f64>| inequalities.iter().all(|&index| residuals[index] < 0.0);
    if let Some(shortest) = residuals.iter().position(is_inside) {
        *point = moved(sizes[shortest]);
    }
}

/// The keys by which tied solutions are sorted: the distance from the hints, and then the values. They are rounded to
/// five digits, so that the order is the same for every seed.
fn precedence(objective: &Objective, point: &[f64]) -> impl Iterator<Item = f64> {
    let squared_distance = |&parameter: &usize| {
        let hint = objective.starts[parameter]?;
        let domain = objective.domains[parameter];
        let value = point[parameter];
        let size = if domain.width().is_finite() {
            domain.width()
        } else if hint == 0.0 {
            // A hint of zero on an open range has no size, but it does have a distance.
            value.abs() + 1.0
        } else {
            hint.abs() + value.abs()
        };
        Some((domain.difference(hint, value) / size).powi(2))
    };
    let from_hints: f64 = objective.free.iter().filter_map(squared_distance).sum();
    once(from_hints).chain(point.iter().copied()).map(|key| format!("{key:.4e}").parse().unwrap_or(0.0))
}
