//! The ranges of a confidence interval, from their edges.

use flavfit_input::results::Range;

use crate::formula::Domain;

/// One end of a range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    pub at: f64,
    /// Whether it is only the end of the scan, or of what can be reached.
    pub at_limit: bool,
    /// The Monte Carlo error.
    pub error: Option<f64>,
}

impl Edge {
    /// An edge that is only the end of the scan, or of what can be reached.
    pub fn limit(at: f64) -> Self {
        Self { at, at_limit: true, error: None }
    }
}

/// Pairs up rising edges, the first of which opens a range.
pub fn ranges_between(edges: &[Edge]) -> Vec<Range> {
    let range = |pair: &[Edge]| Range {
        low: pair[0].at,
        high: pair[1].at,
        low_at_limit: pair[0].at_limit,
        high_at_limit: pair[1].at_limit,
        low_error: pair[0].error,
        high_error: pair[1].error,
        ..Range::default()
    };
    edges.chunks_exact(2).map(range).collect()
}

/// Makes one range of two that meet where a period ends.
pub fn join_across_period(mut ranges: Vec<Range>, domain: Domain) -> Vec<Range> {
    if let (Some(period), [first, .., last]) = (domain.period(), &mut ranges[..])
        && first.low_at_limit
        && last.high_at_limit
        && (last.high - first.low - period).abs() < 1e-9 * period
    {
        last.high = first.high + period;
        last.high_at_limit = first.high_at_limit;
        last.high_error = first.high_error;
        ranges.remove(0);
    }
    ranges
}

/// Makes each range that is narrower than the `resolution` part of any neighbour that is as close. Within the tolerance of
/// a constraint, the gap between them is chance.
pub fn absorb_slivers(ranges: &mut Vec<Range>, resolution: f64) {
    let is_sliver = |range: &Range| range.high - range.low < resolution;
    ranges.dedup_by(|next, kept| {
        let adjoins = next.low - kept.high < resolution && (is_sliver(kept) || is_sliver(next));
        if adjoins {
            *kept = Range {
                low: kept.low,
                low_at_limit: kept.low_at_limit,
                low_error: kept.low_error,
                ..next.clone()
            };
        }
        adjoins
    });
}
