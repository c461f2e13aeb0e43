//! Calls of named shapes, polynomials, normalised sums and templates.

use flavfit_input::config::Formula;

use super::frame::{FormulaFrame, Local};
use super::lowerer::{Lowerer, ReadingPurpose};
use super::outcome::{Lowered, Reported};
use super::parse::Syntax;
use super::scope::ShapeCall;
use crate::formula::functions::complex::Complex;
use crate::formula::functions::polynomials;
use crate::formula::functions::shapes::{self, NamedShape, SHAPES};
use crate::formula::graph::Expr;

/// A function that needs the ranges of the observables, and so works only in the shape of a component.
#[derive(Clone, Copy)]
enum RangeFunction {
    Chebyshev,
    Bernstein,
    Normalised,
    Mixture,
}

impl RangeFunction {
    const ALL: [Self; 4] = [Self::Chebyshev, Self::Bernstein, Self::Normalised, Self::Mixture];

    fn name(self) -> &'static str {
        match self {
            Self::Chebyshev => "chebyshev",
            Self::Bernstein => "bernstein",
            Self::Normalised => "normalised",
            Self::Mixture => "mixture",
        }
    }

    /// The arguments, as a call lists them.
    fn usage(self) -> &'static str {
        match self {
            Self::Chebyshev => "x, c1, c2, …",
            Self::Bernstein => "x, c0, c1, …",
            Self::Normalised => "shape",
            Self::Mixture => "shape, fraction, shape, …",
        }
    }

    fn accepts(self, argument_count: usize) -> bool {
        match self {
            Self::Chebyshev | Self::Bernstein => argument_count > 1,
            Self::Normalised => argument_count == 1,
            Self::Mixture => argument_count > 1 && argument_count % 2 == 1,
        }
    }
}

/// The names of all the built-in functions that this file reads.
pub(super) fn names<'n>() -> impl Iterator<Item = &'n str> {
    SHAPES.iter().map(|shape| shape.name).chain(RangeFunction::ALL.map(RangeFunction::name))
}

impl Lowerer<'_> {
    /// The value of a call of `name`, which is a template or one of the [`names`].
    pub(super) fn call_shape(
        &mut self,
        name: &str,
        arguments: &[&Syntax],
        frame: FormulaFrame,
    ) -> Lowered<Complex> {
        let arguments = self.shape_arguments(arguments, frame)?;
        if self.config.templates.contains_key(name) {
            return self.call_template(name, &arguments, frame.formula);
        }
        if let Some(shape) = SHAPES.iter().find(|shape| shape.name == name) {
            return self.call_named_shape(shape, &arguments, frame.formula);
        }
        let function = RangeFunction::ALL.into_iter().find(|function| function.name() == name);
        self.call_range_function(function.expect("it is one of the names"), &arguments, frame.formula)
    }

    /// The real values of the `arguments`. A vector stands for all its elements.
    fn shape_arguments(&mut self, arguments: &[&Syntax], frame: FormulaFrame) -> Lowered<Vec<Expr>> {
        let mut values = Vec::new();
        for argument in arguments {
            match self.lower_argument(argument, frame)? {
                Local::Value(value) => values.push(value),
                Local::Vector(vector) => {
                    for index in 0..self.vector_sizes[vector] {
                        values.push(self.element(vector, index as i64, frame)?);
                    }
                }
            }
        }
        values.into_iter().map(|value| self.require_real(frame.formula, value)).collect()
    }

    fn fail_on_argument_count(&mut self, name: &str, usage: &str, formula: &Formula) -> Reported {
        let message = format!("`{name}` has the wrong number of arguments");
        self.fail(formula, message, format!("write it as {name}({usage})"))
    }

    fn call_template(&mut self, name: &str, point: &[Expr], formula: &Formula) -> Lowered<Complex> {
        let template = &self.config.templates[name];
        if point.len() != template.observables.len() {
            let usage = if template.observables.len() > 1 { "x, y" } else { "x" };
            return Err(self.fail_on_argument_count(name, usage, formula));
        }
        match &template.density {
            Some(density) => Ok(Complex::real(shapes::tabulated(self.graph(), density, point))),
            // No density has been estimated from the template's events.
            None => Ok(self.unknown()),
        }
    }

    fn call_named_shape(
        &mut self,
        shape: &'static NamedShape,
        arguments: &[Expr],
        formula: &Formula,
    ) -> Lowered<Complex> {
        if arguments.len() != shape.argument_count() {
            return Err(self.fail_on_argument_count(shape.name, shape.usage, formula));
        }
        let x = arguments[0];
        let parameters = arguments[1..].to_vec();
        if let Some(end) = shape.end_point {
            self.note_edge([x, parameters[end]], formula);
        }
        let value = (shape.value)(self.graph(), x, &parameters);
        let call = ShapeCall { shape, x, parameters, kernel_factor: value.kernel.factor };
        self.scope.shape_calls.insert(value.kernel.node, call);
        Ok(Complex::real(self.graph().mul(value.kernel, value.normalisation)))
    }

    fn call_range_function(
        &mut self,
        function: RangeFunction,
        arguments: &[Expr],
        formula: &Formula,
    ) -> Lowered<Complex> {
        let name = function.name();
        if !function.accepts(arguments.len()) {
            return Err(self.fail_on_argument_count(name, function.usage(), formula));
        }
        if self.purpose == ReadingPurpose::Check {
            return Ok(self.unknown());
        }
        if self.observables.is_empty() {
            let message = format!("`{name}` needs the ranges of observables");
            return Err(self.fail(formula, message, "use it in the `shape` of a component"));
        }
        let value = match function {
            RangeFunction::Normalised | RangeFunction::Mixture => self.mixture(arguments, formula)?,
            RangeFunction::Chebyshev => {
                let share = self.share_of_range(name, arguments[0], formula)?;
                polynomials::chebyshev(self.graph(), share, &arguments[1..])
            }
            RangeFunction::Bernstein => {
                let share = self.share_of_range(name, arguments[0], formula)?;
                polynomials::bernstein(self.graph(), share, &arguments[1..])
            }
        };
        Ok(Complex::real(value))
    }

    /// A sum of shapes, each normalised over the observables that any of them uses. In the `arguments`, each
    /// shape is followed by its fraction, and the last shape has what is left.
    fn mixture(&mut self, arguments: &[Expr], formula: &Formula) -> Lowered<Expr> {
        let shape_nodes = arguments.iter().step_by(2).map(|shape| Expr::of(shape.node));
        let all_shapes = self.graph().sum(shape_nodes);
        let observables = self.observables_in(all_shapes, &self.observables);
        let mut remainder = Expr::ONE;
        let mut weighted_shapes = Vec::new();
        for shape_and_fraction in arguments.chunks(2) {
            let density = self.normalised(shape_and_fraction[0], &observables, formula)?;
            let fraction = shape_and_fraction.get(1).copied().unwrap_or(remainder);
            weighted_shapes.push((density, fraction));
            remainder = self.graph().add(remainder, -fraction);
        }
        Ok(self.graph().dot(weighted_shapes))
    }

    /// The share of its range at which the `observable` lies, which is the first argument of the polynomial
    /// `name`.
    fn share_of_range(&mut self, name: &str, observable: Expr, formula: &Formula) -> Lowered<Expr> {
        let Some(&(_, [low, high])) =
            self.observables.iter().find(|(input, _)| Expr::of(*input) == observable)
        else {
            let message = format!("the first argument of `{name}` must be an observable");
            return Err(self.fail(formula, message, "its range is that of the polynomial"));
        };
        Ok(self.graph().add(observable, Expr::constant(-low)).times(1.0 / (high - low)))
    }
}
