//! `diagnose`: what drives the fit, from leave-one-out pulls, error budgets and indirect predictions.

use flavfit_engine::diagnostics;
use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::KeySpec;
use flavfit_input::error::Result;
use flavfit_input::results::{Diagnostics, Focus};

use super::shared::{Answer, Arguments, Draft, Study, StudyContext, names};

pub struct DiagnoseStudy {
    /// The names whose errors are broken down.
    budgets: Vec<String>,
    /// The names to predict without their direct measurements; empty for every name that has one.
    indirect: Vec<String>,
}

impl Study for DiagnoseStudy {
    const NAME: &str = "diagnose";
    const HELP: &str =
        "Show what drives the fit: leave-one-out pulls, error budgets and indirect predictions.";
    const KEYS: &[KeySpec] =
        &[names::names_key("The names whose error to break down; by default those that the config scans.")];
    const FOCUS: Option<Focus> = Some(Focus::Fit);

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        Self::of_names(compiled, &arguments.get::<Vec<String>>("names")?)
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        Vec::new()
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        self.add_to(&mut draft)?;
        draft.finish()
    }
}

impl DiagnoseStudy {
    /// The diagnostics of the `given` names, or of the default ones if there are none.
    pub(super) fn of_names(compiled: &CompiledModel, given: &[String]) -> Result<Self> {
        Ok(Self { budgets: names::given_or_scanned(compiled, given)?, indirect: given.to_vec() })
    }

    /// Makes the diagnostics, and enters them in the record.
    pub(super) fn add_to(&self, draft: &mut Draft) -> Result<()> {
        let Draft { fitted, record, warnings } = draft;
        record.diagnostics = Some(Diagnostics {
            budgets: diagnostics::budgets(fitted, &self.budgets, warnings)?,
            indirect: diagnostics::indirect_predictions(fitted, &self.indirect, warnings)?,
            leave_one_out: diagnostics::leave_one_out(fitted, warnings)?,
        });
        Ok(())
    }
}
