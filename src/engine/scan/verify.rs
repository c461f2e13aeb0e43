//! Checks a profile in one dimension by means that do not share its assumptions, and mends it where it fails.
//!
//! No allowed point of the model may lie below the profile. No value between two that are reached may be called
//! unreachable. And at each edge, a fresh fit must find the level, and neither a sweep nor a second opinion anything
//! lower.

use flavfit_input::error::Result;
use rayon::prelude::*;

use super::axis::rising;
use super::line::Line;
use super::point::ScanPoint;
use super::profiler::Profiler;
use crate::fit::{Bracketing, FittedModel, Seed, fit_feasible, vanishing_moduli};
use crate::formula::{LANES, Variable};
use crate::likelihood::Convexity;
use crate::minimize::starts::random;
use crate::minimize::{FitOptions, Minimum, SIGNIFICANT, likely_starts, second_opinion, valleys};

/// A profile is wrong if √Δχ² is off by this: 1% of a standard deviation.
const TOLERANCE: f64 = 0.01;

/// How often the profile is mended and refined again.
const RETRIES: usize = 4;

/// The most places that are mended at once. What is found there spreads to the others.
const AT_ONCE: usize = 2 * LANES;

/// An edge of an interval, and what a fresh fit finds there.
struct EdgeFit {
    at: f64,
    /// The √Δχ² that the profile has there.
    root: f64,
    fresh: Option<Seed>,
}

/// The checks of one line.
pub struct Verifier<'v> {
    pub fitted: &'v FittedModel,
    pub profiler: Profiler<'v>,
    pub variable: Variable,
    /// √Δχ² at the levels.
    pub roots: &'v [f64],
    /// Allowed points that the profile did not start from.
    pub known: Vec<Seed>,
}

impl Verifier<'_> {
    /// Refines `line` at the levels. Gives a value at which it still fails a check, if there is one.
    pub fn refine(mut self, line: &mut Line) -> Result<Option<f64>> {
        let profiler = self.profiler.clone();
        let chi2_min = self.fitted.chi2();
        let window = self.variable.domain.starting_at(line.points[0].tested[0]);
        for seed in &mut self.known {
            seed.at[0] = window.wrap(seed.at[0]);
        }
        let highest = line.points.iter().filter_map(|point| point.delta_chi2(chi2_min)).fold(0.0, f64::max);
        let around_zero = vanishing_moduli(self.fitted, self.variable, highest)?;
        self.fill_in(line)?;
        // A false gap would get ever finer points at its ends, so gaps come first.
        self.mend(line, &around_zero)?;
        for _ in 0..RETRIES {
            line.refine(&profiler, chi2_min, self.roots)?;
            let edges = self.fit_edges(line);
            let is_missed = |edge: &&EdgeFit| {
                edge.fresh.as_ref().is_none_or(|fresh| (self.root(fresh) - edge.root).abs() > 2.0 * TOLERANCE)
            };
            let missed = edges.iter().find(is_missed).map(|edge| edge.at);
            self.known.extend(edges.into_iter().filter_map(|edge| edge.fresh));
            self.known.extend(self.across_jumps(line));
            if !self.mend(line, &around_zero)? {
                return Ok(missed.or(self.below(line).first().map(|seed| seed.at[0])));
            }
        }
        line.refine(&profiler, chi2_min, self.roots)?;
        Ok(self.below(line).first().map(|seed| seed.at[0]))
    }

    /// Adds points wherever much of the sample falls between two. Beside a pole the window may be a million times
    /// wider than all that happens.
    fn fill_in(&self, line: &mut Line) -> Result<()> {
        if self.profiler.quantity.is_none() {
            return Ok(());
        }
        let values = rising(&self.known.iter().map(|seed| seed.at[0]).collect::<Vec<_>>());
        let gap_of = |value: f64| line.points.partition_point(|point| point.tested[0] < value);
        let mut wanted: Vec<f64> = Vec::new();
        for crowd in values.chunk_by(|&a, &b| gap_of(a) == gap_of(b)) {
            if crowd.len() > LANES && (1..line.points.len()).contains(&gap_of(crowd[0])) {
                wanted.extend(crowd.iter().step_by(LANES / 2).chain(crowd.last()));
            }
        }
        if wanted.is_empty() { Ok(()) } else { line.insert(&self.profiler, &wanted) }
    }

    fn root(&self, seed: &Seed) -> f64 {
        (seed.minimum.chi2 - self.fitted.chi2()).max(0.0).sqrt()
    }

    /// Closes false gaps, and fits from the known points that lie below the profile and from those `around_zero` of a
    /// modulus. Says whether that changed anything.
    fn mend(&self, line: &mut Line, around_zero: &[Seed]) -> Result<bool> {
        let values: Vec<f64> = line.points.iter().map(|point| point.tested[0]).collect();
        let had_gaps = line.close_gaps(&self.profiler, &values, &self.known)?;
        let mut starts: Vec<_> =
            self.below(line).into_iter().take(AT_ONCE).map(|seed| (seed.at[0], seed)).collect();
        for point in &line.points {
            let distance = |seed: &&Seed| self.variable.domain.difference(seed.at[0], point.tested[0]).abs();
            let lower =
                around_zero.iter().filter(|seed| seed.minimum.chi2 < point.lowest_chi2() - SIGNIFICANT);
            starts.extend(
                lower.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|seed| (point.tested[0], seed)),
            );
        }
        let found = fit_feasible(self.profiler.objective, self.fitted.data(), &starts);
        Ok(line.offer(&self.profiler, starts.iter().map(|(x, _)| *x).zip(found).collect())? || had_gaps)
    }

    /// The known points that lie below the profile on both sides of them, where it matters.
    fn below(&self, line: &Line) -> Vec<&Seed> {
        let curve = line.roots(self.fitted.chi2());
        let top = self.roots.iter().copied().fold(0.0, f64::max) + 1.0;
        let is_below = |seed: &&Seed| {
            let after = curve.partition_point(|(x, _)| *x < seed.at[0]);
            let before = curve.partition_point(|(x, _)| *x <= seed.at[0]).wrapping_sub(1);
            let (Some(a), Some(b)) = (curve.get(before), curve.get(after)) else { return false };
            self.root(seed) < top && self.root(seed) < f64::INFINITY.min(a.1).min(b.1) - TOLERANCE
        };
        self.known.iter().filter(is_below).collect()
    }

    /// Fits just outside each edge at which the profile jumps, from the minimum just inside. Mostly it is the search
    /// that jumps, having taken two close local minima for one.
    fn across_jumps(&self, line: &Line) -> Vec<Seed> {
        let root = |point: &ScanPoint| point.root(self.fitted.chi2());
        let pairs = line.points.windows(2).flat_map(|pair| [(&pair[0], &pair[1]), (&pair[1], &pair[0])]);
        let jumps = pairs.filter(|(inner, outer)| {
            self.roots.iter().any(|&level| root(inner) <= level && root(outer) > level + TOLERANCE)
        });
        let across = |(inner, outer): (&ScanPoint, &ScanPoint)| {
            let cost = self.fitted.cost(self.profiler.objective, &outer.tested);
            let minimum = cost.fit_from([&inner.best()?.point], FitOptions::WARM).pop()?;
            minimum.is_converged().then(|| Seed { at: outer.tested.to_vec(), minimum })
        };
        jumps.filter_map(across).collect()
    }

    /// The edges at which the profile is continuous, not yet fitted.
    fn smooth_edges(&self, line: &Line) -> Vec<EdgeFit> {
        let chi2_min = self.fitted.chi2();
        let mut edges = Vec::new();
        for &root in self.roots {
            let is_smooth =
                |at: f64| line.around(at).iter().all(|point| (point.root(chi2_min) - root).abs() < TOLERANCE);
            for range in line.ranges(chi2_min, root) {
                for (at, at_limit) in [(range.low, range.low_at_limit), (range.high, range.high_at_limit)] {
                    if !at_limit && is_smooth(at) {
                        edges.push(EdgeFit { at, root, fresh: None });
                    }
                }
            }
        }
        edges
    }

    /// Fits afresh at each edge where the profile is continuous, from its neighbours and from random starts.
    fn fit_edges(&self, line: &Line) -> Vec<EdgeFit> {
        let profiler = &self.profiler;
        let mut edges = self.smooth_edges(line);
        let mut points: Vec<ScanPoint> = edges.iter().map(|edge| ScanPoint::new(&[edge.at])).collect();
        let every_edge: Vec<usize> = (0..points.len()).collect();
        profiler.round(&mut points, &every_edge, FitOptions::WARM, |edge, _, queue| {
            for best in line.around(edges[edge].at).iter().filter_map(ScanPoint::best) {
                queue.start(&best.point);
            }
        });
        if !profiler.is_large() && !profiler.objective.free.is_empty() {
            let options = self.fitted.options();
            profiler.round(
                &mut points,
                &every_edge,
                options.random_fit(profiler.objective),
                |edge, _, queue| {
                    let rng = &mut options.key.with_text("edge").with(edge as u64).stream();
                    for _ in 0..LANES {
                        queue.start(&random(profiler.objective, &self.fitted.best().point, rng));
                    }
                },
            );
        }
        profiler.round(&mut points, &every_edge, FitOptions::COLD, |edge, points, queue| {
            let cost = self.fitted.cost(profiler.objective, &points[edge].tested);
            if cost.objective.convexity == Convexity::Unknown
                && let Some(lowest) = points[edge].lowest()
            {
                // Finding valleys takes many evaluations, so a costly χ² makes do with those of the best fit.
                let valleys = if cost.objective.is_costly() {
                    self.fitted.valleys.clone()
                } else {
                    valleys(cost, lowest)
                };
                for start in likely_starts(cost, lowest, &valleys) {
                    queue.start(&start);
                }
            }
        });
        let reviewed = |point: &ScanPoint| {
            let lowest = point.lowest()?;
            let cost = self.fitted.cost(profiler.objective, &point.tested);
            Some(second_opinion(cost, lowest).unwrap_or_else(|| lowest.clone()))
        };
        let lowest: Vec<Option<Minimum>> = points.par_iter().map(reviewed).collect();
        for (edge, lowest) in edges.iter_mut().zip(lowest) {
            // Near a stationary point, a fit from the side can miss a value that bisection finds.
            let by_bisection = || {
                let bracketing = Bracketing::new(self.fitted, profiler.quantity?);
                let beside: Vec<Seed> = line.around(edge.at).iter().filter_map(ScanPoint::seed).collect();
                Some(bracketing.seed_at(edge.at, &beside.iter().collect::<Vec<_>>())?.minimum)
            };
            if let Some(mut minimum) = lowest.or_else(by_bisection) {
                // χ² is evaluated anew, by the objective that knows nothing of the scan.
                minimum.chi2 =
                    self.fitted.compiled.objective.chi2_at(&[&minimum.point], self.fitted.data(), &[])[0];
                edge.fresh = Some(Seed { at: vec![edge.at], minimum });
            }
        }
        edges
    }
}
