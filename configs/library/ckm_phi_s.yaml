title: 'The phase of $B_s$ mixing, from PDG 2026'
include: [ckm_matrix]

quantities:
  phi_s: {formula: -2 * arg(-ckm_ts * conj(ckm_tb) / (ckm_cs * conj(ckm_cb))), unit: rad, label: '\phi_s'}

measurements:
  ckm_phi_s:
    source: PDG 2026
    label: '\phi_s'
    values: {phi_s: -0.054 ± 0.014 rad}
