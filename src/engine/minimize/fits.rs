//! A list of fits of one objective: where each starts, and then where it ended.

use std::iter::successors;
use std::sync::Arc;

use rayon::prelude::*;

use super::batch::Batch;
use super::minimum::{Minimum, Point, Status};
use super::options::FitOptions;
use crate::formula::LANES;
use crate::likelihood::{DataSet, Objective};

/// A width below this share of a parameter's value is confirmed by values of χ².
const SUSPECT_WIDTH: f64 = 1e-9;

/// A list of fits of one objective. Each fit has a row: a point, a data set and the tested values. Fitting overwrites
/// the point.
#[derive(Debug, Clone)]
pub struct Fits<'o> {
    pub objective: &'o Objective,
    rows: Vec<f64>,
    /// The whole data set of each fit, if the objective has numerical sums. Their data are in no row, so that fits can
    /// share them.
    data: Vec<Arc<DataSet>>,
    /// A free parameter for each fit that keeps its start value. The list is empty if nothing is frozen.
    frozen: Vec<usize>,
    outcomes: Vec<Minimum<()>>,
}

impl<'o> Fits<'o> {
    pub fn new(objective: &'o Objective) -> Self {
        Self { objective, rows: Vec::new(), data: Vec::new(), frozen: Vec::new(), outcomes: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.data.clear();
        self.outcomes.clear();
    }

    /// Adds a fit to the list.
    #[inline]
    pub fn push(&mut self, start: &[f64], data: &DataSet, tested: &[f64]) {
        if self.objective.has_sums() {
            let shared = self.data.last().filter(|last| ***last == *data).cloned();
            self.data.push(shared.unwrap_or_else(|| Arc::new(data.clone())));
            self.rows.extend(
                start.iter().copied().chain(self.objective.graph_data(data)).chain(tested.iter().copied()),
            );
        } else {
            for part in [start, &data.values, tested] {
                self.rows.extend(part.iter().copied());
            }
        }
        self.outcomes.push(Minimum::none(Status::Undefined));
    }

    /// How a fit ended, without its point.
    pub fn outcome(&self, index: usize) -> Minimum<()> {
        self.outcomes[index]
    }

    /// The start of a fit, or its end once it has run.
    pub fn point(&self, index: usize) -> &[f64] {
        &self.rows[index * self.objective.row_len()..][..self.objective.domains.len()]
    }

    pub fn minimum(&self, index: usize) -> Minimum {
        self.outcomes[index].at(self.point(index).into())
    }

    pub fn minima(&self) -> impl Iterator<Item = Minimum> {
        (0..self.len()).map(|index| self.minimum(index))
    }

    /// Runs every fit on this thread.
    pub fn run_in(&mut self, batch: &mut Batch, options: FitOptions) {
        batch.data.clone_from(&self.data);
        batch.run(&mut self.rows, &self.frozen, &mut self.outcomes, options);
    }

    /// Runs every fit, on all threads.
    pub fn run(&mut self, options: FitOptions) {
        let objective = self.objective;
        if objective.row_len() == 0 {
            return self.run_in(&mut Batch::new(objective), options);
        }
        // Lanes idle at the end of each share, so the shares are as long as keeps every thread busy.
        let share = self.len().div_ceil(rayon::current_num_threads()).clamp(LANES, 64 * LANES);
        let shares =
            self.rows.par_chunks_mut(share * objective.row_len()).zip(self.outcomes.par_chunks_mut(share));
        shares.enumerate().for_each_init(
            || Batch::new(objective),
            |batch, (index, (rows, outcomes))| {
                let first_fit = index * share;
                batch.data = self.data.iter().skip(first_fit).take(share).cloned().collect();
                batch.run(rows, self.frozen.get(first_fit..).unwrap_or_default(), outcomes, options);
            },
        );
    }
}

/// One function to minimise: an objective with its data set and tested values.
#[derive(Debug, Clone, Copy)]
pub struct Cost<'a> {
    pub objective: &'a Objective,
    pub data: &'a DataSet,
    pub tested: &'a [f64],
}

impl Cost<'_> {
    /// Where the fits from `starts` end, in the same order.
    pub fn fit_from(
        self,
        starts: impl IntoIterator<Item = impl AsRef<[f64]>>,
        options: FitOptions,
    ) -> Vec<Minimum> {
        let mut fits = Fits::new(self.objective);
        for start in starts {
            fits.push(start.as_ref(), self.data, self.tested);
        }
        fits.run(options);
        fits.minima().collect()
    }

    /// Where the fits from `starts` end, if each leaves the parameter that comes with its start as it is. That gives a
    /// point of the parameter's profile, with no other objective to compile.
    pub fn profile_from(self, starts: &[(usize, Point)], options: FitOptions) -> Vec<Minimum> {
        let mut fits = Fits::new(self.objective);
        for (parameter, start) in starts {
            fits.push(start, self.data, self.tested);
            fits.frozen.push(*parameter);
        }
        fits.run(FitOptions { restart_phases: false, ..options });
        fits.minima().collect()
    }

    /// The width of each parameter: the change at `point` that raises χ² by 1 with the others fixed. It is infinite
    /// for one that has no effect.
    pub fn widths(self, point: &[f64]) -> Vec<f64> {
        self.widths_at(point, 1.0)
    }

    /// The [`Self::widths`] with penalties of this `stiffness` for the constraints.
    pub fn widths_at(self, point: &[f64], stiffness: f64) -> Vec<f64> {
        let objective = self.objective;
        let registers = objective.evaluate(point, self.data, self.tested, stiffness);
        let outputs = objective.outputs(&registers);
        let mut widths = vec![f64::INFINITY; point.len()];
        for (i, &parameter) in objective.free.iter().enumerate() {
            let at = objective.sparsity.diagonal(i);
            widths[parameter] =
                outputs.gauss_newton[at][0].max(outputs.second_order[at][0].abs()).sqrt().recip();
            if widths[parameter] < SUSPECT_WIDTH * point[parameter].abs() {
                let merit = outputs.merit[0];
                widths[parameter] = widths[parameter].max(self.free_step(point, parameter, stiffness, merit));
            }
        }
        widths
    }

    /// The longest of some steps of a `parameter` that change the `merit` at `point` by less than 1, or else zero. A root
    /// of zero has a huge derivative even where it stays zero, so only values show how far a parameter can move.
    fn free_step(self, point: &[f64], parameter: usize, stiffness: f64, merit: f64) -> f64 {
        let is_free = |step: f64| {
            let mut moved = point.to_vec();
            moved[parameter] += step;
            let registers = self.objective.evaluate(&moved, self.data, self.tested, stiffness);
            (self.objective.outputs(&registers).merit[0] - merit).abs() < 1.0
        };
        let shares =
            successors(Some(SUSPECT_WIDTH), |share| Some(10.0 * share)).take_while(|&share| share < 1.0);
        let steps = shares.map(|share| share * point[parameter].abs());
        steps.take_while(|&step| is_free(step) || is_free(-step)).last().unwrap_or(0.0)
    }
}
