//! `coverage`: how often the interval of each method holds a true point.

use flavfit_engine::inference::{self, CoverageSpec, Demand};
use flavfit_engine::likelihood::{CompiledModel, Need};
use flavfit_input::config::keys::KeyShape::{Map, Scalar, Several, Whole};
use flavfit_input::config::keys::{
    BACKGROUND_KEY, BETA_KEY, DOF_KEY, KeyGroup, KeySpec, LEVELS_KEY, METHODS, SAMPLING_KEY, TOY_FITS_KEY,
    TOY_SEED_KEY, TOYS_KEY, Typing, key,
};
use flavfit_input::config::{ScanSpec, owner_of_key, scan_spec};
use flavfit_input::error::{Problem, Result};
use flavfit_input::warning::Warnings;
use serde_json::Value;

use super::shared::{Answer, Arguments, Study, StudyContext, names};

/// The limit on the data sets at one true point, far above what any machine gets through.
const MOST_EXPERIMENTS: u64 = 1_000_000_000;

pub struct CoverageStudy {
    /// One for each true point and method.
    cases: Vec<CoverageSpec>,
}

impl Study for CoverageStudy {
    const NAME: &str = "coverage";
    const HELP: &str = "Count how often each method's interval holds a true point.";
    const KEYS: &[KeySpec] = &[
        names::axes_key("The one or two names whose interval is tested."),
        key("at", Several(&Map(&Scalar)), "One true point or several. What it leaves open is profiled.")
            .flag("--at NAME=VALUE,...", Typing::AssignmentsEach)
            .flag_help("A true point; repeat for more. Parameters that it leaves open are profiled.")
            .required(),
        key("method", Several(&METHODS), "The methods to compare.")
            .flag("--method METHOD", Typing::Commas)
            .by_default("wilks,plugin"),
        key("experiments", Whole, "The data sets to draw at each true point.")
            .flag("--experiments N", Typing::Verbatim)
            .by_default("1000")
            .size(),
    ];
    const ENTRY_KEYS: &[KeyGroup] = &[
        KeyGroup::under(
            "Calibration",
            &[
                LEVELS_KEY,
                TOYS_KEY.flag_help("The toys for each data set; 1000 by default."),
                TOY_FITS_KEY,
                BETA_KEY,
                BACKGROUND_KEY,
            ],
        ),
        KeyGroup::without_flags(&[DOF_KEY, SAMPLING_KEY, TOY_SEED_KEY]),
    ];
    const RUNS_TOYS: bool = true;

    fn stem(arguments: &Arguments) -> String {
        arguments.stem(Self::NAME, "names")
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let methods: Vec<String> = arguments.get("method")?;
        if methods.is_empty() {
            return Err(Problem::new("`coverage` needs a `method`").into());
        }
        let experiments = arguments
            .count("experiments", "data sets at a true point", MOST_EXPERIMENTS)?
            .expect("the key has a default");
        let mut cases = Vec::new();
        for values in arguments.get::<Vec<Value>>("at")? {
            let truth = names::point(&values)?;
            for method in &methods {
                let scan = scan_with_method(arguments, compiled, method)?;
                cases.push(CoverageSpec { scan, truth: truth.clone(), experiments });
            }
        }
        Ok(Self { cases })
    }

    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand> {
        // The data sets are toys themselves, whatever the method.
        let mut demands = vec![Demand::new(&[Need::UnbiasedStatistic, Need::Toys])];
        demands.extend(self.cases.iter().map(|case| Demand::of_scan(compiled, &case.scan)));
        demands
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        for case in &self.cases {
            let mut warnings = Warnings::default();
            draft.record.coverage.push(inference::coverage(
                &draft.fitted,
                context.runner,
                case,
                &mut warnings,
            )?);
            draft.warnings.append(warnings.of("coverage"));
        }
        draft.finish()
    }
}

/// The scan whose intervals are tested, by one of the methods. Keys that belong to other methods are left out.
fn scan_with_method(arguments: &Arguments, compiled: &CompiledModel, method: &str) -> Result<ScanSpec> {
    let mut keys = arguments.entry_keys_with("over", arguments.get::<Vec<String>>("names")?)?;
    keys["method"] = method.into();
    if let Some(keys) = keys.as_object_mut() {
        keys.retain(|key, _| owner_of_key(key, method).is_none());
    }
    scan_spec(&compiled.config, None, &keys)
}
