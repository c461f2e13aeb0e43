//! Profiles of χ² in one and two dimensions, and their intervals and contours.
//!
//! Start at `profile`. It takes each `axis`, closes any open `window`, fits a `line` or a `plane`, and becomes a `record`.
//!
//! - Each `point` of a scan keeps several local minima. The `profiler` finds them by continuation, one `round` of fits at
//!   a time, passing them between the points that adjoin in the `layout`.
//! - A line gets more points by `refinement`, is checked by `verify`, and gives the ranges of an `interval`. `path`
//!   follows the other parameters along it.
//! - A `listed` point gets a search of its own. The `conditional` fit of a hypothesis is one such point.
//! - A value that a fit reaches only within its tolerance may be `impossible`.
//! - A plane is refined into a field, whose outlines `contour` traces by marching squares and `zoom` checks.

mod axis;
mod conditional;
mod contour;
mod impossible;
mod integrals;
mod interval;
mod layout;
mod line;
mod listed;
mod path;
mod plane;
mod plateau;
mod point;
mod profile;
mod profiler;
mod record;
mod refinement;
mod round;
mod updates;
mod verify;
mod window;
mod zoom;

pub use axis::{Axis, linspace, ranks, read_axes, rising};
pub use conditional::{ConditionalFit, Extreme};
pub use contour::Field;
pub use integrals::held_exprs;
pub use interval::{Edge, ranges_between};
pub use line::Line;
pub use point::ScanPoint;
pub use profile::{Geometry, MARGIN, Profile};
pub use window::is_rounding_limited;
