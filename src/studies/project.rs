//! `project`: the errors that larger data sets would give, from fits to Asimov data.

use flavfit_engine::diagnostics;
use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::{CompiledModel, Need};
use flavfit_engine::scan::rising;
use flavfit_input::config::keys::KeyShape::{Number, Several, Text};
use flavfit_input::config::keys::{KeySpec, Typing, key};
use flavfit_input::error::{Problem, Result};

use super::shared::{Answer, Arguments, Study, StudyContext, names};

/// The factors if none is given: about three to a decade, over the two decades that an upgrade may bring.
const DEFAULT_FACTORS: [f64; 7] = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0];

pub struct ProjectStudy {
    names: Vec<String>,
    /// The factors on the size of the data set, rising.
    factors: Vec<f64>,
    /// The measurements that grow; empty for all.
    growing: Vec<String>,
}

impl Study for ProjectStudy {
    const NAME: &str = "project";
    const HELP: &str = "Give errors against luminosity: a table and a figure.";
    const KEYS: &[KeySpec] = &[
        names::names_key("Parameters or quantities.").required(),
        key("factors", Several(&Number), "Factors on the size of the data; by default 1,2,5,10,20,50,100.")
            .flag("--factors X,Y,...", Typing::Commas),
        key("of", Several(&Text), "The measurements that grow, by default all; `*` matches any text.")
            .flag("--of NAME", Typing::Commas),
    ];

    fn stem(arguments: &Arguments) -> String {
        arguments.stem(Self::NAME, "names")
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let factors = arguments.numbers("factors")?;
        if let Some(factor) = factors.iter().find(|factor| !(factor.is_finite() && **factor > 0.0)) {
            return Err(Problem::new(format!("the luminosity must be positive, not {factor}")).into());
        }
        Ok(Self {
            names: names::varying(compiled, &arguments.get::<Vec<String>>("names")?)?,
            factors: rising(if factors.is_empty() { &DEFAULT_FACTORS } else { &factors }),
            growing: names::measurements(compiled, &arguments.get::<Vec<String>>("of")?)?,
        })
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        vec![Demand::new(&[Need::AsimovData])]
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        let Self { names, factors, growing } = self;
        draft.record.projections =
            diagnostics::projections(&draft.fitted, names, factors, growing, &mut draft.warnings)?;
        draft.finish()
    }
}
