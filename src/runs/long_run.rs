//! Runs that outlive one process, by way of a checkpoint.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flavfit_engine::control::Control;
use flavfit_engine::runner::{Runner, Shard, ToyStore, Workers};
use flavfit_input::error::{Problem, Result};
use flavfit_input::results::{VERSION, earlier};
use flavfit_input::warning::{Code, Warnings};
use flavfit_output::record::Record;

use super::checkpoint::Checkpoint;
use super::identity::{Identified, check_reading, is_same_run};
use super::writer::CheckpointWriter;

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
    /// The handle by which a caller that will not wait for the work has the toys saved.
    pub control: Control,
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
        if self.resume {
            match file_to_resume(&path, &fresh) {
                Some(file) => {
                    match toys_to_resume(&file, &fresh) {
                        Ok(toys) => *runner.toys() = toys,
                        Err(error) => return Err(error).into(),
                    }
                    remarks.push(format!("Resumed {} toys from {}.", runner.toys().total(), file.display()));
                }
                None => {
                    remarks.push(format!("There was no {} to resume, so the run began anew.", path.display()))
                }
            }
        }
        let mut outcome =
            run_and_save(work, runner, CheckpointWriter::new(path, fresh), afterwards, &self.control).0;
        outcome.remarks.splice(..0, remarks);
        outcome
    }
}

/// The checkpoint at `path` if it is of the same run as `fresh`; else the earlier one of that run with the most toys;
/// and else any file at `path`, which is then refused with its fault.
fn file_to_resume(path: &Path, fresh: &Checkpoint) -> Option<PathBuf> {
    let toys_in = |file: &Path| {
        Checkpoint::load(file).ok().filter(|old| is_same_run(fresh, old)).map(|old| old.toys.total())
    };
    let kept = earlier::kept(path);
    let at_path = path.exists().then(|| path.to_owned());
    if kept.is_empty() || toys_in(path).is_some() {
        return at_path;
    }
    kept.into_iter().filter_map(|file| Some((toys_in(&file)?, file))).max().map(|(_, file)| file).or(at_path)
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

/// Does the work that the runner has no toys for, and saves the toys however that ends. It gives their number too.
pub(super) fn run_and_save(
    work: Answering,
    mut runner: Runner,
    writer: CheckpointWriter,
    afterwards: Afterwards,
    control: &Control,
) -> (Outcome, u64) {
    let writer = Arc::new(writer);
    runner.saver = Some(writer.clone());
    let runner = Arc::new(runner);
    let rescue = control.on_abandon({
        let runner = runner.clone();
        let writer = writer.clone();
        move || {
            let remark = save_unfinished(&writer, &runner.toys());
            writer.abandon();
            remark
        }
    });
    let mut outcome = Outcome::from(work(&runner));
    let toys = runner.toys().clone();
    // A shard with no toys is still saved, since the merge waits for its file.
    let is_worth_saving = runner.is_shard() || toys.total() > 0;
    match &mut outcome.record {
        Ok(_) if afterwards == Afterwards::Remove => writer.remove(&toys),
        Ok(_) if is_worth_saving => match writer.save(&toys, true) {
            Ok(()) => {}
            Err(error) if runner.is_shard() => outcome.record = Err(error),
            Err(error) => {
                outcome.warnings.push(format!("{error}; the result is whole, but toys cannot be added to it"))
            }
        },
        Ok(_) => {}
        Err(_) => match save_unfinished(&writer, &toys) {
            Ok(remark) => outcome.remarks.extend(remark),
            Err(error) => outcome.record = Err(error),
        },
    }
    drop(rescue);
    if let Ok(record) = &mut outcome.record {
        name_versions(&runner.versions_used(), record);
    }
    if let Some(kept) = writer.kept_at() {
        outcome.remarks.push(format!("Earlier toys were not resumed, and are kept in {}.", kept.display()));
    }
    (outcome, toys.total())
}

/// Saves the toys of a run that has been cut short, if it has added any, and says so.
fn save_unfinished(writer: &CheckpointWriter, toys: &ToyStore) -> Result<Option<String>> {
    if !writer.has_new_toys() {
        return Ok(None);
    }
    writer.save(toys, false)?;
    Ok(Some(format!("Saved {} toys in {}; add --resume to go on.", toys.total(), writer.path.display())))
}

/// Says in `record` which versions its toys come from, unless all are of this one.
fn name_versions(used: &BTreeSet<String>, record: &mut Record) {
    let versions = used.iter().map(String::as_str).collect::<Vec<_>>().join(" and ");
    if used.len() > 1 {
        let message = format!(
            "this result mixes toys of flavfit {versions}; \
             the changelog says whether a fault that was mended in between concerns them"
        );
        let mut warnings = Warnings::default();
        warnings.add(Code::MixedVersions, message);
        record.warn(warnings);
    } else if used.iter().any(|version| version != VERSION) {
        record.notes.push(format!("The toys were run by flavfit {versions}."));
    }
}
