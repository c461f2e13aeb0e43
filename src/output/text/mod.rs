//! Text with italics, scripts and accents, from which every figure and table is written.
//!
//! Users' text is parsed into this form and written out afresh, so none of it reaches a page,
//! picture or LaTeX file as markup. `tex` reads labels; `plain`, `markup` and `latex` write them.

mod best;
mod calibration;
mod latex;
mod markup;
mod names;
pub mod number;
mod plain;
pub mod reconciled;
mod symbols;
mod tex;

use std::ops::Add;

pub use best::{BestFits, plateaus};
pub use calibration::Calibrated;
pub use markup::escape_xml;
pub use names::symbol_of_variable;

/// A line of text. Plain strings become one through `From`, and `+` joins them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Text(pub Vec<Span>);

/// A stretch of a [`Text`] that is set in one way.
#[derive(Debug, Clone, PartialEq)]
pub enum Span {
    Roman(String),
    Italic(String),
    /// A subscript and a superscript on the end of what came before. Either may be empty.
    Scripts {
        sub: Text,
        sup: Text,
    },
    /// An accent, and the text beneath it.
    Accent(Accent, Text),
    /// What a user would type, which the terminal shows, and its typeset form.
    Either {
        typed: String,
        set: Text,
    },
}

/// A mark above a symbol.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Accent {
    Bar,
    Hat,
    Tilde,
    Vector,
}

impl Accent {
    /// The Unicode character that puts this accent on the character before it.
    fn combining(self) -> char {
        match self {
            Self::Bar => '\u{304}',
            Self::Hat => '\u{302}',
            Self::Tilde => '\u{303}',
            Self::Vector => '\u{20d7}',
        }
    }
}

/// `text` with a space for each character that steers a terminal, reverses the reading order or breaks XML.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(steers, " ")
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        let text = text.as_ref();
        Self(if text.is_empty() { vec![] } else { vec![Span::Roman(printable(text))] })
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        for span in other.into().0 {
            self.push(span);
        }
        self
    }
}

impl Text {
    /// A text that the terminal shows as `typed`, and every other format as `set`.
    pub fn either(typed: &str, set: Self) -> Self {
        Self(vec![Span::Either { typed: printable(typed), set }])
    }

    /// A subscript and a superscript, to be added to the text that carries them.
    pub fn scripts(sub: impl Into<Self>, sup: impl Into<Self>) -> Self {
        Self(vec![Span::Scripts { sub: sub.into(), sup: sup.into() }])
    }

    /// Joins the parts that are not empty, with `separator` between them.
    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        parts.reduce(|joined, part| joined + separator + part).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends a span. It merges with a last span of the same font, and a subscript merges with a superscript.
    fn push(&mut self, span: Span) {
        match (self.0.last_mut(), span) {
            (Some(Span::Roman(last)), Span::Roman(next)) | (Some(Span::Italic(last)), Span::Italic(next)) => {
                last.push_str(&next);
            }
            (Some(Span::Scripts { sub, sup }), Span::Scripts { sub: next_sub, sup: next_sup })
                if (sub.is_empty() || next_sub.is_empty()) && (sup.is_empty() || next_sup.is_empty()) =>
            {
                sub.0.extend(next_sub.0);
                sup.0.extend(next_sup.0);
            }
            (_, span) => self.0.push(span),
        }
    }
}
