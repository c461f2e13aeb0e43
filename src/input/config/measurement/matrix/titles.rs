//! Looks for the labels of a matrix in the comments and titles of its file, as in `# c a b` or
//! `# order: c, a, b`.

use super::order::{self, RowLabel};
use crate::config::Place;
use crate::config::measurement::hepdata::HepDataTable;
use crate::config::measurement::row::ValueRows;
use crate::config::measurement::tables::{labels, units, vocabulary};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::syntax::sheet::{self, Sheet, SheetLine};
use crate::warning::Code;

/// The beginnings of the words with which a title speaks of a matrix as a whole.
const TITLE_WORDS: [&str; 4] = ["matri", "correlation", "covariance", "table"];

/// Whether words describe the matrix as a whole, even if they are as many as its rows.
pub fn describe_matrix(words: &[&str]) -> bool {
    let is_title_word = |word: &&str| TITLE_WORDS.iter().any(|start| word.to_lowercase().starts_with(start));
    !look_like_names(words) && words.iter().any(is_title_word)
}

fn look_like_names(words: &[&str]) -> bool {
    words.iter().any(|word| word.contains(['_', '$']))
}

/// Doubts a matrix whose words give it a scale that the config does not, or call a `covariance` a correlation.
///
/// The diagonal of a correlation shows its scale, so only one that lists pairs can be in doubt.
pub fn check_meaning(fields: &Fields<'_>, sheet: &Sheet, is_covariance: bool, rows: &ValueRows) {
    if fields.get("scale").is_some() {
        return;
    }
    let title_count = title_count(sheet);
    let corner = sheet.lines.get(title_count).and_then(|line| line.first());
    let remarks: Vec<&ConfigNode> = sheet.remarks(title_count).chain(corner).collect();
    if is_covariance {
        units::check_against_values(fields, remarks.iter().copied(), rows);
    }
    let saying = |test: &dyn Fn(&str) -> bool| remarks.iter().find(|cell| cell.as_text().is_some_and(test));
    let naming = |word: &'static str| saying(&|text| text.to_lowercase().contains(word));
    let entries = || sheet.lines[title_count..].iter().flatten().filter_map(ConfigNode::as_text);
    let shows_its_scale = entries().any(|entry| entry.ends_with('%') || entry.parse() == Ok(100.0))
        || (!is_covariance
            && sheet.lines[title_count..]
                .iter()
                .any(|line| line.iter().filter(|cell| sheet::starts_like_number(cell)).count() > 1));
    let scaled = saying(&|text| units::says_scaled(text) || units::says_percent(text))
        .filter(|_| is_covariance || !shows_its_scale);
    let problem = if let Some(cell) = scaled {
        cell.problem("this says that the matrix is scaled or relative")
            .help("give the matrix its `scale`, which may be 1; one that is relative must first be multiplied by the values")
    } else if let Some(cell) = [
        "inverse cov",
        "inverse corr",
        "inverse err",
        "inverse matrix",
        "inverse of",
        "inverted",
        "precision matrix",
        "weight matrix",
        "hessian",
    ]
    .into_iter()
    .find_map(naming)
    {
        cell.problem("this says that the matrix is an inverse")
            .help("invert it; if it is none, give it `scale: 1`")
    } else if let Some(cell) = naming("correlation").filter(|_| is_covariance && naming("cov").is_none()) {
        let help = "name it under `correlation`; if it is a covariance all the same, give it `scale: 1`";
        cell.problem("this calls the matrix a correlation").help(help)
    } else {
        return;
    };
    fields.reader.doubt(Code::SuspectInput, problem);
}

/// Doubts a covariance from HEPData whose heading has a factor, unless the config gives its scale, or the values have
/// errors to check it by.
pub fn check_factor(fields: &Fields<'_>, table: &HepDataTable, rows: &ValueRows) {
    let is_unchecked = fields.get("scale").is_none() && rows.kept.iter().all(|row| row.errors.is_empty());
    if let Some(variable) = table.dependents.iter().find(|variable| is_unchecked && variable.has_factor) {
        let problem = variable.place.problem("the heading of this covariance has a factor");
        fields.reader.doubt(Code::SuspectInput, problem.help("give the matrix its `scale`, which may be 1"));
    }
}

/// Doubts a matrix for the total error whose remarks call it only statistical or only systematic, where the values have
/// several errors.
pub fn check_for_one_source(reader: &ConfigReader, sheet: &Sheet, rows: &ValueRows) {
    let kinds_in = |text: &str| {
        let words = vocabulary::words(text);
        ["stat", "sys", "tot"].map(|start| {
            words.iter().any(|word| word.starts_with(start) && !word.starts_with("state") && word != "system")
        })
    };
    let has_several_errors = rows.kept.iter().any(|row| row.errors.len() > 1);
    let remarks: Vec<&ConfigNode> = sheet.remarks(title_count(sheet)).collect();
    let text = remarks.iter().filter_map(|cell| cell.as_text()).collect::<Vec<_>>().join(" ");
    if has_several_errors && matches!(kinds_in(&text), [true, false, false] | [false, true, false]) {
        let problem =
            remarks[0].problem("this matrix speaks of one kind of error, but would be used for the total");
        let help = "name its error, as in `correlation: {stat: FILE}`; if it is that of the total, say so in the file";
        reader.doubt(Code::SuspectInput, problem.help(help));
    }
}

/// The number of lines above the first that holds a number.
fn title_count(sheet: &Sheet) -> usize {
    sheet.lines.iter().take_while(|line| !line.iter().any(sheet::starts_like_number)).count()
}

/// The labels that the `titles` give a matrix of this `size`, if any of them names the values.
///
/// Otherwise it is a doubt if the last title looks like labels all the same.
pub fn find_labels(
    reader: &ConfigReader,
    titles: &[&SheetLine],
    size: usize,
    rows: &ValueRows,
) -> Read<Option<Vec<RowLabel>>> {
    let mut last_title = None;
    for line in titles {
        let Some(title) = TitleWords::of(line, size) else { continue };
        if let Some(labels) = title.labels(size, rows)? {
            return Ok(Some(labels));
        }
        last_title = Some(title);
    }
    // The labels may also stand one on each line.
    if titles.len() > 1 {
        let joined: SheetLine = titles.iter().flat_map(|line| line.iter().cloned()).collect();
        if let Some(title) = TitleWords::of(&joined, size)
            && let Some(labels) = title.labels(size, rows)?
        {
            return Ok(Some(labels));
        }
    }
    if let Some(title) = last_title {
        title.check_if_like_labels(reader, size);
    }
    Ok(None)
}

/// The words of a title or a comment, without the commas and full stops after them.
struct TitleWords {
    words: Vec<String>,
    /// Whether the line is a comment or has several cells, as labels are written and titles seldom are.
    is_written_as_labels: bool,
    place: Place,
}

impl TitleWords {
    /// Splits a line that is not empty. Its cells are split further, unless they already number `size`.
    fn of(line: &SheetLine, size: usize) -> Option<Self> {
        let place = line.first()?.place.clone();
        let mut cells = sheet::words(line);
        if cells.len() != size {
            let sentence = sheet::texts(line).join(" ").replace(['(', ')'], " ");
            cells = sheet::words(&[ConfigNode::cell(&sentence, place.clone())]);
        }
        let words = sheet::texts(&cells).into_iter().map(|word| word.trim_end_matches([',', '.']).into());
        let is_written_as_labels =
            line.len() > 1 || place.text_after().trim_start_matches('"').starts_with('#');
        Some(Self { words: words.collect(), is_written_as_labels, place })
    }

    /// The words after any introduction, such as `order:`.
    fn listed_words(&self) -> Vec<&str> {
        let start =
            self.words.iter().rposition(|word| word.ends_with([':', '='])).map_or(0, |index| index + 1);
        self.words[start..].iter().map(String::as_str).collect()
    }

    /// The listed words as labels, if there is one for each row and at least two of them name values.
    ///
    /// A sentence that mentions all the values, but in another order, is refused.
    fn labels(&self, size: usize, rows: &ValueRows) -> Read<Option<Vec<RowLabel>>> {
        let listed = self.listed_words();
        if listed.len() == size && labels::find_values(&listed, rows).iter().flatten().count() > 1 {
            return Ok(Some(listed.into_iter().map(order::label_of_text).collect()));
        }
        // In a sentence only the exact names count.
        let words = || {
            self.words.iter().flat_map(|cell| cell.split([' ', '(', ')', '[', ']']).chain([cell.as_str()]))
        };
        let mention = |name: &str| words().position(|word| word == name);
        let mentions: Option<Vec<_>> = rows.names().into_iter().map(mention).collect();
        if mentions.is_some_and(|mentions| !mentions.is_sorted()) {
            let message = "the remarks in this file name the values in another order than the config does";
            return Err(self
                .place
                .problem(message)
                .help("list the value of each row under the matrix's `order`"));
        }
        Ok(None)
    }

    /// Remarks on a title that has a word for each row, though the words do not name the values.
    fn check_if_like_labels(&self, reader: &ConfigReader, size: usize) {
        let listed = self.listed_words();
        if listed.len() != size || size == 1 || describe_matrix(&listed) {
            return;
        }
        let words = quoted(&listed.join(" "));
        let is_introduced = listed.len() < self.words.len();
        if self.is_written_as_labels || is_introduced || look_like_names(&listed) {
            let problem =
                self.place.problem(format!("{words} may label this matrix, but does not name the values"));
            reader.doubt(Code::SuspectInput, problem.help(order::HOW_TO_SETTLE));
        } else {
            reader.note(
                self.place.problem(format!("{words} is taken as a title, and the rows follow the values")),
            );
        }
    }
}
