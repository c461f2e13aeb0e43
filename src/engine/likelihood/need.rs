//! What a study may need of a likelihood, beyond its minima and its profiles.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Data sets that are drawn at random.
    Toys,
    /// Toys that are drawn by importance, from noise that has been shifted.
    WeightedToys,
    /// The data set that equals its expectation.
    AsimovData,
    /// A lowest χ² that says how well the model describes the data.
    GoodnessOfFit,
    /// A χ² whose distribution follows from the model alone, with no fixed bias of a theory to allow for.
    UnbiasedStatistic,
    /// A p-value that follows from Δχ² alone, so that it can have more degrees of freedom than there are names.
    ExtraDegreesOfFreedom,
    /// A minimum that is a point and not a plateau, so that its curvature gives errors.
    Covariance,
}

/// Why a need cannot be met.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub reason: String,
    /// What the user can do instead.
    pub help: String,
}

impl Refusal {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: help.into() }
    }
}
