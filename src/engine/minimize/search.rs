//! The search for every minimum: rounds of random starts (multistart), for as long as new minima appear.

use flavfit_input::error::Result;

use super::curvature::Curvature;
use super::fits::Cost;
use super::levels::Chi2Levels;
use super::minimum::{Minimum, Point, Status, by_chi2, lowest_chi2};
use super::options::{FitOptions, SIGNIFICANT, SearchOptions};
use super::plateau::{lowest_few, off_plateaus};
use super::polish::{polished, without_stalls};
use super::rounding::RoundingFilter;
use super::second_opinion::{descend_fully, second_opinion};
use super::starts::{default_point, mutated, origin, random, share_mutated};
use super::sweep::{Valley, dips, mirror_images, valleys};
use crate::control::Control;
use crate::likelihood::{Convexity, THINNING};

/// A subsample that leaves more levels of χ² than this is fitting its noise, so it may lack the feature that matters.
const FEW_LEVELS: usize = 4;

/// The lowest minima whose mirror images are tried.
const MIRRORED: usize = 4;

/// The minima that a search found, and how far they can be trusted to be all.
#[derive(Debug, Clone, Default)]
pub struct SearchResult {
    /// The distinct minima, lowest first. There are none if no start led to an allowed point.
    pub minima: Vec<Minimum>,
    /// The number of starts that were tried.
    pub starts: usize,
    /// Whether some start had a value, although the constraints could not be met from it.
    pub is_defined: bool,
    /// Whether more minima exist, or were still appearing at the end.
    pub is_incomplete: bool,
    /// The narrow valleys of the lowest minimum.
    pub valleys: Vec<Valley>,
}

/// Searches for all minima of `cost` within the window of `options`. The `seeds` are tried first, beside the config's
/// own hints. The lowest minimum gets a second opinion, and if that refutes it, so do all the others.
pub fn search(
    cost: Cost,
    seeds: &[Point],
    options: SearchOptions,
    control: &Control,
) -> Result<SearchResult> {
    let mut result = by_own_fits(cost, seeds, options, control)?;
    let lower = below_every_minimum(cost, seeds, &result.minima)
        .or_else(|| result.minima.first().and_then(|best| second_opinion(cost, best)));
    if let Some(lower) = lower {
        let mut minima = vec![lower];
        for minimum in &result.minima {
            control.check()?;
            minima.push(second_opinion(cost, minimum).unwrap_or_else(|| minimum.clone()));
        }
        let ceiling = lowest_chi2(&minima) + options.safe_window();
        minima.retain(|minimum| minimum.chi2 <= ceiling);
        result.minima = polished(cost, &minima);
    }
    Ok(result)
}

/// The minimum that a descent without derivatives reaches from the lowest of the `seeds`, if that seed is itself below
/// all the `minima`. Our own fit has then failed from it.
fn below_every_minimum(cost: Cost, seeds: &[Point], minima: &[Minimum]) -> Option<Minimum> {
    let objective = cost.objective;
    // A seed need not meet any constraints, so its χ² would prove nothing.
    if !objective.constraints.is_empty() || objective.convexity >= Convexity::Convex {
        return None;
    }
    let with_tested = |seed: &Point| {
        let mut point = seed.clone();
        for (parameter, &value) in objective.fixed.iter().flatten().zip(cost.tested) {
            point[*parameter] = value;
        }
        point
    };
    let is_allowed = |point: &Point| {
        objective.domains.iter().zip(point).all(|(domain, &value)| domain.periodic || domain.contains(value))
    };
    let points: Vec<Point> = seeds.iter().map(with_tested).filter(is_allowed).collect();
    let values = objective.chi2_at(&points, cost.data, cost.tested).into_iter().zip(points);
    let starts = values.map(|(chi2, point)| Minimum { point, chi2, status: Status::StepLimit });
    let ceiling = lowest_chi2(minima) - SIGNIFICANT;
    let lowest = starts.filter(|start| start.chi2.is_finite() && start.chi2 < ceiling).min_by(by_chi2)?;
    Some(descend_fully(cost, lowest))
}

/// The search itself. Data that can be thinned are searched on ever larger subsamples, until one proposes minima that
/// all the data confirm.
fn by_own_fits(
    cost: Cost,
    seeds: &[Point],
    options: SearchOptions,
    control: &Control,
) -> Result<SearchResult> {
    let objective = cost.objective;
    let base = seeds.first().map_or_else(|| default_point(objective), |seed| seed.to_vec());
    let mut starts: Vec<Vec<f64>> = seeds.iter().map(|seed| seed.to_vec()).collect();
    starts.extend([default_point(objective), origin(objective, &base)]);
    if objective.convexity >= Convexity::Convex
        && let Some(minimum) = only_minimum(cost, &starts)
    {
        return Ok(SearchResult {
            minima: vec![minimum],
            starts: starts.len(),
            is_defined: true,
            ..SearchResult::default()
        });
    }
    if let Some((objective, data)) = &objective.subsample(cost.data) {
        let thinned = Cost { objective, data, ..cost };
        // Its χ² is as noisy as that of so much less data.
        let window = THINNING as f64 * options.window.max(SearchOptions::CLOSE_WINDOW);
        let coarse = by_own_fits(thinned, seeds, SearchOptions { window, ..options }, control)?;
        if is_decisive(thinned, &coarse)
            && let Some(minima) = refined(cost, options, seeds, &coarse.minima)
        {
            let missed = missed_by_subsample(cost, options, &minima, &coarse.valleys);
            if missed.is_empty() {
                return Ok(SearchResult { minima, ..coarse });
            }
            starts.extend(missed.iter().map(|minimum| minimum.point.to_vec()));
        }
        starts.extend(coarse.minima.iter().map(|minimum| minimum.point.to_vec()));
    }
    let multistart = Multistart {
        cost,
        options,
        base,
        per_round: options.starts_per_round(objective),
        pending_starts: starts,
        result: SearchResult::default(),
    };
    multistart.run(control)
}

/// The state of a search between its rounds.
struct Multistart<'c> {
    cost: Cost<'c>,
    options: SearchOptions,
    /// The point from which random starts take the parameters that are not free, and the size of those that are.
    base: Vec<f64>,
    /// The number of random starts in each round.
    per_round: usize,
    /// The starts that the next round tries before its random ones.
    pending_starts: Vec<Vec<f64>>,
    result: SearchResult,
}

impl Multistart<'_> {
    fn run(mut self, control: &Control) -> Result<SearchResult> {
        let cost = self.cost;
        let mut levels = Chi2Levels::new(cost, self.options);
        let mut mirrored = Vec::new();
        let mut quiet_rounds = 0;
        let mut rounds_since_best = 0;
        for round in 0..SearchOptions::ROUNDS {
            control.check()?;
            let given = self.pending_starts.len();
            let mut ends = self.fit_round(round);
            ends.retain(|end| end.chi2.is_finite());
            // Where most starts are undefined, a quiet round says little.
            let patience = if ends.len() * 4 >= self.per_round { 1 } else { 4 };
            let given = drop_rounding_limited(cost, &mut ends, self.result.minima.first(), given);
            let lowest_ends = lowest_few(&ends);
            levels.absorb(ends, given);

            let minima = levels.solutions();
            let known = &self.result.minima;
            let fell = |(new, old): (&Minimum, &Minimum)| cost.objective.is_lower(new.chi2, old.chi2);
            let has_news = minima.len() > known.len() || minima.iter().zip(known).any(fell);
            let has_new_best = minima.first().zip(known.first()).is_none_or(fell);
            self.result.minima = minima;
            quiet_rounds = if has_news { 0 } else { quiet_rounds + 1 };
            rounds_since_best = if has_new_best { 0 } else { rounds_since_best + 1 };
            if has_new_best {
                self.pending_starts.extend(off_plateaus(cost, &lowest_ends));
                self.sweep();
            }
            self.follow_mirror_images(&mut mirrored);
            let is_exhausted = quiet_rounds >= patience * SearchOptions::QUIET_ROUNDS;
            let is_endless = has_news && rounds_since_best >= SearchOptions::ROUNDS_AFTER_BEST;
            if self.per_round == 0 || is_exhausted || is_endless {
                break;
            }
        }
        let unpolished = self.result.minima.len();
        let minima = without_stalls(cost, polished(cost, &self.result.minima));
        // Minima that merge in the end were only more points of known flat directions.
        let are_separate = 2 * minima.len() > unpolished;
        let was_cut_short = quiet_rounds == 0 || unpolished == SearchOptions::SOLUTIONS || levels.overflow();
        Ok(SearchResult {
            minima,
            is_incomplete: self.per_round > 0 && are_separate && was_cut_short,
            ..self.result
        })
    }

    /// Gives the next round the dips along the narrow valleys of the lowest minimum.
    fn sweep(&mut self) {
        let Some(best) = self.result.minima.first() else { return };
        self.result.valleys = valleys(self.cost, best);
        let starts = dips(self.cost, best, &self.result.valleys);
        self.pending_starts.extend(starts.into_iter().map(Point::into_vec));
    }

    /// Gives the next round the mirror images of the lowest few minima, but for those whose χ² is among the `mirrored`.
    /// Several minima show that constrained parameters do not act linearly, and then they no longer save any starts.
    fn follow_mirror_images(&mut self, mirrored: &mut Vec<f64>) {
        let objective = self.cost.objective;
        if self.result.minima.len() > 1 {
            self.per_round = self.per_round.max(self.options.starts_without_shortcut(objective));
        }
        for minimum in self.result.minima.iter().take(MIRRORED) {
            if !mirrored.iter().any(|&chi2| objective.same_chi2(chi2, minimum.chi2)) {
                mirrored.push(minimum.chi2);
                self.pending_starts
                    .extend(mirror_images(self.cost, minimum).into_iter().map(Point::into_vec));
            }
        }
    }

    /// Fits from the pending starts, from mutations of the known minima and from random starts, and gives the ends in
    /// that order.
    fn fit_round(&mut self, round: usize) -> Vec<Minimum> {
        let objective = self.cost.objective;
        let known = &self.result.minima;
        let given = self.pending_starts.len();
        let mutations =
            if known.is_empty() { 0 } else { (self.per_round as f64 * share_mutated(objective)) as usize };
        for index in 0..self.per_round {
            let rng = &mut self.options.key.with(round as u64).with(index as u64).stream();
            self.pending_starts.push(if index < mutations {
                // Every other mutation is of the best minimum, so that their gains can be combined.
                let parent = if index.is_multiple_of(2) { 0 } else { index / 2 % known.len() };
                mutated(objective, &known[parent].point, rng)
            } else {
                random(objective, &self.base, rng)
            });
        }
        self.result.starts += self.pending_starts.len();
        let ends = self.cost.fit_from(self.pending_starts.drain(..), FitOptions::COLD);
        self.result.is_defined |= ends.iter().any(|end| end.status != Status::Undefined);
        if let Some(best) = known.first() {
            let children = ends[given..][..mutations].iter().step_by(2);
            self.pending_starts.extend(combined(self.cost, best, children));
        }
        ends
    }
}

/// The minimum of a convex χ², if a fit from `starts` converges. There is no local minimum but the global one.
fn only_minimum(cost: Cost, starts: &[Vec<f64>]) -> Option<Minimum> {
    let mut ends = cost.fit_from(starts, FitOptions::COLD);
    ends.retain(|end| end.chi2.is_finite());
    drop_rounding_limited(cost, &mut ends, None, 0);
    let lowest = lowest_chi2(&ends);
    let best =
        ends.into_iter().find(|end| end.is_converged() && cost.objective.same_chi2(end.chi2, lowest))?;
    polished(cost, &[best]).pop()
}

/// Whether a search has found a few minima that its data fix well, and no more.
fn is_decisive(cost: Cost, result: &SearchResult) -> bool {
    let levels = result.minima.chunk_by(|a, b| cost.objective.same_chi2(a.chi2, b.chi2)).count();
    let is_fixed = |best: &Minimum| best.is_converged() && Curvature::at(cost, &best.point).flat.is_empty();
    !result.is_incomplete && levels <= FEW_LEVELS && result.minima.first().is_some_and(is_fixed)
}

/// The minima that `seeds` and the `coarse` minima of a subsample lead to, provided that all of the latter converge.
fn refined(cost: Cost, options: SearchOptions, seeds: &[Point], coarse: &[Minimum]) -> Option<Vec<Minimum>> {
    let mut ends = cost.fit_from(coarse.iter().map(|minimum| &minimum.point).chain(seeds), FitOptions::WARM);
    if !ends[..coarse.len()].iter().all(Minimum::is_converged) {
        return None;
    }
    let lowest = lowest_chi2(&ends);
    ends.retain(|end| {
        end.chi2 == lowest || (end.is_converged() && end.chi2 <= lowest + options.safe_window())
    });
    Some(polished(cost, &ends))
}

/// The audit of the `minima` that a subsample has proposed: the fits to all data, from the dips along their `valleys`
/// and from random starts, that end within the window and in none of them.
fn missed_by_subsample(
    cost: Cost,
    options: SearchOptions,
    minima: &[Minimum],
    valleys: &[Valley],
) -> Vec<Minimum> {
    let objective = cost.objective;
    let Some(best) = minima.first() else { return Vec::new() };
    let mut starts = dips(cost, best, valleys);
    let rng = &mut options.key.with_text("audit").stream();
    starts.extend((0..options.audit_starts(objective)).map(|_| random(objective, &best.point, rng).into()));
    let mut ends = cost.fit_from(starts, options.random_fit(objective));
    ends.retain(|end| end.chi2.is_finite());
    drop_rounding_limited(cost, &mut ends, Some(best), 0);
    ends.retain(|end| {
        let is_new = minima.iter().all(|known| (known.chi2 - end.chi2).abs() > SIGNIFICANT);
        let ceiling = if end.is_converged() { best.chi2 + options.safe_window() } else { best.chi2 };
        is_new && end.chi2 < ceiling
    });
    ends
}

/// Drops the fits whose χ² is decided by rounding. Gives how many of the first `given` are left.
pub(super) fn drop_rounding_limited(
    cost: Cost,
    ends: &mut Vec<Minimum>,
    best: Option<&Minimum>,
    given: usize,
) -> usize {
    let candidates = || ends.iter().chain(best);
    let Some(lowest) = candidates().min_by(|a, b| by_chi2(a, b)) else { return 0 };
    let widths = cost.widths(&lowest.point);
    // The others are compared with the fit that is lowest even at the top of its rounding error.
    let at_worst = |end: &Minimum| end.chi2 + end.rounding_error(cost.objective, &widths);
    let reference = candidates().min_by(|a, b| at_worst(a).total_cmp(&at_worst(b))).unwrap_or(lowest).clone();
    let filter = RoundingFilter::new(cost, &reference, widths);
    let given_left = ends.iter().take(given).filter(|end| !filter.rejects(end, reference.chi2)).count();
    ends.retain(|end| !filter.rejects(end, reference.chi2));
    given_left
}

/// The parent with the changes of all children that improved on it, if several did: each parameter comes from the child
/// that moved it furthest. Independent parts of a large fit then improve in one round, and not one a round.
fn combined<'m>(
    cost: Cost,
    parent: &Minimum,
    children: impl Iterator<Item = &'m Minimum>,
) -> Option<Vec<f64>> {
    let better: Vec<&Minimum> = children.filter(|child| child.chi2 < parent.chi2 - SIGNIFICANT).collect();
    if better.len() <= 1 {
        return None;
    }
    let widths = cost.widths(&parent.point);
    let furthest = |(k, &inherited): (usize, &f64)| {
        let distance =
            |value: &f64| cost.objective.domains[k].difference(inherited, *value).abs() / widths[k];
        let values = better.iter().map(|child| child.point[k]);
        values.max_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(inherited)
    };
    Some(parent.point.iter().enumerate().map(furthest).collect())
}
