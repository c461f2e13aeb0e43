//! Starts that lead off a plateau, where a parameter has next to no effect and so no gradient shows the way.
//!
//! The parameter's scale may be far from that of any random start, as that of a rate in exp(−kx) is for x of 10¹⁵. Or
//! it may act only within a narrow step, as the position of a sharp turn-on does.

use std::iter::once;

use flavfit_input::roots::find_root;

use super::fits::Cost;
use super::minimum::{Minimum, by_chi2};
use super::starts::reach;

/// The powers of ten that are tried each way. They reach beyond the smallest and the largest constant of nature in SI units.
const DECADES: i32 = 40;

/// The most fits whose plateaus are explored.
const MOST_FITS: usize = 4;

/// The most parameters of one fit that are tried, since a large model may have many that vanish together.
const MOST_PARAMETERS: usize = 4;

/// A plateau ends where χ² has changed by this, which is enough for its gradient to lead on.
const LEVEL: f64 = 0.01;

/// One fit for each of the lowest few values of χ².
pub fn lowest_few(ends: &[Minimum]) -> Vec<Minimum> {
    let mut ends: Vec<&Minimum> = ends.iter().collect();
    ends.sort_by(|a, b| by_chi2(a, b));
    // The middle one of equals is likeliest to be well inside its plateau.
    ends.chunk_by(|a, b| b.chi2 - a.chi2 < LEVEL)
        .take(MOST_FITS)
        .map(|equals| equals[equals.len() / 2].clone())
        .collect()
}

/// Starts that lead off the plateaus of `minima`, which come lowest first. Each differs from one of them in one
/// parameter, which is put just past an end of its plateau or, for the lowest minimum, at any power of ten.
pub fn off_plateaus(cost: Cost, minima: &[Minimum]) -> Vec<Vec<f64>> {
    let mut starts = Vec::new();
    for (rank, minimum) in minima.iter().enumerate() {
        for parameter in idle_parameters(cost, &minimum.point) {
            let plateau = Plateau { cost, minimum, parameter };
            let domain = cost.objective.domains[parameter];
            for sign in [-1.0, 1.0] {
                if rank == 0 {
                    let values = decades(domain.fit(0.0), sign).filter(|&value| !domain.on_bound(value));
                    starts.extend(values.map(|value| plateau.point_at(value)));
                }
                if let Some(value) = plateau.just_past_end(sign) {
                    starts.push(plateau.point_at(value));
                }
            }
        }
    }
    starts
}

/// The first few parameters that would have to move beyond their reach to change χ² by 1, to first order.
fn idle_parameters(cost: Cost, point: &[f64]) -> Vec<usize> {
    let objective = cost.objective;
    let registers = objective.evaluate(point, cost.data, cost.tested, 0.0);
    let gauss_newton = objective.outputs(&registers).gauss_newton;
    let is_idle = |&(i, &parameter): &(usize, &usize)| {
        let domain = objective.domains[parameter];
        let curvature = gauss_newton[objective.sparsity.diagonal(i)][0];
        !domain.periodic && curvature * reach(domain, point[parameter]).powi(2) < 1.0
    };
    objective
        .free
        .iter()
        .enumerate()
        .filter(is_idle)
        .map(|(_, &parameter)| parameter)
        .take(MOST_PARAMETERS)
        .collect()
}

/// The values that lie each power of ten away from `origin`, nearest first, on the side of `sign`.
fn decades(origin: f64, sign: f64) -> impl Iterator<Item = f64> {
    (-DECADES..=DECADES).map(move |power| origin + sign * 10_f64.powi(power))
}

/// The line through a minimum along which only one idle parameter changes.
struct Plateau<'p> {
    cost: Cost<'p>,
    minimum: &'p Minimum,
    parameter: usize,
}

impl Plateau<'_> {
    fn point_at(&self, value: f64) -> Vec<f64> {
        let mut point = self.minimum.point.to_vec();
        point[self.parameter] = self.cost.objective.domains[self.parameter].fit(value);
        point
    }

    /// How many of `values`, from the first on, leave χ² as it is.
    fn count_level(&self, values: &[f64]) -> usize {
        let points: Vec<Vec<f64>> = values.iter().map(|&value| self.point_at(value)).collect();
        let chi2 = self.cost.objective.chi2_at(&points, self.cost.data, self.cost.tested);
        chi2.iter().take_while(|chi2| (*chi2 - self.minimum.chi2).abs() < LEVEL).count()
    }

    /// The nearest value off the plateau on the side of `sign`, if it ends there. First its decade is found, and then its place.
    fn just_past_end(&self, sign: f64) -> Option<f64> {
        let value = self.minimum.point[self.parameter];
        let ladder: Vec<f64> = once(value).chain(decades(value, sign)).collect();
        let level_rungs = self.count_level(&ladder);
        let on = ladder[level_rungs.checked_sub(1)?];
        let off = *ladder.get(level_rungs)?;
        let side = |value: f64| if self.count_level(&[value]) == 1 { -1.0 } else { 1.0 };
        let edge = find_root([on, off], f64::EPSILON * (off - on).abs(), side);
        Some(edge.map_or(off, |edge| edge.positive.at))
    }
}
