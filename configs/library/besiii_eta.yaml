title: 'BESIII branching fractions of fourteen $D$ decays to $\eta$'
include: [eta_modes]

# The same data as besiii_eta_yields. The measurement has the same name, so that both cannot enter one fit.
measurements:
  besiii_eta:
    source: BESIII, arXiv:2004.13910, Table 1
    label: BESIII
    errors: [stat]
    values:
      Kpi_eta:      {value: 185.3(25)e-4, formula: B_Kpi_eta}
      KSpi0_eta:    {value: 100.6(34)e-4, formula: B_KSpi0_eta}
      KK_eta:       {value:  0.59(18)e-4, formula: B_KK_eta}
      KSKS_eta:     {value:  1.33(59)e-4, formula: B_KSKS_eta}
      Kpipi0_eta:   {value:  44.9(22)e-4, formula: B_Kpipi0_eta}
      KSpipi_eta:   {value:  28.0(19)e-4, formula: B_KSpipi_eta}
      KSpi0pi0_eta: {value:  17.6(23)e-4, formula: B_KSpi0pi0_eta}
      pipipi0_eta:  {value:  32.3(17)e-4, formula: B_pipipi0_eta}
      KSpi_eta:     {value: 130.9(37)e-4, formula: B_KSpi_eta}
      KSK_eta:      {value:  1.85(52)e-4, formula: B_KSK_eta}
      Kpipi_eta:    {value:  13.5(11)e-4, formula: B_Kpipi_eta}
      KSpipi0_eta:  {value:  12.2(24)e-4, formula: B_KSpipi0_eta}
      pipipi_eta:   {value:  34.1(17)e-4, formula: B_pipipi_eta}
      pipi0pi0_eta: {value:  32.0(28)e-4, formula: B_pipi0pi0_eta}
    budget: {file: besiii_eta_systematics.csv, percent: true}
