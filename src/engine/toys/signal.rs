//! Whether the free fit to a data set has more signal than a tested value, which makes a limit's statistic zero.
//!
//! That is judged by their predictions and not by their parameters. A fit's signal is what it predicts beyond the
//! background: a vector, with each value in units of its error. A free fit has more than the tested hypothesis if its
//! vector is at least as long, and does not point the other way. For a signal strength μ that is the μ̂ > μ of Cowan et
//! al. (arXiv:1007.1727, equation 14). It also holds for a coupling that enters squared, whose mirror fit predicts the
//! same, and for a signal that is a deficit.
//!
//! Nuisance parameters can disguise a signal: they may take up much of an excess, and a peak that is held far from the data
//! widens and fades. So the vectors are first taken with all other parameters as the free fit has them. Those decide if
//! they are parallel, as a signal strength's always are, or if the free fit's is the shorter. Otherwise the three fits
//! count as they are, since a mirror fit may have turned a phase as well.

use super::fitter::ToyFitter;
use crate::likelihood::{Predictor, ShapeProbe};
use crate::minimize::Point;

/// The positions of the three fits to one data set.
const NO_SIGNAL: usize = 0;
const TESTED: usize = 1;
const FREE: usize = 2;

/// Two vectors are parallel if the cosine of their angle is above this. It leaves room for a signal that is not quite
/// linear in its name.
const PARALLEL: f64 = 0.99;

/// A tested value whose χ² is this far above that of no signal, which is 3σ, cannot lie on the way to the free fit.
const CLEARLY_WORSE: f64 = 9.0;

/// The three fits to one data set that a limit compares.
pub struct SignalFits<'p> {
    /// The points of the fit with no signal, of the one at the tested value, and of the free one.
    pub points: [&'p [f64]; 3],
    /// The χ² at the tested value, less that with no signal.
    pub rise_from_no_signal: f64,
}

/// How the signal of a free fit compares with the tested one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FittedSignal {
    AtLeastTested,
    /// It lies between no signal and the tested one.
    Smaller,
    /// It is the tested one with the other sign.
    Opposite,
    /// It vanishes, or is of another form.
    Other,
}

/// The scalar products of the signals of a free fit and of the tested hypothesis, summed one entry at a time.
#[derive(Default)]
struct SignalComparison {
    /// The scalar product of the two vectors.
    overlap: f64,
    /// The squared length of the tested vector.
    tested_square: f64,
    /// The squared length of the free fit's vector, less that of the tested one.
    growth: f64,
}

impl SignalComparison {
    fn add(&mut self, tested: f64, free: f64) {
        self.overlap += tested * free;
        self.tested_square += tested * tested;
        self.growth += (free - tested) * (free + tested);
    }

    fn is_longer_same_way(&self) -> bool {
        self.overlap >= 0.0 && self.growth >= 0.0
    }

    /// The cosine of the angle between the vectors. It is NaN if either vanishes.
    fn cosine(&self) -> f64 {
        self.overlap / (self.tested_square * (self.tested_square + self.growth)).sqrt()
    }

    /// The verdict, if the two vectors leave no doubt of it.
    fn plain_verdict(&self) -> Option<FittedSignal> {
        if self.overlap > 0.0 && self.growth < 0.0 {
            Some(FittedSignal::Smaller)
        } else if self.cosine() > PARALLEL {
            Some(FittedSignal::AtLeastTested)
        } else {
            None
        }
    }
}

impl ToyFitter<'_> {
    /// The mean of each observation at each of `points`.
    pub fn means(&self, points: &[&[f64]]) -> Vec<Vec<f64>> {
        self.means.get_or_init(|| Predictor::of_means(self.model)).evaluate_all(points)
    }

    /// Compares the free fit of each data set with the tested signal. `reference` is any fit at the tested value.
    pub fn fitted_signals(&self, fits: &[SignalFits], reference: &[f64]) -> Vec<FittedSignal> {
        let terms = self.model.terms.iter();
        let probes: Vec<_> =
            terms.flat_map(|term| term.shape_probes(&self.estimator_parameters, reference)).collect();
        let held: Vec<Point> =
            fits.iter().flat_map(|fits| self.with_nuisances_of_free_fit(fits.points)).collect();
        let held: Vec<&[f64]> = held.iter().map(|point| &point[..]).collect();
        let with_held_nuisances = self.compare_signals(&held, &probes);
        let mut verdicts: Vec<_> = with_held_nuisances.iter().map(SignalComparison::plain_verdict).collect();

        let in_doubt: Vec<usize> = (0..fits.len()).filter(|&index| verdicts[index].is_none()).collect();
        let as_fitted: Vec<&[f64]> = in_doubt.iter().flat_map(|&index| fits[index].points).collect();
        for (index, signals) in in_doubt.into_iter().zip(self.compare_signals(&as_fitted, &probes)) {
            if signals.is_longer_same_way() && fits[index].rise_from_no_signal < CLEARLY_WORSE {
                verdicts[index] = Some(FittedSignal::AtLeastTested);
            }
        }
        let otherwise = |signals: &SignalComparison| {
            if signals.cosine() < -PARALLEL { FittedSignal::Opposite } else { FittedSignal::Other }
        };
        verdicts
            .iter()
            .zip(&with_held_nuisances)
            .map(|(verdict, signals)| verdict.unwrap_or(otherwise(signals)))
            .collect()
    }

    /// The three `points`, with every parameter that is not tied to the tested name as the free fit has it.
    fn with_nuisances_of_free_fit(&self, points: [&[f64]; 3]) -> [Point; 3] {
        points.map(|fit| {
            let mut point = Point::from(points[FREE]);
            for &parameter in &self.estimator_parameters {
                point[parameter] = fit[parameter];
            }
            point
        })
    }

    /// Compares the signals in each three of the `points`.
    fn compare_signals(&self, points: &[&[f64]], probes: &[Box<dyn ShapeProbe>]) -> Vec<SignalComparison> {
        let mut comparisons: Vec<_> = points.chunks(3).map(|_| SignalComparison::default()).collect();
        let means = self.means(points);
        self.compare_yields(points, &means, &mut comparisons);
        for ((points, means), comparison) in points.chunks(3).zip(means.chunks(3)).zip(&mut comparisons) {
            self.compare_values(means, comparison);
            // The tested name may enter a shape of events, and change no yield at all.
            for probe in probes {
                let [tested, free] = probe.changes(points[NO_SIGNAL], [points[TESTED], points[FREE]]);
                for (tested, free) in tested.into_iter().zip(free) {
                    comparison.add(tested, free);
                }
            }
        }
        comparisons
    }

    /// Adds the observed values, from their `means` in the three fits to one data set.
    fn compare_values(&self, means: &[Vec<f64>], comparison: &mut SignalComparison) {
        for (place, observation) in self.model.observations.iter().enumerate() {
            let [tested, free] = [TESTED, FREE].map(|fit| {
                let step = means[fit][place] - means[NO_SIGNAL][place];
                observation.period.map_or(step, |period| step - period * (step / period).round())
            });
            // A free fit above the tested prediction means that the datum's lower error applies.
            let [lower, upper] = observation.errors(means[TESTED][place]);
            let error = if free < tested { upper } else { lower };
            if error > 0.0 {
                comparison.add(tested / error, free / error);
            }
        }
    }

    /// Adds the yields of components. A count that is their sum hardly changes with the signal, but they do.
    fn compare_yields(&self, points: &[&[f64]], means: &[Vec<f64>], comparisons: &mut [SignalComparison]) {
        let parts = self.model.terms.iter().flat_map(|term| term.yields());
        let (count_places, yields): (Vec<_>, Vec<_>) =
            parts.map(|part| (part.count_place, part.expr)).unzip();
        if yields.is_empty() || points.is_empty() {
            return;
        }
        let yields = self.model.evaluator(&yields).evaluate_all(points);
        for ((means, yields), comparison) in means.chunks(3).zip(yields.chunks(3)).zip(comparisons) {
            for (component, &place) in count_places.iter().enumerate() {
                let error = means[TESTED][place].max(1.0).sqrt();
                let signal = |fit: usize| (yields[fit][component] - yields[NO_SIGNAL][component]) / error;
                comparison.add(signal(TESTED), signal(FREE));
            }
        }
    }
}
