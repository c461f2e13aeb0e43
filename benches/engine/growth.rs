//! How time and memory grow with the size of a fit: independent decay modes that share three parameters.

use std::fmt::Write;

use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// The true γ, in radians.
const GAMMA: f64 = 1.15;
/// The true r_D and δ_D.
const CHARM: [f64; 2] = [0.06, 3.3];

/// A config with simulated data of this many decay modes.
///
/// A mode has five parameters, and twenty correlated rates: two charges in ten bins of known strong phase.
fn config(modes: usize) -> String {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let phase = "{range: [0, 2*pi], periodic: true}";
    let mut parameters =
        format!("  gamma: {{range: [0, pi]}}\n  r_D: {{range: [0, 0.5]}}\n  delta_D: {phase}\n");
    let mut measurements =
        format!("  charm: {{values: {{r_D: {} ± 0.002, delta_D: {} ± 0.1}}}}\n", CHARM[0], CHARM[1]);
    for m in 0..modes {
        let unit = "{range: [0, 1]}";
        write!(parameters, "  n{m}: {{range: [0, 3]}}\n  r{m}: {unit}\n  d{m}: {phase}\n  k{m}: {unit}\n  a{m}: {{range: [-1, 1]}}\n").unwrap();
        write!(measurements, "  mode{m}:\n    correlation: 0.1\n    values:\n").unwrap();
        let [n, r, d, k, a] =
            [0.5..1.5, 0.1..0.4, 0.0..6.0, 0.5..0.9, -0.05..0.05].map(|range| rng.random_range(range));
        let common: f64 = rng.sample(StandardNormal);
        for (bin, charge) in (0..10).flat_map(|bin| [(bin, 1.0), (bin, -1.0)]) {
            let t = 0.3 + 0.1 * f64::from(bin);
            let shift = 0.63 * f64::from(bin);
            let interference =
                2.0 * k * r * t * f64::cos(d + shift + charge * GAMMA) + CHARM[0] * (CHARM[1] + shift).cos();
            let noise = 0.1_f64.sqrt() * common + 0.9_f64.sqrt() * rng.sample::<f64, _>(StandardNormal);
            let value = n * (1.0 + charge * a) * (t * t + r * r + interference) + 0.02 * noise;
            let call = format!("rate(n{m}, r{m}, d{m}, k{m}, a{m}, {t}, {shift}, {charge})");
            writeln!(measurements, "      {call}: {value:.4} ± 0.02").unwrap();
        }
    }
    format!(
        "functions:
  rate(n, r, d, k, a, t, s, q): n * (1 + q*a) * (t^2 + r^2 + 2*k*r*t*cos(d + s + q*gamma) + r_D*cos(delta_D + s))
parameters:\n{parameters}measurements:\n{measurements}scans:\n  gamma: {{over: gamma, range: [1, 1.3], points: 81}}\n"
    )
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    for modes in [10, 30, 100] {
        let path = folder.path().join("growth.yaml");
        std::fs::write(&path, config(modes)).unwrap();
        let [fit, run] = ["fit", "run"]
            .map(|command| super::timed(&format!("{command} {} --method wilks --no-plots", path.display())));
        println!("  {} parameters, {} values: fit {fit}; with the scan {run}", 5 * modes + 3, 20 * modes + 2);
    }
}
