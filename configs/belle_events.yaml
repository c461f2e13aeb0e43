# R_CP± and A_CP± from a simultaneous fit of ΔE × C′ in the 24 samples of arXiv:2308.05048.
# THE EVENTS ARE SIMULATED. The true R, A and signal yields are the paper's. Its events, shape parameters
# and background yields are not public, so those here are INVENTED, and the result is no measurement.
title: 'Simulated events: $R_{CP\pm}$ and $A_{CP\pm}$ from $\Delta E \times C^\prime$'
include: [belle_pid]

constants:
  # The efficiency for B → D K over that for B → D π, at Belle and at Belle II
  efficiency: [0.975, 1.000]
  # Invented: how far ΔE moves when a pion is taken for a kaon
  shift: 0.048

parameters:
  R_plus:  {range: [0, 4], label: 'R_{CP+}'}
  R_minus: {range: [0, 4], label: 'R_{CP-}'}
  A_plus:  {range: [-1, 1], label: 'A_{CP+}'}
  A_minus: {range: [-1, 1], label: 'A_{CP-}'}
  R_Kpi:   {range: [0, 0.3], label: 'R_{K\pi}'}
  # Yields of B → D π by experiment and mode, and of backgrounds by those and by hadron
  N_Dpi:       {size: 6, range: [0, 1e5]}
  N_other:     {size: 12, range: [0, 2e4]}
  N_continuum: {size: 12, range: [0, 2e4]}
  N_peaking:   {size: 2, range: [0, 500]}
  # Shapes
  mean:  {range: [-0.01, 0.01], label: '\mu'}
  width: {range: [0.5, 2], label: 'w'}
  fall:  {range: [-40, 0], label: 'c_B'}
  tilt:  {range: [-0.9, 0.9], label: 'c_{q\bar{q}}'}

quantities:
  # By mode: B(D K)/B(D π) and the asymmetry of D K
  ratio: [R_Kpi, R_plus * R_Kpi, R_minus * R_Kpi]
  asymmetry: [0, A_plus, A_minus]

functions:
  # Equations 9 to 12. e is the experiment, m the mode, q the charge, and h is 1 if the hadron is called a kaon.
  kaon_efficiency(e, q): >-
    if(e < 1, if(q > 0, belle_efficiency_plus, belle_efficiency_minus),
       if(q > 0, belle2_efficiency_plus, belle2_efficiency_minus))
  fake_rate(e, q): if(e < 1, if(q > 0, belle_fake_plus, belle_fake_minus), if(q > 0, belle2_fake_plus, belle2_fake_minus))
  called(h, chance): if(h > 0, chance, 1 - chance)
  kaons(e, m, q, h): glw_charge_yield(q, N_Dpi[3*e + m] * ratio[m] * efficiency[e], asymmetry[m]) * called(h, kaon_efficiency(e, q))
  pions(e, m, q, h): glw_charge_yield(q, N_Dpi[3*e + m], 0) * called(h, fake_rate(e, q))

  peak(x, at, w): >-
    mixture(gaussian(x, at, 0.011*w), 0.65, gaussian(x, at, 0.022*w), 0.25,
            split_gaussian(x, at, 0.05*w, 0.03*w))

measurements:
  simulated:
    source: Simulated, with invented shapes and backgrounds, after arXiv:2308.05048
    label: Simulation
    events:
      simulate:
        R_plus: 1.164
        R_minus: 1.151
        A_plus: 0.125
        A_minus: -0.167
        R_Kpi: 0.0735
        N_Dpi[0]: 59481
        N_Dpi[1]: 5559
        N_Dpi[2]: 6484
        N_Dpi[3]: 14229
        N_Dpi[4]: 1336
        N_Dpi[5]: 1763
        N_other*: 400
        N_continuum*: 900
        N_peaking[0]: 132
        N_peaking[1]: 24
        mean: 0
        width: 1
        fall: -15
        tilt: -0.2
        belle_efficiency_plus: 0.834
        belle_efficiency_minus: 0.843
        belle_fake_plus: 0.077
        belle_fake_minus: 0.082
        belle2_efficiency_plus: 0.796
        belle2_efficiency_minus: 0.789
        belle2_fake_plus: 0.072
        belle2_fake_minus: 0.087
    # Formulas see a word as its place in the list, counted from 0.
    categories:
      e: [Belle, Belle_II]
      m: [Kpi, KK, KSpi0]
      q: [-1, 1]
      h: [pion, kaon]
    observables:
      dE: {range: [-0.13, 0.14], label: '\Delta E', unit: GeV}
      C:  {range: [0, 1], label: 'C^\prime', bins: 25}
    components:
      signal:
        label: Signal
        yield: if(h > 0, kaons(e, m, q, h), pions(e, m, q, h))
        shape: peak(dE, mean, width) * (1 + 0.1*C)
      cross_feed:
        label: Cross-feed
        yield: if(h > 0, pions(e, m, q, h), kaons(e, m, q, h))
        shape: peak(dE, mean + if(h > 0, shift, -shift), 1.2*width) * (1 + 0.1*C + 0.2*exp(-5*C))
      other_B:
        label: Other $B$ decays
        yield: N_other[6*e + 2*m + h] / 2
        shape: mixture(exp(fall*dE), 0.85, if(m > 0, 1, novosibirsk(dE, -0.12, 0.02, 0.3))) * (1 - 0.3*C)
      peaking:
        label: Peaking
        yield: if(m == 1, h * N_peaking[e] / 2, 0)
        shape: gaussian(dE, 0, 0.016)
      continuum:
        label: Continuum
        yield: N_continuum[6*e + 2*m + h] / 2
        shape: chebyshev(dE, tilt) * (exp(-12*C) + 0.3*exp(-2.5*C))

  peaking:
    source: Belle and Belle II, JHEP 05 (2024) 212, arXiv:2308.05048
    label: Peaking background
    values:
      N_peaking[0]: 132 ± 17
      N_peaking[1]: 24 ± 4

settings:
  experiment: Simulation
