//! Reads the rows of a LaTeX table, and takes the markup off labels.

use std::sync::Arc;

use super::node::{ConfigNode, Read};
use super::number;
use crate::config::limits;
use crate::config::place::TextFile;
use crate::symbols::GREEK;

/// Commands that only lay a table out, each with the number of its arguments.
#[rustfmt::skip]
const LAYOUT: [(&str, usize); 19] = [
    ("hline", 0), ("toprule", 0), ("midrule", 0), ("bottomrule", 0), ("addlinespace", 0), ("centering", 0),
    ("cline", 1), ("cmidrule", 1), ("noalign", 1), ("caption", 1), ("label", 1), ("phantom", 1), ("hphantom", 1),
    ("hspace", 1), ("vspace", 1), ("rule", 2), ("cellcolor", 1), ("rowcolor", 1), ("quad", 0),
];

/// Commands that only change how their text looks.
const FONTS: [&str; 14] = [
    "mathrm", "mathbf", "mathit", "mathcal", "textrm", "textbf", "textit", "text", "rm", "bf", "cal", "left",
    "right", "num",
];

/// The end of a row.
const ROW_END: &str = "\\\\";

/// Whether a text is a LaTeX table. In other tables too, a label may hold `&` and `\\`, but no line ends as a row does.
pub fn is_table(text: &str) -> bool {
    let ends_row = |line: &str| {
        let Some((_, rest)) = line.rsplit_once(ROW_END) else { return false };
        rest.trim().is_empty() || rest.trim().starts_with(['\\', '[', '%'])
    };
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    text.contains('&') && lines.any(|line| ends_row(line) || line.contains("\\begin{tabular"))
}

/// The cells of each row of a table. A cell that spans several columns is followed by blank ones.
pub fn rows(file: &Arc<TextFile>) -> Read<Vec<Vec<ConfigNode>>> {
    let body = body(file)?;
    let mut rows = Vec::new();
    let mut row_start = 0;
    let mut cell_count = 0;
    for row in body.split(ROW_END) {
        let mut cells = Vec::new();
        let mut field_start = row_start;
        for field in row.split('&') {
            let indent = field.len() - field.trim_start().len();
            let place = file.at(field_start + indent);
            let (columns, contents) = multicolumn(field.trim()).unwrap_or((1, field));
            cell_count += columns;
            if cell_count > limits::ITEMS {
                return Err(place.problem(limits::exceeded("items in a file", limits::ITEMS)));
            }
            cells.push(ConfigNode::cell(&cell_text(contents), place.clone()));
            cells.extend((1..columns).map(|_| ConfigNode::cell("", place.clone())));
            field_start += field.len() + 1;
        }
        row_start += row.len() + ROW_END.len();
        rows.push(cells);
    }
    Ok(rows)
}

/// The lines that hold no cells, without the marks of their comments.
pub fn captions(file: &Arc<TextFile>) -> Vec<ConfigNode> {
    let mut offset = 0;
    let mut captions = Vec::new();
    for line in file.text.split_inclusive('\n') {
        if !line.contains('&') {
            let parts: Vec<String> = line.split("\\%").map(|part| part.replace('%', " ")).collect();
            captions.push(ConfigNode::cell(parts.join("%").trim(), file.at(offset)));
        }
        offset += line.len();
    }
    captions
}

/// The text of a file with spaces in place of all but the rows of its table, so that all offsets stay the same.
fn body(file: &Arc<TextFile>) -> Read<String> {
    let mut body = String::with_capacity(file.text.len());
    let mut has_begun = false;
    let mut has_ended = false;
    while body.len() < file.text.len() {
        let rest = &file.text[body.len()..];
        if starts_table_command(rest, "\\begin") {
            if has_begun {
                let problem = file.at(body.len()).problem("this file holds a second table");
                return Err(problem.help("keep one in each file"));
            }
            has_begun = true;
            has_ended = false;
            body = " ".repeat(body.len());
        }
        has_ended |= starts_table_command(rest, "\\end");
        let token = next_token(rest);
        if has_ended {
            body += &" ".repeat(token.content);
        } else {
            body += &rest[..token.content];
        }
        body += &" ".repeat(token.layout);
    }
    Ok(body)
}

/// Whether `text` starts with `command`, which is `\begin` or `\end`, for the environment of a table.
fn starts_table_command(text: &str, command: &str) -> bool {
    let Some(environment) = text.strip_prefix(command) else { return false };
    ["{tabular", "{array", "{longtable"].iter().any(|name| environment.starts_with(name))
}

/// A character or a command of LaTeX: so many bytes of content, and then so many that only lay the table out.
struct LatexToken {
    content: usize,
    layout: usize,
}

/// The token that `text` starts with.
fn next_token(text: &str) -> LatexToken {
    let content = |length| LatexToken { content: length, layout: 0 };
    let layout = |length| LatexToken { content: 0, layout: length };
    let name = command(text);
    if !name.is_empty() {
        let name_end = 1 + name.len();
        return match layout_arguments(name, text) {
            Some(arguments) => layout(name_end + arguments_length(&text[name_end..], arguments)),
            None => content(name_end),
        };
    }
    if text.starts_with('%') {
        layout(text.find('\n').unwrap_or(text.len()))
    } else if let Some(rest) = text.strip_prefix(ROW_END) {
        LatexToken { content: ROW_END.len(), layout: row_spacing_length(rest) }
    } else if text.starts_with("\\&") {
        layout(2)
    } else if text.starts_with("\\%") {
        content(2)
    } else {
        content(text.chars().next().map_or(0, char::len_utf8))
    }
}

/// The number of arguments of the command `name` at the start of `text`, if it only lays a table out.
fn layout_arguments(name: &str, text: &str) -> Option<usize> {
    match name {
        // These two take a width before the alignment of their columns.
        "begin" if text.starts_with("\\begin{tabular*") || text.starts_with("\\begin{tabularx") => Some(3),
        "begin" if starts_table_command(text, "\\begin") => Some(2),
        "begin" | "end" => Some(1),
        _ => LAYOUT.iter().find(|(command, _)| *command == name).map(|&(_, arguments)| arguments),
    }
}

/// The length of the option at the start of what follows a row's end.
///
/// `\\[2pt]` is a space, while `\\ [0, 1)` starts the next row.
fn row_spacing_length(text: &str) -> usize {
    /// More bytes than any length such as `-0.25em` takes.
    const LONGEST: usize = 12;
    let Some(option) = text.strip_prefix('[') else { return 0 };
    option.bytes().take(LONGEST).position(|byte| byte == b']').map_or(0, |inside| inside + "[]".len())
}

/// The name of the command that `text` starts with, or nothing.
fn command(text: &str) -> &str {
    let name = text.strip_prefix('\\').unwrap_or("");
    &name[..name.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(name.len())]
}

/// The length of the first `arguments` in braces of a text, with any options before each.
fn arguments_length(text: &str, mut arguments: usize) -> usize {
    let mut open_braces = 0_usize;
    for (offset, character) in text.char_indices() {
        match character {
            _ if arguments == 0 => return offset,
            '{' => open_braces += 1,
            '}' if open_braces > 1 => open_braces -= 1,
            '}' => {
                open_braces = 0;
                arguments -= 1;
            }
            '&' if open_braces == 0 => return offset,
            _ => {}
        }
    }
    text.len()
}

/// The number of columns and the contents of a field, if it is a `\multicolumn`.
fn multicolumn(field: &str) -> Option<(usize, &str)> {
    let rest = field.strip_prefix("\\multicolumn")?;
    let columns: u8 = rest[..arguments_length(rest, 1)].trim_matches(['{', '}', ' ']).parse().ok()?;
    let contents = rest[arguments_length(rest, 2)..].trim().strip_prefix('{')?.strip_suffix('}')?;
    Some((usize::from(columns.max(1)), contents))
}

/// The text of a cell. A number or a dash becomes what one would type, and a formula keeps its braces.
fn cell_text(field: &str) -> String {
    let text = field.replace('$', "").replace("\\%", "%").replace("\\_", "_").replace(['~', '\n'], " ");
    let squeezed = without_fonts(&text).replace(['{', '}', ' '], "");
    let as_number = squeezed.replace("\\times10^", "e").replace("\\cdot10^", "e").replace("--", "-");
    if matches!(squeezed.as_str(), "\\dots" | "\\ldots" | "\\cdots") {
        "-".into()
    } else if squeezed.is_empty() || number::parse_percent(&as_number).is_some() {
        as_number
    } else if text.contains(['^', '_']) {
        text.trim().into()
    } else {
        without_fonts(&text).replace(['{', '}'], "").trim().into()
    }
}

/// Takes the commands for fonts and small spaces out of a text, and leaves their arguments.
fn without_fonts(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let name_end = piece.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(piece.len());
        let (name, after_name) = piece.split_at(name_end);
        if let Some(after_space) = piece.strip_prefix([',', ';', '!', ':', ' ']) {
            plain += after_space;
        } else if FONTS.contains(&name) {
            plain += after_name;
        } else {
            plain.extend(["\\", piece]);
        }
    }
    plain
}

/// A label without TeX's or ROOT's markup: `$\phi_{3}$`, `#phi_3` and `φ3` all give `phi3`.
pub fn plain(label: &str) -> String {
    let mut plain = String::new();
    for character in number::plain_minus(&without_fonts(label)).replace("\\var", "").chars() {
        match GREEK.iter().find(|(letter, _)| character.to_lowercase().eq([*letter])) {
            Some((_, name)) if character.is_uppercase() => {
                plain.extend([&name[..1].to_uppercase(), &name[1..]])
            }
            Some((_, name)) => plain += name,
            None if character == '²' => plain.push('2'),
            None if "${}\\#_^~".contains(character) || character.is_whitespace() => {}
            None => plain.push(character),
        }
    }
    plain
}
