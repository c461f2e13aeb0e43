//! Projections of events and of their fit onto each observable, with a goodness of fit.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use flavfit_input::config::{EventList, Events, Observable};
use flavfit_input::results::{BinnedGoodness, Spectrum};
use flavfit_input::stats::chi2_sf;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::sample::Sample;
use crate::formula::integration::{Panel, even_points};
use crate::likelihood::data::DataSet;

/// A curve has at least so many points, and an even number for each bin, for Simpson's rule.
const CURVE_POINTS: usize = 400;
/// The points over which two or more other observables are averaged.
const AVERAGED_POINTS: usize = 2048;
/// Bins are joined until they expect so many events.
const FEWEST_EXPECTED: f64 = 5.0;
/// The panels over which one other observable is averaged.
const AVERAGED_PANELS: usize = 8;

/// The spectra of the measurement `name`, along each observable. If it has several samples, their sum comes first,
/// and then each by itself.
pub fn spectra(
    name: &str,
    events: &Events,
    samples: &[Arc<Sample>],
    point: &[f64],
    data: &DataSet,
) -> Vec<(String, Spectrum)> {
    let parameters: IndexSet<usize> =
        samples.iter().flat_map(|sample| sample.density.parameters.iter().copied()).collect();
    let mean_count =
        samples.iter().map(|sample| data.values[sample.count_place]).sum::<f64>() / samples.len() as f64;
    // The number of bins grows as the root of the number of events, in tens from 20 to 100.
    let default_bins = 10 * (mean_count.sqrt() / 12.0).round().clamp(2.0, 10.0) as usize;
    let is_expectation = samples.iter().any(|sample| data.events[sample.list].weights.is_some());
    let mut spectra = Vec::new();
    for (axis, observable) in events.observables.iter().enumerate() {
        let bins = observable.bins.unwrap_or(default_bins);
        let parts: Vec<Projected> = samples
            .par_iter()
            .map(|sample| project(sample, &data.events[sample.list], axis, bins, point))
            .collect();
        let finish = |parts: &[Projected], category: Option<String>| {
            let spectrum = spectrum(parts, events, observable, samples[0].density.ranges[axis]);
            // Asimov data fit exactly, so they give no goodness of fit.
            let goodness = (!is_expectation).then(|| pearson(&spectrum, parameters.len()));
            Spectrum { measurement: name.to_owned(), category, goodness, ..spectrum }
        };
        let key = format!("{name}_{}", observable.name);
        spectra.push((key.clone(), finish(&parts, None)));
        if samples.len() > 1 {
            for (part, sample) in parts.chunks(1).zip(samples) {
                let category = &sample.count.name;
                spectra.push((
                    format!("{key}_{}", category.replace(['=', ','], "_")),
                    finish(part, Some(category.clone())),
                ));
            }
        }
    }
    spectra
}

/// One sample along one observable.
struct Projected {
    counts: Vec<f64>,
    /// The curve of each component: its events in the width of a bin, at even steps from one end to the other.
    curves: Vec<Vec<f64>>,
    /// The events that each bin expects.
    means: Vec<f64>,
}

/// A point at which the density is evaluated, to average it over the observables that are not shown.
struct AveragingNode {
    /// How far along the range of each of those observables it lies, from 0 to 1.
    shares: Vec<f64>,
    weight: f64,
}

/// A rule for the mean over so many `dimensions`: Gauss–Legendre for one, and for more the points of Roberts'
/// sequence, which fill any number of dimensions evenly.
fn averaging_rule(dimensions: usize) -> Vec<AveragingNode> {
    match dimensions {
        0 => vec![AveragingNode { shares: Vec::new(), weight: 1.0 }],
        1 => {
            // The cuts lie at the shares sin²(πk/2n), closer together towards the ends of the range.
            let cut = |k: usize| 2.0 * (FRAC_PI_2 * k as f64 / AVERAGED_PANELS as f64).tan().ln();
            let cuts: Vec<f64> = (1..AVERAGED_PANELS).map(cut).collect();
            let nodes = Panel::between(&cuts).into_iter().flat_map(Panel::nodes).map(|node| {
                let share = node.odds / (1.0 + node.odds);
                AveragingNode { shares: vec![share], weight: node.weight * share * (1.0 - share) }
            });
            nodes.collect()
        }
        _ => {
            let node = |shares| AveragingNode { shares, weight: 1.0 / AVERAGED_POINTS as f64 };
            even_points(dimensions).take(AVERAGED_POINTS).map(node).collect()
        }
    }
}

/// The events of a sample and its fit at `point`, in so many `bins` of the observable `axis`.
fn project(sample: &Sample, list: &EventList, axis: usize, bins: usize, point: &[f64]) -> Projected {
    let [low, high] = sample.density.ranges[axis];
    let width = (high - low) / bins as f64;
    let steps_per_bin = 2 * CURVE_POINTS.div_ceil(2 * bins);
    let position = |step: usize| (low + width * step as f64 / steps_per_bin as f64).min(high);
    let positions: Vec<f64> = (0..=bins * steps_per_bin).map(position).collect();
    let curves = curves(sample, axis, &positions, width, point);

    let simpson_weight = |step: usize| {
        let weight = if step == 0 || step == steps_per_bin {
            1.0
        } else if step % 2 == 1 {
            4.0
        } else {
            2.0
        };
        weight / (3 * steps_per_bin) as f64
    };
    let mean = |bin: usize| {
        let in_bin =
            curves.iter().flat_map(|curve| curve[bin * steps_per_bin..][..=steps_per_bin].iter().enumerate());
        in_bin.map(|(step, height)| simpson_weight(step) * height).sum()
    };
    let means: Vec<f64> = (0..bins).map(mean).collect();
    // The nodes of Asimov data fall unevenly into the bins, but what they stand for is the expectation itself.
    if list.weights.is_some() {
        return Projected { counts: means.clone(), means, curves };
    }
    let mut counts = vec![0.0; bins];
    for x in list.columns[axis].iter() {
        counts[(((x - low) / width) as usize).min(bins - 1)] += 1.0;
    }
    Projected { counts, means, curves }
}

/// The events that each component expects in a bin of this `width`, at these `positions` of the observable `axis`.
fn curves(sample: &Sample, axis: usize, positions: &[f64], width: f64, point: &[f64]) -> Vec<Vec<f64>> {
    let ranges = &sample.density.ranges;
    let others: Vec<usize> = (0..ranges.len()).filter(|&other| other != axis).collect();
    let nodes = averaging_rule(others.len());
    let volume: f64 = others.iter().map(|&other| ranges[other][1] - ranges[other][0]).product();
    let mut columns = vec![Vec::new(); ranges.len()];
    for &position in positions {
        for node in &nodes {
            columns[axis].push(position);
            for (&other, share) in others.iter().zip(&node.shares) {
                let [low, high] = ranges[other];
                columns[other].push(low + share * (high - low));
            }
        }
    }
    let integral = |densities: &[f64]| -> f64 {
        let defined = densities.iter().zip(&nodes).filter(|(density, _)| density.is_finite());
        defined.map(|(density, node)| density * node.weight * volume * width).sum()
    };
    let mut evaluator = sample.density.at(point);
    let curve = |component: usize| {
        evaluator.events_of(component, &columns).chunks(nodes.len()).map(integral).collect()
    };
    (0..sample.yields.len()).map(curve).collect()
}

/// The spectrum of the sum of `parts`, along an observable with the range from `low` to `high`.
fn spectrum(
    parts: &[Projected],
    events: &Events,
    observable: &Observable,
    [low, high]: [f64; 2],
) -> Spectrum {
    let sum = |numbers: &dyn Fn(&Projected) -> &Vec<f64>| -> Vec<f64> {
        (0..numbers(&parts[0]).len())
            .map(|index| parts.iter().map(|part| numbers(part)[index]).sum())
            .collect()
    };
    let counts = sum(&|part| &part.counts);
    let means = sum(&|part| &part.means);
    let mut spectrum = Spectrum {
        variable: observable.name.clone(),
        label: observable.label.clone(),
        unit: observable.unit.clone(),
        counts: true,
        rows_per_point: 1,
        ..Spectrum::default()
    };
    let place = |step: usize, steps: usize| low + (high - low) * step as f64 / steps as f64;
    for (bin, (count, mean)) in counts.iter().zip(means).enumerate() {
        spectrum.add_count([bin, bin + 1].map(|edge| place(edge, counts.len())), *count, mean);
    }
    for (index, component) in events.components.iter().enumerate() {
        let label = component.label.clone().unwrap_or(component.name.clone());
        spectrum.components.insert(label, sum(&|part| &part.curves[index]));
    }
    let points = parts[0].curves[0].len();
    spectrum.curve_at = (0..points).map(|step| place(step, points - 1)).collect();
    spectrum.curve = (0..points)
        .map(|step| parts.iter().flat_map(|part| &part.curves).map(|curve| curve[step]).sum())
        .collect();
    spectrum
}

/// Neighbouring bins that are tested as one.
struct JoinedBin {
    count: f64,
    mean: f64,
}

/// Pearson's χ² of a spectrum. Its parameters were fitted to unbinned events, so its distribution lies between those
/// with and without them subtracted from the degrees of freedom (Chernoff and Lehmann). Both p-values are given.
fn pearson(spectrum: &Spectrum, parameters: usize) -> BinnedGoodness {
    let mut joined: Vec<JoinedBin> = Vec::new();
    let mut still_expected: f64 = spectrum.predicted.iter().sum();
    for (&count, &mean) in spectrum.measured.iter().zip(&spectrum.predicted) {
        match joined.last_mut() {
            Some(last) if last.mean < FEWEST_EXPECTED || still_expected < FEWEST_EXPECTED => {
                last.count += count;
                last.mean += mean;
            }
            _ => joined.push(JoinedBin { count, mean }),
        }
        still_expected -= mean;
    }
    let chi2 = joined.iter().map(|bin| (bin.count - bin.mean).powi(2) / bin.mean).sum::<f64>().min(f64::MAX);
    let bins = joined.len();
    let degrees_of_freedom = [bins.saturating_sub(parameters).max(1), bins];
    BinnedGoodness { chi2, bins, p_value: degrees_of_freedom.map(|dof| chi2_sf(chi2, dof as u32)) }
}
