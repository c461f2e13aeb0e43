# φ3 straight from the events of all 24 samples, where the paper takes two steps.
# THE EVENTS ARE SIMULATED, with INVENTED shapes and backgrounds: see belle_events.yaml.
title: 'Simulated events: $\phi_3$ from $\Delta E \times C^\prime$'
include: [glw, belle_events.yaml]

parameters:
  phi3:    {range: [0, 180], unit: deg, label: '\phi_3'}
  delta_B: {range: [0, 360], unit: deg, periodic: true, label: '\delta_B'}
  r_B:     {range: [0, 1], label: 'r_B'}

quantities:
  R_plus:  {formula: 'glw_ratio(+1, r_B, delta_B, phi3)', label: 'R_{CP+}'}
  R_minus: {formula: 'glw_ratio(-1, r_B, delta_B, phi3)', label: 'R_{CP-}'}
  A_plus:  {formula: 'glw_asymmetry(+1, r_B, delta_B, phi3)', label: 'A_{CP+}'}
  A_minus: {formula: 'glw_asymmetry(-1, r_B, delta_B, phi3)', label: 'A_{CP-}'}

scans:
  phi3: {over: phi3, points: 37}
