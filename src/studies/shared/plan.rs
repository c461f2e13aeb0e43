//! The scans, tests and predictions that a study asks for beside the best fit.

use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::{Calibration, FigureSpec, HypothesisSpec, Method, ScanSpec};
use flavfit_input::warning::Warnings;
use indexmap::IndexMap;

/// Work that rests on conditional fits. Any of those may find a lower minimum than the first search did, and then all
/// must be done again, so a study hands them over together. The default asks for the best fit alone.
#[derive(Default)]
pub struct Plan {
    pub scans: IndexMap<String, ScanSpec>,
    pub hypotheses: IndexMap<String, HypothesisSpec>,
    pub predictions: Predictions,
    /// The method that flags put in place of that of the settings. It decides whether toys check the goodness of fit.
    pub method: Option<Method>,
    /// Pictures that combine the scans.
    pub figures: IndexMap<String, FigureSpec>,
    /// Warnings about what was asked for, but left out of the plan.
    pub warnings: Warnings,
}

/// Names or formulas to give with their profile intervals.
#[derive(Default)]
pub struct Predictions {
    pub names: Vec<String>,
    /// The confidence levels of the intervals; empty for the default.
    pub levels: Vec<f64>,
    pub method: Method,
}

impl Plan {
    /// What the methods of the scans and the tests need.
    pub fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        let scans = self.scans.values().map(|spec| Demand::of_scan(compiled, spec));
        let mut demands: Vec<Demand> =
            scans.chain(self.hypotheses.values().map(Demand::of_hypothesis)).collect();
        if !self.predictions.names.is_empty() {
            demands.push(Demand::of_method(&Calibration::by_default(self.predictions.method), 1));
        }
        demands
    }
}
