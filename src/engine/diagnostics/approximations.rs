//! Whether a result needs an integral where its rule is inaccurate, or a likelihood where it is only extrapolated.

use flavfit_input::warning::{Code, Warnings};

use crate::fit::spread_sample;
use crate::formula::integration::ACCURACY;
use crate::formula::{Domain, Expr};
use crate::likelihood::CompiledModel;
use crate::minimize::{Minimum, Point};

/// The share of its length by which a valid range may be exceeded without a warning.
const SLACK: f64 = 1e-3;

/// Checks the model at the `minima` on which a result about the `held` expressions rests.
/// `subject` names that result in the warnings.
pub fn check_approximations<'m>(
    compiled: &CompiledModel,
    held: &[Expr],
    subject: &str,
    minima: impl IntoIterator<Item = &'m Minimum>,
    warnings: &mut Warnings,
) {
    let points: Vec<&Point> = minima.into_iter().map(|minimum| &minimum.point).collect();
    if let Some((integral, error)) = compiled.model.worst_integral(held, &spread_sample(&points))
        && error > ACCURACY
    {
        let message = format!("for {subject}, {}", integral.inaccuracy(error).one_line());
        warnings.add(Code::InaccurateIntegral, message);
    }
    warnings.about(Code::Extrapolated, extrapolated_values(compiled, &points), |names| {
        format!("{subject} reaches beyond the table of {names}, which is only extrapolated there")
    });
}

/// The names of the values whose prediction, at any of `points`, is beyond the valid range of their distribution.
fn extrapolated_values<'c>(compiled: &'c CompiledModel, points: &[&Point]) -> Vec<&'c str> {
    let mut entries = Vec::new();
    let mut valid_ranges = Vec::new();
    for entry in compiled.measured() {
        if let Some(range) = entry.observation.distribution.valid_range(entry.observation.position) {
            entries.push(entry);
            valid_ranges.push(range);
        }
    }
    if entries.is_empty() {
        return Vec::new();
    }
    let predictions = compiled.predictions(&entries, points);
    let mut names = Vec::new();
    for (index, (entry, [low, high])) in entries.iter().zip(valid_ranges).enumerate() {
        let domain = match entry.observation.period {
            Some(period) => Domain { low: 0.0, high: period, periodic: true },
            None => Domain::ALL,
        };
        let is_beyond = |prediction: f64| {
            domain.difference(0.5 * (low + high), prediction).abs() > (0.5 + SLACK) * (high - low)
        };
        if predictions.iter().any(|at_point| is_beyond(at_point[index])) {
            names.push(entry.value.name.as_str());
        }
    }
    names
}
