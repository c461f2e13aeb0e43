//! Holds a quantity in toys as firmly as its error at the tested value demands, and at a value that they can reach.
//!
//! The penalty that holds a quantity is scaled by its error at the best fit. One that spans decades, such as 10^x, has a far
//! smaller error elsewhere. A toy's loose fit would there take a value several such errors away for the tested one.

use rand::Rng;
use rand_distr::StandardNormal;

use super::fitter::{CONDITIONAL, FREE, ToyFitter};
use super::job::Job;
use crate::formula::LANES;
use crate::likelihood::Objective;
use crate::minimize::{Cost, Point};

/// A scale may be this many times the local error. The first penalty then still weighs about a tenth as much as the data,
/// and the tolerance of a toy leaves its χ² right to about 0.002.
const LOOSEST: f64 = 30.0;

/// The size of a normal number that three in four exceed.
const LOWER_QUARTILE: f64 = 0.32;

impl ToyFitter<'_> {
    /// The `job` with tested values that its toys can reach, and with the errors of its quantities there.
    ///
    /// Just beyond the end of a quantity's range, the data's conditional fit passes within its tolerance, but a firmer one
    /// fails. Toys then hold the value that it has attained.
    pub fn localised(&self, mut job: Job) -> Job {
        let holds_quantity = self.objectives[CONDITIONAL].fixed.contains(&None);
        if !holds_quantity {
            return job;
        }
        let attained = self.estimator.evaluate(&job.known[CONDITIONAL][0]);
        let around = self.estimator.evaluate_all(&self.scattered(&job));
        for (index, tested) in job.tested.iter_mut().enumerate() {
            let values = around.iter().map(|values| values[index]).filter(|value| !value.is_nan());
            if values.clone().all(|value| value < *tested) || values.clone().all(|value| value > *tested) {
                *tested = attained[index];
            }
            job.local_errors.push(error_on_flatter_side(values.map(|value| value - *tested)));
        }
        job
    }

    /// Does some `work` with the fitter that suits the tested values of `job`.
    pub(super) fn near<T>(&self, job: &Job, work: impl FnOnce(&ToyFitter) -> T) -> T {
        match self.rescaled_objective(job) {
            Some(rescaled) => {
                work(&ToyFitter { objectives: [&rescaled, self.objectives[FREE]], ..self.clone() })
            }
            None => work(self),
        }
    }

    /// The conditional objective with the local errors of its quantities as their scales; none if it needs no change.
    fn rescaled_objective(&self, job: &Job) -> Option<Objective> {
        let objective = self.objectives[CONDITIONAL];
        let mut rescaled = None;
        for (index, constraint) in objective.constraints.iter().enumerate() {
            let Some(held) = constraint.held_index() else { continue };
            if let Some(&Some(error)) = job.local_errors.get(held)
                && constraint.scale(|k| job.tested[k]) > LOOSEST * error
            {
                rescaled.get_or_insert_with(|| objective.clone()).constraints[index] =
                    constraint.near(job.tested[held], error);
            }
        }
        rescaled
    }

    /// Some points around the data's conditional fit. Each parameter is moved by about its width, and reflected at its bounds.
    fn scattered(&self, job: &Job) -> Vec<Point> {
        let objective = self.objectives[CONDITIONAL];
        let centre = &job.known[CONDITIONAL][0];
        let widths = Cost { objective: self.whole, data: self.data_of(job), tested: &[] }.widths(centre);
        let mut rng = job.noise.with_text("scale").stream();
        let mut points = vec![centre.clone(); LANES];
        for &parameter in &objective.free {
            let domain = objective.domains[parameter];
            let width = widths[parameter].min(domain.width());
            for point in points.iter_mut().filter(|_| width.is_finite()) {
                let step = width * rng.sample::<f64, _>(StandardNormal);
                let step = if domain.contains(point[parameter] + step) { step } else { -step };
                point[parameter] = domain.fit(point[parameter] + step);
            }
        }
        points
    }
}

/// The error of a quantity on the side where it changes least, from its `changes` at scattered points. Their lower quartile
/// gives that.
fn error_on_flatter_side(changes: impl Iterator<Item = f64>) -> Option<f64> {
    let mut sizes: Vec<f64> = changes.map(f64::abs).filter(|size| size.is_normal()).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len() / 4).map(|size| size / LOWER_QUARTILE)
}
