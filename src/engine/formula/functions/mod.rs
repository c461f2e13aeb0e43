//! The functions that formulas can call, written in the few operations of the graph, and the numerical
//! methods behind them. Nothing here knows of names or of the text of a formula.

mod bicubic;
pub mod builtins;
pub mod complex;
mod faddeeva;
pub mod patches;
pub mod polynomials;
pub mod shapes;
