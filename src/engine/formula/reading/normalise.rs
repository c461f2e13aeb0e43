//! The area of a shape over the ranges of its observables.
//!
//! A sum is integrated term by term, and a product of parts in different observables factor by factor. A part
//! in one observable may have a closed form. Whatever is left becomes an [`Area`], which the likelihood finds
//! numerically.

use flavfit_input::config::{Formula, quoted};

use super::lowerer::Lowerer;
use super::outcome::Lowered;
use super::scope::{Area, ShapeCall};
use crate::formula::functions::shapes::mean_exponential;
use crate::formula::graph::columns::Columns;
use crate::formula::graph::derive::Deriver;
use crate::formula::graph::{Expr, Graph, Id, Node, ONE, Observable, Unary};
use crate::formula::integration::gauss::{ORDER, gauss_legendre};
use crate::formula::integration::{Cancellations, End, IntegralRange, Position, even_points};

/// The most observables that a numerical area may join.
const MOST_NUMERICAL_DIMENSIONS: usize = 2;

/// The points for each observable at which an integral within a shape is checked.
const CHECKED_POINTS: usize = 128;

/// A node as a number times a product of parts that have no observable in common.
struct Factorisation {
    coefficient: f64,
    parts: Vec<IndependentPart>,
}

/// A factor of a shape, with the observables that it alone depends on.
struct IndependentPart {
    expr: Expr,
    observables: Vec<Observable>,
}

impl Lowerer<'_> {
    /// The shape of a component, with unit area over all `observables`. `locals` has their names.
    pub fn shape(
        &mut self,
        formula: &Formula,
        locals: &[(&str, Expr)],
        observables: &[Observable],
    ) -> Lowered<Expr> {
        self.observables = observables.to_vec();
        let shape = self.real_of(formula, locals);
        self.observables.clear();
        self.scope.keep_rows(|| spread_over(observables));
        self.normalised(shape?.expr, observables, formula)
    }

    /// Takes note of a `formula` that changes abruptly at a place which these `operands` set, if it is part of a shape
    /// and a parameter moves that place along an observable.
    pub(super) fn note_edge(&mut self, operands: impl IntoIterator<Item = Expr>, formula: &Formula) {
        if self.observables.is_empty() || self.moving_edge.is_some() {
            return;
        }
        let inputs = self.scope.graph.inputs_of(operands);
        let is_observable = |input: &Id| self.observables.iter().any(|(observable, _)| observable == input);
        if inputs.iter().any(is_observable) && !inputs.iter().all(is_observable) {
            self.moving_edge = Some(formula.clone());
        }
    }

    /// A `shape` divided by its area over the ranges of the `observables`.
    pub(super) fn normalised(
        &mut self,
        shape: Expr,
        observables: &[Observable],
        formula: &Formula,
    ) -> Lowered<Expr> {
        let area = self.area(shape, observables, formula)?;
        if let Some(constant) = area.value()
            && !(constant.is_finite() && constant > 0.0)
        {
            let message =
                format!("the shape {} cannot be normalised: its area is {constant}", quoted(&formula.text));
            let help = "a shape must be positive somewhere in the ranges, and negative nowhere";
            return Err(self.fail(formula, message, help));
        }
        Ok(self.graph().div(shape, area))
    }

    /// The observables among the `candidates` that `expr` depends on.
    pub(super) fn observables_in(&self, expr: Expr, candidates: &[Observable]) -> Vec<Observable> {
        let inputs = self.scope.graph.inputs_of([expr]);
        candidates.iter().copied().filter(|(input, _)| inputs.contains(input)).collect()
    }

    /// The integral of `expr` over the ranges of the `observables`.
    fn area(&mut self, expr: Expr, observables: &[Observable], formula: &Formula) -> Lowered<Expr> {
        let used = self.observables_in(expr, observables);
        let unused = observables.iter().filter(|observable| !used.contains(observable));
        let unused_volume: f64 = unused.map(|(_, [low, high])| high - low).product();
        let area = self.area_of_node(expr.node, used, formula)?;
        Ok(area.times(expr.factor * unused_volume))
    }

    /// The integral of a `node` over `observables` that it all depends on.
    fn area_of_node(&mut self, node: Id, observables: Vec<Observable>, formula: &Formula) -> Lowered<Expr> {
        if observables.is_empty() {
            return Ok(Expr::of(node));
        }
        if let [only] = observables[..]
            && let Some(area) = self.closed_form_area(node, only)
        {
            return Ok(area);
        }

        if let Node::Sum(terms) = self.scope.graph.node(node).clone()
            && terms.len() > 1
        {
            let mut areas = Vec::new();
            for term in terms {
                let product =
                    self.graph().mul(Expr::of(term.left).times(term.factor.0), Expr::of(term.right));
                areas.push(self.area(product, &observables, formula)?);
            }
            return Ok(self.graph().sum(areas));
        }

        let Factorisation { coefficient, parts } = self.factorise(node, &observables);
        if parts.len() == 1 {
            return self.numerical_area(Expr::of(node), observables, formula);
        }
        let mut product = Expr::constant(coefficient);
        for part in parts {
            let area = self.area(part.expr, &part.observables, formula)?;
            product = self.graph().mul(product, area);
        }
        Ok(product)
    }

    /// Splits a `node` into its factors, and joins those again that share one of the `observables`.
    fn factorise(&mut self, node: Id, observables: &[Observable]) -> Factorisation {
        let mut coefficient = 1.0;
        let mut parts: Vec<IndependentPart> = Vec::new();
        let mut pending = vec![node];
        while let Some(id) = pending.pop() {
            if let Node::Sum(terms) = self.scope.graph.node(id)
                && let [product] = **terms
            {
                coefficient *= product.factor.0;
                pending.extend([product.left, product.right].into_iter().filter(|&operand| operand != ONE));
                continue;
            }
            let mut joined = Expr::of(id);
            let used = self.observables_in(joined, observables);
            let overlaps =
                |part: &mut IndependentPart| part.observables.iter().any(|other| used.contains(other));
            for part in parts.extract_if(.., overlaps) {
                joined = self.graph().mul(joined, part.expr);
            }
            parts.push(IndependentPart {
                expr: joined,
                observables: self.observables_in(joined, observables),
            });
        }
        Factorisation { coefficient, parts }
    }

    /// The integral over one `observable` of a polynomial, a named shape, or the exponential of a line.
    fn closed_form_area(&mut self, node: Id, observable: Observable) -> Option<Expr> {
        let graph = &mut self.scope.graph;
        if let Some(area) = polynomial_area(graph, node, observable) {
            return Some(area);
        }
        if let Some(call) = self.scope.shape_calls.get(&node) {
            return named_shape_area(graph, call, observable);
        }
        let &Node::Unary(Unary::Exp, exponent) = graph.node(node) else { return None };
        let exponents = ends_of_line(graph, Expr::of(exponent), observable)?;
        let (_, [low, high]) = observable;
        Some(mean_exponential(graph, exponents).times(high - low))
    }

    /// The input that stands for the integral of an `integrand` without a closed form. Equal integrals share
    /// one.
    fn numerical_area(&mut self, integrand: Expr, over: Vec<Observable>, formula: &Formula) -> Lowered<Expr> {
        if over.len() > MOST_NUMERICAL_DIMENSIONS {
            let message =
                format!("a factor of the shape {} joins more than two observables", quoted(&formula.text));
            return Err(self.fail(formula, message, "write it as a product of shapes in one or two"));
        }
        if let Some(known) =
            self.scope.areas.iter().find(|area| area.integrand == integrand && area.over == over)
        {
            return Ok(Expr::of(known.input));
        }
        let input = self.graph().input(false);
        let by_shares =
            if let [observable] = over[..] { by_shares(self.graph(), integrand, observable) } else { None };
        self.scope.areas.push(Area { input, integrand, over, by_shares, formula: formula.clone() });
        Ok(Expr::of(input))
    }
}

/// An `integrand` as a function of the shares of the range from its two ends, with the new inputs for those. There is
/// none unless it needs them to keep its digits.
fn by_shares(graph: &mut Graph, integrand: Expr, (variable, ends): Observable) -> Option<(Expr, [Id; 2])> {
    let [low, high] = ends.map(|end| End::Finite(Expr::constant(end)));
    let range = IntegralRange::new(graph, low, high);
    let parts = [integrand, Expr::ZERO];
    let cancellations = Cancellations::new(graph, parts, variable, range);
    if cancellations.at_ends() == [false; 2] {
        return None;
    }
    let [share, rest] = [(); 2].map(|()| graph.input(false));
    let position = Position { share: Expr::of(share), rest: Expr::of(rest) };
    Some((cancellations.at(graph, parts, position)[0], [share, rest]))
}

/// Points that are spread evenly over the ranges of the `observables`.
fn spread_over(observables: &[Observable]) -> Columns {
    let points: Vec<Vec<f64>> =
        even_points(observables.len()).take(CHECKED_POINTS * observables.len()).collect();
    let column = |(axis, &(_, [low, high])): (usize, &Observable)| {
        points.iter().map(|shares| low + (high - low) * shares[axis]).collect()
    };
    Columns {
        inputs: observables.iter().map(|&(input, _)| input).collect(),
        values: observables.iter().enumerate().map(column).collect(),
    }
}

/// The integral of a `node` that is a polynomial in the `observable`. A Gauss–Legendre rule of n points is
/// exact below the degree 2n.
fn polynomial_area(graph: &mut Graph, node: Id, observable: Observable) -> Option<Expr> {
    let (input, [low, high]) = observable;
    let degree = graph.polynomial_degree(Expr::of(node), input)?;
    let two_point_rule = [-1.0, 1.0].map(|sign| (sign / 3_f64.sqrt(), 1.0));
    let rule = if degree < 2 * two_point_rule.len() {
        two_point_rule.to_vec()
    } else if degree < 2 * ORDER {
        gauss_legendre().to_vec()
    } else {
        return None;
    };
    let width = high - low;
    let mut terms = Vec::new();
    for (t, weight) in rule {
        let point = Expr::constant(low + 0.5 * (1.0 + t) * width);
        terms.push(graph.substitute(Expr::of(node), &[(input, point)]).times(0.5 * weight * width));
    }
    Some(graph.sum(terms))
}

/// The integral of the node of a named shape, if its x is a line in the `observable`, its parameters do not
/// depend on that, and the shape has a closed form.
fn named_shape_area(graph: &mut Graph, call: &ShapeCall, observable: Observable) -> Option<Expr> {
    let (input, _) = observable;
    if call.parameters.iter().any(|&parameter| graph.polynomial_degree(parameter, input) != Some(0)) {
        return None;
    }
    let ends = ends_of_line(graph, call.x, observable)?;
    let area_in_x = call.shape.area?(graph, ends, &call.parameters);
    let &(_, slope) = Deriver::new(graph, &[input]).gradient(call.x).first()?;
    Some(graph.div(area_in_x, slope.times(call.kernel_factor)))
}

/// The values of `line` at the two ends of the range of the `observable`, if it is of the first degree in
/// that.
fn ends_of_line(graph: &mut Graph, line: Expr, observable: Observable) -> Option<[Expr; 2]> {
    let (input, ends) = observable;
    if graph.polynomial_degree(line, input) != Some(1) {
        return None;
    }
    Some(ends.map(|end| graph.substitute(line, &[(input, Expr::constant(end))])))
}
