//! The two fits of a toy, and the full search for their lowest minima.

use std::sync::{Arc, OnceLock};

use super::draw::DrawnToys;
use super::job::Job;
use crate::control::Control;
use crate::formula::{Expr, Program};
use crate::likelihood::{
    CompiledModel, Convexity, DataSet, Model, Objective, ParameterOfInterest, Predictor,
};
use crate::minimize::starts::{mutated, random};
use crate::minimize::{FitOptions, Fits};

/// The random starts of one full search. With the known minima, they about fill one batch.
const SEARCH_STARTS: usize = 10;

/// A start that is random throughout seldom helps in many dimensions. So for every so many free parameters, one
/// start only redraws part of the truth.
const PARAMETERS_PER_MUTATION: usize = 4;

/// The starts of a full search that stay random throughout, however many parameters there are.
const ALWAYS_RANDOM: usize = 2;

/// The index of a toy's fit with the parameters of interest held at their tested values.
pub const CONDITIONAL: usize = 0;
/// The index of a toy's fit with every parameter free.
pub const FREE: usize = 1;

/// The model and the two objectives that the toys of a test are fitted with.
#[derive(Clone)]
pub struct ToyFitter<'a> {
    pub model: &'a Model,
    /// The objectives of the conditional fit and of the free one.
    pub objectives: [&'a Objective; 2],
    /// The objective of the model with nothing held, which shows what a fit costs.
    pub whole: &'a Objective,
    /// The parameters of interest as functions of a point.
    pub estimator: Program,
    /// The parameters that the first depends on, and those that constraints tie to them.
    pub(super) estimator_parameters: Vec<usize>,
    /// The mean of each observation as a function of a point, compiled if a limit or a pilot needs it.
    pub(super) means: Arc<OnceLock<Predictor>>,
    pub control: &'a Control,
}

impl<'a> ToyFitter<'a> {
    /// The fitter for a test of the parameters of `interest`. `compared` is the objective that holds them.
    ///
    /// With none it is the fitter for a goodness of fit, which tests the whole model against the saturated one, and
    /// `compared` is the objective of that.
    pub fn new(
        compiled: &'a CompiledModel,
        interest: &[ParameterOfInterest],
        compared: &'a Objective,
        control: &'a Control,
    ) -> Self {
        let model = &compiled.model;
        let mut exprs: Vec<Expr> = interest.iter().map(|held| model.variables()[&held.name].expr).collect();
        exprs.resize(exprs.len().max(1), Expr::ZERO);
        let whole = &compiled.objective;
        Self {
            model,
            objectives: if interest.is_empty() { [whole, compared] } else { [compared, whole] },
            whole,
            estimator: model.evaluator(&exprs),
            estimator_parameters: model.parameters_tied_to(exprs[0]),
            means: Arc::default(),
            control,
        }
    }

    /// Whether every local minimum of both fits is the lowest, so that no toy needs a search.
    pub fn is_convex(&self) -> bool {
        self.objectives.iter().all(|objective| objective.convexity >= Convexity::Convex)
    }

    /// The data that the toys of `job` are compared with.
    pub(super) fn data_of<'j>(&'j self, job: &'j Job) -> &'j DataSet {
        job.simulated.as_ref().unwrap_or(&self.model.observed)
    }

    /// A full search, with equally many fits for each chosen toy: from the truth, from every minimum of the data, and
    /// from random starts.
    pub(super) fn search(
        &self,
        job: &Job,
        side: usize,
        toys: &DrawnToys,
        chosen: &[usize],
        options: FitOptions,
    ) -> Fits<'a> {
        let objective = self.objectives[side];
        let random_starts = if objective.free.is_empty() { 0 } else { SEARCH_STARTS };
        let mutations = (objective.free.len() / PARAMETERS_PER_MUTATION).min(SEARCH_STARTS - ALWAYS_RANDOM);
        let mut fits = Fits::new(objective);
        for &toy in chosen {
            let rng = &mut toys.keys[toy].with(side as u64).stream();
            let data = toys.data(toy);
            let tested = tested(job, side);
            fits.push(&job.truth, data, tested);
            for known in &job.known[side] {
                fits.push(known, data, tested);
            }
            for start in 0..random_starts {
                let draw = if start < mutations { mutated } else { random };
                fits.push(&draw(objective, &job.truth, rng), data, tested);
            }
        }
        fits.run(options);
        fits
    }
}

/// The options of the fits of a full search, which are to be as close as those with `options`.
pub(super) fn search_options(options: FitOptions) -> FitOptions {
    let steps = options.steps.max(FitOptions::TOY_SEARCH.steps);
    FitOptions {
        tolerance: options.tolerance.min(FitOptions::TOY.tolerance),
        steps,
        ..FitOptions::TOY_SEARCH
    }
}

/// The values that the fit on `side` holds its parameters of interest at. The free fit holds none.
pub(super) fn tested(job: &Job, side: usize) -> &[f64] {
    if side == CONDITIONAL { &job.tested } else { &[] }
}

/// The side that is not `side`.
pub(super) fn other_side(side: usize) -> usize {
    if side == CONDITIONAL { FREE } else { CONDITIONAL }
}
