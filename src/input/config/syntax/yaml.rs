//! Turns YAML or JSON text into a tree of nodes. Only the migrations also use serde_yaml.
//!
//! serde_yaml gives neither positions nor the spelling of a number, unless a scalar is asked for as a
//! string: then it lends a slice of the input, which gives both. So the text is read twice. A [`Survey`] notes
//! the shape of each node, and a [`TreeBuilder`], which then knows where the scalars are, asks for their text.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::node::{ConfigNode, NodeKind, Pair, Read, quoted};
use super::{prescan, traps};
use crate::config::limits::{self, exceeded};
use crate::config::place::{Place, TextFile};
use crate::error::Problem;

/// The start of a line that begins another document.
const DOCUMENT_MARK: &str = "\n---";

/// One YAML document, with aliases expanded and merge keys applied.
pub struct YamlDocument {
    /// The tree, which keeps the first of any repeated keys.
    pub tree: ConfigNode,
    /// A problem for each repeated key.
    pub repeated_keys: Vec<Problem>,
}

impl YamlDocument {
    fn without_repeats(self) -> Read<ConfigNode> {
        match self.repeated_keys.into_iter().next() {
            Some(problem) => Err(problem),
            None => Ok(self.tree),
        }
    }
}

/// The tree of a file of one document.
pub fn parse(file: &Arc<TextFile>) -> Read<ConfigNode> {
    parse_past_repeats(file)?.without_repeats()
}

/// Reads a file of one document, and goes on past repeated keys, so that the caller can list them all.
pub fn parse_past_repeats(file: &Arc<TextFile>) -> Read<YamlDocument> {
    prescan::check_size(file)?;
    parse_document(file, 0..file.text.len(), &mut ExpandedSize::default())
}

/// The trees of the documents of a file, without the empty ones.
pub fn documents(file: &Arc<TextFile>) -> Read<Vec<ConfigNode>> {
    prescan::check_size(file)?;
    let mut expanded = ExpandedSize::default();
    let mut trees = Vec::new();
    for range in document_ranges(&file.text) {
        let tree = parse_document(file, range, &mut expanded)?.without_repeats()?;
        if !tree.is_blank() {
            trees.push(tree);
        }
    }
    Ok(trees)
}

/// Cuts a text before each `---` line.
fn document_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for (offset, _) in text.match_indices(DOCUMENT_MARK) {
        let is_whole_word =
            text[offset + DOCUMENT_MARK.len()..].chars().next().is_none_or(char::is_whitespace);
        let end = offset + 1;
        // A directive such as `%YAML 1.1` belongs to the document below it.
        let is_directive =
            |above: &str| above.trim_start().starts_with('%') && !above.contains(DOCUMENT_MARK);
        if is_whole_word && !is_directive(&text[start..end]) {
            ranges.push(start..end);
            start = end;
        }
    }
    ranges.push(start..text.len());
    ranges
}

/// How large the documents of a file have grown so far, with their aliases expanded.
#[derive(Default)]
struct ExpandedSize {
    items: usize,
    bytes: usize,
    /// The message of a limit that was passed. It waits here while the parser's error finds the place.
    passed_limit: Option<String>,
}

impl ExpandedSize {
    /// The error that stops the parser at the limit on `what`.
    fn stop<E: de::Error>(&mut self, what: &str, limit: usize) -> E {
        E::custom(self.passed_limit.insert(exceeded(what, limit)))
    }
}

fn parse_document(
    file: &Arc<TextFile>,
    range: Range<usize>,
    expanded: &mut ExpandedSize,
) -> Read<YamlDocument> {
    prescan::check_anchors(file, range.clone())?;
    let text = &file.text[range.clone()];
    let start = file.at(range.start);

    let mut shapes = Vec::new();
    let survey = Survey { shapes: &mut shapes, expanded, depth: 0 };
    let surveyed = survey.deserialize(serde_yaml::Deserializer::from_str(text));
    surveyed.map_err(|error| explain(&error, file, range.clone(), expanded))?;
    expanded.items += shapes.len();
    if expanded.items > limits::ITEMS {
        return Err(start.problem(exceeded("items in a file", limits::ITEMS)));
    }
    if shapes == [NodeShape::Blank] {
        return Ok(YamlDocument {
            tree: ConfigNode { kind: NodeKind::Blank, place: start },
            repeated_keys: Vec::new(),
        });
    }

    let mut builder = TreeBuilder { file, shapes: shapes.into_iter(), offset: range.start, expanded };
    let built = builder.deserialize(serde_yaml::Deserializer::from_str(text));
    let mut tree = built.map_err(|error| explain(&error, file, range, expanded))?;
    let mut repeated_keys = Vec::new();
    resolve_keys(&mut tree, &mut repeated_keys)?;
    Ok(YamlDocument { tree, repeated_keys })
}

/// The problem behind an error of the parser in the document at `range`.
///
/// The cause is told from the text, and never from the parser's wording, which is only passed on.
fn explain(
    error: &serde_yaml::Error,
    file: &Arc<TextFile>,
    range: Range<usize>,
    expanded: &ExpandedSize,
) -> Problem {
    let text = &file.text[range.clone()];
    let at = |offset: usize| file.at(range.start + offset);
    let invalid = |place: &Place, cause: &str| place.problem(format!("this is not valid YAML: {cause}"));

    // The parser gives no place for a character that it forbids.
    let is_forbidden = |c: char| {
        (c.is_control() && !c.is_ascii_whitespace()) || matches!(c, '\u{c}' | '\u{fffe}' | '\u{ffff}')
    };
    if let Some(offset) = text.find(is_forbidden) {
        return invalid(&at(offset), "control characters are not allowed")
            .help("delete the invisible character here");
    }
    let Some(location) = error.location() else {
        // Only two errors concern a document as a whole: that another follows, and that its aliases run away.
        if serde_yaml::Deserializer::from_str(text).nth(1).is_none() {
            return at(0).problem(exceeded("the expansion of aliases", "100 uses for each item written"));
        }
        let second_document = at(text.rfind(DOCUMENT_MARK).map_or(0, |offset| offset + 1));
        let help = "a file holds one document: remove the `---` line";
        return invalid(&second_document, "it holds more than one document").help(help);
    };
    let place = at(location.index());
    if let Some(message) = &expanded.passed_limit {
        return place.problem(message);
    }
    let cause = error.to_string();
    // The parser counts lines from the start of its document, so in a later document its numbers would mislead.
    let cause = if range.start > 0 { cause.split(" at line").next().unwrap_or(&cause) } else { &cause };
    invalid(&place, cause).help(traps::syntax_help(&place))
}

/// What the first reading learns of a node. A list or a map is followed by its contents and an `End`.
#[derive(Clone, Copy, PartialEq)]
enum NodeShape {
    Blank,
    Scalar,
    List,
    Map,
    End,
}

/// The first reading of one node, which appends its shape and those of its contents.
struct Survey<'a> {
    shapes: &'a mut Vec<NodeShape>,
    expanded: &'a mut ExpandedSize,
    /// The number of lists and maps round the node.
    depth: usize,
}

impl Survey<'_> {
    fn note<E: de::Error>(&mut self, shape: NodeShape) -> Result<(), E> {
        self.shapes.push(shape);
        if self.depth > limits::NESTING {
            return Err(self.expanded.stop("nesting", limits::NESTING));
        }
        if self.shapes.len() > limits::ITEMS {
            return Err(self.expanded.stop("items in a file, with aliases expanded,", limits::ITEMS));
        }
        Ok(())
    }

    /// The survey of a node within this one.
    fn inner(&mut self) -> Survey<'_> {
        Survey { shapes: self.shapes, expanded: self.expanded, depth: self.depth + 1 }
    }
}

impl<'de> DeserializeSeed<'de> for Survey<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// Writes methods of a visitor that all note the same shape, whatever their argument.
macro_rules! note_shapes {
    ($shape:ident: $($method:ident($($type:ty)?)),*) => {
        $(fn $method<E: de::Error>(mut self $(, _: $type)?) -> Result<(), E> {
            self.note(NodeShape::$shape)
        })*
    };
}

impl<'de> Visitor<'de> for Survey<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value with no `!` tag")
    }

    note_shapes!(Blank: visit_unit(), visit_none());
    note_shapes!(Scalar: visit_str(&str), visit_bool(bool), visit_f64(f64));
    note_shapes!(Scalar: visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        self.note(NodeShape::List)?;
        while list.next_element_seed(self.inner())?.is_some() {}
        self.note(NodeShape::End)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        self.note(NodeShape::Map)?;
        while map.next_key_seed(self.inner())?.is_some() {
            map.next_value_seed(self.inner())?;
        }
        self.note(NodeShape::End)
    }
}

/// The second reading, which makes the nodes.
struct TreeBuilder<'a> {
    file: &'a Arc<TextFile>,
    /// The shapes of the nodes that are still to come.
    shapes: std::vec::IntoIter<NodeShape>,
    /// Where the last lent scalar began. It stands in for those that are not lent: escaped or folded ones.
    offset: usize,
    expanded: &'a mut ExpandedSize,
}

impl TreeBuilder<'_> {
    fn node(&self, kind: NodeKind) -> ConfigNode {
        ConfigNode { kind, place: self.file.at(self.offset) }
    }

    /// Prepares to read a key, which is a name even where YAML sees nothing, as in a hypothesis called `null`.
    fn at_key(&mut self) -> &mut Self {
        if let [shape @ NodeShape::Blank, ..] = self.shapes.as_mut_slice() {
            *shape = NodeShape::Scalar;
        }
        self
    }

    /// Passes the `End` of a list or a map, and makes its node, which is placed at its first item.
    fn close(&mut self, first_item: Option<Place>, kind: NodeKind) -> ConfigNode {
        self.shapes.next();
        ConfigNode { kind, place: first_item.unwrap_or_else(|| self.file.at(self.offset)) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut TreeBuilder<'_> {
    type Value = ConfigNode;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<ConfigNode, D::Error> {
        match self.shapes.next() {
            Some(NodeShape::Scalar) => deserializer.deserialize_str(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for &mut TreeBuilder<'_> {
    type Value = ConfigNode;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<ConfigNode, E> {
        Ok(self.node(NodeKind::Blank))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<ConfigNode, E> {
        // The text is a slice of the file, so its address gives its offset.
        self.offset = text.as_ptr().addr().saturating_sub(self.file.text.as_ptr().addr());
        self.visit_str(text)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<ConfigNode, E> {
        self.expanded.bytes += text.len();
        if self.expanded.bytes > limits::FILE_BYTES {
            return Err(self.expanded.stop("bytes in a file, with aliases expanded,", limits::FILE_BYTES));
        }
        Ok(self.node(NodeKind::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<ConfigNode, A::Error> {
        let mut items: Vec<ConfigNode> = Vec::new();
        while let Some(item) = list.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(self.close(items.first().map(|item| item.place.clone()), NodeKind::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ConfigNode, A::Error> {
        let mut pairs = Vec::new();
        while let Some(key) = map.next_key_seed(self.at_key())? {
            let Some(text) = key.as_text().map(String::from) else {
                return Err(de::Error::custom("a key must be text"));
            };
            pairs.push(Pair { key: text, place: key.place, value: map.next_value_seed(&mut *self)? });
        }
        Ok(self.close(pairs.first().map(|pair| pair.place.clone()), NodeKind::Map(pairs)))
    }
}

/// Takes out repeated keys and applies merge keys, in every map of a tree.
fn resolve_keys(node: &mut ConfigNode, repeated_keys: &mut Vec<Problem>) -> Read<()> {
    match &mut node.kind {
        NodeKind::Blank | NodeKind::Text(_) => {}
        NodeKind::List(items) => {
            for item in items {
                resolve_keys(item, repeated_keys)?;
            }
        }
        NodeKind::Map(pairs) => {
            for pair in pairs.iter_mut() {
                resolve_keys(&mut pair.value, repeated_keys)?;
            }
            remove_repeats(pairs, repeated_keys);
            apply_merge_key(pairs)?;
        }
    }
    Ok(())
}

/// Keeps the first entry under each key, and adds a problem for every later one.
fn remove_repeats(pairs: &mut Vec<Pair>, repeated_keys: &mut Vec<Problem>) {
    let mut places = FxHashMap::default();
    pairs.retain(|pair| {
        let Some(earlier) = places.insert(pair.key.clone(), pair.place.clone()) else { return true };
        // The pieces of a formula that was split at its commas are blank keys, which have a better message.
        if traps::is_fragment(pair) {
            return true;
        }
        if repeated_keys.len() < limits::PROBLEMS {
            let problem = pair.place.problem(format!("the key {} is repeated", quoted(&pair.key)));
            repeated_keys.push(problem.help(format!("it is also at {earlier}; rename one, or join the two")));
        }
        false
    });
}

/// Replaces the entry `<<` of a map by those of its entries that the map lacks.
fn apply_merge_key(pairs: &mut Vec<Pair>) -> Read<()> {
    let Some(position) = pairs.iter().position(|pair| pair.key == "<<") else { return Ok(()) };
    let merged_maps = pairs.remove(position).value;
    let mut keys: FxHashSet<String> = pairs.iter().map(|pair| pair.key.clone()).collect();
    let mut inherited = Vec::new();
    for pair in merged_maps.each(ConfigNode::pairs)?.into_iter().flatten() {
        if keys.insert(pair.key.clone()) {
            inherited.push(pair.clone());
        }
    }
    pairs.splice(position..position, inherited);
    Ok(())
}
