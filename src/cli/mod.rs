//! The command line: arguments, progress bars and exit codes.

mod args;
mod catalogue;
mod flags;
mod key_flags;
mod signals;
mod stored;
mod study;
mod terminal;

use std::ffi::OsString;

use clap::{ArgMatches, FromArgMatches};
use flavfit_input::config::schema;
use flavfit_input::error::{Error, Result};

use crate::studies::COMMANDS;
use args::{Utility, parser};
use flags::CommonFlags;
use terminal::{FAILED, Terminal};

/// The exit status when the work is done, even with warnings.
const DONE: u8 = 0;
/// The exit status for bad input or usage.
const BAD_INPUT: u8 = 2;

/// Does what the `flavfit` command does with these arguments, the program's name first, and gives its exit
/// status: 0 when done, 2 for bad input or usage, and 1 for anything else.
pub fn command_line(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let matches = match parser().try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(usage) => {
            // With no terminal left to print on, the status is all that can be given.
            let _ = usage.print();
            return if usage.use_stderr() { BAD_INPUT } else { DONE };
        }
    };
    let mut typed = vec!["flavfit".to_owned()];
    typed.extend(arguments.iter().skip(1).map(|argument| argument.to_string_lossy().into_owned()));
    let terminal = Terminal::new(flags::parsed::<CommonFlags>(&matches), typed);
    match run_on_threads(&matches, &terminal) {
        Ok(()) => DONE,
        Err(error) => {
            terminal.fail(&error);
            if matches!(error, Error::Input(_)) { BAD_INPUT } else { FAILED }
        }
    }
}

/// Runs the subcommand on a pool with the threads that were asked for.
fn run_on_threads(matches: &ArgMatches, terminal: &Terminal) -> Result<()> {
    // Zero threads mean all cores.
    let threads = terminal.flags.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::Failed(format!("cannot start the threads: {error}")))?;
    pool.install(|| run_subcommand(matches, terminal))
}

fn run_subcommand(matches: &ArgMatches, terminal: &Terminal) -> Result<()> {
    let (name, subcommand_matches) = matches.subcommand().expect("the parser requires a subcommand");
    if let Some(command) = COMMANDS.iter().find(|command| command.name == name) {
        return study::run(command, subcommand_matches, terminal);
    }
    match Utility::from_arg_matches(matches).expect("the parser has checked the arguments") {
        Utility::Plot(plot) => stored::plot(&plot, subcommand_matches, terminal),
        Utility::Export { result } => stored::export(&result, terminal),
        Utility::Merge { dir, events, figures } => stored::merge(&dir, &events, &figures, terminal),
        Utility::List { name: Some(name), .. } => catalogue::print_entry(&name, terminal),
        Utility::List { name: None, sources } => catalogue::list(sources, terminal),
        Utility::Init(init) => catalogue::init(init, terminal),
        Utility::Schema => terminal.print(&format!("{:#}\n", schema())),
        Utility::Completions { shell } => catalogue::completions(shell, terminal),
    }
}
