//! A part of a graph as a flat program, and the interpreter that runs it on a batch of points at once.
//!
//! The interpreter is a register machine in which each register holds one number for each lane. The cost of
//! decoding an instruction is thus shared by all the points of a batch.

use std::sync::Arc;

use smallvec::SmallVec;

use super::extended::{Aligned, Extended};
use super::lanes::{Isa, LANES, Lanes, Mask, Vector, VectorMask, in_turn};
use super::math;
use super::schedule::{Instruction, Operation, ProgramSchedule};
use crate::formula::graph::special::Special;
use crate::formula::graph::spline::Spline;
use crate::formula::graph::{Expr, Graph, Id, ONE, SumTerm, Unary};

/// The largest divisor that is safe. Second derivatives hold the cube of a divisor's inverse, which
/// underflows beyond it.
const LARGEST_DIVISOR: f64 = 1e100;

/// The argument below which an exponential is smaller than the inverse of [`LARGEST_DIVISOR`].
const LOWEST_EXPONENT: f64 = -230.0;

/// Beyond this argument, the hyperbolic functions and erfc equal their asymptotic forms to the last digit.
const TAIL: f64 = 25.0;

/// The terms that a program needs for each of its inputs and outputs before it pays to move fits to the first
/// lanes.
const TERMS_TO_NARROW: usize = 10;

/// Expressions of a graph, compiled for evaluation.
///
/// The caller keeps the registers. They hold the inputs first, then the outputs, then the number 1 and the
/// working values.
#[derive(Debug, Clone)]
pub struct Program {
    /// The sums, in order. Nearly all work is sums, so they run in a loop of their own.
    sums: Vec<SumInstruction>,
    /// The terms of all the sums, one sum after another.
    terms: Vec<SumTerm>,
    /// The other instructions. Here [`Operation::Sum`] stands for a run of sums, and counts those, not their
    /// terms.
    instructions: Vec<Instruction>,
    splines: Vec<Arc<Spline>>,
    input_count: usize,
    output_count: usize,
    register_count: usize,
}

/// An instruction to add up the next so many terms.
#[derive(Debug, Clone, Copy)]
struct SumInstruction {
    result: Id,
    term_count: u32,
}

/// The extreme operands and results that each lane has met in one run.
struct Extremes<const W: usize> {
    largest_divisor: Vector<W>,
    smallest_divisor: Vector<W>,
    lowest_exponent: Vector<W>,
    largest_power: Vector<W>,
}

impl Program {
    /// A stand-in for an input that takes a register, though no formula reads it.
    pub const UNREAD: Id = ONE;

    /// Compiles the `outputs` as functions of the `inputs`. An input that they need but the list lacks reads
    /// as NaN.
    ///
    /// The nodes of each of the `stages` are computed before those of the next, which can save registers.
    pub fn compile(graph: &Graph, inputs: &[Id], stages: &[Vec<Expr>], outputs: &[Expr]) -> Self {
        let schedule = ProgramSchedule::new(graph, inputs, stages, outputs);
        let mut sums = Vec::new();
        let mut instructions = Vec::new();
        for instruction in schedule.instructions {
            let Instruction { result, operation: Operation::Sum { count: term_count } } = instruction else {
                instructions.push(instruction);
                continue;
            };
            sums.push(SumInstruction { result, term_count });
            match instructions.last_mut() {
                Some(Instruction { operation: Operation::Sum { count: run_length }, .. }) => *run_length += 1,
                _ => instructions.push(Instruction { result, operation: Operation::Sum { count: 1 } }),
            }
        }
        Self {
            sums,
            terms: schedule.terms,
            instructions,
            splines: graph.splines().to_vec(),
            input_count: inputs.len(),
            output_count: outputs.len(),
            register_count: schedule.register_count,
        }
    }

    /// The work of a run, in terms of a sum. An elementary function costs about ten of those.
    pub fn work(&self) -> usize {
        self.terms.len() + 10 * self.instructions.len()
    }

    /// Fresh registers for [`Program::run`].
    pub fn registers(&self) -> Vec<Lanes> {
        let mut registers = vec![Lanes::ZERO; self.register_count];
        registers[self.input_count + self.output_count] = Lanes::splat(1.0);
        registers
    }

    /// The registers that hold the outputs.
    pub fn outputs<'r>(&self, registers: &'r [Lanes]) -> &'r [Lanes] {
        &registers[self.input_count..][..self.output_count]
    }

    pub fn outputs_mut<'r>(&self, registers: &'r mut [Lanes]) -> &'r mut [Lanes] {
        &mut registers[self.input_count..][..self.output_count]
    }

    /// The outputs at one point.
    pub fn evaluate(&self, point: &[f64]) -> Vec<f64> {
        self.evaluate_all(&[point]).swap_remove(0)
    }

    /// The outputs at each of `points`.
    pub fn evaluate_all(&self, points: &[impl AsRef<[f64]>]) -> Vec<Vec<f64>> {
        self.evaluate_first(points, self.output_count)
    }

    /// The first `count` outputs at each of `points`.
    pub fn evaluate_first(&self, points: &[impl AsRef<[f64]>], count: usize) -> Vec<Vec<f64>> {
        let mut registers = self.registers();
        let mut results = Vec::with_capacity(points.len());
        for batch in points.chunks(LANES) {
            self.run_at(batch, &mut registers);
            let outputs = &self.outputs(&registers)[..count];
            results.extend((0..batch.len()).map(|lane| outputs.iter().map(|output| output[lane]).collect()));
        }
        results
    }

    /// Runs with one of `points` in each lane. They fill the first inputs, and any others stay as they are.
    pub fn run_at(&self, points: &[impl AsRef<[f64]>], registers: &mut [Lanes]) {
        for (lane, point) in points.iter().enumerate() {
            for (input, &coordinate) in registers[..self.input_count].iter_mut().zip(point.as_ref()) {
                input[lane] = coordinate;
            }
        }
        self.run(Isa::widest(), registers, &Mask::first(points.len()));
    }

    /// Computes the outputs from the inputs, which stay as they are. In the `wanted` lanes, they are right
    /// even if a value on the way overflows or underflows.
    ///
    /// The outputs in other lanes mean nothing. With few wanted, a long program runs on fewer lanes, which
    /// changes no result.
    pub fn run(&self, isa: Isa, registers: &mut [Lanes], wanted: &Mask) {
        let is_long = self.terms.len() > TERMS_TO_NARROW * (self.input_count + self.output_count);
        let lanes_to_run = if is_long { wanted.bits().count_ones() } else { u32::MAX };
        match lanes_to_run {
            ..=4 => self.run_narrow::<4>(isa, registers, wanted),
            5..=8 => self.run_narrow::<8>(isa, registers, wanted),
            _ => self.run_first_lanes(isa, registers, wanted),
        }
    }

    /// Swaps the wanted lanes into the first `W`, runs those, and swaps them back.
    fn run_narrow<const W: usize>(&self, isa: Isa, registers: &mut [Lanes], wanted: &Mask) {
        let mut wanted_after_swaps = VectorMask::<W>::NONE;
        let mut swaps = SmallVec::<[(usize, usize); LANES]>::new();
        let mut spare_lanes = (!*wanted).lanes();
        for lane in wanted.lanes() {
            let place = if lane < W { lane } else { spare_lanes.next().unwrap_or(lane) };
            if place != lane {
                swaps.push((place, lane));
            }
            wanted_after_swaps.set(place, true);
        }
        let swap_lanes = |registers: &mut [Lanes]| {
            for register in registers {
                for &(place, lane) in &swaps {
                    register.0.swap(place, lane);
                }
            }
        };
        swap_lanes(&mut registers[..self.input_count]);
        self.run_first_lanes(isa, registers, &wanted_after_swaps);
        swap_lanes(&mut registers[..self.input_count + self.output_count]);
    }

    /// Runs the first `W` lanes, and repeats in extended arithmetic each wanted lane whose outputs are
    /// suspect.
    fn run_first_lanes<const W: usize>(&self, isa: Isa, registers: &mut [Lanes], wanted: &VectorMask<W>) {
        let suspect = isa.run(
            #[inline(always)]
            || self.interpret(registers) & *wanted,
        );
        for lane in suspect.lanes() {
            self.run_extended(registers, lane);
        }
    }

    /// Runs the first `W` lanes in doubles. Gives the lanes in which the range of doubles may not have been
    /// enough.
    ///
    /// Fits spend most of their time here. It is one function, so that all of it is compiled together for each
    /// instruction set.
    #[inline(always)]
    fn interpret<const W: usize>(&self, registers: &mut [Lanes]) -> VectorMask<W> {
        // The extremes that each lane meets show where the range may not be enough. The operands of logarithms
        // and powers count as divisors, since derivatives divide by them.
        let mut largest_divisor = Vector::ZERO;
        let mut lowest_exponent = Vector::ZERO;
        let mut smallest_divisor = Vector::splat(1.0);
        let mut largest_power = Vector::ZERO;

        let mut later_sums = &self.sums[..];
        let mut later_terms = &self.terms[..];
        for &Instruction { result, operation } in &self.instructions {
            let value = match operation {
                Operation::Sum { count } => {
                    let sums;
                    (sums, later_sums) = later_sums.split_at(count as usize);
                    for &SumInstruction { result, term_count } in sums {
                        let terms;
                        (terms, later_terms) = later_terms.split_at(term_count as usize);
                        let mut sum = Vector::<W>::ZERO;
                        for term in terms {
                            if W < LANES {
                                in_turn();
                            }
                            sum += registers[term.left as usize].head::<W>()
                                * term.factor.0
                                * registers[term.right as usize].head::<W>();
                        }
                        registers[result as usize].set_head(sum);
                    }
                    continue;
                }
                Operation::SinCos { angle, cosine } => {
                    let (sin, cos) = math::sin_cos::<W>(&registers[angle as usize].head());
                    registers[result as usize].set_head(sin);
                    registers[cosine as usize].set_head(cos);
                    continue;
                }
                Operation::Unary(function, operand) => {
                    let argument = registers[operand as usize].head::<W>();
                    match function {
                        Unary::Recip | Unary::Log | Unary::Power(_) => {
                            largest_divisor = argument.abs().max(largest_divisor);
                            smallest_divisor = argument.abs().min(smallest_divisor);
                        }
                        Unary::Exp => lowest_exponent = argument.min(lowest_exponent),
                        // Its tail falls as exp(−x²).
                        Unary::Special(Special::Erfc) => {
                            lowest_exponent = (argument * argument.abs() * -1.0).min(lowest_exponent);
                        }
                        _ => {}
                    }
                    let value = self.unary(function, &argument);
                    if matches!(
                        function,
                        Unary::Exp | Unary::Power(_) | Unary::Special(Special::Sinh | Special::Cosh)
                    ) {
                        largest_power = value.abs().max(largest_power);
                    }
                    value
                }
                Operation::Atan2 { y, x } => {
                    registers[y as usize].head().zip(registers[x as usize].head(), math::atan2)
                }
                Operation::Select { test, yes, no } => {
                    let test = registers[test as usize].head::<W>();
                    let yes = registers[yes as usize].head();
                    let no = registers[no as usize].head();
                    // A test that is NaN passes neither comparison, and is itself the result.
                    test.gt(0.0).select(yes, test.le(0.0).select(no, test))
                }
            };
            registers[result as usize].set_head(value);
        }

        self.suspect_lanes(
            registers,
            &Extremes { largest_divisor, smallest_divisor, lowest_exponent, largest_power },
        )
    }

    /// The lanes whose outputs may be wrong for lack of range, after a run that met these `extremes`.
    #[inline(always)]
    fn suspect_lanes<const W: usize>(&self, registers: &[Lanes], extremes: &Extremes<W>) -> VectorMask<W> {
        let &Extremes { largest_divisor, smallest_divisor, lowest_exponent, largest_power } = extremes;
        let has_underflowed = lowest_exponent.lt(LOWEST_EXPONENT);
        let has_huge_divisor = largest_divisor.gt(LARGEST_DIVISOR);
        let has_huge_power = largest_power.gt(LARGEST_DIVISOR);
        let is_extreme = has_underflowed | has_huge_divisor | has_huge_power;
        if !is_extreme.any() {
            return VectorMask::NONE;
        }
        // An output that is NaN spoils the total, but does not count as the largest.
        let mut total = Vector::ZERO;
        let mut largest = Vector::ZERO;
        for output in self.outputs(registers).iter().map(Lanes::head::<W>) {
            total += output.abs();
            largest = output.abs().gt(largest).select(output.abs(), largest);
        }
        // Underflow is mostly harmless, as in the tail of a Gaussian. It does harm in 0 · ∞, which is NaN,
        // and in 1/0. So does overflow in a branch that is not taken. Any other infinite output is truly too large.
        let may_be_finite = largest.lt(f64::INFINITY) | smallest_divisor.lt(1.0 / LARGEST_DIVISOR);
        // A huge divisor is harmless too, unless a huge power stands above it.
        (is_extreme & !total.lt(f64::INFINITY) & may_be_finite) | (has_huge_divisor & has_huge_power)
    }

    /// The `function` of each lane of the `argument`.
    #[inline(always)]
    fn unary<const W: usize>(&self, function: Unary, argument: &Vector<W>) -> Vector<W> {
        match function {
            Unary::Recip => Vector::splat(1.0) / *argument,
            Unary::Sqrt => argument.map(f64::sqrt),
            Unary::Exp => argument.map(math::exp),
            Unary::Log => argument.map(math::log),
            Unary::Abs => argument.abs(),
            Unary::Round => argument.map(math::round),
            Unary::Special(special) => argument.map(|x| special.at(x)),
            Unary::Power(exponent) => (argument.map(math::log) * exponent.0).map(math::exp),
            Unary::Spline { index, order } => {
                argument.map(|x| self.splines[index as usize].derivative(order, x))
            }
            Unary::Sin | Unary::Cos => unreachable!("sines and cosines are emitted in pairs"),
        }
    }

    /// Runs one `lane` again in [`Extended`] arithmetic, and overwrites its outputs.
    #[cold]
    fn run_extended(&self, registers: &mut [Lanes], lane: usize) {
        let mut values: Vec<Extended> =
            registers.iter().map(|register| Extended::new(register[lane])).collect();
        let mut sums = self.sums.iter();
        let mut terms = self.terms.iter();
        for &Instruction { result, operation } in &self.instructions {
            values[result as usize] = match operation {
                Operation::Sum { count } => {
                    for &SumInstruction { result, term_count } in sums.by_ref().take(count as usize) {
                        let mut sum = Extended::new(0.0);
                        for term in terms.by_ref().take(term_count as usize) {
                            let factor = Extended::new(term.factor.0);
                            sum = sum + values[term.left as usize] * factor * values[term.right as usize];
                        }
                        values[result as usize] = sum;
                    }
                    continue;
                }
                Operation::SinCos { angle, cosine } => {
                    let (sin, cos) = libm::sincos(values[angle as usize].value());
                    values[cosine as usize] = Extended::new(cos);
                    Extended::new(sin)
                }
                Operation::Unary(function, operand) => {
                    self.extended_unary(function, values[operand as usize])
                }
                Operation::Atan2 { y, x } => {
                    let Aligned { left: y, right: x, .. } = values[y as usize].aligned(values[x as usize]);
                    Extended::new(math::atan2(y, x))
                }
                Operation::Select { test, yes, no } => match values[test as usize].mantissa() {
                    sign if sign.is_nan() => values[test as usize],
                    sign if sign > 0.0 => values[yes as usize],
                    _ => values[no as usize],
                },
            };
        }
        for output in self.input_count..self.input_count + self.output_count {
            registers[output][lane] = values[output].value();
        }
    }

    /// The `function` of an extended number. The rarer functions take the nearest double.
    fn extended_unary(&self, function: Unary, argument: Extended) -> Extended {
        let size = argument.value().abs();
        match function {
            Unary::Recip => argument.recip(),
            Unary::Sqrt => argument.sqrt(),
            Unary::Exp => argument.exp(),
            Unary::Log => argument.ln(),
            Unary::Abs => argument.abs(),
            Unary::Power(exponent) => (argument.ln() * Extended::new(exponent.0)).exp(),
            Unary::Special(Special::Cosh) if size > TAIL => argument.abs().exp() * Extended::new(0.5),
            Unary::Special(Special::Sinh) if size > TAIL => {
                argument.abs().exp() * Extended::new(0.5_f64.copysign(argument.mantissa()))
            }
            Unary::Special(Special::Erfc) if argument.value() > TAIL => argument.erfc_of_large(),
            _ => Extended::new(self.unary(function, &Vector([argument.value()]))[0]),
        }
    }
}
