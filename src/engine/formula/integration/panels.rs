//! The panels that a piece of a range is divided into, and their nodes.
//!
//! A place in a piece is given by s, the logarithm of its distance from the start over that from the end. In an infinite
//! piece it is the logarithm of the distance alone. A power at either end is then an exponential, and a change of unit
//! a mere shift, so that a few panels span hundreds of decades. A panel that reaches an end takes the square of its
//! variable as the distance, which makes a square root there smooth, and so also its inverse.

use std::f64::consts::FRAC_PI_2;
use std::iter::{once, successors};
use std::sync::LazyLock;

use super::gauss::{ORDER, gauss_legendre};

/// Each cut towards an end lies so many times as far out as the last, and then `FIRST_CUT` further.
const CUT_GROWTH: f64 = 1.6;
const FIRST_CUT: f64 = 2.0;

/// No cut lies further out, so that the nodes beyond it stay within the range of a double.
const LAST_CUT: f64 = 690.0;

/// No panel is narrower than this, which leaves its nodes a few digits to differ in.
const NARROWEST: f64 = 1e-11;

/// The nodes of the Gauss–Legendre rule on [0, 1], each with its weight.
static UNIT_RULE: LazyLock<[(f64, f64); ORDER]> =
    LazyLock::new(|| gauss_legendre().map(|(node, weight)| (0.5 * (1.0 + node), 0.5 * weight)));

/// An interval of s, of which either end may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Panel {
    pub low: f64,
    pub high: f64,
}

/// One node of a panel.
#[derive(Debug, Clone, Copy)]
pub struct PanelNode {
    /// The exponential of its s.
    pub odds: f64,
    /// The weight for an integral over s.
    pub weight: f64,
}

impl Panel {
    /// The panels between rising `cuts`. With none, there is one panel for the whole piece.
    pub fn between(cuts: &[f64]) -> Vec<Self> {
        let lows = once(f64::NEG_INFINITY).chain(cuts.iter().copied());
        let highs = cuts.iter().copied().chain([f64::INFINITY]);
        lows.zip(highs).map(|(low, high)| Self { low, high }).collect()
    }

    /// The cuts that splitting makes on its way to both ends, until it has passed `reach`.
    pub fn cuts_out_to(reach: f64) -> impl Iterator<Item = f64> {
        successors(Some(0.0), move |&cut| (cut < reach).then(|| further_out(cut)))
            .flat_map(|cut| [0.0 - cut, cut])
    }

    /// The place at which it is split. All partitions split alike, so any two are nested wherever they overlap.
    pub fn cut(self) -> f64 {
        match [self.low.is_finite(), self.high.is_finite()] {
            [false, false] => 0.0,
            [false, true] => -further_out(-self.high),
            [true, false] => further_out(self.low),
            [true, true] => 0.5 * (self.low + self.high),
        }
    }

    pub fn halves(self) -> [Self; 2] {
        [Self { high: self.cut(), ..self }, Self { low: self.cut(), ..self }]
    }

    /// Whether its halves have room to be split again.
    pub fn can_split(self) -> bool {
        self.cut().abs() < LAST_CUT && self.high - self.low > NARROWEST
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn nodes(self) -> [PanelNode; ORDER] {
        let Self { low, high } = self;
        UNIT_RULE.map(|(v, weight)| {
            let (odds, slope) = match [low.is_finite(), high.is_finite()] {
                [false, false] => {
                    let (sin, cos) = libm::sincos(FRAC_PI_2 * v);
                    ((sin / cos).powi(2), 2.0 * FRAC_PI_2 / (sin * cos))
                }
                [false, true] => (libm::exp(high) * v * v, 2.0 / v),
                [true, false] => (libm::exp(low) / (v * v), 2.0 / v),
                [true, true] => (libm::exp(low + (high - low) * v), high - low),
            };
            PanelNode { odds, weight: weight * slope }
        })
    }
}

/// The next cut beyond one that lies at this `distance` from zero.
fn further_out(distance: f64) -> f64 {
    (CUT_GROWTH * distance + FIRST_CUT).min(LAST_CUT)
}
