//! The search of a large problem that differs from a solved one only in the data on a few parameters.
//!
//! The new minima differ from the old solutions in those parameters and their neighbours. Starts that redraw only
//! these need about ten steps, where wholly random ones need sixty and seldom end low.

use super::fits::Cost;
use super::minimum::{Minimum, Point, by_chi2, lowest_chi2};
use super::options::{FitOptions, SearchOptions};
use super::polish::polished;
use super::search::SearchResult;
use super::starts::mutated_around;
use crate::formula::LANES;

/// A start that is not within the window after so many steps is given up.
const STEPS: u32 = 14;

/// A parameter that has moved by more than so many widths has gone to another minimum.
const FAR_MOVE: f64 = 10.0;

/// The minima near `seeds`, the old solutions, now that the data on the parameters `changed` differ. Rounds of starts
/// around the lowest minimum go on until one finds nothing new. There is no result if that minimum is in doubt.
pub fn revised(
    cost: Cost,
    seeds: &[Point],
    changed: &[usize],
    options: SearchOptions,
) -> Option<SearchResult> {
    let objective = cost.objective;
    let old_best = seeds.first()?;
    let changed: Vec<usize> = changed.iter().copied().filter(|k| objective.free.contains(k)).collect();
    let per_round = if changed.is_empty() { 0 } else { options.revision_starts() };
    let mut minima: Vec<Minimum> = Vec::new();
    let mut starts: Vec<Vec<f64>> = seeds.iter().take(LANES / 2).map(|seed| seed.to_vec()).collect();
    let mut starts_tried = 0;
    for round in 0..SearchOptions::ROUNDS as u64 {
        let rng = &mut options.key.with(round).stream();
        let parent = minima.first().map_or(old_best, |best| &best.point);
        starts.resize_with(per_round.max(starts.len()), || mutated_around(objective, parent, &changed, rng));
        starts_tried += starts.len();
        let ends = low_ends(cost, &starts, &minima, options.window);
        starts.clear();

        let chi2_before = minima.first().map(|best| best.chi2);
        minima.extend(ends);
        minima.sort_by(by_chi2);
        let best_chi2 = minima.first().filter(|best| best.is_converged())?.chi2;
        minima.retain(|end| end.is_converged() && end.chi2 <= best_chi2 + options.window);
        let widths = cost.widths(&minima[0].point);
        let gap = |k: usize, a: &Point, b: &Point| objective.domains[k].difference(a[k], b[k]).abs();
        minima.dedup_by(|next, kept| {
            let is_near = |&k: &usize| gap(k, &next.point, &kept.point) < widths[k];
            objective.same_chi2(next.chi2, kept.chi2) && objective.free.iter().all(is_near)
        });

        let has_new_best = if let Some(chi2_before) = chi2_before {
            objective.is_lower(best_chi2, chi2_before)
        } else {
            // The first round's parent was the old best fit, which it has tried enough if that is still the best.
            let has_moved = |&k: &usize| gap(k, old_best, &minima[0].point) > FAR_MOVE * widths[k];
            objective.free.iter().filter(|k| !changed.contains(k)).any(has_moved)
        };
        if !has_new_best {
            minima.truncate(LANES);
            let minima = polished(cost, &minima);
            return Some(SearchResult {
                minima,
                starts: starts_tried,
                is_defined: true,
                ..SearchResult::default()
            });
        }
    }
    None
}

/// Makes a few steps from each of `starts`, and finishes the fits that are then within `window` of the lowest χ², among
/// themselves and the `known` minima.
fn low_ends(cost: Cost, starts: &[Vec<f64>], known: &[Minimum], window: f64) -> Vec<Minimum> {
    let ends = cost.fit_from(starts, FitOptions { steps: STEPS, ..FitOptions::COLD });
    let ceiling = lowest_chi2(ends.iter().chain(known)) + window;
    let (mut finished, unfinished): (Vec<_>, Vec<_>) =
        ends.into_iter().filter(|end| end.chi2 <= ceiling).partition(Minimum::is_converged);
    finished.extend(cost.fit_from(unfinished.iter().map(|end| &end.point), FitOptions::WARM));
    finished
}
