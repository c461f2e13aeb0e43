# d_to_pipi with today's central values and the errors expected from 300/fb at LHCb and 50/ab at Belle II.
title: 'Penguin over tree in $D \to \pi\pi$, with future data'
include: [d_to_pipi.yaml]

measurements:
  pipi_asymmetry_pm:
    source: LHCb prospects, from Table 2 of arXiv:2312.10140
    label: 'a_{CP}^{+-}'
    values:
      a_pm: 0.00232 ± 0.00007

  pipi_asymmetry_00:
    source: Belle II prospects, from Table 2 of arXiv:2312.10140
    label: 'a_{CP}^{00}'
    values:
      a_00: -0.0002 ± 0.0009

scans:
  r_pm:          {over: r_pm, range: [0, 15], points: 151}
  r_00:          {over: r_00, range: [0, 15], points: 151}
  r_pm_delta_pm: {over: [r_pm, delta_pm], range: [[2, 12], [-180, 0]], points: [81, 91]}
