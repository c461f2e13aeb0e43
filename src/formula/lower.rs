//! Syntax trees to graph nodes: names looked up, calls expanded, cycles found.

use std::f64::consts::PI;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::builtins::{self, Misuse};
use super::complex::Value;
use super::graph::Graph;
use super::parse::{Syntax, parse};
use super::scope::{Lowered, Reported, Scope};
use crate::config::limits::{DEFINITION_DEPTH, EXPANSION_STEPS, GRAPH_NODES, PROBLEMS};
use crate::config::{Config, Formula, Function, Place, quoted};
use crate::error::{Problem, closest};
use crate::warning::Code;

/// The formula being read, and the local names that it sees.
#[derive(Clone, Copy)]
pub(super) struct Frame<'f> {
    pub formula: &'f Formula,
    pub locals: &'f [(&'f str, Local)],
}

/// What an argument, or a variable of a sum or an integral, stands for.
#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Value),
    /// By its place among the config's vectors.
    Vector(usize),
}

/// Why a formula is being read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Use,
    /// Only to find the faults of a function, whose arguments are unknown.
    Check,
    /// For many rows at once, which may turn out to be impossible.
    Attempt,
}

/// What an integral hands on to those within it.
#[derive(Clone, Copy, Default)]
pub(super) struct Nest {
    pub level: u8,
    pub depth: usize,
    pub deepest: usize,
}

impl Frame<'_> {
    /// The innermost of that name.
    pub fn local(&self, name: &str) -> Option<Local> {
        self.locals.iter().rfind(|(own, _)| *own == name).map(|(_, local)| *local)
    }
}

pub struct Lowerer<'c> {
    pub config: &'c Config,
    pub scope: Scope,
    pub problems: Vec<Problem>,
    pub warnings: Vec<(Code, Problem)>,
    syntax: FxHashMap<String, Arc<Syntax>>,
    /// The definitions being expanded, outermost first.
    open: Vec<String>,
    /// Where the outermost function that is being expanded was called.
    caller: Option<Place>,
    depth: usize,
    steps: usize,
    /// The length of each vector.
    pub(super) vectors: IndexMap<&'c str, usize>,
    pub(super) purpose: Purpose,
    pub(super) nest: Nest,
    /// Those of the shape that is being read.
    pub(super) observables: Vec<super::scope::Observable>,
}

impl<'c> Lowerer<'c> {
    pub fn new(config: &'c Config, scope: Scope) -> Self {
        let (problems, warnings, syntax, open) = Default::default();
        let (vectors, purpose, nest) = (config.vectors(), Purpose::Use, Nest::default());
        Self {
            config,
            scope,
            problems,
            warnings,
            syntax,
            open,
            caller: None,
            depth: 0,
            steps: 0,
            vectors,
            purpose,
            nest,
            observables: Vec::new(),
        }
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.scope.graph
    }

    /// What `read` gives, unless it has a problem, which is then forgotten.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Lowered<T>) -> Option<T> {
        let (known, purpose) = (self.problems.len(), std::mem::replace(&mut self.purpose, Purpose::Attempt));
        let outcome = read(self);
        self.problems.truncate(known);
        self.purpose = purpose;
        outcome.ok()
    }

    pub fn report(&mut self, problem: Problem) -> Reported {
        if self.problems.len() < PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
        Reported
    }

    pub(super) fn fail(&mut self, formula: &Formula, message: String, help: impl Into<String>) -> Reported {
        if self.config.refused_names.iter().any(|name| formula.text.contains(name)) {
            return Reported;
        }
        self.report(formula.place.problem(message).help(help))
    }

    pub(super) fn syntax(&mut self, formula: &Formula) -> Lowered<Arc<Syntax>> {
        if let Some(known) = self.syntax.get(&formula.text) {
            return Ok(known.clone());
        }
        let syntax = Arc::new(parse(&formula.text).map_err(|error| {
            self.fail(
                formula,
                format!("cannot read the formula {}: {}", quoted(&formula.text), error.message),
                error.help,
            )
        })?);
        self.syntax.insert(formula.text.clone(), syntax.clone());
        Ok(syntax)
    }

    pub(super) fn formula(&mut self, formula: &Formula, locals: &[(&str, Local)]) -> Lowered<Value> {
        let syntax = self.syntax(formula)?;
        self.lower(&syntax, Frame { formula, locals })
    }

    /// Runs `define` for `name`, unless that is already under way.
    pub(super) fn enter<T>(
        &mut self,
        name: &str,
        from: &Formula,
        define: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if let Some(first) = self.open.iter().position(|open| open == name) {
            let message = format!(
                "`{name}` is defined in terms of itself: {} → {name}",
                self.open[first..].join(" → ")
            );
            return Err(self.fail(from, message, "break the cycle; make one of these names a parameter"));
        }
        self.open.push(name.to_owned());
        let defined = define(self);
        self.open.pop();
        defined
    }

    pub(super) fn lower(&mut self, syntax: &Syntax, frame: Frame) -> Lowered<Value> {
        if self.problems.len() >= PROBLEMS {
            return Err(Reported);
        }
        self.steps += 1;
        self.check_limits(frame.formula)?;
        self.depth += 1;
        let value = self.lower_unguarded(syntax, frame);
        self.depth -= 1;
        value
    }

    fn check_limits(&mut self, formula: &Formula) -> Lowered<()> {
        let counts = [
            (self.depth, DEFINITION_DEPTH, "nesting of definitions"),
            (self.steps, EXPANSION_STEPS, "expansion steps"),
            (self.scope.graph.len(), GRAPH_NODES, "operations"),
        ];
        let Some((_, limit, name)) = counts.into_iter().find(|(count, limit, _)| count > limit) else {
            return Ok(());
        };
        let message = format!("the formulas pass the limit on {name}, {limit}");
        if !self.problems.iter().any(|problem| problem.message == message) {
            self.fail(formula, message, "make shared parts quantities, which are computed once");
        }
        Err(Reported)
    }

    /// Fails at once if a function calls others too often ever to be expanded.
    pub(super) fn check_functions(&mut self) -> Lowered<()> {
        let (config, mut known) = (self.config, FxHashMap::default());
        let mut functions = config.functions.iter();
        let Some((_, function)) =
            functions.find(|(name, _)| self.least_steps(name, &mut known, 0) > EXPANSION_STEPS)
        else {
            return Ok(());
        };
        self.steps = EXPANSION_STEPS + 1;
        self.check_limits(&function.body)
    }

    /// How many names a call of the function `name` meets. Cycles and deep nesting are left to the expansion.
    fn least_steps(&mut self, name: &str, known: &mut FxHashMap<&'c str, usize>, depth: usize) -> usize {
        let Some((name, function)) = self.config.functions.get_key_value(name) else { return 0 };
        if known.contains_key(name.as_str()) || depth > DEFINITION_DEPTH {
            return known.get(name.as_str()).copied().unwrap_or(0);
        }
        known.insert(name, 0);
        let Ok(body) = self.syntax(&function.body) else { return 0 };
        let add = |steps: usize, used| {
            steps.saturating_add(1).saturating_add(self.least_steps(used, known, depth + 1))
        };
        let steps = body.names().into_iter().fold(0, add);
        known.insert(name, steps);
        steps
    }

    /// All of them, so that each one's problems are found.
    fn lower_all<'s>(
        &mut self,
        parts: impl Iterator<Item = &'s Syntax>,
        frame: Frame,
    ) -> Lowered<Vec<Value>> {
        parts.map(|part| self.lower(part, frame)).collect::<Vec<_>>().into_iter().collect()
    }

    fn lower_unguarded(&mut self, syntax: &Syntax, frame: Frame) -> Lowered<Value> {
        match syntax {
            Syntax::Number(number) => Ok(Value::number(*number)),
            Syntax::Name(name) => self.name(name, frame),
            Syntax::Sum(parts) => {
                let values = self.lower_all(parts.iter().map(|(_, part)| part), frame)?;
                let signed = values
                    .iter()
                    .zip(parts)
                    .map(|(value, (minus, _))| value.times(if *minus { -1.0 } else { 1.0 }));
                Ok(Value::sum(self.graph(), &signed.collect::<Vec<_>>()))
            }
            Syntax::Product(parts) => {
                let values = self.lower_all(parts.iter().map(|(_, part)| part), frame)?;
                let g = self.graph();
                let factors = values.iter().zip(parts).skip(1);
                Ok(factors.fold(
                    values[0],
                    |all, (&next, (divide, _))| if *divide { all.div(g, next) } else { all.mul(g, next) },
                ))
            }
            Syntax::Power(parts) => {
                let values = self.lower_all(parts.iter(), frame)?;
                Ok(values[0].power(self.graph(), values[1]))
            }
            Syntax::Call(name, arguments) => self.call(name, arguments, frame),
            Syntax::Index(name, index) => self.element(name, index, frame),
            Syntax::Comparison(..) => {
                let help = "it belongs first in `if(condition, yes, no)`, or under `constraints`";
                Err(self.fail(frame.formula, "a comparison has no value".into(), help))
            }
        }
    }

    pub(super) fn name(&mut self, name: &str, frame: Frame) -> Lowered<Value> {
        if let Some(Local::Value(value)) = frame.local(name) {
            return Ok(value);
        }
        if self.vector(name, frame).is_some() {
            return Err(self.fail(
                frame.formula,
                format!("`{name}` is a vector"),
                format!("pick an element, as in {name}[0]"),
            ));
        }
        match name {
            "i" => return Ok(Value::I),
            "pi" => return Ok(Value::number(PI)),
            "deg" => return Ok(Value::number(PI / 180.0)),
            _ => {}
        }
        if let Some(value) = self.global(name, frame.formula) {
            return value;
        }
        if self.config.functions.contains_key(name) || builtins::NAMES.contains(&name) {
            return Err(self.fail(
                frame.formula,
                format!("`{name}` is a function"),
                format!("call it: {name}(...)"),
            ));
        }
        let config = self.config;
        let globals = config.constants.keys().chain(config.parameters.keys()).chain(config.quantities.keys());
        let known =
            globals.map(String::as_str).chain(frame.locals.iter().map(|(local, _)| *local)).chain(["pi"]);
        let otherwise = match name {
            "π" => "write `pi`",
            "e" => "write a power of e as `exp(x)`",
            "I" | "j" => "the imaginary unit is `i`",
            "inf" => "only the end of a range or of an integral may be infinite",
            _ if name.ends_with(['²', '³']) => "write a power with `^`",
            _ => "define it under `parameters`, `constants` or `quantities`",
        };
        let help = suggest(name, known.filter(|_| !name.ends_with(['²', '³'])), otherwise);
        Err(self.fail(frame.formula, format!("unknown name {}", quoted(name)), help))
    }

    fn call(&mut self, name: &str, arguments: &[(Option<String>, Syntax)], frame: Frame) -> Lowered<Value> {
        let config = self.config;
        if let Some(function) = config.functions.get(name) {
            let values = Vec::from_iter(arguments.iter().map(|(_, argument)| self.argument(argument, frame)));
            let values = values.into_iter().collect::<Lowered<Vec<_>>>()?;
            let given = arguments.iter().map(|(keyword, _)| keyword.as_deref()).zip(values);
            let bound = bind(function, given).map_err(|message| {
                let names: Vec<&str> = function.arguments.iter().map(|(name, _)| name.as_str()).collect();
                self.fail(
                    frame.formula,
                    format!("`{name}` {message}"),
                    format!("it is defined as {name}({})", names.join(", ")),
                )
            })?;
            let outer = self.caller.clone();
            self.caller.get_or_insert_with(|| frame.formula.place.clone());
            let value = self.expand(name, function, &bound, frame.formula);
            self.caller = outer;
            return value;
        }
        let plain = Vec::from_iter(
            arguments.iter().filter(|(keyword, _)| keyword.is_none()).map(|(_, syntax)| syntax),
        );
        // These do not take the values of their arguments.
        match name {
            _ if plain.len() < arguments.len() || self.scope.defines(config, name) => {}
            "if" => return self.choice(&plain, frame),
            "sum" | "product" => return self.series(name, &plain, frame),
            "integral" => return self.integral(&plain, frame),
            "size" => return self.size(&plain, frame),
            _ if config.templates.contains_key(name) || super::shapes::names().any(|own| own == name) => {
                return self.call_shape(name, &plain, frame);
            }
            _ => {}
        }
        let values = self.lower_all(arguments.iter().map(|(_, argument)| argument), frame);
        let (message, help) = if self.scope.defines(config, name) {
            (format!("`{name}` is not a function here"), "write every multiplication with `*`".into())
        } else if !builtins::NAMES.contains(&name) && super::shapes::names().all(|own| own != name) {
            let known = config
                .functions
                .keys()
                .chain(config.templates.keys())
                .map(String::as_str)
                .chain(builtins::NAMES)
                .chain(super::shapes::names());
            let help = match name {
                "ln" | "log2" => {
                    "`log` is the natural logarithm; divide by `log(10)` for another base".into()
                }
                "pow" => "write a power with `^`".into(),
                _ => suggest(name.strip_prefix("arc").unwrap_or(name), known, "define it under `functions`"),
            };
            (format!("unknown function {}", quoted(name)), help)
        } else if arguments.iter().any(|(keyword, _)| keyword.is_some()) {
            (format!("`{name}` has no named arguments"), "give them in order".into())
        } else {
            match builtins::call(self.graph(), name, &values?) {
                Ok(value) => return Ok(value),
                Err(Misuse::Arity(count)) => {
                    (format!("`{name}` takes {count}"), "check the commas and brackets".into())
                }
                Err(Misuse::Complex) => {
                    let call = self.caller.as_ref().map(|place| format!(", in the call at {place}"));
                    (
                        format!(
                            "`{name}` needs a real argument, not a complex one{}",
                            call.unwrap_or_default()
                        ),
                        MAKE_REAL.into(),
                    )
                }
            }
        };
        Err(self.fail(frame.formula, message, help))
    }

    /// A value of which nothing is known.
    pub(super) fn unknown(&mut self) -> Value {
        Value::real(super::Expr::of(self.graph().input(false)))
    }

    /// The function's body with these arguments; those left out take their defaults.
    pub(super) fn expand(
        &mut self,
        name: &str,
        function: &Function,
        given: &[Option<Local>],
        from: &Formula,
    ) -> Lowered<Value> {
        // A function that failed once would fail again at every call, perhaps exponentially often.
        if let Some(Err(reported)) = self.scope.values.get(name) {
            return Err(*reported);
        }
        let value = self.enter(name, from, |this| {
            let mut locals = Vec::with_capacity(given.len());
            for ((argument, default), value) in function.arguments.iter().zip(given) {
                let value = match (value, default) {
                    (Some(value), _) => *value,
                    (None, Some(default)) => Local::Value(this.formula(default, &locals)?),
                    (None, None) => Local::Value(this.unknown()),
                };
                locals.push((argument.as_str(), value));
            }
            this.formula(&function.body, &locals)
        });
        if value.is_err() && self.purpose != Purpose::Attempt {
            self.scope.values.insert(name.to_owned(), value);
        }
        value
    }
}

pub(super) const MAKE_REAL: &str = "take its re, im, abs, abs2 or arg";

/// Puts the arguments of a call in the order of the definition.
fn bind<'k>(
    function: &Function,
    given: impl Iterator<Item = (Option<&'k str>, Local)>,
) -> Result<Vec<Option<Local>>, String> {
    let mut bound = vec![None; function.arguments.len()];
    let mut named = false;
    for (position, (keyword, value)) in given.enumerate() {
        let index = match keyword {
            Some(keyword) => function
                .arguments
                .iter()
                .position(|(name, _)| name == keyword)
                .ok_or(format!("has no argument `{keyword}`"))?,
            None if named => return Err("is given an unnamed argument after a named one".into()),
            None if position >= bound.len() => return Err("is given too many arguments".into()),
            None => position,
        };
        named |= keyword.is_some();
        if bound[index].replace(value).is_some() {
            return Err(format!("is given `{}` twice", function.arguments[index].0));
        }
    }
    match function
        .arguments
        .iter()
        .zip(&bound)
        .find(|((_, default), value)| default.is_none() && value.is_none())
    {
        Some(((name, _), _)) => Err(format!("is missing its argument `{name}`")),
        None => Ok(bound),
    }
}

pub(super) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    closest(name, known)
        .map_or_else(|| otherwise.to_owned(), |near| format!("did you mean `{near}`? Otherwise {otherwise}"))
}
