//! Turns the formula of a value into its mean: units, limits, errors of variables, and shared systematics.

use std::f64::consts::TAU;

use flavfit_input::config::{AngleUnit, Datum, ErrorSource, Role, Value};

use crate::formula::{Columns, DEGREE, Expr, Graph, Lowered, Lowerer, Variable};
use crate::likelihood::builder::Builder;
use crate::likelihood::distributions::rounded_abs;

/// Below this share of a lower limit, the reciprocal of a prediction is continued by its tangent.
const LEAST_SHARE_OF_LIMIT: f64 = 0.01;

/// What a formula predicts for a value, in the unit that the value was written in.
#[derive(Clone, Copy)]
pub struct ValuePrediction {
    pub expr: Expr,
    /// The period of the residual, for an angle.
    pub period: Option<f64>,
}

/// The formula of `value`, with the variables of its row at their stated numbers.
pub fn formula_of(lowerer: &mut Lowerer, value: &Value) -> Lowered<Variable> {
    let variables: Vec<_> =
        value.variables.iter().map(|(name, x)| (name.as_str(), Expr::constant(*x))).collect();
    lowerer.prediction(value, &variables)
}

/// The prediction that is compared with `value`, given what its `formula` means.
pub fn prediction(lowerer: &mut Lowerer, value: &Value, formula: Variable) -> Lowered<ValuePrediction> {
    let ValuePrediction { expr, period } = in_unit_of(value, formula);
    if expr.value().is_some_and(|constant| !constant.is_finite()) {
        let problem = value.place.problem(format!("the prediction of `{}` is not a number", value.name));
        let help = "look for a division by zero, or the root or logarithm of a negative number";
        return Err(lowerer.report(problem.help(help)));
    }
    Ok(match value.datum {
        Datum::LowerLimit { limit, .. } => ValuePrediction {
            expr: reciprocal(lowerer.graph(), expr, LEAST_SHARE_OF_LIMIT * limit),
            period: None,
        },
        Datum::Central(_) | Datum::Curve { .. } if value.angle.is_none() => {
            ValuePrediction { expr, period: value.period.or(period).or_else(|| lowerer.scope.turn_of(expr)) }
        }
        _ => ValuePrediction { expr, period: value.period.or(period) },
    })
}

fn in_unit_of(value: &Value, formula: Variable) -> ValuePrediction {
    let Some(unit) = value.angle else {
        return ValuePrediction { expr: formula.expr, period: formula.domain.period() };
    };
    let radians_per = |is_degree: bool| if is_degree { DEGREE } else { 1.0 };
    let value_unit = radians_per(unit == AngleUnit::Degrees);
    let conversion = radians_per(formula.in_degrees) / value_unit;
    let period = formula.domain.period().map_or(TAU / value_unit, |period| period * conversion);
    ValuePrediction { expr: formula.expr.times(conversion), period: Some(period) }
}

/// 1/x, continued by its tangent below `least`, so that zero and negative values are excluded too.
fn reciprocal(graph: &mut Graph, x: Expr, least: f64) -> Expr {
    let excess = graph.add(x, Expr::constant(-least));
    let clamped = graph.select(excess, x, Expr::constant(least));
    let inverse = graph.div(Expr::ONE, clamped);
    let shortfall = graph.add(clamped, -x);
    graph.add(inverse, shortfall.times(least.powi(-2)))
}

/// The prediction of `value` where each variable that has an error is moved by a nuisance parameter of its own.
pub fn at_true_variables(builder: &mut Builder, measurement: &str, value: &Value) -> Lowered<Expr> {
    let mut variables = Vec::new();
    for (name, measured) in &value.variables {
        let mut true_value = Expr::constant(*measured);
        if let Some((_, [plus, minus])) = value.variable_errors.iter().find(|(other, _)| other == name) {
            let nuisance = format!("{measurement}.{}.{name}", value.name);
            let size = Expr::constant(0.5 * (plus + minus));
            let skew = Expr::constant(0.5 * (plus - minus));
            let shift = shift(builder, &nuisance, size, skew);
            true_value = builder.lowerer.graph().add(true_value, shift);
        }
        variables.push((name.as_str(), true_value));
    }
    Ok(in_unit_of(value, builder.lowerer.prediction(value, &variables)?).expr)
}

/// The shift that is `skew` + `size` where the parameter `nuisance` is +1, and `skew` − `size` where it is −1.
fn shift(builder: &mut Builder, nuisance: &str, size: Expr, skew: Expr) -> Expr {
    let theta = builder.nuisance(nuisance);
    let graph = builder.lowerer.graph();
    let distance = rounded_abs(graph, theta, Expr::ONE);
    graph.dot([(theta, size), (distance, skew)])
}

/// What any of the values in `rows` is expected to read, once the shared systematics among `sources` have moved it,
/// and any errors that count from their middle. The numbers that differ between the rows go into `columns`.
pub fn with_shared_errors(
    builder: &mut Builder,
    prediction: Expr,
    sources: &[ErrorSource],
    rows: &[usize],
    columns: &mut Columns,
) -> Expr {
    let mut products = vec![(prediction, Expr::ONE)];
    for source in sources {
        let unit =
            if matches!(source.role, Role::Shared { relative: true, .. }) { prediction } else { Expr::ONE };
        // Moving the value up is moving its prediction down.
        let offsets = || rows.iter().map(|&row| source.fitted_offset(row));
        if offsets().any(|offset| offset != 0.0) {
            products.push((-columns.add(builder.lowerer.graph(), offsets()), unit));
        }
        let Role::Shared { nuisance, .. } = &source.role else { continue };
        let sides = || rows.iter().map(|&row| source.fitted_sides(row));
        if sides().all(|sides| sides == [0.0; 2]) {
            continue;
        }
        let size = columns.add(builder.lowerer.graph(), sides().map(|[minus, plus]| 0.5 * (plus + minus)));
        let skew = columns.add(builder.lowerer.graph(), sides().map(|[minus, plus]| 0.5 * (plus - minus)));
        products.push((-shift(builder, nuisance, size, skew), unit));
    }
    builder.lowerer.graph().dot(products)
}
