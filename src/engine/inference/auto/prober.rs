//! Runs toys at the points that decide a result, round by round, until each is known well enough.

use std::ops::Range;
use std::sync::Arc;

use flavfit_input::config::{Calibration, Method, ToyFits};
use flavfit_input::error::Result;
use flavfit_input::results::ToySummary;
use flavfit_input::warning::Warnings;
use rayon::prelude::*;

use super::cost::{DEPTH_COSTS, cost_at, toy_size};
use super::probe::{Agreement, DECISIVE, Estimate, Probe, significance};
use crate::formula::LANES;
use crate::inference::calculator::{Calculator, id_of_more};
use crate::inference::methods::{Evaluated, PValue, PValueMethod, SignalSide, TestPoint, Wilks};
use crate::inference::verdict::Verdict;
use crate::likelihood::Need;
use crate::runner::Context;
use crate::toys::{Depth, FURTHEST_SIGMAS, Job, ToyCounts, least_delta_chi2};

/// The toys of one check, times the size of the problem, unless Wilks' theorem is known to fail. A toy takes about 50 ns
/// for each unit of that size.
const BUDGET: u64 = 50_000_000;

/// The toys of a point's first round, times the size of the problem. Beyond the fewest they serve to find rare failures.
const FIRST_WORK: u64 = 80_000;
const FEWEST_FIRST_TOYS: u64 = 256;
const MOST_FIRST_TOYS: u64 = 2048;

/// A few percent of the toys of a curved model may lie in another branch, and the first toys may meet none of them. So
/// before its points are said to agree, each gets one part in so many of the budget, up to so many toys.
const CONFIRMING_PARTS: u64 = 25;
const MOST_CONFIRMING_TOYS: u64 = 8192;

/// The most toys at one point.
const MOST_TOYS: u64 = 1 << 18;
/// Toys without weights need more for a tail. They get up to these, as far as they cost no more than so many budgets.
const MOST_PLAIN_TOYS: u64 = 1 << 20;
const PLAIN_BUDGETS: u64 = 10;

/// The significance by Wilks' theorem beyond which so many toys without weights cannot be expected to see anything.
const PLAIN_REACH: f64 = 4.5;

/// A round aims at this many times the toys that seem to be needed, so that it is usually the last.
const TO_SPARE: f64 = 1.2;
/// The most that one round multiplies the toys of a point by, since few toys misjudge their own error.
const MOST_GAIN: f64 = 8.0;

/// The most neighbouring points that share one pilot.
const NEIGHBOURS: usize = 4;
/// Points are neighbours if they lie within so many standard deviations along each axis.
const NEAR: f64 = 2.5;
/// A shared pilot has one toy for so many that a point begins with. Each costs a search.
const TOYS_PER_PILOT_TOY: u64 = 16;
const FEWEST_PILOT_TOYS: u64 = 32;

/// The toys of one scan or test.
pub struct Prober<'c> {
    pub calculator: Calculator<'c>,
    /// The points in the order in which they were added.
    pub probes: Vec<Probe>,
    /// The toys of a whole check, if Wilks' theorem is not known to fail.
    pub budget: u64,
    /// The toys that may still run; none if there is no limit.
    toys_left: Option<u64>,
    /// The side of a signal, if only that counts against the tested values.
    only_side: Option<SignalSide>,
    /// The number of tails of the normal distribution that a significance counts.
    tails: f64,
}

impl<'c> Prober<'c> {
    /// A prober for the request that has these `options`, and a Δχ² with so many degrees of freedom.
    pub fn new(context: Context<'c>, options: &Calibration, dof: u32) -> Self {
        let size = toy_size(&context);
        let first_toys = (FIRST_WORK / size).next_power_of_two().clamp(FEWEST_FIRST_TOYS, MOST_FIRST_TOYS);
        let plugin = Calibration {
            toys: Some(first_toys),
            dof: Some(dof),
            seed: options.seed,
            sides: options.sides,
            ..Calibration::by_default(Method::Plugin)
        };
        let mut calculator = Calculator::new(context, &plugin);
        calculator.key = calculator.key.with_text("auto");
        calculator.keeps_histograms = false;
        let tails = if options.is_one_sided() { 1.0 } else { 2.0 };
        let budget = BUDGET / size;
        Self { calculator, probes: Vec::new(), budget, toys_left: Some(budget), only_side: None, tails }
    }

    /// Has toys counted by their side too, for data that show a signal on this `side`.
    pub fn count_side(&mut self, side: SignalSide) {
        self.calculator.counts_sides = true;
        if self.tails == 1.0 {
            self.only_side = Some(side);
        }
    }

    /// The toys that a point begins with.
    pub fn first_toys(&self) -> u64 {
        self.calculator.options.toys()
    }

    /// Lets toys run whatever they cost.
    pub fn lift_budget(&mut self) {
        self.toys_left = None;
    }

    /// Whether the budget may run out before so many `points` are settled.
    pub fn may_run_short(&self, points: usize) -> bool {
        self.toys_left.is_some_and(|left| left < points as u64 * self.most_toys())
    }

    pub fn can_afford(&self, points: usize) -> bool {
        self.toys_left.is_none_or(|left| left >= points as u64 * self.first_toys())
    }

    /// The significance by Wilks' theorem up to which toys can find a p-value.
    pub fn reach(&self) -> f64 {
        if self.has_weights() { FURTHEST_SIGMAS } else { PLAIN_REACH }
    }

    /// Whether toys can be weighted, and so reach far into a tail.
    pub fn has_weights(&self) -> bool {
        self.calculator.context.fitted.compiled.offers(Need::WeightedToys)
    }

    /// The most toys at one point.
    fn most_toys(&self) -> u64 {
        if self.has_weights() {
            MOST_TOYS
        } else {
            (PLAIN_BUDGETS * self.budget).clamp(MOST_TOYS, MOST_PLAIN_TOYS)
        }
    }

    /// The significance of a point by Wilks' theorem.
    pub fn wilks(&self, point: &TestPoint) -> f64 {
        let p = self.asked_p_value(&Wilks { dof: self.calculator.dof }, point, &[]);
        p.map_or(f64::NAN, |p| significance(p, self.tails))
    }

    fn asked_p_value(
        &self,
        method: &dyn PValueMethod,
        point: &TestPoint,
        counts: &[ToyCounts],
    ) -> Option<PValue> {
        match self.only_side {
            Some(side) => method.one_sided(point, counts, side),
            None => method.p_value(point, counts),
        }
    }

    /// Adds probes at these `points`, with so many `toys` each, and gives their indices. Points that follow each other
    /// should be neighbours, since they share a pilot.
    pub fn add(
        &mut self,
        points: Vec<TestPoint>,
        toys: u64,
        warnings: &mut Warnings,
    ) -> Result<Range<usize>> {
        let first = self.probes.len();
        let least = least_delta_chi2(self.calculator.context.objective);
        let (at_best_fit, points): (Vec<_>, Vec<_>) =
            points.into_iter().partition(|point| point.statistic < least);
        let mut jobs = self.prepared_jobs(&points, toys)?;
        let counts = self.run(&mut jobs, warnings)?;
        for ((point, job), counts) in points.into_iter().zip(jobs).zip(counts) {
            let wilks = self.wilks(&point);
            let evaluated = Evaluated { point, counts: vec![counts], p_value: None };
            self.probes.push(Probe { evaluated, job: Some(job), wilks, estimate: None });
            self.update(self.probes.len() - 1);
        }
        for point in at_best_fit {
            let evaluated = Evaluated { point, counts: Vec::new(), p_value: Some(PValue::exact(1.0)) };
            let estimate = Some(Estimate { sigma: 0.0, error: 0.0 });
            self.probes.push(Probe { evaluated, job: None, wilks: 0.0, estimate });
        }
        Ok(first..self.probes.len())
    }

    /// The first job of each point, with its pilot done.
    fn prepared_jobs(&self, points: &[TestPoint], toys: u64) -> Result<Vec<Job>> {
        let calculator = &self.calculator;
        let fitter = &calculator.fitter;
        let first_job = |point: &TestPoint| {
            let mut job = calculator.jobs(point, 0, toys).swap_remove(0);
            job.id = id_of_more(job.id, 0, toys);
            if fitter.is_convex() {
                job.toy_fits = ToyFits::Local;
            }
            calculator.summed_if_few(job)
        };
        let mut jobs: Vec<Job> = points.par_iter().map(first_job).collect();
        let mut unprepared: Vec<&mut Job> = jobs.iter_mut().filter(|job| job.preparation.is_none()).collect();
        let groups = self.neighbourhoods(&mut unprepared);
        let pilot_toys = (self.first_toys() / TOYS_PER_PILOT_TOY).max(FEWEST_PILOT_TOYS);
        groups.into_par_iter().try_for_each(|neighbours| {
            let learnt = fitter
                .learn_together(&neighbours.iter().map(|job| &**job).collect::<Vec<_>>(), pilot_toys)?;
            neighbours.par_iter_mut().try_for_each(|job| -> Result<()> {
                job.preparation = Some(Arc::new(fitter.prepare(job, &learnt)?));
                Ok(())
            })
        })?;
        Ok(jobs)
    }

    /// Divides `jobs` into short runs whose tested values lie near each other.
    fn neighbourhoods<'j, 'k>(&self, jobs: &'j mut [&'k mut Job]) -> Vec<&'j mut [&'k mut Job]> {
        let interest = self.calculator.context.interest;
        let are_near = |one: &&mut Job, next: &&mut Job| {
            let mut values = one.tested.iter().zip(&next.tested).zip(interest);
            values.all(|((one, next), name)| (next - one).abs() < NEAR * name.scales.error)
        };
        jobs.chunk_by_mut(are_near).flat_map(|near| near.chunks_mut(NEIGHBOURS)).collect()
    }

    /// Gives each job whose shared moves have missed minima a pilot of its own, which is far cheaper than a deeper search of
    /// every toy. It runs the jobs to find that out, and the runner keeps the toys of those that pass.
    fn mend_moves(&self, jobs: &mut [Job], warnings: &mut Warnings) -> Result<()> {
        let Calculator { context, fitter, .. } = &self.calculator;
        let counts = context.run(jobs, warnings)?;
        let together = ToyCounts::audit_of(&counts);
        jobs.par_iter_mut().zip(&counts).try_for_each(|(job, counts)| {
            if let Some(shared) = job.preparation.as_ref().filter(|preparation| preparation.has_shared_moves)
                && (counts.fails_audit() || (together.fails_audit() && counts.missed > 0))
            {
                job.preparation = Some(Arc::new(fitter.prepare_alone(job, shared)?));
                job.id = job.id.with_text("alone");
            }
            Ok(())
        })
    }

    /// Runs jobs, searches them as deeply as their audit demands and the budget allows, and pays for them.
    fn run(&mut self, jobs: &mut [Job], warnings: &mut Warnings) -> Result<Vec<ToyCounts>> {
        let toys: u64 = jobs.iter().map(|job| job.toys).sum();
        let is_affordable = |cost: u64| self.toys_left.is_none_or(|left| cost * toys <= left);
        let deepest = DEPTH_COSTS.into_iter().find(|&(_, cost)| is_affordable(cost));
        self.calculator.deepest = deepest.map_or(Depth::Shortcut, |(depth, _)| depth);
        self.mend_moves(jobs, warnings)?;
        let counts = self.calculator.run(jobs, warnings)?;
        if let Some(left) = &mut self.toys_left {
            *left = left.saturating_sub(jobs.iter().map(|job| job.toys * cost_at(job.depth)).sum());
        }
        Ok(counts)
    }

    /// Works out the p-value and the significance of a probe from its counts.
    fn update(&mut self, index: usize) {
        let Evaluated { point, counts, .. } = &self.probes[index].evaluated;
        let method = &*self.calculator.method;
        let by_importance = counts[0].weights.as_ref().filter(|weights| weights.is_by_importance());
        let effective =
            by_importance.map(|weights| weights.above().effective).filter(|toys| toys.is_finite());
        let estimate =
            self.asked_p_value(method, point, counts).map(|p| Estimate::new(p, self.tails, effective));
        let p_value = method.p_value(point, counts);
        self.probes[index].estimate = estimate;
        self.probes[index].evaluated.p_value = p_value;
    }

    /// Adds toys until each probe has the error that is `wanted` of it, if any is, or until no more can run.
    pub fn sharpen(&mut self, wanted: impl Fn(&Probe) -> Option<f64>, warnings: &mut Warnings) -> Result<()> {
        self.add_toys(|prober, probe| prober.further_job(probe, wanted(probe)?), warnings)
    }

    /// Runs the `next_job` of each probe, round by round, until none has one or the budget ends.
    fn add_toys(
        &mut self,
        next_job: impl Fn(&Self, &Probe) -> Option<Job>,
        warnings: &mut Warnings,
    ) -> Result<()> {
        loop {
            let mut indices = Vec::new();
            let mut jobs = Vec::new();
            for (index, probe) in self.probes.iter().enumerate() {
                if let Some(job) = next_job(self, probe) {
                    indices.push(index);
                    jobs.push(job);
                }
            }
            let cost: u64 = jobs.iter().map(|job| job.toys * cost_at(job.depth)).sum();
            if jobs.is_empty() || self.toys_left.is_some_and(|left| cost > left) {
                return Ok(());
            }
            let counts = self.run(&mut jobs, warnings)?;
            for ((index, job), more) in indices.into_iter().zip(jobs).zip(counts) {
                let probe = &mut self.probes[index];
                probe.evaluated.counts[0].add(&more);
                probe.job = Some(job);
                self.update(index);
            }
        }
    }

    /// The job that brings a probe nearer to the `wanted` error; none if it has that, or cannot get there.
    fn further_job(&self, probe: &Probe, wanted: f64) -> Option<Job> {
        let job = probe.job.as_ref()?;
        let error = probe.estimate?.error;
        let done = probe.toys();
        let is_hopeless = error.is_infinite() && probe.wilks > PLAIN_REACH && done > self.first_toys();
        if error <= wanted
            || done >= self.most_toys()
            || is_hopeless
            || job.preparation.as_ref()?.outcomes().is_some()
        {
            return None;
        }
        let gain = (TO_SPARE * (error / wanted).powi(2)).min(MOST_GAIN);
        Some(continued(job, done, ((done as f64 * gain) as u64).min(self.most_toys())))
    }

    /// The job that gives a probe of a curved model the toys that a verdict needs; none if it has them.
    fn confirming_job(&self, probe: &Probe) -> Option<Job> {
        let job = probe.job.as_ref()?;
        let parts = CONFIRMING_PARTS.max(2 * self.probes.len() as u64);
        let wanted = (self.budget / parts).min(MOST_CONFIRMING_TOYS);
        (job.preparation.as_ref()?.is_curved() && probe.toys() < wanted)
            .then(|| continued(job, probe.toys(), wanted))
    }

    /// Adds toys until they agree with Wilks' theorem at every probe or differ at one, and says which it is.
    pub fn verdict(&mut self, warnings: &mut Warnings) -> Result<Verdict> {
        let any_differs =
            |prober: &Self| prober.probes.iter().any(|probe| probe.agreement() == Agreement::Differs);
        if !any_differs(self) {
            self.add_toys(Self::confirming_job, warnings)?;
        }
        if !any_differs(self) {
            self.sharpen(|probe| (probe.agreement() == Agreement::Unknown).then_some(DECISIVE), warnings)?;
        }
        if any_differs(self) {
            return Ok(Verdict::Toys);
        }
        let unknown: Vec<&Probe> =
            self.probes.iter().filter(|probe| probe.agreement() == Agreement::Unknown).collect();
        let has_no_more = |probe: &&Probe| self.further_job(probe, DECISIVE).is_none();
        let errors = unknown.iter().map(|probe| probe.resolved().map_or(f64::INFINITY, |toys| toys.error));
        let worst_error = errors.fold(0.0, f64::max);
        Ok(if unknown.is_empty() {
            Verdict::Checked
        } else if unknown.iter().any(|probe| probe.estimate.is_none()) {
            Verdict::Asymptotic("most of its toys could not be fitted".into())
        } else if !unknown.iter().all(has_no_more) {
            too_costly(worst_error)
        } else if unknown.iter().any(|probe| probe.is_nearer_than_wilks()) {
            Verdict::Toys
        } else if worst_error.is_finite() {
            Verdict::Asymptotic(format!("toys agree with it, but can tell only to ±{worst_error:.2}σ"))
        } else {
            Verdict::Asymptotic(BEYOND_REACH.into())
        })
    }

    /// The summary of all toys, with any warnings about them; none if no toy ran.
    pub fn finish(mut self, warnings: &mut Warnings) -> Option<ToySummary> {
        for probe in &self.probes {
            let level = probe.evaluated.p_value.map_or(0.0, |p| p.value);
            self.calculator.books.record(&probe.evaluated, level);
        }
        self.calculator.books.excuse_few_effective();
        self.calculator.finish(&[], warnings).filter(|summary| summary.total > 0)
    }
}

/// The job that takes the toys of `job` from those that are `done` to at least the `total`.
fn continued(job: &Job, done: u64, total: u64) -> Job {
    let toys = total.saturating_sub(done).max(1).next_multiple_of(LANES as u64);
    Job { id: id_of_more(job.id, done, toys), skipped: done, toys, ..job.clone() }
}

/// The reason for an asymptotic result that no number of toys could check.
pub const BEYOND_REACH: &str = "it lies beyond the reach of toys";

/// The verdict on a model whose toys cost too much to settle the check. Those that ran, if any, have this `error`.
pub fn too_costly(error: f64) -> Verdict {
    let so_far = if error.is_finite() {
        format!(", and those that ran agree to ±{error:.2}σ")
    } else {
        String::new()
    };
    Verdict::Asymptotic(format!(
        "toys of this model are costly{so_far}; `method: plugin` runs as many as you ask for"
    ))
}
