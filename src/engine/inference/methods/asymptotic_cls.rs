//! CLs by the asymptotic formulae of G. Cowan, K. Cranmer, E. Gross and O. Vitells, arXiv:1007.1727.
//!
//! The statistic q is their q_μ (equation 14), or q̃_μ (equation 16) if the signal is bounded at the background. Its
//! value q_A on the Asimov data of the background says how far the tested signal lies from none: √q_A standard
//! deviations (equation 29). The distribution of q_μ (equations 57 and 59) then gives
//!
//! CLs = (1 − Φ(√q)) / (1 − Φ(√q − √q_A)).

use std::collections::BTreeMap;
use std::iter;
use std::sync::{Mutex, OnceLock, PoisonError};

use flavfit_input::stats::ln_normal_tail;
use flavfit_input::warning::{Code, Warnings};

use super::method::{Evaluated, PValue, PValueMethod, TestPoint};
use crate::fit::FittedModel;
use crate::formula::Kind;
use crate::likelihood::{DataSet, Objective, asimov_data};
use crate::minimize::{Cost, FitOptions, Minimum, rescue};
use crate::runner::Context;
use crate::toys::{Background, CONDITIONAL, FittedSignal, ToyCounts};

/// The fewest expected events that get no warning. Below it, the formulae are known to be off by several percent.
const FEWEST_EVENTS: f64 = 10.0;

/// The method that needs one fit to Asimov data at each tested value, and no toys.
pub struct AsymptoticCls<'c> {
    fitted: &'c FittedModel,
    /// The χ² with the parameter of interest held.
    objective: &'c Objective,
    /// The name of the parameter of interest.
    name: &'c str,
    /// The Asimov data, which are made when the first point needs them.
    asimov: OnceLock<BackgroundAsimov>,
    /// The values of √q_A so far, by the bits of the tested value; none where the fit failed.
    asimov_roots: Mutex<BTreeMap<u64, Option<f64>>>,
}

/// Data that equal the predictions of the background.
struct BackgroundAsimov {
    data: DataSet,
    /// The χ² at the point that the data were made at, which is their best fit.
    chi2_min: f64,
}

impl<'c> AsymptoticCls<'c> {
    pub fn new(context: &Context<'c>) -> Self {
        Self {
            fitted: context.fitted,
            objective: context.objective,
            name: &context.interest[0].name,
            asimov: OnceLock::new(),
            asimov_roots: Mutex::default(),
        }
    }

    fn asimov(&self, background: &Background) -> &BackgroundAsimov {
        if let Some(asimov) = self.asimov.get() {
            return asimov;
        }
        // Making the data may hand work to other threads, which must not then wait for this one. So they are made
        // outside `get_or_init`.
        let data = asimov_data(self.fitted.model(), &background.point);
        let chi2_min = self.fitted.compiled.objective.chi2_at(&[&background.point], &data, &[])[0];
        self.asimov.get_or_init(|| BackgroundAsimov { data, chi2_min })
    }

    /// The root √q_A of the Asimov data's Δχ² at a point's tested value. It is fitted once, and then remembered.
    fn asimov_root(&self, point: &TestPoint) -> Option<f64> {
        let background = point.background.as_ref()?;
        let key = point.tested[0].to_bits();
        let roots = || self.asimov_roots.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = roots().get(&key) {
            return *known;
        }
        let root = self.fit_asimov_root(point, background);
        *roots().entry(key).or_insert(root)
    }

    /// Fits the Asimov data from the background and from each conditional minimum, and gives the lowest √Δχ².
    fn fit_asimov_root(&self, point: &TestPoint, background: &Background) -> Option<f64> {
        let BackgroundAsimov { data, chi2_min } = self.asimov(background);
        let cost = Cost { objective: self.objective, data, tested: &point.tested };
        let starts = iter::once(&background.point).chain(&point.known[CONDITIONAL]);
        cost.fit_from(starts, FitOptions::WARM)
            .into_iter()
            .map(|end| if end.is_converged() || !end.chi2.is_finite() { end } else { rescue(cost, &end) })
            .filter(Minimum::is_converged)
            .map(|end| (end.chi2 - chi2_min).max(0.0).sqrt())
            .reduce(f64::min)
    }

    /// Whether no fit can have less signal than the value `no_signal`, so that the statistic is q̃_μ.
    fn is_bounded(&self, no_signal: f64) -> bool {
        let model = self.fitted.model();
        let variable = model.variables()[self.name];
        match variable.kind {
            Kind::Quantity => no_signal == 0.0 && model.graph().is_nonnegative(variable.expr),
            _ => variable.domain.on_bound(no_signal),
        }
    }

    /// The sum of all measured counts in the Asimov data; none if there are no such counts, or no such data yet.
    fn expected_events(&self) -> Option<f64> {
        let means = &self.asimov.get()?.data.values;
        let observations = self.fitted.model().observations.iter().zip(means);
        observations
            .filter(|(observation, _)| observation.origin.is_some() && observation.distribution.is_discrete())
            .map(|(_, mean)| *mean)
            .reduce(|total, mean| total + mean)
    }
}

/// The CLs of data that lie `deficit` standard deviations below the background's median, for a signal that lies
/// `asimov_root` standard deviations above it.
fn ratio(asimov_root: f64, deficit: f64) -> Option<PValue> {
    PValue::of_ln((ln_normal_tail(deficit + asimov_root) - ln_normal_tail(deficit)).min(0.0))
}

impl PValueMethod for AsymptoticCls<'_> {
    fn p_value(&self, point: &TestPoint, _: &[ToyCounts]) -> Option<PValue> {
        let asimov_root = self.asimov_root(point)?;
        let q_asimov = asimov_root * asimov_root;
        let q = point.statistic;
        let background = point.background.as_ref()?;
        // Once the best fit rests on the bound, q̃_μ grows linearly with the deficit, and not with its square.
        let is_on_bound = q > q_asimov && asimov_root > 0.0 && self.is_bounded(background.value);
        let deficit = if is_on_bound {
            // What a signal of another form gains is no deficit, so equation 16 then measures q̃_μ from the background.
            let q = match background.chi2 {
                Some(chi2) if point.fitted_signal == Some(FittedSignal::Other) => point.chi2 - chi2,
                _ => q,
            };
            (q - q_asimov) / (2.0 * asimov_root)
        } else {
            q.sqrt() - asimov_root
        };
        ratio(asimov_root, deficit)
    }

    fn expected(&self, point: &Evaluated, sigma: i32) -> Option<PValue> {
        ratio(self.asimov_root(&point.point)?, -f64::from(sigma))
    }

    fn check(&self, points: &[&Evaluated], _: f64, warnings: &mut Warnings) {
        let failed = points.iter().filter(|point| point.p_value.is_none()).count();
        if failed > 0 {
            let message = format!("the fit to Asimov data failed at {failed} points; nothing is known there");
            warnings.add(Code::FitFailed, message);
        }
        if self.expected_events().is_some_and(|events| events < FEWEST_EVENTS) {
            let message = format!(
                "fewer than {FEWEST_EVENTS} events are expected, so the asymptotic formulae may be off; \
                 use `method: cls`"
            );
            warnings.add(Code::NotAsymptotic, message);
        }
    }
}
