//! Text to a real-valued graph, its exact sparse derivatives, and a flat program that evaluates many points
//! at once.

mod builtins;
mod columns;
mod complex;
mod definitions;
mod dependence;
mod derive;
mod extended;
mod graph;
mod lanes;
mod lower;
pub mod math;
mod parse;
mod program;
mod row_program;
mod schedule;
mod scope;
mod spline;
#[cfg(test)]
mod tests;

pub use columns::Columns;
pub use dependence::Degree;
pub use derive::{Deriver, Gradient, Products, TINY, add_outer_product, summed};
pub use graph::{Expr, Graph, Id, Singularity, Unary};
pub use lanes::{Isa, LANES, Lanes, Mask, Vector, in_turn};
pub use lower::Lowerer;
pub use program::Program;
pub use row_program::RowProgram;
pub use scope::{DEGREE, Domain, Kind, Lowered, Scope, Variable};
pub use spline::Spline;
