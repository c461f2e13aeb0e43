//! The accuracy of a model's integrals at some of its points: in every row of a table, and all along the observables
//! of a shape.

use std::sync::Arc;

use flavfit_input::error::{Error, Result};
use rustc_hash::FxHashSet;

use super::compiled::CompiledModel;
use super::model::Model;
use crate::control::Control;
use crate::formula::integration::{Context, Integral, Urgency};
use crate::formula::{Columns, Expr, Id};

/// The rows that each point but the first checks, and that get a thorough look at the first. The points take turns, so
/// that they do not all check the same rows.
const SAMPLED_ROWS: usize = 512;

/// How the integrals of a model are to be made accurate.
#[derive(Clone, Copy)]
pub struct Accuracy {
    /// The relative error at which a rule is refined.
    pub tolerance: f64,
    /// The urgency of the first point. That of the others is at most [`Urgency::Wanted`].
    pub urgency: Urgency,
}

impl Model {
    /// The largest relative error that each integral has at any of `points`.
    pub fn integral_errors(&self, points: &[impl AsRef<[f64]>]) -> Vec<(&Integral, f64)> {
        let largest_error = |integral: &Integral| {
            let rule = self.scope.rules.get(&integral.rule).cloned().unwrap_or_default();
            let contexts = self.contexts(integral, points, Urgency::Wanted);
            integral.errors(self.graph(), &rule, &contexts).into_iter().fold(0.0, f64::max)
        };
        self.scope.integrals.iter().map(|integral| (integral, largest_error(integral))).collect()
    }

    /// The integral with the largest error at any of `points`, with that error, among those that χ² or the `held`
    /// expressions use.
    pub fn worst_integral(&self, held: &[Expr], points: &[impl AsRef<[f64]>]) -> Option<(&Integral, f64)> {
        if self.scope.integrals.is_empty() {
            return None;
        }
        let means = self.observations.iter().map(|observation| observation.mean);
        let exprs = means.chain(self.constrained()).chain(held.iter().copied());
        let nodes: FxHashSet<Id> =
            self.graph().postorder(exprs.map(|expr| expr.node), |_| false).into_iter().collect();
        // A term that is summed outside the graph may use any.
        let has_sums = self.terms.iter().any(|term| term.sums().into_iter().next().is_some());
        let mut errors = self.integral_errors(points);
        errors.retain(|(integral, _)| has_sums || integral.sums.iter().any(|sum| nodes.contains(sum)));
        errors.into_iter().max_by(|(_, a), (_, b)| a.total_cmp(b))
    }

    /// The uses of an `integral` at some `points`. The first has every row.
    fn contexts(&self, integral: &Integral, points: &[impl AsRef<[f64]>], urgency: Urgency) -> Vec<Context> {
        let is_used = |rows: &&Arc<Columns>| rows.inputs.iter().any(|input| integral.inputs.contains(input));
        let rows = self.scope.rows.iter().find(is_used);
        let row_count = rows.map_or(1, |rows| rows.values[0].len());
        let stride = row_count.div_ceil(SAMPLED_ROWS);
        let parameters = self.parameter_inputs();
        let mut contexts = Vec::new();
        for (rank, point) in points.iter().enumerate() {
            let checks_all = rank == 0 && urgency != Urgency::Provisional;
            for row in (0..row_count).filter(|row| checks_all || row % stride == rank % stride) {
                // The only other inputs are the numerical areas of shapes, which merely scale an integrand.
                let value_of = |input: &Id| {
                    let in_point =
                        parameters.iter().position(|other| other == input).map(|k| point.as_ref()[k]);
                    let in_row = || Some(rows?.values[rows?.inputs.binary_search(input).ok()?][row]);
                    in_point.or_else(in_row).unwrap_or(1.0)
                };
                contexts.push(Context {
                    inputs: integral.inputs.iter().map(value_of).collect(),
                    is_thorough: rank == 0 && row % stride == 0,
                    urgency: if rank > 0 && urgency == Urgency::Essential {
                        Urgency::Wanted
                    } else {
                        urgency
                    },
                });
            }
        }
        contexts
    }
}

impl CompiledModel {
    /// The model with rules that are fine enough at these `points`. It is the very same model if they already are.
    pub fn with_accurate_integrals(
        self: &Arc<Self>,
        points: &[impl AsRef<[f64]>],
        accuracy: Accuracy,
        control: &Control,
    ) -> Result<Arc<Self>> {
        let mut compiled = self.clone();
        // A finer rule has new nodes, and with them new integrals within it.
        loop {
            let model = &compiled.model;
            let mut rules = model.scope.rules.clone();
            for integral in &model.scope.integrals {
                control.check()?;
                let contexts = model.contexts(integral, points, accuracy.urgency);
                let rule = rules.entry(integral.rule.clone()).or_default();
                integral.refine(model.graph(), rule, &contexts, accuracy.tolerance);
            }
            if rules == model.scope.rules {
                return Ok(compiled);
            }
            let mut tuning = compiled.config.tuning.clone();
            tuning.quadrature = rules;
            match compiled.tuned(tuning) {
                Ok(finer) => compiled = Arc::new(finer),
                // The rules have outgrown the limits, and their error will be reported.
                Err(Error::Input(_)) => return Ok(compiled),
                Err(other) => return Err(other),
            }
        }
    }
}
