//! A record as a HEPData submission: `submission.yaml`, which lists the tables, and a file for each table.

mod contents;
mod folder;
mod table;
mod yaml;

use std::path::{Path, PathBuf};

use flavfit_input::error::{Problem, Result};
use flavfit_input::results::files::FileNames;
use serde_json::json;

use crate::record::Record;

/// The characters of a table's name that are kept. HEPData allows 64, and a name may gain a hash and a number.
const LONGEST_NAME: usize = 48;

impl Record {
    /// Writes a HEPData submission into `dir`: `submission.yaml`, and a file for each table.
    ///
    /// Another export that is there moves to the folder `earlier` beside `dir`. A `submission.yaml` that has been
    /// edited stays, and an export that it does not describe is refused.
    pub fn export_hepdata(&self, dir: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let dir = dir.as_ref();
        let tables = contents::tables(self);
        if tables.is_empty() {
            let problem = Problem::new("the result holds no fit, scan or test to export");
            return Err(problem.help("export the result of `flavfit run`").into());
        }
        let mut submission = yaml::document(&json!({ "comment": comment(self) }));
        let mut files = Vec::new();
        let mut names = FileNames::default();
        names.claim("submission");
        for table in tables {
            let name = names.claim(&table.name.chars().take(LONGEST_NAME).collect::<String>());
            let data_file = format!("{name}.yaml");
            submission += &yaml::document(&json!({
                "name": name,
                "description": table.description,
                "keywords": [{ "name": "phrases", "values": ["Global fit"] }],
                "data_file": data_file,
            }));
            files.push((dir.join(data_file), yaml::document(&table.into_data()).into_bytes()));
        }
        folder::write(dir, &submission, files)
    }
}

/// The comment on the whole submission, which carries the record's warnings and notes.
fn comment(record: &Record) -> String {
    let title = record.heading().unicode();
    let mut comment = format!("{title}. Made by flavfit {} with seed {}.", record.version, record.seed);
    for warning in &record.warnings {
        comment += &format!(" Warning: {warning}");
    }
    for note in &record.notes {
        comment += &format!(" Note: {note}");
    }
    comment
}
