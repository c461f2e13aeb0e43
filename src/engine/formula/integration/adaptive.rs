//! Globally adaptive integration, as in QUADPACK: the region with the largest error is split, again and again.

use std::iter::Sum;

/// The integral of a complex function over some region, with that of its modulus.
#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    pub re: f64,
    pub im: f64,
    pub modulus: f64,
}

impl Amount {
    pub fn real(re: f64) -> Self {
        Self { re, im: 0.0, modulus: re.abs() }
    }

    /// The modulus of its difference from `other`.
    pub fn distance(self, other: Self) -> f64 {
        (self.re - other.re).hypot(self.im - other.im)
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |sum, amount| Self {
            re: sum.re + amount.re,
            im: sum.im + amount.im,
            modulus: sum.modulus + amount.modulus,
        })
    }
}

/// A function together with the regions that it can be integrated over.
pub trait Integrand {
    type Region: Copy;

    /// The integral over each of some regions, by a fixed rule.
    fn over(&mut self, regions: &[Self::Region]) -> Vec<Amount>;

    /// The parts that a region is split into.
    fn parts(&self, region: Self::Region) -> Vec<Self::Region>;

    /// Whether those parts could be split in their turn, and rounding would not blunt a pole in them.
    fn can_split(&self, region: Self::Region) -> bool;
}

/// The integral over one region, by the rule for the whole of it and by that for each of its parts.
pub struct Estimate<R> {
    pub region: R,
    whole: Amount,
    parts: Vec<Amount>,
}

impl<R: Copy> Estimate<R> {
    fn new(integrand: &mut impl Integrand<Region = R>, region: R, whole: Amount) -> Self {
        Self { region, whole, parts: integrand.over(&integrand.parts(region)) }
    }

    /// The better of the two values.
    pub fn amount(&self) -> Amount {
        self.parts.iter().copied().sum()
    }

    fn error(&self) -> f64 {
        self.whole.distance(self.amount())
    }
}

/// The regions that an integration ended with.
pub struct Partition<R> {
    pub estimates: Vec<Estimate<R>>,
    /// The error of their sum, as a share of the integral of the modulus.
    pub error: f64,
}

impl<R: Copy> Partition<R> {
    pub fn regions(&self) -> Vec<R> {
        self.estimates.iter().map(|estimate| estimate.region).collect()
    }

    /// The whole integral.
    pub fn amount(&self) -> Amount {
        self.estimates.iter().flat_map(|estimate| &estimate.parts).copied().sum()
    }
}

/// Integrates over the `first` regions, and splits them until the relative error is down to `aim`, or `most_splits` times.
pub fn integrate<I: Integrand>(
    integrand: &mut I,
    first: &[I::Region],
    aim: f64,
    most_splits: usize,
) -> Partition<I::Region> {
    let wholes = integrand.over(first);
    let estimates = first.iter().zip(wholes).map(|(&region, whole)| Estimate::new(integrand, region, whole));
    let mut partition = Partition { estimates: estimates.collect(), error: f64::NAN };
    for splits in 0..=most_splits {
        let errors: Vec<f64> = partition.estimates.iter().map(Estimate::error).collect();
        let total_error: f64 = errors.iter().sum();
        partition.error = if total_error == 0.0 { 0.0 } else { total_error / partition.amount().modulus };
        let Some(worst) = (0..errors.len()).max_by(|&a, &b| errors[a].total_cmp(&errors[b])) else { break };
        let goes_on = partition.error > aim
            && splits < most_splits
            && integrand.can_split(partition.estimates[worst].region);
        if !goes_on {
            break;
        }
        let worst = partition.estimates.swap_remove(worst);
        for (region, whole) in integrand.parts(worst.region).into_iter().zip(worst.parts) {
            partition.estimates.push(Estimate::new(integrand, region, whole));
        }
    }
    partition
}
