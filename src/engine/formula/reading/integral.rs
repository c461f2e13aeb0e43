//! An integral as a weighted sum over the fixed nodes of its rule, which gives it exact derivatives.
//!
//! Its formula is also read once with the variable as an input. No fit evaluates that, but it shows where the range
//! may be cut, and lets `integration/` check the rule. The model is read again wherever that finds a finer one.

use std::sync::Arc;

use flavfit_input::config::limits::{INTEGRAL_DEPTH, exceeded};
use flavfit_input::warning::Code;

use super::frame::FormulaFrame;
use super::lowerer::{Lowerer, ReadingPurpose};
use super::outcome::Lowered;
use super::parse::{Operand, Syntax};
use super::vectors::RunningFormula;
use crate::formula::functions::complex::Complex;
use crate::formula::graph::Expr;
use crate::formula::integration::{
    ACCURACY, AIM, Context, DIVERGENT, End, Integral, IntegralRange, Landmarks, Panel, Position, Urgency,
};

/// Within this share of the range from an end, a part that vanishes there has lost too many digits.
const CLOSE_TO_END: f64 = 1e-5;

/// An integrand as a function of an input that stands for its variable.
struct SymbolicIntegrand {
    /// The real and the imaginary part.
    parts: [Expr; 2],
    is_real: bool,
    landmarks: Landmarks,
}

impl Lowerer<'_> {
    /// The value of `integral(body, variable, low, high)`.
    pub(super) fn lower_integral(&mut self, arguments: &[&Syntax], frame: FormulaFrame) -> Lowered<Complex> {
        let running = self.running_formula("integral", arguments, frame)?;
        let low = self.lower_end(running.low, frame);
        let high = self.lower_end(running.high, frame);
        let range = IntegralRange::new(self.graph(), low?, high?);
        if self.nesting.depth == INTEGRAL_DEPTH {
            let message = exceeded("integrals within each other", INTEGRAL_DEPTH);
            return Err(self.fail(frame.formula, message, "do one of them in closed form"));
        }
        if self.purpose == ReadingPurpose::Check {
            // One point shows all the faults of the body.
            let anywhere = self.unknown();
            return Ok(self.lower_at_each(&running, &[anywhere], frame)?[0]);
        }
        if self.nesting.depth == 0 {
            self.nesting.deepest = 0;
        }
        self.nesting.depth += 1;
        self.nesting.deepest = self.nesting.deepest.max(self.nesting.depth);
        let value = self.checked_integral(&running, range, frame);
        self.nesting.depth -= 1;
        value
    }

    fn lower_end(&mut self, syntax: &Syntax, frame: FormulaFrame) -> Lowered<End> {
        let is_infinity = |syntax: &Syntax| matches!(syntax, Syntax::Name(name) if name == "inf");
        if is_infinity(syntax) {
            return Ok(End::Infinite { sign: 1.0 });
        }
        if let Syntax::Sum(terms) = syntax
            && let [Operand { syntax: negated, is_inverted: true }] = &terms[..]
            && is_infinity(negated)
        {
            return Ok(End::Infinite { sign: -1.0 });
        }
        self.lower_real(syntax, frame).map(End::Finite)
    }

    /// The value of an integral by its present rule. One that depends on any input is kept in the scope, to be checked
    /// once those have values. A constant one is checked here, and written again for as long as any rule changes.
    fn checked_integral(
        &mut self,
        running: &RunningFormula,
        range: IntegralRange,
        frame: FormulaFrame,
    ) -> Lowered<Complex> {
        loop {
            let revision = self.scope.rule_changes;
            let integrand = self.symbolic_integrand(running, range, frame)?;
            let mut integral = self.integral_of(&integrand, running, range, frame);
            let value = self.weighted_sum(&mut integral, &integrand, running, frame)?;
            if self.nesting.is_symbolic {
                return Ok(value);
            }
            if !integral.inputs.is_empty() {
                self.scope.keep_integral(integral);
                return Ok(value);
            }
            let contexts = [Context { inputs: Vec::new(), is_thorough: true, urgency: Urgency::Essential }];
            let rule = self.scope.rules.entry(integral.rule.clone()).or_default();
            let before = rule.clone();
            integral.refine(&self.scope.graph, rule, &contexts, AIM);
            self.scope.rule_changes += usize::from(*rule != before);
            if self.scope.rule_changes != revision {
                continue;
            }
            let error = integral.errors(&self.scope.graph, &before, &contexts)[0];
            if error > DIVERGENT {
                return Err(self.report(integral.divergence()));
            }
            if error > ACCURACY {
                self.findings.warn(Code::InaccurateIntegral, integral.inaccuracy(error));
            }
            return Ok(value);
        }
    }

    /// Reads the body with an input for the variable. Nothing that this reading notes on its way may count.
    fn symbolic_integrand(
        &mut self,
        running: &RunningFormula,
        range: IntegralRange,
        frame: FormulaFrame,
    ) -> Lowered<SymbolicIntegrand> {
        let [variable, ..] = self.scope.inputs_of_integral(self.nesting.depth);
        let was_symbolic = std::mem::replace(&mut self.nesting.is_symbolic, true);
        let moving_edge = self.moving_edge.clone();
        let values = self.lower_at_each(running, &[Complex::real(Expr::of(variable))], frame);
        self.moving_edge = moving_edge;
        self.nesting.is_symbolic = was_symbolic;
        let value = values?[0];
        let graph = self.graph();
        let parts = [value.re(graph), value.im(graph)];
        let landmarks = Landmarks::new(graph, parts, variable, range);
        Ok(SymbolicIntegrand { parts, is_real: value.as_real().is_some(), landmarks })
    }

    /// The integral as its check needs it.
    fn integral_of(
        &mut self,
        integrand: &SymbolicIntegrand,
        running: &RunningFormula,
        range: IntegralRange,
        frame: FormulaFrame,
    ) -> Integral {
        let SymbolicIntegrand { parts, ref landmarks, .. } = *integrand;
        let depth = self.nesting.depth;
        let [_, share, rest] = self.scope.inputs_of_integral(depth);
        let graph = self.graph();
        let anywhere = Position { share: Expr::of(share), rest: Expr::of(rest) };
        let at_position = landmarks.cancellations.at(graph, parts, anywhere);
        let at_any_position =
            |&difference: &Expr| landmarks.cancellations.at(graph, [difference, Expr::ZERO], anywhere)[0];
        let differences: Vec<Expr> = landmarks.differences.iter().map(at_any_position).collect();
        let borders = range.borders(graph, &landmarks.places);
        let mut inputs = graph.inputs_of(
            at_position.into_iter().chain(borders.iter().chain(&differences).copied()).chain([range.length]),
        );
        inputs.retain(|input| ![share, rest].contains(input));
        Integral {
            formula: frame.formula.clone(),
            rule: format!("{} {depth} {} {}", running.variable, range.infinite_ends, frame.formula.text),
            range,
            borders,
            has_loose_step: landmarks.has_loose_step,
            integrand: at_position,
            differences,
            position: [share, rest],
            inputs,
            dimensions: self.nesting.deepest,
            sums: Vec::new(),
            programs: Arc::default(),
        }
    }

    /// Writes an integral out with its rule, and notes its sums in it.
    fn weighted_sum(
        &mut self,
        integral: &mut Integral,
        integrand: &SymbolicIntegrand,
        running: &RunningFormula,
        frame: FormulaFrame,
    ) -> Lowered<Complex> {
        let range = integral.range;
        let rule = self.scope.rules.get(&integral.rule).cloned().unwrap_or_default();
        let borders = if rule.is_cut_at_landmarks { &integral.borders[..] } else { &[] };
        let mut sums = Vec::new();
        for (index, piece) in range.pieces(borders, Expr::constant).into_iter().enumerate() {
            let width = piece.width(self.graph());
            if width == Expr::ZERO {
                continue;
            }
            let mut terms = Vec::new();
            let panels = Panel::between(rule.cuts_of(index)).into_iter();
            for node in panels.filter(|panel| rule.reaches(index, panel.low)).flat_map(Panel::nodes) {
                let blend = piece.blend(node);
                let position = piece.position(self.graph(), blend);
                terms
                    .push(self.integrand_at(integrand, running, range, position, frame)?.times(blend.weight));
            }
            let graph = self.graph();
            let sum = Complex::sum(graph, &terms);
            let parts = [sum.re(graph), sum.im(graph)].into_iter().filter(|part| part.value().is_none());
            integral.sums.extend(parts.map(|part| part.node));
            sums.push(sum.mul(graph, Complex::real(width)));
        }
        let graph = self.graph();
        Ok(Complex::sum(graph, &sums).mul(graph, Complex::real(range.length.times(range.orientation))))
    }

    /// The integrand at one `position`. The body is read again there, so that shapes keep their closed forms, unless the
    /// position may be so close to an end that the body would cancel.
    fn integrand_at(
        &mut self,
        integrand: &SymbolicIntegrand,
        running: &RunningFormula,
        range: IntegralRange,
        position: Position<Expr>,
        frame: FormulaFrame,
    ) -> Lowered<Complex> {
        let SymbolicIntegrand { parts, is_real, ref landmarks } = *integrand;
        let may_be_close = |distance: Expr| {
            landmarks.cancellations.has_unknown_reach()
                || distance.value().is_none_or(|distance| distance < CLOSE_TO_END)
        };
        let [at_origin, at_other_end] = landmarks.cancellations.at_ends();
        let cancels =
            (at_origin && may_be_close(position.share)) || (at_other_end && may_be_close(position.rest));
        // The numerical area of a shape is an input, and would not follow the variable.
        let inputs = if cancels { self.scope.graph.inputs_of(parts) } else { Vec::new() };
        if cancels && !self.scope.areas.iter().any(|area| inputs.contains(&area.input)) {
            self.check_limits(frame.formula)?;
            let graph = self.graph();
            let [re, im] = landmarks.cancellations.at(graph, parts, position);
            return Ok(if is_real { Complex::real(re) } else { Complex::cartesian(graph, re, im) });
        }
        let value = range.variable_at(self.graph(), position.share);
        Ok(self.lower_at_each(running, &[Complex::real(value)], frame)?[0])
    }
}
