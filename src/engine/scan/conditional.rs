//! The conditional fit of a hypothesis, which is a scan of one listed point.

use flavfit_input::config::Formula;
use flavfit_input::error::Result;
use flavfit_input::results::PointStatus;
use indexmap::IndexMap;

use super::layout::LonePoint;
use super::listed::ListedPoints;
use super::point::{ScanPoint, status};
use super::profiler::Profiler;
use crate::fit::{FittedModel, are_undefined, degrees_of_freedom, interest, read_fix, seeds, variables_of};
use crate::likelihood::{Objective, ParameterOfInterest};
use crate::minimize::{FitOptions, Minimum};

/// A step past a tested value, in its errors: small, but far more than the tolerance of a constraint.
const JUST_BEYOND: f64 = 0.01;

/// The fit of one hypothesis. Its lowest χ², less that of the best fit, is the profile likelihood ratio −2 ln λ.
pub struct ConditionalFit {
    pub interest: Vec<ParameterOfInterest>,
    /// The value at which each parameter of interest is held.
    pub tested: Vec<f64>,
    /// χ² with the parameters of interest held.
    pub objective: Objective,
    /// The minima, lowest first. There are none if the point cannot be reached.
    pub minima: Vec<Minimum>,
    /// Whether the point cannot be reached only because the model has no value there.
    is_undefined: bool,
}

/// The end of what a name can reach.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extreme {
    Lowest,
    Highest,
}

impl ConditionalFit {
    /// The fit at names and values as a config writes them.
    pub fn of_formulas(fitted: &FittedModel, fix: &[(Formula, Formula)]) -> Result<Self> {
        let (fix, _) = fitted.compiled.read(|lowerer| read_fix(lowerer, fix))?;
        Self::new(fitted, &fix)
    }

    /// The fit with each named parameter or quantity held at its value.
    pub fn new(fitted: &FittedModel, fix: &[(String, f64)]) -> Result<Self> {
        let interest: Vec<_> = fix.iter().map(|(name, _)| interest(fitted, name)).collect();
        let tested: Vec<f64> = fix.iter().map(|(_, value)| *value).collect();
        let objective = fitted.compiled.conditional(&interest)?;
        let minima = minima_at(fitted, &interest, &objective, &tested)?;
        let is_undefined = minima.is_empty() && are_undefined(fitted, &objective, &[&tested])[0];
        Ok(Self { interest, tested, objective, minima, is_undefined })
    }

    /// How the fit ended.
    pub fn status(&self) -> PointStatus {
        if self.is_undefined { PointStatus::Undefined } else { status(self.minima.first()) }
    }

    /// The lowest minimum, if its fit converged.
    pub fn best(&self) -> Option<&Minimum> {
        self.minima.first().filter(|best| best.is_converged())
    }

    /// The tested value of each parameter of interest, by name.
    pub fn named_values(&self) -> IndexMap<String, f64> {
        let names = self.interest.iter().map(|interest| interest.name.clone());
        names.zip(self.tested.iter().copied()).collect()
    }

    /// The degrees of freedom of its Δχ².
    pub fn dof(&self, fitted: &FittedModel) -> u32 {
        degrees_of_freedom(fitted, &variables_of(fitted, &self.interest))
    }

    /// Whether the tested value of the name with this `index` is the lowest or the highest that it can reach. Fits decide
    /// that, so a constraint or the form of a formula counts as a range does.
    pub fn extreme(&self, fitted: &FittedModel, index: usize) -> Result<Option<Extreme>> {
        let Some(best) = self.best() else { return Ok(None) };
        let can_reach = |sign: f64| -> Result<bool> {
            let mut beyond = self.tested.clone();
            beyond[index] += sign * JUST_BEYOND * self.interest[index].scales.error;
            let nearby = fitted.cost(&self.objective, &beyond).fit_from([&best.point], FitOptions::CHECK);
            Ok(nearby[0].chi2.is_finite()
                || !minima_at(fitted, &self.interest, &self.objective, &beyond)?.is_empty())
        };
        // A name that can go neither way is tied to the others, which its degrees of freedom allow for.
        Ok(match [can_reach(-1.0)?, can_reach(1.0)?] {
            [false, true] => Some(Extreme::Lowest),
            [true, false] => Some(Extreme::Highest),
            _ => None,
        })
    }
}

/// The minima of `objective` at the `tested` values, lowest first.
fn minima_at(
    fitted: &FittedModel,
    interest: &[ParameterOfInterest],
    objective: &Objective,
    tested: &[f64],
) -> Result<Vec<Minimum>> {
    let variables = variables_of(fitted, interest);
    let solutions = seeds(fitted, &variables);
    let profiler = Profiler::new(fitted, objective, &solutions);
    let mut points = [ScanPoint::new(tested)];
    ListedPoints { profiler: &profiler, variables: &variables, interest }.settle(
        &mut points,
        &LonePoint,
        &[0],
    )?;
    let [point] = points;
    Ok(point.branches.into_iter().map(|branch| branch.minimum).collect())
}
