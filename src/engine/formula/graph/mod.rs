//! Real expressions as a directed acyclic graph, with constants folded and common parts shared.
//!
//! The nodes are hash-consed: each is looked up in a hash set before it is added, so equal nodes are one.
//! Every operation first brings its node into a standard form, so that x·y and 2·y·x share a node too.

mod choices;
pub mod columns;
pub mod dependence;
pub mod derive;
mod node;
mod rewrite;
pub mod special;
pub mod spline;

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub use node::{Bits, Expr, Id, Node, ONE, Observable, SumTerm, Unary};
use spline::Spline;

/// The nodes of all the formulas of a model. Nodes are only ever added, so an [`Expr`] stays valid.
#[derive(Debug, Clone)]
pub struct Graph {
    nodes: IndexSet<Node, FxBuildHasher>,
    /// Whether each node is known never to be negative.
    nonnegative: Vec<bool>,
    /// The tables that [`Unary::Spline`] refers to.
    splines: Vec<Arc<Spline>>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { nodes: [Node::One].into_iter().collect(), nonnegative: vec![true], splines: Vec::new() }
    }
}

impl Graph {
    /// The number of nodes.
    #[allow(clippy::len_without_is_empty, reason = "a graph always holds the node for 1")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    /// The place of `node`, if the graph holds it.
    pub fn find(&self, node: &Node) -> Option<Id> {
        self.nodes.get_index_of(node).map(|id| id as Id)
    }

    pub(crate) fn splines(&self) -> &[Arc<Spline>] {
        &self.splines
    }

    /// Whether the form of `expr` shows that it is never negative.
    pub fn is_nonnegative(&self, expr: Expr) -> bool {
        expr.factor >= 0.0 && self.nonnegative[expr.node as usize]
    }

    /// The place of `node`, which is added unless the graph already holds it.
    fn intern(&mut self, node: Node) -> Id {
        let is_nonnegative = self.has_nonnegative_form(&node);
        let (id, is_new) = self.nodes.insert_full(node);
        if is_new {
            self.nonnegative.push(is_nonnegative);
        }
        id as Id
    }

    fn has_nonnegative_form(&self, node: &Node) -> bool {
        let is_nonnegative = |id: Id| self.nonnegative[id as usize];
        match *node {
            Node::Sum(ref terms) => terms.iter().all(|term| {
                let is_square = term.left == term.right;
                term.factor.0 > 0.0 && (is_square || is_nonnegative(term.left) && is_nonnegative(term.right))
            }),
            Node::Unary(Unary::Recip, divisor) => is_nonnegative(divisor),
            Node::Unary(Unary::Sqrt | Unary::Exp | Unary::Abs | Unary::Power(_), _) => true,
            Node::Select { yes, no, .. } => is_nonnegative(yes) && is_nonnegative(no),
            _ => false,
        }
    }

    /// Adds an input. The promise that it is `nonnegative` lets formulas drop its `abs`, and know its phase.
    pub fn input(&mut self, nonnegative: bool) -> Id {
        let id = self.intern(Node::Input(self.len() as Id));
        self.nonnegative[id as usize] = nonnegative;
        id
    }

    /// A node that equals `expr`, factor and all.
    fn materialise(&mut self, expr: Expr) -> Id {
        if expr.factor == 1.0 {
            return expr.node;
        }
        self.intern(Node::Sum(Box::new([SumTerm::multiple(expr.factor, expr.node)])))
    }

    /// The sum of the products of the `pairs`. All additions and multiplications come here.
    pub fn dot(&mut self, pairs: impl IntoIterator<Item = (Expr, Expr)>) -> Expr {
        let mut terms = SmallVec::<[SumTerm; 16]>::new();
        for (x, y) in pairs {
            if x.factor != 0.0 && y.factor != 0.0 {
                terms.push(self.summand(x, y));
            }
        }

        // In the standard form the terms are sorted, like terms are joined, and none is zero.
        terms.sort_by_key(|term| (term.left, term.right));
        terms.dedup_by(|next, kept| {
            let is_alike = next.left == kept.left && next.right == kept.right;
            if is_alike {
                kept.factor.0 += next.factor.0;
            }
            is_alike
        });
        terms.retain(|term| term.factor.0 != 0.0);

        // Pull out what can go without rounding, so that multiples of one sum share their node.
        let common_factor = match terms[..] {
            [] => return Expr::ZERO,
            [SumTerm { factor, left: ONE, right }] => return Expr { factor: factor.0, node: right },
            [SumTerm { factor: Bits(leading), .. }, ..] => {
                let have_one_size = terms.iter().all(|term| term.factor.0.abs() == leading.abs());
                if have_one_size { leading } else { leading.signum() }
            }
        };
        let reduced =
            terms.iter().map(|term| SumTerm { factor: Bits(term.factor.0 / common_factor), ..*term });
        Expr { factor: common_factor, node: self.intern(Node::Sum(reduced.collect())) }
    }

    /// The product x · y as a term of a sum.
    #[inline]
    fn summand(&self, x: Expr, y: Expr) -> SumTerm {
        let factor = x.factor * y.factor;
        let left = x.node.min(y.node);
        let right = x.node.max(y.node);
        // A lone product costs a sum no more than its result does, so the sum takes it over.
        if left == ONE
            && let Node::Sum(inner) = self.node(right)
            && let [product] = **inner
        {
            return SumTerm { factor: Bits(factor * product.factor.0), ..product };
        }
        SumTerm { factor: Bits(factor), left, right }
    }

    pub fn sum(&mut self, parts: impl IntoIterator<Item = Expr>) -> Expr {
        self.dot(parts.into_iter().map(|part| (part, Expr::ONE)))
    }

    pub fn add(&mut self, x: Expr, y: Expr) -> Expr {
        self.sum([x, y])
    }

    pub fn mul(&mut self, x: Expr, y: Expr) -> Expr {
        self.dot([(x, y)])
    }

    /// The quotient, as a product with a reciprocal, which all divisions by multiples of one node share.
    pub fn div(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let reciprocal = self.apply(Unary::Recip, Expr::of(divisor.node));
        self.mul(Expr { factor: dividend.factor / divisor.factor, ..dividend }, reciprocal)
    }

    /// The `function` of `argument`. The argument's factor or sign is moved outside where an identity allows
    /// that.
    pub fn apply(&mut self, function: Unary, argument: Expr) -> Expr {
        if let Some(number) = argument.value() {
            return Expr::constant(self.fold(function, number));
        }
        let factor = argument.factor;
        let bare = Expr::of(argument.node);
        let unsigned = Expr { factor: factor.abs(), ..argument };
        match (function, self.node(argument.node)) {
            (Unary::Recip, &Node::Unary(Unary::Recip, inner)) => Expr { factor: 1.0 / factor, node: inner },
            (Unary::Recip, _) if factor != 1.0 => self.apply(function, bare).times(1.0 / factor),
            (Unary::Abs, _) if self.is_nonnegative(bare) => unsigned,
            (Unary::Abs, _) if factor != 1.0 => self.apply(function, bare).times(unsigned.factor),
            (Unary::Sin, _) if factor < 0.0 => -self.apply(function, unsigned),
            (Unary::Cos, _) if factor < 0.0 => self.apply(function, unsigned),
            _ => {
                let operand = self.materialise(argument);
                Expr::of(self.intern(Node::Unary(function, operand)))
            }
        }
    }

    /// The `function` of one number, in plain arithmetic. Constants are folded with it.
    fn fold(&self, function: Unary, x: f64) -> f64 {
        match function {
            Unary::Recip => 1.0 / x,
            Unary::Sqrt => x.sqrt(),
            Unary::Exp => libm::exp(x),
            Unary::Log => libm::log(x),
            Unary::Sin => libm::sin(x),
            Unary::Cos => libm::cos(x),
            Unary::Abs => x.abs(),
            Unary::Round => x.round_ties_even(),
            Unary::Special(special) => special.at(x),
            Unary::Power(exponent) => libm::pow(x, exponent.0),
            Unary::Spline { index, order } => self.splines[index as usize].derivative(order, x),
        }
    }

    /// The power base^exponent. Only a constant, whole exponent allows a negative base.
    pub fn power(&mut self, base: Expr, exponent: Expr) -> Expr {
        match (base.value(), exponent.value()) {
            (Some(base), Some(exponent)) => Expr::constant(libm::pow(base, exponent)),
            (None, Some(exponent)) => self.constant_power(base, exponent),
            (Some(0.0), None) => self.select(exponent, Expr::ZERO, Expr::constant(f64::NAN)),
            (_, None) => {
                let log_base = self.apply(Unary::Log, base);
                let log_power = self.mul(exponent, log_base);
                self.apply(Unary::Exp, log_power)
            }
        }
    }

    /// The power of a `base` that varies. A whole `exponent` is reached by repeated squaring.
    fn constant_power(&mut self, base: Expr, exponent: f64) -> Expr {
        if exponent == 0.0 {
            Expr::ONE
        } else if exponent == 0.5 {
            self.apply(Unary::Sqrt, base)
        } else if exponent.fract() != 0.0 {
            self.apply(Unary::Power(Bits(exponent)), base)
        } else if exponent < 0.0 {
            let divisor = self.constant_power(base, -exponent);
            self.apply(Unary::Recip, divisor)
        } else {
            let half_power = self.constant_power(base, (exponent / 2.0).floor());
            let even_power = self.mul(half_power, half_power);
            let is_odd = exponent % 2.0 == 1.0;
            self.mul(even_power, if is_odd { base } else { Expr::ONE })
        }
    }

    /// The angle of the point (x, y), in (−π, π].
    pub fn atan2(&mut self, y: Expr, x: Expr) -> Expr {
        if let Some(y) = y.value()
            && let Some(x) = x.value()
        {
            // Adding zero turns −0 into +0.
            return Expr::constant(libm::atan2(y + 0.0, x + 0.0));
        }
        let y = self.materialise(y);
        let x = self.materialise(x);
        Expr::of(self.intern(Node::Atan2 { y, x }))
    }

    /// A choice: `yes` where `test` is positive, NaN where it is NaN, and else `no`.
    ///
    /// Both sides are evaluated and differentiated. Use [`Graph::branch`] if the side that is not taken may
    /// have no value.
    pub fn select(&mut self, test: Expr, yes: Expr, no: Expr) -> Expr {
        match test.value() {
            Some(number) if number.is_nan() => test,
            Some(number) if number > 0.0 => yes,
            Some(_) => no,
            None if yes == no => yes,
            None => {
                let test = self.materialise(test);
                let yes = self.materialise(yes);
                let no = self.materialise(no);
                Expr::of(self.intern(Node::Select { test, yes, no }))
            }
        }
    }

    pub fn max(&mut self, x: Expr, y: Expr) -> Expr {
        let lead = self.add(x, -y);
        self.select(lead, x, y)
    }

    /// The nearest value to `expr` between `low` and `high`.
    pub fn clamp(&mut self, expr: Expr, [low, high]: [Expr; 2]) -> Expr {
        let raised = self.max(expr, low);
        -self.max(-raised, -high)
    }

    /// `expr` moved by whole periods to within half a period of zero.
    pub fn wrap(&mut self, expr: Expr, period: f64) -> Expr {
        let turns = self.apply(Unary::Round, expr.times(1.0 / period));
        self.add(expr, turns.times(-period))
    }

    /// Adds a spline unless the graph already holds it, and gives its index for [`Unary::Spline`].
    pub fn spline(&mut self, spline: Spline) -> u32 {
        if let Some(index) = self.splines.iter().position(|known| **known == spline) {
            return index as u32;
        }
        self.splines.push(Arc::new(spline));
        (self.splines.len() - 1) as u32
    }

    /// The value of a `spline` at `position`.
    pub fn spline_at(&mut self, spline: Spline, position: Expr) -> Expr {
        let index = self.spline(spline);
        self.apply(Unary::Spline { index, order: 0 }, position)
    }
}
