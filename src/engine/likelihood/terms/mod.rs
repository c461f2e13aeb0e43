//! The terms of χ²: one for each measurement, and one for each auxiliary measurement.
//!
//! | term | its data | its χ² |
//! |---|---|---|
//! | `values` | a few numbers | nodes of the graph |
//! | `table` | many rows, or a dense block | summed over the rows |
//! | `events` | counts, and lists of unbinned events | the counts in the graph, the densities summed over the events |
//! | `histograms` | the bins of a workspace | summed over the bins |

mod events;
mod histograms;
mod means;
mod observe;
mod table;
mod term;
mod values;

use std::sync::Arc;

pub use events::select_events;
pub use term::{DataTable, EventSampler, Projecting, Properties, RowEvaluator, ShapeProbe, Term};

use super::block::Block;
use super::builder::{Builder, NamedMeasurement};
use crate::formula::Lowered;

/// Makes the term of a measurement, or gives none if the measurement is of another kind.
type TermReader = fn(&mut Builder, NamedMeasurement) -> Lowered<Option<Arc<dyn Term>>>;

/// The kinds of measurement that are more than measured values.
const KINDS: &[TermReader] = &[histograms::read, events::read];

/// The term of one measurement.
pub fn read(builder: &mut Builder, named: NamedMeasurement) -> Lowered<Arc<dyn Term>> {
    for read in KINDS {
        if let Some(term) = read(builder, named)? {
            return Ok(term);
        }
    }
    table::read_values(builder, named)
}

/// The term of an auxiliary measurement.
pub fn auxiliary(block: Block) -> Arc<dyn Term> {
    Arc::new(values::Values(block))
}
