//! Learns the few moves that lead the toys of one job to their lowest minima.
//!
//! Pilot toys, which count towards no p-value, are fitted with a full search. Where the moves so far miss what
//! that finds, the one that mends the most misses joins them (greedy set cover).

use flavfit_input::error::Result;

use super::block::{FitMemory, ToyBlock};
use super::draw::DrawnToys;
use super::fitter::{CONDITIONAL, FREE, ToyFitter, search_options, tested};
use super::job::Job;
use super::moves::{Learnt, Move, cut_short};
use crate::minimize::{FitOptions, Fits, Minimum, Point, Status, TOY_MISS};

/// The most moves of one side. With more, a toy would cost as much as a full search.
const MOST_MOVES: usize = 10;
/// The most missed toys whose own way to their minimum is tried as a move.
const CANDIDATES: usize = 24;
/// The most missed toys that the candidates are tried on. With `CANDIDATES`, it bounds the cost of learning.
const MOST_MISSED: usize = 256;
/// A move that mends under one toy in this many is not worth a fit in every toy.
const WORTHWHILE: usize = 3000;
/// The steps of a pilot toy's search in a large problem: enough for a start that redraws one measurement's parameters.
const PILOT_STEPS: u32 = 15;
/// Selective fits leave some toys a wrong Δχ² on the right side of the data. A histogram bears that if it moves
/// the mean toy by under this much in √Δχ², a tenth of a bin.
const MOST_BLUR: f64 = 0.01;
/// The most missed toys whose whole minimum is tried as a move. Such moves cost more than partial ones.
const WHOLE_CANDIDATES: usize = CANDIDATES / 4;
/// The toys that are searched between two checks for an interrupt.
const SEARCHED_AT_ONCE: usize = 256;
/// A toy with a Δχ² over this (2σ) is far enough from the tested value for a change of its side to count.
const FAR_DELTA_CHI2: f64 = 4.0;

impl Learnt {
    /// Learns from pilot `toys`, and gives them with their lowest minima.
    pub fn learn<'b, 'a>(
        &mut self,
        fitter: &'b ToyFitter<'a>,
        memory: &'b mut FitMemory<'a>,
        job: &'b Job,
        toys: &'b DrawnToys<'b>,
        options: FitOptions,
    ) -> Result<ToyBlock<'b, 'a>> {
        let mut block = ToyBlock::new(fitter, memory, job, toys, options);
        let first_free: Vec<Point> = (0..toys.len()).map(|toy| block.point(FREE, toy).into()).collect();
        self.is_selective = false;
        block.descend(self);
        let before: [Vec<Minimum>; 2] =
            [CONDITIONAL, FREE].map(|side| (0..toys.len()).map(|toy| block.minimum(side, toy)).collect());
        block.search_all()?;
        for side in [CONDITIONAL, FREE] {
            let mut missed = block.select(|toy| block.chi2[side][toy] < before[side][toy].chi2 - TOY_MISS);
            missed.truncate(MOST_MISSED);
            cover(&mut self.moves[side], &block, side, &before[side], &missed, options);
        }
        if job.counts_sides && !self.changes_side {
            // Near the tested value any minimum may change sides, but no toy there is extreme.
            let far = block.select(|toy| block.delta_chi2(toy) > job.observed.min(FAR_DELTA_CHI2));
            let is_over = |point: &[f64]| fitter.estimator.evaluate(point)[0] > job.tested[0];
            self.changes_side =
                far.into_iter().any(|toy| is_over(&first_free[toy]) != is_over(block.point(FREE, toy)));
        }
        // Expected limits compare toys with many values of Δχ², and not only with the observed one.
        self.is_selective = job.background.is_none();
        if self.is_selective && job.keeps_histogram {
            self.is_selective = self.keeps_histogram_sharp(&block);
        }

        Ok(block)
    }

    /// Whether these moves give nearly the same Δχ² as the full searches that the toys of `searched` have had.
    fn keeps_histogram_sharp(&self, searched: &ToyBlock) -> bool {
        let ToyBlock { fitter, job, toys, options, .. } = *searched;
        let mut memory = FitMemory::new(fitter);
        let mut trial = ToyBlock::new(fitter, &mut memory, job, toys, options);
        trial.descend(self);
        let sigmas = |block: &ToyBlock, toy: usize| block.delta_chi2(toy).max(0.0).sqrt();
        let blurs = (0..toys.len()).map(|toy| (sigmas(&trial, toy) - sigmas(searched, toy)).abs());
        blurs.filter(|blur| blur.is_finite()).sum::<f64>() < MOST_BLUR * toys.len() as f64
    }
}

impl ToyBlock<'_, '_> {
    /// Gives every toy a full search on both sides.
    pub fn search_all(&mut self) -> Result<()> {
        for side in [CONDITIONAL, FREE] {
            let options = cut_short(self.fitter.objectives[side], search_options(self.options), PILOT_STEPS);
            for some in self.select(|_| true).chunks(SEARCHED_AT_ONCE) {
                self.fitter.control.check()?;
                self.search(side, some, options);
            }
        }
        Ok(())
    }
}

/// The moves that are worth trying: the ways that some missed toys went, and jumps to whole known points. Of equally
/// good moves the first is taken, so the partial ones, which are the cheapest, come first.
fn candidate_moves(searched: &ToyBlock, side: usize, before: &[Minimum], missed: &[usize]) -> Vec<Move> {
    let job = searched.job;
    let objective = searched.fitter.objectives[side];
    let mut candidates = Vec::new();
    for &toy in missed.iter().take(CANDIDATES) {
        let cost = searched.cost(side, toy);
        let lowest = searched.point(side, toy);
        candidates.extend(Move::between(objective, &before[toy].point, lowest, &cost.widths(lowest)));
    }
    for point in job.known[side].iter().chain([&job.truth]) {
        candidates.push(Move::to(objective, point));
    }
    for &toy in missed.iter().take(WHOLE_CANDIDATES) {
        candidates.push(Move::to(objective, searched.point(side, toy)));
    }
    candidates
}

/// Adds the moves that lead most of the `missed` toys from the minima that they had `before` to those of `searched`.
fn cover(
    moves: &mut Vec<Move>,
    searched: &ToyBlock,
    side: usize,
    before: &[Minimum],
    missed: &[usize],
    options: FitOptions,
) {
    if missed.is_empty() || moves.len() == MOST_MOVES {
        return;
    }
    let objective = searched.fitter.objectives[side];
    let candidates = candidate_moves(searched, side, before, missed);
    let mut fits = Fits::new(objective);
    let mut start = Point::new();
    for candidate in &candidates {
        for &toy in missed {
            candidate.apply(&before[toy].point, &mut start);
            fits.push(&start, searched.toys.data(toy), tested(searched.job, side));
        }
    }
    fits.run(Move::options(objective, options));

    let mends = |candidate: usize, miss: usize| {
        let toy = missed[miss];
        let end = fits.outcome(candidate * missed.len() + miss);
        // A fit that is cut short goes on if it is below the minimum that it left.
        let would_go_on = end.status == Status::StepLimit && end.chi2 < before[toy].chi2 - TOY_MISS;
        end.chi2 < searched.chi2[side][toy] + TOY_MISS || would_go_on
    };
    let worthwhile = 1 + before.len() / WORTHWHILE;
    let mut unmended: Vec<usize> = (0..missed.len()).collect();
    while moves.len() < MOST_MOVES {
        let mended_by = |candidate: &usize| unmended.iter().filter(|&&miss| mends(*candidate, miss)).count();
        // Going backwards makes the first of equally good candidates win.
        let Some(best) = (0..candidates.len()).rev().max_by_key(mended_by) else { break };
        if mended_by(&best) < worthwhile {
            break;
        }
        unmended.retain(|&miss| !mends(best, miss));
        moves.push(candidates[best].clone());
    }
}
