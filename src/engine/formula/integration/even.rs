//! Points that fill any number of dimensions evenly, for means over several observables.

/// The iterations that find the ratio of Roberts' sequence. Each gains over a bit.
const RATIO_ITERATIONS: usize = 40;

/// The points of Roberts' sequence in the unit cube of so many `dimensions`.
pub fn even_points(dimensions: usize) -> impl Iterator<Item = Vec<f64>> {
    // The ratio solves xᵈ⁺¹ = x + 1 in d dimensions.
    let ratio = (0..RATIO_ITERATIONS).fold(2.0_f64, |x, _| (1.0 + x).powf(1.0 / (dimensions + 1) as f64));
    (0_u32..).map(move |index| {
        let share = |power: i32| (0.5 + f64::from(index) / ratio.powi(power)).fract();
        (1..=dimensions as i32).map(share).collect()
    })
}
