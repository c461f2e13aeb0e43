//! The errors of a solution as value ± statistical ± theory.
//!
//! The split is linear. A bias may carry a fit much further than its statistical error does, and there take a parameter
//! off its bound, so the full problem decides whether the split stands.

use flavfit_input::error::Result;
use flavfit_input::results::SplitError;
use flavfit_input::stats::sigma_of_ln_p;
use ndarray::ArrayView1;
use rayon::prelude::*;

use super::response::BiasedFit;
use super::supremum::Deviation;
use super::tangent::{Tangent, length};
use crate::fit::interest;
use crate::likelihood::ErrorSide;
use crate::minimize::{FitOptions, Minimum};

/// The factor by which a linear error may differ from the true one.
const AGREEMENT: f64 = 1.25;

/// The two sides of a theory error are equal if they differ by less than this share of the fit's error.
const LOPSIDED: f64 = 1e-3;

impl BiasedFit<'_> {
    /// The statistical and the theory error of some names at a `solution`. Each name comes with its lower and upper error
    /// in the fit itself, and has no split unless the linear error agrees with both.
    pub fn split_errors(
        &self,
        solution: &Minimum,
        errors: &[(&str, [f64; 2])],
    ) -> Result<Vec<Option<SplitError>>> {
        let names = self.names(errors.iter().map(|&(name, _)| name));
        let tangent = self.lineariser.tangent(&solution.point, &solution.point, &names);
        let checked_split = |(index, &(name, sides)): (usize, &(&str, [f64; 2]))| {
            let slopes = tangent.slopes.row(index);
            let linear = slopes.dot(&slopes).sqrt();
            if !sides.iter().all(|side| (1.0 / AGREEMENT..AGREEMENT).contains(&(side / linear))) {
                return Ok(None);
            }
            let split = self.linear_split(&tangent, slopes);
            let stands = split.total.map_or(Ok(true), |total| self.has_edges_near(solution, name, total))?;
            Ok(stands.then_some(split))
        };
        errors.par_iter().enumerate().map(checked_split).collect()
    }

    /// The two errors of the name that has these `slopes` along the basis. Their length is its error in the fit.
    fn linear_split(&self, tangent: &Tangent, slopes: ArrayView1<f64>) -> SplitError {
        let error = length(&slopes.to_owned()).max(f64::MIN_POSITIVE);
        let axis = tangent.combined(&(&slopes / error));
        // A truth below the best fit leaves the data above it, along the axis.
        let deviations = [axis.clone(), -axis].map(|axis| self.deviation(tangent, &[axis]));
        let [below, above] = deviations.each_ref().map(|deviation| self.treatment.split(deviation));
        let total = |deviation: &Deviation| error * self.treatment.one_sigma_root(deviation);
        let sides = [error * below.theory, error * above.theory];
        let is_lopsided = (sides[1] - sides[0]).abs() > LOPSIDED * error;
        SplitError {
            statistical: error * below.statistical,
            theory: ErrorSide::Mean.of(sides),
            theory_sides: is_lopsided.then_some(sides),
            total: self.kind().has_own_p_value().then(|| deviations.each_ref().map(total)),
        }
    }

    /// Whether the 1σ interval of `name` ends at about these `distances` below and above a `solution`. Conditional fits a
    /// little nearer must be inside it, and fits a little further outside.
    fn has_edges_near(&self, solution: &Minimum, name: &str, distances: [f64; 2]) -> Result<bool> {
        let fitted = self.fitted;
        // Intervals are measured from the best fit, and say nothing of a worse solution.
        if !fitted.compiled.objective.same_chi2(solution.chi2, fitted.chi2()) {
            return Ok(false);
        }
        let variable = fitted.model().variables()[name];
        let value = fitted.model().evaluator(&[variable.expr]).evaluate(&solution.point)[0];
        let objective = fitted.compiled.conditional(&[interest(fitted, name)])?;
        let names = self.names([name]);
        let mut free = vec![solution.point.clone()];
        free.extend(fitted.solutions().into_iter().filter(|other| *other != solution.point));
        let is_inside = |shift: f64| {
            let tested = [variable.domain.wrap(value + shift)];
            let cost = fitted.cost(&objective, &tested);
            let held = cost.fit_from([&solution.point], FitOptions::CHECK).swap_remove(0);
            let delta_chi2 = (held.chi2 - fitted.chi2()).max(0.0);
            held.chi2.is_finite()
                && self
                    .ln_p(&names, cost, [&[held.point], &free], 1, delta_chi2)
                    .is_some_and(|ln_p| sigma_of_ln_p(ln_p) < 1.0)
        };
        let edges = [-distances[0], distances[1]];
        Ok(edges.iter().all(|edge| is_inside(edge / AGREEMENT) && !is_inside(edge * AGREEMENT)))
    }
}
