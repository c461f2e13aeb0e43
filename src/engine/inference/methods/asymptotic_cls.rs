//! CLs by the asymptotic formulae of G. Cowan, K. Cranmer, E. Gross and O. Vitells, arXiv:1007.1727.
//!
//! The statistic q is their q_μ (equation 14), or q̃_μ (equation 16) if the fit cannot follow a deficit. Its
//! value q_A on the Asimov data of the background says how far the tested signal lies from none: √q_A standard
//! deviations (equation 29). The distribution of q_μ (equations 57 and 59) then gives
//!
//! CLs = (1 − Φ(√q)) / (1 − Φ(√q − √q_A)).

use std::collections::BTreeMap;
use std::iter;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flavfit_input::stats::ln_normal_tail;
use flavfit_input::warning::{Code, Warnings};

use super::method::{Evaluated, PValue, PValueMethod, TestPoint};
use crate::fit::{FittedModel, rank};
use crate::inference::few_events::{FEWEST_EVENTS, has_few_events};
use crate::likelihood::{DataSet, Objective, asimov_data};
use crate::minimize::{Cost, Curvature, lowest_nearby};
use crate::runner::Context;
use crate::toys::{Background, CONDITIONAL, FREE, FittedSignal, ToyCounts};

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
    /// Whether nothing holds the free fit of the observed data back, once a point has asked.
    observed_is_free: OnceLock<bool>,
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
            observed_is_free: OnceLock::new(),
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

    /// Searches the Asimov data from the background and from each conditional minimum, and gives the lowest √Δχ².
    fn fit_asimov_root(&self, point: &TestPoint, background: &Background) -> Option<f64> {
        let BackgroundAsimov { data, chi2_min } = self.asimov(background);
        let cost = Cost { objective: self.objective, data, tested: &point.tested };
        let starts = iter::once(&background.point).chain(&point.known[CONDITIONAL]);
        let lowest = lowest_nearby(cost, starts, point.key)?;
        Some((lowest.chi2 - chi2_min).max(0.0).sqrt())
    }

    /// Whether the free fit of a point's data follows a deficit all the way, so that the statistic is q_μ and not q̃_μ. It
    /// does not if a bound, a constraint or the form of the signal holds it back.
    fn follows_deficit(&self, point: &TestPoint) -> bool {
        if point.fitted_signal != Some(FittedSignal::Opposite) {
            return false;
        }
        let is_free = || {
            let model = self.fitted.model();
            let cost = Cost { data: &point.data, ..self.fitted.free_cost() };
            let curvature = Curvature::at(cost, &point.known[FREE][0]);
            let tied = model.parameters_tied_to(model.variables()[self.name].expr);
            let is_on_bound = curvature.inward.iter().any(|step| tied.iter().any(|&k| step[k] != 0.0));
            // Where a signal turns round, as c² + c does, the Jacobian loses rank.
            let is_turning = rank(model, &curvature) < self.fitted.generic_rank();
            !is_on_bound && curvature.active.is_empty() && !curvature.is_kink && !is_turning
        };
        if !Arc::ptr_eq(&point.data, &self.fitted.model().observed) {
            return is_free();
        }
        let known = self.observed_is_free.get().copied().unwrap_or_else(is_free);
        *self.observed_is_free.get_or_init(|| known)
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
        // Once the best fit can follow a deficit no further, the statistic grows linearly with it, and not with its square.
        let deficit = if q > q_asimov && asimov_root > 0.0 && !self.follows_deficit(point) {
            // What the free fit gains beyond the background says nothing then, so equation 16 measures from that.
            let q = match background.chi2 {
                Some(chi2) if point.fitted_signal != Some(FittedSignal::Smaller) => point.chi2 - chi2,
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

    fn check(&self, points: &[&Evaluated], share: f64, warnings: &mut Warnings) {
        let failed = points.iter().filter(|point| point.p_value.is_none()).count();
        if failed > 0 {
            let message = format!("the fit to Asimov data failed at {failed} points; nothing is known there");
            warnings.add(Code::FitFailed, message);
        }
        let miss = |point: &Evaluated| point.p_value.map_or(f64::INFINITY, |p| (p.ln - share.ln()).abs());
        if let Some(Evaluated { point: at_limit, .. }) =
            points.iter().min_by(|a, b| miss(a).total_cmp(&miss(b)))
            && let Some(background) = &at_limit.background
            && has_few_events(self.fitted, &background.point, at_limit.conditional_fit())
        {
            let message = format!(
                "fewer than {FEWEST_EVENTS} events are expected where the signal is, so the asymptotic formulae \
                 may be off; use `method: cls`"
            );
            warnings.add(Code::NotAsymptotic, message);
        }
    }
}
