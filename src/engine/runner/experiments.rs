//! Runs a series of simulated data sets as deeply as its audit demands.

use flavfit_input::error::Result;
use flavfit_input::warning::Warnings;

use super::run::Runner;
use crate::control::Control;
use crate::toys::{Experiments, Tally, ToyTask, check_experiments};

impl Runner {
    /// The tally of some `experiments`, which are run again with a deeper search for as long as their audit fails. A
    /// shard has none, and leaves that to its merge. Progress reports call the work `name`.
    pub fn run_experiments(
        &self,
        task: &impl ToyTask<Series = Experiments>,
        mut experiments: Experiments,
        name: &str,
        control: &Control,
        warnings: &mut Warnings,
    ) -> Result<Option<Tally>> {
        loop {
            let tally =
                self.run(task, std::slice::from_ref(&experiments), name, control, warnings)?.swap_remove(0);
            if self.is_shard() {
                return Ok(None);
            }
            let Some(deeper) = experiments.depth.after_audit(&tally.counts) else {
                check_experiments(&tally.counts, warnings);
                return Ok(Some(tally));
            };
            experiments.depth = deeper;
        }
    }
}
