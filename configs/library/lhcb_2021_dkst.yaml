title: 'LHCb 2021 combination: $B \to DK^*$'
include: [gamma_multibody]

# Part of the shipped config lhcb_gamma_2021, which says where the numbers were read.
constants:
  lhcb_alpha_DKst:  1.188
  lhcb_alpha_DKst0: 1.2

parameters:
  r_DKst:      {range: [0, 1], label: 'r_B^{DK^*}'}
  delta_DKst:  {range: [0, 360], unit: deg, periodic: true, label: '\delta_B^{DK^*}'}
  kappa_DKst:  {range: [0, 1], label: '\kappa_B^{DK^*}'}
  r_DKst0:     {range: [0, 1], label: 'r_B^{DK^{*0}}'}
  delta_DKst0: {range: [0, 360], unit: deg, periodic: true, label: '\delta_B^{DK^{*0}}'}
  kappa_DKst0: {range: [0, 1], label: '\kappa_B^{DK^{*0}}'}

quantities:
  DKst:  polar(r_DKst, delta_DKst)
  DKst0: polar(r_DKst0, delta_DKst0)

measurements:
  DKst:
    # Inferred: the transcription sets element (6, 12) of stat twice, and never that of syst. We take its second
    # value for that of syst, here and in DKst0.
    source: LHCb, B± → D K*±, D → K π, K K, π π, K 3π, 4π; input to arXiv:2110.02350
    label: 'DK^*'
    errors: [stat, syst]
    values:
      A_fav_DKst_Kpi:
        formula: b2dh_A_fav(DKst, Kpi, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: -0.004 ± 0.023 ± 0.008
        label: 'A_{fav}^{K\pi}(DK^*)'
      A_CP_DKst_KK:
        formula: b2dh_A_CP(DKst, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 0.06 ± 0.07 ± 0.01
        label: 'A_{CP}^{KK}(DK^*)'
      A_CP_DKst_pipi:
        formula: b2dh_A_CP(DKst, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 0.15 ± 0.13 ± 0.01
        label: 'A_{CP}^{\pi\pi}(DK^*)'
      R_CP_DKst_KK:
        formula: b2dh_R_CP(DKst, Kpi, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 1.22 ± 0.09 ± 0.02
        label: 'R_{CP}^{KK}(DK^*)'
      R_CP_DKst_pipi:
        formula: b2dh_R_CP(DKst, Kpi, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 1.08 ± 0.14 ± 0.03
        label: 'R_{CP}^{\pi\pi}(DK^*)'
      R_plus_DKst_Kpi:
        formula: b2dh_R(+1, DKst, Kpi, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 0.020 ± 0.006 ± 0.001
        label: 'R_{+}^{K\pi}(DK^*)'
      R_minus_DKst_Kpi:
        formula: b2dh_R(-1, DKst, Kpi, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 0.002 ± 0.004 ± 0.001
        label: 'R_{-}^{K\pi}(DK^*)'
      A_fav_DKst_K3pi:
        formula: b2dh_A_fav(DKst, K3pi, kB=kappa_DKst, kD=kappa_K3pi, alpha=lhcb_alpha_DKst)
        value: -0.013 ± 0.031 ± 0.009
        label: 'A_{fav}^{K3\pi}(DK^*)'
      A_CP_DKst_4pi:
        formula: b2dh_A_CP(DKst, F=F_4pi, kB=kappa_DKst, alpha=lhcb_alpha_DKst)
        value: 0.02 ± 0.11 ± 0.01
        label: 'A_{CP}^{4\pi}(DK^*)'
      R_CP_DKst_4pi:
        formula: b2dh_R_CP(DKst, K3pi, F=F_4pi, kB=kappa_DKst, kD=kappa_K3pi, alpha=lhcb_alpha_DKst)
        value: 1.08 ± 0.13 ± 0.03
        label: 'R_{CP}^{4\pi}(DK^*)'
      R_plus_DKst_K3pi:
        formula: b2dh_R(+1, DKst, K3pi, kB=kappa_DKst, kD=kappa_K3pi, alpha=lhcb_alpha_DKst)
        value: 0.016 ± 0.007 ± 0.003
        label: 'R_{+}^{K3\pi}(DK^*)'
      R_minus_DKst_K3pi:
        formula: b2dh_R(-1, DKst, K3pi, kB=kappa_DKst, kD=kappa_K3pi, alpha=lhcb_alpha_DKst)
        value: 0.006 ± 0.006 ± 0.004
        label: 'R_{-}^{K3\pi}(DK^*)'
    correlation:
      stat:
        - [1,     0,     0,     0,     0,  0.08, -0.01,     0,     0,     0,     0,     0]
        - [       1,     0,     0,     0,     0,     0,     0,     0,     0,     0,     0]
        - [              1,     0, -0.02,     0,     0,     0,     0,     0,     0,     0]
        - [                     1,  0.05,  0.02, -0.01,     0,     0,     0,     0,     0]
        - [                            1,  0.03,  0.02,     0,     0,     0,     0,     0]
        - [                                   1,  0.02,     0,     0,     0,     0,     0]
        - [                                          1,     0,     0,     0,     0,     0]
        - [                                                 1,     0,     0,  0.07, -0.03]
        - [                                                        1,  0.01,     0,     0]
        - [                                                               1,  0.04,  0.04]
        - [                                                                      1,  0.03]
        - [                                                                             1]
      syst:
        - [1,  0.82,  0.72,     0,     0,  0.01, -0.02,  0.94,  0.84,     0, -0.01,     0]
        - [       1,  0.65, -0.04,  0.02,  0.01, -0.02,  0.83,  0.77,     0,     0,     0]
        - [              1,     0, -0.03,     0, -0.02,  0.72,  0.68,     0,     0,  0.01]
        - [                     1,     0,  0.05,  0.03, -0.01,     0, -0.01, -0.01, -0.01]
        - [                            1,  0.06,  0.08, -0.01,     0, -0.01, -0.02,  0.01]
        - [                                   1,  0.08, -0.01,     0,     0, -0.01, -0.01]
        - [                                          1, -0.01, -0.01, -0.01,  0.01,  0.03]
        - [                                                 1,  0.84,     0, -0.01, -0.02]
        - [                                                        1,  0.03,  0.01,     0]
        - [                                                               1,  0.01, -0.01]
        - [                                                                      1,  0.05]
        - [                                                                             1]

  DKst_coherence:
    source: Coherence factor of B± → D K*±; input to arXiv:2110.02350
    label: '$DK^*$ coherence'
    values:
      kappa_DKst: 0.95 ± 0.06

  DKst0:
    source: LHCb, B0 → D K*0, D → K π, K K, π π, K 3π, 4π; input to arXiv:2110.02350
    label: 'DK^{*0}'
    errors: [stat, syst]
    values:
      A_CP_DKst0_KK:
        formula: b2dh_A_CP(DKst0, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: -0.05 ± 0.10 ± 0.01
        label: 'A_{CP}^{KK}(DK^{*0})'
      A_CP_DKst0_pipi:
        formula: b2dh_A_CP(DKst0, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: -0.18 ± 0.14 ± 0.01
        label: 'A_{CP}^{\pi\pi}(DK^{*0})'
      R_CP_DKst0_KK:
        formula: b2dh_R_CP(DKst0, Kpi, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: 0.92 ± 0.10 ± 0.02
        label: 'R_{CP}^{KK}(DK^{*0})'
      R_CP_DKst0_pipi:
        formula: b2dh_R_CP(DKst0, Kpi, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: 1.32 ± 0.19 ± 0.03
        label: 'R_{CP}^{\pi\pi}(DK^{*0})'
      A_CP_DKst0_4pi:
        formula: b2dh_A_CP(DKst0, F=F_4pi, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: -0.03 ± 0.15 ± 0.01
        label: 'A_{CP}^{4\pi}(DK^{*0})'
      R_CP_DKst0_4pi:
        formula: b2dh_R_CP(DKst0, K3pi, F=F_4pi, kB=kappa_DKst0, kD=kappa_K3pi, alpha=lhcb_alpha_DKst0)
        value: 1.01 ± 0.16 ± 0.04
        label: 'R_{CP}^{4\pi}(DK^{*0})'
      R_plus_DKst0_Kpi:
        formula: b2dh_R(+1, DKst0, Kpi, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: 0.064 ± 0.021 ± 0.002
        label: 'R_{+}^{K\pi}(DK^{*0})'
      R_minus_DKst0_Kpi:
        formula: b2dh_R(-1, DKst0, Kpi, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: 0.095 ± 0.021 ± 0.003
        label: 'R_{-}^{K\pi}(DK^{*0})'
      R_plus_DKst0_K3pi:
        formula: b2dh_R(+1, DKst0, K3pi, kB=kappa_DKst0, kD=kappa_K3pi, alpha=lhcb_alpha_DKst0)
        value: 0.074 ± 0.026 ± 0.002
        label: 'R_{+}^{K3\pi}(DK^{*0})'
      R_minus_DKst0_K3pi:
        formula: b2dh_R(-1, DKst0, K3pi, kB=kappa_DKst0, kD=kappa_K3pi, alpha=lhcb_alpha_DKst0)
        value: 0.072 ± 0.025 ± 0.003
        label: 'R_{-}^{K3\pi}(DK^{*0})'
      A_fav_DKst0_Kpi:
        formula: b2dh_A_fav(DKst0, Kpi, kB=kappa_DKst0, alpha=lhcb_alpha_DKst0)
        value: 0.047 ± 0.027 ± 0.010
        label: 'A_{fav}^{K\pi}(DK^{*0})'
      A_fav_DKst0_K3pi:
        formula: b2dh_A_fav(DKst0, K3pi, kB=kappa_DKst0, kD=kappa_K3pi, alpha=lhcb_alpha_DKst0)
        value: 0.037 ± 0.032 ± 0.010
        label: 'A_{fav}^{K3\pi}(DK^{*0})'
    correlation:
      stat:
        - [1,     0,  0.03,     0,     0,     0,     0,     0,     0,     0,     0,     0]
        - [       1,     0,  0.07,     0,     0,     0,     0,     0,     0,     0,     0]
        - [              1,  0.05,     0,  0.04,  0.02,  0.03,  0.01,  0.01,     0,     0]
        - [                     1,     0,  0.03,  0.01,  0.02,  0.01,  0.01,     0,     0]
        - [                            1,  0.01,     0,     0,     0,     0,     0,     0]
        - [                                   1,  0.01,  0.01,  0.02,  0.02,     0,     0]
        - [                                          1,  0.05,  0.01,  0.01,  0.09,     0]
        - [                                                 1,  0.01,  0.01, -0.12,     0]
        - [                                                        1,  0.06,     0,  0.09]
        - [                                                               1,     0, -0.09]
        - [                                                                      1,     0]
        - [                                                                             1]
      syst:
        - [1,  0.72,  0.31, -0.65,  0.31, -0.36, -0.15, -0.63, -0.67, -0.66, -0.51, -0.46]
        - [       1,  0.39, -0.77,  0.19, -0.33, -0.16, -0.77, -0.79, -0.75, -0.65, -0.60]
        - [              1, -0.45,  0.09, -0.15,     0, -0.49, -0.56, -0.54, -0.46, -0.47]
        - [                     1, -0.15,  0.32,  0.10,  0.81,  0.81,  0.81,  0.71,  0.68]
        - [                            1, -0.10, -0.02, -0.16, -0.14, -0.20,  0.01,  0.10]
        - [                                   1,  0.06,  0.33,  0.35,  0.37,  0.22,  0.22]
        - [                                          1,  0.10,  0.12,  0.12,  0.08,  0.06]
        - [                                                 1,  0.83,  0.81,  0.72,  0.69]
        - [                                                        1,  0.85,  0.75,  0.75]
        - [                                                               1,  0.72,  0.69]
        - [                                                                      1,  0.72]
        - [                                                                             1]

  DKst0_KSpipi:
    source: LHCb, B0 → D K*0, D → KS π π; input to arXiv:2110.02350
    label: 'DK^{*0}, D \to K_S\pi\pi'
    errors: [stat, syst]
    values:
      x_minus:
        formula: kappa_DKst0 * re(b2dh_z(-1, DKst0))
        value: -0.15000 ± 0.14000 ± 0.03162
        label: 'x_-^{DK^{*0}}'
      y_minus:
        formula: kappa_DKst0 * im(b2dh_z(-1, DKst0))
        value: 0.25000 ± 0.15000 ± 0.06083
        label: 'y_-^{DK^{*0}}'
      x_plus:
        formula: kappa_DKst0 * re(b2dh_z(+1, DKst0))
        value: 0.05000 ± 0.24000 ± 0.04123
        label: 'x_+^{DK^{*0}}'
      y_plus:
        formula: kappa_DKst0 * im(b2dh_z(+1, DKst0))
        value: -0.65000 ± 0.23500 ± 0.08062
        label: 'y_+^{DK^{*0}}'
    correlation:
      stat:
        - [x_minus, y_minus, 0.14]
        - [x_plus, y_plus, 0.14]

  DKst0_coherence:
    source: Coherence factor of B0 → D K*0; input to arXiv:2110.02350
    label: '$DK^{*0}$ coherence'
    errors: [stat, syst]
    values:
      kappa_DKst0: 0.9580 ± 0.0075 ± 0.0240
