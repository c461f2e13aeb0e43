//! Gives the p-values of one scan or hypothesis by its method, and runs whatever toys that needs.

use std::sync::Arc;

use flavfit_input::config::{Calibration, Method, Place, Sampling, ScanSpec, ToyFits};
use flavfit_input::error::Result;
use flavfit_input::results::ToySummary;
use flavfit_input::stats::sigma;
use flavfit_input::warning::{Code, Warnings};
use rayon::prelude::*;

use super::bookkeeping::Bookkeeping;
use super::methods::{self, Evaluated, FEWEST_BEYOND, PValue, PValueMethod, TestPoint};
use crate::fit::{degrees_of_freedom, variables_of};
use crate::likelihood::{DataSet, Need};
use crate::minimize::{Minimum, Point};
use crate::random::Key;
use crate::runner::Context;
use crate::scan::{ConditionalFit, ScanPoint};
use crate::toys::{Background, Depth, FittedSignal, Job, SignalFits, ToyCounts, ToyFitter};

/// The most minima of the data that toys are given as possible starts.
pub const KNOWN_MINIMA: usize = 6;

/// The most toys that `precision` may ask for at one point.
pub const MOST_TOYS: f64 = 5e7;

/// The most that one round of `precision` multiplies the toys by, so that a round at most quarters the error.
pub const MOST_GAIN: f64 = 16.0;

/// Weights put at least about this share of the toys beyond the data, counted by their effective number.
const WEIGHTED_SHARE: f64 = 0.1;

/// By default, the weighted toys of a scan reach this many σ past its highest level. Further out they would only
/// slow it down.
const WEIGHTED_REACH: f64 = 3.5;

/// The misses from which the audit of one job fails alone. Among many jobs, two come together by chance.
const FEWEST_MISSED_ALONE: u64 = 4;

/// One p-value method applied to one set of parameters of interest, with the books of all toys that it has run.
pub struct Calculator<'c> {
    pub(super) context: Context<'c>,
    pub(super) fitter: ToyFitter<'c>,
    pub(super) options: Calibration,
    pub method: Box<dyn PValueMethod + 'c>,
    /// The degrees of freedom of the asymptotic distribution.
    pub(super) dof: u32,
    /// Names the request: the seed, the parameters of interest and the measurements.
    pub(super) key: Key,
    /// Whether toys are also counted for a one-sided test.
    pub(super) counts_sides: bool,
    /// The p-value at the highest level. Smaller p-values need not be known well.
    pub(super) smallest_p: f64,
    /// The confidence levels of a scan. A hypothesis has none.
    levels: Vec<f64>,
    /// Whether the distributions of Δχ² may be shown.
    pub(super) keeps_histograms: bool,
    /// How toys are drawn. They are plain if the method or the model takes no weights.
    sampling: Sampling,
    /// How hard toys are searched. It grows whenever an audit fails.
    depth: Depth,
    /// The depth beyond which toys are not run again, whatever their audit finds.
    pub(super) deepest: Depth,
    pub(super) books: Bookkeeping,
}

/// A point that waits for its p-value.
pub struct PendingPoint {
    pub point: TestPoint,
    /// The number of toys in each of its ensembles, if the method has any.
    pub toys: u64,
}

impl<'c> Calculator<'c> {
    pub fn new(context: Context<'c>, options: &Calibration) -> Self {
        let config = &context.fitted.compiled.config;
        let seed = options.seed.unwrap_or(config.settings.seed);
        let names =
            context.interest.iter().map(|parameter| &parameter.name).chain(config.measurements.keys());
        let takes_weights =
            options.method().takes_weights() && context.fitted.compiled.offers(Need::WeightedToys);
        let held = variables_of(context.fitted, context.interest);
        let dof = options.dof.unwrap_or_else(|| degrees_of_freedom(context.fitted, &held));
        Self {
            dof,
            fitter: context.fitter(),
            options: options.clone(),
            method: methods::chosen(options, dof, &context),
            key: names.fold(Key::new(seed), |key, name| key.with_text(name)),
            books: Bookkeeping::new(options, seed),
            depth: Depth::default(),
            deepest: Depth::Full,
            counts_sides: false,
            smallest_p: 0.0,
            levels: Vec::new(),
            keeps_histograms: true,
            sampling: if takes_weights { options.sampling.unwrap_or_default() } else { Sampling::Plain },
            context,
        }
    }

    /// The method, as a config names it.
    pub(super) fn kind(&self) -> Method {
        self.options.method()
    }

    /// Sets the confidence levels. It fails unless the method can give p-values as small as they need.
    pub(super) fn set_levels(&mut self, levels: &[f64], place: &Place) -> Result<()> {
        self.smallest_p = levels.iter().map(|level| 1.0 - level).fold(1.0, f64::min);
        self.levels = levels.to_vec();
        let floor = self.method.floor();
        if let Some(level) = levels.iter().find(|&level| 1.0 - level <= floor) {
            let message = format!("with `beta` = {floor}, no p-value is small enough for the level {level}");
            return Err(place.problem(message).help("lower `beta`").into());
        }
        Ok(())
    }

    /// The hypothesis of no signal, if the method gives limits. Its value is by default zero, or the bound
    /// nearest to it.
    pub(super) fn background(&self, spec: &ScanSpec) -> Result<Option<Background>> {
        if !self.kind().gives_upper_limits() {
            return Ok(None);
        }
        let fitted = self.context.fitted;
        let name = &self.context.interest[0].name;
        let method = self.kind().word();
        let variable = fitted.model().variables()[name];
        if variable.domain.periodic {
            let message =
                format!("the method `{method}` gives upper limits, which the periodic `{name}` cannot have");
            return Err(spec.place.problem(message).help("use `plugin`").into());
        }
        let value = match &spec.background {
            Some(formula) => fitted.compiled.read(|lowerer| lowerer.number(formula, variable.in_degrees))?.0,
            None => {
                self.context.objective.fixed[0].map_or(0.0, |k| self.context.objective.domains[k].fit(0.0))
            }
        };
        let fit = ConditionalFit::new(fitted, &[(name.clone(), value)])?;
        if let Some(minimum) = fit.minima.first() {
            return Ok(Some(Background { value, point: minimum.point.clone(), chi2: Some(minimum.chi2) }));
        }
        // A count with no background rules out no signal, but toys can still be drawn there.
        if let Some(parameter) = fit.objective.fixed[0]
            && variable.domain.contains(value)
            && fitted.model().properties.is_discrete()
        {
            let mut point = fitted.best().point.clone();
            point[parameter] = value;
            return Ok(Some(Background { value, point, chi2: None }));
        }
        let message = format!("`{method}` needs a fit with no signal, but `{name}` cannot be {value}");
        Err(spec.place.problem(message).help("give the value that means no signal as `background`").into())
    }

    /// The test of the observed data, whose `conditional` minima are these, lowest first; none if that fit failed.
    pub(super) fn observed<'m>(
        &self,
        key: Key,
        tested: &[f64],
        conditional: impl Iterator<Item = &'m Minimum>,
        background: Option<&Background>,
    ) -> Option<TestPoint> {
        let fitted = self.context.fitted;
        let conditional: Vec<&Minimum> = conditional.take(KNOWN_MINIMA).collect();
        if !conditional.first()?.is_converged() {
            return None;
        }
        let free: Vec<&Minimum> = fitted.minima.iter().take(KNOWN_MINIMA).collect();
        Some(self.test_point(key, fitted.model().observed.clone(), tested, &conditional, &free, background))
    }

    /// The test of the observed data at a point of a scan; none if its fit failed.
    pub(super) fn observed_at(&self, point: &ScanPoint) -> Option<TestPoint> {
        let minima = point.branches.iter().map(|branch| &branch.minimum);
        self.observed(self.key.with_values(&point.tested), &point.tested, minima, None)
    }

    /// The test of any `data`, from the minima of their `conditional` fit and of their `free` one, the best first.
    ///
    /// The statistic is Δχ², which is −2 ln of the profile likelihood ratio. With a `background` it is zero if the free
    /// fit has more signal than is tested. For a signal strength that is q_μ of Cowan, Cranmer, Gross and Vitells
    /// (arXiv:1007.1727, equation 14), or their q̃_μ (equation 16) if the strength is bounded at zero.
    pub(super) fn test_point(
        &self,
        key: Key,
        data: Arc<DataSet>,
        tested: &[f64],
        conditional: &[&Minimum],
        free: &[&Minimum],
        background: Option<&Background>,
    ) -> TestPoint {
        let chi2 = conditional[0].chi2;
        let fitted_signal = background.map(|background| {
            if tested[0] == background.value {
                return FittedSignal::AtLeastTested;
            }
            let fits = SignalFits {
                points: [&background.point, &conditional[0].point, &free[0].point],
                rise_from_no_signal: chi2 - background.chi2.unwrap_or(f64::INFINITY),
            };
            self.fitter.fitted_signals(&[fits], &conditional[0].point)[0]
        });
        let has_more_signal = fitted_signal == Some(FittedSignal::AtLeastTested);
        TestPoint {
            key,
            data,
            tested: tested.to_vec(),
            known: [points_of(conditional), points_of(free)],
            chi2,
            statistic: if has_more_signal { 0.0 } else { (chi2 - free[0].chi2).max(0.0) },
            background: background.cloned(),
            fitted_signal,
        }
    }

    /// The p-value at each point. The toys of all points go to the runner together.
    pub(super) fn evaluate(
        &mut self,
        pending: Vec<PendingPoint>,
        warnings: &mut Warnings,
    ) -> Result<Vec<Evaluated>> {
        // A run that has stored plain toys goes on with plain ones.
        if pending.iter().any(|pending| self.context.runner.has_begun(self.plain_id(pending.point.key))) {
            self.sampling = Sampling::Plain;
        }
        let first_jobs = |pending: &PendingPoint| {
            self.jobs(&pending.point, 0, pending.toys)
                .into_iter()
                .map(|job| self.summed_if_few(job))
                .collect()
        };
        let jobs_by_point: Vec<Vec<Job>> = pending.par_iter().map(first_jobs).collect();
        let mut job_counts = self.run(&mut jobs_by_point.concat(), warnings)?.into_iter();
        let counts_by_point: Vec<Vec<ToyCounts>> =
            jobs_by_point.iter().map(|jobs| job_counts.by_ref().take(jobs.len()).collect()).collect();
        let evaluated =
            pending.into_par_iter().zip(counts_by_point).map(|(PendingPoint { point, .. }, counts)| {
                let p_value = self.method.p_value(&point, &counts);
                Evaluated { point, counts, p_value }
            });
        Ok(evaluated.collect())
    }

    /// Adds so many `toys` to each ensemble of a point, and updates its p-value.
    pub(super) fn extend(
        &mut self,
        evaluated: &mut Evaluated,
        toys: u64,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let mut jobs = self.jobs(&evaluated.point, evaluated.counts[0].toys, toys);
        for (counts, more) in evaluated.counts.iter_mut().zip(self.run(&mut jobs, warnings)?) {
            if counts.goes_with(&more) {
                counts.add(&more);
            } else {
                // Toys that were drawn in different ways cannot be added, so the new ones replace the others.
                *counts = more;
            }
        }
        evaluated.p_value = self.method.p_value(&evaluated.point, &evaluated.counts);
        Ok(())
    }

    /// The exact sum that takes the place of a `job`, if its data are few counts. A run that has stored toys for it goes
    /// on with those.
    pub(super) fn summed_if_few(&self, job: Job) -> Job {
        if self.context.runner.has_begun(job.id) {
            return job;
        }
        let Some(preparation) = self.fitter.prepare_sum(&job) else { return job };
        let toys = preparation.outcomes().unwrap_or(job.toys);
        let id = job.id.with_text("summed").with(toys);
        Job { id, toys, preparation: Some(Arc::new(preparation)), ..job }
    }

    /// The counts of each job. Jobs whose audit fails are run again, with a deeper search of every toy. If it fails for
    /// them all together, so are all, and later jobs start at that depth. A shard leaves that to its merge.
    pub(super) fn run(&mut self, jobs: &mut [Job], warnings: &mut Warnings) -> Result<Vec<ToyCounts>> {
        let mut counts = self.context.run(jobs, warnings)?;
        while !self.context.runner.is_shard() {
            let together = ToyCounts::audit_of(&counts);
            if together.fails_audit() {
                self.depth = self.depth.deeper().unwrap_or(self.depth).min(self.deepest);
            }
            let mut again = Vec::new();
            for (index, job) in jobs.iter_mut().enumerate() {
                let has_failed = counts[index].fails_audit() && counts[index].missed >= FEWEST_MISSED_ALONE;
                let needed = if has_failed { job.depth.deeper().unwrap_or(job.depth) } else { job.depth };
                let depth = needed.max(self.depth).min(self.deepest);
                if depth > job.depth {
                    job.depth = depth;
                    again.push(index);
                }
            }
            if again.is_empty() {
                break;
            }
            let deeper: Vec<Job> = again.iter().map(|&index| jobs[index].clone()).collect();
            for (index, deeper_counts) in again.into_iter().zip(self.context.run(&deeper, warnings)?) {
                counts[index] = deeper_counts;
            }
        }
        Ok(counts)
    }

    /// Enters a point whose toys are complete in the summary.
    pub(super) fn record(&mut self, evaluated: &Evaluated) {
        self.books.record(evaluated, self.smallest_p);
    }

    /// Whether any toys are stored for the point that has this key.
    pub(super) fn has_begun(&self, point: Key) -> bool {
        let plain = self.plain_id(point);
        [plain, weighted_id(plain)].into_iter().any(|id| self.context.runner.has_begun(id))
    }

    /// The id of the plain toys at a point. Checkpoints find their toys by it, so none of its words may ever change.
    fn plain_id(&self, point: Key) -> Key {
        let capitalised = |part: &str| part[..1].to_uppercase() + &part[1..];
        let method: String = self.kind().word().split('_').map(capitalised).collect();
        let toy_fits = match self.options.toy_fits.unwrap_or_default() {
            ToyFits::Global => "Global",
            ToyFits::Local => "Local",
        };
        point.with_text(&format!("{} {method} {toy_fits} {}", self.context.task, self.options.beta()))
    }

    /// One job for each ensemble of a point. It runs so many `toys`, after those that are `skipped`.
    pub(super) fn jobs(&self, point: &TestPoint, skipped: u64, toys: u64) -> Vec<Job> {
        let mut id = self.plain_id(point.key);
        if self.sampling != Sampling::Plain {
            id = weighted_id(id);
        }
        if skipped > 0 {
            id = id_of_more(id, skipped, toys);
        }
        let sampling = self.sampling_at(point);
        let is_observed = Arc::ptr_eq(&point.data, &self.fitter.model.observed);
        let ensembles = self.method.ensembles(&self.fitter, point).into_iter().zip(0..);
        let jobs = ensembles.map(|(ensemble, number)| Job {
            id: if number == 0 { id } else { id.with(number) },
            noise: ensemble.noise,
            toys,
            skipped,
            toy_fits: self.options.toy_fits.unwrap_or_default(),
            depth: self.depth,
            sampling: if ensemble.takes_weights { sampling } else { Sampling::Plain },
            tested: point.tested.clone(),
            local_errors: Vec::new(),
            dof: self.dof,
            truth: ensemble.truth,
            known: point.known.clone(),
            simulated: if is_observed { None } else { Some(point.data.clone()) },
            observed: point.statistic,
            background: point.background.clone(),
            counts_sides: self.counts_sides,
            keeps_histogram: self.keeps_histograms || point.background.is_some(),
            preparation: None,
        });
        jobs.map(|job| self.fitter.localised(job)).collect()
    }

    /// How the ensembles of a point that take weights are drawn. Far beyond every level they are plain by default.
    fn sampling_at(&self, point: &TestPoint) -> Sampling {
        let wilks_sigma = || PValue::asymptotic(point.statistic, self.dof).sigma();
        if self.sampling == Sampling::Auto && wilks_sigma() > sigma(self.smallest_p) + WEIGHTED_REACH {
            Sampling::Plain
        } else {
            self.sampling
        }
    }

    /// The rough share of the toys that are as extreme as data whose p-value is `p`.
    pub(super) fn share_beyond(&self, p: f64) -> f64 {
        if self.sampling == Sampling::Plain { p } else { p.max(WEIGHTED_SHARE) }
    }

    /// The summary of all toys, with their distributions at the points `shown`; none for a method without toys.
    pub(super) fn finish(self, shown: &[&Evaluated], warnings: &mut Warnings) -> Option<ToySummary> {
        if !self.options.uses_toys() {
            return None;
        }
        for &level in &self.levels {
            self.warn_of_too_few_toys(level, warnings);
        }
        let summary = self.books.finish(self.context.interest, shown, warnings);
        Some(ToySummary { sampling: Some(self.sampling), ..summary })
    }

    /// Warns if too few toys are expected on either side of the edges of a level.
    fn warn_of_too_few_toys(&self, level: f64, warnings: &mut Warnings) {
        let toys = self.options.toys();
        let smaller_share = level.min(self.share_beyond(1.0 - level - self.method.floor()));
        if (toys as f64) * smaller_share < FEWEST_BEYOND {
            let percent = 100.0 * level;
            let needed = (FEWEST_BEYOND / smaller_share).ceil();
            let message = format!(
                "{toys} toys are too few for the level {percent:.2}%, so its edges are unreliable; \
                 it needs at least {needed:.0}"
            );
            warnings.add(Code::TooFewToys, message);
        }
    }
}

fn points_of(minima: &[&Minimum]) -> Vec<Point> {
    minima.iter().map(|minimum| minimum.point.clone()).collect()
}

/// The id of so many `toys` that follow the `skipped` ones of the series `id`.
pub(super) fn id_of_more(id: Key, skipped: u64, toys: u64) -> Key {
    id.with_text("more").with(skipped).with(toys)
}

/// The id of the weighted toys at a point, from that of its plain ones.
fn weighted_id(plain_id: Key) -> Key {
    plain_id.with_text("weighted")
}
