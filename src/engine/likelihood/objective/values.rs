//! χ² and the residuals of the constraints alone, from a program that holds no derivative.
//!
//! It is far shorter than the program of a fit, so it serves wherever many points are only looked at.

use super::function::Objective;
use crate::formula::{LANES, Lanes, Program};
use crate::likelihood::constraint::ConstraintKind;
use crate::likelihood::data::DataSet;

/// The shift with which an inequality shows its residual however far it is from its limit.
const WHOLE_RESIDUAL: f64 = 1e300;

/// Evaluates an objective at any points, for one data set and one set of tested values.
pub struct ValueEvaluator<'e> {
    objective: &'e Objective,
    data: &'e DataSet,
    program: &'e Program,
    registers: Vec<Lanes>,
    scratch: Vec<f64>,
}

impl Objective {
    pub fn values<'e>(&'e self, data: &'e DataSet, tested: &[f64]) -> ValueEvaluator<'e> {
        let program = self.value_program.get_or_init(|| {
            let mut outputs = vec![self.chi2];
            outputs.extend(self.constraints.iter().map(|constraint| constraint.residual));
            Program::compile(&self.derivatives.graph, &self.inputs, &[], &outputs)
        });
        let controls = self.constraints.iter().flat_map(|constraint| {
            let shift = if constraint.kind == ConstraintKind::Inequality { WHOLE_RESIDUAL } else { 0.0 };
            [shift, 0.0]
        });
        let common_inputs = self.graph_data(data).chain(tested.iter().copied()).chain(controls);
        let mut registers = program.registers();
        for (register, value) in registers[self.domains.len()..].iter_mut().zip(common_inputs) {
            *register = Lanes::splat(value);
        }
        ValueEvaluator { objective: self, data, program, registers, scratch: Vec::new() }
    }

    /// χ² at each of `points`, whether or not it meets the constraints.
    pub fn chi2_at(&self, points: &[impl AsRef<[f64]>], data: &DataSet, tested: &[f64]) -> Vec<f64> {
        self.values(data, tested).chi2_at(points)
    }
}

impl ValueEvaluator<'_> {
    /// χ² at each of `points`, whether or not it meets the constraints.
    pub fn chi2_at(&mut self, points: &[impl AsRef<[f64]>]) -> Vec<f64> {
        let mut values = Vec::with_capacity(points.len());
        for batch in points.chunks(LANES) {
            self.program.run_at(batch, &mut self.registers);
            for (lane, point) in batch.iter().enumerate() {
                let mut chi2 = self.program.outputs(&self.registers)[0][lane];
                for summed in &self.objective.summed {
                    chi2 += summed.sums.chi2(point.as_ref(), self.data, &mut self.scratch);
                }
                values.push(chi2);
            }
        }
        values
    }

    /// The residual of each of the objective's constraints, at each of `points`. That of an inequality is negative
    /// where it has room.
    pub fn residuals_at(&mut self, points: &[impl AsRef<[f64]>]) -> Vec<Vec<f64>> {
        let mut residuals = Vec::with_capacity(points.len());
        for batch in points.chunks(LANES) {
            self.program.run_at(batch, &mut self.registers);
            let outputs = &self.program.outputs(&self.registers)[1..];
            residuals
                .extend((0..batch.len()).map(|lane| outputs.iter().map(|output| output[lane]).collect()));
        }
        residuals
    }
}
