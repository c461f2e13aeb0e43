//! Reads the files of a measurement of events or of a template, with the cuts on them.

use indexmap::IndexMap;

use crate::config::cuts::Cut;
use crate::config::event_files::{self, Wanted};
use crate::config::events::{EventSource, EventTable, Observable};
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted};
use crate::config::syntax::sheet::fold;
use crate::config::{Formula, names};
use crate::warning::Code;

/// The labels of each category, by the name of its column. A category of numbers has none.
pub type CategoryLabels = IndexMap<String, Vec<String>>;

/// Reads from the `files` the columns that the observables, the categories and the cuts use.
///
/// The events that `generate` wrote are the observables themselves, and have passed the cuts. So for those, the
/// `observables` lose their formulas.
pub fn read(
    fields: &Fields<'_>,
    files: &[ConfigNode],
    observables: &mut [Observable],
    categories: &CategoryLabels,
) -> Read<EventSource> {
    let reason = "is not supported: flavfit fits only unweighted events, \
                  since weights need another treatment of the errors";
    fields.refuse(&["weight"], reason);
    let place =
        files.first().ok_or_else(|| fields.place.problem("this list names no file of events"))?.place.clone();
    let items = fields.get("where").map_or(&[][..], ConfigNode::items);
    let mut cuts = items
        .iter()
        .map(|item| Cut::parse(item.text()?, &item.place, categories))
        .collect::<Read<Vec<_>>>()?;
    check_cuts(&cuts, observables, categories)?;

    let mut wanted = wanted_columns(fields, observables, &cuts, categories);
    if event_files::read(fields.reader, &files[0], &wanted)?.is_generated {
        cuts.clear();
        for observable in observables.iter_mut() {
            observable.formula.text.clone_from(&observable.name);
        }
        wanted = wanted_columns(fields, observables, &cuts, categories);
    }
    let table = event_files::read_all(fields.reader, files, &wanted)?;
    if let Some((column, _)) =
        cuts.iter().flat_map(Cut::labels).find(|(column, _)| !table.columns.contains_key(&column.text))
    {
        return Err(column.place.problem(format!(
            "{} has no column {}",
            quoted(&table.name),
            quoted(&column.text)
        )));
    }
    check_labels(fields, &cuts, &table, &wanted);
    Ok(EventSource {
        sha256: table.sha256.clone(),
        tree: wanted.tree,
        table: Some(table),
        cuts,
        place,
        ..EventSource::default()
    })
}

fn wanted_columns(
    fields: &Fields<'_>,
    observables: &[Observable],
    cuts: &[Cut],
    categories: &CategoryLabels,
) -> Wanted {
    let mut labels: CategoryLabels =
        categories.clone().into_iter().filter(|(_, labels)| !labels.is_empty()).collect();
    for (column, label) in cuts.iter().flat_map(Cut::labels) {
        let of_column = labels.entry(column.text.clone()).or_default();
        if !of_column.contains(label) {
            of_column.push(label.clone());
        }
    }
    let plain = observables.iter().filter(|observable| observable.formula.text == observable.name);
    let needed: Vec<String> =
        plain.map(|observable| &observable.name).chain(categories.keys()).cloned().collect();

    // A word of a formula need not be a column, since it may be a constant or a function.
    let of_observables = observables.iter().map(|observable| &observable.formula);
    let formulas: Vec<&Formula> = of_observables.chain(cuts.iter().flat_map(Cut::formulas)).collect();
    let optional: Vec<String> =
        formulas.iter().flat_map(|formula| names::words(&formula.text)).map(String::from).collect();
    let is_certain = |word: &&String| {
        let is_called = formulas.iter().any(|formula| formula.text.contains(&format!("{word}(")));
        names::check(word, fields.place).is_ok()
            && !is_called
            && !fields.reader.defined_names.borrow().contains(*word)
    };
    let certain = needed.iter().chain(optional.iter().filter(is_certain)).cloned().collect();
    Wanted { tree: fields.read("tree", ConfigNode::string), needed, optional, labels, certain }
}

/// Refuses a cut on an observable, since the shapes are normalised over its whole range. It also refuses a column that
/// is taken both for text and for numbers, unless it is a category of words, which count as their places.
fn check_cuts(cuts: &[Cut], observables: &[Observable], categories: &CategoryLabels) -> Read<()> {
    for formula in cuts.iter().flat_map(Cut::formulas) {
        let is_cut = |observable: &&Observable| {
            names::words(&formula.text).any(|word| word == observable.name || word == observable.formula.text)
        };
        if let Some(observable) = observables.iter().find(is_cut) {
            let name = quoted(&observable.name);
            let message = format!("a cut on the observable {name} would leave the shapes wrongly normalised");
            return Err(formula.place.problem(message).help("narrow its range instead"));
        }
    }
    let comparisons = cuts.iter().flat_map(Cut::leaves).filter(|leaf| matches!(leaf, Cut::Comparison(_)));
    let of_observables = observables.iter().map(|observable| &observable.formula);
    let numeric: Vec<&str> = comparisons
        .flat_map(Cut::formulas)
        .chain(of_observables)
        .flat_map(|formula| names::words(&formula.text))
        .collect();
    for (column, _) in cuts.iter().flat_map(Cut::labels) {
        if categories.get(&column.text).map_or(numeric.contains(&column.text.as_str()), Vec::is_empty) {
            let message =
                format!("{} is compared with text here, but is a number elsewhere", quoted(&column.text));
            return Err(column
                .place
                .problem(message)
                .help("put quotation marks round text, and none round numbers"));
        }
    }
    Ok(())
}

/// Doubts a label of a cut that no row has, or that some rows spell in another way, since those would pass or fail
/// unseen.
fn check_labels(fields: &Fields<'_>, cuts: &[Cut], table: &EventTable, wanted: &Wanted) {
    for (column, label) in cuts.iter().flat_map(Cut::labels) {
        let all = &table.labels[&column.text];
        let is_present = |code: usize| table.columns[&column.text].contains(&(code as f64));
        let name = quoted(&column.text);
        let unnamed = &all[wanted.labels[&column.text].len()..];
        let problem = if let Some(twin) = unnamed.iter().find(|other| fold(other) == fold(label)) {
            let message = format!("the column {name} holds {}, which is not {}", quoted(twin), quoted(label));
            column.place.problem(message).help("name both in the cut, or spell them alike in the file")
        } else if !all.iter().position(|other| other == label).is_some_and(is_present) {
            let present =
                (0..all.len()).filter(|&code| code >= all.len() - unnamed.len() || is_present(code));
            let help = format!("it holds {}", listed(present.map(|code| all[code].as_str())));
            column.place.problem(format!("no event has {} in its column {name}", quoted(label))).help(help)
        } else {
            continue;
        };
        fields.reader.doubt(Code::SuspectInput, problem);
    }
}
