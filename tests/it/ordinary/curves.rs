//! Sigmoids and sums of exponentials, against variable projection: the amplitudes have a closed form, and the one or
//! two parameters of the shape are searched on nested grids.
//!
//! That search gives an upper bound on χ². So a lower χ² from flavfit stands if its parameters reproduce it here.

use serde_json::Value;

use super::Case;
use super::minimum::lowest;
use super::verdict::{CHI2_TOLERANCE, Part, Probes, Verdict, items, number};
use crate::draw::{Draw, Span, UNBOUNDED, evenly, holds, measurement, parameters, span};

/// Two amplitudes, then two parameters of the shape. Those that a shape lacks are held at zero.
type Point = [f64; 4];
type Ranges = [Span; 4];

/// The number of measured values on each curve.
const POINTS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Sigmoid,
    OverConstant,
    TwoExponentials,
}

impl Shape {
    fn names(self) -> [&'static str; 4] {
        match self {
            Self::Sigmoid => ["h", "", "w", "x0"],
            Self::OverConstant => ["a", "c", "k", ""],
            Self::TwoExponentials => ["a1", "a2", "k1", "k2"],
        }
    }

    fn formula(self, x: f64) -> String {
        match self {
            Self::Sigmoid => format!("h/(1 + exp((x0 - {x:e})/w))"),
            Self::OverConstant => format!("c + a*exp(-k*{x:e})"),
            Self::TwoExponentials => format!("a1*exp(-k1*{x:e}) + a2*exp(-k2*{x:e})"),
        }
    }

    fn basis(self, x: f64, [first, second]: [f64; 2]) -> [f64; 2] {
        match self {
            // An infinite exponential gives the right limit, zero.
            Self::Sigmoid => [1.0 / (1.0 + ((second - x) / first).exp()), 0.0],
            _ => [(-first * x).exp(), (-second * x).exp()],
        }
    }

    fn value(self, x: f64, [a, b, first, second]: Point) -> f64 {
        let [f, g] = self.basis(x, [first, second]);
        a * f + b * g
    }
}

struct Model {
    shape: Shape,
    /// The spacing of the data, which start at x = 0.
    step: f64,
    data: [f64; POINTS],
    error: f64,
    ranges: Ranges,
}

impl Model {
    fn new(draw: &mut Draw, shape: Shape, step: f64, truth: Point, error: f64, mut ranges: Ranges) -> Self {
        let data = std::array::from_fn(|k| shape.value(k as f64 * step, truth) + error * draw.normal());
        for (range, name) in ranges.iter_mut().zip(shape.names()) {
            if name.is_empty() {
                *range = [0.0; 2];
            }
        }
        Self { shape, step, data, error, ranges }
    }

    fn free(&self) -> Vec<usize> {
        (0..4).filter(|&k| !self.shape.names()[k].is_empty()).collect()
    }

    fn chi2(&self, point: Point) -> f64 {
        let pull = |k: usize| (self.shape.value(k as f64 * self.step, point) - self.data[k]) / self.error;
        (0..POINTS).map(|k| pull(k).powi(2)).sum()
    }

    /// The lowest χ² over the amplitudes: the free solution if their ranges hold it, or else on a side.
    fn project(&self, shape: [f64; 2], ranges: &Ranges) -> f64 {
        let basis: [[f64; 2]; POINTS] =
            std::array::from_fn(|k| self.shape.basis(k as f64 * self.step, shape));
        let rows = || basis.iter().zip(self.data);
        let gram = |i: usize, j: usize| rows().map(|(f, _)| f[i] * f[j]).sum::<f64>();
        let norms = [gram(0, 0), gram(1, 1)];
        let cross = gram(0, 1);
        let overlaps = [0, 1].map(|i| rows().map(|(f, y)| f[i] * y).sum::<f64>());
        let chi2 = |[a, b]: [f64; 2]| rows().map(|(f, y)| (a * f[0] + b * f[1] - y).powi(2)).sum::<f64>();
        let determinant = norms[0] * norms[1] - cross * cross;
        let free = [0, 1].map(|i| (overlaps[i] * norms[1 - i] - overlaps[1 - i] * cross) / determinant);
        if determinant > 1e-12 * norms[0] * norms[1] && holds(ranges[0], free[0]) && holds(ranges[1], free[1])
        {
            return chi2(free) / self.error.powi(2);
        }
        let along = |(held, bound): (usize, f64)| {
            let other = 1 - held;
            let mut amplitudes = [if bound.is_finite() { bound } else { 0.0 }; 2];
            let best = (overlaps[other] - amplitudes[held] * cross) / norms[other].max(f64::MIN_POSITIVE);
            amplitudes[other] = best.clamp(ranges[other][0], ranges[other][1]);
            chi2(amplitudes)
        };
        let sides = [0, 1].into_iter().flat_map(|held| ranges[held].map(|bound| (held, bound)));
        sides.map(along).fold(f64::INFINITY, f64::min) / self.error.powi(2)
    }

    fn lowest(&self, ranges: &Ranges) -> f64 {
        let within =
            |k: usize, grid: Vec<f64>| grid.iter().map(|x| x.clamp(ranges[k][0], ranges[k][1])).collect();
        let decades = |span, points| evenly(span, points).map(|power| 10_f64.powf(power));
        let rates = || {
            let growing = decades([-2.5, 0.0], 6).map(|rate| -rate);
            decades([-2.5, 1.5], 25).chain(growing).chain([0.0]).map(|rate| rate / self.step).collect()
        };
        let widths = decades([-2.0, 1.5], 15).chain([1e-4]).map(|width| width * self.step).collect();
        // A steep sigmoid has a narrow minimum wherever it passes through a data point.
        let centres = |width: f64| {
            let offsets = [f64::NEG_INFINITY, -9.0, -5.0, 0.0, 5.0, 9.0]
                .map(|n| (n * width / self.step).clamp(-0.5, 0.5));
            (0..POINTS).flat_map(|k| offsets.map(|offset| (k as f64 + offset) * self.step)).collect()
        };
        let is_sigmoid = self.shape == Shape::Sigmoid;
        let inner = |first| {
            let grid = within(3, if is_sigmoid { centres(first) } else { rates() });
            lowest(grid, |second| self.project([first, second], ranges)).0
        };
        lowest(within(2, if is_sigmoid { widths } else { rates() }), inner).0
    }

    fn profile(&self, k: usize, x: f64) -> f64 {
        let mut ranges = self.ranges;
        ranges[k] = [x, x];
        if holds(self.ranges[k], x) { self.lowest(&ranges) } else { f64::INFINITY }
    }

    /// Parabolic errors from central differences, by Gauss–Jordan elimination. NaN where χ² is not convex.
    fn errors(&self, point: Point) -> Point {
        let free = self.free();
        let mut errors = [f64::NAN; 4];
        let steps = point.map(|x| 1e-4 * x.abs());
        let curvature = |i: usize, j: usize| {
            let corner = |[a, b]: [f64; 2]| {
                let mut moved = point;
                moved[i] += a * steps[i];
                moved[j] += b * steps[j];
                a * b * self.chi2(moved)
            };
            [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(corner).iter().sum::<f64>() / 8.0
        };
        let hessian: [Point; 4] = std::array::from_fn(|i| std::array::from_fn(|j| curvature(i, j)));
        for &k in &free {
            let eliminate = |h: [Point; 4], &pivot: &usize| {
                h.map(|row| std::array::from_fn(|j| row[j] - row[pivot] * h[pivot][j] / h[pivot][pivot]))
            };
            errors[k] =
                steps[k] / free.iter().filter(|&&other| other != k).fold(hessian, eliminate)[k][k].sqrt();
        }
        errors
    }

    fn read(&self, values: &Value) -> Point {
        self.shape.names().map(|name| if name.is_empty() { 0.0 } else { number(&values[name]) })
    }

    /// The χ² of a point that flavfit reports, if it is within the ranges.
    fn witness(&self, point: Point) -> f64 {
        if (0..4).all(|k| holds(self.ranges[k], point[k])) { self.chi2(point) } else { f64::INFINITY }
    }

    fn judge_errors(&self, best: &Value, floor: f64, verdict: &mut Verdict) {
        let point = self.read(&best["values"]);
        let errors = self.errors(point);
        for k in self.free() {
            let name = self.shape.names()[k];
            let right = errors[k];
            let found = number(&best["errors"][name]);
            if (found / right - 1.0).abs() < 0.02 && right < 0.3 * point[k].abs() {
                continue;
            }
            let rises = |distance: f64| [-distance, distance].map(|d| self.profile(k, point[k] + d) - floor);
            if right.is_finite() && rises(right).iter().all(|&rise| holds([0.7, 1.4], rise)) {
                // Differences cannot invert a singular Hessian, but the profile has the same curvature.
                let [below, above] = rises(0.1 * right);
                let of_profile = 0.1 * right / (0.5 * (below + above)).sqrt();
                let right =
                    if (found - of_profile).abs() < (found - right).abs() { of_profile } else { right };
                verdict.close(Part::Fit, &format!("{name}'s error"), found, right, 0.02 * right);
            } else if found.is_finite()
                && (rises(found / 4.0).iter().all(|&rise| rise > 1.0)
                    || rises(4.0 * found).iter().all(|&rise| rise < 1.0))
            {
                verdict.fault(Part::Fit, format!("{name}'s error {found:e} is over 4 times off its profile"));
            }
        }
    }

    /// Tests one value of the first parameter of the shape, and scans any parameter.
    fn case(self, tested: f64, scanned: usize, window: Span) -> Case {
        let names = self.shape.names();
        let free = self.free();
        let rows = (0..POINTS).map(|k| (self.shape.formula(k as f64 * self.step), self.data[k], self.error));
        let (used, ranges): (Vec<_>, Vec<_>) = free.iter().map(|&k| (names[k], self.ranges[k])).unzip();
        let mut config = parameters(&used, &ranges) + &measurement(rows);
        config += &format!("hypotheses:\n  point: {{fix: {{{}: {tested:e}}}}}\n", names[2]);
        config += &format!(
            "scans:\n  profile: {{over: {}, range: {}, points: 15}}\n",
            names[scanned],
            span(window)
        );
        Case::new(config, move |record, verdict| {
            let best = &record["fit"]["solutions"][0];
            let point = self.read(&best["values"]);
            let chi2 = number(&best["chi2"]);
            let floor = self.lowest(&self.ranges).min(self.witness(point));
            verdict.close(Part::Fit, "χ²", chi2, floor, CHI2_TOLERANCE);
            verdict.close(
                Part::Fit,
                "the χ² of the reported values",
                self.witness(point),
                chi2,
                CHI2_TOLERANCE,
            );
            // With a parameter on its bound, errors are conditional on it.
            if items(&best["at_bound"]).is_empty() && chi2 < floor + CHI2_TOLERANCE {
                self.judge_errors(best, floor, verdict);
            }
            let mut conditional = self.read(&record["hypotheses"]["point"]["profiled"]);
            conditional[2] = tested;
            verdict.delta_chi2(record, self.profile(2, tested).min(self.witness(conditional)) - floor);

            // The other term's value is where the mirror solution lies.
            let values = evenly(window, 3).chain([point[scanned], point[scanned ^ 1]]).collect();
            let probes =
                Probes { values, window: Some(window), period: None, slack: 1e-4 * (window[1] - window[0]) };
            verdict.wilks(&record["scans"]["profile"], &probes, |x| self.profile(scanned, x) - floor);
        })
    }
}

/// Half are far steeper than the data resolve, and most are tested at a width where `exp` overflows.
pub fn sigmoid(draw: &mut Draw, has_ranges: bool) -> Case {
    let step = draw.pick(&[1.0, 1.0, 0.01, 250.0]);
    let h = draw.pick(&[1.0, 1.0, 1e-6, 4e3]);
    let w = step * if draw.chance(0.5) { draw.uniform(0.4, 1.2) } else { draw.decades(-3.0, -0.5) };
    let x0 = step * draw.uniform(3.0, 7.0);
    let error = h * draw.decades(-2.0, -1.2);
    let windows = [[0.0, 2.0 * h], [0.0; 2], [1e-4 * step, 3.0 * step], [0.0, 11.0 * step]];
    let ranges = if has_ranges { windows } else { [UNBOUNDED; 4] };
    let tested = if draw.chance(0.6) { step * draw.decades(-3.5, -2.0) } else { w * draw.uniform(0.7, 1.4) };
    let scanned = draw.pick(&[0, 2, 2, 3, 3]);
    Model::new(draw, Shape::Sigmoid, step, [h, 0.0, w, x0], error, ranges).case(
        tested,
        scanned,
        windows[scanned],
    )
}

/// The rates are in any unit. The data are precise enough to tell two of them apart.
pub fn exponentials(draw: &mut Draw, has_ranges: bool) -> Case {
    let shape = draw.pick(&[Shape::OverConstant, Shape::TwoExponentials]);
    let step = draw.unit();
    let size = draw.pick(&[1.0, 100.0, 1e-5]);
    let fast = draw.uniform(0.5, 1.2) / step;
    let slow = if shape == Shape::OverConstant { 0.0 } else { fast / draw.uniform(5.0, 10.0) };
    let truth = [size, size * draw.uniform(0.3, 1.5), fast, slow];
    let error = size * draw.decades(-2.7, -2.0);
    let amplitude = [draw.pick(&[0.0, -10.0]) * size, 10.0 * size];
    let rate = [0.0, draw.pick(&[5.0, 1e3]) / step];
    let ranges = if has_ranges { [amplitude, amplitude, rate, rate] } else { [UNBOUNDED; 4] };
    let tested = fast * if draw.chance(0.7) { draw.uniform(0.85, 1.15) } else { draw.uniform(1.5, 4.0) };
    let scanned = draw.pick(&[0, 2, 2, 2]);
    let window = if scanned == 0 { [0.1 * size, 2.5 * size] } else { [0.02 * fast, 2.0 * fast] };
    Model::new(draw, shape, step, truth, error, ranges).case(tested, scanned, window)
}
