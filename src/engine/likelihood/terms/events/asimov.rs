//! Asimov data of unbinned events: the nodes of a cubature rule, each weighted by the events that it stands for.
//!
//! A fit to Asimov data must return the point that they were made at (Cowan, Cranmer, Gross and Vitells,
//! arXiv:1007.1727, section 3.2). The rule is refined until it does.

use flavfit_input::config::EventList;

use super::cells::{Foam, FoamCell, corners};
use super::density::volume_of;
use super::sample::Sample;
use crate::formula::Expr;
use crate::likelihood::totals::{Totals, triangular};
use crate::linalg::dot;

/// The rule is not refined past this many nodes, since every step of a fit must sum over them.
const MOST_NODES: usize = 1 << 20;

/// The error of the curvature that the refinement aims for, while the rule has no more than so many nodes. It falls
/// slowly where a shape is made of pieces, and it moves no profile, so it is never a reason to refuse.
const CURVATURE_AIM: f64 = 1e-3;
const MOST_NODES_FOR_CURVATURE: usize = 1 << 15;

/// A parameter cancels in the density if doubling it would change the logarithm of that by less than this.
const CANCELLED: f64 = 1e-12;

/// The nodes of the two-point Gauss–Legendre rule on [−1, 1] lie at ± 1/√3.
const GAUSS_NODE: f64 = 0.577_350_269_189_625_8;

/// The error that the refinement aims for, and the largest that may be used.
const AIM: RuleError = RuleError { area: 1e-3, sigmas: 0.01 };
const TOLERATED: RuleError = RuleError { area: 1e-2, sigmas: 0.05 };

pub struct AsimovEvents {
    pub events: EventList,
    /// Whether the rule follows the density well enough for a fit to return the truth.
    pub is_accurate: bool,
}

#[derive(Clone, Copy)]
struct RuleError {
    /// How far from 1 the rule puts the area of any shape. That shows a peak which falls between the nodes.
    area: f64,
    /// How many standard deviations a fit would move from the truth.
    sigmas: f64,
}

impl RuleError {
    fn is_within(self, limit: Self) -> bool {
        self.area <= limit.area && self.sigmas <= limit.sigmas
    }
}

/// A product Gauss rule in each of some cells.
pub struct Rule {
    /// A column for each observable.
    pub nodes: Vec<Vec<f64>>,
    pub volumes: Vec<f64>,
}

/// The expectation of so many events of `sample` at the point `truth`.
pub fn asimov_events(sample: &Sample, truth: &[f64], count: f64) -> AsimovEvents {
    let dimensions = sample.density.ranges.len();
    let mut cells = Foam::new(&sample.density, truth).into_cells();
    loop {
        let rule = Rule::new(&cells, dimensions);
        let events = rule.weighted(sample, truth, count);
        let totals = totals_at_truth(sample, &events, truth, count);
        let error = RuleError { area: rule.area_error(sample, truth), sigmas: displacement(&totals) };
        let next_nodes = rule.volumes.len() << dimensions;
        let is_curved_well =
            curvature_error(&totals) <= CURVATURE_AIM || next_nodes > MOST_NODES_FOR_CURVATURE;
        if (error.is_within(AIM) && is_curved_well) || next_nodes > MOST_NODES {
            return AsimovEvents { events, is_accurate: error.is_within(TOLERATED) };
        }
        cells = cells.iter().flat_map(halved).collect();
    }
}

impl Rule {
    pub fn new(cells: &[FoamCell], dimensions: usize) -> Self {
        let per_cell = 1 << dimensions;
        let volumes =
            cells.iter().flat_map(|cell| std::iter::repeat_n(volume_of(cell) / per_cell as f64, per_cell));
        Self { nodes: corners(cells, dimensions, GAUSS_NODE), volumes: volumes.collect() }
    }

    /// The nodes at which the density is positive, with weights that add up to `count`.
    fn weighted(&self, sample: &Sample, truth: &[f64], count: f64) -> EventList {
        let density = sample.density.at(truth).relative(&self.nodes);
        let shares: Vec<f64> =
            density.iter().zip(&self.volumes).map(|(height, volume)| height * volume).collect();
        let kept: Vec<usize> =
            (0..shares.len()).filter(|&node| shares[node].is_finite() && shares[node] > 0.0).collect();
        let total: f64 = kept.iter().map(|&node| shares[node]).sum();
        let columns = self.nodes.iter().map(|column| kept.iter().map(|&node| column[node]).collect());
        let weights = kept.iter().map(|&node| shares[node] * (count / total)).collect();
        EventList { weights: Some(weights), ..EventList::new(columns.collect()) }
    }

    fn area_error(&self, sample: &Sample, truth: &[f64]) -> f64 {
        let mut density = sample.density.at(truth);
        let mut worst: f64 = 0.0;
        for component in (0..sample.yields.len()).filter(|&component| sample.yields[component] != Expr::ZERO)
        {
            let error = (dot(&density.shape_of(component, &self.nodes), &self.volumes) - 1.0).abs();
            worst = worst.max(if error.is_nan() { f64::INFINITY } else { error });
        }
        worst
    }
}

/// The sum over so many weighted `events` at `truth`, with no information on any parameter that cancels in the density.
///
/// The yield of a lone component cancels so. Its derivatives are then pure rounding, which no rule can reduce.
fn totals_at_truth(sample: &Sample, events: &EventList, truth: &[f64], count: f64) -> Totals {
    let mut totals = sample.sum_over(events, truth);
    let information = totals.parts_mut().gauss_newton;
    for (variable, &parameter) in sample.density.parameters.iter().enumerate() {
        let diagonal = &mut information[triangular(variable, variable)];
        let typical_score = (*diagonal / count).sqrt();
        if truth[parameter] != 0.0 && typical_score * truth[parameter].abs() < CANCELLED {
            *diagonal = 0.0;
        }
    }
    totals
}

/// The length in standard deviations of a Gauss–Newton step, which is the root of Rao's score statistic.
fn displacement(totals: &Totals) -> f64 {
    let rows = totals.least_squares_rows();
    rows.iter().filter_map(|row| row.last()).fold(0.0, |length, residual| residual.hypot(length))
}

/// The largest share by which a diagonal entry of the Hessian differs from that of JᵀJ. For the exact expectation both
/// are the Fisher information, by Bartlett's second identity.
fn curvature_error(totals: &Totals) -> f64 {
    let mut worst: f64 = 0.0;
    for diagonal in (0..totals.gradient().len()).map(|variable| triangular(variable, variable)) {
        let information = totals.gauss_newton()[diagonal];
        if let Some(excess) = totals.second_order().get(diagonal)
            && information > 0.0
        {
            worst = worst.max(excess.abs() / information);
        }
    }
    worst
}

/// The parts of a cell that is cut in two along every axis.
fn halved(cell: &FoamCell) -> Vec<FoamCell> {
    let part = |corner: usize| {
        let half = |(axis, &[low, high]): (usize, &[f64; 2])| {
            let middle = 0.5 * (low + high);
            if corner >> axis & 1 == 1 { [middle, high] } else { [low, middle] }
        };
        cell.iter().enumerate().map(half).collect()
    };
    (0..1 << cell.len()).map(part).collect()
}
