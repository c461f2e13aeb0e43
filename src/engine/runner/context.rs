//! What the toys of one scan or hypothesis need.

use std::borrow::Cow;

use flavfit_input::error::Result;
use flavfit_input::migrations::{ToyKind, are_faulty, could_miss_tails};
use flavfit_input::warning::Warnings;

use super::run::Runner;
use super::store::StoredToys;
use crate::fit::FittedModel;
use crate::likelihood::{Objective, ParameterOfInterest};
use crate::random::Key;
use crate::toys::{Job, TestToys, ToyCounts, ToyFitter};

/// The fresh toys with which a stored tail is checked. They give it to a few percent.
const AUDIT_TOYS: u64 = 4000;

/// A stored tail is refuted if fresh toys find more by so many of their joint errors.
const AUDIT_ERRORS: f64 = 3.0;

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
        self.discard_faulty(&task, jobs, warnings)?;
        let tallies = self.runner.run(&task, jobs, &self.task, &self.fitted.control, warnings)?;
        Ok(tallies.into_iter().map(|tally| tally.counts).collect())
    }

    /// Drops the stored toys of the `jobs` that an earlier version got wrong, so that they are run again.
    fn discard_faulty(&self, task: &TestToys, jobs: &[Job], warnings: &mut Warnings) -> Result<()> {
        let model = self.fitted.model();
        let refuted = self.refuted_tails(task, jobs)?;
        let is_faulty = |job: &Job, stored: &StoredToys| {
            let kind = ToyKind {
                has_ties: model.properties.is_discrete(),
                is_for_limit: job.background.is_some(),
                has_theory_ranges: model.has_theory_ranges(),
            };
            refuted.contains(&job.id) || stored.versions.iter().any(|version| are_faulty(version, &kind))
        };
        let discarded = self.runner.discard(jobs, is_faulty);
        if discarded > 0 {
            warnings.note(format!(
                "{discarded} stored toys were run again, since their version of flavfit had got them wrong"
            ));
        }
        Ok(())
    }

    /// The `jobs` whose stored toys could have missed a part of their tail, and in which fresh toys find more.
    fn refuted_tails(&self, task: &TestToys, jobs: &[Job]) -> Result<Vec<Key>> {
        let doubtful_tail = |job: &Job| {
            let toys = self.runner.toys();
            let stored = toys
                .get(job.id)
                .filter(|stored| stored.versions.iter().any(|version| could_miss_tails(version)))?;
            let outcomes = job.preparation.as_ref().and_then(|preparation| preparation.outcomes());
            let audit = Job { toys: outcomes.unwrap_or(AUDIT_TOYS), ..job.clone() };
            Some((audit, stored.counts.weights.as_ref()?.above()))
        };
        let (audits, stored_tails): (Vec<Job>, Vec<_>) = jobs.iter().filter_map(doubtful_tail).unzip();
        let fresh = Runner::default().run(
            task,
            &audits,
            &self.task,
            &self.fitted.control,
            &mut Warnings::default(),
        )?;
        let mut refuted = Vec::new();
        for ((job, stored), tally) in audits.iter().zip(stored_tails).zip(fresh) {
            let Some(audited) = tally.counts.weights.as_ref().map(|weights| weights.above()) else {
                continue;
            };
            if audited.value - stored.value > AUDIT_ERRORS * audited.error.hypot(stored.error) {
                refuted.push(job.id);
            }
        }
        Ok(refuted)
    }
}
