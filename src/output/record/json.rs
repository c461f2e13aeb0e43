//! A record as JSON, and back again with its shape checked.

use std::io::{self, Write};
use std::path::Path;

use flavfit_input::error::{Error, Location, Problem, Result};
use flavfit_input::migrations;
use flavfit_input::results::FORMAT;
use flavfit_input::results::files::read_stored;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::ser::{Formatter, PrettyFormatter};

use super::Record;
use super::faults::{RecordFault, faults};

/// The most faults of one damaged result that are reported.
const MOST_FAULTS: usize = 20;
/// The most characters that are quoted of the JSON parser's message, which may repeat a long stretch of the file.
const LONGEST_CAUSE: usize = 200;
/// The advice for a damaged result.
const RUN_AGAIN: &str = "run the analysis again to write a new result";

impl Record {
    /// Reads a stored result: a JSON file, or the folder that holds a `result.json`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let path = if path.is_dir() { path.join("result.json") } else { path.to_owned() };
        let file = path.display().to_string();
        let bytes = read_stored(&path)?;
        let text = std::str::from_utf8(&bytes).map_err(|error| {
            let stored = StoredJson { text: &String::from_utf8_lossy(&bytes), file: &file };
            let message = "this is damaged, or no flavfit result: it is not UTF-8 text";
            stored.problem_at(error.valid_up_to(), message).help(RUN_AGAIN)
        })?;
        let mut record = Self::from_json(text, &file)?;
        record.find_fonts(&path);
        Ok(record)
    }

    /// Mends the paths of fonts that are not found from the current folder. They start from the one in which the run
    /// began, which is usually the one above `scans/NAME/`, where the record is `stored`.
    fn find_fonts(&mut self, stored: &Path) {
        let of_figures = self.figures.values_mut().map(|figure| &mut figure.style);
        for face in of_figures
            .chain(self.styles.values_mut())
            .chain([&mut self.style])
            .flat_map(|style| &mut style.font)
        {
            let above = ["../..", "../../.."].map(|way_up| stored.with_file_name(way_up).join(&face));
            if !Path::new(face).is_file()
                && let Some(found) = above.iter().find(|path| path.is_file())
            {
                *face = found.to_string_lossy().into_owned();
            }
        }
    }

    /// The record as `result.json` holds it.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        let mut writer = serde_json::Serializer::with_formatter(&mut bytes, ArraysInline::default());
        self.serialize(&mut writer).expect("a record's keys are all strings");
        bytes.push(b'\n');
        String::from_utf8(bytes).expect("JSON is UTF-8")
    }

    /// Reads the text of a stored result. Errors call it `file`.
    #[doc(hidden)]
    pub fn from_json(text: &str, file: &str) -> Result<Self> {
        let stored = StoredJson { text: text.trim_start_matches('\u{feff}'), file };
        stored.check_format()?;
        let mut record: Self = stored.parse()?;
        record.upgrade(file);
        let problems = faults(&record).into_iter().take(MOST_FAULTS).map(|fault| stored.problem_of(&fault));
        Error::unless_empty(problems.collect())?;
        Ok(record)
    }

    /// Adds the fields that the version which wrote this record to `file` did not store.
    fn upgrade(&mut self, file: &str) {
        if self.focus.is_none() {
            self.focus = migrations::missing_focus(&self.version, file);
        }
        if self.spectra.is_empty()
            && let Some(fit) = &self.fit
            && let Some(spectra) = migrations::missing_spectra(&self.version, &self.config, &fit.pulls)
        {
            self.spectra = spectra;
        }
    }
}

/// The keys that results of every format have, and by which a result is told from other JSON.
#[derive(Deserialize)]
struct IdentifyingKeys {
    format: Option<u64>,
    warnings: Option<IgnoredAny>,
}

/// The text of a stored result, with the name that errors give its file.
struct StoredJson<'a> {
    text: &'a str,
    file: &'a str,
}

impl<'a> StoredJson<'a> {
    /// Refuses a text that is no result, or one of a newer format.
    fn check_format(&self) -> Result<(), Problem> {
        let no_result = || {
            let help = "give a result.json that `flavfit run` wrote, or its folder";
            self.problem_at(0, "this is not a flavfit result").help(help)
        };
        if !self.text.trim_start().starts_with('{') {
            return Err(no_result());
        }
        match self.parse()? {
            IdentifyingKeys { format: Some(format), .. } if format > u64::from(FORMAT) => {
                let message =
                    format!("this result has the newer format {format}; this flavfit reads format {FORMAT}");
                Err(self.problem_at(self.offset_of(&["format"]), &message).help("update flavfit"))
            }
            IdentifyingKeys { format: Some(1..), warnings: Some(_) } => Ok(()),
            _ => Err(no_result()),
        }
    }

    fn parse<T: Deserialize<'a>>(&self) -> Result<T, Problem> {
        serde_json::from_str(self.text).map_err(|error| {
            let earlier_lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            self.problem_at(offset, &format!("damaged result: {}", cause_of(&error))).help(RUN_AGAIN)
        })
    }

    fn problem_of(&self, fault: &RecordFault) -> Problem {
        let message =
            format!("damaged result: `{}` {}", fault.keys.join(".").escape_debug(), fault.complaint);
        self.problem_at(self.offset_of(&fault.keys), &message).help(RUN_AGAIN)
    }

    /// The byte offset of the last of these nested keys that the text has.
    fn offset_of(&self, keys: &[&str]) -> usize {
        let mut offset = 0;
        for &key in keys {
            let quoted = format!("{}:", serde_json::Value::from(key));
            offset += self.text[offset..].find(&quoted).unwrap_or(0);
        }
        offset
    }

    /// A problem that points to the character at this byte offset.
    fn problem_at(&self, offset: usize, message: &str) -> Problem {
        let offset =
            (0..=offset.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at)).unwrap_or(0);
        let before = &self.text[..offset];
        let line_start = before.rfind('\n').map_or(0, |line_end| line_end + 1);
        let location = Location {
            file: self.file.to_owned(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            text: self.text[line_start..].lines().next().unwrap_or_default().to_owned(),
        };
        Problem::new(message).at(location)
    }
}

/// What the JSON parser found wrong, without the position that it puts at the end of its message.
fn cause_of(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "the file is cut short".into();
    }
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    cause.chars().filter(|c| !c.is_control()).take(LONGEST_CAUSE).collect()
}

/// A JSON formatter that indents objects but keeps arrays on one line, since a grid has thousands of entries.
#[derive(Default)]
struct ArraysInline(PrettyFormatter<'static>);

impl Formatter for ArraysInline {
    fn begin_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.begin_object(writer)
    }

    fn end_object<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.end_object(writer)
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.0.begin_object_key(writer, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.begin_object_value(writer)
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.end_object_value(writer)
    }
}
