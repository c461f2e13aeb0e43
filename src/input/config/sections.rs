//! Reads the merged entries of a config, section by section, in the order in which they depend on each other.

use rustc_hash::FxHashSet;

use super::definitions::{self, stand_in};
use super::include::{MergedConfig, SectionEntry};
use super::limits::{self, exceeded};
use super::measurement::ReadMeasurement;
use super::reader::ConfigReader;
use super::syntax::node::{ConfigNode, Read, quoted, unknown};
use super::{
    Config, Edits, HypothesisSpec, Parameter, Place, Quantity, ScanSpec, audit, average, edits, joined_names,
    keys, measurement, names, predicted_by, requests, settings, styles,
};

/// The figures of a fit that belong to no scan, band or measurement.
const FIT_FIGURES: [&str; 4] = ["pulls", "chi2", "correlations", "forest"];

/// Reads a whole config, which begins at `place`.
///
/// Most problems are reported to `reader`, and the reading goes on. Only a limit that is passed ends it.
pub fn read(reader: &ConfigReader, merged: &MergedConfig, edits: &Edits, place: &Place) -> Read<Config> {
    let mut config = Config { title: merged.title.clone(), place: place.clone(), ..Config::default() };
    reader.defined_names.borrow_mut().extend(merged.definitions().map(|entry| entry.name.clone()));
    for entry in &merged.entries {
        read_standalone(reader, entry, &mut config);
        // Each entry may be a long vector, so stop as soon as there are too many.
        if config.parameters.len() > limits::PARAMETERS {
            audit::check_parameters(&config)?;
        }
    }

    read_measurements(reader, merged, edits, &mut config)?;
    check_replaced_events(reader, merged, edits);
    // Other entries may still name a measurement that is removed, or that a flag leaves out.
    let mut measurements = merged.names("measurements");
    measurements.extend(merged.removed.iter().map(String::as_str));
    for entry in merged.section("predicted_by") {
        reader.keep(filled(entry).and_then(|_| predicted_by::apply(entry, &measurements, &mut config)));
    }
    audit::check_parameters(&config)?;

    read_requests(reader, merged, &measurements, &mut config);
    read_styles(reader, merged, &mut config);
    read_figures(reader, merged, &measurements, &mut config);
    requests::check_grids(&config, config.scans.values())?;

    edits::apply(reader, edits, &mut config);
    if config.settings.scale_factor {
        average::apply(reader, &mut config);
    }
    audit::run(reader, &config, config.measurements.len() == measurements.len());
    Ok(config)
}

/// The value of an entry, which may not be blank.
fn filled(entry: &SectionEntry) -> Read<&ConfigNode> {
    if entry.name.is_empty() {
        return Err(entry.pair.place.problem("this entry has no name"));
    }
    if !entry.pair.value.is_blank() {
        return Ok(&entry.pair.value);
    }
    let help = match entry.section {
        "parameters" => "give it a `range`, or write `{}` for no bounds",
        "settings" => "give it a value",
        _ => "fill it in, indented below its name",
    };
    let problem = entry.pair.place.problem(format!("{} is left blank", quoted(&entry.name)));
    Err(problem.help(format!("{help}; to leave out an included entry, list it under `remove`")))
}

/// Reads an entry if it is of a kind that needs no other.
fn read_standalone(reader: &ConfigReader, entry: &SectionEntry, config: &mut Config) {
    let name = &entry.name;
    match entry.section {
        "constants" | "parameters" | "functions" | "quantities" | "templates" => {
            if reader.keep(names::check(name, &entry.pair.place)).is_some() {
                read_definition(reader, entry, config);
            } else if !name.chars().all(char::is_alphabetic) {
                // A reserved word is not noted: formulas can read it, so what fails in them has another cause.
                config.refused_names.push(name.clone());
            }
        }
        "constraints" => {
            if let Some(formula) = reader.keep(filled(entry).and_then(ConfigNode::formula)) {
                config.constraints.insert(name.clone(), formula);
            }
        }
        "projection" => config.projection = reader.keep(requests::projection(reader, &entry.pair.value)),
        // The setting `style` may name an entry of `styles`, and so waits for those.
        "settings" if name != "style" => {
            reader.keep(filled(entry).and_then(|node| settings::read(&mut config.settings, name, node)));
        }
        _ => {}
    }
}

/// Reads an entry that formulas can name. A faulty one gets a stand-in, so that its uses raise no more problems.
fn read_definition(reader: &ConfigReader, entry: &SectionEntry, config: &mut Config) {
    let SectionEntry { section, name, pair } = entry;
    let place = &pair.place;
    match *section {
        "constants" => {
            for (name, node) in definitions::elements(reader, name, &pair.value) {
                let formula = reader.keep(filled(entry).and_then(|_| node.formula()));
                config.constants.insert(name, formula.unwrap_or_else(|| stand_in(place)));
            }
        }
        "parameters" => {
            let elements = reader.keep(filled(entry).and_then(|_| definitions::parameters(reader, pair)));
            let unbounded =
                || vec![(name.clone(), Parameter { place: place.clone(), ..Parameter::default() })];
            config.parameters.extend(elements.unwrap_or_else(unbounded));
        }
        "functions" => {
            config.functions.insert(name.clone(), definitions::function(reader, pair, filled(entry)));
        }
        "quantities" => {
            for (name, node) in definitions::elements(reader, name, &pair.value) {
                let quantity = reader.keep(filled(entry).and_then(|_| definitions::quantity(reader, node)));
                let constant = || Quantity { formula: stand_in(place), ..Quantity::default() };
                config.quantities.insert(name, quantity.unwrap_or_else(constant));
            }
        }
        "templates" => {
            if let Some(template) =
                reader.flawless(|| measurement::whole::events::template(reader, filled(entry)?))
            {
                config.templates.insert(name.clone(), template);
            }
        }
        _ => {}
    }
}

/// Reads the measurements that `edits` leave in, and adds the parameters that they bring along.
fn read_measurements(
    reader: &ConfigReader,
    merged: &MergedConfig,
    edits: &Edits,
    config: &mut Config,
) -> Read<()> {
    let active: FxHashSet<_> =
        edits::active(reader, edits, &merged.names("measurements")).into_iter().collect();
    let mut value_count = 0;
    let mut brought = Vec::new();
    for entry in merged.section("measurements").filter(|entry| active.contains(entry.name.as_str())) {
        if reader.keep(filled(entry)).is_none() {
            continue;
        }
        let replacements = edits.events.iter().filter(|(name, _)| *name == entry.name);
        let event_files: Vec<_> =
            replacements.map(|(_, file)| ConfigNode::cell(file, Place::default())).collect();
        let ReadMeasurement { measurement, parameters } =
            measurement::read(reader, &entry.pair, &event_files);
        brought.extend(parameters);
        value_count += measurement.values.len();
        if value_count > limits::VALUES {
            return Err(entry.pair.place.problem(exceeded("measured values", limits::VALUES)));
        }
        if !measurement.values.is_empty() {
            config.measurements.insert(entry.name.clone(), measurement);
        }
    }
    joined_names::add(reader, brought, config);
    Ok(())
}

/// Reports each file of events that `edits` give to a name that is no measurement of events.
fn check_replaced_events(reader: &ConfigReader, merged: &MergedConfig, edits: &Edits) {
    let with_events = merged.section("measurements").filter(|entry| entry.pair.value.get("events").is_some());
    let known: Vec<&str> = with_events.map(|entry| entry.name.as_str()).collect();
    for (name, _) in &edits.events {
        if !known.contains(&name.as_str()) {
            reader.report(unknown(&Place::default(), "measurement of events", name, known.iter().copied()));
        }
    }
}

/// Reads scans, hypotheses and bands. Any that has a problem is left out.
fn read_requests(reader: &ConfigReader, merged: &MergedConfig, measurements: &[&str], config: &mut Config) {
    for entry in merged.section("scans") {
        let base = ScanSpec { place: entry.pair.place.clone(), ..ScanSpec::blank(config.settings.method) };
        if let Some(mut scan) = reader.flawless(|| requests::scan(reader, filled(entry)?, base, measurements))
        {
            let is_in_use = |name: &String| config.measurements.contains_key(name);
            if let Some(only) = &mut scan.only {
                only.retain(is_in_use);
            }
            scan.drop.retain(is_in_use);
            config.scans.insert(entry.name.clone(), scan);
        }
    }
    for entry in merged.section("hypotheses") {
        let base = HypothesisSpec {
            place: entry.pair.place.clone(),
            ..HypothesisSpec::blank(config.settings.method)
        };
        if let Some(hypothesis) = reader.flawless(|| requests::hypothesis(reader, filled(entry)?, base)) {
            config.hypotheses.insert(entry.name.clone(), hypothesis);
        }
    }
    for entry in merged.section("bands") {
        if let Some(band) = reader.flawless(|| requests::band(reader, filled(entry)?, None)) {
            config.bands.insert(entry.name.clone(), band);
        }
    }
}

/// Reads the named styles, each of which may build on those above it, and then the style of all figures.
fn read_styles(reader: &ConfigReader, merged: &MergedConfig, config: &mut Config) {
    for entry in merged.section("styles") {
        let fields = reader.keep(filled(entry).and_then(|node| reader.fields(node, &keys::STYLE)));
        let style = fields.map(|fields| styles::read(&fields, &config.styles));
        config.styles.insert(entry.name.clone(), style.unwrap_or_default());
    }
    if let Some(entry) = merged.section("settings").find(|entry| entry.name == "style") {
        let style = filled(entry).and_then(|node| styles::chosen(reader, node, &config.styles));
        config.settings.style = reader.keep(style).unwrap_or_default();
    }
}

/// Reads figures. An entry either restyles a figure that is drawn anyway, or asks for a new one.
fn read_figures(reader: &ConfigReader, merged: &MergedConfig, measurements: &[&str], config: &mut Config) {
    let scans = merged.names("scans");
    let subjects = [&scans, &merged.names("bands"), measurements, &FIT_FIGURES].concat();
    for entry in merged.section("figures") {
        // A figure that is drawn anyway is named after its subject, perhaps with a suffix after `_`.
        let mut suffixes = subjects.iter().filter_map(|subject| entry.name.strip_prefix(subject));
        let is_drawn = suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('_'));
        if let Some(figure) =
            reader.flawless(|| requests::figure(reader, filled(entry)?, config, &scans, is_drawn))
        {
            config.figures.insert(entry.name.clone(), figure);
        }
    }
}
