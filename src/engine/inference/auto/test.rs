//! The check of a single p-value: that of a hypothesis, or the goodness of fit.

use flavfit_input::config::Calibration;
use flavfit_input::error::Result;
use flavfit_input::results::Fit;
use flavfit_input::stats::{chi2_of_p, p_of_sigma};
use flavfit_input::warning::{Code, Warnings};

use super::check::{has_few_at, ruled_out};
use super::exact::{are_bounds_out_of_reach, is_linear};
use super::probe::{Agreement, Estimate, PRECISION};
use super::prober::{BEYOND_REACH, Prober, too_costly};
use crate::fit::FittedModel;
use crate::inference::calculator::{Calculator, KNOWN_MINIMA};
use crate::inference::few_events::bias_of_sparse_counts;
use crate::inference::methods::{PValue, SignalSide, TestPoint};
use crate::inference::verdict::Verdict;
use crate::minimize::Point;
use crate::random::Key;
use crate::runner::{Context, Runner};
use crate::toys::least_delta_chi2;

/// The significances at which toys test Wilks' theorem for data beyond their reach. The first that they resolve counts.
const LANDMARKS: [f64; 2] = [5.0, 2.5];

/// Up to this significance, a warning says if toys nearer in differ from Wilks' theorem. Further out it decides nothing.
const MISLEADING: f64 = 10.0;

/// The χ² distribution is known to fail if sparse counts move a goodness of fit by this many standard deviations.
const SPARSE_BIAS: f64 = 0.1;

/// The outcome of the check of one point.
pub struct Tested<'c> {
    pub verdict: Verdict,
    /// The toys, if any ran. Its first probe is that of the point, unless the verdict is asymptotic.
    pub prober: Option<Prober<'c>>,
}

/// Checks the p-value that `wilks` gives at a `point`, whose data show any signal on this `side`. It `is_irregular` if the
/// conditions of the theorem are known to fail.
pub fn test<'c>(
    wilks: &Calculator<'c>,
    point: &TestPoint,
    side: Option<SignalSide>,
    is_irregular: bool,
    warnings: &mut Warnings,
) -> Result<Tested<'c>> {
    let fitted = wilks.context.fitted;
    if is_exact(&wilks.context, point, wilks.dof) {
        return Ok(Tested { verdict: Verdict::Exact, prober: None });
    }
    let mut prober = Prober::new(wilks.context.clone(), &wilks.options, wilks.dof);
    if let Some(side) = side {
        prober.count_side(side);
    }
    let point = TestPoint { key: prober.calculator.key.with_values(&point.tested), ..point.clone() };
    let has_few = || has_few_at(fitted, &point);
    if prober.wilks(&point) <= prober.reach() && prober.may_run_short(1) && (is_irregular || has_few()) {
        prober.lift_budget();
    }
    let verdict = settle(&mut prober, point, warnings)?;
    Ok(Tested { verdict, prober: (!prober.probes.is_empty()).then_some(prober) })
}

/// Whether the p-value of Wilks' theorem at a `point` needs no check.
fn is_exact(context: &Context, point: &TestPoint, dof: u32) -> bool {
    let Context { fitted, objective, .. } = *context;
    let ln_p = PValue::asymptotic(point.statistic, dof).ln;
    point.statistic < least_delta_chi2(objective)
        || (is_linear(fitted, objective)
            && are_bounds_out_of_reach(fitted, objective, point.conditional_fit(), ln_p))
}

/// Runs the toys of one `point` until they vouch for its p-value or give it.
fn settle(prober: &mut Prober, point: TestPoint, warnings: &mut Warnings) -> Result<Verdict> {
    let is_beyond_reach = prober.wilks(&point) > prober.reach();
    if !prober.can_afford(1) {
        return Ok(if is_beyond_reach {
            Verdict::Asymptotic(BEYOND_REACH.into())
        } else {
            too_costly(f64::INFINITY)
        });
    }
    // Even then toys run, since the theorem may be so far off that they see the data after all.
    prober.add(vec![point.clone()], prober.first_toys(), warnings)?;
    let verdict = prober.verdict(warnings)?;
    if verdict == Verdict::Toys {
        prober.lift_budget();
        prober.sharpen(|_| Some(PRECISION), warnings)?;
    } else if matches!(&verdict, Verdict::Asymptotic(reason) if is_beyond_reach || reason == BEYOND_REACH) {
        return confirm_short_of(prober, &point, warnings);
    }
    Ok(verdict)
}

/// The verdict on a `point` beyond the reach of toys, which says how they compare with Wilks' theorem nearer in.
fn confirm_short_of(prober: &mut Prober, point: &TestPoint, warnings: &mut Warnings) -> Result<Verdict> {
    let furthest = prober.reach().min(prober.wilks(point));
    for landmark in LANDMARKS.into_iter().filter(|&landmark| landmark < furthest) {
        if !prober.can_afford(1) {
            break;
        }
        prober.probes.clear();
        let statistic = chi2_of_p(p_of_sigma(landmark), prober.calculator.dof);
        let nearer = TestPoint { statistic, key: point.key.with_values(&[landmark]), ..point.clone() };
        prober.add(vec![nearer], prober.first_toys(), warnings)?;
        prober.verdict(warnings)?;
        let probe = &prober.probes[0];
        let wilks = probe.wilks;
        let finding = match (probe.agreement(), probe.estimate) {
            (Agreement::Agrees, _) => format!("confirm Wilks' theorem at {wilks:.1}σ"),
            (Agreement::Differs, Some(Estimate { sigma, error })) if error.is_infinite() => {
                format!("give over {sigma:.2}σ where Wilks' theorem gives {wilks:.2}σ")
            }
            (agreement, Some(Estimate { sigma, error }))
                if agreement == Agreement::Differs || probe.resolved().is_some() =>
            {
                format!("give ({sigma:.2} ± {error:.2})σ where Wilks' theorem gives {wilks:.2}σ")
            }
            _ => continue,
        };
        let reason = format!("{BEYOND_REACH}, which {finding}");
        if probe.agreement() == Agreement::Differs && prober.wilks(point) <= MISLEADING {
            warnings.add(Code::NotAsymptotic, format!("{reason}, so its significance may be off by as much"));
        }
        return Ok(Verdict::Asymptotic(reason));
    }
    Ok(Verdict::Asymptotic(BEYOND_REACH.into()))
}

/// Checks the goodness of `fit`, and replaces it if toys differ. It is the test of the model against the saturated one.
///
/// These toys are no part of a checkpoint, since every command that shows the fit runs them.
pub fn calibrate_goodness(fitted: &FittedModel, fit: &mut Fit, warnings: &mut Warnings) -> Result<()> {
    if fit.p_value.is_none() {
        return Ok(());
    }
    let saturated = fitted.compiled.objective.saturated();
    let runner = Runner::default();
    let context = Context {
        fitted,
        runner: &runner,
        interest: &[],
        objective: &saturated,
        task: "goodness of fit".into(),
    };
    let verdict = match ruled_out(&context, &Calibration::default()) {
        Some(verdict) => verdict,
        None => check_goodness(context, fit, warnings)?,
    };
    fit.automatic = true;
    (fit.calibration, fit.calibration_reason) = verdict.into_fields();
    Ok(())
}

fn check_goodness(context: Context, fit: &mut Fit, warnings: &mut Warnings) -> Result<Verdict> {
    let fitted = context.fitted;
    let dof = fit.ndof as u32;
    let minima: Vec<Point> = fitted.solutions().into_iter().take(KNOWN_MINIMA).collect();
    let mut point = TestPoint {
        key: Key::new(fitted.compiled.config.settings.seed),
        data: fitted.model().observed.clone(),
        tested: Vec::new(),
        known: [minima.clone(), minima[..1].to_vec()],
        chi2: fit.chi2,
        statistic: fit.chi2,
        background: None,
        fitted_signal: None,
    };
    if is_exact(&context, &point, dof) {
        return Ok(Verdict::Exact);
    }
    let mut prober = Prober::new(context, &Calibration::default(), dof);
    point.key = prober.calculator.key;
    if bias_of_sparse_counts(fitted, fit.ndof) > SPARSE_BIAS {
        prober.lift_budget();
    }
    let verdict = settle(&mut prober, point, warnings)?;
    if verdict == Verdict::Toys
        && let Some(p) = prober.probes[0].evaluated.p_value
    {
        fit.wilks_p_value = fit.p_value.replace(p.value);
        fit.p_value_error = Some(p.error);
        fit.p_value_is_bound = p.is_bound;
    }
    prober.finish(warnings);
    Ok(verdict)
}
