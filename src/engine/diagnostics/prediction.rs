//! The prediction of one name from its whole profile, with the warnings about that profile.

use flavfit_input::config::Method;
use flavfit_input::error::Result;
use flavfit_input::results::Prediction;
use flavfit_input::warning::Warnings;

use super::conditional::check_profile;
use crate::fit::{FittedModel, constant_value};
use crate::formula::integration::Urgency;
use crate::inference;
use crate::runner::Runner;
use crate::scan::Profile;

/// The value and the intervals of a parameter or a quantity, with the reasons not to trust them.
pub struct CheckedPrediction {
    pub prediction: Prediction,
    pub warnings: Warnings,
}

impl CheckedPrediction {
    /// Profiles `name`, for asymptotic intervals at these `levels`. What the profile improves of the fit serves this name alone.
    pub fn new(fitted: &FittedModel, name: &str, levels: &[f64]) -> Result<Self> {
        if let Some(constant) = Self::of_constant(fitted, name) {
            return Ok(constant);
        }
        let mut fitted = fitted.clone();
        let mut profile = inference::whole_profile(&fitted, name, levels)?;
        let has_lower_minimum = profile.lowest().map_or(Ok(false), |lowest| fitted.adopt(lowest))?;
        if has_lower_minimum || fitted.cover(profile.minima_inside(), Urgency::Wanted)? {
            profile = inference::whole_profile(&fitted, name, levels)?;
        }
        Self::of_profile(&fitted, &Runner::default(), &profile, Method::Wilks)
    }

    /// The value of `name` with no intervals, if it is a constant.
    pub fn of_constant(fitted: &FittedModel, name: &str) -> Option<Self> {
        let constant = constant_value(fitted, fitted.model().variables()[name])?;
        let prediction =
            Prediction { value: constant.is_finite().then_some(constant), ..Prediction::default() };
        Some(Self { prediction, warnings: Warnings::default() })
    }

    /// The prediction that a whole `profile` gives by a `method`.
    pub fn of_profile(
        fitted: &FittedModel,
        runner: &Runner,
        profile: &Profile,
        method: Method,
    ) -> Result<Self> {
        profile.check_integrals_inside(fitted)?;
        let mut of_method = Warnings::default();
        let prediction = inference::prediction(fitted, runner, profile, method, &mut of_method)?;
        let mut warnings = check_profile(fitted, profile, &prediction.intervals);
        warnings.append(of_method);
        Ok(Self { prediction, warnings })
    }
}
