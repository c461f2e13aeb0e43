title: 'The spectra of $B^0 \to D^*\ell\nu$'

# The formulas and constants are the standard ones, from memory; that they give the published |V_cb| supports them.
# The config that includes this defines the helicity amplitudes H(h, w) for h = ±1 and H0(w), and h_A1(w).
constants:
  m_B:    5.27962
  m_Dst:  2.01026
  r:      m_Dst / m_B
  w_max:  (1 + r^2) / (2*r)
  G_F:    1.1663787e-5
  eta_EW: 1.0066

parameters:
  Vcb: {range: [0.02, 0.07], label: '|V_{cb}|'}

functions:
  q2(w): m_B^2 + m_Dst^2 - 2*m_B*m_Dst*w
  z(w):  (sqrt(w + 1) - sqrt(2)) / (sqrt(w + 1) + sqrt(2))
  N(w):  1e15 * (eta_EW * G_F * Vcb * m_Dst)^2 * sqrt(w^2 - 1) * q2(w) / (48*pi^3 * m_B)

  # The widths of bins, in 1e-15 GeV
  width_w(low, high):     integral(N(w) * (H(+1, w)^2 + H(-1, w)^2 + H0(w)^2), w, low, min(high, w_max))
  width_cos_v(low, high): integral(3/4 * (1 - c^2) * (G_plus + G_minus) + 3/2 * c^2 * G_0, c, low, high)
  width_cos_l(low, high): integral(3/8 * ((1 - c)^2 * G_plus + (1 + c)^2 * G_minus) + 3/4 * (1 - c^2) * G_0, c, low, high)
  width_chi(low, high):   integral((G_plus + G_minus + G_0 - G_mixed * cos(2*chi)) / (2*pi), chi, low, high)

quantities:
  G_plus:  {formula: 'integral(N(w) * H(+1, w)^2, w, 1, w_max)', label: 'G_+'}
  G_minus: {formula: 'integral(N(w) * H(-1, w)^2, w, 1, w_max)', label: 'G_-'}
  G_0:     {formula: 'integral(N(w) * H0(w)^2, w, 1, w_max)', label: 'G_0'}
  G_mixed: {formula: 'integral(N(w) * H(+1, w) * H(-1, w), w, 1, w_max)', label: 'G_{+-}'}
