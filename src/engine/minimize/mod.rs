//! The local minimiser, with bounds and constraints, and the search for all minima.
//!
//! **Local fits** play the part of Migrad. A caller describes one function as a [`Cost`], or many fits as [`Fits`]
//! (`fits`), chooses [`FitOptions`] (`options`), and gets a [`Minimum`] for each start (`minimum`). Underneath:
//!
//! - `batch` runs the fits side by side, one in each lane of a vector;
//! - `step` makes one Levenberg–Marquardt iteration in all lanes;
//! - `factor`, `dense` and `givens` solve its linear equations, for a sparse, a large dense and an ill-conditioned problem;
//! - `lagrangian` holds a fit to its constraints;
//! - `rescue` tries other algorithms on a fit that did not converge.
//!
//! **A second opinion** on a minimum (`second_opinion`) comes from argmin's minimisers, to which `neighbourhood` shows
//! χ² as a plain function.
//!
//! **The search** for all minima (`search`) makes rounds of local fits from the points of `starts`, `plateau` and `sweep`.
//! `levels` files their ends by χ², `distinct` tells which ends of one χ² are the same solution, and `polish` finishes
//! the solutions, once `run_off` has drawn them in from infinity. `revision` and `nearby` are shorter searches, for problems
//! that differ little from a solved one.
//!
//! **Errors** at a minimum come from `curvature`, which plays the part of Hesse with the help of `active_set` and
//! `linearised`, and from `minos`.

mod active_set;
mod batch;
mod curvature;
mod dense;
mod distinct;
mod factor;
mod fits;
mod givens;
mod lagrangian;
mod levels;
mod linearised;
mod minimum;
mod minos;
mod nearby;
mod neighbourhood;
mod options;
mod plateau;
mod polish;
mod rescue;
mod revision;
mod rounding;
mod run_off;
mod search;
mod second_opinion;
pub mod starts;
mod step;
mod sweep;

pub use batch::Batch;
pub use curvature::{Curvature, unmeasured_directions};
pub use fits::{Cost, Fits};
pub use minimum::{Minimum, Point, Status, by_chi2};
pub use minos::{End, Ray, minos};
pub use nearby::lowest_nearby;
pub use options::{FitOptions, MODEST, NEGLIGIBLE, NULL_PIVOT, SIGNIFICANT, SearchOptions, Start, TOY_MISS};
pub use rescue::rescue;
pub use revision::revised;
pub use rounding::RoundingFilter;
pub use search::{SearchResult, search};
pub use second_opinion::{has_way_down, second_opinion};
pub use sweep::{Valley, likely_starts, valleys};
