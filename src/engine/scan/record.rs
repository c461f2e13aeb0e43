//! The records of a profile, with the p-values and intervals of Wilks' theorem.

use flavfit_input::results::{Curve, PointStatus, Prediction, Scan};
use flavfit_input::stats::chi2_sf;
use rayon::prelude::*;

use super::path::continuous;
use super::point::ScanPoint;
use super::profile::Profile;
use crate::fit::{FittedModel, are_undefined, is_arbitrary};

impl Profile {
    /// The scan as it is stored and shown.
    pub fn record(&self, fitted: &FittedModel) -> Scan {
        let chi2_min = self.chi2_min;
        let points = self.grid_points();
        let path = self.line().map(|_| continuous(fitted, &self.objective, &points, self.seeds[0].at[0]));
        let at_each_point = |value_at: &(dyn Fn(&ScanPoint) -> Option<f64> + Sync)| {
            points.par_iter().map(|point| value_at(point)).collect::<Vec<_>>()
        };
        let along = |parameter: usize| match &path {
            Some(path) => path.iter().map(|point| Some(point.as_ref()?[parameter])).collect(),
            None => at_each_point(&|point| Some(point.best()?.point[parameter])),
        };
        let profiled = fitted.model().config_parameters().filter(|(k, _)| self.objective.free.contains(k));
        let [lower_bound, upper_bound] = self.bounds(fitted);
        let p_value = |point: &ScanPoint| match point.status() {
            PointStatus::Unreachable => Some(0.0),
            _ => Some(chi2_sf(point.delta_chi2(chi2_min)?, self.dof)),
        };
        let mut scan = Scan {
            over: self.axes.iter().map(|axis| axis.name.clone()).collect(),
            dof: self.dof,
            chi2_min,
            best: self.best_values(fitted),
            lower_bound,
            upper_bound,
            axes: self.grids.clone(),
            delta_chi2: at_each_point(&|point| point.delta_chi2(chi2_min)),
            p_value: at_each_point(&p_value),
            status: points.iter().map(|point| point.status()).collect(),
            profiled: profiled.map(|(k, name)| (name.to_owned(), along(k))).collect(),
            intervals: self.wilks_intervals(fitted),
            contours: self.contours.clone(),
            ..Scan::default()
        };
        if let Some(line) = self.line() {
            let (at, delta_chi2) =
                line.points.iter().map(|point| (point.tested[0], point.delta_chi2(chi2_min))).unzip();
            scan.curve = Some(Curve { at, delta_chi2, p_value: Vec::new() });
        }
        // A point where the model itself has no value is not excluded, and so has no p-value.
        let unreached: Vec<usize> =
            (0..points.len()).filter(|&point| scan.status[point] == PointStatus::Unreachable).collect();
        let tested: Vec<&[f64]> = unreached.iter().map(|&point| &points[point].tested[..]).collect();
        for (&point, is_undefined) in unreached.iter().zip(are_undefined(fitted, &self.objective, &tested)) {
            if is_undefined {
                scan.status[point] = PointStatus::Undefined;
                scan.p_value[point] = None;
            }
        }
        scan
    }

    /// The values of the names at the equally best solutions, with none that is arbitrary. The middle of each plateau of
    /// a line stands for the solutions on it.
    fn best_values(&self, fitted: &FittedModel) -> Vec<Vec<f64>> {
        let domain = self.axes[0].variable.domain;
        let mut best: Vec<Vec<f64>> =
            self.plateaus.iter().map(|[low, high]| vec![domain.wrap(0.5 * (low + high))]).collect();
        let names: Vec<&str> = self.axes.iter().map(|axis| axis.name.as_str()).collect();
        if self.plateaus.is_empty() && (self.line().is_some() || !is_arbitrary(fitted, &names)) {
            best.extend(self.best_seeds().map(|seed| seed.at.clone()));
        }
        best
    }

    /// The best value and the intervals. There is no value if it needs a parameter that the fit does not determine.
    pub fn prediction(&self, fitted: &FittedModel) -> Prediction {
        let is_determined = self.objective.free.iter().all(|k| fitted.compiled.objective.free.contains(k));
        let best =
            if self.plateaus.is_empty() { self.seeds[0].at[0] } else { self.best_values(fitted)[0][0] };
        let value = (best.is_finite() && is_determined).then_some(best);
        Prediction { value, intervals: self.wilks_intervals(fitted), ..Prediction::default() }
    }
}
