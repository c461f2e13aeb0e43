//! The accuracy of the integrals at the points of a profile, and at that of a hypothesis.
//!
//! A conditional fit goes wherever χ² is lowest, and so seeks out any error of a rule. Where no finer rule removes that
//! error, the fit has no Δχ² to give.

use flavfit_input::error::Result;

use super::conditional::ConditionalFit;
use super::point::ScanPoint;
use super::profile::{Geometry, Profile};
use crate::fit::{FittedModel, spread_sample, variables_of};
use crate::formula::Expr;
use crate::formula::integration::{ACCURACY, DIVERGENT, Integral, Urgency};
use crate::likelihood::ParameterOfInterest;
use crate::minimize::{Minimum, Point, Status};

/// The relative error that a point may always have. It is small, since an oscillating integral is far below that of its
/// modulus, to which the error refers.
const HARMLESS: f64 = 1e-6;

/// An error that the best fit has too, within this factor, has had its warning and is none of the conditional fit's making.
const BEYOND_BEST_FIT: f64 = 10.0;

impl Profile {
    /// Refines the integrals of `fitted` for this profile, and says whether that has outdated it. The points of a grid
    /// beyond the widest level may take only a part of the panels.
    pub fn outdates(&self, fitted: &mut FittedModel) -> Result<bool> {
        if fitted.model().scope.integrals.is_empty() {
            return Ok(false);
        }
        Ok(fitted.cover(self.minima_inside(), Urgency::Wanted)?
            || fitted
                .cover(self.grid_points().into_iter().filter_map(ScanPoint::best), Urgency::Provisional)?)
    }

    /// Fails if an integral is far off anywhere within the widest level.
    pub fn check_integrals_inside(&self, fitted: &FittedModel) -> Result<()> {
        match self.worst_integral(fitted, self.minima_inside()) {
            Some((integral, error)) if error > DIVERGENT => Err(integral.divergence().into()),
            _ => Ok(()),
        }
    }

    /// The integral with the largest error in a sample of some `minima` of this profile, and that error.
    fn worst_integral<'f, 'm>(
        &self,
        fitted: &'f FittedModel,
        minima: impl Iterator<Item = &'m Minimum>,
    ) -> Option<(&'f Integral, f64)> {
        let points: Vec<&Point> = minima.map(|minimum| &minimum.point).collect();
        fitted.model().worst_integral(&held_exprs(fitted, &self.interest), &spread_sample(&points))
    }

    /// Marks the points beyond the widest level at which an integral is inaccurate as failed, and checks those inside it.
    pub fn withdraw_inaccurate(&mut self, fitted: &FittedModel) -> Result<()> {
        let worst = self.worst_integral(fitted, self.grid_points().into_iter().filter_map(ScanPoint::best));
        if worst.is_none_or(|(_, error)| error <= ACCURACY) {
            return Ok(());
        }
        self.check_integrals_inside(fitted)?;
        let check = IntegralCheck::new(fitted, &self.interest);
        let highest_inside = self.chi2_min + self.widest_threshold();
        let points = match &mut self.geometry {
            Geometry::Line(line) => &mut line.points,
            Geometry::Plane(plane, _) => &mut plane.points,
        };
        for branch in points.iter_mut().filter_map(|point| point.branches.first_mut()) {
            fitted.control.check()?;
            if branch.minimum.chi2 > highest_inside {
                check.withdraw_if_inaccurate(&mut branch.minimum);
            }
        }
        Ok(())
    }
}

impl ConditionalFit {
    /// Marks the fit as failed if an integral is inaccurate at its minimum.
    pub fn withdraw_inaccurate(&mut self, fitted: &FittedModel) {
        if let Some(lowest) = self.minima.first_mut() {
            IntegralCheck::new(fitted, &self.interest).withdraw_if_inaccurate(lowest);
        }
    }
}

/// The expression of each parameter of `interest`.
pub fn held_exprs(fitted: &FittedModel, interest: &[ParameterOfInterest]) -> Vec<Expr> {
    variables_of(fitted, interest).iter().map(|variable| variable.expr).collect()
}

/// The judge of whether the integrals that a conditional fit uses are accurate enough at its minimum.
struct IntegralCheck<'f> {
    fitted: &'f FittedModel,
    held: Vec<Expr>,
    tolerance: f64,
}

impl<'f> IntegralCheck<'f> {
    fn new(fitted: &'f FittedModel, interest: &[ParameterOfInterest]) -> Self {
        let mut check = Self { fitted, held: held_exprs(fitted, interest), tolerance: 0.0 };
        check.tolerance = (BEYOND_BEST_FIT * check.error_at(fitted.best())).clamp(HARMLESS, DIVERGENT);
        check
    }

    fn error_at(&self, minimum: &Minimum) -> f64 {
        self.fitted.model().worst_integral(&self.held, &[&minimum.point]).map_or(0.0, |(_, error)| error)
    }

    fn withdraw_if_inaccurate(&self, minimum: &mut Minimum) {
        if self.error_at(minimum) > self.tolerance {
            minimum.status = Status::Stalled;
        }
    }
}
