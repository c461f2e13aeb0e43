# The fit of ckm with leptonic decays and φ_s. Which input goes in which subset is our choice; each keeps |V_ud|, |V_us|,
# |V_cb| and all hadronic inputs. `flavfit predict ckm_extended Bs_mumu Kp_pinunu` gives the rare decays.
title: The CKM fit with leptonic decays, and its subsets
include: [ckm_2026, ckm_leptonic, ckm_phi_s]

settings:
  theory_errors: gaussian

measurements:
  ckm_B_taunu:
    source: PDG 2026
    label: 'B \to \tau\nu'
    values: {B_taunu: (1.12 +0.20 -0.19)e-4}
  ckm_D_leptonic:
    source: PDG 2026
    label: 'D_{(s)} \to \ell\nu'
    values:
      Ds_munu:  (5.37 ± 0.11)e-3
      Ds_taunu: (5.39 ± 0.09)e-2
      D_munu:   (4.02 ± 0.09)e-4
      D_taunu:  (9.9 ± 1.2)e-4

scans:
  tree: &subset
    over: [rhobar, etabar]
    range: [[0.08, 0.24], [0.28, 0.44]]
    points: 21
    levels: [68.3%, 95%]
    only: [ckm_Vub, ckm_gamma, ckm_Vud, ckm_Vus, ckm_Vcb, ckm_masses, 'ckm_theory_*', ckm_bag_ratio]
    label: Tree
  loop:
    <<: *subset
    only: [ckm_sin2beta, 'ckm_dm_*', ckm_eps_K, ckm_Vud, ckm_Vus, ckm_Vcb, ckm_masses, 'ckm_theory_*', ckm_bag_ratio]
    label: Loop
  angles:
    <<: *subset
    only: [ckm_sin2beta, ckm_alpha, ckm_gamma, ckm_Vud, ckm_Vus, ckm_Vcb, ckm_masses, 'ckm_theory_*', ckm_bag_ratio]
    label: Angles
  cp_conserving:
    <<: *subset
    only: [ckm_Vub, 'ckm_dm_*', ckm_Vud, ckm_Vus, ckm_Vcb, ckm_masses, 'ckm_theory_*', ckm_bag_ratio]
    label: CP-conserving
  cp_violating:
    <<: *subset
    only: [ckm_sin2beta, ckm_alpha, ckm_gamma, ckm_eps_K, ckm_Vud, ckm_Vus, ckm_Vcb, ckm_masses, 'ckm_theory_*', ckm_bag_ratio]
    label: CP-violating
  apex: {<<: *subset, only: ['*'], label: All}

  Bs_mumu:   {over: Bs_mumu, points: 41}
  Bd_mumu:   {over: Bd_mumu, points: 41}
  Kp_pinunu: {over: Kp_pinunu, points: 41}
  KL_pinunu: {over: KL_pinunu, points: 41}

figures:
  tree_and_loop: {scans: [tree, loop, apex]}
  cp:            {scans: [cp_conserving, cp_violating, apex]}
  angles_alone:  {scans: [angles, apex]}
