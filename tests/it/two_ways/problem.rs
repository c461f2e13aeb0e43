//! A small non-linear fit, crossed at random with theory errors, shared errors, constraints, jumps and toys.
//!
//! Its formulas have the placeholders `A`, `B` and `C` for its parameters, which a spelling fills in.

use crate::draw::{Draw, Span, span};

/// A formula, with the same function in Rust.
type Function = (&'static str, fn([f64; 3]) -> f64);

/// One of each group is measured, so that the data fix every parameter, though often not to one solution.
const MEASURED: [&[Function]; 3] = [
    &[
        ("A", |[a, ..]| a),
        ("A^2", |[a, ..]| a * a),
        ("A * B", |[a, b, _]| a * b),
        ("A + B", |[a, b, _]| a + b),
    ],
    &[("B", |[_, b, _]| b), ("exp(-B)", |[_, b, _]| (-b).exp()), ("sqrt(B)", |[_, b, _]| b.sqrt())],
    &[("C", |[.., c]| c), ("B * cos(C)", |[_, b, c]| b * c.cos()), ("C - A", |[a, _, c]| c - a)],
];

/// Up to three of these are measured too.
const ALSO_MEASURED: [Function; 7] = [
    ("A", |[a, ..]| a),
    ("A / B", |[a, b, _]| a / b),
    ("A * sin(C)", |[a, _, c]| a * c.sin()),
    ("A^2 + B^2", |[a, b, _]| a * a + b * b),
    ("sqrt(A^2 + C^2)", |[a, _, c]| a.hypot(c)),
    ("B - 2 * A", |[a, b, _]| b - 2.0 * a),
    ("C", |[.., c]| c),
];

/// The quantities that may be studied in place of `A`. Most have a kink or a jump.
const STUDIED: [Function; 7] = [
    ("A * B", |[a, b, _]| a * b),
    ("A^2 + C", |[a, _, c]| a * a + c),
    ("min(A, B)", |[a, b, _]| a.min(b)),
    ("max(A, C)", |[a, _, c]| a.max(c)),
    ("abs(A - B)", |[a, b, _]| (a - b).abs()),
    ("if(A > 1, B + 1, B)", |[a, b, _]| if a > 1.0 { b + 1.0 } else { b }),
    ("if(C > B, A, 2 * A)", |[a, b, c]| if c > b { a } else { 2.0 * a }),
];

const TREATMENTS: [&str; 5] = ["rfit", "gaussian", "nuisance", "adaptive", "external"];

#[derive(Clone)]
pub struct Measured {
    pub formula: String,
    pub value: f64,
    /// The statistical error, the theory error and the shared error.
    pub errors: [f64; 3],
}

#[derive(Clone)]
pub struct Problem {
    /// The entries of the config's `parameters`, and those of its `quantities` that are not studied.
    pub parameters: Vec<String>,
    pub quantities: Vec<String>,
    /// What stands for `A`, `B` and `C`.
    pub names: [String; 3],
    /// The range of `A`.
    pub range: Span,
    pub measured: Vec<Measured>,
    pub constraints: Vec<String>,
    /// The formula of the quantity `q`, if that is studied and not the parameter `a`.
    pub studied: Option<String>,
    pub tested: f64,
    pub treatment: &'static str,
    pub has_toys: bool,
}

impl Problem {
    pub fn new(draw: &mut Draw) -> Self {
        let truth = [draw.uniform(0.0, 1.6), draw.uniform(0.6, 1.8), draw.uniform(0.3, 1.8)];
        let range = [if draw.chance(0.5) { 0.0 } else { -4.0 }, 4.0];
        let precision = draw.decades(-1.5, -0.4);
        let has_theory_errors = draw.chance(0.4);
        let shared_error = if draw.chance(0.3) { precision } else { 0.0 };
        let mut functions: Vec<Function> = MEASURED.iter().map(|group| draw.pick(group)).collect();
        functions.extend((0..draw.whole(0, 3)).map(|_| draw.pick(&ALSO_MEASURED)).collect::<Vec<_>>());
        let measure = |(formula, function): Function| {
            let stat = precision * draw.uniform(0.5, 1.5);
            let theory =
                if has_theory_errors && draw.chance(0.6) { stat * draw.uniform(0.3, 2.0) } else { 0.0 };
            let errors = [stat, theory, shared_error * draw.uniform(0.2, 1.0)];
            Measured { formula: formula.into(), value: function(truth) + stat * draw.normal(), errors }
        };
        let measured = functions.into_iter().map(measure).collect();

        let [a, b, c] = truth;
        let mut constraints = Vec::new();
        if draw.chance(0.3) {
            let slack = precision * draw.uniform(-0.5, 1.5);
            constraints.push(match draw.whole(0, 2) {
                0 => format!("A + B <= {}", a + b + slack),
                1 => format!("B^2 + C^2 <= {}", b * b + c * c + slack),
                _ => format!("B + C == {}", b + c),
            });
        }
        let studied = draw.chance(0.5).then(|| draw.pick(&STUDIED));
        let centre = studied.map_or(a, |(_, function)| function(truth));
        let is_bound_tested = studied.is_none() && draw.chance(0.25);
        let treatment = if has_theory_errors { draw.pick(&TREATMENTS) } else { "rfit" };
        Self {
            parameters: vec![
                format!("a: {{range: {}}}", span(range)),
                "b: {range: [0.05, 4]}".into(),
                "c: {range: [-3, 3]}".into(),
            ],
            quantities: Vec::new(),
            names: ["a", "b", "c"].map(String::from),
            range,
            measured,
            constraints,
            studied: studied.map(|(formula, _)| formula.into()),
            tested: if is_bound_tested { 0.0 } else { centre + 2.0 * precision * draw.normal() },
            treatment,
            has_toys: (!has_theory_errors || treatment == "gaussian") && draw.chance(0.3),
        }
    }

    /// The name under study.
    pub fn name(&self) -> &'static str {
        if self.studied.is_some() { "q" } else { "a" }
    }

    fn spelt(&self, formula: &str) -> String {
        let [a, b, c] = &self.names;
        formula.replace('A', a).replace('B', b).replace('C', c)
    }

    /// The config, with no setting and no request.
    pub fn model(&self) -> String {
        let mut quantities = self.quantities.clone();
        quantities.extend(self.studied.iter().map(|formula| format!("q: '{}'", self.spelt(formula))));
        let constraints = self.constraints.iter().enumerate();
        let constraints =
            constraints.map(|(k, formula)| format!("limit{k}: '{}'", self.spelt(formula))).collect();
        let measurement = |(k, measured): (usize, &Measured)| {
            let Measured { formula, value, errors: [stat, theory, shared] } = measured;
            let formula = self.spelt(formula);
            format!(
                "m{k}: {{errors: [stat, theory, scale], rfit: [theory], shared: [scale], values: [{{name: v, \
                 formula: '{formula}', value: {value:e}, errors: [{stat:e}, {theory:e}, {shared:e}]}}]}}"
            )
        };
        [
            section("parameters", self.parameters.clone()),
            section("quantities", quantities),
            section("constraints", constraints),
            section("measurements", self.measured.iter().enumerate().map(measurement).collect()),
        ]
        .concat()
    }

    /// The config with its treatment of theory errors.
    pub fn config(&self) -> String {
        format!("{}settings: {{theory_errors: {}}}\n", self.model(), self.treatment)
    }

    /// The flags that choose how the tested value gets its p-value.
    pub fn method(&self) -> &'static str {
        if self.has_toys { "--method plugin --toys 1000" } else { "--method wilks" }
    }

    pub fn scan(&self) -> String {
        format!("scan model.yaml {} --method wilks", self.name())
    }

    pub fn test(&self) -> String {
        format!("test model.yaml --fix {}={:e} {}", self.name(), self.tested, self.method())
    }
}

/// A key of the config with its `entries`, or nothing if there are none.
pub fn section(key: &str, entries: Vec<String>) -> String {
    if entries.is_empty() { String::new() } else { format!("{key}:\n  {}\n", entries.join("\n  ")) }
}
