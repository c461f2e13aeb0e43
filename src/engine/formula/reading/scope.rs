//! What reading a config's formulas leaves behind: the graph, and the node, unit and range of each global
//! name.
//!
//! The engine works in the units that users write. Only formulas see radians.

use std::f64::consts::PI;
use std::f64::consts::TAU;
use std::ops::RangeInclusive;
use std::sync::Arc;

use flavfit_input::config::{Formula, QuadratureRule};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::domain::Domain;
use super::outcome::Lowered;
use crate::formula::functions::complex::Complex;
use crate::formula::functions::shapes::NamedShape;
use crate::formula::graph::columns::Columns;
use crate::formula::graph::{Expr, Graph, Id, Node, ONE, Observable};
use crate::formula::integration::Integral;

/// One degree, in radians.
pub const DEGREE: f64 = PI / 180.0;

/// The sizes of the multiples of an angle that still look like an angle, and not like a change of unit.
const ANGLE_MULTIPLES: RangeInclusive<f64> = 0.1..=10.0;

/// A number of turns is whole if it is this close to an integer, which allows for a period typed with few digits.
pub const WHOLE_TURN_TOLERANCE: f64 = 1e-6;

/// The most terms of a sum that is taken for an angle.
const MOST_ANGLE_TERMS: usize = 8;

/// The deepest nesting of sums that is searched for angles.
const DEEPEST_ANGLE_SUM: usize = 4;

/// How a [`Variable`] gets its value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A free parameter, whose expression is a bare input.
    Parameter { start: Option<f64> },
    /// A parameter that the config fixes, whose expression is a constant.
    Fixed,
    /// A formula of the parameters.
    Quantity,
}

/// A parameter or a real quantity.
#[derive(Debug, Clone, Copy)]
pub struct Variable {
    /// The value, in the variable's unit.
    pub expr: Expr,
    pub kind: Kind,
    pub domain: Domain,
    /// Whether that unit is degrees, so that formulas see the value times [`DEGREE`].
    pub in_degrees: bool,
}

impl Variable {
    /// A part of a formula, as a quantity with no range or unit.
    pub fn unbounded(expr: Expr) -> Self {
        Self { expr, kind: Kind::Quantity, domain: Domain::ALL, in_degrees: false }
    }
}

/// An integral over observables that has no closed form. It is an input of the graph, and is found
/// numerically.
#[derive(Debug, Clone)]
pub struct Area {
    pub input: Id,
    pub integrand: Expr,
    /// The one or two observables that are integrated over.
    pub over: Vec<Observable>,
    /// The integrand by the shares of the range from its two ends, with the inputs for those. It is there if a part of it
    /// vanishes at an end, and would lose its digits.
    pub by_shares: Option<(Expr, [Id; 2])>,
    /// The shape that the area normalises.
    pub formula: Formula,
}

/// A call of a named shape, remembered so that its area can later be given in closed form.
#[derive(Debug, Clone)]
pub(super) struct ShapeCall {
    pub shape: &'static NamedShape,
    pub x: Expr,
    pub parameters: Vec<Expr>,
    /// The factor between the shape's kernel and the node that the call is filed under.
    pub kernel_factor: f64,
}

/// The graph of a config's formulas, with the meanings of its names.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub graph: Graph,
    /// The parameters and then the real quantities, each in the config's order.
    pub variables: IndexMap<String, Variable>,
    /// The integrals that are not constant.
    pub integrals: Vec<Integral>,
    /// The rule of each integral, by its name.
    pub rules: IndexMap<String, QuadratureRule>,
    /// How often reading has changed a rule.
    pub(super) rule_changes: usize,
    /// The values that integrals meet of inputs other than parameters: the rows of tables, and points among observables.
    pub rows: Vec<Arc<Columns>>,
    /// The inputs that integrals are read with, for each depth of their nesting.
    integral_inputs: Vec<[Id; 3]>,
    /// The numerical areas, each after those that it needs.
    pub areas: Vec<Area>,
    /// The calls of named shapes, by the node of each one's kernel.
    pub(super) shape_calls: FxHashMap<Id, ShapeCall>,
    /// The value of each global name that has been read, as formulas see it. A function is here only if it
    /// has failed.
    pub(super) values: FxHashMap<String, Lowered<Complex>>,
}

impl Scope {
    /// The inputs for the variable, the share and the rest of every integral at this `depth`. Since they are always the
    /// same, so are the nodes of two readings of one integral.
    pub(super) fn inputs_of_integral(&mut self, depth: usize) -> [Id; 3] {
        while self.integral_inputs.len() < depth {
            self.integral_inputs.push([(); 3].map(|()| self.graph.input(false)));
        }
        self.integral_inputs[depth - 1]
    }

    /// Keeps an integral to be checked, unless the same one is kept already.
    pub(super) fn keep_integral(&mut self, integral: Integral) {
        let is_same = |kept: &Integral| {
            kept.integrand == integral.integrand && kept.range == integral.range && kept.rule == integral.rule
        };
        if !self.integrals.iter().any(is_same) {
            self.rules.entry(integral.rule.clone()).or_default();
            self.integrals.push(integral);
        }
    }

    /// Keeps the values that some inputs take, in case any integral depends on them.
    pub fn keep_rows(&mut self, rows: impl FnOnce() -> Columns) {
        if !self.integrals.is_empty() {
            self.rows.push(Arc::new(rows()));
        }
    }

    /// Whether `expr` is plainly an angle in radians: a sum of small multiples of phases and of names in
    /// degrees.
    pub fn is_angle(&self, expr: Expr) -> bool {
        self.is_angle_within(expr, DEEPEST_ANGLE_SUM)
    }

    /// A full turn, if `expr` is a sum in radians or in degrees that moves by whole turns whenever one of its periodic
    /// names or phases goes round.
    pub fn turn_of(&self, expr: Expr) -> Option<f64> {
        let wraps_in = |unit: &f64| {
            let angle = expr.times(*unit);
            let of_name = |variable: &Variable| {
                Some(variable.domain.period()? * self.multiple_in(angle, variable.expr)?.abs() / TAU)
            };
            let mut turns: Vec<f64> = self.variables.values().filter_map(of_name).collect();
            if self.is_angle(angle) {
                turns.extend(self.multiples_of_phases(angle));
            }
            let is_whole = |turns: &f64| *turns > 0.5 && (turns - turns.round()).abs() < WHOLE_TURN_TOLERANCE;
            !turns.is_empty() && turns.iter().all(is_whole)
        };
        [1.0, DEGREE].into_iter().find(wraps_in).map(|unit| TAU / unit)
    }

    /// The size of the multiple of each phase in a sum that [is an angle](Self::is_angle).
    fn multiples_of_phases(&self, angle: Expr) -> Vec<f64> {
        match self.graph.node(angle.node) {
            Node::Atan2 { .. } => vec![angle.factor.abs()],
            Node::Sum(terms) => {
                let parts =
                    terms.iter().map(|term| Expr { factor: angle.factor * term.factor.0, node: term.right });
                parts.flat_map(|part| self.multiples_of_phases(part)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The multiple of `name` that `expr` holds, if it is a sum in which that stands as a term of its own.
    pub fn multiple_in(&self, expr: Expr, name: Expr) -> Option<f64> {
        self.multiple_within(expr, name, DEEPEST_ANGLE_SUM).filter(|multiple| *multiple != 0.0)
    }

    fn multiple_within(&self, expr: Expr, name: Expr, depth: usize) -> Option<f64> {
        if expr.node == name.node {
            return name.value().is_none().then(|| expr.factor / name.factor);
        }
        let Node::Sum(terms) = self.graph.node(expr.node) else { return None };
        if depth == 0 || terms.len() > MOST_ANGLE_TERMS {
            return None;
        }
        let plain_terms = terms.iter().filter(|term| term.left == ONE);
        let parts = plain_terms.map(|term| Expr { factor: expr.factor * term.factor.0, node: term.right });
        parts
            .filter_map(|part| self.multiple_within(part, name, depth - 1))
            .reduce(|sum, multiple| sum + multiple)
    }

    /// Whether `expr` is an angle with no more than `depth` levels of sums.
    fn is_angle_within(&self, expr: Expr, depth: usize) -> bool {
        let is_small = |multiple: f64| ANGLE_MULTIPLES.contains(&multiple.abs());
        let is_this_in_degrees =
            |variable: &Variable| variable.in_degrees && variable.expr == Expr::of(expr.node);
        match self.graph.node(expr.node) {
            Node::Atan2 { .. } => is_small(expr.factor),
            Node::Input(_) => {
                is_small(expr.factor / DEGREE) && self.variables.values().any(is_this_in_degrees)
            }
            Node::Sum(terms) if depth > 0 && terms.len() <= MOST_ANGLE_TERMS => terms.iter().all(|term| {
                let is_product = term.left != ONE;
                let is_constant = term.right == ONE;
                let part = Expr { factor: expr.factor * term.factor.0, node: term.right };
                !is_product && (is_constant || self.is_angle_within(part, depth - 1))
            }),
            _ => false,
        }
    }
}
