//! Tables of averages, bands, comparisons and projections.

use super::significance::{estimate, sigmas};
use super::table::{Align, Table, cells, optional};
use crate::results::{Band, Comparison, Record, ToyPValue};
use crate::text::number::{self, Rounding};
use crate::text::{Text, symbol_of_name};

pub fn averages(record: &Record) -> Table {
    let mut table =
        Table::new("Averages", &["name", "average", ">scale factor", ">χ²", ">values", ">counted"]);
    for (name, average) in &record.averages {
        let (factor, counted) =
            (average.scale_factor.max(1.0), average.values.saturating_sub(average.left_out.len()));
        let value = number::measured(average.mean, factor * average.error, factor * average.error, None);
        table.row(cells![
            record.symbol_and_unit(name),
            value,
            number::fixed(factor, 2),
            number::fixed(average.chi2, 2),
            average.values.to_string(),
            counted.to_string()
        ]);
        if factor > 1.0 {
            table.note("The errors of the inputs were multiplied by the PDG's scale factor, for every other result too.");
        }
    }
    table
}

pub fn band(band: &Band) -> Table {
    let mut table = Table::new(Text::from("Band of ") + band.symbol(), &[]);
    table.columns.extend([(symbol_of_name(&band.over), Align::Right), ("best fit".into(), Align::Right)]);
    table.columns.extend(band.levels.iter().map(|level| (number::level(*level) + " CL", Align::Left)));
    for (k, x) in band.at.iter().enumerate() {
        let at = |values: &Vec<Option<f64>>| values.get(k).copied().flatten();
        let edges = Vec::from_iter(band.low.iter().zip(&band.high).map(|(low, high)| at(low).zip(at(high))));
        let central = at(&band.central).unwrap_or(0.0);
        let half = number::smallest(edges.iter().flatten().map(|(low, high)| 0.5 * (high - low)));
        let rounding = Rounding::new(
            &[central, half.unwrap_or(0.0)],
            half.map_or(number::place(central, 4), |half| number::place(half, 2)),
        );
        let mut row = cells![number::short(*x, 5), optional(at(&band.central), |x| rounding.number(x))];
        row.extend(edges.iter().map(|edges| {
            edges.map_or("unbounded".into(), |(low, high)| {
                Text::from("[") + rounding.number(low) + ", " + rounding.number(high) + "]"
            })
        }));
        table.row(row);
    }
    table
}

pub fn by_toys(toys: &ToyPValue) -> Text {
    let p = estimate(toys.p_value, Some(toys.p_value_error), toys.p_value_is_bound, None);
    Text::from(format!("By {} toys, p {}", toys.toys, if toys.p_value_is_bound { "" } else { "= " })) + p
}

pub fn comparison(record: &Record, comparison: &Comparison) -> Table {
    let mut table = Table::new("Comparison", &["set", "measurements", ">χ²"]);
    let names = |set: &[String]| Text::join(set.iter().map(|name| record.measurement_label(name)), ", ");
    for ((set, names), chi2) in [
        ("first", names(&comparison.first)),
        ("second", names(&comparison.second)),
        ("both", Text::default()),
    ]
    .into_iter()
    .zip(&comparison.chi2)
    {
        table.row(cells![set, names, number::fixed(*chi2, 3)]);
    }
    let wilks = match comparison.p_value.zip(comparison.sigma) {
        Some((p, sigma)) => {
            Text::from("by Wilks' theorem p = ") + number::p_value(p, None) + ", or " + sigmas(sigma)
        }
        None => "the two sets determine nothing in common".into(),
    };
    table.note(
        Text::from("Δχ² = ")
            + number::fixed(comparison.delta_chi2, 3)
            + format!(" for {} dof: ", comparison.dof)
            + wilks,
    );
    if let Some(toys) = &comparison.toys {
        table.note(
            by_toys(toys)
                + if toys.p_value_is_bound { ", over " } else { ", or " }
                + sigmas(crate::stats::sigma(toys.p_value)),
        );
    }
    table
}

pub fn projections(record: &Record) -> Table {
    let mut table = Table::new("Projected errors", &["name", ">luminosity", ">upper error", ">lower error"]);
    for (name, projection) in &record.projections {
        let mut lead = record.symbol_and_unit(name) + " = " + number::short(projection.value, 4);
        for ((factor, plus), minus) in
            projection.luminosity.iter().zip(&projection.plus).zip(&projection.minus)
        {
            let [plus, minus] = [plus, minus]
                .map(|error| error.map_or("at a limit".into(), |error| number::significant(error, 3)));
            table.row(cells![std::mem::take(&mut lead), number::short(*factor, 4), plus, minus]);
        }
        let of = Text::join(projection.of.iter().map(|name| record.measurement_label(name)), ", ");
        let which = if of.is_empty() {
            "All statistical errors".into()
        } else {
            Text::from("Only the statistical errors of ") + of
        };
        table.note(Text::from("1σ profile errors of Asimov data. ") + which + " shrink with the luminosity.");
    }
    table
}
