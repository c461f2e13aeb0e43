//! Runs the toys of many jobs on all threads, in blocks.

use std::ops::Range;
use std::sync::Arc;

use flavfit_input::config::ToyFits;
use flavfit_input::error::Result;
use rayon::prelude::*;

use super::block::{AuditFindings, FitMemory, ToyBlock};
use super::counts::ToyCounts;
use super::depth::Depth;
use super::draw::ToySource;
use super::fitter::ToyFitter;
use super::job::Job;
use super::moves::Learnt;
use super::pilot::{Pilot, PilotSize, ROUND};
use super::sampling::Proposal;
use super::task::{Done, Tally, ToyRange};
use crate::formula::LANES;
use crate::likelihood::Generator;

/// A range of toy numbers whose global fits all use the same moves.
struct Stage {
    toys: Range<u64>,
    /// The pilot toys that global fits learn from before it.
    pilot: Range<u64>,
    /// One toy in so many is given a full search, to check those moves.
    audit_every: u64,
}

/// Later toys get moves from a longer pilot, while pilot and audit both shrink as a share of the toys. The stages end
/// at fixed toy numbers, so threads, shards and the total number of toys change nothing. The audit's periods are odd,
/// so that it visits every stratum.
const STAGES: [Stage; 4] = [
    Stage { toys: 0..1 << 11, pilot: 0..ROUND, audit_every: 31 },
    Stage { toys: 1 << 11..1 << 15, pilot: ROUND..512, audit_every: 63 },
    Stage { toys: 1 << 15..1 << 18, pilot: 512..2560, audit_every: 127 },
    Stage { toys: 1 << 18..u64::MAX, pilot: 2560..8192, audit_every: 255 },
];

/// The Jacobians of a block have about this many entries, so that it stays in the cache and stops promptly.
const BLOCK_ENTRIES: usize = 500_000;

/// The fewest toys in a block, since lanes idle at the end of each. Costly fits share no work, and need only one batch.
const FEWEST_BLOCK_TOYS: usize = 32 * LANES;

/// The most toys in a block.
const MOST_BLOCK_TOYS: usize = 128 * LANES;

impl ToyFitter<'_> {
    /// Runs the ranges of toys, and hands over the counts block by block.
    pub fn run(&self, jobs: &[Job], ranges: &[ToyRange], done: Done) -> Result<()> {
        ranges.par_iter().try_for_each(|range| {
            let job = &jobs[range.series];
            self.near(job, |fitter| fitter.run_range(job, range, done))
        })
    }

    fn run_range(&self, job: &Job, range: &ToyRange, done: Done) -> Result<()> {
        let fewest = if self.whole.is_costly() { LANES } else { FEWEST_BLOCK_TOYS };
        let block_size = (BLOCK_ENTRIES / self.whole.size()).clamp(fewest, MOST_BLOCK_TOYS) as u64;
        let generator = Generator::new(self.model, &job.truth);
        let preparation = match &job.preparation {
            Some(given) => given.clone(),
            None => Arc::new(self.prepare_with(job, &generator, None, PilotSize::Whole)?),
        };
        let options = preparation.closeness.options();
        let learnt = preparation.learnt.clone();
        let mut pilot =
            Pilot { fitter: self, job, generator: &generator, options, learnt, size: PilotSize::Whole };
        let source = ToySource { generator: &generator, proposal: preparation.proposal.as_ref() };
        let wanted = job.skipped + range.toys.start..job.skipped + range.toys.end;
        for stage in STAGES.iter().take_while(|stage| stage.toys.start < wanted.end) {
            // The choice of the proposal has had the first stage's pilot, and a given preparation is final.
            if stage.pilot.start > 0 && job.preparation.is_none() {
                pilot.learn(source.proposal, stage.pilot.clone())?;
            }
            let start = wanted.start.max(stage.toys.start);
            let end = wanted.end.min(stage.toys.end);
            let blocks = end.saturating_sub(start).div_ceil(block_size);
            (0..blocks).into_par_iter().try_for_each_init(
                || FitMemory::new(self),
                |memory, block| {
                    self.control.check()?;
                    let numbers = start + block * block_size..end.min(start + (block + 1) * block_size);
                    let toys = source.draw(job.noise, numbers.clone());
                    let mut block = ToyBlock::new(self, memory, job, &toys, options);
                    if preparation.are_derivatives_misleading {
                        block.seek_second_opinions();
                    }
                    let counts = finish_block(block, &pilot.learnt, source, stage, numbers.clone())?;
                    let toys = numbers.start - job.skipped..numbers.end - job.skipped;
                    done(ToyRange { series: range.series, toys }, Tally { counts, ..Tally::default() })
                },
            )?;
        }
        Ok(())
    }
}

/// Takes a block of toys with these `numbers` from their first fits to their counts.
fn finish_block(
    mut block: ToyBlock,
    learnt: &Learnt,
    source: ToySource,
    stage: &Stage,
    numbers: Range<u64>,
) -> Result<ToyCounts> {
    let job = block.job;
    let mut audited = Vec::new();
    if job.toy_fits == ToyFits::Global && matches!(source.proposal, Some(Proposal::Outcomes(_))) {
        // Outcomes are few, and one alone may hold much of the probability.
        if !block.fitter.is_convex() {
            block.search_all()?;
        }
    } else if job.toy_fits == ToyFits::Global {
        block.descend(learnt);
        let due = (numbers.start.next_multiple_of(stage.audit_every)..numbers.end)
            .step_by(stage.audit_every as usize);
        audited.extend(due.map(|toy| (toy - numbers.start) as usize));
    }
    block.retry();
    if job.depth > Depth::Shortcut {
        block.search_at(job.depth, &block.select(|_| true), learnt)?;
    }
    let AuditFindings { missed, miscounted } = block.audit(&audited, learnt)?;
    let unsettled = block.refit_near_data();
    let counts = block.count(source.proposal);
    Ok(ToyCounts { audited: audited.len() as u64, missed, miscounted, unsettled, ..counts })
}
