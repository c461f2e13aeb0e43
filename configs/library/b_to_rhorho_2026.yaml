title: '$B \to \rho\rho$ from PDG 2026'
include: [isospin_alpha]

# The amplitudes are the longitudinal ones, in units of 1e-3.
parameters:
  a_rhorho:        {range: [0, 10], label: '|A^{+0}_{\rho\rho}|'}
  b_rhorho:        {range: [0, 10], label: '|A^{+-}_{\rho\rho}|'}
  bbar_rhorho:     {range: [0, 10], label: '|\bar{A}^{+-}_{\rho\rho}|'}
  theta_rhorho:    {range: [-180, 180], unit: deg, periodic: true, label: '\theta_{\rho\rho}'}
  thetabar_rhorho: {range: [-180, 180], unit: deg, periodic: true, label: '\bar\theta_{\rho\rho}'}
  fL_pm:           {range: [0.1, 1], label: 'f_L^{+-}'}
  fL_00:           {range: [0.1, 1], label: 'f_L^{00}'}
  fL_p0:           {range: [0.1, 1], label: 'f_L^{+0}'}

quantities:
  rhorho:
    - a_rhorho
    - polar(b_rhorho, theta_rhorho)
    - polar(a_rhorho, 2*alpha)
    - polar(bbar_rhorho, thetabar_rhorho + 2*alpha)

measurements:
  b_to_rhorho:
    source: PDG 2026, with its scale factors and no correlations
    label: 'B \to \rho\rho'
    values:
      B_pm_rhorho: {formula: alpha_B_pm(rhorho) / fL_pm, value: (28.0 ± 1.7)e-6, label: 'B^{+-}_{\rho\rho}'}
      B_00_rhorho: {formula: alpha_B_00(rhorho) / fL_00, value: (0.96 ± 0.15)e-6, label: 'B^{00}_{\rho\rho}'}
      B_p0_rhorho: {formula: alpha_B_p0(rhorho) / fL_p0, value: (24.0 ± 1.9)e-6, label: 'B^{+0}_{\rho\rho}'}
      C_pm_rhorho: {formula: alpha_C_pm(rhorho), value: 0.00 ± 0.08, label: 'C^{+-}_{\rho\rho}'}
      S_pm_rhorho: {formula: alpha_S_pm(rhorho), value: -0.18 ± 0.11, label: 'S^{+-}_{\rho\rho}'}
      C_00_rhorho: {formula: alpha_C_00(rhorho), value: 0.2 ± 0.85, label: 'C^{00}_{\rho\rho}'}
      S_00_rhorho: {formula: alpha_S_00(rhorho), value: 0.3 ± 0.73, label: 'S^{00}_{\rho\rho}'}
      fL_pm_rhorho: {formula: fL_pm, value: 0.970 +0.024 -0.022, label: 'f_L^{+-}_{\rho\rho}'}
      fL_00_rhorho: {formula: fL_00, value: 0.71 +0.08 -0.09, label: 'f_L^{00}_{\rho\rho}'}
      fL_p0_rhorho: {formula: fL_p0, value: 0.950 ± 0.016, label: 'f_L^{+0}_{\rho\rho}'}
