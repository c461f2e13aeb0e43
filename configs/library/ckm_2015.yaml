title: Inputs of the unitarity triangle, after CKMfitter's of summer 2015
include: [ckm_mixing]

# Not an exact copy of CKMfitter's inputs. "Unchecked" numbers were not compared with a source.
constants:
  # As in HEPfit
  m_Bp:   5.279
  m_tau:  1.77682
  tau_Bp: 1.638

parameters:
  f_plus:   {range: [0.8, 1.1], label: 'f_+(0)'}
  f_K_f_pi: {range: [1, 1.4], label: 'f_K/f_\pi'}
  eta_cc:   {range: [0, 4], label: '\eta_{cc}'}
  eta_tt:   {range: [0.3, 0.8], label: '\eta_{tt}'}
  eta_ct:   {range: [0.2, 0.8], label: '\eta_{ct}'}

quantities:
  eps_K: {formula: 'ckm_eps_ct(eta_cc, eta_tt, eta_ct)', label: '|\epsilon_K|'}
  B_tau_nu:
    formula: G_F^2 * m_Bp * m_tau^2 / (8*pi) * (1 - m_tau^2/m_Bp^2)^2 * f_Bd^2 * abs2(ckm_ub) * tau_Bp / hbar
    label: '\mathcal{B}(B \to \tau\nu)'

measurements:
  ckm_Vud:
    source: Hardy and Towner, PRC 79 (2009) 055502, arXiv:0812.1202
    label: '|V_{ud}|'
    errors: [theory]
    rfit: [theory]
    values: {Vud: 0.97425 ± 0.00022}  # unchecked
  ckm_Vus:
    source: FlaviaNet, arXiv:1005.2323 (second-hand)
    label: 'K_{\ell 3}'
    values:
      Vus * f_plus: {value: 0.2163 ± 0.0005, label: '|V_{us}| f_+(0)'}
  ckm_Vus_Vud:
    source: FlaviaNet, in place of the ratio of leptonic K and π rates; those of PDG 2026 give 0.2760
    label: 'K_{\mu 2}/\pi_{\mu 2}'
    values:
      Vus / Vud * f_K_f_pi: {value: 0.2758 ± 0.0005, label: '|V_{us}/V_{ud}| f_K/f_\pi'}
  ckm_Vus_fK:
    source: In place of the leptonic K rate; that of PDG 2026 gives 35.07 MeV
    label: 'K_{\mu 2}'
    values:
      Vus * f_K: {value: (35.09 ± 0.05)e-3, label: '|V_{us}| f_K'}
  ckm_Vub:
    source: CKMfitter, talk at MITP, 31 August 2015
    label: '|V_{ub}|'
    errors: [stat, theory]
    rfit: [theory]
    values: {Vub: (4.01 ± 0.08 ± 0.22)e-3}
  ckm_Vcb:
    source: CKMfitter, talk at MITP, 31 August 2015
    label: '|V_{cb}|'
    errors: [stat, theory]
    rfit: [theory]
    values: {Vcb: (41.00 ± 0.33 ± 0.74)e-3}
  ckm_tau_nu:
    source: CKMfitter, talk at MITP, 31 August 2015
    label: 'B \to \tau\nu'
    values: {B_tau_nu: (1.24 ± 0.22)e-4}
  ckm_sin2beta:
    source: HFAG summer 2015 (unchecked)
    label: '\sin 2\beta'
    values: {sin2beta: 0.691 ± 0.017}
  # CKMfitter uses whole likelihood curves for the next two.
  ckm_alpha:
    source: CKMfitter 2015 (unchecked)
    label: '\alpha'
    values: {alpha: 87.6 +3.5 -3.3}
  ckm_gamma:
    source: CKMfitter 2015 (unchecked)
    label: '\gamma'
    values: {gamma: 73.2 +6.3 -7.0}
  ckm_dm_d:
    source: HFAG summer 2015, as in flavio
    label: '\Delta m_d'
    values: {dm_d: 0.5065 ± 0.0019}
  ckm_dm_s:
    source: HFAG summer 2015, as in flavio
    label: '\Delta m_s'
    values: {dm_s: 17.757 ± 0.021}
  ckm_eps_K:
    source: As in flavio
    label: '|\epsilon_K|'
    values: {eps_K: (2.228 ± 0.011)e-3}

  ckm_masses:
    source: CKMfitter 2015 (unchecked)
    label: Quark masses
    errors: [stat, theory]
    rfit: [theory]
    values:
      m_t: 165.95 ± 0.35 ± 0.64
      m_c: 1.286 ± 0.013 ± 0.040
  ckm_theory_B:
    source: CKMfitter, talk at MITP, 31 August 2015
    label: '$B$ theory'
    errors: [stat, theory]
    rfit: [theory]
    values:
      f_Bs:      0.224 ± 0.001 ± 0.002
      f_Bs_f_Bd: 1.205 ± 0.003 ± 0.006
      B_Bs:      1.320 ± 0.016 ± 0.030
      eta_B:     0.551 ± 0 ± 0.0022  # unchecked; flavio has 0.55
  ckm_bag_ratio:
    source: CKMfitter, talk at MITP, 31 August 2015
    label: Bag ratio
    errors: [stat, theory]
    rfit: [theory]
    values: {B_Bs_B_Bd: 1.023 ± 0.013 ± 0.014}
  ckm_theory_K:
    source: CKMfitter, talk at MITP, 31 August 2015; flavio for the QCD factors
    label: '$K$ theory'
    errors: [stat, theory]
    rfit: [theory]
    values:
      f_plus:    0.9645 ± 0.0015 ± 0.0045
      f_K_f_pi:  1.1952 ± 0.0007 ± 0.0029
      f_K:       0.1552 ± 0.0002 ± 0.0006
      B_K:       0.7615 ± 0.0027 ± 0.0137
      kappa_eps: 0.940 ± 0.013 ± 0.023  # 0.94(2) in arXiv:1002.3612; the split is unchecked
      # That these errors are wholly theory ranges is unchecked.
      eta_cc:    1.87 ± 0 ± 0.76  # arXiv:1111.1427
      eta_tt:    0.5765 ± 0 ± 0.0065
      eta_ct:    0.496 ± 0 ± 0.047
