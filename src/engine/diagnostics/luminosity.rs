//! The error of a result against the amount of data, from a fit of Asimov data for each luminosity.

use flavfit_input::config::{Formula, ProjectionSpec};
use flavfit_input::error::Result;
use flavfit_input::results::{Prediction, Projection};
use flavfit_input::stats::DEFAULT_LEVELS;
use flavfit_input::warning::Warnings;
use indexmap::IndexMap;

use super::parallel::map_with_progress;
use super::prediction::CheckedPrediction;
use crate::fit::{FittedModel, seeds};
use crate::formula::Domain;
use crate::inference::projection::project;

/// The share of its length by which a range may miss the value that it is the error of.
const SLACK: f64 = 1e-4;

/// The 1σ errors of `names`, with each of the `factors` on the data of the `growing` measurements, or of all if none
/// is named.
pub fn projections(
    fitted: &FittedModel,
    names: &[String],
    factors: &[f64],
    growing: &[String],
    warnings: &mut Warnings,
) -> Result<IndexMap<String, Projection>> {
    let forecast = |&factor: &f64| Forecast::new(fitted, names, factor, growing);
    let forecasts = map_with_progress(&fitted.control, "projections", factors, forecast)?;

    let mut projections = IndexMap::new();
    for (index, name) in names.iter().enumerate() {
        let variable = fitted.model().variables()[name];
        let mut value = seeds(fitted, &[variable])[0].at[0];
        let plateau_of = |forecast: &Forecast, value: f64| {
            plateau_around(value, variable.domain, &forecast.predictions[index].prediction)
        };
        let middle = |[low, high]: [f64; 2]| variable.domain.wrap(0.5 * (low + high));
        let plateau = forecasts.first().and_then(|first| plateau_of(first, value));
        value = plateau.map_or(value, middle);
        let mut projection = Projection {
            of: growing.to_vec(),
            luminosity: factors.to_vec(),
            value,
            plateau,
            ..Projection::default()
        };
        for (forecast, factor) in forecasts.iter().zip(factors) {
            let checked = &forecast.predictions[index];
            let centre = plateau_of(forecast, value).map_or(value, middle);
            let errors = ProfileErrors::around(centre, variable.domain, &checked.prediction);
            projection.plus.push(errors.plus);
            projection.minus.push(errors.minus);
            warnings.append(forecast.model_warnings.clone());
            warnings.append(checked.warnings.clone().of(&format!("`{name}` with {factor} times the data")));
        }
        projections.insert(name.clone(), projection);
    }
    Ok(projections)
}

/// The plateau of a `prediction` that lies nearest to `value`, if it has any.
fn plateau_around(value: f64, domain: Domain, prediction: &Prediction) -> Option<[f64; 2]> {
    let ranges = prediction.intervals.iter().flat_map(|interval| &interval.ranges);
    let distance =
        |[low, high]: &[f64; 2]| domain.difference(value, 0.5 * (low + high)).abs() - 0.5 * (high - low);
    ranges.flat_map(|range| range.plateaus.iter().copied()).min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// What the Asimov data of one luminosity give.
struct Forecast {
    /// The 1σ prediction of each name.
    predictions: Vec<CheckedPrediction>,
    /// The warnings about the projected model as a whole.
    model_warnings: Warnings,
}

impl Forecast {
    fn new(today: &FittedModel, names: &[String], luminosity: f64, growing: &[String]) -> Result<Self> {
        let spec = ProjectionSpec {
            luminosity: Some(luminosity),
            luminosity_of: growing.iter().map(Formula::new).collect(),
            ..ProjectionSpec::default()
        };
        let projected = project(today, &spec)?;
        let predict = |name: &String| CheckedPrediction::new(&projected, name, &DEFAULT_LEVELS[..1]);
        let predictions = names.iter().map(predict).collect::<Result<_>>()?;
        Ok(Self { predictions, model_warnings: projected.compiled.warnings.clone() })
    }
}

/// The distances from a value to the edges of its interval. A side that runs to a limit has none.
#[derive(Default)]
struct ProfileErrors {
    plus: Option<f64>,
    minus: Option<f64>,
}

impl ProfileErrors {
    /// The errors from the range of `prediction` that holds `value`, which may wrap around its `domain`. At a limit, the
    /// tolerance of a fit may leave the value just outside.
    fn around(value: f64, domain: Domain, prediction: &Prediction) -> Self {
        for range in prediction.intervals.iter().flat_map(|interval| &interval.ranges) {
            let slack = SLACK * (range.high - range.low);
            let value = domain.starting_at(range.low - slack).wrap(value);
            if (range.low - slack..=range.high + slack).contains(&value) {
                return Self {
                    plus: (!range.high_at_limit).then_some(range.high - value),
                    minus: (!range.low_at_limit).then_some(value - range.low),
                };
            }
        }
        Self::default()
    }
}
