//! The shipped analyses and the library, run through the command. Unless a test says "published", what it
//! expects comes from an independent calculation with the same inputs.

mod alpha;
mod catalogue;
mod ckm;
mod ckm_beyond;
mod d_to_eta;
mod d_to_pipi;
mod d_topologies;
mod expect;
mod gamma;
mod glw;
mod lhcb_2021;
mod vcb;

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use flavfit::Record;
use flavfit::record::{Fit, Range};

use crate::common::flavfit;

/// The seeds with which a search must find the same minima.
const SEEDS: std::ops::RangeInclusive<u64> = 1..=10;

/// The record of a command, whose arguments are separated by spaces.
#[track_caller]
fn ask(command: &str) -> Record {
    ask_with("", command)
}

/// The record of a command that runs in a folder where `own.yaml` holds this text.
#[track_caller]
fn ask_with(yaml: &str, command: &str) -> Record {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("own.yaml"), yaml).unwrap();
    let arguments: Vec<_> = command.split_whitespace().chain(["--json", "--no-plots"]).collect();
    serde_json::from_value(flavfit(dir.path(), &arguments).json()).unwrap()
}

/// The whole `run` of a shipped config by Wilks' theorem, as papers give it. It is made once for all tests.
fn shipped(name: &str) -> &'static Record {
    static RUNS: Mutex<BTreeMap<String, &'static OnceLock<Record>>> = Mutex::new(BTreeMap::new());
    let run = *RUNS.lock().unwrap().entry(name.into()).or_insert_with(|| Box::leak(Box::default()));
    run.get_or_init(|| ask(&format!("run {name} --method wilks")))
}

fn fit(record: &Record) -> &Fit {
    record.fit.as_ref().unwrap()
}

/// The pieces of a scan's interval at 1σ or 2σ.
fn ranges<'a>(record: &'a Record, scan: &str, sigma: usize) -> &'a [Range] {
    &record.scans[scan].intervals[sigma - 1].ranges
}
