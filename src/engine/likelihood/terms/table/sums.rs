//! χ² of a block of rows with its derivatives, for one point and one data set.
//!
//! Programs give each row's entries of the Jacobian, which are whitened and multiplied numerically. Rows are summed
//! in tiles and those in parts, whose sizes are fixed, so the sums are the same for any number of threads.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use flavfit_input::config::limits::{JACOBIAN_ENTRIES, exceeded};
use flavfit_input::error::Problem;
use rayon::prelude::*;

use super::rows::RowBlock;
use super::segment::{OutputMatrix, RowInputs, RowOutput, Segment, SegmentProgram};
use crate::formula::{Degree, Deriver, Expr, Graph, Id, LANES, Products, Unary, summed};
use crate::likelihood::data::DataSet;
use crate::likelihood::gram::{WIDTH, add_gram, add_rows};
use crate::likelihood::sums::{MixedDerivative, Sums, THINNING, check_size};
use crate::likelihood::totals::{Totals, triangular};
use crate::linalg::dot;

/// The rows whose Jacobian is held at once.
const ROWS_PER_TILE: usize = 512;

/// The rows that a thread takes at once.
const ROWS_PER_PART: usize = 64 * ROWS_PER_TILE;

/// A block of rows as a part of χ².
#[derive(Debug)]
pub struct RowSums {
    block: Arc<RowBlock>,
    /// The model's parameters that the rows depend on, in rising order: the columns of the Jacobian.
    parameters: Vec<usize>,
    /// How many parameters the model had when the programs were compiled. Later ones have no effect on these rows.
    known_parameters: usize,
    /// The programs of each segment.
    programs: Arc<[SegmentPrograms]>,
    /// What its rows stand for, if it is a subsample.
    thinned: Option<Thinned>,
    /// Whether the Hessian has a part beyond JᵀJ.
    is_curved: bool,
    /// JᵀJ of a linear model is the same at every point and for all data.
    constant_gram: Option<OnceLock<Vec<f64>>>,
}

/// The programs of one segment.
#[derive(Debug)]
struct SegmentPrograms {
    /// The weighted Jacobian, with the residuals as its last column.
    linearised: SegmentProgram,
    /// The residuals alone, as the first column. Only correlated rows need them.
    residuals: Option<SegmentProgram>,
    /// The totals but for JᵀJ. For independent rows, also the Jacobian if it varies. Correlated ones have the weights ρ⁻¹z.
    sums: SegmentProgram,
    /// The χ² alone. Only independent rows have it.
    chi2: Option<SegmentProgram>,
}

/// How a subsample relates to the whole block.
#[derive(Debug)]
struct Thinned {
    /// The place of each of its rows in a data set.
    places: Vec<usize>,
    /// The rows that each stands for.
    weight: f64,
}

/// The columns of the whitened matrix of correlated rows.
#[derive(Clone, Copy, PartialEq)]
enum Whitened {
    Residuals,
    JacobianAndResiduals,
}

impl RowSums {
    /// `deriver` differentiates by `inputs`, which are those of the model's parameters.
    pub fn new(deriver: &mut Deriver, inputs: &[Id], block: &Arc<RowBlock>) -> Result<Self, Problem> {
        let formulas = || block.segments.iter().flat_map(|segment| &segment.formulas);
        let parameters = deriver.graph.used_among(inputs, formulas().map(|formula| formula.summand.argument));
        let rows: usize = block.segments.iter().map(|segment| segment.rows.len()).sum();
        if rows * parameters.len() > JACOBIAN_ENTRIES {
            return Err(Problem::new(exceeded("values times parameters of a measurement", JACOBIAN_ENTRIES)));
        }
        let is_linear = formulas().all(|formula| formula.summand.weight.value().is_some())
            && deriver.graph.degree(formulas().map(|formula| formula.summand.argument), inputs)
                <= Degree::Affine;
        let mut sums = Self {
            block: block.clone(),
            parameters,
            known_parameters: inputs.len(),
            programs: Arc::default(),
            thinned: None,
            is_curved: false,
            constant_gram: is_linear.then(OnceLock::new),
        };
        let programs = block.segments.iter().map(|segment| sums.compile(deriver, inputs, segment));
        Ok(Self { programs: programs.collect::<Result<_, _>>()?, ..sums })
    }

    /// The rows that each of its rows stands for.
    fn weight(&self) -> f64 {
        self.thinned.as_ref().map_or(1.0, |thinned| thinned.weight)
    }

    /// The values of a data set as its rows number them, which for a subsample is afresh.
    fn numbered_data<'d>(&self, data: &'d DataSet) -> Cow<'d, [f64]> {
        match &self.thinned {
            Some(thinned) => thinned.places.iter().map(|&place| data.values[place]).collect(),
            None => Cow::Borrowed(&data.values),
        }
    }

    /// Derives and compiles the programs of one segment, and notes whether it is curved.
    fn compile(
        &mut self,
        deriver: &mut Deriver,
        inputs: &[Id],
        segment: &Segment,
    ) -> Result<SegmentPrograms, Problem> {
        let residual_column = self.parameters.len();
        let is_correlated = self.block.correlated.is_some();
        let mut weights = Vec::new();
        if is_correlated {
            weights.extend(segment.formulas.iter().map(|_| deriver.graph.input(false)));
        }
        let mut jacobian = Vec::new();
        let mut residuals = Vec::new();
        // Each product is added to one of the packed totals: χ², then the gradient, JᵀJ and the second-order part.
        let mut totals = Products::new();
        let mut second_order = Products::new();
        let mut seeds = Vec::new();
        for (formula, row) in segment.formulas.iter().enumerate() {
            let summand = row.summand;
            let gradient = deriver.gradient(summand.argument);
            let graph = &mut *deriver.graph;
            let slope = if is_correlated { Expr::of(weights[formula]) } else { summand.gradient };
            let root_weight = graph.apply(Unary::Sqrt, summand.weight);
            for &(parameter, derivative) in &gradient {
                let column = self.column(parameter);
                jacobian.push(RowOutput { formula, column, expr: graph.mul(derivative, root_weight) });
                totals.push((1 + column, slope, derivative));
            }
            let residual = graph.div(summand.gradient, root_weight);
            residuals.push(RowOutput { formula, column: residual_column, expr: residual });
            if !is_correlated {
                totals.push((0, summand.value, Expr::ONE));
            }
            summand.add_second_order(graph, &gradient, &mut second_order);
            seeds.push((summand.argument, slope));
            // A few formulas at a time share their work, and cannot outgrow the memory unseen.
            if seeds.len() == LANES || formula + 1 == segment.formulas.len() {
                deriver.add_curvature(&std::mem::take(&mut seeds), &mut second_order);
            }
            check_size(deriver.graph, second_order.len())?;
        }
        self.is_curved |= !second_order.is_empty();
        for ((a, b), left, right) in second_order {
            totals.push((self.gram().end + triangular(self.column(a), self.column(b)), left, right));
        }
        let totals = summed(deriver.graph, totals);

        let compile = |entries: &[_], sums: &[_]| {
            SegmentProgram::compile(deriver.graph, inputs, segment, &weights, entries, sums)
        };
        let sums = compile(if self.sums_gram_by_tile() { &jacobian } else { &[] }, &totals);
        jacobian.extend(&residuals);
        for residual in &mut residuals {
            residual.column = 0;
        }
        let residuals = is_correlated.then(|| compile(&residuals, &[]));
        let chi2 = (!is_correlated)
            .then(|| compile(&[], &totals[..totals.partition_point(|&(total, _)| total == 0)]));
        Ok(SegmentPrograms { linearised: compile(&jacobian, &[]), residuals, sums, chi2 })
    }

    /// Whether JᵀJ is added up along with the other totals. If not, it is constant or comes from the whitened rows.
    fn sums_gram_by_tile(&self) -> bool {
        self.block.correlated.is_none() && self.constant_gram.is_none()
    }

    /// The column of the Jacobian that belongs to a parameter of the model.
    fn column(&self, parameter: usize) -> usize {
        self.parameters.partition_point(|&other| other < parameter)
    }

    /// Where JᵀJ lies among the totals.
    fn gram(&self) -> Range<usize> {
        let size = self.parameters.len();
        1 + size..1 + size + triangular(size, 0)
    }

    fn zeros(&self) -> Totals {
        if self.is_curved {
            Totals::zeros(self.parameters.len())
        } else {
            Totals::linear_zeros(self.parameters.len())
        }
    }

    fn segments(&self) -> impl Iterator<Item = (&Segment, &SegmentPrograms)> {
        self.block.segments.iter().zip(&*self.programs)
    }

    /// Shows `visit` the whitened Jacobian and residuals, some rows at a time, with the height of their matrix.
    fn linearise(&self, point: &[f64], data: &[f64], mut visit: impl FnMut(&mut [f64], usize)) {
        if self.block.correlated.is_some() {
            let mut matrix = Vec::new();
            let height = self.whitened(point, data, Whitened::JacobianAndResiduals, &mut matrix);
            return visit(&mut matrix, height);
        }
        let inputs = RowInputs::of_data(data);
        let columns = self.parameters.len() + 1;
        for (segment, programs) in self.segments() {
            let tiles = Tiles { segment, program: &programs.linearised, point, inputs, columns };
            tiles.visit(0..segment.len(), &mut [], |tile, height, _| visit(tile, height));
        }
    }

    /// Fills `matrix` with the `wanted` columns of correlated rows, whitened. Gives its height.
    fn whitened(&self, point: &[f64], data: &[f64], wanted: Whitened, matrix: &mut Vec<f64>) -> usize {
        let Some((factor, rows)) = self.block.correlation() else { return 0 };
        let height = rows.len().next_multiple_of(WIDTH);
        let columns = if wanted == Whitened::Residuals { 1 } else { self.parameters.len() + 1 };
        matrix.clear();
        matrix.resize(height * columns, 0.0);
        for (segment, programs) in self.segments() {
            let program = match &programs.residuals {
                Some(residuals) if wanted == Whitened::Residuals => residuals,
                _ => &programs.linearised,
            };
            let target = OutputMatrix { matrix, height, first: Some(rows.start) };
            program.store_all(segment, point, RowInputs::of_data(data), target);
        }
        factor.whiten(matrix, height);
        height
    }

    /// Adds the sums of one segment to `totals`. A long one is shared out among the threads.
    fn add_segment(&self, tiles: &Tiles, totals: &mut Totals) {
        let rows = tiles.segment.len();
        let add_part = |part: usize, totals: &mut Totals| {
            let range = part * ROWS_PER_PART..rows.min((part + 1) * ROWS_PER_PART);
            tiles.visit(range, totals.packed_mut(), |tile, height, totals| {
                add_gram(tile, height, tiles.columns, &mut totals[self.gram()]);
            });
        };
        if rows <= ROWS_PER_PART {
            return add_part(0, totals);
        }
        let sum_part = |part: usize| {
            let mut totals = self.zeros();
            add_part(part, &mut totals);
            totals
        };
        let parts: Vec<Totals> = (0..rows.div_ceil(ROWS_PER_PART)).into_par_iter().map(sum_part).collect();
        for part in &parts {
            totals.add(part);
        }
    }

    /// The entries of a segment's Jacobian J and of its slopes w, as the first columns; and then, in as many further
    /// columns, their derivatives by each row's datum.
    fn entries_with_data_derivatives(
        &self,
        graph: &mut Graph,
        inputs: &[Id],
        segment: &Segment,
    ) -> Vec<RowOutput> {
        let slope_column = self.parameters.len();
        let mut by_parameters = Deriver::new(graph, inputs);
        let mut entries = Vec::new();
        for (formula, row) in segment.formulas.iter().enumerate() {
            for (parameter, expr) in by_parameters.gradient(row.summand.argument) {
                entries.push(RowOutput { formula, column: self.column(parameter), expr });
            }
            entries.push(RowOutput { formula, column: slope_column, expr: row.summand.gradient });
        }
        let data: Vec<Id> = segment.formulas.iter().map(|formula| formula.datum).collect();
        let mut by_data = Deriver::new(graph, &data);
        for entry in entries.clone() {
            for (_, expr) in by_data.gradient(entry.expr) {
                entries.push(RowOutput { column: slope_column + 1 + entry.column, expr, ..entry });
            }
        }
        entries
    }
}

impl Sums for RowSums {
    fn parameters(&self) -> &[usize] {
        &self.parameters
    }

    fn subsample(&self, _: &mut DataSet) -> Option<Arc<dyn Sums>> {
        let (block, mut places) = self.block.subsample()?;
        if let Some(outer) = &self.thinned {
            for place in &mut places {
                *place = outer.places[*place];
            }
        }
        Some(Arc::new(Self {
            block: Arc::new(block),
            parameters: self.parameters.clone(),
            known_parameters: self.known_parameters,
            programs: self.programs.clone(),
            thinned: Some(Thinned { places, weight: THINNING as f64 * self.weight() }),
            is_curved: self.is_curved,
            constant_gram: self.constant_gram.as_ref().map(|_| OnceLock::new()),
        }))
    }

    fn evaluate(&self, point: &[f64], data: &DataSet, scratch: &mut Vec<f64>) -> Totals {
        let point = &point[..self.known_parameters];
        let data = &*self.numbered_data(data);
        let size = self.parameters.len();
        let mut totals = self.zeros();
        let mut inputs = RowInputs::of_data(data);
        // Correlated rows are whitened first. That gives χ² and JᵀJ, and the weights ρ⁻¹z for the other totals.
        if let Some((factor, rows)) = self.block.correlation() {
            let mut residuals_start = 0;
            if self.constant_gram.is_some() {
                self.whitened(point, data, Whitened::Residuals, scratch);
            } else {
                let height = self.whitened(point, data, Whitened::JacobianAndResiduals, scratch);
                add_gram(scratch, height, size, totals.parts_mut().gauss_newton);
                residuals_start = size * height;
            }
            let residuals = &mut scratch[residuals_start..][..rows.len()];
            *totals.parts_mut().value = residuals.chunks(ROWS_PER_TILE).map(|tile| dot(tile, tile)).sum();
            factor.whiten_transposed(residuals);
            inputs = RowInputs { first: rows.start, data: &data[rows], weights: residuals };
        }
        let columns = if self.sums_gram_by_tile() { size } else { 0 };
        for (segment, programs) in self.segments() {
            self.add_segment(
                &Tiles { segment, program: &programs.sums, point, inputs, columns },
                &mut totals,
            );
        }
        if let Some(known) = &self.constant_gram {
            // A constant Jacobian may have no value at a point that is not finite, but has one at the origin.
            let gram = known.get_or_init(|| {
                let origin = vec![0.0; point.len()];
                let mut gram = vec![0.0; self.gram().len()];
                self.linearise(&origin, data, |tile, height| add_gram(tile, height, size, &mut gram));
                gram
            });
            totals.parts_mut().gauss_newton.copy_from_slice(gram);
        }
        totals.scale(self.weight());
        totals
    }

    fn chi2(&self, point: &[f64], data: &DataSet, scratch: &mut Vec<f64>) -> f64 {
        let point = &point[..self.known_parameters];
        let data = &*self.numbered_data(data);
        if let Some((_, rows)) = self.block.correlation() {
            self.whitened(point, data, Whitened::Residuals, scratch);
            return self.weight()
                * scratch[..rows.len()].chunks(ROWS_PER_TILE).map(|tile| dot(tile, tile)).sum::<f64>();
        }
        let mut chi2 = [0.0];
        for (segment, programs) in self.segments() {
            let Some(program) = &programs.chi2 else { continue };
            let tiles = Tiles { segment, program, point, inputs: RowInputs::of_data(data), columns: 0 };
            tiles.visit(0..segment.len(), &mut chi2, |_, _, _| {});
        }
        self.weight() * chi2[0]
    }

    /// The rows come from a QR decomposition, which keeps twice the digits of JᵀJ.
    fn least_squares_rows(&self, point: &[f64], data: &DataSet) -> Vec<Vec<f64>> {
        let size = self.parameters.len();
        let mut triangle = vec![vec![0.0; size + 1]; size];
        self.linearise(&point[..self.known_parameters], &self.numbered_data(data), |tile, height| {
            add_rows(&mut triangle, tile, height)
        });
        for entry in triangle.iter_mut().flatten() {
            *entry *= self.weight().sqrt();
        }
        triangle
    }

    /// The gradient is Σ wJ over the rows, for the slopes w. Its derivative is w·∂J + ∂w·J, with ρ⁻¹ on both w and J.
    fn data_derivatives(
        &self,
        graph: &mut Graph,
        inputs: &[Id],
        point: &[f64],
        data: &DataSet,
    ) -> Vec<MixedDerivative> {
        let size = self.parameters.len();
        let places: Vec<usize> =
            self.block.segments.iter().flat_map(|segment| segment.rows.iter().copied()).collect();
        let first = places.iter().copied().min().unwrap_or(0);
        let height = places.iter().max().map_or(0, |last| last + 1 - first);
        let mut matrix = vec![0.0; 2 * (size + 1) * height];
        for segment in &self.block.segments {
            let entries = self.entries_with_data_derivatives(graph, inputs, segment);
            let program = SegmentProgram::compile(graph, inputs, segment, &[], &entries, &[]);
            let target = OutputMatrix { matrix: &mut matrix, height, first: Some(first) };
            program.store_all(segment, point, RowInputs::of_data(&data.values), target);
        }
        let (values, derivatives) = matrix.split_at_mut((size + 1) * height);
        if let Some((factor, _)) = self.block.correlation() {
            factor.whiten(values, height);
            for column in values.chunks_exact_mut(height) {
                factor.whiten_transposed(column);
            }
        }
        let mut mixed = Vec::new();
        for (column, &parameter) in self.parameters.iter().enumerate() {
            for &place in &places {
                let jacobian = column * height + place - first;
                let slope = size * height + place - first;
                let value = values[slope] * derivatives[jacobian] + derivatives[slope] * values[jacobian];
                mixed.push(MixedDerivative { parameter, place, value });
            }
        }
        mixed
    }
}

/// One program of a segment at one point, to be run a tile of rows at a time.
struct Tiles<'t> {
    segment: &'t Segment,
    program: &'t SegmentProgram,
    point: &'t [f64],
    inputs: RowInputs<'t>,
    /// The number of columns that the program stores.
    columns: usize,
}

impl Tiles<'_> {
    /// Runs the program on these `rows` of each formula. Shows `visit` each tile, its height and the totals.
    fn visit(
        &self,
        rows: Range<usize>,
        totals: &mut [f64],
        mut visit: impl FnMut(&mut [f64], usize, &mut [f64]),
    ) {
        let mut registers = self.program.registers(self.point);
        let mut tile = Vec::new();
        for start in rows.clone().step_by(ROWS_PER_TILE) {
            let range = start..rows.end.min(start + ROWS_PER_TILE);
            let height = (range.len() * self.segment.formulas.len()).next_multiple_of(WIDTH);
            tile.clear();
            tile.resize(height * self.columns, 0.0);
            let target = OutputMatrix { matrix: &mut tile, height, first: None };
            self.program.run(self.segment, &mut registers, range, self.inputs, target, totals);
            visit(&mut tile, height, totals);
        }
    }
}
