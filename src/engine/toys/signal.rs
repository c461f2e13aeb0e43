//! Which of two fits has more signal, judged by their predictions and not by their parameters.
//!
//! A fit's signal is what it predicts beyond the background: a vector, with each value in units of its error. A free
//! fit has more than the tested hypothesis if its vector is at least as long, and does not point the other way. For a
//! signal strength μ that is the μ̂ > μ of Cowan et al. It also holds for a coupling that enters squared, whose mirror
//! fit predicts the same, and for a signal that is a deficit.

use super::fitter::ToyFitter;
use crate::likelihood::Predictor;

/// The positions of the three fits to one data set.
const NO_SIGNAL: usize = 0;
const TESTED: usize = 1;
const FREE: usize = 2;

/// Compares the signal of a free fit with that of the tested hypothesis, one entry of their vectors at a time.
#[derive(Clone, Default)]
struct SignalComparison {
    /// The scalar product of the two vectors.
    overlap: f64,
    /// The squared length of the free fit's vector, less that of the tested one.
    growth: f64,
}

impl SignalComparison {
    fn add(&mut self, tested: f64, free: f64) {
        self.overlap += tested * free;
        self.growth += (free - tested) * (free + tested);
    }
}

impl ToyFitter<'_> {
    /// The mean of each observation at each of `points`.
    pub(super) fn means(&self, points: &[&[f64]]) -> Vec<Vec<f64>> {
        self.means.get_or_init(|| Predictor::of_means(self.model)).evaluate_all(points)
    }

    /// Says of each data set whether its free fit has at least the tested signal. `fits` has three points for each: the
    /// fit with no signal, the one at the tested value, and the free one. `reference` is any fit at the tested value.
    pub fn has_more_signal(&self, fits: &[[&[f64]; 3]], reference: &[f64]) -> Vec<bool> {
        let mut comparisons = vec![SignalComparison::default(); fits.len()];
        let means = self.means(fits.as_flattened());
        self.compare_yields(fits, &means, &mut comparisons);
        self.compare_shapes(fits, reference, &mut comparisons);
        for (means, comparison) in means.chunks(3).zip(&mut comparisons) {
            self.compare_values(means, comparison);
        }
        comparisons.iter().map(|comparison| comparison.overlap >= 0.0 && comparison.growth >= 0.0).collect()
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
    fn compare_yields(&self, fits: &[[&[f64]; 3]], means: &[Vec<f64>], comparisons: &mut [SignalComparison]) {
        let parts = self.model.terms.iter().flat_map(|term| term.yields());
        let (count_places, yields): (Vec<_>, Vec<_>) =
            parts.map(|part| (part.count_place, part.expr)).unzip();
        if yields.is_empty() {
            return;
        }
        let yields = self.model.evaluator(&yields).evaluate_all(fits.as_flattened());
        for ((means, yields), comparison) in means.chunks(3).zip(yields.chunks(3)).zip(comparisons) {
            for (component, &place) in count_places.iter().enumerate() {
                let error = means[TESTED][place].max(1.0).sqrt();
                let signal = |fit: usize| (yields[fit][component] - yields[NO_SIGNAL][component]) / error;
                comparison.add(signal(TESTED), signal(FREE));
            }
        }
    }

    /// Adds the shapes of events that the tested name enters, since it may change no yield at all.
    fn compare_shapes(&self, fits: &[[&[f64]; 3]], reference: &[f64], comparisons: &mut [SignalComparison]) {
        let terms = self.model.terms.iter();
        for probe in terms.flat_map(|term| term.shape_probes(&self.estimator_parameters, reference)) {
            for (points, comparison) in fits.iter().zip(&mut *comparisons) {
                let [tested, free] = probe.changes(points[NO_SIGNAL], [points[TESTED], points[FREE]]);
                for (tested, free) in tested.into_iter().zip(free) {
                    comparison.add(tested, free);
                }
            }
        }
    }
}
