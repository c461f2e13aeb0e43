//! Finds the lowest χ² at many scan points, by continuation: starts from every solution, passes each new local minimum
//! on to the neighbours until nothing changes, and adds random starts for as long as they find anything.
//!
//! The fits themselves run in the rounds of `round.rs`.

use flavfit_input::error::Result;
use flavfit_input::results::PointStatus;
use rand::Rng;
use rayon::prelude::*;

use super::layout::Layout;
use super::point::{Branch, Branches, ScanPoint, insert, is_new_minimum};
use super::updates::{PointChange, Updates, apply};
use crate::fit::{FittedModel, Seed, limit_at};
use crate::formula::{LANES, Variable};
use crate::likelihood::Objective;
use crate::minimize::starts::{mutated, random, share_mutated};
use crate::minimize::{Cost, FitOptions, Minimum, RoundingFilter, SIGNIFICANT, SearchOptions, rescue};
use crate::random::Key;

/// How often what a rescue finds is passed on, since that may leave other points in need of one.
const RESCUE_ROUNDS: usize = 3;

/// A point passes on its new minima at most this often in one spread, since some models have minima without end.
const MOST_UPDATES: u8 = 12;

/// The means to fit the points of one scan. It holds no points itself.
#[derive(Clone)]
pub struct Profiler<'a> {
    /// The objective that holds the scanned names at their tested values.
    pub objective: &'a Objective,
    /// The solutions to start from, of which there is at least one.
    pub seeds: &'a [Seed],
    options: SearchOptions,
    pub(super) filter: RoundingFilter<'a>,
    pub fitted: &'a FittedModel,
    /// What a line scans, if that is a derived quantity.
    pub quantity: Option<Variable>,
    /// A fit below this χ² need not converge.
    pub low_enough: f64,
}

impl<'a> Profiler<'a> {
    pub fn new(fitted: &'a FittedModel, objective: &'a Objective, seeds: &'a [Seed]) -> Self {
        let options = SearchOptions { key: fitted.options().key.with_text("profile"), ..fitted.options() };
        let filter = RoundingFilter::new(
            fitted.free_cost(),
            fitted.best(),
            fitted.free_cost().widths(&fitted.best().point),
        );
        Self { objective, seeds, options, filter, fitted, quantity: None, low_enough: f64::NEG_INFINITY }
    }

    /// Makes this the profiler of a line over `variable`.
    #[must_use]
    pub fn along(self, variable: Variable) -> Self {
        let is_derived = self.objective.fixed == [None];
        Self { quantity: is_derived.then_some(variable), ..self }
    }

    pub fn is_large(&self) -> bool {
        self.options.is_large(self.objective)
    }

    /// How far above the lowest a local minimum is still followed.
    pub(super) fn window(&self) -> f64 {
        self.options.branch_window(self.objective)
    }

    pub fn neighbour_fit(&self) -> FitOptions {
        self.options.neighbour_fit(self.objective)
    }

    /// Starts from the solutions, and spreads what they lead to.
    pub fn start(&self, points: &mut [ScanPoint], layout: &impl Layout) -> Result<()> {
        let lattice = layout.lattice();
        let nearest: Vec<usize> = self.seeds.iter().map(|seed| layout.nearest(&seed.at)).collect();
        let mut seeded = [&lattice[..], &nearest].concat();
        seeded.sort_unstable();
        seeded.dedup();
        // In a large problem, only the best few solutions start everywhere; the others spread from where they are.
        let everywhere =
            (self.options.profile_starts(self.objective, points.len()) / lattice.len()).clamp(1, LANES);
        let updates = self.round(points, &seeded, self.neighbour_fit(), |point, _, queue| {
            for (rank, (seed, &home)) in self.seeds.iter().zip(&nearest).enumerate() {
                let is_good = seed.minimum.chi2 < self.seeds[0].minimum.chi2 + self.window();
                if home == point || (rank < everywhere && is_good) {
                    queue.start(&seed.minimum.point);
                }
            }
        });
        self.spread(points, layout, updates).map(drop)
    }

    /// Passes on every local minimum of the points `from`.
    pub fn spread_from(
        &self,
        points: &mut [ScanPoint],
        layout: &impl Layout,
        from: Vec<usize>,
    ) -> Result<()> {
        for &point in &from {
            for branch in &mut points[point].branches {
                branch.fresh = true;
            }
        }
        self.spread(points, layout, Updates { points: from, lowered: false }).map(drop)
    }

    /// Looks for local minima that no solution leads to, and then follows up the fits that failed.
    pub fn explore(&self, points: &mut [ScanPoint], layout: &impl Layout) -> Result<()> {
        let rounds = if self.objective.free.is_empty() { 0 } else { SearchOptions::PROFILE_ROUNDS };
        for round in 0..rounds {
            let updates = self.random_starts(points, layout, round);
            let lowered = self.spread(points, layout, updates)?;
            if !lowered {
                break;
            }
        }
        self.settle(points, layout)
    }

    /// Makes one round of random starts. A third go to the peaks and ends of the profile, and the others anywhere.
    fn random_starts(&self, points: &mut [ScanPoint], layout: &impl Layout, round: u64) -> Updates {
        let key = self.options.key.with(round);
        let rng = &mut key.stream();
        let mut counts = vec![0_u64; points.len()];
        // An unknown local minimum is likeliest to be the lowest where the known ones are highest.
        let is_peak = |&point: &usize| {
            let mut is_peak = !points[point].branches.is_empty();
            layout.neighbours(point, 1, |other| {
                is_peak &= points[other].lowest_chi2() < points[point].lowest_chi2()
            });
            is_peak
        };
        let mut remote: Vec<usize> =
            (0..points.len()).into_par_iter().filter(|&point| is_peak(&point)).collect::<Vec<_>>();
        remote.extend([0, points.len() - 1]);
        for start in 0..self.options.profile_starts(self.objective, points.len()) {
            let point = if start % 3 == 0 {
                remote[start / 3 % remote.len()]
            } else {
                rng.random_range(0..points.len())
            };
            counts[point] = (counts[point] + 1).min(8 * LANES as u64 * self.options.effort as u64);
        }
        // Before a point is called unreachable, it gets starts of its own.
        for (point, count) in points.iter().zip(&mut counts) {
            if round == 0 && point.branches.is_empty() {
                *count += 2;
            }
        }
        let chosen: Vec<usize> = (0..points.len()).filter(|&point| counts[point] > 0).collect();

        self.round(points, &chosen, self.options.random_fit(self.objective), |point, points, queue| {
            let rng = &mut key.with(point as u64).stream();
            for _ in 0..counts[point] {
                queue.start(&match points[point].branches.first() {
                    Some(best) if rng.random_bool(share_mutated(self.objective)) => {
                        mutated(self.objective, &best.minimum.point, rng)
                    }
                    _ => random(self.objective, &self.seeds[0].minimum.point, rng),
                });
            }
        })
    }

    /// Passes new local minima on until none is new. Says whether any point has become lower.
    pub fn spread(
        &self,
        points: &mut [ScanPoint],
        layout: &impl Layout,
        mut updates: Updates,
    ) -> Result<bool> {
        let mut lowered = updates.lowered;
        let mut is_chosen = vec![false; points.len()];
        let mut passed_on = vec![0; points.len()];
        while !updates.points.is_empty() {
            self.fitted.control.check()?;
            // A narrow front would leave most lanes idle, so it reaches further.
            let reach = (LANES / updates.points.len()).clamp(1, LANES / 2);
            let mut chosen = Vec::new();
            for &point in &updates.points {
                layout.neighbours(point, reach, |other| {
                    if !is_chosen[other] {
                        is_chosen[other] = true;
                        chosen.push(other);
                    }
                });
            }
            for &point in &chosen {
                is_chosen[point] = false;
            }
            let changes = self.fit(points, &chosen, self.neighbour_fit(), |point, points, queue| {
                layout.neighbours(point, reach, |other| {
                    for branch in points[other].branches.iter().filter(|branch| branch.fresh) {
                        queue.follow(branch);
                    }
                });
            });
            for &point in &updates.points {
                for branch in &mut points[point].branches {
                    branch.fresh = false;
                }
            }
            updates = apply(points, changes.into_iter().flatten());
            lowered |= updates.lowered;
            updates.points.retain(|&point| {
                passed_on[point] += 1;
                let goes_on = passed_on[point] <= MOST_UPDATES;
                for branch in &mut points[point].branches {
                    branch.fresh &= goes_on;
                }
                goes_on
            });
        }
        Ok(lowered)
    }

    /// Adds minima that were found by other means to their points, and passes on those that are new.
    pub fn offer(
        &self,
        points: &mut [ScanPoint],
        layout: &impl Layout,
        minima: Vec<(usize, Minimum)>,
    ) -> Result<bool> {
        let mut updates = Updates::default();
        for (index, minimum) in minima {
            let point = &mut points[index];
            if is_new_minimum(&point.branches, self.objective, &minimum.point, minimum.at(()), self.window())
            {
                updates.lowered |= minimum.chi2 < point.lowest_chi2() - SIGNIFICANT;
                updates.points.push(index);
                let family = Key::new(0).with_values(&minimum.point).stream().random();
                insert(&mut point.branches, Branch::new(minimum, family), self.objective, self.window());
            }
        }
        self.spread(points, layout, updates)
    }

    /// Fills in the points at which the model has no value, but has a limit.
    pub fn take_limits(&self, points: &mut [ScanPoint], layout: &impl Layout, errors: &[f64]) {
        // A limit is taken only where every scanned name is a parameter.
        if self.objective.fixed.contains(&None) {
            return;
        }
        for index in 0..points.len() {
            if !points[index].branches.is_empty() {
                continue;
            }
            let mut fitted_neighbour = None;
            layout.neighbours(index, 1, |other| {
                if fitted_neighbour.is_none() {
                    fitted_neighbour = points[other].seed();
                }
            });
            let Some(beside) = fitted_neighbour else { continue };
            let tested = &points[index].tested;
            let towards: Vec<f64> = (0..tested.len())
                .map(|axis| tested[axis] + errors[axis].copysign(beside.at[axis] - tested[axis]))
                .collect();
            if let Some(minimum) =
                limit_at(self.fitted, self.objective, tested, &towards, &beside.minimum.point)
            {
                points[index].branches.push(Branch { minimum, family: 0, fresh: false, is_rescued: false });
            }
        }
    }

    /// Follows up the points whose lowest fit did not converge, and passes on what that finds.
    pub fn settle(&self, points: &mut [ScanPoint], layout: &impl Layout) -> Result<()> {
        let failed = (0..points.len())
            .into_par_iter()
            .filter(|&point| self.needs_rescue(&points[point]))
            .collect::<Vec<_>>();
        let updates = self.round(points, &failed, FitOptions::WARM, |point, points, queue| {
            queue.push(&points[point].branches[0].minimum.point, points[point].branches[0].family);
        });
        self.spread(points, layout, updates)?;
        for _ in 0..RESCUE_ROUNDS {
            let updates = self.rescue_failed(points)?;
            if !self.spread(points, layout, updates)? {
                return Ok(());
            }
        }
        self.rescue_failed(points).map(drop)
    }

    fn needs_rescue(&self, point: &ScanPoint) -> bool {
        point.status() == PointStatus::Failed
            && !point.branches[0].is_rescued
            && point.lowest_chi2() > self.low_enough
    }

    /// Tries other algorithms, once, at each point whose lowest fit did not converge.
    pub fn rescue_failed(&self, points: &mut [ScanPoint]) -> Result<Updates> {
        let failed = points.par_iter().enumerate().filter(|(_, point)| self.needs_rescue(point));
        let changes = failed.map(|(index, point)| {
            self.fitted.control.check()?;
            let cost = Cost { objective: self.objective, data: self.fitted.data(), tested: &point.tested };
            let stalled = &point.branches[0];
            let minimum = rescue(cost, &stalled.minimum);
            let fresh = minimum.chi2 < stalled.minimum.chi2 - SIGNIFICANT;
            let mut branches = Branches::from_iter([Branch { minimum, fresh, is_rescued: true, ..*stalled }]);
            branches.extend(point.branches[1..].iter().map(Branch::passed_on));
            Ok(PointChange { point: index, branches, is_lower: fresh })
        });
        let changes: Vec<PointChange> = changes.collect::<Result<_>>()?;
        Ok(apply(points, changes))
    }
}
