//! The contours of a scan over two names.
//!
//! Exact p-values are traced as Wilks' are, with more points near each contour. Toys run on the grid alone.
//!
//! The profile gives the significance by Wilks' theorem on a far finer mesh than toys could. The offset of the
//! method's significance from it is smooth, so that offset is interpolated bilinearly and added to the fine mesh.

use std::f64::consts::SQRT_2;

use flavfit_input::error::Result;
use flavfit_input::results::Contour;
use flavfit_input::stats::{chi2_of_p, sigma, sigma_error};
use flavfit_input::warning::{Code, Warnings};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::curve::PValueCurve;
use crate::inference::methods::{Evaluated, PValue};
use crate::scan::{Field, Geometry, Profile, ScanPoint, ranks, rising};

/// The offset cannot be interpolated across more standard deviations than this along each axis.
const WIDEST_STEP: f64 = 1.5;

/// The contour at each level of a method that needs no toys, whose p-values on the grid are those of `curve`.
pub fn exact_contours(curve: &PValueCurve, warnings: &mut Warnings) -> Result<Vec<Contour>> {
    let calculator = &curve.calculator;
    let bits = |tested: &[f64]| [tested[0].to_bits(), tested[1].to_bits()];
    let on_grid: FxHashMap<[u64; 2], Option<PValue>> =
        curve.points.iter().flatten().map(|known| (bits(&known.point.tested), known.p_value)).collect();
    let p_value = |point: &ScanPoint| calculator.method.p_value(&calculator.observed_at(point)?, &[]);
    let root = |point: &ScanPoint| {
        let p = on_grid.get(&bits(&point.tested)).copied().unwrap_or_else(|| p_value(point));
        p.map_or(f64::NAN, |p| chi2_of_p(p.value, curve.profile.dof).sqrt())
    };
    let (contours, is_unresolved) = curve.profile.contours_by(calculator.context.fitted, &root)?;
    if is_unresolved {
        warnings.add(Code::Unresolved, "the p-values on its contours miss their level; narrow the `range`");
    }
    Ok(contours)
}

/// The contour at each level, with an inner and an outer one that lie a Monte Carlo error to each side. `points`
/// are those of the profile's grid, in its order.
pub fn contours(profile: &Profile, points: &[Option<Evaluated>], warnings: &mut Warnings) -> Vec<Contour> {
    let Geometry::Plane(_, wilks_roots) = &profile.geometry else { return Vec::new() };
    let grid = CorrectionGrid::new(profile, points);
    // Listed points are results themselves, and ask for no contour.
    if profile.axes.iter().any(|axis| axis.is_even()) && grid.is_too_coarse(&profile.levels) {
        let message = "its grid is too coarse for toys to place the contours; \
                       add `points`, or narrow the `range`";
        warnings.add(Code::CoarseGrid, message);
    }

    let mesh_size = wilks_roots.values.len();
    let mut significance = grid.interpolated(mesh_size, |place| grid.filled(place, |known| known.offset));
    significance.values.par_iter_mut().zip(&wilks_roots.values).for_each(|(offset, root)| {
        *offset += if root.is_nan() { *root } else { wilks_sigma(profile, root * root) };
    });
    let variances = grid.variances(significance.values.len());

    let shifted_by = |errors: f64| {
        let points = significance.values.iter().zip(&variances);
        let values = points.map(|(value, variance)| value + errors * variance.sqrt()).collect();
        Field { axes: significance.axes.clone(), values }
            .contours(&profile.levels, |level| sigma(1.0 - level))
    };
    let mut contours = shifted_by(0.0);
    for ((contour, inner), outer) in contours.iter_mut().zip(shifted_by(1.0)).zip(shifted_by(-1.0)) {
        let [first, second] = [0, 1].map(|axis| extent_error(&inner, contour, &outer, axis));
        contour.extent_errors = first.zip(second).map(Into::into);
        contour.inner = inner.polygons;
        contour.outer = outer.polygons;
    }
    contours
}

fn wilks_sigma(profile: &Profile, delta_chi2: f64) -> f64 {
    PValue::asymptotic(delta_chi2, profile.dof).sigma()
}

/// How the method corrects Wilks' theorem at one point of the grid. All three parts are in standard deviations.
#[derive(Clone, Copy)]
struct WilksCorrection {
    /// The significance by Wilks' theorem.
    wilks: f64,
    /// The method's significance minus that by Wilks' theorem.
    offset: f64,
    /// The Monte Carlo error of the offset.
    error: f64,
}

impl WilksCorrection {
    fn new(wilks: f64, p_value: PValue) -> Self {
        let significance = p_value.sigma();
        // A bound only says that the significance is at least so large.
        let offset = if p_value.is_bound { (significance - wilks).max(0.0) } else { significance - wilks };
        let error = sigma_error(significance, p_value.error, 2.0);
        Self { wilks, offset, error }
    }
}

/// The corrections on a scan's grid, with both axes rising. A place is an index into `corrections`.
struct CorrectionGrid {
    axes: [Vec<f64>; 2],
    /// The corrections row by row; none at a point without a p-value.
    corrections: Vec<Option<WilksCorrection>>,
}

impl CorrectionGrid {
    fn new(profile: &Profile, points: &[Option<Evaluated>]) -> Self {
        let axes = [0, 1].map(|axis| rising(&profile.grids[axis]));
        let rows = ranks(&profile.grids[0]);
        let columns = ranks(&profile.grids[1]);
        let mut corrections = vec![None; axes[0].len() * axes[1].len()];
        for (index, evaluated) in points.iter().enumerate() {
            if let Some(Evaluated { point, p_value: Some(p_value), .. }) = evaluated {
                let place = rows[index / columns.len()] * axes[1].len() + columns[index % columns.len()];
                corrections[place] =
                    Some(WilksCorrection::new(wilks_sigma(profile, point.statistic), *p_value));
            }
        }
        Self { axes, corrections }
    }

    fn width(&self) -> usize {
        self.axes[1].len()
    }

    /// The known corrections in the block of three by three points around a place.
    fn around(&self, place: usize) -> impl Iterator<Item = WilksCorrection> {
        let beside = |index: usize, count: usize| index.saturating_sub(1)..(index + 2).min(count);
        let rows = beside(place / self.width(), self.axes[0].len());
        let columns = beside(place % self.width(), self.width());
        rows.flat_map(move |row| {
            self.corrections[row * self.width()..][columns.clone()].iter().flatten().copied()
        })
    }

    /// Whether no point lies within the highest level, or the significance rises too steeply from one that does.
    fn is_too_coarse(&self, levels: &[f64]) -> bool {
        let highest_level = levels.iter().map(|level| sigma(1.0 - level)).fold(0.0, f64::max);
        let rises = (0..self.corrections.len()).filter_map(|place| {
            let here = self.corrections[place].filter(|here| here.wilks < highest_level)?;
            Some(self.around(place).map(|there| there.wilks - here.wilks).fold(0.0, f64::max))
        });
        // The furthest neighbours lie along a diagonal.
        rises.reduce(f64::max).is_none_or(|rise| rise > WIDEST_STEP * SQRT_2)
    }

    /// One `part` of the correction at a place. Beyond a boundary it goes on as the mean of those beside it.
    fn filled(&self, place: usize, part: fn(WilksCorrection) -> f64) -> f64 {
        match self.corrections[place] {
            Some(correction) => part(correction),
            None => self.around(place).map(part).sum::<f64>() / self.around(place).count().max(1) as f64,
        }
    }

    /// The field with `value` at each place, with its cells halved until it has at least `mesh_size` points.
    fn interpolated(&self, mesh_size: usize, value: impl Fn(usize) -> f64) -> Field {
        let mut field =
            Field { values: (0..self.corrections.len()).map(value).collect(), axes: self.axes.clone() };
        while field.values.len() < mesh_size {
            field = field.halved();
        }
        field
    }

    /// The variance of the interpolated offset at each point of the mesh.
    ///
    /// The four corners of a cell have independent toys, and there is one of each parity of row and column. So each
    /// parity's errors are interpolated alone, and then added in quadrature.
    fn variances(&self, mesh_size: usize) -> Vec<f64> {
        let mut variances = vec![0.0; mesh_size];
        for parity in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let has_parity = |place: usize| [place / self.width() % 2, place % self.width() % 2] == parity;
            let errors = self.interpolated(mesh_size, |place| {
                if has_parity(place) { self.filled(place, |known| known.error) } else { 0.0 }
            });
            for (variance, error) in variances.iter_mut().zip(errors.values) {
                *variance += error * error;
            }
        }
        variances
    }
}

/// The error of a region's less certain end along one axis: half its shift from the inner contour to the outer.
fn extent_error(inner: &Contour, central: &Contour, outer: &Contour, axis: usize) -> Option<f64> {
    let [central_low, central_high] = extent(central, axis)?;
    let [outer_low, outer_high] = extent(outer, axis)?;
    let larger_shift = |low: f64, high: f64| (low - outer_low).max(outer_high - high);
    Some(match extent(inner, axis) {
        Some([inner_low, inner_high]) => larger_shift(inner_low, inner_high) / 2.0,
        // A small region may vanish within its error.
        None => larger_shift(central_low, central_high),
    })
}

/// The lowest and the highest value of a contour along one axis; none for an empty contour.
fn extent(contour: &Contour, axis: usize) -> Option<[f64; 2]> {
    let values = contour.polygons.iter().flatten().map(|corner| corner[axis]);
    Some([values.clone().reduce(f64::min)?, values.reduce(f64::max)?])
}
