title: 'Neutral $B$ and $K$ mixing in the Standard Model'
include: [ckm_matrix, decay, particles_2026]

constants:
  ckm_dm_K: 3.483e-15  # GeV, as in flavio

# Bag parameters are renormalisation-group invariant, and quark masses are MS-bar.
parameters:
  m_t:       {range: [120, 220], unit: GeV, label: 'm_t'}
  m_c:       {range: [0.5, 2], unit: GeV, label: 'm_c'}
  f_Bs:      {range: [0.1, 0.4], unit: GeV, label: 'f_{B_s}'}
  f_Bs_f_Bd: {range: [0.8, 1.6], label: 'f_{B_s}/f_{B_d}'}
  B_Bs:      {range: [0.5, 2], label: '\hat{B}_{B_s}'}
  B_Bs_B_Bd: {range: [0.5, 1.5], label: '\hat{B}_{B_s}/\hat{B}_{B_d}'}
  eta_B:     {range: [0.3, 0.8], label: '\eta_B'}
  f_K:       {range: [0.1, 0.2], unit: GeV, label: 'f_K'}
  B_K:       {range: [0.4, 1.2], label: '\hat{B}_K'}
  kappa_eps: {range: [0.5, 1.5], label: '\kappa_\epsilon'}

functions:
  # The Inami–Lim functions of the box diagram, with one quark flavour and with two
  ckm_x(m): (m / m_W)^2
  ckm_S(x): x*(4 - 11*x + x^2) / (4*(1 - x)^2) - 3*x^3*log(x) / (2*(1 - x)^3)
  ckm_F(x): (1/4 + 3/(2*(1 - x)) - 3/(4*(1 - x)^2)) * log(x)
  ckm_S2(x1, x2): x1*x2 * ((ckm_F(x2) - ckm_F(x1)) / (x2 - x1) - 3/(4*(1 - x1)*(1 - x2)))

  ckm_dm(mass, f, bag, Vtq): >-
    (G_F * m_W)^2 / (6*pi^2) * eta_B * ckm_S(ckm_x(m_t)) * mass * f^2 * bag * abs2(Vtq * ckm_tb) / hbar

  # ε_K from the sum over the boxes, in either of the two ways to use unitarity. Its sign is measured, and a modulus
  # would admit a false solution at negative η̄.
  ckm_eps(boxes): kappa_eps * (G_F * m_W * f_K)^2 * m_K0 * B_K / (12*sqrt(2)*pi^2 * ckm_dm_K) * -im(boxes)
  ckm_eps_ct(eta_cc, eta_tt, eta_ct): >-
    ckm_eps(ckm_lambda_c^2 * eta_cc * ckm_S(ckm_x(m_c))
    + ckm_lambda_t^2 * eta_tt * ckm_S(ckm_x(m_t))
    + 2 * ckm_lambda_c * ckm_lambda_t * eta_ct * ckm_S2(ckm_x(m_c), ckm_x(m_t)))
  ckm_eps_ut(eta_tt, eta_ut): >-
    ckm_eps(ckm_lambda_t^2 * eta_tt * (ckm_S(ckm_x(m_t)) + ckm_S(ckm_x(m_c)) - 2*ckm_S2(ckm_x(m_c), ckm_x(m_t)))
    + 2 * ckm_lambda_u * ckm_lambda_t * eta_ut * (ckm_S(ckm_x(m_c)) - ckm_S2(ckm_x(m_c), ckm_x(m_t))))

quantities:
  ckm_lambda_u: conj(ckm_us) * ckm_ud
  ckm_lambda_c: conj(ckm_cs) * ckm_cd
  ckm_lambda_t: conj(ckm_ts) * ckm_td

  f_Bd: {formula: f_Bs / f_Bs_f_Bd, unit: GeV, label: 'f_{B_d}'}
  dm_d: {formula: 'ckm_dm(m_Bd, f_Bd, B_Bs / B_Bs_B_Bd, ckm_td)', unit: 'ps^{-1}', label: '\Delta m_d'}
  dm_s: {formula: 'ckm_dm(m_Bs, f_Bs, B_Bs, ckm_ts)', unit: 'ps^{-1}', label: '\Delta m_s'}
