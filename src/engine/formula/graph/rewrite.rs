//! Copies of expressions with some of their nodes replaced.
//!
//! A copy is built node by node with the graph's ordinary operations, so it is simplified like any other
//! expression.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expr, Graph, Id, Node, ONE, Observable, Unary};

/// The expressions that stand for some nodes in a copy. Any other node stands for itself.
#[derive(Default)]
pub(super) struct Replacements(FxHashMap<Id, Expr>);

impl Replacements {
    pub(super) fn insert(&mut self, id: Id, replacement: Expr) {
        self.0.insert(id, replacement);
    }

    pub(super) fn of_node(&self, id: Id) -> Expr {
        self.0.get(&id).copied().unwrap_or(Expr::of(id))
    }

    pub(super) fn of_expr(&self, expr: Expr) -> Expr {
        self.0.get(&expr.node).map_or(expr, |replacement| replacement.times(expr.factor))
    }

    /// Replaces the node `id` by a copy, if any of its operands has been replaced.
    pub(super) fn pass_on_to(&mut self, graph: &mut Graph, id: Id) {
        if graph.node(id).any_operand(|operand| self.0.contains_key(&operand)) {
            let node = graph.node(id).clone();
            let copy = graph.rebuilt(&node, |operand| self.of_node(operand));
            self.0.insert(id, copy);
        }
    }
}

impl Graph {
    /// The operation of `node` on other operands. An input has no operation, and gives NaN.
    fn rebuilt(&mut self, node: &Node, copy_of: impl Fn(Id) -> Expr) -> Expr {
        match *node {
            Node::One | Node::Input(_) => Expr::constant(f64::NAN),
            Node::Sum(ref terms) => self
                .dot(terms.iter().map(|term| (copy_of(term.left).times(term.factor.0), copy_of(term.right)))),
            Node::Unary(function, operand) => self.apply(function, copy_of(operand)),
            Node::Atan2 { y, x } => self.atan2(copy_of(y), copy_of(x)),
            Node::Select { test, yes, no } => self.select(copy_of(test), copy_of(yes), copy_of(no)),
        }
    }

    /// `expr` with each of these nodes, which are mostly inputs, replaced by the expression beside it.
    pub fn substitute(&mut self, expr: Expr, nodes: &[(Id, Expr)]) -> Expr {
        let mut replacements = Replacements(nodes.iter().copied().collect());
        for id in self.postorder([expr.node], |id| replacements.0.contains_key(&id)) {
            replacements.pass_on_to(self, id);
        }
        replacements.of_expr(expr)
    }

    /// A choice like [`Graph::select`], in which the side that is not taken may have no value.
    ///
    /// A derivative weighs that side by zero, and 0 · NaN is NaN. So there its roots, logarithms, divisions
    /// and exponentials get the operand 1.
    pub fn branch(&mut self, test: Expr, yes: Expr, no: Expr) -> Expr {
        // What the test itself needs must have a value on both sides.
        let always_needed: FxHashSet<Id> = self.nodes_of(test).into_iter().collect();
        let yes = self.guarded(yes, &always_needed, |graph, operand| graph.select(test, operand, Expr::ONE));
        let no = self.guarded(no, &always_needed, |graph, operand| graph.select(test, Expr::ONE, operand));
        self.select(test, yes, no)
    }

    /// `expr` with a `guard` round the operand of each function that may lack a finite value, outside the
    /// nodes that are `exempt`.
    fn guarded(
        &mut self,
        expr: Expr,
        exempt: &FxHashSet<Id>,
        guard: impl Fn(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let is_always_finite =
            |function| matches!(function, Unary::Sin | Unary::Cos | Unary::Abs | Unary::Round);
        let mut replacements = Replacements::default();
        for id in self.postorder([expr.node], |id| exempt.contains(&id)) {
            match *self.node(id) {
                Node::Unary(function, operand) if !is_always_finite(function) => {
                    let safe_operand = guard(self, replacements.of_node(operand));
                    replacements.insert(id, self.apply(function, safe_operand));
                }
                _ => replacements.pass_on_to(self, id),
            }
        }
        replacements.of_expr(expr)
    }

    /// `expr` times a `factor` that depends on none of the `observables`, and so is the same for all events.
    ///
    /// The factor is joined with each factor of `expr` that all events share, so that no more shared parts
    /// arise.
    pub fn scaled_by(&mut self, expr: Expr, factor: Expr, observables: &[Observable]) -> Expr {
        let is_observable = |input: &Id| observables.iter().any(|(observable, _)| observable == input);
        let varies = |id: Id| self.inputs_of([Expr::of(id)]).iter().any(is_observable);
        let factor = factor.times(expr.factor);
        if let Node::Sum(terms) = self.node(expr.node)
            && let [product] = **terms
            && varies(product.left) != varies(product.right)
        {
            let (varying, shared) = if varies(product.left) {
                (product.left, product.right)
            } else {
                (product.right, product.left)
            };
            let joined_factor = self.mul(Expr::of(shared), factor.times(product.factor.0));
            return self.scaled_by(Expr::of(varying), joined_factor, observables);
        }
        self.mul(Expr::of(expr.node), factor)
    }

    /// Copies `roots` into a new graph, in which the nodes `leaves` are inputs. Gives that graph, the input
    /// for each leaf, and the copy of each root.
    pub fn extract(&self, leaves: &[Id], roots: &[Id]) -> (Self, Vec<Id>, Vec<Expr>) {
        let mut extracted = Self { splines: self.splines.clone(), ..Self::default() };
        let inputs: Vec<Id> = leaves.iter().map(|_| extracted.input(false)).collect();
        let mut copies: FxHashMap<Id, Expr> =
            leaves.iter().zip(&inputs).map(|(&leaf, &input)| (leaf, Expr::of(input))).collect();
        copies.insert(ONE, Expr::ONE);

        let mut order = self.postorder(roots.iter().copied(), |id| copies.contains_key(&id));
        // When nodes are copied in the order of their creation, the terms of each sum keep their order too.
        order.sort_unstable();
        for id in order {
            let copy = extracted.rebuilt(self.node(id), |operand| copies[&operand]);
            copies.insert(id, copy);
        }
        (extracted, inputs, roots.iter().map(|root| copies[root]).collect())
    }
}
