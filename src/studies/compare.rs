//! `compare`: whether two sets of measurements agree, by the parameter goodness of fit of Maltoni and Schwetz
//! (hep-ph/0304176).

use flavfit_engine::inference::{self, Demand};
use flavfit_engine::likelihood::{CompiledModel, Need};
use flavfit_input::config::from_heading;
use flavfit_input::config::keys::KeyShape::{Several, Text, Whole};
use flavfit_input::config::keys::{KeySpec, Typing, key};
use flavfit_input::error::{Problem, Result};
use flavfit_input::warning::listed;

use super::shared::{Answer, Arguments, Study, StudyContext, names};

pub struct CompareStudy {
    /// The measurements of the two sets, which have none in common.
    sets: [Vec<String>; 2],
    toys: Option<u64>,
}

impl Study for CompareStudy {
    const NAME: &str = "compare";
    const HELP: &str = "Test whether two sets of measurements agree.";
    const KEYS: &[KeySpec] = &[
        key("first", Several(&Text), "The measurements of one set; `*` matches any text.")
            .flag("FIRST", Typing::Commas)
            .flag_help("Names of measurements, joined by commas; `*` matches any text.")
            .required(),
        key("second", Several(&Text), "The other set; by default all the rest.")
            .flag("SECOND", Typing::Commas),
        key("toys", Whole, "Also give the p-value by this many toys.")
            .flag("--toys N", Typing::Verbatim)
            .size(),
    ];
    const RUNS_TOYS: bool = true;

    fn stem(arguments: &Arguments) -> String {
        let patterns = [arguments.words("first"), arguments.words("second")].concat();
        format!("compare_{}", from_heading(&patterns.join(" ")))
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let first = names::measurements(compiled, &arguments.get::<Vec<String>>("first")?)?;
        let second = match arguments.get::<Option<Vec<String>>>("second")? {
            Some(patterns) => names::measurements(compiled, &patterns)?,
            None => {
                compiled.config.measurements.keys().filter(|name| !first.contains(name)).cloned().collect()
            }
        };
        let common = listed(first.iter().filter(|name| second.contains(name)).map(String::as_str));
        if !common.is_empty() {
            let help = "compare sets that have no measurement in common";
            return Err(Problem::new(format!("both sets hold {common}")).help(help).into());
        }
        if second.is_empty() {
            return Err(Problem::new("one of the two sets has no measurement").into());
        }
        Ok(Self { sets: [first, second], toys: names::data_sets(arguments, "toys")? })
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        let mut demand = Demand::new(&[Need::UnbiasedStatistic]);
        demand.measurements = Some(self.sets.concat());
        if self.toys.is_some() {
            demand.needs.push(Need::Toys);
        }
        vec![demand]
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        let comparison =
            inference::compare(&draft.fitted, context.runner, &self.sets, self.toys, &mut draft.warnings)?;
        draft.record.comparison = Some(comparison);
        draft.finish()
    }
}
