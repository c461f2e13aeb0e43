//! How a component's shape differs between two fits. That is the signal of a limit on a fraction, a width or an
//! asymmetry, which may leave every yield as it is.

use std::sync::Arc;

use super::asimov::Rule;
use super::cells::Foam;
use super::density::Density;
use crate::likelihood::terms::term::ShapeProbe;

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
    /// An entry is √n ln(f/f₀), for the n events that `origin` expects of a component about a node, and the shapes f₀
    /// and f there. For a small change, the vector's length is thus the change in units of its Fisher error.
    fn changes(&self, origin: &[f64], points: [&[f64]; 2]) -> [Vec<f64>; 2] {
        let Rule { nodes, volumes } = &self.rule;
        let mut at_origin = self.density.at(origin);
        let mut at_points = points.map(|point| self.density.at(point));
        let mut changes = [Vec::new(), Vec::new()];
        for &component in &self.components {
            let events = at_origin.events_of(component, nodes);
            let shape_at_origin = at_origin.shape_of(component, nodes);
            for (density, change) in at_points.iter_mut().zip(&mut changes) {
                let shape = density.shape_of(component, nodes);
                for node in (0..volumes.len()).filter(|&node| events[node] > 0.0 && events[node].is_finite())
                {
                    // A shape that has vanished at a node has fallen by the most that a number can hold.
                    let ratio = shape[node] / shape_at_origin[node];
                    let ratio = if ratio > 0.0 { ratio.min(f64::MAX) } else { f64::MIN_POSITIVE };
                    change.push((events[node] * volumes[node]).sqrt() * ratio.ln());
                }
            }
        }
        changes
    }
}
