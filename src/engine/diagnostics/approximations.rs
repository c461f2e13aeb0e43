//! Whether a result needs an integral where its rule is inaccurate, or a likelihood where its table has ended.

use std::sync::Arc;

use flavfit_input::error::{Problem, quoted};
use flavfit_input::warning::{Code, Warnings, four_digits};

use crate::fit::spread_sample;
use crate::formula::Expr;
use crate::formula::integration::ACCURACY;
use crate::likelihood::{CompiledModel, Measured};
use crate::minimize::{Minimum, Point};

/// The share of its length by which a valid range may be exceeded, as by the rounding of its ends.
const SLACK: f64 = 1e-3;

/// The fix for a result that needs more of a likelihood than its table holds.
const HOW_TO_STAY_INSIDE: &str = "the likelihood is unknown there: extend the table, ask for lower `levels`, \
                                  or keep the fit inside by a `range` or under `constraints`";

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
    for problem in beyond_tables(compiled, subject, &points) {
        warnings.refuse(problem);
    }
}

/// A problem for each tabulated likelihood that says nothing of its predictions at one of the `points`.
fn beyond_tables(compiled: &CompiledModel, subject: &str, points: &[&Point]) -> Vec<Problem> {
    let valid_range =
        |entry: &Measured| entry.observation.distribution.valid_range(entry.observation.position);
    let mut entries = compiled.measured();
    entries.retain(|entry| valid_range(entry).is_some());
    let mut problems = Vec::new();
    for of_table in
        entries.chunk_by(|a, b| Arc::ptr_eq(&a.observation.distribution, &b.observation.distribution))
    {
        let ranges: Vec<[f64; 2]> = of_table.iter().filter_map(valid_range).collect();
        let problem_at = |mut predictions: Vec<f64>| {
            for ((entry, &[low, high]), prediction) in of_table.iter().zip(&ranges).zip(&mut predictions) {
                let middle = 0.5 * (low + high);
                let turns = entry
                    .observation
                    .period
                    .map_or(0.0, |period| period * ((*prediction - middle) / period).round());
                *prediction -= turns;
                let is_closed = entry
                    .observation
                    .period
                    .is_some_and(|period| entry.observation.distribution.closes(period));
                if !is_closed && (*prediction - middle).abs() > (0.5 + SLACK) * (high - low) {
                    let name = quoted(&entry.value.name);
                    let [low, high] = [low, high].map(four_digits);
                    let message = format!(
                        "{subject} reaches beyond the table of {name}, which runs from {low} to {high}"
                    );
                    return Some(entry.value.place.problem(message));
                }
            }
            let has_gap = of_table[0].observation.distribution.has_gap_at(&predictions);
            let position: Vec<String> = predictions.into_iter().map(four_digits).collect();
            let message = format!(
                "{subject} reaches a gap in the table of this likelihood, near ({}), where points are missing or have failed",
                position.join(", ")
            );
            has_gap.then(|| of_table[0].value.place.problem(message))
        };
        let problem = compiled.predictions(of_table, points).into_iter().find_map(problem_at);
        problems.extend(problem.map(|problem| problem.help(HOW_TO_STAY_INSIDE)));
    }
    problems
}
