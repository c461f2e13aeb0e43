//! The parts of χ² that are summed numerically, because they would be too many nodes for the graph.

use std::fmt::Debug;
use std::sync::Arc;

use flavfit_input::config::limits::GRAPH_NODES;
use flavfit_input::error::Problem;

use super::data::DataSet;
use super::totals::{Totals, pairs_of};
use crate::formula::{Graph, Id};

/// A part of χ² that gives its own value and derivatives at a point. The value may be negative.
pub trait Sums: Debug + Send + Sync {
    /// The model's parameters that it depends on, in rising order. They are the variables of its totals.
    fn parameters(&self) -> &[usize];

    /// `scratch` is working memory that is worth keeping between calls.
    fn evaluate(&self, point: &[f64], data: &DataSet, scratch: &mut Vec<f64>) -> Totals;

    /// The value alone, which is far cheaper than its derivatives.
    fn chi2(&self, point: &[f64], data: &DataSet, scratch: &mut Vec<f64>) -> f64;

    /// The pairs of the model's parameters whose second derivative can be nonzero, with the later one first.
    fn pairs(&self) -> Vec<(usize, usize)> {
        pairs_of(self.parameters()).collect()
    }

    /// An estimate of this sum from fewer rows or events, if it has enough. It may thin its own part of `data`, which
    /// the estimate must then be given.
    fn subsample(&self, _data: &mut DataSet) -> Option<Arc<dyn Sums>> {
        None
    }

    /// The work of one evaluation, beyond that which the size of the model's Jacobian implies. A unit is about a
    /// nanosecond. Searches are scaled by it, so it must follow from the numbers of events, bins and parameters alone,
    /// and never from a timing or from the length of a compiled program.
    fn work(&self) -> usize {
        0
    }

    /// The sum's least-squares problem in as many rows as it has parameters: an upper triangle R with RᵀR = JᵀJ, each
    /// row followed by its residual.
    fn least_squares_rows(&self, point: &[f64], data: &DataSet) -> Vec<Vec<f64>> {
        self.evaluate(point, data, &mut Vec::new()).least_squares_rows()
    }

    /// The mixed derivatives by the parameters and the values of a data set. `graph` holds the model, and `inputs`
    /// are those of its parameters.
    fn data_derivatives(
        &self,
        _graph: &mut Graph,
        _inputs: &[Id],
        _point: &[f64],
        _data: &DataSet,
    ) -> Vec<MixedDerivative> {
        Vec::new()
    }
}

/// Half the second derivative of χ² by one parameter and one value of a data set.
#[derive(Debug, Clone, Copy)]
pub struct MixedDerivative {
    pub parameter: usize,
    pub place: usize,
    pub value: f64,
}

/// A subsample keeps one row or event in so many.
pub const THINNING: usize = 4;

/// Refuses derivatives that have grown to this graph, with so many `products` still to enter it.
pub fn check_size(graph: &Graph, products: usize) -> Result<(), Problem> {
    if graph.len() + products / 4 > 2 * GRAPH_NODES {
        let message = format!("the derivatives of χ² pass the limit on operations, {GRAPH_NODES}");
        return Err(Problem::new(message).help("let each value depend on fewer parameters"));
    }
    Ok(())
}
