//! Seeded problems on which Wilks' theorem fails, each with true p-values from code that shares nothing with flavfit.
//!
//! `FLAVFIT_CALIBRATED=0..1000` chooses the seeds, `FLAVFIT_FAMILY` one family of them, and `FLAVFIT_REFERENCE_TOYS` the
//! plain toys of a reference that has no exact form.

mod bump;
mod counts;
mod judge;
mod two_values;

use std::env;
use std::time::Instant;

use flavfit::{Analysis, Edits, Record};

use crate::draw::{Draw, Span, evenly, span};
use judge::{Findings, judge};

/// A model with data, whose parameter of interest is `t`.
trait Problem {
    /// The parameters and measurements of its config.
    fn model(&self) -> String;
    fn layout(&self) -> Layout;
    /// The Δχ² of the data.
    fn delta_chi2(&self, t: f64) -> f64;
    /// The true p-value of the plugin method.
    fn p_value(&self, t: f64) -> f64;
}

#[derive(Clone, Copy)]
struct Layout {
    window: Span,
    is_periodic: bool,
    /// About one standard deviation of `t`.
    unit: f64,
    reference: Reference,
}

/// How the true p-values are found.
#[derive(Clone, Copy, PartialEq)]
enum Reference {
    Quadrature,
    Sum,
    Toys,
}

type Family = fn(&mut Draw) -> Box<dyn Problem>;

const FAMILIES: [(&str, Family); 5] = [
    ("bounded", two_values::bounded),
    ("periodic", two_values::periodic),
    ("mirrored", two_values::mirrored),
    ("low-count", counts::low_count),
    ("look-elsewhere", bump::look_elsewhere),
];

/// Tests are made up to this √Δχ².
const FURTHEST: f64 = 6.0;

/// The problem of a seed, and its config: a scan, and tests at zero, near the best fit and in the tail. All have the default
/// method, but for a second test in the tail, which asks for toys.
fn problem(seed: u64) -> (Box<dyn Problem>, String) {
    let mut draw = Draw::new(seed);
    let problem = FAMILIES[seed as usize % FAMILIES.len()].1(&mut draw);
    let window = problem.layout().window;
    let roots: Vec<(f64, f64)> = evenly(window, 101).map(|t| (t, problem.delta_chi2(t).sqrt())).collect();
    let nearest = |root: f64| roots.iter().min_by(|a, b| (a.1 - root).abs().total_cmp(&(b.1 - root).abs()));
    let [near, tail] = [draw.uniform(0.3, 3.0), draw.uniform(3.0, 5.5)].map(|root| nearest(root).unwrap().0);
    let tests =
        [("zero", 0.0, ""), ("near", near, ""), ("tail", tail, ""), ("toys", tail, ", method: plugin")];
    let mut config =
        format!("{}scans:\n  t: {{over: t, range: {}}}\nhypotheses:\n", problem.model(), span(window));
    for (name, t, keys) in tests.into_iter().filter(|test| problem.delta_chi2(test.1).sqrt() < FURTHEST) {
        config += &format!("  {name}: {{fix: {{t: {t:e}}}{keys}}}\n");
    }
    (problem, config)
}

fn answer(config: &str) -> Record {
    let record = Analysis::from_yaml(config, "model", &Edits::default()).and_then(|analysis| analysis.run());
    record.unwrap_or_else(|error| panic!("{error}\n{config}"))
}

#[test]
fn default_results_are_calibrated() {
    let seeds = env::var("FLAVFIT_CALIBRATED").unwrap_or("0..15".into());
    let (first, end) = seeds.split_once("..").expect("FLAVFIT_CALIBRATED must be like 0..100");
    let mut by_family: [Findings; FAMILIES.len()] = Default::default();
    let mut all = Findings::default();
    let only = env::var("FLAVFIT_FAMILY").ok();
    let is_chosen =
        |seed: &u64| only.as_ref().is_none_or(|only| only == FAMILIES[*seed as usize % FAMILIES.len()].0);
    for seed in (first.parse::<u64>().unwrap()..end.parse().unwrap()).filter(is_chosen) {
        let (problem, config) = problem(seed);
        let start = Instant::now();
        let record = answer(&config);
        let seconds = start.elapsed().as_secs_f64();
        let findings = Findings { seconds: vec![seconds], ..judge(&*problem, &record) };
        if !findings.remarks.is_empty() {
            println!("# seed {seed}\n# {}\n{config}", findings.remarks.join("\n# "));
        }
        by_family[seed as usize % FAMILIES.len()].add(&findings);
        all.add(&findings);
    }
    for ((name, _), findings) in FAMILIES.iter().zip(&by_family) {
        println!("{name}: {findings}");
    }
    println!("all: {all}");
    all.assert_calibrated();
}

/// The judge of every family must object to Wilks' numbers.
#[test]
fn every_family_notices_wilks_theorem() {
    for (family, (name, _)) in FAMILIES.iter().enumerate() {
        let notices = |seed| {
            let (problem, config) = problem(seed);
            judge(&*problem, &answer(&format!("{config}settings: {{method: wilks}}"))).worst() > 0.1
        };
        assert!((family as u64..40).step_by(FAMILIES.len()).any(notices), "{name}");
    }
}
