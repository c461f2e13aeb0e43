//! The coverage of a method: how often its interval holds the truth, in data sets that are drawn at a true point.
//!
//! An interval holds the truth exactly if the p-value there exceeds 1 − level, so each drawn data set needs
//! its fits and its toys at that one point only.

use std::ops::Range;

use flavfit_input::config::{Calibration, Formula, Sampling, ScanSpec};
use flavfit_input::error::Result;
use flavfit_input::results::Coverage;
use flavfit_input::stats::DEFAULT_LEVELS;
use flavfit_input::warning::{Code, Warnings};

use super::calculator::{Calculator, KNOWN_MINIMA, PendingPoint};
use super::generate::lowest_point;
use crate::fit::{ConditionalFit, FittedModel, interest};
use crate::minimize::{Minimum, Point};
use crate::random::Key;
use crate::runner::{Context, Runner};
use crate::scan::read_axes;
use crate::toys::{Background, CONDITIONAL, FittedExperiment, Job};

/// The toys that each drawn data set gets, unless the scan gives their number.
const DEFAULT_TOYS: u64 = 1000;

/// The number of data sets that are in memory at once.
const BLOCK: u64 = 1024;

/// A study of the coverage of one method at one true point.
pub struct CoverageSpec {
    /// Gives the parameters of interest, the method and the levels.
    pub scan: ScanSpec,
    /// The true values. Parameters that they leave open take their profiled values.
    pub truth: Vec<(Formula, Formula)>,
    /// The number of data sets to draw.
    pub experiments: u64,
}

/// The share of simulated data sets whose interval holds the truth, at each level, with its binomial error.
pub fn coverage(
    fitted: &FittedModel,
    runner: &Runner,
    spec: &CoverageSpec,
    warnings: &mut Warnings,
) -> Result<Coverage> {
    let scan = &spec.scan;
    let experiments = spec.experiments;
    let true_fit = ConditionalFit::of_formulas(fitted, &spec.truth)?;
    let true_point = lowest_point(&true_fit)?;
    let (axes, _) = fitted.compiled.read(|lowerer| read_axes(lowerer, scan))?;
    let expressions: Vec<_> = axes.iter().map(|axis| axis.variable.expr).collect();
    let true_values = fitted.model().evaluator(&expressions).evaluate(&true_point);
    let interest: Vec<_> = axes.iter().map(|axis| interest(fitted, &axis.name)).collect();
    let objective = fitted.compiled.conditional(&interest)?;

    let context =
        Context { fitted, runner, interest: &interest, objective: &objective, task: "coverage".into() };
    let mut calculator = Calculator::new(context, &with_defaults(&scan.calibration));
    let levels = if scan.levels.is_empty() { DEFAULT_LEVELS.to_vec() } else { scan.levels.clone() };
    calculator.set_levels(&levels, &scan.place)?;
    calculator.keeps_histograms = false;
    let method = calculator.kind();

    let noise = noise_key(&calculator, &true_fit);
    let job = simulation_job(&calculator, noise, true_point, true_values, experiments);
    let data_sets = TrueDataSets::new(job, calculator.background(scan)?);
    let hits = count_hits(&mut calculator, &data_sets, &levels, warnings)?;

    let failed = experiments - hits.counted;
    if failed > 0 {
        let message = format!("{failed} of {experiments} data sets could not be fitted, and do not count");
        warnings.add(Code::ToysFailed, message);
    }
    // Only the warnings about the toys are wanted, and not their summary.
    calculator.finish(&[], warnings);
    let counted = hits.counted.max(1) as f64;
    let shares: Vec<f64> = hits.covered.iter().map(|&covered| covered as f64 / counted).collect();
    Ok(Coverage {
        over: axes.into_iter().map(|axis| axis.name).collect(),
        truth: true_fit.named_values(),
        method,
        experiments,
        failed,
        coverage_error: shares.iter().map(|share| (share * (1.0 - share) / counted).sqrt()).collect(),
        coverage: shares,
        levels,
    })
}

/// The options of a scan, with the defaults of a coverage study where it gives none.
fn with_defaults(options: &Calibration) -> Calibration {
    let mut options = options.clone();
    options.toys.get_or_insert(DEFAULT_TOYS);
    // Each data set has too few toys to pay for a pilot of its own.
    options.sampling.get_or_insert(Sampling::Plain);
    options
}

/// The key of the data sets' random numbers. It does not name the method, so all methods see the same data sets.
fn noise_key(calculator: &Calculator, true_fit: &ConditionalFit) -> Key {
    let named =
        true_fit.interest.iter().fold(calculator.key, |key, parameter| key.with_text(&parameter.name));
    named.with_text("coverage").with_values(&true_fit.tested)
}

/// The lowest minima of the observed data, which serve as starts for the fits of simulated ones.
fn known_minima(fitted: &FittedModel) -> impl Iterator<Item = &Minimum> {
    fitted.minima.iter().take(KNOWN_MINIMA)
}

/// The job that draws so many data sets at the `truth`, and fits them both freely and with the `tested` values held.
fn simulation_job(
    calculator: &Calculator,
    noise: Key,
    truth: Point,
    tested: Vec<f64>,
    experiments: u64,
) -> Job {
    let free_starts = known_minima(calculator.context.fitted).map(|minimum| minimum.point.clone()).collect();
    Job {
        id: noise,
        noise,
        toys: experiments,
        skipped: 0,
        sampling: Sampling::Plain,
        toy_fits: calculator.options.toy_fits.unwrap_or_default(),
        tested,
        truth,
        known: [Vec::new(), free_starts],
        simulated: None,
        observed: 0.0,
        background: None,
        counts_sides: false,
        keeps_histogram: false,
    }
}

/// The data sets that are drawn at the true point, each of which takes the place of the observed data in turn.
struct TrueDataSets {
    /// The job that fits them with the true values held.
    at_truth: Job,
    /// The job that fits the same data sets with no signal, if the method gives limits.
    at_no_signal: Option<Job>,
}

impl TrueDataSets {
    fn new(at_truth: Job, background: Option<Background>) -> Self {
        let at_no_signal = background.map(|Background { value, point, .. }| Job {
            tested: vec![value],
            known: [vec![point], Vec::new()],
            ..at_truth.clone()
        });
        Self { at_truth, at_no_signal }
    }

    /// Draws and fits the data sets with these `numbers`. It gives the test of the truth in each that could be fitted.
    fn tests(&self, calculator: &Calculator, numbers: Range<u64>) -> Vec<PendingPoint> {
        let job = &self.at_truth;
        let backgrounds = self.backgrounds(calculator, numbers.clone());
        let experiments = calculator.fitter.experiments(job, numbers.clone());
        let mut tests = Vec::new();
        for (index, FittedExperiment { data, conditional, free }) in experiments.into_iter().enumerate() {
            if !conditional.is_converged() || !free.is_converged() {
                continue;
            }
            let key = job.noise.with_text("inner").with(numbers.start + index as u64);
            let mut free_minima = vec![&free];
            free_minima.extend(known_minima(calculator.context.fitted));
            let background = backgrounds.get(index);
            let point = calculator.test_point(
                key,
                data.into(),
                &job.tested,
                &[&conditional],
                &free_minima,
                background,
            );
            tests.push(PendingPoint { point, toys: calculator.options.toys() });
        }
        tests
    }

    /// The fit with no signal of each data set with these `numbers`. It is empty unless the method gives limits.
    fn backgrounds(&self, calculator: &Calculator, numbers: Range<u64>) -> Vec<Background> {
        let Some(job) = &self.at_no_signal else { return Vec::new() };
        let mut backgrounds = Vec::new();
        for FittedExperiment { conditional: fit, .. } in calculator.fitter.experiments(job, numbers) {
            // A count rules out a background of zero, which then has no fit.
            let chi2 = fit.chi2.is_finite().then_some(fit.chi2);
            let point = if chi2.is_some() { fit.point } else { job.known[CONDITIONAL][0].clone() };
            backgrounds.push(Background { value: job.tested[0], point, chi2 });
        }
        backgrounds
    }
}

/// How many data sets had a p-value at the truth, and how many of their intervals held it.
struct Hits {
    counted: u64,
    /// The number of intervals that held the truth, at each level.
    covered: Vec<u64>,
}

/// Evaluates the method at the truth in every data set, a block at a time.
fn count_hits(
    calculator: &mut Calculator,
    data_sets: &TrueDataSets,
    levels: &[f64],
    warnings: &mut Warnings,
) -> Result<Hits> {
    let experiments = data_sets.at_truth.toys;
    let mut hits = Hits { counted: 0, covered: vec![0; levels.len()] };
    for start in (0..experiments).step_by(BLOCK as usize) {
        calculator.context.fitted.control.report("coverage", start, experiments)?;
        let tests = data_sets.tests(calculator, start..(start + BLOCK).min(experiments));
        for evaluated in calculator.evaluate(tests, warnings)? {
            calculator.record(&evaluated);
            let Some(p) = evaluated.p_value else { continue };
            hits.counted += 1;
            for (covered, level) in hits.covered.iter_mut().zip(levels) {
                *covered += u64::from(p.value > 1.0 - level);
            }
        }
    }
    Ok(hits)
}
