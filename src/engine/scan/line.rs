//! A profile in one dimension: its points, and how more are added. `refinement.rs` decides where.

use flavfit_input::error::Result;
use flavfit_input::results::PointStatus;

use super::axis::{linspace, rising};
use super::layout::{Layout, LineLayout};
use super::point::ScanPoint;
use super::profiler::Profiler;
use crate::fit::{Bracketing, Seed, fit_feasible, scale};
use crate::formula::{Domain, Expr, Variable};
use crate::minimize::Minimum;

/// No gap between points is wider than this share of the window, however coarse the grid.
const GAP: f64 = 1.0 / 64.0;

/// The share of its scale within which a constraint counts as met, generously. Refinement places a boundary a hundred
/// times more closely.
pub(super) const CONSTRAINT_RESOLUTION: f64 = 1e-5;

/// The profile of χ² over one name.
#[derive(Clone)]
pub struct Line {
    /// The points, in rising order of their tested values.
    pub points: Vec<ScanPoint>,
    /// Whether refinement was stopped for taking too many points.
    pub is_unresolved: bool,
    /// The tolerance within which a constraint counts as met, generously; zero if there is none.
    pub(super) resolution: f64,
}

impl Line {
    /// The profile at `grid`, and at each solution and bound within it, so that no narrow peak is lost.
    pub fn new(profiler: &Profiler, grid: &[f64], domain: Domain) -> Result<Self> {
        let mut grid = grid.to_vec();
        grid.sort_by(f64::total_cmp);
        let window = Domain::between(grid[0], grid[grid.len() - 1]);
        let mut values = grid.clone();
        for pair in grid.windows(2).filter(|pair| pair[1] > pair[0]) {
            let parts = ((pair[1] - pair[0]) / (GAP * window.width()) - 1e-9).ceil().max(1.0) as usize;
            values.extend(linspace(pair[0], pair[1], parts + 1));
        }
        let solutions = profiler.seeds.iter().map(|seed| domain.starting_at(window.low).wrap(seed.at[0]));
        values.extend(solutions.filter(|&value| window.contains(value)));
        if let Some(parameter) = profiler.objective.fixed[0] {
            let bounds = profiler.objective.domains[parameter];
            if !bounds.periodic {
                values.extend([bounds.low, bounds.high].into_iter().filter(|&bound| window.contains(bound)));
            }
        }
        Self::at(profiler, &values)
    }

    /// The profile at just these values.
    pub fn at(profiler: &Profiler, values: &[f64]) -> Result<Self> {
        let values = rising(values);
        // A large problem gets its random starts at few points, which keeps the lanes full.
        let mut layout = LineLayout(values.clone());
        if profiler.is_large() {
            layout = LineLayout(layout.lattice().into_iter().map(|point| values[point]).collect());
        }
        let resolution = CONSTRAINT_RESOLUTION * constrained_scale(profiler);
        let points = layout.0.iter().map(|&value| ScanPoint::new(&[value])).collect();
        let mut line = Self { points, is_unresolved: false, resolution };
        profiler.start(&mut line.points, &layout)?;
        profiler.explore(&mut line.points, &layout)?;
        if profiler.is_large() {
            line.insert(profiler, &values)?;
        } else {
            line.close_gaps(profiler, &values, &[])?;
        }
        Ok(line)
    }

    /// The point at `value`, or else the next one up.
    pub fn point(&self, value: f64) -> &ScanPoint {
        &self.points[self.points.partition_point(|point| point.tested[0] < value).min(self.points.len() - 1)]
    }

    /// The points on either side of `value`.
    pub fn around(&self, value: f64) -> &[ScanPoint] {
        let after = self.points.partition_point(|point| point.tested[0] < value).min(self.points.len() - 1);
        &self.points[after.saturating_sub(1)..=after]
    }

    /// The fitted points that lie beside one which cannot be reached.
    pub fn boundary_points(&self) -> impl Iterator<Item = &ScanPoint> {
        self.points.windows(2).filter_map(|pair| match [pair[0].status(), pair[1].status()] {
            [PointStatus::Ok, PointStatus::Unreachable] => Some(&pair[0]),
            [PointStatus::Unreachable, PointStatus::Ok] => Some(&pair[1]),
            _ => None,
        })
    }

    /// Adds points, and fits them from the old ones beside them.
    pub fn insert(&mut self, profiler: &Profiler, at: &[f64]) -> Result<()> {
        // Each point comes with whether it is new. Of two at one value, the old one stays.
        let mut merged: Vec<(ScanPoint, bool)> = self.points.drain(..).map(|point| (point, false)).collect();
        merged.extend(at.iter().map(|&value| (ScanPoint::new(&[value]), true)));
        merged.sort_by(|(a, _), (b, _)| a.tested[0].total_cmp(&b.tested[0]));
        merged.dedup_by(|(next, _), (kept, _)| next.tested == kept.tested);
        let is_new: Vec<bool>;
        (self.points, is_new) = merged.into_iter().unzip();
        let added: Vec<usize> = (0..is_new.len()).filter(|&point| is_new[point]).collect();
        let updates =
            profiler.round(&mut self.points, &added, profiler.neighbour_fit(), |point, points, queue| {
                let old_below = (0..point).rfind(|&other| !is_new[other]);
                let old_above = (point..points.len()).find(|&other| !is_new[other]);
                // The nearer side will do, since the two fronts cross where they meet.
                let fitted = [old_below, old_above]
                    .into_iter()
                    .flatten()
                    .filter(|&other| !points[other].branches.is_empty());
                let nearest = fitted.clone().map(|other| other.abs_diff(point)).min();
                for other in fitted.filter(|other| Some(other.abs_diff(point)) == nearest) {
                    queue.follow_low(&points[other]);
                }
                for seed in profiler.seeds.iter().filter(|seed| seed.at[0] == points[point].tested[0]) {
                    queue.start(&seed.minimum.point);
                }
            });
        let layout = self.layout();
        profiler.spread(&mut self.points, &layout, updates)?;
        profiler.settle(&mut self.points, &layout)?;
        self.close_gaps(profiler, at, &[]).map(drop)
    }

    /// Fits again those of the points `at` that are called unreachable, although fitted points or `known` ones lie
    /// on both sides with no discontinuity between. Says whether there were any.
    pub fn close_gaps(&mut self, profiler: &Profiler, at: &[f64], known: &[Seed]) -> Result<bool> {
        let Some(variable) = profiler.quantity else { return Ok(false) };
        let gaps: Vec<f64> =
            at.iter().copied().filter(|&value| self.point(value).branches.is_empty()).collect();
        if gaps.is_empty() {
            return Ok(false);
        }
        let fitted = self.seeds();
        let allowed: Vec<&Seed> = fitted.iter().chain(known).collect();
        let bracketing = Bracketing::new(profiler.fitted, variable);
        let seeds: Vec<Seed> = gaps.iter().filter_map(|&value| bracketing.seed_at(value, &allowed)).collect();
        let starts: Vec<_> = seeds.iter().map(|seed| (seed.at[0], seed)).collect();
        let minima = fit_feasible(profiler.objective, profiler.fitted.data(), &starts);
        let layout = self.layout();
        let offers = seeds.iter().map(|seed| layout.nearest(&seed.at)).zip(minima).collect();
        profiler.offer(&mut self.points, &layout, offers)
    }

    /// Adds minima that were found by other means at these values. Says whether the profile is now lower anywhere.
    pub fn offer(&mut self, profiler: &Profiler, mut minima: Vec<(f64, Minimum)>) -> Result<bool> {
        minima.retain(|(_, minimum)| minimum.chi2.is_finite());
        if minima.is_empty() {
            return Ok(false);
        }
        let before = self.points.len();
        let values: Vec<f64> = minima.iter().map(|(value, _)| *value).collect();
        self.insert(profiler, &values)?;
        let layout = self.layout();
        let offers = minima.into_iter().map(|(value, minimum)| (layout.nearest(&[value]), minimum)).collect();
        let lowered = profiler.offer(&mut self.points, &layout, offers)?;
        profiler.settle(&mut self.points, &layout)?;
        Ok(lowered || self.points.len() > before)
    }

    /// Fills in the points at which the model has no value, but has a limit. `error` is about one standard deviation.
    pub fn take_limits(&mut self, profiler: &Profiler, error: f64) {
        let layout = self.layout();
        profiler.take_limits(&mut self.points, &layout, &[error]);
    }

    /// The fitted points, as seeds for another line.
    pub fn seeds(&self) -> Vec<Seed> {
        self.points.iter().filter_map(ScanPoint::seed).collect()
    }

    /// The tested value and √Δχ² of each point, which is NaN where it is unreachable. Failed points are left out.
    pub fn roots(&self, chi2_min: f64) -> Vec<(f64, f64)> {
        let known = self.points.iter().filter(|point| point.status() != PointStatus::Failed);
        known.map(|point| (point.tested[0], point.root(chi2_min))).collect()
    }

    pub(super) fn layout(&self) -> LineLayout {
        LineLayout(self.points.iter().map(|point| point.tested[0]).collect())
    }
}

/// About one standard deviation of the scanned name if constraints decide which values it reaches, or else zero.
fn constrained_scale(profiler: &Profiler) -> f64 {
    let Profiler { fitted, objective, .. } = *profiler;
    match (objective.constraints.iter().rfind(|constraint| !constraint.is_aid()), objective.fixed[0]) {
        (None, _) => 0.0,
        (Some(holding), None) => holding.first_scale(),
        (Some(_), Some(parameter)) => {
            let parameter = &fitted.model().parameters[parameter];
            let variable =
                Variable { domain: parameter.domain, ..Variable::unbounded(Expr::of(parameter.input)) };
            scale(fitted, variable)
        }
    }
}
