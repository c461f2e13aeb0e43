//! Numbers with the precision of a double and an exponent without limit.
//!
//! In h/(1 + exp(z)), `exp` overflows long before the formula or its derivatives do. A program evaluates such
//! a point again in this arithmetic.

use std::f64::consts::{LN_2, PI};
use std::ops::{Add, Mul};

/// The bound on the size of a mantissa. The product of three doubles up to this size, or down to its inverse,
/// is still a normal double.
const LARGEST_MANTISSA: f64 = 1e100;

/// Below this exponent, a number underflows whatever its mantissa is.
const VANISHING_EXPONENT: f64 = -1500.0;

/// The number mantissa · 2^exponent. The exponent is a whole number, and zero while a double can hold the
/// value with ease.
#[derive(Debug, Clone, Copy)]
pub struct Extended {
    mantissa: f64,
    exponent: f64,
}

/// Two numbers over one exponent: left · 2^exponent and right · 2^exponent.
pub struct Aligned {
    pub left: f64,
    pub right: f64,
    exponent: f64,
}

impl Extended {
    pub fn new(value: f64) -> Self {
        Self::scaled(value, 0.0)
    }

    /// The number mantissa · 2^exponent, with the mantissa brought back within its bounds if it has left
    /// them.
    #[inline]
    fn scaled(mantissa: f64, exponent: f64) -> Self {
        if (1.0 / LARGEST_MANTISSA..LARGEST_MANTISSA).contains(&mantissa.abs()) {
            Self { mantissa, exponent }
        } else if mantissa == 0.0 || !mantissa.is_finite() {
            Self { mantissa, exponent: 0.0 }
        } else {
            let (mantissa, shift) = libm::frexp(mantissa);
            Self { mantissa, exponent: exponent + f64::from(shift) }
        }
    }

    /// The nearest double.
    #[inline]
    pub fn value(self) -> f64 {
        match self.exponent {
            0.0 => self.mantissa,
            ..VANISHING_EXPONENT => self.mantissa * 0.0,
            exponent => libm::scalbn(self.mantissa, exponent as i32),
        }
    }

    /// The mantissa, which has the sign of the value even where that underflows.
    pub fn mantissa(self) -> f64 {
        self.mantissa
    }

    /// Writes this number and the `other` over the higher of their exponents. The exponent of a zero does not
    /// count.
    pub(super) fn aligned(self, other: Self) -> Aligned {
        let is_lower = self.mantissa == 0.0 || (other.mantissa != 0.0 && self.exponent < other.exponent);
        let exponent = if is_lower { other.exponent } else { self.exponent };
        let mantissa_of = |number: Self| Self { exponent: number.exponent - exponent, ..number }.value();
        Aligned { left: mantissa_of(self), right: mantissa_of(other), exponent }
    }

    pub fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    pub fn recip(self) -> Self {
        Self::scaled(self.mantissa.recip(), -self.exponent)
    }

    pub fn sqrt(self) -> Self {
        let half_exponent = (0.5 * self.exponent).floor();
        // An odd exponent leaves a factor of 2 under the root.
        let leftover = 1.0 + self.exponent - 2.0 * half_exponent;
        Self::scaled((self.mantissa * leftover).sqrt(), half_exponent)
    }

    pub fn ln(self) -> Self {
        Self::new(libm::log(self.mantissa) + self.exponent * LN_2)
    }

    pub fn exp(self) -> Self {
        let x = self.value();
        if x.abs() < LARGEST_MANTISSA.ln() || !x.is_finite() {
            return Self::new(libm::exp(x));
        }
        let exponent = (x / LN_2).round();
        // Where x has no digits after the point, the remainder is only rounding, and must not overflow in its
        // turn.
        let remainder = (x - exponent * LN_2).clamp(-1.0, 1.0);
        Self::scaled(libm::exp(remainder), exponent)
    }

    /// The complementary error function, by its asymptotic series (Abramowitz and Stegun, 7.1.23).
    pub fn erfc_of_large(self) -> Self {
        let ratio = -0.5 / self.value().powi(2);
        let series = (1..8).rfold(1.0, |rest, k| 1.0 + f64::from(2 * k - 1) * ratio * rest);
        (self * self * Self::new(-1.0)).exp() * self.recip() * Self::new(series / PI.sqrt())
    }
}

impl Mul for Extended {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Add for Extended {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        let Aligned { left, right, exponent } = if self.exponent == other.exponent {
            Aligned { left: self.mantissa, right: other.mantissa, exponent: self.exponent }
        } else {
            self.aligned(other)
        };
        Self::scaled(left + right, exponent)
    }
}
