//! The toys of a goodness of fit: the lowest χ² of a whole model, less those of any parts of it.

use std::sync::Arc;

use flavfit_input::error::Result;
use serde::{Deserialize, Serialize};

use super::experiments::{Experiment, ExperimentSearch, Experiments, Searched, run_in_batches};
use super::task::{Done, Tally, ToyRange, ToyTask};
use crate::control::Control;
use crate::likelihood::{CompiledModel, DataSubset, ModelRecipe};
use crate::minimize::Point;

/// A toy whose statistic is within this of the data's ties with them, and so counts as extreme. It is a hundred times
/// the tolerance of its fits.
const TIE: f64 = 1e-4;

pub struct AgreementToys {
    whole: Arc<CompiledModel>,
    /// The minima of the data, which every fit of the whole starts from.
    starts: Vec<Point>,
    parts: Vec<Part>,
}

/// A model of some of the whole one's measurements.
struct Part {
    model: Arc<CompiledModel>,
    starts: Vec<Point>,
    data: DataSubset,
}

#[derive(Serialize, Deserialize)]
pub struct AgreementRecipe {
    starts: Vec<Point>,
    /// The model and the starts of each part.
    parts: Vec<(ModelRecipe, Vec<Point>)>,
}

impl AgreementToys {
    pub fn new(whole: Arc<CompiledModel>, starts: Vec<Point>) -> Self {
        Self { whole, starts, parts: Vec::new() }
    }

    /// Has the lowest χ² of `model` subtracted. The whole must have all of its measurements.
    pub fn add_part(&mut self, model: Arc<CompiledModel>, starts: Vec<Point>) {
        self.parts.push(Part { data: model.subset_of(&self.whole), model, starts });
    }

    fn tally(&self, series: &Experiments, experiments: &[Experiment], control: &Control) -> Result<Tally> {
        let objective = &self.whole.objective;
        let search =
            ExperimentSearch { objective, tested: &[], known: &self.starts, depth: series.depth, control };
        let whole = search.of_each(experiments, &[])?;
        let parts: Vec<Vec<Searched>> =
            self.parts.iter().map(|part| part.search_each(search, experiments)).collect::<Result<_>>()?;
        let chi2 = |searched: &Searched| searched.minimum.as_ref().map_or(f64::NAN, |minimum| minimum.chi2);
        let mut tally = Tally::default();
        for (index, whole) in whole.iter().enumerate() {
            let parts = || parts.iter().map(|part| &part[index]);
            let statistic = parts().fold(chi2(whole), |rest, part| rest - chi2(part));
            tally.counts.count(statistic, series.observed - TIE);
            parts().fold(whole.audit, |worst, part| worst.max(part.audit)).count_in(&mut tally.counts);
        }
        Ok(tally)
    }
}

impl Part {
    /// Searches its share of each data set, as deeply as the `search` of the whole goes.
    fn search_each(&self, search: ExperimentSearch, of_whole: &[Experiment]) -> Result<Vec<Searched>> {
        let reduced = |experiment: &Experiment| Experiment {
            data: self.data.take_from(&experiment.data),
            ..*experiment
        };
        let experiments: Vec<Experiment> = of_whole.iter().map(reduced).collect();
        ExperimentSearch { objective: &self.model.objective, known: &self.starts, ..search }
            .of_each(&experiments, &[])
    }
}

impl ToyTask for AgreementToys {
    const KIND: &'static str = "agreement";
    type Recipe = AgreementRecipe;
    type Series = Experiments;

    fn model(&self) -> &CompiledModel {
        &self.whole
    }

    fn recipe(&self) -> AgreementRecipe {
        let parts = self.parts.iter().map(|part| (part.model.recipe(), part.starts.clone())).collect();
        AgreementRecipe { starts: self.starts.clone(), parts }
    }

    fn from_recipe(model: Arc<CompiledModel>, recipe: AgreementRecipe) -> Result<Self> {
        let mut task = Self::new(model, recipe.starts);
        for (part, starts) in recipe.parts {
            task.add_part(task.whole.following(part)?, starts);
        }
        Ok(task)
    }

    fn run(&self, series: &[Experiments], ranges: &[ToyRange], control: &Control, done: Done) -> Result<()> {
        run_in_batches(&self.whole.model, series, ranges, control, done, &|series, batch| {
            self.tally(series, batch, control)
        })
    }
}
