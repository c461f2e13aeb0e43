# A branching fraction, its significance and a limit from BESIII's fit of double tags (arXiv:2004.13910).
# THE EVENTS ARE SIMULATED. The number of tags and the efficiency are the paper's. Its events are not public,
# so the signal sample, the shape parameters and the yields here are INVENTED, and the result is no measurement.
title: 'Simulated events: $D^0 \to K_S K_S \eta$ from double tags'
include: [double_tag]

constants:
  tags: 2327839
  E_beam: 1.8865
  # Invented: a peaking background, and the shape of the band along the diagonal
  N_peaking: 1
  xi_z: -4
  s0: 0.08
  p: 0.8

parameters:
  B_KSKS_eta: {range: [0, 2e-3], label: '\mathcal{B}(K_SK_S\eta)'}
  efficiency: {range: [0, 0.1], label: '\epsilon'}
  N_one:      {range: [0, 500]}
  N_diagonal: {range: [0, 500]}
  N_neither:  {range: [0, 500]}
  xi:         {range: [-60, 30], label: '\xi'}

templates:
  right: {file: d_to_eta_signal.csv, observables: {M: [1.83, E_beam]}}

functions:
  wrong(x): normalised(argus(x, E_beam, xi))
  band(z, k): argus(z, sqrt(2)*E_beam, xi_z) * gaussian(k, 0, s0 * (sqrt(2)*E_beam - z)^p)

measurements:
  simulated:
    source: Simulated, with invented shapes and yields, after arXiv:2004.13910
    label: Simulation
    events:
      simulate: {B_KSKS_eta: 2e-4, efficiency: 0.0236, N_one: 25, N_diagonal: 50, N_neither: 70, xi: -10}
    observables:
      M_sig: {range: [1.83, E_beam], label: 'M_{BC}^{sig}', unit: GeV, bins: 28}
      M_tag: {range: [1.83, E_beam], label: 'M_{BC}^{tag}', unit: GeV, bins: 28}
    components:
      signal:
        label: Signal
        yield: double_tag_yield(B_KSKS_eta, tags, efficiency)
        shape: right(M_sig) * right(M_tag)
      peaking:  {label: Peaking, yield: N_peaking, shape: right(M_sig) * right(M_tag)}
      one:      {label: One $D$ right, yield: N_one, shape: right(M_sig)*wrong(M_tag) + right(M_tag)*wrong(M_sig)}
      diagonal: {label: Diagonal, yield: N_diagonal, shape: 'band((M_sig + M_tag)/sqrt(2), (M_sig - M_tag)/sqrt(2))'}
      neither:  {label: Neither right, yield: N_neither, shape: wrong(M_sig) * wrong(M_tag)}

  besiii_efficiency:
    source: BESIII, arXiv:2004.13910, with the mode's whole systematic error
    label: Efficiency
    values:
      efficiency: 0.0236 ± 13.3% rel

scans:
  B_KSKS_eta: {over: B_KSKS_eta, range: [0, 1e-3], points: 101, flat_prior: 90%}

hypotheses:
  no_signal: {fix: {B_KSKS_eta: 0}, sides: 1}

settings:
  experiment: Simulation
