# d_factorisation with the form factors of Melikhov and Stech, as hep-ph/0202254 quotes them.
title: '$a_1$ and $a_2$ in two-body $D$ decays, with MS form factors'
include: [d_factorisation.yaml]

constants:
  F0_DK:   0.78
  F0_Dpi:  0.71
  F1_DK:   0.93
  F1_Dpi:  0.91
  A0_DKst: 0.76
  A0_Drho: 0.73
