//! Numerical choices that need a fit: the scales of constraints, and the rules of integrals.
//!
//! The fit depends on those choices in turn, so fits and choices alternate until the choices stay.

use std::sync::Arc;

use flavfit_input::error::{Error, Result};
use indexmap::IndexMap;

use super::best::{FittedModel, free_cost, search_options};
use crate::control::Control;
use crate::formula::LANES;
use crate::formula::integration::{ACCURACY, AIM, DIVERGENT, Urgency};
use crate::likelihood::{Accuracy, CompiledModel, Objective};
use crate::minimize::starts::{default_point, perturbed, reach};
use crate::minimize::{MODEST, Minimum, Point};

/// The most refits. A few are enough, since each moves the best fit far less than the last.
const ROUNDS: usize = 8;

/// The shares of their ranges at which parameters are tried before any fit.
const TYPICAL_SHARES: [f64; 3] = [0.5, 0.17, 0.83];

/// The most points of a profile at which integrals are checked. Their errors change slowly from one to the next.
const MOST_CHECKED: usize = 12;

/// Integrals are made accurate this many standard deviations around the best fit.
const ACCURATE_SIGMAS: f64 = 3.0;

/// A constraint's scale need only have the right order of magnitude, so it stands within this ratio either way.
const SCALE_RATIO: f64 = 0.1;

impl FittedModel {
    /// Fits a model to its observed data, and makes the numerical choices that depend on the fit.
    pub fn new(mut compiled: Arc<CompiledModel>, control: &Control) -> Result<Self> {
        control.report("fit", 0, 0)?;
        // A search must not be misled by integrals that miss their peaks, or their whole scale.
        let provisional = Accuracy { tolerance: DIVERGENT, urgency: Urgency::Provisional };
        compiled =
            compiled.with_accurate_integrals(&typical_points(&compiled.objective), provisional, control)?;
        // The first scales of the constraints come from a fit without them, if the model has one.
        if !compiled.model.constraints.is_empty() {
            let unconstrained = Arc::new(compiled.edited(|config| config.constraints.clear())?);
            let options = search_options(&unconstrained).brief();
            match Self::searched(unconstrained, options, &[], control) {
                Ok(fitted) => {
                    let scales = constraint_scales(&compiled, &fitted.best().point);
                    compiled = with_scales(&compiled, scales)?;
                }
                Err(Error::Input(_)) => {}
                Err(other) => return Err(other),
            }
        }
        let options = search_options(&compiled);
        Self::searched(compiled, options, &[], control)?.tuned()
    }

    /// Repeats the fit for as long as it shows that its model needs other choices. An integral that diverges at the
    /// best fit is an error.
    pub fn tuned(mut self) -> Result<Self> {
        self.check_steps()?;
        for _ in 0..ROUNDS {
            let accuracy = Accuracy { tolerance: AIM, urgency: Urgency::Essential };
            let compiled =
                self.compiled.with_accurate_integrals(&self.surroundings(), accuracy, &self.control)?;
            let compiled = with_fitting_scales(compiled, &self.best().point)?;
            if Arc::ptr_eq(&compiled, &self.compiled) {
                break;
            }
            self = Self::searched(compiled, self.options(), &self.solutions(), &self.control)?;
        }
        for (integral, error) in self.model().integral_errors(&[&self.best().point]) {
            if error > DIVERGENT {
                return Err(integral.divergence().into());
            }
        }
        Ok(self)
    }

    /// Refuses an integral with a step that its rule cannot follow, if a rule for the best fit fails beside it.
    fn check_steps(&self) -> Result<()> {
        if self.model().scope.integrals.iter().all(|integral| !integral.has_loose_step) {
            return Ok(());
        }
        let best = &self.best().point;
        let accuracy = Accuracy { tolerance: AIM, urgency: Urgency::Essential };
        let tailored = self.compiled.with_accurate_integrals(&[best], accuracy, &self.control)?;
        let widths = self.free_cost().widths(best);
        let rng = &mut self.options().key.with_text("steps").stream();
        let beside: Vec<_> =
            (0..LANES).map(|_| perturbed(&tailored.objective, best, &widths, MODEST, rng)).collect();
        let mut errors = tailored.model.integral_errors(&beside).into_iter();
        match errors.find(|(integral, error)| integral.has_loose_step && *error > ACCURACY) {
            Some((integral, _)) => Err(integral.loose_step().into()),
            None => Ok(()),
        }
    }

    /// Makes the integrals accurate at the `minima` of some conditional fits too. If that takes finer rules, the model is
    /// fitted again, which outdates those minima. Says whether it was.
    pub fn cover<'m>(
        &mut self,
        minima: impl IntoIterator<Item = &'m Minimum>,
        urgency: Urgency,
    ) -> Result<bool> {
        if self.model().scope.integrals.is_empty() {
            return Ok(false);
        }
        let points: Vec<&Point> = minima.into_iter().map(|minimum| &minimum.point).collect();
        let accuracy = Accuracy { tolerance: ACCURACY, urgency };
        let compiled =
            self.compiled.with_accurate_integrals(&spread_sample(&points), accuracy, &self.control)?;
        if Arc::ptr_eq(&compiled, &self.compiled) {
            return Ok(false);
        }
        *self = Self::searched(compiled, self.options(), &self.solutions(), &self.control)?.tuned()?;
        Ok(true)
    }

    /// The points at which integrals should be accurate: every solution, and either side of the best.
    pub(super) fn surroundings(&self) -> Vec<Point> {
        let best = &self.best().point;
        let domains = &self.compiled.objective.domains;
        let mut points = self.solutions();
        for step in &self.curvature.steps {
            for sigmas in [-ACCURATE_SIGMAS, ACCURATE_SIGMAS] {
                points.push((0..best.len()).map(|k| domains[k].fit(best[k] + sigmas * step[k])).collect());
            }
        }
        points
    }
}

/// Up to [`MOST_CHECKED`] of some `points`, evenly spread among them, with the first and the last.
pub fn spread_sample<'p>(points: &[&'p Point]) -> Vec<&'p Point> {
    let count = points.len().min(MOST_CHECKED);
    (0..count).map(|k| points[k * (points.len() - 1) / (count - 1).max(1)]).collect()
}

/// The point where a search starts, and a few others across the ranges of the parameters that have no hint.
fn typical_points(objective: &Objective) -> Vec<Vec<f64>> {
    let across = |share: f64| {
        let mut point = default_point(objective);
        for (k, domain) in objective.domains.iter().enumerate() {
            if domain.width().is_finite() && objective.starts[k].is_none() {
                point[k] = domain.low + share * domain.width();
            }
        }
        point
    };
    TYPICAL_SHARES.map(across).into()
}

/// The model with the scales that its constraints have at `point`. It is the very same model if it has about those.
fn with_fitting_scales(compiled: Arc<CompiledModel>, point: &[f64]) -> Result<Arc<CompiledModel>> {
    let constraints = &compiled.model.constraints;
    if constraints.is_empty() {
        return Ok(compiled);
    }
    let scales = constraint_scales(&compiled, point);
    let mut ratios = scales.values().zip(constraints).map(|(scale, constraint)| scale / constraint.scale);
    if ratios.all(|ratio| (SCALE_RATIO..1.0 / SCALE_RATIO).contains(&ratio)) {
        return Ok(compiled);
    }
    with_scales(&compiled, scales)
}

/// The model compiled anew, with these `scales` for its constraints.
fn with_scales(compiled: &CompiledModel, scales: IndexMap<String, f64>) -> Result<Arc<CompiledModel>> {
    let mut tuning = compiled.config.tuning.clone();
    tuning.constraint_scales = scales;
    compiled.tuned(tuning).map(Arc::new)
}

/// How far each constrained expression moves, in quadrature, as each parameter moves by its width from `point`. One
/// that does not move keeps its scale.
fn constraint_scales(compiled: &CompiledModel, point: &[f64]) -> IndexMap<String, f64> {
    let CompiledModel { model, objective, .. } = compiled;
    let widths = free_cost(compiled).widths_at(point, 0.0);
    let mut neighbours = Vec::new();
    for &k in &objective.free {
        let domain = objective.domains[k];
        let step = widths[k].min(MODEST * reach(domain, point[k]));
        for shift in [-step, step] {
            let mut neighbour = point.to_vec();
            neighbour[k] = domain.fit(point[k] + shift);
            neighbours.push(neighbour);
        }
    }
    let constrained: Vec<_> = model.constrained().collect();
    let program = model.evaluator(&constrained);
    let at_point = program.evaluate(point);
    let at_neighbours = program.evaluate_all(&neighbours);

    let mut scales = IndexMap::new();
    for (index, constraint) in model.constraints.iter().enumerate() {
        let changes = at_neighbours.iter().map(|values| values[index] - at_point[index]);
        let spread = changes.filter(|change| change.is_finite()).fold(0.0, f64::hypot);
        scales.insert(constraint.name.clone(), if spread.is_normal() { spread } else { constraint.scale });
    }
    scales
}
