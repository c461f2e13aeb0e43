//! The results of a scan over one name, from its finished curves: the intervals, the expected limits and the warnings.

use std::mem;

use flavfit_input::results::{Expected, Range, Scan};
use flavfit_input::warning::{Code, Warnings, four_digits};

use super::crossing::Crossing;
use super::curve::{CurveKind, PValueCurve};
use super::edges::{AcceptedRegion, CurveSample, CurveShape, accepted_region};
use crate::inference::methods::Evaluated;
use crate::scan::Line;

/// Tested values between which the method was never evaluated, although an interval depends on them.
struct UnseenStretch {
    low: f64,
    high: f64,
}

impl UnseenStretch {
    fn between(one: f64, other: f64) -> Self {
        Self { low: one.min(other), high: one.max(other) }
    }
}

impl PValueCurve<'_> {
    /// Writes the method's intervals, its expected limits and the summary of its toys. The intervals that `scan` had
    /// become its `wilks_intervals`.
    pub fn write_intervals(self, line: &Line, scan: &mut Scan, warnings: &mut Warnings) {
        let samples = self.samples(line, CurveKind::Observed);
        let shape = self.shape(line);
        let evaluated: Vec<&Evaluated> = self.points.iter().flatten().collect();
        let is_even = self.profile.axes[0].is_even();

        let mut intervals = Vec::new();
        // The points whose distributions of Δχ² the result shows, one for each level.
        let mut shown: Vec<&Evaluated> = Vec::new();
        for (&level, wilks) in self.profile.levels.iter().zip(&scan.intervals) {
            let AcceptedRegion { ranges, crossings } = accepted_region(&samples, 1.0 - level, &shape);
            let unseen = self.unseen_stretch(&samples, &ranges, &wilks.ranges);
            if let Some(stretch) = &unseen {
                self.warn_of_unseen(stretch, warnings);
            }
            // Listed points that place no edge say nothing of the interval, least of all that it is empty.
            if is_even || (unseen.is_none() && !crossings.is_empty()) {
                intervals.push(self.profile.interval(self.calculator.context.fitted, line, level, ranges));
            }
            shown.extend(nearest_point(&evaluated, crossings.first()));
        }
        shown.dedup_by(|a, b| a.point.tested == b.point.tested);
        scan.wilks_intervals = mem::replace(&mut scan.intervals, intervals);

        let levels: Vec<f64> = scan.intervals.iter().map(|interval| interval.level).collect();
        scan.expected = self.expected_limits(line, &levels, &shape, warnings);
        let share = self.calculator.share_beyond(self.calculator.smallest_p);
        self.calculator.method.check(&evaluated, share, warnings);
        scan.toys = self.calculator.finish(&shown, warnings);
    }

    /// The first stretch in which the interval with these `ranges` is unknown. Listed points may pass over a whole
    /// range or gap of the Wilks interval, and any points may stop short of a boundary.
    fn unseen_stretch(
        &self,
        samples: &[CurveSample],
        ranges: &[Range],
        wilks: &[Range],
    ) -> Option<UnseenStretch> {
        if !self.profile.axes[0].is_even()
            && let Some(stretch) = unsampled(wilks, samples)
        {
            return Some(stretch);
        }
        let ends_a_range = |at: f64| ranges.iter().any(|range| range.low == at || range.high == at);
        let end = self.open_ends(samples).into_iter().find(|end| ends_a_range(end.last_inside))?;
        Some(UnseenStretch::between(end.last_inside, end.unreachable))
    }

    fn warn_of_unseen(&self, stretch: &UnseenStretch, warnings: &mut Warnings) {
        let low = four_digits(stretch.low);
        let high = four_digits(stretch.high);
        let advice = if self.profile.axes[0].is_even() {
            "narrow the `range`"
        } else {
            "give a `range` in place of `at`"
        };
        let message =
            format!("no point lies between {low} and {high}, so its interval is unknown there; {advice}");
        warnings.add(Code::CoarseGrid, message);
    }

    /// The expected limits of every band, with a warning if the scan's range cuts some of them off.
    fn expected_limits(
        &self,
        line: &Line,
        levels: &[f64],
        shape: &CurveShape,
        warnings: &mut Warnings,
    ) -> Vec<Expected> {
        let mut bands: Vec<Expected> =
            self.bands().into_iter().map(|sigma| self.expected_band(line, sigma, levels, shape)).collect();
        // A side on which no band has a limit is not one that the scan looks at, unless neither side has any.
        let has_lower = bands.iter().flat_map(|band| &band.lower_limits).any(Option::is_some);
        let has_upper = bands.iter().flat_map(|band| &band.limits).any(Option::is_some);
        let looks_upwards = has_upper || !has_lower;
        if !has_lower {
            for band in &mut bands {
                band.lower_limits.clear();
                band.lower_limit_errors.clear();
            }
        }
        let is_cut_off = |band: &Expected| {
            band.lower_limits.contains(&None) || (looks_upwards && band.limits.contains(&None))
        };
        if self.profile.axes[0].is_even() && bands.iter().any(is_cut_off) {
            let name = &self.profile.axes[0].name;
            let [lower, upper] = self.profile.bounds(self.calculator.context.fitted);
            let message = match if looks_upwards { upper } else { lower } {
                Some(bound) => {
                    format!("some expected limits lie beyond the bound of `{name}` at {}", four_digits(bound))
                }
                None => "some expected limits lie beyond its range".into(),
            };
            warnings.add(Code::NoLimit, message);
        }
        bands
    }

    /// The expected p-values on the grid, and the limits at each level, of the band at `sigma`.
    fn expected_band(&self, line: &Line, sigma: i32, levels: &[f64], shape: &CurveShape) -> Expected {
        let samples = self.samples(line, CurveKind::Expected { sigma });
        let on_grid = self.points.iter().take(self.profile.grids[0].len());
        let p_value = on_grid.map(|point| Some(self.expected_at(point.as_ref()?, sigma)?.value)).collect();
        let mut band = Expected { sigma, p_value, ..Expected::default() };
        for level in levels {
            let ranges = accepted_region(&samples, 1.0 - level, shape).ranges;
            let lowest = ranges.first().filter(|range| !range.low_at_limit);
            let highest = ranges.last().filter(|range| !range.high_at_limit);
            band.lower_limits.push(lowest.map(|range| range.low));
            band.lower_limit_errors.push(lowest.and_then(|range| range.low_error));
            band.limits.push(highest.map(|range| range.high));
            band.limit_errors.push(highest.and_then(|range| range.high_error));
        }
        band
    }
}

/// The point that lies nearest to a crossing, or the first point if there is no crossing.
fn nearest_point<'e>(points: &[&'e Evaluated], crossing: Option<&Crossing>) -> Option<&'e Evaluated> {
    let distance = |evaluated: &Evaluated| {
        crossing.map_or(0.0, |crossing| (evaluated.point.tested[0] - crossing.at).abs())
    };
    points.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// The first range of a Wilks interval that has no sample in it, or else the first such gap between its ranges.
fn unsampled(wilks: &[Range], samples: &[CurveSample]) -> Option<UnseenStretch> {
    let ranges = wilks.iter().map(|range| range.low..=range.high);
    let gaps = wilks.windows(2).map(|pair| pair[0].high..=pair[1].low);
    let empty = ranges.chain(gaps).find(|span| !samples.iter().any(|sample| span.contains(&sample.at)))?;
    Some(UnseenStretch::between(*empty.start(), *empty.end()))
}
