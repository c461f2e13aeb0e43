//! An integral of the model as its checks need it, and the accuracy that they ask for.

use std::sync::{Arc, OnceLock};

use flavfit_input::config::{Formula, QuadratureRule, quoted};
use flavfit_input::error::Problem;

use super::range::IntegralRange;
use crate::formula::evaluation::program::Program;
use crate::formula::evaluation::row_program::RowProgram;
use crate::formula::graph::{Expr, Graph, Id};

/// The error that an integral may have, as a share of the integral of its modulus.
pub const ACCURACY: f64 = 1e-8;

/// The error at which a rule is refined around the best fit, so that it stays accurate as the parameters move.
pub const AIM: f64 = 0.1 * ACCURACY;

/// The error above which an integral has not begun to converge.
pub const DIVERGENT: f64 = 1e-4;

/// An integral of the model, kept so that its rule can be checked wherever it is used.
#[derive(Debug, Clone)]
pub struct Integral {
    /// The formula that it stands in.
    pub formula: Formula,
    /// The name of its rule. All uses of one integral of a formula share that, as the rows of a table do.
    pub rule: String,
    pub range: IntegralRange,
    /// The shares of the range at which its landmarks lie, in rising order.
    pub borders: Vec<Expr>,
    /// Whether the integrand may have a moving step that no border follows.
    pub has_loose_step: bool,
    /// The real and the imaginary part of the integrand, as functions of `position` among other inputs.
    pub integrand: [Expr; 2],
    /// The differences at whose zeros that may have a peak which no border follows.
    pub differences: Vec<Expr>,
    /// The inputs for the share and the rest of a place in the range.
    pub position: [Id; 2],
    /// The other inputs that it depends on: parameters, columns of a table, and observables.
    pub inputs: Vec<Id>,
    /// The number of integrals that it is nested with, itself included.
    pub dimensions: usize,
    /// The nodes of the graph that sum over its rule.
    pub sums: Vec<Id>,
    pub programs: Arc<OnceLock<Programs>>,
}

/// What evaluates an integral numerically.
#[derive(Debug)]
pub struct Programs {
    pub(super) integrand: RowProgram,
    pub differences: RowProgram,
    pub(super) borders: Program,
}

/// One use of an integral.
pub struct Context {
    /// The value of each of its inputs.
    pub inputs: Vec<f64>,
    /// Whether to look for structure of any scale at its ends. Like uses can spare that, once one has had it.
    pub is_thorough: bool,
    pub urgency: Urgency,
}

/// How much a rule may grow for the sake of one use.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Urgency {
    /// It may take a quarter of the most panels, since no result need rest on it.
    Provisional,
    /// It may take all, provided that they make it accurate.
    Wanted,
    /// It gets all that can be had.
    Essential,
}

impl Integral {
    pub(super) fn programs(&self, graph: &Graph) -> &Programs {
        self.programs.get_or_init(|| Programs {
            integrand: RowProgram::compile(graph, &self.inputs, &self.position, &self.integrand),
            differences: RowProgram::compile(graph, &self.inputs, &self.position, &self.differences),
            borders: Program::compile(graph, &self.inputs, &[], &self.borders),
        })
    }

    /// Whether the range is infinite, and it has yet to be found how far `rule` must reach into it.
    pub(super) fn has_open_tail(&self, rule: &QuadratureRule) -> bool {
        self.range.infinite_ends > 0 && rule.ends.is_empty()
    }

    /// The problem to report if not even the finest rule begins to converge.
    pub fn divergence(&self) -> Problem {
        let message = format!("an integral in {} does not converge", quoted(&self.formula.text));
        let help = "look for a pole; split the range at a narrow peak, \
                    and keep parameters that make it diverge out of their `range`";
        self.formula.place.problem(message).help(help)
    }

    /// The problem to report if the integrand has a step that moves among the nodes. The sum over them is then a
    /// staircase, whose derivatives lack the effect of the step.
    pub fn loose_step(&self) -> Problem {
        let message = format!(
            "an integral in {} has a step that moves with the parameters",
            quoted(&self.formula.text)
        );
        let help = "make the step an end of the range, or solve its test for the variable, as in `if(t > log(x), …)`";
        self.formula.place.problem(message).help(help)
    }

    /// The warning to give if the finest rule still has this relative `error`.
    pub fn inaccuracy(&self, error: f64) -> Problem {
        let message =
            format!("an integral in {} has a relative error of {error:.0e}", quoted(&self.formula.text));
        self.formula.place.problem(message).help("split its range at each kink, step or narrow peak")
    }
}
