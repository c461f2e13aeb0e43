//! χ² around one point as a plain function of a few numbers, for minimisers that know nothing of the model.
//!
//! Nothing here uses a derivative of a formula. Each coordinate is a free parameter in a unit that is found by trial,
//! and every point is brought back within the bounds and onto the constraints before χ² is taken. The way back is the
//! restoration step of Rosen's gradient projection method, with a secant update.

use std::cell::RefCell;

use ndarray::{Array1, Array2};

use super::fits::Cost;
use super::minimum::{Minimum, Point};
use super::options::NULL_PIVOT;
use super::starts::reach;
use crate::likelihood::{ConstraintKind, ValueEvaluator};
use crate::linalg::eigen;

/// The length of a probe, in the unit of its coordinate. At a minimum it raises χ² by the square of this.
const PROBE: f64 = 0.05;

/// The changes of χ² that show a probe to have about the right length.
const TELLING_CHANGES: std::ops::RangeInclusive<f64> = 1e-6..=10.0;

/// The factor by which a probe that is too long is shortened, and the most times that any is changed.
const RESCALING: f64 = 50.0;
const MOST_RESCALINGS: usize = 12;

/// The shortest probe, as a share of its parameter's value, that rounding leaves some digits of.
const SHORTEST_PROBE: f64 = 1e-14;

/// A point is back on the constraints once the way left is shorter than this, in the units of the coordinates.
const RESTORED: f64 = 1e-8;

/// The most steps back to the constraints. A point that needs more counts as forbidden.
const RESTORING_STEPS: usize = 12;

/// The function of the coordinates, which are zero at the centre.
pub struct Neighbourhood<'n> {
    cost: Cost<'n>,
    values: RefCell<ValueEvaluator<'n>>,
    centre: Point,
    /// The change of each free parameter for a unit of its coordinate.
    units: Vec<f64>,
    /// The constraints that the centre lies on, or nearly.
    binding: Vec<Binding>,
    /// The lowest allowed point that has been evaluated, or else the centre.
    lowest: RefCell<Minimum>,
    /// χ² a probe below and a probe above the centre, along each coordinate in turn.
    probed: Vec<f64>,
}

/// A constraint that points are brought back to.
struct Binding {
    /// The place among the objective's constraints.
    index: usize,
    /// The shortest change of the coordinates that raises its residual by 1, and leaves the other binding ones alone.
    direction: Array1<f64>,
    /// The residual that counts as none.
    tolerance: f64,
}

/// What χ² and the constraints do a probe below and above the centre, along one coordinate.
#[derive(Clone, Default)]
struct Response {
    chi2: [f64; 2],
    residuals: [Vec<f64>; 2],
}

/// The units between which the right one for an axis lies.
struct UnitBracket {
    axis: usize,
    too_short: f64,
    too_long: f64,
}

impl UnitBracket {
    /// The unit to try after one whose probes had these `effects`, by bisection of the logarithm. There is none if that
    /// one will do, or if the bracket has closed, as it does at a jump or along a flat direction.
    fn next_unit(&mut self, unit: f64, [below, above]: [f64; 2]) -> Option<f64> {
        let larger = below.max(above);
        if larger < *TELLING_CHANGES.start() {
            self.too_short = unit;
        } else if larger.is_nan() || below.min(above) > *TELLING_CHANGES.end() {
            self.too_long = unit;
        } else {
            return None;
        }
        if self.too_short == 0.0 {
            return Some(unit / RESCALING);
        }
        (RESCALING * self.too_short < self.too_long).then(|| self.too_short.sqrt() * self.too_long.sqrt())
    }
}

impl<'n> Neighbourhood<'n> {
    /// Finds the units, and probes χ² each way along each coordinate.
    pub fn new(cost: Cost<'n>, centre: &Minimum) -> Self {
        let objective = cost.objective;
        // The widths are only a first guess, since they come from the derivatives.
        let widths = cost.widths(&centre.point);
        let first_unit = |&k: &usize| {
            let value = centre.point[k];
            let shortest = (SHORTEST_PROBE * value.abs() / PROBE).max(f64::MIN_POSITIVE);
            widths[k].min(reach(objective.domains[k], value)).max(shortest)
        };
        let mut neighbourhood = Self {
            cost,
            values: RefCell::new(objective.values(cost.data, cost.tested)),
            centre: centre.point.clone(),
            units: objective.free.iter().map(first_unit).collect(),
            binding: Vec::new(),
            lowest: RefCell::new(centre.clone()),
            probed: Vec::new(),
        };
        let residuals = neighbourhood.residuals_at(std::slice::from_ref(&centre.point)).swap_remove(0);
        let responses = neighbourhood.find_units(centre.chi2, &residuals);
        let probes = neighbourhood.probes(0..neighbourhood.dimensions());
        neighbourhood.probed = if objective.constraints.is_empty() {
            let points: Vec<Point> = probes.iter().map(|probe| neighbourhood.point(probe)).collect();
            neighbourhood.noted(&points, responses.iter().flat_map(|response| response.chi2).collect())
        } else {
            neighbourhood.binding = neighbourhood.binding_constraints(&residuals, &responses);
            neighbourhood.chi2_at(&probes)
        };
        neighbourhood
    }

    /// The number of coordinates.
    pub fn dimensions(&self) -> usize {
        self.units.len()
    }

    /// The lowest allowed point that has been evaluated, or else the centre.
    pub fn lowest(&self) -> Minimum {
        self.lowest.borrow().clone()
    }

    /// Whether the coordinate with this `axis` can rise from the centre.
    pub fn is_open_above(&self, axis: usize) -> bool {
        self.probed[2 * axis + 1].is_finite() && self.point(&self.along(axis, PROBE)) != self.centre
    }

    /// χ² at each of some coordinates. It is infinite where no allowed point is near, or the model has no value.
    pub fn chi2_at(&self, coordinates: &[Array1<f64>]) -> Vec<f64> {
        let (points, is_allowed) = self.restored(coordinates);
        let mut chi2 = self.values.borrow_mut().chi2_at(&points);
        for (chi2, is_allowed) in chi2.iter_mut().zip(is_allowed) {
            if !is_allowed {
                *chi2 = f64::INFINITY;
            }
        }
        self.noted(&points, chi2)
    }

    /// Keeps the lowest of some allowed `points`, and gives their `chi2` back with infinity for any that has no value.
    fn noted(&self, points: &[Point], mut chi2: Vec<f64>) -> Vec<f64> {
        let mut lowest = self.lowest.borrow_mut();
        for (point, chi2) in points.iter().zip(&mut chi2) {
            if !chi2.is_finite() {
                *chi2 = f64::INFINITY;
            } else if *chi2 < lowest.chi2 {
                lowest.point.clone_from(point);
                lowest.chi2 = *chi2;
            }
        }
        chi2
    }

    /// The coordinates that are zero but for this `length` along one `axis`.
    pub fn along(&self, axis: usize, length: f64) -> Array1<f64> {
        let mut coordinates = Array1::zeros(self.dimensions());
        coordinates[axis] = length;
        coordinates
    }

    /// The coordinates of a probe down and a probe up each of these `axes`.
    fn probes(&self, axes: impl Iterator<Item = usize>) -> Vec<Array1<f64>> {
        axes.flat_map(|axis| [-PROBE, PROBE].map(|length| self.along(axis, length))).collect()
    }

    /// The point with these coordinates, within the bounds.
    fn point(&self, coordinates: &Array1<f64>) -> Point {
        let objective = self.cost.objective;
        let mut point = self.centre.clone();
        for ((&k, unit), coordinate) in objective.free.iter().zip(&self.units).zip(coordinates) {
            point[k] = objective.domains[k].fit(point[k] + unit * coordinate);
        }
        point
    }

    /// The residual of each constraint at each of `points`. One that only helps our own fits counts as met.
    fn residuals_at(&self, points: &[Point]) -> Vec<Vec<f64>> {
        let constraints = &self.cost.objective.constraints;
        if constraints.is_empty() {
            return vec![Vec::new(); points.len()];
        }
        let mut all = self.values.borrow_mut().residuals_at(points);
        for residuals in &mut all {
            for (residual, constraint) in residuals.iter_mut().zip(constraints) {
                if constraint.is_aid() {
                    *residual = 0.0;
                }
            }
        }
        all
    }

    /// Changes each unit until its probes have a modest effect, and gives their responses.
    fn find_units(&mut self, chi2: f64, residuals: &[f64]) -> Vec<Response> {
        let Cost { objective, tested, .. } = self.cost;
        let effect = |response: &Response, side: usize| {
            let changes = objective.constraints.iter().zip(&response.residuals[side]).zip(residuals);
            let in_scales =
                changes.map(|((constraint, new), old)| (new - old) / constraint.scale(|k| tested[k]));
            (response.chi2[side] - chi2).abs() + in_scales.map(|change| change * change).sum::<f64>()
        };
        let mut responses = vec![Response::default(); self.dimensions()];
        let open_bracket = |axis: usize| {
            let k = objective.free[axis];
            UnitBracket {
                axis,
                too_short: 0.0,
                too_long: reach(objective.domains[k], self.centre[k]) / PROBE,
            }
        };
        let mut unsettled: Vec<UnitBracket> = (0..self.dimensions()).map(open_bracket).collect();
        for rescalings in 0..=MOST_RESCALINGS {
            let probes = self.probes(unsettled.iter().map(|bracket| bracket.axis));
            let points: Vec<Point> = probes.iter().map(|probe| self.point(probe)).collect();
            let mut chi2 = self.values.borrow_mut().chi2_at(&points).into_iter();
            let mut residuals = self.residuals_at(&points).into_iter();
            unsettled.retain_mut(|bracket| {
                let response = Response {
                    chi2: [(); 2].map(|()| chi2.next().unwrap_or(f64::NAN)),
                    residuals: [(); 2].map(|()| residuals.next().unwrap_or_default()),
                };
                let effects = [0, 1].map(|side| effect(&response, side));
                responses[bracket.axis] = response;
                let unit = &mut self.units[bracket.axis];
                let Some(next) = bracket.next_unit(*unit, effects) else { return false };
                if rescalings < MOST_RESCALINGS {
                    *unit = next;
                }
                true
            });
            if unsettled.is_empty() {
                break;
            }
        }
        responses
    }

    /// The equalities, and the inequalities that are within a unit of their limit, given the `residuals` at the centre.
    fn binding_constraints(&self, residuals: &[f64], responses: &[Response]) -> Vec<Binding> {
        let objective = self.cost.objective;
        // A parameter on a bound takes no part in the way back, which could lead beyond that bound.
        let slope = |index: usize, axis: usize| {
            let k = objective.free[axis];
            let [below, above] = &responses[axis].residuals;
            let slope = (above[index] - below[index]) / (2.0 * PROBE);
            if slope.is_finite() && !objective.domains[k].on_bound(self.centre[k]) { slope } else { 0.0 }
        };
        let mut binding = Vec::new();
        let mut normals = Array2::zeros((0, self.dimensions()));
        let mut lengths = Vec::new();
        for (index, constraint) in objective.constraints.iter().enumerate() {
            let gradient: Array1<f64> = (0..self.dimensions()).map(|axis| slope(index, axis)).collect();
            let length = gradient.dot(&gradient).sqrt();
            let is_near = constraint.kind != ConstraintKind::Inequality || residuals[index] > -length;
            if constraint.is_aid() || !is_near {
                continue;
            }
            // With no way back, the constraint need only stay as well met as it is.
            let tolerance = if length > 0.0 { RESTORED * length } else { residuals[index].abs() };
            let length = length.max(f64::MIN_POSITIVE);
            normals.push_row((gradient / length).view()).expect("each has an entry for every coordinate");
            lengths.push(length);
            binding.push(Binding { index, direction: Array1::zeros(self.dimensions()), tolerance });
        }
        // The directions are the columns of the pseudo-inverse, since the constraints need not be independent.
        let (values, modes) = eigen(&normals.dot(&normals.t())).unwrap_or_default();
        for (value, mode) in
            values.iter().zip(modes.columns()).filter(|(value, _)| **value > NULL_PIVOT.sqrt())
        {
            let direction = mode.dot(&normals) / *value;
            for ((binding, share), length) in binding.iter_mut().zip(mode).zip(&lengths) {
                binding.direction.scaled_add(share / length, &direction);
            }
        }
        binding
    }

    /// The points of some coordinates once they are back on the constraints, and whether each got there.
    fn restored(&self, coordinates: &[Array1<f64>]) -> (Vec<Point>, Vec<bool>) {
        let mut points: Vec<Point> = coordinates.iter().map(|at| self.point(at)).collect();
        if self.cost.objective.constraints.is_empty() {
            return (points, vec![true; coordinates.len()]);
        }
        let mut is_allowed = vec![false; points.len()];
        let way_back = |(place, at): (usize, &Array1<f64>)| WayBack {
            place,
            coordinates: at.clone(),
            corrections: vec![Correction::default(); self.binding.len()],
        };
        let mut unfinished: Vec<WayBack> = coordinates.iter().enumerate().map(way_back).collect();
        for _ in 0..RESTORING_STEPS {
            let trials: Vec<Point> = unfinished.iter().map(|way| points[way.place].clone()).collect();
            let mut all_residuals = self.residuals_at(&trials).into_iter();
            unfinished.retain_mut(|way| {
                let residuals = all_residuals.next().unwrap_or_default();
                if self.step_back(way, &residuals) {
                    points[way.place] = self.point(&way.coordinates);
                    return way.coordinates.iter().all(|coordinate| coordinate.is_finite());
                }
                let is_binding = |index: usize| self.binding.iter().any(|binding| binding.index == index);
                is_allowed[way.place] = (0..residuals.len()).all(|k| is_binding(k) || residuals[k] <= 0.0);
                false
            });
            if unfinished.is_empty() {
                break;
            }
        }
        (points, is_allowed)
    }

    /// Takes one step towards the binding constraints from a point with these `residuals`, unless it meets them all.
    fn step_back(&self, way: &mut WayBack, residuals: &[f64]) -> bool {
        let mut has_moved = false;
        for (binding, last) in self.binding.iter().zip(&mut way.corrections) {
            let residual = residuals[binding.index];
            let is_inequality =
                self.cost.objective.constraints[binding.index].kind == ConstraintKind::Inequality;
            if residual.abs() <= binding.tolerance || (is_inequality && residual < 0.0) {
                *last = Correction::default();
                continue;
            }
            let secant = (last.residual - residual) / last.length;
            let length = residual / if secant > 0.0 && secant.is_finite() { secant } else { 1.0 };
            way.coordinates.scaled_add(-length, &binding.direction);
            *last = Correction { residual, length };
            has_moved = true;
        }
        has_moved
    }
}

/// One point on its way back to the constraints.
struct WayBack {
    /// The place among the points that are restored together.
    place: usize,
    coordinates: Array1<f64>,
    /// The last step for each binding constraint.
    corrections: Vec<Correction>,
}

/// A step along the direction of one constraint.
#[derive(Clone, Copy, Default)]
struct Correction {
    /// The residual before the step.
    residual: f64,
    length: f64,
}
