//! Reads one entry under `measurements` into a [`ReadMeasurement`].
//!
//! Most entries give measured values, and pass through three steps:
//!
//! 1. [`values`] reads the key `values`, `table` or `hepdata` into [rows](row). A row holds one value, its
//!    prediction, and its errors as the paper [states](stated) them.
//! 2. [`errors`] sorts the errors of all rows into named sources. It adds those of a `budget`, and applies
//!    `rfit`, `shared`, `correlation` and `covariance`.
//! 3. [`matrix`] reads each correlation or covariance for it, and finds the value that each row belongs to.
//!
//! These steps share [`spelling`], which reads a value as papers print it, [`tables`], which interprets
//! headings and labels, and [`hepdata`], which reads that site's formats. Curves and maps share [`tabulated`].
//!
//! The other entries hold a whole likelihood under one key: events, a workspace or a surface. They are read in
//! [`whole`]. To add a kind of single value, such as a limit or a count, see `values/listed.rs`.
//! A new key also needs its line in [`keys`](super::keys).

mod errors;
mod hepdata;
mod matrix;
mod row;
mod spelling;
mod stated;
mod stored_result;
mod tables;
mod tabulated;
mod tie;
mod values;
pub mod whole;

use super::reader::ConfigReader;
use super::syntax::node::{ConfigNode, Pair};
pub(super) use whole::ReadMeasurement;

/// Reads the measurement in `entry`, and reports its problems to the `reader`.
///
/// If there are `event_files`, a measurement of events takes its events from those.
pub fn read(reader: &ConfigReader, entry: &Pair, event_files: &[ConfigNode]) -> ReadMeasurement {
    match whole::kind_of(entry) {
        Some(kind) => reader.flawless(|| whole::read(reader, kind, entry, event_files)).unwrap_or_default(),
        None => values::read(reader, entry).into(),
    }
}
