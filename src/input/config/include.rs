//! Follows `include` and `remove`, and gives one list of a config's entries, whose contents are not yet read.
//!
//! A file's own entries replace those that it includes. Two included files must agree on a name that both define,
//! unless a file further out replaces or removes it.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::limits::{self, exceeded};
use super::place::{Place, TextFile};
use super::reader::{ConfigReader, Fields};
use super::syntax::node::{ConfigNode, NodeKind, Pair, quoted, unknown};
use super::syntax::yaml::YamlDocument;
use super::syntax::{number, traps, yaml};
use super::{files, keys, names};
use crate::error::{Error, Problem, Result};
use crate::warning::Code;

/// The sections whose entries share one set of names, because formulas use them all.
const DEFINITIONS: [&str; 5] = ["constants", "parameters", "functions", "quantities", "templates"];

/// One named entry of a section of a config.
pub struct SectionEntry {
    pub section: &'static str,
    /// The key, less the arguments of a function.
    pub name: String,
    pub pair: Pair,
}

/// The contents of a config with all its includes.
pub struct MergedConfig {
    /// The title of the root file. Those of included files are not inherited.
    pub title: Option<String>,
    pub entries: Vec<Rc<SectionEntry>>,
    /// The measurements that `remove` left out, which an inherited scan may still name.
    pub removed: Vec<String>,
}

impl MergedConfig {
    /// The entries of one section, in order.
    pub fn section(&self, section: &'static str) -> impl Iterator<Item = &SectionEntry> {
        self.entries.iter().map(Rc::as_ref).filter(move |entry| entry.section == section)
    }

    /// The entries that formulas can name.
    pub fn definitions(&self) -> impl Iterator<Item = &SectionEntry> {
        self.entries.iter().map(Rc::as_ref).filter(|entry| DEFINITIONS.contains(&entry.section))
    }

    /// The names of the entries of one section, in order.
    pub fn names(&self, section: &'static str) -> Vec<&str> {
        self.section(section).map(|entry| entry.name.as_str()).collect()
    }
}

/// The entries of one file with its includes.
type NameHolders = IndexMap<ScopedName, NameHolder>;

/// A name within the set of names in which it must be unique.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ScopedName {
    scope: &'static str,
    name: String,
}

/// The entry that holds a name.
#[derive(Clone)]
struct NameHolder {
    entry: Rc<SectionEntry>,
    /// Another definition from a second include. It is an error unless a file further out settles it.
    rival: Option<Rc<SectionEntry>>,
}

/// Merges `root` with its includes, and with `added` as if it included them too.
pub fn merge(reader: &ConfigReader, root: &Arc<TextFile>, added: &[String]) -> Result<MergedConfig> {
    let mut merger = Merger {
        reader,
        chain: Vec::new(),
        merged_files: FxHashMap::default(),
        copies: 0,
        removed: Vec::new(),
        title: None,
    };
    let holders = merger.merge_file(root, added)?;
    for NameHolder { entry, rival } in holders.values() {
        if let Some(rival) = rival {
            reader.report(conflict(entry, rival, added));
        }
    }
    let entries = holders.into_values().map(|holder| holder.entry).collect();
    Ok(MergedConfig { title: merger.title, entries, removed: merger.removed })
}

/// The problem that two included files define one name differently.
fn conflict(entry: &SectionEntry, rival: &SectionEntry, added: &[String]) -> Problem {
    let message = format!("{} is defined differently at {}", quoted(&entry.name), entry.pair.place);
    let mut help = "define it in the file that includes both, which replaces them".to_owned();
    // Formulas need a definition, settings cannot be removed, and `remove` does not see what flags add.
    if keys::REMOVE.has(entry.section) && !DEFINITIONS.contains(&entry.section) && added.is_empty() {
        help += &format!("; or leave both out there, under `remove` and `{}`", entry.section);
    }
    rival.pair.place.problem(message).help(help)
}

/// The state of a walk, depth first, through the includes of a config.
struct Merger<'a> {
    reader: &'a ConfigReader,
    /// The files that are being read, from the root to the innermost include.
    chain: Vec<Arc<TextFile>>,
    /// The entries of each included file by its key, so that a file that is reached by several routes is read once.
    merged_files: FxHashMap<String, NameHolders>,
    /// How often an entry has passed from one file to another.
    copies: usize,
    removed: Vec<String>,
    title: Option<String>,
}

impl Merger<'_> {
    /// The entries of a file: those of its includes, less those that it removes, and then its own.
    fn merge_file(&mut self, file: &Arc<TextFile>, added: &[String]) -> Result<NameHolders> {
        let tree = parse(self.reader, file)?;
        let fields = self.reader.fields(&tree, &keys::CONFIG)?;
        let title = fields.read("title", ConfigNode::string);
        if self.chain.is_empty() {
            self.title = title;
        }
        self.chain.push(file.clone());
        let mut holders = NameHolders::new();
        for node in filled_section(&fields, "include").map(ConfigNode::items).unwrap_or_default() {
            self.include(&mut holders, node.text()?, &node.place)?;
        }
        if let Some(node) = filled_section(&fields, "remove") {
            self.remove(&mut holders, node);
        }
        for name in added {
            self.include(&mut holders, name, &Place::default())?;
        }
        self.chain.pop();
        holders.extend(written_entries(&fields));
        if let Some((_, first_too_many)) = holders.get_index(limits::ENTRIES) {
            return Err(first_too_many.entry.pair.place.problem(exceeded("entries", limits::ENTRIES)).into());
        }
        Ok(holders)
    }

    /// Adds the entries of the file `name` to `holders`, and notes where they differ from those already there.
    fn include(&mut self, holders: &mut NameHolders, name: &str, place: &Place) -> Result<()> {
        let file =
            self.reader.files.include(name, place, |doubt| self.reader.doubt(Code::BuiltInUsed, doubt))?;
        if let Some(start) = self.chain.iter().position(|outer| outer.key == file.key) {
            let cycle: Vec<&str> =
                self.chain[start..].iter().chain([&file]).map(|link| link.name.as_str()).collect();
            let problem = place.problem(format!("the includes form a cycle: {}", cycle.join(" → ")));
            return Err(problem.help("move what the files share into a third that both include").into());
        }
        if self.chain.len() > limits::INCLUDE_DEPTH {
            return Err(place.problem(exceeded("the depth of includes", limits::INCLUDE_DEPTH)).into());
        }
        if !self.merged_files.contains_key(&file.key) {
            let included = self.merge_file(&file, &[])?;
            self.merged_files.insert(file.key.clone(), included);
        }
        let included = &self.merged_files[&file.key];
        self.copies += included.len();
        if self.copies > limits::ITEMS {
            return Err(place.problem(exceeded("entries, counted at each include,", limits::ITEMS)).into());
        }
        for (name, newcomer) in included {
            let holder = holders.entry(name.clone()).or_insert_with(|| newcomer.clone());
            if holder.rival.is_none() {
                let agrees = same_entry(&holder.entry, &newcomer.entry);
                holder.rival = if agrees { newcomer.rival.clone() } else { Some(newcomer.entry.clone()) };
            }
        }
        Ok(())
    }

    /// Takes out of `holders` the entries that the section `remove` lists.
    fn remove(&mut self, holders: &mut NameHolders, node: &ConfigNode) {
        let Some(fields) = self.reader.keep(self.reader.fields(node, &keys::REMOVE)) else { return };
        for section in keys::REMOVE.keys().map(|key| key.name) {
            let Some(patterns) = fields.get(section) else { continue };
            let entries =
                holders.values().map(|holder| &holder.entry).filter(|entry| entry.section == section);
            let known: Vec<&str> = entries.map(|entry| entry.name.as_str()).collect();
            let what = format!("entry of the included {section}");
            let mut selected: IndexSet<String> = IndexSet::new();
            for pattern in patterns.items() {
                let matching = pattern
                    .text()
                    .and_then(|text| names::select(entry_name(section, text), &pattern.place, &what, &known));
                selected.extend(self.reader.keep(matching).into_iter().flatten().map(String::from));
            }
            holders.retain(|_, holder| {
                holder.entry.section != section || !selected.contains(&holder.entry.name)
            });
            if section == "measurements" {
                self.removed.extend(selected);
            }
        }
    }
}

/// The tree of a config file, unless nothing in it can be trusted.
fn parse(reader: &ConfigReader, file: &Arc<TextFile>) -> Result<ConfigNode> {
    let YamlDocument { tree, repeated_keys } = yaml::parse_past_repeats(file)?;
    for problem in repeated_keys {
        reader.report(problem);
    }
    if tree.is_blank() {
        let help = "a config has sections such as `parameters` and `measurements`";
        return Err(tree.problem("this file is empty").help(help).into());
    }
    if let Some(format) = tree.get("format")
        && format.whole(1) != Ok(1)
    {
        let problem = format.expected("config format 1");
        return Err(problem.help("a newer format needs a newer version of flavfit").into());
    }
    if tree.get("dependent_variables").is_some() {
        let problem = tree.problem("this is a HEPData table, not a config");
        return Err(problem.help("name it under `hepdata` in a measurement").into());
    }
    let mut problems = Vec::new();
    traps::find(&tree, &mut problems);
    Error::unless_empty(problems)?;
    Ok(tree)
}

/// A section of a file, unless it is absent or has been left with nothing but comments in it.
fn filled_section<'a>(fields: &Fields<'a>, section: &str) -> Option<&'a ConfigNode> {
    fields.get(section).filter(|node| !node.is_blank())
}

/// The name of the entry under `key`, which for a function is what precedes its arguments.
fn entry_name<'a>(section: &str, key: &'a str) -> &'a str {
    match key.split_once('(') {
        Some((name, _)) if section == "functions" => name.trim(),
        _ => key,
    }
}

/// The entries that are written in a file itself.
fn written_entries(fields: &Fields<'_>) -> NameHolders {
    let reader = fields.reader;
    let mut holders = NameHolders::new();
    for section in keys::REMOVE.keys().map(|key| key.name).chain(["settings"]) {
        let pairs = filled_section(fields, section).and_then(|node| reader.keep(node.pairs()));
        for pair in pairs.unwrap_or_default() {
            if section == "settings" && !keys::SETTINGS.has(&pair.key) {
                let known = keys::SETTINGS.keys().map(|key| key.name);
                reader.report(unknown(&pair.place, "setting", &pair.key, known));
            } else {
                add_entry(reader, &mut holders, section, pair);
            }
        }
    }
    // The projection is inherited and replaced as a whole.
    if let Some(pair) = fields.pair("projection") {
        add_entry(reader, &mut holders, "projection", pair);
    }
    holders
}

/// Adds an entry to those of its own file, and reports if another of them has its name.
fn add_entry(reader: &ConfigReader, holders: &mut NameHolders, section: &'static str, pair: &Pair) {
    let name = entry_name(section, &pair.key).to_owned();
    let scope = if DEFINITIONS.contains(&section) { "definitions" } else { section };
    let entry = Rc::new(SectionEntry { section, name: name.clone(), pair: pair.clone() });
    if let Some(NameHolder { entry: earlier, .. }) =
        holders.insert(ScopedName { scope, name }, NameHolder { entry, rival: None })
    {
        let name = quoted(&earlier.name);
        let message = format!("{name} is also among the {}, at {}", earlier.section, earlier.pair.place);
        let help = "constants, parameters, functions and quantities share one set of names";
        reader.report(pair.place.problem(message).help(help));
    }
}

/// Whether two entries of one name say the same.
fn same_entry(left: &Rc<SectionEntry>, right: &Rc<SectionEntry>) -> bool {
    Rc::ptr_eq(left, right)
        || (left.section == right.section
            && same_but_for_spaces(&left.pair.key, &right.pair.key)
            && same_node(&left.pair.value, &right.pair.value, KeyOrder::Free))
}

fn same_but_for_spaces(left: &str, right: &str) -> bool {
    let is_visible = |character: &char| !character.is_whitespace();
    left.chars().filter(is_visible).eq(right.chars().filter(is_visible))
}

/// Whether the order of a map's keys is part of what it says.
#[derive(Clone, Copy, PartialEq)]
enum KeyOrder {
    Free,
    Fixed,
}

/// Whether two nodes say the same, but for spaces, the spelling of numbers and any free order of keys.
fn same_node(left: &ConfigNode, right: &ConfigNode, order: KeyOrder) -> bool {
    match (&left.kind, &right.kind) {
        (NodeKind::Blank, NodeKind::Blank) => true,
        // The same words name different files in different folders.
        (NodeKind::Text(left_name), NodeKind::Text(right_name)) if files::is_data_file(left_name) => {
            files::join(left.place.file(), left_name) == files::join(right.place.file(), right_name)
        }
        (NodeKind::Text(left), NodeKind::Text(right)) => {
            same_but_for_spaces(left, right)
                || number::parse(left).is_some_and(|left| Some(left) == number::parse(right))
        }
        (NodeKind::List(left), NodeKind::List(right)) => {
            left.len() == right.len()
                && left.iter().zip(right).all(|(left, right)| same_node(left, right, KeyOrder::Free))
        }
        (NodeKind::Map(left_pairs), NodeKind::Map(right_pairs)) => {
            let has_same_value = |(pair, opposite): (&Pair, &Pair)| {
                let counterpart = match order {
                    _ if pair.key == opposite.key => Some(&opposite.value),
                    KeyOrder::Free => right.get(&pair.key),
                    KeyOrder::Fixed => None,
                };
                // The order of `values` is that of the rows of their matrices.
                let inner_order = if pair.key == "values" { KeyOrder::Fixed } else { KeyOrder::Free };
                counterpart.is_some_and(|counterpart| same_node(&pair.value, counterpart, inner_order))
            };
            left_pairs.len() == right_pairs.len() && left_pairs.iter().zip(right_pairs).all(has_same_value)
        }
        _ => false,
    }
}
