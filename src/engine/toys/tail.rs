//! Finds every way in which toys can become as extreme as the data, and builds the mixture of shifts that covers them.
//!
//! Plain pilot toys show the ways that lead out from the truth. They never show a far branch of the model, or a count
//! whose mean is tiny, so further pilot toys have their noise inflated. Each way is then followed to its design point,
//! the likeliest data that are as extreme as the observed, by the iteration of Hasofer, Lind, Rackwitz and Fiessler.
//! The distance of that point says how much of the tail lies there.

use flavfit_input::error::Result;
use rand::Rng;
use rand_distr::StandardNormal;

use super::draw::ToySource;
use super::pilot::{FURTHEST_SIGMAS, Pilot, PilotFits, ROUND};
use super::sampling::{Centre, PLAIN_SHARE, PilotToy, Proposal, ShiftMixture};

/// Rounds of plain toys go on while over this share of them point a new way.
const NEW_WAYS: f64 = 0.03;
/// The most rounds of plain toys, which bounds the cost of a pilot.
const MOST_ROUNDS: u64 = 8;

/// The data's own direction counts as this many pilot toys. It may be the only one, as for a count of tiny mean.
const DATA_TOYS: f64 = 16.0;

/// The lengths of a limit's shifts, in standard deviations. Expected limits need the whole distribution.
const LADDER: [f64; 2] = [1.8, 3.0];
/// The share of a limit's toys that get no shift. It is larger because expected limits need the centre too.
const LIMIT_PLAIN_SHARE: f64 = 2.0 * PLAIN_SHARE;
/// The last shift of the ladder also serves data that lie up to this many standard deviations beyond it.
const LADDER_REACH: f64 = 0.5;

/// Inflated noise puts the data at so many of its own standard deviations. One toy in seven then goes that far in any
/// given direction, however many directions there are. Every other toy is inflated half as much, and so is less
/// disturbed by the directions that do not matter.
const INFLATED_SIGMAS: f64 = 1.1;

/// Ways whose centres lie within this many standard deviations are followed as one.
const SAME_WAY: f64 = 1.0;
/// The most steps towards a design point.
const DESIGN_STEPS: usize = 4;
/// A design point is found once a step moves it by under this many standard deviations.
const SETTLED: f64 = 0.3;
/// A design point gets no toys if it is this many times less likely than the likeliest.
const NEGLIGIBLE: f64 = 1e3;

/// A place at which toys are about as extreme as the data.
struct Way {
    centre: Centre,
    /// The distance of the centre from the truth, in standard deviations.
    radius: f64,
}

impl Pilot<'_, '_> {
    /// The mixture for a tail, given a first round of `plain` toys; none if no toy points any way.
    pub(super) fn shifts(&mut self, mut plain: Vec<PilotToy>) -> Result<Option<ShiftMixture>> {
        let sigmas = self.job.observed.sqrt();
        let is_limit = self.job.background.is_some();
        let mut radii = if is_limit { LADDER.to_vec() } else { Vec::new() };
        if !is_limit || sigmas > LADDER[1] + LADDER_REACH {
            radii.push(sigmas);
        }
        let plain_share = if is_limit { LIMIT_PLAIN_SHARE } else { PLAIN_SHARE };
        let mut shifts = ShiftMixture::new(self.generator, plain_share);
        let mut pointing = Vec::new();
        for round in 1..=MOST_ROUNDS {
            let is_new: Vec<bool> =
                plain.iter().map(|toy| add_along(&mut shifts, toy, &radii, 1.0)).collect();
            pointing.append(&mut plain);
            let later_half = &is_new[is_new.len() / 2..];
            let new_ways = later_half.iter().filter(|is_new| **is_new).count();
            if new_ways as f64 <= NEW_WAYS * later_half.len() as f64 || round == MOST_ROUNDS {
                break;
            }
            plain = self.fitted(None, round * ROUND..(round + 1) * ROUND, PilotFits::Searched)?;
        }

        let data = self.data();
        if is_limit {
            add_along(&mut shifts, &data, &radii, DATA_TOYS);
        } else {
            self.add_design_points(&mut shifts, &data, pointing)?;
        }
        if shifts.is_empty() {
            return Ok(None);
        }
        // Far out, a non-linear model points other ways than it does near the truth.
        let shifted = self.fitted(Some(&Proposal::Shifts(shifts.clone())), 0..ROUND, PilotFits::Teaching)?;
        for toy in shifted.iter().filter(|toy| toy.sigmas > 0.5 * radii[0]) {
            add_along(&mut shifts, toy, &radii, 1.0);
        }
        Ok(Some(shifts))
    }

    /// Adds the design points that the `data`, the `pointing` toys and inflated ones lead to. They count as much as all
    /// other centres together, each in proportion to the density at its distance.
    fn add_design_points(
        &mut self,
        shifts: &mut ShiftMixture,
        data: &PilotToy,
        mut pointing: Vec<PilotToy>,
    ) -> Result<()> {
        let distance = self.distance_of(data);
        pointing.extend(self.inflated(distance / INFLATED_SIGMAS)?);
        let radius = self.job.observed.sqrt();
        let mut ways = distinct(pointing.iter().filter_map(|toy| way_along(shifts, toy, radius)).collect());
        // A one-sided test needs the side of the data, however much rarer than the other that is.
        if let Some(of_data) = way_along(shifts, data, distance) {
            shifts.add(of_data.centre.clone(), DATA_TOYS);
            ways.push(of_data);
        }

        let mut ways = self.design_points(shifts, ways)?;
        ways.sort_by(|a, b| a.radius.total_cmp(&b.radius));
        let ways = distinct(ways);
        let nearest = ways.first().map_or(0.0, |way| way.radius);
        let densities: Vec<f64> =
            ways.iter().map(|way| libm::exp(0.5 * (nearest.powi(2) - way.radius.powi(2)))).collect();
        let toys_per_density = (shifts.toys() + ROUND as f64) / densities.iter().sum::<f64>();
        for (way, density) in ways.into_iter().zip(densities) {
            if density * NEGLIGIBLE > 1.0 {
                shifts.add(way.centre, toys_per_density * density);
            }
        }
        Ok(())
    }

    /// A round of pilot toys whose noise is up to `factor` times the true one.
    fn inflated(&mut self, factor: f64) -> Result<Vec<PilotToy>> {
        let generator = self.generator;
        let series = self.job.noise.with_text("inflated pilot");
        let noise_of = |toy: u64| {
            let factor = if toy.is_multiple_of(2) { factor } else { 0.5 * factor }.max(1.0);
            let mut rng = series.with_text("noise").with(toy).stream();
            let inflate = |(entry, &mean): (usize, &f64)| {
                let normal = factor * rng.sample::<f64, _>(StandardNormal);
                match mean {
                    _ if entry < generator.normals => normal,
                    // Twice the root of a count has about unit variance.
                    mean if mean > 0.0 => (mean.sqrt() + 0.5 * normal).max(0.0).powi(2).round(),
                    _ => 0.0,
                }
            };
            generator.expected.iter().enumerate().map(inflate).collect::<Vec<f64>>()
        };
        let noises: Vec<Vec<f64>> = (0..self.affordable(ROUND)).map(noise_of).collect();
        let toys =
            ToySource::plain(generator).of_noises(series, noises.iter().map(|noise| (&noise[..], None)));
        Ok(self.fit_each(&toys, PilotFits::Searched)?.into_iter().flatten().collect())
    }

    /// Follows each way to its design point. A step fits the data at the centre, with no noise, and moves to the nearest
    /// point at which the tangent of their Δχ² has the observed value.
    fn design_points(&mut self, shifts: &ShiftMixture, mut ways: Vec<Way>) -> Result<Vec<Way>> {
        let observed = self.job.observed;
        let series = self.job.noise.with_text("design points");
        let mut settled = Vec::new();
        for _ in 0..DESIGN_STEPS {
            let centres = ways.iter().map(|way| (&way.centre.means[..], Some(&way.centre.start)));
            let toys = ToySource::plain(self.generator).of_noises(series, centres);
            let fitted = self.fit_each(&toys, PilotFits::Searched)?;
            let mut moving = Vec::new();
            for (way, toy) in ways.iter().zip(fitted) {
                let Some(toy) = toy else { continue };
                let Some(turned) = shifts.centre(&toy, way.radius) else { continue };
                // This is the law of cosines, for the part of the old centre that lies along the new direction.
                let along = way.radius - turned.distance(&way.centre).powi(2) / (2.0 * way.radius);
                let radius = (along + toy.distance_to(observed)).max(observed.sqrt());
                if radius < FURTHEST_SIGMAS + SAME_WAY
                    && let Some(next) = way_along(shifts, &toy, radius)
                {
                    if next.centre.distance(&way.centre) < SETTLED {
                        settled.push(next)
                    } else {
                        moving.push(next)
                    }
                }
            }
            ways = distinct(moving);
            if ways.is_empty() {
                break;
            }
        }
        settled.append(&mut ways);
        Ok(settled)
    }
}

/// Adds a centre at each of the `radii` along a toy's direction, and says whether any of them points a new way.
fn add_along(shifts: &mut ShiftMixture, toy: &PilotToy, radii: &[f64], counts_as: f64) -> bool {
    let mut is_new = false;
    for &radius in radii {
        if let Some(centre) = shifts.centre(toy, radius) {
            is_new |= shifts.add(centre, counts_as);
        }
    }
    is_new
}

fn way_along(shifts: &ShiftMixture, toy: &PilotToy, radius: f64) -> Option<Way> {
    Some(Way { centre: shifts.centre(toy, radius)?, radius })
}

/// The `ways` without any that lies close to an earlier one.
fn distinct(ways: Vec<Way>) -> Vec<Way> {
    let mut kept: Vec<Way> = Vec::new();
    for way in ways {
        if kept.iter().all(|earlier| earlier.centre.distance(&way.centre) > SAME_WAY) {
            kept.push(way);
        }
    }
    kept
}
