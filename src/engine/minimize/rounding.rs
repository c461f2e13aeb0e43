//! The fits whose χ² is decided by rounding, as it is far out along a flat direction.

use super::fits::Cost;
use super::minimum::Minimum;
use super::options::{NEGLIGIBLE, SIGNIFICANT};

/// A fit may have this many times the rounding error of the reference.
const ALLOWED_FACTOR: f64 = 100.0;

/// A test for such fits.
#[derive(Clone)]
pub struct RoundingFilter<'c> {
    cost: Cost<'c>,
    widths: Vec<f64>,
    allowed_error: f64,
}

impl<'c> RoundingFilter<'c> {
    /// A filter that compares with `reference`, a fit that rounding does not decide. The `widths` are those there.
    pub fn new(cost: Cost<'c>, reference: &Minimum, widths: Vec<f64>) -> Self {
        let allowed_error =
            (ALLOWED_FACTOR * reference.rounding_error(cost.objective, &widths)).max(NEGLIGIBLE);
        Self { cost, widths, allowed_error }
    }

    /// Whether a fit is far less precise than the reference, and yet not clearly below the χ² `lowest`.
    ///
    /// The widths of the reference only raise the suspicion, and the fit's own decide. At a root of zero or at 0/0 the
    /// former are so small that any other point would seem to be all rounding.
    pub fn rejects(&self, minimum: &Minimum, lowest: f64) -> bool {
        let is_rounding_with = |widths: &[f64]| {
            let error = minimum.rounding_error(self.cost.objective, widths);
            error > self.allowed_error && minimum.chi2 + error > lowest - SIGNIFICANT
        };
        is_rounding_with(&self.widths) && is_rounding_with(&self.cost.widths(&minimum.point))
    }
}
