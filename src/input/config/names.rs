//! Names: which are valid, which a formula mentions, and which a pattern selects.

use super::Place;
use super::syntax::node::{Read, quoted, unknown};

/// The names to which formulas give a meaning of their own.
pub const RESERVED: [&str; 4] = ["i", "pi", "deg", "inf"];

/// Whether a name may hold this character.
fn in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Refuses a name that a formula could not use.
pub fn check(name: &str, place: &Place) -> Read<()> {
    if RESERVED.contains(&name) {
        let help = "formulas give `i`, `pi`, `deg` and `inf` their usual meaning; choose another";
        return Err(place.problem(format!("the name `{name}` is reserved")).help(help));
    }
    if name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(in_name) {
        return Ok(());
    }
    let problem = place.problem(format!("{} cannot be a name", quoted(name)));
    Err(problem.help("use letters, digits and `_`, starting with a letter; a `label` may hold any text"))
}

/// Help on how to scan or fix `text`, if it is a formula where a name is needed.
pub fn naming_help(text: &str) -> Option<String> {
    if !text.contains(['+', '-', '*', '/', '^', '(']) {
        return None;
    }
    let definition = quoted(&format!("q: {text}"));
    Some(format!("a formula needs a name here: define {definition} under `quantities`, and use `q`"))
}

/// The words of a formula, among which are all the names that it uses.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !in_name(c)).filter(|word| !word.is_empty())
}

/// A name made from a table's heading: `$\cos\theta$` gives `cos_theta`.
pub fn from_heading(heading: &str) -> String {
    words(heading).collect::<Vec<_>>().join("_")
}

/// Whether `name` fits a pattern in which `*` stands for any text.
pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, after_first_star)) = pattern.split_once('*') else { return pattern == name };
    let (middle, suffix) = after_first_star.rsplit_once('*').unwrap_or(("", after_first_star));
    let Some(mut rest) = name.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix)) else {
        return false;
    };
    // Each piece between two stars takes its earliest match, which leaves the most for the others.
    for piece in middle.split('*') {
        let Some((_, after_piece)) = rest.split_once(piece) else { return false };
        rest = after_piece;
    }
    true
}

/// The names among `known` that fit a pattern. If there is none, the problem calls the pattern an unknown `what`.
pub fn select<'a>(pattern: &str, place: &Place, what: &str, known: &[&'a str]) -> Read<Vec<&'a str>> {
    if let Some(exact) = known.iter().find(|name| **name == pattern) {
        return Ok(vec![exact]);
    }
    let selected: Vec<_> = known.iter().copied().filter(|name| matches(pattern, name)).collect();
    if selected.is_empty() { Err(unknown(place, what, pattern, known.iter().copied())) } else { Ok(selected) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in ["*", "belle*", "*glw", "b*_*w", "belle_glw*", "**"] {
            assert!(matches(pattern, "belle_glw"), "{pattern}");
        }
        for pattern in ["belle", "*belle", "belle_glw*w", "b*x*w", ""] {
            assert!(!matches(pattern, "belle_glw"), "{pattern}");
        }
    }
}
