//! Which of many converged fits are the same solution.
//!
//! Fits of equal χ² may be one point, mirror images, or points of one flat direction. They are joined by their
//! minimum spanning tree, and a link holds if the fit from its middle stays there at the same χ².

use std::cell::LazyCell;

use super::curvature::Curvature;
use super::fits::Cost;
use super::minimum::Minimum;
use super::options::{FitOptions, GOLDEN, SAME_POINT};
use crate::formula::Domain;

/// How many different points of one χ² are kept to map out a flat direction.
const KEPT: usize = 200;

/// The share of a flat direction's extent by which most of its kept points lie apart.
const SPACING: f64 = 0.05;

/// How often the links are made again with more points.
const PASSES: usize = 6;

/// A fit stays at the middle of a link if it ends within this share of the link's length, and so well short of its ends.
const STAYS: f64 = 1.0 - GOLDEN;

/// A confined fit keeps one parameter within this share of a link's length from its middle.
const CONFINEMENT: f64 = 0.1;

/// An edge of the spanning tree, between two members.
#[derive(Clone, Copy)]
struct TreeLink {
    /// The member that this link adds to the tree.
    joining: usize,
    /// The member that is in the tree already.
    joined: usize,
    length: f64,
}

/// What testing the links has shown.
struct Linkage {
    /// The first member of each solution.
    leaders: Vec<usize>,
    /// Further points of the same χ², from the middle of broken links.
    midpoints: Vec<Minimum>,
}

/// Fits of one χ² that ended at different points.
#[derive(Debug, Clone)]
pub struct Degenerate {
    members: Vec<Minimum>,
    /// The width of each parameter at the first member.
    widths: Vec<f64>,
    /// The first member of each solution. The list is empty while it is out of date.
    leaders: Vec<usize>,
    /// How far rounding may have lowered the χ² of the first fit.
    rounding_error: f64,
    /// Whether points were turned away for lack of room.
    is_full: bool,
}

impl Degenerate {
    pub fn new(cost: Cost, first: Minimum) -> Self {
        let widths = cost.widths(&first.point);
        let rounding_error = first.rounding_error(cost.objective, &widths).min(1.0);
        Self { widths, rounding_error, members: vec![first], leaders: vec![0], is_full: false }
    }

    /// The fit that opened this level.
    pub fn first(&self) -> &Minimum {
        &self.members[0]
    }

    pub fn chi2(&self) -> f64 {
        self.first().chi2
    }

    /// The χ², raised by as much as rounding may have lowered it.
    pub fn chi2_with_rounding(&self) -> f64 {
        self.chi2() + self.rounding_error
    }

    /// Takes in another fit of this χ², if it is at a new point and there is room.
    pub fn add(&mut self, cost: Cost, minimum: Minimum) {
        // Once there are many, the rest are chosen to spread along the flat direction.
        let is_crowded =
            || self.members.len() >= KEPT / 4 && self.nearest(cost, &minimum, &self.scales(cost)) < SPACING;
        if self.members.len() < KEPT && !is_crowded() {
            self.admit(cost, minimum);
        } else {
            self.is_full |= self.nearest(cost, &minimum, &self.widths) > SAME_POINT;
        }
    }

    /// Whether it has more separate solutions than were kept.
    pub fn overflows(&self) -> bool {
        self.is_full && 2 * self.leaders.len() > self.members.len()
    }

    /// Makes a fit a member, unless there is one at its point.
    fn admit(&mut self, cost: Cost, minimum: Minimum) {
        if self.nearest(cost, &minimum, &self.widths) > SAME_POINT {
            self.members.push(minimum);
            self.leaders.clear();
        }
    }

    /// The distance of the nearest member, in units of `scales`.
    fn nearest(&self, cost: Cost, to: &Minimum, scales: &[f64]) -> f64 {
        self.members
            .iter()
            .map(|member| distance(cost, &member.point, &to.point, scales))
            .fold(f64::INFINITY, f64::min)
    }

    /// How far the members spread in each parameter, and at least its width.
    fn scales(&self, cost: Cost) -> Vec<f64> {
        let first = &self.members[0].point;
        let spread = |(k, domain): (usize, &Domain)| {
            let offsets =
                self.members.iter().map(|member| domain.difference(first[k], member.point[k]).abs());
            offsets.fold(self.widths[k], f64::max)
        };
        cost.objective.domains.iter().enumerate().map(spread).collect()
    }

    /// One member for each solution.
    pub fn solutions(&mut self, cost: Cost) -> impl Iterator<Item = &Minimum> {
        if self.leaders.is_empty() {
            self.find_leaders(cost);
        }
        self.leaders.iter().map(|&index| &self.members[index])
    }

    fn find_leaders(&mut self, cost: Cost) {
        // Along a curved flat direction a long link breaks, but leaves a new point from which shorter ones may hold.
        for pass in 1..=PASSES {
            let Linkage { leaders, midpoints } = self.link(cost);
            let members_before = self.members.len();
            if pass < PASSES && members_before < 2 * KEPT {
                for midpoint in midpoints {
                    self.admit(cost, midpoint);
                }
            }
            if self.members.len() == members_before {
                self.leaders = leaders;
                return;
            }
        }
    }

    /// The minimum spanning tree of the members, by Prim's algorithm. The links come in the order in which it grows from
    /// the first member.
    fn spanning_tree(&self, cost: Cost, scales: &[f64]) -> Vec<TreeLink> {
        let link = |joining: usize, joined: usize| {
            let length = distance(cost, &self.members[joining].point, &self.members[joined].point, scales);
            TreeLink { joining, joined, length }
        };
        // The shortest link to the tree, for each member that is still outside it.
        let mut outside: Vec<TreeLink> = (1..self.members.len()).map(|member| link(member, 0)).collect();
        let mut tree = Vec::new();
        while let Some(nearest) =
            (0..outside.len()).min_by(|&a, &b| outside[a].length.total_cmp(&outside[b].length))
        {
            let added = outside.swap_remove(nearest);
            for shortest in &mut outside {
                let to_added = link(shortest.joining, added.joining);
                if to_added.length < shortest.length {
                    *shortest = to_added;
                }
            }
            tree.push(added);
        }
        tree
    }

    /// Tests each link of the spanning tree. Members that are joined by links that hold are one solution.
    fn link(&self, cost: Cost) -> Linkage {
        let members = &self.members;
        let scales = self.scales(cost);
        let links = self.spanning_tree(cost, &scales);
        let middle_of =
            |link: &TreeLink| part_way(cost, &members[link.joining].point, &members[link.joined].point, 0.5);
        let middles: Vec<Vec<f64>> = links.iter().map(middle_of).collect();
        let relaxed = cost.fit_from(&middles, FitOptions::RELAX);

        let is_level =
            |end: &Minimum| cost.objective.same_chi2(end.chi2, self.chi2()) || end.chi2 < self.chi2();
        let stays = |index: usize, end: &Minimum| {
            distance(cost, &middles[index], &end.point, &scales) < STAYS * links[index].length
        };
        // Without a flat direction, a middle that stays is only one more solution.
        let is_flat = LazyCell::new(|| !Curvature::at(cost, &members[0].point).flat.is_empty());
        let holds = |(index, end): (usize, &Minimum)| {
            let TreeLink { joining, joined, .. } = links[index];
            is_level(end)
                && ((stays(index, end) && *is_flat)
                    || is_level_between(cost, &members[joining], &members[joined]))
        };
        let mut is_linked: Vec<bool> = relaxed.iter().enumerate().map(holds).collect();

        // If most links broke, these are separate points. Otherwise a broken link gets a second, confined fit.
        let is_connected = 2 * is_linked.iter().filter(|&&is_linked| is_linked).count() > links.len();
        let mut leader_of: Vec<usize> = (0..members.len()).collect();
        let mut midpoints = Vec::new();
        for (index, &TreeLink { joining, joined, .. }) in links.iter().enumerate() {
            if is_connected
                && !is_linked[index]
                && let Some(midpoint) =
                    fit_at_midpoint(cost, &members[joining].point, &members[joined].point, &scales)
                && is_level(&midpoint)
            {
                if stays(index, &midpoint) {
                    is_linked[index] = true;
                } else {
                    midpoints.push(midpoint);
                }
            }
            if is_linked[index] {
                leader_of[joining] = leader_of[joined];
            }
        }
        let leaders = (0..members.len()).filter(|&member| leader_of[member] == member).collect();
        Linkage { leaders, midpoints }
    }
}

/// The lowest point with the parameter that differs most between `a` and `b` kept near their middle.
fn fit_at_midpoint(cost: Cost, a: &[f64], b: &[f64], scales: &[f64]) -> Option<Minimum> {
    let middle = part_way(cost, a, b, 0.5);
    let gap = |k: usize| cost.objective.domains[k].difference(a[k], b[k]).abs();
    let &widest = cost
        .objective
        .free
        .iter()
        .max_by(|&&i, &&j| (gap(i) / scales[i]).total_cmp(&(gap(j) / scales[j])))?;
    let leeway = CONFINEMENT * gap(widest);
    let mut objective = cost.objective.clone();
    objective.domains[widest] = Domain::between(middle[widest] - leeway, middle[widest] + leeway);
    let confined = Cost { objective: &objective, ..cost };
    let mut end = confined.fit_from([middle], FitOptions::RELAX).pop()?;
    end.point[widest] = cost.objective.domains[widest].fit(end.point[widest]);
    Some(end)
}

/// Whether χ² has no maximum on the straight line between two fits, as where it is too flat to converge.
pub fn is_level_between(cost: Cost, a: &Minimum, b: &Minimum) -> bool {
    let objective = cost.objective;
    // No evenly spaced mirror image lies at these irrational shares of the way.
    [1.0 - GOLDEN, (3.0 * GOLDEN).fract()].into_iter().all(|share| {
        let point = part_way(cost, &a.point, &b.point, share);
        let merit = objective.outputs(&objective.evaluate(&point, cost.data, cost.tested, 1.0)).merit[0];
        objective.same_chi2(merit, a.chi2)
    })
}

/// The point at this `share` of the way between two others. A periodic parameter goes the shorter way round.
fn part_way(cost: Cost, from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    let ends = from.iter().zip(to).zip(&cost.objective.domains);
    ends.map(|((&from, &to), domain)| domain.fit(from + share * domain.difference(from, to))).collect()
}

/// The largest difference of a free parameter, in units of `scales`.
fn distance(cost: Cost, a: &[f64], b: &[f64], scales: &[f64]) -> f64 {
    let objective = cost.objective;
    let scaled_gap = |&k: &usize| objective.domains[k].difference(a[k], b[k]).abs() / scales[k];
    objective.free.iter().map(scaled_gap).fold(0.0, f64::max)
}
