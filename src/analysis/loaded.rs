//! A loaded config. A request is read by its study, checked once against what the likelihood offers, and then run.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use flavfit_engine::control::Control;
use flavfit_engine::diagnostics::check_inputs;
use flavfit_engine::fit::FittedModel;
use flavfit_engine::inference::projection;
use flavfit_engine::inference::{Demand, Tables};
use flavfit_engine::likelihood::{self, CompiledModel, Need};
use flavfit_engine::runner::Runner;
use flavfit_input::config::styles::Styles;
use flavfit_input::config::{self, Bundle, Edits, Loaded};
use flavfit_input::error::{Error, Problem, Result};
use flavfit_output::record::Record;

use super::formulas::check_formulas;
use crate::library::LIBRARY;
use crate::request::{Keys, Request};
use crate::runs::{Checkpoint, LongRun, Outcome, ShardSet, question, question_with_sizes};
use crate::studies::shared::{Answer, PreparedStudy, StudyContext};

/// A config that has been read and checked. Every question to it gives a [`Record`].
///
/// The search for the solutions runs once, at the first question. The work runs on rayon's current thread
/// pool, and gives the same numbers for any number of threads.
#[derive(Clone)]
pub struct Analysis {
    compiled: Arc<CompiledModel>,
    pub(crate) bundle: Bundle,
    control: Control,
    /// The best fit, once a question has needed it. Clones share it.
    fitted: Arc<OnceLock<FittedModel>>,
}

impl Analysis {
    /// Reads the config at a path, or else the shipped config of that name.
    pub fn load(config: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(config, &Edits::default())
    }

    /// Reads a config as [`Analysis::load`] does, with changes such as the command line's flags make.
    pub fn load_with(config: impl AsRef<Path>, edits: &Edits) -> Result<Self> {
        Self::new(config::load(config.as_ref(), edits, LIBRARY)?)?.free_of_doubts()
    }

    /// Reads a config from YAML or JSON text. Its results are saved under `name`.
    pub fn from_yaml(text: &str, name: &str, edits: &Edits) -> Result<Self> {
        Self::new(config::load_text(text, name, edits, LIBRARY)?)?.free_of_doubts()
    }

    /// Reads a config from the JSON of a Python dict, and of the `parts` within it that stand for files.
    #[cfg(feature = "python")]
    pub(crate) fn from_dict(
        json: &str,
        name: &str,
        parts: &[(String, String)],
        edits: &Edits,
    ) -> Result<Self> {
        Self::new(config::load_dict(json, name, parts, edits, LIBRARY)?)?.free_of_doubts()
    }

    /// Reads a config again from what an earlier reading stored. Its doubts are only warnings.
    pub(crate) fn from_bundle(bundle: &Bundle) -> Result<Self> {
        Self::new(config::load_bundle(bundle)?)
    }

    fn new(loaded: Loaded) -> Result<Self> {
        let Loaded { mut config, bundle, mut problems } = loaded;
        likelihood::prepare(&mut config, &mut problems)?;
        let mut compiled = CompiledModel::new(config, problems, check_formulas)?;
        check_inputs(&mut compiled);
        Ok(Self { compiled: Arc::new(compiled), bundle, control: Control::default(), fitted: Arc::default() })
    }

    /// Refuses input that could mean two things.
    fn free_of_doubts(self) -> Result<Self> {
        Error::unless_empty(self.compiled.findings.refusals())?;
        Ok(self)
    }

    /// Makes the analysis report its progress to `control`, and stop when that says so.
    #[must_use]
    pub fn with_control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// The config's name, which names the folders of its results.
    pub fn name(&self) -> &str {
        &self.compiled.config.name
    }

    /// The config's named styles.
    pub(crate) fn styles(&self) -> &Styles {
        &self.compiled.config.styles
    }

    /// Runs any command that gives a record, by its name. The keys are the arguments of its Python method.
    ///
    /// ```
    /// # use flavfit::{Analysis, Keys};
    /// let keys = Keys::new().set("names", ["R_plus"]).set("levels", "90%");
    /// let record = Analysis::load("belle_glw")?.ask("predict", &keys)?;
    /// assert_eq!(record.predictions["R_plus"].intervals[0].level, 0.9);
    /// # Ok::<(), flavfit::Error>(())
    /// ```
    pub fn ask(&self, command: &str, keys: &Keys) -> Result<Record> {
        let request = Request::new(command, keys.values())?;
        let study = self.prepare(&request)?;
        self.record_of(&request, &study, &Runner::default())
    }

    /// Answers a request that gives tables of data.
    pub(crate) fn ask_for_tables(&self, request: &Request) -> Result<Tables> {
        match self.answer(&self.prepare(request)?, &Runner::default())? {
            Answer::Tables(tables) => Ok(tables),
            Answer::Record(_) => {
                Err(Problem::new("this command gives a record, and no tables of data").into())
            }
        }
    }

    /// Answers a request that gives a record: with a checkpoint, as a shard, or on workers, as `run` says.
    pub(crate) fn ask_long(&self, request: &Request, mut run: LongRun) -> Outcome {
        let study = match self.prepare(request) {
            Ok(study) => study,
            Err(error) => return Err(error).into(),
        };
        let is_automatic = !study.has_toys() && run.shard.is_none() && study.is_automatic();
        // A checkpoint takes a digest of all the data, which is slow for a long table. A linear model seldom needs toys.
        let may_run_toys = study.has_toys() || (is_automatic && !self.compiled.objective.is_quadratic());
        if !may_run_toys && run.shard.is_none() && !run.resume {
            run.checkpoint = None;
        }
        run.control = self.control.clone();
        let is_idle_shard = run.shard.is_some() && !study.has_toys();
        let blank = || Checkpoint::blank(&self.compiled.config, &self.bundle, request);
        let work = &|runner: &Runner| self.record_of(request, &study, runner);
        let mut outcome =
            if is_automatic { run.execute_automatic(blank, work) } else { run.execute(blank, work) };
        if is_idle_shard && outcome.record.is_ok() {
            let message = "nothing here asks for toys, so there is no work to share; the merge runs any that \
                           `auto` needs, and shards share those of `method: plugin`";
            outcome.warnings.push(message.into());
        }
        outcome
    }

    /// The result of the shards of one run. Its toys are saved at `checkpoint` too.
    pub(crate) fn merge(shards: &ShardSet, control: &Control, checkpoint: PathBuf) -> Result<Outcome> {
        let Checkpoint { config, request, .. } = shards.representative();
        let analysis = Self::from_bundle(config)?.with_control(control.clone());
        let study = analysis.prepare(request)?;
        let whole = Checkpoint::blank(&analysis.compiled.config, &analysis.bundle, request);
        shards.merge(whole, checkpoint, &|runner| analysis.record_of(request, &study, runner), control)
    }

    /// Has the study of a request read it, and checks its needs.
    fn prepare(&self, request: &Request) -> Result<PreparedStudy> {
        let study = (request.command.prepare)(&request.arguments, &self.compiled)?;
        self.check_needs(&study.demands)?;
        Ok(study)
    }

    /// The one check of what is asked for against what the terms and the theory errors offer. It comes before any
    /// fit. A config with a projection needs Asimov data, whatever is asked of it.
    fn check_needs(&self, demands: &[Demand]) -> Result<()> {
        let projection = self.compiled.config.projection.as_ref();
        let asimov =
            projection.map(|spec| Demand { place: spec.place.clone(), ..Demand::new(&[Need::AsimovData]) });
        for demand in asimov.iter().chain(demands) {
            demand.check(&self.compiled)?;
        }
        Ok(())
    }

    fn answer(&self, study: &PreparedStudy, runner: &Runner) -> Result<Answer> {
        let best_fit = &|| self.best_fit();
        study.run(&StudyContext { compiled: &self.compiled, bundle: &self.bundle, runner, best_fit })
    }

    fn record_of(&self, request: &Request, study: &PreparedStudy, runner: &Runner) -> Result<Record> {
        match self.answer(study, runner)? {
            Answer::Record(mut record) => {
                // A coverage study does not record the toys of each experiment, so they are a part of its question.
                record.question =
                    if record.coverage.is_empty() { question(request) } else { question_with_sizes(request) };
                Ok(*record)
            }
            Answer::Tables(_) => Err(Problem::new("this command gives tables of data, and no record").into()),
        }
    }

    /// The model that questions are put to. Only a projection needs a fit for that.
    #[cfg(feature = "python")]
    pub(crate) fn model(&self) -> Result<Arc<CompiledModel>> {
        self.check_needs(&[])?;
        // The rules of integrals are chosen around the best fit.
        let needs_fit =
            self.compiled.config.projection.is_some() || !self.compiled.model.scope.integrals.is_empty();
        Ok(if needs_fit { self.best_fit()?.compiled } else { self.compiled.clone() })
    }

    /// The fit to all measurements, or to their projection.
    fn best_fit(&self) -> Result<FittedModel> {
        if let Some(known) = self.fitted.get() {
            let mut fitted = known.clone();
            fitted.control = self.control.clone();
            return Ok(fitted);
        }
        let mut fitted = FittedModel::new(self.compiled.clone(), &self.control)?;
        if let Some(spec) = &self.compiled.config.projection {
            fitted = projection::project(&fitted, spec)?;
        }
        Ok(self.fitted.get_or_init(|| fitted).clone())
    }
}
