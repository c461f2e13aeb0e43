//! χ² with any parameters of interest fixed, as one program that also gives its gradient and Hessian.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::summed::{Summed, Targets};
use crate::formula::{Deriver, Domain, Expr, Id, Isa, LANES, Lanes, Mask, Program};
use crate::likelihood::constraint::{Constraint, ConstraintKind};
use crate::likelihood::data::DataSet;
use crate::likelihood::derivatives::{Derivatives, Entry};
use crate::likelihood::distributions::Convexity;
use crate::likelihood::jacobian::Jacobian;
use crate::likelihood::sparsity::Sparsity;
use crate::likelihood::sums::MixedDerivative;
use crate::likelihood::terms::Properties;

/// The work that one entry of the Jacobian takes, in the unit of `Sums::work`.
const WORK_PER_ENTRY: usize = 4;

/// The merit and χ² come before all other outputs of the program.
const LEADING_OUTPUTS: usize = 2;

/// The function that a fit minimises.
///
/// The inputs of its program are a point, the values of a data set that are in the graph, the tested values, and a
/// shift and a weight for each constraint.
#[derive(Debug, Clone)]
pub struct Objective {
    /// The program that gives [`Outputs`]. They are whole only after [`Objective::add_sums`].
    pub program: Program,
    /// The parameters that vary, in the order of the derivatives.
    pub free: Vec<usize>,
    /// The domain of every parameter of the model.
    pub domains: Vec<Domain>,
    pub starts: Vec<Option<f64>>,
    /// The `start_spread` of every parameter.
    pub start_spreads: Vec<Option<f64>>,
    /// The parameter that each tested value sets, unless a constraint holds it.
    pub fixed: Vec<Option<usize>>,
    pub constraints: Vec<Constraint>,
    /// Which of the constraints are the config's own.
    pub stated: Range<usize>,
    pub sparsity: Sparsity,
    /// The number of values in a data set.
    pub data_len: usize,
    /// The properties of the sum of the model's terms.
    pub properties: Properties,
    /// What is known of χ² as a function of the free parameters.
    pub convexity: Convexity,
    /// The free parameters of each term.
    pub groups: Vec<Vec<usize>>,
    /// The rounding error of the residuals, in standard deviations. It matters for very precise values.
    pub rounding: f64,
    /// What fits must know if the problem is too ill-conditioned for JᵀJ.
    pub conditioning: Option<Conditioning>,
    /// The places in a data set of the values that the program reads.
    pub(super) graph_places: Vec<usize>,
    pub(super) summed: Vec<Summed>,
    pub(super) derivatives: Arc<Derivatives>,
    pub(super) inputs: Vec<Id>,
    /// The part of χ² that is in the graph.
    pub(super) chi2: Expr,
    pub(super) jacobian: Arc<OnceLock<Jacobian>>,
    /// The program behind [`Objective::values`].
    pub(super) value_program: Arc<OnceLock<Program>>,
}

/// What the fits of an ill-conditioned problem must know. It is measured at the best fit.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Conditioning {
    /// The smallest pivot of the Jacobian with unit columns, null directions aside.
    pub smallest_pivot: f64,
    /// The rounding error of the residuals from large terms that cancel, in standard deviations.
    pub rounding: f64,
}

/// The program's outputs, in their order. The derivatives are those of half the merit.
pub struct Outputs<'r> {
    /// The merit function: χ² plus the penalties of the constraints.
    pub merit: &'r Lanes,
    pub chi2: &'r Lanes,
    pub violations: &'r [Lanes],
    pub gradient: &'r [Lanes],
    /// JᵀJ, in the order of the sparsity pattern.
    pub gauss_newton: &'r [Lanes],
    /// What the Hessian has beyond JᵀJ.
    pub second_order: &'r [Lanes],
}

/// The objective at one point.
pub struct Evaluation {
    pub chi2: f64,
    /// The residual of each constraint.
    pub violations: Vec<f64>,
    /// Half the derivative of χ² by each free parameter.
    pub gradient: Vec<f64>,
}

impl Objective {
    #[must_use]
    pub fn with_conditioning(self, conditioning: Option<Conditioning>) -> Self {
        let rounding =
            conditioning.map_or(self.rounding, |conditioning| self.rounding.max(conditioning.rounding));
        Self { conditioning, rounding, ..self }
    }

    /// An estimate of this objective from one in `THINNING` rows or events, with the data set that it must be given in
    /// place of `data`. None if no term has enough of them.
    pub fn subsample(&self, data: &DataSet) -> Option<(Self, DataSet)> {
        if !self.has_sums() {
            return None;
        }
        let mut data = data.clone();
        let thinned: Vec<_> = self.summed.iter().map(|summed| summed.sums.subsample(&mut data)).collect();
        if thinned.iter().all(Option::is_none) {
            return None;
        }
        let mut objective = self.clone();
        for (summed, thinned) in objective.summed.iter_mut().zip(thinned) {
            if let Some(thinned) = thinned {
                summed.sums = thinned;
            }
        }
        Some((objective, data))
    }

    /// The Jacobian of the part of χ² that is in the graph. It is compiled when it is first needed, which for most
    /// problems is never.
    pub fn jacobian(&self) -> &Jacobian {
        self.jacobian.get_or_init(|| Jacobian::new(&self.derivatives, &self.inputs, &self.free))
    }

    /// The mixed derivatives of χ² by the parameters and the values of a data set, where they can be nonzero.
    pub fn data_derivatives(&self, point: &[f64], data: &DataSet) -> Vec<MixedDerivative> {
        let (parameter_inputs, other_inputs) = self.inputs.split_at(point.len());
        let mut graph = self.derivatives.graph.clone();
        let mut deriver = Deriver::new(&mut graph, &other_inputs[..self.graph_places.len()]);
        let mut derivatives = Vec::new();
        let mut exprs: Vec<Expr> = Vec::new();
        for &parameter in &self.free {
            for (datum, expr) in deriver.gradient(self.derivatives.total(Entry::Gradient(parameter))) {
                derivatives.push(MixedDerivative { parameter, place: self.graph_places[datum], value: 0.0 });
                exprs.push(expr);
            }
        }
        let program = Program::compile(&graph, &self.inputs, &[], &exprs);
        let registers = self.run(&program, point, data, &[], &self.controls(&[], 0.0));
        for (derivative, output) in derivatives.iter_mut().zip(program.outputs(&registers)) {
            derivative.value = output[0];
        }
        for summed in &self.summed {
            derivatives.extend(summed.sums.data_derivatives(&mut graph, parameter_inputs, point, data));
        }
        derivatives
    }

    /// Whether χ² is a quadratic that is conditioned well enough for its Hessian to describe it.
    pub fn is_quadratic(&self) -> bool {
        self.convexity == Convexity::Quadratic && self.conditioning.is_none()
    }

    /// Whether some of χ² is summed numerically, so that each fit needs its whole data set beside its registers.
    #[inline(always)]
    pub fn has_sums(&self) -> bool {
        !self.summed.is_empty()
    }

    /// The size of the problem, by which searches are scaled: the entries of the Jacobian, and as many more as its
    /// other work amounts to.
    pub fn size(&self) -> usize {
        (self.free.len() * self.data_len).max(1) + self.work() / WORK_PER_ENTRY
    }

    /// The work of one evaluation beyond that of the Jacobian, in the unit of `Sums::work`.
    pub fn work(&self) -> usize {
        self.summed.iter().map(|summed| summed.sums.work()).sum()
    }

    /// Whether each lane costs a whole evaluation of its own, and one far dearer than its Jacobian implies. Fits that
    /// merely fill idle lanes are then not free, so searches and toys make as few as they can.
    pub fn is_costly(&self) -> bool {
        self.work() > 0
    }

    /// The number of inputs that describe one fit: all but those of the constraints.
    pub fn row_len(&self) -> usize {
        self.domains.len() + self.graph_places.len() + self.fixed.len()
    }

    /// Where the tested values lie among those inputs.
    pub fn tested_inputs(&self) -> Range<usize> {
        self.row_len() - self.fixed.len()..self.row_len()
    }

    /// The values of a data set that are inputs of the program.
    pub fn graph_data(&self, data: &DataSet) -> impl Iterator<Item = f64> {
        let values = data.values.as_slice();
        self.graph_places.iter().map(move |&place| values[place])
    }

    /// Adds the numerical sums to one lane of the outputs, once the program has run. `scratch` is working memory.
    pub fn add_sums(&self, registers: &mut [Lanes], lane: usize, data: &DataSet, scratch: &mut Vec<f64>) {
        let point: Vec<f64> = registers[..self.domains.len()].iter().map(|input| input[lane]).collect();
        let [merit, chi2, rest @ ..] = self.program.outputs_mut(registers) else { return };
        let (gradient, matrices) = rest[self.constraints.len()..].split_at_mut(self.free.len());
        let (gauss_newton, second_order) = matrices.split_at_mut(self.sparsity.columns.len());
        let mut targets = Targets { merit, chi2, gradient, gauss_newton, second_order };
        for summed in &self.summed {
            summed.add_to(&mut targets, lane, &summed.sums.evaluate(&point, data, scratch));
        }
    }

    /// Rows that stand for the numerical sums beside those of [`Objective::jacobian`]. Each has an entry for every free
    /// parameter, and then the residual. Their number does not depend on the point.
    pub fn reduced_rows(&self, point: &[f64], data: &DataSet) -> Vec<Vec<f64>> {
        let mut rows = Vec::new();
        for Summed { sums, .. } in &self.summed {
            let mut columns: Vec<Option<usize>> =
                self.free.iter().map(|parameter| sums.parameters().binary_search(parameter).ok()).collect();
            columns.push(Some(sums.parameters().len()));
            for row in sums.least_squares_rows(point, data) {
                rows.push(columns.iter().map(|column| column.map_or(0.0, |column| row[column])).collect());
            }
        }
        rows
    }

    /// χ² and its gradient at each of `points`, with no penalties.
    pub fn gradients_at(&self, points: &[impl AsRef<[f64]>], data: &DataSet) -> Vec<Evaluation> {
        let mut scratch = Vec::new();
        let mut registers = self.program.registers();
        for (register, value) in registers[self.domains.len()..].iter_mut().zip(self.graph_data(data)) {
            *register = Lanes::splat(value);
        }
        let mut evaluations = Vec::with_capacity(points.len());
        for batch in points.chunks(LANES) {
            self.program.run_at(batch, &mut registers);
            for lane in 0..batch.len() {
                self.add_sums(&mut registers, lane, data, &mut scratch);
                let outputs = self.outputs(&registers);
                let in_lane = |outputs: &[Lanes]| outputs.iter().map(|output| output[lane]).collect();
                evaluations.push(Evaluation {
                    chi2: outputs.chi2[lane],
                    violations: in_lane(outputs.violations),
                    gradient: in_lane(outputs.gradient),
                });
            }
        }
        evaluations
    }

    /// The registers after evaluating one point, in the first lane. Each constraint's weight is `stiffness` over its
    /// scale.
    pub fn evaluate(&self, point: &[f64], data: &DataSet, tested: &[f64], stiffness: f64) -> Vec<Lanes> {
        self.evaluate_with(point, data, tested, &self.controls(tested, stiffness))
    }

    /// The shift and the weight of each constraint, for penalties of this stiffness. A formula makes its own choices.
    pub fn controls(&self, tested: &[f64], stiffness: f64) -> Vec<[f64; 2]> {
        let weight = |constraint: &Constraint| match constraint.kind {
            ConstraintKind::Side => 0.0,
            _ => stiffness / constraint.scale(|index| tested[index]),
        };
        self.constraints.iter().map(|constraint| [0.0, weight(constraint)]).collect()
    }

    /// The registers after evaluating one point with any `controls`, in the first lane.
    pub fn evaluate_with(
        &self,
        point: &[f64],
        data: &DataSet,
        tested: &[f64],
        controls: &[[f64; 2]],
    ) -> Vec<Lanes> {
        let mut registers = self.run(&self.program, point, data, tested, controls);
        self.add_sums(&mut registers, 0, data, &mut Vec::new());
        registers
    }

    /// Runs any `program` that has this objective's inputs, in the first lane. No numerical sum is added.
    pub fn run(
        &self,
        program: &Program,
        point: &[f64],
        data: &DataSet,
        tested: &[f64],
        controls: &[[f64; 2]],
    ) -> Vec<Lanes> {
        let mut registers = program.registers();
        let inputs = point.iter().copied().chain(self.graph_data(data)).chain(tested.iter().copied());
        for (register, value) in registers.iter_mut().zip(inputs.chain(controls.concat())) {
            register[0] = value;
        }
        program.run(Isa::widest(), &mut registers, &Mask::first(1));
        registers
    }

    #[inline(always)]
    pub fn outputs<'r>(&self, registers: &'r [Lanes]) -> Outputs<'r> {
        let outputs = self.program.outputs(registers);
        let (violations, derivatives) = outputs[LEADING_OUTPUTS..].split_at(self.constraints.len());
        let (gradient, matrices) = derivatives.split_at(self.free.len());
        let (gauss_newton, second_order) = matrices.split_at(self.sparsity.columns.len());
        Outputs { merit: &outputs[0], chi2: &outputs[1], violations, gradient, gauss_newton, second_order }
    }
}
