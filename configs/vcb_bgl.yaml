# The form factors of Boyd, Grinstein and Lebed, as in arXiv:1703.06124. Their constants are from memory.
# Expect a warning that unitarity holds the best fit in place.
title: '$|V_{cb}|$ from Belle''s $B^0 \to D^*\ell\nu$, with BGL form factors'
include: [b_to_dstar, belle_dstar]

constants:
  n_I:          2.6
  chi_V:        5.131e-4
  chi_A:        3.894e-4
  vector_poles: [6.329, 6.920, 7.020, 7.280]
  axial_poles:  [6.739, 6.750, 7.145, 7.150]
  t_plus:       (m_B + m_Dst)^2
  t_minus:      (m_B - m_Dst)^2

parameters:
  a_f:  {size: 3, range: [-1, 1], label: 'a^f'}
  a_g:  {size: 3, range: [-1, 1], label: 'a^g'}
  a_F1_1: {range: [-1, 1], label: 'a^{F_1}_1'}
  a_F1_2: {range: [-1, 1], label: 'a^{F_1}_2'}

quantities:
  # F1(1) = (m_B − m_D*) f(1) fixes the first.
  a_F1:
    - {formula: '(m_B - m_Dst) * a_f[0] * phi_F1(0) / phi_f(0)', label: 'a^{F_1}_0'}
    - a_F1_1
    - a_F1_2

functions:
  z_pole(M): (sqrt(t_plus - M^2) - sqrt(t_plus - t_minus)) / (sqrt(t_plus - M^2) + sqrt(t_plus - t_minus))
  P(M, z):   product((z - z_pole(M[p])) / (1 - z * z_pole(M[p])), p, 0, size(M) - 1)
  D(z):      (1 + r) * (1 - z) + 2*sqrt(r) * (1 + z)
  phi_g(z):  16 * r^2 * sqrt(n_I / (3*pi*chi_V)) * (1 + z)^2 * (1 - z)^(-1/2) / D(z)^4
  phi_f(z):  4*r / m_B^2 * sqrt(n_I / (3*pi*chi_A)) * (1 + z) * (1 - z)^(3/2) / D(z)^4
  phi_F1(z): 4*r / m_B^3 * sqrt(n_I / (6*pi*chi_A)) * (1 + z) * (1 - z)^(5/2) / D(z)^5

  series(a, z): sum(a[n] * z^n, n, 0, size(a) - 1)
  g(w):  series(a_g, z(w)) / (P(vector_poles, z(w)) * phi_g(z(w)))
  f(w):  series(a_f, z(w)) / (P(axial_poles, z(w)) * phi_f(z(w)))
  F1(w): series(a_F1, z(w)) / (P(axial_poles, z(w)) * phi_F1(z(w)))

  h_A1(w): f(w) / (sqrt(m_B * m_Dst) * (1 + w))
  H(h, w): f(w) - h * m_B * m_Dst * sqrt(w^2 - 1) * g(w)
  H0(w):   F1(w) / sqrt(q2(w))

constraints:
  vector_unitarity: sum(a_g[n]^2, n, 0, 2) <= 1
  axial_unitarity:  sum(a_f[n]^2 + a_F1[n]^2, n, 0, 2) <= 1

scans:
  Vcb: {over: Vcb, range: [0.035, 0.048], points: 27}
