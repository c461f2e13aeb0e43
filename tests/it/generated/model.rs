//! Random models of interfering amplitudes, each as a config and in plain arithmetic.

use std::f64::consts::{PI, TAU};

use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

/// The number of points in each scan.
pub const POINTS: usize = 13;
/// The upper bound of every modulus.
const LARGEST: f64 = 2.0;

/// A rate |Σ c·A|², or the asymmetry between two rates whose last amplitude has the weak phase ±g.
struct Observable {
    coefficients: Vec<f64>,
    is_asymmetry: bool,
    value: f64,
    error: f64,
}

/// A point is the moduli, then the phases of all amplitudes but the first, then any weak phase.
pub struct Problem {
    pub seed: u64,
    amplitudes: usize,
    has_weak_phase: bool,
    observables: Vec<Observable>,
}

/// The quantities that problems scan in turn: a formula, its window, and whether that window is a period.
const SCANNED: [(&str, [f64; 2], bool); 6] = [
    ("a1", [0.0, LARGEST], false),
    ("d1", [-PI, PI], true),
    ("a1 / a0", [0.05, 3.0], false),
    ("abs(a0 + polar(a1, d1))", [0.1, 4.3], false),
    ("a0 * a1 * cos(d1)", [-2.0, 2.0], false),
    ("arg(a0 + polar(a1, d1))", [-PI, PI], true),
];

/// The scalar product over the length of `a`. Tests are not optimised, and iterators then take ten times as long.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    let mut k = 0;
    while k < a.len() {
        sum += a[k] * b[k];
        k += 1;
    }
    sum
}

impl Problem {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let amplitudes = rng.random_range(2..=4);
        let has_weak_phase = rng.random_bool(0.4);
        let mut problem = Self { seed, amplitudes, has_weak_phase, observables: Vec::new() };
        let mut truth: Vec<f64> =
            problem.ranges().iter().map(|&[low, high]| rng.random_range(low..high)).collect();
        // Often one amplitude is too small to be seen, which puts the fit on its bound.
        truth[rng.random_range(1..amplitudes)] *= if rng.random_bool(0.3) { 0.03 } else { 1.0 };
        for k in 0..truth.len() + rng.random_range(0..4) {
            let mut coefficient = |n: usize| {
                let choices = [1.0, -1.0, 0.5, -0.7, 1.4, 0.0, 0.0];
                choices[rng.random_range(0..if k == 0 || n == k % amplitudes { 5 } else { 7 })]
            };
            let coefficients: Vec<f64> = (0..amplitudes).map(&mut coefficient).collect();
            let interferes = coefficients[0] != 0.0 && coefficients[amplitudes - 1] != 0.0;
            let is_asymmetry = has_weak_phase && interferes && rng.random_bool(0.5);
            let mut observable = Observable { coefficients, is_asymmetry, value: 0.0, error: 0.0 };
            let mean = problem.predict(&observable, &problem.phasors(&truth));
            observable.error = rng.random_range(0.02..0.15) * (0.3 + mean.abs());
            observable.value = mean + observable.error * rng.sample::<f64, _>(StandardNormal);
            problem.observables.push(observable);
        }
        problem
    }

    pub fn names(&self) -> Vec<String> {
        let moduli = (0..self.amplitudes).map(|k| format!("a{k}"));
        let phases = (1..self.amplitudes).map(|k| format!("d{k}"));
        moduli.chain(phases).chain(self.has_weak_phase.then(|| "g".into())).collect()
    }

    /// The ranges of the parameters. A range from −π to π is a period, and any other is a pair of bounds.
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        let weak = usize::from(self.has_weak_phase);
        [vec![[0.0, LARGEST]; self.amplitudes], vec![[-PI, PI]; self.amplitudes - 1], vec![[0.0, PI]; weak]]
            .concat()
    }

    /// The real and the imaginary parts of the amplitudes, with the weak phase added and with it taken away.
    fn phasors(&self, point: &[f64]) -> [[[f64; 4]; 2]; 2] {
        let mut phasors = [[[0.0; 4]; 2]; 2];
        for k in 0..self.amplitudes {
            let strong = if k == 0 { 0.0 } else { point[self.amplitudes + k - 1] };
            let weak =
                if self.has_weak_phase && k == self.amplitudes - 1 { point[point.len() - 1] } else { 0.0 };
            let added = (strong + weak).sin_cos();
            let taken_away = if weak == 0.0 { added } else { (strong - weak).sin_cos() };
            let mut set = |side: usize, (sin, cos): (f64, f64)| {
                phasors[side][0][k] = point[k] * cos;
                phasors[side][1][k] = point[k] * sin;
            };
            set(0, added);
            set(1, taken_away);
        }
        phasors
    }

    fn predict(&self, observable: &Observable, phasors: &[[[f64; 4]; 2]; 2]) -> f64 {
        let rate = |[re, im]: &[[f64; 4]; 2]| {
            dot(&observable.coefficients, re).powi(2) + dot(&observable.coefficients, im).powi(2)
        };
        let plus = rate(&phasors[0]);
        let minus = if self.has_weak_phase { rate(&phasors[1]) } else { plus };
        if observable.is_asymmetry { (plus - minus) / (plus + minus + 0.01) } else { 0.5 * (plus + minus) }
    }

    /// Fills the first places of `residuals`, one for each observable.
    pub fn fill_residuals(&self, point: &[f64], residuals: &mut [f64]) {
        let phasors = self.phasors(point);
        for (row, each) in self.observables.iter().enumerate() {
            residuals[row] = (self.predict(each, &phasors) - each.value) / each.error;
        }
    }

    pub fn chi2(&self, point: &[f64]) -> f64 {
        let mut residuals = vec![0.0; self.observables.len()];
        self.fill_residuals(point, &mut residuals);
        dot(&residuals, &residuals)
    }

    /// How far the parameter of interest is from `tested`.
    pub fn offset(&self, point: &[f64], tested: f64) -> f64 {
        let kind = self.seed as usize % SCANNED.len();
        let a0 = point[0];
        let a1 = point[1];
        let d1 = point[self.amplitudes];
        let sum = || (a0 + a1 * d1.cos(), a1 * d1.sin());
        let value = match kind {
            0 => a1,
            1 => d1,
            2 => a1 / a0,
            3 => sum().1.hypot(sum().0),
            4 => a0 * a1 * d1.cos(),
            _ => sum().1.atan2(sum().0),
        };
        let offset = value - tested;
        if SCANNED[kind].2 { offset - TAU * (offset / TAU).round() } else { offset }
    }

    pub fn config(&self) -> String {
        let rate = |observable: &Observable, sign: char| {
            let terms = observable.coefficients.iter().enumerate().map(|(k, c)| {
                let strong = if k == 0 { "0".into() } else { format!("d{k}") };
                let weak = if self.has_weak_phase && k == self.amplitudes - 1 { "g" } else { "0" };
                format!("({c}) * polar(a{k}, {strong} {sign} {weak})")
            });
            format!("abs2({})", terms.collect::<Vec<_>>().join(" + "))
        };
        let values = self.observables.iter().enumerate().map(|(k, observable)| {
            let [plus, minus] = ['+', '-'].map(|sign| rate(observable, sign));
            let formula = match observable.is_asymmetry {
                true => format!("({plus} - {minus}) / ({plus} + {minus} + 0.01)"),
                false => format!("({plus} + {minus}) / 2"),
            };
            json!({"name": format!("y{k}"), "formula": formula, "value": observable.value, "errors": [observable.error]})
        });
        let parameters = self.names().into_iter().zip(self.ranges());
        let parameters =
            parameters.map(|(name, range)| (name, json!({"range": range, "periodic": range[0] < 0.0})));
        let (formula, range, periodic) = SCANNED[self.seed as usize % SCANNED.len()];
        json!({
            "parameters": Value::from_iter(parameters),
            "quantities": {"q": {"formula": formula, "range": range, "periodic": periodic}},
            "measurements": {"rates": {"values": Vec::from_iter(values)}},
            "scans": {"profile": {"over": "q", "points": POINTS}},
        })
        .to_string()
    }
}
