//! A config with its formulas compiled, before any fit.

use std::sync::Arc;

use flavfit_input::config::limits::PROBLEMS;
use flavfit_input::config::{Config, Formula, Quantity, TheoryErrors, Tuning};
use flavfit_input::error::{Error, Problem, Result};
use flavfit_input::findings::Findings;
use flavfit_input::warning::{Warnings, listed};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::assemble::assemble;
use super::averages::value_outside_its_average;
use super::constraint::Scales;
use super::data::DataSubset;
use super::derivatives::Derivatives;
use super::measured::Measured;
use super::model::Model;
use super::need::{Need, Refusal};
use super::objective::{Conditioning, Objective};
use super::predictor::Predictor;
use super::terms::Term;
use super::theory::assign_roles;
use crate::formula::{Kind, Lowered, Lowerer, Scope, Variable};

/// Reading a formula recurses as deep as its definitions nest, which a thread's usual stack cannot hold.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct CompiledModel {
    pub config: Config,
    pub model: Model,
    derivatives: Arc<Derivatives>,
    /// χ² with every parameter free.
    pub objective: Objective,
    /// The remarks on the config, with those that compiling it has added.
    pub findings: Findings,
    /// The findings as results repeat them.
    pub warnings: Warnings,
    pub notes: Vec<String>,
}

/// A parameter or a quantity that conditional fits hold at a tested value.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ParameterOfInterest {
    pub name: String,
    pub scales: Scales,
}

/// What sets one compiled model apart from the others of its config. With it, another process can build the same one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelRecipe {
    measurements: Vec<String>,
    theory_errors: TheoryErrors,
    scale_factors: IndexMap<String, f64>,
    tuning: Tuning,
    conditioning: Option<Conditioning>,
}

impl CompiledModel {
    /// Fails with `problems` and all further ones, if there are any. `check` may read more formulas, so that their
    /// problems are listed too.
    pub fn new(
        mut config: Config,
        mut problems: Vec<Problem>,
        check: fn(&Config, &mut Lowerer),
    ) -> Result<Self> {
        let notes = assign_roles(&mut config, &mut problems).into_iter().collect();
        let (mut model, lowerer) = lower(&config, Scope::default(), |lowerer| {
            lowerer.define_all();
            let model = assemble(&config, lowerer);
            check(&config, lowerer);
            model
        })?;
        problems.extend(lowerer.problems);
        problems.extend(value_outside_its_average(&config, &model));
        problems.truncate(PROBLEMS);
        Error::unless_empty(problems)?;
        model.scope = lowerer.scope;
        let mut warnings = Warnings::default();
        let mut findings = config.findings.clone();
        findings.append(lowerer.findings);
        findings.add_to(&mut warnings);
        let derivatives = Arc::new(Derivatives::new(&model)?);
        let objective = Objective::new(&model, &derivatives, &[])?;
        Ok(Self { config, model, derivatives, objective, findings, warnings, notes })
    }

    /// The model of this config after an `edit`, with none of the config's scans, hypotheses or figures.
    pub fn edited(&self, edit: impl FnOnce(&mut Config)) -> Result<Self> {
        let mut config = self.config.clone();
        config.scans.clear();
        config.hypotheses.clear();
        config.figures.clear();
        config.bands.clear();
        config.projection = None;
        edit(&mut config);
        Self::new(config, Vec::new(), |_, _| {})
    }

    /// The model that a config with the measurements `names` alone would give, with this treatment of their theory errors.
    pub fn only(&self, names: &[String], theory_errors: TheoryErrors) -> Result<Self> {
        self.edited(|config| {
            config.measurements.retain(|name, _| names.contains(name));
            config.settings.theory.theory_errors = Some(theory_errors);
            config.average_again();
        })
    }

    /// The part of this model's χ² that the measurements `names` give. Their errors keep any scale factor.
    pub fn part(&self, names: &[String]) -> Result<Self> {
        self.edited(|config| config.measurements.retain(|name, _| names.contains(name)))
    }

    /// A copy of this model with other numerical choices.
    pub fn tuned(&self, tuning: Tuning) -> Result<Self> {
        let fresh = Self::new(Config { tuning, ..self.config.clone() }, Vec::new(), |_, _| {})?;
        Ok(Self { warnings: self.warnings.clone(), notes: self.notes.clone(), ..fresh })
    }

    /// A copy of this model with all its fits made for this conditioning.
    pub fn with_conditioning(&self, conditioning: Conditioning) -> Self {
        Self { objective: self.objective.clone().with_conditioning(Some(conditioning)), ..self.clone() }
    }

    /// A copy of this model with each of `formulas` as a further quantity, named by its own text.
    pub fn with_quantities(&self, formulas: &[&String]) -> Result<Self> {
        let (variables, mut scope) = self.read(|lowerer| {
            formulas.iter().map(|text| lowerer.real(&Formula::new(text), &[])).collect::<Lowered<Vec<_>>>()
        })?;
        let mut config = self.config.clone();
        for (&text, variable) in formulas.iter().zip(variables) {
            scope.variables.insert(text.clone(), Variable { kind: Kind::Quantity, ..variable });
            config
                .quantities
                .insert(text.clone(), Quantity { formula: Formula::new(text), ..Quantity::default() });
        }
        let model = Model { scope, ..self.model.clone() };
        Ok(Self {
            derivatives: Arc::new(Derivatives::new(&model)?),
            config,
            model,
            objective: self.objective.clone(),
            findings: self.findings.clone(),
            warnings: self.warnings.clone(),
            notes: self.notes.clone(),
        })
    }

    pub fn recipe(&self) -> ModelRecipe {
        ModelRecipe {
            measurements: self.config.measurements.keys().cloned().collect(),
            theory_errors: self.config.settings.theory_errors(),
            scale_factors: self.config.scale_factors(),
            tuning: self.config.tuning.clone(),
            conditioning: self.objective.conditioning,
        }
    }

    /// The model that has this `recipe`. This one must have all of its measurements.
    pub fn following(self: &Arc<Self>, recipe: ModelRecipe) -> Result<Arc<Self>> {
        let mut compiled = self.clone();
        if compiled.config.measurements.len() != recipe.measurements.len()
            || compiled.config.settings.theory_errors() != recipe.theory_errors
            || compiled.config.scale_factors() != recipe.scale_factors
        {
            compiled = Arc::new(compiled.edited(|config| {
                config.measurements.retain(|name, _| recipe.measurements.contains(name));
                config.settings.theory.theory_errors = Some(recipe.theory_errors);
                config.set_scale_factors(&recipe.scale_factors);
            })?);
        }
        if compiled.config.tuning != recipe.tuning {
            compiled = Arc::new(compiled.tuned(recipe.tuning)?);
        }
        if let Some(conditioning) = recipe.conditioning {
            compiled = Arc::new(compiled.with_conditioning(conditioning));
        }
        Ok(compiled)
    }

    /// Reads further formulas in this config's terms. Expressions of new formulas belong to the scope returned.
    pub fn read<T: Send>(&self, read: impl FnOnce(&mut Lowerer) -> Lowered<T> + Send) -> Result<(T, Scope)> {
        let (value, lowerer) = lower(&self.config, self.model.scope.clone(), read)?;
        value.map(|value| (value, lowerer.scope)).map_err(|_| Error::Input(lowerer.problems))
    }

    /// χ² for the conditional fits that hold these parameters of interest.
    pub fn conditional(&self, interest: &[ParameterOfInterest]) -> Result<Objective> {
        let resolve = |ParameterOfInterest { name, scales }: &ParameterOfInterest| {
            let unknown = || Error::Failed(format!("the model has no name `{name}`"));
            Ok((*self.model.variables().get(name).ok_or_else(unknown)?, *scales))
        };
        self.conditional_on(&interest.iter().map(resolve).collect::<Result<Vec<_>>>()?)
    }

    /// χ² for the conditional fits that hold any expressions of the model.
    pub fn conditional_on(&self, variables: &[(Variable, Scales)]) -> Result<Objective> {
        let objective = Objective::new(&self.model, &self.derivatives, variables)?;
        Ok(objective.with_conditioning(self.objective.conditioning))
    }

    /// Why one of its terms, or the distribution of some of that term's values, cannot meet a study's need.
    pub fn refusal(&self, term: &dyn Term, need: Need) -> Option<Refusal> {
        if let Some(refusal) = term.refusal(need) {
            return Some(refusal);
        }
        if need != Need::Toys {
            return None;
        }
        term.block().groups.iter().find_map(|group| {
            let reason =
                group.distribution.sampler(&self.model.observed.values[group.places.clone()]).err()?;
            let values = self.measured().into_iter().filter(|entry| group.places.contains(&entry.index));
            let names = listed(values.map(|entry| entry.value.name.as_str()));
            Some(Refusal::new(
                format!("toys cannot be drawn for {names}: {reason}"),
                "use `method: wilks`, enter the measurements behind it, or set `approximate_toys`",
            ))
        })
    }

    /// Whether all its terms can meet a need.
    pub fn offers(&self, need: Need) -> bool {
        self.first_refusal(need).is_none()
    }

    /// Why the first term that cannot meet a need cannot.
    pub fn first_refusal(&self, need: Need) -> Option<Refusal> {
        self.model.terms.iter().find_map(|term| self.refusal(&**term, need))
    }

    /// Where its data lie in a data set of `whole`, which must have all of its measurements.
    pub fn subset_of(&self, whole: &Self) -> DataSubset {
        let place_in_whole: FxHashMap<_, _> = whole.value_names().into_iter().zip(0..).collect();
        let values: Vec<usize> = self.value_names().iter().map(|name| place_in_whole[name]).collect();
        let list_in_whole: FxHashMap<_, _> = whole.model.count_places.iter().copied().zip(0..).collect();
        let events = self.model.count_places.iter().map(|&place| list_in_whole[&values[place]]).collect();
        DataSubset { values, events }
    }

    /// The name of each value of a data set: that of its block, and its row unless it is an auxiliary measurement.
    fn value_names(&self) -> Vec<(&str, Option<usize>)> {
        let mut names = vec![("", None); self.model.observations.len()];
        for block in self.model.terms.iter().map(|term| term.block()) {
            for place in block.places() {
                names[place] = (&block.name, self.model.observations[place].origin.map(|origin| origin.row));
            }
        }
        names
    }

    /// The measured values, in the config's order.
    pub fn measured(&self) -> Vec<Measured<'_>> {
        let entries = self.model.observations.iter().enumerate().filter_map(|(index, observation)| {
            let origin = observation.origin?;
            let (measurement_name, measurement) = self.config.measurements.get_index(origin.measurement)?;
            let value = &measurement.values[origin.row];
            Some(Measured { measurement_name, measurement, row: origin.row, value, index, observation })
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.observation.origin);
        entries
    }

    /// The predictions of `entries` at each of `points`.
    pub fn predictions(&self, entries: &[Measured], points: &[impl AsRef<[f64]>]) -> Vec<Vec<f64>> {
        self.predictor(entries).evaluate_all(points)
    }

    pub fn predictor(&self, entries: &[Measured]) -> Predictor {
        Predictor::new(&self.model, entries.iter().map(|entry| entry.index), |observation| {
            observation.prediction
        })
    }
}

/// Lets `read` add to `scope`, on a thread whose stack is deep enough for any formula.
pub(super) fn lower<'c, T: Send>(
    config: &'c Config,
    scope: Scope,
    read: impl FnOnce(&mut Lowerer<'c>) -> T + Send,
) -> Result<(T, Lowerer<'c>)> {
    let work = || {
        let mut lowerer = Lowerer::new(config, scope);
        (read(&mut lowerer), lowerer)
    };
    std::thread::scope(|threads| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, work);
        let thread = thread.map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
