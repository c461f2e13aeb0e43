//! Finds measured angles that lack their unit or their period.

use std::f64::consts::{PI, TAU};

use flavfit_input::config::{Datum, quoted};
use flavfit_input::error::Problem;
use flavfit_input::findings::Findings;
use flavfit_input::warning::{Code, four_digits};

use crate::formula::{DEGREE, Variable};
use crate::likelihood::{CompiledModel, Measured};

/// The most values that are named for one kind of slip, since a long table tends to repeat it.
const MOST_NAMED: usize = 10;

/// A number of turns is whole if it is this close to an integer, which allows for a period typed with few digits.
const WHOLE_TURN_TOLERANCE: f64 = 1e-6;

/// A full turn in radians, as it may be typed when it is rounded up.
const LARGEST_TYPED_TURN: f64 = 6.3;

/// An error above this is as likely in degrees as in radians, if the names in its prediction are in degrees. Few angles
/// are known to better than 0.3°, and few that are quoted in radians are known worse than 17°.
const LARGEST_PLAIN_RADIANS: f64 = 0.3;

/// Adds a doubt for each value whose unit or period is in question.
pub fn check(compiled: &CompiledModel, findings: &mut Findings) {
    let mut entries = compiled.measured();
    // A value that `predicted_by` has changed keeps the unit and the period of its first prediction.
    entries.retain(|entry| entry.value.replaced.is_none());
    for problem in entries.iter().filter_map(|entry| missing_unit(compiled, entry)).take(MOST_NAMED) {
        findings.doubt(Code::AngleUnit, problem);
    }
    let periodic: Vec<_> =
        compiled.model.variables().iter().filter(|(_, variable)| variable.domain.periodic).collect();
    let lost = |entry: &Measured| {
        periodic.iter().find_map(|(name, variable)| lost_period(compiled, entry, name, variable))
    };
    for problem in entries.iter().filter_map(lost).take(MOST_NAMED) {
        findings.doubt(Code::LostPeriod, problem);
    }
}

/// The problem of a value such as `arg(z): 65 ± 4`, which would compare radians with what must be degrees.
fn missing_unit(compiled: &CompiledModel, entry: &Measured) -> Option<Problem> {
    let scope = &compiled.model.scope;
    let observation = entry.observation;
    if entry.value.angle.is_some() || !scope.is_angle(observation.prediction) {
        return None;
    }
    let table_ends = observation.distribution.valid_range(observation.position);
    let is_past_a_turn =
        table_ends.iter().flatten().chain([&observation.value]).any(|angle| angle.abs() > LARGEST_TYPED_TURN);
    let is_of_degrees = |variable: &Variable| {
        variable.in_degrees && scope.multiple_in(observation.prediction, variable.expr).is_some()
    };
    let largest_error = if scope.variables.values().any(is_of_degrees) { LARGEST_PLAIN_RADIANS } else { PI };
    let error = entry.errors_by_source().map(|(_, plus, minus)| plus.max(minus)).fold(0.0, f64::hypot);
    if !is_past_a_turn && error <= largest_error {
        return None;
    }
    let help = match entry.value.datum {
        Datum::Surface { .. } => "name a quantity here that has this formula and `unit: deg`",
        Datum::Central(_) => {
            "end the value with `deg`, or with `rad` if that is meant; a table takes them as its `unit`"
        }
        _ => "give it `unit: deg`, or `unit: rad` if that is meant",
    };
    let message =
        format!("{} is an angle in radians, but its numbers look like degrees", quoted(&entry.value.name));
    Some(entry.value.place.problem(message).help(help))
}

/// The problem of a residual that lacks the period of the `name` in its prediction. Only a bare name passes its period
/// on, so `alpha + delta` would wrap at a full turn even where `alpha` does at half.
fn lost_period(
    compiled: &CompiledModel,
    entry: &Measured,
    name: &str,
    variable: &Variable,
) -> Option<Problem> {
    let value = entry.value;
    if value.period.is_some() || value.datum.limit().is_some() || entry.observation.distribution.is_discrete()
    {
        return None;
    }
    let period = variable.domain.period()?;
    // How far the prediction moves when the name goes round once.
    let shift = period * compiled.model.scope.multiple_in(entry.observation.prediction, variable.expr)?.abs();
    let is_whole = |turns: f64| (turns - turns.round()).abs() < WHOLE_TURN_TOLERANCE;
    let is_kept = match entry.observation.period {
        // A fraction of a full turn, such as `d/2`, plainly has no period.
        Some(of_residual) => is_whole(shift / of_residual) || is_whole(in_radians(period, variable) / TAU),
        None => false,
    };
    if is_kept {
        return None;
    }
    let message = format!(
        "{} has the period {}, but the residual of {} does not",
        quoted(name),
        four_digits(period),
        quoted(&value.name)
    );
    let help = format!("give the value its `period`, which would be {} in its own unit", four_digits(shift));
    Some(value.place.problem(message).help(help))
}

fn in_radians(angle: f64, variable: &Variable) -> f64 {
    if variable.in_degrees { angle * DEGREE } else { angle }
}
