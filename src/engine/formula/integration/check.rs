//! The error of an integral's rule in each of its uses, and the refinement of the rule until there is none.

use flavfit_input::config::QuadratureRule;
use rayon::prelude::*;

use super::integral::{Context, Integral};
use super::trial::Trial;
use crate::formula::graph::Graph;

impl Integral {
    /// The relative error of `rule` in each of the `contexts`. It is NaN where the integral has no value.
    pub fn errors(&self, graph: &Graph, rule: &QuadratureRule, contexts: &[Context]) -> Vec<f64> {
        let programs = self.programs(graph);
        contexts.par_iter().map(|context| Trial::new(self, programs, context).error(rule)).collect()
    }

    /// Refines `rule` for each of the `contexts` in which its error exceeds `tolerance`.
    pub fn refine(&self, graph: &Graph, rule: &mut QuadratureRule, contexts: &[Context], tolerance: f64) {
        loop {
            let was_cut = rule.is_cut_at_landmarks;
            for (context, error) in contexts.iter().zip(self.errors(graph, rule, contexts)) {
                if (error > tolerance || self.has_open_tail(rule)) && rule.is_cut_at_landmarks == was_cut {
                    Trial::new(self, self.programs(graph), context).refine(rule, context.urgency);
                }
            }
            // Cuts at the landmarks make a new rule, which every context must try.
            if rule.is_cut_at_landmarks == was_cut {
                return;
            }
        }
    }
}
