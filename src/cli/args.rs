//! The parser of the command line. The subcommands that read a config come from the registry of studies.

use std::path::PathBuf;

use clap::{Arg, Args, Subcommand, value_parser};
use flavfit_input::config::keys::{EDIT_FLAGS, SERIES, STYLE};

use super::flags::{CommonFlags, FigureFlags, LongFlags};
use super::key_flags::{flags_of, flags_of_groups, without_full_stop};
use crate::studies::COMMANDS;
use crate::studies::shared::Command;

const ABOUT: &str = "A frequentist global fitter for flavour physics: from formulas and measurements in YAML to \
                     1−CL curves, intervals, significances and figures";

const EXAMPLES: &str = "\
Examples:
  flavfit run belle_glw                      a shipped analysis: tables, files and figures
  flavfit init my_fit.yaml                   a commented config to start from
  flavfit scan belle_glw phi3 --method plugin --toys 10000 --range 0:90 --points 46
  flavfit test belle_glw --fix r_B=0

Exit status: 0 done, 2 bad input or usage, 1 anything else.";

/// The help is wrapped at this many columns even on a wider terminal, since longer lines are hard to read.
const HELP_WIDTH: usize = 110;

/// The id of the positional argument that names the config.
pub const CONFIG: &str = "config";

/// The parser of the whole command line.
pub fn parser() -> clap::Command {
    let parser = clap::Command::new("flavfit").subcommands(COMMANDS.iter().map(study_parser));
    let parser = Utility::augment_subcommands(parser).mut_subcommand("plot", |plot| {
        plot.args(flags_of(STYLE.keys(), Some("Look")))
            .args(flags_of(SERIES.keys(), Some("Series (repeat a flag for each, in order)")))
    });
    // A group of flags brings its own doc comment as the description, so the real one is set last.
    CommonFlags::augment_args(parser)
        .bin_name("flavfit")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .after_help(EXAMPLES)
        .max_term_width(HELP_WIDTH)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

/// The subcommand of one study.
fn study_parser(command: &Command) -> clap::Command {
    let config = Arg::new(CONFIG)
        .value_name("CONFIG")
        .required(true)
        .value_parser(value_parser!(PathBuf))
        .help("A YAML file, a pyhf workspace, or the name of a shipped config (see `flavfit list`)");
    let mut parser = clap::Command::new(command.name)
        .arg(config)
        .args(flags_of(command.keys, None))
        .args(flags_of_groups(command.entry_keys));
    if command.runs_toys {
        parser = LongFlags::augment_args(parser);
    }
    FigureFlags::augment_args(parser.args(flags_of_groups(EDIT_FLAGS))).about(without_full_stop(command.help))
}

/// The commands that read no config.
#[derive(Subcommand)]
pub enum Utility {
    /// Draw stored results again; several are overlaid
    Plot(PlotFlags),
    /// Write a stored result as a HEPData submission, into DIR/scans/NAME/hepdata
    Export {
        /// A result's JSON file, or its folder
        result: PathBuf,
    },
    /// Join the shards beneath a folder into one result
    Merge {
        /// The folder that the shards' --out named, or one above all of them; also the default --out
        dir: PathBuf,
        /// A file of events that has moved, or a folder to look for it in
        #[arg(long, value_name = "PATH")]
        events: Vec<PathBuf>,
        #[command(flatten)]
        figures: FigureFlags,
    },
    /// Show the library and the shipped configs
    List {
        /// Print this entry's text
        name: Option<String>,
        /// Also show what each includes, and the source of every measurement
        #[arg(long, conflicts_with = "name")]
        sources: bool,
    },
    /// Write a commented starter, or an editable copy of a shipped config
    Init(InitFlags),
    /// Print the JSON Schema of a config, for editors
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The arguments of `plot`, but for the keys of a style.
#[derive(Args)]
pub struct PlotFlags {
    /// JSON files of results, or their folders
    #[arg(required = true, value_name = "RESULT")]
    pub results: Vec<PathBuf>,
    /// Draw only this scan, band, spectrum or entry of `figures`, or the scans over this name
    #[arg(long, value_name = "NAME")]
    pub scan: Option<String>,
    /// Compare the intervals as bars, in place of the curves
    #[arg(long)]
    pub intervals: bool,
    /// What the legend calls each result; give one for each, in order
    #[arg(long = "label", value_name = "TEXT")]
    pub labels: Vec<String>,
    /// The folder under DIR/plots [default: the result's name, or `comparison` for several]
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub figures: FigureFlags,
}

/// The arguments of `init`.
#[derive(Args)]
pub struct InitFlags {
    /// A shipped config to copy, or the file to write [default: analysis.yaml]
    pub name_or_file: Option<String>,
    /// The file to write the copy to [default: NAME.yaml]
    pub file: Option<PathBuf>,
    /// A shipped config or a library entry to copy
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    pub from: Option<String>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_keys_of_a_command_claim_one_flag() {
        super::parser().debug_assert();
    }
}
