//! Unbinned events as further whitened data: the few Gaussian values that would say the same of the parameters.

use ndarray::{Array1, Array2, Axis};

use crate::fit::FittedModel;
use crate::linalg::eigen;

/// The events say nothing along a direction of which they hold less than this share of the fit's information.
const LEAST_SHARE: f64 = 1e-8;

/// Values with errors of 1, whose χ² has the gradient and the curvature of the events' −2 ln L at the best fit.
pub struct WhitenedEvents {
    /// How far each parameter, a column, moves the prediction of each value, a row.
    slopes: Array2<f64>,
    /// Each value less its prediction at the best fit.
    pub residuals: Array1<f64>,
}

impl WhitenedEvents {
    /// `steps` are independent changes of a point, of about one standard deviation each.
    ///
    /// With the steps as the columns of S, the information H of the events is diagonalised as SᵀHS = VΛVᵀ, which does
    /// not depend on the units of the parameters. The slopes R = Λ^(−1/2) VᵀSᵀH then have RᵀR = H.
    pub fn new(fitted: &FittedModel, steps: &[Vec<f64>]) -> Self {
        let best = &fitted.best().point;
        let terms = fitted.model().terms.iter();
        let mut of_terms = terms.filter_map(|term| term.event_derivatives(best, fitted.data()));
        let Some(mut events) = of_terms.next() else {
            return Self { slopes: Array2::zeros((0, best.len())), residuals: Array1::zeros(0) };
        };
        for more in of_terms {
            events.gradient += &more.gradient;
            events.information += &more.information;
        }
        let steps =
            Array2::from_shape_fn((best.len(), steps.len()), |(parameter, step)| steps[step][parameter]);
        let (shares, modes) = eigen(&steps.t().dot(&events.information).dot(&steps)).unwrap_or_default();
        let mut projector = Array2::zeros((0, best.len()));
        for (&share, mode) in shares.iter().zip(modes.axis_iter(Axis(1))) {
            if share > LEAST_SHARE {
                let row = steps.dot(&mode) / share.sqrt();
                projector.push_row(row.view()).expect("a step has an entry for each parameter");
            }
        }
        Self { slopes: projector.dot(&events.information), residuals: -projector.dot(&events.gradient) }
    }

    /// The change of the predictions after this `change` of the parameters.
    pub fn after(&self, change: &Array1<f64>) -> Array1<f64> {
        self.slopes.dot(change)
    }
}
