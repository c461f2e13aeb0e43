//! Reads styles, from a config, a file of their own or flags.

use std::fmt::Display;
use std::fs::File;
use std::io::Read as _;
use std::ops::RangeInclusive;
use std::path::Path;

use indexmap::IndexMap;

use super::files::Files;
use super::files::join;
use super::keys;
use super::library::Library;
use super::place::Place;
use super::reader::{ConfigReader, Fields};
use super::style::{
    Dash, FONT_SIZES, LENGTHS, LegendPlace, Marker, Ordinate, SHARES, SeriesStyle, Style, is_drawable,
};
use super::syntax::node::{ConfigNode, Read, quoted, unknown};
use super::syntax::yaml;
use crate::error::{Error, Result};

/// The most bytes that are read of a font file, so that a path to an endless device does no harm.
const FONT_BYTES: u64 = 64_000_000;

/// The styles that `style` may name.
pub type Styles = IndexMap<String, Style>;

impl Style {
    /// Reads the keys of a style from YAML or JSON text.
    pub fn from_yaml(text: &str) -> Result<Self> {
        let (files, source) = Files::for_text(text, "style", Library::default())?;
        read_alone(files, &yaml::parse(&source)?, &Styles::new())
    }

    /// Reads a style from flags or arguments, whose `style` may name one of `known`, or a file.
    #[doc(hidden)]
    pub fn from_keys(keys: &serde_json::Value, known: &Styles) -> Result<Self> {
        let files = Files::in_folder(Path::new(""), Library::default());
        read_alone(files, &ConfigNode::from_json(keys, &Place::default()), known)
    }
}

/// Reads a style that is no part of a config, and fails with all its problems.
fn read_alone(files: Files, node: &ConfigNode, known: &Styles) -> Result<Style> {
    let reader = ConfigReader::new(files);
    let style = reader.flawless(|| Ok(read(&reader.fields(node, &keys::STYLE)?, known)));
    style.ok_or_else(|| Error::Input(reader.problems.take()))
}

/// Reads the value of a key `style`, which is one style or a list of them, of which the later ones win.
pub(super) fn chosen(reader: &ConfigReader, node: &ConfigNode, known: &Styles) -> Read<Style> {
    let mut style = Style::default();
    for item in node.items() {
        style = one_chosen(reader, item, known)?.over(&style);
    }
    Ok(style)
}

/// Reads a style that is given by its keys, by its name, or by the name of a file that holds it.
fn one_chosen(reader: &ConfigReader, node: &ConfigNode, known: &Styles) -> Read<Style> {
    let Some(name) = node.as_text() else { return Ok(read(&reader.fields(node, &keys::STYLE)?, known)) };
    if let Some(style) = known.get(name) {
        return Ok(style.clone());
    }
    if !name.contains('.') {
        return Err(unknown(&node.place, "style", name, known.keys().map(String::as_str)));
    }
    let tree = yaml::parse(&reader.open(node)?)?;
    let fields = reader.fields(&tree, &keys::STYLE)?;
    fields.refuse(&["style"], "cannot stand in the file of a style");
    Ok(written_style(&fields))
}

/// Reads the keys of a style among `fields`, and lays them over any style that the key `style` names.
pub(super) fn read(fields: &Fields, known: &Styles) -> Style {
    let written = written_style(fields);
    let base = fields.read("style", |node| chosen(fields.reader, node, known));
    written.over(&base.unwrap_or_default())
}

/// Reads all the keys of a style but `style` itself.
fn written_style(fields: &Fields) -> Style {
    Style {
        x_title: fields.read("x_title", ConfigNode::string),
        y_title: fields.read("y_title", ConfigNode::string),
        x_range: fields.read("x_range", axis_range),
        y_range: fields.read("y_range", axis_range),
        ordinate: fields.read("ordinate", |node| node.choice("ordinate", Ordinate::ALL)),
        series: fields.read("series", |node| all_series(fields.reader, node)).unwrap_or_default(),
        legend: fields.read("legend", |node| node.choice("place for the legend", LegendPlace::ALL)),
        text: fields.read("text", placed_texts).unwrap_or_default(),
        stamp: fields.read("stamp", stamp).flatten(),
        width: fields.read("width", |node| within(node, LENGTHS)),
        height: fields.read("height", |node| within(node, LENGTHS)),
        font_size: fields.read("font_size", |node| within(node, FONT_SIZES)),
        font: fields.read("font", |node| font(fields.reader, node)).unwrap_or_default(),
        editable_text: fields.read("editable_text", ConfigNode::flag),
    }
}

/// Reads a number that must lie in a range.
fn within(node: &ConfigNode, allowed: RangeInclusive<f64>) -> Read<f64> {
    match node.number() {
        Ok(number) if allowed.contains(&number) => Ok(number),
        _ => Err(node.expected(&format!("a number from {} to {}", allowed.start(), allowed.end()))),
    }
}

/// Reads a map from texts to their places in the frame.
fn placed_texts(node: &ConfigNode) -> Read<IndexMap<String, [f64; 2]>> {
    let mut texts = IndexMap::new();
    for pair in node.pairs()? {
        let [x, y] = pair.value.each(|share| within(share, SHARES))?[..] else {
            return Err(pair.value.expected("`[x, y]`, each from 0 to 1"));
        };
        texts.insert(pair.key.clone(), [x, y]);
    }
    Ok(texts)
}

/// Reads the text of the stamp. `true` keeps the usual text, and `false` gives an empty one.
fn stamp(node: &ConfigNode) -> Read<Option<String>> {
    match node.flag() {
        Ok(true) => Ok(None),
        Ok(false) => Ok(Some(String::new())),
        Err(_) => node.string().map(Some),
    }
}

fn axis_range(node: &ConfigNode) -> Read<[f64; 2]> {
    match node.each(ConfigNode::number)?[..] {
        [low, high] if is_drawable([low, high]) => Ok([low, high]),
        [low, high] => Err(node
            .problem(format!("an axis cannot run from {low} to {high}"))
            .help("give two different ends, the lower one first")),
        _ => Err(node.expected("the two ends of an axis")),
    }
}

/// Reads the styles of series: a map by their names, or a list, whose items are numbered from 1.
fn all_series(reader: &ConfigReader, node: &ConfigNode) -> Read<IndexMap<String, SeriesStyle>> {
    let mut styles = IndexMap::new();
    if node.is_list() {
        for (index, item) in node.items().iter().enumerate() {
            styles.insert((index + 1).to_string(), one_series(reader, item)?);
        }
    } else {
        for pair in node.pairs()? {
            styles.insert(pair.key.clone(), one_series(reader, &pair.value)?);
        }
    }
    Ok(styles)
}

fn one_series(reader: &ConfigReader, node: &ConfigNode) -> Read<SeriesStyle> {
    let fields = reader.fields(node, &keys::SERIES)?;
    let opacity = |node: &ConfigNode| if node.flag() == Ok(false) { Ok(0.0) } else { within(node, SHARES) };
    Ok(SeriesStyle {
        colour: fields.read("colour", colour).or(fields.read("color", colour)),
        dash: fields.read("dash", |node| node.choice("dash", Dash::ALL)),
        fill: fields.read("fill", opacity),
        label: fields.read("label", ConfigNode::string),
        marker: fields.read("marker", |node| node.choice("marker", Marker::ALL)),
    })
}

/// Reads an opaque colour of CSS, as red, green and blue.
fn colour(node: &ConfigNode) -> Read<[u8; 3]> {
    match node.as_text().map(str::parse::<svgtypes::Color>) {
        Some(Ok(colour)) if colour.alpha == u8::MAX => Ok([colour.red, colour.green, colour.blue]),
        _ => {
            let help = "use a name of CSS, such as navy, or '#0062a3' in quotes; `fill` sets the opacity";
            Err(node.expected("a colour").help(help))
        }
    }
}

/// Reads the name of a built-in family, or the files of up to three faces, whose paths it gives from the current folder.
fn font(reader: &ConfigReader, node: &ConfigNode) -> Read<Vec<String>> {
    if let Some(family @ ("sans" | "serif")) = node.as_text() {
        return Ok(vec![family.to_owned()]);
    }
    if !(1..=3).contains(&node.items().len()) {
        return Err(node.expected("the files of a regular, an italic and a bold face"));
    }
    node.each(|face| {
        let path = reader.files.path(&join(face.place.file(), face.text()?)).to_string_lossy().into_owned();
        // A stored config is read again where its fonts may not be, and then draws nothing.
        if reader.files.is_on_disk()
            && let Err(cause) = font_data(&path)
        {
            return Err(face.problem(cause).help("use `sans`, `serif`, or the path of a .ttf or .otf file"));
        }
        Ok(path)
    })
}

/// The bytes of a font file, or why figures cannot use it.
pub fn font_data(path: &str) -> Result<Vec<u8>, String> {
    let failure = |cause: &dyn Display| format!("cannot read the font {}: {cause}", quoted(path));
    let mut data = Vec::new();
    let file = File::open(path).map_err(|error| failure(&error))?;
    file.take(FONT_BYTES).read_to_end(&mut data).map_err(|error| failure(&error))?;
    let face = ttf_parser::Face::parse(&data, 0).map_err(|error| failure(&error))?;
    if face.glyph_index('0').and_then(|digit| face.glyph_bounding_box(digit)).is_none() {
        return Err(failure(&"it has no outlines of digits"));
    }
    Ok(data)
}
