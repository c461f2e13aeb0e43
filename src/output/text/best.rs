//! The best fits that lie in a piece of an interval.

use flavfit_input::results::{Interval, Range};

use super::Text;
use super::number::{self, Rounding, ValueWithErrors};
use crate::record::Record;

/// Best fits that lie closer together than this share of their range count as one.
const RESOLUTION: f64 = 0.02;

/// The values of one name at the equally best solutions.
pub struct BestFits {
    values: Vec<f64>,
    /// The two ends of one period, if the name is periodic.
    period: Option<[f64; 2]>,
}

impl Record {
    /// The best fits of `name`, from its `values` at the equally best solutions.
    pub(crate) fn best_fits(&self, name: &str, values: Vec<f64>) -> BestFits {
        BestFits { values, period: self.period_of(name) }
    }
}

/// The multiple of the period that takes `value` to its first image at or above the lower edge of `range`.
/// It is zero for a name that is not periodic.
pub fn shift_into(range: &Range, value: f64, period: Option<[f64; 2]>) -> f64 {
    let Some([start, end]) = period else { return 0.0 };
    let length = end - start;
    length * ((range.low - value) / length).ceil()
}

/// `plateau [low, high]` for each plateau of `range`.
pub fn plateaus(range: &Range, rounding: Rounding) -> Text {
    let written = |&[low, high]: &[f64; 2]| {
        let low_at_limit = range.low_at_limit && low == range.low;
        let high_at_limit = range.high_at_limit && high == range.high;
        rounding.range(&Range { low, high, low_at_limit, high_at_limit, ..Range::default() })
    };
    Text::from("plateau ") + Text::join(range.plateaus.iter().map(written), " ∪ ")
}

impl BestFits {
    /// The one value that is marked as the best fit of `range`. A plateau has none, and nor has a worse solution.
    pub fn mark(&self, range: &Range) -> Option<f64> {
        range.best.filter(|_| range.plateaus.is_empty() && !self.is_worse(range))
    }

    /// Whether `range` is known to hold none of the best solutions.
    pub fn is_worse(&self, range: &Range) -> bool {
        !self.values.is_empty() && range.plateaus.is_empty() && self.images_within(range).is_empty()
    }

    /// The values of the best solutions in `range`. Like the range, they may lie past the end of a period.
    fn images_within(&self, range: &Range) -> Vec<f64> {
        let images = self.values.iter().map(|&value| value + shift_into(range, value, self.period));
        images.filter(|value| (range.low..=range.high).contains(value)).collect()
    }

    /// The distinct best fits in `range`. Any that lie past the end of a period are taken back into it.
    pub fn within(&self, range: &Range) -> Vec<f64> {
        self.unwrapped_within(range).into_iter().map(|value| self.wrapped(value)).collect()
    }

    /// The best fit with the errors that `range` gives it, if the range is a piece of a 1σ `interval`, holds
    /// just one best fit and has two real edges.
    pub fn with_errors(&self, interval: &Interval, range: &Range) -> Option<ValueWithErrors> {
        if !interval.is_one_sigma() || range.reaches_limit() || self.mark(range).is_none() {
            return None;
        }
        let [best] = self.unwrapped_within(range)[..] else { return None };
        Some(ValueWithErrors { value: self.wrapped(best), plus: range.high - best, minus: best - range.low })
    }

    /// `best +up −down` for a figure, if the interval is that of 1σ, and of one piece that can be put so. With a
    /// plateau, it is the interval itself.
    pub fn quote(&self, interval: &Interval, unit: Option<&str>) -> Option<Text> {
        let [range] = &interval.ranges[..] else { return None };
        if !range.plateaus.is_empty() && interval.is_one_sigma() && !range.reaches_limit() {
            return Some(Rounding::of_ranges([range].into_iter()).range(range).followed_by(unit));
        }
        let ValueWithErrors { value, plus, minus } = self.with_errors(interval, range)?;
        Some(number::quoted(value, plus, minus, unit))
    }

    /// The best fits in `range` in rising order, if several can be told apart, or else the lowest point that
    /// the range itself names. Like the range, they may lie past the end of a period.
    fn unwrapped_within(&self, range: &Range) -> Vec<f64> {
        let is_inside = |value: &f64| (range.low..=range.high).contains(value);
        let mut inside = self.images_within(range);
        inside.sort_by(f64::total_cmp);
        inside.dedup_by(|next, previous| *next - *previous <= RESOLUTION * (range.high - range.low));
        if inside.len() > 1 { inside } else { range.best.into_iter().filter(is_inside).collect() }
    }

    /// Takes a value that lies past the end of the period back into it.
    fn wrapped(&self, value: f64) -> f64 {
        match self.period {
            Some([start, end]) if value > end => value - (end - start),
            _ => value,
        }
    }
}
