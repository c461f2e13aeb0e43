//! The cuts on events: comparisons that are joined by `and`, `or` and `not`, as Python, ROOT or pandas write them.
//!
//! ```text
//! condition = all {("or" | "||" | "|") all}
//! all       = negated {("and" | "&&" | "&") negated}
//! negated   = ("not" | "!" | "~") negated | "(" condition ")" | column ("==" | "!=") text | formula
//! ```

use indexmap::IndexMap;
use serde::Serialize;

use super::limits::{self, exceeded};
use super::names;
use super::place::{Formula, Place};
use super::syntax::node::{self, Read, quoted};
use super::syntax::number;

/// The spellings of `or`, with longer ones before those that they begin with.
const OR: [&str; 3] = ["or", "||", "|"];
/// The spellings of `and`.
const AND: [&str; 3] = ["and", "&&", "&"];
/// The characters of which a formula has at least one if it is a comparison.
const RELATION_SIGNS: [char; 6] = ['<', '>', '=', '≤', '≥', '≠'];

/// What an event must pass.
#[derive(Debug, Clone, Serialize)]
pub enum Cut {
    Comparison(Formula),
    /// A column of text holds this label.
    Label {
        column: Formula,
        label: String,
    },
    Not(Box<Cut>),
    All(Vec<Cut>),
    Any(Vec<Cut>),
}

impl Cut {
    /// Reads a cut. The labels of the `categories` need no quotation marks.
    pub(super) fn parse(text: &str, place: &Place, categories: &IndexMap<String, Vec<String>>) -> Read<Self> {
        CutParser { place, categories }.condition(text, 0)
    }

    /// The comparisons and the labels, in the order in which they are written.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Comparison(_) | Self::Label { .. } => vec![self],
            Self::Not(inner) => inner.leaves(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// The formula of each comparison, and the column of each label.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Comparison(formula) | Self::Label { column: formula, .. } => Some(formula),
            _ => None,
        })
    }

    /// Each column of text that it names, with the label that it is compared to.
    pub fn labels(&self) -> impl Iterator<Item = (&Formula, &String)> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Label { column, label } => Some((column, label)),
            _ => None,
        })
    }
}

struct CutParser<'c> {
    place: &'c Place,
    categories: &'c IndexMap<String, Vec<String>>,
}

impl CutParser<'_> {
    fn condition(&self, text: &str, depth: usize) -> Read<Cut> {
        if depth > limits::FORMULA_DEPTH {
            return Err(self.place.problem(exceeded("nesting in a cut", limits::FORMULA_DEPTH)));
        }
        let text = text.trim();
        let inner = |part: &str| self.condition(part, depth + 1);
        for (spellings, join) in [(OR, Cut::Any as fn(Vec<Cut>) -> Cut), (AND, Cut::All)] {
            let parts = split_outside(text, &spellings);
            if parts.len() > 1 {
                return Ok(join(parts.into_iter().map(inner).collect::<Read<_>>()?));
            }
        }
        if let ["", negated, ..] = split_outside(text, &["not"])[..] {
            let start = negated.as_ptr().addr() - text.as_ptr().addr();
            return Ok(Cut::Not(Box::new(inner(&text[start..])?)));
        }
        if let Some(negated) = text.strip_prefix(['!', '~']) {
            return Ok(Cut::Not(Box::new(inner(negated)?)));
        }
        let is_bracketed = text.starts_with('(') && text.ends_with(')') && outside(text).count() == 1;
        if is_bracketed { inner(&text[1..text.len() - 1]) } else { self.leaf(text) }
    }

    fn leaf(&self, text: &str) -> Read<Cut> {
        for (relation, is_negated) in [("==", false), ("!=", true)] {
            if let [left, right] = split_outside(text, &[relation])[..]
                && let Some(cut) =
                    self.label(left.trim(), right.trim()).or_else(|| self.label(right.trim(), left.trim()))
            {
                return Ok(if is_negated { Cut::Not(Box::new(cut)) } else { cut });
            }
        }
        if text.contains(['"', '\'']) {
            let problem =
                self.place.problem(format!("{} does not compare one column with one text", quoted(text)));
            return Err(problem.help("write it as in `mode == 'KK' or mode == 'pipi'`, with `==` or `!=`"));
        }
        if number::parse(text).is_some_and(|number| number != 0.0 && number != 1.0) {
            let problem =
                self.place.problem(format!("{} is no condition, and a cut has no bit masks", quoted(text)));
            return Err(problem.help("`&` and `|` join conditions; give each bit a column of its own"));
        }
        if let Some(number) = names::words(text)
            .find(|word| word.parse::<u128>().is_ok_and(|number| number >= 1 << f64::MANTISSA_DIGITS))
        {
            let problem =
                self.place.problem(format!("{} has more digits than a number keeps", quoted(number)));
            return Err(problem.help("compare it as text, in quotation marks"));
        }
        let is_name_character = |character: char| character.is_alphanumeric() || character == '_';
        let with_numbers = |piece: &str| {
            let word = piece.trim_end_matches(|character| !is_name_character(character));
            match word.to_lowercase().as_str() {
                "true" => piece.replacen(word, "1", 1),
                "false" => piece.replacen(word, "0", 1),
                _ => piece.to_owned(),
            }
        };
        let text: String =
            text.split_inclusive(|character| !is_name_character(character)).map(with_numbers).collect();
        let is_flag =
            !text.is_empty() && !text.contains(RELATION_SIGNS) && text.chars().all(is_name_character);
        node::formula(&if is_flag { format!("{text} != 0") } else { text }, self.place).map(Cut::Comparison)
    }

    /// The cut that `column` holds `text`, if that is in quotation marks or is one of the column's categories.
    fn label(&self, column: &str, text: &str) -> Option<Cut> {
        let in_marks =
            |mark: char| text.strip_prefix(mark)?.strip_suffix(mark).filter(|label| !label.contains(mark));
        let is_word = text.starts_with(char::is_alphabetic);
        let as_category = || self.categories.get(column)?.iter().find(|label| is_word && *label == text);
        let label = in_marks('\'').or(in_marks('"')).or_else(|| as_category().map(String::as_str))?;
        let column = Formula { text: column.to_owned(), place: self.place.clone() };
        names::check(&column.text, self.place).ok().map(|()| Cut::Label { column, label: label.to_owned() })
    }
}

/// The byte offset of each character that stands outside all brackets and quotation marks, or opens the outermost.
fn outside(text: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    let mut open_mark = None;
    text.char_indices().filter_map(move |(offset, character)| {
        let is_outside = depth == 0 && open_mark.is_none();
        match (open_mark, character) {
            (Some(mark), _) if mark == character => open_mark = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => open_mark = Some(character),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside.then_some(offset)
    })
}

/// Splits a text at each of the `operators` that stands outside brackets. One that is a word must stand alone.
fn split_outside<'t>(text: &'t str, operators: &[&str]) -> Vec<&'t str> {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let mut parts = Vec::new();
    let mut start = 0;
    for offset in outside(text) {
        let stands_here = |operator: &&&str| {
            let Some((written, after)) = text[offset..].split_at_checked(operator.len()) else {
                return false;
            };
            let is_inside_name = text[..offset].ends_with(is_in_name) || after.starts_with(is_in_name);
            written.eq_ignore_ascii_case(operator) && !(operator.starts_with(is_in_name) && is_inside_name)
        };
        if offset >= start
            && let Some(operator) = operators.iter().find(stands_here)
        {
            parts.push(&text[start..offset]);
            start = offset + operator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}
