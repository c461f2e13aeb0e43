//! Runs that outlive one process, by way of a checkpoint.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flavfit_engine::runner::{Runner, Shard, ToyStore, Workers};
use flavfit_input::error::{Problem, Result};
use flavfit_input::results::VERSION;
use flavfit_input::warning::{Code, Warnings};
use flavfit_output::record::Record;

use super::checkpoint::Checkpoint;
use super::identity::{Identified, check_reading};
use super::writer::{CheckpointWriter, EarlierFile};

/// Answers a request, with its toys run by the given runner.
pub type Answering<'w> = &'w dyn Fn(&Runner) -> Result<Record>;

/// Where the toys of a request run, and where their progress is kept.
#[derive(Default)]
pub struct LongRun {
    pub checkpoint: Option<PathBuf>,
    /// Whether to go on from the checkpoint.
    pub resume: bool,
    pub shard: Option<Shard>,
    pub workers: Option<Arc<dyn Workers>>,
}

/// How a long run ended, and what became of its checkpoint.
pub struct Outcome {
    /// The result. The record of a shard rests on the shard's toys alone, so its numbers are of no use.
    pub record: Result<Record>,
    /// What was resumed, saved or merged.
    pub remarks: Vec<String>,
    /// Trouble with the checkpoint, which leaves the result whole.
    pub warnings: Vec<String>,
}

/// What becomes of the checkpoint of a run that has finished.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Afterwards {
    Keep,
    Remove,
}

impl From<Result<Record>> for Outcome {
    fn from(record: Result<Record>) -> Self {
        Self { record, remarks: Vec::new(), warnings: Vec::new() }
    }
}

impl LongRun {
    /// Does work whose only toys are those that `auto` chooses. Nobody adds to those, so their checkpoint goes once the
    /// work is done. It has a name of its own, so that it never replaces toys that were asked for.
    pub fn execute_automatic(mut self, blank: impl FnOnce() -> Checkpoint, work: Answering) -> Outcome {
        self.checkpoint = self.checkpoint.map(|path| path.with_extension("auto.json"));
        self.execute_and(Afterwards::Remove, blank, work)
    }

    /// Does the work. `blank` gives the checkpoint of the run before any toy, and is called only if one is kept.
    pub fn execute(self, blank: impl FnOnce() -> Checkpoint, work: Answering) -> Outcome {
        self.execute_and(Afterwards::Keep, blank, work)
    }

    fn execute_and(
        self,
        afterwards: Afterwards,
        blank: impl FnOnce() -> Checkpoint,
        work: Answering,
    ) -> Outcome {
        let mut runner = Runner::default();
        runner.shard = self.shard;
        runner.workers = self.workers;
        let Some(path) = self.checkpoint else { return work(&runner).into() };
        let fresh = Checkpoint { shard: self.shard, ..blank() };
        let mut remarks = Vec::new();
        let earlier = if self.resume && path.exists() {
            match toys_to_resume(&path, &fresh) {
                Ok(toys) => *runner.toys() = toys,
                Err(error) => return Err(error).into(),
            }
            remarks.push(format!("Resumed {} toys from {}.", runner.toys().total(), path.display()));
            EarlierFile::Replace
        } else {
            if self.resume {
                remarks.push(format!("There was no {} to resume, so the run began anew.", path.display()));
            }
            // A finished run has its result. Any other file may be all that is left of some work.
            EarlierFile::at(&path, |old| old.finished && old.shard.is_none())
        };
        let mut outcome =
            run_and_save(work, &mut runner, CheckpointWriter::new(path, fresh, earlier), afterwards);
        outcome.remarks.splice(..0, remarks);
        outcome
    }
}

/// The toys of the checkpoint at `path`, unless it is of another run than `fresh`.
fn toys_to_resume(path: &Path, fresh: &Checkpoint) -> Result<ToyStore> {
    let saved = Checkpoint::load(path)?;
    let runs = Identified::all(&[fresh, &saved]);
    let mut fault = runs[1].difference_from(&runs[0]);
    if fault.is_none() && saved.shard != fresh.shard {
        fault = saved.shard.map(|shard| format!("holds the shard {shard}"));
    }
    if let Some(fault) = fault {
        let help = "resume with the config and flags that made it, or start afresh in another place";
        return Err(Problem::new(format!("the checkpoint {} {fault}", path.display())).help(help).into());
    }
    check_reading(path, &saved, fresh)?;
    Ok(saved.toys)
}

/// Does the work that the runner has no toys for, and saves the toys however that ends.
pub(super) fn run_and_save(
    work: Answering,
    runner: &mut Runner,
    writer: CheckpointWriter,
    afterwards: Afterwards,
) -> Outcome {
    let writer = Arc::new(writer);
    runner.saver = Some(writer.clone());
    let mut outcome = Outcome::from(work(runner));
    let toys = runner.toys();
    let finished = outcome.record.is_ok();
    // A shard with no toys is still saved, since the merge waits for its file.
    if finished && afterwards == Afterwards::Remove {
        writer.remove();
    } else if writer.has_new_toys() || (finished && (runner.is_shard() || toys.total() > 0)) {
        match writer.save(&toys, finished) {
            Ok(()) if finished => {}
            Ok(()) => {
                let file = writer.path.display();
                outcome
                    .remarks
                    .push(format!("Saved {} toys in {file}; add --resume to go on.", toys.total()));
            }
            Err(error) if finished && !runner.is_shard() => {
                outcome
                    .warnings
                    .push(format!("{error}; the result is whole, but toys cannot be added to it"));
            }
            Err(error) => outcome.record = Err(error),
        }
    }
    if let Ok(record) = &mut outcome.record {
        name_versions(&runner.versions_used(), record);
    }
    if let Some(kept) = writer.set_aside_at() {
        outcome.warnings.push(format!("earlier toys were not resumed; they are kept in {}", kept.display()));
    }
    outcome
}

/// Says in `record` which versions its toys come from, unless all are of this one.
fn name_versions(used: &BTreeSet<String>, record: &mut Record) {
    let versions = used.iter().map(String::as_str).collect::<Vec<_>>().join(" and ");
    if used.len() > 1 {
        let message = format!(
            "this result mixes toys of flavfit {versions}; \
             any fault that was mended in between is still in the older toys"
        );
        let mut warnings = Warnings::default();
        warnings.add(Code::MixedVersions, message);
        record.warn(warnings);
    } else if used.iter().any(|version| version != VERSION) {
        record.notes.push(format!("The toys were run by flavfit {versions}."));
    }
}
