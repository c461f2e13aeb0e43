//! The CKM fit with leptonic decays, its subsets, and new physics in mixing.

use super::expect::{assert_printed, assert_profiles, assert_profiles_with, assert_solution};
use super::{ask, ask_with, fit, shipped};
use crate::common::assert_close;

#[test]
fn the_extended_fit_and_its_subsets() {
    let record = shipped("ckm_extended");
    for (scan, chi2) in [
        ("tree", "5.014"),
        ("loop", "7.033"),
        ("angles", "7.257"),
        ("cp_conserving", "5.924"),
        ("cp_violating", "7.763"),
        ("apex", "19.384"),
    ] {
        assert_printed(record.scans[scan].chi2_min, chi2);
    }
    assert_profiles(
        "ckm_extended",
        "A 0.8406 +0.0102 -0.0102; rhobar 0.1706 +0.0057 -0.0057; etabar 0.3513 +0.0064 -0.0063",
    );
}

#[test]
fn rare_decays_are_predicted() {
    let table = "B_taunu 9.38e-5 +0.35e-5 -0.34e-5; Bs_mumu 3.694e-9 +0.125e-9 -0.108e-9; Bd_mumu 9.81e-11 +0.34e-11 -0.29e-11; \
        Kp_pinunu 8.50e-11 +0.38e-11 -0.37e-11; KL_pinunu 3.05e-11 +0.15e-11 -0.15e-11; D_munu 4.078e-4 +0.037e-4 -0.037e-4; \
        phi_s -0.03703 +0.00067 -0.00068";
    assert_profiles_with("include: [ckm, ckm_leptonic, ckm_phi_s]", "own.yaml --drop ckm_phi_s", table);
}

#[test]
fn the_sign_of_epsilon_k_rules_out_negative_etabar() {
    let record = ask("fit ckm --drop ckm_sin2beta,ckm_alpha,ckm_gamma");
    assert!(fit(&record).solutions.iter().all(|solution| solution.values["etabar"] > 0.0));
}

#[test]
fn new_physics_in_mixing() {
    let record = shipped("ckm_new_physics");
    assert_solution(
        record,
        "chi2 7.940; h_d 0.045; sigma_d 125.5; h_s 0.077; sigma_s 174.4; rhobar 0.147; etabar 0.378",
    );
    for (k, rise) in [2.175, 0.090, 2.336].into_iter().enumerate() {
        assert_close(record.scans["h_s"].delta_chi2[10 * k].unwrap(), rise, 1e-3);
    }
    // The reference follows the valley of smaller σ_d alone. That of larger σ_d is lower.
    let valley = ask_with(
        "include: [ckm_new_physics]\nparameters: {sigma_d: {range: [60, 126], unit: deg}}",
        "scan own.yaml h_d --at 0,0.1,0.2",
    );
    for (k, rise) in [0.862, 1.209, 7.361].into_iter().enumerate() {
        assert_close(valley.scans["h_d"].delta_chi2[k].unwrap(), rise, 1e-3);
        assert!(record.scans["h_d"].delta_chi2[10 * k].unwrap() < rise + 1e-3);
    }
    assert_close(record.hypotheses["standard_model"].delta_chi2.unwrap(), 16.179 - 7.940, 2e-3);
}

#[test]
fn the_theory_errors_of_2015_by_ball_and_cube() {
    for (volume, [a, rhobar]) in [("ball", [0.00893, 0.00607]), ("cube", [0.02873, 0.01332])] {
        let record = ask(&format!("fit ckm_2015_rfit --theory-errors nuisance --theory-volume {volume}"));
        let errors = &fit(&record).solutions[0].split_errors;
        for (ours, expected) in
            [(errors["A"].statistical, 0.00441), (errors["A"].theory, a), (errors["rhobar"].theory, rhobar)]
        {
            assert_close(ours / expected, 1.0, 0.02);
        }
    }
}
