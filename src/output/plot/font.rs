//! The embedded fonts and the user's own, and their glyphs as outlines that need no font on the reader's machine.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{LazyLock, Mutex, PoisonError};

use flavfit_input::config::styles::font_data;
use ttf_parser::{Face, GlyphId, OutlineBuilder, name_id};

use crate::text::{escape_xml, printable};

/// The units to the em in which the outlines of all fonts are given.
pub const UNITS_PER_EM: f64 = 2048.0;

/// One of the faces of a font.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaceKind {
    Roman,
    Italic,
    Bold,
    /// The embedded face that supplies the characters which the others lack.
    Fallback,
}

/// A family of faces.
#[derive(Clone, Copy)]
pub struct Font(&'static Family);

struct Family {
    /// The faces, in the order of `FaceKind`.
    faces: [Face<'static>; 4],
    /// The top of each glyph that has been measured, in its face's units. To find one means tracing its outline.
    tops: Mutex<BTreeMap<Glyph, i16>>,
    /// The glyph of each character that has been looked up in a wanted face. A layout asks for each many times.
    glyphs: Mutex<BTreeMap<(char, FaceKind), Glyph>>,
}

/// A glyph of one of a font's faces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glyph {
    pub face: FaceKind,
    pub id: u16,
}

/// The room that a glyph takes, in points.
pub struct GlyphSize {
    /// The distance from the glyph's origin to that of the next.
    pub advance: f64,
    /// How far the glyph reaches above the baseline.
    pub height: f64,
}

impl Default for Font {
    fn default() -> Self {
        static SANS: LazyLock<Font> = LazyLock::new(|| {
            Font::from_files(&[dejavu::sans::regular(), dejavu::sans::oblique(), dejavu::sans::bold()])
        });
        *SANS
    }
}

impl Font {
    /// A font from the checked files of a roman, an italic and a bold face. The roman stands in for a missing one.
    fn from_files(files: &[&'static [u8]]) -> Self {
        let file = |face: FaceKind| *files.get(face as usize).unwrap_or(&files[0]);
        let fallback = dejavu::sans::regular();
        let faces = [file(FaceKind::Roman), file(FaceKind::Italic), file(FaceKind::Bold), fallback]
            .map(|data| Face::parse(data, 0).expect("the font was checked"));
        Self(Box::leak(Box::new(Family { faces, tops: Mutex::default(), glyphs: Mutex::default() })))
    }

    /// The font that a style names: `sans`, `serif` or the paths of its faces. It is read once, and kept for good.
    pub fn named(names: &[String]) -> Result<Self, String> {
        static LOADED: Mutex<BTreeMap<Vec<String>, Font>> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(font) = loaded.get(names) {
            return Ok(*font);
        }
        let font = Self::load(names)?;
        loaded.insert(names.to_vec(), font);
        Ok(font)
    }

    fn load(names: &[String]) -> Result<Self, String> {
        match names.first().map(String::as_str) {
            None | Some("sans") => Ok(Self::default()),
            Some("serif") => Ok(Self::from_files(&[
                dejavu::serif::regular(),
                dejavu::serif::italic(),
                dejavu::serif::bold(),
            ])),
            Some(_) => {
                let mut files: Vec<&'static [u8]> = Vec::new();
                for path in names {
                    files.push(font_data(path)?.leak());
                }
                Ok(Self::from_files(&files))
            }
        }
    }

    fn face(self, kind: FaceKind) -> &'static Face<'static> {
        &self.0.faces[kind as usize]
    }

    /// The bytes of each face's file.
    pub fn files(self) -> impl Iterator<Item = &'static [u8]> {
        self.0.faces.iter().map(|face| face.raw_face().data)
    }

    /// The attributes with which SVG text asks for one of the faces.
    pub fn svg_attributes(self, kind: FaceKind) -> String {
        let face = self.face(kind);
        let name_with_id = |id: u16| {
            face.names().into_iter().filter(|name| name.name_id == id).find_map(|name| name.to_string())
        };
        let family = name_with_id(name_id::TYPOGRAPHIC_FAMILY).or_else(|| name_with_id(name_id::FAMILY));
        // The name comes from the user's file, and must not end its quotes.
        let family = escape_xml(&printable(&family.unwrap_or_default().replace(['\'', '\\'], "")));
        let slant = match face.style() {
            ttf_parser::Style::Normal => "normal",
            ttf_parser::Style::Italic => "italic",
            ttf_parser::Style::Oblique => "oblique",
        };
        let weight = face.weight().to_number();
        format!(r#"font-family="'{family}'" font-style="{slant}" font-weight="{weight}""#)
    }

    /// The glyph of a character in the wanted face, or else in one that has it, or else a box.
    pub fn glyph(self, character: char, wanted: FaceKind) -> Glyph {
        let in_face = |face| self.face(face).glyph_index(character).map(|id| Glyph { face, id: id.0 });
        let empty_box = Glyph { face: FaceKind::Fallback, id: 0 };
        let look_up = || {
            [wanted, FaceKind::Roman, FaceKind::Fallback].into_iter().find_map(in_face).unwrap_or(empty_box)
        };
        let mut glyphs = self.0.glyphs.lock().unwrap_or_else(PoisonError::into_inner);
        *glyphs.entry((character, wanted)).or_insert_with(look_up)
    }

    pub fn measure(self, glyph: Glyph, font_size: f64) -> GlyphSize {
        let face = self.face(glyph.face);
        let id = GlyphId(glyph.id);
        let scale = font_size / f64::from(face.units_per_em());
        let mut tops = self.0.tops.lock().unwrap_or_else(PoisonError::into_inner);
        let top =
            tops.entry(glyph).or_insert_with(|| face.glyph_bounding_box(id).map_or(0, |bounds| bounds.y_max));
        GlyphSize {
            advance: scale * f64::from(face.glyph_hor_advance(id).unwrap_or(0)),
            height: scale * f64::from(*top),
        }
    }

    /// The outline of a glyph as SVG path data, in `UNITS_PER_EM`. That of a space is empty.
    pub fn outline(self, glyph: Glyph) -> String {
        let face = self.face(glyph.face);
        let scale = UNITS_PER_EM as f32 / f32::from(face.units_per_em());
        let mut writer = OutlineWriter { data: String::new(), scale };
        face.outline_glyph(GlyphId(glyph.id), &mut writer);
        writer.data
    }
}

/// Writes the outline of a glyph as SVG path data.
struct OutlineWriter {
    data: String,
    /// The factor from the face's units to `UNITS_PER_EM`.
    scale: f32,
}

impl OutlineWriter {
    fn push(&mut self, command: char, coordinates: &[f32]) {
        self.data.push(command);
        for coordinate in coordinates {
            let _ = write!(self.data, "{} ", (coordinate * self.scale).round() as i32);
        }
    }
}

impl OutlineBuilder for OutlineWriter {
    fn move_to(&mut self, x: f32, y: f32) {
        self.push('M', &[x, y]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.push('L', &[x, y]);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.push('Q', &[x1, y1, x, y]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.push('C', &[x1, y1, x2, y2, x, y]);
    }

    fn close(&mut self) {
        self.push('Z', &[]);
    }
}
