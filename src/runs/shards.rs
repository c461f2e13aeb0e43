//! Finds the shards of a job array, checks that they make one whole run, and merges them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use flavfit_engine::control::Control;
use flavfit_engine::runner::{Runner, Shard};
use flavfit_input::config::event_files::EventSearch;
use flavfit_input::config::limits;
use flavfit_input::error::{Error, Problem, Result};
use flavfit_input::results::earlier::EARLIER;
use indexmap::IndexMap;

use super::checkpoint::Checkpoint;
use super::identity::{Identified, check_reading};
use super::long_run::{Afterwards, Answering, Outcome, run_and_save};
use super::writer::CheckpointWriter;

/// A message names at most this many missing shards.
const MOST_LISTED: usize = 100;

struct ShardFile {
    path: PathBuf,
    shard: Shard,
    checkpoint: Checkpoint,
}

/// The shards that would give one result file: those of one config's name and one stem. There is at least one.
#[derive(Default)]
pub struct ShardSet {
    files: Vec<ShardFile>,
}

/// The shards beneath `folder`, one set for each run. Fails unless every run is whole. Their events are looked for
/// there too, and in the `event_places`.
pub fn find_shards(folder: &Path, event_places: &[PathBuf]) -> Result<Vec<ShardSet>> {
    let mut events = EventSearch::new([event_places, &[folder.to_owned()]].concat());
    let mut sets = IndexMap::<_, ShardSet>::new();
    let mut problems = Vec::new();
    for path in shard_paths(folder)? {
        match read_shard(path) {
            Ok(mut file) => {
                if let Err(lost) = events.mend(&mut file.checkpoint.config, &file.path)
                    && !problems.contains(&lost)
                {
                    problems.push(lost);
                }
                let result_file = (file.checkpoint.name.clone(), file.checkpoint.request.stem());
                sets.entry(result_file).or_default().files.push(file);
            }
            Err(Error::Input(faults)) => problems.extend(faults),
            Err(other) => return Err(other),
        }
    }
    if sets.is_empty() && problems.is_empty() {
        let problem = Problem::new(format!("there is no shard beneath {}", folder.display()));
        problems.push(problem.help("give the folder that the shards' `--out` named"));
    }
    problems.extend(sets.values().flat_map(ShardSet::faults));
    problems.truncate(limits::PROBLEMS);
    Error::unless_empty(problems)?;
    Ok(sets.into_values().collect())
}

fn read_shard(path: PathBuf) -> Result<ShardFile> {
    let checkpoint = Checkpoint::load(&path)?;
    let Some(shard) = checkpoint.shard else {
        let message = format!("{} is the checkpoint of a whole run, not a shard", path.display());
        return Err(Problem::new(message).help("move it out of the way").into());
    };
    Ok(ShardFile { path, shard, checkpoint })
}

/// The paths of the shards at any depth beneath `folder`, sorted, without those that newer ones have replaced.
fn shard_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut pending = vec![folder.to_owned()];
    let mut paths = Vec::new();
    while let Some(folder) = pending.pop() {
        let unreadable =
            |error| Problem::new(format!("cannot read the folder {}: {error}", folder.display()));
        for entry in std::fs::read_dir(&folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if entry.file_name() != EARLIER {
                    pending.push(entry.path());
                }
            } else if is_shard_name(&entry.file_name().to_string_lossy()) {
                paths.push(entry.path());
            }
        }
    }
    paths.sort();
    Ok(paths)
}

/// Whether a file is named `…shard_K_of_N….json`. A copy such as `shard_1_of_2 (1).json` counts too.
fn is_shard_name(name: &str) -> bool {
    let numbers = name.rsplit_once("shard_").and_then(|(_, rest)| rest.split_once("_of_"));
    // macOS leaves a hidden `._NAME` beside each file on a shared disk.
    name.ends_with(".json")
        && !name.starts_with('.')
        && numbers.is_some_and(|(index, _)| index.parse::<u32>().is_ok())
}

impl ShardSet {
    /// The shard whose config and request stand for all.
    pub fn representative(&self) -> &Checkpoint {
        &self.files[0].checkpoint
    }

    /// Why these shards do not make one whole run.
    fn faults(&self) -> Vec<Problem> {
        let checkpoints: Vec<&Checkpoint> = self.files.iter().map(|file| &file.checkpoint).collect();
        let runs = Identified::all(&checkpoints);
        let usual_index = most_usual(&runs);
        let usual = &self.files[usual_index];
        let mut problems = Vec::new();
        let mut seen = BTreeMap::<u32, &Path>::new();
        for (file, run) in self.files.iter().zip(&runs) {
            let blame = |fault: &str| Problem::new(format!("the shard {} {fault}", file.path.display()));
            if let Some(difference) = run.difference_from(&runs[usual_index]) {
                let problem =
                    blame(&format!("{difference}, so it does not go with {}", usual.path.display()));
                problems.push(problem.help("move it away, and run that shard as the others were run"));
            } else if let Some(twin) = seen.insert(file.shard.index, &file.path) {
                problems
                    .push(blame(&format!("is a duplicate of {}", twin.display())).help("remove one of them"));
            } else if !file.checkpoint.finished {
                problems
                    .push(blame("is unfinished").help("wait for its job, or run it again with `--resume`"));
            }
        }
        let count = usual.shard.count;
        let missing: Vec<Shard> = (1..=count)
            .filter(|index| !seen.contains_key(index))
            .map(|index| Shard { index, count })
            .collect();
        if !missing.is_empty() {
            problems.insert(0, missing_shards(&usual.checkpoint.name, &missing));
        }
        problems
    }

    /// Gives the result of the run, and saves its toys at `path`, so that a later run can add to them.
    /// `whole` is the blank checkpoint of the run as this flavfit reads it.
    pub fn merge(
        &self,
        whole: Checkpoint,
        path: PathBuf,
        work: Answering,
        control: &Control,
    ) -> Result<Outcome> {
        let runner = Runner::default();
        for file in &self.files {
            check_reading(&file.path, &file.checkpoint, &whole)?;
            // Another kind of processor may, rarely, have cut the shares elsewhere. Toys that overlap another
            // shard's cannot be told from the rest of their point, so that share is left out, and runs again here.
            runner.toys().merge(&file.checkpoint.toys);
        }
        let merged = runner.toys().total();
        let (mut outcome, total) =
            run_and_save(work, runner, CheckpointWriter::new(path, whole), Afterwards::Keep, control);
        let added = total.saturating_sub(merged);
        let more = if added > 0 { format!(", and ran {added} more here") } else { String::new() };
        // A merge is begun again, and not resumed.
        if outcome.record.is_err() {
            outcome.remarks.clear();
        }
        outcome.remarks.insert(0, format!("Merged {merged} toys from {} shards{more}.", self.files.len()));
        Ok(outcome)
    }
}

/// The index of the first shard of the run that most shards are of, so that the blame falls on the odd one.
fn most_usual(runs: &[Identified]) -> usize {
    let mut members = IndexMap::<_, Vec<usize>>::new();
    for (index, run) in runs.iter().enumerate() {
        members.entry((run.shard_count(), &run.identity)).or_default().push(index);
    }
    // Among equals `max_by_key` gives the last, so the search runs backwards.
    members.values().rev().max_by_key(|indices| indices.len()).map_or(0, |indices| indices[0])
}

fn missing_shards(config_name: &str, missing: &[Shard]) -> Problem {
    let mut names: Vec<String> = missing.iter().take(MOST_LISTED).map(Shard::to_string).collect();
    if missing.len() > MOST_LISTED {
        names.push(format!("and {} more", missing.len() - MOST_LISTED));
    }
    let message = format!("missing shards of `{config_name}`: {}", names.join(", "));
    Problem::new(message).help("run them with `--shard`, then merge again")
}
