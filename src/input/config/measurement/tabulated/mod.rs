//! What likelihood curves and likelihood maps have in common.
//!
//! [`columns`] finds the table and says what its heights mean. A [`lattice`] holds the heights, and estimates any of
//! them from its neighbours. [`failures`] uses that to find the points at which the authors' fit had failed.

pub mod columns;
pub mod failures;
pub mod lattice;
