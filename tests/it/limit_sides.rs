//! CLs limits on names that change the form of a signal, or on which it does not rise steadily.

use flavfit::{Analysis, Keys};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::common::{analysis, assert_close, assert_ranges};

fn cls_at(analysis: &Analysis, name: &str, value: f64, keys: Keys) -> f64 {
    let record = analysis.scan(&[name], &keys.set("at", value)).unwrap();
    record.scans[name].p_value[0].unwrap()
}

#[test]
fn a_lifetime_has_the_limit_of_its_closed_form_on_either_side_of_the_background() {
    let times = [0.2, 0.4, 0.5, 0.9, 1.0, 1.3, 1.6, 2.1, 2.4, 3.6];
    let folder = tempfile::tempdir().unwrap();
    let events = folder.path().join("events.csv");
    std::fs::write(&events, format!("t\n{}\n", times.map(|time: f64| time.to_string()).join("\n"))).unwrap();
    let decays = analysis(&format!(
        "parameters: {{N: {{range: [0, 100]}}, tau: {{range: [0.05, 8]}}}}
measurements:
  decays:
    events: {events:?}
    observables: {{t: [0, 200]}}
    components:
      all: {{yield: N, shape: 'exp(-t / tau)'}}"
    ));
    let count = times.len() as f64;
    let mean = times.iter().sum::<f64>() / count;
    let root_of_delta_chi2 =
        |mean: f64, tau: f64| (2.0 * count * ((tau / mean).ln() + mean / tau - 1.0)).sqrt();
    for (background, tested) in [(1.0, 2.5), (1.0, 6.0), (0.3, 2.5), (2.0, 0.9), (1.0, 1.2), (5.0, 2.0)] {
        // The statistic is zero if the data lie beyond the tested value, as seen from the background.
        let is_beyond = (mean - tested) * (tested - background) > 0.0;
        let observed = if is_beyond { 0.0 } else { root_of_delta_chi2(mean, tested) };
        // Equations (57) and (59) of arXiv:1007.1727.
        let asimov = root_of_delta_chi2(background, tested);
        let expected = Normal::standard().sf(observed) / Normal::standard().cdf(asimov - observed);
        let keys = Keys::new().set("method", "asymptotic_cls").set("background", background);
        assert_close(cls_at(&decays, "tau", tested, keys) / expected, 1.0, 1e-3);
    }
}

#[test]
fn a_fraction_has_the_same_limit_in_a_mixture_as_in_two_yields() {
    let peak = "gaussian(x, mass, 0.02)";
    let search = |components: &str| {
        analysis(&format!(
            "parameters: {{N: {{range: [0, 1000]}}, f: {{range: [0, 1]}}, mass: {{range: [0.45, 0.55]}}}}
measurements:
  search:
    events: {{simulate: {{N: 150, f: 0.02, mass: 0.5}}}}
    observables: {{x: [0, 1]}}
    components: {components}"
        ))
    };
    let mixture = search(&format!("{{all: {{yield: N, shape: 'mixture({peak}, f, exp(-2 * x))'}}}}"));
    let yields = search(&format!(
        "{{peak: {{yield: N * f, shape: '{peak}'}}, rest: {{yield: N * (1 - f), shape: 'exp(-2 * x)'}}}}"
    ));
    for keys in
        [Keys::new().set("method", "asymptotic_cls"), Keys::new().set("method", "cls").set("toys", 200)]
    {
        let [ours, expected] = [&mixture, &yields].map(|analysis| cls_at(analysis, "f", 0.06, keys.clone()));
        assert!(0.01 < expected && expected < 0.45, "{expected}");
        assert_close(ours, expected, 1e-6);
    }
}

/// Far from the data a peak widens or fades, and so comes back towards no signal. It is excluded all the same.
#[test]
fn a_peak_position_is_excluded_far_beyond_its_best_fit_in_events_and_in_bins() {
    let parameters =
        "parameters: {S: {range: [0, 500]}, mass: {range: [0.9, 1.1]}, width: {range: [0.005, 0.1]}}";
    let events = format!(
        "{parameters}
measurements:
  search:
    events: {{simulate: {{S: 150, mass: 1.015, width: 0.012}}}}
    observables: {{x: [0.8, 1.2]}}
    components: {{peak: {{yield: S, shape: 'gaussian(x, mass, width)'}}, rest: {{yield: 400, shape: '1'}}}}"
    );
    let bin = |index: u32| {
        let x = 0.805 + 0.01 * f64::from(index);
        let count = (10.0 + 50.0 * (-0.5 * ((x - 1.015) / 0.012).powi(2)).exp()).round();
        format!("      - {{count: {count}, formula: '10 + 0.01 * S * gaussian({x}, mass, width)'}}\n")
    };
    let bins = format!(
        "{parameters}\nmeasurements:\n  search:\n    values:\n{}",
        (0..40).map(bin).collect::<String>()
    );
    for config in [events, bins] {
        let keys = Keys::new()
            .set("method", "asymptotic_cls")
            .set("background", 1)
            .set("at", [0.91, 0.95, 1.005, 1.05, 1.09]);
        let record = analysis(&config).scan(&["mass"], &keys).unwrap();
        let p_values: Vec<f64> = record.scans["mass"].p_value.iter().flatten().copied().collect();
        assert!(p_values[2] >= 0.5, "{p_values:?}");
        assert!(p_values[3..].iter().all(|&p| p < 1e-6), "{p_values:?}");
        assert!(p_values[..2].iter().all(|&p| p < 1e-2), "{p_values:?}");
    }
}

/// Events simulated at g = `truth`, of which a `fraction` that depends on g are a peak on a flat background.
fn peak_search(range: &str, fraction: &str, truth: f64) -> Analysis {
    analysis(&format!(
        "parameters: {{g: {{range: {range}}}}}
measurements:
  search:
    events: {{simulate: {{g: {truth}}}}}
    observables: {{x: [0, 1]}}
    components: {{all: {{yield: 300, shape: 'mixture(gaussian(x, 0.5, 0.03), {fraction}, 1)'}}}}"
    ))
}

#[test]
fn a_coupling_that_enters_a_shape_squared_has_the_limit_of_its_square_on_both_sides() {
    let linear = peak_search("[0, 1]", "g", 0.0625);
    let squared = peak_search("[-1, 1]", "g^2", 0.25);
    let keys = Keys::new().set("method", "asymptotic_cls");
    for coupling in [-0.35, -0.1, 0.1, 0.35_f64] {
        let expected = cls_at(&linear, "g", coupling.powi(2), keys.clone());
        // Only a deficit would tell the bounded fraction from the unbounded coupling.
        assert_close(cls_at(&squared, "g", coupling, keys.clone()), expected, 1e-5);
    }
}

/// Several values of the name give the same signal here, as in a search for a particle that decays too early or too late.
#[test]
fn a_limit_follows_the_signal_where_that_rises_and_falls_again() {
    let linear = peak_search("[0, 0.25]", "g", 0.109375);
    let folded = peak_search("[0, 1]", "g * (1 - g)", 0.125);
    let keys = Keys::new().set("method", "asymptotic_cls");
    for value in [0.01, 0.2, 0.5, 0.8, 0.99] {
        let expected = cls_at(&linear, "g", value * (1.0 - value), keys.clone());
        assert_close(cls_at(&folded, "g", value, keys.clone()) / expected, 1.0, 1e-3);
    }
}

#[test]
fn a_signal_too_small_to_see_is_not_excluded_by_an_excess_of_another_form() {
    let counts = analysis(
        "parameters: {g: {range: [0, 5]}}
measurements:
  early: {values: [{count: 50, formula: '50 + 200 * g^4 * exp(-g^2)'}]}
  late: {values: [{count: 78, formula: '50 + 400 * g^2 * exp(-4 * g^2)'}]}",
    );
    let keys = Keys::new().set("method", "asymptotic_cls");
    assert!(cls_at(&counts, "g", 4.0, keys.clone()) > 0.9);
    assert!(cls_at(&counts, "g", 1.4, keys) < 1e-6);
}

/// The sign of the amplitude and half a turn of its phase undo each other, so every fit has a mirror image.
#[test]
fn an_amplitude_with_a_free_phase_has_the_same_limit_on_both_sides() {
    let interference = analysis(
        "parameters: {r: {range: [-1, 1]}, phase: {range: [0, 360], unit: deg, periodic: true}}
measurements: {both: {values: {r * cos(phase): 0.2 ± 0.1, r * sin(phase): 0.1 ± 0.1}}}",
    );
    let keys = Keys::new().set("method", "asymptotic_cls");
    for size in [0.1, 0.4] {
        let observed = (size - 0.2_f64.hypot(0.1)).max(0.0) / 0.1;
        let expected = Normal::standard().sf(observed) / Normal::standard().cdf(size / 0.1 - observed);
        for sign in [-1.0, 1.0] {
            assert_close(cls_at(&interference, "r", sign * size, keys.clone()), expected, 1e-5);
        }
    }
}

#[test]
fn a_fraction_has_the_same_limit_if_a_constraint_or_a_hard_range_ties_it_to_the_shape() {
    let limit = |fraction: &str, rest: &str| {
        let search = analysis(&format!(
            "parameters: {{f: {{range: [0, 1]}}, g: {{range: [0, 1]}}}}
measurements:
  search:
    events: {{simulate: {{f: 0.03, g: 0.03}}}}
    observables: {{x: [0, 1]}}
    components: {{all: {{yield: 200, shape: 'mixture(gaussian(x, 0.5, 0.05), {fraction}, 1)'}}}}
{rest}"
        ));
        cls_at(&search, "f", 0.1, Keys::new().set("method", "asymptotic_cls"))
    };
    let expected = limit("f", "");
    assert!(expected < 0.3, "{expected}");
    assert_close(limit("g", "constraints: {same: f == g}"), expected, 1e-4);
    assert_close(
        limit("g", "  link: {errors: [range], rfit: [range], values: {f - g: 0 ± 1e-6}}"),
        expected,
        1e-3,
    );
}

/// The signal of a small `c` is far below the error, whichever sign the interference has.
#[test]
fn a_vanishing_signal_is_not_excluded_by_an_excess() {
    let interference = analysis(
        "parameters: {c: {range: [0, 4]}, d: {range: [-3, 3]}}
measurements: {both: {values: {c^2 + 2*c*d: 0.986 ± 0.3, d: -0.096 ± 0.3}}}",
    );
    for value in [0.001, 0.01, 0.05, 0.15] {
        let cls = cls_at(&interference, "c", value, Keys::new().set("method", "asymptotic_cls"));
        assert!(cls > 0.5, "{value}: {cls}");
    }
}

/// With no signal, the nuisance parameter `t` takes up much of this excess of 4.9σ. The values are those of a profile by
/// SciPy, with the formulae of arXiv:1007.1727.
#[test]
fn a_signal_strength_keeps_its_limit_where_a_nuisance_parameter_can_mimic_the_signal() {
    let counts = analysis(
        "parameters: {mu: {range: [0, 15]}, t: {range: [-5, 5]}, v: {range: [-5, 5]}, w: {range: [-5, 5]}}
measurements:
  search:
    values:
      t: 0 ± 1
      v: 0 ± 1
      w: 0 ± 1
      mu*8.95*exp(0.21*t + 0.2*v) + 89.72*exp(-0.04*t + 0.09*w): {count: 103}
      mu*7.71*exp(0.42*t + 0.2*v) + 17.24*exp(-0.15*t + 0.16*w): {count: 28}
      mu*13.27*exp(0.48*t + 0.2*v) + 17.18*exp(-0.2*t + 0.08*w): {count: 62}",
    );
    let keys = Keys::new().set("method", "asymptotic_cls").set("levels", "95%");
    let record = counts.scan(&["mu"], &keys).unwrap();
    assert_ranges(&record.scans["mu"].intervals[0].ranges, &[[0.0, 5.041]], 2e-3);
    assert_close(cls_at(&counts, "mu", 4.0, keys), 0.151, 1e-3);
}
