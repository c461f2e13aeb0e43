//! Limits on input, far above real use, so that a runaway file is refused before it exhausts the machine.

/// Bytes in one file.
pub const FILE_BYTES: usize = 64_000_000;
/// Bytes in all the files of one config.
pub const TOTAL_BYTES: usize = 256_000_000;
/// Files that one config reads.
pub const FILES: usize = 1_000;
/// Files and folders in one archive.
pub const MEMBERS: usize = 20_000;
/// Includes within includes.
pub const INCLUDE_DEPTH: usize = 32;
/// Lists and maps within each other.
pub const NESTING: usize = 64;
/// Items in one YAML file with its aliases expanded, or cells in one LaTeX or HEPData table.
pub const ITEMS: usize = 4_000_000;
/// Cells in one table of delimited text.
pub const CELLS: usize = 8_000_000;
/// Entries of all sections of one config.
pub const ENTRIES: usize = 100_000;
/// Parameters of one config, with one for each shared error, value with a theory range, and variable with an error.
pub const PARAMETERS: usize = 2_000;
/// Arguments of one function.
pub const ARGUMENTS: usize = 200;
/// Columns of a CSV table of values.
pub const COLUMNS: usize = 2_000;
/// Measured values of one config.
pub const VALUES: usize = 1_100_000;
/// Error sources of one measurement.
pub const SOURCES: usize = 500;
/// Error sources times values of one measurement.
pub const ERRORS: usize = 10_000_000;
/// Elements in all the matrices of one config.
pub const MATRIX_ELEMENTS: usize = 10_000_000;
/// Values times parameters of one long or dense measurement.
pub const JACOBIAN_ENTRIES: usize = 50_000_000;
/// Nodes of the grid of one likelihood map, with its gaps.
pub const MAP_NODES: usize = 4_000_000;
/// Events of one file or simulation.
pub const EVENTS: usize = 100_000_000;
/// The factor by which a compressed file of events may expand, over the part that has been read.
pub const EXPANSION: usize = 100;
/// Bytes to which such a file may expand, whatever the factor.
pub const FREELY_EXPANDED_BYTES: usize = 16_000_000;
/// Observables of one measurement of events.
pub const OBSERVABLES: usize = 6;
/// Samples into which the categories split one measurement of events.
pub const SAMPLES: usize = 256;
/// Bins of a projection of events.
pub const BINS: usize = 1_000;
/// Points of one scan.
pub const GRID_POINTS: usize = 1_000_000;
/// Points of all the scans of one config.
pub const ALL_GRID_POINTS: usize = 5_000_000;
/// Points of all scans times parameters, since a result holds every parameter at every point.
pub const PROFILED_VALUES: usize = 100_000_000;
/// Points of one band.
pub const BAND_POINTS: usize = 1_000;
/// Confidence levels of one scan.
pub const LEVELS: usize = 100;
/// Toys at one point.
pub const TOYS: u64 = 10_000_000_000;
/// Data sets of a goodness of fit, a comparison or a closure test.
pub const EXPERIMENTS: u64 = 10_000_000;
/// The factor on the number of random starts.
pub const EFFORT: usize = 10_000;
/// Brackets and calls within each other in a formula.
pub const FORMULA_DEPTH: usize = 200;
/// Definitions, calls and brackets within each other, all together.
pub const DEFINITION_DEPTH: usize = 2_000;
/// Terms of one sum or product.
pub const TERMS: usize = 100_000;
/// Integrals within each other.
pub const INTEGRAL_DEPTH: usize = 3;
/// Operations in the compiled model.
pub const GRAPH_NODES: usize = 4_000_000;
/// Steps taken to expand the calls of functions.
pub const EXPANSION_STEPS: usize = 20_000_000;
/// Problems listed at once.
pub const PROBLEMS: usize = 200;

/// The message for input that is past the limit on `what`.
pub fn exceeded(what: &str, limit: impl std::fmt::Display) -> String {
    format!("the limit on {what} is {limit}, and this is past it")
}
