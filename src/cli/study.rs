//! Runs any command of the registry: loads its config, asks, and shows and saves the answer.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use flavfit_engine::runner::Shard;
use flavfit_input::config::Edits;
use flavfit_input::config::keys::EDIT_FLAGS;
use flavfit_input::error::Result;
use flavfit_input::results::FORMAT;
use flavfit_input::results::files::{FileNames, file_name, write_set};
use flavfit_output::report;
use serde_json::json;

use super::args::CONFIG;
use super::flags::{FigureFlags, LongFlags, parsed};
use super::key_flags::{values_of, values_of_groups};
use super::terminal::Terminal;
use crate::analysis::Analysis;
use crate::request::Request;
use crate::runs::{LongRun, checkpoint_path};
use crate::studies::shared::{Command, Product};

/// Does what the subcommand of a study was told to.
pub fn run(command: &Command, matches: &ArgMatches, terminal: &Terminal) -> Result<()> {
    let mut keys = values_of(command.keys, matches)?;
    keys.extend(values_of_groups(command.entry_keys, matches)?);
    let request = Request::new(command.name, &keys)?;

    let mut edits = Edits::from_keys(&values_of_groups(EDIT_FLAGS, matches)?)?;
    edits.seed = terminal.flags.seed;
    let config: &PathBuf = matches.get_one(CONFIG).expect("the parser requires a config");
    let control = terminal.control()?;
    let analysis = Analysis::load_with(config, &edits)?.with_control(control);

    match command.product {
        Product::Record => save_record(&analysis, &request, matches, terminal),
        Product::Audit => terminal.show(&mut analysis.ask_long(&request, LongRun::default()).record?),
        Product::Tables => save_tables(&analysis, &request, terminal),
    }
}

/// Answers a request, and writes its record with its tables and figures, or else its shard.
fn save_record(
    analysis: &Analysis,
    request: &Request,
    matches: &ArgMatches,
    terminal: &Terminal,
) -> Result<()> {
    let options =
        parsed::<FigureFlags>(matches).options(&terminal.flags, request.stem(), analysis.styles())?;
    let LongFlags { shard, resume } =
        if request.command.runs_toys { parsed(matches) } else { LongFlags::default() };
    let checkpoint = checkpoint_path(terminal.out(), analysis.name(), request, shard);
    let long_run = LongRun { checkpoint: Some(checkpoint.clone()), resume, shard, ..LongRun::default() };
    let record = terminal.account_for(analysis.ask_long(request, long_run))?;
    match shard {
        Some(shard) => announce_shard(shard, &checkpoint, terminal),
        None => terminal.deliver(record, terminal.out(), &options),
    }
}

fn announce_shard(shard: Shard, path: &Path, terminal: &Terminal) -> Result<()> {
    terminal.remark(&format!("Wrote shard {shard} to {}; `flavfit merge` joins the shards.", path.display()));
    terminal.print_if_json(&json!({"format": FORMAT, "shard": shard, "file": path.to_string_lossy()}))
}

/// Answers a request for tables of data, and writes each as a CSV file.
fn save_tables(analysis: &Analysis, request: &Request, terminal: &Terminal) -> Result<()> {
    let folder = terminal.out().join("scans").join(file_name(analysis.name())).join(request.stem());
    let mut names = FileNames::default();
    let mut files = Vec::new();
    for (name, columns) in &analysis.ask_for_tables(request)? {
        files.push((folder.join(names.claim(name) + ".csv"), report::of_cells(columns)));
    }
    let paths = write_set(files)?;
    terminal.wrote(&paths);
    let written: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    terminal.print_if_json(&json!({"files": written}))
}
