//! What the things in a record are called, with their labels and units.

use flavfit_input::results::{InputError, InputValue, LeaveOneOut, Pull};
use indexmap::IndexMap;

use super::Text;
use super::number::{self, ValueWithErrors};
use super::symbols::is_greek;
use crate::record::Record;

/// The most parts that the subscript of a symbol may have, as `r_B_DK` has two.
const MOST_SUBSCRIPTS: usize = 2;
/// The most bytes that may follow the letter of a symbol. A longer name reads better as it is.
const LONGEST_SUBSCRIPT: usize = 12;

impl Record {
    /// The title, or else the name.
    pub(crate) fn heading(&self) -> Text {
        self.title.as_deref().map_or_else(|| Text::from(&self.name), Text::title)
    }

    /// The symbol of a parameter or quantity.
    pub(crate) fn symbol(&self, name: &str) -> Text {
        let label = self.variables.get(name).and_then(|variable| variable.label.as_deref());
        Text::either(name, label.map_or_else(|| symbol_of_name(name), Text::label))
    }

    /// The two ends of one period of a parameter or quantity, if it is periodic.
    pub(crate) fn period_of(&self, name: &str) -> Option<[f64; 2]> {
        self.variables.get(name)?.period
    }

    /// The unit of a parameter or quantity.
    pub(crate) fn unit_of(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.unit.as_deref()
    }

    /// The symbol with its unit in brackets, as axes and columns are headed.
    #[doc(hidden)]
    pub fn symbol_and_unit(&self, name: &str) -> Text {
        self.symbol(name).with_unit(self.unit_of(name))
    }

    /// The label of a measurement, or else its name.
    pub(crate) fn measurement_label(&self, name: &str) -> Text {
        let label = self.measurements.get(name).and_then(|input| input.label.as_deref());
        label.map_or_else(|| name.into(), |label| Text::either(name, Text::label(label)))
    }

    /// The value called `name` in a measurement.
    pub(crate) fn input_value(&self, measurement: &str, name: &str) -> Option<&InputValue> {
        self.measurements.get(measurement)?.values.iter().find(|value| value.name == name)
    }

    /// The symbol of one value of a measurement.
    pub(crate) fn value_label(&self, measurement: &str, name: &str) -> Text {
        let label = self.input_value(measurement, name).and_then(|value| value.label.as_deref());
        label.map_or_else(|| self.symbol(name), |label| Text::either(name, Text::label(label)))
    }

    /// The one value that a leave-one-out pull is of, which may be all that its measurement holds.
    pub(crate) fn left_out<'a>(&'a self, pull: &'a LeaveOneOut) -> Option<&'a str> {
        pull.name.as_deref().or_else(|| match &self.measurements.get(&pull.measurement)?.values[..] {
            [only] => Some(&only.name),
            _ => None,
        })
    }

    /// A direct measurement of `name`, in the unit of `name`. Its errors tell how far its 1σ interval reaches,
    /// theory ranges included.
    pub(crate) fn direct(&self, name: &str, pull: &Pull) -> ValueWithErrors {
        let input = self.input_value(&pull.measurement, &pull.name);
        let total_error = |side: fn(&InputError) -> f64| match input {
            Some(input) if input.kind.has_errors() => total_with_ranges(&input.errors, side),
            _ => pull.error,
        };
        let wants_degrees = self.unit_of(name) == Some("deg");
        let convert = match input.and_then(|input| input.unit.as_deref()) {
            Some("rad") if wants_degrees => f64::to_degrees,
            Some("deg") if !wants_degrees => f64::to_radians,
            _ => std::convert::identity,
        };
        ValueWithErrors {
            value: convert(pull.measured),
            plus: convert(total_error(|error| error.plus)),
            minus: convert(total_error(|error| error.minus)),
        }
    }

    /// A point in the space of parameters: `φ3 = 65.9°, r_B = 0.1`.
    pub(crate) fn point(&self, values: &IndexMap<String, f64>) -> Text {
        self.rounded_point(values, 6)
    }

    /// A point in the space of parameters, with at most so many significant digits for each.
    pub(crate) fn rounded_point(&self, values: &IndexMap<String, f64>, digits: usize) -> Text {
        let equation = |(name, value): (&String, &f64)| {
            self.symbol(name) + " = " + number::short(*value, digits).followed_by(self.unit_of(name))
        };
        Text::join(values.iter().map(equation), ", ")
    }
}

/// The total of `errors` on one side: the random ones in quadrature, and the theory ranges added linearly.
fn total_with_ranges(errors: &[InputError], side: fn(&InputError) -> f64) -> f64 {
    let random = errors.iter().filter(|error| !error.rfit).map(side).fold(0.0, f64::hypot);
    let ranges: f64 = errors.iter().filter(|error| error.rfit).map(side).sum();
    random + ranges
}

impl Text {
    /// Adds a unit as a heading has it: `γ [°]`.
    pub fn with_unit(self, unit: Option<&str>) -> Self {
        match unit {
            None | Some("") => self,
            Some("deg") => self + Self::either(" [deg]", " [°]".into()),
            Some(unit) => self + " [" + Self::unit(unit) + "]",
        }
    }

    /// Adds a unit as a value has it: `65°`, `5 GeV`.
    pub fn followed_by(self, unit: Option<&str>) -> Self {
        match unit {
            None | Some("") => self,
            Some("deg") => self + "°",
            Some(unit) if unit.starts_with("10^") => self + " × " + Self::unit(unit),
            Some(unit) => self + " " + Self::unit(unit),
        }
    }
}

/// The symbol that a name such as `phi3`, `r_B` or `rho_bar` stands for. Other names stay as they are.
fn symbol_of_name(name: &str) -> Text {
    let (letters, tail) = name.split_at(name.find(|c: char| !c.is_alphabetic()).unwrap_or(name.len()));
    let mut subscripts: Vec<_> = tail.split('_').filter(|part| !part.is_empty()).collect();
    // A bar is spelt on the letter, as in `rhobar`, or as the last part, as in `rho_bar`.
    let letter = letters.strip_suffix("bar").unwrap_or(letters);
    let has_bar = letter != letters || subscripts.pop_if(|part| *part == "bar").is_some();

    let is_one_letter = is_greek(letter) || letter.chars().count() == 1;
    let is_identifier = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_short = subscripts.len() <= MOST_SUBSCRIPTS && tail.len() <= LONGEST_SUBSCRIPT;
    if !(is_one_letter && is_identifier && is_short) {
        return name.into();
    }
    let accent = if has_bar { "\\bar" } else { "" };
    let subscripts: Vec<_> = subscripts.into_iter().map(tex_of_part).collect();
    Text::label(&format!("{accent}{{{}}}_{{{}}}", tex_of_part(letter), subscripts.join(",")))
}

/// The TeX for one part of a name.
fn tex_of_part(part: &str) -> String {
    match part {
        "plus" => "+".to_owned(),
        "minus" => "-".to_owned(),
        _ if is_greek(part) => format!("\\{part}"),
        _ => part.to_owned(),
    }
}

/// The symbol of the variable of a spectrum or a band, where `q2` is the squared momentum transfer.
pub fn symbol_of_variable(name: &str) -> Text {
    if name == "q2" { Text::either(name, Text::label("q^2")) } else { symbol_of_name(name) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn bare_names_become_symbols_where_that_is_safe() {
        for (name, shown) in [
            ("phi3", "ϕ_3"),
            ("delta_B", "δ_B"),
            ("R_minus", "R_−"),
            ("rhobar", "ρ\u{304}"),
            ("eta_bar", "η\u{304}"),
            ("x", "x"),
            ("signal_yield", "signal_yield"),
            ("a*b", "a*b"),
            ("bar", "bar"),
        ] {
            assert_eq!(super::symbol_of_name(name).unicode(), shown);
        }
    }
}
