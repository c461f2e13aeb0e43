//! Which values of a measurement become rows of data under one formula, and which blocks are dense.

use std::hash::Hash;

use flavfit_input::config::{Measurement, Role, Value};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::formula::{Columns, Graph, Lowerer, Variable};
use crate::likelihood::distributions::{Claim, Factor, Observation};

/// The fewest rows of a long table. With fewer, the nodes of all of them fit in the cache, and lanes are better spent
/// on many fits.
const FEWEST_ROWS: usize = 400;

/// The products in JᵀJ beyond which they are too many to be nodes.
const MOST_PRODUCTS: usize = 250_000;

/// A product of dense matrices is this many times as fast for each entry, and so may waste that much on zeros.
const DENSE_GAIN: usize = 16;

/// Values with one formula, which differ only in numbers.
pub struct LongTable {
    /// The rows of the values in the measurement, in rising order.
    pub rows: Vec<usize>,
    /// The position of each among the values of its distribution.
    pub positions: Vec<usize>,
    /// The numbers that differ between the rows.
    pub columns: Columns,
    pub formula: Variable,
}

/// The long tables among the values of a measurement, whose distributions have made these `claims`.
pub fn long_tables(lowerer: &mut Lowerer, measurement: &Measurement, claims: &[Claim]) -> Vec<LongTable> {
    let values = &measurement.values;
    let mut tables = Vec::new();
    if values.len() < FEWEST_ROWS {
        return tables;
    }
    // For each value whose distribution has a summand for one row: its position among that distribution's values.
    let mut positions = vec![None; values.len()];
    for claim in claims.iter().filter(|claim| claim.distribution.has_rows()) {
        for (position, &row) in claim.rows.iter().enumerate() {
            positions[row] = Some(position);
        }
    }
    // Theory ranges and errors of variables give a value parameters of its own.
    let ranges: Vec<_> =
        measurement.errors.iter().filter(|source| matches!(source.role, Role::Rfit)).collect();
    let is_plain = |&row: &usize| {
        values[row].variable_errors.is_empty()
            && ranges.iter().all(|source| source.plus[row] + source.minus[row] == 0.0)
    };
    // Rows can share a formula only if they agree in all of this.
    let key = |row: usize| {
        let Value { prediction, replaced, variables, datum, angle, period, .. } = &values[row];
        let unit = (angle.map(|unit| unit as u8), period.map(f64::to_bits));
        // A limit enters the prediction, or the error, by a rule of its own.
        (positions[row].is_some() && datum.limit().is_none()).then_some((
            datum.kind() as u8,
            &prediction.text,
            replaced.as_ref().map(|old| &old.text),
            variables.len(),
            unit,
        ))
    };
    for mut rows in long_groups((0..values.len()).filter(is_plain), key) {
        let names = |row: usize| values[row].variables.iter().map(|(name, _)| name);
        let first = rows[0];
        rows.retain(|&row| names(row).eq(names(first)));
        let irregular = add_table(lowerer, values, rows, &mut tables);
        // Where a variable is a switch, the rows of each setting make a table.
        let zeros = |row: usize| -> Option<Vec<bool>> {
            Some(values[row].variables.iter().map(|(_, x)| *x == 0.0).collect())
        };
        for rows in long_groups(irregular.into_iter(), zeros) {
            add_table(lowerer, values, rows, &mut tables);
        }
    }
    for table in &mut tables {
        table.positions = table.rows.iter().filter_map(|&row| positions[row]).collect();
    }
    tables
}

/// The groups of `rows` with equal keys that are long enough for a table. A row with no key joins none.
fn long_groups<K: Hash + Eq>(
    rows: impl Iterator<Item = usize>,
    key: impl Fn(usize) -> Option<K>,
) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<K, Vec<usize>, FxBuildHasher>::default();
    for (key, row) in rows.filter_map(|row| Some((key(row)?, row))) {
        groups.entry(key).or_default().push(row);
    }
    groups.into_values().filter(|rows| rows.len() >= FEWEST_ROWS).collect()
}

/// Makes a table of those `rows` for which one formula serves, and gives the others.
fn add_table(
    lowerer: &mut Lowerer,
    values: &[Value],
    rows: Vec<usize>,
    tables: &mut Vec<LongTable>,
) -> Vec<usize> {
    let first = &values[rows[0]];
    let mut columns = Columns::default();
    let mut locals = Vec::new();
    for (variable, (name, _)) in first.variables.iter().enumerate() {
        let numbers = rows.iter().map(|&row| values[row].variables[variable].1);
        locals.push((name.as_str(), columns.add(lowerer.graph(), numbers)));
    }
    let earlier_integrals = lowerer.scope.integrals.len();
    // An index, for one, must be constant. Then each row is read on its own.
    let Some(prediction) = lowerer.attempt(|lowerer| lowerer.prediction(first, &locals)) else {
        lowerer.scope.integrals.truncate(earlier_integrals);
        return rows;
    };
    let is_irregular = columns.irregular_rows(lowerer.graph(), prediction.expr, rows.len());
    for column in &mut columns.values {
        let mut is_irregular = is_irregular.iter();
        column.retain(|_| is_irregular.next() == Some(&false));
    }
    let mut regular = Vec::new();
    let mut irregular = Vec::new();
    for (&row, is_irregular) in rows.iter().zip(is_irregular) {
        if is_irregular {
            irregular.push(row);
        } else {
            regular.push(row);
        }
    }
    if regular.len() < FEWEST_ROWS {
        lowerer.scope.integrals.truncate(earlier_integrals);
        return rows;
    }
    lowerer.scope.keep_rows(|| columns.clone());
    tables.push(LongTable { rows: regular, positions: Vec::new(), columns, formula: prediction });
    irregular
}

/// Whether JᵀJ of these values, with this correlation, is better formed numerically. The model has so many `parameters`.
pub fn is_dense(
    graph: &Graph,
    values: &[&Observation],
    correlation: Option<&Factor>,
    parameters: usize,
) -> bool {
    // With few parameters, the nodes grow only as fast as the rows do.
    if parameters < DENSE_GAIN || values.len() * parameters.pow(2) / 2 < MOST_PRODUCTS {
        return false;
    }
    let mut used = FxHashSet::default();
    // The inputs of all the values before each one, counted with their repeats.
    let mut inputs_before = vec![0];
    for (position, value) in values.iter().enumerate() {
        let inputs = graph.inputs_of([value.mean]);
        inputs_before.push(inputs_before[position] + inputs.len());
        used.extend(inputs);
    }
    let reach =
        correlation.map_or_else(|| (0..values.len()).map(|row| row..row + 1).collect(), Factor::reach);
    // A whitened residual depends on no more inputs than the rows that it reaches.
    let widths =
        reach.into_iter().map(|rows| (inputs_before[rows.end] - inputs_before[rows.start]).min(used.len()));
    let sparse_products: usize = widths.map(|width| width * width / 2).sum();
    let dense_products = values.len() * used.len().pow(2) / 2;
    used.len() >= DENSE_GAIN && sparse_products >= MOST_PRODUCTS.max(dense_products / DENSE_GAIN)
}
