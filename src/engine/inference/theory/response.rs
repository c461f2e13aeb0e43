//! How a fit responds to the biases of its data, to first order around any point.
//!
//! In whitened data the fit is a projection on the directions in which the parameters move the predictions. So each
//! Δχ² is the squared length of the data's part along a few orthonormal directions, and a bias moves that part. This
//! is exact for a linear model.

use flavfit_input::config::TheoryErrors;
use flavfit_input::results::SplitError;
use ndarray::{Array1, Array2, ArrayView1};

use super::supremum::{Deviation, Treatment};
use super::tangent::{CompiledNames, Lineariser, SPANNED, Tangent, length, unit};
use crate::fit::FittedModel;
use crate::likelihood::{Bias, biases};

/// The most degrees of freedom of a test of data. The search for the worst bias grows with their cube.
const MOST_DOF: usize = 40;

/// A periodic datum is shifted by this share of its period to find its direction, so that the shift does not
/// wrap round.
const SHIFT_OF_PERIOD: f64 = 0.1;

/// A fit with theory errors that are not Rfit ranges.
pub struct BiasedFit<'f> {
    fitted: &'f FittedModel,
    treatment: Treatment,
    biases: Vec<Bias>,
    lineariser: Lineariser<'f>,
}

impl<'f> BiasedFit<'f> {
    /// The fit's response to its theory errors; none if it has none, or if they are Rfit ranges.
    pub fn new(fitted: &'f FittedModel) -> Option<Self> {
        let config = &fitted.compiled.config;
        let kind = config.settings.theory_errors();
        if kind == TheoryErrors::Rfit {
            return None;
        }
        let biases = biases(config, fitted.model());
        if biases.is_empty() {
            return None;
        }
        let settings = &config.settings.theory;
        let treatment =
            Treatment { kind, volume: settings.theory_volume.unwrap_or_default(), range: settings.range() };
        Some(Self { fitted, treatment, biases, lineariser: Lineariser::new(fitted) })
    }

    /// The fit's response to its theory errors, if their treatment has p-values of its own in place of Wilks' theorem.
    pub fn replacing_wilks(fitted: &'f FittedModel) -> Option<Self> {
        if fitted.compiled.config.settings.theory_errors().has_own_p_value() {
            Self::new(fitted)
        } else {
            None
        }
    }

    /// Prepares parameters or quantities for the other methods of this type.
    pub fn names<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> CompiledNames {
        CompiledNames::new(self.fitted, names)
    }

    /// The logarithm of the p-value of a conditional fit that held the `names` and ended at `point`.
    pub fn ln_p(&self, names: &CompiledNames, point: &[f64], dof: usize, delta_chi2: f64) -> f64 {
        self.treatment.ln_p(&self.deviation_of_names(names, point, dof), delta_chi2)
    }

    /// The logarithm of the one-sided p-value of a conditional fit that held one name and ended at `point`.
    pub fn one_sided_ln_p(&self, names: &CompiledNames, point: &[f64], delta_chi2: f64) -> f64 {
        self.treatment.one_sided_ln_p(&self.deviation_of_names(names, point, 1), delta_chi2)
    }

    /// The logarithm of the p-value of the data at these `places`, if a free shift of each lowers χ² by `delta_chi2`.
    /// None if they have too many degrees of freedom, or none at all.
    pub fn ln_p_of_data(&self, places: impl Iterator<Item = usize>, delta_chi2: f64) -> Option<f64> {
        let tangent = self.tangent_at_best(&self.names([]));
        let mut axes: Vec<Array1<f64>> = Vec::new();
        for place in places {
            let Some(mut axis) = self.direction_of_datum(&tangent, place) else { continue };
            // A shift counts only as far as neither the parameters nor the other shifts can make it.
            for earlier in tangent.basis.iter().chain(&axes) {
                axis.scaled_add(-earlier.dot(&axis), earlier);
            }
            if length(&axis) > SPANNED {
                axes.extend(unit(axis));
            }
            if axes.len() > MOST_DOF {
                return None;
            }
        }
        if axes.is_empty() {
            return None;
        }
        let residuals = self.lineariser.residuals(&tangent);
        let observed = axes.iter().map(|axis| axis.dot(&residuals)).collect();
        Some(self.treatment.ln_p(&self.deviation(&tangent, &axes, observed), delta_chi2))
    }

    /// The statistical error and the theory error of each name, at the best fit.
    pub fn split_errors(&self, names: &CompiledNames) -> Vec<SplitError> {
        let tangent = self.tangent_at_best(names);
        tangent.slopes.rows().into_iter().map(|slopes| self.split_error(&tangent, slopes)).collect()
    }

    /// A rough upper bound on the √Δχ² at which any of the `names` reaches a significance of `sigmas`.
    pub fn largest_root_delta_chi2(&self, names: &CompiledNames, sigmas: f64) -> f64 {
        let tangent = self.tangent_at_best(names);
        let range = if self.treatment.kind == TheoryErrors::Adaptive { sigmas } else { self.treatment.range };
        let root = |slopes: ArrayView1<f64>| {
            let SplitError { statistical, theory } = self.split_error(&tangent, slopes);
            (sigmas * statistical + range * theory) / slopes.dot(&slopes).sqrt()
        };
        tangent.slopes.rows().into_iter().map(root).fold(sigmas, f64::max)
    }

    fn tangent_at_best(&self, names: &CompiledNames) -> Tangent<'f> {
        self.lineariser.tangent(&self.fitted.best().point, names)
    }

    /// The two errors of the name that has these `slopes` along the basis. Their length is its error in the fit.
    fn split_error(&self, tangent: &Tangent, slopes: ArrayView1<f64>) -> SplitError {
        let error = length(&slopes.to_owned()).max(f64::MIN_POSITIVE);
        let axis = tangent.combined(&(&slopes / error));
        let shares = self.treatment.split(&self.deviation(tangent, &[axis], Array1::ones(1)));
        SplitError { statistical: error * shares.statistical, theory: error * shares.theory }
    }

    /// The unit direction in which a shift of one datum moves the whitened data; none if it does not move them.
    fn direction_of_datum(&self, tangent: &Tangent, place: usize) -> Option<Array1<f64>> {
        let zeros = vec![0.0; tangent.means.len()];
        let mut shifted = zeros.clone();
        shifted[place] =
            self.fitted.model().observations[place].period.map_or(1.0, |period| SHIFT_OF_PERIOD * period);
        let mut direction = tangent.whitening.between(&zeros, &shifted);
        direction.resize(tangent.dimensions, 0.0);
        unit(direction.into())
    }

    /// The deviation of the best fit from the values that the `names` have at `point`, where a conditional fit ended.
    /// If there are fewer degrees of freedom than names, only as many of their combinations count.
    fn deviation_of_names(&self, names: &CompiledNames, point: &[f64], dof: usize) -> Deviation {
        let tangent = self.lineariser.tangent(point, names);
        let mut slopes = tangent.slopes.clone();
        let mut offsets = names.changes_between(point, &self.fitted.best().point);
        if dof < offsets.len()
            && let Some(combinations) = tangent.measured_combinations(dof)
        {
            slopes = combinations.dot(&slopes);
            offsets = combinations.dot(&offsets);
        }

        // Gram–Schmidt turns the names into combinations whose errors are independent and 1.
        let mut unit_slopes: Vec<Array1<f64>> = Vec::new();
        let mut pulls: Vec<f64> = Vec::new();
        for (row, mut offset) in slopes.rows().into_iter().zip(offsets) {
            let mut row = row.to_owned();
            for (earlier, pull) in unit_slopes.iter().zip(&pulls) {
                let overlap = earlier.dot(&row);
                row.scaled_add(-overlap, earlier);
                offset -= overlap * pull;
            }
            let error = length(&row).max(f64::MIN_POSITIVE);
            unit_slopes.push(row / error);
            pulls.push(offset / error);
        }
        let axes: Vec<_> = unit_slopes.iter().map(|shares| tangent.combined(shares)).collect();
        self.deviation(&tangent, &axes, pulls.into())
    }

    /// The deviation of data that have the `observed` components along these orthonormal `axes` of the whitened data.
    fn deviation(&self, tangent: &Tangent, axes: &[Array1<f64>], observed: Array1<f64>) -> Deviation {
        // The derivatives of each component by the values. No bias moves any events.
        let of_values = |axis: &Array1<f64>| axis.iter().take(tangent.means.len()).copied().collect();
        let weights: Vec<_> = axes.iter().map(|axis| tangent.whitening.weights(of_values(axis))).collect();
        let shifts = Array2::from_shape_fn((axes.len(), self.biases.len()), |(axis, bias)| {
            let parts = self.biases[bias].iter().map(|shift| {
                let scale = if shift.is_relative { tangent.means[shift.place] } else { 1.0 };
                weights[axis][shift.place] * shift.size * scale
            });
            parts.sum()
        });
        // Data that do not deviate at all may be given any direction.
        let first_axis = || Array1::from_shape_fn(axes.len(), |axis| f64::from(axis == 0));
        Deviation { shifts, direction: unit(observed).unwrap_or_else(first_axis) }
    }
}
