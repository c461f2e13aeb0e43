//! Tables of comparisons, averages, projections, closure tests, impacts and bands.
//!
//! The table of a new study is one function here, and one line in [`before_scans`] or [`after_scans`].

use flavfit_input::results::{Band, Closure, Comparison, Impacts};
use flavfit_input::stats;

use super::significance::{by_toys, sigmas};
use super::table::{Align, Detail, NO_NUMBER, Table, cells, entry, optional};
use crate::plot::band_symbol;
use crate::record::Record;
use crate::text::number::{self, Rounding};
use crate::text::{Text, symbol_of_variable};

/// The most measurements of a compared set that are all named. Of a larger set, one fewer are.
const FEW_MEASUREMENTS: usize = 4;
/// The most impacts that are listed, but for the fullest detail.
const LARGEST_IMPACTS: usize = 20;

/// The tables that open the results, before those of scans and tests.
pub fn before_scans(record: &Record) -> Vec<Table> {
    let mut tables = Vec::new();
    tables.extend(record.comparison.iter().map(|comparison| of_comparison(record, comparison)));
    tables.push(of_averages(record));
    tables.push(of_projections(record));
    tables
}

/// The tables that close the results, after those of scans and tests.
pub fn after_scans(record: &Record, detail: Detail) -> Vec<Table> {
    let mut tables = Vec::new();
    tables.extend(record.closure.iter().map(|closure| of_closure(record, closure)));
    tables.extend(record.impacts.iter().map(|(name, impacts)| of_impacts(record, name, impacts, detail)));
    tables.extend(record.bands.values().map(of_band));
    tables
}

/// The χ² of two sets of measurements apart and together, and how well they agree.
fn of_comparison(record: &Record, comparison: &Comparison) -> Table {
    let mut table = Table::new("Comparison", &["set", "measurements", ">χ²"]);
    let sets = [("first", &comparison.first[..]), ("second", &comparison.second), ("both", &[])];
    for ((set, measurements), &chi2) in sets.into_iter().zip(&comparison.chi2) {
        table.row(cells![set, measurement_list(record, measurements), number::fixed(chi2, 3)]);
    }
    let verdict = match comparison.p_value.zip(comparison.sigma) {
        Some((p, sigma)) => {
            Text::from("by Wilks' theorem p = ") + number::p_value(p, None) + ", or " + sigmas(sigma)
        }
        None => "the two sets determine nothing in common".into(),
    };
    let delta_chi2 = number::fixed(comparison.delta_chi2, 3);
    table.note(Text::from("Δχ² = ") + delta_chi2 + format!(" for {} dof: ", comparison.dof) + verdict);
    if let Some(toys) = &comparison.toys {
        let relation = if toys.p_value_is_bound { ", over " } else { ", or " };
        table.note(by_toys(toys) + relation + sigmas(stats::sigma(toys.p_value)));
    }
    table
}

/// The labels of some measurements, cut short if there are many.
fn measurement_list(record: &Record, names: &[String]) -> Text {
    let labels = |names: &[String]| Text::join(names.iter().map(|name| record.measurement_label(name)), ", ");
    if names.len() <= FEW_MEASUREMENTS {
        return labels(names);
    }
    let (shown, rest) = names.split_at(FEW_MEASUREMENTS - 1);
    labels(shown) + format!(" and {} more", rest.len())
}

/// The averages, with their errors after the PDG's scale factor.
fn of_averages(record: &Record) -> Table {
    let headers = ["name", "average", ">scale factor", ">χ²", ">values", ">counted"];
    let mut table = Table::new("Averages", &headers);
    for (name, average) in &record.averages {
        let scale_factor = average.scale_factor.max(1.0);
        let error = scale_factor * average.error;
        table.row(cells![
            record.symbol_and_unit(name),
            number::measured(average.mean, error, error, None),
            number::fixed(scale_factor, 2),
            number::fixed(average.chi2, 2),
            average.values.to_string(),
            average.values.saturating_sub(average.left_out.len()).to_string()
        ]);
        if scale_factor > 1.0 {
            let reach = if record.comparison.is_some() {
                "but not for the comparison"
            } else {
                "for every other result too"
            };
            table.note(format!(
                "The errors of the inputs were multiplied by the PDG's scale factor, {reach}."
            ));
        }
    }
    table
}

/// The errors of each name at each luminosity.
fn of_projections(record: &Record) -> Table {
    let mut table = Table::new("Projected errors", &["name", ">luminosity", ">upper error", ">lower error"]);
    let error_cell =
        |error: Option<f64>| error.map_or("at a limit".into(), |error| number::significant(error, 3));
    for (name, projection) in &record.projections {
        let mut subject = record.symbol_and_unit(name) + " = " + number::short(projection.value, 4);
        if let Some(ends) = projection.plateau {
            let ends = Text::join(ends.map(|end| number::short(end, 4)), ", ");
            subject = record.symbol_and_unit(name) + " on plateau [" + ends + "]";
            table.note("Errors count from the middle of a plateau, and so include half its width.");
        }
        let errors = projection.plus.iter().zip(&projection.minus);
        for (&luminosity, (&plus, &minus)) in projection.luminosity.iter().zip(errors) {
            let luminosity = number::short(luminosity, 4);
            table.row(cells![std::mem::take(&mut subject), luminosity, error_cell(plus), error_cell(minus)]);
        }
        let growing = Text::join(projection.of.iter().map(|name| record.measurement_label(name)), ", ");
        let shrinking = if growing.is_empty() {
            "All statistical errors".into()
        } else {
            Text::from("Only the statistical errors of ") + growing
        };
        table.note(
            Text::from("1σ profile errors of Asimov data. ") + shrinking + " shrink with the luminosity.",
        );
    }
    table
}

/// How well the fits of simulated data sets returned each name.
fn of_closure(record: &Record, closure: &Closure) -> Table {
    let headers = ["name", ">truth", ">bias", ">pull mean", ">pull width", ">coverage [%]"];
    let mut table = Table::new("Closure", &headers);
    let estimate = |[value, error]: [f64; 2]| number::measured(value, error, error, None);
    for (name, recovery) in &closure.names {
        table.row(cells![
            record.symbol_and_unit(name),
            number::short(recovery.truth, 5),
            if recovery.has_plateau { "on a plateau".into() } else { estimate(recovery.bias) },
            estimate(recovery.pull_mean),
            estimate(recovery.pull_width),
            estimate(recovery.coverage.map(|share| 100.0 * share))
        ]);
    }
    let fitted = closure.experiments.saturating_sub(closure.failed);
    table.note(format!(
        "From {fitted} data sets. Pulls use the errors from the curvature, \
         and the coverage is that of the 68.3% profile interval."
    ));
    let by_profile = closure.names.iter().filter(|(_, recovery)| recovery.pulls_from_profile);
    let by_profile = Text::join(by_profile.map(|(name, _)| record.symbol(name)), ", ");
    if !by_profile.is_empty() {
        table.note(
            Text::from("For ")
                + by_profile
                + " the curvature is no guide, so a pull is the signed root of Δχ².",
        );
    }
    table
}

/// The impact of each nuisance parameter on `name`.
fn of_impacts(record: &Record, name: &str, impacts: &Impacts, detail: Detail) -> Table {
    let result = number::measured(impacts.value, impacts.error, impacts.error, record.unit_of(name));
    let title = Text::from("Impacts on ") + record.symbol(name) + " = " + result;
    let mut table = Table::new(title, &["nuisance parameter", ">pull", ">constraint", ">at +1σ", ">at −1σ"]);
    let rounding = Rounding::new(&[impacts.error], number::place(impacts.error, 3));
    let change_cell = |change: Option<f64>| change.map_or(NO_NUMBER.into(), |change| rounding.number(change));

    let count = impacts.nuisances.len();
    let shown = if detail == Detail::Everything { count } else { count.min(LARGEST_IMPACTS) };
    for impact in &impacts.nuisances[..shown] {
        table.row(cells![
            &impact.name,
            number::fixed(impact.pull, 2),
            number::fixed(impact.constraint, 2),
            change_cell(impact.up),
            change_cell(impact.down)
        ]);
    }
    if shown < count {
        table.note(format!("These are the largest {shown} of {count}; the report has all."));
    }
    for (group, &part) in &impacts.groups {
        table
            .note(Text::from(format!("The group {group} adds ")) + rounding.number(part) + " in quadrature.");
    }
    let systematic = (impacts.error.powi(2) - impacts.statistical.powi(2)).max(0.0).sqrt();
    let statistical = rounding.number(impacts.statistical) + " that is left with them fixed.";
    table.note(Text::from("All together add ") + rounding.number(systematic) + " to the " + statistical);
    table
}

/// A function and its intervals, with a row for each value of its variable.
fn of_band(band: &Band) -> Table {
    let mut table = Table::new(Text::from("Band of ") + band_symbol(band), &[]);
    table.column(symbol_of_variable(&band.over), Align::Right);
    table.column("best fit", Align::Right);
    for &level in &band.levels {
        table.column(number::level(level) + " CL", Align::Left);
    }
    for point in 0..band.at.len() {
        table.row(band_cells(band, point));
    }
    table
}

/// The row of one point of a band, rounded to two digits of half its narrowest interval.
fn band_cells(band: &Band, point: usize) -> Vec<Text> {
    let central = entry(&band.central, point);
    let intervals: Vec<_> = band
        .low
        .iter()
        .zip(&band.high)
        .map(|(low, high)| entry(low, point).zip(entry(high, point)))
        .collect();
    let half_width = number::smallest(intervals.iter().flatten().map(|(low, high)| 0.5 * (high - low)));
    let size = central.unwrap_or(0.0);
    let rounding = match half_width {
        Some(half_width) => Rounding::new(&[size, half_width], number::place(half_width, 2)),
        None => Rounding::new(&[size], number::place(size, 4)),
    };
    let mut row =
        cells![number::short(band.at[point], 5), optional(central, |central| rounding.number(central))];
    for interval in intervals {
        row.push(match interval {
            Some((low, high)) => Text::from("[") + rounding.number(low) + ", " + rounding.number(high) + "]",
            None => "unbounded".into(),
        });
    }
    row
}
