//! A series of toys at one point.

use std::sync::Arc;

use flavfit_input::config::{Sampling, ToyFits};
use serde::{Deserialize, Serialize};

use super::depth::Depth;
use super::moves::Learnt;
use super::precision::Closeness;
use super::sampling::Proposal;
use super::task::Series;
use crate::likelihood::DataSet;
use crate::minimize::Point;
use crate::random::Key;

/// The toys of one tested point. A toy with a given number is the same wherever and whenever it runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    /// Tells this job from all others of its config, without depending on the last digits of any fit.
    pub id: Key,
    /// The key of its random numbers, which several jobs may share.
    pub noise: Key,
    pub toys: u64,
    /// The toys of its noise that an earlier job has run. Its own are counted on from there.
    pub skipped: u64,
    pub toy_fits: ToyFits,
    pub depth: Depth,
    pub sampling: Sampling,
    /// The value of each parameter of interest in the conditional fits. A goodness of fit has none.
    pub tested: Vec<f64>,
    /// About one standard deviation of each of those at its tested value, if it is a quantity and has one there.
    pub local_errors: Vec<Option<f64>>,
    /// The degrees of freedom of the asymptotic distribution, which guide the choice of weights.
    pub dof: u32,
    /// The point that the toys are drawn at.
    pub truth: Point,
    /// Minima of the data, in the conditional fit and in the free one.
    pub known: [Vec<Point>; 2],
    /// The data that the toys are compared with, unless those are the observed ones, which every worker has.
    pub simulated: Option<Arc<DataSet>>,
    /// The test statistic of those data.
    pub observed: f64,
    /// The hypothesis of no signal, if this job is for a limit. Δχ² then counts as zero when the free fit has more
    /// signal than is tested.
    pub background: Option<Background>,
    /// Whether to count on which side of the tested value the extreme toys have their free fit.
    pub counts_sides: bool,
    /// Whether the distribution of Δχ² may be read, and not only the share beyond the data.
    pub keeps_histogram: bool,
    /// What its pilot has found, if that has been run already. Otherwise whoever runs the toys runs the pilot too.
    pub preparation: Option<Arc<Preparation>>,
}

/// All that is settled about a job before its first toy: how its toys are drawn, how closely they are fitted, and which
/// moves they try.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Preparation {
    pub(super) closeness: Closeness,
    /// Whether every conditional fit needs a second opinion.
    pub(super) are_derivatives_misleading: bool,
    /// The distribution that weighted toys are drawn from. Plain toys have none.
    pub(super) proposal: Option<Proposal>,
    pub(super) learnt: Learnt,
    /// Whether those moves were learnt together with other jobs.
    pub has_shared_moves: bool,
}

impl Preparation {
    /// Whether the toys are stratified along a line that the pilot strays from.
    pub fn is_curved(&self) -> bool {
        self.proposal.as_ref().is_some_and(Proposal::is_curved)
    }

    /// The number of outcomes, if the toys are an exact sum over those.
    pub fn outcomes(&self) -> Option<u64> {
        if let Some(Proposal::Outcomes(outcomes)) = &self.proposal { Some(outcomes.count()) } else { None }
    }
}

/// The hypothesis of no signal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Background {
    /// The value of the parameter of interest that means no signal.
    pub value: f64,
    /// The conditional fit of the data at that value.
    pub point: Point,
    /// The χ² of that fit; none if the data rule that value out.
    pub chi2: Option<f64>,
}

impl Series for Job {
    fn id(&self) -> Key {
        self.depth.id_of(self.id)
    }

    fn toys(&self) -> u64 {
        self.toys
    }

    fn observed(&self) -> f64 {
        self.observed
    }
}
