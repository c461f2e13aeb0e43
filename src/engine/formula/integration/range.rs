//! The range of an integral, and the pieces that it is cut into.
//!
//! The variable is origin + length · share. The share runs over [0, 1] in a finite range, from 0 upwards if one end is
//! infinite, and over all numbers if both are.

use super::panels::PanelNode;
use crate::formula::graph::derive::TINY;
use crate::formula::graph::{Expr, Graph, Unary};

/// A border between pieces keeps this share of the range from each end. A piece that it squeezes to nothing then has no
/// node on that end, where the formula may have a pole.
const CLEARANCE: f64 = 1e-6;

/// An end of an integral.
#[derive(Debug, Clone, Copy)]
pub enum End {
    Finite(Expr),
    Infinite { sign: f64 },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IntegralRange {
    pub origin: Expr,
    pub length: Expr,
    /// The number of its ends that are infinite.
    pub infinite_ends: usize,
    /// The factor that makes an integral over rising shares run from the low end to the high one.
    pub orientation: f64,
}

/// A place in a range, as numbers or as expressions. Each distance keeps its digits however small it is.
#[derive(Debug, Clone, Copy)]
pub struct Position<T> {
    /// The share of the length from the origin.
    pub share: T,
    /// The share that is left to the other end of a finite range.
    pub rest: T,
}

/// Where a node lies in one piece, as a sum of the shares at which that piece begins and ends.
#[derive(Debug, Clone, Copy)]
pub struct Blend {
    of_start: f64,
    of_end: f64,
    offset: f64,
    /// The weight for an integral over the share. That of a finite piece is yet to be multiplied by its width.
    pub weight: f64,
}

/// One piece of a range, as numbers or as expressions. An infinite end is none.
#[derive(Debug, Clone, Copy)]
pub struct Piece<T> {
    pub start: Option<T>,
    pub end: Option<T>,
}

impl IntegralRange {
    pub fn new(graph: &mut Graph, low: End, high: End) -> Self {
        let (origin, length, infinite_ends, orientation) = match (low, high) {
            (End::Finite(low), End::Finite(high)) => (low, graph.add(high, -low), 0, 1.0),
            (End::Finite(low), End::Infinite { sign }) => (low, Expr::constant(sign), 1, 1.0),
            (End::Infinite { sign }, End::Finite(high)) => (high, Expr::constant(sign), 1, -1.0),
            (End::Infinite { sign: from }, End::Infinite { sign: to }) => {
                (Expr::ZERO, Expr::ONE, 2, 0.5 * (to - from))
            }
        };
        Self { origin, length, infinite_ends, orientation }
    }

    /// The value of the variable at this `share`.
    pub fn variable_at(self, graph: &mut Graph, share: Expr) -> Expr {
        let offset = graph.mul(self.length, share);
        graph.add(self.origin, offset)
    }

    /// The shares at which some values of the variable cut the range, in rising order. They move with the parameters,
    /// so one rule serves a peak wherever it is.
    pub fn borders(self, graph: &mut Graph, values: &[Expr]) -> Vec<Expr> {
        let mut borders: Vec<Expr> = Vec::new();
        for &value in values {
            let offset = graph.add(value, -self.origin);
            let share = graph.div(offset, self.length);
            let mut border = match self.infinite_ends {
                0 => graph.clamp(share, [CLEARANCE, 1.0 - CLEARANCE].map(Expr::constant)),
                1 => {
                    let size = graph.apply(Unary::Abs, share);
                    let least = graph.add(size.times(CLEARANCE), TINY);
                    graph.max(share, least)
                }
                _ => share,
            };
            // Insertion sort, with choices in place of comparisons.
            for earlier in &mut borders {
                let lower = -graph.max(-*earlier, -border);
                border = graph.max(*earlier, border);
                *earlier = lower;
            }
            borders.push(border);
        }
        borders
    }

    /// Whether a border at this `share` lies within the range, and was not just moved there from outside.
    pub fn has_inside(self, share: f64) -> bool {
        self.infinite_ends > 0 || (2.0 * CLEARANCE..1.0 - 2.0 * CLEARANCE).contains(&share)
    }

    /// The pieces between these `borders`. `constant` makes one of their type from a number.
    pub fn pieces<T: Copy>(self, borders: &[T], constant: fn(f64) -> T) -> Vec<Piece<T>> {
        let mut ends = vec![(self.infinite_ends < 2).then(|| constant(0.0))];
        ends.extend(borders.iter().copied().map(Some));
        if self.infinite_ends == 2 && borders.is_empty() {
            ends.push(Some(constant(0.0)));
        }
        ends.push((self.infinite_ends == 0).then(|| constant(1.0)));
        ends.windows(2).map(|pair| Piece { start: pair[0], end: pair[1] }).collect()
    }
}

impl<T> Piece<T> {
    pub fn is_infinite(&self) -> bool {
        self.start.is_none() || self.end.is_none()
    }

    pub fn blend(&self, PanelNode { odds, weight }: PanelNode) -> Blend {
        match (&self.start, &self.end) {
            (Some(_), Some(_)) => {
                let of_start = 1.0 / (1.0 + odds);
                let of_end = odds * of_start;
                Blend { of_start, of_end, offset: 0.0, weight: weight * of_start * of_end }
            }
            (Some(_), None) => Blend { of_start: 1.0, of_end: 0.0, offset: odds, weight: weight * odds },
            (None, _) => Blend { of_start: 0.0, of_end: 1.0, offset: -odds, weight: weight * odds },
        }
    }
}

impl Piece<f64> {
    /// The factor on the weights of its nodes.
    pub fn width(self) -> f64 {
        self.start.zip(self.end).map_or(1.0, |(start, end)| end - start)
    }

    pub fn position(self, blend: Blend) -> Position<f64> {
        let [start, end] = [self.start, self.end].map(Option::unwrap_or_default);
        Position {
            share: blend.of_start * start + blend.of_end * end + blend.offset,
            rest: blend.of_start * (1.0 - start) + blend.of_end * (1.0 - end),
        }
    }
}

impl Piece<Expr> {
    /// The factor on the weights of its nodes.
    pub fn width(self, graph: &mut Graph) -> Expr {
        self.start.zip(self.end).map_or(Expr::ONE, |(start, end)| graph.add(end, -start))
    }

    pub fn position(self, graph: &mut Graph, blend: Blend) -> Position<Expr> {
        let [start, end] = [self.start, self.end].map(|share| share.unwrap_or(Expr::ZERO));
        let [after_start, after_end] = [start, end].map(|share| graph.add(Expr::ONE, -share));
        Position {
            share: graph.sum([
                start.times(blend.of_start),
                end.times(blend.of_end),
                Expr::constant(blend.offset),
            ]),
            rest: graph.add(after_start.times(blend.of_start), after_end.times(blend.of_end)),
        }
    }
}
