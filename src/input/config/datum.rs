//! What a measured value can be. `likelihood/distributions/` has the distribution of each kind.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What was observed for one measured value.
#[derive(Debug, Clone, Serialize)]
pub enum Datum {
    /// A central value, whose errors are in the measurement's sources.
    Central(f64),
    /// An upper limit on the prediction, at a confidence level.
    UpperLimit {
        limit: f64,
        level: f64,
        /// Zero, except in Asimov data.
        centre: f64,
    },
    /// An upper limit on the reciprocal of the prediction.
    LowerLimit {
        limit: f64,
        level: f64,
        /// Zero, except in Asimov data.
        reciprocal: f64,
    },
    /// A Poisson count.
    Count(f64),
    /// The number of events in a sample.
    Events(f64),
    /// One of the two values of a likelihood map.
    Surface { map: Arc<LikelihoodMap>, axis: usize },
    /// Δχ² at two or more strictly rising values of the prediction.
    Curve {
        at: Vec<f64>,
        delta_chi2: Vec<f64>,
        /// The stretches in which the table gives no Δχ². The points there only lead a fit back to the others.
        gaps: Vec<[f64; 2]>,
    },
}

impl Datum {
    /// The prediction that fits the datum best. For a lower limit, it is the reciprocal of that prediction.
    pub fn central(&self) -> f64 {
        match self {
            Self::Surface { map, axis } => map.lowest()[*axis],
            Self::Central(value)
            | Self::Count(value)
            | Self::Events(value)
            | Self::UpperLimit { centre: value, .. }
            | Self::LowerLimit { reciprocal: value, .. } => *value,
            Self::Curve { at, delta_chi2, .. } => {
                at.iter().zip(delta_chi2).min_by(|a, b| a.1.total_cmp(b.1)).map_or(0.0, |(x, _)| *x)
            }
        }
    }

    /// The numbers that were read, in an order that later versions must keep. A checkpoint stores their digest.
    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Central(number) | Self::Count(number) | Self::Events(number) => vec![*number],
            Self::UpperLimit { limit, level, .. } | Self::LowerLimit { limit, level, .. } => {
                vec![*limit, *level]
            }
            Self::Curve { at, delta_chi2, .. } => [&at[..], delta_chi2].concat(),
            Self::Surface { map, .. } => {
                map.grid.axes.iter().flatten().chain(&map.grid.values).copied().collect()
            }
        }
    }

    /// A limit and its confidence level.
    pub fn limit(&self) -> Option<(f64, f64)> {
        match *self {
            Self::UpperLimit { limit, level, .. } | Self::LowerLimit { limit, level, .. } => {
                Some((limit, level))
            }
            _ => None,
        }
    }

    pub fn kind(&self) -> InputKind {
        match self {
            Self::Central(_) => InputKind::Value,
            Self::UpperLimit { .. } => InputKind::UpperLimit,
            Self::LowerLimit { .. } => InputKind::LowerLimit,
            Self::Count(_) => InputKind::Count,
            Self::Curve { .. } => InputKind::Curve,
            Self::Events(_) => InputKind::Events,
            Self::Surface { .. } => InputKind::Surface,
        }
    }
}

/// A function of one or two variables, at the points of a rectangular grid.
#[derive(Debug, Clone, Serialize)]
pub struct Grid {
    /// The positions along each axis, which rise strictly.
    pub axes: Vec<Vec<f64>>,
    /// The value at each point. The last axis runs fastest.
    pub values: Vec<f64>,
}

/// Δχ² over a plane.
#[derive(Debug, Clone, Serialize)]
pub struct LikelihoodMap {
    pub grid: Grid,
    /// Whether the table gives each node of the grid, or its neighbours do. The others only lead a fit back to those.
    pub is_known: Vec<bool>,
    /// The best fits that the table lists beside its grid. Δχ² is zero there.
    pub best_fits: Vec<[f64; 2]>,
    /// Where the interpolation is lowest, once the engine has found that.
    pub minimum: Option<[f64; 2]>,
}

impl LikelihoodMap {
    /// The minimum, or until that is known the lowest point of the table.
    pub fn lowest(&self) -> [f64; 2] {
        if let Some(best_fit) = self.minimum.as_ref().or(self.best_fits.first()) {
            return *best_fit;
        }
        let Grid { axes, values } = &self.grid;
        let lowest_node = (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0);
        [axes[0][lowest_node / axes[1].len()], axes[1][lowest_node % axes[1].len()]]
    }
}

/// The kinds of measured value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    /// A central value with errors.
    #[default]
    Value,
    /// An upper limit.
    UpperLimit,
    /// A Poisson count.
    Count,
    /// A tabulated likelihood.
    Curve,
    /// A lower limit.
    LowerLimit,
    /// The size of a sample of unbinned events.
    Events,
    /// One of the two values of a likelihood map.
    Surface,
}

impl InputKind {
    #[doc(hidden)]
    pub fn noun(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::UpperLimit | Self::LowerLimit => "limit",
            Self::Count => "count",
            Self::Curve => "curve",
            Self::Events => "event",
            Self::Surface => "map",
        }
    }

    /// Whether the value is a central value with listed errors, and so can be written and drawn as x ± σ.
    #[doc(hidden)]
    pub fn has_errors(self) -> bool {
        self == Self::Value
    }

    /// The text that a table of inputs puts before the number of such a value.
    #[doc(hidden)]
    pub fn text_before(self) -> &'static str {
        match self {
            Self::UpperLimit => "< ",
            Self::LowerLimit => "> ",
            Self::Curve => "curve, lowest at ",
            Self::Surface => "map, lowest at ",
            Self::Value | Self::Count | Self::Events => "",
        }
    }

    /// The text that a table of inputs puts after the number of such a value.
    #[doc(hidden)]
    pub fn text_after(self) -> &'static str {
        match self {
            Self::Count => " counted",
            Self::Events => " events",
            Self::Value | Self::UpperLimit | Self::LowerLimit | Self::Curve | Self::Surface => "",
        }
    }
}
