//! Guards against mixing up degrees and radians.
//!
//! The range and the start of a name with `unit: deg` are numbers of degrees. But all that formulas know of
//! angles is in radians, so `pi/2` would silently be read as 1.57°.

use std::f64::consts::TAU;

use flavfit_input::config::Formula;
use flavfit_input::warning::Code;
use indexmap::IndexSet;

use super::frame::FormulaFrame;
use super::lowerer::Lowerer;
use super::outcome::Lowered;
use super::parse::Syntax;
use crate::formula::graph::Expr;

/// The built-in functions whose values are angles in radians.
const ANGLE_FUNCTIONS: [&str; 5] = ["asin", "acos", "atan", "atan2", "arg"];

impl Lowerer<'_> {
    /// Checks a `formula` whose value, `number`, is to be read as degrees. It fails if it names an angle in
    /// radians itself, and is a doubt if a definition that it uses does.
    pub(super) fn check_degrees(&mut self, formula: &Formula, number: f64) -> Lowered<()> {
        let names: IndexSet<String> = self.syntax(formula)?.names().into_iter().map(String::from).collect();
        if let Some(name) = names.iter().find(|name| self.is_in_radians(name)) {
            let message = format!("this value is in degrees, but `{name}` makes it radians");
            let help = "write the number of degrees, as in 90, or name a constant that holds it";
            return Err(self.fail(formula, message, help));
        }
        // Further away, `pi` may as well have turned radians into degrees, so only a small number is suspect.
        let is_suspect = number != 0.0 && number.abs() <= TAU;
        if is_suspect && let Some(name) = self.source_of_radians(names)? {
            let message = format!(
                "this value would be read as {number:.4} degrees, but comes from `{name}`, which gives radians"
            );
            let help = "write the number of degrees itself";
            self.findings.doubt(Code::AngleUnit, formula.place.problem(message).help(help));
        }
        Ok(())
    }

    /// The nearest name that gives radians, in a breadth-first search through the definitions of these
    /// `names`.
    fn source_of_radians(&mut self, mut names: IndexSet<String>) -> Lowered<Option<String>> {
        let config = self.config;
        let mut searched = 0;
        while let Some(name) = names.get_index(searched) {
            if self.is_in_radians(name) || ANGLE_FUNCTIONS.contains(&name.as_str()) {
                return Ok(Some(name.clone()));
            }
            let quantity = config.quantities.get(name).map(|quantity| &quantity.formula);
            let function = config.functions.get(name).map(|function| &function.body);
            if let Some(definition) = config.constants.get(name).or(quantity).or(function) {
                names.extend(self.syntax(definition)?.names().into_iter().map(String::from));
            }
            searched += 1;
        }
        Ok(None)
    }

    /// Fails if a comparison has both a name in degrees and a plain number other than zero, as `gamma < 90`
    /// does. `values` holds the value of each of the `sides`.
    pub(super) fn check_compared_angles(
        &mut self,
        sides: &[Syntax],
        values: &[Expr],
        frame: FormulaFrame,
    ) -> Lowered<()> {
        let angle = sides.iter().find_map(|side| match side {
            Syntax::Name(name) if frame.local(name).is_none() && self.is_defined_in_degrees(name) => {
                Some(name)
            }
            _ => None,
        });
        let is_plain_number =
            |(side, value): (&Syntax, &Expr)| side.names().is_empty() && *value != Expr::ZERO;
        if let Some(name) = angle
            && sides.iter().zip(values).any(is_plain_number)
        {
            let message = format!("`{name}` is in degrees, but a formula sees radians");
            let help = "compare it with a multiple of `deg` or of `pi`, as in 90*deg";
            return Err(self.fail(frame.formula, message, help));
        }
        Ok(())
    }

    /// Whether a formula sees an angle in radians under this name.
    fn is_in_radians(&self, name: &str) -> bool {
        name == "pi" || name == "deg" || self.is_defined_in_degrees(name)
    }

    fn is_defined_in_degrees(&self, name: &str) -> bool {
        self.scope.variables.get(name).is_some_and(|variable| variable.in_degrees)
    }
}
