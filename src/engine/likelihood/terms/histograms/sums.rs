//! The Poisson deviance of a workspace's bins, with its derivatives.
//!
//! A sample's content in a bin is a product: its `normsys` factors, its shifted template, and the parameters that
//! multiply the bin. Here the *modifiers* are the workspace's own parameters, which the config may make functions of
//! the model's.

use flavfit_input::config::{Bin, BinnedSample, Workspace};
use flavfit_input::stats::poisson_deviance;

use super::interpolation::{Jet, Normsys, rounded_size};
use crate::formula::{Expr, Graph, Id, Isa};
use crate::likelihood::chain::{Chain, Expansion};
use crate::likelihood::data::DataSet;
use crate::likelihood::gram::{WIDTH, add_gram};
use crate::likelihood::sums::{MixedDerivative, Sums};
use crate::likelihood::totals::{Totals, pairs_of, triangular};
use crate::linalg::dot;

/// The work for each pair of parameters, which is mostly that of JᵀJ and its factorisation.
const WORK_PER_PAIR: usize = 20;

#[derive(Debug)]
pub struct BinSums {
    parameters: Vec<usize>,
    /// The modifiers as functions of the parameters.
    chain: Chain,
    samples: Vec<PlacedSample>,
    /// The place in a data set of each bin of all the channels, unless it was left out.
    pub places: Vec<Option<usize>>,
    luminosity: f64,
}

#[derive(Debug)]
struct PlacedSample {
    sample: BinnedSample,
    /// The index of its first bin among those of all the channels.
    first_bin: usize,
    normsys: Vec<Normsys>,
}

/// The modifiers at one point.
struct Modifiers {
    values: Vec<f64>,
    /// What multiplies the even part of a `histosys` of each.
    sizes: Vec<Jet>,
}

/// The means at one point, and their derivatives by the modifiers.
struct LinearisedMeans {
    means: Vec<f64>,
    /// Stored by columns of this `height`.
    jacobian: Vec<f64>,
    height: usize,
    /// One for each sample.
    scales: Vec<Scale>,
}

/// What multiplies all the bins of one sample.
struct Scale {
    product: f64,
    factors: Vec<Jet>,
}

impl Modifiers {
    fn new(values: &[f64]) -> Self {
        Self { values: values.to_vec(), sizes: values.iter().map(|&alpha| rounded_size(alpha)).collect() }
    }

    /// The content of a bin with all its shifts.
    #[inline(always)]
    fn template(&self, bin: &Bin) -> f64 {
        let shifted = |sum: f64, &(modifier, [odd, even]): &(usize, [f64; 2])| {
            sum + odd * self.values[modifier] + even * self.sizes[modifier].value
        };
        bin.shifts.iter().fold(bin.nominal, shifted)
    }

    /// The modifier of each shift of a bin, with the derivative of the template by it.
    #[inline(always)]
    fn template_slopes<'s>(&'s self, bin: &'s Bin) -> impl Iterator<Item = (usize, f64)> + 's {
        bin.shifts.iter().map(|&(modifier, [odd, even])| (modifier, odd + even * self.sizes[modifier].slope))
    }

    /// The product of the factors of a bin, but for those at the positions `without`.
    #[inline(always)]
    fn product<const N: usize>(&self, bin: &Bin, without: [usize; N]) -> f64 {
        let factors = bin.factors.iter().enumerate().filter(|(position, _)| !without.contains(position));
        factors.map(|(_, &modifier)| self.values[modifier]).product()
    }
}

impl BinSums {
    /// `inputs` are those of the model's parameters, and `modifiers` are expressions of them. `places` has an entry for
    /// each bin of each channel.
    pub fn new(
        graph: &Graph,
        inputs: &[Id],
        workspace: &Workspace,
        modifiers: &[Expr],
        places: Vec<Option<usize>>,
    ) -> Self {
        let parameters = graph.used_among(inputs, modifiers.iter().copied());
        let inputs: Vec<Id> = parameters.iter().map(|&parameter| inputs[parameter]).collect();
        let mut samples = Vec::new();
        let mut first_bin = 0;
        for channel in &workspace.channels {
            for sample in &channel.samples {
                let normsys = sample.normsys.iter().map(|&(_, sides)| Normsys::new(sides)).collect();
                samples.push(PlacedSample { sample: sample.clone(), first_bin, normsys });
            }
            first_bin += channel.bins();
        }
        Self {
            parameters,
            chain: Chain::new(graph, &inputs, modifiers),
            samples,
            places,
            luminosity: workspace.luminosity,
        }
    }

    /// The modifiers as functions of the parameters.
    fn expansion(&self, point: &[f64]) -> Expansion {
        let parameters: Vec<f64> = self.parameters.iter().map(|&parameter| point[parameter]).collect();
        self.chain.at(&parameters)
    }

    /// The content in each bin of its channel, for each sample of each channel in turn.
    pub fn contents(&self, point: &[f64]) -> Vec<Vec<f64>> {
        let modifiers = Modifiers::new(&self.expansion(point).values);
        let of_sample = |placed: &PlacedSample| {
            let scale = self.scale(placed, &modifiers).product;
            placed
                .sample
                .bins
                .iter()
                .map(|bin| modifiers.template(bin) * (scale * modifiers.product(bin, [])))
                .collect()
        };
        self.samples.iter().map(of_sample).collect()
    }

    #[inline(always)]
    fn scale(&self, placed: &PlacedSample, modifiers: &Modifiers) -> Scale {
        let mut scale = Scale { product: self.luminosity, factors: Vec::with_capacity(placed.normsys.len()) };
        for (&(modifier, _), normsys) in placed.sample.normsys.iter().zip(&placed.normsys) {
            let factor = normsys.at(modifiers.values[modifier]);
            scale.product *= factor.value;
            scale.factors.push(factor);
        }
        scale
    }

    #[inline(always)]
    fn linearised(&self, modifiers: &Modifiers) -> LinearisedMeans {
        let height = self.places.len().next_multiple_of(WIDTH);
        let mut means = vec![0.0; self.places.len()];
        let mut jacobian = vec![0.0; height * modifiers.values.len()];
        let mut scales = Vec::with_capacity(self.samples.len());
        for placed in &self.samples {
            let scale = self.scale(placed, modifiers);
            for (row, bin) in (placed.first_bin..).zip(&placed.sample.bins) {
                let template = modifiers.template(bin);
                let multiplier = scale.product * modifiers.product(bin, []);
                means[row] += template * multiplier;
                for (&(modifier, _), factor) in placed.sample.normsys.iter().zip(&scale.factors) {
                    jacobian[modifier * height + row] += template * multiplier * factor.slope;
                }
                for (modifier, slope) in modifiers.template_slopes(bin) {
                    jacobian[modifier * height + row] += multiplier * slope;
                }
                for (position, &modifier) in bin.factors.iter().enumerate() {
                    jacobian[modifier * height + row] +=
                        template * scale.product * modifiers.product(bin, [position]);
                }
            }
            scales.push(scale);
        }
        LinearisedMeans { means, jacobian, height, scales }
    }

    /// Adds to the square matrix `half` one which, with its transpose, is the sum over the bins of each mean's Hessian
    /// times its entry of `slopes`.
    #[inline(always)]
    fn add_curvature(&self, modifiers: &Modifiers, scales: &[Scale], slopes: &[f64], half: &mut [f64]) {
        let size = modifiers.values.len();
        // The gradient of one sample's weighted sum over its bins, which each of its `normsys` multiplies.
        let mut gradient = vec![0.0; size];
        for (placed, scale) in self.samples.iter().zip(scales) {
            let mut weighted_sum = 0.0;
            gradient.fill(0.0);
            for (bin, slope) in placed.sample.bins.iter().zip(&slopes[placed.first_bin..]) {
                let template = modifiers.template(bin);
                let weight = slope * scale.product;
                let with_factors = weight * modifiers.product(bin, []);
                weighted_sum += with_factors * template;
                for &(modifier, [odd, even]) in &bin.shifts {
                    gradient[modifier] += with_factors * (odd + even * modifiers.sizes[modifier].slope);
                    half[modifier * size + modifier] +=
                        0.5 * with_factors * even * modifiers.sizes[modifier].bend;
                }
                for (position, &modifier) in bin.factors.iter().enumerate() {
                    let with_others = weight * modifiers.product(bin, [position]);
                    gradient[modifier] += with_others * template;
                    let row = &mut half[modifier * size..][..size];
                    for (shift, slope) in modifiers.template_slopes(bin) {
                        row[shift] += with_others * slope;
                    }
                    for (earlier, &other) in bin.factors[..position].iter().enumerate() {
                        row[other] += weight * template * modifiers.product(bin, [position, earlier]);
                    }
                }
            }
            let normsys = || placed.sample.normsys.iter().map(|&(modifier, _)| modifier).zip(&scale.factors);
            for (modifier, factor) in normsys() {
                gradient[modifier] += 0.5 * weighted_sum * factor.slope;
            }
            for (modifier, factor) in normsys() {
                for (entry, other) in half[modifier * size..][..size].iter_mut().zip(&gradient) {
                    *entry += factor.slope * other;
                }
                half[modifier * size + modifier] += 0.5 * weighted_sum * factor.bend;
            }
        }
    }

    /// The totals by the modifiers. `half` is working memory.
    #[inline(always)]
    fn totals(&self, modifiers: &Modifiers, counts: &[f64], half: &mut Vec<f64>) -> Totals {
        let size = modifiers.values.len();
        let LinearisedMeans { means, mut jacobian, height, scales } = self.linearised(modifiers);
        let mut totals = Totals::zeros(size);
        let parts = totals.parts_mut();
        // For each bin: half the derivative of the deviance by the mean, and the root of its Gauss–Newton weight.
        let mut slopes = vec![0.0; height];
        let mut roots = vec![0.0; height];
        half.clear();
        half.resize(size * size, 0.0);
        for (row, place) in self.used_bins() {
            let count = counts[place];
            let mean = means[row];
            *parts.value += poisson_deviance(count, mean);
            if count > 0.0 {
                slopes[row] = 1.0 - count / mean;
                roots[row] = count.sqrt() / mean;
                continue;
            }
            // An empty bin is linear in its mean. Gauss–Newton steps need some positive weight, which the second-order
            // part takes back.
            slopes[row] = 1.0;
            roots[row] = (mean + 1.0).sqrt().recip();
            let weighted: Vec<f64> =
                (0..size).map(|modifier| jacobian[modifier * height + row] * roots[row]).collect();
            for (line, factor) in half.chunks_mut(size).zip(&weighted).filter(|(_, factor)| **factor != 0.0) {
                for (entry, other) in line.iter_mut().zip(&weighted) {
                    *entry -= 0.5 * factor * other;
                }
            }
        }
        for (gradient, column) in parts.gradient.iter_mut().zip(jacobian.chunks_mut(height)) {
            *gradient = dot(column, &slopes);
            for (entry, root) in column.iter_mut().zip(&roots) {
                *entry *= root;
            }
        }
        add_gram(&jacobian, height, size, parts.gauss_newton);
        self.add_curvature(modifiers, &scales, &slopes, half);
        for row in 0..size {
            for column in 0..=row {
                parts.second_order[triangular(row, column)] =
                    half[row * size + column] + half[column * size + row];
            }
        }
        totals
    }

    /// The index of each bin that is fitted, with its place in a data set.
    #[inline(always)]
    fn used_bins(&self) -> impl Iterator<Item = (usize, usize)> {
        self.places.iter().enumerate().filter_map(|(row, place)| Some((row, (*place)?)))
    }
}

impl Sums for BinSums {
    fn parameters(&self) -> &[usize] {
        &self.parameters
    }

    fn evaluate(&self, point: &[f64], data: &DataSet, scratch: &mut Vec<f64>) -> Totals {
        let expansion = self.expansion(point);
        let modifiers = Modifiers::new(&expansion.values);
        let totals = Isa::widest().run(
            #[inline(always)]
            || self.totals(&modifiers, &data.values, scratch),
        );
        expansion.pull_back(&totals, self.parameters.len())
    }

    fn chi2(&self, point: &[f64], data: &DataSet, _: &mut Vec<f64>) -> f64 {
        let means = self.linearised(&Modifiers::new(&self.expansion(point).values)).means;
        self.used_bins().map(|(row, place)| poisson_deviance(data.values[place], means[row])).sum()
    }

    /// Only parameters that meet in a bin are coupled, and most act on one bin alone.
    fn pairs(&self) -> Vec<(usize, usize)> {
        let mut parameters_by_bin = vec![Vec::new(); self.places.len()];
        for PlacedSample { sample, first_bin, .. } in &self.samples {
            for (parameters, bin) in parameters_by_bin[*first_bin..].iter_mut().zip(&sample.bins) {
                let modifiers = sample
                    .normsys
                    .iter()
                    .chain(&bin.shifts)
                    .map(|(modifier, _)| modifier)
                    .chain(&bin.factors);
                parameters.extend(modifiers.flat_map(|&modifier| self.chain.inputs_of(modifier)));
            }
        }
        let mut meet = vec![false; triangular(self.parameters.len(), 0)];
        for parameters in &mut parameters_by_bin {
            parameters.sort_unstable();
            parameters.dedup();
            for (later, earlier) in pairs_of(parameters) {
                meet[triangular(later, earlier)] = true;
            }
        }
        pairs_of(&self.parameters).zip(meet).filter_map(|(pair, meets)| meets.then_some(pair)).collect()
    }

    fn work(&self) -> usize {
        WORK_PER_PAIR * self.parameters.len().pow(2)
    }

    fn data_derivatives(&self, _: &mut Graph, _: &[Id], point: &[f64], _: &DataSet) -> Vec<MixedDerivative> {
        let expansion = self.expansion(point);
        let LinearisedMeans { means, jacobian, height, .. } =
            self.linearised(&Modifiers::new(&expansion.values));
        let mut derivatives = Vec::new();
        for (modifier, column) in jacobian.chunks(height).enumerate() {
            for (row, place) in self.used_bins().filter(|&(row, _)| column[row] != 0.0) {
                for &(variable, slope) in expansion.gradient(modifier) {
                    let value = -slope * column[row] / means[row];
                    derivatives.push(MixedDerivative { parameter: self.parameters[variable], place, value });
                }
            }
        }
        derivatives
    }
}
