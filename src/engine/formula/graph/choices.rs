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

    /// The distinct imaginary parts at whose zeros a phase in any of `exprs` jumps by a turn, unless that is only the
    /// argument of a sine or a cosine.
    pub fn branch_cuts(&self, exprs: impl IntoIterator<Item = Expr>) -> IndexSet<Id> {
        let is_periodic = |id: Id| matches!(self.node(id), Node::Unary(Unary::Sin | Unary::Cos, _));
        let cut_of = |id: Id| if let Node::Atan2 { y, .. } = *self.node(id) { Some(y) } else { None };
        self.postorder(exprs.into_iter().map(|expr| expr.node), is_periodic)
            .into_iter()
            .filter_map(cut_of)
            .collect()
    }

    /// Whether a node is a choice whose branches need not meet. Those of `min` and `max` do, since their test is the
    /// difference of the branches.
    pub fn is_jump(&self, id: Id) -> bool {
        let Node::Select { test, yes, no } = *self.node(id) else { return false };
        !self.cancels(&[(test, 1.0), (yes, -1.0), (no, 1.0)])
    }

    /// Whether two tests are equal, or opposite.
    pub fn are_same_test(&self, first: Id, second: Id) -> bool {
        [1.0, -1.0].into_iter().any(|sign| self.cancels(&[(first, 1.0), (second, sign)]))
    }

    /// Whether a sum of these multiples of nodes vanishes. Sums are expanded from the last node down.
    fn cancels(&self, sum: &[(Id, f64)]) -> bool {
        let mut multiples = BTreeMap::<Id, f64>::new();
        let mut products = FxHashMap::<[Id; 2], f64>::default();
        for &(node, factor) in sum {
            *multiples.entry(node).or_default() += factor;
        }
        let add = |total: &mut f64, part: f64| {
            *total = if (*total + part).abs() <= CANCELLED * part.abs() { 0.0 } else { *total + part };
        };
        while let Some((node, factor)) = multiples.pop_last() {
            if factor == 0.0 {
                continue;
            }
            let Node::Sum(terms) = self.node(node) else { return false };
            for term in terms {
                let total = match [term.left, term.right] {
                    [ONE, other] | [other, ONE] => multiples.entry(other).or_default(),
                    pair => products.entry(pair).or_default(),
                };
                add(total, factor * term.factor.0);
            }
        }
        products.values().all(|&factor| factor == 0.0)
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
