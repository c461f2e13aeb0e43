//! What every p-value method can do, and what it works with. Asymptotic methods and those with toys answer
//! the same calls.

use std::f64::consts::LN_2;
use std::sync::Arc;

use flavfit_input::stats::{chi2_ln_sf, chi2_sf, sigma_of_ln_p};
use flavfit_input::warning::Warnings;

use crate::likelihood::DataSet;
use crate::minimize::Point;
use crate::random::Key;
use crate::toys::{Background, CONDITIONAL, FittedSignal, PLAIN_SHARE, Tail, ToyCounts, ToyFitter};

/// An edge needs at least this many toys beyond it to be known at all: p is then known to a third.
pub const FEWEST_BEYOND: f64 = 10.0;

/// The 95% upper limit on the mean number of toys beyond the data, if none was seen. It is −ln 0.05, the
/// "rule of three".
const RULE_OF_THREE: f64 = 3.0;

/// The number of toys beyond the data that is assumed if none was seen: the mean under Jeffreys' prior.
const HALF_A_TOY: f64 = 0.5;

/// The number of toys that an exact p-value counts as, where points are weighted by their toys.
const AS_GOOD_AS_EXACT: f64 = 1e16;

/// A way to turn the test statistic at one point into a p-value. A method says which toys it needs, and the
/// calculator runs them.
pub trait PValueMethod: Sync {
    /// The toys that the method needs at one point.
    fn ensembles(&self, _fitter: &ToyFitter, _point: &TestPoint) -> Vec<Ensemble> {
        Vec::new()
    }

    /// The p-value at one point, from the `counts` of its ensembles in their order; none if no toy could be fitted.
    fn p_value(&self, point: &TestPoint, counts: &[ToyCounts]) -> Option<PValue>;

    /// The p-value of a discovery test, for data on the signal's `side` of the tested value: only toys on that side
    /// are extreme. None if their sides are unknown.
    fn one_sided(&self, point: &TestPoint, counts: &[ToyCounts], side: SignalSide) -> Option<PValue> {
        let on_side: Option<Vec<ToyCounts>> =
            counts.iter().map(|counts| counts.one_sided(side == SignalSide::Above)).collect();
        self.p_value(point, &on_side?)
    }

    /// The p-value of data that lie `sigma` standard deviations above the background's median. Only a method that
    /// gives limits has one.
    fn expected(&self, _point: &Evaluated, _sigma: i32) -> Option<PValue> {
        None
    }

    /// The lowest p-value that the method can give.
    fn floor(&self) -> f64 {
        0.0
    }

    /// Warns of any reason that the method has not to trust a scan's edge, beyond which this `share` of the toys lie.
    fn check(&self, _points: &[&Evaluated], _share: f64, _warnings: &mut Warnings) {}
}

/// The side of the tested value on which a free fit shows a signal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SignalSide {
    Below,
    Above,
}

/// What one data set says about one set of tested values.
#[derive(Debug, Clone)]
pub struct TestPoint {
    /// Names the point: its random streams and its stored toys derive from this.
    pub key: Key,
    pub data: Arc<DataSet>,
    /// The values at which the parameters of interest are held.
    pub tested: Vec<f64>,
    /// The minima of the conditional fit and of the free one, each lowest first. `CONDITIONAL` and `FREE` index them.
    pub known: [Vec<Point>; 2],
    /// The χ² of the conditional fit.
    pub chi2: f64,
    /// The test statistic: Δχ², but zero for a limit if the free fit has more signal than is tested.
    pub statistic: f64,
    /// The hypothesis of no signal, if the method gives limits.
    pub background: Option<Background>,
    /// How the free fit compares with the tested signal, if the method gives limits.
    pub fitted_signal: Option<FittedSignal>,
}

impl TestPoint {
    /// The parameters that fit the data best while the tested values are held.
    pub fn conditional_fit(&self) -> &Point {
        &self.known[CONDITIONAL][0]
    }
}

/// Toys that are drawn at one point of the model.
pub struct Ensemble {
    /// The parameters at which the toys are drawn.
    pub truth: Point,
    /// Names the random numbers. Ensembles with the same key share them.
    pub noise: Key,
    /// Whether the toys may have weights.
    pub takes_weights: bool,
}

/// A point with its toys and its p-value.
pub struct Evaluated {
    pub point: TestPoint,
    /// The counts of each of the method's ensembles.
    pub counts: Vec<ToyCounts>,
    pub p_value: Option<PValue>,
}

/// A p-value, and how well it is known.
#[derive(Debug, Clone, Copy)]
pub struct PValue {
    /// The p-value, or an upper bound on it if `is_bound`.
    pub value: f64,
    /// The best estimate, which differs from `value` only for a bound.
    pub estimate: f64,
    /// The logarithm of `value`, which stays finite where that underflows.
    pub ln: f64,
    /// The Monte Carlo error.
    pub error: f64,
    /// Whether no toy was as extreme as the data, so that only a bound is known.
    pub is_bound: bool,
    /// The number of unweighted toys that would give this error.
    pub effective_toys: f64,
    /// The number of toys that it came from.
    pub toys: f64,
}

impl PValue {
    /// A p-value with no Monte Carlo error.
    pub fn exact(value: f64) -> Self {
        Self {
            value,
            estimate: value,
            ln: value.ln(),
            error: 0.0,
            is_bound: false,
            effective_toys: AS_GOOD_AS_EXACT,
            toys: AS_GOOD_AS_EXACT,
        }
    }

    /// An exact p-value from its logarithm; none if that is not a number.
    pub fn of_ln(ln: f64) -> Option<Self> {
        if ln.is_nan() { None } else { Some(Self { ln, ..Self::exact(ln.exp()) }) }
    }

    /// The tail of the χ² distribution beyond `chi2`.
    pub fn asymptotic(chi2: f64, dof: u32) -> Self {
        Self { ln: chi2_ln_sf(chi2, dof), ..Self::exact(chi2_sf(chi2, dof)) }
    }

    /// The share of `toys` that lie `beyond` the data, with its binomial error. It is a bound if no toy lies there, and
    /// none if there are no toys at all.
    pub fn binomial(beyond: u64, toys: u64) -> Option<Self> {
        if toys == 0 {
            return None;
        }
        let toys = toys as f64;
        if beyond == 0 {
            let bound = (RULE_OF_THREE / toys).min(1.0);
            return Some(Self {
                estimate: if bound < 1.0 { HALF_A_TOY / toys } else { bound },
                error: 1.0 / toys,
                is_bound: true,
                effective_toys: toys,
                toys,
                ..Self::exact(bound)
            });
        }
        let share = beyond as f64 / toys;
        let error = (share * (1.0 - share) / toys).sqrt();
        Some(Self { error, effective_toys: toys, toys, ..Self::exact(share) })
    }

    /// The chance of a toy that is at least as extreme as the data; none if most toys failed, since the rest are then no
    /// fair sample.
    pub fn of_toys(counts: &ToyCounts) -> Option<Self> {
        if counts.failed > counts.valid() {
            return None;
        }
        let weighted = counts.weights.as_ref().map(|weights| weights.above());
        Self::counted(counts.above, counts.valid(), weighted)
    }

    /// The chance of a toy in this bin of the histogram or above.
    pub fn beyond_bin(counts: &ToyCounts, bin: usize) -> Option<Self> {
        let weighted = counts.weights.as_ref().map(|weights| weights.beyond(bin));
        Self::counted(counts.beyond(bin), counts.valid(), weighted)
    }

    /// The chance of a tail that holds `beyond` of so many `toys`. It is the `weighted` estimate if they have weights.
    fn counted(beyond: u64, toys: u64, weighted: Option<Tail>) -> Option<Self> {
        let plain = Self::binomial(beyond, toys)?;
        let Some(Tail { value, error, .. }) = weighted else { return Some(plain) };
        // A tail that holds every toy has the chance 1, which the weights would only blur.
        if beyond >= toys {
            return Some(plain);
        }
        // Whatever the weights, this share of the toys is as good as plain ones.
        let least_effective = PLAIN_SHARE * plain.toys;
        if value > 0.0 && error == 0.0 {
            Some(Self::exact(value.min(1.0)))
        } else if value > 0.0 {
            let value = value.min(1.0);
            let effective_toys = ((value / error) * (1.0 - value) / error).max(least_effective);
            Some(Self { error, effective_toys, toys: plain.toys, ..Self::exact(value) })
        } else {
            let bound = Self::binomial(0, least_effective.ceil() as u64)?;
            Some(Self { toys: plain.toys, ..bound })
        }
    }

    /// The p-value with an exact `term` added, but at most 1.
    #[must_use]
    pub fn plus(self, term: f64) -> Self {
        let value = (self.value + term).min(1.0);
        Self { value, estimate: (self.estimate + term).min(1.0), ln: value.ln(), ..self }
    }

    /// Half of an exact p-value.
    #[must_use]
    pub fn halved(self) -> Self {
        Self { ln: self.ln - LN_2, ..Self::exact(0.5 * self.value) }
    }

    /// The one-sided significance Φ⁻¹(1 − p), but never below zero.
    pub fn one_sided_sigma(self) -> f64 {
        sigma_of_ln_p(self.ln + LN_2)
    }

    /// The two-sided significance Φ⁻¹(1 − p/2).
    pub fn sigma(self) -> f64 {
        sigma_of_ln_p(self.ln)
    }
}
