//! What the graph shows of how an expression depends on its inputs. Nothing here adds a node.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Expr, Graph, Id, Node, ONE, Unary};

/// A bound on the degree of an expression as a polynomial in some inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Degree {
    Constant,
    /// A constant plus a multiple of each input.
    Affine,
    /// Any higher degree, or no polynomial at all.
    Other,
}

impl Degree {
    /// The degree of a product.
    fn times(self, other: Self) -> Self {
        if self.min(other) == Self::Constant { self.max(other) } else { Self::Other }
    }
}

/// A condition under which a formula may not be continuous.
#[derive(Debug, Clone, Copy)]
pub enum Singularity {
    /// A divisor, the argument of a logarithm or the test of a choice is zero, or a phase is on its branch
    /// cut.
    Zero(Expr),
    /// The real and imaginary parts behind a phase both vanish.
    Modulus([Expr; 2]),
}

/// What a depth-first search has yet to do with a node.
enum Visit {
    /// Put its operands on the stack.
    Enter(Id),
    /// List it, now that its operands are listed.
    Leave(Id),
}

impl Graph {
    /// The nodes that `roots` need, operands first. Those that are `done` are neither listed nor entered.
    ///
    /// The search is depth first, with a stack of its own, since a graph may be deeper than the call stack.
    pub fn postorder(&self, roots: impl IntoIterator<Item = Id>, done: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut stack = Vec::new();
        for root in roots {
            stack.push(Visit::Enter(root));
            while let Some(visit) = stack.pop() {
                match visit {
                    Visit::Leave(id) => order.push(id),
                    Visit::Enter(id) => {
                        if !done(id) && seen.insert(id) {
                            stack.push(Visit::Leave(id));
                            self.node(id).for_each_operand(|operand| stack.push(Visit::Enter(operand)));
                        }
                    }
                }
            }
        }
        order
    }

    /// All the nodes that `expr` needs, operands first.
    pub fn nodes_of(&self, expr: Expr) -> Vec<Id> {
        self.postorder([expr.node], |_| false)
    }

    /// The inputs that any of `exprs` depends on, in the order of their creation.
    pub fn inputs_of(&self, exprs: impl IntoIterator<Item = Expr>) -> Vec<Id> {
        let mut inputs = self.postorder(exprs.into_iter().map(|expr| expr.node), |_| false);
        inputs.retain(|&id| matches!(self.node(id), Node::Input(_)));
        inputs.sort_unstable();
        inputs
    }

    /// The indices of those of the `inputs` that any of `exprs` depends on, in ascending order.
    pub fn used_among(&self, inputs: &[Id], exprs: impl IntoIterator<Item = Expr>) -> Vec<usize> {
        let used = self.inputs_of(exprs);
        (0..inputs.len()).filter(|&index| used.binary_search(&inputs[index]).is_ok()).collect()
    }

    /// The highest degree of any of `exprs` in the `variables`.
    pub fn degree(&self, exprs: impl IntoIterator<Item = Expr>, variables: &[Id]) -> Degree {
        let degrees = self.degrees(variables);
        exprs.into_iter().map(|expr| degrees[expr.node as usize]).max().unwrap_or(Degree::Constant)
    }

    /// The degree of every node in the `variables`.
    pub(super) fn degrees(&self, variables: &[Id]) -> Vec<Degree> {
        let mut degrees = vec![Degree::Constant; self.len()];
        for &id in variables {
            degrees[id as usize] = Degree::Affine;
        }
        for id in ONE + 1..self.len() as Id {
            let degree_of = |node: Id| degrees[node as usize];
            let degree = match self.node(id) {
                Node::Sum(terms) => terms
                    .iter()
                    .map(|term| degree_of(term.left).times(degree_of(term.right)))
                    .fold(degree_of(id), Degree::max),
                node if node.any_operand(|operand| degree_of(operand) > Degree::Constant) => Degree::Other,
                _ => degree_of(id),
            };
            degrees[id as usize] = degree;
        }
        degrees
    }

    /// The degree of `expr` in one input, if it is a polynomial in that.
    pub(crate) fn polynomial_degree(&self, expr: Expr, input: Id) -> Option<usize> {
        let mut degrees = FxHashMap::<Id, usize>::default();
        for id in self.nodes_of(expr) {
            let degree = match self.node(id) {
                Node::Sum(terms) => {
                    terms.iter().map(|term| degrees[&term.left].saturating_add(degrees[&term.right])).max()?
                }
                _ if id == input => 1,
                node if node.any_operand(|operand| degrees[&operand] > 0) => return None,
                _ => 0,
            };
            degrees.insert(id, degree);
        }
        degrees.get(&expr.node).copied()
    }

    /// The last nodes on the way to `roots` that depend on inputs, but on none of `columns`, in the order of
    /// their creation. A formula for many rows needs to compute them only once.
    pub fn shared_by_rows(&self, roots: &[Expr], columns: &[Id]) -> Vec<Id> {
        let roots: Vec<Id> = roots.iter().map(|root| root.node).collect();
        let mut shared = self.shared_in_order_of_use(&roots, columns);
        shared.sort_unstable();
        shared
    }

    /// The nodes of [`Graph::shared_by_rows`], in the order in which a row first needs them.
    pub(crate) fn shared_in_order_of_use(&self, roots: &[Id], columns: &[Id]) -> Vec<Id> {
        let mut varying: FxHashSet<Id> = columns.iter().copied().collect();
        let mut used = IndexSet::<Id, FxBuildHasher>::default();
        for id in self.postorder(roots.iter().copied(), |_| false) {
            let node = self.node(id);
            if node.any_operand(|operand| varying.contains(&operand)) {
                varying.insert(id);
                node.for_each_operand(|operand| {
                    used.insert(operand);
                });
            }
        }
        used.extend(roots);
        used.into_iter().filter(|id| *id != ONE && !varying.contains(id)).collect()
    }

    /// The real and the imaginary part behind each phase that `expr` depends on.
    pub fn phases_of(&self, expr: Expr) -> Vec<[Expr; 2]> {
        let parts_of_phase = |id: Id| match *self.node(id) {
            Node::Atan2 { y: im, x: re } => Some([Expr::of(re), Expr::of(im)]),
            _ => None,
        };
        self.nodes_of(expr).into_iter().filter_map(parts_of_phase).collect()
    }

    /// Where `expr` may have a pole or a jump, from the operations that it is made of.
    pub fn singularities(&self, expr: Expr) -> Vec<Singularity> {
        let mut critical_at_zero = Vec::new();
        let mut phases = Vec::new();
        for id in self.nodes_of(expr) {
            match *self.node(id) {
                Node::Unary(Unary::Recip | Unary::Log, operand) => critical_at_zero.push(operand),
                Node::Unary(Unary::Power(exponent), base) if exponent.0 < 0.0 => critical_at_zero.push(base),
                Node::Select { test, .. } => critical_at_zero.push(test),
                Node::Atan2 { y: im, x: re } if re != ONE && im != ONE => {
                    critical_at_zero.push(im);
                    phases.push(Singularity::Modulus([Expr::of(re), Expr::of(im)]));
                }
                _ => {}
            }
        }
        let factors = self.vanishing_factors(critical_at_zero);
        factors.into_iter().map(|id| Singularity::Zero(Expr::of(id))).chain(phases).collect()
    }

    /// The nodes that `expr` divides by.
    pub fn divisors_of(&self, expr: Expr) -> Vec<Expr> {
        let divisor = |id: Id| match *self.node(id) {
            Node::Unary(Unary::Recip, divisor) => Some(Expr::of(divisor)),
            _ => None,
        };
        self.nodes_of(expr).into_iter().filter_map(divisor).collect()
    }

    /// The simplest nodes whose zeros are the zeros of the `pending` nodes.
    fn vanishing_factors(&self, mut pending: Vec<Id>) -> IndexSet<Id> {
        let mut factors = IndexSet::new();
        while let Some(id) = pending.pop() {
            match *self.node(id) {
                // A product, a modulus or a root vanishes where one of its operands does.
                Node::Sum(ref terms) if terms.len() == 1 => pending.extend([terms[0].left, terms[0].right]),
                Node::Unary(Unary::Abs | Unary::Sqrt | Unary::Power(_), operand) => pending.push(operand),
                // These never vanish.
                Node::One | Node::Unary(Unary::Exp | Unary::Recip, _) => {}
                _ => {
                    factors.insert(id);
                }
            }
        }
        factors
    }
}
