//! What the toys of one scan or hypothesis need.

use std::borrow::Cow;

use flavfit_input::error::Result;
use flavfit_input::migrations::{ToyKind, could_be_wrong};
use flavfit_input::stats::chi2_sf;
use flavfit_input::warning::Warnings;

use super::run::Runner;
use super::store::StoredToys;
use crate::fit::FittedModel;
use crate::likelihood::{Objective, ParameterOfInterest};
use crate::toys::{Job, TestToys, ToyCounts, ToyFitter};

/// The two-sided p-value of 3σ.
const THREE_SIGMA: f64 = 0.0027;

#[derive(Clone)]
pub struct Context<'c> {
    pub fitted: &'c FittedModel,
    pub runner: &'c Runner,
    pub interest: &'c [ParameterOfInterest],
    /// χ² with those parameters of interest held, or that of the saturated model for a goodness of fit.
    pub objective: &'c Objective,
    /// What progress reports call this work. It also keeps its stored toys apart from those of others.
    pub task: String,
}

impl<'c> Context<'c> {
    pub fn fitter(&self) -> ToyFitter<'c> {
        ToyFitter::new(&self.fitted.compiled, self.interest, self.objective, &self.fitted.control)
    }

    /// The counts of each job. A shard has only its own share of them.
    pub fn run(&self, jobs: &[Job], warnings: &mut Warnings) -> Result<Vec<ToyCounts>> {
        let task = TestToys {
            compiled: self.fitted.compiled.clone(),
            interest: self.interest.to_vec(),
            compared: Cow::Borrowed(self.objective),
        };
        self.discard_faulty(jobs, warnings);
        let tallies = self.runner.run(&task, jobs, &self.task, &self.fitted.control, warnings)?;
        Ok(tallies.into_iter().map(|tally| tally.counts).collect())
    }

    /// Drops the stored toys of the `jobs` that an earlier version may have got wrong, so that they are run again.
    fn discard_faulty(&self, jobs: &[Job], warnings: &mut Warnings) {
        let model = self.fitted.model();
        let is_faulty = |job: &Job, stored: &StoredToys| {
            let kind = ToyKind {
                has_ties: model.properties.is_discrete(),
                is_for_limit: job.background.is_some(),
                has_theory_ranges: model.has_theory_ranges(),
                is_weighted_tail: stored.counts.weights.is_some()
                    && chi2_sf(job.observed, job.dof.max(1)) < THREE_SIGMA,
            };
            stored.versions.iter().any(|version| could_be_wrong(version, &kind))
        };
        let discarded = self.runner.discard(jobs, is_faulty);
        if discarded > 0 {
            warnings.note(format!("{discarded} stored toys were run again, since the flavfit that ran them had a fault with their kind"));
        }
    }
}
