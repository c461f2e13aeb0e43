//! `closure`: the bias, the pulls and the coverage of fits to many simulated data sets.

use flavfit_engine::inference::{self, Demand};
use flavfit_engine::likelihood::{CompiledModel, Need};
use flavfit_input::config::Formula;
use flavfit_input::config::keys::KeyShape::Whole;
use flavfit_input::config::keys::{KeySpec, Typing, key};
use flavfit_input::error::Result;

use super::shared::{Answer, Arguments, Study, StudyContext, names};

pub struct ClosureStudy {
    names: Vec<String>,
    /// The names to hold, each with its true value.
    truth: Vec<(Formula, Formula)>,
    experiments: u64,
}

impl Study for ClosureStudy {
    const NAME: &str = "closure";
    const HELP: &str = "Fit many simulated data sets, and give the bias, the pulls and the coverage.";
    const KEYS: &[KeySpec] = &[
        names::NAMES_OR_SCANNED,
        names::TRUE_VALUES,
        key("experiments", Whole, "The data sets to draw.")
            .flag("--experiments N", Typing::Verbatim)
            .by_default("300")
            .size(),
    ];
    const RUNS_TOYS: bool = true;

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        Ok(Self {
            names: names::given_or_scanned(compiled, &arguments.get::<Vec<String>>("names")?)?,
            truth: names::true_values(arguments)?,
            experiments: names::data_sets(arguments, "experiments")?.expect("the key has a default"),
        })
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        vec![Demand::new(&[Need::UnbiasedStatistic, Need::Toys])]
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        let Self { names, truth, experiments } = self;
        let closure = inference::closure(
            &draft.fitted,
            context.runner,
            names,
            truth,
            *experiments,
            &mut draft.warnings,
        )?;
        draft.record.closure = Some(closure);
        draft.finish()
    }
}
