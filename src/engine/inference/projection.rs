//! Projections: what more data would bring.
//!
//! A projection fits Asimov data, in which every value is its prediction at a chosen point (G. Cowan, K. Cranmer,
//! E. Gross and O. Vitells, arXiv:1007.1727). Statistical errors shrink as the root of the luminosity, and the user
//! may scale any error.

use std::slice;

use flavfit_input::config::{
    Config, ErrorSource, Formula, Measurement, ProjectionSpec, Role, TheoryErrors, matches, select,
};
use flavfit_input::error::{Result, closest};
use flavfit_input::warning::{four_digits, listed};
use indexmap::IndexMap;

use crate::fit::{FittedModel, SearchDepth, read_fix};
use crate::formula::{Lowered, Lowerer};
use crate::likelihood::{CompiledModel, Predictor, Projecting};
use crate::minimize::{FitOptions, Minimum};
use crate::scan::ConditionalFit;

/// Checks a projection against the config, and gives the factors of its `scale`, each with its key.
pub fn read(lowerer: &mut Lowerer, config: &Config, spec: &ProjectionSpec) -> Lowered<Vec<(String, f64)>> {
    // The point and the factors are all read before a failure counts, so that their problems are reported at once.
    let point = read_fix(lowerer, &spec.at);
    let known_keys = scalable_keys(config);
    let factors: Vec<_> =
        spec.scale.iter().map(|(key, factor)| read_factor(lowerer, &known_keys, key, factor)).collect();
    let measurements: Vec<&str> = config.measurements.keys().map(String::as_str).collect();
    for pattern in &spec.luminosity_of {
        select(&pattern.text, &pattern.place, "measurement", &measurements)
            .map_err(|problem| lowerer.report(problem))?;
    }
    point?;
    factors.into_iter().collect()
}

/// Reads one entry of `scale`, whose `key` must match one of the `known_keys`.
fn read_factor(
    lowerer: &mut Lowerer,
    known_keys: &[String],
    key: &Formula,
    factor: &Formula,
) -> Lowered<(String, f64)> {
    if !known_keys.iter().any(|known| matches(&key.text, known)) {
        let message = format!("there is no error source or measurement `{}` to scale", key.text);
        let help = match closest(&key.text, known_keys.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "name a source, a measurement, or `measurement.source`".to_owned(),
        };
        return Err(lowerer.report(key.place.problem(message).help(help)));
    }
    let number = lowerer.number(factor, false)?;
    if number < 0.0 {
        let problem = factor.place.problem(format!("the factor on `{}` is negative", key.text));
        return Err(lowerer.report(problem.help("use 0.5 to halve an error")));
    }
    Ok((key.text.clone(), number))
}

/// Everything that a key of `scale` may name.
fn scalable_keys(config: &Config) -> Vec<String> {
    let mut keys = Vec::new();
    for (name, measurement) in &config.measurements {
        keys.extend(measurement.errors.iter().flat_map(|source| keys_of(name, source)));
        keys.push(name.clone());
    }
    keys
}

/// The keys by which `scale` can reach one source of a measurement.
fn keys_of(measurement: &str, source: &ErrorSource) -> [String; 3] {
    [source.name.clone(), measurement.to_owned(), format!("{measurement}.{}", source.name)]
}

/// Whether more data shrink this source: one named as statistical, or a measurement's only error.
fn is_statistical(source: &ErrorSource, measurement: &Measurement) -> bool {
    let is_only_error = measurement.errors.len() == 1;
    source.name.to_lowercase().starts_with("stat") || (is_only_error && !is_systematic(source))
}

/// Whether a source is plainly not statistical, by its name or by its role.
fn is_systematic(source: &ErrorSource) -> bool {
    let name = source.name.to_lowercase();
    name.starts_with("sys") || name.starts_with("theo") || !matches!(source.role, Role::Gaussian(_))
}

/// The fit of the Asimov data that `spec` describes, given the fit of `today`'s data.
pub fn project(today: &FittedModel, spec: &ProjectionSpec) -> Result<FittedModel> {
    let compiled = &today.compiled;
    let (factors, _) = compiled.read(|lowerer| read(lowerer, &compiled.config, spec))?;
    let scenario = Scenario { today: compiled, spec, factors };
    let note_on_unscaled = scenario.note_on_unscaled()?;
    let truth = assumed_truth(today, spec)?;
    let measurements = scenario.asimov_measurements(&truth.point)?;

    let mut projected = compiled.edited(|config| config.measurements = measurements)?;
    projected.notes.clone_from(&compiled.notes);
    projected.notes.push(scenario.note());
    projected.notes.extend(note_on_unscaled);

    // The truth fits the Asimov data exactly, so the search starts there.
    let mut seeded = today.clone();
    seeded.minima.insert(0, truth);
    seeded.variant(projected, SearchDepth::AllSolutions)?.tuned()
}

/// The point whose predictions become the data: the best fit, or the conditional fit at the values of `at`.
fn assumed_truth(today: &FittedModel, spec: &ProjectionSpec) -> Result<Minimum> {
    let Some(mut truth) = central_minimum(today, spec)? else {
        let problem = spec.place.problem("no parameter values reach the point of the projection");
        return Err(problem.help("choose values within the ranges").into());
    };
    // A nuisance parameter that no formula can name only shifts values, and the Asimov values have no shift. The
    // auxiliary measurements of the others move to the truth.
    let model = today.model();
    for (index, name) in model.nuisances() {
        if !model.variables().contains_key(name)
            && let Some(nominal) = model.parameters[index].start
        {
            truth.point[index] = nominal;
        }
    }
    Ok(truth)
}

/// The lowest minimum with the values of `at` held. Within theory ranges a fit stops anywhere on a plateau whose points
/// predict different data, so it is the minimum that a descent from the fit with Gaussian theory errors reaches.
fn central_minimum(today: &FittedModel, spec: &ProjectionSpec) -> Result<Option<Minimum>> {
    let held_in = |fitted: &FittedModel| {
        (!spec.at.is_empty()).then(|| ConditionalFit::of_formulas(fitted, &spec.at)).transpose()
    };
    let held = held_in(today)?;
    let (cost, minima) = match &held {
        Some(fit) => (today.cost(&fit.objective, &fit.tested), &fit.minima),
        None => (today.cost(&today.compiled.objective, &[]), &today.minima),
    };
    let Some(lowest) = minima.first() else { return Ok(None) };
    if !today.model().has_theory_ranges() {
        return Ok(Some(lowest.clone()));
    }
    let measurements: Vec<String> = today.compiled.config.measurements.keys().cloned().collect();
    let compiled = today.compiled.only(&measurements, TheoryErrors::Gaussian)?;
    let mut gaussian = today.variant(compiled, SearchDepth::AllSolutions)?;
    if let Some(fit) = held_in(&gaussian)? {
        gaussian.minima = fit.minima;
    }
    let options = FitOptions { restart_phases: false, ..FitOptions::COLD };
    let mut ends = cost.fit_from(gaussian.carried_to(&today.compiled), options).into_iter();
    Ok(ends.find(|end| cost.objective.same_chi2(end.chi2, lowest.chi2)).or(Some(lowest.clone())))
}

/// How a projection changes the errors of today's measurements.
struct Scenario<'s> {
    today: &'s CompiledModel,
    spec: &'s ProjectionSpec,
    /// The factors of `scale`, each with the pattern of the keys that it applies to.
    factors: Vec<(String, f64)>,
}

impl Scenario<'_> {
    /// Whether the luminosity applies to this measurement.
    fn grows(&self, measurement: &str) -> bool {
        let patterns = &self.spec.luminosity_of;
        patterns.is_empty() || patterns.iter().any(|pattern| matches(&pattern.text, measurement))
    }

    /// The factor on the amount of data of this measurement.
    fn luminosity(&self, measurement: &str) -> f64 {
        match self.spec.luminosity {
            Some(luminosity) if self.grows(measurement) => luminosity,
            _ => 1.0,
        }
    }

    /// The product of the user's factors that match any of `keys`.
    fn factor(&self, keys: &[String]) -> f64 {
        let matching =
            self.factors.iter().filter(|(pattern, _)| keys.iter().any(|key| matches(pattern, key)));
        matching.map(|(_, factor)| factor).product()
    }

    /// Today's measurements with the errors of their sources scaled, and their values as they are.
    fn scaled_measurements(&self) -> IndexMap<String, Measurement> {
        let mut measurements = self.today.config.measurements.clone();
        for (name, measurement) in &mut measurements {
            let unscaled = &self.today.config.measurements[name];
            for source in &mut measurement.errors {
                let shrinkage =
                    if is_statistical(source, unscaled) { self.luminosity(name).sqrt().recip() } else { 1.0 };
                let scale = shrinkage * self.factor(&keys_of(name, source));
                for error in source.plus.iter_mut().chain(&mut source.minus) {
                    *error *= scale;
                }
                source.is_projected = true;
            }
        }
        measurements
    }

    /// The measurements with scaled errors, and with every value at its prediction for the `truth`.
    fn asimov_measurements(&self, truth: &[f64]) -> Result<IndexMap<String, Measurement>> {
        let model = &self.today.model;
        let predictions = Predictor::of_predictions(model).evaluate(truth);
        let auxiliaries: Vec<(&str, usize)> = model.auxiliaries().collect();
        let mut measurements = self.scaled_measurements();
        for term in &model.terms {
            let Some(index) = term.block().measurement else { continue };
            let name = &term.block().name;
            let projecting = Projecting {
                truth,
                observations: &model.observations,
                predictions: &predictions,
                auxiliaries: &auxiliaries,
                // Errors that are no source, such as that of a count, are purely statistical.
                error_factor: self.factor(slice::from_ref(name)) / self.luminosity(name).sqrt(),
            };
            term.project(&projecting, &mut measurements[index])?;
        }
        Ok(measurements)
    }

    /// The remark that every result of the projection carries.
    fn note(&self) -> String {
        let spec = self.spec;
        let values: Vec<String> =
            spec.at.iter().map(|(name, value)| format!("{} = {}", name.text, value.text)).collect();
        let point = if values.is_empty() { "today's best fit".to_owned() } else { values.join(", ") };
        let mut note = format!("This is a projection: every value is its prediction at {point}");
        if let Some(luminosity) = spec.luminosity {
            note += &format!(", with {luminosity} times the data");
            if !spec.luminosity_of.is_empty() {
                let names = self.today.config.measurements.keys().map(String::as_str);
                note += &format!(" of {}", listed(names.filter(|name| self.grows(name))));
            }
        }
        for (key, factor) in &self.factors {
            note += &format!(", with the errors of `{key}` times {}", four_digits(*factor));
        }
        note + "."
    }

    /// The note on the measurements that the luminosity cannot change, since all their errors are systematic.
    ///
    /// It fails if a measurement has no statistical error by name, but has one that could be statistical.
    fn note_on_unscaled(&self) -> Result<Option<String>> {
        if self.spec.luminosity.is_none() {
            return Ok(None);
        }
        let mut systematic = Vec::new();
        let mut unclear = Vec::new();
        for entry in self.today.measured() {
            let measurement = entry.measurement;
            let can_shrink = measurement.errors.iter().any(|source| is_statistical(source, measurement));
            if !entry.has_listed_errors() || can_shrink || !self.grows(entry.measurement_name) {
                continue;
            }
            // The library names every statistical error as such.
            if measurement.place.is_built_in() || measurement.errors.iter().all(is_systematic) {
                systematic.push(entry.measurement_name);
            } else {
                unclear.push(entry.measurement_name);
            }
        }
        let names = listed(unclear);
        if !names.is_empty() {
            let message = format!(
                "the luminosity would leave {names} unchanged, since none of its errors is named `stat`"
            );
            let help =
                "name its statistical error `stat`, or list the measurements that grow under `luminosity_of`";
            return Err(self.spec.place.problem(message).help(help).into());
        }
        let names = listed(systematic);
        Ok((!names.is_empty())
            .then(|| format!("The luminosity leaves {names} unchanged, for lack of a statistical error.")))
    }
}
