//! How a component's shape differs between two fits. That is the signal of a limit on a fraction, a width or an
//! asymmetry, which may leave every yield as it is.

use std::sync::Arc;

use super::asimov::Rule;
use super::cells::Foam;
use super::density::Density;
use crate::likelihood::terms::term::ShapeProbe;
use crate::linalg::dot;

/// Evaluates some components of a density at the nodes of a cubature rule.
pub struct ComponentProbe {
    density: Arc<Density>,
    components: Vec<usize>,
    rule: Rule,
}

impl ComponentProbe {
    /// The nodes lie closest where the density at the point `reference` changes most.
    pub fn new(density: &Arc<Density>, components: Vec<usize>, reference: &[f64]) -> Self {
        let rule = Rule::new(&Foam::new(density, reference).into_cells(), density.ranges.len());
        Self { density: density.clone(), components, rule }
    }
}

impl ShapeProbe for ComponentProbe {
    /// An entry is √n times ln(f/f₀) less its mean, for the n events that `origin` expects of a component about a node,
    /// and the shapes f₀ and f there. For a small change, the vector's length is the change in units of its Fisher
    /// error. For the mean of a Gaussian or a rate of decay, it is linear in that however large the change is.
    fn changes(&self, origin: &[f64], points: [&[f64]; 2]) -> [Vec<f64>; 2] {
        let Rule { nodes, volumes } = &self.rule;
        let mut at_origin = self.density.at(origin);
        let mut at_points = points.map(|point| self.density.at(point));
        let mut changes = [Vec::new(), Vec::new()];
        for &component in &self.components {
            let heights = at_origin.events_of(component, nodes);
            let filled: Vec<usize> =
                (0..volumes.len()).filter(|&node| heights[node] > 0.0 && heights[node].is_finite()).collect();
            let events: Vec<f64> = filled.iter().map(|&node| heights[node] * volumes[node]).collect();
            let shape_at_origin = at_origin.shape_of(component, nodes);
            for (density, change) in at_points.iter_mut().zip(&mut changes) {
                let shape = density.shape_of(component, nodes);
                let logs: Vec<f64> =
                    filled.iter().map(|&node| finite_log(shape[node] / shape_at_origin[node])).collect();
                let mean = dot(&events, &logs) / events.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                change.extend(events.iter().zip(logs).map(|(events, log)| events.sqrt() * (log - mean)));
            }
        }
        changes
    }
}

/// The logarithm of a ratio of shapes. One that has vanished has fallen by the most that a number can hold.
fn finite_log(ratio: f64) -> f64 {
    if ratio > 0.0 { ratio.min(f64::MAX).ln() } else { f64::MIN_POSITIVE.ln() }
}
