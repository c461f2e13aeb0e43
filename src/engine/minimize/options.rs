//! The tolerances of fits and the options of searches, with the reason for each number.
//!
//! No clock is read, and no compiled program is measured, so a better compiler pass cannot change a result.

use crate::formula::LANES;
use crate::likelihood::Objective;
use crate::random::Key;

/// The change of χ² that counts as none. A fit that can gain less is at its minimum, even if rounding stops it short
/// of its tolerance.
pub const NEGLIGIBLE: f64 = 1e-7;

/// The least change of χ² that is worth repeating work for. It moves a 1σ edge by 0.05% of σ.
pub const SIGNIFICANT: f64 = 1e-3;

/// A step of this share of a width or a reach is small enough to stay local, and large enough to have an effect.
pub const MODEST: f64 = 0.1;

/// Two fits are at the same point if no parameter differs by more than this share of its width.
pub const SAME_POINT: f64 = 0.01;

/// A toy's fit that ends this far above its lowest minimum has missed it: 50 times the tolerance of such fits.
pub const TOY_MISS: f64 = 0.01;

/// A parameter has no effect if it would have to move this many times its reach to change χ² by 1.
pub const NO_EFFECT: f64 = 1e9;

/// The fractional part of the golden ratio. Its multiples spread evenly, and fall on no evenly spaced mirror images.
pub const GOLDEN: f64 = 0.618_033_988_749_895;

/// The pivot of the scaled Jacobian below which JᵀJ keeps under six digits, so that fits use the Jacobian itself.
pub const ILL_CONDITIONED: f64 = 1e-5;

/// A pivot of the scaled Jacobian below this is rounding: some thousand times that of one operation.
pub const NULL_PIVOT: f64 = 1e-12;

/// How far a fit starts from its minimum, which decides its first step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    /// Anywhere: a damped Gauss–Newton step.
    Far,
    /// A few standard deviations off: a full Gauss–Newton step.
    Near,
    /// At the minimum of a similar fit: a full Newton step.
    Close,
    /// At a point that meets the constraints, whose penalties have this stiffness from the start.
    Feasible(f64),
}

/// Where a fit starts, and how closely it must find its minimum.
#[derive(Debug, Clone, Copy)]
pub struct FitOptions {
    pub start: Start,
    /// The estimated distance to the minimum (EDM) that may be left.
    pub tolerance: f64,
    /// The share of the magnitude of χ² that is added to the tolerance, to allow for rounding.
    pub relative_tolerance: f64,
    /// The most iterations, for each stage of the constraints.
    pub steps: u32,
    /// Whether to restart with other values of a phase whose modulus has vanished.
    pub restart_phases: bool,
}

impl FitOptions {
    /// A fit from a random start.
    pub const COLD: Self = Self {
        start: Start::Far,
        tolerance: 1e-9,
        relative_tolerance: 1e-15,
        steps: 300,
        restart_phases: true,
    };
    /// A fit from the minimum of a similar one.
    pub const WARM: Self = Self { start: Start::Close, ..Self::COLD };
    /// A fit that must stay in the minimum where it starts.
    pub const LOCAL: Self = Self { restart_phases: false, ..Self::WARM };
    /// A fit that goes on until χ² can show no further gain.
    pub const POLISH: Self = Self { tolerance: 1e-28, steps: 10_000, ..Self::LOCAL };
    /// A fit that only tests a minimum, and so must be cheap even where it does not converge.
    pub const CHECK: Self = Self { tolerance: NEGLIGIBLE, steps: 60, ..Self::LOCAL };
    /// A few more steps, since the gradient still leads on where χ² is level to its last digit.
    pub const LAST_DIGITS: Self = Self { relative_tolerance: 0.0, steps: 4, ..Self::POLISH };
    /// A fit whose damped steps go straight down to a flat minimum, where Newton's would slide along it.
    pub const RELAX: Self = Self { restart_phases: false, tolerance: NEGLIGIBLE, ..Self::COLD };
    /// The fit of a toy from a known minimum. The tolerance is Minuit's default, and the EDM is subtracted from χ².
    pub const TOY: Self = Self { start: Start::Near, tolerance: 2e-4, steps: 100, ..Self::WARM };
    /// The fit of a toy from a random start.
    pub const TOY_SEARCH: Self = Self { start: Start::Far, steps: 150, ..Self::TOY };

    /// [`Self::POLISH`], with only as many steps as `objective` is worth. Where the data fit exactly, rounding can keep
    /// a large fit stepping to no end.
    pub fn polish(objective: &Objective) -> Self {
        // One Newton step solves a quadratic, and the others only refine it.
        if objective.is_quadratic() {
            return Self { steps: Self::LAST_DIGITS.steps, ..Self::POLISH };
        }
        let affordable = Self::COLD.steps as usize * SearchOptions::WORK / (LANES * objective.size());
        let steps = affordable.clamp(Self::CHECK.steps as usize, Self::POLISH.steps as usize);
        Self { steps: steps as u32, ..Self::POLISH }
    }
}

/// How hard to look for minima, in a fit or along a profile.
#[derive(Debug, Clone, Copy)]
pub struct SearchOptions {
    /// The source of the random starts.
    pub key: Key,
    /// Minima up to this far above the lowest are wanted.
    pub window: f64,
    /// A factor on the number of starts.
    pub effort: f64,
}

impl SearchOptions {
    /// The most solutions that are kept.
    pub const SOLUTIONS: usize = 64;
    /// The most rounds of starts in one search.
    pub const ROUNDS: usize = 24;
    /// The search ends after this many rounds in a row with nothing new.
    pub const QUIET_ROUNDS: usize = 2;
    /// The search also ends after this many rounds with no lower best fit, since some models have minima without end.
    pub const ROUNDS_AFTER_BEST: usize = 6;
    /// The most rounds of random starts along a profile.
    pub const PROFILE_ROUNDS: u64 = 12;

    /// A minimum this far above the lowest is not the lowest for slightly different tested values, or for most toys.
    pub const CLOSE_WINDOW: f64 = 10.0;
    /// The work of a round, in entries of the Jacobian: that of 400 starts with 52 parameters and 150 values.
    const WORK: usize = 3_200_000;
    /// The nanoseconds that one step of every start of a round may take, if the objective is costly.
    const EXPENSE: usize = 1_500_000;
    /// A problem with more entries than this is large.
    const LARGE: f64 = 2500.0;

    /// A short search, for a fit of which only the lowest χ² matters, and which starts from the solutions of a very
    /// similar one.
    pub fn brief(self) -> Self {
        Self { effort: 0.08 * self.effort, window: SIGNIFICANT, ..self }
    }

    /// The options of each of so many `searches` that pass their minima on to each other, and so share the work of one.
    pub fn shared_by(self, searches: usize) -> Self {
        Self { effort: (self.effort / searches as f64).max(0.5 * self.brief().effort), ..self }
    }

    /// The window, but never so narrow that rounding could push the lowest minimum out of it.
    pub(super) fn safe_window(self) -> f64 {
        self.window.max(SIGNIFICANT)
    }

    /// The number of starts in a round that revises a large problem's solutions.
    pub fn revision_starts(self) -> usize {
        (4.0 * self.effort).ceil() as usize * LANES
    }

    /// The number of starts in a round of a search. A large problem gets fewer, so that a round takes about the same work.
    pub fn starts_per_round(self, objective: &Objective) -> usize {
        if objective.free.is_empty() {
            return 0;
        }
        if objective.is_costly() {
            return self.affordable(objective, 512);
        }
        let usual_starts = (Self::WORK / objective.size()).clamp(96, 512);
        ((self.effort * usual_starts as f64) as usize).max(LANES)
    }

    /// The number of starts for a costly objective, up to `most` at the usual effort. A parameter with a known spread is
    /// constrained and acts nearly linearly, so only the others call for more than a few starts.
    fn affordable(self, objective: &Objective, most: usize) -> usize {
        let unconstrained = objective.free.iter().filter(|&&k| objective.start_spreads[k].is_none()).count();
        let fewest = (2 + 6 * unconstrained).min(most / 16);
        let starts = (Self::EXPENSE / objective.work()).clamp(fewest, most);
        (self.effort * starts as f64).ceil() as usize
    }

    /// The fewest starts in a round, once constrained parameters have turned out not to act linearly.
    pub fn starts_without_shortcut(self, objective: &Objective) -> usize {
        let has_shortcut = objective.free.iter().any(|&k| objective.start_spreads[k].is_some());
        if has_shortcut { (self.effort * (2 * LANES) as f64).ceil() as usize } else { 0 }
    }

    /// The number of random starts on all data that audit a subsample: as many as a quarter of a round's work pays for.
    pub fn audit_starts(self, objective: &Objective) -> usize {
        (self.effort * (Self::WORK / 4 / objective.size()).min(2 * LANES) as f64) as usize
    }

    /// How many of a round's fits that did not converge are continued.
    pub fn continued_fits(self, objective: &Objective) -> usize {
        (Self::WORK / (2 * LANES * objective.size())).clamp(2, LANES)
    }

    /// Whether a problem is too large for random starts at every point of a profile.
    pub fn is_large(self, objective: &Objective) -> bool {
        objective.size() as f64 > Self::LARGE * self.effort
    }

    /// The number of random starts in one round along a profile of so many points.
    pub fn profile_starts(self, objective: &Objective, points: usize) -> usize {
        if objective.is_costly() && self.is_large(objective) {
            return self.affordable(objective, 4 * LANES);
        }
        // A constraint takes several stages, and so about twice the work.
        let size = objective.size() * (1 + objective.constraints.len().min(1));
        let affordable = if self.is_large(objective) { 0 } else { Self::WORK / 5 / size };
        let fewest = 4 * LANES;
        let most = (points / 4).max(2048).min(32 * points).max(fewest);
        self.effort as usize * affordable.clamp(fewest, most)
    }

    /// How far above the lowest a profile follows a local minimum. Random starts find a dropped one again.
    pub fn branch_window(self, objective: &Objective) -> f64 {
        if self.is_large(objective) { Self::CLOSE_WINDOW } else { 3.0 * Self::CLOSE_WINDOW }
    }

    /// The options of a fit from the next point of a profile. One slow fit holds up a whole round, so in a large problem
    /// it is cut short, and goes on later only if it is the lowest at its point.
    pub fn neighbour_fit(self, objective: &Objective) -> FitOptions {
        if self.is_large(objective) { FitOptions { steps: 20, ..FitOptions::WARM } } else { FitOptions::WARM }
    }

    /// The options of a fit from a random start along a profile.
    pub fn random_fit(self, objective: &Objective) -> FitOptions {
        FitOptions { steps: if self.is_large(objective) { 40 } else { 120 }, ..FitOptions::COLD }
    }
}
