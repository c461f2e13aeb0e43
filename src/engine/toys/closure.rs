//! The toys of a closure test: how each simulated data set's fit recovers the point that it was drawn at.

use std::sync::Arc;

use flavfit_input::error::Result;

use super::experiments::{Audit, Experiment, ExperimentSearch, Experiments, run_in_batches};
use super::task::{Done, Tally, ToyRange, ToyTask};
use crate::control::Control;
use crate::formula::{Expr, Program};
use crate::likelihood::{CompiledModel, Objective, ParameterOfInterest};
use crate::linalg::dot;
use crate::minimize::{Cost, Curvature, NEGLIGIBLE, Point};

/// The Δχ² at which a 1σ interval ends.
const ONE_SIGMA: f64 = 1.0;

pub struct ClosureToys {
    compiled: Arc<CompiledModel>,
    interest: Vec<ParameterOfInterest>,
    exprs: Vec<Expr>,
    /// The program from a point to the values of `exprs`.
    estimator: Program,
    /// χ² with each name held in turn.
    held: Vec<Objective>,
}

/// What one data set says of one name.
#[derive(Debug, Clone, Copy)]
pub struct Recovered {
    /// The fitted value less the true one.
    pub deviation: f64,
    /// The error from the curvature. It is zero or NaN where there is none, as at a bound.
    pub error: f64,
    /// Δχ² at the true value.
    pub rise: f64,
}

impl Recovered {
    /// How many numbers it takes in a row of a tally.
    const WIDTH: usize = 3;

    /// Reads the name with this index from the row of one data set.
    pub fn from_row(row: &[Option<f64>], name: usize) -> Self {
        let number =
            |offset: usize| row.get(name * Self::WIDTH + offset).copied().flatten().unwrap_or(f64::NAN);
        Self { deviation: number(0), error: number(1), rise: number(2) }
    }

    fn to_row(self) -> [Option<f64>; Self::WIDTH] {
        [self.deviation, self.error, self.rise].map(|number| number.is_finite().then_some(number))
    }

    /// The deviation in units of the curvature's error.
    pub fn parabolic_pull(self) -> f64 {
        self.deviation / self.error
    }

    /// The signed root of Δχ², which is zero all over a plateau.
    pub fn profile_pull(self) -> f64 {
        if self.rise <= NEGLIGIBLE { 0.0 } else { self.rise.sqrt().copysign(self.deviation) }
    }

    /// Whether the 1σ profile interval holds the truth.
    pub fn covers(self) -> bool {
        self.rise <= ONE_SIGMA
    }
}

impl ClosureToys {
    /// The value of each name at `point`.
    pub fn values_at(&self, point: &[f64]) -> Vec<f64> {
        self.estimator.evaluate(point)
    }

    fn tally(&self, series: &Experiments, experiments: &[Experiment], control: &Control) -> Result<Tally> {
        let CompiledModel { model, objective, .. } = &*self.compiled;
        let true_values = self.values_at(&series.truth);
        let known = std::slice::from_ref(&series.truth);
        let search = ExperimentSearch { objective, tested: &[], known, depth: series.depth, control };
        let searches = search.of_each(experiments, &[])?;
        let mut held_searches = Vec::new();
        for (objective, tested) in self.held.iter().zip(true_values.chunks(1)) {
            held_searches
                .push(ExperimentSearch { objective, tested, ..search }.of_each(experiments, &searches)?);
        }
        let points: Vec<&Point> = searches
            .iter()
            .map(|searched| searched.minimum.as_ref().map_or(&series.truth, |best| &best.point))
            .collect();
        let fitted_values = self.estimator.evaluate_all(&points);
        let gradients = model.gradients(&self.exprs, &points);
        let row_of = |index: usize| {
            let best = searches[index].minimum.as_ref()?;
            let data = &experiments[index].data;
            let curvature = Curvature::at(Cost { objective, data, tested: &[] }, &best.point);
            let mut row = Vec::new();
            for (name, &true_value) in true_values.iter().enumerate() {
                let domain = model.variables()[&self.interest[name].name].domain;
                let gradient = &gradients[index][name];
                let recovered = Recovered {
                    deviation: domain.difference(true_value, fitted_values[index][name]),
                    error: dot(&curvature.covariance_with(gradient), gradient).sqrt(),
                    rise: held_searches[name][index].minimum.as_ref()?.chi2 - best.chi2,
                };
                row.extend(recovered.to_row());
            }
            Some(row)
        };
        let mut tally = Tally::default();
        for (index, experiment) in experiments.iter().enumerate() {
            let audits = held_searches.iter().map(|held| held[index].audit);
            audits.fold(searches[index].audit, Audit::max).count_in(&mut tally.counts);
            let row = row_of(index);
            tally.counts.count_fitted(row.is_some());
            tally.rows.extend(row.map(|row| (experiment.number, row)));
        }
        Ok(tally)
    }
}

impl ToyTask for ClosureToys {
    const KIND: &'static str = "closure";
    /// The names whose recovery is tested.
    type Recipe = Vec<ParameterOfInterest>;
    type Series = Experiments;

    fn model(&self) -> &CompiledModel {
        &self.compiled
    }

    fn recipe(&self) -> Self::Recipe {
        self.interest.clone()
    }

    fn from_recipe(compiled: Arc<CompiledModel>, interest: Self::Recipe) -> Result<Self> {
        let held = interest.chunks(1).map(|name| compiled.conditional(name)).collect::<Result<_>>()?;
        let exprs: Vec<Expr> = interest.iter().map(|of| compiled.model.variables()[&of.name].expr).collect();
        Ok(Self { estimator: compiled.model.evaluator(&exprs), compiled, interest, exprs, held })
    }

    fn run(&self, series: &[Experiments], ranges: &[ToyRange], control: &Control, done: Done) -> Result<()> {
        run_in_batches(&self.compiled.model, series, ranges, control, done, &|series, batch| {
            self.tally(series, batch, control)
        })
    }
}
