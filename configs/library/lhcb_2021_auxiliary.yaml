title: 'LHCb 2021 combination: inputs on multibody $D$ decays'
include: [gamma_multibody]

# Part of the shipped config lhcb_gamma_2021, which says where the numbers were read.
quantities:
  # D0 → KS K+ π- over D0 → KS K- π+, integrated over time: the ADS ratio with no suppressed B amplitude
  RD_KSKpi: {formula: 'b2dh_R_ADS(0, KSKpi, kD=kappa_KSKpi)', label: 'R_D^{K_SK\pi}'}

measurements:
  D_K3pi_Kpipi0:
    # The phases have the convention of the PDG. The transcription of 2022 compared 360° − δ with them.
    source: Hadronic parameters of D → K 3π and D → K π π0; input to arXiv:2110.02350
    label: 'D \to K3\pi, K\pi\pi^0'
    values:
      kappa_K3pi:   0.440 ± 0.095
      phase_K3pi:
        formula: delta_K3pi
        value: 161 ± 23 deg
        label: '\delta_D^{K3\pi}'
      kappa_Kpipi0: 0.79 ± 0.04
      phase_Kpipi0:
        formula: delta_Kpipi0
        value: 196 ± 11 deg
        label: '\delta_D^{K\pi\pi^0}'
      r_K3pi:       0.0550 ± 0.0007
      r_Kpipi0:     0.0441 ± 0.0011
    correlation:
      - [1, -0.75,     0, -0.07,  0.52, -0.06]
      - [       1,  0.03,  0.17, -0.42,  0.01]
      - [              1,  0.19, -0.01, -0.01]
      - [                     1, -0.02,  0.25]
      - [                            1, -0.12]
      - [                                   1]

  D_4pi:
    source: CLEO-c data, CP-even fraction of D → 4π; input to arXiv:2110.02350
    label: 'D \to 4\pi'
    values:
      F_4pi: 0.737 ± 0.028

  D_hhpi0:
    source: CLEO-c data, CP-even fractions of D → h h π0; input to arXiv:2110.02350
    label: 'D \to hh\pi^0'
    values:
      F_pipipi0: 0.973 ± 0.017
      F_KKpi0:   0.732 ± 0.055

  D_KSKpi_ratio:
    source: Ratio of the two D0 → KS K π rates; input to arXiv:2110.02350
    label: '$K_SK\pi$ ratio'
    errors: [stat, syst]
    values:
      RD_KSKpi: 0.370 ± 0.003 ± 0.012

  D_KSKpi:
    # The PDG confirms the phase and the coherence factor. The sign of their correlation is unchecked.
    source: Hadronic parameters of D → KS K π; input to arXiv:2110.02350
    label: 'D \to K_SK\pi'
    values:
      RD_KSKpi:    0.35600 ± 0.03471
      delta_KSKpi: -16.6 ± 18.4
      kappa_KSKpi: 0.94 ± 0.12
    correlation:
      - [delta_KSKpi, kappa_KSKpi, -0.5]
