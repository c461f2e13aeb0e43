//! A tree of text with the place of every piece, and the reading of its leaves as numbers, flags and formulas.
//!
//! What a piece means is decided by who asks for it, so YAML's own guesses (`no`, `010`, `1.10`) never change a
//! name or a number.

use std::f64::consts::SQRT_2;

use serde_json::Value as Json;

use super::number;
use crate::config::limits::exceeded;
use crate::config::{Formula, Place};
pub use crate::error::quoted;
use crate::error::{Problem, closest};
pub use crate::warning::listed;

/// The outcome of reading one thing, which stops at its first problem.
pub type Read<T> = Result<T, Problem>;

/// A piece of a YAML file, a cell of a table or an argument, with the place where it was written.
#[derive(Debug, Clone)]
pub struct ConfigNode {
    pub kind: NodeKind,
    pub place: Place,
}

/// The contents of a node.
#[derive(Debug, Clone)]
pub enum NodeKind {
    /// Nothing: an empty cell, a key with no value, or YAML's `null`.
    Blank,
    /// Any scalar, spelled as it was written.
    Text(String),
    List(Vec<ConfigNode>),
    Map(Vec<Pair>),
}

/// One entry of a map; the place is the key's.
#[derive(Debug, Clone)]
pub struct Pair {
    pub key: String,
    pub place: Place,
    pub value: ConfigNode,
}

impl Pair {
    fn from_argument(key: &str, value: &Json) -> Self {
        let place = Place::argument(key);
        Self { key: key.into(), value: ConfigNode::from_json(value, &place), place }
    }
}

impl ConfigNode {
    /// The tree of arguments that come from no file. A key whose value is null counts as not given.
    pub fn from_json(json: &Json, place: &Place) -> Self {
        let kind = match json {
            Json::Null => NodeKind::Blank,
            Json::String(text) => NodeKind::Text(text.clone()),
            Json::Array(items) => {
                NodeKind::List(items.iter().map(|item| Self::from_json(item, place)).collect())
            }
            Json::Object(map) => {
                let given = map.iter().filter(|(_, value)| !value.is_null());
                NodeKind::Map(given.map(|(key, value)| Pair::from_argument(key, value)).collect())
            }
            other => NodeKind::Text(other.to_string()),
        };
        Self { kind, place: place.clone() }
    }

    /// The cell of a table, which is blank if it has no text.
    pub fn cell(text: &str, place: Place) -> Self {
        Self { kind: if text.is_empty() { NodeKind::Blank } else { NodeKind::Text(text.into()) }, place }
    }

    /// A problem located at this node.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        self.place.problem(message)
    }

    /// The problem that this is not `wanted`.
    pub fn expected(&self, wanted: &str) -> Problem {
        let contents = match &self.kind {
            NodeKind::Blank => "nothing".into(),
            NodeKind::Text(text) => quoted(text),
            NodeKind::List(items) => format!("a list of {}", items.len()),
            NodeKind::Map(_) => "a map".into(),
        };
        // An argument has no line to show, so the message names its key.
        let subject = self.place.key().map(|key| format!("for {}, ", quoted(key))).unwrap_or_default();
        let problem = self.problem(format!("{subject}expected {wanted}, but found {contents}"));
        match self.as_text() {
            Some(text) if number::has_inner_comma(text) => problem.help(number::COMMA_HELP),
            _ => problem,
        }
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.kind, NodeKind::Blank)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, NodeKind::List(_))
    }

    /// The text without the spaces round it, if this is a scalar.
    pub fn as_text(&self) -> Option<&str> {
        if let NodeKind::Text(text) = &self.kind { Some(text.trim()) } else { None }
    }

    /// The value under `key`, if this is a map that has one.
    pub fn get(&self, key: &str) -> Option<&ConfigNode> {
        let NodeKind::Map(pairs) = &self.kind else { return None };
        pairs.iter().find(|pair| pair.key == key).map(|pair| &pair.value)
    }

    /// Reads a scalar, without the spaces round it.
    pub fn text(&self) -> Read<&str> {
        self.as_text().ok_or_else(|| match self.kind {
            NodeKind::Blank => self.expected("text"),
            _ => self.expected("text").help("use single quotes round text that holds `: `, `[` or `{`"),
        })
    }

    /// Reads a scalar as an owned [text](Self::text).
    pub fn string(&self) -> Read<String> {
        self.text().map(String::from)
    }

    /// Reads a list.
    pub fn list(&self) -> Read<&[ConfigNode]> {
        if let NodeKind::List(items) = &self.kind { Ok(items) } else { Err(self.expected("a list")) }
    }

    /// The items of a list; anything else is a list of one.
    pub fn items(&self) -> &[ConfigNode] {
        if let NodeKind::List(items) = &self.kind { items } else { std::slice::from_ref(self) }
    }

    /// Reads each of the [`items`](Self::items).
    pub fn each<'a, T>(&'a self, read: impl FnMut(&'a ConfigNode) -> Read<T>) -> Read<Vec<T>> {
        self.items().iter().map(read).collect()
    }

    /// Reads the entries of a map.
    pub fn pairs(&self) -> Read<&[Pair]> {
        if let NodeKind::Map(pairs) = &self.kind {
            return Ok(pairs);
        }
        let problem = self.expected("`key: value` entries");
        Err(match self.as_text() {
            Some(text) if text.contains([':', '=']) => problem.help("put a colon and a space after each key"),
            _ => problem,
        })
    }

    /// Reads a finite number.
    pub fn number(&self) -> Read<f64> {
        self.as_text().and_then(number::parse).ok_or_else(|| self.expected("a number"))
    }

    /// Reads a finite number above zero.
    pub fn positive(&self) -> Read<f64> {
        self.number().ok().filter(|&number| number > 0.0).ok_or_else(|| self.expected("a positive number"))
    }

    /// Reads a whole number of at least `least`, which may be written `1e6`.
    pub fn whole(&self, least: u64) -> Read<u64> {
        match self.as_text().and_then(parse_whole) {
            Some(number) if number >= least => Ok(number),
            _ => Err(self.expected(&format!("a whole number, at least {least}"))),
        }
    }

    /// Reads a number of `things`, from `least` up to one of the config's limits.
    pub fn count(&self, things: &str, least: u64, limit: u64) -> Read<u64> {
        let count = self.whole(least)?;
        if count > limit { Err(self.problem(exceeded(things, limit))) } else { Ok(count) }
    }

    /// Reads a number strictly between 0 and 1, which may be written `90%` or `2 sigma`.
    pub fn probability(&self) -> Read<f64> {
        match self.as_text().and_then(parse_probability) {
            Some(probability) if probability > 0.0 && probability < 1.0 => Ok(probability),
            _ => Err(self.expected("a probability between 0 and 1, such as 0.9 or 90%")),
        }
    }

    /// Reads `true` or `false`, which may be written `yes` and `no`, or `on` and `off`.
    pub fn flag(&self) -> Read<bool> {
        match self.as_text().map(str::to_lowercase).as_deref() {
            Some("true" | "yes" | "on") => Ok(true),
            Some("false" | "no" | "off") => Ok(false),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    /// Reads one of a few words, and gives its meaning. A problem calls any other word an unknown `what`.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Read<T> {
        let word = self.text()?;
        let plain = word.to_lowercase().replace('-', "_");
        let chosen = choices.iter().find(|(name, _)| *name == plain).map(|&(_, meaning)| meaning);
        chosen.ok_or_else(|| unknown(&self.place, what, word, choices.iter().map(|(name, _)| *name)))
    }

    /// Reads a formula or a number, which is not yet parsed.
    pub fn formula(&self) -> Read<Formula> {
        let text = self.as_text().filter(|text| !text.is_empty());
        formula(text.ok_or_else(|| self.expected("a number or a formula"))?, &self.place)
    }

    /// Reads a list of two formulas, such as `[low, high]` or `[x, y]`.
    pub fn two_formulas(&self) -> Read<[Formula; 2]> {
        match self.items() {
            [first, second] if first.is_blank() || second.is_blank() => Err(self
                .problem("one of these two values is missing")
                .help("an open end is `.inf` or `-.inf`")),
            [first, second] => Ok([first.formula()?, second.formula()?]),
            _ => Err(self.expected("two values, as in `[0, 1.5]`")),
        }
    }

    /// Reads a map from names to formulas.
    pub fn assignments(&self) -> Read<Vec<(Formula, Formula)>> {
        let name = |pair: &Pair| Formula { text: pair.key.clone(), place: pair.place.clone() };
        self.pairs()?.iter().map(|pair| Ok((name(pair), pair.value.formula()?))).collect()
    }
}

fn parse_whole(text: &str) -> Option<u64> {
    /// The bound up to which a double holds every whole number exactly.
    const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    if let Ok(whole) = text.parse() {
        return Some(whole);
    }
    let number = number::parse(text)?;
    (number.fract() == 0.0 && (0.0..=LARGEST_EXACT).contains(&number)).then_some(number as u64)
}

/// Reads a share, or a number of σ as the share of a Gaussian that lies within so many on both sides.
fn parse_probability(text: &str) -> Option<f64> {
    match text.strip_suffix("sigma").or(text.strip_suffix('σ')) {
        Some(sigmas) => Some(libm::erf(number::parse(sigmas)? / SQRT_2)),
        None => number::parse_percent(text).map(|share| share.value),
    }
}

/// Makes a formula of a text, with YAML's and Python's spellings of numbers made plain.
pub fn formula(text: &str, place: &Place) -> Read<Formula> {
    let text = number::plain_minus(text.trim());
    let text = match text.as_str() {
        ".inf" | "+.inf" | ".Inf" | ".INF" | "+inf" | "Infinity" | "∞" | "+∞" => "inf".into(),
        "-.inf" | "-.Inf" | "-.INF" | "-Infinity" | "-∞" => "-inf".into(),
        ".nan" | ".NaN" | ".NAN" | "NaN" => return Err(place.problem("expected a number, but found NaN")),
        _ if number::parse(&text).is_some() => number::plain_exponent(&text).replace('_', ""),
        _ if number::has_inner_comma(&text) && !text.contains('(') => {
            return Err(place.problem(format!("{} holds a comma", quoted(&text))).help(number::COMMA_HELP));
        }
        _ => text,
    };
    Ok(Formula { text, place: place.clone() })
}

/// The problem that `word` is an unknown `what`. Its help names the nearest of `known`, or else lists them.
pub fn unknown<'a>(
    place: &Place,
    what: &str,
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Problem {
    let known: Vec<_> = known.into_iter().collect();
    let problem = place.problem(format!("unknown {what} {}", quoted(word)));
    match closest(word, known.iter().copied()) {
        Some(name) => problem.help(format!("did you mean {}?", quoted(name))),
        None if known.is_empty() => problem.help("there are none to choose from"),
        None => problem.help(format!("choose from {}", listed(known))),
    }
}
