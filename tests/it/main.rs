//! Tests of flavfit as users meet it: through the public API and the command. Only `engine` looks below
//! those. They make one binary, which links once.

mod bad_input;
mod calibration;
mod common;
mod diagnostics;
mod draw;
mod engine;
mod event_projections;
mod events;
mod every_pair;
mod faults;
mod figures;
#[cfg(unix)]
mod file_system;
mod fuzz;
mod generated;
mod inputs;
mod language;
mod layout;
mod limit_sides;
#[cfg(unix)]
mod limits;
mod linear;
mod long_runs;
mod long_studies;
mod long_tables;
mod manual;
mod measurements;
mod nist;
mod numerics;
mod odd_scans;
mod one_answer;
mod ordinary;
mod outputs;
mod physics;
mod readers;
mod reference;
mod requests;
mod safe;
mod studies;
mod theory_errors;
mod toy_faults;
mod toys;
mod two_ways;
mod weighted_toys;
mod workspaces;
