//! Default results that are known exactly. The intervals are those of G. J. Feldman and R. D. Cousins, Phys. Rev. D 57
//! (1998) 3873.

use flavfit::Keys;
use flavfit::record::CalibrationKind;
use statrs::distribution::{Discrete, DiscreteCDF, Poisson};

use super::ask;
use crate::common::{analysis, assert_close, assert_ranges, run};

#[test]
fn a_bounded_gaussian_has_the_intervals_of_table_x() {
    let below = ask("scan below_bound.yaml mu --levels 90%");
    assert_ranges(&below.scans[0].intervals[0].ranges, &[[0.0, 0.81]], 0.03);
    let above = run("parameters: {mu: {range: [0, 10]}}\nmeasurements: {m: {values: {mu: 1.5 ± 1}}}
scans: {mu: {over: mu, levels: [90%]}}");
    assert_ranges(&above.scans[0].intervals[0].ranges, &[[0.218, 3.145]], 0.03);
}

#[test]
fn a_count_has_the_intervals_of_table_iv() {
    for (count, background, interval) in
        [(0, 0.0, [0.0, 2.44]), (10, 3.0, [2.63, 13.5]), (4, 1.0, [0.74, 7.6])]
    {
        let record = run(&format!(
            "parameters: {{s: {{range: [0, 40]}}}}
measurements: {{m: {{values: {{s + {background}: {{count: {count}}}}}}}}}
scans: {{s: {{over: s, levels: [90%]}}}}"
        ));
        assert_ranges(&record.scans[0].intervals[0].ranges, &[interval], 0.015);
    }
}

#[test]
fn few_counts_are_summed() {
    let test = &ask("test four_events.yaml").hypotheses[0];
    assert_close(test.p_value.unwrap(), Poisson::new(0.5).unwrap().sf(3), 1e-8);
}

/// A rising function of one Gaussian value has the images of its edges, however its error changes along the way.
#[test]
fn a_quantity_that_spans_decades_has_the_images_of_its_edges() {
    type Pull = fn(f64) -> f64;
    let inverses: [(&str, &str, Pull); 3] = [
        ("exp(x)", "0 ± 10", |q| q.ln() / 10.0),
        ("10^x", "0 ± 1", f64::log10),
        ("x^5", "1 ± 0.4", |q| (q.powf(0.2) - 1.0) / 0.4),
    ];
    for (formula, value, pull_at) in inverses {
        let record = run(&format!(
            "parameters: {{x: {{}}}}\nquantities: {{q: {formula}}}\nmeasurements: {{m: {{values: {{x: {value}}}}}}}
scans: {{q: {{over: q}}}}"
        ));
        let scan = &record.scans[0];
        assert_eq!(scan.calibration, Some(CalibrationKind::Checked), "{formula}");
        for (interval, sigmas) in scan.intervals.iter().zip([1.0, 2.0]) {
            assert_close(pull_at(interval.ranges[0].low), -sigmas, 1e-3);
            assert_close(pull_at(interval.ranges[0].high), sigmas, 1e-3);
        }
    }
}

/// The distance of two Gaussian values from the origin has two degrees of freedom there.
#[test]
fn a_vanishing_modulus_takes_its_phase_along() {
    let record = run("parameters: {r: {range: [0, 20]}, d: {range: [0, 360], unit: deg, periodic: true}}
measurements: {m: {values: {r * cos(d): 3 ± 1, r * sin(d): 4 ± 1}}}\nhypotheses: {none: {fix: {r: 0}}}");
    assert_close(record.hypotheses[0].p_value.unwrap().ln(), -12.5, 0.25);
}

/// One mean for two small counts: the exact p-value sums over all pairs that have at least their deviance.
#[test]
fn the_goodness_of_fit_of_few_counts_is_their_sum() {
    let deviance = |counts: [u64; 2]| -> f64 {
        let mean = 0.5 * (counts[0] + counts[1]) as f64;
        counts.iter().filter(|&&count| count > 0).map(|&n| 2.0 * n as f64 * (n as f64 / mean).ln()).sum()
    };
    let poisson = Poisson::new(2.0).unwrap();
    let pairs = (0..30).flat_map(|first| (0..30).map(move |second| [first, second]));
    let extreme = pairs.filter(|&pair| deviance(pair) >= deviance([4, 0]) - 1e-9);
    let exact: f64 = extreme.map(|pair| pair.map(|n| poisson.pmf(n)).iter().product::<f64>()).sum();
    let record = run("parameters: {mean: {range: [0, 40]}}
measurements: {a: {values: {mean: {count: 4}}}, b: {values: {mean: {count: 0}}}}");
    assert_close(record.fit.unwrap().p_value.unwrap(), exact, 1e-5);
}

/// Each quantity is the signal of one count, and can come near zero but not pass it. The intervals are those of Table IV
/// for 7 events over a background of 3, and p is the chance of so many events.
#[test]
fn a_quantity_at_the_end_of_its_range_has_the_results_of_a_parameter() {
    for (range, formula) in [("[-12, 2]", "10^L"), ("[0.1, 1000]", "1 / L^4"), ("[-10, 10]", "abs(L)")] {
        let record = run(&format!(
            "parameters: {{L: {{range: {range}}}}}\nquantities: {{s: {formula}}}
measurements: {{m: {{values: {{s + 3: {{count: 7}}}}}}}}
scans: {{s: {{over: s, levels: [90%, 99%]}}}}\nhypotheses: {{none: {{fix: {{s: 0}}}}}}"
        ));
        assert_close(record.scans[0].intervals[0].ranges[0].low, 0.89, 0.015);
        assert_close(record.hypotheses[0].p_value.unwrap(), Poisson::new(3.0).unwrap().sf(6), 1e-5);
        assert!(record.warning_details.iter().all(|warning| warning.code != "toys_failed"), "{formula}");
    }
}

/// Half of the toys at a bound have no Δχ², so p is that of one tail.
#[test]
fn a_quantity_that_only_approaches_zero_is_tested_there() {
    let record = run("parameters: {l: {range: [-20, -5]}}\nquantities: {B: 10^l}
measurements: {m: {values: {B: (1.8 ± 1)e-9}}}\nhypotheses: {none: {fix: {B: 0}}}");
    assert_close(record.hypotheses[0].p_value.unwrap(), 0.0359, 0.005);
}

/// The best fit lies where 10^l is level, so only the data far from it show the size of its error. The limit is that of
/// Table X.
#[test]
fn a_quantity_on_a_level_stretch_is_held_within_its_error() {
    for range in ["[-20, -5]", "[-20, 0]", "[-14, -3]", "[-12, -7]"] {
        let record = run(&format!(
            "parameters: {{l: {{range: {range}}}}}\nquantities: {{B: 10^l}}
measurements: {{m: {{values: {{B: (-1.8 ± 1)e-9}}}}}}
hypotheses: {{small: {{fix: {{B: 1e-10}}}}}}\nscans: {{B: {{over: B, levels: [90%]}}}}"
        ));
        assert_close(record.hypotheses[0].delta_chi2.unwrap(), 1.9 * 1.9 - 1.8 * 1.8, 0.004);
        let ranges = &record.scans[0].intervals[0].ranges;
        assert_eq!(ranges.len(), 1, "{range}");
        assert_close(1e9 * ranges[0].high, 0.45, 0.02);
    }
}

/// The signal vanishes only at infinity, where the best fit would run off to. The limit is that of Table IV.
#[test]
fn a_parameter_that_runs_off_has_its_limit() {
    let limit: f64 = 1.879;
    for (range, formula, edge) in [
        ("[-inf, inf]", "exp(L)", limit.ln()),
        ("[-inf, inf]", "1000 / (1 + exp(-L))", (limit / (1000.0 - limit)).ln()),
        ("[-inf, 0]", "1 / L^4", -limit.powf(-0.25)),
    ] {
        let record = run(&format!(
            "parameters: {{L: {{range: {range}}}}}\nquantities: {{s: {formula}}}
measurements: {{m: {{values: {{s + 3: {{count: 1}}}}}}}}
scans: {{s: {{over: s, levels: [90%]}}, L: {{over: L, levels: [90%]}}}}"
        ));
        assert_close(record.scans["s"].intervals[0].ranges[0].high, limit, 0.01);
        assert_close(record.scans["L"].intervals[0].ranges[0].high, edge, 0.01);
    }
}

/// Beside a bound, half of the toys have a tiny Δχ², and of those only the ones below the data are as extreme. So p is
/// 1/2 + Φ(y), for data at y. With one count over a background of 3, it is the chance of any count but 2 and 3.
#[test]
fn a_tiny_delta_chi2_beside_a_bound_has_its_p_value() {
    let poisson = Poisson::new(3.0).unwrap();
    let of_count = 1.0 - poisson.pmf(2) - poisson.pmf(3);
    for (value, fix, exact) in [
        ("x: -4 ± 1", "x: 1e-5", 0.4965),
        ("x: -1 ± 1", "x: 2e-6", 0.6579),
        ("x^2: -1 ± 1", "x: 0.003", 0.657),
        ("x: -1 ± 1", "scale: 100", 0.653),
        ("x + 3: {count: 1}", "root: 0.014142", of_count),
        ("x + 3: {count: 1}", "scale: 100", of_count),
    ] {
        let record = run(&format!(
            "parameters: {{x: {{range: [0, 30]}}}}\nquantities: {{root: sqrt(x), scale: 1 / sqrt(x)}}
measurements: {{m: {{values: {{{value}}}}}}}\nhypotheses: {{near: {{fix: {{{fix}}}}}}}"
        ));
        assert_close(record.hypotheses[0].p_value.unwrap(), exact, 0.03);
    }
}

/// The hypothesis holds for every negative x, so only toys above zero have a Δχ².
#[test]
fn a_clipped_quantity_at_its_floor_has_one_tail() {
    for (seed, formula) in
        [(1, "max(x, 0)"), (3, "max(x, 0)"), (1, "if(x > 0, x, 0)"), (1, "(x + abs(x)) / 2")]
    {
        let record = run(&format!(
            "parameters: {{x: {{}}}}\nquantities: {{q: '{formula}'}}\nsettings: {{seed: {seed}}}
measurements: {{m: {{values: {{x: 0.7 ± 0.5}}}}}}\nhypotheses: {{floor: {{fix: {{q: 0}}}}}}"
        ));
        assert_close(record.hypotheses[0].p_value.unwrap(), 0.0808, 0.005);
    }
}

/// Each hypothesis leaves no mean for the one count that was seen.
#[test]
fn a_quantity_that_a_count_rules_out_has_no_p() {
    let record = run("parameters: {plus: {range: [0, 50]}, minus: {range: [0, 50]}}
quantities: {asymmetry: (plus - minus) / (plus + minus), ratio: minus / plus}
measurements: {m: {values: {plus: {count: 9}, minus: {count: 1}}}}
hypotheses: {whole: {fix: {asymmetry: 1}}, none: {fix: {ratio: 0}}}
scans: {listed: {over: asymmetry, at: [0.5, 1]}, even: {over: asymmetry, range: [0, 1]}}");
    for (name, scan) in &record.scans {
        assert_eq!(scan.p_value.last(), Some(&Some(0.0)), "{name}");
    }
    for (name, test) in &record.hypotheses {
        assert_eq!((test.p_value, test.delta_chi2), (Some(0.0), None), "{name}");
    }
}

/// The sums at Wilks' edges agree with the theorem, but cross the level only at the ends of their teeth. A separate sum
/// gives those.
#[test]
fn an_edge_of_a_count_lies_at_the_end_of_its_tooth() {
    for (count, background, level, limit) in [(2, 3.2, "90%", 2.88), (0, 2.4, "95%", 1.56)] {
        let record = run(&format!(
            "parameters: {{s: {{range: [0, 80]}}}}
measurements: {{m: {{values: {{s + {background}: {{count: {count}}}}}}}}}
scans: {{s: {{over: s, levels: [{level}]}}}}"
        ));
        assert_ranges(&record.scans[0].intervals[0].ranges, &[[0.0, limit]], 0.015);
    }
}

/// At zero the curve of a modulus has two degrees of freedom, far beyond its highest level.
#[test]
fn a_curve_has_toys_at_its_bound_and_no_error_where_it_is_extrapolated() {
    let record = run("parameters: {r: {range: [0, 20]}, d: {range: [0, 360], unit: deg, periodic: true}}
measurements: {m: {values: {r * cos(d): 4 ± 1, r * sin(d): 0 ± 1}}}
scans: {r: {over: r, range: [0, 12], points: 25}}");
    let scan = &record.scans[0];
    assert_close(scan.p_value[0].unwrap().ln(), -8.0, 0.3);
    assert!(scan.p_value_error[0].is_some() && scan.p_value_error[24].is_none());
}

/// At r = 0 the phase `d` loses its effect, and Δχ² is half the squared sum of two Rayleigh variables. Quadrature gives the
/// data 1.92σ there, where Wilks' theorem gives 2.43σ.
#[test]
fn a_region_reaches_the_bound_at_which_a_phase_drops_out() {
    for seed in 1..=3 {
        let record = run(&format!(
            "parameters:
  g: {{range: [0, 180], unit: deg, periodic: true}}
  d: {{range: [0, 360], unit: deg, periodic: true}}
  r: {{range: [0, 1]}}
measurements:
  m:
    values:
      r * cos(d + g): -0.11 ± 0.05
      r * sin(d + g): -0.01 ± 0.05
      r * cos(d - g): 0.05 ± 0.05
      r * sin(d - g): 0.08 ± 0.05
scans: {{plane: {{over: [r, g], points: 21}}}}\nsettings: {{seed: {seed}}}"
        ));
        let plane = &record.scans[0];
        for p in &plane.p_value[..21] {
            assert_close(p.unwrap(), 0.0548, 0.011);
        }
        assert!(plane.contours[1].polygons.iter().flatten().any(|at| at[0] == 0.0));
    }
}

/// The length of twelve values has a non-central χ² distribution. At 1 it gives the data 1.80σ and at 0.5 1.95σ, where Wilks'
/// theorem gives 3.6σ and 4.1σ.
#[test]
fn an_open_window_grows_while_toys_accept_its_end() {
    let values = [1.5, -1.2, 0.8, 2.1, -1.7, 0.3, 1.1, -0.9, 1.9, -1.4, 0.6, 1.3];
    let rows: Vec<String> = values.iter().enumerate().map(|(k, y)| format!("'a[{k}]': {y} ± 1")).collect();
    let analysis = analysis(&format!(
        "parameters: {{a: {{size: 12}}}}\nquantities: {{r: 'sqrt(sum(a[k]^2, k, 0, 11))'}}
measurements: {{m: {{values: {{{}}}}}}}\nscans: {{r: {{over: r}}}}",
        rows.join(", ")
    ));
    let scanned = analysis.run().unwrap().scans[0].intervals[1].ranges[0].low;
    let predicted = analysis.predict(&["r"], &Keys::new()).unwrap().predictions[0].intervals[1].ranges[0].low;
    assert!(scanned < 0.5 && predicted < 0.5, "{scanned}, {predicted}");
}

/// The table is the parabola of 0.5 ± 1. Shifted toys would reach below its start, and give the limit 1.88.
#[test]
fn a_tabulated_likelihood_keeps_its_asymptotic_limit() {
    let record = run("parameters: {x: {range: [0, 4]}}\nsettings: {approximate_toys: true}
scans: {x: {over: x, levels: [90%]}}
measurements:
  m: {values: {x: {curve: {at: [0, 0.5, 1, 1.5, 2, 2.5, 3, 4], delta_chi2: [0.25, 0, 0.25, 1, 2.25, 4, 6.25, 12.25]}}}}");
    assert_eq!(record.scans[0].calibration, Some(CalibrationKind::Asymptotic));
    assert_close(record.scans[0].intervals[0].ranges[0].high, 0.5 + 1.645, 0.01);
}

/// The offset from Wilks' theorem grows from 0.13σ to 0.5σ across the inner half of this ring. Four million separate toys give
/// the p-value at (−1.425, 0), which is a point of the grid.
#[test]
fn the_hole_of_a_ring_has_the_p_values_of_toys() {
    for seed in 1..=3 {
        let record = run(&format!(
            "parameters: {{a: {{range: [-3, 3]}}, b: {{range: [-3, 3]}}}}\nsettings: {{seed: {seed}}}
measurements: {{m: {{values: {{(1 + a)^2 + b^2: 0.8 ± 0.3, b: 0.5 ± 0.8}}}}}}\nscans: {{plane: {{over: [a, b]}}}}"
        ));
        assert_close(record.scans[0].p_value[21 * 81 + 40].unwrap(), 0.0328, 0.006);
    }
}

/// The fit of a whole fraction has both signals at zero, where the fraction is 0/0. p is then the chance of the second count.
#[test]
fn a_fraction_is_tested_where_both_of_its_parts_vanish() {
    let record =
        run("parameters: {a: {range: [0, 40]}, b: {range: [0, 40]}}\nquantities: {share: a / (a + b)}
measurements: {m: {values: {a + 3: {count: 1}, b + 3: {count: 7}}}}
hypotheses: {whole: {fix: {share: 1}}}\nscans: {listed: {over: share, at: [0.5, 1]}}");
    for p in [record.hypotheses[0].p_value, record.scans[0].p_value[1]] {
        assert_close(p.unwrap(), Poisson::new(3.0).unwrap().sf(6), 1e-4);
    }
}

/// Separate toys exclude the phases from −43° to −9°, by at most 2.27σ.
#[test]
fn a_shallow_gap_is_not_taken_for_noise() {
    for seed in [1, 3, 9, 11] {
        let record = run(&format!(
            "parameters: {{p: {{range: [-180, 180], unit: deg, periodic: true}}}}\nsettings: {{seed: {seed}}}
measurements: {{m: {{values: {{p: 150 ± 70}}}}, n: {{values: {{p: -80 ± 80}}}}}}\nscans: {{p: {{over: p}}}}"
        ));
        assert_ranges(&record.scans[0].intervals[1].ranges, &[[-9.0, 317.0]], 3.0);
    }
}

/// The profile runs just above 1σ as far as its mirror solution. Quadrature gives only 0.85σ at 0.75.
#[test]
fn an_island_beside_a_flat_profile_is_found() {
    let record = run("parameters: {t: {range: [-6, 6]}}\nscans: {t: {over: t}}
measurements: {m: {values: {1.3293 * t^2: 0.7424 ± 1, 0.4196 * t: -0.8642 ± 1}}}");
    assert!(record.scans[0].intervals[0].ranges.iter().any(|range| (range.low..range.high).contains(&0.75)));
}
