//! The commands and their help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::flags::{Assignments, Common, Figures, Grid, LongFlags, Source, Toys, assignments};

const EXAMPLES: &str = "\
Examples:
  flavfit run belle_glw                      a shipped analysis: tables, files and figures
  flavfit init my_fit.yaml                   a commented config to start from
  flavfit scan belle_glw phi3 --method plugin --toys 10000 --range 0:90 --points 46
  flavfit test belle_glw --fix r_B=0

Exit status: 0 done, 2 bad input or usage, 1 anything else.";

/// A frequentist global fitter for flavour physics: from formulas and measurements in YAML to 1−CL curves,
/// intervals, significances and figures.
#[derive(Parser)]
#[command(name = "flavfit", bin_name = "flavfit", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
#[expect(clippy::large_enum_variant, reason = "a process has one")]
pub enum Command {
    #[command(flatten)]
    Analyse(Box<Question>),
    /// Draw stored results again; several are overlaid
    Plot(Plot),
    /// Write a stored result as a HEPData submission, into DIR/scans/NAME/hepdata
    Export {
        /// A result's JSON file, or its folder
        result: PathBuf,
    },
    /// Join the shards beneath a folder into one result
    Merge {
        /// The folder that the shards' --out named, or one above all of them; also the default --out
        dir: PathBuf,
        #[command(flatten)]
        figures: Figures,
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
    Init {
        /// A shipped config to copy, or the file to write [default: analysis.yaml]
        #[arg(value_name = "NAME_OR_FILE")]
        first: Option<String>,
        /// The file to write the copy to [default: NAME.yaml]
        file: Option<PathBuf>,
        /// A shipped config or a library entry to copy
        #[arg(long, value_name = "NAME", conflicts_with = "file")]
        from: Option<String>,
    },
    /// Print the JSON Schema of a config, for editors
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The commands that read a config.
#[derive(Subcommand)]
pub enum Question {
    /// Fit, then run every scan and hypothesis of the config; write tables, files and figures
    Run {
        #[command(flatten)]
        source: Source,
        /// Add leave-one-out pulls, error budgets and indirect predictions
        #[arg(long)]
        diagnose: bool,
        /// Run this many toys a point wherever the config asks for toys
        #[arg(long, value_name = "N", allow_hyphen_values = true)]
        toys: Option<String>,
        #[command(flatten)]
        long: LongFlags,
    },
    /// Read and audit the inputs, with no fit
    Check(Source),
    /// Find every solution, with the goodness of fit and the pulls
    Fit {
        #[command(flatten)]
        source: Source,
        /// Also give the goodness of fit by this many toys
        #[arg(long, value_name = "N", value_parser = count)]
        toys: Option<u64>,
    },
    /// Run one of the config's scans, or scan any one or two parameters or quantities
    Scan {
        #[command(flatten)]
        source: Source,
        /// A scan of the config, or one or two names
        #[arg(required = true, num_args = 1..=2, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        grid: Grid,
        #[command(flatten)]
        toys: Toys,
        #[command(flatten)]
        long: LongFlags,
    },
    /// Compare the treatments of theory errors in one scan: a table and a figure
    Theory {
        #[command(flatten)]
        source: Source,
        /// A scan of the config, or one or two names
        #[arg(required = true, num_args = 1..=2, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        grid: Grid,
    },
    /// Test a hypothesis against the best fit: one of the config's, the one that --fix gives, or else all
    Test {
        #[command(flatten)]
        source: Source,
        /// A hypothesis of the config, or a name for the one that --fix gives
        name: Option<String>,
        /// Hold a parameter or a quantity at a value
        #[arg(long, value_name = "NAME=VALUE", value_parser = assignments)]
        fix: Vec<Assignments>,
        /// 1 for a discovery's one-sided significance, in which a deficit is no evidence [default: 2]
        #[arg(long, value_name = "1|2", allow_hyphen_values = true)]
        sides: Option<String>,
        /// Add toys until the significance has this Monte Carlo error, in σ
        #[arg(long, value_name = "ERROR", allow_hyphen_values = true)]
        precision: Option<String>,
        #[command(flatten)]
        toys: Toys,
        #[command(flatten)]
        long: LongFlags,
    },
    /// Give quantities with their profile intervals
    Predict {
        #[command(flatten)]
        source: Source,
        /// Names or formulas [default: every real quantity]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// Confidence levels, such as 0.9, 95% or 2sigma [default: 1σ and 2σ]
        #[arg(long, alias = "level", value_delimiter = ',', allow_hyphen_values = true)]
        levels: Vec<String>,
    },
    /// Give a function of a variable with its profile intervals: a table and a figure
    Band {
        #[command(flatten)]
        source: Source,
        /// A band of the config, or a formula
        name: String,
        /// The formula's variable
        #[arg(long, value_name = "NAME")]
        over: Option<String>,
        /// Its ends
        #[arg(long, value_name = "LOW:HIGH", allow_hyphen_values = true)]
        range: Option<String>,
        /// The number of points, ends included [default: 21]
        #[arg(long, value_name = "N", allow_hyphen_values = true)]
        points: Option<String>,
        /// Confidence levels, such as 0.9, 95% or 2sigma [default: 1σ and 2σ]
        #[arg(long, alias = "level", value_delimiter = ',', allow_hyphen_values = true)]
        levels: Vec<String>,
        /// A TeX-style label for the function
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// Test whether two sets of measurements agree
    Compare {
        #[command(flatten)]
        source: Source,
        /// Names of measurements, joined by commas; `*` matches any text
        first: String,
        /// The other set [default: all the rest]
        second: Option<String>,
        /// Also give the p-value by this many toys
        #[arg(long, value_name = "N", value_parser = count)]
        toys: Option<u64>,
    },
    /// Give errors against luminosity: a table and a figure
    Project {
        #[command(flatten)]
        source: Source,
        /// Parameters or quantities
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// The factors on the size of the data set [default: 1,2,5,10,20,50,100]
        #[arg(long, value_name = "X,Y,...", value_delimiter = ',', allow_hyphen_values = true)]
        factors: Vec<f64>,
        /// The measurements that grow; `*` matches any text [default: all]
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        of: Vec<String>,
    },
    /// Write one simulated data set, into DIR/scans/NAME/generated
    Generate {
        #[command(flatten)]
        source: Source,
        /// True values; the others are fitted [default: the truth of simulated events, or else the best fit]
        #[arg(long, value_name = "NAME=VALUE", value_parser = assignments)]
        at: Vec<Assignments>,
    },
    /// Fit many simulated data sets, and give the bias, the pulls and the coverage
    Closure {
        #[command(flatten)]
        source: Source,
        /// Parameters or quantities [default: those that the config scans, or else all parameters]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// True values; the others are fitted [default: the truth of simulated events, or else the best fit]
        #[arg(long, value_name = "NAME=VALUE", value_parser = assignments)]
        at: Vec<Assignments>,
        /// The data sets to draw
        #[arg(long, alias = "toys", value_name = "N", default_value_t = 300, value_parser = count)]
        experiments: u64,
    },
    /// Rank the nuisance parameters by their impact on a result
    Impacts {
        #[command(flatten)]
        source: Source,
        /// Parameters or quantities [default: those that the config scans, or else all parameters]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// Also give the joint impact of these; `*` matches any text
        #[arg(long, value_name = "NAME=PATTERN,...")]
        group: Vec<String>,
    },
    /// Show what drives the fit: leave-one-out pulls, error budgets and indirect predictions
    Diagnose {
        #[command(flatten)]
        source: Source,
        /// The names whose error to break down [default: those that the config scans]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Count how often each method's interval holds a true point
    Coverage(Coverage),
}

#[derive(Args)]
pub struct Coverage {
    #[command(flatten)]
    pub source: Source,
    /// The one or two names whose interval is tested
    #[arg(required = true, num_args = 1..=2, value_name = "NAME")]
    pub names: Vec<String>,
    /// A true point; repeat for more. Parameters that it leaves open take their profiled values
    #[arg(long, alias = "truth", required = true, value_name = "NAME=VALUE,...", value_parser = assignments)]
    pub at: Vec<Assignments>,
    /// The methods to compare
    #[arg(long, alias = "methods", value_delimiter = ',', default_value = "wilks,plugin")]
    pub method: Vec<String>,
    /// The data sets to draw at each true point
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    pub experiments: u64,
    /// Confidence levels, such as 0.9, 95% or 2sigma [default: 1σ and 2σ]
    #[arg(long, alias = "level", value_delimiter = ',', allow_hyphen_values = true)]
    pub levels: Vec<String>,
    /// The toys for each data set [default: 1000]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    pub toys: Option<String>,
    /// How toys are fitted: global or local [default: global]
    #[arg(long, alias = "toy_fits", value_name = "KIND")]
    pub toy_fits: Option<String>,
    /// berger_boos: the share of the nuisance parameters left outside their region [default: 0.001]
    #[arg(long, allow_hyphen_values = true)]
    pub beta: Option<String>,
    /// cls: the value that means no signal [default: 0]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub background: Option<String>,
    #[command(flatten)]
    pub long: LongFlags,
}

#[derive(Args)]
pub struct Plot {
    /// JSON files of results, or their folders
    #[arg(required = true, value_name = "RESULT")]
    pub results: Vec<PathBuf>,
    /// Draw only this scan, band, spectrum or entry of `figures`, or the scans over this name
    #[arg(long, alias = "figure", value_name = "NAME")]
    pub scan: Option<String>,
    /// Compare the intervals as bars, in place of the curves
    #[arg(long)]
    pub intervals: bool,
    /// What the legend calls each result; give one for each, in order
    #[arg(long, value_name = "TEXT")]
    pub label: Vec<String>,
    /// The folder under DIR/plots [default: the result's name, or `comparison` for several]
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub figures: Figures,
    #[command(flatten)]
    pub look: super::look::Look,
}

/// A whole number, which may be written `1e4`.
fn count(text: &str) -> Result<u64, &'static str> {
    text.parse::<f64>()
        .ok()
        .filter(|x| x.fract() == 0.0 && *x >= 1.0)
        .map(|x| x as u64)
        .ok_or("give a whole number, at least 1")
}
