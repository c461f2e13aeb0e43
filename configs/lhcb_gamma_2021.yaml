# After LHCb's 2021 combination (arXiv:2110.02350), which finds γ = (65.4 +3.8 -4.2)°: 151 values, 52 parameters.
# This is not an exact copy of LHCb's fit. The inputs were read in a public transcription,
# github.com/silvest/GammaDDbar, and not in each paper. They are rounded and their errors symmetrised,
# and four slips of that transcription are corrected. Our γ then lies 0.7° below the published one, for no known reason.
# Expect warnings: two coherence factors end on their bound of 1, and one systematic
# matrix is slightly indefinite, though its total covariance is sound.
title: '$\gamma$ and charm mixing from LHCb (2021)'
include:
  - lhcb_glwads
  - lhcb_2021_dh
  - lhcb_2021_dsth
  - lhcb_2021_dkst
  - lhcb_2021_dhpipi
  - lhcb_2021_time
  - lhcb_2021_charm
  - lhcb_2021_auxiliary

scans:
  gamma: {over: gamma, range: [45, 85], points: 81}
