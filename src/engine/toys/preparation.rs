//! Prepares a job, from the data and from pilot toys.

use flavfit_input::config::{Sampling, ToyFits};
use flavfit_input::error::Result;

use super::draw::ToySource;
use super::fitter::{CONDITIONAL, FREE, ToyFitter, tested};
use super::job::{Job, Preparation};
use super::moves::Learnt;
use super::pilot::{Pilot, PilotSize, ROUND};
use super::precision::{CAREFUL, Closeness, ROUGH};
use super::sampling::{Outcomes, Proposal};
use crate::formula::LANES;
use crate::likelihood::{DataSet, Generator};
use crate::minimize::{Cost, FitOptions, Fits, TOY_MISS, has_way_down};

/// Rough fits are used only if they find every χ² of a trial to within this, well inside the range that is refitted.
const MOST_ROUGH_ERROR: f64 = 0.25 * TOY_MISS;

/// The pilot toys whose conditional fits are probed for a way down.
const PROBED_TOYS: u64 = 4;

/// The most outcomes that are summed. With more, as many toys do as well.
const MOST_OUTCOMES: usize = 10_000;
/// The most outcomes that are summed if each needs a search.
const MOST_SEARCHED_OUTCOMES: usize = 600;

/// The end of the pilot of a job that learns its moves again.
const LONG_PILOT: u64 = 4 * ROUND;

impl ToyFitter<'_> {
    /// The preparation of an exact sum in place of a job's toys, if its data are few enough counts. Limits keep their
    /// toys, since their expected bands are quantiles of those.
    pub fn prepare_sum(&self, job: &Job) -> Option<Preparation> {
        if job.sampling != Sampling::Auto || job.background.is_some() || !self.model.properties.is_discrete()
        {
            return None;
        }
        let generator = Generator::new(self.model, &job.truth);
        if !generator.has_only_counts() {
            return None;
        }
        let most = if self.is_convex() { MOST_OUTCOMES } else { MOST_SEARCHED_OUTCOMES };
        let outcomes =
            Outcomes::new(&generator.expected, &generator.noise_of(&self.data_of(job).values), most)?;
        Some(Preparation {
            closeness: Closeness::Careful,
            are_derivatives_misleading: self
                .near(job, |near| near.are_derivatives_misleading(job, &generator)),
            proposal: Some(Proposal::Outcomes(outcomes)),
            learnt: Learnt::default(),
            has_shared_moves: false,
        })
    }

    /// The moves of some `jobs` at neighbouring points, which share so many pilot `toys` between them.
    pub fn learn_together(&self, jobs: &[&Job], toys: u64) -> Result<Learnt> {
        let mut learnt = Learnt::default();
        for job in jobs.iter().filter(|job| job.toy_fits == ToyFits::Global) {
            let generator = &Generator::new(self.model, &job.truth);
            let options = if self.model.properties.is_discrete() { CAREFUL } else { FitOptions::TOY };
            learnt = self.near(job, |fitter| {
                let mut pilot = Pilot { fitter, job, generator, options, learnt, size: PilotSize::Whole };
                pilot.learn(None, 0..toys.div_ceil(jobs.len() as u64)).map(|()| pilot.learnt)
            })?;
        }
        Ok(learnt)
    }

    /// The preparation of a job that starts with the moves which its neighbours have `learnt`.
    pub fn prepare(&self, job: &Job, learnt: &Learnt) -> Result<Preparation> {
        let generator = Generator::new(self.model, &job.truth);
        self.near(job, |fitter| fitter.prepare_with(job, &generator, Some(learnt), PilotSize::BySize))
    }

    /// The preparation of a `job` whose shared moves have missed minima: as it `was`, but with moves from a long pilot of
    /// its own.
    pub fn prepare_alone(&self, job: &Job, was: &Preparation) -> Result<Preparation> {
        let generator = &Generator::new(self.model, &job.truth);
        let options = was.closeness.options();
        self.near(job, |fitter| {
            let learnt = Learnt::default();
            let mut pilot = Pilot { fitter, job, generator, options, learnt, size: PilotSize::BySize };
            pilot.learn(was.proposal.as_ref(), ROUND..LONG_PILOT)?;
            Ok(Preparation { learnt: pilot.learnt, has_shared_moves: false, ..was.clone() })
        })
    }

    pub(super) fn prepare_with(
        &self,
        job: &Job,
        generator: &Generator,
        shared: Option<&Learnt>,
        size: PilotSize,
    ) -> Result<Preparation> {
        let closeness = self.closeness_for(job, generator);
        let learnt = shared.cloned().unwrap_or_default();
        let mut pilot = Pilot { fitter: self, job, generator, options: closeness.options(), learnt, size };
        let proposal = pilot.choose(shared.is_some())?;
        Ok(Preparation {
            closeness,
            are_derivatives_misleading: self.are_derivatives_misleading(job, generator),
            proposal,
            learnt: pilot.learnt,
            has_shared_moves: shared.is_some(),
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
    fn closeness_for(&self, job: &Job, generator: &Generator) -> Closeness {
        let mut spreads = self.model.parameters.iter().filter_map(|parameter| parameter.start_spread);
        if self.model.properties.is_discrete() && spreads.all(|spread| spread == 0.0) {
            return Closeness::Careful;
        }
        let pilot = ToySource::plain(generator).draw(job.noise.with_text("tolerance"), 1..LANES as u64);
        let mut trials: Vec<&DataSet> = (0..pilot.len()).map(|toy| pilot.data(toy)).collect();
        trials.push(self.data_of(job));
        if self.whole.is_costly()
            && !self.any_fit_errs(job, &trials, ROUGH, |error| error.abs() > MOST_ROUGH_ERROR)
        {
            Closeness::Rough
        } else if self.any_fit_errs(job, &trials, FitOptions::TOY, |error| error > TOY_MISS) {
            Closeness::Careful
        } else {
            Closeness::Usual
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
