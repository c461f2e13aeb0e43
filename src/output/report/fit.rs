//! Tables of how well the global fit describes the data, and of its correlations.

use flavfit_input::results::{Correlations, Fit, Pull};

use super::significance::{bounded_p_value, by_toys, estimated_p_value};
use super::table::{Align, Detail, MOST_VALUES, Table, cells, counted};
use crate::record::Record;
use crate::text::Text;
use crate::text::number::{self, Rounding};

/// The most nuisance parameters that are listed one by one. More would bury the rest of a table.
const FEW_NUISANCES: usize = 20;
/// The most parameters whose correlations are shown as a matrix.
const MOST_IN_MATRIX: usize = 10;
/// The most characters that all names above a matrix may take. Longer ones are replaced by numbers.
const LONG_HEADERS: usize = 70;
/// The number of correlations that are listed in place of a large matrix.
const STRONGEST_PAIRS: usize = 20;
/// The smallest p-value that is printed. A smaller one has lost digits, or has become zero.
const SMALLEST_P: f64 = 1e-300;

/// The lowest χ² with its p-value, and how the search went.
pub fn goodness(record: &Record, fit: &Fit) -> Table {
    let mut table = Table::new("Fit", &[]);
    let has_no_data = fit.pulls.is_empty() && fit.ndof == 0 && fit.chi2 == 0.0;
    if has_no_data {
        return table;
    }
    let minimum = number::fixed(fit.chi2, 3);
    if fit.unbinned {
        let caveat = "; with unbinned events only its differences have a meaning";
        table.note(Text::from("−2 ln L = ") + minimum + caveat);
    } else {
        let freedom = format!(" for {} of freedom, ", counted(fit.ndof, "degree"));
        table.note(Text::from("χ² = ") + minimum + freedom + verdict(record, fit));
    }
    if !fit.approximate
        && let Some(reason) = &fit.calibration_reason
    {
        table.note(format!("This p is asymptotic: {reason}."));
    }
    if let Some(toys) = &fit.toys {
        table.note(by_toys(toys));
    }
    if fit.approximate {
        table.note("With theory ranges, the degrees of freedom and p are approximate.");
    }
    table.note(format!("{} from {}", counted(fit.solutions.len(), "solution"), counted(fit.starts, "start")));
    table
}

/// The p-value of the fit, or the reason why it has none.
fn verdict(record: &Record, fit: &Fit) -> Text {
    if record.projected {
        return "with projected data, which test no model".into();
    }
    let p_value = match fit.p_value {
        Some(0.0) => format!("p < {SMALLEST_P:e}").into(),
        Some(p) if fit.p_value_is_bound => Text::from("p ") + bounded_p_value(p),
        Some(p) => {
            Text::from(if fit.approximate { "p ≈ " } else { "p = " })
                + estimated_p_value(p, fit.p_value_error, None)
        }
        None => return "so there is no goodness of fit".into(),
    };
    match (fit.calibration, fit.wilks_p_value) {
        (_, Some(wilks)) => {
            p_value + " (toys; Wilks gives " + number::p_value(wilks.max(SMALLEST_P), None) + ")"
        }
        (Some(kind), None) => p_value + format!(" ({})", kind.word()),
        (None, None) => p_value,
    }
}

/// Pearson's test of each projection of unbinned events. Single categories show only in the fullest detail.
pub fn binned_goodness(record: &Record, detail: Detail) -> Table {
    let mut table = Table::new("Projections of the events", &["projection", ">χ²", ">bins", "p"]);
    for (name, spectrum) in &record.spectra {
        let Some(goodness) = &spectrum.goodness else { continue };
        if spectrum.category.is_some() && detail < Detail::Everything {
            continue;
        }
        let bounds = goodness.p_value.map(|p| number::p_value(p.max(SMALLEST_P), None));
        let chi2 = number::fixed(goodness.chi2, 1);
        table.row(cells![name, chi2, goodness.bins.to_string(), Text::join(bounds, " to ")]);
        table.note("After an unbinned fit, the p-value of Pearson's χ² lies between these two.");
    }
    table
}

/// The measured values against their predictions, under a heading for each measurement.
pub fn pulls(record: &Record, fit: &Fit) -> Table {
    let mut table = Table::new("Pulls", &["name", ">measured", ">error", ">fit", ">pull"]);
    for pulls in fit.pulls.chunk_by(|a, b| a.measurement == b.measurement) {
        table.heading(record.measurement_label(&pulls[0].measurement));
        if pulls.len() > MOST_VALUES {
            let selection = format!("Of a longer measurement, these are the {MOST_VALUES} largest pulls.");
            table.note(selection + " The JSON result holds all.");
        }
        for pull in number::largest(pulls.iter().collect(), MOST_VALUES, |pull| pull.pull.abs()) {
            table.row(pull_cells(record, pull));
        }
    }
    if fit.approximate {
        table.note("A pull counts only what lies beyond the theory range, which the error leaves out.");
    }
    table
}

/// The row of one pull, rounded to two digits of its error.
fn pull_cells(record: &Record, pull: &Pull) -> Vec<Text> {
    let last_place = match number::smallest([pull.error]) {
        Some(error) => number::place(error, 2),
        None => number::place(pull.measured, 4),
    };
    let rounding = Rounding::new(&[pull.measured, pull.error, pull.predicted], last_place);
    let unit = record.input_value(&pull.measurement, &pull.name).and_then(|value| value.unit.as_deref());
    cells![
        record.value_label(&pull.measurement, &pull.name).with_unit(unit),
        rounding.number(pull.measured),
        rounding.number(pull.error),
        rounding.number(pull.predicted),
        number::fixed(pull.pull, 2)
    ]
}

/// The constrained parameters of workspaces, if there are more than [`FEW_NUISANCES`], and otherwise none.
pub fn many_nuisances<'f>(record: &Record, fit: &'f Fit) -> Vec<&'f String> {
    let is_parameter =
        |name: &&String| !record.measurements.contains_key(*name) && record.variables.contains_key(*name);
    let names: Vec<_> =
        fit.chi2_by_measurement.iter().map(|share| &share.name).filter(is_parameter).collect();
    if names.len() > FEW_NUISANCES { names } else { Vec::new() }
}

/// The share of χ² from each measurement. Many nuisance parameters get one row for them all.
pub fn chi2_shares(record: &Record, fit: &Fit) -> Table {
    let mut table = if fit.unbinned {
        Table::new("−2 ln L by measurement", &["measurement", ">values", ">−2 ln L"])
    } else {
        Table::new("χ² by measurement", &["measurement", ">values", ">χ²"])
    };
    let nuisances = many_nuisances(record, fit);
    let (joined, single): (Vec<_>, Vec<_>) =
        fit.chi2_by_measurement.iter().partition(|share| nuisances.contains(&&share.name));
    for share in single {
        let label = record.measurement_label(&share.name);
        table.row(cells![label, share.values.to_string(), number::fixed(share.chi2, 2)]);
    }
    if !joined.is_empty() {
        let chi2 = joined.iter().map(|share| share.chi2).sum();
        table.row(cells!["nuisance parameters", joined.len().to_string(), number::fixed(chi2, 2)]);
    }
    table
}

/// The correlations of the parameters: the matrix if it is small, or else its strongest entries.
pub fn correlations(record: &Record, correlations: &Correlations) -> Table {
    if correlations.names.len() <= MOST_IN_MATRIX {
        lower_triangle(record, correlations)
    } else {
        strongest_correlations(record, correlations)
    }
}

fn lower_triangle(record: &Record, correlations: &Correlations) -> Table {
    let names = &correlations.names;
    let mut table = Table::new("Correlations", &[""]);
    if names.len() < 2 {
        return table;
    }
    let length = |name: &String| name.len().max(record.symbol(name).unicode().chars().count());
    let is_numbered = names.iter().map(length).sum::<usize>() > LONG_HEADERS;
    let numeral = |index: usize| Text::from(format!("({})", index + 1));
    for (index, name) in names.iter().enumerate() {
        table.column(if is_numbered { numeral(index) } else { record.symbol(name) }, Align::Right);
    }
    for (index, (name, row)) in names.iter().zip(&correlations.matrix).enumerate() {
        let symbol = record.symbol(name);
        let label = if is_numbered { numeral(index) + " " + symbol } else { symbol };
        table.named_row(label, row.iter().take(index + 1).map(|&correlation| number::fixed(correlation, 2)));
    }
    table
}

/// One entry below the diagonal of a correlation matrix.
struct CorrelatedPair<'c> {
    row_name: &'c str,
    column_name: &'c str,
    correlation: f64,
}

fn strongest_correlations(record: &Record, correlations: &Correlations) -> Table {
    let names = &correlations.names;
    let mut pairs = Vec::new();
    for (index, (row_name, row)) in names.iter().zip(&correlations.matrix).enumerate() {
        for (column_name, &correlation) in names.iter().zip(row).take(index) {
            pairs.push(CorrelatedPair { row_name, column_name, correlation });
        }
    }
    pairs.sort_by(|a, b| b.correlation.abs().total_cmp(&a.correlation.abs()));

    let mut table = Table::new("Strongest correlations", &["name", "with", ">correlation"]);
    for pair in pairs.iter().take(STRONGEST_PAIRS) {
        let correlation = number::fixed(pair.correlation, 2);
        table.row(cells![record.symbol(pair.column_name), record.symbol(pair.row_name), correlation]);
    }
    table.note("The JSON result holds the whole matrix.");
    table
}
