//! Finds the minima that lie between the points of a likelihood curve.

use crate::config::measurement::tabulated::lattice::Lattice;

/// A lowest Δχ² that is further than this from zero changes a 1σ interval by more than 2%.
pub const MISSED_MINIMUM: f64 = 0.04;

/// A dip between two points that is shallower than this comes from the rounding of their heights.
const SHALLOWEST_DIP: f64 = 1e-4;

/// The polynomial through the points around a step is looked at in so many parts of it.
const PROBES: usize = 64;

/// A point that the curve passes through.
#[derive(Clone, Copy)]
pub struct Knot {
    pub at: f64,
    pub chi2: f64,
}

/// A minimum between a knot and the next.
struct Dip {
    step: usize,
    bottom: Knot,
    /// The lowest that it could be, by the steeper of its two parabolas.
    deepest: f64,
}

/// The knots, with one more for each minimum that lies between two of them.
///
/// If the heights `are_differences`, zero is their floor, unless they were counted from their own lowest.
pub fn with_minima(knots: &[Knot], are_differences: bool) -> Vec<Knot> {
    let reaches_zero = are_differences && knots.iter().any(|knot| knot.chi2 <= 0.0);
    let mut dips: Vec<Dip> =
        (0..knots.len() - 1).filter_map(|step| dip_in(knots, step, reaches_zero)).collect();
    if are_differences && !reaches_zero {
        for dip in &mut dips {
            dip.bottom.chi2 = dip.bottom.chi2.max(0.0);
        }
        // The authors say that the minimum is zero, and the points do not speak against it. So it is that of
        // the parabola through its two neighbours which touches zero.
        let lowest_knot = knots.iter().map(|knot| knot.chi2).fold(f64::INFINITY, f64::min);
        if let Some(lowest) = dips.iter_mut().min_by(|a, b| a.bottom.chi2.total_cmp(&b.bottom.chi2))
            && (lowest.deepest..lowest.bottom.chi2).contains(&MISSED_MINIMUM)
            && lowest.bottom.chi2 < lowest_knot
        {
            let [left, right] = [knots[lowest.step], knots[lowest.step + 1]];
            let share = left.chi2.sqrt() / (left.chi2.sqrt() + right.chi2.sqrt());
            lowest.bottom = Knot { at: left.at + share * (right.at - left.at), chi2: 0.0 };
        }
    }
    let mut dips = dips.into_iter().peekable();
    let with_dip = |(step, knot): (usize, &Knot)| {
        [Some(*knot), dips.next_if(|dip| dip.step == step).map(|dip| dip.bottom)]
    };
    knots.iter().enumerate().flat_map(with_dip).flatten().collect()
}

/// The minimum within a `step`. It is that of the flatter of the parabolas through its ends and a neighbour, so a
/// Gaussian likelihood is exact and a wall makes no dip, unless more points show it to be deeper.
fn dip_in(knots: &[Knot], step: usize, reaches_zero: bool) -> Option<Dip> {
    let secant =
        |step: usize| (knots[step + 1].chi2 - knots[step].chi2) / (knots[step + 1].at - knots[step].at);
    let half_curvature = |middle: usize| {
        let has_neighbours = middle > 0 && middle + 1 < knots.len();
        has_neighbours
            .then(|| (secant(middle) - secant(middle - 1)) / (knots[middle + 1].at - knots[middle - 1].at))
    };
    let curvatures = match (half_curvature(step), half_curvature(step + 1)) {
        (Some(left), Some(right)) => [left.min(right), left.max(right)],
        // One parabola alone is no reason to undercut the authors' own best fit.
        (left, right) if !reaches_zero => [left.or(right)?; 2],
        _ => return None,
    };
    let [left, right] = [knots[step], knots[step + 1]];
    let [flatter, steeper] = curvatures.map(|curvature| {
        let distance = 0.5 * (right.at - left.at - secant(step) / curvature);
        let chi2 = left.chi2 - curvature * distance * distance;
        let is_inside = curvature > 0.0 && distance > 0.0 && left.at + distance < right.at;
        (is_inside && chi2 < left.chi2.min(right.chi2) - SHALLOWEST_DIP)
            .then_some(Knot { at: left.at + distance, chi2 })
    });
    let deepest = steeper?.chi2;
    let cautious = flatter.map_or(left.chi2.min(right.chi2), |knot| knot.chi2);
    let is_in_doubt = cautious - deepest > 0.25 * MISSED_MINIMUM;
    let by_polynomial = is_in_doubt.then(|| lowest_of_polynomial(knots, step, cautious)).flatten();
    Some(Dip { step, bottom: by_polynomial.or(flatter)?, deepest })
}

/// The lowest point in a `step` of the polynomial through the nearest knots, if it is below `cautious` by more than
/// its own error.
fn lowest_of_polynomial(knots: &[Knot], step: usize, cautious: f64) -> Option<Knot> {
    let before = &knots[step.saturating_sub(2)..=step];
    let after = &knots[step + 1..knots.len().min(step + 4)];
    let estimate_at = |probe: usize| {
        let at = knots[step].at + (knots[step + 1].at - knots[step].at) * probe as f64 / PROBES as f64;
        let known = |knot: &Knot| (knot.at, Some(knot.chi2));
        let (positions, heights) =
            before.iter().map(known).chain([(at, None)]).chain(after.iter().map(known)).unzip();
        Some((at, Lattice { axes: vec![positions], heights }.estimate(before.len(), 0, |_| false)?))
    };
    let (at, lowest) =
        (1..PROBES).filter_map(estimate_at).min_by(|a, b| a.1.height.total_cmp(&b.1.height))?;
    (cautious - lowest.height > lowest.error && lowest.is_reliable(lowest.height))
        .then_some(Knot { at, chi2: lowest.height })
}
