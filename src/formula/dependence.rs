//! What the graph shows of how an expression depends on its inputs.

use super::graph::{Expr, Graph, Id, Node, ONE};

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

    /// `roots` in a graph of their own, in which the nodes `leaves` are inputs. Gives the new leaves and roots.
    pub(super) fn extract(&self, leaves: &[Id], roots: &[Id]) -> (Self, Vec<Id>, Vec<Expr>) {
        let mut g = Self::default();
        g.splines.clone_from(&self.splines);
        let inputs = Vec::from_iter(leaves.iter().map(|_| g.input(false)));
        let mut copies: rustc_hash::FxHashMap<Id, Expr> =
            leaves.iter().zip(&inputs).map(|(&leaf, &input)| (leaf, Expr::of(input))).collect();
        copies.insert(ONE, Expr::ONE);
        let mut order = self.postorder(roots.iter().copied(), |id| copies.contains_key(&id));
        // In the order of their making, the terms of each sum keep their order too.
        order.sort_unstable();
        for id in order {
            let copy = match *self.node(id) {
                Node::One | Node::Input(_) => Expr::constant(f64::NAN),
                Node::Sum(ref terms) => {
                    g.dot(terms.iter().map(|t| (copies[&t.a].times(t.factor.0), copies[&t.b])))
                }
                Node::Unary(op, x) => g.apply(op, copies[&x]),
                Node::Atan2(y, x) => g.atan2(copies[&y], copies[&x]),
                Node::Select(test, yes, no) => g.select(copies[&test], copies[&yes], copies[&no]),
            };
            copies.insert(id, copy);
        }
        (g, inputs, roots.iter().map(|root| copies[root]).collect())
    }
}
