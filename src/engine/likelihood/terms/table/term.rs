//! Reads a measurement of plain values, which becomes a table if some of its rows are better summed numerically.

use std::sync::Arc;

use flavfit_input::error::Problem;

use super::long::long_tables;
use super::parts::Parts;
use super::rows::RowBlock;
use super::segment::{RowOutput, SegmentProgram};
use super::sums::RowSums;
use crate::formula::{Deriver, Expr, Graph, Id, Lowered};
use crate::likelihood::block::Block;
use crate::likelihood::builder::{Builder, NamedMeasurement};
use crate::likelihood::distributions;
use crate::likelihood::parameter;
use crate::likelihood::sums::Sums;
use crate::likelihood::terms::observe::predict;
use crate::likelihood::terms::term::{RowEvaluator, Term};
use crate::likelihood::terms::values::Values;

#[derive(Debug)]
struct TableTerm {
    block: Block,
    rows: Vec<Arc<RowBlock>>,
    /// One for each of `rows`.
    sums: Vec<Arc<dyn Sums>>,
}

pub fn read_values(builder: &mut Builder, named: NamedMeasurement) -> Lowered<Arc<dyn Term>> {
    // A faulty error must not hide a faulty formula, so both are read before either fails.
    let claims = distributions::read(builder.lowerer, named.name, named.measurement);
    let tables = long_tables(builder.lowerer, named.measurement, claims.as_deref().unwrap_or_default());
    let mut parts = Parts::new(named, tables);
    let predicted = predict(builder, named, |row| parts.shared_formula(row))?;
    for claim in claims? {
        parts.add(builder, claim, &predicted);
    }
    let (block, rows) = parts.finish(builder);
    if rows.is_empty() {
        return Ok(Arc::new(Values(block)));
    }
    let sums = compile(builder, named, &rows)?;
    Ok(Arc::new(TableTerm { block, rows, sums }))
}

fn compile(
    builder: &mut Builder,
    named: NamedMeasurement,
    rows: &[Arc<RowBlock>],
) -> Lowered<Vec<Arc<dyn Sums>>> {
    // The derivatives are needed only here, so they stay out of the model's graph.
    let mut graph = builder.lowerer.graph().clone();
    let inputs = parameter::inputs_of(&builder.parameters);
    let mut deriver = Deriver::new(&mut graph, &inputs);
    let mut sums: Vec<Arc<dyn Sums>> = Vec::new();
    for block in rows {
        match RowSums::new(&mut deriver, &inputs, block) {
            Ok(compiled) => sums.push(Arc::new(compiled)),
            Err(problem) => {
                let location = named.measurement.place.problem("").location;
                return Err(builder.lowerer.report(Problem { location, ..problem }));
            }
        }
    }
    Ok(sums)
}

impl Term for TableTerm {
    fn block(&self) -> &Block {
        &self.block
    }

    fn sums(&self) -> Vec<Arc<dyn Sums>> {
        self.sums.clone()
    }

    fn row_evaluators(
        &self,
        graph: &Graph,
        inputs: &[Id],
        expr_of: &dyn Fn(usize) -> Expr,
    ) -> Vec<Box<dyn RowEvaluator>> {
        let mut evaluators: Vec<Box<dyn RowEvaluator>> = Vec::new();
        for block in &self.rows {
            for (index, segment) in block.segments.iter().enumerate().filter(|(_, segment)| segment.len() > 1)
            {
                let entry = RowOutput { formula: 0, column: 0, expr: expr_of(segment.rows[0]) };
                let program = SegmentProgram::compile(graph, inputs, segment, &[], &[entry], &[]);
                evaluators.push(Box::new(SegmentEvaluator { program, block: block.clone(), segment: index }));
            }
        }
        evaluators
    }
}

struct SegmentEvaluator {
    program: SegmentProgram,
    block: Arc<RowBlock>,
    /// The index of its segment in that block.
    segment: usize,
}

impl RowEvaluator for SegmentEvaluator {
    fn fill(&self, point: &[f64], by_place: &mut [f64]) {
        self.program.fill(&self.block.segments[self.segment], point, by_place);
    }
}
