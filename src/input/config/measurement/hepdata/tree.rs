//! Reads a HEPData table from its YAML file, which lists it by variable, or from the site's JSON, which lists
//! it by row.

use super::table::{
    self, DependentEntry, DependentVariable, HepDataTable, IndependentEntry, IndependentVariable,
    PublishedError, Qualifier,
};
use crate::config::AngleUnit;
use crate::config::limits::{self, exceeded};
use crate::config::measurement::row::Coordinate;
use crate::config::measurement::tables::units;
use crate::config::syntax::node::{ConfigNode, Read};

/// Whether a document is a table in either layout.
pub fn is_table(tree: &ConfigNode) -> bool {
    tree.get("dependent_variables").is_some()
        || (tree.get("headers").is_some() && tree.get("values").is_some())
}

/// Reads a document that [is a table](is_table).
pub fn read(tree: &ConfigNode) -> Read<HepDataTable> {
    if tree.get("dependent_variables").is_some() { read_by_variable(tree) } else { read_by_row(tree) }
}

/// The value under a key that the format requires.
fn required<'a>(node: &'a ConfigNode, key: &str) -> Read<&'a ConfigNode> {
    node.get(key).ok_or_else(|| node.problem(format!("this part of a HEPData table needs the key `{key}`")))
}

/// The list under a key, which is empty if the key is absent or blank.
fn optional_list<'a>(node: &'a ConfigNode, key: &str) -> Read<&'a [ConfigNode]> {
    node.get(key).filter(|list| !list.is_blank()).map_or(Ok(&[]), ConfigNode::list)
}

/// The text under a key, which is empty if there is none.
fn optional_text<'a>(node: &'a ConfigNode, key: &str) -> &'a str {
    node.get(key).and_then(ConfigNode::as_text).unwrap_or("")
}

fn independent_entry(node: &ConfigNode) -> Read<IndependentEntry> {
    let coordinate = match (node.get("low"), node.get("high")) {
        (Some(low), Some(high)) => table::bin(low, high, node.get("value"))?,
        _ => table::point_or_text(required(node, "value")?),
    };
    Ok(IndependentEntry { coordinate, place: node.place.clone() })
}

/// Reads a value with its errors. `label_of` turns the text under an error's `label` into its label, if it is
/// one.
fn dependent_entry(node: &ConfigNode, label_of: fn(&str) -> Option<String>) -> Read<DependentEntry> {
    let listed_errors = optional_list(node, "errors")?;
    let value = required(node, "value")?.clone();
    let mut errors = Vec::new();
    // The site gives a value with no errors one that is hidden.
    for error in listed_errors.iter().filter(|error| error.get("hide").is_none()) {
        let label = label_of(optional_text(error, "label"));
        errors.push(match error.get("asymerror") {
            Some(sides) => PublishedError {
                label,
                plus: required(sides, "plus")?.clone(),
                minus: Some(required(sides, "minus")?.clone()),
            },
            None => PublishedError { label, plus: required(error, "symerror")?.clone(), minus: None },
        });
    }
    Ok(DependentEntry { value, errors })
}

/// Reads the layout of a submission, in which each variable has the list of its entries.
fn read_by_variable(tree: &ConfigNode) -> Read<HepDataTable> {
    let independents = optional_list(tree, "independent_variables")?.iter().map(independent_variable);
    let independents = independents.collect::<Read<_>>()?;
    let dependents = required(tree, "dependent_variables")?.list()?.iter().map(dependent_variable);
    Ok(HepDataTable { independents, dependents: dependents.collect::<Read<_>>()? })
}

fn heading_of(variable: &ConfigNode) -> String {
    variable.get("header").map_or("", |header| optional_text(header, "name")).to_owned()
}

/// The unit of a variable if that is one of angle, whether it is under `units` or in the name.
fn angle_of(variable: &ConfigNode) -> Option<AngleUnit> {
    let header = variable.get("header")?;
    units::angle_of(&format!("[{}]", optional_text(header, "units")))
        .or_else(|| units::angle_of(optional_text(header, "name")))
}

fn independent_variable(variable: &ConfigNode) -> Read<IndependentVariable> {
    let entries = required(variable, "values")?.list()?.iter().map(independent_entry).collect::<Read<_>>()?;
    Ok(IndependentVariable { heading: heading_of(variable), angle: angle_of(variable), entries })
}

fn dependent_variable(variable: &ConfigNode) -> Read<DependentVariable> {
    let qualifier = |node: &ConfigNode| Qualifier {
        name: optional_text(node, "name").into(),
        value: optional_text(node, "value").into(),
    };
    let label_of = |label: &str| if label.is_empty() { None } else { Some(label.to_owned()) };
    let entries = required(variable, "values")?.list()?.iter().map(|node| dependent_entry(node, label_of));
    Ok(DependentVariable {
        heading: heading_of(variable),
        angle: angle_of(variable),
        has_factor: variable.get("header").is_some_and(|header| {
            ["name", "units"].iter().any(|key| units::says_scaled(optional_text(header, key)))
        }),
        qualifiers: optional_list(variable, "qualifiers").unwrap_or_default().iter().map(qualifier).collect(),
        entries: entries.collect::<Read<_>>()?,
        place: variable.place.clone(),
    })
}

/// Reads the layout of the site's JSON, in which each row has its independent entries under `x` and the
/// others under `y`.
fn read_by_row(tree: &ConfigNode) -> Read<HepDataTable> {
    let headers = header_of_each_column(tree)?;
    let rows = required(tree, "values")?.list()?;
    let independent_count = match rows.first() {
        Some(row) => optional_list(row, "x")?.len().min(headers.len()),
        None => 0,
    };
    let mut table = HepDataTable::default();
    for (column, header) in headers.into_iter().enumerate() {
        let heading = table::without_unit(optional_text(header, "name")).to_owned();
        let angle = units::angle_of(optional_text(header, "name"));
        if column < independent_count {
            table.independents.push(IndependentVariable { heading, angle, entries: Vec::new() });
        } else {
            let place = header.place.clone();
            table.dependents.push(DependentVariable {
                heading,
                angle,
                has_factor: units::says_scaled(optional_text(header, "name")),
                qualifiers: Vec::new(),
                entries: Vec::new(),
                place,
            });
        }
    }
    for row in rows {
        add_row(row, &mut table)?;
    }
    add_qualifiers(tree, &mut table.dependents)?;
    table.independents.retain(|variable| !is_padding(variable));
    Ok(table)
}

/// The number of columns that a header or a qualifier spans.
fn column_span(node: &ConfigNode) -> Read<usize> {
    node.get("colspan").map_or(Ok(1), |span| Ok(span.whole(1)? as usize))
}

/// The `headers`, each as often as it has columns.
fn header_of_each_column(tree: &ConfigNode) -> Read<Vec<&ConfigNode>> {
    let mut headers = Vec::new();
    for header in required(tree, "headers")?.list()? {
        let span = column_span(header)?;
        if span > limits::COLUMNS - headers.len() {
            return Err(header.problem(exceeded("columns", limits::COLUMNS)));
        }
        headers.resize(headers.len() + span, header);
    }
    Ok(headers)
}

fn add_row(row: &ConfigNode, table: &mut HepDataTable) -> Read<()> {
    let independent_nodes = optional_list(row, "x")?;
    let dependent_nodes = required(row, "y")?.list()?;
    if independent_nodes.len() != table.independents.len() || dependent_nodes.len() != table.dependents.len()
    {
        return Err(row.problem("this row does not have one entry for each of the `headers`"));
    }
    for (variable, node) in table.independents.iter_mut().zip(independent_nodes) {
        variable.entries.push(independent_entry(node)?);
    }
    for (variable, node) in table.dependents.iter_mut().zip(dependent_nodes) {
        variable.entries.push(dependent_entry(node, table::authors_label)?);
    }
    Ok(())
}

/// Gives each of the table's `qualifiers` to the dependent variables that it spans. Its `group` is the first
/// of them.
fn add_qualifiers(tree: &ConfigNode, dependents: &mut [DependentVariable]) -> Read<()> {
    let by_name = tree.get("qualifiers").and_then(|qualifiers| qualifiers.pairs().ok()).unwrap_or_default();
    for node in by_name.iter().flat_map(|pair| pair.value.items()).take(limits::COLUMNS) {
        let first_column = required(node, "group")?.whole(0)? as usize;
        for dependent in dependents.iter_mut().skip(first_column).take(column_span(node)?) {
            let name = optional_text(node, "type").into();
            dependent.qualifiers.push(Qualifier { name, value: optional_text(node, "value").into() });
        }
    }
    Ok(())
}

/// Whether a variable is the empty one with which the site pads a table that has no independent variable.
fn is_padding(variable: &IndependentVariable) -> bool {
    let blank = Coordinate::Text(String::new());
    variable.heading.is_empty() && variable.entries.iter().all(|entry| entry.coordinate == blank)
}
