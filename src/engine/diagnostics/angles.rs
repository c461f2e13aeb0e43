//! Finds measured angles that lack their unit or their period.

use std::f64::consts::{PI, TAU};

use flavfit_input::config::{AngleUnit, Datum, quoted};
use flavfit_input::error::Problem;
use flavfit_input::findings::Findings;
use flavfit_input::warning::{Code, four_digits};

use crate::formula::{DEGREE, Variable, WHOLE_TURN_TOLERANCE};
use crate::likelihood::{CompiledModel, Measured};

/// The most values that are named for one kind of slip, since a long table tends to repeat it.
const MOST_NAMED: usize = 10;

/// A full turn in radians, as it may be typed when it is rounded up.
const LARGEST_TYPED_TURN: f64 = 6.3;

/// An error above this is as likely in degrees as in radians, if the names in its prediction are in degrees. Few angles
/// are known to better than 0.3°, and few that are quoted in radians are known worse than 17°.
const LARGEST_PLAIN_RADIANS: f64 = 0.3;

/// A range that reaches this far is one of degrees, since it is over three turns in radians.
const NARROWEST_IN_DEGREES: f64 = 20.0;

/// The fix for a file whose unit is not its prediction's.
const STATE_THE_UNIT: &str = "give the name the unit of the file, or give the table or the value that `unit`";

/// Adds a doubt for each value whose unit or period is in question.
pub fn check(compiled: &CompiledModel, findings: &mut Findings) {
    let mut entries = compiled.measured();
    // A value that `predicted_by` has changed keeps the unit and the period of its first prediction.
    entries.retain(|entry| entry.value.replaced.is_none());
    let about_unit = |entry: &Measured| {
        in_milliradians(compiled, entry)
            .or_else(|| missing_unit(compiled, entry))
            .or_else(|| converted_twice(compiled, entry))
            .or_else(|| other_unit(compiled, entry))
    };
    for problem in entries.iter().filter_map(about_unit).take(MOST_NAMED) {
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

/// The problem of a file in milliradians whose prediction is in radians or in degrees.
fn in_milliradians(compiled: &CompiledModel, entry: &Measured) -> Option<Problem> {
    let Measured { value, observation, .. } = entry;
    let scope = &compiled.model.scope;
    let parameter = compiled.config.parameters.get(value.prediction.text.trim());
    let is_plain_angle = value.angle.is_some()
        || [1.0, DEGREE].iter().any(|unit| scope.is_angle(observation.prediction.times(*unit)))
        || parameter.is_some_and(|parameter| parameter.display.unit.as_deref() == Some("rad"));
    (value.angle_in_file == Some(AngleUnit::Milliradians) && is_plain_angle).then(|| {
        let help = "give the table `scale: 1e-3` and `unit: rad`, or make the prediction one in milliradians";
        value
            .place
            .problem(format!("{} is not in milliradians, but its file is", quoted(&value.name)))
            .help(help)
    })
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
    let listed_error = entry.errors_by_source().map(|(_, plus, minus)| plus.max(minus)).fold(0.0, f64::hypot);
    let error = entry.value.datum.limit().map_or(listed_error, |(limit, _)| 0.5 * limit.abs());
    let is_stated = entry.value.angle_in_file == Some(AngleUnit::Radians);
    let is_doubtful = is_past_a_turn || error > largest_error || entry.value.angle_in_file.is_some();
    if is_stated || !is_doubtful {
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

/// The problem of a prediction such as `gamma/deg`, which the unit of its value or of its name turns into degrees again.
fn converted_twice(compiled: &CompiledModel, entry: &Measured) -> Option<Problem> {
    let in_radians = if entry.value.angle == Some(AngleUnit::Radians) { 1.0 } else { DEGREE };
    let is_twice = compiled.model.scope.is_angle(entry.observation.prediction.times(in_radians * DEGREE));
    let message = || {
        format!("{} is already in degrees, but would be converted from radians", quoted(&entry.value.name))
    };
    is_twice.then(|| entry.value.place.problem(message()).help("take `/deg` or `180/pi` out of its formula"))
}

/// The problem of a bare name whose unit is not the one that its value states, in the config or in its file.
fn other_unit(compiled: &CompiledModel, entry: &Measured) -> Option<Problem> {
    let value = entry.value;
    let name = value.prediction.text.trim();
    let variable = compiled.model.variables().get(name)?;
    let config = &compiled.config;
    let display = config
        .parameters
        .get(name)
        .map(|parameter| &parameter.display)
        .or(config.quantities.get(name).map(|quantity| &quantity.display))?;
    let reach = [variable.domain.low, variable.domain.high]
        .map(f64::abs)
        .into_iter()
        .filter(|end| end.is_finite())
        .fold(0.0, f64::max);
    let has_other_unit = display
        .unit
        .as_ref()
        .is_some_and(|unit| !variable.in_degrees && !unit.to_lowercase().starts_with("rad"));
    let has_wide_range = display.unit.is_none() && reach >= NARROWEST_IN_DEGREES;
    let (cause, help) = match (value.angle, value.angle_in_file) {
        (Some(_), _) if has_other_unit || has_wide_range => (
            "would be taken for radians, which its unit or its range belies",
            "give the name `unit: deg` or `unit: rad`, or write the value in the name's unit, with none after it",
        ),
        (None, Some(AngleUnit::Radians)) if variable.in_degrees => {
            ("is in degrees, but its file says radians", STATE_THE_UNIT)
        }
        (None, Some(AngleUnit::Degrees)) if !variable.in_degrees && !has_wide_range => {
            ("is not in degrees, but its file is", STATE_THE_UNIT)
        }
        _ => return None,
    };
    Some(value.place.problem(format!("{} {cause}", quoted(name))).help(help))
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
    let is_kept = entry.observation.period.is_some_and(|of_residual| is_whole(shift / of_residual));
    // A fraction of a full turn, such as `d/2`, plainly has no period.
    let is_kept = is_kept || is_whole(in_radians(period, variable) / TAU);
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
