//! Pulls: how far each measured value lies from its prediction at the best fit, in units of its error.

use flavfit_input::config::Role;
use flavfit_input::results::Pull;

use super::best::FittedModel;
use crate::likelihood::Measured;

/// The pull of every measured value, in the config's order.
pub fn pulls(fitted: &FittedModel) -> Vec<Pull> {
    let entries = fitted.compiled.measured();
    let predictions = fitted.compiled.predictions(&entries, &[&fitted.best().point]).swap_remove(0);
    entries.iter().zip(predictions).map(|(entry, predicted)| pull(entry, predicted)).collect()
}

/// The pull (measured − predicted) / error of one value. Only the part beyond its theory range counts.
fn pull(entry: &Measured, predicted: f64) -> Pull {
    let observation = entry.observation;
    let distance = observation.difference(observation.value, predicted);
    let sources = entry.measurement.errors.iter().filter(|source| matches!(source.role, Role::Gaussian(_)));
    let offset = distance - sources.map(|source| source.fitted_offset(entry.row)).sum::<f64>();
    let excess = offset - offset.clamp(-observation.theory.below, observation.theory.above);

    // The errors on the side of the prediction count, and the shared ones add in quadrature.
    let facing = |minus: f64, plus: f64| if offset > 0.0 { plus } else { minus };
    let [minus, plus] = observation.errors(predicted);
    let mut error = facing(minus, plus);
    for (source, plus, minus) in entry.errors_by_source() {
        if matches!(source.role, Role::Shared { .. }) && source.theory.is_none() {
            error = error.hypot(facing(minus, plus));
        }
    }
    Pull {
        measurement: entry.measurement_name.to_owned(),
        name: entry.value.name.clone(),
        measured: observation.value,
        predicted: observation.value + distance,
        error,
        // Subtracting from zero gives 0 where negating would give −0.
        pull: if error > 0.0 { 0.0 - excess / error } else { 0.0 },
    }
}
