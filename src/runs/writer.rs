//! The saving of a run's toys: when, and what becomes of the file that was there.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flavfit_engine::runner::{Saver, ToyStore};
use flavfit_input::error::{Error, Result};

use super::checkpoint::Checkpoint;

/// The time between saves at the start of a run.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The time between saves late in a run, which bounds the work that a crash can lose.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Between those two, the pause is the time that the toys have run, divided by this.
const RUN_PER_PAUSE: u32 = 5;
/// A pause is at least so many times as long as the last save, so that a slow disk costs little of the run.
const PAUSE_PER_SAVE: u32 = 20;

/// What the first save does with a file that is already at the checkpoint's path.
#[derive(Clone, Copy, PartialEq)]
pub enum EarlierFile {
    Replace,
    /// Rename it, since its toys would be lost.
    SetAside,
}

impl EarlierFile {
    /// What to do with the file at `path`. Only a sound checkpoint that `is_spent` may be replaced.
    pub fn at(path: &Path, is_spent: impl FnOnce(Checkpoint) -> bool) -> Self {
        if path.is_file() && !Checkpoint::load(path).is_ok_and(is_spent) {
            Self::SetAside
        } else {
            Self::Replace
        }
    }
}

/// Saves the toys of one run, again and again, at one path.
pub struct CheckpointWriter {
    pub path: PathBuf,
    state: Mutex<WriterState>,
}

struct WriterState {
    /// What the file holds beside the toys.
    checkpoint: Checkpoint,
    earlier: EarlierFile,
    /// Where the earlier file was moved to.
    set_aside_at: Option<PathBuf>,
    /// The times of the saves, once a toy has been run.
    timetable: Option<Timetable>,
}

#[derive(Clone, Copy)]
struct Timetable {
    first_toy: Instant,
    next_save: Instant,
}

impl CheckpointWriter {
    pub fn new(path: PathBuf, checkpoint: Checkpoint, earlier: EarlierFile) -> Self {
        let state = WriterState { checkpoint, earlier, set_aside_at: None, timetable: None };
        Self { path, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, WriterState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether this process has run any toy.
    pub fn has_new_toys(&self) -> bool {
        self.state().timetable.is_some()
    }

    /// Where the file that was at the path has been moved to, if it was.
    pub fn set_aside_at(&self) -> Option<PathBuf> {
        self.state().set_aside_at.clone()
    }

    /// Removes the file, unless it is another run's. One that cannot be removed does no harm.
    pub fn remove(&self) {
        if self.state().earlier == EarlierFile::Replace {
            std::fs::remove_file(&self.path).ok();
        }
    }

    /// Writes the checkpoint with these toys.
    pub fn save(&self, toys: &ToyStore, finished: bool) -> Result<()> {
        let mut state = self.state();
        if state.earlier == EarlierFile::SetAside {
            state.set_aside_at = Some(set_aside(&self.path)?);
            state.earlier = EarlierFile::Replace;
        }
        state.checkpoint.finished = finished;
        state.checkpoint.toys.clone_from(toys);
        state.checkpoint.save(&self.path)
    }
}

impl Saver for CheckpointWriter {
    /// Saves the toys if the pause since the last save is over.
    fn toys_added(&self, toys: &ToyStore) -> Result<()> {
        let now = Instant::now();
        let at_first = Timetable { first_toy: now, next_save: now + SHORTEST_PAUSE };
        let Timetable { first_toy, next_save } = *self.state().timetable.get_or_insert(at_first);
        if now >= next_save {
            self.save(toys, false)?;
            let pause = ((now - first_toy) / RUN_PER_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let pause = pause.max(PAUSE_PER_SAVE * now.elapsed());
            self.state().timetable = Some(Timetable { first_toy, next_save: now + pause });
        }
        Ok(())
    }
}

/// Renames the file to the first free one of `NAME.old1`, `NAME.old2` and so on.
fn set_aside(path: &Path) -> Result<PathBuf> {
    let numbered = |number: u32| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".old{number}"));
        PathBuf::from(name)
    };
    let free = (1..u32::MAX).map(numbered).find(|name| !name.exists()).unwrap_or_else(|| numbered(0));
    std::fs::rename(path, &free).map_err(|error| Error::write(&free, error))?;
    Ok(free)
}
