//! What the toys at one point say of Wilks' theorem there.

use flavfit_input::stats::sigma_error;

use crate::inference::bookkeeping::FEWEST_EFFECTIVE;
use crate::inference::methods::{Evaluated, PValue};
use crate::toys::Job;

/// Wilks' significance stands if that of the toys is within this many standard deviations of it.
pub const AGREEMENT: f64 = 0.05;

/// The Monte Carlo error, in standard deviations, that settles whether they agree.
pub const DECISIVE: f64 = 0.02;

/// The Monte Carlo error of a significance that toys give. It leaves room for the interpolation to an edge.
pub const PRECISION: f64 = 0.015;

/// Toys with a larger error than this, in standard deviations, say little of the significance.
const USELESS: f64 = 0.15;

/// One tested point with its toys so far.
pub struct Probe {
    pub evaluated: Evaluated,
    /// The job that further toys continue; none where the p-value needs no toys.
    pub(super) job: Option<Job>,
    /// The significance by Wilks' theorem.
    pub wilks: f64,
    /// The significance by the toys; none if too few could be fitted.
    pub estimate: Option<Estimate>,
}

/// A significance from toys.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub sigma: f64,
    /// The Monte Carlo error. It is infinite if no toy was as extreme as the data, and `sigma` is then a lower bound.
    pub error: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Agreement {
    Agrees,
    Differs,
    /// The toys are too few to tell.
    Unknown,
}

/// The significance of a p-value, on a scale with so many `tails`.
pub fn significance(p: PValue, tails: f64) -> f64 {
    if tails == 1.0 { p.one_sided_sigma() } else { p.sigma() }
}

impl Estimate {
    /// The significance of a p-value with so many `tails`, from toys whose weights beyond the data are worth so many
    /// `effective` ones, if they were drawn by importance.
    pub fn new(p: PValue, tails: f64, effective: Option<f64>) -> Self {
        let sigma = significance(p, tails);
        if p.is_bound {
            return Self { sigma, error: f64::INFINITY };
        }
        // A few large weights understate their own spread, so they never count as precise.
        let least_error =
            effective.map_or(0.0, |effective| PRECISION * (FEWEST_EFFECTIVE / effective).sqrt());
        Self { sigma, error: sigma_error(sigma, p.error, tails).max(least_error) }
    }
}

impl Probe {
    pub fn tested(&self) -> &[f64] {
        &self.evaluated.point.tested
    }

    /// The number of toys so far.
    pub fn toys(&self) -> u64 {
        self.evaluated.counts.first().map_or(0, |counts| counts.toys)
    }

    /// The estimate, if the toys are enough to give one of any use.
    pub fn resolved(&self) -> Option<Estimate> {
        self.estimate.filter(|estimate| estimate.error < USELESS)
    }

    /// Whether its p-value has no Monte Carlo error.
    pub fn is_exact(&self) -> bool {
        self.estimate.is_some_and(|estimate| estimate.error == 0.0)
    }

    /// Whether the toys' significance is likely to be the better one, although their error is too large to settle that.
    pub fn is_nearer_than_wilks(&self) -> bool {
        self.estimate.is_some_and(|toys| (toys.sigma - self.wilks).abs() > AGREEMENT.max(2.0 * toys.error))
    }

    pub fn agreement(&self) -> Agreement {
        let Some(Estimate { sigma, error }) = self.estimate else { return Agreement::Unknown };
        let gap = (sigma - self.wilks).abs();
        let is_past_bound = error.is_infinite() && sigma > self.wilks + AGREEMENT;
        if gap + 2.0 * error <= AGREEMENT || (gap <= AGREEMENT && error <= DECISIVE) {
            Agreement::Agrees
        } else if gap - 3.0 * error > AGREEMENT || error <= DECISIVE || is_past_bound {
            Agreement::Differs
        } else {
            Agreement::Unknown
        }
    }
}
