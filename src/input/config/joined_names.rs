//! Gives the config the parameters that its workspaces bring, and sees to it that no name joins two things by chance.
//!
//! Workspaces share the parameters that they spell alike, as HistFactory's do, and the user's own definition replaces a
//! workspace's. Every other meeting of two names needs the workspace's key `shared`.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::reader::ConfigReader;
use super::syntax::node::{listed, quoted};
use super::workspace::Prior;
use super::{Config, Formula, Parameter, Place, Role, names};
use crate::error::Problem;
use crate::warning::Code;

/// A parameter that a workspace defines.
pub struct BroughtParameter {
    /// Its name in formulas, such as `bkg_norm` or `stat[2]`.
    pub name: String,
    /// The name of its modifier, such as `bkg-norm`, after any `rename`.
    pub modifier: String,
    pub parameter: Parameter,
    pub prior: Option<Prior>,
    /// Whether it is the statistical error of one bin.
    pub is_of_one_bin: bool,
    /// Whether the key `shared` lists it.
    pub is_shared: bool,
}

impl BroughtParameter {
    /// The problem that it has a namesake, which the `message` describes. The help tells how to join and to part them.
    fn meets(&self, message: String) -> Problem {
        let modifier = &self.modifier;
        let help = format!(
            "if the two are one, give the workspace `shared: [{modifier}]`; if not, `rename: {{{modifier}: NEW}}`"
        );
        self.parameter.place.problem(message).help(help)
    }
}

/// Adds those of the `brought` parameters that the config does not define itself.
pub fn add(reader: &ConfigReader, brought: Vec<BroughtParameter>, config: &mut Config) {
    if brought.is_empty() {
        return;
    }
    let mentions = Mentions::of(config);
    let mut first_of_name = IndexMap::<&str, &BroughtParameter>::new();
    let mut joined = Vec::new();
    // The elements of a vector would all have the same problem.
    let mut faulty = FxHashSet::default();
    for newcomer in &brought {
        let first = *first_of_name.entry(&newcomer.name).or_insert(newcomer);
        let is_first = std::ptr::eq(first, newcomer);
        if !is_first {
            joined.push(newcomer.modifier.as_str());
        }
        if faulty.contains(&newcomer.modifier) {
            continue;
        }
        let with_other =
            if is_first { None } else { disagreement(first, newcomer, config.defines(&newcomer.name)) };
        if let Some(problem) = with_other.or_else(|| capture(newcomer, config, &mentions)) {
            faulty.insert(&newcomer.modifier);
            // A constraint counts once, so there is no way to go on with two.
            if first.prior == newcomer.prior {
                reader.doubt(Code::SuspectInput, problem)
            } else {
                reader.report(problem)
            }
        }
    }
    if !joined.is_empty() {
        reader.note(Problem::new(format!(
            "The workspaces have these parameters in common: {}.",
            listed(joined)
        )));
    }
    for BroughtParameter { name, parameter, .. } in brought {
        if !config.defines(&name) {
            config.parameters.insert(name, parameter);
        }
    }
}

/// Why the parameters of one name in two workspaces cannot be joined as they are. Their bounds do not matter if the
/// config's definition `is_replacing` them.
fn disagreement(first: &BroughtParameter, second: &BroughtParameter, is_replacing: bool) -> Option<Problem> {
    let name = quoted(&second.modifier);
    let apart = format!("if they are independent, give one workspace `rename: {{{}: NEW}}`", second.modifier);
    let problem = |message: String| second.parameter.place.problem(message);
    let are_both_shared = first.is_shared && second.is_shared;
    let fixed = |brought: &BroughtParameter| brought.parameter.fixed.as_ref().map(|value| value.text.clone());
    let range = |brought: &BroughtParameter| {
        brought.parameter.display.range.as_ref().map(|ends| ends.each_ref().map(|end| end.text.clone()))
    };
    if first.modifier != second.modifier {
        let other = quoted(&first.modifier);
        let message =
            format!("{other} and {name} of two workspaces would both be called {}", quoted(&second.name));
        return Some(problem(message).help("give one workspace `rename`, which spells them alike or apart"));
    }
    if first.prior != second.prior {
        return Some(
            problem(format!("two workspaces constrain their parameter {name} differently")).help(apart),
        );
    }
    if second.is_of_one_bin && !are_both_shared {
        return Some(
            second.meets(format!("two workspaces have a statistical error of their bins called {name}")),
        );
    }
    let difference = if is_replacing {
        return None;
    } else if fixed(first) != fixed(second) {
        "differ in whether, or where, they fix"
    } else if range(first) != range(second) {
        "give different bounds to"
    } else {
        return None;
    };
    let help = format!("define it under `parameters`, which replaces both; {apart}");
    Some(problem(format!("two workspaces {difference} their parameter {name}")).help(help))
}

/// The names that a config uses apart from its workspaces.
struct Mentions<'c> {
    /// The words of all predictions and quantities.
    anywhere: FxHashSet<&'c str>,
    /// The words of those that the library holds.
    in_library: FxHashSet<&'c str>,
    /// The name of each shared error, and whether it is a theory error.
    shared_errors: IndexMap<&'c str, bool>,
}

impl<'c> Mentions<'c> {
    fn of(config: &'c Config) -> Self {
        let measurements = || config.measurements.values();
        let with_formulas = measurements().filter(|measurement| measurement.kind_data.is_none());
        let predictions =
            with_formulas.flat_map(|measurement| &measurement.values).map(|value| &value.prediction);
        let quantities = config.quantities.values().map(|quantity| &quantity.formula);
        let formulas: Vec<&Formula> = predictions.chain(quantities).collect();
        let words = |formula: &&'c Formula| names::words(&formula.text);
        let mut shared_errors = IndexMap::new();
        for source in measurements().flat_map(|measurement| &measurement.errors) {
            if let Role::Shared { nuisance, .. } = source.theory.as_ref().unwrap_or(&source.role) {
                shared_errors.insert(nuisance.as_str(), source.theory.is_some());
            }
        }
        Self {
            anywhere: formulas.iter().flat_map(words).collect(),
            in_library: formulas
                .iter()
                .filter(|formula| formula.place.is_built_in())
                .flat_map(words)
                .collect(),
            shared_errors,
        }
    }
}

/// Where the config defines a name, if it does.
fn place_of_definition<'c>(config: &'c Config, name: &str) -> Option<&'c Place> {
    let as_parameter = config.parameters.get(name).map(|parameter| &parameter.place);
    let as_formula =
        config.constants.get(name).or(config.quantities.get(name).map(|quantity| &quantity.formula));
    as_parameter.or(as_formula.map(|formula| &formula.place))
}

/// The problem that a workspace's parameter has the name of something else, with no sign that they are one.
fn capture(brought: &BroughtParameter, config: &Config, mentions: &Mentions) -> Option<Problem> {
    let name = brought.name.as_str();
    let meets =
        |namesake: &str| format!("the workspace's parameter {} has the name of {namesake}", quoted(name));
    if let Some(&is_theory) =
        mentions.shared_errors.get(name).or(mentions.shared_errors.get(brought.modifier.as_str()))
    {
        if brought.prior.is_none() || is_theory || !mentions.shared_errors.contains_key(name) {
            let problem = brought.parameter.place.problem(meets("a shared error, and the two cannot be one"));
            return Some(problem.help(format!("give the workspace `rename: {{{}: NEW}}`", brought.modifier)));
        }
        return (!brought.is_shared).then(|| brought.meets(meets("a shared error")));
    }
    let namesake = match place_of_definition(config, name) {
        _ if brought.is_shared => return None,
        Some(place) if place.is_built_in() => format!("the one that {place} defines"),
        None if mentions.in_library.contains(name) => "one that an included entry uses".to_owned(),
        // Its constraint would pull on whatever else the name stands for.
        Some(place) if brought.prior.is_some() && mentions.anywhere.contains(name) => {
            format!("the one that {place} defines, and would constrain it")
        }
        _ => return None,
    };
    Some(brought.meets(meets(&namesake)))
}
