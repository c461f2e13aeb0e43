//! The functions that every formula may call.

use std::f64::consts::LOG10_E;

use super::complex::{Complex, SinCos};
use crate::formula::graph::special::Special;
use crate::formula::graph::{Expr, Graph, Unary};

/// The names of the built-in functions, other than shapes. The last five need the text of their arguments and
/// not just the values, so the lowerer reads their calls itself.
pub const NAMES: [&str; 33] = [
    "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh",
    "tanh", "asinh", "erf", "erfc", "lgamma", "sign", "abs", "abs2", "arg", "re", "im", "conj", "polar",
    "min", "max", "if", "sum", "product", "integral", "size",
];

/// The functions that have a kink or a jump, for real arguments.
pub const KINKED: [&str; 4] = ["abs", "sign", "min", "max"];

/// Why a call of a built-in function has no value.
pub enum Misuse {
    /// The number of arguments is wrong. The text says how many the function takes.
    ArgumentCount(&'static str),
    /// An argument that must be real is complex.
    ComplexArgument,
}

/// The value of a call. `name` is one of the [`NAMES`] whose arguments are plain values.
pub fn call(graph: &mut Graph, name: &str, arguments: &[Complex]) -> Result<Complex, Misuse> {
    match (name, arguments) {
        ("atan2", &[y, x]) => Ok(Complex::real(graph.atan2(real(y)?, real(x)?))),
        ("polar", &[modulus, phase]) => {
            Ok(Complex::polar(graph, Expr::ONE, real(phase)?).mul(graph, modulus))
        }
        ("atan2" | "polar", _) => Err(Misuse::ArgumentCount("two arguments")),
        ("min" | "max", [] | [_]) => Err(Misuse::ArgumentCount("two or more arguments")),
        ("min", _) => furthest(graph, arguments, -1.0),
        ("max", _) => furthest(graph, arguments, 1.0),
        (_, &[argument]) => call_with_one_argument(graph, name, argument),
        _ => Err(Misuse::ArgumentCount("one argument")),
    }
}

fn call_with_one_argument(graph: &mut Graph, name: &str, z: Complex) -> Result<Complex, Misuse> {
    Ok(match name {
        "sqrt" => z.power(graph, Complex::number(0.5)),
        "exp" => z.exp(graph),
        "log" => z.log(graph),
        "log10" => z.log(graph).times(LOG10_E),
        "sin" => z.sin_cos(graph).sin,
        "cos" => z.sin_cos(graph).cos,
        "tan" => {
            let SinCos { sin, cos } = z.sin_cos(graph);
            sin.div(graph, cos)
        }
        "asin" => {
            let sin = real(z)?;
            let cos = other_leg(graph, sin);
            Complex::real(graph.atan2(sin, cos))
        }
        "acos" => {
            let cos = real(z)?;
            let sin = other_leg(graph, cos);
            Complex::real(graph.atan2(sin, cos))
        }
        "atan" => Complex::real(graph.atan2(real(z)?, Expr::ONE)),
        "sinh" => special(graph, Special::Sinh, z)?,
        "cosh" => special(graph, Special::Cosh, z)?,
        "tanh" => special(graph, Special::Tanh, z)?,
        "asinh" => special(graph, Special::Asinh, z)?,
        "erf" => special(graph, Special::Erf, z)?,
        "erfc" => special(graph, Special::Erfc, z)?,
        "lgamma" => special(graph, Special::LogGamma(0), z)?,
        "sign" => {
            let x = real(z)?;
            let unless_positive = graph.select(-x, -Expr::ONE, Expr::ZERO);
            Complex::real(graph.select(x, Expr::ONE, unless_positive))
        }
        "abs" => Complex::real(z.abs(graph)),
        "abs2" => Complex::real(z.abs2(graph)),
        "arg" => Complex::real(z.arg(graph)),
        "re" => Complex::real(z.re(graph)),
        "im" => Complex::real(z.im(graph)),
        "conj" => z.conj(),
        _ => return Err(Misuse::ArgumentCount("one argument")),
    })
}

/// An argument that must be real.
fn real(argument: Complex) -> Result<Expr, Misuse> {
    argument.as_real().ok_or(Misuse::ComplexArgument)
}

/// The argument that lies furthest in a `direction`: the largest for +1, and the smallest for −1.
fn furthest(graph: &mut Graph, arguments: &[Complex], direction: f64) -> Result<Complex, Misuse> {
    let mut leader = real(arguments[0])?;
    for &argument in &arguments[1..] {
        let rival = real(argument)?;
        let lead = graph.add(rival, -leader).times(direction);
        leader = graph.select(lead, rival, leader);
    }
    Ok(Complex::real(leader))
}

/// The root √(1 − leg²), written as √((1 − leg)(1 + leg)) so that no digits cancel near ±1.
fn other_leg(graph: &mut Graph, leg: Expr) -> Expr {
    let difference = graph.add(Expr::ONE, -leg);
    let sum = graph.add(Expr::ONE, leg);
    let square = graph.mul(difference, sum);
    graph.apply(Unary::Sqrt, square)
}

/// A special function of `z`. Only the hyperbolic ones take a complex z, by sinh z = −i sin iz and cosh
/// z = cos iz.
fn special(graph: &mut Graph, function: Special, z: Complex) -> Result<Complex, Misuse> {
    if let Some(x) = z.as_real() {
        return Ok(Complex::real(graph.apply(Unary::Special(function), x)));
    }
    let SinCos { sin, cos: cosh } = z.mul(graph, Complex::I).sin_cos(graph);
    let sinh = sin.mul(graph, Complex::I).times(-1.0);
    match function {
        Special::Sinh => Ok(sinh),
        Special::Cosh => Ok(cosh),
        Special::Tanh => Ok(sinh.div(graph, cosh)),
        _ => Err(Misuse::ComplexArgument),
    }
}
