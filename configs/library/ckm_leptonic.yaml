title: Leptonic and rare decays in the Standard Model
include: [ckm_2026]

# The formulas were checked against flavio 2.7.1, whose constants these are. Masses and lifetimes are from PDG 2026.
constants:
  m_Bp:     5.27941
  m_mu:     0.1056583755
  m_tau:    1.77693
  tau_Bp:   1.637
  tau_Bd:   1.5113
  tau_Bs_H: 1.611
  alpha_e:  0.0075691

parameters:
  f_Ds:   {range: [0.1, 0.4], unit: GeV, label: 'f_{D_s}'}
  f_D:    {range: [0.1, 0.4], unit: GeV, label: 'f_D'}
  ckm_X:  {range: [1, 2], label: 'X_t'}
  ckm_Pc: {range: [0, 1], label: 'P_c'}

functions:
  # R holds the electroweak and radiative corrections. Whether the quoted D rates already have them removed is
  # unchecked; they move |V_cs| by 0.9%.
  ckm_lnu(V, f, M, tau, m, R): R * (G_F * f * m)^2 / (8*pi) * abs2(V) * M * (1 - (m/M)^2)^2 * tau / hbar
  # The power 1.53 is meant for the pole mass, and stands here for the MS-bar one.
  ckm_mumu(Vtq, f, M, tau): >-
    (G_F * alpha_e * 4.1665 * (m_t / 162.865)^1.53 * f * m_mu)^2 * abs2(Vtq * ckm_tb)
    * M * sqrt(1 - 4*(m_mu/M)^2) * tau / (16*pi^3 * hbar)

quantities:
  Vcd:      {formula: abs(ckm_cd), label: '|V_{cd}|'}
  Vcs:      {formula: abs(ckm_cs), label: '|V_{cs}|'}
  B_taunu:  {formula: 'ckm_lnu(ckm_ub, f_Bd, m_Bp, tau_Bp, m_tau, 1.0142)', label: 'B(B^+ \to \tau\nu)'}
  Ds_munu:  {formula: 'ckm_lnu(ckm_cs, f_Ds, m_Ds, tau_Ds, m_mu, 1.0183)', label: 'B(D_s \to \mu\nu)'}
  Ds_taunu: {formula: 'ckm_lnu(ckm_cs, f_Ds, m_Ds, tau_Ds, m_tau, 1.0183)', label: 'B(D_s \to \tau\nu)'}
  D_munu:   {formula: 'ckm_lnu(ckm_cd, f_D, m_Dp, tau_Dp, m_mu, 1.0183)', label: 'B(D^+ \to \mu\nu)'}
  D_taunu:  {formula: 'ckm_lnu(ckm_cd, f_D, m_Dp, tau_Dp, m_tau, 1.0183)', label: 'B(D^+ \to \tau\nu)'}
  Bs_mumu:  {formula: 'ckm_mumu(ckm_ts, f_Bs, m_Bs, tau_Bs_H)', label: 'B(B_s \to \mu\mu)'}
  Bd_mumu:  {formula: 'ckm_mumu(ckm_td, f_Bd, m_Bd, tau_Bd)', label: 'B(B^0 \to \mu\mu)'}

  ckm_pinunu: (ckm_lambda_t * ckm_X + ckm_lambda_c * ckm_Pc * Vus^4) / (0.225^4 * Vus)
  Kp_pinunu: {formula: 0.5173e-10 * abs2(ckm_pinunu), label: 'B(K^+ \to \pi^+\nu\bar\nu)'}
  KL_pinunu: {formula: 2.231e-10 * im(ckm_pinunu)^2, label: 'B(K_L \to \pi^0\nu\bar\nu)'}

measurements:
  ckm_theory_D:
    source: flavio, after FLAG 2019
    label: '$D$ theory'
    values:
      f_Ds: 0.2499 ± 0.0005
      f_D:  0.2120 ± 0.0007
    correlation: 0.86
  ckm_theory_pinunu:
    source: flavio, after arXiv:2105.02868; the error of P_c is that of its long-distance part alone
    label: '$\pi\nu\bar\nu$ theory'
    values:
      ckm_X:  1.462 ± 0.017
      ckm_Pc: 0.404 ± 0.020
