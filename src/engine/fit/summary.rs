//! The record of the best fit: its solutions with their errors, its correlations, and its goodness of fit.

use flavfit_input::results::{Chi2Share, Correlations, Fit, Range, Solution};
use flavfit_input::stats::chi2_sf;
use flavfit_input::warning::{Code, Warnings};
use ndarray::Array2;
use rayon::prelude::*;

use super::best::{FittedModel, VerifiedMinimum};
use super::flat::follows_flat_direction;
use super::propagation::{ErrorPropagation, LinearisedVariable};
use super::pulls::pulls;
use super::rank::flat_parameters;
use super::zeros::values_at_minimum;
use crate::formula::{Expr, Kind, Program, Variable};
use crate::minimize::Minimum;

/// The record of the fit. It warns of the names that have no value at the best fit.
pub fn summary(fitted: &FittedModel, warnings: &mut Warnings) -> Fit {
    let model = fitted.model();
    let recorder = SolutionRecorder::new(fitted);
    let solutions = recorder.solutions();
    let names = recorder.variables.iter().map(|&(name, _)| name);
    let undefined = names.filter(|name| !solutions[0].values.contains_key(*name));
    warnings.about(Code::Undefined, undefined, |names| {
        format!("undefined at the best fit, and left out: {names}")
    });

    // Only a deviance is distributed as χ², and so tests the goodness of fit.
    let ndof = if model.properties.is_deviance { fitted.ndof() } else { 0 };
    Fit {
        chi2: fitted.chi2(),
        ndof,
        p_value: (ndof > 0).then(|| chi2_sf(fitted.chi2(), ndof as u32)),
        approximate: model.has_theory_ranges(),
        starts: fitted.starts,
        unbinned: !model.properties.is_deviance,
        pulls: pulls(fitted),
        chi2_by_measurement: chi2_shares(fitted),
        correlation: correlations(fitted, &solutions[0]),
        solutions,
        ..Fit::default()
    }
}

/// Whether any of the `names` has an arbitrary value at the best fit.
pub fn is_arbitrary(fitted: &FittedModel, names: &[&str]) -> bool {
    let recorder = SolutionRecorder::new(fitted);
    let gradients = fitted.model().gradients(&recorder.exprs, &fitted.solutions()[..1]);
    let flat = recorder.flat_names(fitted.best(), &fitted.verified()[0], &gradients[0]).concat();
    let is_listed = |name: &str| recorder.variables.iter().any(|&(listed, _)| listed == name);
    names.iter().any(|&name| !is_listed(name) || flat.iter().any(|flat| flat == name))
}

/// What each term adds to χ² at the best fit.
fn chi2_shares(fitted: &FittedModel) -> Vec<Chi2Share> {
    let model = fitted.model();
    let blocks = model.terms.iter().map(|term| term.block());
    blocks
        .zip(model.chi2_by_term(&fitted.best().point))
        .map(|(block, chi2)| Chi2Share { name: block.name.clone(), values: block.places().count(), chi2 })
        .collect()
}

/// Turns the minima of a fit into the solutions of its record.
struct SolutionRecorder<'f> {
    fitted: &'f FittedModel,
    /// The parameters and quantities that a solution lists: those that depend on no unused parameter.
    variables: Vec<(&'f str, Variable)>,
    /// The expressions of `variables`.
    exprs: Vec<Expr>,
    /// The program that evaluates `exprs`.
    program: Program,
}

impl<'f> SolutionRecorder<'f> {
    fn new(fitted: &'f FittedModel) -> Self {
        let model = fitted.model();
        let free = &fitted.compiled.objective.free;
        let mut variables = Vec::new();
        for (name, variable) in model.variables() {
            if model.parameters_of([variable.expr]).iter().all(|k| free.contains(k)) {
                variables.push((name.as_str(), *variable));
            }
        }
        let exprs: Vec<Expr> = variables.iter().map(|(_, variable)| variable.expr).collect();
        let program = model.evaluator(&exprs);
        Self { fitted, variables, exprs, program }
    }

    /// Every solution, best first. One that was not verified has values, but no errors.
    fn solutions(&self) -> Vec<Solution> {
        let fitted = self.fitted;
        let verified = fitted.verified();
        let gradients = fitted.model().gradients(&self.exprs, &fitted.solutions()[..verified.len()]);
        let record = |(index, minimum): (usize, &Minimum)| match verified.get(index) {
            Some(verified) => self.solution(minimum, verified, &gradients[index]),
            None => self.solution(minimum, &VerifiedMinimum::default(), &[]),
        };
        fitted.minima.par_iter().enumerate().map(record).collect()
    }

    /// The parameters that can move at no cost from `minimum`, and the quantities that move with them.
    fn flat_names(
        &self,
        minimum: &Minimum,
        checked: &VerifiedMinimum,
        gradients: &[Vec<f64>],
    ) -> [Vec<String>; 2] {
        let model = self.fitted.model();
        let variables: Vec<Variable> = self.variables.iter().map(|&(_, variable)| variable).collect();
        let strays = checked.excursions.strays(&self.program, &variables, &minimum.point);
        let strays_by_name = |name: &str| {
            self.variables.iter().zip(&strays).any(|((other, _), &strays)| strays && *other == name)
        };
        let by_curvature = flat_parameters(model, &checked.curvature);
        // Without theory ranges, the profile of each parameter has been followed, and decides.
        let is_flat = |&(k, name): &(usize, &str)| {
            (by_curvature.contains(&name) && !checked.by_profile.not_flat.contains(&k))
                || checked.by_profile.on_plateau.iter().any(|&(other, _)| other == k)
                || (model.has_theory_ranges() && strays_by_name(name))
        };
        let (flat, names): (Vec<usize>, Vec<&str>) = model.config_parameters().filter(is_flat).unzip();
        let mut quantities = Vec::new();
        for ((&(name, variable), gradient), strays) in self.variables.iter().zip(gradients).zip(strays) {
            if variable.kind == Kind::Quantity
                && (strays || follows_flat_direction(&checked.curvature, gradient))
                && model.parameters_of([variable.expr]).iter().any(|k| flat.contains(k))
            {
                quantities.push(name.to_owned());
            }
        }
        [names.into_iter().map(str::to_owned).collect(), quantities]
    }

    /// The record of one `minimum`, at which the variables have these `gradients`.
    fn solution(&self, minimum: &Minimum, checked: &VerifiedMinimum, gradients: &[Vec<f64>]) -> Solution {
        let VerifiedMinimum { curvature, by_profile: verified, .. } = checked;
        let model = self.fitted.model();
        let name_of = |parameter: usize| &model.parameters[parameter].name;
        let [flat, flat_quantities] = self.flat_names(minimum, checked, gradients);
        let mut solution = Solution {
            chi2: minimum.chi2,
            flat,
            flat_quantities,
            intervals: verified
                .intervals
                .iter()
                .map(|(k, range)| (name_of(*k).clone(), range.clone()))
                .collect(),
            converged: minimum.is_converged(),
            active_constraints: model.constraints_holding(&minimum.point, &curvature.active),
            ..Solution::default()
        };
        let variables: Vec<Variable> = self.variables.iter().map(|&(_, variable)| variable).collect();
        let values = values_at_minimum(self.fitted, &self.program, &variables, &minimum.point);
        for (&(name, variable), &value) in self.variables.iter().zip(&values) {
            if !value.is_finite() {
                continue;
            }
            solution.values.insert(name.to_owned(), value);
            // The interval of an angle goes round with its value.
            if let (Some(range), Some(period)) = (solution.intervals.get_mut(name), variable.domain.period())
            {
                let turns = period * ((value - range.best.unwrap_or(value)) / period).round();
                *range = Range {
                    low: range.low + turns,
                    high: range.high + turns,
                    best: range.best.map(|best| best + turns),
                    ..range.clone()
                };
            }
            if matches!(variable.kind, Kind::Parameter { .. }) && variable.domain.on_bound(value) {
                solution.at_bound.push(name.to_owned());
            }
        }
        // On the plateau of theory ranges, or at a kink, the curvature of χ² says nothing about an error.
        if model.has_theory_ranges() || curvature.is_kink {
            return solution;
        }
        let propagation = ErrorPropagation::new(model, &minimum.point, curvature, verified, &self.program);
        for (index, (&(name, variable), gradient)) in self.variables.iter().zip(gradients).enumerate() {
            let is_flat = solution.is_arbitrary(name);
            let linearised = LinearisedVariable { index, variable, value: values[index], gradient };
            if !is_flat && let Some(error) = propagation.error(&linearised) {
                solution.errors.insert(name.to_owned(), error);
            }
        }
        solution
    }
}

/// The correlation matrix of the config's parameters that have errors at the `best` solution, if there are several.
fn correlations(fitted: &FittedModel, best: &Solution) -> Option<Correlations> {
    let steps = &fitted.curvature.steps;
    // The boundary of a constraint bends the profiles of its parameters, but their covariance along it is still wanted.
    let is_bent = |name: &str| {
        !best.active_constraints.is_empty()
            && best.intervals.contains_key(name)
            && !best.at_bound.iter().chain(&best.flat).any(|other| other == name)
    };
    let varies = |parameter: usize| steps.iter().any(|step| step[parameter] != 0.0);
    let mut parameters = Vec::new();
    let mut names = Vec::new();
    for (parameter, name) in fitted.model().config_parameters() {
        if best.errors.contains_key(name) || (is_bent(name) && varies(parameter)) {
            parameters.push(parameter);
            names.push(name.to_owned());
        }
    }
    let count = parameters.len();
    if count < 2 {
        return None;
    }
    // With the steps as the columns of S, the covariance is SSᵀ.
    let root = Array2::from_shape_fn((count, steps.len()), |(row, step)| steps[step][parameters[row]]);
    let covariance = root.dot(&root.t());
    let errors = covariance.diag().mapv(f64::sqrt);
    let correlation = |i: usize, j: usize| {
        if i == j { 1.0 } else { (covariance[[i, j]] / errors[i] / errors[j]).clamp(-1.0, 1.0) }
    };
    let matrix = (0..count).map(|i| (0..count).map(|j| correlation(i, j)).collect()).collect();
    Some(Correlations { names, matrix, errors: errors.to_vec() })
}
