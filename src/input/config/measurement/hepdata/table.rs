//! A HEPData table, whatever file it came from.

use crate::config::measurement::row::Coordinate;
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read};
use crate::config::syntax::{number, sheet};
use crate::config::{AngleUnit, Place};

/// The most dependent variables that a message lists.
const MOST_LISTED: usize = 20;

/// The most dependent variables, and the most qualifiers of each, that are compared for a message.
const MOST_COMPARED: usize = 50;

/// The variables of a table, each with one entry for every row.
#[derive(Default)]
pub struct HepDataTable {
    pub independents: Vec<IndependentVariable>,
    pub dependents: Vec<DependentVariable>,
}

/// A variable that says where the rows lie, such as a bin in transverse momentum.
pub struct IndependentVariable {
    pub heading: String,
    pub angle: Option<AngleUnit>,
    pub entries: Vec<IndependentEntry>,
}

/// Where one row lies along an independent variable.
pub struct IndependentEntry {
    pub coordinate: Coordinate,
    pub place: Place,
}

/// A variable that was measured in each row.
pub struct DependentVariable {
    pub heading: String,
    pub angle: Option<AngleUnit>,
    /// Whether its heading has a factor, such as 10⁻².
    pub has_factor: bool,
    pub qualifiers: Vec<Qualifier>,
    pub entries: Vec<DependentEntry>,
    pub place: Place,
}

/// A condition that holds for all rows of a dependent variable, such as `SQRT(S): 8000`.
#[derive(PartialEq)]
pub struct Qualifier {
    pub name: String,
    pub value: String,
}

/// What one row gives for a dependent variable. It stays text until it is used.
pub struct DependentEntry {
    pub value: ConfigNode,
    pub errors: Vec<PublishedError>,
}

/// One error of an entry: the signed shifts `plus` and `minus`, or `plus` alone if it is symmetric.
pub struct PublishedError {
    pub label: Option<String>,
    pub plus: ConfigNode,
    pub minus: Option<ConfigNode>,
}

/// A heading without the unit that the CSV and JSON downloads add, as in `PT [GEV]`.
pub fn without_unit(heading: &str) -> &str {
    heading.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")).map_or(heading, |(name, _)| name)
}

/// The label that the authors gave an error of a CSV or JSON download.
///
/// Those downloads call an error with no label `error`, or `error_1`, `error_2` and so on.
pub fn authors_label(label: &str) -> Option<String> {
    let stem = match label.rsplit_once('_') {
        Some((stem, number)) if number.parse::<u16>().is_ok() => stem,
        _ => label,
    };
    if matches!(stem, "error" | "") { None } else { Some(label.into()) }
}

/// The coordinate of a row that has no bin: a number, or else a text.
pub fn point_or_text(value: &ConfigNode) -> Coordinate {
    match value.number() {
        Ok(number) => Coordinate::Point(number),
        Err(_) => Coordinate::Text(value.as_text().unwrap_or("").into()),
    }
}

/// The coordinate of a row that has a bin. Its centre is midway, unless a number is given for it.
pub fn bin(low: &ConfigNode, high: &ConfigNode, centre: Option<&ConfigNode>) -> Read<Coordinate> {
    let low = bin_edge(low)?;
    let high = bin_edge(high)?;
    let stated_centre = centre.and_then(|centre| centre.number().ok());
    Ok(Coordinate::Bin { low, high, centre: stated_centre.unwrap_or(0.5 * (low + high)) })
}

/// Reads the edge of a bin, which may be `inf` or YAML's `.inf`.
fn bin_edge(node: &ConfigNode) -> Read<f64> {
    let infinity = || node.as_text()?.replace('.', "").parse().ok().filter(|edge: &f64| edge.is_infinite());
    node.number().or_else(|problem| infinity().ok_or(problem))
}

/// Whether the config chooses a dependent variable, with the key `column` or `qualifiers`.
pub fn has_choice(fields: &Fields<'_>) -> bool {
    fields.get("column").is_some() || fields.get("qualifiers").is_some()
}

/// Whether a text of the table is the `wanted` one, but for case, spaces, a unit or the spelling of a number.
fn is_alike(published: &str, wanted: &str) -> bool {
    // JSON puts a qualifier's unit after its value.
    let number_text = match published.split_once(' ') {
        Some((number, unit)) if !unit.contains(|c: char| c.is_ascii_digit()) => number,
        _ => published,
    };
    published == wanted
        || sheet::fold(published) == sheet::fold(without_unit(wanted))
        || number::parse(number_text).is_some_and(|number| Some(number) == number::parse(wanted))
}

impl HepDataTable {
    pub fn row_count(&self) -> usize {
        self.dependents.first().map_or(0, |dependent| dependent.entries.len())
    }

    /// Where a row lies along each independent variable.
    pub fn coordinates(&self, row: usize) -> Vec<Coordinate> {
        let entries = self.independents.iter().filter_map(|variable| variable.entries.get(row));
        entries.map(|entry| entry.coordinate.clone()).collect()
    }

    /// The one dependent variable that fits the keys `column` and `qualifiers`.
    pub fn choose(&self, fields: &Fields<'_>) -> Read<&DependentVariable> {
        let mut fitting: Vec<_> = self.dependents.iter().collect();
        if let Some(node) = fields.get("column") {
            let heading = node.text()?;
            match node.whole(1) {
                Ok(number) => fitting = self.dependents.get(number as usize - 1).into_iter().collect(),
                Err(_) => fitting.retain(|dependent| is_alike(&dependent.heading, heading)),
            }
        }
        for wanted in fields.get("qualifiers").map_or(Ok(&[][..]), ConfigNode::pairs)? {
            let wanted_value = wanted.value.text()?;
            let fits = |qualifier: &Qualifier| {
                is_alike(&qualifier.name, &wanted.key) && is_alike(&qualifier.value, wanted_value)
            };
            fitting.retain(|dependent| dependent.qualifiers.iter().any(fits));
        }
        let [chosen] = fitting[..] else {
            let total = self.dependents.len();
            let message = format!("{} of the table's {total} columns fit, but one is needed", fitting.len());
            return Err(fields.place.problem(message).help(self.how_to_choose()));
        };
        self.check_length(chosen)?;
        Ok(chosen)
    }

    /// Refuses a dependent variable that has more or fewer rows than an independent one.
    pub fn check_length(&self, dependent: &DependentVariable) -> Read<()> {
        let length = dependent.entries.len();
        let mut lengths = self.independents.iter().map(|variable| variable.entries.len());
        if let Some(other_length) = lengths.find(|&other_length| other_length != length) {
            let message =
                format!("this variable has {length} rows, but an independent one has {other_length}");
            return Err(dependent.place.problem(message));
        }
        Ok(())
    }

    /// The advice that lists the dependent variables, each with the qualifiers that set it apart.
    pub fn how_to_choose(&self) -> String {
        let is_common = |qualifier: &Qualifier| {
            self.dependents.iter().take(MOST_COMPARED).all(|other| other.qualifiers.contains(qualifier))
        };
        let mut choices = Vec::new();
        for (number, dependent) in (1..).zip(&self.dependents).take(MOST_LISTED) {
            let telling =
                dependent.qualifiers.iter().take(MOST_COMPARED).filter(|qualifier| !is_common(qualifier));
            let telling: String =
                telling.map(|Qualifier { name, value }| format!(", {name}: {value}")).collect();
            choices.push(format!("{number} ({}{telling})", dependent.heading));
        }
        format!("choose with `column` or `qualifiers` from {}", choices.join("; "))
    }
}
