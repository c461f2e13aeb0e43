//! Where toys run in a plane: at well-spread places on its contours.

use flavfit_input::results::Contour;
use flavfit_input::stats::chi2_threshold;

use super::offsets::{Location, distance};
use crate::scan::Profile;

/// Candidates for toys lie this far apart along an outline, in standard deviations.
const CANDIDATE_STEP: f64 = 0.25;

/// The most candidates on one side of a polygon.
const MOST_PER_SIDE: f64 = 64.0;

/// The least share of the variance along one axis that the other leaves unexplained, so that a hairline has a width.
const THINNEST: f64 = 1e-8;

/// Coordinates of a plane in which its widest regions are about round, and have the radius of a Gaussian's.
pub struct Frame {
    /// The standard deviation along the first axis.
    first: f64,
    /// The change of the second name for each standard deviation of the first.
    slope: f64,
    /// The standard deviation of the second name, where the first is held.
    second: f64,
}

impl Frame {
    /// The frame from the second moments of the outlines of the widest contour, each about its own centre.
    pub fn new(profile: &Profile) -> Self {
        let errors = [0, 1].map(|axis| profile.interest[axis].scales.error);
        let by_errors = Self { first: errors[0], slope: 0.0, second: errors[1] };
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
        }
    }

    /// The location of a point at which Wilks' theorem gives the significance `wilks`.
    pub fn location(&self, at: &[f64], wilks: f64) -> Location {
        let first = at[0] / self.first;
        [first, (at[1] - self.slope * first) / self.second, wilks]
    }

    /// Places all along an outline, no further apart than `CANDIDATE_STEP`, and not crowded either.
    fn along(&self, outline: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let apart =
            |from: &[f64; 2], to: &[f64; 2]| distance(self.location(from, 0.0), self.location(to, 0.0));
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

    /// The candidates for toys on some `contours`, outline by outline.
    pub fn candidates(&self, contours: &[Contour]) -> Vec<[f64; 2]> {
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
