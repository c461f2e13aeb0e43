//! The method `auto`: Wilks' numbers where they are exact or toys confirm them, and otherwise those of the toys.
//!
//! Each kind of result takes the same steps, at the points that decide it:
//!
//! 1. `exact.rs` tries to prove Wilks' theorem, and then no toy runs.
//! 2. A `Prober` adds toys at each point until they agree with the theorem or differ from it.
//! 3. If any differ, toys give the result. A curve or a contour then follows the offset of their significance from
//!    Wilks', which `offsets.rs` interpolates between the points.
//!
//! The toys are those of the plugin method. Their number follows from the size of the problem and from earlier toys, and
//! never from the clock.

mod check;
mod cost;
mod exact;
mod line;
mod line_places;
mod line_result;
mod offsets;
mod outlines;
mod plane;
mod probe;
mod prober;
mod test;
mod toy_curve;

use flavfit_input::config::Calibration;
use flavfit_input::error::Result;
use flavfit_input::results::Scan;
use flavfit_input::warning::Warnings;

use super::verdict::Verdict;
use crate::runner::Context;
use crate::scan::Profile;
pub use check::{ruled_out, ruled_out_by_model};
pub use probe::AGREEMENT;
pub use test::{Tested, calibrate_goodness, test};

/// Checks the asymptotic numbers in `scan`, and replaces them if toys differ.
pub fn scan(
    context: Context,
    profile: &Profile,
    options: &Calibration,
    scan: &mut Scan,
    warnings: &mut Warnings,
) -> Result<Verdict> {
    if let Some(verdict) = ruled_out(&context, options) {
        return Ok(verdict);
    }
    match profile.line() {
        Some(line) => line::calibrate(context, profile, line, options, scan, warnings),
        None => plane::calibrate(context, profile, options, scan, warnings),
    }
}
