//! The Bayesian upper limit with a flat prior, from the profile likelihood exp(−Δχ²/2).
//!
//! The likelihood is integrated by the midpoint rule, with √Δχ² linear between the points of the profile.

use flavfit_input::error::Result;
use flavfit_input::results::FlatPriorLimit;
use flavfit_input::stats::chi2_sf;
use flavfit_input::warning::{Code, Warnings, four_digits};

use crate::fit::FittedModel;
use crate::scan::{Axis, Profile};

/// The likelihood is profiled at every half σ up to this many.
const LADDER_SIGMAS: u32 = 5;

/// The integral ends this far in Δχ² beyond the top of the ladder.
const MARGIN: f64 = 15.0;

/// A likelihood that is within this many σ of its peak where the profile ends has not fallen off.
const OPEN_SIGMAS: f64 = 4.0;

/// A bound within this many σ of the peak takes enough of the likelihood to move a limit.
const CUT_OFF_SIGMAS: f64 = 3.0;

/// The midpoint rule takes this many slices between two points of the profile.
const SLICES: u32 = 64;

/// One slice of the integral of the likelihood.
struct LikelihoodSlice {
    upper_end: f64,
    width: f64,
    area: f64,
    /// The integral up to the upper end.
    cumulative: f64,
}

/// The value below which the share `level` of the likelihood lies, over all values that the name of `axis` can take.
pub fn flat_prior_limit(
    fitted: &FittedModel,
    axis: &Axis,
    level: f64,
    warnings: &mut Warnings,
) -> Result<Option<FlatPriorLimit>> {
    // Refining at a ladder of levels puts points all the way down the likelihood.
    let ladder: Vec<f64> =
        (1..=2 * LADDER_SIGMAS).map(|halves| 1.0 - chi2_sf((0.5 * f64::from(halves)).powi(2), 1)).collect();
    let profile = Profile::new(fitted, vec![Axis::whole(&axis.name, axis.variable)], &ladder, None, MARGIN)?;
    let Some(line) = profile.line() else { return Ok(None) };
    let roots = line.roots(fitted.chi2());

    let domain = axis.variable.domain;
    let is_open = |&(at, root): &(f64, f64)| root < OPEN_SIGMAS && !domain.periodic && !domain.on_bound(at);
    if roots.first().is_some_and(is_open) || roots.last().is_some_and(is_open) {
        warnings.add(
            Code::NoLimit,
            "the likelihood does not fall off, so there is no flat-prior limit; give the name a `range`",
        );
        return Ok(None);
    }
    if let Some(&(bound, root)) = roots.iter().rfind(|(_, root)| !root.is_nan())
        && root < CUT_OFF_SIGMAS
        && !domain.periodic
    {
        let message = format!(
            "the bound of `{}` at {} cuts off the likelihood, and so lowers the flat-prior limit; if that bound is not \
             physical, widen it",
            axis.name,
            four_digits(bound)
        );
        warnings.add(Code::EdgeAtBound, message);
    }
    Ok(quantile(&slices(&roots), level).map(|limit| FlatPriorLimit { level, limit }))
}

/// The slices of the integral, from rising values with their √Δχ². Nothing lies beside a value that has no fit.
fn slices(roots: &[(f64, f64)]) -> Vec<LikelihoodSlice> {
    let mut slices = Vec::new();
    let mut cumulative = 0.0;
    for pair in roots.windows(2) {
        let (low, low_root) = pair[0];
        let (high, high_root) = pair[1];
        if low_root.is_nan() || high_root.is_nan() {
            continue;
        }
        let width = (high - low) / f64::from(SLICES);
        for index in 0..SLICES {
            let root = low_root + (high_root - low_root) * (f64::from(index) + 0.5) / f64::from(SLICES);
            let area = width * (-0.5 * root * root).exp();
            cumulative += area;
            slices.push(LikelihoodSlice {
                upper_end: low + width * f64::from(index + 1),
                width,
                area,
                cumulative,
            });
        }
    }
    slices
}

/// The value below which this `share` of the area lies; none if there is no area.
fn quantile(slices: &[LikelihoodSlice], share: f64) -> Option<f64> {
    let total = slices.last().map(|last| last.cumulative).filter(|&total| total > 0.0)?;
    let wanted = share * total;
    let slice = slices.iter().find(|slice| slice.cumulative >= wanted)?;
    Some(slice.upper_end - slice.width * (slice.cumulative - wanted) / slice.area)
}
