//! The lines and parabolas in the variable of an integrand, which are read from its formula.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::formula::graph::derive::Deriver;
use crate::formula::graph::{Expr, Graph, Id, Node, Unary};

/// The degree of whatever is no line or parabola in the variable.
pub const HIGHER: usize = 3;

/// A line or a parabola in the variable, which is an operand of some function.
#[derive(Clone, Copy)]
pub struct Polynomial {
    pub node: Id,
    /// The first derivative by the variable.
    slope: Expr,
    /// The coefficient of the square.
    pub square: Expr,
}

impl Polynomial {
    pub fn new(graph: &mut Graph, node: Id, variable: Id) -> Self {
        let mut deriver = Deriver::new(graph, &[variable]);
        let mut derivative =
            |expr: Expr| deriver.gradient(expr).first().map_or(Expr::ZERO, |&(_, entry)| entry);
        let slope = derivative(Expr::of(node));
        Self { node, slope, square: derivative(slope).times(0.5) }
    }

    /// The value and the derivative with the `variable` at some `place`.
    pub fn at(self, graph: &mut Graph, variable: Id, place: Expr) -> [Expr; 2] {
        [Expr::of(self.node), self.slope].map(|expr| graph.substitute(expr, &[(variable, place)]))
    }

    /// Where it vanishes. A parabola that is a sum of squares or a product has no roots but those of its lines.
    pub fn roots(self, graph: &mut Graph, variable: Id) -> Vec<Expr> {
        let is_product = matches!(graph.node(self.node), Node::Sum(terms) if terms.len() == 1);
        if self.square != Expr::ZERO && (is_product || graph.is_nonnegative(Expr::of(self.node))) {
            return Vec::new();
        }
        self.places_at(graph, variable, Expr::ZERO)
    }

    /// Where it has the value `level`. A parabola that never does gives its vertex.
    pub fn places_at(self, graph: &mut Graph, variable: Id, level: Expr) -> Vec<Expr> {
        let [value, slope] = self.at(graph, variable, Expr::ZERO);
        let value = graph.add(value, -level);
        if self.square == Expr::ZERO {
            return vec![-graph.div(value, slope)];
        }
        let vertex = graph.div(slope.times(-0.5), self.square);
        let product_of_roots = graph.div(value, self.square);
        let discriminant = graph.dot([(vertex, vertex), (-product_of_roots, Expr::ONE)]);
        let root = graph.apply(Unary::Sqrt, discriminant);
        let half_gap = graph.branch(discriminant, root, Expr::ZERO);
        vec![graph.add(vertex, -half_gap), graph.add(vertex, half_gap)]
    }
}

/// The degree in `variable` of each node of an `order` in which operands come before their users.
pub fn degrees(graph: &Graph, order: &[Id], variable: Id) -> FxHashMap<Id, usize> {
    let mut degrees = FxHashMap::<Id, usize>::default();
    for &id in order {
        let degree = match graph.node(id) {
            _ if id == variable => 1,
            Node::Sum(terms) => terms
                .iter()
                .map(|term| degrees[&term.left] + degrees[&term.right])
                .fold(0, usize::max)
                .min(HIGHER),
            node if node.any_operand(|operand| degrees[&operand] > 0) => HIGHER,
            _ => 0,
        };
        degrees.insert(id, degree);
    }
    degrees
}

/// The lines and parabolas in `variable` that some function of the `parts` acts on, other than a sine or a cosine.
pub fn polynomials_under_functions(graph: &Graph, parts: [Expr; 2], variable: Id) -> Vec<Id> {
    let order = graph.postorder(parts.map(|part| part.node), |_| false);
    let degrees = degrees(graph, &order, variable);
    // Users come before their operands. The terms of a line are not landmarks themselves, but the factors of a parabola are.
    let mut under_function = FxHashSet::<Id>::default();
    for &id in order.iter().rev().filter(|id| degrees[id] > 1) {
        match *graph.node(id) {
            Node::Unary(Unary::Sin | Unary::Cos, operand) if degrees[&operand] < HIGHER => {}
            Node::Sum(_) if !under_function.contains(&id) => {}
            Node::Select { test, .. } if !under_function.contains(&id) => {
                under_function.insert(test);
            }
            ref node => node.for_each_operand(|operand| {
                under_function.insert(operand);
            }),
        }
    }
    order.into_iter().filter(|id| under_function.contains(id) && (1..HIGHER).contains(&degrees[id])).collect()
}
