//! The sums over weighted toys, and the probabilities that follow from them.

use serde::{Deserialize, Serialize};

use super::sampling::Proposal;
use super::sum::Sum;

/// The sum of some weights, and then that of their squares, in a form that adds up exactly.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct WeightSums([Sum; 2]);

/// The sum of some weights and the sum of their squares, as plain numbers.
#[derive(Clone, Copy, Default)]
pub struct WeightTotal {
    pub sum: f64,
    pub squares: f64,
}

impl WeightSums {
    #[inline]
    pub fn of(weight: f64) -> Self {
        Self([Sum::of(weight), Sum::of(weight * weight)])
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.0[0].add(other.0[0]);
        self.0[1].add(other.0[1]);
    }

    /// The two sums over all of `parts`.
    pub fn total<'m>(parts: impl IntoIterator<Item = &'m Self>) -> WeightTotal {
        let mut total = Self::default();
        for part in parts {
            total.add(part);
        }
        let [sum, squares] = total.0.map(Sum::value);
        WeightTotal { sum, squares }
    }
}

/// The toys of one stratum. All strata get an equal share of the toys, and importance sampling has only one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    /// The toys that were fitted, or all outcomes of a sum.
    pub valid: u64,
    /// The weights of the toys that are at least as extreme as the data. The second entry has those whose free fit is
    /// known to lie over the tested value, and the first has the rest.
    pub above: [WeightSums; 2],
}

/// The tally of weighted toys. A toy's weight is its true density over the one that it was drawn from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pub strata: Vec<Stratum>,
    /// The weights in the bins of the toys' own histogram, if their job keeps it.
    pub histogram: Vec<WeightSums>,
    /// Whether the toys are all the outcomes that can occur, so that their sums have no error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_exact: bool,
    /// Whether the toys are stratified along a line that the model does not follow.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_curved: bool,
}

/// A probability from weighted toys.
#[derive(Debug, Clone, Copy)]
pub struct Tail {
    pub value: f64,
    pub error: f64,
    /// The effective number of toys in it, (Σw)²/Σw² (Kish).
    pub effective: f64,
}

/// What one stratum has in a tail.
#[derive(Clone, Copy, Default)]
struct StratumTail {
    /// The number of all its toys, in the tail or not.
    toys: f64,
    weights: WeightTotal,
}

impl Tail {
    /// The mean over the strata of each one's mean weight in the tail. The weights are not normalised, which would
    /// bias the result.
    fn new(strata: &[StratumTail]) -> Self {
        let mut pooled = StratumTail::default();
        for stratum in strata {
            pooled.toys += stratum.toys;
            pooled.weights.sum += stratum.weights.sum;
            pooled.weights.squares += stratum.weights.squares;
        }
        // The first stratum is a random one, so too few toys to give each a variance are unbiased when pooled.
        let strata = if strata.iter().all(|stratum| stratum.toys > 1.0) { strata } else { &[pooled] };
        let count = strata.len() as f64;
        let mut value = 0.0;
        let mut variance = 0.0;
        for &StratumTail { toys, weights } in strata {
            let mean = weights.sum / toys;
            value += mean / count;
            variance +=
                (weights.squares / toys - mean * mean).max(0.0) / (toys - 1.0).max(1.0) / (count * count);
        }
        // Every stratum may have fallen wholly on one side, and still one toy of the narrowest could have gone the other way.
        let typical_weights = strata.iter().map(|stratum| stratum.weights.squares / stratum.weights.sum);
        let least_error = typical_weights.fold(f64::NAN, f64::min) / pooled.toys;
        let WeightTotal { sum, squares } = pooled.weights;
        Self { value, error: variance.sqrt().max(least_error), effective: sum * (sum / squares) }
    }
}

impl Weights {
    /// An empty tally for toys that are drawn from `proposal`.
    pub fn new(proposal: &Proposal) -> Self {
        Self {
            strata: vec![Stratum::default(); proposal.strata()],
            histogram: Vec::new(),
            is_exact: matches!(proposal, Proposal::Outcomes(_)),
            is_curved: proposal.is_curved(),
        }
    }

    /// Whether the toys were drawn by importance, so that a few weights may decide their sum.
    pub fn is_by_importance(&self) -> bool {
        self.strata.len() == 1 && !self.is_exact
    }

    pub fn add(&mut self, other: &Self) {
        self.is_exact |= other.is_exact;
        self.is_curved |= other.is_curved;
        self.strata.resize(self.strata.len().max(other.strata.len()), Stratum::default());
        for (stratum, other) in self.strata.iter_mut().zip(&other.strata) {
            stratum.valid += other.valid;
            for (sums, added) in stratum.above.iter_mut().zip(&other.above) {
                sums.add(added);
            }
        }
        self.histogram.resize(self.histogram.len().max(other.histogram.len()), WeightSums::default());
        for (sums, added) in self.histogram.iter_mut().zip(&other.histogram) {
            sums.add(added);
        }
    }

    /// The chance of a toy at least as extreme as the data.
    pub fn above(&self) -> Tail {
        let tail_of = |stratum: &Stratum| StratumTail {
            toys: stratum.valid as f64,
            weights: WeightSums::total(&stratum.above),
        };
        let strata: Vec<StratumTail> = self.strata.iter().map(tail_of).collect();
        self.tail(&strata)
    }

    /// The chance of a toy in `bin` or above. The error takes no credit for strata.
    pub fn beyond(&self, bin: usize) -> Tail {
        let toys = self.strata.iter().map(|stratum| stratum.valid as f64).sum();
        self.tail(&[StratumTail { toys, weights: WeightSums::total(self.histogram.iter().skip(bin)) }])
    }

    fn tail(&self, strata: &[StratumTail]) -> Tail {
        let tail = Tail::new(strata);
        if self.is_exact {
            Tail { error: 0.0, ..tail }
        } else if self.is_by_importance() && tail.effective > 0.0 {
            // Skewed weights give their own spread only to about one part in the root of their effective number, and
            // give it too low just where the estimate is low too. So the error is the top of its own 2σ range.
            Tail { error: tail.error * (1.0 + 2.0 / tail.effective.sqrt()), ..tail }
        } else if self.is_curved {
            // Strata show no spread from a part of the tail that none of their toys has met, and that may be worth a plain toy.
            let toys: f64 = strata.iter().map(|stratum| stratum.toys).sum();
            Tail { error: tail.error.max(toys.recip()), ..tail }
        } else {
            tail
        }
    }
}
