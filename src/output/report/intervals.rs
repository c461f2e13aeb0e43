//! Tables of confidence intervals, from scans over one name and from predictions.

use flavfit_input::results::{Interval, Prediction, Range, Scan};

use super::scans::{method, note_doubts, scans_of_dimension, subject};
use super::solutions::{PLATEAU_NOTE, with_split_error};
use super::table::{Align, NO_NUMBER, Table, cells, optional};
use crate::record::Record;
use crate::text::number::{self, Rounding};
use crate::text::{BestFits, Calibrated, Text, plateaus};

/// The difference in χ² below which two solutions are equally good.
const EQUALLY_GOOD: f64 = 1e-4;
/// The most best fits that one cell lists.
const FEW_BEST_FITS: usize = 3;

/// The intervals of the scans over one name.
pub fn of_scans(record: &Record) -> Table {
    let mut table = interval_table("Intervals", "method", "best fit");
    for (key, scan) in scans_of_dimension(record, 1) {
        // CLs gives limits, which have their own table, but that cannot show a gap between them.
        let has_gap = scan.intervals.iter().any(|interval| interval.ranges.len() > 1);
        if !scan.method.gives_upper_limits() || has_gap {
            let rows = IntervalRows {
                subject: subject(record, key, scan),
                remark: method(scan),
                intervals: &scan.intervals,
                wilks_intervals: &scan.wilks_intervals,
                best_fits: Some(record.best_fits(&scan.over[0], scan.best.concat())),
            };
            rows.add_to(&mut table);
        }
        note_doubts(&mut table, key, scan);
        note_period(&mut table, record, scan);
        note_bounds(&mut table, record, scan);
        note_flat_prior_limit(&mut table, record, scan);
    }
    table
}

/// Adds a note if a range of the scan passes the end of its name's period.
fn note_period(table: &mut Table, record: &Record, scan: &Scan) {
    let name = &scan.over[0];
    let Some([start, end]) = record.period_of(name) else { return };
    if all_ranges(&scan.intervals).any(|range| range.high > end) {
        let passes = Text::from(" is periodic: a range that passes ") + number::short(end, 6);
        table.note(record.symbol(name) + passes + " goes on from " + number::short(start, 6) + ".");
    }
}

/// Adds a note for each bound of the scanned name that cuts off an interval.
fn note_bounds(table: &mut Table, record: &Record, scan: &Scan) {
    if scan.method.gives_upper_limits() {
        return;
    }
    let name = &scan.over[0];
    let mut limits = all_ranges(&scan.intervals).filter(|range| range.low_at_limit).map(|range| range.low);
    let lower = scan.lower_bound.filter(|&bound| limits.any(|limit| limit == bound));
    let mut limits = all_ranges(&scan.intervals).filter(|range| range.high_at_limit).map(|range| range.high);
    let upper = scan.upper_bound.filter(|&bound| limits.any(|limit| limit == bound));
    for (side, bound) in [("below", lower), ("above", upper)] {
        if let Some(bound) = bound {
            let value = number::short(bound, 4).followed_by(record.unit_of(name));
            table.note(record.symbol(name) + format!(" has a bound, and cannot go {side} ") + value + ".");
        }
    }
}

fn note_flat_prior_limit(table: &mut Table, record: &Record, scan: &Scan) {
    let Some(limit) = &scan.flat_prior_limit else { return };
    let name = &scan.over[0];
    let bound =
        record.symbol(name) + " < " + number::significant(limit.limit, 3).followed_by(record.unit_of(name));
    let credibility = Text::from(" at ") + number::level(limit.level) + " credibility.";
    table.note(Text::from("Bayesian limit with a flat prior: ") + bound + credibility);
}

/// The scans over one name that treat its theory errors in different ways, side by side.
pub fn by_theory_treatment(record: &Record) -> Table {
    let mut table = Table::new("Theory errors", &["name", "treatment", "value ± statistical ± theory"]);
    let treated: Vec<_> =
        scans_of_dimension(record, 1).filter_map(|(_, scan)| Some((scan, scan.theory_errors?))).collect();
    let Some(&(_, first_treatment)) = treated.first() else { return table };
    let is_compared = |name: &String| {
        treated.iter().any(|(scan, treatment)| scan.over[0] == *name && *treatment != first_treatment)
    };
    let shown: Vec<_> = treated
        .iter()
        .filter(|(scan, treatment)| treatment.has_own_p_value() || is_compared(&scan.over[0]))
        .collect();

    let levels = shown.first().map_or(Vec::new(), |(scan, _)| scan.levels());
    for &level in &levels {
        table.column(number::level(level) + " CL", Align::Left);
    }
    for (scan, treatment) in shown {
        // The errors belong to one solution, which must not stand for others as good.
        let best = if let [only] = &scan.best[..] { only.first() } else { None };
        let value = optional(best.zip(scan.split_error), |(&best, error)| with_split_error(best, error));
        let mut row = cells![record.symbol_and_unit(&scan.over[0]), treatment.title(), value];
        let rounding = Rounding::of_ranges(all_ranges(&scan.intervals));
        for &level in &levels {
            let at_level = scan.intervals.iter().filter(|interval| interval.level == level);
            let pieces = at_level.flat_map(|interval| &interval.ranges).map(|range| rounding.range(range));
            row.push(Text::join(pieces, " ∪ "));
        }
        table.row(row);
    }
    table
}

/// The predicted quantities, with their profile intervals.
pub fn of_predictions(record: &Record) -> Table {
    let mut table = prediction_table("Predictions", "method");
    for (name, prediction) in &record.predictions {
        let names_method = (prediction.automatic || prediction.method.uses_toys()) && !prediction.is_open();
        let method = if names_method { prediction.calibration() } else { Text::default() };
        add_prediction(&mut table, record, name, method, prediction, best_values(record, name));
        if names_method && let Some(caveat) = prediction.caveat(name) {
            table.note(caveat);
        }
    }
    table
}

/// The values of `name` at the equally best solutions of the fit.
pub fn best_values(record: &Record, name: &str) -> Vec<f64> {
    let Some(fit) = &record.fit else { return Vec::new() };
    let best = fit.solutions.iter().filter(|solution| solution.chi2 - fit.chi2 < EQUALLY_GOOD);
    best.filter_map(|solution| solution.values.get(name).copied()).collect()
}

/// An empty table for [`add_prediction`] to fill.
pub fn prediction_table(title: &str, remark_header: &str) -> Table {
    interval_table(title, remark_header, "prediction")
}

/// Adds the rows of one prediction. `best_values` are the values of `name` at the equally best fits.
pub fn add_prediction(
    table: &mut Table,
    record: &Record,
    name: &str,
    remark: Text,
    prediction: &Prediction,
    best_values: Vec<f64>,
) {
    let subject = record.symbol_and_unit(name);
    // Theory ranges are measurements, so the limits that they set are a result.
    let has_theory_ranges = record.fit.as_ref().is_some_and(|fit| fit.approximate);
    if prediction.is_open() && (prediction.is_constant() || !has_theory_ranges) {
        let value = match prediction.value {
            Some(value) if prediction.is_constant() => number::short(value, 6),
            _ => "undetermined".into(),
        };
        table.row(cells![subject, remark, "", "", "", value]);
        return;
    }
    let best_fits = prediction.value.is_some().then(|| record.best_fits(name, best_values));
    let Prediction { intervals, wilks_intervals, .. } = prediction;
    IntervalRows { subject, remark, intervals, wilks_intervals, best_fits }.add_to(table);
}

/// An empty table with the columns that [`IntervalRows`] fills.
fn interval_table(title: &str, remark_header: &str, best_header: &str) -> Table {
    Table::new(title, &["name", remark_header, ">CL", "interval", "MC errors", best_header, "Wilks"])
}

fn all_ranges(intervals: &[Interval]) -> impl Iterator<Item = &Range> + Clone {
    intervals.iter().flat_map(|interval| &interval.ranges)
}

/// What the rows of one scan or prediction are made from.
struct IntervalRows<'a> {
    /// The first cell of the first row, which says what the intervals are of.
    subject: Text,
    /// The second cell of the first row, such as the method.
    remark: Text,
    intervals: &'a [Interval],
    /// The intervals by Wilks' theorem, to set beside those from toys.
    wilks_intervals: &'a [Interval],
    /// The best fits, if there are any to show.
    best_fits: Option<BestFits>,
}

impl IntervalRows<'_> {
    /// Adds a row for each piece of each interval. The best fits stand beside the 1σ interval, or else the first.
    fn add_to(mut self, table: &mut Table) {
        let rounding =
            Rounding::of_ranges(all_ranges(self.intervals).chain(all_ranges(self.wilks_intervals)));
        let index_with_best = self.intervals.iter().position(Interval::is_one_sigma).unwrap_or(0);
        for (index, interval) in self.intervals.iter().enumerate() {
            let wilks = self.wilks_intervals.iter().find(|wilks| wilks.level == interval.level);
            let wilks_ranges = wilks.map_or(&[][..], |wilks| &wilks.ranges);
            let best_fits = if index == index_with_best { self.best_fits.as_ref() } else { None };
            let mut level = number::level(interval.level);
            for piece in 0..interval.ranges.len().max(wilks_ranges.len()).max(1) {
                let range = interval.ranges.get(piece);
                let edges = match range {
                    Some(range) => rounding.range(range),
                    None if piece == 0 => "empty".into(),
                    None => Text::default(),
                };
                table.row(cells![
                    std::mem::take(&mut self.subject),
                    std::mem::take(&mut self.remark),
                    std::mem::take(&mut level),
                    edges,
                    optional(range, |range| edge_errors(range, rounding)),
                    optional(range.zip(best_fits), |(range, best)| best_cell(
                        best, interval, range, rounding
                    )),
                    optional(wilks_ranges.get(piece), |range| rounding.range(range))
                ]);
            }
            if best_fits.is_some() && interval.ranges.iter().any(|range| !range.plateaus.is_empty()) {
                table.note(PLATEAU_NOTE);
            }
            if interval.ranges.iter().chain(wilks_ranges).any(Range::reaches_limit) {
                table.note("* marks a bound or the end of the scan, which is no edge of the likelihood.");
            }
        }
    }
}

/// The best fits in one piece of an interval: a value with errors where that can be said, or else a list.
fn best_cell(best_fits: &BestFits, interval: &Interval, range: &Range, rounding: Rounding) -> Text {
    if !range.plateaus.is_empty() {
        return plateaus(range, rounding);
    }
    if let Some(best) = best_fits.with_errors(interval, range) {
        return number::measured(best.value, best.plus, best.minus, None);
    }
    let values = best_fits.within(range);
    if values.len() > FEW_BEST_FITS {
        return "several".into();
    }
    let remark = if best_fits.is_worse(range) && !values.is_empty() { "local minimum at " } else { "" };
    Text::from(remark) + Text::join(values.into_iter().map(|value| rounding.within(range, value)), ", ")
}

/// The Monte Carlo errors of the two edges of a range; empty without toys.
fn edge_errors(range: &Range, rounding: Rounding) -> Text {
    if range.low_error.is_none() && range.high_error.is_none() {
        return Text::default();
    }
    let write = |error: Option<f64>| match error {
        // Under the power of ten of a far edge, a small error would be a long row of zeros.
        Some(error) if rounding.exponent != 0 && error < 10_f64.powi(rounding.exponent - 4) => {
            number::significant(error, 1)
        }
        Some(error) => rounding.showing(error).number(error),
        None => NO_NUMBER.into(),
    };
    write(range.low_error) + ", " + write(range.high_error)
}
