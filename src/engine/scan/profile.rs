//! The profile of χ² over the axes of one scan, and its intervals.

use flavfit_input::error::Result;
use flavfit_input::results::{Contour, Interval, PointStatus, Range};
use flavfit_input::stats::{DEFAULT_LEVELS, chi2_threshold};
use rayon::prelude::*;

use super::axis::{Axis, ranks, rising};
use super::contour::Field;
use super::interval::{absorb_slivers, join_across_period};
use super::layout::{Layout, PlaneLayout};
use super::line::Line;
use super::listed::ListedPoints;
use super::plane::{Gauge, Plane};
use super::plateau::plateaus;
use super::point::ScanPoint;
use super::profiler::Profiler;
use super::verify::Verifier;
use super::zoom::Zoom;
use crate::fit::{
    FittedModel, Seed, across_singularities, degrees_of_freedom, interest, region_sample, seeds,
};
use crate::formula::{Kind, Variable};
use crate::likelihood::{Objective, ParameterOfInterest};
use crate::minimize::{Minimum, SIGNIFICANT, by_chi2};

/// A window that is found from the profile reaches this far in Δχ² beyond the highest level.
pub const MARGIN: f64 = 8.0;

/// The error that sets the scale of a scanned name is at most this share of the window.
const LARGEST_ERROR: f64 = 0.1;

/// A boundary within this many errors of zero is zero, since no fit holds a quantity so closely.
const NEAR_ZERO: f64 = 1e-6;

/// The fitted points of a profile.
pub enum Geometry {
    Line(Line),
    /// A plane, with √Δχ² on a fine grid.
    Plane(Plane, Field),
}

/// The profile of χ² over one or two names.
pub struct Profile {
    pub axes: Vec<Axis>,
    /// The values along each axis as the scan lists them, in any order.
    pub grids: Vec<Vec<f64>>,
    pub interest: Vec<ParameterOfInterest>,
    pub objective: Objective,
    pub seeds: Vec<Seed>,
    pub levels: Vec<f64>,
    pub dof: u32,
    /// The Δχ² up to which an open window reaches.
    pub top: f64,
    /// The χ² of the best fit.
    pub chi2_min: f64,
    pub geometry: Geometry,
    /// The contours of a plane, by Wilks' theorem.
    pub contours: Vec<Contour>,
    /// The ends of each plateau of a line.
    pub plateaus: Vec<[f64; 2]>,
    /// Whether it has detail that neither more points nor a closer look could resolve.
    pub is_unresolved: bool,
    /// A value at which it failed a check, even when retried.
    pub unverified: Option<f64>,
}

/// What is worked out before the points of a profile are fitted.
struct Groundwork {
    /// The values to visit along each axis.
    grids: Vec<Vec<f64>>,
    /// The points that a line starts from.
    starts: Vec<Seed>,
    /// Other allowed points, against which a line is checked.
    known: Vec<Seed>,
}

impl Groundwork {
    /// The groundwork for levels at which √Δχ² is `roots`. An open window is closed where Δχ² has passed `top`.
    fn new(fitted: &FittedModel, axes: &[Axis], roots: &[f64], top: f64) -> Result<Self> {
        let mut grids = Vec::new();
        let mut starts = Vec::new();
        let mut known = Vec::new();
        for axis in axes {
            starts = seeds(fitted, &[axis.variable]);
            if axes.len() == 1 || axis.is_open() {
                starts.extend(across_singularities(fitted, axis.variable, top)?);
                known = region_sample(fitted, axis.variable, top);
            }
            // The extreme points of the sample serve the window too.
            let inside = || known.iter().filter(|seed| seed.minimum.chi2 < fitted.chi2() + top);
            let by_value = |a: &&Seed, b: &&Seed| a.at[0].total_cmp(&b.at[0]);
            let extremes = inside().min_by(by_value).into_iter().chain(inside().max_by(by_value));
            let window_seeds: Vec<Seed> = starts.iter().chain(extremes).cloned().collect();
            let (grid, fits) = axis.grid(fitted, &window_seeds, roots, top)?;
            grids.push(grid);
            known.extend(fits);
        }
        Ok(Self { grids, starts, known })
    }
}

/// The parameter of interest of an axis that visits `grid`.
fn interest_along(fitted: &FittedModel, axis: &Axis, grid: &[f64]) -> ParameterOfInterest {
    let mut scanned = interest(fitted, &axis.name);
    // The error at the best fit may be far too large for a narrow window.
    if axis.is_even() {
        scanned.scales.error = scanned.scales.error.min(LARGEST_ERROR * (grid[grid.len() - 1] - grid[0]));
    }
    scanned
}

impl Profile {
    /// Scans `axes` around the best fit. An open window reaches `margin` in Δχ² beyond the highest level.
    pub fn new(
        fitted: &FittedModel,
        axes: Vec<Axis>,
        levels: &[f64],
        dof: Option<u32>,
        margin: f64,
    ) -> Result<Self> {
        let levels = if levels.is_empty() { DEFAULT_LEVELS.to_vec() } else { levels.to_vec() };
        let variables: Vec<Variable> = axes.iter().map(|axis| axis.variable).collect();
        let dof = dof.unwrap_or_else(|| degrees_of_freedom(fitted, &variables));
        let chi2_min = fitted.chi2();
        let roots: Vec<f64> = levels.iter().map(|&level| chi2_threshold(level, dof).sqrt()).collect();
        let top = roots.iter().fold(0.0, |top: f64, root| top.max(root * root)) + margin;
        let Groundwork { grids, starts, known } = Groundwork::new(fitted, &axes, &roots, top)?;
        let interest: Vec<_> =
            axes.iter().zip(&grids).map(|(axis, grid)| interest_along(fitted, axis, grid)).collect();
        let objective = fitted.compiled.conditional(&interest)?;
        let seeds = seeds(fitted, &variables);
        let profiler = Profiler::new(fitted, &objective, &seeds);
        let errors: Vec<f64> = interest.iter().map(|scanned| scanned.scales.error).collect();
        let is_listed = axes.iter().all(|axis| !axis.is_even());
        let listed = ListedPoints { profiler: &profiler, variables: &variables, interest: &interest };
        let mut contours = Vec::new();
        let mut plateau_ends = Vec::new();
        let mut unverified = None;
        let is_unresolved;
        let geometry = if let [x, y] = &grids[..] {
            let rising_axes = [rising(x), rising(y)];
            let mut plane = Plane::new(&profiler, rising_axes.clone(), &errors)?;
            if is_listed {
                let every_point: Vec<usize> = (0..plane.points.len()).collect();
                listed.settle(&mut plane.points, &PlaneLayout(&rising_axes), &every_point)?;
            }
            let gauge = Gauge { chi2_min, root: &|point| point.root(chi2_min) };
            let mut zoom = Zoom { profiler, gauge, errors: &errors, is_unresolved: false };
            let field;
            (field, contours) = zoom.contours(&mut plane, &levels, dof)?;
            is_unresolved = zoom.is_unresolved;
            Geometry::Plane(plane, field)
        } else {
            let variable = axes[0].variable;
            let profiler = profiler.clone().along(variable);
            let mut line = Line::new(
                &Profiler::new(fitted, &objective, &starts).along(variable),
                &grids[0],
                variable.domain,
            )?;
            if is_listed {
                let layout = line.layout();
                let places: Vec<usize> = rising(&grids[0]).iter().map(|&at| layout.nearest(&[at])).collect();
                listed.settle(&mut line.points, &layout, &places)?;
            }
            line.take_limits(&profiler, errors[0]);
            let verifier = Verifier { fitted, profiler: profiler.clone(), variable, roots: &roots, known };
            unverified = verifier.refine(&mut line)?;
            profiler.drop_impossible(&mut line.points);
            let may_be_flat = !fitted.curvature.flat.is_empty() || fitted.model().has_theory_ranges();
            if may_be_flat || !objective.is_costly() {
                plateau_ends = plateaus(&line, &profiler, variable.domain)?;
            }
            is_unresolved = line.is_unresolved;
            Geometry::Line(line)
        };
        Ok(Self {
            axes,
            grids,
            interest,
            objective,
            seeds,
            levels,
            dof,
            top,
            chi2_min,
            geometry,
            contours,
            plateaus: plateau_ends,
            is_unresolved,
            unverified,
        })
    }

    pub fn profiler<'s>(&'s self, fitted: &'s FittedModel) -> Profiler<'s> {
        Profiler::new(fitted, &self.objective, &self.seeds).along(self.axes[0].variable)
    }

    /// The contours of a plane by another `root` than √Δχ², as a [`Gauge`] takes it, and whether they are unresolved.
    pub fn contours_by(
        &self,
        fitted: &FittedModel,
        root: &(dyn Fn(&ScanPoint) -> f64 + Sync),
    ) -> Result<(Vec<Contour>, bool)> {
        let Geometry::Plane(plane, _) = &self.geometry else { return Ok((Vec::new(), false)) };
        let errors: Vec<f64> = self.interest.iter().map(|scanned| scanned.scales.error).collect();
        let gauge = Gauge { chi2_min: self.chi2_min, root };
        let profiler = Profiler::new(fitted, &self.objective, &self.seeds);
        let mut zoom = Zoom { profiler, gauge, errors: &errors, is_unresolved: false };
        let (_, contours) = zoom.contours(&mut plane.unrefined(), &self.levels, self.dof)?;
        Ok((contours, zoom.is_unresolved))
    }

    /// The points of a plane at other places than its own.
    pub fn points_at(&self, fitted: &FittedModel, places: &[[f64; 2]]) -> Vec<ScanPoint> {
        let Geometry::Plane(plane, _) = &self.geometry else { return Vec::new() };
        plane.points_at(&Profiler::new(fitted, &self.objective, &self.seeds), places)
    }

    pub fn line(&self) -> Option<&Line> {
        if let Geometry::Line(line) = &self.geometry { Some(line) } else { None }
    }

    /// The points of the grid, and all that refinement added.
    pub fn points(&self) -> &[ScanPoint] {
        match &self.geometry {
            Geometry::Line(line) => &line.points,
            Geometry::Plane(plane, _) => &plane.points,
        }
    }

    /// The points of the grid, in the record's order.
    pub fn grid_points(&self) -> Vec<&ScanPoint> {
        match &self.geometry {
            Geometry::Line(line) => self.grids[0].iter().map(|&x| line.point(x)).collect(),
            Geometry::Plane(plane, _) => {
                let [rows, columns] = [0, 1].map(|k| ranks(&self.grids[k]));
                let width = rising(&self.grids[1]).len();
                rows.iter()
                    .flat_map(|row| columns.iter().map(move |column| &plane.points[row * width + column]))
                    .collect()
            }
        }
    }

    /// The lowest minimum at any point.
    pub fn lowest(&self) -> Option<&Minimum> {
        self.points().par_iter().filter_map(ScanPoint::lowest).min_by(|a, b| by_chi2(a, b))
    }

    /// The lowest minimum of each point that lies within the widest level.
    pub fn minima_inside(&self) -> impl Iterator<Item = &Minimum> {
        let highest_chi2 = self.chi2_min + self.widest_threshold() + SIGNIFICANT;
        self.points().iter().filter_map(ScanPoint::best).filter(move |best| best.chi2 <= highest_chi2)
    }

    /// The Δχ² at which the widest level ends, by Wilks' theorem.
    pub fn widest_threshold(&self) -> f64 {
        chi2_threshold(self.levels.iter().copied().fold(0.0, f64::max), self.dof)
    }

    /// The interval of each level by Wilks' theorem. A plane has none.
    pub fn wilks_intervals(&self, fitted: &FittedModel) -> Vec<Interval> {
        let Some(line) = self.line() else { return Vec::new() };
        let ranges = |level: f64| line.ranges(self.chi2_min, chi2_threshold(level, self.dof).sqrt());
        self.levels.iter().map(|&level| self.interval(fitted, line, level, ranges(level))).collect()
    }

    /// The interval of these ranges along `line`, each with its best solution.
    pub fn interval(
        &self,
        fitted: &FittedModel,
        line: &Line,
        level: f64,
        mut ranges: Vec<Range>,
    ) -> Interval {
        let domain = self.axes[0].variable.domain;
        for range in &mut ranges {
            if range.low_at_limit {
                range.low = self.reached(fitted, line, range.low);
            }
            if range.high_at_limit {
                range.high = self.reached(fitted, line, range.high);
            }
        }
        absorb_slivers(&mut ranges, line.resolution);
        let mut ranges = join_across_period(ranges, domain);
        for range in &mut ranges {
            let image = |seed: &Seed| domain.starting_at(range.low).wrap(seed.at[0]);
            let inside = || self.seeds.iter().filter(|seed| (range.low..=range.high).contains(&image(seed)));
            // Past the end of a period, an equally good solution that needs no extra turn reads better.
            range.best = inside().next().map(|first| {
                let is_plain = |other: &&Seed| {
                    image(other) == other.at[0]
                        && self.objective.same_chi2(other.minimum.chi2, first.minimum.chi2)
                };
                image(inside().find(is_plain).unwrap_or(first))
            });
            for &[low, high] in &self.plateaus {
                let middle = 0.5 * (low + high);
                let turns = domain.starting_at(range.low).wrap(middle) - middle;
                if (range.low..=range.high).contains(&(middle + turns)) {
                    range.plateaus.push([(low + turns).max(range.low), (high + turns).min(range.high)]);
                }
            }
            if let Some([low, high]) = range.plateaus.first() {
                range.best = Some(0.5 * (low + high));
            }
        }
        let holds_best_fit = |range: &Range| {
            let image = |seed: &Seed| domain.starting_at(range.low).wrap(seed.at[0]);
            !range.plateaus.is_empty()
                || self.best_seeds().any(|seed| (range.low..=range.high).contains(&image(seed)))
        };
        if !ranges.iter().any(holds_best_fit) {
            ranges.iter_mut().for_each(|range| range.best = None);
        }
        Interval { level, ranges }
    }

    /// The solutions that are as good as the best, and at which the names have values.
    pub fn best_seeds(&self) -> impl Iterator<Item = &Seed> {
        self.seeds.iter().filter(|seed| {
            self.objective.same_chi2(seed.minimum.chi2, self.chi2_min)
                && seed.at.iter().all(|x| x.is_finite())
        })
    }

    /// The lowest and the highest value that the name of a line can have, as far as the line reaches them.
    pub fn bounds(&self, fitted: &FittedModel) -> [Option<f64>; 2] {
        self.line().map_or([None; 2], |line| self.bounds_along(fitted, line))
    }

    /// The same for a `line` that has more points than the profile's own.
    pub fn bounds_along(&self, fitted: &FittedModel, line: &Line) -> [Option<f64>; 2] {
        let Variable { kind, domain, .. } = self.axes[0].variable;
        let is_reached = |point: &ScanPoint| point.status() != PointStatus::Unreachable;
        let outermost = [line.points.iter().position(is_reached), line.points.iter().rposition(is_reached)];
        [0, 1].map(|side| {
            let index = outermost[side]?;
            let at = line.points[index].tested[0];
            let is_end_of_line = index == [0, line.points.len() - 1][side];
            let is_end_of_range = kind != Kind::Quantity && at == [domain.low, domain.high][side];
            (!domain.periodic && (is_end_of_range || !is_end_of_line)).then(|| self.reached(fitted, line, at))
        })
    }

    /// The value that the fit at the tested value `x` really has. A constraint is met only within a tolerance, so a
    /// quantity can seem to pass its boundary.
    fn reached(&self, fitted: &FittedModel, line: &Line, x: f64) -> f64 {
        let Some(best) = line.boundary_points().find(|point| point.tested[0] == x).and_then(ScanPoint::best)
        else {
            return x;
        };
        let variable = self.axes[0].variable;
        let value = fitted.model().evaluator(&[variable.expr]).evaluate(&best.point)[0];
        // Where the quantity jumps, the fit may lie on the far side of that.
        let miss = variable.domain.difference(x, value);
        let miss = if miss.abs() < LARGEST_ERROR * self.interest[0].scales.error { miss } else { 0.0 };
        let is_zero = (x + miss).abs() < NEAR_ZERO * self.interest[0].scales.error;
        let attained = if is_zero { 0.0 } else { x + miss };
        // A best fit on the boundary gives it more precisely.
        let is_on_boundary = |value: &f64| (value - x).abs() <= miss.abs() + line.resolution;
        self.best_seeds().map(|seed| seed.at[0]).find(is_on_boundary).unwrap_or(attained)
    }

    /// The values of solutions that lie within the widest level, but outside the range of a scan over one name.
    pub fn solutions_outside(&self) -> Vec<f64> {
        if self.line().is_none() {
            return Vec::new();
        }
        let top = self.chi2_min + self.widest_threshold();
        let outside = self.seeds.iter().filter(|seed| seed.minimum.chi2 < top && self.is_outside(seed));
        rising(&outside.map(|seed| seed.at[0]).collect::<Vec<_>>())
    }

    /// Whether the window leaves out every solution that is as good as the best.
    pub fn leaves_out_best_fit(&self) -> bool {
        self.best_seeds().next().is_some() && self.best_seeds().all(|seed| self.is_outside(seed))
    }

    fn is_outside(&self, seed: &Seed) -> bool {
        self.axes.iter().zip(&self.grids).zip(&seed.at).any(|((axis, grid), &value)| {
            let image = axis.variable.domain.starting_at(grid[0]).wrap(value);
            axis.is_even() && !value.is_nan() && !(grid[0]..=grid[grid.len() - 1]).contains(&image)
        })
    }
}
