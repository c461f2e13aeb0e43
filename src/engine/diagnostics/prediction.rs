//! The prediction of one name from its whole profile, with the warnings about that profile.

use flavfit_input::error::Result;
use flavfit_input::results::Prediction;
use flavfit_input::warning::Warnings;

use super::conditional::check_profile;
use crate::fit::{FittedModel, constant_value};
use crate::inference;

/// The value and the intervals of a parameter or a quantity, with the reasons not to trust them.
pub struct CheckedPrediction {
    pub prediction: Prediction,
    pub warnings: Warnings,
}

impl CheckedPrediction {
    /// Profiles `name`, for intervals at these `levels`. A constant has its value, and no intervals.
    pub fn new(fitted: &FittedModel, name: &str, levels: &[f64]) -> Result<Self> {
        if let Some(constant) = constant_value(fitted, fitted.model().variables()[name]) {
            let prediction =
                Prediction { value: constant.is_finite().then_some(constant), intervals: Vec::new() };
            return Ok(Self { prediction, warnings: Warnings::default() });
        }
        let mut fitted = fitted.clone();
        let mut profile = inference::whole_profile(&fitted, name, levels)?;
        let has_lower_minimum = profile.lowest().map_or(Ok(false), |lowest| fitted.adopt(lowest))?;
        if has_lower_minimum || fitted.cover(profile.minima_inside())? {
            profile = inference::whole_profile(&fitted, name, levels)?;
        }
        let mut warnings = check_profile(&fitted, &profile);
        let prediction = inference::prediction(&fitted, &profile, &mut warnings)?;
        Ok(Self { prediction, warnings })
    }
}
