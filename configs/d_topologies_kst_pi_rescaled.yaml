# The K* π amplitudes of hep-ph/0202254 do not obey its own width formula in the φ modes.
# They come out if each vector mass in that formula is m(K*0) M/m(D0), with the lifetimes of 1998:
# as if one factor had converted all modes from a convention with p³/M². This is our inference.
title: 'Topological amplitudes of $D \to \bar{K}^*\pi$, with one vector mass'
include: [d_topologies_kst_pi.yaml]

constants:
  tau_D0: 0.415
  tau_Dp: 1.057
  tau_Ds: 0.467

functions:
  topo_VP(amplitude, M, tau, mV, mP): >-
    abs2(1e-6 * amplitude * mV / (m_Kst0 * M / m_D0)) * decay_VP(M, tau, mV, mP)
