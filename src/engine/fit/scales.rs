//! The typical sizes of a parameter or a quantity near the best fit, from finite steps of one standard deviation.

use flavfit_input::roots::find_root;

use super::best::FittedModel;
use crate::formula::{Expr, Id, Variable};
use crate::likelihood::{ParameterOfInterest, Scales};

/// Just under one standard deviation, since a step of exactly that lands on the pole of 1/x for x = 1 ± 1.
const SIGMA: f64 = 0.9937;

/// A scale is at most this share of its variable's range, so that several steps fit inside.
const SHARE_OF_RANGE: f64 = 0.1;

/// A variable that neither moves nor has a range takes this share of its value as its scale.
const SHARE_OF_VALUE: f64 = 0.1;

/// A change below this share of a value is rounding, and no scale.
const ROUNDING: f64 = 1e-14;

/// A step is shortened until it raises χ² by no more than this, which is about 30σ. A lower limit would also cut the
/// straight steps along every narrow, curved valley.
const HIGHEST_RISE: f64 = 1e3;

/// So many flat steps take a parameter past the whole of its reach.
const FLAT_STEPS: f64 = 12.0;
/// A variable that changes this many times more over those than over one, which no usual power does, was on a level stretch.
const RUNAWAY: f64 = 1e6;

/// About how far `variable` moves for a rise of 1 in χ². It is positive even where its gradient vanishes.
///
/// The curvature knows nothing of a wall beyond a level stretch, as 10^x has. So steps go on to such a wall, and end there.
pub fn scale(fitted: &FittedModel, variable: Variable) -> f64 {
    let curvature = &fitted.curvature;
    let program = fitted.model().evaluator(&[variable.expr]);
    let centre = program.evaluate(&fitted.best().point)[0];
    let change = |value: &Vec<f64>| variable.domain.difference(centre, value[0]).abs().max(0.0);
    let change_by = |step: &[f64], size: f64| change(&program.evaluate(&beside_best(fitted, step, size)));

    // A product of two values near zero moves only along a diagonal.
    let diagonals = [1.0, -1.0].map(|sign| diagonal_step(fitted, sign));
    let mut moves: Vec<(&Vec<f64>, f64)> = diagonals.iter().map(|step| (step, SIGMA)).collect();
    for step in curvature.steps.iter().chain(&curvature.inward) {
        moves.extend([(step, SIGMA), (step, -SIGMA)]);
    }
    for step in &curvature.flat {
        moves.extend([SIGMA, -SIGMA].map(|size| {
            let runs_away = change_by(step, FLAT_STEPS * size) > RUNAWAY * change_by(step, size);
            (step, if runs_away { FLAT_STEPS * size } else { size })
        }));
    }
    let points: Vec<_> = moves.iter().map(|&(step, size)| beside_best(fitted, step, size)).collect();
    let mut changes: Vec<f64> = program.evaluate_all(&points).iter().map(change).collect();

    // Only the largest changes need to be checked for a wall.
    let mut by_change: Vec<usize> = (0..moves.len()).collect();
    by_change.sort_by(|&a, &b| changes[b].total_cmp(&changes[a]));
    for index in by_change {
        let (step, size) = moves[index];
        match size_at_wall(fitted, step, size) {
            Some(shorter) => changes[index] = change_by(step, shorter),
            None if changes[index].is_finite() => break,
            None => {}
        }
        if changes[index].is_infinite() {
            changes[index] = 0.0;
        }
    }

    // Each independent step counts with its larger side, and the steps add in quadrature.
    let (along_diagonals, along_steps) = changes.split_at(diagonals.len());
    let variance: f64 = along_steps.chunks(2).map(|pair| pair[0].max(pair[1]).powi(2)).sum();
    let spread = along_diagonals.iter().copied().fold(variance.sqrt(), f64::max);

    let widest = SHARE_OF_RANGE * variable.domain.width();
    let candidates = [spread.min(widest), widest, SHARE_OF_VALUE * centre.abs()];
    let is_usable = |scale: &f64| scale.is_normal() && *scale > ROUNDING * centre.abs().min(f64::MAX);
    candidates.into_iter().find(is_usable).unwrap_or(1.0)
}

/// The best fit moved by `size` times `step`, within the bounds.
fn beside_best(fitted: &FittedModel, step: &[f64], size: f64) -> Vec<f64> {
    let moves = fitted.best().point.iter().zip(step).zip(&fitted.model().parameters);
    moves.map(|((value, shift), parameter)| parameter.domain.fit(value + size * shift)).collect()
}

/// The multiple of `step` at which χ² has risen as high as it may; none if it is lower at the multiple `size`.
fn size_at_wall(fitted: &FittedModel, step: &[f64], size: f64) -> Option<f64> {
    let mut values = fitted.compiled.objective.values(fitted.data(), &[]);
    let excess = |size: f64| {
        let rise = values.chi2_at(&[beside_best(fitted, step, size)])[0] - fitted.chi2();
        (rise - HIGHEST_RISE).clamp(-HIGHEST_RISE, HIGHEST_RISE)
    };
    Some(find_root([0.0, size], 0.0, excess)?.negative.at)
}

/// A step of one standard deviation with equal parts of all the independent steps. Every other part has this `sign`.
fn diagonal_step(fitted: &FittedModel, sign: f64) -> Vec<f64> {
    let steps = &fitted.curvature.steps;
    let weight = |index: usize| sign.powi(index as i32) / (steps.len() as f64).sqrt();
    let shift = |k: usize| steps.iter().enumerate().map(|(index, step)| weight(index) * step[k]).sum();
    (0..fitted.best().point.len()).map(shift).collect()
}

/// The scale of each of the `tests` of some choices, unless they are too many to be fitted piece by piece.
fn test_scales<const MOST: usize>(fitted: &FittedModel, tests: &[Id]) -> [f64; MOST] {
    let mut scales = [0.0; MOST];
    if tests.len() <= MOST {
        for (entry, &test) in scales.iter_mut().zip(tests) {
            *entry = scale(fitted, Variable::unbounded(Expr::of(test)));
        }
    }
    scales
}

/// A typical product of the divisors of `variable`. It is zero unless an inequality or a choice acts on those, or on the
/// moduli of its phases.
fn typical_divisor(fitted: &FittedModel, variable: Variable) -> f64 {
    let model = fitted.model();
    let divisors = model.graph().divisors_of(variable.expr);
    let phases = model.graph().phases_of(variable.expr);
    let parameters = model.parameters_of(divisors.iter().copied().chain(phases.concat()));
    let acts_on_them =
        |residual: Expr| model.parameters_of([residual]).iter().any(|k| parameters.contains(k));
    let requirements = model.constraints.iter().map(|constraint| constraint.requirement);
    let inequalities =
        requirements.filter(|requirement| !requirement.is_equality).map(|inequality| inequality.residual);
    let tests = model.graph().choices(variable.expr).into_iter().map(Expr::of);
    if !inequalities.chain(tests).any(acts_on_them) {
        return 0.0;
    }
    let values = model.evaluator(&divisors).evaluate(&fitted.best().point);
    let typical = |(expr, value): (Expr, f64)| value.hypot(scale(fitted, Variable::unbounded(expr)));
    divisors.into_iter().zip(values).map(typical).product()
}

/// The parameter or quantity of this name, with the scales that conditional fits need.
pub fn interest(fitted: &FittedModel, name: &str) -> ParameterOfInterest {
    let model = fitted.model();
    let best = &fitted.best().point;
    let variable = model.variables()[name];
    // The error keeps a modulus from vanishing.
    let typical_modulus = |parts: [Expr; 2]| {
        let values = model.evaluator(&parts).evaluate(best);
        let errors = parts.map(|expr| scale(fitted, Variable::unbounded(expr)));
        values[0].hypot(values[1]).hypot(errors[0].min(errors[1]))
    };
    let modulus: f64 = model.graph().phases_of(variable.expr).into_iter().map(typical_modulus).product();
    let value = model.evaluator(&[variable.expr]).evaluate(best)[0];
    // Scales travel to other processes as JSON, which has no infinity.
    let finite_or_zero = |number: f64| if number.is_finite() { number } else { 0.0 };
    let scales = Scales {
        error: scale(fitted, variable),
        value: finite_or_zero(value),
        modulus: finite_or_zero(modulus),
        divisor: finite_or_zero(typical_divisor(fitted, variable)),
        tests: test_scales(fitted, &Vec::from_iter(model.graph().choices(variable.expr))),
        measured_jumps: test_scales(fitted, &model.measured_jumps()),
    };
    ParameterOfInterest { name: name.to_owned(), scales }
}

/// The parameter or quantity behind each parameter of `interest`.
pub fn variables_of(fitted: &FittedModel, interest: &[ParameterOfInterest]) -> Vec<Variable> {
    interest.iter().map(|interest| fitted.model().variables()[&interest.name]).collect()
}
