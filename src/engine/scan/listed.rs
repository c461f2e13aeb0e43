//! The points whose own Δχ² is a result: those that a scan lists, and the one of a hypothesis.
//!
//! A point of a grid has close neighbours that pass their minima on. A listed point may have none, so it gets a path of
//! its own from each solution, a search, and a second opinion.

use flavfit_input::error::Result;

use super::layout::Layout;
use super::point::{Branch, ScanPoint};
use super::profiler::Profiler;
use crate::fit::{
    Bracketing, Seed, across_singularities, fit_feasible, limit_at, region_sample, vanishing_moduli,
};
use crate::formula::{LANES, Variable};
use crate::likelihood::{Convexity, ParameterOfInterest};
use crate::minimize::{Fits, Minimum, Point, SearchOptions, search};

/// The most points of a scan that are treated so. They are spread evenly, and pass what they find on to the others.
const MOST_POINTS: usize = 32;

/// The shares of the way from a solution at which a path stops. They crowd at its end, where a model may be singular.
const PATH: [f64; 8] = [0.2, 0.4, 0.6, 0.8, 0.9, 0.99, 0.999, 1.0];

/// The path of an objective whose every fit is costly.
const SHORT_PATH: [f64; 2] = [0.5, 1.0];

/// Seeds are sought up to this Δχ² if no fit has converged. At 10σ, it is well beyond any usual level.
const FURTHEST_DELTA_CHI2: f64 = 100.0;

/// The means to find the lowest χ² at listed points.
pub struct ListedPoints<'l> {
    pub profiler: &'l Profiler<'l>,
    /// The names that are held.
    pub variables: &'l [Variable],
    pub interest: &'l [ParameterOfInterest],
}

impl ListedPoints<'_> {
    /// Finds the minima at those of the `points` that are `listed`, and passes them on.
    pub fn settle(&self, points: &mut [ScanPoint], layout: &impl Layout, listed: &[usize]) -> Result<()> {
        let profiler = self.profiler;
        let chosen: Vec<usize> = listed.iter().copied().step_by(listed.len().div_ceil(MOST_POINTS)).collect();
        let usual = SearchOptions { window: SearchOptions::CLOSE_WINDOW, ..profiler.fitted.options() };
        let options = usual.shared_by(chosen.len());
        for &index in &chosen {
            let minima = self.searched(&points[index], options)?;
            let polished = minima.first().cloned();
            self.offer(points, layout, index, minima)?;
            // Of equally good minima, the search's first is nearest to the config's hints, and has all its digits.
            if let Some(polished) = polished {
                points[index].prefer(Branch::new(polished, 0).passed_on(), profiler.objective);
            }
            let by_other_means = self.by_other_means(&points[index])?;
            self.offer(points, layout, index, by_other_means)?;
        }
        profiler.settle(points, layout)?;
        profiler.drop_impossible(points);
        Ok(())
    }

    /// Gives the point with this `index` those `minima` that are new to it, and passes them on.
    fn offer(
        &self,
        points: &mut [ScanPoint],
        layout: &impl Layout,
        index: usize,
        minima: Vec<Minimum>,
    ) -> Result<()> {
        let offers = minima.into_iter().map(|minimum| (index, minimum)).collect();
        self.profiler.offer(points, layout, offers).map(drop)
    }

    /// The minima of a search at `point`, which starts from all that is known.
    fn searched(&self, point: &ScanPoint, options: SearchOptions) -> Result<Vec<Minimum>> {
        let Profiler { fitted, objective, .. } = *self.profiler;
        let mut starts = fitted.solutions();
        starts.extend(point.branches.iter().map(|branch| branch.minimum.point.clone()));
        if objective.convexity == Convexity::Unknown {
            starts.extend(self.ends_of_paths(&point.tested));
        }
        Ok(search(fitted.cost(objective, &point.tested), &starts, options, &fitted.control)?.minima)
    }

    /// Where the best few solutions end, if the held values move step by step from theirs to the `tested` ones.
    fn ends_of_paths(&self, tested: &[f64]) -> Vec<Point> {
        let Profiler { fitted, objective, seeds, .. } = *self.profiler;
        let (shares, paths) = if objective.is_costly() { (&SHORT_PATH[..], 1) } else { (&PATH[..], LANES) };
        let origins: Vec<&Seed> = seeds.iter().take(paths).collect();
        let mut ends: Vec<Point> = origins.iter().map(|seed| seed.minimum.point.clone()).collect();
        for &share in shares {
            let mut fits = Fits::new(objective);
            for (origin, end) in origins.iter().zip(&ends) {
                let value = |k: usize| {
                    tested[k] + (1.0 - share) * self.variables[k].domain.difference(tested[k], origin.at[k])
                };
                fits.push(end, fitted.data(), &(0..tested.len()).map(value).collect::<Vec<_>>());
            }
            fits.run(self.profiler.neighbour_fit());
            for (end, minimum) in ends.iter_mut().zip(fits.minima()) {
                if minimum.chi2.is_finite() {
                    *end = minimum.point;
                }
            }
        }
        ends
    }

    /// Fits that do not share the weaknesses of a search.
    fn by_other_means(&self, point: &ScanPoint) -> Result<Vec<Minimum>> {
        let holds_one_quantity = self.profiler.objective.fixed == [None];
        if holds_one_quantity {
            self.fits_on_constraint(point)
        } else if point.branches.is_empty() {
            Ok(self.limit(&point.tested).into_iter().collect())
        } else {
            Ok(Vec::new())
        }
    }

    /// The limit of the fit as it comes to the `tested` values from the side of the best fit, if the model has one.
    fn limit(&self, tested: &[f64]) -> Option<Minimum> {
        let Profiler { fitted, objective, seeds, .. } = *self.profiler;
        let one_sigma_inwards =
            |k: usize| tested[k] + self.interest[k].scales.error.copysign(seeds[0].at[k] - tested[k]);
        let towards: Vec<f64> = (0..tested.len()).map(one_sigma_inwards).collect();
        limit_at(fitted, objective, tested, &towards, &fitted.best().point)
    }

    /// Fits from a point at which a derived quantity has the tested value, and from beside its singularities.
    fn fits_on_constraint(&self, point: &ScanPoint) -> Result<Vec<Minimum>> {
        let Profiler { fitted, objective, seeds, .. } = *self.profiler;
        let quantity = self.variables[0];
        let tested = point.tested[0];
        // Only what lies below the lowest known minimum can matter.
        let max_delta_chi2 = point.delta_chi2(fitted.chi2()).unwrap_or(FURTHEST_DELTA_CHI2).max(1.0);
        let mut singular = across_singularities(fitted, quantity, max_delta_chi2)?;
        singular.extend(vanishing_moduli(fitted, quantity, max_delta_chi2)?);
        let sample = region_sample(fitted, quantity, max_delta_chi2);

        let known: Vec<&Seed> = seeds.iter().chain(&sample).chain(&singular).collect();
        let on_constraint = Bracketing::new(fitted, quantity).seed_at(tested, &known);
        let starts: Vec<_> = on_constraint.iter().chain(&singular).map(|seed| (tested, seed)).collect();
        Ok(fit_feasible(objective, fitted.data(), &starts))
    }
}
