//! A frequentist global fitter for flavour physics.
//!
//! An [`Analysis`] is a config that has been read and checked. Every question to it gives a [`Record`], which
//! holds the numbers and makes the tables, figures and files.
//!
//! ```
//! use flavfit::{Analysis, Edits, Keys};
//!
//! let config = "
//! parameters:
//!   x: {range: [-10, 10]}
//! measurements:
//!   first: {values: {x: 1 ± 0.3}}
//!   second: {values: {x: 2 ± 0.4}}
//! ";
//! let analysis = Analysis::from_yaml(config, "average", &Edits::default())?;
//! let record = analysis.scan(&["x"], &Keys::new().set("levels", ["1 sigma"]))?;
//! let range = &record.scans["x"].intervals[0].ranges[0];
//! assert!((range.low - 1.12).abs() < 1e-6 && (range.high - 1.60).abs() < 1e-6);
//! # Ok::<(), flavfit::Error>(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod analysis;
mod cli;
mod library;
#[cfg(feature = "python")]
mod python;
#[cfg(test)]
mod python_source;
mod request;
mod runs;
mod studies;

pub use analysis::Analysis;
pub use cli::command_line;
pub use flavfit_engine::control::{Control, Progress};
pub use flavfit_input::config::{Edits, Method, Sampling, Style, TheoryErrors, ToyFits};
pub use flavfit_input::error::{Error, Location, Problem, Result};
pub use flavfit_output::plot::{Format, OutputOptions, Picture};
pub use flavfit_output::record::Record;
pub use request::Keys;

/// The parts of a [`Record`].
pub mod record {
    pub use flavfit_input::config::{Average, InputKind, Layout, Selection};
    pub use flavfit_input::results::studies::*;
    pub use flavfit_input::results::{
        BinnedGoodness, Budget, CalibrationKind, Chi2Share, Contour, Correlations, Coverage, Curve,
        Diagnostics, Distribution, Expected, Figure, Fit, FlatPriorLimit, Focus, Hypothesis, Indirect, Input,
        InputCorrelation, InputError, InputValue, Interval, LeaveOneOut, OneSided, PointStatus, Prediction,
        Pull, Range, Scan, Solution, Spectrum, SplitError, ToySummary, Variable, VariableKind,
    };
    pub use flavfit_input::warning::Warning;
}
