//! Where noisy p-values cross a level, how well that is known, and where more toys would help.
//!
//! The p-values are turned into significances, which are nearly linear in the tested value. A weighted least-squares
//! line through them gives the crossing and its error. With discrete data the p-value is a staircase, so the crossing
//! is bracketed instead.

use std::f64::consts::TAU;

use flavfit_input::roots::find_root;
use flavfit_input::stats::sigma;

use crate::inference::calculator::{MOST_GAIN, MOST_TOYS};
use crate::inference::methods::{FEWEST_BEYOND, PValue};

/// The standard deviations by which a point or a stretch must differ from the level to be clearly on its side.
pub const CLEAR: f64 = 3.0;

/// A point that is added for `precision` gets enough toys for this many to lie beyond the level.
const PRECISE_BEYOND: f64 = 20.0 * FEWEST_BEYOND;

/// An error is not believed while the points around the edge are further apart than this many times `precision`.
const WIDEST_BRACKET: f64 = 12.0;

/// A round adds two points at an edge, and gives each this share of the toys that are needed: a half, and
/// some to spare.
const SHARE_PER_POINT: f64 = 0.6;

/// A straight line may miss a point by the square of its distance from the level in σ, but by at most this share of
/// that distance.
const MOST_CURVATURE: f64 = 0.5;

/// Interpolation limits an edge if it changes the slope, or adds to the error of a single point, by this share.
const INTERPOLATED: f64 = 0.3;

/// The slope is taken over this share of the points' span to each side, which smooths the kinks of the guide.
const SLOPE_SPAN: f64 = 0.1;

/// A step may lie in any gap whose χ² of points on the wrong side is within this of the lowest: 2σ.
const ALLOWED_MISFIT: f64 = 4.0;

/// The side of a level on which a p-value lies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LevelSide {
    /// The p-value exceeds α, so the tested value is in the interval.
    Inside,
    Outside,
}

impl LevelSide {
    pub fn opposite(self) -> Self {
        match self {
            Self::Inside => Self::Outside,
            Self::Outside => Self::Inside,
        }
    }
}

/// A p-value from toys, compared with one level.
pub struct NoisyPoint {
    pub at: f64,
    /// The two-sided significance of the p-value.
    significance: f64,
    /// The Monte Carlo error that the significance would have if p were at the level.
    noise: f64,
    /// The noise, together with what a straight line may miss this far from the level.
    fit_error: f64,
    /// How far p is above the level, in standard deviations.
    pub excess: f64,
    /// The toys that were run, or the plain ones that they are worth if those are fewer.
    toys: f64,
    /// Whether the p-value is only an upper bound.
    pub is_bound: bool,
}

impl NoisyPoint {
    /// Compares a p-value with the level at which p = `alpha`.
    pub fn new(at: f64, p_value: PValue, alpha: f64) -> Self {
        let significance = sigma(p_value.estimate);
        let binomial_error = (alpha * (1.0 - alpha) / p_value.effective_toys).sqrt();
        // A two-sided p-value falls with the significance at twice the normal density.
        let p_per_sigma = 2.0 * (-0.5 * sigma(alpha).powi(2)).exp() / TAU.sqrt();
        let noise = binomial_error / p_per_sigma;
        let distance = (significance - sigma(alpha)).abs();
        Self {
            at,
            significance,
            noise,
            fit_error: noise.hypot(distance * distance.min(MOST_CURVATURE)),
            excess: (p_value.estimate - alpha) / binomial_error,
            toys: p_value.toys.min(p_value.effective_toys),
            is_bound: p_value.is_bound,
        }
    }

    /// Whether noise cannot have put the point on its side of the level.
    pub fn is_clear(&self) -> bool {
        self.excess.abs() > CLEAR
    }

    pub fn side(&self) -> LevelSide {
        if self.excess > 0.0 { LevelSide::Inside } else { LevelSide::Outside }
    }
}

/// The weighted least-squares line through the offsets of some points' significances from a guide.
struct OffsetLine {
    /// The sum of the weights, which are the inverse variances.
    total_weight: f64,
    /// The weighted mean of the tested values. About it, the errors of `mean` and `tilt` are uncorrelated.
    centre: f64,
    /// The weighted sum of the squared distances from the centre. It is infinite for a single place, which has no tilt.
    spread: f64,
    /// The offset at the centre.
    mean: f64,
    /// The slope of the offset.
    tilt: f64,
}

impl OffsetLine {
    fn fit(points: &[&NoisyPoint], guide: &dyn Fn(f64) -> f64) -> Self {
        let weighted_sum = |term: &dyn Fn(&NoisyPoint) -> f64| {
            points.iter().map(|point| term(point) / point.fit_error.powi(2)).sum::<f64>()
        };
        let offset = |point: &NoisyPoint| point.significance - guide(point.at);
        let total_weight = weighted_sum(&|_| 1.0);
        let centre = weighted_sum(&|point| point.at) / total_weight;
        let mean = weighted_sum(&offset) / total_weight;
        let has_tilt = points[0].at < points[points.len() - 1].at;
        let spread =
            if has_tilt { weighted_sum(&|point| (point.at - centre).powi(2)) } else { f64::INFINITY };
        let tilt = weighted_sum(&|point| (point.at - centre) * offset(point)) / spread;
        Self { total_weight, centre, spread, mean, tilt }
    }

    /// The standard error of the fitted offset at a tested value.
    fn error_at(&self, at: f64) -> f64 {
        (1.0 / self.total_weight + (at - self.centre).powi(2) / self.spread).sqrt()
    }
}

/// A place where a p-value curve crosses a level.
#[derive(Debug, Clone, Copy)]
pub struct Crossing {
    pub at: f64,
    /// The standard error of `at`, from the toys and from the interpolation.
    pub error: f64,
    /// The lower and the upper tested value between which further points belong.
    pub bracket: [f64; 2],
    /// How far the significance is from the level at the nearer end of the bracket.
    pub nearest_miss: f64,
    /// The number of toys that placed it.
    toys: f64,
    limited_by: LimitedBy,
}

/// What most of a crossing's error comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
enum LimitedBy {
    /// The Monte Carlo errors of the points.
    Noise,
    /// The distance between the points.
    Gap,
    /// The unknown place of a step, since the p-value of discrete data is a staircase.
    Steps,
}

/// A wish for toys at a new tested value.
#[derive(Debug, Clone, Copy)]
pub struct MoreToys {
    pub at: f64,
    pub toys: u64,
}

impl Crossing {
    /// A crossing of p-values that have no Monte Carlo error.
    pub fn exact(at: f64, bracket: [f64; 2], nearest_miss: f64) -> Self {
        Self { at, error: 0.0, bracket, nearest_miss, toys: 0.0, limited_by: LimitedBy::Noise }
    }

    /// The place where the significance of the points `near` a crossing reaches `level_sigma`.
    ///
    /// A straight line is fitted to the difference between their significance and a smooth `guide`, the Wilks curve,
    /// so the result follows that curve between the points. `turn` is the index of the first point on the other side.
    pub fn smooth(near: &[NoisyPoint], turn: usize, level_sigma: f64, guide: &dyn Fn(f64) -> f64) -> Self {
        let low = near[0].at;
        let high = near[near.len() - 1].at;
        let bracket = [near[turn - 1].at, near[turn].at];
        // Mere bounds are used only if there is nothing else.
        let mut usable: Vec<&NoisyPoint> = near.iter().filter(|point| !point.is_bound).collect();
        if usable.is_empty() {
            usable = near.iter().collect();
        }
        let line = OffsetLine::fit(&usable, guide);
        let beyond_level = |at: f64| guide(at) + line.mean + line.tilt * (at - line.centre) - level_sigma;

        let changes_sign = |from: f64, to: f64| beyond_level(from) * beyond_level(to) < 0.0;
        let [from, to] = if changes_sign(low, high) { [low, high] } else { bracket };
        let is_bracketed = changes_sign(from, to);
        let at = match find_root([from, to], f64::EPSILON * (to - from).abs(), beyond_level) {
            Some(root) if is_bracketed => root.root(),
            _ => 0.5 * (from + to),
        };

        let span = high - low;
        let left = (at - SLOPE_SPAN * span).max(low);
        let right = (at + SLOPE_SPAN * span).min(high);
        let slope = (beyond_level(right) - beyond_level(left)) / (right - left);
        let sigma_error = line.error_at(at);
        let mut error = if is_bracketed { (sigma_error / slope.abs()).min(span) } else { 0.5 * span };
        // Between two clear points that do not follow the guide, the edge may lie anywhere.
        let is_sudden = near.len() == 2
            && near.iter().all(NoisyPoint::is_clear)
            && line.tilt.abs() > INTERPOLATED * slope.abs();
        if is_sudden {
            error = error.max(uniform_error(span));
        }

        let miss = |point: &NoisyPoint| (point.significance - level_sigma).abs();
        let is_far_from_points = is_sudden
            || !is_bracketed
            || usable.iter().all(|point| sigma_error > (1.0 + INTERPOLATED) * point.noise);
        Self {
            at,
            error,
            bracket,
            nearest_miss: miss(&near[turn - 1]).min(miss(&near[turn])),
            toys: usable.iter().map(|point| point.toys * (point.noise / point.fit_error).powi(2)).sum(),
            limited_by: if is_far_from_points { LimitedBy::Gap } else { LimitedBy::Noise },
        }
    }

    /// Corrects a smooth crossing for discrete data. The points `near` it start on `first_side` of the level.
    ///
    /// The p-value is then a staircase, of which only the side of each point can be trusted. So the edge lies in any
    /// gap that leaves few points on the wrong side.
    pub fn among_steps(self, near: &[NoisyPoint], first_side: LevelSide) -> Self {
        // The χ² of the points that would be on the wrong side if the step came just before the point `turn`.
        let misfit = |turn: usize| {
            let due_side = |index: usize| if index < turn { first_side } else { first_side.opposite() };
            let wrong = near.iter().enumerate().filter(|(index, point)| point.side() != due_side(*index));
            wrong.map(|(_, point)| point.excess.powi(2)).sum::<f64>()
        };
        let best_turn = (1..near.len()).min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1);
        let allowed = (1..near.len()).filter(|&turn| misfit(turn) <= misfit(best_turn) + ALLOWED_MISFIT);
        let lower = allowed.clone().min().unwrap_or(best_turn) - 1;
        let upper = allowed.max().unwrap_or(best_turn);
        let low = near[lower].at;
        let high = near[upper].at;

        let in_best_gap = self.at.clamp(near[best_turn - 1].at, near[best_turn].at);
        // To tell the side of a point within the bracket takes more toys than any there has had.
        let toys_within = near[lower + 1..upper].iter().map(|point| CLEAR * point.toys);
        Self {
            at: 0.5 * (in_best_gap + 0.5 * (low + high)),
            error: uniform_error(high - low),
            bracket: [low, high],
            toys: toys_within.fold(near[lower].toys.min(near[upper].toys), f64::max),
            limited_by: LimitedBy::Steps,
            ..self
        }
    }

    /// The tested values one standard error to each side.
    pub fn beside(&self) -> [f64; 2] {
        [self.at - self.error, self.at + self.error]
    }

    /// The toys that would place this crossing better, if any are needed. The scan has `toys` at each point, of which
    /// this `share` lies beyond the level.
    pub fn more_toys(&self, toys: u64, share: f64, precision: Option<f64>) -> Vec<MoreToys> {
        if let Some(precision) = precision {
            return self.toys_for_precision(toys, share, precision);
        }
        let is_worthwhile = self.limited_by != LimitedBy::Noise && toys as f64 * share >= FEWEST_BEYOND;
        if is_worthwhile { at_both(self.narrowing_places(), toys) } else { Vec::new() }
    }

    /// The toys that bring the error nearer to `precision`, with `scan_toys` at the least.
    fn toys_for_precision(&self, scan_toys: u64, share: f64, precision: f64) -> Vec<MoreToys> {
        let [low, high] = self.bracket;
        if self.error <= precision && high - low <= WIDEST_BRACKET * precision {
            return Vec::new();
        }
        let within_limits = |toys: f64| toys.max(scan_toys as f64).max(PRECISE_BEYOND / share).min(MOST_TOYS);
        match self.limited_by {
            LimitedBy::Steps => at_both(self.narrowing_places(), within_limits(self.toys) as u64),
            LimitedBy::Noise if self.error > precision => {
                let gain = (self.error / precision).powi(2).min(MOST_GAIN);
                let toys = within_limits(SHARE_PER_POINT * self.toys * gain);
                // The points lie so far apart that each is clearly on its side, so that they measure the slope too.
                let step = (CLEAR + 1.0) * self.error * (self.toys / toys).sqrt();
                at_both([self.at - step, self.at + step], toys as u64)
            }
            LimitedBy::Noise | LimitedBy::Gap => at_both(self.narrowing_places(), within_limits(0.0) as u64),
        }
    }

    /// Two tested values that would narrow the bracket.
    fn narrowing_places(&self) -> [f64; 2] {
        let [low, high] = self.bracket;
        match self.limited_by {
            LimitedBy::Steps => [1.0, 2.0].map(|thirds| low + thirds * (high - low) / 3.0),
            LimitedBy::Noise | LimitedBy::Gap => [self.at, 0.5 * (low + high)],
        }
    }
}

fn at_both(places: [f64; 2], toys: u64) -> Vec<MoreToys> {
    places.map(|at| MoreToys { at, toys }).into()
}

/// The standard deviation of a uniform distribution of this width.
fn uniform_error(width: f64) -> f64 {
    width / 12.0_f64.sqrt()
}
