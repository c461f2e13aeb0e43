//! Gives a config its events, once: selected from their tables, or simulated.

use std::sync::Arc;

use flavfit_input::config::limits::EVENTS;
use flavfit_input::config::{Config, Datum, Formula, matches, quoted, select};
use flavfit_input::error::{Error, Problem, Result};
use flavfit_input::warning::listed;

use super::compiled::{CompiledModel, lower};
use super::distributions::find_minima;
use super::generator::Generator;
use super::integrals::Accuracy;
use super::terms::select_events;
use crate::control::Control;
use crate::formula::Scope;
use crate::formula::integration::{AIM, Urgency};
use crate::random::Key;

/// Fills in the events, the templates and the minima of the maps of `config`. If that adds to `problems`, the config must not be fitted.
pub fn prepare(config: &mut Config, problems: &mut Vec<Problem>) -> Result<()> {
    find_minima(config);
    if config.templates.is_empty()
        && config.measurements.values().all(|measurement| measurement.events.is_none())
    {
        return Ok(());
    }
    let as_read = config.clone();
    let ((), lowerer) = lower(&as_read, Scope::default(), |lowerer| select_events(lowerer, config))?;
    problems.extend(lowerer.problems);
    for (name, measurement) in &as_read.measurements {
        let Some(truth) = measurement.events.as_ref().and_then(|events| events.source.simulate.as_ref())
        else {
            continue;
        };
        if !problems.is_empty() {
            break;
        }
        match simulate(config, name, truth) {
            Ok(()) => {}
            Err(Error::Input(faults)) => problems.extend(faults),
            Err(other) => return Err(other),
        }
    }
    Ok(())
}

/// The model of the measurement `name` alone, with each name of `truth` fixed at its true value.
fn true_model(config: &Config, name: &str, truth: &[(Formula, Formula)]) -> Result<CompiledModel> {
    let mut alone = Config {
        scans: Default::default(),
        hypotheses: Default::default(),
        constraints: Default::default(),
        ..config.clone()
    };
    alone.measurements.retain(|other, _| other == name);
    let parameters: Vec<&str> = config.parameters.keys().map(String::as_str).collect();
    for (pattern, value) in truth {
        // So the events stay the same when another config makes a quantity of a parameter.
        if let Some(quantity) = alone.quantities.get_mut(pattern.text.trim()) {
            quantity.formula = value.clone();
            continue;
        }
        for chosen in select(&pattern.text, &pattern.place, "parameter", &parameters)? {
            alone.parameters[chosen].fixed = Some(value.clone());
        }
    }
    CompiledModel::new(alone, Vec::new(), |_, _| {})
}

/// Draws the events of one measurement, with these parameters at their true values.
fn simulate(config: &mut Config, name: &str, truth: &[(Formula, Formula)]) -> Result<()> {
    let compiled = Arc::new(true_model(config, name, truth)?);
    // The events depend on none of the parameters that are left, so any point will do.
    let point = vec![0.0; compiled.model.parameters.len()];
    let accuracy = Accuracy { tolerance: AIM, urgency: Urgency::Essential };
    let compiled = compiled.with_accurate_integrals(&[&point], accuracy, &Control::default())?;
    let model = &compiled.model;
    let measurement = &mut config.measurements[name];
    let Some(events) = &mut measurement.events else { return Ok(()) };
    let place = &events.source.place;
    let unset = listed(compiled.objective.free.iter().map(|&index| model.parameters[index].name.as_str()));
    if !unset.is_empty() {
        let message = format!("there is no true value of {unset} to simulate with");
        return Err(place.problem(message).help("give each under `simulate`").into());
    }
    let yields = compiled.predictions(&compiled.measured(), &[&point]).swap_remove(0);
    if !yields.iter().all(|mean| *mean >= 0.0) || yields.iter().sum::<f64>() > EVENTS as f64 {
        let message = format!(
            "the true yields of {} are negative, undefined or past the limit on events",
            quoted(name)
        );
        return Err(place.problem(message).into());
    }
    let mut rng = Key::new(events.source.seed).with_text(name).stream();
    let data = Generator::new(model, &point).data_set(&mut rng, 1.0);
    for ((value, list), &count_place) in
        measurement.values.iter_mut().zip(data.events).zip(&model.count_places)
    {
        let count = data.values[count_place];
        if list.len() as f64 != count {
            let message = format!("the true density of {} is undefined, or nowhere positive", quoted(name));
            return Err(place.problem(message).help("check the values under `simulate`").into());
        }
        value.datum = Datum::Events(count);
        events.selection.fitted += list.len();
        events.selected.insert(value.name.clone(), list);
    }
    events.selection.read = events.selection.fitted;
    Ok(())
}

/// Sets the parameters of `point` that simulated events were drawn at to their true values.
pub fn set_simulated_truth(compiled: &CompiledModel, point: &mut [f64]) -> Result<()> {
    let all_events =
        compiled.config.measurements.values().filter_map(|measurement| measurement.events.as_ref());
    for (pattern, value) in all_events.filter_map(|events| events.source.simulate.as_ref()).flatten() {
        let (value, _) = compiled.read(|lowerer| lowerer.number(value, false))?;
        for (parameter, coordinate) in compiled.model.parameters.iter().zip(point.iter_mut()) {
            if matches(&pattern.text, &parameter.name) {
                *coordinate = parameter.domain.fit(value);
            }
        }
    }
    Ok(())
}
