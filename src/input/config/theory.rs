//! The ways to treat theory errors, as configs spell them. `inference/theory/` has their p-values.

use serde::{Deserialize, Serialize};

use super::place::Place;

/// What is assumed of a theory error, which is an unknown bias (after Charles et al., arXiv:1611.04768).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TheoryErrors {
    /// The bias is a free parameter within its range.
    #[default]
    Rfit,
    /// The bias is random, and adds in quadrature.
    Gaussian,
    /// The bias is fixed within its range, and the largest p-value counts.
    Nuisance,
    /// The largest p-value counts, within a range that grows with the significance.
    Adaptive,
    /// The fit is made for each bias within its range, and their envelope counts.
    External,
}

impl TheoryErrors {
    /// Every treatment under its name in a config, in the order in which `flavfit theory` compares them.
    #[doc(hidden)]
    pub const ALL: &[(&str, Self)] = &[
        ("gaussian", Self::Gaussian),
        ("nuisance", Self::Nuisance),
        ("adaptive", Self::Adaptive),
        ("external", Self::External),
        ("rfit", Self::Rfit),
    ];

    /// The name in a config.
    #[doc(hidden)]
    pub fn word(self) -> &'static str {
        Self::ALL.iter().find(|(_, treatment)| *treatment == self).map_or("", |(word, _)| word)
    }

    /// The name in tables and figures.
    #[doc(hidden)]
    pub fn title(self) -> &'static str {
        match self {
            Self::Rfit => "Rfit",
            Self::Gaussian => "Gaussian",
            Self::Nuisance => "Fixed nuisance",
            Self::Adaptive => "Adaptive nuisance",
            Self::External => "External",
        }
    }

    /// Whether Δχ² has a distribution that depends on the biases, in place of that of Wilks.
    #[doc(hidden)]
    pub fn has_own_p_value(self) -> bool {
        !matches!(self, Self::Rfit | Self::Gaussian)
    }
}

/// The shape that several biases lie in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TheoryVolume {
    /// The biases add in quadrature.
    #[default]
    Ball,
    /// The biases add linearly.
    Cube,
}

impl TheoryVolume {
    /// Every shape under its name in a config.
    #[doc(hidden)]
    pub const ALL: &[(&str, Self)] = &[("ball", Self::Ball), ("cube", Self::Cube)];
}

/// The settings for theory errors. One that was not given is absent.
#[derive(Debug, Clone, Default, Serialize)]
pub struct TheorySettings {
    pub theory_errors: Option<TheoryErrors>,
    pub theory_volume: Option<TheoryVolume>,
    pub theory_range: Option<f64>,
    /// Where `theory_errors` was given.
    #[serde(skip)]
    pub place: Place,
}

impl TheorySettings {
    /// How many times its error a bias may be.
    pub fn range(&self) -> f64 {
        self.theory_range.unwrap_or(1.0)
    }
}
