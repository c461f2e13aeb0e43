//! The saved progress of a run with toys. A shard's file is a checkpoint that holds one share of them.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flavfit_engine::runner::{Shard, ToyStore};
use flavfit_input::config::{Bundle, Config, Fingerprint};
use flavfit_input::error::{Error, Problem, Result};
use flavfit_input::migrations;
use flavfit_input::results::VERSION;
use flavfit_input::results::files::{file_name, read_stored};
use flavfit_output::plot::OutputOptions;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::request::Request;

/// The version of a checkpoint's layout. Every earlier one is upgraded when it is read.
const FORMAT: u64 = 2;

/// The key of the file after which the checksummed text begins.
const BODY_KEY: &str = "\"checkpoint\":";

/// The toys of a run, with all that is needed to repeat the run without its files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The version of flavfit that wrote it.
    #[serde(rename = "engine")]
    pub version: String,
    /// The name of the config.
    pub name: String,
    pub seed: u64,
    /// The numbers that the writer read from the config.
    #[serde(default)]
    pub fingerprint: Option<Fingerprint>,
    pub shard: Option<Shard>,
    pub finished: bool,
    pub request: Request,
    pub config: Bundle,
    #[serde(rename = "ledger")]
    pub toys: ToyStore,
}

/// The file round a checkpoint.
#[derive(Deserialize)]
struct Envelope {
    format: u64,
    /// The digest of the text after the key `checkpoint`, so that it holds whichever fields a later flavfit knows.
    checksum: String,
    checkpoint: Value,
}

/// The first 128 bits of the SHA-256 digest of `text`, in hexadecimal.
pub(super) fn digest(text: &str) -> String {
    Sha256::digest(text).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

/// Where the toys of a request, or of one shard of it, are saved beneath the folder `out`.
pub fn checkpoint_path(out: &Path, config_name: &str, request: &Request, shard: Option<Shard>) -> PathBuf {
    let stem = request.stem();
    let prefix = if stem == OutputOptions::default().stem { String::new() } else { file_name(&stem) + "_" };
    let kind = match shard {
        Some(Shard { index, count }) => format!("shard_{index}_of_{count}"),
        None => "checkpoint".to_owned(),
    };
    out.join("scans").join(file_name(config_name)).join(format!("{prefix}{kind}.json"))
}

impl Checkpoint {
    /// The checkpoint of a whole run that has not begun. `config` is what was read from `bundle`.
    pub fn blank(config: &Config, bundle: &Bundle, request: &Request) -> Self {
        Self {
            version: VERSION.to_owned(),
            name: config.name.clone(),
            seed: config.settings.seed,
            fingerprint: Some(Fingerprint::of(config)),
            shard: None,
            finished: false,
            request: request.clone(),
            config: bundle.clone(),
            toys: ToyStore::default(),
        }
    }

    /// The text of its file, which is to be at `path`.
    pub fn to_text(&self, path: &Path) -> Result<String> {
        let body = serde_json::to_string(self).map_err(|error| Error::write(path, error.into()))? + "}";
        let checksum = digest(&body);
        Ok(format!("{{\"format\":{FORMAT},\"checksum\":\"{checksum}\",{BODY_KEY}{body}\n"))
    }

    /// Reads a checkpoint or a shard of any format so far, and refuses one that is not whole.
    pub fn load(path: &Path) -> Result<Self> {
        let Envelope { format, checkpoint: mut body, .. } = open_envelope(path)?;
        migrations::upgrade_checkpoint(format, &mut body);
        let mut checkpoint: Self = serde_json::from_value(body).map_err(|error| damaged(path, error))?;
        migrations::upgrade_bundle(&mut checkpoint.config);
        if !(checkpoint.toys.is_consistent() && checkpoint.shard.is_none_or(Shard::is_valid)) {
            return Err(damaged(path, "its counts do not add up"));
        }
        Ok(checkpoint)
    }
}

/// The start of a checkpoint's `text`, whose checksum tells it from any other.
pub(super) fn opening_of(text: &str) -> &str {
    text.split_once(BODY_KEY).map_or(text, |(opening, _)| opening)
}

pub(super) fn begins_with(path: &Path, opening: &str) -> bool {
    let mut start = vec![0; opening.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == opening.as_bytes()
}

/// Reads the file at `path`, and verifies its format and its checksum.
fn open_envelope(path: &Path) -> Result<Envelope> {
    let bytes = read_stored(path)?;
    let text = std::str::from_utf8(&bytes).map_err(|error| damaged(path, error))?;
    let text = text.trim_start_matches('\u{feff}').trim_end();
    let envelope: Envelope = match serde_json::from_str(text) {
        Ok(envelope) => envelope,
        Err(error) if error.is_data() => {
            return Err(refusal(path, "is not a checkpoint or a shard", "move it out of the way"));
        }
        Err(error) => return Err(damaged(path, error)),
    };
    if !(1..=FORMAT).contains(&envelope.format) {
        let fault = format!("has format {}, but this flavfit reads format {FORMAT}", envelope.format);
        return Err(refusal(path, &fault, "use the flavfit that wrote it"));
    }
    let body = text.split_once(BODY_KEY).map_or("", |(_, body)| body);
    if envelope.checksum != digest(body) {
        return Err(damaged(path, "its checksum does not match"));
    }
    Ok(envelope)
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    let help = "restore it from a copy, or delete it and run that part again";
    refusal(path, &format!("is truncated or damaged: {cause}"), help)
}

fn refusal(path: &Path, fault: &str, help: &str) -> Error {
    Problem::new(format!("{} {fault}", path.display())).help(help).into()
}
