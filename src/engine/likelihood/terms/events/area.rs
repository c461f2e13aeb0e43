//! The numerical area of a shape, with its derivatives: adaptive Gauss–Legendre cubature, afresh at every point.
//!
//! A fixed rule would let a fit hide a narrow peak between its nodes. As for `integral`, the substitution
//! x = sin²(πt/2) smooths a square root at either end.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::{LazyLock, OnceLock};

use flavfit_input::config::Formula;

use super::kernel::{Evaluator, Kernel, Points, Summation};
use crate::formula::integration::adaptive::{Amount, Integrand, Partition, integrate};
use crate::formula::integration::gauss::gauss_legendre;
use crate::formula::{Area, Graph, Id, Lanes, Vector, math};
use crate::likelihood::chain::Expansion;
use crate::likelihood::totals::Totals;
use crate::linalg::dot;

/// How hard an area is worked for.
struct CubatureEffort {
    /// The patches to start with along each axis.
    first_patches: usize,
    /// The relative error to aim for.
    aim: f64,
    most_splits: usize,
}

/// The effort in one dimension and in two.
const EFFORT: [CubatureEffort; 2] = [
    CubatureEffort { first_patches: 4, aim: 1e-10, most_splits: 200 },
    CubatureEffort { first_patches: 1, aim: 1e-7, most_splits: 24 },
];

/// An area with a larger relative error than this counts as unknown.
const UNKNOWN: f64 = 1e-3;

/// In a narrower patch, rounding would blunt a pole, and a divergent area would seem to converge.
const NARROWEST: f64 = 1e-12;

/// A coefficient below this may hide its term from the value of an area, although the derivatives by it show that term
/// in full. The patches then follow those derivatives too.
const HIDING_COEFFICIENT: f64 = 1e-4;

/// The relative error to which the patches follow the derivatives by such a coefficient.
const DERIVATIVE_AIM: f64 = 1e-6;

/// The Gauss–Legendre rule on [0, 1], with a node in each lane.
struct UnitRule {
    nodes: Lanes,
    weights: Lanes,
}

static RULE: LazyLock<UnitRule> = LazyLock::new(|| {
    let rule = gauss_legendre();
    UnitRule {
        nodes: Vector(rule.map(|(node, _)| 0.5 * (1.0 + node))),
        weights: Vector(rule.map(|(_, weight)| 0.5 * weight)),
    }
});

/// The integral of a shape over one or two observables, for a shape that has no closed form of it.
#[derive(Debug)]
pub struct NumericalArea {
    kernel: Kernel,
    ranges: Vec<[f64; 2]>,
    /// Whether the kernel takes the shares of the range from its two ends, in place of the observable.
    is_by_shares: bool,
    pub formula: Formula,
    /// The result of [`NumericalArea::at`], if the area depends on no parameter.
    constant: OnceLock<(Totals, f64)>,
}

/// An interval or a square of the variables t, which each run from 0 to 1.
#[derive(Clone, Copy)]
struct Patch {
    lowest_corner: [f64; 2],
    side: f64,
}

/// One of the functions of an evaluator, over the patches of an area.
struct PatchIntegrand<'e, 'k> {
    area: &'e NumericalArea,
    evaluator: &'e mut Evaluator<'k>,
    function: usize,
}

impl Integrand for PatchIntegrand<'_, '_> {
    type Region = Patch;

    fn over(&mut self, patches: &[Patch]) -> Vec<Amount> {
        let (columns, weights) = self.area.nodes(patches);
        let values = self.evaluator.values(self.function, &columns);
        let per_patch = weights.len() / patches.len();
        let by_patch = values.chunks(per_patch).zip(weights.chunks(per_patch));
        by_patch.map(|(values, weights)| Amount::real(dot(values, weights))).collect()
    }

    fn parts(&self, patch: Patch) -> Vec<Patch> {
        self.area.split(patch, 2)
    }

    fn can_split(&self, patch: Patch) -> bool {
        patch.side > NARROWEST
    }
}

impl NumericalArea {
    pub fn new(graph: &Graph, variables: &[Id], area: &Area) -> Self {
        let (observables, ranges): (Vec<_>, _) = area.over.iter().copied().unzip();
        let (integrand, columns) = match &area.by_shares {
            Some((integrand, shares)) => (*integrand, &shares[..]),
            None => (area.integrand, &observables[..]),
        };
        Self {
            kernel: Kernel::new(graph, variables, columns, &[integrand], Summation::Plain),
            is_by_shares: area.by_shares.is_some(),
            ranges,
            formula: area.formula.clone(),
            constant: OnceLock::new(),
        }
    }

    /// The area and its derivatives, as totals by the `variables`, and its relative error.
    pub fn at(&self, variables: &[f64]) -> (Totals, f64) {
        let find = || self.integrate(&self.kernel.chain.at(variables), variables.len());
        if self.kernel.chain.is_constant() { self.constant.get_or_init(find).clone() } else { find() }
    }

    /// Integrates for these values of the kernel's `shared` numbers, which are functions of so many `variables`.
    fn integrate(&self, shared: &Expansion, variables: usize) -> (Totals, f64) {
        let patches = self.patches_for_hidden_terms(&shared.values);
        let partition =
            self.refine(&mut self.kernel.evaluator(&shared.values), 0, &patches, self.effort().aim);
        // A shape that vanishes at every node has no known area.
        let error = if partition.amount().modulus == 0.0 { f64::NAN } else { partition.error };
        let (columns, weights) = self.nodes(&partition.regions());
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        let mut totals =
            self.kernel.totals(&shared.values, Points { columns: &columns, weights: Some(&weights) });
        // The derivatives come from the whole patches, and the value from their parts.
        *totals.parts_mut().value = if error < UNKNOWN { partition.amount().re } else { f64::NAN };
        (shared.pull_back(&totals, variables), error)
    }

    fn effort(&self) -> &CubatureEffort {
        &EFFORT[self.ranges.len() - 1]
    }

    /// The patches to start from. They resolve each term whose coefficient among the `shared` numbers is about zero, as
    /// is the amplitude of an oscillation under the hypothesis that there is none.
    fn patches_for_hidden_terms(&self, shared: &[f64]) -> Vec<Patch> {
        let whole_range = Patch { lowest_corner: [0.0; 2], side: 1.0 };
        let mut patches = self.split(whole_range, self.effort().first_patches);
        for number in (0..shared.len()).filter(|&number| shared[number].abs() < HIDING_COEFFICIENT) {
            let evaluator = &mut self.kernel.derivative_evaluator(shared);
            for function in self.kernel.derivatives_by(number) {
                patches = self.refine(evaluator, function, &patches, DERIVATIVE_AIM).regions();
            }
        }
        patches
    }

    /// Integrates one `function` of an `evaluator` from these `patches`, until the relative error is down to `aim`.
    fn refine(
        &self,
        evaluator: &mut Evaluator,
        function: usize,
        patches: &[Patch],
        aim: f64,
    ) -> Partition<Patch> {
        integrate(
            &mut PatchIntegrand { area: self, evaluator, function },
            patches,
            aim,
            self.effort().most_splits,
        )
    }

    /// Cuts a patch into `count` equal parts along each axis.
    fn split(&self, patch: Patch, count: usize) -> Vec<Patch> {
        let [x, y] = patch.lowest_corner;
        let side = patch.side / count as f64;
        let part = |index: usize| Patch {
            lowest_corner: [x + (index % count) as f64 * side, y + (index / count) as f64 * side],
            side,
        };
        (0..count.pow(self.ranges.len() as u32)).map(part).collect()
    }

    /// The nodes of the product rule in all `patches`, as a column for each observable, and their weights.
    fn nodes(&self, patches: &[Patch]) -> (Vec<Vec<f64>>, Vec<f64>) {
        if self.is_by_shares {
            return self.nodes_by_shares(patches);
        }
        let mut columns = vec![Vec::new(); self.ranges.len()];
        let mut weights = Vec::new();
        for &patch in patches {
            let (xs, x_weights) = self.nodes_along(0, patch);
            if self.ranges.len() == 1 {
                columns[0].extend(xs.0);
                weights.extend(x_weights.0);
                continue;
            }
            let (ys, y_weights) = self.nodes_along(1, patch);
            for (y, y_weight) in ys.0.into_iter().zip(y_weights.0) {
                columns[0].extend(xs.0);
                columns[1].extend(Lanes::splat(y).0);
                weights.extend((x_weights * y_weight).0);
            }
        }
        (columns, weights)
    }

    /// The nodes in all `patches` of one observable, as a column for the share from each end, and their weights.
    fn nodes_by_shares(&self, patches: &[Patch]) -> (Vec<Vec<f64>>, Vec<f64>) {
        let [low, high] = self.ranges[0];
        let mut columns = vec![Vec::new(); 2];
        let mut weights = Vec::new();
        for &Patch { lowest_corner: [start, _], side } in patches {
            // Each sine is that of the angle from its own end, and so keeps its digits there.
            let from_ends = [RULE.nodes * side + start, RULE.nodes * -side + (1.0 - start)];
            let sines = from_ends.map(|distance| math::sin_cos(&(distance * FRAC_PI_2)).0);
            for (column, sine) in columns.iter_mut().zip(sines) {
                column.extend((sine * sine).0);
            }
            weights.extend((sines[0] * sines[1] * RULE.weights * (PI * side * (high - low))).0);
        }
        (columns, weights)
    }

    /// The nodes of a patch along one axis, as values of that observable, and their weights.
    fn nodes_along(&self, axis: usize, patch: Patch) -> (Lanes, Lanes) {
        let [low, high] = self.ranges[axis];
        let (sin, cos) = math::sin_cos(&((RULE.nodes * patch.side + patch.lowest_corner[axis]) * FRAC_PI_2));
        let nodes = sin * sin * (high - low) + low;
        let weights = sin * cos * RULE.weights * (PI * patch.side * (high - low));
        (nodes, weights)
    }
}
