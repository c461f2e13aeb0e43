//! Keys that several studies have, and the checks of the names in them against the config.

use flavfit_engine::formula::Scope;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::KeyShape::{Map, Scalar, Several, Text};
use flavfit_input::config::keys::{KeySpec, Typing, key};
use flavfit_input::config::{Formula, HypothesisSpec, Place, hypothesis_spec, limits, select};
use flavfit_input::error::{Problem, Result, did_you_mean};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::arguments::Arguments;

/// The positional key `names`, which takes any number of them.
pub const fn names_key(about: &'static str) -> KeySpec {
    key("names", Several(&Text), about).flag("NAME", Typing::Words { most: usize::MAX })
}

/// The positional key `names`, for the one or two axes of a scan.
pub const fn axes_key(about: &'static str) -> KeySpec {
    key("names", Several(&Text), about).flag("NAME", Typing::Words { most: 2 }).required()
}

/// The key `names` as [`given_or_scanned`] reads it.
pub const NAMES_OR_SCANNED: KeySpec =
    names_key("Parameters or quantities; by default those that the config scans, or else all parameters.");

/// The key `at` as [`true_values`] reads it.
pub const TRUE_VALUES: KeySpec = key(
    "at",
    Map(&Scalar),
    "True values, with the others fitted; by default the truth of simulated events, or else the best fit.",
)
.flag("--at NAME=VALUE", Typing::Assignments);

/// The names and the values of a point, read as the `fix` of a hypothesis is.
pub fn point(values: &Value) -> Result<Vec<(Formula, Formula)>> {
    Ok(hypothesis_spec(&HypothesisSpec::default(), &json!({ "fix": values }))?.fix)
}

/// The values under the key `at` that data are simulated at; empty if there are none.
pub fn true_values(arguments: &Arguments) -> Result<Vec<(Formula, Formula)>> {
    match arguments.get::<Option<Value>>("at")? {
        Some(values) => point(&values),
        None => Ok(Vec::new()),
    }
}

/// The number of simulated data sets under `key`, each of which is fitted afresh.
pub fn data_sets(arguments: &Arguments, key: &str) -> Result<Option<u64>> {
    arguments.count(key, "data sets of one study", limits::EXPERIMENTS)
}

/// The `names`, after checking that each is a parameter or a quantity that the fit can vary.
pub fn varying(compiled: &CompiledModel, names: &[String]) -> Result<Vec<String>> {
    compiled.read(|lowerer| {
        for name in names {
            lowerer.varying(&Formula::new(name))?;
        }
        Ok(())
    })?;
    Ok(names.iter().map(|name| name.trim().to_owned()).collect())
}

/// The `names` if there are any; else those that the config scans; else its free parameters.
pub fn given_or_scanned(compiled: &CompiledModel, names: &[String]) -> Result<Vec<String>> {
    if !names.is_empty() {
        return varying(compiled, names);
    }
    let axes = compiled.config.scans.values().flat_map(|spec| &spec.axes);
    let scanned: IndexSet<String> = axes
        .filter(|axis| !is_constant(&compiled.model.scope, &axis.name))
        .map(|axis| axis.name.text.trim().to_owned())
        .collect();
    if !scanned.is_empty() {
        return Ok(scanned.into_iter().collect());
    }
    let parameters = compiled.model.config_parameters();
    let free = parameters.filter(|(index, _)| compiled.objective.free.contains(index));
    Ok(free.map(|(_, name)| name.to_owned()).collect())
}

/// Whether `name` is a fixed parameter, or a quantity of fixed ones.
pub fn is_constant(scope: &Scope, name: &Formula) -> bool {
    scope.variables.get(name.text.trim()).is_some_and(|variable| variable.expr.value().is_some())
}

/// The measurements that fit any of the `patterns`, in the config's order.
pub fn measurements(compiled: &CompiledModel, patterns: &[String]) -> Result<Vec<String>> {
    let known: Vec<&str> = compiled.config.measurements.keys().map(String::as_str).collect();
    let mut chosen = Vec::new();
    for pattern in patterns {
        chosen.extend(select(pattern, &Place::default(), "measurement", &known)?);
    }
    Ok(known.iter().filter(|name| chosen.contains(name)).map(|&name| name.to_owned()).collect())
}

/// The problem that the config has no `kind` of entry with this name. The help is a near name, or else `advice`.
pub fn no_such<'k>(kind: &str, name: &str, known: impl Iterator<Item = &'k String>, advice: &str) -> Problem {
    let help = did_you_mean(name, known.map(String::as_str), advice);
    Problem::new(format!("there is no {kind} named `{name}`")).help(help)
}
