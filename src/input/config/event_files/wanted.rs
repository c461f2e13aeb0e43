//! What a config asks of a file of events, and what the reader of any format gives back.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::config::syntax::{latex, sheet};

/// The most labels of one column that are told apart. A column with more holds names of events, and no kinds.
const MOST_LABELS: usize = 1000;

/// The label that stands for all of those that are too many.
const FURTHER_LABELS: &str = "…";

/// What a config wants from an event file. Stored pickles find their events by its JSON.
#[derive(Debug, Default, Serialize)]
pub struct Wanted {
    /// The tree of a ROOT file that has several.
    pub tree: Option<String>,
    /// The columns that must be there.
    pub needed: Vec<String>,
    /// Names in formulas, which may be columns.
    pub optional: Vec<String>,
    /// The labels of each column of text, which are to read as 0, 1, ….
    pub labels: IndexMap<String, Vec<String>>,
    /// The names that can only be columns, so that a heading may spell them in another way.
    #[serde(skip)]
    pub certain: Vec<String>,
}

impl Wanted {
    /// The index among the `headings` of each wanted column that is there.
    pub fn find<'w>(&'w self, headings: &[String]) -> IndexMap<&'w str, usize> {
        let names = || self.needed.iter().chain(&self.optional);
        // A heading that is some wanted name as it stands can be no other. A unit in brackets is no part of a name,
        // and `B_pt` stands for `B.pt`, which a formula could not name.
        let plain = |heading: &String| {
            if names().any(|name| name == heading) {
                String::new()
            } else {
                latex::plain(heading.split(['[', '(']).next().unwrap_or(heading)).replace('.', "")
            }
        };
        let plain_headings: Vec<String> = headings.iter().map(plain).collect();
        let plain_headings: Vec<&str> = plain_headings.iter().map(String::as_str).collect();
        let column_of = |name: &String| {
            let alike = || {
                sheet::position(&plain_headings, &latex::plain(name)).filter(|_| self.certain.contains(name))
            };
            headings.iter().position(|heading| heading == name).or_else(alike)
        };
        let mut found: IndexMap<&str, usize> =
            names().filter_map(|name| Some((name.as_str(), column_of(name)?))).collect();
        found.sort_by_cached_key(|_, column| *column);
        found
    }
}

/// What was read from an event file.
#[derive(Default)]
pub struct FileColumns {
    /// The wanted columns that the file has. A missing entry is NaN.
    pub columns: IndexMap<String, Vec<f64>>,
    /// The labels that the numbers in each column of text stand for.
    pub labels: IndexMap<String, Labels>,
    /// The names of all its columns.
    pub headings: Vec<String>,
    /// The digest of its bytes.
    pub sha256: String,
    /// The index and the line of each event that does not stand just below the one before. Only text has lines.
    pub lines: Vec<(usize, u64)>,
}

/// The labels of a column of text: those that the config names, and then the others as they come.
pub struct Labels {
    all: IndexSet<String, rustc_hash::FxBuildHasher>,
    named_count: usize,
}

impl Labels {
    pub fn new(named: &[String]) -> Self {
        Self { all: named.iter().cloned().collect(), named_count: named.len() }
    }

    /// The number that stands for the text of a cell, which is NaN if that is empty.
    #[inline]
    pub fn code(&mut self, text: &str) -> f64 {
        match self.all.get_index_of(text) {
            Some(index) => index as f64,
            None => self.code_of_new(text),
        }
    }

    #[cold]
    fn code_of_new(&mut self, text: &str) -> f64 {
        let text = text.trim();
        if text.is_empty() {
            return f64::NAN;
        }
        // A spreadsheet needs an apostrophe before a label such as `+`, and writes `TRUE` for pandas' `True`.
        let is_same = |label: &String| {
            label == text
                || Some(label.as_str()) == text.strip_prefix('\'')
                || truth(label).is_some_and(|is| Some(is) == truth(text))
        };
        let named = self.all.iter().take(self.named_count).position(is_same);
        let is_full = self.all.len() >= self.named_count + MOST_LABELS && !self.all.contains(text);
        named
            .unwrap_or_else(|| self.all.insert_full(if is_full { FURTHER_LABELS } else { text }.to_owned()).0)
            as f64
    }

    /// Turns `codes` that stand for other `labels` into codes of these.
    pub fn recode(&mut self, codes: &mut [f64], labels: &[String]) {
        let new_codes: Vec<f64> = labels.iter().map(|label| self.code(label)).collect();
        for code in codes.iter_mut().filter(|code| !code.is_nan()) {
            *code = new_codes[*code as usize];
        }
    }

    pub fn into_vec(self) -> Vec<String> {
        self.all.into_iter().collect()
    }
}

/// The meaning of `true` or `false`, in any case, and as spreadsheets in German, French, Italian and Spanish write them.
pub fn truth(word: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_true = is_among(&["true", "wahr", "vrai", "vero", "verdadero"]);
    (is_true || is_among(&["false", "falsch", "faux", "falso"])).then_some(is_true)
}
