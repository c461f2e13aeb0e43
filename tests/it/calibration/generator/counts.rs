//! A signal `t` in one or two small counts, whose p-values are sums over all outcomes.

use super::{Layout, Problem, Reference};
use crate::draw::Draw;

type Counts = [usize; 2];

/// The signal's range never matters above.
const LARGEST: f64 = 200.0;

#[derive(Clone, Copy)]
enum Model {
    /// The signal adds to a known background.
    One { background: f64 },
    /// The second count has a `share` of the signal over its own known background.
    Two { backgrounds: [f64; 2], share: f64 },
    /// The second count measures `ratio` times the background of the first.
    OnOff { ratio: f64 },
}

struct LowCount {
    model: Model,
    counts: Counts,
}

impl Model {
    /// The means of the fit to `counts` that holds the signal at `t`.
    fn held(self, counts: Counts, t: f64) -> [f64; 2] {
        match self {
            Self::One { background } => [t + background, 0.0],
            Self::Two { backgrounds, share } => [t + backgrounds[0], share * t + backgrounds[1]],
            Self::OnOff { ratio } => {
                let [on, off] = counts.map(|count| count as f64);
                let linear = on + off - (1.0 + ratio) * t;
                let root = (linear * linear + 4.0 * (1.0 + ratio) * off * t).sqrt();
                let background = (linear + root) / (2.0 * (1.0 + ratio));
                [t + background, ratio * background]
            }
        }
    }

    fn best_signal(self, counts: Counts) -> f64 {
        let [first, second] = counts.map(|count| count as f64);
        let unbounded = match self {
            Self::One { background } => first - background,
            Self::OnOff { ratio } => first - second / ratio,
            Self::Two { backgrounds: [a, b], share } => {
                // The likelihood is stationary at the larger root of a quadratic.
                let total = 1.0 + share;
                let linear = total * (b + share * a) - share * (first + second);
                let constant = total * a * b - first * b - second * share * a;
                ((linear * linear - 4.0 * total * share * constant).max(0.0).sqrt() - linear)
                    / (2.0 * total * share)
            }
        };
        unbounded.max(0.0)
    }

    fn delta_chi2(self, counts: Counts, t: f64) -> f64 {
        let chi2 = |t: f64| -> f64 {
            let term =
                |(mean, count): (f64, usize)| mean - if count == 0 { 0.0 } else { count as f64 * mean.ln() };
            2.0 * self.held(counts, t).into_iter().zip(counts).map(term).sum::<f64>()
        };
        (chi2(t) - chi2(self.best_signal(counts))).max(0.0)
    }
}

/// The probabilities of all counts that matter, from zero on.
fn poisson(mean: f64) -> Vec<f64> {
    let mut probabilities = vec![(-mean).exp()];
    for count in 1..(mean + 9.0 * mean.sqrt() + 20.0 * mean.min(1.0).powf(0.1)) as usize {
        probabilities.push(probabilities[count - 1] * mean / count as f64);
    }
    probabilities
}

impl Problem for LowCount {
    fn model(&self) -> String {
        let (nuisance, formulas) = match self.model {
            Model::One { background } => ("", vec![format!("t + {background}")]),
            Model::Two { backgrounds: [a, b], share } => {
                ("", vec![format!("t + {a}"), format!("{share}*t + {b}")])
            }
            Model::OnOff { ratio } => (", b: {range: [0, 200]}", vec!["t + b".into(), format!("{ratio}*b")]),
        };
        let row = |(formula, count): (&String, usize)| format!("      {formula}: {{count: {count}}}\n");
        let rows: String = formulas.iter().zip(self.counts).map(row).collect();
        format!(
            "parameters: {{t: {{range: [0, {LARGEST}]}}{nuisance}}}\nmeasurements:\n  data:\n    values:\n{rows}"
        )
    }

    fn layout(&self) -> Layout {
        let unit = (self.model.best_signal(self.counts) + 1.0).sqrt();
        Layout { window: [0.0, 40.0], is_periodic: false, unit, reference: Reference::Sum }
    }

    fn delta_chi2(&self, t: f64) -> f64 {
        self.model.delta_chi2(self.counts, t)
    }

    fn p_value(&self, t: f64) -> f64 {
        let observed = self.delta_chi2(t);
        let [firsts, seconds] = self.model.held(self.counts, t).map(poisson);
        let mut p = 0.0;
        for (first, p_first) in firsts.iter().enumerate() {
            for (second, p_second) in seconds.iter().enumerate() {
                if self.model.delta_chi2([first, second], t) >= observed - 1e-6 {
                    p += p_first * p_second;
                }
            }
        }
        p
    }
}

pub fn low_count(draw: &mut Draw) -> Box<dyn Problem> {
    let background = draw.decades(-1.3, 0.8);
    let signal = if draw.chance(0.3) { 0.0 } else { draw.uniform(0.0, 8.0) };
    let [other, share, ratio] = [draw.decades(-1.0, 0.7), draw.uniform(0.2, 1.5), draw.uniform(0.5, 4.0)];
    let (model, second) = match draw.whole(0, 2) {
        0 => (Model::One { background }, 0),
        1 => (Model::Two { backgrounds: [background, other], share }, draw.poisson(share * signal + other)),
        _ => (Model::OnOff { ratio }, draw.poisson(ratio * background)),
    };
    Box::new(LowCount { model, counts: [draw.poisson(signal + background), second] })
}
