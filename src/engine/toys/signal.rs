//! Whether the free fit to a data set has more signal than a tested value, which makes a limit's statistic zero.
//!
//! Cowan et al. (arXiv:1007.1727, equation 14) ask whether the estimate lies beyond the tested value. That depends on
//! how the signal is parametrised, since a mirror fit may predict the same from elsewhere. So the predictions are
//! asked too. A fit's signal is what it predicts beyond the background: a vector, with each value in units of its error.
//!
//! | the two fits' signals | the free fit has more if |
//! |---|---|
//! | are one signal, scaled | its vector is at least as long, and does not point the other way |
//! | differ in form, as peaks at two masses do | that holds, and its estimate lies beyond the tested value |
//! | are unknown, since the name enters a shape of events | its estimate lies beyond the tested value |

use super::fitter::ToyFitter;
use crate::likelihood::Predictor;

/// The positions of the three fits to one data set.
const NO_SIGNAL: usize = 0;
const TESTED: usize = 1;
const FREE: usize = 2;

/// Two vectors are one signal, scaled, if the cosine of their angle is above this. It leaves room for nuisance
/// parameters that do not act quite linearly.
const ALIGNED: f64 = 0.99;

/// The three fits to one data set that a limit compares.
pub struct SignalFits<'p> {
    /// The points of the fit with no signal, of the one at the tested value, and of the free one.
    pub points: [&'p [f64]; 3],
    /// The χ² at the tested value, less that with no signal.
    pub rise_from_no_signal: f64,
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

    fn is_aligned(&self) -> bool {
        self.overlap >= ALIGNED * (self.tested_square * (self.tested_square + self.growth)).sqrt()
    }
}

impl ToyFitter<'_> {
    /// The mean of each observation at each of `points`.
    pub(super) fn means(&self, points: &[&[f64]]) -> Vec<Vec<f64>> {
        self.means.get_or_init(|| Predictor::of_means(self.model)).evaluate_all(points)
    }

    /// Says of each data set whether its free fit has at least the `tested` signal. The value `no_signal` means none.
    pub fn has_more_signal(&self, fits: &[SignalFits], tested: f64, no_signal: f64) -> Vec<bool> {
        let free_points: Vec<&[f64]> = fits.iter().map(|fits| fits.points[FREE]).collect();
        let estimates = self.estimator.evaluate_all(&free_points);
        let are_beyond = fits.iter().zip(estimates).map(|(fits, estimate)| {
            lies_beyond(estimate[0] - no_signal, tested - no_signal, fits.rise_from_no_signal)
        });
        if self.is_in_shape {
            return are_beyond.collect();
        }
        let has_more = |(signals, is_beyond): (SignalComparison, bool)| {
            signals.is_longer_same_way() && (is_beyond || signals.is_aligned())
        };
        self.compare_signals(fits).into_iter().zip(are_beyond).map(has_more).collect()
    }

    fn compare_signals(&self, fits: &[SignalFits]) -> Vec<SignalComparison> {
        let points: Vec<&[f64]> = fits.iter().flat_map(|fits| fits.points).collect();
        let mut comparisons: Vec<_> = fits.iter().map(|_| SignalComparison::default()).collect();
        let means = self.means(&points);
        self.compare_yields(&points, &means, &mut comparisons);
        for (means, comparison) in means.chunks(3).zip(&mut comparisons) {
            self.compare_values(means, comparison);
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
        if yields.is_empty() {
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

/// Whether an `estimate` lies beyond a `tested` value, both counted from the value that means no signal.
///
/// An estimate on the other side counts by its size if it has a mirror image on this one, as that of a coupling which
/// enters squared has. The sign of that is a tested value which fits no worse than no signal does.
fn lies_beyond(estimate: f64, tested: f64, rise_from_no_signal: f64) -> bool {
    let is_on_same_side = estimate * tested > 0.0;
    estimate.abs() >= tested.abs() && (is_on_same_side || rise_from_no_signal < 0.0)
}
