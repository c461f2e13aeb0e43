//! Reads an error budget: a table of sources by values, in the config or in a file.
//!
//! The [lines](mod@line) come from the config or from a [file](mod@file). Each source becomes a draft, and
//! [`audit`] checks the sources against the total.

mod audit;
mod file;
mod line;

use super::drafts::{SourceDraft, SourceDrafts, check_size};
use super::totals;
use crate::config::measurement::matrix;
use crate::config::measurement::row::ValueRows;
use crate::config::measurement::tie::Tie;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, NodeKind, Pair, Read, quoted, unknown};
use crate::config::{keys, names};
use line::{BudgetLine, BudgetUnits};

/// Adds the sources of the budget in `node` to the `drafts`. A total is not added, but checked against them.
pub fn read(
    reader: &ConfigReader,
    node: &ConfigNode,
    rows: &ValueRows,
    drafts: &mut SourceDrafts,
) -> Read<()> {
    let fields = reader.fields(node, &keys::BUDGET)?;
    let units = BudgetUnits::read(&fields)?;
    let (totals, sources): (Vec<_>, Vec<_>) =
        read_lines(&fields, rows)?.into_iter().partition(|line| totals::is_total(&line.name));
    if let Some(second_total) = totals.get(1) {
        let problem = second_total.place.problem("this budget has a second total");
        return Err(problem
            .help("keep one total: list a subtotal under `ignore`, and give a source another first word"));
    }
    let total = totals.first();
    if let Some(total) = total {
        audit::check_name_of_total(&units, total, &sources, rows);
    }
    audit::check_for_second_statistical_error(&units, &sources, drafts, rows);
    for source in &sources {
        drafts.add(&source.name, draft_of(&units, source, rows)?, &source.place)?;
    }
    if total.is_none() {
        audit::check_for_hidden_total(&units, &sources, fields.get("file").is_some(), rows);
    }
    apply_correlated(&fields, &sources, drafts)?;
    match total {
        Some(total) => audit::compare_total(&units, total, &sources, rows),
        None => Ok(()),
    }
}

/// Reads the lines under `sources` or in the `file`, and then the one under `total`.
fn read_lines(fields: &Fields<'_>, rows: &ValueRows) -> Read<Vec<BudgetLine>> {
    let given = fields.one_of(&["sources", "file"])?;
    let mut lines = if given.key == "file" {
        file::read(fields, &given.value, rows)?
    } else {
        fields.refuse(&["ignore"], "goes with `file`");
        let sources = given.value.pairs()?;
        check_size(sources.len(), rows.count(), &given.place)?;
        sources.iter().map(|source| listed_line(source, rows)).collect::<Read<_>>()?
    };
    if let Some(total) = fields.pair("total") {
        lines.push(listed_line(total, rows)?);
    }
    Ok(lines)
}

/// Reads a line from the config: one error for all values, a list in their order, or a map by their names.
fn listed_line(entry: &Pair, rows: &ValueRows) -> Read<BudgetLine> {
    let value_names = rows.names();
    let value_count = value_names.len();
    let cells = match &entry.value.kind {
        NodeKind::Text(_) => vec![entry.value.clone(); value_count],
        NodeKind::List(items) if items.len() == value_count => items.clone(),
        NodeKind::Map(pairs) => {
            let mut cells = vec![ConfigNode::cell("", entry.place.clone()); value_count];
            for pair in pairs {
                let Some(index) = value_names.iter().position(|name| *name == pair.key) else {
                    return Err(unknown(&pair.place, "value", &pair.key, value_names));
                };
                cells[index] = pair.value.clone();
            }
            cells
        }
        _ => return Err(entry.value.expected(&format!("an error for each of the {value_count} values"))),
    };
    Ok(BudgetLine { name: entry.key.clone(), place: entry.place.clone(), cells, correlation: None })
}

/// Reads the entries and the correlation of one source, which may have no entries.
fn draft_of(units: &BudgetUnits<'_>, source: &BudgetLine, rows: &ValueRows) -> Read<SourceDraft> {
    if source.cells.iter().all(ConfigNode::is_blank) {
        units
            .reader
            .note(source.place.problem(format!("the source {} has no entries", quoted(&source.name))));
    }
    let errors = source.cells.iter().map(|cell| units.error(cell)).collect::<Read<_>>()?;
    let tie = match &source.correlation {
        Some(cell) => matrix::read_uniform(units.reader, cell, rows)?,
        None => Tie::Independent,
    };
    Ok(SourceDraft { errors, tie, is_theory: false, place: Some(source.place.clone()) })
}

/// Makes the sources that the key `correlated` lists fully correlated.
fn apply_correlated(fields: &Fields<'_>, sources: &[BudgetLine], drafts: &mut SourceDrafts) -> Read<()> {
    let Some(list) = fields.get("correlated") else { return Ok(()) };
    let source_names: Vec<_> = sources.iter().map(|source| source.name.as_str()).collect();
    for item in list.items() {
        for name in names::select(item.text()?, &item.place, "source of this budget", &source_names)? {
            drafts.tie(name, &item.place, |_| Tie::Full)?;
        }
    }
    Ok(())
}
