title: '$B \to \pi\pi$ from PDG 2026'
include: [isospin_alpha]

# Amplitudes are in units of 1e-3.
parameters:
  a_pipi:        {range: [0, 10], label: '|A^{+0}_{\pi\pi}|'}
  b_pipi:        {range: [0, 10], label: '|A^{+-}_{\pi\pi}|'}
  bbar_pipi:     {range: [0, 10], label: '|\bar{A}^{+-}_{\pi\pi}|'}
  theta_pipi:    {range: [-180, 180], unit: deg, periodic: true, label: '\theta_{\pi\pi}'}
  thetabar_pipi: {range: [-180, 180], unit: deg, periodic: true, label: '\bar\theta_{\pi\pi}'}

quantities:
  pipi:
    - a_pipi
    - polar(b_pipi, theta_pipi)
    - polar(a_pipi, 2*alpha)
    - polar(bbar_pipi, thetabar_pipi + 2*alpha)

measurements:
  b_to_pipi:
    source: PDG 2026, with its scale factors and no correlations
    label: 'B \to \pi\pi'
    values:
      B_pm_pipi: {formula: alpha_B_pm(pipi), value: (5.37 ± 0.20)e-6, label: 'B^{+-}_{\pi\pi}'}
      B_00_pipi: {formula: alpha_B_00(pipi), value: (1.46 ± 0.19)e-6, label: 'B^{00}_{\pi\pi}'}
      B_p0_pipi: {formula: alpha_B_p0(pipi), value: (5.31 ± 0.26)e-6, label: 'B^{+0}_{\pi\pi}'}
      C_pm_pipi: {formula: alpha_C_pm(pipi), value: -0.314 ± 0.030, label: 'C^{+-}_{\pi\pi}'}
      S_pm_pipi: {formula: alpha_S_pm(pipi), value: -0.670 ± 0.030, label: 'S^{+-}_{\pi\pi}'}
      C_00_pipi: {formula: alpha_C_00(pipi), value: -0.23 ± 0.18, label: 'C^{00}_{\pi\pi}'}
