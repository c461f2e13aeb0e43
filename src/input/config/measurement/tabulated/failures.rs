//! Finds the points of a tabulated likelihood at which the authors' fit had failed.
//!
//! A program then writes a mark, such as Combine's 9990 or the 0 of an empty bin, or a height at which its fit
//! stalled. A likelihood is smooth, so such a point is known by lying far from what its neighbours give, where they
//! agree with each other. Marks may come in blocks, which are judged as one.

use rustc_hash::FxHashSet;

use super::columns::HeightKind;
use super::lattice::{Estimate, Lattice, in_sigmas};
use crate::config::Place;
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::Read;
use crate::warning::four_digits;

/// A point has failed only if it is off by this much in significance, in σ.
const NOTABLE: f64 = 0.1;

/// It must also be off by this many times the error of its estimate.
const CERTAIN: f64 = 10.0;

/// This is enough for a point of a curve that stands above both its neighbours, and so makes a minimum beside it.
const CERTAIN_OF_PEAK: f64 = 3.0;

/// An estimate can convict a point only if it rests on so many others.
const FEWEST_WITNESSES: usize = 5;

/// Heights that are this many times those below them, with none in between, are judged together.
const LEAP: f64 = 4.0;

/// The most neighbouring points of a line that are found to have stalled together.
const LONGEST_RUN: usize = 6;

/// A point starts no such run if it follows from its neighbours to within this share of what is notable.
const CLEAR_SHARE: f64 = 0.2;

/// A dip that is no mark could be a true minimum if it is this deep, in σ.
const DEEP_DIP: f64 = 1.0;

/// A zero in a curve is a spike only if a neighbour is higher by this Δχ², which is more than noise.
const SHORTEST_SPIKE: f64 = 0.5;

/// The curve must also go on with less than this share of its slope, on both sides.
const FLATTENING: f64 = 0.75;

/// A table of Δχ² holds its own minimum if it comes below this, which is the 1σ contour of a plane.
const NEAR_MINIMUM: f64 = 2.3;

/// The outcome of a search for failed points.
#[derive(Default)]
struct Failures {
    /// The nodes whose heights were removed, in rising order.
    removed: Vec<usize>,
    /// The nodes whose heights were only a cap, and were removed too.
    capped: Vec<usize>,
    /// A node far below all around it. It could be a failure, or a minimum that the grid does not resolve.
    doubtful: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Sound,
    TooHigh,
    TooLow,
}

/// Removes the heights of the failed points with a note, or refuses one that is in doubt. `located` gives the position
/// of a node for messages, and the place of its row.
pub fn remove_and_report(
    reader: &ConfigReader,
    lattice: &mut Lattice,
    kind: HeightKind,
    located: &dyn Fn(usize) -> Option<(String, Place)>,
) -> Read<()> {
    let (HeightKind::DeltaChi2 { factor } | HeightKind::Chi2 { factor }) = kind else { return Ok(()) };
    let given = lattice.heights.clone();
    let Failures { removed, capped, doubtful } = remove(lattice, kind.is_difference());
    let described = |node: usize| {
        let (position, place) = located(node)?;
        Some((format!("{} at {position}", four_digits(given[node]? / factor)), place))
    };
    if let Some((point, place)) = doubtful.and_then(described) {
        let message = format!(
            "the height {point} lies far below all its neighbours, and would make a minimum of its own"
        );
        let help = "if its fit failed, delete its row; a true minimum needs more points around it";
        return Err(place.problem(message).help(help));
    }
    if let Some((point, place)) = capped.first().copied().and_then(described) {
        reader.note(place.problem(format!(
            "the heights are capped, as in {point}, so those {} points are left out",
            capped.len()
        )));
    }
    if let Some((point, place)) = removed.first().copied().and_then(described) {
        let count = removed.len();
        reader.note(place.problem(format!(
            "points that look like failed fits are left out: {count}, the first being {point}"
        )));
    }
    Ok(())
}

/// Removes the heights of the failed points. If they `are_differences`, the true minimum should be at 0.
fn remove(lattice: &mut Lattice, are_differences: bool) -> Failures {
    let mut failures = Failures::default();
    let too_high = failed_among(lattice, &highest_nodes(lattice), Verdict::TooHigh);
    failures.take(lattice, too_high);
    failures.capped = capped_nodes(lattice);
    for &node in &failures.capped {
        lattice.heights[node] = None;
    }

    let lowest = lattice.lowest();
    let is_low_mark = |height: f64| height == lowest || (are_differences && height <= 0.0);
    let too_low = failed_among(lattice, &nodes_where(lattice, is_low_mark), Verdict::TooLow);
    failures.take_dips(lattice, too_low, are_differences);
    if are_differences && lattice.axes.len() == 1 {
        let zeros = nodes_where(lattice, |height| height == 0.0);
        failures.doubtful = failures.doubtful.or(zeros.into_iter().find(|&node| is_spike(lattice, node)));
    }

    let lowest = lattice.lowest();
    let known = nodes_where(lattice, |_| true);
    let verdicts: Vec<_> = known.iter().map(|&node| (node, verdict(lattice, node, lowest, None))).collect();
    let judged = |wanted: Verdict| {
        verdicts.iter().filter(move |(_, verdict)| *verdict == Some(wanted)).map(|(node, _)| *node).collect()
    };
    failures.take(lattice, judged(Verdict::TooHigh));
    failures.take_dips(lattice, judged(Verdict::TooLow), are_differences);
    let lowest = lattice.lowest();
    let mut stalled: Vec<usize> = known.iter().flat_map(|&node| stalled_run(lattice, node, lowest)).collect();
    stalled.sort_unstable();
    stalled.dedup();
    failures.take(lattice, stalled);
    failures.removed.sort_unstable();
    failures
}

impl Failures {
    fn take(&mut self, lattice: &mut Lattice, nodes: Vec<usize>) {
        for &node in &nodes {
            lattice.heights[node] = None;
        }
        self.removed.extend(nodes);
    }

    /// Deals with nodes that are too low. A Δχ² of zero or less is a mark, provided that the table has its minimum
    /// elsewhere, and so is an exact zero among large χ². Any other such node is in doubt if it
    /// makes a deep minimum. If not, it has failed, unless it is the lowest of all or a part of a valley.
    fn take_dips(&mut self, lattice: &mut Lattice, nodes: Vec<usize>, are_differences: bool) {
        let height = |node: usize| lattice.heights[node].unwrap_or(f64::INFINITY);
        let dips: FxHashSet<usize> = nodes.iter().copied().collect();
        let others = (0..lattice.heights.len()).filter(|node| !dips.contains(node));
        let lowest_other = others.map(height).fold(f64::INFINITY, f64::min);
        let is_mark = |height: f64| {
            if are_differences {
                height <= 0.0 && lowest_other < NEAR_MINIMUM
            } else {
                height == 0.0 && lowest_other > NEAR_MINIMUM
            }
        };
        // In a curve only one line speaks against a narrow minimum, so that must be a smooth one.
        let is_confirmed = |node: usize| {
            let estimate = lattice.estimate(node, 0, |other| dips.contains(&other));
            lattice.axes.len() > 1
                || estimate.is_none_or(|estimate| !estimate.is_enclosed || estimate.is_reliable(lowest_other))
        };
        let (marks, rest): (Vec<usize>, Vec<usize>) =
            nodes.into_iter().partition(|&node| is_mark(height(node)) && is_confirmed(node));
        let is_deep = |&node: &usize| {
            let around = lattice.neighbours(node).filter(|other| !dips.contains(other));
            let depth = around.map(height).fold(f64::INFINITY, f64::min) - height(node);
            depth > 0.0 && depth.is_finite() && in_sigmas(depth, height(node) - lowest_other) > DEEP_DIP
        };
        let (deep, mut shallow): (Vec<usize>, Vec<usize>) = rest.into_iter().partition(is_deep);
        shallow.retain(|&node| {
            height(node) > lowest_other && lattice.neighbours(node).all(|other| !dips.contains(&other))
        });
        self.doubtful = self.doubtful.or(deep.first().copied());
        self.take(lattice, marks);
        self.take(lattice, shallow);
    }
}

fn nodes_where(lattice: &Lattice, is_wanted: impl Fn(f64) -> bool) -> Vec<usize> {
    (0..lattice.heights.len()).filter(|&node| lattice.heights[node].is_some_and(&is_wanted)).collect()
}

/// The nodes that may hold a high mark: those above a leap in the heights, or else those of a repeated highest one.
fn highest_nodes(lattice: &Lattice) -> Vec<usize> {
    let mut sorted: Vec<f64> = lattice.heights.iter().flatten().copied().collect();
    sorted.sort_by(f64::total_cmp);
    // Counting from the lower quartile keeps low marks out of the ratio. Leaps among the lowest heights are natural.
    let Some(&base) = sorted.get(sorted.len() / 4) else { return Vec::new() };
    let upper = &sorted[sorted.len() / 2..];
    let leap = upper.windows(2).find(|pair| pair[1] - base > LEAP * (pair[0] - base).max(1.0));
    let threshold = match (leap, upper) {
        (Some(pair), _) => pair[1],
        (None, [.., second, highest]) if second == highest => *highest,
        _ => return Vec::new(),
    };
    nodes_where(lattice, |height| height >= threshold)
}

/// Whether a curve flattens right beside a `node`. Beside a minimum that its points resolve, it steepens.
fn is_spike(lattice: &Lattice, node: usize) -> bool {
    let rises = lattice.sides(node, 0).map(|side| {
        let mut known = [node]
            .into_iter()
            .chain(side)
            .filter_map(|other| Some((lattice.axes[0][other], lattice.heights[other]?)));
        let [tip, near, far] = [known.next()?, known.next()?, known.next()?];
        let slope = |from: (f64, f64), to: (f64, f64)| (to.1 - from.1) / (to.0 - from.0).abs();
        (slope(near, far) < FLATTENING * slope(tip, near)).then_some(near.1 - tip.1)
    });
    matches!(rises, [Some(left), Some(right)] if left.max(right) > SHORTEST_SPIKE)
}

/// The nodes at which the heights have been cut off: several that touch and have the highest, which is a round number.
/// A true plateau has no such height.
fn capped_nodes(lattice: &Lattice) -> Vec<usize> {
    let highest = lattice.heights.iter().flatten().copied().fold(f64::MIN, f64::max);
    let nodes = nodes_where(lattice, |height| height == highest);
    let is_inner = |&node: &usize| {
        lattice.neighbours(node).filter(|&other| lattice.heights[other] == Some(highest)).count() > 1
    };
    let is_cap = highest.fract() == 0.0 && highest > lattice.lowest() && nodes.iter().any(is_inner);
    if is_cap { nodes } else { Vec::new() }
}

/// The points from `start` on along some line that are all too high, though the line is smooth before and after them.
fn stalled_run(lattice: &Lattice, start: usize, lowest: f64) -> Vec<usize> {
    for axis in 0..lattice.axes.len() {
        // Nearly all points follow from their neighbours, and start no run.
        let excess_of = |node: usize, run: &[usize]| {
            let estimate = lattice
                .estimate(node, axis, |other| run.contains(&other))
                .filter(|estimate| estimate.is_enclosed)?;
            let excess = lattice.heights[node]? - estimate.height;
            Some((excess, in_sigmas(excess, estimate.height - lowest), estimate))
        };
        let is_clear = |(_, sigmas, estimate): (f64, f64, Estimate)| {
            sigmas.max(in_sigmas(estimate.error, estimate.height - lowest)) < CLEAR_SHARE * NOTABLE
        };
        if excess_of(start, &[]).is_none_or(is_clear) {
            continue;
        }
        let mut run = Vec::new();
        let known_after = lattice.nodes_after(start, axis).filter(|&node| lattice.heights[node].is_some());
        for node in [start].into_iter().chain(known_after).take(LONGEST_RUN) {
            run.push(node);
            let has_stalled = |&node: &usize| {
                excess_of(node, &run).is_some_and(|(excess, sigmas, estimate)| {
                    sigmas > NOTABLE
                        && excess > CERTAIN * estimate.error
                        && estimate.points >= FEWEST_WITNESSES
                        && !is_on_branch(lattice, node, axis, excess, |other| run.contains(&other))
                })
            };
            if run.iter().all(has_stalled) {
                return run;
            }
        }
    }
    Vec::new()
}

/// Whether a `node` with this `excess` over the smooth line through it is about as high as the sides lead to expect. So
/// is the tip of a cusp, where a profile passes from one solution to another.
fn is_on_branch(
    lattice: &Lattice,
    node: usize,
    axis: usize,
    excess: f64,
    is_left_out: impl Fn(usize) -> bool,
) -> bool {
    let sides = lattice.extrapolations(node, axis, is_left_out).into_iter().flatten();
    let unexplained = sides.filter_map(|side| Some((lattice.heights[node]? - side.height) / excess));
    // Both sides must rise to a cusp, while one side is enough to explain a low point.
    unexplained.reduce(if excess > 0.0 { f64::max } else { f64::min }).is_some_and(|share| share < 0.5)
}

/// The `suspects` that have failed. Those that touch form a block, which goes by the majority of its members.
fn failed_among(lattice: &Lattice, suspects: &[usize], fault: Verdict) -> Vec<usize> {
    let all: FxHashSet<usize> = suspects.iter().copied().collect();
    let others = (0..lattice.heights.len()).filter(|node| !all.contains(node));
    let lowest = others.filter_map(|node| lattice.heights[node]).fold(f64::INFINITY, f64::min);
    let mut unvisited = all.clone();
    let mut failed = Vec::new();
    for first in suspects {
        let mut block: Vec<usize> = unvisited.take(first).into_iter().collect();
        let mut visited = 0;
        while let Some(&node) = block.get(visited) {
            block.extend(lattice.neighbours(node).filter(|other| unvisited.remove(other)));
            visited += 1;
        }
        let verdicts: Vec<_> =
            block.iter().filter_map(|&node| verdict(lattice, node, lowest, Some(&all))).collect();
        if 2 * verdicts.iter().filter(|verdict| **verdict == fault).count() > verdicts.len() {
            failed.extend(block);
        }
    }
    failed
}

/// What the neighbours of a `node` say of its height, without any `suspects`, if they say anything.
///
/// One line of the grid that agrees with the height clears it, so a narrow ridge or a wall is sound.
fn verdict(
    lattice: &Lattice,
    node: usize,
    lowest: f64,
    suspects: Option<&FxHashSet<usize>>,
) -> Option<Verdict> {
    let height = lattice.heights[node]?;
    let is_suspect = |other: usize| suspects.is_some_and(|suspects| suspects.contains(&other));
    let is_witness = |other: usize| lattice.heights[other].is_some() && !is_suspect(other);
    let mut convictions: Vec<Estimate> = Vec::new();
    for axis in (0..lattice.axes.len()).filter(|&axis| lattice.neighbours_along(node, axis).any(is_witness)) {
        let Some(estimate) = lattice.estimate(node, axis, is_suspect) else { continue };
        let excess = height - estimate.height;
        if in_sigmas(excess, height.min(estimate.height) - lowest) < NOTABLE {
            return Some(Verdict::Sound);
        }
        // The parabola that leads down to a plateau turns up again inside it.
        let is_on_plateau = !estimate.is_enclosed
            && lattice
                .neighbours_along(node, axis)
                .filter(|&other| is_witness(other))
                .any(|other| lattice.heights[other].is_some_and(|beside| (beside - height).abs() < 1.0));
        let is_peak = lattice.axes.len() == 1
            && estimate.is_enclosed
            && excess > 0.0
            && lattice
                .neighbours(node)
                .all(|other| lattice.heights[other].is_some_and(|beside| beside < height));
        let is_certain = excess.abs() > if is_peak { CERTAIN_OF_PEAK } else { CERTAIN } * estimate.error
            && estimate.points >= FEWEST_WITNESSES;
        if is_certain
            && !is_on_plateau
            && !(estimate.is_enclosed && is_on_branch(lattice, node, axis, excess, is_suspect))
        {
            convictions.push(estimate);
        }
    }
    // At the end of a line, a likelihood may turn sharply. So one line alone convicts only a suspect there.
    let is_enough = suspects.is_some() || convictions.len() > 1 || convictions.first()?.is_enclosed;
    let is_high = height > convictions.first()?.height;
    is_enough.then_some(if is_high { Verdict::TooHigh } else { Verdict::TooLow })
}
