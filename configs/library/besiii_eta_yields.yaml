title: 'BESIII yields of fourteen $D$ decays to $\eta$'
include: [double_tag, eta_modes]

parameters:
  tags_D0: {range: [0, 5e6], label: 'N_{ST}(D^0)'}
  tags_Dp: {range: [0, 5e6], label: 'N_{ST}(D^+)'}

quantities:
  # The flavour-specific modes use the same tags, less the doubly Cabibbo-suppressed ones.
  tags_flavour: {formula: tags_D0 - (2327839 - 2321430), label: 'N_{ST}^{CF}(D^0)'}

measurements:
  besiii_tags:
    source: BESIII, arXiv:2004.13910
    label: Single tags
    errors: [stat]
    values:
      tags_D0: 2327839 ± 1860
      tags_Dp: 1558159 ± 2113

  besiii_eta:
    source: BESIII, arXiv:2004.13910, Table 1
    label: Double tags
    errors: [stat]
    values:
      Kpi_eta:      {value: 6116.2 ± 81.8, formula: 'double_tag_yield(B_Kpi_eta, tags_flavour, 0.1422)'}
      KSpi0_eta:    {value: 1092.7 ± 35.2, formula: 'double_tag_yield(B_KSpi0_eta, tags_D0, 0.0466)'}
      KK_eta:       {value:   13.1 ±  4.0, formula: 'double_tag_yield(B_KK_eta, tags_D0, 0.0953)'}
      KSKS_eta:     {value:    7.3 ±  3.2, formula: 'double_tag_yield(B_KSKS_eta, tags_D0, 0.0236)'}
      Kpipi0_eta:   {value:  576.5 ± 28.8, formula: 'double_tag_yield(B_Kpipi0_eta, tags_flavour, 0.0553)'}
      KSpipi_eta:   {value:  248.2 ± 18.0, formula: 'double_tag_yield(B_KSpipi_eta, tags_D0, 0.0380)'}
      KSpi0pi0_eta: {value:   64.7 ±  9.2, formula: 'double_tag_yield(B_KSpi0pi0_eta, tags_D0, 0.0158)'}
      pipipi0_eta:  {value:  508.6 ± 26.0, formula: 'double_tag_yield(B_pipipi0_eta, tags_D0, 0.0676)'}
      KSpi_eta:     {value: 1328.2 ± 37.8, formula: 'double_tag_yield(B_KSpi_eta, tags_Dp, 0.0651)'}
      KSK_eta:      {value:   13.6 ±  3.9, formula: 'double_tag_yield(B_KSK_eta, tags_Dp, 0.0472)'}
      Kpipi_eta:    {value:  188.0 ± 15.3, formula: 'double_tag_yield(B_Kpipi_eta, tags_Dp, 0.0894)'}
      KSpipi0_eta:  {value:   48.7 ±  9.7, formula: 'double_tag_yield(B_KSpipi0_eta, tags_Dp, 0.0257)'}
      pipipi_eta:   {value:  514.6 ± 25.7, formula: 'double_tag_yield(B_pipipi_eta, tags_Dp, 0.0967)'}
      pipi0pi0_eta: {value:  192.5 ± 17.1, formula: 'double_tag_yield(B_pipi0pi0_eta, tags_Dp, 0.0386)'}
    budget: {file: besiii_eta_systematics.csv, percent: true}
