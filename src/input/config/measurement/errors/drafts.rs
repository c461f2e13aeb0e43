//! The error sources of a measurement while they are being read.

use indexmap::IndexMap;

use crate::config::limits::{self, exceeded};
use crate::config::measurement::stated::StatedError;
use crate::config::measurement::tie::Tie;
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::{Place, names};

/// One source of error, with what the config has said of it so far.
#[derive(Clone, Default)]
pub struct SourceDraft {
    /// The error of each value, which is zero where the source does not apply.
    pub errors: Vec<StatedError>,
    pub tie: Tie,
    /// Whether the source is listed under `rfit`.
    pub is_theory: bool,
    /// Where its numbers are written, if not beside the values.
    pub place: Option<Place>,
}

impl SourceDraft {
    pub fn is_shared(&self) -> bool {
        matches!(self.tie, Tie::Shared(_))
    }

    /// Whether the source has been given a correlation or a nuisance parameter.
    pub fn is_tied(&self) -> bool {
        !matches!(self.tie, Tie::Independent)
    }
}

/// All sources of error of one measurement.
#[derive(Default)]
pub struct SourceDrafts {
    pub by_name: IndexMap<String, SourceDraft>,
}

impl SourceDrafts {
    /// Adds a source, whose name must be new.
    pub fn add(&mut self, name: &str, draft: SourceDraft, place: &Place) -> Read<()> {
        check_size(self.by_name.len() + 1, draft.errors.len(), place)?;
        match self.by_name.insert(name.into(), draft) {
            Some(_) => Err(place
                .problem(format!("two errors are called {}", quoted(name)))
                .help("if they are one, delete one or list it under `ignore`; if not, rename one")),
            None => Ok(()),
        }
    }

    /// Makes theory errors of the sources that `list` names.
    pub fn mark_theory(&mut self, list: &ConfigNode) -> Read<()> {
        for name in list.each(|item| self.select(item.text()?, &item.place))?.concat() {
            self.by_name[&name].is_theory = true;
        }
        Ok(())
    }

    /// Shares each source that `list` names, through a nuisance parameter of the source's own name.
    pub fn share_listed(&mut self, list: &ConfigNode) -> Read<()> {
        for item in list.items() {
            self.tie(item.text()?, &item.place, |name| Tie::Shared(name.into()))?;
        }
        Ok(())
    }

    /// Gives every source that fits the pattern the tie that `tie_of` makes from its name.
    pub fn tie(&mut self, pattern: &str, place: &Place, tie_of: impl Fn(&str) -> Tie) -> Read<()> {
        for name in self.select(pattern, place)? {
            let draft = &mut self.by_name[&name];
            let was_tied = draft.is_tied();
            draft.tie = tie_of(&name);
            if was_tied {
                let problem = place.problem(format!("the error {} is given two roles", quoted(&name)));
                return Err(problem.help("an error is either correlated or `shared`"));
            }
        }
        Ok(())
    }

    /// The names of the sources that fit a pattern. There must be at least one.
    fn select(&self, pattern: &str, place: &Place) -> Read<Vec<String>> {
        let known: Vec<_> = self.by_name.keys().map(String::as_str).collect();
        let selected = names::select(pattern, place, "error", &known).map_err(|problem| {
            let help = problem.help.clone().unwrap_or_default();
            problem.help(format!("{help} (the key `errors` names the errors of the values)"))
        })?;
        Ok(selected.into_iter().map(String::from).collect())
    }
}

/// Refuses a table of sources by values that is too large.
pub fn check_size(source_count: usize, value_count: usize, place: &Place) -> Read<()> {
    if source_count > limits::SOURCES {
        return Err(place.problem(exceeded("error sources", limits::SOURCES)));
    }
    if source_count * value_count > limits::ERRORS {
        return Err(place.problem(exceeded("sources times values", limits::ERRORS)));
    }
    Ok(())
}
