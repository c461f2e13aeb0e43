//! Topological amplitudes of two-body D decays (hep-ph/0202254).

use flavfit::Record;

use super::expect::{assert_goodness, assert_printed, assert_profiles_with, assert_solution};
use super::{SEEDS, ask, ask_with, fit, ranges, shipped};
use crate::common::{assert_close, assert_ranges};

/// χ², T, and the modulus and phase of C, E and A, for the twin with Im C < 0.
type Minimum = [f64; 8];

const MINIMA_2000: [Minimum; 3] = [
    [0.005, 2.681, 1.949, -151.0, 1.598, 114.4, 1.020, -68.7],
    [0.689, 1.137, 1.981, -138.5, 1.558, -45.3, 1.885, -29.3],
    [11.044, 1.216, 2.070, -142.0, 1.537, -50.7, 1.400, 83.0],
];
const MINIMA_2026: [Minimum; 3] = [
    [0.399, 2.988, 2.407, -152.5, 1.399, 122.3, 0.319, 3.7],
    [60.605, 1.241, 2.235, -145.5, 1.572, -53.6, 2.004, -26.0],
    [336.468, 2.263, 2.774, -150.9, 0.986, -85.1, 1.235, 68.0],
];

/// The solutions are these minima and their mirror twins, and no others.
#[track_caller]
fn assert_minima(record: &Record, minima: [Minimum; 3]) {
    let solutions = &fit(record).solutions;
    assert_eq!((solutions.len(), fit(record).ndof), (6, 1), "seed {}", record.seed);
    for (twins, [chi2, t, c, arg_c, e, arg_e, a, arg_a]) in solutions.chunks(2).zip(minima) {
        let mirror = |k: usize| -twins[k].values["delta_C"].signum();
        assert!(mirror(0) != mirror(1));
        for (k, twin) in twins.iter().enumerate() {
            assert_close(twin.chi2, chi2, f64::max(0.005, 1e-3 * chi2));
            for (name, modulus) in [("T", t), ("C", c), ("E", e), ("A", a)] {
                assert_close(twin.values[name], modulus, 0.001);
            }
            for (name, phase) in [("delta_C", arg_c), ("delta_E", arg_e), ("delta_A", arg_a)] {
                assert_close(twin.values[name], mirror(k) * phase, 0.1);
            }
        }
    }
}

#[test]
fn every_seed_finds_the_three_minima_and_their_mirrors() {
    for seed in SEEDS {
        assert_minima(&ask(&format!("fit d_topologies --seed {seed}")), MINIMA_2026);
        assert_minima(&ask(&format!("fit d_topologies_2002 --seed {seed}")), MINIMA_2000);
    }
}

#[test]
fn every_seed_finds_both_pieces_of_the_interval_of_t() {
    for seed in SEEDS {
        let record = ask(&format!("scan d_topologies_2002 T --seed {seed} --method wilks"));
        assert_ranges(ranges(&record, "T", 1), &[[1.044, 1.232], [2.523, 2.827]], 0.001);
    }
}

#[test]
fn the_mixing_angle_changes_the_order_of_the_minima() {
    let minima = [
        [0.008, 1.173, 2.033, -140.2, 1.542, -47.5, 1.971, -31.3],
        [0.029, 2.726, 2.029, -151.3, 1.548, 115.5, 0.981, -63.8],
        [8.794, 1.363, 2.188, -144.3, 1.459, -56.1, 1.520, 77.0],
    ];
    assert_minima(&ask("fit d_topologies_2002 --set phi=39.3"), minima);
    let minima = [
        [0.085, 1.352, 2.262, -144.6, 1.515, -56.1, 1.921, -24.9],
        [9.558, 2.971, 2.302, -152.6, 1.491, 121.4, 0.192, 35.2],
        [622.880, 2.088, 2.641, -150.2, 1.121, -78.8, 1.249, 71.8],
    ];
    assert_minima(&ask("fit d_topologies --set phi=35.264"), minima);

    let free =
        ask_with("{include: [d_topologies], parameters: {phi: {range: [0, 90], unit: deg}}}", "fit own.yaml");
    assert_solution(&free, "chi2 0.0000; T 2.989; phi 40.20");
    assert_solution(&free, "chi2 0.0000; T 1.355; phi 35.12");
}

#[test]
fn the_other_data_sets_have_their_minima() {
    let minima = [
        [0.596, 2.974, 2.500, -151.5, 1.480, 121.7, 0.377, 30.9],
        [28.600, 1.224, 2.331, -149.3, 1.636, -56.9, 1.990, -27.7],
        [252.463, 2.217, 2.932, -153.2, 1.048, -84.6, 1.310, 66.6],
    ];
    let yaml = "{include: [topo_pp, d_pp_2026_ks], settings: {solution_window: 1000}}";
    assert_minima(&ask_with(yaml, "fit own.yaml"), minima);
    let older = ask_with("include: [topo_pp, d_pp_1998]", "fit own.yaml --set phi=35.264");
    assert_solution(&older, "A 1.148; delta_A -68.0");
}

#[test]
fn the_best_branch_has_its_profile_intervals() {
    let branch = |config| {
        format!(
            "{{include: [{config}], parameters: {{T: {{range: [2, 5]}}, delta_C: {{range: [-180, 0], unit: deg}}}}}}"
        )
    };
    assert_profiles_with(
        &branch("d_topologies_2002"),
        "own.yaml",
        "T 2.681 +0.146 -0.157; C 1.949 +0.133 -0.143; delta_C -151.03 +2.88 -2.74; E 1.598 +0.122 -0.132;
         delta_E 114.40 +4.22 -4.43; A 1.020 +0.401 -0.596; delta_A -68.7 +11.5 -17.0",
    );
    let record = assert_profiles_with(
        &branch("d_topologies"),
        "own.yaml",
        "T 2.988 +0.017 -0.017; C 2.407 +0.024 -0.025; delta_C -152.52 +0.36 -0.36; E 1.399 +0.028 -0.029;
         delta_E 122.32 +0.71 -0.70; A 0.319 +0.014 -0.013; delta_A 3.7 +10.9 -11.4",
    );
    assert_printed(fit(&record).p_value.unwrap(), "0.53");
}

#[test]
fn the_vp_fits_have_their_solutions() {
    let kst_pi = shipped("d_topologies_kst_pi");
    assert_goodness(kst_pi, "0.000000", 0);
    assert_solution(kst_pi, "TV 1.860; CP 1.493; delta_CP -154.7; EP 1.595; delta_EP 105.3");
    assert_solution(kst_pi, "TV 1.860; CP 2.573; delta_CP -169.5; EP 1.595; delta_EP -105.3");
    let rescaled = shipped("d_topologies_kst_pi_rescaled");
    assert_solution(rescaled, "TV 1.779; CP 1.491; delta_CP -152.9; EP 1.398; delta_EP 97.6");

    let real = shipped("d_topologies_k_rho_real");
    assert_solution(real, "chi2 0.125; TP 1.236; CV 0.240; EV 1.612");
    assert_solution(real, "chi2 0.125; TP 3.089; CV -1.612; EV -0.240");
    assert_solution(
        shipped("d_topologies_k_rho"),
        "chi2 0.125; TP 2.277; CV 1.103; delta_CV -147.2; delta_EV -74.2",
    );
    assert_solution(shipped("d_topologies_annihilation"), "A_sum 0.454 ± 0.089; A_difference 0.201 ± 0.086");
}

/// The paper's sets of K ρ amplitudes, as flags.
const SET_I: &str = "--set TP=1.20,CV=0.21,delta_CV=0,EV=1.56,delta_EV=0";
const SET_II: &str = "--set TP=2.24,CV=1.07,delta_CV=-148,delta_EV=-72";

#[test]
fn the_printed_vp_amplitudes_give_their_rates() {
    assert_solution(&ask(&format!("fit d_topologies_k_rho {SET_I}")), "chi2 0.983");
    assert_solution(&ask(&format!("fit d_topologies_k_rho {SET_II}")), "chi2 0.354");
    for (flags, table) in [
        (
            "",
            "B_Dp_K0_rho 7.077e-2; B_D0_K_rho 10.68e-2; B_D0_K0_rho0 1.282e-2; B_D0_K0_omega 1.962e-2;
             B_D0_Kst0_eta 1.372e-2; B_D0_K0_phi 0.65e-2;
             B_Ds_K0_Kst 1.377e-2; B_Ds_rho_eta 3.920e-2; B_Ds_rho_etap 1.583e-2",
        ),
        ("--set delta_CV=148,delta_EV=72", "B_D0_K_rho 10.68e-2; B_D0_Kst0_eta 0.714e-2"),
        ("--set AP=-0.12,AV=-0.33", "B_Ds_K0_Kst 2.228e-2; B_Ds_rho_eta 5.399e-2; B_Ds_rho_etap 1.236e-2"),
        (SET_I, "B_Ds_K0_Kst 0.0530e-2; B_Ds_rho_eta 1.125e-2; B_Ds_rho_etap 0.454e-2"),
        (&format!("{SET_I},AV=0.33"), "B_Ds_K0_Kst 0.351e-2"),
    ] {
        assert_solution(&ask(&format!("run d_topologies_vp_predictions {flags}")), table);
    }
}

#[test]
fn the_printed_pp_amplitudes_give_their_rates() {
    for (flags, table) in [
        (
            "",
            "B_Dp_pi_pi0 0.0757e-2; B_D0_pi_pi 0.2121e-2; B_D0_pi0_pi0 0.1153e-2; B_Dp_K_K0 0.4713e-2;
             B_D0_K_K 0.1819e-2; R1 1.072; R2 0.858;
             broken_Dp_pi_pi0 0.2408e-2; broken_D0_pi_pi 0.1728e-2; broken_D0_pi0_pi0 0.0862e-2;
             broken_Dp_K_K0 0.7329e-2; broken_D0_K_K 0.4103e-2;
             B_D0_K0_eta 0.659e-2; B_D0_K0_etap 1.763e-2; B_Dp_pi_eta 0.388e-2; B_Dp_pi_etap 0.304e-2",
        ),
        ("--set E=0", "B_D0_K0_eta 0.637e-2; B_D0_K0_etap 0.312e-2"),
        ("--set A=0", "B_Dp_pi_eta 0.118e-2; B_Dp_pi_etap 0.203e-2"),
        ("--set T=1.25*2.69", "B_Dp_pi_eta 0.390e-2; B_Dp_pi_etap 0.390e-2"),
        ("--set T=1.25*2.69,A=0", "B_Dp_pi_eta 0.096e-2; B_Dp_pi_etap 0.276e-2"),
    ] {
        assert_solution(&ask(&format!("run d_topologies_predictions {flags}")), table);
    }
}

// In exact SU(3) the K K rate is the measured K π rate times a constant, and so has about its relative error.
#[test]
fn a_suppressed_rate_is_predicted_with_its_interval() {
    let record = ask("predict d_topologies B_D0_K_K B_D0_K_pi --method wilks");
    let [suppressed, favoured] = ["B_D0_K_K", "B_D0_K_pi"].map(|name| {
        let value = record.predictions[name].value.unwrap();
        let piece = &record.predictions[name].intervals[0].ranges[0];
        [piece.low / value, piece.high / value]
    });
    for (suppressed_edge, favoured_edge) in suppressed.into_iter().zip(favoured) {
        assert_close(suppressed_edge, favoured_edge, 1e-5);
    }
    assert_close(suppressed[1], 1.0 + 0.030 / 3.936, 3e-4);
}

#[test]
fn the_measured_rates_break_su3() {
    assert_solution(shipped("d_su3_ratios_2002"), "R1 3.396 ± 0.999; R2 2.796 ± 0.196");
    assert_solution(shipped("d_su3_ratios"), "R1 1.619 ± 0.054; R2 2.805 ± 0.062");
}

#[test]
fn the_rates_give_the_isospin_triangles() {
    let closed =
        "ratio_Kpi 3.835 ± 0.200; delta_Kpi 90.2 ± 6.0; ratio_Kstpi 5.619 ± 0.354; delta_Kstpi 103.9 ± 13.3";
    assert_solution(shipped("d_isospin_2002"), closed);
    assert_solution(
        shipped("d_isospin_2002"),
        "theta1_Kpi 30.7; theta2_Kpi 79.7; theta1_Kstpi 20.1; theta2_Kstpi 96.8;
         ratio_Krho 3.592 ± 0.748; cos_delta_Krho 1.053 ± 0.165; cos_theta1_Krho 1.040; cos_theta2_Krho 1.037",
    );
    assert_solution(shipped("d_isospin"), "ratio_Kpi 3.797 ± 0.045; delta_Kpi 91.3 ± 1.1");

    // The rates of K ρ form no triangle, so a fit of the amplitudes flattens it.
    let amplitudes = shipped("d_isospin_fit");
    assert_solution(amplitudes, closed);
    assert_solution(amplitudes, "delta_Krho 0.0");
    assert!(ranges(amplitudes, "delta_Krho", 1)[0].low_at_limit);
}

#[test]
fn the_topologies_and_the_rates_give_the_same_isospin_amplitudes() {
    let yaml = "
include: [isospin, cheng_2002, particles_2000]
quantities:
  x: abs2(cheng_T + cheng_C) * tau_Dp / tau_D0
  y: abs2(cheng_T + cheng_E)
  z: abs2(cheng_C - cheng_E) / 2
  ratio: isospin_topo_A1(cheng_T, cheng_C, cheng_E) / isospin_topo_A3(cheng_T, cheng_C)
  moduli: abs(ratio) / isospin_ratio(x, y, z)
  phases: cos(arg(ratio)) - isospin_cos_delta(x, y, z)
";
    assert_solution(&ask_with(yaml, "fit own.yaml"), "moduli 1.000000000; phases 0.000000000");
}

#[test]
fn both_form_factor_models_give_their_coefficients() {
    let phases = "arg_a2_Kpi -152.0; arg_a2_Kstpi -152.0; arg_a2_Krho -148.0;
        arg_without_E_Kpi -149.3; arg_without_E_Kstpi -159.9";
    let bsw = "a1_Kpi 1.059; a1_Kstpi 1.304; a1_Krho 0.852; abs_a2_Kpi 0.628; abs_a2_Kstpi 0.446; abs_a2_Krho 0.720;
        a2_over_a1_Kpi 0.593; a2_over_a1_Kstpi 0.342; a2_over_a1_Krho 0.846;
        abs_without_E_Kpi 0.854; abs_without_E_Kstpi 0.458; re_without_E_Krho -0.897;
        chi1_Kpi 0.074; chi1_Kstpi -0.390; chi1_Krho 0.465; re_chi2_Kpi -0.353; im_chi2_Kpi -0.231;
        re_chi2_Kstpi -0.227; im_chi2_Kstpi -0.164; re_chi2_Krho -0.398; im_chi2_Krho -0.300";
    let ms = "a1_Kpi 1.032; a1_Kstpi 1.270; a1_Krho 0.925; abs_a2_Kpi 0.637; abs_a2_Kstpi 0.524; abs_a2_Krho 0.760;
        a2_over_a1_Kpi 0.617; a2_over_a1_Kstpi 0.413; a2_over_a1_Krho 0.822;
        abs_without_E_Kpi 0.889; abs_without_E_Kstpi 0.553; re_without_E_Krho -0.871;
        chi1_Kpi 0.125; chi1_Kstpi -0.325; chi1_Krho 0.326; re_chi2_Kpi -0.359; im_chi2_Kpi -0.235;
        re_chi2_Kstpi -0.281; im_chi2_Kstpi -0.193; re_chi2_Krho -0.424; im_chi2_Krho -0.316";
    assert_solution(shipped("d_factorisation"), &format!("{bsw}; {phases}"));
    assert_solution(shipped("d_factorisation_ms"), &format!("{ms}; {phases}"));
}

#[test]
fn resonances_induce_exchange_and_annihilation() {
    assert_solution(
        shipped("d_rescattering"),
        "E 1.432; delta_E 143.0; E_light 1.668; delta_E_light -158.5; EP 0.146; delta_EP 17.5; A_difference 0.239",
    );
    assert_solution(
        &ask("run d_rescattering --set parent_D0=m_D0,parent_Ds=m_Ds"),
        "E 1.400; delta_E 141.3; E_light 1.689; delta_E_light -160.4; A_difference 0.148",
    );
}

// The channels' amplitudes v become v + k u (u·v), with u the resonance's couplings. K0 η_s holds E alone.
#[test]
fn rescattering_agrees_with_its_matrix_form() {
    let yaml = "
include: [rescattering, cheng_2002]
quantities:
  k: rescattering_factor(1.8645, 1.945, 0.201)
  overlap: ((cheng_T + cheng_E) - (cheng_C - cheng_E)/2 + (cheng_C + cheng_E)/2 + cheng_E) / sqrt(3)
  difference: abs(cheng_E + k * overlap / sqrt(3) - rescattering_amplitude(k, cheng_T, bare=cheng_E))
  unitarity: abs(1 + k)
";
    assert_solution(&ask_with(yaml, "fit own.yaml"), "difference 0.000000000; unitarity 1.000000000");
}
