//! Integrals: the one adaptive integrator, and the fixed rules that it chooses for the graph.
//!
//! A fit needs exact derivatives, so an integral enters the graph as a weighted sum over fixed nodes. Which nodes that
//! takes is found by adaptive integration, at the points and in the rows where the integral is used.
//!
//! - `range` maps an integral's range, and cuts it into pieces at the places that `landmarks` reads from its formula.
//! - `cancellation` keeps the digits of whatever vanishes at an end. Both start from the parts that `polynomial` finds.
//! - `panels` divides a piece into panels, each with the nodes of `gauss`.
//! - `adaptive` halves panels until their sum stands still. The areas of shapes use it too.
//! - `trial` compares a rule with that sum in one use of an `integral`, and refines the rule until the two agree. `check`
//!   does so for all uses.
//! - `zeros` leads that sum to the peaks which no landmark marks.
//! - `even` spreads points over several dimensions.

pub mod adaptive;
mod cancellation;
mod check;
mod even;
pub mod gauss;
mod integral;
mod landmarks;
mod panels;
mod polynomial;
mod range;
mod trial;
mod zeros;

pub use cancellation::Cancellations;
pub use even::even_points;
pub use integral::{ACCURACY, AIM, Context, DIVERGENT, Integral, Urgency};
pub use landmarks::Landmarks;
pub use panels::Panel;
pub use range::{End, IntegralRange, Position};
