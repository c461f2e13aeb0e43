//! `theory`: one scan under each treatment of theory errors, with a figure that compares them.

use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::{CALIBRATION_KEYS, KeyGroup, KeySpec, SCAN_KEYS};
use flavfit_input::config::{Calibration, FigureSpec, Method, ScanSpec, TheoryErrors};
use flavfit_input::error::{Error, Result};

use super::scan::{ScanStudy, requested_scan};
use super::shared::{Answer, Arguments, Plan, Study, StudyContext};

pub struct TheoryStudy {
    plan: Plan,
}

impl Study for TheoryStudy {
    const NAME: &str = "theory";
    const HELP: &str = "Compare the treatments of theory errors in one scan: a table and a figure.";
    const KEYS: &[KeySpec] = ScanStudy::KEYS;
    const ENTRY_KEYS: &[KeyGroup] =
        &[KeyGroup::under("Scan", SCAN_KEYS), KeyGroup::without_flags(CALIBRATION_KEYS)];

    fn stem(arguments: &Arguments) -> String {
        arguments.stem(Self::NAME, "names")
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let config = &compiled.config;
        let (name, base) = requested_scan(arguments, compiled)?;
        if !config.has_theory_errors() {
            let message = "no measurement has a theory error, so there is nothing to compare";
            let help = "list a measurement's theory errors under its key `rfit`";
            return Err(config.place.problem(message).help(help).into());
        }
        let used: Vec<String> = config.measurements.keys().filter(|name| base.uses(name)).cloned().collect();
        let mut plan = Plan::default();
        for &(word, treatment) in TheoryErrors::ALL {
            if let Err(Error::Input(problems)) = compiled.only(&used, treatment) {
                let reason = problems[0].one_line();
                plan.warnings.note(format!("`{word}` is left out: {reason}"));
            } else {
                plan.scans.insert(format!("{name}_{word}"), under_treatment(&base, treatment));
            }
        }
        let figure = FigureSpec { scans: plan.scans.keys().cloned().collect(), ..FigureSpec::default() };
        plan.figures.insert(format!("{name}_theory_errors"), figure);
        Ok(Self { plan })
    }

    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        self.plan.needs(compiled)
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        context.carry_out(&self.plan)?.finish()
    }
}

/// The scan `base` with the asymptotic p-values of one treatment, since only those can be compared for all.
fn under_treatment(base: &ScanSpec, treatment: TheoryErrors) -> ScanSpec {
    ScanSpec {
        theory_errors: Some(treatment),
        label: Some(treatment.title().to_owned()),
        calibration: Calibration { dof: base.calibration.dof, ..Calibration::by_default(Method::Wilks) },
        precision: None,
        ..base.clone()
    }
}
