//! `run`: the fit, and every scan, hypothesis, band and figure that the config asks for.

use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::KeyShape::Boolean;
use flavfit_input::config::keys::{KeyGroup, KeySpec, METHOD_KEY, TOYS_KEY, Typing, key};
use flavfit_input::config::{Calibration, default_method, hypothesis_spec, scan_spec};
use flavfit_input::error::{Problem, Result};
use flavfit_input::results::Focus;
use serde_json::{Map, Value};

use super::band::add_band;
use super::diagnose::DiagnoseStudy;
use super::shared::names::is_constant;
use super::shared::{Answer, Arguments, Plan, Study, StudyContext};

pub struct RunStudy {
    plan: Plan,
    diagnostics: Option<DiagnoseStudy>,
}

impl Study for RunStudy {
    const NAME: &str = "run";
    const HELP: &str = "Fit, then run every scan, hypothesis, band and figure of the config.";
    const KEYS: &[KeySpec] =
        &[key("diagnose", Boolean, "Add leave-one-out pulls, error budgets and indirect predictions.")
            .flag("--diagnose", Typing::Switch)];
    const ENTRY_KEYS: &[KeyGroup] = &[KeyGroup::under(
        "Calibration",
        &[
            METHOD_KEY
                .flag_help("The method of each scan and hypothesis that names none; `auto` by default."),
            TOYS_KEY.flag_help("Run this many toys a point wherever the config asks for toys."),
        ],
    )];
    const RUNS_TOYS: bool = true;
    const FOCUS: Option<Focus> = None;

    fn stem(_arguments: &Arguments) -> String {
        "result".to_owned()
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let plan = plan_of_config(compiled, &arguments.entry_keys())?;
        let diagnostics =
            if arguments.get("diagnose")? { Some(DiagnoseStudy::of_names(compiled, &[])?) } else { None };
        Ok(Self { plan, diagnostics })
    }

    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        self.plan.needs(compiled)
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.carry_out(&self.plan)?;
        if let Some(diagnostics) = &self.diagnostics {
            diagnostics.add_to(&mut draft)?;
        }
        for (name, spec) in &context.compiled.config.bands {
            add_band(&mut draft, name, spec)?;
        }
        draft.finish()
    }
}

/// Every scan, hypothesis and figure of the config. Of the `keys`, `method` goes to those that name none, and `toys` to
/// those that then use toys.
pub(super) fn plan_of_config(compiled: &CompiledModel, keys: &Value) -> Result<Plan> {
    let config = &compiled.config;
    let method = default_method(config, keys)?;
    let mut plan = Plan {
        scans: config.scans.clone(),
        hypotheses: config.hypotheses.clone(),
        figures: config.figures.clone(),
        method: Some(method),
        ..Plan::default()
    };
    let mut has_toys = false;
    let mut keys_for = |calibration: &Calibration| {
        let method = calibration.named_method.unwrap_or(method);
        let mut chosen = Map::from_iter([("method".to_owned(), method.word().into())]);
        if method.uses_toys() {
            has_toys = true;
            chosen.extend(keys.get("toys").map(|toys| ("toys".to_owned(), toys.clone())));
        }
        Value::Object(chosen)
    };
    for spec in plan.scans.values_mut() {
        *spec = scan_spec(config, Some(spec), &keys_for(&spec.calibration))?;
    }
    for spec in plan.hypotheses.values_mut() {
        *spec = hypothesis_spec(spec, &keys_for(&spec.calibration))?;
    }
    if !has_toys && keys.get("toys").is_some() {
        let help = "give one `method: plugin`, or add `--method plugin`; `auto` chooses its own toys";
        return Err(Problem::new("no scan or hypothesis of this config asks for toys").help(help).into());
    }
    leave_out_what_cannot_run(&mut plan, compiled);
    Ok(plan)
}

/// Flags may have fixed what an entry varies, or dropped its measurements. That is no fault, and gets a note.
fn leave_out_what_cannot_run(plan: &mut Plan, compiled: &CompiledModel) {
    const FIXED: &str = "what it varies is fixed";
    let scope = &compiled.model.scope;
    let mut note = |kind: &str, name: &str, reason: &str| {
        plan.warnings.note(format!("The {kind} `{name}` is left out, since {reason}."));
    };
    plan.scans.retain(|name, spec| {
        let reason = if spec.only.as_ref().is_some_and(Vec::is_empty) {
            "none of its measurements is in use"
        } else if spec.axes.iter().any(|axis| is_constant(scope, &axis.name)) {
            FIXED
        } else {
            return true;
        };
        note("scan", name, reason);
        false
    });
    plan.hypotheses.retain(|name, spec| {
        let is_fixed = spec.fix.iter().any(|(tested, _)| is_constant(scope, tested));
        if is_fixed {
            note("hypothesis", name, FIXED);
        }
        !is_fixed
    });
}
