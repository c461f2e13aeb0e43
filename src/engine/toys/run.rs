//! Runs the toys of many jobs on all threads, in blocks.

use std::ops::Range;

use flavfit_input::config::ToyFits;
use flavfit_input::error::Result;
use rayon::prelude::*;

use super::block::{AuditFindings, FitMemory, ToyBlock};
use super::counts::ToyCounts;
use super::depth::Depth;
use super::draw::ToySource;
use super::fitter::{CONDITIONAL, FREE, ToyFitter, tested};
use super::job::Job;
use super::moves::Learnt;
use super::pilot::{Pilot, ROUND};
use super::precision::{CAREFUL, ROUGH};
use super::task::{Done, Tally, ToyRange};
use crate::formula::LANES;
use crate::likelihood::{DataSet, Generator};
use crate::minimize::{Cost, FitOptions, Fits, TOY_MISS, has_way_down};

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

/// Rough fits are used only if they find every χ² of a trial to within this, well inside the range that is refitted.
const MOST_ROUGH_ERROR: f64 = 0.25 * TOY_MISS;

/// The pilot toys whose conditional fits are probed for a way down.
const PROBED_TOYS: u64 = 4;

impl ToyFitter<'_> {
    /// Runs the ranges of toys, and hands over the counts block by block.
    pub fn run(&self, jobs: &[Job], ranges: &[ToyRange], done: Done) -> Result<()> {
        let fewest = if self.objectives[FREE].is_costly() { LANES } else { FEWEST_BLOCK_TOYS };
        let block_size = (BLOCK_ENTRIES / self.objectives[FREE].size()).clamp(fewest, MOST_BLOCK_TOYS) as u64;
        ranges.par_iter().try_for_each(|ToyRange { series, toys: range }| {
            let job = &jobs[*series];
            let generator = Generator::new(self.model, &job.truth);
            let options = self.options_for(job, &generator);
            let mut pilot =
                Pilot { fitter: self, job, generator: &generator, options, learnt: Learnt::default() };
            let are_derivatives_misleading = self.are_derivatives_misleading(job, &generator);
            let proposal = pilot.choose()?;
            let source = ToySource { generator: &generator, proposal: proposal.as_deref() };
            let range = job.skipped + range.start..job.skipped + range.end;
            for stage in STAGES.iter().take_while(|stage| stage.toys.start < range.end) {
                // The choice of the proposal has had the first stage's pilot.
                if stage.pilot.start > 0 {
                    pilot.learn(source.proposal, stage.pilot.clone())?;
                }
                let start = range.start.max(stage.toys.start);
                let end = range.end.min(stage.toys.end);
                let blocks = end.saturating_sub(start).div_ceil(block_size);
                (0..blocks).into_par_iter().try_for_each_init(
                    || FitMemory::new(self),
                    |memory, block| {
                        self.control.check()?;
                        let numbers = start + block * block_size..end.min(start + (block + 1) * block_size);
                        let toys = source.draw(job.noise, numbers.clone());
                        let mut block = ToyBlock::new(self, memory, job, &toys, options);
                        if are_derivatives_misleading {
                            block.seek_second_opinions();
                        }
                        let counts = finish_block(block, &pilot.learnt, source, stage, numbers.clone())?;
                        let toys = numbers.start - job.skipped..numbers.end - job.skipped;
                        done(ToyRange { series: *series, toys }, Tally { counts, ..Tally::default() })
                    },
                )?;
            }
            Ok(())
        })
    }

    /// Whether a plain step leads below the conditional fit of any of a few pilot toys. That happens where a tested value
    /// makes the model singular, as at a root of zero, and then every toy needs a second opinion.
    fn are_derivatives_misleading(&self, job: &Job, generator: &Generator) -> bool {
        let objective = self.objectives[CONDITIONAL];
        let count = if objective.is_costly() { 1 } else { PROBED_TOYS };
        let pilot = ToySource::plain(generator).draw(job.noise.with_text("derivatives"), 0..count);
        (0..pilot.len()).any(|toy| {
            let cost = Cost { objective, data: pilot.data(toy), tested: &job.tested };
            let end = cost.fit_from([&job.truth], CAREFUL).swap_remove(0);
            end.is_converged() && has_way_down(cost, &end)
        })
    }

    /// The loosest fits that end near enough to their minima to be picked for a refit, even on a slow tail. One batch
    /// of pilot toys, the data among them, tries that out. Counts take no such risk, since their toys tie.
    fn options_for(&self, job: &Job, generator: &Generator) -> FitOptions {
        let mut spreads = self.model.parameters.iter().filter_map(|parameter| parameter.start_spread);
        if self.model.properties.is_discrete() && spreads.all(|spread| spread == 0.0) {
            return CAREFUL;
        }
        let pilot = ToySource::plain(generator).draw(job.noise.with_text("tolerance"), 1..LANES as u64);
        let mut trials: Vec<&DataSet> = (0..pilot.len()).map(|toy| pilot.data(toy)).collect();
        trials.push(self.data_of(job));
        if self.objectives[FREE].is_costly()
            && !self.any_fit_errs(job, &trials, ROUGH, |error| error.abs() > MOST_ROUGH_ERROR)
        {
            ROUGH
        } else if self.any_fit_errs(job, &trials, FitOptions::TOY, |error| error > TOY_MISS) {
            CAREFUL
        } else {
            FitOptions::TOY
        }
    }

    /// Whether some fit of the `trials` converges with `options`, but to a χ² whose excess over that of a closer fit
    /// `is_wrong`.
    fn any_fit_errs(
        &self,
        job: &Job,
        trials: &[&DataSet],
        options: FitOptions,
        is_wrong: fn(f64) -> bool,
    ) -> bool {
        [CONDITIONAL, FREE].into_iter().any(|side| {
            let mut loose = Fits::new(self.objectives[side]);
            for data in trials {
                loose.push(&job.truth, data, tested(job, side));
            }
            loose.run(options);
            let mut close = Fits::new(self.objectives[side]);
            for (trial, data) in trials.iter().enumerate() {
                close.push(loose.point(trial), data, tested(job, side));
            }
            close.run(FitOptions::LOCAL);
            (0..trials.len()).any(|trial| {
                let end = loose.outcome(trial);
                end.is_converged() && is_wrong(end.chi2 - close.outcome(trial).chi2)
            })
        })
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
    if job.toy_fits == ToyFits::Global {
        block.descend(learnt);
        let due = (numbers.start.next_multiple_of(stage.audit_every)..numbers.end)
            .step_by(stage.audit_every as usize);
        audited.extend(due.map(|toy| (toy - numbers.start) as usize));
    }
    block.retry();
    if job.depth > Depth::Shortcut {
        block.search_at(job.depth, &block.select(|_| true))?;
    }
    let AuditFindings { missed, miscounted } = block.audit(&audited, learnt)?;
    let unsettled = block.refit_near_data();
    let counts = block.count(source.proposal.map(|proposal| proposal.strata()));
    Ok(ToyCounts { audited: audited.len() as u64, missed, miscounted, unsettled, ..counts })
}
