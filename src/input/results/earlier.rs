//! The folder `earlier`, in which records, checkpoints and exports are kept when newer ones take their paths.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The name of the folder. It lies beside the files that it keeps.
pub const EARLIER: &str = "earlier";

/// The stem of the name at `path`, and its ending with the dot. A folder may have none.
fn split_name(path: &Path) -> (String, String) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    (stem, path.extension().map(|ending| format!(".{}", ending.to_string_lossy())).unwrap_or_default())
}

/// What has been kept of `path`, oldest first, each with its number.
fn numbered(path: &Path) -> Vec<(u64, PathBuf)> {
    let (stem, ending) = split_name(path);
    let with_number = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let number = name.strip_prefix(&stem)?.strip_suffix(&ending)?.strip_prefix('.')?.parse().ok()?;
        Some((number, entry.path()))
    };
    let entries = fs::read_dir(path.with_file_name(EARLIER)).into_iter().flatten().flatten();
    let mut kept: Vec<(u64, PathBuf)> = entries.filter_map(with_number).collect();
    kept.sort();
    kept
}

/// The earlier files of `path`, oldest first.
pub fn kept(path: &Path) -> Vec<PathBuf> {
    numbered(path).into_iter().map(|(_, path)| path).collect()
}

/// The path at which the next earlier `path` is to be kept, such as `earlier/result.3.json`. Its folder is made.
pub fn next_path(path: &Path) -> Result<PathBuf> {
    let folder = path.with_file_name(EARLIER);
    fs::create_dir_all(&folder).map_err(|error| Error::write(&folder, error))?;
    let (stem, ending) = split_name(path);
    let number = numbered(path).last().map_or(1, |(newest, _)| newest.saturating_add(1));
    Ok(folder.join(format!("{stem}.{number}{ending}")))
}

/// Moves the file at `path` among the earlier ones, and gives its new path. The caller must hold the folder's lock.
///
/// If the same bytes are there already, the file is left for the caller to replace.
pub fn keep(path: &Path) -> Result<PathBuf> {
    let length = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    let is_twin = |other: &PathBuf| {
        length(other) == length(path)
            && fs::read(other).is_ok_and(|bytes| fs::read(path).is_ok_and(|own| own == bytes))
    };
    if let Some(twin) = kept(path).into_iter().find(is_twin) {
        return Ok(twin);
    }
    let new_path = next_path(path)?;
    fs::rename(path, &new_path).map_err(|error| Error::write(&new_path, error))?;
    Ok(new_path)
}

/// Removes one earlier file, and its folder if that is then empty. One that stays does no harm.
pub fn discard(kept: &Path) {
    if fs::remove_file(kept).is_ok()
        && let Some(folder) = kept.parent()
    {
        fs::remove_dir(folder).ok();
    }
}
