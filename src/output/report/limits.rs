//! The table of observed and expected CLs limits.

use flavfit_input::results::{Expected, Interval, Scan};

use super::scans::{scans_of_dimension, subject};
use super::table::{Table, cells, entry, optional};
use crate::record::Record;
use crate::text::{Text, number};

const HEADERS: [&str; 10] =
    ["name", ">CL", "limit", ">observed", ">MC error", ">expected −2σ", ">−1σ", ">median", ">+1σ", ">+2σ"];

/// The end of an interval at which a limit lies.
#[derive(Clone, Copy)]
enum LimitSide {
    Lower,
    Upper,
}

/// A limit that lies within its scan.
#[derive(Clone, Copy)]
struct ClsLimit {
    value: f64,
    /// The Monte Carlo error, if toys were used.
    error: Option<f64>,
}

impl LimitSide {
    fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Upper => "upper",
        }
    }

    fn bound(self, scan: &Scan) -> Option<f64> {
        match self {
            Self::Lower => scan.lower_bound,
            Self::Upper => scan.upper_bound,
        }
    }

    /// The outermost edge of `interval` on this side; none if it lies past the scan.
    fn observed(self, interval: &Interval) -> Option<ClsLimit> {
        match self {
            Self::Lower => {
                let range = interval.ranges.first().filter(|range| !range.low_at_limit)?;
                Some(ClsLimit { value: range.low, error: range.low_error })
            }
            Self::Upper => {
                let range = interval.ranges.last().filter(|range| !range.high_at_limit)?;
                Some(ClsLimit { value: range.high, error: range.high_error })
            }
        }
    }

    /// The limit on this side for one quantile and one of the scan's levels; none if it lies past the scan.
    fn expected(self, quantile: &Expected, level_index: usize) -> Option<ClsLimit> {
        let (limits, errors) = match self {
            Self::Lower => (&quantile.lower_limits, &quantile.lower_limit_errors),
            Self::Upper => (&quantile.limits, &quantile.limit_errors),
        };
        Some(ClsLimit { value: entry(limits, level_index)?, error: entry(errors, level_index) })
    }

    /// Whether the scan has any limit on this side, observed or expected.
    fn occurs_in(self, scan: &Scan) -> bool {
        scan.intervals.iter().enumerate().any(|(level_index, interval)| {
            self.observed(interval).is_some()
                || scan.expected.iter().any(|quantile| self.expected(quantile, level_index).is_some())
        })
    }
}

/// The limits of every CLs scan, with a row for each level and side.
pub fn cls_limits(record: &Record) -> Table {
    let scans: Vec<_> =
        scans_of_dimension(record, 1).filter(|(_, scan)| scan.method.gives_upper_limits()).collect();
    let has_lower_limits = scans.iter().any(|(_, scan)| LimitSide::Lower.occurs_in(scan));
    let mut table = Table::new(if has_lower_limits { "CLs limits" } else { "CLs upper limits" }, &HEADERS);
    for (key, scan) in scans {
        let mut subject = subject(record, key, scan);
        for (level_index, interval) in scan.intervals.iter().enumerate() {
            for &side in shown_sides(scan) {
                let side_name = if has_lower_limits { side.name() } else { "" };
                let mut row = cells![std::mem::take(&mut subject), number::level(interval.level), side_name];
                row.extend(observed_cells(scan, interval, side));
                for sigma in -2..=2 {
                    let quantile = scan.expected.iter().find(|quantile| quantile.sigma == sigma);
                    row.push(optional(quantile, |quantile| {
                        limit_cell(side.expected(quantile, level_index), side.bound(scan))
                    }));
                }
                table.row(row);
            }
        }
    }
    table
}

/// The sides on which a scan has limits. One that has none is shown as an upper limit past the scan.
fn shown_sides(scan: &Scan) -> &'static [LimitSide] {
    if !LimitSide::Lower.occurs_in(scan) {
        &[LimitSide::Upper]
    } else if LimitSide::Upper.occurs_in(scan) {
        &[LimitSide::Lower, LimitSide::Upper]
    } else {
        &[LimitSide::Lower]
    }
}

/// The cells of the observed limit and of its Monte Carlo error.
fn observed_cells(scan: &Scan, interval: &Interval, side: LimitSide) -> Vec<Text> {
    if interval.ranges.is_empty() {
        return cells!["empty", ""];
    }
    let limit = side.observed(interval);
    let value = limit_cell(limit.map(|limit| ClsLimit { error: None, ..limit }), side.bound(scan));
    let error = optional(limit.and_then(|limit| limit.error), |error| number::significant(error, 1));
    vec![value, error]
}

/// A limit, or else what has cut it off: the `bound` of its name if the scan reaches that.
fn limit_cell(limit: Option<ClsLimit>, bound: Option<f64>) -> Text {
    let Some(limit) = limit else {
        return bound
            .map_or("past the scan".into(), |at| Text::from("past the bound at ") + number::short(at, 4));
    };
    match limit.error {
        Some(error) if error > 0.0 => number::measured(limit.value, error, error, None),
        _ => number::significant(limit.value, 3),
    }
}
