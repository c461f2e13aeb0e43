//! A function of observables, summed over many points with its derivatives.
//!
//! It is differentiated only by the few numbers that all points share, and the chain rule does the rest once.

use std::ops::Range;

use crate::formula::{
    Deriver, Expr, Graph, Id, Isa, LANES, Lanes, Mask, Products, RowProgram, Unary, Vector, in_turn, math,
    summed,
};
use crate::likelihood::chain::Chain;
use crate::likelihood::totals::{Totals, triangular};

/// The numbers of some points: a column for each observable, and perhaps weights.
#[derive(Clone, Copy)]
pub struct Points<'p> {
    pub columns: &'p [&'p [f64]],
    pub weights: Option<&'p [f64]>,
}

/// What is summed over the points, for a function f.
#[derive(Clone, Copy, PartialEq)]
pub enum Summation {
    /// The function itself, as for an integral.
    Plain,
    /// −2 ln f, whose derivatives are halved as those of χ² are.
    Likelihood,
}

/// Some functions of observables, compiled to be evaluated at many points. The first can also be summed over them.
#[derive(Debug)]
pub struct Kernel {
    /// The chain rule from the variables to the numbers that all points share.
    pub chain: Chain,
    /// How many such numbers there are.
    shared: usize,
    /// The value of each function.
    values: RowProgram,
    /// The summand, its gradient and then the entries of `second_order`.
    derivatives: RowProgram,
    /// The place in a lower triangle of each second derivative that can be nonzero.
    second_order: Vec<usize>,
    is_likelihood: bool,
}

impl Kernel {
    /// Compiles `functions` of the `variables` and the `observables`. The `summation` applies to the first of them.
    pub fn new(
        graph: &Graph,
        variables: &[Id],
        observables: &[Id],
        functions: &[Expr],
        summation: Summation,
    ) -> Self {
        let shared = graph.shared_by_rows(functions, observables);
        let shared_exprs: Vec<Expr> = shared.iter().map(|&id| Expr::of(id)).collect();
        let chain = Chain::new(graph, variables, &shared_exprs);

        // From here on, the shared numbers and the observables are the inputs of a small graph of their own.
        let nodes: Vec<Id> = functions.iter().map(|function| function.node).collect();
        let (mut graph, inputs, roots) = graph.extract(&[&shared, observables].concat(), &nodes);
        let functions: Vec<Expr> =
            roots.into_iter().zip(functions).map(|(root, function)| root.times(function.factor)).collect();
        let (inputs, columns) = inputs.split_at(shared.len());
        let function = functions[0];
        let (summand, slope) = match summation {
            Summation::Plain => (function, Expr::ONE),
            Summation::Likelihood => {
                (graph.apply(Unary::Log, function).times(-2.0), graph.div(-Expr::ONE, function))
            }
        };
        let mut deriver = Deriver::new(&mut graph, inputs);
        let mut outputs = vec![Expr::ZERO; 1 + shared.len()];
        outputs[0] = summand;
        for (number, derivative) in deriver.gradient(function) {
            outputs[1 + number] = deriver.graph.mul(derivative, slope);
        }
        let mut products = Products::new();
        deriver.add_curvature(&[(function, slope)], &mut products);
        let mut second_order = Vec::new();
        for ((row, column), entry) in summed(&mut graph, products) {
            second_order.push(triangular(row, column));
            outputs.push(entry);
        }
        Self {
            chain,
            shared: shared.len(),
            values: RowProgram::compile(&graph, inputs, columns, &functions),
            derivatives: RowProgram::compile(&graph, inputs, columns, &outputs),
            second_order,
            is_likelihood: summation == Summation::Likelihood,
        }
    }

    /// What evaluates the functions, for these values of the shared numbers.
    pub fn evaluator(&self, shared: &[f64]) -> Evaluator<'_> {
        Evaluator { program: &self.values, registers: self.values.registers(shared) }
    }

    /// What evaluates the summand and its derivatives, for these values of the shared numbers.
    pub fn derivative_evaluator(&self, shared: &[f64]) -> Evaluator<'_> {
        Evaluator { program: &self.derivatives, registers: self.derivatives.registers(shared) }
    }

    /// The functions of that evaluator that are the first and the second derivative by one shared number.
    pub fn derivatives_by(&self, number: usize) -> impl Iterator<Item = usize> {
        let second = self.second_order.iter().position(|&place| place == triangular(number, number));
        std::iter::once(1 + number).chain(second.map(|entry| 1 + self.shared + entry))
    }

    /// The totals by the shared numbers. JᵀJ of a likelihood is the sum of the products of its scores.
    pub fn totals(&self, shared: &[f64], Points { columns, weights }: Points) -> Totals {
        let isa = Isa::widest();
        let size = self.shared;
        let rows = columns[0].len();
        let mut registers = self.derivatives.registers(shared);
        let products = if self.is_likelihood { triangular(size, 0) } else { 0 };
        let mut sums = vec![Lanes::ZERO; 1 + size + products + self.second_order.len()];
        let mut scores = vec![Lanes::ZERO; size];
        isa.run(
            #[inline(always)]
            || {
                let (value_and_gradient, rest) = sums.split_at_mut(1 + size);
                let (gauss_newton, second_order) = rest.split_at_mut(products);
                for start in (0..rows).step_by(LANES) {
                    let count = LANES.min(rows - start);
                    let outputs = self.derivatives.run(
                        isa,
                        &mut registers,
                        count,
                        #[inline(always)]
                        |column| Lanes::padded(&columns[column][start..][..count]),
                    );
                    let weight = weights_of(weights, start..start + count);
                    value_and_gradient[0] += outputs.get(0) * weight;
                    // No further point can give the sum a value again.
                    if value_and_gradient[0][0].is_nan() {
                        return;
                    }
                    for a in 0..size {
                        in_turn();
                        scores[a] = outputs.get(1 + a);
                        let weighted = scores[a] * weight;
                        value_and_gradient[1 + a] += weighted;
                        if self.is_likelihood {
                            for (sum, score) in gauss_newton[triangular(a, 0)..].iter_mut().zip(&scores[..=a])
                            {
                                in_turn();
                                *sum += weighted * *score;
                            }
                        }
                    }
                    for (entry, sum) in second_order.iter_mut().enumerate() {
                        in_turn();
                        *sum += outputs.get(1 + size + entry) * weight;
                    }
                }
            },
        );
        let mut sums = sums.iter().map(|Vector(lanes)| lanes.iter().sum::<f64>());
        let mut totals = Totals::zeros(size);
        for (total, sum) in totals.packed_mut()[..1 + size + products].iter_mut().zip(&mut sums) {
            *total = sum;
        }
        let second_order = totals.parts_mut().second_order;
        for (&place, sum) in self.second_order.iter().zip(sums) {
            second_order[place] = sum;
        }
        totals
    }
}

/// A kernel's functions, for fixed values of the shared numbers.
pub struct Evaluator<'k> {
    program: &'k RowProgram,
    registers: Vec<Lanes>,
}

impl Evaluator<'_> {
    /// One of the functions at each point.
    pub fn values(&mut self, function: usize, columns: &[impl AsRef<[f64]>]) -> Vec<f64> {
        let rows = columns[0].as_ref().len();
        let mut values = Vec::with_capacity(rows + LANES);
        self.for_each_batch(
            function,
            columns,
            #[inline(always)]
            |_, batch| values.extend_from_slice(&batch.0),
        );
        values.truncate(rows);
        values
    }

    /// The sum of the logarithms of the first function over the points, each with its weight if there are any.
    pub fn log_sum(&mut self, columns: &[impl AsRef<[f64]>], weights: Option<&[f64]>) -> f64 {
        let mut sum = Lanes::ZERO;
        self.for_each_batch(
            0,
            columns,
            #[inline(always)]
            |rows, mut batch| {
                // A plain loop is compiled with the vector instructions of its caller, and `map` is not.
                for density in &mut batch.0 {
                    *density = math::log(*density);
                }
                sum += batch * weights_of(weights, rows);
            },
        );
        sum.0.iter().sum()
    }

    /// Shows `visit` the rows of each batch of points, and one of the functions there.
    #[inline(always)]
    fn for_each_batch(
        &mut self,
        function: usize,
        columns: &[impl AsRef<[f64]>],
        mut visit: impl FnMut(Range<usize>, Lanes),
    ) {
        let isa = Isa::widest();
        let rows = columns[0].as_ref().len();
        isa.run(
            #[inline(always)]
            || {
                for start in (0..rows).step_by(LANES) {
                    let count = LANES.min(rows - start);
                    let outputs = self.program.run(
                        isa,
                        &mut self.registers,
                        count,
                        #[inline(always)]
                        |column| Lanes::padded(&columns[column].as_ref()[start..][..count]),
                    );
                    visit(start..start + count, outputs.get(function));
                }
            },
        );
    }
}

/// The weights of a batch of `rows`, which are 1 if there are none. A spare lane has the weight 0.
#[inline(always)]
fn weights_of(weights: Option<&[f64]>, rows: Range<usize>) -> Lanes {
    let count = rows.len();
    let weight = weights.map_or(Lanes::splat(1.0), |weights| Lanes::padded(&weights[rows]));
    if count == LANES { weight } else { Mask::first(count).select(weight, 0.0) }
}
