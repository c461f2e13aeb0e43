//! The named shapes of peaks and backgrounds, with their areas where those have a closed form.
//!
//! The definitions are those of RooFit. A new shape needs a function here, and an entry in [`SHAPES`].

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, TAU};

use flavfit_input::config::Grid;

use super::faddeeva;
use super::patches::Patches;
use crate::formula::graph::special::Special;
use crate::formula::graph::spline::Spline;
use crate::formula::graph::{Expr, Graph, Unary};

/// A shape that formulas can call. Its first argument is x, and the others are its parameters.
#[derive(Debug)]
pub struct NamedShape {
    pub name: &'static str,
    /// The arguments, as a call lists them.
    pub usage: &'static str,
    /// The shape at x, for these parameters.
    pub value: fn(&mut Graph, Expr, &[Expr]) -> ShapeValue,
    pub area: Option<ClosedFormArea>,
    /// The index of the parameter at which the shape ends abruptly, if it does.
    pub end_point: Option<usize>,
}

/// The integral of a shape's [`ShapeValue::kernel`] between two values of x, for these parameters.
type ClosedFormArea = fn(&mut Graph, [Expr; 2], &[Expr]) -> Expr;

/// A shape as the product of two parts.
pub struct ShapeValue {
    /// The part that depends on x.
    pub kernel: Expr,
    /// The factor that gives the shape unit area over all x, or 1 for a shape that is not defined with one.
    pub normalisation: Expr,
}

/// Every named shape that does not depend on the range of its observable.
pub static SHAPES: [NamedShape; 9] = [
    NamedShape {
        name: "gaussian",
        usage: "x, mean, sigma",
        value: gaussian,
        area: Some(gaussian_area),
        end_point: None,
    },
    NamedShape {
        name: "split_gaussian",
        usage: "x, mean, sigma_low, sigma_high",
        value: split_gaussian,
        area: Some(split_gaussian_area),
        end_point: None,
    },
    NamedShape {
        name: "crystal_ball",
        usage: "x, mean, sigma, alpha, n",
        value: crystal_ball,
        area: Some(crystal_ball_area),
        end_point: None,
    },
    NamedShape {
        name: "double_crystal_ball",
        usage: "x, mean, sigma, alpha_low, n_low, alpha_high, n_high",
        value: crystal_ball,
        area: Some(crystal_ball_area),
        end_point: None,
    },
    NamedShape {
        name: "johnson",
        usage: "x, mu, lambda, gamma, delta",
        value: johnson,
        area: Some(johnson_area),
        end_point: None,
    },
    NamedShape {
        name: "breit_wigner",
        usage: "x, mean, width",
        value: breit_wigner,
        area: Some(breit_wigner_area),
        end_point: None,
    },
    NamedShape { name: "voigt", usage: "x, mean, sigma, width", value: voigt, area: None, end_point: None },
    NamedShape { name: "argus", usage: "x, end, xi", value: argus, area: None, end_point: Some(0) },
    NamedShape {
        name: "novosibirsk",
        usage: "x, peak, width, tail",
        value: novosibirsk,
        area: None,
        end_point: None,
    },
];

impl NamedShape {
    /// The number of arguments, with x.
    pub fn argument_count(&self) -> usize {
        self.usage.split(',').count()
    }
}

/// The parameters of a shape as an array, so that a pattern can name them.
fn unpack<const N: usize>(parameters: &[Expr]) -> [Expr; N] {
    parameters.try_into().expect("the call was checked against the shape's usage")
}

/// The pull (x − centre)/width.
fn pull(graph: &mut Graph, x: Expr, centre: Expr, width: Expr) -> Expr {
    let offset = graph.add(x, -centre);
    graph.div(offset, width)
}

/// The factor 1/(√(2π) · width) of a normal density.
fn normal_factor(graph: &mut Graph, width: Expr) -> Expr {
    graph.div(Expr::constant(1.0 / TAU.sqrt()), width)
}

/// The shape exp(−square/2)/(√(2π) · |width|).
fn normal_density(graph: &mut Graph, square: Expr, width: Expr) -> ShapeValue {
    let width = graph.apply(Unary::Abs, width);
    let kernel = graph.apply(Unary::Exp, square.times(-0.5));
    ShapeValue { kernel, normalisation: normal_factor(graph, width) }
}

/// The integral of exp(−z²/2) between two `ends`. It is taken from the nearer tail, so that no digits cancel.
fn normal_integral(graph: &mut Graph, ends: [Expr; 2]) -> Expr {
    let twice_middle = graph.sum(ends);
    let side = graph.select(twice_middle, Expr::ONE, -Expr::ONE);
    let [beyond_start, beyond_end] = ends.map(|z| {
        let outwards = graph.mul(side, z.times(FRAC_1_SQRT_2));
        graph.apply(Unary::Special(Special::Erfc), outwards)
    });
    graph.dot([(side, beyond_start), (side, -beyond_end)]).times(FRAC_PI_2.sqrt())
}

/// The mean of exp(t) for t between two ends, which may be equal.
pub fn mean_exponential(graph: &mut Graph, [start, end]: [Expr; 2]) -> Expr {
    /// The first coefficients of sinh(h)/h as a series in h², from the highest power down.
    const SERIES: [f64; 4] = [1.0 / 5040.0, 1.0 / 120.0, 1.0 / 6.0, 1.0];
    /// The half-width h below which that series is exact to rounding.
    const NARROW: f64 = 0.03;

    let half_width = graph.add(end, -start).times(0.5);
    let middle = graph.add(end, start).times(0.5);
    let squared_half_width = graph.mul(half_width, half_width);
    let unsigned_half_width = graph.apply(Unary::Abs, half_width);
    let mut series = Expr::ZERO;
    for coefficient in SERIES {
        series = graph.dot([(series, squared_half_width), (Expr::constant(coefficient), Expr::ONE)]);
    }
    let [at_start, at_middle, at_end] = [start, middle, end].map(|t| graph.apply(Unary::Exp, t));
    let rise = graph.add(at_end, -at_start);
    let is_wide = graph.add(unsigned_half_width, Expr::constant(-NARROW));
    let if_wide = graph.div(rise, half_width.times(2.0));
    let if_narrow = graph.mul(at_middle, series);
    graph.branch(is_wide, if_wide, if_narrow)
}

fn gaussian(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let [mean, sigma] = unpack(parameters);
    let z = pull(graph, x, mean, sigma);
    let square = graph.mul(z, z);
    normal_density(graph, square, sigma)
}

fn gaussian_area(graph: &mut Graph, ends: [Expr; 2], parameters: &[Expr]) -> Expr {
    let [mean, sigma] = unpack(parameters);
    let pulls = ends.map(|x| pull(graph, x, mean, sigma));
    let integral = normal_integral(graph, pulls);
    graph.mul(integral, sigma)
}

/// A Gaussian with one width below its peak and another above it.
fn split_gaussian(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let [_, sigma_low, sigma_high] = unpack(parameters);
    let z = split_pull(graph, x, parameters);
    let square = graph.mul(z, z);
    let mean_sigma = graph.add(sigma_low, sigma_high).times(0.5);
    normal_density(graph, square, mean_sigma)
}

fn split_gaussian_area(graph: &mut Graph, ends: [Expr; 2], parameters: &[Expr]) -> Expr {
    let [_, sigma_low, sigma_high] = unpack(parameters);
    let pulls = ends.map(|x| split_pull(graph, x, parameters));
    let halves = [(-1.0, sigma_low), (1.0, sigma_high)].map(|(side, sigma)| {
        let pulls_on_side = pulls.map(|z| graph.max(z.times(side), Expr::ZERO).times(side));
        let integral = normal_integral(graph, pulls_on_side);
        (integral, graph.apply(Unary::Abs, sigma))
    });
    graph.dot(halves)
}

/// The distance of x from the peak of a split Gaussian, in the width of its side.
fn split_pull(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> Expr {
    let [mean, sigma_low, sigma_high] = unpack(parameters);
    let offset = graph.add(x, -mean);
    let [if_below, if_above] = [sigma_low, sigma_high].map(|sigma| {
        let width = graph.apply(Unary::Abs, sigma);
        graph.div(offset, width)
    });
    graph.select(offset, if_above, if_below)
}

/// Johnson's S_U distribution, Biometrika 36 (1949) 149, in which γ + δ asinh((x − μ)/λ) is a standard
/// Gaussian.
fn johnson(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let [mu, lambda, _, delta] = unpack(parameters);
    let z = johnson_deviate(graph, x, parameters);
    let square = graph.mul(z, z);
    // The factor 1/√(1 + y²) of the Jacobian goes into the exponent.
    let y = pull(graph, x, mu, lambda);
    let stretch = graph.dot([(y, y), (Expr::ONE, Expr::ONE)]);
    let log_stretch = graph.apply(Unary::Log, stretch);
    let exponent = graph.add(square, log_stretch);
    let width = graph.div(lambda, delta);
    normal_density(graph, exponent, width)
}

fn johnson_area(graph: &mut Graph, ends: [Expr; 2], parameters: &[Expr]) -> Expr {
    let [_, lambda, _, delta] = unpack(parameters);
    let deviates = ends.map(|x| johnson_deviate(graph, x, parameters));
    let integral = normal_integral(graph, deviates);
    let width = graph.div(lambda, delta);
    graph.mul(integral, width)
}

/// The variable in which Johnson's distribution is a standard Gaussian.
fn johnson_deviate(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> Expr {
    let [mu, lambda, gamma, delta] = unpack(parameters);
    let y = pull(graph, x, mu, lambda);
    let asinh = graph.apply(Unary::Special(Special::Asinh), y);
    graph.dot([(gamma, Expr::ONE), (delta, asinh)])
}

/// A Gaussian core with one or two power-law tails (Skwarnicki, DESY-F31-86-02).
///
/// At a distance d beyond its start α, both in widths, a tail is exp(−α²/2) · (1 + d·α/n)⁻ⁿ.
struct CrystalBall {
    mean: Expr,
    sigma: Expr,
    /// The low tail, and perhaps a high one.
    tails: Vec<PowerTail>,
}

struct PowerTail {
    /// The sign of the pulls in the tail.
    side: f64,
    alpha: Expr,
    n: Expr,
}

/// A value of x, divided between the core and the tails of a Crystal Ball.
struct CoreAndTails {
    /// The pull, held within the core.
    core_pull: Expr,
    /// The logarithm of 1 + d·α/n for each tail, which is zero outside that tail.
    tail_logs: Vec<Expr>,
}

impl CrystalBall {
    fn new(parameters: &[Expr]) -> Self {
        let (core, tails) = parameters.split_at(2);
        let [mean, sigma] = unpack(core);
        let tails = tails.chunks(2).zip([-1.0, 1.0]).map(|(tail, side)| {
            let [alpha, n] = unpack(tail);
            PowerTail { side, alpha, n }
        });
        Self { mean, sigma, tails: tails.collect() }
    }

    /// The width, with a sign that mirrors the shape: a single tail lies above the peak if its alpha is
    /// negative.
    fn signed_width(&self, graph: &mut Graph) -> Expr {
        let width = graph.apply(Unary::Abs, self.sigma);
        match &self.tails[..] {
            [tail] if !graph.is_nonnegative(tail.alpha) => graph.select(tail.alpha, width, -width),
            _ => width,
        }
    }

    fn divide(&self, graph: &mut Graph, x: Expr) -> CoreAndTails {
        let width = self.signed_width(graph);
        let z = pull(graph, x, self.mean, width);
        let mut core_pull = z;
        let mut tail_logs = Vec::new();
        for tail in &self.tails {
            let alpha = graph.apply(Unary::Abs, tail.alpha);
            let beyond_start = graph.add(z.times(tail.side), -alpha);
            let steepness = graph.div(alpha, tail.n);
            let depth = graph.select(beyond_start, beyond_start, Expr::ZERO);
            let base = graph.dot([(depth, steepness), (Expr::ONE, Expr::ONE)]);
            tail_logs.push(graph.apply(Unary::Log, base));
            core_pull = graph.add(core_pull, depth.times(-tail.side));
        }
        CoreAndTails { core_pull, tail_logs }
    }
}

fn crystal_ball(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let shape = CrystalBall::new(parameters);
    let CoreAndTails { core_pull, tail_logs } = shape.divide(graph, x);
    let tail_terms = tail_logs.iter().zip(&shape.tails).map(|(&log, tail)| (log, -tail.n));
    let exponent = graph.dot(tail_terms.chain([(core_pull, core_pull.times(-0.5))]));
    ShapeValue { kernel: graph.apply(Unary::Exp, exponent), normalisation: Expr::ONE }
}

/// The area of a Crystal Ball. In the variable s = ln(1 + d·α/n), a tail is the exponential of (1 − n)·s, so
/// n = 1 is no special case.
fn crystal_ball_area(graph: &mut Graph, ends: [Expr; 2], parameters: &[Expr]) -> Expr {
    let shape = CrystalBall::new(parameters);
    let [start, end] = ends.map(|x| shape.divide(graph, x));
    let mut parts = vec![(normal_integral(graph, [start.core_pull, end.core_pull]), Expr::ONE)];
    for (index, tail) in shape.tails.iter().enumerate() {
        let start_log = start.tail_logs[index];
        let end_log = end.tail_logs[index];
        let alpha = graph.apply(Unary::Abs, tail.alpha);
        let rate = graph.add(Expr::ONE, -tail.n);
        let squared_alpha = graph.mul(alpha, alpha);
        let length = graph.div(tail.n, alpha);
        let height = graph.apply(Unary::Exp, squared_alpha.times(-0.5));
        let exponents = [start_log, end_log].map(|log| graph.mul(rate, log));
        let log_range = graph.add(end_log, -start_log);
        let mean = mean_exponential(graph, exponents);
        let scale = graph.mul(height, length);
        parts.push((graph.mul(mean, log_range).times(tail.side), scale));
    }
    let integral = graph.dot(parts);
    let width = shape.signed_width(graph);
    graph.mul(integral, width)
}

/// The non-relativistic Breit–Wigner peak, with its full width at half maximum.
fn breit_wigner(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let [mean, width] = unpack(parameters);
    let offset = graph.add(x, -mean);
    let denominator = graph.dot([(offset, offset), (width, width.times(0.25))]);
    let kernel = graph.apply(Unary::Recip, denominator);
    ShapeValue { kernel, normalisation: graph.apply(Unary::Abs, width).times(1.0 / TAU) }
}

fn breit_wigner_area(graph: &mut Graph, ends: [Expr; 2], parameters: &[Expr]) -> Expr {
    let [mean, width] = unpack(parameters);
    let [start, end] = ends.map(|x| pull(graph, x, mean, width.times(0.5)));
    // The difference atan(end) − atan(start), as one angle.
    let rise = graph.add(end, -start);
    let run = graph.dot([(start, end), (Expr::ONE, Expr::ONE)]);
    let angle = graph.atan2(rise, run);
    graph.div(angle.times(2.0), width)
}

/// A Breit–Wigner peak convolved with a Gaussian: Re w(z)/(√(2π) σ), with z = (x − mean + i·width/2)/(√2 σ).
fn voigt(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let [mean, sigma, width] = unpack(parameters);
    let sigma = graph.apply(Unary::Abs, sigma);
    let width = graph.apply(Unary::Abs, width);
    let re = pull(graph, x, mean, sigma).times(FRAC_1_SQRT_2);
    let im = graph.div(width.times(0.5), sigma).times(FRAC_1_SQRT_2);
    let kernel = faddeeva::real_part(graph, re, im);
    ShapeValue { kernel, normalisation: normal_factor(graph, sigma) }
}

/// The background of the ARGUS collaboration, Phys. Lett. B 241 (1990) 278: x √u exp(ξu), where
/// u = 1 − x²/end² is positive, and else zero.
fn argus(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    let [end, xi] = unpack(parameters);
    let ratio = graph.div(x, end);
    let u = graph.dot([(Expr::ONE, Expr::ONE), (-ratio, ratio)]);
    let exponent = graph.mul(xi, u);
    let root = graph.apply(Unary::Sqrt, u);
    let exponential = graph.apply(Unary::Exp, exponent);
    let below_end =
        [x, root, exponential].into_iter().fold(Expr::ONE, |product, factor| graph.mul(product, factor));
    ShapeValue { kernel: graph.branch(u, below_end, Expr::ZERO), normalisation: Expr::ONE }
}

/// The logarithmic Gaussian of Ikeda et al., Nucl. Instrum. Meth. A 441 (2000) 401: exp(−(ln²u/s² + s²)/2),
/// where u = 1 − tail · (x − peak)/width is positive, and else zero. The tail alone sets the spread s.
fn novosibirsk(graph: &mut Graph, x: Expr, parameters: &[Expr]) -> ShapeValue {
    /// The tail below which the shape is taken to be a Gaussian, since its own formula tends to 0/0.
    const NO_TAIL: f64 = 1e-7;

    let [peak, width, tail] = unpack(parameters);
    // The full width at half maximum of a standard Gaussian.
    let fwhm = 2.0 * (2.0 * LN_2).sqrt();
    let gaussian_pull = pull(graph, x, peak, width);
    let spread = graph.apply(Unary::Special(Special::Asinh), tail.times(0.5 * fwhm)).times(2.0 / fwhm);
    let u = graph.dot([(Expr::ONE, Expr::ONE), (-gaussian_pull, tail)]);
    let log_u = graph.apply(Unary::Log, u);
    let logarithmic_pull = graph.div(log_u, spread);
    let unsigned_tail = graph.apply(Unary::Abs, tail);
    let has_tail = graph.add(unsigned_tail, Expr::constant(-NO_TAIL));
    let z = graph.branch(has_tail, logarithmic_pull, gaussian_pull);
    let squares = graph.dot([(z, z), (spread, spread)]);
    let where_defined = graph.apply(Unary::Exp, squares.times(-0.5));
    ShapeValue { kernel: graph.branch(u, where_defined, Expr::ZERO), normalisation: Expr::ONE }
}

/// The density of a template at a `point` of one or two observables, from its table.
pub fn tabulated(graph: &mut Graph, density: &Grid, point: &[Expr]) -> Expr {
    if let &[x, y] = point {
        // A bicubic may overshoot. The root is interpolated, so that the density cannot turn negative.
        let roots = density.values.iter().map(|value| value.sqrt()).collect();
        let root = graph.bicubic(&Patches::new(&Grid { axes: density.axes.clone(), values: roots }), [x, y]);
        return graph.mul(root, root);
    }
    let knots = &density.axes[0];
    // The last knot itself belongs to the straight line beyond the table.
    let inside = [knots[0], knots[knots.len() - 1].next_down()];
    let x = graph.clamp(point[0], inside.map(Expr::constant));
    graph.spline_at(Spline::new(knots, &density.values), x)
}
