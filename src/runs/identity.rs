//! Which stored toys belong to which run.
//!
//! Two checkpoints are of one run if this version reads the same from their configs and their requests. So a change
//! of spelling, or of flavfit, keeps the toys, and a change of any number does not. The digests here are never stored,
//! and so the layout of a `Config` is free to change. The stored `Fingerprint` answers the one question that is left:
//! whether the version that ran the toys read the same numbers as this one.

use std::path::Path;

use flavfit_input::config::{Bundle, Config, load_bundle};
use flavfit_input::error::{Problem, Result};
use serde_json::{Value, json};

use super::checkpoint::{Checkpoint, digest};
use crate::request::Request;

/// Below this every whole number is an exact double. Above it, two seeds could be taken for one.
const EXACT_INTEGERS: f64 = 9e15;

/// What a checkpoint is a run of. Only identities that were made together can be compared.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// All that decides the toys, but for how many there are. A resumed run must keep this.
    without_sizes: String,
    /// All that decides the toys, and how many there are. Shards must agree in this too.
    with_sizes: String,
}

impl Identity {
    /// The identity of each checkpoint. No config is read if all hold the same files and edits.
    fn of_each(checkpoints: &[&Checkpoint]) -> Vec<Self> {
        let mut bundles: Vec<Bundle> = Vec::new();
        let mut bundle_indices = Vec::new();
        for checkpoint in checkpoints {
            let mut bundle = checkpoint.config.clone();
            // An event file may have moved since a run was stored. Any file with its digest stands in for it.
            bundle.borrow_events(&checkpoints[0].config);
            let index = bundles.iter().position(|known| *known == bundle).unwrap_or(bundles.len());
            if index == bundles.len() {
                bundles.push(bundle);
            }
            bundle_indices.push(index);
        }
        let configs: Vec<Self> = if bundles.len() == 1 {
            vec![Self::default()]
        } else {
            bundles.iter().map(Self::of_bundle).collect()
        };
        let identity = |(checkpoint, index): (&&Checkpoint, usize)| configs[index].with(&checkpoint.request);
        checkpoints.iter().zip(bundle_indices).map(identity).collect()
    }

    /// The identity of a config alone. One that cannot be read is like no other.
    fn of_bundle(bundle: &Bundle) -> Self {
        match load_bundle(bundle) {
            Ok(loaded) if loaded.problems.is_empty() => Self::of_config(loaded.config),
            _ => {
                let unread = digest(&json!(bundle).to_string());
                Self { without_sizes: unread.clone(), with_sizes: unread }
            }
        }
    }

    fn of_config(mut config: Config) -> Self {
        // Naming the default treatment is no change.
        config.settings.theory.theory_errors = Some(config.settings.theory_errors());
        let with_sizes = digest(&json!(config).to_string());
        for scan in config.scans.values_mut() {
            scan.calibration.toys = None;
            scan.precision = None;
        }
        for hypothesis in config.hypotheses.values_mut() {
            hypothesis.calibration.toys = None;
            hypothesis.precision = None;
        }
        Self { without_sizes: digest(&json!(config).to_string()), with_sizes }
    }

    /// The identity of a request to the config that has this identity.
    fn with(&self, request: &Request) -> Self {
        Self {
            without_sizes: format!("{} {}", self.without_sizes, question(request)),
            with_sizes: format!("{} {}", self.with_sizes, question_with_sizes(request)),
        }
    }
}

/// What a request asks, whatever the number of its toys.
pub fn question(request: &Request) -> String {
    let sizes: Vec<&str> = request.command.all_keys().filter(|key| key.is_size).map(|key| key.name).collect();
    spelled(request, &sizes)
}

/// All that a request asks.
pub fn question_with_sizes(request: &Request) -> String {
    spelled(request, &[])
}

/// A request in one spelling, without the keys that are `left_out`.
fn spelled(request: &Request, left_out: &[&str]) -> String {
    let mut keys = request.arguments.all();
    keys.retain(|key, _| !left_out.contains(&key.as_str()));
    keys.sort_keys();
    for value in keys.values_mut() {
        unify_numbers(value);
    }
    format!("{} {}", request.command.name, json!(keys))
}

/// Whether the toys of `old` could be resumed by the run of `new`, but for their number.
pub fn is_same_run(new: &Checkpoint, old: &Checkpoint) -> bool {
    // Reading the configs again takes far longer than these checks.
    if (new.seed, new.shard, question(&new.request)) != (old.seed, old.shard, question(&old.request)) {
        return false;
    }
    let runs = Identified::all(&[new, old]);
    runs[1].difference_from(&runs[0]).is_none()
}

/// Flags give numbers as text, and Python as numbers, but `"1e4"` and `10000` must name the same run.
/// The order within a map stays, since that of the names in `fix` keys the toys.
fn unify_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                unify_numbers(item);
            }
        }
        Value::Object(entries) => {
            for entry in entries.values_mut() {
                unify_numbers(entry);
            }
        }
        _ => {
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
            if let Some(number) = number.filter(|number| number.abs() < EXACT_INTEGERS) {
                *value = number.into();
            }
        }
    }
}

/// A checkpoint with its identity.
pub struct Identified<'c> {
    pub checkpoint: &'c Checkpoint,
    pub identity: Identity,
}

impl<'c> Identified<'c> {
    /// Identifies checkpoints together, so that they can be compared. The first must know where its events are.
    pub fn all(checkpoints: &[&'c Checkpoint]) -> Vec<Self> {
        let identities = checkpoints.iter().zip(Identity::of_each(checkpoints));
        identities.map(|(checkpoint, identity)| Self { checkpoint, identity }).collect()
    }

    /// The number of shards of its run, unless it is a whole run.
    pub fn shard_count(&self) -> Option<u32> {
        self.checkpoint.shard.map(|shard| shard.count)
    }

    /// How this differs from `reference`, if their toys do not go together.
    pub fn difference_from(&self, reference: &Self) -> Option<String> {
        let seed = self.checkpoint.seed;
        if seed != reference.checkpoint.seed {
            return Some(format!("has the seed {seed}, not {}", reference.checkpoint.seed));
        }
        if self.identity.without_sizes != reference.identity.without_sizes {
            return Some("comes from another config or set of flags".into());
        }
        if self.shard_count() != reference.shard_count() {
            return Some(format!("is {}, not {}", self.kind(), reference.kind()));
        }
        // The shares move with the number of toys, so only a whole run may change that.
        if self.shard_count().is_some() && self.identity != reference.identity {
            return Some("is a share of another number of toys".into());
        }
        None
    }

    fn kind(&self) -> String {
        self.shard_count().map_or("a whole run".into(), |count| format!("one of {count} shards"))
    }
}

/// Refuses the checkpoint `stored` at `path` if its writer read other numbers from the config than went into `fresh`.
pub fn check_reading(path: &Path, stored: &Checkpoint, fresh: &Checkpoint) -> Result<()> {
    if let Some(then) = &stored.fingerprint
        && let Some(now) = &fresh.fingerprint
        && then.contradicts(now)
    {
        let file = path.display();
        let message =
            format!("this flavfit reads the config of {file} otherwise than flavfit {} did", stored.version);
        return Err(Problem::new(message).help("finish with that flavfit, or run the toys again").into());
    }
    Ok(())
}
