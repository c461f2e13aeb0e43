//! Pictures of the toys' Δχ² against its asymptotic distribution.

use flavfit_input::config::Method;
use flavfit_input::results::{Distribution, ToySummary};
use flavfit_input::stats::chi2_sf;

use super::axis::Axis;
use super::chart::Chart;
use super::geometry::{Path, extent};
use super::sketch::Sketch;
use super::style::{BLACK, BLUE, DASHED, Look, Pen, RED};
use crate::record::Record;
use crate::text::{Text, number};

/// A scan with many edges has as many histograms. The record keeps them all, but only so many are drawn.
const MOST_DISTRIBUTIONS: usize = 4;

/// The distribution that a test statistic has in the limit of much data.
#[derive(Clone, Copy)]
pub struct AsymptoticLaw {
    dof: u32,
    /// Whether the statistic is that of CLs, which is zero for half of the toys.
    is_one_sided: bool,
}

impl AsymptoticLaw {
    pub fn new(method: Method, dof: u32) -> Self {
        Self { dof: dof.max(1), is_one_sided: method.gives_upper_limits() }
    }

    /// The probability that the statistic exceeds a value.
    fn survival(self, statistic: f64) -> f64 {
        chi2_sf(statistic, self.dof) * if self.is_one_sided { 0.5 } else { 1.0 }
    }

    fn name(self) -> String {
        if self.is_one_sided { "One-sided χ²".to_owned() } else { format!("χ², {} dof", self.dof) }
    }
}

/// The words that say how many toys a scan had.
pub fn effort_of(toys: &ToySummary) -> String {
    if toys.summed { "summed over counts".to_owned() } else { format!("{} toys per point", toys.per_point) }
}

/// One bin of a histogram of toys.
struct ToyBin {
    low: f64,
    high: f64,
    /// The number of toys, or the sum of their weights.
    content: f64,
    error: f64,
}

/// The figures of the histograms of one scan or hypothesis.
pub fn distributions(record: &Record, name: &str, toys: &ToySummary, law: AsymptoticLaw) -> Vec<Sketch> {
    let mut sketches = Vec::new();
    for (index, distribution) in toys.distributions.iter().take(MOST_DISTRIBUTIONS).enumerate() {
        let suffix = if toys.distributions.len() == 1 { String::new() } else { format!("_{}", index + 1) };
        let point = record.rounded_point(&distribution.at, 4);
        let chart = Chart { note: point.clone(), ..histogram_chart(distribution, law) };
        sketches.push(Sketch::new(
            format!("{name}_toys{suffix}"),
            Text::from("Δχ² of the toys at ") + point,
            chart,
        ));
    }
    sketches
}

/// The bins of a histogram, up to the last one that is worth showing.
fn shown_bins(toys: &Distribution) -> Vec<ToyBin> {
    let (contents, errors) = if toys.weights.is_empty() {
        toys.counts.iter().map(|&count| (count as f64, (count as f64).sqrt())).unzip()
    } else {
        (toys.weights.clone(), toys.weight_errors.clone())
    };
    let mut bins = Vec::new();
    for ((edges, content), error) in toys.edges.windows(2).zip(contents).zip(errors) {
        bins.push(ToyBin { low: edges[0], high: edges[1], content, error });
    }
    // Weighted toys reach far past the data, where their tiny densities would squeeze the rest.
    let is_worth_showing = |bin: &ToyBin| {
        let is_near_data = bin.low.sqrt() < toys.observed.sqrt() + 1.0;
        bin.content >= 1.0 || (bin.content > 0.0 && is_near_data)
    };
    bins.truncate(bins.iter().rposition(is_worth_showing).map_or(0, |last| last + 1));
    bins.retain(|bin| bin.high > bin.low);
    bins
}

/// The chart of the toys' density and the asymptotic one. Both are averaged over each bin, since the asymptotic one
/// has a pole at zero.
fn histogram_chart(toys: &Distribution, law: AsymptoticLaw) -> Chart {
    let total: f64 = toys.counts.iter().map(|count| *count as f64).sum();
    let mut steps = Path::new();
    let mut asymptotic = Path::new();
    let mut error_bars = Vec::new();
    for ToyBin { low, high, content, error } in shown_bins(toys) {
        let density = |probability: f64| probability / (high - low);
        let middle = (low + high) / 2.0;
        steps.extend([low, high].map(|x| [x, density(content / total)]));
        asymptotic.push([middle, density(law.survival(low) - law.survival(high))]);
        error_bars
            .push([content - error, content + error].map(|end| [middle, density(end / total)]).to_vec());
    }

    let [left, right] = extent(steps.iter().map(|[x, _]| *x)).unwrap_or([0.0, 1.0]);
    // Data far beyond every toy would squeeze the histogram to nothing.
    let past_data = (1.08 * toys.observed).min(3.0 * right);
    let x = Axis::linear("Δχ²", [left, 1.03 * right, past_data], 0.0);
    let highest = steps.iter().chain(&asymptotic).map(|[_, density]| *density).fold(0.1, f64::max);
    let lowest = number::smallest(steps.iter().map(|[_, density]| *density)).unwrap_or(0.01);
    let mut chart = Chart::new(x, Axis::log("Probability density", lowest / 2.0, 3.0 * highest));

    let outline = [&[[left, 0.0]], &steps[..], &[[right, 0.0]]].concat();
    chart.show(vec![outline], Look::fill(BLUE, 0.22).edged(Pen::solid(BLUE, 0.8)), "Toys");
    chart.draw(error_bars, Look::line(Pen::solid(BLUE, 0.5)));
    chart.show(vec![asymptotic], Look::line(Pen::solid(RED, 1.0).dashed(DASHED)), law.name());
    let data_name = Text::from("Data: ") + number::fixed(toys.observed, 2);
    chart.show(chart.vertical(toys.observed), Look::line(Pen::solid(BLACK, 1.0)), data_name);
    chart
}
