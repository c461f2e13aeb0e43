//! The flags that are no keys of a config or of a study: they choose where and how the work is done and shown.

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches};
use flavfit_engine::runner::Shard;
use flavfit_input::config::Style;
use flavfit_input::config::styles::Styles;
use flavfit_input::error::Result;
use flavfit_output::plot::OutputOptions;
use serde_json::json;

const FIGURES: &str = "Figures";
const LONG_RUNS: &str = "Long runs";

/// One group of flags, from the matches of a command that has them.
pub fn parsed<F: FromArgMatches>(matches: &ArgMatches) -> F {
    F::from_arg_matches(matches).expect("the parser has checked these flags")
}

/// The flags of every command.
#[derive(Clone, Args)]
#[command(next_help_heading = "Common options")]
pub struct CommonFlags {
    /// Write beneath this folder, into scans/ and plots/ [default: the current one]
    #[arg(long, short, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the record as JSON, in place of the tables
    #[arg(long, global = true)]
    pub json: bool,
    /// Draw no figures
    #[arg(long, global = true)]
    pub no_plots: bool,
    /// The number of threads, which changes no result [default: all cores]
    #[arg(long, short = 'j', global = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// The seed of the searches and of all toys [default: the config's, or 1]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Print no tables, progress or file names; warnings, errors and --json still show
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

/// The flags of every command that may draw figures.
#[derive(Args)]
pub struct FigureFlags {
    /// The formats to write [default: all]
    #[arg(long, value_delimiter = ',', value_parser = ["svg", "png", "pdf"], help_heading = FIGURES)]
    formats: Vec<String>,
    /// Put 1−CL on a logarithmic axis
    #[arg(long, help_heading = FIGURES)]
    log: bool,
    /// Always close in on the intervals and regions
    #[arg(long, help_heading = FIGURES)]
    zoom: bool,
    /// An experiment's label for the corner of every figure
    #[arg(long, value_name = "TEXT", help_heading = FIGURES)]
    experiment: Option<String>,
    /// One of the config's styles, or a YAML file with the keys of one
    #[arg(long, value_name = "NAME", help_heading = FIGURES)]
    style: Vec<String>,
}

impl FigureFlags {
    /// The options for files that are named after `stem`. `--style` may name any of `styles`.
    pub fn options(&self, common: &CommonFlags, stem: String, styles: &Styles) -> Result<OutputOptions> {
        let mut formats = OutputOptions::default().formats;
        if !self.formats.is_empty() {
            formats.retain(|format| self.formats.iter().any(|wanted| wanted == format.extension()));
        }
        Ok(OutputOptions {
            plots: !common.no_plots,
            formats,
            log: self.log,
            zoom: self.zoom,
            experiment: self.experiment.clone(),
            style: Style::from_keys(&json!({"style": self.style}), styles)?,
            stem,
        })
    }
}

/// The flags of every command that may run toys.
#[derive(Args, Default)]
pub struct LongFlags {
    /// Run share K of N of the toys, counted from 1; `flavfit merge` joins the shares
    #[arg(long, value_name = "K/N", value_parser = parse_shard, help_heading = LONG_RUNS)]
    pub shard: Option<Shard>,
    /// Go on from the checkpoint of an earlier run, or add toys to a finished one
    #[arg(long, help_heading = LONG_RUNS)]
    pub resume: bool,
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let shard = text.split_once('/').and_then(|(index, count)| {
        Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
    });
    let help = "write it as K/N, with K from 1 to N and N up to a million, such as 3/10";
    shard.filter(|shard| shard.is_valid()).ok_or(help)
}
