//! Measurements as terms of χ² = −2 ln L, the model that sums them, and its compiled form.
//!
//! `terms/` has the kinds of term, and `distributions/` the distributions of their values. `assemble.rs` makes a
//! [`Model`] of them, and `objective.rs` compiles that into the function that fits minimise.

mod assemble;
mod averages;
mod block;
mod builder;
mod chain;
mod compiled;
mod constraint;
mod data;
mod derivatives;
mod distributions;
mod generator;
mod gram;
mod integrals;
mod jacobian;
mod measured;
mod model;
mod need;
mod notes;
mod objective;
mod parameter;
mod predictor;
mod prepare;
mod sparsity;
mod sums;
mod terms;
mod theory;
mod totals;
mod whitening;

pub use compiled::{CompiledModel, ModelRecipe, ParameterOfInterest};
pub use constraint::{Constraint, ConstraintKind, MOST_CHOICES, Scales};
pub use data::{DataSet, DataSubset};
pub use distributions::Observation;
pub use distributions::{Convexity, gaussian_errors, total_correlation};
pub use generator::{Generator, asimov_data};
pub use integrals::Accuracy;
pub use measured::Measured;
pub use model::Model;
pub use need::{Need, Refusal};
pub use notes::approximations;
pub use objective::{Conditioning, Objective, Outputs, RESOLUTION, ValueEvaluator};
pub use parameter::{Parameter, ParameterRole};
pub use predictor::Predictor;
pub use prepare::{prepare, set_simulated_truth};
pub use sparsity::Sparsity;
pub use sums::{MixedDerivative, THINNING};
pub use terms::{DataTable, Projecting, Properties, ShapeProbe, Term};
pub use theory::{Bias, BiasShift, biases};
pub use whitening::{ErrorSide, Whitening};
