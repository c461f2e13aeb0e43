# φ3 in one step from the yields, which take the place of the published R_CP±.
# The yields have no systematic errors and no correlation with the asymmetries,
# so this is a cross-check of belle_glw and not a second result.
title: '$\phi_3$ from the $B \to Dh$ yields and asymmetries of Belle and Belle II'
include: [glw, belle_yields.yaml]

remove:
  scans: ['*']

parameters:
  phi3:    {range: [0, 180], unit: deg, label: '\phi_3'}
  delta_B: {range: [0, 360], unit: deg, periodic: true, label: '\delta_B'}
  r_B:     {range: [0, 1], label: 'r_B'}

quantities:
  R_plus:  {formula: 'glw_ratio(+1, r_B, delta_B, phi3)', label: 'R_{CP+}'}
  R_minus: {formula: 'glw_ratio(-1, r_B, delta_B, phi3)', label: 'R_{CP-}'}
  A_plus:  {formula: 'glw_asymmetry(+1, r_B, delta_B, phi3)', label: 'A_{CP+}'}
  A_minus: {formula: 'glw_asymmetry(-1, r_B, delta_B, phi3)', label: 'A_{CP-}'}

measurements:
  belle_asymmetries:
    source: Belle and Belle II, JHEP 05 (2024) 212, arXiv:2308.05048
    label: Belle + Belle II
    errors: [stat, syst]
    values:
      A_plus:  (+12.5 ± 5.8 ± 1.4)%
      A_minus: (-16.7 ± 5.7 ± 0.6)%
    correlation:
      syst: 0.542

scans:
  phi3: {over: phi3, points: 361}
  r_B:  {over: r_B, range: [0, 0.7]}
