//! Finds an event file and reads its columns: delimited text here, and other formats through the Python package.

mod layout;
mod search;
mod text;
mod wanted;

use std::fs::{self, File};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::events::{EventTable, GENERATED_COLUMN};
use super::file_names::CURRENT_FOLDER;
use super::files::{has_ending, is_built_in, join};
use super::limits::{self, exceeded};
use super::reader::ConfigReader;
use super::syntax::node::{ConfigNode, Read, listed, quoted};
use crate::error::{Problem, closest};
pub use search::EventSearch;
pub use wanted::{FileColumns, Labels, Wanted};

/// The start of the name that stands for arrays of the Python package, in place of a file.
const IN_MEMORY: &str = "<events ";

/// A function that reads the wanted columns of the file at a path, or says why it cannot.
pub type FormatReader = fn(&str, &Wanted) -> Result<FileColumns, String>;

/// The reader of ROOT files, Parquet files and arrays. The Python package sets it.
pub static OTHER_FORMATS: OnceLock<FormatReader> = OnceLock::new();

/// The way by which the events of a file arrive.
#[derive(PartialEq)]
enum EventRoute {
    /// Delimited text on the disk. It is streamed, and a bundle keeps only its path and its digest.
    Streamed,
    /// Delimited text that is built in, or that a bundle holds like any other file of the config.
    Bundled,
    /// A format that the Python package reads.
    Python,
}

/// Reads the wanted columns of the event file that the node `file` names.
///
/// A file is read once for each request, and must keep its digest for the whole run.
pub fn read(reader: &ConfigReader, file: &ConfigNode, wanted: &Wanted) -> Read<Arc<EventTable>> {
    let files = &reader.files;
    let name = file.text()?;
    let key = join(file.place.file(), name);
    let request = serde_json::json!(wanted).to_string();
    let known = files.event_files.borrow().get(&key).cloned();
    if let Some(table) = known.as_ref().and_then(|known| known.tables.get(&request)) {
        return Ok(table.clone());
    }

    let path = match &known {
        Some(known) => known.path.clone(),
        None if name.starts_with(IN_MEMORY) => name.to_owned(),
        None => files.path(&key).to_string_lossy().into_owned(),
    };
    let route = if is_for_python(name) {
        EventRoute::Python
    } else if known.is_some() || (files.is_on_disk() && !is_built_in(&key) && Path::new(&path).exists()) {
        EventRoute::Streamed
    } else {
        EventRoute::Bundled
    };
    let FileColumns { columns, labels, headings, sha256, lines } =
        read_columns(reader, file, &route, &path, wanted)?;
    if let Some(missing) = wanted.needed.iter().find(|name| !columns.contains_key(*name)) {
        return Err(missing_column(file, missing, &headings));
    }
    if known.is_some_and(|known| known.sha256 != sha256) {
        let problem = unreadable(file, "the file has changed since this run began");
        return Err(problem.help("put back the file that it began with"));
    }

    let columns = columns.into_iter().map(|(name, column)| (name, Arc::new(column))).collect();
    let table = Arc::new(EventTable {
        name: name.trim_start_matches(CURRENT_FOLDER).to_owned(),
        sha256: sha256.clone(),
        columns,
        labels: labels.into_iter().map(|(name, labels)| (name, labels.into_vec())).collect(),
        lines,
        is_generated: headings.iter().any(|heading| heading == GENERATED_COLUMN),
        parts: Vec::new(),
    });
    if route != EventRoute::Bundled {
        let mut event_files = files.event_files.borrow_mut();
        let event_file = event_files.entry(key).or_default();
        event_file.bytes = fs::metadata(&path).ok().map(|metadata| metadata.len()).or(event_file.bytes);
        event_file.path = path;
        event_file.sha256 = sha256;
        event_file.tables.insert(request, table.clone());
    }
    Ok(table)
}

/// Reads the wanted columns of one or more `files` as one table.
pub fn read_all(reader: &ConfigReader, files: &[ConfigNode], wanted: &Wanted) -> Read<Arc<EventTable>> {
    let mut parts: Vec<Arc<EventTable>> = Vec::new();
    for file in files {
        let part = read(reader, file, wanted)?;
        if let Some(twin) = parts.iter().find(|earlier| earlier.sha256 == part.sha256 && !part.is_empty()) {
            let message = format!("{} holds the same events as {}", quoted(&part.name), quoted(&twin.name));
            return Err(file.problem(message).help("list each file once"));
        }
        let has_columns_of = |first: &Arc<EventTable>| {
            first.columns.len() == part.columns.len()
                && first.columns.keys().all(|name| part.columns.contains_key(name))
                && first.is_generated == part.is_generated
        };
        if let Some(first) = parts.first().filter(|first| !has_columns_of(first)) {
            return Err(file.problem(format!(
                "{} has other columns than {}",
                quoted(&part.name),
                quoted(&first.name)
            )));
        }
        parts.push(part);
        if parts.iter().map(|part| part.len()).sum::<usize>() > limits::EVENTS {
            return Err(file.problem(exceeded("events", limits::EVENTS)));
        }
    }
    Ok(if parts.len() == 1 { parts.remove(0) } else { Arc::new(joined(parts, wanted)) })
}

/// The events of several tables with the same columns, one table after the other.
fn joined(parts: Vec<Arc<EventTable>>, wanted: &Wanted) -> EventTable {
    let names: Vec<&str> = parts.iter().map(|part| part.name.as_str()).collect();
    let digests: String = parts.iter().map(|part| part.sha256.as_str()).collect();
    let mut whole = EventTable {
        name: names.join(", "),
        sha256: format!("{:x}", Sha256::digest(digests)),
        ..EventTable::default()
    };
    for name in parts[0].columns.keys() {
        let mut labels = wanted.labels.get(name).map(|named| Labels::new(named));
        let mut column = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
        for part in &parts {
            let start = column.len();
            column.extend_from_slice(&part.columns[name]);
            if let Some((labels, of_part)) = labels.as_mut().zip(part.labels.get(name)) {
                labels.recode(&mut column[start..], of_part);
            }
        }
        whole.columns.insert(name.clone(), Arc::new(column));
        whole.labels.extend(labels.map(|labels| (name.clone(), labels.into_vec())));
    }
    EventTable { parts, ..whole }
}

fn is_for_python(name: &str) -> bool {
    name.starts_with(IN_MEMORY) || ["root", "parquet", "pq"].iter().any(|ending| has_ending(name, ending))
}

fn read_columns(
    reader: &ConfigReader,
    file: &ConfigNode,
    route: &EventRoute,
    path: &str,
    wanted: &Wanted,
) -> Read<FileColumns> {
    let outcome = match route {
        EventRoute::Python => {
            let Some(read) = OTHER_FORMATS.get() else {
                let help = "install the Python package with `pip install 'flavfit[root,parquet]'`, \
                            whose `flavfit` command reads it; or export the events as CSV";
                return Err(unreadable(file, "this program reads only CSV").help(help));
            };
            read(path, wanted)
        }
        _ if wanted.tree.is_some() => Err("only a ROOT file has a `tree`".into()),
        EventRoute::Bundled => text::read(reader.open(file)?.text.as_bytes(), wanted),
        EventRoute::Streamed => match File::open(path) {
            Ok(bytes) => text::read(bytes, wanted),
            Err(error) => Err(format!("{path}: {error}")),
        },
    };
    outcome.map_err(|cause| unreadable(file, &cause))
}

fn unreadable(file: &ConfigNode, cause: &str) -> Problem {
    file.problem(format!("cannot read the events of {}: {cause}", quoted(file.as_text().unwrap_or(""))))
}

fn missing_column(file: &ConfigNode, column: &str, headings: &[String]) -> Problem {
    let headings = || headings.iter().map(String::as_str);
    let help = match closest(column, headings()) {
        Some(nearest) => format!("did you mean {}?", quoted(nearest)),
        None => format!("it has {}", listed(headings())),
    };
    file.problem(format!("{} has no column {}", quoted(file.as_text().unwrap_or("")), quoted(column)))
        .help(help)
}
