//! `predict`: names or formulas at the best fit, with their profile intervals.

use flavfit_engine::formula::Kind;
use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::{KeyGroup, KeySpec, LEVELS_KEY, METHOD_KEY};
use flavfit_input::config::{Formula, scan_spec};
use flavfit_input::error::{Problem, Result};

use super::shared::{Answer, Arguments, Plan, Predictions, Study, StudyContext, names};

pub struct PredictStudy {
    plan: Plan,
}

impl Study for PredictStudy {
    const NAME: &str = "predict";
    const HELP: &str = "Give quantities with their profile intervals.";
    const KEYS: &[KeySpec] = &[names::names_key("Names or formulas; by default every real quantity.")];
    const ENTRY_KEYS: &[KeyGroup] = &[KeyGroup::under("Intervals", &[LEVELS_KEY, METHOD_KEY])];
    const RUNS_TOYS: bool = true;

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        // The keys are read as those of a scan, over a name that is never looked up.
        let spec = scan_spec(&compiled.config, None, &arguments.entry_keys_with("over", "any")?)?;
        let method = spec.calibration.method();
        if method.gives_upper_limits() {
            let message = format!("the method `{}` gives upper limits, so it needs a scan", method.word());
            return Err(Problem::new(message)
                .help("predict with `--method auto`, `wilks` or `plugin`")
                .into());
        }
        let names = given_or_quantities(compiled, arguments.get("names")?)?;
        let predictions = Predictions { names, levels: spec.levels, method };
        Ok(Self { plan: Plan { predictions, method: Some(method), ..Plan::default() } })
    }

    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        self.plan.needs(compiled)
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        context.carry_out(&self.plan)?.finish()
    }
}

/// The `formulas` if there are any, after checking that each is real; else every quantity; else every parameter.
fn given_or_quantities(compiled: &CompiledModel, formulas: Vec<String>) -> Result<Vec<String>> {
    if !formulas.is_empty() {
        compiled.read(|lowerer| {
            for text in &formulas {
                lowerer.real(&Formula::new(text), &[])?;
            }
            Ok(())
        })?;
        return Ok(formulas);
    }
    let variables = compiled.model.variables();
    let quantities = variables.iter().filter(|(_, variable)| variable.kind == Kind::Quantity);
    let quantities: Vec<String> = quantities.map(|(name, _)| name.clone()).collect();
    Ok(if quantities.is_empty() { variables.keys().cloned().collect() } else { quantities })
}
