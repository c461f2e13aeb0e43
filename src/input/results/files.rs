//! Writing files so that a failed or interrupted run leaves earlier ones whole.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use sha2::{Digest, Sha256};
use tempfile::TempPath;

use crate::error::{Error, Problem, Result};

/// The empty file that the writers to a folder lock, in order to take turns. It stays in the folder: if one
/// writer removed it, the next would make another, and not wait for those that had opened the first.
pub const LOCK_FILE: &str = ".lock";

/// The size of the largest stored file that is read, which keeps a wrong path from filling the memory.
const MAX_STORED_BYTES: u64 = 1 << 30;

/// The bytes of a user's name that a file name keeps, which leaves room for a stem, a hash and an extension.
const MAX_NAME_BYTES: usize = 80;

/// The lock that each writer shares while it has files half written.
static WRITING: RwLock<()> = RwLock::new(());

/// Reads the bytes of a stored result, checkpoint or shard.
pub fn read_stored(path: &Path) -> Result<Vec<u8>> {
    let shown = path.display();
    let stated_length = path.metadata().map_or(0, |metadata| metadata.len());
    // A pipe or a device has no length to ask for, so the reading stops at the limit too.
    let most_to_read = if stated_length > MAX_STORED_BYTES { 0 } else { MAX_STORED_BYTES + 1 };
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(most_to_read).read_to_end(&mut bytes)).map_err(|error| {
        Problem::new(format!("cannot read {shown}: {error}"))
            .help("`flavfit run` writes scans/NAME/result.json")
    })?;
    if stated_length.max(bytes.len() as u64) > MAX_STORED_BYTES {
        let message = format!("{shown} is over the limit of 1 GiB on the size of a result");
        return Err(Problem::new(message).into());
    }
    Ok(bytes)
}

/// Replaces the file at `path` in one step, making its folder if need be.
pub fn write_atomic(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    make_folder(folder_of(path))?;
    write_in_turn(&[(path, bytes.as_ref())], || Ok(()))
}

/// Writes files that belong together, and gives their paths. No file is replaced before all are on the disk,
/// and another writer to the same folders waits its turn.
pub fn write_set(files: Vec<(PathBuf, Vec<u8>)>) -> Result<Vec<PathBuf>> {
    write_set_after(files, || Ok(()))
}

/// Does what [`write_set`] does, and lets `make_way` move earlier files away just before they would be replaced.
pub fn write_set_after(
    files: Vec<(PathBuf, Vec<u8>)>,
    make_way: impl FnOnce() -> Result<()>,
) -> Result<Vec<PathBuf>> {
    let _locks = lock_folders(files.iter().map(|(path, _)| folder_of(path)))?;
    let borrowed: Vec<(&Path, &[u8])> =
        files.iter().map(|(path, bytes)| (path.as_path(), &bytes[..])).collect();
    write_in_turn(&borrowed, make_way)?;
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

fn write_in_turn(files: &[(&Path, &[u8])], make_way: impl FnOnce() -> Result<()>) -> Result<()> {
    let _writing = WRITING.read();
    let staged = files.iter().map(|(path, bytes)| stage(path, bytes)).collect::<Result<Vec<_>>>()?;
    make_way()?;
    staged.into_iter().zip(files).try_for_each(|(temporary, (path, _))| commit(temporary, path))
}

/// Ends the process with this `status`, as soon as no set of files is half written.
pub fn exit_between_writes(status: u8) -> ! {
    let _no_writing = WRITING.write();
    std::process::exit(status.into())
}

/// Makes the `folders`, and waits for their locks.
fn lock_folders<'f>(folders: impl Iterator<Item = &'f Path>) -> Result<Vec<File>> {
    let folders: BTreeSet<&Path> = folders.collect();
    // Locking each real folder once, in sorted order, rules out a deadlock.
    let real_folders = folders.into_iter().map(make_folder).collect::<Result<BTreeSet<_>>>()?;
    // A lock that fails, for whatever reason, is left out: results matter more than taking turns.
    Ok(real_folders.iter().filter_map(|folder| lock_folder(folder).ok()).collect())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a folder unless it exists, and gives its path without links.
fn make_folder(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|error| Error::write(folder, error))
}

/// Waits for the folder's [`LOCK_FILE`], and holds it until the returned file is dropped.
fn lock_folder(folder: &Path) -> io::Result<File> {
    let path = folder.join(LOCK_FILE);
    // NFS locks only a file that is open for writing. Another user's lock file may be closed to writing, and
    // then reading it is enough on other file systems.
    let for_writing = File::options().write(true).create(true).truncate(false).open(&path);
    let file = for_writing.or_else(|_| File::open(&path))?;
    file.lock()?;
    Ok(file)
}

/// Puts the bytes on the disk beside `path`, under a name that is removed unless it is committed.
fn stage(path: &Path, bytes: &[u8]) -> Result<TempPath> {
    let write = || {
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // The file is opened here, since those that tempfile opens are readable by their owner alone.
        let mut file = tempfile::Builder::new()
            .prefix(".flavfit-")
            .make_in(folder_of(path), |temporary| File::create_new(temporary))?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.into_temp_path())
    };
    write().map_err(|error| Error::write(path, error))
}

/// Gives a staged file its final name, in one step.
fn commit(temporary: TempPath, path: &Path) -> Result<()> {
    temporary.persist(path).map_err(|failure| Error::write(path, failure.error))
}

/// A user's name as one harmless part of a path. A name that had to change gains a hash of
/// itself, so that different names stay different.
pub fn file_name(text: &str) -> String {
    let is_allowed = |c: char| c.is_alphanumeric() || "_-.+,() ".contains(c);
    let kept = text.char_indices().take_while(|(offset, _)| *offset < MAX_NAME_BYTES);
    let replaced: String = kept.map(|(_, c)| if is_allowed(c) { c } else { '_' }).collect();
    let safe = replaced.replace("..", "__");
    let safe = safe.trim_matches(['.', '-', ' ']);
    if safe == text && !safe.is_empty() {
        return safe.to_owned();
    }
    let hash = Sha256::digest(text);
    format!("{safe}_{:08x}", u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]))
}

/// Hands out file names that differ even where the file system ignores case, as for `r_B` and `r_b`.
#[derive(Default)]
pub struct FileNames {
    /// The names handed out so far, in lower case.
    taken: HashSet<String>,
}

impl FileNames {
    /// A [`file_name`] for `text`, with `-2`, `-3` and so on after it if that name is taken.
    pub fn claim(&mut self, text: &str) -> String {
        let base = file_name(text);
        let mut name = base.clone();
        let mut copy = 1;
        while !self.taken.insert(name.to_lowercase()) {
            copy += 1;
            name = format!("{base}-{copy}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_in_their_folder_and_apart() {
        let long = "φ".repeat(400);
        let odd =
            ["../up", ".._up", "/etc/x", "a/b", "a\\b", "a_b", "..", ".", "", "-rf", "a\0b", "C:x", &long];
        let names: BTreeSet<_> = odd.iter().map(|text| file_name(text)).collect();
        assert_eq!(names.len(), odd.len());
        for name in names {
            assert!(!name.contains(['/', '\\', ':', '\0']) && !name.starts_with(['.', '-']), "{name}");
            assert!(name.len() < 100);
        }
        assert_eq!(file_name("φ3 fit v1.2"), "φ3 fit v1.2");
        let mut names = FileNames::default();
        assert_eq!(["r_B", "r_b", "r_B"].map(|text| names.claim(text)), ["r_B", "r_b-2", "r_B-3"]);
    }

    #[test]
    fn a_set_that_cannot_be_written_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let earlier = folder.path().join("a");
        let blocked = folder.path().join("b");
        write_atomic(&earlier, "old").unwrap();
        fs::create_dir(&blocked).unwrap();
        let outcome = write_set(vec![(earlier.clone(), b"new".to_vec()), (blocked.clone(), vec![])]);
        assert!(matches!(outcome, Err(Error::Write { path, .. }) if path == blocked));
        assert_eq!(fs::read_to_string(&earlier).unwrap(), "old");
        let present: BTreeSet<_> =
            folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(present, [earlier, blocked, folder.path().join(LOCK_FILE)].into());
    }

    #[cfg(unix)]
    #[test]
    fn a_lock_that_fails_stops_nothing() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("no/such/folder", folder.path().join(LOCK_FILE)).unwrap();
        assert!(lock_folder(folder.path()).is_err());
        let path = folder.path().join("a");
        write_set(vec![(path.clone(), b"new".to_vec())]).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "new");
    }

    #[cfg(unix)]
    #[test]
    fn a_lock_holds_others_back_even_if_its_file_is_closed_to_writing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(LOCK_FILE);
        let rival = File::create(&path).unwrap();
        let mut permissions = rival.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        rival.set_permissions(permissions).unwrap();

        let lock = lock_folder(folder.path()).unwrap();
        assert!(matches!(rival.try_lock(), Err(fs::TryLockError::WouldBlock)));
        drop(lock);
        assert!(rival.try_lock().is_ok());
    }

    #[test]
    fn files_get_ordinary_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let ours = folder.path().join("a");
        let plain = folder.path().join("b");
        write_atomic(&ours, "").unwrap();
        fs::write(&plain, "").unwrap();
        assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    }

    #[test]
    fn rival_writers_leave_one_whole_set() {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> = (0..20).map(|n| folder.path().join(n.to_string())).collect();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let files = paths.iter().map(|path| (path.clone(), vec![writer])).collect();
                scope.spawn(|| write_set(files).unwrap());
            }
        });
        assert_eq!(paths.iter().map(|path| fs::read(path).unwrap()).collect::<HashSet<_>>().len(), 1);
    }
}
