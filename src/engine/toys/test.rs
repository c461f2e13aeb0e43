//! The toys of a test: the Δχ² between a conditional fit and a free one, counted against that of the data.

use std::borrow::Cow;
use std::sync::Arc;

use flavfit_input::error::Result;

use super::fitter::ToyFitter;
use super::job::Job;
use super::task::{Done, ToyRange, ToyTask};
use crate::control::Control;
use crate::likelihood::{CompiledModel, Objective, ParameterOfInterest};

pub struct TestToys<'t> {
    pub compiled: Arc<CompiledModel>,
    pub interest: Vec<ParameterOfInterest>,
    /// χ² with those parameters of interest held, or that of the saturated model if there are none.
    pub compared: Cow<'t, Objective>,
}

impl ToyTask for TestToys<'_> {
    const KIND: &'static str = "test";
    type Recipe = Vec<ParameterOfInterest>;
    type Series = Job;

    fn model(&self) -> &CompiledModel {
        &self.compiled
    }

    fn recipe(&self) -> Self::Recipe {
        self.interest.clone()
    }

    fn from_recipe(compiled: Arc<CompiledModel>, interest: Self::Recipe) -> Result<Self> {
        let compared = if interest.is_empty() {
            compiled.objective.saturated()
        } else {
            compiled.conditional(&interest)?
        };
        Ok(Self { compared: Cow::Owned(compared), compiled, interest })
    }

    fn run(&self, jobs: &[Job], ranges: &[ToyRange], control: &Control, done: Done) -> Result<()> {
        ToyFitter::new(&self.compiled, &self.interest, &self.compared, control).run(jobs, ranges, done)
    }
}
