//! What the toys of one scan or hypothesis need.

use std::borrow::Cow;

use flavfit_input::error::Result;
use flavfit_input::migrations::fault_with_ties_or_limits;
use flavfit_input::warning::{Code, Warnings};

use super::run::Runner;
use crate::fit::FittedModel;
use crate::likelihood::{Objective, ParameterOfInterest};
use crate::toys::{Job, TestToys, ToyCounts, ToyFitter};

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
        let tallies = self.runner.run(&task, jobs, &self.task, &self.fitted.control, warnings)?;
        let has_ties_or_signal =
            self.fitted.model().properties.is_discrete() || jobs.iter().any(|job| job.background.is_some());
        let versions = self.runner.versions_of(jobs);
        if has_ties_or_signal
            && let Some(message) = versions.iter().find_map(|version| fault_with_ties_or_limits(version))
        {
            warnings.add(Code::MixedVersions, message);
        }
        Ok(tallies.into_iter().map(|tally| tally.counts).collect())
    }
}
