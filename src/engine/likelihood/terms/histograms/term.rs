//! A workspace as a term: its bins, and the auxiliary measurements of its parameters.

use std::sync::Arc;

use flavfit_input::config::{Datum, Formula, Measurement, Prior, Workspace};
use flavfit_input::error::Problem;
use flavfit_input::results::Spectrum;
use indexmap::IndexMap;

use super::interpolation::{Normsys, rounded_size_node};
use super::sums::BinSums;
use crate::formula::{Expr, Graph, Lowered};
use crate::likelihood::block::Block;
use crate::likelihood::builder::{Builder, NamedMeasurement};
use crate::likelihood::data::DataSet;
use crate::likelihood::distributions::{Convexity, Count, Distribution, Observation};
use crate::likelihood::parameter::{self, ParameterRole};
use crate::likelihood::sums::Sums;
use crate::likelihood::terms::term::{Projecting, Properties, Term};

#[derive(Debug)]
struct HistogramsTerm {
    /// The bins. None of their χ² is in the graph.
    block: Block,
    sums: Arc<BinSums>,
    workspace: Arc<Workspace>,
}

pub fn read(builder: &mut Builder, named: NamedMeasurement) -> Lowered<Option<Arc<dyn Term>>> {
    let Some(workspace) = named.measurement.data_of_kind::<Workspace>() else { return Ok(None) };
    // The config may define any of the workspace's parameters as it likes.
    let mut modifiers = Vec::new();
    for name in workspace.parameters.keys() {
        let formula = Formula { text: name.clone(), place: workspace.place.clone() };
        modifiers.push(builder.lowerer.real(&formula, &[])?.expr);
    }
    for ((name, prior), &modifier) in workspace.parameters.iter().zip(&modifiers) {
        if modifier.value().is_none() {
            constrain(builder, name, *prior, modifier);
        }
    }

    let contents = contents_by_bin(builder.lowerer.graph(), &workspace, &modifiers);
    let count: Arc<dyn Distribution> = Arc::new(Count);
    let mut block = named.empty_block();
    let mut places = vec![None; contents.len()];
    for (row, value) in named.measurement.values.iter().enumerate() {
        let Some((bin, _, contents)) = contents.get_full(&value.name) else { continue };
        let graph = builder.lowerer.graph();
        let mean = graph.sum(contents.iter().copied());
        let observation =
            Observation::plain(graph, count.clone(), Some(named.origin(row)), mean, value.datum.central());
        let group = builder.add_group(count.clone(), vec![observation]);
        places[bin] = Some(group.places.start);
        block.groups.push(group);
    }
    let inputs = parameter::inputs_of(&builder.parameters);
    let sums = BinSums::new(builder.lowerer.graph(), &inputs, &workspace, &modifiers, places);
    Ok(Some(Arc::new(HistogramsTerm { block, sums: Arc::new(sums), workspace })))
}

/// Gives the workspace's parameter `name` its auxiliary measurement, if it has one. `modifier` is what the config means by that name.
fn constrain(builder: &mut Builder, name: &str, prior: Option<Prior>, modifier: Expr) {
    if let Some(index) = parameter::index_of(&builder.parameters, modifier)
        && builder.parameters[index].name == name
    {
        let parameter = &mut builder.parameters[index];
        parameter.start_spread = Some(prior.map_or(0.0, Prior::width));
        if prior.is_some() {
            parameter.role = ParameterRole::Nuisance;
        }
    }
    if let Some(prior) = prior {
        builder.constrained(name, prior, modifier);
    }
}

/// What each sample adds to the mean of each bin, as nodes, by the name of the bin.
fn contents_by_bin(
    graph: &mut Graph,
    workspace: &Workspace,
    modifiers: &[Expr],
) -> IndexMap<String, Vec<Expr>> {
    let sizes: Vec<Expr> = modifiers.iter().map(|&alpha| rounded_size_node(graph, alpha)).collect();
    let mut contents = IndexMap::<String, Vec<Expr>>::new();
    for channel in &workspace.channels {
        for sample in &channel.samples {
            let mut scale = Expr::constant(workspace.luminosity);
            for &(modifier, sides) in &sample.normsys {
                let factor = Normsys::new(sides).node(graph, modifiers[modifier]);
                scale = graph.mul(scale, factor);
            }
            for (index, bin) in sample.bins.iter().enumerate() {
                let shifts = bin.shifts.iter().flat_map(|&(modifier, [odd, even])| {
                    [modifiers[modifier].times(odd), sizes[modifier].times(even)]
                });
                let mut content = graph.sum(shifts.chain([Expr::constant(bin.nominal)]));
                for factor in bin.factors.iter().map(|&modifier| modifiers[modifier]).chain([scale]) {
                    content = graph.mul(content, factor);
                }
                contents.entry(channel.bin_name(index)).or_default().push(content);
            }
        }
    }
    contents
}

impl Term for HistogramsTerm {
    fn block(&self) -> &Block {
        &self.block
    }

    fn sums(&self) -> Vec<Arc<dyn Sums>> {
        vec![self.sums.clone()]
    }

    fn properties(&self) -> Properties {
        Properties { convexity: Convexity::Unknown, has_jacobian: false, ..Properties::of_block(&self.block) }
    }

    /// The bins grow. The auxiliary measurements move to their predictions, and keep their precision.
    fn project(&self, projecting: &Projecting, measurement: &mut Measurement) -> Result<(), Problem> {
        let growth = projecting.growth();
        for (row, predicted) in projecting.rows(&self.block) {
            measurement.values[row].datum = Datum::Count(growth * predicted);
        }
        let mut workspace = Workspace::clone(&self.workspace);
        workspace.luminosity *= growth;
        for &(name, place) in projecting.auxiliaries {
            let predicted = projecting.predictions[place];
            match workspace.parameters.get_mut(name) {
                Some(Some(Prior::Normal { centre, width, .. })) => *centre = predicted * *width,
                Some(Some(Prior::Poisson { count, .. })) => *count = predicted,
                _ => {}
            }
        }
        measurement.kind_data = Some(Arc::new(workspace));
        Ok(())
    }

    /// One spectrum for each channel, with its samples after the fit.
    fn spectra(&self, point: &[f64], data: &DataSet) -> Vec<(String, Spectrum)> {
        let mut all_contents = self.sums.contents(point).into_iter();
        let mut all_places = self.sums.places.as_slice();
        let mut spectra = Vec::new();
        for channel in &self.workspace.channels {
            let contents: Vec<Vec<f64>> = all_contents.by_ref().take(channel.samples.len()).collect();
            let (places, later_places) = all_places.split_at(channel.bins());
            all_places = later_places;
            let mut spectrum = Spectrum {
                measurement: self.block.name.clone(),
                variable: "bin".into(),
                channel: Some(channel.name.clone()),
                counts: true,
                rows_per_point: 1,
                ..Spectrum::default()
            };
            for (bin, place) in places.iter().enumerate() {
                let Some(place) = *place else { continue };
                let mean = contents.iter().map(|content| content[bin]).sum();
                spectrum.add_count([bin as f64, bin as f64 + 1.0], data.values[place], mean);
                for (sample, content) in channel.samples.iter().zip(&contents) {
                    spectrum.components.entry(sample.name.clone()).or_default().push(content[bin]);
                }
            }
            spectra.push((format!("{}_{}", self.block.name, channel.name), spectrum));
        }
        spectra
    }
}
