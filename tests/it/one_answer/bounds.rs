//! Bounds, sides and degrees of freedom that only the fitted model shows.

use super::{UPPER_EDGE, assert_gives, number, ran};
use crate::common::{
    assert_close, assert_ranges, assert_says, flavfit, folder_with, has_warning, run_line, run_wilks,
};

/// CLs is Φ(x − μ)/Φ(x), with x = −1.5 and μ = c².
#[test]
fn a_square_is_a_bounded_signal() {
    let line = "scan bounded_signal.yaml c --range=-2.5:2.5 --points 21 --method asymptotic_cls --levels 95%";
    assert_gives(line, UPPER_EDGE, 1.10107, 0.003);
}

#[test]
fn a_constraint_sets_the_side_of_a_test_as_a_range_does() {
    let line = "test side_of_constraint.yaml --fix mu=1 --sides 1 --method wilks";
    assert_gives(line, "hypotheses/*/sigma", 3.0, 1e-3);
}

/// Δχ² is 0.2²/0.1² + 0.2²/0.11², for one degree of freedom.
#[test]
fn an_equality_leaves_two_names_one_degree_of_freedom() {
    assert_gives("test tied_names.yaml h --method wilks", "hypotheses/*/p_value", 0.006_873_3, 1e-6);
}

#[test]
fn a_band_in_a_plane_has_one_degree_of_freedom() {
    assert_gives("scan band_in_plane.yaml band --method wilks", "scans/*/dof", 1.0, 0.0);
}

/// There are two bins and an auxiliary value, less two parameters.
#[test]
fn a_replaced_nuisance_parameter_keeps_its_auxiliary_value() {
    assert_gives("fit replaced_nuisance.yaml", "fit/ndof", 1.0, 0.0);
}

/// With `a` held at zero by the constraint, the product has no error there, and is still easy to move.
#[test]
fn a_quantity_that_a_constraint_holds_has_the_results_that_a_range_gives() {
    let record = |a: &str, constraints: &str| {
        run_wilks(&format!(
            "parameters: {{a: {{range: {a}}}, b: {{}}}}\nquantities: {{q: a * b}}\nconstraints: {{{constraints}}}
measurements: {{m: {{values: {{a + b: 2 ± 0.2, b: 2.3 ± 0.2}}}}}}\nscans: {{q: {{over: q}}}}"
        ))
    };
    let by_range = record("[0, 4]", "");
    let by_constraint = record("[-4, 4]", "positive: a + a^3 >= 0");
    let expected = &by_range.scans["q"].intervals[0].ranges[0];
    assert_ranges(&by_constraint.scans["q"].intervals[0].ranges, &[[expected.low, expected.high]], 1e-3);
    assert!(!by_constraint.fit.unwrap().solutions[0].errors.contains_key("q"));
}

/// pyhf gives 40.25, once the bound is wider than its default of 10.
#[test]
fn a_limit_beyond_a_bound_names_that_bound() {
    let flags = "mu --range 0:100 --method asymptotic_cls --levels 95%";
    assert_says(&ran(&format!("scan limit_past_bound.json {flags}")), 2, "lies beyond its bound at 10");

    let workspace = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/one_answer/limit_past_bound.json");
    let config =
        format!("parameters: {{mu: {{range: [0, 100]}}}}\nmeasurements: {{m: {{workspace: '{workspace}'}}}}");
    let folder = folder_with(&config);
    assert_gives(
        &format!("scan {} {flags}", folder.path().join("my.yaml").display()),
        UPPER_EDGE,
        40.25,
        0.05,
    );

    let within =
        flavfit(folder.path(), &["scan", workspace, "mu", "--method", "asymptotic_cls", "--no-plots"]);
    assert!(within.out.contains("past the bound at 10"), "{}", within.out);
}

#[test]
fn a_square_is_tested_at_zero_beside_a_constraint() {
    let record = run_wilks(
        "
parameters: {x: {range: [-2, 2]}, y: {range: [-2, 2]}}
quantities: {square: x^2, least: 'min(x^2, y)', cosine: cos(3 * x)}
constraints: {sum: x + y <= 1}
measurements: {m: {values: {x: 0.44 ± 0.3, y: 1.02 ± 0.1}}}
hypotheses: {square: {fix: {square: 0}}, least: {fix: {least: 0}}, cosine: {fix: {cosine: 1}}}",
    );
    let expected = (0.44_f64 / 0.3).powi(2) + 0.2 * 0.2 - 0.46 * 0.46 / 0.1;
    for test in record.hypotheses.values() {
        assert_close(test.delta_chi2.unwrap(), expected, 2e-3);
    }
}

#[test]
fn a_name_that_is_level_around_the_best_fit_still_has_its_degree_of_freedom() {
    let record = run_wilks(
        "
parameters: {x: {}, y: {}}
quantities: {raised: 'max(x, 0.6)'}
measurements: {m: {values: {x: 0.5 ± 0.1, y: 0.2 ± 0.1}}}
hypotheses: {point: {fix: {raised: 0.7, y: 0}}}",
    );
    assert_eq!(record.hypotheses["point"].dof, 2);
}

/// Both ratios lie within ±1, however close to 0/0 a fit goes.
#[test]
fn a_ratio_takes_no_impossible_value_where_its_divisor_vanishes() {
    let record = run_wilks(
        "
parameters: {s: {range: [0, 5]}, d: {}}
quantities: {ratio: d / s, share: abs(d) / (abs(d) + abs(s - 0.1))}
constraints: {physical: -s <= d <= s}
measurements: {m: {values: {s: 0.15 ± 0.1, d: 0.05 ± 0.1}}}
hypotheses: {beyond: {fix: {ratio: 1.5}}, negative: {fix: {share: -0.1}}, edge: {fix: {ratio: 1}}}",
    );
    assert_eq!(record.hypotheses["beyond"].delta_chi2, None);
    assert_eq!(record.hypotheses["negative"].delta_chi2, None);
    assert_close(record.hypotheses["edge"].delta_chi2.unwrap(), 0.5, 1e-4);
}

#[test]
fn a_vanishing_modulus_frees_no_ratio_and_no_phase_from_a_constraint() {
    let record = run_wilks(
        "
parameters: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}
quantities: {ratio: y / x, phase: 'atan2(y, x)'}
constraints: {smaller: y^2 <= x^2, right: x + y >= 0}
measurements: {m: {values: {x: 0.15 ± 0.1, y: 0.05 ± 0.1}}}
hypotheses: {ratio: {fix: {ratio: 2}}, phase: {fix: {phase: -2.4}}, edge: {fix: {ratio: -1}}}",
    );
    assert_eq!(record.hypotheses["ratio"].delta_chi2, None);
    assert_eq!(record.hypotheses["phase"].delta_chi2, None);
    assert_close(record.hypotheses["edge"].delta_chi2.unwrap(), 2.0, 1e-3);
}

#[test]
fn a_band_whose_width_is_the_range_of_a_nuisance_parameter_has_one_degree_of_freedom() {
    let record = run_wilks(
        "
parameters: {a: {}, b: {}, h: {range: [-0.5, 0.5]}}
measurements: {m: {values: {a - b + h: -1.5 ± 0.4}}}
hypotheses: {origin: {fix: {a: 0, b: 0}}}",
    );
    assert_close(record.hypotheses["origin"].sigma.unwrap(), 2.5, 1e-4);
}

/// Both pairs lie outside the circle. A fit ends on either side of it by chance, and these two once did so on each.
#[test]
fn a_root_that_vanishes_on_a_constraint_is_zero() {
    for values in ["a: 0.9746 ± 0.0003, b: 0.2250 ± 0.0008", "a: -1.23 ± 0.41, b: -0.77 ± 0.27"] {
        let record = run_wilks(&format!(
            "
parameters: {{a: {{}}, b: {{}}}}
quantities: {{rest: sqrt(1 - a^2 - b^2)}}
constraints: {{unitarity: a^2 + b^2 <= 1}}
measurements: {{m: {{values: {{{values}}}}}}}
scans: {{rest: {{over: rest}}}}"
        ));
        assert_eq!(record.fit.unwrap().solutions[0].values["rest"], 0.0);
        let range = &record.scans["rest"].intervals[0].ranges[0];
        assert_eq!((range.low, range.low_at_limit, range.best), (0.0, true, Some(0.0)));
    }
}

#[test]
fn a_square_and_a_modulus_at_zero_are_zero_but_a_jump_there_is_not() {
    let record = run_wilks(
        "
parameters: {g: {range: [-5, 5]}, b: {range: [0, 100]}}
quantities: {signal: 10 * g^2, size: abs(g), jump: 'if(g > 1e-10, 100, 1)'}
measurements: {m: {values: {signal + b: {count: 20}, 4 * b: {count: 100}}}}
scans: {size: {over: size}}",
    );
    let values = &record.fit.as_ref().unwrap().solutions[0].values;
    assert_eq!([values["signal"], values["size"], values["jump"]], [0.0, 0.0, 1.0]);
    assert_eq!(record.scans["size"].intervals[0].ranges[0].best, Some(0.0));
}

/// However it is confined, `h` moves a prediction by a small part of its error, so the region is a closed one.
#[test]
fn a_parameter_without_room_takes_no_degree_of_freedom() {
    for (parameter, term, constraints) in [
        ("{range: [-0.01, 0.01]}", "h", "{}"),
        ("{}", "h", "{small: h^2 <= 0.0001}"),
        ("{range: [0, 360], unit: deg, periodic: true}", "0.01 * cos(h)", "{}"),
        ("{}", "0.01 * tanh(h)", "{}"),
    ] {
        let record = run_wilks(&format!(
            "
parameters: {{x: {{}}, y: {{}}, h: {parameter}}}
constraints: {constraints}
measurements: {{m: {{values: {{x: 1 ± 0.5, y + {term}: 1 ± 0.5}}}}}}
hypotheses: {{origin: {{fix: {{x: 0, y: 0}}}}}}"
        ));
        assert_eq!(record.hypotheses["origin"].dof, 2, "{parameter} {term}");
    }
}

#[test]
fn a_parameter_with_room_makes_a_band() {
    let record = run_wilks(
        "
parameters: {x: {}, y: {}, h: {range: [-10, 10]}}
measurements: {m: {values: {x: 1 ± 0.5, y + h: 1 ± 0.5}}}
hypotheses: {origin: {fix: {x: 0, y: 0}}}",
    );
    assert_close(record.hypotheses["origin"].sigma.unwrap(), 2.0, 1e-6);
}

/// The two differ by 1.99 ± 0.5·√2 at the least.
#[test]
fn a_parameter_without_room_cannot_reconcile_two_sets() {
    let dir = folder_with(
        "
parameters: {x: {range: [-5, 5]}, h: {range: [-0.01, 0.01]}}
measurements: {a: {values: {x: 1 ± 0.5}}, b: {values: {x + h: 3 ± 0.5}}}",
    );
    let record = run_line(&dir, "compare my.yaml a b").json();
    assert_close(record["comparison"]["sigma"].as_f64().unwrap(), 1.99 * 2_f64.sqrt(), 1e-5);
}

#[test]
fn a_plane_of_tied_names_is_refused() {
    let dir = folder_with(
        "
parameters: {a: {range: [0, 1]}, b: {range: [0, 1]}}
quantities: {square: a^2}
constraints: {whole: a + b == 1}
measurements: {m: {values: {a: 0.62 ± 0.05, b: 0.35 ± 0.05}}}",
    );
    for names in ["a b", "a square"] {
        assert_says(&run_line(&dir, &format!("scan my.yaml {names}")), 2, "determine each other");
    }
}

#[test]
fn the_place_of_a_step_is_a_degree_of_freedom() {
    let record = run_wilks(
        "
parameters: {height: {}, place: {range: [0, 4]}}
measurements:
  m:
    values:
      if(1 > place, height, 0): 0 ± 0.05
      if(2 > place, height, 0): 1 ± 0.05
      if(3 > place, height, 0): 1 ± 0.05
hypotheses: {point: {fix: {height: 0.9, place: 1.5}}}",
    );
    assert_eq!(record.hypotheses["point"].dof, 2);
}

#[test]
fn a_point_beyond_the_end_of_a_band_is_not_asymptotic() {
    for (parameter, term) in [("{}", "k^2"), ("{range: [0, 100]}", "k")] {
        let dir = folder_with(&format!(
            "
parameters: {{x: {{}}, y: {{}}, k: {parameter}}}
measurements: {{m: {{values: {{x: 1 ± 0.5, y + {term}: 2 ± 0.5}}}}}}"
        ));
        for (y, is_beyond) in [(3, true), (-3, false)] {
            let record = run_line(&dir, &format!("test my.yaml --fix x=2 --fix y={y} --method wilks")).json();
            assert_eq!(has_warning(&record, "not_asymptotic"), is_beyond, "{term} at {y}");
        }
    }
}

#[test]
fn a_one_sided_test_of_a_modulus_at_zero_is_not_asymptotic() {
    let dir = folder_with(
        "
parameters: {x: {}, y: {}, s: {range: [0, 9]}}
quantities: {size: sqrt(x^2 + y^2), square: x^2 + y^2, sum: 2 * s}
measurements: {m: {values: {x: 2 ± 1, y: 2 ± 1, s: 2 ± 1}}}",
    );
    for (name, is_vertex) in [("size", true), ("square", true), ("sum", false)] {
        let record = run_line(&dir, &format!("test my.yaml --fix {name}=0 --sides 1 --method wilks")).json();
        assert_eq!(has_warning(&record, "not_asymptotic"), is_vertex, "{name}");
    }
}

/// No value predicts the third fraction, but it has all the room that the equality needs.
#[test]
fn a_parameter_may_have_room_through_an_equality() {
    let dir = folder_with(
        "
parameters: {rate: {}, f0: {range: [0, 1]}, f1: {range: [0, 1]}, f2: {range: [0, 1]}}
constraints: {whole: f0 + f1 + f2 == 1}
measurements:
  a: {values: {rate: 10 ± 0.6, f0: 0.5 ± 0.04}}
  b: {values: {rate: 13 ± 0.8, f1: 0.2 ± 0.04}}",
    );
    let test = run_line(&dir, "test my.yaml --fix f0=0.4 --fix f1=0.3 --only a").json();
    assert_close(number(&test, "hypotheses/*/sigma"), 2.5, 1e-4);
    assert_close(number(&run_line(&dir, "compare my.yaml a b").json(), "comparison/sigma"), 3.0, 1e-4);
}

#[test]
fn a_ring_that_has_shrunk_to_its_centre_has_one_degree_of_freedom() {
    let record = run_wilks(
        "
parameters: {re: {}, im: {}}
measurements: {m: {values: {re^2 + im^2: 0 ± 0.1}}}
hypotheses: {point: {fix: {re: 0.5, im: 0.2}}}",
    );
    assert_close(record.hypotheses["point"].sigma.unwrap(), 2.9, 1e-6);
}

#[test]
fn a_bound_that_two_constraints_imply_is_as_sharp_as_a_range() {
    let record = run_wilks(
        "
parameters: {s: {}, b: {}, n: {}}
constraints: {total: n == s + b, physical: n >= b}
measurements: {m: {values: {n: 18 ± 4, b: 20 ± 3}}}
scans: {s: {over: s}}",
    );
    let ranges = &record.scans["s"].intervals[0].ranges;
    assert_ranges(ranges, &[[0.0, 29_f64.sqrt() - 2.0]], 1e-3);
    assert_eq!((ranges[0].low, ranges[0].best), (0.0, Some(0.0)));
}

/// The rest is the third fraction, whose Δχ² is ((r + 0.04)/0.05)² − 0.64.
#[test]
fn a_quantity_that_an_equality_ties_to_a_bound_has_its_interval() {
    let record = run_wilks(
        "
parameters: {f1: {range: [0, 1]}, f2: {range: [0, 1]}, f3: {range: [0, 1]}}
quantities: {rest: 1 - f1 - f2}
constraints: {whole: f1 + f2 + f3 == 1}
measurements: {m: {values: {f1: 0.62 ± 0.03, f2: 0.42 ± 0.04}}}
scans: {rest: {over: rest}}",
    );
    assert_ranges(&record.scans["rest"].intervals[0].ranges, &[[0.0, 0.05 * 1.64_f64.sqrt() - 0.04]], 1e-5);
}

#[test]
fn the_interval_of_an_angle_at_the_end_of_its_period_holds_its_value() {
    let record = run_wilks(
        "
parameters: {phi: {range: [0, 360], unit: deg, periodic: true}}
constraints: {upper: sin(phi) >= 0}
measurements: {m: {values: {phi: -3 ± 4}}}",
    );
    let best = &record.fit.unwrap().solutions[0];
    assert_close(best.intervals["phi"].high - best.values["phi"], 2.0, 0.02);
}
