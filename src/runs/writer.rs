//! The saving of a run's toys: when, and what becomes of the file that was there.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flavfit_engine::runner::{Saver, ToyStore};
use flavfit_input::error::Result;
use flavfit_input::results::earlier;
use flavfit_input::results::files::write_set_after;

use super::checkpoint::{Checkpoint, begins_with, opening_of};
use super::identity::is_same_run;

/// The time between saves at the start of a run.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The time between saves late in a run, which bounds the work that a crash can lose.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Between those two, the pause is the time that the toys have run, divided by this.
const RUN_PER_PAUSE: u32 = 5;
/// A pause is at least so many times as long as the last save, so that a slow disk costs little of the run.
const PAUSE_PER_SAVE: u32 = 20;

/// Saves the toys of one run, again and again, at one path. Any other toys that it finds there are kept.
pub struct CheckpointWriter {
    pub path: PathBuf,
    state: Mutex<WriterState>,
}

struct WriterState {
    /// What the file holds beside the toys.
    checkpoint: Checkpoint,
    /// The first bytes of the last save, with its checksum. Another process may have replaced that since.
    last_opening: Option<String>,
    /// Where the last file that it found at the path is kept.
    kept_at: Option<PathBuf>,
    /// The times of the saves, once a toy has been run.
    timetable: Option<Timetable>,
    /// Whether the caller has stopped waiting for the run, and may have begun another.
    is_abandoned: bool,
}

#[derive(Clone, Copy)]
struct Timetable {
    first_toy: Instant,
    next_save: Instant,
}

impl WriterState {
    /// Whether the file at `path` holds nothing that this run lacks: it is its own, or has no more toys of the same run.
    fn supersedes(&self, path: &Path) -> bool {
        let is_spent = |old: Checkpoint| {
            old.version == self.checkpoint.version
                && self.checkpoint.toys.covers(&old.toys)
                && is_same_run(&self.checkpoint, &old)
        };
        self.last_opening.as_ref().is_some_and(|opening| begins_with(path, opening))
            || Checkpoint::load(path).is_ok_and(is_spent)
    }

    /// Removes the earlier files that this run has made good by now.
    fn discard_superseded(&mut self, path: &Path) {
        for kept in earlier::kept(path).iter().filter(|kept| self.supersedes(kept)) {
            earlier::discard(kept);
        }
        self.kept_at.take_if(|kept| !kept.exists());
    }
}

impl CheckpointWriter {
    pub fn new(path: PathBuf, checkpoint: Checkpoint) -> Self {
        let state = WriterState {
            checkpoint,
            last_opening: None,
            kept_at: None,
            timetable: None,
            is_abandoned: false,
        };
        Self { path, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, WriterState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether this process has run any toy.
    pub fn has_new_toys(&self) -> bool {
        self.state().timetable.is_some()
    }

    /// Where the file that was at the path is kept, if it is.
    pub fn kept_at(&self) -> Option<PathBuf> {
        self.state().kept_at.clone()
    }

    /// Removes the file of a run that has finished with these `toys`, unless it is another run's. One that cannot be
    /// removed does no harm.
    pub fn remove(&self, toys: &ToyStore) {
        let mut state = self.state();
        state.checkpoint.toys.clone_from(toys);
        if !state.is_abandoned && self.path.is_file() && state.supersedes(&self.path) {
            std::fs::remove_file(&self.path).ok();
        }
        state.discard_superseded(&self.path);
    }

    /// Writes the checkpoint with these toys.
    pub fn save(&self, toys: &ToyStore, finished: bool) -> Result<()> {
        let mut state = self.state();
        if state.is_abandoned {
            return Ok(());
        }
        state.checkpoint.finished = finished;
        state.checkpoint.toys.clone_from(toys);
        let text = state.checkpoint.to_text(&self.path)?;
        let opening = opening_of(&text).to_owned();
        write_set_after(vec![(self.path.clone(), text.into_bytes())], || {
            if self.path.is_file() && !state.supersedes(&self.path) {
                state.kept_at = Some(earlier::keep(&self.path)?);
            }
            Ok(())
        })?;
        state.last_opening = Some(opening);
        if finished {
            state.discard_superseded(&self.path);
        }
        Ok(())
    }

    /// Makes every later save do nothing.
    pub fn abandon(&self) {
        self.state().is_abandoned = true;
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
