//! An exact sum in place of sampling: one toy for each set of counts that can occur, weighted by its probability.

use serde::{Deserialize, Serialize};

use super::proposal::Drawn;

/// Outcomes are left out if they are this many times less likely than the data, whose own chance is a part of p.
const NEGLIGIBLE: f64 = 1e5;

/// The logarithm of the least probability whose square a double holds, with room for a weight.
const LEAST_LN_CHANCE: f64 = -320.0;

/// All sets of independent Poisson counts that are likely enough to matter.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcomes {
    /// The likeliest value of each count.
    modes: Vec<f64>,
    outcomes: Vec<Outcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Outcome {
    /// The place and the value of each count that is not at its mode, so that many empty bins cost nothing.
    changes: Vec<(usize, f64)>,
    ln_chance: f64,
}

impl Outcomes {
    /// The outcomes of counts with these `means` that matter beside the `observed` ones; none if they are over `most`.
    pub fn new(means: &[f64], observed: &[f64], most: usize) -> Option<Self> {
        let ln_chance_of = |counts: &[f64]| {
            counts.iter().zip(means).map(|(&count, &mean)| ln_poisson(count, mean)).sum::<f64>()
        };
        let least = ln_chance_of(observed).max(LEAST_LN_CHANCE) - NEGLIGIBLE.ln();
        let modes: Vec<f64> = means.iter().map(|mean| mean.floor()).collect();
        let mut outcomes = vec![Outcome { changes: Vec::new(), ln_chance: ln_chance_of(&modes) }];
        if outcomes[0].ln_chance.is_nan() || outcomes[0].ln_chance <= least {
            return None;
        }
        // Each count in turn leaves its mode. That can only lower a chance, so no outcome is reached through a dropped one.
        for (place, (&mean, &mode)) in means.iter().zip(&modes).enumerate() {
            let earlier = outcomes.len();
            for step in [-1.0, 1.0] {
                let mut count = mode + step;
                while count >= 0.0 {
                    let loss = ln_poisson(count, mean) - ln_poisson(mode, mean);
                    let before = outcomes.len();
                    for index in 0..earlier {
                        let ln_chance = outcomes[index].ln_chance + loss;
                        if ln_chance > least {
                            let changes = [&outcomes[index].changes[..], &[(place, count)]].concat();
                            outcomes.push(Outcome { changes, ln_chance });
                        }
                    }
                    if outcomes.len() > most {
                        return None;
                    }
                    if outcomes.len() == before {
                        break;
                    }
                    count += step;
                }
            }
        }
        Some(Self { modes, outcomes })
    }

    pub fn count(&self) -> u64 {
        self.outcomes.len() as u64
    }

    /// Writes the outcome with this `number`. The mean of the weights of all outcomes is their total probability.
    pub fn draw(&self, number: u64, counts: &mut [f64]) -> Drawn<'_> {
        let outcome = &self.outcomes[number as usize];
        counts.copy_from_slice(&self.modes);
        for &(place, count) in &outcome.changes {
            counts[place] = count;
        }
        Drawn { weight: self.count() as f64 * libm::exp(outcome.ln_chance), start: None }
    }
}

/// The logarithm of the Poisson probability of a `count`.
pub fn ln_poisson(count: f64, mean: f64) -> f64 {
    if count == 0.0 { -mean } else { count * libm::log(mean) - mean - libm::lgamma(count + 1.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outcomes_are_distinct_and_hold_nearly_all_probability() {
        let outcomes = Outcomes::new(&[0.0, 0.002, 3.5, 20.0], &[0.0, 2.0, 1.0, 25.0], 10_000).unwrap();
        let mut counts = [0.0; 4];
        let mut total = 0.0;
        let mut mean_of_last = 0.0;
        for number in 0..outcomes.count() {
            let chance = outcomes.draw(number, &mut counts).weight / outcomes.count() as f64;
            total += chance;
            mean_of_last += chance * counts[3];
        }
        assert!((total - 1.0).abs() < 1e-9 && (mean_of_last - 20.0).abs() < 1e-7);
        assert!(Outcomes::new(&[50.0; 4], &[50.0; 4], 10_000).is_none());
    }
}
