//! The asymptotic p-value when theory errors are fixed biases: the largest over all values that they may have.
//!
//! The treatments are after J. Charles, S. Descotes-Genon, V. Niess and L. Vale Silva, arXiv:1611.04768. The work is
//! done in `inference/theory/`.

use super::method::{PValue, PValueMethod, SignalSide, TestPoint};
use crate::inference::theory::{BiasedFit, CompiledNames};
use crate::likelihood::Objective;
use crate::minimize::{Cost, Point};
use crate::toys::{CONDITIONAL, FREE, ToyCounts};

/// The method that takes the place of Wilks' theorem where the treatment of theory errors has p-values of its own.
pub struct Biased<'f> {
    pub fit: BiasedFit<'f>,
    /// The parameters of interest.
    pub names: CompiledNames,
    /// χ² with those held.
    pub objective: &'f Objective,
    pub dof: u32,
}

impl Biased<'_> {
    fn held<'p>(&'p self, point: &'p TestPoint) -> Cost<'p> {
        Cost { objective: self.objective, data: &point.data, tested: &point.tested }
    }
}

fn known(point: &TestPoint) -> [&[Point]; 2] {
    [&point.known[CONDITIONAL], &point.known[FREE]]
}

impl PValueMethod for Biased<'_> {
    fn p_value(&self, point: &TestPoint, _: &[ToyCounts]) -> Option<PValue> {
        let dof = self.dof as usize;
        PValue::of_ln(self.fit.ln_p(&self.names, self.held(point), known(point), dof, point.statistic)?)
    }

    fn one_sided(&self, point: &TestPoint, _: &[ToyCounts], _: SignalSide) -> Option<PValue> {
        PValue::of_ln(self.fit.one_sided_ln_p(
            &self.names,
            self.held(point),
            known(point),
            point.statistic,
        )?)
    }
}
