//! All the conditional fits of a plan, which come before any p-value.
//!
//! A conditional fit may find a lower minimum than the global search did. That minimum is then adopted, and every
//! conditional fit is made again, so that each Δχ² of a record refers to the same best fit. The same goes if it needs
//! an integral where the rule is too coarse.

use flavfit_engine::diagnostics::CheckedPrediction;
use flavfit_engine::fit::FittedModel;
use flavfit_engine::formula::integration::Urgency;
use flavfit_engine::inference;
use flavfit_engine::minimize::Minimum;
use flavfit_engine::scan::{ConditionalFit, Profile};
use flavfit_input::error::{Error, Result};

use super::plan::Plan;
use super::subsets::SubsetFits;

/// How often a plan starts over from a lower minimum. After that it goes on from the last, and so always ends.
const MOST_RESTARTS: usize = 5;

/// How often it starts over with finer rules for its integrals.
const MOST_REFINEMENTS: usize = 12;

/// The conditional fits of a plan, in its order.
#[derive(Default)]
pub struct ConditionalFits {
    /// One profile for each scan.
    pub profiles: Vec<Profile>,
    pub hypotheses: Vec<ConditionalFit>,
    /// One profile for each prediction, but none for a constant.
    pub predicted: Vec<Option<Profile>>,
    /// How often a lower minimum was adopted on the way.
    pub restarts: usize,
    /// How often the integrals were refined on the way.
    refinements: usize,
}

/// Why one attempt at the conditional fits ended early.
enum Stop {
    /// A lower minimum was adopted, which outdates all that was found.
    LowerMinimum,
    /// The model was fitted again with finer integrals.
    FinerIntegrals,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl ConditionalFits {
    /// Makes the fits, and leaves the lowest minima that they found in `subsets`.
    pub fn of(plan: &Plan, subsets: &mut SubsetFits) -> Result<Self> {
        let mut restarts = 0;
        let mut refinements = 0;
        loop {
            let mut fits = Self { restarts, refinements, ..Self::default() };
            match fits.attempt(plan, subsets) {
                Ok(()) => return Ok(fits),
                Err(Stop::LowerMinimum) => restarts += 1,
                Err(Stop::FinerIntegrals) => refinements += 1,
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
    }

    fn attempt(&mut self, plan: &Plan, subsets: &mut SubsetFits) -> Result<(), Stop> {
        let control = subsets.whole().control.clone();
        // The check of the best fit may itself have found a lower point.
        let lower = subsets.whole().verified()[0].by_profile.lower.clone();
        self.adopt_if_lower(subsets.whole_mut(), lower.as_ref())?;

        for (done, spec) in plan.scans.values().enumerate() {
            control.report("profiles", done as u64, plan.scans.len() as u64)?;
            let fitted = subsets.for_scan(spec)?;
            let mut profile = inference::scan_profile(fitted, spec)?;
            self.adopt_if_lower(fitted, profile.lowest())?;
            self.refine_integrals(|| profile.outdates(fitted))?;
            profile.withdraw_inaccurate(fitted)?;
            self.profiles.push(profile);
        }
        let fitted = subsets.whole_mut();
        for (done, spec) in plan.hypotheses.values().enumerate() {
            control.report("hypotheses", done as u64, plan.hypotheses.len() as u64)?;
            let mut fit = ConditionalFit::of_formulas(fitted, &spec.fix)?;
            self.adopt_if_lower(fitted, fit.minima.first())?;
            self.refine_integrals(|| fitted.cover(fit.minima.first(), Urgency::Wanted))?;
            fit.withdraw_inaccurate(fitted);
            self.hypotheses.push(fit);
        }
        let names = &plan.predictions.names;
        for (done, name) in names.iter().enumerate() {
            control.report("predictions", done as u64, names.len() as u64)?;
            let profile = self.whole_profile(fitted, name, &plan.predictions.levels)?;
            self.predicted.push(profile);
        }
        Ok(())
    }

    /// The profile over all values of one variable, unless it is a constant.
    fn whole_profile(
        &self,
        fitted: &mut FittedModel,
        name: &str,
        levels: &[f64],
    ) -> Result<Option<Profile>, Stop> {
        if CheckedPrediction::of_constant(fitted, name).is_some() {
            return Ok(None);
        }
        let profile = inference::whole_profile(fitted, name, levels)?;
        self.adopt_if_lower(fitted, profile.lowest())?;
        self.refine_integrals(|| fitted.cover(profile.minima_inside(), Urgency::Wanted))?;
        Ok(Some(profile))
    }

    /// Stops the attempt if `refine` finds the integrals too coarse, and has made them finer.
    fn refine_integrals(&self, refine: impl FnOnce() -> Result<bool>) -> Result<(), Stop> {
        if self.refinements < MOST_REFINEMENTS && refine()? {
            return Err(Stop::FinerIntegrals);
        }
        Ok(())
    }

    /// Stops the attempt if `candidate` lies below the best fit, and has become the best fit in its place.
    fn adopt_if_lower(&self, fitted: &mut FittedModel, candidate: Option<&Minimum>) -> Result<(), Stop> {
        if self.restarts < MOST_RESTARTS
            && let Some(candidate) = candidate
            && fitted.adopt(candidate)?
        {
            return Err(Stop::LowerMinimum);
        }
        Ok(())
    }
}
