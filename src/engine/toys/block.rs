//! One block of toys and their two fits: the first, the moves to lower minima, retries, refits and the audit.

use std::collections::BTreeMap;

use flavfit_input::config::ToyFits;
use flavfit_input::error::Result;

use super::depth::Depth;
use super::draw::DrawnToys;
use super::fitter::{CONDITIONAL, FREE, ToyFitter, other_side, search_options, tested};
use super::job::Job;
use super::moves::{Learnt, Move};
use super::precision::{REFITS, tie_margin};
use crate::minimize::{
    Batch, Cost, FitOptions, Fits, Minimum, Point, Status, TOY_MISS, rescue, second_opinion,
};

/// A fit that did not converge goes on for this many steps: ten times what a toy gets at first.
const RETRY_STEPS: u32 = 10 * FitOptions::TOY.steps;

/// The most rounds of moves. A round follows up the few toys that the last one changed.
const MOVE_ROUNDS: usize = 4;

/// The memory that one thread keeps from block to block. Its pairs are indexed by `CONDITIONAL` and `FREE`.
pub struct FitMemory<'a> {
    pub(super) batches: [Batch<'a>; 2],
    /// The first fits of each toy.
    fits: [Fits<'a>; 2],
}

impl<'a> FitMemory<'a> {
    pub fn new(fitter: &ToyFitter<'a>) -> Self {
        Self { batches: fitter.objectives.map(Batch::new), fits: fitter.objectives.map(Fits::new) }
    }
}

/// Some toys of one job, with the lowest minima found so far. A *side* is one of a toy's two fits, `CONDITIONAL` or
/// `FREE`, and indexes each pair.
pub struct ToyBlock<'b, 'a> {
    pub fitter: &'b ToyFitter<'a>,
    pub memory: &'b mut FitMemory<'a>,
    pub job: &'b Job,
    pub toys: &'b DrawnToys<'b>,
    pub options: FitOptions,
    /// The lowest χ² of each toy. It is infinite until a fit converges.
    pub chi2: [Vec<f64>; 2],
    /// The minima of the toys that have left those of their first fits.
    moved: [BTreeMap<usize, Point>; 2],
    /// The smallest statistic that counts as being as extreme as the data: theirs, less the margin of a tie.
    pub least_extreme: f64,
}

/// What full searches found in the audited toys of a block.
pub struct AuditFindings {
    /// The number of toys in which they found a lower minimum.
    pub missed: u64,
    /// The number of missed toys that the lower minimum carried across the observed Δχ².
    pub miscounted: u64,
}

/// Which moves a fit has yet to try from the minimum that it is in.
#[derive(Clone, Copy, PartialEq)]
enum Untried {
    All,
    Partial,
    None,
}

impl<'b, 'a> ToyBlock<'b, 'a> {
    /// Makes the first conditional fit and the first free fit of each toy.
    pub fn new(
        fitter: &'b ToyFitter<'a>,
        memory: &'b mut FitMemory<'a>,
        job: &'b Job,
        toys: &'b DrawnToys<'b>,
        options: FitOptions,
    ) -> Self {
        let chi2 = Default::default();
        let moved = Default::default();
        let least_extreme = job.observed - tie_margin(fitter.objectives[CONDITIONAL], job.observed);
        let mut block = Self { fitter, memory, job, toys, options, chi2, moved, least_extreme };
        block.fit(CONDITIONAL);
        block.fit(FREE);
        // The conditional minimum is open to the free fit too, so a free fit that ended above it goes on from there.
        let above = block.select(|toy| block.chi2[FREE][toy] > block.chi2[CONDITIONAL][toy] + TOY_MISS);
        block.cross_from(CONDITIONAL, &above);
        block
    }

    /// The indices of the toys that pass a test, in rising order.
    pub fn select(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut chosen = Vec::new();
        for toy in 0..self.toys.len() {
            if is_chosen(toy) {
                chosen.push(toy);
            }
        }
        chosen
    }

    /// The point of a toy's lowest minimum on one side.
    pub fn point(&self, side: usize, toy: usize) -> &[f64] {
        self.moved[side].get(&toy).map_or(self.memory.fits[side].point(toy), |point| point)
    }

    pub fn minimum(&self, side: usize, toy: usize) -> Minimum {
        let chi2 = self.chi2[side][toy];
        let status = if chi2.is_finite() { Status::Converged } else { Status::Stalled };
        Minimum { point: self.point(side, toy).into(), chi2, status }
    }

    /// The function that the fit of a toy on one side minimises.
    pub fn cost(&self, side: usize, toy: usize) -> Cost<'b> {
        Cost {
            objective: self.fitter.objectives[side],
            data: self.toys.data(toy),
            tested: tested(self.job, side),
        }
    }

    /// The conditional χ² of a toy less its free one. It is not finite if either fit failed.
    #[inline]
    pub fn delta_chi2(&self, toy: usize) -> f64 {
        self.chi2[CONDITIONAL][toy] - self.chi2[FREE][toy]
    }

    /// Makes the first fit of every toy on one side. Local fits both start at the truth. A global free fit starts at
    /// the conditional minimum, which is nearer, and so does one whose every step is costly.
    fn fit(&mut self, side: usize) {
        let is_chained = self.job.toy_fits == ToyFits::Global || self.fitter.whole.is_costly();
        let job = self.job;
        let [conditional, free] = &mut self.memory.fits;
        let (fits, earlier) = match side {
            CONDITIONAL => (conditional, None),
            _ => (free, is_chained.then_some(&*conditional)),
        };
        fits.clear();
        for toy in 0..self.toys.len() {
            let start = earlier.filter(|fits| fits.outcome(toy).is_converged()).map(|fits| fits.point(toy));
            fits.push(start.unwrap_or(&job.truth), self.toys.data(toy), tested(job, side));
        }
        fits.run_in(&mut self.memory.batches[side], self.options);
        let chi2 = |end: Minimum<()>| if end.is_converged() { end.chi2 } else { f64::INFINITY };
        self.chi2[side] = (0..self.toys.len()).map(|toy| chi2(fits.outcome(toy))).collect();
    }

    /// The fits on `side` of the chosen toys, each started where its fit on the side `from` ended.
    fn continued(&mut self, from: usize, side: usize, chosen: &[usize], options: FitOptions) -> Fits<'a> {
        let mut fits = Fits::new(self.fitter.objectives[side]);
        for &toy in chosen {
            fits.push(self.point(from, toy), self.toys.data(toy), tested(self.job, side));
        }
        if !chosen.is_empty() {
            fits.run_in(&mut self.memory.batches[side], options);
        }
        fits
    }

    /// Makes `minimum` the toy's minimum on one side.
    fn keep(&mut self, side: usize, toy: usize, minimum: Minimum) {
        self.chi2[side][toy] = minimum.chi2;
        self.moved[side].insert(toy, minimum.point);
    }

    /// Keeps each of `fits` that is the lowest of its toy, going on with it if it has not converged. `owners` has the
    /// toy of each fit. Gives the toys that gained over `TOY_MISS`.
    fn offer(&mut self, side: usize, owners: &[usize], fits: &Fits) -> Vec<usize> {
        let chi2_before: Vec<f64> = owners.iter().map(|&toy| self.chi2[side][toy]).collect();
        let mut longer = Fits::new(fits.objective);
        let mut unfinished = Vec::new();
        for (fit, &toy) in owners.iter().enumerate() {
            let outcome = fits.outcome(fit);
            let gain = self.chi2[side][toy] - outcome.chi2;
            if outcome.is_converged() && gain > self.options.tolerance {
                self.keep(side, toy, fits.minimum(fit));
            } else if outcome.status == Status::StepLimit && gain > 0.0 && gain.is_finite() {
                longer.push(fits.point(fit), self.toys.data(toy), tested(self.job, side));
                unfinished.push(toy);
            }
        }
        if !unfinished.is_empty() {
            longer.run_in(&mut self.memory.batches[side], self.options);
        }
        for (toy, end) in unfinished.into_iter().zip(longer.minima()) {
            if end.is_converged() && end.chi2 < self.chi2[side][toy] {
                self.keep(side, toy, end);
            }
        }
        let mut gained = Vec::new();
        for (&toy, before) in owners.iter().zip(chi2_before) {
            if self.chi2[side][toy] < before - TOY_MISS {
                gained.push(toy);
            }
        }
        gained.dedup();
        gained
    }

    /// Starts the other fit of the chosen toys from their minimum on the side `from`. Gives those that gained.
    fn cross_from(&mut self, from: usize, chosen: &[usize]) -> Vec<usize> {
        let fits = self.continued(from, other_side(from), chosen, self.options);
        self.offer(other_side(from), chosen, &fits)
    }

    /// Whether a lower minimum on `side` could change how the toy is counted. A lower conditional minimum only
    /// lowers Δχ², and a lower free one only raises it.
    fn could_matter(&self, side: usize, toy: usize, learnt: &Learnt) -> bool {
        let excess = self.delta_chi2(toy) - self.least_extreme;
        !learnt.is_selective
            || !excess.is_finite()
            || excess.abs() < TOY_MISS
            || (excess > 0.0) == (side == CONDITIONAL)
            || (excess > 0.0 && learnt.changes_side)
    }

    /// Tries the learnt moves on both sides in turn, and again from wherever they lead.
    pub fn descend(&mut self, learnt: &Learnt) {
        let mut untried = [CONDITIONAL, FREE].map(|_| vec![Untried::All; self.toys.len()]);
        let mut start = Point::new();
        for side in [FREE, CONDITIONAL].into_iter().cycle().take(2 * MOVE_ROUNDS) {
            let objective = self.fitter.objectives[side];
            let tested = tested(self.job, side);
            let mut fits = Fits::new(objective);
            let mut owners = Vec::new();
            for (toy, untried) in untried[side].iter_mut().enumerate() {
                if *untried == Untried::None || !self.could_matter(side, toy, learnt) {
                    continue;
                }
                let is_first_try = *untried == Untried::All;
                *untried = Untried::None;
                for jump in &learnt.moves[side] {
                    if is_first_try || jump.is_partial(objective) {
                        jump.apply(self.point(side, toy), &mut start);
                        fits.push(&start, self.toys.data(toy), tested);
                    }
                }
                // A weighted toy may come with a start of its own for its free fit.
                if is_first_try
                    && side == FREE
                    && let Some(given) = self.toys.weighted.get(toy).and_then(|weighted| weighted.start)
                {
                    fits.push(given, self.toys.data(toy), tested);
                }
                owners.resize(fits.len(), toy);
            }
            if owners.is_empty() {
                continue;
            }
            fits.run_in(&mut self.memory.batches[side], Move::options(objective, self.options));
            let gained = self.offer(side, &owners, &fits);
            let gained_on_other_side = self.cross_from(side, &gained);
            reopen(&mut untried[side], &gained);
            reopen(&mut untried[other_side(side)], &gained_on_other_side);
        }
    }

    /// Gives the chosen toys a full search on `side`, and their other fit what that finds. Gives those that gained.
    pub fn search(&mut self, side: usize, chosen: &[usize], options: FitOptions) -> Vec<usize> {
        if chosen.is_empty() {
            return Vec::new();
        }
        let fits = self.fitter.search(self.job, side, self.toys, chosen, options);
        let fits_per_toy = fits.len() / chosen.len();
        let owners: Vec<usize> = (0..fits.len()).map(|fit| chosen[fit / fits_per_toy]).collect();
        let gained = self.offer(side, &owners, &fits);
        self.cross_from(side, &gained);
        gained
    }

    /// Gives the chosen toys a search of this `depth` on one side. Gives those that gained.
    fn search_side_at(&mut self, depth: Depth, side: usize, chosen: &[usize]) -> Result<Vec<usize>> {
        if depth == Depth::Shortcut {
            return Ok(self.search(side, chosen, search_options(self.options)));
        }
        let mut gained = Vec::new();
        for &toy in chosen {
            let starts = [side, other_side(side)].map(|from| Point::from(self.point(from, toy)));
            let key = depth.id_of(self.toys.keys[toy]).with(side as u64);
            let found = depth.search(self.cost(side, toy), &starts, key, self.fitter.control)?;
            if let Some(lower) = found.filter(|found| found.chi2 < self.chi2[side][toy] - TOY_MISS) {
                self.keep(side, toy, lower);
                gained.push(toy);
            }
        }
        Ok(gained)
    }

    /// Gives a search of this `depth` to each fit of the chosen toys that could change how they are counted. That of the
    /// shortcut is the full search that its moves stand in for. Gives the toys that gained.
    pub fn search_at(&mut self, depth: Depth, chosen: &[usize], learnt: &Learnt) -> Result<Vec<usize>> {
        let mut unsearched = [chosen.to_vec(), chosen.to_vec()];
        let mut gained = Vec::new();
        // A toy that has crossed may cross back.
        for side in [CONDITIONAL, FREE, CONDITIONAL] {
            let is_due = |toy: &mut usize| self.could_matter(side, *toy, learnt);
            let due: Vec<usize> = unsearched[side].extract_if(.., is_due).collect();
            gained.extend(self.search_side_at(depth, side, &due)?);
        }
        Ok(gained)
    }

    /// Gives each conditional fit a second opinion, and goes on with the free fit from any lower minimum.
    pub fn seek_second_opinions(&mut self) {
        let mut refuted = Vec::new();
        for toy in 0..self.toys.len() {
            if let Some(lower) = second_opinion(self.cost(CONDITIONAL, toy), &self.minimum(CONDITIONAL, toy))
            {
                self.keep(CONDITIONAL, toy, lower);
                refuted.push(toy);
            }
        }
        self.cross_from(CONDITIONAL, &refuted);
    }

    /// Goes on with fits that did not converge: first for longer, and then by a full search and by other means. Those cost
    /// far more than the search, so a global fit gets them only if that ends above where it was stuck. A local one gets the
    /// search last, since that may leave its minimum.
    pub fn retry(&mut self) {
        let is_global = self.job.toy_fits == ToyFits::Global;
        for side in [CONDITIONAL, FREE] {
            let failed = self.select(|toy| self.chi2[side][toy].is_infinite());
            let fits = self.continued(side, side, &failed, FitOptions { steps: RETRY_STEPS, ..self.options });
            let mut stuck = Vec::new();
            for (toy, end) in failed.into_iter().zip(fits.minima()) {
                if end.is_converged() { self.keep(side, toy, end) } else { stuck.push((toy, end)) }
            }
            let search_failed = |block: &mut Self| {
                let failed = block.select(|toy| block.chi2[side][toy].is_infinite());
                block.search(side, &failed, search_options(block.options));
            };
            if is_global {
                search_failed(self);
            }
            for (toy, end) in stuck {
                if end.chi2 + TOY_MISS < self.chi2[side][toy] {
                    let end = rescue(self.cost(side, toy), &end);
                    if end.is_converged() && end.chi2 < self.chi2[side][toy] {
                        self.keep(side, toy, end);
                    }
                }
            }
            if !is_global {
                search_failed(self);
            }
        }
    }

    /// Searches the chosen toys more deeply than their job does.
    pub fn audit(&mut self, chosen: &[usize], learnt: &Learnt) -> Result<AuditFindings> {
        let delta_chi2_before: Vec<f64> = chosen.iter().map(|&toy| self.delta_chi2(toy)).collect();
        let gained = match self.job.depth.deeper() {
            _ if self.job.depth == Depth::Shortcut => self.search_at(Depth::Shortcut, chosen, learnt)?,
            Some(deeper) => self.search_at(deeper, chosen, learnt)?,
            None => Vec::new(),
        };
        let mut findings = AuditFindings { missed: 0, miscounted: 0 };
        for (&toy, before) in chosen.iter().zip(delta_chi2_before) {
            if before.is_finite() && gained.contains(&toy) {
                let has_crossed =
                    (before < self.least_extreme) != (self.delta_chi2(toy) < self.least_extreme);
                findings.missed += 1;
                findings.miscounted += u64::from(has_crossed);
            }
        }
        Ok(findings)
    }

    /// Refits the toys whose Δχ² is near the observed one ever more closely, until it moves by less than the
    /// margin of a tie. Gives the number that were still moving at the end.
    pub fn refit_near_data(&mut self) -> u64 {
        let job = self.job;
        let loosest = self.options.tolerance;
        let margin = job.observed - self.least_extreme;
        if self.least_extreme <= 0.0 {
            return 0;
        }
        let is_near = |delta_chi2: f64| (delta_chi2 - job.observed).abs() < TOY_MISS;
        let mut near = self
            .select(|toy| is_near(self.delta_chi2(toy)) && self.toys.data(toy) != self.fitter.data_of(job));
        for tolerance in REFITS.into_iter().filter(|&tolerance| tolerance < loosest) {
            let before: Vec<f64> = near.iter().map(|&toy| self.delta_chi2(toy)).collect();
            for side in [CONDITIONAL, FREE] {
                let fits = self.continued(side, side, &near, FitOptions { tolerance, ..FitOptions::LOCAL });
                for (&toy, end) in near.iter().zip(fits.minima()) {
                    // The χ² of a fit has its EDM subtracted, so a closer fit may end a little higher.
                    let allowance = if end.is_converged() { TOY_MISS } else { 0.0 };
                    if end.chi2 < self.chi2[side][toy] + allowance {
                        self.keep(side, toy, end);
                    }
                }
            }
            let mut before = before.into_iter();
            near.retain(|&toy| before.next().is_some_and(|old| (self.delta_chi2(toy) - old).abs() > margin));
        }
        near.len() as u64
    }
}

/// Lets the toys that have `moved` to a new minimum try the partial moves again.
fn reopen(untried: &mut [Untried], moved: &[usize]) {
    for &toy in moved {
        if untried[toy] == Untried::None {
            untried[toy] = Untried::Partial;
        }
    }
}
