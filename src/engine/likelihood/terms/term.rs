//! What every term of χ² can do. Nothing above `likelihood/` knows a term but through this trait.

use std::fmt::Debug;
use std::sync::Arc;

use flavfit_input::config::{EventList, Measurement, Selection};
use flavfit_input::error::Problem;
use flavfit_input::results::Spectrum;
use flavfit_input::warning::Warnings;
use indexmap::IndexMap;
use ndarray::{Array1, Array2};

use crate::formula::{Expr, Graph, Id};
use crate::likelihood::block::Block;
use crate::likelihood::data::DataSet;
use crate::likelihood::distributions::{Convexity, Observation};
use crate::likelihood::need::{Need, Refusal};
use crate::likelihood::sums::Sums;
use crate::random::Stream;

/// One measurement's part of χ² = −2 ln L, with its own part of every data set.
///
/// Only [`Term::block`] is required. The defaults suit a term whose data are the values of its block, and whose χ² is
/// all in the graph.
pub trait Term: Debug + Send + Sync {
    /// The term's values, their distributions, and the part of its χ² that is in the graph.
    fn block(&self) -> &Block;

    /// The parts of its χ² that are summed numerically.
    fn sums(&self) -> Vec<Arc<dyn Sums>> {
        Vec::new()
    }

    fn properties(&self) -> Properties {
        Properties::of_block(self.block())
    }

    /// Why it cannot meet a study's need, if it cannot.
    fn refusal(&self, _need: Need) -> Option<Refusal> {
        None
    }

    /// What draws each of its lists of events at the point `truth`. Its values are drawn by their distributions.
    fn event_samplers(&self, _truth: &[f64]) -> Vec<Box<dyn EventSampler>> {
        Vec::new()
    }

    /// The term's lists of events in the Asimov data set of the point `truth`, whose values are `means`.
    fn expected_events(&self, _truth: &[f64], _means: &[f64]) -> Vec<Arc<EventList>> {
        Vec::new()
    }

    /// Rewrites its `measurement` as a projection has it: with Asimov data, and with more of them.
    fn project(&self, projecting: &Projecting, measurement: &mut Measurement) -> Result<(), Problem> {
        projecting.project_values(self.block(), measurement);
        Ok(())
    }

    /// What evaluates those of its observations that share one formula, and so have no node of their own. `expr_of`
    /// picks the expression that is wanted of an observation, by its place. `inputs` are those of the parameters.
    fn row_evaluators(
        &self,
        _graph: &Graph,
        _inputs: &[Id],
        _expr_of: &dyn Fn(usize) -> Expr,
    ) -> Vec<Box<dyn RowEvaluator>> {
        Vec::new()
    }

    /// The derivatives of the part of its −ln L that its values do not hold, which is the density of any events.
    /// Whatever linearises a fit in its values must add these.
    fn event_derivatives(&self, _point: &[f64], _data: &DataSet) -> Option<EventDerivatives> {
        None
    }

    /// The yields that its data tell apart although its values hold only their sums.
    fn yields(&self) -> Vec<Yield> {
        Vec::new()
    }

    /// What compares its shapes between fits, for those shapes that depend on one of `parameters`. The fits lie near
    /// the point `reference`. A shape that its values follow, as those of a histogram do, needs none.
    fn shape_probes(&self, _parameters: &[usize], _reference: &[f64]) -> Vec<Box<dyn ShapeProbe>> {
        Vec::new()
    }

    /// The term's data against the fit at `point`, by the names of their figures. The spectra of plain values come from
    /// their pulls instead.
    fn spectra(&self, _point: &[f64], _data: &DataSet) -> Vec<(String, Spectrum)> {
        Vec::new()
    }

    /// Adds any reasons of its own not to trust a fit that ended at `point`.
    fn check(&self, _point: &[f64], _warnings: &mut Warnings) {}

    /// Why its χ² has a value at none of `points`, if it can tell.
    fn why_undefined(&self, _points: &[Vec<f64>]) -> Option<Problem> {
        None
    }

    /// The term's part of a data set as the table that it would be read from. None if that is the list of its values.
    fn columns(&self, _data: &DataSet) -> Option<DataTable> {
        None
    }

    /// Where its events came from, if it has any.
    fn selection(&self) -> Option<&Selection> {
        None
    }
}

/// The columns of a table, by their headings.
pub type DataTable = IndexMap<String, Vec<serde_json::Value>>;

/// What fits and studies may assume of a term, or of the sum of several.
#[derive(Debug, Clone, Copy)]
pub struct Properties {
    /// What is known of χ² as a function of the means of its values.
    pub convexity: Convexity,
    /// Whether χ² is counted from the saturated model. It is then never negative, and its minimum is a goodness of fit.
    pub is_deviance: bool,
    /// Whether each residual has a row of the Jacobian. If not, only JᵀJ is known.
    pub has_jacobian: bool,
    /// Whether JᵀJ is a sum of products of scores, which only estimates the Hessian, even where the model is right.
    pub has_noisy_gauss_newton: bool,
    /// Whether some of its values are whole numbers.
    pub has_counts: bool,
    /// Whether it has so many continuous data that no two toys come near a tie, whatever counts there are.
    pub breaks_ties: bool,
    /// The size of the numbers that are added up to give χ², if they may cancel. Rounding is judged by it.
    pub summed_magnitude: f64,
}

impl Properties {
    /// The properties of a sum of no terms.
    const EMPTY: Self = Self {
        convexity: Convexity::Quadratic,
        is_deviance: true,
        has_jacobian: true,
        has_noisy_gauss_newton: false,
        has_counts: false,
        breaks_ties: false,
        summed_magnitude: 0.0,
    };

    /// The properties of a term that has nothing but the values of `block`.
    pub fn of_block(block: &Block) -> Self {
        let has_counts = block.groups.iter().any(|group| group.distribution.is_discrete());
        Self { convexity: block.convexity(), has_counts, ..Self::EMPTY }
    }

    /// Whether toys can tie with the data, so that p-values jump.
    pub fn is_discrete(&self) -> bool {
        self.has_counts && !self.breaks_ties
    }
}

/// The properties of a sum of terms.
impl FromIterator<Self> for Properties {
    fn from_iter<I: IntoIterator<Item = Self>>(terms: I) -> Self {
        terms.into_iter().fold(Self::EMPTY, |sum, term| Self {
            convexity: sum.convexity.min(term.convexity),
            is_deviance: sum.is_deviance && term.is_deviance,
            has_jacobian: sum.has_jacobian && term.has_jacobian,
            has_noisy_gauss_newton: sum.has_noisy_gauss_newton || term.has_noisy_gauss_newton,
            has_counts: sum.has_counts || term.has_counts,
            breaks_ties: sum.breaks_ties || term.breaks_ties,
            summed_magnitude: sum.summed_magnitude + term.summed_magnitude,
        })
    }
}

/// Draws one list of events at a fixed point.
pub trait EventSampler: Send + Sync {
    /// The events of a data set whose `values`, and so whose counts, have been drawn already.
    fn draw(&self, values: &[f64], rng: &mut Stream) -> EventList;
}

/// Evaluates one expression for every row of a table.
pub trait RowEvaluator: Send + Sync {
    /// Writes each row's result into `by_place`, at the row's place in a data set.
    fn fill(&self, point: &[f64], by_place: &mut [f64]);
}

/// The first two derivatives of −ln L of some events, by all parameters of the model.
pub struct EventDerivatives {
    pub gradient: Array1<f64>,
    /// The Hessian, which at a best fit is the observed Fisher information.
    pub information: Array2<f64>,
}

/// Compares a shape of events between points.
pub trait ShapeProbe {
    /// The change of the shape from `origin` to each of two `points`, as two vectors of equal length, in units of
    /// errors.
    fn changes(&self, origin: &[f64], points: [&[f64]; 2]) -> [Vec<f64>; 2];
}

/// The number of events of one component.
#[derive(Debug, Clone, Copy)]
pub struct Yield {
    pub expr: Expr,
    /// The place in a data set of the count that it is a part of.
    pub count_place: usize,
}

/// What a projection asks of one term.
pub struct Projecting<'p> {
    /// The point whose predictions become the data.
    pub truth: &'p [f64],
    pub observations: &'p [Observation],
    /// The prediction of each of those at that point.
    pub predictions: &'p [f64],
    /// The name of each nuisance parameter, with the place of its auxiliary measurement.
    pub auxiliaries: &'p [(&'p str, usize)],
    /// The factor on any error that is not listed as a source, such as that of a count.
    pub error_factor: f64,
}

impl Projecting<'_> {
    /// The factor on a number of events that changes its relative error as is asked.
    pub fn growth(&self) -> f64 {
        self.error_factor.powi(-2)
    }

    /// The row in its measurement and the prediction of each value of `block`.
    pub fn rows<'s>(&'s self, block: &'s Block) -> impl Iterator<Item = (usize, f64)> + 's {
        block
            .places()
            .filter_map(|place| Some((self.observations[place].origin?.row, self.predictions[place])))
    }

    /// Has each distribution of `block` rewrite its own values.
    pub fn project_values(&self, block: &Block, measurement: &mut Measurement) {
        for (place, (row, predicted)) in block.places().zip(self.rows(block)) {
            self.observations[place].distribution.project(measurement, row, predicted, self.error_factor);
        }
    }
}
