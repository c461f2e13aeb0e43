//! How far the edges and significances of a record lie from the true ones.

use std::fmt;

use flavfit::Record;
use flavfit::record::{Hypothesis, Interval};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Layout, Problem, Reference};
use crate::draw::evenly;

/// 99% of all results must be this near the truth, in standard deviations.
const NEAR: f64 = 0.1;
/// No result may be this far from it.
const FAR: f64 = 0.25;

/// A p-value below this is in the tail.
const TAIL: f64 = 0.01;

/// The places in the window at which a missing or a spurious range is sought.
const PROBES: usize = 17;

#[derive(Default)]
pub struct Findings {
    /// The miss of each edge and each significance, in standard deviations.
    pub misses: Vec<f64>,
    /// The same for each place that an interval wrongly holds or leaves out.
    pub strays: Vec<f64>,
    /// The miss of each p-value that toys estimate in a tail, in units of its error.
    pub tail_pulls: Vec<f64>,
    /// The time that flavfit took for each problem.
    pub seconds: Vec<f64>,
    pub remarks: Vec<String>,
}

fn sigma(p: f64) -> f64 {
    -Normal::standard().inverse_cdf(0.5 * p.min(1.0))
}

pub fn judge(problem: &dyn Problem, record: &Record) -> Findings {
    let mut findings = Findings::default();
    let layout = problem.layout();
    let intervals = &record.scans["t"].intervals;
    for interval in intervals {
        findings.judge_edges(problem, interval);
    }
    if layout.reference != Reference::Toys {
        for t in evenly(layout.window, PROBES).filter(|&t| problem.delta_chi2(t) < 16.0) {
            findings.judge_place(layout, intervals, t, sigma(problem.p_value(t)));
        }
    }
    for (name, test) in &record.hypotheses {
        findings.judge_test(name, test, problem.p_value(test.fix["t"]));
    }
    findings
}

/// The miss of an `edge`: how far the true significance there is from the `level`, or, since that can jump, how far
/// away it crosses the level.
fn miss_of_edge(problem: &dyn Problem, edge: f64, level: f64) -> f64 {
    let Layout { window, is_periodic, unit, .. } = problem.layout();
    let excess = |t: f64| sigma(problem.p_value(t)) - level;
    let at_edge = excess(edge);
    let crosses_within = |&distance: &f64| {
        let sides = [edge - distance * unit, edge + distance * unit];
        let mut sides =
            sides.into_iter().map(|t| if is_periodic { t } else { t.clamp(window[0], window[1]) });
        sides.any(|t| excess(t) * at_edge < 0.0)
    };
    let distances = [0.003_f64, 0.03, 0.06, 0.099, 0.17, 0.249].into_iter();
    let mut worth_trying = distances.filter(|&distance| at_edge.abs() > distance.max(0.05));
    worth_trying.find(crosses_within).unwrap_or(at_edge.abs())
}

impl Findings {
    fn judge_edges(&mut self, problem: &dyn Problem, interval: &Interval) {
        let level = sigma(1.0 - interval.level);
        let ends = interval.ranges.iter().flat_map(|r| [(r.low, r.low_at_limit), (r.high, r.high_at_limit)]);
        for (edge, _) in ends.filter(|&(_, is_limit)| !is_limit) {
            let miss = miss_of_edge(problem, edge, level);
            self.remark_on(miss, format!("the edge {edge} of {level:.0}σ"));
            self.misses.push(miss);
        }
    }

    /// Checks that each interval holds `t` exactly if its true significance is below the level.
    fn judge_place(&mut self, layout: Layout, intervals: &[Interval], t: f64, true_sigma: f64) {
        let period = if layout.is_periodic { layout.window[1] - layout.window[0] } else { 0.0 };
        let images = [t - period, t, t + period];
        for interval in intervals {
            let level = sigma(1.0 - interval.level);
            let ranges = || interval.ranges.iter();
            let is_inside = ranges().any(|range| images.iter().any(|t| (range.low..=range.high).contains(t)));
            // An interval of counts is meant to span the gaps between its teeth.
            if is_inside == (true_sigma < level) || (is_inside && layout.reference == Reference::Sum) {
                continue;
            }
            let edges = ranges().flat_map(|r| [(r.low, r.low_at_limit), (r.high, r.high_at_limit)]);
            let distances = edges.filter(|end| !end.1).flat_map(|end| images.map(|t| (t - end.0).abs()));
            let miss =
                distances.map(|distance| distance / layout.unit).fold((true_sigma - level).abs(), f64::min);
            self.remark_on(miss, format!("{t}, at {true_sigma:.2}σ, in the interval of {level:.0}σ"));
            self.strays.push(miss);
        }
    }

    fn judge_test(&mut self, name: &str, test: &Hypothesis, truth: f64) {
        let p = test.p_value.unwrap();
        if test.automatic || test.toys.is_none() {
            let miss = (test.sigma.unwrap() - sigma(truth)).abs();
            self.remark_on(miss, format!("`{name}`, which is truly {:.3}σ,", sigma(truth)));
            self.misses.push(miss);
        }
        if let Some(error) = test.p_value_error.filter(|&error| error > 0.0 && truth < TAIL) {
            let pull = (p - truth) / error;
            if pull.abs() > 3.5 {
                self.remarks.push(format!("`{name}` gives p = {p:.3e} ± {error:.1e} for {truth:.3e}"));
            }
            self.tail_pulls.push(pull);
        }
    }

    fn remark_on(&mut self, miss: f64, what: String) {
        if miss > NEAR {
            self.remarks.push(format!("{what} is off by {miss:.3}σ"));
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.misses.extend(&other.misses);
        self.strays.extend(&other.strays);
        self.tail_pulls.extend(&other.tail_pulls);
        self.seconds.extend(&other.seconds);
    }

    pub fn worst(&self) -> f64 {
        self.misses.iter().chain(&self.strays).copied().fold(0.0, f64::max)
    }

    fn near_misses(&self) -> usize {
        self.misses.iter().filter(|&&miss| miss <= NEAR).count()
    }

    fn honest_tails(&self) -> usize {
        self.tail_pulls.iter().filter(|pull| pull.abs() <= 2.0).count()
    }

    pub fn assert_calibrated(&self) {
        assert!(self.worst() < FAR, "a result is off by {}σ", self.worst());
        assert!(100 * self.near_misses() >= 99 * self.misses.len(), "over 1% are off by {NEAR}σ");
        // Even exact errors cover 95% only on average, so the count may fall short by two binomial errors.
        let tails = self.tail_pulls.len() as f64;
        let least = 0.95 * tails - 2.0 * (0.95 * 0.05 * tails).sqrt();
        assert!(self.honest_tails() as f64 >= least.floor(), "the errors of tails are too small");
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [near, results] = [self.near_misses(), self.misses.len()];
        write!(f, "{near} of {results} results within {NEAR}σ, the worst at {:.3}σ; ", self.worst())?;
        write!(f, "{} of {} tails within two errors; ", self.honest_tails(), self.tail_pulls.len())?;
        let mean = self.seconds.iter().sum::<f64>() / self.seconds.len() as f64;
        write!(f, "{mean:.2} s on average, at most {:.1} s", self.seconds.iter().copied().fold(0.0, f64::max))
    }
}
