//! Models of two Gaussian values with errors of 1, whose p-values are integrals over the plane of the data.

use std::f64::consts::{PI, TAU};

use super::{Layout, Problem, Reference};
use crate::draw::{Draw, Span, evenly, measurement, span};

type Values = [f64; 2];

/// A bound this far out never matters.
const FAR_OUT: f64 = 60.0;

const ANGLES: usize = 180;
const RADIAL_STEP: f64 = 0.2;
const RADIAL_STEPS: usize = 42;

/// The segments that stand for a curve of predictions.
const SEGMENTS: usize = 120;

/// The predictions that a fit can reach.
enum Reach {
    Everywhere,
    /// A line through these corners.
    Line(Vec<Values>),
    /// A convex polygon with these corners, anticlockwise and closed.
    Polygon(Vec<Values>),
}

struct TwoValues {
    parameters: String,
    formulas: [String; 2],
    data: Values,
    layout: Layout,
    free: Reach,
    /// The reach of the fit that holds `t`.
    held: Box<dyn Fn(f64) -> Reach>,
}

fn squared_distance(from: Values, to: Values) -> f64 {
    let [x, y] = [to[0] - from[0], to[1] - from[1]];
    x * x + y * y
}

impl Reach {
    fn point(at: Values) -> Self {
        Self::Line(vec![at, at])
    }

    fn curve(range: Span, at: impl Fn(f64) -> Values) -> Self {
        Self::Line(evenly(range, SEGMENTS + 1).map(at).collect())
    }

    /// The predictions of the best fit to `data`, and its χ².
    fn fit(&self, data: Values) -> (Values, f64) {
        let is_left = |side: &[Values]| {
            (side[1][0] - side[0][0]) * (data[1] - side[0][1])
                >= (side[1][1] - side[0][1]) * (data[0] - side[0][0])
        };
        let corners = match self {
            Self::Everywhere => return (data, 0.0),
            Self::Polygon(corners) if corners.windows(2).all(is_left) => return (data, 0.0),
            Self::Line(corners) | Self::Polygon(corners) => corners,
        };
        let mut best = (data, f64::INFINITY);
        for index in 1..corners.len() {
            let [from, to] = [corners[index - 1], corners[index]];
            let [x, y] = [to[0] - from[0], to[1] - from[1]];
            let along = ((data[0] - from[0]) * x + (data[1] - from[1]) * y) / (x * x + y * y + 1e-300);
            let along = along.clamp(0.0, 1.0);
            let nearest = [from[0] + along * x, from[1] + along * y];
            let chi2 = squared_distance(nearest, data);
            if chi2 < best.1 {
                best = (nearest, chi2);
            }
        }
        best
    }
}

impl TwoValues {
    fn root(&self, held: &Reach, data: Values) -> f64 {
        (held.fit(data).1 - self.free.fit(data).1).max(0.0).sqrt()
    }
}

impl Problem for TwoValues {
    fn model(&self) -> String {
        let rows = self.formulas.iter().zip(self.data).map(|(formula, value)| (formula.clone(), value, 1.0));
        format!("parameters: {{{}}}\n{}", self.parameters, measurement(rows))
    }

    fn layout(&self) -> Layout {
        self.layout
    }

    fn delta_chi2(&self, t: f64) -> f64 {
        self.root(&(self.held)(t), self.data).powi(2)
    }

    /// Along each ray from the truth, the probability beyond a radius r is exp(−r²/2). It is added wherever the ray enters
    /// the tail, and taken off wherever it leaves.
    fn p_value(&self, t: f64) -> f64 {
        let held = (self.held)(t);
        let observed = self.root(&held, self.data);
        if observed < 1e-3 {
            return 1.0;
        }
        let (truth, _) = held.fit(self.data);
        let along_ray = |angle: f64| {
            let (sin, cos) = angle.sin_cos();
            let excess =
                |radius: f64| self.root(&held, [truth[0] + radius * cos, truth[1] + radius * sin]) - observed;
            let mut was_in_tail = false;
            let mut probability = 0.0;
            for step in 1..=RADIAL_STEPS {
                let mut outer = RADIAL_STEP * step as f64;
                let is_in_tail = excess(outer) >= 0.0;
                if is_in_tail != was_in_tail {
                    let mut inner = outer - RADIAL_STEP;
                    for _ in 0..8 {
                        let middle = 0.5 * (inner + outer);
                        *(if (excess(middle) >= 0.0) == is_in_tail { &mut outer } else { &mut inner }) =
                            middle;
                    }
                    let beyond = (-0.125 * (inner + outer).powi(2)).exp();
                    probability += if is_in_tail { beyond } else { -beyond };
                }
                was_in_tail = is_in_tail;
            }
            probability
        };
        (0..ANGLES).map(|ray| along_ray(TAU * (ray as f64 + 0.37) / ANGLES as f64)).sum::<f64>()
            / ANGLES as f64
    }
}

fn smeared(draw: &mut Draw, truth: Values) -> Values {
    truth.map(|value| value + draw.normal())
}

fn along(window: Span, unit: f64) -> Layout {
    Layout { window, is_periodic: false, unit, reference: Reference::Quadrature }
}

/// A linear model in which `t`, its nuisance parameter, or both are near a bound.
pub fn bounded(draw: &mut Draw) -> Box<dyn Problem> {
    let mixing = if draw.chance(0.25) { 0.0 } else { draw.uniform(-2.0, 2.0) };
    let unit = mixing.hypot(1.0);
    let narrow = [0.0, unit * draw.uniform(1.0, 6.0)];
    let positive = [0.0, FAR_OUT];
    let open = [-FAR_OUT, FAR_OUT];
    let slim = [0.0, draw.uniform(0.5, 3.0)];
    let [t, n] =
        draw.pick(&[[positive, open], [narrow, open], [positive, positive], [open, positive], [open, slim]]);
    let at = move |t: f64, n: f64| [t + mixing * n, n];
    let truth = at(unit * draw.uniform(-1.0, 4.5), draw.uniform(-0.5, 1.5));
    Box::new(TwoValues {
        parameters: format!("t: {{range: {}}}, n: {{range: {}}}", span(t), span(n)),
        formulas: [format!("t + {mixing}*n"), "n".into()],
        data: smeared(draw, truth),
        layout: along([t[0].max(-10.0 * unit), t[1].min(14.0 * unit)], unit.min(1.0)),
        free: Reach::Polygon([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)].map(|(i, j)| at(t[i], n[j])).into()),
        held: Box::new(move |t| Reach::Line(vec![at(t, n[0]), at(t, n[1])])),
    })
}

const CIRCLE: &str = "{range: [-180, 180], unit: deg, periodic: true}";

fn around(radius: f64) -> Layout {
    let unit = (1.0 / radius).min(1.0).to_degrees();
    Layout { window: [-180.0, 180.0], is_periodic: true, unit, reference: Reference::Quadrature }
}

/// A phase that moves the predictions round an ellipse with these half axes.
fn ellipse(draw: &mut Draw, [wide, high]: Values) -> TwoValues {
    let at = move |phase: f64| [wide * phase.cos(), high * phase.sin()];
    let truth = at(draw.uniform(-PI, PI));
    TwoValues {
        parameters: format!("t: {CIRCLE}"),
        formulas: [format!("{wide}*cos(t)"), format!("{high}*sin(t)")],
        data: smeared(draw, truth),
        layout: around(wide),
        free: Reach::curve([-PI, PI], at),
        held: Box::new(move |t| Reach::point(at(t.to_radians()))),
    }
}

/// The phase or the modulus of a small amplitude, or a phase whose modulus is known.
pub fn periodic(draw: &mut Draw) -> Box<dyn Problem> {
    let radius = draw.uniform(0.5, 5.0);
    let aspect = if draw.chance(0.5) { 1.0 } else { draw.uniform(0.4, 1.0) };
    let at = move |modulus: f64, phase: f64| [modulus * phase.cos(), aspect * modulus * phase.sin()];
    let formulas =
        |modulus, phase| [format!("{modulus}*cos({phase})"), format!("{aspect}*{modulus}*sin({phase})")];
    let truth = at(radius, draw.uniform(-PI, PI));
    Box::new(match draw.whole(0, 2) {
        0 => ellipse(draw, [radius, aspect * radius]),
        1 => TwoValues {
            parameters: format!("t: {CIRCLE}, n: {{range: [0, {FAR_OUT}]}}"),
            formulas: formulas("n", "t"),
            data: smeared(draw, truth),
            layout: around(radius),
            free: Reach::Everywhere,
            held: Box::new(move |t| Reach::Line(vec![[0.0; 2], at(FAR_OUT, t.to_radians())])),
        },
        _ => TwoValues {
            parameters: format!("t: {{range: [0, {FAR_OUT}]}}, n: {CIRCLE}"),
            formulas: formulas("t", "n"),
            data: smeared(draw, truth),
            layout: along([0.0, 16.0], 1.0),
            free: Reach::Everywhere,
            held: Box::new(move |t| Reach::curve([-PI, PI], |phase| at(t, phase))),
        },
    })
}

/// A phase, a coupling or a nuisance parameter whose sign the data hardly tell.
pub fn mirrored(draw: &mut Draw) -> Box<dyn Problem> {
    let [bend, slope] = [draw.uniform(0.3, 1.5), draw.uniform(0.1, 1.0)];
    let parabola = move |t: f64| [bend * t * t, slope * t];
    let truth = parabola(draw.uniform(-2.5, 2.5));
    let range = [-6.0, 6.0];
    Box::new(match draw.whole(0, 2) {
        0 => {
            let half_axes = [draw.uniform(1.5, 6.0), draw.uniform(0.05, 1.0)];
            ellipse(draw, half_axes)
        }
        1 => TwoValues {
            parameters: format!("t: {{range: {}}}", span(range)),
            formulas: [format!("{bend}*t^2"), format!("{slope}*t")],
            data: smeared(draw, truth),
            layout: along(range, 0.3),
            free: Reach::curve(range, parabola),
            held: Box::new(move |t| Reach::point(parabola(t))),
        },
        _ => TwoValues {
            parameters: format!("t: {{}}, n: {{range: {}}}", span(range)),
            formulas: [format!("t + {bend}*n^2"), format!("{slope}*n")],
            data: smeared(draw, truth),
            layout: along([-20.0, 20.0], 1.0),
            free: Reach::Polygon(
                [[-1e3, -6.0], [1e3, -6.0], [1e3, 6.0], [-1e3, 6.0], [-1e3, -6.0]]
                    .map(|[x, n]| [x, slope * n])
                    .into(),
            ),
            held: Box::new(move |t| Reach::curve(range, |n| [t + bend * n * n, slope * n])),
        },
    })
}
