//! The HEPData tables that a record gives.

use flavfit_input::results::{Correlations, Fit, Interval, Scan, Solution};
use serde_json::{Value, json};

use super::table::{ExportColumn, ExportTable, entry_with_error};
use crate::record::Record;
use crate::report::csv::coordinates;
use crate::report::intervals::best_values;
use crate::report::significance::test_method;
use crate::report::table::entry;
use crate::text::number::ValueWithErrors;
use crate::text::reconciled::{parabolic_error, reconciled, with_errors};
use crate::text::{Calibrated, number};

/// The label of an error that comes from the finite number of toys.
const MONTE_CARLO: &str = "Monte Carlo";
/// The header of a column of Δχ².
const DELTA_CHI2: &str = r"$\Delta\chi^2$";

/// Every table of the record that has rows, each short enough for one file.
pub fn tables(record: &Record) -> Vec<ExportTable> {
    let mut tables = Vec::new();
    if let Some(fit) = &record.fit {
        tables.push(of_solutions(record, fit));
        if let Some(correlations) = fit.correlation.as_ref().filter(|matrix| matrix.names.len() > 1) {
            tables.push(of_correlations(record, correlations));
        }
    }
    for (key, scan) in &record.scans {
        let method = scan.calibration().unicode();
        tables.push(of_profile(record, key, scan, &method));
        match &scan.over[..] {
            [name] => {
                let best = scan.best.concat();
                tables.push(of_intervals(
                    record,
                    format!("intervals_{key}"),
                    name,
                    &method,
                    &scan.intervals,
                    best,
                ))
            }
            [_, _] => tables.push(of_contours(record, key, scan, &method)),
            _ => {}
        }
    }
    for (name, prediction) in &record.predictions {
        let best = best_values(record, name);
        tables.push(of_intervals(
            record,
            format!("prediction_{name}"),
            name,
            &prediction.calibration().unicode(),
            &prediction.intervals,
            best,
        ));
    }
    tables.push(of_hypotheses(record));
    tables.into_iter().flat_map(ExportTable::into_parts).collect()
}

/// The symbol of a name as HEPData sets it, which knows mathematics between `$` and no other LaTeX.
fn symbol(record: &Record, name: &str) -> String {
    let symbol = record.symbol(name);
    let latex = symbol.latex();
    let is_all_math = latex.starts_with('$') && latex.ends_with('$') && latex.matches('$').count() == 2;
    if is_all_math { latex } else { symbol.unicode() }
}

/// A column of the values of a parameter or quantity.
fn column_of_name(record: &Record, name: &str, values: Vec<Option<f64>>) -> ExportColumn {
    ExportColumn::new(&symbol(record, name), values).with_unit(record.unit_of(name))
}

/// The local minima, with a row for each name of the best one and a column for each.
fn of_solutions(record: &Record, fit: &Fit) -> ExportTable {
    let names: Vec<_> = fit.solutions.first().map_or(Vec::new(), |best| best.values.keys().collect());
    let labels = names.iter().map(|name| match record.unit_of(name) {
        Some(unit) => format!("{} [{unit}]", symbol(record, name)),
        None => symbol(record, name),
    });
    let mut dependent = Vec::new();
    for (rank, solution) in (1..).zip(&reconciled(record, fit)) {
        let entries = names.iter().map(|&name| solution_entry(solution, name));
        let column = ExportColumn::of_entries(&format!("Solution {rank}"), entries);
        dependent.push(
            column.with_qualifier(if fit.unbinned { r"$-2\ln L$" } else { r"$\chi^2$" }, solution.chi2),
        );
    }
    let freedom = if fit.unbinned { String::new() } else { format!(" Degrees of freedom: {}.", fit.ndof) };
    ExportTable {
        name: "solutions".into(),
        description: format!("The local minima of the fit, best first.{freedom}"),
        independent: vec![ExportColumn::new("Name", labels)],
        dependent,
    }
}

/// The value of `name` in a reconciled `solution`, with its errors. One that is arbitrary is left out.
fn solution_entry(solution: &Solution, name: &str) -> Value {
    let interval = solution.intervals.get(name);
    if let (Some(_), Some(ValueWithErrors { value, plus, minus })) = (interval, with_errors(solution, name)) {
        let errors = json!([{ "asymerror": { "plus": plus, "minus": -minus }, "label": "profile" }]);
        return json!({ "value": value, "errors": errors });
    }
    if let (None, Some(value), Some(split)) =
        (interval, solution.values.get(name), solution.split_errors.get(name))
        && split.theory > 0.0
    {
        let [below, above] = split.theory_sides.unwrap_or([split.theory; 2]);
        let errors = json!([
            { "symerror": split.statistical, "label": "statistical" },
            { "asymerror": { "plus": above, "minus": -below }, "label": "theory" },
        ]);
        return json!({ "value": value, "errors": errors });
    }
    let is_arbitrary =
        solution.is_arbitrary(name) || interval.is_some_and(|range| !range.plateaus.is_empty());
    let value = solution.values.get(name).copied().filter(|_| !is_arbitrary);
    entry_with_error(value, parabolic_error(solution, name), "parabolic")
}

/// The correlation matrix, with a row for each of its entries.
fn of_correlations(record: &Record, correlations: &Correlations) -> ExportTable {
    let symbols: Vec<_> = correlations.names.iter().map(|name| symbol(record, name)).collect();
    let size = symbols.len();
    let rows = (0..size * size).map(|entry| symbols[entry / size].as_str());
    let columns = (0..size * size).map(|entry| symbols[entry % size].as_str());
    ExportTable {
        name: "correlations".into(),
        description: "The correlations of the parameters at the best fit.".into(),
        independent: vec![ExportColumn::new("Row", rows), ExportColumn::new("Column", columns)],
        dependent: vec![ExportColumn::new("Correlation", correlations.matrix.concat())],
    }
}

/// Δχ² and the p-value at each point of a scan.
fn of_profile(record: &Record, key: &str, scan: &Scan, method: &str) -> ExportTable {
    let p_header = if scan.method.gives_upper_limits() { "CLs" } else { "1-CL" };
    let p_entries = (scan.p_value.iter().enumerate())
        .map(|(point, &p)| entry_with_error(p, entry(&scan.p_value_error, point), MONTE_CARLO));
    let mut dependent = vec![
        ExportColumn::new(DELTA_CHI2, scan.delta_chi2.clone()),
        ExportColumn::of_entries(p_header, p_entries),
    ];
    if scan.p_value_is_bound.contains(&true) {
        dependent.push(ExportColumn::new("Is an upper bound", scan.p_value_is_bound.clone()));
    }
    for quantile in &scan.expected {
        let header = format!("Expected CLs, {:+} sigma", quantile.sigma);
        dependent.push(ExportColumn::new(&header, quantile.p_value.clone()));
    }
    let grid = scan.over.iter().zip(coordinates(scan));
    let names = scan.over.join(" and ");
    ExportTable {
        name: format!("scan_{key}"),
        description: format!("The profile over {names}. Method: {method}. Degrees of freedom: {}.", scan.dof),
        independent: grid.map(|(name, values)| column_of_name(record, name, values)).collect(),
        dependent,
    }
}

/// The regions of a plane, with a row for each corner of each outline.
fn of_contours(record: &Record, key: &str, scan: &Scan, method: &str) -> ExportTable {
    let mut x_values = Vec::new();
    let mut y_values = Vec::new();
    let mut levels = Vec::new();
    let mut outline_numbers = Vec::new();
    let mut outline_number = 0_usize;
    for contour in &scan.contours {
        for outline in &contour.polygons {
            outline_number += 1;
            for &[x, y] in outline {
                x_values.push(Some(x));
                y_values.push(Some(y));
                levels.push(contour.level);
                outline_numbers.push(outline_number);
            }
        }
    }
    ExportTable {
        name: format!("contours_{key}"),
        description: format!(
            "Closed outlines of the confidence regions, clockwise round holes. Method: {method}."
        ),
        independent: vec![column_of_name(record, &scan.over[0], x_values)],
        dependent: vec![
            column_of_name(record, &scan.over[1], y_values),
            ExportColumn::new("CL", levels),
            ExportColumn::new("Outline", outline_numbers),
        ],
    }
}

/// The intervals of `name`, with a row for each piece.
fn of_intervals(
    record: &Record,
    table_name: String,
    name: &str,
    method: &str,
    intervals: &[Interval],
    best_values: Vec<f64>,
) -> ExportTable {
    let best_fits = record.best_fits(name, best_values);
    let ranges = || intervals.iter().flat_map(|interval| &interval.ranges);
    let levels = intervals
        .iter()
        .flat_map(|interval| vec![number::level(interval.level).unicode(); interval.ranges.len()]);
    let lower_edges = ranges().map(|range| entry_with_error(Some(range.low), range.low_error, MONTE_CARLO));
    let upper_edges = ranges().map(|range| entry_with_error(Some(range.high), range.high_error, MONTE_CARLO));
    let unit = record.unit_of(name);
    let symbol = symbol(record, name);
    let mut table = ExportTable {
        name: table_name,
        description: format!("Confidence intervals of {symbol}, one row for each piece. Method: {method}."),
        independent: vec![ExportColumn::new("CL", levels)],
        dependent: vec![
            ExportColumn::new("Best fit", ranges().map(|range| best_fits.mark(range))).with_unit(unit),
            ExportColumn::of_entries("Lower edge", lower_edges).with_unit(unit),
            ExportColumn::of_entries("Upper edge", upper_edges).with_unit(unit),
            ExportColumn::new("Lower edge is a limit of the scan", ranges().map(|range| range.low_at_limit)),
            ExportColumn::new("Upper edge is a limit of the scan", ranges().map(|range| range.high_at_limit)),
        ],
    };
    if ranges().any(|range| !range.plateaus.is_empty()) {
        let starts = ranges().map(|range| range.plateaus.first().map(|[low, _]| *low));
        let ends = ranges().map(|range| range.plateaus.last().map(|[_, high]| *high));
        table.dependent.push(ExportColumn::new("Lowest best value", starts).with_unit(unit));
        table.dependent.push(ExportColumn::new("Highest best value", ends).with_unit(unit));
    }
    table
}

/// The hypothesis tests, one to a row.
fn of_hypotheses(record: &Record) -> ExportTable {
    let tests = || record.hypotheses.values();
    let labels =
        record.hypotheses.iter().map(|(name, test)| format!("{name}: {}", record.point(&test.fix).unicode()));
    let p_entries = tests().map(|test| entry_with_error(test.p_value, test.p_value_error, MONTE_CARLO));
    let description = "Tests of fixed values against the best fit. \
                       Significances are two-sided, unless the method says otherwise.";
    ExportTable {
        name: "hypotheses".into(),
        description: description.into(),
        independent: vec![ExportColumn::new("Hypothesis", labels)],
        dependent: vec![
            ExportColumn::new("Method", tests().map(|test| test_method(test).unicode())),
            ExportColumn::new(DELTA_CHI2, tests().map(|test| test.delta_chi2)),
            ExportColumn::new("Degrees of freedom", tests().map(|test| test.dof)),
            ExportColumn::of_entries("p-value", p_entries),
            ExportColumn::new("p-value is an upper bound", tests().map(|test| test.p_value_is_bound)),
            ExportColumn::new("Significance", tests().map(|test| test.sigma)).with_unit(Some(r"$\sigma$")),
        ],
    }
}
