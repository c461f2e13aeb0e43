//! Calls: of built-in functions, and of those that a config defines, which are expanded in place.

use flavfit_input::config::{Formula, Function, quoted};

use super::frame::{FormulaFrame, Local};
use super::lowerer::{Lowerer, ReadingPurpose};
use super::names::suggest;
use super::outcome::{Lowered, Reported};
use super::parse::{Argument, Syntax};
use super::shape_calls;
use super::walk::MAKE_REAL;
use crate::formula::functions::builtins::{self, Misuse};
use crate::formula::functions::complex::Complex;

impl Lowerer<'_> {
    /// The value of a call. A name that the config defines hides a built-in function.
    pub(super) fn lower_call(
        &mut self,
        name: &str,
        arguments: &[Argument],
        frame: FormulaFrame,
    ) -> Lowered<Complex> {
        if let Some(function) = self.config.functions.get(name) {
            return self.call_defined(name, function, arguments, frame);
        }
        let has_keyword = arguments.iter().any(|argument| argument.keyword.is_some());
        let arguments: Vec<&Syntax> = arguments.iter().map(|argument| &argument.syntax).collect();
        let is_shape = shape_calls::names().any(|shape| shape == name);

        if !has_keyword && !self.is_global(name) {
            // These need the syntax of their arguments, and not just the values.
            match name {
                "if" => return self.lower_if(&arguments, frame),
                "sum" | "product" => return self.lower_series(name, &arguments, frame),
                "integral" => return self.lower_integral(&arguments, frame),
                "size" => return self.lower_size(&arguments, frame),
                _ if is_shape || self.config.templates.contains_key(name) => {
                    return self.call_shape(name, &arguments, frame);
                }
                _ => {}
            }
        }

        // The arguments are read even if the call is wrong, so that their problems are found too.
        let values = self.lower_all(arguments.into_iter(), frame);
        if self.is_global(name) {
            let message = format!("`{name}` is not a function here");
            return Err(self.fail(frame.formula, message, "write every multiplication with `*`"));
        }
        if !builtins::NAMES.contains(&name) && !is_shape {
            return Err(self.fail_on_unknown_function(name, frame.formula));
        }
        if has_keyword {
            return Err(self.fail(
                frame.formula,
                format!("`{name}` has no named arguments"),
                "give them in order",
            ));
        }
        let values = values?;
        if builtins::KINKED.contains(&name) {
            self.note_edge(values.iter().filter_map(|value| value.as_real()), frame.formula);
        }
        builtins::call(self.graph(), name, &values)
            .map_err(|misuse| self.fail_on_misuse(name, misuse, frame.formula))
    }

    fn fail_on_unknown_function(&mut self, name: &str, formula: &Formula) -> Reported {
        let help = match name {
            "ln" | "log2" => {
                "`log` is the natural logarithm; divide by `log(10)` for another base".to_owned()
            }
            "arcsin" | "arccos" | "arctan" | "arctan2" | "arcsinh" => {
                format!("write `{}`", name.replacen("arc", "a", 1))
            }
            "pow" => "write a power with `^`".to_owned(),
            _ => {
                let defined = self.config.functions.keys().chain(self.config.templates.keys());
                let known = defined.map(String::as_str).chain(builtins::NAMES).chain(shape_calls::names());
                suggest(name, known, "define it under `functions`")
            }
        };
        self.fail(formula, format!("unknown function {}", quoted(name)), help)
    }

    fn fail_on_misuse(&mut self, name: &str, misuse: Misuse, formula: &Formula) -> Reported {
        match misuse {
            Misuse::ArgumentCount(count) => {
                self.fail(formula, format!("`{name}` takes {count}"), "check the commas and brackets")
            }
            Misuse::ComplexArgument => {
                let mut message = format!("`{name}` needs a real argument, not a complex one");
                // Within a function's body, the fault may lie with what the call passed.
                if let Some(place) = &self.outermost_call {
                    message += &format!(", in the call at {place}");
                }
                self.fail(formula, message, MAKE_REAL)
            }
        }
    }

    /// The value of a call of one of the config's functions.
    fn call_defined(
        &mut self,
        name: &str,
        function: &Function,
        arguments: &[Argument],
        frame: FormulaFrame,
    ) -> Lowered<Complex> {
        // All arguments are read before any failure is passed on, so that each one's problems are found.
        let outcomes: Vec<Lowered<Local>> =
            arguments.iter().map(|argument| self.lower_argument(&argument.syntax, frame)).collect();
        let values: Vec<Local> = outcomes.into_iter().collect::<Lowered<_>>()?;
        let given = bind(function, arguments, values).map_err(|fault| {
            let names: Vec<&str> = function.arguments.iter().map(|(argument, _)| argument.as_str()).collect();
            let help = format!("it is defined as {name}({})", names.join(", "));
            self.fail(frame.formula, format!("`{name}` {fault}"), help)
        })?;

        let is_outermost = self.outermost_call.is_none();
        if is_outermost {
            self.outermost_call = Some(frame.formula.place.clone());
        }
        let value = self.expand(name, function, &given, frame.formula);
        if is_outermost {
            self.outermost_call = None;
        }
        value
    }

    /// The value of a function's body with the `given` arguments, for the formula `caller`.
    ///
    /// An argument that is left out takes its default, which may use the arguments before it. Without a
    /// default it is unknown, which happens only while the function is being checked.
    pub(super) fn expand(
        &mut self,
        name: &str,
        function: &Function,
        given: &[Option<Local>],
        caller: &Formula,
    ) -> Lowered<Complex> {
        // A function that failed once would fail again at every call, perhaps exponentially often.
        if let Some(Err(reported)) = self.scope.values.get(name) {
            return Err(*reported);
        }
        let outcome = self.open_definition(name, caller, |lowerer| {
            let mut locals = Vec::with_capacity(given.len());
            for ((argument, default), given) in function.arguments.iter().zip(given) {
                let local = match (given, default) {
                    (Some(given), _) => *given,
                    (None, Some(default)) => Local::Value(lowerer.lower_formula(default, &locals)?),
                    (None, None) => Local::Value(lowerer.unknown()),
                };
                locals.push((argument.as_str(), local));
            }
            lowerer.lower_formula(&function.body, &locals)
        });
        if outcome.is_err() && self.purpose != ReadingPurpose::Attempt {
            self.scope.values.insert(name.to_owned(), outcome);
        }
        outcome
    }
}

/// Puts the `values` of a call's `arguments` in the order of the definition, with gaps where defaults apply.
/// An error is the rest of a sentence that begins with the function's name.
fn bind(
    function: &Function,
    arguments: &[Argument],
    values: Vec<Local>,
) -> Result<Vec<Option<Local>>, String> {
    let mut bound = vec![None; function.arguments.len()];
    let mut follows_keyword = false;
    for (position, (argument, value)) in arguments.iter().zip(values).enumerate() {
        let index = match &argument.keyword {
            Some(keyword) => {
                follows_keyword = true;
                let index = function.arguments.iter().position(|(name, _)| name == keyword);
                index.ok_or_else(|| format!("has no argument `{keyword}`"))?
            }
            None if follows_keyword => return Err("is given an unnamed argument after a named one".into()),
            None if position >= bound.len() => return Err("is given too many arguments".into()),
            None => position,
        };
        if bound[index].is_some() {
            let (name, _) = &function.arguments[index];
            return Err(format!("is given `{name}` twice"));
        }
        bound[index] = Some(value);
    }
    for ((name, default), value) in function.arguments.iter().zip(&bound) {
        if default.is_none() && value.is_none() {
            return Err(format!("is missing its argument `{name}`"));
        }
    }
    Ok(bound)
}
