//! Evaluates formulas and cuts for every row of a table of events.

use std::sync::Arc;

use flavfit_input::config::{Cut, EventTable, Formula, quoted};

use crate::formula::{Expr, Id, Isa, LANES, Lanes, Lowered, Lowerer, RowProgram};

/// Whether a row passes a cut. That is unknown if it depends on an entry that is missing.
pub type Verdict = Option<bool>;

/// A table whose columns formulas can name.
pub struct TableReader<'t> {
    table: &'t EventTable,
    /// The input of the graph that stands for each column.
    inputs: Vec<Id>,
}

impl<'t> TableReader<'t> {
    pub fn new(lowerer: &mut Lowerer, table: &'t EventTable) -> Self {
        Self { table, inputs: table.columns.keys().map(|_| lowerer.graph().input(false)).collect() }
    }

    fn locals(&self) -> Vec<(&'t str, Expr)> {
        self.table.columns.keys().zip(&self.inputs).map(|(name, id)| (name.as_str(), Expr::of(*id))).collect()
    }

    /// The value of a formula in every row.
    pub fn values(&self, lowerer: &mut Lowerer, formula: &Formula) -> Lowered<Arc<Vec<f64>>> {
        let expr = lowerer.real_of(formula, &self.locals())?.expr;
        match self.inputs.iter().position(|&id| Expr::of(id) == expr) {
            Some(column) => Ok(self.table.columns[column].clone()),
            None => self.evaluate(lowerer, expr, formula, |value| value).map(Arc::new),
        }
    }

    /// The verdict of a cut on every row, by Kleene's logic: an unknown part matters only if the others leave it open.
    pub fn verdicts(&self, lowerer: &mut Lowerer, cut: &Cut) -> Lowered<Vec<Verdict>> {
        let known = |value: f64, holds: bool| (!value.is_nan()).then_some(holds);
        match cut {
            Cut::Comparison(formula) => {
                let indicator = lowerer.indicator(formula, &self.locals())?;
                self.evaluate(lowerer, indicator, formula, |value| known(value, value != 0.0))
            }
            Cut::Label { column, label } => {
                let code = self.table.labels[&column.text].iter().position(|other| other == label);
                let codes = self.table.columns[&column.text].iter();
                Ok(codes.map(|&of_row| known(of_row, Some(of_row as usize) == code)).collect())
            }
            Cut::Not(inner) => {
                Ok(self.verdicts(lowerer, inner)?.into_iter().map(|verdict| Some(!verdict?)).collect())
            }
            Cut::All(parts) => self.joined(lowerer, parts, false),
            Cut::Any(parts) => self.joined(lowerer, parts, true),
        }
    }

    /// The verdicts of several cuts together, where any one that gives the `decisive` verdict settles it.
    pub fn joined(&self, lowerer: &mut Lowerer, cuts: &[Cut], decisive: bool) -> Lowered<Vec<Verdict>> {
        let mut joined = vec![Some(!decisive); self.table.len()];
        for cut in cuts {
            for (so_far, verdict) in joined.iter_mut().zip(self.verdicts(lowerer, cut)?) {
                if *so_far != Some(decisive) && verdict != Some(!decisive) {
                    *so_far = verdict;
                }
            }
        }
        Ok(joined)
    }

    /// What `convert` makes of the value of `expr` in every row. `expr` is the meaning of `formula`.
    fn evaluate<T>(
        &self,
        lowerer: &mut Lowerer,
        expr: Expr,
        formula: &Formula,
        convert: impl Fn(f64) -> T,
    ) -> Lowered<Vec<T>> {
        let table = self.table;
        if lowerer.graph().inputs_of([expr]).iter().any(|id| !self.inputs.contains(id)) {
            let problem = formula.place.problem(format!("{} depends on a parameter", quoted(&formula.text)));
            return Err(
                lowerer.report(problem.help("cuts and observables may use only columns and constants"))
            );
        }
        let program = RowProgram::compile(lowerer.graph(), &[], &self.inputs, &[expr]);
        let mut registers = program.registers(&[]);
        let mut values = Vec::with_capacity(table.len());
        for start in (0..table.len()).step_by(LANES) {
            let count = LANES.min(table.len() - start);
            let outputs = program.run(Isa::widest(), &mut registers, count, |column| {
                Lanes::padded(&table.columns[column][start..][..count])
            });
            values.extend(outputs.get(0).0[..count].iter().copied().map(&convert));
        }
        Ok(values)
    }
}
