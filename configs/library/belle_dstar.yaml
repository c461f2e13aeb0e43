title: 'Belle''s $B^0 \to D^*\ell\nu$ spectra'

# Ten bins each of w and three angles, in 1e-15 GeV. Use with b_to_dstar and a form of its helicity amplitudes.
measurements:
  belle_spectra:
    source: Belle, arXiv:1702.01521, from its HEPData record ins1512299
    label: Belle
    values:
      w_1: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.0, w_high: 1.05}, value: 1.320076 ± 0.1149973}
      w_2: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.05, w_high: 1.1}, value: 2.076395 ± 0.1499734}
      w_3: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.1, w_high: 1.15}, value: 2.394007 ± 0.1532286}
      w_4: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.15, w_high: 1.2}, value: 2.565728 ± 0.1638423}
      w_5: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.2, w_high: 1.25}, value: 2.630684 ± 0.1576516}
      w_6: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.25, w_high: 1.3}, value: 2.464774 ± 0.1503906}
      w_7: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.3, w_high: 1.35}, value: 2.249932 ± 0.1415117}
      w_8: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.35, w_high: 1.4}, value: 2.082244 ± 0.1378589}
      w_9: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.4, w_high: 1.45}, value: 1.991329 ± 0.1292038}
      w_10: {formula: 'width_w(w_low, w_high)', variables: {w_low: 1.45, w_high: 1.50377}, value: 1.83214 ± 0.1362861}
      cos_v_1: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: -1.0, cos_v_high: -0.8}, value: 2.804054 ± 0.1980013}
      cos_v_2: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: -0.8, cos_v_high: -0.6}, value: 2.297274 ± 0.1415874}
      cos_v_3: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: -0.6, cos_v_high: -0.4}, value: 1.94773 ± 0.1338869}
      cos_v_4: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: -0.4, cos_v_high: -0.2}, value: 1.697506 ± 0.1167089}
      cos_v_5: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: -0.2, cos_v_high: 0.0}, value: 1.581993 ± 0.1150373}
      cos_v_6: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: 0.0, cos_v_high: 0.2}, value: 1.650243 ± 0.1143593}
      cos_v_7: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: 0.2, cos_v_high: 0.4}, value: 1.771547 ± 0.1208367}
      cos_v_8: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: 0.4, cos_v_high: 0.6}, value: 1.996114 ± 0.1409427}
      cos_v_9: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: 0.6, cos_v_high: 0.8}, value: 2.503046 ± 0.1662996}
      cos_v_10: {formula: 'width_cos_v(cos_v_low, cos_v_high)', variables: {cos_v_low: 0.8, cos_v_high: 1.0}, value: 3.186291 ± 0.2520561}
      cos_l_1: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: -1.0, cos_l_high: -0.8}, value: 0.7274864 ± 0.0745556}
      cos_l_2: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: -0.8, cos_l_high: -0.6}, value: 1.176108 ± 0.09704621}
      cos_l_3: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: -0.6, cos_l_high: -0.4}, value: 1.637361 ± 0.1125871}
      cos_l_4: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: -0.4, cos_l_high: -0.2}, value: 2.036385 ± 0.1356027}
      cos_l_5: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: -0.2, cos_l_high: 0.0}, value: 2.340971 ± 0.1503262}
      cos_l_6: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: 0.0, cos_l_high: 0.2}, value: 2.501994 ± 0.1592066}
      cos_l_7: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: 0.2, cos_l_high: 0.4}, value: 2.53989 ± 0.1576615}
      cos_l_8: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: 0.4, cos_l_high: 0.6}, value: 2.678038 ± 0.1645043}
      cos_l_9: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: 0.6, cos_l_high: 0.8}, value: 2.828576 ± 0.2103182}
      cos_l_10: {formula: 'width_cos_l(cos_l_low, cos_l_high)', variables: {cos_l_low: 0.8, cos_l_high: 1.0}, value: 2.815548 ± 0.2470224}
      chi_1: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 0.0, chi_high: 0.62832}, value: 1.858876 ± 0.1603038}
      chi_2: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 0.62832, chi_high: 1.25664}, value: 2.310846 ± 0.1590942}
      chi_3: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 1.25664, chi_high: 1.88496}, value: 2.585328 ± 0.1646744}
      chi_4: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 1.88496, chi_high: 2.51328}, value: 2.36633 ± 0.1572296}
      chi_5: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 2.51328, chi_high: 3.1416}, value: 1.945463 ± 0.1304245}
      chi_6: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 3.1416, chi_high: 3.76992}, value: 1.873821 ± 0.152497}
      chi_7: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 3.76992, chi_high: 4.39824}, value: 2.111709 ± 0.1496803}
      chi_8: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 4.39824, chi_high: 5.02656}, value: 2.3252 ± 0.1588761}
      chi_9: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 5.02656, chi_high: 5.65488}, value: 2.1516 ± 0.1510489}
      chi_10: {formula: 'width_chi(chi_low, chi_high)', variables: {chi_low: 5.65488, chi_high: 6.2832}, value: 1.886141 ± 0.1623077}
    correlation: belle_dstar_correlation.csv
  dstar_zero_recoil:
    source: Fermilab and MILC, as used in arXiv:1703.06124 (from memory)
    label: 'h_{A_1}(1)'
    values:
      h_A1_at_1: {formula: h_A1(1), value: 0.906 ± 0.013, label: 'h_{A_1}(1)'}

styles:
  partial_width: {y_title: '$\Delta\Gamma$ [$10^{-15}$ GeV]'}

figures:
  belle_spectra_w:     {style: partial_width}
  belle_spectra_cos_l: {style: partial_width, x_title: '$\cos\theta_\ell$'}
  belle_spectra_cos_v: {style: partial_width, x_title: '$\cos\theta_V$'}
  belle_spectra_chi:   {style: partial_width}
