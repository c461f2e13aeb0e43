# The form factors of Caprini, Lellouch and Neubert, as in arXiv:1703.06124. Their coefficients are from memory.
title: '$|V_{cb}|$ from Belle''s $B^0 \to D^*\ell\nu$, with CLN form factors'
include: [b_to_dstar, belle_dstar]

parameters:
  h_1:  {range: [0.5, 1.5], label: 'h_{A_1}(1)'}
  rho2: {range: [0, 3], label: '\rho^2'}
  R1_1: {range: [0, 3], label: 'R_1(1)'}
  R2_1: {range: [0, 2], label: 'R_2(1)'}

functions:
  h_A1(w): h_1 * (1 - 8*rho2*z(w) + (53*rho2 - 15)*z(w)^2 - (231*rho2 - 91)*z(w)^3)
  R1(w):   R1_1 - 0.12*(w - 1) + 0.05*(w - 1)^2
  R2(w):   R2_1 + 0.11*(w - 1) - 0.06*(w - 1)^2
  f(w):    sqrt(m_B * m_Dst) * (1 + w) * h_A1(w)
  H(h, w): f(w) * (1 - h * sqrt((w - 1) / (w + 1)) * R1(w))
  H0(w):   f(w) * m_B * (w - r - (w - 1) * R2(w)) / sqrt(q2(w))

scans:
  Vcb: {over: Vcb, range: [0.033, 0.044], points: 45}
