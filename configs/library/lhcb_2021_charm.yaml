title: 'LHCb 2021 combination: charm mixing and CP violation'
include: [gamma_model]

# Part of the shipped config lhcb_gamma_2021, which says where the numbers were read.
parameters:
  q_over_p:    {range: [0.5, 1.5], label: '|q/p|'}
  phi_D:       {range: [-180, 180], unit: deg, periodic: true, label: '\phi_D'}
  A_D:         {range: [-0.2, 0.2], label: 'A_D'}
  Delta_a_dir: {range: [-0.05, 0.05], label: '\Delta a_{CP}^{dir}'}
  Delta_t:     {range: [0, 1], label: '\Delta\langle t\rangle/\tau'}

quantities:
  # x + iy, as it acts on a D0 and on an anti-D0, and their mean
  z_D0:     (x + i*y) * polar(q_over_p, -phi_D)
  z_D0bar:  (x + i*y) / polar(q_over_p, -phi_D)
  z_CP:     (z_D0 + z_D0bar) / 2
  x_CP:     {formula: re(z_CP), label: 'x_{CP}'}
  y_CP:     {formula: im(z_CP), label: 'y_{CP}'}
  Delta_x:  {formula: re(z_D0 - z_D0bar) / 2, label: '\Delta x'}
  Delta_y:  {formula: im(z_D0 - z_D0bar) / 2, label: '\Delta y'}

  # Wrong-sign decays see x' + iy', which is x + iy rotated by the strong phase of K π.
  zp_plus:   -z_D0 * polar(1, -delta_Kpi)
  zp_minus:  -z_D0bar * polar(1, -delta_Kpi)
  RD_plus:   {formula: r_Kpi^2 * (1 + A_D), label: 'R_D^+'}
  RD_minus:  {formula: r_Kpi^2 * (1 - A_D), label: 'R_D^-'}
  xp2_plus:  {formula: re(zp_plus)^2, label: '(x^{\prime +})^2'}
  xp2_minus: {formula: re(zp_minus)^2, label: '(x^{\prime -})^2'}
  yp_plus:   {formula: im(zp_plus), label: 'y^{\prime +}'}
  yp_minus:  {formula: im(zp_minus), label: 'y^{\prime -}'}

measurements:
  charm_KSpipi_no_CPV:
    source: LHCb, D0 → KS π π, assuming CP symmetry; input to arXiv:2110.02350
    label: '$K_S\pi\pi$, no CPV'
    errors: [stat, syst]
    values:
      x: (-0.86 ± 0.53 ± 0.17)e-2
      y: (0.03 ± 0.46 ± 0.13)e-2
    correlation:
      stat: 0.37

  charm_KSpipi_1:
    source: LHCb, D0 → KS π π, smaller sample; input to arXiv:2110.02350
    label: '$K_S\pi\pi$, sample 1'
    errors: [stat, syst]
    values:
      x_CP:    (2.7 ± 1.6 ± 0.4)e-3
      y_CP:    (7.4 ± 3.6 ± 1.1)e-3
      Delta_x: (-0.53 ± 0.70 ± 0.22)e-3
      Delta_y: (0.6 ± 1.6 ± 0.3)e-3
    correlation:
      stat:
        - [1, -0.17,  0.04, -0.02]
        - [       1, -0.03,  0.01]
        - [              1, -0.13]
        - [                     1]
      syst:
        - [1,  0.15,  0.01, -0.02]
        - [       1, -0.05, -0.03]
        - [              1,  0.14]
        - [                     1]

  charm_KSpipi_2:
    source: LHCb, D0 → KS π π, larger sample; input to arXiv:2110.02350
    label: '$K_S\pi\pi$, sample 2'
    errors: [stat, syst]
    values:
      x_CP:    (3.97 ± 0.46 ± 0.29)e-3
      y_CP:    (4.59 ± 1.20 ± 0.85)e-3
      Delta_x: (-0.27 ± 0.18 ± 0.01)e-3
      Delta_y: (0.20 ± 0.36 ± 0.13)e-3
    correlation:
      stat:
        - [1,  0.11, -0.02, -0.01]
        - [       1, -0.03, -0.05]
        - [              1,  0.08]
        - [                     1]
      syst:
        - [1,  0.13,  0.01,  0.01]
        - [       1, -0.02,  0.01]
        - [              1,  0.31]
        - [                     1]

  # These two are as in github.com/tpajero/charm-fitter, each with the correlation of its total errors. Its errors of
  # R_D in sample 1 are ten times these, which looks like a slip.
  charm_Kpi_1:
    source: LHCb, D0 → K+ π-, arXiv:1611.06143; input to arXiv:2110.02350
    label: '$K^+\pi^-$, sample 1'
    errors: [stat, syst]
    values:
      RD_plus:   (3.38 ± 0.15 ± 0.06)e-3
      yp_plus:   (5.81 ± 5.25 ± 0.32)e-3
      xp2_plus:  (-0.19 ± 4.46 ± 0.31)e-4
      RD_minus:  (3.60 ± 0.15 ± 0.07)e-3
      yp_minus:  (3.32 ± 5.21 ± 0.40)e-3
      xp2_minus: (0.79 ± 4.31 ± 0.38)e-4
    correlation:
      - [1, -0.732,  0.625, -0.008,      0,      0]
      - [        1, -0.963,      0,      0,      0]
      - [                1,      0,      0,      0]
      - [                        1, -0.707,  0.602]
      - [                                1, -0.958]
      - [                                        1]

  charm_Kpi_2:
    source: LHCb, D0 → K+ π-, Phys. Rev. D 97, 031101; input to arXiv:2110.02350
    label: '$K^+\pi^-$, sample 2'
    values:
      RD_plus:   (3.454 ± 0.045)e-3
      yp_plus:   (5.01 ± 0.74)e-3
      xp2_plus:  (6.1 ± 3.7)e-5
      RD_minus:  (3.454 ± 0.045)e-3
      yp_minus:  (5.54 ± 0.74)e-3
      xp2_minus: (1.6 ± 3.9)e-5
    correlation:
      - [1, -0.935,  0.843, -0.012, -0.003, -0.002]
      - [        1, -0.963, -0.003,  0.004, -0.003]
      - [                1,  0.002, -0.003,  0.003]
      - [                        1, -0.935,  0.846]
      - [                                1, -0.964]
      - [                                        1]

  charm_Delta_ACP:
    source: LHCb, A_CP(D0 → K K) − A_CP(D0 → π π); input to arXiv:2110.02350
    label: '\Delta A_{CP}'
    values:
      Delta_t: 0.115 ± 0.002
      Delta_A_CP:
        formula: Delta_a_dir - Delta_t * Delta_y
        value: -0.00154 ± 0.00029
        label: '\Delta A_{CP}'

  charm_yCP:
    source: LHCb, lifetime of D0 → h h relative to D0 → K- π+; input to arXiv:2110.02350
    label: 'y_{CP}'
    errors: [stat, syst]
    values:
      y_CP_difference:
        formula: y_CP - im(z_CP * Kpi)
        value: (5.7 ± 1.3 ± 0.9)e-3
        label: 'y_{CP} - y_{CP}^{K\pi}'

  charm_Delta_Y:
    source: LHCb, time-dependent asymmetry of D0 → h h; input to arXiv:2110.02350
    label: '\Delta Y'
    errors: [stat, syst]
    values:
      Delta_Y:
        formula: -Delta_y
        value: (-1.0 ± 1.1 ± 0.3)e-4
        label: '\Delta Y'

  charm_K3pi:
    source: LHCb, D0 → K+ 3π; input to arXiv:2110.02350
    label: '$K^+3\pi$ mixing'
    values:
      mixing_rate:
        formula: (x^2 + y^2) / 4
        value: (5 ± 2)e-5  # rounded from (4.8 ± 1.8)e-5
        label: '(x^2 + y^2)/4'
