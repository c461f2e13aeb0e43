//! The names of a config's files, and what their spelling says.
//!
//! A file's key is its path from the folder of the root config, with `/` between the parts. A bundle stores each
//! file under its key.

use std::path::Path;

use crate::config::archive;

/// The folder that the keys of built-in files start with.
const BUILT_IN: &str = "<built-in>/";

/// The folder that the keys of files start with if a flag names them, and no way leads there from the root config that
/// the user has typed.
pub const CURRENT_FOLDER: &str = "<current folder>/";

/// Who wrote the lines of a text, which decides how messages point into it.
#[derive(Clone, Copy)]
pub enum Authorship {
    /// The user or the library wrote them.
    Text,
    /// The user wrote a Python dict, and never saw the lines.
    Dict,
    /// They are the config that flavfit puts round a bare workspace.
    Flavfit,
}

/// The key of a text that is in no file. The brackets keep it apart from a file of the same name, which it may include.
pub fn key_in_memory(name: &str, authorship: Authorship) -> String {
    let ending = match authorship {
        Authorship::Text => "",
        Authorship::Dict => ".dict",
        Authorship::Flavfit => ".made",
    };
    format!("<{}{ending}>", name.replace(['/', '\\'], "_"))
}

pub fn authorship(key: &str) -> Authorship {
    match key.rsplit_once('.') {
        Some((_, "dict>")) => Authorship::Dict,
        Some((_, "made>")) => Authorship::Flavfit,
        _ => Authorship::Text,
    }
}

/// The name of the file under `key`, without its folder and its ending.
pub fn stem(key: &str) -> String {
    // The key of a config that was given as text stands in angle brackets.
    let key = key.strip_prefix('<').and_then(|key| key.strip_suffix('>')).unwrap_or(key);
    Path::new(key).file_stem().unwrap_or_default().to_string_lossy().into()
}

/// The key of the file that is called `name` within the file under `key`.
pub fn join(key: &str, name: &str) -> String {
    let name = name.replace('\\', "/");
    if Path::new(&name).has_root() || is_built_in(&name) {
        return name;
    }
    let mut parts: Vec<&str> = key.split('/').collect();
    parts.pop();
    for part in name.split('/') {
        let can_go_up = parts.last().is_some_and(|folder| {
            !matches!(*folder, ".." | "") && *folder != CURRENT_FOLDER.trim_end_matches('/')
        });
        match part {
            "" | "." => {}
            ".." if can_go_up => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The key of the built-in file at a path under `configs/`.
pub fn built_in_key(path: String) -> String {
    format!("{BUILT_IN}{path}")
}

/// The path under `configs/` of the file under `key`, if it is built in.
pub fn built_in_path(key: &str) -> Option<&str> {
    key.strip_prefix(BUILT_IN)
}

pub fn is_built_in(key: &str) -> bool {
    key.starts_with(BUILT_IN)
}

/// Whether a name means a built-in entry, as opposed to a path.
pub fn is_bare(name: &str) -> bool {
    !name.strip_prefix("library/").unwrap_or(name).contains(['.', '/', '\\'])
}

/// Whether a text ends like the name of a table or a result.
pub fn is_data_file(text: &str) -> bool {
    const ENDINGS: [&str; 10] = ["csv", "tsv", "txt", "dat", "tex", "yaml", "yml", "json", "root", "parquet"];
    ENDINGS.iter().any(|ending| has_ending(text, ending)) || archive::is_named(text)
}

/// Whether `ending` follows the last dot of a name, in upper or lower case.
pub fn has_ending(name: &str, ending: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, written)| written.eq_ignore_ascii_case(ending))
}
