//! Opens the table of a likelihood curve or map, and says what its columns could be.

use crate::config::AngleUnit;
use crate::config::measurement::hepdata::{self, table::IndependentEntry};
use crate::config::measurement::row::Coordinate;
use crate::config::measurement::tables::headed::{self, HeadedTable};
use crate::config::measurement::tables::{units, vocabulary};
use crate::config::place::TextFile;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Pair, Read, listed, quoted};
use crate::config::syntax::sheet::{self, SheetLine};
use crate::config::syntax::{latex, number};
use crate::error::Problem;
use crate::warning::Code;

/// The fix for a table in which the heights were not found.
const HOW_TO_NAME: &str = "name the heights by heading or by number, as in `columns: {delta_chi2: 2}`; \
                           they may also be `chi2`, `delta_nll`, `nll`, or for a curve `p_value`";

/// The branches of the tree `limit` of CMS's Combine that are neither parameters nor the heights of its scan.
const COMBINE_HEADINGS: [&str; 11] = [
    "quantileExpected",
    "limit",
    "limitErr",
    "mh",
    "syst",
    "iToy",
    "iSeed",
    "iChannel",
    "t_cpu",
    "t_real",
    "nll0",
];

/// What the heights of a likelihood are.
#[derive(Clone, Copy)]
pub enum HeightKind {
    /// Δχ² is `factor` times the height.
    DeltaChi2 { factor: f64 },
    /// χ² is `factor` times the height, and its minimum is still to be subtracted.
    Chi2 { factor: f64 },
    /// The height is 1 − CL.
    PValue,
}

impl HeightKind {
    /// What a heading such as `-2 Δ ln L`, `deltaNLL` or `1-CL` says, if it is that of a height.
    fn of_heading(heading: &str) -> Option<Self> {
        let plain = latex::plain(heading)
            .to_lowercase()
            .replace(['*', '(', ')', '·', '×'], "")
            .replace("log", "ln")
            .replace("times", "")
            .replace("cdot", "")
            .replace("likelihood", "l")
            .replace("chisq", "chi2");
        if plain == "-2lnlambda" {
            return Some(Self::DeltaChi2 { factor: 1.0 });
        }
        if matches!(plain.replace('-', "").as_str(), "pvalue" | "1cl") {
            return Some(Self::PValue);
        }
        // The minimum has been subtracted if the heading has a Δ, or names the best fit.
        let numerator = ["/lmax", "/l0", "-chi2min", "-chimin2", "-nllmin"]
            .iter()
            .find_map(|end| plain.strip_suffix(end));
        let with_delta = numerator.unwrap_or(&plain).replace("delta-chi", "deltachi");
        let quantity =
            with_delta.replacen("delta", "", 1).replacen("dchi", "chi", 1).replacen("dnll", "nll", 1);
        let is_difference = quantity != with_delta || numerator.is_some();
        let factor = match quantity.as_str() {
            "chi2" | "-2lnl" | "2nll" | "2xnll" => 1.0,
            "-lnl" | "nll" => 2.0,
            // A difference is never negative, so the minus of `-2ΔNLL` is only a habit.
            "-2nll" | "nll2" if is_difference => 1.0,
            "lnl" if is_difference => -2.0,
            _ => return None,
        };
        Some(if is_difference { Self::DeltaChi2 { factor } } else { Self::Chi2 { factor } })
    }

    /// Whether the heights are counted from the best fit.
    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Chi2 { .. })
    }

    /// How much arithmetic lies between the column and the curve.
    fn conversion_steps(self) -> u8 {
        match self {
            Self::DeltaChi2 { factor: 1.0 } | Self::PValue => 0,
            Self::DeltaChi2 { .. } => 1,
            Self::Chi2 { .. } => 2,
        }
    }

    /// The role of a column with these heights, for `flavfit check`.
    pub fn role(self) -> String {
        let times = |factor: f64| {
            if factor == 1.0 { String::new() } else { format!(", once multiplied by {factor}") }
        };
        match self {
            Self::DeltaChi2 { factor } => format!("Δχ²{}", times(factor)),
            Self::Chi2 { factor } => format!("χ²{}; its lowest is subtracted", times(factor)),
            Self::PValue => "1−CL".into(),
        }
    }
}

/// A column whose name says that it holds the heights of a curve.
#[derive(Clone, Copy)]
pub struct HeightColumn {
    pub column: usize,
    pub kind: HeightKind,
}

/// The table of a curve or a map.
pub struct LikelihoodTable {
    pub table: HeadedTable,
    /// The unit of angle that the file gives each of the first columns.
    angles: Vec<Option<AngleUnit>>,
}

impl LikelihoodTable {
    /// Makes a column the axis of a `prediction`, and gives the unit of angle that the file names for it. A factor in its
    /// heading is a doubt, unless the key `columns` has named it.
    pub fn take_axis(&mut self, reader: &ConfigReader, column: usize, prediction: &str) -> Option<AngleUnit> {
        self.table.assign(column, prediction);
        let name = &self.table.names[column];
        if units::unit_of(name).is_some_and(vocabulary::is_factor) {
            let problem =
                self.table.headings[column].problem(format!("the axis {} has a factor", quoted(name)));
            let help = "make the prediction one in that unit, and name the column under `columns`";
            reader.doubt(Code::SuspectInput, problem.help(help));
        }
        self.angles.get(column).copied().flatten()
    }
}

/// Finds the table in a `file`: delimited text, or any of HEPData's formats. `axes` are the names that the key `columns`
/// may give to the columns of positions.
pub fn open(fields: &Fields<'_>, file: &ConfigNode, axes: &[&str]) -> Read<LikelihoodTable> {
    let renames = checked_renames(fields, axes)?;
    let source = fields.reader.open(file)?;
    if hepdata::is_record(&source) || sheet::is_hepdata(&source.text) {
        return published_table(fields, file, renames);
    }
    fields.refuse(&["table", "column", "qualifiers"], "goes with the `file` of a HEPData table");
    let sheet = sheet::parse(&source)?;
    headed::check_comments(fields.reader, &sheet);
    let are_headings =
        |texts: &[&str]| texts.len() > 1 && texts.iter().any(|text| HeightKind::of_heading(text).is_some());
    let table =
        HeadedTable::find(&sheet, renames, &are_headings)?.ok_or_else(|| no_heights(&sheet.lines[0][0]))?;
    let angles = (0..table.width()).map(|column| units::angle_of(table.heading(column))).collect();
    Ok(LikelihoodTable { table, angles })
}

/// Whether a file is a stored result of flavfit, or some JSON that is no HEPData table either.
pub fn is_result(source: &TextFile) -> bool {
    let text = &source.text;
    let has_fields_of_result = text.contains("\"format\"") && text.contains("\"scans\"");
    text.trim_start().starts_with('{') && (has_fields_of_result || !hepdata::is_record(source))
}

/// Makes a table of the independent variables of a HEPData table, and the dependent one that is chosen.
fn published_table(fields: &Fields<'_>, file: &ConfigNode, renames: &[Pair]) -> Read<LikelihoodTable> {
    let table = hepdata::open(fields, file)?;
    let dependent = table.choose(fields)?;
    let as_cell = |entry: &IndependentEntry| match &entry.coordinate {
        Coordinate::Bin { centre: at, .. } | Coordinate::Point(at) => {
            ConfigNode::cell(&at.to_string(), entry.place.clone())
        }
        Coordinate::Text(text) => ConfigNode::cell(text, entry.place.clone()),
    };
    let line = |row: usize| -> SheetLine {
        let coordinates = table.independents.iter().map(|variable| as_cell(&variable.entries[row]));
        coordinates.chain([dependent.entries[row].value.clone()]).collect()
    };
    let headings = table.independents.iter().map(|variable| &variable.heading).chain([&dependent.heading]);
    let headings = headings.map(|heading| ConfigNode::cell(heading, dependent.place.clone())).collect();
    let angles = table.independents.iter().map(|variable| variable.angle).collect();
    Ok(LikelihoodTable {
        table: HeadedTable::new(headings, (0..dependent.entries.len()).map(line).collect(), renames)?,
        angles,
    })
}

/// The entries under `columns`, each of which must name one of the `axes` or a kind of height.
fn checked_renames<'a>(fields: &Fields<'a>, axes: &[&str]) -> Read<&'a [Pair]> {
    let renames = headed::renames(fields)?;
    for rename in renames {
        if !axes.contains(&rename.key.as_str()) && HeightKind::of_heading(&rename.key).is_none() {
            let message = format!("a likelihood has no use for a column {}", quoted(&rename.key));
            let help = format!("name the positions {}; {HOW_TO_NAME}", listed(axes.iter().copied()));
            return Err(rename.place.problem(message).help(help));
        }
    }
    Ok(renames)
}

/// The problem that no column holds the heights.
pub fn no_heights(cell: &ConfigNode) -> Problem {
    cell.problem("this table has no column headed `delta_chi2`, `deltaNLL` or the like").help(HOW_TO_NAME)
}

/// The number in a cell of heights. A blank, a dash, or what programs write for a fit that failed, gives none.
pub fn read_height(cell: &ConfigNode) -> Read<Option<f64>> {
    const NO_NUMBERS: [&str; 8] = ["nan", "inf", "infinity", "na", "n/a", "#n/a", "null", "none"];
    let text = cell.as_text().unwrap_or("");
    if sheet::is_missing(cell)
        || NO_NUMBERS.contains(&text.to_lowercase().trim_start_matches(['+', '-', '.']))
    {
        return Ok(None);
    }
    Ok(Some(number::parse_percent(text).ok_or_else(|| cell.expected("a number"))?.value))
}

/// The columns of heights that the `renames` name, or else all, and of those the ones that need the least
/// arithmetic.
pub fn best_heights(table: &HeadedTable, renames: &[Pair]) -> Vec<HeightColumn> {
    let as_height =
        |column: usize| Some(HeightColumn { column, kind: HeightKind::of_heading(&table.names[column])? });
    let mut heights: Vec<_> = (0..table.width()).filter_map(as_height).collect();
    let is_named =
        |height: &HeightColumn| renames.iter().any(|rename| rename.key == table.names[height.column]);
    if heights.iter().any(is_named) {
        heights.retain(is_named);
    }
    // A table with Δχ² may also show what that was computed from.
    let fewest_steps = heights.iter().map(|height| height.kind.conversion_steps()).min();
    heights.retain(|height| Some(height.kind.conversion_steps()) == fewest_steps);
    heights
}

/// The columns of numbers that are neither heights, nor an index of the rows, nor Combine's bookkeeping.
///
/// An unnamed column of whole numbers may be the axis, but only if it is alone and does not count the rows.
pub fn axis_candidates(table: &HeadedTable) -> Vec<usize> {
    let is_candidate = |&column: &usize| {
        let name = &table.names[column];
        HeightKind::of_heading(name).is_none()
            && table.holds_numbers(column)
            && !COMBINE_HEADINGS.contains(&name.as_str())
    };
    let mut candidates: Vec<_> = (0..table.width()).filter(is_candidate).collect();
    let has_rivals = candidates.len() > 1;
    candidates.retain(|&column| !(table.is_index(column) && (has_rivals || table.counts_rows(column))));
    candidates
}
