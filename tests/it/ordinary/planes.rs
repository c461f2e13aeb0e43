//! Regions in a plane that are small, thin, bent or in several pieces, in windows that may be far larger.
//!
//! Two correlated values measure u = x or x², and v = y or y² less a bend. At each x the region's extent in y has a
//! closed form, and the midpoint rule gives its area.

use serde_json::Value;

use super::Case;
use super::minimum::lowest;
use super::verdict::{Part, Verdict, items, number};
use crate::draw::{Draw, Span, UNBOUNDED, evenly, measurement, parameters, span};

/// A measurement of a coordinate or of its square. The latter is at least ten errors from zero.
#[derive(Clone, Copy)]
struct Axis {
    is_squared: bool,
    value: f64,
    error: f64,
}

impl Axis {
    fn new(draw: &mut Draw) -> Self {
        let is_squared = draw.chance(0.35);
        let unit = if draw.chance(0.3) { draw.decades(-9.0, 4.0) } else { 1.0 };
        let value = unit * draw.uniform(1.0, 5.0);
        Self { is_squared, value, error: value * draw.decades(-3.0, -1.0) }
    }

    fn formula(self, name: &str) -> String {
        format!("{name}{}", if self.is_squared { "^2" } else { "" })
    }

    fn pull(self, x: f64) -> f64 {
        ((if self.is_squared { x * x } else { x }) - self.value) / self.error
    }

    /// The positive coordinate with this pull.
    fn at(self, pull: f64) -> f64 {
        let measured = self.value + pull * self.error;
        if self.is_squared { measured.sqrt() } else { measured }
    }

    fn signs(self) -> &'static [f64] {
        if self.is_squared { &[1.0, -1.0] } else { &[1.0] }
    }

    /// Holds every piece of the region, with up to 10,000 times its size to spare.
    fn window(self, draw: &mut Draw) -> Span {
        let low = self.at(-8.0);
        let high = self.at(8.0);
        let decades = draw.pick(&[0.0, 1.0, 2.0, 4.0]);
        let mut margin = || (high - low) * draw.decades(decades - 1.0, decades);
        [if self.is_squared { -high } else { low } - margin(), high + margin()]
    }
}

struct Model {
    x: Axis,
    y: Axis,
    correlation: f64,
    /// The shift of v, in its errors, for each squared pull of u.
    bend: f64,
    /// A loose measurement of x, as value and error, which makes mirror pieces unequal.
    tilt: Option<(f64, f64)>,
}

impl Model {
    fn profile(&self, x: f64) -> f64 {
        self.x.pull(x).powi(2) + self.tilt.map_or(0.0, |(value, error)| ((x - value) / error).powi(2))
    }

    /// The mean and the spread of y's pull at this x.
    fn ridge(&self, x: f64) -> (f64, f64) {
        let u = self.x.pull(x);
        (self.correlation * u + self.bend * u * u, (1.0 - self.correlation.powi(2)).sqrt())
    }

    fn chi2(&self, [x, y]: [f64; 2]) -> f64 {
        let (mean, spread) = self.ridge(x);
        self.profile(x) + ((self.y.pull(y) - mean) / spread).powi(2)
    }

    /// The lowest χ² on each side of x = 0, and its place.
    fn minima(&self) -> Vec<(f64, f64)> {
        let grid = |sign: f64| evenly([-4.0, 4.0], 9).map(|pull| sign * self.x.at(pull)).collect();
        self.x.signs().iter().map(|&sign| lowest(grid(sign), |x| self.profile(x))).collect()
    }

    fn area(&self, chi2: f64) -> f64 {
        let reach = [self.x.at(-4.0), self.x.at(4.0)];
        let steps = 2000;
        let extent = |x: f64| {
            let (mean, spread) = self.ridge(x);
            let half = spread * (chi2 - self.profile(x)).max(0.0).sqrt();
            self.y.at(mean + half) - self.y.at(mean - half)
        };
        let sum: f64 = self
            .x
            .signs()
            .iter()
            .flat_map(|sign| evenly(reach, steps + 1).map(move |x| extent(sign * x)))
            .sum();
        sum * self.y.signs().len() as f64 * (reach[1] - reach[0]) / steps as f64
    }

    fn judge(&self, contour: &Value, verdict: &mut Verdict) {
        let level = number(&contour["level"]);
        let minima = self.minima();
        let rise = -2.0 * (1.0 - level).ln();
        let floor = minima.iter().map(|m| m.0).fold(f64::INFINITY, f64::min);
        let name = format!("the {:.1}% contour", 100.0 * level);
        let corners = |polygon| items(polygon).iter().map(|p| [number(&p[0]), number(&p[1])]).collect();
        let polygons: Vec<Vec<[f64; 2]>> = items(&contour["polygons"]).iter().map(corners).collect();
        let sides = || polygons.iter().flat_map(|polygon| polygon.iter().zip(polygon.iter().cycle().skip(1)));

        let area: f64 =
            sides().map(|(a, b)| (a[0] - b[0]) * (a[1] + b[1] - 2.0 * self.y.at(0.0)) / 2.0).sum();
        let right = self.area(floor + rise);
        verdict.close(Part::Scan, &format!("the area of {name}"), area, right, 0.05 * right);

        let distances = sides().map(|(&corner, _)| (self.chi2(corner) - floor).max(0.0).sqrt());
        let worst = distances.max_by(|a, b| (a - rise.sqrt()).abs().total_cmp(&(b - rise.sqrt()).abs()));
        verdict.close(Part::Scan, &format!("√Δχ² on {name}"), worst.unwrap_or(f64::NAN), rise.sqrt(), 0.15);

        for &(_, x) in minima.iter().filter(|(chi2, _)| chi2 - floor < 0.8 * rise) {
            for y in self.y.signs().iter().map(|sign| sign * self.y.at(self.ridge(x).0)) {
                // The even–odd rule, along a ray upwards.
                let crosses = |(a, b): &(&[f64; 2], &[f64; 2])| {
                    (a[0] < x) != (b[0] < x) && a[1] + (b[1] - a[1]) * (x - a[0]) / (b[0] - a[0]) > y
                };
                if sides().filter(crosses).count() % 2 == 0 {
                    verdict.fault(Part::Scan, format!("{name} misses the minimum at ({x:e}, {y:e})"));
                }
            }
        }
    }
}

pub fn region(draw: &mut Draw, has_ranges: bool) -> Case {
    let x = Axis::new(draw);
    let y = Axis::new(draw);
    let correlation = draw.pick(&[0.0, 0.5, 0.9, 0.99, 0.999]) * draw.pick(&[-1.0, 1.0]);
    let bend = if draw.chance(0.25) { draw.uniform(0.1, 0.6) } else { 0.0 };
    let tilt = (x.is_squared && draw.chance(0.5)).then(|| (x.at(0.0) * draw.uniform(0.0, 1.0), x.at(0.0)));
    let windows = [x.window(draw), y.window(draw)];

    let u = x.formula("x");
    let mut v = y.formula("y");
    if bend != 0.0 {
        v += &format!(" - {:e}*(({u} - {:e})/{:e})^2", bend * y.error, x.value, x.error);
    }
    let mut config = parameters(&["x", "y"], if has_ranges { &windows } else { &[UNBOUNDED; 2] });
    config += &measurement([(u, x.value, x.error), (v, y.value, y.error)].into_iter());
    config += &format!("    correlation: {correlation}\n");
    if let Some((value, error)) = tilt {
        config += &format!("  tilt:\n    values: [{{formula: x, value: {value:e}, errors: [{error:e}]}}]\n");
    }
    let range = format!(", range: [{}, {}]", span(windows[0]), span(windows[1]));
    let range = if has_ranges || draw.chance(0.4) { "" } else { &range };
    config += &format!("scans:\n  profile: {{over: [x, y]{range}}}\n");

    let model = Model { x, y, correlation, bend, tilt };
    Case::new(config, move |record, verdict| {
        let contours = items(&record["scans"]["profile"]["contours"]);
        verdict.close(Part::Scan, "the number of contours", contours.len() as f64, 2.0, 0.0);
        for contour in contours {
            model.judge(contour, verdict);
        }
    })
}
