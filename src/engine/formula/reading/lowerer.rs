//! The state of the [`Lowerer`]: the graph so far, the definitions that are open, and the list of problems.
//!
//! A fault does not end the reading. It goes on the list of problems, and the formula gives [`Reported`], so
//! that a user learns of all faults at once.

use std::sync::Arc;

use flavfit_input::config::limits::PROBLEMS;
use flavfit_input::config::{Config, Formula, Place, quoted};
use flavfit_input::error::Problem;
use flavfit_input::findings::Findings;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::outcome::{Lowered, Reported};
use super::parse::{Syntax, parse};
use super::scope::Scope;
use crate::formula::graph::{Graph, Observable};

/// Why a formula is being read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadingPurpose {
    /// The model uses its value.
    Use,
    /// Only the faults of a function are sought. Its arguments are unknown.
    Check,
    /// One formula is tried for many rows at once, which may turn out to be impossible.
    Attempt,
}

/// What an outermost integral shares with those within it.
#[derive(Clone, Copy, Default)]
pub(super) struct IntegralNesting {
    /// Whether the variable of one of them is an input, so that those within it are no use of the model.
    pub is_symbolic: bool,
    /// The number of integrals round the part that is being read.
    pub depth: usize,
    /// The greatest depth so far, which is the number of dimensions.
    pub deepest: usize,
}

/// Reads the formulas of a config into the graph of a [`Scope`], and collects their problems.
pub struct Lowerer<'c> {
    pub config: &'c Config,
    pub scope: Scope,
    pub problems: Vec<Problem>,
    pub findings: Findings,
    pub(super) purpose: ReadingPurpose,
    /// The tree of each text that has been parsed. A function's body is needed at every call.
    parsed: FxHashMap<String, Arc<Syntax>>,
    /// The length of each of the config's vectors.
    pub(super) vector_sizes: IndexMap<&'c str, usize>,
    /// The definitions that are being expanded, outermost first.
    pub(super) open_definitions: Vec<String>,
    /// Where the outermost function that is being expanded was called.
    pub(super) outermost_call: Option<Place>,
    /// The present depth of the walk, through all open definitions.
    pub(super) depth: usize,
    /// The number of syntax nodes that have been lowered.
    pub(super) steps: usize,
    pub(super) nesting: IntegralNesting,
    /// The observables of the shape that is being read, if one is.
    pub(super) observables: Vec<Observable>,
    /// The first formula of a shape in which a parameter moves an edge or a kink, until a caller takes it.
    pub moving_edge: Option<Formula>,
}

impl<'c> Lowerer<'c> {
    pub fn new(config: &'c Config, mut scope: Scope) -> Self {
        if scope.rules.is_empty() {
            scope.rules.clone_from(&config.tuning.quadrature);
        }
        Self {
            config,
            scope,
            problems: Vec::new(),
            findings: Findings::default(),
            purpose: ReadingPurpose::Use,
            parsed: FxHashMap::default(),
            vector_sizes: config.vectors(),
            open_definitions: Vec::new(),
            outermost_call: None,
            depth: 0,
            steps: 0,
            nesting: IntegralNesting::default(),
            observables: Vec::new(),
            moving_edge: None,
        }
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.scope.graph
    }

    /// What `read` gives, unless it has a problem, which is then forgotten.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Lowered<T>) -> Option<T> {
        let earlier_problems = self.problems.len();
        let outer_purpose = std::mem::replace(&mut self.purpose, ReadingPurpose::Attempt);
        let outcome = read(self);
        self.problems.truncate(earlier_problems);
        self.purpose = outer_purpose;
        outcome.ok()
    }

    /// Puts a problem on the list, unless it is there already or the list is full.
    pub fn report(&mut self, problem: Problem) -> Reported {
        if self.problems.len() < PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
        Reported
    }

    /// Reports a fault of a `formula`. One that holds a name whose definition the config's reader refused
    /// fails quietly, since that refusal is the likely cause.
    pub(super) fn fail(
        &mut self,
        formula: &Formula,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Reported {
        if self.config.refused_names.iter().any(|name| formula.text.contains(name)) {
            return Reported;
        }
        self.report(formula.place.problem(message.into()).help(help))
    }

    /// The syntax tree of a formula. Each text is parsed only once.
    pub(super) fn syntax(&mut self, formula: &Formula) -> Lowered<Arc<Syntax>> {
        if let Some(known) = self.parsed.get(&formula.text) {
            return Ok(known.clone());
        }
        let syntax = match parse(&formula.text) {
            Ok(syntax) => Arc::new(syntax),
            Err(error) => {
                let message = format!("cannot read the formula {}: {}", quoted(&formula.text), error.message);
                return Err(self.fail(formula, message, error.help));
            }
        };
        self.parsed.insert(formula.text.clone(), syntax.clone());
        Ok(syntax)
    }

    /// Runs `define` for a `name` that the formula `user` needs. If that is already under way, the
    /// definitions form a cycle, which is reported.
    pub(super) fn open_definition<T>(
        &mut self,
        name: &str,
        user: &Formula,
        define: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if let Some(cycle_start) = self.open_definitions.iter().position(|open| open == name) {
            let cycle = self.open_definitions[cycle_start..].join(" → ");
            let message = format!("`{name}` is defined in terms of itself: {cycle} → {name}");
            return Err(self.fail(user, message, "break the cycle; make one of these names a parameter"));
        }
        self.open_definitions.push(name.to_owned());
        let defined = define(self);
        self.open_definitions.pop();
        defined
    }
}
