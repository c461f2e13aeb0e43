//! The choices that cut a formula into smooth pieces: the tests of `if`, `min`, `max` and `sign`, and the sign
//! under `abs`.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::rewrite::Replacements;
use super::{Expr, Graph, Id, Node, ONE, Unary};

/// The coefficient that rounding may leave of terms that cancel, as a share of the largest.
const CANCELLED: f64 = 1e-14;

/// A formula in which inputs make its choices.
pub struct Piecewise {
    pub expr: Expr,
    /// The test of each choice. It is positive where the formula itself would choose its first branch.
    pub tests: Vec<Expr>,
}

impl Graph {
    /// The distinct tests by which `expr` chooses, each after any that it depends on.
    pub fn choices(&self, expr: Expr) -> IndexSet<Id> {
        let test_of = |id: Id| match *self.node(id) {
            Node::Select { test, .. } | Node::Unary(Unary::Abs, test) => Some(test),
            _ => None,
        };
        self.nodes_of(expr).into_iter().filter_map(test_of).collect()
    }

    /// The distinct tests at which any of `exprs` may jump.
    pub fn jumps(&self, exprs: impl IntoIterator<Item = Expr>) -> IndexSet<Id> {
        let test_of = |id: Id| match *self.node(id) {
            Node::Select { test, .. } if self.is_jump(id) => Some(test),
            _ => None,
        };
        self.postorder(exprs.into_iter().map(|expr| expr.node), |_| false)
            .into_iter()
            .filter_map(test_of)
            .collect()
    }

    /// Whether a node is a choice whose branches need not meet. Those of `min` and `max` do, since their test is the
    /// difference of the branches. Sums are expanded from the last node down, until all of that has cancelled.
    pub fn is_jump(&self, id: Id) -> bool {
        let Node::Select { test, yes, no } = *self.node(id) else { return false };
        let mut multiples = BTreeMap::<Id, f64>::new();
        let mut products = FxHashMap::<[Id; 2], f64>::default();
        for (node, factor) in [(test, 1.0), (yes, -1.0), (no, 1.0)] {
            *multiples.entry(node).or_default() += factor;
        }
        let add = |total: &mut f64, part: f64| {
            *total = if (*total + part).abs() <= CANCELLED * part.abs() { 0.0 } else { *total + part };
        };
        while let Some((node, factor)) = multiples.pop_last() {
            if factor == 0.0 {
                continue;
            }
            let Node::Sum(terms) = self.node(node) else { return true };
            for term in terms {
                let total = match [term.left, term.right] {
                    [ONE, other] | [other, ONE] => multiples.entry(other).or_default(),
                    pair => products.entry(pair).or_default(),
                };
                add(total, factor * term.factor.0);
            }
        }
        products.values().any(|&factor| factor != 0.0)
    }

    /// `expr` with each of its [choices](Self::choices) made by the sign of one of the `switches`. Where a switch
    /// is zero, the test itself decides.
    pub fn piecewise(&mut self, expr: Expr, switches: &[Expr]) -> Piecewise {
        let choices = self.choices(expr);
        let mut replacements = Replacements::default();
        for id in self.nodes_of(expr) {
            let (test, yes, no) = match *self.node(id) {
                Node::Select { test, yes, no } => (test, replacements.of_node(yes), replacements.of_node(no)),
                Node::Unary(Unary::Abs, operand) => {
                    (operand, replacements.of_node(operand), -replacements.of_node(operand))
                }
                _ => {
                    replacements.pass_on_to(self, id);
                    continue;
                }
            };
            let switch = switches[choices.get_index_of(&test).expect("every test is listed")];
            let is_set = self.mul(switch, switch);
            let decision = self.select(is_set, switch, replacements.of_node(test));
            let chosen = self.select(decision, yes, no);
            replacements.insert(id, chosen);
        }
        Piecewise {
            expr: replacements.of_expr(expr),
            tests: choices.into_iter().map(|test| replacements.of_node(test)).collect(),
        }
    }
}
