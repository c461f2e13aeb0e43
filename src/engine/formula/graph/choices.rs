//! The choices that cut a formula into smooth pieces: the tests of `if`, `min`, `max` and `sign`, and the sign
//! under `abs`.

use indexmap::IndexSet;

use super::rewrite::Replacements;
use super::{Expr, Graph, Id, Node, Unary};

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
