//! The χ² distribution and Gaussian significances, accurate far into the tail.

use std::f64::consts::{LN_2, SQRT_2, TAU};

use statrs::function::erf::erfc_inv;
use statrs::function::gamma::{gamma_ur, ln_gamma};

use crate::roots::find_root;

/// The probabilities within 1σ and 2σ of a Gaussian's mean.
pub const DEFAULT_LEVELS: [f64; 2] = [0.682_689_492_137_085_9, 0.954_499_736_103_641_6];

/// The survival function of the χ² distribution.
pub fn chi2_sf(chi2: f64, dof: u32) -> f64 {
    match dof {
        1 => p_of_sigma(chi2.max(0.0).sqrt()),
        2 => libm::exp(-0.5 * chi2.max(0.0)),
        _ => chi2_ln_sf(chi2, dof).exp(),
    }
}

/// The logarithm of the survival function, which stays finite where that underflows.
pub fn chi2_ln_sf(chi2: f64, dof: u32) -> f64 {
    // The survival function is the regularised upper incomplete gamma function Q(a, x).
    let a = f64::from(dof) / 2.0;
    let x = chi2 / 2.0;
    if x.is_nan() || x <= 0.0 {
        return 0.0;
    }
    if x.is_infinite() {
        return f64::NEG_INFINITY;
    }
    if x < 2.0 * a + 100.0 {
        return gamma_ur(a, x).ln();
    }
    // The asymptotic series of the incomplete gamma function; out here each term is under half the last.
    let terms = (1..60).scan(1.0, |term, k| {
        *term *= (a - f64::from(k)) / x;
        Some(*term)
    });
    (a - 1.0) * x.ln() - x - ln_gamma(a) + terms.take_while(|term| term.abs() > 1e-20).sum::<f64>().ln_1p()
}

/// The χ² whose survival function is exp(`ln_p`).
fn chi2_of_ln_p(ln_p: f64, dof: u32) -> f64 {
    let beyond = 4.0 * (f64::from(dof) - ln_p);
    find_root([0.0, beyond], 0.0, |chi2| chi2_ln_sf(chi2, dof) - ln_p)
        .map_or(beyond, |bracket| bracket.root())
}

/// The χ² that has this survival function.
pub fn chi2_of_p(p: f64, dof: u32) -> f64 {
    let p = p.clamp(f64::MIN_POSITIVE, 1.0);
    match dof {
        1 => sigma(p).powi(2),
        2 => -2.0 * libm::log(p),
        _ => chi2_of_ln_p(p.ln(), dof),
    }
}

/// The Δχ² at which a confidence region of this level ends.
pub fn chi2_threshold(level: f64, dof: u32) -> f64 {
    chi2_of_ln_p((-level).ln_1p(), dof)
}

/// The two-sided significance of a p-value.
pub fn sigma(p: f64) -> f64 {
    if p >= 1.0 { 0.0 } else { SQRT_2 * erfc_inv(p.max(0.0)) }
}

/// The two-sided significance of a p-value, from its logarithm.
pub fn sigma_of_ln_p(ln_p: f64) -> f64 {
    if ln_p > -600.0 { sigma(ln_p.exp()) } else { chi2_of_ln_p(ln_p, 1).sqrt() }
}

/// The change of a significance `sigma` that a small `change` of its p-value makes, if that counts so many `tails`.
pub fn sigma_error(sigma: f64, change: f64, tails: f64) -> f64 {
    // The derivative of the p-value by σ is the normal density in each tail.
    change * (0.5 * sigma * sigma).exp() * TAU.sqrt() / tails
}

/// ln(1 − Φ(z)), which stays finite far into the tail.
pub fn ln_normal_tail(z: f64) -> f64 {
    if z > 0.0 { chi2_ln_sf(z * z, 1) - LN_2 } else { (0.5 * p_of_sigma(z)).ln() }
}

/// The Poisson deviance 2(μ − n + n ln(n/μ)) of a `count` n with the `mean` μ, which is −2 ln of its
/// likelihood over that of the saturated model (Baker and Cousins, Nucl. Instrum. Meth. 221, 437). It is NaN
/// for a negative mean.
#[inline]
pub fn poisson_deviance(count: f64, mean: f64) -> f64 {
    if mean < 0.0 {
        return f64::NAN;
    }
    if count <= 0.0 {
        return 2.0 * mean;
    }
    // Near n the terms cancel, and the logarithm must keep the digits of the difference. Far below n,
    // that difference has lost μ.
    let log_ratio = if 2.0 * mean > count {
        libm::log1p((mean - count) / count)
    } else {
        libm::log(mean) - libm::log(count)
    };
    2.0 * (mean - count - count * log_ratio)
}

/// The two-sided p-value of a significance.
pub fn p_of_sigma(sigma: f64) -> f64 {
    libm::erfc(sigma / SQRT_2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_degrees_of_freedom_are_an_exponential() {
        for chi2 in [1e-3, 1.0, 30.0, 203.0, 205.0, 1500.0, 1e6] {
            assert!((chi2_ln_sf(chi2, 2) / (-chi2 / 2.0) - 1.0).abs() < 1e-10, "{chi2}");
        }
    }

    #[test]
    fn one_degree_of_freedom_gives_the_square_root_far_into_the_tail() {
        for chi2 in [0.01, 1.0, 25.0, 201.0, 203.0, 1190.0, 1480.0, 2000.0, 1e8] {
            assert!((sigma_of_ln_p(chi2_ln_sf(chi2, 1)) / chi2.sqrt() - 1.0).abs() < 1e-9, "{chi2}");
        }
    }

    #[test]
    fn the_poisson_deviance_matches_its_limits() {
        assert_eq!(poisson_deviance(0.0, 1.5), 3.0);
        assert!(poisson_deviance(0.0, -1.0).is_nan() && poisson_deviance(2.0, -1.0).is_nan());
        assert_eq!(poisson_deviance(2.0, 0.0), f64::INFINITY);
        assert!((poisson_deviance(4.0, 1.0) - (8.0 * 4.0_f64.ln() - 6.0)).abs() < 1e-14);
        assert!((poisson_deviance(1.0, 1e-300) - (600.0 * 10.0_f64.ln() - 2.0)).abs() < 1e-10);
        // A large count is Gaussian.
        assert!((poisson_deviance(1e16, 1e16 + 2e8) - 4.0).abs() < 1e-6);
    }

    #[test]
    fn thresholds_match_closed_forms() {
        assert!((chi2_threshold(DEFAULT_LEVELS[0], 1) - 1.0).abs() < 1e-10);
        assert!((chi2_threshold(DEFAULT_LEVELS[1], 1) - 4.0).abs() < 1e-10);
        assert!((chi2_threshold(0.9, 2) + 2.0 * 0.1_f64.ln()).abs() < 1e-10);
    }
}
