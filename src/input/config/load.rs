//! Loads a whole config from a path, a text or a bundle.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::file_names::{Authorship, key_in_memory};
use super::files::{self, Files};
use super::library::Library;
use super::measurement::whole::workspace;
use super::place::{Place, TextFile};
use super::reader::ConfigReader;
use super::syntax::node::Read;
use super::{Bundle, Config, Edits, include, sections};
use crate::error::{Error, Problem, Result};

/// The points of the scan that a bare workspace gets. They are few, since each is a fit of the whole workspace.
const WORKSPACE_SCAN_POINTS: usize = 21;

/// A config as far as it could be read.
#[derive(Debug, Clone)]
pub struct Loaded {
    pub config: Config,
    /// The files and the edits from which the config can be read again.
    pub bundle: Bundle,
    /// Errors after which reading went on. With any, `config` holds stand-ins and must not be fitted.
    pub problems: Vec<Problem>,
}

/// Reads the file at `target`, or else the shipped config of that name.
pub fn load(target: &Path, edits: &Edits, library: Library) -> Result<Loaded> {
    let (files, root) = Files::for_target(target, library)?;
    read(files, root, edits)
}

/// Reads YAML or JSON text, whose paths start from the current folder.
pub fn load_text(text: &str, name: &str, edits: &Edits, library: Library) -> Result<Loaded> {
    let (files, root) = Files::for_text(text, name, library)?;
    read(files, root, edits)
}

/// Reads a Python dict from its JSON. `parts` are the dicts within it that stand for files, such as workspaces, each
/// after the name by which [`key_in_memory`] knows it.
pub fn load_dict(
    json: &str,
    name: &str,
    parts: &[(String, String)],
    edits: &Edits,
    library: Library,
) -> Result<Loaded> {
    let files = Files::in_folder(Path::new(""), library);
    for (name, json) in parts {
        files.insert_dict(name, name, json)?;
    }
    let is_workspace = workspace::parameter_of_interest(json).is_some();
    let root = files.insert_dict(name, if is_workspace { "workspace" } else { "config" }, json)?;
    read(files, root, edits)
}

/// Reads a config again from what an earlier reading stored, with no file system.
pub fn load_bundle(bundle: &Bundle) -> Result<Loaded> {
    let (files, root) = Files::for_bundle(&bundle.files, &bundle.root)?;
    files.event_files.replace(bundle.event_files.clone());
    read(files, root, &bundle.edits)
}

/// Reads the config `root`, which is one of `files`.
fn read(files: Files, root: Arc<TextFile>, edits: &Edits) -> Result<Loaded> {
    let edits = with_paths_from_root(edits, &files);
    let root = config_round_workspace(&files, &root)?.unwrap_or(root);
    let reader = ConfigReader::new(files);
    let outcome = include::merge(&reader, &root, &edits.add)
        .and_then(|merged| Ok(sections::read(&reader, &merged, &edits, &root.at(0))?));
    let problems = reader.problems.take();
    let mut config = match outcome {
        Ok(config) => config,
        Err(Error::Input(fatal)) => return Err(Error::Input([problems, fatal].concat())),
        Err(other) => return Err(other),
    };
    config.name = files::stem(&root.key);
    config.findings = reader.findings.take();
    let bundle = Bundle {
        root: root.key.clone(),
        files: reader.files.texts(),
        event_files: reader.files.event_files.take(),
        edits,
    };
    Ok(Loaded { config, bundle, problems })
}

/// A copy of `edits` whose paths start from the folder of the root config, and no longer from the current one.
fn with_paths_from_root(edits: &Edits, files: &Files) -> Edits {
    let add = edits.add.iter().map(|path| files.rebase(path)).collect();
    let events =
        edits.events.iter().map(|(measurement, path)| (measurement.clone(), files.rebase(path))).collect();
    Edits { add, events, ..edits.clone() }
}

/// A config that holds `root` and scans its parameter of interest, if `root` is a pyhf workspace.
fn config_round_workspace(files: &Files, root: &TextFile) -> Read<Option<Arc<TextFile>>> {
    let Some(interest) = workspace::parameter_of_interest(&root.text) else { return Ok(None) };
    let name = files::stem(&root.key);
    let mut config = json!({"measurements": {&name: {"workspace": root.key}}});
    // A workspace of backgrounds alone names a parameter that it lacks.
    let has_parameter = !interest.is_empty() && root.text.matches(&format!("\"{interest}\"")).count() > 1;
    if has_parameter {
        let over = workspace::identifier(&interest);
        config["scans"] = json!({&over: {"over": over, "points": WORKSPACE_SCAN_POINTS}});
    }
    files
        .insert(
            &key_in_memory(&name, Authorship::Flavfit),
            &root.name,
            format!("{config:#}"),
            &Place::default(),
        )
        .map(Some)
}
