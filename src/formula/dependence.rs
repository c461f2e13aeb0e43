//! What the graph shows of how an expression depends on its inputs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Expr, Graph, Id, Node, ONE, Unary};

/// A bound on the degree of an expression as a polynomial in some inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Degree {
    Constant,
    Affine,
    /// Any higher, or no polynomial.
    Other,
}

impl Degree {
    fn times(self, other: Self) -> Self {
        if self.min(other) == Self::Constant { self.max(other) } else { Self::Other }
    }
}

impl Graph {
    /// The highest degree of any of `exprs` in the `variables`.
    pub fn degree(&self, exprs: impl IntoIterator<Item = Expr>, variables: &[Id]) -> Degree {
        let degrees = self.degrees(variables);
        exprs.into_iter().map(|x| degrees[x.node as usize]).max().unwrap_or(Degree::Constant)
    }

    /// That of every node.
    pub(super) fn degrees(&self, variables: &[Id]) -> Vec<Degree> {
        let mut degrees = vec![Degree::Constant; self.len()];
        variables.iter().for_each(|&id| degrees[id as usize] = Degree::Affine);
        for id in ONE + 1..self.len() as Id {
            let (of, mut degree) = (|id: Id| degrees[id as usize], degrees[id as usize]);
            match self.node(id) {
                Node::Sum(terms) => terms.iter().for_each(|t| degree = degree.max(of(t.a).times(of(t.b)))),
                node => node.for_each_operand(|x| degree = degree.max(of(x).times(of(x)))),
            }
            degrees[id as usize] = degree;
        }
        degrees
    }

    /// The operation of `node`, on what stands for each of its operands.
    fn rebuilt(&mut self, node: &Node, of: impl Fn(Id) -> Expr) -> Expr {
        match *node {
            Node::One | Node::Input(_) => Expr::constant(f64::NAN),
            Node::Sum(ref terms) => self.dot(terms.iter().map(|t| (of(t.a).times(t.factor.0), of(t.b)))),
            Node::Unary(op, x) => self.apply(op, of(x)),
            Node::Atan2(y, x) => self.atan2(of(y), of(x)),
            Node::Select(test, yes, no) => self.select(of(test), of(yes), of(no)),
        }
    }

    /// As [`Graph::select`], but the branch that is not taken may have no value.
    ///
    /// A derivative weighs that branch by zero, and 0 · NaN is NaN. So there its roots, logarithms, divisions and
    /// exponentials get the operand 1.
    pub fn branch(&mut self, test: Expr, yes: Expr, no: Expr) -> Expr {
        let needed = FxHashSet::from_iter(self.postorder([test.node], |_| false));
        let mut guarded = |x: Expr, is_yes: bool| {
            let mut changed = FxHashMap::<Id, Expr>::default();
            for id in self.postorder([x.node], |id| needed.contains(&id)) {
                let (node, mut is_changed) = (self.node(id).clone(), false);
                node.for_each_operand(|operand| is_changed |= changed.contains_key(&operand));
                let of = |operand: Id| changed.get(&operand).copied().unwrap_or(Expr::of(operand));
                let new = match node {
                    Node::Unary(op, operand)
                        if !matches!(op, Unary::Sin | Unary::Cos | Unary::Abs | Unary::Round) =>
                    {
                        let [yes, no] =
                            if is_yes { [of(operand), Expr::ONE] } else { [Expr::ONE, of(operand)] };
                        let safe = self.select(test, yes, no);
                        self.apply(op, safe)
                    }
                    _ if is_changed => self.rebuilt(&node, of),
                    _ => continue,
                };
                changed.insert(id, new);
            }
            changed.get(&x.node).map_or(x, |new| new.times(x.factor))
        };
        let (yes, no) = (guarded(yes, true), guarded(no, false));
        self.select(test, yes, no)
    }

    /// `roots` in a graph of their own, in which the nodes `leaves` are inputs. Gives the new leaves and roots.
    pub(super) fn extract(&self, leaves: &[Id], roots: &[Id]) -> (Self, Vec<Id>, Vec<Expr>) {
        let mut g = Self::default();
        g.splines.clone_from(&self.splines);
        let inputs = Vec::from_iter(leaves.iter().map(|_| g.input(false)));
        let mut copies: FxHashMap<Id, Expr> =
            leaves.iter().zip(&inputs).map(|(&leaf, &input)| (leaf, Expr::of(input))).collect();
        copies.insert(ONE, Expr::ONE);
        let mut order = self.postorder(roots.iter().copied(), |id| copies.contains_key(&id));
        // In the order of their making, the terms of each sum keep their order too.
        order.sort_unstable();
        for id in order {
            copies.insert(id, g.rebuilt(self.node(id), |operand| copies[&operand]));
        }
        (g, inputs, roots.iter().map(|root| copies[root]).collect())
    }
}
