//! How hard simulated data sets are searched for their lowest minima.
//!
//! Toys first get a few cheap starts, and some of them a deeper search as an audit. If that finds lower minima, the
//! shortcut is given up, and the toys are run again at the next depth. The last is the search that observed data get.

use flavfit_input::error::Result;
use serde::{Deserialize, Serialize};

use crate::control::Control;
use crate::minimize::{Cost, Minimum, Point, SIGNIFICANT, SearchOptions, lowest_nearby, search};
use crate::random::Key;

/// The share of the usual starts that a short search has.
const SHORT_EFFORT: f64 = 0.125;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Depth {
    /// The few starts that the kind of toy chooses itself.
    #[default]
    Shortcut,
    /// One round of random starts, and a sweep of each narrow valley.
    Swept,
    /// The search of observed data, with fewer starts.
    Short,
    Full,
}

impl Depth {
    /// The depth that takes over if an audit finds lower minima.
    pub fn deeper(self) -> Option<Self> {
        match self {
            Self::Shortcut => Some(Self::Swept),
            Self::Swept => Some(Self::Short),
            Self::Short => Some(Self::Full),
            Self::Full => None,
        }
    }

    /// The id under which the toys of the series `id` are stored at this depth. Its words must never change.
    pub fn id_of(self, id: Key) -> Key {
        match self {
            Self::Shortcut => id,
            Self::Swept => id.with_text("swept"),
            Self::Short => id.with_text("short search"),
            Self::Full => id.with_text("full search"),
        }
    }

    /// The lowest minimum that a search of this depth finds, from these `starts` and from those that `key` draws. There
    /// is none if no fit converges, or if the shortcut stands.
    pub fn search(
        self,
        cost: Cost,
        starts: &[Point],
        key: Key,
        control: &Control,
    ) -> Result<Option<Minimum>> {
        let effort = match self {
            Self::Shortcut => return Ok(None),
            Self::Swept => return Ok(lowest_nearby(cost, starts.iter(), key)),
            Self::Short => SHORT_EFFORT,
            Self::Full => 1.0,
        };
        let result = search(cost, starts, SearchOptions { key, window: SIGNIFICANT, effort }, control)?;
        Ok(result.minima.into_iter().find(Minimum::is_converged))
    }
}
