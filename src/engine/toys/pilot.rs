//! Chooses how the toys of one job are drawn, from pilot toys that count towards no p-value.
//!
//! Any choice is unbiased, so the pilot only decides the size of the error. It has its own random streams and a size
//! that does not depend on the number of toys, so threads, shards and restarts all make the same choice.

use std::ops::Range;

use flavfit_input::config::{Sampling, ToyFits};
use flavfit_input::error::Result;
use flavfit_input::stats::{chi2_ln_sf, poisson_deviance, sigma_of_ln_p};

use super::block::{FitMemory, ToyBlock};
use super::draw::{DrawnToys, ToySource};
use super::fitter::{CONDITIONAL, FREE, ToyFitter};
use super::job::Job;
use super::moves::Learnt;
use super::sampling::{MEAN_EXCESS, PilotToy, Proposal, Strata, Subspace, Tilt, Widening};
use crate::likelihood::{DataSet, Generator};
use crate::minimize::{Cost, FitOptions, Point, TOY_MISS};

/// The toys of one round.
pub const ROUND: u64 = 128;

/// The asymptotic significance from which shifts beat strata.
const PAST_STRATA: f64 = 2.5;
/// The asymptotic significance from which shifts beat plain toys.
const PAST_PLAIN: f64 = 1.5;

/// The data are in no tail if more than this share of the pilot is as extreme, whatever Wilks' theorem says.
const MOST_TAIL_SHARE: f64 = 0.15;

/// The degrees of freedom from which the noise is widened and not shifted.
const MANY_DIMENSIONS: u32 = 5;

/// The squares of weights further out than this many standard deviations would underflow.
pub const FURTHEST_SIGMAS: f64 = 25.0;

/// Where an evaluation takes more nanoseconds than this, a pilot is that many times smaller, up to a limit.
const CHEAP_WORK: usize = 4000;
/// Where the size of the problem is over this, so is a pilot that follows that size.
const SMALL_PROBLEM: usize = 3000;
/// The largest factor by which a costly pilot is made smaller.
const MOST_THINNING: usize = 16;

/// The pilot toys that show the strata where the moves are known already. Each sign then has enough for a line.
const STRATA_TOYS: u64 = 64;

/// The step of a tangent of the model, in widths of its parameter.
const TANGENT_STEP: f64 = 1e-3;

/// What makes a pilot smaller than a whole round.
#[derive(Clone, Copy, PartialEq)]
pub enum PilotSize {
    /// Only the cost of numerical sums does.
    Whole,
    /// The size of the problem does too, since few toys will follow.
    BySize,
}

/// What one job learns from its pilot toys.
pub struct Pilot<'p, 'a> {
    pub fitter: &'p ToyFitter<'a>,
    pub job: &'p Job,
    pub generator: &'p Generator<'p>,
    pub options: FitOptions,
    pub learnt: Learnt,
    pub size: PilotSize,
}

/// A data set with the results of its two fits.
struct FittedToy<'t> {
    data: &'t DataSet,
    /// The root of its test statistic.
    sigmas: f64,
    /// The points of its conditional minimum and of its free one.
    minima: [&'t [f64]; 2],
}

/// How global fits of pilot toys find their minima.
#[derive(Clone, Copy, PartialEq)]
pub enum PilotFits {
    /// They try the moves that are known.
    Moved,
    /// They get a full search.
    Searched,
    /// They get a full search, from which new moves are learnt.
    Teaching,
}

impl<'p> Pilot<'p, '_> {
    /// Chooses the proposal of weighted toys, or none for plain ones. Global fits learn their moves on the way, from toys
    /// like those that they will meet. If it `knows_moves` already, it learns only those of a tail.
    pub fn choose(&mut self, knows_moves: bool) -> Result<Option<Proposal>> {
        let job = self.job;
        let sigmas = job.observed.sqrt();
        let is_limit = job.background.is_some();
        let is_gaussian = self.generator.is_gaussian();
        let may_stratify = is_gaussian && job.sampling == Sampling::Auto;
        let must_shift = is_limit || job.sampling == Sampling::Importance;
        let asymptotic = sigma_of_ln_p(chi2_ln_sf(job.observed, job.dof));
        let is_pointless = asymptotic > FURTHEST_SIGMAS || (job.observed < TOY_MISS && !is_limit);
        let learn_plain = |pilot: &mut Self| if knows_moves { Ok(()) } else { pilot.learn(None, 0..ROUND) };
        if job.sampling == Sampling::Plain || is_pointless {
            return learn_plain(self).map(|()| None);
        }
        // Where a bound stops the free fit, the data lie further out than their Δχ² says.
        let hidden_depth = if is_limit { 0.0 } else { (self.distance_of(&self.data()) - sigmas).max(0.0) };
        let shifts_win_from = if may_stratify { PAST_STRATA } else { PAST_PLAIN };
        let may_shift = must_shift || asymptotic + hidden_depth > shifts_win_from;
        if !(may_shift || may_stratify) {
            return learn_plain(self).map(|()| None);
        }

        let plain = match (may_shift, knows_moves) {
            (true, _) => self.fitted(None, 0..ROUND, PilotFits::Searched)?,
            (false, true) => self.fitted(None, 0..STRATA_TOYS, PilotFits::Moved)?,
            (false, false) => self.fitted(None, 0..ROUND, PilotFits::Teaching)?,
        };
        let extreme = plain.iter().filter(|toy| toy.sigmas >= sigmas).count();
        let is_in_tail = (extreme as f64) < MOST_TAIL_SHARE * plain.len() as f64;
        let aims_at_tail = must_shift || (may_shift && is_in_tail);
        let has_many_dimensions = job.dof >= MANY_DIMENSIONS;
        let proposal = if !aims_at_tail {
            let subspace = if may_stratify { self.subspace(&plain) } else { None };
            subspace.and_then(|subspace| Strata::new(subspace, &plain, sigmas)).map(Proposal::Strata)
        } else if has_many_dimensions && is_gaussian {
            let subspace = self.subspace(&plain).map(|subspace| subspace.extended_by(&plain));
            subspace.map(|subspace| Proposal::Widening(Widening::new(subspace, job.observed)))
        } else if has_many_dimensions && self.is_goodness_of_fit() {
            // Counts can misfit in more ways than any shifts cover.
            let usual = plain.iter().map(|toy| toy.sigmas.powi(2)).sum::<f64>() / plain.len() as f64;
            let parameters = self.fitter.whole.free.len();
            Tilt::new(self.generator, usual, job.observed + MEAN_EXCESS, parameters).map(Proposal::Tilt)
        } else if let Some(shifts) = self.shifts(plain)? {
            // The shifted pilot toys have already taught the moves.
            return Ok(Some(Proposal::Shifts(shifts)));
        } else {
            None
        };
        if may_shift {
            self.learn(proposal.as_ref(), 0..ROUND)?;
        }
        Ok(proposal)
    }

    fn is_goodness_of_fit(&self) -> bool {
        self.job.tested.is_empty()
    }

    /// The part of the noise that gives Δχ² in a linear model.
    fn subspace(&self, pilot: &[PilotToy]) -> Option<Subspace> {
        if !self.is_goodness_of_fit() {
            return Subspace::of_directions(pilot, self.job.dof.max(1) as usize);
        }
        let objective = self.fitter.whole;
        let truth = &self.job.truth;
        let widths = Cost { objective, data: self.fitter.data_of(self.job), tested: &[] }.widths(truth);
        let mut ends: Vec<Point> = Vec::new();
        for &parameter in &objective.free {
            for step in [-TANGENT_STEP, TANGENT_STEP] {
                let mut end = truth.clone();
                end[parameter] =
                    objective.domains[parameter].fit(truth[parameter] + step * widths[parameter]);
                ends.push(end);
            }
        }
        let means = self.fitter.means(&ends.iter().map(|end| &end[..]).collect::<Vec<_>>());
        let tangents: Vec<_> = means.chunks(2).map(|ends| self.noise_between(&ends[0], &ends[1])).collect();
        Subspace::across(&tangents, self.generator.normals)
    }

    /// The data that the toys are compared with, described as a pilot toy is.
    pub fn data(&self) -> PilotToy {
        let job = self.job;
        let minima = [CONDITIONAL, FREE].map(|side| &job.known[side][0][..]);
        self.described(&[FittedToy { data: self.fitter.data_of(job), sigmas: job.observed.sqrt(), minima }])
            .swap_remove(0)
    }

    /// The distance from the truth, along the direction of the `data`, at which toys become as extreme as those.
    pub fn distance_of(&self, data: &PilotToy) -> f64 {
        // Data that equal their free fit would have the square of the separation as their Δχ².
        let distance = 0.5 * (data.separation + self.job.observed / data.separation);
        if distance.is_finite() { distance.min(FURTHEST_SIGMAS) } else { data.sigmas }
    }

    /// Lets global fits learn from the pilot toys with these numbers.
    pub fn learn(&mut self, proposal: Option<&Proposal>, numbers: Range<u64>) -> Result<()> {
        if self.job.toy_fits == ToyFits::Global {
            let toys = self.draw(proposal, numbers, PilotFits::Teaching);
            self.with_block(&toys, PilotFits::Teaching, |_, _| ())?;
        }
        Ok(())
    }

    /// The pilot toys with these numbers, but for those that failed.
    pub fn fitted(
        &mut self,
        proposal: Option<&Proposal>,
        numbers: Range<u64>,
        fits: PilotFits,
    ) -> Result<Vec<PilotToy>> {
        let toys = self.draw(proposal, numbers, fits);
        Ok(self.fit_each(&toys, fits)?.into_iter().flatten().collect())
    }

    /// The description of each of `toys`; none for one that failed.
    pub fn fit_each(&mut self, toys: &DrawnToys, fits: PilotFits) -> Result<Vec<Option<PilotToy>>> {
        self.with_block(toys, fits, |pilot, mut block| {
            let statistics = block.statistics();
            let fitted = |toy: usize| FittedToy {
                data: block.toys.data(toy),
                sigmas: statistics[toy].sqrt(),
                minima: [CONDITIONAL, FREE].map(|side| block.point(side, toy)),
            };
            let described = pilot.described(&(0..toys.len()).map(fitted).collect::<Vec<_>>());
            described.into_iter().map(|toy| toy.sigmas.is_finite().then_some(toy)).collect()
        })
    }

    /// How many of so many `toys` a pilot can afford to search.
    pub fn affordable(&self, toys: u64) -> u64 {
        let whole = self.fitter.whole;
        let by_size = if self.size == PilotSize::BySize { whole.size() / SMALL_PROBLEM } else { 1 };
        toys.div_ceil((whole.work() / CHEAP_WORK).max(by_size).clamp(1, MOST_THINNING) as u64)
    }

    /// Draws the pilot toys with these numbers, or as many of them as it can afford.
    fn draw<'s>(&self, proposal: Option<&'s Proposal>, numbers: Range<u64>, fits: PilotFits) -> DrawnToys<'s>
    where
        'p: 's,
    {
        let series = self.job.noise.with_text(if proposal.is_some() { "weighted pilot" } else { "pilot" });
        let wanted = numbers.end - numbers.start;
        let count = if fits == PilotFits::Moved { wanted } else { self.affordable(wanted) };
        ToySource { generator: self.generator, proposal }.draw(series, numbers.start..numbers.start + count)
    }

    /// Fits pilot toys, and hands them to `then`.
    fn with_block<T>(
        &mut self,
        toys: &DrawnToys,
        fits: PilotFits,
        then: impl FnOnce(&Self, ToyBlock) -> T,
    ) -> Result<T> {
        let Self { fitter, job, options, .. } = *self;
        let mut memory = FitMemory::new(fitter);
        fitter.control.check()?;
        if job.toy_fits == ToyFits::Global && fits == PilotFits::Teaching {
            let block = self.learnt.learn(fitter, &mut memory, job, toys, options)?;
            return Ok(then(self, block));
        }
        let mut block = ToyBlock::new(fitter, &mut memory, job, toys, options);
        if job.toy_fits == ToyFits::Global {
            block.descend(&Learnt { is_selective: false, ..self.learnt.clone() });
            if fits == PilotFits::Searched {
                block.search_all()?;
            }
        }
        Ok(then(self, block))
    }

    /// Expresses fitted toys in terms of the generator's noise, which is what proposals change.
    fn described(&self, toys: &[FittedToy]) -> Vec<PilotToy> {
        let minima: Vec<&[f64]> = toys.iter().flat_map(|toy| toy.minima).collect();
        let means = self.fitter.means(&minima);
        let describe = |(toy, means): (&FittedToy, &[Vec<f64>])| {
            // The saturated model predicts the data themselves.
            let free = if self.is_goodness_of_fit() { &toy.data.values[..] } else { &means[FREE] };
            let from = self.generator.noise_of(&means[CONDITIONAL]);
            let to = self.generator.noise_of(free);
            let chi2_of = |entry: usize| {
                if entry < self.generator.normals {
                    (to[entry] - from[entry]).powi(2)
                } else {
                    poisson_deviance(to[entry], from[entry])
                }
            };
            PilotToy {
                noise: self.generator.noise_of(&toy.data.values),
                sigmas: toy.sigmas,
                direction: difference(&from, &to),
                separation: (0..to.len()).map(chi2_of).sum::<f64>().sqrt(),
                free: toy.minima[FREE].into(),
            }
        };
        toys.iter().zip(means.chunks(2)).map(describe).collect()
    }

    /// The change of the noise that turns some values of a data set into others.
    fn noise_between(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        difference(&self.generator.noise_of(from), &self.generator.noise_of(to))
    }
}

fn difference(from: &[f64], to: &[f64]) -> Vec<f64> {
    to.iter().zip(from).map(|(to, from)| to - from).collect()
}
