//! A model with its solutions: what every scan, test and diagnostic starts from.

use std::sync::{Arc, OnceLock};

use flavfit_input::error::Result;
use rayon::prelude::*;

use super::errors::{ProfileCheck, Verified};
use super::flat::Excursions;
use super::no_solution::{no_solution, random_points};
use super::rank::{rank, rank_without};
use crate::control::Control;
use crate::likelihood::{CompiledModel, Conditioning, DataSet, Model, Objective};
use crate::minimize::starts::{beside, random};
use crate::minimize::{
    Cost, Curvature, FitOptions, Minimum, Point, SIGNIFICANT, SearchOptions, SearchResult, Valley, by_chi2,
    search,
};
use crate::random::Key;

/// The curvature at a minimum, and what the profile says of it.
#[derive(Clone, Default)]
pub struct VerifiedMinimum {
    pub curvature: Arc<Curvature>,
    pub by_profile: Verified,
    pub excursions: Excursions,
}

/// Beyond this many free parameters, only the best solution gets errors.
const MANY_PARAMETERS: usize = 150;

/// Up to this many equally good solutions get profile intervals: those that one table shows.
const MOST_WITH_INTERVALS: usize = 4;

/// The random points at which the rank is taken, if theory ranges leave it open where the best fit lies.
const RANK_POINTS: usize = 8;

/// A χ² beats the best fit if it is lower by this. That is well below what a scan would warn of as a lower minimum.
const BEATING_MARGIN: f64 = 0.1 * SIGNIFICANT;

/// A compiled model with the minima of its χ² for the observed data.
#[derive(Clone)]
pub struct FittedModel {
    pub compiled: Arc<CompiledModel>,
    /// The solutions, best first. There is at least one.
    pub minima: Vec<Minimum>,
    /// How many starts the search tried.
    pub starts: usize,
    /// Whether the search may have left out some solutions.
    pub is_incomplete: bool,
    /// The narrow valleys that χ² has at the best fit.
    pub valleys: Vec<Valley>,
    /// The curvature of χ² at the best fit.
    pub curvature: Arc<Curvature>,
    /// The rank, at the best fit, of the Jacobian of the measured values by the parameters that the config defines.
    pub rank: usize,
    pub control: Control,
    /// The cache of [`Self::verified`], which clones share.
    verified: Arc<OnceLock<Vec<VerifiedMinimum>>>,
}

impl FittedModel {
    /// Searches for the minima of `compiled`, from `seeds` and from random starts.
    pub(super) fn searched(
        mut compiled: Arc<CompiledModel>,
        options: SearchOptions,
        seeds: &[Point],
        control: &Control,
    ) -> Result<Self> {
        if can_be_conditioned(&compiled)
            && let Some(conditioning) = conditioning_everywhere(&compiled)
        {
            compiled = Arc::new(compiled.with_conditioning(conditioning));
        }
        let cost = free_cost(&compiled);
        let result = search(cost, seeds, options, control)?;
        let best = result.minima.first().ok_or_else(|| no_solution(&compiled, result.is_defined))?;
        let curvature = Curvature::at(cost, &best.point);
        // A model may be ill-conditioned near its best fit alone. Then that search could not be trusted.
        if can_be_conditioned(&compiled)
            && let Some(conditioning) = curvature.conditioning(&best.point)
        {
            let conditioned = Arc::new(compiled.with_conditioning(conditioning));
            let seeds: Vec<Point> = result.minima.into_iter().map(|minimum| minimum.point).collect();
            return Self::searched(conditioned, options, &seeds, control);
        }
        Ok(Self::from_search(compiled, result, curvature, control))
    }

    /// Wraps the `result` of a search that found a minimum, given the `curvature` at its lowest one.
    pub(super) fn from_search(
        compiled: Arc<CompiledModel>,
        result: SearchResult,
        curvature: Curvature,
        control: &Control,
    ) -> Self {
        let rank = rank(&compiled.model, &curvature);
        let mut fitted = Self {
            compiled,
            minima: result.minima,
            starts: result.starts,
            is_incomplete: result.is_incomplete,
            valleys: result.valleys,
            curvature: Arc::new(curvature),
            rank,
            control: control.clone(),
            verified: Arc::default(),
        };
        // Which point of a plateau is the best fit is chance, and the Jacobian may lose rank at just that one.
        if fitted.model().has_theory_ranges() {
            fitted.rank = fitted.highest_rank();
        }
        fitted
    }

    /// The curvature at each solution that gets errors, with what the profile says of it.
    pub fn verified(&self) -> &[VerifiedMinimum] {
        if let Some(cached) = self.verified.get() {
            return cached;
        }
        let count = if self.compiled.objective.free.len() > MANY_PARAMETERS { 1 } else { self.minima.len() };
        // The parallel work stays outside the cell's lock, which a waiting thread of the pool might ask for again.
        let verified = (0..count).into_par_iter().map(|index| self.verify(index)).collect();
        self.verified.get_or_init(|| verified)
    }

    /// Checks the Hessian of the solution with this `index` against the profile.
    fn verify(&self, index: usize) -> VerifiedMinimum {
        let solution = &self.minima[index];
        let curvature = if index == 0 {
            self.curvature.clone()
        } else {
            Arc::new(Curvature::at(self.free_cost(), &solution.point))
        };
        let gets_intervals =
            index < MOST_WITH_INTERVALS && self.compiled.objective.same_chi2(solution.chi2, self.chi2());
        let check = if gets_intervals { ProfileCheck::WithIntervals } else { ProfileCheck::HessianOnly };
        let by_profile = Verified::new(self.model(), self.free_cost(), solution, &curvature, check);
        let excursions = Excursions::new(self.model(), self.free_cost(), solution, &curvature, &by_profile);
        VerifiedMinimum { curvature, by_profile, excursions }
    }

    /// Whether `chi2` is below the best fit's by more than tolerances and rounding explain.
    pub fn is_beaten_by(&self, chi2: f64) -> bool {
        chi2 < self.chi2() - BEATING_MARGIN && self.compiled.objective.is_lower(chi2, self.chi2())
    }

    pub fn model(&self) -> &Model {
        &self.compiled.model
    }

    /// The data that the model was fitted to.
    pub fn data(&self) -> &DataSet {
        &self.compiled.model.observed
    }

    /// The lowest minimum.
    pub fn best(&self) -> &Minimum {
        &self.minima[0]
    }

    /// χ² at the best fit.
    pub fn chi2(&self) -> f64 {
        self.best().chi2
    }

    /// The points of the minima, best first.
    pub fn solutions(&self) -> Vec<Point> {
        self.minima.iter().map(|minimum| minimum.point.clone()).collect()
    }

    /// The options of a search, as the config's settings give them.
    pub fn options(&self) -> SearchOptions {
        search_options(&self.compiled)
    }

    /// χ² of a conditional `objective` at the `tested` values, for the observed data.
    pub fn cost<'t>(&'t self, objective: &'t Objective, tested: &'t [f64]) -> Cost<'t> {
        Cost { objective, data: self.data(), tested }
    }

    /// χ² with every parameter free.
    pub fn free_cost(&self) -> Cost<'_> {
        free_cost(&self.compiled)
    }

    /// The rank near the best fit as well as at it, since the Jacobian loses rank where two solutions merge or a
    /// modulus vanishes.
    pub fn generic_rank(&self) -> usize {
        self.generic_rank_without(&[])
    }

    /// The [`Self::generic_rank`] if the parameters with the `held` names did not move.
    pub fn generic_rank_without(&self, held: &[&str]) -> usize {
        let cost = self.free_cost();
        let best = &self.best().point;
        let rng = &mut self.options().key.stream();
        let nearby = beside(cost.objective, best, &cost.widths(best), rng);
        let at_best =
            if held.is_empty() { self.rank } else { rank_without(self.model(), &self.curvature, held) };
        rank_without(self.model(), &Curvature::at(cost, &nearby), held).max(at_best)
    }

    /// The highest rank anywhere, as far as a few random points show it.
    fn highest_rank(&self) -> usize {
        let cost = self.free_cost();
        let rng = &mut Key::new(0).stream();
        let mut highest = self.generic_rank();
        for _ in 0..RANK_POINTS {
            if highest >= self.model().config_parameters().count().min(self.independent_values()) {
                break;
            }
            let point = random(cost.objective, &self.best().point, rng);
            if cost.objective.chi2_at(&[&point], cost.data, &[])[0].is_finite() {
                highest = highest.max(rank(self.model(), &Curvature::at(cost, &point)));
            }
        }
        highest
    }

    /// The number of measured values, less the null directions of their covariance matrices. An auxiliary measurement
    /// counts only if it has no nuisance parameter of its own to fix.
    pub fn independent_values(&self) -> usize {
        let model = self.model();
        let values = model.observations.len().saturating_sub(model.nuisances().count());
        let null_directions: usize = model.groups().map(|group| group.distribution.null_directions()).sum();
        values.saturating_sub(null_directions)
    }

    /// The degrees of freedom of the goodness of fit: the independent values, less the directions that they fix.
    pub fn ndof(&self) -> usize {
        self.independent_values().saturating_sub(self.rank)
    }
}

/// χ² of a model for its observed data, with every parameter free.
pub(super) fn free_cost(compiled: &CompiledModel) -> Cost<'_> {
    Cost { objective: &compiled.objective, data: &compiled.model.observed, tested: &[] }
}

/// The options of a search, as the config's settings give them.
pub(super) fn search_options(compiled: &CompiledModel) -> SearchOptions {
    let settings = &compiled.config.settings;
    SearchOptions {
        key: Key::new(settings.seed),
        window: settings.solution_window,
        effort: settings.effort as f64,
    }
}

/// Whether fits could still change from JᵀJ to the Jacobian J itself, which keeps twice the digits.
fn can_be_conditioned(compiled: &CompiledModel) -> bool {
    compiled.model.properties.has_jacobian && compiled.objective.conditioning.is_none()
}

/// The conditioning of a Jacobian that is ill-conditioned wherever it is tried, as that of a polynomial far from its
/// origin is. None for any other.
fn conditioning_everywhere(compiled: &CompiledModel) -> Option<Conditioning> {
    let cost = free_cost(compiled);
    let conditioning_at = |point: &[f64]| Curvature::at(cost, point).conditioning(point);

    // A few steps bring each parameter to its own scale.
    let few_steps = FitOptions { steps: FitOptions::LAST_DIGITS.steps, ..FitOptions::COLD };
    let scaled = cost.fit_from(random_points(compiled, 2), few_steps);
    let starts: Vec<Point> = scaled.into_iter().map(|end| end.point).collect();
    let at_starts: Vec<Conditioning> =
        starts.iter().map(|start| conditioning_at(start)).collect::<Option<_>>()?;

    // The rounding depends on how large the parameters are at the minimum.
    let provisional = Conditioning { rounding: 0.0, ..at_starts[0] };
    let objective = &compiled.objective.clone().with_conditioning(Some(provisional));
    let ends = Cost { objective, ..cost }.fit_from(&starts, FitOptions::COLD);
    let lowest = ends.iter().min_by(|a, b| by_chi2(a, b))?;
    conditioning_at(&lowest.point)
}
