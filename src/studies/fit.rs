//! `fit`: every solution, with the pulls and the goodness of fit, which toys can calibrate.

use flavfit_engine::fit::FittedModel;
use flavfit_engine::inference::{self, BiasedFit, Demand};
use flavfit_engine::likelihood::{CompiledModel, Need};
use flavfit_engine::runner::Runner;
use flavfit_input::config::keys::KeyShape::Whole;
use flavfit_input::config::keys::{KeyGroup, KeySpec, METHOD_KEY, Typing, key};
use flavfit_input::config::{Method, default_method};
use flavfit_input::error::Result;
use flavfit_input::results::{Focus, Range, Solution};
use flavfit_input::stats::DEFAULT_LEVELS;
use flavfit_input::warning::Warnings;

use super::shared::{Answer, Arguments, Plan, Study, StudyContext, names};

/// Plateaus are sought if no more names than this have them, since each takes a scan.
const MOST_PLATEAUS: usize = 12;

pub struct FitStudy {
    toys: Option<u64>,
    plan: Plan,
}

impl Study for FitStudy {
    const NAME: &str = "fit";
    const HELP: &str = "Find every solution, with the goodness of fit and the pulls.";
    const KEYS: &[KeySpec] = &[key("toys", Whole, "Also give the goodness of fit by this many toys.")
        .flag("--toys N", Typing::Verbatim)
        .size()];
    const ENTRY_KEYS: &[KeyGroup] = &[KeyGroup::under(
        "Calibration",
        &[METHOD_KEY
            .flag_help("`wilks` gives the goodness of fit without the check by toys that `auto` makes.")],
    )];
    const RUNS_TOYS: bool = true;
    const FOCUS: Option<Focus> = Some(Focus::Fit);

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let method = Some(default_method(&compiled.config, &arguments.entry_keys())?);
        Ok(Self { toys: names::data_sets(arguments, "toys")?, plan: Plan { method, ..Plan::default() } })
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        match self.toys {
            Some(_) => vec![Demand::new(&[Need::GoodnessOfFit, Need::UnbiasedStatistic, Need::Toys])],
            None => Vec::new(),
        }
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.carry_out(&self.plan)?;
        if let Some(fit) = &mut draft.record.fit {
            add_profile_intervals(&draft.fitted, &mut fit.solutions[0])?;
        }
        if let Some(toys) = self.toys {
            let p_value = inference::goodness(&draft.fitted, context.runner, toys, &mut draft.warnings)?;
            draft.record.fit.get_or_insert_default().toys = Some(p_value);
        }
        draft.finish()
    }
}

/// Gives the names whose `best` values are arbitrary their plateaus, within the span of the pieces of their 1σ
/// interval that hold those. A name whose plateau is too narrow to show gets the piece that it lies in, and so does a
/// parameter that has no error under a treatment of theory errors with p-values of its own.
fn add_profile_intervals(fitted: &FittedModel, best: &mut Solution) -> Result<()> {
    let mut names = [&best.flat[..], &best.flat_quantities].concat();
    if names.len() > MOST_PLATEAUS {
        names.clear();
    }
    if BiasedFit::replacing_wilks(fitted).is_some() {
        let parameters = fitted.model().config_parameters().map(|(_, name)| name);
        let lacks_error = |name: &&str| {
            best.values.contains_key(*name)
                && !best.is_arbitrary(name)
                && !best.errors.contains_key(*name)
                && !best.intervals.contains_key(*name)
        };
        names.extend(parameters.filter(lacks_error).map(str::to_owned));
    }
    for name in names {
        let profile = inference::whole_profile(fitted, &name, &DEFAULT_LEVELS[..1])?;
        let ranges = inference::prediction(
            fitted,
            &Runner::default(),
            &profile,
            Method::Wilks,
            &mut Warnings::default(),
        )?
        .intervals
        .swap_remove(0)
        .ranges;
        let holds_value = |range: &&Range| {
            best.values.get(&name).is_some_and(|value| (range.low..=range.high).contains(value))
        };
        let with_plateaus = ranges.iter().filter(|range| !range.plateaus.is_empty()).cloned();
        let span = with_plateaus.reduce(|first, last| Range {
            high: last.high,
            high_at_limit: last.high_at_limit,
            plateaus: [first.plateaus, last.plateaus].concat(),
            ..first
        });
        if let Some(range) = span.or_else(|| ranges.iter().find(holds_value).cloned()) {
            best.intervals.insert(name, range);
        }
    }
    Ok(())
}
