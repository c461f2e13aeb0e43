//! Penguin over tree in D → ππ (arXiv:2312.10140).

use flavfit::Record;

use super::expect::{assert_printed, assert_sigmas, assert_solution};
use super::{ask, fit, ranges, shipped};
use crate::common::{assert_close, assert_ranges};

const CONFIGS: [&str; 2] = ["d_to_pipi", "d_to_pipi_future"];

#[track_caller]
fn assert_edges(record: &Record, scan: &str, expected: &[[f64; 2]], tolerance: f64) {
    assert_ranges(ranges(record, scan, 1), expected, tolerance);
}

#[test]
fn both_data_sets_have_two_exact_solutions() {
    for record in CONFIGS.map(shipped) {
        assert!(fit(record).chi2 < 1e-9 && fit(record).solutions.len() == 2);
        assert_solution(record, "delta_pm -136.59; delta_00 176.38");
        assert_solution(
            record,
            "delta_pm -43.41; delta_00 3.62; r_t 3.4317; cos_delta_t 0.0591; cos_delta_d -0.6816;
             r_pm 5.534; r_00 5.194; abs_sin_delta_pm 0.687; abs_sin_delta_00 0.063",
        );
        assert_edges(record, "r_t", &[[3.3713, 3.4938]], 1e-4);
        assert_edges(record, "cos_delta_t", &[[0.0343, 0.0839]], 1e-4);
        assert_edges(record, "cos_delta_d", &[[-0.6920, -0.6710]], 1e-4);
    }
}

#[test]
fn the_best_fit_obeys_the_closed_forms_of_the_paper() {
    // A branching fraction over its phase space, up to a common factor
    let reduced = |fraction: f64, [mass, lifetime]: [f64; 2], m1: f64, m2: f64| {
        let kallen = (mass.powi(2) - (m1 - m2).powi(2)) * (mass.powi(2) - (m1 + m2).powi(2));
        fraction * mass.powi(3) / (lifetime * kallen.sqrt())
    };
    // The masses in GeV and lifetimes in ps of the D mesons, and the masses of the pions.
    let d0 = [1.86484, 0.4103];
    let dp = [1.86966, 1.033];
    let charged = 0.13957039;
    let neutral = 0.1349768;
    // The modes π⁺π⁻, π⁰π⁰ and π⁺π⁰.
    let pm = reduced(1.454e-3, d0, charged, charged);
    let zz = reduced(8.26e-4, d0, neutral, neutral);
    let pz = reduced(1.247e-3, dp, charged, neutral);
    // The CP asymmetries of the two D⁰ modes, and the CKM factor that multiplies penguin over tree in them.
    let a_pm = 0.00232_f64;
    let a_00 = -0.0002_f64;
    let k = 6.1e-4;

    let r_t = (3.0 * (pm + zz) / pz - 2.0).sqrt();
    let cos_t = (4.5 * pm / pz - r_t * r_t - 1.0) / (2.0 * r_t);
    let cos_d = (pz - pm / 2.0 - zz) / (2.0 * pm * zz).sqrt();
    let ratio = (pm / (2.0 * zz)).sqrt();
    let r_00 = (a_00.powi(2) + (a_pm * ratio + a_00 * cos_d).powi(2) / (1.0 - cos_d * cos_d)).sqrt() / k;
    let r_pm = r_00 / ratio;

    let best = &fit(shipped("d_to_pipi")).solutions[0].values;
    for (name, value) in [
        ("r_t", r_t),
        ("cos_delta_t", cos_t),
        ("cos_delta_d", cos_d),
        ("r_00", r_00),
        ("r_pm", r_pm),
        ("abs_sin_delta_pm", a_pm / (k * r_pm)),
        ("abs_sin_delta_00", -a_00 / (k * r_00)),
    ] {
        assert_close(best[name], value, 1e-4);
    }
}

#[test]
fn current_data_give_their_intervals() {
    let record = shipped("d_to_pipi");
    assert_edges(record, "r_pm", &[[2.815, 19.750]], 0.002);
    assert_edges(record, "r_00", &[[2.641, 18.531]], 0.002);
    assert_edges(record, "abs_sin_delta_pm", &[[0.188, 1.0]], 5e-4);
    assert_edges(record, "abs_sin_delta_00", &[[0.0, 1.0]], 1e-9);
    assert_edges(record, "delta_pm", &[[-169.18, -10.82]], 0.01);
    assert_edges(record, "delta_00", &[[143.77, 396.23]], 0.01);
    let sine = &ranges(record, "abs_sin_delta_pm", 1)[0];
    assert!(!sine.low_at_limit && sine.high_at_limit);
}

#[test]
fn future_data_give_their_intervals() {
    let record = shipped("d_to_pipi_future");
    assert_edges(record, "r_pm", &[[4.205, 7.293]], 0.001);
    assert_edges(record, "r_00", &[[3.944, 6.843]], 0.001);
    assert_edges(record, "abs_sin_delta_pm", &[[0.524, 0.897]], 0.001);
    assert_edges(record, "abs_sin_delta_00", &[[0.0, 0.289]], 0.001);
    assert_edges(record, "delta_pm", &[[-148.38, -116.18], [-63.82, -31.62]], 0.01);
    assert_edges(record, "delta_00", &[[-16.77, 15.38], [164.62, 196.77]], 0.01);
}

#[test]
fn the_phase_has_a_plateau_where_the_penguin_vanishes() {
    for (record, expected) in CONFIGS.map(shipped).into_iter().zip(["14.47", "1098.5"]) {
        let scan = &record.scans["delta_pm"];
        let plateau: Vec<_> =
            scan.axes[0].iter().zip(&scan.delta_chi2).filter(|(at, _)| **at > 0.0).collect();
        assert_eq!(plateau.len(), 90);
        for (_, delta_chi2) in plateau {
            assert_printed(delta_chi2.unwrap(), expected);
        }
    }
}

#[test]
fn the_future_profile_stays_on_its_lower_branch() {
    let record = ask("scan d_to_pipi_future r_pm --at 40.55,45 --method wilks");
    assert_printed(record.scans["r_pm"].delta_chi2[0].unwrap(), "146.4");
    assert_printed(record.scans["r_pm"].delta_chi2[1].unwrap(), "167.2");
}

#[test]
fn the_benchmarks_have_their_significances() {
    let [current, future] = CONFIGS.map(shipped);
    assert_sigmas(
        current,
        "r_pm_1 2.701; r_pm_01 3.693; r_00_1 2.628; r_00_01 3.686; no_penguin 3.803;
         no_penguin_2_dof 3.38; large_Nc 29.6",
    );
    assert!(future.hypotheses.values().all(|test| test.sigma.unwrap() > 20.0));
}

// The asymmetries are linear in the complex penguin, so the exact distribution is χ² with two degrees of freedom.
#[test]
fn toys_count_two_degrees_of_freedom_for_no_penguin() {
    let record = ask("test d_to_pipi no_penguin --method plugin --toys 200000");
    let test = &record.hypotheses["no_penguin"];
    assert_close(test.p_value.unwrap(), f64::exp(-14.466 / 2.0), 3.0 * test.p_value_error.unwrap());
    assert_close(test.sigma.unwrap(), 3.38, 0.08);
}
