//! What a toy costs, by the size of its problem and the depth of its search. No clock is read.

use crate::runner::Context;
use crate::toys::Depth;

/// The work of a program that makes one unit of that size.
const PROGRAM_WORK_PER_ENTRY: usize = 50;

/// What a toy costs at each depth of its search, beside one with the shortcut. The deepest comes first.
pub const DEPTH_COSTS: [(Depth, u64); 3] = [(Depth::Full, 3000), (Depth::Short, 400), (Depth::Swept, 50)];

/// The size of the problem as a toy feels it: the entries of the Jacobian and of the Cholesky factor that can be nonzero,
/// and as many more as any other work amounts to. Long formulas, such as integrals, count instead if they cost more.
pub fn toy_size(context: &Context) -> u64 {
    let fitted = context.fitted;
    let objective = &fitted.compiled.objective;
    let terms = fitted.model().terms.iter().zip(&objective.groups);
    let nonzero: usize =
        terms.map(|(term, parameters)| term.block().places().count() * parameters.len()).sum();
    let dense = objective.free.len() * objective.data_len;
    let entries = objective.size() - dense + nonzero + objective.sparsity.columns.len();
    let formulas = objective.program.work().max(context.objective.program.work()) / PROGRAM_WORK_PER_ENTRY;
    entries.max(formulas).max(1) as u64
}

/// What a toy costs at this `depth`, beside one with the shortcut.
pub fn cost_at(depth: Depth) -> u64 {
    DEPTH_COSTS.into_iter().find(|&(listed, _)| listed == depth).map_or(1, |(_, cost)| cost)
}
