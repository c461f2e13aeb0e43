# The weak phase φ3 (also called γ) from B± → D K± with the D in a CP eigenstate.
# Four values constrain three parameters. Exchanging φ3 and δ_B changes no prediction,
# nor does mirroring both about 90°, so there are four equally good solutions.
title: '$\phi_3$ from $B^\pm \to D_{CP} K^\pm$ at Belle and Belle II'
include: [glw]

parameters:
  # Adding 180° to both phases changes nothing either, so half a turn of φ3 is enough.
  phi3:    {range: [0, 180], unit: deg, label: '\phi_3'}
  delta_B: {range: [0, 360], unit: deg, periodic: true, label: '\delta_B'}
  r_B:     {range: [0, 1], label: 'r_B'}

quantities:
  R_plus:  {formula: 'glw_ratio(+1, r_B, delta_B, phi3)', label: 'R_{CP+}'}
  R_minus: {formula: 'glw_ratio(-1, r_B, delta_B, phi3)', label: 'R_{CP-}'}
  A_plus:  {formula: 'glw_asymmetry(+1, r_B, delta_B, phi3)', label: 'A_{CP+}'}
  A_minus: {formula: 'glw_asymmetry(-1, r_B, delta_B, phi3)', label: 'A_{CP-}'}

measurements:
  belle_glw:
    source: Belle and Belle II, JHEP 05 (2024) 212, arXiv:2308.05048
    label: Belle + Belle II
    errors: [stat, syst]
    values:
      R_plus:  1.164 ± 0.081 ± 0.036
      R_minus: 1.151 ± 0.074 ± 0.019
      A_plus:  (+12.5 ± 5.8 ± 1.4)%
      A_minus: (-16.7 ± 5.7 ± 0.6)%
    correlation:
      stat:
        - [1, -0.081,  0.060,      0]
        - [        1,      0,  0.056]
        - [                1,      0]
        - [                        1]
      syst:
        - [1, -0.063,  0.342,  0.005]
        - [        1, -0.128, -0.490]
        - [                1,  0.542]
        - [                        1]

scans:
  phi3:         {over: phi3, points: 361}
  r_B:          {over: r_B, range: [0, 0.7]}
  delta_B:      {over: delta_B, points: 361}
  phi3_r_B:     {over: [phi3, r_B], range: [[0, 180], [0, 0.7]], points: [181, 141]}
  phi3_delta_B: {over: [phi3, delta_B], range: [[0, 180], [0, 180]], points: [121, 121]}

hypotheses:
  # Both phases drop out at r_B = 0, so Wilks' theorem overstates this one, and toys give it.
  no_interference: {fix: {r_B: 0}}
  world_average:   {fix: {phi3: 65.9, r_B: 0.0994, delta_B: 127.7}}
