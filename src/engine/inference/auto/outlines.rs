//! Where toys run in a plane: at well-spread places on its contours, and on its seams.

use flavfit_input::results::Contour;
use flavfit_input::stats::chi2_threshold;

use super::offsets::{Location, distance};
use crate::scan::{Profile, rising};

/// Candidates for toys lie this far apart along an outline, in standard deviations.
const CANDIDATE_STEP: f64 = 0.25;

/// The most candidates on one side of a polygon.
const MOST_PER_SIDE: f64 = 64.0;

/// The least share of the variance along one axis that the other leaves unexplained, so that a hairline has a width.
const THINNEST: f64 = 1e-8;

/// The offset can change by half a σ within this many standard deviations of a seam.
const SEAM_WIDTH: f64 = 0.7;
/// The length that each side of a seam gains, so that this change is as gentle as any other.
const SEAM_STRETCH: f64 = 2.0;

/// Coordinates of a plane in which its widest regions are about round, and have the radius of a Gaussian's.
///
/// They are stretched at its *seams*, the lines where a name is at a bound or is zero. Other parameters often lose their effect
/// there, and the offset then changes much faster than elsewhere.
pub struct Frame {
    /// The standard deviation along the first axis.
    first: f64,
    /// The change of the second name for each standard deviation of the first.
    slope: f64,
    /// The standard deviation of the second name, where the first is held.
    second: f64,
    /// The lowest and the highest value of each name on the grid.
    windows: [[f64; 2]; 2],
    /// The values of each name that are seams.
    seams: [Vec<f64>; 2],
}

impl Frame {
    /// The frame from the second moments of the outlines of the widest contour, each about its own centre.
    pub fn new(profile: &Profile) -> Self {
        let errors = [0, 1].map(|axis| profile.interest[axis].scales.error);
        let windows =
            [0, 1].map(|axis| rising(&profile.grids[axis])).map(|grid| [grid[0], grid[grid.len() - 1]]);
        let seams = [0, 1].map(|axis| {
            let domain = profile.axes[axis].variable.domain;
            let [low, high] = windows[axis];
            let mut seams = rising(&[domain.low, 0.0, domain.high]);
            seams.retain(|seam| !domain.periodic && (low..=high).contains(seam));
            seams
        });
        let by_errors = Self { first: errors[0], slope: 0.0, second: errors[1], windows, seams };
        let Some(widest) = profile.contours.iter().max_by(|a, b| a.level.total_cmp(&b.level)) else {
            return by_errors;
        };
        let mut moments = [0.0; 3];
        let mut count = 0.0;
        for outline in &widest.polygons {
            let places = by_errors.along(outline);
            let centre =
                [0, 1].map(|axis| places.iter().map(|at| at[axis]).sum::<f64>() / places.len() as f64);
            for at in places {
                let [x, y] = [0, 1].map(|axis| at[axis] - centre[axis]);
                moments = [moments[0] + x * x, moments[1] + x * y, moments[2] + y * y];
                count += 1.0;
            }
        }
        // Along a circle, the mean square of a coordinate is half that of the radius.
        let [xx, xy, yy] = moments.map(|sum| 2.0 * sum / count / chi2_threshold(widest.level, profile.dof));
        if !(xx > 0.0 && yy > 0.0) {
            return by_errors;
        }
        Self {
            first: xx.sqrt(),
            slope: xy / xx.sqrt(),
            second: (yy - xy * xy / xx).max(THINNEST * yy).sqrt(),
            ..by_errors
        }
    }

    /// The location of a point at which Wilks' theorem gives the significance `wilks`.
    pub fn location(&self, at: &[f64], wilks: f64) -> Location {
        let [first, second] = self.unstretched(at);
        let stretch = |axis: usize, error: f64| -> f64 {
            let distances = self.seams[axis].iter().map(|seam| (at[axis] - seam) / error);
            distances.map(|distance| SEAM_STRETCH * (distance / SEAM_WIDTH).tanh()).sum()
        };
        [first + stretch(0, self.first), second + stretch(1, self.second.hypot(self.slope)), wilks]
    }

    fn unstretched(&self, at: &[f64]) -> [f64; 2] {
        let first = at[0] / self.first;
        [first, (at[1] - self.slope * first) / self.second]
    }

    /// Places all along an outline, no further apart than `CANDIDATE_STEP`, and not crowded either.
    fn along(&self, outline: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let apart = |from: &[f64; 2], to: &[f64; 2]| {
            let [from, to] = [from, to].map(|at| self.unstretched(at));
            (to[0] - from[0]).hypot(to[1] - from[1])
        };
        let mut places: Vec<[f64; 2]> = Vec::new();
        for side in outline.windows(2) {
            let parts = (apart(&side[0], &side[1]) / CANDIDATE_STEP).ceil().clamp(1.0, MOST_PER_SIDE);
            for part in 0..parts as u32 {
                let share = f64::from(part) / parts;
                places.push([0, 1].map(|axis| side[0][axis] + share * (side[1][axis] - side[0][axis])));
            }
        }
        places.dedup_by(|next, kept| apart(next, kept) < 0.5 * CANDIDATE_STEP);
        places
    }

    /// The candidates for toys on the seams.
    pub fn along_seams(&self) -> Vec<[f64; 2]> {
        let upright = self.seams[0].iter().map(|&x| self.windows[1].map(|y| [x, y]));
        let level = self.seams[1].iter().map(|&y| self.windows[0].map(|x| [x, y]));
        upright.chain(level).flat_map(|ends| self.along(&ends).into_iter().chain([ends[1]])).collect()
    }

    /// The candidates for toys on some `contours`, outline by outline.
    pub fn along_contours(&self, contours: &[Contour]) -> Vec<[f64; 2]> {
        contours
            .iter()
            .flat_map(|contour| &contour.polygons)
            .flat_map(|outline| self.along(outline))
            .collect()
    }
}

/// The rising indices of up to `most` of the `locations`, each at least `spacing` from all that were chosen before it. The
/// furthest is always chosen next, so they spread evenly however few they are.
pub fn well_spread(locations: &[Location], spacing: f64, most: usize) -> Vec<usize> {
    let mut room = vec![f64::INFINITY; locations.len()];
    let mut chosen = Vec::new();
    while chosen.len() < most
        && let Some(next) = (0..room.len()).max_by(|&a, &b| room[a].total_cmp(&room[b]))
        && room[next] >= spacing
    {
        chosen.push(next);
        for (room, &location) in room.iter_mut().zip(locations) {
            *room = room.min(distance(location, locations[next]));
        }
    }
    chosen.sort_unstable();
    chosen
}
