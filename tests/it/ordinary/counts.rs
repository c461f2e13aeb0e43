//! One count with no nuisance parameter, for which the p-values of plugin and CLs are exact Poisson sums.

use serde_json::Value;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Case;
use super::verdict::{Part, Probes, Side, Verdict, items, number};
use crate::draw::{Draw, Span, UNBOUNDED, evenly, parameters, span};

/// The toys at each point of a scan, and for each test.
const TOYS: f64 = 2000.0;

/// The signal at the end of a scan, which every count that is drawn excludes.
const LARGEST_SIGNAL: f64 = 25.0;

/// 4.5 binomial errors, and four toys more for the skew of a small p.
fn tolerance(p: f64) -> f64 {
    4.5 * (p * (1.0 - p) / TOYS).max(0.0).sqrt() + 4.0 / TOYS
}

/// The probabilities of all counts that matter.
fn poisson(mean: f64) -> impl Iterator<Item = (usize, f64)> {
    let next = move |&(n, p): &(usize, f64)| Some((n + 1, p * mean / (n + 1) as f64));
    std::iter::successors(Some((0, (-mean).exp())), next).take((mean + 6.0 * mean.sqrt()) as usize + 10)
}

/// How the signal depends on the parameter `s`.
#[derive(Clone, Copy, PartialEq)]
enum Signal {
    Linear,
    Coupling,
    Scale,
    /// Events go missing as `s` falls below 1.
    Deficit,
}

#[derive(Clone, Copy)]
struct Model {
    signal: Signal,
    strength: f64,
    background: f64,
    count: usize,
    range: Span,
    window: Span,
}

impl Model {
    fn new(draw: &mut Draw, signal: Signal, background: f64, count: usize, has_ranges: bool) -> Self {
        let strength = draw.pick(&[1.0, 100.0, 0.04, 1e6]);
        let end = LARGEST_SIGNAL / strength;
        let scale = strength.sqrt();
        let (window, range, open) = match signal {
            Signal::Linear => ([0.0, end], [0.0, 2.0 * end], [0.0, f64::INFINITY]),
            Signal::Coupling => ([-end.sqrt(), end.sqrt()], [-2.0 * end.sqrt(), 2.0 * end.sqrt()], UNBOUNDED),
            Signal::Scale => {
                let range = [draw.pick(&[0.0, 0.1]) * scale, draw.pick(&[10.0, 1000.0]) * scale];
                ([if has_ranges { range[0] } else { 0.2 * scale }, 3.0 * scale], range, [0.0, f64::INFINITY])
            }
            Signal::Deficit => ([0.1, 1.0], [0.0, 1.0], [0.0, 1.0]),
        };
        Self { signal, strength, background, count, range: if has_ranges { range } else { open }, window }
    }

    fn mean(&self, s: f64) -> f64 {
        match self.signal {
            Signal::Linear => self.background + self.strength * s,
            Signal::Coupling => self.background + self.strength * s * s,
            Signal::Scale => self.background + self.strength / (s * s),
            Signal::Deficit => self.background * s,
        }
    }

    fn config(&self) -> String {
        let b = self.background;
        let c = self.strength;
        let count = self.count;
        let formula = match self.signal {
            Signal::Linear => format!("{b} + {c}*s"),
            Signal::Coupling => format!("{b} + {c}*s^2"),
            Signal::Scale => format!("{b} + {c}/s^2"),
            Signal::Deficit => format!("{b}*s"),
        };
        let value = format!("{{name: events, formula: '{formula}', count: {count}}}");
        format!("{}measurements:\n  data:\n    values: [{value}]\n", parameters(&["s"], &[self.range]))
    }

    fn scan(&self, method: &str, level: f64) -> String {
        let keys = format!("points: 9, levels: [{level}], toys: {TOYS}, method: {method}");
        format!("scans:\n  profile: {{over: s, range: {}, {keys}}}\n", span(self.window))
    }

    fn probes(&self) -> Probes {
        let slack = 1e-3 * (self.window[1] - self.window[0]);
        Probes { values: evenly(self.window, 14).collect(), window: Some(self.window), period: None, slack }
    }

    /// The mean within the range that fits a count best.
    fn fitted(&self, count: usize) -> f64 {
        let [low, high] = self.range.map(|s| self.mean(s));
        let least = if self.signal == Signal::Coupling { self.background } else { low.min(high) };
        (count as f64).clamp(least, low.max(high))
    }

    /// The Feldman–Cousins p-value with exact ties alone, and with near ties too.
    fn plugin(&self, mean: f64) -> Span {
        if mean > 500.0 {
            return [0.0; 2];
        }
        let statistic = |n: usize| {
            let best = self.fitted(n);
            2.0 * (mean - best + if n == 0 { 0.0 } else { n as f64 * (best / mean).ln() })
        };
        let observed = statistic(self.count);
        poisson(mean).fold([0.0; 2], |sums, (n, p)| {
            let shortfall = observed - statistic(n);
            [0, 1].map(|k| sums[k] + if shortfall <= [1e-9, 2e-3][k] { p } else { 0.0 })
        })
    }

    /// The p-value is a sawtooth, whose teeth no grid resolves. So a mean is surely inside only if all are up to the
    /// best fit, and surely outside only if those just beyond it are.
    fn plugin_side(&self, mean: f64, alpha: f64) -> Side {
        let mean = mean.min(1e3);
        let best = self.fitted(self.count);
        let beyond = (mean + 1.5 * (mean - best).signum()).max(self.fitted(0));
        if evenly([mean, best], 40).all(|mean| self.plugin(mean)[0] > alpha + tolerance(alpha)) {
            Side::Inside
        } else if evenly([mean, beyond], 40).all(|mean| self.plugin(mean)[1] < alpha - tolerance(alpha)) {
            Side::Outside
        } else {
            Side::TooCloseToCall
        }
    }

    /// The probability of a count that is at least as far from the signal as this one.
    fn tail(&self, count: usize, mean: f64) -> f64 {
        let is_beyond = |n| if self.signal == Signal::Deficit { n >= count } else { n <= count };
        poisson(mean).filter(|&(n, _)| is_beyond(n)).map(|(_, p)| p).sum()
    }

    /// The one-sided statistic orders counts as they are, wherever CLs is small.
    fn cls_side(&self, count: usize, s: f64, alpha: f64) -> Side {
        let p_b = self.tail(count, self.background);
        let error = tolerance(alpha * p_b).hypot(alpha * tolerance(p_b));
        Side::of(alpha * p_b - self.tail(count, self.mean(s)), error)
    }

    /// The median and ±1σ limits must be those of a count at about that quantile of the background.
    fn judge_expected(&self, scan: &Value, alpha: f64, verdict: &mut Verdict) {
        for sigma in [-1.0, 0.0, 1.0] {
            let band = items(&scan["expected"]).iter().find(|band| number(&band["sigma"]) == sigma);
            let limit = band.map_or(f64::NAN, |band| number(&band["limits"][0]).abs());
            let share = Normal::standard().cdf(sigma);
            let quantile = |share| (0..).find(|&n| self.tail(n, self.background) >= share).unwrap();
            let [fewest, most] = [-1.0, 1.0].map(|sign| quantile(share + sign * tolerance(share)));
            // The 5% allows for interpolation between the points of the scan.
            if limit.is_nan()
                || self.cls_side(fewest, 1.05 * limit, alpha) == Side::Inside
                || self.cls_side(most, 0.95 * limit, alpha) == Side::Outside
            {
                verdict.fault(
                    Part::Scan,
                    format!("the {sigma}σ expected limit {limit:e} is not that of {fewest} to {most} events"),
                );
            }
        }
    }
}

pub fn plugin(draw: &mut Draw, has_ranges: bool) -> Case {
    let signal = draw.pick(&[Signal::Linear, Signal::Coupling, Signal::Scale, Signal::Scale]);
    let background = draw.pick(&[0.0, 0.5, 1.0, 3.0]);
    let true_signal = draw.pick(&[0.1, 1.0, 4.0]);
    let count = draw.poisson(background + true_signal).min(12);
    let model = Model::new(draw, signal, background, count, has_ranges);
    let ratio = draw.uniform(0.3, 8.0) / model.strength;
    let tested = match signal {
        Signal::Coupling => ratio.sqrt(),
        Signal::Scale => ratio.sqrt().recip(),
        _ => ratio,
    };
    let test = format!("hypotheses:\n  point: {{fix: {{s: {tested:e}}}, method: plugin, toys: {TOYS}}}\n");
    let config = model.config() + &test + &model.scan("plugin", draw.pick(&[0.68, 0.9, 0.95]));
    Case::new(config, move |record, verdict| {
        let [low, high] = model.plugin(model.mean(tested));
        let low = low - tolerance(low);
        let high = high + tolerance(high);
        let found = number(&record["hypotheses"]["point"]["p_value"]);
        verdict.close(Part::Test, "p", found, (low + high) / 2.0, (high - low) / 2.0);
        let side = |s, level: f64| model.plugin_side(model.mean(s), 1.0 - level);
        verdict.intervals(&record["scans"]["profile"], 1, &model.probes(), side);
    })
}

pub fn cls(draw: &mut Draw, has_ranges: bool) -> Case {
    let signal = draw.pick(&[Signal::Linear, Signal::Linear, Signal::Coupling, Signal::Deficit]);
    let is_deficit = signal == Signal::Deficit;
    let background = draw.pick(if is_deficit { &[15.0, 25.0, 40.0] } else { &[0.5, 1.5, 4.0] });
    let model = loop {
        let count = draw.poisson(background);
        let model = Model::new(draw, signal, background, count, has_ranges);
        // Further out, a few thousand toys cannot place a limit.
        if (0.2..0.98).contains(&model.tail(count, background)) {
            break model;
        }
    };
    let level = draw.pick(&[0.9, 0.95]);
    let config = model.config() + &model.scan(if is_deficit { "cls, background: 1" } else { "cls" }, level);
    let case = Case::new(config, move |record, verdict| {
        let scan = &record["scans"]["profile"];
        verdict.intervals(scan, 1, &model.probes(), |s, level| model.cls_side(model.count, s, 1.0 - level));
        if !is_deficit {
            model.judge_expected(scan, 1.0 - level, verdict);
        }
    });
    // A limit on a coupling of either sign may be refused, with the advice to scan its square.
    Case { may_refuse: signal == Signal::Coupling, ..case }
}
