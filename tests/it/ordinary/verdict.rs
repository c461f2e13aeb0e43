//! Compares a record with a reference, and decides whether its warnings excuse a fault.

use std::fmt;

use serde_json::Value;
use statrs::function::erf::erf_inv;

use crate::draw::{Span, holds};

/// How far a χ² or a Δχ² may be off. At the 1σ edge it is 1% of the error.
pub const CHI2_TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Outcome {
    Right,
    RightWarned,
    WrongWarned,
    Wrong,
    Stopped,
}

impl Outcome {
    pub const ALL: [Self; 5] =
        [Self::Right, Self::RightWarned, Self::WrongWarned, Self::Wrong, Self::Stopped];

    pub fn name(self) -> &'static str {
        ["right", "right but warned", "wrong but warned", "WRONG WITH NO WARNING", "stopped"][self as usize]
    }
}

/// The part of a record that a fault is in.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Fit,
    Scan,
    Test,
}

/// Codes that cast doubt on the best fit, and so on everything.
const FIT_WARNINGS: [&str; 4] = ["not_converged", "not_smooth", "solutions_incomplete", "lower_minimum"];

/// Codes that cast doubt on one scan, prediction or test. `too_few_toys` is not among them, since the tolerances
/// allow for the number of toys.
const REQUEST_WARNINGS: [&str; 7] = [
    "fit_failed",
    "unreachable",
    "unresolved",
    "toys_failed",
    "toys_missed_minimum",
    "coarse_grid",
    "check_failed",
];

impl Part {
    fn is_covered_by(self, (code, message): &(String, String)) -> bool {
        let is_about_request = match self {
            Self::Fit => false,
            Self::Scan => !message.contains("`point`"),
            Self::Test => message.contains("`point`"),
        };
        FIT_WARNINGS.contains(&code.as_str()) || is_about_request && REQUEST_WARNINGS.contains(&code.as_str())
    }
}

/// Where the reference puts a value, relative to an interval.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Side {
    Inside,
    TooCloseToCall,
    Outside,
}

impl Side {
    pub fn of(excess: f64, tolerance: f64) -> Self {
        match excess {
            _ if excess < -tolerance => Self::Inside,
            _ if excess > tolerance => Self::Outside,
            _ => Self::TooCloseToCall,
        }
    }
}

/// Where intervals are compared with the reference, besides on both sides of each edge.
pub struct Probes {
    pub values: Vec<f64>,
    /// The scan's range, if the request gives one.
    pub window: Option<Span>,
    pub period: Option<f64>,
    /// How far any edge may be off. One from toys may also be off by 4.5 of its errors.
    pub slack: f64,
}

/// A missing number is NaN, which agrees with nothing.
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub struct Verdict {
    pub outcome: Outcome,
    faults: Vec<String>,
    warnings: Vec<(String, String)>,
}

impl Verdict {
    pub fn new(record: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let warnings: Vec<_> = items(&record["warning_details"])
            .iter()
            .map(|w| (text(&w["code"]), text(&w["message"])))
            .collect();
        let is_warned = warnings.iter().any(|w| Part::Scan.is_covered_by(w) || Part::Test.is_covered_by(w));
        Self {
            outcome: if is_warned { Outcome::RightWarned } else { Outcome::Right },
            faults: vec![],
            warnings,
        }
    }

    pub fn of(outcome: Outcome, reason: &str) -> Self {
        Self { outcome, faults: vec![reason.into()], warnings: vec![] }
    }

    pub fn fault(&mut self, part: Part, text: String) {
        self.add(
            self.warnings.iter().any(|warning| part.is_covered_by(warning)),
            format!("{part:?}: {text}"),
        );
    }

    fn add(&mut self, is_warned: bool, text: String) {
        let outcome = if is_warned { Outcome::WrongWarned } else { Outcome::Wrong };
        if outcome > self.outcome {
            self.outcome = outcome;
        }
        self.faults.push(text);
    }

    pub fn close(&mut self, part: Part, what: &str, found: f64, right: f64, tolerance: f64) {
        if !holds([right - tolerance, right + tolerance], found) {
            self.fault(part, format!("{what} is {found:.6e}, not {right:.6e} ± {tolerance:.1e}"));
        }
    }

    pub fn delta_chi2(&mut self, record: &Value, right: f64) {
        let found = number(&record["hypotheses"]["point"]["delta_chi2"]);
        self.close(Part::Test, "Δχ²", found, right, CHI2_TOLERANCE + 1e-3 * right);
    }

    /// Judges the 1σ and 2σ intervals of a scan or a prediction by the true Δχ².
    pub fn wilks(&mut self, result: &Value, probes: &Probes, profile: impl Fn(f64) -> f64) {
        let threshold = |level| 2.0 * erf_inv(level).powi(2);
        self.intervals(result, 2, probes, |x, level| Side::of(profile(x) - threshold(level), CHI2_TOLERANCE));
    }

    /// Judges as many intervals as there are `levels`. `side` takes a value and a confidence level.
    pub fn intervals(
        &mut self,
        result: &Value,
        levels: usize,
        probes: &Probes,
        side: impl Fn(f64, f64) -> Side,
    ) {
        let intervals = items(&result["intervals"]);
        self.close(Part::Scan, "the number of intervals", intervals.len() as f64, levels as f64, 0.0);
        for interval in intervals {
            let level = number(&interval["level"]);
            self.interval(items(&interval["ranges"]), level, probes, |x| side(x, level));
        }
    }

    fn interval(&mut self, ranges: &[Value], level: f64, probes: &Probes, side: impl Fn(f64) -> Side) {
        let spans: Vec<Span> = ranges.iter().map(|r| [number(&r["low"]), number(&r["high"])]).collect();
        let shown = format!("the {:.1}% interval {spans:?}", 100.0 * level);
        if spans.is_empty() || !spans.as_flattened().is_sorted() {
            return self.fault(Part::Scan, format!("{shown} is empty or out of order"));
        }
        let edge = |range: &Value, key: &str| {
            let x = number(&range[key]);
            let error = range[format!("{key}_error")].as_f64().unwrap_or(0.0);
            (x, probes.slack + 1e-9 * x.abs() + 4.5 * error)
        };
        let edges: Vec<(f64, f64)> = ranges.iter().flat_map(|r| [edge(r, "low"), edge(r, "high")]).collect();
        let images = |x: f64| [-1.0, 0.0, 1.0].map(|turns| x + turns * probes.period.unwrap_or(0.0));
        let is_clear = |&x: &f64| {
            edges.iter().all(|(edge, slack)| images(x).iter().all(|x| (x - edge).abs() > 0.99 * slack))
        };
        let beside = edges.iter().flat_map(|(edge, slack)| [edge - slack, edge + slack]);
        // No slack in the middle of a range or a gap, so that slivers are caught.
        let middles = edges.windows(2).map(|pair| (pair[0].0 + pair[1].0) / 2.0);
        for x in beside.chain(probes.values.iter().copied()).filter(is_clear).chain(middles) {
            let is_held = spans.iter().any(|&span| images(x).iter().any(|&x| holds(span, x)));
            let wrong_side = if is_held { Side::Outside } else { Side::Inside };
            if probes.window.is_some_and(|window| !holds(window, x)) || side(x) != wrong_side {
                continue;
            }
            let text = format!("{shown} is wrong at {x:e}, which is {wrong_side:?}");
            let low = edges[0].0;
            let high = edges[edges.len() - 1].0;
            let is_cut_off = x < low && ranges[0]["low_at_limit"] == true
                || x > high && ranges[ranges.len() - 1]["high_at_limit"] == true;
            if !is_cut_off || probes.window.is_some() || probes.period.is_some() {
                return self.fault(Part::Scan, text);
            }
            // An automatic window must end somewhere if the interval does not. Otherwise the mark is a warning.
            let far = 1e6 * (high - low + x.abs()) * if x < low { -1.0 } else { 1.0 };
            if side(far) == Side::Outside {
                self.add(true, format!("Scan: {text}, beyond an edge marked as a limit"));
            }
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.faults.iter().try_for_each(|fault| writeln!(f, "  {fault}"))?;
        self.warnings.iter().try_for_each(|(code, message)| writeln!(f, "  warning {code}: {message}"))
    }
}
