//! One use of an integral: its adaptive value, the error of a rule against that, and the rule that removes the error.

use flavfit_input::config::QuadratureRule;

use super::adaptive::{Amount, Integrand, Partition, integrate};
use super::gauss::ORDER;
use super::integral::{AIM, Context, DIVERGENT, Integral, Programs, Urgency};
use super::panels::Panel;
use super::range::Piece;
use super::zeros::Differences;
use crate::formula::evaluation::lanes::{Isa, Lanes, Vector};
use crate::formula::evaluation::row_program::RowProgram;

/// The error to which a rule is taken once it is refined, and that of the adaptive integral which judges it.
const REFINED: f64 = 0.3 * AIM;
const REFERENCE_AIM: f64 = 0.1 * AIM;

/// The most splits of that adaptive integral.
const MOST_SPLITS: usize = 400;

/// A thorough look starts with panels out to this logarithm of the distance from each end, so that it sees a function
/// of any scale: 10⁻³⁷ of a finite range, and 10⁻⁶⁰ to 10⁶⁰ in an infinite one.
const FINITE_REACH: f64 = 80.0;
const INFINITE_REACH: f64 = 130.0;

/// A range is cut at its landmarks once its rule would need more panels than this without.
const MOST_UNCUT_PANELS: usize = 4;

/// The most panels of a rule, in one, two and three dimensions. Each node is a copy of the integrand in the graph.
const MOST_PANELS: [usize; 3] = [256, 24, 3];

/// An integral whose modulus is below this has underflowed, and has no digits to check.
const UNDERFLOW: f64 = 1e-280;

/// A tail holds nothing if it has less than this share of the integral. That leaves its rule room for other parameters.
const NEGLIGIBLE_TAIL: f64 = 1e-14;

/// A tail falls faster than a usual power if this share of it is left, a factor of e further out.
const STEEP_FALL: f64 = 1e-6;

/// A panel of one piece of the range.
#[derive(Clone, Copy)]
pub(super) struct Region {
    /// The place of the piece in the range.
    index: usize,
    piece: Piece<f64>,
    panel: Panel,
}

/// An integral in one context, where it is a plain function of its variable.
pub(super) struct Trial<'t> {
    integral: &'t Integral,
    program: &'t RowProgram,
    registers: Vec<Lanes>,
    borders: Vec<f64>,
    differences: Option<Differences<'t>>,
    is_thorough: bool,
    /// Whether the integrand has lacked a value at any node since this was last cleared.
    has_gaps: bool,
}

impl Integrand for Trial<'_> {
    type Region = Region;

    /// A node without a value counts as zero. A formula such as x/(exp(x) − 1) has none very close to an end.
    fn over(&mut self, regions: &[Region]) -> Vec<Amount> {
        let over_region = |&Region { piece, panel, .. }: &Region| {
            let blends = panel.nodes().map(|node| piece.blend(node));
            let positions = blends.map(|blend| piece.position(blend));
            let columns = [Vector(positions.map(|at| at.share)), Vector(positions.map(|at| at.rest))];
            let outputs =
                self.program.run(Isa::widest(), &mut self.registers, ORDER, |column| columns[column]);
            let [re, im] = [0, 1].map(|part| outputs.get(part));
            let term = |lane: usize| {
                let [re, im] = [re[lane], im[lane]].map(|part| part * blends[lane].weight * piece.width());
                Amount { re, im, modulus: re.abs() + im.abs() }
            };
            let terms = (0..ORDER).map(term);
            self.has_gaps |= terms.clone().any(|term| !term.modulus.is_finite());
            terms.filter(|term| term.modulus.is_finite()).sum()
        };
        regions.iter().map(over_region).collect()
    }

    fn parts(&self, region: Region) -> Vec<Region> {
        region.panel.halves().map(|panel| Region { panel, ..region }).into()
    }

    fn can_split(&self, region: Region) -> bool {
        region.panel.can_split()
    }
}

impl<'t> Trial<'t> {
    pub fn new(integral: &'t Integral, programs: &'t Programs, context: &Context) -> Self {
        let borders =
            if integral.borders.is_empty() { Vec::new() } else { programs.borders.evaluate(&context.inputs) };
        let has_landmark = borders.iter().any(|&share| integral.range.has_inside(share));
        Self {
            integral,
            program: &programs.integrand,
            registers: programs.integrand.registers(&context.inputs),
            borders,
            differences: Differences::new(integral, programs, &context.inputs),
            is_thorough: context.is_thorough || has_landmark || integral.range.infinite_ends > 0,
            has_gaps: false,
        }
    }

    /// Whether a landmark lies within the range.
    fn has_landmark(&self) -> bool {
        self.borders.iter().all(|share| share.is_finite())
            && self.borders.iter().any(|&share| self.integral.range.has_inside(share))
    }

    /// The panels of `rule`, with these `further_cuts` in each piece.
    fn regions(&self, rule: &QuadratureRule, further_cuts: &[f64]) -> Vec<Region> {
        let borders = if rule.is_cut_at_landmarks { &self.borders[..] } else { &[] };
        let mut regions = Vec::new();
        for (index, piece) in self.integral.range.pieces(borders, |share| share).into_iter().enumerate() {
            let mut cuts = [rule.cuts_of(index), further_cuts].concat();
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            regions.extend(Panel::between(&cuts).into_iter().map(|panel| Region { index, piece, panel }));
        }
        regions
    }

    /// Some `regions`, with finer ones in their place around any peak that could hide between their nodes.
    fn around_peaks(&mut self, regions: Vec<Region>) -> Vec<Region> {
        let Some(differences) = &mut self.differences else { return regions };
        let mut finer = Vec::new();
        for of_piece in regions.chunk_by(|a, b| a.index == b.index) {
            let panels =
                differences.graded(of_piece[0].piece, of_piece.iter().map(|region| region.panel).collect());
            finer.extend(panels.into_iter().map(|panel| Region { panel, ..of_piece[0] }));
        }
        finer
    }

    /// The adaptive integral, on panels that lie within those of `rule`.
    fn reference(&mut self, rule: &QuadratureRule) -> Partition<Region> {
        let from_rule = |trial: &mut Self| {
            let regions = trial.around_peaks(trial.regions(rule, &[]));
            integrate(trial, &regions, REFERENCE_AIM, MOST_SPLITS)
        };
        if !self.is_thorough {
            return from_rule(self);
        }
        let reach = if self.integral.range.infinite_ends > 0 { INFINITE_REACH } else { FINITE_REACH };
        let regions = self.around_peaks(self.regions(rule, &Panel::cuts_out_to(reach).collect::<Vec<_>>()));
        let thorough = integrate(self, &regions, REFERENCE_AIM, MOST_SPLITS);
        if thorough.error <= AIM {
            return thorough;
        }
        // Very close to an end, a formula such as (exp(x) − 1 − x)/x² is all rounding, which no rule need go into.
        let plain = from_rule(self);
        if plain.error < thorough.error && plain.amount().modulus > UNDERFLOW { plain } else { thorough }
    }

    /// The best value that can be had, for which the range is cut at any landmark within it.
    fn truth(&mut self, rule: &QuadratureRule) -> Partition<Region> {
        if self.has_landmark() && !rule.is_cut_at_landmarks {
            self.reference(&QuadratureRule::cut_at_landmarks())
        } else {
            self.reference(rule)
        }
    }

    /// What `rule` gives; none if the integrand has no value at one of its nodes.
    fn sum(&mut self, rule: &QuadratureRule) -> Option<Amount> {
        self.has_gaps = false;
        let mut regions = self.regions(rule, &[]);
        regions.retain(|region| rule.reaches(region.index, region.panel.low));
        let sum = self.over(&regions).into_iter().sum();
        (!self.has_gaps).then_some(sum)
    }

    pub fn error(&mut self, rule: &QuadratureRule) -> f64 {
        let Some(sum) = self.sum(rule) else { return f64::NAN };
        let truth = self.truth(rule);
        miss(sum, &truth).max(if truth.amount().modulus > UNDERFLOW { truth.error } else { 0.0 })
    }

    pub fn refine(&mut self, rule: &mut QuadratureRule, urgency: Urgency) {
        let truth = self.truth(rule);
        let tolerance = REFINED.max(truth.error);
        let is_right = |trial: &mut Self, rule: &QuadratureRule| {
            trial.sum(rule).is_some_and(|sum| miss(sum, &truth) <= 2.0 * tolerance)
        };
        // No rule helps where the integral diverges.
        if truth.error > DIVERGENT {
            return;
        }
        if !self.integral.has_open_tail(rule) && is_right(self, rule) {
            return;
        }
        let mut most_panels = MOST_PANELS[self.integral.dimensions - 1];
        if urgency == Urgency::Provisional {
            most_panels = most_panels.div_ceil(4);
        }
        let can_be_cut = !rule.is_cut_at_landmarks && self.has_landmark() && self.borders.len() < most_panels;
        let mut refined =
            self.refined(rule, if can_be_cut { most_panels.min(MOST_UNCUT_PANELS) } else { most_panels });
        if can_be_cut && !is_right(self, &refined) {
            refined = self.refined(&QuadratureRule::cut_at_landmarks(), most_panels);
        }
        if is_right(self, &refined) || (urgency == Urgency::Essential && self.sum(&refined).is_some()) {
            *rule = refined;
        }
    }

    /// Makes `rule` reach as far into each infinite piece as the `reference` shows that it must. It goes no further than
    /// some use needs, since one factor of a formula often overflows where the other has long vanished.
    fn extend_ends(&mut self, rule: &mut QuadratureRule, reference: &Partition<Region>) {
        let regions = self.regions(rule, &[]);
        let tails =
            regions.iter().filter(|region| region.panel.high.is_infinite() && region.piece.is_infinite());
        for tail in tails {
            let needed = self.end_of(*tail, reference);
            let end = match rule.ends.get(&tail.index) {
                Some(earlier) => earlier.zip(needed).map(|(earlier, needed)| earlier.max(needed)),
                None => needed,
            };
            rule.ends.insert(tail.index, end);
            let Some(end) = end else { continue };
            let straddles = |panel: &Panel| panel.low.max(f64::MIN) < end && end < panel.high;
            while let Some(panel) = Panel::between(rule.cuts_of(tail.index)).into_iter().find(straddles) {
                rule.add_cut(tail.index, panel.cut());
            }
        }
    }

    /// The cut beyond which the piece of this `tail` holds nothing. There is none if the integrand falls only as a power,
    /// which the last panel integrates well, or if it ends by having no value.
    fn end_of(&mut self, tail: Region, reference: &Partition<Region>) -> Option<f64> {
        let least = NEGLIGIBLE_TAIL * reference.amount().modulus;
        let is_empty =
            |panel: Panel, amount: Amount| amount.modulus <= least * (panel.high - panel.low).min(1.0);
        let of_piece = reference.estimates.iter().filter(|estimate| estimate.region.index == tail.index);
        let filled = of_piece.filter(|estimate| !is_empty(estimate.region.panel, estimate.amount()));
        let outermost = filled.map(|estimate| estimate.region.panel).max_by(|a, b| a.low.total_cmp(&b.low));
        let mut amount_in = |panel: Panel| {
            self.has_gaps = false;
            let amount = self.over(&[Region { panel, ..tail }])[0];
            (!self.has_gaps).then_some(amount)
        };
        let Some(mut panel) = outermost else {
            return amount_in(Panel { low: -INFINITE_REACH, high: INFINITE_REACH }).map(|_| f64::MIN);
        };
        while panel.can_split()
            && let [inner, outer] = panel.halves()
            && amount_in(outer).is_some_and(|amount| is_empty(outer, amount))
        {
            panel = inner;
        }
        let [near, far] =
            [0.0, 1.0].map(|step| Panel { low: panel.high + step, high: panel.high + step + 0.1 });
        let is_faint = |amount: &Amount| amount.modulus <= REFERENCE_AIM * reference.amount().modulus;
        let near = amount_in(near).filter(|near| panel.high.is_finite() && is_faint(near))?;
        let falls_steeply = amount_in(far).is_none_or(|far| far.modulus <= STEEP_FALL * near.modulus);
        falls_steeply.then_some(panel.high)
    }

    /// `rule` with its worst panels split until it agrees with the adaptive integral, or has `most_panels`.
    fn refined(&mut self, rule: &QuadratureRule, most_panels: usize) -> QuadratureRule {
        let reference = self.reference(rule);
        let tolerance = REFINED.max(reference.error) * reference.amount().modulus;
        let mut rule = rule.clone();
        if reference.amount().modulus > UNDERFLOW {
            self.extend_ends(&mut rule, &reference);
        }
        let mut panels: Vec<(Region, f64)> = Vec::new();
        let mut unjudged = self.regions(&rule, &[]);
        unjudged.retain(|region| rule.reaches(region.index, region.panel.low));
        loop {
            for (region, amount) in unjudged.iter().zip(self.over(&unjudged)) {
                let is_within =
                    |other: Region| other.index == region.index && region.panel.contains(other.panel);
                let parts = reference.estimates.iter().filter(|estimate| is_within(estimate.region));
                // A panel within one of the reference's own is as good as that.
                let mut parts = parts.map(|estimate| estimate.amount()).peekable();
                panels
                    .push((*region, if parts.peek().is_some() { amount.distance(parts.sum()) } else { 0.0 }));
            }
            let worst = (0..panels.len()).max_by(|&a, &b| panels[a].1.total_cmp(&panels[b].1)).unwrap_or(0);
            if panels.len() >= most_panels || panels.iter().map(|(_, error)| error).sum::<f64>() <= tolerance
            {
                return rule;
            }
            let (region, _) = panels.swap_remove(worst);
            rule.add_cut(region.index, region.panel.cut());
            unjudged = self.parts(region);
        }
    }
}

/// How far `sum` is from the `truth`, as a share of the integral of the modulus.
fn miss(sum: Amount, truth: &Partition<Region>) -> f64 {
    let truth = truth.amount();
    let modulus = truth.modulus.max(sum.modulus);
    if modulus > UNDERFLOW { sum.distance(truth) / modulus } else { 0.0 }
}
