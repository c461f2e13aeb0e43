//! The treatment `external`, by fits to data from which the biases have been taken out.
//!
//! Its p-value is that of the lowest Δχ² over all allowed biases. The Gauss–Newton method finds those biases: each step
//! solves the linear problem, and fits decide how far the step is good. A linear model needs one step. Others get
//! several starts.

use std::iter::successors;
use std::slice;

use flavfit_input::config::TheoryVolume;
use ndarray::Array1;

use super::closest::closest_biases;
use super::ellipsoid::Ellipsoid;
use super::response::{BiasedFit, axes_around};
use super::supremum::Treatment;
use super::tangent::{CompiledNames, Tangent, length};
use crate::formula::integration::even_points;
use crate::likelihood::{DataSet, ErrorSide};
use crate::minimize::{Cost, FitOptions, Minimum, NEGLIGIBLE, Point, by_chi2, lowest_nearby};
use crate::random::Key;

/// The most steps, and the most times that one is halved.
const MOST_STEPS: usize = 30;
const MOST_HALVINGS: i32 = 6;

/// The search ends once a step promises to lower √Δχ² by less than this.
const LEAST_PROMISE: f64 = 1e-4;

/// The most cuts of the ellipsoid method, and the precision in √Δχ² at which it ends.
const MOST_CUTS: usize = 1000;
const CUT_PRECISION: f64 = 1e-3;

/// A fall of √Δχ² by less than this is not worth another kind of search.
const SMALL_GAIN: f64 = 3e-3;

/// The trials on the way to the biases that describe the data best, which serve only as a start.
const STARTING_STEPS: usize = 3;

/// The biases that are tried on the surface of their volume, and the lowest trials that are followed down.
const SURFACE_POINTS: usize = 8;
const FOLLOWED: usize = 5;

/// Biases that lie closer to the end of a descent than this share of their range would only lead there again.
const ELSEWHERE: f64 = 0.5;

/// The fit that the one under test is compared with.
#[derive(Clone, Copy)]
enum Rival<'r> {
    /// The free fit, which has these minima.
    FreeFit(&'r [Point]),
    /// A model that meets all data exactly.
    Saturated,
}

/// What the fits give for one choice of the biases.
struct Trial {
    biases: Array1<f64>,
    delta_chi2: f64,
    /// The whitened change of the predictions that lowers χ² by so much. It gives the gradient by the biases.
    secant: Array1<f64>,
    /// Where the fit under test ended.
    held: Point,
}

impl Trial {
    fn root(&self) -> f64 {
        self.delta_chi2.sqrt()
    }
}

/// A fit under test, and what it is compared with.
struct Comparison<'c> {
    fit: &'c BiasedFit<'c>,
    /// The fit under test, with the observed data.
    held: Cost<'c>,
    rival: Rival<'c>,
    tangent: &'c Tangent<'c>,
    /// The directions of the whitened data that the test looks at, one for each degree of freedom.
    axes: &'c [Array1<f64>],
}

/// How hard the fits of a trial look for their lowest minimum.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Local,
    Search,
}

impl BiasedFit<'_> {
    /// The lowest Δχ² of the conditional fit `held` over all allowed biases. The `known` minima are those of that fit
    /// and of the free one.
    pub(super) fn lowest_delta_chi2(
        &self,
        names: &CompiledNames,
        held: Cost,
        known: [&[Point]; 2],
        dof: usize,
    ) -> Option<f64> {
        let [branches, free] = known;
        // Each local minimum of the conditional fit has its own best biases.
        let lowest_from = |start: &Point| {
            let tangent = self.lineariser.tangent(start, start, names);
            let axes = self.axes_of_names(names, &tangent, dof);
            Comparison { fit: self, held, rival: Rival::FreeFit(free), tangent: &tangent, axes: &axes }
                .lowest_from(start)
        };
        branches.iter().filter_map(lowest_from).reduce(f64::min)
    }

    /// The lowest χ² of the free fit over all allowed biases. The residuals lie along the `axes`.
    pub(super) fn lowest_chi2(&self, tangent: &Tangent, axes: &[Array1<f64>]) -> Option<f64> {
        let held = self.fitted.cost(&self.fitted.compiled.objective, &[]);
        let comparison = Comparison { fit: self, held, rival: Rival::Saturated, tangent, axes };
        self.fitted.solutions().iter().filter_map(|start| comparison.lowest_from(start)).reduce(f64::min)
    }
}

impl Comparison<'_> {
    /// The lowest Δχ² that any biases give, with the fit under test at `start`. None if that fit fails.
    fn lowest_from(&self, start: &Point) -> Option<f64> {
        let no_bias = Array1::zeros(self.fit.biases.len());
        let unbiased = self.trial(no_bias, start, Effort::Local)?;
        let lowest = self.checked(self.descend(unbiased, Effort::Local, f64::INFINITY));
        // Δχ² is convex in the biases while the predictions under test stay put. Other valleys need those to move.
        if lowest.root() <= SMALL_GAIN || self.held.objective.free.is_empty() {
            return Some(lowest.delta_chi2);
        }
        let is_elsewhere =
            |trial: &Trial| length(&(&trial.biases - &lowest.biases)) > ELSEWHERE * self.fit.treatment.range;
        let mut trials: Vec<Trial> = self.other_starts(start, &lowest.biases).filter(is_elsewhere).collect();
        trials.sort_by(|a, b| a.delta_chi2.total_cmp(&b.delta_chi2));
        let to_beat = lowest.root();
        let ends = trials.into_iter().take(FOLLOWED).map(|trial| self.descend(trial, Effort::Local, to_beat));
        let keep_lower = |lowest: Trial, end: Trial| {
            let is_lower = |trial: &Trial| trial.root() < lowest.root() - LEAST_PROMISE;
            Some(end).filter(is_lower).map(|end| self.checked(end)).filter(is_lower).unwrap_or(lowest)
        };
        Some(ends.fold(lowest, keep_lower).delta_chi2)
    }

    /// Trials at the biases that let the fit under test describe the data best, at some all over the surface of their
    /// volume, and at those `found` with the sign of one reversed.
    fn other_starts(&self, start: &Point, found: &Array1<f64>) -> impl Iterator<Item = Trial> {
        let count = self.fit.biases.len();
        let alone = Comparison { rival: Rival::Saturated, ..*self };
        let next = |trial: &Trial| {
            let (step, _) = alone.step_from(trial)?;
            alone.trial(&trial.biases + step, &trial.held, Effort::Local)
        };
        let best_described = successors(alone.trial(Array1::zeros(count), start, Effort::Local), next)
            .take(STARTING_STEPS)
            .last();
        let treatment = self.fit.treatment;
        let on_surface = move |shares: Vec<f64>| {
            let direction: Array1<f64> = shares.iter().map(|share| 2.0 * share - 1.0).collect();
            &direction * (treatment.range / size_in(treatment.volume, &direction))
        };
        // The sequence starts at the centre. One bias has a surface of only two points.
        let spread =
            even_points(count).skip(1).take(if count == 1 { 2 } else { SURFACE_POINTS }).map(on_surface);
        let mut largest: Vec<usize> = (0..count).collect();
        largest.sort_by(|&a, &b| found[b].abs().total_cmp(&found[a].abs()));
        let reversed = |&bias: &usize| {
            let mut biases = found.clone();
            biases[bias] *= -1.0;
            biases
        };
        let spread = spread.chain(largest.iter().take(SURFACE_POINTS).map(reversed).collect::<Vec<_>>());
        let best_described =
            best_described.and_then(|trial| self.trial(trial.biases, &trial.held, Effort::Local));
        best_described
            .into_iter()
            .chain(spread.filter_map(move |biases| self.trial(biases, start, Effort::Local)))
    }

    /// The `end` of a descent, unless a search shows that the biases have made another minimum of either fit the lowest.
    /// Then it is the end of a descent that searches at every step.
    fn checked(&self, end: Trial) -> Trial {
        match self.trial(end.biases.clone(), &end.held, Effort::Search) {
            Some(searched) if (searched.root() - end.root()).abs() > LEAST_PROMISE => {
                self.descend(searched, Effort::Search, f64::INFINITY)
            }
            _ => end,
        }
    }

    /// The end of Gauss–Newton steps from `current`. If they stall while they promise a √Δχ² below the one `to_beat`, the
    /// ellipsoid method goes on.
    fn descend(&self, mut current: Trial, effort: Effort, to_beat: f64) -> Trial {
        let mut promised_root = 0.0;
        for _ in 0..MOST_STEPS {
            let Some((step, promise)) = self.step_from(&current) else { return current };
            // A descent is given up once even twice its promise would not take it below that.
            if current.root() - 2.0 * promise > to_beat - SMALL_GAIN {
                return current;
            }
            promised_root = current.root() - promise;
            let shortened = |halvings: i32| {
                self.trial(&current.biases + &step * 0.5_f64.powi(halvings), &current.held, effort)
            };
            match (0..=MOST_HALVINGS).filter_map(shortened).find(|next| next.delta_chi2 < current.delta_chi2)
            {
                Some(next) => current = next,
                None => break,
            }
        }
        if matches!(self.rival, Rival::FreeFit(_)) && promised_root < to_beat.min(current.root()) - SMALL_GAIN
        {
            self.across_kinks(current, effort)
        } else {
            current
        }
    }

    /// The lowest trial of the ellipsoid method, or else `lowest`. Δχ² has a kink wherever the free fit changes from one
    /// minimum to another, and Gauss–Newton steps stall there.
    fn across_kinks(&self, mut lowest: Trial, effort: Effort) -> Trial {
        let Treatment { volume, range, .. } = self.fit.treatment;
        let count = lowest.biases.len();
        let corner = if volume == TheoryVolume::Cube { (count as f64).sqrt() } else { 1.0 };
        let mut ellipsoid = Ellipsoid::ball(count, corner * range);
        for _ in 0..MOST_CUTS {
            let centre = ellipsoid.centre.clone();
            if size_in(volume, &centre) > range {
                // The normal of the surface that it has passed: in a cube, of the face that is furthest behind.
                let furthest = size_in(TheoryVolume::Cube, &centre);
                let counts = |bias: f64| volume == TheoryVolume::Ball || bias.abs() == furthest;
                ellipsoid.cut(&centre.mapv(|bias| if counts(bias) { bias } else { 0.0 }));
                continue;
            }
            let Some(trial) = self.trial(centre, &lowest.held, effort) else { break };
            let gradient = self
                .fit
                .shifts(self.tangent, slice::from_ref(&trial.secant))
                .row(0)
                .mapv(|shift| -2.0 * shift);
            let floor = (trial.delta_chi2 - ellipsoid.reach(&gradient)).max(0.0).sqrt();
            if trial.delta_chi2 < lowest.delta_chi2 {
                lowest = trial;
            }
            if lowest.root() - floor < CUT_PRECISION {
                break;
            }
            ellipsoid.cut(&gradient);
        }
        lowest
    }

    /// The change of the biases that the linear problem asks for, and the fall of √Δχ² that it promises, if there is any.
    fn step_from(&self, current: &Trial) -> Option<(Array1<f64>, f64)> {
        let root = current.root();
        if root <= LEAST_PROMISE {
            return None;
        }
        let mut shifts = self.fit.shifts(self.tangent, &axes_around(&current.secant, self.axes));
        // The two lengths are equal only in a linear model without bounds.
        let stretch = length(&current.secant) / root;
        shifts.row_mut(0).mapv_inplace(|shift| shift * stretch);
        let mut target = shifts.dot(&current.biases);
        target[0] += root;
        let treatment = self.fit.treatment;
        let biases = closest_biases(treatment.volume, treatment.range, &shifts, &target);
        let promise = root - length(&(target - shifts.dot(&biases)));
        (promise > LEAST_PROMISE).then(|| (biases - &current.biases, promise))
    }

    /// The fits to the data less these `biases`, with the one under test from `start`.
    fn trial(&self, biases: Array1<f64>, start: &Point, effort: Effort) -> Option<Trial> {
        let data = self.unbiased_data(&biases);
        let lineariser = &self.fit.lineariser;
        let held = lowest(Cost { data: &data, ..self.held }, &[start], effort)?;
        let Rival::FreeFit(solutions) = self.rival else {
            let secant = lineariser.residuals(self.tangent, &held.point, &data);
            return Some(Trial { biases, delta_chi2: held.chi2.max(0.0), secant, held: held.point });
        };
        let starts: Vec<&Point> = [&held.point].into_iter().chain(solutions).collect();
        let free_cost = Cost { objective: &self.fit.fitted.compiled.objective, data: &data, tested: &[] };
        let free = lowest(free_cost, &starts, effort)?;
        Some(Trial {
            biases,
            delta_chi2: (held.chi2 - free.chi2).max(0.0),
            secant: lineariser.secant(self.tangent, &held.point, &free.point),
            held: held.point,
        })
    }

    /// The data less these `biases`, which count from the middle of each theory error.
    fn unbiased_data(&self, biases: &Array1<f64>) -> DataSet {
        let mut data = self.held.data.clone();
        for (bias, size) in self.fit.biases.iter().zip(biases) {
            for shift in bias {
                let means = &self.tangent.means;
                data.values[shift.place] +=
                    self.fit.treatment.range * shift.middle(means) - size * shift.at(means, ErrorSide::Mean);
            }
        }
        data
    }
}

/// The least range of a `volume` that holds these `biases`.
fn size_in(volume: TheoryVolume, biases: &Array1<f64>) -> f64 {
    match volume {
        TheoryVolume::Ball => length(biases),
        TheoryVolume::Cube => biases.fold(0.0, |largest, bias| bias.abs().max(largest)),
    }
}

/// The lowest minimum of `cost` that this `effort` finds from the `starts`.
fn lowest(cost: Cost, starts: &[&Point], effort: Effort) -> Option<Minimum> {
    let local = || {
        let ends =
            cost.fit_from(starts, FitOptions { tolerance: NEGLIGIBLE, ..FitOptions::WARM }).into_iter();
        ends.filter(|end| end.chi2.is_finite()).min_by(by_chi2)
    };
    if effort == Effort::Search {
        lowest_nearby(cost, starts.iter().copied(), Key::new(0).with_values(cost.tested)).or_else(local)
    } else {
        local()
    }
}
