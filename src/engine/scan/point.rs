//! One point of a scan, with every local minimum of χ² that is known there.

use flavfit_input::results::PointStatus;
use smallvec::SmallVec;

use crate::fit::Seed;
use crate::likelihood::Objective;
use crate::minimize::{Minimum, SIGNIFICANT};

/// A fit that did not converge is kept only if it is the lowest by this share of 1 plus its misfit.
const UNCONVERGED_LEAD: f64 = 0.1 * SIGNIFICANT;

/// The most local minima that one point keeps.
const BRANCHES: usize = 6;

/// Between neighbouring points, a branch moves by less than this share of a value, or by about 10° of a phase.
const ONE_BRANCH: f64 = 0.06;

/// A local minimum, as it is followed from point to point.
#[derive(Debug, Clone)]
pub struct Branch {
    pub minimum: Minimum,
    /// A label that all branches share which descend, neighbour to neighbour, from one start.
    pub family: u64,
    /// Whether the neighbours have yet to try it.
    pub fresh: bool,
    /// Whether other algorithms have had their turn at it.
    pub is_rescued: bool,
}

impl Branch {
    /// A branch that the neighbours have yet to try.
    pub fn new(minimum: Minimum, family: u64) -> Self {
        Self { minimum, family, fresh: true, is_rescued: false }
    }

    /// A copy of this branch that the neighbours need not try.
    pub fn passed_on(&self) -> Self {
        Self { fresh: false, ..self.clone() }
    }
}

/// The branches of one point. Most points of a small model have one or two, which then need no memory of their own.
pub type Branches = SmallVec<[Branch; 2]>;

/// The tested values of one point of a scan, and what fits have found there.
#[derive(Debug, Clone, Default)]
pub struct ScanPoint {
    pub tested: SmallVec<[f64; 2]>,
    /// The local minima, lowest first.
    pub branches: Branches,
}

impl ScanPoint {
    pub fn new(tested: &[f64]) -> Self {
        Self { tested: SmallVec::from_slice(tested), branches: Branches::new() }
    }

    /// The lowest that any fit reached, converged or not.
    pub fn lowest(&self) -> Option<&Minimum> {
        self.branches.first().map(|branch| &branch.minimum)
    }

    pub fn lowest_chi2(&self) -> f64 {
        self.lowest().map_or(f64::INFINITY, |lowest| lowest.chi2)
    }

    /// The lowest minimum, if its fit converged.
    pub fn best(&self) -> Option<&Minimum> {
        self.lowest().filter(|lowest| lowest.is_converged())
    }

    /// The best fit here, as a start for others.
    pub fn seed(&self) -> Option<Seed> {
        Some(Seed { at: self.tested.to_vec(), minimum: self.best()?.clone() })
    }

    pub fn status(&self) -> PointStatus {
        status(self.lowest())
    }

    /// Makes `branch` the first, in the place of one that is as low, unless only that one has converged.
    pub fn prefer(&mut self, branch: Branch, objective: &Objective) {
        let Minimum { point, chi2, .. } = &branch.minimum;
        if !branch.minimum.is_converged() || !objective.same_chi2(*chi2, self.lowest_chi2()) {
            return;
        }
        let is_same = |old: &Branch| is_near(objective, &old.minimum.point, point);
        self.branches.remove(self.branches.iter().position(is_same).unwrap_or(0));
        self.branches.insert(0, branch);
    }

    pub fn delta_chi2(&self, chi2_min: f64) -> Option<f64> {
        self.best().map(|best| (best.chi2 - chi2_min).max(0.0))
    }

    /// √Δχ², which is close to linear in the tested values; NaN without a fit.
    pub fn root(&self, chi2_min: f64) -> f64 {
        self.delta_chi2(chi2_min).map_or(f64::NAN, f64::sqrt)
    }
}

/// How a conditional fit ended, given the lowest minimum that it found.
pub fn status(lowest: Option<&Minimum>) -> PointStatus {
    match lowest {
        None => PointStatus::Unreachable,
        Some(lowest) if lowest.is_converged() => PointStatus::Ok,
        Some(_) => PointStatus::Failed,
    }
}

/// Whether a fit that ended so at `point` adds a minimum to `branches`, within `window` of the lowest.
pub fn is_new_minimum(
    branches: &[Branch],
    objective: &Objective,
    point: &[f64],
    end: Minimum<()>,
    window: f64,
) -> bool {
    let chi2 = end.chi2;
    let Some(lowest) = branches.first().map(|branch| branch.minimum.chi2) else { return chi2.is_finite() };
    if !end.is_converged() {
        return chi2 < lowest - UNCONVERGED_LEAD * (1.0 + objective.misfit(chi2));
    }
    if chi2 > lowest + window
        || branches.get(BRANCHES - 1).is_some_and(|last| !objective.is_lower(chi2, last.minimum.chi2))
    {
        return false;
    }
    // A mirror image is a minimum of its own. A third of the same χ² is more likely a flat direction.
    let minima = branches.iter().map(|branch| &branch.minimum);
    let mut equals = minima.filter(|known| known.is_converged() && objective.same_chi2(known.chi2, chi2));
    match (equals.next(), equals.next()) {
        (None, _) => true,
        (Some(equal), None) => !is_near(objective, &equal.point, point),
        _ => false,
    }
}

/// Puts `branch` in its place among `branches`, and drops those that are then more than `window` above the lowest.
pub fn insert(branches: &mut Branches, branch: Branch, objective: &Objective, window: f64) {
    // A fit that did not converge matters only while it is clearly the lowest.
    let chi2 = branch.minimum.chi2;
    branches.retain(|old| old.minimum.is_converged() || objective.is_lower(old.minimum.chi2, chi2));
    branches.insert(branches.partition_point(|old| old.minimum.chi2 <= chi2), branch);
    let ceiling = branches[0].minimum.chi2 + window;
    branches.truncate(branches.partition_point(|old| old.minimum.chi2 <= ceiling).min(BRANCHES));
}

/// Whether two fits, perhaps at neighbouring points of a scan, are close enough to be on one branch.
pub fn is_near(objective: &Objective, a: &[f64], b: &[f64]) -> bool {
    objective.free.iter().all(|&k| {
        let domain = objective.domains[k];
        let size =
            if domain.periodic { 0.5 * domain.width() } else { domain.width().min(a[k].abs() + b[k].abs()) };
        domain.difference(a[k], b[k]).abs() <= ONE_BRANCH * size
    })
}
