//! Formulas: from a config's text to a program that gives values and exact derivatives at many points at once.
//!
//! A formula such as `abs2(1 + polar(r, delta))` takes four steps.
//!
//! 1. **Reading** (`reading/`). The text is parsed into a syntax tree. The [`Lowerer`] then "lowers" that
//!    tree, which means that it rewrites it in simpler terms: it looks up the names, expands the config's
//!    functions, writes out sums and integrals term by term, and splits complex numbers into real ones. What
//!    a call of `sqrt` or of `crystal_ball` becomes is defined in `functions/`. The meaning of each global
//!    name is kept in a [`Scope`]. The nodes of integrals are chosen in `integration/`.
//! 2. **The graph** (`graph/`). The result is an [`Expr`], a multiple of one node of a [`Graph`]. All
//!    formulas of a model share that graph, which knows only a few operations on real numbers. Constants are
//!    folded as it grows, and equal parts become one node.
//! 3. **Derivatives** (`graph/derive.rs`). A [`Deriver`] adds the gradient and the Hessian of an expression
//!    to the same graph, by automatic differentiation. Whatever is built from the graph's operations thus has
//!    exact derivatives.
//! 4. **Evaluation** (`evaluation/`). [`Program::compile`] turns the nodes behind some outputs into a flat
//!    list of instructions. Each register holds [`LANES`] numbers, so that one run serves as many fits, or,
//!    in a [`RowProgram`], as many rows of a table.
//!
//! The first three steps are taken when a model is built. Only the last is repeated while a fit runs.

mod evaluation;
mod functions;
mod graph;
pub mod integration;
mod reading;

pub use evaluation::extended::Extended;
pub use evaluation::lanes::{Isa, LANES, Lanes, Mask, Vector, in_turn};
pub use evaluation::math;
pub use evaluation::program::Program;
pub use evaluation::row_program::RowProgram;
pub use functions::patches::Patches;
pub use graph::columns::Columns;
pub use graph::dependence::{Degree, Singularity};
pub use graph::derive::{Deriver, Gradient, Products, TINY, add_outer_product, summed};
pub use graph::spline::Spline;
pub use graph::{Expr, Graph, Id, Observable, Unary};
pub use reading::comparison::Requirement;
pub use reading::domain::Domain;
pub use reading::lowerer::Lowerer;
pub use reading::outcome::{Lowered, Reported};
pub use reading::scope::{Area, DEGREE, Kind, Scope, Variable, WHOLE_TURN_TOLERANCE};
