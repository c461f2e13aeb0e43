//! The parts of an integrand that vanish at an end of its range.
//!
//! Close to an end other than zero, the variable has lost most digits of its distance from there. So has a part such as
//! 1 − x or 1 − 4m²/s, and with it any pole that it causes. A difference such as exp(x) − 1 loses them near zero too.
//! Such a part is therefore written by the distance from the end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::polynomial::{HIGHER, Polynomial, degrees, polynomials_under_functions};
use super::range::{IntegralRange, Position};
use crate::formula::evaluation::program::Program;
use crate::formula::graph::{Expr, Graph, Id, Node, Unary};

/// A part vanishes at an end if it is below `CANCELLED` of what it is `BESIDE` that, as a share of the end's value.
const CANCELLED: f64 = 1e-11;
const BESIDE: f64 = 1e-3;

/// The sets of arbitrary values for the other inputs, at each of which a part must vanish.
const TRIALS: u32 = 3;

/// A series takes the place of a part where the two agree to this share of the part's terms, which is a little above
/// their rounding.
const SERIES_AGREEMENT: f64 = 1e-13;

/// The parts of one integrand that vanish at an end, each after any that it depends on.
pub struct Cancellations {
    parts: Vec<Vanishing>,
    variable: Id,
    range: IntegralRange,
}

struct Vanishing {
    node: Id,
    /// Whether it is a line or a parabola, and so equal to its series.
    is_polynomial: bool,
    /// The series at the origin and at the other end, for each at which it vanishes.
    series: [Option<Series>; 2],
}

/// The first two terms of a Taylor series at an end.
#[derive(Clone, Copy)]
struct Series {
    slope: Expr,
    square: Expr,
    /// The size of the terms that cancel there, which sets the rounding of the part.
    terms: Expr,
}

impl Cancellations {
    /// Reads the `parts` of an integrand, as functions of the input `variable`.
    pub fn new(graph: &mut Graph, parts: [Expr; 2], variable: Id, range: IntegralRange) -> Self {
        let other_end = (range.infinite_ends == 0).then(|| graph.add(range.origin, range.length));
        let ends = [(range.infinite_ends < 2).then_some(range.origin), other_end];
        let polynomials = polynomials_under_functions(graph, parts, variable);
        let order = graph.postorder(parts.map(|part| part.node), |_| false);
        let mut found = FxHashMap::<Id, [Option<Series>; 2]>::default();
        for (side, end) in ends.into_iter().enumerate() {
            let Some(end) = end else { continue };
            for node in vanishing_at(graph, &order, &polynomials, variable, end) {
                let polynomial = Polynomial::new(graph, node, variable);
                let [_, slope] = polynomial.at(graph, variable, end);
                let square = graph.substitute(polynomial.square, &[(variable, end)]);
                let terms = cancelling_terms(graph, node, variable, end, [slope, square]);
                found.entry(node).or_default()[side] = Some(Series { slope, square, terms });
            }
        }
        let vanishing = |node: Id| {
            Some(Vanishing { node, is_polynomial: polynomials.contains(&node), series: *found.get(&node)? })
        };
        Self { parts: order.into_iter().filter_map(vanishing).collect(), variable, range }
    }

    pub fn has(&self, node: Id) -> bool {
        self.parts.iter().any(|part| part.node == node)
    }

    /// Whether some part loses its digits near the origin, and near the other end.
    pub fn at_ends(&self) -> [bool; 2] {
        let vanishes = [0, 1].map(|side| self.parts.iter().any(|part| part.series[side].is_some()));
        [vanishes[0] && (self.range.origin != Expr::ZERO || self.has_unknown_reach()), vanishes[1]]
    }

    /// Whether some part is no polynomial, so that only its values show how far from an end it lacks digits.
    pub fn has_unknown_reach(&self) -> bool {
        self.parts.iter().any(|part| !part.is_polynomial)
    }

    /// The `parts` of the integrand at `position`, with all that vanishes at an end written by its distance from there.
    pub fn at(&self, graph: &mut Graph, parts: [Expr; 2], position: Position<Expr>) -> [Expr; 2] {
        let length = self.range.length;
        let offsets = [graph.mul(length, position.share), -graph.mul(length, position.rest)];
        let mut replacements = vec![(self.variable, self.range.variable_at(graph, position.share))];
        for &Vanishing { node, is_polynomial, series } in &self.parts {
            let replacement = match series {
                [Some(first), Some(_)] if is_polynomial => {
                    let product = graph.mul(offsets[0], offsets[1]);
                    graph.mul(first.square, product)
                }
                [Some(only), None] if is_polynomial => only.at(graph, offsets[0]),
                [None, Some(only)] if is_polynomial => only.at(graph, offsets[1]),
                _ => {
                    let mut value = graph.substitute(Expr::of(node), &replacements);
                    for (series, offset) in series.into_iter().zip(offsets) {
                        value =
                            series.map_or(value, |series| series.unless_contradicted(graph, offset, value));
                    }
                    value
                }
            };
            replacements.push((node, replacement));
        }
        parts.map(|part| graph.substitute(part, &replacements))
    }
}

impl Series {
    /// Its value at this `offset` from the end.
    fn at(self, graph: &mut Graph, offset: Expr) -> Expr {
        let mean_slope = graph.dot([(self.slope, Expr::ONE), (self.square, offset)]);
        graph.mul(offset, mean_slope)
    }

    /// Its value at this `offset`, or else the `direct` value of the formula if that differs by more than rounding.
    fn unless_contradicted(self, graph: &mut Graph, offset: Expr, direct: Expr) -> Expr {
        let value = self.at(graph, offset);
        let difference = graph.add(value, -direct);
        let difference = graph.apply(Unary::Abs, difference);
        let margin = graph.add(self.terms.times(SERIES_AGREEMENT), -difference);
        graph.select(margin, value, direct)
    }
}

/// The size of what cancels in a `node` with the `variable` at an `end`: its own terms, and the variable's last digits. It
/// is zero if both `coefficients` of the series are, since that then says nothing.
fn cancelling_terms(graph: &mut Graph, node: Id, variable: Id, end: Expr, coefficients: [Expr; 2]) -> Expr {
    let mut terms = vec![graph.mul(coefficients[0], end)];
    if let Node::Sum(summands) = graph.node(node).clone() {
        for summand in &summands {
            let term = graph.mul(Expr::of(summand.left), Expr::of(summand.right)).times(summand.factor.0);
            terms.push(graph.substitute(term, &[(variable, end)]));
        }
    }
    let [size, of_series] = [&terms[..], &coefficients].map(|exprs| {
        let sizes: Vec<Expr> = exprs.iter().map(|&expr| graph.apply(Unary::Abs, expr)).collect();
        graph.sum(sizes)
    });
    graph.select(of_series, size, Expr::ZERO)
}

/// The nodes of an `order` that vanish with the `variable` at an `end`, and are worth writing anew: some of the
/// `polynomials`, and the innermost other smooth parts beneath a root, a logarithm or a divisor.
fn vanishing_at(graph: &mut Graph, order: &[Id], polynomials: &[Id], variable: Id, end: Expr) -> Vec<Id> {
    let is_singular = |id: Id| {
        matches!(
            graph.node(id),
            Node::Unary(Unary::Sqrt | Unary::Log | Unary::Recip | Unary::Power(_) | Unary::Abs, _)
        )
    };
    let degrees = degrees(graph, order, variable);
    let mut beneath_singular = FxHashSet::<Id>::default();
    for &id in order.iter().rev() {
        if is_singular(id) || beneath_singular.contains(&id) {
            graph.node(id).for_each_operand(|operand| {
                beneath_singular.insert(operand);
            });
        }
    }
    // Near zero the variable keeps its digits, and only a difference such as exp(x) − 1 loses any.
    let loses_digits =
        |id: Id| end != Expr::ZERO || matches!(graph.node(id), Node::Sum(terms) if terms.len() > 1);
    let is_candidate = |id: &Id| {
        polynomials.contains(id)
            || (degrees[id] == HIGHER && beneath_singular.contains(id) && loses_digits(*id))
    };
    let candidates: Vec<Id> = order.iter().copied().filter(is_candidate).collect();
    if candidates.is_empty() {
        return candidates;
    }
    let zeros = zeros_at(graph, &candidates, variable, end);

    // A choice could hide a case from the trials, and no series follows a root of zero.
    let mut has_no_series = FxHashSet::<Id>::default();
    for &id in order {
        let node = graph.node(id);
        let is_rewritten =
            |operand: Id| zeros.contains(&operand) && (is_singular(id) || degrees[&operand] == HIGHER);
        if matches!(node, Node::Select { .. } | Node::Unary(Unary::Abs, _))
            || node.any_operand(|operand| has_no_series.contains(&operand) || is_rewritten(operand))
        {
            has_no_series.insert(id);
        }
    }
    let end_has_choices = !graph.choices(end).is_empty();
    let vanishes = |&id: &Id| {
        let by_trials = zeros.contains(&id) && !has_no_series.contains(&id) && !end_has_choices;
        by_trials
            || (polynomials.contains(&id) && graph.substitute(Expr::of(id), &[(variable, end)]) == Expr::ZERO)
    };
    candidates.into_iter().filter(vanishes).collect()
}

/// Those of the `candidates` that vanish with the `variable` at `end`, whatever the other inputs are. An identity that the
/// graph does not simplify, such as 1 − s/s, shows at a few arbitrary values.
fn zeros_at(graph: &Graph, candidates: &[Id], variable: Id, end: Expr) -> FxHashSet<Id> {
    let mut exprs: Vec<Expr> = candidates.iter().map(|&id| Expr::of(id)).collect();
    exprs.push(end);
    let mut inputs = graph.inputs_of(exprs.iter().copied());
    inputs.retain(|&input| input != variable);
    inputs.push(variable);
    let program = Program::compile(graph, &inputs, &[], &exprs);
    let mut verdicts: Vec<Option<bool>> = vec![None; candidates.len()];
    for trial in 1..=TRIALS {
        let arbitrary = |index: u32| 0.5 + (f64::from(trial * 37 + index) * 2_f64.sqrt()).fract();
        let mut values: Vec<f64> = (0..inputs.len() as u32).map(arbitrary).collect();
        let place = program.evaluate(&values)[candidates.len()];
        let [at, below, above] = [0.0, -BESIDE, BESIDE].map(|share| {
            values[inputs.len() - 1] = place * (1.0 + share);
            program.evaluate(&values)
        });
        for (index, verdict) in verdicts.iter_mut().enumerate() {
            let beside = below[index].abs().max(above[index].abs());
            // A part that has underflowed all around shows nothing.
            if at[index].is_finite() && beside.is_finite() && (beside > 0.0 || place == 0.0) {
                *verdict = Some(verdict.unwrap_or(true) && at[index].abs() <= CANCELLED * beside);
            }
        }
    }
    candidates.iter().zip(verdicts).filter(|(_, verdict)| *verdict == Some(true)).map(|(&id, _)| id).collect()
}
