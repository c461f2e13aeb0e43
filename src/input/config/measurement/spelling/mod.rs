//! Reads a value as papers print it: `(1.16 ± 0.08 +0.04 −0.03) × 10⁻³`, `185.3(25)`, `< 4e-12 @ 90% CL`.
//!
//! This is a recursive-descent parser. [`scanner`] reads the pieces: numbers, powers of ten, units and
//! labels. [`errors`] reads one error in any of its spellings. This file puts them together as a central
//! value or a limit, and refuses whatever two readers could take in two ways.

mod errors;
mod misspelling;
mod scanner;

use crate::config::measurement::stated::StatedError;
use crate::config::syntax::node::{Read, quoted};
use crate::config::syntax::number;
use crate::config::{AngleUnit, Datum, Place};
use errors::PrintedError;
use misspelling::{Misspelling, Spelled, refuse};
use scanner::{CommonFactor, PrintedNumber, ValueScanner};

/// The fix for a limit that cannot be read.
const LIMIT_EXAMPLES: &str = "write it like `< 4.3e-12 @ 90% CL` or `> 0.1 @ 90% CL`";

/// What a printed value says.
pub struct PrintedValue {
    pub datum: Datum,
    pub errors: Vec<StatedError>,
    /// The unit of angle that was written after it. The numbers are still in that unit.
    pub angle: Option<AngleUnit>,
    /// Whether it was written in percent. It has been divided by 100 then.
    pub in_percent: bool,
}

/// Reads a central value with any number of errors, or a limit.
pub fn parse(text: &str, place: &Place) -> Read<PrintedValue> {
    let plain_text = scanner::with_plain_symbols(text);
    let mut scanner = ValueScanner::new(&plain_text);
    let printed = if number::has_inner_comma(text) {
        refuse("it holds a comma", number::COMMA_HELP)
    } else if scanner.skip(&["<=", "<", "≤"]) {
        read_limit(&mut scanner, |limit, level| Datum::UpperLimit { limit, level, centre: 0.0 })
    } else if scanner.skip(&[">=", ">", "≥"]) {
        read_limit(&mut scanner, |limit, level| Datum::LowerLimit { limit, level, reciprocal: 0.0 })
    } else {
        read_central(&mut scanner)
    };
    printed.map_err(|Misspelling { reason, help }| {
        place.problem(format!("cannot read the value {}: {reason}", quoted(text))).help(help)
    })
}

/// Reads a number and its errors, perhaps in brackets, and then the factor on them all.
fn read_central(scanner: &mut ValueScanner<'_>) -> Spelled<PrintedValue> {
    let in_brackets = scanner.skip(&["("]);
    let sign = f64::from(scanner.sign().unwrap_or(1));
    let central = scanner.central_number()?;
    scanner.angle_unit()?;
    let mut errors = Vec::new();
    while let Some(error) = errors::read(scanner, central)? {
        errors.push(error);
    }
    if in_brackets && !scanner.skip(&[")"]) {
        return scanner.expected("an error or `)`");
    }
    let factor = scanner.common_factor()?;
    scanner.end()?;

    if in_brackets && errors.is_empty() && factor.power.is_none() {
        return refuse("to a spreadsheet, brackets mean a negative number", "write a minus, or no brackets");
    }
    check_percent(central, &errors, factor)?;
    if !in_brackets {
        check_powers(central, &errors, factor)?;
    }
    let value = sign * central.times_ten_to(factor.exponent());
    let errors: Vec<_> = errors.into_iter().map(|error| error.into_stated(factor)).collect();
    if !value.is_finite() || errors.iter().any(|error| !(error.plus + error.minus).is_finite()) {
        return refuse("it is too large", "check the power of ten");
    }
    let in_percent = factor.has_percent || central.has_percent;
    Ok(PrintedValue { datum: Datum::Central(value), errors, angle: scanner.angle, in_percent })
}

/// Reads what follows the `<` or `>` of a limit. `datum_of` makes the datum from the limit and its confidence
/// level.
fn read_limit(scanner: &mut ValueScanner<'_>, datum_of: fn(f64, f64) -> Datum) -> Spelled<PrintedValue> {
    if scanner.skip(&["-"]) {
        return refuse(
            "a limit must be positive",
            "give the limit for minus the prediction, or use a `curve`",
        );
    }
    let number = scanner.number()?;
    let factor = scanner.common_factor()?;
    let limit = number.times_ten_to(factor.exponent());
    let level = read_confidence_level(scanner)?;
    scanner.end().map_err(|misspelling| Misspelling { help: LIMIT_EXAMPLES, ..misspelling })?;
    if limit <= 0.0 || limit.is_infinite() {
        return refuse("a limit must be positive and finite", LIMIT_EXAMPLES);
    }
    let in_percent = factor.has_percent || number.has_percent;
    Ok(PrintedValue { datum: datum_of(limit, level), errors: Vec::new(), angle: scanner.angle, in_percent })
}

/// Reads the likes of `@ 90% CL`, `(95% C.L.)` and `at the 90% confidence level`.
fn read_confidence_level(scanner: &mut ValueScanner<'_>) -> Spelled<f64> {
    let in_brackets = scanner.skip(&["("]);
    scanner.skip(&["@", "at the", "at", ","]);
    let level = scanner.number().ok().filter(|level| level.has_percent).map(|level| level.times_ten_to(0));
    let Some(level) = level.filter(|&level| level > 0.0 && level < 1.0) else {
        return refuse("a limit needs its confidence level, in percent", LIMIT_EXAMPLES);
    };
    scanner.skip(&["CL", "C.L.", "C. L.", "C.L", "cl", "c.l.", "confidence level"]);
    if in_brackets {
        scanner.skip(&[")"]);
    }
    Ok(level)
}

/// Refuses a `%` that only some of the numbers have.
///
/// `12.5 ± 5.8%` is a percentage in one paper, and has a relative error in the next.
fn check_percent(central: PrintedNumber, errors: &[PrintedError], factor: CommonFactor) -> Spelled<()> {
    let mut sides = errors.iter().filter(|error| !error.is_relative).flat_map(PrintedError::sides);
    if sides.any(|side| side.has_percent != central.has_percent)
        || (factor.has_percent && central.has_percent)
    {
        let help =
            "write `(12.5 ± 5.8)%` if all are percentages, or `12.5 ± 5.8% rel` for a share of the value";
        return refuse("its `%` could mean two things", help);
    }
    Ok(())
}

/// Refuses, in a value with no brackets, a power of ten that may belong to the last error or to everything.
fn check_powers(central: PrintedNumber, errors: &[PrintedError], factor: CommonFactor) -> Spelled<()> {
    let Some(last_error) = errors.last() else { return Ok(()) };
    let sides = || errors.iter().flat_map(PrintedError::sides);
    let is_doubtful = if factor.power.is_some() {
        central.has_power() || sides().any(PrintedNumber::has_power)
    } else {
        // `2.4 ± 0.1e-5` looks like a common power, while `0.00024 ± 1e-5` does not.
        let looks_common = |side: PrintedNumber| {
            side.has_power() && (side.power_is_factor || side.decimals == central.decimals)
        };
        // Zero stays zero under any power.
        let is_harmless = central.digits == 0.0 && sides().all(PrintedNumber::has_power);
        !central.has_power() && last_error.sides().into_iter().any(looks_common) && !is_harmless
    };
    if is_doubtful {
        let help = "use brackets to scale all, as in `(2.4 ± 0.1)e-5`; \
                    for the error alone, give the value a power too, as in `2.4e0 ± 0.1e-5`";
        return refuse("its power of ten could belong to one number or to all", help);
    }
    Ok(())
}
