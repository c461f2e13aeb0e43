//! φ3 from B → D_CP K at Belle and Belle II (arXiv:2308.05048).

use flavfit::{Keys, Record};
use rand::SeedableRng;
use rand_distr::{Distribution, Poisson};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use super::expect::{assert_goodness, assert_printed, assert_sigmas, assert_solution};
use super::{ask, ask_with, fit, ranges, shipped};
use crate::common::{analysis, assert_close, assert_ranges, assert_warns, shared};

const WILKS_68: [[f64; 2]; 3] = [[8.718, 16.527], [84.729, 95.271], [163.473, 171.282]];
const WILKS_95: [[f64; 2]; 3] = [[5.322, 23.288], [79.958, 100.042], [156.712, 174.678]];

fn assert_wilks_results(record: &Record) {
    assert_goodness(record, "0.2245", 1);
    assert_printed(fit(record).p_value.unwrap(), "0.636");
    assert_eq!(fit(record).solutions.iter().filter(|solution| solution.chi2 < 10.0).count(), 4);
    for [phi3, delta] in [[12.33, 89.08], [89.08, 12.33], [90.92, 167.67], [167.67, 90.92]] {
        assert_solution(record, &format!("phi3 {phi3}; delta_B {delta}; r_B 0.3998"));
    }
    assert_ranges(ranges(record, "phi3", 1), &WILKS_68, 0.002);
    assert_ranges(ranges(record, "phi3", 2), &WILKS_95, 0.002);
    assert_ranges(ranges(record, "r_B", 1), &[[0.3223, 0.4646]], 1e-4);
    assert_ranges(ranges(record, "r_B", 2), &[[0.2190, 0.5213]], 1e-4);

    assert_printed(record.hypotheses["no_interference"].delta_chi2.unwrap(), "20.693");
    assert_printed(record.hypotheses["world_average"].delta_chi2.unwrap(), "7.698");
    assert_sigmas(record, "no_interference 4.55; world_average 1.94");
    assert_warns(record, "no_interference");
}

#[test]
fn the_shipped_config_gives_the_wilks_results() {
    assert_wilks_results(shipped("belle_glw"));
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_reference_config_runs_as_it_stands() {
    let shared = shared();
    let text = std::fs::read_to_string(shared.join("examples/glw.yaml")).unwrap();
    assert_wilks_results(&ask_with(&text, "run own.yaml --method wilks"));
}

#[test]
fn the_two_phases_can_be_exchanged() {
    let record = shipped("belle_glw");
    assert_ranges(ranges(record, "delta_B", 1), &WILKS_68, 0.002);
    assert_ranges(ranges(record, "delta_B", 2), &WILKS_95, 0.002);
    let plane = &record.scans["phi3_delta_B"];
    let n = plane.axes[0].len();
    for k in 0..n * n {
        assert_close(plane.delta_chi2[k].unwrap(), plane.delta_chi2[k % n * n + k / n].unwrap(), 1e-5);
    }
    assert_eq!(plane.contours[1].polygons.len(), 4);
}

#[test]
fn a_whole_turn_of_phi3_has_eight_solutions() {
    let yaml = "{include: [<built-in>/belle_glw.yaml], parameters: {phi3: {range: [0, 360], unit: deg, periodic: true}}}";
    let record = ask_with(yaml, "fit own.yaml");
    assert_eq!(fit(&record).solutions.len(), 8);
    assert_solution(&record, "phi3 192.33; delta_B 269.08");
}

#[test]
fn the_world_average_predicts_too_low_a_ratio() {
    let record = ask("fit belle_glw --set phi3=65.9,r_B=0.0994,delta_B=127.7");
    assert_solution(&record, "R_plus 0.960");
    assert_printed(fit(&record).pulls[0].pull, "2.30");
}

#[test]
fn the_asymmetries_have_their_significances() {
    let table = "equal_asymmetries 3.55; no_A_plus 2.10; no_A_minus 2.91";
    assert_sigmas(shipped("belle_glw_asymmetries"), table);
}

#[test]
fn toys_give_the_published_edges_that_wilks_misses() {
    let record = shipped("belle_glw_toys");
    assert_close(ranges(record, "phi3", 2)[0].high, 22.0, 0.3);
    assert_close(ranges(record, "r_B", 2)[0].low, 0.241, 0.003);
}

// The reference edges are good to 0.1° and 0.002, and ours have Monte Carlo errors of 0.03° and 0.0004.
#[test]
fn global_toy_fits_give_their_intervals() {
    let record = shipped("belle_glw_toys");
    assert_ranges(ranges(record, "phi3", 1), &[[8.7, 16.5], [85.7, 94.3], [163.5, 171.3]], 0.2);
    assert_ranges(ranges(record, "phi3", 2), &[[5.95, 22.1], [80.55, 99.45], [157.9, 174.05]], 0.2);
    assert_ranges(ranges(record, "r_B", 1), &[[0.322, 0.464]], 0.003);
    assert_ranges(ranges(record, "r_B", 2), &[[0.242, 0.521]], 0.003);
    for scan in record.scans.values() {
        let toys = scan.toys.as_ref().unwrap();
        assert!(toys.failed == 0 && toys.miss_rate.unwrap() < 1e-3, "{:?}", toys.miss_rate);
    }
}

#[test]
fn local_toy_fits_give_their_intervals() {
    let record = ask("scan belle_glw_toys phi3 --toy-fits local --range 0:96 --points 49");
    assert_ranges(ranges(&record, "phi3", 1), &[[8.7, 16.5], [84.75, 95.25]], 0.2);
    assert_ranges(ranges(&record, "phi3", 2), &[[5.35, 22.15], [80.1, 96.0]], 0.2);
    let record = ask("scan belle_glw_toys r_B --toy-fits local --range 0.2:0.56 --points 19");
    assert_ranges(ranges(&record, "r_B", 1), &[[0.323, 0.464]], 0.003);
    assert_ranges(ranges(&record, "r_B", 2), &[[0.242, 0.522]], 0.003);
}

/// The p-value of toys at one point, and its error.
fn toy_p_value(point: &str, toy_fits: &str) -> (f64, f64) {
    let record =
        ask(&format!("test belle_glw --fix {point} --method plugin --toys 50000 --toy-fits {toy_fits}"));
    let test = &record.hypotheses[0];
    (test.p_value.unwrap(), test.p_value_error.unwrap())
}

#[test]
fn p_values_agree_within_their_monte_carlo_errors() {
    // Δχ², and p from Wilks; then p and its error from local and from global toy fits. The local value at 5° is
    // that of the separate fit in docs/results.md, which keeps the bound on φ3.
    for (point, delta_chi2, wilks, local, global) in [
        ("phi3=5", "4.395", "0.0361", (0.0312, 3e-4), (0.0195, 2e-4)),
        ("phi3=22", "3.502", "0.0613", (0.0482, 5e-4), (0.0480, 3e-4)),
        ("phi3=45", "7.013", "0.0081", (0.0035, 1e-4), (0.0035, 1e-4)),
        ("phi3=84.5", "1.105", "0.2931", (0.291, 1e-3), (0.2150, 5e-4)),
        ("r_B=0.241", "3.308", "0.0690", (0.0446, 5e-4), (0.0441, 3e-4)),
    ] {
        let record = ask(&format!("test belle_glw --fix {point} --method wilks"));
        assert_printed(record.hypotheses[0].delta_chi2.unwrap(), delta_chi2);
        assert_printed(record.hypotheses[0].p_value.unwrap(), wilks);
        for (toy_fits, (expected, its_error)) in [("local", local), ("global", global)] {
            let (p, error) = toy_p_value(point, toy_fits);
            assert_close(p, expected, 3.0 * error.hypot(its_error));
        }
    }
}

// Through zero, a local fit can slide to the mirror image of a solution. A bound there stops it.
#[test]
fn local_toy_fits_at_five_degrees_depend_on_whether_phi3_may_pass_zero() {
    let unbounded = include_str!("../../../configs/belle_glw.yaml").replacen("[0, 180]", "[-90, 180]", 1);
    let keys = Keys::new().set("fix", json!({"phi3": 5})).set("method", "plugin").set("toys", 50_000);
    let record = analysis(&unbounded).test(Some("h"), &keys.set("toy_fits", "local")).unwrap();
    let test = &record.hypotheses["h"];
    assert_close(test.p_value.unwrap(), 0.0355, 3.0 * test.p_value_error.unwrap().hypot(4e-4));
}

#[test]
fn toys_lower_the_significance_of_interference_to_four_sigma() {
    let test = &shipped("belle_glw_toys").hypotheses["no_interference"];
    assert_close(test.p_value.unwrap(), 7.30e-5, 3.0 * test.p_value_error.unwrap().hypot(0.02e-5));
    assert_close(test.sigma.unwrap(), 3.96, 0.1);
}

#[test]
fn the_yields_give_the_ratios() {
    let record = shipped("belle_yields");
    assert_goodness(record, "1.176", 3);
    assert_solution(record, "R_plus 1.164 ± 0.082; R_minus 1.145 ± 0.078");
}

/// The D modes: a name, the ratio as a formula, and the true ratio, B → D π yield and B → D K asymmetry.
const MODES: [(&str, &str, f64, f64, f64); 3] = [
    ("Kpi", "R_Kpi", 0.074, 60_000.0, -0.01),
    ("KK", "R_Kpi * R_plus", 0.074 * 1.16, 5_500.0, 0.125),
    ("KSpi0", "R_Kpi * R_minus", 0.074 * 1.15, 6_500.0, -0.167),
];

/// The experiments: a name, the sample's size, the efficiency ratio, and the kaon efficiency and fake rate
/// for B+ and B−.
const SAMPLES: [(&str, f64, f64, [[f64; 2]; 2]); 2] = [
    ("belle", 1.0, 0.975, [[0.834, 0.077], [0.843, 0.082]]),
    ("belle2", 0.25, 1.0, [[0.796, 0.072], [0.789, 0.087]]),
];

/// Fits the 24 counts that `observe` makes of their true means.
fn fit_counts(mut observe: impl FnMut(f64) -> f64) -> Record {
    let mut parameters =
        "R_Kpi: {range: [0, 1]}, R_plus: {range: [0, 4]}, R_minus: {range: [0, 4]}".to_owned();
    let mut values = String::new();
    for (mode, ratio, true_ratio, true_yield, asymmetry) in MODES {
        parameters += &format!(", A_{mode}: {{range: [-1, 1]}}");
        for (sample, size, efficiency_ratio, identification) in SAMPLES {
            let n = format!("N_{mode}_{sample}");
            parameters += &format!(", {n}: {{range: [0, 1e5]}}");
            for ((q, charge), [efficiency, fake]) in
                [(1.0, "plus"), (-1.0, "minus")].into_iter().zip(identification)
            {
                let pions = size * true_yield / 2.0;
                let kaons = pions * true_ratio * efficiency_ratio * (1.0 - q * asymmetry);
                let kaon_like = efficiency * kaons + fake * pions;
                for (class, mean) in [("kaon", kaon_like), ("pion", kaons + pions - kaon_like)] {
                    values += &format!(
                        "{{name: {n}_{charge}_{class}, count: {}, formula: 'glw_{class}_like(\
                         glw_charge_yield({q}, {n} * {ratio} * {efficiency_ratio}, A_{mode}), \
                         glw_charge_yield({q}, {n}, 0), {sample}_efficiency_{charge}, {sample}_fake_{charge})'}}, ",
                        observe(mean)
                    );
                }
            }
        }
    }
    let yaml = format!(
        "{{include: [belle_pid], parameters: {{{parameters}}}, measurements: {{counts: {{values: [{values}]}}}}}}"
    );
    ask_with(&yaml, "fit own.yaml")
}

#[test]
fn simulated_counts_give_back_their_asymmetries_and_ratios() {
    let truth = [("R_Kpi", 0.074), ("R_plus", 1.16), ("R_minus", 1.15), ("A_KK", 0.125), ("A_KSpi0", -0.167)];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let drawn = fit_counts(|mean| Poisson::new(mean).unwrap().sample(&mut random));
    // Means that are merely rounded must give the truth to a small part of its error.
    for (record, errors) in [(fit_counts(f64::round), 0.05), (drawn, 3.0)] {
        let best = &fit(&record).solutions[0];
        assert!(best.errors["A_KK"] < 0.1, "{:?}", best.errors);
        assert!(fit(&record).p_value.unwrap() > 0.01);
        for (name, value) in truth {
            assert_close(best.values[name], value, errors * best.errors[name]);
        }
    }
}
