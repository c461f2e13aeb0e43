# New physics that multiplies each mixing amplitude by Δ = 1 + h exp(2iσ), after arXiv:1309.2293 and 2006.04824. The form
# of Δ and the shift of α are from memory; the rest was checked against flavio. Tree decays stay as they are.
# At h = 0 its phase drops out, so the test of the Standard Model uses toys.
title: 'New physics in $B^0$ and $B_s$ mixing'
include: [ckm_2026, ckm_phi_s]
remove:
  measurements: [ckm_eps_K, ckm_theory_K]
  quantities: [eps_K]

parameters:
  h_d:     {range: [0, 0.6], label: 'h_d'}
  sigma_d: {range: [0, 180], unit: deg, periodic: true, label: '\sigma_d'}
  h_s:     {range: [0, 0.6], label: 'h_s'}
  sigma_s: {range: [0, 180], unit: deg, periodic: true, label: '\sigma_s'}

functions:
  a_sl(c, a, Vuq, Vtq, Delta): 1e-4 * im((c + a * ckm_ub * conj(Vuq) / (ckm_tb * conj(Vtq))) / Delta)

quantities:
  Delta_d: 1 + polar(h_d, 2*sigma_d)
  Delta_s: 1 + polar(h_s, 2*sigma_s)
  a_sl_d: {formula: 'a_sl(-49.5, 11.7, ckm_ud, ckm_td, Delta_d)', label: 'a_{SL}^d'}
  a_sl_s: {formula: 'a_sl(-48.0, 12.3, ckm_us, ckm_ts, Delta_s)', label: 'a_{SL}^s'}

predicted_by:
  ckm_dm_d:     dm_d * abs(Delta_d)
  ckm_dm_s:     dm_s * abs(Delta_s)
  ckm_sin2beta: sin(2*beta + arg(Delta_d))
  ckm_alpha:    alpha - arg(Delta_d) / 2
  ckm_phi_s:    phi_s + arg(Delta_s)

measurements:
  ckm_a_sl:
    source: PDG 2026, without their correlation
    label: 'a_{SL}'
    values:
      a_sl_d: -0.0020 ± 0.0016
      a_sl_s: -0.0006 ± 0.0028

scans:
  h_d: {over: h_d, range: [0, 0.4], points: 41}
  h_s: {over: h_s, range: [0, 0.4], points: 41}
  B_d: {over: [h_d, sigma_d], range: [[0, 0.4], [0, 180]], points: [21, 31], levels: [68.3%, 95%]}
  B_s: {over: [h_s, sigma_s], range: [[0, 0.4], [0, 180]], points: [21, 31], levels: [68.3%, 95%]}

hypotheses:
  standard_model: {fix: {h_d: 0, h_s: 0}, method: plugin, toys: 10000}
