//! The data sets of some toys, plain or weighted.

use std::ops::Range;

use rand::Rng;

use super::sampling::Proposal;
use crate::likelihood::{DataSet, Generator};
use crate::minimize::Point;
use crate::random::Key;

/// Where toys come from.
#[derive(Clone, Copy)]
pub struct ToySource<'s> {
    pub generator: &'s Generator<'s>,
    /// The distribution that weighted toys are drawn from. Plain toys have none.
    pub proposal: Option<&'s Proposal>,
}

/// What a weighted toy has beside its data.
pub struct Weighted<'s> {
    pub stratum: usize,
    /// The true density of its data over that of the proposal.
    pub weight: f64,
    /// A further start for its free fit.
    pub start: Option<&'s Point>,
}

/// The data sets of some consecutive toys.
pub struct DrawnToys<'s> {
    sets: Vec<DataSet>,
    /// The key of each toy, which names its random numbers.
    pub keys: Vec<Key>,
    /// The weight of each toy. The list is empty for plain toys.
    pub weighted: Vec<Weighted<'s>>,
}

impl<'s> ToySource<'s> {
    pub fn plain(generator: &'s Generator<'s>) -> Self {
        Self { generator, proposal: None }
    }

    /// The toys with these numbers in the series that `series` names.
    pub fn draw(self, series: Key, numbers: Range<u64>) -> DrawnToys<'s> {
        let keys: Vec<Key> = numbers.clone().map(|toy| series.with(toy)).collect();
        let Some(proposal) = self.proposal else {
            let sets = keys.iter().map(|key| self.generator.data_set(&mut key.stream(), 1.0)).collect();
            return DrawnToys { sets, keys, weighted: Vec::new() };
        };
        let strata = proposal.strata() as u64;
        // Toys take the strata in turn from a random one, so that any number of them is unbiased.
        let first_stratum = series.with_text("stratum").stream().random_range(0..strata);
        let mut noise = self.generator.expected.clone();
        let mut sets = Vec::with_capacity(keys.len());
        let mut weighted = Vec::with_capacity(keys.len());
        for (key, number) in keys.iter().zip(numbers) {
            let mut rng = key.stream();
            let stratum = ((first_stratum + number) % strata) as usize;
            let drawn = proposal.draw(number, stratum, &mut rng, &mut noise);
            sets.push(self.generator.data_set_of(&noise, &mut rng));
            weighted.push(Weighted { stratum, weight: drawn.weight, start: drawn.start });
        }
        DrawnToys { sets, keys, weighted }
    }

    /// One pilot toy for each given noise, with any further start for its free fit.
    pub fn of_noises<'n>(
        self,
        series: Key,
        noises: impl Iterator<Item = (&'n [f64], Option<&'s Point>)>,
    ) -> DrawnToys<'s> {
        let mut toys = DrawnToys { sets: Vec::new(), keys: Vec::new(), weighted: Vec::new() };
        for ((noise, start), number) in noises.zip(0..) {
            let key = series.with(number);
            toys.sets.push(self.generator.data_set_of(noise, &mut key.stream()));
            toys.keys.push(key);
            toys.weighted.push(Weighted { stratum: 0, weight: 0.0, start });
        }
        toys
    }
}

impl DrawnToys<'_> {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn data(&self, toy: usize) -> &DataSet {
        &self.sets[toy]
    }
}
