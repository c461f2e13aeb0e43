//! The peaks of an integrand that no formula places, such as one in a mass that follows from an angle.
//!
//! However narrow a peak is, the difference behind it changes its sign there, and any two nodes on either side show that.
//! The adaptive integral then starts from panels that shrink towards each such zero.

use super::gauss::ORDER;
use super::integral::{Integral, Programs};
use super::panels::Panel;
use super::range::Piece;
use crate::formula::evaluation::lanes::{Isa, Lanes, Vector};
use crate::formula::evaluation::row_program::RowProgram;

/// A difference with more zeros than this in one piece oscillates, and makes no lone peak.
const MOST_ZEROS: usize = 4;

/// The width of the narrowest panel around a zero, to which that is located too.
const NARROWEST: f64 = 1e-7;

/// The differences of an integral in one context.
pub(super) struct Differences<'d> {
    program: &'d RowProgram,
    registers: Vec<Lanes>,
    count: usize,
}

impl<'d> Differences<'d> {
    /// The differences for these `inputs`, if the integral has any.
    pub fn new(integral: &Integral, programs: &'d Programs, inputs: &[f64]) -> Option<Self> {
        let program = &programs.differences;
        let count = integral.differences.len();
        (count > 0).then(|| Self { program, registers: program.registers(inputs), count })
    }

    /// The `panels` of a `piece`, split until each is narrower than its distance from any zero.
    pub fn graded(&mut self, piece: Piece<f64>, mut panels: Vec<Panel>) -> Vec<Panel> {
        let zeros: Vec<f64> =
            (0..self.count).flat_map(|difference| self.zeros(difference, piece, &panels)).collect();
        let is_too_wide = |panel: Panel| {
            let width = panel.high - panel.low;
            let margin = width.min(1.0);
            width > NARROWEST
                && panel.can_split()
                && zeros.iter().any(|zero| (panel.low - margin..=panel.high + margin).contains(zero))
        };
        let mut graded = Vec::new();
        panels.reverse();
        while let Some(panel) = panels.pop() {
            if is_too_wide(panel) {
                panels.extend(panel.halves().into_iter().rev());
            } else {
                graded.push(panel);
            }
        }
        graded
    }

    /// The places in a `piece` at which one `difference` changes its sign between the nodes of these `panels`.
    fn zeros(&mut self, difference: usize, piece: Piece<f64>, panels: &[Panel]) -> Vec<f64> {
        let brackets = self.brackets(difference, piece, panels);
        if brackets.len() > MOST_ZEROS {
            return Vec::new();
        }
        let located = |mut bracket: Panel| {
            // The zero may lie between an end of a bracket and its first node, so the next bracket looks beyond both ends.
            while bracket.high - bracket.low > NARROWEST {
                let margin = 0.1 * (bracket.high - bracket.low);
                let wider = Panel { low: bracket.low - margin, high: bracket.high + margin };
                // Where the difference has no value around its zero, the bracket stops shrinking.
                let is_narrower = |next: &Panel| next.high - next.low < 0.5 * (bracket.high - bracket.low);
                let Some(narrower) = self.brackets(difference, piece, &[wider]).into_iter().find(is_narrower)
                else {
                    break;
                };
                bracket = narrower;
            }
            0.5 * (bracket.low + bracket.high)
        };
        brackets.into_iter().map(located).collect()
    }

    /// The gaps between neighbouring nodes of the `panels` across which a `difference` changes its sign.
    fn brackets(&mut self, difference: usize, piece: Piece<f64>, panels: &[Panel]) -> Vec<Panel> {
        let mut samples: Vec<(f64, f64)> = Vec::new();
        for panel in panels {
            let nodes = panel.nodes();
            let positions = nodes.map(|node| piece.position(piece.blend(node)));
            let columns = [Vector(positions.map(|at| at.share)), Vector(positions.map(|at| at.rest))];
            let outputs =
                self.program.run(Isa::widest(), &mut self.registers, ORDER, |column| columns[column]);
            samples.extend(nodes.iter().map(|node| node.odds).zip(outputs.get(difference).0));
        }
        samples.retain(|&(odds, value)| odds.is_normal() && value.is_normal());
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let changes = samples.windows(2).filter(|pair| (pair[0].1 < 0.0) != (pair[1].1 < 0.0));
        changes.map(|pair| Panel { low: libm::log(pair[0].0), high: libm::log(pair[1].0) }).collect()
    }
}
