//! The coverage of a method: how often its interval holds the truth, in data sets that are drawn at a true point.
//!
//! An interval holds the truth exactly if the p-value there exceeds 1 − level, so each drawn data set needs
//! its fits and its toys at that one point only.

use std::ops::Range;
use std::slice;

use flavfit_input::config::{Calibration, Formula, Method, Sampling, ScanSpec};
use flavfit_input::error::Result;
use flavfit_input::results::Coverage;
use flavfit_input::stats::DEFAULT_LEVELS;
use flavfit_input::warning::{Code, Warnings};
use rayon::prelude::*;

use super::auto;
use super::calculator::{Calculator, KNOWN_MINIMA, PendingPoint};
use super::generate::lowest_point;
use crate::fit::{FittedModel, interest};
use crate::formula::LANES;
use crate::likelihood::Generator;
use crate::minimize::{Minimum, Point};
use crate::random::Key;
use crate::runner::{Context, Runner};
use crate::scan::{ConditionalFit, read_axes};
use crate::toys::{Background, Depth, Experiment, ExperimentSearch, Searched, ToyCounts};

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
    let method = scan.calibration.method();
    let mut options = with_defaults(&scan.calibration);
    // Wherever toys can run, `auto` gives their numbers or agrees with them.
    if method == Method::Auto && auto::ruled_out_by_model(&context, &options).is_none() {
        options = options.with_method(Method::Plugin);
    }
    let mut calculator = Calculator::new(context, &options);
    let levels = if scan.levels.is_empty() { DEFAULT_LEVELS.to_vec() } else { scan.levels.clone() };
    calculator.set_levels(&levels, &scan.place)?;
    calculator.keeps_histograms = false;

    let mut data_sets = TrueDataSets {
        noise: noise_key(&calculator, &true_fit),
        generator: Generator::new(fitted.model(), &true_point),
        truth: true_point,
        tested: true_values,
        background: calculator.background(scan)?,
        depth: Depth::default(),
    };
    let hits = count_hits(&mut calculator, &mut data_sets, experiments, &levels, warnings)?;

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

/// The data sets that are drawn at the true point, each of which takes the place of the observed data in turn.
struct TrueDataSets<'d> {
    /// Names their random numbers.
    noise: Key,
    generator: Generator<'d>,
    truth: Point,
    /// The true values of the parameters of interest.
    tested: Vec<f64>,
    /// The fit of the observed data with no signal, if the method gives limits.
    background: Option<Background>,
    /// How hard they are searched. It grows whenever an audit fails.
    depth: Depth,
}

/// The searches of some data sets.
struct Searches {
    at_truth: Vec<Searched>,
    free: Vec<Searched>,
    /// The searches with no signal. There are none unless the method gives limits.
    at_no_signal: Vec<Searched>,
}

impl TrueDataSets<'_> {
    /// Draws and fits the data sets with these `numbers`. It gives the test of the truth in each that could be fitted.
    fn tests(&mut self, calculator: &Calculator, numbers: Range<u64>) -> Result<Vec<PendingPoint>> {
        let experiments: Vec<Experiment> =
            numbers.map(|number| Experiment::draw(&self.generator, self.noise, number)).collect();
        let searches = self.audited_searches(calculator, &experiments)?;
        let mut tests = Vec::new();
        for (index, Experiment { number, data, .. }) in experiments.into_iter().enumerate() {
            let Some(conditional) = &searches.at_truth[index].minimum else { continue };
            let Some(free) = &searches.free[index].minimum else { continue };
            let key = self.noise.with_text("inner").with(number);
            let mut free_minima = vec![free];
            free_minima.extend(known_minima(calculator.context.fitted));
            // A count rules out a background of zero, which then has no fit.
            let background =
                self.background.as_ref().map(|observed| match &searches.at_no_signal[index].minimum {
                    Some(fit) => {
                        Background { value: observed.value, point: fit.point.clone(), chi2: Some(fit.chi2) }
                    }
                    None => Background { chi2: None, ..observed.clone() },
                });
            let point = calculator.test_point(
                key,
                data.into(),
                &self.tested,
                &[conditional],
                &free_minima,
                background.as_ref(),
            );
            tests.push(PendingPoint { point, toys: calculator.options.toys() });
        }
        Ok(tests)
    }

    /// The searches of some `experiments`, at the first depth that passes its audit.
    fn audited_searches(&mut self, calculator: &Calculator, experiments: &[Experiment]) -> Result<Searches> {
        loop {
            let batches = experiments.par_chunks(LANES).map(|batch| self.searches(calculator, batch));
            let mut searches = Searches { at_truth: Vec::new(), free: Vec::new(), at_no_signal: Vec::new() };
            for batch in batches.collect::<Result<Vec<_>>>()? {
                searches.at_truth.extend(batch.at_truth);
                searches.free.extend(batch.free);
                searches.at_no_signal.extend(batch.at_no_signal);
            }
            let mut counts = ToyCounts::default();
            for index in 0..experiments.len() {
                let kinds = [&searches.at_truth, &searches.free, &searches.at_no_signal];
                let audits = kinds.iter().filter_map(|kind| kind.get(index)).map(|searched| searched.audit);
                audits.max().expect("every data set has a free fit").count_in(&mut counts);
            }
            match self.depth.after_audit(&counts) {
                Some(deeper) => self.depth = deeper,
                None => return Ok(searches),
            }
        }
    }

    fn searches(&self, calculator: &Calculator, experiments: &[Experiment]) -> Result<Searches> {
        let Context { fitted, objective, .. } = calculator.context;
        let mut known = vec![self.truth.clone()];
        known.extend(known_minima(fitted).map(|minimum| minimum.point.clone()));
        let held = ExperimentSearch {
            objective,
            tested: &self.tested,
            known: &known[..1],
            depth: self.depth,
            control: &fitted.control,
        };
        let at_truth = held.of_each(experiments, &[])?;
        let free =
            ExperimentSearch { objective: &fitted.compiled.objective, tested: &[], known: &known, ..held };
        let at_no_signal = match &self.background {
            Some(Background { value, point, .. }) => {
                ExperimentSearch { tested: &[*value], known: slice::from_ref(point), ..held }
                    .of_each(experiments, &at_truth)?
            }
            None => Vec::new(),
        };
        Ok(Searches { free: free.of_each(experiments, &at_truth)?, at_truth, at_no_signal })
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
    data_sets: &mut TrueDataSets,
    experiments: u64,
    levels: &[f64],
    warnings: &mut Warnings,
) -> Result<Hits> {
    let mut hits = Hits { counted: 0, covered: vec![0; levels.len()] };
    for start in (0..experiments).step_by(BLOCK as usize) {
        calculator.context.fitted.control.report("coverage", start, experiments)?;
        let tests = data_sets.tests(calculator, start..(start + BLOCK).min(experiments))?;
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
