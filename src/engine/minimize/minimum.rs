//! Where a fit ended, and why.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::likelihood::Objective;

/// A value for each parameter of the model. Those of a small model need no memory of their own.
pub type Point = SmallVec<[f64; 4]>;

/// Why a fit ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The estimated distance to the minimum is within the tolerance.
    Converged,
    /// No step helps, although the gradient says that one should: a kink of χ², or the boundary of the model.
    Stalled,
    /// The fit was still going downhill when it ran out of steps.
    StepLimit,
    /// The constraints could not be met from this start.
    Infeasible,
    /// The model has no value at the start.
    Undefined,
}

/// The end of one fit. A batch keeps its points in one array, and so holds a `Minimum<()>`, which has no point.
#[derive(Debug, Clone, Copy)]
pub struct Minimum<P = Point> {
    pub point: P,
    /// The χ² at the point, which is infinite if the fit found no allowed point.
    pub chi2: f64,
    pub status: Status,
}

impl<P> Minimum<P> {
    pub fn is_converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// A copy of this outcome, placed at `point`.
    pub fn at<Q>(&self, point: Q) -> Minimum<Q> {
        Minimum { point, chi2: self.chi2, status: self.status }
    }
}

impl Minimum<()> {
    /// The outcome of a fit that found no allowed point.
    pub const fn none(status: Status) -> Self {
        Self { point: (), chi2: f64::INFINITY, status }
    }
}

impl Minimum {
    /// A generous bound on how far rounding has lowered χ² here. That matters where a parameter's last digits do, as
    /// at a distant alias of a period, and such a minimum must not come first by chance.
    pub fn rounding_error(&self, objective: &Objective, widths: &[f64]) -> f64 {
        let last_digits = self.point.iter().zip(widths).map(|(value, width)| f64::EPSILON * value / width);
        let rounding = last_digits.fold(0.0, f64::hypot);
        let error = 10.0 * rounding * (rounding + 2.0 * objective.magnitude(self.chi2).sqrt());
        if error.is_finite() { error } else { 0.0 }
    }
}

/// Orders minima by rising χ².
pub fn by_chi2(a: &Minimum, b: &Minimum) -> Ordering {
    a.chi2.total_cmp(&b.chi2)
}

/// The lowest χ² among `minima`, which is infinite if there are none.
pub fn lowest_chi2<'m>(minima: impl IntoIterator<Item = &'m Minimum>) -> f64 {
    minima.into_iter().map(|minimum| minimum.chi2).fold(f64::INFINITY, f64::min)
}
