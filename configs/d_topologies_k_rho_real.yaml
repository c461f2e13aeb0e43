# The set (i) of hep-ph/0202254: the fit of d_topologies_k_rho with real amplitudes of either sign.
# The measured rates form no isospin triangle, so phases could not improve the fit.
title: 'Real topological amplitudes of $D \to \bar{K}\rho$, data of 2000'
include: [d_topologies_k_rho.yaml]

constants:
  delta_CV: 0
  delta_EV: 0

parameters:
  CV: {range: [-5, 5], unit: '10^{-6}', label: 'C_V'}
  EV: {range: [-5, 5], unit: '10^{-6}', label: 'E_V'}
