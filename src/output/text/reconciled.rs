//! The solutions of a fit as they may be quoted: with no error that a profile of the same record contradicts.

use flavfit_input::config::TheoryErrors;
use flavfit_input::results::{Fit, Interval, Range, Scan, Solution};
use flavfit_input::stats;

use super::best::shift_into;
use super::number::ValueWithErrors;
use crate::record::Record;

/// The share by which a side of a scan's interval may differ from a parabolic error without contradicting it.
const AGREEMENT: f64 = 0.1;
/// The Δχ² below which a solution is as good as the best, so that the intervals of scans apply to it.
const AS_GOOD_AS_BEST: f64 = 1e-3;

/// The solutions, with the intervals of the record's scans and predictions in place of any errors that those
/// contradict.
pub fn reconciled(record: &Record, fit: &Fit) -> Vec<Solution> {
    let mut solutions = fit.solutions.clone();
    let scans = record.scans.values().filter(|scan| can_check_errors(scan, fit));
    let of_scans = scans.map(|scan| (&scan.over[0], &scan.intervals, window_ends(scan)));
    let of_predictions =
        record.predictions.iter().map(|(name, prediction)| (name, &prediction.intervals, Vec::new()));
    for (name, intervals, window_ends) in of_scans.chain(of_predictions) {
        let one_sigma = intervals.iter().find(|interval| interval.is_one_sigma());
        if let Some(interval) = one_sigma.or(intervals.first()) {
            let profile = ProfileInterval { name, period: record.period_of(name), interval, window_ends };
            replace_contradicted_errors(&mut solutions, fit.chi2, &profile);
        }
    }
    // A plateau that fills all that a name can be says nothing, unless theory ranges have set its ends.
    if !fit.approximate {
        for solution in &mut solutions {
            let is_blank = |range: &Range| range.is_open() && range.plateaus == [[range.low, range.high]];
            let blank = solution.intervals.iter().filter(|(_, range)| is_blank(range));
            solution.flat.extend(blank.map(|(name, _)| name.clone()).collect::<Vec<_>>());
            solution.intervals.retain(|_, range| !is_blank(range));
        }
    }
    solutions
}

/// The error of `name` in a reconciled `solution`, unless a profile interval stands in its place, or the treatment of
/// theory errors gives it another.
pub fn parabolic_error(solution: &Solution, name: &str) -> Option<f64> {
    let error = *solution.errors.get(name)?;
    let is_contradicted = |side: &f64| (side / error - 1.0).abs() > AGREEMENT;
    let stands = !solution.intervals.contains_key(name)
        && !total_errors(solution, name).iter().flatten().any(is_contradicted);
    stands.then_some(error)
}

/// The lower and the upper error of `name` under a treatment of theory errors with p-values of its own.
fn total_errors(solution: &Solution, name: &str) -> Option<[f64; 2]> {
    solution.split_errors.get(name)?.total
}

/// The value of `name` in a reconciled `solution` with its errors: those of its profile if it has two real edges, or
/// else the linear ones. There are none on a plateau.
pub fn with_errors(solution: &Solution, name: &str) -> Option<ValueWithErrors> {
    let value = *solution.values.get(name)?;
    let Some(range) = solution.intervals.get(name) else {
        let [minus, plus] =
            total_errors(solution, name).or(parabolic_error(solution, name).map(|error| [error; 2]))?;
        return Some(ValueWithErrors { value, plus, minus });
    };
    let is_plain = !range.reaches_limit() && range.plateaus.is_empty();
    is_plain.then_some(ValueWithErrors { value, plus: range.high - value, minus: value - range.low })
}

/// Whether the intervals of a scan mean what parabolic errors mean: they are two-sided, for one name, from a
/// whole profile, and measured from the minimum of this fit.
fn can_check_errors(scan: &Scan, fit: &Fit) -> bool {
    scan.over.len() == 1
        && !scan.has_own_fit
        && scan.chi2_min == fit.chi2
        && scan.dof <= 1
        && !scan.listed
        && !scan.method.gives_upper_limits()
        && !scan.theory_errors.is_some_and(TheoryErrors::has_own_p_value)
}

/// The ends of the window that the user chose for a scan, unless they are bounds too.
fn window_ends(scan: &Scan) -> Vec<f64> {
    let ([grid], [true]) = (&scan.axes[..], &scan.range_given[..]) else { return Vec::new() };
    let ends = [(grid.first(), scan.lower_bound), (grid.last(), scan.upper_bound)];
    ends.into_iter().filter(|(_, bound)| bound.is_none()).filter_map(|(end, _)| end.copied()).collect()
}

/// The interval of one name, from a scan or a prediction.
struct ProfileInterval<'p> {
    name: &'p str,
    period: Option<[f64; 2]>,
    interval: &'p Interval,
    /// The places at which only the choice of a window ends it.
    window_ends: Vec<f64>,
}

impl ProfileInterval<'_> {
    /// Whether an `edge` is only an end of the window, give or take whole periods.
    fn is_cut_at(&self, edge: f64) -> bool {
        self.window_ends.iter().any(|&end| {
            let turns =
                self.period.map_or(0.0, |[low, high]| (high - low) * ((edge - end) / (high - low)).round());
            (edge - turns - end).abs() <= 4.0 * f64::EPSILON * (edge.abs() + end.abs())
        })
    }
}

/// Removes the error of a name from the solutions where its `profile` contradicts it, and gives them the piece of
/// the interval that they lie in, if it is that of 1σ.
///
/// An interval is measured from the best fit. It cannot judge a worse solution, which therefore follows the
/// verdict on the last best one: where the curvature was no guide there, it loses its error too.
fn replace_contradicted_errors(solutions: &mut [Solution], lowest_chi2: f64, profile: &ProfileInterval) {
    let &ProfileInterval { name, period, interval, .. } = profile;
    let sigmas = stats::sigma(1.0 - interval.level);
    let mut is_contradicted = false;
    for solution in solutions {
        let Some(&value) = solution.values.get(name) else { continue };
        let is_best = solution.chi2 - lowest_chi2 < AS_GOOD_AS_BEST;
        let piece = if is_best { piece_around(interval, value, period) } else { None };
        // A flat name whose plateau is too narrow to show has its interval like any other.
        let is_flat = solution.is_arbitrary(name) && interval.is_one_sigma();
        if let Some(piece) = piece.as_ref().filter(|piece| is_flat || !piece.plateaus.is_empty()) {
            solution.errors.shift_remove(name);
            solution.split_errors.shift_remove(name);
            if !piece.plateaus.iter().flatten().any(|&end| profile.is_cut_at(end)) {
                solution.intervals.insert(name.to_owned(), piece.clone());
            }
            continue;
        }
        let Some(&error) = solution.errors.get(name) else { continue };
        if let Some(piece) = &piece {
            let has_interval = solution.intervals.contains_key(name);
            // A side that a limit cuts short says nothing new if the solution has an interval already, or if
            // that limit lies beyond its error, or is only the window's.
            let contradicts = |edge: f64, at_limit: bool| {
                let distance = (edge - value).abs();
                let excess = distance / (sigmas * error) - 1.0;
                excess > AGREEMENT
                    || (excess < -AGREEMENT
                        && !(at_limit && (has_interval || distance > error || profile.is_cut_at(edge))))
            };
            is_contradicted =
                contradicts(piece.low, piece.low_at_limit) || contradicts(piece.high, piece.high_at_limit);
        }
        if !is_contradicted {
            continue;
        }
        solution.errors.shift_remove(name);
        solution.split_errors.shift_remove(name);
        if let Some(piece) = piece
            && interval.is_one_sigma()
        {
            solution.intervals.insert(name.to_owned(), piece);
        }
    }
}

/// The piece of `interval` that holds `value`, moved by whole periods to lie around it.
fn piece_around(interval: &Interval, value: f64, period: Option<[f64; 2]>) -> Option<Range> {
    for range in &interval.ranges {
        let shift = shift_into(range, value, period);
        if (range.low..=range.high).contains(&(value + shift)) {
            let plateaus = range.plateaus.iter().map(|ends| ends.map(|end| end - shift)).collect();
            return Some(Range {
                low: range.low - shift,
                high: range.high - shift,
                plateaus,
                ..range.clone()
            });
        }
    }
    None
}
