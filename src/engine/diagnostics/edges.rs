//! Reasons not to trust the edges of the intervals of a scan along one axis.

use flavfit_input::error::Problem;
use flavfit_input::results::Interval;
use flavfit_input::warning::{Code, Warnings, four_digits};
use indexmap::IndexSet;

use crate::fit::{FittedModel, are_undefined};
use crate::formula::Domain;
use crate::likelihood::Objective;
use crate::minimize::{FitOptions, Minimum};
use crate::scan::{Line, Profile, is_rounding_limited};

/// A range matters if it raises Δχ² by this much, which moves a 1σ edge by 2.5% of σ.
const NOTABLE_RISE: f64 = 0.05;

/// The edges of some intervals, each within the window of their line.
#[derive(Default)]
struct Edges {
    /// Where the profile crosses its level.
    crossings: Vec<f64>,
    /// The limits beyond which it does not go on.
    limits: Vec<f64>,
}

impl Edges {
    fn of(intervals: &[Interval], profile: &Profile, line: &Line) -> Self {
        let window = profile.axes[0].variable.domain.starting_at(line.points[0].tested[0]);
        let mut edges = Self::default();
        for range in intervals.iter().flat_map(|interval| &interval.ranges) {
            for (edge, is_limit) in [(range.low, range.low_at_limit), (range.high, range.high_at_limit)] {
                let kind = if is_limit { &mut edges.limits } else { &mut edges.crossings };
                kind.push(window.wrap(edge));
            }
        }
        edges
    }
}

/// Checks a `profile`, whose points form this `line`, at the edges of its Wilks intervals and of the `quoted` ones.
pub fn check_edges(
    fitted: &FittedModel,
    profile: &Profile,
    line: &Line,
    quoted: &[Interval],
    warnings: &mut Warnings,
) {
    let intervals = profile.wilks_intervals(fitted);
    let ranges = || intervals.iter().flat_map(|interval| &interval.ranges);
    let Edges { crossings, limits } = Edges::of(&intervals, profile, line);
    let is_ordered = ranges().all(|range| range.low <= range.high);
    if profile.is_unresolved || !is_ordered {
        let problem =
            Problem::new("its profile has more detail than can be resolved, so its intervals are unknown");
        warnings.refuse(problem.help("give a narrower `range`"));
    } else {
        check_accuracy(fitted, profile, line, &crossings, warnings);
    }
    check_ranges(fitted, &profile.objective, line, &Edges::of(quoted, profile, line).crossings, warnings);
    check_limits(fitted, &profile.objective, line, &limits, warnings);
}

/// Warns of one of the `crossings` that may come from rounding. Otherwise it refuses a profile whose independent check
/// has failed.
fn check_accuracy(
    fitted: &FittedModel,
    profile: &Profile,
    line: &Line,
    crossings: &[f64],
    warnings: &mut Warnings,
) {
    let is_from_rounding = |edge: &&f64| is_rounding_limited(fitted, &profile.objective, line.point(**edge));
    if let Some(edge) = crossings.iter().find(is_from_rounding) {
        let message = format!(
            "its edge near {edge:.3e} may come from rounding error alone; give a `range` that ends before that"
        );
        warnings.add(Code::Unresolved, message);
    } else if let Some(tested) = profile.unverified.map(four_digits) {
        let message = format!(
            "an independent check disagrees with its profile at {tested}, so its intervals are unknown"
        );
        warnings.refuse(Problem::new(message).help("raise `effort`, or narrow the `range`"));
    }
}

/// Warns of the `crossings` that the range of a profiled parameter helps to set.
fn check_ranges(
    fitted: &FittedModel,
    objective: &Objective,
    line: &Line,
    crossings: &[f64],
    warnings: &mut Warnings,
) {
    let mut places = IndexSet::new();
    let mut parameters = Vec::new();
    for &edge in crossings {
        let point = line.point(edge);
        let Some(minimum) = point.best() else { continue };
        let binding = binding_ranges(fitted, objective, &point.tested, minimum);
        if !binding.is_empty() {
            places.insert(four_digits(edge));
            parameters.extend(binding);
        }
    }
    warnings.about(Code::EdgeAtBound, parameters, |names| {
        let places: Vec<String> = places.into_iter().collect();
        let places = places.join(" and ");
        format!(
            "the range of {names} helps to set its edge at {places}; if that range is not physical, widen it"
        )
    });
}

/// Warns of one of the `limits` at which an interval ends only because the model has no value beyond.
fn check_limits(
    fitted: &FittedModel,
    objective: &Objective,
    line: &Line,
    limits: &[f64],
    warnings: &mut Warnings,
) {
    let neighbours =
        limits.iter().flat_map(|&edge| [line.around(edge), line.around(edge.next_up())]).flatten();
    let unreached: Vec<&[f64]> =
        neighbours.filter(|point| point.branches.is_empty()).map(|point| &point.tested[..]).collect();
    let undefined = are_undefined(fitted, objective, &unreached);
    if let Some(index) = undefined.iter().position(|&is_undefined| is_undefined) {
        let message = format!(
            "an interval ends near {} only because the model has no value beyond; if that is meant, give a `range`",
            four_digits(unreached[index][0])
        );
        warnings.add(Code::Undefined, message);
    }
}

/// The profiled parameters whose ranges raise the χ² of a conditional `minimum`, though the best fit is not on them.
///
/// The fit is repeated with each bound that it is on released, one at a time.
pub fn binding_ranges<'f>(
    fitted: &'f FittedModel,
    objective: &Objective,
    tested: &[f64],
    minimum: &Minimum,
) -> Vec<&'f str> {
    let model = fitted.model();
    let is_binding = |&(parameter, name): &(usize, &str)| {
        // The domain of the variable leaves out any hard range, which is a measurement.
        let is_on_bound = |point: &[f64]| model.variables()[name].domain.on_bound(point[parameter]);
        if !objective.free.contains(&parameter)
            || !is_on_bound(&minimum.point)
            || is_on_bound(&fitted.best().point)
        {
            return false;
        }
        let domain = objective.domains[parameter];
        let mut released = objective.clone();
        released.domains[parameter] = if minimum.point[parameter] <= domain.low {
            Domain::between(f64::NEG_INFINITY, domain.high)
        } else {
            Domain::between(domain.low, f64::INFINITY)
        };
        let refits = fitted.cost(&released, tested).fit_from([&minimum.point], FitOptions::LOCAL);
        refits[0].chi2 < minimum.chi2 - NOTABLE_RISE
    };
    model.config_parameters().filter(is_binding).map(|(_, name)| name).collect()
}
