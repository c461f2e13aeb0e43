//! The penalties that hold a quantity at its tested value, by the method of the augmented Lagrangian.

use serde::{Deserialize, Serialize};

use super::distributions::Summand;
use super::model::{MOST_MEASURED_JUMPS, StatedConstraint};
use crate::formula::{Expr, Graph, Id, TINY, Unary, Variable};

/// A scale is at least this share of the distance from the best fit, or the first penalty would swamp the data.
const LEAST_SHARE_OF_DISTANCE: f64 = 1e-5;

/// A quantity is fitted piece by piece if it has up to so many choices. Each costs every fit another.
pub const MOST_CHOICES: usize = 6;

/// The share of its scale by which the penalty of a jump begins short of it. A fit then ends on the very side that it has
/// chosen, and not just within a tolerance, at the price of so many standard deviations.
const JUMP_MARGIN: f64 = 2e-5;

/// The typical sizes of a parameter of interest.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Scales {
    /// About one standard deviation, which sets the first penalty weight.
    pub error: f64,
    /// The value at the best fit, which sets the rounding error.
    pub value: f64,
    /// A typical product of the moduli whose phases it depends on.
    pub modulus: f64,
    /// A typical product of its divisors. It is zero unless inequalities or choices make that worth watching.
    pub divisor: f64,
    /// About one standard deviation of the test of each of its choices. They are zero if it is not to be fitted piece
    /// by piece.
    pub tests: [f64; MOST_CHOICES],
    /// The same for each of the model's measured jumps.
    pub measured_jumps: [f64; MOST_MEASURED_JUMPS],
}

/// What a constraint asks of its residual.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ConstraintKind {
    /// The residual must vanish. It enters χ² as (weight · (residual + shift))².
    Equality,
    /// The residual must not be positive. Its penalty ends where residual + shift is zero (Rockafellar).
    Inequality,
    /// An equality for a quantity that cannot go below zero, with the index of its tested value.
    NonNegative(usize),
    /// A phase is singular where its modulus vanishes, and a fit would stall there before the other parameters have
    /// converged. So (weight · ln(modulus / shift))² keeps the modulus above a shift that shrinks at each stage.
    Barrier,
    /// No condition, but the product of a held quantity's divisors and moduli. Where that vanishes, the least violation of an
    /// inequality lets a ratio take any value, so the tolerance of inequalities shrinks with it.
    Divisor,
    /// A quantity with `if`, `min`, `max` or `abs` is smooth only piece by piece, and a fit would stall where two pieces
    /// meet. So the sign of this constraint's weight makes one of those choices, and an inequality keeps the fit on the
    /// side where the formula itself would make it.
    Side,
}

/// A condition on the parameters, which fits meet by adjusting the shift and the weight of its penalty.
#[derive(Debug, Clone, Copy)]
pub struct Constraint {
    pub(super) residual: Expr,
    /// The size of a residual that matters near the best fit.
    scale: f64,
    /// The parameter of interest that it holds, if it holds one.
    held: Option<HeldQuantity>,
    pub kind: ConstraintKind,
    /// The input for its weight, if the graph needed that before the penalty was made.
    weight: Option<Id>,
    /// The fixed shift of a side at which something jumps. It is zero for every other constraint.
    pub margin: f64,
}

/// A parameter of interest that a constraint holds at its tested value.
#[derive(Debug, Clone, Copy)]
struct HeldQuantity {
    /// The index of its tested value.
    index: usize,
    /// The value at which its scale was found.
    known_at: f64,
}

impl Constraint {
    /// An equality that holds in every fit.
    pub(super) fn exact(residual: Expr, scale: f64) -> Self {
        Self { residual, scale, held: None, kind: ConstraintKind::Equality, weight: None, margin: 0.0 }
    }

    /// The constraint for one comparison that the config states.
    pub(super) fn stated(stated: &StatedConstraint) -> Self {
        let kind = if stated.requirement.is_equality {
            ConstraintKind::Equality
        } else {
            ConstraintKind::Inequality
        };
        Self { kind, ..Self::exact(stated.requirement.residual, stated.scale) }
    }

    /// Whether it takes a degree of freedom from every fit.
    pub fn is_equality(&self) -> bool {
        matches!(self.kind, ConstraintKind::Equality | ConstraintKind::NonNegative(_))
    }

    /// Whether it only helps fits along, and is no condition on the parameters.
    pub fn is_aid(&self) -> bool {
        matches!(self.kind, ConstraintKind::Barrier | ConstraintKind::Divisor | ConstraintKind::Side)
    }

    /// The size of a residual that matters near the best fit.
    pub fn first_scale(&self) -> f64 {
        self.scale
    }

    /// The size of a residual that matters. Far from the best fit, the error there may be much too small for that.
    #[inline]
    pub fn scale(&self, tested: impl Fn(usize) -> f64) -> f64 {
        let Some(HeldQuantity { index, known_at }) = self.held else { return self.scale };
        self.scale.max(LEAST_SHARE_OF_DISTANCE * (tested(index) - known_at).abs())
    }

    /// The index of the tested value that it holds a quantity at, if it holds one.
    pub fn held_index(&self) -> Option<usize> {
        self.held.map(|held| held.index)
    }

    /// The same constraint for fits near a `tested` value of its quantity, where residuals of the size `scale` matter.
    #[must_use]
    pub fn near(self, tested: f64, scale: f64) -> Self {
        Self { scale, held: self.held.map(|held| HeldQuantity { known_at: tested, ..held }), ..self }
    }

    /// The constraints that hold parameter of interest number `index` at `tested`: an equality, a barrier if it
    /// depends on phases, and a side for each of its choices.
    pub(super) fn holding(
        graph: &mut Graph,
        variable: Variable,
        scales: Scales,
        index: usize,
        tested: Expr,
        measured_jumps: &[Id],
    ) -> Vec<Self> {
        let (expr, sides) = Self::sides(graph, variable.expr, scales, measured_jumps);
        let offset = graph.add(expr, -tested);
        let period = variable.domain.period();
        let residual = period.map_or(offset, |period| graph.wrap(offset, period));
        let kind = if graph.is_nonnegative(expr) && period.is_none() {
            ConstraintKind::NonNegative(index)
        } else {
            ConstraintKind::Equality
        };
        let held = Some(HeldQuantity { index, known_at: scales.value });
        let mut constraints = vec![Self { held, kind, ..Self::exact(residual, scales.error) }];
        let phases = graph.phases_of(expr);
        let log_modulus = |[re, im]: [Expr; 2]| {
            let square = graph.dot([(re, re), (im, im), (TINY, TINY)]);
            graph.apply(Unary::Log, square).times(0.5)
        };
        let logs: Vec<Expr> = phases.into_iter().map(log_modulus).collect();
        let has_modulus = !logs.is_empty() && scales.modulus.is_normal();
        let log_of_moduli = graph.sum(logs);
        if has_modulus {
            constraints
                .push(Self { kind: ConstraintKind::Barrier, ..Self::exact(log_of_moduli, scales.modulus) });
        }
        if scales.divisor.is_normal() {
            let moduli = graph.apply(Unary::Exp, log_of_moduli);
            let product = graph
                .divisors_of(expr)
                .into_iter()
                .fold(moduli, |product, divisor| graph.mul(product, divisor));
            let scale = scales.divisor * if has_modulus { scales.modulus } else { 1.0 };
            constraints.push(Self { kind: ConstraintKind::Divisor, ..Self::exact(product, scale) });
        }
        constraints.extend(sides);
        constraints
    }

    /// `expr` with its choices made by the weights of some constraints, and those constraints.
    fn sides(graph: &mut Graph, expr: Expr, scales: Scales, measured_jumps: &[Id]) -> (Expr, Vec<Self>) {
        let count = scales.tests.iter().take_while(|scale| **scale > 0.0).count();
        if count == 0 {
            return (expr, Vec::new());
        }
        let weights: Vec<Id> = (0..count).map(|_| graph.input(false)).collect();
        let switches: Vec<Expr> = weights.iter().map(|&weight| Expr::of(weight)).collect();
        let piecewise = graph.piecewise(expr, &switches);
        let jumps = graph.jumps([expr]);
        let is_jump = |test: &Id| {
            jumps.contains(test)
                || measured_jumps.iter().any(|&measured| graph.are_same_test(*test, measured))
        };
        let are_jumps: Vec<bool> = graph.choices(expr).iter().map(is_jump).collect();
        let mut sides = Vec::new();
        for (index, test) in piecewise.tests.into_iter().enumerate() {
            sides.push(Self::side(graph, weights[index], test, scales.tests[index], are_jumps[index]));
        }
        (piecewise.expr, sides)
    }

    /// The constraint that keeps a fit on one side of a jump in the measured predictions, where it would stall.
    pub(super) fn beside_jump(graph: &mut Graph, test: Id, scale: f64) -> Self {
        let weight = graph.input(false);
        Self::side(graph, weight, Expr::of(test), scale, true)
    }

    /// The constraint that a `test` has the sign of the input `weight`.
    fn side(graph: &mut Graph, weight: Id, test: Expr, scale: f64, is_jump: bool) -> Self {
        let residual = graph.select(-Expr::of(weight), test, -test);
        Self {
            kind: ConstraintKind::Side,
            weight: Some(weight),
            margin: if is_jump { JUMP_MARGIN * scale } else { 0.0 },
            ..Self::exact(residual, scale)
        }
    }

    /// The summand of its penalty, and the inputs for its shift and its weight. The residual becomes the violation that
    /// a fit must bring to zero.
    pub(super) fn penalty(&mut self, graph: &mut Graph) -> (Summand, [Id; 2]) {
        let inputs = [graph.input(false), self.weight.unwrap_or_else(|| graph.input(false))];
        let [shift, weight] = inputs.map(Expr::of);
        let shifted = match self.kind {
            ConstraintKind::Barrier => {
                let least = graph.apply(Unary::Log, shift);
                let room = graph.add(self.residual, -least);
                self.residual = graph.select(room, Expr::ZERO, room);
                self.residual
            }
            ConstraintKind::Divisor => Expr::ZERO,
            ConstraintKind::Inequality | ConstraintKind::Side => {
                let excess = graph.add(self.residual, shift);
                self.residual = graph.select(excess, self.residual, -shift);
                graph.select(excess, excess, Expr::ZERO)
            }
            ConstraintKind::Equality | ConstraintKind::NonNegative(_) => graph.add(self.residual, shift),
        };
        let weighted = graph.mul(shifted, weight);
        (Summand::square(graph, weighted), inputs)
    }
}
