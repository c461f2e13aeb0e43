//! Reads a measurement of unbinned events, and a template, which is a shape made from simulated events.
//!
//! The measurement gets one value for each sample of events. The `categories` split the events into samples,
//! and with no categories there is one. The events are selected and counted later, once formulas can be
//! evaluated.

use super::entry::{ReadMeasurement, WholeEntry};
use super::event_source::{self, CategoryLabels};
use crate::config::events::{Component, EventSource, Events, Observable, Template};
use crate::config::limits::{self, exceeded};
use crate::config::measurement::row::blank_value;
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{ConfigNode, Pair, Read};
use crate::config::{Datum, Formula, Measurement, Place, Value, keys, names};

/// The most observables that a template can be a function of.
const MOST_TEMPLATE_OBSERVABLES: usize = 2;

/// Reads a measurement that has the key `events`.
pub(super) fn read(entry: &WholeEntry<'_>) -> Read<ReadMeasurement> {
    let fields = entry.fields;
    let mut observables = read_observables(fields.reader, fields.need("observables")?, limits::OBSERVABLES)?;
    let components = at_least_one(fields.need("components")?)?.iter();
    let components = components.map(|pair| read_component(fields.reader, pair)).collect::<Read<Vec<_>>>()?;

    let mut samples = vec![whole_sample(&components, &fields.need("events")?.place)];
    let mut categories = CategoryLabels::new();
    for pair in fields.get("categories").map_or(Ok(&[][..]), ConfigNode::pairs)? {
        let category = EventCategory::read(pair)?;
        if samples.len() * category.labels.len() > limits::SAMPLES {
            return Err(pair.value.problem(exceeded("samples of a measurement", limits::SAMPLES)));
        }
        samples = samples.iter().flat_map(|sample| category.split(sample)).collect();
        categories.insert(category.column, if category.is_numeric { Vec::new() } else { category.labels });
    }
    if categories.is_empty() {
        samples[0].name = "events".into();
    }

    let source = read_source(entry, &mut observables, &categories)?;
    let events = Events { source, observables, components, categories, ..Events::default() };
    Ok(Measurement { values: samples, events: Some(Box::new(events)), ..Measurement::default() }.into())
}

/// Reads an entry under `templates`.
pub fn template(reader: &ConfigReader, node: &ConfigNode) -> Read<Template> {
    let fields = reader.fields(node, &keys::TEMPLATE)?;
    let mut observables = read_observables(reader, fields.need("observables")?, MOST_TEMPLATE_OBSERVABLES)?;
    let source =
        event_source::read(&fields, fields.need("file")?.items(), &mut observables, &CategoryLabels::new())?;
    let smoothing = fields.read("smoothing", ConfigNode::positive).unwrap_or(1.0);
    Ok(Template { source, observables, smoothing, density: None })
}

/// The entries of a map that must not be empty.
fn at_least_one(map: &ConfigNode) -> Read<&[Pair]> {
    match map.pairs()? {
        [] => Err(map.expected("at least one entry")),
        pairs => Ok(pairs),
    }
}

/// Reads the map under `observables`, which may have at `most` so many entries.
fn read_observables(reader: &ConfigReader, map: &ConfigNode, most: usize) -> Read<Vec<Observable>> {
    let pairs = at_least_one(map)?;
    if pairs.len() > most {
        return Err(map.problem(exceeded("observables here", most)));
    }
    pairs.iter().map(|pair| read_observable(reader, pair)).collect()
}

/// Reads one observable. With no `formula`, it is the file's column of the same name.
fn read_observable(reader: &ConfigReader, entry: &Pair) -> Read<Observable> {
    names::check(&entry.key, &entry.place)?;
    let (range, fields) = reader.fields_or(&entry.value, &keys::OBSERVABLE, "range")?;
    let range = range.ok_or_else(|| fields.missing("range"))?.two_formulas()?;
    if let Some(end) = range.iter().find(|end| end.is_infinite()) {
        return Err(end.place.problem("the range of an observable must be finite"));
    }
    let column_of_name = Formula { text: entry.key.clone(), place: entry.place.clone() };
    Ok(Observable {
        name: entry.key.clone(),
        formula: fields.read("formula", ConfigNode::formula).unwrap_or(column_of_name),
        range,
        label: fields.read("label", ConfigNode::string),
        unit: fields.read("unit", ConfigNode::string),
        bins: fields.read("bins", read_bin_count),
    })
}

fn read_bin_count(node: &ConfigNode) -> Read<usize> {
    Ok(node.count("bins", 2, limits::BINS as u64)? as usize)
}

fn read_component(reader: &ConfigReader, entry: &Pair) -> Read<Component> {
    let fields = reader.fields(&entry.value, &keys::COMPONENT)?;
    Ok(Component {
        name: entry.key.clone(),
        size: fields.need("yield")?.formula()?,
        shape: fields.need("shape")?.formula()?,
        label: fields.read("label", ConfigNode::string),
    })
}

/// The value that stands for all events together. Its prediction is the sum of the yields.
fn whole_sample(components: &[Component], place: &Place) -> Value {
    let yields: Vec<_> = components.iter().map(|component| format!("({})", component.size.text)).collect();
    let prediction = Formula { text: yields.join(" + "), place: components[0].size.place.clone() };
    Value { datum: Datum::Events(0.0), ..blank_value(prediction, place) }
}

/// A column of the file that splits the events into samples.
struct EventCategory {
    column: String,
    /// The entries that the column may have, as the config writes them.
    labels: Vec<String>,
    /// The number that formulas see for each label: the label itself if all are numbers, and otherwise its
    /// index.
    codes: Vec<f64>,
    is_numeric: bool,
}

impl EventCategory {
    fn read(entry: &Pair) -> Read<Self> {
        names::check(&entry.key, &entry.place)?;
        let labels = entry.value.each(ConfigNode::string)?;
        let numbers = entry.value.each(ConfigNode::number).ok();
        let is_numeric = numbers.is_some();
        let codes = numbers.unwrap_or_else(|| (0..labels.len()).map(|index| index as f64).collect());
        let is_repeated =
            |index: usize| labels[..index].contains(&labels[index]) || codes[..index].contains(&codes[index]);
        if labels.is_empty() || (0..labels.len()).any(is_repeated) {
            return Err(entry.value.expected("a list of different values"));
        }
        Ok(Self { column: entry.key.clone(), labels, codes, is_numeric })
    }

    /// Splits a sample into one for each label, with names such as `year=2012,charge=-1`.
    fn split(&self, sample: &Value) -> Vec<Value> {
        let separator = if sample.name.is_empty() { "" } else { "," };
        let mut parts = Vec::new();
        for (label, &code) in self.labels.iter().zip(&self.codes) {
            let mut part = sample.clone();
            part.name = format!("{}{separator}{}={label}", sample.name, self.column);
            part.variables.push((self.column.clone(), code));
            parts.push(part);
        }
        parts
    }
}

/// Reads the key `events`, which names files or asks for a simulation. The entry's `event_files` overrule
/// both.
fn read_source(
    entry: &WholeEntry<'_>,
    observables: &mut [Observable],
    categories: &CategoryLabels,
) -> Read<EventSource> {
    let (file, fields) =
        entry.fields.reader.fields_or(entry.fields.need("events")?, &keys::EVENTS, "file")?;
    if !entry.event_files.is_empty() {
        return event_source::read(&fields, entry.event_files, observables, categories);
    }
    if let Some(truth) = fields.get("simulate") {
        fields.refuse(&["file", "tree", "where", "weight"], "cannot go with `simulate`");
        let seed = fields.read("seed", |node| node.whole(0)).unwrap_or(1);
        let simulate = Some(truth.assignments()?);
        return Ok(EventSource { simulate, seed, place: truth.place.clone(), ..EventSource::default() });
    }
    fields.refuse(&["seed"], "goes with `simulate`");
    event_source::read(&fields, file.ok_or_else(|| fields.missing("file"))?.items(), observables, categories)
}
