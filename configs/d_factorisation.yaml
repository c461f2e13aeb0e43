# The coefficients a1 and a2 that the amplitudes of hep-ph/0202254 imply, with the form factors of
# Bauer, Stech and Wirbel. The paper's Table IV has these under the heading of Melikhov and Stech,
# and the reverse. The amplitudes have no errors here, so only the results "without E" have any.
title: '$a_1$ and $a_2$ in two-body $D$ decays, with BSW form factors'
include: [factorisation, cheng_2002, d_isospin_2002.yaml]

remove:
  quantities: ['*theta*']

constants:
  F0_DK:   0.76
  F0_Dpi:  0.72
  F1_DK:   1.01
  F1_Dpi:  1.07
  A0_DKst: 0.74
  A0_Drho: 0.77

quantities:
  a2_Kpi: cheng_C / fact_C(F0_Dpi)
  without_E_Kpi: isospin_C_over_T(ratio_Kpi, delta_Kpi) * fact_T(F0_DK) / fact_C(F0_Dpi)
  a1_Kpi:            {formula: cheng_T / fact_T(F0_DK), label: 'a_1(\bar{K}\pi)'}
  abs_a2_Kpi:        {formula: abs(a2_Kpi), label: '|a_2|(\bar{K}\pi)'}
  arg_a2_Kpi:        {formula: arg(a2_Kpi), unit: deg, label: '\arg a_2(\bar{K}\pi)'}
  a2_over_a1_Kpi:    {formula: abs(a2_Kpi) / a1_Kpi, label: '|a_2/a_1|(\bar{K}\pi)'}
  chi1_Kpi:          {formula: fact_chi1(a1_Kpi), label: '\chi_1(\bar{K}\pi)'}
  re_chi2_Kpi:       {formula: re(fact_chi2(a2_Kpi)), label: '\mathrm{Re}\,\chi_2(\bar{K}\pi)'}
  im_chi2_Kpi:       {formula: im(fact_chi2(a2_Kpi)), label: '\mathrm{Im}\,\chi_2(\bar{K}\pi)'}
  abs_without_E_Kpi: {formula: abs(without_E_Kpi), label: '|a_2/a_1|_{E=0}(\bar{K}\pi)'}
  arg_without_E_Kpi: {formula: arg(without_E_Kpi), unit: deg, label: '\arg(a_2/a_1)_{E=0}(\bar{K}\pi)'}

  a2_Kstpi: cheng_CP / fact_CP(F1_Dpi)
  without_E_Kstpi: isospin_C_over_T(ratio_Kstpi, delta_Kstpi) * fact_TV(A0_DKst) / fact_CP(F1_Dpi)
  a1_Kstpi:            {formula: cheng_TV / fact_TV(A0_DKst), label: 'a_1(\bar{K}^*\pi)'}
  abs_a2_Kstpi:        {formula: abs(a2_Kstpi), label: '|a_2|(\bar{K}^*\pi)'}
  arg_a2_Kstpi:        {formula: arg(a2_Kstpi), unit: deg, label: '\arg a_2(\bar{K}^*\pi)'}
  a2_over_a1_Kstpi:    {formula: abs(a2_Kstpi) / a1_Kstpi, label: '|a_2/a_1|(\bar{K}^*\pi)'}
  chi1_Kstpi:          {formula: fact_chi1(a1_Kstpi), label: '\chi_1(\bar{K}^*\pi)'}
  re_chi2_Kstpi:       {formula: re(fact_chi2(a2_Kstpi)), label: '\mathrm{Re}\,\chi_2(\bar{K}^*\pi)'}
  im_chi2_Kstpi:       {formula: im(fact_chi2(a2_Kstpi)), label: '\mathrm{Im}\,\chi_2(\bar{K}^*\pi)'}
  abs_without_E_Kstpi: {formula: abs(without_E_Kstpi), label: '|a_2/a_1|_{E=0}(\bar{K}^*\pi)'}
  arg_without_E_Kstpi: {formula: arg(without_E_Kstpi), unit: deg, label: '\arg(a_2/a_1)_{E=0}(\bar{K}^*\pi)'}

  # With no isospin triangle, δ is taken as 0.
  a2_Krho: cheng_CV / fact_CV(A0_Drho)
  without_E_Krho: isospin_C_over_T(ratio_Krho, 0) * fact_TP(F1_DK) / fact_CV(A0_Drho)
  a1_Krho:            {formula: cheng_TP / fact_TP(F1_DK), label: 'a_1(\bar{K}\rho)'}
  abs_a2_Krho:        {formula: abs(a2_Krho), label: '|a_2|(\bar{K}\rho)'}
  arg_a2_Krho:        {formula: arg(a2_Krho), unit: deg, label: '\arg a_2(\bar{K}\rho)'}
  a2_over_a1_Krho:    {formula: abs(a2_Krho) / a1_Krho, label: '|a_2/a_1|(\bar{K}\rho)'}
  chi1_Krho:          {formula: fact_chi1(a1_Krho), label: '\chi_1(\bar{K}\rho)'}
  re_chi2_Krho:       {formula: re(fact_chi2(a2_Krho)), label: '\mathrm{Re}\,\chi_2(\bar{K}\rho)'}
  im_chi2_Krho:       {formula: im(fact_chi2(a2_Krho)), label: '\mathrm{Im}\,\chi_2(\bar{K}\rho)'}
  re_without_E_Krho:  {formula: re(without_E_Krho), label: '(a_2/a_1)_{E=0}(\bar{K}\rho)'}
