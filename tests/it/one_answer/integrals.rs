//! Integrals that a fixed rule, or a check of a few rows, would get wrong.

use std::f64::consts::PI;

use flavfit::Keys;

use super::assert_gives;
use crate::common::{analysis, assert_close, refusal};

/// The data are the closed form for S = 1000.
#[test]
fn a_resonance_in_one_row_of_a_table_is_integrated() {
    assert_gives("fit resonance_in_one_row.yaml", "fit/solutions/0/values/S", 1000.0, 0.01);
}

#[test]
fn a_normalised_exponential_has_area_one_in_seconds() {
    assert_gives("predict integral_in_seconds.yaml q", "predictions/q/value", 1.0, 1e-8);
}

#[test]
fn the_radiator_of_initial_state_photons_converges() {
    assert_gives("fit radiator.yaml", "fit/solutions/0/values/a", 0.1_f64.powf(-0.078), 1e-6);
}

fn config(integral: &str) -> String {
    format!(
        "parameters: {{x: {{range: [0.5, 2]}}}}\nquantities: {{q: '{integral}'}}\nmeasurements: {{m: {{values: {{x: 1 ± 0.01}}}}}}"
    )
}

#[test]
fn peaks_tails_and_poles_are_integrated_in_any_unit() {
    for (integral, expected) in [
        ("integral(exp(-0.5 * ((t - 5279 * x) / 0.02)^2), t, 0, inf)", 0.02 * (2.0 * PI).sqrt()),
        ("integral(1 / (1 + (t / (1e20 * x))^2), t, -inf, inf)", 1e20 * PI),
        ("integral(1e-5 / ((t - 3.1 * x)^2 + 1e-10), t, 0, 10)", (6.9e5_f64).atan() + (3.1e5_f64).atan()),
        ("integral(exp(-0.66 * x * t) * cosh(0.06 * t), t, 0, inf)", 0.66 / (0.66 * 0.66 - 0.06 * 0.06)),
        ("integral(exp(-x * t) * exp(0.3 * t), t, 0, inf)", 1.0 / 0.7),
        ("integral(1 / cosh(x * t)^2, t, -inf, inf)", 2.0),
        (
            "integral(t^2 * exp(0.05^2 / 2 / x^2 - t / x) * erfc((0.05 / x - t / 0.05) / sqrt(2)) / 2, t, -inf, inf)",
            2.0025,
        ),
        ("integral(x * if(3.67 < sqrt(s) < 3.7, 0, 1), s, 0, 22)", 22.0 - 3.7 * 3.7 + 3.67 * 3.67),
        (
            "integral(1 + exp(-0.5 * ((sqrt(s) - 3.686 * x) / 0.002)^2), s, 0, 22)",
            22.0 + 2.0 * 3.686 * 0.002 * (2.0 * PI).sqrt(),
        ),
        ("integral(x * log(t), t, 0, 1)", -1.0),
        ("integral((1 - t)^(-0.5 * x) * t^(-0.75), t, 0, 1)", 5.244_115_108_584_24),
    ] {
        let record = analysis(&config(integral)).predict(&["q"], &Keys::new()).unwrap();
        assert_close(record.predictions["q"].value.unwrap() / expected, 1.0, 1e-7);
    }
}

#[test]
fn a_pole_that_cannot_be_integrated_is_refused() {
    for integral in ["integral(x / t, t, 0, 1)", "integral(x / (1 + t), t, 0, inf)"] {
        assert!(refusal(&config(integral)).contains("does not converge"), "{integral}");
    }
}

#[test]
fn an_integrand_that_ends_by_having_no_value_has_no_integral() {
    let record = analysis(&config("integral(sqrt(5 - t) * exp(-x * t), t, 0, inf)")).fit().unwrap();
    assert!(!record.fit.unwrap().solutions[0].values.contains_key("q"));
}

#[test]
fn a_hyperbolic_cosine_that_overflows_changes_no_error() {
    let config =
        "parameters: {a: {range: [0, 10]}}\nmeasurements: {m: {values: {a + 1 / cosh(1000 * a)^2: 5 ± 0.1}}}";
    assert_close(analysis(config).fit().unwrap().fit.unwrap().solutions[0].errors["a"], 0.1, 1e-6);
}

#[test]
fn overflow_in_a_branch_that_is_not_taken_changes_no_error() {
    let config = config("integral(min(1, exp(2000 * x - t)), t, 0, inf)");
    assert_close(analysis(&config).fit().unwrap().fit.unwrap().solutions[0].errors["q"], 20.0, 1e-4);
}
