//! The likelihood-ratio test of one hypothesis against the best fit.
//!
//! A two-sided test has Δχ² as its statistic. A one-sided test has the discovery statistic q₀ of Cowan, Cranmer, Gross
//! and Vitells (arXiv:1007.1727, equation 12), which is Δχ² if the data show a signal and otherwise zero.

use std::f64::consts::LN_10;

use flavfit_input::config::Method;
use flavfit_input::error::Result;
use flavfit_input::results::{Hypothesis, OneSided, PointStatus};
use flavfit_input::stats::sigma_error;
use flavfit_input::warning::{Code, Warnings};

use super::auto::{self, AGREEMENT, Tested};
use super::calculator::{Calculator, MOST_GAIN, MOST_TOYS, PendingPoint};
use super::methods::{Evaluated, PValue, SignalSide, TestPoint};
use super::verdict::Verdict;
use crate::scan::{ConditionalFit, Extreme};

/// A round of `precision` aims at this many times the toys that seem to be needed, so that it is usually the last.
const TO_SPARE: f64 = 1.2;

/// How the best fit departs from the tested values.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Departure {
    /// The best fit lies on the side that a discovery test looks at.
    Signal(SignalSide),
    /// The best fit lies on the other side, or at the tested value.
    NoSignal,
    /// Equally good fits lie on both sides.
    Mirrored,
    /// Several names, or a periodic one, have no two sides.
    Unsigned,
}

/// Tests the values that `fit` holds. With `precision`, toys are added until the significance has that Monte
/// Carlo error. A test `is_irregular` if the conditions of Wilks' theorem are known to fail.
pub fn hypothesis(
    calculator: Calculator,
    fit: &ConditionalFit,
    precision: Option<f64>,
    is_irregular: bool,
    warnings: &mut Warnings,
) -> Result<Hypothesis> {
    let status = fit.status();
    let method = calculator.kind();
    let mut hypothesis = Hypothesis {
        fix: fit.named_values(),
        automatic: method == Method::Auto,
        status,
        dof: calculator.dof,
        sides: calculator.options.sides,
        p_value: (status == PointStatus::Unreachable).then_some(0.0),
        ..Hypothesis::default()
    };
    let verdict = test(calculator, fit, precision, is_irregular, &mut hypothesis, warnings)?;
    hypothesis.method = verdict.method_given(method);
    (hypothesis.calibration, hypothesis.calibration_reason) = verdict.into_fields();
    Ok(hypothesis)
}

/// Writes the numbers of a test into `hypothesis`, and says what vouches for them.
fn test(
    mut calculator: Calculator,
    fit: &ConditionalFit,
    precision: Option<f64>,
    is_irregular: bool,
    hypothesis: &mut Hypothesis,
    warnings: &mut Warnings,
) -> Result<Verdict> {
    let method = calculator.kind();
    let key = calculator.key.with_values(&fit.tested);
    let Some(point) = calculator.observed(key, &fit.tested, fit.minima.iter(), None) else {
        return Ok(match (method, fit.status()) {
            (Method::Auto, PointStatus::Unreachable) => Verdict::Exact,
            (Method::Auto, _) => Verdict::Asymptotic("it has no fit to draw toys from".into()),
            _ => Verdict::of_method(method),
        });
    };
    hypothesis.delta_chi2 = Some(point.statistic);
    let parameters = calculator.context.fitted.model().config_parameters();
    hypothesis.profiled = parameters
        .filter(|(index, _)| fit.objective.free.contains(index))
        .map(|(index, name)| (name.to_owned(), fit.minima[0].point[index]))
        .collect();

    let departure = departure(&calculator, fit)?;
    calculator.counts_sides = matches!(departure, Departure::Signal(_));
    let pending = PendingPoint { point, toys: calculator.options.toys() };
    let mut evaluated = calculator.evaluate(vec![pending], warnings)?.swap_remove(0);
    // The number of further toys depends on all that came before, so shards leave them to their merge.
    if let Some(precision) = precision
        && !calculator.context.runner.is_shard()
    {
        refine(&mut calculator, &mut evaluated, departure, precision, warnings)?;
    }
    calculator.record(&evaluated);
    write_p_values(hypothesis, &calculator, &evaluated, departure);
    let verdict = if method == Method::Auto {
        check_by_toys(&calculator, &evaluated.point, departure, is_irregular, hypothesis, warnings)?
    } else {
        Verdict::of_method(method)
    };

    if calculator.options.is_one_sided() && departure == Departure::Mirrored {
        let name = &fit.interest[0].name;
        let message = format!(
            "equally good fits lie on both sides of the tested `{name}`, so both count as a signal and the \
             significance may be too low; test a quantity that grows with the signal, such as its square"
        );
        warnings.add(Code::NoSide, message);
    }
    if method != Method::Auto {
        hypothesis.toys = calculator.finish(&[&evaluated], warnings);
    }
    if hypothesis.p_value_is_bound
        && let Some(toys) = &hypothesis.toys
    {
        let toys = evaluated.counts.first().map_or(toys.total, |counts| counts.toys);
        let message = format!(
            "none of {toys} toys is as extreme as the data, so the p-value is only an upper bound; \
             run more toys"
        );
        warnings.add(Code::TooFewToys, message);
    }
    Ok(verdict)
}

/// Has toys check the numbers that `wilks` has written into `hypothesis`, and replaces them if they differ.
fn check_by_toys(
    wilks: &Calculator,
    point: &TestPoint,
    departure: Departure,
    is_irregular: bool,
    hypothesis: &mut Hypothesis,
    warnings: &mut Warnings,
) -> Result<Verdict> {
    let is_one_sided = wilks.options.is_one_sided();
    if let Some(verdict) = auto::ruled_out(&wilks.context, &wilks.options) {
        return Ok(verdict);
    }
    // Data with no signal have no significance, whatever the distribution is.
    if is_one_sided && departure == Departure::NoSignal {
        return Ok(Verdict::Exact);
    }
    let side = if let Departure::Signal(side) = departure { Some(side) } else { None };
    let Tested { verdict, prober } = auto::test(wilks, point, side, is_irregular, warnings)?;
    let Some(prober) = prober else { return Ok(verdict) };
    let evaluated = &prober.probes[0].evaluated;
    let mut by_toys = hypothesis.clone();
    write_p_values(&mut by_toys, &prober.calculator, evaluated, departure);
    if verdict == Verdict::Toys {
        *hypothesis = by_toys;
    } else if verdict == Verdict::Checked
        && let Some((asymptotic, toys)) = hypothesis.one_sided.as_ref().zip(by_toys.one_sided.as_ref())
    {
        // A skew can cancel between the two sides, and leave each of them wrong.
        let error = sigma_error(toys.sigma, toys.p_value_error.unwrap_or(0.0), 1.0);
        if (toys.sigma - asymptotic.sigma).abs() > AGREEMENT.max(2.0 * error) && !toys.p_value_is_bound {
            hypothesis.one_sided = by_toys.one_sided;
        }
    }
    hypothesis.toys = prober.finish(warnings);
    Ok(verdict)
}

/// Writes the p-value and the significance that were asked for, and those of the one-sided test.
fn write_p_values(
    hypothesis: &mut Hypothesis,
    calculator: &Calculator,
    evaluated: &Evaluated,
    departure: Departure,
) {
    let is_one_sided = calculator.options.is_one_sided();
    let has_toys = !evaluated.counts.is_empty();
    let one_sided = one_sided(calculator, evaluated, departure);
    // Unasked, a one-sided result is given only for a signal.
    if is_one_sided || departure != Departure::NoSignal {
        hypothesis.one_sided = one_sided.map(|p| OneSided {
            p_value: p.value,
            p_value_error: has_toys.then_some(p.error),
            p_value_is_bound: p.is_bound,
            sigma: p.one_sided_sigma(),
        });
    }
    let asked = if is_one_sided { one_sided } else { evaluated.p_value };
    if let Some(p) = asked {
        hypothesis.p_value = Some(p.value);
        hypothesis.log10_p = Some(p.ln / LN_10);
        hypothesis.sigma = Some(if is_one_sided { p.one_sided_sigma() } else { p.sigma() });
        hypothesis.p_value_error = has_toys.then_some(p.error);
        hypothesis.p_value_is_bound = p.is_bound;
    }
}

/// Adds toys, round by round, until the error of the significance is within `precision`.
fn refine(
    calculator: &mut Calculator,
    evaluated: &mut Evaluated,
    departure: Departure,
    precision: f64,
    warnings: &mut Warnings,
) -> Result<()> {
    while let Some(error) = significance_error(calculator, evaluated, departure) {
        if error <= precision {
            break;
        }
        let toys = evaluated.counts[0].toys as f64;
        let gain = (TO_SPARE * (error / precision).powi(2)).min(MOST_GAIN);
        let wanted_toys = (toys * gain).min(MOST_TOYS).ceil();
        if wanted_toys <= toys {
            let message = format!(
                "{toys} toys did not reach the precision {precision}σ; the error says how well p is known"
            );
            warnings.add(Code::PrecisionNotReached, message);
            break;
        }
        calculator.extend(evaluated, (wanted_toys - toys) as u64, warnings)?;
    }
    Ok(())
}

/// The Monte Carlo error of the significance that was asked for. It is infinite for a bound, and none without
/// a p-value.
fn significance_error(calculator: &Calculator, evaluated: &Evaluated, departure: Departure) -> Option<f64> {
    let is_one_sided = calculator.options.is_one_sided();
    let p = if is_one_sided { one_sided(calculator, evaluated, departure)? } else { evaluated.p_value? };
    if p.is_bound {
        return Some(f64::INFINITY);
    }
    let sigma = if is_one_sided { p.one_sided_sigma() } else { p.sigma() };
    Some(sigma_error(sigma, p.error, if is_one_sided { 1.0 } else { 2.0 }))
}

/// Finds how the best fit departs from the values that `fit` holds. A signal lies above the tested value, unless that
/// is the highest which can be reached.
fn departure(calculator: &Calculator, fit: &ConditionalFit) -> Result<Departure> {
    let fitted = calculator.context.fitted;
    let [parameter] = &fit.interest[..] else { return Ok(Departure::Unsigned) };
    let [tested] = fit.tested[..] else { return Ok(Departure::Unsigned) };
    let domain = fitted.model().variables()[&parameter.name].domain;
    if domain.periodic {
        return Ok(Departure::Unsigned);
    }
    let objective = &fitted.compiled.objective;
    if !objective.is_lower(fitted.chi2(), fit.minima[0].chi2) {
        return Ok(Departure::NoSignal);
    }

    let best_fits = fitted.minima.iter().filter(|minimum| objective.same_chi2(minimum.chi2, fitted.chi2()));
    let best_points: Vec<_> = best_fits.map(|minimum| &minimum.point).collect();
    let estimates = calculator.fitter.estimator.evaluate_all(&best_points);
    let is_above: Vec<bool> = estimates.iter().map(|estimate| estimate[0] > tested).collect();
    if is_above.contains(&true) {
        let is_mirrored = is_above.contains(&false);
        return Ok(if is_mirrored { Departure::Mirrored } else { Departure::Signal(SignalSide::Above) });
    }

    let is_highest = fit.extreme(fitted, 0)? == Some(Extreme::Highest);
    Ok(if is_highest { Departure::Signal(SignalSide::Below) } else { Departure::NoSignal })
}

/// The p-value of the discovery statistic q₀. Where the data have no single side, it is the two-sided p-value.
fn one_sided(calculator: &Calculator, evaluated: &Evaluated, departure: Departure) -> Option<PValue> {
    let Evaluated { point, counts, p_value } = evaluated;
    match departure {
        Departure::Signal(side) => calculator.method.one_sided(point, counts, side),
        Departure::Mirrored | Departure::Unsigned => *p_value,
        // Every toy has a q₀ of zero or more. The asymptotic formula 1 − Φ(√q₀) gives a half.
        Departure::NoSignal => Some(PValue::exact(if counts.is_empty() { 0.5 } else { 1.0 })),
    }
}
