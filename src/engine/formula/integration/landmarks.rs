//! What an integrand's formula shows of where it changes quickly.
//!
//! No nodes can see a peak that falls between them. But a peak, a step, a kink or a threshold is nearly always where
//! a line or a parabola in the variable vanishes, as t − m does under an exponential or t² − m² in a divisor. Those
//! places are expressions of the parameters, so the range can be cut there whatever values the parameters have.

use super::cancellation::Cancellations;
use super::polynomial::{HIGHER, Polynomial, degrees, polynomials_under_functions};
use super::range::IntegralRange;
use crate::formula::graph::{Expr, Graph, Id, Node, Unary};

/// The most places at which a range is cut. A formula with more has its range halved like any other.
const MOST_PLACES: usize = 32;

/// The most differences whose zeros are sought. A formula with more is that of an inner integral.
const MOST_DIFFERENCES: usize = 12;

/// The landmarks of one integrand.
pub struct Landmarks {
    /// The values of the variable at which the integrand may change quickly.
    pub places: Vec<Expr>,
    /// Whether it may have a step that moves with its inputs, and that none of those places follows.
    pub has_loose_step: bool,
    /// The other differences at whose zeros it may have a peak. Those zeros have no formula, and are found numerically.
    pub differences: Vec<Expr>,
    pub cancellations: Cancellations,
}

/// A root, logarithm, reciprocal or modulus of a line or a parabola in the variable, such as the mass √s or the energy
/// √(p² + m²). It serves as a variable in its turn.
struct Substitution {
    node: Id,
    function: Unary,
    operand: Polynomial,
    /// The input that stands for it.
    input: Id,
}

impl Substitution {
    fn all(graph: &mut Graph, parts: [Expr; 2], variable: Id) -> Vec<Self> {
        let mut all = Vec::new();
        for node in graph.postorder(parts.map(|part| part.node), |_| false) {
            if let Node::Unary(function @ (Unary::Sqrt | Unary::Log | Unary::Recip | Unary::Abs), operand) =
                *graph.node(node)
                && matches!(graph.polynomial_degree(Expr::of(operand), variable), Some(1 | 2))
            {
                let operand = Polynomial::new(graph, operand, variable);
                all.push(Self { node, function, operand, input: graph.input(false) });
            }
        }
        all
    }

    fn applied_to(&self, graph: &mut Graph, expr: Expr) -> Expr {
        graph.substitute(expr, &[(self.node, Expr::of(self.input))])
    }

    /// The values of the `variable` at which the `parts` have a landmark in this, and the polynomials that vanish there.
    fn landmarks(&self, graph: &mut Graph, parts: [Expr; 2], variable: Id) -> (Vec<Expr>, Vec<Id>) {
        let parts = parts.map(|part| self.applied_to(graph, part));
        let mut polynomials = polynomials_under_functions(graph, parts, self.input);
        polynomials.retain(|&node| !graph.inputs_of([Expr::of(node)]).contains(&variable));
        let mut places = Vec::new();
        for &node in &polynomials {
            for root in Polynomial::new(graph, node, self.input).roots(graph, self.input) {
                let operand = match self.function {
                    Unary::Log => graph.apply(Unary::Exp, root),
                    // The operand's own root is a landmark already, and a reciprocal never vanishes.
                    _ if root == Expr::ZERO => continue,
                    Unary::Sqrt => graph.mul(root, root),
                    Unary::Abs => {
                        places.extend(self.operand.places_at(graph, variable, -root));
                        root
                    }
                    _ => graph.div(Expr::ONE, root),
                };
                places.extend(self.operand.places_at(graph, variable, operand));
            }
        }
        (places, polynomials)
    }
}

impl Landmarks {
    /// Reads the `parts` of an integrand, as functions of the input `variable`.
    pub fn new(graph: &mut Graph, parts: [Expr; 2], variable: Id, range: IntegralRange) -> Self {
        let polynomials = polynomials_under_functions(graph, parts, variable);
        let mut loose_steps = moving_steps(graph, parts, variable);
        loose_steps.retain(|test| !polynomials.contains(test));
        let cancellations = Cancellations::new(graph, parts, variable, range);
        let mut differences = differences_beneath_peaks(graph, parts, variable);
        let mut landmarks =
            Self { places: Vec::new(), has_loose_step: false, differences: Vec::new(), cancellations };
        for substitution in Substitution::all(graph, parts, variable) {
            let (places, followed) = substitution.landmarks(graph, parts, variable);
            for nodes in [&mut loose_steps, &mut differences] {
                nodes
                    .retain(|&node| !followed.contains(&substitution.applied_to(graph, Expr::of(node)).node));
            }
            landmarks.add_places(places);
        }
        landmarks.differences = differences.into_iter().map(Expr::of).collect();
        landmarks.has_loose_step = !loose_steps.is_empty();
        for node in polynomials {
            let polynomial = Polynomial::new(graph, node, variable);
            // The only root of a line that vanishes at an end is that end.
            if polynomial.square != Expr::ZERO || !landmarks.cancellations.has(node) {
                landmarks.add_places(polynomial.roots(graph, variable));
            }
        }
        if landmarks.places.len() > MOST_PLACES {
            landmarks.places.clear();
        }
        landmarks
    }

    fn add_places(&mut self, places: Vec<Expr>) {
        for place in places {
            if !self.places.contains(&place) && place.factor.is_finite() {
                self.places.push(place);
            }
        }
    }
}

/// The sums beneath an exponential, a divisor or a test of the `parts` that may change their sign with the `variable`, and are no
/// line or parabola in it. There are none if they are too many.
fn differences_beneath_peaks(graph: &Graph, parts: [Expr; 2], variable: Id) -> Vec<Id> {
    let order = graph.postorder(parts.map(|part| part.node), |_| false);
    let degrees = degrees(graph, &order, variable);
    let operand_of_peak = |&id: &Id| match *graph.node(id) {
        Node::Unary(Unary::Exp | Unary::Recip | Unary::Power(_) | Unary::Special(_), operand) => {
            Some(operand)
        }
        Node::Select { test, .. } => Some(test),
        _ => None,
    };
    let mut differences =
        graph.postorder(order.iter().filter_map(operand_of_peak), |id| degrees[&id] < HIGHER);
    differences.retain(|&id| {
        matches!(graph.node(id), Node::Sum(terms) if terms.len() > 1) && !graph.is_nonnegative(Expr::of(id))
    });
    if differences.len() > MOST_DIFFERENCES { Vec::new() } else { differences }
}

/// The tests by which the `parts` may jump, at a value of the `variable` that depends on other inputs.
fn moving_steps(graph: &Graph, parts: [Expr; 2], variable: Id) -> Vec<Id> {
    let mut tests = Vec::new();
    for id in graph.postorder(parts.map(|part| part.node), |_| false) {
        let Node::Select { test, .. } = *graph.node(id) else { continue };
        let inputs = graph.inputs_of([Expr::of(test)]);
        if inputs.len() > 1 && inputs.contains(&variable) && graph.is_jump(id) {
            tests.push(test);
        }
    }
    tests
}
