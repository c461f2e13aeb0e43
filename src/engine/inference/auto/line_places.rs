//! Where toys run along a line. The significance by Wilks' theorem costs far less than toys do, so it decides.

use flavfit_input::stats::{chi2_threshold, sigma};

use super::offsets::{LONGEST_RANGE, NEAR_BEST_FIT};
use crate::inference::methods::PValue;
use crate::scan::{Line, Profile, rising};

/// The check takes in the turns and the ends of the profile up to this many standard deviations beyond the highest level.
pub const CHECKED_BEYOND: f64 = 1.0;

/// A turn of the profile counts if the significance goes back by this much.
const TURN: f64 = 0.05;

/// The width of the window counts as so many standard deviations along the curve, so that a flat stretch has a length.
const WINDOW_SIGMAS: f64 = 6.0;

/// A point of a line that has a fit.
#[derive(Clone, Copy)]
pub struct Station {
    pub at: f64,
    /// The significance by Wilks' theorem.
    pub wilks: f64,
    /// The length of the curve up to here, in standard deviations.
    pub length: f64,
}

/// The fitted points of a line, in runs between those that cannot be reached.
pub struct Course {
    pub runs: Vec<Vec<Station>>,
    /// The significance above which the curve counts as flat.
    pub ceiling: f64,
}

/// The significance of the highest level of a scan.
pub fn highest_level(profile: &Profile) -> f64 {
    profile.levels.iter().map(|level| sigma(1.0 - level)).fold(0.0, f64::max)
}

impl Course {
    pub fn new(profile: &Profile, line: &Line, ceiling: f64) -> Self {
        let roots = line.roots(profile.chi2_min);
        let width = roots.last().zip(roots.first()).map_or(0.0, |(last, first)| last.0 - first.0);
        let mut runs = Vec::new();
        let mut last: Option<Station> = None;
        for reached in roots.split(|(_, root)| root.is_nan()).filter(|reached| !reached.is_empty()) {
            let mut run = Vec::new();
            for &(at, root) in reached {
                let wilks = PValue::asymptotic(root * root, profile.dof).sigma();
                let length = last.map_or(0.0, |last| {
                    let rise = wilks.min(ceiling) - last.wilks.min(ceiling);
                    last.length + rise.hypot(WINDOW_SIGMAS * (at - last.at) / width)
                });
                last = Some(Station { at, wilks, length });
                run.extend(last);
            }
            runs.push(run);
        }
        Self { runs, ceiling }
    }

    /// The course that a check follows.
    pub fn for_check(profile: &Profile, line: &Line) -> Self {
        Self::new(profile, line, highest_level(profile) + CHECKED_BEYOND)
    }

    pub fn stations(&self) -> impl Iterator<Item = &Station> + Clone {
        self.runs.iter().flatten()
    }

    /// Lengthens the course at a tested value where p jumps, so much that no map of the offsets joins its two sides.
    pub fn cut_at(&mut self, jump: f64) {
        for station in self.runs.iter_mut().flatten().filter(|station| station.at > jump) {
            station.length += LONGEST_RANGE;
        }
    }

    /// The station that lies nearest to a tested value.
    pub fn nearest(&self, at: f64) -> Option<&Station> {
        self.stations().min_by(|a, b| (a.at - at).abs().total_cmp(&(b.at - at).abs()))
    }

    /// The rising values at which toys could change the intervals: each edge, and each turn and end of the profile below
    /// the ceiling. A profile that lies above that throughout has its lowest point.
    pub fn decisive(&self, profile: &Profile, line: &Line) -> Vec<f64> {
        let mut places = Vec::new();
        for &level in &profile.levels {
            for range in line.ranges(profile.chi2_min, chi2_threshold(level, profile.dof).sqrt()) {
                places.extend(
                    [range.low, range.high].into_iter().filter_map(|edge| Some(self.nearest(edge)?.at)),
                );
            }
        }
        places.extend(self.turns());
        places.extend(self.stations().min_by(|a, b| a.wilks.total_cmp(&b.wilks)).map(|lowest| lowest.at));
        rising(&places)
    }

    /// The values at which the profile turns or ends below the ceiling.
    pub fn turns(&self) -> Vec<f64> {
        let all = self.runs.iter().flat_map(|run| turns(run));
        all.filter(|turn| turn.wilks < self.ceiling).map(|turn| turn.at).collect()
    }

    /// The values to add to the `probed` ones, so that below the ceiling no two are more than about `step` apart along the
    /// curve. Each stretch below the ceiling gets its ends, and each side of a best fit a point close to it.
    pub fn spread(&self, probed: &[f64], step: f64) -> Vec<f64> {
        let mut wanted = Vec::new();
        for run in &self.runs {
            for (index, station) in run.iter().enumerate() {
                let neighbours = || run[index.saturating_sub(1)..(index + 2).min(run.len())].iter();
                let rises_past =
                    |level: f64| station.wilks >= level && neighbours().any(|other| other.wilks < level);
                let is_end = (index == 0 || index + 1 == run.len()) && station.wilks < self.ceiling;
                if is_end || rises_past(self.ceiling) || rises_past(2.0 * NEAR_BEST_FIT) {
                    wanted.push(*station);
                }
            }
        }
        let mut taken: Vec<f64> = probed.iter().filter_map(|&at| Some(self.nearest(at)?.length)).collect();
        taken.extend(wanted.iter().map(|station| station.length));
        for station in
            self.stations().filter(|station| (NEAR_BEST_FIT..self.ceiling).contains(&station.wilks))
        {
            let room = |length: f64| if length < station.length { step } else { 0.5 * step };
            if taken.iter().all(|&length| (length - station.length).abs() >= room(length)) {
                taken.push(station.length);
                wanted.push(*station);
            }
        }
        rising(&wanted.iter().map(|station| station.at).filter(|at| !probed.contains(at)).collect::<Vec<_>>())
    }
}

/// The two ends of a run, and each of its maxima and minima that is more than a ripple.
fn turns(run: &[Station]) -> Vec<Station> {
    let mut turns = vec![run[0], run[run.len() - 1]];
    for sign in [-1.0, 1.0] {
        // The highest point since the curve last rose clearly, and the lowest since it last fell.
        let mut top: Option<Station> = None;
        let mut bottom = sign * run[0].wilks;
        for &station in run {
            let height = sign * station.wilks;
            match top {
                Some(highest) if height > sign * highest.wilks => top = Some(station),
                Some(highest) if height < sign * highest.wilks - TURN => {
                    turns.push(highest);
                    top = None;
                    bottom = height;
                }
                None if height > bottom + TURN => top = Some(station),
                _ => bottom = bottom.min(height),
            }
        }
    }
    turns
}
