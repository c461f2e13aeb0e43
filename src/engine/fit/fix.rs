//! The names and the values that a hypothesis holds, as a config writes them.

use flavfit_input::config::{Formula, quoted};
use flavfit_input::error::Problem;

use crate::formula::{Lowered, Lowerer};

/// Reads the names of the parameters of interest and their tested values.
pub fn read_fix(lowerer: &mut Lowerer, fix: &[(Formula, Formula)]) -> Lowered<Vec<(String, f64)>> {
    let read = |(name, value): &(Formula, Formula)| {
        let variable = lowerer.varying(name)?;
        if lowerer.real(value, &[])?.expr.value().is_none() {
            return Err(lowerer.report(not_constant(name, value)));
        }
        Ok((name.text.trim().to_owned(), lowerer.number(value, variable.in_degrees)?))
    };
    // Every entry is read before the first failure counts, so that all problems are reported at once.
    let entries: Vec<_> = fix.iter().map(read).collect();
    entries.into_iter().collect()
}

/// The problem of a tested `value` that depends on a parameter.
fn not_constant(name: &Formula, value: &Formula) -> Problem {
    let message = format!("{} must be constant, but depends on a parameter", quoted(&value.text));
    let is_sum = value.text.contains(['+', '-']);
    let subtracted = if is_sum { format!("({})", value.text) } else { value.text.clone() };
    let difference = quoted(&format!("d: {} - {subtracted}", name.text));
    let help = format!("to hold the two equal, define {difference} under `quantities`, and fix `d` to 0");
    value.place.problem(message).help(help)
}
