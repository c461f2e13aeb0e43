//! The state that every part of the reading shares, and access to the keys of one entry.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Layout;
use super::files::Files;
use super::keys::KeyTable;
use super::limits;
use super::place::{Place, TextFile};
use super::syntax::node::{ConfigNode, Pair, Read, listed, quoted, unknown};
use crate::error::Problem;
use crate::findings::Findings;
use crate::warning::Code;

/// Collects problems, so that reading can go on and list them all at once.
#[derive(Default)]
pub struct ConfigReader {
    pub files: Files,
    /// The problems so far, each once, up to the limit on their number.
    pub problems: RefCell<Vec<Problem>>,
    pub findings: RefCell<Findings>,
    /// The names that the config defines for its formulas.
    pub defined_names: RefCell<FxHashSet<String>>,
    /// The number of problems so far, with the repeated ones and those that are too many to list.
    reported: Cell<usize>,
    /// The number of elements in all matrices so far, which has a limit.
    pub matrix_elements: Cell<usize>,
    /// How the tables and matrices of the current measurement were read.
    pub layouts: RefCell<Vec<Layout>>,
}

impl ConfigReader {
    pub fn new(files: Files) -> Self {
        Self { files, ..Self::default() }
    }

    /// Notes a problem, after which the reading goes on.
    pub fn report(&self, problem: Problem) {
        self.reported.set(self.reported.get() + 1);
        let mut problems = self.problems.borrow_mut();
        if problems.len() == limits::PROBLEMS {
            problems.push(Problem::new("there are more problems; mend these first"));
        } else if problems.len() < limits::PROBLEMS && !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    /// Notes input that could mean two things. It is refused once all has been read; see [`Findings::doubts`].
    pub fn doubt(&self, code: Code, problem: Problem) {
        self.findings.borrow_mut().doubt(code, problem);
    }

    /// Notes input that is suspect, but has only one meaning.
    pub fn warn(&self, code: Code, warning: Problem) {
        self.findings.borrow_mut().warn(code, warning);
    }

    /// Notes a choice that needs no action.
    pub fn note(&self, note: Problem) {
        self.findings.borrow_mut().note(note);
    }

    /// Gives what was read, or else reports the problem and gives nothing.
    pub fn keep<T>(&self, read: Read<T>) -> Option<T> {
        read.map_err(|problem| self.report(problem)).ok()
    }

    /// Gives the outcome of `read`, unless it failed or reported a problem on the way.
    pub fn flawless<T>(&self, read: impl FnOnce() -> Read<T>) -> Option<T> {
        let reported_before = self.reported.get();
        let outcome = self.keep(read());
        if self.reported.get() == reported_before { outcome } else { None }
    }

    /// The file that `node` names, relative to the file that holds `node`.
    pub fn open(&self, node: &ConfigNode) -> Read<Arc<TextFile>> {
        self.files.beside(node.text()?, &node.place, |doubt| self.doubt(Code::BuiltInUsed, doubt))
    }

    /// The entries of a map, after reporting the keys that `table` lacks.
    pub fn fields<'a>(&'a self, node: &'a ConfigNode, table: &'static KeyTable) -> Read<Fields<'a>> {
        let names = || table.keys().map(|key| key.name);
        let pairs = node.pairs().map_err(|problem| match problem.help {
            None => problem.help(format!("the keys here are {}", listed(names()))),
            Some(_) => problem,
        })?;
        for pair in pairs.iter().filter(|pair| !table.has(&pair.key)) {
            self.report(unknown(&pair.place, "key", &pair.key, names()));
        }
        Ok(Fields { reader: self, table, pairs, place: &node.place })
    }

    /// The value of `key` and all the fields of an entry that may be written as that value alone.
    pub fn fields_or<'a>(
        &'a self,
        node: &'a ConfigNode,
        table: &'static KeyTable,
        key: &'a str,
    ) -> Read<MainAndFields<'a>> {
        if node.is_map() {
            let fields = self.fields(node, table)?;
            return Ok((fields.get(key), fields));
        }
        Ok((Some(node), Fields { reader: self, table, pairs: &[], place: &node.place }))
    }
}

/// The main value of an entry that has a short form, and its other keys.
pub type MainAndFields<'a> = (Option<&'a ConfigNode>, Fields<'a>);

/// The keys of one entry, which have been checked against its table of keys.
pub struct Fields<'a> {
    pub reader: &'a ConfigReader,
    pub place: &'a Place,
    table: &'static KeyTable,
    pairs: &'a [Pair],
}

impl<'a> Fields<'a> {
    /// The key with its place and its value, if it is given.
    pub fn pair(&self, key: &str) -> Option<&'a Pair> {
        debug_assert!(self.table.has(key), "`{key}` is missing from the table of keys");
        self.pairs.iter().find(|pair| pair.key == key)
    }

    /// The value of `key`, if it is given.
    pub fn get(&self, key: &str) -> Option<&'a ConfigNode> {
        self.pair(key).map(|pair| &pair.value)
    }

    /// The value of `key`, unless it is absent or `read` finds a problem, which is reported.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(&'a ConfigNode) -> Read<T>) -> Option<T> {
        self.reader.keep(read(self.get(key)?))
    }

    /// The problem that `key` is absent.
    pub fn missing(&self, key: &str) -> Problem {
        self.place.problem(format!("this {} needs the key `{key}`", self.table.name))
    }

    /// The value of `key`, which must be given.
    pub fn need(&self, key: &str) -> Read<&'a ConfigNode> {
        self.get(key).ok_or_else(|| self.missing(key))
    }

    /// The entry under one of `keys`, of which exactly one must be given.
    pub fn one_of(&self, keys: &[&str]) -> Read<&'a Pair> {
        let mut given = keys.iter().filter_map(|key| self.pair(key));
        match (given.next(), given.next()) {
            (Some(pair), None) => Ok(pair),
            (Some(first), Some(second)) => {
                let message = format!("{} cannot go with {}", quoted(&second.key), quoted(&first.key));
                Err(second.place.problem(message).help("keep one of them"))
            }
            _ => {
                let message =
                    format!("this {} needs one of {}", self.table.name, listed(keys.iter().copied()));
                Err(self.place.problem(message))
            }
        }
    }

    /// Reports each of `keys` that is given, since it would have no effect.
    pub fn refuse(&self, keys: &[&str], reason: &str) {
        for pair in keys.iter().filter_map(|key| self.pair(key)) {
            self.reader.report(pair.place.problem(format!("`{}` {reason}", pair.key)));
        }
    }
}
