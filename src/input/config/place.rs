//! Where a piece of a config came from, so that later stages can point at it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::dict_paths::DictPaths;
use super::file_names::{Authorship, authorship, is_built_in};
use crate::error::{Location, Problem};

/// The most characters of a line that a problem quotes. JSON may have a whole file on one line.
const QUOTED_CHARACTERS: usize = 1000;
/// The characters between two landmarks of a long line, which is the most that are counted to find a column.
const LANDMARK_SPACING: usize = 1000;

/// The text of one input file.
pub struct TextFile {
    /// The name of the file in the bundle.
    pub key: String,
    /// The name of the file in messages.
    pub name: String,
    pub text: String,
    /// A landmark at the start of every line, and more along long lines. The first problem makes them.
    landmarks: OnceLock<Vec<Landmark>>,
    /// What stands for the landmarks if the text was a dict.
    dict_paths: OnceLock<DictPaths>,
}

/// A byte of a text whose line and column are known.
#[derive(Clone, Copy)]
struct Landmark {
    offset: usize,
    /// The offset of the first byte of the line.
    line_start: usize,
    line: usize,
    column: usize,
}

impl TextFile {
    pub fn new(key: &str, name: &str, text: String) -> Arc<Self> {
        Arc::new(Self {
            key: key.into(),
            name: name.into(),
            text,
            landmarks: OnceLock::new(),
            dict_paths: OnceLock::new(),
        })
    }

    /// The place of the character that lies `offset` bytes into the text.
    pub fn at(self: &Arc<Self>, offset: usize) -> Place {
        let mut offset = offset.min(self.text.len());
        while !self.text.is_char_boundary(offset) {
            offset -= 1;
        }
        Place { file: Some(self.clone()), offset, argument: None }
    }

    fn make_landmarks(&self) -> Vec<Landmark> {
        let mut here = Landmark { offset: 0, line_start: 0, line: 1, column: 1 };
        let mut landmarks = vec![here];
        for character in self.text.chars() {
            here.offset += character.len_utf8();
            here.column += 1;
            if character == '\n' {
                here = Landmark { line_start: here.offset, line: here.line + 1, column: 1, ..here };
            }
            if here.column % LANDMARK_SPACING == 1 {
                landmarks.push(here);
            }
        }
        landmarks
    }

    /// The expression that gives the entry at a byte, in a text that was a dict.
    fn entry_at(&self, offset: usize) -> String {
        format!("{}{}", self.name, self.dict_paths.get_or_init(|| DictPaths::of(&self.text)).path_to(offset))
    }

    fn locate(&self, offset: usize) -> Location {
        let landmarks = self.landmarks.get_or_init(|| self.make_landmarks());
        let nearest = landmarks[landmarks.partition_point(|landmark| landmark.offset <= offset) - 1];
        let line = self.text[nearest.line_start..].chars().take_while(|&character| character != '\n');
        Location {
            file: self.name.clone(),
            line: nearest.line,
            column: nearest.column + self.text[nearest.offset..offset].chars().count(),
            text: line.take(QUOTED_CHARACTERS).collect(),
        }
    }
}

/// The origin of a value: a byte of a file, or an argument. The default is nowhere.
#[derive(Clone, Default)]
pub struct Place {
    file: Option<Arc<TextFile>>,
    offset: usize,
    /// The key of the flag or the argument that gave the value, where no file did.
    argument: Option<Arc<str>>,
}

impl Place {
    /// The place of the value that a flag or an argument gives under `key`.
    pub(super) fn argument(key: &str) -> Self {
        Self { argument: Some(key.into()), ..Self::default() }
    }

    /// The key of the flag or the argument that gave the value, if one did.
    pub(super) fn key(&self) -> Option<&str> {
        self.argument.as_deref()
    }

    /// A problem located here.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        let Some(file) = &self.file else { return Problem::new(message) };
        match authorship(&file.key) {
            Authorship::Text => Problem::new(message).at(file.locate(self.offset)),
            Authorship::Dict | Authorship::Flavfit => Problem::new(format!("{self}: {}", message.into())),
        }
    }

    /// Whether it lies in a shipped config or in the library.
    pub fn is_built_in(&self) -> bool {
        is_built_in(self.file())
    }

    /// The file's name in the bundle.
    pub(super) fn file(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.key)
    }

    /// The file's text up to this place.
    pub(super) fn text_before(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.text[..self.offset])
    }

    /// The file's text from this place on.
    pub(super) fn text_after(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.text[self.offset..])
    }
}

/// Writes `file:line` or the like, for a message that speaks of a second place.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(file) = &self.file else { return f.write_str("the arguments") };
        match authorship(&file.key) {
            Authorship::Text => write!(f, "{}:{}", file.name, file.locate(self.offset).line),
            Authorship::Dict => f.write_str(&file.entry_at(self.offset)),
            Authorship::Flavfit => f.write_str(&file.name),
        }
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A formula, or a number that may be given as one. An infinite bound reads `inf` or `-inf`.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(transparent)]
pub struct Formula {
    pub text: String,
    #[serde(skip)]
    pub place: Place,
}

impl Formula {
    /// Whether it is written as an infinity, as the open end of a range is.
    pub fn is_infinite(&self) -> bool {
        matches!(self.text.as_str(), "inf" | "-inf")
    }

    /// A formula that comes from no file.
    pub fn new(text: impl ToString) -> Self {
        Self { text: text.to_string(), place: Place::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_also_on_long_lines() {
        let file = TextFile::new("a", "a.yaml", format!("one\n±±x\n{}y", "φ".repeat(2500)));
        let location_of = |letter| file.locate(file.text.find(letter).unwrap());
        let on_short_line = location_of('x');
        assert_eq!((on_short_line.line, on_short_line.column, on_short_line.text.as_str()), (2, 3, "±±x"));
        let on_long_line = location_of('y');
        assert_eq!((on_long_line.line, on_long_line.column), (3, 2501));
    }
}
