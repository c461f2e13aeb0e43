//! Integrals that a fixed rule, or a check of a few rows, would get wrong.

use std::f64::consts::PI;
use std::fs;

use flavfit::Keys;

use super::{assert_gives, number};
use crate::common::{assert_close, assert_ranges, folder_with, refusal, run_line, run_wilks, wilks_analysis};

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
        let record = wilks_analysis(&config(integral)).predict(&["q"], &Keys::new()).unwrap();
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
    let record = wilks_analysis(&config("integral(sqrt(5 - t) * exp(-x * t), t, 0, inf)")).fit().unwrap();
    assert!(!record.fit.unwrap().solutions[0].values.contains_key("q"));
}

#[test]
fn a_hyperbolic_cosine_that_overflows_changes_no_error() {
    let config =
        "parameters: {a: {range: [0, 10]}}\nmeasurements: {m: {values: {a + 1 / cosh(1000 * a)^2: 5 ± 0.1}}}";
    assert_close(wilks_analysis(config).fit().unwrap().fit.unwrap().solutions[0].errors["a"], 0.1, 1e-6);
}

#[test]
fn overflow_in_a_branch_that_is_not_taken_changes_no_error() {
    let config = config("integral(min(1, exp(2000 * x - t)), t, 0, inf)");
    assert_close(wilks_analysis(&config).fit().unwrap().fit.unwrap().solutions[0].errors["q"], 20.0, 1e-4);
}

/// Each integral is 1/a, and its pole comes from a difference that cancels at an end.
#[test]
fn a_pole_at_an_end_may_be_written_in_any_way() {
    for formula in [
        "4 * m^2 * integral((1 - 4 * m^2 / s)^(a - 1) / s^2, s, 4 * m^2, inf)",
        "integral((sqrt(s) - 3)^(a - 1) / (2 * sqrt(s)), s, 9, 16)",
        "integral(-sin(x)^(a - 1) * cos(x), x, pi / 2, pi)",
    ] {
        let record = run_wilks(&format!(
            "
parameters: {{a: {{range: [0.05, 3]}}, m: {{range: [0.05, 1]}}}}
measurements: {{m: {{values: {{m: 0.105 ± 0.002, '{formula}': 5 ± 0.1}}}}}}
scans: {{a: {{over: a, range: [0.15, 0.25], points: 5}}}}"
        ));
        assert_ranges(&record.scans["a"].intervals[0].ranges, &[[1.0 / 5.1, 1.0 / 4.9]], 1e-5);
    }
}

/// The estimate of the exponent is −N / Σ ln(distance from the pole).
#[test]
fn a_shape_may_have_a_pole_at_any_end() {
    let distances: Vec<f64> = (0..200).map(|index| ((f64::from(index) + 0.5) / 200.0).powf(2.5)).collect();
    let expected = -200.0 / distances.iter().map(|distance| distance.ln()).sum::<f64>();
    for (shape, end, direction) in [("(4 - x)^(a - 1)", 4.0, -1.0), ("(x - 3)^(a - 1)", 3.0, 1.0)] {
        let dir = folder_with(&format!(
            "
parameters: {{N: {{range: [0, 500]}}, a: {{range: [0.05, 2]}}}}
measurements: {{m: {{events: x.csv, observables: {{x: [3, 4]}}, components: {{s: {{yield: N, shape: '{shape}'}}}}}}}}"
        ));
        let rows: Vec<String> =
            distances.iter().map(|distance| (end + direction * distance).to_string()).collect();
        fs::write(dir.path().join("x.csv"), format!("x\n{}\n", rows.join("\n"))).unwrap();
        assert_close(
            number(&run_line(&dir, "fit my.yaml").json(), "fit/solutions/0/values/a"),
            expected,
            1e-6,
        );
    }
}

/// The peak is in the energy, and holds dp/dE = E/p of its area.
#[test]
fn a_narrow_peak_in_the_energy_is_found_above_a_background() {
    let record = run_wilks("
parameters: {n: {}}
measurements: {m: {values: {'integral(1 + n * gaussian(sqrt(p^2 + 0.139^2), 2.64, 0.002), p, 0, 5)': 10 ± 1}}}");
    let expected = 5.0 * (1.0 - (0.139_f64 / 2.64).powi(2)).sqrt();
    assert_close(record.fit.unwrap().solutions[0].values["n"], expected, 1e-6);
}

/// A maximum has a kink and no step, although the variable cannot be solved for.
#[test]
fn a_moving_kink_is_no_step() {
    let record = run_wilks(
        "
parameters: {a: {range: [0, 1]}}
measurements: {m: {values: {'integral(max(0, cos(x) - a), x, -pi, pi)': 0.6848532564 ± 0.01}}}",
    );
    assert_close(record.fit.unwrap().solutions[0].values["a"], 0.5, 1e-6);
}

/// The integral is G/(G² + m²). Small values need a small G, where no rule follows the oscillations.
#[test]
fn a_scan_point_is_right_or_failed_where_an_integral_oscillates() {
    let scan = |formula: &str| {
        let record = run_wilks(&format!(
            "
parameters: {{m: {{range: [0, 10]}}, G: {{range: [0.001, 2]}}}}
quantities: {{T: '{formula}'}}
measurements: {{m: {{values: {{m: 2 ± 0.5, G: 0.3 ± 0.1}}}}}}
scans: {{T: {{over: T, range: [0.001, 0.401], points: 21}}}}"
        ));
        record.scans["T"].delta_chi2.clone()
    };
    let numerical = scan("integral(exp(-G * t) * cos(m * t), t, 0, inf)");
    assert!(numerical.iter().flatten().count() >= 19);
    for (numerical, exact) in numerical.into_iter().zip(scan("G / (G^2 + m^2)")) {
        assert_close(numerical.or(exact).unwrap(), exact.unwrap(), 1e-3);
    }
}

/// The mass is 2E sin(t/2), so the peak holds dt/dm = 1/√(E² − m²/4) of its area.
#[test]
fn a_narrow_peak_is_found_in_any_function_of_the_variable() {
    let record = run_wilks("
parameters: {n: {}}
measurements:
  m: {values: {'integral(1 + n * gaussian(sqrt(2 * 5.29^2 * (1 - cos(t))), 3.686, 0.001), t, 0, pi)': 5 ± 0.1}}");
    let expected = (5.0 - PI) * (5.29_f64.powi(2) - 3.686_f64.powi(2) / 4.0).sqrt();
    assert_close(record.fit.unwrap().solutions[0].values["n"], expected, 1e-5);
}

#[test]
fn a_moving_window_may_be_written_with_a_modulus() {
    let record = run_wilks(
        "
parameters: {m: {range: [1, 19]}}
measurements: {m: {values: {'integral(if(abs(x - m) < 0.05, x, 0), x, 0, 20)': 0.5 ± 0.01}}}",
    );
    let best = &record.fit.unwrap().solutions[0];
    assert_close(best.values["m"], 5.0, 1e-7);
    assert_close(best.errors["m"], 0.1, 1e-7);
}

/// The integral is Γ(1.3) ζ(1.3) T^1.3.
#[test]
fn a_bose_integral_keeps_its_digits_at_zero() {
    let record = run_wilks(
        "
parameters: {T: {range: [0.5, 5]}}
measurements: {m: {values: {'integral(x^0.3 / (exp(x / T) - 1), x, 0, inf)': 3.528809 ± 0.1}}}",
    );
    assert_close(record.fit.unwrap().solutions[0].values["T"], 1.0, 1e-5);
}
