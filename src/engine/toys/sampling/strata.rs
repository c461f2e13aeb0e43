//! Stratified sampling for the centre of the distribution, with Neyman's allocation.
//!
//! √Δχ² follows one coordinate of the Gaussian noise closely: its part along the direction of one parameter of
//! interest, or its length in the subspace of several. That has a known distribution, which is cut into strata. They
//! get equally many toys, and are narrowest where the pilot shows that a toy could fall on either side of the data.

use std::f64::consts::SQRT_2;

use flavfit_input::stats::{chi2_of_p, chi2_sf};
use rand::Rng;
use rand::distr::Open01;
use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc_inv;

use super::proposal::{Drawn, PLAIN_SHARE, PilotToy, add_multiple, dot, fill_normal};
use super::subspace::Subspace;
use crate::random::Stream;

/// The number of strata. More would gain little on a real model, and leave each too few toys for its variance.
const STRATA: usize = 16;

/// The allocation is worked out on this many cells of the coordinate.
const CELLS: usize = 200;
/// The cells reach this many standard deviations to each side of a typical coordinate.
const REACH: f64 = 5.0;

/// The scatter of √Δχ² is taken as this much wider than the pilot's, which has few toys near the data.
const CAUTION: f64 = 1.2;
/// The least scatter of √Δχ² that is assumed, however closely the pilot follows its line.
const LEAST_SCATTER: f64 = 0.1;

/// The pilot shows what toys do up to about this far from a typical coordinate.
const PILOT_REACH: f64 = 1.5;

/// A line needs this many pilot toys.
const FEWEST_POINTS: usize = 16;

/// A proposal that draws one coordinate of the noise from each of its strata in turn.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Strata {
    /// The directions of the noise that give the coordinate.
    subspace: Subspace,
    /// The coordinate's distribution function at the ends of the strata.
    edges: Vec<f64>,
    /// Whether the pilot strays from its lines, as it does if the model is far from linear.
    pub is_curved: bool,
}

impl Strata {
    /// The strata for noise that is all Gaussian, and for data whose √Δχ² is `observed_sigmas`. There are none if the
    /// pilot shows no toy that could fall on either side of the data.
    pub fn new(subspace: Subspace, pilot: &[PilotToy], observed_sigmas: f64) -> Option<Self> {
        let coordinate_of = |noise: &[f64]| match subspace.lone_axis() {
            Some(axis) => dot(noise, axis),
            None => subspace.squared_length(noise).sqrt(),
        };
        let chance_below = |coordinate: f64| match subspace.lone_axis() {
            Some(_) => normal_below(coordinate),
            None => 1.0 - chi2_sf(coordinate.max(0.0).powi(2), subspace.dimensions as u32),
        };
        // A bound or a mirror solution makes the two signs differ.
        let (positive, negative): (Vec<_>, Vec<_>) =
            pilot.iter().map(|toy| [coordinate_of(&toy.noise), toy.sigmas]).partition(|[x, _]| *x > 0.0);
        let positive_line = Regression::through(&positive);
        let negative_line = Regression::through(&negative);

        let typical = (subspace.dimensions.saturating_sub(2) as f64).sqrt();
        let start_of = |cell: usize| typical + REACH * (2.0 * cell as f64 / CELLS as f64 - 1.0);
        let mut cell_edges: Vec<f64> = (0..=CELLS).map(|cell| chance_below(start_of(cell))).collect();
        cell_edges[0] = 0.0;
        cell_edges[CELLS] = 1.0;
        // Neyman's allocation: a cell's chance, times the standard deviation of whether a toy in it is extreme.
        let allocation = |cell: usize| {
            let middle = 0.5 * (start_of(cell) + start_of(cell + 1));
            let line = if middle > 0.0 { &positive_line } else { &negative_line };
            // Noise that is as long as the data's can be extreme, and the pilot has too few toys so far out to deny it.
            let is_denied =
                |chance: &f64| *chance < 0.5 && middle.abs() > observed_sigmas.max(typical + PILOT_REACH);
            let predicted = line.as_ref().map(|line| line.chance_above(middle, observed_sigmas));
            let extreme = predicted.filter(|chance| !is_denied(chance)).unwrap_or(0.5);
            (cell_edges[cell + 1] - cell_edges[cell]) * (extreme * (1.0 - extreme)).sqrt()
        };
        let allocations: Vec<f64> = (0..CELLS).map(allocation).collect();
        let total: f64 = allocations.iter().sum();
        let is_curved =
            [positive_line, negative_line].iter().flatten().any(|line| line.scatter > LEAST_SCATTER);
        (total > 0.0).then(|| Self {
            edges: stratum_edges(&cell_edges, &allocations, total),
            subspace,
            is_curved,
        })
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn draw(&self, stratum: usize, rng: &mut Stream, noise: &mut [f64]) -> Drawn<'_> {
        let width = self.edges[stratum + 1] - self.edges[stratum];
        let below = (self.edges[stratum] + width * rng.sample::<f64, _>(Open01)).min(1.0 - f64::EPSILON);
        fill_normal(rng, noise);
        // The coordinate is then moved to the quantile `below`, and the rest of the noise stays as it was drawn.
        if let Some(axis) = self.subspace.lone_axis() {
            let along = dot(noise, axis);
            add_multiple(noise, -SQRT_2 * erfc_inv(2.0 * below) - along, axis);
        } else {
            let squared_length = chi2_of_p(1.0 - below, self.subspace.dimensions as u32);
            let factor = (squared_length / self.subspace.squared_length(noise)).sqrt();
            self.subspace.stretch(noise, factor.max(f64::EPSILON));
        }
        Drawn { weight: STRATA as f64 * width, start: None }
    }
}

/// Cuts the cells into strata that each hold an equal part of the `total` allocation, mixed with the plain share.
fn stratum_edges(cell_edges: &[f64], allocations: &[f64], total: f64) -> Vec<f64> {
    let mut edges = vec![0.0];
    let mut strata_before = 0.0;
    for (cell, allocation) in cell_edges.windows(2).zip(allocations) {
        let width = cell[1] - cell[0];
        let strata = STRATA as f64 * (PLAIN_SHARE * width + (1.0 - PLAIN_SHARE) * allocation / total);
        while edges.len() < STRATA && strata_before + strata > edges.len() as f64 {
            edges.push(cell[0] + width * (edges.len() as f64 - strata_before) / strata);
        }
        strata_before += strata;
    }
    edges.resize(STRATA + 1, 1.0);
    edges
}

/// The distribution function of a standard normal.
fn normal_below(x: f64) -> f64 {
    0.5 * libm::erfc(-x / SQRT_2)
}

/// A least-squares line, and the scatter around it.
struct Regression {
    centre: [f64; 2],
    slope: f64,
    scatter: f64,
}

impl Regression {
    /// The line through `points` (x, y), if there are enough of them.
    fn through(points: &[[f64; 2]]) -> Option<Self> {
        let mean = |f: &dyn Fn(&[f64; 2]) -> f64| points.iter().map(f).sum::<f64>() / points.len() as f64;
        let centre @ [x0, y0] = [0, 1].map(|k| mean(&|point| point[k]));
        let slope = mean(&|[x, y]| (x - x0) * (y - y0)) / mean(&|[x, _]| (x - x0).powi(2));
        let scatter = mean(&|[x, y]| (y - y0 - slope * (x - x0)).powi(2)).sqrt();
        (points.len() >= FEWEST_POINTS).then(|| Self {
            centre,
            slope,
            scatter: (CAUTION * scatter).max(LEAST_SCATTER),
        })
    }

    /// The chance that a point at `x` lies above `y`.
    fn chance_above(&self, x: f64, y: f64) -> f64 {
        normal_below((self.centre[1] + self.slope * (x - self.centre[0]) - y) / self.scatter)
    }
}
