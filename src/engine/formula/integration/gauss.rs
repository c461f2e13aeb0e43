//! The Gauss–Legendre rule that every integral and area is built from.

use std::f64::consts::PI;

/// The nodes of the rule. They fill the lanes of one run of a program.
pub const ORDER: usize = 16;

/// The steps of Newton's method that take the first guess of a node to full precision.
const NEWTON_STEPS: usize = 6;

/// The nodes of the plain Gauss–Legendre rule on [−1, 1], each with its weight (Abramowitz and Stegun,
/// 25.4.29).
///
/// The nodes are the zeros of the Legendre polynomial Pₙ, which Newton's method finds.
pub fn gauss_legendre() -> [(f64, f64); ORDER] {
    let n = ORDER as f64;
    std::array::from_fn(|index| {
        let mut x = -libm::cos(PI * (index as f64 + 0.75) / (n + 0.5));
        let mut slope = 0.0;
        for _ in 0..NEWTON_STEPS {
            // Bonnet's recursion leads from P₀ and P₁ to Pₙ₋₁ and Pₙ.
            let mut previous = 1.0;
            let mut legendre = x;
            for degree in 1..ORDER {
                let j = degree as f64;
                let next = ((2.0 * j + 1.0) * x * legendre - j * previous) / (j + 1.0);
                previous = legendre;
                legendre = next;
            }
            slope = n * (x * legendre - previous) / (x * x - 1.0);
            x -= legendre / slope;
        }
        (x, 2.0 / ((1.0 - x * x) * slope * slope))
    })
}
