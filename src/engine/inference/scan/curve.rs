//! The p-values of a scan so far, and the observed and expected curves that can be read from them.

use flavfit_input::error::Result;
use flavfit_input::results::{PointStatus, Scan};
use flavfit_input::warning::Warnings;

use super::edges::{CurveSample, CurveShape, OpenEnd, open_ends, with_gaps};
use super::extra_points::towards_gap;
use crate::inference::calculator::{Calculator, PendingPoint};
use crate::inference::methods::{BANDS, Evaluated, PValue};
use crate::random::Key;
use crate::scan::{Line, Profile, ScanPoint};
use crate::toys::Background;

/// A point of the profile at which the method is to be evaluated.
pub struct PlannedPoint<'p> {
    pub point: &'p ScanPoint,
    /// Names the point's random numbers and its stored toys.
    pub key: Key,
    /// The number of toys in each of its ensembles.
    pub toys: u64,
}

/// One of the curves of p-values that a scan gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CurveKind {
    /// The p-values of the observed data.
    Observed,
    /// The p-values of data that lie `sigma` standard deviations above the background's median.
    Expected { sigma: i32 },
}

/// The points of a scan at which its method has been evaluated.
pub struct PValueCurve<'c> {
    pub calculator: Calculator<'c>,
    pub profile: &'c Profile,
    /// The hypothesis of no signal, if the method gives limits.
    background: Option<Background>,
    /// The points in the order in which they were added, the grid first. None where there is no conditional fit.
    pub points: Vec<Option<Evaluated>>,
    /// The tested values that were found to be the last which can be reached.
    boundaries: Vec<f64>,
}

impl<'c> PValueCurve<'c> {
    pub fn new(calculator: Calculator<'c>, profile: &'c Profile, background: Option<Background>) -> Self {
        Self { calculator, profile, background, points: Vec::new(), boundaries: Vec::new() }
    }

    /// Evaluates the method at these points, and appends one entry to `points` for each.
    pub fn add(&mut self, planned: &[PlannedPoint], warnings: &mut Warnings) -> Result<()> {
        let pending = planned.iter().filter_map(|plan| self.pending(plan)).collect();
        let results = self.calculator.evaluate(pending, warnings)?;
        for result in &results {
            self.calculator.record(result);
        }
        let mut results = results.into_iter();
        for plan in planned {
            self.points.push(if plan.point.best().is_some() { results.next() } else { None });
        }
        Ok(())
    }

    /// The observed data at a planned point; none if its conditional fit failed.
    fn pending(&self, plan: &PlannedPoint) -> Option<PendingPoint> {
        let minima = plan.point.branches.iter().map(|branch| &branch.minimum);
        let point =
            self.calculator.observed(plan.key, &plan.point.tested, minima, self.background.as_ref())?;
        Some(PendingPoint { point, toys: plan.toys })
    }

    /// Writes the method and its p-values on the grid. A value that cannot be reached has p = 0.
    pub fn write_grid(&self, scan: &mut Scan) {
        let grid = self.profile.grid_points();
        let p_values: Vec<Option<PValue>> = grid
            .iter()
            .zip(&self.points)
            .map(|(point, evaluated)| match point.status() {
                PointStatus::Unreachable => Some(PValue::exact(0.0)),
                _ => evaluated.as_ref()?.p_value,
            })
            .collect();
        scan.p_value = p_values.iter().map(|p| p.map(|p| p.value)).collect();
        if self.calculator.options.uses_toys() {
            scan.p_value_error = p_values.iter().map(|p| p.map(|p| p.error)).collect();
            scan.p_value_is_bound = p_values.iter().map(|p| p.is_some_and(|p| p.is_bound)).collect();
        }
    }

    /// The standard deviations of the background at which the method gives expected limits, if it gives any.
    pub fn bands(&self) -> Vec<i32> {
        if self.calculator.kind().gives_upper_limits() { BANDS.collect() } else { Vec::new() }
    }

    /// The expected p-value at one point, for the band at `sigma`.
    ///
    /// Few background toys lie out in the bands, so a bound on their ratio would be far above the curve. It is
    /// taken to be below every level.
    pub fn expected_at(&self, point: &Evaluated, sigma: i32) -> Option<PValue> {
        let p = self.calculator.method.expected(point, sigma)?;
        if !p.is_bound {
            return Some(p);
        }
        Some(PValue { value: 0.0, estimate: p.estimate.min(0.5 * self.calculator.smallest_p), ..p })
    }

    /// One curve, by rising tested value. It has a sample without a p-value wherever the line cannot be reached.
    pub fn samples(&self, line: &Line, kind: CurveKind) -> Vec<CurveSample> {
        let mut samples = Vec::new();
        for evaluated in self.points.iter().flatten() {
            let p_value = match kind {
                CurveKind::Observed => evaluated.p_value,
                CurveKind::Expected { sigma } => self.expected_at(evaluated, sigma),
            };
            if p_value.is_some() {
                samples.push(CurveSample { at: evaluated.point.tested[0], p_value });
            }
        }
        with_gaps(samples, line)
    }

    /// What is known of the curves beside their samples.
    pub fn shape(&self, line: &Line) -> CurveShape {
        let mut shape = CurveShape::beside_wilks(self.profile, line);
        // Limits do not follow the Wilks curve.
        if self.calculator.kind().gives_upper_limits() {
            shape.guide.clear();
        }
        shape.is_discrete = self.calculator.context.fitted.model().properties.is_discrete();
        shape.is_exact = !self.calculator.options.uses_toys();
        shape
    }

    /// Notes the boundaries that lie within a Wilks interval, where the profile has already found them precisely.
    pub fn take_boundaries_from(&mut self, line: &Line) {
        for point in line.boundary_points() {
            if point.lowest_chi2() <= self.profile.chi2_min + self.profile.widest_threshold() {
                self.boundaries.push(point.tested[0]);
            }
        }
    }

    /// The places where an interval would end beside what cannot be reached, though not at a known boundary.
    pub fn open_ends(&self, samples: &[CurveSample]) -> Vec<OpenEnd> {
        let mut ends = open_ends(samples, self.calculator.smallest_p);
        ends.retain(|end| !self.boundaries.contains(&end.last_inside));
        ends
    }

    /// The next value to test beyond each open end. An end that turns out to be a boundary is noted, and needs none.
    pub fn step_past(&mut self, ends: &[OpenEnd], line: &mut Line) -> Result<Vec<f64>> {
        let mut places = Vec::new();
        for &end in ends {
            let next = towards_gap(self.calculator.context.fitted, self.profile, line, end)?;
            if next == end.last_inside {
                self.boundaries.push(end.last_inside);
            } else {
                places.push(next);
            }
        }
        Ok(places)
    }
}
