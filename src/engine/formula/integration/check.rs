//! The error of an integral's rule against adaptive integration, and the refinement of the rule until there is none.

use std::sync::{Arc, OnceLock};

use flavfit_input::config::{Formula, QuadratureRule, quoted};
use flavfit_input::error::Problem;
use rayon::prelude::*;

use super::adaptive::{Amount, Integrand, Partition, integrate};
use super::gauss::ORDER;
use super::panels::Panel;
use super::range::{IntegralRange, Piece};
use crate::formula::evaluation::lanes::{Isa, Lanes, Vector};
use crate::formula::evaluation::program::Program;
use crate::formula::evaluation::row_program::RowProgram;
use crate::formula::graph::{Expr, Graph, Id};

/// The error that an integral may have, as a share of the integral of its modulus.
pub const ACCURACY: f64 = 1e-8;

/// The error at which a rule is refined around the best fit, so that it stays accurate as the parameters move.
pub const AIM: f64 = 0.1 * ACCURACY;

/// The error above which an integral has not begun to converge.
pub const DIVERGENT: f64 = 1e-4;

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

/// An integral of the model, kept so that its rule can be checked wherever it is used.
#[derive(Debug, Clone)]
pub struct Integral {
    /// The formula that it stands in.
    pub formula: Formula,
    /// The name of its rule. All uses of one integral of a formula share that, as the rows of a table do.
    pub rule: String,
    pub range: IntegralRange,
    /// The shares of the range at which its landmarks lie, in rising order.
    pub borders: Vec<Expr>,
    /// Whether the integrand may have a moving step that no border follows.
    pub has_loose_step: bool,
    /// The real and the imaginary part of the integrand, as functions of `position` among other inputs.
    pub integrand: [Expr; 2],
    /// The inputs for the share and the rest of a place in the range.
    pub position: [Id; 2],
    /// The other inputs that it depends on: parameters, columns of a table, and observables.
    pub inputs: Vec<Id>,
    /// The number of integrals that it is nested with, itself included.
    pub dimensions: usize,
    /// The nodes of the graph that sum over its rule.
    pub sums: Vec<Id>,
    pub programs: Arc<OnceLock<Programs>>,
}

/// What evaluates an integral numerically.
#[derive(Debug)]
pub struct Programs {
    integrand: RowProgram,
    borders: Program,
}

/// One use of an integral.
pub struct Context {
    /// The value of each of its inputs.
    pub inputs: Vec<f64>,
    /// Whether to look for structure of any scale at its ends. Like uses can spare that, once one has had it.
    pub is_thorough: bool,
    pub urgency: Urgency,
}

/// How much a rule may grow for the sake of one use.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Urgency {
    /// It may take a quarter of the most panels, since no result need rest on it.
    Provisional,
    /// It may take all, provided that they make it accurate.
    Wanted,
    /// It gets all that can be had.
    Essential,
}

impl Integral {
    /// The relative error of `rule` in each of the `contexts`. It is NaN where the integral has no value.
    pub fn errors(&self, graph: &Graph, rule: &QuadratureRule, contexts: &[Context]) -> Vec<f64> {
        let programs = self.programs(graph);
        contexts.par_iter().map(|context| Trial::new(self, programs, context).error(rule)).collect()
    }

    /// Refines `rule` for each of the `contexts` in which its error exceeds `tolerance`.
    pub fn refine(&self, graph: &Graph, rule: &mut QuadratureRule, contexts: &[Context], tolerance: f64) {
        loop {
            let was_cut = rule.is_cut_at_landmarks;
            for (context, error) in contexts.iter().zip(self.errors(graph, rule, contexts)) {
                if error > tolerance && rule.is_cut_at_landmarks == was_cut {
                    Trial::new(self, self.programs(graph), context).refine(rule, context.urgency);
                }
            }
            // Cuts at the landmarks make a new rule, which every context must try.
            if rule.is_cut_at_landmarks == was_cut {
                return;
            }
        }
    }

    fn programs(&self, graph: &Graph) -> &Programs {
        self.programs.get_or_init(|| Programs {
            integrand: RowProgram::compile(graph, &self.inputs, &self.position, &self.integrand),
            borders: Program::compile(graph, &self.inputs, &[], &self.borders),
        })
    }

    /// The problem to report if not even the finest rule begins to converge.
    pub fn divergence(&self) -> Problem {
        let message = format!("an integral in {} does not converge", quoted(&self.formula.text));
        let help = "look for a pole; split the range at a narrow peak, \
                    and keep parameters that make it diverge out of their `range`";
        self.formula.place.problem(message).help(help)
    }

    /// The problem to report if the integrand has a step that moves among the nodes. The sum over them is then a
    /// staircase, whose derivatives lack the effect of the step.
    pub fn loose_step(&self) -> Problem {
        let message = format!(
            "an integral in {} has a step that moves with the parameters",
            quoted(&self.formula.text)
        );
        let help = "make the step an end of the range, or solve its test for the variable, as in `if(t > log(x), …)`";
        self.formula.place.problem(message).help(help)
    }

    /// The warning to give if the finest rule still has this relative `error`.
    pub fn inaccuracy(&self, error: f64) -> Problem {
        let message =
            format!("an integral in {} has a relative error of {error:.0e}", quoted(&self.formula.text));
        self.formula.place.problem(message).help("split its range at each kink, step or narrow peak")
    }
}

/// A panel of one piece of the range.
#[derive(Clone, Copy)]
struct Region {
    /// The place of the piece in the range.
    index: usize,
    piece: Piece<f64>,
    panel: Panel,
}

/// An integral in one context, where it is a plain function of its variable.
struct Trial<'t> {
    integral: &'t Integral,
    program: &'t RowProgram,
    registers: Vec<Lanes>,
    borders: Vec<f64>,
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
    fn new(integral: &'t Integral, programs: &'t Programs, context: &Context) -> Self {
        let borders =
            if integral.borders.is_empty() { Vec::new() } else { programs.borders.evaluate(&context.inputs) };
        let has_landmark = borders.iter().any(|&share| integral.range.has_inside(share));
        Self {
            integral,
            program: &programs.integrand,
            registers: programs.integrand.registers(&context.inputs),
            borders,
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

    /// The adaptive integral, on panels that lie within those of `rule`.
    fn reference(&mut self, rule: &QuadratureRule) -> Partition<Region> {
        let from_rule = |trial: &mut Self| {
            let regions = trial.regions(rule, &[]);
            integrate(trial, &regions, REFERENCE_AIM, MOST_SPLITS)
        };
        if !self.is_thorough {
            return from_rule(self);
        }
        let reach = if self.integral.range.infinite_ends > 0 { INFINITE_REACH } else { FINITE_REACH };
        let regions = self.regions(rule, &Panel::cuts_out_to(reach).collect::<Vec<_>>());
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
        let sum = self.over(&self.regions(rule, &[])).into_iter().sum();
        (!self.has_gaps).then_some(sum)
    }

    fn error(&mut self, rule: &QuadratureRule) -> f64 {
        let Some(sum) = self.sum(rule) else { return f64::NAN };
        let truth = self.truth(rule);
        miss(sum, &truth).max(if truth.amount().modulus > UNDERFLOW { truth.error } else { 0.0 })
    }

    fn refine(&mut self, rule: &mut QuadratureRule, urgency: Urgency) {
        let truth = self.truth(rule);
        let tolerance = REFINED.max(truth.error);
        let is_right = |trial: &mut Self, rule: &QuadratureRule| {
            trial.sum(rule).is_some_and(|sum| miss(sum, &truth) <= 2.0 * tolerance)
        };
        // No rule helps where the integral diverges.
        if truth.error > DIVERGENT || is_right(self, rule) {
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

    /// `rule` with its worst panels split until it agrees with the adaptive integral, or has `most_panels`.
    fn refined(&mut self, rule: &QuadratureRule, most_panels: usize) -> QuadratureRule {
        let reference = self.reference(rule);
        let tolerance = REFINED.max(reference.error) * reference.amount().modulus;
        let mut rule = rule.clone();
        let mut panels: Vec<(Region, f64)> = Vec::new();
        let mut unjudged = self.regions(&rule, &[]);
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
