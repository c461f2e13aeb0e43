//! `test`: the p-value and the significance of hypotheses, each against the best fit.

use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::KeyShape::Text;
use flavfit_input::config::keys::{CALIBRATION_KEYS, HYPOTHESIS_KEYS, KeyGroup, KeySpec, Typing, key};
use flavfit_input::config::{HypothesisSpec, default_method, hypothesis_spec};
use flavfit_input::error::Result;

use super::shared::{Answer, Arguments, Plan, Study, StudyContext, names};

pub struct TestStudy {
    plan: Plan,
}

impl Study for TestStudy {
    const NAME: &str = "test";
    const HELP: &str = "Test one of the config's hypotheses, the one that `fix` gives, or else all of them.";
    const KEYS: &[KeySpec] =
        &[key("name", Text, "A hypothesis of the config, or a name for the one that `fix` gives.")
            .flag("NAME", Typing::Verbatim)];
    const ENTRY_KEYS: &[KeyGroup] =
        &[KeyGroup::under("Hypothesis", HYPOTHESIS_KEYS), KeyGroup::under("Calibration", CALIBRATION_KEYS)];
    const RUNS_TOYS: bool = true;

    fn stem(arguments: &Arguments) -> String {
        arguments.stem(Self::NAME, "name")
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let known = &compiled.config.hypotheses;
        let keys = arguments.entry_keys();
        let has_fix = keys.get("fix").is_some();
        let blank = HypothesisSpec::blank(compiled.config.settings.method);
        let mut plan = Plan { method: Some(default_method(&compiled.config, &keys)?), ..Plan::default() };
        match arguments.get::<Option<String>>("name")? {
            Some(name) if !has_fix && !known.contains_key(&name) => {
                let advice = "give the values to test with `--fix NAME=VALUE`";
                return Err(names::no_such("hypothesis", &name, known.keys(), advice).into());
            }
            Some(name) => {
                let spec = hypothesis_spec(known.get(&name).unwrap_or(&blank), &keys)?;
                plan.hypotheses.insert(name, spec);
            }
            None if has_fix || known.is_empty() => {
                let spec = hypothesis_spec(&blank, &keys)?;
                plan.hypotheses.insert(name_from_values(&spec), spec);
            }
            None => {
                for (name, base) in known {
                    plan.hypotheses.insert(name.clone(), hypothesis_spec(base, &keys)?);
                }
            }
        }
        Ok(Self { plan })
    }

    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        self.plan.needs(compiled)
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        context.carry_out(&self.plan)?.finish()
    }
}

/// A name such as `phi3=65.9,r_B=0.1`, for a hypothesis that was given none.
fn name_from_values(spec: &HypothesisSpec) -> String {
    let assignments: Vec<String> =
        spec.fix.iter().map(|(name, value)| format!("{}={}", name.text, value.text)).collect();
    assignments.join(",")
}
