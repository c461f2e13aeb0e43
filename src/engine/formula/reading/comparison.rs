//! Comparisons: the condition of an `if`, a cut on events, and the relations of a constraint.

use flavfit_input::config::{Formula, quoted};

use super::frame::{FormulaFrame, real_locals};
use super::lowerer::Lowerer;
use super::outcome::Lowered;
use super::parse::{Relation, Syntax};
use crate::formula::functions::complex::Complex;
use crate::formula::graph::{Expr, Graph, Unary};

/// The call that the help for a faulty `if` shows.
const IF_EXAMPLE: &str = "if(x > 0, x, 0)";

/// One demand of a constraint: a residual that must be zero, or else at most zero.
#[derive(Debug, Clone, Copy)]
pub struct Requirement {
    pub residual: Expr,
    pub is_equality: bool,
}

/// One link of a chain of comparisons, such as `x <= 1` in `0 < x <= 1`.
struct ComparisonLink {
    relation: Relation,
    /// The left side less the right side.
    difference: Expr,
}

/// A link in the form that the graph can choose by: the sign of one expression.
struct SignTest {
    expr: Expr,
    /// Whether the link holds where `expr` is positive, or just where it is not.
    holds_if_positive: bool,
}

impl SignTest {
    fn new(graph: &mut Graph, ComparisonLink { relation, difference }: ComparisonLink) -> Self {
        let expr = match relation {
            Relation::Above | Relation::AtMost => difference,
            Relation::Below | Relation::AtLeast => -difference,
            Relation::Unequal | Relation::Equal => graph.apply(Unary::Abs, difference),
        };
        Self {
            expr,
            holds_if_positive: matches!(relation, Relation::Above | Relation::Below | Relation::Unequal),
        }
    }

    /// Whether the link holds, if that is known before any fit. A constant NaN decides nothing, and is passed
    /// on.
    fn constant_outcome(&self) -> Option<bool> {
        let number = self.expr.value()?;
        if number.is_nan() { None } else { Some((number > 0.0) == self.holds_if_positive) }
    }
}

impl Lowerer<'_> {
    /// The links of a comparison. If `syntax` is none, the help shows the `example`.
    fn links(&mut self, syntax: &Syntax, frame: FormulaFrame, example: &str) -> Lowered<Vec<ComparisonLink>> {
        let Syntax::Comparison { sides, relations } = syntax else {
            let message = format!("{} lacks a comparison", quoted(&frame.formula.text));
            return Err(self.fail(frame.formula, message, format!("write one, as in `{example}`")));
        };
        let values: Vec<Expr> =
            sides.iter().map(|side| self.lower_real(side, frame)).collect::<Lowered<_>>()?;
        self.check_compared_angles(sides, &values, frame)?;
        let mut links = Vec::new();
        for (&relation, neighbours) in relations.iter().zip(values.windows(2)) {
            links.push(ComparisonLink {
                relation,
                difference: self.graph().add(neighbours[0], -neighbours[1]),
            });
        }
        Ok(links)
    }

    /// The value of `if(condition, yes, no)`. With a constant condition only one branch is read, so the other
    /// may index past the end of a vector.
    pub(super) fn lower_if(&mut self, arguments: &[&Syntax], frame: FormulaFrame) -> Lowered<Complex> {
        let &[condition, yes, no] = arguments else {
            return Err(self.fail(
                frame.formula,
                "`if` takes three arguments",
                format!("write it as `{IF_EXAMPLE}`"),
            ));
        };
        let links = self.links(condition, frame, IF_EXAMPLE)?;
        let mut tests: Vec<SignTest> =
            links.into_iter().map(|link| SignTest::new(self.graph(), link)).collect();
        if tests.iter().any(|test| test.constant_outcome() == Some(false)) {
            return self.lower(no, frame);
        }
        tests.retain(|test| test.constant_outcome().is_none());
        if tests.is_empty() {
            return self.lower(yes, frame);
        }
        for test in &tests {
            self.note_edge([test.expr], frame.formula);
        }
        let yes = self.lower(yes, frame);
        let no = self.lower(no, frame);
        Ok(choose(self.graph(), &tests, yes?, no?))
    }

    /// The function that is 1 where a comparison holds, and else 0.
    pub fn indicator(&mut self, formula: &Formula, locals: &[(&str, Expr)]) -> Lowered<Expr> {
        let condition = self.syntax(formula)?;
        let frame = FormulaFrame { formula, locals: &real_locals(locals) };
        let value = self.lower_if(&[&condition, &Syntax::Number(1.0), &Syntax::Number(0.0)], frame)?;
        self.require_real(formula, value)
    }

    /// What a constraint demands of the free parameters. A link that always holds demands nothing.
    pub fn requirements(&mut self, formula: &Formula) -> Lowered<Vec<Requirement>> {
        let syntax = self.syntax(formula)?;
        let links = self.links(&syntax, FormulaFrame { formula, locals: &[] }, "x + y <= 1")?;
        let mut requirements = Vec::new();
        for ComparisonLink { relation, difference } in links {
            let residual = match relation {
                Relation::Below | Relation::AtMost | Relation::Equal => difference,
                Relation::Above | Relation::AtLeast => -difference,
                Relation::Unequal => {
                    return Err(self.fail(formula, "a constraint cannot use `!=`", "use <=, >= or =="));
                }
            };
            let is_equality = relation == Relation::Equal;
            let Some(constant) = residual.value() else {
                requirements.push(Requirement { residual, is_equality });
                continue;
            };
            let holds = if is_equality { constant == 0.0 } else { constant <= 0.0 };
            if !holds {
                let constraint = quoted(&formula.text);
                let message =
                    format!("the constraint {constraint} is false, and depends on no free parameter");
                return Err(self.fail(formula, message, "change it, or the values that it uses"));
            }
        }
        Ok(requirements)
    }
}

/// The value `yes` where all `tests` hold, and else `no`.
fn choose(graph: &mut Graph, tests: &[SignTest], yes: Complex, no: Complex) -> Complex {
    let yes_re = yes.re(graph);
    let no_re = no.re(graph);
    let yes_im = yes.im(graph);
    let no_im = no.im(graph);
    let re = choose_part(graph, tests, yes_re, no_re);
    let im = choose_part(graph, tests, yes_im, no_im);
    let is_real = yes.as_real().is_some() && no.as_real().is_some();
    if is_real { Complex::real(re) } else { Complex::cartesian(graph, re, im) }
}

/// The real or the imaginary part of a choice, with one branch for each test.
fn choose_part(graph: &mut Graph, tests: &[SignTest], yes: Expr, no: Expr) -> Expr {
    let mut chosen = yes;
    for test in tests {
        chosen = if test.holds_if_positive {
            graph.branch(test.expr, chosen, no)
        } else {
            graph.branch(test.expr, no, chosen)
        };
    }
    chosen
}
