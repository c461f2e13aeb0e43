//! One simulated data set as tables, and the point that simulations are made at.

use flavfit_input::config::Formula;
use flavfit_input::error::{Problem, Result};
use indexmap::IndexMap;

use crate::fit::FittedModel;
use crate::likelihood::{DataTable, Generator, set_simulated_truth};
use crate::minimize::Point;
use crate::random::Key;
use crate::scan::ConditionalFit;

/// The tables of a data set, by the names of their measurements.
pub type Tables = IndexMap<String, DataTable>;

/// The point to simulate at: the fit with the values `at` held; else the truth of simulated events; else the best fit.
pub(super) fn truth(fitted: &FittedModel, at: &[(Formula, Formula)]) -> Result<Point> {
    if at.is_empty() {
        let mut point = fitted.best().point.clone();
        set_simulated_truth(&fitted.compiled, &mut point)?;
        return Ok(point);
    }
    lowest_point(&ConditionalFit::of_formulas(fitted, at)?)
}

/// Where a fit with some true values held has ended.
pub(super) fn lowest_point(true_fit: &ConditionalFit) -> Result<Point> {
    let unreachable =
        || Problem::new("no parameter values reach the true point").help("choose values within the ranges");
    Ok(true_fit.minima.first().ok_or_else(unreachable)?.point.clone())
}

/// One data set that is drawn with the values `at`. A term with no table of its own gives the columns `name` and
/// `value`, and the auxiliary measurements are gathered in one such table.
pub fn generate(fitted: &FittedModel, at: &[(Formula, Formula)]) -> Result<Tables> {
    let model = fitted.model();
    let key = Key::new(fitted.compiled.config.settings.seed).with_text("generate");
    let data = Generator::new(model, &truth(fitted, at)?).data_set(&mut key.stream(), 1.0);
    let whole_tables: Tables = model
        .terms
        .iter()
        .filter_map(|term| Some((term.block().name.clone(), term.columns(&data)?)))
        .collect();
    let mut tables = Tables::new();
    let mut add_row = |table: &str, name: &str, value: f64| {
        let columns = tables.entry(table.to_owned()).or_default();
        columns.entry("name".into()).or_default().push(name.into());
        columns.entry("value".into()).or_default().push(value.into());
    };
    for entry in fitted.compiled.measured() {
        if !whole_tables.contains_key(entry.measurement_name) {
            add_row(entry.measurement_name, &entry.value.name, data.values[entry.index]);
        }
    }
    for (name, place) in model.auxiliaries() {
        // Its mean is its parameter times a factor, and the table gives it in the parameter's unit.
        add_row("auxiliary measurements", name, data.values[place] / model.observations[place].mean.factor);
    }
    tables.extend(whole_tables);
    Ok(tables)
}
