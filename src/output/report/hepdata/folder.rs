//! Puts an export into its folder, without loss of what an earlier export or the user has left there.
//!
//! HEPData refuses a folder with files that its submission does not list, so earlier ones move out of it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{self, Path, PathBuf};

use flavfit_input::error::{Error, Problem, Result};
use flavfit_input::results::files::{LOCK_FILE, write_set_after};
use flavfit_input::results::{VERSION, earlier};
use sha2::{Digest, Sha256};

const SUBMISSION: &str = "submission.yaml";

/// The bytes with which the file of every exported table begins.
const TABLE_OPENING: &[u8] = b"---\nindependent_variables: [{header: ";

/// The start of the comment that ends a submission. The digest of the text above follows it.
const SEAL: &str = "# The digest by which flavfit tells whether this file has been edited: ";

/// Writes a `submission` and its `tables` into `dir`, and gives the paths of all.
pub fn write(dir: &Path, submission: &str, tables: Vec<(PathBuf, Vec<u8>)>) -> Result<Vec<PathBuf>> {
    let submission_path = dir.join(SUBMISSION);
    let sealed = format!("{submission}{}\n", seal_of(submission));
    let old_tables = exported_tables(dir);
    let has_same_tables = old_tables.len() == tables.len()
        && tables.iter().all(|(path, bytes)| fs::read(path).is_ok_and(|old| old == *bytes));
    let old_submission =
        fs::read(&submission_path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let is_unchanged = has_same_tables && old_submission.as_ref().is_none_or(|old| *old == sealed);
    let edited = old_submission.filter(|old| !is_as_written(old));
    // The user's edits still hold if they were made to this very text, or for these very tables.
    if edited.as_ref().is_some_and(|old| !has_same_tables && !old.contains(&seal_of(submission))) {
        let message = format!(
            "{} has been edited, and is for other tables than this result's",
            submission_path.display()
        );
        return Err(Problem::new(message)
            .help("move its folder away, or export into another with `--out`")
            .into());
    }

    let mut paths = vec![submission_path.clone()];
    paths.extend(tables.iter().map(|(path, _)| path.clone()));
    let mut files = tables;
    if edited.is_none() {
        files.push((submission_path.clone(), sealed.into_bytes()));
    }
    let is_replaced = !(is_unchanged || old_tables.is_empty() || (edited.is_some() && has_same_tables));
    write_set_after(files, || if is_replaced { keep(dir, &old_tables, &submission_path) } else { Ok(()) })?;
    let lock = dir.join(LOCK_FILE);
    if lock.metadata().is_ok_and(|metadata| metadata.len() == 0) {
        // A rival export may have removed it already, and another user's may not be ours to remove.
        fs::remove_file(lock).ok();
    }
    Ok(paths)
}

fn seal_of(submission: &str) -> String {
    format!("{SEAL}{:.16x}", Sha256::digest(submission))
}

/// Whether the text of a submission is as an export wrote it.
fn is_as_written(text: &str) -> bool {
    match text.rfind(SEAL) {
        Some(start) => text[start..].trim_end() == seal_of(&text[..start]),
        // Those up to 0.3 had no seal. They may have been edited, but an earlier export keeps its submission.
        None => {
            text.starts_with("---")
                && text.contains(". Made by flavfit 0.")
                && !text.contains(&format!("flavfit {VERSION} "))
        }
    }
}

/// The tables of an export in `dir`, which are known by how they begin. All other files are the user's.
fn exported_tables(dir: &Path) -> Vec<PathBuf> {
    let is_table = |path: &PathBuf| {
        let mut opening = [0; TABLE_OPENING.len()];
        path.extension().is_some_and(|extension| extension == "yaml")
            && path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut opening)).is_ok()
            && opening == TABLE_OPENING
    };
    let entries = fs::read_dir(Path::new(".").join(dir)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_table).collect()
}

/// Makes an earlier export of the `tables` in `dir`, with a copy of their `submission`.
fn keep(dir: &Path, tables: &[PathBuf], submission: &Path) -> Result<()> {
    let whole_dir = path::absolute(Path::new(".").join(dir)).map_err(|error| Error::write(dir, error))?;
    let folder = earlier::next_path(&whole_dir)?;
    let move_all = || {
        fs::create_dir(&folder)?;
        if submission.is_file() {
            fs::copy(submission, folder.join(SUBMISSION))?;
        }
        tables
            .iter()
            .try_for_each(|table| fs::rename(table, folder.join(table.file_name().unwrap_or_default())))
    };
    move_all().map_err(|error| Error::write(&folder, error))
}
