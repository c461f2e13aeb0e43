title: Inputs of the unitarity triangle, 2024 to 2026
include: [ckm_mixing]

constants:
  eta_B: 0.55  # as in flavio

parameters:
  eta_tt: {range: [0.3, 0.8], label: '\eta_{tt}'}
  eta_ut: {range: [0.2, 0.6], label: '\eta_{ut}'}

quantities:
  eps_K: {formula: 'ckm_eps_ut(eta_tt, eta_ut)', label: '|\epsilon_K|'}

measurements:
  ckm_Vud:
    source: PDG 2024 CKM review (second-hand)
    label: '|V_{ud}|'
    values: {Vud: 0.97367 ± 0.00032}
  ckm_Vus:
    source: PDG 2024 CKM review (second-hand)
    label: '|V_{us}|'
    values: {Vus: 0.22431 ± 0.00085}
  ckm_Vub:
    source: PDG 2024 CKM review (second-hand)
    label: '|V_{ub}|'
    values: {Vub: (3.82 ± 0.20)e-3}
  ckm_Vcb:
    source: PDG 2024 CKM review (second-hand)
    label: '|V_{cb}|'
    values: {Vcb: (41.1 ± 1.2)e-3}
  ckm_sin2beta:
    source: PDG 2026
    label: '\sin 2\beta'
    values: {sin2beta: 0.710 ± 0.011}
  ckm_alpha:
    source: PDG 2026
    label: '\alpha'
    values: {alpha: 84.1 +3.7 -3.0}
  ckm_gamma:
    source: PDG 2026
    label: '\gamma'
    values: {gamma: 66.4 +2.7 -2.8}
  ckm_dm_d:
    source: PDG 2026
    label: '\Delta m_d'
    values: {dm_d: 0.5068 ± 0.0019}
  ckm_dm_s:
    source: PDG 2026
    label: '\Delta m_s'
    values: {dm_s: 17.766 ± 0.006}
  ckm_eps_K:
    source: PDG 2026
    label: '|\epsilon_K|'
    values: {eps_K: (2.229 ± 0.012)e-3}

  ckm_masses:
    source: PDG 2026
    label: Quark masses
    values:
      m_t: 162.5 +2.1 -1.5
      m_c: 1.2729 ± 0.0045
  ckm_theory_B:
    source: Lattice results as in flavio; the bag parameter after arXiv:2212.10497
    label: '$B$ theory'
    values:
      f_Bs:      0.2303 ± 0.0013
      f_Bs_f_Bd: 1.212 ± 0.005  # 230.3/190.0
      B_Bs:      1.253 ± 0.044  # 0.826(29) times 1.517
  ckm_bag_ratio:
    source: flavio, after arXiv:2212.10497, from 0.826(29) and 0.837(30) with a correlation of 0.976
    label: Bag ratio
    values: {B_Bs_B_Bd: 0.987 ± 0.008}
  ckm_theory_K:
    source: arXiv:2411.19861 for the bag parameter, and flavio
    label: '$K$ theory'
    errors: [stat, theory]
    rfit: [theory]
    values:
      f_K:       0.1554 ± 0.0010 ± 0
      B_K:       0.7627 ± 0.0060 ± 0
      kappa_eps: 0.923 ± 0.006 ± 0
      # flavio gives one error each. To call it a theory range is our choice.
      eta_tt:    0.55 ± 0 ± 0.0231
      eta_ut:    0.402 ± 0 ± 0.0053
