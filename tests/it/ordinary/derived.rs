//! Powers, ratios, products, logarithms and phases of one to three directly measured parameters.
//!
//! The reference solves q = f(x, y, z) in closed form for each parameter in turn, and searches over the others.
//! Wherever the constraint is steep in one of these charts, it is gentle in another.

use std::f64::consts::{PI, TAU};

use super::Case;
use super::minimum::lowest;
use super::verdict::{CHI2_TOLERANCE, Part, Probes, number};
use crate::draw::{Draw, Span, UNBOUNDED, evenly, holds, measurement, parameters, span};

type Point = [f64; 3];

const NAMES: [&str; 3] = ["x", "y", "z"];

struct Formula {
    text: &'static str,
    value: fn(Point) -> f64,
    /// One solver for each parameter. It gives the values of that parameter at which the formula is q, with the
    /// others held. NaN stands for no solution.
    solve: &'static [Solver],
    /// The parameter that is a phase, whose solutions repeat every turn.
    phase: Option<usize>,
}

type Solver = fn(f64, Point) -> [f64; 2];

const fn plain(text: &'static str, value: fn(Point) -> f64, solve: &'static [Solver]) -> Formula {
    Formula { text, value, solve, phase: None }
}

fn only(x: f64) -> [f64; 2] {
    [x, f64::NAN]
}

fn around(centre: f64, offset: f64) -> [f64; 2] {
    [centre - offset, centre + offset]
}

/// The other coordinate on a circle.
fn leg(radius: f64, side: f64) -> [f64; 2] {
    around(0.0, if radius < 0.0 { f64::NAN } else { (radius * radius - side * side).sqrt() })
}

/// The other coordinate on the ray with this direction. The origin counts, as a limit.
fn on_ray(known: f64, along: f64, across: f64) -> [f64; 2] {
    only(if known * along >= 0.0 { known * across / along } else { f64::NAN })
}

const PHASE: &str = "arg(x + i*y)";

const FORMULAS: [Formula; 19] = [
    plain("x^2", |[x, ..]| x * x, &[|q, _| around(0.0, q.sqrt())]),
    plain("x^3", |[x, ..]| x.powi(3), &[|q, _| only(q.cbrt())]),
    plain("x^4", |[x, ..]| x.powi(4), &[|q, _| around(0.0, q.sqrt().sqrt())]),
    plain("1/x", |[x, ..]| 1.0 / x, &[|q, _| only(1.0 / q)]),
    plain("1/x^2", |[x, ..]| x.powi(-2), &[|q, _| around(0.0, q.sqrt().recip())]),
    plain("log(x^2)", |[x, ..]| (x * x).ln(), &[|q, _| around(0.0, (q / 2.0).exp())]),
    plain("exp(x)", |[x, ..]| x.exp(), &[|q, _| only(q.ln())]),
    Formula { phase: Some(0), ..plain("cos(x)", |[x, ..]| x.cos(), &[|q, _| around(0.0, q.acos())]) },
    plain("x*y", |[x, y, _]| x * y, &[|q, [_, y, _]| only(q / y), |q, [x, ..]| only(q / x)]),
    plain("x/y", |[x, y, _]| x / y, &[|q, [_, y, _]| only(q * y), |q, [x, ..]| only(x / q)]),
    plain(
        "x^2*y",
        |[x, y, _]| x * x * y,
        &[|q, [_, y, _]| around(0.0, (q / y).sqrt()), |q, [x, ..]| only(q / (x * x))],
    ),
    plain("abs(x + i*y)", |[x, y, _]| x.hypot(y), &[|q, [_, y, _]| leg(q, y), |q, [x, ..]| leg(q, x)]),
    plain(
        "log(x^2 + y^2)",
        |[x, y, _]| (x * x + y * y).ln(),
        &[|q, [_, y, _]| leg((q / 2.0).exp(), y), |q, [x, ..]| leg((q / 2.0).exp(), x)],
    ),
    plain(
        PHASE,
        |[x, y, _]| y.atan2(x).to_degrees(),
        &[
            |q, [_, y, _]| on_ray(y, q.to_radians().sin(), q.to_radians().cos()),
            |q, [x, ..]| on_ray(x, q.to_radians().cos(), q.to_radians().sin()),
        ],
    ),
    Formula {
        text: "x*cos(y)",
        value: |[x, y, _]| x * y.cos(),
        solve: &[|q, [_, y, _]| only(q / y.cos()), |q, [x, ..]| around(0.0, (q / x).acos())],
        phase: Some(1),
    },
    Formula {
        text: "1 + x^2 + 2*x*cos(y)",
        value: |[x, y, _]| 1.0 + x * x + 2.0 * x * y.cos(),
        solve: &[
            |q, [_, y, _]| around(-y.cos(), (q - y.sin().powi(2)).sqrt()),
            |q, [x, ..]| around(0.0, ((q - 1.0 - x * x) / (2.0 * x)).acos()),
        ],
        phase: Some(1),
    },
    plain(
        "x*y + z",
        |[x, y, z]| x * y + z,
        &[|q, [_, y, z]| only((q - z) / y), |q, [x, _, z]| only((q - z) / x), |q, [x, y, _]| only(q - x * y)],
    ),
    plain(
        "x*y*z",
        |[x, y, z]| x * y * z,
        &[
            |q, [_, y, z]| only(q / (y * z)),
            |q, [x, _, z]| only(q / (x * z)),
            |q, [x, y, _]| only(q / (x * y)),
        ],
    ),
    plain(
        "x*y/z",
        |[x, y, z]| x * y / z,
        &[|q, [_, y, z]| only(q * z / y), |q, [x, _, z]| only(q * z / x), |q, [x, y, _]| only(x * y / q)],
    ),
];

struct Model {
    formula: &'static Formula,
    values: Vec<f64>,
    errors: Vec<f64>,
    ranges: Vec<Span>,
}

impl Model {
    fn chi2(&self, k: usize, x: f64) -> f64 {
        if holds(self.ranges[k], x) { ((x - self.values[k]) / self.errors[k]).powi(2) } else { f64::INFINITY }
    }

    /// The lowest χ² of the parameters `free` and `solved` that gives q.
    fn chart(&self, q: f64, solved: usize, free: &[usize], point: Point) -> f64 {
        let Some((&k, rest)) = free.split_first() else {
            let turns: &[f64] = if self.formula.phase == Some(solved) { &[-TAU, 0.0, TAU] } else { &[0.0] };
            let roots = self.formula.solve[solved](q, point);
            let costs =
                roots.iter().flat_map(|root| turns.iter().map(move |turn| self.chi2(solved, root + turn)));
            return costs.fold(f64::INFINITY, f64::min);
        };
        let reach = around(self.values[k], 4.0 * self.errors[k])
            .map(|x| x.clamp(self.ranges[k][0], self.ranges[k][1]));
        // Near an extreme of q, only a sliver around one of these is feasible.
        let stationary = [0.0, 1.0, -1.0, PI, -PI, TAU, -TAU].into_iter().filter(|&x| holds(reach, x));
        let cost = |x| {
            let mut point = point;
            point[k] = x;
            self.chi2(k, x) + self.chart(q, solved, rest, point)
        };
        lowest(evenly(reach, 25).chain(stationary).collect(), cost).0
    }

    /// Exact up to Δχ² = 16. The measured values lie within the ranges, so the lowest χ² is zero.
    fn profile(&self, q: f64) -> f64 {
        let parameters = 0..self.values.len();
        let chart = |k| {
            self.chart(q, k, &parameters.clone().filter(|&other| other != k).collect::<Vec<_>>(), [0.0; 3])
        };
        parameters.clone().map(chart).fold(f64::INFINITY, f64::min)
    }

    /// The quantity at a random point of the ranges, with χ² below `limit`.
    fn sample(&self, draw: &mut Draw, limit: f64) -> f64 {
        loop {
            let mut point = [0.0; 3];
            let mut chi2 = 0.0;
            for (k, value) in self.values.iter().enumerate() {
                point[k] = value + self.errors[k] * limit.sqrt() * draw.uniform(-1.0, 1.0);
                chi2 += self.chi2(k, point[k]);
            }
            if chi2 < limit {
                return (self.formula.value)(point);
            }
        }
    }
}

pub fn quantity(draw: &mut Draw, has_ranges: bool) -> Case {
    let formula = &FORMULAS[draw.whole(0, FORMULAS.len() - 1)];
    let mut model = Model { formula, values: vec![], errors: vec![], ranges: vec![] };
    let is_homogeneous = formula.phase.is_none() && formula.text != "exp(x)";
    let unit = if is_homogeneous && draw.chance(0.3) { draw.decades(-6.0, 6.0) } else { 1.0 };
    for k in 0..formula.solve.len() {
        // Zero is mostly within a few errors, since that is where the poles and stationary points are.
        let error = unit * draw.decades(-1.0, 0.0);
        let distance = draw.pick(&[2.5, 2.5, 6.0]);
        let reach = if formula.phase == Some(k) { PI } else { distance * error };
        let value = draw.uniform(-reach, reach);
        let mut range = [value - error * draw.decades(0.8, 2.0), value + error * draw.decades(0.8, 2.0)];
        if draw.chance(0.25) {
            range[0] = value - error * draw.uniform(0.3, 2.5);
        }
        model.values.push(value);
        model.errors.push(error);
        model.ranges.push(if has_ranges { range } else { UNBOUNDED });
    }
    let mut core: Vec<f64> = (0..21).map(|_| model.sample(draw, 1.0)).collect();
    core.sort_by(f64::total_cmp);
    let tested = model.sample(draw, 9.0);
    let width = core[15] - core[5];
    let values = (0..12).map(|_| model.sample(draw, 6.0)).collect();
    let period = (formula.text == PHASE).then_some(360.0);
    let window =
        (period.is_none() && draw.chance(0.3)).then(|| around(core[10], width * draw.decades(0.5, 1.5)));
    let probes = Probes { values, window, period, slack: 1e-3 * width };

    let rows = (0..model.values.len()).map(|k| (NAMES[k].into(), model.values[k], model.errors[k]));
    let angle = if period.is_some() { ", range: [-180, 180], unit: deg, periodic: true" } else { "" };
    let scan = |window| format!("scans:\n  profile: {{over: q, range: {}, points: 41}}\n", span(window));
    let config = format!(
        "{}quantities:\n  q: {{formula: '{}'{angle}}}\n{}hypotheses:\n  point: {{fix: {{q: {tested:e}}}}}\n{}",
        parameters(&NAMES, &model.ranges),
        formula.text,
        measurement(rows),
        window.map_or(String::new(), scan),
    );
    let case = Case::new(config, move |record, verdict| {
        verdict.close(Part::Fit, "χ²", number(&record["fit"]["chi2"]), 0.0, CHI2_TOLERANCE);
        verdict.delta_chi2(record, model.profile(tested));
        let result = if window.is_some() { &record["scans"]["profile"] } else { &record["predictions"]["q"] };
        verdict.wilks(result, &probes, |q| model.profile(q));
    });
    Case { predicts: window.is_none(), ..case }
}
