//! The one check of what a study needs against what the terms and the treatment of theory errors offer.
//!
//! It runs before any fit. No study has a guard of its own, so none can forget one.

use flavfit_input::config::{Calibration, HypothesisSpec, Method, Place, Sampling, ScanSpec, TheoryErrors};
use flavfit_input::error::Result;

use super::methods;
use crate::likelihood::{CompiledModel, Need, Refusal};

/// What one part of a study needs, such as one of its scans.
#[derive(Debug, Clone)]
pub struct Demand {
    pub needs: Vec<Need>,
    /// Where it was asked for.
    pub place: Place,
    /// The measurements that it uses; none for all.
    pub measurements: Option<Vec<String>>,
    /// The treatment of theory errors that it asks for; none for that of the config.
    pub theory_errors: Option<TheoryErrors>,
    /// Whether its method is `auto`, which needs nothing, but runs toys where it can.
    pub is_automatic: bool,
}

impl Demand {
    /// A demand on the whole config, made by a command.
    pub fn new(needs: &[Need]) -> Self {
        Self {
            needs: needs.to_vec(),
            place: Place::default(),
            measurements: None,
            theory_errors: None,
            is_automatic: false,
        }
    }

    pub fn of_scan(compiled: &CompiledModel, spec: &ScanSpec) -> Self {
        let used = compiled.config.measurements.keys().filter(|name| spec.uses(name));
        let mut needs = needs_of(&spec.calibration, spec.axes.len());
        if spec.flat_prior.is_some() {
            needs.push(Need::UnbiasedStatistic);
        }
        Self {
            needs,
            place: spec.place.clone(),
            measurements: Some(used.cloned().collect()),
            theory_errors: spec.theory_errors,
            is_automatic: spec.calibration.method() == Method::Auto,
        }
    }

    pub fn of_hypothesis(spec: &HypothesisSpec) -> Self {
        Self { place: spec.place.clone(), ..Self::of_method(&spec.calibration, spec.fix.len()) }
    }

    /// What the p-values of so many `names` need.
    pub fn of_method(calibration: &Calibration, names: usize) -> Self {
        Self {
            is_automatic: calibration.method() == Method::Auto,
            ..Self::new(&needs_of(calibration, names))
        }
    }

    /// Whether it runs toys, and so has work for a checkpoint or a shard.
    pub fn has_toys(&self) -> bool {
        self.needs.contains(&Need::Toys)
    }

    /// Fails with the first need that cannot be met.
    pub fn check(&self, compiled: &CompiledModel) -> Result<()> {
        for &need in &self.needs {
            if let Some(refusal) =
                self.theory_refusal(compiled, need).or_else(|| self.term_refusal(compiled, need))
            {
                return Err(self.place.problem(refusal.reason).help(refusal.help).into());
            }
        }
        Ok(())
    }

    fn uses(&self, measurement: &str) -> bool {
        self.measurements.as_ref().is_none_or(|used| used.iter().any(|name| name == measurement))
    }

    fn theory_refusal(&self, compiled: &CompiledModel, need: Need) -> Option<Refusal> {
        let treatment = self.theory_errors.unwrap_or(compiled.config.settings.theory_errors());
        let mut used = compiled.config.measurements.iter().filter(|(name, _)| self.uses(name));
        let has_theory_errors =
            used.any(|(_, measurement)| measurement.errors.iter().any(|source| source.theory.is_some()));
        match need {
            Need::UnbiasedStatistic if treatment.has_own_p_value() && has_theory_errors => {
                Some(Refusal::new(
                    format!(
                        "`theory_errors: {}` has asymptotic p-values of its own, and no toys, CLs, flat priors or comparisons",
                        treatment.word()
                    ),
                    "use `theory_errors: gaussian` or `rfit`, or a scan or test with `method: wilks`",
                ))
            }
            Need::ExtraDegreesOfFreedom if treatment.has_own_p_value() && has_theory_errors => {
                Some(Refusal::new(
                    format!(
                        "`theory_errors: {}` has at most one degree of freedom for each name",
                        treatment.word()
                    ),
                    "lower `dof`, or scan or test all the names that it counts",
                ))
            }
            Need::Covariance
                if compiled.model.has_theory_ranges()
                    || (treatment.has_own_p_value() && has_theory_errors) =>
            {
                Some(Refusal::new(
                    "theory ranges leave a result no error to share out",
                    "use `--theory-errors gaussian`",
                ))
            }
            _ => None,
        }
    }

    fn term_refusal(&self, compiled: &CompiledModel, need: Need) -> Option<Refusal> {
        let mut terms = compiled.model.terms.iter().filter(|term| self.uses(&term.block().name));
        terms.find_map(|term| compiled.refusal(&**term, need))
    }
}

/// What a scan or a test of so many `names` needs.
fn needs_of(calibration: &Calibration, names: usize) -> Vec<Need> {
    let mut needs = methods::needs(calibration.method()).to_vec();
    if calibration.sampling == Some(Sampling::Importance) && calibration.method() != Method::Auto {
        needs.push(Need::WeightedToys);
    }
    if calibration.dof.is_some_and(|dof| dof as usize > names) {
        needs.push(Need::ExtraDegreesOfFreedom);
    }
    needs
}
