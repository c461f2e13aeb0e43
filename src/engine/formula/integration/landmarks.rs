//! What an integrand's formula shows of where it changes quickly, or cancels.
//!
//! No nodes can see a peak that falls between them. But a peak, a step, a kink or a threshold is nearly always where
//! a line or a parabola in the variable vanishes, as t − m does under an exponential or t² − m² in a divisor. Those
//! places are expressions of the parameters, so the range can be cut there whatever values the parameters have.

use rustc_hash::{FxHashMap, FxHashSet};

use super::range::{IntegralRange, Position};
use crate::formula::graph::derive::Deriver;
use crate::formula::graph::{Expr, Graph, Id, Node, ONE, Unary};

/// The most places at which a range is cut. A formula with more has its range halved like any other.
const MOST_PLACES: usize = 32;

/// The degree of whatever is no line or parabola in the variable.
const HIGHER: usize = 3;

/// A polynomial vanishes at an end if less than this share of its terms is left there.
const CANCELLED: f64 = 1e-14;

/// The landmarks of one integrand.
pub struct Landmarks {
    /// The values of the variable at which the integrand may change quickly.
    pub places: Vec<Expr>,
    /// Whether it may have a step that moves with its inputs, and that none of those places follows.
    pub has_loose_step: bool,
    vanishing: Vec<Vanishing>,
}

/// A line or a parabola in the variable, which is an operand of some function.
#[derive(Clone, Copy)]
struct Polynomial {
    node: Id,
    /// The first derivative by the variable.
    slope: Expr,
    /// The coefficient of the square.
    square: Expr,
}

/// A polynomial that vanishes at an end of the range. Close to that end it would lose all its digits, and with them
/// any pole that it causes.
struct Vanishing {
    node: Id,
    square: Expr,
    /// The derivative at the origin and at the other end, for each at which it vanishes.
    slopes: [Option<Expr>; 2],
}

/// A root, a logarithm or a reciprocal of a line in the variable, such as the mass √s. It serves as a variable in its turn.
struct Substitution {
    node: Id,
    function: Unary,
    line: Polynomial,
    /// The input that stands for it.
    input: Id,
}

impl Substitution {
    fn all(graph: &mut Graph, parts: [Expr; 2], variable: Id) -> Vec<Self> {
        let mut all = Vec::new();
        for node in graph.postorder(parts.map(|part| part.node), |_| false) {
            if let Node::Unary(function @ (Unary::Sqrt | Unary::Log | Unary::Recip), operand) =
                *graph.node(node)
                && graph.polynomial_degree(Expr::of(operand), variable) == Some(1)
            {
                let line = Polynomial::new(graph, operand, variable);
                all.push(Self { node, function, line, input: graph.input(false) });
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
        let [offset, slope] = self.line.at(graph, variable, Expr::ZERO);
        let mut places = Vec::new();
        for &node in &polynomials {
            for root in Polynomial::new(graph, node, self.input).roots(graph, self.input) {
                let operand = match self.function {
                    Unary::Log => graph.apply(Unary::Exp, root),
                    // The line's own root is a landmark already, and a reciprocal never vanishes.
                    _ if root == Expr::ZERO => continue,
                    Unary::Sqrt => graph.mul(root, root),
                    _ => graph.div(Expr::ONE, root),
                };
                let rise = graph.add(operand, -offset);
                places.push(graph.div(rise, slope));
            }
        }
        (places, polynomials)
    }
}

impl Landmarks {
    /// Reads the `parts` of an integrand, as functions of the input `variable`.
    pub fn new(graph: &mut Graph, parts: [Expr; 2], variable: Id, range: IntegralRange) -> Self {
        let other_end = (range.infinite_ends == 0).then(|| graph.add(range.origin, range.length));
        let ends = [(range.infinite_ends < 2).then_some(range.origin), other_end];
        let polynomials = polynomials_under_functions(graph, parts, variable);
        let mut loose_steps = moving_steps(graph, parts, variable);
        loose_steps.retain(|test| !polynomials.contains(test));
        let mut landmarks = Self { places: Vec::new(), has_loose_step: false, vanishing: Vec::new() };
        for substitution in Substitution::all(graph, parts, variable) {
            let (places, followed) = substitution.landmarks(graph, parts, variable);
            loose_steps
                .retain(|&test| !followed.contains(&substitution.applied_to(graph, Expr::of(test)).node));
            landmarks.add_places(places);
        }
        landmarks.has_loose_step = !loose_steps.is_empty();
        for node in polynomials {
            let polynomial = Polynomial::new(graph, node, variable);
            let slopes = ends.map(|end| polynomial.slope_if_vanishing(graph, variable, end?));
            if slopes != [None; 2] {
                landmarks.vanishing.push(Vanishing { node, square: polynomial.square, slopes });
                if polynomial.square == Expr::ZERO {
                    continue;
                }
            }
            landmarks.add_places(polynomial.roots(graph, variable));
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

    /// Whether some polynomial vanishes at the origin, and at the other end.
    pub fn cancels_at_ends(&self) -> [bool; 2] {
        [0, 1].map(|end| self.vanishing.iter().any(|vanishing| vanishing.slopes[end].is_some()))
    }

    /// The `parts` of the integrand at `position`, with each polynomial that vanishes at an end written by its distance
    /// from there.
    pub fn at(
        &self,
        graph: &mut Graph,
        parts: [Expr; 2],
        variable: Id,
        range: IntegralRange,
        position: Position<Expr>,
    ) -> [Expr; 2] {
        let offsets = [graph.mul(range.length, position.share), -graph.mul(range.length, position.rest)];
        let mut replacements = vec![(variable, range.variable_at(graph, position.share))];
        for &Vanishing { node, square, slopes } in &self.vanishing {
            let (offset, other_factor) = match slopes {
                [Some(_), Some(_)] => (offsets[0], graph.mul(square, offsets[1])),
                [Some(slope), None] => (offsets[0], graph.dot([(slope, Expr::ONE), (square, offsets[0])])),
                [None, Some(slope)] => (offsets[1], graph.dot([(slope, Expr::ONE), (square, offsets[1])])),
                [None, None] => continue,
            };
            replacements.push((node, graph.mul(offset, other_factor)));
        }
        parts.map(|part| graph.substitute(part, &replacements))
    }
}

/// The tests by which the `parts` may jump, at a value of the `variable` that depends on other inputs.
fn moving_steps(graph: &mut Graph, parts: [Expr; 2], variable: Id) -> Vec<Id> {
    let mut tests = Vec::new();
    for id in graph.postorder(parts.map(|part| part.node), |_| false) {
        let Node::Select { test, yes, no } = *graph.node(id) else { continue };
        let inputs = graph.inputs_of([Expr::of(test)]);
        // The test of `min` and `max` is the difference of their branches, which therefore meet.
        let gap = graph.add(Expr::of(yes), -Expr::of(no));
        if inputs.len() > 1 && inputs.contains(&variable) && gap.node != test {
            tests.push(test);
        }
    }
    tests
}

/// The lines and parabolas in `variable` that some function of the `parts` acts on, other than a sine or a cosine.
fn polynomials_under_functions(graph: &Graph, parts: [Expr; 2], variable: Id) -> Vec<Id> {
    let order = graph.postorder(parts.map(|part| part.node), |_| false);
    let mut degrees = FxHashMap::<Id, usize>::default();
    for &id in &order {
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

impl Polynomial {
    fn new(graph: &mut Graph, node: Id, variable: Id) -> Self {
        let mut deriver = Deriver::new(graph, &[variable]);
        let mut derivative =
            |expr: Expr| deriver.gradient(expr).first().map_or(Expr::ZERO, |&(_, entry)| entry);
        let slope = derivative(Expr::of(node));
        Self { node, slope, square: derivative(slope).times(0.5) }
    }

    /// The value and the derivative with the `variable` at some `place`.
    fn at(self, graph: &mut Graph, variable: Id, place: Expr) -> [Expr; 2] {
        [Expr::of(self.node), self.slope].map(|expr| graph.substitute(expr, &[(variable, place)]))
    }

    /// Where it vanishes. A parabola that is a sum of squares or a product has no roots but those of its lines.
    fn roots(self, graph: &mut Graph, variable: Id) -> Vec<Expr> {
        let [value, slope] = self.at(graph, variable, Expr::ZERO);
        if self.square == Expr::ZERO {
            return vec![-graph.div(value, slope)];
        }
        let is_product = matches!(graph.node(self.node), Node::Sum(terms) if terms.len() == 1);
        if is_product || graph.is_nonnegative(Expr::of(self.node)) {
            return Vec::new();
        }
        let vertex = graph.div(slope.times(-0.5), self.square);
        let product_of_roots = graph.div(value, self.square);
        let discriminant = graph.dot([(vertex, vertex), (-product_of_roots, Expr::ONE)]);
        let root = graph.apply(Unary::Sqrt, discriminant);
        let half_gap = graph.branch(discriminant, root, Expr::ZERO);
        vec![graph.add(vertex, -half_gap), graph.add(vertex, half_gap)]
    }

    /// The derivative at `end`, if the polynomial vanishes there for all values of the parameters. An identity that the
    /// graph does not simplify, such as 1 − s/s, shows at a few arbitrary values, unless a choice could hide a case.
    fn slope_if_vanishing(self, graph: &mut Graph, variable: Id, end: Expr) -> Option<Expr> {
        let [value, slope] = self.at(graph, variable, end);
        if value == Expr::ZERO {
            return Some(slope);
        }
        if !graph.choices(value).is_empty() {
            return None;
        }
        let size = graph.mul(slope, end);
        let inputs = graph.inputs_of([value, size]);
        let mut verdicts = Vec::new();
        for trial in 1..=3 {
            let arbitrary = |(&input, index): (&Id, u32)| {
                (input, Expr::constant(0.5 + (f64::from(trial * 37 + index) * 2_f64.sqrt()).fract()))
            };
            let values: Vec<(Id, Expr)> = inputs.iter().zip(0..).map(arbitrary).collect();
            let [value, size] = [value, size].map(|expr| graph.substitute(expr, &values));
            if value.node == ONE && value.factor.is_finite() && size.factor.is_finite() {
                verdicts.push(value.factor.abs() <= CANCELLED * size.factor.abs());
            }
        }
        (!verdicts.is_empty() && !verdicts.contains(&false)).then_some(slope)
    }
}
