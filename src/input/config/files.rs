//! Finds and reads the files of a config: on disk, built in, or in the bundle of an earlier run.

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::archive::{self, Members};
use super::events::EventFile;
use super::file_names::{Authorship, CURRENT_FOLDER, built_in_key, built_in_path, key_in_memory};
pub use super::file_names::{has_ending, is_bare, is_built_in, is_data_file, join, stem};
use super::library::{self, Library};
use super::limits::{self, exceeded};
use super::place::{Place, TextFile};
use super::syntax::encoding::{decode, tidy};
use super::syntax::node::{Read, quoted, unknown};
use crate::error::{Problem, closest};

/// The files of one config, each under its [key](super::file_names). A file is read once, when it is first named.
#[derive(Default)]
pub struct Files {
    /// The folder of the root config. Without it there are only the files already in `texts`.
    folder: Option<PathBuf>,
    /// The files that were read. An archive is here as the list of its members, and so is each member that was read.
    texts: RefCell<IndexMap<String, Arc<TextFile>>>,
    /// The members of each archive that are not yet read.
    archives: RefCell<IndexMap<String, Members>>,
    library: Library,
    /// The size of all `texts` and `archives` together.
    bytes_held: Cell<usize>,
    /// The files of events, which are too large to be kept as text.
    pub event_files: RefCell<IndexMap<String, EventFile>>,
}

impl Files {
    /// The files round `target`, and the config that it names: a path, or else a shipped config.
    pub fn for_target(target: &Path, library: Library) -> Read<(Self, Arc<TextFile>)> {
        let name = target.to_string_lossy();
        let nowhere = Place::default();
        // A folder named after a shipped config, such as that of its results, does not hide it.
        if !target.is_file() && is_bare(&name) {
            let files = Self::in_folder(Path::new(""), library);
            let keys = library::paths(&name).map(built_in_key);
            if let Some(root) = files.first_of(&keys, &nowhere)? {
                return Ok((files, root));
            }
        }
        let text = read_text(target, &nowhere)?.ok_or_else(|| no_such_config(target, library))?;
        let files = Self::in_folder(target.parent().unwrap_or(Path::new("")), library);
        let key = target.file_name().unwrap_or_default().to_string_lossy();
        let root = files.insert(&key, &name, text, &nowhere)?;
        Ok((files, root))
    }

    /// The files round the current folder, and a config that is not among them.
    pub fn for_text(text: &str, name: &str, library: Library) -> Read<(Self, Arc<TextFile>)> {
        let files = Self::in_folder(Path::new(""), library);
        let root =
            files.insert(&key_in_memory(name, Authorship::Text), name, tidy(text), &Place::default())?;
        Ok((files, root))
    }

    /// Adds the JSON of a Python dict. Its key is made of the `name`, and messages call it `shown_name`.
    pub fn insert_dict(&self, name: &str, shown_name: &str, json: &str) -> Read<Arc<TextFile>> {
        self.insert(&key_in_memory(name, Authorship::Dict), shown_name, tidy(json), &Place::default())
    }

    /// The stored `texts` with no disk behind them, and the config under the key `root`.
    pub fn for_bundle(texts: &IndexMap<String, String>, root: &str) -> Read<(Self, Arc<TextFile>)> {
        let files = Self::default();
        let nowhere = Place::default();
        for (key, text) in texts {
            files.insert(key, key, text.clone(), &nowhere)?;
        }
        let root = files.get(root, &nowhere)?;
        Ok((files, root.ok_or_else(|| Problem::new("the stored result does not hold its config"))?))
    }

    /// The files whose keys start from `folder`, of which none is read yet.
    pub fn in_folder(folder: &Path, library: Library) -> Self {
        Self { folder: Some(folder.into()), library, ..Self::default() }
    }

    /// Whether files are looked for on the disk, which they are not for a bundle.
    pub fn is_on_disk(&self) -> bool {
        self.folder.is_some()
    }

    /// The text of every file that was read, by its key.
    pub fn texts(&self) -> IndexMap<String, String> {
        self.texts.borrow().iter().map(|(key, file)| (key.clone(), file.text.clone())).collect()
    }

    /// The name that the root config would use for what a flag names from the current folder.
    ///
    /// It holds no folder that the user did not type, since results keep it.
    pub fn rebase(&self, name: &str) -> String {
        let Some(folder) = self.folder.as_ref().filter(|folder| !folder.as_os_str().is_empty()) else {
            return name.into();
        };
        if is_bare(name) || name.starts_with('<') {
            return name.into();
        }
        let typed = join("", name);
        match relative_path(folder, Path::new(name)) {
            Some(relative) if Path::new(&typed).ends_with(relative.trim_start_matches("../")) => relative,
            _ if Path::new(name).has_root() => typed,
            _ => format!("{CURRENT_FOLDER}{typed}"),
        }
    }

    /// The file that `include` means by `name`: a bare name is built in, and anything else is a path.
    pub fn include(&self, name: &str, place: &Place, doubt: impl Fn(Problem)) -> Read<Arc<TextFile>> {
        if !is_bare(name) {
            return self.beside(name, place, doubt);
        }
        let [shipped_config, library_entry] = library::paths(name).map(built_in_key);
        self.first_of(&[library_entry, shipped_config], place)?.ok_or_else(|| {
            let problem = unknown(place, "library entry", name, self.library.names());
            let help = problem.help.clone().unwrap_or_default();
            problem.help(format!("name a file with its ending, as in `{name}.yaml`; of the library, {help}"))
        })
    }

    /// The file `name`, relative to the one that holds `place`.
    pub fn beside(&self, name: &str, place: &Place, doubt: impl Fn(Problem)) -> Read<Arc<TextFile>> {
        let key = join(place.file(), name);
        if let Some(file) = self.get(&key, place)? {
            // One compressed file stands for itself, and not for the list of its members.
            return match archive::lone_member(&key) {
                Some(member) => self.member(&file, member, place),
                None => Ok(file),
            };
        }
        let absent = place.problem(format!("there is no file `{}`", self.path(&key).display()));
        let namesakes = ["", "library/"].map(|folder| built_in_key(join(folder, name)));
        let Some(built_in) = self.first_of(&namesakes, place)? else {
            return Err(absent.help("a path starts from the folder of the file that it is written in"));
        };
        // The user may mean an edited copy that lies elsewhere.
        doubt(
            absent.help(format!(
                "correct the path; for the built-in file of that name, write `{}`",
                built_in.key
            )),
        );
        Ok(built_in)
    }

    /// The file under the first of `keys` that has one.
    fn first_of(&self, keys: &[String], place: &Place) -> Read<Option<Arc<TextFile>>> {
        for key in keys {
            if let Some(file) = self.get(key, place)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// The path of the file under `key`, as the disk and messages know it.
    pub fn path(&self, key: &str) -> PathBuf {
        if let Some(typed) = key.strip_prefix(CURRENT_FOLDER) {
            return typed.into();
        }
        match &self.folder {
            Some(folder) if !is_built_in(key) => folder.join(key),
            _ => key.into(),
        }
    }

    /// The file under `key`, if there is one. `place` is where it was asked for.
    fn get(&self, key: &str, place: &Place) -> Read<Option<Arc<TextFile>>> {
        if let Some(file) = self.texts.borrow().get(key) {
            return Ok(Some(file.clone()));
        }
        if !self.is_on_disk() {
            return Ok(None);
        }
        let text = match built_in_path(key) {
            Some(path) => self.library.file(path).map(tidy),
            None if archive::is_named(key) => self.unpack(key, place)?,
            None => read_text(&self.path(key), place)?,
        };
        text.map(|text| self.insert(key, &self.path(key).to_string_lossy(), text, place)).transpose()
    }

    /// Keeps the members of an archive in memory, and gives their names, one on each line.
    fn unpack(&self, key: &str, place: &Place) -> Read<Option<String>> {
        let path = self.path(key);
        let Some(bytes) = read_bytes(&path, place)? else { return Ok(None) };
        let room = limits::TOTAL_BYTES.saturating_sub(self.bytes_held.get());
        let members = archive::unpack(key, &bytes, room).map_err(|cause| unreadable(&path, place, &cause))?;
        self.bytes_held.set(self.bytes_held.get() + members.values().map(Vec::len).sum::<usize>());
        let names = members.keys().map(|name| format!("{name}\n")).collect();
        self.archives.borrow_mut().insert(key.into(), members);
        Ok(Some(names))
    }

    /// A member of an archive. Its name is only ever a key, and never a path on the disk.
    pub fn member(&self, archive: &TextFile, name: &str, place: &Place) -> Read<Arc<TextFile>> {
        let key = format!("{}/{name}", archive.key);
        if let Some(file) = self.texts.borrow().get(&key) {
            return Ok(file.clone());
        }
        let shown_name = format!("{}/{name}", archive.name);
        let bytes =
            self.archives.borrow_mut().get_mut(&archive.key).and_then(|members| members.swap_remove(name));
        let bytes =
            bytes.ok_or_else(|| place.problem(format!("there is no file {}", quoted(&shown_name))))?;
        self.bytes_held.set(self.bytes_held.get() - bytes.len());
        self.insert(&key, &shown_name, decode(&shown_name, &bytes)?, place)
    }

    /// Adds a file under `key`, unless that passes a limit. Messages call it `name`.
    pub fn insert(&self, key: &str, name: &str, text: String, place: &Place) -> Read<Arc<TextFile>> {
        let mut texts = self.texts.borrow_mut();
        self.bytes_held.set(self.bytes_held.get() + text.len());
        let check = |what: &str, count: usize, limit: usize| {
            if count > limit {
                Err(unreadable(Path::new(name), place, &exceeded(what, limit)))
            } else {
                Ok(())
            }
        };
        check("bytes in a file", text.len(), limits::FILE_BYTES)?;
        check("bytes in all files", self.bytes_held.get(), limits::TOTAL_BYTES)?;
        check("files", texts.len() + 1, limits::FILES)?;
        let file = TextFile::new(key, name, text);
        texts.insert(key.into(), file.clone());
        Ok(file)
    }
}

/// The way from `folder` to `file`, with `/` between its parts, if both exist.
fn relative_path(folder: &Path, file: &Path) -> Option<String> {
    // The folder of a config in the current folder is the empty path, which has no canonical form.
    let canonical = |path: &Path| path::absolute(Path::new(".").join(path)).ok()?.canonicalize().ok();
    let folder = canonical(folder)?;
    let file = canonical(file)?;
    let (steps_up, common) =
        folder.ancestors().enumerate().find(|(_, ancestor)| file.starts_with(ancestor))?;
    let way_down = file.strip_prefix(common).ok()?.to_string_lossy().replace('\\', "/");
    Some("../".repeat(steps_up) + &way_down)
}

fn unreadable(path: &Path, place: &Place, cause: &str) -> Problem {
    place.problem(format!("cannot read `{}`: {cause}", path.display()))
}

/// The text of a file, or none if there is no such file.
fn read_text(path: &Path, place: &Place) -> Read<Option<String>> {
    /// The first bytes of a zip file, such as an `.xlsx` or `.ods` workbook, and of an `.xls` workbook.
    const WORKBOOK_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"\xD0\xCF\x11\xE0"];
    let Some(bytes) = read_bytes(path, place)? else { return Ok(None) };
    if WORKBOOK_STARTS.iter().any(|start| bytes.starts_with(start)) {
        return Err(unreadable(
            path,
            place,
            "it is a workbook or an archive, not text; save the sheet as CSV",
        ));
    }
    decode(&path.to_string_lossy(), &bytes).map(Some)
}

/// The bytes of a file, or none if there is no such file.
fn read_bytes(path: &Path, place: &Place) -> Read<Option<Vec<u8>>> {
    let failed = |cause: &str| Err(unreadable(path, place, cause));
    if path.is_dir() {
        return failed("it is a folder, not a file");
    }
    let mut bytes = Vec::new();
    // A device has no length to ask for, so read one byte past the limit and stop.
    let past_limit = limits::FILE_BYTES as u64 + 1;
    match File::open(path).and_then(|file| file.take(past_limit).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => failed(&error.to_string()),
        Ok(length) if length > limits::FILE_BYTES => failed(&exceeded("bytes in a file", limits::FILE_BYTES)),
        Ok(_) => Ok(Some(bytes)),
    }
}

/// The problem that `target` is neither a file nor a shipped config, with the one that was likely meant.
fn no_such_config(target: &Path, library: Library) -> Problem {
    let stem = target.file_stem().unwrap_or_default().to_string_lossy();
    let help = if let Some(file) = similar_file(target) {
        format!("did you mean `{}`?", file.display())
    } else if let Some(nearest) = closest(&stem, library.names()) {
        format!("check the path; of the built-in configs, which have no ending, did you mean `{nearest}`?")
    } else {
        "check the path, or see `flavfit list` for the shipped configs".to_owned()
    };
    Problem::new(format!("there is no file or shipped config `{}`", target.display())).help(help)
}

/// The YAML file beside `target` whose name is closest to it, whatever their endings.
fn similar_file(target: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(Path::new(".").join(target.parent()?)).ok()?;
    let mut names: Vec<String> =
        entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.retain(|name| has_ending(name, "yaml") || has_ending(name, "yml"));
    names.sort_by(Ord::cmp);
    let stems: Vec<&str> = names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0)).collect();
    let wanted = target.file_stem()?.to_str()?;
    let nearest = if stems.contains(&wanted) { wanted } else { closest(wanted, stems.iter().copied())? };
    let index = stems.iter().position(|stem| *stem == nearest)?;
    Some(target.with_file_name(&names[index]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workbook_is_named_as_one() {
        let workbook = tempfile::NamedTempFile::new().unwrap();
        fs::write(&workbook, b"PK\x03\x04rest").unwrap();
        let problem = read_text(workbook.path(), &Place::default()).unwrap_err();
        assert!(problem.message.ends_with("save the sheet as CSV"), "{problem}");
    }
}
