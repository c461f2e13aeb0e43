//! Turns the points of a likelihood curve into a table that can be interpolated without overshoot.

use super::curve_minima::{Knot, MISSED_MINIMUM, with_minima};
use crate::config::measurement::tabulated::columns::HeightKind;
use crate::config::measurement::tabulated::failures;
use crate::config::measurement::tabulated::lattice::{Lattice, in_sigmas};
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::Read;
use crate::config::{Datum, Place};
use crate::stats;
use crate::warning::{Code, four_digits};

/// Two points are twins if their distance is below this share of the steps on both sides of them, and their heights are
/// within so many σ.
const TWINS: f64 = 0.1;

/// One point of a curve.
pub struct CurvePoint {
    /// The value of the prediction.
    pub at: f64,
    /// The height as χ², with any offset. It is none where the likelihood is zero or unknown.
    pub chi2: Option<f64>,
    place: Place,
}

impl CurvePoint {
    /// Converts a height to χ². A p-value counts as one of a χ² with one degree of freedom.
    pub fn new(at: f64, height: Option<f64>, height_kind: HeightKind, place: &Place) -> Read<Self> {
        let chi2 = match (height_kind, height) {
            (_, None) | (HeightKind::PValue, Some(0.0)) => None,
            (HeightKind::PValue, Some(p_value)) => {
                if !(0.0..=1.0).contains(&p_value) {
                    return Err(place.problem(format!("1−CL is {p_value}, outside [0, 1]")));
                }
                Some(stats::sigma(p_value).powi(2))
            }
            (HeightKind::Chi2 { factor } | HeightKind::DeltaChi2 { factor }, Some(height)) => {
                Some(factor * height)
            }
        };
        Ok(Self { at, chi2, place: place.clone() })
    }
}

/// The curve through the `points` at `place`. The heights of a table are of some `kind`, and may include failed fits.
/// Those of a stored result have no kind, and are taken as they are.
pub fn into_datum(
    reader: &ConfigReader,
    mut points: Vec<CurvePoint>,
    kind: Option<HeightKind>,
    place: &Place,
) -> Read<Datum> {
    if points.first().zip(points.last()).is_some_and(|(first, last)| first.at > last.at) {
        points.reverse();
    }
    if let Some([earlier, later]) = points.windows(2).find(|pair| pair[1].at <= pair[0].at) {
        let message = format!("this curve is not a function: {} follows {}", later.at, earlier.at);
        return Err(later.place.problem(message).help("list each value once, in rising or falling order"));
    }
    let mut lattice = Lattice {
        axes: vec![points.iter().map(|point| point.at).collect()],
        heights: points.iter().map(|point| point.chi2).collect(),
    };
    if let Some(kind) = kind {
        let located = |node: usize| Some((points[node].at.to_string(), points[node].place.clone()));
        failures::remove_and_report(reader, &mut lattice, kind, &located)?;
        check_sign(&lattice, &points, kind)?;
    }
    // A p-value of zero is a true exclusion, which no neighbour can overrule.
    if matches!(kind, Some(HeightKind::DeltaChi2 { .. } | HeightKind::Chi2 { .. })) {
        lattice.bridge_gaps();
    }
    let is_difference = kind.is_none_or(HeightKind::is_difference);
    let KnownStretch { knots, gaps } = known_stretch(reader, &lattice, place)?;
    let mut knots = with_minima(&without_twins(knots), is_difference);
    let lowest = knots.iter().map(|knot| knot.chi2).fold(f64::INFINITY, f64::min);
    if !is_difference || lowest < 0.0 {
        for knot in &mut knots {
            knot.chi2 -= lowest;
        }
    } else if kind.is_some() && lowest > MISSED_MINIMUM {
        check_offset(reader, &knots, lowest, place);
    }
    let (at, delta_chi2) = knots.iter().map(|knot| (knot.at, knot.chi2)).unzip();
    Ok(Datum::Curve { at, delta_chi2, gaps })
}

/// Refuses a Δχ² that is further below zero than an improvement on the first fit explains.
fn check_sign(lattice: &Lattice, points: &[CurvePoint], kind: HeightKind) -> Read<()> {
    let mut known = lattice.heights.iter().zip(points).filter_map(|(chi2, point)| Some(((*chi2)?, point)));
    if kind.is_difference()
        && let Some((chi2, point)) = known.find(|(chi2, _)| *chi2 < -MISSED_MINIMUM)
    {
        let help = "subtract the curve's minimum, or call the column `chi2` or `nll` under `columns`";
        return Err(point.place.problem(format!("Δχ² is {chi2}, below zero")).help(help));
    }
    Ok(())
}

/// A curve from its first known height to its last.
struct KnownStretch {
    knots: Vec<Knot>,
    /// The known points on both sides of each run of missing ones. The knots between them only rise.
    gaps: Vec<[f64; 2]>,
}

fn known_stretch(reader: &ConfigReader, lattice: &Lattice, place: &Place) -> Read<KnownStretch> {
    let positions = &lattice.axes[0];
    let known: Vec<usize> = (0..positions.len()).filter(|&node| lattice.heights[node].is_some()).collect();
    let [first, .., last] = known[..] else {
        return Err(place.problem("a curve needs at least two points with a finite Δχ²"));
    };
    let gaps = known
        .windows(2)
        .filter(|pair| pair[1] > pair[0] + 1)
        .map(|pair| [positions[pair[0]], positions[pair[1]]]);
    let gaps: Vec<[f64; 2]> = gaps.collect();
    if let Some([low, high]) = gaps.first() {
        reader.note(place.problem(format!(
            "this curve has gaps with no finite Δχ²: {}, the first from {low} to {high}",
            gaps.len()
        )));
    }
    let lowest = lattice.lowest();
    let above_lowest = lattice.rising_into_gaps(lowest);
    let knot = |node: usize| Knot {
        at: positions[node],
        chi2: lattice.heights[node].unwrap_or(lowest + above_lowest[node]),
    };
    let knots: Vec<Knot> = (first..=last).map(knot).collect();
    let lost_count = positions.len() - knots.len();
    if lost_count > 0 {
        let [low, high] = [knots[0].at, knots[knots.len() - 1].at];
        let message = format!(
            "this curve is used from {low} to {high}, since {lost_count} points beyond have no finite Δχ²"
        );
        reader.note(place.problem(message));
    }
    Ok(KnownStretch { knots, gaps })
}

/// The knots without the higher of two that nearly coincide, as where two scans were merged. The noise in their
/// heights would set the slope of the steps beside them.
fn without_twins(knots: Vec<Knot>) -> Vec<Knot> {
    let lowest = knots.iter().map(|knot| knot.chi2).fold(f64::INFINITY, f64::min);
    let mut is_kept = vec![true; knots.len()];
    for (index, window) in knots.windows(4).enumerate() {
        let [before, first, second, after] = [0, 1, 2, 3].map(|offset| window[offset]);
        let is_near = second.at - first.at < TWINS * (first.at - before.at).min(after.at - second.at);
        if is_near && in_sigmas(second.chi2 - first.chi2, first.chi2 - lowest) < TWINS {
            is_kept[if first.chi2 > second.chi2 { index + 1 } else { index + 2 }] = false;
        }
    }
    knots.into_iter().zip(is_kept).filter_map(|(knot, is_kept)| is_kept.then_some(knot)).collect()
}

/// Remarks on a Δχ² that stays well above zero. Unless it is lowest at an end, its true minimum may be missing.
fn check_offset(reader: &ConfigReader, knots: &[Knot], lowest: f64, place: &Place) {
    let problem = place.problem(format!("the lowest Δχ² of this curve is {}", four_digits(lowest)));
    if knots[0].chi2.min(knots[knots.len() - 1].chi2) > lowest {
        reader.doubt(
            Code::SuspectInput,
            problem.help("add or mend the point where Δχ² is 0, or subtract an offset"),
        );
    } else {
        reader.note(problem);
    }
}
