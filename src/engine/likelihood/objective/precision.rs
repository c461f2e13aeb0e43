//! How precisely an objective knows its χ².
//!
//! χ² may have either sign, and may be a small difference of large numbers. So no tolerance is taken as a share of χ²
//! itself, but of its [`Objective::magnitude`] or its [`Objective::misfit`].

use super::function::Objective;

/// Fits that converge to one minimum agree to this in χ².
pub const RESOLUTION: f64 = 1e-6;

/// Fits converge more slowly where the model describes the data badly, and may then differ by this share of the misfit.
const MISFIT_RESOLUTION: f64 = 1e-8;

/// The share of a sum over many events that may be rounding.
const SUM_ROUNDING: f64 = 1e-12;

impl Objective {
    /// The size of the numbers that add up to this χ², which sets its rounding error.
    #[inline(always)]
    pub fn magnitude(&self, chi2: f64) -> f64 {
        chi2.abs().max(self.properties.summed_magnitude)
    }

    /// How far this χ² lies above that of a perfect fit. It is zero where that is unknown.
    pub fn misfit(&self, chi2: f64) -> f64 {
        if self.properties.is_deviance { chi2.max(0.0) } else { 0.0 }
    }

    /// The lowest value that χ² can have. An estimate of a minimum may fall below it.
    pub fn floor(&self) -> f64 {
        if self.properties.is_deviance { 0.0 } else { f64::NEG_INFINITY }
    }

    /// How far the rounding of the residuals alone can move this χ².
    #[inline(always)]
    pub fn noise(&self, chi2: f64) -> f64 {
        self.rounding * (self.rounding + 2.0 * self.magnitude(chi2).sqrt())
    }

    /// The part of that noise which even a perfect fit has.
    #[inline(always)]
    pub fn least_noise(&self) -> f64 {
        self.rounding * self.rounding
    }

    /// Whether two values of χ² agree as well as fits can tell.
    pub fn same_chi2(&self, a: f64, b: f64) -> bool {
        let lower = a.min(b).max(self.floor());
        let scaled = (MISFIT_RESOLUTION * self.misfit(lower)).max(SUM_ROUNDING * self.magnitude(lower));
        (a - b).abs() <= RESOLUTION + scaled + self.noise(lower)
    }

    /// Whether χ² = `a` is below `b` by more than fits can resolve.
    pub fn is_lower(&self, a: f64, b: f64) -> bool {
        a < b && !self.same_chi2(a, b)
    }
}
