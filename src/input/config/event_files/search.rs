//! Finds the files of events that a stored run names, by their digests, wherever they have been moved.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::config::Bundle;
use crate::config::events::EventFile;
use crate::error::Problem;

/// How many folders above a stored file its events are looked for.
const LEVELS_UP: usize = 6;

pub struct EventSearch {
    /// Files, and folders to search at any depth.
    places: Vec<PathBuf>,
    /// The path of each file that has been found, by its digest.
    found: FxHashMap<String, PathBuf>,
}

impl EventSearch {
    pub fn new(places: Vec<PathBuf>) -> Self {
        Self { places, found: FxHashMap::default() }
    }

    /// Mends the paths of the events of a `bundle`, which is stored at the path `stored`. It gives the problem of the first
    /// file that it cannot find.
    pub fn mend(&mut self, bundle: &mut Bundle, stored: &Path) -> Result<(), Problem> {
        for file in bundle.event_files.values_mut() {
            if !self.found.contains_key(&file.sha256) {
                let path = self.locate(file, stored).ok_or_else(|| {
                    let message =
                        format!("cannot find the events that the run read from `{}`, unchanged", file.path);
                    Problem::new(message).help("name the file or a folder above it with `--events`")
                })?;
                self.found.insert(file.sha256.clone(), path);
            }
            file.path = self.found[&file.sha256].to_string_lossy().into_owned();
        }
        Ok(())
    }

    /// Tries the old path, then each of its endings from the folders above the `stored` file, and then the places.
    fn locate(&self, file: &EventFile, stored: &Path) -> Option<PathBuf> {
        let old = Path::new(&file.path);
        let parts: Vec<_> = old.components().collect();
        let endings: Vec<PathBuf> = (0..parts.len()).map(|start| parts[start..].iter().collect()).collect();
        let above =
            std::iter::successors(stored.parent().map(Path::to_owned), |folder| Some(folder.join("..")));
        let folders = [PathBuf::new()].into_iter().chain(above.take(LEVELS_UP));
        let nearby = folders.flat_map(|folder| endings.iter().map(move |ending| folder.join(ending)));
        let could_be_it = |path: &PathBuf| match (file.bytes, path.metadata()) {
            (Some(bytes), Ok(metadata)) => metadata.is_file() && metadata.len() == bytes,
            _ => path.is_file() && path.extension() == old.extension(),
        };
        let everywhere = self.places.iter().flat_map(|place| files_beneath(place));
        nearby
            .chain(everywhere)
            .filter(could_be_it)
            .find(|path| digest_of(path).is_ok_and(|digest| digest == file.sha256))
    }
}

/// The files at any depth beneath `place`, or that itself if it is no folder. Links to folders are not followed.
fn files_beneath(place: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(place) else { return vec![place.to_owned()] };
    let beneath = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_beneath(&entry.path()),
        _ => vec![entry.path()],
    };
    entries.flatten().flat_map(beneath).collect()
}

fn digest_of(path: &Path) -> io::Result<String> {
    let mut digest = Sha256::new();
    io::copy(&mut File::open(path)?, &mut digest)?;
    Ok(format!("{:x}", digest.finalize()))
}
