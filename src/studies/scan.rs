//! `scan`: the 1−CL curve of one name, or the confidence regions of two.

use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::{CALIBRATION_KEYS, KeyGroup, KeySpec, SCAN_KEYS};
use flavfit_input::config::{ScanSpec, default_method, naming_help, scan_spec};
use flavfit_input::error::{Problem, Result, closest};
use flavfit_input::warning::listed;

use super::shared::{Answer, Arguments, Plan, Study, StudyContext, names};

pub struct ScanStudy {
    plan: Plan,
}

impl Study for ScanStudy {
    const NAME: &str = "scan";
    const HELP: &str = "Run one of the config's scans, or scan any one or two parameters or quantities.";
    const KEYS: &[KeySpec] = &[names::axes_key("A scan of the config, or one or two names.")];
    const ENTRY_KEYS: &[KeyGroup] =
        &[KeyGroup::under("Scan", SCAN_KEYS), KeyGroup::under("Calibration", CALIBRATION_KEYS)];
    const RUNS_TOYS: bool = true;

    fn stem(arguments: &Arguments) -> String {
        arguments.stem(Self::NAME, "names")
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let scans = [requested_scan(arguments, compiled)?].into();
        let method = Some(default_method(&compiled.config, &arguments.entry_keys())?);
        Ok(Self { plan: Plan { scans, method, ..Plan::default() } })
    }

    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        self.plan.needs(compiled)
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        context.carry_out(&self.plan)?.finish()
    }
}

/// The name and the keys of the scan that `names` means: one of the config's, or else a new one over those names.
pub(super) fn requested_scan(arguments: &Arguments, compiled: &CompiledModel) -> Result<(String, ScanSpec)> {
    let config = &compiled.config;
    let names: Vec<String> = arguments.get("names")?;
    let scan_name = names.join("_");
    // Two names may happen to spell the name of a scan over others.
    let is_meant =
        |spec: &&ScanSpec| names.len() == 1 || spec.axes.iter().map(|axis| &axis.name.text).eq(&names);
    if let Some(base) = config.scans.get(&scan_name).filter(is_meant) {
        return Ok((scan_name, scan_spec(config, Some(base), &arguments.entry_keys())?));
    }
    if let [name] = &names[..]
        && !config.quantities.contains_key(name)
        && !compiled.model.variables().contains_key(name)
    {
        return Err(unknown_name(compiled, name).into());
    }
    Ok((scan_name, scan_spec(config, None, &arguments.entry_keys_with("over", names)?)?))
}

/// The problem that a lone name is neither a scan nor anything that can be scanned.
fn unknown_name(compiled: &CompiledModel, name: &str) -> Problem {
    let scans = &compiled.config.scans;
    let known = || scans.keys().chain(compiled.model.variables().keys());
    let choices = format!("choose from {}", listed(known().map(String::as_str)));
    let problem = names::no_such("scan, parameter or quantity", name, known(), &choices);
    // A scan's name may itself look like a formula, and a misspelling of it is then no formula to be named.
    let is_near_scan = closest(name, scans.keys().map(String::as_str)).and_then(naming_help).is_some();
    match naming_help(name) {
        Some(help) if !is_near_scan => problem.help(help),
        _ => problem,
    }
}
