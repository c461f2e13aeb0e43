//! The term of unbinned events. The extended likelihood is a Poisson count of them, times each one's density.
//!
//! The counts are ordinary values. The densities are summed here, with the lanes running over the events of one fit.

mod area;
mod asimov;
mod cells;
mod checks;
mod columns;
mod density;
mod kernel;
mod sample;
mod select;
mod shape_change;
mod spectra;
mod template;
mod term;

pub use select::select_events;
pub use term::read;
