//! Fits that start from the solutions of an earlier fit: of a changed model, or after a lower minimum has turned up.

use std::sync::Arc;

use flavfit_input::error::Result;

use super::best::{FittedModel, free_cost};
use crate::likelihood::{CompiledModel, Parameter};
use crate::minimize::starts::default_point;
use crate::minimize::{Curvature, Minimum, Point, SearchOptions, revised};

/// How much the search of a refit must find.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SearchDepth {
    /// Every solution within the window.
    AllSolutions,
    /// The lowest minimum only, which takes far fewer starts.
    LowestOnly,
    /// Whatever the search of the observed data would find, with no shortcut.
    Full,
}

impl SearchDepth {
    fn applied_to(self, options: SearchOptions) -> SearchOptions {
        match self {
            Self::AllSolutions | Self::Full => options,
            Self::LowestOnly => options.brief(),
        }
    }
}

impl FittedModel {
    /// The fit of another model, whose search starts from the solutions of this one.
    pub fn variant(&self, compiled: CompiledModel, depth: SearchDepth) -> Result<Self> {
        let seeds = self.carried_to(&compiled);
        Self::searched(Arc::new(compiled), depth.applied_to(self.options()), &seeds, &self.control)
    }

    /// The fit of a model that differs from this one only in its data on the `changed` parameters.
    ///
    /// A large problem first tries the cheaper search of [`revised`]. Any other, or one whose minimum that leaves in
    /// doubt, is fitted as a [variant](Self::variant).
    pub fn revision(&self, compiled: CompiledModel, changed: &[usize], depth: SearchDepth) -> Result<Self> {
        let objective = &self.compiled.objective;
        let is_plain = !objective.has_sums() && objective.conditioning.is_none();
        if depth != SearchDepth::Full && self.options().is_large(objective) && is_plain {
            let cost = free_cost(&compiled);
            let changed = self.indices_in(&compiled, changed);
            let options = SearchOptions { window: SearchOptions::CLOSE_WINDOW, ..self.options() };
            let seeds = self.carried_to(&compiled);
            if let Some(result) = revised(cost, &seeds, &changed, depth.applied_to(options)) {
                let best = &result.minima[0].point;
                let curvature = Curvature::at(cost, best);
                if curvature.conditioning(best).is_none() {
                    return Ok(Self::from_search(Arc::new(compiled), result, curvature, &self.control));
                }
            }
        }
        self.variant(compiled, depth)
    }

    /// The indices that some `parameters` of this model have in another, in that model's order.
    fn indices_in(&self, other: &CompiledModel, parameters: &[usize]) -> Vec<usize> {
        let names: Vec<&String> = parameters.iter().map(|&k| &self.model().parameters[k].name).collect();
        let candidates = &other.model.parameters;
        (0..candidates.len()).filter(|&k| names.contains(&&candidates[k].name)).collect()
    }

    /// The solutions as points of another model. Parameters are matched by name, and a new one has its default.
    pub fn carried_to(&self, compiled: &CompiledModel) -> Vec<Point> {
        let defaults = default_point(&compiled.objective);
        let index_of = |name: &str| self.model().parameters.iter().position(|old| old.name == name);
        let carried = |minimum: &Minimum| {
            let value = |(parameter, &default): (&Parameter, &f64)| match index_of(&parameter.name) {
                Some(k) => parameter.domain.fit(minimum.point[k]),
                None => default,
            };
            compiled.model.parameters.iter().zip(&defaults).map(value).collect()
        };
        self.minima.iter().map(carried).collect()
    }

    /// Searches again from a minimum that a conditional fit found, if it is below the best fit. Says whether the
    /// best fit has changed.
    pub fn adopt(&mut self, candidate: &Minimum) -> Result<bool> {
        if !self.is_beaten_by(candidate.chi2) {
            return Ok(false);
        }
        let mut seeds = vec![candidate.point.clone()];
        seeds.extend(self.solutions());
        let refitted = Self::searched(self.compiled.clone(), self.options(), &seeds, &self.control)?;
        let is_better = self.is_beaten_by(refitted.chi2());
        if is_better {
            *self = refitted;
        }
        Ok(is_better)
    }
}
