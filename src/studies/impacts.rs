//! `impacts`: how far each nuisance parameter, and each group of them, moves a result.

use flavfit_engine::diagnostics;
use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::{CompiledModel, Need};
use flavfit_input::config::keys::KeyShape::{Map, Several, Text};
use flavfit_input::config::keys::{KeySpec, Typing, key};
use flavfit_input::config::{Place, select};
use flavfit_input::error::{Problem, Result};
use indexmap::IndexMap;

use super::shared::{Answer, Arguments, Study, StudyContext, names};

pub struct ImpactsStudy {
    names: Vec<String>,
    /// The name of each group, with the patterns for its nuisance parameters.
    groups: Vec<(String, Vec<String>)>,
}

impl Study for ImpactsStudy {
    const NAME: &str = "impacts";
    const HELP: &str = "Rank the nuisance parameters by their impact on a result.";
    const KEYS: &[KeySpec] = &[
        names::NAMES_OR_SCANNED,
        key("groups", Map(&Several(&Text)), "Also give the joint impact of these; `*` matches any text.")
            .flag("--group NAME=PATTERN,...", Typing::NamedLists),
    ];

    fn stem(arguments: &Arguments) -> String {
        arguments.stem(Self::NAME, "names")
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let nuisances: Vec<&str> = compiled.model.nuisances().map(|(_, name)| name).collect();
        if nuisances.is_empty() {
            let help = "those are the shared errors, and the constrained parameters of workspaces; \
                        `flavfit diagnose` shares out other errors";
            return Err(Problem::new("there is no nuisance parameter to give the impact of")
                .help(help)
                .into());
        }
        let groups: IndexMap<String, Vec<String>> = arguments.get("groups")?;
        for pattern in groups.values().flatten() {
            select(pattern, &Place::default(), "nuisance parameter", &nuisances)?;
        }
        let names = names::given_or_scanned(compiled, &arguments.get::<Vec<String>>("names")?)?;
        Ok(Self { names, groups: groups.into_iter().collect() })
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        vec![Demand::new(&[Need::Covariance])]
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        draft.record.impacts =
            diagnostics::impacts(&draft.fitted, &self.names, &self.groups, &mut draft.warnings)?;
        draft.finish()
    }
}
