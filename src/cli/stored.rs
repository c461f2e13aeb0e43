//! The commands that read stored results and shards.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use flavfit_input::config::Style;
use flavfit_input::config::keys::{SERIES, STYLE};
use flavfit_input::error::{Problem, Result};
use flavfit_input::results::files::file_name;
use flavfit_output::plot::{OutputOptions, overlay, save_pictures};
use flavfit_output::record::Record;
use serde_json::{Map, Value};

use super::args::PlotFlags;
use super::flags::FigureFlags;
use super::key_flags::values_of;
use super::terminal::Terminal;
use crate::analysis::Analysis;
use crate::runs::{checkpoint_path, find_shards};

/// Draws one result again, or overlays several. `matches` holds the flags of the style.
pub fn plot(flags: &PlotFlags, matches: &ArgMatches, terminal: &Terminal) -> Result<()> {
    let mut records = flags.results.iter().map(Record::load).collect::<Result<Vec<_>>>()?;
    label_scans(&mut records, &flags.labels)?;

    // One result's figures keep the names that its own command gave them.
    let mut folder = "comparison";
    let mut stem = OutputOptions::default().stem;
    if let [path] = &flags.results[..] {
        folder = &records[0].name;
        if path.is_file()
            && let Some(file_stem) = path.file_stem()
        {
            stem = file_stem.to_string_lossy().into_owned();
        }
    }
    let styles = records.iter().flat_map(|record| record.styles.clone()).collect();
    let mut options = flags.figures.options(&terminal.flags, stem, &styles)?;
    options.style = Style::from_keys(&style_keys(matches)?, &styles)?.over(&options.style);
    let pictures = overlay(&records, flags.scan.as_deref(), flags.intervals, &options)?;
    if options.plots {
        let folder = flags.name.as_deref().unwrap_or(folder);
        terminal.wrote(&save_pictures(&pictures, terminal.out(), folder, &options)?);
    }
    repeat_warnings(&records, terminal)
}

/// Gives the scans of each record its label for the legend, if there are any labels.
fn label_scans(records: &mut [Record], labels: &[String]) -> Result<()> {
    if !labels.is_empty() && labels.len() != records.len() {
        let message = format!("there are {} labels for {} results", labels.len(), records.len());
        return Err(Problem::new(message).help("give --label once for each result").into());
    }
    for (record, label) in records.iter_mut().zip(labels) {
        for scan in record.scans.values_mut() {
            scan.label = Some(label.clone());
        }
    }
    Ok(())
}

/// The keys of the style that the flags give. The n-th use of a series' flag goes to the n-th series.
fn style_keys(matches: &ArgMatches) -> Result<Value> {
    let mut series: Vec<Map<String, Value>> = Vec::new();
    for (key, given) in values_of(SERIES.keys(), matches)? {
        let values = given.as_array().cloned().unwrap_or_else(|| vec![given]);
        series.resize(series.len().max(values.len()), Map::new());
        for (look, value) in series.iter_mut().zip(values) {
            look.insert(key.clone(), value);
        }
    }
    let mut keys = values_of(STYLE.keys(), matches)?;
    keys.insert("series".to_owned(), series.into());
    Ok(keys.into())
}

/// Writes a result as a HEPData submission.
pub fn export(result: &Path, terminal: &Terminal) -> Result<()> {
    let record = Record::load(result)?;
    let folder = terminal.out().join("scans").join(file_name(&record.name)).join("hepdata");
    terminal.wrote(&record.export_hepdata(folder)?);
    repeat_warnings(&[record], terminal)
}

/// Prints the warnings of the records, which hold for whatever is made from them. `--json` gets the records too.
fn repeat_warnings(records: &[Record], terminal: &Terminal) -> Result<()> {
    for record in records {
        for warning in &record.warnings {
            terminal.warn(&format!("{}: {warning}", record.name));
        }
    }
    if !terminal.flags.json {
        return Ok(());
    }
    let texts: Vec<String> = records.iter().map(Record::to_json).collect();
    match &texts[..] {
        [only] => terminal.print(only),
        _ => terminal.print(&format!("[{}]\n", texts.join(","))),
    }
}

/// Merges the shards of each run beneath `dir`, and writes its result.
pub fn merge(dir: &Path, event_places: &[PathBuf], figures: &FigureFlags, terminal: &Terminal) -> Result<()> {
    let out = terminal.flags.out.as_deref().unwrap_or_else(|| folder_above_scans(dir));
    let control = terminal.control()?;
    for shards in find_shards(dir, event_places)? {
        let run = shards.representative();
        let checkpoint = checkpoint_path(out, &run.name, &run.request, None);
        let record = terminal.account_for(Analysis::merge(&shards, &control, checkpoint)?)?;
        let options = figures.options(&terminal.flags, run.request.stem(), &record.styles)?;
        terminal.deliver(record, out, &options)?;
    }
    Ok(())
}

/// `OUT`, if `dir` is `OUT/scans` or `OUT/scans/NAME`, so that the result lies beside its shards; else `dir` itself.
fn folder_above_scans(dir: &Path) -> &Path {
    if dir.join("scans").is_dir() {
        return dir;
    }
    let scans = dir.ancestors().take(2).find(|folder| folder.ends_with("scans"));
    scans.and_then(Path::parent).unwrap_or(dir)
}
